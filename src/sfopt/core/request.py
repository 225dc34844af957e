"""A request for a ship, as it comes from the command line, a scenario file or a program."""

from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, TypeAlias

from pydantic import BeforeValidator, Field, PlainSerializer, PlainValidator

from sfopt.common.amounts import parse_amount, parse_hundredths, parse_integer, to_plain_number
from sfopt.common.errors import InputError
from sfopt.common.fields import (
    AS_INTEGER,
    AS_PAIRS,
    AS_TABLE,
    MAX_FIGURE,
    Amount,
    Count,
    Credits,
    Label,
    Labels,
    Level,
    Markup,
    Percent,
    Positive,
    Range,
    RulingValues,
    Seconds,
)
from sfopt.common.messages import Option
from sfopt.common.names import normalize_name, quote_value
from sfopt.common.schema import Schema, strip_format_version

TABLE_VALUE: Literal["table"] = "table"

LIST_FIELDS = ("ban", "keep", "change")


def _parse_floor(value: object) -> Fraction | Literal["table"]:
    if normalize_name(str(value)) == TABLE_VALUE:
        return TABLE_VALUE
    amount = parse_amount(value)
    if amount < 0:
        raise InputError(f"must not be negative, but is {quote_value(value)}")
    return amount


def _parse_carried_craft(value: object) -> object:
    """Convert a `value` such as ["1x6"], six craft of hull size 1, to {"1": "6"}."""
    if not isinstance(value, str | list | tuple):
        return value
    carried = {}
    for entry in [value] if isinstance(value, str) else value:
        hull, _, count = (
            word.strip() for word in str(entry).lower().replace("×", "x").partition("x")
        )
        if not (hull.isdecimal() and count.isdecimal()):
            raise InputError(
                f"{quote_value(entry)} is not HULLxCOUNT, such as 1x6 for six fighters"
            )
        carried[hull] = count
    return carried


def _parse_path_or_table(value: object) -> Path | dict[str, Any]:
    if not isinstance(value, str | Path | dict):
        raise InputError(
            f"must be the path of a file, or a table of figures, not {quote_value(value)}"
        )
    return value if isinstance(value, dict) else Path(value)


def _parse_space(value: object) -> Fraction | Literal["any"]:
    if normalize_name(str(value)) == "any":
        return "any"
    space = parse_hundredths(value)
    if not 0 <= space <= MAX_FIGURE:
        raise InputError(f"must be any, or from 0 to {MAX_FIGURE:,}, not {quote_value(value)}")
    return space


JoinedCount = Annotated[int, Field(ge=1, le=20), AS_INTEGER]
FloorAmount = Annotated[
    Fraction | Literal["table"],
    PlainValidator(_parse_floor, json_schema_input_type=float | str),
    PlainSerializer(lambda floor: floor if floor == TABLE_VALUE else to_plain_number(floor)),
]
PartCounts = Annotated[dict[Label, Count], AS_TABLE]
Space = Annotated[
    Fraction | Literal["any"],
    PlainValidator(_parse_space, json_schema_input_type=float | str),
    PlainSerializer(str),
]
HouseRules = Annotated[Path | dict[str, Any], PlainValidator(_parse_path_or_table)]
CarriedCraft = Annotated[dict[Positive, Count], BeforeValidator(_parse_carried_craft)]


class SystemOptions(Schema):
    """The options that only some rule systems take. Each declares its own in `Options.choices`."""

    range: Percent | None = None
    # A ship: by name, by path, or as a value.
    against: Any = None
    mini: Level | None = None
    grade: Level | None = None
    engine: Label | None = None
    extra_engine: PartCounts | None = None
    hull_type: Label | None = None
    stealth: Label | None = None
    markup: Markup | None = None
    carry: CarriedCraft | None = None
    atmospheric: bool | None = None
    joined: JoinedCount | None = None
    space: Space | None = None
    hp: Positive | None = None
    category: Label | None = None

    def get_system_options(self) -> dict[str, Any]:
        """Return the system options that are set, keyed by field name."""
        values = {field: getattr(self, field) for field in SystemOptions.model_fields}
        return {field: value for field, value in values.items() if value is not None}


class Request(SystemOptions):
    """Each field is the option of the same name. Build one with `Request.read({...})`."""

    synonyms: ClassVar[Mapping[str, str]] = {
        "ruling": "rulings",
        "extra-engines": "extra-engine",
        "hull-size": "hull",
        "from": "start",
    }

    about: Label = ""
    name: Label | None = None
    role: Label | None = None
    peer: Label | None = None

    rules: Label | None = None
    rulings: RulingValues = {}
    house_rules: HouseRules | None = None

    hull: Range | None = None
    budget: Credits | None = None
    maximize: Label | None = None
    minimize: Label | None = None
    then: Labels = ()
    min: Annotated[dict[Label, FloorAmount], AS_PAIRS] = {}
    max: Annotated[dict[Label, Amount], AS_PAIRS] = {}
    require: PartCounts = {}
    ban: Labels = ()
    ban_above: PartCounts = {}
    # Whether each weapon has one miniaturization level, grade and warhead. A role implies it.
    uniform: bool | None = None
    # A design to start from, by name, by path or as a value. The parts in `keep` are pinned, or
    # all that the design states if `keep` is empty, except for those in `change`.
    start: Any = None
    # The name of the ship to select, where a fleet or a post is given in place of one ship.
    ship: Label | None = None
    keep: Labels = ()
    change: Labels = ()
    time_limit: Seconds | None = None

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        """Remove the `format` key from `data`, since it is not an option."""
        return strip_format_version(data) if isinstance(data, dict) else data

    @property
    def has_goal(self) -> bool:
        """Whether the request sets a goal or a role."""
        return bool(self.maximize or self.minimize or self.role)

    def with_defaults(self, base: "Request") -> "Request":
        """Return this request with its unset options taken from `base`, and collections merged."""
        changes = {field: getattr(self, field) for field in self.model_fields_set}
        for field in ("rulings", "min", "max", "require", "ban_above"):
            changes[field] = getattr(base, field) | getattr(self, field)
        if base.carry and self.carry:
            changes["carry"] = base.carry | self.carry
        changes |= {field: getattr(base, field) + getattr(self, field) for field in LIST_FIELDS}
        if self.maximize or self.minimize:
            changes |= {"maximize": self.maximize, "minimize": self.minimize}
        return base.replace(**changes)

    def with_option(self, option: Option) -> "Request":
        """Return a copy with `option` set, replacing any option with the same field and key."""
        if option.field in LIST_FIELDS:
            return self.replace(**{option.field: (*getattr(self, option.field), option.value)})
        if option.key is None:
            return self.replace(**{option.field: option.value})
        entries = dict(getattr(self, option.field) or {})
        entries.pop(option.key, None)
        value = option.value if option.field in ("min", "max") else parse_integer(option.value)
        return self.replace(**{option.field: entries | {option.key: value}})


# A library call's `request`: a Request, or the table that `Request.read` takes.
RequestArgument: TypeAlias = Request | Mapping[str, Any]
