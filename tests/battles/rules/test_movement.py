import pytest

from sfopt.battles.rules import violations
from sfopt.battles.rules.movement import compute_stress_chance
from sfopt.battles.rules.objectives import apply_exit
from sfopt.battles.rules.sequence import STEP_NAMES, advance_battle
from sfopt.battles.state import ACTIVE, DESTROYED, ESCAPED, LEFT, MOVE, NAVIGATION, RIGHT
from tests.battles.harness import Harness, build_stat_block


def create_mover(figures="", at=(0, 0), speed=0, **options):
    harness = Harness(build_stat_block(figures), build_stat_block(), **options)
    harness.place_ship(harness.ships[0], *at, speed=speed)
    return harness, harness.ships[0]


@pytest.mark.parametrize(
    ("speed", "adf", "expected"),
    [(5, 2, range(3, 8)), (3, 3, range(7)), (4, 3, range(1, 8)), (20, 3, range(17, 24))],
)
def test_length_is_within_adf_of_speed_with_no_top_speed(speed, adf, expected):
    harness, ship = create_mover(f"ADF {adf}", speed=speed)
    assert [n for n in range(30) if not harness.validate_move(ship, "F" * n)] == list(expected)


def test_ship_turns_one_side_after_entering_a_hex(symmetry):
    harness, ship = create_mover(speed=7, symmetry=symmetry)
    assert harness.validate_move(ship, "LFFFFFFF") == violations.TURN_BEFORE_HEX
    assert harness.validate_move(ship, "FLLFFFFFF") == violations.SHARP_TURN
    assert harness.validate_move(ship, "FLFLFLFLFFF") == violations.TOO_MANY_TURNS
    assert (harness.move_ship(ship, "FFFLFFLFLF"), ship.speed) == ((4, -3, 3), 7)


@pytest.mark.parametrize(
    ("figures", "speed", "ruling", "is_legal"),
    [
        ("", 0, "from-rest", True),
        ("MR 0", 0, "from-rest", False),
        ("", 2, "from-rest", False),
        ("", 2, "on-stopping", True),
    ],
)
def test_only_a_ship_at_rest_with_mr_pivots(figures, speed, ruling, is_legal):
    harness, ship = create_mover(figures, speed=speed, pivot=ruling)
    assert harness.validate_move(ship, "", facing=4) == (0 if is_legal else violations.CANNOT_PIVOT)


def test_gravity_turns_a_passing_ship_unless_it_steers_against_it(symmetry):
    for path, ruling, expected in [
        ("FFFFFF", "once", (3, -2, 5)),
        ("FFFRFFF", "once", (3, 1, 0)),
        ("FFFFFF", "each-hex", (0, -1, 2)),
    ]:
        harness, ship = create_mover(
            at=(-3, 1), speed=6, planet=(0, 0), symmetry=symmetry, gravity=ruling
        )
        assert (harness.move_ship(ship, path), ship.fate) == (expected, ACTIVE)


def test_pass_that_spans_two_moves_has_one_pull(symmetry):
    for split in (2, 3, 4):
        harness, ship = create_mover(at=(-3, 1), speed=3, planet=(0, 0), symmetry=symmetry)
        harness.move_ship(ship, "F" * split)
        assert harness.move_ship(ship, "F" * (6 - split)) == (3, -2, 5)


def test_entering_a_planet_or_facing_it_from_beside_it_is_a_crash(symmetry):
    cases = [
        ((-3, 0), "F", ACTIVE),
        ((-3, 0), "FF", DESTROYED),
        ((-1, 0), "FFF", DESTROYED),
        ((-2, 1), "FLFF", DESTROYED),
    ]
    for start, path, expected in cases:
        harness, ship = create_mover(at=start, speed=2, planet=(0, 0), symmetry=symmetry)
        harness.move_ship(ship, path)
        assert ship.fate == expected


def test_orbit_moves_one_hex_in_the_direction_chosen_on_entry(symmetry):
    harness, ship = create_mover(at=(1, 0), planet=(0, 0), symmetry=symmetry)
    hexes = [harness.move_ship(ship, "", orbit=RIGHT)[:2] for _ in range(6)]
    assert hexes == [(0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1), (1, 0)]
    assert harness.validate_move(ship, "", orbit=LEFT) == violations.ORBIT_DIRECTION
    assert harness.move_ship(ship, "FF", facing=0) == (3, 0, 0)
    assert harness.validate_move(ship, "", orbit=LEFT) == violations.NO_PLANET


@pytest.mark.parametrize(
    ("speed", "ruling", "expected"),
    [(2, "slow", 0), (3, "slow", violations.ORBIT_SPEED), (3, "any-speed", 0)],
)
def test_entering_orbit_needs_a_low_speed(speed, ruling, expected):
    harness, ship = create_mover("ADF 2", at=(1, 0), speed=speed, planet=(0, 0), orbit_entry=ruling)
    assert harness.validate_move(ship, "", orbit=LEFT) == expected


def test_navigation_hit_turns_the_ship_until_its_mr_is_spent(symmetry):
    harness, ship = create_mover("MR 2", speed=4, symmetry=symmetry)
    ship.forced_turn = LEFT * symmetry.sign
    assert harness.validate_move(ship, "FRFFF") == violations.FORCED_TURNS
    assert harness.move_ship(ship, "FFFF") == (2, -3, 4)


@pytest.mark.parametrize(("roll", "expected"), [(5, LEFT), (6, RIGHT)])
def test_navigation_roll_precedes_the_move_decision(roll, expected, set_rolls):
    harness, ship = create_mover(speed=4)
    ship.faults, harness.position.cursor = 1 << NAVIGATION, STEP_NAMES.index("start-movement")
    set_rolls((roll, 10))
    assert advance_battle(harness.config, harness.state, harness.log, harness.scratch) == MOVE
    assert ship.forced_turn == expected


@pytest.mark.parametrize(("roll", "expected"), [(28, DESTROYED), (29, ACTIVE)])
def test_ship_past_half_its_hull_may_break_up(roll, expected, set_rolls):
    harness, ship = create_mover("HP 50 ADF 3")
    ship.hp -= 32
    set_rolls((roll, 100))
    harness.move_ship(ship, "FLFF")
    assert ship.fate == expected


@pytest.mark.parametrize(("damage", "expected"), [(8, 9), (7, 0)])
def test_half_of_an_odd_hull_is_rounded_down(damage, expected):
    harness, ship = create_mover("HP 15")
    ship.hp -= damage
    assert compute_stress_chance(harness.config, ship, 5, 4) == expected


@pytest.mark.parametrize(("ruling", "expected"), [("free", ACTIVE), ("counted", DESTROYED)])
def test_ruling_decides_whether_pivoting_stresses_the_hull(ruling, expected):
    harness, ship = create_mover(free_turns=ruling)
    ship.hp = 1
    harness.move_ship(ship, "", facing=3)
    assert ship.fate == expected


@pytest.mark.parametrize(
    ("path", "ruling", "expected"),
    [("F", "allowed", ACTIVE), ("FF", "allowed", ESCAPED), ("FF", "none", ACTIVE)],
)
def test_leaving_the_map_is_an_escape_only_if_retreat_is_allowed(path, ruling, expected):
    harness, ship = create_mover(at=(58, 0), retreat=ruling)
    harness.move_ship(ship, path)
    apply_exit(harness.config, harness.position, harness.log, ship)
    assert ship.fate == expected
