"""The move search's shortcuts, and the agreement of its compiled form with plain Python."""

from random import Random

import numpy as np
import pytest

from sfopt import Clock, load
from sfopt.api.battles import build_contest
from sfopt.battles.battlefield import derive_battle_seeds
from sfopt.battles.policies.memory import HexList, PolicyMemory, reset_memory
from sfopt.battles.policies.move_search import _find_bound_floor
from sfopt.battles.policies.standard import choose_standard_order
from sfopt.battles.rules.geometry import compute_distance, estimate_path_range
from sfopt.battles.rules.sequence import APPLY
from sfopt.battles.runner import build_weights
from sfopt.battles.simulation import EXTERNAL_DECISION
from sfopt.battles.state import MOVE, SHOOT, MovePath, OrderRecord


def describe_order(order):
    move = order.move
    path = (move.kind, move.facing, *move.turns[: move.length + 1]) if order.type == MOVE else ()
    return order.type, order.subject, path, order.entries[: order.entry_count].tolist()


def test_compiled_policy_gives_the_orders_of_its_python_source():
    ships = load("frigate,minelayer")
    battlefield = build_contest(ships[0].rulebook).build_battlefield(ships, ships)
    runner, seeds = battlefield.create_runner(Clock()), derive_battle_seeds(1, 0, 1)
    runner.simulation.is_external[:] = [1, 1]
    memory, order = PolicyMemory.from_fields(weights=build_weights()), OrderRecord.allocate_zeroed()
    arguments = runner.config, runner.initial, runner.simulation, seeds
    compared_types = []
    while len(compared_types) < 12:
        status = runner.engine.run_battles(*arguments, battlefield.allocate_results(1), 1)
        assert status == EXTERNAL_DECISION
        runner.choose_order("standard")
        if compared_types or runner.order.type == SHOOT:
            reset_memory(memory, int(seeds[0]))
            view = runner.position, runner.hidden[runner.position.deciding_side]
            choose_standard_order(runner.config, runner.engine.move_table, *view, memory, order)
            assert describe_order(order) == describe_order(runner.order)
            compared_types.append(order.type)
        runner.execute_command(APPLY)
    assert {MOVE, SHOOT} <= set(compared_types)


def test_path_range_estimate_is_a_lower_bound_and_exact_for_an_approach():
    rng, path = Random(1), MovePath.allocate_zeroed()
    for _ in range(200):
        offsets = rng.choices([(1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1)], k=rng.randint(0, 8))
        hexes = np.cumsum([(0, 0), *offsets], axis=0).tolist()
        path.steps[: len(hexes)], path.exposed_length = [(*h, 0) for h in hexes], len(offsets)
        q, r = rng.randint(-6, 6), rng.randint(-6, 6)
        min_range = min(compute_distance(q - here_q, r - here_r) for here_q, here_r in hexes)
        assert 0 <= estimate_path_range(path, q, r) <= min_range
    path.steps[:4], path.exposed_length = [(q, 0, 0) for q in range(4)], 3
    assert estimate_path_range(path, 8, 0) == 5


@pytest.mark.parametrize("hex_count", [0, 5, 12, 140])
def test_bound_floor_keeps_the_best_hexes(hex_count):
    bounds = Random(hex_count).choices(range(-50, 50), k=hex_count)
    floor = _find_bound_floor(HexList.from_fields(count=hex_count, bounds=bounds), 12)
    candidate_count = sum(bound > floor for bound in bounds)
    assert min(hex_count, 12) <= candidate_count <= max(12, hex_count // 2)
