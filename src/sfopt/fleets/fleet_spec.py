"""The input of every search for a whole fleet: each ship's spec, and the fleet's own limits."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

from sfopt.battles.config import MAX_SIDE_SHIPS
from sfopt.common.amounts import Span, parse_span
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.names import normalize_name, quote_value
from sfopt.core.quantities import COST
from sfopt.core.request import Request
from sfopt.core.requirements import BUDGET_OPTION, build_cap
from sfopt.core.rulebook import Report
from sfopt.core.search_spec import SearchSpec
from sfopt.crew.names import LETTER_PATTERN
from sfopt.fleets.class_catalog import CARRIED_FIGHTERS_KEY
from sfopt.fleets.doctrine import Doctrine
from sfopt.fleets.fleet import DEFAULT_FACTION, DEFAULT_FLEET_NAME, FIGHTER_BASE_NOTE, Fleet
from sfopt.fleets.naming import ShipNamer
from sfopt.fleets.schemas import ANY_COUNT
from sfopt.games.knight_hawks.catalog.equipment import DOCKED_FIGHTERS
from sfopt.games.knight_hawks.catalog.schema import FIGHTER
from sfopt.games.knight_hawks.combatant import FIGHTER_HULL, sum_provided
from sfopt.games.knight_hawks.count_keys import get_gear_key
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.ships import KnightHawksShip, build_starship, require_knight_hawks_rules
from sfopt.search.handling_fallback import drop_table_handling, require_positive_goal
from sfopt.search.roles import load_bundled_role
from sfopt.search.spec_builder import build_search_spec

DEFAULT_ROLE_NAME = "ship"
# The options of a request that also apply to fighters that are designed by their own role.
FIGHTER_OPTION_FIELDS = ("mini", "grade", "uniform", "markup", "ban")


class Squadron(NamedTuple):
    """A design, and the number of its ships in a fleet."""

    report: Report
    ship_count: int


def sum_costs(squadrons: Iterable[Squadron]) -> Fraction:
    """Return the price of all the ships of `squadrons`."""
    return sum((report.metrics[COST] * count for report, count in squadrons), Fraction(0))


def parse_ship_count(value: object) -> Span:
    """Parse `value`, such as 4, "2-8" or "any", and limit it to the ships of a battle's side."""
    if normalize_name(str(value)) == ANY_COUNT:
        return Span(1, MAX_SIDE_SHIPS)
    with annotate_field("ships"):
        low, high = parse_span(value)
        if not high or low > MAX_SIDE_SHIPS:
            raise InputError(
                f"must be any, or from 1 to {MAX_SIDE_SHIPS}, the most that fight on one side,"
                f" not {quote_value(value)}"
            )
    return Span(max(1, low), min(high, MAX_SIDE_SHIPS))


def with_budget(spec: SearchSpec, budget: Fraction | None) -> SearchSpec:
    """Return `spec` with `budget` in place of its own, or with no budget for None."""
    spec = spec.drop_requirements(spec.budget) if spec.budget else spec
    if budget is None:
        return spec
    return spec.with_requirements(build_cap(COST, budget // 1, BUDGET_OPTION))


@dataclass(frozen=True)
class FleetSpec:
    """The request in `spec` for each ship, with its budget for the whole fleet.

    Fighters need bays, and fill at least half of them, unless `spec` allows only fighters.
    """

    spec: SearchSpec
    # The budget and `ship_count` cover the included ships, which have their prices.
    ship_count: Span
    included: tuple[KnightHawksShip, ...]
    # The source of the ships' names.
    doctrine: Doctrine
    # Whether fighters are designed by their own role, although `spec` allows their hull size.
    uses_fighter_role: bool = False

    @property
    def rulebook(self) -> KnightHawks[Any]:
        """The rules of the designed ships."""
        return require_knight_hawks_rules(self.spec.rulebook, "a fleet")

    @property
    def budget(self) -> Fraction | None:
        """The most that the whole fleet may cost, or None for no limit."""
        return self.spec.budget.amount if self.spec.budget else None

    @cached_property
    def included_cost(self) -> Fraction:
        """The price of the included ships."""
        return sum((ship.cost for ship in self.included), Fraction(0))

    @cached_property
    def included_bay_count(self) -> int:
        """The fighter bays of the included ships."""
        return sum(ship.combatant.fighter_bay_count for ship in self.included)

    @cached_property
    def included_fighter_count(self) -> int:
        """The fighters among the included ships."""
        return sum(ship.combatant.is_fighter for ship in self.included)

    @property
    def bays_per_ship(self) -> int:
        """The fighter bays of each design of `ship_spec`."""
        return self.spec.get_demand(CARRIED_FIGHTERS_KEY)

    def limit_to_side(self, reserved_count: int = 0) -> "FleetSpec":
        """Return a copy that leaves room in a battle for docked fighters and `reserved_count` more.

        Raises `InputError` if that is fewer ships than the least that it requires.
        """
        demands = {
            gear: self.spec.get_demand(get_gear_key(gear))
            for gear in self.rulebook.catalog.gear.values()
        }
        docked_count = sum_provided(demands, DOCKED_FIGHTERS)
        reserved_count += sum(
            ship.combatant.count_provided(DOCKED_FIGHTERS) for ship in self.included
        )
        room = MAX_SIDE_SHIPS - reserved_count - len(self.included)
        low, high = self.ship_count
        max_count = len(self.included) + max(0, room) // (1 + docked_count)
        if low > max_count:
            problem = (
                f"must be at most {max_count}, since a side has at most {MAX_SIDE_SHIPS} in all"
            )
            raise InputError(problem, field="ships")
        return self.replace(ship_count=Span(low, min(high, max_count)))

    @property
    def allows_fighter_hull(self) -> bool:
        """Whether `spec` allows a hull size on which its designs would be fighters."""
        is_station = self.spec.request.hull_type == "station"
        return FIGHTER_HULL in self.spec.hulls and not (is_station or self.bays_per_ship)

    @property
    def has_fighter_base(self) -> bool:
        """Whether `spec` allows only fighters, which then fly from a base off the map."""
        return self.allows_fighter_hull and len(self.spec.hulls) == 1

    @cached_property
    def ship_spec(self) -> SearchSpec:
        """The spec, with no budget, of the ships that need no bay. Each scores above 0."""
        spec = require_positive_goal(with_budget(self.spec, None)).with_options(name=None)
        if self.allows_fighter_hull and not self.has_fighter_base:
            return spec.replace(hulls=spec.hulls[1:])
        return spec

    @cached_property
    def fighter_spec(self) -> SearchSpec | None:
        """The spec, with no budget, of the fighters in bays, or None if the fleet has no bay."""
        has_bays = self.included_bay_count or self.bays_per_ship
        return self.build_fighter_spec() if has_bays and not self.has_fighter_base else None

    def build_fighter_spec(self) -> SearchSpec:
        """Return the spec of a ship on the fighter's hull, or if it has none, that of the role."""
        if self.allows_fighter_hull and not self.uses_fighter_role:
            return self.ship_spec.replace(hulls=(FIGHTER_HULL,))
        source = self.spec.source.request if self.spec.source else self.spec.request
        options = {field: getattr(source, field) for field in FIGHTER_OPTION_FIELDS}
        request = Request(role=FIGHTER).replace(**options)
        spec = build_search_spec(request, self.rulebook, load_bundled_role(FIGHTER))
        return spec.replace(goals=self.spec.goals)

    def compute_fighter_range(self, bay_count: int) -> Span:
        """Return the numbers of new fighters that go with `bay_count` bays on new ships."""
        bay_count += self.included_bay_count
        included_count = self.included_fighter_count
        if self.has_fighter_base:
            return Span(0, 0)
        return Span(max(0, -(-bay_count // 2) - included_count), max(0, bay_count - included_count))

    def replace(self, **changes: Any) -> "FleetSpec":
        """Return a copy with `changes` applied."""
        return replace(self, **changes)

    def with_budget(self, budget: Fraction | None) -> "FleetSpec":
        """Return a copy with `budget` for the whole fleet."""
        return self.replace(spec=with_budget(self.spec, budget))

    def without_table_handling(self) -> "FleetSpec":
        """Return a copy whose ships need not have the ADF and MR of the hull table."""
        return self.replace(spec=drop_table_handling(self.spec))

    def build_fleet(self, squadrons: Iterable[Squadron], seed: int = 0) -> Fleet:
        """Return the included ships and `squadrons`, costliest first, with names from `seed`."""
        request = self.spec.request
        namer = ShipNamer(self.doctrine, Random(seed), self.included)
        ships = list(self.included)
        for report, count in sorted(squadrons, key=lambda squadron: -squadron.report.metrics[COST]):
            prototype = build_starship(report)
            if prototype.combatant.is_fighter:
                ships += namer.build_class(prototype, count, FIGHTER, [LETTER_PATTERN])
            else:
                ships += namer.build_class(prototype, count, request.role or DEFAULT_ROLE_NAME)
        fleet = Fleet(
            request.name or DEFAULT_FLEET_NAME,
            self.rulebook,
            DEFAULT_FACTION,
            seed,
            self.budget,
            mini=request.mini,
            uniform=request.uniform,
        ).with_ships(ships)
        if fleet.excess_fighter_count:
            return fleet.with_notes(FIGHTER_BASE_NOTE)
        return fleet
