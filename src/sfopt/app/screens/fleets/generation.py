"""The events that make or open a fleet, and that change its rules and crews."""

from collections.abc import Sequence
from dataclasses import replace

import sfopt
from sfopt.api.fleets import recompute_odds
from sfopt.app.documents import Document, apply_rule_setting, load_current
from sfopt.app.events import (
    OpenFile,
    OpenFleet,
    ReceiveShips,
    SetField,
    SetRule,
    set_field,
    set_rule,
)
from sfopt.app.file_catalog import FileCatalog
from sfopt.app.request_form import format_exact_amount
from sfopt.app.rule_context import Attachment, RuleContext
from sfopt.app.screen import Event, Services
from sfopt.app.screens.fleets.state import RISK_DIFFICULTY, FleetForm, FleetsState
from sfopt.app.ship_selection import (
    ATTACHED_SCENARIO,
    ScenarioSelection,
    SideSelection,
    open_document,
)
from sfopt.app.state import filter_blank_values
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.messages import join_messages
from sfopt.fleets.fleet import Encounter, Fleet, assign_crew_quality, build_fleet_from_ships
from sfopt.fleets.schemas import FleetRequest
from sfopt.games.ships import require_knight_hawks_rules, require_knight_hawks_ships
from sfopt.games.sides import assign_ship_numbers
from sfopt.output.formatters.battles import format_side
from sfopt.solver.clock import Clock, OutOfTimeError
from sfopt.storage import kinds

MAX_PARTY_NAME_LENGTH = 60


class Generate(Event):
    """Make a new fleet from the form."""


class RecomputeOdds(Event):
    """Fight the fleet against its party again."""


def list_party_names(form: FleetForm, rules: RuleContext, files: FileCatalog) -> list[str]:
    """Return the names that the party's ships have in an encounter. May raise `InputError`."""
    ships = form.versus.load_ships("versus", rules.load_rulebook(), files)
    return [ship.name for ship in assign_ship_numbers(ships)]


def build_fleet_request(form: FleetForm, rules: RuleContext, files: FileCatalog) -> FleetRequest:
    """Return the request of `form`. Raises `InputError` if a field is invalid."""
    rulebook = require_knight_hawks_rules(rules.load_rulebook(), "a fleet")
    text = {"name": form.name, "seed": form.seed, "quality": form.quality}
    values: dict[str, object] = {}
    if form.mode == "task-force":
        text["task_force"] = form.task_force or next(iter(rulebook.catalog.forces))
    else:
        with annotate_field("faction"):
            text |= {
                "faction": files.resolve_name(form.faction),
                "ships": form.ships,
                "mini": form.mini,
            }
        include = form.include.load_ships("include", rulebook, files)
        values = {"official": form.official, "include": include}
    if form.mode == "budget":
        text["budget"] = form.budget
    elif form.mode == "encounter":
        is_risk = form.difficulty == RISK_DIFFICULTY
        text |= {"risk": form.risk} if is_risk else {"difficulty": form.difficulty}
        text["protect"] = (
            form.protect if form.protect in list_party_names(form, rules, files) else ""
        )
        party = require_knight_hawks_ships(form.versus.load_ships("versus", rulebook, files))
        versus = list(
            assign_crew_quality(party, form.party_quality) if form.party_quality else party
        )
        values |= {"versus": versus, "scenario": form.scenario.resolve_scenario(files)}
    request = FleetRequest.read(filter_blank_values(**text) | values)
    return request.replace(design=request.design.with_defaults(rules.build_request()))


def _generate_fleet(state: FleetsState, event: Generate, services: Services) -> FleetsState:
    form, rules = state.form, state.rules.refresh_references(services.files)
    request = build_fleet_request(form, rules, services.files)
    if form.mode == "encounter" and not request.versus:
        raise InputError("select the party's ships", field="versus")
    if form.mode == "encounter" and request.difficulty is None and request.risk is None:
        raise InputError("give a percentage, such as 20", field="risk")
    fleet = generate_fleet(request, services.clock)
    return state.with_new_fleet(fleet, rules, services.files)


def generate_fleet(request: FleetRequest, clock: Clock) -> Fleet:
    """Return the fleet for `request`. Raises `InputError` with the reasons if none fits."""
    if not (fleet := sfopt.muster(request, clock=clock)).ships:
        raise InputError(join_messages(["No fleet fits.", *fleet.notes], " "))
    return fleet


def _recompute_odds(state: FleetsState, event: RecomputeOdds, services: Services) -> FleetsState:
    loaded = state.load_fleet(services.files)
    fleet = recompute_odds(loaded.value.without_odds(), services.clock)
    if fleet.encounter and not fleet.matchup:
        raise OutOfTimeError
    return state.with_fleet(fleet, loaded.document.rules).with_outcome(fleet, services.files)


def _set_field(state: FleetsState, event: SetField, services: Services) -> FleetsState:
    state = set_field(state, event, services)
    if not (state.fleet and event.field in ("quality", "party_quality")):
        return state
    loaded = state.load_fleet(services.files)
    if event.field == "quality":
        fleet = loaded.value.with_crew_quality(state.form.quality)
    else:
        fleet = loaded.value.with_party_quality(state.form.party_quality)
    return state.with_fleet(fleet, loaded.document.rules)


def _set_rule(state: FleetsState, event: SetRule, services: Services) -> FleetsState:
    state = set_rule(state, event, services)
    if not state.fleet or state.fleet.rules.system != state.rules.system:
        return state
    if event.field == "system":
        return state.replace(rules=state.fleet.rules)
    fleet = apply_rule_setting(state.fleet, event.field, event.value, services.files)
    return state.replace(fleet=fleet)


def attach_party(encounter: Encounter, rules: RuleContext) -> Attachment:
    """Return the party of `encounter` as a choice for a list of ships."""
    name = format_side(encounter.party)[:MAX_PARTY_NAME_LENGTH]
    party = replace(build_fleet_from_ships(encounter.party), name=name, seed=0)
    return Document.from_fleet(party, rules).to_attachment(name)


def attach_scenario(encounter: Encounter) -> ScenarioSelection:
    """Return a selection of the scenario of `encounter`."""
    return ScenarioSelection(choice=ATTACHED_SCENARIO, attached=dict(encounter.scenario))


def _build_form(fleet: Fleet, rules: RuleContext, files: FileCatalog) -> FleetForm:
    """Return the form that would make a similar fleet."""
    form = FleetForm(faction=files.find_id(fleet.faction) or fleet.faction or FleetForm().faction)
    form = form.replace(
        budget=format_exact_amount(fleet.budget) if fleet.budget else form.budget,
        quality=fleet.quality,
        mini="" if fleet.mini is None else str(fleet.mini),
    )
    if not (encounter := fleet.encounter):
        return form
    return form.replace(
        mode="encounter",
        versus=SideSelection.from_attachment(attach_party(encounter, rules)),
        scenario=attach_scenario(encounter),
        difficulty=encounter.nearest_difficulty or form.difficulty,
        party_quality=encounter.party_quality,
        protect=encounter.protect,
    )


def open_fleet(document: Document, files: FileCatalog, notes: Sequence[str] = ()) -> FleetsState:
    """Return the state for a saved fleet, whose odds are for the rules that it was saved under."""
    try:
        fleet = document.load_fleet()
    except InputError:
        loaded = load_current(document, files, Document.load_fleet)
        fleet, document = loaded.value, loaded.document
    state = FleetsState(form=_build_form(fleet, document.rules, files), rules=document.rules)
    return state.with_new_fleet(replace(fleet, notes=tuple(notes)), document.rules, files)


def _open_fleet(state: FleetsState, event: OpenFleet, services: Services) -> FleetsState:
    return open_fleet(event.fleet, services.files, event.notes)


def _open_file(state: FleetsState, event: OpenFile, services: Services) -> FleetsState:
    files = services.files
    if files.get_file(event.file_id).kind == kinds.DOCTRINE:
        return FleetsState(form=FleetForm(faction=event.file_id))
    state = open_fleet(open_document(event.file_id, files), files)
    return state.replace(source=files.get_version(event.file_id))


def _receive_ships(state: FleetsState, event: ReceiveShips, services: Services) -> FleetsState:
    assert event.party
    form = FleetForm(mode="encounter", versus=SideSelection.from_attachment(event.party))
    return FleetsState(form=form, rules=event.rules)


HANDLERS = (_set_field, _set_rule, _generate_fleet, _recompute_odds)
NAVIGATION_HANDLERS = (_open_fleet, _open_file, _receive_ships)
