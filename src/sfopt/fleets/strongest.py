"""The fleet with the highest total of a goal, and a proof of how near to the optimum it is.

Two knapsacks alternate. One over the known designs gives a fleet. One that also buys the bounds of
the cost envelope gives a bound on every fleet, and the regions that it buys are refined.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from sfopt.common.amounts import format_amount
from sfopt.core.quantities import COST, WeightedSum
from sfopt.core.requirements import build_floor
from sfopt.core.rulebook import Report
from sfopt.core.search_spec import SearchSpec
from sfopt.fleets.feasibility import (
    Cause,
    CheapestDesigns,
    FleetExplainer,
    FleetFix,
    resolve_handling,
)
from sfopt.fleets.fleet import Fleet
from sfopt.fleets.fleet_spec import FleetSpec, Squadron, sum_costs, with_budget
from sfopt.fleets.knapsack import FleetKnapsack, Offer
from sfopt.games.ships import KnightHawksShip, build_starship
from sfopt.search.cost_envelope import CostEnvelope, Region
from sfopt.search.optimum import find_proven_optimum
from sfopt.solver.clock import Clock, OutOfTimeError
from sfopt.solver.linear import sum_linear
from sfopt.solver.sloped_bound import Line

MAX_GAP = Fraction(1, 100)
# Within `MAX_GAP`, the search goes on toward a proof of the optimum until this many refinements.
MIN_REFINEMENT_COUNT = 48
BATCH_SIZE = 6
# A region that exceeds the known designs' line by this fraction is refined without a knapsack.
MIN_EVIDENT_EXCESS = 0.02
KNAPSACK_MAX_CONFLICTS = 400


@dataclass(frozen=True)
class FleetAnswer:
    """A fleet search's result. `conflict` and `fixes` explain why there is no fleet."""

    spec: FleetSpec
    status: str
    fleet: Fleet | None = None
    # No fleet within the limits has a higher `value`. None if no bound was proven.
    bound: Fraction | None = None
    conflict: tuple[Cause, ...] = ()
    fixes: tuple[FleetFix, ...] = ()
    # Whether the clock expired before the search, or its explanation, was complete.
    is_stopped: bool = False

    @property
    def ships(self) -> tuple[KnightHawksShip, ...]:
        """The ships of the fleet, if there is one, for any call that takes ships."""
        return self.fleet.ships if self.fleet else ()

    @property
    def value(self) -> Fraction:
        """The fleet's total of the first goal, which by default is its strength."""
        return _sum_goal(self.spec, self.ships)

    @property
    def gap(self) -> float | None:
        """The distance from `value` to `bound`, relative to `value`."""
        return float(self.bound / self.value - 1) if self.bound is not None and self.value else None


def explain_infeasibility(spec: FleetSpec, clock: Clock) -> FleetAnswer:
    """Return the answer for `spec`, which has no fleet, with an explanation as time allows."""
    try:
        conflict, fixes = FleetExplainer(spec, clock).build_explanation()
    except OutOfTimeError:
        return FleetAnswer(spec, "infeasible", is_stopped=True)
    return FleetAnswer(spec, "infeasible", conflict=conflict, fixes=fixes)


def find_strongest_fleet(spec: FleetSpec, clock: Clock) -> FleetAnswer:
    """Return a fleet of `spec` that is within `MAX_GAP` of the optimum, unless `clock` expires."""
    try:
        resolved = resolve_handling(spec, clock)
        if resolved is None:
            return explain_infeasibility(spec, clock)
        search = FleetSearch(*resolved, clock)
    except OutOfTimeError:
        return FleetAnswer(spec, "unknown", is_stopped=True)
    with suppress(OutOfTimeError):
        search.run()
        return search.build_answer(is_stopped=False)
    return search.build_answer(is_stopped=True)


class Target(NamedTuple):
    """A region of an envelope, and the cost at which its bound is too high."""

    envelope: CostEnvelope
    region: Region
    cost: Fraction


class FleetSearch:
    """The best fleet so far for a feasible spec, and the bound on all of its fleets."""

    def __init__(self, spec: FleetSpec, cheapest: CheapestDesigns, clock: Clock) -> None:
        assert spec.budget is not None
        self.spec = spec
        self.cheapest = cheapest
        self.clock = clock
        self.budget = spec.budget - spec.included_cost
        self.squadrons = cheapest.select_squadrons(spec, is_largest=True) or []
        self.included_value = _sum_goal(spec, spec.included)
        # Like `value`, this excludes the included ships.
        self.bound: Fraction | None = None
        # The envelope of the ships at the key False, and that of the fighters at True.
        self.envelopes: dict[bool, CostEnvelope] = {}
        self._known_designs_bound = Fraction(0)

    @property
    def value(self) -> Fraction:
        """The total of the goal over the new ships of the best fleet so far."""
        quantity = self.spec.spec.goals[0].quantity
        values = (report.get_amount(quantity) * count for report, count in self.squadrons)
        return sum(values, Fraction(0))

    def build_answer(self, *, is_stopped: bool) -> FleetAnswer:
        """Return the best fleet so far, with the bound."""
        assert self.bound is None or self.value <= self.bound
        status = "optimal" if self.bound == self.value else "feasible"
        bound = None if self.bound is None else self.bound + self.included_value
        fleet = self.spec.build_fleet(self.squadrons)
        return FleetAnswer(self.spec, status, fleet, bound, is_stopped=is_stopped)

    def run(self) -> None:
        """Close the gap. Raises `OutOfTimeError` if the clock expires."""
        self._build_envelopes()
        refinement_count = 0
        while self.envelopes:
            self._update_fleet()
            line = self._fit_dual_line()
            targets = self._list_evident_targets(line)
            if len(targets) < BATCH_SIZE:
                bought = self._update_bound()
                if self._is_done(refinement_count):
                    break
                regions = {target.region for target in bought}
                targets = bought + [target for target in targets if target.region not in regions]
            if not targets:
                break
            self._refine_targets(targets, line.slope)
            refinement_count += len(targets)
        if self.bound != self.value:
            self._try_equal_shares()
        self._spend_remainder()

    def _build_envelopes(self) -> None:
        self.clock.progress = "Bounding each hull size"
        min_cost = sum_costs(self.cheapest.select_squadrons(self.spec) or [])
        designs = {False: self.cheapest.ship, True: self.cheapest.fighter}
        for is_fighter, report in designs.items():
            if report and report.metrics[COST] <= self.budget:
                # No ship costs more than is left when all the others are the cheapest.
                max_cost = min(self.budget, self.budget - min_cost + report.metrics[COST])
                spec = with_budget(self._get_spec(is_fighter), max_cost)
                self.envelopes[is_fighter] = CostEnvelope(spec, report, self.clock)
        if not self.envelopes:
            self.bound = self.value

    def _get_spec(self, is_fighter: bool) -> SearchSpec:
        return (is_fighter and self.spec.fighter_spec) or self.spec.ship_spec

    def _is_done(self, refinement_count: int) -> bool:
        assert self.bound is not None
        gap = self.bound - self.value
        is_close = gap <= MAX_GAP * (self.value + self.included_value)
        return not gap or (is_close and refinement_count >= MIN_REFINEMENT_COUNT)

    def _fit_dual_line(self) -> Line:
        """Return the line above the known designs that gives the least Lagrangian bound."""
        points = [
            (float(design.metrics[COST]), float(envelope.get_value(design)))
            for envelope in self.envelopes.values()
            for design in envelope.designs
        ]
        counts = [max(0, count - len(self.spec.included)) for count in self.spec.ship_count]

        def compute_intercept(slope: float) -> float:
            return max(value - slope * cost for cost, value in points)

        def compute_bound(slope: float) -> float:
            intercept = compute_intercept(slope)
            return slope * self.budget + max(count * intercept for count in counts)

        max_efficiency = max(value / max(1, cost) for cost, value in points)
        slopes = [max_efficiency * 2 ** (step / 8) for step in range(16, -49, -1)]
        slope = min(slopes, key=compute_bound)
        return Line(Fraction(compute_intercept(slope)), Fraction(slope))

    def _list_evident_targets(self, line: Line) -> list[Target]:
        """Return the regions of ships whose bounds are furthest above `line`."""
        envelope = self.envelopes.get(False)
        if envelope is None:
            return []
        intercept, slope = map(float, line)
        min_scale = max(0, intercept)

        def compute_excess(target: Target) -> float:
            bound = float(target.region.compute_bound(target.cost))
            return (bound - intercept - slope * target.cost) / max(bound, min_scale, math.ulp(1))

        targets = [
            max(
                (Target(envelope, region, cost) for cost in (region.low, region.saturation_cost)),
                key=compute_excess,
            )
            for region in envelope.regions
        ]
        targets.sort(key=compute_excess, reverse=True)
        return [each for each in targets[:BATCH_SIZE] if compute_excess(each) > MIN_EVIDENT_EXCESS]

    def _refine_targets(self, targets: Sequence[Target], slope: Fraction) -> None:
        total = format_amount(self.value + self.included_value, 1)
        self.clock.progress = f"Closing the gap (best so far: {total})"
        refinements = self.clock.map_parallel(
            lambda target: target.envelope.refine_region(target.region, target.cost, slope), targets
        )
        for target, refinement in zip(targets, refinements, strict=True):
            target.envelope.apply_refinement(target.region, refinement)

    def _iter_design_offers(self) -> Iterator[tuple[Report, Offer]]:
        for is_fighter, envelope in self.envelopes.items():
            for design in envelope.designs:
                yield design, Offer(design.metrics[COST], envelope.get_value(design), is_fighter)

    def _update_fleet(self) -> None:
        """Select the best fleet of the known designs."""
        designs, offers = zip(*self._iter_design_offers(), strict=True)
        knapsack = FleetKnapsack(self.spec, dict(enumerate(offers)))
        max_conflicts = KNAPSACK_MAX_CONFLICTS
        while True:
            knapsack.model.add(knapsack.value >= self.value)
            purchases, bound = knapsack.maximize(knapsack.value, self.clock, max_conflicts)
            if purchases is not None:
                self.squadrons = [
                    Squadron(designs[index], each.ship_count) for index, each in purchases.items()
                ]
                self.clock.so_far = self.spec.build_fleet(self.squadrons)
            self._known_designs_bound = self.value if bound is None else bound
            # No refinement of a region can close this part of the gap.
            if self._known_designs_bound <= self.value * (1 + MAX_GAP / 2):
                return
            max_conflicts *= 4

    def _update_bound(self) -> list[Target]:
        """Bound the fleets that have a ship from some region, and return the regions to refine."""
        offers: dict[int | Region, Offer] = dict(
            enumerate(offer for _, offer in self._iter_design_offers())
        )
        envelopes = {}
        for is_fighter, envelope in self.envelopes.items():
            for region in envelope.regions:
                offers[region] = _build_region_offer(region, is_fighter)
                envelopes[region] = envelope
        knapsack = FleetKnapsack(self.spec, offers)
        knapsack.model.add(sum_linear(knapsack.counts[region] for region in envelopes) >= 1)
        knapsack.model.add(knapsack.value >= self.value)
        purchases, bound = knapsack.maximize(knapsack.value, self.clock, KNAPSACK_MAX_CONFLICTS)
        if purchases is None and bound is not None:
            purchases, bound = knapsack.maximize(knapsack.value, self.clock)
        bound = max(self._known_designs_bound, bound or self.value)
        self.bound = min(bound, self.bound or bound)
        return [
            Target(envelopes[key], key, purchase.mean_cost)
            for key, purchase in (purchases or {}).items()
            if isinstance(key, Region)
        ]

    def _try_equal_shares(self) -> None:
        """Make sure that as many copies of the best ship for an equal share are no better."""
        envelope, count = self.envelopes.get(False), sum(count for _, count in self.squadrons)
        if envelope and count:
            spec = with_budget(self.spec.ship_spec, self.budget / count)
            spec = spec.with_requirements(build_floor(envelope.goal.quantity, self.value / count))
            if report := find_proven_optimum(spec, self.clock):
                envelope.add_design(report)
                self._update_fleet()

    def _spend_remainder(self) -> None:
        """Solve each class again with the whole spec, and with any unspent budget shared out.

        This applies the later goals, which the envelope ignores. No class gets worse.
        """
        self.clock.progress = "Finishing the designs"
        for index, (report, count) in enumerate(self.squadrons):
            spent = sum_costs(self.squadrons)
            spec = self._get_spec(build_starship(report).combatant.is_fighter)
            spec = with_budget(spec, report.metrics[COST] + (self.budget - spent) / count)
            spec = spec.replace(hulls=(report.design.hull,), prefers_fewest_mounts=True)
            self.squadrons[index] = Squadron(find_proven_optimum(spec, self.clock) or report, count)


def _build_region_offer(region: Region, is_fighter: bool) -> Offer:
    extra_cost = math.ceil(region.saturation_cost - region.low)
    value = region.compute_bound(region.low)
    return Offer(region.low, value, is_fighter, extra_cost, region.line.slope)


def _sum_goal(spec: FleetSpec, ships: Sequence[KnightHawksShip]) -> Fraction:
    quantity = spec.spec.goals[0].quantity
    terms = quantity.terms if isinstance(quantity, WeightedSum) else [(str(quantity), Fraction(1))]
    scores = (weight * ship.scores.get(name, 0) for ship in ships for name, weight in terms)
    return sum(scores, Fraction(0))
