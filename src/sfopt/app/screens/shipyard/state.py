"""The shipyard's state, and the ship and the inputs that derive from it."""

from typing import Literal, Self

import sfopt
from sfopt.app.documents import Document, LoadedDocument, load_current
from sfopt.app.editor import EntryIds, assign_entry_ids
from sfopt.app.events import FleetOrigin
from sfopt.app.file_catalog import FileCatalog, FileVersion
from sfopt.app.request_form import RequestForm
from sfopt.app.results import Result, compute_fingerprint
from sfopt.app.rule_context import RuleContext
from sfopt.app.rule_view import resolve_current_rules
from sfopt.app.screen import Services
from sfopt.app.state import FileTable, InvalidInput, clear_invalid_inputs, compute_digest
from sfopt.common.resources import list_scenario_files, load_bundled_toml
from sfopt.common.schema import Schema
from sfopt.core.rulebook import Report
from sfopt.crew.roster import CrewOptions
from sfopt.games.ships import DesignedShip
from sfopt.storage.migrations import SAVED_FIGURES_KEY

EXAMPLE_DESIGN, DEFAULT_BUDGET = "gullwing", "3,000,000"


class CrewForm(Schema):
    """The choices for a hired crew."""

    quality: Literal["green", "regular", "veteran", "elite"] = "regular"
    skills: Literal["frontier", "spacer", "original"] = "frontier"
    willpower: Literal["LDR", "LOG"] = "LDR"

    def to_options(self) -> CrewOptions:
        """Return the library's options. A default leaves the choice to any party aboard."""
        return CrewOptions.read(self.model_dump(exclude_defaults=True))


class ShipyardForm(Schema):
    """Everything typed in the shipyard, apart from the design's own controls."""

    request: RequestForm = RequestForm(budget=DEFAULT_BUDGET)
    post: str = ""
    credits: str = ""
    crew: CrewForm = CrewForm()


class ShipyardState(Schema):
    """One design, the file or fleet that it came from, and the last result."""

    design: Document
    entry_ids: EntryIds
    form: ShipyardForm = ShipyardForm()
    invalid_inputs: dict[str, InvalidInput] = {}
    result: Result | None = None
    source: FileVersion | None = None
    fleet_origin: FleetOrigin | None = None

    @classmethod
    def from_design(cls, design: Document, request: RequestForm) -> Self:
        """Return the state for a new ship, which inherits nothing from the previous one."""
        entry_ids = assign_entry_ids(design.table, {})
        return cls(design=design, entry_ids=entry_ids, form=ShipyardForm(request=request))

    def with_request(self, request: RequestForm) -> Self:
        """Return the state with `request` in its form."""
        return self.replace(form=self.form.replace(request=request))

    def with_report(self, report: Report, rules: RuleContext, entry_ids: EntryIds) -> Self:
        """Return the state with the design of `report`, whose entries reuse `entry_ids`."""
        table = report.design.to_table()
        design = self.design.replace(table=table, rules=rules)
        return self.replace(design=design, entry_ids=assign_entry_ids(table, entry_ids))

    def with_party(self, party: str | FileTable, files: FileCatalog) -> Self:
        """Return the state with `party`, a file's name or table, aboard in place of any other."""
        loaded = self.load_ship(files)
        (ship,) = sfopt.with_party(loaded.value, party)
        assert isinstance(ship, DesignedShip)
        state = self.with_report(ship.report, loaded.document.rules, self.entry_ids | {"party": ()})
        return clear_invalid_inputs(state, "party")

    def load_ship(self, files: FileCatalog) -> LoadedDocument[DesignedShip]:
        """Return the ship under the current house rules, in the default engagement."""
        return load_current(self.design, files, Document.load_design)

    def compute_fingerprint(self, action: str, rules: RuleContext, files: FileCatalog) -> str:
        """Return the hash of the inputs of `action`."""
        ignored = () if action == "crew" else ("name", SAVED_FIGURES_KEY)
        design = compute_digest({k: v for k, v in self.design.table.items() if k not in ignored})
        form = self.form
        inputs: dict[str, list[Schema | str]] = {
            "crew": [form.crew],
            "repair": [form.credits],
            "refit": [form.request, form.credits],
        }
        return compute_fingerprint(files, rules, design, *inputs.get(action, [form.request]))


def create_state(services: Services) -> ShipyardState:
    """Return the state with the example ship."""
    table = load_bundled_toml(list_scenario_files("designs")[EXAMPLE_DESIGN])
    rules = resolve_current_rules(RuleContext(), services.files).context
    return ShipyardState.from_design(Document.from_table(table, rules), ShipyardForm().request)


def summarize_state(state: ShipyardState) -> str:
    """Return the ship's name and size."""
    return f"{state.design.name or 'Unnamed ship'}, HS {state.design.table.get('hull', '?')}"
