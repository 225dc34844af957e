import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from sfopt import crews, html_sheets, load, markdown_sheets
from sfopt.games.ships import build_designed_ship
from tests.build import build_report

MARKUP_NAME = "<script>alert(1)</script> | *x* [a](b) $y^{$"


@pytest.fixture
def ships():
    weapons = [
        {"type": "LB", "mini": 1, "grade": 2},
        {"type": "T", "rounds": 3, "warheads": {"guidance": 1}},
    ]
    return [
        build_designed_ship(build_report(hull=6, name=MARKUP_NAME, armor=4, weapons=weapons)),
        *load(["2xfrigate"]),
    ]


def test_name_is_escaped_in_html_and_markdown(ships):
    rendered = (
        MarkdownIt("commonmark")
        .enable("table")
        .render(markdown_sheets(ships, crews(ships), MARKUP_NAME))
    )
    for page in (html_sheets(ships, crews(ships), MARKUP_NAME), rendered):
        assert page.count("&lt;script&gt;alert(1)&lt;/script&gt; | *x* [a](b) $y^{$") >= 3
        assert "<script" not in page


def test_html_is_self_contained_with_one_damage_table(ships):
    page = html_sheets(ships)
    assert (page.count('<section class="ship">'), page.count("Damage table")) == (3, 1)
    assert not re.search(r"src=|href=|url\(", page)


def test_track_has_one_box_per_point_or_round(ships):
    page = html_sheets(ships[:1])
    for label, box_count in (("Hull 30", 30), ("Armor 4", 4), ("Stores", 3)):
        assert page.split(f"<b>{label}</b>")[1].split("</div>")[0].count("<i>") == box_count


def test_sheet_includes_grades_warheads_and_repair_penalties(ships):
    page = markdown_sheets(ships[:1])
    assert "| LB grade 2 | RD | 9 | 1d10 | +0 | 75 | 60 | 75 | 75 | 75 | 30h |" in page
    assert "| T guidance | MPO | 4 | 4d10 | -20 | 60 | 60 | 60 | 60 | 85 | 60 | -10 |" in page
    assert "repair -10%" in page and "repair -10%" in html_sheets(ships[:1])


@pytest.mark.parametrize(
    ("name", "signature"), [("chart.png", b"\x89PNG"), ("chart.svg", b"<?xml")]
)
def test_chart_file_accepts_markup_in_ship_name(name, signature, sfopt):
    sfopt(f"best --hull 1 --name '{MARKUP_NAME}' --save ship.toml")
    assert sfopt(f"compare ship.toml frigate --plot {name}").code == 0
    assert Path(name).read_bytes().startswith(signature)


def test_sheet_includes_rules_needed_for_play():
    ship = build_report(hull=6, stealth="radar", hull_type="cargo", weapons=["LB"])
    html = html_sheets(ship)
    markdown = markdown_sheets(ship)
    for expected in (
        "Speed",
        "Cargo: 6",
        "Radar cannot see it",
        "break up",
        "evade",
        "own ship",
        "90-00",
        "damage doubled",
    ):
        assert expected in html and expected in markdown
    assert html.split("<b>Hull 30</b>")[1].split("<u ")[0].count("<i>") == 15
    assert markdown.split("Hull 30:")[1].split("‖")[0].count("☐") == 15


def test_damage_table_lists_house_rule_weapon_in_each_weapon_row():
    ship = build_report(hull=3, weapons=["PL"], house_rules={"weapons": {"PL": {"like": "LB"}}})
    rows = [
        line for line in markdown_sheets(["frigate", ship]).splitlines() if "Weapon lost" in line
    ]
    assert len(rows) == 5 and all(row.endswith(", PL |") for row in rows)


def test_small_craft_sheet_has_tracks_and_range_bands():
    systems = {"fire-control": 1, "beam-1": 2}
    craft = build_report(
        rules="full-thrust",
        name=MARKUP_NAME,
        category="long-range",
        hull=8,
        thrust=4,
        boxes=3,
        systems=systems,
    )
    page = html_sheets(craft)
    assert page.split("<b>Hull 3</b>")[1].split("</div>")[0].count("<i>") == 3
    assert "<script" not in page and "to 12 mu" in page and "to 15 mu" not in page
    assert "- Hull: ☐☐☐" in markdown_sheets(craft)
