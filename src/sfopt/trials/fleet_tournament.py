"""The search for the equilibrium mix of fleets at a budget."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from sfopt.battles.sides import Contest
from sfopt.fleets.feasibility import resolve_handling
from sfopt.fleets.fleet import Fleet
from sfopt.fleets.fleet_spec import FleetSpec
from sfopt.fleets.strongest import FleetAnswer, explain_infeasibility
from sfopt.games.ships import KnightHawksShip
from sfopt.solver.clock import Clock, OutOfTimeError
from sfopt.trials.elimination import Stage
from sfopt.trials.equilibrium import (
    Equilibrium,
    EquilibriumSearch,
    MatchRunner,
    Schedule,
    Standings,
)
from sfopt.trials.fleet_counter import limit_to_battle_size
from sfopt.trials.fleet_proposals import CandidateFleet, FleetProposer

SCHEDULE = Schedule(
    max_pool_size=6,
    max_result_count=5,
    max_round_count=7,
    max_stalled_round_count=2,
    min_improving_win_rate=0.56,
    stages=(Stage(24, 8), Stage(100, 2, lambda win_rate: win_rate > 0.52), Stage(400)),
    battles_per_pair=120,
    final_battles_per_pair=600,
)
VARIANTS_PER_ROUND = 12


@dataclass(frozen=True)
class FleetTournament(Equilibrium):
    """The competitive fleets, with their equilibrium mix and their pairwise win rates."""

    # It has the first of `fleets`, or the explanation of why there is none.
    answer: FleetAnswer
    fleets: tuple[Fleet, ...] = ()

    @property
    def is_stopped(self) -> bool:
        """Whether the clock expired before the search was complete."""
        return self.answer.is_stopped

    @property
    def ships(self) -> tuple[KnightHawksShip, ...]:
        """The ships of the fleet with the largest share, for any call that takes ships."""
        return self.answer.ships


def run_fleet_tournament(
    spec: FleetSpec, contest: Contest, seed: int, clock: Clock
) -> FleetTournament:
    """Search fleets of `spec` for an equilibrium mix.

    If `clock` expires, the result is the last complete standings.
    """
    budget = spec.budget
    assert budget is not None
    try:
        resolved = resolve_handling(limit_to_battle_size(spec, contest), clock)
        if resolved is None:
            return FleetTournament(explain_infeasibility(spec, clock), seed=seed)
        spec = resolved[0]
        proposer = FleetProposer(*resolved, seed, clock)
        cheapest_fleet = proposer.build_cheapest_fleet()
    except OutOfTimeError:
        return FleetTournament(FleetAnswer(spec, "unknown", is_stopped=True), seed=seed)
    with suppress(OutOfTimeError):
        proposer.propose_fleets(proposer.list_initial_plans(budget), budget)
    initial = proposer.list_fleets_by_strength() or [cheapest_fleet]
    runner, round_indices = MatchRunner[CandidateFleet](contest, seed, clock), count()

    def propose_challengers(standings: Standings[CandidateFleet]) -> list[CandidateFleet]:
        leader, *others = standings.pool
        clock.so_far = spec.build_fleet(leader.squadrons, seed)
        runner.description = f"Best so far: {len(leader.side)} ships. Fighting"
        opponents = [ship for fleet in standings.mix for ship in fleet.side]
        plans = proposer.list_neighbor_plans(leader) + proposer.list_mixed_plans(leader, others[:3])
        plans += proposer.list_variant_plans(VARIANTS_PER_ROUND, standings.competitive, opponents)
        round_index = next(round_indices)
        if round_index == 1:
            plans += proposer.list_specialist_plans(leader)
        # A fleet that lost to one mix may beat the next.
        retried = [fleet for fleet in initial if round_index and fleet not in standings.pool]
        return retried + proposer.propose_fleets(plans, budget)

    search = EquilibriumSearch(initial, runner, SCHEDULE)
    search.run(propose_challengers)
    fleets = tuple(
        spec.build_fleet(fleet.squadrons, seed + index)
        for index, fleet in enumerate(search.standings.competitive)
    )
    answer = FleetAnswer(spec, "feasible", fleets[0], is_stopped=search.is_stopped)
    return FleetTournament(
        answer, fleets, **vars(search.build_equilibrium(len(proposer.seen_keys)))
    )
