"""Searches for a whole fleet: the strongest, the best against an enemy, and a tournament."""

from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias

from sfopt.api.rules import book_for
from sfopt.api.sides import LoadedSides, load_sides, validate_trial_request
from sfopt.common.amounts import Span, parse_amount
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.messages import Message, Option
from sfopt.common.names import normalize_name, quote_value
from sfopt.core.quantities import COST
from sfopt.core.request import Request, RequestArgument
from sfopt.fleets.feasibility import resolve_fighter_source
from sfopt.fleets.fleet import DEFAULT_FACTION
from sfopt.fleets.fleet_spec import FleetSpec, parse_ship_count
from sfopt.fleets.included import price_included_classes
from sfopt.fleets.schemas import ANY_COUNT, validate_fleet_budget
from sfopt.fleets.strongest import FleetAnswer, find_strongest_fleet
from sfopt.games.ships import require_knight_hawks_rules
from sfopt.games.sides import resolve_seed
from sfopt.solver.clock import Clock, derive_clock
from sfopt.solver.cpsat import preload_solver
from sfopt.storage.doctrines import load_doctrine
from sfopt.storage.files import cache_pipe_reads
from sfopt.storage.ships import Ships

if TYPE_CHECKING:
    from sfopt.api.battles import ScenarioInput
    from sfopt.trials.fleet_counter import FleetCounter
    from sfopt.trials.fleet_tournament import FleetTournament

# A number of ships such as 4, a range such as "2-8" or (2, 8), or "any".
ShipCount: TypeAlias = int | str | tuple[int, int]


@cache_pipe_reads()
def best_fleet(
    request: RequestArgument,
    *,
    ships: ShipCount = ANY_COUNT,
    include: "Ships | None" = None,
    clock: Clock | None = None,
) -> FleetAnswer:
    """Return the strongest fleet for the budget of `request`, whose other options are each ship's.

    The ships in `include` count toward the budget and `ships`. A goal other than `combat` is
    totaled over the fleet in place of its strength.
    """
    request, ship_count = Request.parse_argument(request, "request"), parse_ship_count(ships)
    _validate_request(request)
    preload_solver()
    clock = derive_clock(request.time_limit, clock)
    sides = load_sides(request, None, include, clock)
    return find_strongest_fleet(_build_spec(sides, ship_count, clock), clock)


@cache_pipe_reads()
def counter_fleet(
    side: Ships,
    request: RequestArgument,
    *,
    ships: ShipCount = ANY_COUNT,
    include: "Ships | None" = None,
    wins: float | str | None = None,
    scenario: "ScenarioInput" = None,
    battles: int | None = None,
    seed: int | None = None,
    clock: Clock | None = None,
) -> "FleetCounter":
    """Return the best fleet found against `side`, with the limits of `best_fleet`.

    With `wins`, it is the cheapest found that takes that percentage of the battles, and the budget
    is optional.
    """
    from sfopt.api.battles import build_contest, resolve_scenario
    from sfopt.battles.battlefield import check_battle_count
    from sfopt.battles.compiling import start_loading
    from sfopt.trials.fleet_counter import find_fleet_counter

    request, ship_count = Request.parse_argument(request, "request"), parse_ship_count(ships)
    check_battle_count(battles)
    validate_trial_request(request, has_enemy=True)
    target = None if wins is None else float(_parse_percentage(wins) / 100)
    if normalize_name(request.minimize or "") == COST:
        if target is None:
            problem = Message("needs the share of the battles to take: {}", Option("wins", 80))
            raise InputError(problem, field="minimize")
        request = request.replace(minimize=None)
    if target is not None and not request.has_goal:
        request = request.replace(role="warship")
    _validate_request(request, is_budget_optional=target is not None)
    start_loading()
    clock = derive_clock(request.time_limit, clock)
    sides = load_sides(request.replace(range=None), side, include, clock)
    scenario = resolve_scenario(side, scenario, sides.request_rulebook)
    contest = build_contest(sides.play_rulebook, scenario, request.range)
    spec = _build_spec(sides, ship_count, clock)
    seed = resolve_seed([], seed)
    return find_fleet_counter(spec, sides.enemy, contest, target, battles, seed, clock)


@cache_pipe_reads()
def fleet_tournament(
    request: RequestArgument,
    *,
    ships: ShipCount = ANY_COUNT,
    include: "Ships | None" = None,
    scenario: "ScenarioInput" = None,
    seed: int | None = None,
    clock: Clock | None = None,
) -> "FleetTournament":
    """Return the competitive fleets, with the limits of `best_fleet`, and their mix."""
    from sfopt.api.battles import build_contest
    from sfopt.battles.compiling import start_loading
    from sfopt.trials.fleet_tournament import run_fleet_tournament

    request, ship_count = Request.parse_argument(request, "request"), parse_ship_count(ships)
    validate_trial_request(request, has_enemy=False)
    _validate_request(request)
    start_loading()
    clock = derive_clock(request.time_limit, clock)
    if not request.has_goal:
        has_variants = "mini" in book_for(request).options.choices
        uniform = request.uniform is not False if has_variants else request.uniform
        request = request.replace(maximize="combat", uniform=uniform)
    sides = load_sides(request.replace(range=None), None, include, clock)
    contest = build_contest(sides.play_rulebook, scenario, request.range)
    spec = _build_spec(sides, ship_count, clock)
    return run_fleet_tournament(spec, contest, resolve_seed([], seed), clock)


def _parse_percentage(wins: float | str) -> Fraction:
    with annotate_field("wins"):
        percentage = parse_amount(str(wins).strip().removesuffix("%"))
        if not 1 <= percentage <= 100:
            raise InputError(f"must be a percentage from 1 to 100, not {quote_value(wins)}")
    return percentage


def _validate_request(request: Request, *, is_budget_optional: bool = False) -> None:
    require_knight_hawks_rules(book_for(request), "a fleet")
    if request.budget is None and not is_budget_optional:
        template = "needs {}, the most to spend on the whole fleet, such as: {}"
        problem = Message(template, Option("budget"), Option("budget", "20M"))
        raise InputError(problem, field="ships")
    validate_fleet_budget(request.budget)


def _build_spec(sides: LoadedSides, ship_count: Span, clock: Clock) -> FleetSpec:
    spec = sides.spec
    if not spec.goals[0].is_maximized:
        problem = Message(
            "a fleet needs a goal to maximize; for the cheapest that beats a side,"
            " use counter with {} and {}",
            Option("minimize", COST),
            Option("wins", 80),
        )
        raise InputError(problem, field="minimize")
    rulebook = require_knight_hawks_rules(spec.rulebook, "a fleet")
    classes = price_included_classes(sides.included, rulebook, clock)
    # The ships leave their own fleets, and so their crews, before any battle.
    included = tuple(replace(ship, fleet=None) for ships in classes for ship in ships)
    fleet_spec = FleetSpec(spec, ship_count, included, load_doctrine(DEFAULT_FACTION))
    return resolve_fighter_source(fleet_spec.limit_to_side(), clock)
