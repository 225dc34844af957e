"""The content that an encounter's packet adds to record sheets: briefing, set-up and prizes."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from sfopt.battles.battlefield import Battlefield
from sfopt.battles.config import FIGHT
from sfopt.battles.records import NO_INDEX
from sfopt.battles.scenario import HEADINGS
from sfopt.battles.state import ShipState
from sfopt.common.amounts import format_marked_amount
from sfopt.core.presentation import Table
from sfopt.core.rulebook import Rulebook
from sfopt.fleets.fleet import Encounter
from sfopt.games.knight_hawks.catalog.equipment import Equipment
from sfopt.games.knight_hawks.combatant import Combatant
from sfopt.games.ships import KnightHawksShip, PrintedShip
from sfopt.games.sides import group_by_class
from sfopt.output.formatters.battles import list_side_names
from sfopt.output.formatters.fleets import format_saved_odds
from sfopt.output.summary_tables import build_fleet_summary_table

# The width of a hex on the map, in SVG user units.
HEX_WIDTH = math.sqrt(3)
DEFAULT_SIDE_NAMES = ("The party", "The enemy")
SIDE_LABEL_PREFIXES = ("P", "E")


class ShipMarker(NamedTuple):
    """A ship on the map and on its counter."""

    label: str
    side: int
    ship: Combatant
    x: float
    y: float
    facing: int
    is_aboard: bool


def compute_hex_center(column: int, row: int) -> tuple[float, float]:
    """Return the SVG position of the hex at `column` and `row`. Odd rows shift half a hex right."""
    return round(HEX_WIDTH * (column + row % 2 / 2), 3), 1.5 * row


def build_packet_context(
    encounter: Encounter,
    battlefield: Battlefield,
    ships: Sequence[KnightHawksShip],
    rulebook: Rulebook[Any],
) -> dict[str, Any]:
    """Return the variables of the packet's template. `ships` are on `battlefield`, in its order."""
    config = battlefield.config
    markers = [
        _build_marker(battlefield, ship, state)
        for ship, state in zip(ships, battlefield.initial.ships[: len(ships)], strict=True)
    ]
    labels = [marker.label for marker in markers]
    enemy_ships = [ship for ship, marker in zip(ships, markers, strict=True) if marker.side == 1]
    stacks: dict[tuple[float, float], list[ShipMarker]] = {}
    for marker in markers:
        if not marker.is_aboard:
            stacks.setdefault((marker.x, marker.y), []).append(marker)
    return {
        "summary": build_fleet_summary_table(enemy_ships),
        "scenario": battlefield.scenario,
        "side_names": list_side_names(battlefield.scenario, DEFAULT_SIDE_NAMES),
        "board": battlefield.board,
        "hex_center": compute_hex_center,
        "first_side": None if config.first_side == NO_INDEX else int(config.first_side),
        "undetected_side": battlefield.undetected_side,
        "turn_limit": int(config.rules.max_turns),
        "encounter": encounter,
        "odds": format_saved_odds(encounter),
        "rulings": _list_changed_rulings(rulebook),
        "labels": labels,
        "markers": markers,
        "stacks": list(stacks.values()),
        "setup_table": _build_setup_table(battlefield, ships, labels),
        "advice": [
            (group[0].ship_class or group[0].name, _format_tactical_advice(group[0].combatant))
            for group in group_by_class(enemy_ships)
        ],
        "prize_table": _build_prize_table(ships, labels),
    }


def _list_changed_rulings(rulebook: Rulebook[Any]) -> list[str]:
    """Return the meaning of each ruling of play that differs from its default."""
    defaults = rulebook.resolve_rulings({})
    return [
        definition.values[rulebook.rulings[name]]
        for name, definition in rulebook.get_ruling_definitions().items()
        if definition.is_of_play and rulebook.rulings[name] != defaults[name]
    ]


def _get_offset_coordinates(state: ShipState) -> tuple[int, int]:
    """Return the column and row of the ship in `state`, whose position is in axial coordinates."""
    return state.q + state.r // 2, state.r


def _build_marker(battlefield: Battlefield, ship: KnightHawksShip, state: ShipState) -> ShipMarker:
    number_in_side = state.index - battlefield.config.sides[state.side].first_ship + 1
    x, y = compute_hex_center(*_get_offset_coordinates(state))
    return ShipMarker(
        label=f"{SIDE_LABEL_PREFIXES[state.side]}{number_in_side}",
        side=state.side,
        ship=ship.combatant,
        x=x,
        y=y,
        facing=state.facing,
        is_aboard=state.base_ship != NO_INDEX,
    )


def _build_setup_table(
    battlefield: Battlefield, ships: Sequence[KnightHawksShip], labels: Sequence[str]
) -> Table:
    rows = []
    for label, ship, state in zip(labels, ships, battlefield.initial.ships, strict=False):
        spec = battlefield.config.ships[state.index]
        name = ship.name if spec.objective == FIGHT else f"{ship.name} (must be kept)"
        column, row = _get_offset_coordinates(state)
        position = f"{column}, {row}"
        if state.base_ship != NO_INDEX:
            cells = [f"aboard {labels[state.base_ship]}", "", ""]
        elif spec.is_station:
            cells = [position, "", "orbits clockwise" if state.orbit_planet != NO_INDEX else "0"]
        else:
            max_speed = battlefield.config.sides[state.side].max_rolled_speed
            speed = f"0 to {max_speed}" if max_speed != NO_INDEX and state.adf else str(state.speed)
            cells = [position, HEADINGS[state.facing], speed]
        rows.append([label, name, *cells])
    return Table("", ["", "Ship", "Column, row", "Facing", "Speed"], rows)


def _format_tactical_advice(ship: Combatant) -> str:
    """Return hints on how to fly `ship`, derived from its weapons and defenses."""
    beams = [weapon for weapon in ship.weapons if weapon.kind == "beam"]
    rockets = [weapon for weapon in ship.weapons if weapon.kind == "rocket"]
    forward_codes = _join_codes(
        weapon for weapon in ship.weapons if weapon.kind in ("beam", "rocket") and weapon.forward
    )
    turret_codes = _join_codes(beam for beam in beams if not beam.forward)
    laid_codes = _join_codes(weapon for weapon in ship.weapons if weapon.kind == "laid")
    rocket_range = min((rocket.range for rocket in rockets), default=0)
    kinds = {item.kind for item in (*ship.weapons, *ship.defenses)}
    hints = []
    if forward_codes:
        hints.append(f"keep the target in the arc of its {forward_codes}")
    if rocket_range:
        hints.append(f"end a move within {rocket_range} hexes to fire its {_join_codes(rockets)}")
    if turret_codes:
        hints.append(f"its {turret_codes} can fire any way, so it need not turn in")
    if laid_codes:
        hints.append(f"lay its {laid_codes} in the enemy's path, and then move clear")
    if "interceptor" in kinds:
        hints.append("save its ICMs for torpedoes")
    if "tool" in kinds:
        hints.append("grapple a crippled ship by ending in its hex")
    if ship.fighter_bay_count:
        hints.append("launch its fighters, and stay back to rearm them")
    return "; ".join(hints) or "it is unarmed, so keep it clear"


def _join_codes(items: Iterable[Equipment]) -> str:
    return ", ".join(item.code for item in items)


def _build_prize_table(ships: Sequence[KnightHawksShip], labels: Sequence[str]) -> Table:
    """Return the prize value of each of `ships`, omitting those with no price in credits."""
    rows = []
    for label, ship in zip(labels, ships, strict=True):
        price = ship.cost
        if not price and isinstance(ship, PrintedShip):
            price = Fraction(ship.printed.stated_figures.get("cost", 0))
        if not price or not ship.rulebook.uses_credits:
            continue
        catalog = ship.rulebook.catalog
        prize_share = catalog.prize.percent / 100
        hull_price = ship.rulebook.get_credit_prices(ship.combatant, None).hull_price
        hull_point_price = hull_price * catalog.repair.hull_point / 100
        rows.append(
            [
                label,
                ship.name,
                format_marked_amount(price, ship.is_estimated or not ship.cost),
                _format_prize_value(max(Fraction(0), price - ship.repair_cost) * prize_share),
                _format_prize_value(hull_point_price * prize_share),
                str(ship.combatant.cargo or ""),
            ]
        )
    columns = ["", "Ship", "New", "As a prize", "Less, for each hull point lost", "Cargo units"]
    return Table("What each prize is worth, in credits", columns, rows)


def _format_prize_value(value: Fraction) -> str:
    return format_marked_amount(math.floor(value), True)
