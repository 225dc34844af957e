"""Identifiers of the quantities that can be measured or counted on a design."""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from sfopt.common.amounts import format_amount


class CountKey(NamedTuple):
    """The identifier of a count, such as ("rounds", "AR") or ("hardware", "LB", "2").

    Each game derives its count keys from its catalog, so a key that a design lacks counts as 0.
    """

    kind: str
    subject: str
    variant: str = ""


@dataclass(frozen=True)
class WeightedSum:
    """A sum of metrics with nonzero weights."""

    terms: tuple[tuple[str, Fraction], ...]

    def __str__(self) -> str:
        signed = (
            f"{'-' if weight < 0 else '+'}{_format_weight(abs(weight))}{name}"
            for name, weight in self.terms
        )
        return "".join(signed).removeprefix("+")


def _format_weight(weight: Fraction) -> str:
    return "" if weight == 1 else f"{format_amount(weight, 6).replace(',', '')}*"


# The name of a metric, such as "adf"; a weighted sum of metrics; or a count key.
Quantity = str | WeightedSum | CountKey

COST = "cost"
# The excess of a design over its hull's capacity. It is positive only when that limit is waived.
OVERRUN = "overrun"


class Item(NamedTuple):
    """A name that a request can use. `require` counts `units`; `min` and `max` count `mounts`."""

    name: str
    units: Quantity
    mounts: Quantity


def build_metric_item(name: str) -> Item:
    """Return the item for the metric or modification `name`, whose units and mounts are equal."""
    return Item(name, name, name)
