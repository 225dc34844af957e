"""The maximin mixed strategy of a two-player zero-sum game."""

from collections.abc import Sequence
from typing import Any


def solve_matrix_game(payoffs: Sequence[Sequence[float]]) -> list[float]:
    """Return the probability of each row of `payoffs` that maximizes the worst-case payoff."""
    # Imported here so that commands that never need it do not wait for it.
    from ortools.linear_solver import pywraplp

    program: Any = pywraplp.Solver.CreateSolver("GLOP")
    probabilities = [program.NumVar(0, 1, "") for _ in payoffs]
    game_value = program.NumVar(0, 1, "")
    program.Add(sum(probabilities) == 1)
    for column in zip(*payoffs, strict=True):
        program.Add(
            sum(
                payoff * probability
                for payoff, probability in zip(column, probabilities, strict=True)
            )
            >= game_value
        )
    program.Maximize(game_value)
    program.Solve()
    return [max(0.0, round(probability.solution_value(), 9)) for probability in probabilities]
