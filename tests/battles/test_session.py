"""Battles played one order at a time, through the public calls."""

import itertools
import json
from functools import reduce
from operator import getitem

import pytest

from sfopt import InputError, battle, html_replay, load_battle, save_battle, start_battle
from sfopt.battles.snapshots import StateData, import_state
from sfopt.solver.clock import Clock
from sfopt.storage.battles import parse_battle, serialize_battle


def play_until(session, decision_type=None, side=None, turn=0):
    """Apply suggested orders until such a decision is pending, or else to the end."""
    while (decision := session.get_pending_decision()) is not None:
        if (
            decision.type == decision_type
            and side in (None, decision.side)
            and decision.turn >= turn
        ):
            break
        session.apply_order(session.suggest_order())
    return decision


def start_close_duel():
    scenario = {"range": 3, "first": "a", "sides": [{"speed": 2}, {"speed": 2}]}
    return start_battle("frigate", "destroyer", scenario=scenario, seed=1)


@pytest.mark.parametrize(
    ("sides", "options"),
    [
        *((("frigate", "destroyer"), {"seed": seed}) for seed in range(4)),
        (("minelayer", "minelayer"), {"seed": 1, "crews": "green,elite"}),
        (("frigate,assault-scout", "2xdestroyer"), {"seed": 2, "scenario": "convoy"}),
        ((), {"seed": 1, "scenario": "the-stand"}),
        ((), {"seed": 1, "scenario": "close-escort"}),
    ],
    ids=str,
)
def test_suggested_orders_give_the_logged_battle_across_a_save(sides, options, tmp_path):
    session = start_battle(*sides, **options)
    play_until(session, "fire")
    save_battle(session, tmp_path / "battle.json")
    loaded = load_battle(tmp_path / "battle.json")
    assert loaded.get_view(0) == session.get_view(0)
    play_until(loaded)
    expected = battle(*sides, **options, battles=1, log=True)
    assert (loaded.events, loaded.to_battle().odds) == (expected.events, expected.odds)


def test_undo_restores_the_dice_the_events_and_the_suggestion():
    session, history = start_close_duel(), []
    while not session.is_over:
        history.append((serialize_battle(session), session.suggest_order()))
        session.apply_order(history[-1][1])
    for text, order in reversed(history):
        session.undo_order()
        assert (session.suggest_order(), serialize_battle(session)) == (order, text)
    with pytest.raises(InputError, match="no order to undo"):
        session.undo_order()


@pytest.mark.parametrize(
    ("decision_type", "order", "expected"),
    [
        ("move", {"ship": 0, "path": "F" * 7}, r"\(ADF\).*speed 2, ADF 4"),
        ("move", {"ship": 0, "path": "LFF"}, "before it enters its first hex"),
        ("move", {"ship": 0, "path": "FLRF"}, "one side in each hex"),
        ("move", {"ship": 0, "path": "FX"}, "path"),
        ("move", {"ship": 0, "path": "FF", "facing": 3}, "faces freely"),
        ("move", {"ship": 0, "orbit": "clockwise"}, "beside a planet"),
        ("move", {"ship": 0, "dock": 99}, "docking"),
        ("move", {"ship": 1, "path": "FF"}, "deciding side"),
        ("move", {"ship": 10**30}, "at most"),
        ("move", {"type": "fire"}, "move, not fire"),
        ("move", {"type": "warp"}, "order type"),
        ("move", {"type": "concede", "side": 2}, "0 or 1"),
        ("screens", {"ships": [{"ship": 0, "screen": "ES"}]}, "no working system"),
        ("screens", {"ships": [{"ship": 0}, {"ship": 0}]}, "at most once"),
        ("fire", {"shots": [{"ship": 1, "weapon": "T", "target": 0}]}, "rate of fire"),
        ("fire", {"shots": [{"ship": 1, "weapon": "LB", "target": 1}]}, "must be an enemy"),
        ("fire", {"shots": [{"ship": 1, "weapon": "LB", "target": 0, "step": 99}]}, "path"),
        ("fire", {"shots": [{"ship": 1, "weapon": "RB", "target": 0, "load": 9999}]}, "rounds"),
    ],
    ids=str,
)
def test_illegal_order_names_the_rule_and_changes_nothing(decision_type, order, expected):
    session = start_close_duel()
    play_until(session, decision_type)
    before = serialize_battle(session)
    with pytest.raises(InputError, match=expected):
        session.apply_order({"type": decision_type} | order)
    assert serialize_battle(session) == before


def test_analysis_of_a_move_gives_the_shots_of_the_next_decision():
    session, order = start_close_duel(), {"type": "move", "ship": 0, "path": "FFL"}
    play_until(session, "move")
    before, analysis = serialize_battle(session), session.analyze_move(order)
    assert serialize_battle(session) == before
    session.apply_order(order)
    shots = session.get_pending_decision().shots
    assert analysis.shots_taken == [shot for shot in shots if shot.is_best_step] != []
    assert {shot.weapon for shot in analysis.shots_given} == {"LB", "RB", "T"}
    assert next(shot.modifiers for shot in shots if shot.weapon == "LC") == {
        "base": 60,
        "range": -15,
        "dead ahead": 10,
    }


def test_set_up_of_the_stand_offers_edge_placement_orbit_direction_and_any_speed():
    session = start_battle(scenario="the-stand", seed=1)
    session.apply_order({"type": "edge", "edge": "west"})
    with pytest.raises(InputError, match="planet's hex is closed"):
        session.apply_order({"type": "deploy", "ships": [{"ship": 7, "at": [18, 19]}]})
    station = {"ship": 0, "at": [17, 19], "orbit": "counterclockwise"}
    session.apply_order({"type": "deploy", "ships": [station, {"ship": 7, "speed": 40}]})
    assert {q + r // 2 for q, r in session.get_pending_decision().hexes} == {0}
    with pytest.raises(InputError, match="set-up zone"):
        session.apply_order({"type": "deploy", "ships": [{"ship": 11, "at": [9, 9]}]})
    play_until(session, "move", turn=2)
    assert next(event.at for event in session.events if event.type == "orbit") == (17, 20)
    assert max(len(event.path) for event in session.events if event.type == "move") >= 36


def test_concession_ends_the_battle_and_the_replay_explains_it():
    session = start_close_duel()
    session.apply_order({"type": "concede", "side": 1})
    assert (session.get_pending_decision(), session.events[-1].winner) == (None, 0)
    assert "Side A won: Side B conceded." in html_replay(session.to_battle())
    with pytest.raises(InputError, match="the battle is over"):
        session.apply_order({"type": "concede"})


# Battle files


@pytest.fixture(scope="module")
def saved_text():
    session = start_battle("minelayer", "minelayer,assault-scout", seed=3)
    while not (session.get_view(0).ordnance and session.get_pending_decision().type == "defense"):
        session.apply_order(session.suggest_order())
    return serialize_battle(session)


def iter_integer_paths(value, path=()):
    """Yield the path of each integer in `value`, in only the first item of each list."""
    if isinstance(value, int):
        yield path
    for key in (
        value if isinstance(value, dict) else [0] * (isinstance(value, list) and len(value) > 0)
    ):
        yield from iter_integer_paths(value[key], (*path, key))


def test_every_integer_of_the_state_has_a_range_check(saved_text):
    battlefield = parse_battle(saved_text, Clock()).setup.lineup.battlefield
    state = json.loads(saved_text)["state"]
    paths = list(iter_integer_paths(state))
    assert len(paths) > 60
    for (*parents, key), value in itertools.product(paths, (-(10**7), 2**40)):
        container = reduce(getitem, parents, state)
        original, container[key] = container[key], value
        with pytest.raises(InputError, match=[*parents, key][0]):
            import_state(battlefield, StateData.read(state))
        container[key] = original


@pytest.mark.parametrize(
    ("corrupt", "expected"),
    [
        (lambda text: text[: len(text) // 2], "not valid JSON"),
        (lambda text: "[" * 100_000, "not valid JSON"),
        (lambda text: "[]", "not a battle file"),
        (lambda text: text + " " * 20_000_000, "limit of 20,000,000 bytes"),
        (lambda text: text.replace('"format":1', '"format":2', 1), "reads battle format 1"),
        (lambda text: text.replace('"screen":-1', '"screen":7', 1), r"state.ships\[1\].screen"),
        (lambda text: text.replace('"rounds":[', '"rounds":[0,', 1), "state.rounds"),
        (lambda text: text.replace('"ship":0', '"ship":9', 1), r"events\[1\].ship"),
    ],
)
def test_damaged_file_error_names_the_field(corrupt, expected, saved_text, tmp_path):
    (tmp_path / "battle.json").write_text(corrupt(saved_text))
    with pytest.raises(InputError, match=expected):
        load_battle(tmp_path / "battle.json")


def test_saved_designs_keep_their_house_rules_and_the_file_is_not_overwritten(tmp_path):
    design = {
        "hull": 8,
        "weapons": ["PL", "LB"],
        "house-rules": {"weapons": {"PL": {"like": "LB", "dice": "3d10"}}},
    }
    session, path = (
        start_battle(["frigate", design, "frigate"], "battleship", seed=1),
        tmp_path / "battle.json",
    )
    save_battle(session, path)
    with pytest.raises(InputError, match="exists"):
        save_battle(session, path)
    loaded = load_battle(path)
    for each in (session, loaded):
        play_until(each)
    assert loaded.events == session.events


def test_snapshot_of_a_duel_is_a_few_kilobytes():
    snapshot = start_close_duel().take_snapshot()
    arrays = [*snapshot.tables.values(), *(steps for steps, _ in snapshot.paths)]
    assert sum(array.nbytes for array in arrays) < 5000
