"""The solver variables for a hull's outfit and minimum crew. Gear is fitted only on request."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cached_property

from sfopt.common.fields import MAX_COUNT
from sfopt.core.design import Part
from sfopt.core.quantities import Quantity
from sfopt.core.requirements import Goal
from sfopt.games.knight_hawks.catalog.equipment import (
    CARGO,
    CREW,
    ESCAPE_SEATS,
    LIFEBOAT,
    MAX_GEAR_COUNT,
    PASSENGERS,
    PROVIDED_METRICS,
    Gear,
)
from sfopt.games.knight_hawks.count_keys import get_gear_key
from sfopt.games.knight_hawks.limits import LIFEBOAT_LIMIT
from sfopt.games.knight_hawks.model.armament import ArmamentVariables
from sfopt.games.knight_hawks.outfit import (
    HOLD_LIMIT,
    OUTFIT_HULL_LIMIT,
    SUPPLY_LIMIT,
    describe_gear_limit,
    get_gear_limit_name,
    needs_gunner,
)
from sfopt.solver.linear import Linear, Solution, sum_linear


class OutfitVariables:
    """The count of each candidate part of the outfit, with the limits on them.

    `engine_indicators` has an indicator for each possible engine type, under None for no engines.
    `hold` is the hull's own number of cargo units.
    """

    def __init__(
        self,
        armament: ArmamentVariables,
        engine_indicators: Mapping[str | None, Linear],
        hold: Linear | int = 0,
    ) -> None:
        self.armament = armament
        self.model = armament.model
        self.prices = armament.prices
        self.spec = armament.shortlist.spec
        self.catalog = armament.prices.catalog
        self.engine_indicators = engine_indicators
        self.level_indicators: dict[Gear, dict[int, Linear]] = {}
        self.selected_counts = {
            gear: self._add_count_variable(gear) for gear in self._list_candidate_gear()
        }
        # The selected gear and the automatic gear.
        self.part_counts = dict(self.selected_counts)
        if self.selected_counts:
            for resource, sizes in self.catalog.automatic_gear.items():
                self._add_automatic_gear(resource, sizes)
        self.free_cargo = self._count_provided(CARGO) - self._count_required(CARGO) + hold
        if self.selected_counts:
            self.add_gear_limits()
            self.add_supply_limits()
            self.add_lifeboat_limit()

    def _list_candidate_gear(self) -> list[Gear]:
        """Return the gear that the spec demands or that raises a metric, and its dependencies."""
        spec = self.spec
        available = [
            gear
            for gear in self.catalog.gear.values()
            if spec.rulebook.name in gear.only_in and not gear.automatic
        ]
        raised_metrics = {name for name in PROVIDED_METRICS if spec.has_any_direction(Goal(name))}
        candidates = [
            gear
            for gear in available
            if spec.get_demand(get_gear_key(gear)) or not raised_metrics.isdisjoint(gear.provides)
        ]
        if spec.get_implied_limit(LIFEBOAT_LIMIT):
            candidates.append(self.catalog.gear[LIFEBOAT])
        # The loop also visits the gear that it appends, so the dependencies are transitive.
        for gear in candidates:
            candidates += [
                provider
                for provider in available
                if provider.provides.keys() & gear.needs.keys() and provider not in candidates
            ]
        return list(dict.fromkeys(candidates))

    def _add_count_variable(self, gear: Gear) -> Linear:
        """Add and return the count of `gear`, which for a program is its level."""
        model = self.model
        max_count = gear.levels or MAX_GEAR_COUNT
        if not gear.provides:
            max_count = min(max_count, max(MAX_COUNT, self.spec.get_demand(get_gear_key(gear))))
        statement = f"this outfit needs a hull of at least HS {gear.mhs}"
        if gear.mhs > self.prices.hull and model.declare_limit(OUTFIT_HULL_LIMIT, statement):
            max_count = 0
        if not gear.levels:
            return model.add_integer(max_count)
        indicators = model.add_one_hot(range(max_count + 1))
        self.level_indicators[gear] = indicators
        return sum_linear(indicator * level for level, indicator in indicators.items())

    def _count_provided(self, resource: str) -> Linear:
        return sum_linear(
            count * gear.provides.get(resource, 0) for gear, count in self.part_counts.items()
        )

    def _count_required(self, resource: str) -> Linear:
        return sum_linear(
            count * gear.needs.get(resource, 0) for gear, count in self.part_counts.items()
        )

    def _add_automatic_gear(self, resource: str, sizes: list[Gear]) -> None:
        """Cover the deficit of `resource` with the smallest sufficient part in `sizes`.

        If none suffices, add exactly as many of the largest as are needed.
        """
        required = self._count_required(resource)
        if not required.terms:
            return
        model = self.model
        deficit = model.add_max(required - self._count_provided(resource), 0)
        # Index 0 stands for no part.
        capacities = [0, *(gear.provides[resource] for gear in sizes)]
        indicators = model.add_one_hot(range(len(capacities)))
        is_largest = indicators[len(sizes)]
        extra_count = model.add_integer(int(model.compute_bounds(deficit)[1]) // capacities[-1])
        model.add(extra_count <= is_largest * model.compute_bounds(extra_count)[1])
        extra_capacity = extra_count * capacities[-1]
        capacity = sum_linear(indicators[index] * capacities[index] for index in indicators)
        min_deficit = sum_linear(
            indicators[index] * (capacities[index - 1] + 1) for index in indicators if index
        )
        model.add(deficit <= capacity + extra_capacity)
        model.add(deficit >= min_deficit)
        model.add(deficit >= extra_capacity + is_largest)
        self.part_counts |= {gear: indicators[index] for index, gear in enumerate(sizes, start=1)}
        self.part_counts[sizes[-1]] += extra_count

    def add_gear_limits(self) -> None:
        """Limit each part, together with the rest of its family, to the hull's maximum."""
        for gear in self.selected_counts:
            max_count = gear.compute_max_count(self.prices.hull)
            if max_count is None:
                continue
            family = gear.family or gear.code
            family_count = sum_linear(
                count
                for other, count in self.selected_counts.items()
                if (other.family or other.code) == family
            )
            statement = f"the {describe_gear_limit(gear)} on this hull may be at most {max_count}"
            self.model.add_limit(get_gear_limit_name(gear), statement, family_count <= max_count)

    def add_supply_limits(self) -> None:
        """Require the cargo units, and every other resource, that the parts need."""
        if self._count_required(CARGO).terms:
            statement = "cabins and mission gear take cargo units, which the hold must have"
            self.model.add_limit(HOLD_LIMIT, statement, self.free_cargo >= 0)
        statement = "each part must have what it needs from the others"
        for resource in dict.fromkeys(name for gear in self.part_counts for name in gear.needs):
            if resource != CARGO and resource not in self.catalog.automatic_gear:
                is_supplied = self._count_required(resource) <= self._count_provided(resource)
                self.model.add_limit(SUPPLY_LIMIT, statement, is_supplied)

    def add_lifeboat_limit(self) -> None:
        """Require lifeboats for everyone aboard, or as many as the hull and the spec allow."""
        limit = self.spec.get_implied_limit(LIFEBOAT_LIMIT)
        if not limit:
            return
        model = self.model
        hull = self.prices.hull
        lifeboat = self.catalog.gear[LIFEBOAT]
        caps = [cap.amount or 0 for cap in limit.caps if hull > cap.above_hull]
        max_count = int(min([lifeboat.compute_max_count(hull) or MAX_COUNT, *caps]))
        if not max_count:
            return
        occupant_count = self._count_provided(PASSENGERS) + self.min_crew
        seat_count = lifeboat.provides.get(ESCAPE_SEATS, 1)
        required_count = model.round_up(occupant_count * Fraction(1, seat_count))
        model.add(self.selected_counts[lifeboat] >= model.add_min(required_count, max_count))

    @cached_property
    def min_crew(self) -> Linear:
        """The minimum crew that can fly the ship, fire its weapons and serve its passengers."""
        terminal_level = self.catalog.hands.terminal_from_mini
        crewed_mounts = [
            (mini, count)
            for item, mounts in self.armament.mounts.items()
            if needs_gunner(item)
            for mini, count in mounts.counts_by_mini.items()
        ]
        gunner_count = sum_linear(count for mini, count in crewed_mounts if mini < terminal_level)
        remote_count = sum_linear(count for mini, count in crewed_mounts if mini >= terminal_level)
        flight_crew = sum_linear(
            indicator * self.catalog.get_min_flight_crew(self.prices.hull, engine)
            for engine, indicator in self.engine_indicators.items()
        )
        # All the remote mounts share one gunner, and the ship also needs a pilot.
        combat_crew = gunner_count + self.model.add_indicator(remote_count) + 1
        return self.model.add_max(combat_crew, flight_crew) + self._add_steward_count()

    def _add_steward_count(self) -> Linear | int:
        workload = sum_linear(
            count * self.catalog.stewards.compute_workload(gear)
            for gear, count in self.selected_counts.items()
        )
        return self.model.round_up(workload) if workload.terms else 0

    def iter_bill_lines(self) -> Iterator[tuple[Part, Linear]]:
        """Yield each part, and each level of a program, with its count."""
        for gear, count in self.part_counts.items():
            if not gear.levels:
                yield self.prices.build_gear_part(gear, 0), count
            for level, indicator in self.level_indicators.get(gear, {}).items():
                if level:
                    yield self.prices.build_gear_part(gear, level), indicator

    def build_measures(self) -> dict[Quantity, Linear]:
        """Return the count of each part, the crew, the provided metrics and the free cargo."""
        measures: dict[Quantity, Linear] = {
            get_gear_key(gear): count for gear, count in self.selected_counts.items()
        }
        if self.spec.has_any_quantity(CREW):
            measures[CREW] = self.min_crew
        for metric in PROVIDED_METRICS:
            measures[metric] = self._count_provided(metric)
        measures[CARGO] = self.free_cargo
        return measures

    def decode_fields(self, solution: Solution) -> dict[str, object]:
        """Return the `outfit` field of the design in `solution`."""
        counts = {
            gear.code: count.get_int_value(solution) for gear, count in self.selected_counts.items()
        }
        return {"outfit": {code: count for code, count in counts.items() if count}}
