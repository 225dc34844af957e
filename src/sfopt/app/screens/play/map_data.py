"""The data from which the page's script draws and animates the map."""

import json
from collections.abc import Sequence
from typing import Any

from sfopt.app.screens.play.forms.base import Overlay
from sfopt.app.screens.play.knowledge import Knowledge
from sfopt.app.screens.play.sessions import GameSession
from sfopt.app.screens.play.state import Game
from sfopt.battles.decisions import ShipView
from sfopt.battles.events import Event, Moved, Phase
from sfopt.output.replay.page import describe_counter

ANIMATED_TYPES = frozenset({"move", "shot", "strike", "damage", "out", "repair"})
# After a longer run of orders, only the last events are animated.
MAX_ANIMATED_EVENT_COUNT = 300


def build_map_data(
    current: GameSession,
    game: Game,
    knowledge: Knowledge,
    overlay: Overlay,
    interaction: dict[str, Any],
) -> str:
    """Return the JSON for `play.js`. `interaction` has the selection, and what a click does."""
    view, recent = knowledge.view, knowledge.events[knowledge.earlier_count :]
    animated = [event for event in recent if event.type in ANIMATED_TYPES]
    data = {
        "game": game.id,
        "revision": game.revision,
        "board": {"columns": view.columns, "rows": view.rows, "planets": view.planets},
        "ships": [_describe_ship(current, ship) for ship in view.ships],
        "ordnance": [
            {
                "side": view.ships[group.ship].side,
                "at": group.at,
                "name": current.part_names[group.weapon],
                "count": group.count,
                "isMine": group.is_mine,
                "isActive": group.number is None,
            }
            for group in view.ordnance
        ],
        "paths": _list_last_paths(knowledge.events, view.ships),
        "events": [vars(event) for event in animated[-MAX_ANIMATED_EVENT_COUNT:]],
        "zones": [{"style": style, "hexes": hexes} for style, hexes in overlay.zones],
        "ghosts": [ghost._asdict() | {"facings": list(ghost.facings)} for ghost in overlay.ghosts],
        "lines": [line._asdict() for line in overlay.lines],
        "targets": dict(overlay.targets),
        "focus": overlay.focus,
    }
    return json.dumps(data | interaction, separators=(",", ":"))


def _describe_ship(current: GameSession, ship: ShipView) -> dict[str, Any]:
    figures = {
        name: getattr(ship, name) for name in ("side", "at", "facing", "speed", "hp", "fate")
    }
    return (
        describe_counter(current.ships[ship.ship])
        | figures
        | {
            "index": ship.ship,
            "aboard": ship.base,
            "screen": ship.screen,
            "masked": ship.is_masked,
            "faults": ship.faults,
        }
    )


def _list_last_paths(events: Sequence[Event], ships: Sequence[ShipView]) -> list[dict[str, Any]]:
    """Return the paths of this phase and the previous one, of the ships that remain."""
    paths, phase_count = [], 0
    for event in reversed(events):
        phase_count += isinstance(event, Phase)
        if phase_count == 2:
            break
        if isinstance(event, Moved) and not ships[event.ship].fate:
            hexes = [event.start, *event.path]
            side = ships[event.ship].side
            paths.append({"side": side, "hexes": hexes, "isEarlier": bool(phase_count)})
    return paths
