"""The repair bill of a damaged ship, and the optimal partial repair within a budget."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from sfopt.common.errors import InputError
from sfopt.core.design import Part, build_bill, compute_cost
from sfopt.core.request import Request
from sfopt.core.requirements import Goal
from sfopt.core.search_spec import SearchSpec
from sfopt.games.knight_hawks.damage import RepairJob, compute_remaining_damage, list_repair_jobs
from sfopt.games.knight_hawks.model.repairs import REPAIR_GOALS, RepairModel
from sfopt.games.ships import KnightHawksShip
from sfopt.search.candidate import build_measure
from sfopt.search.spec_builder import parse_goal
from sfopt.solver.clock import Clock, OutOfTimeError
from sfopt.solver.measure import add_measure_bound
from sfopt.solver.optimizer import optimize_measure


@dataclass(frozen=True)
class Repair:
    """`done` is the bill for the completed work, and `undone` for the work over budget."""

    before: KnightHawksShip
    after: KnightHawksShip
    done: Mapping[Part, int]
    undone: Mapping[Part, int]
    goal: Goal
    # Whether the repair is proven optimal for the goal.
    proven: bool = True

    @property
    def outlay(self) -> Fraction:
        """The cost of the completed work."""
        return compute_cost(self.done)

    @property
    def ships(self) -> tuple[KnightHawksShip, ...]:
        """The ship after the work, for any call that takes ships."""
        return (self.after,)


def find_best_repair(ship: KnightHawksShip, request: Request, clock: Clock) -> Repair:
    """Repair `ship` fully, or maximize the goal of `request` if its budget is too small for that.

    Raises `InputError` if `request` has limits, or a goal that a repair cannot raise.
    """
    rulebook = ship.rulebook
    combatant = ship.combatant
    for field in ("min", "max", "require", "ban"):
        if getattr(request, field):
            raise InputError("a repair takes only a budget and a goal", field=field)
    prices = ship.prices
    goal = parse_goal("maximize", request.maximize or "combat", rulebook)
    jobs = list_repair_jobs(combatant, prices)
    for term in goal.split_terms():
        if term.quantity not in REPAIR_GOALS or not term.is_maximized:
            problem = f"a repair can raise only {', '.join(REPAIR_GOALS)}, not {goal.quantity}"
            raise InputError(problem, field="maximize")
    step_counts = {job: len(job.steps) for job in jobs}
    is_proven = True
    budget = request.budget
    if budget is not None and compute_cost(_build_repair_bill(step_counts)) > budget:
        spec = SearchSpec(rulebook, request, (prices.hull,), (goal,))
        repairs = RepairModel(spec, combatant, prices, rulebook.engagement, jobs)
        step_counts, is_proven = _optimize_repair_steps(repairs, goal, budget, clock)
    repaired = ship.replace(damage=compute_remaining_damage(combatant, step_counts))
    undone = build_bill(
        (part, 1) for job, count in step_counts.items() for part in job.steps[count:]
    )
    return Repair(ship, repaired, _build_repair_bill(step_counts), undone, goal, is_proven)


def _build_repair_bill(step_counts: Mapping[RepairJob, int]) -> dict[Part, int]:
    return build_bill((part, 1) for job, count in step_counts.items() for part in job.steps[:count])


def _optimize_repair_steps(
    repairs: RepairModel, goal: Goal, budget: Fraction, clock: Clock
) -> tuple[dict[RepairJob, int], bool]:
    """Return each job's step count, and whether that is proven to maximize `goal`.

    Any remainder of `budget` is spent on as much other work as possible.
    """
    model = repairs.model
    measure = build_measure(goal.quantity, repairs.measures, model)
    model.add(repairs.cost <= budget)
    goal_result = optimize_measure(model, measure, clock, maximize=True)
    incumbent = goal_result.solution
    if incumbent is None:
        raise OutOfTimeError
    add_measure_bound(model, measure, measure.get_value(incumbent), is_floor=True)
    cost_result = optimize_measure(model, repairs.cost, clock, maximize=True, incumbent=incumbent)
    solution = cost_result.solution or incumbent
    step_counts = {job: count.get_int_value(solution) for job, count in repairs.step_counts.items()}
    return step_counts, goal_result.is_proven
