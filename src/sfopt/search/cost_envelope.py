"""An upper envelope of a spec's goal against cost, which is tightened one region at a time.

Every design of the spec is dominated by a known design, or lies in a region under its bound.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from sfopt.core.quantities import COST
from sfopt.core.requirements import MINIMIZE_COST, build_cap, build_floor
from sfopt.core.rulebook import Report
from sfopt.core.search_spec import SearchSpec
from sfopt.search.candidate import Candidate
from sfopt.search.optimum import build_candidates, compute_goal_bounds, find_best_candidate
from sfopt.solver.clock import Clock
from sfopt.solver.linear import Linear
from sfopt.solver.measure import EPSILON
from sfopt.solver.sloped_bound import Line, bound_by_line

# A chord over this ratio of costs is within 1% of the curve that it bounds.
MAX_SLOPED_COST_RATIO = Fraction(13, 10)
# A region with a smaller ratio of costs is solved exactly.
MIN_SLOPED_COST_RATIO = Fraction(102, 100)
SLOPED_MAX_CONFLICTS = 150


@dataclass(frozen=True, eq=False)
class Region:
    """The designs of `candidate` that cost from `low` to `high`, and a bound on their goal."""

    candidate: Candidate
    low: Fraction
    high: Fraction
    line: Line
    max_value: Fraction
    # Whether `line` was solved for this interval, rather than inherited from a wider one.
    has_own_line: bool = False

    def compute_bound(self, cost: Fraction) -> Fraction:
        """Return the highest value of a design of the region that costs `cost`."""
        return min(self.max_value, self.line.compute_value(cost))

    @property
    def saturation_cost(self) -> Fraction:
        """The cost above which the bound is constant."""
        intercept, slope = self.line
        crossing = (self.max_value - intercept) / slope if slope else self.low
        return min(self.high, max(self.low, crossing))

    def restrict_to(self, low: Fraction, high: Fraction) -> "Region":
        """Return the part of the region from `low` to `high`, which may be empty."""
        max_value = self.compute_bound(high)
        return replace(self, low=low, high=high, max_value=max_value, has_own_line=False)


class Refinement(NamedTuple):
    """The regions that replace one region, and any design that was found in it."""

    regions: list[Region]
    report: Report | None


class CostEnvelope:
    """The known designs of a spec that are Pareto-optimal among them, and the open regions."""

    def __init__(self, spec: SearchSpec, cheapest: Report, clock: Clock) -> None:
        """Bound each hull size of `spec`, which has a budget and whose least cost is `cheapest`'s.

        Raises `OutOfTimeError` if `clock` expires.
        """
        assert spec.budget and spec.budget.amount is not None
        self.goal = spec.goals[0]
        self.clock = clock
        self.designs = [cheapest]
        candidates = build_candidates(spec.replace(goals=(self.goal, MINIMIZE_COST)), clock) or []
        values = compute_goal_bounds(candidates, self.goal, clock)
        costs = compute_goal_bounds(candidates, MINIMIZE_COST, clock)
        for index, candidate in enumerate(candidates):
            # No root bound nearly always means that the hull is infeasible, which this proves.
            if values[index] is None:
                report = find_best_candidate([candidate], [self.goal], clock).get_proven_report()
                values[index] = self.get_value(report) if report else None
        clock.check_deadline()
        min_cost = cheapest.metrics[COST]
        self.regions = [
            Region(
                candidate, max(min_cost, cost or min_cost), spec.budget.amount, Line(value), value
            )
            for candidate, value, cost in zip(candidates, values, costs, strict=True)
            if value is not None
        ]

    def get_value(self, report: Report) -> Fraction:
        """Return the value of the goal in `report`."""
        return report.get_amount(self.goal.quantity)

    def _get_known_value(self, max_cost: Fraction) -> Fraction:
        affordable = (design for design in self.designs if design.metrics[COST] <= max_cost)
        return max(map(self.get_value, affordable), default=Fraction(0))

    def add_design(self, report: Report) -> None:
        """Add `report` unless it is dominated, and drop the designs that it dominates."""
        cost, value = report.metrics[COST], self.get_value(report)
        if value > self._get_known_value(cost):
            self.designs = [
                design
                for design in self.designs
                if design.metrics[COST] < cost or self.get_value(design) > value
            ] + [report]

    def apply_refinement(self, region: Region, refinement: Refinement) -> None:
        """Replace `region` as `refinement` says, and drop the regions that a design dominates."""
        if refinement.report:
            self.add_design(refinement.report)
        self.regions = [
            other
            for other in (*self.regions, *refinement.regions)
            if other is not region
            and other.low <= other.high
            and other.max_value > self._get_known_value(other.low)
        ]

    def refine_region(self, region: Region, cost: Fraction, slope: Fraction) -> Refinement:
        """Tighten the bound of `region` near `cost`, where a credit is worth about `slope`.

        Changes nothing, so it can run in parallel. Raises `OutOfTimeError` if the clock expires.
        """
        if region.has_own_line or region.high <= region.low * MIN_SLOPED_COST_RATIO:
            return self._split_at_optimum(region, cost)
        return self._solve_line(region, cost, slope)

    def _solve_line(self, region: Region, cost: Fraction, slope: Fraction) -> Refinement:
        candidate = region.candidate
        low = max(region.low, Fraction(2 * cost // (1 + MAX_SLOPED_COST_RATIO)))
        high = min(region.high, Fraction(low * MAX_SLOPED_COST_RATIO // 1))
        inner = region.restrict_to(low, max(high, low + _get_cost_step(candidate)))
        midpoint = (inner.low + inner.high) / 2
        value = self._get_known_value(midpoint) or inner.max_value
        value = min(inner.max_value, max(value, slope * midpoint))
        result = bound_by_line(
            candidate.build_exact_model(),
            candidate.measures[self.goal.quantity],
            _get_cost_measure(candidate),
            (inner.low, inner.high),
            Line(value - slope * midpoint, slope),
            self.clock,
            SLOPED_MAX_CONFLICTS,
        )
        self.clock.check_deadline()
        regions = _list_outer_regions(region, inner.low, inner.high)
        if result.line and result.line.compute_value(cost) < inner.compute_bound(cost):
            inner = replace(inner, line=result.line).restrict_to(inner.low, inner.high)
        if not result.is_infeasible:
            regions.append(replace(inner, has_own_line=True))
        report = candidate.verify_solution(result.solution) if result.solution else None
        return Refinement(regions, report)

    def _split_at_optimum(self, region: Region, cost: Fraction) -> Refinement:
        """Find the best design up to about `cost`, which closes the costs from its own to that."""
        is_narrow = region.high <= region.low * MIN_SLOPED_COST_RATIO
        max_cost = region.high if is_narrow else max(cost, (2 * region.low + region.high) / 3)
        candidate = region.candidate.with_requirement(build_cap(COST, max_cost))
        floor = build_floor(self.goal.quantity, self._get_known_value(region.low) + EPSILON)
        result = find_best_candidate(
            [candidate.with_requirement(floor)], candidate.spec.goals, self.clock
        )
        report = result.get_proven_report()
        closed_from = report.metrics[COST] if report else region.low
        cheaper, costlier = _list_outer_regions(region, closed_from, max_cost)
        if report:
            cheaper = replace(cheaper, max_value=min(cheaper.max_value, self.get_value(report)))
        return Refinement([cheaper, costlier], report)


def _get_cost_measure(candidate: Candidate) -> Linear:
    cost = candidate.measures[COST]
    assert isinstance(cost, Linear)
    return cost


def _get_cost_step(candidate: Candidate) -> Fraction:
    return _get_cost_measure(candidate).compute_step()


def _list_outer_regions(region: Region, low: Fraction, high: Fraction) -> list[Region]:
    """Return the part of `region` that costs less than `low`, and the part above `high`."""
    cost = _get_cost_measure(region.candidate)
    step, offset = cost.compute_step(), cost.constant
    previous_cost = offset - step * ((offset - low) // step + 1)
    next_cost = offset + step * ((high - offset) // step + 1)
    return [
        region.restrict_to(region.low, previous_cost),
        region.restrict_to(next_cost, region.high),
    ]
