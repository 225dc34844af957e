"""Logged battles, checked from their events alone by an independent implementation of the rules."""

import pytest

from sfopt import Request, battle

AHEAD = [(1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1)]
RANGES = {"LC": 10, "LB": 9, "PB": 12, "EB": 12, "DC": 9, "T": 4, "AR": 4, "RB": 3}
MATCHUPS = [
    ("frigate", "destroyer"),
    ("3xassault-scout", "heavy-cruiser,minelayer"),
    ("assault-carrier,frigate", "battleship"),
]


def measure_range(one, other):
    dq, dr = one[0] - other[0], one[1] - other[1]
    return (abs(dq) + abs(dr) + abs(dq + dr)) // 2


def list_arc_hexes(at, facing):
    (q, r), (dq, dr) = at, AHEAD[facing]
    starts = [(0, 0), *((dq + AHEAD[n][0], dr + AHEAD[n][1]) for n in (facing - 1, facing - 5))]
    return {(q + sq + n * dq, r + sr + n * dr) for sq, sr in starts for n in range(13)}


class EventChecker:
    def __init__(self):
        self.ships, self.paths, self.side, self.mover, self.shots = {}, {}, {}, None, 0

    def check_place(self, event):
        self.side[event.ship] = event.side
        self.check_launch(event)

    def check_launch(self, event):
        self.ships[event.ship] = (event.at, event.facing, event.speed)

    def check_phase(self, event):
        self.mover = event.side

    def check_dock(self, event):
        assert self.ships[event.ship][0] == self.ships[event.base][0]

    def check_out(self, event):
        del self.side[event.ship]

    def check_move(self, event):
        at, facing, speed = self.ships[event.ship]
        assert self.side[event.ship] == self.mover
        assert abs(len(event.path) - speed) <= event.adf
        path, turns = [at], 0
        for q, r, after in event.path:
            assert (q - at[0], r - at[1]) == AHEAD[facing]
            assert (after - facing) % 6 in (0, 1, 5)
            at, facing, turns = (q, r), after, turns + (after != facing)
            path.append(at)
        assert turns <= event.mr
        assert event.facing == facing or (speed == len(event.path) == 0 and event.mr)
        self.ships[event.ship], self.paths[event.ship] = (at, event.facing, len(event.path)), path

    def check_shot(self, event):
        self.shots += 1
        is_defensive, target = event.phase == "defensive", self.ships[event.target][0]
        assert self.side[event.target] != self.side[event.ship] == self.mover ^ is_defensive
        assert measure_range(event.at, event.target_at) <= RANGES[event.weapon]
        assert event.hit == (event.roll <= event.chance)
        assert 5 <= event.chance <= 95
        if event.weapon in ("LC", "DC", "AR"):
            assert event.target_at in list_arc_hexes(event.at, event.facing)
        if is_defensive:
            assert event.weapon not in ("T", "AR")
            assert (event.at, event.facing) == self.ships[event.ship][:2]
            assert event.target_at in self.paths[event.target]
        else:
            assert event.target_at == target
            assert event.at in (self.ships[event.ship][0], target)


@pytest.mark.parametrize("sides", MATCHUPS, ids=" against ".join)
def test_every_move_and_shot_is_legal(sides):
    shots = 0
    for seed in range(8):
        checker = EventChecker()
        for event in battle(*sides, battles=1, seed=seed, log=True).events:
            getattr(checker, f"check_{event.type}", lambda event: None)(event)
        shots += checker.shots
    assert shots > 50


@pytest.mark.parametrize("seed", range(6))
def test_logged_battle_is_the_first_of_the_batch(seed):
    result = battle("frigate", "frigate", battles=1, seed=seed)
    end = battle("frigate", "frigate", battles=1, seed=seed, log=True).events[-1]
    assert result.odds.wins == tuple(int(end.winner == side) for side in (0, 1))
    assert result.odds.find_turn_quantile() == end.turn


@pytest.mark.parametrize(("options", "opening"), [({}, 24), ({"range": 3}, 3), ({"range": 80}, 80)])
def test_duel_opens_out_of_range_or_at_the_requested_range(options, opening):
    result = battle("frigate", "battleship", Request.read(options), battles=1, seed=1, log=True)
    assert measure_range(*(event.at for event in result.events if event.type == "place")) == opening


def test_no_ship_flies_through_the_planet_or_leaves_the_stand():
    for seed in range(6):
        events = battle(scenario="the-stand", battles=1, seed=seed, log=True).events
        crashed = {event.ship for event in events if event.type == "out" and event.cause == "crash"}
        moves = [event for event in events if event.type == "move" and event.ship not in crashed]
        assert (18, 19) not in {step[:2] for move in moves for step in move.path}
        assert "edge" not in {event.cause for event in events if event.type == "out"}
