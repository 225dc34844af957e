"""The modifiers of a shot's chance to hit, for the scores and the battle engine alike.

numba compiles these functions into the engine, so they take and return only numbers.
"""

from typing import TypeVar

Percent = TypeVar("Percent", int, float)


def compute_shot_modifier(
    range_loss: int, distance: int, icm_penalty: int, icm_count: Percent
) -> Percent:
    """Return the percentage points added by the range in hexes and by the ICMs fired at a shot."""
    return -icm_penalty * icm_count - range_loss * distance


def clamp_hit_chance(chance: Percent, min_chance: int, max_chance: int) -> Percent:
    """Return `chance` limited to the range between the sure hit and the sure miss."""
    return min(max(chance, min_chance), max_chance)
