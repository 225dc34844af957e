"""Names for the ships of a fleet, and for their classes."""

from collections.abc import Iterable
from dataclasses import replace
from random import Random

from sfopt.common.errors import annotate_field
from sfopt.crew.names import NameGenerator
from sfopt.fleets.doctrine import Doctrine
from sfopt.games.ships import KnightHawksShip


class ShipNamer:
    """Gives ships unique names from the patterns of `doctrine`, avoiding those of `named_ships`."""

    def __init__(
        self, doctrine: Doctrine, rng: Random, named_ships: Iterable[KnightHawksShip]
    ) -> None:
        self.doctrine = doctrine
        self._generator = NameGenerator(rng, doctrine.words, (ship.name for ship in named_ships))

    def build_class(
        self, prototype: KnightHawksShip, count: int, role_name: str, patterns: Iterable[str] = ()
    ) -> list[KnightHawksShip]:
        """Return `count` copies of `prototype`. A class with no name is named for its first ship.

        `patterns` replaces the doctrine's, unless it is empty.
        """
        patterns, prefix = tuple(patterns) or self.doctrine.names, self.doctrine.prefix
        with annotate_field("faction"):
            names = [self._generator.generate_name(patterns, prefix) for _ in range(count)]
        lead_name = names[0].removeprefix(prefix).strip().removeprefix("Fighter ")
        # Both parts are truncated so that the class name is a valid label.
        default_class_name = f"{lead_name[:100]}-class {role_name[:90].replace('-', ' ')}"
        class_name = prototype.ship_class or default_class_name
        return [
            replace(prototype, name=name, ship_class=class_name, role=role_name) for name in names
        ]
