from collections import Counter
from random import Random

import pytest

from sfopt import CrewOptions, book_for, crews, load
from sfopt.crew.names import NameGenerator
from sfopt.crew.skills import SkillRules
from sfopt.games.ships import build_designed_ship
from tests.build import build_report

FIGURES = book_for({}).catalog.crew_figures
SPACER_RULES, ORIGINAL_RULES = SkillRules(FIGURES, "spacer"), SkillRules(FIGURES, "original")


def test_skill_rules_match_published_examples():
    assert SPACER_RULES.compute_check(60, 4) == 70
    assert SPACER_RULES.compute_job_skills(["pilot"], 2) == {
        "Pilot": 2,
        "Technician": 2,
        "Computers": 2,
    }
    assert ORIGINAL_RULES.compute_job_skills(["engineer"], 1) == {
        "Engineer": 1,
        "Technician": 4,
        "Robotics": 2,
    }


@pytest.mark.parametrize(
    ("skills", "xp", "primary"),
    [
        ({"Beam weapons": 1, "Robotics": 1, "Medic": 1}, 0, "Military"),
        ({"Medic": 1, "Pilot": 4}, 10 + 20 + 40 + 70, "Scientist"),
        ({"Pilot": 2, "Technician": 2, "Computers": 2}, 10 + 20 + 6 + 6, "Tech"),
        ({"Pilot": 3, "Medic": 2, "Robotics": 2, "Persuasion": 1}, 70 + 6 + 8, "Scientist"),
    ],
)
def test_min_xp_and_primary_area(skills, xp, primary):
    assert SPACER_RULES.find_cheapest_build(skills)[:2] == (xp, primary)


def count_posts(crew):
    return +sum((Counter({member.post: member.count}) for member in crew.members), Counter())


def test_small_ships_combine_jobs_and_large_ships_have_two_watches():
    fighter, scout, frigate = crews(load(["fighter,assault-scout,frigate"]))
    assert count_posts(fighter) == {"pilot, rocket gunner": 1}
    assert count_posts(scout).keys() == {
        "commander, pilot",
        "navigator, pilot",
        "engineer, energy gunner",
        "engineer, rocket gunner",
    }
    expected = {"pilot": 4, "engineer": 6, "energy gunner": 4, "operator": 4}
    assert {post: count_posts(frigate)[post] for post in expected} == expected


def test_large_sathar_fleet_needs_no_numbered_officer_names():
    rosters = crews("whole-sathar", CrewOptions(faction="sathar"), seed=1)
    names = [member.name for crew in rosters for member in crew.members if member.name]
    assert len(set(names)) > 0.97 * len(names) > 300
    assert not any(name[-1].isdigit() for name in names)


def test_engineer_count_defaults_to_base_engine_count():
    (crew,) = crews(build_report(rules="moffett", hull=15))
    assert count_posts(crew)["engineer"] == 2 * 4


@pytest.mark.parametrize(("quality", "saying_count"), [("regular", 1), ("veteran", 3)])
def test_robotic_hull_has_robots_and_named_officers(quality, saying_count):
    (crew,) = crews(
        [build_designed_ship(build_report(hull=6, hull_type="robotic", weapons=["LB"]))],
        CrewOptions(quality=quality),
    )
    assert {(bool(member.name), len(member.sayings)) for member in crew.members} == {
        (True, 0),
        (False, saying_count),
    }
    assert all(member.willpower for member in crew.members if member.name)


def test_gunner_and_pilot_levels_add_to_base_chance():
    (crew,) = crews(load(["frigate"]), CrewOptions(quality="veteran"))
    chances = {weapon.code: weapon.chance["RH"] for weapon in crew.crewed_combatant.weapons}
    assert (chances["LB"], chances["LC"]) == (40 + 20, 45 + 20 + 20)


def test_name_generator_skips_used_names():
    generator = NameGenerator(Random(1), used_names=["Fighter A", "Hope", "Hope 2"])
    names = [generator.generate_name([pattern]) for pattern in ("{letter}", "Hope", "Hope")]
    assert names == ["Fighter B", "Hope 3", "Hope 4"]
