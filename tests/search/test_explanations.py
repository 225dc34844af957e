from fractions import Fraction

import pytest

from sfopt import Clock, Request, best, refit
from sfopt.api.designs import load_search_spec
from sfopt.games import RULE_SYSTEMS
from sfopt.output.flags import format_flag, format_flags, format_with_flags
from sfopt.search.constraints import list_requirement_constraints
from sfopt.search.optimum import is_feasible
from tests.build import solve_request
from tests.search.random_requests import generate_requests

ADF_3 = {"hull": 8, "budget": "2e6", "maximize": "firepower", "min": {"adf": 3}}


def list_infeasible_requests(rules):
    requests = [
        request
        for request in generate_requests(rules, 30)
        if not is_feasible(load_search_spec(request), Clock())
    ]
    assert len(requests) >= 4
    return requests[:6]


def format_fix_flags(answer):
    return [format_flags(fix.add) for fix in answer.fixes]


@pytest.mark.parametrize("rules", RULE_SYSTEMS)
def test_relaxed_amount_is_the_nearest_feasible_one(rules):
    relaxation_count = 0
    for request in list_infeasible_requests(rules):
        spec = load_search_spec(request)
        for constraint in list_requirement_constraints(spec):
            if relaxation := constraint.find_relaxation(spec, Clock()):
                original, nearest = relaxation.replacement
                closer = nearest.with_amount(
                    nearest.amount + Fraction(1 if nearest.is_floor else -1, 10_000)
                )
                assert is_feasible(
                    spec.drop_requirements(original).with_requirements(nearest), Clock()
                )
                assert not is_feasible(
                    spec.drop_requirements(original).with_requirements(closer), Clock()
                )
                relaxation_count += 1
    assert relaxation_count


def list_conflict_names(answer):
    return [format_with_flags(constraint.name) for constraint in answer.conflict]


def test_lifeboats_that_a_goal_implies_are_named_and_can_be_banned():
    answer = best(Request.read({"hull": 2, "budget": "260k", "maximize": "passengers"}))
    assert list_conflict_names(answer)[:3] == ["--budget 260000", "lifeboats", "--hull 2"]
    passengers = {format_flags(fix.add): fix.report.metrics["passengers"] for fix in answer.fixes}
    assert passengers["--ban lifeboat"] == 14


def test_lifeboats_that_a_floor_implies_are_named_with_that_floor_and_can_be_capped():
    options = {"hull": 10, "engine": "ion", "minimize": "cost", "min": {"passengers": 30}}
    cost = best(Request.read(options)).design.metrics["cost"]
    answer = best(Request.read(options | {"budget": cost - 60_000}))
    assert {"--min passengers=30", "lifeboats"} <= set(list_conflict_names(answer))
    assert "--max lifeboat=1" in format_fix_flags(answer)


@pytest.mark.parametrize(
    "command",
    [
        "best --hull 2 --budget 200k --maximize passengers",
        "best --hull 1 --budget 390k --role adventurer --min passengers=4",
    ],
)
def test_infeasible_passenger_request_has_working_fixes(command, sfopt):
    answer = sfopt(f"{command} --json").json
    assert answer["status"] == "infeasible" and answer["conflict"] and answer["fixes"]
    for fix in answer["fixes"]:
        assert sfopt(f"{command} {fix['options']} --json").json["status"] == "optimal"


@pytest.mark.parametrize(
    ("options", "expected_text"),
    [
        ({"hull": 8, "budget": "1M"}, "--engine any (assumed)"),
        ({"rules": "full-thrust", "hull": 4, "min": {"thrust": 4}}, "--category agile (assumed)"),
        (
            {"rules": "lane", "hull": 3, "hull-type": "station", "min": {"adf": 1}},
            "--hull-type station",
        ),
        ({"role": "carrier", "hull": 3, "budget": "9M"}, "(from the role carrier)"),
    ],
)
def test_conflict_names_default_and_inherited_options(options, expected_text):
    answer = best(Request.read(options))
    assert any(
        expected_text in format_with_flags(constraint.text) for constraint in answer.conflict
    )


def test_refit_conflict_names_the_fixed_feature():
    request = Request.read({"budget": "1M", "min": {"reinforcement": 15}})
    answer = refit("assault-scout", request).answer
    assert any(
        constraint.text.startswith("a refit cannot change") for constraint in answer.conflict
    )


def test_joint_fixes_relax_both_pins_and_limits():
    options = {"start": "scenarios/designs/gullwing.toml", "budget": "1.8M", "min": {"adf": 40}}
    request = Request.read(options)
    fixes = best(request).fixes
    assert any({"change", "min"} <= {option.field for option in fix.add} for fix in fixes)
    assert all(best(fix.applied_to(request)).design for fix in fixes)


def test_adf_3_needs_atomic_engines():
    answer = best(Request.read(ADF_3 | {"ban": ["T"], "max": {"LB": 5}}))
    assert list_conflict_names(answer) == [
        "--budget 2000000",
        "--min adf=3",
        "--hull 8",
        "low-thrust-adf",
    ]
    assert "ADF 3 needs atomic engines" in answer.conflict[-1].text
    armed = {format_flags(fix.add): fix.report.metrics["firepower"] > 0 for fix in answer.fixes}
    assert armed == {
        "--budget 2139000": False,
        "--budget 2153000": True,
        "--min adf=1": True,
        "--hull 4": True,
    }


@pytest.mark.parametrize(
    ("options", "expected_flag"),
    [
        ({"hull": 8, "budget": "1M"}, "--engine chemical"),
        ({"hull": 3, "mini": 0, "require": {"LC": 1}}, "--mini 2"),
    ],
)
def test_fixes_include_option_change(options, expected_flag):
    assert expected_flag in format_fix_flags(
        best(Request.read(options | {"maximize": "firepower"}))
    )


def test_independent_conflicts_get_one_joint_fix():
    options = {"maximize": "firepower", "min": {"armor": 30, "adf": 60}}
    (fix,) = best(Request.read(options)).fixes
    assert "--min armor=20" in format_flags(fix.add)
    assert "--min adf=" in format_flags(fix.add)


def test_zero_optimum_is_explained():
    answer = best(Request.read(ADF_3 | {"budget": 2_139_000}))
    assert (answer.status, answer.designs[0].metrics["firepower"]) == ("optimal", 0)
    assert "--budget 2153000" in format_fix_flags(answer)
    assert (
        "No weapon reaches"
        in best(Request.read({"hull": 5, "maximize": "firepower", "range": 13})).notes[0]
    )


def test_assumed_cargo_hull_appears_in_conflict_and_fixes():
    answer = best(Request.read({"hull": 6, "maximize": "cargo", "max": {"cargo": 2}}))
    assert "--hull-type cargo (assumed)" in [
        format_with_flags(constraint.text) for constraint in answer.conflict
    ]
    assert "--hull-type military" in format_fix_flags(answer)


def test_conflict_lists_requirement_despite_cheaper_engine():
    options = {"engine": "chemical", "budget": "150k", "require": {"AR": 1}, "minimize": "cost"}
    assert [
        format_flag(constraint.name) for constraint in best(Request.read(options)).conflict
    ] == [
        "--budget 150000",
        "--require AR=1",
    ]


def test_fix_report_matches_solve_of_fixed_request():
    request = Request.read({"hull": 1, "budget": "400k", "min": {"hp": 4}, "require": {"RB": 1}})
    for fix in best(request).fixes:
        assert best(fix.applied_to(request)).designs[0].metrics == fix.report.metrics


@pytest.mark.parametrize(
    "command",
    [
        "best --hull 8 --budget 2e6 --maximize firepower --min adf=3",
        "best --hull 2 --budget 900k --carry 1x2 --stealth radar --maximize hp",
        "best --rules moffett --hull 7 --atmospheric --maximize firepower",
    ],
)
def test_fix_flags_appended_to_command_give_reported_value(command, sfopt):
    answer = sfopt(f"{command} --json").json
    assert answer["fixes"]
    for fix in answer["fixes"]:
        (design,) = sfopt(f"{command} {fix['options']} --json").json["designs"]
        assert design["metrics"][answer["goal"]] == fix["value"]


def test_rule_statement_uses_requested_hull_size():
    options = {
        "hull": 8,
        "budget": 4_713_000,
        "maximize": "durability",
        "require": {"PB": 3},
        "mini": 2,
    }
    conflict_text = " ".join(constraint.text for constraint in best(Request.read(options)).conflict)
    assert "HS 8" in conflict_text and "20" not in conflict_text


def test_conflict_with_score_floor_lists_no_rules():
    floor = int(solve_request(budget="1.5M", maximize="combat").metrics["combat"])
    answer = best(Request.read({"budget": "1.5M", "min": {"combat": floor, "adf": 7}}))
    flags = [format_flag(constraint.name) for constraint in answer.conflict]
    assert flags == ["--budget 1500000", f"--min combat={floor}", "--min adf=7"]
