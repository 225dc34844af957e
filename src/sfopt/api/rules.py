"""The rulebook that a request selects."""

from typing import Any

from sfopt.common.errors import annotate_field
from sfopt.common.names import normalize_name
from sfopt.core.request import Request, RequestArgument
from sfopt.core.rulebook import Rulebook
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.ships import require_knight_hawks_rules, strip_fleet_prefix
from sfopt.storage.rulebooks import open_requested_rulebook


def book_for(request: RequestArgument) -> Rulebook[Any]:
    """Return the rulebook of `request`, scoring at its `range` and with its `against` as enemy."""
    request = Request.parse_argument(request, "request")
    return apply_engagement(open_requested_rulebook(request), request)


def apply_engagement(rulebook: Rulebook[Any], request: Request) -> Rulebook[Any]:
    """Validate the system options of `request`, and return `rulebook` with its range and enemy."""
    rulebook.normalize_request(request)
    if request.against is None:
        return rulebook if request.range is None else rulebook.with_range(request.range)
    # Imported lazily, so that a request with no ship does not load the file schemas.
    from sfopt.storage.ships import filter_ships_by_name, resolve_ships, resolve_single_ship

    with annotate_field("against"):
        enemies = resolve_ships(request.against, rulebook)
        if len(enemies) > 1:
            enemies = filter_ships_by_name(enemies, request.ship)
        enemy = resolve_single_ship(enemies, rulebook)
        return require_knight_hawks_rules(rulebook, "scoring against a ship").with_enemy(
            request.range, enemy.require_knight_hawks().combatant
        )


def get_own_ship_name(request: Request, rulebook: Rulebook[Any]) -> str | None:
    """Return `request.ship`, or None if it names the enemy that `rulebook` scores against."""
    if request.ship is None or not (isinstance(rulebook, KnightHawks) and rulebook.enemy):
        return request.ship
    enemy_name = rulebook.enemy.name
    enemy_names = {normalize_name(enemy_name), normalize_name(strip_fleet_prefix(enemy_name))}
    return None if normalize_name(request.ship) in enemy_names else request.ship
