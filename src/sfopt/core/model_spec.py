"""The part of a search spec that a rule system reads to build its model."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Protocol, Self, TypeVar

from sfopt.common.fields import MAX_COUNT
from sfopt.core.design import Design
from sfopt.core.quantities import CountKey, Quantity
from sfopt.core.request import Request
from sfopt.core.requirements import (
    BUDGET_OPTION,
    Goal,
    ImpliedLimit,
    Requirement,
    list_maximized_quantities,
)
from sfopt.solver.linear import Number

ASSUMED_ORIGIN = "assumed"


def format_role_origin(role_name: str | None) -> str:
    """Return the origin label of an option that is inherited from the role `role_name`."""
    return f"from the role {role_name}"


class SpecRules(Protocol):
    """The part of a `Rulebook` that a spec reads."""

    @property
    def name(self) -> str:
        """The name of the rule system."""

    def get_table_value(self, metric: Quantity, hull: int) -> Fraction:
        """Return the value of `metric` for `hull` in the rules' table of hulls."""


class CheckedDesign(Protocol):
    """The part of a `Report` that a spec reads."""

    @property
    def design(self) -> Design:
        """The design that was checked."""

    @property
    def counts(self) -> Mapping[Quantity, Number]:
        """The count of everything on the design."""

    def get_amount(self, quantity: Quantity) -> Fraction:
        """Return the design's amount of `quantity`."""


@dataclass(frozen=True)
class ModelSpec:
    """The hull sizes, goals in order, and requirements of a search."""

    rulebook: SpecRules
    # Read only for the design's name and the rule system's own options.
    request: Request
    hulls: tuple[int, ...]
    goals: tuple[Goal, ...] = ()
    requirements: tuple[Requirement, ...] = ()
    implied_limits: tuple[ImpliedLimit, ...] = ()
    waived: frozenset[str] = frozenset()
    # Designs from which the result must differ in hull size or traits.
    distinct_from: tuple[CheckedDesign, ...] = ()
    # Whether the search goes on to the best designs with other traits.
    has_runners_up: bool = False
    # In a refit, the ship's current design.
    owned_report: CheckedDesign | None = None
    # The default role's requirements, for advice on a design that was optimized without a role.
    default_requirements: tuple[Requirement, ...] = ()
    # The origin of each option that the user did not set.
    option_origins: Mapping[str, str] = field(default_factory=dict)

    def replace(self, **changes: Any) -> Self:
        """Return a copy with `changes` applied."""
        return replace(self, **changes)

    def with_options(self, **options: object) -> Self:
        """Return a copy with `options` set on its request, and the same requirements."""
        return self.replace(request=self.request.replace(**options))

    def with_requirements(self, *requirements: Requirement) -> Self:
        """Return a copy with `requirements` added."""
        return self.replace(requirements=self.requirements + requirements)

    def drop_requirements(self, *requirements: Requirement) -> Self:
        """Return a copy without `requirements`."""
        remaining = (other for other in self.requirements if other not in requirements)
        return self.replace(requirements=tuple(remaining))

    def for_hull(self, hull: int) -> Self:
        """Return the spec restricted to `hull`, with table values resolved to amounts."""
        requirements = []
        for requirement in self.requirements:
            if hull <= requirement.above_hull:
                continue
            if requirement.amount is None:
                table_value = self.rulebook.get_table_value(requirement.quantity, hull)
                requirement = replace(requirement, amount=table_value)
            requirements.append(requirement)
        return self.replace(hulls=(hull,), requirements=tuple(requirements))

    @property
    def hull(self) -> int:
        """The hull size of a spec that has exactly one."""
        (hull,) = self.hulls
        return hull

    @property
    def budget(self) -> Requirement | None:
        """The requirement that the budget option set, or None if there is no budget."""
        return next(
            (
                requirement
                for requirement in self.requirements
                if requirement.option == BUDGET_OPTION
            ),
            None,
        )

    @property
    def needs_dominated_weapons(self) -> bool:
        """Whether a design may need a weapon even though another is better in every way.

        The swap changes traits and may mix mounts. A role is solved with and without uniform ones.
        """
        request = self.request
        is_uniform = request.uniform or request.role
        return bool(self.distinct_from or self.has_runners_up or self.owned_report or is_uniform)

    @property
    def quantities(self) -> list[Quantity]:
        """The distinct quantities of the goals, followed by those of the requirements."""
        quantities = [goal.quantity for goal in self.goals]
        quantities += [requirement.quantity for requirement in self.requirements]
        return list(dict.fromkeys(quantities))

    def get_implied_limit(self, name: str) -> ImpliedLimit | None:
        """Return the implied limit called `name`, or None if it is not in force.

        A refitted ship triggers it only by a demand that exceeds its current amount.
        """
        limit = next((limit for limit in self.implied_limits if limit.name == name), None)
        if limit is None or name in self.waived:
            return None
        is_triggered = limit.is_unconditional or any(
            self.get_demand(trigger) > self._get_owned_amount(trigger) for trigger in limit.triggers
        )
        return limit if is_triggered else None

    def _get_owned_amount(self, quantity: Quantity) -> Number:
        return self.owned_report.get_amount(quantity) if self.owned_report else 0

    def is_implied_limit_trigger(self, requirement: Requirement) -> bool:
        """Return whether `requirement` is a floor on the trigger of an implied limit."""
        triggers = (trigger for limit in self.implied_limits for trigger in limit.triggers)
        return requirement.is_floor and requirement.quantity in triggers

    def is_satisfied_by(self, report: CheckedDesign) -> bool:
        """Return whether `report`, legal or not, has an allowed hull and meets each requirement."""
        return report.design.hull in self.hulls and not any(self._iter_unmet_requirements(report))

    def list_unmet_defaults(self, report: CheckedDesign) -> list[Requirement]:
        """Return the default requirements that `report` fails, on quantities this spec omits."""
        default_spec = self.replace(requirements=self.default_requirements)
        return [
            requirement
            for requirement in default_spec._iter_unmet_requirements(report)
            if not self.has_any_quantity(requirement.quantity)
        ]

    def _iter_unmet_requirements(self, report: CheckedDesign) -> Iterator[Requirement]:
        for requirement in self.for_hull(report.design.hull).requirements:
            if not requirement.is_satisfied_by(report.get_amount(requirement.quantity)):
                yield requirement

    def get_demand(self, quantity: Quantity) -> int:
        """Return the most of `quantity` that a goal, a floor or the owned ship calls for."""
        return self._demands.get(quantity, 0)

    def sum_demand(self, kind: str, subject: str) -> int:
        """Return the total demand for all count keys with this `kind` and `subject`."""
        return sum(
            demand
            for key, demand in self._demands.items()
            if isinstance(key, CountKey) and (key.kind, key.subject) == (kind, subject)
        )

    @cached_property
    def _demands(self) -> dict[Quantity, int]:
        demands = dict(self.owned_report.counts) if self.owned_report else {}
        for requirement in self.requirements:
            if requirement.is_floor:
                quantity = requirement.quantity
                demands[quantity] = max(demands.get(quantity, 0), requirement.amount or 0)
        demands |= dict.fromkeys(list_maximized_quantities(self.goals), MAX_COUNT)
        return {quantity: min(MAX_COUNT, math.ceil(amount)) for quantity, amount in demands.items()}

    def get_retained_count(self, quantity: Quantity) -> int:
        """Return the larger of the owned ship's count of `quantity` and its pinned count."""
        pinned_amounts = [
            requirement.amount or 0
            for requirement in self.requirements
            if requirement.is_pin and requirement.quantity == quantity
        ]
        return int(max([self._get_owned_amount(quantity), *pinned_amounts]))

    def has_any_quantity(self, *quantities: Quantity) -> bool:
        """Return whether a goal or a requirement refers to any of `quantities`."""
        return not self._referenced_quantities.isdisjoint(quantities)

    @cached_property
    def _referenced_quantities(self) -> set[Quantity]:
        return {goal.quantity for goal in self._directions}

    def has_any_direction(self, *goals: Goal) -> bool:
        """Return whether a goal, floor or cap has the quantity and direction of any of `goals`."""
        return not self._directions.isdisjoint(goals)

    @cached_property
    def _directions(self) -> set[Goal]:
        goals = [*(requirement.direction for requirement in self.requirements), *self.goals]
        return {term for goal in goals for term in goal.split_terms()}


SpecT = TypeVar("SpecT", bound=ModelSpec)
