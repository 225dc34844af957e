"""Measures the combat score's accuracy on budgets and designs that are held out from the fit.

    python benchmarks/combat.py

The battles are seeded, so the results do not depend on the machine. Exits 1 if a target is missed.
"""

import sys
from collections import Counter
from itertools import chain, combinations
from random import Random
from statistics import fmean

from pairings import (
    ROLES,
    compute_accuracy,
    generate_fleet_pairs,
    generate_strong_designs,
    simulate_pairings,
)

import sfopt
from sfopt.api.battles import build_contest

SEED = 1001
BUDGETS = (1e6, 1.5e6, 2e6, 3e6, 5e6, 8e6, 12e6)
DESIGNS_PER_BUDGET = 16
BATTLE_COUNT = 300
FLEET_PAIR_COUNT = 200
EXPERT_PAIRING_COUNT = 30
EXPERT_BATTLE_COUNT = 10
CANNON_CODES = ("LC", "DC")
RULEBOOK = sfopt.book_for(sfopt.Request())


def simulate_with_experts(pairing):
    """Return `pairing` with its win rate when the expert captain commands both sides."""
    battlefield = build_contest(RULEBOOK).build_battlefield(pairing.first, pairing.second)
    clock, captains = sfopt.Clock(cores=1), ("expert", "expert")
    odds = battlefield.estimate_odds(EXPERT_BATTLE_COUNT, SEED, clock, captains)
    return pairing._replace(win_rate=odds.points)


def compute_max_accuracy(groups, lopsided_duels):
    """Return the highest accuracy on `lopsided_duels` of any ranking within each of `groups`."""
    correct_count = 0
    total_count = 0
    for ships in groups:
        wins = []
        for (first,), (second,), win_rate in lopsided_duels:
            if any(first is ship for ship in ships):
                winner, loser = (first, second) if win_rate > 0.5 else (second, first)
                wins.append((ships.index(winner), ships.index(loser)))
        correct_count += count_max_consistent_wins(len(ships), wins)
        total_count += len(wins)
    return correct_count / total_count


def count_max_consistent_wins(ship_count, wins):
    """Return the most (winner, loser) pairs in `wins` that one ranking can agree with.

    This is dynamic programming over the subsets, as bit masks, that can be a prefix of the ranking.
    """
    loser_masks = [
        sum(1 << loser for winner, loser in wins if winner == index) for index in range(ship_count)
    ]
    max_counts = [0] * (1 << ship_count)
    for prefix in range(1, 1 << ship_count):
        max_counts[prefix] = max(
            max_counts[prefix ^ (1 << last)] + (loser_masks[last] & ~prefix).bit_count()
            for last in range(ship_count)
            if prefix & (1 << last)
        )
    return max_counts[-1]


def compute_leave_one_out_accuracy(duels):
    """Return how often a lopsided duel's winner has the better record in all its other `duels`.

    That predictor has results against every other design, which no score has.
    """
    totals = Counter()
    for (first,), (second,), win_rate in duels:
        totals.update({id(first): win_rate, id(second): 1 - win_rate})

    def is_predicted(duel):
        first_record = totals[id(duel.first[0])] - duel.win_rate
        second_record = totals[id(duel.second[0])] - (1 - duel.win_rate)
        return (first_record > second_record) == (duel.win_rate > 0.5)

    return fmean(is_predicted(duel) for duel in duels if duel.is_lopsided)


def measure_cannon_fire_rate(ships):
    """Return the shots per turn of a working cannon in mirror matches, from the first shot on."""
    shot_count = 0
    cannon_turn_count = 0
    for seed, ship in enumerate(ships):
        cannon_counts = {}
        has_fired = False
        for event in sfopt.battle(ship, ship, battles=1, seed=seed, log=True).events:
            if event.type == "status":
                cannon_counts[event.ship] = sum(event.working.get(code, 0) for code in CANNON_CODES)
            elif event.type == "shot":
                has_fired = True
                if event.weapon in CANNON_CODES:
                    shot_count += 1
            elif event.type == "phase" and has_fired:
                cannon_turn_count += sum(cannon_counts.values()) / 2
    return shot_count / cannon_turn_count


def measure_rankings():
    """Yield a name, a result and a target for each measure of how the score ranks sides."""
    rng = Random(SEED)
    groups = [
        generate_strong_designs(RULEBOOK, budget, role, DESIGNS_PER_BUDGET, rng.randrange(10**9))
        for budget in BUDGETS
        for role in ROLES
    ]
    designs = [ship for ships in groups for ship in ships]
    pairs = [((first,), (second,)) for ships in groups for first, second in combinations(ships, 2)]
    duels = simulate_pairings(RULEBOOK, pairs, BATTLE_COUNT, SEED)
    lopsided_duels = [duel for duel in duels if duel.is_lopsided]
    expert_duels = sfopt.Clock().map_parallel(
        simulate_with_experts, rng.sample(lopsided_duels, EXPERT_PAIRING_COUNT), ""
    )
    fleet_pairs = generate_fleet_pairs(designs, FLEET_PAIR_COUNT, rng)
    pairings_by_name = {
        "Strong designs of equal cost": duels,
        "Some of those, under the expert captain": expert_duels,
        "Mixed fleets": simulate_pairings(RULEBOOK, fleet_pairs, BATTLE_COUNT // 3, SEED),
    }
    for name, pairings in pairings_by_name.items():
        accuracy, count = compute_accuracy(RULEBOOK, pairings)
        yield f"{name}: of {count:,} lopsided pairings, the higher score wins", accuracy, 0.9
    accuracy = compute_leave_one_out_accuracy(duels)
    yield "The better record against the other designs wins, of the first row", accuracy, 0
    accuracy = compute_max_accuracy(groups, lopsided_duels)
    yield "The most that any ranking could get of the first row", accuracy, 0
    fire_rate = measure_cannon_fire_rate(designs)
    print(f"A cannon fires {fire_rate:.2f} times a turn.\n", file=sys.stderr)


def measure_optima():
    """Yield the win rate of each optimum against a tournament's mix and against its counter."""
    variants = {" --maximize combat": {"maximize": "combat"}, "": {"role": "warship"}}
    for budget in BUDGETS:
        for flags, options in variants.items():
            request = sfopt.Request.read(options | {"budget": budget})
            command = f"`best --budget {budget / 1e6:g}M{flags}`"
            tournament = sfopt.tournament(request, seed=SEED)
            best = sfopt.best(request)
            win_rate = sum(
                share * sfopt.battle(best, opponent, seed=SEED).odds.points
                for opponent, share in zip(tournament.ships, tournament.shares, strict=True)
                if share
            )
            yield f"{command} against the mix", win_rate, 0.45
            counter = sfopt.counter(best, request, seed=SEED)
            yield f"{command} against its counter", 1 - counter.odds.points, 0


def main():
    has_missed_target = False
    print("| Measure | Result | Target |\n|---|---|---|")
    for name, result, target in chain(measure_rankings(), measure_optima()):
        result_text = f"{result:.1%}"
        if result < target:
            has_missed_target = True
            result_text += " (missed)"
        target_text = f"{target:.0%}" if target else ""
        print(f"| {name} | {result_text} | {target_text} |", flush=True)
    sys.exit(has_missed_target)


if __name__ == "__main__":
    main()
