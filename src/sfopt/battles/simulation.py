"""The loop that plays battles: advance, choose, validate, apply."""

from typing import Annotated

from sfopt.battles.config import BattleConfig
from sfopt.battles.policies.expert import PolicyFunction, RulesFunction
from sfopt.battles.policies.memory import MoveTable, PolicyMemory, reset_memory
from sfopt.battles.records import Array, Record
from sfopt.battles.rules.sequence import (
    ADVANCE,
    APPLY,
    FINISHED,
    PAUSED,
    VALIDATE,
    initialize_state,
)
from sfopt.battles.state import BattleState, EventLog, OrderRecord, Position, Scratch

# Results of `run_battles`, beside FINISHED and PAUSED.
EXTERNAL_DECISION, STEP_LIMIT, ILLEGAL_ORDER = -3, -4, -5


class Simulation(Record):
    """One thread's battle in progress, with a policy for each side."""

    # The index of the seed whose battle is in progress, or is the next to start.
    battle_index: int
    is_started: int
    violation: int
    # For each side, 1 if the caller gives its orders.
    is_external: Annotated[list[int], 2]
    state: BattleState
    log: EventLog
    order: OrderRecord
    scratch: Scratch
    memories: Annotated[list[PolicyMemory], 2]


def run_battles(
    rules: RulesFunction,
    standard: PolicyFunction,
    table: MoveTable,
    config: BattleConfig,
    initial: Position,
    simulation: Simulation,
    seeds: Array,
    results: Array,
    max_steps: int,
) -> int:
    """Play a battle from `initial` for each of `seeds`, and resume where the last call stopped.

    Each row of `results` gets the ships' fates, the last turn and the winner. Returns FINISHED
    after the last battle, STEP_LIMIT after `max_steps` orders, PAUSED if the log must be read,
    EXTERNAL_DECISION if the caller must give an order, or ILLEGAL_ORDER.
    """
    state, position, order = simulation.state, simulation.state.position, simulation.order
    log, scratch = simulation.log, simulation.scratch
    for _ in range(max_steps):
        index = simulation.battle_index
        if index == len(seeds):
            return FINISHED
        if not simulation.is_started:
            simulation.is_started = 1
            initialize_state(config, initial, state, seeds[index])
            for side in range(2):
                reset_memory(simulation.memories[side], seeds[index])
        status = rules(ADVANCE, config, state, log, order, scratch)
        side = position.deciding_side
        if status == PAUSED:
            return PAUSED
        if status == FINISHED:
            for ship in range(config.ship_count):
                results[index, ship] = position.ships[ship].fate
            results[index, config.ship_count] = position.turn
            results[index, config.ship_count + 1] = position.winner
            simulation.battle_index, simulation.is_started = index + 1, 0
        elif simulation.is_external[side]:
            return EXTERNAL_DECISION
        else:
            standard(config, table, position, state.hidden[side], simulation.memories[side], order)
            simulation.violation = rules(VALIDATE, config, state, log, order, scratch)
            if simulation.violation:
                return ILLEGAL_ORDER
            rules(APPLY, config, state, log, order, scratch)
    return STEP_LIMIT
