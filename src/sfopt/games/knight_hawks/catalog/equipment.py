"""The schemas of weapons, defenses, warheads, gear, running costs and repairs."""

import math
import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field, PlainValidator

from sfopt.common.errors import InputError
from sfopt.common.fields import (
    AS_INTEGER,
    MAX_COUNT,
    Count,
    Figure,
    Label,
    Labels,
    Level,
    Modifier,
    Percent,
    Positive,
    Price,
    build_choice_validator,
)
from sfopt.common.names import normalize_name, quote_value
from sfopt.common.schema import Schema

UNDEFENDED = "none"
UNLIMITED_RANGE = 100
DICE_PATTERN = r"(\d{0,2})d([1-9]\d?)(?:\+(\d{1,2}))?"

CARGO = "cargo"
PASSENGERS = "passengers"
FIRST_CLASS = "first-class"
ESCAPE_SEATS = "escape-seats"
CREW = "crew"
DOCKED_FIGHTERS = "docked-fighters"
LIFEBOAT = "lifeboat"
LIFE_SUPPORT = "life-support"
# The resources that gear provides which are also metrics.
PROVIDED_METRICS = (PASSENGERS, FIRST_CLASS, ESCAPE_SEATS)
MAX_GEAR_COUNT = 100 * MAX_COUNT

GearCount = Annotated[int, Field(ge=0, le=MAX_GEAR_COUNT), AS_INTEGER]
ResourceAmounts = Annotated[dict[Label, Positive], Field(max_length=10)]


class Dice(NamedTuple):
    """A damage roll, such as 2d10+4."""

    number: int
    sides: int
    plus: int

    def __str__(self) -> str:
        return f"{self.number}d{self.sides}" + (f"+{self.plus}" if self.plus else "")

    @property
    def mean(self) -> Fraction:
        """The average total of the roll."""
        return Fraction(self.number * (self.sides + 1), 2) + self.plus


def parse_dice(value: object) -> Dice:
    """Parse `value` as dice notation, such as 2d10+4, or raise `InputError`."""
    match = re.fullmatch(DICE_PATTERN, "".join(str(value).lower().split()))
    if not match:
        raise InputError(
            f"{quote_value(value)} is not dice notation, such as 2d10 or 2d10+4,"
            " with numbers under 100"
        )
    return Dice(int(match[1] or 1), int(match[2]), int(match[3] or 0))


def _parse_unlimited_range(value: Any) -> Any:
    return UNLIMITED_RANGE if normalize_name(str(value)) == "any" else value


class Equipment(Schema):
    """What weapons and defenses share: MHS, space and price, and any program and rounds."""

    code: str = ""
    name: Label
    aliases: Labels = ()
    kind: str
    # Zero for a part with no minimum hull size, which cannot be miniaturized.
    mhs: Annotated[int, Field(ge=0, le=30), AS_INTEGER]
    space: Figure
    price: Price
    per_hull_size: bool = False
    fp: Count = 0
    level: Level = 0
    round_price: Price = 0
    round_space: Figure = Fraction(0)
    free_rounds: Count = 1
    only_in: Labels = ()

    def __hash__(self) -> int:
        return hash(self.code)

    def __eq__(self, other: object) -> bool:
        # pydantic compares every field, even of parts with different codes.
        has_same_code = isinstance(other, Equipment) and self.code == other.code
        return self is other or (has_same_code and super().__eq__(other))

    @property
    def is_launcher(self) -> bool:
        """Whether it uses rounds, which are bought separately from the mount."""
        raise NotImplementedError

    def is_available_in(self, system: str) -> bool:
        """Return whether the rule system named `system` offers this part."""
        return not self.only_in or system in self.only_in

    @property
    def figures_path(self) -> str:
        """The path of its figures in a house-rules file."""
        return f"{type(self).__name__.lower()}s.{self.code}"


class Weapon(Equipment):
    """A weapon in the catalog, with its damage, range and row of the combat table."""

    # A rocket is any aimed round; mines and seekers are laid; grapples are a tool.
    kind: Annotated[
        Literal["beam", "rocket", "laid", "tool"],
        build_choice_validator("beam", "rocket", "laid", "tool"),
    ]
    dice: Annotated[Dice, PlainValidator(parse_dice)] = Dice(0, 10, 0)
    dtm: Modifier = 0
    range: Annotated[Percent, BeforeValidator(_parse_unlimited_range)] = 0
    forward: bool = False
    attack_only: bool = False
    # Percent to hit, under "none" and each defense's code.
    chance: dict[str, Percent] = {}
    gunner_chance: dict[str, Percent] = {}
    halved_by: Labels = ()
    drawn_by: Labels = ()
    icm: Percent = 0
    can_be_evaded: bool = False
    warheads: Annotated[int, Field(ge=0, le=3), AS_INTEGER] = 0

    @property
    def is_launcher(self) -> bool:
        """Whether it fires or lays rounds, as every weapon but a beam or a tool does."""
        return self.kind in ("rocket", "laid")

    @property
    def shots_per_turn(self) -> int:
        """The shots in a turn: 2 for a battery, which also fires in defense, and otherwise 1."""
        return 2 if self.kind == "beam" and not (self.forward or self.attack_only) else 1


class Defense(Equipment):
    """A reflective hull, energy screen, masking screen, ICM launcher or ECM in the catalog."""

    kind: Annotated[
        Literal["hull", "screen", "mask", "interceptor", "jammer"],
        build_choice_validator("hull", "screen", "mask", "interceptor", "jammer"),
    ]
    jamming: Percent = 0

    @property
    def is_launcher(self) -> bool:
        """Whether it uses rounds, as masking screens and ICM launchers do."""
        return self.kind in ("mask", "interceptor")


class Warhead(Schema):
    """A warhead for a rocket or torpedo: its price for one round, and how it alters the shot."""

    code: str = ""
    name: Label
    aliases: Labels = ()
    price: Price
    to_hit: Modifier = 0
    dice: Annotated[int, Field(ge=-9, le=9), AS_INTEGER] = 0
    dtm: Modifier = 0
    dtm_in: dict[str, Modifier] = {}
    beats_jamming: bool = False
    engine_hit: Percent = 0
    fire: Percent = 0
    # The reason that it is fitted only on request, or empty if it is not restricted.
    outlawed: Label = ""

    def __hash__(self) -> int:
        return hash(self.code)


def format_warheads(warheads: Iterable[Warhead]) -> str:
    """Return `warheads` in design notation, such as "guidance+oversized"."""
    return "+".join(warhead.code for warhead in warheads)


class FitOutItem(Schema):
    """One item of the basic fit-out."""

    name: Label
    price: Price = 0
    fp: Count = 0
    level: Level = 0


class FitOut(Schema):
    """The basic equipment of a starship and of a system ship, and the largest system ship."""

    of_starship: dict[Label, FitOutItem]
    of_system_ship: dict[Label, FitOutItem]
    largest_system_ship: Count
    # House rules may give one price for all the items.
    starship: Price | None = None
    system_ship: Price | None = None


class Gear(Schema):
    """A part of the outfit. models/knight-hawks/outfit.toml explains its keys."""

    code: str = ""
    name: Label
    aliases: Labels = ()
    use: Label = ""
    price: Price = 0
    per_hull_size: bool = False
    fp: Count = 0
    levels: Level = 0
    mhs: Count = 0
    most: Positive | None = None
    hull_sizes_each: Positive | None = None
    family: Label = ""
    provides: ResourceAmounts = {}
    needs: ResourceAmounts = {}
    automatic: bool = False
    # The kinds of stealth that it detects.
    sees: Labels = ()
    only_in: Labels = ("munn", "lane")

    def __hash__(self) -> int:
        return hash(self.code)

    def compute_max_count(self, hull: int) -> int | None:
        """Return the maximum count, or program level, on hull size `hull`; None if unlimited."""
        hull_limit = math.ceil(hull / self.hull_sizes_each) if self.hull_sizes_each else None
        return min(filter(None, (self.most, hull_limit, self.levels)), default=None)


class ComputerRules(Schema):
    """The maximum function points of a computer at each level."""

    most_fp: tuple[Count, ...]

    def compute_level(self, fp: int) -> int:
        """Return the level of a computer that holds `fp` function points."""
        return 1 + sum(fp > max_fp for max_fp in self.most_fp)


class CrewRules(Schema):
    """The minimum crew of a starship, and the level from which mounts share one terminal."""

    starship: Count
    small_starship: Count
    largest_small: Count
    terminal_from_mini: Level


class StewardRatios(Schema):
    """The passengers of each class that one steward serves. With 0, the class needs none."""

    journey: Count
    first_class: Count

    def compute_workload(self, gear: Gear) -> Fraction:
        """Return the fraction of a steward that the passengers of one `gear` require."""
        if LIFE_SUPPORT not in gear.needs:
            return Fraction(0)
        first_class_count = gear.provides.get(FIRST_CLASS, 0)
        journey_count = max(0, gear.provides.get(PASSENGERS, 0) - first_class_count)
        classes = ((journey_count, self.journey), (first_class_count, self.first_class))
        return sum((Fraction(count, ratio) for count, ratio in classes if ratio), Fraction(0))


class FuelRate(Schema):
    """The fuel cost of one type of engine."""

    price: Price
    each_engine: bool
    per: Label


class PayRates(Schema):
    """A day's pay at skill level 1, and for each level more."""

    pilot: Price
    astrogator: Price
    engineer: Price
    gunner: Price
    steward: Price
    each_level: Price


class RunningCostRates(Schema):
    """The rates of a ship's running costs and fares."""

    maintenance_dice: Annotated[Dice, PlainValidator(parse_dice)]
    maintenance_a_day: Price
    loan_percent: Figure
    loan_days: Positive
    building_days: Count
    fuel: dict[Label, FuelRate]
    pay: PayRates
    fares: dict[Label, Price]


class RepairPercentages(Schema):
    """The repair cost of a hull point, a knocked-out part and a point of ADF or MR."""

    hull_point: Figure
    part: Figure
    handling: Figure


class PrizeRules(Schema):
    """The sale value of a captured ship."""

    percent: Figure
