"""The Pareto frontier of two metrics."""

from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

from sfopt.common.errors import InputError
from sfopt.core.requirements import Goal, build_goal_bound
from sfopt.core.rulebook import Report
from sfopt.core.search_spec import SearchSpec
from sfopt.search.best import Answer, add_explanation
from sfopt.search.handling_fallback import find_optimum_with_fallback, list_table_handling
from sfopt.search.optimum import (
    build_candidates,
    compute_goal_bounds,
    find_best_candidate,
)
from sfopt.search.ranking import SearchResult
from sfopt.search.spec_builder import parse_goal
from sfopt.solver.clock import Clock
from sfopt.solver.measure import EPSILON

DEFAULT_POINT_COUNT = 15
MAX_POINT_COUNT = 200


@dataclass(frozen=True)
class Frontier:
    """A Pareto frontier. The designs run from the optimum of `over` to that of the goal."""

    answer: Answer
    over: Goal

    @property
    def goal(self) -> Goal:
        """The spec's first goal, which is traded against `over`."""
        return self.answer.spec.goals[0]

    @property
    def is_stopped(self) -> bool:
        """Whether the clock expired before the search was complete."""
        return self.answer.is_stopped

    @property
    def ships(self) -> tuple[Report, ...]:
        """The design at each point, for any call that takes ships."""
        return self.answer.designs


def trace_frontier(spec: SearchSpec, over: str, points: int, clock: Clock) -> Frontier:
    """Return about `points` Pareto-optimal designs for the goal of `spec` and the metric `over`."""
    over_goal = parse_goal("over", over, spec.rulebook)
    if over_goal.quantity == spec.goals[0].quantity:
        problem = f"must be a metric other than the goal, {over_goal.quantity}"
        raise InputError(problem, field="over")
    if not 2 <= points <= MAX_POINT_COUNT:
        raise InputError(f"must be from 2 to {MAX_POINT_COUNT}, not {points}", field="points")
    if list_table_handling(spec):
        spec, _ = find_optimum_with_fallback(spec, clock)
    answer = FrontierSweep(spec, over_goal, clock).run(points)
    is_stopped = answer.is_stopped or answer.status in ("feasible", "unknown")
    return Frontier(replace(answer, is_stopped=is_stopped), over_goal)


class FrontierSweep:
    """The epsilon-constraint method: each point optimizes the goal under a bound on `over`.

    A level is a value of `over` times its `sort_sign`, so a higher level is a looser bound.
    """

    def __init__(self, spec: SearchSpec, over: Goal, clock: Clock) -> None:
        self.spec = spec
        self.over = over
        self.clock = clock
        self.ordered_spec = self._with_leading_goals(spec.goals[0], over)
        candidates = build_candidates(self.ordered_spec, clock)
        self.candidates = candidates or []
        self.is_proven = candidates is not None
        self.bounds = compute_goal_bounds(self.candidates, spec.goals[0], clock)
        self.over_bounds = compute_goal_bounds(self.candidates, over, clock)
        self.points: dict[Fraction, Report] = {}
        # For each point's level, the highest level up to which no other point exists.
        self.searched_levels: dict[Fraction, Fraction] = {}

    def run(self, point_count: int) -> Answer:
        """Solve both endpoints, then interior points until there are `point_count` or no more."""
        self._solve_endpoints()
        if not self.points:
            if not self.is_proven:
                return Answer(self.spec, "unknown")
            return add_explanation(Answer(self.spec, "infeasible"), self.spec, self.clock)
        self._solve_interior_points(point_count)
        designs = tuple(self.points[level] for level in sorted(self.points))
        if self.is_proven:
            return Answer(self.spec, "optimal", designs, notes=self.spec.notes)
        note = "The search stopped: each point shown is proven, but some are missing."
        return Answer(self.spec, "feasible", designs, notes=(*self.spec.notes, note))

    def _solve_endpoints(self) -> None:
        bounds_by_goals = {
            self._with_leading_goals(self.over).goals: self.over_bounds,
            self.ordered_spec.goals: self.bounds,
        }
        results = self.clock.map_parallel(
            lambda goals: find_best_candidate(
                self.candidates, goals, self.clock, bounds_by_goals[goals]
            ),
            bounds_by_goals,
            "Solving the ends",
        )
        for result in results:
            self._record_point(result, None)

    def _solve_interior_points(self, point_count: int) -> None:
        min_level = min(self.points)
        width = max(self.points) - min_level
        if not width:
            return
        levels = [
            min_level + width * index / (point_count - 1) for index in range(1, point_count - 1)
        ]
        narrow_width = 2 * width / (3 * point_count)
        while levels and self.is_proven:
            results = self.clock.map_parallel(self._solve_at_level, levels, "Solving points")
            for level, result in zip(levels, results, strict=True):
                self._record_point(result, level)
            levels = self._select_next_levels(narrow_width)[: point_count - len(self.points)]

    def _with_leading_goals(self, *goals: Goal) -> SearchSpec:
        return self.spec.replace(goals=tuple(dict.fromkeys((*goals, *self.spec.goals))))

    def _solve_at_level(self, level: Fraction) -> SearchResult:
        limit = build_goal_bound(self.over, level * self.over.sort_sign)
        indices = [
            index
            for index, bound in enumerate(self.over_bounds)
            if bound is None or limit.is_satisfied_by(bound)
        ]
        limited = [self.candidates[index].with_requirement(limit) for index in indices]
        bounds = [self.bounds[index] for index in indices]
        return find_best_candidate(limited, self.ordered_spec.goals, self.clock, bounds)

    def _record_point(self, result: SearchResult, level: Fraction | None) -> None:
        self.is_proven &= result.is_proven
        if result.report and result.is_proven:
            point_level = result.report.get_amount(self.over.quantity) * self.over.sort_sign
            self.points.setdefault(point_level, result.report)
            self.searched_levels[point_level] = max(
                self.searched_levels.get(point_level, point_level),
                point_level if level is None else level,
            )

    def _select_next_levels(self, narrow_width: Fraction) -> list[Fraction]:
        """Return a level in each unsearched gap, widest first.

        A gap is bisected, unless it is at most `narrow_width`: then its upper end is tried.
        """
        gaps = []
        for level, next_level in pairwise(sorted(self.points)):
            width = next_level - self.searched_levels[level]
            if width > EPSILON:
                offset = EPSILON if width <= narrow_width else width / 2
                gaps.append((-width, next_level - offset))
        return [level for _, level in sorted(gaps)]
