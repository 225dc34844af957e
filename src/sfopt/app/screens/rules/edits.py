"""The events that change and save the user's house rules."""

from pathlib import Path

from sfopt.app.corrections import (
    apply_changes,
    read_corrections,
    select_overrides,
    write_corrections,
)
from sfopt.app.events import OpenFile, Save
from sfopt.app.screen import Event, Outcome, Services
from sfopt.app.screens.rules.state import RulesState, WeaponForm
from sfopt.app.state import apply_input, clear_invalid_inputs, get_item, require_valid_inputs
from sfopt.common.amounts import parse_amount, parse_credits, to_plain_number
from sfopt.common.errors import InputError, map_problems
from sfopt.common.fields import validate_label
from sfopt.common.names import lookup_name, normalize_name
from sfopt.core.figures import iter_leaves
from sfopt.games import RULE_SYSTEMS, load_rulebook_class
from sfopt.output.figures import format_figure
from sfopt.storage.files import read_toml
from sfopt.storage.rulebooks import SYSTEMS_KEY

MAX_LISTED_CHANGE_COUNT = 5


class SetFigure(Event):
    """Set the figure at the dotted `path`."""

    system: str
    path: str
    value: str


class ConfirmFigure(Event):
    """Mark an estimate as correct."""

    system: str
    path: str


class RevertFigure(Event):
    """Return to the bundled figure."""

    system: str
    path: str


class SetRuling(Event):
    """Set the default of the ruling `name`."""

    system: str
    name: str
    value: str


class AddWeapon(Event):
    """Add the weapon of the form, as a copy of another."""

    system: str


class RemoveWeapon(Event):
    """Remove a weapon that the house rules add."""

    system: str
    code: str


class MergeFile(Event):
    """Copy the house rules of the file `value` into these."""

    system: str
    value: str


def _get_figure(state: RulesState, system: str, path: str, services: Services) -> object:
    figures = dict(iter_leaves(state.load_rulebook(system, services.files).figures.tree))
    return get_item(figures, path, "figure")


def _parse_figure(text: str, current: object) -> object:
    """Return `text` as a value of the same type as `current`."""
    if isinstance(current, list):
        example = current[0] if current else ""
        return [_parse_figure(word, example) for word in text.split(",") if word.strip()]
    if isinstance(current, bool):
        return lookup_name(text, {"true": True, "yes": True, "false": False, "no": False}, "value")
    if isinstance(current, str):
        return text.strip()
    if isinstance(current, float):
        return float(parse_amount(text))
    return to_plain_number(parse_credits(text))


def _set_figure(state: RulesState, event: SetFigure, services: Services) -> RulesState:
    current = _get_figure(state, event.system, event.path, services)

    def apply_value() -> RulesState:
        if (value := _parse_figure(event.value, current)) == current:
            return state
        return state.with_changes({event.path: value}, event.system, services.files)

    return apply_input(state, event.path, event.value, apply_value)


def _confirm_figure(state: RulesState, event: ConfirmFigure, services: Services) -> RulesState:
    value = _get_figure(state, event.system, event.path, services)
    changes = {event.path: value, f"{event.path.rpartition('.')[0]}.confirmed": True}
    return clear_invalid_inputs(
        state.with_changes(changes, event.system, services.files), event.path
    )


def _revert_figure(state: RulesState, event: RevertFigure, services: Services) -> RulesState:
    _get_figure(state, event.system, event.path, services)
    state = state.with_changes({event.path: None}, event.system, services.files)
    return clear_invalid_inputs(state, event.path)


def get_ruling_path(system: str, name: str) -> str:
    """Return where the corrections hold a ruling. Only rulings of play are shared by systems."""
    rulebook_class = load_rulebook_class(system)
    is_shared = get_item(rulebook_class.get_ruling_definitions(), name, "ruling").is_of_play
    return f"rulings.{name}" if is_shared else f"{SYSTEMS_KEY}.{rulebook_class.name}.rulings.{name}"


def _set_ruling(state: RulesState, event: SetRuling, services: Services) -> RulesState:
    path = get_ruling_path(event.system, event.name)
    is_default = event.value == load_rulebook_class(event.system).resolve_rulings({})[event.name]
    changes = {f"rulings.{event.name}": None, path: None if is_default else event.value}
    return state.with_changes(changes, event.system, services.files)


def _add_weapon(state: RulesState, event: AddWeapon, services: Services) -> Outcome[RulesState]:
    weapons = state.load_rulebook(event.system, services.files).figures.tree.get("weapons", {})
    with map_problems(lambda problem: problem._replace(option="code")):
        code, name = validate_label(state.form.code), validate_label(state.form.name)
        if not (code.isalnum() and name):
            raise InputError("give a name, and a code of letters such as PL")
        if normalize_name(code) in map(normalize_name, weapons):
            raise InputError(f"{code} is already in use; choose another code")
        like = state.form.like or next(iter(weapons), "")
        changes = {f"weapons.{code}.like": like, f"weapons.{code}.name": name}
        state = state.with_changes(changes, event.system, services.files)
    view_changes = {"tab": "figures", "search": f"weapons.{code}."}
    return Outcome(state.replace(form=WeaponForm(like=like)), view_changes=view_changes)


def _remove_weapon(state: RulesState, event: RemoveWeapon, services: Services) -> RulesState:
    path = f"weapons.{event.code}"
    inputs = {k: v for k, v in state.invalid_inputs.items() if not k.startswith(f"{path}.")}
    state = state.with_changes({path: None}, event.system, services.files)
    return state.replace(invalid_inputs=inputs)


def _merge_file(state: RulesState, event: MergeFile, services: Services) -> RulesState:
    table = read_toml(Path(services.files.get_file(event.value).name))
    rulings, figures = select_overrides(table, load_rulebook_class(event.system).name)
    changes = {get_ruling_path(event.system, name): value for name, value in rulings.items()}
    return state.with_changes(dict(iter_leaves(figures)) | changes, event.system, services.files)


def _save_rules(state: RulesState, event: Save, services: Services) -> Outcome[RulesState]:
    require_valid_inputs(state)
    saved, draft = (
        apply_changes(read_corrections(services.files), {}),
        state.build_draft(services.files),
    )
    if draft == saved:
        return Outcome(state, "There are no changes to save.")
    for system in RULE_SYSTEMS:
        select_overrides(draft, system)
    file = write_corrections(services.files, draft)
    before, after = dict(iter_leaves(saved)), dict(iter_leaves(draft))
    changes = [
        f"{path} is {format_figure(after[path]) if path in after else 'reverted'}"
        for path in before | after
        if before.get(path) != after.get(path) and not path.endswith(".confirmed")
    ]
    if (extra_count := len(changes) - MAX_LISTED_CHANGE_COUNT) > 0:
        changes[MAX_LISTED_CHANGE_COUNT:] = [f"and {extra_count} more"]
    notice = f"Saved as {file.name}, which applies to all your work: {'; '.join(changes)}."
    return Outcome(state.replace(changes={}), notice)


def _open_file(state: RulesState, event: OpenFile, services: Services) -> RulesState:
    return state


HANDLERS = (
    _set_figure,
    _confirm_figure,
    _revert_figure,
    _set_ruling,
    _add_weapon,
    _remove_weapon,
    _merge_file,
    _save_rules,
)
NAVIGATION_HANDLERS = (_open_file,)
