"""The audit: whether the official ships, or pasted ones, can be built."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import sfopt
from sfopt.app.events import OpenFile, SetField, SetRule, open_card, set_field, set_rule
from sfopt.app.results import (
    Card,
    Output,
    Result,
    ResultView,
    build_result,
    build_result_view,
    compute_fingerprint,
)
from sfopt.app.rule_context import RuleContext
from sfopt.app.rule_view import RuleView, build_rule_view, list_systems, resolve_current_rules
from sfopt.app.screen import Event, Outcome, Screen, Services, ViewState
from sfopt.app.state import Choices, filter_blank_values
from sfopt.common.errors import InputError, Problem, map_problems
from sfopt.common.schema import Schema
from sfopt.core.request import Request
from sfopt.games.ships import Ship, parse_printed_ships
from sfopt.output.blocks import Heading
from sfopt.output.formatters import audits
from sfopt.storage.files import MAX_FILE_BYTES, read_text

ALL_SYSTEMS = "all"
MAX_SUMMARY_LENGTH = 60


class AuditForm(Schema):
    """The post to audit. If it is blank, the official ships are audited."""

    post: str = ""
    hull: str = ""
    mini: str = ""
    compares_systems: bool = False


class AuditState(Schema):
    """The post, its rules, and the last verdicts."""

    form: AuditForm = AuditForm()
    rules: RuleContext = RuleContext()
    result: Result | None = None


class Run(Event):
    """Audit the ships, and optionally find what each verdict depends on."""

    with_sensitivity: bool = False


def _compute_fingerprint(form: AuditForm, rules: RuleContext, services: Services) -> str:
    others = [rules.referenced] if form.compares_systems else []
    return compute_fingerprint(services.files, rules, form, *others)


def _parse_post(post: str, rules: RuleContext) -> Sequence[Ship]:
    with map_problems(lambda problem: problem._replace(option="post")):
        if len(post) > MAX_FILE_BYTES:
            raise InputError(f"is longer than the limit of {MAX_FILE_BYTES:,} characters")
        return (
            parse_printed_ships(post, rules.load_rulebook(), "Pasted ship") if post.strip() else []
        )


def _build_request(form: AuditForm, rules: RuleContext) -> Request:
    mini = form.mini if "mini" in rules.load_rulebook().options.choices else ""
    options = Request.read(filter_blank_values(hull=form.hull, mini=mini))
    return options.with_defaults(rules.build_request())


def _run_audit(state: AuditState, event: Run, services: Services) -> AuditState:
    form, files, clock = state.form, services.files, services.clock
    rules = state.rules.refresh_references(files)
    systems = list_systems(include_small_craft=False) if form.compares_systems else [rules.system]
    ships, verdicts = _parse_post(form.post, rules), []
    for system in systems:
        request = _build_request(form, rules.with_system(system).refresh_references(files))
        verdicts += sfopt.audit(ships, request, clock=clock)
    has_details = not form.compares_systems
    flips = (
        sfopt.sensitivity(verdicts, clock=clock) if event.with_sensitivity and has_details else None
    )
    blocks = list(audits.format_audit(verdicts, flips, exact=True))
    if ships and verdicts[1:]:
        blocks.append(Heading("What was read"))
        blocks += map(audits.format_parsed_stat_block, verdicts[: len(ships)])
    cards = [
        Card(verdict.build, note="" if level is None else f" at level {level}")
        for verdict in verdicts
        for level in [verdict.spec.request.mini]
        if verdict.build and has_details
    ]
    fingerprint = _compute_fingerprint(form, rules, services)
    action = "audit" if has_details else ALL_SYSTEMS
    return state.replace(
        result=build_result(action, Output(blocks, cards=cards), rules, fingerprint)
    )


def _run_after_switch(state: AuditState, services: Services) -> Outcome[AuditState]:
    """A switch takes effect even if the post is invalid."""
    try:
        return Outcome(_run_audit(state, Run(), services))
    except InputError as error:
        return Outcome(state, problems=error.problems)


def _set_field(state: AuditState, event: SetField, services: Services) -> Outcome[AuditState]:
    state = set_field(state, event, services)
    return _run_after_switch(state, services) if event.field == "mini" else Outcome(state)


def _set_rule(state: AuditState, event: SetRule, services: Services) -> Outcome[AuditState]:
    is_all = event.field == "system" and event.value == ALL_SYSTEMS
    if event.field == "system":
        state = state.replace(form=state.form.replace(compares_systems=is_all))
    state = state.replace(rules=RuleContext()) if is_all else set_rule(state, event, services)
    return _run_after_switch(state, services)


def _open_file(state: AuditState, event: OpenFile, services: Services) -> AuditState:
    post = read_text(Path(services.files.get_file(event.file_id).name))
    return AuditState(form=AuditForm(post=post))


@dataclass(frozen=True)
class AuditView:
    """Everything that the screen shows."""

    form: AuditForm
    system: str
    systems: Choices
    # Empty if the rule system has no miniaturization.
    mini_levels: Choices
    rules: RuleView
    result: ResultView | None
    problems: Sequence[Problem]


def _build_view(state: AuditState, view: ViewState, services: Services) -> AuditView:
    form, files = state.form, services.files
    rules, rulebook, problems = resolve_current_rules(state.rules, files)
    levels = {str(level): str(level) for level in rulebook.options.choices.get("mini") or ()}
    summary = (
        "Munn, Moffett and Lane" if state.result and state.result.action == ALL_SYSTEMS else ""
    )
    fingerprint = _compute_fingerprint(form, rules, services)
    return AuditView(
        form=form,
        system=ALL_SYSTEMS if form.compares_systems else rules.system,
        systems=list_systems(include_small_craft=False) | {ALL_SYSTEMS: "All three"},
        mini_levels={"": "2, as the book's ships"} | levels if levels else {},
        rules=build_rule_view(rules, files),
        result=build_result_view(state.result, fingerprint, files, summary),
        problems=problems,
    )


SCREEN = Screen(
    name="audit",
    title="Audit",
    state_type=AuditState,
    create_state=lambda services: AuditState(),
    summarize_state=lambda state: state.form.post.strip().partition("\n")[0][:MAX_SUMMARY_LENGTH],
    handlers=[_set_field, _set_rule, _run_audit, open_card],
    navigation_handlers=[_open_file],
    build_view=_build_view,
)
