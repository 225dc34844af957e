"""The integer program that a rule system builds for one hull size."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol, TypeVar

from sfopt.core.design import Design, Part
from sfopt.core.quantities import CountKey, Quantity
from sfopt.solver.linear import Linear, Solution, sum_linear, sum_weighted
from sfopt.solver.measure import Measure
from sfopt.solver.model import Model

MeasureT = TypeVar("MeasureT", bound=Measure)


class MountVariety(Protocol):
    """Optional parts of a formulation, which a search adds to its own copy of the model."""

    def add_uniformity(self, model: Model) -> None:
        """Constrain all mounts and rounds of each weapon in `model` to be alike."""

    def add_distinct_count(self, model: Model, fixed: Solution | None) -> Linear:
        """Return the number of distinct mounts in `model`, whose mount counts may be `fixed`."""

    def fix_mount_counts(self, model: Model, solution: Solution) -> int:
        """Fix each item's mount count in `model` as in `solution`, and count the fitted items."""

    def count_distinct(self, solution: Solution) -> int:
        """Return the number of distinct mounts in `solution`."""


@dataclass
class Formulation:
    """All legal designs on one hull size, as an integer program."""

    model: Model
    # Returns the measure of a quantity. Any auxiliary variables are added on first use.
    get_measure: Callable[[Quantity], Measure]
    decode_design: Callable[[Solution], Design]
    # For each trait that a `Report` can have, a count that is positive when the design has it.
    traits: Mapping[CountKey, Linear]
    bill: Mapping[Part, Linear] = field(default_factory=dict)
    variety: MountVariety | None = None

    @cached_property
    def counts(self) -> dict[CountKey, Linear]:
        """The count of each part on the bill, keyed by its `id`."""
        return {part.id: count for part, count in self.bill.items()}


def build_linear_bill(lines: Iterable[tuple[Part, Linear | int]]) -> dict[Part, Linear]:
    """Build the solver's bill from the (part, count) `lines`, summing duplicates."""
    counts: dict[Part, list[Linear | int]] = {}
    for part, count in lines:
        counts.setdefault(part, []).append(count)
    return {part: sum_linear(addends) for part, addends in counts.items()}


def build_cost_expression(bill: Mapping[Part, Linear]) -> Linear:
    """Return the total price of `bill` as a linear expression."""
    return sum_weighted((count, part.price) for part, count in bill.items())


def build_space_expression(bill: Mapping[Part, Linear]) -> Linear:
    """Return the total space of `bill` as a linear expression."""
    return sum_weighted((count, part.space) for part, count in bill.items())


def lookup_measure(measures: Mapping[Quantity, MeasureT], quantity: Quantity) -> MeasureT | Linear:
    """Return the measure of `quantity`. A missing count key is 0; other misses raise `KeyError`."""
    return (
        measures.get(quantity, Linear()) if isinstance(quantity, CountKey) else measures[quantity]
    )
