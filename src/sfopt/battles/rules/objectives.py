"""The rules that a scenario supplies: set-up, prizes, leaving the battle, and who wins."""

from sfopt.battles.config import (
    ANYWHERE,
    CROSS,
    ESCAPE_LOSES,
    ESCAPE_WINS,
    FIGHT,
    GRAPPLES,
    REACH,
    SURVIVE,
    BattleConfig,
)
from sfopt.battles.records import NO_INDEX
from sfopt.battles.rules import violations
from sfopt.battles.rules.damage import eliminate_ship
from sfopt.battles.rules.dice import roll_die
from sfopt.battles.rules.geometry import (
    compute_range,
    count_hexes_to_edge,
    find_planet,
    is_on_map,
    is_planet,
)
from sfopt.battles.rules.movement import is_arrival, move_docked_ships, reset_path
from sfopt.battles.rules.ships import (
    can_attack_again,
    has_active_seekers,
    has_ready_weapon,
    is_target,
)
from sfopt.battles.state import (
    ACTIVE,
    ARRIVED,
    CAPTURED,
    DISABLED,
    DRAW,
    ESCAPE,
    ESCAPED,
    HELPLESS,
    LAST_SIDE,
    LEFT_MAP,
    MAX_SPEED,
    NO_SIDE,
    ONLY_FIGHTERS,
    PROTECTED_LOST,
    PROTECTED_SAFE,
    STALEMATE,
    TURN_LIMIT,
    BattleState,
    EventLog,
    OrderEntry,
    Position,
    ShipState,
)

SURRENDER_RANGE = 3


# Set-up


def roll_starting_speeds(config: BattleConfig, state: BattleState) -> None:
    """Give each side whose speed is `any` a rolled speed. A side that deploys may change it."""
    for side_index in range(2):
        side = config.sides[side_index]
        if side.max_rolled_speed != NO_INDEX:
            speed = roll_die(state.dice, side.max_rolled_speed + 1) - 1
            for index in range(side.first_ship, side.end_ship):
                ship = state.position.ships[index]
                if (
                    ship.adf
                    and config.ships[index].objective != CROSS
                    and ship.base_ship == NO_INDEX
                ):
                    ship.speed = speed


def apply_edge(config: BattleConfig, position: Position, edge: int) -> None:
    """Give the deciding side `edge`. If that is the opposite one, mirror its default placement."""
    side = config.sides[position.deciding_side]
    if edge != position.edges[position.deciding_side]:
        position.edges[position.deciding_side] = edge
        for index in range(side.first_ship, side.end_ship):
            ship = position.ships[index]
            q = config.map.columns - 1 - ship.q - 2 * (ship.r >> 1)
            if (
                ship.orbit_planet == NO_INDEX
                and ship.base_ship == NO_INDEX
                and not is_planet(config, q, ship.r)
            ):
                _place_ship(config, position, ship, q, ship.r, (9 - ship.facing) % 6)


def is_in_zone(config: BattleConfig, position: Position, side: int, q: int, r: int) -> bool:
    """Return whether `side`, which must not have a FIXED zone, may deploy in (`q`, `r`)."""
    is_on_edge = count_hexes_to_edge(config, position.edges[side], q, r) == 1
    return is_on_map(config, q, r) and (is_on_edge or config.sides[side].zone == ANYWHERE)


def can_choose_speed(config: BattleConfig, ship: ShipState) -> bool:
    """Return whether `ship` may deploy at any speed."""
    spec, side = config.ships[ship.index], config.sides[ship.side]
    is_open = side.zone == ANYWHERE or side.max_rolled_speed != NO_INDEX
    return is_open and not spec.is_station and spec.objective != CROSS


def validate_placement(config: BattleConfig, position: Position, entry: OrderEntry) -> int:
    """Validate `q`, `r`, `facing` and `speed` for `ship`. `amount` is an orbit's direction or 0."""
    ship, spec = position.ships[entry.ship], config.ships[entry.ship]
    if ship.base_ship != NO_INDEX:
        return violations.STARTS_ABOARD
    if not 0 <= entry.facing < 6:
        return violations.INVALID_FACING
    is_moved = entry.q != ship.q or entry.r != ship.r
    if is_moved and not is_in_zone(config, position, ship.side, entry.q, entry.r):
        return violations.OUTSIDE_ZONE
    if is_planet(config, entry.q, entry.r):
        return violations.PLANET_HEX
    is_speed_legal = 0 <= entry.speed <= MAX_SPEED and can_choose_speed(config, ship)
    if entry.speed != ship.speed and not is_speed_legal:
        return violations.FIXED_SPEED
    if spec.objective == CROSS and (
        entry.facing != ship.facing or entry.amount != ship.orbit_direction
    ):
        return violations.FIXED_COURSE
    if not entry.amount:
        is_required = spec.is_station and ship.orbit_planet != NO_INDEX
        return violations.STATION_ORBITS if is_required else violations.LEGAL
    if find_planet(config, entry.q, entry.r, 1) == NO_INDEX:
        return violations.NO_PLANET
    return violations.ORBIT_PATH if entry.speed or abs(entry.amount) != 1 else violations.LEGAL


def apply_placement(config: BattleConfig, position: Position, entry: OrderEntry) -> None:
    """Place `entry.ship`, with any fighters aboard it."""
    ship = position.ships[entry.ship]
    ship.speed, ship.orbit_direction = entry.speed, entry.amount
    ship.orbit_planet = find_planet(config, entry.q, entry.r, 1) if entry.amount else NO_INDEX
    _place_ship(config, position, ship, entry.q, entry.r, entry.facing)


def _place_ship(
    config: BattleConfig, position: Position, ship: ShipState, q: int, r: int, facing: int
) -> None:
    ship.q, ship.r, ship.facing = q, r, facing
    reset_path(ship, position.paths[ship.index])
    move_docked_ships(config, position, ship)


# Prizes. These rules are sfopt's own.


def is_crippled(config: BattleConfig, position: Position, ship: ShipState) -> bool:
    """Return whether `ship` has lost more than half of its hull points, or has nothing to fire."""
    return 2 * ship.hp < config.ships[ship.index].hp or not has_ready_weapon(config, position, ship)


def can_hold(config: BattleConfig, position: Position, ship: ShipState, target: ShipState) -> bool:
    """Return whether `ship` has grapples, and `target` has no ADF or is crippled and no faster."""
    if (
        not config.sides[ship.side].takes_prizes
        or config.ships[target.index].is_station
        or not ship.adf
    ):
        return False
    for index in range(config.ships[ship.index].first_system, config.ships[ship.index].end_system):
        if config.systems[index].kind == GRAPPLES and position.systems[index].working:
            return target.adf == 0 or (
                target.adf <= ship.adf and is_crippled(config, position, target)
            )
    return False


def can_grapple(config: BattleConfig, position: Position, ship: ShipState, index: int) -> bool:
    """Return whether `ship` can capture the ship `index`, which may be any integer, now."""
    if not config.sides[1 - ship.side].first_ship <= index < config.sides[1 - ship.side].end_ship:
        return False
    target = position.ships[index]
    is_adjacent = compute_range(ship, target) == 0 and is_target(config, target)
    return is_adjacent and can_hold(config, position, ship, target)


def find_grapple_target(config: BattleConfig, position: Position, ship: ShipState) -> int:
    """Return the first enemy that `ship` can capture now, or NO_INDEX."""
    for index in range(
        config.sides[1 - ship.side].first_ship, config.sides[1 - ship.side].end_ship
    ):
        if can_grapple(config, position, ship, index):
            return index
    return NO_INDEX


def can_surrender(config: BattleConfig, position: Position, ship: ShipState) -> bool:
    """Return whether `ship` is crippled, and near an armed raider that it cannot outrun."""
    enemy = config.sides[1 - ship.side]
    if not enemy.takes_prizes or ship.base_ship != NO_INDEX:
        return False
    for index in range(enemy.first_ship, enemy.end_ship):
        raider = position.ships[index]
        is_near = raider.fate == ACTIVE and compute_range(ship, raider) <= SURRENDER_RANGE
        if is_near and raider.adf >= ship.adf and has_ready_weapon(config, position, raider):
            return is_crippled(config, position, ship)
    return False


# The end of the battle


def is_helpless(config: BattleConfig, position: Position, ship: ShipState) -> bool:
    """Return whether `ship` can neither change course nor fire.

    A station is never helpless while a repair could restore one of its weapons.
    """
    if config.ships[ship.index].is_station:
        return not can_attack_again(config, position, ship)
    return not (ship.adf or (ship.mr and ship.speed) or has_ready_weapon(config, position, ship))


def apply_exit(config: BattleConfig, position: Position, log: EventLog, ship: ShipState) -> None:
    """Eliminate `ship` if its path left the battle: it has arrived, fled or drifted away."""
    path = position.paths[ship.index]
    if path.exposed_length < path.length and ship.base_ship == NO_INDEX:
        fate = DISABLED if is_helpless(config, position, ship) else ESCAPED
        fate = ARRIVED if is_arrival(config, ship, path) else fate
        eliminate_ship(config, position, log, ship, fate, LEFT_MAP)


def _count_ships(
    config: BattleConfig, position: Position, side: int, fate: int, objectives: int
) -> int:
    """Count the ships of `side` with `fate` whose objective's bit is set in `objectives`."""
    count = 0
    for index in range(config.sides[side].first_ship, config.sides[side].end_ship):
        if position.ships[index].fate == fate:
            count += objectives >> config.ships[index].objective & 1
    return count


def eliminate_helpless_ships(config: BattleConfig, position: Position, log: EventLog) -> None:
    """Disable each undocked helpless ship. An enemy that takes prizes captures it instead."""
    for index in range(config.ship_count):
        ship = position.ships[index]
        if (
            ship.fate == ACTIVE
            and ship.base_ship == NO_INDEX
            and is_helpless(config, position, ship)
        ):
            has_enemy = _count_ships(config, position, 1 - ship.side, ACTIVE, -1) > 0
            fate = CAPTURED if has_enemy and config.sides[1 - ship.side].takes_prizes else DISABLED
            eliminate_ship(config, position, log, ship, fate, HELPLESS)


def is_decided(config: BattleConfig, position: Position) -> bool:
    """Return whether a side has no ship, or no protected ship, left, or none can attack again."""
    for side in range(2):
        objectives = ~(1 << FIGHT) if config.sides[side].protected_count else -1
        if not _count_ships(config, position, side, ACTIVE, objectives):
            return True
    for index in range(config.ship_count):
        ship = position.ships[index]
        if ship.fate == ACTIVE and (
            can_attack_again(config, position, ship) or has_active_seekers(position, ship)
        ):
            return False
    return True


def determine_winner(config: BattleConfig, position: Position) -> None:
    """Set `winner` and `end_reason` of `position`, in a battle that has ended."""
    has_first = _count_ships(config, position, 0, ACTIVE, -1) > 0
    has_second = _count_ships(config, position, 1, ACTIVE, -1) > 0
    position.winner, position.end_reason = DRAW, STALEMATE if has_first else NO_SIDE
    if has_first != has_second:
        position.winner, position.end_reason = 0 if has_first else 1, LAST_SIDE
    elif has_first and position.turn >= config.rules.max_turns:
        position.end_reason = TURN_LIMIT
    for side in range(2):
        _apply_victory_conditions(config, position, side)


def _apply_victory_conditions(config: BattleConfig, position: Position, side_index: int) -> None:
    side, can_win = config.sides[side_index], config.rules.can_fighters_win
    for index in range(side.first_ship, side.end_ship):
        can_win |= position.ships[index].fate == ACTIVE and not config.ships[index].is_fighter
    if position.winner == side_index and not can_win:
        position.winner, position.end_reason = DRAW, ONLY_FIGHTERS
    escaped_count = _count_ships(
        config, position, side_index, ESCAPED, 1 << CROSS if side.has_runners else -1
    )
    if side.escape_result != ESCAPE_LOSES and position.winner != side_index and escaped_count:
        position.winner = side_index if side.escape_result == ESCAPE_WINS else DRAW
        position.end_reason = ESCAPE
    if side.protected_count:
        needed_count = (side.protected_count + 1) // 2
        safe_count = _count_ships(config, position, side_index, ARRIVED, -1)
        safe_count += _count_ships(config, position, side_index, ACTIVE, 1 << SURVIVE)
        if safe_count >= needed_count:
            position.winner, position.end_reason = side_index, PROTECTED_SAFE
        elif (
            safe_count + _count_ships(config, position, side_index, ACTIVE, 1 << REACH)
            < needed_count
        ):
            position.winner, position.end_reason = 1 - side_index, PROTECTED_LOST
