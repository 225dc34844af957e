"""The schemas of models/lane/figures.toml and of a design."""

from fractions import Fraction
from typing import Annotated, ClassVar, Self

from pydantic import model_validator

from sfopt.common.errors import InputError
from sfopt.common.fields import (
    Count,
    Figure,
    Label,
    Markup,
    Percent,
    Positive,
    build_choice_validator,
)
from sfopt.common.schema import Schema
from sfopt.core.request import JoinedCount
from sfopt.games.knight_hawks.catalog.schema import Catalog, HullSize
from sfopt.games.knight_hawks.design import ShipDesign

MILITARY = "military"
CIVILIAN = "civilian"
NONCOMBAT = "noncombat"
STATION = "station"
# In descending order of space.
SHIP_HULL_TYPES = (MILITARY, CIVILIAN, NONCOMBAT)
HULL_TYPES = (*SHIP_HULL_TYPES, STATION)


class HullSpace(Schema):
    """The cubic meters for weapons and defenses on a military and a civilian hull of one size."""

    military: Figure
    civilian: Figure


class Ratio(Schema):
    """The fraction `part` / `of`."""

    part: Count
    of: Positive


class StationRow(Schema):
    """The space and hull points of one station size."""

    space: Figure
    hp: Positive


class LaneFigures(Schema):
    """The `[lane]` table: space, hull points, DCR and limits."""

    military_hp: Positive
    military_dcr: Percent
    noncombat_percent: Percent
    smallest_with_screens: Count
    spare_rockets_per_cargo_unit: Positive
    carried: Ratio
    space: dict[HullSize, HullSpace]
    hold: dict[Label, Positive]
    stations: dict[HullSize, StationRow]

    def validate_station_size(self, size: int) -> None:
        """Raise `InputError` if a station of `size` has no default space and hull points."""
        if size not in self.stations:
            raise InputError(
                f"station size {size} must be from {min(self.stations)} to {max(self.stations)},"
                " unless both space and hp are given"
            )


class LaneCatalog(Catalog):
    """The shared Knight Hawks catalog, extended by Lane's figures."""

    lane: LaneFigures

    @model_validator(mode="after")
    def _validate_space_table(self) -> Self:
        self.validate_hull_coverage("lane.space", self.lane.space)
        return self


class LaneDesign(ShipDesign):
    """A design under Lane's rules, with its hull type and engine, or a station's size."""

    always_serialized: ClassVar[set[str]] = {"hull_type"}

    hull_type: Annotated[str, build_choice_validator(*HULL_TYPES)] = MILITARY
    # Defaults to atomic for a ship.
    engine: Label | None = None
    markup: Markup = Fraction(0)
    # For a station only: the number of joined stations, and overrides of space and hull points.
    joined: JoinedCount | None = None
    space: Figure | None = None
    hp: Positive | None = None

    @model_validator(mode="after")
    def _validate_station_fields(self) -> Self:
        if self.hull_type != STATION and (self.joined, self.space, self.hp) != (None, None, None):
            raise InputError(
                "'joined', 'space' and 'hp' are only for a station,"
                f" but 'hull-type' is {self.hull_type}"
            )
        return self
