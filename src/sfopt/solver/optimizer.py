"""Bounds on, and optimization of, linear and nonlinear measures."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from sfopt.solver.clock import Clock
from sfopt.solver.cpsat import SolverResult, solve_model
from sfopt.solver.linear import Linear, Solution
from sfopt.solver.measure import (
    EPSILON,
    Measure,
    add_measure_bound,
    build_surrogate,
    convert_surrogate_bound,
    has_exact_surrogate,
)
from sfopt.solver.model import Model

# With more steps than this over an objective's domain, one step is too far below the LP's
# floating-point precision, and a second solve proves the tie-break faster.
MAX_OBJECTIVE_STEPS = 2**44


class TieBreak(NamedTuple):
    """An expression to minimize among the optimal solutions, and its upper bound."""

    amount: Linear
    upper_bound: Fraction


@dataclass(frozen=True)
class LexicographicResult(SolverResult):
    """A solver result that also records whether the tie-break is proven minimal."""

    is_tie_break_optimal: bool = False


def bound_measure(
    model: Model,
    measure: Measure,
    clock: Clock,
    *,
    maximize: bool,
    max_conflicts: int = 0,
    tie_break: TieBreak | None = None,
) -> LexicographicResult:
    """Bound `measure` by a deterministic search of `max_conflicts`, which may find a solution."""
    return _find_improvement(
        None,
        model,
        measure,
        clock,
        maximize=maximize,
        max_conflicts=max_conflicts,
        tie_break=tie_break,
    )


def optimize_measure(
    model: Model,
    measure: Measure,
    clock: Clock,
    *,
    maximize: bool,
    incumbent: Solution | None = None,
    tie_break: TieBreak | None = None,
) -> LexicographicResult:
    """Optimize `measure` over `model`, starting from the known solution `incumbent`, if any."""
    best = incumbent
    bound = None
    while True:
        result = _find_improvement(
            best, model, measure, clock, maximize=maximize, tie_break=tie_break
        )
        if result.bound is not None:
            bound = result.bound
        if result.solution is not None:
            best = result.solution
        if not result.is_proven:
            return LexicographicResult(best, is_proven=False, bound=bound)
        # With a rounded surrogate, optimality is proven only when no improvement is feasible.
        if result.solution is None or has_exact_surrogate(measure):
            return LexicographicResult(
                best, is_proven=True, is_tie_break_optimal=result.is_tie_break_optimal
            )


def _find_improvement(
    incumbent: Solution | None,
    model: Model,
    measure: Measure,
    clock: Clock,
    *,
    maximize: bool,
    max_conflicts: int | None = None,
    tie_break: TieBreak | None = None,
) -> LexicographicResult:
    """Solve once for a solution strictly better than `incumbent`, without changing `model`."""
    if not clock.get_remaining_seconds():
        return LexicographicResult(None, is_proven=False)
    submodel = model.copy()
    sign = 1 if maximize else -1
    if incumbent is not None:
        cutoff = measure.get_value(incumbent) + EPSILON * sign
        add_measure_bound(submodel, measure, cutoff, is_floor=maximize)
    surrogate = build_surrogate(submodel, measure, maximize=maximize)
    to_measure_value = partial(convert_surrogate_bound, measure, maximize=maximize)
    penalty = None
    if tie_break and has_exact_surrogate(measure):
        penalty = _build_tie_break_penalty(submodel, surrogate, tie_break)
    result = solve_model(submodel, clock, surrogate - (penalty or 0), max_conflicts=max_conflicts)
    bound = None
    if result.bound is not None:
        bound = to_measure_value(_round_up_to_step(result.bound, surrogate))
    if result.solution is None:
        return LexicographicResult(None, result.is_proven, bound)
    # If two surrogate values map to one measure value, the solve did not cover the whole tie.
    optimum = surrogate.get_value(result.solution)
    is_tie_break_optimal = (
        penalty is not None
        and result.is_proven
        and to_measure_value(optimum - surrogate.compute_step()) != to_measure_value(optimum)
    )
    solution = result.solution[: len(model.domains)]
    return LexicographicResult(solution, result.is_proven, bound, is_tie_break_optimal)


def _build_tie_break_penalty(model: Model, surrogate: Linear, tie_break: TieBreak) -> Linear | None:
    """Return `tie_break` scaled to less than one step of `surrogate`, so one solve proves both.

    The result is None if the combined objective would exceed `MAX_OBJECTIVE_STEPS`.
    """
    minimum, maximum = model.compute_bounds(tie_break.amount)
    tie_break_step = tie_break.amount.compute_step()
    step_count = (min(maximum, tie_break.upper_bound) - minimum) // tie_break_step + 1
    if step_count < 1:
        return None
    surrogate_step = surrogate.compute_step()
    magnitude = max(map(abs, model.compute_bounds(surrogate)))
    if magnitude / surrogate_step * step_count > MAX_OBJECTIVE_STEPS:
        return None
    return (tie_break.amount - minimum) * (surrogate_step / tie_break_step / step_count)


def _round_up_to_step(amount: Fraction, expression: Linear) -> Fraction:
    step = expression.compute_step()
    return math.ceil((amount - expression.constant) / step) * step + expression.constant
