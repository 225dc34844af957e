"""The search for the design that does best against an enemy in simulated battles."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from sfopt.battles.odds import Odds
from sfopt.battles.sides import Contest
from sfopt.core.rulebook import Report
from sfopt.core.search_spec import SearchSpec
from sfopt.games.ships import KnightHawksShip
from sfopt.search.best import Answer, solve_spec
from sfopt.search.handling_fallback import list_table_handling
from sfopt.solver.clock import Clock, OutOfTimeError
from sfopt.trials.elimination import Stage
from sfopt.trials.proposals import CandidateDesign, DesignProposer
from sfopt.trials.scoreboard import Scoreboard

# The rounds of variants, which follow one round of style designs.
ROUND_COUNT = 3
PROPOSALS_PER_ROUND = 16
ELIMINATION_STAGES = (Stage(24, 12), Stage(80, 6), Stage(300, 3))
FINAL_STAGES = (Stage(700, 2), Stage(1500, 1))
# With a lower share of the battles than this, one ship is not the answer to the enemy.
MIN_USEFUL_WIN_RATE = 0.2


@dataclass(frozen=True)
class Counter:
    """The best design found against an enemy, with odds from battles independent of the search."""

    answer: Answer
    seed: int
    proposal_count: int = 0
    odds: Odds | None = None

    @property
    def is_stopped(self) -> bool:
        """Whether the clock expired before the search was complete."""
        return self.answer.is_stopped

    @property
    def ships(self) -> tuple[Report, ...]:
        """The design, if there is one, for any call that takes ships."""
        return self.answer.ships

    @property
    def is_outmatched(self) -> bool:
        """Whether even this design takes too few of the battles to be worth fielding alone."""
        return self.odds is not None and self.odds.points < MIN_USEFUL_WIN_RATE


def find_best_counter(
    spec: SearchSpec,
    enemy: Sequence[KnightHawksShip],
    contest: Contest,
    battle_count: int | None,
    seed: int,
    clock: Clock,
) -> Counter:
    """Search designs that satisfy `spec` for the one with the highest win rate against `enemy`.

    Each round proposes variants of the leaders. A role's table handling is not required. The odds
    come from `battle_count` further battles, and are None if `clock` expires first.
    """
    proposer = DesignProposer(spec.drop_requirements(*list_table_handling(spec)), seed, clock)
    leaders = proposer.propose_initial_designs()
    if not leaders:
        return Counter(solve_spec(spec, clock), seed)
    board = Scoreboard[CandidateDesign](contest, enemy, seed, clock)
    odds = None
    with suppress(OutOfTimeError):
        for round_index in range(ROUND_COUNT + 1):
            if round_index == 0:
                proposals = proposer.propose_style_designs()
            else:
                proposals = proposer.propose_variants(PROPOSALS_PER_ROUND, leaders, enemy)
            leaders = board.select_leaders(leaders + proposals, ELIMINATION_STAGES)
            clock.so_far = leaders[0].report
        leaders = board.select_leaders(leaders, FINAL_STAGES)
        odds = board.estimate_fresh_odds(leaders[0], battle_count)
    is_stopped = odds is None or clock.is_expired
    answer = Answer(spec, "feasible", (leaders[0].report,), notes=spec.notes, is_stopped=is_stopped)
    return Counter(answer, seed, len(proposer.seen_keys), odds)
