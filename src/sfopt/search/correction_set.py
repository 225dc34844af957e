"""A minimal set of constraints to relax together, by FastDiag (Felfernig and others, 2012)."""

from collections.abc import Sequence

from sfopt.core.search_spec import SearchSpec
from sfopt.search.constraints import Constraint, Relaxation, drop_constraints
from sfopt.search.optimum import is_feasible
from sfopt.solver.clock import Clock


def find_joint_relaxation(
    spec: SearchSpec, constraints: Sequence[Constraint], clock: Clock
) -> list[Relaxation] | None:
    """Return relaxations of some of `constraints` that together make `spec` feasible.

    An earlier constraint is kept in preference to a later one. The list is empty if `spec` is
    feasible, and the result is None if it is infeasible even without all of `constraints`.
    """
    if not is_feasible(drop_constraints(spec, constraints), clock):
        return None
    corrections = _find_correction_set(spec, list(constraints), clock)
    relaxations = []
    for index, constraint in enumerate(corrections, start=1):
        relaxation = constraint.find_relaxation(drop_constraints(spec, corrections[index:]), clock)
        if relaxation is None:
            return None
        relaxations.append(relaxation)
        spec = relaxation.apply(spec)
    return relaxations


def _find_correction_set(
    spec: SearchSpec, constraints: list[Constraint], clock: Clock
) -> list[Constraint]:
    """Return those of `constraints` to drop. `spec` must be feasible with all of them dropped."""
    if not constraints or is_feasible(spec, clock):
        return []
    if len(constraints) == 1:
        return constraints
    middle = len(constraints) // 2
    earlier, later = constraints[:middle], constraints[middle:]
    first = _find_correction_set(drop_constraints(spec, later), earlier, clock)
    return first + _find_correction_set(drop_constraints(spec, first), later, clock)
