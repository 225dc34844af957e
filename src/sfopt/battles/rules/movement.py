"""Movement: legal paths, gravity, orbits, hull stress, docking and launching."""

from sfopt.battles.config import CROSS, REACH, BattleConfig
from sfopt.battles.records import NO_INDEX
from sfopt.battles.rules import violations
from sfopt.battles.rules.damage import destroy_ship
from sfopt.battles.rules.dice import roll_die
from sfopt.battles.rules.geometry import (
    AHEAD_Q,
    AHEAD_R,
    compute_distance,
    compute_range,
    count_hexes_to_edge,
    find_planet,
    is_on_map,
    is_planet,
    rotate_offset,
)
from sfopt.battles.rules.ships import (
    find_nearest_base,
    get_turn_limit,
    has_berth,
    is_base,
    is_rearmed_in_dock,
    set_screens,
)
from sfopt.battles.state import (
    BROKE_UP,
    CRASHED,
    DOCK,
    DOCKED,
    FLY,
    LAUNCHED,
    LEFT,
    MAX_SPEED,
    MISSION_CHANGED,
    MOVED,
    ORBIT,
    ORBITED,
    REARMED,
    RIGHT,
    STRESSED,
    BattleState,
    EventLog,
    Move,
    MovePath,
    OrderEntry,
    PathStep,
    Position,
    ShipState,
    copy_path,
    log_event,
)


def get_max_length(ship: ShipState) -> int:
    """Return the most hexes that `ship` may move."""
    return min(ship.speed + ship.adf, MAX_SPEED)


def get_min_length(ship: ShipState) -> int:
    """Return the fewest hexes that `ship` may move. After evading, that is at least its MR."""
    length = max(0, ship.speed - ship.adf)
    return max(length, min(ship.mr, get_max_length(ship))) if ship.is_evading else length


def can_pivot(config: BattleConfig, ship: ShipState, kind: int, length: int) -> bool:
    """Return whether `ship` may take any facing at the start of a move of `kind` and `length`."""
    is_at_rest = length == 0 and (ship.speed == 0 or not config.rules.needs_rest_to_pivot)
    return ship.mr > 0 and (is_at_rest or ship.orbit_planet != NO_INDEX or kind == ORBIT)


def set_straight_move(move: Move, kind: int, length: int, facing: int) -> None:
    """Make `move` one of `length` hexes with no turns."""
    move.kind, move.length, move.facing = kind, length, facing
    move.orbit_direction, move.base_ship = 0, NO_INDEX
    for step in range(length + 1):
        move.turns[step] = 0


def validate_path(ship: ShipState, move: Move) -> int:
    """Validate the length and turns of `move` against ADF, MR, evasion and a navigation hit."""
    if abs(move.length - ship.speed) > ship.adf or not 0 <= move.length <= MAX_SPEED:
        return violations.SPEED_CHANGE
    if move.turns[0]:
        return violations.TURN_BEFORE_HEX
    turn_count = 0
    for step in range(1, move.length + 1):
        turn = int(move.turns[step])
        if abs(turn) > 1:
            return violations.SHARP_TURN
        if ship.forced_turn:
            if turn and (turn != ship.forced_turn or step > ship.mr):
                return violations.FORCED_TURNS
        elif ship.is_evading and turn == 0 and step <= ship.mr:
            return violations.EVASIVE_MOVE
        turn_count += abs(turn)
    if turn_count > get_turn_limit(ship):
        return violations.TOO_MANY_TURNS
    return violations.EVASIVE_MOVE if move.length < get_min_length(ship) else violations.LEGAL


def validate_orbit(config: BattleConfig, ship: ShipState, direction: int) -> int:
    """Validate entering or continuing an orbit in `direction`, which is LEFT or RIGHT."""
    if find_planet(config, ship.q, ship.r, 1) == NO_INDEX:
        return violations.NO_PLANET
    if ship.is_evading:
        return violations.EVASIVE_MOVE
    if ship.speed > ship.adf and config.rules.needs_slow_orbit_entry:
        return violations.ORBIT_SPEED
    is_reversed = abs(direction) != 1 or direction == -ship.orbit_direction
    return violations.ORBIT_DIRECTION if is_reversed else violations.LEGAL


def get_max_docking_length(config: BattleConfig, ship: ShipState) -> int:
    """Return the most hexes that `ship` may move and then dock."""
    return ship.adf if config.rules.needs_slow_docking else MAX_SPEED


def validate_docking(
    config: BattleConfig, position: Position, ship: ShipState, base_index: int, path: MovePath
) -> int:
    """Validate docking at the ship `base_index`, which may be any integer, after `path`."""
    if not 0 <= base_index < config.ship_count:
        return violations.NO_BERTH
    base, end = position.ships[base_index], path.steps[path.length]
    if not has_berth(config, position, base, ship):
        return violations.NO_BERTH
    if not base.has_moved:
        return violations.BASE_NOT_MOVED
    if path.length > get_max_docking_length(config, ship):
        return violations.DOCKING_SPEED
    is_at_base = end.q == base.q and end.r == base.r and path.exposed_length == path.length
    return violations.LEGAL if is_at_base else violations.DOCKING_HEX


def validate_move(
    config: BattleConfig, position: Position, ship: ShipState, move: Move, path: MovePath
) -> int:
    """Validate `move` for `ship`. `path` is working memory."""
    if ship.has_moved:
        return violations.ALREADY_MOVED
    if not 0 <= move.facing < 6:
        return violations.INVALID_FACING
    if move.facing != ship.facing and not can_pivot(config, ship, move.kind, move.length):
        return violations.CANNOT_PIVOT
    if move.kind == ORBIT:
        if move.length or move.turns[0]:
            return violations.ORBIT_PATH
        return validate_orbit(config, ship, move.orbit_direction)
    code = validate_path(ship, move)
    if code or move.kind != DOCK:
        return code
    trace_move(config, ship, move, path)
    return validate_docking(config, position, ship, move.base_ship, path)


def has_move_choice(config: BattleConfig, position: Position, ship: ShipState) -> bool:
    """Return whether `ship` has more than one legal move. Stations and runners never do."""
    spec = config.ships[ship.index]
    if spec.is_station or spec.objective == CROSS:
        return False
    if ship.adf or (ship.mr and not (ship.forced_turn and ship.speed)):
        return True
    if validate_orbit(config, ship, ship.orbit_direction or RIGHT) == violations.LEGAL:
        return True
    base = find_nearest_base(config, position, ship)
    if base == NO_INDEX or ship.speed > get_max_docking_length(config, ship):
        return False
    is_reachable = compute_range(ship, position.ships[base]) <= ship.speed
    return is_reachable or not position.ships[base].has_moved


def set_coasting_move(ship: ShipState, move: Move) -> None:
    """Make `move` the one that keeps the orbit, or the course and speed, of `ship`."""
    set_straight_move(move, ORBIT if ship.orbit_direction else FLY, ship.speed, ship.facing)
    move.orbit_direction, move.mission = ship.orbit_direction, ship.mission


# Paths


def reset_path(ship: ShipState, path: MovePath) -> None:
    """Make `path` one of no hexes, at the hex and facing of `ship`."""
    path.length = path.exposed_length = path.mr_used = path.pass_hex_count = 0
    path.has_turn = path.is_crash = False
    _set_step(path.steps[0], ship.q, ship.r, ship.facing)


def _set_step(step: PathStep, q: int, r: int, facing: int) -> None:
    step.q, step.r, step.facing = q, r, facing


def trace_move(config: BattleConfig, ship: ShipState, move: Move, path: MovePath) -> None:
    """Write the result of the legal `move` into `path`, with gravity and any forced turns."""
    reset_path(ship, path)
    if move.kind == ORBIT:
        planet = config.map.planets[_find_orbited_planet(config, ship)]
        dq, dr = rotate_offset(ship.q - planet.q, ship.r - planet.r, move.orbit_direction % 6)
        _set_step(path.steps[1], planet.q + dq, planet.r + dr, move.facing)
        path.length = path.exposed_length = 1
        path.is_crash = is_planet(config, planet.q + dq, planet.r + dr)
        return
    q, r, facing, pass_hex_count = ship.q, ship.r, move.facing, ship.pass_hex_count
    path.steps[0].facing, path.has_turn = facing, facing != ship.facing
    if path.has_turn and not config.rules.has_free_turns:
        path.mr_used = min(ship.mr, (facing - ship.facing) % 6, (ship.facing - facing) % 6)
    for step in range(1, move.length + 1):
        q, r = q + AHEAD_Q[facing], r + AHEAD_R[facing]
        turn = ship.forced_turn * (step <= ship.mr) if ship.forced_turn else int(move.turns[step])
        path.mr_used += abs(turn)
        if config.map.planet_count:
            pass_hex_count, pull, path.is_crash = compute_gravity(
                config, q, r, facing, pass_hex_count
            )
            path.mr_used += pull != 0 and turn == 0 and not config.rules.has_free_turns
            turn, path.pass_hex_count = max(LEFT, min(RIGHT, turn + pull)), pass_hex_count
        if turn:
            facing, path.has_turn = (facing + turn) % 6, True
        path.length = step
        if path.exposed_length == step - 1 and not is_exit_hex(config, ship, q, r):
            path.exposed_length = step
        _set_step(path.steps[step], q, r, facing)
        if path.is_crash:
            return


def compute_gravity(
    config: BattleConfig, q: int, r: int, facing: int, pass_hex_count: int
) -> tuple[int, int, bool]:
    """Return the new `pass_hex_count`, gravity's turn, and whether it crashes, on entering a hex.

    A ship crashes by entering a planet's hex, or a hex beside a planet while facing it.
    """
    index = find_planet(config, q, r, 1)
    if index == NO_INDEX:
        return 0, 0, False
    planet, dq, dr = config.map.planets[index], AHEAD_Q[facing], AHEAD_R[facing]
    if is_planet(config, q, r) or is_planet(config, q + dq, r + dr):
        return 0, 0, True
    is_same_pass = compute_distance(planet.q - q + dq, planet.r - r + dr) == 1
    count = min(pass_hex_count + 1, 3) if is_same_pass else 1
    if count == 1 or (count > 2 and config.rules.has_single_gravity_turn):
        return count, 0, False
    return count, rotate_offset(planet.q - q, planet.r - r, 6 - facing)[1], False


def _find_orbited_planet(config: BattleConfig, ship: ShipState) -> int:
    is_orbiting = ship.orbit_planet != NO_INDEX
    return ship.orbit_planet if is_orbiting else find_planet(config, ship.q, ship.r, 1)


def is_exit_hex(config: BattleConfig, ship: ShipState, q: int, r: int) -> bool:
    """Return whether entering (`q`, `r`) takes `ship` out of the battle.

    Where retreat is forbidden, only a runner, or a protected ship at its exit edge, leaves.
    """
    if is_on_map(config, q, r):
        return False
    is_free = config.rules.allows_retreat or config.ships[ship.index].objective == CROSS
    return is_free or _is_destination(config, ship, q, r)


def _is_destination(config: BattleConfig, ship: ShipState, q: int, r: int) -> bool:
    edge = config.sides[ship.side].exit_edge
    return (
        config.ships[ship.index].objective == REACH and count_hexes_to_edge(config, edge, q, r) <= 0
    )


def is_arrival(config: BattleConfig, ship: ShipState, path: MovePath) -> bool:
    """Return whether `path` takes a protected `ship` off the map by its side's exit edge."""
    beyond = path.steps[min(path.exposed_length + 1, path.length)]
    return _is_destination(config, ship, beyond.q, beyond.r)


def get_final_speed(move: Move) -> int:
    """Return a ship's speed after `move`."""
    return move.length if move.kind == FLY else 0


def compute_stress_chance(config: BattleConfig, ship: ShipState, length: int, mr_used: int) -> int:
    """Return the percent chance that `ship` breaks up on moving `length` hexes with `mr_used`."""
    spec = config.ships[ship.index]
    chance = max(0, spec.hp - ship.hp - spec.hp // 2) * (abs(length - ship.speed) + mr_used)
    return max(0, chance - spec.breakup_reduction)


def move_along_path(
    config: BattleConfig, position: Position, log: EventLog, ship: ShipState, move: Move
) -> None:
    """Move `ship` to the end of its traced path. A turn or a change of speed ends its mask."""
    path = position.paths[ship.index]
    if path.has_turn or get_final_speed(move) != ship.speed:
        set_screens(position, log, ship, ship.screen, False)
    end, is_orbit = path.steps[path.length], move.kind == ORBIT
    ship.orbit_planet = _find_orbited_planet(config, ship) if is_orbit else NO_INDEX
    ship.orbit_direction = move.orbit_direction if is_orbit else 0
    ship.q, ship.r, ship.facing, ship.speed = end.q, end.r, end.facing, get_final_speed(move)
    ship.pass_hex_count, ship.is_evading, ship.has_moved = path.pass_hex_count, False, True


def apply_move(
    config: BattleConfig, state: BattleState, log: EventLog, ship: ShipState, move: Move
) -> None:
    """Make the legal `move`, with any docked ships, and roll for hull stress."""
    position = state.position
    path = position.paths[ship.index]
    if move.mission != ship.mission:
        ship.mission = move.mission
        log_event(log, MISSION_CHANGED, ship, move.mission)
    trace_move(config, ship, move, path)
    chance = compute_stress_chance(config, ship, move.length, path.mr_used)
    turn_limit = get_turn_limit(ship)
    move_along_path(config, position, log, ship, move)
    if move.kind == ORBIT or not config.ships[ship.index].is_station:
        kind = ORBITED if move.kind == ORBIT else MOVED
        log_event(log, kind, ship, ship.forced_turn).amount = turn_limit
    if is_base(config.ships[ship.index]):
        move_docked_ships(config, position, ship)
    is_broken = False
    if chance and not path.is_crash:
        entry, roll = log_event(log, STRESSED, ship, 0), roll_die(state.dice, 100)
        entry.chance, entry.roll, is_broken = chance, roll, roll <= chance
    if path.is_crash or is_broken:
        destroy_ship(config, position, log, ship, BROKE_UP if is_broken else CRASHED)
    elif move.kind == DOCK:
        ship.base_ship, ship.dock_turn, ship.pass_hex_count = move.base_ship, position.turn, 0
        position.revision += 1
        log_event(log, DOCKED, ship, move.base_ship)


# Bases


def move_docked_ships(config: BattleConfig, position: Position, base: ShipState) -> None:
    """Give the hex and path of `base` to the ships docked at it, and to the fighters in those."""
    for index in range(config.sides[base.side].first_ship, config.sides[base.side].end_ship):
        ship = position.ships[index]
        host = ship.base_ship
        if host != NO_INDEX and (
            host == base.index or position.ships[host].base_ship == base.index
        ):
            ship.q, ship.r = base.q, base.r
            copy_path(position.paths[base.index], position.paths[index])


def can_choose_launch_facing(config: BattleConfig, ship: ShipState) -> bool:
    """Return whether the docked `ship` may leave its base with any facing."""
    return ship.mr > 0 and config.ships[ship.base_ship].is_station


def validate_launch(config: BattleConfig, position: Position, entry: OrderEntry) -> int:
    """Validate the launch of `entry.ship` with `entry.facing`."""
    ship = position.ships[entry.ship]
    if ship.base_ship == NO_INDEX:
        return violations.NOT_DOCKED
    if not 0 <= entry.facing < 6:
        return violations.INVALID_FACING
    is_turned = entry.facing != position.ships[ship.base_ship].facing
    is_legal = can_choose_launch_facing(config, ship) or not is_turned
    return violations.LEGAL if is_legal else violations.LAUNCH_FACING


def get_launch_speed(config: BattleConfig, base: ShipState) -> int:
    """Return the speed of a ship that has just left `base`."""
    return base.speed if config.rules.launches_at_base_speed else 0


def apply_launch(
    config: BattleConfig, position: Position, log: EventLog, entry: OrderEntry
) -> None:
    """Undock `entry.ship`, before its base moves."""
    ship = position.ships[entry.ship]
    base = position.ships[ship.base_ship]
    ship.facing, ship.speed, ship.base_ship = entry.facing, get_launch_speed(config, base), NO_INDEX
    position.revision += 1
    log_event(log, LAUNCHED, ship, base.index)


def rearm_ship(config: BattleConfig, position: Position, log: EventLog, ship: ShipState) -> None:
    """Refill the assault rockets of `ship` after a whole turn at a base that was not attacked."""
    if position.turn in (ship.dock_turn, position.ships[ship.base_ship].attacked_turn):
        return
    added_count = 0
    for index in range(config.ships[ship.index].first_system, config.ships[ship.index].end_system):
        system = config.systems[index]
        if is_rearmed_in_dock(config, ship, system):
            for load in range(system.first_load, system.end_load):
                added_count += config.loads[load].capacity - position.rounds[load]
                position.rounds[load] = config.loads[load].capacity
    if added_count:
        log_event(log, REARMED, ship, added_count)
