"""The best design for a spec and its runners-up, or an explanation of its infeasibility."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

from sfopt.common.amounts import format_amount, round_directed
from sfopt.common.messages import Message, Option
from sfopt.core.requirements import build_goal_bound
from sfopt.core.rulebook import Report
from sfopt.core.search_spec import SearchSpec
from sfopt.games.knight_hawks.damage import map_damage_to_refit
from sfopt.games.ships import KnightHawksShip, Ship
from sfopt.search.conflict import find_minimal_conflict
from sfopt.search.constraints import Constraint
from sfopt.search.fixes import Fix, find_fixes
from sfopt.search.handling_fallback import (
    describe_handling_trade_off,
    drop_table_handling,
    find_optimum_with_fallback,
    find_unattainable_floors,
    has_zero_score,
    require_positive_goal,
)
from sfopt.search.optimum import find_optimum, find_runners_up
from sfopt.search.ranking import SearchResult
from sfopt.solver.clock import Clock, OutOfTimeError
from sfopt.solver.measure import EPSILON

MIN_NOTABLE_UNIFORMITY_COST = Fraction(2, 100)


@dataclass(frozen=True)
class Answer:
    """A search's result. `conflict` and `fixes` explain infeasibility, or an optimum of 0."""

    spec: SearchSpec
    status: str
    designs: tuple[Report, ...] = ()
    # The bound on the first goal, which matters when the search stopped before the proof.
    bound: Fraction | None = None
    conflict: tuple[Constraint, ...] = ()
    fixes: tuple[Fix, ...] = ()
    notes: tuple[str, ...] = ()
    # Whether the clock expired before the search, or its explanation, was complete.
    is_stopped: bool = False

    @property
    def design(self) -> Report | None:
        """The first design, if there is any."""
        return self.designs[0] if self.designs else None

    @property
    def ships(self) -> tuple[Report, ...]:
        """The best design, if there is one, for any call that takes ships."""
        return self.designs[:1]

    @property
    def gap(self) -> float | None:
        """The distance from the design's value to `bound`, relative to that value."""
        value = self.design.get_amount(self.spec.goals[0].quantity) if self.design else 0
        return float(abs(self.bound - value) / value) if value and self.bound is not None else None


def solve_spec(spec: SearchSpec, clock: Clock, top: int = 1) -> Answer:
    """Return up to `top` best distinct designs for `spec`, or an explanation if it has none."""
    effective_spec, result = find_optimum_with_fallback(
        spec.replace(prefers_fewest_mounts=True, has_runners_up=top > 1), clock
    )
    answer = Answer(effective_spec, result.status, bound=result.bound, notes=effective_spec.notes)
    best = result.report
    if best is None:
        return (
            add_explanation(answer, spec, clock)
            if result.is_proven
            else replace(answer, is_stopped=True)
        )
    clock.so_far = best
    runner_up_count = top - 1 if result.is_proven else 0
    runners_up, is_ranking_proven = find_runners_up(result, runner_up_count)
    is_proven = result.is_proven and is_ranking_proven
    answer = replace(
        answer,
        is_stopped=not is_proven,
        status="optimal" if is_proven else "feasible",
        designs=(best, *runners_up),
        notes=_build_notes(best, result, effective_spec, clock),
    )
    if is_proven and has_zero_score(best, effective_spec):
        return add_explanation(answer, require_positive_goal(spec), clock)
    return answer


def _build_notes(
    report: Report, result: SearchResult, spec: SearchSpec, clock: Clock
) -> tuple[str, ...]:
    find_unattainable = partial(find_unattainable_floors, spec, report, clock)
    advice = spec.rulebook.description.list_advice(report, spec, find_unattainable)
    describers: list[Callable[[Report, SearchSpec, Clock], Iterable[str]]] = [
        partial(_describe_uniformity_cost, result),
        describe_handling_trade_off,
    ]
    uniformity_notes, handling_notes = clock.map_parallel(
        lambda describe: describe(report, spec, clock),
        describers,
    )
    return (*spec.notes, *advice, *uniformity_notes, *handling_notes)


def _describe_uniformity_cost(
    uniform_result: SearchResult, report: Report, spec: SearchSpec, clock: Clock
) -> list[str]:
    """Return a note if mixed mounts are proven to improve notably on the optimum `report`."""
    goal = spec.goals[0]
    value = report.get_amount(goal.quantity)
    if not (
        value
        and uniform_result.is_proven
        and spec.rulebook.options.list_alternatives(spec).get("uniform")
    ):
        return []
    threshold = value - (abs(value) * MIN_NOTABLE_UNIFORMITY_COST + EPSILON) * goal.sort_sign
    notable_bound = build_goal_bound(goal, threshold)
    mixed_spec = spec.with_options(uniform=False).replace(
        hulls=uniform_result.list_hulls_within(notable_bound),
        goals=(goal,),
        prefers_fewest_mounts=False,
    )
    result = find_optimum(mixed_spec.with_requirements(notable_bound), clock)
    if not (result.report and result.is_proven):
        return []
    mixed_value = result.report.get_amount(goal.quantity)
    template = "Uniform mounts have a price: with {}, {} is {}, which is {} better."
    change = f"{float(abs((mixed_value - value) / value)):.1%}"
    shown_value = format_amount(round_directed(mixed_value, round_up=False, decimal_places=2))
    return [Message(template, Option("uniform", False), goal.quantity, shown_value, change)]


def add_explanation(answer: Answer, spec: SearchSpec, clock: Clock) -> Answer:
    """Return `answer` with the conflict and fixes of the infeasible `spec`, as time allows."""
    clock.progress = "Finding the conflict"
    try:
        conflict = find_minimal_conflict(drop_table_handling(spec), clock)
        answer = replace(answer, conflict=tuple(conflict.constraints))
        return replace(answer, fixes=tuple(find_fixes(spec, conflict, clock)))
    except OutOfTimeError:
        note = "The search stopped before the explanation was complete."
        return replace(answer, notes=(*answer.notes, note), is_stopped=True)


def copy_ship_state(answer: Answer, ship: Ship | None) -> Answer:
    """Return `answer` with `ship`'s party on each design, and its damage on those of its size."""
    if not (isinstance(ship, KnightHawksShip) and (ship.is_damaged or ship.has_party)):
        return answer
    before = ship.combatant

    def apply_state(report: Report) -> Report:
        after = ship.rulebook.build_combatant(report.design)
        damage = map_damage_to_refit(before, after) if after.hull == before.hull else after.damage
        rechecked = report.rulebook.check_design(
            report.design.replace(damage=damage, party=before.party)
        )
        return replace(rechecked, extra_counts=report.extra_counts)

    return replace(answer, designs=tuple(map(apply_state, answer.designs)))
