"""The state of the Fleets screen, and the fleet and the inputs that derive from it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, Self

from sfopt.app.documents import Document, LoadedDocument, load_current
from sfopt.app.file_catalog import FileCatalog, FileVersion
from sfopt.app.results import Output, Result, Share, build_result, compute_fingerprint
from sfopt.app.rule_context import RuleContext
from sfopt.app.ship_selection import ScenarioSelection, SideSelection
from sfopt.app.state import InvalidInput, compute_digest, generate_id
from sfopt.common.errors import InputError
from sfopt.common.schema import Schema
from sfopt.fleets.fleet import Fleet
from sfopt.output.formatters.fleets import format_fleet_outcome
from sfopt.storage.fleets import build_fleet_table

RISK_DIFFICULTY = "risk"


class FleetForm(Schema):
    """The request for a fleet, as typed. `mode` selects which fields apply."""

    mode: Literal["budget", "encounter", "task-force"] = "budget"
    faction: str = "sathar"
    budget: str = "30,000,000"
    task_force: str = ""
    versus: SideSelection = SideSelection()
    scenario: ScenarioSelection = ScenarioSelection(choice="ambush")
    # The name of a difficulty, or `RISK_DIFFICULTY` to use `risk`.
    difficulty: str = "even"
    risk: str = ""
    # The name of the ship of `versus` whose own risk counts.
    protect: str = ""
    name: str = ""
    seed: str = ""
    ships: str = ""
    mini: str = ""
    official: bool = False
    include: SideSelection = SideSelection()
    # These also apply to the fleet that is on the screen.
    quality: Literal["", "green", "regular", "veteran", "elite"] = ""
    party_quality: Literal["", "green", "regular", "veteran", "elite"] = ""
    prints_crews: bool = False

    def compute_fingerprint(self) -> str:
        """Return the hash of the fields that apply only to the next fleet."""
        return compute_digest(self.replace(quality="", party_quality="", prints_crews=False))


class FleetsState(Schema):
    """The form with its rules, and any fleet with its own. The two agree if their systems do."""

    form: FleetForm = FleetForm()
    rules: RuleContext = RuleContext()
    fleet: Document | None = None
    # The name of each ship, by ID.
    ship_names: dict[str, str] = {}
    # The odds and the notes of the fleet.
    result: Result | None = None
    form_fingerprint: str = ""
    # The budget when the fleet was made or opened, formatted.
    initial_budget: str = ""
    invalid_inputs: dict[str, InvalidInput] = {}
    source: FileVersion | None = None

    def load_fleet(self, files: FileCatalog) -> LoadedDocument[Fleet]:
        """Return the fleet under the current house rules. Raises `InputError` if there is none."""
        if not self.fleet:
            raise InputError("There is no fleet yet.")
        return load_current(self.fleet, files, Document.load_fleet)

    def with_fleet(self, fleet: Fleet, rules: RuleContext, renamed: Mapping[str, str] = {}) -> Self:
        """Return the state with `fleet`. A ship keeps its ID through a change in `renamed`."""
        ids = {renamed.get(name, name): ship_id for ship_id, name in self.ship_names.items()}
        names = {ids.get(ship.name) or generate_id(): ship.name for ship in fleet.ships}
        document = Document.from_fleet(fleet, rules)
        return self.replace(
            fleet=document.replace(id=self.fleet.id) if self.fleet else document,
            ship_names=names,
            invalid_inputs={k: v for k, v in self.invalid_inputs.items() if k in names},
        )

    def with_new_fleet(self, fleet: Fleet, rules: RuleContext, files: FileCatalog) -> Self:
        """Return a state with this form and `fleet`, whose odds and notes become the result."""
        state = type(self)(
            form=self.form,
            rules=self.rules,
            form_fingerprint=self.form.compute_fingerprint(),
            initial_budget=format_budget(fleet),
        )
        return state.with_fleet(fleet, rules).with_outcome(fleet, files)

    def with_outcome(self, fleet: Fleet, files: FileCatalog) -> Self:
        """Return the state with the odds and notes of `fleet`, which it already holds."""
        assert self.fleet
        endings = fleet.encounter.endings if fleet.encounter else {}
        output = Output(
            format_fleet_outcome(replace(fleet, budget=None)),
            is_stopped=fleet.is_stopped,
            shares=[
                Share(f"Party {name}", name, share) for name, share in endings.items() if share
            ],
        )
        fingerprint = compute_fleet_fingerprint(self.fleet.load_fleet(), self.fleet.rules, files)
        result = build_result("fleet", output, self.fleet.rules, fingerprint)
        return self.replace(result=result if result.html else None)


def format_budget(fleet: Fleet) -> str:
    """Return the budget of `fleet` with its currency, or "" if it has none."""
    return fleet.rulebook.format_money(fleet.budget) if fleet.budget else ""


def compute_fleet_fingerprint(fleet: Fleet, rules: RuleContext, files: FileCatalog) -> str:
    """Return the hash of everything that the odds of `fleet` depend on, which excludes names."""
    unnamed = fleet.with_ships(replace(ship, name="", crew_key="") for ship in fleet.ships)
    table = build_fleet_table(replace(unnamed, budget=None))
    return compute_fingerprint(files, rules, compute_digest(table))


def load_verified_fleet(state: FleetsState, files: FileCatalog) -> LoadedDocument[Fleet]:
    """Return the fleet without any odds that were computed from other inputs."""
    loaded = state.load_fleet(files)
    fleet, document = loaded.value, loaded.document
    fingerprint = compute_fleet_fingerprint(fleet, document.rules, files)
    if state.result and state.result.fingerprint == fingerprint:
        return loaded
    fleet = fleet.without_odds()
    document = Document.from_fleet(fleet, document.rules).replace(id=document.id)
    return replace(loaded, value=fleet, document=document)


def summarize_state(state: FleetsState) -> str:
    """Return the fleet's name and size."""
    count = len(state.ship_names)
    return f"{state.fleet.name}, {count} ship{'s' * (count != 1)}" if state.fleet else ""
