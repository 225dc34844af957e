"""The schemas of models/full-thrust/figures.toml and of a craft."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

from pydantic import Field

from sfopt.common.fields import (
    AS_INTEGER,
    AS_TABLE,
    Count,
    Figure,
    Label,
    Level,
    Percent,
    Positive,
    build_choice_validator,
)
from sfopt.common.names import lookup_name
from sfopt.common.schema import Schema
from sfopt.core.design import Design

AGILE, STANDARD, LONG_RANGE = CATEGORIES = ("agile", "standard", "long-range")
ALL_ARCS = 6
# The design keys for which an agile craft has a default value and a ruled range.
AGILE_FIGURES = ("move", "secondary", "cef")

SmallPositive = Annotated[int, Field(ge=1, le=100), AS_INTEGER]
ArcCount = Annotated[int, Field(ge=0, le=ALL_ARCS), AS_INTEGER]
RollTable = Annotated[tuple[Percent, ...], Field(max_length=10)]


class AttackRules(Schema):
    """The figures that price and limit attacks, and the defense factors on offer."""

    most_class: Level
    anti_ship: Percent
    divisor: SmallPositive
    ranges: Annotated[dict[SmallPositive, SmallPositive], Field(min_length=1, max_length=6)]
    long_range_from_hull: Percent
    defense_factors: Annotated[RollTable, Field(min_length=1)]


class Torpedo(Schema):
    """A torpedo's attack factor, mean damage and range in mu."""

    factor: Figure
    damage: Figure
    range: Percent


class FigureRange(Schema):
    """The standard fighter's move, secondary move or CEF, and the most allowed by default."""

    usual: SmallPositive
    most: SmallPositive


class AgileRules(Schema):
    """The ranges of move, secondary move and CEF, and the points that a hangar has paid."""

    move: FigureRange
    secondary: FigureRange
    cef: FigureRange
    hangar: Percent


class LargerCraftRules(Schema):
    """The figures for larger craft: prices of boxes and drives, top thrust, and the beam die."""

    box: Count
    armor: Count
    drive_percent: Percent
    points_per_drive_mass: Count
    standard_drive_divisor: SmallPositive
    most_thrust: Annotated[int, Field(ge=1, le=20), AS_INTEGER]
    die: Annotated[RollTable, Field(min_length=1)]


class CraftSystem(Schema):
    """A weapon or other system of a standard or long-range craft, with its mass and points."""

    name: Label
    mass: Percent = 0
    percent: Percent = 0
    points: Count
    group: Label = ""
    directs_to: Percent = 0
    arcs: ArcCount = 0
    band: SmallPositive = 6
    dice: RollTable = ()
    to_hit: RollTable = ()
    doubled_in_six: ArcCount = 0
    anti_fighter: bool = False
    one_use: bool = False
    cef: Percent = 0

    @property
    def is_weapon(self) -> bool:
        """Whether the system fires, with either beam dice or a to-hit roll."""
        return bool(self.dice or self.to_hit)


class FullThrustRules(Schema):
    """All the small craft figures, with the turns and range that the scores assume."""

    largest_hull: Annotated[int, Field(ge=1, le=20), AS_INTEGER]
    turns: Annotated[int, Field(ge=1, le=20), AS_INTEGER]
    range: Percent
    attacks: AttackRules
    torpedo: Torpedo
    agile: AgileRules
    ship: LargerCraftRules
    systems: Annotated[dict[Label, CraftSystem], Field(max_length=200)]

    @property
    def system_codes(self) -> dict[str, str]:
        """The code of each system, by code and by name."""
        codes_by_name = {system.name: code for code, system in self.systems.items()}
        return {code: code for code in self.systems} | codes_by_name

    def find_system_code(self, name: str) -> str:
        """Return the code of the system whose name or code is `name`, or raise `InputError`."""
        return lookup_name(name, self.system_codes, "system")


class FullThrustFigures(Schema):
    """The whole figures file, whose one table is `[full-thrust]`."""

    full_thrust: FullThrustRules


class Attack(Schema):
    """An agile craft's attack, or a standard craft's weapon suite."""

    anti_fighter: Level = 0
    anti_ship: Level = 0
    range: SmallPositive = 6
    arcs: ArcCount = ALL_ARCS
    count: Positive = 1


class Craft(Design):
    """A Full Thrust design, in which each category of craft uses only some of the keys."""

    synonyms: ClassVar[Mapping[str, str]] = {
        "mass": "hull",
        "hull-size": "hull",
        "endurance": "cef",
    }
    always_serialized: ClassVar[set[str]] = {"category"}

    category: Annotated[str, build_choice_validator(*CATEGORIES)] = AGILE
    # For an agile craft, these default to the standard fighter's values.
    move: Count | None = None
    secondary: Count | None = None
    cef: Count | None = None
    defense: Count = 0
    torpedoes: Count = 0
    thrust: Count = 0
    boxes: Count = 0
    armor: Count = 0
    attacks: Annotated[tuple[Attack, ...], Field(max_length=100)] = ()
    systems: Annotated[dict[Label, Count], AS_TABLE] = {}
