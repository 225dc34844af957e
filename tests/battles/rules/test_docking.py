import pytest

from sfopt.battles.records import NO_INDEX
from sfopt.battles.rules import violations
from sfopt.battles.rules.damage import destroy_ship
from sfopt.battles.rules.fire import find_interceptor
from sfopt.battles.rules.movement import rearm_ship
from sfopt.battles.rules.ships import is_target
from sfopt.battles.state import DESTROYED, LAUNCH, SHOT_DOWN
from tests.battles.harness import FULLY_ARMED, Harness, build_stat_block

FIGHTER = build_stat_block("HS 1 HP 8 MR 5", "AR x3")
CARRIER = build_stat_block("HP 75", extra="Hangar: Fighter")
STATION = build_stat_block("HS 20 HP 300 ADF 0 MR 0", "LB")


def create_approach(base, craft, **options):
    """The base has moved, and the craft is two hexes short of it, on turn 2."""
    harness = Harness([base, craft], build_stat_block(), **options)
    base, craft = harness.ships[:2]
    harness.position.turn, craft.base_ship, base.has_moved = 2, NO_INDEX, True
    harness.place_ship(craft, -2, 0)
    return harness, base, craft


def create_docked(base, craft, **options):
    harness, base, craft = create_approach(base, craft, **options)
    harness.move_ship(craft, "FF", dock=0)
    return harness, base, craft


@pytest.mark.parametrize(("attacked_turn", "expected"), [(1, 4), (3, 5)])
def test_whole_turn_at_an_unattacked_base_rearms_a_fighter(attacked_turn, expected):
    harness, carrier, fighter = create_docked(CARRIER, FIGHTER)
    position, carrier.attacked_turn = harness.position, attacked_turn
    position.rounds[0] = 0
    while not position.rounds[0]:
        rearm_ship(harness.config, position, harness.log, fighter)
        position.turn += 1
    assert (position.turn, position.rounds[0]) == (expected, 3)


def test_docked_fighter_moves_and_dies_with_its_carrier(symmetry):
    harness, carrier, fighter = create_docked(CARRIER, FIGHTER, symmetry=symmetry)
    harness.move_ship(carrier, "FFF")
    assert (harness.get_hex(fighter), is_target(harness.config, fighter)) == ((3, 0), False)
    destroy_ship(harness.config, harness.position, harness.log, carrier, SHOT_DOWN)
    assert fighter.fate == DESTROYED


@pytest.mark.parametrize(("ruling", "expected"), [("carrier", 3), ("standstill", 0)])
def test_fighter_launches_with_the_facing_of_its_carrier(ruling, expected):
    harness, carrier, fighter = create_docked(CARRIER, FIGHTER, launch_speed=ruling)
    harness.move_ship(carrier, "FFFR")
    assert harness.submit_order(LAUNCH, 0, {"ship": 1, "facing": 0}) == violations.LAUNCH_FACING
    harness.submit_order(LAUNCH, 0, {"ship": 1, "facing": 1})
    assert (fighter.speed, fighter.facing, fighter.base_ship) == (expected, 1, NO_INDEX)


def test_docking_needs_a_berth_the_base_hex_and_a_base_that_has_moved():
    harness, _, scout = create_approach(CARRIER, build_stat_block("HS 3"))
    assert harness.validate_move(scout, "FF", dock=0) == violations.NO_BERTH
    harness, carrier, fighter = create_approach(CARRIER, FIGHTER)
    assert harness.validate_move(fighter, "F", dock=0) == violations.DOCKING_HEX
    carrier.has_moved = False
    assert harness.validate_move(fighter, "FF", dock=0) == violations.BASE_NOT_MOVED


@pytest.mark.parametrize(
    ("ruling", "expected"), [("slow", violations.DOCKING_SPEED), ("any-speed", 0)]
)
def test_ruling_allows_docking_after_more_hexes_than_adf(ruling, expected):
    harness, _, fighter = create_approach(CARRIER, FIGHTER, docking=ruling)
    harness.place_ship(fighter, -6, 0, speed=6)
    assert harness.validate_move(fighter, "F" * 6, dock=0) == expected


@pytest.mark.parametrize("hull", [3, 20])
@pytest.mark.parametrize(("ruling", "has_icms"), [("barred", False), ("allowed", True)])
def test_docked_ship_or_scout_fires_only_batteries(hull, ruling, has_icms):
    harness, _, ship = create_docked(
        STATION, FULLY_ARMED.replace("HS 20", f"HS {hull}"), docked_icms=ruling
    )
    codes = [
        code
        for code in ("LC", "LB", "EB", "AR", "RB", "T")
        if harness.get_chance(ship, harness.ships[2], code)
    ]
    assert codes == ["LB", "EB", "RB"]
    assert harness.fire_weapon(ship, harness.ships[2], "LB") == violations.LEGAL
    assert (find_interceptor(harness.config, harness.position, ship, ship) != NO_INDEX) == has_icms


@pytest.mark.parametrize(("destroyed", "expected"), [(0, 150), (1, 40)])
def test_station_and_docked_ship_take_half_of_each_others_hull(destroyed, expected):
    harness, *pair = create_docked(STATION, build_stat_block("HP 80" if destroyed else ""))
    destroy_ship(harness.config, harness.position, harness.log, pair[destroyed], SHOT_DOWN)
    assert harness.get_damage(pair[1 - destroyed]) == expected
