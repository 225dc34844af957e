"""The Party screen's events."""

from dataclasses import replace
from typing import Literal

import sfopt
from sfopt.app.documents import Document
from sfopt.app.events import EditParty, OpenFile, ReceiveShips, ReturnParty, Save
from sfopt.app.results import Output, build_result
from sfopt.app.screen import Event, Navigation, Outcome, Services
from sfopt.app.screens.party.state import SENT_SHIP, CharacterForm, PartyState, SkillForm
from sfopt.app.state import generate_id, get_item, with_field
from sfopt.common.errors import InputError
from sfopt.crew.editor import generate_character_name
from sfopt.fleets.fleet import build_fleet_from_ships
from sfopt.games.knight_hawks.characters import MAX_CHARACTER_COUNT
from sfopt.games.ships import DesignedShip
from sfopt.output.formatters.training import format_training
from sfopt.storage.parties import build_party_table, serialize_party

DEFAULT_TITLE = "Party"


class NewParty(Event):
    """Start again with one blank character."""


class OpenParty(Event):
    """Start again from the party file `value`."""

    value: str


class AddCharacter(Event):
    """Add a blank character."""


class PromoteOfficer(Event):
    """Add the generated officer called `value`, as a whole character."""

    value: str


class RemoveCharacter(Event):
    """Remove a character."""

    character_id: str


class SetCharacterField(Event):
    """Set the field at the dotted path `field` of a character."""

    character_id: str
    field: str
    value: str


class AddSkill(Event):
    """Give a character the skill `value`."""

    character_id: str
    value: str


class SetSkill(Event):
    """Set the level or the ability of a character's skill, which lists it if it was implied."""

    character_id: str
    skill: str
    field: Literal["level", "ability"]
    value: str


class RemoveSkill(Event):
    """Remove a character's skill."""

    character_id: str
    skill: str


class Train(Event):
    """Find the best use of the party's XP, without spending it."""


class ApplyTraining(Event):
    """Spend the XP as the result says."""


class SendParty(Event):
    """Start another screen with the ship, and this party aboard."""

    screen: Literal["shipyard", "battle", "play", "fleets"]


def _start_new_party(state: PartyState, event: NewParty, services: Services) -> Outcome[PartyState]:
    return _add_character(state.with_characters(()), AddCharacter(), services)


def _open_party(state: PartyState, event: OpenParty, services: Services) -> PartyState:
    files, file = services.files, services.files.get_file(event.value)
    party = sfopt.load_party(file.name, state.rules.refresh_references(files).build_request())
    state = state.with_characters(party.characters, party.name or file.title)
    return state.replace(source=files.get_version(event.value))


def _open_file(state: PartyState, event: OpenFile, services: Services) -> PartyState:
    return _open_party(state, OpenParty(value=event.file_id), services)


def _receive_ship(state: PartyState, event: EditParty, services: Services) -> PartyState:
    state = state.replace(sent_ship=event.ship, form=state.form.replace(ship=SENT_SHIP))
    return state.with_characters(state.load_ships(services.files)[0].combatant.party)


def _append_character(state: PartyState, character: CharacterForm) -> Outcome[PartyState]:
    if len(state.characters) >= MAX_CHARACTER_COUNT:
        raise InputError(f"A party has at most {MAX_CHARACTER_COUNT} characters.")
    character_id = generate_id()
    state = state.replace(characters=state.characters | {character_id: character})
    return Outcome(state, view_changes={"tab": character_id})


def _add_character(
    state: PartyState, event: AddCharacter, services: Services
) -> Outcome[PartyState]:
    name = generate_character_name([each.name for each in state.characters.values()])
    return _append_character(state, CharacterForm(name=name))


def _promote_officer(
    state: PartyState, event: PromoteOfficer, services: Services
) -> Outcome[PartyState]:
    crews = sfopt.crews(state.load_ships(services.files), state.form.to_options())
    (officer,) = sfopt.promote(crews, event.value).characters
    if any(each.name == officer.name for each in state.characters.values()):
        raise InputError(f"{officer.name} is already in the party.")
    return _append_character(state, CharacterForm.from_character(officer))


def _remove_character(
    state: PartyState, event: RemoveCharacter, services: Services
) -> Outcome[PartyState]:
    removed = get_item(state.characters, event.character_id, "character")
    characters = {key: each for key, each in state.characters.items() if key != event.character_id}
    return Outcome(state.replace(characters=characters), f"Removed {removed.name}.")


def _with_character(state: PartyState, character_id: str, form: CharacterForm) -> PartyState:
    return state.replace(characters=state.characters | {character_id: form})


def _set_character_field(
    state: PartyState, event: SetCharacterField, services: Services
) -> PartyState:
    form = get_item(state.characters, event.character_id, "character")
    return _with_character(state, event.character_id, with_field(form, event.field, event.value))


def _add_skill(state: PartyState, event: AddSkill, services: Services) -> PartyState:
    form = get_item(state.characters, event.character_id, "character")
    if not event.value or event.value in form.skills:
        return state
    skills = form.skills | {event.value: SkillForm()}
    return _with_character(state, event.character_id, form.replace(skills=skills))


def _set_skill(state: PartyState, event: SetSkill, services: Services) -> PartyState:
    form = get_item(state.characters, event.character_id, "character")
    skill = with_field(form.skills.get(event.skill, SkillForm()), event.field, event.value)
    skills = form.skills | {event.skill: skill}
    return _with_character(state, event.character_id, form.replace(skills=skills))


def _remove_skill(state: PartyState, event: RemoveSkill, services: Services) -> PartyState:
    form = get_item(state.characters, event.character_id, "character")
    skills = {name: skill for name, skill in form.skills.items() if name != event.skill}
    return _with_character(state, event.character_id, form.replace(skills=skills))


def _train_party(state: PartyState, event: Train, services: Services) -> PartyState:
    form, files = state.form, services.files
    rules = state.rules.refresh_references(files)
    training = sfopt.train(
        state.load_crewed_ship(files)[0],
        require=[
            f"{r.subject}={r.level.strip() or 1}" for r in form.requirements.values() if r.subject
        ],
        maximize_effect=form.maximize_effect,
        options=form.to_options(),
        clock=services.clock,
    )
    output = Output(format_training(training), is_stopped=training.is_stopped)
    trained = {
        character_id: CharacterForm.from_character(plan.after)
        for character_id, plan in zip(state.characters, training.characters, strict=True)
        if plan.purchases
    }
    result = build_result("train", output, rules, state.compute_fingerprint(rules, files))
    return state.replace(result=result, trained=trained)


def _apply_training(
    state: PartyState, event: ApplyTraining, services: Services
) -> Outcome[PartyState]:
    rules = state.rules.refresh_references(services.files)
    fingerprint = state.compute_fingerprint(rules, services.files)
    if not (state.trained and state.result and state.result.fingerprint == fingerprint):
        raise InputError("That training is out of date. Press Train again.")
    trained = state.replace(characters=state.characters | state.trained, result=None, trained={})
    return Outcome(trained, "The XP is spent. Save the party to keep it.")


def serialize_state(state: PartyState, services: Services) -> tuple[str, str]:
    """Return the title and the text of the party's file."""
    party = state.load_party(state.load_ships(services.files)[0].rulebook)
    return party.name or DEFAULT_TITLE, serialize_party(party)


def _save_party(state: PartyState, event: Save, services: Services) -> Outcome[PartyState]:
    title, text = serialize_state(state, services)
    return Outcome(state, services.files.save_work(title, text, state.id, state.source))


def _send_party(state: PartyState, event: SendParty, services: Services) -> Outcome[PartyState]:
    ship, party = state.load_crewed_ship(services.files)
    rules = state.rules.refresh_references(services.files)
    if event.screen == "shipyard":
        ship_source = state.sent_ship if state.form.ship == SENT_SHIP else state.form.ship
        returning = ReturnParty(party=build_party_table(party), ship=ship_source)
        return Outcome(state, navigation=Navigation("shipyard", returning))
    if isinstance(ship, DesignedShip):
        document = Document.from_report(ship.report, rules)
    else:
        fleet = replace(build_fleet_from_ships([ship]), name=ship.name, seed=0)
        document = Document.from_fleet(fleet, rules)
    receive = ReceiveShips(rules=document.rules, party=document.to_attachment(ship.name))
    return Outcome(state, navigation=Navigation(event.screen, receive))


HANDLERS = (
    _start_new_party,
    _open_party,
    _add_character,
    _promote_officer,
    _remove_character,
    _set_character_field,
    _add_skill,
    _set_skill,
    _remove_skill,
    _train_party,
    _apply_training,
    _save_party,
    _send_party,
)
NAVIGATION_HANDLERS = (_open_file, _receive_ship)
