"""Battles: the odds with a replay, the counter-design, and the tournament."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import sfopt
from sfopt.app.events import (
    ApplyFix,
    OpenFile,
    PlayMatchup,
    ReceiveShips,
    open_card,
    set_field,
    set_rule,
)
from sfopt.app.matchup import CREW_CHOICES, SIDE_NAMES, Matchup, Survivors, Terms
from sfopt.app.request_form import RequestForm, RequestView, build_request_view
from sfopt.app.results import (
    Card,
    Output,
    Result,
    ResultView,
    Share,
    build_result,
    build_result_view,
    compute_fingerprint,
    describe_answer,
    get_fix,
)
from sfopt.app.rule_context import RuleContext
from sfopt.app.rule_view import RuleView, build_rule_view, merge_play_rulings, resolve_current_rules
from sfopt.app.screen import Download, Event, Navigation, Outcome, Screen, Services, ViewState
from sfopt.app.ship_selection import (
    ScenarioSelection,
    SideSelection,
    SideView,
    build_side_view,
)
from sfopt.app.state import Choices, compute_digest, filter_blank_values, get_item
from sfopt.common.errors import InputError, Problem
from sfopt.common.schema import Schema
from sfopt.core.request import Request
from sfopt.games.ships import Ship, require_knight_hawks_ships
from sfopt.output.formatters import battles, trials
from sfopt.storage.scenarios import adapt_scenario, has_own_ships, read_scenario


class BattleForm(Matchup):
    """The sides and the terms, as typed. `mode` selects which fields apply."""

    mode: Literal["fight", "counter", "tournament"] = "fight"
    battles: str = ""
    request: RequestForm = RequestForm(budget="3,000,000")


class Replay(Schema):
    """The page that replays the first battle of the result, and its survivors by side."""

    html: str
    survivors: dict[str, Survivors]


class BattleState(Schema):
    """The form, its rules, and the last result."""

    form: BattleForm = BattleForm()
    rules: RuleContext = RuleContext()
    result: Result | None = None
    replay: Replay | None = None


class Run(Event):
    """Fight, or search, as the selected mode says."""


class SaveSurvivors(Event):
    """Save one side's survivors of the replayed battle, with their damage."""

    side: Literal["first", "second"]


class PlayBattle(Event):
    """Start the Play screen with the same sides and scenario."""


class Inputs(NamedTuple):
    """The form, resolved. A side that the mode does not use is empty."""

    first: list[Ship]
    second: list[Ship]
    terms: Terms
    request: Request


def _resolve_inputs(form: BattleForm, rules: RuleContext, services: Services) -> Inputs:
    files, rulebook, mode = services.files, rules.load_rulebook(), form.mode
    count = "" if mode == "tournament" else form.battles
    terms = Terms.read(filter_blank_values(range=form.range, battles=count, seed=form.seed))
    request = rules.build_request().replace(range=terms.range)
    return Inputs(
        form.first.load_ships("first", rulebook, files) if mode == "fight" else [],
        form.second.load_ships("second", rulebook, files) if mode != "tournament" else [],
        terms,
        request if mode == "fight" else form.request.build_request(request, rulebook, files),
    )


def _compute_fingerprint(form: BattleForm, rules: RuleContext, services: Services) -> str:
    inputs = form.replace(request=RequestForm()) if form.mode == "fight" else form
    return compute_fingerprint(services.files, rules, inputs, rules.referenced)


def _run_battles(
    form: BattleForm, inputs: Inputs, rules: RuleContext, services: Services
) -> tuple[Output, Replay | None]:
    battle = sfopt.battle(
        inputs.first or None,
        inputs.second or None,
        inputs.request,
        scenario=form.load_scenario(inputs[:2], services.files),
        crews=form.crews,
        battles=inputs.terms.battles,
        seed=inputs.terms.seed,
        log=True,
        clock=services.clock,
    )
    names, odds = [battles.format_side(side) for side in battle.sides], battle.odds
    shares = [
        Share(names[0], "s0", odds.wins[0] / odds.battles),
        Share("Draws", "drawn", odds.draws / odds.battles),
        Share(names[1], "s1", odds.wins[1] / odds.battles),
    ]
    survivors = {
        name: Survivors.from_ships(surviving, rules)
        for index, name in enumerate(SIDE_NAMES)
        if (surviving := battle.survivors(index))
    }
    summary = " against ".join(names)
    output = Output(battles.format_battle(battle), summary, battle.is_stopped, shares=shares)
    return output, Replay(html=sfopt.html_replay(battle), survivors=survivors)


def _search_designs(form: BattleForm, inputs: Inputs, services: Services) -> Output:
    scenario = adapt_scenario(read_scenario(form.scenario.resolve_scenario(services.files)))
    request, terms, clock = inputs.request, inputs.terms, services.clock
    if form.mode == "tournament":
        tournament = sfopt.tournament(request, scenario=scenario, seed=terms.seed, clock=clock)
        answer, blocks = tournament.answer, trials.format_tournament(tournament)
        summary = f"A tournament of {tournament.proposal_count} designs"
    elif inputs.second:
        counter = sfopt.counter(
            inputs.second,
            request,
            scenario=scenario,
            battles=terms.battles,
            seed=terms.seed,
            clock=clock,
        )
        answer, blocks = counter.answer, trials.format_counter(counter)
        summary = f"A counter to {battles.format_side(require_knight_hawks_ships(inputs.second))}"
    else:
        raise InputError("select the ships to beat", field="second")
    if not answer.designs:
        return describe_answer(answer, request, form.request)
    cards = [Card(report, form.request) for report in answer.designs]
    return Output(blocks, summary, answer.is_stopped, cards)


def _run_mode(state: BattleState, event: Run, services: Services) -> BattleState:
    form, rules = state.form, state.rules.refresh_references(services.files)
    fingerprint, inputs = (
        _compute_fingerprint(form, rules, services),
        _resolve_inputs(form, rules, services),
    )
    if form.mode == "fight":
        output, replay = _run_battles(form, inputs, rules, services)
    else:
        output, replay = _search_designs(form, inputs, services), None
    rulings = merge_play_rulings(rules.load_rulebook(), [*inputs.first, *inputs.second])
    result = build_result(form.mode, output, rules.replace(rulings=rulings), fingerprint)
    return state.replace(result=result, replay=replay)


def _apply_fix(state: BattleState, event: ApplyFix, services: Services) -> BattleState:
    rules = state.rules.refresh_references(services.files)
    fix = get_fix(state.result, event.fix_id, _compute_fingerprint(state.form, rules, services))
    return _run_mode(state.replace(form=state.form.replace(request=fix.request)), Run(), services)


def _save_survivors(
    state: BattleState, event: SaveSurvivors, services: Services
) -> Outcome[BattleState]:
    survivors = get_item(state.replay.survivors if state.replay else {}, event.side, "side")
    ships = survivors.ships
    return Outcome(
        state, services.files.save_work(survivors.title, ships.serialize_file(), ships.id)
    )


def _play_battle(state: BattleState, event: PlayBattle, services: Services) -> Outcome[BattleState]:
    playing = PlayMatchup(matchup=state.form, rules=state.rules)
    return Outcome(state, navigation=Navigation("play", playing))


def _receive_ships(state: BattleState, event: ReceiveShips, services: Services) -> BattleState:
    form = state.form
    first = SideSelection.from_attachment(event.party) if event.party else form.first
    second = SideSelection.from_attachment(event.enemy) if event.enemy else form.second
    attachments = first.attachments | second.attachments
    form = form.replace(
        first=first.replace(attachments=attachments),
        second=second.replace(attachments=attachments),
        scenario=event.scenario or form.scenario,
    )
    return BattleState(form=form, rules=event.rules.with_play_rules_only())


def _open_file(state: BattleState, event: OpenFile, services: Services) -> BattleState:
    return BattleState(form=BattleForm(scenario=ScenarioSelection(choice=event.file_id)))


@dataclass(frozen=True)
class BattleView:
    """Everything that the screen shows."""

    form: BattleForm
    first: SideView
    second: SideView
    scenarios: Choices
    has_scenario_ships: bool
    crews: Choices
    request: RequestView
    rules: RuleView
    result: ResultView | None
    # Blank if there is no replay.
    replay_id: str
    surviving_sides: Sequence[str]
    problems: Sequence[Problem]


def _build_view(state: BattleState, view: ViewState, services: Services) -> BattleView:
    form, files, replay = state.form, services.files, state.replay
    rules, rulebook, problems = resolve_current_rules(state.rules, files)
    rulings, has_scenario_ships = None, False
    try:
        scenario = read_scenario(form.scenario.resolve_scenario(files))
        has_scenario_ships = any(map(has_own_ships, scenario.sides))
        inputs = _resolve_inputs(form, rules, services)
        rulings = merge_play_rulings(rulebook, [*inputs.first, *inputs.second])
    except InputError as error:
        problems = [*problems, *error.problems]
    return BattleView(
        form=form,
        first=build_side_view(form.first, rulebook, files),
        second=build_side_view(form.second, rulebook, files),
        scenarios=form.scenario.list_choices(files),
        has_scenario_ships=has_scenario_ships,
        crews=CREW_CHOICES,
        request=build_request_view(form.request, rulebook, files),
        rules=build_rule_view(rules, files, rulings=rulings),
        result=build_result_view(state.result, _compute_fingerprint(form, rules, services), files),
        replay_id=compute_digest(replay.html) if replay else "",
        surviving_sides=list(replay.survivors) if replay else [],
        problems=problems,
    )


def _get_replay(state: BattleState, item: str, services: Services) -> Download:
    if not state.replay:
        raise InputError("There is no replay, because no battle has been fought.")
    return Download(state.replay.html, "replay.html" if item == "file" else "")


SCREEN = Screen(
    name="battle",
    title="Battle",
    state_type=BattleState,
    create_state=lambda services: BattleState(),
    summarize_state=lambda state: state.result.summary if state.result else "",
    handlers=[set_field, set_rule, _run_mode, _apply_fix, open_card, _save_survivors, _play_battle],
    navigation_handlers=[_receive_ships, _open_file],
    build_view=_build_view,
    downloads={"replay": _get_replay},
)
