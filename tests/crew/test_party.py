import pytest

from sfopt import InputError, battle, crews, load, owners_sheet, save_design, with_party

SHIP = {"name": "Kestrel", "hull": 5, "weapons": ["LC", "LB"], "outfit": {"journey-berth": 4}}


def build_party(level):
    return {
        "party": [
            {"name": "Ilsa", "skills": {"pilot": level, "energy weapons": 1}},
            {"name": "<b>Yarra</b>", "skills": {"energy-weapons": level}},
        ]
    }


def test_character_is_assigned_to_station_by_skill():
    (crew,) = crews(with_party(SHIP, build_party(6)))
    battery = next(weapon for weapon in crew.crewed_combatant.weapons if weapon.code == "LB")
    assert battery.gunners == ("<b>Yarra</b>",)
    assert battery.chance["RH"] == 40 + 5 * 6


def test_higher_skill_increases_win_rate():
    low, high = (
        battle(with_party(SHIP, build_party(level)), SHIP, battles=600, seed=1) for level in (1, 6)
    )
    assert high.odds.points > low.odds.points + 0.2


def test_party_is_saved_with_its_ship(working_directory):
    (ship,) = with_party(SHIP, "scenarios/parties/example.toml")
    save_design(ship, "ours.toml")
    assert load("ours.toml")[0].combatant.party == ship.combatant.party != ()


@pytest.mark.parametrize("skills", [{"pilot": 7}, {"pilto": 2}])
def test_invalid_skill_is_rejected(skills):
    with pytest.raises(InputError, match="skill"):
        with_party(SHIP, {"party": [{"name": "Ilsa", "skills": skills}]})


@pytest.mark.parametrize("markdown", [False, True])
def test_owners_sheet_lists_party_and_escapes_names(markdown):
    page = owners_sheet(with_party(SHIP, build_party(3)), markdown=markdown)
    assert all(word in page for word in ("Ilsa", "Yarra", "journey berth", "Computer", "fuel"))
    assert "<b>Yarra" not in page
