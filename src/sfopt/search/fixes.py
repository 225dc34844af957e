"""The smallest changes to an infeasible request that give a design."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from sfopt.common.errors import InputError
from sfopt.common.messages import Option
from sfopt.common.names import normalize_name
from sfopt.core.request import LIST_FIELDS, Request
from sfopt.core.requirements import Requirement
from sfopt.core.rulebook import Report, Rulebook
from sfopt.core.search_spec import SearchSpec
from sfopt.search.conflict import Conflict
from sfopt.search.constraints import (
    AmountConstraint,
    Constraint,
    HullConstraint,
    OptionConstraint,
    PinConstraint,
    Relaxation,
    list_request_constraints,
)
from sfopt.search.correction_set import find_joint_relaxation
from sfopt.search.handling_fallback import (
    drop_table_handling,
    find_optimum_with_fallback,
    has_zero_score,
    require_positive_goal,
)
from sfopt.search.requirements import map_item_names
from sfopt.solver.clock import Clock

JOINT_REMARK = "no one change is enough"


@dataclass(frozen=True)
class Fix:
    """Options to `add` to a request and to `remove` from it, and the design that it then gives."""

    report: Report
    add: tuple[Option, ...] = ()
    remove: tuple[Option, ...] = ()
    remark: str = ""

    @property
    def ships(self) -> tuple[Report, ...]:
        """The design, for any call that takes ships."""
        return (self.report,)

    def applied_to(self, request: Request) -> Request:
        """Return `request` with this change made."""
        return _apply_option_changes(request, self.add, self.remove, self.report.rulebook)


def _apply_option_changes(
    request: Request, add: Sequence[Option], remove: Sequence[Option], rulebook: Rulebook[Any]
) -> Request:
    canonical_names = {
        normalize_name(name): normalize_name(item.name)
        for name, item in map_item_names(rulebook).items()
    }

    def is_removed(field: str, name: str) -> bool:
        removed = (normalize_name(str(option.value)) for option in remove if option.field == field)
        return canonical_names.get(normalize_name(name), normalize_name(name)) in removed

    request = request.replace(
        ban=tuple(name for name in request.ban if not is_removed("ban", name)),
        ban_above={
            name: hull for name, hull in request.ban_above.items() if not is_removed("ban", name)
        },
        keep=tuple(name for name in request.keep if not is_removed("keep", name)),
    )
    return reduce(Request.with_option, add, request)


def rebuild_spec(
    spec: SearchSpec, add: Sequence[Option], remove: Sequence[Option]
) -> SearchSpec | None:
    """Return the spec of the changed request of `spec`, or None if its options are inconsistent."""
    assert spec.source
    request = _apply_option_changes(spec.source.request, add, remove, spec.rulebook)
    try:
        return spec.source.build(request)
    except InputError:
        return None


def find_fixes(spec: SearchSpec, conflict: Conflict, clock: Clock) -> list[Fix]:
    """Return a fix for each member of `conflict` that can fix `spec` alone, or else joint fixes.

    Raises `OutOfTimeError` if `clock` expires.
    """
    finder = FixFinder(spec, clock)
    relaxable = [constraint for constraint in conflict.constraints if constraint.is_relaxable]
    single_fixes = clock.map_parallel(finder.find_single_fixes, relaxable, "Trying changes")
    return [fix for fixes in single_fixes for fix in fixes] or finder.find_joint_fixes()


class FixFinder:
    """Turns relaxations of an infeasible spec into fixes.

    Options interact: one replaces a role's limit, and another selects the hull type. So each fix
    is applied to the request, and its design is the optimum of the spec that the result builds.
    """

    def __init__(self, spec: SearchSpec, clock: Clock) -> None:
        self._spec = spec
        self._clock = clock

    def find_single_fixes(self, constraint: Constraint) -> list[Fix]:
        """Return the minimal fix by `constraint`, and if it scores 0, the minimal one above 0."""
        # A role's table handling yields to everything else, but it ranks the other hull sizes.
        is_hull = isinstance(constraint, HullConstraint)
        spec = self._spec if is_hull else drop_table_handling(self._spec)
        fixes = self._relax_constraint(constraint, spec)
        if isinstance(constraint, AmountConstraint) and any(
            has_zero_score(fix.report, spec) for fix in fixes
        ):
            remark = f"the least for any {spec.goals[0].quantity}"
            fixes += self._relax_constraint(constraint, require_positive_goal(spec), remark)
        return fixes

    def _relax_constraint(
        self, constraint: Constraint, spec: SearchSpec, remark: str = ""
    ) -> list[Fix]:
        relaxation = constraint.find_relaxation(spec, self._clock)
        if relaxation is None:
            return []
        return self._verify_fix([relaxation], spec, remark or relaxation.remark)

    def find_joint_fixes(self) -> list[Fix]:
        """Return a fix that keeps the pins if it can, and any other that keeps the limits."""
        has_pins = any(requirement.is_pin for requirement in self._spec.requirements)
        preferences = [True, False] if has_pins else [False]
        fixes = {
            (frozenset(fix.add), frozenset(fix.remove)): fix
            for prefers_pins in preferences
            for fix in self._find_joint_fix(prefers_pins)
        }
        return list(fixes.values())

    def _find_joint_fix(self, prefers_pins: bool) -> list[Fix]:
        relaxations: list[Relaxation] = []
        spec: SearchSpec | None = self._spec
        # The changed request can imply a new constraint, which the next round relaxes.
        while spec:
            spec = drop_table_handling(spec)
            constraints = [
                constraint
                for constraint in list_request_constraints(spec)
                if constraint.is_relaxable
            ]
            constraints.sort(key=lambda constraint: _get_priority(constraint, prefers_pins))
            new_relaxations = find_joint_relaxation(spec, constraints, self._clock) or []
            applied = {(relaxation.add, relaxation.remove) for relaxation in relaxations}
            if applied.issuperset(
                (relaxation.add, relaxation.remove) for relaxation in new_relaxations
            ):
                break
            relaxations += new_relaxations
            if fixes := self._verify_fix(relaxations, self._spec, JOINT_REMARK):
                return fixes
            rebuilt = self._rebuild_spec(relaxations)
            spec = (
                rebuilt.with_requirements(*_list_search_requirements(self._spec))
                if rebuilt
                else None
            )
        return []

    def _verify_fix(
        self, relaxations: Sequence[Relaxation], spec: SearchSpec, remark: str
    ) -> list[Fix]:
        """Return the fix for `relaxations` of `spec`, if the changed request has a design."""
        rebuilt = self._rebuild_spec(relaxations)
        if rebuilt is None:
            return []
        rebuilt = rebuilt.with_requirements(*_list_search_requirements(spec))
        relaxed = reduce(lambda target, relaxation: relaxation.apply(target), relaxations, spec)
        if _is_restriction(rebuilt, drop_table_handling(relaxed)):
            rebuilt = rebuilt.replace(
                hulls=tuple(hull for hull in rebuilt.hulls if hull in relaxed.hulls)
            )
        _, result = find_optimum_with_fallback(rebuilt, self._clock)
        report = result.get_proven_report()
        return [Fix(report, *_merge_options(relaxations), remark)] if report else []

    def _rebuild_spec(self, relaxations: Sequence[Relaxation]) -> SearchSpec | None:
        return rebuild_spec(self._spec, *_merge_options(relaxations))


def _list_search_requirements(spec: SearchSpec) -> list[Requirement]:
    """Return the requirements that the search added, such as that the goal is above 0."""
    return [
        requirement
        for requirement in spec.requirements
        if not (requirement.source_option or requirement.fixed_feature)
    ]


def _get_priority(constraint: Constraint, prefers_pins: bool) -> int:
    """Return the rank of `constraint` in a joint fix, which relaxes the highest ranks first."""
    if isinstance(constraint, OptionConstraint):
        return int(isinstance(constraint, HullConstraint))
    return 2 if prefers_pins and isinstance(constraint, PinConstraint) else 3


def _merge_options(
    relaxations: Sequence[Relaxation],
) -> tuple[tuple[Option, ...], tuple[Option, ...]]:
    """Return the options to add, without those that a later one replaces, and those to remove."""
    added = {
        option if option.field in LIST_FIELDS else option._replace(value=None): option
        for relaxation in relaxations
        for option in relaxation.add
    }
    removed = dict.fromkeys(option for relaxation in relaxations for option in relaxation.remove)
    return tuple(added.values()), tuple(removed)


def _is_restriction(spec: SearchSpec, other: SearchSpec) -> bool:
    """Return whether every design of `spec` meets the requirements and options of `other`."""
    return (
        _collect_bounds(spec) >= _collect_bounds(other)
        and spec.implied_limits == other.implied_limits
        and all(
            getattr(spec.request, field) == getattr(other.request, field)
            for field in spec.rulebook.options.list_alternatives(other)
        )
    )


def _collect_bounds(spec: SearchSpec) -> set[object]:
    return {
        (requirement.direction, requirement.amount, requirement.above_hull)
        for requirement in spec.requirements
    }
