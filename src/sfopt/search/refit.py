"""The optimal refit of an owned ship within a budget."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

from sfopt.common.messages import Option
from sfopt.core.design import Part
from sfopt.core.quantities import Quantity
from sfopt.core.request import Request
from sfopt.core.requirements import (
    BUDGET_OPTION,
    MINIMIZE_COST,
    Goal,
    Pin,
    Requirement,
    build_cap,
    build_floor,
)
from sfopt.core.rulebook import Report
from sfopt.core.search_spec import SearchSpec, SpecSource
from sfopt.games.knight_hawks.count_keys import (
    get_engine_type_key,
    get_grade_key,
    get_hardware_key,
    get_mounts_key,
    get_units_key,
    get_warhead_set_key,
)
from sfopt.games.ships import DesignedShip, KnightHawksShip, require_knight_hawks_rules
from sfopt.search.audit import describe_dcr_mismatch, find_cheapest_build
from sfopt.search.best import Answer, copy_ship_state, solve_spec
from sfopt.search.outlay import OUTLAY, REMOVED_PART_COUNT, require_refit_terms, subtract_bills
from sfopt.search.requirements import HULL_PIN, build_all_pins, collect_pin_options, resolve_pins
from sfopt.search.roles import deserialize_role
from sfopt.search.spec_builder import build_search_spec, can_measure, get_default_role
from sfopt.solver.clock import Clock

MINIMIZE_OUTLAY = Goal(OUTLAY, is_maximized=False)


@dataclass(frozen=True)
class Refit:
    """A refit's result. `before` is None for a ship that is illegal or cannot be built."""

    answer: Answer
    before: Report | None

    @property
    def bought(self) -> dict[Part, int]:
        """The parts that the refit adds, with their counts."""
        after = self.answer.design
        return subtract_bills(after.bill, self.before.bill) if self.before and after else {}

    @property
    def removed(self) -> dict[Part, int]:
        """The parts that the refit removes, with their counts."""
        after = self.answer.design
        return subtract_bills(self.before.bill, after.bill) if self.before and after else {}

    @property
    def ships(self) -> tuple[Report, ...]:
        """The refitted ship, if there is one, for any call that takes ships."""
        return self.answer.ships


def find_best_refit(
    ship: KnightHawksShip,
    request: Request,
    role: Request | None,
    clock: Clock,
    remarks: Sequence[str] = (),
) -> Refit:
    """Return the best refit of `ship`. The budget of `request` must cover every new part.

    `role` is the role that `request` names, and `remarks` are added to the answer's notes.
    """
    owned, notes = _find_initial_design(ship, clock)
    if owned is None:
        empty_spec = SearchSpec(ship.rulebook, request, (), (MINIMIZE_COST,))
        return Refit(Answer(empty_spec, "infeasible", notes=notes), None)
    if ship.is_damaged:
        notes += (
            "A refit repairs nothing, and scores the ship as undamaged. Consider a repair.",
            "A part that is knocked out, or has spent rounds, stays as it is until it is repaired.",
        )
    spec = SpecSource(request, partial(_build_refit_spec, owned, role=role)).build_spec()
    answer = solve_spec(spec.replace(notes=(*notes, *remarks, *spec.notes)), clock)
    return Refit(copy_ship_state(answer, ship), owned)


def _find_initial_design(
    ship: KnightHawksShip, clock: Clock
) -> tuple[Report | None, tuple[str, ...]]:
    """Return the design that a refit of `ship` starts from, or None, and notes on it."""
    if ship.violations:
        return None, (f"{ship.name} is not a legal design: {ship.violations[0].message}.",)
    if isinstance(ship, DesignedShip):
        return ship.report, ()
    if build := find_cheapest_build(ship, clock):
        note = "The refit starts from the cheapest build of the printed ship."
        return build, (note, *describe_dcr_mismatch(ship, build))
    hint = f"an audit under the {ship.rulebook.name} rules says why"
    return None, (f"{ship.name} cannot be built, so it has no parts to change; {hint}.",)


def _build_refit_spec(owned: Report, request: Request, role: Request | None) -> SearchSpec:
    pins = build_all_pins(owned)
    fixed_pins = {
        name: pins[name] for name in (HULL_PIN, *require_refit_terms(owned.rulebook).fixed_pins)
    }
    options = collect_pin_options(fixed_pins)
    fixed_pins |= _build_damage_pins(owned)
    ship_request = request.replace(name=request.name or owned.design.name, budget=None, **options)
    if request.uniform is None and any(pin.is_mixed for pin in pins.values()):
        ship_request = ship_request.replace(uniform=False)
    requested_pins = resolve_pins(owned, request.keep, "keep")
    if request.has_goal:
        unbudgeted_role = role.replace(budget=None) if role else None
        spec = build_search_spec(ship_request, owned.rulebook, unbudgeted_role, requested_pins)
    else:
        spec = _build_role_spec(owned, ship_request, requested_pins)
    budget = [] if request.budget is None else [build_cap(OUTLAY, request.budget, BUDGET_OPTION)]
    fixed_requirements = [
        replace(build_bound(quantity, amount), fixed_feature=name)
        for name, pin in fixed_pins.items()
        for quantity, amount in pin.amounts.items()
        for build_bound in (build_floor, build_cap)
    ]
    goals = [MINIMIZE_OUTLAY if goal == MINIMIZE_COST else goal for goal in spec.goals]
    return spec.with_requirements(*budget, *fixed_requirements).replace(
        owned_report=owned,
        goals=(*goals, Goal(REMOVED_PART_COUNT, is_maximized=False)),
        fixed_options=frozenset(options),
        role=spec.role if role else owned.design.role,
    )


def _build_damage_pins(owned: Report) -> dict[str, Pin]:
    """Return the present amounts of each part that is knocked out or has spent rounds.

    Damage is recorded by part code, so a replacement or an upgrade would inherit it.
    """
    rulebook = require_knight_hawks_rules(owned.rulebook, "a refit")
    damage, limits = rulebook.build_combatant(owned.design).damage, rulebook.upgrade_limits
    pins = {}
    for code in damage.knocked_out | damage.spent:
        item = rulebook.catalog.find_equipment(code)
        slot_counts = range(1, limits.get_max_warhead_count(item) + 1)
        warheads = rulebook.catalog.warheads.values()
        mixes = [mix for count in slot_counts for mix in combinations(warheads, count)]
        keys = [
            get_mounts_key(item),
            get_units_key(item),
            *(get_hardware_key(item, level) for level in limits.list_mini_levels(item)),
            *(get_grade_key(item, grade) for grade in limits.list_grades(item)[1:]),
            *(get_warhead_set_key(item, mix) for mix in mixes),
        ]
        pins[f"damaged {code}"] = Pin(code, {key: owned.get_amount(key) for key in keys})
    return pins


def _build_role_spec(owned: Report, request: Request, pins: Mapping[str, Pin]) -> SearchSpec:
    """Return the spec of a refit with no goal: `owned` keeps its role, ADF, MR, cargo and outfit.

    A limit of the role that `owned` already violates is relaxed to its current amount.
    """
    rulebook = owned.rulebook
    role = deserialize_role(owned.design.role) or get_default_role(rulebook)
    assert role
    goals = [role.maximize or "", *role.then, "combat"]
    goals = list(dict.fromkeys(goal for goal in goals if goal and can_measure(goal, rulebook)))
    outfit = {name: pin for name, pin in build_all_pins(owned).items() if pin.field == "outfit"}
    preserved: dict[str, Quantity] = {
        name: name for name in ("adf", "mr", "cargo") if name in owned.metrics
    }
    preserved |= {name: quantity for name, pin in outfit.items() for quantity in pin.amounts}
    has_engine = owned.get_amount(get_engine_type_key(role.engine or ""))
    spec = build_search_spec(
        request.replace(role=role.role, maximize=goals[0], then=(*request.then, *goals[1:])),
        rulebook,
        role.replace(budget=None, engine=role.engine if has_engine else None),
        pins,
    ).for_hull(owned.design.hull)

    def relax_role_requirement(requirement: Requirement) -> Requirement:
        if not requirement.role:
            return requirement
        return requirement.relax_to_allow(owned.get_amount(requirement.quantity))

    explicit_quantities = {
        requirement.quantity for requirement in spec.requirements if not requirement.role
    }
    floors = [
        build_floor(quantity, owned.get_amount(quantity), Option("min", key=name))
        for name, quantity in preserved.items()
        if quantity not in explicit_quantities
    ]
    note = (
        f"No goal was given, so this seeks the most {goals[0]} within the limits of the role"
        f" {role.role}, and gives up no ADF, MR, cargo or outfit."
    )
    requirements = (*map(relax_role_requirement, spec.requirements), *floors)
    return spec.replace(requirements=requirements, notes=(note,))
