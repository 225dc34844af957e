"""Construction of the move table, with NumPy."""

import itertools
from collections.abc import Iterable
from functools import cache

import numpy as np

from sfopt.battles.config import BattleConfig
from sfopt.battles.policies.evaluation import compute_defensive_aim
from sfopt.battles.policies.memory import (
    DENSE_SEARCH_RANGE,
    MAX_TABLE_RANGE,
    MAX_TABLE_RATING,
    MAX_TABLE_SPEED,
    TABLE_RADIUS,
    TABLE_WIDTH,
    MoveTable,
    count_hexes_within,
)
from sfopt.battles.records import Array
from sfopt.battles.rules.geometry import (
    AHEAD_Q,
    AHEAD_R,
    compute_bearing,
    compute_distance,
    rotate_offset,
)
from sfopt.battles.state import LEFT, OUT_OF_ARC, RIGHT

EndState = tuple[int, int, int]
TurnsByEndState = dict[EndState, tuple[int, ...]]


def build_move_table() -> MoveTable:
    """Return a new move table."""
    table, by_length = MoveTable.allocate_zeroed(), _enumerate_moves()
    _write_hexes(table)
    _write_aims(table)
    _write_moves(table, by_length)
    for mr in range(MAX_TABLE_RATING + 1):
        ranges = [
            _compute_min_ranges(end for end, turns in moves.items() if _count_turns(turns) <= mr)
            for moves in by_length
        ]
        at_rest = _compute_min_ranges((0, 0, facing) for facing in range(6 if mr else 1))
        for adf, speed in itertools.product(
            range(MAX_TABLE_RATING + 1), range(MAX_TABLE_SPEED + 1)
        ):
            choices = ranges[max(0, speed - adf) : speed + adf + 1] + [at_rest] * (speed == 0)
            table.min_range[mr, adf, speed] = np.min(choices, axis=0)
    return table


def _write_hexes(table: MoveTable) -> None:
    span = range(-MAX_TABLE_SPEED, MAX_TABLE_SPEED + 1)
    hexes = [(q, r) for q in span for r in span if compute_distance(q, r) <= MAX_TABLE_SPEED]
    hexes.sort(key=lambda offset: compute_distance(*offset))
    for index, (q, r) in enumerate(hexes):
        table.offsets[:, index] = [rotate_offset(q, r, facing) for facing in range(6)]
        table.hex_indices[q + TABLE_RADIUS, r + TABLE_RADIUS] = index
        table.is_sampled[index] = compute_distance(q, r) <= DENSE_SEARCH_RANGE or (q - r) % 3 == 0
    sample = np.flatnonzero(table.is_sampled)
    table.sample[: len(sample)] = sample
    table.sample_counts[:] = [
        sum(sample < count_hexes_within(n)) for n in range(MAX_TABLE_SPEED + 1)
    ]


def _write_aims(table: MoveTable) -> None:
    config, span = BattleConfig.allocate_zeroed(), range(-TABLE_RADIUS, TABLE_RADIUS + 1)
    for arc in range(2):
        config.rules.has_narrow_arc = bool(arc)
        table.aims[arc] = [[compute_defensive_aim(config, q, r) for r in span] for q in span]


def _count_turns(turns: tuple[int, ...]) -> int:
    return len(turns) - turns.count(0)


def _enumerate_moves() -> list[TurnsByEndState]:
    """Return, for each length, the move with the fewest turns to each hex and facing."""
    by_length: list[TurnsByEndState] = [{(0, 0, 0): (0,)}]
    for _ in range(MAX_TABLE_SPEED):
        longer: TurnsByEndState = {}
        for ((q, r, facing), turns), turn in itertools.product(
            by_length[-1].items(), (0, LEFT, RIGHT)
        ):
            end = (q + int(AHEAD_Q[facing]), r + int(AHEAD_R[facing]), (facing + turn) % 6)
            min_count = _count_turns(longer[end]) if end in longer else MAX_TABLE_RATING + 1
            if _count_turns((*turns, turn)) < min_count:
                longer[end] = (*turns, turn)
        by_length.append(longer)
    return by_length


def _write_moves(table: MoveTable, by_length: list[TurnsByEndState]) -> None:
    pivots: TurnsByEndState = {(0, 0, facing): (0,) for facing in range(6)}
    rows: list[tuple[int, int, tuple[int, ...]]] = []
    for mr, (index, (q, r)) in itertools.product(
        range(MAX_TABLE_RATING + 1), enumerate(table.offsets[0].tolist())
    ):
        for length, moves in enumerate([pivots if mr else by_length[0], *by_length[1:]]):
            table.first_move[mr, index, length] = len(rows)
            ends = ((facing, moves[q, r, facing]) for facing in range(6) if (q, r, facing) in moves)
            rows += [(facing, length, turns) for facing, turns in ends if _count_turns(turns) <= mr]
        table.first_move[mr, index, -1] = len(rows)
    table.lengths[:] = (np.diff(table.first_move) > 0) @ (1 << np.arange(MAX_TABLE_SPEED + 1))
    table.moves[: len(rows)] = [
        (facing, length, _count_turns(turns)) for facing, length, turns in rows
    ]
    table.turns[: len(rows)] = [
        turns + (0,) * (MAX_TABLE_SPEED - length) for _, length, turns in rows
    ]


def _compute_min_ranges(ends: Iterable[EndState]) -> Array:
    """Return the least range to each hex from any of `ends`: with any bearing, and in arc."""
    ranges = np.full((TABLE_WIDTH, TABLE_WIDTH, 2), MAX_TABLE_RANGE, np.int8)
    for q, r, facing in ends:
        rows, columns = (
            slice(MAX_TABLE_SPEED - n, MAX_TABLE_SPEED - n + TABLE_WIDTH) for n in (q, r)
        )
        np.minimum(ranges, _compute_ranges(facing)[rows, columns], out=ranges)
    return ranges


@cache
def _compute_ranges(facing: int) -> Array:
    """Return the range to each hex from a ship in the center: with any bearing, and in arc."""
    span = range(-TABLE_RADIUS - MAX_TABLE_SPEED, TABLE_RADIUS + MAX_TABLE_SPEED + 1)
    config = BattleConfig.allocate_zeroed()
    config.rules.has_narrow_arc = True
    ranges = np.array([[(compute_distance(q, r),) * 2 for r in span] for q in span], np.int8)
    bearings = np.array([[compute_bearing(config, q, r, facing) for r in span] for q in span])
    ranges[bearings == OUT_OF_ARC, 1] = MAX_TABLE_RANGE
    return ranges
