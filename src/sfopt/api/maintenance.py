"""Refits, repairs and running costs of an existing ship."""

from collections.abc import Sequence

from sfopt.api.ships import load_ship_to_modify, load_single_ship
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.messages import Message
from sfopt.core.request import Request, RequestArgument
from sfopt.core.requirements import BUDGET_OPTION
from sfopt.games.knight_hawks.running_costs import RunningCost
from sfopt.search.outlay import require_refit_terms
from sfopt.search.refit import Refit, find_best_refit
from sfopt.search.repair import Repair, find_best_repair
from sfopt.solver.clock import Clock, derive_clock
from sfopt.solver.cpsat import preload_solver
from sfopt.storage.files import cache_pipe_reads
from sfopt.storage.requests import read_requested_role
from sfopt.storage.ships import Ships, resolve_fleet


@cache_pipe_reads()
def refit(
    ship: Ships, request: RequestArgument, *, keep: Sequence[str] = (), clock: Clock | None = None
) -> Refit:
    """Return the best refit of `ship` within `request.budget` that retains the parts in `keep`.

    For a ship of a saved fleet, the budget defaults to the fleet's unspent budget.
    """
    request = Request.parse_argument(request, "request")
    if request.start is not None or request.change:
        raise InputError(
            "does not apply to a refit, which starts from the ship being refitted",
            field="change" if request.change else "start",
        )
    preload_solver()
    if isinstance(keep, str):
        keep = [keep]
    clock = derive_clock(request.time_limit, clock)
    refit_request = request.replace(keep=(*request.keep, *keep))
    loaded_ship = load_ship_to_modify(ship, request)
    require_refit_terms(loaded_ship.rulebook)
    starship = loaded_ship.require_knight_hawks()
    notes = []
    if starship.fleet and request.budget is None:
        fleet = resolve_fleet(ship, starship.rulebook)
        if fleet and fleet.unspent_budget is not None:
            refit_request = refit_request.replace(budget=fleet.unspent_budget)
            budget = fleet.rulebook.format_money(fleet.unspent_budget)
            notes = [Message("Its fleet has {} to spend; {} changes that.", budget, BUDGET_OPTION)]
    return find_best_refit(starship, refit_request, read_requested_role(request), clock, notes)


def repair(
    ship: Ships, request: RequestArgument | None = None, *, clock: Clock | None = None
) -> Repair:
    """Return the full repair of `ship`, or the best partial one if `request.budget` is too low."""
    request = Request.parse_argument(request, "request")
    starship = load_single_ship(ship, request).require_knight_hawks()
    return find_best_repair(starship, request, derive_clock(request.time_limit, clock))


def running_costs(
    ship: Ships, request: RequestArgument | None = None, *, quality: str = "regular"
) -> list[RunningCost]:
    """Return the pay of a minimum crew of `quality`, and the fuel, maintenance, loan and fares."""
    starship = load_single_ship(ship, request).require_knight_hawks()
    with annotate_field("quality"):
        skill_level = starship.rulebook.catalog.crew_figures.get_quality(quality).level
    return starship.list_running_costs(skill_level)
