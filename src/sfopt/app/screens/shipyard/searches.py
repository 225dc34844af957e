"""The shipyard's events that produce a result: optimizing, refitting, repairing and crewing."""

from dataclasses import replace
from fractions import Fraction

import sfopt
from sfopt.app.documents import Document
from sfopt.app.editor import list_lockable_pins
from sfopt.app.events import ApplyFix
from sfopt.app.request_form import RequestForm, format_exact_amount
from sfopt.app.results import Output, build_result, describe_answer, get_fix, list_fixes
from sfopt.app.rule_context import RuleContext
from sfopt.app.screen import Event, Outcome, Services
from sfopt.app.screens.shipyard.starts import create_bare_design
from sfopt.app.screens.shipyard.state import ShipyardState
from sfopt.app.ship_selection import build_scoring_request
from sfopt.app.state import generate_id
from sfopt.common.errors import InputError, map_problems
from sfopt.core.request import Request
from sfopt.core.rulebook import Report
from sfopt.games.knight_hawks.design import ShipDesign
from sfopt.games.ships import DesignedShip
from sfopt.output.crew_tables import format_crews
from sfopt.output.formatters.maintenance import format_repair
from sfopt.output.formatters.refits import format_refit
from sfopt.search.outlay import OUTLAY
from sfopt.search.requirements import HULL_PIN


class Optimize(Event):
    """Replace the design with the proven best that keeps its locked parts."""


class StartFromRole(Event):
    """Start again from the best ship for the goal `value`, within the budget."""

    value: str


class Refit(Event):
    """Spend the credits in hand on new parts."""


class Repair(Event):
    """Repair the ship, as far as any credits in hand allow."""


class GenerateCrew(Event):
    """Show the crew that the ship needs."""


def _build_request(
    form: RequestForm, report: Report, rules: RuleContext, services: Services
) -> Request:
    """Return the request of `form`, with those of its locks that the design of `report` has."""
    base = build_scoring_request(rules, services.files)
    request, pins = (
        form.build_request(base, report.rulebook, services.files),
        list_lockable_pins(report),
    )
    keep = tuple(pin for pin in form.locks if pin in pins)
    # The library lets a range of sizes override the lock, even if it includes the locked size.
    if HULL_PIN in keep and request.hull and request.hull.contains_value(report.design.hull):
        request = request.replace(hull=None)
    change = tuple(pin for pin in form.released_pins if keep and pin in pins)
    return request.replace(name=report.design.name, keep=keep, change=change)


def _with_result(
    state: ShipyardState, action: str, output: Output, rules: RuleContext, services: Services
) -> ShipyardState:
    fingerprint = state.compute_fingerprint(action, rules, services.files)
    return state.replace(result=build_result(action, output, rules, fingerprint))


def _with_new_design(state: ShipyardState, report: Report, rules: RuleContext) -> ShipyardState:
    return state.with_report(report, rules, {}).replace(invalid_inputs={})


def _optimize_design(
    state: ShipyardState, event: Optimize, services: Services
) -> Outcome[ShipyardState]:
    loaded, form = state.load_ship(services.files), state.form.request
    ship, rules, notice = loaded.value, loaded.document.rules, ""
    request = _build_request(form, ship.report, rules, services)
    if not request.has_goal:
        request = request.with_option(ship.rulebook.options.get_default_goal(request))
    request = request.replace(start=ship.clear_damage() if request.keep else None)
    answer = sfopt.best(request, clock=services.clock)
    if report := answer.design:
        if isinstance(ship.report.design, ShipDesign):
            report = replace(report, design=report.design.replace(party=ship.report.design.party))
        state = _with_new_design(state, report, rules)
        if ship.is_damaged:
            notice = "This is a new ship, with no damage. To improve the old one, undo and refit."
            state = state.replace(design=state.design.replace(id=generate_id()), source=None)
    output = describe_answer(answer, request, form)
    return Outcome(_with_result(state, "optimize", output, rules, services), notice)


def _start_from_role(
    state: ShipyardState, event: StartFromRole, services: Services
) -> ShipyardState:
    form = RequestForm(goal=event.value, budget=state.form.request.budget)
    return _create_ship(state, form, services)


def _create_ship(state: ShipyardState, form: RequestForm, services: Services) -> ShipyardState:
    """Return a new ship for `form`, or if none fits, the present ship with the explanation."""
    rules = create_bare_design(state.design.rules.system, services).rules
    request = form.build_request(rules.build_request(), rules.load_rulebook(), services.files)
    if not request.role:
        raise InputError(f"The {rules.system} rules have no such role.")
    answer = sfopt.best(request, clock=services.clock)
    if answer.design:
        state = ShipyardState.from_design(Document.from_report(answer.design, rules), form)
    output, current = describe_answer(answer, request, form), state.load_ship(services.files)
    fingerprint = state.compute_fingerprint("start", current.document.rules, services.files)
    return state.replace(result=build_result("start", output, rules, fingerprint))


def _parse_credits(state: ShipyardState) -> Fraction | None:
    with map_problems(lambda problem: problem._replace(field="credits")):
        return Request.read({"budget": state.form.credits.strip() or None}).budget


def _subtract_credits(state: ShipyardState, outlay: Fraction) -> ShipyardState:
    if (credits := _parse_credits(state)) is None:
        return state
    return state.replace(form=state.form.replace(credits=format_exact_amount(credits - outlay)))


def _refit_ship(state: ShipyardState, event: Refit, services: Services) -> ShipyardState:
    if _parse_credits(state) is None:
        raise InputError("give the credits that the refit may spend", field="credits")
    loaded, form = state.load_ship(services.files), state.form.request
    ship, rules = loaded.value, loaded.document.rules
    # The budget of a refit's request, and so of its fixes, is the credits in hand.
    form = form.replace(budget=state.form.credits)
    request = _build_request(form, ship.report, rules, services).replace(hull=None, change=())
    if request.role == ship.report.design.role:
        request = request.replace(role=None)
    refit = sfopt.refit(ship, request, clock=services.clock)
    if report := refit.answer.design:
        state = _subtract_credits(_with_new_design(state, report, rules), report.get_amount(OUTLAY))
    fixes = {} if report else list_fixes(refit.answer, request, form)
    output = Output(format_refit(refit), is_stopped=refit.answer.is_stopped, fixes=fixes)
    return _with_result(state, "refit", output, rules, services)


def _repair_ship(state: ShipyardState, event: Repair, services: Services) -> ShipyardState:
    loaded = state.load_ship(services.files)
    rules = loaded.document.rules
    request = build_scoring_request(rules, services.files).replace(budget=_parse_credits(state))
    repair = sfopt.repair(loaded.value, request, clock=services.clock)
    assert isinstance(repair.after, DesignedShip)
    state = _subtract_credits(_with_new_design(state, repair.after.report, rules), repair.outlay)
    output = Output(format_repair(repair), is_stopped=not repair.proven)
    return _with_result(state, "repair", output, rules, services)


def _generate_crew(state: ShipyardState, event: GenerateCrew, services: Services) -> ShipyardState:
    loaded = state.load_ship(services.files)
    output = Output(format_crews(sfopt.crews(loaded.value, state.form.crew.to_options())))
    return _with_result(state, "crew", output, loaded.document.rules, services)


def _apply_fix(
    state: ShipyardState, event: ApplyFix, services: Services
) -> ShipyardState | Outcome[ShipyardState]:
    action = state.result.action if state.result else ""
    rules = state.load_ship(services.files).document.rules
    fingerprint = state.compute_fingerprint(action, rules, services.files)
    request = get_fix(state.result, event.fix_id, fingerprint).request
    if action == "start":
        return _create_ship(state, request, services)
    if action == "refit":
        state = state.replace(form=state.form.replace(credits=request.budget))
        request = request.replace(budget=state.form.request.budget)
        return _refit_ship(state.with_request(request), Refit(), services)
    return _optimize_design(state.with_request(request), Optimize(), services)


HANDLERS = (
    _optimize_design,
    _start_from_role,
    _refit_ship,
    _repair_ship,
    _generate_crew,
    _apply_fix,
)
