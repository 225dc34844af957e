"""The cheapest fleet of a spec, and the conflict and fixes of a spec that has no fleet."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

from sfopt.battles.config import MAX_SIDE_SHIPS
from sfopt.common.amounts import Span
from sfopt.common.messages import Message, Option
from sfopt.core.quantities import COST
from sfopt.core.request import Request
from sfopt.core.requirements import MINIMIZE_COST
from sfopt.core.rulebook import Report
from sfopt.core.search_spec import SearchSpec, SpecSource
from sfopt.fleets.fleet_spec import FleetSpec, Squadron, sum_costs, with_budget
from sfopt.fleets.knapsack import FleetKnapsack, Offer
from sfopt.search.best import Answer, add_explanation
from sfopt.search.fixes import Fix, rebuild_spec
from sfopt.search.handling_fallback import (
    drop_table_handling,
    find_optimum_with_fallback,
    list_table_handling,
    require_positive_goal,
)
from sfopt.search.optimum import find_proven_optimum, is_feasible
from sfopt.solver.clock import Clock

SHIPS_FIELD = "ships"
HANGAR_RULE = "fighter-bays"
SLOWER_NOTE = "No fleet within these limits has the table's ADF and MR, so its ships are slower."
USEFUL_SHIP_RULE = "useful-ships"
HANGAR_STATEMENT = (
    "ships of hull size 1 are fighters, which need bays and fill half of them or more"
)


class Cause(NamedTuple):
    """An option or a rule that is part of a conflict."""

    kind: Literal["option", "rule"]
    name: Option | str
    text: str


@dataclass(frozen=True, kw_only=True)
class FleetFix(Fix):
    """A fix with the size and cost of the cheapest fleet that it allows."""

    ship_count: int
    cost: Fraction

    @property
    def ship_count_option(self) -> Option | None:
        """The change to the number of ships, which is not an option of a `Request`."""
        return next((option for option in self.add if option.field == SHIPS_FIELD), None)

    @property
    def design_fix(self) -> Fix:
        """The changes to the request alone."""
        return Fix(self.report, () if self.ship_count_option else self.add, self.remove)

    def applied_to(self, request: Request) -> Request:
        """Return `request` with every change made but one to the number of ships."""
        return self.design_fix.applied_to(request)


class Explanation(NamedTuple):
    """Options and rules that cannot all hold, and changes that each give a fleet."""

    conflict: tuple[Cause, ...]
    fixes: tuple[FleetFix, ...]


class CheapestDesigns:
    """The cheapest ship of `spec` and its cheapest fighter, each None if there is none.

    Raises `OutOfTimeError` if `clock` expires.
    """

    def __init__(self, spec: FleetSpec, clock: Clock) -> None:
        self.clock = clock
        self.ship = self.find_cheapest(spec.ship_spec)
        self.fighter = self.find_cheapest(spec.fighter_spec) if spec.fighter_spec else None

    def find_cheapest(self, spec: SearchSpec) -> Report | None:
        """Return the cheapest design of `spec`, or None if it is infeasible."""
        return find_proven_optimum(spec.replace(goals=(MINIMIZE_COST,)), self.clock)

    def select_squadrons(
        self, spec: FleetSpec, *, is_largest: bool = False
    ) -> list[Squadron] | None:
        """Return the cheapest squadrons within the limits of `spec`, or None if there are none.

        If `is_largest`, return those with the most ships.
        """
        reports = {False: self.ship, True: self.fighter}
        offers = {
            is_fighter: Offer(report.metrics[COST], Fraction(0), is_fighter)
            for is_fighter, report in reports.items()
            if report
        }
        knapsack = FleetKnapsack(spec, offers)
        objective = knapsack.ship_count if is_largest else -knapsack.cost
        purchases = knapsack.maximize(objective, self.clock).purchases
        if purchases is None:
            return None
        return [
            Squadron(report, purchases[is_fighter].ship_count)
            for is_fighter, report in reports.items()
            if report and is_fighter in purchases
        ]


def compute_ship_budget(spec: FleetSpec, cheapest: CheapestDesigns) -> Fraction | None:
    """Return each ship's equal part of the budget in the smallest fleet, after its fighters."""
    if spec.budget is None:
        return None
    squadrons = cheapest.select_squadrons(spec.with_budget(None)) or []
    budget, ship_count = spec.budget - spec.included_cost, 0
    for report, count in squadrons:
        if report is cheapest.fighter:
            budget -= report.metrics[COST] * count
        else:
            ship_count = count
    return Fraction(max(1, budget // max(1, ship_count)))


def resolve_fighter_source(spec: FleetSpec, clock: Clock) -> FleetSpec:
    """Return `spec`, with fighters by their own role if its options allow none on their hull."""
    if spec.fighter_spec and spec.allows_fighter_hull and not is_feasible(spec.fighter_spec, clock):
        return spec.replace(uses_fighter_role=True)
    return spec


def resolve_handling(spec: FleetSpec, clock: Clock) -> tuple[FleetSpec, CheapestDesigns] | None:
    """Return `spec` with as much table handling as any fleet has, or None if it has no fleet.

    A slower new ship is preferred to no new ship. Raises `OutOfTimeError` if `clock` expires.
    """
    low, high = spec.ship_count
    extended_count = Span(max(low, min(high, len(spec.included) + 1)), high)
    for count in dict.fromkeys([extended_count, spec.ship_count]):
        if resolved := _relax_handling(spec.replace(ship_count=count), clock):
            return resolved[0].replace(ship_count=spec.ship_count), resolved[1]
    return None


def _relax_handling(spec: FleetSpec, clock: Clock) -> tuple[FleetSpec, CheapestDesigns] | None:
    cheapest = CheapestDesigns(spec, clock)
    if cheapest.select_squadrons(spec) is not None:
        return spec, cheapest
    if not list_table_handling(spec.spec):
        return None
    slowest_spec = spec.without_table_handling()
    slowest = CheapestDesigns(slowest_spec, clock)
    if slowest.select_squadrons(slowest_spec) is None:
        return None
    budgeted = with_budget(spec.ship_spec, compute_ship_budget(slowest_spec, slowest))
    relaxed, _ = find_optimum_with_fallback(budgeted, clock)
    dropped = set(list_table_handling(budgeted)).difference(relaxed.requirements)
    spec = spec.replace(spec=spec.spec.drop_requirements(*dropped))
    cheapest = CheapestDesigns(spec, clock)
    if cheapest.select_squadrons(spec) is None:
        spec, cheapest = slowest_spec, slowest
    return spec.replace(spec=spec.spec.replace(notes=(*spec.spec.notes, SLOWER_NOTE))), cheapest


class FleetExplainer:
    """Explains why `spec` has no fleet. Raises `OutOfTimeError` if `clock` expires."""

    def __init__(self, spec: FleetSpec, clock: Clock) -> None:
        clock.progress = "Finding the conflict"
        self.spec = spec = spec.without_table_handling()
        self.clock = clock
        self.cheapest = CheapestDesigns(spec, clock)

    def build_explanation(self) -> Explanation:
        """Return the conflict, and the fixes that were verified to give a fleet."""
        spec = self.spec
        unbudgeted = self.cheapest.select_squadrons(spec.with_budget(None))
        if self.cheapest.ship and unbudgeted is None:
            # No budget suffices, so the included ships or the bays exclude the number of ships.
            causes = [*self._iter_fleet_causes(has_cap=True), *self._iter_carry_causes()]
            return Explanation(tuple(causes), tuple(self._iter_ship_count_fixes()))
        answer = self._explain_one_ship()
        causes = [self._convert_cause(Cause(c.kind, c.name, c.text)) for c in answer.conflict]
        fixes: list[FleetFix] = []
        if unbudgeted is not None:
            if not causes:
                causes = [_build_option_cause(Option("budget", spec.budget))]
            causes += [*self._iter_fleet_causes(has_cap=False), *self._iter_ship_rules()]
            cost = spec.included_cost + sum_costs(unbudgeted)
            fixes += self._iter_fix(spec.with_budget(cost), [Option("budget", cost)])
            fixes += self._iter_ship_count_fixes()
        for fix in answer.fixes:
            is_fleet_option = any(option.field == "budget" for option in fix.add)
            if not is_fleet_option and (changed := rebuild_spec(spec.spec, fix.add, fix.remove)):
                changed_spec = spec.replace(spec=drop_table_handling(changed))
                fixes += self._iter_fix(changed_spec, fix.add, fix.remove)
        return Explanation(tuple(dict.fromkeys(causes)), tuple(fixes))

    def _explain_one_ship(self) -> Answer:
        """Explain the spec of one ship with its part of the budget, if that is infeasible."""
        spec, ship = self.spec, self.cheapest.ship
        budget = compute_ship_budget(spec, self.cheapest) if ship else None
        if ship and (budget is None or budget == 1 or ship.metrics[COST] <= budget):
            return Answer(spec.spec, "infeasible")
        assert spec.spec.source
        request, build_spec = spec.spec.source
        hulls = spec.ship_spec.hulls
        if hulls != spec.spec.hulls:
            request = request.replace(hull=Span(hulls[0], hulls[-1]))
        ship_spec = SpecSource(request.replace(budget=budget), build_spec).build_spec()
        answer = add_explanation(
            Answer(ship_spec, "infeasible"), require_positive_goal(ship_spec), self.clock
        )
        self.clock.check_deadline()
        return answer

    def _convert_cause(self, cause: Cause) -> Cause:
        """Return `cause` of one ship's conflict as the user stated it for the fleet."""
        field = cause.name.field if isinstance(cause.name, Option) else ""
        if field == "budget":
            return _build_option_cause(Option("budget", self.spec.budget))
        if field == "hull" and self.spec.ship_spec.hulls != self.spec.spec.hulls:
            return Cause("rule", HANGAR_RULE, HANGAR_STATEMENT)
        return cause

    def _iter_ship_rules(self) -> Iterator[Cause]:
        """Yield the rules on each ship of a fleet, if a cheaper ship that breaks them would fit."""
        spec = self.spec
        unrestricted = with_budget(spec.spec, None)
        if not self._fits_with_ships_of(unrestricted):
            return
        if self._fits_with_ships_of(require_positive_goal(unrestricted)):
            yield Cause("rule", HANGAR_RULE, HANGAR_STATEMENT)
        else:
            statement = f"each ship has some {spec.spec.goals[0].quantity}"
            yield Cause("rule", USEFUL_SHIP_RULE, statement)

    def _fits_with_ships_of(self, ship_spec: SearchSpec) -> bool:
        cheapest = copy.copy(self.cheapest)
        cheapest.ship = cheapest.find_cheapest(ship_spec)
        return cheapest.select_squadrons(self.spec) is not None

    def _iter_fleet_causes(self, *, has_cap: bool) -> Iterator[Cause]:
        """Yield the fleet's own limits. The cap on its ships is one only if `has_cap`."""
        spec = self.spec
        if has_cap or spec.ship_count.low > max(1, len(spec.included)):
            yield _build_option_cause(Option(SHIPS_FIELD, spec.ship_count))
        if spec.included:
            count, price = len(spec.included), spec.rulebook.format_money(spec.included_cost)
            template = f"{{}}, which has {count} ship{'s' * (count > 1)} for {price}"
            yield Cause("option", Option("include"), Message(template, Option("include")))
        if spec.fighter_spec:
            yield Cause("rule", HANGAR_RULE, HANGAR_STATEMENT)

    def _iter_carry_causes(self) -> Iterator[Cause]:
        if bay_count := self.spec.bays_per_ship:
            yield _build_option_cause(Option("carry", bay_count, 1))

    def _iter_ship_count_fixes(self) -> Iterator[FleetFix]:
        """Yield the nearest number of ships that fits below the requested range, and above it."""
        low, high = self.spec.ship_count
        for span, is_largest in ((Span(1, low - 1), True), (Span(high + 1, MAX_SIDE_SHIPS), False)):
            spec = self.spec.replace(ship_count=span)
            squadrons = self.cheapest.select_squadrons(spec, is_largest=is_largest)
            if squadrons is not None:
                count = len(spec.included) + sum(count for _, count in squadrons)
                yield from self._build_fixes(squadrons, [Option(SHIPS_FIELD, Span(count, count))])

    def _iter_fix(
        self, spec: FleetSpec, add: Sequence[Option], remove: Sequence[Option] = ()
    ) -> Iterator[FleetFix]:
        squadrons = CheapestDesigns(spec, self.clock).select_squadrons(spec)
        if squadrons is not None:
            yield from self._build_fixes(squadrons, add, remove)

    def _build_fixes(
        self, squadrons: Sequence[Squadron], add: Sequence[Option], remove: Sequence[Option] = ()
    ) -> Iterator[FleetFix]:
        if report := squadrons[0].report if squadrons else self.cheapest.ship:
            count = len(self.spec.included) + sum(count for _, count in squadrons)
            cost = self.spec.included_cost + sum_costs(squadrons)
            yield FleetFix(report, tuple(add), tuple(remove), ship_count=count, cost=cost)


def _build_option_cause(option: Option) -> Cause:
    return Cause("option", option, Message("{}", option))
