"""An upper bound on a measure that is linear in a second expression, such as the cost."""

import math
from fractions import Fraction
from typing import NamedTuple

from sfopt.solver.clock import Clock
from sfopt.solver.cpsat import solve_model
from sfopt.solver.linear import Linear, Solution
from sfopt.solver.measure import Measure
from sfopt.solver.model import Model
from sfopt.solver.power_product import (
    LOG_POINTS_PER_OCTAVE,
    PRODUCT_DENOMINATOR,
    PowerProduct,
    from_log_points,
)


class Line(NamedTuple):
    """The function `intercept + slope * x`."""

    intercept: Fraction
    slope: Fraction = Fraction(0)

    def compute_value(self, x: Fraction) -> Fraction:
        """Return the value at `x`."""
        return self.intercept + self.slope * x


class SlopedBound(NamedTuple):
    """A line that no solution exceeds, if one was proven, and the solution nearest to it."""

    line: Line | None
    solution: Solution | None
    is_infeasible: bool


def bound_by_line(
    model: Model,
    measure: Measure,
    argument: Linear,
    interval: tuple[Fraction, Fraction],
    estimate: Line,
    clock: Clock,
    max_conflicts: int,
) -> SlopedBound:
    """Bound `measure` over the solutions whose `argument` is in `interval`.

    The bound is about parallel to `estimate`, which must be positive at the interval's midpoint.
    A product is bounded in its logarithm, and a chord lies above the resulting convex curve.
    """
    low, high = interval
    submodel = model.copy()
    submodel.add(argument >= low)
    submodel.add(argument <= high)
    slope = float(estimate.slope)
    if isinstance(measure, PowerProduct):
        slope *= LOG_POINTS_PER_OCTAVE / math.log(2) / estimate.compute_value((low + high) / 2)
    surrogate = (
        measure if isinstance(measure, Linear) else measure.build_surrogate(submodel, maximize=True)
    )
    # Two digits suffice, and keep the objective's coefficients small.
    rounded_slope = Fraction(f"{slope:.1e}")
    objective = surrogate - argument * rounded_slope
    result = solve_model(submodel, clock, objective, max_conflicts=max_conflicts)
    solution = result.solution and result.solution[: len(model.domains)]
    if result.bound is None:
        return SlopedBound(None, solution, result.is_proven and solution is None)
    line = Line(result.bound, rounded_slope)
    if isinstance(measure, PowerProduct):
        low_value, high_value = (
            from_log_points(math.ceil(line.compute_value(x))) + Fraction(1, PRODUCT_DENOMINATOR)
            for x in interval
        )
        chord_slope = (high_value - low_value) / (high - low)
        line = Line(low_value - chord_slope * low, chord_slope)
    return SlopedBound(line, solution, is_infeasible=False)
