"""An integer program as plain data, with named limits that can be waived."""

from __future__ import annotations

import copy
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import combinations, pairwise
from typing import NamedTuple, TypeVar

from sfopt.solver.linear import Condition, Linear, Number, sum_linear, sum_weighted, to_linear

T = TypeVar("T")

# The upper bound of a count whose limit is waived.
WAIVED_UPPER_BOUND = 1000
MAX_SUM_MAGNITUDE = 2**61
# The minimum number of variables that `group_equal_terms` replaces with their sum.
MIN_GROUP_SIZE = 3


class ModelOverflowError(ArithmeticError):
    """Exact arithmetic on the model would need more than 64 bits."""


class Row(NamedTuple):
    """The constraint `low <= sum of terms <= high`, with integer coefficients."""

    terms: dict[int, int]
    low: int
    high: int


class IntegerExpression(NamedTuple):
    """A linear expression with integer coefficients."""

    terms: dict[int, int]
    constant: int


class VariableDefinition(NamedTuple):
    """The constraint that `variable` equals the maximum, or the product, of `arguments`."""

    variable: int
    arguments: tuple[IntegerExpression, ...]


class Model:
    """The variables, rows and named limits of one integer program, with no objective."""

    def __init__(self, waived: frozenset[str] = frozenset()) -> None:
        self.waived = waived
        self.limits: dict[str, str] = {}
        self.domains: list[tuple[int, int]] = []
        self.rows: list[Row] = []
        self.maxima: list[VariableDefinition] = []
        self.products: list[VariableDefinition] = []
        self.is_infeasible = False
        # Variables that several constraints share, keyed by the object that they represent.
        self.auxiliary_variables: dict[object, list[Linear]] = {}
        # An immutable model whose variables and constraints are a prefix of this one's.
        self.base: Model | None = None

    def copy(self) -> Model:
        """Return a copy to which variables and rows can be added without changing this model."""
        clone = copy.copy(self)
        clone.limits = dict(self.limits)
        clone.domains = list(self.domains)
        clone.rows = list(self.rows)
        clone.maxima = list(self.maxima)
        clone.products = list(self.products)
        clone.auxiliary_variables = dict(self.auxiliary_variables)
        return clone

    def share_with_copies(self) -> None:
        """Make the current contents the `base` of later copies, which a solver encodes once."""
        self.base = self.copy()

    def add_integer(self, high: int, low: int = 0) -> Linear:
        """Add an integer variable from `low` to `high`, or return a constant if they are equal."""
        if low > high:
            self.is_infeasible = True
        if low >= high:
            return Linear({}, low)
        return Linear({self._create_variable(low, high): 1})

    def add_one_hot(self, options: Iterable[T]) -> dict[T, Linear]:
        """Add a binary variable for each of `options`, exactly one of which is 1."""
        options = list(options)
        low = 1 if len(options) == 1 else 0
        indicators = {option: self.add_integer(1, low) for option in options}
        self.add(sum_linear(indicators.values()).equals(1))
        return indicators

    def add(self, condition: Condition, only_if: Linear | None = None) -> None:
        """Add `condition` as an integer row, unless the domains already decide it.

        With the binary expression `only_if`, an inequality is enforced only when that is 1.
        """
        slack = condition.slack
        divisor = slack.compute_gcd()
        terms = slack.terms
        if divisor != 1 or 0 in terms.values():
            terms = {
                variable: coefficient // divisor
                for variable, coefficient in terms.items()
                if coefficient
            }
        minimum, maximum = self._check_overflow(*self._compute_term_bounds(terms))
        low = max(minimum, -(slack.offset // divisor))
        high = min(maximum, -slack.offset // divisor) if condition.is_equality else maximum
        if only_if is not None:
            if low > high:
                self.add(only_if <= 0)
            else:
                self.add(Linear(terms) >= only_if * (low - minimum) + minimum)
        elif low > high:
            self.is_infeasible = True
        elif low != minimum or high != maximum:
            self.rows.append(Row(terms, low, high))

    def declare_limit(self, limit: str, statement: str) -> bool:
        """Record `limit` and its `statement` for explanations. Return whether it is enforced."""
        self.limits[limit] = statement
        return limit not in self.waived

    def add_limit(self, limit: str, statement: str, *conditions: Condition) -> None:
        """Declare `limit`, and add `conditions` unless it is waived."""
        if self.declare_limit(limit, statement):
            for condition in conditions:
                self.add(condition)

    def declare_upper_bound(self, limit: str, statement: str, maximum: int) -> int:
        """Declare `limit`, and return `maximum`, or `WAIVED_UPPER_BOUND` if it is waived.

        A limit is tightest as a domain bound, but explanations see it there only if it is declared.
        """
        return maximum if self.declare_limit(limit, statement) else WAIVED_UPPER_BOUND

    def compute_bounds(self, expression: Linear) -> tuple[Fraction, Fraction]:
        """Return the minimum and maximum of `expression` over the variables' domains.

        Raises `ModelOverflowError` if either needs more than 64 bits.
        """
        minimum, maximum = self._compute_term_bounds(expression.terms)
        divisor = expression.compute_gcd()
        self._check_overflow(minimum // divisor, maximum // divisor)
        offset, denominator = expression.offset, expression.denominator
        return Fraction(minimum + offset, denominator), Fraction(maximum + offset, denominator)

    def add_max(self, *expressions: Linear | Number) -> Linear:
        """Return an expression that equals the maximum of `expressions` in every solution."""
        candidates = list(map(to_linear, expressions))
        step = _compute_common_step(candidates)
        arguments = [_to_integer_expression(candidate, step) for candidate in candidates]
        ranges = [
            self._compute_term_bounds(argument.terms, argument.constant) for argument in arguments
        ]
        low, high = map(max, zip(*ranges, strict=True))
        active_indices = [index for index, (_, maximum) in enumerate(ranges) if maximum > low]
        if not active_indices:
            return to_linear(low * step)
        if len(active_indices) == 1 and ranges[active_indices[0]][0] == low:
            return candidates[active_indices[0]]
        for bounds in ranges:
            self._check_overflow(*bounds)
        variable = self._create_variable(low, high)
        self.maxima.append(VariableDefinition(variable, tuple(arguments)))
        return Linear({variable: 1}) * step

    def add_min(self, *expressions: Linear | Number) -> Linear:
        """Return an expression that equals the minimum of `expressions` in every solution."""
        return -self.add_max(*(-expression for expression in expressions))

    def add_indicator(self, count: Linear) -> Linear:
        """Add a binary variable that is 1 exactly if the non-negative integer `count` is not 0."""
        maximum = self.compute_bounds(count)[1]
        indicator = self.add_integer(int(maximum >= 1))
        self.add(count >= indicator)
        self.add(count <= indicator * maximum)
        return indicator

    def round_down(self, expression: Linear) -> Linear:
        """Add a variable that equals `expression` rounded down to an integer."""
        minimum, maximum = self.compute_bounds(expression)
        rounded = self.add_integer(math.floor(maximum), math.floor(minimum))
        self.add(expression >= rounded)
        self.add(expression - rounded <= 1 - _compute_common_step([expression, Linear({}, 1)]))
        return rounded

    def round_up(self, expression: Linear) -> Linear:
        """Return an expression that equals `expression` rounded up to an integer."""
        return -self.round_down(-expression)

    def add_product(self, left: Linear, right: Linear) -> Linear:
        """Return the exact product of `left` and `right`, as a variable if neither is constant."""
        if not left.terms:
            return right * left.constant
        if not right.terms:
            return left * right.constant
        left_variable, left_step = self._to_scaled_variable(left)
        right_variable, right_step = self._to_scaled_variable(right)
        corners = [x * y for x in self.domains[left_variable] for y in self.domains[right_variable]]
        variable = self._create_variable(min(corners), max(corners))
        factors = (
            IntegerExpression({left_variable: 1}, 0),
            IntegerExpression({right_variable: 1}, 0),
        )
        self.products.append(VariableDefinition(variable, factors))
        return Linear({variable: 1}) * (left_step * right_step)

    def add_at_most_one_positive(self, counts: Iterable[Linear], max_count: Number) -> None:
        """Allow only one of the non-negative integers `counts` to be positive, up to `max_count`.

        Each pair has the product 0. Indicators would double the search, since CP-SAT branches on
        every binary variable first, even where the LP solution has no use for it.
        """
        maxima = [(count, min(max_count, self.compute_bounds(count)[1])) for count in counts]
        maxima = [(count, maximum) for count, maximum in maxima if maximum > 0]
        self.add(sum_weighted((count, 1 / Fraction(maximum)) for count, maximum in maxima) <= 1)
        if len(maxima) < 2 or max_count == 1:
            return
        factors = [
            IntegerExpression({self._to_scaled_variable(count)[0]: 1}, 0) for count, _ in maxima
        ]
        zero = self._create_variable(0, 0)
        self.products += [VariableDefinition(zero, pair) for pair in combinations(factors, 2)]

    def split_by_choice(self, amount: Linear, choices: Sequence[Linear]) -> list[Linear]:
        """Return, for each of the one-hot `choices`, `amount` if it is selected and otherwise 0."""
        if len(choices) == 1:
            return [amount]
        step = _compute_common_step([amount])
        maximum = self.compute_bounds(amount)[1]
        shares = [self.add_integer(int(maximum / step)) * step for _ in choices]
        for share, indicator in zip(shares, choices, strict=True):
            self.add(share <= indicator * maximum)
        self.add(sum_linear(shares).equals(amount))
        return shares

    def add_table_lookup(self, index: Linear, table: Sequence[int]) -> Linear:
        """Return the entry of `table` at the integer `index`, clamped to the valid indices."""
        indicators = self.add_value_indicators(index, 0, len(table) - 1)
        return sum_weighted((indicator, table[value]) for value, indicator in indicators.items())

    def add_value_indicators(self, amount: Linear, low: int, high: int) -> dict[int, Linear]:
        """Return a one-hot encoding of `amount`, clamped to the range from `low` to `high`."""
        clamped = self.add_min(self.add_max(amount, low), high)
        minimum, maximum = map(int, self.compute_bounds(clamped))
        indicators = self.add_one_hot(range(minimum, maximum + 1))
        self.add(
            sum_weighted((indicator, value) for value, indicator in indicators.items()).equals(
                clamped
            )
        )
        return indicators

    def sum_best_first(
        self, stock: Sequence[tuple[Fraction, Linear]], uses: Linear | int
    ) -> Linear:
        """Return the total value of up to `uses` items of `stock`, most valuable first.

        `stock` has (value, count) pairs. The sum telescopes: the difference between two consecutive
        values counts once for each used item at or above the higher one.
        """
        values = sorted({value for value, _ in stock} | {Fraction(0)}, reverse=True)
        return sum_linear(
            self.add_min(uses, sum_linear(count for value, count in stock if value >= upper))
            * (upper - lower)
            for upper, lower in pairwise(values)
        )

    def to_single_variable(self, expression: Linear) -> Linear:
        """Return `expression` as a multiple of one variable, to shorten the rows that repeat it."""
        if len(expression.terms) <= 1:
            return expression
        variable, step = self._to_scaled_variable(expression)
        return Linear({variable: 1}) * step

    def group_equal_terms(self, expression: Linear) -> Linear:
        """Return `expression` with one variable for each large group of equal coefficients.

        The solver can then exclude a total once, instead of once for each way to reach it.
        """
        groups: dict[int, dict[int, int]] = defaultdict(dict)
        for variable, coefficient in expression.terms.items():
            if coefficient:
                groups[coefficient][variable] = 1
        addends = []
        for coefficient, terms in groups.items():
            total = Linear(terms)
            if len(terms) >= MIN_GROUP_SIZE:
                total = self.to_single_variable(total)
            addends.append((total, coefficient))
        return (sum_weighted(addends) + expression.offset) * Fraction(1, expression.denominator)

    def _to_scaled_variable(self, expression: Linear) -> tuple[int, Fraction]:
        step = _compute_common_step([expression])
        if list(expression.scale_terms(step).values()) == [1] and not expression.offset:
            return next(iter(expression.scale_terms(step))), step
        minimum, maximum = self.compute_bounds(expression)
        variable = self._create_variable(int(minimum / step), int(maximum / step))
        self.add(expression.equals(Linear({variable: 1}) * step))
        return variable, step

    def _create_variable(self, low: int, high: int) -> int:
        self.domains.append(self._check_overflow(low, high))
        return len(self.domains) - 1

    def _compute_term_bounds(self, terms: dict[int, int], constant: int = 0) -> tuple[int, int]:
        minimum = maximum = constant
        for variable, coefficient in terms.items():
            low, high = self.domains[variable]
            if coefficient > 0:
                minimum += coefficient * low
                maximum += coefficient * high
            else:
                minimum += coefficient * high
                maximum += coefficient * low
        return minimum, maximum

    @staticmethod
    def _check_overflow(minimum: int, maximum: int) -> tuple[int, int]:
        if maximum > MAX_SUM_MAGNITUDE or -minimum > MAX_SUM_MAGNITUDE:
            raise ModelOverflowError
        return minimum, maximum


def _compute_common_step(expressions: Sequence[Linear]) -> Fraction:
    denominator = math.lcm(*(expression.denominator for expression in expressions))
    steps = (
        math.gcd(*expression.terms.values(), expression.offset)
        * denominator
        // expression.denominator
        for expression in expressions
    )
    return Fraction(math.gcd(*steps) or denominator, denominator)


def _to_integer_expression(expression: Linear, step: Fraction) -> IntegerExpression:
    constant = expression.offset * step.denominator // (expression.denominator * step.numerator)
    return IntegerExpression(expression.scale_terms(step), constant)
