"""SCIP and HiGHS, as OR-Tools ships them, on the same integer programs as CP-SAT."""

from ortools.linear_solver import pywraplp

from sfopt.search.candidate import Candidate
from sfopt.solver.linear import Linear

# The parameters that make each peer prove the optimum on one thread, with no log.
PEER_PARAMETERS = {
    "SCIP": "limits/gap = 0",
    "HIGHS": "mip_rel_gap=0\noutput_flag=false\nthreads=1",
}


class PeerModel:
    """A `Model` in the solver `peer`, with each maximum linearized by big-M rows."""

    def __init__(self, peer, model):
        assert not model.products
        self.model = model
        self.solver = pywraplp.Solver.CreateSolver(peer)
        self.solver.SetSolverSpecificParametersAsString(PEER_PARAMETERS[peer])
        self.variables = [self.solver.IntVar(low, high, "") for low, high in model.domains]
        for row in model.rows:
            self.add_row(*row)
        for max_index, arguments in model.maxima:
            self._add_maximum(max_index, arguments)

    def add_row(self, terms, low, high):
        """Add and return the constraint `low <= sum of terms <= high`."""
        row = self.solver.Constraint(low, high)
        for index, coefficient in terms.items():
            row.SetCoefficient(self.variables[index], coefficient)
        return row

    def _add_maximum(self, max_index, arguments):
        one_hot_row = self.solver.Constraint(1, 1)
        for terms, constant in arguments:
            is_largest = self.solver.BoolVar("")
            one_hot_row.SetCoefficient(is_largest, 1)
            slack = Linear({max_index: 1}) - Linear(terms, constant)
            big_m = int(self.model.compute_bounds(slack)[1])
            self.add_row(slack.terms, constant, constant + big_m)
            row = self.add_row(slack.terms, -self.solver.infinity(), constant + big_m)
            row.SetCoefficient(is_largest, big_m)

    def maximize(self, expression):
        """Return a solution that maximizes `expression` and fix that optimum, or return None."""
        terms = expression.scale_terms(expression.compute_step())
        objective = self.solver.Objective()
        objective.Clear()
        objective.SetMaximization()
        for index, coefficient in terms.items():
            objective.SetCoefficient(self.variables[index], coefficient)
        parameters = pywraplp.MPSolverParameters()
        parameters.SetDoubleParam(parameters.RELATIVE_MIP_GAP, 0)
        if self.solver.Solve(parameters) != self.solver.OPTIMAL:
            return None
        solution = [round(variable.solution_value()) for variable in self.variables]
        self.add_row(terms, Linear(terms).get_int_value(solution), self.solver.infinity())
        return solution


def solve_with_peer(peer, spec):
    """Optimize the goals of `spec`, which has one hull size, lexicographically with `peer`.

    Return the optimal value of each goal, or None if `peer` finds no optimum.
    """
    candidate = Candidate(spec, spec.hull)
    model = candidate.build_exact_model()
    if model.is_infeasible:
        return None
    objectives = []
    for goal in spec.goals:
        measure = candidate.measures[goal.quantity]
        if isinstance(measure, Linear):
            objectives.append(measure * -goal.sort_sign)
        else:
            objectives.append(measure.build_surrogate(model, maximize=goal.is_maximized))
    peer_model = PeerModel(peer, model)
    for objective in objectives:
        if (solution := peer_model.maximize(objective)) is None:
            return None
    return [candidate.evaluate_goal(goal, solution) for goal in spec.goals]
