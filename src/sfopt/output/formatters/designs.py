"""Formatting of one design's stat block, bill and scores, and of several ships side by side."""

from collections.abc import Container, Mapping, Sequence
from fractions import Fraction

from sfopt.common.amounts import format_amount, format_marked_amount
from sfopt.core.design import Part, compute_cost, compute_space
from sfopt.core.presentation import Table
from sfopt.core.quantities import COST
from sfopt.core.rulebook import Report
from sfopt.games.knight_hawks.scores.engagement import SCORES
from sfopt.games.knight_hawks.statblocks.writer import describe_ship_features, format_stat_block
from sfopt.games.ships import DesignedShip, KnightHawksShip, PrintedShip, Ship, build_designed_ship
from sfopt.games.sides import group_by_class
from sfopt.output.blocks import (
    Blocks,
    BulletList,
    CommandHint,
    Heading,
    Paragraph,
    Spacer,
    StatBlock,
    TableWithTotal,
    Title,
)
from sfopt.output.figures import (
    format_change,
    format_illegal_warning,
    list_design_labels,
    list_skipped_warnings,
    round_score_down,
)

MAX_SHIPS_PER_TABLE = 5


def format_readable_stat_block(ship: Ship) -> str:
    """Return the stat block of `ship`, with modifiers beside weapons and no inferred figures."""
    if not isinstance(ship, KnightHawksShip):
        return ship.stat_block
    stated_figures = ship.printed.stated_figures if isinstance(ship, PrintedShip) else None
    return format_stat_block(
        ship.combatant, ship.rulebook.catalog, stated_figures=stated_figures, inline_modifiers=True
    )


def format_design(report: Report, *, include_breakdown: bool = False) -> Blocks:
    """Yield the stat block, bill, scores and remarks of `report`."""
    yield StatBlock(format_readable_stat_block(build_designed_ship(report)), is_main=True)
    yield Spacer()
    yield from format_bill(report)
    yield from format_scores(report, include_breakdown=include_breakdown)
    yield BulletList(report.remarks)


def format_bill(report: Report) -> Blocks:
    """Yield the bill of `report`, and the share of its cost that is estimated."""
    yield TableWithTotal(build_bill_table("", report.bill, report, include_capacity=True))
    if estimated_cost := report.sum_estimated_prices():
        share = float(estimated_cost / report.metrics[COST])
        yield Paragraph(f"~ Estimates: {share:.0%} of the cost.")
        yield CommandHint("To correct them: sfopt rules --export FILE")


def build_cost_rows(parts: Mapping[Part, int], *, is_estimated: bool = False) -> list[list[str]]:
    """Return a row with the name, count and cost of each of `parts`, and a total row.

    If `is_estimated` is true, every cost is marked as an estimate.
    """
    rows = [
        [
            f"{part.name} ({part.detail})" if part.detail else part.name,
            str(count),
            format_marked_amount(part.price * count, is_estimated or part.is_price_estimated),
        ]
        for part, count in parts.items()
    ]
    is_total_estimated = is_estimated or any(part.is_price_estimated for part in parts)
    return [*rows, ["Total", "", format_marked_amount(compute_cost(parts), is_total_estimated)]]


def build_bill_table(
    title: str, parts: Mapping[Part, int], report: Report, *, include_capacity: bool
) -> Table:
    """Return a table of `parts` and their total, with a space column if any of them uses space.

    If `include_capacity` is true, the total row also gives the capacity in `report`.
    """
    rulebook = report.rulebook
    columns = ["Item", "No.", rulebook.currency.capitalize()]
    rows = build_cost_rows(parts)
    if include_capacity and report.capacity:
        rows[-1][0] = f"Total, of {format_amount(report.capacity)} {rulebook.capacity_name}"
    if any(part.space for part in parts):
        columns.insert(2, rulebook.capacity_name.capitalize())
        for row, cell in zip(rows, _list_space_cells(parts), strict=True):
            row.insert(2, cell)
    return Table(title, columns, rows)


def _list_space_cells(parts: Mapping[Part, int]) -> list[str]:
    """Return the space that each of `parts` uses, and then the total."""
    cells = [
        format_marked_amount(part.space * count, part.is_space_estimated) if part.space else ""
        for part, count in parts.items()
    ]
    is_total_estimated = any(part.is_space_estimated and part.space for part in parts)
    return [*cells, format_marked_amount(compute_space(parts), is_total_estimated)]


def format_scores(report: Report, *, include_breakdown: bool = False) -> Blocks:
    """Yield the scores of `report`, their assumptions, and with `include_breakdown` their terms."""
    rulebook = report.rulebook
    names = rulebook.list_visible_scores(report.metrics)
    yield Heading("Scores")
    yield Paragraph(_format_score_line(report.metrics, names, report.estimated))
    yield Paragraph(f"Assumes {rulebook.description.describe_engagement()}")
    if include_breakdown:
        yield from rulebook.description.build_score_tables(report)


def format_damaged_scores(ship: Ship) -> Blocks:
    """Yield the scores of `ship` in its damaged state, or nothing if it is undamaged."""
    if ship.is_damaged:
        yield Heading("Those scores are for the ship when whole. With its damage:")
        yield Paragraph(_format_score_line(ship.scores, SCORES))


def _format_score_line(
    metrics: Mapping[str, Fraction], names: Sequence[str], estimated_names: Container[str] = ()
) -> str:
    return "   ".join(
        f"{name} {format_marked_amount(round_score_down(metrics[name]), name in estimated_names)}"
        for name in names
    )


def format_check_results(ships: Sequence[Ship], *, include_breakdown: bool = False) -> Blocks:
    """Yield the check result of each class in `ships`, and with several ships, a count."""
    for index, group in enumerate(group_by_class(ships)):
        if len(ships) > 1:
            if index:
                yield Spacer()
            yield Spacer()
            yield Title(", ".join(ship.name for ship in group))
        yield from format_check_result(group[0], include_breakdown=include_breakdown)
    if len(ships) > 1:
        illegal_count = sum(1 for ship in ships if ship.violations)
        yield Heading(f"{len(ships)} ships, {illegal_count or 'none'} of them illegal.")


def format_check_notes(ships: Sequence[Ship], *, include_breakdown: bool = False) -> Blocks:
    """Yield what a post of `ships` omits: skipped text, remarks and violations."""
    yield BulletList(list_skipped_warnings(ships))
    for ship, *_ in group_by_class(ships):
        if not isinstance(ship, DesignedShip):
            continue
        if include_breakdown or ship.violations or ship.report.changed or ship.report.remarks:
            yield Heading(ship.name)
            if include_breakdown:
                yield from format_scores(ship.report, include_breakdown=True)
            yield BulletList(ship.report.remarks)
            yield from _format_legality(ship.report)


def format_check_result(ship: Ship, *, include_breakdown: bool = False) -> Blocks:
    """Yield the design and legality of `ship`, or a printed ship's stat block and scores."""
    if not isinstance(ship, DesignedShip):
        yield from _format_printed_ship(ship)
        return
    report = ship.report
    yield from format_design(report, include_breakdown=include_breakdown)
    yield from format_damaged_scores(ship)
    yield from _format_legality(report)


def _format_legality(report: Report) -> Blocks:
    """Yield any changes to `report` since it was saved, and its violations or that it is legal."""
    if report.changed:
        yield Heading("Changed since it was saved:")
        yield BulletList([format_change(change, report.rulebook) for change in report.changed])
    if report.legal:
        yield Heading(f"Legal under the {report.rulebook.name} rules.")
        return
    yield Heading(f"Not legal under the {report.rulebook.name} rules:")
    yield BulletList([f"{violation.limit}: {violation.message}" for violation in report.violations])


def _format_printed_ship(ship: Ship) -> Blocks:
    yield StatBlock(format_readable_stat_block(ship), is_main=True)
    yield BulletList(list_skipped_warnings([ship]))
    yield Heading("Scores, as printed")
    names = ship.rulebook.list_visible_scores(ship.metrics)
    yield Paragraph(_format_score_line(ship.metrics, names))
    yield Paragraph(f"Assumes {ship.rulebook.description.describe_engagement()}")
    yield from format_damaged_scores(ship)
    yield Paragraph("A stat block has no parts to check; an audit tells whether it can be built.")


def format_ship_warnings(ships: Sequence[Ship]) -> Blocks:
    """Yield a warning for each illegal class in `ships`, and for unparsed stat block text."""
    warnings = (format_illegal_warning(group[0]) for group in group_by_class(ships))
    yield BulletList([*filter(None, warnings), *list_skipped_warnings(ships)])


def format_comparison(ships: Sequence[Ship], *, mark_differences: bool = False) -> Blocks:
    """Yield `ships` side by side, with the assumptions of their scores and any warnings."""
    yield from format_side_by_side(
        [ship.name for ship in ships],
        [build_comparison_column(ship) for ship in ships],
        mark_differences=mark_differences,
    )
    yield Paragraph(f"Scores assume {ships[0].rulebook.description.describe_engagement()}")
    yield Paragraph("~ marks a figure that rests on estimates.")
    if any(isinstance(ship, PrintedShip) and ship.price for ship in ships):
        yield Paragraph(
            "A printed ship's cost is one fan's total at the base game's prices. Building it under"
            " these rules may cost more; an audit says how much."
        )
    yield from format_ship_warnings(ships)
    yield Spacer()


def format_numbered_designs(reports: Sequence[Report], *, mark_differences: bool) -> Blocks:
    """Yield `reports` side by side, under the titles #1, #2 and so on."""
    yield from format_side_by_side(
        list_design_labels(len(reports)),
        [build_comparison_column(build_designed_ship(report)) for report in reports],
        mark_differences=mark_differences,
    )


def format_side_by_side(
    titles: Sequence[str], columns: Sequence[Mapping[str, str]], *, mark_differences: bool
) -> Blocks:
    """Yield tables of `columns`, each of which maps row labels to one ship's cells.

    If `mark_differences` is true, a * marks each cell that differs from the first column.
    """
    all_labels = dict.fromkeys(label for column in columns for label in column)
    labels = [label for label in all_labels if any(column.get(label) for column in columns)]

    def format_cell(column: Mapping[str, str], label: str) -> str:
        text = column.get(label) or "-"
        is_different = column.get(label, "") != columns[0].get(label, "")
        return f"{text}*" if mark_differences and is_different else text

    for start in range(0, len(columns), MAX_SHIPS_PER_TABLE):
        page = slice(start, start + MAX_SHIPS_PER_TABLE)
        rows = [
            [label, *(format_cell(column, label) for column in columns[page])] for label in labels
        ]
        yield Spacer()
        yield Table("", ["", *titles[page]], rows)


def build_comparison_column(ship: Ship) -> dict[str, str]:
    """Return the comparison cells of `ship` by row label, reflecting any damage that it has."""
    estimated_names = {COST} if ship.is_estimated else set()
    if isinstance(ship, DesignedShip):
        estimated_names |= ship.report.estimated
    scores = ship.scores
    column = {}
    for name in (*ship.rulebook.scores, COST):
        if name in scores:
            label = f"cost, {ship.rulebook.currency}" if name == COST else name
            text = format_marked_amount(round_score_down(scores[name]), name in estimated_names)
            column[label] = text if scores[name] else ""
    column |= ship.outline
    if ship.is_damaged:
        column |= _build_damage_cells(ship.require_knight_hawks())
    return column


def _build_damage_cells(ship: KnightHawksShip) -> dict[str, str]:
    """Return a cell such as "2 of 3" for each feature of `ship` that damage has reduced."""
    undamaged = describe_ship_features(ship.combatant)
    remaining = describe_ship_features(ship.effective_combatant) | {"HS": undamaged["HS"]}
    return {
        label: f"{remaining.get(label) or 0} of {value}"
        for label, value in undamaged.items()
        if remaining.get(label) != value
    }
