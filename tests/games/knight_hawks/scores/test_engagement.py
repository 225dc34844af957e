from fractions import Fraction

import pytest

from sfopt import Request, load
from sfopt.games.knight_hawks.scores.shots import Shot
from tests.build import build_report, build_rulebook

RULEBOOK = build_rulebook()
CATALOG = RULEBOOK.catalog


def parse_defenses(codes):
    return tuple(CATALOG.defenses[code] for code in codes.split())


@pytest.mark.parametrize(
    ("ship", "firepower"),
    [
        ("fighter", 5.4),
        ("assault-scout", 10.729),
        ("frigate", 15.675),
        ("destroyer", 19.983),
        ("light-cruiser", 30.782),
        ("battleship", 42.148),
    ],
)
def test_official_ship_has_expected_firepower(ship, firepower):
    assert load([ship])[0].metrics["firepower"] == pytest.approx(firepower, abs=5e-4)


def test_laser_battery_and_assault_rocket_have_exact_shot_values():
    compute_value = RULEBOOK.engagement.compute_shot_value
    assert compute_value(Shot(CATALOG.weapons["LB"]), parse_defenses("RH")) * 6 == Fraction(
        "21.175"
    )
    assert compute_value(Shot(CATALOG.weapons["AR"]), parse_defenses("RH")) * 6 == Fraction("10.8")


@pytest.mark.parametrize(
    ("codes", "ratio"), [("", 1), ("RH", 1.0590), ("RH ES", 1.2334), ("RH ES ECM", 1.3661)]
)
def test_protection_ratio_depends_on_defenses(codes, ratio):
    assert RULEBOOK.engagement.compute_protection(parse_defenses(codes)) == pytest.approx(
        ratio, abs=5e-5
    )


@pytest.mark.parametrize(
    ("weapon", "cover", "chance", "halved"),
    [
        ("LC", "RH ES", 60, False),
        ("PB", "RH ES", 70, False),
        ("EB", "RH ES", 25, True),
        ("T", "RH SS", 75, False),
        ("T", "ECM", 40, False),
        ("LB", "RH MS", 20, True),
        ("LB", "ECM", 65, False),
    ],
)
def test_best_defense_applies_unless_screen_draws_shot(weapon, cover, chance, halved):
    shot = Shot(CATALOG.weapons[weapon])
    assert shot.compute_hit_chance(CATALOG, parse_defenses(cover)) == chance
    assert shot.is_halved(parse_defenses(cover)) == halved


@pytest.mark.parametrize(
    ("weapon", "warheads", "chance", "dice", "dtm"),
    [
        ("T", "guidance+oversized", 50, "5d10", -25),
        ("T", "ecm", 40, "3d10", 0),
        ("AR", "ecm", 50, "1d10+4", 5),
        ("AR", "thermal", 50, "1d10+4", -10),
        ("AR", "eccm", 60, "2d10+4", -10),
    ],
)
def test_warheads_modify_chance_dice_and_dtm_against_ecm(weapon, warheads, chance, dice, dtm):
    shot = Shot(CATALOG.weapons[weapon], warheads=CATALOG.find_warheads(warheads))
    assert shot.compute_hit_chance(CATALOG, parse_defenses("ECM")) == chance
    assert (str(shot.dice), shot.dtm) == (dice, dtm)


def test_launcher_fires_best_rounds_first():
    surplus = build_report(
        hull=3, weapons=[{"type": "AR", "rounds": 20, "warheads": {"oversized": 4}}]
    )
    exact = build_report(
        hull=3, weapons=[{"type": "AR", "rounds": 4, "warheads": {"oversized": 4}}]
    )
    assert surplus.metrics["firepower"] == exact.metrics["firepower"]


def test_durability_caps_icms_at_one_per_five_hull_points():
    def compute_durability(rounds):
        return build_report(hull=5, defenses=[{"type": "ICM", "rounds": rounds}]).metrics[
            "durability"
        ]

    assert compute_durability(1) == 25 + Fraction("2.86")
    assert compute_durability(4) < compute_durability(5) == compute_durability(6)


def test_durability_caps_armor_at_hull_points():
    assert build_report(hull=8, nanofiber=35, armor=8).metrics["durability"] == 10


def test_enemy_screen_reduces_firepower():
    (plain,) = load(["destroyer"])
    (screened,) = load(["destroyer"], Request(against="battleship"))
    assert screened.metrics["firepower"] < plain.metrics["firepower"]
