"""Linear expressions with exact fractions, which CP-SAT's own would silently truncate."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

Number = int | Fraction
Solution = Sequence[int]


class Linear:
    """A sum of variables with integer coefficients, plus an offset, over one denominator.

    `terms` maps a variable's index to its coefficient. Integer arithmetic is several times faster
    than `Fraction` arithmetic.
    """

    __slots__ = ("denominator", "offset", "terms")

    def __init__(
        self, terms: dict[int, int] | None = None, offset: int = 0, denominator: int = 1
    ) -> None:
        self.terms = terms or {}
        self.offset = offset
        self.denominator = denominator

    def __add__(self, other: Linear | Number) -> Linear:
        return self._add_signed(other, 1)

    def _add_signed(self, other: Linear | Number, sign: int) -> Linear:
        if isinstance(other, int):
            offset = self.offset + sign * other * self.denominator
            return Linear(self.terms, offset, self.denominator)
        return sum_weighted(((self, 1), (to_linear(other), sign)))

    __radd__ = __add__

    def __mul__(self, factor: Number) -> Linear:
        numerator, denominator = factor.as_integer_ratio()
        if not numerator:
            return Linear()
        terms = self.terms
        if numerator != 1:
            terms = {variable: coefficient * numerator for variable, coefficient in terms.items()}
        return Linear(terms, self.offset * numerator, self.denominator * denominator)

    __rmul__ = __mul__

    def __neg__(self) -> Linear:
        return self * -1

    def __sub__(self, other: Linear | Number) -> Linear:
        return self._add_signed(other, -1)

    def __rsub__(self, other: Number) -> Linear:
        return -self + other

    def __le__(self, other: Linear | Number) -> Condition:
        return Condition(other - self)

    def __ge__(self, other: Linear | Number) -> Condition:
        return Condition(self._add_signed(other, -1))

    def equals(self, other: Linear | Number) -> Condition:
        """Return the condition that this expression equals `other`, which `==` does not build."""
        return Condition(self - other, is_equality=True)

    @property
    def constant(self) -> Fraction:
        """The value when every variable is 0."""
        return Fraction(self.offset, self.denominator)

    def get_value(self, solution: Solution) -> Fraction:
        """Return the exact value in `solution`."""
        return Fraction(self._compute_numerator(solution), self.denominator)

    def get_int_value(self, solution: Solution) -> int:
        """Return the value in `solution`, for an expression that is always an integer."""
        return self._compute_numerator(solution) // self.denominator

    def _compute_numerator(self, solution: Solution) -> int:
        return sum(
            [coefficient * solution[variable] for variable, coefficient in self.terms.items()],
            self.offset,
        )

    def compute_gcd(self) -> int:
        """Return the greatest common divisor of the coefficients, or `denominator` if all are 0."""
        return math.gcd(*self.terms.values()) or self.denominator

    def compute_step(self) -> Fraction:
        """Return the largest step such that any two values differ by a multiple of it."""
        return Fraction(self.compute_gcd(), self.denominator)

    def scale_terms(self, step: Fraction) -> dict[int, int]:
        """Return the nonzero coefficients as integer multiples of `step`."""
        multiplier = step.denominator
        divisor = step.numerator * self.denominator
        return {
            variable: coefficient * multiplier // divisor
            for variable, coefficient in self.terms.items()
            if coefficient
        }


class Condition(NamedTuple):
    """The constraint `slack >= 0`, or `slack == 0` if `is_equality`."""

    slack: Linear
    is_equality: bool = False


def to_linear(amount: Linear | Number) -> Linear:
    """Convert `amount` to a constant expression, unless it is already an expression."""
    return amount if isinstance(amount, Linear) else Linear({}, *amount.as_integer_ratio())


def sum_linear(addends: Iterable[Linear | Number]) -> Linear:
    """Return the sum of `addends` as one expression."""
    pairs = [(to_linear(addend), 1) for addend in addends]
    return pairs[0][0] if len(pairs) == 1 else sum_weighted(pairs)


def sum_weighted(addends: Iterable[tuple[Linear, Number]]) -> Linear:
    """Sum `addends`, which are (expression, weight) pairs, with no intermediate expressions."""
    terms: dict[int, int] = {}
    offset = 0
    denominator = 1
    for addend, weight in addends:
        multiplier, addend_denominator = weight.as_integer_ratio()
        if not multiplier:
            continue
        addend_denominator *= addend.denominator
        if denominator % addend_denominator:
            scale = addend_denominator // math.gcd(addend_denominator, denominator)
            terms = {variable: coefficient * scale for variable, coefficient in terms.items()}
            offset *= scale
            denominator *= scale
        multiplier *= denominator // addend_denominator
        offset += addend.offset * multiplier
        for variable, coefficient in addend.terms.items():
            terms[variable] = terms.get(variable, 0) + coefficient * multiplier
    return Linear(terms, offset, denominator)
