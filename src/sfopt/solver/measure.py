"""Linear and nonlinear expressions that can be optimized or bounded."""

from abc import ABC, abstractmethod
from fractions import Fraction

from sfopt.solver.linear import Linear, Solution
from sfopt.solver.model import Model

# Smaller than the gap between any two values of a measure, so `>= v + EPSILON` means `> v`.
EPSILON = Fraction(1, 10**60)


class NonlinearMeasure(ABC):
    """A nonlinear expression whose values, floors and caps are exact."""

    # Whether maximizing the surrogate always optimizes the measure.
    has_exact_surrogate: bool

    @abstractmethod
    def get_value(self, solution: Solution) -> Fraction:
        """Return the exact value in `solution`."""

    @abstractmethod
    def add_bound(self, model: Model, amount: Fraction, *, is_floor: bool) -> None:
        """Constrain the value to at least `amount` if `is_floor`, and otherwise to at most it."""

    @abstractmethod
    def build_surrogate(self, model: Model, *, maximize: bool) -> Linear:
        """Return the linear objective whose maximum raises the value, or lowers it.

        The direction is set by `maximize`. Auxiliary variables and rows are added to `model`.
        """

    @abstractmethod
    def convert_surrogate_bound(self, surrogate_bound: Fraction, *, maximize: bool) -> Fraction:
        """Return the bound on the value that `surrogate_bound` implies."""


Measure = Linear | NonlinearMeasure


def add_measure_bound(model: Model, measure: Measure, amount: Fraction, *, is_floor: bool) -> None:
    """Constrain `measure` to at least `amount` if `is_floor`, and otherwise to at most it."""
    if isinstance(measure, Linear):
        model.add(measure >= amount if is_floor else measure <= amount)
    else:
        measure.add_bound(model, amount, is_floor=is_floor)


def has_exact_surrogate(measure: Measure) -> bool:
    """Return whether maximizing the surrogate of `measure` always optimizes it."""
    return isinstance(measure, Linear) or measure.has_exact_surrogate


def build_surrogate(model: Model, measure: Measure, *, maximize: bool) -> Linear:
    """Return the objective whose maximum raises `measure` if `maximize`, and else lowers it."""
    if isinstance(measure, Linear):
        return measure if maximize else -measure
    return measure.build_surrogate(model, maximize=maximize)


def convert_surrogate_bound(measure: Measure, bound: Fraction, *, maximize: bool) -> Fraction:
    """Return the bound on `measure` that `bound` on its surrogate implies."""
    if isinstance(measure, Linear):
        return bound if maximize else -bound
    return measure.convert_surrogate_bound(bound, maximize=maximize)
