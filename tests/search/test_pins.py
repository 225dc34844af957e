import pytest

from sfopt import InputError, Option, Request, best
from sfopt.core.quantities import CountKey
from sfopt.games import RULE_SYSTEMS
from tests.build import build_report, solve_request
from tests.search.random_requests import list_optimal_designs

UNFINISHED = {"hull": 6, "weapons": ["LC", {"type": "T", "mini": 1, "rounds": 3}]}
# Its cannon is too large for the hull, and its armor exceeds the hull's limit.
ILLEGAL = {"hull": 3, "armor": 5, "weapons": ["DC", {"type": "LB", "grade": 2}]}


def solve_from_design(design, **options):
    request = Request.read({"from": design, "budget": "3M", "maximize": "firepower"} | options)
    return request, best(request)


def test_partial_design_is_completed_optimally():
    _, answer = solve_from_design(UNFINISHED)
    ship = answer.design
    assert (answer.status, ship.design.hull, ship.legal) == ("optimal", 6, True)
    assert ship.get_amount(CountKey("hardware", "LC", "0")) >= 1
    assert ship.get_amount(CountKey("hardware", "T", "1")) >= 1
    assert ship.get_amount("T") >= 3
    unpinned = solve_request(hull=6, budget="3M", maximize="firepower")
    assert (
        build_report(**UNFINISHED).metrics["firepower"]
        < ship.metrics["firepower"]
        < unpinned.metrics["firepower"]
    )


def test_legal_parts_of_illegal_design_can_be_pinned():
    _, answer = solve_from_design(ILLEGAL, keep=["hull", "laser battery"], grade=0)
    assert (answer.design.design.hull, answer.design.legal) == (3, True)
    assert answer.design.get_amount(CountKey("graded", "LB", "2")) == 1


def test_infeasible_pins_appear_in_conflict_and_fixes():
    request, answer = solve_from_design(ILLEGAL)
    assert answer.status == "infeasible"
    assert any(
        constraint.kind == "option" and constraint.name.field == "keep"
        for constraint in answer.conflict
    )
    unpin_options = {Option("change", "DC"), Option("change", "armor")}
    _, low_budget_answer = solve_from_design(ILLEGAL, budget="1M")
    assert unpin_options in [set(fix.add) for fix in low_budget_answer.fixes]
    for fix in answer.fixes:
        assert best(fix.applied_to(request)).design.metrics == fix.report.metrics


def test_pin_relaxes_role_ban_to_pinned_count():
    rockets = {"hull": 8, "weapons": [{"type": "AR", "rounds": 2}]}
    ship = best(Request.read({"from": rockets, "budget": "4M"})).design
    assert ship.get_amount(CountKey("mounts", "AR")) == 1


def test_unpinned_features_may_change():
    _, answer = solve_from_design(UNFINISHED | {"engine": "chemical"}, change=["hull", "LC"])
    assert answer.design.design.engine == "chemical"
    assert answer.design.design.hull != 6


@pytest.mark.parametrize("rules", RULE_SYSTEMS)
def test_fully_pinned_design_has_same_minimum_cost(rules):
    designs = list_optimal_designs(rules, 12)
    assert designs
    for design in designs:
        pinned = best(Request.read({"from": design, "minimize": "cost"})).design
        assert pinned.metrics["cost"] == design.metrics["cost"]


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"keep": "EB"}, "keep"),
        ({"change": "warp"}, "change"),
        ({"from": None, "keep": "LB"}, "keep"),
    ],
)
def test_invalid_pin_error_includes_field_name(options, field):
    with pytest.raises(InputError) as error:
        solve_from_design(UNFINISHED, **options)
    assert error.value.field == field


def test_hull_points_can_be_pinned():
    start = {"hull": 5, "reinforcement": 5}
    options = {"from": start, "budget": "2M", "maximize": "adf"}
    assert best(Request.read(options | {"keep": "hull"})).design.metrics["hp"] < 30
    assert best(Request.read(options | {"keep": "hull,hp"})).design.metrics["hp"] >= 30


def test_hp_option_overrides_pinned_station_hull_points():
    station = {"rules": "lane", "hull": 2, "hull-type": "station", "hp": 90, "space": 100}
    options = {"rules": "lane", "from": station, "hp": 20, "minimize": "cost"}
    assert best(Request.read(options)).design.metrics["hp"] == 20
