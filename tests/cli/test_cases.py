"""Commands whose expected results come from an independent integer program."""

import json
from pathlib import Path

import pytest


def load_cases(file_name):
    cases = json.loads((Path(__file__).parent / file_name).read_text())
    return pytest.mark.parametrize("case", cases, ids=[case["command"] for case in cases])


@load_cases("best_cases.json")
def test_best_matches_reference_optimum(case, sfopt):
    result = sfopt(case["command"] + " --json")
    answer = result.json
    assert (answer["format"], answer["status"]) == (1, case["status"])
    assert result.code == (1 if case["status"] == "infeasible" else 0)
    if case["status"] == "infeasible":
        assert answer["conflict"] and answer["fixes"]
        return
    (design,) = answer["designs"]
    assert design["legal"]
    assert sum(line["cost"] for line in design["bill"]) == design["metrics"]["cost"]
    for metric, expected in case["metrics"].items():
        # The reference program rounds the products.
        tolerances = {"cost": 0, "durability": expected / 500, "combat": expected / 500}
        tolerance = tolerances.get(metric, 0.001)
        assert design["metrics"][metric] == pytest.approx(expected, abs=tolerance, rel=0)


@load_cases("audit_cases.json")
def test_audit_matches_reference_verdicts(case, sfopt):
    result = sfopt(case["command"] + " --json")
    verdicts = {
        ship["name"]: {
            "buildable": ship["buildable"],
            "least_mini": ship["least_mini"],
            "cost": ship["build"]["metrics"]["cost"] if ship["build"] else None,
        }
        for ship in result.json["ships"]
    }
    assert verdicts == case["ships"]
    assert result.code == (0 if all(ship["buildable"] for ship in verdicts.values()) else 1)
