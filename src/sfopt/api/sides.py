"""A request's spec, with the enemy and the included ships under shared rules of play."""

from typing import Any, NamedTuple

from sfopt.api.designs import build_spec_from_start, load_start_ship
from sfopt.common.errors import InputError, annotate_field
from sfopt.core.request import Request
from sfopt.core.rulebook import Rulebook
from sfopt.core.search_spec import SearchSpec, SpecSource
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.shared_rules import SharedRules
from sfopt.games.ships import KnightHawksShip, PrintedShip, require_knight_hawks_rules
from sfopt.solver.clock import Clock
from sfopt.storage.rulebooks import open_requested_rulebook
from sfopt.storage.ships import Ships, filter_ships_by_name, load_opposing_side


class LoadedSides(NamedTuple):
    """The spec of the designs, and the ships that fight against them and beside them."""

    spec: SearchSpec
    enemy: list[KnightHawksShip]
    included: list[KnightHawksShip]
    # The rules that the request alone selects, and those that have every ship's parts.
    request_rulebook: KnightHawks[Any]
    play_rulebook: KnightHawks[Any]


def validate_trial_request(request: Request, *, has_enemy: bool) -> None:
    """Raise `InputError` if `request` scores against a ship, which a search by battles does not."""
    if request.against is None:
        return
    if has_enemy:
        raise InputError(
            "does not apply to counter, whose side argument is the enemy", field="against"
        )
    raise InputError(
        "does not apply to a tournament, whose designs fight each other;"
        " use counter for a fixed enemy",
        field="against",
    )


def load_sides(
    request: Request, side: "Ships | None", include: "Ships | None", clock: Clock
) -> LoadedSides:
    """Return the spec of `request`, the enemy `side`, and the ships in `include`."""
    # `request.ship` selects from `request.start` if that is set, and otherwise from `side`.
    enemy_name = request.ship if side is not None and request.start is None else None
    design_request = request.replace(ship=None) if enemy_name else request
    start_ship = load_start_ship(design_request)
    spec = build_spec_from_start(design_request, start_ship, clock)
    design_rulebook = require_knight_hawks_rules(spec.rulebook, "a battle")
    request_rulebook = require_knight_hawks_rules(
        open_requested_rulebook(request.replace(rules=design_rulebook.name)), "a battle"
    )
    enemy = [] if side is None else load_opposing_side(side, request_rulebook, design_rulebook)
    enemy = filter_ships_by_name(enemy, enemy_name)
    with annotate_field("include"):
        included = load_opposing_side(include, request_rulebook, design_rulebook) if include else []
    start_ships = [start_ship.require_knight_hawks()] if start_ship else []
    rules = SharedRules(request_rulebook, [*enemy, *included, *start_ships])
    # A fleet file stores printed ships under the fleet's rulebook, which must define their parts.
    has_printed_file = any(isinstance(ship, PrintedShip) and ship.source for ship in included)
    rulebook = rules.apply_to_rulebook(design_rulebook, include_new_parts=has_printed_file)
    return LoadedSides(
        _replace_rulebook(spec, rulebook),
        rules.apply_to_ships(enemy),
        [ship.with_engagement_of(rulebook) for ship in rules.apply_to_ships(included)],
        request_rulebook,
        rules.apply_to_rulebook(design_rulebook, include_new_parts=True),
    )


def _replace_rulebook(spec: SearchSpec, rulebook: Rulebook[Any]) -> SearchSpec:
    """Return `spec` under `rulebook`, including the specs that an explanation rebuilds from it."""
    source = spec.source
    if source is None or rulebook is spec.rulebook:
        return spec.replace(rulebook=rulebook)
    return SpecSource(
        source.request, lambda request: source.build(request).replace(rulebook=rulebook)
    ).build_spec()
