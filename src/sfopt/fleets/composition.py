"""The integer program that selects the ship count of each class, and diagnosis of its limits."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from sfopt.common.amounts import Span, format_amount
from sfopt.common.messages import Message, Option
from sfopt.fleets.class_catalog import CandidateClass, ClassCatalog, has_grapples
from sfopt.fleets.fleet import MAX_CLASS_COST_SHARE, MIN_SPENT_FRACTION
from sfopt.games.ships import MAX_SHIP_COUNT
from sfopt.solver.clock import Clock, OutOfTimeError
from sfopt.solver.cpsat import solve_model
from sfopt.solver.linear import Linear, sum_linear
from sfopt.solver.model import Model

# `MAX_CLASS_COST_SHARE` applies to fleets of at least this many ships.
MIN_MIXED_FLEET_SIZE = 4
# A class may exceed an even split of its role's ships by this many ships.
CLASS_SIZE_TOLERANCE = 3
# That split is among at most this many classes.
MAX_CLASSES_PER_ROLE = 4
# A doctrine's shares are a preference, so their optimization stops after this many conflicts.
MAX_CONFLICT_COUNT = 600
# Bounds on a role's deviation from its share. The tightest feasible one is used.
SHARE_TOLERANCES = (Fraction(1, 25), Fraction(1, 8), Fraction(1, 3), Fraction(2))
# The fleet's cost, and the penalty for each class used, in the objective's units.
COST_RESOLUTION = 200
CLASS_PENALTY = 6

ShipCounts = dict[CandidateClass, int]


@dataclass(frozen=True)
class FleetLimits:
    """A fleet's budget and its ranges of ship count and strength, each None for no limit."""

    budget: Fraction | None = None
    ship_count_range: Span | None = None
    strength_range: tuple[Fraction, Fraction] | None = None
    # Whether fighters may operate from a base off the map, without bays in the fleet.
    has_fighter_base: bool = False
    # Whether some ship must have grapples, if any class does.
    needs_grapples: bool = False


class CompositionModel:
    """An integer program for the number of ships of each class, subject to `FleetLimits`."""

    def __init__(
        self,
        candidates: Sequence[CandidateClass],
        included_counts: Mapping[CandidateClass, int],
        limits: FleetLimits,
    ) -> None:
        """Add a variable for each of `candidates`, and a fixed one for each included class."""
        self.model = Model()
        self.limits = limits
        self.candidates = candidates
        self.counts = {
            candidate: self.model.add_integer(self._compute_max_count(candidate))
            for candidate in candidates
        }
        for candidate, count in included_counts.items():
            self.counts[candidate] = self.model.add_integer(count, count)
        self.cost = self._sum_over_ships(lambda candidate: candidate.ship.cost)
        self.ship_count = sum_linear(self.counts.values())
        self._add_size_constraints()
        self._add_hangar_constraints()
        self._add_escort_constraint()
        self._add_cost_share_constraints()
        self._add_variety_constraints()
        self._add_grapple_constraint()
        self._add_strength_constraints()

    def _compute_max_count(self, candidate: CandidateClass) -> int:
        limits = self.limits
        upper_bounds = [MAX_SHIP_COUNT]
        if limits.ship_count_range:
            upper_bounds.append(limits.ship_count_range.high)
        if limits.budget is not None and candidate.ship.cost:
            upper_bounds.append(int(limits.budget // candidate.ship.cost))
        if limits.strength_range and candidate.metrics["combat"]:
            upper_bounds.append(int(limits.strength_range[1] // candidate.metrics["combat"]))
        return min(upper_bounds)

    def _sum_over_ships(self, get_value: Callable[[CandidateClass], Fraction | int]) -> Linear:
        return sum_linear(count * get_value(candidate) for candidate, count in self.counts.items())

    def _count_ships(self, predicate: Callable[[CandidateClass], bool]) -> Linear:
        return sum_linear(count for candidate, count in self.counts.items() if predicate(candidate))

    def _add_size_constraints(self) -> None:
        """Require at least one ship, a ship count within its range, and a cost within budget."""
        count_range = self.limits.ship_count_range or Span(1, MAX_SHIP_COUNT)
        self.model.add(self.ship_count >= max(1, count_range.low))
        self.model.add(self.ship_count <= count_range.high)
        if self.limits.budget is not None:
            self.model.add(self.cost <= self.limits.budget)

    def _add_hangar_constraints(self) -> None:
        """Require fighters for at least half of the bays, and a bay for each carried fighter."""
        bay_count = self._sum_over_ships(lambda candidate: candidate.bay_count)
        fighter_count = self._count_ships(lambda candidate: candidate.is_fighter)
        self.model.add(fighter_count * 2 >= bay_count)
        if not self.limits.has_fighter_base:
            included_count = self._count_ships(
                lambda candidate: candidate.is_fighter and not candidate.role
            )
            free_bay_count = self.model.add_max(bay_count - included_count, 0)
            self.model.add(self._count_ships(_is_carried_fighter) <= free_bay_count)

    def _add_escort_constraint(self) -> None:
        """Require at least as many escorts as the ships' roles require in total."""
        escort_surplus = sum_linear(
            count * (candidate.role.quota.escort - candidate.role.quota.escorts)
            for candidate, count in self.counts.items()
            if candidate.role
        )
        self.model.add(escort_surplus >= 0)

    def _add_cost_share_constraints(self) -> None:
        """Limit each candidate to `MAX_CLASS_COST_SHARE` of the cost, except in a small fleet."""
        model = self.model
        max_exempt_size = MIN_MIXED_FLEET_SIZE - 1
        is_large = model.add_indicator(model.add_max(self.ship_count - max_exempt_size, 0))
        for candidate in self.candidates:
            slack = (1 - is_large) * (max_exempt_size * candidate.ship.cost)
            class_cost = self.counts[candidate] * candidate.ship.cost
            model.add(class_cost <= self.cost * MAX_CLASS_COST_SHARE + slack)

    def _add_variety_constraints(self) -> None:
        """Limit each class to an even split of its role's ships, plus `CLASS_SIZE_TOLERANCE`."""
        for candidate in self.candidates:
            if candidate.role is None or candidate.is_fighter:
                continue
            role_counts = [
                self.counts[other]
                for other in self.candidates
                if other.role and other.role.name == candidate.role.name
            ]
            share = Fraction(1, min(len(role_counts), MAX_CLASSES_PER_ROLE))
            self.model.add(
                self.counts[candidate] <= sum_linear(role_counts) * share + CLASS_SIZE_TOLERANCE
            )

    def _add_grapple_constraint(self) -> None:
        """Require a ship with grapples if the limits need one and any class has them."""
        grappler_counts = [
            count
            for candidate, count in self.counts.items()
            if has_grapples(candidate.ship.combatant)
        ]
        if self.limits.needs_grapples and grappler_counts:
            self.model.add(sum_linear(grappler_counts) >= 1)

    def _add_strength_constraints(self) -> None:
        """Keep the sum of the ships' combat scores within the strength range."""
        if self.limits.strength_range:
            min_strength, max_strength = self.limits.strength_range
            strength = self._sum_over_ships(lambda candidate: candidate.metrics["combat"])
            self.model.add(strength >= min_strength)
            self.model.add(strength <= max_strength)

    def solve_for_shares(
        self, shares: Mapping[str, Fraction], clock: Clock, *, must_spend_budget: bool
    ) -> ShipCounts | None:
        """Return counts whose cost by role is near `shares`, in few classes; None if infeasible.

        Raises `OutOfTimeError` if `clock` expires.
        """
        model = self.model
        target_cost = self.limits.budget if must_spend_budget else None
        if target_cost is not None:
            model.add(self.cost >= target_cost * MIN_SPENT_FRACTION)
        outcome = solve_model(model, clock)
        solution = outcome.solution
        if solution is None:
            return self._extract_counts(None, outcome.is_proven)

        # Small, rounded coefficients keep the search fast. The constraints remain exact.
        reference_cost = target_cost or self.cost.get_value(solution) or 1
        scale = max(COST_RESOLUTION, 20 * self.ship_count.get_int_value(solution))
        scaled_costs = {
            candidate: count * max(1, round(candidate.ship.cost * scale / reference_cost))
            for candidate, count in self.counts.items()
        }
        deviations = [
            self._add_deviation_variable(scaled_costs, role_name, share)
            for role_name, share in shares.items()
        ]
        class_count = sum_linear(
            model.add_indicator(self.counts[candidate]) for candidate in self.candidates
        )
        spending_reward = sum_linear(scaled_costs.values()) * (2 if target_cost else 0)
        objective = spending_reward - sum_linear(deviations) - class_count * CLASS_PENALTY

        for tolerance in SHARE_TOLERANCES:
            bounded_model = model.copy()
            for deviation in deviations:
                bounded_model.add(deviation <= scale * tolerance)
            outcome = solve_model(bounded_model, clock, objective, max_conflicts=MAX_CONFLICT_COUNT)
            if outcome.solution:
                solution = outcome.solution
                break
        return self._extract_counts(solution, is_complete=clock.get_remaining_seconds() > 0)

    def _add_deviation_variable(
        self, scaled_costs: Mapping[CandidateClass, Linear], role_name: str, share: Fraction
    ) -> Linear:
        """Add an upper bound on the absolute difference of a role's cost from its `share`."""
        role_costs = [
            (candidate.role.name, cost)
            for candidate, cost in scaled_costs.items()
            if candidate.role and candidate.role.quota.share
        ]
        role_cost = sum_linear(cost for name, cost in role_costs if name == role_name)
        difference = role_cost - sum_linear(cost for _, cost in role_costs) * share
        max_deviation = max(map(abs, self.model.compute_bounds(difference)))
        deviation = self.model.add_integer(math.ceil(max_deviation))
        self.model.add(deviation >= difference)
        self.model.add(deviation >= -difference)
        return deviation

    def optimize_cost(self, clock: Clock, *, maximize: bool) -> ShipCounts | None:
        """Return the counts of minimum cost, or of maximum if `maximize`; None if infeasible."""
        outcome = solve_model(self.model, clock, self.cost if maximize else -self.cost)
        return self._extract_counts(outcome.solution, outcome.is_proven)

    def _extract_counts(
        self, solution: Sequence[int] | None, is_complete: bool
    ) -> ShipCounts | None:
        """Return the nonzero counts in `solution`. Raises `OutOfTimeError` unless `is_complete`."""
        if not is_complete:
            raise OutOfTimeError
        if solution is None:
            return None
        return {
            candidate: count
            for candidate, variable in self.counts.items()
            if (count := variable.get_int_value(solution))
        }


def _is_carried_fighter(candidate: CandidateClass) -> bool:
    """Return whether `candidate` is a fighter whose role has no share, and so requires a bay."""
    return candidate.is_fighter and candidate.role is not None and not candidate.role.quota.share


def compute_total_cost(counts: ShipCounts) -> Fraction:
    """Return the total price of the ships in `counts`."""
    return sum((candidate.ship.cost * count for candidate, count in counts.items()), Fraction(0))


def describe_unspent_budget(counts: ShipCounts, limits: FleetLimits) -> str:
    """Explain why `counts`, which has the maximum cost within `limits`, underspends the budget."""
    ship_count = sum(counts.values())
    reason: str
    if limits.ship_count_range and ship_count == limits.ship_count_range.high:
        template = "{} allows only {}, and this faction has no costlier mix of so few"
        reason = Message(template, Option("ships"), ship_count)
    elif ship_count == MAX_SHIP_COUNT:
        reason = f"a fleet has at most {MAX_SHIP_COUNT:,} ships"
    else:
        reason = "what is left buys no further ship that the doctrine's mix and escorts allow"
    spent_fraction = float(compute_total_cost(counts) / (limits.budget or 1))
    target_fraction = float(MIN_SPENT_FRACTION)
    shortfall = f"It uses {spent_fraction:.1%} of the budget, short of {target_fraction:.0%}"
    return Message(shortfall + ", because {}.", reason)


def diagnose_infeasibility(
    catalog: ClassCatalog,
    limits: FleetLimits,
    find_cheapest: Callable[[FleetLimits], ShipCounts | None],
) -> str:
    """Explain which of `limits` is infeasible, by relaxing each and calling `find_cheapest`."""
    relaxed_limits = replace(limits, budget=None)
    if counts := find_cheapest(relaxed_limits):
        min_cost = compute_total_cost(counts)
        return Message(
            "The budget is too small. The least that will do is {}: {}",
            catalog.rulebook.format_money(min_cost),
            Option("budget", min_cost),
        )
    relaxed_limits = replace(relaxed_limits, ship_count_range=None)
    if limits.ship_count_range and (counts := find_cheapest(relaxed_limits)):
        return Message(
            "No such fleet keeps to {}; try {}",
            Option("ships", limits.ship_count_range),
            Option("ships", sum(counts.values())),
        )
    min_combat = min((candidate.metrics["combat"] for candidate in catalog.candidates), default=0)
    if limits.strength_range and min_combat > limits.strength_range[1]:
        return f"Even this faction's weakest ship has a strength of {format_amount(min_combat, 1)}."
    return "None of this doctrine's roles can make such a fleet under these rules and options."
