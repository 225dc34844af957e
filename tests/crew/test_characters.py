"""Whole characters: skills, checks, foundations, robots, house rules and invalid input."""

from pathlib import Path

import pytest

import sfopt
from sfopt.crew.skills import SkillRules
from sfopt.games.knight_hawks.characters import Character
from tests.crew.parties import ILSA, build_party

FIGURES = sfopt.book_for({}).catalog.crew_figures


def get_member(*characters, options=None, ship="assault-scout", **campaign):
    (crew,) = sfopt.crews(sfopt.with_party(ship, build_party(*characters, **campaign)), options)
    return crew.members[0], crew


def test_every_area_has_the_number_of_skills_on_logans_list():
    areas = [skill.area for skill in FIGURES.skills.values() if not skill.xp]
    assert [areas.count(area) for area in FIGURES.areas] == [4, 4, 5, 12, 6, 7, 4, 5, 4]


@pytest.mark.parametrize(
    ("primary", "secondary", "xp"), [("Tech", (), 12), ("Pilot", ("Tech",), 16), ("Pilot", (), 32)]
)
def test_fourth_level_costs_by_rank_of_area(primary, secondary, xp):
    character = Character(name="A", primary=primary, secondary=secondary, skills={"Robotics": 3})
    assert SkillRules(FIGURES, "frontier").compute_cost(character, {"Robotics": 4}) == xp


def test_check_uses_chosen_ability_or_else_the_higher():
    skills = ILSA["skills"] | {"ANIMAL handling": 4, "philosophy/theology": 0}
    member, _ = get_member(ILSA | {"skills": skills})
    assert {skill.name: (skill.ability, skill.check) for skill in member.skills} == {
        "Pilot": ("DEX", 50),
        "Technician": ("LOG", 45),
        "Computers": ("LOG", 45),
        "Persuasion": ("PER", 32),
        "Animal Handling": ("INT", 65),
        "Philosophy/Theology": ("LOG", 25),
    }


@pytest.mark.parametrize(
    ("system", "implied", "required"),
    [(None, {"Computers": 2}, 3), ("original", {"Computers": 6}, 6), ("frontier", {}, None)],
)
def test_foundation_is_implied_if_unlisted_and_reported_if_too_low(system, implied, required):
    character = {"name": "Ann", "skills": {"pilot": 3, "technician": 1}}
    member, crew = get_member(character, options={"skills": system} if system else None)
    assert {skill.name: skill.level for skill in member.skills if skill.is_implied} == implied
    assert [f"needs Technician {required}" in text for text in crew.warnings] == [True] * bool(
        required
    )


def test_party_file_chooses_willpower_for_all_and_option_overrides_it():
    member, crew = get_member(ILSA, willpower="log")
    officer = next(each for each in crew.members[1:] if each.name)
    assert (member.willpower, officer.willpower) == (50, officer.character.abilities["LOG"])
    assert get_member(ILSA, willpower="log", options={"willpower": "LDR"})[0].willpower == 55


def test_robot_has_level_trigger_and_sayings_but_no_foundations():
    robot = {"level": 4, "trigger": "Wake up", "sayings": ["Noted, and ignored."]}
    member, _ = get_member({"name": "R-7", "robot": robot, "skills": {"pilot": 2}})
    assert (member.robot_level, member.trigger, member.sayings) == (
        4,
        "Wake up",
        ("Noted, and ignored.",),
    )
    assert ([skill.name for skill in member.skills], member.xp) == (["Pilot"], 0)


@pytest.mark.parametrize(
    ("changes", "key", "nearest"),
    [
        ({"skills": {"stelth": 1}}, "skills.stelth", "'Stealth'"),
        ({"skills": {"pilot": 7}}, "skills.pilot.level", "at most 6"),
        ({"skills": {"pilot": {"level": -1}}}, "skills.pilot.level", "at least 0"),
        ({"skills": {"law": {"level": 1, "ability": "STR"}}}, "skills.law.ability", "uses LOG"),
        ({"skills": {"pilot": 1, "piloting": 2}}, "skills.piloting", "Pilot is given twice"),
        ({"abilities": {"DEX": 101}}, "abilities.DEX", "at most 100"),
        ({"abilities": {"DXE": 50}}, "abilities.DXE", "'DEX'"),
        ({"primary": "teck"}, "primary", "'Tech'"),
        ({"secondary": ["tech"]}, "secondary", "Tech is given twice"),
        ({"xp": -1}, "xp", "at least 0"),
        ({"robot": 7}, "robot.level", "at most 6"),
    ],
)
def test_error_names_character_key_and_nearest_value(changes, key, nearest):
    party = build_party({"name": "Ann"}, ILSA | changes)
    for read in (sfopt.load_party, lambda table: sfopt.read_design({"hull": 3} | table)):
        with pytest.raises(sfopt.InputError) as error:
            read(party)
        (problem,) = error.value.problems
        assert problem.field == f"party[2].{key}"
        assert "Ilsa Brandt" in problem.text and nearest in problem.text


def test_characters_must_agree_on_campaign_choices():
    with pytest.raises(sfopt.InputError, match="must be LOG, as for Ann"):
        sfopt.load_party(build_party({"name": "Ann"}, ILSA | {"willpower": "LDR"}, willpower="LOG"))


def test_house_rules_add_a_skill_and_change_prices_and_checks():
    skills = {"zero-g": {"like": "athletics", "name": "Zero G"}}
    crew = {"check-per-level": 5, "xp": {"tertiary": [1] * 6}, "skills": skills}
    request = {"house-rules": {"crew": crew}}
    training = sfopt.train("frigate", build_party(ILSA), request, require="zero g=3")
    assert training.xp_spent == 3
    assert sfopt.crews(training)[0].members[0].skills[-1][:3] == ("Zero G", 3, 45)


@pytest.mark.parametrize(
    ("crew", "expected"),
    [
        ({"skills": {"law": {"area": "Lawyer"}}}, "crew.skills.law.area"),
        ({"skills": {"law": {"aliases": ["medic"]}}}, "already names another skill"),
        ({"foundations": {"spacer": {"pilot": {"engineer": [1]}}}}, "cannot be a foundation"),
        ({"complement": {"hull-sizes-each": {"cook": 5}}}, "'cook' is not a key of crew.jobs"),
    ],
)
def test_invalid_house_rule_is_rejected_on_loading(crew, expected):
    with pytest.raises(sfopt.InputError, match=expected):
        sfopt.book_for({"house-rules": {"crew": crew}})


def test_party_round_trips_through_party_design_and_fleet_files(tmp_path):
    robot = {
        "name": "R-7",
        "robot": {"level": 2, "sayings": "Yes, sir."},
        "skills": {"navigation": 1},
    }
    party = sfopt.load_party(build_party(ILSA, robot, name="Us", willpower="LOG"))
    sfopt.save_party(party, tmp_path / "party.toml")
    sfopt.save_design(sfopt.with_party({"hull": 3}, party), tmp_path / "design.toml")
    sfopt.save_fleet(sfopt.with_party("frigate", party), tmp_path / "fleet.toml")
    assert sfopt.load_party(tmp_path / "party.toml") == party
    for name in ("design.toml", "fleet.toml"):
        assert sfopt.load(tmp_path / name)[0].combatant.party == party.characters


def test_promoted_officer_keeps_checks_and_can_train(sfopt):
    line = "crew frigate --seed 4 --skills spacer --willpower LOG --json"
    officer = sfopt(line).json["crews"][0]["members"][0]
    assert sfopt(f'{line} --promote "{officer["name"].lower()}" --save npc.toml').code == 0
    (crew,) = sfopt("crew destroyer --party npc.toml --json").json["crews"]
    assert crew["members"][0] | {"post": officer["post"]} == officer
    assert len(officer["abilities"]) == 8 and officer["primary_area"]
    Path("npc.toml").write_text(
        f"# Mine.\n{Path('npc.toml').read_text()}".replace("name =", "xp = 49\nname =")
    )
    assert (
        sfopt("train frigate --party npc.toml --require pilot=3 --save npc.toml --force").code == 0
    )
    result = sfopt("train frigate --party npc.toml --require pilot=4")
    assert result.code == 1 and "With 0 XP in hand, 91 are missing" in result.text
    assert "# Mine." in Path("npc.toml").read_text()


@pytest.mark.parametrize("markdown", [False, True])
def test_character_sheet_goes_with_owners_sheet_and_packet(markdown):
    party = build_party(ILSA | {"name": "<i>Ilsa"})
    ship = sfopt.with_party("frigate", party)
    pages = [
        sfopt.character_sheets(party, markdown=markdown),
        sfopt.owners_sheet(ship, markdown=markdown),
        sfopt.packet("fighter", ship, markdown=markdown),
    ]
    for page in pages:
        assert all(text in page for text in ("32%", "40 + 9 for Technician 3", "Pan-Galactic"))
        assert "<i>Ilsa" not in page
    assert all("needs pilot level 3" in page and "(estimate)" in page for page in pages[1:])


@pytest.mark.parametrize("ship", ["frigate", "fighter.toml"])
def test_crew_costs_and_sheets_give_one_crew_count(sfopt, ship):
    Path("fighter.toml").write_text('hull = 1\nweapons = [{ type = "LB", mini = 2 }]')
    (crew,) = sfopt(f"crew {ship} --json").json["crews"]
    count = crew["crew_count"]
    assert count == sfopt(f"costs {ship} --json").json["crew_count"]
    assert crew["size"] == count["full_complement"] >= count["minimum"]
    expected = f"full complement of {crew['size']} (minimum crew of {count['minimum']})"
    for line in ("crew {}", "costs {}", "sheet {} --owner", "sheet {} --crew"):
        assert expected in sfopt(line.format(ship)).text
