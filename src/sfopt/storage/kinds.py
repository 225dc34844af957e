"""Detection of a file's kind from its keys, and errors for a file of an unexpected kind."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from sfopt.common.errors import InputError, annotate_source
from sfopt.common.messages import Message, Option
from sfopt.common.names import get_entry
from sfopt.storage.migrations import PARTY_KEY_SYNONYMS, SAVED_FIGURES_KEY


class FileKind(NamedTuple):
    """A kind of input file, with a hint on the commands or options that accept it."""

    name: str
    usage_hint: str


FLEET = FileKind("a saved fleet", "use it with check, sheet, crew or battle")
DOCTRINE = FileKind("a doctrine", Message("give it to fleet as {}", Option("faction")))
FLEET_REQUEST = FileKind("a fleet request", "give it to fleet")
HOUSE_RULES = FileKind("house rules", Message("give it as {}", Option("house_rules")))
SCENARIO = FileKind("a scenario", Message("give it to battle as {}", Option("scenario")))
DESIGN = FileKind("a design", "use it with check, refit, sheet or battle")
REQUEST = FileKind("a request", "give it to best")
STAT_BLOCKS = FileKind("stat blocks", "give it to audit")
BATTLE = FileKind("a saved battle", "open it on the app's Play screen")
PARTY = FileKind("a party", Message("give it as {}", Option("party")))

HULL_KEYS = ("hull", "hs", "hull-size")
FLEET_REQUEST_KEYS = ("faction", "versus", "task-force", "ships", "include", "difficulty")
HOUSE_RULES_TABLE_KEYS = ("weapons", "defenses", "gear")
REQUEST_KEYS = ("maximize", "minimize", "budget", "min", "max", "require", "ban", "from")
DESIGN_KEYS = ("weapons", "defenses", "adf", "attacks", "systems", "outfit", "damage")


def detect_file_kind(table: dict[str, Any]) -> FileKind | None:
    """Return the kind that the keys of `table` indicate, or None if they are inconclusive."""

    def has_any_key(*keys: str) -> bool:
        return any(get_entry(table, key) is not None for key in keys)

    # `crew` is a list of characters in a party, and a table of figures in house rules.
    has_crew_figures = isinstance(crew := get_entry(table, "crew"), dict) and not (
        get_entry(crew, "name")
    )
    has_characters = has_any_key("party", *PARTY_KEY_SYNONYMS) and not has_crew_figures
    matches_by_kind = {
        FLEET: has_any_key("classes"),
        PARTY: has_characters and not has_any_key(*HULL_KEYS),
        SCENARIO: has_any_key("sides"),
        DOCTRINE: has_any_key("roles"),
        FLEET_REQUEST: has_any_key(*FLEET_REQUEST_KEYS) or get_entry(table, "official") is True,
        HOUSE_RULES: has_crew_figures
        or any(isinstance(get_entry(table, key), dict) for key in HOUSE_RULES_TABLE_KEYS),
        REQUEST: has_any_key(*REQUEST_KEYS),
        DESIGN: has_any_key(*DESIGN_KEYS, SAVED_FIGURES_KEY),
    }
    matching_kinds = [kind for kind, is_match in matches_by_kind.items() if is_match]
    if matching_kinds == [REQUEST, DESIGN]:
        return None
    if matching_kinds:
        return matching_kinds[0]
    # A design may record its role, so `role` indicates a request only if no other key matches.
    return REQUEST if has_any_key("role") else None


def is_toml(name: str, text: str) -> bool:
    """Return whether the file with `name` and `text` is TOML rather than stat blocks."""
    # Notepad saves mine.toml as mine.toml.txt.
    return ".toml" in name.lower() or bool(re.search(r"(?im)^[ \t]{0,9}format ?=", text))


@contextmanager
def expect_file_kind(
    expected_kind: FileKind, source: object, table: dict[str, Any]
) -> Iterator[None]:
    """Attribute any `InputError` in the block to `source`.

    If `table` appears not to be of `expected_kind`, the error is replaced by one that says so.
    """
    with annotate_source(source):
        try:
            yield
        except InputError:
            kind = detect_file_kind(table)
            if kind is None or kind == expected_kind:
                raise
            if expected_kind == FLEET_REQUEST and kind == REQUEST:
                raise
            template = "seems to be {}, not {}; {}"
            message = Message(template, kind.name, expected_kind.name, kind.usage_hint)
            raise InputError(message) from None
