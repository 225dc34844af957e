"""The files in format-2/ are as release 0.2 wrote or read them, and must never be edited."""

import json
from pathlib import Path

import pytest

import sfopt

DIRECTORY = Path(__file__).parent / "format-2"
EXPECTED_LEVELS = [{"Pilot": 3, "Energy Weapons": 1}, {"Astrogation": 2, "Medic": 1}]


def list_levels(characters):
    return [character.levels for character in characters]


def test_party_file_keeps_navigation_as_astrogation():
    party = sfopt.load_party(DIRECTORY / "party.toml")
    assert (party.name, list_levels(party.characters)) == ("The Kestrel's crew", EXPECTED_LEVELS)


@pytest.mark.parametrize(("name", "count"), [("design", 1), ("fleet", 2), ("encounter", 1)])
def test_saved_party_opens_whole_and_again_after_saving(name, count, tmp_path):
    sfopt.save_fleet(DIRECTORY / f"{name}.toml", tmp_path / "again.toml")
    for path in (DIRECTORY / f"{name}.toml", tmp_path / "again.toml"):
        fleet = sfopt.load_fleet(path)
        ships = fleet.encounter.party if fleet.encounter else fleet.ships
        assert [list_levels(ship.combatant.party) for ship in ships] == [EXPECTED_LEVELS] * count


def test_saved_battle_with_format_2_sides_opens_whole(tmp_path):
    path = tmp_path / "battle.json"
    sfopt.save_battle(sfopt.start_battle(DIRECTORY / "design.toml", "frigate", seed=1), path)
    table = json.loads(path.read_text().replace('"Astrogation"', '"navigation"'))
    table["sides"][0][0]["format"] = 2
    for row in table["state"]["ships"]:
        del row["has_extra_turn"]
    path.write_text(json.dumps(table))
    (ship,) = sfopt.load_battle(path).setup.own_sides[0]
    assert list_levels(ship.combatant.party) == EXPECTED_LEVELS


@pytest.mark.parametrize(
    ("header", "keys"), [({}, {}), ({"format": 3}, {}), ({"format": 2}, {"primary": "scout"})]
)
def test_current_navigation_is_the_wilderness_skill_with_a_warning(header, keys):
    party = header | {"party": [{"name": "Ann", "skills": {"navigation": 2}} | keys]}
    (crew,) = sfopt.crews(sfopt.with_party("assault-scout", party))
    assert crew.members[0].character.levels == {"Navigation": 2}
    assert "write astrogation instead" in crew.warnings[0]
