"""A named list of characters, with the rules that they were read under."""

from dataclasses import dataclass
from typing import Any

from sfopt.games.knight_hawks.characters import Character
from sfopt.games.knight_hawks.rulebook import KnightHawks


@dataclass(frozen=True)
class Party:
    """The `characters` of a party file, with canonical names of skills under `rulebook`."""

    name: str
    characters: tuple[Character, ...]
    rulebook: KnightHawks[Any]
