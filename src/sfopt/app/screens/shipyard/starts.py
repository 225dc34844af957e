"""The shipyard's events that start again from another ship."""

from collections.abc import Sequence
from pathlib import Path

from sfopt.app.documents import Document, apply_rule_setting, load_current, read_metadata
from sfopt.app.events import OpenDesign, OpenFile, ReturnParty, Upload
from sfopt.app.file_catalog import FILE_ID_PREFIX
from sfopt.app.request_form import RequestForm
from sfopt.app.rule_context import RuleContext
from sfopt.app.rule_view import resolve_current_rules
from sfopt.app.screen import Event, Outcome, Services
from sfopt.app.screens.shipyard.state import DEFAULT_BUDGET, ShipyardState
from sfopt.app.ship_selection import load_ship_choice, open_document, require_design
from sfopt.common.errors import InputError, annotate_source, map_problems
from sfopt.games import RULE_SYSTEMS
from sfopt.games.ships import PrintedShip, Ship, parse_printed_ships
from sfopt.games.sides import list_class_representatives
from sfopt.search.audit import describe_dcr_mismatch
from sfopt.storage import kinds
from sfopt.storage.files import read_toml
from sfopt.storage.migrations import SAVED_FIGURES_KEY


class StartBare(Event):
    """Start again from a bare hull under the rule system `system`."""

    system: str


class StartFromShip(Event):
    """Start again from the official class or the file `value`."""

    value: str


class StartFromPost(Event):
    """Start again from the cheapest build of the pasted stat block."""


def _create_rules(system: str, services: Services) -> RuleContext:
    return resolve_current_rules(RuleContext().with_system(system), services.files).context


def create_bare_design(system: str, services: Services) -> Document:
    """Return a hull with nothing fitted, under the defaults of `system` and the corrections."""
    rules = _create_rules(system, services)
    return Document(table=rules.load_rulebook().editor.build_empty_design(), rules=rules)


def _start_bare(state: ShipyardState, event: StartBare, services: Services) -> ShipyardState:
    design, budget = create_bare_design(event.system, services), state.form.request.budget
    rulebook = design.rules.load_rulebook()
    if rulebook.currency != state.design.rules.load_rulebook().currency:
        budget = DEFAULT_BUDGET if rulebook.uses_credits else ""
    return ShipyardState.from_design(design, RequestForm(budget=budget))


def _start_from_ship(
    state: ShipyardState, event: StartFromShip, services: Services
) -> Outcome[ShipyardState]:
    files, rules = services.files, _create_rules(state.design.rules.system, services)
    kind = files.get_file(event.value).kind if event.value.startswith(FILE_ID_PREFIX) else None
    if kind == kinds.DESIGN:
        return Outcome(_open_design_file(event.value, services))
    if kind == kinds.FLEET:
        rules = load_current(
            open_document(event.value, files), files, Document.load_fleet
        ).document.rules
    return _start_from_first(
        load_ship_choice(event.value, rules.load_rulebook(), files), rules, services
    )


def _upload_ship(state: ShipyardState, event: Upload, services: Services) -> Outcome[ShipyardState]:
    file_id = services.files.import_file(event.name, event.decode_content())
    file = services.files.get_file(file_id)
    if file.kind not in (kinds.DESIGN, kinds.FLEET, kinds.STAT_BLOCKS):
        raise InputError(f"{file.name} is now in the hangar, but it holds no ship.")
    return _start_from_ship(state, StartFromShip(value=file_id), services)


def _start_from_post(
    state: ShipyardState, event: StartFromPost, services: Services
) -> Outcome[ShipyardState]:
    rules = _create_rules(state.design.rules.system, services)
    with map_problems(lambda problem: problem._replace(option="post")):
        ships = parse_printed_ships(state.form.post, rules.load_rulebook(), "Pasted ship")
        outcome = _start_from_first(ships, rules, services)
    form = outcome.state.form.replace(post=state.form.post)
    return Outcome(outcome.state.replace(form=form), outcome.notice)


def _start_from_first(
    ships: Sequence[Ship], rules: RuleContext, services: Services
) -> Outcome[ShipyardState]:
    first, *others = list_class_representatives(ships)
    report, notes = require_design(first, services.clock), []
    if isinstance(first, PrintedShip):
        notes.append(f"This is the cheapest build of {first.name}, proven.")
        notes += describe_dcr_mismatch(first, report)
    if others:
        notes.append(f"It is the first of {len(others) + 1} classes.")
    design = Document.from_report(report, rules)
    return Outcome(
        ShipyardState.from_design(design, RequestForm.from_design(report)), " ".join(notes)
    )


def _open_design_file(file_id: str, services: Services) -> ShipyardState:
    files, file = services.files, services.files.get_file(file_id)
    design, metadata = open_document(file_id, files), read_metadata(read_toml(Path(file.name)))
    with annotate_source(file.name):
        report = load_current(design, files, Document.load_design).value.report
    table = report.design.replace(name=design.name or file.title).to_table()
    saved_figures = {SAVED_FIGURES_KEY: design.table[SAVED_FIGURES_KEY]} if report.changed else {}
    request = (metadata and metadata.request) or RequestForm.from_design(report)
    state = ShipyardState.from_design(design.replace(table=table | saved_figures), request)
    return state.replace(source=files.get_version(file_id))


def _open_design(state: ShipyardState, event: OpenDesign, services: Services) -> ShipyardState:
    report = load_current(event.design, services.files, Document.load_design).value.report
    state = ShipyardState.from_design(
        event.design, event.request or RequestForm.from_design(report)
    )
    return state.replace(fleet_origin=event.fleet_origin, source=event.source)


def _open_with_party(state: ShipyardState, event: ReturnParty, services: Services) -> ShipyardState:
    if isinstance(event.ship, str):
        state = _open_design_file(event.ship, services)
    else:
        state = _open_design(state, event.ship, services)
    return state.with_party(event.party, services.files)


def _open_file(state: ShipyardState, event: OpenFile, services: Services) -> ShipyardState:
    if services.files.get_file(event.file_id).kind == kinds.DESIGN:
        return _open_design_file(event.file_id, services)
    # A file of house rules opens under the first rule system that accepts it.
    errors = []
    for system in RULE_SYSTEMS:
        if system != state.design.rules.system:
            state = _start_bare(state, StartBare(system=system), services)
        try:
            design = apply_rule_setting(state.design, "house_rules", event.file_id, services.files)
        except InputError as error:
            errors.append(error)
        else:
            return state.replace(design=design)
    raise errors[0]


HANDLERS = (_start_bare, _start_from_ship, _upload_ship, _start_from_post)
NAVIGATION_HANDLERS = (_open_design, _open_with_party, _open_file)
