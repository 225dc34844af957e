"""The assignment of characters to battle stations, as an integer program.

The party's best pilot flies, and its best engineer repairs. Nobody else is idle while a hired hand
fires a weapon that they have skill in. Within those rules, the seating has the greatest effect.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import Any

from sfopt.crew.effect import EffectMeasure
from sfopt.crew.stations import FireGroup, Station, apply_stations, build_stations
from sfopt.games.knight_hawks.catalog.crew import BATTLE_JOBS, ENGINEER, PILOT
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.characters import MAX_SKILL_LEVEL, Character
from sfopt.games.knight_hawks.combatant import Combatant
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.solver.clock import Clock
from sfopt.solver.cpsat import solve_model
from sfopt.solver.linear import Linear, Solution, sum_linear, sum_weighted, to_linear
from sfopt.solver.model import Model

# A level in unary: entry `k` is 1 if the level exceeds `k`. Entries that must be 0 are omitted.
UnaryLevel = Sequence[Linear]
# One character's level at each of `BATTLE_JOBS`.
JobLevels = Mapping[str, UnaryLevel]


def add_unary_integer(model: Model, maximum: int, upper_bound: Linear | int = 1) -> list[Linear]:
    """Add a unary level of at most `maximum`, which is 0 unless the binary `upper_bound` is 1."""
    digits = [model.add_integer(1) for _ in range(maximum)]
    for lower, higher in pairwise([to_linear(upper_bound), *digits]):
        model.add(higher <= lower)
    return digits


def to_unary_level(level: int) -> list[Linear]:
    """Return the constant `level` in unary."""
    return [to_linear(1)] * level


def _sum_table_steps(digits: UnaryLevel, values: Sequence[int]) -> Linear:
    """Return the entry of `values` at the unary level `digits`, less the entry at 0."""
    steps = (higher - lower for lower, higher in pairwise(values))
    return sum_weighted(zip(digits, steps, strict=False))


class SeatingModel:
    """The seats of characters with `levels`, added to `model`.

    Every table of `measure` rises with the level, so `effect`, in units of `EFFECT_UNIT`, is a
    lower bound on the seating's effect, and equals it wherever it is maximized.
    """

    def __init__(self, model: Model, measure: EffectMeasure, levels: Sequence[JobLevels]) -> None:
        self._model, self._measure, self._levels = model, measure, levels
        self._stations = measure.hired_stations
        # Identical stations are one class, keyed by its first index, which removes their symmetry.
        runs = groupby(range(len(self._stations)), self._stations.__getitem__)
        classes = [list(indices) for station, indices in runs if station.is_exclusive]
        self._sizes = {indices[0]: len(indices) for indices in classes}
        # By class and character: whether they sit there, and by job, their level if they do.
        self._seats: dict[int, dict[int, Linear]] = {index: {} for index in self._sizes}
        self._seat_levels: dict[int, dict[int, dict[str, UnaryLevel]]] = {
            index: {} for index in self._sizes
        }
        for character in range(len(levels)):
            self._add_character(character)
        for index in self._sizes:
            self._add_class_constraints(index)
        terms = [*self._iter_fire_values(), self._build_pilot_value(), self._add_engineer_value()]
        self.effect = sum_linear(terms) - measure.hired_value

    def get_seating(self, solution: Solution) -> dict[int, int]:
        """Return the index of the character at each station that one holds, by station index."""
        seating: dict[int, int] = {}
        for index, seats in self._seats.items():
            seated = [each for each, seat in seats.items() if seat.get_int_value(solution)]
            seating.update(enumerate(seated, start=index))
        return seating

    def _list_qualifications(self, character: int, station: Station) -> list[Linear]:
        """Return, for each job that qualifies for `station`, whether `character` has any level."""
        jobs = station.jobs[:1] if station.name == PILOT else station.jobs
        return [digit for job in jobs for digit in self._levels[character].get(job, ())[:1]]

    def _add_character(self, character: int) -> None:
        model, levels = self._model, self._levels[character]
        digit_uses: dict[tuple[str, int], list[Linear]] = {}
        for index in self._sizes:
            station = self._stations[index]
            if not (qualifications := self._list_qualifications(character, station)):
                continue
            seat = self._seats[index][character] = model.add_integer(1)
            model.add(seat <= sum_linear(qualifications))
            seat_levels = self._seat_levels[index][character] = {}
            for job in station.jobs:
                digits = levels.get(job, ())
                fixed_count = sum(not digit.terms for digit in digits)
                if len(station.jobs) == 1 or (station.name == PILOT and job == station.jobs[0]):
                    # This job is the only qualification, so the seat implies its first level.
                    fixed_count = max(1, fixed_count)
                open_digits = add_unary_integer(model, len(digits) - fixed_count, seat)
                seat_levels[job] = [seat] * fixed_count + open_digits
                for position, digit in enumerate(seat_levels[job]):
                    digit_uses.setdefault((job, position), []).append(digit)
        model.add(self._count_seats(character) <= 1)
        for (job, position), uses in digit_uses.items():
            if levels[job][position].terms:
                model.add(sum_linear(uses) <= levels[job][position])

    def _count_seats(self, character: int) -> Linear:
        return sum_linear(seats[character] for seats in self._seats.values() if character in seats)

    def _add_class_constraints(self, index: int) -> None:
        model, station, size = self._model, self._stations[index], self._sizes[index]
        occupancy = sum_linear(self._seats[index].values())
        model.add(occupancy <= size)
        if station.name == PILOT:
            job = station.jobs[0]
            seated_level = self._count_seated_levels(index, job)
            for levels in self._levels:
                for seated_digit, digit in zip(seated_level, levels[job], strict=False):
                    model.add(seated_digit >= digit)
            return
        is_full = model.add_integer(int(len(self._seats[index]) >= size))
        model.add(occupancy >= is_full * size)
        for character in self._seats[index]:
            for is_qualified in self._list_qualifications(character, station):
                model.add(self._count_seats(character) + is_full >= is_qualified)

    def _count_seated_levels(self, index: int, job: str) -> list[Linear]:
        """Return how many characters in the class `index` exceed each level at `job`."""
        levels = [each[job] for each in self._seat_levels[index].values()]
        return [
            sum_linear(digits[position] for digits in levels if position < len(digits))
            for position in range(MAX_SKILL_LEVEL)
        ]

    def _count_levels(self, index: int, job: str) -> list[Linear]:
        """Return `_count_seated_levels` with the hired hands who fill the rest of the class."""
        hired_count = self._sizes[index] - sum_linear(self._seats[index].values())
        return [
            count + hired_count if position < self._stations[index].levels[job] else count
            for position, count in enumerate(self._count_seated_levels(index, job))
        ]

    def _count_pilot_levels(self) -> list[Linear]:
        pilot = self._stations[0]
        return self._count_levels(0, pilot.jobs[0]) if pilot.name == PILOT else []

    def _iter_fire_values(self) -> Iterator[Linear]:
        for group, values in zip(self._measure.fire_groups, self._measure.fire_values, strict=True):
            index = group.mounts[0][0]
            if group.weapon.is_launcher or group.weapon.forward:
                yield self._add_pooled_value(group, values)
            elif index in self._sizes:
                counts = self._count_levels(index, group.job)
                yield _sum_table_steps(counts, values) + values[0] * self._sizes[index]

    def _add_pooled_value(self, group: FireGroup, values: Sequence[int]) -> Linear:
        """Return the value of a `group` whose level is a mean of gunners', or adds the pilot's."""
        total = sum_weighted(
            (count, mount.count)
            for index, mount in group.mounts
            if index in self._sizes
            for count in self._count_levels(index, group.job)
        )
        pilot_level = sum_linear(self._count_pilot_levels() if group.weapon.forward else ())
        digits = add_unary_integer(self._model, len(values) - 1)
        self._model.add((sum_linear(digits) - pilot_level) * group.mount_count <= total)
        return _sum_table_steps(digits, values) + values[0]

    def _build_pilot_value(self) -> Linear:
        return _sum_table_steps(self._count_pilot_levels(), self._measure.station_values[PILOT])

    def _add_engineer_value(self) -> Linear:
        """Return the value of the party's highest level, or if that is 0, of the hired hand's."""
        model, values = self._model, self._measure.station_values[ENGINEER]
        engineers = [levels[ENGINEER] for levels in self._levels if levels[ENGINEER]]
        digits = add_unary_integer(model, max(map(len, engineers), default=0))
        for position, digit in enumerate(digits):
            model.add(digit <= sum_linear(e[position] for e in engineers if position < len(e)))
        for engineer in engineers:
            model.add(digits[0] >= engineer[0])
        is_hired = 1 - sum_linear(digits[:1])
        return _sum_table_steps(digits, values) + is_hired * values[self._stations[-1].level]


def assign_party_seats(measure: EffectMeasure, party: Sequence[Character]) -> list[Station]:
    """Return the stations of `measure`, with the characters of `party` in their best seats."""
    catalog, model = measure.catalog, Model()
    levels = [
        {job: to_unary_level(catalog.crew_figures.get_job_level(each, job)) for job in BATTLE_JOBS}
        for each in party
    ]
    seating_model = SeatingModel(model, measure, levels)
    solution = solve_model(model, Clock(), seating_model.effect).solution
    assert solution is not None
    seating = seating_model.get_seating(solution)
    idle = [each for index, each in enumerate(party) if index not in seating.values()]
    stations = []
    for index, station in enumerate(measure.hired_stations):
        if index in seating:
            character: Character | None = party[seating[index]]
        elif not station.is_exclusive:
            character = _find_most_skilled(party, station, catalog)
        elif character := _find_most_skilled(idle, station, catalog):
            # Only a station with no effect, such as the grapples, is left for an idle character.
            idle.remove(character)
        stations.append(station.with_character(character, catalog) if character else station)
    return stations


def _find_most_skilled(
    party: Sequence[Character], station: Station, catalog: Catalog
) -> Character | None:
    levels = [catalog.crew_figures.get_job_level(each, station.jobs[0]) for each in party]
    return party[levels.index(max(levels))] if any(levels) else None


def assign_stations(ship: Combatant, rulebook: KnightHawks[Any], hired_level: int) -> list[Station]:
    """Return the stations of `ship`, held by its party or by hired hands of `hired_level`."""
    if not ship.party:
        return build_stations(ship, rulebook.catalog, hired_level)
    return assign_party_seats(EffectMeasure(ship, rulebook, hired_level), ship.party)


def apply_crew_skills(ship: Combatant, rulebook: KnightHawks[Any], hired_level: int) -> Combatant:
    """Return `ship` as it fights with its party, and with hired hands of `hired_level`."""
    return apply_stations(ship, rulebook.catalog, assign_stations(ship, rulebook, hired_level))
