"""Operations on a side: its fighters, strength, ship numbers, classes and seed."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from sfopt.common.amounts import MAX_AMOUNT
from sfopt.common.errors import InputError
from sfopt.common.fields import append_number
from sfopt.games.knight_hawks.catalog.equipment import DOCKED_FIGHTERS
from sfopt.games.knight_hawks.catalog.schema import FIGHTER
from sfopt.games.ships import KnightHawksShip, Ship, ShipT, build_official_ship


def fill_fighter_bays(side: Sequence[KnightHawksShip]) -> list[KnightHawksShip]:
    """Return `side` with an official fighter in each bay, unless it already has fighters."""
    combatants = [ship.combatant for ship in side]
    bay_count = sum(
        combatant.fighter_bay_count + combatant.count_provided(DOCKED_FIGHTERS)
        for combatant in combatants
    )
    if not bay_count or any(combatant.is_fighter for combatant in combatants):
        return list(side)
    fighter = build_official_ship(side[0].rulebook, FIGHTER)
    return [*side, *assign_ship_numbers([fighter] * bay_count)]


def compute_strength(side: Iterable[Ship]) -> Fraction:
    """Return the sum of the combat scores of `side`, after any damage."""
    return sum((ship.scores["combat"] for ship in side), Fraction(0))


def assign_ship_numbers(ships: Iterable[ShipT]) -> list[ShipT]:
    """Return `ships` with a number appended to each shared name, replacing earlier numbers."""
    named_ships = [(ship.base_name or ship.name, ship) for ship in ships]
    name_counts = Counter(name for name, _ in named_ships)
    last_numbers = Counter[str]()
    numbered_ships = []
    for name, ship in named_ships:
        if name_counts[name] == 1:
            numbered_ships.append(ship)
            continue
        last_numbers[name] += 1
        numbered_name = append_number(name, last_numbers[name])
        ship_class = ship.ship_class or name
        numbered_ships.append(
            replace(ship, name=numbered_name, base_name=name, ship_class=ship_class)
        )
    return numbered_ships


def group_by_class(ships: Iterable[ShipT]) -> list[list[ShipT]]:
    """Return `ships` grouped by class name, rule system, cost and design."""
    groups: dict[object, list[ShipT]] = {}
    for ship in ships:
        key = (ship.ship_class or ship.name, ship.rulebook.name, ship.cost, ship.design_key)
        groups.setdefault(key, []).append(ship)
    return list(groups.values())


def list_class_representatives(ships: Iterable[ShipT]) -> list[ShipT]:
    """Return the first of `ships` in each class, named for the class if it has several ships."""
    return [
        replace(first, name=first.ship_class) if others and first.ship_class else first
        for first, *others in group_by_class(ships)
    ]


def resolve_seed(ships: Sequence[Ship], seed: int | None = None) -> int:
    """Return `seed`, or else the seed of the fleet of `ships`, or else a random one.

    Raises `InputError` if `seed` is negative or above `MAX_AMOUNT`.
    """
    if seed is not None and seed < 0:
        raise InputError(f"must be at least 0, not {seed}", field="seed")
    if seed is not None and seed > MAX_AMOUNT:
        raise InputError(f"must be at most {MAX_AMOUNT:,}, not {seed:,}", field="seed")
    candidates = [seed, *(ship.fleet.seed for ship in ships if ship.fleet)]
    random_seed = random.randrange(1_000_000)
    return next((candidate for candidate in candidates if candidate is not None), random_seed)
