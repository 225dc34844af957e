from fractions import Fraction
from pathlib import Path
from random import Random

import pytest

import sfopt
from sfopt import Clock, InputError, Request, best, frontier, read_design, refit
from sfopt.core.design import compute_cost
from sfopt.core.quantities import CountKey
from sfopt.storage.designs import build_design_table
from tests.conftest import ROOT

GULLWING = "scenarios/designs/gullwing.toml"


def run_refit(ship, keep=(), **options):
    return refit(ship, Request.read(options), keep=keep)


@pytest.mark.parametrize("seed", range(10))
def test_refit_is_legal_within_budget_and_no_worse(seed, working_directory):
    rng = Random(seed)
    ship = rng.choice(["assault-scout", "frigate", "assault-carrier", "heavy-cruiser", GULLWING])
    budget = rng.choice([0, 30_000, 300_000, 900_000])
    goal = rng.choice(["combat", "firepower", "durability", "adf"])
    result = run_refit(ship, budget=budget, maximize=goal)
    before = result.before
    (after,) = result.answer.designs
    assert read_design(build_design_table(after)).legal
    assert compute_cost(result.bought) == after.get_amount("outlay") <= budget
    assert after.metrics[goal] >= before.metrics[goal]
    for field in ("hull", "hull_type", "reinforcement", "nanofiber", "stealth", "hangar"):
        assert getattr(after.design, field) == getattr(before.design, field)


def test_zero_budget_changes_no_parts(working_directory):
    result = run_refit(GULLWING, budget=0)
    assert result.bought == result.removed == {}


def test_pinned_part_is_not_removed():
    options = {"budget": "100k", "maximize": "firepower", "range": 2}
    unpinned = run_refit("assault-scout", **options, max={"LB": 0})
    assert any("laser" in part.name for part in unpinned.removed)
    pinned = run_refit("assault-scout", ["laser battery"], **options)
    assert not any("laser" in part.name for part in pinned.removed)
    conflicting = run_refit("assault-scout", ["laser battery"], **options, max={"LB": 0})
    assert conflicting.answer.status == "infeasible"
    with pytest.raises(InputError, match="this ship has no DC") as error:
        run_refit("assault-scout", ["DC"], budget=1)
    assert error.value.field == "keep"


def test_outlay_includes_surcharge_and_resale(working_directory):
    Path("prices.toml").write_text("[refit]\nsurcharge = 20\nresale = 50")
    result = run_refit(
        "assault-scout", budget="300k", maximize="firepower", house_rules="prices.toml"
    )
    outlay = result.answer.designs[0].get_amount("outlay")
    assert result.removed
    assert (
        outlay
        == compute_cost(result.bought) * Fraction(6, 5) - compute_cost(result.removed) / 2
        <= 300_000
    )


def test_refit_requires_rule_system_with_credits():
    assert run_refit("light-cruiser", rules="lane", budget="100k").bought
    with pytest.raises(InputError, match="no credits"):
        run_refit("fighter", rules="moffett", budget=1)


def test_frontier_is_independent_of_core_count():
    request = Request.read({"hull": "3-4", "maximize": "firepower"})
    serial, parallel = (
        frontier(request, points=6, clock=Clock(cores=cores)).answer.designs for cores in (1, 4)
    )
    assert len(serial) == 6
    assert [report.design for report in serial] == [report.design for report in parallel]


def test_refit_without_goal_uses_saved_role(sfopt):
    sfopt("best --role adventurer --budget 1.5M --save party.toml")
    result = run_refit("party.toml", budget="300k")
    after = result.answer.design
    assert after.design.role == "adventurer"
    assert after.get_amount(CountKey("mounts", "AR")) <= 1 and after.get_amount("LB") >= 1
    assert after.get_amount("LC") == result.before.get_amount("LC") == 1
    assert after.metrics["combat"] > result.before.metrics["combat"]


@pytest.mark.parametrize("options", [{"role": "freighter"}, {"maximize": "cargo", "hull": 8}])
def test_refit_without_goal_preserves_cargo(options):
    before = best(Request.read(options | {"budget": "2M"})).design
    assert before.get_amount("cargopod")
    assert (
        run_refit(before, budget="300k").answer.design.metrics["cargo"] >= before.metrics["cargo"]
    )


def test_custom_role_persists_after_its_file_is_deleted(sfopt):
    Path("lasers.toml").write_text('maximize = "firepower"\nban = ["AR", "T", "RB", "EB", "LC"]')
    sfopt("best --role lasers.toml --hull 4 --budget 900k --save mine.toml")
    Path("lasers.toml").unlink()
    result = run_refit("mine.toml", budget="400k")
    assert result.bought
    assert {fitting.type for fitting in result.answer.design.design.weapons} == {"LB"}


def test_infeasible_refit_changes_no_parts():
    request = sfopt.Request.read({"budget": 1, "min": {"hp": 90}})
    result = sfopt.refit(ROOT / "scenarios/designs/gullwing.toml", request)
    assert (result.answer.status, result.bought, result.removed) == ("infeasible", {}, {})


def test_refit_fix_relaxes_outfit_floor(working_directory):
    liner = {"hull": 4, "hull-type": "cargo", "weapons": ["LB"], "outfit": {"journey-berth": 12}}
    request = Request.read({"budget": 0, "min": {"cargo": 4}})
    fixes = refit(liner, request).answer.fixes
    (fix,) = (fix for fix in fixes if fix.add[0].key == "journey-berth")
    assert refit(liner, fix.applied_to(request)).answer.design.metrics["cargo"] == 4
