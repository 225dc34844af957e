"""Simulated pairings of sides, for fitting and evaluating the combat score."""

from math import exp, log
from typing import NamedTuple

from ships import OFFICIAL

import sfopt
from sfopt.api.battles import build_contest
from sfopt.games.sides import fill_fighter_bays
from sfopt.search.handling_fallback import find_optimum_with_fallback
from sfopt.search.roles import load_bundled_role
from sfopt.search.spec_builder import build_search_spec
from sfopt.trials.equilibrium import MatchRunner
from sfopt.trials.proposals import CandidateDesign, DesignProposer

ROLES = (None, "warship")
# A design counts as of equal cost if it costs at least this fraction of the optimum's cost.
MIN_COST_FRACTION = 0.95
SCREENING_BATTLE_COUNT = 30
# A pairing is lopsided if its win rate differs from 0.5 by at least this much.
LOPSIDED_MARGIN = 0.15


class Pairing(NamedTuple):
    """Two sides, and the win rate of the first."""

    first: tuple
    second: tuple
    win_rate: float

    @property
    def is_lopsided(self):
        return abs(self.win_rate - 0.5) >= LOPSIDED_MARGIN


def sample_budget(rng, min_budget, max_budget):
    """Return a log-uniform budget from `min_budget` to `max_budget`, rounded to thousands."""
    return round(exp(rng.uniform(log(min_budget), log(max_budget))), -3)


def find_best_design(rulebook, budget, role):
    """Return the spec for `budget` and `role`, and its optimum by the score of `rulebook`."""
    options = {"role": role} if role else {"maximize": "combat"}
    request = sfopt.Request.read({"budget": budget, **options})
    spec = build_search_spec(request, rulebook, load_bundled_role(role) if role else None)
    spec, result = find_optimum_with_fallback(spec, sfopt.Clock())
    return spec, CandidateDesign(result.report)


def generate_strong_designs(rulebook, budget, role, max_count, seed):
    """Return up to `max_count` ships: the optimum by score, and the better half of the proposals.

    There are two rounds of proposals, and the second targets the winners of the first.
    """
    spec, best = find_best_design(rulebook, budget, role)
    proposer = DesignProposer(spec, seed, sfopt.Clock())
    runner = MatchRunner(build_contest(rulebook), seed, sfopt.Clock())
    min_cost = MIN_COST_FRACTION * best.report.metrics["cost"]
    leaders = [best]
    pool = proposer.propose_initial_designs()[:3] + proposer.propose_style_designs()
    for _ in range(2):
        enemies = [leader.side[0] for leader in leaders]
        pool += proposer.propose_variants(max_count - 2, leaders, enemies)
        pool = [design for design in pool if design.report.metrics["cost"] >= min_cost]
        mix = dict.fromkeys(leaders, 1 / len(leaders))
        win_rates = runner.evaluate_against_mix(mix, pool, SCREENING_BATTLE_COUNT)
        pool.sort(key=dict(zip(pool, win_rates, strict=True)).get, reverse=True)
        leaders = [best, *pool[:3]]
    others = [design for design in pool if design.design_key != best.design_key]
    other_count = min(max_count - 1, len(pool) // 2)
    return [design.side[0] for design in [best, *others[:other_count]]]


def generate_fleet_pairs(designs, pair_count, rng):
    """Return `pair_count` pairs of fleets, whose costs are within a factor of 2.

    Each has 1 to 8 ships from `designs` and the official classes.
    """
    official_ships = sfopt.load(OFFICIAL)

    def generate_fleet():
        pools = rng.choice(
            [[official_ships], [official_ships], [designs], [official_ships, designs]]
        )
        classes = [rng.choice(rng.choice(pools)) for _ in range(rng.randint(1, 4))]
        return tuple(fill_fighter_bays(rng.choices(classes, k=rng.randint(1, 8))))

    pairs = []
    while len(pairs) < pair_count:
        first = generate_fleet()
        second = generate_fleet()
        if 0.5 < sum(ship.cost for ship in first) / sum(ship.cost for ship in second) < 2:
            pairs.append((first, second))
    return pairs


def simulate_pairings(rulebook, pairs, battle_count, seed):
    """Return a `Pairing` for each of `pairs`, from `battle_count` battles each."""
    contest = build_contest(rulebook)

    def simulate_pair(indexed_pair):
        index, (first, second) = indexed_pair
        odds = contest.run_match(first, second, battle_count, [seed, index], sfopt.Clock())
        return Pairing(first, second, odds.points)

    return sfopt.Clock().map_parallel(simulate_pair, enumerate(pairs), "")


def compute_strength(rulebook, side):
    """Return the total combat score of `side` by the rating of `rulebook`."""
    return sum(rulebook.engagement.rating.compute_combat_score(ship.combatant) for ship in side)


def compute_accuracy(rulebook, pairings):
    """Return the fraction of lopsided `pairings` that the stronger side won, and their count."""
    lopsided = [pairing for pairing in pairings if pairing.is_lopsided]
    correct_count = sum(
        (compute_strength(rulebook, first) > compute_strength(rulebook, second)) == (win_rate > 0.5)
        for first, second, win_rate in lopsided
    )
    return correct_count / len(lopsided), len(lopsided)
