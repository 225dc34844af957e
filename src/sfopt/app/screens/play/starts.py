"""The events that set up, start or resume a battle."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import sfopt
from sfopt.app.events import OpenFile, PlayMatchup, ReceiveShips, set_field, set_rule
from sfopt.app.file_catalog import FILE_ID_PREFIX, FileCatalog
from sfopt.app.matchup import SIDE_NAMES, Matchup, Terms
from sfopt.app.screen import Event, Outcome, Services
from sfopt.app.screens.play.orders import play_computer
from sfopt.app.screens.play.saving import BattleMetadata
from sfopt.app.screens.play.sessions import open_session
from sfopt.app.screens.play.state import NO_SELECTION, Game, PlayForm, PlayState, ShipOrigin
from sfopt.app.ship_selection import ScenarioSelection, SideSelection
from sfopt.app.state import filter_blank_values, generate_id
from sfopt.common.errors import InputError, annotate_source
from sfopt.games.ships import Ship, build_official_ship, require_knight_hawks_rules
from sfopt.games.sides import compute_strength
from sfopt.output.formatters.battles import format_side
from sfopt.storage import kinds
from sfopt.storage.battles import (
    MAX_BATTLE_FILE_BYTES,
    parse_battle,
    read_app_table,
    serialize_battle,
)
from sfopt.storage.files import read_text
from sfopt.storage.scenarios import has_own_ships, read_scenario

if TYPE_CHECKING:
    from sfopt.battles.session import BattleSession

MAX_TITLE_LENGTH = 70
NEW_VIEW = NO_SELECTION | {"side": ""}
# The opening range of the first duel, at which the first turn already has shots.
FIRST_DUEL_RANGE = "9"


class SetScenario(Event):
    """Select a scenario. One that has its own ships replaces the sides."""

    value: str


class StartBattle(Event):
    """Start the battle of the form, or else of a `preset`, with the form's players."""

    preset: Literal["", "first-duel", "close-escort", "the-stand"] = ""


class ResumeBattle(Event):
    """Open the saved battle `file_id`."""

    file_id: str


class LeaveBattle(Event):
    """Return to the form. The battle stays in the history."""


def _select_scenario(form: PlayForm, choice: str, files: FileCatalog) -> PlayForm:
    selection = form.scenario.replace(choice=choice)
    sides = read_scenario(selection.resolve_scenario(files)).sides
    changes: dict[str, object] = {"scenario": selection}
    for name, deployment in zip(SIDE_NAMES, sides, strict=True):
        side: SideSelection = getattr(form, name)
        if has_own_ships(deployment):
            changes[name] = SideSelection(attachments=side.attachments)
        elif not side.used_rows:
            changes[name] = getattr(PlayForm(), name).replace(attachments=side.attachments)
    return form.replace(**changes, range="" if sides[0].at else form.range)


def _set_scenario(state: PlayState, event: SetScenario, services: Services) -> PlayState:
    return state.replace(form=_select_scenario(state.form, event.value, services.files))


def _start_battle(state: PlayState, event: StartBattle, services: Services) -> Outcome[PlayState]:
    form, files = state.form, services.files
    if event.preset == "first-duel":
        form = PlayForm(players=form.players, range=FIRST_DUEL_RANGE)
    elif event.preset:
        form = _select_scenario(PlayForm(players=form.players), event.preset, files)
    rules = state.rules.refresh_references(files)
    rulebook = rules.load_rulebook()
    terms = Terms.read(filter_blank_values(range=form.range, seed=form.seed))
    sides, origins = [], list[ShipOrigin]()
    for side, name in enumerate(SIDE_NAMES):
        selection: SideSelection = getattr(form, name)
        ships: list[Ship] = []
        for row, row_ships in selection.iter_rows(name, rulebook, files):
            attachment = selection.attachments.get(row.ship)
            source = attachment.source if attachment else None
            if row.ship.startswith(FILE_ID_PREFIX):
                is_ship_file = files.get_file(row.ship).kind in (kinds.DESIGN, kinds.FLEET)
                source = files.get_version(row.ship) if is_ship_file else None
            is_first_use = all(origin.source != source for origin in origins)
            if source and is_first_use and row.count.strip() in ("", "1"):
                origins.append(
                    ShipOrigin(source=source, side=side, start=len(ships), count=len(row_ships))
                )
            ships += row_ships
        sides.append(ships)
    session = sfopt.start_battle(
        sides[0] or None,
        sides[1] or None,
        rules.build_request().replace(range=terms.range),
        scenario=form.load_scenario(sides, files),
        crews=form.crews,
        seed=terms.seed,
        clock=services.clock,
    )
    game = _create_game(session, serialize_battle(session), services)
    state = state.replace(form=form, game=game.replace(origins=tuple(origins)))
    return _enter_game(state, session, services)


def _create_game(session: "BattleSession", text: str, services: Services) -> Game:
    """Return a game for `session`, whose battle file has the content `text`."""
    scenario = session.setup.contest.scenario
    title = scenario.name
    if not all(side.name for side in scenario.sides):
        title = " against ".join(map(format_side, session.setup.own_sides))
    return Game(
        id=generate_id(),
        title=title if len(title) <= MAX_TITLE_LENGTH else f"{title[:MAX_TITLE_LENGTH]}…",
        setup_record=services.history.add_record(text),
        turn=session.turn,
        earlier_event_count=len(session.events),
    )


def _enter_game(
    state: PlayState, session: "BattleSession", services: Services
) -> Outcome[PlayState]:
    with open_session(state.require_game(), services, session) as current:
        return Outcome(play_computer(state, current, services), view_changes=NEW_VIEW)


def _resume_battle(state: PlayState, event: ResumeBattle, services: Services) -> Outcome[PlayState]:
    name = services.files.get_file(event.file_id).name
    text = read_text(Path(name), MAX_BATTLE_FILE_BYTES)
    with annotate_source(name):
        session = parse_battle(text, services.clock)
    source, metadata = services.files.get_version(event.file_id), BattleMetadata()
    with suppress(InputError):
        metadata = BattleMetadata.read(read_app_table(text))
    # While the history has the step that saved the file, the battle resumes with its undo history.
    if step := services.history.find_step("play", metadata.step):
        saved = PlayState.model_validate_json(step.state)
        if saved.game and saved.game.id == metadata.game_id:
            saved = saved.replace_game(source=source)
            return Outcome(saved, view_changes=NEW_VIEW, parent_step=step)
    game = _create_game(session, text, services).replace(source=source, origins=metadata.origins)
    state = state.replace(form=state.form.replace(players=metadata.players), game=game)
    return _enter_game(state, session, services)


def _leave_battle(state: PlayState, event: LeaveBattle, services: Services) -> Outcome[PlayState]:
    return Outcome(state.replace(game=None), view_changes=NEW_VIEW, is_new_work=True)


def _open_file(state: PlayState, event: OpenFile, services: Services) -> Outcome[PlayState]:
    return _resume_battle(state, ResumeBattle(file_id=event.file_id), services)


def _play_matchup(state: PlayState, event: PlayMatchup, services: Services) -> Outcome[PlayState]:
    form = PlayForm(**{name: getattr(event.matchup, name) for name in Matchup.model_fields})
    return _start_battle(PlayState(form=form, rules=event.rules), StartBattle(), services)


def _receive_ships(state: PlayState, event: ReceiveShips, services: Services) -> Outcome[PlayState]:
    """Start a battle with the ships. If they are only one side, official ships are the other."""
    rules, form = event.rules.with_play_rules_only(), state.form
    sides = [SideSelection.from_attachment(each) for each in (event.party, event.enemy) if each]
    if len(sides) == 1:
        rulebook = require_knight_hawks_rules(rules.load_rulebook(), "a battle")
        ships = sides[0].load_ships("first", rulebook, services.files)
        strength, max_count = compute_strength(ships), max(2, len(ships))
        officials = {key: build_official_ship(rulebook, key) for key in rulebook.catalog.official}
        _, count, key = min(
            (abs(count * ship.scores["combat"] - strength), count, key)
            for key, ship in officials.items()
            if ship.combatant.weapons and not ship.combatant.is_station
            if not ship.combatant.fighter_bay_count
            if all(weapon.kind != "laid" for weapon in ship.combatant.weapons)
            for count in range(1, max_count + 1)
        )
        sides.append(SideSelection.from_choice(key, str(count)))
    scenario = event.scenario or ScenarioSelection(choice="duel")
    form = form.replace(first=sides[0], second=sides[1], scenario=scenario)
    return _start_battle(PlayState(form=form, rules=rules), StartBattle(), services)


HANDLERS = (set_field, set_rule, _set_scenario, _start_battle, _resume_battle, _leave_battle)
NAVIGATION_HANDLERS = (_open_file, _play_matchup, _receive_ships)
