"""The shipyard's events that edit, save or send the ship."""

from typing import Literal

from sfopt.app.documents import Document, apply_rule_setting
from sfopt.app.editor import DesignEditor, list_lockable_pins
from sfopt.app.events import (
    DismissChanges,
    EditParty,
    OpenDesign,
    ReceiveShips,
    ReturnShip,
    Save,
    SetRule,
)
from sfopt.app.rule_context import Engagement
from sfopt.app.screen import Event, Navigation, Outcome, Services
from sfopt.app.screens.shipyard.state import ShipyardState
from sfopt.app.state import apply_input, clear_invalid_inputs, require_valid_inputs
from sfopt.common.errors import InputError
from sfopt.common.fields import validate_label

NAME_CONTROL = "name"


class SetName(Event):
    """Rename the ship. It is then saved to a new file."""

    value: str


class SetControl(Event):
    """Set one control of the design."""

    control_id: str
    value: str


class AddPart(Event):
    """Fit one of the available parts."""

    part_id: str


class RemovePart(Event):
    """Remove a fitted part or a character."""

    entry_id: str


class SetLock(Event):
    """Lock or unlock the part `pin`, or with no `pin`, every part."""

    value: bool
    pin: str = ""


class AssignParty(Event):
    """Put the characters of the party file `value` aboard."""

    value: str


class SendShip(Event):
    """Start another screen with this ship."""

    screen: Literal["battle", "play", "fleets", "party", "trade-offs"]


class ReturnToFleet(Event):
    """Put the design back in the fleet that it came from."""


def _set_name(state: ShipyardState, event: SetName, services: Services) -> ShipyardState:
    def apply_name() -> ShipyardState:
        if (name := validate_label(event.value)) == state.design.name:
            return state
        table = state.load_ship(services.files).value.report.design.replace(name=name).to_table()
        return state.replace(design=state.design.replace(table=table), source=None)

    return apply_input(state, NAME_CONTROL, event.value, apply_name)


def _set_control(state: ShipyardState, event: SetControl, services: Services) -> ShipyardState:
    loaded = state.load_ship(services.files)
    editor = DesignEditor(loaded.value.report, state.entry_ids)
    control = editor.get_control(event.control_id)

    def apply_value() -> ShipyardState:
        report = editor.set_value(control, event.value)
        return state.with_report(report, loaded.document.rules, state.entry_ids)

    return apply_input(state, event.control_id, event.value, apply_value)


def _add_part(state: ShipyardState, event: AddPart, services: Services) -> ShipyardState:
    loaded = state.load_ship(services.files)
    report = DesignEditor(loaded.value.report, state.entry_ids).add_part(event.part_id)
    return state.with_report(report, loaded.document.rules, state.entry_ids)


def _remove_part(state: ShipyardState, event: RemovePart, services: Services) -> ShipyardState:
    loaded = state.load_ship(services.files)
    editor = DesignEditor(loaded.value.report, state.entry_ids)
    report, entry_ids = editor.remove_entry(event.entry_id)
    state = state.with_report(report, loaded.document.rules, entry_ids)
    return clear_invalid_inputs(state, event.entry_id)


def _set_lock(state: ShipyardState, event: SetLock, services: Services) -> ShipyardState:
    request = state.form.request
    pins = [event.pin] if event.pin else list(request.locks)
    if event.value and not event.pin:
        pins = list_lockable_pins(state.load_ship(services.files).value.report)
    return state.with_request(request.with_locks(pins, is_locked=event.value))


def _set_rule(state: ShipyardState, event: SetRule, services: Services) -> ShipyardState:
    design = apply_rule_setting(state.design, event.field, event.value, services.files)
    return state.replace(design=design)


def _accept_changes(
    state: ShipyardState, event: DismissChanges, services: Services
) -> ShipyardState:
    loaded = state.load_ship(services.files)
    return state.with_report(loaded.value.report, loaded.document.rules, state.entry_ids)


def _assign_party(state: ShipyardState, event: AssignParty, services: Services) -> ShipyardState:
    return state.with_party(services.files.get_file(event.value).name, services.files)


def _get_save_key(design: Document) -> str:
    return f"{design.id}/{design.name}"


def _save_design(state: ShipyardState, event: Save, services: Services) -> Outcome[ShipyardState]:
    loaded = state.load_ship(services.files)
    design, editor = loaded.document, DesignEditor(loaded.value.report, state.entry_ids)
    # An edit can remove a control, and its invalid input with it.
    shown = {NAME_CONTROL, *editor.controls}
    inputs = {key: invalid for key, invalid in state.invalid_inputs.items() if key in shown}
    require_valid_inputs(state.replace(invalid_inputs=inputs))
    text, save_key = design.serialize_file(state.form.request), _get_save_key(design)
    notice = services.files.save_work(design.name or "Unnamed ship", text, save_key, state.source)
    return Outcome(state.replace(design=design), notice)


def _send_ship(state: ShipyardState, event: SendShip, services: Services) -> Outcome[ShipyardState]:
    loaded = state.load_ship(services.files)
    design = loaded.document
    rules = design.rules
    if event.screen != "trade-offs":
        loaded.value.require_knight_hawks()
        rules = rules.replace(engagement=Engagement())
    if event.screen == "party":
        ship = OpenDesign(
            design=design,
            request=state.form.request,
            fleet_origin=state.fleet_origin,
            source=state.source,
        )
        return Outcome(state, navigation=Navigation("party", EditParty(ship=ship)))
    source = services.files.find_owned_file(_get_save_key(design), state.source)
    party = design.to_attachment(loaded.value.name).replace(source=source)
    request = state.form.request.replace(locks=(), released_pins=())
    receive = ReceiveShips(rules=rules, party=party, request=request)
    return Outcome(state, navigation=Navigation(event.screen, receive))


def _send_to_fleet(
    state: ShipyardState, event: ReturnToFleet, services: Services
) -> Outcome[ShipyardState]:
    if not state.fleet_origin:
        raise InputError("This ship did not come from a fleet.")
    returning = ReturnShip(design=state.design, origin=state.fleet_origin)
    return Outcome(state, navigation=Navigation("fleets", returning))


HANDLERS = (
    _set_name,
    _set_control,
    _add_part,
    _remove_part,
    _set_lock,
    _set_rule,
    _accept_changes,
    _assign_party,
    _save_design,
    _send_ship,
    _send_to_fleet,
)
