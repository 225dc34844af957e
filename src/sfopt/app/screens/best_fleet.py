"""The best fleet for a budget: the strongest, the one that beats a side, or a tournament's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import sfopt
from sfopt.app.documents import Document
from sfopt.app.events import ApplyFix, OpenFleet, set_field, set_rule
from sfopt.app.matchup import Terms
from sfopt.app.rendering import format_html
from sfopt.app.request_form import RequestForm, RequestView, build_request_view
from sfopt.app.results import (
    Output,
    Result,
    ResultFix,
    ResultView,
    build_result,
    build_result_view,
    compute_fingerprint,
    get_fix,
)
from sfopt.app.rule_context import RuleContext
from sfopt.app.rule_view import RuleView, build_rule_view, resolve_current_rules
from sfopt.app.screen import Event, Navigation, Outcome, Screen, Services, ViewState
from sfopt.app.ship_selection import ScenarioSelection, SideSelection, SideView, build_side_view
from sfopt.app.state import Choices, filter_blank_values, generate_id, get_item
from sfopt.common.errors import InputError, Problem
from sfopt.common.schema import Schema
from sfopt.core.request import Request
from sfopt.fleets.fleet import Fleet
from sfopt.fleets.fleet_spec import parse_ship_count
from sfopt.fleets.schemas import ANY_COUNT
from sfopt.fleets.strongest import FleetAnswer
from sfopt.output.blocks import Block
from sfopt.output.figures import list_design_labels
from sfopt.output.formatters import fleet_searches
from sfopt.output.formatters.answers import format_option_changes
from sfopt.output.formatters.fleets import format_fleet
from sfopt.storage.scenarios import adapt_scenario, read_scenario


class BestFleetForm(Schema):
    """The question, as typed. `mode` selects which fields apply."""

    mode: Literal["strongest", "counter", "tournament"] = "strongest"
    request: RequestForm = RequestForm(budget="12,000,000")
    ships: str = ""
    include: SideSelection = SideSelection()
    enemy: SideSelection = SideSelection.from_choice("frigate", "4")
    wins: str = ""
    scenario: ScenarioSelection = ScenarioSelection(choice="duel")
    range: str = ""
    seed: str = ""


class FoundFleet(Schema):
    """A fleet of the result, and the text of its button."""

    title: str
    fleet: Document


class BestFleetState(Schema):
    """The question, its rules, and the last result with its fleets."""

    form: BestFleetForm = BestFleetForm()
    rules: RuleContext = RuleContext()
    result: Result | None = None
    fleets: dict[str, FoundFleet] = {}
    # The number of ships that each fix of the result changes to, by the fix's ID.
    fixed_ship_counts: dict[str, str] = {}


class Run(Event):
    """Search, as the selected mode says."""


class OpenFoundFleet(Event):
    """Open one of the result's fleets on the Fleets screen."""

    fleet_id: str


class Findings(NamedTuple):
    """A search's answer, its verdict, and the fleets to offer."""

    answer: FleetAnswer
    blocks: Sequence[Block]
    fleets: Sequence[Fleet]


def _search_fleets(
    form: BestFleetForm, request: Request, rules: RuleContext, services: Services
) -> Findings:
    files, clock, rulebook = services.files, services.clock, rules.load_rulebook()
    ships, include = (
        form.ships.strip() or ANY_COUNT,
        form.include.load_ships("include", rulebook, files),
    )
    if form.mode == "strongest":
        answer = sfopt.best_fleet(request, ships=ships, include=include, clock=clock)
        return _describe_fleet(answer, list(fleet_searches.format_fleet_optimality(answer)))
    terms = Terms.read(filter_blank_values(range=form.range, seed=form.seed))
    request = request.replace(range=terms.range)
    scenario = adapt_scenario(read_scenario(form.scenario.resolve_scenario(files)))
    if form.mode == "tournament":
        tournament = sfopt.fleet_tournament(
            request, ships=ships, include=include, scenario=scenario, seed=terms.seed, clock=clock
        )
        blocks = list(fleet_searches.format_fleet_tournament(tournament))
        return Findings(tournament.answer, blocks, tournament.fleets)
    if not (enemy := form.enemy.load_ships("enemy", rulebook, files)):
        raise InputError("select the ships to beat", field="enemy")
    counter = sfopt.counter_fleet(
        enemy,
        request,
        ships=ships,
        include=include,
        wins=form.wins.strip() or None,
        scenario=scenario,
        seed=terms.seed,
        clock=clock,
    )
    blocks = list(fleet_searches.format_fleet_counter_outcome(counter))
    return _describe_fleet(counter.answer, blocks)


def _describe_fleet(answer: FleetAnswer, verdict: list[Block]) -> Findings:
    if answer.fleet is None:
        return Findings(answer, verdict, ())
    _, *classes = format_fleet(answer.fleet)
    return Findings(answer, [*verdict, *classes], [answer.fleet])


def _compute_fingerprint(form: BestFleetForm, rules: RuleContext, services: Services) -> str:
    return compute_fingerprint(services.files, rules, form, rules.referenced)


def _run_search(state: BestFleetState, event: Run, services: Services) -> BestFleetState:
    form, rules = state.form, state.rules.refresh_references(services.files)
    fingerprint = _compute_fingerprint(form, rules, services)
    request = form.request.build_request(
        rules.build_request(), rules.load_rulebook(), services.files
    )
    answer, blocks, fleets = _search_fleets(form, request, rules, services)
    fixes = {generate_id(): fix for fix in answer.fixes}
    output = Output(
        blocks,
        fleet_searches.summarize_fleet(answer.fleet) if answer.fleet else "",
        answer.is_stopped,
        fixes={
            fix_id: ResultFix(
                html=format_html(format_option_changes(fix.add, fix.remove)),
                outcome=fleet_searches.format_fix_result(fix, answer.spec),
                request=form.request.with_fix(fix.design_fix, request),
            )
            for fix_id, fix in fixes.items()
        },
    )
    labels = list_design_labels(len(fleets)) if form.mode == "tournament" else ["it"] * len(fleets)
    return state.replace(
        result=build_result(form.mode, output, rules, fingerprint),
        fleets={
            generate_id(): FoundFleet(title=label, fleet=Document.from_fleet(fleet, rules))
            for label, fleet in zip(labels, fleets, strict=True)
        },
        fixed_ship_counts={
            fix_id: str(fix.ship_count) for fix_id, fix in fixes.items() if fix.ship_count_option
        },
    )


def _apply_fix(state: BestFleetState, event: ApplyFix, services: Services) -> BestFleetState:
    form, rules = state.form, state.rules.refresh_references(services.files)
    fix = get_fix(state.result, event.fix_id, _compute_fingerprint(form, rules, services))
    ships = state.fixed_ship_counts.get(event.fix_id, form.ships)
    form = form.replace(request=fix.request, ships=ships)
    return _run_search(state.replace(form=form), Run(), services)


def _open_fleet(
    state: BestFleetState, event: OpenFoundFleet, services: Services
) -> Outcome[BestFleetState]:
    found = get_item(state.fleets, event.fleet_id, "fleet")
    return Outcome(state, navigation=Navigation("fleets", OpenFleet(fleet=found.fleet)))


@dataclass(frozen=True)
class BestFleetView:
    """Everything that the screen shows."""

    form: BestFleetForm
    request: RequestView
    include: SideView
    enemy: SideView
    scenarios: Choices
    rules: RuleView
    result: ResultView | None
    # The title of each fleet of the result, by ID.
    fleets: Choices
    problems: Sequence[Problem]


def _build_view(state: BestFleetState, view: ViewState, services: Services) -> BestFleetView:
    form, files = state.form, services.files
    rules, rulebook, problems = resolve_current_rules(state.rules, files)
    request = build_request_view(form.request, rulebook, files)
    try:
        parse_ship_count(form.ships.strip() or ANY_COUNT)
    except InputError as error:
        problems = [*problems, *error.problems]
    return BestFleetView(
        form=form,
        request=request,
        include=build_side_view(form.include, rulebook, files),
        enemy=build_side_view(form.enemy, rulebook, files),
        scenarios=form.scenario.list_choices(files),
        rules=build_rule_view(rules, files),
        result=build_result_view(state.result, _compute_fingerprint(form, rules, services), files),
        fleets={fleet_id: found.title for fleet_id, found in state.fleets.items()},
        problems=[*problems, *request.problems],
    )


SCREEN = Screen(
    name="best-fleet",
    title="Best fleet",
    state_type=BestFleetState,
    create_state=lambda services: BestFleetState(),
    summarize_state=lambda state: state.result.summary if state.result else "",
    handlers=[set_field, set_rule, _run_search, _apply_fix, _open_fleet],
    build_view=_build_view,
)
