"""The interface to CP-SAT, which no other module imports.

The model protobuf is written directly. The `cp_model` wrapper adds nothing to `Model`, and it
imports pandas, which takes longer than most solves.
"""

import math
import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import cycle
from threading import Thread
from typing import Any

from sfopt.solver.clock import Clock
from sfopt.solver.linear import Linear, Solution
from sfopt.solver.model import IntegerExpression, Model

SOLVER_MODULE = "ortools.sat.python.cp_model_helper"

BASE_PARAMETERS: dict[str, int | bool] = {
    # Several workers are nondeterministic with any seed, and no faster on models this small.
    "num_workers": 1,
    # In 9.15 presolve can return a false proof when a row's coefficients sum past 2^31, and
    # can loop forever, ignoring the time limit, on a product of a minimum.
    "cp_model_presolve": False,
    # Ctrl-C reaches solves through Clock.stop.
    "catch_sigint_signal": False,
    # These models have a few dense rows and no clauses: the LP and its cuts do the work, and the
    # rest costs more than it saves.
    "add_lp_constraints_lazily": False,
    "boolean_encoding_level": 0,
    "cp_model_probing_level": 0,
    "symmetry_level": 0,
    "use_sat_inprocessing": False,
    "use_implied_bounds": False,
    "add_clique_cuts": False,
    "add_lin_max_cuts": False,
    "add_rlt_cuts": False,
    "add_zero_half_cuts": False,
    # The LP is kept small: few cuts at a time, removed early, and no splitting of long rows.
    "new_constraints_batch_size": 10,
    "max_consecutive_inactive_count": 10,
    "max_integer_rounding_scaling": 60,
    "linear_split_size": 1000,
}
# Each strategy is fast on nearly every model and very slow on a different few. So they run
# round-robin, with a limit on deterministic time that grows at each restart.
STRATEGIES: list[dict[str, int | bool]] = [
    {"add_mir_cuts": False, "use_new_integer_conflict_resolution": True},
    {"cut_level": 0, "use_new_integer_conflict_resolution": True},
    {"add_cg_cuts": False, "boolean_encoding_level": 1, "cp_model_probing_level": 2},
]
# Propagation alone proves the optimum of most small models sooner than the LP is set up.
MAX_SMALL_MODEL_VARIABLE_COUNT = 38
SMALL_MODEL_STRATEGY = STRATEGIES[0] | {"linearization_level": 0, "max_number_of_conflicts": 100}
INITIAL_DETERMINISTIC_TIME = 1.0
RESTART_GROWTH_FACTOR = 2
# A variable with a larger domain is a sum of other variables, not a decision variable.
MAX_BRANCHING_DOMAIN_SIZE = 1000
BASE_MODEL_CACHE_SIZE = 128


@dataclass(frozen=True)
class SolverResult:
    """If `is_proven`, `solution` is optimal or none exists. `bound` is the objective bound."""

    solution: Solution | None
    is_proven: bool
    bound: Fraction | None = None


def solve_model(
    model: Model,
    clock: Clock,
    objective: Linear | None = None,
    *,
    max_conflicts: int | None = None,
) -> SolverResult:
    """Maximize `objective` over `model`, or find any solution if `objective` is None.

    `max_conflicts` is a deterministic limit on the search. With 0, only the root bound is computed.
    """
    if max_conflicts is not None:
        limited_strategy = STRATEGIES[0] | {"max_number_of_conflicts": max_conflicts}
        variables = _order_decision_variables(model, None)
        return _run_strategy(model, clock, objective, limited_strategy, variables)
    variables = _order_decision_variables(model, objective)
    best = SolverResult(None, is_proven=False)
    for strategy in _iter_strategies(model, objective):
        result = _run_strategy(model, clock, objective, strategy, variables)
        if result.solution is not None:
            best = result
        if result.is_proven or not clock.get_remaining_seconds():
            break
        if objective and result.solution is not None:
            model = model.copy()
            model.add(objective >= objective.get_value(result.solution) + objective.compute_step())
    return replace(best, is_proven=result.is_proven)


def _iter_strategies(model: Model, objective: Linear | None) -> Iterator[Mapping[str, float]]:
    if objective and len(model.domains) <= MAX_SMALL_MODEL_VARIABLE_COUNT:
        yield SMALL_MODEL_STRATEGY
    for restart_index, strategy in enumerate(cycle(STRATEGIES)):
        time_limit = INITIAL_DETERMINISTIC_TIME * RESTART_GROWTH_FACTOR**restart_index
        yield {**strategy, "max_deterministic_time": time_limit}


def _run_strategy(
    model: Model,
    clock: Clock,
    objective: Linear | None,
    strategy: Mapping[str, float],
    decision_variables: list[int],
) -> SolverResult:
    if model.is_infeasible:
        return SolverResult(None, is_proven=True)
    if not clock.get_remaining_seconds():
        return SolverResult(None, is_proven=False)
    # Imported here so that commands that never solve do not wait for it.
    from ortools.sat.python import cp_model_helper as sat

    message = _encode_model(model)
    step = objective.compute_step() if objective else Fraction(1)
    if objective and objective.terms:
        model.compute_bounds(objective)  # Raises `ModelOverflowError` if it needs over 64 bits.
        _write_terms(message.objective, (-objective).scale_terms(step))
    message.search_strategy.add().variables.extend(decision_variables)

    solver: Any = sat.SolveWrapper()
    solver.set_parameters(_configure_parameters(sat.SatParameters(), clock, strategy))
    with clock.register_stop_callback(solver.stop_search):
        response = solver.solve(message)

    status = sat.CpSolverStatus
    if response.status == status.MODEL_INVALID:
        raise RuntimeError(f"CP-SAT rejected the model as invalid: {response.solution_info}")
    bound = objective.constant - response.inner_objective_lower_bound * step if objective else None
    if response.status == status.INFEASIBLE:
        return SolverResult(None, is_proven=True)
    if response.status == status.UNKNOWN:
        # A solve that is interrupted before its first LP reports 0, which means no bound.
        is_bounded = response.inner_objective_lower_bound != 0
        return SolverResult(None, is_proven=False, bound=bound if is_bounded else None)
    return SolverResult(tuple(response.solution), response.status == status.OPTIMAL, bound)


def _configure_parameters(parameters: Any, clock: Clock, strategy: Mapping[str, float]) -> Any:
    for name, value in {**BASE_PARAMETERS, **strategy}.items():
        setattr(parameters, name, value)
    if clock.get_remaining_seconds() < math.inf:
        parameters.max_time_in_seconds = clock.get_remaining_seconds()
    return parameters


def _encode_model(model: Model) -> Any:
    """Return a new protobuf with the variables and constraints of `model`."""
    from ortools.sat.python import cp_model_helper as sat

    message = sat.CpModelProto()
    if model.base:
        message.copy_from(_encode_base_model(model.base))
    base = model.base or Model()
    add_variable, add_constraint = message.variables.add, message.constraints.add
    for domain in model.domains[len(base.domains) :]:
        add_variable().domain.extend(domain)
    for row in model.rows[len(base.rows) :]:
        linear = add_constraint().linear
        _write_terms(linear, row.terms)
        linear.domain.extend((row.low, row.high))
    for kind, definitions in (
        ("lin_max", model.maxima[len(base.maxima) :]),
        ("int_prod", model.products[len(base.products) :]),
    ):
        for variable, arguments in definitions:
            constraint = getattr(add_constraint(), kind)
            _write_terms(constraint.target, {variable: 1})
            for argument in arguments:
                _write_expression(constraint.exprs.add(), argument)
    return message


_encode_base_model = lru_cache(maxsize=BASE_MODEL_CACHE_SIZE)(_encode_model)


def _order_decision_variables(model: Model, objective: Linear | None) -> list[int]:
    """Return the variables to branch on, in order.

    Later variables are the terms of the score, so branching on them first propagates the most. To
    prove an `objective` over decision variables alone, which is a knapsack, the largest go first.
    """
    variables = [
        variable
        for variable, (low, high) in enumerate(model.domains)
        if high - low < MAX_BRANCHING_DOMAIN_SIZE
    ][::-1]
    if objective and objective.terms.keys() <= set(variables):
        variables.sort(key=lambda variable: -abs(objective.terms.get(variable, 0)))
    return variables


def _write_expression(message: Any, expression: IntegerExpression) -> None:
    _write_terms(message, expression.terms)
    message.offset = expression.constant


def _write_terms(message: Any, terms: dict[int, int]) -> None:
    message.vars.extend(list(terms))
    message.coeffs.extend(list(terms.values()))


@cache
def preload_solver() -> None:
    """Start loading CP-SAT's shared libraries on another thread, and return immediately."""
    if sys.platform == "win32" or SOLVER_MODULE in sys.modules:
        return
    import ctypes

    # An import holds the GIL, whereas a call through ctypes releases it.
    if (spec := find_spec(SOLVER_MODULE)) and spec.origin:
        arguments = (os.fsencode(spec.origin), sys.getdlopenflags())
        Thread(target=ctypes.CDLL(None).dlopen, args=arguments).start()
