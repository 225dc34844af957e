"""The integer program that selects how many of each design, or of each bound on one, to buy."""

import math
from collections.abc import Hashable, Mapping
from fractions import Fraction
from typing import Generic, NamedTuple, TypeVar

from sfopt.common.amounts import Span
from sfopt.fleets.fleet_spec import FleetSpec
from sfopt.solver.clock import Clock
from sfopt.solver.cpsat import solve_model
from sfopt.solver.linear import Linear, sum_linear
from sfopt.solver.model import Model

KeyT = TypeVar("KeyT", bound=Hashable)

# Values with no smaller common denominator are rounded up to this one, so a bound stays valid.
MAX_VALUE_DENOMINATOR = 10**9


class Offer(NamedTuple):
    """A ship of `value` for `cost`. Each further credit, up to `max_extra_cost`, adds `slope`."""

    cost: Fraction
    value: Fraction
    is_fighter: bool
    max_extra_cost: int = 0
    slope: Fraction = Fraction(0)


class Purchase(NamedTuple):
    """The number of ships that were bought of one offer, and their mean cost."""

    ship_count: int
    mean_cost: Fraction


class KnapsackResult(NamedTuple, Generic[KeyT]):
    """The best purchases found, if any, and a bound on the objective if there may be any."""

    purchases: dict[KeyT, Purchase] | None
    bound: Fraction | None


class FleetKnapsack(Generic[KeyT]):
    """The purchases from `offers` that, with the included ships, meet the limits of `spec`."""

    def __init__(self, spec: FleetSpec, offers: Mapping[KeyT, Offer]) -> None:
        self.model = model = Model()
        self._offers = offers
        included_count = len(spec.included)
        count_range = Span(*(count - included_count for count in spec.ship_count))
        budget = None if spec.budget is None else spec.budget - spec.included_cost
        self.counts: dict[KeyT, Linear] = {}
        self._extra_costs: dict[KeyT, Linear] = {}
        for key, offer in offers.items():
            max_count = max(0, count_range.high)
            if budget is not None and offer.cost:
                max_count = max(0, min(max_count, budget // offer.cost))
            self.counts[key] = model.add_integer(max_count)
            self._extra_costs[key] = model.add_integer(max_count * offer.max_extra_cost)
            model.add(self._extra_costs[key] <= self.counts[key] * offer.max_extra_cost)
        self.ship_count = sum_linear(self.counts.values())
        self.cost = sum_linear(map(self._get_cost, offers))
        model.add(self.ship_count >= count_range.low)
        model.add(self.ship_count <= count_range.high)
        if budget is not None:
            model.add(self.cost <= budget)
        if spec.fighter_spec:
            self._add_hangar_constraints(spec)
        self.value = self._build_value()

    def _get_cost(self, key: KeyT) -> Linear:
        return self.counts[key] * self._offers[key].cost + self._extra_costs[key]

    def _add_hangar_constraints(self, spec: FleetSpec) -> None:
        fighter_count = sum_linear(
            self.counts[key] for key, offer in self._offers.items() if offer.is_fighter
        )
        bay_count = (self.ship_count - fighter_count) * spec.bays_per_ship + spec.included_bay_count
        included_count = spec.included_fighter_count
        self.model.add((fighter_count + included_count) * 2 >= bay_count)
        self.model.add(fighter_count <= self.model.add_max(bay_count - included_count, 0))

    def _build_value(self) -> Linear:
        amounts = (
            amount for offer in self._offers.values() for amount in (offer.value, offer.slope)
        )
        denominator = min(MAX_VALUE_DENOMINATOR, math.lcm(*(each.denominator for each in amounts)))
        scaled_value = sum_linear(
            self.counts[key] * math.ceil(offer.value * denominator)
            + self._extra_costs[key] * math.ceil(offer.slope * denominator)
            for key, offer in self._offers.items()
        )
        return scaled_value * Fraction(1, denominator)

    def maximize(
        self, objective: Linear, clock: Clock, max_conflicts: int | None = None
    ) -> KnapsackResult[KeyT]:
        """Maximize `objective`. Raises `OutOfTimeError` if `clock` expires."""
        result = solve_model(self.model, clock, objective, max_conflicts=max_conflicts)
        clock.check_deadline()
        solution, bound = result.solution, result.bound
        if solution is None:
            if bound is None and not result.is_proven:
                bound = self.model.compute_bounds(objective)[1]
            return KnapsackResult(None, bound)
        purchases = {
            key: Purchase(count, self._get_cost(key).get_value(solution) / count)
            for key, variable in self.counts.items()
            if (count := variable.get_int_value(solution))
        }
        return KnapsackResult(
            purchases, objective.get_value(solution) if result.is_proven else bound
        )
