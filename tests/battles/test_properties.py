"""Seeded battles with random orders, drawn only from the choices that each decision lists."""

from random import Random

import pytest

from sfopt import start_battle
from sfopt.battles.orders import ShotEntry
from sfopt.battles.session import BattleSession
from sfopt.battles.snapshots import export_state, import_state
from sfopt.solver.clock import Clock
from sfopt.storage.battles import parse_battle, serialize_battle

PLANET_SCENARIO = {
    "map": {"columns": 20, "rows": 16, "planets": [[10, 8]]},
    "turns": 7,
    "retreat": False,
    "sides": [
        {"at": [10, 8], "zone": "anywhere", "lays-beforehand": True},
        {"at": [14, 8], "speed": 1, "lays-beforehand": True, "takes-prizes": True},
    ],
}
SIDES = ("armed-station,minelayer,assault-scout,fighter", "minelayer,heavy-cruiser,assault-scout")


def choose_random_order(session, rng):
    decision = session.get_pending_decision()

    def sample_choices(choices, key=lambda choice: choice.ship):
        shuffled = rng.sample(choices, len(choices))
        return [choice for choice in {key(c): c for c in shuffled}.values() if rng.random() < 0.7]

    match decision.type:
        case "move":
            ship = rng.choice(decision.ships).ship
            moves = session.list_moves(ship)
            special = [move for move in moves if move.orbit or move.dock is not None]
            slow = [move for move in moves if move.speed <= 4 and move.outcome == "stay"]
            move = rng.choice(rng.choice([special, slow, slow, slow]) or moves)
            order = {"ship": ship} | {
                name: getattr(move, name) for name in ("path", "facing", "orbit", "dock")
            }
            analysis = session.analyze_move(order | {"type": "move"})
            assert (analysis.steps[-1][:2], analysis.outcome, analysis.stress_chance) == (
                move.end,
                move.outcome,
                move.stress_chance,
            )
        case "fire":
            shots = sample_choices(decision.shots, lambda shot: shot.system)
            assert all(shot.chance == sum(shot.modifiers.values()) for shot in decision.shots)
            order = {
                "shots": [shot.model_dump(include=set(ShotEntry.model_fields)) for shot in shots]
            }
        case "defense":
            icms = [
                {"ship": ship, "attack": attack.attack}
                for attack in decision.attacks
                for ship in attack.interceptors
            ]
            order = {
                "icms": sample_choices(icms, lambda icm: icm["ship"]),
                "evade": sample_choices(decision.evaders, int),
            }
        case "screens":
            order = {
                "ships": [
                    {"ship": choice.ship}
                    | rng.choice(
                        [{"mask": choice.can_mask}, *({"screen": code} for code in choice.screens)]
                    )
                    for choice in sample_choices(decision.ships)
                ]
            }
        case "lay":
            order = {
                "ordnance": [
                    {"ship": c.ship, "weapon": c.weapon, "load": c.load, "at": rng.choice(c.hexes)}
                    for c in sample_choices(decision.ordnance, lambda choice: choice.weapon)
                ]
            }
        case "activate":
            order = {"seekers": [group.number for group in sample_choices(decision.seekers)]}
        case "launch":
            order = {
                "ships": [
                    {"ship": c.ship, "facing": rng.choice(c.facings)}
                    for c in sample_choices(decision.ships)
                ]
            }
        case "repair":
            order = {
                "repairs": [
                    {
                        "ship": c.ship,
                        "what": c.what,
                        "system": c.system,
                        "dcr": decision.dcr[c.ship],
                    }
                    for c in sample_choices(decision.repairs)
                ]
            }
        case "deploy":
            order = {
                "ships": [
                    {
                        "ship": c.ship,
                        "at": rng.choice(decision.orbit_hexes if c.orbit else decision.hexes),
                    }
                    for c in sample_choices(decision.ships)
                ]
            }
        case "grapple":
            order = {"grapples": sample_choices(decision.grapples)}
        case "surrender":
            order = {"ships": sample_choices(decision.ships, int)}
    return order | {"type": decision.type}


def check_invariants(session):
    # A file's range checks state the invariants of every field.
    import_state(session.setup.lineup.battlefield, export_state(session.take_snapshot()))
    views = [session.get_view(side) for side in (0, 1)]
    fields = [group.at for view in views for group in view.ordnance if group.is_mine]
    assert len(fields) == len(set(fields))
    for ship in (ship for ship in views[0].ships if ship.fate is None):
        assert ship.hp > 0 and ship.at not in views[0].planets
        assert ship.base is None or ship.at == views[0].ships[ship.base].at


@pytest.mark.parametrize("seed", range(3))
def test_random_listed_orders_and_suggestions_are_legal_and_keep_the_invariants(seed):
    session, rng = start_battle(*SIDES, scenario=PLANET_SCENARIO, seed=seed), Random(seed)
    while not session.is_over:
        session.apply_order(session.suggest_order())
        session.undo_order()
        session.apply_order(choose_random_order(session, rng))
        check_invariants(session)
    assert parse_battle(serialize_battle(session), Clock()).events == session.events


@pytest.mark.parametrize("seed", range(2))
def test_views_decisions_and_suggestions_ignore_hidden_ordnance_and_dice(seed, small_expert):
    session, rng, count = start_battle(*SIDES, scenario=PLANET_SCENARIO, seed=seed), Random(seed), 0
    while (decision := session.get_pending_decision()) is not None:
        snapshot, side = session.take_snapshot(), decision.side
        groups = snapshot.tables["hidden_a" if side else "hidden_b"]
        if groups["count"].any() and rng.random() < 0.3:
            groups["q"] += rng.randint(1, 3)
            groups["count"][:: rng.randint(2, 3)] = 0
            other = BattleSession(session.setup, Clock(), snapshot._replace(dice=(1, 2, 3, 4)))
            assert other.get_view(1 - side) != session.get_view(1 - side)
            assert (other.get_view(side), other.get_pending_decision()) == (
                session.get_view(side),
                decision,
            )
            for captain in ("standard", "expert"):
                assert other.suggest_order(captain) == session.suggest_order(captain)
            count += 1
        session.apply_order(session.suggest_order())
    assert count > 3


def test_enemy_sees_the_same_events_whether_or_not_ordnance_was_laid():
    sessions = [start_battle(scenario="the-stand", seed=1) for _ in range(2)]
    for session, lays in zip(sessions, (True, False), strict=True):
        while (decision := session.get_pending_decision()).type != "lay":
            session.apply_order(session.suggest_order())
        session.apply_order(session.suggest_order() if lays else {"type": decision.type})
    first, second = sessions
    assert (first.list_visible_events(1), first.get_view(1)) == (
        second.list_visible_events(1),
        second.get_view(1),
    )
    assert first.list_visible_events(0) != second.list_visible_events(0)
