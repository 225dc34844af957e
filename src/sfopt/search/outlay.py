"""The net cost of a refit, as a checked amount and as a solver expression."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from sfopt.common.errors import InputError
from sfopt.core.design import Part, compute_cost
from sfopt.core.formulation import Formulation, build_cost_expression
from sfopt.core.quantities import Quantity
from sfopt.core.rulebook import Refitter, RefitTerms, Report, Rulebook
from sfopt.solver.linear import Linear, sum_linear

OUTLAY = "outlay"
REMOVED_PART_COUNT = "parts removed"


def require_refit_terms(rulebook: Rulebook[Any]) -> RefitTerms:
    """Return the refit terms of `rulebook`. Raises `InputError` if it does not support refits."""
    if not isinstance(rulebook, Refitter):
        raise InputError(f"the {rulebook.name} rules have no credits, and so no refits")
    return rulebook.get_refit_terms()


def subtract_bills(bill: Mapping[Part, int], other: Mapping[Part, int]) -> dict[Part, int]:
    """Return the parts whose count in `bill` exceeds that in `other`, with the differences."""
    return {
        part: count - other.get(part, 0)
        for part, count in bill.items()
        if count > other.get(part, 0)
    }


def with_outlay(report: Report, owned: Report) -> Report:
    """Return `report` with the net cost of refitting `owned`, and the count of parts removed.

    Only parts with a price count as removed.
    """
    terms = require_refit_terms(owned.rulebook)
    bought = subtract_bills(report.bill, owned.bill)
    removed = subtract_bills(owned.bill, report.bill)
    outlay = compute_cost(bought) * (1 + terms.surcharge) - compute_cost(removed) * terms.resale
    removed_count = sum(count for part, count in removed.items() if part.price)
    return replace(
        report,
        extra_counts={**report.extra_counts, OUTLAY: outlay, REMOVED_PART_COUNT: removed_count},
    )


def build_outlay_measures(formulation: Formulation, owned: Report) -> dict[Quantity, Linear]:
    """Return expressions for the net cost of refitting `owned`, and the priced parts removed."""
    terms = require_refit_terms(owned.rulebook)
    bill = formulation.bill
    removed = {
        part: formulation.model.add_max(count - bill.get(part, Linear()), 0)
        for part, count in owned.bill.items()
        if part.price
    }
    removed_cost = build_cost_expression(removed)
    # The new ship is the old one, less what was removed, plus what was bought.
    bought_cost = build_cost_expression(bill) - compute_cost(owned.bill) + removed_cost
    outlay = bought_cost * Fraction(1 + terms.surcharge) - removed_cost * terms.resale
    return {OUTLAY: outlay, REMOVED_PART_COUNT: sum_linear(removed.values())}
