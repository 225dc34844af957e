"""The expert captain: determinized Monte Carlo search, with the standard policy as its model.

The candidates for a decision are the standard policy's orders under several variants of its
weights. Each is played out on copies of the position, with the enemy's hidden ordnance sampled from
the public history. All candidates meet the same samples and dice, and successive halving spends a
fixed number of simulated decisions on them, so the result does not depend on the machine.
"""

import math
from collections.abc import Callable
from typing import Annotated

from sfopt.battles.config import ESCAPE_LOSES, MINE, SEEKER, BattleConfig
from sfopt.battles.policies.memory import (
    MoveTable,
    PolicyMemory,
    PolicyWeights,
    reset_memory,
    seed_decision,
)
from sfopt.battles.policies.tactics import sample_ordnance_hex
from sfopt.battles.records import NO_INDEX, Record
from sfopt.battles.rules.dice import draw_fraction, draw_word, hash_word, roll_die, seed_generator
from sfopt.battles.rules.ordnance import append_ordnance, count_hidden_rounds, is_on_trail
from sfopt.battles.rules.sequence import ADVANCE, APPLY, FINISHED
from sfopt.battles.state import (
    ACTIVE,
    DRAW,
    MAX_SIDE_ORDNANCE,
    MOVE,
    SHOOT,
    BattleState,
    EventLog,
    HiddenOrdnance,
    OrderRecord,
    Position,
    RandomState,
    Scratch,
    ShipState,
    copy_hidden_ordnance,
    copy_move,
    copy_position,
)

MAX_VARIANTS = 40
EXPERT_STREAM = 1 << 30
# The chance that a sample puts an enemy's seekers in its last drop hex.
DROP_PROBABILITY = 0.7
# The turns for which the enemy is assumed to have ordnance where it was scattered before play.
SCATTER_TURNS = 8

RulesFunction = Callable[[int, BattleConfig, BattleState, EventLog, OrderRecord, Scratch], int]
PolicyFunction = Callable[
    [BattleConfig, MoveTable, Position, HiddenOrdnance, PolicyMemory, OrderRecord], None
]


class SearchSettings(Record):
    """The parameters of the search. models/knight-hawks/captain.toml documents each."""

    move_budget: int
    tactics_budget: int
    horizon_turns: int
    strength_exponent: float
    draw_value: float
    margin_weight: float
    switch_threshold: float


class Candidate(Record):
    """An order, with the sums of its play-outs' values less those of the standard order."""

    variant: int
    checksum: int
    total: float
    total_of_squares: float
    order: OrderRecord


class ExpertMemory(Record):
    """The expert's parameters and working memory. `variants[0]` is the standard policy."""

    settings: SearchSettings
    variant_count: int
    variants: Annotated[list[PolicyWeights], MAX_VARIANTS]
    # The number of decisions that the last search simulated.
    work: int
    rng: RandomState
    # The current play-out's seed, and its number of volleys so far by each side.
    seed: int
    volley_counts: Annotated[list[int], 2]
    # Indices of the candidates, best first. The standard order is candidate 0, and is not listed.
    ranking: Annotated[list[int], MAX_VARIANTS]
    candidates: Annotated[list[Candidate], MAX_VARIANTS]
    model: PolicyMemory
    state: BattleState
    log: EventLog
    order: OrderRecord
    scratch: Scratch


def choose_expert_order(
    rules: RulesFunction,
    standard: PolicyFunction,
    config: BattleConfig,
    table: MoveTable,
    position: Position,
    hidden: HiddenOrdnance,
    memory: PolicyMemory,
    expert: ExpertMemory,
    order: OrderRecord,
) -> None:
    """Write the best order that the search finds for the pending decision into `order`."""
    expert.work, settings = 0, expert.settings
    count = _generate_candidates(standard, config, table, position, hidden, memory, expert)
    seed_decision(memory, position, NO_INDEX)
    seed, round_count, sample_count = draw_word(memory.rng) + expert.candidates[0].checksum, 1, 0
    while 1 << round_count < count:
        round_count += 1
    budget = settings.move_budget if position.decision == MOVE else settings.tactics_budget
    for round_index in range(round_count if count else 0):
        if round_index:
            count = (count + 1) // 2
        while expert.work * round_count < budget * (round_index + 1):
            sample_count += 1
            baseline = 0.0
            for rank in range(-1, count):
                candidate = expert.candidates[expert.ranking[rank] if rank >= 0 else 0]
                _sample_state(config, position, hidden, expert, seed + sample_count)
                value = _play_out(rules, standard, config, table, expert, candidate)
                baseline = value if rank < 0 else baseline
                candidate.total += value - baseline
                candidate.total_of_squares += (value - baseline) * (value - baseline)
        _sort_ranking(expert, count)
    best = expert.candidates[expert.ranking[0] if count else 0]
    is_better = best.total > settings.switch_threshold * math.sqrt(best.total_of_squares)
    _copy_order(best.order if is_better else expert.candidates[0].order, order)


def _generate_candidates(
    standard: PolicyFunction,
    config: BattleConfig,
    table: MoveTable,
    position: Position,
    hidden: HiddenOrdnance,
    memory: PolicyMemory,
    expert: ExpertMemory,
) -> int:
    """Store each distinct order of the variants. Return the number beside the standard one."""
    count = 0
    for variant in range(expert.variant_count):
        candidate = expert.candidates[count]
        reset_memory(expert.model, memory.seed + variant)
        expert.model.weights, expert.model.requested_ship = (
            expert.variants[variant],
            memory.requested_ship,
        )
        standard(config, table, position, hidden, expert.model, candidate.order)
        candidate.variant, candidate.checksum = variant, _compute_checksum(candidate.order)
        candidate.total = candidate.total_of_squares = 0.0
        is_new = True
        for earlier in range(count):
            is_new &= expert.candidates[earlier].checksum != candidate.checksum
        expert.ranking[variant] = variant + 1
        count += is_new
    return count - 1


def _compute_checksum(order: OrderRecord) -> int:
    checksum, move = order.subject, order.move
    if order.type == MOVE:
        checksum = hash_word(
            checksum + ((move.kind * 6 + move.facing) * 3 + move.orbit_direction) * 1000
        )
        for step in range(move.length + 1):
            checksum = hash_word(checksum + move.turns[step] + 2)
    for index in range(order.entry_count):
        entry = order.entries[index]
        for field in (entry.ship, entry.system, entry.target, entry.q, entry.r, entry.amount):
            checksum = hash_word(checksum + field + 2)
    return checksum


def _copy_order(source: OrderRecord, target: OrderRecord) -> None:
    target.type, target.subject, target.entry_count = (
        source.type,
        source.subject,
        source.entry_count,
    )
    copy_move(source.move, target.move)
    for index in range(source.entry_count):
        target.entries[index] = source.entries[index]


def _sort_ranking(expert: ExpertMemory, count: int) -> None:
    for end in range(1, count):
        for rank in range(end, 0, -1):
            lower, higher = expert.ranking[rank], expert.ranking[rank - 1]
            if expert.candidates[lower].total > expert.candidates[higher].total:
                expert.ranking[rank], expert.ranking[rank - 1] = higher, lower


def _sample_state(
    config: BattleConfig,
    position: Position,
    hidden: HiddenOrdnance,
    expert: ExpertMemory,
    seed: int,
) -> None:
    """Make `expert.state` a full state that is consistent with the side's view, with new dice."""
    state, side = expert.state, position.deciding_side
    copy_position(config, position, state.position)
    copy_hidden_ordnance(hidden, state.hidden[side])
    seed_generator(expert.rng, seed, EXPERT_STREAM)
    seed_generator(state.dice, seed, EXPERT_STREAM + 1)
    expert.seed, expert.volley_counts[0], expert.volley_counts[1] = seed, 0, 0
    reset_memory(expert.model, draw_word(expert.rng))
    sampled = state.hidden[1 - side]
    sampled.count = 0
    for index in range(config.sides[1 - side].first_ship, config.sides[1 - side].end_ship):
        for system in range(config.ships[index].first_system, config.ships[index].end_system):
            launcher = config.systems[system]
            for load in range(
                launcher.first_load, launcher.end_load if MINE <= launcher.kind <= SEEKER else 0
            ):
                if not count_hidden_rounds(sampled, load):
                    _sample_ordnance(
                        config,
                        position,
                        expert.rng,
                        position.ships[index],
                        launcher.kind,
                        load,
                        sampled,
                    )


def _sample_ordnance(
    config: BattleConfig,
    position: Position,
    rng: RandomState,
    layer: ShipState,
    kind: int,
    load: int,
    sampled: HiddenOrdnance,
) -> None:
    """Add the rounds of `load` to `sampled` where the standard policy might have laid them."""
    round_count = min(position.rounds[load], MAX_SIDE_ORDNANCE - sampled.count)
    if config.sides[layer.side].lays_beforehand and position.turn <= SCATTER_TURNS:
        enemy = position.ships[config.sides[1 - layer.side].first_ship]
        for _ in range(round_count):
            q, r = sample_ordnance_hex(rng, kind, layer.q, layer.r, enemy.q, enemy.r)
            append_ordnance(sampled, kind, layer.index, load, 1, q, r)
    elif kind == SEEKER:
        if round_count and layer.has_drop_hex and draw_fraction(rng) < DROP_PROBABILITY:
            count = round_count if roll_die(rng, 2) == 1 else (round_count + 3) // 4
            append_ordnance(sampled, kind, layer.index, load, count, layer.drop_q, layer.drop_r)
    else:
        first_row = roll_die(rng, config.map.rows)
        for offset in range(config.map.rows):
            r = (first_row + offset) % config.map.rows
            for q in range(-(r >> 1), config.map.columns - (r >> 1)):
                if round_count and is_on_trail(config, position, layer.side, q, r):
                    append_ordnance(sampled, kind, layer.index, load, 1, q, r)
                    round_count -= 1


def _play_out(
    rules: RulesFunction,
    standard: PolicyFunction,
    config: BattleConfig,
    table: MoveTable,
    expert: ExpertMemory,
    candidate: Candidate,
) -> float:
    """Return the value, to the deciding side, of `candidate` in one sampled battle.

    The side's remaining moves of this phase use the candidate's variant, so that they agree with
    it. A battle in which a side has more to do than fight is played to its end.
    """
    state, position, model = expert.state, expert.state.position, expert.model
    side, is_same_phase = position.deciding_side, position.decision == MOVE
    last_turn = position.turn + expert.settings.horizon_turns
    for index in range(2):
        if config.sides[index].protected_count or config.sides[index].escape_result != ESCAPE_LOSES:
            last_turn = config.rules.max_turns
    model.weights = expert.variants[candidate.variant if is_same_phase else 0]
    _apply_order(rules, config, expert, candidate.order)
    expert.work += 1
    while rules(ADVANCE, config, state, expert.log, expert.order, expert.scratch) != FINISHED:
        if is_same_phase and (position.decision != MOVE or position.deciding_side != side):
            is_same_phase, model.weights = False, expert.variants[0]
        standard(config, table, position, state.hidden[position.deciding_side], model, expert.order)
        expert.work += 4 if position.decision == MOVE else 1
        if position.turn > last_turn:
            return _evaluate_strength(expert, side)
        _apply_order(rules, config, expert, expert.order)
    if position.winner == DRAW:
        return expert.settings.draw_value
    loss = expert.settings.margin_weight * (
        1 - _compute_hull_share(config, position, position.winner)
    )
    return 1 - loss if position.winner == side else loss


def _apply_order(
    rules: RulesFunction, config: BattleConfig, expert: ExpertMemory, order: OrderRecord
) -> None:
    """Apply `order`. A side's nth volley has the same dice in every play-out of one sample.

    Candidates that shift the order of the volleys then still meet the same luck.
    """
    side = expert.state.position.deciding_side
    if order.type == SHOOT and order.entry_count:
        expert.volley_counts[side] += 1
        stream = EXPERT_STREAM + 2 * expert.volley_counts[side] + side
        seed_generator(expert.state.dice, expert.seed, stream)
    rules(APPLY, config, expert.state, expert.log, order, expert.scratch)


def _compute_hull_share(config: BattleConfig, position: Position, side: int) -> float:
    remaining = total = 0
    for index in range(config.sides[side].first_ship, config.sides[side].end_ship):
        remaining += position.ships[index].hp * (position.ships[index].fate == ACTIVE)
        total += config.ships[index].hp
    return remaining / max(1, total)


def _evaluate_strength(expert: ExpertMemory, side: int) -> float:
    """Estimate the value of an unfinished battle by Lanchester's square law."""
    own, enemy = expert.model.sides[side], expert.model.sides[1 - side]
    ratio = (
        (enemy.firepower + 1) * (enemy.toughness + 1) / ((own.firepower + 1) * (own.toughness + 1))
    )
    return 1 / (1 + math.pow(ratio, expert.settings.strength_exponent))
