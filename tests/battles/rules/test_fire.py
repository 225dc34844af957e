from statistics import fmean, stdev

import pytest

from sfopt.battles.rules import violations
from sfopt.battles.rules.fire import can_evade, roll_volley
from sfopt.battles.state import ADF, COMBAT_CONTROL, DEFEND, DEFENSIVE, DESTROYED
from tests.battles.harness import FULLY_ARMED, Harness, build_stat_block

GUNSHIP = build_stat_block(weapons="LC, LB, EB, RB x4, T x2")
SCOUT = build_stat_block("HS 3 HP 15 ADF 5 MR 4", defenses="RH, ICM x2")


def create_pair(first, second, at, **options):
    harness = Harness(first, second, **options)
    harness.place_ship(harness.ships[1], *at)
    return harness, *harness.ships[:2]


def test_forward_arc(symmetry):
    harness, firer, target = create_pair(GUNSHIP, GUNSHIP, (0, 0), symmetry=symmetry)
    expected = {
        (4, 0): 50,
        (3, 1): 40,
        (4, -1): 40,
        (10, 0): 20,
        (0, 1): None,
        (2, 2): None,
        (11, 0): None,
    }
    for at, chance in expected.items():
        harness.place_ship(target, *at)
        assert harness.get_chance(firer, target, "LC") == chance


def test_ruling_starts_the_side_rows_at_range_1(symmetry):
    harness, firer, target = create_pair(
        GUNSHIP, GUNSHIP, (0, 1), symmetry=symmetry, side_rows="from-1"
    )
    assert harness.get_chance(firer, target, "LC") == 55


def test_defender_fires_along_the_path_and_mover_from_its_end(symmetry):
    for ruling, expected in [("end-of-move", [20, None]), ("whole-path", [35, 50])]:
        harness, defender, mover = create_pair(
            GUNSHIP, GUNSHIP, (3, -3, 1, 6), symmetry=symmetry, offensive_fire=ruling
        )
        harness.move_ship(mover, "F" * 6)
        chances = [
            harness.get_chance(defender, mover, code, DEFENSIVE) for code in ("LC", "LB", "RB", "T")
        ]
        assert chances == [55, 35, 40, None]
        assert [harness.get_chance(mover, defender, code) for code in ("LB", "T")] == expected


@pytest.mark.parametrize(("ruling", "expected"), [("whole-path", 45), ("hexes-entered", 40)])
def test_ruling_decides_whether_the_start_hex_is_exposed(ruling, expected):
    harness, defender, mover = create_pair(GUNSHIP, GUNSHIP, (1, 0), defensive_fire=ruling)
    harness.move_ship(mover, "FFF")
    assert harness.get_chance(defender, mover, "LB", DEFENSIVE) == expected


def test_entering_an_enemy_hex_is_a_head_on_shot(symmetry):
    for start, path, expected in [
        ((-2, 0, 0), "FF", [70, 50, None]),
        ((2, 0, 3), "FF", [70, 50, 70]),
        ((-2, 0, 0), "FFFFF", [70, 35, 65]),
    ]:
        harness, defender, mover = create_pair(GUNSHIP, GUNSHIP, start, symmetry=symmetry)
        harness.move_ship(mover, path)
        chances = [harness.get_chance(mover, defender, code) for code in ("LC", "LB")]
        assert [*chances, harness.get_chance(defender, mover, "LC", DEFENSIVE)] == expected


def test_planet_blocks_only_its_own_row(symmetry):
    for at, expected in [((4, 0), None), ((4, -1), 30)]:
        harness, firer, target = create_pair(GUNSHIP, GUNSHIP, at, planet=(2, 0), symmetry=symmetry)
        assert harness.get_chance(firer, target, "LB") == expected


@pytest.mark.parametrize(("ruling", "expected"), [("once-a-turn", None), ("each-phase", 40)])
def test_rocket_battery_fires_once_a_turn(ruling, expected):
    harness, firer, target = create_pair(GUNSHIP, GUNSHIP, (1, 0), rocket_battery=ruling)
    assert harness.fire_weapon(firer, target, "RB", DEFENSIVE, count=2) == violations.NO_MOUNTS
    harness.fire_weapon(firer, target, "RB", DEFENSIVE)
    assert harness.get_chance(firer, target, "RB") == expected
    harness.position.turn += 1
    assert harness.get_chance(firer, target, "RB") == 40


def test_evasion_and_icm_lower_a_torpedo_and_bind_the_next_move():
    harness, firer, scout = create_pair(GUNSHIP, SCOUT, (2, 0, 0, 5))
    assert harness.submit_order(DEFEND, 1, {"ship": 1}) == violations.CANNOT_EVADE
    harness.fire_weapon(firer, scout, "T")
    assert (
        harness.submit_order(DEFEND, 1, {"ship": 1, "target": 0, "amount": 3})
        == violations.NO_ROUNDS
    )
    harness.submit_order(DEFEND, 1, {"ship": 1}, {"ship": 1, "target": 0})
    assert harness.pop_attacks() == [(1, 20)]
    codes = [harness.validate_move(scout, path) for path in ("FLFRFLFR", "FFLFRFLFR", "FLFRFL")]
    assert codes == [violations.LEGAL, violations.EVASIVE_MOVE, violations.EVASIVE_MOVE]


@pytest.mark.parametrize(("ruling", "expected"), [("needs-speed", False), ("any-speed", True)])
def test_ruling_decides_whether_a_slow_scout_can_evade(ruling, expected):
    harness, large, scout = create_pair(GUNSHIP, SCOUT, (2, 0), evasion=ruling)
    scout.adf = 3
    assert [can_evade(harness.config, ship) for ship in (scout, large)] == [expected, False]


@pytest.mark.parametrize(("at", "expected"), [((0, 0), 0), ((1, 0), violations.NO_INTERCEPTOR)])
def test_icms_cover_only_their_own_hex(at, expected):
    harness, firer, target = create_pair(GUNSHIP, [GUNSHIP, SCOUT], at)
    harness.fire_weapon(firer, target, "T")
    assert harness.submit_order(DEFEND, 1, {"ship": 2, "target": 0}) == expected


def test_mask_hinders_lasers_in_both_directions(set_rolls):
    harness, masked, other = create_pair(FULLY_ARMED, GUNSHIP, (5, 0))
    harness.raise_screens(masked, mask=True)
    assert [harness.get_chance(masked, other, code) for code in ("LB", "EB")] == [5, 35]
    assert harness.get_chance(other, masked, "LB", DEFENSIVE) == 5
    harness.fire_weapon(masked, other, "LB")
    set_rolls((5, 100), (7, 10), (30, 100))
    roll_volley(harness.config, harness.state, harness.log)
    assert harness.get_damage(other) == 4


@pytest.mark.parametrize(("path", "expected"), [("FF", True), ("FFF", False), ("FLF", False)])
def test_mask_ends_on_any_turn_or_change_of_speed(path, expected):
    harness, _, ship = create_pair(GUNSHIP, FULLY_ARMED, (5, 0, 0, 2))
    harness.raise_screens(ship, mask=True)
    harness.move_ship(ship, path)
    assert ship.is_masked == expected


@pytest.mark.parametrize(
    ("ruling", "code", "chance"), [("yes", violations.ONE_SCREEN, 60), ("no", 0, 25)]
)
def test_ruling_decides_whether_a_mask_is_the_one_screen(ruling, code, chance):
    harness, firer, target = create_pair(GUNSHIP, FULLY_ARMED, (0, 0), mask_is_screen=ruling)
    assert harness.raise_screens(target, "ES", mask=True) == code
    assert harness.get_chance(firer, target, "EB") == chance


@pytest.mark.parametrize(
    ("screen", "expected"),
    [("", [50, 60, 60, 50]), ("PS", [50, 25, 70, 50]), ("SS", [50, 40, 40, 75])],
)
def test_screen_stops_some_weapons_and_attracts_others(screen, expected):
    harness, firer, target = create_pair(FULLY_ARMED, FULLY_ARMED, (0, 0))
    harness.raise_screens(target, screen)
    assert [harness.get_chance(firer, target, code) for code in ("LB", "PB", "EB", "T")] == expected


def test_combat_control_hit_costs_10_points():
    harness, firer, target = create_pair(GUNSHIP, GUNSHIP, (0, 0))
    firer.faults = 1 << COMBAT_CONTROL
    assert harness.get_chance(firer, target, "LB") == 40


def test_best_rounds_are_listed_first_and_run_out():
    firer = build_stat_block(weapons="T x2", extra="Modifiers: 1 T guidance")
    harness, firer, target = create_pair(firer, GUNSHIP, (0, 0))
    while harness.get_chance(firer, target, "T"):
        harness.fire_weapon(firer, target, "T")
        harness.position.turn += 1
    assert harness.pop_attacks() == [(1, 60), (1, 50)]


def test_round_aimed_at_a_ship_that_dies_first_is_spent(set_rolls):
    harness, firer, target = create_pair(
        build_stat_block(weapons="2 T (x2)"), build_stat_block("HP 4"), (0, 0)
    )
    harness.fire_weapon(firer, target, "T", count=2)
    set_rolls((1, 100), *[(1, 10)] * 4, (50, 100))
    roll_volley(harness.config, harness.state, harness.log)
    assert (target.fate, harness.position.rounds[0]) == (DESTROYED, 0)


@pytest.mark.parametrize(
    ("code", "modifier", "defenses", "distance"),
    [
        ("LB", "grade 2", "RH", 3),
        ("EB", "grade 1", "none", 5),
        ("T", "oversized", "ECM", 4),
        ("T", "guidance+eccm", "ECM", 0),
    ],
)
def test_mean_damage_matches_the_scores(code, modifier, defenses, distance):
    firer = build_stat_block(weapons=code, extra=f"Modifiers: 1 {code} {modifier}")
    harness, firer, target = create_pair(
        firer, build_stat_block("ADF 0 MR 0", defenses=defenses), (distance, 0)
    )
    harness.fire_weapon(firer, target, code)
    # With nothing left to break, every hit is a hull hit, as the scores assume.
    target.faults, damage, battlefield = (1 << ADF) - 1, [], harness.battlefield
    for _ in range(800):
        target.hp, harness.position.attack_count = 900, 1
        roll_volley(harness.config, harness.state, harness.log)
        damage.append(float(harness.get_damage(target)))
    cover = tuple(battlefield.ships[1].defenses)
    expected = battlefield.shots[0].compute_expected_damage(
        battlefield.rulebook.catalog, cover, distance
    )
    assert abs(fmean(damage) - expected) < 3 * stdev(damage) / len(damage) ** 0.5
