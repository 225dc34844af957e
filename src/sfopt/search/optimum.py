"""Lexicographic optimization and feasibility tests of a spec, over all of its hull sizes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import dropwhile, product, zip_longest

from sfopt.common.errors import InputError
from sfopt.core.requirements import Goal, build_goal_bound
from sfopt.core.rulebook import Report
from sfopt.core.search_spec import SearchSpec
from sfopt.search.candidate import Candidate
from sfopt.search.ranking import BoundedCandidate, BranchAndBound, SearchResult
from sfopt.solver.clock import Clock, OutOfTimeError
from sfopt.solver.cpsat import solve_model
from sfopt.solver.model import ModelOverflowError
from sfopt.solver.optimizer import bound_measure

# The solver's conflict limit in a heuristic search.
HEURISTIC_MAX_CONFLICTS = 120
# With more hull sizes than this, it is faster to prune the largest with weaponless models.
MAX_UNPRUNED_HULL_COUNT = 3


@contextmanager
def _translate_overflow_error() -> Iterator[None]:
    try:
        yield
    except ModelOverflowError:
        problem = "the figures are too large, or too finely divided, to solve exactly"
        raise InputError(problem, field="house_rules") from None


def build_candidates(spec: SearchSpec, clock: Clock) -> list[Candidate] | None:
    """Return a candidate for each hull size of `spec` within budget, or None if `clock` expires."""
    with _translate_overflow_error():
        hulls = _prune_hulls_over_budget(spec, clock)
        candidates = [Candidate(spec, hull) for hull in hulls if clock.get_remaining_seconds()]
    return candidates if len(candidates) == len(hulls) else None


def _prune_hulls_over_budget(spec: SearchSpec, clock: Clock) -> tuple[int, ...]:
    """Return the hull sizes of `spec`, less the largest whose minimal design exceeds the budget.

    The minimal design meets only the ADF and MR requirements. This is sound, since no other part
    makes a ship cheaper or faster.
    """
    if not spec.budget or len(spec.hulls) <= MAX_UNPRUNED_HULL_COUNT:
        return spec.hulls
    handling = (
        requirement for requirement in spec.requirements if requirement.quantity in ("adf", "mr")
    )
    minimal_spec = spec.replace(goals=(), distinct_from=(), requirements=(spec.budget, *handling))

    def exceeds_budget(hull: int) -> bool:
        result = solve_model(Candidate(minimal_spec, hull).model, clock)
        return result.is_proven and result.solution is None

    return tuple(dropwhile(exceeds_budget, spec.hulls[::-1]))[::-1]


@_translate_overflow_error()
def find_best_candidate(
    candidates: Sequence[Candidate],
    goals: Sequence[Goal],
    clock: Clock,
    bounds: Iterable[Fraction | None] = (),
) -> SearchResult:
    """Return the lexicographic optimum of `goals` over `candidates`, unproven if `clock` expires.

    `bounds` has any known bound on the first goal for each candidate.
    """
    bounded_candidates = (
        BoundedCandidate(candidate, bound=bound, is_bound_loose=True)
        for candidate, bound in zip_longest(candidates, bounds)
    )
    return _run_branch_and_bound(bounded_candidates, goals, clock)


@_translate_overflow_error()
def compute_goal_bounds(
    candidates: Iterable[Candidate], goal: Goal, clock: Clock
) -> list[Fraction | None]:
    """Return the root bound on `goal` for each of `candidates`, or None where there is none."""
    return clock.map_parallel(
        lambda candidate: BoundedCandidate(candidate).update_bound(goal, clock).bound, candidates
    )


def _build_bounded_candidates(spec: SearchSpec, clock: Clock) -> list[BoundedCandidate] | None:
    """Return a bounded candidate for each hull size of `spec`, or None if `clock` expires.

    One task does both steps, so that building one model overlaps with bounding another.
    """

    def build_candidate(hull: int) -> BoundedCandidate | None:
        if not clock.get_remaining_seconds():
            return None
        bounded = BoundedCandidate(Candidate(spec, hull))
        if len(spec.hulls) > 1:
            bounded.update_bound(spec.goals[0], clock)
        return bounded

    candidates = clock.map_parallel(build_candidate, _prune_hulls_over_budget(spec, clock))
    return None if None in candidates else list(filter(None, candidates))


@_translate_overflow_error()
def find_optimum(spec: SearchSpec, clock: Clock) -> SearchResult:
    """Return the lexicographic optimum of `spec` over its hulls, unproven if `clock` expires."""
    candidates = _build_bounded_candidates(spec, clock)
    root_bounds = {
        bounded.candidate.spec.hull: bounded.bound
        for bounded in candidates or ()
        if not bounded.is_solved
    }
    return replace(_run_branch_and_bound(candidates, spec.goals, clock), root_bounds=root_bounds)


def _run_branch_and_bound(
    candidates: Iterable[BoundedCandidate] | None, goals: Sequence[Goal], clock: Clock
) -> SearchResult:
    if candidates is None:
        return SearchResult(None, is_proven=False)
    return BranchAndBound(candidates, goals, clock).find_next_best()


@_translate_overflow_error()
def find_runners_up(best: SearchResult, count: int) -> tuple[list[Report], bool]:
    """Return up to `count` next best distinct designs after `best`, and whether that is proven.

    `best` is the proven optimum of a spec with `has_runners_up`, and its search is resumed.
    """
    search = best.search
    assert search
    designs: list[Report] = []
    while len(designs) < count:
        search.clock.progress = f"Finding design {len(designs) + 2} of {count + 1}"
        result = search.find_next_best(count - len(designs))
        if result.report:
            designs.append(result.report)
        if not (result.is_proven and result.report):
            return designs, result.is_proven
    return designs, True


def find_proven_optimum(spec: SearchSpec, clock: Clock) -> Report | None:
    """Return the optimum of `spec`, or None if infeasible. Raises `OutOfTimeError` if unproven."""
    return find_optimum(spec, clock).get_proven_report()


@_translate_overflow_error()
def find_heuristic_design(spec: SearchSpec, clock: Clock) -> Report | None:
    """Return the best design for the first goal of `spec` that a short search finds, or None."""
    goal, *later_goals = spec.goals
    candidates = _build_bounded_candidates(spec, clock) or []
    open_candidates = [bounded for bounded in candidates if not bounded.is_solved]
    open_candidates.sort(key=lambda bounded: (bounded.bound or 0) * goal.sort_sign)
    best = None
    for bounded in open_candidates:
        candidate = bounded.candidate
        if best:
            cutoff = build_goal_bound(goal, best.get_amount(goal.quantity))
            if bounded.bound is not None and not cutoff.is_satisfied_by(bounded.bound):
                continue
            candidate = candidate.with_requirement(cutoff)
        solution = bound_measure(
            candidate.build_exact_model(),
            candidate.measures[goal.quantity],
            clock,
            maximize=goal.is_maximized,
            max_conflicts=HEURISTIC_MAX_CONFLICTS,
            tie_break=candidate.build_tie_break(later_goals),
        ).solution
        if solution is not None:
            best = candidate.verify_solution(solution)
    return best


def is_feasible(spec: SearchSpec, clock: Clock) -> bool:
    """Return whether any design meets `spec`. Raises `OutOfTimeError` if `clock` expires first."""
    return find_feasible_hull(spec, clock) is not None


@_translate_overflow_error()
def find_feasible_hull(spec: SearchSpec, clock: Clock) -> int | None:
    """Return a hull size on which `spec` is feasible, or None. May raise `OutOfTimeError`."""
    for variant in expand_free_options(spec.replace(goals=())):
        for hull in _order_coarse_to_fine(_prune_hulls_over_budget(variant, clock)):
            clock.check_deadline()
            result = solve_model(Candidate(variant, hull).build_exact_model(), clock)
            if result.solution is not None:
                return hull
            if not result.is_proven:
                raise OutOfTimeError
    return None


def _order_coarse_to_fine(hulls: Sequence[int]) -> list[int]:
    """Order `hulls` with widely spaced sizes first, since feasible sizes are mostly contiguous."""
    return list(dict.fromkeys([*hulls[:1], *hulls[::-6], *hulls[::-3], *hulls]))


def expand_free_options(spec: SearchSpec) -> list[SearchSpec]:
    """Return a copy of `spec` for each combination of the values of its free options."""
    choices = (
        dict(zip(spec.free_options, values, strict=True))
        for values in product(*spec.free_options.values())
    )
    return [spec.with_options(**choice) for choice in choices]
