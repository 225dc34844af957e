import pytest

from sfopt.battles.rules import violations
from sfopt.battles.rules.ordnance import move_seekers, trigger_ordnance
from sfopt.battles.state import ACTIVATE, COMBAT_CONTROL
from tests.battles.harness import Harness, build_stat_block

LAYER = build_stat_block(weapons="M x4, S x4")
TARGET = build_stat_block()
STATION = build_stat_block("HS 20 ADF 0 MR 0")


def create_with_ordnance(code, enemies, friends=(), **options):
    """One round lies at (0, 0), and its layer is far away. A seeker is active."""
    harness = Harness([LAYER, *friends], enemies, **options)
    for ship in harness.ships[1:]:
        harness.place_ship(ship, -1, 0)
    assert harness.submit_ordnance(harness.ships[0], code, 0, 0) == violations.LEGAL
    harness.place_ship(harness.ships[0], 0, -55)
    if code == "S":
        harness.submit_order(ACTIVATE, 0, {"target": 0})
    return harness


def advance_seekers(harness):
    move_seekers(harness.config, harness.state, harness.log, 0)
    return harness.get_hex(harness.position.seekers[0]), harness.pop_attacks()


def trigger_attacks(harness, side):
    harness.position.moving_side = side
    trigger_ordnance(harness.config, harness.state, harness.log)
    return harness.pop_attacks()


def test_seeker_accelerates_until_it_strikes(symmetry):
    harness = create_with_ordnance("S", TARGET, symmetry=symmetry)
    harness.place_ship(harness.ships[1], 11, 0)
    expected = [((2, 0), []), ((6, 0), []), ((11, 0), [(1, 75)])]
    assert [advance_seekers(harness) for _ in range(3)] == expected
    assert harness.position.seekers[0].count == 0


def test_seeker_flies_around_a_planet(symmetry):
    harness = create_with_ordnance("S", TARGET, planet=(2, 0), symmetry=symmetry)
    harness.place_ship(harness.ships[1], 5, 0)
    assert advance_seekers(harness) in [((1, 1), []), ((2, -1), [])]
    assert advance_seekers(harness) == ((5, 0), [(1, 75)])


def test_ruling_makes_seekers_sure_hits():
    assert advance_seekers(create_with_ordnance("S", TARGET, seekers="sure"))[1] == [(1, 100)]


@pytest.mark.parametrize(("distance", "expected"), [(42, 1), (43, 0)])
def test_seeker_is_gone_after_its_12_hex_move(distance, expected):
    harness = create_with_ordnance("S", TARGET)
    harness.place_ship(harness.ships[1], distance, 0)
    strike_count = sum(len(advance_seekers(harness)[1]) for _ in range(6))
    assert (strike_count, harness.position.seekers[0].count) == (expected, 0)


def test_seeker_strikes_the_largest_ship_of_either_side_and_never_a_station():
    harness = create_with_ordnance(
        "S", [build_stat_block("HS 5"), STATION], [build_stat_block("HS 6")]
    )
    assert advance_seekers(harness)[1] == [(1, 75)]


def test_seeker_strikes_a_docked_ship():
    harness = create_with_ordnance("S", [STATION, TARGET])
    harness.ships[2].base_ship = 1
    assert advance_seekers(harness)[1] == [(2, 75)]


def test_seeker_strikes_the_largest_ship_that_enters_its_hex_with_ties_by_die(set_rolls):
    for roll, expected in [(1, 3), (2, 2)]:
        harness = create_with_ordnance("S", [build_stat_block("HS 5"), TARGET, TARGET])
        for ship in harness.ships[1:]:
            harness.move_ship(ship, "FFF")
        set_rolls((roll, 2))
        assert trigger_attacks(harness, 1) == [(expected, 75)]


def test_mine_field_attacks_each_enemy_that_entered_it_and_is_gone(symmetry):
    harness = create_with_ordnance("M", [TARGET, TARGET], [TARGET], symmetry=symmetry)
    for expected in ([(2, 60), (3, 60)], []):
        for ship in harness.ships[1:]:
            harness.place_ship(ship, -1, 0)
            harness.move_ship(ship, "FFF")
        assert trigger_attacks(harness, 0) + trigger_attacks(harness, 1) == expected


@pytest.mark.parametrize(("code", "expected"), [("M", 50), ("S", 65)])
def test_combat_control_hit_lowers_the_chance_of_ordnance(code, expected):
    harness = create_with_ordnance(code, TARGET)
    harness.ships[0].faults = 1 << COMBAT_CONTROL
    harness.move_ship(harness.ships[1], "FF")
    assert trigger_attacks(harness, 1) == [(1, expected)]


def test_hex_holds_one_field_and_any_number_of_seekers():
    harness = Harness(LAYER, LAYER)
    layer, enemy = harness.ships
    assert harness.submit_ordnance(layer, "M", 0, 0) == violations.ONE_FIELD
    harness.place_ship(enemy, 5, 0)
    assert [harness.submit_ordnance(layer, "M", 0, 0) for _ in range(2)] == [
        0,
        violations.ONE_FIELD,
    ]
    assert [harness.submit_ordnance(layer, "S", 0, 0, 2) for _ in range(3)] == [
        0,
        0,
        violations.NO_ROUNDS,
    ]
    assert harness.submit_ordnance(layer, "M", 1, 0) == violations.OFF_PATH
