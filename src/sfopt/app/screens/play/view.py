"""The view models of the Play screen: the set-up form, or the battle."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, get_args

from sfopt.app.history import Step
from sfopt.app.matchup import CREW_CHOICES
from sfopt.app.rule_view import RuleView, build_rule_view, resolve_current_rules
from sfopt.app.screen import Services, ViewState
from sfopt.app.screens.play.forms import create_form
from sfopt.app.screens.play.forms.base import Overlay
from sfopt.app.screens.play.knowledge import Knowledge, select_knowledge
from sfopt.app.screens.play.map_data import build_map_data
from sfopt.app.screens.play.panels import OrderPanel, RollPanel, build_order_panel, build_roll_panel
from sfopt.app.screens.play.record_sheets import RecordSheet, build_record_sheet
from sfopt.app.screens.play.sessions import GameSession, open_session
from sfopt.app.screens.play.state import Game, Players, PlayForm, PlayState
from sfopt.app.ship_selection import SideView, build_side_view
from sfopt.app.state import Choices
from sfopt.battles.decisions import PhaseName, ShipView
from sfopt.battles.events import Event
from sfopt.common.errors import InputError, Problem
from sfopt.output.battle_log import Scene, build_scenes, format_scene_heading
from sfopt.storage import kinds
from sfopt.storage.scenarios import has_own_ships, read_scenario

MAX_RECENT_BATTLE_COUNT, MAX_RECENT_SCENE_COUNT = 4, 5
LOG_FOLD = "log"


@dataclass(frozen=True)
class SetupView:
    """The form for a new battle, and the battles that can be resumed."""

    form: PlayForm
    first: SideView
    second: SideView
    scenarios: Choices
    about: str
    has_scenario_ships: bool
    crews: Choices
    rules: RuleView
    saved_battles: Choices
    recent_steps: Sequence[Step]
    problems: Sequence[Problem]


class LogEntry(NamedTuple):
    """The lines of one scene."""

    heading: str
    lines: Sequence[str]


class SideRoster(NamedTuple):
    """One side, and who plays it."""

    name: str
    player: str
    objective: str
    ships: Sequence[ShipView]


class Ending(NamedTuple):
    """Who won and why, and the sides that have survivors to save."""

    headline: str
    reason: str
    winner: int | None
    surviving_sides: Sequence[int]


@dataclass(frozen=True)
class GameView:
    """A battle, as the person at the screen may know it. At most one panel is set."""

    title: str
    players: Players
    revision: int
    turn: int
    phases: Sequence[str]
    phase: str
    moving_side: int
    # The side whose decision is pending, or None at the end.
    deciding_side: int | None
    sides: Sequence[SideRoster]
    map_data: str
    sheet: RecordSheet | None
    recent_log: Sequence[LogEntry]
    # Empty unless its fold is open.
    full_log: Sequence[LogEntry]
    is_awaiting_player: bool
    is_correcting: bool
    order: OrderPanel | None
    roll: RollPanel | None
    ending: Ending | None
    problems: Sequence[Problem] = ()


def build_view(state: PlayState, view: ViewState, services: Services) -> SetupView | GameView:
    """Return the view of the battle, or of the form if there is none or it cannot be read."""
    if not state.game:
        return _build_setup_view(state, services, [])
    try:
        with open_session(state.game, services) as current:
            return _build_game_view(current, state.game, state.form.players, view)
    except InputError as error:
        return _build_setup_view(state, services, error.problems)


def _build_setup_view(state: PlayState, services: Services, errors: Sequence[Problem]) -> SetupView:
    form, files = state.form, services.files
    rules, rulebook, problems = resolve_current_rules(state.rules, files)
    about, has_scenario_ships = "", False
    try:
        scenario = read_scenario(form.scenario.resolve_scenario(files))
        about, has_scenario_ships = scenario.about, any(map(has_own_ships, scenario.sides))
    except InputError as error:
        problems = [*problems, *error.problems]
    return SetupView(
        form=form,
        first=build_side_view(form.first, rulebook, files),
        second=build_side_view(form.second, rulebook, files),
        scenarios=form.scenario.list_choices(files),
        about=about,
        has_scenario_ships=has_scenario_ships,
        crews=CREW_CHOICES,
        rules=build_rule_view(rules, files),
        saved_battles=files.list_choices(kinds.BATTLE),
        recent_steps=services.history.list_recent(MAX_RECENT_BATTLE_COUNT, "play"),
        problems=[*errors, *problems],
    )


def _parse_ship(text: str, ships: Sequence[ShipView]) -> int | None:
    return next((ship.ship for ship in ships if str(ship.ship) == text), None)


def _build_game_view(
    current: GameSession, game: Game, players: Players, state: ViewState
) -> GameView:
    knowledge = select_knowledge(current, game, players, state.side)
    view, decision = knowledge.view, current.session.get_pending_decision()
    order, roll, overlay, settled = None, None, Overlay(), list[Event]()
    shown_ship = _parse_ship(state.sheet, view.ships)
    interaction: dict[str, Any] = {"selected": shown_ship, "choosable": [], "picks": ""}
    if game.pending and (
        request := current.session.find_next_roll(game.pending.order, game.pending.rolls)
    ):
        roll = build_roll_panel(current, request, len(game.pending.rolls) + 1)
        settled = request.events
    elif decision and knowledge.awaited_side is None:
        form = create_form(current, game)
        selection = form.resolve_selection(_parse_ship(state.ship, view.ships), state.weapon)
        order, overlay = build_order_panel(form, selection), form.build_overlay(selection)
        if form.is_per_ship:
            shown_ship = selection.ship if shown_ship is None else shown_ship
            interaction = {
                "selected": selection.ship,
                "weapon": selection.weapon,
                "choosable": form.ships,
                "picks": form.picks,
            }
    interaction["side"] = decision and decision.side
    scenes = _list_scenes(current, knowledge, settled)
    entries = [LogEntry(format_scene_heading(s), s.lines) for s in scenes if s.lines]
    return GameView(
        title=game.title,
        players=players,
        revision=game.revision,
        turn=view.turn,
        phases=get_args(PhaseName)[1:] if view.turn else ["set-up"],
        phase=view.phase,
        moving_side=view.moving_side,
        deciding_side=decision.side if decision else None,
        sides=_list_sides(current, players, view.ships),
        map_data=build_map_data(current, game, knowledge, overlay, interaction),
        sheet=None if shown_ship is None else build_record_sheet(current, view.ships[shown_ship]),
        recent_log=entries[-MAX_RECENT_SCENE_COUNT:],
        full_log=entries[::-1] if LOG_FOLD in state.open_folds else [],
        is_awaiting_player=knowledge.awaited_side is not None,
        is_correcting=game.corrected_ship is not None,
        order=order,
        roll=roll,
        ending=None if decision else _build_ending(current, players, scenes[-1].lines[-1]),
    )


def _list_scenes(
    current: GameSession, knowledge: Knowledge, settled: Sequence[Event]
) -> list[Scene]:
    """Return the log, followed by the `settled` events of an order that waits for dice."""

    def format_events() -> list[Scene]:
        battle = current.describe_battle((*knowledge.events, *settled))
        return build_scenes(battle, include_table_rolls=True)

    key = ("scenes", id(knowledge.view))
    return format_events() if settled else current.compute_once(key, format_events)


def _list_sides(
    current: GameSession, players: Players, ships: Sequence[ShipView]
) -> list[SideRoster]:
    battle = current.describe_battle()
    rosters = []
    for side, deployment in enumerate(battle.scenario.sides):
        player = f"{players.captain} computer" if players.is_computer(side) else "you"
        rosters.append(
            SideRoster(
                battle.get_side_name(side),
                player if players.mode == "computer" else "",
                deployment.objective,
                [ship for ship in ships if ship.side == side],
            )
        )
    return rosters


def _build_ending(current: GameSession, players: Players, reason: str) -> Ending:
    battle, winner = current.session.to_battle(), current.get_view(None).winner
    if winner is None:
        headline = "A draw"
    elif players.mode == "computer":
        headline = "Defeat" if players.is_computer(winner) else "Victory"
    else:
        headline = f"{battle.get_side_name(winner)} won"
    sides = current.compute_once("survivors", lambda: [n for n in (0, 1) if battle.survivors(n)])
    return Ending(headline, reason, winner, sides)
