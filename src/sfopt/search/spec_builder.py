"""Construction of a search spec from a request: its role, pins, hull sizes and ordered goals."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from sfopt.common.amounts import parse_amount
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.messages import Message, Option, join_options
from sfopt.common.names import normalize_name, quote_value, resolve_name
from sfopt.core.model_spec import ASSUMED_ORIGIN, format_role_origin
from sfopt.core.quantities import COST, Quantity, WeightedSum
from sfopt.core.request import Request
from sfopt.core.requirements import (
    BUDGET_OPTION,
    MINIMIZE_COST,
    Goal,
    ImpliedLimit,
    Pin,
    Requirement,
    build_cap,
    list_maximized_quantities,
)
from sfopt.core.rulebook import Rulebook
from sfopt.core.search_spec import SearchSpec
from sfopt.search.requirements import (
    NamedRequirement,
    build_pin_requirements,
    collect_pin_options,
    iter_request_requirements,
    list_role_requirements,
    list_stated_role_requirements,
    split_overridden,
)
from sfopt.search.roles import load_bundled_role, load_role_defaults, serialize_role

NUMBER_PATTERN = r"(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?"
# A metric name may contain a hyphen, so the known names are substituted into this pattern.
TERM_PATTERN = (
    r"(?P<sign>[-+]?) ?(?:(?P<before>{0}) ?[*x×]? ?)?"
    r"(?P<name>{1}|[a-z]+) ?(?:(?P<by>[*/]) ?(?P<after>{0}) ?)?"
)
MAX_WEIGHT = 10**6
# The fields that a request inherits from its role only if it has no goal of its own.
GOAL_FIELDS = ("maximize", "minimize", "then")


def build_search_spec(
    request: Request,
    rulebook: Rulebook[Any],
    role: Request | None = None,
    pins: Mapping[str, Pin] = {},
) -> SearchSpec:
    """Return the spec for `request` under `rulebook`, with `pins` enforced.

    `role` is the role that `request` names. A request with no goal gets the system's default.
    """
    pinned_options = {
        field: value
        for field, value in collect_pin_options(pins).items()
        if getattr(request, field) is None
    }
    request = request.replace(**pinned_options)
    if not request.has_goal:
        request = request.with_option(_get_default_goal(request, rulebook))
        role = load_bundled_role(request.role or "")
    role_options = _drop_unsupported_options(role, rulebook) if role else Request()
    if role and role.uniform is None:
        role_options = role_options.replace(uniform=load_role_defaults().uniform)
    if any(pin.is_mixed for pin in pins.values()):
        role_options = role_options.replace(uniform=None)
    _validate_role_goal(request, role_options, rulebook)
    resolved = rulebook.normalize_request(_apply_role_defaults(request, role_options))

    explicit = list(iter_request_requirements(request, rulebook))
    inherited, overridden = split_overridden(
        list_role_requirements(role_options, rulebook), explicit, rulebook
    )
    pin_floors = build_pin_requirements(pins)
    budget = [] if resolved.budget is None else [build_cap(COST, resolved.budget, BUDGET_OPTION)]
    requirements = (
        *budget,
        *rulebook.options.build_requirements(resolved),
        *(named.requirement for named in explicit),
        *pin_floors,
        *(_raise_cap_for_pins(named.requirement, pin_floors) for named in inherited),
    )

    goals = _build_goals(resolved, rulebook)
    option_origins = _map_option_origins(request, role_options, resolved)
    option_origins |= dict.fromkeys(pinned_options, "kept from the design")
    return SearchSpec(
        rulebook,
        resolved,
        _resolve_hulls(resolved, rulebook),
        goals,
        requirements,
        tuple(_bind_limit(limit, goals, requirements) for limit in rulebook.options.implied_limits),
        default_requirements=() if role else _build_default_requirements(rulebook),
        option_origins=option_origins,
        role=serialize_role(role) if role else "",
        notes=_build_role_notes(role_options, overridden),
    )


def get_default_role(rulebook: Rulebook[Any]) -> Request | None:
    """Return the role of a request with no goal, or None if `rulebook` has no roles."""
    goal = rulebook.options.get_default_goal(Request())
    return load_bundled_role(str(goal.value)) if goal.field == "role" else None


def parse_goal(field: str, name: str, rulebook: Rulebook[Any]) -> Goal:
    """Parse `name`, the value of `field`, as a goal: maximized, unless it is cost or crew."""
    with annotate_field(field):
        quantity = parse_quantity(name, rulebook.metrics)
    return Goal(quantity, is_maximized=quantity not in rulebook.minimized_metrics)


def can_measure(goal: str, rulebook: Rulebook[Any]) -> bool:
    """Return whether `rulebook` has every metric in `goal`."""
    try:
        parse_quantity(goal, rulebook.metrics)
    except InputError:
        return False
    return True


def parse_quantity(text: str, metrics: Sequence[str]) -> Quantity:
    """Parse `text` as one of `metrics`, or a weighted sum such as "2*firepower+durability"."""
    if normalize_name(text) in metrics or not re.search(r"[-+*/×\d]", text):
        return resolve_name(text, metrics, "metric")
    names = "|".join(rf"{re.escape(name)}\b" for name in sorted(metrics, key=len, reverse=True))
    term_pattern = re.compile(TERM_PATTERN.format(NUMBER_PATTERN, names))
    remainder = " ".join(text.lower().split())
    weights: dict[str, Fraction] = defaultdict(Fraction)
    while remainder:
        match = term_pattern.match(remainder)
        if not match or (weights and not match["sign"]):
            raise InputError(
                f"{quote_value(text)} is not a sum of metrics like 2*firepower+durability"
            )
        weights[resolve_name(match["name"], metrics, "metric")] += _parse_weight(match)
        remainder = remainder[match.end() :]
    terms = tuple((name, weight) for name, weight in weights.items() if weight)
    if not terms:
        raise InputError(f"{quote_value(text)} is always 0")
    first_name, first_weight = terms[0]
    return first_name if len(terms) == 1 and first_weight == 1 else WeightedSum(terms)


def _parse_weight(term: re.Match[str]) -> Fraction:
    before, after = (parse_amount(term[part] or 1) for part in ("before", "after"))
    if term["by"] == "/" and not after:
        raise InputError(f"{quote_value(term[0])} divides by 0")
    weight = before / after if term["by"] == "/" else before * after
    if weight > MAX_WEIGHT or weight.denominator > MAX_WEIGHT:
        raise InputError(
            f"the weight in {quote_value(term[0])} must be from 0.000001 to {MAX_WEIGHT:,}"
        )
    return -weight if term["sign"] == "-" else weight


def _get_default_goal(request: Request, rulebook: Rulebook[Any]) -> Option:
    if request.hull is None and request.budget is None:
        options = (Option("hull"), Option("budget"), Option("budget", "3e6"))
        raise InputError(Message("give {}, {} or both, such as: {}", *options))
    return rulebook.options.get_default_goal(request)


def _drop_unsupported_options(role: Request, rulebook: Rulebook[Any]) -> Request:
    """Return `role`, which any Knight Hawks system can use, without options `rulebook` lacks."""
    if get_default_role(rulebook) is None:
        raise InputError(f"the {rulebook.name} rules have no use for this option", field="role")
    return role.replace(
        **dict.fromkeys(role.get_system_options().keys() - rulebook.options.choices.keys())
    )


def _validate_role_goal(request: Request, role: Request, rulebook: Rulebook[Any]) -> None:
    goal = None if request.maximize or request.minimize else role.maximize
    if goal and not can_measure(goal, rulebook):
        problem = f"{role.role} maximizes {goal}, which the {rulebook.name} rules lack"
        raise InputError(problem, field="role")


def _bind_limit(
    limit: ImpliedLimit, goals: Sequence[Goal], requirements: Sequence[Requirement]
) -> ImpliedLimit:
    """Return `limit` bound to the request's `goals` and to the caps in `requirements`.

    An explanation replaces the goals and drops caps, and neither may change the limit.
    """
    maximized = set(list_maximized_quantities(goals))
    caps = tuple(
        requirement
        for requirement in requirements
        if requirement.quantity == limit.part.units and not requirement.is_floor
    )
    return replace(limit, is_unconditional=not maximized.isdisjoint(limit.triggers), caps=caps)


def _raise_cap_for_pins(requirement: Requirement, pin_floors: list[Requirement]) -> Requirement:
    """Return a role's `requirement`, relaxed to allow `pin_floors` if it is a cap."""
    if requirement.is_floor:
        return requirement
    amounts = (floor.amount or 0 for floor in pin_floors if floor.quantity == requirement.quantity)
    return requirement.relax_to_allow(max(amounts, default=0))


def _map_option_origins(request: Request, role: Request, resolved: Request) -> dict[str, str]:
    """Return the origin of each option that `resolved` sets and `request` does not."""
    return {
        field: ASSUMED_ORIGIN if getattr(role, field) is None else format_role_origin(role.role)
        for field in ("hull", "budget", "uniform", *resolved.get_system_options())
        if getattr(request, field) is None and getattr(resolved, field) is not None
    }


def _build_role_notes(role: Request, overridden: list[NamedRequirement]) -> tuple[str, ...]:
    notes = []
    if role.about:
        notes.append(f"Role {role.role}: {role.about}")
    if overridden:
        options = join_options(named.requirement.source_option for named in overridden)
        notes.append(Message("Your options replace the role's {}.", options))
    return tuple(notes)


def _apply_role_defaults(request: Request, role: Request) -> Request:
    goal_fields = () if request.maximize or request.minimize else GOAL_FIELDS
    fields = ("hull", "budget", "uniform", *goal_fields, *role.get_system_options())
    unset_fields = [field for field in fields if getattr(request, field) in (None, ())]
    return request.replace(**{field: getattr(role, field) for field in unset_fields})


def _resolve_hulls(request: Request, rulebook: Rulebook[Any]) -> tuple[int, ...]:
    span = request.hull
    if span:
        with annotate_field("hull"):
            rulebook.validate_hulls(span.low, span.high)
    allowed_hulls = rulebook.options.list_allowed_hulls(request) or rulebook.hulls
    return tuple(hull for hull in allowed_hulls if not span or span.contains_value(hull))


def _build_goals(request: Request, rulebook: Rulebook[Any]) -> tuple[Goal, ...]:
    """Return the goals of `request` in order, followed by cost and the system's tie-breaks."""
    goals = [
        _parse_primary_goal(request, rulebook),
        *(parse_goal("then", name, rulebook) for name in request.then),
        MINIMIZE_COST,
    ]
    quantities = {goal.quantity for goal in goals}
    tie_breaks = (goal for goal in rulebook.options.tie_breaks if goal.quantity not in quantities)
    return (*dict.fromkeys(goals), *tie_breaks)


def _parse_primary_goal(request: Request, rulebook: Rulebook[Any]) -> Goal:
    if request.maximize and request.minimize:
        problem = Message(
            "cannot go with {}; {} adds a second goal", Option("maximize"), Option("then")
        )
        raise InputError(problem, field="minimize")
    if request.minimize:
        return parse_goal("minimize", request.minimize, rulebook)._replace(is_maximized=False)
    goal = parse_goal("maximize", request.maximize or "", rulebook)
    if goal == MINIMIZE_COST:
        problem = Message("cost has no greatest value; did you mean {}?", Option("minimize", COST))
        raise InputError(problem, field="maximize")
    return goal._replace(is_maximized=True)


def _build_default_requirements(rulebook: Rulebook[Any]) -> tuple[Requirement, ...]:
    role = get_default_role(rulebook)
    if role is None:
        return ()
    return tuple(named.requirement for named in list_stated_role_requirements(role, rulebook))
