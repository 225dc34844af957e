import shutil
from collections import Counter
from io import BytesIO, TextIOWrapper
from pathlib import Path

import pytest

from sfopt import (
    FleetRequest,
    InputError,
    battle,
    crews,
    load,
    load_fleet,
    muster,
    packet,
    reroll,
    save_fleet,
)
from sfopt.cli import run
from tests.conftest import ROOT, shrink_encounter_search

PARTY_PATH = "scenarios/designs/gullwing.toml"
SCENARIOS = ["ambush", "convoy", "station-raid", "blockade"]
GUNBOAT = {"hull": 6, "engines": 6, "weapons": ["LC", "LB", "LB"], "defenses": ["RH"]}
RAIDER = GUNBOAT | {"weapons": ["LC", "LB", "LB", "grapples"]}


def generate_fleet(**options):
    return muster(FleetRequest.read({"seed": 1} | options))


def save_ambush(directory, *options):
    path = directory / "raid.toml"
    arguments = [
        "--versus",
        str(ROOT / PARTY_PATH),
        "--scenario",
        "ambush",
        "--seed",
        "1",
        *options,
    ]
    with shrink_encounter_search():
        assert run(["fleet", *arguments, "--save", str(path)]) == 0
    return path


@pytest.fixture(scope="module")
def ambush():
    with shrink_encounter_search():
        return generate_fleet(versus=str(ROOT / PARTY_PATH), scenario="ambush")


@pytest.fixture(scope="module")
def ambush_path(tmp_path_factory):
    return save_ambush(tmp_path_factory.mktemp("ambush"))


@pytest.fixture(scope="module")
def pirate_ambush_path(tmp_path_factory):
    return save_ambush(tmp_path_factory.mktemp("ambush"), "--faction", "pirate")


def snapshot_ships(ships):
    """Return the stat block and the crew names of each of `ships`, by ship name."""
    crew_names = {
        crew.ship.name: [member.name for member in crew.members] for crew in crews(ships, seed=1)
    }
    return {ship.name: (ship.stat_block, crew_names[ship.name]) for ship in ships}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_target_risk_holds_in_independent_battles(scenario, working_directory):
    fleet = generate_fleet(faction="pirate", versus=PARTY_PATH, scenario=scenario, risk=25)
    odds = battle(PARTY_PATH, fleet, scenario=scenario, seed=99).odds
    assert odds.risk == pytest.approx(0.25, abs=0.05)
    assert sum(fleet.encounter.endings.values()) == pytest.approx(1)


def test_unattainable_risk_is_explained(small_encounters):
    options = {"versus": "battleship", "risk": 90, "official": True}
    empty_fleet = generate_fleet(**options, budget="50k")
    assert not empty_fleet.ships and "budget is too small" in empty_fleet.notes[-1]
    assert "not dangerous enough" in generate_fleet(**options, ships=1).notes[-1]


def test_ambush_fleet_meets_pursuit_requirement(small_encounters):
    fleet = generate_fleet(faction="pirate", versus="frigate", scenario="ambush", difficulty="hard")
    ships = [ship for ship in fleet.ships if ship.combatant.hull > 1]
    assert all(ship.combatant.adf >= 4 and ship.report.get_amount("grapples") for ship in ships)
    assert fleet.encounter.endings["captured"] > 0.1


def test_ships_are_captured_only_in_prize_scenario():
    target = {"hull": 6, "hull_type": "cargo", "engine": "ion", "weapons": ["LB"]}
    duel, ambush = (
        battle(target, [RAIDER, RAIDER], scenario=name, battles=200, seed=1).odds.captured[0]
        for name in ("duel", "ambush")
    )
    assert duel == 0 and ambush > 100


def test_convoy_adds_freighters_that_move_to_exit():
    result = battle("battleship", "fighter", scenario="convoy", battles=50, seed=1, log=True)
    assert [ship.name for ship in result.sides[0][1:]] == ["First Freighter", "Second Freighter"]
    moves = [event for event in result.events if event.type == "move" and event.ship == 1]
    assert moves[-1].path[-1][0] > moves[0].start[0] and result.odds.points > 0.9


def test_stealth_reduces_opening_range_unless_enemy_has_sensors():
    stealth_ship = GUNBOAT | {"stealth": "radar"}
    sensor_ship = GUNBOAT | {"outfit": {"energy-sensors": 1}}
    ranges = [
        battle(stealth_ship, target, battles=1).opening_range for target in (GUNBOAT, sensor_ship)
    ]
    assert ranges == [6, 24]


@pytest.mark.parametrize("markdown", [False, True])
def test_packet_includes_ships_scenario_and_crews(markdown, pirate_ambush_path):
    page = packet(pirate_ambush_path, markdown=markdown)
    names = [ship.name for ship in load(pirate_ambush_path)]
    for fragment in (
        "Gullwing",
        *names,
        "as prizes",
        "grapple",
        "south-west",
        "As a prize",
        "commander",
    ):
        assert fragment.replace("'", "") in page.replace("&#39;", "").replace("'", "")


def test_packet_requires_party():
    with pytest.raises(InputError, match="versus"):
        packet("frigate")


@pytest.mark.parametrize(
    "line",
    ["battle {} --battles 20 --seed 1", "battle frigate {} --battles 20 --seed 1", "sheet {}"],
)
def test_piped_encounter_matches_file(line, ambush_path, sfopt, monkeypatch):
    shutil.copy(ambush_path, "raid.toml")
    monkeypatch.setattr("sys.stdin", TextIOWrapper(BytesIO(Path("raid.toml").read_bytes())))
    piped = sfopt(line.format("-"))
    saved = sfopt(line.format("raid.toml"))
    assert piped == saved
    assert "Ambush" in piped.out


@pytest.mark.parametrize("markdown", [False, True])
def test_packet_includes_odds(markdown, ambush):
    assert f"loses a ship in {ambush.encounter.risk:.0%}" in packet(ambush, markdown=markdown)


def test_reroll_changes_exactly_one_ship():
    old_fleet = generate_fleet(faction="sathar", budget="45M")
    for ship in {ship.role: ship for ship in old_fleet.ships}.values():
        new_fleet = reroll(old_fleet, ship.name, seed=3)
        before, after = snapshot_ships(old_fleet.ships), snapshot_ships(new_fleet.ships)
        assert len(after) == len(before) and new_fleet.cost <= old_fleet.budget
        assert [name for name in before if before[name] != after.get(name)] == [ship.name]
        bay_count = sum(member.combatant.hangar.get(1, 0) for member in new_fleet.ships)
        assert sum(member.combatant.hull == 1 for member in new_fleet.ships) <= bay_count


def test_refit_updates_ship_in_saved_fleet(sfopt):
    sfopt("fleet --faction militia --budget 12M --seed 1 --save patrol.toml")
    before = snapshot_ships(load("patrol.toml"))
    name = next(iter(before))
    line = f'refit patrol.toml --ship "{name}" --budget 200k --save patrol.toml --force'
    assert sfopt(line).code == 0
    after = snapshot_ships(load("patrol.toml"))
    assert [key for key in before if before[key] != after[key]] == [name]
    assert load_fleet("patrol.toml").cost <= load_fleet("patrol.toml").budget


def test_missing_or_unknown_ship_name_leaves_fleet_unchanged(sfopt):
    sfopt("fleet --budget 12M --seed 1 --save patrol.toml")
    saved = Path("patrol.toml").read_text()
    assert "--ship" in sfopt("refit patrol.toml --budget 200k").err
    assert sfopt("fleet patrol.toml --reroll Nobody --save patrol.toml --force").code == 2
    assert Path("patrol.toml").read_text() == saved


def test_large_fleet_has_several_classes_per_role():
    ships = generate_fleet(faction="militia", budget="200M").ships
    class_counts = Counter(ship.ship_class for ship in ships)
    role_counts = Counter(ship.role for ship in ships)
    assert max(class_counts.values()) < len(ships) / 3
    for role in (role for role, count in role_counts.items() if count >= 20):
        assert len({ship.ship_class for ship in ships if ship.role == role}) >= 3


def test_resaved_fleet_keeps_budget_and_encounter(working_directory, small_encounters):
    save_fleet(generate_fleet(versus=PARTY_PATH, scenario="ambush", budget="9M"), "raid.toml")
    save_fleet("raid.toml", "copy.toml")
    assert Path("copy.toml").read_text() == Path("raid.toml").read_text()
    assert load_fleet("copy.toml").encounter and load_fleet("copy.toml").budget == 9_000_000


def test_battle_with_only_encounter_uses_its_party(ambush, working_directory):
    result = battle(ambush, battles=50, seed=1)
    assert result.scenario.name == "Ambush"
    assert result.odds == battle(PARTY_PATH, ambush, battles=50, seed=1).odds


def test_reroll_respects_fleet_miniaturization(working_directory):
    save_fleet(generate_fleet(faction="sathar", budget="20M", mini=0), "plain.toml")
    for seed, ship in enumerate(load("plain.toml")):
        ships = reroll("plain.toml", ship.name, seed=seed).ships
        assert {mount.mini for member in ships for mount in member.combatant.mounts} == {0}


def test_refit_budget_defaults_to_unspent_fleet_budget(sfopt):
    sfopt("fleet --faction militia --budget 12M --seed 1 --save patrol.toml")
    unspent_budget = load_fleet("patrol.toml").unspent_budget
    name = load("patrol.toml")[0].name
    line = f'refit patrol.toml --ship "{name}" --json'
    printed = sfopt(line).json
    saved = sfopt(f"{line} --save patrol.toml --force").json
    assert printed["outlay"] == saved["outlay"] <= unspent_budget


def test_ship_option_selects_from_either_side(sfopt):
    sfopt("fleet --budget 12M --seed 1 --save patrol.toml")
    name = load("patrol.toml")[1].name
    (as_subject,) = sfopt(f'check patrol.toml --ship "{name}" --against frigate --json').json[
        "designs"
    ]
    (as_enemy,) = sfopt(f'check frigate --ship "{name}" --against patrol.toml --json').json[
        "designs"
    ]
    assert (
        as_subject["name"] == name
        and "Frigate" in as_subject["engagement"]
        and name in as_enemy["engagement"]
    )


def test_duplicate_ship_names_in_fleet_file_are_numbered(sfopt):
    Path("twins.toml").write_text(
        '[[classes]]\nname = "Twin"\nships = ["Twin", "Twin"]\n'
        "design = { hull = 4, damage = { hp = 3 } }"
    )
    assert sfopt('repair twins.toml --ship "Twin 2" --save twins.toml --force').code == 0
    assert [ship.is_damaged for ship in load("twins.toml")] == [True, False]


def test_crew_is_identical_across_commands(sfopt):
    sfopt("fleet --budget 12M --seed 5 --save patrol.toml")
    crew = crews("patrol.toml")[0]
    for command in ("crew", "sheet --crew", "sheet --owner"):
        page = sfopt(f'{command} patrol.toml --ship "{crew.ship.name}"').out
        assert all(word in page for word in crew.members[0].name.split())
