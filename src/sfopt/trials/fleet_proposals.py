"""Candidate fleets for battles: copies of one design, with any supporting ships and fighters."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from sfopt.battles.config import MAX_SIDE_MOUNTS
from sfopt.core.quantities import COST
from sfopt.core.requirements import build_floor
from sfopt.core.search_spec import SearchSpec
from sfopt.fleets.class_catalog import CARRIED_FIGHTERS_KEY
from sfopt.fleets.feasibility import CheapestDesigns
from sfopt.fleets.fleet_spec import FleetSpec, Squadron, with_budget
from sfopt.games.ships import KnightHawksShip
from sfopt.games.sides import compute_strength
from sfopt.search.optimum import find_heuristic_design
from sfopt.solver.clock import Clock
from sfopt.trials.proposals import (
    CandidateDesign,
    DesignProposer,
    find_best_design,
    select_unseen,
)

# The numbers of ships that are tried first, for the default score and for each style.
LADDER_SIZE = 24
STYLE_LADDER_SIZE = 2
# Each kind of part has a price at which it first fits, so a small change of count can gain much.
COUNT_FACTORS = (0.85, 0.93, 1.07, 1.16)
# A design for a new price is sought within this many hull sizes of the old one's, in proportion.
HULL_SIZE_MARGIN = 2
# The fractions of the budget that supporting ships take.
SUPPORT_FRACTIONS = (Fraction(1, 6), Fraction(1, 3), Fraction(1, 2))
MINELAYER_STYLE = {"mine": 3.0, "seeker": 3.0}
CARRIER_BAY_COUNTS = (2, 4, 8)
# A fighter of a full wing may cost this multiple of the cheapest one's price.
FIGHTER_PRICE_FACTOR = 2
# This leaves room on a side for the ships that a scenario adds.
MAX_FLEET_MOUNT_COUNT = MAX_SIDE_MOUNTS * 9 // 10

DesignCounts = tuple[tuple[CandidateDesign, int], ...]


class FleetPlan(NamedTuple):
    """`ship_count` copies of the optimum of `spec`, with whatever budget `support` leaves."""

    spec: SearchSpec
    ship_count: int
    support: DesignCounts = ()
    # Whether every bay has a good fighter, or as few as allowed have the cheapest.
    is_wing_full: bool = True


@dataclass(frozen=True, eq=False)
class CandidateFleet:
    """The ships that a plan gives for a budget. The plan's own design comes first."""

    plan: FleetPlan
    counts: DesignCounts
    included: tuple[KnightHawksShip, ...]

    @property
    def lead_design(self) -> CandidateDesign:
        """The design of the plan's spec."""
        return self.counts[0][0]

    @property
    def lead_count(self) -> int:
        """The number of ships of `lead_design`, or 0 if the fleet has no new ship."""
        return self.counts[0][1] if self.counts else 0

    @property
    def squadrons(self) -> list[Squadron]:
        """The new ships, with alike designs merged."""
        reports = {design.design_key: design.report for design, _ in self.counts}
        totals = Counter[Hashable]()
        for design, count in self.counts:
            totals[design.design_key] += count
        return [Squadron(reports[key], count) for key, count in totals.items() if count]

    @cached_property
    def side(self) -> list[KnightHawksShip]:
        """All the ships, in the order that the named fleet has them."""
        counts = sorted(self.counts, key=lambda pair: -pair[0].cost)
        return [*self.included, *(ship for design, n in counts for ship in design.side * n)]

    @cached_property
    def cost(self) -> Fraction:
        """The price of all the ships."""
        return sum((ship.cost for ship in self.side), Fraction(0))

    @cached_property
    def design_key(self) -> Hashable:
        """A key that is equal for fleets with the same numbers of alike designs."""
        return frozenset((design.design_key, count) for design, count in self.counts if count)


class FleetProposer:
    """Proposes fleets that satisfy the feasible `spec`, for any budget, each at most once."""

    def __init__(self, spec: FleetSpec, cheapest: CheapestDesigns, seed: int, clock: Clock) -> None:
        self.spec = spec
        self.cheapest = cheapest
        self.clock = clock
        self.designer = DesignProposer(spec.ship_spec, seed, clock)
        self.designer.hull_sizes = list(spec.ship_spec.hulls)
        self.rng = self.designer.rng
        self.seen_keys: set[Hashable] = set()
        self._fleets_by_key: dict[Hashable, CandidateFleet] = {}

    def build_cheapest_fleet(self) -> CandidateFleet:
        """Return the fleet of the lowest cost, which is within any budget that allows a fleet."""
        squadrons = self.cheapest.select_squadrons(self.spec) or []
        counts = tuple((CandidateDesign(report), count) for report, count in squadrons)
        plan = FleetPlan(self.designer.combat_spec, 0)
        return CandidateFleet(plan, counts, self.spec.included)

    def propose_ladder(
        self, spec: SearchSpec, min_price: Fraction, budget: Fraction, size: int
    ) -> list[FleetPlan]:
        """Return plans for `size` numbers of ships of `spec`, which cost at least `min_price`."""
        available = budget - self.spec.included_cost
        counts = [
            count
            for count in range(1, self.spec.ship_count.high + 1)
            if count * min_price <= available
            and self._count_fighters(FleetPlan(spec, count)) is not None
        ]
        # With fewer ships than this, even the best ship at any price leaves room for another.
        counts = [each for each in counts if each >= available // self._max_price] or counts[-1:]
        if not counts:
            return []
        ratio = counts[-1] / counts[0]
        # A style's ladder omits its ends, where ships are extreme.
        offset = size == STYLE_LADDER_SIZE
        targets = (
            counts[0] * ratio ** ((index + offset) / (size - 1 + 2 * offset))
            for index in range(size)
        )
        ladder = dict.fromkeys(min(counts, key=lambda n: abs(n - target)) for target in targets)
        wings = (True, False) if self.spec.fighter_spec else (True,)
        return [FleetPlan(spec, count, (), is_full) for count in ladder for is_full in wings]

    def list_initial_plans(self, budget: Fraction) -> list[FleetPlan]:
        """Return ladders for `combat`, for any other goal of the spec, and for each style."""
        if self.cheapest.ship is None:
            return []
        min_price, designer = self.cheapest.ship.metrics[COST], self.designer
        plans = self.propose_ladder(designer.combat_spec, min_price, budget, LADDER_SIZE)
        specs = designer.list_style_specs()
        if designer.spec.goals[0] != designer.combat_spec.goals[0]:
            specs.append(designer.spec)
        for spec in specs:
            plans += self.propose_ladder(spec, min_price, budget, STYLE_LADDER_SIZE)
        return plans

    def find_strongest_design(self, max_price: Fraction | None) -> CandidateDesign | None:
        """Return the ship of the highest `combat` up to `max_price`, if there is one."""
        spec = with_budget(self.designer.combat_spec, max_price)
        return self.designer.solve_design(spec, find_best_design)

    @cached_property
    def _max_price(self) -> Fraction | float:
        strongest = self.find_strongest_design(None)
        return strongest.cost if strongest else math.inf

    def list_neighbor_plans(self, fleet: CandidateFleet) -> list[FleetPlan]:
        """Return the plan of `fleet` with a few more ships, and a few less."""
        count = fleet.lead_count
        counts = {count - 1, count + 1, *(round(count * factor) for factor in COUNT_FACTORS)}
        return [
            self._resize_plan(fleet, new_count, Fraction(count, new_count))
            for new_count in sorted(counts - {count})
            if new_count > 0 and count
        ]

    def rescale_plan(self, fleet: CandidateFleet, budget: Fraction) -> FleetPlan:
        """Return the plan of `fleet` for `budget`, with more or fewer ships if that is allowed."""
        ratio = budget / (fleet.cost or 1)
        count = max(1, fleet.lead_count)
        support = tuple((design, round(n * ratio)) for design, n in fleet.plan.support)
        for new_count in (max(1, round(count * ratio)), count):
            plan = self._resize_plan(fleet, new_count, ratio * count / new_count)
            for each in (plan._replace(support=support), plan):
                if self._count_fighters(each) is not None:
                    return each
        return plan

    def _resize_plan(self, fleet: CandidateFleet, count: int, price_ratio: Fraction) -> FleetPlan:
        hulls = self.spec.ship_spec.hulls
        if fleet.counts:
            hull = Fraction(fleet.lead_design.report.design.hull)
            low, high = sorted((hull, hull * price_ratio))
            margin = HULL_SIZE_MARGIN
            hulls = tuple(size for size in hulls if low - margin <= size <= high + margin)
        return fleet.plan._replace(spec=fleet.plan.spec.replace(hulls=hulls), ship_count=count)

    def list_variant_plans(
        self, count: int, leaders: Sequence[CandidateFleet], enemies: Sequence[KnightHawksShip]
    ) -> list[FleetPlan]:
        """Return `count` plans of `leaders`, each with a random variant of its design."""
        leaders = [leader for leader in leaders if leader.counts]
        return [
            leader.plan._replace(
                spec=self.designer.build_variant_spec([leader.lead_design], enemies),
                ship_count=round(leader.lead_count * self.rng.choice((1, 1, *COUNT_FACTORS))),
            )
            for leader in (self.rng.choices(leaders, k=count) if leaders else ())
        ]

    def list_mixed_plans(
        self, leader: CandidateFleet, others: Iterable[CandidateFleet]
    ) -> list[FleetPlan]:
        """Return plans in which a screen or other ships of `others` replace some of `leader`'s."""
        # The number of fighters follows from the bays, so they are never a plan's support.
        designs = (
            other.lead_design
            for other in others
            if other.counts and other.lead_design.report is not self.cheapest.fighter
        )
        return [plan for design in designs for plan in self._iter_supported_plans(leader, design)]

    def list_specialist_plans(self, leader: CandidateFleet) -> list[FleetPlan]:
        """Return plans in which minelayers or carriers replace some ships of `leader`."""
        if not leader.counts:
            return []
        designer, price = self.designer, leader.lead_design.cost
        minelayer_spec = designer.build_style_spec(MINELAYER_STYLE)
        specs = [
            with_budget(minelayer_spec, leader.cost * share) for share in SUPPORT_FRACTIONS[:2]
        ]
        specs.append(with_budget(minelayer_spec, price))
        if "carry" in self.spec.rulebook.options.choices and not self.spec.has_fighter_base:
            specs += [
                with_budget(
                    designer.combat_spec.with_requirements(
                        build_floor(CARRIED_FIGHTERS_KEY, count)
                    ),
                    leader.cost * SUPPORT_FRACTIONS[1],
                )
                for count in CARRIER_BAY_COUNTS
            ]
        designs = self.clock.map_parallel(
            lambda spec: designer.solve_design(spec, find_best_design), specs
        )
        supports = select_unseen(designs, set())
        return [plan for design in supports for plan in self._iter_supported_plans(leader, design)]

    def _iter_supported_plans(
        self, leader: CandidateFleet, design: CandidateDesign
    ) -> Iterator[FleetPlan]:
        if not leader.counts or design.design_key == leader.lead_design.design_key:
            return
        new_cost = leader.cost - self.spec.included_cost
        bay_count = design.side[0].combatant.fighter_bay_count
        price = design.cost + (bay_count * self._fighter.cost if bay_count and self._fighter else 0)
        count = max(1, round(new_cost * self.rng.choice(SUPPORT_FRACTIONS) / (price or 1)))
        lead_count = round((new_cost - count * price) / (leader.lead_design.cost or 1))
        if lead_count > 0:
            plan = self._resize_plan(leader, lead_count, Fraction(1))
            yield plan._replace(support=((design, count),))

    @cached_property
    def _fighter(self) -> CandidateDesign | None:
        spec = self.spec.fighter_spec or self.spec.build_fighter_spec()
        cheapest = self.cheapest.fighter or self.cheapest.find_cheapest(spec)
        if cheapest is None:
            return None
        spec = with_budget(spec, cheapest.metrics[COST] * FIGHTER_PRICE_FACTOR)
        goals = self.designer.combat_spec.goals
        return CandidateDesign(find_best_design(spec.replace(goals=goals), self.clock) or cheapest)

    def _count_fighters(self, plan: FleetPlan) -> int | None:
        """Return the new fighters of `plan`, or None if it breaks the limit on ships."""
        spec = self.spec
        bay_count = plan.ship_count * spec.bays_per_ship + sum(
            design.side[0].combatant.fighter_bay_count * count for design, count in plan.support
        )
        ship_count = len(spec.included) + plan.ship_count + sum(n for _, n in plan.support)
        low, high = spec.compute_fighter_range(bay_count)
        low = max(low, spec.ship_count.low - ship_count)
        high = min(high, spec.ship_count.high - ship_count)
        if low > high:
            return None
        return high if plan.is_wing_full else low

    def _build_fleet(self, plan: FleetPlan, budget: Fraction) -> CandidateFleet | None:
        spec, support = self.spec, plan.support
        fighter_count = self._count_fighters(plan)
        if fighter_count is None:
            return None
        if fighter_count:
            fighter = self._fighter
            if not plan.is_wing_full and self.cheapest.fighter:
                fighter = CandidateDesign(self.cheapest.fighter)
            if fighter is None:
                return None
            support += ((fighter, fighter_count),)
        available = budget - spec.included_cost - sum(design.cost * n for design, n in support)
        ship_spec = with_budget(plan.spec, max(Fraction(1), available / plan.ship_count))
        # A proof is wasted on random figures, and the heuristic is slow over many hull sizes.
        solve = find_heuristic_design if len(ship_spec.hulls) == 1 else find_best_design
        design = self.designer.solve_design(ship_spec, solve)
        if design is None:
            return None
        count = plan.ship_count
        if not spec.bays_per_ship:
            room = spec.ship_count.high - len(spec.included) - sum(n for _, n in support)
            count = min(room, available // design.cost) if design.cost else count
        fleet = CandidateFleet(plan, ((design, count), *support), spec.included)
        mount_count = sum(mount.count for ship in fleet.side for mount in ship.combatant.mounts)
        return fleet if mount_count <= MAX_FLEET_MOUNT_COUNT else None

    def build_fleets(self, plans: Iterable[FleetPlan], budget: Fraction) -> list[CandidateFleet]:
        """Return the fleets that `plans` give for `budget`. Alike fleets are the same object.

        Raises `OutOfTimeError` if the clock expires.
        """
        results = self.clock.map_parallel(
            lambda plan: self._build_fleet(plan, budget), plans, "Proposing fleets"
        )
        known = self._fleets_by_key
        fleets = [known.setdefault(fleet.design_key, fleet) for fleet in results if fleet]
        self.clock.check_deadline()
        return fleets

    def propose_fleets(self, plans: Iterable[FleetPlan], budget: Fraction) -> list[CandidateFleet]:
        """Return the fleets of `plans` that are new. May raise `OutOfTimeError`."""
        return select_unseen(self.build_fleets(plans, budget), self.seen_keys)

    def list_fleets_by_strength(self) -> list[CandidateFleet]:
        """Return every fleet that was built, strongest first."""
        return sorted(self._fleets_by_key.values(), key=lambda each: -compute_strength(each.side))
