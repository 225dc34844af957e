import pytest

from sfopt import audit, load
from sfopt.output.formatters import audits
from sfopt.output.json.audits import VerdictJson


@pytest.fixture(scope="module")
def frigate():
    return audit("frigate")[0]


def build_summary_rows(verdict):
    return next(iter(audits.format_audit_summary([verdict]))).rows


def test_each_row_has_parts_and_cost_of_its_level(frigate):
    min_level_row, requested_level_row = build_summary_rows(frigate)
    assert (min_level_row[2], min_level_row[4]) == ("0", "~4,863,500")
    assert (requested_level_row[2], requested_level_row[4]) == ("2", "~4,056,500")
    assert "miniaturized" not in min_level_row[3] and "miniaturized" in requested_level_row[3]


def test_shortfall_is_listed_at_infeasible_level():
    (verdict,) = audit("frigate", {"rulings": {"ammo-space": "lane"}})
    infeasible_row, min_level_row = build_summary_rows(verdict)
    assert infeasible_row[1:] == ["no", "2", "7.33 space short", ""]
    assert (min_level_row[2], min_level_row[4]) == ("3", "~5,388,500")


def test_single_build_has_one_row():
    assert len(build_summary_rows(audit("fighter")[0])) == 1


def test_json_includes_build_at_each_level(frigate):
    document = VerdictJson.from_verdict(frigate).model_dump(mode="json")
    assert (document["least_mini"], document["least_mini_build"]["metrics"]["cost"]) == (
        0,
        4_863_500,
    )
    assert (document["mini"], document["build"]["metrics"]["cost"]) == (2, 4_056_500)


def test_rule_system_table_includes_level_of_each_cost(frigate):
    table = next(iter(audits.format_rule_system_comparison({"munn": [frigate]})))
    assert "~4,863,500 Cr at level 0; ~4,056,500 Cr at level 2" in str(table)


def test_save_writes_build_at_requested_level(sfopt):
    verdict = sfopt("audit frigate --json --save frigate.toml").json["ships"][0]
    assert load("frigate.toml")[0].cost == verdict["build"]["metrics"]["cost"] == 4_056_500


def test_single_audit_includes_cost_of_each_level(frigate):
    text = str(list(audits.format_verdict(frigate))[3])
    assert "At level 0 it costs ~4,863,500 Cr and needs: reinforcement x20" in text
    assert "At level 2 it costs ~4,056,500 Cr and needs: reinforcement x14" in text
