"""Trade-offs, Audit, Battle and Hangar."""

import re

import pytest

import sfopt
from sfopt import Clock
from sfopt.output.json.battles import build_tournament_document
from sfopt.solver.clock import OutOfTimeError
from sfopt.trials.equilibrium import MatchRunner

MARKUP = '<img src=x onerror="fail()"> & {{7*7}}'


def test_what_if_and_comparison(open_tab):
    tab = open_tab("trade-offs").fill_form(mode="what_if").fill_request(goal="maximize:hp")
    assert "10% more to spend" in tab.send_event("run").get_text("result")
    tab.fill_form(mode="compare").select_ship("compared", "frigate").fill_form(
        "compared.rows.r2.", ship="destroyer"
    )
    assert tab.is_stale and "50*" in tab.send_event("run").get_text("result")


def test_what_if_explains_part_and_rejects_unknown_part(open_tab):
    tab = open_tab("trade-offs").fill_form(mode="what_if", why="zap gun")
    tab.fill_request(goal="maximize:hp").send_event("run")
    assert "zap gun" in tab.get_field_error("why") and tab.state.result is None
    result = tab.fill_form(why="LB").send_event("run").get_text("result")
    assert re.search("Why LB is not aboard.*the proven best is.*What if", result)
    assert tab.fill_form(why="LC").is_stale


def test_audit_lists_every_skipped_fragment(open_tab):
    notes = "\n".join(f"Remark {letter}: painted {letter * 3}" for letter in "abcdefghijklmnopq")
    tab = (
        open_tab("audit")
        .fill_form(post=f"Wasp\nHS 3 HP 15 ADF 4 MR 4\nWeapons: LB\n{notes}")
        .send_event("run")
    )
    assert "It can be built" in tab.text and "painted qqq" in tab.get_text("result")
    tab.fill_form(post="HP 15\nWeapons: LB, zap gun").set_rule("rulings.ammo-space", "lane")
    assert "line 2" in tab.get_field_error("post") and tab.state.rules.rulings and tab.is_stale


def test_battle_equals_library_and_saves_survivors_once(open_tab, tmp_path):
    tab = (
        open_tab("battle").select_ship("first", "battleship", "2").fill_form(seed="1", battles="50")
    )
    odds = sfopt.battle("2xbattleship", "light-cruiser", seed=1, battles=50).odds
    assert f"The usual length is {odds.find_turn_quantile()} turn" in tab.send_event("run").text
    tab.send_event("save_survivors", side="first").send_event("save_survivors", side="first")
    (path,) = tmp_path.glob("*.toml")
    assert len(sfopt.load(path)) == 2 and tab.fill_form(seed="2").is_stale


def test_renamed_file_stays_on_its_side(open_tab, tmp_path):
    (tmp_path / "Wasp.toml").write_text('hull = 3\nweapons = ["LB"]')
    tab = open_tab("battle").fill_form(battles="10", seed="1")
    file_id = tab.get_file_id("Wasp.toml")
    tab.select_ship("first", file_id).send_event("run")
    open_tab("hangar").send_event("rename_file", file_id=file_id, value="Hornet")
    assert (
        f'value="{file_id}" selected>Hornet' in tab.send_event("refresh").html and not tab.is_stale
    )
    (tmp_path / "Hornet.toml").write_text('hull = 4\nweapons = ["LB"]')
    assert tab.send_event("refresh").is_stale and not tab.send_event("run").has_error


def test_counter_states_win_rate_first(open_tab, minimal_trials):
    tab = (
        open_tab("battle")
        .select_ship("second", "fighter")
        .fill_form(mode="counter", seed="1", battles="20")
    )
    assert (
        tab.fill_request(budget="200k", hull="1")
        .send_event("run")
        .get_text("result")
        .startswith("It wins")
    )
    assert "The unbeatable mix" in tab.fill_form(mode="tournament").send_event("run").text
    card_id = next(iter(tab.state.result.designs))
    assert "HS 1" in tab.send_event("open_card", card_id=card_id).get_text("stat-block")


def test_stopped_tournament_claims_no_unbeatable_mix(open_tab, minimal_trials, monkeypatch):
    def stop_clock(runner, *arguments):
        runner.clock.stop()
        raise OutOfTimeError

    monkeypatch.setattr(MatchRunner, "evaluate_against_mix", stop_clock)
    tab = (
        open_tab("battle")
        .fill_form(mode="tournament", seed="1")
        .fill_request(budget="300k", hull="1")
    )
    result = tab.send_event("run").get_text("result")
    assert "was stopped" in result and "so far" in result and "unbeatable" not in result
    assert build_tournament_document(sfopt.tournament({"budget": "300k", "hull": 1})).stopped


def test_library_marks_stopped_searches():
    request = {"hull": 3, "maximize": "hp"}
    answer = sfopt.best(request)
    assert not answer.is_stopped and not any(step.is_stopped for step in sfopt.what_if(answer))
    assert all(step.is_stopped for step in sfopt.what_if(answer, clock=Clock(0)))
    assert sfopt.best(request, clock=Clock(0)).is_stopped
    assert sfopt.frontier(request, clock=Clock(0)).is_stopped


def test_name_stays_text_on_every_screen(open_tab):
    shipyard = open_tab("shipyard").send_event("set_name", value=MARKUP).send_event("save")
    battle = (
        shipyard.send_event("send_ship", screen="battle")
        .fill_form(battles="10", seed="1")
        .send_event("run")
    )
    for tab in (shipyard, battle, open_tab("hangar")):
        assert MARKUP in tab.text and "<img src=x" not in tab.html
    assert "<img" not in shipyard.download_file("sheet")


def test_long_name_wraps_in_place_of_numbers(open_tab):
    shipyard = open_tab("shipyard").send_event("set_name", value="W" * 90)
    battle = (
        shipyard.send_event("send_ship", screen="battle")
        .fill_form(battles="10", seed="1")
        .send_event("run")
    )
    assert f'class="long">{"W" * 90}' in battle.html
    assert re.search(r'class="no-wrap">[\d.]+% to', battle.html)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"hull = 'six'", "not a"),
        (b"", "is empty"),
        ("hull = 6".encode("utf-16"), "UTF-8"),
        (b"#" * 1_100_000, "limit of 1,000,000"),
    ],
    ids=["invalid", "empty", "encoding", "oversized"],
)
def test_invalid_upload_is_rejected(open_tab, tmp_path, content, expected):
    assert expected in open_tab("hangar").upload_file("bad.toml", content).notices
    assert list(tmp_path.glob("*.toml")) == []


@pytest.mark.parametrize(
    ("content", "screen"),
    [
        ("hull = 3\nmaximize = 'hp'", "shipyard"),
        ("[weapons.LB]\nprice = 5", "shipyard"),
        ("ships = 2\nofficial = true", "fleets"),
        ("[[sides]]\n[[sides]]", "battle"),
    ],
)
def test_file_opens_on_screen_for_its_kind(open_tab, content, screen):
    tab = open_tab("hangar").upload_file("mine.toml", content.encode()).open_file("mine.toml")
    assert tab.screen == screen and not tab.has_error
