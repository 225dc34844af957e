"""The shipyard's view model and downloads."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import sfopt
from sfopt.app.drawing import Shape, draw_ship
from sfopt.app.editor import DesignEditor, PanelView, PanelViewBuilder, list_control_choices
from sfopt.app.rendering import render_options
from sfopt.app.request_form import RequestForm, RequestView, build_request_view
from sfopt.app.results import ResultView, build_result_view
from sfopt.app.rule_view import RuleView, build_rule_view, resolve_engagement
from sfopt.app.screen import Download, Services, ViewState
from sfopt.app.screens.shipyard.state import ShipyardForm, ShipyardState
from sfopt.app.ship_selection import QUALITY_CHOICES, TASK_FORCE_GROUP, list_ship_choices
from sfopt.app.state import ChoiceGroups, Choices, InvalidInput
from sfopt.common.amounts import format_amount, format_marked_amount, parse_credits, parse_span
from sfopt.common.errors import InputError, Problem
from sfopt.core.design import compute_space
from sfopt.core.quantities import COST
from sfopt.games.ships import DesignedShip, KnightHawksShip
from sfopt.output.blocks import Block
from sfopt.output.charts import Chart, build_damage_chart
from sfopt.output.figures import format_change, format_score
from sfopt.output.formatters import designs
from sfopt.output.summary_tables import build_running_costs_table
from sfopt.search.requirements import HULL_PIN
from sfopt.storage import kinds
from sfopt.storage.hangar import sanitize_file_name


class Gauge(NamedTuple):
    """How much of the budget or of the hull's capacity is used."""

    name: str
    text: str
    used: Fraction
    limit: Fraction | int | None


@dataclass(frozen=True)
class ShipSummary:
    """The figures that are always in view."""

    name: str
    hull: int
    role: str
    is_starship: bool
    uses_credits: bool
    violations: Sequence[str]
    gauges: Sequence[Gauge]
    headline: Mapping[str, str]
    scores: Mapping[str, str]
    # Empty unless the ship is damaged.
    damaged_scores: Mapping[str, str]
    remarks: Sequence[str]
    shapes: Sequence[Shape]
    chart: Chart
    stat_block: str


@dataclass(frozen=True)
class ShipyardView:
    """Everything that the shipyard shows."""

    form: ShipyardForm
    ship: ShipSummary
    invalid_name: InvalidInput | None
    changes: Sequence[str]
    request: RequestView
    rules: RuleView
    result: ResultView | None
    panels: Sequence[PanelView]
    pins: Sequence[str]
    locks: Sequence[str]
    is_hull_lock_overridden: bool
    is_from_fleet: bool
    ship_choices: ChoiceGroups
    parties: Choices
    qualities: Choices
    # The content of each open fold, by the fold's ID.
    fold_blocks: Mapping[str, Sequence[Block]]
    problems: Sequence[Problem]


def build_view(state: ShipyardState, view: ViewState, services: Services) -> ShipyardView:
    """Return the view of `state`."""
    files, loaded = services.files, state.load_ship(services.files)
    rules, rulebook = loaded.document.rules, loaded.value.rulebook
    scoring = resolve_engagement(rules, files)
    ship = loaded.value.with_engagement_of(scoring.rulebook)
    editor = DesignEditor(ship.report, state.entry_ids)
    builder = PanelViewBuilder(editor, state.invalid_inputs, view)
    request = build_request_view(state.form.request, rulebook, files)
    fingerprint = (
        state.compute_fingerprint(state.result.action, rules, files) if state.result else ""
    )
    return ShipyardView(
        form=state.form,
        ship=_summarize_ship(ship, state.form.request.budget),
        invalid_name=state.invalid_inputs.get("name"),
        changes=[*loaded.changes, *(format_change(c, rulebook) for c in ship.report.changed)],
        request=request,
        rules=replace(
            build_rule_view(scoring.context, files, include_small_craft=True),
            engagement=rules.engagement,
        ),
        result=build_result_view(state.result, fingerprint, files),
        panels=[builder.build_panel(panel) for panel in editor.panels],
        pins=builder.pins,
        locks=[pin for pin in builder.pins if pin in state.form.request.locks],
        is_hull_lock_overridden=_is_hull_lock_overridden(state.form.request, ship),
        is_from_fleet=state.fleet_origin is not None,
        ship_choices=list_ship_choices(rulebook, files) | {TASK_FORCE_GROUP: {}},
        parties=files.list_choices(kinds.PARTY),
        qualities=QUALITY_CHOICES,
        fold_blocks={fold: _build_fold_blocks(fold, ship) for fold in view.open_folds},
        problems=[*loaded.problems, *scoring.problems, *request.problems],
    )


def _is_hull_lock_overridden(form: RequestForm, ship: DesignedShip) -> bool:
    with suppress(InputError):
        return HULL_PIN in form.locks and not parse_span(form.hull).contains_value(
            ship.report.design.hull
        )
    return False


def _build_fold_blocks(fold: str, ship: DesignedShip) -> list[Block]:
    if fold == "bill":
        return list(designs.format_bill(ship.report))
    if fold == "score-breakdown":
        return list(designs.format_scores(ship.report, include_breakdown=True))
    if fold == "running-costs" and ship.rulebook.uses_credits:
        return [build_running_costs_table(sfopt.running_costs(ship))]
    return []


def _summarize_ship(ship: DesignedShip, budget_text: str) -> ShipSummary:
    report, rulebook, is_starship = ship.report, ship.rulebook, isinstance(ship, KnightHawksShip)
    headline = {
        name: format_score(report, name)
        for name in (("hp", "adf", "mr", "combat") if is_starship else ("firepower",))
    }
    damaged_scores = {}
    if isinstance(ship, KnightHawksShip) and ship.is_damaged:
        for name in ("hp", "adf", "mr"):
            if (remaining := ship.combatant.get_remaining(name)) < report.metrics[name]:
                headline[name] = f"{remaining}/{headline[name]}"
        damaged_scores = {
            name: format_amount(ship.scores[name]) for name in ("firepower", "durability", "combat")
        }
    return ShipSummary(
        name=report.design.name,
        hull=report.design.hull,
        role=report.design.role if isinstance(report.design.role, str) else "",
        is_starship=is_starship,
        uses_credits=rulebook.uses_credits,
        violations=[violation.message for violation in report.violations],
        gauges=_list_gauges(ship, budget_text),
        headline=headline,
        scores={n: format_score(report, n) for n in rulebook.list_visible_scores(report.metrics)},
        damaged_scores=damaged_scores,
        remarks=report.remarks,
        shapes=draw_ship(ship),
        chart=build_damage_chart([ship]),
        stat_block=designs.format_readable_stat_block(replace(ship, name=report.design.name)),
    )


def _list_gauges(ship: DesignedShip, budget_text: str) -> list[Gauge]:
    report, rulebook, budget = ship.report, ship.rulebook, None
    with suppress(InputError):
        budget = parse_credits(budget_text) or None
    gauges = [Gauge(COST, format_marked_amount(ship.cost, ship.is_estimated), ship.cost, budget)]
    if report.capacity is not None:
        is_cost = rulebook.capacity_name == rulebook.currency
        used = ship.cost if is_cost else compute_space(report.bill)
        gauges.append(Gauge(rulebook.capacity_name, format_amount(used), used, report.capacity))
    return gauges


def _load_scored_ship(state: ShipyardState, services: Services) -> DesignedShip:
    loaded = state.load_ship(services.files)
    scoring = resolve_engagement(loaded.document.rules, services.files)
    return loaded.value.with_engagement_of(scoring.rulebook)


def _render_choices(state: ShipyardState, control_id: str, services: Services) -> Download:
    report = _load_scored_ship(state, services).report
    control = DesignEditor(report, state.entry_ids).get_control(control_id)
    return Download(render_options(list_control_choices(control, report), str(control.value)))


def _render_sheet(state: ShipyardState, item: str, services: Services) -> Download:
    ship = state.load_ship(services.files).value
    if item == "markdown":
        return Download(sfopt.markdown_sheets(ship), f"{sanitize_file_name(ship.name)}.md")
    return Download(sfopt.html_sheets(ship, title=ship.name))


def _render_owner_sheet(state: ShipyardState, item: str, services: Services) -> Download:
    ship = state.load_ship(services.files).value
    return Download(sfopt.owners_sheet(ship, state.form.crew.to_options()))


def _format_post(state: ShipyardState, post_format: str, services: Services) -> Download:
    ship = _load_scored_ship(state, services)
    return Download(sfopt.format_post(ship, post_format), f"{sanitize_file_name(ship.name)}.txt")


def _export_file(state: ShipyardState, item: str, services: Services) -> Download:
    loaded = state.load_ship(services.files)
    text = loaded.document.serialize_file(state.form.request)
    return Download(text, f"{sanitize_file_name(loaded.value.name)}.toml")


DOWNLOADS = {
    "choices": _render_choices,
    "sheet": _render_sheet,
    "owner": _render_owner_sheet,
    "post": _format_post,
    "file": _export_file,
}
