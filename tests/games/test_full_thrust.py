from fractions import Fraction

import pytest

from sfopt import read_design
from tests.build import build_report, build_rulebook, list_violated_limits

FULL_THRUST = {"rules": "full-thrust"}
LONG_RANGE = {"category": "long-range", "hull": 9, "boxes": 1, "thrust": 1}
STANDARD = {"category": "standard", "hull": 9, "cef": 1, "thrust": 1}


def build_attacks(anti_fighter=4, anti_ship=4, **fields):
    return [{"anti-fighter": anti_fighter, "anti-ship": anti_ship, **fields}]


@pytest.mark.parametrize(
    ("classes", "changes", "price"),
    [
        ((4, 4), {}, 3),
        ((4, 4), {"defense": 1}, 5),
        ((4, 4), {"move": 36}, 4),
        ((4, 4), {"cef": 9}, 4),
        ((1, 6), {}, 3.75),
        ((6, 0), {}, 0.5),
    ],
    ids=["standard", "heavy", "fast", "long-range", "attack", "interceptor"],
)
def test_published_fighter_prices_are_reproduced(classes, changes, price):
    fighter = build_report(**FULL_THRUST, hull=1, attacks=build_attacks(*classes), **changes)
    assert fighter.legal
    assert (fighter.metrics["book-price"], fighter.metrics["cost"]) == (price, price + 2)


@pytest.mark.parametrize(
    ("mass", "boxes", "armor", "thrust", "beams", "points"),
    [(6, 2, 0, 4, 1, 21), (6, 1, 0, 8, 1, 21), (8, 2, 1, 6, 1, 27), (8, 2, 0, 6, 2, 28)],
    ids=["Harrison", "Lenov", "Falke", "Mistral"],
)
def test_published_ship_costs_are_reproduced(mass, boxes, armor, thrust, beams, points):
    systems = {"ftl": 1, "fire-control": 1, "beam-1": beams}
    ship = build_report(
        **FULL_THRUST,
        category="long-range",
        hull=mass,
        boxes=boxes,
        armor=armor,
        thrust=thrust,
        systems=systems,
    )
    assert ship.legal
    assert (ship.metrics["cost"], ship.metrics["cargo"]) == (points, 0)


@pytest.mark.parametrize(
    ("weapon", "distance", "firepower"),
    [
        ("beam-2", 12, "4/3"),
        ("beam-2", 13, "2/3"),
        ("beam-1", 13, 0),
        ("pulser", 12, 4),
        ("submunition", 6, "1/3"),
        ("submunition", 18, "1/9"),
        ("k-1", 6, "35/36"),
        ("k-1", 7, "7/9"),
        ("point-defense", 6, 0),
    ],
)
def test_weapon_firepower_depends_on_range(weapon, distance, firepower):
    design = FULL_THRUST | LONG_RANGE | {"systems": {"fire-control": 1, weapon: 1}}
    metrics = read_design(design, build_rulebook(**FULL_THRUST, range=distance)).metrics
    assert metrics["firepower"] == Fraction(firepower)


def test_firepower_requires_fire_control_in_range():
    def compute_scores(distance, **fire_controls):
        design = (
            FULL_THRUST
            | LONG_RANGE
            | {"systems": {"beam-2": 1, "point-defense": 1, **fire_controls}}
        )
        metrics = read_design(design, build_rulebook(**FULL_THRUST, range=distance)).metrics
        return metrics["firepower"], metrics["anti-fighter"]

    assert compute_scores(6) == (0, Fraction(2, 3))
    assert compute_scores(12, short_range_fire_control=1)[0] > 0
    assert compute_scores(13, short_range_fire_control=1)[0] == 0


def test_endurance_limits_firepower():
    def compute_firepower(cef):
        attacks = build_attacks(0, 6, count=2)
        craft = build_report(**FULL_THRUST, hull=3, cef=cef, attacks=attacks, torpedoes=1)
        return craft.metrics["firepower"]

    assert (compute_firepower(6), compute_firepower(12)) == (
        Fraction("7.5") / 6,
        Fraction("13.5") / 6,
    )


def test_standard_craft_allocates_cef_to_maximize_damage():
    systems = {"short-range-fire-control": 1, "small-pulser": 1, "small-beam": 1}
    craft = build_report(
        **FULL_THRUST,
        category="standard",
        hull=9,
        cef=8,
        thrust=4,
        defense=3,
        systems=systems,
        attacks=build_attacks(0, 1, arcs=3),
    )
    assert craft.legal
    assert craft.metrics["firepower"] == (4 + Fraction(2, 3)) / 6
    assert craft.metrics["cost"] == 9 + 3 + 3 * (1 + 8) + 4 + 5 + 1 + Fraction(3, 16)


@pytest.mark.parametrize(
    ("limit", "allowed", "violating_change"),
    [
        ("agile-limits", {"hull": 1, "torpedoes": 1, "move": 48}, {"move": 49}),
        ("agile-limits", {"hull": 1, "torpedoes": 1, "cef": 6}, {"cef": 5}),
        ("armed", {"hull": 1, "torpedoes": 1}, {"torpedoes": 0}),
        ("attack-limit", {"hull": 2, "torpedoes": 2}, {"torpedoes": 3}),
        ("attack-range", {"hull": 2, "attacks": build_attacks(range=12)}, {"hull": 1}),
        (
            "attack-class",
            {"hull": 1, "attacks": build_attacks(6, 6)},
            {"attacks": build_attacks(7, 6)},
        ),
        ("defense", {"hull": 1, "torpedoes": 1, "defense": 3}, {"defense": 2}),
        ("defense", STANDARD | {"defense": 1}, {"boxes": 1}),
        ("mass", LONG_RANGE | {"armor": 7}, {"armor": 8}),
        ("thrust", LONG_RANGE | {"thrust": 8}, {"thrust": 9}),
        ("hull-boxes", LONG_RANGE, {"boxes": 0}),
        ("endurance", STANDARD, {"cef": 0}),
        (
            "one-of-each",
            LONG_RANGE | {"systems": ["full-streamlining"]},
            {"systems": ["full-streamlining", "partial-streamlining"]},
        ),
        ("category", LONG_RANGE, {"systems": ["small-beam"]}),
    ],
)
def test_limit_is_satisfied_at_boundary_and_violated_beyond_it(limit, allowed, violating_change):
    assert list_violated_limits(**FULL_THRUST, **allowed) == []
    assert list_violated_limits(**FULL_THRUST, **allowed | violating_change) == [limit]


def test_stat_block_merges_identical_attacks():
    attacks = [{"anti-ship": 2, "count": 2}, {"anti-ship": 2}]
    assert "\n3 x " in build_report(**FULL_THRUST, hull=3, attacks=attacks).stat_block
