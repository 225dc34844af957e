import re

import pytest

import sfopt
from sfopt.storage.files import parse_toml
from tests.app.driver import strip_markup

FILE_NAME = "Sathar war fleet.toml"


@pytest.fixture
def fleet_tab(open_tab):
    return (
        open_tab("fleets").fill_form(budget="12M", seed="3", official=True).send_event("generate")
    )


@pytest.fixture
def encounter_tab(open_tab, small_encounters):
    tab = open_tab("fleets").fill_form(mode="encounter", seed="1", official=True, ships="1")
    return (
        tab.select_ship("versus", "destroyer")
        .fill_form("scenario.", choice="duel")
        .send_event("generate")
    )


def parse_win_rate(page):
    return float(re.search(r"party wins ([\d.]+)%", strip_markup(page))[1]) / 100


def compute_win_rate(tab, **options):
    odds = sfopt.battle(parse_toml(tab.download_file("file")), battles=1000, seed=7, **options).odds
    return odds.wins[0] / odds.battles


def test_packet_has_odds_of_its_crews_and_each_side_has_its_own(encounter_tab):
    tab = encounter_tab
    before = parse_win_rate(tab.download_file("sheets"))
    assert tab.fill_form(quality="elite").is_stale and "risk" not in tab.download_file("file")
    packet = tab.download_file("sheets")
    expected = compute_win_rate(tab, crews=[None, "elite"])
    assert parse_win_rate(packet) == pytest.approx(expected, abs=0.06) != before
    assert packet.count("elite") == 1
    tab.fill_form(party_quality="green").send_event("recompute_odds")
    assert not tab.is_stale and "green" in tab.download_file("sheets")
    battle = tab.send_event("send_to_battle").fill_form(battles="1000", seed="7").send_event("run")
    assert f"{compute_win_rate(tab, crews=['green', 'elite']):.1%}" in battle.text


def test_library_packet_recomputes_odds_for_crew_quality(encounter_tab, coarse_odds):
    fleet = sfopt.load_fleet(parse_toml(encounter_tab.download_file("file")))
    packet = sfopt.packet(fleet, options=sfopt.CrewOptions(quality="elite"))
    assert parse_win_rate(packet) == parse_win_rate(
        encounter_tab.fill_form(quality="elite").download_file("sheets")
    )


def test_switched_ruling_is_shown_printed_and_sent_to_battle(encounter_tab):
    tab, name = encounter_tab, "rocket-battery"
    value = list(sfopt.book_for({}).get_ruling_definitions()[name].values)[1]
    assert tab.set_rule(f"rulings.{name}", value).is_stale
    assert "rocket battery" in tab.get_text("fleet-rules")
    packet = tab.download_file("sheets")
    assert sfopt.book_for({}).get_ruling_definitions()[name].values[value] in strip_markup(packet)
    assert parse_win_rate(packet) == pytest.approx(compute_win_rate(tab), abs=0.06)
    assert "rocket battery" in tab.send_event("send_to_battle").view_model.rules.summary


def test_saved_encounter_opens_with_party_and_odds(encounter_tab):
    tab = encounter_tab.send_event("save").open_file(FILE_NAME)
    assert parse_win_rate(tab.html) == parse_win_rate(encounter_tab.html)
    assert "Destroyer (unsaved)" in tab.text and not tab.is_stale


def test_difficulty_and_risk_are_one_control(encounter_tab):
    assert 'id="risk"' in encounter_tab.fill_form(difficulty="risk", risk="20").html
    assert "earlier choices" in encounter_tab.get_text("form-changed")
    tab = encounter_tab.fill_form(difficulty="hard").send_event("generate")
    assert 'id="risk"' not in tab.html and "Against the party: Duel, hard" in tab.text


def test_book_scenario_with_other_sides_has_general_briefing(encounter_tab, coarse_odds):
    tab = (
        encounter_tab.fill_form(faction="upf")
        .fill_form("scenario.", choice="close-escort")
        .send_event("generate")
    )
    assert "Close Escort" in tab.download_file("sheets") and "Sathar" not in tab.download_file(
        "sheets"
    )


def test_renaming_ship_changes_only_its_name(encounter_tab, tmp_path):
    ((ship_id, name),) = encounter_tab.state.ship_names.items()
    tab = encounter_tab.open_folds(f"crew-{ship_id}")
    crew = tab.get_text(f"crew-{ship_id}")
    tab.send_event("rename_ship", ship_id=ship_id, value="Doom").send_event("save")
    assert (
        tab.get_text(f"crew-{ship_id}") == crew.replace(name, "Doom") != crew and not tab.is_stale
    )
    assert sfopt.crews(tmp_path / FILE_NAME)[0].members[0].name in crew
    assert tab.send_event("rename_ship", ship_id=ship_id, value="").get_field_error(
        f"name-{ship_id}"
    )


def test_raised_budget_is_reported(fleet_tab):
    assert fleet_tab.get_text("budget-notice") == ""
    fleet_tab.send_event("add_ships", value="battleship")
    assert "raised from 12,000,000 Cr" in fleet_tab.get_text("budget-notice")


def test_ship_returns_to_fleet_as_it_now_is(open_tab, tmp_path):
    tab = open_tab("fleets").fill_form(budget="12M", seed="3").send_event("generate")
    first, second, *_ = tab.state.ship_names
    shipyard = tab.send_event("open_ship", ship_id=first)
    tab.send_event("reroll_ship", ship_id=second).send_event(
        "rename_ship", ship_id=second, value="Other"
    )
    shipyard.send_event("set_name", value="Mine").set_control("armor", "500")
    tab = (
        shipyard.send_event("return_to_fleet")
        .send_event("save")
        .send_event("save_ship", ship_id=first)
    )
    assert "is not a legal design" in tab.text and tab.get_text("budget-notice")
    assert {"Mine", "Other"} <= {ship.name for ship in sfopt.load(tmp_path / FILE_NAME)}
    tab.send_event("save_ship", ship_id=first).save_correction("hull.price", "99k")
    assert {path.name for path in tmp_path.glob("*.toml")} == {
        FILE_NAME,
        "Mine.toml",
        "My house rules.toml",
    }
    cost = sfopt.load_fleet(
        tmp_path / FILE_NAME, {"house-rules": tmp_path / "My house rules.toml"}
    ).cost
    assert f"is now {int(cost):,} Cr" in tab.open_file(FILE_NAME).get_text("changes")


def test_post_equals_that_of_exported_fleet(fleet_tab):
    fleet = sfopt.load_fleet(parse_toml(fleet_tab.download_file("file")))
    for post_format in ("markdown", "bbcode"):
        assert fleet_tab.download_file("post", post_format) == sfopt.format_post(fleet, post_format)
