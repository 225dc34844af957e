"""The schema of a fleet request."""

from fractions import Fraction
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from sfopt.common.amounts import format_amount, parse_amount
from sfopt.common.errors import InputError
from sfopt.common.fields import (
    Label,
    Range,
    Seed,
    build_choice_validator,
)
from sfopt.common.messages import Message, Option
from sfopt.common.names import normalize_name
from sfopt.common.schema import Schema, strip_format_version
from sfopt.core.request import Request
from sfopt.fleets.fleet import WIN_RATES_BY_DIFFICULTY
from sfopt.games.ships import CREW_QUALITIES, MAX_SHIP_COUNT

SHARED_OPTION_KEYS = (
    *("budget", "mini", "uniform", "time-limit"),
    *("rules", "ruling", "rulings", "house-rules"),
)
ANY_COUNT = "any"
MAX_FLEET_BUDGET = 5 * 10**9


def validate_fleet_budget(budget: Fraction | None) -> None:
    """Raise `InputError` if `budget` exceeds `MAX_FLEET_BUDGET`."""
    if budget and budget > MAX_FLEET_BUDGET:
        raise InputError(
            f"{format_amount(budget)} is past the limit of {MAX_FLEET_BUDGET:,} for a fleet",
            field="budget",
        )


def _parse_any_count(value: object) -> object:
    return None if normalize_name(str(value)) == ANY_COUNT else value


def _ensure_sequence(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


class FleetRequest(Schema):
    """Each field is the option of the same name. Build one with `FleetRequest.read({...})`."""

    synonyms = Request.synonyms

    about: Label = ""
    name: Label | None = None
    faction: str | None = None
    task_force: Label | None = None
    official: bool = False
    ships: Annotated[Range | None, BeforeValidator(_parse_any_count)] = None
    # Ships, as names, paths or objects.
    include: Annotated[
        tuple[Any, ...], Field(max_length=MAX_SHIP_COUNT), BeforeValidator(_ensure_sequence)
    ] = ()
    versus: Any = None
    # A scenario's name, path or table.
    scenario: Any = None
    difficulty: Annotated[str, build_choice_validator(*WIN_RATES_BY_DIFFICULTY)] | None = None
    # The percentage of battles in which the party should lose a ship.
    risk: Annotated[Fraction, Field(ge=0, le=100), BeforeValidator(parse_amount)] | None = None
    # The name of the one ship of `versus` whose risk counts.
    protect: Label | None = None
    quality: Annotated[str, build_choice_validator(*CREW_QUALITIES)] | None = None
    seed: Seed | None = None
    # The options that a fleet shares with a ship, which are `SHARED_OPTION_KEYS`.
    design: Request = Request.model_construct()

    @classmethod
    def expand_shorthand(cls, data: object) -> object:
        """Move the options in `data` that a fleet shares with a ship into `design`."""
        if not isinstance(data, dict):
            return data
        design_options = {
            key: value for key, value in data.items() if normalize_name(key) in SHARED_OPTION_KEYS
        }
        fleet_options = {
            key: value
            for key, value in strip_format_version(data).items()
            if key not in design_options
        }
        if design_options:
            fleet_options["design"] = Request.read(design_options)
        return fleet_options

    def validate_options(self) -> None:
        """Raise `InputError` if options are missing, incompatible or out of range."""
        self._validate_size_options()
        if self.difficulty and self.risk is not None:
            raise InputError(Message("cannot go with {}", Option("difficulty")), field="risk")
        for option in ("difficulty", "risk", "protect", "scenario"):
            if getattr(self, option) is not None and self.versus is None:
                message = Message("needs {}, the players' ships", Option("versus"))
                raise InputError(message, field=option)
        if self.ships and not 1 <= self.ships.high <= MAX_SHIP_COUNT:
            raise InputError(
                f"must be from 1 to {MAX_SHIP_COUNT:,}, not {self.ships}", field="ships"
            )
        validate_fleet_budget(self.design.budget)
        for option in ("mini", "uniform"):
            if self.official and getattr(self.design, option) is not None:
                template = "has no use with {}, which takes the ships as printed"
                raise InputError(Message(template, Option("official")), field=option)

    def _validate_size_options(self) -> None:
        """Require either a task force with no option that would alter it, or a size option."""
        size_options = {
            "budget": self.design.budget is not None,
            "ships": self.ships is not None,
            "versus": self.versus is not None,
        }
        if self.task_force:
            other_options = {"faction": bool(self.faction), "include": bool(self.include)}
            for option, is_set in (size_options | other_options).items():
                if is_set:
                    raise InputError(
                        "cannot change a task force, whose composition is fixed", field=option
                    )
        elif not any(size_options.values()):
            options = (*map(Option, size_options), Option("task_force"), Option("budget", "30e6"))
            raise InputError(Message("give {}, {}, {} or {}, such as: {}", *options))

    def with_defaults(self, base: "FleetRequest") -> "FleetRequest":
        """Return this request with each option that it does not set taken from `base`."""
        changes = {field: getattr(self, field) for field in self.model_fields_set}
        if self.difficulty or self.risk is not None:
            changes |= {"difficulty": self.difficulty, "risk": self.risk}
        changes["design"] = self.design.with_defaults(base.design)
        return base.replace(**changes)
