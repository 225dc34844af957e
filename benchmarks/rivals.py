"""Simple captains to measure the standard one against, as changes to its weights.

They differ only in how they move. All aim, screen, intercept and repair as the standard one does.
"""

from sfopt import Clock
from sfopt.battles.battlefield import derive_battle_seeds
from sfopt.battles.runner import build_weights

RECKLESS = dict.fromkeys(
    ("caution", "opening_caution", "defensive_fire", "follow_up", "braking", "speed_cost"), 0
) | {"retreat_ratio": 1e9}
SIMPLE_CAPTAINS = {
    # It closes as fast as it can, and takes the move that gives its own best attack.
    "charging": build_weights(**RECKLESS, closing=0.3, heading=0.1),
    # It keeps as far away as it can, and fires at whatever comes into range.
    "keep-away": build_weights(**RECKLESS, offense=0, closing=-0.3, heading=0),
    "random": build_weights(**RECKLESS, offense=0, closing=0, heading=0, noise=10, search_width=60),
}


def run_with_weights(battlefield, weights, battle_count, seed):
    """Return the results of battles in which each side has its entry of `weights`."""
    runner = battlefield.create_runner(Clock())
    for memory, side_weights in zip(runner.memories, weights, strict=True):
        memory.weights = side_weights
    return battlefield.run_battles(derive_battle_seeds(seed, 0, battle_count), runner)
