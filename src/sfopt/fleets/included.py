"""The ships that a user already owns, and includes in a fleet."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sfopt.common.errors import InputError, annotate_field
from sfopt.core.request import Request
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.ships import KnightHawksShip, PrintedShip
from sfopt.games.sides import group_by_class
from sfopt.search.audit import build_matching_spec, to_printed_ship
from sfopt.search.optimum import find_proven_optimum
from sfopt.solver.clock import Clock


def price_included_classes(
    ships: Sequence[KnightHawksShip],
    rulebook: KnightHawks[Any],
    clock: Clock,
    *,
    keeps_printed_prices: bool = False,
) -> list[list[KnightHawksShip]]:
    """Return `ships` grouped by class, with each printed class priced as its cheapest build.

    Raises `InputError` for a ship that is illegal, unbuildable or of another rule system.
    """
    classes = []
    for sisters in group_by_class(ships):
        first = sisters[0]
        with annotate_field("include"):
            _validate_ship(first, rulebook)
            if isinstance(first, PrintedShip) and not (first.price and keeps_printed_prices):
                first = replace(first, price=_find_price(first, rulebook, clock))
        class_name = first.ship_class or first.name
        classes.append([replace(first, name=ship.name, ship_class=class_name) for ship in sisters])
    return classes


def _validate_ship(ship: KnightHawksShip, rulebook: KnightHawks[Any]) -> None:
    if ship.rulebook.name != rulebook.name:
        raise InputError(
            f"{ship.name}: is a {ship.rulebook.name} design, in a {rulebook.name} fleet"
        )
    if ship.violations:
        raise InputError(f"{ship.name}: is not legal: {ship.violations[0].message}")


def _find_price(ship: PrintedShip, rulebook: KnightHawks[Any], clock: Clock) -> int:
    spec = build_matching_spec(to_printed_ship(ship), rulebook, Request())
    report = find_proven_optimum(spec.with_options(mini=None), clock)
    if report is None:
        raise InputError(f"{ship.name}: cannot be built, so it has no price; an audit says why")
    return int(report.metrics["cost"])
