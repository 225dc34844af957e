"""The captains' orders in hand-built positions, and the expert's search."""

import pytest

from sfopt import InputError, battle, load, start_battle
from sfopt.api.battles import build_contest
from sfopt.battles.battlefield import derive_battle_seeds
from sfopt.battles.compiling import wait_for_engine
from sfopt.battles.policies.memory import PolicyMemory
from sfopt.battles.records import NO_INDEX, set_fields
from sfopt.battles.rules import violations
from sfopt.battles.rules.sequence import validate_order
from sfopt.battles.runner import _load_parameters, build_weights
from sfopt.battles.state import (
    ACTIVATE,
    DEFEND,
    FIRE,
    HULL,
    REPAIR,
    SET_SCREENS,
    SHOOT,
    OrderRecord,
)
from sfopt.solver.clock import Clock
from tests.battles.harness import Harness, build_stat_block

GUNSHIP = build_stat_block("HP 40", "LB x2, T x2")


def choose_entries(harness, decision, side, *fields):
    """Return the `fields` of each entry of the standard captain's order, which must be legal."""
    position, order = harness.position, OrderRecord.allocate_zeroed()
    set_fields(position, decision=decision, deciding_side=side)
    memory = PolicyMemory.from_fields(weights=build_weights(), revision=NO_INDEX)
    engine, hidden = wait_for_engine(Clock()), harness.state.hidden[side]
    engine.choose_standard_order(harness.config, engine.move_table, position, hidden, memory, order)
    assert (
        validate_order(harness.config, position, hidden, order, harness.scratch) == violations.LEGAL
    )
    return [tuple(entry[name] for name in fields) for entry in order.entries[: order.entry_count]]


def test_fire_goes_to_the_most_dangerous_target_until_it_should_be_destroyed():
    firer = build_stat_block(weapons="LB x5")
    harness = Harness(firer, [build_stat_block("HP 20", "LB"), build_stat_block("HP 4", "LB")])
    assert choose_entries(harness, SHOOT, 0, "target") == [(2,)] * 3 + [(1,)] * 2


def test_scout_evades_a_torpedo_and_spends_only_icms_that_help():
    scout = build_stat_block("HS 3 HP 15 MR 4", defenses="ICM x8")
    harness = Harness(GUNSHIP, scout)
    harness.fire_weapon(*harness.ships, "T")
    assert choose_entries(harness, DEFEND, 1, "target", "amount") == [(NO_INDEX, 1), (0, 3)]


@pytest.mark.parametrize(("weapon", "expected"), [("EB", "ES"), ("PB", "PS"), ("DC", "SS")])
def test_screen_matches_the_enemy_weapon(weapon, expected):
    harness = Harness(build_stat_block(defenses="ES, PS, SS"), build_stat_block(weapons=weapon))
    assert choose_entries(harness, SET_SCREENS, 0, "system") == [
        (harness.find_system(harness.ships[0], expected),)
    ]


def test_fire_is_repaired_before_the_hull():
    harness = Harness(build_stat_block("DCR 100"), GUNSHIP)
    for roll in (20, 100):
        harness.apply_hit(harness.ships[0], roll)
    assert choose_entries(harness, REPAIR, 0, "target", "amount") == [(FIRE, 89), (HULL, 11)]


@pytest.mark.parametrize(("layer_range", "expected"), [(3, []), (20, [(0,)])])
def test_seekers_are_activated_only_if_the_enemy_is_nearer_than_any_friend(layer_range, expected):
    harness = Harness(build_stat_block(weapons="S x2"), GUNSHIP)
    harness.submit_ordnance(harness.ships[0], "S", 0, 0)
    harness.place_ship(harness.ships[0], -layer_range, 0)
    harness.place_ship(harness.ships[1], 6, 0)
    assert choose_entries(harness, ACTIVATE, 0, "target") == expected


def test_avoiding_suspected_ordnance_wins_battles():
    ships = load("minelayer")
    battlefield = build_contest(ships[0].rulebook).build_battlefield(ships, ships)
    runner = battlefield.create_runner(Clock())
    runner.memories[1].weights = build_weights(hidden_seeker_share=0, mine_risk=0)
    results = battlefield.run_battles(derive_battle_seeds(1, 0, 600), runner)
    wins = battlefield.count_outcomes(results).wins
    assert wins[0] > 1.3 * wins[1]


def test_expert_beats_the_standard_captain(monkeypatch):
    monkeypatch.setitem(_load_parameters("expert"), "move_budget", 8000)
    odds = battle("minelayer", "minelayer", captains="standard,expert", battles=8, seed=1).odds
    assert odds.wins[1] > odds.wins[0]


def test_expert_plays_the_same_in_a_session_and_in_a_batch(small_expert):
    sides, captains = ("frigate,minelayer", "destroyer"), ("expert", "standard")
    session = start_battle(*sides, seed=1)
    while (decision := session.get_pending_decision()) is not None:
        session.apply_order(session.suggest_order(captains[decision.side]))
    assert session.events == battle(*sides, captains=captains, battles=1, seed=1, log=True).events
    assert session.events != battle(*sides, battles=1, seed=1, log=True).events


def test_captains_appear_in_the_terminal_and_json(small_expert, sfopt):
    command = "battle fighter fighter --battles 2 --captains expert,standard"
    assert "Captains: expert for A, standard for B." in sfopt(command).text
    assert sfopt(f"{command} --json").json["captains"] == ["expert", "standard"]


@pytest.mark.parametrize("captains", ["admiral", "expert,expert,expert", 3])
def test_invalid_captains_error_names_the_parameter(captains):
    with pytest.raises(InputError, match="captains"):
        battle("frigate", "frigate", captains=captains)
