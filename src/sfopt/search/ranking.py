"""Lexicographic branch and bound, which solves only the candidates that bounds do not prune."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Self

from sfopt.core.requirements import Goal, Requirement, build_goal_bound
from sfopt.core.rulebook import Report
from sfopt.search.candidate import Candidate
from sfopt.solver.clock import Clock, OutOfTimeError
from sfopt.solver.cpsat import solve_model
from sfopt.solver.linear import Linear, Solution
from sfopt.solver.measure import EPSILON, build_surrogate
from sfopt.solver.optimizer import bound_measure, optimize_measure

# The batch size does not depend on the core count, so that ties break the same way on any machine.
BATCH_SIZE = 4


@dataclass(frozen=True)
class SearchResult:
    """If `is_proven`, `report` is optimal or none exists. `bound` bounds the first goal."""

    report: Report | None
    is_proven: bool
    bound: Fraction | None = None
    # Any root bound on the first goal for each hull size that may be feasible, uniform or not.
    root_bounds: Mapping[int, Fraction | None] = field(default_factory=dict)
    # The search that gave this result, which can go on to the next best design.
    search: "BranchAndBound | None" = field(default=None, compare=False, repr=False)

    @property
    def status(self) -> str:
        """With a design, "optimal" or "feasible"; with none, "infeasible" or "unknown"."""
        if self.report:
            return "optimal" if self.is_proven else "feasible"
        return "infeasible" if self.is_proven else "unknown"

    def list_hulls_within(self, requirement: Requirement) -> tuple[int, ...]:
        """Return the hull sizes whose root bound allows `requirement` on the first goal."""
        return tuple(
            hull
            for hull, bound in self.root_bounds.items()
            if bound is None or hull <= requirement.above_hull or requirement.is_satisfied_by(bound)
        )

    def get_proven_report(self) -> Report | None:
        """Return the optimum, or None if infeasible. Raises `OutOfTimeError` if unproven."""
        if not self.is_proven:
            raise OutOfTimeError
        return self.report


@dataclass(eq=False)
class BoundedCandidate:
    """A candidate with its incumbent solution and its bound for one goal."""

    candidate: Candidate
    solution: Solution | None = None
    # The bound on the goal's value, if one is known.
    bound: Fraction | None = None
    # Whether `solution` is optimal, or the candidate is infeasible.
    is_solved: bool = False
    # Whether `solution` is also optimal for the next goal.
    is_tie_break_optimal: bool = False
    # Whether `bound` comes from a relaxed spec, so that `update_bound` may tighten it.
    is_bound_loose: bool = False

    def update_bound(self, goal: Goal, clock: Clock) -> Self:
        """Compute the root bound on `goal`, which may also prove the candidate infeasible."""
        measure = self.candidate.measures[goal.quantity]
        result = bound_measure(self.candidate.model, measure, clock, maximize=goal.is_maximized)
        self.bound = result.bound
        self.is_solved = result.is_proven and result.solution is None
        self.is_bound_loose = False
        return self

    def minimize_distinct_mounts(self, goal_bound: Requirement, clock: Clock) -> int:
        """Minimize the distinct mounts of `solution` within `goal_bound`, and return their count.

        With a nonlinear score each item keeps its mount count, since a search over the counts too
        takes twice as long as the proof of the optimum.
        """
        variety = self.candidate.formulation.variety
        if variety is None or self.solution is None:
            return 0
        count = variety.count_distinct(self.solution)
        candidate = self.candidate.with_requirement(goal_bound)
        model = candidate.build_exact_model()
        is_linear = all(isinstance(measure, Linear) for measure in candidate.measures.values())
        if count == (0 if is_linear else variety.fix_mount_counts(model, self.solution)):
            return count
        distinct_count = variety.add_distinct_count(model, None if is_linear else self.solution)
        # The first goal is fixed, but as the objective it guides the LP better than the count does.
        goal = candidate.spec.goals[0]
        measure = candidate.measures[goal.quantity]
        objective = build_surrogate(model, measure, maximize=goal.is_maximized)
        while True:
            model.add(distinct_count <= count - 1)
            solution = solve_model(model, clock, objective).solution
            if solution is None:
                return count
            self.solution = solution[: len(candidate.model.domains)]
            count = variety.count_distinct(self.solution)


class BranchAndBound:
    """Enumerates the distinct designs of some candidates, best first."""

    def __init__(
        self, candidates: Iterable[BoundedCandidate], goals: Sequence[Goal], clock: Clock
    ) -> None:
        self.candidates = list(candidates)
        self.clock = clock
        self.goal, *self.later_goals = goals
        self.last_best: BoundedCandidate | None = None

    def find_next_best(self, remaining_count: int = 1) -> SearchResult:
        """Return the next best design. `remaining_count` designs are needed, including this one."""
        previous = self.last_best
        if previous and previous.solution is not None:
            index = self.candidates.index(previous)
            partition = previous.candidate.partition_excluding(previous.solution)
            self.candidates[index : index + 1] = map(BoundedCandidate, partition)
        best, is_proven = self._find_lexicographic_best(remaining_count)
        self.last_best = best
        report = None
        if best and best.solution is not None:
            report = best.candidate.verify_solution(best.solution)
        return SearchResult(report, is_proven, self._compute_global_bound(), search=self)

    def _find_lexicographic_best(
        self, remaining_count: int
    ) -> tuple[BoundedCandidate | None, bool]:
        """Return the candidate whose solution is best by all goals, and whether that is proven."""
        is_proven = self._solve_current_goal(remaining_count)
        values = self._evaluate_incumbents()
        if not values:
            return None, is_proven
        best_value = min(values.values(), key=self._to_sort_key)
        tied = [bounded for bounded, value in values.items() if value == best_value]
        if not is_proven:
            return tied[0], is_proven
        goal_bound = build_goal_bound(self.goal, best_value)
        if not self.later_goals:
            return self._minimize_distinct_mounts(tied, goal_bound), is_proven
        restricted = [
            BoundedCandidate(
                bounded.candidate.with_requirement(goal_bound),
                bounded.solution,
                is_solved=bounded.is_tie_break_optimal,
            )
            for bounded in tied
        ]
        tie_break_search = BranchAndBound(restricted, self.later_goals, self.clock)
        restricted_best, is_proven = tie_break_search._find_lexicographic_best(1)
        assert restricted_best
        best = tied[restricted.index(restricted_best)]
        best.solution = restricted_best.solution
        return best, is_proven

    def _minimize_distinct_mounts(
        self, tied: Sequence[BoundedCandidate], goal_bound: Requirement
    ) -> BoundedCandidate:
        """Return the one of `tied` that has the fewest distinct mounts within `goal_bound`.

        If the clock expires, it is the best so far, which is still optimal for every goal.
        """
        if not tied[0].candidate.spec.prefers_fewest_mounts:
            return tied[0]
        return min(
            tied, key=lambda bounded: bounded.minimize_distinct_mounts(goal_bound, self.clock)
        )

    def _solve_current_goal(self, remaining_count: int) -> bool:
        """Solve the open candidates, best bound first, and return whether the optimum is proven."""
        if len(self.candidates) > 1:
            self._update_bounds(self._list_unbounded_candidates())
        while open_candidates := self._list_open_candidates():
            values = sorted(self._evaluate_incumbents().values(), key=self._to_sort_key)
            cutoff = values[remaining_count - 1] if len(values) >= remaining_count else None
            batch = open_candidates[:BATCH_SIZE]
            if loosely_bounded := [bounded for bounded in batch if bounded.is_bound_loose]:
                self._update_bounds(loosely_bounded)
                continue
            # The first optimum is a cutoff that makes the other proofs several times shorter.
            solve_candidate = partial(self._solve_candidate, cutoff=cutoff)
            if not all(self.clock.map_parallel(solve_candidate, batch if values else batch[:1])):
                return False
        return True

    def _update_bounds(self, candidates: Iterable[BoundedCandidate]) -> None:
        self.clock.map_parallel(
            lambda bounded: bounded.update_bound(self.goal, self.clock), candidates
        )

    def _list_unbounded_candidates(self) -> list[BoundedCandidate]:
        return [
            bounded
            for bounded in self.candidates
            if not bounded.is_solved and bounded.bound is None
        ]

    def _list_open_candidates(self) -> list[BoundedCandidate]:
        """Return the unsolved candidates that could tie the best incumbent, best bound first."""
        best_key = min(map(self._to_sort_key, self._evaluate_incumbents().values()), default=None)
        bound_keys = {
            bounded: self._to_sort_key(bounded.bound)
            for bounded in self.candidates
            if not bounded.is_solved and bounded.bound is not None
        }
        unpruned = [
            bounded for bounded, key in bound_keys.items() if best_key is None or key <= best_key
        ]
        unpruned.sort(key=lambda bounded: bound_keys[bounded])
        return unpruned + self._list_unbounded_candidates()

    def _solve_candidate(self, bounded: BoundedCandidate, cutoff: Fraction | None) -> bool:
        """Prove the optimum of `bounded`, or that it is worse than `cutoff`. False is a timeout."""
        candidate = bounded.candidate
        incumbent = bounded.solution
        if cutoff is not None and (
            incumbent is None
            or self.goal.is_better(cutoff, candidate.evaluate_goal(self.goal, incumbent))
        ):
            candidate = candidate.with_requirement(build_goal_bound(self.goal, cutoff))
            incumbent = None
        result = optimize_measure(
            candidate.build_exact_model(),
            candidate.measures[self.goal.quantity],
            self.clock,
            maximize=self.goal.is_maximized,
            incumbent=incumbent,
            tie_break=candidate.build_tie_break(self.later_goals),
        )
        if result.solution is not None:
            bounded.solution = result.solution[: len(bounded.candidate.model.domains)]
        if result.bound is not None:
            bounded.bound = result.bound
        if result.is_proven and result.solution is None and cutoff is not None:
            bounded.bound = cutoff + EPSILON * self.goal.sort_sign
        else:
            bounded.is_solved = result.is_proven
        bounded.is_tie_break_optimal = result.is_tie_break_optimal
        return result.is_proven

    def _evaluate_incumbents(self) -> dict[BoundedCandidate, Fraction]:
        """Return the goal's value for each candidate that has a solution."""
        return {
            bounded: bounded.candidate.evaluate_goal(self.goal, bounded.solution)
            for bounded in self.candidates
            if bounded.solution is not None
        }

    def _to_sort_key(self, value: Fraction) -> Fraction:
        return value * self.goal.sort_sign

    def _compute_global_bound(self) -> Fraction | None:
        if self._list_unbounded_candidates():
            return None
        bounds = [
            bounded.bound
            for bounded in self.candidates
            if not bounded.is_solved and bounded.bound is not None
        ]
        values = self._evaluate_incumbents().values()
        return min([*bounds, *values], key=self._to_sort_key, default=None)
