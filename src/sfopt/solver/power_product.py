"""Products of powers, modeled with a piecewise-linear logarithm so that CP-SAT can prove optima.

A logarithm is an integer number of log points, interpolated linearly between breakpoints. A product
thus becomes a linear sum of auxiliary variables, and the checker and the solver compute exactly the
same value. Each segment is within 0.4% of the true curve.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from fractions import Fraction
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from sfopt.solver.linear import Condition, Linear, Number, Solution, sum_linear, sum_weighted
from sfopt.solver.measure import NonlinearMeasure
from sfopt.solver.model import Model

# An octave is a doubling of the amount. Its breakpoints are in hundredths.
LOG_POINTS_PER_OCTAVE = 4000
OCTAVE_BREAKPOINTS = (100, 119, 141, 168)
OCTAVES = range(-4, 24)
# The common denominator of all breakpoints.
BREAKPOINT_DENOMINATOR = 100 << -OCTAVES.start
# A product is rounded down to a fraction with this denominator.
PRODUCT_DENOMINATOR = 1000
# The logarithm of 0, which is so low that no other factor can offset it.
ZERO_LOG_POINTS = -400 * LOG_POINTS_PER_OCTAVE
# The range that contains the logarithm of every possible product.
LOG_POINTS_RANGE = range(10 * ZERO_LOG_POINTS, -10 * ZERO_LOG_POINTS)


class LogSegment(NamedTuple):
    """The segment on which log points = (slope * amount + intercept) / denominator."""

    # The first breakpoint, as a numerator over `BREAKPOINT_DENOMINATOR`, and its logarithm.
    start: int
    log_points: int
    slope: int
    intercept: int
    denominator: int

    @property
    def amount_per_point(self) -> Fraction:
        """The increase in the amount per log point."""
        return Fraction(self.denominator, self.slope)

    def compute_amount(self, points: int) -> Fraction:
        """Return the amount whose logarithm on this segment is `points`."""
        return Fraction(points * self.denominator - self.intercept, self.slope)


@cache
def _build_log_table() -> list[LogSegment]:
    breakpoints = [(0, ZERO_LOG_POINTS)] + [
        (
            hundredths << (octave - OCTAVES.start),
            LOG_POINTS_PER_OCTAVE * octave
            + LOG_POINTS_PER_OCTAVE * index // len(OCTAVE_BREAKPOINTS),
        )
        for octave in OCTAVES
        for index, hundredths in enumerate(OCTAVE_BREAKPOINTS)
    ]
    return [
        LogSegment(x, y, (next_y - y) * BREAKPOINT_DENOMINATOR, y * next_x - next_y * x, next_x - x)
        for (x, y), (next_x, next_y) in pairwise(breakpoints)
    ]


def _find_segment_by_amount(amount: Number) -> int:
    numerator = math.floor(amount * BREAKPOINT_DENOMINATOR)
    return max(
        0, bisect_right(_build_log_table(), numerator, key=lambda segment: segment.start) - 1
    )


@lru_cache(maxsize=4096)
def to_log_points(amount: Number, power: Number = 1) -> int:
    """Return the logarithm of the non-negative `amount` raised to `power`."""
    segment = _build_log_table()[_find_segment_by_amount(amount)]
    return power * (segment.intercept + segment.slope * amount) // segment.denominator


def _find_segment_by_points(points: Number) -> int:
    index = bisect_right(_build_log_table(), points, key=lambda segment: segment.log_points) - 1
    return max(1, index)


@lru_cache(maxsize=4096)
def from_log_points(points: int) -> Fraction:
    """Return the amount whose logarithm is `points`, rounded down."""
    amount = _build_log_table()[_find_segment_by_points(points)].compute_amount(points)
    return Fraction(max(0, math.floor(amount * PRODUCT_DENOMINATOR)), PRODUCT_DENOMINATOR)


@lru_cache(maxsize=256)
def _find_min_log_points(numerator: int) -> int:
    """Return the smallest logarithm whose amount is at least `numerator / PRODUCT_DENOMINATOR`."""
    return LOG_POINTS_RANGE.start + bisect_left(
        LOG_POINTS_RANGE, Fraction(numerator, PRODUCT_DENOMINATOR), key=from_log_points
    )


class PowerProduct(NonlinearMeasure):
    """The product of `factors`, each to a positive power, with `extra_points` added to its log."""

    has_exact_surrogate = True

    def __init__(
        self, model: Model, factors: Sequence[tuple[Linear, Fraction]], extra_points: Linear
    ) -> None:
        self.factors = [(model.to_single_variable(factor), power) for factor, power in factors]
        self.extra_points = extra_points
        # These are only bounded above until `constrain_exact_logarithms` is applied to a model.
        self.logarithms = [self._add_logarithm(model, *factor) for factor in self.factors]
        self.log_points = sum_linear(self.logarithms) + extra_points

    def _add_logarithm(self, model: Model, factor: Linear, power: Fraction) -> Linear:
        minimum, maximum = model.compute_bounds(factor)
        logarithm = model.add_integer(to_log_points(maximum, power), to_log_points(minimum, power))
        for slope, intercept, scale in _list_segments(minimum, maximum, power):
            model.add(Condition(sum_weighted(((factor, slope), (logarithm, -scale))) + intercept))
        return logarithm

    def constrain_exact_logarithms(self, model: Model) -> None:
        """Make each logarithm exact in `model`: one more point must exceed some segment."""
        if self in model.auxiliary_variables:
            return
        model.auxiliary_variables[self] = self.logarithms
        for (factor, power), logarithm in zip(self.factors, self.logarithms, strict=True):
            indicators = model.add_one_hot(_list_segments(*model.compute_bounds(factor), power))
            for (slope, intercept, scale), indicator in indicators.items():
                excess = (logarithm + 1) * scale - factor * slope - intercept
                model.add(excess >= Fraction(1, 10**30), only_if=indicator)

    def get_value(self, solution: Solution) -> Fraction:
        """Return the exact value in `solution`."""
        logarithms = (
            to_log_points(factor.get_value(solution), power) for factor, power in self.factors
        )
        return from_log_points(sum(logarithms) + self.extra_points.get_int_value(solution))

    def add_bound(self, model: Model, amount: Fraction, *, is_floor: bool) -> None:
        """Constrain the value to at least `amount` if `is_floor`, and otherwise to at most it."""
        numerator = amount * PRODUCT_DENOMINATOR
        if is_floor:
            model.add(self.log_points >= _find_min_log_points(math.ceil(numerator)))
        else:
            self.constrain_exact_logarithms(model)
            model.add(self.log_points <= _find_min_log_points(math.floor(numerator) + 1) - 1)

    def build_surrogate(self, model: Model, *, maximize: bool) -> Linear:
        """Return the logarithm of the product, negated unless `maximize`."""
        if not maximize:
            self.constrain_exact_logarithms(model)
        return self.log_points if maximize else -self.log_points

    def convert_surrogate_bound(self, surrogate_bound: Fraction, *, maximize: bool) -> Fraction:
        """Return the bound on the value that `surrogate_bound` implies."""
        return from_log_points(
            math.floor(surrogate_bound) if maximize else math.ceil(-surrogate_bound)
        )

    def to_linear(self, model: Model) -> Linear:
        """Return the value as a variable of `model`, which is exact if the logarithms are.

        A one-hot variable selects the segment, on which the value is linear. A maximum over all
        segments would be equivalent, but its LP relaxation would give no bound.
        """
        minimum, maximum = map(int, model.compute_bounds(self.log_points))
        min_positive_points = _find_min_log_points(1)
        starts = {
            minimum,
            min_positive_points,
            *(segment.log_points for segment in _build_log_table()[1:]),
        }
        intervals = pairwise(
            [*sorted(start for start in starts if minimum <= start <= maximum), maximum + 1]
        )
        logarithm, amount = Linear(), Linear()
        for (start, end), indicator in model.add_one_hot(intervals).items():
            offset = model.add_integer(end - 1 - start)
            model.add(offset <= indicator * (end - 1 - start))
            logarithm += indicator * start + offset
            if start >= min_positive_points:
                segment = _build_log_table()[_find_segment_by_points(start)]
                amount += (
                    indicator * segment.compute_amount(start) + offset * segment.amount_per_point
                )
        model.add(logarithm.equals(self.log_points))
        return model.round_down(amount * PRODUCT_DENOMINATOR) * Fraction(1, PRODUCT_DENOMINATOR)


def _list_segments(
    minimum: Fraction, maximum: Fraction, power: Fraction
) -> list[tuple[int, int, int]]:
    """Return the segments from `minimum` to `maximum`, scaled by `power`."""
    return _scale_segments(power)[
        _find_segment_by_amount(minimum) : _find_segment_by_amount(maximum) + 1
    ]


@lru_cache(maxsize=16)
def _scale_segments(power: Fraction) -> list[tuple[int, int, int]]:
    """Return each segment times `power`, as (slope, intercept, denominator)."""
    numerator, denominator = power.as_integer_ratio()
    return [
        (
            segment.slope * numerator,
            segment.intercept * numerator,
            segment.denominator * denominator,
        )
        for segment in _build_log_table()
    ]
