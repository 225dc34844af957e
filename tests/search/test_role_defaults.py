"""Uniform mounts, and the caps that every role has by default."""

import pytest

from sfopt import best, muster, read_design, refit, reroll
from sfopt.output.flags import format_flags

HEADLINE = {"hull": 8, "budget": "2M", "maximize": "firepower"}
MIXED_BATTERIES = [{"type": "LB", "grade": 1}, {"type": "LB", "mini": 1}]


def list_mixed_parts(report):
    return report.rulebook.list_mixed_parts(report)


def find_uniformity_notes(answer):
    return [note for note in answer.notes if note.startswith("Uniform mounts")]


def test_mixed_levels_grades_and_warheads_are_each_detected():
    torpedoes = {"type": "T", "rounds": 2, "warheads": {"guidance": 1}}
    cannon = [{"type": "LC", "mini": 1}, {"type": "LC", "mini": 1}]
    report = read_design({"hull": 12, "weapons": [*MIXED_BATTERIES, torpedoes, *cannon]})
    assert list_mixed_parts(report) == ["LB", "T"]


def test_goal_without_a_role_keeps_its_mixed_optimum():
    mixed = best(HEADLINE).design
    uniform = best(HEADLINE | {"uniform": True}).design
    assert mixed.metrics["cost"] == 1_999_000 and list_mixed_parts(mixed)
    assert not list_mixed_parts(uniform)
    assert uniform.metrics["firepower"] < mixed.metrics["firepower"]


@pytest.mark.parametrize(
    "options", [{"hull": 4, "budget": "1M"}, {"role": "scout", "budget": "1.2M"}]
)
def test_role_is_uniform_by_default(options):
    assert not list_mixed_parts(best(options).design)


def test_note_gives_the_cost_of_uniformity_only_above_two_percent():
    note_count = 0
    budgets = range(440_000, 640_000, 20_000)
    for budget in budgets:
        options = {"hull": 2, "budget": budget, "maximize": "firepower"}
        answer = best(options | {"uniform": True})
        mixed_value = best(options).design.metrics["firepower"]
        is_notable = mixed_value * 100 > answer.design.metrics["firepower"] * 102
        assert len(find_uniformity_notes(answer)) == is_notable
        note_count += is_notable
    assert 0 < note_count < len(budgets)


def test_mixed_pins_and_mixed_refits_turn_the_default_off():
    ship = {"hull": 6, "weapons": MIXED_BATTERIES}
    assert list_mixed_parts(best({"start": ship, "budget": "2.4M"}).design)
    assert not list_mixed_parts(best({"start": ship, "keep": "hull", "budget": "2.4M"}).design)
    assert not refit(ship, {"budget": 0}).removed


def test_explicit_uniform_conflicts_with_mixed_pins_and_can_be_fixed():
    ship = {"hull": 6, "weapons": MIXED_BATTERIES}
    answer = best({"start": ship, "maximize": "hp", "uniform": True})
    assert answer.status == "infeasible"
    assert {"--no-uniform", "--change LB"} == {format_flags(fix.add) for fix in answer.fixes}


def test_fleet_is_uniform_by_default_and_reroll_keeps_the_option(sfopt):
    options = {"faction": "pirate", "budget": "5M", "seed": 3}
    assert not any(list_mixed_parts(ship.report) for ship in muster(options).ships)
    assert sfopt("fleet --faction pirate --budget 5M --seed 3 --no-uniform --save f.toml").code == 0
    name = muster(options | {"uniform": False}).ships[0].name
    assert reroll("f.toml", name, seed=1).uniform is False


@pytest.mark.parametrize("rules", ["munn", "lane", "moffett"])
def test_role_keeps_handling_and_interceptors_near_the_book(rules):
    design = best({"rules": rules, "hull": 14, "uniform": True}).design
    assert max(design.metrics["adf"], design.metrics["mr"]) <= 5
    assert design.get_amount("ICM") <= 24


@pytest.mark.parametrize(
    ("options", "name", "minimum"),
    [
        ({"min": {"adf": 6}}, "adf", 6),
        ({"require": {"ICM": 30}}, "ICM", 30),
        ({"max": {"ICM-rounds": 40}}, "ICM", 25),
    ],
)
def test_user_limit_replaces_a_default_cap(options, name, minimum):
    assert best({"hull": 8} | options).design.get_amount(name) >= minimum


def test_raising_a_cap_keeps_the_table_floor():
    answer = best({"hull": 8, "budget": "2.4M", "max": {"adf": 9}})
    assert answer.design.metrics["adf"] >= 3
