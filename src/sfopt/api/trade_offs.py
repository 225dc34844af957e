"""The gain from relaxing a limit, and the Pareto frontier of two metrics."""

from dataclasses import replace

from sfopt.api.designs import build_spec_from_start, load_start_ship
from sfopt.core.quantities import COST
from sfopt.core.request import Request, RequestArgument
from sfopt.search.best import Answer, copy_ship_state
from sfopt.search.frontier import DEFAULT_POINT_COUNT, Frontier, trace_frontier
from sfopt.search.part_choice import PartExplanation, explain_part_choice
from sfopt.search.what_if import WhatIf, solve_what_ifs
from sfopt.solver.clock import Clock, derive_clock
from sfopt.solver.cpsat import preload_solver


def what_if(answer: Answer, *, clock: Clock | None = None) -> list[WhatIf]:
    """Return the exact gain from relaxing each limit that binds `answer`, greatest first."""
    return solve_what_ifs(answer, derive_clock(answer.spec.request.time_limit, clock))


def explain_part(answer: Answer, part: str, *, clock: Clock | None = None) -> PartExplanation:
    """Return the proven best design with `part` forced in, or out if it is aboard in `answer`."""
    return explain_part_choice(answer, part, derive_clock(answer.spec.request.time_limit, clock))


def frontier(
    request: RequestArgument,
    over: str = COST,
    *,
    points: int = DEFAULT_POINT_COUNT,
    clock: Clock | None = None,
) -> Frontier:
    """Return about `points` proven optima that trade the goal of `request` against `over`."""
    request = Request.parse_argument(request, "request")
    preload_solver()
    clock = derive_clock(request.time_limit, clock)
    start_ship = load_start_ship(request)
    spec = build_spec_from_start(request, start_ship, clock)
    result = trace_frontier(spec, over, points, clock)
    return replace(result, answer=copy_ship_state(result.answer, start_ship))
