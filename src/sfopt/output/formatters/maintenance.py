"""Formatting of repairs and running costs."""

from collections.abc import Sequence

from sfopt.common.amounts import format_marked_amount
from sfopt.core.presentation import Table
from sfopt.games.knight_hawks.running_costs import RunningCost
from sfopt.games.ships import KnightHawksShip
from sfopt.output.blocks import Blocks, Heading, Paragraph, StatBlock, TableWithTotal
from sfopt.output.formatters.designs import build_cost_rows, format_readable_stat_block
from sfopt.output.summary_tables import build_running_costs_table
from sfopt.search.repair import Repair


def format_repair(repair: Repair) -> Blocks:
    """Yield the ship after `repair`, the bill, and any repairs that remain."""
    yield StatBlock(format_readable_stat_block(repair.after), is_main=True)
    if not repair.done and not repair.undone:
        yield Heading("It has no damage to repair.")
        return
    for title, parts in (("Repairs", repair.done), ("Still to do", repair.undone)):
        rows = build_cost_rows(parts, is_estimated=True) if parts else []
        yield TableWithTotal(Table(title, ["Work", "No.", "Cr"], rows))
    outlay = f"{format_marked_amount(repair.outlay, bool(repair.outlay))} Cr"
    if not repair.undone:
        yield Heading(f"It is made whole for {outlay}.")
    else:
        claim = "Proven" if repair.proven else "Best found before the search stopped"
        yield Heading(f"{claim}: the {repair.goal} that the budget can restore, for {outlay}.")
    yield Paragraph(
        "No repair table could be found, so these prices are sfopt's estimates. To change them,"
        " set the repair figures in your house rules."
    )


def format_running_costs(ship: KnightHawksShip, costs: Sequence[RunningCost]) -> Blocks:
    """Yield the stat block of `ship` and a table of its running `costs` and incomes."""
    yield StatBlock(format_readable_stat_block(ship), is_main=True)
    yield build_running_costs_table(costs)
    yield Paragraph(f"It has a {ship.crew_count}. The pay is for the minimum.")
    yield Paragraph("~ marks a figure that rests on estimates, and + an income.")
