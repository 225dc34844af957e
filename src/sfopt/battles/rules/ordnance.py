"""Mines and seekers.

Whether ordnance may be laid never depends on the enemy's hidden ordnance, or an error would reveal
it. Two fields still never share a hex. A side lays after the fields that its ships entered have
detonated, and no field is laid in the hex of an enemy minelayer, which is the one hex that such a
ship could mine without entering it.
"""

from sfopt.battles.config import MINE, SEEKER, BattleConfig
from sfopt.battles.records import NO_INDEX
from sfopt.battles.rules import violations
from sfopt.battles.rules.dice import roll_die
from sfopt.battles.rules.fire import append_attack
from sfopt.battles.rules.geometry import (
    AHEAD_Q,
    AHEAD_R,
    MAX_DISTANCE,
    compute_distance,
    is_hex_entered,
    is_on_map,
    is_planet,
)
from sfopt.battles.rules.ships import find_ready_launcher, has_system, is_target, reserve_rounds
from sfopt.battles.state import (
    ACTIVE,
    CLEARED,
    LAID,
    MAX_SIDE_ORDNANCE,
    SEEKER_MOVED,
    TRAIL_WORD_BITS,
    BattleState,
    EventLog,
    HiddenOrdnance,
    MovePath,
    OrderEntry,
    OrderRecord,
    OrdnanceState,
    Position,
    RandomState,
    Scratch,
    ShipState,
    append_entry,
    log_event,
)

# The public history records a layer's path if its speed could bring an enemy within these ranges.
TRAIL_RANGE, DROP_RANGE = 12, 4


def get_ordnance_number(side: int, index: int) -> int:
    """Return the number that identifies group `index` of the hidden ordnance of `side`."""
    return 2 * index + side


def count_hidden_rounds(hidden: HiddenOrdnance, load: int) -> int:
    """Return how many of the rounds that the position shows for `load` have been laid."""
    count = 0
    for index in range(hidden.count):
        count += hidden.groups[index].count if hidden.groups[index].load == load else 0
    return count


def find_nearest_enemy(
    config: BattleConfig, position: Position, side: int, q: int, r: int
) -> tuple[int, int]:
    """Return the index of the active enemy of `side` nearest to (`q`, `r`), and its range."""
    nearest, min_distance = config.sides[1 - side].first_ship, MAX_DISTANCE
    for index in range(config.sides[1 - side].first_ship, config.sides[1 - side].end_ship):
        distance = compute_distance(position.ships[index].q - q, position.ships[index].r - r)
        if position.ships[index].fate == ACTIVE and distance < min_distance:
            nearest, min_distance = index, distance
    return nearest, min_distance


def can_lay_from(config: BattleConfig, position: Position, ship: ShipState, system: int) -> bool:
    """Return whether `system` of `ship` is a working mine or seeker launcher that may lay now."""
    is_launcher = MINE <= config.systems[system].kind <= SEEKER
    is_free = ship.base_ship == NO_INDEX or position.turn == 0
    return is_launcher and position.systems[system].working > 0 and is_free


def validate_ordnance_hex(
    config: BattleConfig,
    position: Position,
    hidden: HiddenOrdnance,
    ship: ShipState,
    kind: int,
    q: int,
    r: int,
) -> int:
    """Validate (`q`, `r`) for a MINE or SEEKER of `ship`, whose side's ordnance is `hidden`.

    If both sides lay before play, each may use only the hexes that are nearer to its own ships.
    """
    path, enemy = position.paths[ship.index], config.sides[1 - ship.side]
    if position.turn == 0:
        own_range = find_nearest_enemy(config, position, 1 - ship.side, q, r)[1]
        is_nearer = own_range < find_nearest_enemy(config, position, ship.side, q, r)[1]
        if not is_on_map(config, q, r) or (enemy.lays_beforehand and not is_nearer):
            return violations.OUTSIDE_ZONE
    else:
        is_on_path = False
        for step in range(path.exposed_length + 1):
            is_on_path |= path.steps[step].q == q and path.steps[step].r == r
        if not is_on_path:
            return violations.OFF_PATH
    if is_planet(config, q, r):
        return violations.PLANET_HEX
    if kind == MINE:
        for index in range(hidden.count):
            group = hidden.groups[index]
            if group.count and group.kind == MINE and group.q == q and group.r == r:
                return violations.ONE_FIELD
        for index in range(enemy.first_ship, enemy.end_ship):
            other = position.ships[index]
            is_layer = config.ships[index].has_mines and other.fate == ACTIVE
            if is_layer and other.q == q and other.r == r:
                return violations.ONE_FIELD
    return violations.LEGAL


def list_ordnance_hexes(
    config: BattleConfig, position: Position, hidden: HiddenOrdnance, order: OrderRecord
) -> int:
    """Append an entry to `order` for each hex of the map where its first entry could lay.

    Returns the number appended.
    """
    ship, system = position.ships[order.entries[0].ship], order.entries[0].system
    for r in range(config.map.rows):
        for q in range(-(r >> 1), config.map.columns - (r >> 1)):
            if not validate_ordnance_hex(
                config, position, hidden, ship, config.systems[system].kind, q, r
            ):
                entry = append_entry(order, ship.index, system, NO_INDEX, 1)
                entry.q, entry.r = q, r
    return order.entry_count - 1


def has_lay_choice(
    config: BattleConfig, position: Position, hidden: HiddenOrdnance, ship: ShipState
) -> bool:
    """Return whether `ship` has a mine or seeker aboard, and a hex to lay it in."""
    spec, path = config.ships[ship.index], position.paths[ship.index]
    if not (spec.has_mines or spec.has_seekers) or hidden.count == MAX_SIDE_ORDNANCE:
        return False
    for index in range(spec.first_system, spec.end_system):
        system, count = config.systems[index], 0
        if can_lay_from(config, position, ship, index):
            for load in range(system.first_load, system.end_load):
                count += position.rounds[load] - count_hidden_rounds(hidden, load)
        for step in range(path.exposed_length + 1 if count else 0):
            q, r = path.steps[step].q, path.steps[step].r
            code = validate_ordnance_hex(config, position, hidden, ship, system.kind, q, r)
            if code == violations.LEGAL or position.turn == 0:
                return True
    return False


def is_mine_ordered(config: BattleConfig, order: OrderRecord, end: int, q: int, r: int) -> bool:
    """Return whether any entry of `order` before index `end` lays a mine in (`q`, `r`)."""
    for index in range(end):
        entry = order.entries[index]
        if entry.q == q and entry.r == r and config.systems[entry.system].kind == MINE:
            return True
    return False


def validate_lay(
    config: BattleConfig,
    position: Position,
    hidden: HiddenOrdnance,
    order: OrderRecord,
    index: int,
    scratch: Scratch,
) -> int:
    """Validate entry `index` of `order`: `amount` rounds of `load` from `system` in (`q`, `r`)."""
    entry = order.entries[index]
    ship, system = position.ships[entry.ship], entry.system
    if not (has_system(config, ship, system) and can_lay_from(config, position, ship, system)):
        return violations.INVALID_SYSTEM if ship.base_ship == NO_INDEX else violations.OFF_PATH
    if not reserve_rounds(config, position, entry, scratch):
        return violations.NO_ROUNDS
    aboard_count = position.rounds[entry.load] - count_hidden_rounds(hidden, entry.load)
    if scratch.load_usage[entry.load] > aboard_count:
        return violations.NO_ROUNDS
    if hidden.count + index >= MAX_SIDE_ORDNANCE:
        return violations.ORDNANCE_LIMIT
    kind = config.systems[system].kind
    if kind == MINE and (
        entry.amount > 1 or is_mine_ordered(config, order, index, entry.q, entry.r)
    ):
        return violations.ONE_FIELD
    return validate_ordnance_hex(config, position, hidden, ship, kind, entry.q, entry.r)


def append_ordnance(
    hidden: HiddenOrdnance, kind: int, layer: int, load: int, count: int, q: int, r: int
) -> OrdnanceState:
    """Add a group to `hidden`, which must have room for it, and return the group."""
    group = hidden.groups[hidden.count]
    hidden.count += 1
    group.kind, group.layer, group.load, group.count = kind, layer, load, count
    group.q, group.r, group.speed = q, r, 0
    return group


def apply_lay(config: BattleConfig, state: BattleState, log: EventLog, entry: OrderEntry) -> None:
    """Lay the ordnance of `entry`. The public position does not change."""
    side, kind = state.position.deciding_side, config.systems[entry.system].kind
    number = get_ordnance_number(side, state.hidden[side].count)
    group = append_ordnance(
        state.hidden[side], kind, entry.ship, entry.load, entry.amount, entry.q, entry.r
    )
    _log_ordnance(state.position, log, LAID, group, number)


def _log_ordnance(
    position: Position, log: EventLog, kind: int, group: OrdnanceState, number: int
) -> None:
    entry = log_event(log, kind, position.ships[group.layer], number)
    entry.q, entry.r, entry.amount, entry.system = group.q, group.r, group.count, group.load


def _remove_ordnance(position: Position, log: EventLog, group: OrdnanceState, number: int) -> None:
    group.count = 0
    _log_ordnance(position, log, CLEARED, group, number)


def _declare_attacks(
    config: BattleConfig, position: Position, group: OrdnanceState, target: int
) -> None:
    for _ in range(group.count):
        attack = append_attack(position, position.ships[target])
        attack.firer, attack.target, attack.kind = group.layer, target, group.kind
        attack.shot = config.loads[group.load].shot
        attack.q = attack.target_q = group.q
        attack.r = attack.target_r = group.r
        attack.facing = attack.distance = attack.bearing = attack.icm_count = 0


def trigger_ordnance(config: BattleConfig, state: BattleState, log: EventLog) -> None:
    """Declare the attacks of the mines and active seekers that the moving side's ships entered.

    A field attacks every enemy that entered it, and seekers the largest ship.
    """
    position = state.position
    side, enemy = config.sides[position.moving_side], 1 - position.moving_side
    for index in range(state.hidden[enemy].count):
        group, is_triggered = state.hidden[enemy].groups[index], False
        for ship in range(
            side.first_ship, side.end_ship if group.count and group.kind == MINE else 0
        ):
            is_entered = is_hex_entered(position.paths[ship], group.q, group.r)
            if is_entered and is_target(config, position.ships[ship]):
                _declare_attacks(config, position, group, ship)
                is_triggered = True
        if is_triggered:
            position.rounds[group.load] -= group.count
            _remove_ordnance(position, log, group, get_ordnance_number(enemy, index))
    for index in range(position.seeker_count):
        if position.seekers[index].count:
            _try_strike(config, state, log, index)


# Seekers


def is_inactive_seeker(hidden: HiddenOrdnance, index: int) -> bool:
    """Return whether `index`, which may be any integer, is a group of seekers in `hidden`."""
    if not 0 <= index < hidden.count:
        return False
    return hidden.groups[index].kind == SEEKER and hidden.groups[index].count > 0


def apply_activation(state: BattleState, index: int) -> None:
    """Reveal group `index` of the deciding side's seekers, which then move in every phase."""
    position = state.position
    group = state.hidden[position.deciding_side].groups[index]
    position.seekers[position.seeker_count] = group
    state.seeker_numbers[position.seeker_count] = get_ordnance_number(position.deciding_side, index)
    position.seeker_count += 1
    position.revision += 1
    position.rounds[group.load] -= group.count
    group.count = 0


def is_seeker_target(config: BattleConfig, ship: ShipState) -> bool:
    """Return whether seekers home on `ship`: any target of either side that is not a station."""
    return is_target(config, ship) and not config.ships[ship.index].is_station


def _select_seeker_target(
    config: BattleConfig, state: BattleState, group: OrdnanceState, is_strike: bool
) -> int:
    """Return the nearest ship, or for a strike the largest in the hex, or NO_INDEX. Ties by die."""
    selected, best_rank, tie_count = NO_INDEX, MAX_DISTANCE, 0
    for index in range(config.ship_count):
        ship = state.position.ships[index]
        rank = compute_distance(ship.q - group.q, ship.r - group.r)
        if is_strike and rank and not is_hex_entered(state.position.paths[index], group.q, group.r):
            continue
        rank = -config.ships[index].hull if is_strike else rank
        if rank <= best_rank and is_seeker_target(config, ship):
            tie_count, best_rank = 1 if rank < best_rank else tie_count + 1, rank
            if tie_count == 1 or roll_die(state.dice, tie_count) == 1:
                selected = index
    return selected


def _try_strike(config: BattleConfig, state: BattleState, log: EventLog, index: int) -> None:
    group = state.position.seekers[index]
    target = _select_seeker_target(config, state, group, True)
    if target != NO_INDEX:
        _declare_attacks(config, state.position, group, target)
        _remove_ordnance(state.position, log, group, state.seeker_numbers[index])


def move_seekers(config: BattleConfig, state: BattleState, log: EventLog, index: int) -> None:
    """Accelerate the active seekers `index`, and move them toward the nearest ship."""
    position, number = state.position, state.seeker_numbers[index]
    group = position.seekers[index]
    group.speed += config.rules.seeker_acceleration
    target = _select_seeker_target(config, state, group, False)
    for _ in range(group.speed if target != NO_INDEX else 0):
        if not _is_seeker_hex_occupied(config, position, group):
            _step_toward(config, state.dice, group, position.ships[target])
    _log_ordnance(position, log, SEEKER_MOVED, group, number)
    _try_strike(config, state, log, index)
    if group.count and group.speed >= config.rules.seeker_top_speed:
        _remove_ordnance(position, log, group, number)


def _is_seeker_hex_occupied(config: BattleConfig, position: Position, group: OrdnanceState) -> bool:
    for index in range(config.ship_count):
        ship = position.ships[index]
        if ship.q == group.q and ship.r == group.r and is_seeker_target(config, ship):
            return True
    return False


def _step_toward(
    config: BattleConfig, dice: RandomState, group: OrdnanceState, ship: ShipState
) -> None:
    """Move `group` to the open neighboring hex that is nearest to `ship`. Ties go by die."""
    best_q, best_r, best_rank, tie_count = group.q, group.r, MAX_DISTANCE**2, 0
    for facing in range(6):
        q, r = group.q + AHEAD_Q[facing], group.r + AHEAD_R[facing]
        dq, dr = ship.q - q, ship.r - r
        rank = dq * dq + dq * dr + dr * dr
        if rank <= best_rank and not is_planet(config, q, r):
            tie_count, best_rank = 1 if rank < best_rank else tie_count + 1, rank
            if tie_count == 1 or roll_die(dice, tie_count) == 1:
                best_q, best_r = q, r
    group.q, group.r = best_q, best_r


# Public history


def is_on_trail(config: BattleConfig, position: Position, side: int, q: int, r: int) -> bool:
    """Return whether a minelayer of `side` has crossed (`q`, `r`) with an enemy near."""
    if not is_on_map(config, q, r):
        return False
    column = q + (r >> 1)
    return bool(position.trails[r, side, column // TRAIL_WORD_BITS] >> column % TRAIL_WORD_BITS & 1)


def find_drop_step(ship: ShipState, path: MovePath, enemy: ShipState) -> tuple[int, int]:
    """Return the step of `path` whose range from `ship` most exceeds its range from `enemy`.

    The second result is that difference.
    """
    best_step, best_margin = 0, -MAX_DISTANCE
    for step in range(path.exposed_length + 1):
        here = path.steps[step]
        margin = compute_distance(here.q - ship.q, here.r - ship.r)
        margin -= compute_distance(here.q - enemy.q, here.r - enemy.r)
        if margin > best_margin:
            best_step, best_margin = step, margin
    return best_step, best_margin


def record_trail(config: BattleConfig, position: Position, ship: ShipState) -> None:
    """Record where `ship` could usefully have laid ordnance in this move, whether or not it did."""
    nearest, distance = find_nearest_enemy(config, position, ship.side, ship.q, ship.r)
    path, enemy = position.paths[ship.index], position.ships[nearest]
    has_mines = find_ready_launcher(config, position, ship, MINE) != NO_INDEX
    if has_mines and distance - enemy.speed <= TRAIL_RANGE:
        for step in range(path.exposed_length + 1):
            q, r = path.steps[step].q, path.steps[step].r
            if is_on_map(config, q, r):
                word, bit = divmod(q + (r >> 1), TRAIL_WORD_BITS)
                position.trails[r, ship.side, word] |= 1 << bit
    has_seekers = find_ready_launcher(config, position, ship, SEEKER) != NO_INDEX
    if has_seekers and distance - enemy.speed <= DROP_RANGE:
        here = path.steps[find_drop_step(ship, path, enemy)[0]]
        ship.has_drop_hex, ship.drop_q, ship.drop_r = True, here.q, here.r
