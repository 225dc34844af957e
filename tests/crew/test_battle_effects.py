"""The pilot's and the engineer's effects, in the engine's rules and in whole battles."""

import pytest

import sfopt
from sfopt.battles.records import set_fields
from sfopt.battles.rules import violations
from sfopt.battles.rules.movement import compute_stress_chance
from sfopt.battles.rules.ships import get_turn_limit
from sfopt.battles.state import LEFT
from tests.battles.harness import Harness, build_stat_block
from tests.crew.parties import build_party

SCOUT = build_stat_block("HS 3 HP 20 ADF 5 MR 2")


def test_extra_turn_allows_exactly_one_turn_beyond_mr():
    harness = Harness(SCOUT, SCOUT)
    ship = harness.ships[0]
    assert harness.validate_move(ship, "FLFLFL") == violations.TOO_MANY_TURNS
    ship.has_extra_turn = True
    assert harness.validate_move(ship, "FLFLFL") == violations.LEGAL
    assert harness.validate_move(ship, "FLFLFLFL") == violations.TOO_MANY_TURNS


@pytest.mark.parametrize("fields", [{"mr": 0}, {"is_evading": True}, {"forced_turn": LEFT}])
def test_extra_turn_is_void_without_free_steering(fields):
    ship = set_fields(Harness(SCOUT, SCOUT).ships[0], has_extra_turn=True, **fields)
    assert get_turn_limit(ship) == ship.mr


def test_evasion_bonus_applies_only_while_evading():
    harness = Harness(build_stat_block(weapons="T x2"), SCOUT)
    firer, target = harness.ships
    harness.config.ships[target.index].evasion_bonus = 9
    assert harness.get_chance(firer, target, "T") == 50
    target.is_evading = True
    assert harness.get_chance(firer, target, "T") == 50 - 5 * 2 - 9


@pytest.mark.parametrize(("reduction", "expected"), [(0, 12), (5, 7), (15, 0)])
def test_breakup_reduction_lowers_stress_chance_to_at_least_zero(reduction, expected):
    harness = Harness(SCOUT, SCOUT)
    ship = set_fields(harness.ships[0], hp=6)
    harness.config.ships[0].breakup_reduction = reduction
    assert compute_stress_chance(harness.config, ship, 2, 1) == expected


def start_duel(ship, skills, request=None):
    party = build_party({"name": "Ann", "skills": skills})
    return sfopt.start_battle(ship, ship, request, party=party, seed=1)


@pytest.mark.parametrize(
    ("ship", "skills", "expected"),
    [
        ("assault-scout", {"pilot": 4, "engineer": 3}, (12, 40, 30, 15)),
        ("assault-scout", {"medic": 1}, (6, 20, 20, 10)),
        ("frigate", {"space-vehicles": 5, "spaceship-tech": 1}, (0, 50, 10, 5)),
        ("fighter", {"system-vehicles": 3}, (9, 30, 0, 0)),
    ],
)
def test_skills_reach_the_battle_and_leave_an_uncrewed_ship_alone(ship, skills, expected):
    session = start_duel(ship, skills)
    own, enemy = session.setup.lineup.battlefield.config.ships[:2]
    dcr = sfopt.load(ship)[0].combatant.dcr
    for spec, effects in ((own, expected), (enemy, (0, 0, 0, 0))):
        actual = spec.evasion_bonus, spec.extra_turn_chance, spec.dcr - dcr, spec.breakup_reduction
        assert actual == effects


def test_certain_extra_turn_is_offered_accepted_and_logged():
    request = {"house-rules": {"crew": {"battle": {"extra-turn": 100}}}}
    session = start_duel("frigate", {"pilot": 3}, request)
    while ((decision := session.get_pending_decision()).type, decision.side) != ("move", 0):
        session.apply_order(session.suggest_order())
    (limits,), mr = decision.ships, session.get_view(0).ships[0].mr
    assert (limits.mr, limits.has_extra_turn) == (mr + 1, True)
    paths = [move.path for move in session.list_moves(0)]
    path = max(paths, key=lambda path: len(path.replace("F", "")))
    assert len(path.replace("F", "")) == mr + 1
    session.apply_order({"type": "move", "ship": 0, "path": path})
    moves = [event for event in session.events if event.type == "move"]
    assert all(move.extra_turn == (move.ship == 0) for move in moves) and moves


@pytest.mark.parametrize(
    ("hull", "level"), [(2, 1), (3, 2), (4, 3), (6, 3), (7, 4), (12, 4), (13, 5), (15, 5), (16, 6)]
)
def test_pilot_below_the_hulls_level_is_reported(hull, level):
    for pilot_level in range(max(1, level - 1), level + 1):
        party = build_party({"name": "Ann", "skills": {"pilot": pilot_level}})
        (crew,) = sfopt.crews(sfopt.with_party({"hull": hull}, party))
        is_reported = [f"needs pilot level {level}" in text for text in crew.warnings]
        assert is_reported == [True] * (pilot_level < level)


def test_battle_reports_uncertified_pilot_and_still_runs():
    party = build_party({"name": "Ann", "skills": {"pilot": 1}})
    battle = sfopt.battle("frigate", "frigate", party=party, battles=4, seed=1)
    assert battle.odds.battles == 4 and "Ann is not certified" in battle.notes[0]
