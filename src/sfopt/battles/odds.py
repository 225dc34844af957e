"""The results of many battles."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self

import numpy as np

from sfopt.battles.records import Array
from sfopt.battles.state import ARRIVED, CAPTURED, DESTROYED, DISABLED, DRAW, ESCAPED

Z_95 = 1.96
# How a battle ends for the first side. It is the first of these that holds, for any of its own
# ships. It has failed if it lost with all of them still fighting, as when its convoy is taken.
ENDINGS = ("won", "captured", "escaped", "destroyed", "failed", "undecided")


def _add_counts(one: tuple[int, ...], other: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(map(sum, zip(one, other, strict=True)))


@dataclass(frozen=True)
class Odds:
    """How some battles ended. Each pair, and each list of ships, has the first side first."""

    battles: int
    wins: tuple[int, ...]
    # How many battles lasted each number of turns, and how many ran into the turn limit.
    lengths: tuple[int, ...]
    unfinished: int
    # For each ship: in how many battles it met that fate.
    destroyed: tuple[int, ...]
    disabled: tuple[int, ...]
    escaped: tuple[int, ...]
    captured: tuple[int, ...]
    # How many battles had each of ENDINGS, and in how many the first side lost a ship of its own.
    endings: tuple[int, ...]
    losses: int

    def __add__(self, other: Self) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        sums: list[Any] = [_add_counts(a, b) if isinstance(a, tuple) else a + b for a, b in pairs]
        return type(self)(*sums)

    @property
    def draws(self) -> int:
        """How many battles neither side won."""
        return self.battles - sum(self.wins)

    @property
    def points(self) -> float:
        """The first side's share of the battles, with a draw as half a win."""
        return (self.wins[0] + self.draws / 2) / self.battles

    @property
    def risk(self) -> float:
        """The share of the battles in which the first side lost a ship."""
        return self.losses / self.battles

    @property
    def shares_of_endings(self) -> dict[str, float]:
        """The share of the battles that ended in each way for the first side."""
        return {name: n / self.battles for name, n in zip(ENDINGS, self.endings, strict=True)}

    def compute_interval(self, side: int) -> tuple[float, float]:
        """Return Wilson's 95% confidence interval for the chance that `side` wins."""
        n, wins, square = self.battles, self.wins[side], Z_95**2
        spread = Z_95 * math.sqrt(wins * (n - wins) / n + square / 4)
        low, high = ((wins + square / 2 + sign * spread) / (n + square) for sign in (-1, 1))
        return low if wins else 0.0, high if wins < n else 1.0

    @property
    def margin(self) -> float:
        """Half the width of the wider of the two sides' intervals."""
        return max(high - low for low, high in map(self.compute_interval, (0, 1))) / 2

    def find_turn_quantile(self, quantile: float = 0.5) -> int:
        """Return the number of turns within which the share `quantile` of the battles ended."""
        return bisect_left(list(accumulate(self.lengths)), quantile * self.battles)


def count_outcomes(results: Array, own_ships: Array, max_turns: int) -> Odds:
    """Return the odds from `results`, whose rows hold each ship's fate, the turn and the winner.

    `own_ships` is a mask of the ships that count toward `endings` and `losses`.
    """
    fates, turns, winners = results[:, :-2], results[:, -2], results[:, -1]
    masks = [
        fates == DESTROYED,
        fates == DISABLED,
        (fates == ESCAPED) | (fates == ARRIVED),
        fates == CAPTURED,
    ]
    is_destroyed, is_disabled, is_escaped, is_captured = (
        mask[:, own_ships].any(axis=1) for mask in masks
    )
    conditions = [winners == 0, is_captured, is_escaped, is_destroyed | is_disabled, winners == 1]
    endings = np.argmax([*conditions, np.ones(len(winners), bool)], axis=0)
    destroyed, disabled, escaped, captured = (tuple(mask.sum(axis=0).tolist()) for mask in masks)
    return Odds(
        len(winners),
        tuple(int(np.sum(winners == side)) for side in (0, 1)),
        tuple(np.bincount(turns, minlength=max_turns + 1).tolist()),
        int(np.sum((turns == max_turns) & (winners == DRAW))),
        destroyed,
        disabled,
        escaped,
        captured,
        endings=tuple(np.bincount(endings, minlength=len(ENDINGS)).tolist()),
        losses=int(np.sum(is_destroyed | is_disabled | is_captured)),
    )
