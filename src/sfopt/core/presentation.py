"""Editor controls and text tables, as data that any front end can render."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

# A path into a design's table, such as ("armor",) or ("weapons", 0, "count").
KeyPath = tuple[str | int, ...]
BOOLEAN_CHOICES = (False, True)
NUMERIC_CELL_PATTERN = re.compile(r"[~+*-]? ?[\d,.]*( ?%| x HS)?\*?")


class Control(NamedTuple):
    """An input for one value of a design. With no `choices`, it is a text input."""

    key: KeyPath
    label: str
    value: object
    choices: Sequence[object] = ()
    description: str = ""
    # The name of the pin that keeps it, if one does.
    pin: str = ""
    # The increment of the value. With 0, an increment is not offered as a part to add.
    step: int = 1


class PanelEntry(NamedTuple):
    """A removable item of a design. `advanced_controls` are those that few ships need."""

    key: KeyPath
    name: str
    controls: Sequence[Control]
    description: str = ""
    # Its code, which is also the name of its pin.
    code: str = ""
    advanced_controls: Sequence[Control] = ()


class Addition(NamedTuple):
    """An item that can be added to a design by setting `key` to `value`."""

    key: KeyPath
    value: object
    name: str
    description: str = ""


class Panel(NamedTuple):
    """A group of related controls. `field` is the design key that lists the entries."""

    title: str
    controls: Sequence[Control] = ()
    field: str = ""
    entries: Sequence[PanelEntry] = ()
    additions: Sequence[Addition] = ()


def with_value(table: Any, key: KeyPath, value: object) -> Any:
    """Return a copy of `table` with `value` at `key`. A `value` of None deletes the entry."""
    if not key:
        return value
    head, tail = key[0], key[1:]
    if isinstance(head, int):
        items = list(table or ())
        child = with_value(items[head] if tail else None, tail, value)
        replacement = [] if child is None else [child]
        return [*items[:head], *replacement, *items[head + 1 :]]
    entries = dict(table or {})
    entries[head] = with_value(entries.get(head), tail, value)
    return {name: child for name, child in entries.items() if child is not None}


class Table(NamedTuple):
    """A titled table of formatted cells."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]

    @property
    def numeric_columns(self) -> list[bool]:
        """Whether each column is entirely numeric, and so is right-aligned."""
        return [
            all(map(NUMERIC_CELL_PATTERN.fullmatch, column))
            for column in zip(*self.rows, strict=True)
        ]
