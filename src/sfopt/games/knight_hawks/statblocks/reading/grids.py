"""Splitting of rows into cells: CSV, TSV, bars, runs of spaces, or single spaces."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from sfopt.common.errors import InputError
from sfopt.games.knight_hawks.statblocks.reading.markup import SourceLine
from sfopt.games.knight_hawks.statblocks.words import NONE

BAR, SPACES = "|", " "
DELIMITERS = (BAR, "\t", ";", ",", SPACES)
MAX_ROW_LINE_COUNT = 60
SPACED_CELL = re.compile(r"\S+(?: \S+)*")
# Text between spaces. A note stays with the text before it.
SPACED_WORD = re.compile(r"\S+(?:\s\([^()]{0,80}\))?")
NOTE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|~~[^~]*~~")


class Row(NamedTuple):
    """The cells of one row. A quoted cell may span several lines."""

    line: SourceLine
    cells: tuple[str, ...]
    line_count: int = 1


def split_row(lines: Sequence[SourceLine], index: int, delimiter: str) -> Row:
    """Return the row that starts at `lines[index]`, with its empty cells."""
    line, line_count = lines[index], 1
    if delimiter == SPACES:
        cells = SPACED_CELL.findall(line.text)
    elif delimiter == BAR:
        cells = line.text.strip().removeprefix(BAR).removesuffix(BAR).split(BAR)
    else:
        cells, line_count = _read_csv_row(lines, index, delimiter)
    return Row(line, tuple(cell.strip() for cell in cells), line_count)


def _read_csv_row(lines: Sequence[SourceLine], index: int, delimiter: str) -> tuple[list[str], int]:
    is_exhausted = False

    def iterate_text() -> Iterator[str]:
        nonlocal is_exhausted
        yield from (f"{line.text}\n" for line in lines[index : index + MAX_ROW_LINE_COUNT])
        is_exhausted = True

    reader = csv.reader(iterate_text(), delimiter=delimiter, skipinitialspace=True)
    try:
        cells = next(reader)
    except csv.Error:
        is_exhausted = True
    # A quote that never closes is an ordinary character.
    return (lines[index].text.split(delimiter), 1) if is_exhausted else (cells, reader.line_num)


def is_numeric(cell: str) -> bool:
    """Return whether `cell` has no words outside its notes, other than those for zero."""
    found = re.findall(r"n/a|[^\W\d]+", NOTE.sub("", cell).lower())
    return all(word in NONE or word == "o" for word in found)


def pad_row(row: Row, width: int, minimum: int = 0) -> Row:
    """Return `row` with `width` cells. Raises `InputError` if it has more, or under `minimum`."""
    if len(row.cells) < minimum or any(row.cells[width:]):
        problem = f"this row has {len(row.cells)} cells, but its table has {width} columns"
        raise InputError(problem, line=row.line.number)
    return row._replace(cells=(*row.cells, *[""] * width)[:width])


def split_by_position(line: SourceLine, header: SourceLine) -> tuple[str, ...]:
    """Return the cells of a fixed-width row, if each is under exactly one heading of `header`."""
    spans = [heading.span() for heading in SPACED_CELL.finditer(header.text)]
    cells = [""] * len(spans)
    for cell in SPACED_CELL.finditer(line.text):
        left, right = cell.span()
        under = [index for index, (start, end) in enumerate(spans) if left < end and start < right]
        if len(under) != 1 or cells[under[0]]:
            return ()
        cells[under[0]] = cell[0]
    return tuple(cells)


def split_by_numbers(line: SourceLine, layout: str) -> tuple[str, ...] | None:
    """Return the cells of a row that has lost its spacing, or None if it has no run of numbers.

    `layout` has a letter for each column: "n" for a figure, "l" for a list, and "t" for other text.
    Raises `InputError` if the row has a run of numbers that does not fit `layout`.
    """
    words = SPACED_WORD.findall(line.text)
    name = list(takewhile(lambda word: not _is_number(word), words))
    numbers = list(takewhile(_is_number, words[len(name) :]))
    if min(len(numbers), layout.count("n")) < 2 or ":" in line.text:
        return None
    shape = re.fullmatch(r"([tl]?)(n+)(l+|t|)(n*)", layout)
    rest = words[len(name) + len(numbers) :]
    end = len(rest) - len(shape[4]) if shape and len(numbers) == len(shape[2]) else -1
    if shape and end >= 0 and all(map(_is_number, rest[end:])) and (shape[3] or not end):
        middle = [" ".join(rest[:end]), *[""] * len(shape[3])][: len(shape[3])]
        return (*[" ".join(name)] * bool(name or shape[1]), *numbers, *middle, *rest[end:])
    problem = "cannot tell which column each part of this row is in; put | between its cells"
    raise InputError(problem, line=line.number)


def _is_number(word: str) -> bool:
    return word[0].isdecimal() and word[-1] not in ",." and is_numeric(word)
