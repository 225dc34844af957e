"""How well the computer captains play, over mirror matches.

    python benchmarks/captain.py [EXPERT_BATTLES_PER_SHIP]

The dice are seeded, so the figures do not depend on the machine. Exits 1 if any misses its target.
"""

import sys
from functools import partial

import numpy as np
from rivals import SIMPLE_CAPTAINS, run_with_weights
from ships import OFFICIAL, generate_varied_designs

import sfopt
from sfopt.api.battles import build_contest
from sfopt.battles.runner import build_weights

# Both captains were tuned on the designs of another seed.
DESIGN_COUNT, SEED = 40, 2
BATTLE_COUNT, DEFAULT_EXPERT_BATTLE_COUNT = 400, 8
# Carriers and minelayers that neither captain's tuning included.
SPECIALISTS = [
    {"hull": 10, "hangar": {"1": 2}, "weapons": ["LB", "EB"], "defenses": ["RH"]},
    {
        "hull": 14,
        "hangar": {"1": 3},
        "weapons": ["LB", {"type": "RB", "rounds": 4}],
        "defenses": ["RH"],
    },
    {"hull": 8, "weapons": ["LB", {"type": "M", "rounds": 10}], "defenses": ["RH"]},
    {"hull": 10, "weapons": ["EB", {"type": "M", "rounds": 10}, {"type": "S", "rounds": 2}]},
]
TARGETS = {
    **{f"The standard captain's wins against a {name} one": (0.65, 1) for name in SIMPLE_CAPTAINS},
    "Its mirror matches that reach the turn limit": (0, 0.05),
    "The expert's wins against the standard captain": (0.7, 1),
}


def measure_ship(numbered_ship, expert_battle_count):
    """Return each measure in TARGETS for one ship against a copy of itself."""
    index, ship = numbered_ship
    battlefield = build_contest(ship.rulebook).build_battlefield([ship], [ship])
    *simple, mirror = (
        battlefield.count_outcomes(
            run_with_weights(battlefield, (build_weights(), weights), BATTLE_COUNT, SEED)
        )
        for weights in (*SIMPLE_CAPTAINS.values(), build_weights())
    )
    expert = battlefield.estimate_odds(
        expert_battle_count, [SEED, index], sfopt.Clock(cores=1), ("expert", "standard")
    )
    return [
        *(odds.wins[0] / BATTLE_COUNT for odds in simple),
        mirror.unfinished / BATTLE_COUNT,
        expert.wins[0] / expert.battles,
    ]


def main(expert_battle_count):
    groups = {
        "Official classes": sfopt.load(OFFICIAL),
        "Varied designs": generate_varied_designs(DESIGN_COUNT, SEED),
        "Carriers and minelayers": sfopt.load(SPECIALISTS),
    }
    measure = partial(measure_ship, expert_battle_count=expert_battle_count)
    columns = [
        np.mean(sfopt.Clock().map_parallel(measure, enumerate(ships)), axis=0)
        for ships in groups.values()
    ]
    print(f"| Measure | {' | '.join(groups)} | Target |\n|---|---|---|---|---|")
    has_miss = False
    for (name, (minimum, maximum)), shares in zip(
        TARGETS.items(), np.transpose(columns), strict=True
    ):
        has_miss |= not all(minimum <= share <= maximum for share in shares)
        target = f"at least {minimum:.0%}" if minimum else f"at most {maximum:.0%}"
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} | {target} |")
    sys.exit(has_miss)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else DEFAULT_EXPERT_BATTLE_COUNT)
