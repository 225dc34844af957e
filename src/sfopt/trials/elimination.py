"""Staged elimination: small samples of battles drop weak candidates before large ones run."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeVar

CandidateT = TypeVar("CandidateT", bound=Hashable)

# A battle's time grows with its ships, so a match with more than these has fewer battles.
MAX_FULL_MATCH_SHIP_COUNT = 12
MIN_MATCH_SIZE = 4


class Stage(NamedTuple):
    """The number of battles for each candidate, and the conditions for advancing."""

    battle_count: int
    max_survivors: int | None = None
    is_acceptable: Callable[[float], bool] = math.isfinite


def eliminate_candidates(
    candidates: Sequence[CandidateT],
    stages: Iterable[Stage],
    evaluate: Callable[[Sequence[CandidateT], int], Sequence[float]],
    tie_break: Callable[[CandidateT], Fraction] = lambda candidate: Fraction(0),
) -> dict[CandidateT, float]:
    """Return the `candidates` that advanced furthest, best first, each with its latest score.

    `evaluate` takes candidates and a battle count, and returns scores; higher is better. Equal
    scores are ordered by the lowest `tie_break`. Elimination stops early if no score is acceptable.
    """
    scores: dict[CandidateT, float] = {}
    for stage in stages:
        scored = zip(candidates, evaluate(candidates, stage.battle_count), strict=True)
        ranked = sorted(scored, key=lambda pair: (-pair[1], tie_break(pair[0])))
        scores = dict(ranked[: stage.max_survivors])
        candidates = [
            candidate for candidate, score in scores.items() if stage.is_acceptable(score)
        ]
        if not candidates:
            break
    return scores


def scale_battle_count(
    battle_count: int, ship_count: int, max_full_sample_ship_count: int, min_battle_count: int
) -> int:
    """Reduce `battle_count` in proportion as `ship_count` exceeds `max_full_sample_ship_count`.

    The result is at least `min_battle_count`.
    """
    if ship_count > max_full_sample_ship_count:
        battle_count = battle_count * max_full_sample_ship_count // ship_count
    return max(min_battle_count, battle_count)


def scale_match_size(battle_count: int, ship_count: int) -> int:
    """Return the number of battles between `ship_count` ships in all, for `battle_count` duels."""
    min_count = min(battle_count, max(MIN_MATCH_SIZE, battle_count // 16))
    return scale_battle_count(battle_count, ship_count, MAX_FULL_MATCH_SHIP_COUNT, min_count)
