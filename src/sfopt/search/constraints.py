"""Every constraint of a search, as an object that a conflict can name and a fix can relax."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import ClassVar, Literal

from sfopt.common.amounts import Span, round_directed
from sfopt.common.messages import Message, Option
from sfopt.core.model_spec import ASSUMED_ORIGIN, format_role_origin
from sfopt.core.requirements import Goal, ImpliedLimit, Requirement, build_cap
from sfopt.core.rulebook import Report
from sfopt.core.search_spec import SearchSpec
from sfopt.search.handling_fallback import find_optimum_with_fallback
from sfopt.search.optimum import (
    expand_free_options,
    find_optimum,
    find_proven_optimum,
    is_feasible,
)
from sfopt.solver.clock import Clock

REFIT_LIMIT = "refit"
FIXED_BY_REFIT = "a refit cannot change it"


@dataclass(frozen=True)
class Relaxation:
    """The smallest change to one constraint that makes a spec feasible.

    `apply` makes the change to a spec, and `add` and `remove` make it to the request.
    """

    apply: Callable[[SearchSpec], SearchSpec]
    add: tuple[Option, ...] = ()
    remove: tuple[Option, ...] = ()
    remark: str = ""
    # The original requirement and its replacement, if the change is to an amount.
    replacement: tuple[Requirement, Requirement] | None = None


class Constraint(ABC):
    """A condition that every design must satisfy: an option of the request, or a named rule."""

    kind: ClassVar[Literal["option", "rule"]] = "option"

    @property
    @abstractmethod
    def name(self) -> Option | str:
        """The option that sets the constraint, or the name of the rule."""

    @property
    @abstractmethod
    def text(self) -> str:
        """The option with its origin, or the statement of the rule."""

    @property
    def is_relaxable(self) -> bool:
        """Whether a change to the request can relax the constraint."""
        return True

    @abstractmethod
    def drop_from(self, spec: SearchSpec) -> SearchSpec:
        """Return `spec` without this constraint."""

    def find_relaxation(self, spec: SearchSpec, clock: Clock) -> Relaxation | None:
        """Return the smallest change to this constraint alone that makes `spec` feasible, if any.

        Raises `OutOfTimeError` if `clock` expires.
        """
        return None


@dataclass(frozen=True)
class AmountConstraint(Constraint):
    """A floor, cap or ban that the request or its role sets."""

    requirement: Requirement
    origin: str = ""

    @property
    def name(self) -> Option:
        """The option with its value."""
        assert self.requirement.source_option
        return self.requirement.source_option

    @property
    def text(self) -> str:
        """The option with its origin."""
        return _format_option(self.name, self.origin)

    def drop_from(self, spec: SearchSpec) -> SearchSpec:
        """Return `spec` without the requirement."""
        return spec.drop_requirements(self.requirement)

    def find_relaxation(self, spec: SearchSpec, clock: Clock) -> Relaxation | None:
        """Return the nearest feasible amount. Hull sizes whose bounds exclude it are pruned."""
        original = self.requirement
        remainder = self.drop_from(spec)
        goal = original.direction
        result = find_optimum(remainder.replace(goals=(goal,)), clock)
        if report := result.get_proven_report():
            nearest = original.with_amount(
                round_directed(report.get_amount(goal.quantity), round_up=not original.is_floor)
            )
            hulls = result.list_hulls_within(nearest)
        elif spec.is_implied_limit_trigger(original) and is_feasible(remainder, clock):
            nearest = original.with_amount(Fraction(0))
            hulls = spec.hulls
        else:
            return None
        assert nearest.source_option
        # A later option replaces an earlier one of the same name, but bans accumulate.
        removed_bans = (
            (original.requested_as,) if original.requested_as and not original.role else ()
        )
        return Relaxation(
            lambda target: self.drop_from(target).with_requirements(nearest).replace(hulls=hulls),
            add=(nearest.source_option,),
            remove=removed_bans,
            replacement=(original, nearest),
        )


@dataclass(frozen=True)
class PinConstraint(Constraint):
    """A pinned part, whose requirements hold or are dropped together."""

    option: Option
    requirements: tuple[Requirement, ...]

    @property
    def name(self) -> Option:
        """The `keep` option for the part."""
        return self.option

    @property
    def text(self) -> str:
        """The `keep` option for the part."""
        return _format_option(self.option)

    def drop_from(self, spec: SearchSpec) -> SearchSpec:
        """Return `spec` without the pin."""
        return spec.drop_requirements(*self.requirements)

    def find_relaxation(self, spec: SearchSpec, clock: Clock) -> Relaxation | None:
        """Return the change that unpins the part, if `spec` is then feasible."""
        if not is_feasible(self.drop_from(spec), clock):
            return None
        if spec.owned_report:
            return Relaxation(self.drop_from, remove=(self.option,))
        return Relaxation(self.drop_from, add=(Option("change", self.option.value),))


@dataclass(frozen=True)
class OptionConstraint(Constraint):
    """The value of one of a rule system's options, whether given, inherited or the default."""

    option: Option
    # The other values to try, nearest first.
    alternatives: Sequence[object]
    origin: str = ""

    @property
    def name(self) -> Option:
        """The option with its value."""
        return self.option

    @property
    def text(self) -> str:
        """The option with its origin."""
        return _format_option(self.option, self.origin)

    @property
    def is_relaxable(self) -> bool:
        """Whether the option is other than one that a refit fixes."""
        return self.origin != FIXED_BY_REFIT

    def drop_from(self, spec: SearchSpec) -> SearchSpec:
        """Return `spec` with the option free to take its own value or any alternative."""
        field = self.option.field
        values = spec.rulebook.options.merge_values(field, [self.option.value, *self.alternatives])
        return spec.replace(free_options={**spec.free_options, field: values})

    def find_relaxation(self, spec: SearchSpec, clock: Clock) -> Relaxation | None:
        """Return the change to the first of `alternatives` that makes `spec` feasible."""
        field = self.option.field
        for value in self.alternatives:
            if is_feasible(spec.with_options(**{field: value}), clock):
                break
        else:
            return None
        return Relaxation(
            lambda target: target.with_options(**{field: value}), add=(Option(field, value),)
        )


@dataclass(frozen=True)
class HullConstraint(OptionConstraint):
    """The allowed hull sizes. `alternatives` are the sizes that they exclude."""

    alternatives: Sequence[int]

    def drop_from(self, spec: SearchSpec) -> SearchSpec:
        """Return `spec` with every hull size allowed."""
        return spec.replace(hulls=tuple(sorted({*spec.hulls, *self.alternatives})))

    def find_relaxation(self, spec: SearchSpec, clock: Clock) -> Relaxation | None:
        """Return the change to the best of the excluded sizes, if any is feasible."""
        _, result = find_optimum_with_fallback(spec.replace(hulls=tuple(self.alternatives)), clock)
        report = result.get_proven_report()
        if report is None:
            return None
        hull = report.design.hull
        return Relaxation(
            lambda target: target.replace(hulls=(hull,)),
            add=(Option("hull", Span(hull, hull)),),
            remark="the best other hull",
        )


@dataclass(frozen=True)
class RuleConstraint(Constraint):
    """A named limit of the rule system, which no request can relax."""

    kind = "rule"
    limit: str
    statement: str

    @property
    def name(self) -> str:
        """The name of the limit."""
        return self.limit

    @property
    def text(self) -> str:
        """The statement of the limit."""
        return self.statement

    @property
    def is_relaxable(self) -> bool:
        """False: only house rules and rulings change a rule."""
        return False

    def drop_from(self, spec: SearchSpec) -> SearchSpec:
        """Return `spec` with the limit waived."""
        return spec.replace(waived=spec.waived | {self.limit})


@dataclass(frozen=True)
class RefitConstraint(RuleConstraint):
    """The requirements that fix one feature of a refitted ship at its current amount."""

    requirements: tuple[Requirement, ...]

    def drop_from(self, spec: SearchSpec) -> SearchSpec:
        """Return `spec` without the requirements."""
        return spec.drop_requirements(*self.requirements)


@dataclass(frozen=True)
class ImpliedConstraint(RuleConstraint):
    """A floor on a part that demand for another quantity implies. A cap on the part relaxes it."""

    implied: ImpliedLimit

    @property
    def is_relaxable(self) -> bool:
        """True: a request can cap or ban the part."""
        return True

    def find_relaxation(self, spec: SearchSpec, clock: Clock) -> Relaxation | None:
        """Return the highest cap on the part that makes `spec` feasible, or a ban if that is 0."""
        part = self.implied.part
        report = find_proven_optimum(self.drop_from(spec).replace(goals=(Goal(part.units),)), clock)
        if report is None:
            return None
        part_cap = build_cap(
            part.units, report.get_amount(part.units), Option("max", key=part.name)
        )
        capped = replace(self.implied, caps=(part_cap,))

        def apply_cap(target: SearchSpec) -> SearchSpec:
            limits = (capped if limit == self.implied else limit for limit in target.implied_limits)
            return target.with_requirements(part_cap).replace(implied_limits=tuple(limits))

        return Relaxation(apply_cap, add=self.list_cap_options(report))

    def list_cap_options(self, report: Report) -> tuple[Option, ...]:
        """Return the cap on the part at its count in `report`, or a ban if that is 0."""
        part = self.implied.part
        count = report.get_amount(part.units)
        return (Option("max", count, part.name) if count else Option("ban", part.name),)


def drop_constraints(spec: SearchSpec, constraints: Iterable[Constraint]) -> SearchSpec:
    """Return `spec` without any of `constraints`."""
    return reduce(lambda remainder, constraint: constraint.drop_from(remainder), constraints, spec)


def list_request_constraints(spec: SearchSpec) -> list[Constraint]:
    """Return every constraint of `spec` apart from the limits that its rule system declares.

    A requirement with no identity, such as that the goal is above 0, is never listed.
    """
    return [
        *list_requirement_constraints(spec),
        *_list_implied_constraints(spec),
        *_list_hull_constraints(spec),
        *_list_option_constraints(spec),
    ]


def list_requirement_constraints(spec: SearchSpec) -> list[Constraint]:
    """Return a constraint for each floor, cap, ban, pin and fixed feature of `spec`, in order."""
    groups: dict[object, list[Requirement]] = {}
    for requirement in spec.requirements:
        if requirement.source_option or requirement.fixed_feature:
            key = requirement.requested_as if requirement.is_pin else requirement.fixed_feature
            groups.setdefault(key or requirement, []).append(requirement)
    return [_build_requirement_constraint(spec, tuple(group)) for group in groups.values()]


def _build_requirement_constraint(spec: SearchSpec, group: tuple[Requirement, ...]) -> Constraint:
    first = group[0]
    if first.fixed_feature:
        return RefitConstraint(
            REFIT_LIMIT, f"a refit cannot change the {first.fixed_feature}", group
        )
    assert first.source_option
    if first.is_pin:
        return PinConstraint(first.source_option, group)
    inherited = spec.option_origins.get(first.source_option.field, "")
    return AmountConstraint(first, format_role_origin(first.role) if first.role else inherited)


def _list_implied_constraints(spec: SearchSpec) -> list[Constraint]:
    active = (limit for limit in spec.implied_limits if spec.get_implied_limit(limit.name))
    return [ImpliedConstraint(limit.name, limit.statement, limit) for limit in active]


def _list_hull_constraints(spec: SearchSpec) -> list[Constraint]:
    buildable = spec.rulebook.options.list_allowed_hulls(spec.request) or spec.rulebook.hulls
    excluded = [hull for hull in buildable if hull not in spec.hulls]
    if not excluded:
        return []
    option = Option("hull", spec.request.hull or spec.hulls[0])
    return [HullConstraint(option, excluded, _get_origin(spec, "hull"))]


def _list_option_constraints(spec: SearchSpec) -> list[Constraint]:
    options = spec.rulebook.options
    constraints: list[Constraint] = []
    for field, alternatives in options.list_alternatives(spec).items():
        if not alternatives:
            continue
        value = getattr(spec.request, field)
        origin = _get_origin(spec, field)
        if value is None:
            value = options.defaults[field]
            origin = origin or ASSUMED_ORIGIN
        constraints.append(OptionConstraint(Option(field, value), alternatives, origin))
    return constraints


def _get_origin(spec: SearchSpec, field: str) -> str:
    return FIXED_BY_REFIT if field in spec.fixed_options else spec.option_origins.get(field, "")


def list_rule_constraints(spec: SearchSpec, hull: int, clock: Clock) -> list[Constraint]:
    """Return a constraint for each limit that the rule system declares in the models of `spec`.

    A limit that varies with the hull size is stated for `hull`.
    """
    statements: dict[int, dict[str, str]] = {
        size: {} for size in (spec.hulls[0], spec.hulls[-1], hull)
    }
    for variant, size in product(expand_free_options(spec), statements):
        clock.check_deadline()
        statements[size] = (
            variant.rulebook.build_formulation(variant.for_hull(size)).model.limits
            | statements[size]
        )
    limits = {name: text for declared in statements.values() for name, text in declared.items()}

    def format_statement(name: str, text: str) -> str:
        is_uniform = all(declared.get(name, text) == text for declared in statements.values())
        return text if is_uniform else f"on HS {hull}, {text}, and any other hull has a like limit"

    return [
        RuleConstraint(name, format_statement(name, text))
        for name, text in (limits | statements[hull]).items()
    ]


def _format_option(option: Option, origin: str = "") -> Message:
    return Message("{} ({})", option, origin) if origin else Message("{}", option)
