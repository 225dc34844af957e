"""The layout blocks of a formatted result. Any text may be a Message that refers to options."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sfopt.core.presentation import Table


class Title(NamedTuple):
    """A line in bold."""

    text: str


class Heading(NamedTuple):
    """A line in bold that starts a new section."""

    text: str


class Paragraph(NamedTuple):
    """Text that is wrapped to the available width."""

    text: str


class CommandHint(NamedTuple):
    """A suggestion for the next command, which only the command line shows."""

    text: str


class BulletList(NamedTuple):
    """A list of sentences, each prefixed with `marker`."""

    lines: Sequence[str]
    marker: str = "- "


class StatBlock(NamedTuple):
    """Preformatted text, which is never wrapped so that it can be copied."""

    text: str
    is_main: bool = False


class TableWithTotal(NamedTuple):
    """A table whose last row sums the others."""

    table: Table


class TableWithBars(NamedTuple):
    """A table with a bar beside each row, whose length is its value in `shares`, from 0 to 1."""

    table: Table
    shares: Sequence[float]


class ShadedTable(NamedTuple):
    """A table whose cells, except each row's first, are shaded by `shares`, from 0 to 1."""

    table: Table
    shares: Sequence[Sequence[float]]


class FixList(NamedTuple):
    """Each change that would make a request feasible, with the resulting design."""

    rows: Sequence[tuple[str, str]]
    result_title: str = "The best design then"


class Spacer(NamedTuple):
    """Vertical space."""


TextBlock = Title | Heading | Paragraph | CommandHint | BulletList | StatBlock
Block = TextBlock | Table | TableWithTotal | TableWithBars | ShadedTable | FixList | Spacer
Blocks = Iterator[Block]
