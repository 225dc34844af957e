"""The replay page, and the data that its script draws."""

from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from sfopt.battles.config import BattleConfig
from sfopt.battles.rules.geometry import compute_bearing, compute_distance
from sfopt.battles.scenario import to_axial
from sfopt.battles.sides import Battle
from sfopt.games.ships import KnightHawksShip
from sfopt.output.battle_log import build_scenes, format_scene_heading


def render_replay(battle: Battle) -> str:
    """Return the replay page for `battle`, with its script, styles and data inlined."""
    loader = ChoiceLoader([PackageLoader(__package__, name) for name in ("templates", "static")])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    title = f"{battle.scenario.name}, seed {battle.seed}"
    return environment.get_template("replay.html").render(
        title=title, battle=build_replay_data(battle)
    )


def build_replay_data(battle: Battle) -> dict[str, Any]:
    """Return the map, sides, ships and scenes of `battle`, as data for the script."""
    board = battle.scenario.map
    is_arc_narrow = battle.rulings["side-rows"] == "from-2"
    return {
        "map": {
            "columns": board.columns,
            "rows": board.rows,
            "planets": list(map(to_axial, board.planets)),
        },
        "sides": [
            {"name": battle.get_side_name(index), "objective": side.objective}
            for index, side in enumerate(battle.scenario.sides)
        ],
        "mines": sorted(
            {w.code for ship in battle.ships for w in ship.combatant.weapons if not w.range}
        ),
        "ships": [_build_ship_data(ship, is_arc_narrow) for ship in battle.ships],
        "scenes": [
            {
                "heading": format_scene_heading(scene),
                "lines": scene.lines,
                "events": [event.model_dump(mode="json") for event in scene.events],
            }
            for scene in build_scenes(battle)
        ],
    }


def describe_counter(ship: KnightHawksShip) -> dict[str, Any]:
    """Return the fields of the counter of `ship` that never change, for `hexmap.js`."""
    combatant = ship.combatant
    return {
        "name": ship.name,
        "hull": ship.rulebook.catalog.infer_hull_size(combatant.hull, combatant.hp),
        "maxHp": combatant.hp,
        "isStation": combatant.is_station,
    }


def _build_ship_data(ship: KnightHawksShip, is_arc_narrow: bool) -> dict[str, Any]:
    combatant = ship.combatant
    forward_weapons = [weapon for weapon in combatant.weapons if weapon.forward]
    max_range = max((weapon.range for weapon in forward_weapons), default=-1)
    return describe_counter(ship) | {
        "arc": _list_forward_arc_hexes(max_range, is_arc_narrow),
        "forward": [weapon.code for weapon in forward_weapons],
    }


@cache
def _list_forward_arc_hexes(max_range: int, is_arc_narrow: bool) -> list[tuple[int, int]]:
    """Return the hexes in the forward arc up to `max_range`, from the origin at facing 0."""
    config = BattleConfig.allocate_zeroed()
    config.rules.has_narrow_arc = is_arc_narrow
    hexes = (
        (q, r)
        for q in range(max_range + 1)
        for r in (-1, 0, 1)
        if compute_distance(q, r) <= max_range
    )
    return [(q, r) for q, r in hexes if compute_bearing(config, q, r, 0)]
