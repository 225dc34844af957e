"""The schemas of models/moffett/figures.toml and of a design."""

from typing import Self

from pydantic import model_validator

from sfopt.common.fields import Count, Percent, Positive
from sfopt.common.schema import Schema
from sfopt.games.knight_hawks.catalog.schema import Catalog, HullSize
from sfopt.games.knight_hawks.design import ShipDesign

# The hull type that a stat block gives a ship that can fly in an atmosphere.
ATMOSPHERIC = "atmospheric"


class MoffettHullRow(Schema):
    """One hull size's points, reinforcement price, HP per armor step and atmospheric points."""

    points: Count
    reinforcement: Count
    armor: Percent
    atmospheric: Count | None = None


class MoffettFigures(Schema):
    """The `[moffett]` table: prices in points, and the rules of each hull modification."""

    dcr_factor: Percent
    round: Count
    icms_per_point: Positive
    bay: Count
    largest_carried: Count
    reinforcement_percent: Percent
    most_reinforcement: Percent
    overload_percent: Percent
    light_hull_percent: Percent
    light_hull_loss: Percent
    hulls: dict[HullSize, MoffettHullRow]


class MoffettCatalog(Catalog):
    """The shared Knight Hawks catalog, extended by Moffett's figures."""

    moffett: MoffettFigures

    @model_validator(mode="after")
    def _validate_points_table(self) -> Self:
        self.validate_hull_coverage("moffett.hulls", self.moffett.hulls)
        return self


class MoffettDesign(ShipDesign):
    """A design under Moffett's rules, with its reinforcement, armor, overload or light hull."""

    atmospheric: bool = False
    # In steps.
    reinforcement: Count = 0
    # Points of ADF or MR traded for hull points and for MHS points, respectively.
    armor: Count = 0
    overload: Count = 0
    light_hull: bool = False
