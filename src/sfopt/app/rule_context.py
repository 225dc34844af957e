"""The rule system, rulings, house rules and engagement that a design, fleet or result is under."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field

from sfopt.app.corrections import Overrides, read_corrections, select_overrides
from sfopt.app.file_catalog import FILE_ID_PREFIX, FileCatalog, FileVersion
from sfopt.app.state import FileTable, with_field
from sfopt.common.errors import map_problems
from sfopt.common.schema import Schema
from sfopt.core.request import Request
from sfopt.core.rulebook import Rulebook
from sfopt.games import DEFAULT_SYSTEM, load_rulebook, load_rulebook_class
from sfopt.storage.files import read_toml

# The values of `RuleContext.house_rules`, apart from a file ID.
WITH_CORRECTIONS, ONLY_EMBEDDED, NO_HOUSE_RULES = "", "own", "none"


class Attachment(Schema):
    """A design or fleet sent from another screen, as the table of its file."""

    name: str
    table: FileTable
    # The hangar's file that it is saved in, to which its survivors of a played battle return.
    source: FileVersion | None = None


class Engagement(Schema):
    """The range and the enemy that scores assume, as typed and selected."""

    range: str = ""
    against: str = ""
    attachments: dict[str, Attachment] = Field({}, frozen=True)


class ReferencedRules(Schema):
    """The content of the house-rules files that a context refers to, when it was last refreshed."""

    corrections: FileTable = {}
    selected: FileTable = {}


class RuleContext(Schema):
    """Everything that the figures of some work depend on, apart from the work itself.

    From lowest to highest precedence: `embedded`, the user's corrections, any file that
    `house_rules` selects, and `rulings`. The files are references, which `refresh_references`
    reads again. The previous content serves to report what changed.
    """

    system: str = DEFAULT_SYSTEM
    rulings: dict[str, str] = {}
    house_rules: str = WITH_CORRECTIONS
    # The house rules that came in the work's own file.
    embedded: FileTable = Field({}, frozen=True)
    referenced: ReferencedRules = Field(ReferencedRules(), frozen=True)
    engagement: Engagement = Engagement()

    def with_setting(self, path: str, value: str) -> Self:
        """Return the context with `value` at `path`. Raises `InputError` if either is unknown."""
        if path == "system":
            return self.with_system(value)
        updated = with_field(self, path, value)
        load_rulebook_class(self.system).resolve_rulings(updated.rulings)
        return updated

    def with_system(self, system: str) -> Self:
        """Return the context under `system`, without the settings that `system` lacks."""
        rulebook_class = load_rulebook_class(system)
        if rulebook_class.name == self.system:
            return self
        known = rulebook_class.get_ruling_definitions()
        rulings = {n: v for n, v in self.rulings.items() if n in known and v in known[n].values}
        return self.replace(
            system=rulebook_class.name, rulings=rulings, embedded={}, referenced=ReferencedRules()
        )

    def with_play_rules_only(self) -> "RuleContext":
        """Return the context for a battle, in which each ship brings its construction rules."""
        known = load_rulebook_class(self.system).get_ruling_definitions()
        rulings = {n: v for n, v in self.rulings.items() if n in known and known[n].is_of_play}
        return RuleContext(system=self.system, rulings=rulings, house_rules=self.house_rules)

    def refresh_references(self, files: FileCatalog) -> Self:
        """Return the context with the files' current content.

        Raises `InputError` if one of them is missing or invalid.
        """
        if self.house_rules in (ONLY_EMBEDDED, NO_HOUSE_RULES):
            return self.replace(referenced=ReferencedRules())
        with map_problems(lambda problem: problem._replace(option="house-rules")):
            selected: FileTable = {}
            if self.house_rules.startswith(FILE_ID_PREFIX):
                table = read_toml(Path(files.get_file(self.house_rules).name))
                selected = select_overrides(table, self.system).to_table()
            referenced = ReferencedRules(corrections=read_corrections(files), selected=selected)
            refreshed = self.replace(referenced=referenced)
            refreshed.load_rulebook()
        return refreshed

    def select_referenced(self, system: str) -> Overrides:
        """Return what the referenced files set for a ship of `system`."""
        selected = self.referenced.selected if system == self.system else {}
        corrections = select_overrides(self.referenced.corrections, system)
        return corrections.merge_overrides(select_overrides(selected, system))

    def resolve_overrides(self) -> Overrides:
        """Return all the rulings and house rules in force."""
        embedded = Overrides({}, {} if self.house_rules == NO_HOUSE_RULES else self.embedded)
        merged = embedded.merge_overrides(self.select_referenced(self.system))
        return merged.merge_overrides(Overrides(self.rulings, {}))

    def load_rulebook(self) -> Rulebook[Any]:
        """Return the rulebook, in the default engagement."""
        return load_rulebook(self.system, *self.resolve_overrides())

    def build_request(self) -> Request:
        """Return a request with these rules, in the default engagement."""
        rulings, figures = self.resolve_overrides()
        house_rules = Overrides({}, figures).to_table() if figures else None
        return Request(rules=self.system, rulings=rulings, house_rules=house_rules)
