"""The search for the best fleet against an enemy, or the cheapest that does well enough."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from sfopt.battles.odds import Odds
from sfopt.battles.sides import Contest
from sfopt.common.errors import InputError
from sfopt.core.quantities import COST
from sfopt.fleets.feasibility import CheapestDesigns
from sfopt.fleets.fleet import Fleet
from sfopt.fleets.fleet_spec import FleetSpec
from sfopt.fleets.schemas import MAX_FLEET_BUDGET
from sfopt.fleets.strongest import FleetAnswer, explain_infeasibility
from sfopt.games.ships import KnightHawksShip
from sfopt.games.sides import compute_strength
from sfopt.search.handling_fallback import list_table_handling
from sfopt.solver.clock import Clock, OutOfTimeError
from sfopt.trials.elimination import Stage
from sfopt.trials.fleet_proposals import CandidateFleet, FleetPlan, FleetProposer
from sfopt.trials.scoreboard import Scoreboard

ROUND_COUNT = 3
# The rounds, counted from 0, that also try mixes of two designs.
MIXED_ROUND_INDICES = (1, 2)
VARIANTS_PER_ROUND = 12
# Fleets whose numbers of ships differ by this factor are of different kinds, and the best few
# kinds are each improved once before they compete.
KIND_COUNT_RATIO = 1.7
MAX_KIND_COUNT = 3
HANDLING_LADDER_SIZE = 10
ELIMINATION_STAGES = (Stage(24, 12), Stage(72, 6), Stage(220, 3))
FINAL_STAGES = (Stage(500, 2), Stage(1100, 1))
FRESH_BATTLE_COUNT = 2400
# A budget is searched by these factors, each until the result changes sides.
BUDGET_FACTORS = (Fraction(3, 2), Fraction(6, 5), Fraction(27, 25), Fraction(26, 25))
BUDGET_BATTLE_COUNT = 160
# The cheapest fleet must pass the target by this many standard errors, in each of these samples.
CONFIDENCE_MARGIN = 1.3
CONFIRMATION_BATTLE_COUNTS = (400, 1400)


@dataclass(frozen=True)
class FleetCounter:
    """The best fleet found against an enemy, with odds from battles independent of the search."""

    answer: FleetAnswer
    seed: int
    # The share of the battles that the fleet should take at the lowest cost, if one was requested.
    target_win_rate: float | None = None
    proposal_count: int = 0
    odds: Odds | None = None
    # Whether the battles of the search confirmed `target_win_rate`.
    is_target_met: bool = False

    @property
    def fleet(self) -> Fleet | None:
        """The fleet, if there is one."""
        return self.answer.fleet

    @property
    def ships(self) -> tuple[KnightHawksShip, ...]:
        """The ships of the fleet, if there is one, for any call that takes ships."""
        return self.answer.ships

    @property
    def is_stopped(self) -> bool:
        """Whether the clock expired before the search was complete."""
        return self.answer.is_stopped


def limit_to_battle_size(spec: FleetSpec, contest: Contest) -> FleetSpec:
    """Return `spec` with room on each side for the ships that the scenario adds."""
    added_counts = [0]
    for side in (0, 1):
        # A side that protects its own ships has no others, and is validated with each fleet.
        with suppress(InputError):
            added_counts.append(len(contest.list_added_ships(side, [])))
    return spec.limit_to_side(max(added_counts))


def find_fleet_counter(
    spec: FleetSpec,
    enemy: Sequence[KnightHawksShip],
    contest: Contest,
    target_win_rate: float | None,
    battle_count: int | None,
    seed: int,
    clock: Clock,
) -> FleetCounter:
    """Search fleets of `spec` for the best against `enemy`, or the cheapest for `target_win_rate`.

    A role's table handling is not required. The odds are None if `clock` expires before them.
    """
    try:
        relaxed_spec = limit_to_battle_size(spec, contest).without_table_handling()
        cheapest = CheapestDesigns(relaxed_spec, clock)
        if cheapest.select_squadrons(relaxed_spec) is None:
            return FleetCounter(explain_infeasibility(spec, clock), seed, target_win_rate)
        proposer = FleetProposer(relaxed_spec, cheapest, seed, clock)
        search = CounterSearch(spec, proposer, Scoreboard(contest, enemy, seed, clock))
    except OutOfTimeError:
        return FleetCounter(FleetAnswer(spec, "unknown", is_stopped=True), seed, target_win_rate)
    odds, is_target_met = None, False
    with suppress(OutOfTimeError):
        if target_win_rate is None:
            search.find_best()
        else:
            is_target_met = search.find_cheapest(target_win_rate)
        count = battle_count or search.board.scale_match_size(search.best, FRESH_BATTLE_COUNT)
        odds = search.board.estimate_fresh_odds(search.best, count)
    is_stopped = odds is None or clock.is_expired
    if not search.board.odds:
        search.best = next(iter(proposer.list_fleets_by_strength()), search.best)
    answer = FleetAnswer(spec, "feasible", search.build_fleet(), is_stopped=is_stopped)
    return FleetCounter(answer, seed, target_win_rate, len(proposer.seen_keys), odds, is_target_met)


class CounterSearch:
    """The leading fleets against the enemy of `board`. Each step may raise `OutOfTimeError`."""

    def __init__(
        self, spec: FleetSpec, proposer: FleetProposer, board: Scoreboard[CandidateFleet]
    ) -> None:
        self.spec = spec
        self.proposer = proposer
        self.board = board
        self.cheapest_fleet = proposer.build_cheapest_fleet()
        self.max_budget = spec.budget or Fraction(MAX_FLEET_BUDGET)
        self.leaders = [self.cheapest_fleet]
        self.best = self.cheapest_fleet
        # The best fleets of the first round, which differ most in kind.
        self._initial_leaders: list[CandidateFleet] = []

    def build_fleet(self) -> Fleet:
        """Return the best fleet so far, with names."""
        return self.spec.build_fleet(self.best.squadrons, self.board.seed)

    def _set_best(self, fleet: CandidateFleet) -> None:
        self.best = fleet
        self.board.clock.so_far = self.build_fleet()
        price, share = self.spec.rulebook.format_money(fleet.cost), self.board.odds[fleet].points
        self.board.description = (
            f"Best so far: {len(fleet.side)} ships for {price}, about {share:.0%}. Fighting"
        )

    def find_best(self) -> None:
        """Search at the whole budget. A leader that wins every battle cannot be improved on."""
        self._play_initial_round(self.max_budget)
        for round_index in range(ROUND_COUNT):
            if self.board.odds[self.best].points == 1:
                self.board.evaluate_entrants([self.best], FINAL_STAGES[0].battle_count)
                if self.board.odds[self.best].points == 1:
                    return
            self._play_round(round_index, self.max_budget, self.leaders)
        self._set_best(self.board.select_leaders(self.leaders, FINAL_STAGES)[0])

    def _play_initial_round(self, budget: Fraction, known: Sequence[CandidateFleet] = ()) -> None:
        plans = self.proposer.list_initial_plans(budget) + self._list_handling_plans(budget)
        fleets = [*known, *self.proposer.propose_fleets(plans, budget), self.cheapest_fleet]
        fleets = list(dict.fromkeys(fleets))
        first_stage, *later_stages = ELIMINATION_STAGES
        self._initial_leaders = self.board.select_leaders(fleets, [first_stage])
        self._set_best(self._initial_leaders[0])
        kinds = _select_distinct_kinds(self._initial_leaders)
        fleets = self._initial_leaders[:4]
        for kind in kinds:
            plans = self._list_local_plans([kind], VARIANTS_PER_ROUND // 2)
            relatives = [kind, *self.proposer.propose_fleets(plans, budget)]
            fleets += self.board.select_leaders(relatives, [first_stage])[:3]
        self.leaders = self.board.select_leaders(list(dict.fromkeys(fleets)), later_stages)
        self._set_best(self.leaders[0])

    def _list_handling_plans(self, budget: Fraction) -> list[FleetPlan]:
        """Return a ladder of the ships that `best` designs, if those keep a role's handling."""
        spec = self.spec.ship_spec
        cheapest = list_table_handling(spec) and self.proposer.cheapest.find_cheapest(spec)
        if not cheapest:
            return []
        min_price = cheapest.metrics[COST]
        return self.proposer.propose_ladder(spec, min_price, budget, HANDLING_LADDER_SIZE)

    def _list_local_plans(
        self, leaders: Sequence[CandidateFleet], variant_count: int
    ) -> list[FleetPlan]:
        plans = self.proposer.list_neighbor_plans(leaders[0])
        return plans + self.proposer.list_variant_plans(variant_count, leaders, self.board.enemy)

    def _play_round(
        self, round_index: int, budget: Fraction, leaders: Sequence[CandidateFleet]
    ) -> None:
        proposer = self.proposer
        plans = self._list_local_plans(leaders, VARIANTS_PER_ROUND)
        if round_index in MIXED_ROUND_INDICES:
            others = self._initial_leaders
            screen, largest = (pick(others, key=lambda each: len(each.side)) for pick in (max, min))
            plans += proposer.list_mixed_plans(leaders[0], [screen, largest, *others[:3]])
        if round_index == MIXED_ROUND_INDICES[0]:
            plans += proposer.list_specialist_plans(leaders[0])
        fleets = [*leaders, *proposer.propose_fleets(plans, budget)]
        self.leaders = self.board.select_leaders(fleets, ELIMINATION_STAGES)
        self._set_best(self.leaders[0])

    def find_cheapest(self, target: float) -> bool:
        """Alternate between improving the leaders and moving their budget toward `target`.

        Return whether the best fleet is confirmed to take that share of the battles.
        """
        estimate = self._estimate_budget()
        self._play_initial_round(estimate)
        leader, budget = self._fit_budget(self.best, target, BUDGET_FACTORS)
        # Another kind of fleet may lead at a budget that is far from the estimate.
        if max(budget / estimate, estimate / budget) > BUDGET_FACTORS[2]:
            self._play_initial_round(budget, [leader])
        for round_index in range(ROUND_COUNT):
            leader, budget = self._fit_budget(self.best, target, BUDGET_FACTORS[2:])
            others = (self._rescale_fleet(other, budget) for other in self.leaders[1:])
            self._play_round(round_index, budget, list(dict.fromkeys([leader, *others])))
        leader, budget = self._fit_budget(self.best, target, BUDGET_FACTORS[2:])
        while not (confirmed := self._confirm_cheapest(target)):
            if self._is_exhausted(leader, budget):
                self._set_best(self.board.select_leaders([leader, *self.leaders], FINAL_STAGES)[0])
                return False
            budget = min(self.max_budget, budget * BUDGET_FACTORS[-1])
            leader = self._rescale_fleet(leader, budget)
            self.board.evaluate_entrants([leader], BUDGET_BATTLE_COUNT)
        self._set_best(confirmed)
        return True

    def _estimate_budget(self) -> Fraction:
        """Return about the price of the enemy's strength, in ships of ten times the least price."""
        proposer, ship = self.proposer, self.proposer.cheapest.ship
        budget = self.cheapest_fleet.cost
        if ship and (design := proposer.find_strongest_design(ship.metrics[COST] * 10)):
            missing = compute_strength(self.board.enemy) - compute_strength(self.spec.included)
            price = missing * design.cost / max(Fraction(1), design.report.metrics["combat"])
            budget = max(budget, self.spec.included_cost + price)
        return min(self.max_budget, Fraction(max(1, math.ceil(budget))))

    def _is_exhausted(self, fleet: CandidateFleet, budget: Fraction) -> bool:
        """Return whether more than `budget` is not allowed, or buys nothing more than `fleet`."""
        return budget >= self.max_budget or budget > 3 * fleet.cost

    def _rescale_fleet(self, fleet: CandidateFleet, budget: Fraction) -> CandidateFleet:
        """Return the fleet of the same plan for `budget`, or `fleet` if that has none."""
        plan = self.proposer.rescale_plan(fleet, budget)
        return next(iter(self.proposer.build_fleets([plan], budget)), fleet)

    def _fit_budget(
        self, fleet: CandidateFleet, target: float, factors: Sequence[Fraction]
    ) -> tuple[CandidateFleet, Fraction]:
        """Return the plan of `fleet` at about the budget that takes `target`, and that budget."""

        def is_enough() -> bool:
            self.board.evaluate_entrants([fleet], BUDGET_BATTLE_COUNT)
            return self.board.odds[fleet].points >= target

        budget = max(Fraction(1), fleet.cost)
        for factor in factors:
            was_enough = is_enough()
            while is_enough() == was_enough:
                if was_enough:
                    cheaper = self._rescale_fleet(fleet, fleet.cost / factor)
                    if cheaper is fleet:
                        break
                    fleet, budget = cheaper, fleet.cost / factor
                elif self._is_exhausted(fleet, budget):
                    break
                else:
                    budget = min(self.max_budget, budget * factor)
                    fleet = self._rescale_fleet(fleet, budget)
        return fleet, budget

    def _confirm_cheapest(self, target: float) -> CandidateFleet | None:
        """Return the cheapest fleet tried that still passes `target` in larger samples, if any."""

        def is_passing(fleet: CandidateFleet) -> bool:
            share = self.board.odds[fleet].points
            count = self.board.scale_match_size(fleet, CONFIRMATION_BATTLE_COUNTS[-1])
            return share - CONFIDENCE_MARGIN * math.sqrt(share * (1 - share) / count) >= target

        def is_confirmed(fleet: CandidateFleet) -> bool:
            for battle_count in (BUDGET_BATTLE_COUNT, *CONFIRMATION_BATTLE_COUNTS):
                if not is_passing(fleet):
                    return False
                self.board.evaluate_entrants([fleet], battle_count)
            return is_passing(fleet)

        return next(filter(is_confirmed, sorted(self.board.odds, key=lambda each: each.cost)), None)


def _select_distinct_kinds(fleets: Sequence[CandidateFleet]) -> list[CandidateFleet]:
    """Return the first few of `fleets` that each differ in kind from all those before them."""
    kinds: list[CandidateFleet] = []
    for fleet in fleets:
        ratios = (len(fleet.side) / len(other.side) for other in kinds)
        if all(max(ratio, 1 / ratio) >= KIND_COUNT_RATIO for ratio in ratios):
            kinds.append(fleet)
    return kinds[:MAX_KIND_COUNT]
