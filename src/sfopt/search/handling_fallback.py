"""Relaxation of a role's table ADF and MR, when they make a spec infeasible or its optimum 0."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from sfopt.common.messages import Message, Option, join_options
from sfopt.core.requirements import Goal, Requirement, build_floor
from sfopt.core.rulebook import Report
from sfopt.core.search_spec import SearchSpec
from sfopt.search.optimum import find_heuristic_design, find_optimum, is_feasible
from sfopt.search.ranking import SearchResult
from sfopt.solver.clock import Clock, OutOfTimeError
from sfopt.solver.measure import EPSILON

# A slower design is mentioned if it scores at least this multiple of the optimum.
MIN_NOTABLE_SCORE_RATIO = Fraction(6, 5)
HULL_SAMPLE_STRIDE = 4


def list_table_handling(spec: SearchSpec) -> list[Requirement]:
    """Return the role's requirements in `spec` for the ADF or MR of the hull table."""
    return [
        requirement
        for requirement in spec.requirements
        if requirement.amount is None and requirement.role
    ]


def drop_table_handling(spec: SearchSpec) -> SearchSpec:
    """Return `spec` without its role's requirements for the ADF and MR of the hull table."""
    return spec.drop_requirements(*list_table_handling(spec))


def has_zero_score(report: Report, spec: SearchSpec) -> bool:
    """Return whether the first goal of `spec` maximizes a quantity that is 0 in `report`."""
    goal = spec.goals[0]
    return goal.is_maximized and not report.get_amount(goal.quantity)


def require_positive_goal(spec: SearchSpec) -> SearchSpec:
    """Return `spec` with the requirement that its first goal's quantity is positive."""
    return spec.with_requirements(build_floor(spec.goals[0].quantity, EPSILON))


def find_optimum_with_fallback(spec: SearchSpec, clock: Clock) -> tuple[SearchSpec, SearchResult]:
    """Return `spec` with as much table handling as is attainable, MR first, and its optimum."""
    strict_result = find_optimum(spec, clock)
    handling = list_table_handling(spec)
    if not handling or _is_final_result(strict_result, spec):
        return spec, strict_result
    relaxed_spec = drop_table_handling(spec)
    result = find_optimum(relaxed_spec, clock)
    if not _is_final_result(result, spec):
        return (spec, strict_result) if strict_result.report else (relaxed_spec, result)
    dropped = handling
    if len(handling) > 1:
        for requirement in handling:
            partial_result = _find_restricted_optimum(
                spec.drop_requirements(requirement), result, clock
            )
            if not partial_result.is_proven and not partial_result.report:
                # The fully relaxed design is legal, but one with better handling may exist.
                result = replace(result, is_proven=False)
                break
            if _is_final_result(partial_result, spec):
                dropped = [requirement]
                result = partial_result
                break
    notes = (*spec.notes, _format_fallback_note(handling, dropped, strict_result, result))
    return spec.drop_requirements(*dropped).replace(notes=notes), result


def _find_restricted_optimum(spec: SearchSpec, relaxed: SearchResult, clock: Clock) -> SearchResult:
    """Return the optimum of `spec`, given the result `relaxed` of a relaxation of it."""
    if not (relaxed.is_proven and relaxed.report):
        return find_optimum(spec, clock)
    # Runners-up resume the search of the result, so that must be a search of `spec` itself.
    if spec.is_satisfied_by(relaxed.report) and not spec.has_runners_up:
        return relaxed
    return find_optimum(spec.replace(hulls=tuple(relaxed.root_bounds)), clock)


def _is_final_result(result: SearchResult, spec: SearchSpec) -> bool:
    """Return whether `result` needs no fallback: it is unproven, or has a nonzero score."""
    return not result.is_proven or (
        result.report is not None and not has_zero_score(result.report, spec)
    )


def _format_fallback_note(
    handling: list[Requirement],
    dropped: list[Requirement],
    strict_result: SearchResult,
    result: SearchResult,
) -> str:
    retained = [requirement for requirement in handling if requirement not in dropped]
    subject = "useful ship" if strict_result.report else "ship"
    qualifier = f" that keeps its {_join_metric_names(retained)}" if retained else ""
    return (
        f"No {subject} within these limits has the table's {_join_metric_names(handling)},"
        f" so this is {'the best' if result.is_proven else 'a'} slower ship{qualifier}."
    )


def _join_metric_names(requirements: list[Requirement]) -> str:
    return " and ".join(str(requirement.quantity).upper() for requirement in requirements)


def find_unattainable_floors(
    spec: SearchSpec, report: Report, clock: Clock, requirements: Sequence[Requirement]
) -> list[Requirement]:
    """Return the floors in `requirements` that cannot be added to `spec` on `report`'s hull.

    Floors are added cumulatively, and a positive goal value must stay positive.
    """
    hull_spec = spec.replace(hulls=(report.design.hull,))
    unattainable = []
    if spec.goals[0].is_maximized and not has_zero_score(report, spec):
        hull_spec = require_positive_goal(hull_spec)
    with suppress(OutOfTimeError):
        for floor in (requirement for requirement in requirements if requirement.is_floor):
            if is_feasible(hull_spec.with_requirements(floor), clock):
                hull_spec = hull_spec.with_requirements(floor)
            else:
                unattainable.append(floor)
    return unattainable


def describe_handling_trade_off(report: Report, spec: SearchSpec, clock: Clock) -> list[str]:
    """Return a note if a heuristic search finds a slower design that far outscores `report`."""
    handling = list_table_handling(spec)
    goal = spec.goals[0]
    if not handling or goal != Goal("combat") or spec.owned_report:
        return []
    score = report.get_amount(goal.quantity)
    hulls = tuple(hull for hull in spec.hulls if hull >= report.design.hull)[::HULL_SAMPLE_STRIDE]
    score_floor = build_floor(goal.quantity, score * MIN_NOTABLE_SCORE_RATIO)
    relaxed_spec = drop_table_handling(spec).with_requirements(score_floor)
    slower_design = find_heuristic_design(relaxed_spec.replace(hulls=hulls, goals=(goal,)), clock)
    if not slower_design or not score:
        return []
    gain_percent = int(100 * slower_design.get_amount(goal.quantity) / score) - 100
    options = join_options(Option("min", 1, requirement.quantity) for requirement in handling)
    template = (
        "Keeping this handling has a price: a slower ship scores at least {}% more combat."
        " To allow one: {}."
    )
    return [Message(template, gain_percent, options)]
