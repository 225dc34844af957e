"""An irreducible infeasible subset of a spec's constraints, by QuickXplain (Junker, 2004)."""

from collections.abc import Sequence
from dataclasses import dataclass

from sfopt.core.search_spec import SearchSpec
from sfopt.search.constraints import (
    AmountConstraint,
    Constraint,
    OptionConstraint,
    drop_constraints,
    list_request_constraints,
    list_rule_constraints,
)
from sfopt.search.optimum import find_feasible_hull, is_feasible
from sfopt.solver.clock import Clock


@dataclass(frozen=True)
class Conflict:
    """Constraints that are infeasible together, and feasible if any one is dropped."""

    # The spec with every other constraint dropped.
    spec: SearchSpec
    constraints: list[Constraint]


def find_minimal_conflict(
    spec: SearchSpec, clock: Clock, candidates: Sequence[Constraint] | None = None
) -> Conflict:
    """Return a minimal conflict among `candidates` and the rules of the infeasible `spec`.

    `candidates` default to every constraint of the request. Every rule affects a battle score, so
    none is listed with a floor on one. Raises `OutOfTimeError` if `clock` expires.
    """
    spec = spec.replace(goals=())
    candidates = list_request_constraints(spec) if candidates is None else candidates
    # Earlier constraints are dropped first, so a default is listed only if changing it would help.
    drop_order = sorted(candidates, key=lambda constraint: not _is_default(constraint, spec))
    oracle = FeasibilityOracle(spec.hulls, clock)
    while True:
        reduced, members = oracle.shrink_conflict(spec, drop_order)
        members.sort(key=candidates.index)
        if not any(_is_score_floor(member, spec) for member in members):
            rules = list_rule_constraints(reduced, spec.hulls[-1], clock)
            reduced, rule_members = oracle.shrink_conflict(reduced, rules)
            members += rule_members
        if reduced == spec or oracle.confirm_infeasible(reduced):
            return Conflict(reduced, members)


def _is_default(constraint: Constraint, spec: SearchSpec) -> bool:
    return (
        isinstance(constraint, OptionConstraint)
        and getattr(spec.request, constraint.option.field) is None
    )


def _is_score_floor(constraint: Constraint, spec: SearchSpec) -> bool:
    return (
        isinstance(constraint, AmountConstraint)
        and constraint.requirement.is_floor
        and constraint.requirement.quantity in spec.rulebook.battle_scores
    )


class FeasibilityOracle:
    """Feasibility tests on a sample of hull sizes, which grows with each counterexample."""

    def __init__(self, hulls: Sequence[int], clock: Clock) -> None:
        self._sample = [*dict.fromkeys([hulls[-1], hulls[len(hulls) // 2], hulls[0]])]
        self._clock = clock
        self._results: dict[object, bool] = {}

    def is_feasible(self, spec: SearchSpec) -> bool:
        """Return whether `spec` has a design on a sampled hull size."""
        for hull in (hull for hull in self._sample if hull in spec.hulls):
            key = (hull, spec.requirements, spec.waived, *spec.free_options)
            if key not in self._results:
                self._results[key] = is_feasible(spec.replace(hulls=(hull,)), self._clock)
            if self._results[key]:
                # The size that was feasible last is the likeliest to be feasible next.
                self._sample.insert(0, self._sample.pop(self._sample.index(hull)))
                return True
        return False

    def confirm_infeasible(self, spec: SearchSpec) -> bool:
        """Return whether `spec` is infeasible on the unsampled sizes, or sample a feasible one."""
        unsampled = tuple(hull for hull in spec.hulls if hull not in self._sample)
        hull = find_feasible_hull(spec.replace(hulls=unsampled), self._clock)
        if hull is not None:
            self._sample.insert(0, hull)
        return hull is None

    def shrink_conflict(
        self, spec: SearchSpec, constraints: Sequence[Constraint]
    ) -> tuple[SearchSpec, list[Constraint]]:
        """Return `spec` without those of `constraints` that are redundant, and the others.

        Parts that are fitted only on request leave the model with their requirement, so dropping
        one can make an earlier constraint redundant. Hence the passes repeat to a fixed point.
        """
        while True:
            spec, members = self._run_quickxplain(spec, list(constraints))
            if len(members) == len(constraints):
                return spec, members
            constraints = members

    def _run_quickxplain(
        self, spec: SearchSpec, constraints: list[Constraint]
    ) -> tuple[SearchSpec, list[Constraint]]:
        reduced = drop_constraints(spec, constraints)
        if not constraints or not self.is_feasible(reduced):
            return reduced, []
        if len(constraints) == 1:
            return spec, constraints
        middle = len(constraints) // 2
        spec, first = self._run_quickxplain(spec, constraints[:middle])
        spec, second = self._run_quickxplain(spec, constraints[middle:])
        return spec, first + second
