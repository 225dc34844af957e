"""The schemas of models/munn/figures.toml and of a design."""

from fractions import Fraction
from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, Field, model_validator

from sfopt.common.amounts import parse_amount
from sfopt.common.fields import (
    AS_INTEGER,
    Count,
    Figure,
    Label,
    Level,
    Markup,
    Percent,
    Positive,
    Price,
)
from sfopt.common.schema import Schema
from sfopt.games.knight_hawks.catalog.schema import Catalog, HandlingPoints, HullSize
from sfopt.games.knight_hawks.design import ShipDesign
from sfopt.games.knight_hawks.limits import UpgradeLimits

NO_STEALTH = "none"

EngineCount = Annotated[int, Field(ge=0, le=40), AS_INTEGER]


class UpgradeRules(Schema):
    """The highest level or grade, and the factor by which each one multiplies the price."""

    most: Annotated[int, Field(ge=0, le=5), AS_INTEGER]
    factor: Annotated[int, Field(ge=1, le=5), AS_INTEGER]


class MiniRules(UpgradeRules):
    """The miniaturization rules. Munn says that every official ship builds at level `official`."""

    official: Level


class EngineRules(Schema):
    """The maximum engine count, the FP factor per extra engine and the HP loss per oversized."""

    most: Annotated[int, Field(ge=1, le=20), AS_INTEGER]
    program_factor: Annotated[Fraction, Field(ge=1, le=2), BeforeValidator(parse_amount)]
    oversized_hp: Percent


class ArmorRules(Schema):
    """The price of one armor layer, per hull size."""

    price: Price


class StructureRules(Schema):
    """A hull point's price in percent of the hull's, and the hull points per point of ADF or MR."""

    percent: Figure
    step: Annotated[int, Field(ge=1, le=100), AS_INTEGER]


class PodRules(Schema):
    """A pod's price, the hull sizes required per pod, and the space or cargo that it adds."""

    price: Price
    hull_sizes_each: Positive
    space: Figure
    cargo: Count


class HangarRules(Schema):
    """A hangar's space as a multiple of the carried hull's, and its price per unit of space."""

    factor: Figure
    price: Price


class StealthRules(Schema):
    """The cost of a stealth type: in ADF and MR, in space, and in percent of the hull's price."""

    handling: Level
    space_lost: Positive
    percent: Figure


class MunnFigures(Schema):
    """The `[munn]` table: the space of each hull size, and the rules of each modification."""

    hull_types: dict[Label, Positive]
    space: dict[HullSize, Figure]
    mr: dict[HullSize, HandlingPoints]
    mini: MiniRules
    grade: UpgradeRules
    engines: EngineRules
    armor: ArmorRules
    reinforcement: StructureRules
    nanofiber: StructureRules
    pods: PodRules
    hangar: HangarRules
    stealth: dict[Label, StealthRules]
    wings: dict[str, Count]

    @property
    def upgrade_limits(self) -> UpgradeLimits:
        """The allowed miniaturization levels, program grades and warheads."""
        return UpgradeLimits(self.mini.most, self.grade.most, has_warheads=True)

    @property
    def stealth_choices(self) -> list[str]:
        """The valid values of `stealth` in a design or request, starting with no stealth."""
        return [NO_STEALTH, *self.stealth]

    @property
    def default_hull_type(self) -> str:
        """The hull type of a request that specifies none."""
        return next(iter(self.hull_types))


class MunnCatalog(Catalog):
    """The shared Knight Hawks catalog, extended by Munn's figures."""

    munn: MunnFigures

    @model_validator(mode="after")
    def _validate_space_table(self) -> Self:
        self.validate_hull_coverage("munn.space", self.munn.space)
        return self


class MunnDesign(ShipDesign):
    """A design under Munn's rules, with its engines, armor, structure, pods and stealth."""

    always_serialized: ClassVar[set[str]] = {"engine", "hull_type"}

    hull_type: Label = "military"
    engine: Label = "atomic"
    # The count of type `engine`, including extra engines. Defaults to the hull table's count.
    engines: EngineCount | None = None
    oversized_engines: EngineCount = 0
    other_engines: dict[Label, EngineCount] = {}
    armor: Count = 0
    # Hull points added and hull points removed, respectively.
    reinforcement: Count = 0
    nanofiber: Count = 0
    battlepods: Count = 0
    cargopods: Count = 0
    stealth: Label = NO_STEALTH
    markup: Markup = Fraction(0)
