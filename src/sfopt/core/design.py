"""A design, and the components of its report: parts, violations and metrics."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from sfopt.common.amounts import format_amount
from sfopt.common.fields import Label, Positive
from sfopt.common.schema import Schema
from sfopt.core.quantities import CountKey, Quantity
from sfopt.solver.linear import Number


class Design(Schema):
    """Every choice that makes a ship. Each rule system adds its own."""

    name: Label = ""
    # The role that it was built for: a bundled role's name, or the full table of a custom role.
    role: Label | dict[str, Any] = ""
    hull: Positive


@dataclass(frozen=True)
class Part:
    """One unit of an item on the bill. Parts are compared by `id` only."""

    id: CountKey
    name: str = field(compare=False)
    price: Number = field(compare=False)
    space: Number = field(default=0, compare=False)
    is_price_estimated: bool = field(default=False, compare=False)
    is_space_estimated: bool = field(default=False, compare=False)
    detail: str = field(default="", compare=False)
    # The function points that it uses in the ship's computer.
    function_points: int = field(default=0, compare=False)


class Violation(NamedTuple):
    """A violated limit, under the name that the solver, the explanations and the docs use."""

    limit: str
    message: str
    # The design's key to change, and the part's code if that key lists several parts.
    field: str = ""
    part: str = ""


class FigureCorrection(NamedTuple):
    """A bundled figure that has changed since a design was saved."""

    figure: str
    then: object
    now: object


class MetricChange(NamedTuple):
    """A change in a design's cost, legality or other metric since it was saved, and its causes."""

    what: str
    then: Number | bool
    now: Number | bool
    causes: tuple[FigureCorrection, ...]


def build_bill(lines: Iterable[tuple[Part, int]]) -> dict[Part, int]:
    """Build a bill from the (part, count) `lines`, summing duplicates and omitting zero counts."""
    bill: dict[Part, int] = {}
    for part, count in lines:
        if count:
            bill[part] = bill.get(part, 0) + count
    return bill


def compute_cost(bill: Mapping[Part, int]) -> Fraction:
    """Return the total price of `bill`, in the rule system's credits or points."""
    return Fraction(sum(part.price * count for part, count in bill.items()))


def compute_space(bill: Mapping[Part, int]) -> Fraction:
    """Return the total space of the parts in `bill`, which in Full Thrust is their mass."""
    # Integer addition is several times faster than `Fraction` addition.
    denominator = math.lcm(*(part.space.denominator for part in bill))
    numerators = (
        part.space.numerator * count * denominator // part.space.denominator
        for part, count in bill.items()
    )
    return Fraction(sum(numerators), denominator)


def check_maximum(limit: str, label: str, amount: Number, maximum: Number) -> list[Violation]:
    """Return one violation of `limit` if `amount` exceeds `maximum`, and otherwise none."""
    if amount <= maximum:
        return []
    usage = f"{format_amount(amount)} of {format_amount(maximum)} allowed"
    return [Violation(limit, f"{label}: {usage}, {format_amount(amount - maximum)} over")]


def check_minimum(limit: str, label: str, amount: Number, minimum: Number) -> list[Violation]:
    """Return one violation of `limit` if `amount` is below `minimum`, and otherwise none."""
    if amount >= minimum:
        return []
    message = f"{label}: {format_amount(amount)}, but the least allowed is {format_amount(minimum)}"
    return [Violation(limit, message)]


def check_forbidden(limit: str, is_violated: object, message: str) -> list[Violation]:
    """Return one violation of `limit` with `message` if `is_violated`, and otherwise none."""
    return [Violation(limit, message)] if is_violated else []


def annotate_violations(
    field: str, violations: Iterable[Violation], part: str = ""
) -> list[Violation]:
    """Return `violations`, each marked with the design key `field` and the code `part`."""
    return [violation._replace(field=field, part=part) for violation in violations]


class LazyMetrics(Mapping[str, Fraction]):
    """Metrics whose scores are computed on first access.

    The scores take most of a check's time, and a legality test needs none of them.
    """

    def __init__(
        self,
        names: Sequence[str],
        known: Mapping[Quantity, Number],
        scores: Callable[[], Mapping[str, Fraction]],
    ) -> None:
        self._known = {name: Fraction(known[name]) for name in names if name in known}
        self._names = names
        self._compute_scores = scores

    @cached_property
    def _scores(self) -> Mapping[str, Fraction]:
        return self._compute_scores()

    def __getitem__(self, name: str) -> Fraction:
        return self._known[name] if name in self._known else self._scores[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return repr(dict(self))
