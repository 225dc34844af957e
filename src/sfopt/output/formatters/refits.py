"""Formatting of a refit."""

from sfopt.common.amounts import format_amount
from sfopt.core.rulebook import Report
from sfopt.games.ships import Ship, build_designed_ship
from sfopt.output.blocks import (
    Blocks,
    BulletList,
    Heading,
    Paragraph,
    Spacer,
    StatBlock,
    TableWithTotal,
)
from sfopt.output.formatters.answers import format_no_design, format_optimality
from sfopt.output.formatters.designs import (
    build_bill_table,
    build_comparison_column,
    format_readable_stat_block,
    format_side_by_side,
)
from sfopt.search.outlay import require_refit_terms
from sfopt.search.refit import Refit


def format_refit(refit: Refit) -> Blocks:
    """Yield the ship after `refit`, the parts to buy and remove, and a before-and-after table."""
    answer = refit.answer
    before = refit.before
    if not answer.designs or before is None:
        yield from format_no_design(answer)
        return
    after = answer.designs[0]
    yield StatBlock(format_readable_stat_block(build_designed_ship(after)), is_main=True)
    for title, parts in (("Buy", refit.bought), ("Remove", refit.removed)):
        if parts:
            yield TableWithTotal(build_bill_table(title, parts, after, include_capacity=False))
    if not refit.bought and not refit.removed:
        yield Heading("Nothing within these limits improves the ship.")
    terms = require_refit_terms(after.rulebook)
    yield Spacer()
    yield Paragraph(
        f"Installation adds {format_amount(terms.surcharge * 100)}% and removed parts sell for"
        f" {format_amount(terms.resale * 100)}%. The book's installation table is not available,"
        " so set refit.surcharge and refit.resale in your house rules. ~ marks an estimated price."
    )
    yield from format_side_by_side(
        ["Before", "After"],
        [build_comparison_column(_build_undamaged_ship(report)) for report in (before, after)],
        mark_differences=True,
    )
    yield Paragraph(f"Scores assume {after.rulebook.description.describe_engagement()}")
    yield from format_optimality(answer)
    yield BulletList(after.remarks)


def _build_undamaged_ship(report: Report) -> Ship:
    """Return the ship of `report` without damage, which is the state that a refit optimizes."""
    return build_designed_ship(report).clear_damage()
