"""The form that describes a requested ship, and its conversion to and from a `Request`."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any, Literal, Self

from pydantic import Field

from sfopt.app.file_catalog import FileCatalog
from sfopt.app.rendering import get_label, load_labels, to_sentence_case
from sfopt.app.state import ChoiceGroups, Choices, filter_blank_values, get_next_row_id
from sfopt.common.amounts import format_amount, parse_integer
from sfopt.common.errors import InputError, Problem, annotate_field
from sfopt.common.messages import Option
from sfopt.common.names import pluralize_name
from sfopt.common.resources import list_scenario_files
from sfopt.common.schema import Schema
from sfopt.core.quantities import COST
from sfopt.core.request import Request
from sfopt.core.rulebook import Report, Rulebook
from sfopt.search.fixes import Fix
from sfopt.search.requirements import (
    build_all_pins,
    build_round_items,
    list_role_requirements,
    map_item_names,
)
from sfopt.search.roles import load_bundled_role
from sfopt.search.spec_builder import build_search_spec, get_default_role
from sfopt.storage import kinds

WEIGHTED_GOAL, ROLE_PREFIX = "weighted", "role:"
LIMIT_KINDS = {"min": "At least", "max": "At most", "require": "Must carry", "ban": "None of"}
# The limits that have a field of their own, each with its kind.
COMMON_LIMITS = {"passengers": "min", "crew": "max"}
# The fields whose text is the value of the request's option of the same name.
TEXT_OPTIONS = ("budget", "hull", "then", "time_limit")
BUDGET_STEP = 100_000


class LimitRow(Schema):
    """A floor, cap or ban. A row with no subject sets nothing."""

    kind: Literal["min", "max", "require", "ban"] = "min"
    subject: str = ""
    amount: str = ""


class RequestForm(Schema):
    """A request as it was typed. It can hold any request that a `Fix` produces."""

    goal: str = ""
    maximize: str = ""
    budget: str = ""
    hull: str = ""
    passengers: str = ""
    crew: str = ""
    then: str = ""
    time_limit: str = ""
    limits: dict[str, LimitRow] = {}
    # The options that the rule system declares, by name.
    options: dict[str, str] = {}
    locks: tuple[str, ...] = Field((), frozen=True)
    # The pins that are released although a lock implies them, as the hull's implies its type.
    released_pins: tuple[str, ...] = Field((), frozen=True)

    @classmethod
    def from_design(cls, report: Report) -> Self:
        """Return a form for a similar ship: its role, its price rounded up, its outfit locked."""
        role, pins = report.design.role, build_all_pins(report).items()
        has_role = role and isinstance(role, str) and role != "warship"
        return cls(
            goal=f"{ROLE_PREFIX}{role}" if has_role else "",
            budget=suggest_budget(report),
            locks=tuple(n for n, p in pins if p.field in ("outfit", "hangar") and not p.is_empty),
        )

    def build_request(self, base: Request, rulebook: Rulebook[Any], files: FileCatalog) -> Request:
        """Return `base` with the form's options, apart from locks and any that `rulebook` lacks.

        Raises `InputError` with a problem for each invalid field.
        """
        table: dict[str, object] = dict(
            filter_blank_values(
                **{name: getattr(self, name) for name in TEXT_OPTIONS},
                **{name: self.options.get(name, "") for name in _list_system_options(rulebook)},
            )
        )
        if "carry" in table:
            table["carry"] = str(table["carry"]).split(",")
        kind, _, subject = self.resolve_goal(rulebook).partition(":")
        if kind == WEIGHTED_GOAL:
            if not self.maximize.strip():
                raise InputError("give a sum, such as 2*firepower+durability", field="maximize")
            table["maximize"] = self.maximize
        elif subject:
            with annotate_field("goal"):
                table[kind] = files.resolve_name(subject)
        return Request.read(table | self._collect_limits(rulebook)).with_defaults(base)

    def resolve_goal(self, rulebook: Rulebook[Any]) -> str:
        """Return `goal`, or the default goal if `rulebook` does not support it."""
        is_own_role = self.goal.startswith(f"{ROLE_PREFIX}file:") and get_default_role(rulebook)
        is_bundled = any(self.goal in group for group in _list_goals(rulebook).values())
        return self.goal if is_own_role or is_bundled else ""

    def list_limits(self, rulebook: Rulebook[Any]) -> dict[str, LimitRow]:
        """Return the rows whose subject `rulebook` has."""
        subjects = _list_subject_names(rulebook)
        return {key: row for key, row in self.limits.items() if row.subject in subjects}

    def _collect_limits(self, rulebook: Rulebook[Any]) -> dict[str, object]:
        limits: dict[str, dict[str, object]] = {kind: {} for kind in LIMIT_KINDS}
        for row in self.list_limits(rulebook).values():
            limits[row.kind][row.subject] = row.amount.strip() or "1"
        for subject, kind in COMMON_LIMITS.items():
            if _has_outfit(rulebook) and getattr(self, subject).strip():
                with annotate_field(subject):
                    limits[kind][subject] = parse_integer(getattr(self, subject))
        return {**limits, "ban": list(limits["ban"])}

    def with_locks(self, pins: Iterable[str], *, is_locked: bool) -> Self:
        """Return the form with each of `pins` locked or unlocked."""
        changed = tuple(pins)
        others = tuple(pin for pin in self.locks if pin not in changed)
        locks = others + changed * is_locked
        released = tuple(pin for pin in self.released_pins if locks and pin not in changed)
        return self.replace(locks=locks, released_pins=released)

    def with_fix(self, fix: Fix, request: Request) -> Self:
        """Return the form for `fix.applied_to(request)`, where this form built `request`."""
        fixed, rulebook = fix.applied_to(request), fix.report.rulebook
        limits = {
            key: LimitRow() if row.kind == "ban" and row.subject not in fixed.ban else row
            for key, row in self.limits.items()
        }
        locks = tuple(pin for pin in fixed.keep if pin not in fixed.change)
        form = self.replace(limits=limits, locks=locks, released_pins=fixed.change if locks else ())
        for option in fix.add:
            if option.field in LIMIT_KINDS:
                form = form._with_limit(option, rulebook)
            elif option.field != "change":
                text = _format_option_value(option.field, getattr(fixed, option.field))
                if option.field in TEXT_OPTIONS:
                    form = form.replace(**{option.field: text})
                else:
                    form = form.replace(options=form.options | {option.field: text})
        return form

    def _with_limit(self, option: Option, rulebook: Rulebook[Any]) -> Self:
        is_ban = option.field == "ban"
        subject = str(option.value if is_ban else option.key)
        amount = "" if is_ban else _format_option_value(option.field, option.value)
        if COMMON_LIMITS.get(subject) == option.field and _has_outfit(rulebook):
            return self.replace(**{subject: amount})
        row = LimitRow.read({"kind": option.field, "subject": subject, "amount": amount})
        same = [k for k, r in self.limits.items() if (r.kind, r.subject) == (row.kind, subject)]
        rows = dict.fromkeys(same or [get_next_row_id(self.limits)], row)
        return self.replace(limits=self.limits | rows)


def suggest_budget(report: Report) -> str:
    """Return the cost of `report`, rounded up, as the text of a budget field."""
    step = BUDGET_STEP if report.rulebook.uses_credits else 1
    return f"{math.ceil(report.metrics[COST] / step) * step:,}"


def format_exact_amount(amount: Fraction) -> str:
    """Return text that parses as `amount`. A final 0 stops 6.375 being read as 6,375."""
    text = format_amount(amount, 6)
    return f"{text}0" if re.search(r"\.\d{3}$", text) else text


def _format_option_value(field: str, value: object) -> str:
    if isinstance(value, Mapping):
        separator = "x" if field == "carry" else "="
        return ", ".join(f"{key}{separator}{count}" for key, count in value.items())
    return format_exact_amount(value) if isinstance(value, Fraction) else str(value)


@dataclass(frozen=True)
class RequestView:
    """The controls of a `RequestForm` under one rulebook."""

    goal: str
    goals: ChoiceGroups
    currency: str
    has_outfit: bool
    role_description: str
    role_limits: Sequence[Option | None]
    limits: Mapping[str, LimitRow]
    # The ID and content of the last row, which has no subject yet.
    new_limit: tuple[str, LimitRow]
    limit_kinds: Choices
    subjects: ChoiceGroups
    # The choices of each option that the rule system declares, or None if it is typed.
    options: Mapping[str, Choices | None]
    option_count: int
    placeholders: Choices
    problems: Sequence[Problem]


def build_request_view(
    form: RequestForm, rulebook: Rulebook[Any], files: FileCatalog
) -> RequestView:
    """Return the controls of `form`, with the problems of any field that cannot be parsed."""
    goal, goals = form.resolve_goal(rulebook), dict(_list_goals(rulebook))
    if get_default_role(rulebook):
        own_roles = files.list_choices(kinds.REQUEST).items()
        goals["Roles"] = goals["Roles"] | {ROLE_PREFIX + key: title for key, title in own_roles}
    role = load_bundled_role(goal.removeprefix(ROLE_PREFIX)) if goal else get_default_role(rulebook)
    requirements = [r.requirement for r in list_role_requirements(role, rulebook)] if role else []
    new_limit = get_next_row_id(form.limits), LimitRow()
    for key, row in list(form.limits.items())[-1:]:
        new_limit = new_limit if row.subject else (key, row)
    problems: Sequence[Problem] = ()
    try:
        span = form.build_request(Request(), rulebook, files).hull
        with annotate_field("hull"):
            rulebook.validate_hulls(*span or ())
    except InputError as error:
        problems = error.problems
    return RequestView(
        goal=goal,
        goals=goals,
        currency=rulebook.currency,
        has_outfit=_has_outfit(rulebook),
        role_description=role.about if role and goal else "",
        role_limits=[r.source_option for r in requirements if not r.above_hull],
        limits=form.list_limits(rulebook),
        new_limit=new_limit,
        limit_kinds=LIMIT_KINDS,
        subjects=_list_subjects(rulebook),
        options=_list_system_options(rulebook),
        option_count=sum(bool(form.options.get(name)) for name in _list_system_options(rulebook)),
        placeholders=load_labels().placeholders,
        problems=problems,
    )


def _has_outfit(rulebook: Rulebook[Any]) -> bool:
    return "lifeboat" in rulebook.items


def _list_system_options(rulebook: Rulebook[Any]) -> dict[str, Choices | None]:
    choices = dict(rulebook.options.choices)
    if "mini" in choices:
        choices["uniform"] = (True, False)
    return {
        name: _list_option_choices(values) if values else None
        for name, values in choices.items()
        if name not in ("range", "against")
    }


def _list_option_choices(values: Sequence[object]) -> Choices:
    labels = {"True": "Yes", "False": "No"}
    return {"": "Any"} | {str(v): labels.get(str(v), get_label(v)) for v in values if v != "any"}


@lru_cache(maxsize=32)
def _list_goals(rulebook: Rulebook[Any]) -> ChoiceGroups:
    minimized = [metric for metric in rulebook.minimized_metrics if metric in rulebook.metrics]
    maximized = [metric for metric in rulebook.metrics if metric not in minimized]
    roles = [name for name in list_scenario_files("roles") if _is_usable_role(name, rulebook)]
    return {
        "": {"": "Best warship" if get_default_role(rulebook) else "Most firepower"},
        "Most": {f"maximize:{metric}": f"Most {get_label(metric)}" for metric in maximized},
        "Least": {f"minimize:{metric}": f"Least {get_label(metric)}" for metric in minimized},
        "Roles": {ROLE_PREFIX + name: to_sentence_case(get_label(name)) for name in roles},
        "Your own": {WEIGHTED_GOAL: "A weighted sum"},
    }


def _is_usable_role(name: str, rulebook: Rulebook[Any]) -> bool:
    try:
        build_search_spec(Request(role=name), rulebook, load_bundled_role(name))
    except InputError:
        return False
    return True


@lru_cache(maxsize=32)
def _list_subject_names(rulebook: Rulebook[Any]) -> frozenset[str]:
    return frozenset(item.name for item in map_item_names(rulebook).values())


@lru_cache(maxsize=32)
def _list_subjects(rulebook: Rulebook[Any]) -> ChoiceGroups:
    plurals = {pluralize_name(name) for name in rulebook.items if pluralize_name(name) != name}
    names: dict[str, str] = {}
    for name, item in rulebook.items.items():
        if name not in plurals:
            names[item.name] = max(name, names.get(item.name, ""), key=len)
    return {
        "Figures": {metric: get_label(metric) for metric in rulebook.metrics if metric != COST},
        "Parts": {code: get_label(n) for code, n in names.items() if code not in rulebook.metrics},
        "Rounds": {name: name.replace("-", " ") for name in build_round_items(rulebook)},
    }
