"""The value of a move, in points of damage dealt.

It looks three steps ahead: the fire that the move takes and gives, the enemy's best reply, and the
ship's own next attack. `estimate_hexes` ignores the path and assumes the best facing, so it
overestimates, and the search evaluates only the moves that might be the best.
"""

from sfopt.battles.config import MAX_MAP_SIZE, BattleConfig, RuleConfig
from sfopt.battles.inlining import force_inline
from sfopt.battles.policies.memory import (
    MAX_TABLE_RANGE,
    MAX_TABLE_RATING,
    MAX_TABLE_SPEED,
    TABLE_RADIUS,
    MoveSearchContext,
    MoveTable,
    PolicyMemory,
    PolicyWeights,
    ShipAssessment,
    Threat,
)
from sfopt.battles.rules.dice import draw_fraction
from sfopt.battles.rules.fire import compute_defensive_bearing
from sfopt.battles.rules.geometry import (
    AHEAD_Q,
    AHEAD_R,
    compute_bearing,
    compute_distance,
    count_hexes_to_edge,
    estimate_path_range,
    is_blocked,
    is_hex_entered,
    is_on_map,
    rotate_offset,
)
from sfopt.battles.rules.movement import (
    compute_stress_chance,
    get_final_speed,
    is_arrival,
    trace_move,
)
from sfopt.battles.rules.ordnance import is_on_trail
from sfopt.battles.state import (
    ATTACK,
    DEAD_AHEAD,
    DEFENSIVE,
    FLEE,
    LEFT,
    OFFENSIVE,
    OUT_OF_ARC,
    RIGHT,
    RUN,
    PathStep,
    Position,
    ShipState,
)

# Worse than any exchange of fire: the cost of crashing, or of leaving the map unintentionally.
LOSS_PENALTY = 1e4
# In turns of the ship's own fire: the value of leaving the map one turn sooner, and of a capture.
EXIT_TURN_VALUE, CAPTURE_VALUE = 2.0, 10.0
# With its ADF added, the hexes that a ship is expected to cover in a turn toward an exit.
RUNNING_SPEED = 4
# Enemies that stay further away than this after both ships' next moves are not threats.
THREAT_RANGE = 12


def get_clearance(
    config: BattleConfig, context: MoveSearchContext, q: int, r: int, facing: int
) -> int:
    """Return how many hexes a ship can go straight from (`q`, `r`) before an edge or a crash."""
    if not context.ignores_edges:
        return int(config.map.clearance[r, q + (r >> 1), facing]) if is_on_map(config, q, r) else 0
    clearance = MAX_MAP_SIZE
    for index in range(config.map.planet_count):
        planet = config.map.planets[index]
        ahead, aside = rotate_offset(planet.q - q, planet.r - r, 6 - facing)
        if aside == 0 and ahead > 0:
            clearance = min(clearance, max(0, ahead - 2))
    return clearance


def _is_in_table(ahead: int, aside: int) -> bool:
    return (-TABLE_RADIUS <= ahead <= TABLE_RADIUS) & (-TABLE_RADIUS <= aside <= TABLE_RADIUS)


def _get_min_ranges(
    table: MoveTable, ship: ShipState, speed: int, ahead: int, aside: int
) -> tuple[int, int]:
    """Return how near `ship` at `speed` can come to an offset: with any facing, and in arc."""
    if not _is_in_table(ahead, aside):
        distance = compute_distance(ahead, aside) - speed - ship.adf
        return max(MAX_TABLE_RANGE - THREAT_RANGE, distance), MAX_TABLE_RANGE
    mr, adf = min(ship.mr, MAX_TABLE_RATING), min(ship.adf, MAX_TABLE_RATING)
    speed, q, r = min(speed, MAX_TABLE_SPEED), ahead + TABLE_RADIUS, aside + TABLE_RADIUS
    return int(table.min_range[mr, adf, speed, q, r, 0]), int(
        table.min_range[mr, adf, speed, q, r, 1]
    )


def _get_best_attack(assessment: ShipAssessment, any_range: int, arc_range: int) -> float:
    all_round = assessment.damage[OFFENSIVE, OUT_OF_ARC, min(any_range, MAX_TABLE_RANGE)]
    return float(max(all_round, assessment.damage[OFFENSIVE, DEAD_AHEAD, arc_range]))


def compute_defensive_aim(config: BattleConfig, ahead: int, aside: int) -> tuple[int, int]:
    """Return the worst bearing, and the range, of a shot at a ship that moves to an offset."""
    distance = min(compute_distance(ahead, aside), MAX_TABLE_RANGE)
    return compute_bearing(config, ahead, aside, 0) if distance else OUT_OF_ARC, distance


@force_inline
def _estimate_threat(
    config: BattleConfig,
    table: MoveTable,
    position: Position,
    memory: PolicyMemory,
    threat: Threat,
    q: int,
    r: int,
) -> tuple[float, float]:
    """Return the least defensive fire of `threat` at a move to (`q`, `r`), and its best reply."""
    other, assessment = position.ships[threat.ship], memory.ships[threat.ship]
    ahead, aside = rotate_offset(q - other.q, r - other.r, 6 - other.facing)
    if _is_in_table(ahead, aside):
        arc, row, column = (
            1 if config.rules.has_narrow_arc else 0,
            ahead + TABLE_RADIUS,
            aside + TABLE_RADIUS,
        )
        bearing, distance = table.aims[arc, row, column, 0], table.aims[arc, row, column, 1]
    else:
        bearing, distance = compute_defensive_aim(config, ahead, aside)
    any_range, arc_range = _get_min_ranges(table, other, other.speed, ahead, aside)
    taken = max(threat.start_fire, assessment.damage[DEFENSIVE, bearing, distance])
    return taken, _get_best_attack(assessment, any_range, arc_range)


def estimate_danger(
    config: BattleConfig, table: MoveTable, position: Position, memory: PolicyMemory, q: int, r: int
) -> tuple[float, float]:
    """Return the least defensive fire that a move to (`q`, `r`) takes, and the best reply to it."""
    context, taken, reply = memory.context, 0.0, 0.0
    for index in range(context.threat_count):
        fire, attack = _estimate_threat(
            config, table, position, memory, context.threats[index], q, r
        )
        taken, reply = taken + fire, reply + attack
    return taken * context.fire_share, reply * context.fire_share


def _compute_fire_taken(config: BattleConfig, position: Position, memory: PolicyMemory) -> float:
    context, path, taken = memory.context, memory.context.path, 0.0
    for index in range(context.threat_count):
        threat = context.threats[index]
        other, assessment, worst = (
            position.ships[threat.ship],
            memory.ships[threat.ship],
            threat.start_fire,
        )
        min_range = min(estimate_path_range(path, other.q, other.r), MAX_TABLE_RANGE)
        # A move usually closes the range, so its last hexes take the worst fire.
        for step in range(path.exposed_length, 0, -1):
            if worst >= assessment.damage[DEFENSIVE, DEAD_AHEAD, min_range]:
                break
            here = path.steps[step]
            distance = min(compute_distance(here.q - other.q, here.r - other.r), MAX_TABLE_RANGE)
            if assessment.damage[DEFENSIVE, DEAD_AHEAD, distance] > worst:
                bearing = compute_defensive_bearing(config, other, path, step)
                worst = max(worst, assessment.damage[DEFENSIVE, bearing, distance])
        taken += worst
    return taken * context.fire_share


def get_fire_dealt(memory: PolicyMemory, ship: ShipState, distance: int, bearing: int) -> float:
    """Return the attack from the end of a move, plus the defensive shot that it prepares."""
    assessment, distance = memory.ships[ship.index], min(distance, MAX_TABLE_RANGE)
    defensive = memory.weights.defensive_fire * assessment.damage[DEFENSIVE, bearing, distance]
    return float(assessment.damage[OFFENSIVE, bearing, distance] + defensive)


def evaluate_exchange(
    memory: PolicyMemory, ship: ShipState, taken: float, dealt: float, reply: float
) -> float:
    """Return the value of taking, dealing and then taking damage. Each volley weakens the next."""
    context, weights = memory.context, memory.weights
    dealt *= _compute_remaining_fire(weights, taken / memory.ships[ship.index].toughness)
    taken += (
        weights.reply * reply * _compute_remaining_fire(weights, dealt / context.enemy_toughness)
    )
    return dealt * weights.offense * (context.mission < FLEE) - context.caution * taken


def _compute_remaining_fire(weights: PolicyWeights, damage_share: float) -> float:
    return 1 / (1 + damage_share * (weights.lethality + weights.kill * damage_share * damage_share))


@force_inline
def evaluate_hex(
    config: BattleConfig, position: Position, memory: PolicyMemory, ship: ShipState, q: int, r: int
) -> float:
    """Return the value of ending in (`q`, `r`), apart from fire: the goal, mines and seekers."""
    context, target = memory.context, position.ships[memory.context.target]
    error = abs(compute_distance(q - context.goal_q, r - context.goal_r) - context.goal_range)
    value = -context.goal_weight * error - _compute_mine_cost(config, position, memory, ship, q, r)
    if context.can_capture and q == target.q and r == target.r:
        value += CAPTURE_VALUE * context.scale
    for index in range(context.seeker_count):
        seekers = context.seekers[index]
        distance = compute_distance(q - seekers.q, r - seekers.r)
        if distance <= seekers.decoy_range:
            chance = _estimate_strike_chance(config.rules, seekers.speed, distance)
            value -= memory.weights.seeker_risk * seekers.damage * chance
    return value


def _compute_mine_cost(
    config: BattleConfig, position: Position, memory: PolicyMemory, ship: ShipState, q: int, r: int
) -> float:
    damage = memory.sides[1 - ship.side].mine_damage
    is_suspect = damage > 0 and is_on_trail(config, position, 1 - ship.side, q, r)
    return memory.weights.mine_risk * damage if is_suspect else 0.0


def _estimate_strike_chance(rules: RuleConfig, speed: int, distance: int) -> float:
    """Return 1 within the seekers' next move, and less the more of their flight it would take."""
    next_speed = speed + rules.seeker_acceleration
    if distance <= next_speed:
        return 1.0
    move_count = (rules.seeker_top_speed - speed) // max(1, rules.seeker_acceleration)
    flight = max(1, move_count * (next_speed + rules.seeker_top_speed)) / 2
    return 0.6 * max(0.0, 1 - (distance - next_speed) / (flight / 2))


def estimate_hexes(
    config: BattleConfig,
    table: MoveTable,
    position: Position,
    memory: PolicyMemory,
    ship: ShipState,
) -> None:
    """Bound each of `context.hexes` by a move to it with the safest path and the best facing.

    Each term has its own short loop, so that the processor overlaps the work of several hexes.
    """
    context, hexes, target = (
        memory.context,
        memory.context.hexes,
        position.ships[memory.context.target],
    )
    for index in range(hexes.count):
        dq, dr = target.q - hexes.q[index], target.r - hexes.r[index]
        bearing = max(OUT_OF_ARC, DEAD_AHEAD - min(abs(dq), abs(dr), abs(dq + dr)))
        hexes.dealt[index] = get_fire_dealt(memory, ship, compute_distance(dq, dr), bearing)
        hexes.taken[index] = hexes.replies[index] = 0.0
    for rank in range(context.threat_count):
        for index in range(hexes.count):
            fire, attack = _estimate_threat(
                config,
                table,
                position,
                memory,
                context.threats[rank],
                hexes.q[index],
                hexes.r[index],
            )
            hexes.taken[index] += fire
            hexes.replies[index] += attack
    for index in range(hexes.count):
        taken, reply = (
            hexes.taken[index] * context.fire_share,
            hexes.replies[index] * context.fire_share,
        )
        hexes.bounds[index] = evaluate_exchange(memory, ship, taken, hexes.dealt[index], reply)
    for index in range(hexes.count):
        q, r = hexes.q[index], hexes.r[index]
        length = compute_distance(q - ship.q, r - ship.r)
        hexes.bounds[index] += evaluate_hex(config, position, memory, ship, q, r)
        if context.mission == RUN:
            hexes.bounds[index] -= _compute_exit_cost(config, context, ship, q, r, length)
        else:
            hexes.bounds[index] += estimate_course(memory, ship, q, r, length)


def estimate_course(memory: PolicyMemory, ship: ShipState, q: int, r: int, speed: int) -> float:
    """Return an upper estimate of `evaluate_course` in (`q`, `r`) at up to `speed`."""
    context = memory.context
    distance = compute_distance(context.goal_q - q, context.goal_r - r)
    min_range = max(0, distance - speed - ship.adf)
    return _evaluate_next_range(memory, ship, min_range, min(min_range, MAX_TABLE_RANGE))


def _compute_exit_cost(
    config: BattleConfig, context: MoveSearchContext, ship: ShipState, q: int, r: int, speed: int
) -> float:
    distance = count_hexes_to_edge(config, config.sides[ship.side].exit_edge, q, r)
    return EXIT_TURN_VALUE * context.scale * max(0, distance - speed) / (RUNNING_SPEED + ship.adf)


def _evaluate_next_range(
    memory: PolicyMemory, ship: ShipState, any_range: int, arc_range: int
) -> float:
    """Return the value of being able to come this near to the goal with the next move."""
    context, weights = memory.context, memory.weights
    if context.mission >= FLEE:
        return 0.0
    attack = _get_best_attack(memory.ships[ship.index], any_range, arc_range)
    shortfall = max(0, any_range - context.goal_range)
    return (
        weights.follow_up * attack * (context.mission == ATTACK)
        - weights.heading * context.scale * shortfall
    )


def evaluate_course(
    config: BattleConfig,
    table: MoveTable,
    memory: PolicyMemory,
    ship: ShipState,
    end: PathStep,
    speed: int,
) -> float:
    """Return the value, for later moves, of ending at `end` with `speed`."""
    context, weights = memory.context, memory.weights
    clearance = get_clearance(config, context, end.q, end.r, end.facing)
    if context.mission == FLEE:
        return (
            -context.scale * min((clearance + 1) / (speed + ship.adf + 0.5), 6.0) * EXIT_TURN_VALUE
        )
    if context.mission == RUN:
        q, r = end.q + speed * AHEAD_Q[end.facing], end.r + speed * AHEAD_R[end.facing]
        return -_compute_exit_cost(config, context, ship, q, r, 0)
    ahead, aside = rotate_offset(context.goal_q - end.q, context.goal_r - end.r, 6 - end.facing)
    any_range, arc_range = _get_min_ranges(table, ship, speed, ahead, aside)
    overshoot = _compute_braking_distance(ship.adf, speed) - abs(
        compute_distance(ahead, aside) - context.goal_range
    )
    cost = weights.braking * min(max(0, overshoot), MAX_TABLE_RANGE)
    cost += weights.speed_cost * max(0, speed - ship.adf) + weights.clearance * max(
        0, 2 * speed - clearance
    )
    return _evaluate_next_range(memory, ship, any_range, arc_range) - cost * context.scale


def _compute_braking_distance(adf: int, speed: int) -> int:
    if not adf:
        return 1000 * speed
    # A float division is several times faster than an integer one, and exact at these sizes.
    move_count = int(speed / adf)
    return move_count * speed - (adf * move_count * (move_count + 1) >> 1)


def compute_stress_cost(
    config: BattleConfig, memory: PolicyMemory, ship: ShipState, length: int, mr_used: int
) -> float:
    """Return the cost of the chance of breaking up in a move of `length` with `mr_used`."""
    chance = min(100, compute_stress_chance(config, ship, length, mr_used)) * 0.01
    if not chance:
        return 0.0
    stake = memory.ships[ship.index].toughness * memory.context.caution + memory.context.scale
    return chance * memory.weights.stress * stake


def evaluate_move(
    config: BattleConfig,
    table: MoveTable,
    position: Position,
    memory: PolicyMemory,
    ship: ShipState,
    is_masked: bool,
) -> float:
    """Return the value of the legal move `memory.context.move`, and trace it into the context."""
    context, weights = memory.context, memory.weights
    move, path = context.move, context.path
    trace_move(config, ship, move, path)
    end, speed = path.steps[path.length], get_final_speed(move)
    taken = _compute_fire_taken(config, position, memory)
    value = weights.noise * context.scale * draw_fraction(memory.rng)
    value -= compute_stress_cost(config, memory, ship, move.length, path.mr_used)
    has_left = path.exposed_length < path.length
    if path.is_crash or has_left or not (context.ignores_edges or is_on_map(config, end.q, end.r)):
        is_intended = has_left and (context.mission == FLEE or is_arrival(config, ship, path))
        penalty = 0.0 if is_intended else LOSS_PENALTY + 10 * speed
        return value - context.caution * taken - penalty - LOSS_PENALTY * path.is_crash
    dealt = _compute_fire_dealt(config, memory, ship, position.ships[context.target])
    reply = estimate_danger(config, table, position, memory, end.q, end.r)[1]
    if is_masked and not path.has_turn and speed == ship.speed:
        taken, reply = taken * context.masked_taken, reply * context.masked_taken
        dealt *= context.masked_dealt
    for step in range(1, path.length):
        value -= _compute_mine_cost(
            config, position, memory, ship, path.steps[step].q, path.steps[step].r
        )
    for index in range(context.seeker_count):
        seekers = context.seekers[index]
        if seekers.speed and is_hex_entered(path, seekers.q, seekers.r):
            value -= weights.seeker_risk * seekers.damage
    value += evaluate_exchange(memory, ship, taken, dealt, reply)
    value += evaluate_hex(config, position, memory, ship, end.q, end.r)
    value += evaluate_course(config, table, memory, ship, end, speed)
    if value > context.best_value and not _can_avoid_obstacles(config, context, ship, end, speed):
        value -= (
            LOSS_PENALTY / 2 - get_clearance(config, context, end.q, end.r, end.facing) + 10 * speed
        )
    return value


def _compute_fire_dealt(
    config: BattleConfig, memory: PolicyMemory, ship: ShipState, target: ShipState
) -> float:
    """Include the head-on shot of a pass through the target's hex, and none through a planet."""
    path, assessment = memory.context.path, memory.ships[ship.index]
    end = path.steps[path.length]
    dq, dr = target.q - end.q, target.r - end.r
    distance, dealt = compute_distance(dq, dr), 0.0
    if not is_blocked(config, end.q, end.r, target.q, target.r):
        dealt = get_fire_dealt(memory, ship, distance, compute_bearing(config, dq, dr, end.facing))
    if 0 < distance < path.length and is_hex_entered(path, target.q, target.r):
        head_on = (
            assessment.damage[OFFENSIVE, DEAD_AHEAD, 0]
            - assessment.damage[OFFENSIVE, OUT_OF_ARC, 0]
        )
        return float(max(dealt, head_on + get_fire_dealt(memory, ship, distance, OUT_OF_ARC)))
    return dealt


def _can_avoid_obstacles(
    config: BattleConfig, context: MoveSearchContext, ship: ShipState, end: PathStep, speed: int
) -> bool:
    """Return whether `ship` can keep off planets, and off any edge that it is not leaving by."""
    clearance = get_clearance(config, context, end.q, end.r, end.facing)
    if clearance >= min(MAX_MAP_SIZE, _compute_braking_distance(ship.adf, speed)):
        return True
    q, r = (
        end.q + (clearance + 1) * AHEAD_Q[end.facing],
        end.r + (clearance + 1) * AHEAD_R[end.facing],
    )
    if context.mission == FLEE and not is_on_map(config, q, r):
        return True
    if (
        context.mission == RUN
        and count_hexes_to_edge(config, config.sides[ship.side].exit_edge, q, r) <= 0
    ):
        return True
    can_turn_left = _can_turn_away(config, context, ship, end, speed, LEFT)
    return can_turn_left or _can_turn_away(config, context, ship, end, speed, RIGHT)


def _can_turn_away(
    config: BattleConfig,
    context: MoveSearchContext,
    ship: ShipState,
    end: PathStep,
    speed: int,
    turn: int,
) -> bool:
    """Simulate four moves of full braking, with a `turn` wherever there is no room to stop."""
    q, r, facing = end.q, end.r, end.facing
    for _ in range(4):
        speed, turns_left = max(0, speed - ship.adf), ship.mr
        margin = min(_compute_braking_distance(ship.adf, speed), 3 * speed)
        for hexes_left in range(speed - 1, -1, -1):
            if not get_clearance(config, context, q, r, facing):
                return False
            q, r = q + AHEAD_Q[facing], r + AHEAD_R[facing]
            if turns_left and get_clearance(config, context, q, r, facing) < hexes_left + margin:
                facing, turns_left = (facing + turn) % 6, turns_left - 1
    return get_clearance(config, context, q, r, facing) >= min(
        _compute_braking_distance(ship.adf, speed), speed
    )
