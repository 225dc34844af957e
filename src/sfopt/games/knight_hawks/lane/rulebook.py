"""Lane's complete rulebook, with its request options and stat-block matcher."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

from sfopt.common.errors import InputError, annotate_field
from sfopt.common.fields import MAX_COUNT
from sfopt.common.messages import Message, Option
from sfopt.common.names import normalize_name
from sfopt.core.formulation import Formulation
from sfopt.core.model_spec import ModelSpec
from sfopt.core.request import Request
from sfopt.core.requirements import Goal, Requirement
from sfopt.games.knight_hawks.combatant import Combatant
from sfopt.games.knight_hawks.lane.formulation import OVERLOAD_GOALS, LaneModel
from sfopt.games.knight_hawks.lane.presentation import LaneDescription, LaneEditor
from sfopt.games.knight_hawks.lane.rules import LaneRules
from sfopt.games.knight_hawks.lane.schema import (
    HULL_TYPES,
    MILITARY,
    NONCOMBAT,
    SHIP_HULL_TYPES,
    STATION,
)
from sfopt.games.knight_hawks.matcher import StatBlockMatcher
from sfopt.games.knight_hawks.options import ANY_ENGINE, ShipOptions, list_engine_alternatives
from sfopt.games.knight_hawks.outfit import compute_total_cargo

# Roles use this name for Lane's noncombat hull type.
CARGO_HULL_TYPE = "cargo"
STATION_OPTIONS = ("joined", "space", "hp")


class LaneOptions(ShipOptions[LaneRules]):
    """The options for engines, hull type, markup and a station's size."""

    @property
    def choices(self) -> Mapping[str, Sequence[object] | None]:
        """Each option, with its valid values if they are enumerable."""
        return {
            **super().choices,
            "engine": [*self.rulebook.catalog.engines, ANY_ENGINE],
            "hull_type": [*HULL_TYPES, CARGO_HULL_TYPE],
            **dict.fromkeys(("markup", *STATION_OPTIONS)),
        }

    @property
    def defaults(self) -> Mapping[str, object]:
        """Any engine type that can jump, and a military hull."""
        return {"engine": ANY_ENGINE, "hull_type": MILITARY}

    def complete_request(self, request: Request) -> Request:
        """Return `request` with a cargo hull type replaced by noncombat.

        Raises `InputError` if it specifies an engine type for a station.
        """
        if request.hull_type == STATION and request.engine:
            raise InputError(
                f"{request.engine} is invalid for a station, which has no engines", field="engine"
            )
        if request.hull_type == CARGO_HULL_TYPE:
            return request.replace(hull_type=NONCOMBAT)
        return request

    def get_default_goal(self, request: Request) -> Option:
        """Return maximum combat if `request` is for a station, and otherwise the warship role."""
        is_station = normalize_name(request.hull_type or "") == STATION
        return Option("maximize", "combat") if is_station else super().get_default_goal(request)

    def list_allowed_hulls(self, request: Request) -> Sequence[int]:
        """Return the station table's sizes if `request` relies on their space or hull points."""
        rules = self.rulebook.catalog.lane
        if request.hull_type != STATION or None not in (request.space, request.hp):
            return ()
        with annotate_field("hull"):
            rules.validate_station_size(request.hull.high if request.hull else min(rules.stations))
        return sorted(rules.stations)

    def build_requirements(self, request: Request) -> list[Requirement]:
        """Return the hangar floors. Raises `InputError` if a ship has a station-only option."""
        for option in STATION_OPTIONS:
            if request.hull_type != STATION and getattr(request, option) is not None:
                message = Message("is only for {}", Option("hull_type", STATION))
                raise InputError(message, field=option)
        return super().build_requirements(request)

    def list_alternatives(self, spec: ModelSpec) -> Mapping[str, Sequence[object]]:
        """Return other engines and hull types, or a station's other sizes; and no markup."""
        request = spec.request
        markups = [Fraction(0)] if request.markup else []
        if request.hull_type == STATION:
            return {**_list_station_alternatives(spec), "markup": markups}
        index = SHIP_HULL_TYPES.index(request.hull_type or MILITARY)
        return {
            "engine": list_engine_alternatives(self.rulebook.catalog, request.engine),
            "hull_type": (*reversed(SHIP_HULL_TYPES[:index]), *SHIP_HULL_TYPES[index + 1 :]),
            "markup": markups,
        }


def _list_station_alternatives(spec: ModelSpec) -> Mapping[str, Sequence[object]]:
    """Return other values of the station options in `spec`, or a ship hull if it sets none."""
    request = spec.request
    if all(getattr(request, option) is None for option in STATION_OPTIONS):
        return {"hull_type": [MILITARY]}
    return {
        "space": [] if request.space in (None, "any") else ["any"],
        "hp": _list_hp_alternatives(spec) if request.hp else [],
        "joined": range((request.joined or 1) - 1, 0, -1),
    }


def _list_hp_alternatives(spec: ModelSpec) -> list[int]:
    """Return the other values of the `hp` option that just satisfy a bound on HP in `spec`."""
    values = {
        math.ceil(requirement.amount) if requirement.is_floor else math.floor(requirement.amount)
        for requirement in spec.requirements
        if requirement.quantity == "hp" and requirement.amount
    }
    return sorted(hp for hp in values if hp != spec.request.hp and 1 <= hp <= MAX_COUNT)


class LaneMatcher(StatBlockMatcher[LaneRules]):
    """A matcher that builds a ship with ADF 0 and MR 0 as a station."""

    def build_request(self, ship: Combatant, request: Request) -> Request:
        """Return `request` with the options that `ship` implies, including a station's HP.

        Raises `InputError` if `request.space` is set and `ship` is not a station.
        """
        if ship.is_station or STATION in (request.hull_type, ship.hull_type):
            joined_count = self._count_joined_stations(ship)
            return request.replace(
                hull_type=STATION,
                hp=ship.hp + ship.armor,
                space="any" if request.space is None else request.space,
                joined=joined_count if joined_count > 1 else None,
            )
        if request.space is not None:
            raise InputError(f"is only for a station, and {ship.name} is a ship", field="space")
        return super().build_request(ship, request)

    def _count_joined_stations(self, ship: Combatant) -> int:
        """Return the minimum number of joined stations whose holds fit the cargo of `ship`."""
        if not ship.hull:
            return 1
        hold_capacity = self.rulebook.get_prices(ship.hull, STATION).hold_capacity
        return max(1, math.ceil(Fraction(compute_total_cargo(ship, self.catalog), hold_capacity)))

    def compute_base_dcr(self, hull: int, request: Request) -> int:
        """Return the DCR of size `hull`, for the hull type and joined count in `request`."""
        return self.rulebook.get_prices(hull, request.hull_type, joined_count=request.joined).dcr


class Lane(LaneRules):
    """Cubic meters for weapons and their magazines, paid for in credits."""

    @property
    def options(self) -> LaneOptions:
        """The request options."""
        return LaneOptions(self)

    @property
    def description(self) -> LaneDescription:
        """The price list, notation and advice."""
        return LaneDescription(self)

    @property
    def editor(self) -> LaneEditor:
        """The design editor."""
        return LaneEditor(self)

    @property
    def matcher(self) -> LaneMatcher:
        """The translator from printed ships to requirements."""
        return LaneMatcher(self, self.catalog)

    def _reads_goal(self, goal: Goal, spec: ModelSpec) -> bool:
        return goal in OVERLOAD_GOALS or super()._reads_goal(goal, spec)

    def build_formulation(self, spec: ModelSpec) -> Formulation:
        """Return the integer program for the one hull size of `spec`."""
        request = spec.request
        prices = self.get_prices(spec.hull, request.hull_type, request.markup, request.joined)
        return LaneModel(spec, prices, self.engagement).build_formulation()
