"""Designs and fleets with their rule context, and their conversion to and from files.

A file states every rule in force, so the command line gives the same figures. Its `[app]` table
records which of those came from referenced files, so that the app can read them afresh.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

import tomli_w
from pydantic import Field

import sfopt
from sfopt.app.corrections import (
    EMPTY_CORRECTIONS,
    Overrides,
    read_corrections,
    select_overrides,
    subtract_tree,
)
from sfopt.app.file_catalog import FileCatalog
from sfopt.app.request_form import RequestForm
from sfopt.app.rule_changes import describe_rule_changes
from sfopt.app.rule_context import (
    NO_HOUSE_RULES,
    ONLY_EMBEDDED,
    Attachment,
    Engagement,
    ReferencedRules,
    RuleContext,
)
from sfopt.app.state import FileTable, generate_id
from sfopt.common.errors import InputError, Problem
from sfopt.common.names import get_entry, normalize_name
from sfopt.common.schema import FILE_FORMAT_VERSION, Schema
from sfopt.core.figures import FigureTree, build_figure_tree, get_figure, iter_leaves, merge_trees
from sfopt.core.rulebook import Report
from sfopt.fleets.fleet import Fleet
from sfopt.games import load_rulebook, load_rulebook_class
from sfopt.games.ships import DesignedShip, Ship, build_designed_ship
from sfopt.storage.designs import RuleSettings, build_rule_settings, serialize_design
from sfopt.storage.fleets import build_fleet_table, serialize_fleet
from sfopt.storage.kinds import FLEET, detect_file_kind
from sfopt.storage.migrations import migrate_saved_table

T = TypeVar("T")

METADATA_KEY = "app"
RULE_KEYS = ("rules", "rulings", "house-rules")


class FileMetadata(Schema):
    """The `[app]` table of a saved file."""

    rules: RuleContext = RuleContext()
    request: RequestForm | None = None


class Document(Schema):
    """A design or a fleet. `table` is its file's table, without the rules."""

    id: str = Field(default_factory=generate_id)
    table: FileTable
    rules: RuleContext

    @classmethod
    def from_table(cls, table: FileTable, origin: RuleContext) -> Self:
        """Return the document for a file's `table`, which was produced under `origin`."""
        table, system, stated = _split_rules(migrate_saved_table(table))
        origin = origin.with_system(system).replace(
            referenced=origin.referenced.replace(selected={})
            if system != origin.system
            else origin.referenced
        )
        referenced = origin.select_referenced(system)
        own = _subtract_overrides(stated, referenced, system)
        # A referenced figure hides the work's own value, which must return if it is reverted.
        hidden = build_figure_tree(
            (path, value)
            for path, value in iter_leaves(origin.embedded)
            if get_figure(referenced.figures, path) is not None
        )
        is_none = origin.house_rules == NO_HOUSE_RULES
        rules = origin.replace(
            rulings=own.rulings,
            embedded=merge_trees(hidden, own.figures),
            house_rules=ONLY_EMBEDDED if is_none and own.figures else origin.house_rules,
        )

        def remove_references(design: FileTable) -> FileTable:
            bare, own_system, overrides = _split_rules(design)
            references = rules.select_referenced(own_system)
            overrides = _subtract_overrides(overrides, references, own_system)
            return _join_rules(bare, own_system, overrides)

        return cls(table=_map_nested_designs(table, remove_references), rules=rules)

    @classmethod
    def from_report(cls, report: Report, origin: RuleContext) -> Self:
        """Return the document for a design that was produced under `origin`."""
        return cls.from_table(
            report.design.to_table() | build_rule_settings(report.rulebook), origin
        )

    @classmethod
    def from_fleet(cls, fleet: Fleet, origin: RuleContext) -> Self:
        """Return the document for a fleet that was produced under `origin`."""
        return cls.from_table(build_fleet_table(fleet), origin)

    @classmethod
    def from_file_table(cls, table: FileTable, files: FileCatalog) -> Self:
        """Return the document in a saved file, under the rules that it was saved with.

        In a file with no `[app]` table, a figure that equals a correction refers to it.
        """
        if metadata := read_metadata(table):
            return cls.from_table(table, metadata.rules)
        _, system, stated = _split_rules(migrate_saved_table(table))
        shared: FigureTree = {}
        with suppress(InputError):
            corrections = select_overrides(read_corrections(files), system).figures
            candidate = subtract_tree(corrections, subtract_tree(corrections, stated.figures))
            shared = select_overrides(EMPTY_CORRECTIONS | candidate, system).figures
        referenced = ReferencedRules(corrections=EMPTY_CORRECTIONS | shared if shared else {})
        return cls.from_table(table, RuleContext(system=system, referenced=referenced))

    @property
    def name(self) -> str:
        """The name of the design or the fleet, which can be blank."""
        return str(get_entry(self.table, "name") or "")

    @property
    def is_fleet(self) -> bool:
        """Whether it is a fleet, and not a design."""
        return detect_file_kind(self.table) == FLEET

    def load_design(self) -> DesignedShip:
        """Return the design, checked under `rules` in the default engagement."""
        return build_designed_ship(sfopt.read_design(self._build_table()), "Ship")

    def load_fleet(self) -> Fleet:
        """Return the fleet under `rules`."""
        return sfopt.load_fleet(self._build_table())

    def load_ships(self) -> list[Ship]:
        """Return the design, or the ships of the fleet."""
        return list(self.load_fleet().ships) if self.is_fleet else [self.load_design()]

    def serialize_file(self, request: RequestForm | None = None) -> str:
        """Return the text of the file, which records `request` for a later refit."""
        if self.is_fleet:
            text = serialize_fleet(self.load_fleet())
        else:
            text = serialize_design(self.load_design().report)
        metadata = FileMetadata(rules=self.rules, request=request).to_table()
        return f"{text}\n{tomli_w.dumps({METADATA_KEY: metadata})}"

    def to_attachment(self, name: str) -> Attachment:
        """Return the document as a choice for another screen's list of ships."""
        metadata = FileMetadata(rules=self.rules.replace(engagement=Engagement()))
        return Attachment(
            name=name, table=self._build_table() | {METADATA_KEY: metadata.to_table()}
        )

    def _build_table(self) -> FileTable:
        overrides = self.rules.resolve_overrides()
        definitions = load_rulebook_class(self.rules.system).get_ruling_definitions()
        play_names = {name for name, ruling in definitions.items() if ruling.is_of_play}
        play_rulings = {n: v for n, v in overrides.rulings.items() if n in play_names}

        def add_references(design: FileTable) -> FileTable:
            bare, system, own = _split_rules(design)
            merged = own.merge_overrides(self.rules.select_referenced(system))
            rulings = {
                n: v for n, v in (merged.rulings | own.rulings).items() if n not in play_names
            }
            return _join_rules(bare, system, merged._replace(rulings=rulings | play_rulings))

        table = _map_nested_designs(self.table, add_references)
        return {"format": FILE_FORMAT_VERSION} | _join_rules(table, self.rules.system, overrides)


def read_metadata(table: FileTable) -> FileMetadata | None:
    """Return the `[app]` table of a file, if it has a valid one."""
    with suppress(InputError):
        return FileMetadata.read(table.get(METADATA_KEY))
    return None


def _split_rules(table: FileTable) -> tuple[FileTable, str, Overrides]:
    """Return `table` without its rules, its rule system, and its rulings and house rules."""
    settings = RuleSettings.read({k: v for k, v in table.items() if normalize_name(k) in RULE_KEYS})
    rulebook_class, figures = load_rulebook_class(settings.rules), settings.house_rules
    # This fails if the house rules adjust a part that only a referenced file defines.
    with suppress(InputError):
        figures = load_rulebook(rulebook_class.name, {}, figures).figures.house_rules
    resolved, stated = rulebook_class.resolve_rulings(settings.rulings), settings.rulings
    rulings = {n: v for n, v in resolved.items() if get_entry(stated, n) is not None}
    bare = {k: v for k, v in table.items() if normalize_name(k) not in (*RULE_KEYS, METADATA_KEY)}
    return bare, rulebook_class.name, Overrides(rulings, figures)


def _join_rules(table: FileTable, system: str, overrides: Overrides) -> FileTable:
    return table | dict(zip(RULE_KEYS, (system, *overrides), strict=True))


def _subtract_overrides(stated: Overrides, referenced: Overrides, system: str) -> Overrides:
    implied = load_rulebook_class(system).resolve_rulings(referenced.rulings)
    rulings = {name: value for name, value in stated.rulings.items() if value != implied[name]}
    return Overrides(rulings, subtract_tree(stated.figures, referenced.figures))


def _map_nested_designs(table: FileTable, convert: Callable[[FileTable], FileTable]) -> FileTable:
    """Apply `convert` to each design in a fleet's `table` that states rules of its own."""

    def convert_value(key: str, value: Any) -> Any:
        if key in ("classes", "party") and isinstance(value, list):
            return [convert_value("class", entry) for entry in value]
        if key in ("class", "encounter") and isinstance(value, dict):
            return _map_nested_designs(value, convert)
        has_rules = key == "design" and isinstance(value, dict) and {"rules", "rulings"} <= {*value}
        return convert(value) if has_rules else value

    return {key: convert_value(key, value) for key, value in table.items()}


@dataclass(frozen=True)
class LoadedDocument(Generic[T]):
    """A document's design or fleet under the current content of the files that it refers to."""

    value: T
    # The document with the rule context that produced `value`.
    document: Document
    # Sentences on how `value` differs from when the document last read those files.
    changes: Sequence[str] = ()
    # Why the files cannot be used, in which case their previous content stays in force.
    problems: Sequence[Problem] = ()


def load_current(
    document: Document, files: FileCatalog, load: Callable[[Document], T]
) -> LoadedDocument[T]:
    """Return the result of `load` for `document`, with its references refreshed."""
    try:
        current = document.replace(rules=document.rules.refresh_references(files))
        if current is document:
            return LoadedDocument(load(document), document)
        notes = []
        try:
            value = load(current)
        except InputError:
            current = _restore_removed_parts(current, document.rules)
            value = load(current)
            notes = ["It uses a part that your house rules no longer define, and keeps that part."]
    except InputError as error:
        problems = [problem._replace(option="house-rules") for problem in error.problems]
        return LoadedDocument(load(document), document, problems=problems)
    # A file that was written by hand can be valid only under the referenced files.
    with suppress(InputError):
        notes += describe_rule_changes(document.load_ships(), current.load_ships())
    return LoadedDocument(value, current, notes)


def _restore_removed_parts(document: Document, previous: RuleContext) -> Document:
    rules = document.rules
    available = rules.load_rulebook().figures.tree
    removed = {
        name: {
            code: entry
            for code, entry in table.items()
            if isinstance(entry, dict) and code not in available[name]
        }
        for name, table in previous.select_referenced(rules.system).figures.items()
        if isinstance(table, dict) and name in available
    }
    embedded = merge_trees(subtract_tree(removed, {}), rules.embedded)
    return document.replace(rules=rules.replace(embedded=embedded))


def apply_rule_setting(document: Document, path: str, value: str, files: FileCatalog) -> Document:
    """Return `document` with a rule setting changed. Raises `InputError` if it cannot load."""
    if path == "system":
        raise InputError("A ship cannot change its rule system. Start from a bare hull.")
    rules = document.rules.with_setting(path, value)
    if path != "house_rules":
        return document.replace(rules=rules)
    updated = document.replace(rules=rules.refresh_references(files))
    try:
        updated.load_ships()
    except InputError as error:
        raise InputError(*(p._replace(option="house-rules") for p in error.problems)) from None
    return updated
