"""The interface of a rule system: one protocol per responsibility, and the checker's report."""

from __future__ import annotations

import copy
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeVar, runtime_checkable

from sfopt.common.amounts import format_amount
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.messages import Option
from sfopt.common.names import lookup_name
from sfopt.core.design import Design, MetricChange, Part, Violation, compute_cost
from sfopt.core.formulation import Formulation
from sfopt.core.model_spec import ModelSpec, SpecT
from sfopt.core.presentation import KeyPath, Panel, Table
from sfopt.core.quantities import COST, CountKey, Item, Quantity, WeightedSum, build_metric_item
from sfopt.core.request import Request
from sfopt.core.requirements import MINIMIZE_COST, Goal, ImpliedLimit, Pin, Requirement
from sfopt.core.rulings import RuleConfiguration
from sfopt.solver.linear import Number

DesignT = TypeVar("DesignT", bound=Design)
# Returns the subset of requirements that a design's hull cannot meet within the request's limits.
UnattainableFilter = Callable[[Sequence[Requirement]], list[Requirement]]
CREDITS_CURRENCY = "Cr"


@dataclass(frozen=True)
class Report:
    """The result of checking a design. Every figure that sfopt shows comes from a report."""

    rulebook: Rulebook[Any]
    design: Design
    violations: tuple[Violation, ...]
    bill: Mapping[Part, int]
    metrics: Mapping[str, Fraction]
    # Everything else that a request can count, apart from the lines of the bill.
    extra_counts: Mapping[Quantity, Number]
    # Two designs on one hull size count as distinct when their traits differ.
    traits: frozenset[CountKey]
    capacity: Number | None = None
    remarks: tuple[str, ...] = ()
    # The scores that depend on an estimated figure.
    estimated: frozenset[str] = frozenset()
    # For a design read from a file, how it differs from when it was saved.
    changed: tuple[MetricChange, ...] = ()

    @property
    def legal(self) -> bool:
        """Whether the design violates no limit of its rule system."""
        return not self.violations

    @cached_property
    def stat_block(self) -> str:
        """The design as text, in its game's notation."""
        return self.rulebook.description.format_stat_block(self)

    @cached_property
    def counts(self) -> dict[Quantity, Number]:
        """The count of each part on the bill, together with `extra_counts`."""
        return {**{part.id: count for part, count in self.bill.items()}, **self.extra_counts}

    def get_amount(self, quantity: Quantity) -> Fraction:
        """Return the design's amount of `quantity`, which may also be the name of a part.

        Raises `InputError` if `quantity` is an unknown name.
        """
        if isinstance(quantity, CountKey):
            return Fraction(self.counts.get(quantity, 0))
        if isinstance(quantity, WeightedSum):
            return sum(
                (self.metrics[name] * weight for name, weight in quantity.terms), Fraction(0)
            )
        if quantity in self.metrics:
            return self.metrics[quantity]
        if quantity in self.extra_counts:
            return Fraction(self.extra_counts[quantity])
        items = {metric: build_metric_item(metric) for metric in self.metrics}
        items.update(self.rulebook.items)
        return self.get_amount(lookup_name(quantity, items, "metric or part").units)

    def sum_estimated_prices(self) -> Number:
        """Return the total cost of the parts whose prices are estimates."""
        return compute_cost(
            {part: count for part, count in self.bill.items() if part.is_price_estimated}
        )


class Checker(Protocol[DesignT]):
    """Validates designs, and is the authority on every figure that sfopt shows."""

    design_schema: type[DesignT]

    @property
    @abstractmethod
    def hulls(self) -> tuple[int, ...]:
        """The hull sizes that can be built, smallest first."""

    @abstractmethod
    def check_design(self, design: DesignT) -> Report:
        """Return the report on `design` with every violation, computed in exact fractions."""

    @abstractmethod
    def list_figure_paths(self, report: Report) -> list[str]:
        """Return the dotted paths of the figures that determine `report`'s cost and legality."""


class Formulator(Protocol):
    """Expresses the rules as an integer program."""

    metrics: ClassVar[tuple[str, ...]]

    @cached_property
    @abstractmethod
    def items(self) -> Mapping[str, Item]:
        """Every name by which a part can be required, capped or banned."""

    @abstractmethod
    def build_formulation(self, spec: ModelSpec) -> Formulation:
        """Formulate the rules for the one hull of `spec`, without its requirements and goals."""

    @abstractmethod
    def build_pins(self, report: Report) -> dict[str, Pin]:
        """Return a pin for each feature of `report` except its hull size, keyed by name."""

    def list_mixed_parts(self, report: Report) -> list[str]:
        """Return the pin name of each part on `report` whose mounts or rounds are not all alike."""
        return []

    def get_table_value(self, metric: Quantity, hull: int) -> Fraction:
        """Return `metric` for `hull` in the hull table. Raises `InputError` if there is none."""
        raise InputError(f"these rules have no table value for '{metric}'")


class Options(Protocol):
    """The options that a rule system adds to a request."""

    # Goals that break ties after cost, where some choices cost nothing.
    tie_breaks: ClassVar[tuple[Goal, ...]] = ()

    @property
    @abstractmethod
    def choices(self) -> Mapping[str, Sequence[object] | None]:
        """The supported `SystemOptions` fields, with their valid values if those are enumerable."""

    @abstractmethod
    def get_default_goal(self, request: Request) -> Option:
        """Return the `role` or `maximize` option to use if `request` has no goal."""

    def complete_request(self, request: Request) -> Request:
        """Return `request` with implied options set. Raises `InputError` if options conflict."""
        return request

    def list_allowed_hulls(self, request: Request) -> Sequence[int]:
        """Return the hull sizes that the options of `request` allow; empty if unrestricted."""
        return ()

    def build_requirements(self, request: Request) -> list[Requirement]:
        """Return the floors that the options of `request` imply, such as a hangar."""
        return []

    @property
    def implied_limits(self) -> tuple[ImpliedLimit, ...]:
        """The floors that demand for a quantity implies, such as lifeboats for passengers."""
        return ()

    @property
    def defaults(self) -> Mapping[str, object]:
        """The default value of each option that `list_alternatives` returns."""
        return {}

    def list_alternatives(self, spec: ModelSpec) -> Mapping[str, Sequence[object]]:
        """Return each option's other values that could make `spec` feasible, nearest first."""
        return {}

    def merge_values(self, field: str, values: Sequence[object]) -> Sequence[object]:
        """Return the fewest values of `field` that allow every design that `values` allow."""
        return values


class Description(Protocol):
    """A rule system's notation and tables, which `output` renders."""

    @abstractmethod
    def build_price_list(self, only: str | None = None) -> list[Table]:
        """Return the price list, or just the page for the part that `only` names."""

    @abstractmethod
    def get_figure_prefix(self, part: str) -> str:
        """Return the dotted path of the figures of `part`, with a trailing dot."""

    @abstractmethod
    def format_stat_block(self, report: Report) -> str:
        """Format `report` in its game's notation."""

    @abstractmethod
    def describe_features(self, report: Report) -> dict[str, str]:
        """Return the main features of `report` by name, for comparison with another design."""

    @abstractmethod
    def summarize_traits(self, report: Report) -> str:
        """Return a short summary of the traits of `report`."""

    @abstractmethod
    def describe_engagement(self) -> str:
        """Return a sentence on the engagement that the scores assume."""

    @abstractmethod
    def get_max_range(self) -> int:
        """Return the longest range of any weapon that counts toward firepower."""

    @abstractmethod
    def list_advice(
        self, report: Report, spec: ModelSpec, find_unattainable: UnattainableFilter
    ) -> list[str]:
        """Return notes on the weaknesses of the optimal `report`, with options that remove them."""

    def build_score_tables(self, report: Report) -> list[Table]:
        """Return tables that break down the scores of `report`."""
        return []

    def count_systems(self, report: Report) -> dict[str, int]:
        """Return the count of each system of `report` that has a box on a plain record sheet."""
        return {part.name: count for part, count in report.bill.items()}


class Editor(Protocol):
    """Supports manual editing of a design, one control at a time."""

    @abstractmethod
    def build_empty_design(self) -> dict[str, Any]:
        """Return the table of an initial design with no parts."""

    @abstractmethod
    def build_panels(self, report: Report) -> list[Panel]:
        """Return the panels of everything that can be set, added or removed on `report`."""

    @abstractmethod
    def apply_edit(self, report: Report, key: KeyPath, value: object) -> Report:
        """Return `report` with `key` set to `value`, and with any dependent changes."""


class RefitTerms(NamedTuple):
    """The pins that no refit can change, and the fitting and resale fractions of a price."""

    fixed_pins: Sequence[str]
    surcharge: Fraction
    resale: Fraction


@runtime_checkable
class Refitter(Protocol):
    """Optional support for refits, which requires parts that are priced in credits."""

    def get_refit_terms(self) -> RefitTerms:
        """Return the fixed features and the price adjustments of a refit."""


class Rulebook(RuleConfiguration, Checker[DesignT], Formulator):
    """A rule system, with its figures, rulings and house rules in force."""

    title: ClassVar[str]
    # The units of prices, ranges and hull capacity. The last also names the capacity limit.
    currency: ClassVar[str]
    distance_unit: ClassVar[str]
    capacity_name: ClassVar[str] = "space"
    # The metrics that a stat block does not show.
    scores: ClassVar[tuple[str, ...]]
    # The scores that rate combat performance, which every rule affects.
    battle_scores: ClassVar[tuple[str, ...]]
    # The scores that are 0 for most designs, and are shown only when nonzero.
    optional_scores: ClassVar[tuple[str, ...]] = ()
    minimized_metrics: ClassVar[tuple[str, ...]] = (COST,)
    # The pins that keeping the hull implies: its type, then any that only that type has.
    hull_type_pins: ClassVar[tuple[str, ...]] = ()
    # The one range at which every turn is scored, or None for the default engagement.
    range: int | None = None

    @property
    @abstractmethod
    def options(self) -> Options:
        """The options that this system adds to a request."""

    @property
    @abstractmethod
    def description(self) -> Description:
        """This system's notation and tables."""

    @property
    @abstractmethod
    def editor(self) -> Editor:
        """This system's controls for changing a design by hand."""

    @property
    def uses_credits(self) -> bool:
        """Whether its ships are paid for in credits, rather than in points."""
        return self.currency == CREDITS_CURRENCY

    def parts(self, only: str | None = None) -> list[Table]:
        """Return the price list, or just the page for the part that `only` names."""
        return self.description.build_price_list(only)

    def with_range(self, distance: int | None) -> Self:
        """Return a copy that scores at range `distance`, or in the default engagement if None."""
        rulebook = copy.copy(self)
        rulebook.range = distance
        return rulebook

    def with_engagement_of(self, other: Rulebook[Any]) -> Self:
        """Return these rules, scoring in the engagement of `other`; `self` if they do already."""
        return self if other.range == self.range else self.with_range(other.range)

    def strip_limit_amounts(self, spec: SpecT) -> SpecT:
        """Return a canonical spec with the same formulation as `spec`.

        A bound whose amount the formulation ignores becomes a goal in the same direction, and a
        goal or an implied limit that it ignores is dropped.
        """
        retained = [bound for bound in spec.requirements if self._reads_amount(bound, spec)]
        directions = {bound.direction for bound in spec.requirements if bound not in retained}
        goals = (goal for goal in directions.union(spec.goals) if self._reads_goal(goal, spec))
        limit_names = [limit.name for limit in spec.implied_limits]
        return spec.replace(
            goals=tuple(sorted(goals, key=repr)),
            requirements=tuple(retained),
            implied_limits=tuple(filter(None, map(spec.get_implied_limit, limit_names))),
            waived=spec.waived.difference(limit_names),
        )

    def _reads_amount(self, bound: Requirement, spec: ModelSpec) -> bool:
        """Return whether the formulation of `spec` may depend on the amount of `bound`."""
        if isinstance(bound.quantity, CountKey):
            return bound.is_floor
        return bound.quantity not in (*self.battle_scores, COST)

    def _reads_goal(self, goal: Goal, spec: ModelSpec) -> bool:
        """Return whether the formulation of `spec` may depend on `goal`, or on a bound like it."""
        return goal != MINIMIZE_COST

    def list_visible_scores(self, metrics: Mapping[str, Fraction]) -> list[str]:
        """Return the scores to show for a ship with `metrics`."""
        return [
            score
            for score in self.scores
            if score in metrics and (metrics[score] or score not in self.optional_scores)
        ]

    def format_money(self, amount: Number) -> str:
        """Format `amount` with its currency."""
        return f"{format_amount(amount)} {self.currency}"

    def validate_hulls(self, *hulls: int) -> None:
        """Raise `InputError` if any of `hulls` is not a hull size of these rules."""
        for hull in hulls:
            if hull not in self.hulls:
                raise InputError(
                    f"hull sizes run from {self.hulls[0]} to {self.hulls[-1]}, not {hull}"
                )

    def normalize_request(self, request: Request) -> Request:
        """Return `request` with its system options validated and in canonical spelling."""
        choices = self.options.choices
        normalized = {}
        for option, value in request.get_system_options().items():
            with annotate_field(option):
                if option not in choices:
                    raise InputError(f"the {self.name} rules have no use for this option")
                if values := choices[option]:
                    choices_by_name = {str(choice): choice for choice in values}
                    normalized[option] = lookup_name(
                        str(value), choices_by_name, option.replace("_", " ")
                    )
        return self.options.complete_request(request.replace(**normalized))
