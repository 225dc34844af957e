"""Terminal output as plain or bold text, so that user input is never interpreted as markup.

It prints through typer, because importing rich's console takes longer than most searches.
"""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from typer import echo, style

from sfopt.core.presentation import Table
from sfopt.output.blocks import (
    Block,
    BulletList,
    CommandHint,
    FixList,
    Heading,
    Paragraph,
    ShadedTable,
    Spacer,
    StatBlock,
    TableWithBars,
    TableWithTotal,
    Title,
)
from sfopt.output.flags import format_with_flags

GUTTER = "  "
MAX_BAR_WIDTH = 20


def get_terminal_width() -> int:
    """Return the number of characters that fit on a line."""
    return shutil.get_terminal_size().columns


def has_unicode() -> bool:
    """Return whether standard output can encode box-drawing and block characters."""
    return (getattr(sys.stdout, "encoding", None) or "utf-8").lower().startswith("utf")


def print_blocks(blocks: Iterable[Block]) -> None:
    """Print the `blocks` of a formatted result."""
    for block in blocks:
        match block:
            case Title(text):
                print_paragraph(text, bold=True)
            case Heading(text):
                print_heading(text)
            case Paragraph(text) | CommandHint(text):
                print_paragraph(text)
            case BulletList(lines, marker):
                print_bullets(lines, marker)
            case StatBlock(text, is_main):
                print_verbatim(text, bold=is_main)
            case Table():
                print_table(block)
            case TableWithTotal(table):
                print_table(table, has_total_row=True)
            case TableWithBars(table, shares):
                print_table(_add_bar_column(table, shares))
            case ShadedTable(table):
                print_table(table)
            case FixList(rows, result_title):
                columns = ["Add to the command", result_title]
                print_table(Table("Any one of these would work:", columns, rows))
            case Spacer():
                print_paragraph()


def print_verbatim(text: str, *, bold: bool = False) -> None:
    """Print preformatted `text` without wrapping it."""
    is_styled = bold and os.environ.get("TERM") != "dumb"
    echo(style(text, bold=True) if is_styled else text, sys.stdout)


def print_paragraph(text: str = "", *, bold: bool = False) -> None:
    """Print `text` wrapped to the terminal width, with its options formatted as flags."""
    lines = _wrap_multiline_text(format_with_flags(text), get_terminal_width())
    print_verbatim("\n".join(lines), bold=bold)


def print_heading(text: str) -> None:
    """Print a blank line, and then `text` in bold."""
    print_paragraph(f"\n{format_with_flags(text)}", bold=True)


def print_bullets(lines: Iterable[str], marker: str = "- ") -> None:
    """Print each of `lines` after `marker`, with a hanging indent and with options as flags."""
    for line in lines:
        _print_with_hanging_indent(marker + format_with_flags(line), len(marker))


def print_table(table: Table, *, has_total_row: bool = False) -> None:
    """Print `table` unless it has no rows. If `has_total_row` is true, the last row is bold.

    rich's tables are not used: they split numbers in a narrow terminal, and slow `rules` down.
    """
    if not table.rows:
        return
    if table.title:
        print_heading(table.title)
    table = table._replace(rows=[list(map(format_with_flags, row)) for row in table.rows])
    widths = _compute_column_widths(table, get_terminal_width())
    if not widths:
        _print_stacked_table(table)
        return
    numeric_columns = table.numeric_columns
    header, *rows = (
        _format_row(cells, widths, numeric_columns) for cells in (table.columns, *table.rows)
    )
    total_row = rows.pop() if has_total_row else None
    rule_character = "─" if has_unicode() else "-"
    print_verbatim(header, bold=True)
    print_verbatim("\n".join([rule_character * _compute_table_width(widths), *rows]))
    if total_row:
        print_verbatim(total_row, bold=True)


def _print_stacked_table(table: Table) -> None:
    """Print each row of `table` as a list of labeled values, for a terminal too narrow for it."""
    for row_label, *cells in table.rows:
        entries = (
            " ".join([*column.split(), cell])
            for column, cell in zip(table.columns[1:], cells, strict=True)
            if cell
        )
        _print_with_hanging_indent(f"{row_label}: {'; '.join(entries)}".removeprefix(": "), 2)


def _print_with_hanging_indent(text: str, indent_width: int) -> None:
    print_verbatim("\n".join(_wrap_text(text, get_terminal_width(), " " * indent_width)))


def _add_bar_column(table: Table, shares: Sequence[float]) -> Table:
    bar_character = "█" if has_unicode() else "#"
    rows = [
        [*row, bar_character * round(share * MAX_BAR_WIDTH)]
        for row, share in zip(table.rows, shares, strict=True)
    ]
    return Table(table.title, [*table.columns, ""], rows)


def _compute_table_width(column_widths: Sequence[int]) -> int:
    return sum(column_widths) + len(GUTTER) * (len(column_widths) - 1)


def _compute_column_widths(table: Table, max_width: int) -> list[int] | None:
    """Return column widths that fit `table` in `max_width`, or None if there are none.

    No column is narrower than its longest word, where a flag and its value count as one word.
    """
    column_texts = ["\n".join(cells) for cells in zip(table.columns, *table.rows, strict=True)]
    widths = [
        max(map(cell_len, re.findall(r"--\S+ \w\S*|\S+", text)), default=1) for text in column_texts
    ]
    spare_width = max_width - _compute_table_width(widths)
    if spare_width < 0:
        return None
    deficits = [
        max(map(cell_len, text.split("\n"))) - width
        for text, width in zip(column_texts, widths, strict=True)
    ]
    # Max-min fair allocation: the smallest deficits are met in full, and the rest share equally.
    for rank, index in enumerate(sorted(range(len(widths)), key=deficits.__getitem__)):
        extra_width = min(max(0, deficits[index]), spare_width // (len(widths) - rank))
        widths[index] += extra_width
        spare_width -= extra_width
    return widths


def _format_row(cells: Sequence[str], widths: list[int], numeric_columns: list[bool]) -> str:
    """Return `cells` wrapped to `widths` and aligned, with numeric columns aligned right."""
    wrapped_cells = map(_wrap_multiline_text, cells, widths)
    lines = (
        GUTTER.join(map(_pad_cell, line_cells, widths, numeric_columns)).rstrip()
        for line_cells in zip_longest(*wrapped_cells, fillvalue="")
    )
    return "\n".join(lines)


def _pad_cell(text: str, width: int, is_right_aligned: bool) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if is_right_aligned else text + padding


def _wrap_multiline_text(text: str, width: int) -> list[str]:
    return [line for paragraph in text.split("\n") for line in _wrap_text(paragraph, width)]


def _wrap_text(text: str, width: int, indent: str = "") -> list[str]:
    """Wrap `text` to `width` without splitting a word, a number, or a flag from its value."""
    if len(text) <= width:
        return [text]
    # NUL stands in for the space after a flag, which makes that space non-breaking.
    protected_text = re.sub(r"(--[a-z-]+) (?=\w)", "\\1\0", text)
    lines = textwrap.wrap(
        protected_text,
        width,
        subsequent_indent=indent,
        break_on_hyphens=False,
        break_long_words=False,
    )
    return [line.replace("\0", " ") for line in lines]
