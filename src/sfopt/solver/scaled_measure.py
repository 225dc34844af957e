"""An expression times a fraction selected from a list, plus another expression.

The fractions' common denominator is too large for one row, so each case has its own row, and the
surrogate objective uses rounded fractions.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from sfopt.solver.linear import Linear, Solution, sum_linear
from sfopt.solver.measure import NonlinearMeasure
from sfopt.solver.model import Model
from sfopt.solver.power_product import PRODUCT_DENOMINATOR

SCALE_DENOMINATOR = 100 * PRODUCT_DENOMINATOR


@dataclass(frozen=True, eq=False)
class ScaledMeasure(NonlinearMeasure):
    """`factor * scale + addend`, where `factor` is non-negative and `scales` is one-hot."""

    factor: Linear
    scales: Sequence[tuple[Linear, Fraction]]
    addend: Linear = field(default_factory=Linear)

    has_exact_surrogate = False

    def scale_and_add(self, weight: Fraction, addend: Linear) -> "ScaledMeasure":
        """Return this measure times `weight`, plus `addend`."""
        scales = [(indicator, scale * weight) for indicator, scale in self.scales]
        return ScaledMeasure(self.factor, scales, self.addend * weight + addend)

    def get_value(self, solution: Solution) -> Fraction:
        """Return the exact value in `solution`."""
        scale = next(scale for indicator, scale in self.scales if indicator.get_int_value(solution))
        return self.factor.get_value(solution) * scale + self.addend.get_value(solution)

    def add_bound(self, model: Model, amount: Fraction, *, is_floor: bool) -> None:
        """Constrain the value to at least `amount` if `is_floor`, and otherwise to at most it."""
        for indicator, scale in self.scales:
            value = self.factor * scale + self.addend
            model.add(value >= amount if is_floor else value <= amount, only_if=indicator)
        model.add(
            self.build_surrogate(model, maximize=is_floor) >= (amount if is_floor else -amount)
        )

    def build_surrogate(self, model: Model, *, maximize: bool) -> Linear:
        """Return an upper bound, tight up to rounding, on the value, negated unless `maximize`."""
        sign = 1 if maximize else -1
        terms = (
            share * Fraction(math.ceil(sign * scale * SCALE_DENOMINATOR), SCALE_DENOMINATOR)
            for share, (_, scale) in zip(self._split_factor(model), self.scales, strict=True)
        )
        return sum_linear(terms) + self.addend * sign

    def convert_surrogate_bound(self, surrogate_bound: Fraction, *, maximize: bool) -> Fraction:
        """Return the bound on the value that `surrogate_bound` implies."""
        return surrogate_bound if maximize else -surrogate_bound

    def _split_factor(self, model: Model) -> list[Linear]:
        """Return, for each scale, `factor` if that scale is selected and otherwise 0."""
        if self.factor not in model.auxiliary_variables:
            model.auxiliary_variables[self.factor] = model.split_by_choice(
                self.factor, [indicator for indicator, _ in self.scales]
            )
        return model.auxiliary_variables[self.factor]
