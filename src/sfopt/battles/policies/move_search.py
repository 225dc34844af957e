"""The search for one ship's move, and the context of goals and threats that it runs in."""

from sfopt.battles.config import SEEKER, BattleConfig
from sfopt.battles.inlining import force_inline
from sfopt.battles.policies.assessment import (
    BASE_TARGET_VALUE,
    CLOSE_RANGE,
    compute_mean_damage,
    select_mission,
)
from sfopt.battles.policies.evaluation import (
    LOSS_PENALTY,
    THREAT_RANGE,
    compute_stress_cost,
    estimate_course,
    estimate_danger,
    estimate_hexes,
    evaluate_course,
    evaluate_exchange,
    evaluate_hex,
    evaluate_move,
    get_clearance,
    get_fire_dealt,
)
from sfopt.battles.policies.memory import (
    DENSE_SEARCH_RANGE,
    MAX_SEEKER_THREATS,
    MAX_TABLE_RANGE,
    MAX_TABLE_RATING,
    MAX_TABLE_SPEED,
    MAX_THREATS,
    TABLE_HEX_COUNT,
    TABLE_RADIUS,
    HexList,
    MoveSearchContext,
    MoveTable,
    PolicyMemory,
    count_hexes_within,
    seed_decision,
)
from sfopt.battles.records import NO_INDEX
from sfopt.battles.rules import violations
from sfopt.battles.rules.dice import roll_die
from sfopt.battles.rules.geometry import (
    AHEAD_Q,
    AHEAD_R,
    MAX_DISTANCE,
    compute_bearing,
    compute_distance,
    compute_range,
    find_facing_toward,
    is_on_map,
    rotate_offset,
)
from sfopt.battles.rules.movement import (
    can_pivot,
    get_max_length,
    get_min_length,
    set_straight_move,
    validate_docking,
    validate_orbit,
    validate_path,
)
from sfopt.battles.rules.objectives import can_hold
from sfopt.battles.rules.ordnance import is_seeker_target
from sfopt.battles.rules.ships import (
    count_rounds,
    find_nearest_base,
    get_cover,
    get_turn_limit,
    is_target,
)
from sfopt.battles.state import (
    ACTIVE,
    ATTACK,
    DEFENSIVE,
    DOCK,
    FLEE,
    FLY,
    GUARD,
    LEFT,
    ORBIT,
    REARM,
    RIGHT,
    RUN,
    SHELTER,
    Position,
    ShipState,
    copy_move,
)

# The range from a station at which its guards wait.
PICKET_RANGE = 2
# In turns of the ship's own fire: the value of one hex toward its base, and, for a ship that runs
# for an exit, of its whole hull.
HOMING_WEIGHT, RUNNER_HULL_VALUE = 0.15, 20.0
NON_ATTACK_DAMAGE_WEIGHT = 4.0
# The opening ends once this share of the enemy's toughness is gone.
OPENING_DAMAGE_SHARE = 0.1
# The number of random weaves tried at each speed by a ship that has evaded.
WEAVE_COUNT = 12
MIN_VALUE, MAX_VALUE = -1e18, 1e18
# The estimate of a hex that is tried only while every move so far risks the ship.
FALLBACK_BOUND = -LOSS_PENALTY / 4


def build_context(
    config: BattleConfig, position: Position, memory: PolicyMemory, ship: ShipState
) -> None:
    """Fill `memory.context` for `ship`, and seed the policy's generator for it."""
    context, assessment = memory.context, memory.ships[ship.index]
    target = position.ships[assessment.target]
    seed_decision(memory, position, ship.index)
    context.mission, context.target = select_mission(config, position, memory, ship), target.index
    context.best_value, context.stop_value = MIN_VALUE, MAX_VALUE
    context.scale, context.masked_taken, context.masked_dealt = (
        max(1.0, assessment.firepower),
        1.0,
        1.0,
    )
    context.caution = _compute_caution(config, position, memory, ship)
    context.can_capture = context.mission == ATTACK and can_hold(config, position, ship, target)
    is_inside = is_on_map(config, ship.q, ship.r) and is_on_map(config, target.q, target.r)
    context.ignores_edges = not (is_inside or config.rules.allows_retreat)
    _set_goal(config, position, memory, ship)
    _list_threats(config, position, memory, ship)
    _list_seeker_threats(config, position, memory, ship)


def _compute_caution(
    config: BattleConfig, position: Position, memory: PolicyMemory, ship: ShipState
) -> float:
    """Return the damage that `ship` must expect to deal for each point that it takes.

    The stronger side accepts any exchange that wins, and the weaker any that beats its average.
    Caution is higher in the opening, and decays as the battle falls behind its expected length.
    """
    own, enemy = memory.sides[ship.side], memory.sides[1 - ship.side]
    context, weights = memory.context, memory.weights
    rate = min(
        (enemy.toughness + 1) / (own.toughness + 1), (own.firepower + 1) / (enemy.firepower + 1)
    )
    progress = 1 - enemy.toughness / (config.sides[1 - ship.side].initial_toughness + 1)
    lag = max(0.0, position.turn - progress * weights.expected_turns) / weights.caution_decay_turns
    if context.mission in (ATTACK, GUARD):
        is_opening = position.turn <= weights.opening_turns and progress < OPENING_DAMAGE_SHARE
        return (
            (weights.caution + weights.opening_caution * is_opening) * rate / (1 + lag * lag * lag)
        )
    if context.mission == RUN:
        return (
            RUNNER_HULL_VALUE * context.scale / memory.ships[ship.index].toughness / (1 + lag * lag)
        )
    return weights.caution * max(rate, 0.25) * NON_ATTACK_DAMAGE_WEIGHT


def _set_goal(
    config: BattleConfig, position: Position, memory: PolicyMemory, ship: ShipState
) -> None:
    context, weights = memory.context, memory.weights
    if context.mission in (REARM, GUARD):
        is_guard = context.mission == GUARD
        base = (
            memory.sides[ship.side].guarded_ship
            if is_guard
            else find_nearest_base(config, position, ship)
        )
        context.goal_q, context.goal_r = position.ships[base].q, position.ships[base].r
        context.goal_weight, context.goal_range = (
            HOMING_WEIGHT * context.scale,
            PICKET_RANGE * is_guard,
        )
        return
    target = position.ships[context.target]
    lead = min(int(target.speed * weights.lead + 0.5), compute_range(ship, target) // 2 + 1)
    lead = min(lead, get_clearance(config, context, target.q, target.r, target.facing))
    context.goal_q = target.q + lead * AHEAD_Q[target.facing]
    context.goal_r = target.r + lead * AHEAD_R[target.facing]
    context.goal_weight = weights.closing * context.scale * (context.mission < FLEE)
    context.goal_range = int(weights.stand_off) if context.mission == SHELTER else 0


def _list_threats(
    config: BattleConfig, position: Position, memory: PolicyMemory, ship: ShipState
) -> None:
    """List the most dangerous enemies, and the share of all enemy fire that `ship` expects."""
    context, enemy = memory.context, config.sides[1 - ship.side]
    context.threat_count, context.enemy_toughness, total_weight, listed_weight = 0, 1.0, 0.0, 0.0
    slot, min_weight = 0, MIN_VALUE
    for index in range(enemy.first_ship, enemy.end_ship):
        other = position.ships[index]
        if not is_target(config, other):
            continue
        gap = compute_range(ship, other) - get_max_length(ship) - get_max_length(other)
        if gap <= THREAT_RANGE or index == context.target:
            weight = memory.ships[index].firepower / (THREAT_RANGE + max(-THREAT_RANGE // 2, gap))
            total_weight += weight
            context.enemy_toughness += memory.ships[index].toughness
            if weight > min_weight:
                context.threats[slot].ship, context.threats[slot].weight = index, weight
                context.threat_count = min(context.threat_count + 1, MAX_THREATS)
                slot, min_weight = _find_threat_slot(context)
    for index in range(context.threat_count):
        threat = context.threats[index]
        other = position.ships[threat.ship]
        bearing = compute_bearing(config, ship.q - other.q, ship.r - other.r, other.facing)
        distance = min(compute_range(ship, other), MAX_TABLE_RANGE)
        threat.start_fire = memory.ships[other.index].damage[DEFENSIVE, bearing, distance]
        listed_weight += threat.weight
    context.fire_share = _estimate_fire_share(config, position, memory, ship)
    context.fire_share *= total_weight / listed_weight if listed_weight else 1.0


def _find_threat_slot(context: MoveSearchContext) -> tuple[int, float]:
    """Return the index of an unused or else the weakest threat, and the weight to exceed."""
    if context.threat_count < MAX_THREATS:
        return context.threat_count, MIN_VALUE
    slot, min_weight = MAX_THREATS - 1, context.threats[MAX_THREATS - 1].weight
    for index in range(MAX_THREATS - 1):
        if context.threats[index].weight < min_weight:
            slot, min_weight = index, context.threats[index].weight
    return slot, min_weight


def _estimate_fire_share(
    config: BattleConfig, position: Position, memory: PolicyMemory, ship: ShipState
) -> float:
    """Enemy fire is shared among the ships that can close with the target of `ship` now."""
    target, support = position.ships[memory.context.target], 0.0
    for index in range(config.sides[ship.side].first_ship, config.sides[ship.side].end_ship):
        friend = position.ships[index]
        if friend.fate == ACTIVE and index != ship.index:
            gap = compute_range(friend, target) - (
                0 if friend.has_moved else get_max_length(friend)
            )
            nearness = min(1.0, (THREAT_RANGE - gap) / (THREAT_RANGE - CLOSE_RANGE))
            support += memory.ships[index].firepower * max(memory.weights.distant_support, nearness)
    own = memory.ships[ship.index].firepower + BASE_TARGET_VALUE
    return own / (own + memory.weights.fire_sharing * support)


def _list_seeker_threats(
    config: BattleConfig, position: Position, memory: PolicyMemory, ship: ShipState
) -> None:
    """List the active seekers that may follow `ship`, and those that a threat may have dropped."""
    context = memory.context
    context.seeker_count = 0
    for index in range(position.seeker_count):
        group = position.seekers[index]
        if group.count:
            shot = config.loads[group.load].shot
            _add_seeker_threat(
                config,
                position,
                context,
                ship,
                group.q,
                group.r,
                group.speed,
                shot,
                float(group.count),
            )
    for threat in range(context.threat_count):
        other = position.ships[context.threats[threat].ship]
        spec = config.ships[other.index]
        for index in range(spec.first_system, spec.end_system if other.has_drop_hex else 0):
            rack = config.systems[index]
            if rack.kind == SEEKER:
                count = memory.weights.hidden_seeker_share * count_rounds(position, rack)
                _add_seeker_threat(
                    config, position, context, ship, other.drop_q, other.drop_r, 0, rack.shot, count
                )


def _add_seeker_threat(
    config: BattleConfig,
    position: Position,
    context: MoveSearchContext,
    ship: ShipState,
    q: int,
    r: int,
    speed: int,
    shot: int,
    count: float,
) -> None:
    decoy_range = MAX_DISTANCE
    for index in range(config.ship_count):
        other = position.ships[index]
        if index != ship.index and is_seeker_target(config, other):
            decoy_range = min(decoy_range, compute_distance(other.q - q, other.r - r))
    is_near = compute_distance(q - ship.q, r - ship.r) - get_max_length(ship) <= decoy_range
    if count and is_near and context.seeker_count < MAX_SEEKER_THREATS:
        seekers = context.seekers[context.seeker_count]
        seekers.q, seekers.r, seekers.speed, seekers.decoy_range = q, r, speed, decoy_range
        seekers.shot, seekers.count = shot, count
        seekers.damage = count * compute_mean_damage(
            config, config.shots[shot], 0, get_cover(config, ship), 0
        )
        context.seeker_count += 1


# The search


def _get_search_length(ship: ShipState) -> int:
    return max(get_min_length(ship), min(get_max_length(ship), MAX_TABLE_SPEED))


def _get_search_mr(ship: ShipState) -> int:
    return min(get_turn_limit(ship), MAX_TABLE_RATING)


def search_moves(
    config: BattleConfig,
    table: MoveTable,
    position: Position,
    memory: PolicyMemory,
    ship: ShipState,
    is_masked: bool,
) -> None:
    """Put the best move that beats `context.best_value` into `context.best_move`.

    Every straight move or weave is tried, so there is always a legal one, and then turning moves.
    """
    context, target = memory.context, position.ships[memory.context.target]
    facing = ship.facing
    if can_pivot(config, ship, FLY, 1):
        facing = find_facing_toward(target.q - ship.q, target.r - ship.r)
    is_weaving = ship.is_evading and not ship.forced_turn
    for length in range(get_min_length(ship), _get_search_length(ship) + 1):
        for _ in range(WEAVE_COUNT if is_weaving else 1):
            set_straight_move(context.move, FLY, length, facing)
            for step in range(1, min(ship.mr, length) + 1 if is_weaving else 0):
                context.move.turns[step] = 2 * roll_die(memory.rng, 2) - 3
            _try_move(config, table, position, memory, ship, is_masked)
    for direction in range(LEFT, RIGHT + 1, 2):
        if validate_orbit(config, ship, direction) == violations.LEGAL:
            facing_in_orbit = find_facing_toward(target.q - ship.q, target.r - ship.r)
            set_straight_move(context.move, ORBIT, 0, facing_in_orbit if ship.mr else ship.facing)
            context.move.orbit_direction = direction
            _try_move(config, table, position, memory, ship, is_masked)
    can_turn = not (ship.is_evading or (ship.forced_turn and ship.speed))
    if (
        can_turn
        and get_min_length(ship) <= MAX_TABLE_SPEED
        and context.best_value <= context.stop_value
    ):
        _search_table(config, table, position, memory, ship, facing)


def _try_move(
    config: BattleConfig,
    table: MoveTable,
    position: Position,
    memory: PolicyMemory,
    ship: ShipState,
    is_masked: bool,
) -> None:
    """Keep `context.move` if it is legal and the best so far. Dock wherever rearming allows."""
    context, move = memory.context, memory.context.move
    if context.best_value > context.stop_value or (move.kind == FLY and validate_path(ship, move)):
        return
    value = evaluate_move(config, table, position, memory, ship, is_masked)
    end = context.path.steps[context.path.length]
    if (
        context.mission == REARM
        and move.kind == FLY
        and end.q == context.goal_q
        and end.r == context.goal_r
    ):
        base = find_nearest_base(config, position, ship)
        if validate_docking(config, position, ship, base, context.path) == violations.LEGAL:
            value, move.kind, move.base_ship = value + LOSS_PENALTY, DOCK, base
    if value > context.best_value:
        context.best_value = value
        copy_move(move, context.best_move)


def _search_table(
    config: BattleConfig,
    table: MoveTable,
    position: Position,
    memory: PolicyMemory,
    ship: ShipState,
    facing: int,
) -> None:
    """Try the hexes with the best estimates: `search_width` of them, or until a move is safe."""
    context, hexes, tried_count = memory.context, memory.context.hexes, 0
    max_noise = memory.weights.noise * context.scale
    _list_hexes(config, table, position, memory, ship, facing)
    floor = MIN_VALUE
    if context.best_value > FALLBACK_BOUND:
        floor = _find_bound_floor(hexes, memory.weights.search_width)
    while tried_count < memory.weights.search_width or context.best_value <= FALLBACK_BOUND:
        best = _prune_hexes(hexes, max(floor, context.best_value - max_noise))
        if not hexes.count or context.best_value > context.stop_value:
            return
        hexes.bounds[best], tried_count = MIN_VALUE, tried_count + 1
        _try_moves_to(config, table, position, memory, ship, hexes.indices[best], facing)


def _find_bound_floor(hexes: HexList, count: int) -> float:
    """Return a value below the `count` best bounds, from the best in each of `count` groups."""
    floor = MAX_VALUE
    for group in range(count):
        best_bound, index = MIN_VALUE, group
        while index < hexes.count:
            best_bound, index = max(best_bound, hexes.bounds[index]), index + count
        floor = min(floor, best_bound)
    return floor - 1e-6


def _prune_hexes(hexes: HexList, threshold: float) -> int:
    """Keep the hexes with bounds above `threshold`. Return the best; the nearest, in a tie."""
    count, best_bound = 0, MIN_VALUE
    for index in range(hexes.count):
        bound = hexes.bounds[index]
        hexes.indices[count], hexes.bounds[count] = hexes.indices[index], bound
        count, best_bound = count + (bound > threshold), max(best_bound, bound)
    hexes.count, best, best_hex = count, 0, TABLE_HEX_COUNT
    for index in range(count):
        if hexes.bounds[index] == best_bound and hexes.indices[index] < best_hex:
            best, best_hex = index, hexes.indices[index]
    return best


def _list_hexes(
    config: BattleConfig,
    table: MoveTable,
    position: Position,
    memory: PolicyMemory,
    ship: ShipState,
    facing: int,
) -> None:
    """List the reachable hexes with their estimates.

    The key hex is always tried: a base's, for docking, or else the target's, for a pass through it.
    """
    context, hexes, target = (
        memory.context,
        memory.context.hexes,
        position.ships[memory.context.target],
    )
    max_length, hexes.count = _get_search_length(ship), 0
    key_q, key_r = (
        (context.goal_q, context.goal_r) if context.mission == REARM else (target.q, target.r)
    )
    key = _find_table_hex(table, ship, facing, key_q, key_r)
    for rank in range(table.sample_counts[max_length]):
        _append_hex(config, table, context, ship, facing, table.sample[rank], key)
    if compute_range(ship, target) <= max_length + DENSE_SEARCH_RANGE:
        for near in range(count_hexes_within(DENSE_SEARCH_RANGE)):
            q, r = (
                target.q + int(table.offsets[0, near, 0]),
                target.r + int(table.offsets[0, near, 1]),
            )
            index = _find_table_hex(table, ship, facing, q, r)
            if index != NO_INDEX and not table.is_sampled[index]:
                _append_hex(config, table, context, ship, facing, index, key)
    estimate_hexes(config, table, position, memory, ship)
    if context.best_value - memory.weights.noise * context.scale < FALLBACK_BOUND:
        for index in range(count_hexes_within(max_length)):
            q, r = _locate_table_hex(table, ship, facing, index)
            if (
                not table.is_sampled[index]
                and compute_distance(target.q - q, target.r - r) > DENSE_SEARCH_RANGE
            ):
                hexes.bounds[hexes.count] = FALLBACK_BOUND
                _append_hex(config, table, context, ship, facing, index, key)
    if key != NO_INDEX:
        hexes.indices[hexes.count], hexes.bounds[hexes.count] = key, 2 * LOSS_PENALTY
        hexes.count += 1


def _find_table_hex(table: MoveTable, ship: ShipState, facing: int, q: int, r: int) -> int:
    """Return the table's index for (`q`, `r`), or NO_INDEX if `ship` cannot move that far."""
    if compute_distance(q - ship.q, r - ship.r) > _get_search_length(ship):
        return NO_INDEX
    ahead, aside = rotate_offset(q - ship.q, r - ship.r, 6 - facing)
    return int(table.hex_indices[ahead + TABLE_RADIUS, aside + TABLE_RADIUS])


def _locate_table_hex(
    table: MoveTable, ship: ShipState, facing: int, index: int
) -> tuple[int, int]:
    dq, dr = int(table.offsets[facing, index, 0]), int(table.offsets[facing, index, 1])
    return ship.q + dq, ship.r + dr


@force_inline
def _append_hex(
    config: BattleConfig,
    table: MoveTable,
    context: MoveSearchContext,
    ship: ShipState,
    facing: int,
    index: int,
    key: int,
) -> None:
    """Append the table's hex `index` if `ship` may end a move in it, unless it is `key`."""
    hexes, (q, r) = context.hexes, _locate_table_hex(table, ship, facing, index)
    legal_lengths = (2 << _get_search_length(ship)) - (1 << get_min_length(ship))
    is_reachable = table.lengths[_get_search_mr(ship), index] & legal_lengths != 0
    can_leave = (context.mission >= FLEE) | context.ignores_edges
    # The outcome is unpredictable, so it is computed without branches.
    hexes.indices[hexes.count], hexes.q[hexes.count], hexes.r[hexes.count] = index, q, r
    hexes.count += is_reachable & (index != key) & (can_leave | is_on_map(config, q, r))


def _try_moves_to(
    config: BattleConfig,
    table: MoveTable,
    position: Position,
    memory: PolicyMemory,
    ship: ShipState,
    hex_index: int,
    facing: int,
) -> None:
    """Try each move to one hex that might be the best, and passes through the target's hex."""
    context, mr, target = (
        memory.context,
        _get_search_mr(ship),
        position.ships[memory.context.target],
    )
    end, max_length = context.end, _get_search_length(ship)
    end.q, end.r = _locate_table_hex(table, ship, facing, hex_index)
    distance = compute_distance(target.q - end.q, target.r - end.r)
    taken, reply = estimate_danger(config, table, position, memory, end.q, end.r)
    hex_value = (
        evaluate_hex(config, position, memory, ship, end.q, end.r)
        + memory.weights.noise * context.scale
    )
    if context.mission == REARM and end.q == context.goal_q and end.r == context.goal_r:
        hex_value += 2 * LOSS_PENALTY
    for bearing in range(3):
        dealt = get_fire_dealt(memory, ship, distance, bearing)
        context.bounds_by_bearing[bearing] = hex_value + evaluate_exchange(
            memory, ship, taken, dealt, reply
        )
    max_course_value = estimate_course(memory, ship, end.q, end.r, max_length)
    first = table.first_move[mr, hex_index, get_min_length(ship) if distance else 0]
    for index in range(first, table.first_move[mr, hex_index, max_length + 1]):
        length, mr_used = int(table.moves[index, 1]), int(table.moves[index, 2])
        end.facing = facing + int(table.moves[index, 0])
        end.facing -= 6 * (end.facing >= 6)
        bound = context.bounds_by_bearing[
            compute_bearing(config, target.q - end.q, target.r - end.r, end.facing)
        ]
        if distance and bound + max_course_value <= context.best_value:
            continue
        bound += evaluate_course(config, table, memory, ship, end, length)
        bound -= compute_stress_cost(config, memory, ship, length, mr_used)
        is_pass = distance == 0 and 0 < length < max_length and mr_used < mr
        for variant in range(0 if bound > context.best_value else 1, 2 if is_pass else 1):
            full_length = max_length if variant else length
            is_pivot = full_length == 0 and can_pivot(config, ship, FLY, 0)
            set_straight_move(context.move, FLY, full_length, end.facing if is_pivot else facing)
            for step in range(1, length + 1):
                context.move.turns[step] = table.turns[index, step]
            _try_move(config, table, position, memory, ship, False)
