"""Searches that evaluate designs by simulated battles."""

from sfopt.api.battles import ScenarioInput, build_contest, resolve_scenario
from sfopt.api.designs import load_search_spec
from sfopt.api.rules import book_for
from sfopt.api.sides import load_sides, validate_trial_request
from sfopt.battles.battlefield import check_battle_count
from sfopt.battles.compiling import start_loading
from sfopt.common.errors import InputError
from sfopt.common.messages import Message, Option
from sfopt.core.request import Request, RequestArgument
from sfopt.games.ships import require_knight_hawks_rules
from sfopt.games.sides import resolve_seed
from sfopt.solver.clock import Clock, derive_clock
from sfopt.storage.files import cache_pipe_reads
from sfopt.storage.ships import Ships
from sfopt.trials.counter import Counter, find_best_counter
from sfopt.trials.tournament import Tournament, run_tournament


@cache_pipe_reads()
def counter(
    side: Ships,
    request: RequestArgument,
    *,
    scenario: ScenarioInput = None,
    battles: int | None = None,
    seed: int | None = None,
    clock: Clock | None = None,
) -> Counter:
    """Return the best design found against `side`, within the limits of `request`."""
    request = Request.parse_argument(request, "request")
    check_battle_count(battles)
    validate_trial_request(request, has_enemy=True)
    start_loading()
    clock = derive_clock(request.time_limit, clock)
    require_knight_hawks_rules(book_for(request), "counter")
    sides = load_sides(request.replace(range=None), side, None, clock)
    scenario = resolve_scenario(side, scenario, sides.request_rulebook)
    contest = build_contest(sides.play_rulebook, scenario, request.range)
    seed = resolve_seed([], seed)
    return find_best_counter(sides.spec, sides.enemy, contest, battles, seed, clock)


def tournament(
    request: RequestArgument,
    *,
    scenario: ScenarioInput = None,
    seed: int | None = None,
    clock: Clock | None = None,
) -> Tournament:
    """Return the competitive designs within the limits of `request`, and their equilibrium mix."""
    request = Request.parse_argument(request, "request")
    if request.hull is None and request.budget is None and not (request.role or request.start):
        message = Message(
            "a tournament requires {} or {}, such as: {}",
            Option("budget"),
            Option("hull"),
            Option("budget", "3e6"),
        )
        raise InputError(message)
    validate_trial_request(request, has_enemy=False)
    start_loading()
    clock = derive_clock(request.time_limit, clock)
    default_goal = {} if request.has_goal else {"maximize": "combat"}
    require_knight_hawks_rules(book_for(request), "a tournament")
    spec = load_search_spec(request.replace(range=None, **default_goal), clock)
    contest = build_contest(spec.rulebook, scenario, request.range)
    return run_tournament(spec, contest, resolve_seed([], seed), clock)
