"""Trade-offs: the frontier, the runners-up, what looser limits give, and ships side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import sfopt
from sfopt.api.designs import MAX_TOP_COUNT
from sfopt.api.ships import load_ships_to_compare
from sfopt.app.events import ApplyFix, ReceiveShips, open_card, set_field, set_rule
from sfopt.app.rendering import get_label
from sfopt.app.request_form import RequestForm, RequestView, build_request_view, suggest_budget
from sfopt.app.results import (
    Card,
    Output,
    Result,
    ResultView,
    build_result,
    build_result_view,
    compute_fingerprint,
    describe_answer,
    get_fix,
)
from sfopt.app.rule_context import RuleContext
from sfopt.app.rule_view import RuleView, build_rule_view, resolve_current_rules, resolve_engagement
from sfopt.app.screen import Event, Screen, Services, ViewState
from sfopt.app.ship_selection import (
    SideSelection,
    SideView,
    build_engagement_request,
    build_scoring_request,
    build_side_view,
)
from sfopt.app.state import Choices
from sfopt.common.amounts import parse_integer
from sfopt.common.errors import InputError, Problem, annotate_field
from sfopt.common.schema import Schema
from sfopt.core.quantities import COST
from sfopt.core.request import Request
from sfopt.games.sides import list_class_representatives
from sfopt.output.charts import build_damage_chart, build_frontier_chart
from sfopt.output.formatters import answers, designs, trade_offs
from sfopt.search.frontier import DEFAULT_POINT_COUNT
from sfopt.search.part_choice import resolve_part
from sfopt.storage.rulebooks import open_requested_rulebook

DEFAULT_TOP_COUNT = 5


class TradeOffsForm(Schema):
    """The question, as typed. `mode` selects which fields apply."""

    mode: Literal["frontier", "runners_up", "what_if", "compare"] = "frontier"
    request: RequestForm = RequestForm(goal="maximize:combat", budget="4,000,000", hull="6")
    over: str = COST
    points: str = ""
    top: str = ""
    # The part to explain with the what-ifs, if any.
    why: str = ""
    compared: SideSelection = SideSelection()


class TradeOffsState(Schema):
    """The question, its rules, and the last result."""

    form: TradeOffsForm = TradeOffsForm()
    rules: RuleContext = RuleContext()
    result: Result | None = None


class Run(Event):
    """Answer the question of the selected mode."""


def _compute_fingerprint(form: TradeOffsForm, rules: RuleContext, services: Services) -> str:
    inputs: dict[str, list[Schema | str]] = {
        "frontier": [form.request, form.over, form.points],
        "runners_up": [form.request, form.top],
        "what_if": [form.request, form.why] if form.why else [form.request],
        "compare": [form.compared, rules.referenced],
    }
    return compute_fingerprint(services.files, rules, form.mode, *inputs[form.mode])


def _parse_count(field: str, text: str, default: int) -> int:
    with annotate_field(field):
        return parse_integer(text.strip() or default)


def _trace_frontier(form: TradeOffsForm, request: Request, services: Services) -> Output:
    points = _parse_count("points", form.points, DEFAULT_POINT_COUNT)
    frontier = sfopt.frontier(request, form.over, points=points, clock=services.clock)
    if not frontier.ships:
        return describe_answer(frontier.answer, request, form.request)
    chart = build_frontier_chart(frontier)
    cards = [Card(r, form.request.replace(budget=suggest_budget(r))) for r in frontier.ships]
    blocks = trade_offs.format_frontier(frontier)
    return Output(blocks, chart.title, frontier.is_stopped, cards, chart)


def _find_runners_up(form: TradeOffsForm, request: Request, services: Services) -> Output:
    top = _parse_count("top", form.top, DEFAULT_TOP_COUNT)
    if not 2 <= top <= MAX_TOP_COUNT:
        raise InputError(f"must be from 2 to {MAX_TOP_COUNT}, not {top}", field="top")
    answer = sfopt.best(request, top=top, clock=services.clock)
    output = describe_answer(answer, request, form.request)
    if not answer.designs:
        return output
    return output._replace(
        blocks=[*output.blocks, *answers.format_runners_up(answer, top)],
        summary=f"The {len(answer.designs)} best designs",
        cards=[Card(report, form.request) for report in answer.designs],
    )


def _solve_what_ifs(form: TradeOffsForm, request: Request, services: Services) -> Output:
    if part := form.why.strip():
        # An unknown part fails before the search, even if no design fits.
        resolve_part(part, open_requested_rulebook(request))
    answer = sfopt.best(request, clock=services.clock)
    output = describe_answer(answer, request, form.request)
    if not answer.design:
        return output
    blocks, is_stopped = list(output.blocks), answer.is_stopped
    if part and answer.status == "optimal":
        explanation = sfopt.explain_part(answer, part, clock=services.clock)
        blocks += trade_offs.format_part_explanation(explanation)
        is_stopped |= explanation.alternative.is_stopped
    steps = sfopt.what_if(answer, clock=services.clock)
    return output._replace(
        blocks=[*blocks, *trade_offs.format_what_ifs(steps, answer.spec)],
        summary="What looser limits would give",
        is_stopped=is_stopped or any(step.is_stopped for step in steps),
        cards=[Card(answer.design, form.request)],
    )


def _compare_ships(form: TradeOffsForm, rules: RuleContext, services: Services) -> Output:
    if not (
        selected := form.compared.load_ships("compared", rules.load_rulebook(), services.files)
    ):
        raise InputError("select the ships to compare", field="compared")
    scoring = build_engagement_request(rules, services.files)
    ships = list_class_representatives(load_ships_to_compare(selected, scoring))
    with annotate_field("compared"):
        chart = build_damage_chart(ships)
    blocks = designs.format_comparison(ships, mark_differences=True)
    return Output(blocks, ", ".join(ship.name for ship in ships), chart=chart)


SEARCHES = {"frontier": _trace_frontier, "runners_up": _find_runners_up, "what_if": _solve_what_ifs}


def _run_mode(state: TradeOffsState, event: Run, services: Services) -> TradeOffsState:
    form, files = state.form, services.files
    rules = state.rules.refresh_references(files)
    fingerprint = _compute_fingerprint(form, rules, services)
    if form.mode == "compare":
        output = _compare_ships(form, rules, services)
    else:
        base = build_scoring_request(rules, files)
        request = form.request.build_request(base, rules.load_rulebook(), files)
        output = SEARCHES[form.mode](form, request, services)
    return state.replace(result=build_result(form.mode, output, rules, fingerprint))


def _apply_fix(state: TradeOffsState, event: ApplyFix, services: Services) -> TradeOffsState:
    rules = state.rules.refresh_references(services.files)
    fix = get_fix(state.result, event.fix_id, _compute_fingerprint(state.form, rules, services))
    return _run_mode(state.replace(form=state.form.replace(request=fix.request)), Run(), services)


def _receive_ships(
    state: TradeOffsState, event: ReceiveShips, services: Services
) -> TradeOffsState:
    assert event.party and event.request
    compared = SideSelection.from_attachment(event.party)
    engagement = event.rules.engagement.replace(attachments=compared.attachments)
    form = TradeOffsForm(request=event.request, compared=compared)
    return TradeOffsState(form=form, rules=event.rules.replace(engagement=engagement))


@dataclass(frozen=True)
class TradeOffsView:
    """Everything that the screen shows."""

    form: TradeOffsForm
    request: RequestView
    compared: SideView
    metrics: Choices
    rules: RuleView
    result: ResultView | None
    problems: Sequence[Problem]


def _build_view(state: TradeOffsState, view: ViewState, services: Services) -> TradeOffsView:
    form, files = state.form, services.files
    rules, rulebook, problems = resolve_current_rules(state.rules, files)
    request, scoring = (
        build_request_view(form.request, rulebook, files),
        resolve_engagement(rules, files),
    )
    rule_view = build_rule_view(scoring.context, files, include_small_craft=True)
    return TradeOffsView(
        form=form,
        request=request,
        compared=build_side_view(form.compared, rulebook, files),
        metrics={metric: get_label(metric) for metric in (COST, *rulebook.metrics)},
        rules=replace(rule_view, engagement=rules.engagement),
        result=build_result_view(state.result, _compute_fingerprint(form, rules, services), files),
        problems=[
            *problems,
            *scoring.problems,
            *(() if form.mode == "compare" else request.problems),
        ],
    )


SCREEN = Screen(
    name="trade-offs",
    title="Trade-offs",
    state_type=TradeOffsState,
    create_state=lambda services: TradeOffsState(),
    summarize_state=lambda state: state.result.summary if state.result else "",
    handlers=[set_field, set_rule, _run_mode, _apply_fix, open_card],
    navigation_handlers=[_receive_ships],
    build_view=_build_view,
)
