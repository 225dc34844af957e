import re
import tomllib
from pathlib import Path

import pytest

from sfopt import InputError, Request, best, crews, load_fleet, muster, refit, reroll, save_fleet
from tests.conftest import ROOT

POD_LASER = '[weapons.PL]\nlike = "LC"\nname = "pod laser"\nmhs = 3\nspace = 20\nprice = 6000\n'
SCOUTS = "[roles]\nscout = { share = 1 }\n"

pytestmark = pytest.mark.usefixtures("working_directory")


def generate_fleet(doctrine, **options):
    Path("guild").mkdir(exist_ok=True)
    Path("guild/tech.toml").write_text(POD_LASER)
    Path("guild/doctrine.toml").write_text(doctrine)
    return muster({"faction": "guild/doctrine.toml", "ships": 2, "seed": 1} | options)


def count_units(ship, name):
    return ship.report.get_amount(ship.rulebook.items[name].units)


def test_documented_example_satisfies_every_ban_and_requirement():
    manual = (ROOT / "docs/fleets.md").read_text()
    (example,) = (text for text in re.findall(r"(?s)```toml\n(.*?)```", manual) if "ban =" in text)
    fleet = generate_fleet(example, ships=None, budget="14M")
    assert {ship.role for ship in fleet.ships} == tomllib.loads(example)["roles"].keys()
    for ship in fleet.ships:
        assert ship.report.legal and not count_units(ship, "T") and not count_units(ship, "EB")
        assert count_units(ship, "PL") >= {"scout": 1, "destroyer": 2, "freighter": 0}[ship.role]
        assert ship.role != "scout" or not count_units(ship, "AR")
        assert ship.role != "freighter" or not count_units(ship, "PL")


def test_requirement_overrides_role_ban_and_keeps_higher_role_floor():
    fleet = generate_fleet("require = { T = 1, AR = 1 }\nmini = 2\n" + SCOUTS)
    assert all(count_units(ship, "T") and count_units(ship, "AR") >= 4 for ship in fleet.ships)


def test_ban_on_lifeboats_lifts_their_implied_floor():
    fleet = generate_fleet('ban = ["lifeboats"]\n[roles]\nliner = { share = 1 }')
    assert [count_units(ship, "lifeboat") for ship in fleet.ships] == [0, 0]


def test_role_that_cannot_carry_shared_requirement_is_exempt_with_note():
    roles = "[roles]\nfighter = { share = 1 }\ndestroyer = { share = 1 }"
    fleet = generate_fleet("mini = 1\nrequire = { EB = 1 }\n" + roles, ships=6)
    assert {(ship.role, count_units(ship, "EB")) for ship in fleet.ships} == {
        ("fighter", 0),
        ("destroyer", 1),
    }
    assert any("fighter cannot carry EB" in note for note in fleet.notes)


def test_role_that_cannot_carry_own_requirement_is_omitted_with_note():
    fleet = generate_fleet("mini = 0\n" + SCOUTS + "raider = { share = 1, require = { DC = 1 } }")
    assert {ship.role for ship in fleet.ships} == {"scout"}
    assert "can build no raider" in fleet.notes[-1]


def test_user_house_rules_override_those_of_doctrine_under_any_name():
    doctrine = 'house-rules = "tech.toml"\nrequire = ["pod laser"]\n' + SCOUTS
    fleet = generate_fleet(doctrine, house_rules={"weapons": {"pod laser": {"price": 7000}}})
    weapon = fleet.rulebook.catalog.weapons["PL"]
    assert (weapon.price, weapon.space) == (7000, 20)
    assert all(count_units(ship, "PL") for ship in fleet.ships)


def test_saved_fleet_does_not_depend_on_doctrine_files():
    Path("guild").mkdir()
    Path("guild/cutter.toml").write_text('hull = "3-4"\nmaximize = "combat"\npeer = "frigate"')
    fleet = generate_fleet(
        'house-rules = "tech.toml"\nrequire = ["PL"]\nban = ["AR"]\nspecies = { Vrusk = 1 }\n'
        'names = ["{bird}"]\n[roles]\n"cutter.toml" = { share = 1 }'
    )

    def summarize_fleet(source):
        rerolled = reroll(source, fleet.ships[0].name, seed=2)
        assert all(count_units(ship, "PL") for ship in rerolled.ships)
        ships = [(ship.stat_block, ship.cost) for ship in (*source.ships, *rerolled.ships)]
        return ships, [crew.members for crew in crews(source)]

    expected = summarize_fleet(fleet)
    save_fleet(fleet, "fleet.toml")
    Path("guild").rename("elsewhere")
    assert summarize_fleet(load_fleet("fleet.toml")) == expected
    assert {member.species for member in expected[1][0]} == {"Vrusk"}


def test_refit_keeps_to_ban_of_doctrine():
    ship = generate_fleet('ban = ["AR"]\n' + SCOUTS).ships[0]
    design = refit(ship, Request.read({"budget": "500k"})).answer.design
    assert not design.get_amount(design.rulebook.items["AR"].units)


def test_included_design_keeps_its_price_and_banned_part():
    design = best({"role": "scout", "hull": 3, "minimize": "cost", "name": "Ours"}).design
    doctrine = 'ban = ["AR"]\nhouse-rules.weapons.LB.price = 1\n' + SCOUTS
    fleet = generate_fleet(doctrine, include=[design])
    (included,) = (ship for ship in fleet.ships if ship.name == "Ours")
    assert included.cost == design.metrics["cost"] and count_units(included, "AR")
    assert any("the doctrine bans its AR" in note for note in fleet.notes)


def test_official_ships_are_unrestricted_with_note():
    fleet = generate_fleet('ban = ["AR"]\n' + SCOUTS, official=True)
    assert all("AR" in ship.stat_block for ship in fleet.ships)
    assert any("do not apply" in note for note in fleet.notes)


def test_conflicting_rule_of_play_names_doctrine():
    party = {"hull": 3, "weapons": ["LB"], "house-rules": {"weapons": {"LB": {"range": 4}}}}
    with pytest.raises(InputError, match=r"weapons\.LB\.range.*guild/doctrine\.toml"):
        generate_fleet("house-rules.weapons.LB.range = 5\n" + SCOUTS, versus=party)


def test_ban_on_part_of_another_rule_system_is_ignored():
    assert generate_fleet('ban = ["nanofiber"]\n' + SCOUTS, rules="lane").ships


@pytest.mark.parametrize(
    ("doctrine", "key", "text"),
    [
        ('ban = ["phaser"]\n' + SCOUTS, "ban", "phaser"),
        ("require = { phaser = 1 }\n" + SCOUTS, "require", "phaser"),
        ('[roles]\nscout = { share = 1, ban = ["phaser"] }', "roles.scout.ban", "phaser"),
        ('ban = ["torpedoes"]\nrequire = { T = 2 }\n' + SCOUTS, "require", "bans it"),
        ('ban = ["ICM"]\nrequire = { ICM-rounds = 2 }\n' + SCOUTS, "require", "bans it"),
        (
            'ban = ["LB"]\n[roles]\nscout = { share = 1, require = ["laser battery"] }',
            "roles.scout.require",
            "the key ban",
        ),
        (
            'require = ["LB"]\n[roles]\nscout = { share = 1, ban = ["LB"] }',
            "require",
            "the key roles.scout.ban",
        ),
        ("mini = 0\nrequire = { DC = 1 }\n" + SCOUTS, "require", "no role"),
        ('house-rules = "missing.toml"\n' + SCOUTS, "house-rules", "missing.toml"),
        ("house-rules.weapons.LB.price = -1\n" + SCOUTS, "house-rules.weapons.LB.price", "-1"),
    ],
)
def test_invalid_doctrine_error_names_file_and_key(doctrine, key, text):
    with pytest.raises(InputError, match=text) as error_info:
        generate_fleet(doctrine)
    (problem,) = error_info.value.problems
    assert (problem.source, problem.field) == ("guild/doctrine.toml", key)
