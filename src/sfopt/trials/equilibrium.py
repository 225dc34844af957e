"""The search for a mix of entrants that no challenger beats.

The pool grows by each challenger that beats its equilibrium mix, until none does. That is the
double oracle method of McMahan, Gordon and Blum, with CP-SAT and battles as the oracle.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import combinations, count, islice
from typing import Generic, NamedTuple

from sfopt.battles.sides import Contest
from sfopt.solver.clock import Clock, OutOfTimeError
from sfopt.solver.matrix_game import solve_matrix_game
from sfopt.trials.elimination import Stage, eliminate_candidates, scale_match_size
from sfopt.trials.proposals import EntrantT

INITIAL_POOL_SIZE = 6
EVEN_WIN_RATE = 0.5
MIN_COMPETITIVE_WIN_RATE = 0.45

# Two entrants and the number of battles between them.
Match = tuple[EntrantT, EntrantT, int]


class Schedule(NamedTuple):
    """The sizes of a tournament. Matches between large fleets have fewer battles than these."""

    max_pool_size: int
    max_result_count: int
    max_round_count: int
    # The search ends after this many consecutive rounds without an improving challenger.
    max_stalled_round_count: int
    min_improving_win_rate: float
    stages: Sequence[Stage]
    battles_per_pair: int
    final_battles_per_pair: int


@dataclass(frozen=True, kw_only=True)
class Equilibrium:
    """The equilibrium mix of the competitive entrants, and their pairwise win rates."""

    seed: int
    # Each entrant's share of the mix.
    shares: tuple[float, ...] = ()
    # The win rate of each row's entrant against each column's. A draw counts as half a win.
    wins: tuple[tuple[float, ...], ...] = ()
    proposal_count: int = 0
    battles: int = 0
    # Whether the search ended because no challenger improved on the mix.
    is_settled: bool = False

    def compute_win_rate_against_mix(self, index: int) -> float:
        """Return the win rate of the entrant at `index` against the equilibrium mix."""
        return compute_expected_win_rate(self.wins[index], self.shares)


def compute_expected_win_rate(win_rates: Iterable[float], shares: Iterable[float]) -> float:
    """Return the mean of `win_rates` against opponents that occur with probabilities `shares`."""
    return sum(win_rate * share for win_rate, share in zip(win_rates, shares, strict=True))


class MatchRunner(Generic[EntrantT]):
    """Simulates matches between entrants, each with an independent random stream."""

    def __init__(self, contest: Contest, seed: int, clock: Clock) -> None:
        self.contest = contest
        self.seed = seed
        self.clock = clock
        self.battle_count = 0
        # The text of the clock's progress during matches.
        self.description = "Fighting"
        self._stream_indices = count()
        self._win_rates: dict[tuple[EntrantT, EntrantT], float] = {}

    def run_matches(self, matches: Sequence[Match[EntrantT]]) -> list[float]:
        """Return the first entrant's win rate in each of `matches`."""
        matches = [
            (first, second, scale_match_size(battle_count, len(first.side) + len(second.side)))
            for first, second, battle_count in matches
        ]
        indexed_matches = zip(matches, self._stream_indices, strict=False)
        win_rates = self.clock.map_parallel(
            lambda indexed_match: self._run_match(*indexed_match), indexed_matches, self.description
        )
        self.battle_count += sum(battle_count for _, _, battle_count in matches)
        return win_rates

    def _run_match(self, match: Match[EntrantT], stream_index: int) -> float:
        first, second, battle_count = match
        seed = [self.seed, stream_index]
        return self.contest.run_match(
            first.side, second.side, battle_count, seed, self.clock
        ).points

    def compute_payoff_matrix(
        self, pool: Sequence[EntrantT], battle_count: int, *, ignore_cache: bool = False
    ) -> list[list[float]]:
        """Return the pairwise win rates in `pool`, reusing earlier ones unless `ignore_cache`."""
        matches = [
            (first, second, battle_count)
            for first, second in combinations(pool, 2)
            if ignore_cache or (first, second) not in self._win_rates
        ]
        for (first, second, _), win_rate in zip(matches, self.run_matches(matches), strict=True):
            self._win_rates[first, second] = win_rate
            self._win_rates[second, first] = 1 - win_rate
        return [
            [self._win_rates.get((first, second), EVEN_WIN_RATE) for second in pool]
            for first in pool
        ]

    def evaluate_against_mix(
        self, mix: Mapping[EntrantT, float], challengers: Sequence[EntrantT], battle_count: int
    ) -> list[float]:
        """Return each challenger's win rate against `mix`, from about `battle_count` battles."""
        matches = [
            (challenger, opponent, 2 * max(1, round(share * battle_count / 2)))
            for challenger in challengers
            for opponent, share in mix.items()
        ]
        win_rates = iter(self.run_matches(matches))
        return [
            compute_expected_win_rate(islice(win_rates, len(mix)), mix.values())
            for _ in challengers
        ]


class Standings(Generic[EntrantT]):
    """A pool of entrants, best first, with its pairwise win rates and its equilibrium mix."""

    def __init__(self, pool: Sequence[EntrantT], payoff_matrix: Sequence[Sequence[float]]) -> None:
        shares = solve_matrix_game(payoff_matrix)
        mix_win_rates = [compute_expected_win_rate(row, shares) for row in payoff_matrix]
        order = sorted(range(len(pool)), key=lambda index: (-shares[index], -mix_win_rates[index]))
        self.pool = [pool[index] for index in order]
        self.mix = {pool[index]: shares[index] for index in order if shares[index]}
        self.competitive = [
            pool[index] for index in order if mix_win_rates[index] >= MIN_COMPETITIVE_WIN_RATE
        ]
        self._win_rates = {
            pool[index]: dict(zip(pool, payoff_matrix[index], strict=True)) for index in order
        }

    def get_payoff_matrix(self, entrants: Sequence[EntrantT]) -> tuple[tuple[float, ...], ...]:
        """Return the pairwise win rates of `entrants`, which must be in the pool."""
        return tuple(
            tuple(self._win_rates[first][second] for second in entrants) for first in entrants
        )


class EquilibriumSearch(Generic[EntrantT]):
    """The standings so far, starting from `initial`, whose most promising entrants come first."""

    def __init__(
        self, initial: Sequence[EntrantT], runner: MatchRunner[EntrantT], schedule: Schedule
    ) -> None:
        self.initial = initial
        self.runner = runner
        self.schedule = schedule
        self.standings = Standings(initial[:1], [[EVEN_WIN_RATE]])
        self.is_stopped = True
        self._stalled_round_count = 0

    def run(self, propose: Callable[[Standings[EntrantT]], Sequence[EntrantT]]) -> None:
        """Play rounds of challengers from `propose`. An expired clock keeps the last standings."""
        schedule, runner = self.schedule, self.runner
        with suppress(OutOfTimeError):
            self._update_standings(self.initial[:INITIAL_POOL_SIZE])
            waiting = self.initial[INITIAL_POOL_SIZE:]
            for _ in range(schedule.max_round_count):
                self._play_round([*waiting, *propose(self.standings)])
                waiting = []
                if self._stalled_round_count == schedule.max_stalled_round_count:
                    break
            standings = self.standings
            pool = standings.competitive[: max(schedule.max_result_count, len(standings.mix))]
            battle_count = schedule.final_battles_per_pair
            matrix = runner.compute_payoff_matrix(pool, battle_count, ignore_cache=True)
            self.standings, self.is_stopped = Standings(pool, matrix), False

    def _update_standings(self, pool: Sequence[EntrantT]) -> None:
        matrix = self.runner.compute_payoff_matrix(pool, self.schedule.battles_per_pair)
        self.standings = Standings(pool, matrix)

    def _play_round(self, challengers: Sequence[EntrantT]) -> None:
        schedule, standings = self.schedule, self.standings
        # After the deadline there are no proposals, and the round would count as stalled.
        self.runner.clock.check_deadline()
        evaluate = partial(self.runner.evaluate_against_mix, standings.mix)
        win_rates = eliminate_candidates(challengers, schedule.stages, evaluate)
        has_improved = max(win_rates.values(), default=0) >= schedule.min_improving_win_rate
        self._stalled_round_count = 0 if has_improved else self._stalled_round_count + 1
        pool = standings.pool[: max(schedule.max_pool_size, len(standings.mix))]
        pool += [entrant for entrant, win_rate in win_rates.items() if win_rate >= EVEN_WIN_RATE]
        self._update_standings(pool)

    def build_equilibrium(self, proposal_count: int) -> Equilibrium:
        """Return the figures of the competitive entrants, in the order of the standings."""
        standings = self.standings
        return Equilibrium(
            seed=self.runner.seed,
            shares=tuple(standings.mix.get(entrant, 0.0) for entrant in standings.competitive),
            wins=standings.get_payoff_matrix(standings.competitive),
            proposal_count=proposal_count,
            battles=self.runner.battle_count,
            is_settled=self._stalled_round_count == self.schedule.max_stalled_round_count,
        )
