"""Two sides set up for a scenario, and batches of battles between them.

Each battle has its own seed, so a batch has the same result on any number of cores.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sfopt.battles.odds import Odds, count_outcomes
from sfopt.battles.records import NO_INDEX, Array, set_fields
from sfopt.battles.rules.geometry import compute_distance
from sfopt.battles.runner import STANDARD_CAPTAINS, BattleRunner
from sfopt.battles.scenario import Scenario
from sfopt.battles.setup import ConfigBuilder, place_sides
from sfopt.common.errors import InputError
from sfopt.games.knight_hawks.combatant import Combatant
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.solver.clock import Clock, OutOfTimeError

MAX_BATTLE_COUNT = 1_000_000
# With no number of battles given, they continue until the odds are known to within this.
TARGET_MARGIN = 0.02
FIRST_BATCH_SIZE = 100
# The most ships' fates that are held at once.
MAX_RESULT_CELLS = 200_000
FIRST_SIDES = {"a": 0, "b": 1, "either": NO_INDEX}

Sides = Sequence[Sequence[Combatant]]
DiceSeed = int | Sequence[int]


class Battlefield:
    """A battle's `config` and `initial` position. Each side's `added` ships follow its own."""

    def __init__(
        self, rulebook: KnightHawks[Any], scenario: Scenario, sides: Sides, added: Sides = ((), ())
    ) -> None:
        self.rulebook, self.scenario = rulebook, scenario
        self.ships = [ship for side in (0, 1) for ship in (*sides[side], *added[side])]
        builder = ConfigBuilder(rulebook.catalog)
        for side in (0, 1):
            builder.add_side(side, scenario.sides[side], sides[side], added[side])
        builder.write_rules(rulebook, scenario)
        self.config, self.initial = builder.config, builder.initial
        self.part_codes, self.shots = list(builder.parts), list(builder.shots)
        self.undetected_side = _find_undetected_side([[*sides[n], *added[n]] for n in (0, 1)])
        self.board = place_sides(
            self.config, self.initial, scenario, self._choose_range(), self.undetected_side
        )
        is_open = self.undetected_side is None
        set_fields(
            self.config, first_side=FIRST_SIDES[scenario.first] if is_open else self.undetected_side
        )
        # Fighters count as the first side's own ships only if it has no others.
        own = np.arange(len(self.ships)) < len(sides[0])
        larger = own & ~np.array([ship.is_fighter for ship in self.ships])
        self._own_ships = larger if larger.any() else own

    def _choose_range(self) -> int:
        default = self.rulebook.catalog.battle.opening_range
        if self.scenario.range is not None:
            return self.scenario.range
        if "opening-range" in self.rulebook.figures.house_rules.get("battle", {}):
            return default
        return max(
            default, 1 + max(int(spec.max_range) for spec in self.config.ships[: len(self.ships)])
        )

    @property
    def opening_range(self) -> int:
        """The range between the nearest ships of the two sides in the default placement."""
        ships: Array = np.asarray(self.initial.ships)[: len(self.ships)]
        first, second = (ships[ships["side"] == side] for side in (0, 1))
        dq, dr = (np.subtract.outer(first[axis], second[axis]) for axis in "qr")
        return int(np.min(compute_distance(dq, dr)))

    def get_part_code(self, system: int) -> str:
        """Return the catalog's code for the part of `system`."""
        return self.part_codes[self.config.systems[system].part]

    def get_shot_code(self, shot: int) -> str:
        """Return the catalog's code for the weapon of `shot`."""
        return self.shots[shot].weapon.code

    def create_runner(self, clock: Clock) -> BattleRunner:
        """Return the working memory for one thread's battles."""
        return BattleRunner(self.config, self.initial, clock)

    def allocate_results(self, battle_count: int) -> Array:
        """Return a row for each battle, to hold each ship's fate, the last turn and the winner."""
        return np.zeros((battle_count, len(self.ships) + 2), np.int16)

    def run_battles(
        self,
        seeds: Array,
        runner: BattleRunner,
        captains: Sequence[str] = STANDARD_CAPTAINS,
        report_progress: Callable[[int], None] = lambda count: None,
    ) -> Array:
        """Return the results of the battles of `seeds` that end before the runner's clock does.

        `report_progress` is called with the number that have ended since its last call.
        """
        results, count = self.allocate_results(len(seeds)), 0
        statuses = runner.iter_statuses(seeds, results, captains)
        while runner.clock.get_remaining_seconds() and next(statuses, None) is not None:
            report_progress(runner.simulation.battle_index - count)
            count = runner.simulation.battle_index
        return results[:count]

    def count_outcomes(self, results: Array) -> Odds:
        """Return the odds from `results`."""
        return count_outcomes(results, self._own_ships, self.config.rules.max_turns)

    def estimate_odds(
        self,
        battle_count: int | None,
        seed: DiceSeed,
        clock: Clock,
        captains: Sequence[str] = STANDARD_CAPTAINS,
    ) -> Odds:
        """Return the odds from `battle_count` battles, or with None from enough for TARGET_MARGIN.

        If `clock` expires they are from the battles that ended; with none, raises `OutOfTimeError`.
        """
        check_battle_count(battle_count)
        odds = self._run_batch(seed, 0, battle_count or FIRST_BATCH_SIZE, clock, captains)
        while (
            target := battle_count or estimate_required_count(odds)
        ) > odds.battles and clock.get_remaining_seconds():
            clock.so_far = odds
            odds += self._run_batch(seed, odds.battles, target, clock, captains)
        if not odds.battles:
            raise OutOfTimeError
        return odds

    def _run_batch(
        self, seed: DiceSeed, first: int, target: int, clock: Clock, captains: Sequence[str]
    ) -> Odds:
        """Play battles from index `first` toward `target`. Batches grow, for early odds."""
        max_size = min(MAX_RESULT_CELLS // len(self.ships), max(FIRST_BATCH_SIZE, 3 * first))
        seeds, counts = derive_battle_seeds(seed, first, min(target, first + max_size)), [first]

        def report_progress(count: int) -> None:
            counts.append(count)
            clock.progress = f"Fighting ({sum(counts):,} of {target:,})"

        def run_share(share: Array) -> Array:
            return self.run_battles(share, self.create_runner(clock), captains, report_progress)

        shares = np.array_split(seeds, min(clock.cores, len(seeds)))
        return self.count_outcomes(np.concatenate(clock.map_parallel(run_share, shares)))


def check_battle_count(battle_count: int | None) -> None:
    """Raise `InputError` unless `battle_count` is None or within the limit."""
    if battle_count is not None and not 1 <= battle_count <= MAX_BATTLE_COUNT:
        raise InputError(f"must be from 1 to {MAX_BATTLE_COUNT:,}", field="battles")


def estimate_required_count(odds: Odds) -> int:
    """Return how many battles should reach TARGET_MARGIN, at most four times those of `odds`."""
    if not odds.battles or odds.margin <= TARGET_MARGIN:
        return odds.battles
    count = odds.battles * min(4, (odds.margin / TARGET_MARGIN) ** 2)
    return FIRST_BATCH_SIZE * math.ceil(count / FIRST_BATCH_SIZE)


def derive_battle_seeds(seed: DiceSeed, first: int, end: int) -> Array:
    """Return the 32-bit seeds of battles `first` up to `end`. Their parity alternates."""
    base = int(np.random.SeedSequence(seed).generate_state(1)[0])
    return (base + np.arange(first, end, dtype=np.int64)) % 2**32


def _find_undetected_side(sides: Sides) -> int | None:
    """Return the side, if there is exactly one, whose stealth the other cannot detect."""

    def is_undetected(side: int) -> bool:
        detected = {kind for ship in sides[1 - side] for gear in ship.outfit for kind in gear.sees}
        ships = [ship for ship in sides[side] if not ship.is_fighter] or sides[side]
        return all(ship.stealth and ship.stealth not in detected for ship in ships)

    undetected = [side for side in (0, 1) if is_undetected(side)]
    return undetected[0] if len(undetected) == 1 else None
