"""The search for the equilibrium mix of designs at a budget, and the parts that those use."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from sfopt.battles.sides import Contest
from sfopt.core.rulebook import Report
from sfopt.core.search_spec import SearchSpec
from sfopt.games.knight_hawks.count_keys import ANY_WARHEAD_KEY, get_gear_key
from sfopt.games.ships import require_knight_hawks_rules
from sfopt.search.best import Answer, solve_spec
from sfopt.search.handling_fallback import find_optimum_with_fallback, list_table_handling
from sfopt.solver.clock import Clock
from sfopt.trials.elimination import Stage
from sfopt.trials.equilibrium import (
    Equilibrium,
    EquilibriumSearch,
    MatchRunner,
    Schedule,
    Standings,
)
from sfopt.trials.proposals import CandidateDesign, DesignProposer

SCHEDULE = Schedule(
    max_pool_size=12,
    max_result_count=8,
    max_round_count=10,
    max_stalled_round_count=4,
    min_improving_win_rate=0.525,
    stages=(Stage(64, 8), Stage(600, 3)),
    battles_per_pair=400,
    final_battles_per_pair=1200,
)
CHALLENGERS_PER_ROUND = 40
# Each of these is a total over parts that `compute_part_usage` lists individually.
GROUP_QUANTITIES = ("pod", ANY_WARHEAD_KEY)


@dataclass(frozen=True)
class Tournament(Equilibrium):
    """The competitive designs, with their equilibrium mix and their pairwise win rates."""

    answer: Answer

    @property
    def is_stopped(self) -> bool:
        """Whether the clock expired before the search was complete."""
        return self.answer.is_stopped

    @property
    def ships(self) -> tuple[Report, ...]:
        """The competitive designs, for any call that takes ships."""
        return self.answer.designs


def run_tournament(spec: SearchSpec, contest: Contest, seed: int, clock: Clock) -> Tournament:
    """Search designs that satisfy `spec` for an equilibrium mix.

    If `clock` expires, the result is the last complete standings.
    """
    if list_table_handling(spec):
        spec, _ = find_optimum_with_fallback(spec, clock)
    proposer = DesignProposer(spec, seed, clock)
    initial_designs = proposer.propose_initial_designs()
    if not initial_designs:
        return Tournament(solve_spec(spec, clock), seed=seed)
    get_style_designs = cache(proposer.propose_style_designs)

    def propose_challengers(standings: Standings[CandidateDesign]) -> list[CandidateDesign]:
        clock.so_far = standings.pool[0].report
        # A style that lost to one mix may beat the next.
        styles = [design for design in get_style_designs() if design not in standings.pool]
        opponents = [design.side[0] for design in standings.mix]
        return styles + proposer.propose_variants(
            CHALLENGERS_PER_ROUND, standings.competitive, opponents
        )

    search = EquilibriumSearch(initial_designs, MatchRunner(contest, seed, clock), SCHEDULE)
    search.run(propose_challengers)
    reports = tuple(design.report for design in search.standings.competitive)
    answer = Answer(spec, "feasible", reports, notes=spec.notes, is_stopped=search.is_stopped)
    return Tournament(answer, **vars(search.build_equilibrium(len(proposer.seen_keys))))


class PartUsage(NamedTuple):
    """The number of competitive designs that use a part, and their total share of the mix."""

    name: str
    designs: int
    share: float
    # Whether house rules added or changed the part.
    is_house_ruled: bool


def compute_part_usage(result: Tournament) -> list[PartUsage]:
    """Return the usage in `result` of each weapon, defense, warhead and modification.

    Parts that the spec requires or bans are omitted.
    """
    spec = result.answer.spec
    rulebook = require_knight_hawks_rules(spec.rulebook, "a tournament")
    # A positive floor requires a part, and a cap of zero bans it.
    fixed_keys = {
        requirement.quantity
        for requirement in spec.requirements
        if requirement.is_floor == bool(requirement.amount) and not requirement.above_hull
    }
    omitted_keys = {*GROUP_QUANTITIES, *map(get_gear_key, rulebook.catalog.gear.values())}
    house_rules = rulebook.figures.house_rules
    house_ruled_codes = {
        code for table in ("weapons", "defenses", "warheads") for code in house_rules.get(table, {})
    }
    usages = []
    for item in dict.fromkeys(rulebook.items.values()):
        if item.units in fixed_keys or item.mounts in fixed_keys or item.units in omitted_keys:
            continue
        shares = [
            share
            for report, share in zip(result.answer.designs, result.shares, strict=True)
            if report.get_amount(item.units)
        ]
        is_house_ruled = item.name in house_ruled_codes
        usages.append(PartUsage(item.name, len(shares), sum(shares), is_house_ruled))
    return usages
