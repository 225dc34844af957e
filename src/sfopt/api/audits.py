"""Audits of printed ships under one rule system or all of them."""

from functools import partial
from typing import Any

from sfopt.api.rules import book_for, get_own_ship_name
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.names import normalize_name, resolve_name
from sfopt.core.request import Request, RequestArgument
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.ships import KnightHawksShip, build_official_ship, require_knight_hawks_rules
from sfopt.search.audit import Verdict, audit_ship
from sfopt.solver.clock import Clock, derive_clock
from sfopt.solver.cpsat import preload_solver
from sfopt.storage.rulebooks import expand_request_by_system, open_requested_rulebook
from sfopt.storage.ships import Ships, filter_ships_by_name, resolve_ships


def audit(
    ships: Ships = (),
    request: RequestArgument | None = None,
    *,
    faction: str | None = None,
    clock: Clock | None = None,
) -> list[Verdict]:
    """Return a verdict on whether each of `ships` can be built.

    If `ships` is empty, audit the official classes, or only those of `faction`. If `request` has
    `rules = "all"`, the result has a verdict for each ship and rule system, grouped by system.
    """
    preload_solver()
    request = Request.parse_argument(request, "request")
    clock = derive_clock(request.time_limit, clock)
    if request.hull and request.hull.low != request.hull.high:
        raise InputError(
            f"must be one size in an audit, not {request.hull.low}-{request.hull.high};"
            " omit it to list every feasible size",
            field="hull",
        )
    is_all_systems = normalize_name(request.rules or "") == "all"
    requests = expand_request_by_system(request) if is_all_systems else [request]
    default_rulebook = require_knight_hawks_rules(open_requested_rulebook(requests[0]), "audit")
    audited_ships = resolve_ships(ships, default_rulebook)
    if audited_ships and faction:
        raise InputError(
            f"{faction!r} filters the official classes, so it cannot be combined with a ship",
            field="faction",
        )
    if request.rules is None and len({ship.rulebook.name for ship in audited_ships}) == 1:
        # A design is audited under its own rule system unless the request names another.
        requests = [request.replace(rules=audited_ships[0].rulebook.name)]
    rulebooks = [
        require_knight_hawks_rules(book_for(system_request), "audit") for system_request in requests
    ]
    audited_ships = filter_ships_by_name(
        audited_ships or _list_official_ships(default_rulebook, faction),
        get_own_ship_name(request, rulebooks[0]),
    )
    verdicts = []
    for system_request, rulebook in zip(requests, rulebooks, strict=True):
        scored_ships = [ship.with_engagement_of(rulebook) for ship in audited_ships]
        verdicts += clock.map_parallel(
            partial(audit_ship, rulebook, system_request, clock), scored_ships, "Auditing"
        )
    return verdicts


def _list_official_ships(rulebook: KnightHawks[Any], faction: str | None) -> list[KnightHawksShip]:
    """Return a ship of each official class of `faction`, or of every faction if it is None."""
    factions_by_class = {
        key: ship.factions for key, ship in rulebook.catalog.official.items() if ship.factions
    }
    if faction:
        names = dict.fromkeys(name for factions in factions_by_class.values() for name in factions)
        with annotate_field("faction"):
            faction = resolve_name(faction, names, "faction")
    return [
        build_official_ship(rulebook, key)
        for key, factions in factions_by_class.items()
        if faction is None or faction in factions
    ]
