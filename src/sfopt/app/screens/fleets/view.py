"""The view model and the downloads of the Fleets screen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import sfopt
from sfopt.api.fleets import recompute_odds
from sfopt.api.sheets import render_sheets_or_packet
from sfopt.app.documents import LoadedDocument
from sfopt.app.drawing import Shape, draw_ship
from sfopt.app.file_catalog import FileCatalog
from sfopt.app.results import ResultView, build_result_view
from sfopt.app.rule_view import (
    RuleView,
    build_rule_view,
    merge_play_rulings,
    resolve_current_rules,
    summarize_rules,
)
from sfopt.app.screen import Download, Services, ViewState
from sfopt.app.screens.fleets.generation import build_fleet_request, list_party_names
from sfopt.app.screens.fleets.state import (
    RISK_DIFFICULTY,
    FleetForm,
    FleetsState,
    compute_fleet_fingerprint,
    format_budget,
    load_verified_fleet,
)
from sfopt.app.ship_selection import (
    QUALITY_CHOICES,
    TASK_FORCE_GROUP,
    SideView,
    build_side_view,
    list_named_choices,
    list_ship_choices,
)
from sfopt.app.state import ChoiceGroups, Choices, InvalidInput
from sfopt.common.amounts import format_amount
from sfopt.common.errors import InputError, Problem
from sfopt.core.request import Request
from sfopt.fleets.fleet import WIN_RATES_BY_DIFFICULTY, Fleet
from sfopt.games.sides import group_by_class
from sfopt.output.blocks import Block, BulletList, TableWithTotal
from sfopt.output.crew_tables import format_crews
from sfopt.output.formatters import designs
from sfopt.output.formatters.battles import format_side
from sfopt.output.formatters.fleets import format_fleet_outcome
from sfopt.output.summary_tables import build_fleet_summary_table
from sfopt.storage import kinds
from sfopt.storage.hangar import sanitize_file_name

DIFFICULTY_CHOICES = {
    name: f"{name.capitalize()}: party wins {rate:.0%}"
    for name, rate in WIN_RATES_BY_DIFFICULTY.items()
} | {RISK_DIFFICULTY: "By the party's risk of losing a ship"}


class ShipRow(NamedTuple):
    """One ship of a class. `crew` is empty while its fold is closed."""

    id: str
    name: str
    invalid_name: InvalidInput | None
    crew: Sequence[Block]


class ClassView(NamedTuple):
    """Sister ships."""

    name: str
    stat_block: str
    shapes: Sequence[Shape]
    ships: Sequence[ShipRow]


@dataclass(frozen=True)
class FleetView:
    """The fleet on the screen."""

    name: str
    ship_count: int
    strength: str
    seed: int
    rule_summary: str
    # Blank unless it is an encounter.
    party: str
    needs_odds: bool
    is_form_changed: bool
    changes: Sequence[str]
    budget_notice: str
    result: ResultView | None
    blocks: Sequence[Block]
    classes: Sequence[ClassView]
    ship_choices: ChoiceGroups


@dataclass(frozen=True)
class FleetsView:
    """Everything that the screen shows."""

    form: FleetForm
    currency: str
    factions: Choices
    task_forces: Choices
    scenarios: Choices
    difficulties: Choices
    # Empty unless the party has several ships.
    protected_ships: Choices
    qualities: Choices
    versus: SideView
    include: SideView
    rules: RuleView
    fleet: FleetView | None
    problems: Sequence[Problem]


def build_view(state: FleetsState, view: ViewState, services: Services) -> FleetsView:
    """Return the view of `state`."""
    form, files = state.form, services.files
    rules, rulebook, problems = resolve_current_rules(state.rules, files)
    loaded, rulings = state.load_fleet(files) if state.fleet else None, None
    names: list[str] = []
    try:
        names = list_party_names(form, rules, files) if form.mode == "encounter" else []
        request = build_fleet_request(form, rules, files)
        rulings = merge_play_rulings(rulebook, [*request.include, *(request.versus or ())])
    except InputError as error:
        problems = [*problems, *error.problems]
    if loaded and loaded.document.rules.system == rules.system:
        rulings = loaded.value.rulebook.rulings
    return FleetsView(
        form=form,
        currency=rulebook.currency,
        factions=list_named_choices("doctrines", kinds.DOCTRINE, files),
        task_forces=list_ship_choices(rulebook, files).get(TASK_FORCE_GROUP, {}),
        scenarios=form.scenario.list_choices(files),
        difficulties=DIFFICULTY_CHOICES,
        protected_ships={"": "Any with characters aboard", **{name: name for name in names}}
        if len(names) > 1
        else {},
        qualities={"": "The book's table"} | QUALITY_CHOICES,
        versus=build_side_view(form.versus, rulebook, files),
        include=build_side_view(form.include, rulebook, files),
        rules=build_rule_view(rules, files, rulings=rulings),
        fleet=_build_fleet_view(state, loaded, view, files) if loaded else None,
        problems=[*problems, *(loaded.problems if loaded else ())],
    )


def _build_fleet_view(
    state: FleetsState, loaded: LoadedDocument[Fleet], view: ViewState, files: FileCatalog
) -> FleetView:
    fleet, rules, encounter = loaded.value, loaded.document.rules, loaded.value.encounter
    fingerprint = compute_fleet_fingerprint(fleet, rules, files) if state.result else ""
    result = build_result_view(state.result, fingerprint, files)
    has_odds = result and not result.is_stale and encounter and encounter.risk is not None
    raised = f"Its budget was raised from {state.initial_budget} to {format_budget(fleet)}"
    is_raised = state.initial_budget != format_budget(fleet)
    bay_shortage = 0 if encounter else fleet.excess_fighter_count
    return FleetView(
        name=fleet.name,
        ship_count=len(fleet.ships),
        strength=format_amount(fleet.strength, 1),
        seed=fleet.seed,
        rule_summary=summarize_rules(rules, files),
        party=format_side(encounter.party) if encounter else "",
        needs_odds=bool(encounter and not has_odds),
        is_form_changed=state.form_fingerprint != state.form.compute_fingerprint(),
        changes=loaded.changes,
        budget_notice=f"{raised} to cover its ships." if is_raised else "",
        result=result,
        blocks=[
            *format_fleet_outcome(replace(fleet, encounter=None, notes=())),
            *designs.format_ship_warnings(fleet.ships),
            BulletList(
                [f"There is no bay for {bay_shortage} of its fighters."] * bool(bay_shortage)
            ),
            TableWithTotal(build_fleet_summary_table(fleet.ships)),
        ],
        classes=_list_classes(state, fleet, view),
        ship_choices=list_ship_choices(fleet.rulebook, files),
    )


def _list_classes(state: FleetsState, fleet: Fleet, view: ViewState) -> list[ClassView]:
    ids = {name: ship_id for ship_id, name in state.ship_names.items()}
    classes = []
    for sisters in group_by_class(fleet.ships):
        rows = []
        for ship in sisters:
            ship_id = ids[ship.name]
            crew = format_crews(sfopt.crews(ship)) if f"crew-{ship_id}" in view.open_folds else ()
            rows.append(ShipRow(ship_id, ship.name, state.invalid_inputs.get(ship_id), list(crew)))
        first = sisters[0]
        stat_block = designs.format_readable_stat_block(replace(first, name=""))
        classes.append(
            ClassView(first.ship_class or first.name, stat_block, draw_ship(first), rows)
        )
    return classes


def _render_sheets(state: FleetsState, item: str, services: Services) -> Download:
    """Return the packet of an encounter, with the odds of what is printed, or record sheets."""
    fleet, is_markdown = load_verified_fleet(state, services.files).value, item == "markdown"
    if fleet.encounter and fleet.encounter.risk is None:
        fleet = recompute_odds(fleet, services.clock)
    options = sfopt.CrewOptions() if state.form.prints_crews else None
    page = render_sheets_or_packet([fleet], Request(), options=options, markdown=is_markdown)
    return Download(page.text, f"{sanitize_file_name(fleet.name)}.md" if is_markdown else "")


def _format_post(state: FleetsState, post_format: str, services: Services) -> Download:
    fleet = state.load_fleet(services.files).value
    post = sfopt.format_post(fleet, post_format, title=fleet.name)
    return Download(post, f"{sanitize_file_name(fleet.name)}.txt")


def _export_file(state: FleetsState, item: str, services: Services) -> Download:
    loaded = load_verified_fleet(state, services.files)
    return Download(
        loaded.document.serialize_file(), f"{sanitize_file_name(loaded.value.name)}.toml"
    )


DOWNLOADS = {"sheets": _render_sheets, "post": _format_post, "file": _export_file}
