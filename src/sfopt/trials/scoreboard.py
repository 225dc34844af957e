"""The accumulated results of entrants against one enemy."""

import math
from collections.abc import Sequence
from typing import Generic

from sfopt.battles.odds import Odds
from sfopt.battles.sides import Contest
from sfopt.games.ships import KnightHawksShip
from sfopt.games.sides import fill_fighter_bays
from sfopt.solver.clock import Clock
from sfopt.trials.elimination import Stage, eliminate_candidates, scale_match_size
from sfopt.trials.proposals import EntrantT

# Losses rank entrants that win or lose every battle, and vary less than wins in a small sample.
# Their weight is this, over the square root of the number of battles.
LOSS_WEIGHT = 2
# The streams of dice for the final odds and for the search.
FRESH_STREAM, SEARCH_STREAM = 0, 1


class Scoreboard(Generic[EntrantT]):
    """Fights entrants, as the first side, against `enemy`, and keeps every result."""

    def __init__(
        self, contest: Contest, enemy: Sequence[KnightHawksShip], seed: int, clock: Clock
    ) -> None:
        self.contest = contest
        self.enemy = fill_fighter_bays(enemy)
        self.seed = seed
        self.clock = clock
        self.odds: dict[EntrantT, Odds] = {}
        # The text of the clock's progress during matches.
        self.description = "Fighting"
        self._added_enemy_count = len(contest.list_added_ships(1, self.enemy))

    def scale_match_size(self, entrant: EntrantT, battle_count: int) -> int:
        """Return the number of battles that `entrant` fights in place of `battle_count` duels."""
        return scale_match_size(battle_count, len(entrant.side) + len(self.enemy))

    def select_leaders(
        self, entrants: Sequence[EntrantT], stages: Sequence[Stage]
    ) -> list[EntrantT]:
        """Return the `entrants` that survive `stages`, best first, and of equals the cheapest."""
        return list(
            eliminate_candidates(entrants, stages, self.evaluate_entrants, lambda each: each.cost)
        )

    def evaluate_entrants(self, entrants: Sequence[EntrantT], battle_count: int) -> list[float]:
        """Bring the battles of each of `entrants` up to `battle_count`, and return their scores."""

        def extend_odds(entrant: EntrantT) -> Odds:
            known = self.odds.get(entrant)
            known_count = known.battles if known else 0
            missing_count = self.scale_match_size(entrant, battle_count) - known_count
            if known and missing_count <= 0:
                return known
            seed = [self.seed, SEARCH_STREAM, known_count]
            odds = self.contest.run_match(entrant.side, self.enemy, missing_count, seed, self.clock)
            return known + odds if known else odds

        results = self.clock.map_parallel(extend_odds, entrants, self.description)
        self.odds.update(zip(entrants, results, strict=True))
        weight = LOSS_WEIGHT / math.sqrt(battle_count)
        return [
            odds.points + weight * self._compute_loss_margin(entrant)
            for entrant, odds in zip(entrants, results, strict=True)
        ]

    def _compute_loss_margin(self, entrant: EntrantT) -> float:
        """Return the fraction of the enemy's hull points that are lost, less the entrant's."""
        odds = self.odds[entrant]
        losses = list(map(sum, zip(odds.destroyed, odds.disabled, odds.captured, strict=True)))

        def compute_lost_fraction(ships: Sequence[KnightHawksShip], first_index: int) -> float:
            weights = [ship.combatant.hp for ship in ships]
            lost = sum(losses[index] * hp for index, hp in enumerate(weights, first_index))
            return float(lost / (sum(weights) * odds.battles))

        enemy_index = len(losses) - self._added_enemy_count - len(self.enemy)
        return compute_lost_fraction(self.enemy, enemy_index) - compute_lost_fraction(
            entrant.side, 0
        )

    def estimate_fresh_odds(self, entrant: EntrantT, battle_count: int | None) -> Odds:
        """Return odds from battles that played no part in the search, as `Contest` does."""
        seed = [self.seed, FRESH_STREAM]
        return self.contest.estimate_odds(entrant.side, self.enemy, battle_count, seed, self.clock)
