"""The Party screen's view model and downloads."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sfopt
from sfopt.app.results import ResultView, build_result_view
from sfopt.app.rule_view import RuleView, build_rule_view, resolve_current_rules
from sfopt.app.screen import Download, Services, ViewState
from sfopt.app.screens.party.edits import serialize_state
from sfopt.app.screens.party.state import (
    SENT_SHIP,
    CharacterForm,
    PartyForm,
    PartyState,
    RequirementRow,
)
from sfopt.app.ship_selection import QUALITY_CHOICES, TASK_FORCE_GROUP, list_ship_choices
from sfopt.app.state import ChoiceGroups, Choices, get_next_row_id
from sfopt.common.errors import InputError, Problem
from sfopt.common.fields import validate_label
from sfopt.crew.roster import Crew
from sfopt.crew.skills import SkillRules
from sfopt.games.knight_hawks.catalog.crew import CrewFigures
from sfopt.games.knight_hawks.characters import ABILITY_NAMES, Character
from sfopt.games.ships import KnightHawksShip, require_knight_hawks_rules
from sfopt.output.blocks import Block, BulletList, Paragraph
from sfopt.output.crew_tables import (
    build_effects_table,
    build_stations_table,
    format_crew_count,
    format_identity,
    list_effect_rows,
)
from sfopt.output.sheets.character import format_next_level_price
from sfopt.storage import kinds
from sfopt.storage.hangar import sanitize_file_name

PROMOTION_FOLD = "promote"
SKILL_SYSTEM_CHOICES = {
    "": "From their skills",
    "frontier": "Logan's list",
    "spacer": "Spacer skills",
    "original": "Spacer, as in the book",
}


class CharacterEntry(NamedTuple):
    """One character in the list."""

    id: str
    name: str
    description: str
    is_valid: bool


class SkillRow(NamedTuple):
    """One skill of the selected character. The last two are blank while that is invalid."""

    name: str
    level: str
    ability: str
    ability_choices: Choices
    is_implied: bool
    check: str = ""
    next_level_price: str = ""


@dataclass(frozen=True)
class CharacterView:
    """The form of the selected character."""

    id: str
    form: CharacterForm
    # The text of each problem, by the key of a party file that has it.
    errors: Mapping[str, str]
    willpower: int | None
    skills: Sequence[SkillRow]
    skill_choices: ChoiceGroups
    warnings: Sequence[str]


@dataclass(frozen=True)
class PartyView:
    """Everything that the screen shows."""

    form: PartyForm
    entries: Sequence[CharacterEntry]
    character: CharacterView | None
    ability_names: Mapping[str, str]
    areas: Choices
    skill_systems: Choices
    qualities: Choices
    parties: Choices
    ship_choices: ChoiceGroups
    can_open_ship: bool
    has_owner_sheet: bool
    # Who sits where aboard the ship, or nothing while the party is invalid.
    crew_blocks: Sequence[Block]
    officers: ChoiceGroups
    requirements: Sequence[tuple[str, RequirementRow]]
    requirement_subjects: ChoiceGroups
    rules: RuleView
    result: ResultView | None
    can_apply_training: bool
    problems: Sequence[Problem]


def build_view(state: PartyState, view: ViewState, services: Services) -> PartyView:
    """Return the view of `state`, with the character that `view.tab` selects."""
    form, files = state.form, services.files
    context, rulebook, problems = resolve_current_rules(state.rules, files)
    ships: list[KnightHawksShip] = []
    try:
        ships = state.load_ships(files)
    except InputError as error:
        problems = [*problems, *error.problems]
    try:
        validate_label(form.name)
    except InputError as error:
        problems = [*problems, error.problems[0]._replace(option="name")]
    ship_rulebook = ships[0].rulebook if ships else require_knight_hawks_rules(rulebook, "a party")
    figures = ship_rulebook.catalog.crew_figures
    characters, errors = _parse_characters(state.characters, figures)
    rules = form.to_options().build_party_rules(figures, list(characters.values()))
    crew = None
    if ships and characters and not errors:
        (crew,) = sfopt.crews(ships[0].replace(party=tuple(characters.values())), form.to_options())
    selected = view.tab if view.tab in state.characters else next(iter(state.characters), "")
    result = build_result_view(state.result, state.compute_fingerprint(context, files), files)
    used_rows = [(key, row) for key, row in form.requirements.items() if row.subject]
    sent = {SENT_SHIP: f"{state.sent_ship.design.name} (unsaved)"} if state.sent_ship else {}
    return PartyView(
        form=form,
        entries=[
            _build_entry(key, each, characters.get(key), crew)
            for key, each in state.characters.items()
        ],
        character=_build_character_view(
            selected, state.characters[selected], characters.get(selected), errors, rules
        )
        if selected
        else None,
        ability_names=ABILITY_NAMES,
        areas={"": "None"} | {area: area for area in figures.areas},
        skill_systems=SKILL_SYSTEM_CHOICES,
        qualities=QUALITY_CHOICES,
        parties=files.list_choices(kinds.PARTY),
        ship_choices=list_ship_choices(rulebook, files) | {"Sent here": sent, TASK_FORCE_GROUP: {}},
        can_open_ship=form.ship in sent or form.ship in files.list_choices(kinds.DESIGN),
        has_owner_sheet=bool(ships) and ship_rulebook.uses_credits,
        crew_blocks=list(_format_crew(crew)) if crew else (),
        officers=_list_officers(ships, form) if PROMOTION_FOLD in view.open_folds else {},
        requirements=[*used_rows, (get_next_row_id(form.requirements), RequirementRow())],
        requirement_subjects=_list_skill_choices(figures) | {"Abilities": dict(ABILITY_NAMES)},
        rules=build_rule_view(context, files),
        result=result,
        can_apply_training=bool(state.trained and result and not result.is_stale),
        problems=problems,
    )


def _parse_characters(
    forms: Mapping[str, CharacterForm], figures: CrewFigures
) -> tuple[dict[str, Character], dict[str, dict[str, str]]]:
    """Return the valid characters by ID, and the problems of each other one by its key."""
    characters: dict[str, Character] = {}
    errors = {}
    for key, form in forms.items():
        try:
            character = figures.normalize_character(Character.read(form.build_character_table()))
            if any(other.name == character.name for other in characters.values()):
                raise InputError("another character has this name", field="name")
        except InputError as error:
            errors[key] = {problem.field: problem.text for problem in error.problems}
        else:
            characters[key] = character
    return characters, errors


def _build_entry(
    character_id: str, form: CharacterForm, character: Character | None, crew: Crew | None
) -> CharacterEntry:
    if character is None:
        return CharacterEntry(character_id, form.name, "has an invalid entry", is_valid=False)
    posts = [each.post for each in crew.members if each.character == character] if crew else []
    facts = [format_identity(character), *posts, f"{character.xp:,} XP" if character.xp else ""]
    return CharacterEntry(character_id, form.name, " · ".join(filter(None, facts)), is_valid=True)


def _build_character_view(
    character_id: str,
    form: CharacterForm,
    character: Character | None,
    errors: Mapping[str, Mapping[str, str]],
    rules: SkillRules,
) -> CharacterView:
    definitions = rules.figures.skills_by_name
    rows = {}
    for name, skill in form.skills.items():
        abilities = definitions[name].abilities if name in definitions else ()
        choices = {"": "The higher"} | {code: code for code in abilities}
        rows[name] = SkillRow(
            name, skill.level, skill.ability, choices if abilities[1:] else {}, is_implied=False
        )
    if character:
        for name, level, check, ability, is_implied in (
            *rules.list_skills(character),
            *rules.list_starting_languages(character),
        ):
            row = rows.get(name) or SkillRow(name, str(level), ability, {}, is_implied)
            rows[name] = row._replace(
                ability=row.ability if row.ability_choices else ability,
                check="" if check is None else f"{check}%",
                next_level_price=format_next_level_price(character, rules, name),
            )
    return CharacterView(
        id=character_id,
        form=form,
        errors=errors.get(character_id, {}),
        willpower=rules.get_willpower(character) if character else None,
        skills=list(rows.values()),
        skill_choices=_list_skill_choices(rules.figures, excluded=rows),
        warnings=list(rules.iter_warnings(character)) if character else (),
    )


def _list_skill_choices(figures: CrewFigures, excluded: Collection[str] = ()) -> ChoiceGroups:
    """Return the spacer skills, and then the others by area."""
    groups: ChoiceGroups = {"Spacer skills": {}} | {area: {} for area in figures.areas}
    for skill in figures.skills.values():
        if skill.name not in excluded:
            groups["Spacer skills" if skill.xp else skill.area][skill.name] = skill.name
    return groups


def _format_crew(crew: Crew) -> Iterator[Block]:
    yield Paragraph(f"{crew.ship.name} has a {format_crew_count(crew)}.")
    yield BulletList(crew.certification_warnings)
    yield build_stations_table(crew.stations)
    effects = list_effect_rows(crew.crewed_combatant, crew.ship.rulebook, crew.stations)
    yield build_effects_table(effects)


def _list_officers(ships: Sequence[KnightHawksShip], form: PartyForm) -> ChoiceGroups:
    return {
        crew.ship.name: {
            member.name: f"{member.name}, {member.post}"
            for member in crew.members
            if member.name and not member.is_player
        }
        for crew in (sfopt.crews(ships, form.to_options()) if ships else ())
    }


def _render_sheets(state: PartyState, item: str, services: Services) -> Download:
    ship, party = state.load_crewed_ship(services.files)
    if item == "owner":
        return Download(sfopt.owners_sheet(ship, state.form.to_options()))
    options = state.form.to_options()
    return Download(sfopt.character_sheets(ships=ship, options=options, title=party.name))


def _export_file(state: PartyState, item: str, services: Services) -> Download:
    title, text = serialize_state(state, services)
    return Download(text, f"{sanitize_file_name(title)}.toml")


DOWNLOADS = {"sheets": _render_sheets, "file": _export_file}
