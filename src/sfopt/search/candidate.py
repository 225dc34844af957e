"""The integer program for one hull size of a spec.

Formulations are cached, and shared by specs that differ only in bounds that they do not read.
"""

import copy
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, Self

from sfopt.core.formulation import Formulation
from sfopt.core.quantities import CountKey, Quantity, WeightedSum
from sfopt.core.requirements import Goal, Requirement
from sfopt.core.rulebook import Report
from sfopt.core.search_spec import SearchSpec
from sfopt.search.outlay import build_outlay_measures, with_outlay
from sfopt.solver.linear import Linear, Solution, sum_linear
from sfopt.solver.measure import Measure, add_measure_bound
from sfopt.solver.model import Model
from sfopt.solver.optimizer import TieBreak
from sfopt.solver.weighted_sum import sum_measures

# Enough for five specs on every hull size, since an explanation alternates among a few.
FORMULATION_CACHE_SIZE = 100


class CachedFormulation(NamedTuple):
    """A formulation and the measures of a spec's quantities. Do not mutate: both may be shared."""

    formulation: Formulation
    measures: dict[Quantity, Measure]


@dataclass(frozen=True)
class _FormulationCacheKey:
    """A spec that compares equal to any other with the same formulation."""

    spec: SearchSpec = field(compare=False)
    key: Hashable


def get_formulation(spec: SearchSpec) -> CachedFormulation:
    """Return the formulation of the single-hull `spec`, cached if it has a slow battle score."""
    if spec.owned_report or not spec.has_any_quantity(*spec.rulebook.battle_scores):
        return _build_formulation(spec)
    stripped = spec.rulebook.strip_limit_amounts(spec)
    key = (
        stripped.rulebook,
        stripped.hull,
        repr(stripped.request.replace(against=None).get_system_options()),
        stripped.goals,
        stripped.requirements,
        stripped.implied_limits,
        stripped.waived,
        stripped.needs_dominated_weapons,
    )
    formulation, measures = _build_cached_formulation(_FormulationCacheKey(stripped, key))
    missing = (quantity for quantity in spec.quantities if quantity not in measures)
    return CachedFormulation(formulation, measures | _build_measures(formulation, missing))


@lru_cache(maxsize=FORMULATION_CACHE_SIZE)
def _build_cached_formulation(cache_key: _FormulationCacheKey) -> CachedFormulation:
    cached = _build_formulation(cache_key.spec)
    cached.formulation.model.share_with_copies()
    return cached


def _build_formulation(spec: SearchSpec) -> CachedFormulation:
    formulation = spec.rulebook.build_formulation(spec)
    outlay = build_outlay_measures(formulation, spec.owned_report) if spec.owned_report else {}
    # Every measure is built eagerly, so that each can be evaluated on any solution.
    others = (quantity for quantity in spec.quantities if quantity not in outlay)
    return CachedFormulation(formulation, {**outlay, **_build_measures(formulation, others)})


def _build_measures(
    formulation: Formulation, quantities: Iterable[Quantity]
) -> dict[Quantity, Measure]:
    def resolve_measure(quantity: Quantity) -> Measure:
        if isinstance(quantity, CountKey) and quantity in formulation.counts:
            return formulation.counts[quantity]
        return build_measure(quantity, formulation.get_measure, formulation.model)

    return {quantity: resolve_measure(quantity) for quantity in quantities}


def build_measure(
    quantity: Quantity, get_measure: Callable[[Quantity], Measure], model: Model
) -> Measure:
    """Return the measure of `quantity` in `model`, calling `get_measure` for each of its terms."""
    if not isinstance(quantity, WeightedSum):
        return get_measure(quantity)
    return sum_measures(model, [(get_measure(name), weight) for name, weight in quantity.terms])


class Candidate:
    """An immutable model of the designs on one hull size that meet a spec, or of a subset."""

    def __init__(self, spec: SearchSpec, hull: int) -> None:
        self.spec = spec = spec.for_hull(hull)
        self.formulation, self.measures = get_formulation(spec)
        self.model = self.formulation.model.copy()
        for requirement in spec.requirements:
            self._add_requirement(requirement)
        self._add_distinctness_constraints(
            [other for other in spec.distinct_from if other.design.hull == hull]
        )
        # The traits that no partition has fixed.
        self.free_traits = tuple(self.formulation.traits)

    def build_exact_model(self) -> Model:
        """Return a copy of `model` with uniform mounts if the spec asks for them.

        `model` omits them, since they barely tighten a root bound, which then holds either way.
        """
        model = self.model.copy()
        if self.spec.request.uniform and self.formulation.variety:
            self.formulation.variety.add_uniformity(model)
        return model

    def _add_requirement(self, requirement: Requirement) -> None:
        assert requirement.amount is not None
        measure = self.measures[requirement.quantity]
        add_measure_bound(self.model, measure, requirement.amount, is_floor=requirement.is_floor)

    def _copy_with_model(self) -> Self:
        clone = copy.copy(self)
        clone.model = self.model.copy()
        return clone

    def with_requirement(self, requirement: Requirement) -> Self:
        """Return a copy with `requirement` added. The spec must already have its direction."""
        clone = self._copy_with_model()
        clone.spec = self.spec.with_requirements(requirement)
        clone._add_requirement(requirement)
        return clone

    def partition_excluding(self, solution: Solution) -> Iterator[Self]:
        """Yield candidates that partition the designs whose traits differ from `solution`'s."""
        matching = self._copy_with_model()
        for index, trait in enumerate(self.free_traits):
            count = self.formulation.traits[trait]
            has_trait = count.get_int_value(solution) != 0
            differing = matching._copy_with_model()
            matching.model.add(count >= 1 if has_trait else count <= 0)
            differing.model.add(count <= 0 if has_trait else count >= 1)
            differing.free_traits = self.free_traits[index + 1 :]
            yield differing

    def build_tie_break(self, goals: Sequence[Goal]) -> TieBreak | None:
        """Return the first of `goals` as a tie-break, if it minimizes a linear measure."""
        if not goals or goals[0].is_maximized:
            return None
        measure = self.measures[goals[0].quantity]
        if not isinstance(measure, Linear):
            return None
        caps = [
            requirement.amount
            for requirement in self.spec.requirements
            if requirement.direction == goals[0] and requirement.amount
        ]
        return TieBreak(measure, min([*caps, self.model.compute_bounds(measure)[1]]))

    def _add_distinctness_constraints(self, others: list[Report]) -> None:
        if not others:
            return
        indicators = {
            trait: self.model.add_indicator(count)
            for trait, count in self.formulation.traits.items()
        }
        for other in others:
            removed = (1 - indicators.get(trait, Linear()) for trait in sorted(other.traits))
            added = (
                indicator for trait, indicator in indicators.items() if trait not in other.traits
            )
            self.model.add(sum_linear([*removed, *added]) >= 1)

    def evaluate_goal(self, goal: Goal, solution: Solution) -> Fraction:
        """Return the value of the quantity of `goal` in `solution`."""
        return self.measures[goal.quantity].get_value(solution)

    def verify_solution(self, solution: Solution) -> Report:
        """Decode `solution`, and return the checker's report on it.

        The checker is the authority, so a disagreement is an internal error: a `RuntimeError`.
        """
        spec = self.spec
        design = self.formulation.decode_design(solution)
        report = spec.rulebook.check_design(
            design.replace(name=spec.request.name or "", role=spec.role)
        )
        if spec.owned_report:
            report = with_outlay(report, spec.owned_report)
        violations = [
            violation for violation in report.violations if violation.limit not in spec.waived
        ]
        overestimated_goals = [
            goal
            for goal in spec.goals
            if goal.is_better(self.evaluate_goal(goal, solution), report.get_amount(goal.quantity))
        ]
        mixed_parts = spec.request.uniform and spec.rulebook.list_mixed_parts(report)
        details = violations or overestimated_goals or mixed_parts
        if details or not spec.is_satisfied_by(report):
            raise RuntimeError(f"the checker disagrees with the solver: {details} {design!r}")
        return report
