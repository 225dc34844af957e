import re
from pathlib import Path

import pytest

from sfopt import Clock, Request, battle, best, counter, tournament
from sfopt.solver.matrix_game import solve_matrix_game

SMALL_SHIP_OPTIONS = {"budget": "700k", "hull": "1-3"}


def test_equilibrium_of_rock_paper_scissors_excludes_dominated_strategy():
    wins = [[0.5, 1, 0, 1], [0, 0.5, 1, 1], [1, 0, 0.5, 1], [0, 0, 0, 0.5]]
    assert solve_matrix_game(wins) == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0], abs=0.01)


def test_no_design_in_pool_beats_mix(sfopt, small_trials):
    result = sfopt("tournament --budget 700k --hull 1-3 --seed 1 --json --plot wins.svg").json
    shares = [design["share"] for design in result["designs"]]
    wins = result["wins"]
    assert result["status"] == "feasible" and len(shares) > 1
    assert sum(shares) == pytest.approx(1, abs=0.01)
    assert all(
        design["legal"] and design["metrics"]["cost"] <= 700_000 for design in result["designs"]
    )
    for row_index, row in enumerate(wins):
        assert [
            win + wins[column_index][row_index] for column_index, win in enumerate(row)
        ] == pytest.approx([1] * len(row))
        assert sum(win * share for win, share in zip(row, shares, strict=True)) <= 0.51
    assert Path("wins.svg").read_text().count("<svg") == 1


def test_dominant_weapon_is_in_every_competitive_design(sfopt, small_trials):
    Path("ray.toml").write_text(
        '[weapons.DR]\nlike = "LB"\nname = "death ray"\nmhs = 1\nspace = 5\ndice = "6d10"'
    )
    result = sfopt("tournament --budget 500k --hull 1-2 --seed 1 --house-rules ray.toml")
    assert "best found" in result.text
    assert re.search(r"Always: [^.]*\bDR\b", result.text)
    assert "DR is on 100% of the mix" in result.text
    assert "lifeboat" not in result.text


def test_tournament_with_expired_clock_has_no_answer():
    result = tournament(Request.read(SMALL_SHIP_OPTIONS), seed=1, clock=Clock(0))
    assert (result.is_settled, result.answer.status, result.ships) == (False, "unknown", ())


def test_stopped_tournament_returns_evaluated_designs(monkeypatch, small_trials):
    clock = Clock()
    matrices = []

    def stop_on_second_call(wins):
        matrices.append(wins)
        if len(matrices) == 2:
            clock.stop()
        return solve_matrix_game(wins)

    monkeypatch.setattr("sfopt.trials.equilibrium.solve_matrix_game", stop_on_second_call)
    result = tournament(Request.read(SMALL_SHIP_OPTIONS), seed=1, clock=clock)
    assert clock.is_stopped and result.ships and not result.is_settled
    assert sum(result.shares) == pytest.approx(1, abs=0.01)


def test_counter_odds_hold_in_independent_battles(minimal_trials):
    result = counter("assault-scout", Request.read(SMALL_SHIP_OPTIONS), seed=1)
    odds = battle(result, "assault-scout", seed=2).odds
    assert result.answer.design.metrics["cost"] <= 700_000
    assert result.odds.points == pytest.approx(odds.points, abs=0.05)


def test_counter_to_slow_ship_without_icms_uses_rockets(small_trials):
    budget = {"budget": "3M", "maximize": "combat"}
    gunship = best(Request.read(budget | {"ban": ["ICM"], "max": {"adf": 1}}))
    result = counter(gunship, Request.read(budget | {"hull": "7-10"}), seed=1)
    assert result.odds.points > 0.7
    assert result.answer.design.get_amount("AR") >= 7
