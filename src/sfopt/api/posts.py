"""The public call that formats ships as a forum post."""

from sfopt.common.errors import InputError
from sfopt.core.request import Request
from sfopt.games.sides import assign_ship_numbers
from sfopt.output.posts import get_post_syntax, render_post
from sfopt.storage.rulebooks import open_requested_rulebook
from sfopt.storage.ships import Ships, resolve_ships


def format_post(
    ships: Ships, format: str = "markdown", *, title: str = "", include_totals: bool = True
) -> str:
    """Return `ships` as a forum post with their prices, in "text", "markdown" or "bbcode".

    A post of Knight Hawks ships reads back as the same ships. Several ships are a fleet, under
    `title` or the fleet's own name, unless `include_totals` is false. Raises `InputError` for an
    unknown `format`, or if there is no ship.
    """
    syntax = get_post_syntax(format)
    rulebook = open_requested_rulebook(Request.model_construct())
    resolved = assign_ship_numbers(resolve_ships(ships, rulebook))
    if not resolved:
        raise InputError("must have at least one ship", field="ships")
    fleet_names = {ship.fleet.name if ship.fleet else "" for ship in resolved}
    fleet_name = title or (fleet_names.pop() if len(fleet_names) == 1 else "")
    is_fleet = include_totals and (len(resolved) > 1 or title)
    return render_post(resolved, syntax, fleet_name if is_fleet else None)
