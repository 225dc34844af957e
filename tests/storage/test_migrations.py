"""The files in format-1/ were written by release 0.1.0, and must never be edited."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

from sfopt import Request, book_for, load, save_design, save_fleet
from sfopt.core.figures import iter_leaves
from sfopt.games import RULE_SYSTEMS

FORMAT_1_DIRECTORY = Path(__file__).parent / "format-1"
RELEASED_SHIPS = json.loads((FORMAT_1_DIRECTORY / "as-released.json").read_text(encoding="utf-8"))
PART_KEYS = ("hull", "weapons", "defenses", "hangar", "systems", "attacks", "armor", "engine")


@pytest.mark.parametrize("name", RELEASED_SHIPS)
def test_format_1_ship_matches_release_or_reports_changes(name, sfopt):
    ships = sfopt(f"check {FORMAT_1_DIRECTORY / name}.toml --json").json["designs"]
    assert [ship["name"] for ship in ships] == [
        expected["name"] for expected in RELEASED_SHIPS[name]
    ]
    for ship, expected in zip(ships, RELEASED_SHIPS[name], strict=True):
        old_values = {change["what"]: change["then"] for change in ship["changed"]}
        old_metrics = ship["metrics"] | {"legal": ship["legal"]} | old_values
        assert [old_metrics.get(key) for key in ("cost", "legal", "hp")] == [
            expected["cost"],
            expected["legal"],
            expected["hp"],
        ]


@pytest.mark.parametrize("name", [name for name in RELEASED_SHIPS if "fleet" not in name])
def test_resaved_design_keeps_parts_and_house_rules(name, tmp_path):
    save_design(FORMAT_1_DIRECTORY / f"{name}.toml", tmp_path / "again.toml")
    old = tomllib.loads((FORMAT_1_DIRECTORY / f"{name}.toml").read_text("utf-8"))
    new = tomllib.loads((tmp_path / "again.toml").read_text("utf-8"))
    assert new["format"] == 3
    assert [new.get(key) for key in PART_KEYS] == [old.get(key) for key in PART_KEYS]
    assert new["rulings"].items() >= old["rulings"].items()
    assert (
        dict(iter_leaves(new.get("house-rules", {}))).items()
        >= dict(iter_leaves(old.get("house-rules", {}))).items()
    )


@pytest.mark.parametrize("name", [name for name in RELEASED_SHIPS if "fleet" in name])
def test_resaved_fleet_keeps_ships(name, tmp_path):
    save_fleet(FORMAT_1_DIRECTORY / f"{name}.toml", tmp_path / "again.toml")
    old = load(FORMAT_1_DIRECTORY / f"{name}.toml")
    new = load(tmp_path / "again.toml")
    assert [(ship.stat_block, ship.cost, ship.fleet) for ship in new] == [
        (ship.stat_block, ship.cost, ship.fleet) for ship in old
    ]


@pytest.mark.parametrize("rules", RULE_SYSTEMS)
def test_unedited_export_has_no_house_rules(rules):
    """If this fails after a correction, add the figure's old value to models/format-1.toml."""
    request = Request.read(
        {"rules": rules, "house-rules": FORMAT_1_DIRECTORY / f"exported-{rules}.toml"}
    )
    assert book_for(request).figures.house_rules == {}


def test_edited_export_has_only_edited_figures(tmp_path):
    text = (FORMAT_1_DIRECTORY / "exported-munn.toml").read_text(encoding="utf-8")
    (tmp_path / "mine.toml").write_text(text.replace("price = 10000  #", "price = 6000  #", 1))
    rulebook = book_for(Request.read({"house-rules": tmp_path / "mine.toml"}))
    assert rulebook.figures.house_rules == {"weapons": {"LB": {"price": 6000}}}


@pytest.mark.parametrize(
    "line",
    [
        "best request.toml",
        "best --role role.toml --budget 1.5M",
        "best --hull 3 --house-rules house-rules.toml --require PL",
        "fleet fleet-request.toml",
        "fleet --faction doctrine.toml --budget 9M --seed 1",
        "battle house-ruled.toml frigate --battles 10",
    ],
)
def test_other_format_1_file_kinds_load(line, sfopt, working_directory):
    shutil.copytree(FORMAT_1_DIRECTORY, working_directory, dirs_exist_ok=True)
    assert sfopt(line).code == 0


def test_lane_ship_reports_engine_count_correction():
    (change,) = load(FORMAT_1_DIRECTORY / "lane.toml")[0].report.changed
    assert change.then - change.now == 1_500_000
    assert change.causes == (("hulls.15.base-engines", 6, 4),)


def test_engine_count_house_rule_applies_to_every_system(tmp_path):
    (tmp_path / "old.toml").write_text("format = 1\n[hulls.8]\nengines = 5\n")
    for rules in ("munn", "lane"):
        request = Request.read({"rules": rules, "house-rules": tmp_path / "old.toml"})
        assert load({"hull": 8}, request)[0].combatant.engine_count == 5


def test_format_1_mr_house_rule_remains_overridden_by_system():
    design = {"format": 1, "hull": 4, "adf": 4, "mr": 3, "house-rules": {"hulls": {"4": {"mr": 5}}}}
    assert load(design)[0].report.legal
    assert not load(design | {"format": 2})[0].report.legal
