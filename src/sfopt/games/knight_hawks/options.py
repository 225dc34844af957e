"""The request options that the Knight Hawks rule systems share, and the requirements they state.

A requirement that comes from a stat block has the pseudo-option "printed" as its source.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sfopt.common.errors import annotate_field
from sfopt.common.messages import Option
from sfopt.core.model_spec import ModelSpec
from sfopt.core.request import Request
from sfopt.core.requirements import ImpliedLimit, Requirement, build_floor
from sfopt.core.rulebook import Options, Rulebook
from sfopt.games.knight_hawks.catalog.equipment import FIRST_CLASS, LIFEBOAT, PASSENGERS
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.count_keys import (
    get_carried_craft_key,
    get_engine_type_key,
)
from sfopt.games.knight_hawks.limits import LIFEBOAT_LIMIT

RulebookT = TypeVar("RulebookT", bound=Rulebook[Any])

# Any engine type that can jump.
ANY_ENGINE = "any"
# Any engine type at all. Only explanations use this value.
UNRESTRICTED_ENGINE = "unrestricted"


@dataclass
class ShipOptions(Options, Generic[RulebookT]):
    """The options of every Knight Hawks rule system: the engagement and the hangar."""

    rulebook: RulebookT

    @property
    def choices(self) -> Mapping[str, Sequence[object] | None]:
        """The shared options, none of which has enumerable values."""
        return dict.fromkeys(("range", "against", "carry"))

    @property
    def implied_limits(self) -> tuple[ImpliedLimit, ...]:
        """The limit that passengers need lifeboats, if the rule system has lifeboats."""
        if LIFEBOAT not in self.rulebook.items:
            return ()
        statement = "passengers need lifeboats, unless you ban those"
        lifeboat = self.rulebook.items[LIFEBOAT]
        return (ImpliedLimit(LIFEBOAT_LIMIT, statement, lifeboat, (PASSENGERS, FIRST_CLASS)),)

    def merge_values(self, field: str, values: Sequence[object]) -> Sequence[object]:
        """Return one value if `field` is "engine", since one model can offer every engine type."""
        return [UNRESTRICTED_ENGINE] if field == "engine" else values

    def get_default_goal(self, request: Request) -> Option:
        """Return the warship role."""
        return Option("role", "warship")

    def build_requirements(self, request: Request) -> list[Requirement]:
        """Return a floor on hangar capacity for each hull size in `request.carry`."""
        craft_counts = request.carry or {}
        with annotate_field("carry"):
            self.rulebook.validate_hulls(*craft_counts)
        return [
            build_floor(get_carried_craft_key(hull), count, Option("carry", key=hull))
            for hull, count in craft_counts.items()
        ]


def list_allowed_engines(catalog: Catalog, spec: ModelSpec) -> list[str]:
    """Return the engine types that `spec` allows.

    A type that cannot jump is allowed only if it is requested, or retained in a refit.
    """
    requested = spec.request.engine
    if requested == UNRESTRICTED_ENGINE:
        return list(catalog.engines)
    if requested not in (None, ANY_ENGINE):
        return [requested]
    return [
        name
        for name, engine_type in catalog.engines.items()
        if engine_type.jumps or spec.get_demand(get_engine_type_key(name))
    ]


def list_engine_alternatives(catalog: Catalog, engine: str | None) -> list[str]:
    """Return the option values that allow engine types which the value `engine` excludes."""
    non_jumping = [
        name
        for name, engine_type in catalog.engines.items()
        if not engine_type.jumps and name != engine
    ]
    return non_jumping if engine in (None, ANY_ENGINE) else [ANY_ENGINE, *non_jumping]
