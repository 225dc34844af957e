"""The solver variables for the weapons, defenses, rounds and hangars of one hull."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from sfopt.common.fields import MAX_COUNT
from sfopt.core.design import Part
from sfopt.core.quantities import CountKey, Quantity
from sfopt.games.knight_hawks.catalog.equipment import Defense, Equipment, Weapon
from sfopt.games.knight_hawks.combatant import Load, Mount
from sfopt.games.knight_hawks.count_keys import (
    get_carried_craft_key,
    get_grade_key,
    get_mounts_key,
    get_units_key,
    list_round_keys,
)
from sfopt.games.knight_hawks.design import build_fittings
from sfopt.games.knight_hawks.limits import ONE_OF_EACH_LIMIT
from sfopt.games.knight_hawks.model.shortlist import RoundBounds, Shortlist, WarheadSet
from sfopt.games.knight_hawks.prices import Prices
from sfopt.games.knight_hawks.scores.shots import Shot
from sfopt.solver.linear import Linear, Solution, sum_linear, sum_weighted
from sfopt.solver.model import Model


class MountBounds(NamedTuple):
    """The maximum mount count at each miniaturization level, and at each grade above 0."""

    max_by_mini: Mapping[int, int]
    max_by_grade: Mapping[int, int] = {}


class MountVariables:
    """The mount counts of one item by miniaturization level and by grade, not by pair of both.

    The pairing affects only the number of ungraded full-size programs, so variables for pairs
    would only give the solver many symmetric copies of each ship to rule out.
    """

    def __init__(self, model: Model, item: Equipment, bounds: MountBounds, max_count: int) -> None:
        self.item = item
        self.max_count = max_count
        self.counts_by_mini = {
            mini: model.add_integer(min(max_count, bound))
            for mini, bound in bounds.max_by_mini.items()
        }
        self.counts_by_grade = {
            grade: model.add_integer(min(max_count, bound))
            for grade, bound in bounds.max_by_grade.items()
        }
        self.mount_count = sum_linear(self.counts_by_mini.values())
        self.graded_count = sum_linear(self.counts_by_grade.values())
        model.add(self.mount_count <= max_count)
        full_size_count = self.counts_by_mini[0]
        # The mounts that are neither miniaturized nor graded.
        self.plain_count = full_size_count
        if self.graded_count.terms:
            self.plain_count = model.add_integer(min(max_count, bounds.max_by_mini[0]))
            model.add(self.plain_count <= full_size_count)
            model.add(self.plain_count + self.graded_count <= self.mount_count)
            model.add(self.plain_count + self.graded_count >= full_size_count)

    def group_mounts_by_grade(self) -> dict[int, Linear]:
        """Return the mount count for each program grade, with ungraded mounts under 0."""
        return {0: self.mount_count - self.graded_count} | self.counts_by_grade

    def iter_bill_lines(self, prices: Prices) -> Iterator[tuple[Part, Linear]]:
        """Yield the hardware at each level and the programs, from `prices`, with their counts."""
        for mini, count in self.counts_by_mini.items():
            yield prices.build_hardware_part(self.item, mini), count
            program_count = count if mini else self.plain_count
            for program in prices.list_program_parts(self.item, mini):
                yield program, program_count
        for grade, count in self.counts_by_grade.items():
            for program in prices.list_program_parts(self.item, grade=grade):
                yield program, count

    def decode_mounts(self, solution: Solution) -> list[Mount]:
        """Return the mounts in `solution`, with levels and grades paired in the fewest ways."""
        by_mini = _evaluate_counts(self.counts_by_mini, solution)
        by_grade = _evaluate_counts(self.group_mounts_by_grade(), solution)
        plain = Counter({0: self.plain_count.get_int_value(solution)})
        pairs = [(0, 0, count) for count in (+plain).values()]
        pairs += _pair_counts(by_mini - plain, by_grade - plain) or []
        return [Mount(self.item, count, mini, grade) for mini, grade, count in sorted(pairs)]


class ArmamentVariables:
    """The solver's variables for the mounts, rounds and hangars of the shortlisted parts."""

    def __init__(
        self,
        model: Model,
        shortlist: Shortlist,
        get_mount_bounds: Callable[[Equipment], MountBounds],
    ) -> None:
        self.model = model
        self.shortlist = shortlist
        self.prices = shortlist.prices
        self.mounts: dict[Equipment, MountVariables] = {}
        self.loads: dict[Equipment, dict[WarheadSet, Linear]] = {}
        self.round_bounds: dict[Equipment, RoundBounds] = {}
        self.hangar: dict[int, Linear] = {}
        for hull in self.prices.catalog.hulls:
            if demand := shortlist.spec.get_demand(get_carried_craft_key(hull)):
                self.hangar[hull] = model.add_integer(demand)
        for item in shortlist.list_equipment():
            self._add_mount_variables(item, get_mount_bounds(item))

    def count_mounts(self, item: Equipment) -> Linear:
        """Return the number of mounts of `item`, at any level or grade."""
        return self.mounts[item].mount_count

    def count_rounds(self, item: Equipment) -> Linear:
        """Return the number of rounds for the launcher `item`, with or without warheads."""
        return sum_linear(self.loads[item].values())

    def _add_mount_variables(self, item: Equipment, bounds: MountBounds) -> None:
        max_count = min(MAX_COUNT, sum(bounds.max_by_mini.values()))
        if not max_count:
            return
        if isinstance(item, Defense):
            statement = "a ship has at most one of each defense"
            max_count = self.model.declare_upper_bound(ONE_OF_EACH_LIMIT, statement, 1)
        max_by_useful_grade = {
            grade: bound
            for grade, bound in bounds.max_by_grade.items()
            if self.shortlist.is_grade_useful(item, grade)
        }
        useful_bounds = MountBounds(bounds.max_by_mini, max_by_useful_grade)
        self.mounts[item] = MountVariables(self.model, item, useful_bounds, max_count)
        if item.is_launcher:
            self._add_load_variables(item, max_count)

    def _add_load_variables(self, item: Equipment, max_launchers: int) -> None:
        self.round_bounds[item] = self.shortlist.compute_round_bounds(item)
        per_launcher, per_ship = self.round_bounds[item]
        max_rounds = min(MAX_COUNT, per_launcher * max_launchers + per_ship)
        self.loads[item] = {
            warheads: self.model.add_integer(max_rounds)
            for warheads in self.shortlist.list_warhead_sets(item)
        }
        rounds = self.count_rounds(item)
        self.model.add(rounds <= max_rounds)
        self.model.add(rounds <= self.count_mounts(item) * (per_launcher + per_ship))

    def sum_best_round_values(
        self,
        item: Weapon,
        get_value: Callable[[Shot], Fraction],
        per_launcher: int,
        per_ship: int = 0,
    ) -> Linear:
        """Return the value of the best rounds of `item`: `per_launcher` each, plus `per_ship`."""
        valued_counts = [
            (get_value(Shot(item, warheads=warheads)), count)
            for warheads, count in self.loads[item].items()
        ]
        bounds = self.round_bounds[item]
        if bounds.per_launcher <= per_launcher and bounds.per_ship <= per_ship:
            return sum_weighted((count, value) for value, count in valued_counts)
        max_fired = self.count_mounts(item) * per_launcher + per_ship
        return self.model.sum_best_first(valued_counts, max_fired)

    def sum_beam_values(self, item: Weapon, get_value: Callable[[Shot], Fraction]) -> Linear:
        """Return the total value of the mounts of the beam `item`, each at its grade."""
        grades = self.mounts[item].group_mounts_by_grade().items()
        return sum_weighted((count, get_value(Shot(item, grade))) for grade, count in grades)

    def iter_bill_lines(self) -> Iterator[tuple[Part, Linear]]:
        """Yield each mount, program, round, warhead, stowage and hangar part, with its count."""
        for mounts in self.mounts.values():
            yield from mounts.iter_bill_lines(self.prices)
        for item, loads in self.loads.items():
            yield from self._iter_ammunition_lines(item)
            for warheads, count in loads.items():
                for part in self.prices.list_warhead_parts(warheads):
                    yield part, count
        for hull, count in self.hangar.items():
            yield self.prices.build_hangar_part(hull), count

    def _iter_ammunition_lines(self, item: Equipment) -> Iterator[tuple[Part, Linear]]:
        rounds = self.count_rounds(item)
        batch_size = self.prices.get_rounds_per_purchase(item)
        batches = (
            self.model.round_up(rounds * Fraction(1, batch_size)) if batch_size > 1 else rounds
        )
        yield self.prices.build_round_part(item), batches
        if magazine := self.prices.build_magazine(item):
            free_rounds = (
                self.count_mounts(item) * magazine.free_per_launcher + magazine.free_per_ship
            )
            yield magazine.stowage, self.model.add_max(rounds - free_rounds, 0)

    def build_counts(self) -> dict[Quantity, Linear]:
        """Return the count of each kind of mount, round and carried craft, by count key."""
        counts_by_key = defaultdict(
            list, {get_carried_craft_key(hull): [count] for hull, count in self.hangar.items()}
        )
        for item, mounts in self.mounts.items():
            counts_by_key[get_mounts_key(item)].append(mounts.mount_count)
            for grade, count in mounts.counts_by_grade.items():
                counts_by_key[get_grade_key(item, grade)].append(count)
        for item, loads in self.loads.items():
            for warheads, count in loads.items():
                for key in list_round_keys(item, warheads):
                    counts_by_key[key].append(count)
        return {key: sum_linear(counts) for key, counts in counts_by_key.items()}

    def build_traits(self) -> dict[CountKey, Linear]:
        """Return the mounts of each beam and the rounds of each launcher, by count key.

        An empty launcher cannot fire, so it does not distinguish two designs.
        """
        return {
            get_units_key(item): self.count_rounds(item) if item.is_launcher else mounts.mount_count
            for item, mounts in self.mounts.items()
            if isinstance(item, Weapon)
        }

    def decode_fields(self, solution: Solution) -> dict[str, object]:
        """Return the `weapons`, `defenses` and `hangar` fields of the design in `solution`."""
        mounts = [
            mount
            for variables in self.mounts.values()
            for mount in variables.decode_mounts(solution)
        ]
        loads = [
            Load(item, count.get_int_value(solution), warheads)
            for item, counts in self.loads.items()
            for warheads, count in counts.items()
        ]
        hangar = {hull: count.get_int_value(solution) for hull, count in self.hangar.items()}
        return {
            **build_fittings(mounts, (load for load in loads if load.count)),
            "hangar": {hull: count for hull, count in hangar.items() if count},
        }


def _evaluate_counts(counts: Mapping[int, Linear], solution: Solution) -> Counter[int]:
    return Counter({key: count.get_int_value(solution) for key, count in counts.items()})


def _pair_counts(
    by_mini: Counter[int], by_grade: Counter[int]
) -> list[tuple[int, int, int]] | None:
    """Return the fewest (level, grade, count) triples with these totals, none of them (0, 0).

    Some optimal pairing exhausts a level or a grade with each triple. None means there is none.
    """
    if not by_mini:
        return []
    pairings = []
    for mini, grade in product(by_mini, by_grade):
        if mini or grade:
            count = min(by_mini[mini], by_grade[grade])
            rest = _pair_counts(
                by_mini - Counter({mini: count}), by_grade - Counter({grade: count})
            )
            if rest is not None:
                pairings.append([(mini, grade, count), *rest])
    return min(pairings, key=len, default=None)
