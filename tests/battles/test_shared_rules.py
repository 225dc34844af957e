from functools import cache
from pathlib import Path

import pytest
import tomli_w

from sfopt import (
    Clock,
    InputError,
    battle,
    counter,
    html_replay,
    load_fleet,
    markdown_sheets,
    muster,
    packet,
    save_fleet,
)
from sfopt.api.fleets import recompute_odds
from sfopt.api.ships import load_ships_to_compare
from sfopt.core.request import Request
from sfopt.games.knight_hawks.catalog.equipment import Defense, Equipment, Warhead, Weapon
from sfopt.games.shared_rules import PLAY_KEYS
from sfopt.trials.encounter import EncounterCalibrator

DESIGN = {
    "hull": 8,
    "hangar": {"1": 1},
    "weapons": [
        "LC",
        {"type": "LB", "grade": 1},
        {"type": "T", "rounds": 4, "warheads": {"guidance": 4}},
    ],
    "defenses": ["RH"],
}
POD_LASER = {"weapons": {"PL": {"like": "LB", "dice": "3d10"}}}
PLAY_RULES = [
    {"combat": {"range-loss": 0}},
    {"combat": {"damage": {"hull": {"hull": 3}}}},
    {"battle": {"opening-range": 3}},
    {"battle": {"most-turns": 2}},
    {"programs": {"grade-bonus": 40}},
    {"weapons": {"laser battery": {"dice": "5d10"}}},
    {"weapons": {"LB": {"chance": {"RH": 5}}}},
    {"warheads": {"guidance": {"dice": 9}}},
    {"official": {"fighter": {"hp": 80}}},
    {"rulings": {"retreat": "none"}},
]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_design(path, rules=None, /, **keys):
    house_rules = dict(rules or {})
    table = DESIGN | {"rulings": house_rules.pop("rulings", {}), "house-rules": house_rules}
    Path(path).write_text(tomli_w.dumps(table | keys))
    return path


def run_battle(one, other, rules=None):
    request = {"house-rules": rules} if rules else {}
    result = battle(one, other, request, battles=40, seed=1, log=True)
    events = [event.model_dump(exclude={"name"}) for event in result.events]
    return events, result.odds.wins, result.odds.find_turn_quantile(), result.odds.destroyed


@cache
def run_default_battle():
    plain = write_design("a.toml")
    return run_battle(plain, plain)


@pytest.mark.parametrize("rules", PLAY_RULES, ids=str)
def test_rule_of_play_in_either_file_applies_to_both_sides(rules):
    plain, custom = write_design("a.toml"), write_design("b.toml", rules)
    expected = run_battle(plain, plain, rules)
    assert expected != run_default_battle()
    assert run_battle(plain, custom) == expected
    assert run_battle(custom, plain) == expected


def test_rules_of_several_ships_and_systems_are_merged():
    plain = write_design("a.toml")
    first = write_design("b.toml", {"battle": {"opening-range": 7}})
    lane = write_design("c.toml", {"rulings": {"retreat": "none"}}, rules="lane", weapons=["LB"])
    result = battle([plain, first], ["frigate", lane], battles=1)
    assert (result.opening_range, result.rulings["retreat"]) == (7, "none")


def test_official_ship_takes_the_stat_line_of_the_other_file():
    custom = write_design("b.toml", {"official": {"frigate": {"hp": 77}}})
    assert battle("frigate", custom, battles=1).sides[0][0].combatant.hp == 77


def test_replay_shows_the_arc_of_the_merged_rules():
    plain = write_design("a.toml")
    rules = {"weapons": {"LC": {"range": 2}}, "rulings": {"side-rows": "from-1"}}
    custom = write_design("b.toml", rules)

    def render_replay(other, request):
        return html_replay(battle(plain, other, request, battles=1, seed=1, log=True))

    from_file = render_replay(custom, {})
    assert from_file == render_replay(write_design("b.toml"), {"house-rules": rules})


JOINING_CALLS = {
    "battle": lambda a, b: battle(a, b, battles=1),
    "one side": lambda a, b: battle([a, b], "frigate", battles=1),
    "counter": lambda a, b: counter([a, b], {"budget": "1M"}),
    "counter from": lambda a, b: counter(b, {"from": a, "budget": "9M"}),
    "fleet": lambda a, b: muster({"include": a, "versus": b}),
    "compare": lambda a, b: load_ships_to_compare([a, b], Request()),
    "sheet": lambda a, b: markdown_sheets([a, b]),
    "packet": lambda a, b: packet(a, b),
}


@pytest.mark.parametrize("call", JOINING_CALLS)
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (
            {"combat": {"dead-ahead": 10}},
            {"combat": {"Dead Ahead": 30}},
            "combat.dead-ahead is 10 in a.toml, but 30 in b.toml",
        ),
        (
            POD_LASER,
            {"weapons": {"PL": {"like": "LB"}}},
            'weapons.PL.dice is "3d10" in a.toml, but "1d10" in b.toml',
        ),
        (
            {"rulings": {"retreat": "allowed"}},
            {"rulings": {"retreat": "none"}},
            'retreat is "allowed" in a.toml, but "none" in b.toml',
        ),
    ],
)
def test_conflict_error_names_key_values_and_files(call, first, second, expected):
    paths = write_design("a.toml", first), write_design("b.toml", second)
    for ordered in (paths, paths[::-1]):
        with pytest.raises(InputError, match=expected):
            JOINING_CALLS[call](*ordered)


def test_request_overrides_conflicting_files():
    paths = [write_design(f"{n}.toml", {"battle": {"opening-range": n}}) for n in (4, 5)]
    request = {"house-rules": {"battle": {"opening-range": 6}}}
    assert battle(*paths, request, battles=1).opening_range == 6


def test_construction_rules_stay_with_their_ship():
    paths = [write_design(f"{n}.toml", {"hull": {"price": n}, **PLAY_RULES[n]}) for n in (1, 2)]
    first, second = battle(*paths, battles=1).sides
    assert second[0].cost - first[0].cost == DESIGN["hull"]


def test_copied_weapon_does_not_follow_the_other_files_change_to_its_original():
    rules = {"weapons": {"LB": {"price": 1}, "PL": {"like": "LB"}}}
    copied = write_design("a.toml", rules, weapons=["PL", "LB"])
    other = write_design("b.toml", {"weapons": {"LB": {"range": 2, "forward": True}}})
    weapons = battle(copied, other, battles=1).sides[0][0].combatant.weapons
    assert [(weapon.range, weapon.forward) for weapon in weapons] == [(9, False), (2, True)]


def test_new_defense_protects_against_the_other_files_weapons():
    rules = {"defenses": {"XH": {"like": "RH"}}, "weapons": {"LB": {"chance": {"XH": 7}}}}
    custom = write_design("b.toml", rules, defenses=["XH"])
    (weapon,) = battle("minelayer", custom, battles=1).sides[0][0].combatant.weapons[:1]
    assert (weapon.code, weapon.chance["XH"]) == ("LB", 7)


def test_survivors_keep_their_own_rules():
    custom = write_design("b.toml", {"battle": {"most-turns": 1}, "combat": {"evasion": 1}})
    result = battle(write_design("a.toml"), custom, battles=1, seed=1, log=True)
    assert [ship.rulebook.figures.house_rules for ship in result.survivors(0)] == [{}]


def test_sheets_and_packet_use_the_rules_of_every_file():
    rules = {"combat": {"damage": {"hull": {"text": "Custom row"}}}}
    paths = write_design("a.toml"), write_design("b.toml", rules)
    for first, second in (paths, paths[::-1]):
        assert "Custom row" in markdown_sheets([first, second])
        assert "Custom row" in packet(first, second, markdown=True)


def test_sheet_damage_table_has_the_new_weapons_of_every_file():
    paths = [
        write_design(f"{code}.toml", {"weapons": {code: {"like": "LB"}}}, weapons=[code])
        for code in ("XA", "XB")
    ]
    assert "XA, XB" in markdown_sheets(paths[::-1])


@pytest.mark.parametrize("rules", [{"engagement": {"ranges": [1]}}, PLAY_RULES[0]])
def test_comparison_scores_all_ships_under_the_same_rules(rules):
    plain, custom = load_ships_to_compare(
        [write_design("a.toml"), write_design("b.toml", rules)], Request()
    )
    assert (
        plain.metrics == custom.metrics != load_ships_to_compare(["a.toml"], Request())[0].metrics
    )


def test_counter_uses_the_enemys_rules_but_cannot_buy_its_new_weapon(monkeypatch):
    monkeypatch.setattr("sfopt.api.trials.find_best_counter", lambda *arguments: arguments)
    enemy = write_design("b.toml", POD_LASER | PLAY_RULES[0], weapons=["PL"])
    spec, _, contest, *_ = counter(enemy, {"budget": "1M"})
    assert (
        spec.rulebook.catalog.combat.range_loss == contest.rulebook.catalog.combat.range_loss == 0
    )
    assert spec.source.build_spec().rulebook is spec.rulebook
    assert "PL" not in spec.rulebook.catalog.weapons


def test_fleet_is_sized_and_saved_under_the_partys_rules(monkeypatch):
    monkeypatch.setattr("sfopt.trials.encounter.MAX_ATTEMPTS", 1)
    run_battles = EncounterCalibrator._estimate_odds
    monkeypatch.setattr(
        EncounterCalibrator,
        "_estimate_odds",
        lambda self, fleet, *_: run_battles(self, fleet, 4, 0),
    )
    party = write_design("b.toml", {"battle": {"most-turns": 1}})
    fleet = muster({"versus": party, "official": True, "seed": 1})
    assert fleet.matchup.odds.unfinished == fleet.matchup.odds.battles
    save_fleet(fleet, "fleet.toml")
    assert load_fleet("fleet.toml").rulebook.catalog.battle.most_turns == 1
    assert recompute_odds(load_fleet("fleet.toml"), Clock()).matchup.odds.find_turn_quantile() == 1


def test_joined_fleets_keep_the_rules_of_their_printed_ships():
    save_fleet(load_fleet("frigate", {"house-rules": PLAY_RULES[0]}), "second.toml")
    save_fleet(["destroyer", "second.toml"], "joined.toml")
    assert load_fleet("joined.toml").rulebook.catalog.combat.range_loss == 0


@pytest.mark.parametrize(
    ("table", "schema"), [("weapons", Weapon), ("defenses", Defense), ("warheads", Warhead)]
)
def test_every_figure_of_a_part_is_classified_as_play_or_construction(table, schema):
    construction = {*Equipment.model_fields, "warheads", "outlawed"} - {"kind"}
    play = {field.replace("_", "-") for field in schema.model_fields.keys() - construction}
    assert play == set(PLAY_KEYS[table])


@pytest.mark.parametrize("protects", ["all", "freighters"])
def test_missing_protected_ships_error_names_key_and_value(protects):
    scenario = {"sides": [{"protects": protects, "exit": "east"}, {}]}
    with pytest.raises(InputError, match=rf'sides\[1\].wards`: protects = "{protects}", but'):
        battle("fortress", "frigate", scenario=scenario, battles=1)
