"""Dice that are rolled by hand, and a referee's corrections."""

import pytest

from sfopt import InputError, Request, start_battle
from sfopt.solver.clock import Clock
from sfopt.storage.battles import parse_battle, serialize_battle


def play_until(session, decision_type):
    while session.get_pending_decision().type != decision_type:
        session.apply_order(session.suggest_order())
    return session


def start_duel(decision_type, first="frigate"):
    return play_until(start_battle(first, "destroyer", Request(range=4), seed=1), decision_type)


def build_battery_shot(session):
    shot = next(
        s for s in session.get_pending_decision().shots if s.weapon == "LB" and s.is_best_step
    )
    entry = {"ship": shot.ship, "weapon": "LB", "target": shot.target}
    return shot, {"type": "fire", "shots": [entry]}


def test_typed_rolls_are_requested_in_order_and_decide_the_shot():
    session = start_duel("fire")
    (shot, order), event_count = build_battery_shot(session), len(session.events)
    hit = session.find_next_roll(order)
    assert (hit.sides, hit.purpose, hit.chance, hit.target) == (
        100,
        "hit",
        shot.chance,
        shot.target,
    )
    requests = [session.find_next_roll(order, rolls) for rolls in ([1], [1, 7])]
    assert [(r.sides, r.purpose) for r in requests] == [(10, "damage"), (100, "damage-table")]
    assert requests[0].events[-1].hit and len(session.events) == event_count
    session.apply_order(order, [shot.chance, 7, 30])
    fired, damaged = session.events[event_count : event_count + 2]
    assert (fired.roll, fired.hit, damaged.damage, damaged.roll) == (shot.chance, True, 7, 30)


@pytest.mark.parametrize(
    ("rolls", "message"),
    [
        ([1, 11], "a d10 shows 1 to 10, not 11"),
        ([0], "no die shows '0'"),
        ([100, 5], "has 2 results"),
    ],
)
def test_impossible_roll_is_rejected_and_changes_nothing(rolls, message):
    session = start_duel("fire")
    before, (_, order) = serialize_battle(session), build_battery_shot(session)
    with pytest.raises(InputError, match=message):
        session.apply_order(order, rolls)
    assert serialize_battle(session) == before


def test_every_roll_has_a_purpose_and_generated_rolls_keep_the_seeds_result():
    typed, plain = (start_battle("minelayer", "frigate", Request(range=5), seed=4) for _ in "ab")
    purposes = set()
    while not typed.is_over and typed.turn < 5:
        order, rolls = typed.suggest_order(), []
        while request := typed.find_next_roll(order, rolls):
            purposes.add(request.purpose)
            rolls.append(None)
        typed.apply_order(order, rolls)
        plain.apply_order(order)
    assert typed.events == plain.events
    assert {"hit", "damage", "damage-table"} <= purposes and "other" not in purposes


def test_navigation_stress_and_repair_rolls_are_identified():
    session, requests = start_duel("move"), {}
    session.apply_order({"type": "correct", "ship": 0, "hp": 19, "faults": ["navigation"]})
    while session.turn < 4:
        decision, rolls = session.get_pending_decision(), []
        order = {"type": "repair", "repairs": [{"ship": 0, "what": "hull", "dcr": 50}]}
        if decision.type == "move":
            limits = decision.ships[0]
            order = {"type": "move", "ship": limits.ship, "path": "F" * max(1, limits.min_length)}
        elif (decision.type, decision.side) != ("repair", 0):
            order = {"type": decision.type}
        while request := session.find_next_roll(order, rolls):
            requests[request.purpose] = request.ship, request.sides
            rolls.append(100 if request.purpose == "stress" else 1)
        session.apply_order(order, rolls)
    assert requests == {
        "navigation": (0, 10),
        "stress": (0, 100),
        "repair": (0, 100),
        "repaired-hull": (0, 10),
    }


def test_correction_changes_the_ship_survives_saving_and_can_be_undone():
    session = start_duel("move")
    before, side = serialize_battle(session), session.deciding_side
    changes = {"at": (10, 10), "facing": 2, "speed": 9, "hp": 12, "adf": 1, "faults": ["fire"]}
    counts = {"working": {"LB": 0}, "rounds": {"T": 1}}
    session.apply_order({"type": "correct", "ship": 0, **changes, **counts})
    loaded = parse_battle(serialize_battle(session), Clock())
    ship = loaded.get_view(0).ships[0]
    assert ship.model_dump(include=set(changes)) == changes
    assert [s.working for s in ship.systems if s.code == "LB"] == [0]
    assert [s.rounds for s in ship.systems if s.code == "T"] == [1]
    assert (loaded.get_pending_decision().type, loaded.deciding_side) == ("move", side)
    loaded.apply_order({"type": "concede"})
    assert loaded.to_battle().survivors(0)[0].combatant.damage.hp == 12
    session.undo_order()
    assert serialize_battle(session) == before


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"hp": 41}, "from 0 to 40, not 41"),
        ({"speed": 3, "rounds": {"T": 3}}, "from 0 to 2, not 3"),
        ({"at": (-30, 0)}, "hex of the map"),
        ({"working": {"DC": 1}}, "DC"),
        ({"ship": 2}, "from 0 to 1, not 2"),
    ],
)
def test_impossible_correction_is_rejected_and_changes_nothing(changes, message):
    session = start_duel("move")
    before = serialize_battle(session)
    with pytest.raises(InputError, match=message):
        session.apply_order({"type": "correct", "ship": 0} | changes)
    assert serialize_battle(session) == before


def test_corrected_rounds_exclude_those_that_are_laid():
    session = start_duel("lay", "minelayer")
    mines = next(c for c in session.get_pending_decision().ordnance if c.is_mine)
    entry = {"ship": 0, "weapon": "M", "at": mines.hexes[0]}
    session.apply_order({"type": "lay", "ordnance": [entry]})
    session.apply_order({"type": "correct", "ship": 0, "rounds": {"M": 0}})
    views = [parse_battle(serialize_battle(session), Clock()).get_view(n) for n in (0, 1, None)]
    assert [s.rounds for v in views for s in v.ships[0].systems if s.code == "M"] == [0, 1, 1]
    assert [len(view.ordnance) for view in views] == [1, 0, 0]


def test_arc_holds_the_books_worked_case():
    session = start_duel("move")
    cannon = next(s.system for s in session.get_view(0).ships[0].systems if s.code == "LC")
    arc = set(session.list_arc_hexes(0, cannon, (0, 0, 0)))
    assert {(4, 0), (3, 1), (4, -1), (10, 0)} <= arc and not {(0, 1), (2, 2), (11, 0)} & arc


def test_listed_moves_near_a_planet_end_where_the_rules_say():
    session = play_until(start_battle(scenario="the-stand", seed=1), "move")
    ship = session.get_pending_decision().ships[0].ship
    session.apply_order({"type": "correct", "ship": ship, "at": (15, 20), "facing": 0, "speed": 3})
    options = session.list_moves(ship)
    assert {option.outcome for option in options} == {"stay", "crash"}
    for option in options:
        analysis = session.analyze_move(
            {"type": "move", "ship": ship, "path": option.path, "facing": option.facing}
        )
        assert (analysis.steps[-1][:2], analysis.outcome) == (option.end, option.outcome)
        assert option.outcome == "crash" or analysis.steps[-1][2] == option.end_facing


def test_moves_of_a_very_fast_ship_are_sampled_and_include_the_straight_one(monkeypatch):
    monkeypatch.setattr("sfopt.battles.views.MAX_SEARCH_NODE_COUNT", 5000)
    session = start_duel("move")
    ship = session.get_pending_decision().ships[0].ship
    session.apply_order({"type": "correct", "ship": ship, "speed": 100})
    paths = [option.path for option in session.list_moves(ship)]
    assert "F" * 100 in paths and len(paths) < 500


def test_own_sides_do_not_take_the_books_side_names():
    names = [
        start_battle(*sides, scenario="close-escort", seed=1).setup.contest.scenario.sides[1].name
        for sides in ((), ("frigate", "destroyer"))
    ]
    assert names == ["Sathar", ""]
