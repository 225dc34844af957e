"""Loading of ships from names, paths and values."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from sfopt.api.rules import book_for, get_own_ship_name
from sfopt.common.errors import InputError, Problem, annotate_source
from sfopt.common.messages import Message, Option
from sfopt.core.request import Request, RequestArgument
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.shared_rules import SharedRules
from sfopt.games.ships import KnightHawksShip, Ship
from sfopt.storage.rulebooks import open_requested_rulebook
from sfopt.storage.ships import Ships, filter_ships_by_name, resolve_ships, resolve_single_ship


def load(ships: Ships, request: RequestArgument | None = None) -> list[Ship]:
    """Resolve `ships`, given as names, paths or values, scored in the engagement of `request`."""
    request = Request.parse_argument(request, "request")
    rulebook = book_for(request)
    loaded_ships = filter_ships_by_name(
        resolve_ships(ships, rulebook), get_own_ship_name(request, rulebook)
    )
    for ship in loaded_ships:
        if ship.rulebook.name != rulebook.name:
            _reject_rule_options(request, ship)
    return [ship.with_engagement_of(rulebook) for ship in loaded_ships]


def load_single_ship(ship: Ships, request: RequestArgument | None = None) -> Ship:
    """Load `ship`. Raise `InputError` unless it resolves to exactly one ship."""
    ships = load(ship, request)
    with annotate_source(ship) if isinstance(ship, str | Path) else nullcontext():
        rulebook = ships[0].rulebook if ships else open_requested_rulebook(Request())
        return resolve_single_ship(ships, rulebook)


def load_ship_to_modify(ship: Ships, request: Request) -> Ship:
    """Load the one `ship` that `request` will modify, ignoring the design options of `request`."""
    design_options = request.get_system_options().keys() - {"range", "against"}
    return load_single_ship(ship, request.replace(**dict.fromkeys(design_options)))


def load_ships_to_compare(names: Sequence[Ships], request: Request) -> Sequence[Ship]:
    """Load the ships in `names` under the union of their battle rules and scoring rules."""
    ships = _load_selected_ships(names, request)
    rulebook = open_requested_rulebook(request)
    starships = [ship for ship in ships if isinstance(ship, KnightHawksShip)]
    if not isinstance(rulebook, KnightHawks) or len(starships) < len(ships):
        return ships
    return SharedRules(rulebook, starships, include_scoring=True).apply_to_ships(starships)


def _reject_rule_options(request: Request, ship: Ship) -> None:
    """Raise `InputError` if `request` sets rule options, as `ship` is of another rule system."""
    system_name = ship.rulebook.name
    if request.rules:
        raise InputError(
            f"{ship.name} is a {system_name} design, not {request.rules};"
            " use audit to test it under another rule system",
            field="rules",
        )
    if request.rulings or request.house_rules:
        message = Message(
            "rulings and house rules for this design require {}", Option("rules", system_name)
        )
        raise InputError(Problem(message, source=ship.name))


def _load_selected_ships(names: Sequence[Ships], request: Request) -> list[Ship]:
    """Load `names`, applying `request.ship` only to the entries that hold several ships."""
    if request.ship is None or get_own_ship_name(request, book_for(request)) is None:
        return load(names, request)
    groups = [load(name, request.replace(ship=None)) for name in names]
    candidates = [ship for group in groups if len(group) > 1 for ship in group]
    if not candidates:
        raise InputError(
            f"cannot select {request.ship!r}, because no argument is a fleet or a file of"
            " several ships",
            field="ship",
        )
    (selected,) = filter_ships_by_name(candidates, request.ship)
    return [ship for group in groups for ship in group if len(group) == 1 or ship is selected]
