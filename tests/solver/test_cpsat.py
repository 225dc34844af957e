from fractions import Fraction
from itertools import product
from random import Random

import pytest
from ortools.sat.python import cp_model_helper

from sfopt.solver.clock import Clock
from sfopt.solver.cpsat import solve_model
from sfopt.solver.linear import sum_linear
from sfopt.solver.measure import add_measure_bound
from sfopt.solver.model import Model, ModelOverflowError
from sfopt.solver.optimizer import optimize_measure
from sfopt.solver.power_product import (
    LOG_POINTS_PER_OCTAVE,
    PowerProduct,
    from_log_points,
    to_log_points,
)
from sfopt.solver.scaled_measure import ScaledMeasure
from sfopt.solver.weighted_sum import sum_measures


def test_large_coefficients_do_not_give_a_false_optimum():
    model = Model()
    selected = model.add_one_hot([(7_000_000_001, 9), (4_000_000_000, 8)])
    selected |= {
        item: model.add_integer(1)
        for item in [(5_000_000_000, 4), (8_000_000_001, 7), (7_000_000_001, 2)]
    }
    model.add(sum_linear(x * cost for (cost, _), x in selected.items()) <= 17_000_000_000)
    objective = sum_linear(x * value for (_, value), x in selected.items())
    assert objective.get_value(solve_model(model, Clock(), objective).solution) == 16


def test_fractions_are_not_truncated():
    model = Model()
    x = model.add_integer(100)
    model.add(x * Fraction(2, 3) <= Fraction(20, 3))
    assert x.get_value(solve_model(model, Clock(), x).solution) == 10


def test_waived_limit_is_not_enforced():
    for waived, expected in ((frozenset(), 3), (frozenset({"cap"}), 9)):
        model = Model(waived)
        x = model.add_integer(9)
        model.add_limit("cap", "x is at most 3", x <= 3)
        assert x.get_value(solve_model(model, Clock(), x).solution) == expected


def test_timeout_result_is_unproven():
    model = Model()
    result = solve_model(model, Clock(0), model.add_integer(3))
    assert (result.solution, result.is_proven) == (None, False)


def test_row_beyond_64_bits_raises_overflow_error():
    model = Model()
    with pytest.raises(ModelOverflowError):
        model.add(model.add_integer(10**10) * 10**10 + model.add_integer(1) <= 5)


def test_stopped_solve_returns_incumbent_and_bound(monkeypatch):
    rng = Random(1)
    model = Model()
    clock = Clock()
    variables = [model.add_integer(1) for _ in range(60)]
    rows = [sum_linear(x * rng.randint(1, 10**6) for x in variables) for _ in range(6)]
    for row in rows:
        model.add(row <= 15 * 10**6)

    class StopAtFirstSolution(cp_model_helper.SolutionCallback):
        def OnSolutionCallback(self):
            clock.stop()

    callback = StopAtFirstSolution()
    solver = cp_model_helper.SolveWrapper()
    solver.add_solution_callback(callback)
    monkeypatch.setattr(cp_model_helper, "SolveWrapper", lambda: solver)
    # With no deterministic time limit, only the stop can end the solve before it is proven.
    monkeypatch.setattr("sfopt.solver.cpsat.INITIAL_DETERMINISTIC_TIME", float("inf"))
    result = solve_model(model, clock, sum_linear(rows))
    assert result.solution
    assert not result.is_proven
    assert result.bound > sum_linear(rows).get_value(result.solution)


@pytest.mark.parametrize("kind", ["powers", "scaled", "sum"])
@pytest.mark.parametrize("seed", range(12))
def test_nonlinear_measure_optimum_matches_brute_force(kind, seed):
    rng = Random(seed)
    model = Model()
    scales = [Fraction(rng.randint(900, 1400), rng.randint(997, 1009)) for _ in range(3)]
    slope = Fraction(rng.randint(1, 40), 8)
    offset = rng.randint(1, 9)
    capacity = rng.randint(0, 40)
    cap = Fraction(rng.randint(9, 30))
    floor = rng.randint(0, 1)
    x, y = model.add_integer(12), model.add_integer(12)
    indicators = model.add_one_hot(range(3))
    model.add(x * 3 + y * 2 + indicators[1] * 2 + indicators[2] * 5 <= capacity)
    half, exponent = Fraction(1, 2), Fraction(3, 5)
    powers = PowerProduct(
        model, [(x * slope, half), (y + offset, exponent)], indicators[1] * 300 - indicators[2] * 70
    )
    scaled = ScaledMeasure(y + offset, [(indicators[k], scales[k]) for k in range(3)])
    terms = [(powers, Fraction(2)), (scaled, -half), (x, half)]
    measure = {"powers": powers, "scaled": scaled}.get(kind) or sum_measures(model, terms)

    def compute_value(i, j, k):
        power = from_log_points(
            to_log_points(i * slope, half) + to_log_points(j + offset, exponent) + (0, 300, -70)[k]
        )
        scale = (j + offset) * scales[k]
        return {"powers": power, "scaled": scale, "sum": 2 * power + (i - scale) / 2}[kind]

    add_measure_bound(model, measure, cap + 4, is_floor=False)
    add_measure_bound(model, measure, Fraction(floor), is_floor=True)
    assignments = product(range(13), range(13), range(3))
    values = [
        compute_value(i, j, k)
        for i, j, k in assignments
        if 3 * i + 2 * j + (0, 2, 5)[k] <= capacity
    ]
    feasible_values = [value for value in values if floor <= value <= cap + 4]
    for maximize, select in ((True, max), (False, min)):
        result = optimize_measure(model, measure, Clock(), maximize=maximize)
        optimum = None if result.solution is None else measure.get_value(result.solution)
        assert (result.is_proven, optimum) == (True, select(feasible_values, default=None))


@pytest.mark.parametrize("amount", [Fraction(1, 7), 1, Fraction(109, 100), 37, 5000])
def test_log_table_is_within_tolerance(amount):
    assert 2 ** (to_log_points(amount) / LOG_POINTS_PER_OCTAVE) == pytest.approx(amount, rel=0.007)
    assert from_log_points(to_log_points(amount)) == pytest.approx(amount, abs=0.001, rel=0.001)
    assert from_log_points(to_log_points(0, Fraction(1, 10)) + to_log_points(amount)) == 0


@pytest.mark.parametrize(("max_count", "expected"), [(1, 5), (4, 12), (9, 14)])
def test_only_one_count_is_positive(max_count, expected):
    model = Model()
    x, y, z = model.add_integer(2), model.add_integer(4), model.add_integer(4)
    model.add(x + y + z <= 6)
    model.add_at_most_one_positive([x, y, z + z], max_count)
    objective = x * 5 + y * 3 + z * Fraction(7, 2)
    assert objective.get_value(solve_model(model, Clock(), objective).solution) == expected


def test_copies_of_a_shared_model_are_independent():
    model = Model()
    x, y = model.add_integer(9), model.add_integer(9)
    model.add(x + y <= 12)
    model.share_with_copies()
    for cap, expected in ((4, 8), (9, 12)):
        clone = model.copy()
        clone.add(clone.add_max(x, y) <= cap)
        assert (x + y).get_value(solve_model(clone, Clock(), x + y).solution) == expected
