"""The standard policy's choices of targets, ICMs, evasion, ordnance and repairs."""

import math

import numpy as np

from sfopt.battles.config import MINE, ROCKET, SEEKER, BattleConfig, ShotRow, SystemSpec
from sfopt.battles.inlining import force_inline
from sfopt.battles.policies.assessment import (
    HEAVY_ROUND_SHARE,
    compute_icm_saving,
    compute_mean_damage,
    compute_strength_ratio,
)
from sfopt.battles.policies.memory import PolicyMemory, PolicyWeights
from sfopt.battles.records import NO_INDEX
from sfopt.battles.rules.damage import count_repairs, get_available_dcr, get_repair_penalty
from sfopt.battles.rules.dice import hash_word, roll_die
from sfopt.battles.rules.fire import (
    can_evade,
    can_evade_attack,
    compute_aim_modifier,
    compute_hit_chance,
    count_ready_mounts,
    find_best_step,
    find_interceptor,
    get_evasion_modifier,
    get_fire_phase,
    get_moving_path,
    is_near_enough,
)
from sfopt.battles.rules.geometry import (
    AHEAD_Q,
    AHEAD_R,
    MAX_DISTANCE,
    compute_distance,
    estimate_path_range,
    find_facing_toward,
    rotate_offset,
)
from sfopt.battles.rules.objectives import is_crippled
from sfopt.battles.rules.ordnance import (
    count_hidden_rounds,
    find_drop_step,
    find_nearest_enemy,
    is_mine_ordered,
    is_seeker_target,
    validate_ordnance_hex,
)
from sfopt.battles.rules.ships import count_rounds, get_cover, is_rearmed_in_dock
from sfopt.battles.state import (
    ADF,
    COMBAT_CONTROL,
    DAMAGE_CONTROL,
    DEAD_AHEAD,
    FIRE,
    HULL,
    MAX_SIDE_ORDNANCE,
    MR,
    NAVIGATION,
    OFFENSIVE,
    SHORT_CIRCUIT,
    SYSTEM,
    HiddenOrdnance,
    OrderRecord,
    OrdnanceState,
    Position,
    RandomState,
    ShipState,
    append_entry,
)

# The remaining value of a shot at a ship that the volley should already destroy.
OVERKILL_VALUE = 0.05
# The strength ratio below which a side that takes prizes holds fire that could destroy one.
WINNING_RATIO = 0.5
# SYSTEM stands for each of the ship's systems, weapons first.
REPAIR_PRIORITIES = np.array(
    [FIRE, NAVIGATION, SYSTEM, COMBAT_CONTROL, MR, ADF, SHORT_CIRCUIT, DAMAGE_CONTROL, HULL]
)


def _find_unused_load(position: Position, memory: PolicyMemory, system: SystemSpec) -> int:
    """Return the best load of `system` with a round that the order does not use, or NO_INDEX."""
    for load in range(system.first_load, system.end_load):
        if position.rounds[load] > memory.load_usage[load]:
            return load
    return NO_INDEX


# Targets


def choose_shots(
    config: BattleConfig,
    position: Position,
    memory: PolicyMemory,
    ship: ShipState,
    index: int,
    order: OrderRecord,
) -> None:
    """Aim the mounts of system `index` at the best target until it should die, then at the next."""
    system = config.systems[index]
    mount_count = count_ready_mounts(config, position, ship, index, get_fire_phase(position, ship))
    target, step, damage, was_overkilled = NO_INDEX, NO_INDEX, 0.0, False
    for _ in range(mount_count):
        load = _find_unused_load(position, memory, system)
        if load == NO_INDEX and system.kind == ROCKET:
            return
        row = config.shots[system.shot if load == NO_INDEX else config.loads[load].shot]
        if target == NO_INDEX or was_overkilled != _is_overkilled(position, memory, target):
            target, step, damage = _select_shot(config, position, memory, ship, row)
            if target == NO_INDEX:
                return
            was_overkilled = _is_overkilled(position, memory, target)
        if system.kind == ROCKET:
            is_wasted = was_overkilled and memory.sides[1 - ship.side].ship_count > 1
            if is_wasted or damage < memory.weights.min_rocket_chance * row.mean_damage:
                return
        if _can_destroy_prize(config, position, memory, ship, position.ships[target], row):
            return
        entry = append_entry(order, ship.index, index, target, 1)
        entry.load, entry.step = load, step
        memory.ships[target].incoming += damage
        if load != NO_INDEX:
            memory.load_usage[load] += 1


def _can_destroy_prize(
    config: BattleConfig,
    position: Position,
    memory: PolicyMemory,
    ship: ShipState,
    target: ShipState,
    row: ShotRow,
) -> bool:
    if (
        not config.sides[ship.side].takes_prizes
        or compute_strength_ratio(memory, ship) > WINNING_RATIO
    ):
        return False
    incoming = memory.ships[target.index].incoming
    return incoming + row.mean_damage >= target.hp and (
        incoming > 0 or is_crippled(config, position, target)
    )


def _is_overkilled(position: Position, memory: PolicyMemory, index: int) -> bool:
    target = position.ships[index]
    return memory.ships[index].incoming >= memory.weights.overkill * target.hp + target.armor


def _select_shot(
    config: BattleConfig, position: Position, memory: PolicyMemory, ship: ShipState, row: ShotRow
) -> tuple[int, int, float]:
    """Return the best target for `row`, or NO_INDEX, with the shot's step and its mean damage."""
    best_target, best_step, best_damage, best_value = NO_INDEX, NO_INDEX, 0.0, 0.0
    is_offensive = get_fire_phase(position, ship) == OFFENSIVE
    for index in range(
        config.sides[1 - ship.side].first_ship, config.sides[1 - ship.side].end_ship
    ):
        target = position.ships[index]
        if not is_near_enough(config, position, ship, target, row.max_range):
            continue
        path, still = get_moving_path(position, ship, target), target if is_offensive else ship
        min_range = estimate_path_range(path, still.q, still.r)
        if min_range > row.max_range:
            continue
        max_modifier = compute_aim_modifier(config, row, min_range, DEAD_AHEAD)
        if (
            best_value
            and _evaluate_shot(config, position, memory, ship, target, row, max_modifier)[1]
            <= best_value
        ):
            continue
        step, modifier = find_best_step(config, position, ship, target, row)
        if step == NO_INDEX:
            continue
        damage, value = _evaluate_shot(config, position, memory, ship, target, row, modifier)
        if value > best_value:
            best_target, best_step, best_damage, best_value = index, step, damage, value
    return best_target, best_step, best_damage


@force_inline
def _evaluate_shot(
    config: BattleConfig,
    position: Position,
    memory: PolicyMemory,
    ship: ShipState,
    target: ShipState,
    row: ShotRow,
    aim_modifier: int,
) -> tuple[float, float]:
    """Return the mean damage and the value of a shot. Neither falls as `aim_modifier` rises."""
    index, assessment = target.index, memory.ships[target.index]
    modifier = aim_modifier + get_evasion_modifier(config, row, target, can_evade(config, target))
    damage = compute_mean_damage(
        config, row, 1 if ship.is_masked else 0, get_cover(config, target), modifier
    )
    value = min(damage, 0.7 * target.hp + target.armor) * assessment.damage_value
    is_overkilled = _is_overkilled(position, memory, index)
    value *= OVERKILL_VALUE if is_overkilled else 1 + assessment.incoming / assessment.toughness
    if memory.weights.target_noise:
        value *= 1 + memory.weights.target_noise * (hash_word(memory.rng.s1 + index) & 255) / 255
    return damage, value


# ICMs and evasion


def choose_defense(
    config: BattleConfig, position: Position, memory: PolicyMemory, order: OrderRecord
) -> None:
    """Evade torpedoes, and spend ICMs on the volley, on the heaviest rounds first."""
    side, enemy = position.deciding_side, memory.sides[1 - position.deciding_side]
    for index in range(position.attack_count):
        attack = position.attacks[index]
        chance = compute_hit_chance(config, position, attack, 0, False)
        memory.ships[attack.target].incoming += (
            config.shots[attack.shot].mean_damage * chance * 0.01
        )
    reserve = enemy.icm_demand / memory.sides[side].ship_count * memory.weights.icm_reserve
    for rank in range(2):
        for index in range(position.attack_count):
            attack = position.attacks[index]
            row, target = config.shots[attack.shot], position.ships[attack.target]
            is_heavy = compute_icm_saving(row) >= HEAVY_ROUND_SHARE * enemy.icm_saving
            if target.side != side or is_heavy != (rank == 0):
                continue
            evades = memory.weights.evades > 0 and can_evade_attack(config, position, attack)
            if evades:
                append_entry(order, target.index, NO_INDEX, NO_INDEX, 1)
            if row.icm_penalty:
                is_urgent = is_heavy or memory.ships[target.index].incoming >= 0.7 * target.hp
                _choose_icms(
                    config,
                    position,
                    memory,
                    index,
                    0 if is_urgent else int(reserve),
                    evades or target.is_evading,
                    order,
                )


def _choose_icms(
    config: BattleConfig,
    position: Position,
    memory: PolicyMemory,
    attack_index: int,
    reserve: int,
    is_evading: bool,
    order: OrderRecord,
) -> None:
    """Launch ICMs from the target's hex while they help, and leave `reserve` in each launcher."""
    attack, icm_count = position.attacks[attack_index], 0
    target = position.ships[attack.target]
    min_chance = config.rules.least_chance + (config.shots[attack.shot].icm_penalty + 1) // 2
    min_chance = max(min_chance, int(100 * memory.weights.min_icm_chance))
    for index in range(config.sides[target.side].first_ship, config.sides[target.side].end_ship):
        launcher, count = find_interceptor(config, position, position.ships[index], target), 0
        if launcher == NO_INDEX:
            continue
        load = config.systems[launcher].first_load
        while position.rounds[load] - memory.load_usage[load] > reserve:
            if (
                not min_chance
                <= compute_hit_chance(config, position, attack, icm_count, is_evading)
                < 100
            ):
                break
            memory.load_usage[load] += 1
            icm_count, count = icm_count + 1, count + 1
        if count:
            append_entry(order, index, launcher, attack_index, count)


# Mines and seekers


def choose_ordnance(
    config: BattleConfig,
    position: Position,
    hidden: HiddenOrdnance,
    memory: PolicyMemory,
    ship: ShipState,
    index: int,
    order: OrderRecord,
) -> None:
    """Choose what the launcher `index` lays.

    Before play it scatters mines around `ship`, and seekers toward the enemy. In play, with the
    enemy near, it mines the path, and drops seekers where they are nearest to the enemy.
    """
    system, path, round_count = config.systems[index], position.paths[ship.index], 0
    for load in range(system.first_load, system.end_load):
        memory.load_usage[load] = max(memory.load_usage[load], count_hidden_rounds(hidden, load))
        round_count += position.rounds[load] - memory.load_usage[load]
    nearest, distance = find_nearest_enemy(config, position, ship.side, ship.q, ship.r)
    enemy, is_mine = position.ships[nearest], system.kind == MINE
    drop_step, margin = find_drop_step(ship, path, enemy)
    if position.turn == 0:
        attempt_count = round_count
    elif distance - enemy.speed > (
        memory.weights.mine_range if is_mine else memory.weights.drop_range
    ):
        attempt_count = 0
    elif is_mine:
        attempt_count = path.exposed_length + 1
    else:
        attempt_count = (
            round_count if margin >= 0 else math.ceil(round_count * memory.weights.drop_share)
        )
    for attempt in range(attempt_count):
        if position.turn:
            here = path.steps[attempt if is_mine else drop_step]
            q, r = here.q, here.r
        else:
            q, r = sample_ordnance_hex(memory.rng, system.kind, ship.q, ship.r, enemy.q, enemy.r)
        load = _find_unused_load(position, memory, system)
        if load == NO_INDEX or hidden.count + order.entry_count == MAX_SIDE_ORDNANCE:
            return
        is_illegal = validate_ordnance_hex(config, position, hidden, ship, system.kind, q, r)
        if is_illegal or (is_mine and is_mine_ordered(config, order, order.entry_count, q, r)):
            continue
        memory.load_usage[load] += 1
        entry = order.entries[max(0, order.entry_count - 1)]
        if not (order.entry_count and entry.load == load and entry.q == q and entry.r == r):
            entry = append_entry(order, ship.index, index, NO_INDEX, 0)
        entry.load, entry.q, entry.r, entry.amount = load, q, r, entry.amount + 1


def sample_ordnance_hex(
    rng: RandomState, kind: int, q: int, r: int, enemy_q: int, enemy_r: int
) -> tuple[int, int]:
    """Return a random hex for a MINE or SEEKER that a ship in (`q`, `r`) lays before play."""
    ahead, aside = roll_die(rng, 6) + 8 * (kind == SEEKER), roll_die(rng, 7) - 4
    dq, dr = rotate_offset(ahead - aside // 2, aside, find_facing_toward(enemy_q - q, enemy_r - r))
    return q + dq, r + dr


def should_activate(
    config: BattleConfig, position: Position, weights: PolicyWeights, group: OrdnanceState
) -> bool:
    """Return whether `group` would strike an enemy at once, or is well clear of every friend.

    A friend is assumed to keep its course and speed in the coming move.
    """
    enemy_range = friend_range = later_range = MAX_DISTANCE
    for index in range(config.ship_count):
        ship = position.ships[index]
        dq, dr = ship.q - group.q, ship.r - group.r
        if not is_seeker_target(config, ship):
            continue
        if ship.side != position.deciding_side:
            enemy_range = min(enemy_range, compute_distance(dq, dr))
        else:
            friend_range = min(friend_range, compute_distance(dq, dr))
            dq, dr = dq + ship.speed * AHEAD_Q[ship.facing], dr + ship.speed * AHEAD_R[ship.facing]
            later_range = min(later_range, compute_distance(dq, dr))
    is_clear = enemy_range <= min(weights.activation_range, later_range - weights.activation_margin)
    return enemy_range < friend_range and (
        is_clear or enemy_range <= config.rules.seeker_acceleration
    )


# Repairs


def choose_repairs(
    config: BattleConfig, position: Position, ship: ShipState, order: OrderRecord
) -> None:
    """Spend the DCR of `ship` in order of priority, in blocks as large as can help."""
    points, spec = get_available_dcr(config, ship), config.ships[ship.index]
    for rank in range(len(REPAIR_PRIORITIES)):
        first = end = REPAIR_PRIORITIES[rank]
        if first == SYSTEM:
            first, end = SYSTEM + spec.first_system, SYSTEM + spec.end_system - 1
        for target in range(first, end + 1):
            penalty, count = (
                get_repair_penalty(config, target),
                count_repairs(config, position, ship, target),
            )
            if target >= SYSTEM and not _is_useful(
                config, position, ship, config.systems[target - SYSTEM]
            ):
                continue
            for _ in range((count + 9) // 10 if target == HULL else count):
                block = min(points, config.rules.repair_fails_from - 1 + penalty)
                if block > penalty:
                    append_entry(order, ship.index, NO_INDEX, target, block)
                    points -= block


def _is_useful(
    config: BattleConfig, position: Position, ship: ShipState, system: SystemSpec
) -> bool:
    """A launcher with no rounds is useless, unless a base can refill it."""
    is_empty = system.end_load > system.first_load and not count_rounds(position, system)
    return not is_empty or is_rearmed_in_dock(config, ship, system)
