"""Hexes in axial coordinates (q, r), with facings 0 to 5 running clockwise."""

import numpy as np

from sfopt.battles.config import EAST, SOUTH, WEST, BattleConfig
from sfopt.battles.records import NO_INDEX
from sfopt.battles.state import DEAD_AHEAD, IN_ARC, OUT_OF_ARC, MovePath, ShipState

# The offset of the hex ahead at each facing. They repeat, so that facing + 1 needs no modulo.
AHEAD_Q = np.array([1, 0, -1, -1, 0, 1, 1, 0])
AHEAD_R = np.array([0, 1, 1, 0, -1, -1, 0, 1])
# Greater than any distance in a battle.
MAX_DISTANCE = 10**9


def compute_distance(dq: int, dr: int) -> int:
    """Return the range between two hexes that differ by (`dq`, `dr`)."""
    return (abs(dq) + abs(dr) + abs(dq + dr)) >> 1


def compute_range(ship: ShipState, other: ShipState) -> int:
    """Return the range between two ships."""
    return compute_distance(other.q - ship.q, other.r - ship.r)


def estimate_path_range(path: MovePath, q: int, r: int) -> int:
    """Return a lower bound on the range from (`q`, `r`) to every exposed hex of `path`."""
    first, last = path.steps[0], path.steps[path.exposed_length]
    total = compute_distance(first.q - q, first.r - r) + compute_distance(last.q - q, last.r - r)
    return max(0, (total - path.exposed_length + 1) >> 1)


def rotate_offset(dq: int, dr: int, sides: int) -> tuple[int, int]:
    """Return (`dq`, `dr`) rotated clockwise by 0 to 6 hex `sides`."""
    return (
        dq * AHEAD_Q[sides] + dr * AHEAD_Q[sides + 1],
        dq * AHEAD_R[sides] + dr * AHEAD_R[sides + 1],
    )


def find_facing_toward(dq: int, dr: int) -> int:
    """Return the facing that points most nearly along (`dq`, `dr`); the lowest, in a tie."""
    best_facing, best_projection = 0, 0
    for facing in range(6):
        ahead, aside = rotate_offset(dq, dr, 6 - facing)
        if 2 * ahead + aside > best_projection:
            best_facing, best_projection = facing, 2 * ahead + aside
    return best_facing


def compute_bearing(config: BattleConfig, dq: int, dr: int, facing: int) -> int:
    """Return how the forward weapons of a ship with `facing` bear on the offset (`dq`, `dr`)."""
    ahead, aside = rotate_offset(dq, dr, 6 - facing)
    if aside == 0:
        return DEAD_AHEAD if ahead >= 0 else OUT_OF_ARC
    min_projection = 3 if config.rules.has_narrow_arc else 1
    return IN_ARC if abs(aside) == 1 and 2 * ahead + aside >= min_projection else OUT_OF_ARC


def is_on_map(config: BattleConfig, q: int, r: int) -> bool:
    """Return whether (`q`, `r`) is within the map's columns and rows."""
    column = q + (r >> 1)
    return (r >= 0) & (r < config.map.rows) & (column >= 0) & (column < config.map.columns)


def count_hexes_to_edge(config: BattleConfig, edge: int, q: int, r: int) -> int:
    """Return the number of columns or rows to cross from (`q`, `r`) to leave by `edge`."""
    if edge == EAST:
        return config.map.columns - q - (r >> 1)
    if edge == WEST:
        return q + (r >> 1) + 1
    return config.map.rows - r if edge == SOUTH else r + 1


def find_planet(config: BattleConfig, q: int, r: int, max_distance: int) -> int:
    """Return the index of a planet within `max_distance` of (`q`, `r`), or NO_INDEX."""
    for index in range(config.map.planet_count):
        planet = config.map.planets[index]
        if compute_distance(planet.q - q, planet.r - r) <= max_distance:
            return index
    return NO_INDEX


def is_planet(config: BattleConfig, q: int, r: int) -> bool:
    """Return whether (`q`, `r`) is a planet's hex."""
    return find_planet(config, q, r, 0) != NO_INDEX


def is_blocked(config: BattleConfig, q: int, r: int, to_q: int, to_r: int) -> bool:
    """Return whether a planet lies between two hexes, with all three on one row."""
    for index in range(config.map.planet_count):
        planet = config.map.planets[index]
        before = compute_distance(planet.q - q, planet.r - r)
        after = compute_distance(to_q - planet.q, to_r - planet.r)
        is_one_row = q == to_q or r == to_r or q + r == to_q + to_r
        if is_one_row and before + after == compute_distance(to_q - q, to_r - r):
            return True
    return False


def is_hex_entered(path: MovePath, q: int, r: int) -> bool:
    """Return whether `path` enters (`q`, `r`). Starting there does not count."""
    for step in range(1, path.length + 1):
        if path.steps[step].q == q and path.steps[step].r == r:
            return True
    return False
