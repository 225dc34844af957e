"""The view model of a record sheet that follows the battle."""

from collections.abc import Sequence
from typing import NamedTuple

from sfopt.app.rendering import to_sentence_case
from sfopt.app.screens.play.forms.base import FACING_NAMES, format_hex
from sfopt.app.screens.play.sessions import GameSession
from sfopt.battles.decisions import ShipView, SystemView
from sfopt.games.knight_hawks.catalog.equipment import Weapon

FAULT_DESCRIPTIONS = {
    "fire": "On fire: it takes damage in each of its turns",
    "combat control": "Combat control hit: its attacks are less likely to hit",
    "navigation": "Navigation hit: its turns are random",
    "short circuit": "Short circuit: no screens or ICMs",
    "damage control": "Damage control hit: its DCR is halved",
}


class SystemRow(NamedTuple):
    """A weapon or defense, with its figures from the combat table."""

    system: SystemView
    name: str
    details: str


class RecordSheet(NamedTuple):
    """A ship's current state."""

    ship: ShipView
    position: str
    conditions: Sequence[str]
    faults: Sequence[str]
    systems: Sequence[SystemRow]
    # Sentences on the pilot and the engineer, if the ship has a named crew.
    crew_notes: Sequence[str]


def build_record_sheet(current: GameSession, ship: ShipView) -> RecordSheet:
    """Return the sheet of `ship`, with only what that view of it holds."""
    weapons = {weapon.code: weapon for weapon in current.ships[ship.ship].combatant.weapons}
    conditions = [
        ship.fate and ship.fate.capitalize(),
        ship.base is not None and f"Docked at {current.ships[ship.base].name}",
        ship.orbit and f"Orbiting {ship.orbit}",
        ship.screen and f"{to_sentence_case(current.part_names[ship.screen])} up",
        ship.is_masked and "Masked",
        ship.is_evading and "Evading",
    ]
    return RecordSheet(
        ship,
        f"Hex {format_hex(ship.at)}, facing {FACING_NAMES[str(ship.facing)]}",
        [text for text in conditions if text],
        [FAULT_DESCRIPTIONS.get(fault, fault) for fault in ship.faults],
        [
            SystemRow(
                system,
                to_sentence_case(current.part_names.get(system.code, system.code)),
                _format_weapon(weapons[system.code]) if system.code in weapons else "",
            )
            for system in ship.systems
        ],
        current.list_crew_notes(ship),
    )


def _format_weapon(weapon: Weapon) -> str:
    details = [
        weapon.kind != "tool" and str(weapon.dice),
        weapon.kind in ("beam", "rocket") and f"range {weapon.range}",
        weapon.forward and "forward",
    ]
    return ", ".join(text for text in details if text)
