"""Generation, loading and modification of fleets."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from sfopt.api.rules import apply_engagement, book_for
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.names import lookup_name
from sfopt.core.request import Request, RequestArgument
from sfopt.fleets.class_catalog import PursuitRequirement, derive_pursuit_requirement
from sfopt.fleets.doctrine import Doctrine
from sfopt.fleets.fleet import DEFAULT_FACTION, Fleet, Matchup, build_fleet_from_ships
from sfopt.fleets.generator import FleetGenerator
from sfopt.fleets.schemas import FleetRequest
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.knight_hawks.statblocks.printed_stats import index_official_fleet_names
from sfopt.games.shared_rules import SharedRules, get_default_rulebook
from sfopt.games.ships import PrintedShip, require_knight_hawks_rules
from sfopt.games.sides import compute_strength, fill_fighter_bays, resolve_seed
from sfopt.solver.clock import Clock, OutOfTimeError, derive_clock
from sfopt.solver.cpsat import preload_solver
from sfopt.storage.doctrines import load_doctrine, open_doctrine_rulebook, read_doctrine_roles
from sfopt.storage.files import cache_pipe_reads, is_file
from sfopt.storage.rulebooks import open_requested_rulebook, resolve_rule_system
from sfopt.storage.ships import (
    Ships,
    filter_ships_by_name,
    load_battle_side,
    load_opposing_side,
    resolve_fleet,
)

if TYPE_CHECKING:
    from sfopt.api.battles import ScenarioInput
    from sfopt.battles.sides import Contest


@cache_pipe_reads()
def muster(request: FleetRequest | Mapping[str, Any], *, clock: Clock | None = None) -> Fleet:
    """Generate an NPC fleet for the budget, ship count or opposing party in `request`.

    If no fleet fits, the result has no ships and its notes give the reason.
    """
    request = FleetRequest.parse_argument(request, "request")
    request.validate_options()
    preload_solver()
    clock = derive_clock(request.design.time_limit, clock)
    faction = request.faction or DEFAULT_FACTION
    doctrine = load_doctrine(faction)
    user_rulebook, rulebook = _open_rulebooks(request.design, doctrine, faction)
    task_force = None
    if request.task_force:
        keys_by_name = index_official_fleet_names(rulebook.catalog)
        with annotate_field("task_force"):
            key = lookup_name(request.task_force, keys_by_name, "task force")
        task_force = rulebook.catalog.forces[key]
        request = request.replace(
            faction=task_force.faction, official=True, name=request.name or task_force.name
        )
        faction = task_force.faction
        doctrine = load_doctrine(faction)
    # The faction's construction rules do not override those of ships from other files.
    load_side = partial(
        load_opposing_side, request_rulebook=user_rulebook, opponent_rulebook=rulebook
    )
    with annotate_field("include"):
        included_ships = load_side(request.include) if request.include else []
    with annotate_field("versus"):
        party = [] if request.versus is None else load_side(request.versus)

    rules = SharedRules(user_rulebook, [*included_ships, *party], other_sources={rulebook: faction})
    included_ships = rules.apply_to_ships(included_ships)
    party = rules.apply_to_ships(party)
    contest_rulebook = rules.apply_to_rulebook(rulebook, include_new_parts=True)
    # A fleet file stores printed ships under the fleet's rulebook, which must define their parts.
    has_printed_file = any(
        isinstance(ship, PrintedShip) and ship.source for ship in (*included_ships, *party)
    )
    rulebook = contest_rulebook if has_printed_file else rules.apply_to_rulebook(rulebook)
    contest = _load_contest(contest_rulebook, request.scenario) if party else None
    generator = FleetGenerator(
        request.replace(faction=faction),
        rulebook,
        doctrine,
        read_doctrine_roles(doctrine),
        included_ships,
        clock,
        derive_pursuit_requirement(contest.scenario, party) if contest else PursuitRequirement(),
        should_save_doctrine=is_file(faction),
    )
    if task_force:
        return generator.build_task_force(task_force)
    if contest is None:
        return generator.generate_fleet(FleetGenerator.generate_for_budget)
    from sfopt.trials.encounter import generate_encounter

    protect = request.protect and filter_ships_by_name(party, request.protect, "protect")[0].name
    return generator.generate_fleet(partial(generate_encounter, party, protect or "", contest))


@cache_pipe_reads()
def load_fleet(given: Ships, request: RequestArgument | None = None) -> Fleet:
    """Load `given` as a fleet. A saved fleet keeps its budget and its encounter, if any."""
    if isinstance(given, Fleet):
        return given
    rulebook = book_for(Request.parse_argument(request, "request"))
    saved_fleet = resolve_fleet(given, rulebook)
    return saved_fleet or build_fleet_from_ships(load_battle_side(given, rulebook))


def reroll(
    fleet: Ships, names: str | Sequence[str], *, seed: int | None = None, clock: Clock | None = None
) -> Fleet:
    """Return `fleet` with each ship in `names` replaced by a new one, and the rest unchanged."""
    fleet = load_fleet(fleet)
    pursuit = PursuitRequirement()
    if fleet.encounter:
        from sfopt.storage.scenarios import read_scenario

        scenario = read_scenario(dict(fleet.encounter.scenario))
        pursuit = derive_pursuit_requirement(scenario, fleet.encounter.party)
    if isinstance(names, str):
        names = [names]
    ships_by_name = {
        ship.name: ship
        for name in names
        for ship in filter_ships_by_name(fleet.ships, name, "reroll")
    }
    doctrine = fleet.doctrine or load_doctrine(fleet.faction or DEFAULT_FACTION)
    request = FleetRequest(
        faction=fleet.faction,
        seed=resolve_seed([], seed),
        design=Request(mini=fleet.mini, uniform=fleet.uniform),
    )
    clock = clock or Clock()
    generator = FleetGenerator(
        request, fleet.rulebook, doctrine, read_doctrine_roles(doctrine), [], clock, pursuit
    )
    for ship in ships_by_name.values():
        fleet = generator.reroll_ship(fleet, ship)
    return recompute_odds(fleet, generator.clock)


def recompute_odds(fleet: Fleet, clock: Clock) -> Fleet:
    """Return `fleet` with new odds against its encounter's party.

    Return it unchanged if it has no encounter or `clock` expires.
    """
    encounter = fleet.encounter
    if not encounter:
        return fleet
    contest = _load_contest(get_default_rulebook(fleet.rulebook), dict(encounter.scenario))
    contest, party, ships = contest.merge_rules(encounter.party, fleet.ships)
    try:
        odds = contest.estimate_odds(party, ships, None, fleet.seed, clock)
    except OutOfTimeError:
        return replace(fleet, is_stopped=True)
    matchup = Matchup(compute_strength(fill_fighter_bays(party)), "", odds)
    return replace(fleet.with_matchup(matchup), is_stopped=clock.is_expired)


def _open_rulebooks(
    options: Request, doctrine: Doctrine, faction: str
) -> tuple[KnightHawks[Any], KnightHawks[Any]]:
    """Return the rulebook of `options` alone, and the same over the house rules of `doctrine`.

    If `options` changes a part that only `doctrine` defines, both are the second.
    """
    base = None
    if doctrine.house_rules is not None:
        system = resolve_rule_system(options.rules, options.rulings)
        base = open_doctrine_rulebook(doctrine, faction, system)
    merged = apply_engagement(open_requested_rulebook(options, base), options)
    rulebook = user_rulebook = require_knight_hawks_rules(merged, "fleet")
    if base:
        with suppress(InputError):
            user_rulebook = require_knight_hawks_rules(book_for(options), "fleet")
    return user_rulebook, rulebook


def _load_contest(rulebook: KnightHawks[Any], scenario: "ScenarioInput") -> "Contest":
    # Imported lazily, so that a fleet with no opposing party never loads the battle engine.
    from sfopt.api.battles import build_contest
    from sfopt.battles.compiling import start_loading
    from sfopt.storage.scenarios import adapt_scenario, read_scenario

    start_loading()
    return build_contest(rulebook, adapt_scenario(read_scenario(scenario)))
