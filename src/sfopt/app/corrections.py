"""The user's own house rules: one file in the hangar that all work refers to."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from sfopt.app.file_catalog import FileCatalog, derive_file_id
from sfopt.app.state import FileTable
from sfopt.common.schema import FILE_FORMAT_VERSION
from sfopt.core.figures import FigureTree, merge_trees
from sfopt.core.presentation import with_value
from sfopt.games import load_rulebook
from sfopt.storage.files import read_toml, serialize_toml
from sfopt.storage.hangar import StoredFile
from sfopt.storage.migrations import migrate_house_rules
from sfopt.storage.rulebooks import SYSTEMS_KEY, read_house_rules

CORRECTIONS_TITLE = "My house rules"
CORRECTIONS_FILE_ID = derive_file_id(f"{CORRECTIONS_TITLE}.toml")
EMPTY_CORRECTIONS: FileTable = {"format": FILE_FORMAT_VERSION, SYSTEMS_KEY: {}}


class Overrides(NamedTuple):
    """The rulings and figures that some house rules set for one rule system."""

    rulings: dict[str, str]
    figures: FigureTree

    def merge_overrides(self, other: "Overrides") -> "Overrides":
        """Return these overrides with `other` taking precedence."""
        return Overrides(self.rulings | other.rulings, merge_trees(self.figures, other.figures))

    def to_table(self) -> FileTable:
        """Return the table of a house-rules file with these overrides."""
        rulings = {"rulings": self.rulings} if self.rulings else {}
        return {"format": FILE_FORMAT_VERSION} | rulings | self.figures


def select_overrides(table: FileTable, system: str) -> Overrides:
    """Return what the house-rules `table` sets for `system`, validated and spelled canonically."""
    if not table:
        return Overrides({}, {})
    rulings, figures = read_house_rules(table, system)
    rulebook = load_rulebook(system, rulings, figures)
    defaults = rulebook.resolve_rulings({})
    changed = {name: value for name, value in rulebook.rulings.items() if value != defaults[name]}
    return Overrides(changed, rulebook.figures.house_rules)


def read_corrections(files: FileCatalog) -> FileTable:
    """Return the table of the corrections file, which is empty if there is no such file."""
    if not (file := files.by_id.get(CORRECTIONS_FILE_ID)):
        return {}
    return (
        EMPTY_CORRECTIONS
        | migrate_house_rules(read_toml(Path(file.name)))
        | {"format": FILE_FORMAT_VERSION}
    )


def write_corrections(files: FileCatalog, table: FileTable) -> StoredFile:
    """Replace or create the corrections file."""
    text = serialize_house_rules(EMPTY_CORRECTIONS | table)
    return files.write_file(CORRECTIONS_TITLE, text, CORRECTIONS_FILE_ID)


def serialize_house_rules(table: FileTable) -> str:
    """Return the text of a house-rules file."""
    return serialize_toml(table, ["House rules for sfopt."])


def apply_changes(table: FileTable, changes: Mapping[str, object]) -> FileTable:
    """Return `table` with the value at each dotted path of `changes`. None deletes a value."""
    for path, value in changes.items():
        table = with_value(table, tuple(path.split(".")), value)
    return EMPTY_CORRECTIONS | _prune_tree(table)


def subtract_tree(tree: FigureTree, other: FigureTree) -> FigureTree:
    """Return `tree` without the figures that have the same value in `other`."""
    remainder = {
        key: subtract_tree(value, other[key])
        if isinstance(value, dict) and isinstance(other.get(key), dict)
        else value
        for key, value in tree.items()
        if value != other.get(key)
    }
    return _prune_tree(remainder)


def _prune_tree(tree: FigureTree) -> FigureTree:
    pruned = {key: _prune_tree(v) if isinstance(v, dict) else v for key, v in tree.items()}
    return {key: value for key, value in pruned.items() if value not in ({}, {"confirmed": True})}
