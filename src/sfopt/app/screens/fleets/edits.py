"""The events that edit, save or send the fleet and its ships."""

from contextlib import suppress
from dataclasses import replace
from typing import Literal

from pydantic import ValidationError

import sfopt
from sfopt.app.documents import Document, load_current
from sfopt.app.events import DismissChanges, FleetOrigin, OpenDesign, ReceiveShips, ReturnShip, Save
from sfopt.app.screen import Event, Navigation, Outcome, Services
from sfopt.app.screens.fleets.generation import attach_party, attach_scenario
from sfopt.app.screens.fleets.state import FleetsState, load_verified_fleet
from sfopt.app.ship_selection import load_ship_choice, require_design
from sfopt.app.state import apply_input, get_item, require_valid_inputs
from sfopt.common.errors import InputError
from sfopt.common.fields import validate_label
from sfopt.fleets.fleet import Fleet, build_fleet_from_ships
from sfopt.games.ships import DesignedShip, KnightHawksShip, require_knight_hawks_ships
from sfopt.storage.ships import resolve_ships


class RerollShip(Event):
    """Replace a ship with a new one of the same role."""

    ship_id: str


class RenameShip(Event):
    """Change a ship's name, and nothing else."""

    ship_id: str
    value: str


class RemoveShip(Event):
    """Remove a ship from the fleet."""

    ship_id: str


class OpenShip(Event):
    """Open a ship in the shipyard, from which it can be returned."""

    ship_id: str


class SaveShip(Event):
    """Save a ship in a file of its own."""

    ship_id: str


class AddShips(Event):
    """Add the official class, task force or file `value`."""

    value: str


class SendToBattle(Event):
    """Start `screen` with the fleet, and with any party and scenario that it has."""

    screen: Literal["battle", "play"] = "battle"


def _get_ship(state: FleetsState, fleet: Fleet, ship_id: str) -> KnightHawksShip:
    name = get_item(state.ship_names, ship_id, "ship")
    return next(ship for ship in fleet.ships if ship.name == name)


def _reroll_ship(state: FleetsState, event: RerollShip, services: Services) -> Outcome[FleetsState]:
    loaded = state.load_fleet(services.files)
    old_name = _get_ship(state, loaded.value, event.ship_id).name
    fleet = sfopt.reroll(loaded.value, old_name, clock=services.clock)
    names = {ship.name for ship in fleet.ships} - set(state.ship_names.values())
    new_name = next(iter(names), old_name)
    state = state.with_fleet(fleet, loaded.document.rules, {old_name: new_name})
    return Outcome(state.with_outcome(fleet, services.files), f"{new_name} replaces {old_name}.")


def _rename_ship(state: FleetsState, event: RenameShip, services: Services) -> FleetsState:
    loaded = state.load_fleet(services.files)
    old_name = _get_ship(state, loaded.value, event.ship_id).name

    def apply_name() -> FleetsState:
        fleet = loaded.value.with_renamed_ship(old_name, event.value)
        return state.with_fleet(
            fleet, loaded.document.rules, {old_name: validate_label(event.value)}
        )

    return apply_input(state, event.ship_id, event.value, apply_name)


def _remove_ship(state: FleetsState, event: RemoveShip, services: Services) -> FleetsState:
    loaded = state.load_fleet(services.files)
    removed = _get_ship(state, loaded.value, event.ship_id)
    if not (others := [ship for ship in loaded.value.ships if ship is not removed]):
        raise InputError("A fleet needs at least one ship.")
    return state.with_fleet(loaded.value.with_ships(others), loaded.document.rules)


def _add_ships(state: FleetsState, event: AddShips, services: Services) -> FleetsState:
    loaded = state.load_fleet(services.files)
    rulebook = loaded.value.rulebook
    ships = resolve_ships(load_ship_choice(event.value, rulebook, services.files), rulebook)
    fleet = loaded.value.with_added_ships(require_knight_hawks_ships(ships))
    return state.with_fleet(fleet, loaded.document.rules)


def _open_ship(state: FleetsState, event: OpenShip, services: Services) -> Outcome[FleetsState]:
    loaded = state.load_fleet(services.files)
    report = require_design(_get_ship(state, loaded.value, event.ship_id), services.clock)
    origin = FleetOrigin(
        fleet_id=loaded.document.id, ship_id=event.ship_id, snapshot=state.model_dump_json()
    )
    design = Document.from_report(report, loaded.document.rules)
    navigation = Navigation("shipyard", OpenDesign(design=design, fleet_origin=origin))
    return Outcome(state, navigation=navigation)


def _find_origin_state(origin: FleetOrigin, services: Services) -> FleetsState:
    """Return the latest state of the screen if it still has the ship, or else the snapshot."""
    if step := services.history.find_latest("fleets"):
        with suppress(ValidationError):
            latest = FleetsState.model_validate_json(step.state)
            is_same_fleet = latest.fleet and latest.fleet.id == origin.fleet_id
            if is_same_fleet and origin.ship_id in latest.ship_names:
                return latest
    return FleetsState.model_validate_json(origin.snapshot)


def _update_ship(state: FleetsState, event: ReturnShip, services: Services) -> FleetsState:
    state, files = _find_origin_state(event.origin, services), services.files
    loaded, ship = (
        state.load_fleet(files),
        load_current(event.design, files, Document.load_design).value,
    )
    old_name = _get_ship(state, loaded.value, event.origin.ship_id).name
    # A ship that was not renamed in the shipyard keeps any name that it has been given since.
    opened_as = FleetsState.model_validate_json(event.origin.snapshot).ship_names[
        event.origin.ship_id
    ]
    new_name = old_name if ship.name == opened_as else ship.name
    fleet = loaded.value.with_updated_ship(old_name, ship.require_knight_hawks())
    fleet = fleet.with_renamed_ship(old_name, new_name)
    return state.with_fleet(fleet, loaded.document.rules, {old_name: new_name})


def _save_ship(state: FleetsState, event: SaveShip, services: Services) -> Outcome[FleetsState]:
    loaded = state.load_fleet(services.files)
    ship, rules = _get_ship(state, loaded.value, event.ship_id), loaded.document.rules
    if isinstance(ship, DesignedShip):
        document = Document.from_report(require_design(ship, services.clock), rules)
    else:
        document = Document.from_fleet(
            replace(build_fleet_from_ships([ship]), name=ship.name), rules
        )
    save_key = f"{event.ship_id}/{ship.name}"
    return Outcome(state, services.files.save_work(ship.name, document.serialize_file(), save_key))


def _save_fleet(state: FleetsState, event: Save, services: Services) -> Outcome[FleetsState]:
    require_valid_inputs(state)
    loaded = load_verified_fleet(state, services.files)
    document, text = loaded.document, loaded.document.serialize_file()
    return Outcome(
        state, services.files.save_work(loaded.value.name, text, document.id, state.source)
    )


def _accept_changes(state: FleetsState, event: DismissChanges, services: Services) -> FleetsState:
    return state.replace(fleet=state.load_fleet(services.files).document)


def _send_to_battle(
    state: FleetsState, event: SendToBattle, services: Services
) -> Outcome[FleetsState]:
    loaded = load_verified_fleet(state, services.files)
    encounter, document = loaded.value.encounter, loaded.document
    source = services.files.find_owned_file(document.id, state.source)
    receive = ReceiveShips(
        rules=document.rules,
        enemy=document.to_attachment(loaded.value.name).replace(source=source),
        party=attach_party(encounter, document.rules) if encounter else None,
        scenario=attach_scenario(encounter) if encounter else None,
    )
    return Outcome(state, navigation=Navigation(event.screen, receive))


HANDLERS = (
    _reroll_ship,
    _rename_ship,
    _remove_ship,
    _add_ships,
    _open_ship,
    _save_ship,
    _save_fleet,
    _accept_changes,
    _send_to_battle,
)
NAVIGATION_HANDLERS = (_update_ship,)
