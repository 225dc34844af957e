"""The conversion of ships into a battle's records."""

from dataclasses import replace

from sfopt import load
from sfopt.api.battles import build_contest
from sfopt.battles.battlefield import Battlefield
from sfopt.games.knight_hawks.combatant import UNDAMAGED


def list_systems(battlefield, index):
    """Return each system of ship `index`: its part, its working mounts and its loads' rounds."""
    config, initial = battlefield.config, battlefield.initial
    return [
        (
            battlefield.get_part_code(system),
            initial.systems[system].working,
            initial.rounds[spec.first_load : spec.end_load].tolist(),
        )
        for system in range(config.ships[index].first_system, config.ships[index].end_system)
        for spec in [config.systems[system]]
    ]


def test_ships_of_one_class_have_their_own_systems_rounds_and_damage():
    frigate, destroyer = load("frigate,destroyer")
    contest, intact = build_contest(frigate.rulebook), frigate.combatant
    damaged = replace(intact, damage=UNDAMAGED.replace(spent={"T": 1}, knocked_out={"LB": 1}))
    sides = [[intact, destroyer.combatant], [damaged, intact]]
    battlefield = Battlefield(contest.rulebook, contest.scenario, sides)
    original, _, with_damage, copy = (list_systems(battlefield, index) for index in range(4))
    assert copy == original
    assert [row for row in with_damage if row not in original] == [("LB", 0, []), ("T", 1, [1])]
    battlefield.initial.rounds[:] = range(len(battlefield.initial.rounds))
    loads = {
        load for index in (0, 3) for *_, row in list_systems(battlefield, index) for load in row
    }
    assert len(loads) == 2 * sum(len(row) for *_, row in original)
