from pathlib import Path

import pytest

from sfopt import Clock, InputError, Request, battle, counter, html_replay
from sfopt.battles.battlefield import Battlefield
from sfopt.common.resources import SCENARIOS_DIRECTORY
from tests.battles.harness import build_stat_block


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compute_win_share(odds):
    return odds.wins[0] / sum(odds.wins)


def write_ships(**ships):
    for name, text in ships.items():
        Path(f"{name}.txt").write_text(f"{name.title()}\n{text}")
    return [f"{name}.txt" for name in ships]


@pytest.mark.parametrize("side", ["frigate", "assault-scout", "minelayer", "2xfighter,destroyer"])
def test_mirror_match_is_even_and_ends(side):
    odds = battle(side, side, battles=1500, seed=1).odds
    assert sum(odds.wins) + odds.draws == odds.battles == 1500
    assert compute_win_share(odds) == pytest.approx(0.5, abs=0.04)
    assert odds.unfinished < 0.05 * odds.battles


def test_seed_fixes_the_battles_on_any_number_of_cores():
    one, again, other = (
        battle("frigate", "destroyer", battles=500, seed=seed, log=True, clock=Clock(cores=cores))
        for seed, cores in ((1, 1), (1, 3), (2, 1))
    )
    assert (one.odds, one.events) == (again.odds, again.events)
    assert one.odds != other.odds


@pytest.mark.parametrize(("other", "max_count"), [("frigate", 2600), ("battleship", 400)])
def test_battles_go_on_until_the_odds_are_known_to_two_points(other, max_count):
    odds = battle("frigate", other, seed=1).odds
    assert odds.margin <= 0.02
    assert odds.battles <= max_count


def test_interval_holds_the_share_and_narrows_with_more_battles():
    few, many = (battle("frigate", "destroyer", battles=n, seed=1).odds for n in (100, 2500))
    (low, high), (near_low, near_high) = few.compute_interval(0), many.compute_interval(0)
    assert low < few.wins[0] / 100 < high
    assert near_high - near_low == pytest.approx((high - low) / 5, rel=0.3)


@pytest.mark.parametrize("handicap", ["ADF 1", "MR 1"])
def test_lower_adf_or_mr_loses_battles(handicap):
    fit = {"nimble": "", "hampered": handicap}
    sides = write_ships(
        **{n: build_stat_block(f"HS 5 HP 30 ADF 4 MR 4 {h}", "LC") for n, h in fit.items()}
    )
    assert compute_win_share(battle(*sides, battles=500, seed=1).odds) > 0.6


def test_fast_ship_with_the_longer_reach_keeps_its_distance():
    sides = write_ships(
        kite=build_stat_block("HP 30", "EB x2"),
        brute=build_stat_block("HP 60 ADF 1 MR 1", "2 RB (x40)"),
    )
    assert battle(*sides, battles=200, seed=1).odds.points > 0.8
    events = [e for seed in range(5) for e in battle(*sides, battles=1, seed=seed, log=True).events]
    shots = [event.weapon for event in events if event.type == "shot"]
    assert shots.count("EB") > 10 * shots.count("RB")


def test_beaten_ship_flees_unless_retreat_is_ruled_out():
    (hulk,) = write_ships(hulk=build_stat_block("HP 40"))
    fled = [
        battle(hulk, "destroyer", Request.read({"ruling": rule}), battles=100, seed=1).odds.escaped[
            0
        ]
        for rule in ("retreat=allowed", "retreat=none")
    ]
    assert fled[0] > 90
    assert fled[1] == 0


def test_battle_that_cannot_end_is_a_draw():
    assert battle(*write_ships(hulk=build_stat_block()) * 2, battles=10).odds.draws == 10


def test_light_cruiser_beats_a_minelayer_and_seekers_spare_stations():
    assert compute_win_share(battle("light-cruiser", "minelayer", battles=300, seed=1).odds) > 0.65
    events = battle("minelayer", "armed-station", battles=1, seed=1, log=True).events
    assert [event for event in events if event.type == "strike" and event.target == 1] == []


def test_better_crew_wins():
    odds = battle("frigate", "frigate", crews="green,elite", battles=500, seed=1).odds
    assert compute_win_share(odds) < 0.35


def test_house_ruled_weapon_fires():
    request = Request.read({"house-rules": SCENARIOS_DIRECTORY / "house-rules/pod-laser.toml"})
    sides = write_ships(
        pod=build_stat_block("HS 1 HP 50", "PL"), hulk=build_stat_block("HP 8 ADF 1")
    )
    events = battle(*sides, request.replace(range=2), battles=1, seed=1, log=True).events
    assert {event.weapon for event in events if event.type == "shot"} == {"PL"}


def test_old_figures_open_with_a_note():
    old = Request.read({"house-rules": {"battle": {"opening-range": 12, "bearing-per-mr": 30}}})
    result = battle("frigate", "frigate", old, battles=1)
    assert result.opening_range == 12
    assert "bearing-per-mr" in result.notes[0]


def test_freighter_of_close_escort_goes_straight_across():
    result = battle(scenario="close-escort", battles=1, seed=2, log=True)
    assert [len(side) for side in result.sides] == [4, 2]
    first = next(event for event in result.events if event.type == "move" and event.ship == 3)
    assert [facing for _, _, facing in first.path] == [0] * 5


def test_in_the_stand_the_sathar_move_first_and_the_station_orbits():
    events = battle(scenario="the-stand", battles=1, seed=1, log=True).events
    assert next(event.side for event in events if event.type == "phase") == 1
    assert sum(event.aboard is not None for event in events if event.type == "place") == 11
    assert {"orbit", "launch", "lay"} <= {event.type for event in events}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[[sides]]\n", "sides"),
        ("[[sides]]\nat = [90, 1]\n[[sides]]\nat = [1, 1]\n", "off the map"),
        ("[[sides]]\nspeed = 99\n[[sides]]\n", "speed"),
    ],
)
def test_invalid_scenario_error_names_the_field(text, expected):
    Path("mine.toml").write_text(text)
    with pytest.raises(InputError, match=expected):
        battle("frigate", "frigate", scenario="mine.toml")


def test_largest_sides_fight_and_a_larger_is_refused():
    assert battle("300xfrigate", "300xfrigate", battles=1, seed=1).odds.battles == 1
    with pytest.raises(InputError, match="300 ships"):
        battle("301xfrigate", "frigate")


def test_replay_keeps_a_ships_name_as_text():
    Path("odd.txt").write_text('Name: "</script><img src=x>"\n' + build_stat_block("HP 30", "LB"))
    page = html_replay(battle("odd.txt", "frigate", battles=1, seed=1, log=True))
    assert "img src=x" in page
    assert "<img" not in page


def test_counter_beats_the_destroyer_at_its_own_cost():
    found = counter("destroyer", Request.read({"hull": "6-7", "budget": 3_666_000}), seed=1)
    assert found.answer.status == "feasible"
    assert found.answer.designs[0].metrics["cost"] <= 3_666_000
    assert found.odds.compute_interval(0)[0] > 0.8


def test_stopped_batch_is_marked_in_the_result_json_and_terminal(monkeypatch, sfopt):
    run_batch = Battlefield._run_batch

    def run_batch_and_stop(battlefield, seed, first, target, clock, captains):
        odds = run_batch(battlefield, seed, first, target, clock, captains)
        clock.stop()
        return odds

    assert not battle("frigate", "frigate", battles=150).is_stopped
    monkeypatch.setattr(Battlefield, "_run_batch", run_batch_and_stop)
    assert battle("frigate", "frigate", battles=150).is_stopped
    assert sfopt("battle frigate frigate --json").json["stopped"]
    assert "Stopped early" in sfopt("battle frigate frigate --battles 150").text
