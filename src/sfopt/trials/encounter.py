"""Calibration of a fleet against a party: an estimate from strength, refined by battles."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from sfopt.battles.odds import Odds
from sfopt.battles.sides import Contest
from sfopt.common.amounts import format_amount
from sfopt.common.errors import InputError
from sfopt.common.messages import Message, Option
from sfopt.fleets.fleet import (
    WIN_RATES_BY_DIFFICULTY,
    Encounter,
    Fleet,
    Matchup,
    build_composition_key,
    compute_ship_risk,
)
from sfopt.fleets.generator import FleetGenerator
from sfopt.games.ships import KnightHawksShip
from sfopt.games.sides import compute_strength, fill_fighter_bays
from sfopt.solver.clock import Clock, OutOfTimeError
from sfopt.trials.elimination import Stage, eliminate_candidates, scale_battle_count

DEFAULT_DIFFICULTY = "even"
RATE_TOLERANCE = 0.05
# Tighter than `RATE_TOLERANCE`, so that independent battles also fall within that.
CONVERGENCE_TOLERANCE = 0.022
MAX_ATTEMPTS = 16
MAX_ADJUSTMENT_COUNT = 3
# A small sample suffices to reject a fleet whose rate is far from the target.
SCREENING_BATTLE_COUNT = 160
SCREENING_TOLERANCE = 0.09
TRIAL_BATTLE_COUNT = 1200
FINAL_BATTLE_COUNT = 2000
# With more ships than this on both sides together, there are proportionally fewer battles.
MAX_FULL_SAMPLE_SHIP_COUNT = 12
# The assumed slope of the rate's logit against the logarithm of the fleet's strength.
LOGIT_SLOPE = 4
MAX_STEP_FACTOR = 1.8
# Bounds on the ratio of a fleet's strength to the target. The tightest feasible one is used.
STRENGTH_TOLERANCE_FACTORS = (Fraction("1.06"), Fraction("1.25"), Fraction(2), Fraction(5))
# The strength that is assumed for an unarmed party.
MIN_PARTY_STRENGTH = Fraction(8)


class TargetRate(NamedTuple):
    """A target fraction of battles: the party's losses if `difficulty` is set, or else its risk."""

    rate: float
    difficulty: str
    encounter: Encounter

    def measure_rate(self, odds: Odds) -> float:
        """Return the observed rate in `odds`. The risk is the protected ship's, if there is one."""
        if self.difficulty:
            return 1 - odds.points
        index = self.encounter.protected_index
        return odds.risk if index is None else compute_ship_risk(odds, index)

    def format_rate(self, rate: float) -> str:
        """Return a phrase for `rate` whose subject is the party."""
        if self.difficulty:
            return f"takes {1 - rate:.0%} of the battles"
        return f"loses {self.encounter.protected_name or 'a ship'} in {rate:.0%} of the battles"

    def estimate_strength(self, party_strength: Fraction) -> Fraction:
        """Estimate the fleet strength that gives the target rate against `party_strength`."""
        return party_strength * self.compute_step_factor(0.5)

    def compute_step_factor(self, observed_rate: float) -> Fraction:
        """Return the factor on strength that should move `observed_rate` to the target."""
        step = math.exp((_compute_logit(self.rate) - _compute_logit(observed_rate)) / LOGIT_SLOPE)
        clamped_step = min(max(step, 1 / MAX_STEP_FACTOR), MAX_STEP_FACTOR)
        return Fraction(round(clamped_step * 1000), 1000)


def build_target_rate(
    difficulty: str | None, risk: Fraction | None, encounter: Encounter
) -> TargetRate:
    """Return the target for `risk`, in percent, or if that is None for `difficulty`."""
    if risk is not None:
        return TargetRate(float(risk / 100), "", encounter)
    difficulty = difficulty or DEFAULT_DIFFICULTY
    return TargetRate(1 - WIN_RATES_BY_DIFFICULTY[difficulty], difficulty, encounter)


def _compute_logit(rate: float) -> float:
    clamped_rate = min(max(rate, 0.005), 0.995)
    return math.log(clamped_rate / (1 - clamped_rate))


class FleetTrial(NamedTuple):
    """A fleet and its observed rate against the party."""

    fleet: Fleet
    rate: float


class EncounterCalibrator:
    """Simulates trial fleets against a party, to find one whose rate matches the target."""

    def __init__(
        self,
        generator: FleetGenerator,
        contest: Contest,
        target: TargetRate,
        seed: int,
        clock: Clock,
    ) -> None:
        self.generator = generator
        self.party = target.encounter.party
        self.contest = contest
        self.target = target
        self.seed = seed
        self.clock = clock
        self.trials: dict[Hashable, FleetTrial] = {}

    def calibrate_fleet(self, party_strength: Fraction, side_strength: Fraction) -> Fleet | None:
        """Return the fleet nearest the target, with independent odds, or None if none is feasible.

        `side_strength` includes the ships that the scenario adds to the party's side. Raises
        `OutOfTimeError` if the clock expires before any trial completes.
        """
        try:
            self._run_trials(self.target.estimate_strength(side_strength))
        except OutOfTimeError:
            if not self.trials:
                raise
        if not self.trials:
            return None
        best_trial = min(self.trials.values(), key=self._compute_error)
        fleet = replace(best_trial.fleet, encounter=self.target.encounter)
        try:
            odds = self._estimate_odds(fleet, FINAL_BATTLE_COUNT, 0)
        except OutOfTimeError:
            note = "The search stopped before it tested this fleet."
            return replace(fleet.with_notes(note), is_stopped=True)
        fleet = replace(fleet, is_stopped=self.clock.is_expired)
        fleet = fleet.with_matchup(Matchup(party_strength, self.target.difficulty, odds))
        rate = self.target.measure_rate(odds)
        if abs(rate - self.target.rate) > RATE_TOLERANCE:
            return fleet.with_notes(self._describe_missed_target(rate))
        return fleet

    def _compute_error(self, trial: FleetTrial) -> float:
        return abs(trial.rate - self.target.rate)

    def _run_trials(self, strength: Fraction) -> None:
        """Evaluate fleets, starting at `strength`, until one converges or the search stalls.

        Fleets of equal strength differ in battle, so each is adjusted before another is generated.
        """
        trial = None
        adjustment_count = 0
        repeat_count = 0
        for _ in range(MAX_ATTEMPTS):
            fleet = None
            if trial and not repeat_count and adjustment_count < MAX_ADJUSTMENT_COUNT:
                fleet = self.generator.adjust_strength(trial.fleet, strength)
            if fleet:
                adjustment_count += 1
            else:
                adjustment_count = 0
                fleet = self._generate_near_strength(strength)
            if fleet is None:
                return
            key = build_composition_key(fleet)
            if key in self.trials:
                repeat_count += 1
            else:
                repeat_count = 0
                self.trials[key] = self._evaluate_fleet(fleet, len(self.trials) + 1)
            trial = self.trials[key]
            has_converged = self._compute_error(trial) <= CONVERGENCE_TOLERANCE
            if has_converged or repeat_count > MAX_ADJUSTMENT_COUNT:
                return
            strength = fleet.strength * self.target.compute_step_factor(trial.rate)

    def _generate_near_strength(self, strength: Fraction) -> Fleet | None:
        for factor in STRENGTH_TOLERANCE_FACTORS:
            if fleet := self.generator.generate_for_strength(strength / factor, strength * factor):
                return fleet
        return None

    def _evaluate_fleet(self, fleet: Fleet, trial_index: int) -> FleetTrial:
        """Measure the rate of `fleet`, with a large sample only if it passes screening."""

        def is_near_target(rate: float) -> bool:
            return abs(rate - self.target.rate) < SCREENING_TOLERANCE

        def measure_rates(_: Sequence[int], battle_count: int) -> list[float]:
            return [self.target.measure_rate(self._estimate_odds(fleet, battle_count, trial_index))]

        stages = [Stage(SCREENING_BATTLE_COUNT, 1, is_near_target), Stage(TRIAL_BATTLE_COUNT)]
        rates = eliminate_candidates([trial_index], stages, measure_rates)
        return FleetTrial(fleet, rates[trial_index])

    def _estimate_odds(self, fleet: Fleet, battle_count: int, stream_index: int) -> Odds:
        ship_count = len(self.party) + len(fleet.ships)
        scaled_count = scale_battle_count(
            battle_count, ship_count, MAX_FULL_SAMPLE_SHIP_COUNT, battle_count // 4
        )
        seed = [self.seed, stream_index]
        return self.contest.estimate_odds(self.party, fleet.ships, scaled_count, seed, self.clock)

    def _describe_missed_target(self, observed_rate: float) -> str:
        target = self.target
        trial_rates = [trial.rate for trial in self.trials.values()]
        if min(trial_rates) > target.rate:
            reason = "even the weakest that this faction has for the job is too dangerous"
        elif max(trial_rates) < target.rate:
            reason = "even the strongest that was tried within these limits is not dangerous enough"
        else:
            reason = "those that were tried fall on either side of it"
        return (
            f"No fleet was found against which the party {target.format_rate(target.rate)}:"
            f" {reason}. Against this one, the nearest, it {target.format_rate(observed_rate)}."
        )


def generate_encounter(
    party: list[KnightHawksShip], protect: str, contest: Contest, generator: FleetGenerator
) -> Fleet:
    """Return a fleet that gives `party` the requested odds, or an empty one with notes on why.

    `protect` is blank, or the name of the ship of `party` whose risk counts.
    Raises `InputError` if `party` is unarmed and the scenario involves no pursuit.
    """
    encounter = Encounter(tuple(party), contest.scenario.to_table_without_ships(), protect=protect)
    target = build_target_rate(generator.request.difficulty, generator.request.risk, encounter)
    party_strength = compute_strength(fill_fighter_bays(party))
    scenario_ships = contest.list_added_ships(0, party)
    if not party_strength and not generator.pursuit.min_adf:
        template = "these ships have no firepower, so no fleet is a match; use {}"
        raise InputError(Message(template, Option("budget")), field="versus")
    side_strength = max(MIN_PARTY_STRENGTH, party_strength + compute_strength(scenario_ships))
    calibrator = EncounterCalibrator(generator, contest, target, generator.seed, generator.clock)
    if fleet := calibrator.calibrate_fleet(party_strength, side_strength):
        return fleet
    strength = target.estimate_strength(party_strength)
    note = (
        f"The party's strength of {format_amount(party_strength, 1)} calls for a fleet of"
        f" {format_amount(strength, 1)}, and one of half that is the weakest worth trying."
    )
    limits = replace(
        generator.limits, strength_range=(strength / 2, strength * 2), has_fighter_base=True
    )
    return generator.empty_fleet.with_notes(note, generator.diagnose_limits(limits))
