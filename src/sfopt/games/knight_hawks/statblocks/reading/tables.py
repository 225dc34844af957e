"""The table reader. A table in either orientation becomes one labelled line for each cell."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, takewhile
from typing import NamedTuple

from sfopt.common.errors import InputError
from sfopt.common.names import quote_value
from sfopt.games.knight_hawks.statblocks.reading.fields import FIGURES, LISTS, STRICT_LISTS
from sfopt.games.knight_hawks.statblocks.reading.grammar import ROUNDS, compile_rule, match_rule
from sfopt.games.knight_hawks.statblocks.reading.grids import (
    BAR,
    DELIMITERS,
    NOTE,
    SPACES,
    Row,
    is_numeric,
    pad_row,
    split_by_numbers,
    split_by_position,
    split_row,
)
from sfopt.games.knight_hawks.statblocks.reading.lexicon import Lexicon
from sfopt.games.knight_hawks.statblocks.reading.markup import WORD_CHARACTER, Role, SourceLine
from sfopt.games.knight_hawks.statblocks.reading.tokenizer import (
    MONTH,
    is_sentence,
    join_symbols,
    join_text,
    tokenize_text,
)
from sfopt.games.knight_hawks.statblocks.words import (
    AMBIGUOUS_HULL,
    FIELD_LABELS,
    FIGURE_LABELS,
    NONE,
    NUMERALS,
    split_words,
)

MAX_HEADING_LENGTH = 60
MAX_HEADER_LENGTH = 3000
MAX_STACK_LENGTH = 32
# The kinds of column that are not kinds of field: the count of one part, and of the cell before.
PART_COUNT, CELL_COUNT = "part count", "cell count"
HULL_POINTS = ("hp", AMBIGUOUS_HULL)
LAYOUT_LETTERS = dict.fromkeys(FIGURES, "n") | dict.fromkeys(LISTS, "l")
FALSE_CELLS = NONE | split_words("0 0.0 n f - -- ☐ □ ✗ ✘ ❌ [] [_]") | {""}
TRUE_CELLS = split_words("true yes y t x ✓ ✔ ✅ ☑ ☒ √ • ● + [x] fitted installed")
FIGURE_STATEMENT = re.compile(r"(?i)\W*(?:hs|hp|adf|mr|dcr|hull (?:size|points))[ :=/a-z]{0,9}\d")
# A header has no label with a value, and no cell that is a number.
NOT_A_HEADER = re.compile(r': *[^\s,;|"]|(?:^|[,;|\t])[ "]{0,9}\d+[ "]{0,9}(?:$|[,;|\t])')
TOTAL_ROW = re.compile(r"(?i)\W*(?:(?:grand |sub)?totals?|sum|average)\b")
COUNT_CELL = re.compile(r"(?i)\(?x? ?\d|yes\b|[☐□]{2}")
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
# What a spreadsheet makes of "4/3". Only `ordered` keeps the order in which the two were typed.
DATE = re.compile(
    r"(?:(?P<ordered>\d\d?/\d\d?)/(?:\d\d)?\d\d|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"
    rf"|\d\d?[-/. ]{{0,2}}{MONTH}[a-z]*\.?(?:[-/, ]+\d+)?|{MONTH}[a-z]*[-/. ]+\d+(?:[-/, ]+\d+)?"
    r"|\d\d?(?:-|\. ?)[^\W\d]{3,5}\.?|\d\d?[^\W\d]\d\d?[^\W\d])(?:[ T]\d\d?:\d\d.{0,12})?"
)


class Column(NamedTuple):
    """A heading, and the kind of field under it. `kind` is empty for a column that is skipped."""

    heading: str
    kind: str = ""

    @property
    def is_skipped(self) -> bool:
        """Whether any of the heading is not read."""
        return not self.kind or bool(NOTE.search(self.heading))


class Header(NamedTuple):
    """The header of a table that has a row for each ship."""

    line: SourceLine
    columns: tuple[Column, ...]
    delimiter: str


class Record(NamedTuple):
    """A row of a table of ships, with a column for each cell."""

    header: Header
    columns: tuple[Column, ...]
    row: Row

    @property
    def key(self) -> tuple[object, ...]:
        """A key that is equal for the rows of one table that have the same name and figures."""
        kinds, cells = [column.kind for column in self.columns], self.row.cells
        name = next((cells[kinds.index(k)] for k in ("name", "class", "") if k in kinds), "")
        figures = [
            c for c, kind in zip(cells, kinds, strict=True) if kind in (*FIGURES, PART_COUNT)
        ]
        return (self.header.line.number, name, *figures) if name else (id(self),)


def expand_tables(lines: Sequence[SourceLine], lexicon: Lexicon) -> list[SourceLine]:
    """Return `lines` with each table replaced. Raises `InputError` for an ambiguous row."""
    entries = list(_TableReader(lines, lexicon).read_lines())
    groups = defaultdict(list)
    for record in (entry for entry in entries if isinstance(entry, Record)):
        groups[record.key].append(record)
    ships = {key: _merge_records(records) for key, records in groups.items()}
    expanded = []
    for entry in entries:
        if not isinstance(entry, Record):
            expanded.append(entry)
            continue
        for _, columns, row in ships[entry.key].pop(0):
            expanded += _format_record(columns, [(row.line, cell) for cell in row.cells])
    return expanded


def _merge_records(records: list[Record]) -> list[list[Record]]:
    """Return the rows to read at the position of each of `records`, which have the same key.

    Rows that differ by single items are one ship. The later ones lose the cells that all repeat.
    """
    first, *rest = records
    cells = [set(column) for column in zip(*(r.row.cells for r in records), strict=True)]
    # A count belongs to the column before it, so the two vary together.
    owners = list(accumulate((0 if _is_count(c) else n for n, c in enumerate(first.columns)), max))
    varying = {owner for owner, values in zip(owners, cells, strict=True) if len(values) > 1}
    items = [cell for n in varying if first.columns[n].kind in LISTS for cell in cells[n]]
    if not items or any(re.search(r"[,;+&\n]| and ", NOTE.sub("", item)) for item in items):
        return [[record] for record in records]
    merged = [first]
    for record in rest:
        values = (c if n in varying else "" for c, n in zip(record.row.cells, owners, strict=True))
        merged.append(record._replace(row=record.row._replace(cells=tuple(values))))
    return [merged, *([] for _ in rest)]


class _TableReader:
    def __init__(self, lines: Sequence[SourceLine], lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._parse_heading = cache(self._classify_heading)
        self._lines = list(self._join_stacked_cells(lines))

    def read_lines(self) -> Iterator[SourceLine | Record]:
        """Yield the lines. A header applies until the next table or statement of a figure."""
        header, index, run_ends = None, 0, dict.fromkeys(DELIMITERS, 0)
        while index < len(self._lines):
            line, line_count = self._lines[index], 1
            if line.role is not Role.TEXT or not WORD_CHARACTER.search(line.text):
                yield line
            elif found := self._parse_header(index):
                header, line_count = found
                yield from _ignore_cells(line, [c.heading for c in header.columns if c.is_skipped])
            elif table := self._read_other_table(index, run_ends, header):
                header, (lines, line_count) = None, table
                yield from lines
            elif header and (row := _split_record(self._lines, index, header)):
                line_count = row.line_count
                kinds = [c.kind for c, cell in zip(header.columns, row.cells, strict=False) if cell]
                if TOTAL_ROW.match(line.text) or (len(kinds) < 2 and not {*kinds} & {*LISTS}):
                    yield from _ignore_cells(line, row.cells)
                else:
                    unheaded = (Column("", "name"),) * (len(row.cells) > len(header.columns))
                    yield Record(header, unheaded + header.columns, row)
            else:
                header = None if header and FIGURE_STATEMENT.match(line.text) else header
                yield line
            index += line_count

    def _classify_heading(self, heading: str) -> Column:
        heading = " ".join(heading.split()).rstrip(":")
        if heading.lower() in ("points", "pts"):
            # The second line of a heading that has "Hull" on its first.
            return Column("Hull points", "hp")
        tokens = tokenize_text(heading, self._lexicon) if len(heading) < MAX_HEADING_LENGTH else ()
        symbols = join_symbols(tokens)
        if not (column := match_rule("whole_column", symbols)) or "current" in heading.lower():
            return Column(heading)
        if column["figure"] and (figure := match_rule("figure_column", symbols)):
            return Column(heading, FIGURE_LABELS[tokens[figure.start("label")].key])
        if column["field"] and (field := match_rule("field_name", symbols)):
            kind = FIELD_LABELS[tokens[field.start("label")].key]
            return Column(heading, "" if kind == "stats" else kind)
        kinds = {"count": PART_COUNT, "slot": "weapons", "amount": CELL_COUNT}
        return Column(heading, kinds[column.lastgroup or ""])

    def _parse_header(self, index: int) -> tuple[Header, int] | None:
        """Return the header of a table of ships at `index`, and its line count."""
        line = self._lines[index]
        if len(line.text) > MAX_HEADER_LENGTH or NOT_A_HEADER.search(line.text):
            return None
        for delimiter in (each for each in DELIMITERS if each in line.text):
            row = split_row(self._lines, index, delimiter)
            headings = self._split_headings(row.cells) if delimiter == SPACES else row.cells
            # A merged heading of lists is exported in its first cell only.
            columns = tuple(accumulate(map(self._parse_heading, headings), _fill_heading))
            if _is_ship_header([column.kind for column in columns]):
                return Header(line, columns, delimiter), row.line_count
        return None

    def _split_headings(self, cells: Sequence[str]) -> list[str]:
        """Split headings that only single spaces separate: "Ship Hull Points ADF MR"."""
        headings = []
        for cell in cells:
            if re.search(r"\d", cell) and (len(cells) == 1 or not self._parse_heading(cell).kind):
                return []
            tokens = tokenize_text(cell, self._lexicon)
            matches = compile_rule("column").finditer(join_symbols(tokens))
            pieces = [join_text(tokens[match.start() : match.end()]) for match in matches]
            is_run = sum(self._parse_heading(piece).kind in FIGURES for piece in pieces) > 1
            is_phrase = is_sentence(tokens) or {"and", "&", "or", ",", ":"} & {*pieces}
            headings += pieces if (is_run or len(cells) == 1) and not is_phrase else [cell]
        return headings

    def _read_other_table(
        self, index: int, run_ends: dict[str, int], header: Header | None
    ) -> tuple[list[SourceLine], int] | None:
        """Return the lines and line count of a table at `index` that has no row for each ship.

        `run_ends` has the end of the last run examined for each delimiter, so each is split once.
        """
        for delimiter in DELIMITERS:
            is_ship_table = bool(header and header.delimiter == delimiter)
            if index < run_ends[delimiter] or delimiter not in self._lines[index].text:
                continue
            rows, end = [], index
            while end < len(self._lines) and _has_delimiter(self._lines[end], delimiter):
                rows.append(split_row(self._lines, end, delimiter))
                end = self._find_next_row(end + rows[-1].line_count, rows[0], delimiter)
            run_ends[delimiter] = end
            if len(rows) < 2 or (is_ship_table and self._lines[index - 1].text):
                continue
            lines = self._transpose_rows(rows, delimiter)
            has_header = any(map(self._parse_header, range(index, end)))
            has_counts = any(self._parse_heading(c).kind == CELL_COUNT for c in rows[0].cells)
            if not lines and not has_header and (delimiter != SPACES or has_counts):
                is_certain = delimiter in (BAR, "\t") and not is_ship_table
                lines = self._read_weapon_table(rows, is_certain)
            if lines:
                return lines, end - index
        return None

    def _find_next_row(self, start: int, head: Row, delimiter: str) -> int:
        """Return `start`, or the index after blank lines there if a table of weapons resumes."""
        lines = self._lines
        index = next((n for n in range(start, len(lines)) if lines[n].text.strip()), start)
        if index == start or not _has_delimiter(lines[index], delimiter):
            return start
        cells = split_row(lines, index, delimiter).cells
        head_kinds, kinds = ([self._parse_heading(c).kind for c in r] for r in (head.cells, cells))
        is_weapon_table = {*head_kinds} & {*STRICT_LISTS} and not {*head_kinds} & {*FIGURES}
        is_item = kinds.count(PART_COUNT) == 1 or any(cell.isdecimal() for cell in cells)
        is_row = is_item and len(cells) <= len(head.cells) and not {*kinds} & {*FIGURES, *LISTS}
        return index if is_weapon_table and is_row else start

    def _transpose_rows(self, rows: list[Row], delimiter: str) -> list[SourceLine]:
        """Read a table with a column for each ship, which has a row such as "HP | 15 | 8"."""
        numeric = (row for row in rows if row.cells[1:] and row.cells[1][:1].isdecimal())
        hp_rows = [row for row in numeric if self._parse_heading(row.cells[0]).kind in HULL_POINTS]
        hp_rows = [row for row in hp_rows if all(map(is_numeric, row.cells[1:]))]
        if not hp_rows:
            return []
        width = max(n for row in hp_rows for n, cell in enumerate(row.cells, start=1) if cell)
        if width == 2 and not any(any(row.cells[2:]) for row in rows):
            return [] if delimiter in (BAR, SPACES) else list(map(self._format_pair, rows))
        if width == 2 and delimiter in (BAR, SPACES, "\t"):
            return []
        width = max(width, len(hp_rows[0].cells))
        first = next(n for n, row in enumerate(rows) if len(row.cells) >= max(2, width - 1))
        last = max(n for n, row in enumerate(rows) if len(row.cells) >= width)
        if len(rows[first].cells) == width - 1:
            rows[first] = rows[first]._replace(cells=("", *rows[first].cells))
        minimum = width if delimiter in (BAR, SPACES) else 0
        table = [pad_row(r, width, minimum if r.cells[1:] else 0) for r in rows[first : last + 1]]
        lines, columns, is_in_section = [row.line for row in rows[:first]], [], False
        for row in table:
            column, is_empty = self._parse_heading(row.cells[0]), not any(row.cells[1:])
            if is_empty:
                is_in_section = bool(re.match("(?i)computer|program|spare", column.heading))
            is_stored = is_in_section and column.kind == PART_COUNT
            columns.append(Column(column.heading) if is_stored else column)
            lines += _ignore_cells(row.line, [column.heading] * column.is_skipped)
        for index in range(1, width):
            lines += _format_record(columns, [(row.line, row.cells[index]) for row in table])
        return lines + [row.line for row in rows[last + 1 :]]

    def _format_pair(self, row: Row) -> SourceLine:
        label, value = (*row.cells, "")[:2]
        if self._parse_heading(label).kind in FIGURES:
            value = _restore_date(value, label, row.line)
        is_pair = label and value and not label.endswith(":")
        return row.line._replace(text=f"{label}: {value}" if is_pair else f"{label} {value}")

    def _read_weapon_table(self, rows: list[Row], is_certain: bool) -> list[SourceLine]:
        """Return a table of one ship's weapons as a list. Ignore any other that `is_certain`."""
        head, *body = rows
        columns = [self._parse_heading(cell) for cell in head.cells]
        row_kinds = {self._parse_heading(row.cells[0]).kind for row in body if row.cells}
        labels = [FIELD_LABELS.get(column.heading.lower()) for column in columns]
        index = next((n for n, kind in enumerate(labels) if kind in STRICT_LISTS[:2]), None)
        is_labelled = row_kinds & {*FIGURES} or (not index and row_kinds & {*LISTS})
        if is_labelled or len(columns) < 2 or re.search(r"[\d:]", head.line.text):
            return []
        if index is None:
            is_table = is_certain and len(columns) > 2
            return [row.line._replace(role=Role.IGNORED) for row in rows] if is_table else []
        if columns[1].kind == PART_COUNT:
            return []
        text, number = f"{columns[index].heading}:", head.line.number
        unread = [c.heading for c in columns if not _is_count(c) and c != columns[index]]
        lines = _ignore_cells(head.line, unread)
        for row in body:
            cells = [*row.cells, *[""] * len(columns)]
            entry, cells[index] = cells[index], ""
            for n, column in enumerate(columns):
                if _is_count(column) and (counted := _append_count(entry, column, cells[n])):
                    entry, cells[n] = counted, ""
            text += "\n" * (row.line.number - number) + f" {entry},"
            number = row.line.number
            lines += _ignore_cells(row.line, cells)
        return [SourceLine(head.line.number, text, Role.SUMMARY), *lines]

    def _join_stacked_cells(self, lines: Sequence[SourceLine]) -> Iterator[SourceLine]:
        """Rejoin the rows of a table that was pasted with one cell on each line."""
        indexes = [index for index, line in enumerate(lines) if line.text.strip()]
        texts = [lines[index].text for index in indexes]
        start = copied = 0
        while start < len(texts):
            figure, width = self._measure_stack(texts[start : start + MAX_STACK_LENGTH])
            is_row = width > 0
            yield from lines[copied : indexes[start]] if is_row else ()
            while is_row:
                number = lines[indexes[start]].number
                yield SourceLine(number, BAR.join(texts[start : start + width]))
                start += width
                copied = indexes[start - 1] + 1
                is_row = start + width <= len(texts) and is_numeric(texts[start + figure])
            start += not width
        yield from lines[copied:]

    def _measure_stack(self, texts: Sequence[str]) -> tuple[int, int]:
        """Return the index of the first figure's column and the width, or (0, 0) for no stack."""
        if re.search(r"[\d:,]", texts[0]) or not self._parse_heading(texts[0]).kind:
            return 0, 0
        headings = takewhile(lambda text: not is_numeric(text), texts)
        kinds = [self._parse_heading(text).kind for text in headings]
        figure = next((n for n, kind in enumerate(kinds[:4]) if kind in FIGURES), 0)
        width = len(kinds) - figure
        is_stack = sum(kind in FIGURES for kind in kinds[:width]) > 1 and len(kinds) < len(texts)
        return (figure, width) if is_stack and ":" not in "".join(texts[:width]) else (0, 0)


def _has_delimiter(line: SourceLine, delimiter: str) -> bool:
    if line.role is not Role.TEXT or (delimiter != BAR and BAR in line.text):
        return False
    if delimiter == SPACES:
        return "  " in line.text.strip()
    return delimiter in line.text and (delimiter in (BAR, "\t") or ": " not in line.text[:30])


def _fill_heading(previous: Column, column: Column) -> Column:
    return previous if previous.kind in STRICT_LISTS and not column.heading else column


def _is_ship_header(kinds: Sequence[str]) -> bool:
    is_named = "name" in kinds or "class" in kinds
    count = sum(kind in FIGURES or kind in STRICT_LISTS for kind in kinds)
    count += is_named and "hp" in kinds and PART_COUNT in kinds
    return count >= 2 and (is_named or any(kind in FIGURES for kind in kinds))


def _is_count(column: Column) -> bool:
    return column.kind in (CELL_COUNT, "ammunition")


def _ignore_cells(line: SourceLine, cells: Sequence[str]) -> list[SourceLine]:
    text = ", ".join(filter(None, cells))
    return [SourceLine(line.number, text, Role.IGNORED)] if text else []


def _split_record(lines: Sequence[SourceLine], index: int, header: Header) -> Row | None:
    """Return the row at `index` with a cell for each column, or None if it is not in the table."""
    row, width = split_row(lines, index, header.delimiter), len(header.columns)
    cells = row.cells
    layout = "".join([LAYOUT_LETTERS.get(column.kind, "t") for column in header.columns])
    figures = [cell for cell, letter in zip(cells, layout, strict=False) if letter == "n"]
    number_count = sum(cell[:1].isdecimal() for cell in figures)
    is_numbers = 2 * sum(map(is_numeric, figures)) >= layout.count("n")
    if header.delimiter == BAR and len(cells) > 1:
        if len(cells) == width - 1 and not header.line.text.strip().startswith(BAR):
            # Without outer bars, a bar at either end of a row borders an empty cell.
            row = row._replace(cells=tuple(cell.strip() for cell in row.line.text.split(BAR)))
        return pad_row(row, width, minimum=width if sum(map(bool, cells)) > 1 else 0)
    if len(cells) == width + 1 and layout[0] == "n" and not is_numeric(cells[0]):
        return row
    if header.delimiter == SPACES:
        if len(cells) == width and is_numbers:
            return row
        placed = split_by_position(row.line, header.line)
        pairs = zip(placed, layout, strict=False)
        if len(placed) == width and sum(c.isdecimal() for c, letter in pairs if letter == "n") > 1:
            return row._replace(cells=placed)
    elif len(cells) > width and number_count > 1:
        # Extra cells are an unquoted list, if only lists follow the first one.
        if re.fullmatch("[nt]*l+", layout) and all(map(is_numeric, figures)):
            row = row._replace(cells=(*cells[: width - 1], ", ".join(cells[width - 1 :])))
        return pad_row(row, width)
    elif 1 < len(cells) <= width:
        is_complete = len(cells) == width and number_count and ":" not in cells[0]
        minimum = layout.rfind("n") + 1
        if is_complete or number_count > 1 or (is_numbers and len(cells) >= minimum):
            return pad_row(row, width, minimum=minimum)
    aligned = split_by_numbers(row.line, layout)
    return Row(row.line, aligned) if aligned else None


def _format_record(
    columns: Sequence[Column], cells: Sequence[tuple[SourceLine, str]]
) -> list[SourceLine]:
    """Return one ship's lines. The lists come last, so that a wrapped row continues them."""
    if all(column.kind != "name" for column in columns):
        index = next((n for n, (_, cell) in enumerate(cells[:2]) if not is_numeric(cell)), 0)
        if columns[index].kind in ("", "class") and not is_numeric(cells[index][1]):
            columns = [Column("", "name") if n == index else c for n, c in enumerate(columns)]
    entries: list[tuple[Column, SourceLine, str]] = []
    previous_kind = ""
    for column, (line, cell) in zip(columns, cells, strict=True):
        is_count = _is_count(column) and previous_kind in (*STRICT_LISTS[:2], "hangar")
        if is_count and (counted := _append_count(entries[-1][2], column, cell)):
            entries[-1] = (*entries[-1][:2], counted)
        elif cell:
            entries.append((column, line, cell))
            previous_kind = column.kind
        elif not is_count:
            previous_kind = ""
    order = (("name",), ("class",), FIGURES, (PART_COUNT,), (), LISTS)
    entries.sort(key=lambda e: next((n for n, kinds in enumerate(order) if e[0].kind in kinds), 4))
    lines = list(filter(None, (_format_cell(*entry) for entry in entries)))
    if not any(column.kind in ("name", *FIGURES) for column, _, _ in entries):
        return lines
    return [SourceLine(lines[0].number), lines[0]._replace(starts_record=True), *lines[1:]]


def _append_count(item: str, column: Column, cell: str) -> str:
    """Return `item` with the count in `cell`, or "" unless they are one item and a count."""
    count = re.fullmatch(r"[xX]?\s?(\d+)(?:\.0+)?\s?[xX]?", cell)
    if not count or item.lower() in FALSE_CELLS or re.search(r"[,;\n]", item):
        return ""
    is_rounds = column.kind == "ammunition" or not ROUNDS.isdisjoint(column.heading.lower().split())
    if is_rounds:
        return f"{item} ({count[1]} rounds)" if int(count[1]) else item
    return f"{item}: {count[1]}"


def _format_cell(column: Column, line: SourceLine, cell: str) -> SourceLine | None:
    role, value = Role.CELL, cell.lower().rstrip("\ufe0f")
    if column.kind == "name":
        return SourceLine(line.number, " ".join(cell.split()), Role.NAME, line.depth)
    if column.kind in (*FIGURES, PART_COUNT):
        cell = _restore_date(cell, column.heading, line)
    if column.kind == PART_COUNT:
        if value in FALSE_CELLS:
            return None
        if value not in TRUE_CELLS and not COUNT_CELL.match(cell) and value not in NUMERALS:
            problem = f"{column.heading} must be a count, yes or no, not {quote_value(cell)}"
            raise InputError(problem, line=line.number)
        role, cell = Role.COUNT, "yes" if value in TRUE_CELLS else re.sub(r"\.0+$", "", cell)
        return SourceLine(line.number, f"{column.heading}: {cell}", role, line.depth)
    if column.kind in LISTS:
        cell = "none" if value in FALSE_CELLS else re.sub(r"(?m)^ *[-•] ", "", cell)
    elif column.kind in ("", CELL_COUNT):
        role = Role.IGNORED
    return SourceLine(line.number, f"{column.heading}: {cell}", role, line.depth)


def _restore_date(cell: str, heading: str, line: SourceLine) -> str:
    """Return the pair of numbers that a spreadsheet converted to the date `cell`, or `cell`.

    Raises `InputError` if the date does not show their order, which depends on the locale.
    """
    if heading.count("/") > 1 or not (date := DATE.fullmatch(cell)):
        return cell
    text = re.sub(MONTH + "[a-z]*", lambda m: f" {MONTHS.index(m[0][:3].lower()) // 4 + 1} ", cell)
    pair = [int(number) for number in re.findall(r"\d+", text) if len(number) < 4][:2]
    if "/" in heading and pair[1:] and (date["ordered"] or pair[0] == pair[1]):
        return f"{pair[0]}/{pair[1]}"
    problem = f"{heading} is the date {quote_value(cell)}; format the column as text and retype it"
    raise InputError(problem, line=line.number)
