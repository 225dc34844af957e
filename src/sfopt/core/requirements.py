"""Goals, floors, caps, implied limits and pins on a design's quantities."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple, Self

from sfopt.common.messages import Option
from sfopt.core.quantities import COST, Item, Quantity, WeightedSum
from sfopt.core.request import TABLE_VALUE
from sfopt.solver.linear import Number


class Goal(NamedTuple):
    """A quantity to maximize or minimize."""

    quantity: Quantity
    is_maximized: bool = True

    @property
    def sort_sign(self) -> int:
        """The factor, 1 or -1, by which better values of the quantity become smaller."""
        return -1 if self.is_maximized else 1

    def is_better(self, value: Fraction, other: Fraction) -> bool:
        """Return whether `value` is strictly better than `other`."""
        return value > other if self.is_maximized else value < other

    def split_terms(self) -> list["Goal"]:
        """Return a goal for each term of the quantity, in the direction that its weight implies."""
        if not isinstance(self.quantity, WeightedSum):
            return [self]
        return [
            Goal(name, self.is_maximized == (weight > 0)) for name, weight in self.quantity.terms
        ]

    def __str__(self) -> str:
        return f"{'most' if self.is_maximized else 'least'} {self.quantity}"


MINIMIZE_COST = Goal(COST, is_maximized=False)
BUDGET_OPTION = Option("budget")


def list_maximized_quantities(goals: Iterable[Goal]) -> list[Quantity]:
    """Return the quantities that `goals` maximize, including terms of weighted sums."""
    return [term.quantity for goal in goals for term in goal.split_terms() if term.is_maximized]


@dataclass(frozen=True)
class Requirement:
    """A floor or a cap on a quantity."""

    quantity: Quantity
    is_floor: bool
    # None stands for the hull's value in the rules' table.
    amount: Fraction | None
    # The option that sets its amount. With neither this nor `requested_as`, it is never relaxed.
    option: Option | None = None
    # The option that requested it without an amount: a ban, or a part to keep.
    requested_as: Option | None = None
    role: str = ""
    above_hull: int = 0
    # The feature of a refitted ship that it fixes at its current amount.
    fixed_feature: str = ""

    @property
    def source_option(self) -> Option | None:
        """The option and value that request this requirement, if there is one."""
        if self.requested_as or not self.option:
            return self.requested_as
        return self.option._replace(value=TABLE_VALUE if self.amount is None else self.amount)

    @property
    def direction(self) -> Goal:
        """The goal that a floor or a cap favors: maximizing or minimizing its quantity."""
        return Goal(self.quantity, self.is_floor)

    @property
    def is_pin(self) -> bool:
        """Whether it pins a part of the request's starting design."""
        return self.requested_as is not None and self.requested_as.field == "keep"

    def with_amount(self, amount: Fraction) -> Self:
        """Return a copy with `amount`, as if the user had set it explicitly."""
        return replace(self, amount=amount, requested_as=None, role="")

    def relax_to_allow(self, amount: Number) -> Self:
        """Return the requirement relaxed just enough to allow `amount`, with the same role."""
        if self.is_satisfied_by(amount):
            return self
        return replace(self, amount=Fraction(amount), requested_as=None)

    def is_satisfied_by(self, amount: Number) -> bool:
        """Return whether `amount` of the quantity meets the requirement."""
        assert self.amount is not None
        return amount >= self.amount if self.is_floor else amount <= self.amount


@dataclass(frozen=True)
class ImpliedLimit:
    """A named floor on `part`, which is in force while a search demands any of `triggers`."""

    name: str
    statement: str
    part: Item
    triggers: tuple[Quantity, ...]
    # Whether a goal of the request is a trigger. It then holds under any other goal too.
    is_unconditional: bool = False
    # The request's caps on `part`, which lower the floor.
    caps: tuple[Requirement, ...] = ()


def build_floor(
    quantity: Quantity, amount: Fraction | int, option: Option | None = None
) -> Requirement:
    """Return the requirement that `quantity` is at least `amount`."""
    return Requirement(quantity, True, Fraction(amount), option)


def build_cap(
    quantity: Quantity, amount: Fraction | int, option: Option | None = None
) -> Requirement:
    """Return the requirement that `quantity` is at most `amount`."""
    return Requirement(quantity, False, Fraction(amount), option)


def build_goal_bound(goal: Goal, amount: Fraction) -> Requirement:
    """Return the requirement that the value of `goal` is no worse than `amount`."""
    return Requirement(goal.quantity, goal.is_maximized, amount)


class Pin(NamedTuple):
    """The minimum amounts and the options that preserve one feature of a design."""

    # The design key that states the feature.
    field: str
    amounts: Mapping[Quantity, Number] = {}
    options: Mapping[str, object] = {}
    # Whether it is a weapon whose mounts or rounds are not all alike.
    is_mixed: bool = False

    @property
    def is_empty(self) -> bool:
        """Whether the design lacks the feature."""
        return not self.options and not any(self.amounts.values())
