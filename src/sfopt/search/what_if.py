"""The gain from relaxing each limit of a request, whoever set it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

from sfopt.common.amounts import MAX_AMOUNT, Span, round_directed
from sfopt.common.messages import Option
from sfopt.core.model_spec import format_role_origin
from sfopt.core.requirements import Requirement, build_goal_bound
from sfopt.core.rulebook import Report
from sfopt.core.search_spec import SearchSpec
from sfopt.search.best import Answer
from sfopt.search.constraints import (
    AmountConstraint,
    Constraint,
    HullConstraint,
    ImpliedConstraint,
    OptionConstraint,
    PinConstraint,
    list_request_constraints,
)
from sfopt.search.fixes import rebuild_spec
from sfopt.search.handling_fallback import find_optimum_with_fallback, has_zero_score
from sfopt.search.optimum import find_optimum
from sfopt.search.ranking import SearchResult
from sfopt.solver.clock import Clock
from sfopt.solver.measure import EPSILON

BUDGET_INCREASE_FACTOR = Fraction(11, 10)
# The options whose last alternative allows all that the others do, and how to describe it.
LIMIT_DESCRIPTIONS = {
    "mini": "any miniaturization level",
    "grade": "any program grade",
    "uniform": "mixed mounts",
}

# The options that make a change, or a function that derives them from the resulting design.
Options = Option | Callable[[Report], Sequence[Option]]


@dataclass(frozen=True)
class WhatIf:
    """The effect of the options to `add` to a request and to `remove` from it.

    `gain` is the change in the goal's value. `report` is None if infeasible or unproven.
    """

    change: str
    status: str
    report: Report | None = None
    gain: Fraction | None = None
    add: tuple[Option, ...] = ()
    remove: tuple[Option, ...] = ()
    # Who set the limit, if the user did not.
    origin: str = ""

    @property
    def is_stopped(self) -> bool:
        """Whether the clock expired before the search was complete."""
        return self.status not in ("optimal", "infeasible")

    @property
    def option(self) -> Option | None:
        """The option to add, if there is exactly one."""
        return self.add[0] if len(self.add) == 1 else None

    @property
    def ships(self) -> tuple[Report, ...]:
        """The design that the change gives, if any, for any call that takes ships."""
        return (self.report,) if self.report else ()


def solve_what_ifs(answer: Answer, clock: Clock) -> list[WhatIf]:
    """Return the effect of relaxing each limit of an optimal `answer`, greatest gain first.

    The budget, the hull size, the miniaturization level and each floor are always relaxed by one
    step. Any other change is listed only if it gains, or if `clock` expired before its proof.
    """
    if answer.status != "optimal":
        return []
    analyzer = WhatIfAnalyzer(answer.spec, answer.designs[0], clock)
    results = clock.map_parallel(
        lambda task: [analyzer.verify_what_if(what_if) for what_if in task()],
        analyzer.iter_tasks(),
        "Asking what if",
    )
    sign = answer.spec.goals[0].sort_sign
    return sorted(
        (what_if for what_ifs in results for what_if in what_ifs),
        key=lambda what_if: (what_if.gain is None, (what_if.gain or 0) * sign),
    )


class WhatIfAnalyzer:
    """Solves relaxations of `spec`, whose optimum is `best`."""

    def __init__(self, spec: SearchSpec, best: Report, clock: Clock) -> None:
        self._spec = spec.replace(prefers_fewest_mounts=False)
        self._best = best
        self._clock = clock
        self._goal = spec.goals[0]
        self._value = best.get_amount(self._goal.quantity)

    def iter_tasks(self) -> Iterator[Callable[[], list[WhatIf]]]:
        """Yield independent tasks that between them cover every constraint."""
        constraints = [c for c in list_request_constraints(self._spec) if c.is_relaxable]
        slack = [c for c in constraints if isinstance(c, AmountConstraint) and self._has_slack(c)]
        yield self._relax_role_caps
        yield partial(self._relax_slack_constraints, slack)
        for constraint in constraints:
            if constraint not in slack:
                yield partial(self._relax_constraint, constraint)

    def verify_what_if(self, what_if: WhatIf) -> WhatIf:
        """Return `what_if` with the result that its options give when added to the request.

        That can differ from the relaxed spec's, as the options can restore a limit of the role or
        trigger the handling fallback.
        """
        if what_if.is_stopped or not (what_if.add or what_if.remove):
            return what_if
        spec, report = rebuild_spec(self._spec, what_if.add, what_if.remove), what_if.report
        if not spec or (
            report and spec.is_satisfied_by(report) and not has_zero_score(report, spec)
        ):
            return what_if
        _, result = find_optimum_with_fallback(
            spec.replace(prefers_fewest_mounts=False), self._clock
        )
        return self._with_result(what_if, result)

    def _has_slack(self, constraint: AmountConstraint) -> bool:
        requirement = constraint.requirement
        amount = self._best.get_amount(requirement.quantity)
        return requirement != self._spec.budget and amount != self._get_amount(requirement)

    def _get_amount(self, requirement: Requirement) -> Fraction:
        if requirement.amount is not None:
            return requirement.amount
        return self._spec.rulebook.get_table_value(requirement.quantity, self._best.design.hull)

    def _relax_slack_constraints(self, constraints: list[AmountConstraint]) -> list[WhatIf]:
        """Relax `constraints` together, since one proof usually shows that none of them binds.

        If a better design exists, those that it violates are relaxed singly, and the rest again.
        """
        if not constraints:
            return []
        spec = _disable_requirements(self._spec, [c.requirement for c in constraints])
        result = find_optimum(self._require_better(spec, self._best), self._clock)
        if result.status == "infeasible":
            floors = (c for c in constraints if c.requirement.is_floor)
            return [
                what_if for floor in floors for what_if in self._relax_floor(floor, can_bind=False)
            ]
        violated = [
            constraint
            for constraint in constraints
            if not (result.report and self._is_met(constraint.requirement, result.report))
        ] or constraints
        what_ifs = [what_if for c in violated for what_if in self._relax_constraint(c)]
        return what_ifs + self._relax_slack_constraints(
            [c for c in constraints if c not in violated]
        )

    def _is_met(self, requirement: Requirement, report: Report) -> bool:
        hulls = (report.design.hull,)
        return self._spec.replace(hulls=hulls, requirements=(requirement,)).is_satisfied_by(report)

    def _relax_constraint(self, constraint: Constraint) -> list[WhatIf]:
        match constraint:
            case AmountConstraint(requirement) if requirement == self._spec.budget:
                return self._raise_budget(constraint)
            case AmountConstraint(requirement) if requirement.is_floor:
                return self._relax_floor(constraint)
            case AmountConstraint(requirement):
                noun = "ban on" if requirement.requested_as else "cap on"
                change = f"no {noun} {_get_subject(requirement)}"
                return self._relax_caps(change, [requirement], constraint.origin)
            case HullConstraint():
                return self._relax_hull(constraint)
            case OptionConstraint():
                return self._switch_option(constraint)
            case PinConstraint(option):
                spec = constraint.drop_from(self._spec)
                add = Option("change", option.value)
                return self._list_if_binding(f"{option.value} not kept", spec, "", add)
            case ImpliedConstraint(implied=limit):
                spec = constraint.drop_from(self._spec)
                change = f"no {limit.name}"
                return self._list_if_binding(change, spec, "implied", constraint.list_cap_options)
        return []

    def _raise_budget(self, constraint: AmountConstraint) -> list[WhatIf]:
        budget = constraint.requirement.amount
        if not budget:
            return []
        return [self._set_amount("10% more to spend", constraint, budget * BUDGET_INCREASE_FACTOR)]

    def _relax_floor(self, constraint: AmountConstraint, *, can_bind: bool = True) -> list[WhatIf]:
        """Lower a floor by 1, and also remove it if that gains more."""
        floor, origin = constraint.requirement, constraint.origin
        amount = self._get_amount(floor)
        if amount <= 0:
            return []
        subject = _get_subject(floor)
        change = f"one less {subject}"
        lowered = floor.with_amount(max(Fraction(0), amount - 1))
        add = (constraint.name._replace(value=lowered.amount),)
        removals = []
        if can_bind:
            option = constraint.name._replace(value=Fraction(0))
            spec = constraint.drop_from(self._spec)
            removals = self._list_if_binding(f"no floor on {subject}", spec, origin, option)
        if not removals:
            return [WhatIf(change, "optimal", self._best, Fraction(0), add, origin=origin)]
        (removal,) = removals
        if removal.report is None or self._is_met(lowered, removal.report):
            return [replace(removal, change=change, add=add)]
        what_if = self._set_amount(change, constraint, lowered.amount or Fraction(0))
        return [what_if] if what_if.gain == removal.gain else [what_if, removal]

    def _set_amount(self, change: str, constraint: AmountConstraint, amount: Fraction) -> WhatIf:
        relaxed = constraint.requirement.with_amount(amount)
        spec = constraint.drop_from(self._spec).with_requirements(relaxed)
        assert relaxed.source_option
        return self._solve_step(change, spec, relaxed.source_option, constraint.origin)

    def _relax_role_caps(self) -> list[WhatIf]:
        """Lift the role's caps, bans and grade limit at once, as each can hide another's gain."""
        spec = self._spec
        caps = [cap for cap in spec.requirements if cap.role and not cap.is_floor]
        if not caps:
            return []
        origin = format_role_origin(caps[0].role)
        grades = spec.rulebook.options.list_alternatives(spec).get("grade", ())
        if grades and spec.option_origins.get("grade") == origin:
            change, options = (
                "no caps, bans or grade limit",
                [Option("grade", grades[-1])],
            )
        else:
            change, options = "no caps or bans", []
        what_ifs = self._relax_caps(change, caps, origin, options)
        return [what_if for what_if in what_ifs if len(what_if.add) != 1]

    def _relax_caps(
        self, change: str, caps: Sequence[Requirement], origin: str, options: Sequence[Option] = ()
    ) -> list[WhatIf]:
        spec = _disable_requirements(self._spec, caps)
        spec = spec.with_options(**{option.field: option.value for option in options})

        def list_options(report: Report) -> list[Option]:
            exceeded = (
                cap.with_amount(round_directed(report.get_amount(cap.quantity), round_up=True))
                for cap in caps
                if not self._is_met(cap, report)
            )
            return [*filter(None, (cap.source_option for cap in exceeded)), *options]

        user_bans = tuple(cap.requested_as for cap in caps if cap.requested_as and not cap.role)
        what_ifs = self._list_if_binding(change, spec, origin, list_options)
        return [replace(what_if, remove=user_bans) for what_if in what_ifs]

    def _relax_hull(self, constraint: HullConstraint) -> list[WhatIf]:
        """Allow one more hull size, and also every other size if that gains more."""
        spec, what_ifs = self._spec, []
        next_hull = spec.hulls[-1] + 1
        if next_hull in constraint.alternatives:
            hulls = (*spec.hulls, next_hull) if len(spec.hulls) > 1 else (next_hull,)
            option = Option("hull", Span(hulls[0], next_hull))
            larger = spec.replace(hulls=hulls)
            what_ifs = [self._solve_step("one more hull size", larger, option, constraint.origin)]
        other_hulls = spec.replace(
            hulls=tuple(h for h in constraint.alternatives if h != next_hull)
        )
        for report in (report for what_if in what_ifs for report in what_if.ships):
            other_hulls = self._require_better(other_hulls, report)
        return what_ifs + self._list_if_binding(
            "any hull size",
            other_hulls,
            constraint.origin,
            lambda report: [Option("hull", Span(report.design.hull, report.design.hull))],
        )

    def _switch_option(self, constraint: OptionConstraint) -> list[WhatIf]:
        """Try each other value of an option, or only the last where that allows the most."""
        field, values = constraint.option.field, constraint.alternatives
        what_ifs, spec = [], self._spec
        if field == "mini":
            option = Option(field, values[0])
            change = "one more miniaturization level"
            what_ifs = [
                self._solve_step(
                    change, spec.with_options(mini=values[0]), option, constraint.origin
                )
            ]
            values = values[1:]
        if field in LIMIT_DESCRIPTIONS:
            values = values[-1:]
        for value in values:
            option = Option(field, value)
            change = LIMIT_DESCRIPTIONS.get(field, f"another {field.replace('_', ' ')}")
            switched = spec.with_options(**{field: value})
            what_ifs += self._list_if_binding(change, switched, constraint.origin, option)
        return what_ifs

    def _require_better(self, spec: SearchSpec, report: Report) -> SearchSpec:
        value = report.get_amount(self._goal.quantity) - EPSILON * self._goal.sort_sign
        return spec.with_requirements(build_goal_bound(self._goal, value))

    def _solve_step(self, change: str, spec: SearchSpec, option: Option, origin: str) -> WhatIf:
        """Return the optimum of `spec`, whether or not it gains."""
        if self._best.design.hull in spec.hulls:
            result = find_optimum(self._require_better(spec, self._best), self._clock)
            if result.status == "infeasible":
                return WhatIf(change, "optimal", self._best, Fraction(0), (option,), (), origin)
        else:
            result = find_optimum(spec, self._clock)
        return self._build_what_if(change, result, origin, option)

    def _list_if_binding(
        self, change: str, spec: SearchSpec, origin: str, options: Options
    ) -> list[WhatIf]:
        """Return the optimum of `spec` in a list, which is empty if it provably gains nothing."""
        result = find_optimum(self._require_better(spec, self._best), self._clock)
        if result.status == "infeasible":
            return []
        return [self._build_what_if(change, result, origin, options)]

    def _build_what_if(
        self, change: str, result: SearchResult, origin: str, options: Options
    ) -> WhatIf:
        what_if = self._with_result(WhatIf(change, result.status, origin=origin), result)
        if isinstance(options, Option):
            return replace(what_if, add=(options,))
        return replace(what_if, add=tuple(options(what_if.report))) if what_if.report else what_if

    def _with_result(self, what_if: WhatIf, result: SearchResult) -> WhatIf:
        report = result.report if result.is_proven else None
        gain = report.get_amount(self._goal.quantity) - self._value if report else None
        return replace(what_if, status=result.status, report=report, gain=gain)


def _disable_requirements(spec: SearchSpec, requirements: Sequence[Requirement]) -> SearchSpec:
    """Return `spec` with `requirements` made vacuous. A raised cap keeps the cached formulation."""
    caps = (requirement for requirement in requirements if not requirement.is_floor)
    return spec.drop_requirements(*requirements).with_requirements(
        *(replace(cap, amount=Fraction(MAX_AMOUNT)) for cap in caps)
    )


def _get_subject(requirement: Requirement) -> str:
    assert requirement.option
    return "carried craft" if requirement.option.field == "carry" else str(requirement.option.key)
