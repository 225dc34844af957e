"""The Party screen, without a browser."""

import pytest

import sfopt
from sfopt.storage.files import parse_toml


@pytest.fixture
def tab(open_tab):
    return open_tab("party").send_event("new_party")


def edit_character(tab, **fields):
    for field, value in fields.items():
        tab.send_event(
            "set_character_field", character_id=tab.view["tab"], field=field, value=value
        )
    return tab


def set_skill(tab, skill, **fields):
    tab.send_event("add_skill", character_id=tab.view["tab"], value=skill)
    for field, value in fields.items():
        tab.send_event(
            "set_skill", character_id=tab.view["tab"], skill=skill, field=field, value=value
        )
    return tab


def export_party(tab):
    return sfopt.load_party(parse_toml(tab.download_file("file")))


def test_typed_character_is_saved_printed_and_reopened(tab):
    edit_character(
        tab, name="<b>Ann", primary="Agent", **{"abilities.PER": "60", "abilities.LOG": "35"}
    )
    set_skill(tab, "Persuasion", level="4", ability="PER").fill_form(name="Us", willpower="LOG")
    assert "70%" in tab.text and tab.get_text("willpower-score") == "35"
    assert "70%" in tab.download_file("sheets") and "<b>Ann" not in tab.html
    assert tab.send_event("save").notices.startswith("Saved as Us.toml")
    assert export_party(tab.open_file("Us.toml")) == export_party(tab)


def test_invalid_score_stays_at_its_field_and_blocks_saving(tab):
    edit_character(tab, **{"abilities.DEX": "150"})
    assert "at most 100" in tab.get_text("ability-error-DEX")
    assert "First correct the party" in tab.send_event("save").notices


def test_training_is_spent_only_when_applied_and_current(tab):
    edit_character(tab, primary="Tech", xp="30").fill_form("requirements.r1.", subject="Pilot")
    assert "for 22 XP" in tab.send_event("train").text
    assert "out of date" in edit_character(tab, xp="25").send_event("apply_training").notices
    (character,) = export_party(tab.send_event("train").send_event("apply_training")).characters
    assert (character.xp, character.levels) == (3, {"Technician": 2, "Computers": 1, "Pilot": 1})


def test_officer_is_promoted_to_a_whole_character(tab):
    name = tab.open_folds("promote").find_control("officer").options[0]
    promoted = export_party(tab.send_event("promote_officer", value=name)).characters[1]
    assert promoted.abilities == sfopt.crews("assault-scout")[0].members[0].character.abilities
    assert "already in the party" in tab.send_event("promote_officer", value=name).notices


def test_party_returns_to_the_same_saved_design(open_tab, tmp_path):
    shipyard = open_tab("shipyard").send_event("save").open_file("Gullwing.toml")
    tab = shipyard.send_event("send_ship", screen="party").send_event("add_character")
    set_skill(tab, "Navigation", ability="INT")
    tab.send_event("send_party", screen="shipyard").send_event("save")
    (character,) = sfopt.load(tmp_path / "Gullwing.toml")[0].combatant.party
    assert character.to_table()["skills"] == {"Navigation": {"level": 1, "ability": "INT"}}


def test_party_on_an_official_ship_goes_to_battle(tab):
    battle = set_skill(tab, "Pilot").send_event("send_party", screen="battle")
    assert "is not certified" in battle.fill_form(battles="4", seed="1").send_event("run").text


def test_played_battle_shows_the_crews_effects_with_their_origins(tab):
    play = set_skill(tab, "Pilot").send_event("send_party", screen="play")
    notes = play.get_text("crew-notes")
    assert all(
        text in notes for text in ("10% a move (transcribed)", "(estimate)", "not certified")
    )
