"""Tunes the standard captain's weights, and prints them for models/knight-hawks/captain.toml.

    python benchmarks/tune_captain.py [ROUNDS]

This is Spall's SPSA. Each round perturbs every weight up and down at random, plays both perturbed
captains in the same pairings against the same opponents, and steps toward the better one.
"""

import itertools
import sys
from functools import partial
from random import Random

import numpy as np
from rivals import SIMPLE_CAPTAINS, run_with_weights
from ships import OFFICIAL, generate_varied_designs

import sfopt
from sfopt.api.battles import build_contest
from sfopt.battles.runner import build_weights

TUNED_WEIGHTS = (
    "caution", "opening_caution", "defensive_fire", "reply", "lethality", "kill", "follow_up",
    "closing", "heading", "lead", "braking", "speed_cost", "clearance", "fire_sharing",
    "distant_support", "stress", "mine_risk", "seeker_risk",
)  # fmt: skip
PERTURBATION, STEP_SIZE, PAIRING_COUNT, BATTLE_COUNT = 0.4, 0.6, 8, 10
# The share of a win that a turn costs. Without it, both captains learn to wait indefinitely.
TURN_COST = 0.03
SEED = 1


def build_battlefields(rng):
    """Return mirror matches, duels between designs of similar cost, and small squadrons."""
    contest, designs = (
        build_contest(sfopt.book_for(sfopt.Request())),
        generate_varied_designs(80, SEED),
    )
    official = sfopt.load([name for name in OFFICIAL if name != "assault-carrier"])
    pairs = [([ship], [ship]) for ship in [*official * 8, *designs]]
    pairs += [([first], [second]) for first, second in itertools.pairwise(designs)]
    pairs += [(squadron,) * 2 for squadron in (rng.sample(official, 3) for _ in range(12))]
    return [contest.build_battlefield(*pair) for pair in pairs]


def score_captain(battlefield, captain, opponent, seed):
    """Return the share of battles that `captain` wins from both sides, less their turns' cost."""
    total = 0
    for side, weights in enumerate([(captain, opponent), (opponent, captain)]):
        results = run_with_weights(battlefield, weights, BATTLE_COUNT, [seed, side])
        total += np.mean(results[:, -1] == side) - TURN_COST * np.mean(results[:, -2])
    return total / 2


def compare_captains(pairing, captains, seed):
    battlefield, opponent = pairing
    return np.subtract(
        *(score_captain(battlefield, captain, opponent, seed) for captain in captains)
    )


def to_weights(logarithms):
    return build_weights(**dict(zip(TUNED_WEIGHTS, np.exp(logarithms), strict=True)))


def main(round_count):
    rng = Random(SEED)
    battlefields, clock = build_battlefields(rng), sfopt.Clock()
    logarithms = np.log([build_weights()[name] for name in TUNED_WEIGHTS])
    for index in range(round_count):
        delta = PERTURBATION * np.array([rng.choice((-1, 1)) for _ in TUNED_WEIGHTS])
        opponents = [
            *[to_weights(logarithms)] * 4,
            *[SIMPLE_CAPTAINS["charging"]] * 3,
            SIMPLE_CAPTAINS["random"],
        ]
        pairings = zip(rng.sample(battlefields, PAIRING_COUNT), opponents, strict=True)
        captains = [to_weights(logarithms + delta), to_weights(logarithms - delta)]
        gains = clock.map_parallel(
            partial(compare_captains, captains=captains, seed=index), pairings
        )
        logarithms += STEP_SIZE * (1 - 0.9 * index / round_count) * np.mean(gains) * np.sign(delta)
    for name, weight in zip(TUNED_WEIGHTS, np.exp(logarithms), strict=True):
        print(f"{name.replace('_', '-')} = {weight:.3g}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3000)
