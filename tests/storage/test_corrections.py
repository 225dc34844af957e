"""Loading of saved files after a bundled figure has been corrected."""

from pathlib import Path

import pytest

import sfopt.core.figures
from sfopt.core.figures import build_override_tree, merge_trees
from sfopt.core.rulings import RuleConfiguration
from sfopt.games import _load_cached_rulebook


def clear_rulebook_caches():
    _load_cached_rulebook.cache_clear()
    RuleConfiguration._load_bundled_catalog.cache_clear()


@pytest.fixture
def correct_figure(monkeypatch):
    """A function that changes a bundled figure, as a later release might."""
    load_original_figures = sfopt.core.figures._load_bundled_figures

    def set_figure(path, value):
        def load_corrected_figures(files):
            tree, origins = load_original_figures(files)
            return merge_trees(tree, build_override_tree(path, value)), origins

        monkeypatch.setattr(sfopt.core.figures, "_load_bundled_figures", load_corrected_figures)
        clear_rulebook_caches()

    yield set_figure
    clear_rulebook_caches()


def check_designs(sfopt, name):
    return sfopt(f"check {name} --json").json["designs"]


def test_price_correction_is_reported_with_its_cause(sfopt, correct_figure):
    sfopt("best --hull 3 --minimize cost --require LB=1 --save ship.toml")
    (before,) = check_designs(sfopt, "ship.toml")
    correct_figure("weapons.LB.price", 12_500)
    (after,) = check_designs(sfopt, "ship.toml")
    (change,) = after["changed"]
    assert (before["changed"], after["stat_block"]) == ([], before["stat_block"])
    assert (change["what"], change["then"]) == ("cost", before["metrics"]["cost"])
    assert change["now"] - change["then"] == 12_500 - change["causes"][0]["then"]
    assert "weapons.LB.price from 10,000 to 12,500" in sfopt("check ship.toml").text


def test_ship_made_illegal_by_correction_keeps_parts_and_reports_cause(sfopt, correct_figure):
    sfopt("fleet --faction militia --budget 9M --seed 1 --save fleet.toml")
    before = check_designs(sfopt, "fleet.toml")
    correct_figure("weapons.LB.space", 900)
    after = check_designs(sfopt, "fleet.toml")
    assert [ship["stat_block"] for ship in after] == [ship["stat_block"] for ship in before]
    changes = {
        (change["what"], change["now"], change["causes"][0]["figure"])
        for ship in after
        for change in ship["changed"]
    }
    assert changes == {("legal", False, "weapons.LB.space")}


def test_manual_edit_or_unused_figure_reports_no_change(sfopt, correct_figure):
    sfopt("best --hull 3 --minimize cost --require LB=1 --save ship.toml")
    Path("ship.toml").write_text(
        Path("ship.toml").read_text().replace("hull = 3", "hull = 3\narmor = 2")
    )
    correct_figure("munn.pods.price", 1)
    assert check_designs(sfopt, "ship.toml")[0]["changed"] == []


def test_house_rule_equal_to_bundled_figure_overrides_correction(sfopt, correct_figure):
    price = sfopt("rules LB --json").json["figures"]["weapons.LB.price"]["value"]
    Path("mine.toml").write_text(f"[weapons.LB]\nprice = {price}")
    sfopt("best --hull 3 --minimize cost --require LB=1 --house-rules mine.toml --save ship.toml")
    (before,) = check_designs(sfopt, "ship.toml")
    correct_figure("weapons.LB.price", 2 * price)
    (after,) = check_designs(sfopt, "ship.toml")
    assert (after["metrics"], after["changed"]) == (before["metrics"], [])


def test_unedited_exported_figure_follows_correction(sfopt, correct_figure):
    sfopt("rules --export mine.toml")
    Path("mine.toml").write_text(
        Path("mine.toml").read_text().replace("price = 15000\n", "price = 14000\n", 1)
    )
    correct_figure("weapons.LB.price", 7)
    figures = sfopt("rules --house-rules mine.toml --json").json["figures"]
    assert [figures[f"weapons.{code}.price"]["value"] for code in ("LB", "LC")] == [7, 14_000]
