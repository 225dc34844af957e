"""Weighted sums of measures."""

from collections.abc import Sequence
from fractions import Fraction

from sfopt.solver.linear import Linear, Solution, sum_weighted
from sfopt.solver.measure import (
    Measure,
    NonlinearMeasure,
    add_measure_bound,
    build_surrogate,
    convert_surrogate_bound,
    has_exact_surrogate,
)
from sfopt.solver.model import Model
from sfopt.solver.power_product import PowerProduct
from sfopt.solver.scaled_measure import ScaledMeasure


def sum_measures(model: Model, terms: Sequence[tuple[Measure, Fraction]]) -> Measure:
    """Sum `terms`, which are (measure, weight) pairs with at most one of each nonlinear class."""
    for index, (measure, weight) in enumerate(terms):
        if isinstance(measure, PowerProduct):
            return ProductSum(model, measure, weight, [*terms[:index], *terms[index + 1 :]])
    linear_sum = sum_weighted(
        (measure, weight) for measure, weight in terms if isinstance(measure, Linear)
    )
    for measure, weight in terms:
        if isinstance(measure, ScaledMeasure):
            return measure.scale_and_add(weight, linear_sum)
    return linear_sum


class ProductSum(NonlinearMeasure):
    """`product` times `weight`, plus the weighted `other_terms`.

    The model may understate the product, which is harmless where a higher one is preferred. Only
    the other direction gets exact logarithms, since they make a proof several times longer.
    """

    def __init__(
        self,
        model: Model,
        product: PowerProduct,
        weight: Fraction,
        other_terms: Sequence[tuple[Measure, Fraction]],
    ) -> None:
        self.product = product
        self.weight = weight
        self.remainder = sum_measures(model, other_terms)
        self.total = sum_measures(model, [(product.to_linear(model), weight), *other_terms])
        self.has_exact_surrogate = has_exact_surrogate(self.total)

    def get_value(self, solution: Solution) -> Fraction:
        """Return the exact value in `solution`."""
        return self.product.get_value(solution) * self.weight + self.remainder.get_value(solution)

    def add_bound(self, model: Model, amount: Fraction, *, is_floor: bool) -> None:
        """Constrain the value to at least `amount` if `is_floor`, and otherwise to at most it."""
        self._constrain_product(model, is_raised=is_floor)
        add_measure_bound(model, self.total, amount, is_floor=is_floor)

    def build_surrogate(self, model: Model, *, maximize: bool) -> Linear:
        """Return the surrogate of the sum, negated unless `maximize`."""
        self._constrain_product(model, is_raised=maximize)
        return build_surrogate(model, self.total, maximize=maximize)

    def convert_surrogate_bound(self, surrogate_bound: Fraction, *, maximize: bool) -> Fraction:
        """Return the bound on the value that `surrogate_bound` implies."""
        return convert_surrogate_bound(self.total, surrogate_bound, maximize=maximize)

    def _constrain_product(self, model: Model, *, is_raised: bool) -> None:
        if is_raised != (self.weight > 0):
            self.product.constrain_exact_logarithms(model)
