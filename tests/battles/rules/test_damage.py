import pytest

from sfopt.battles.event_reader import list_fault_names
from sfopt.battles.rules import violations
from sfopt.battles.rules.damage import apply_warhead, count_repairs, roll_fire_damage
from sfopt.battles.rules.objectives import eliminate_helpless_ships
from sfopt.battles.state import ACTIVE, DISABLED, FIRE, HULL, REPAIR, SYSTEM
from tests.battles.harness import FULLY_ARMED, Harness, build_stat_block


def create_target(text=FULLY_ARMED):
    harness = Harness(text, build_stat_block())
    return harness, harness.ships[0]


def get_faults(ship):
    return set(list_fault_names(ship.faults))


def submit_repairs(harness, *blocks):
    """Submit a repair order for ship 0, from (target, DCR) pairs, in a repair phase."""
    return harness.submit_order(
        REPAIR, 0, *({"ship": 0, "target": target, "amount": dcr} for target, dcr in blocks)
    )


@pytest.mark.parametrize(
    ("rolls", "damage", "adf", "mr", "faults"),
    [
        ((-19, 10), 14, 5, 3, set()),
        ((11, 45), 7, 5, 3, set()),
        ((46, 49), 0, 4, 3, set()),
        ((50, 52), 0, 2, 3, set()),
        ((53, 53), 0, 0, 3, set()),
        ((54, 58), 0, 5, 2, set()),
        ((59, 60), 0, 5, 0, set()),
        ((71, 74), 0, 5, 3, {"short circuit"}),
        ((85, 91), 0, 5, 3, {"combat control"}),
        ((92, 97), 0, 5, 3, {"navigation"}),
        ((98, 105), 0, 5, 3, {"fire"}),
        ((106, 116), 0, 5, 3, {"damage control"}),
        ((117, 140), 0, 0, 0, {"damage control", "combat control", "fire"}),
    ],
)
def test_each_row_of_the_damage_table(rolls, damage, adf, mr, faults):
    for roll in rolls:
        harness, ship = create_target()
        harness.apply_hit(ship, roll)
        assert (harness.get_damage(ship), ship.adf, ship.mr) == (damage, adf, mr)
        assert (get_faults(ship), harness.list_lost_parts(ship)) == (faults, set())


@pytest.mark.parametrize(
    ("rolls", "order"),
    [
        ((61, 62), "LC LB PB EB AR RB"),
        ((63, 64), "PB EB LB RB T AR"),
        ((65, 66), "DC LC AR T LB"),
        ((67, 68), "T AR EB PB LB RB"),
        ((69, 70), "LB RB T AR PB EB LC"),
        ((75, 77), "PS ES SS MS ICM"),
        ((78, 80), "MS ICM SS PS ES"),
        ((81, 84), "ICM SS PS ES MS"),
    ],
)
def test_each_row_that_knocks_out_a_system(rolls, order):
    for roll in rolls:
        (harness, ship), codes = create_target(), order.split()
        for count in range(1, len(codes) + 1):
            harness.apply_hit(ship, roll)
            assert (harness.list_lost_parts(ship), harness.get_damage(ship)) == (
                set(codes[:count]),
                0,
            )
        harness.apply_hit(ship, roll)
        assert harness.get_damage(ship) == 7


@pytest.mark.parametrize("roll", [53, 59, 71, 85, 92, 98, 106, 117])
def test_result_that_cannot_apply_again_is_a_hull_hit(roll):
    harness, ship = create_target()
    for _ in range(2):
        harness.apply_hit(ship, roll)
    assert harness.get_damage(ship) == 7


def test_destroyer_loses_cannon_then_torpedoes_then_half_its_adf():
    harness, ship = create_target(build_stat_block("ADF 3", "LC, LB, EB, RB x4, T x2"))
    harness.apply_hit(ship, 66)
    assert harness.list_lost_parts(ship) == {"LC"}
    for roll in (66, 51):
        harness.apply_hit(ship, roll)
    assert (harness.list_lost_parts(ship), ship.adf) == ({"LC", "T"}, 1)


def test_armor_absorbs_half_of_each_hit_while_it_lasts():
    harness, ship = create_target(build_stat_block("HP 50 Armor 5"))
    for expected in [(46, 2), (41, 0), (34, 0)]:
        harness.apply_hit(ship, 20)
        assert (ship.hp, ship.armor) == expected


def test_fire_rolls_again_at_plus_20_for_1d10(set_rolls):
    harness, ship = create_target()
    set_rolls((25, 100), (6, 10), (26, 100), (6, 10))
    for _ in range(2):
        roll_fire_damage(harness.config, harness.state, harness.log, ship)
    assert (harness.get_damage(ship), ship.adf) == (6, 4)


@pytest.mark.parametrize(
    ("warhead", "adf", "faults"),
    [("heat-seeking", 4, set()), ("thermal", 5, {"fire", "damage control"})],
)
def test_warhead_effect_after_a_hit(warhead, adf, faults, set_rolls):
    harness, ship = create_target(build_stat_block(weapons="T", extra=f"Modifiers: 1 T {warhead}"))
    set_rolls((100, 100), (1, 100))
    for expected in [(5, set()), (adf, faults)]:
        apply_warhead(harness.state.dice, harness.log, ship, harness.config.shots[0])
        assert (ship.adf, get_faults(ship)) == expected


@pytest.mark.parametrize(
    ("dcr", "modifier", "roll", "expected"),
    [
        (60, "grade 1", 60, (1, 0)),
        (60, "grade 1", 61, (0, 1)),
        (60, "repair -20%", 41, (0, 1)),
        (200, "grade 1", 90, (0, 1)),
        (200, "grade 1", 99, (0, 0)),
    ],
)
def test_repair_roll(dcr, modifier, roll, expected, set_rolls):
    harness, ship = create_target(
        build_stat_block("DCR 200", "LB", extra=f"Modifiers: 1 LB {modifier}")
    )
    harness.apply_hit(ship, 69)
    set_rolls((roll, 100))
    submit_repairs(harness, (SYSTEM, dcr))
    remaining_count = count_repairs(harness.config, harness.position, ship, SYSTEM)
    assert (harness.position.systems[0].working, remaining_count) == expected


def test_repairs_are_limited_by_halved_dcr_and_restore_only_their_targets(set_rolls):
    harness, ship = create_target()
    for roll in (20, 117):
        harness.apply_hit(ship, roll)
    assert submit_repairs(harness, (FIRE, 20), (HULL, 21)) == violations.DCR_EXCEEDED
    assert submit_repairs(harness, (FIRE, 20), (FIRE, 20)) == violations.NOTHING_TO_REPAIR
    set_rolls((1, 100), (1, 100), (4, 10))
    submit_repairs(harness, (FIRE, 20), (HULL, 20))
    assert (get_faults(ship), harness.get_damage(ship)) == ({"damage control", "combat control"}, 3)


@pytest.mark.parametrize(("weapons", "expected"), [("LB", ACTIVE), ("none", DISABLED)])
def test_ship_that_can_neither_move_nor_fire_is_disabled(weapons, expected):
    harness, ship = create_target(build_stat_block(weapons=weapons))
    harness.apply_hit(ship, 117)
    eliminate_helpless_ships(harness.config, harness.position, harness.log)
    assert ship.fate == expected


@pytest.mark.parametrize(("roll", "expected"), [(95, ACTIVE), (99, DISABLED)])
def test_unarmed_station_stays_in_the_battle_while_it_can_be_repaired(roll, expected, set_rolls):
    harness, station = create_target(build_stat_block("ADF 0 MR 0", "LB"))
    harness.apply_hit(station, 69)
    set_rolls((roll, 100))
    submit_repairs(harness, (SYSTEM, 80))
    eliminate_helpless_ships(harness.config, harness.position, harness.log)
    assert station.fate == expected
