"""Fire: every shot is declared, then ICMs and evasion, and then the dice are rolled.

A shot is defensive if the firer's side is not the moving side. Its `step` is an index into the
moving ship's path: the hex of the target for a defensive shot, and of the firer otherwise.
"""

from sfopt.battles.config import BEAM, CROSS, INTERCEPTOR, ROCKET, SEEKER, BattleConfig, ShotRow
from sfopt.battles.inlining import force_inline
from sfopt.battles.records import NO_INDEX
from sfopt.battles.rules import violations
from sfopt.battles.rules.damage import apply_hit, apply_warhead
from sfopt.battles.rules.dice import roll_die
from sfopt.battles.rules.geometry import (
    MAX_DISTANCE,
    compute_bearing,
    compute_distance,
    compute_range,
    is_blocked,
)
from sfopt.battles.rules.movement import get_max_length
from sfopt.battles.rules.ships import (
    find_ready_launcher,
    get_cover,
    has_fault,
    has_system,
    is_small_craft,
    is_target,
    reserve_rounds,
)
from sfopt.battles.state import (
    ACTIVE,
    COMBAT_CONTROL,
    DEAD_AHEAD,
    DEFENSIVE,
    DETONATED,
    EVADED,
    FIRED,
    IN_ARC,
    MAX_ATTACKS,
    OFFENSIVE,
    OUT_OF_ARC,
    Attack,
    BattleState,
    EventLog,
    MovePath,
    OrderEntry,
    Position,
    Scratch,
    ShipState,
    ShotChoice,
    log_event,
)
from sfopt.games.knight_hawks.to_hit import clamp_hit_chance, compute_shot_modifier


def count_ready_mounts(
    config: BattleConfig, position: Position, ship: ShipState, index: int, phase: int
) -> int:
    """Return how many mounts of system `index` may fire in `phase`, if they have rounds.

    A ship docked at a station fires only batteries, and a fighter in a carrier's bay nothing.
    """
    system, mounts = config.systems[index], position.systems[index]
    if system.kind > ROCKET:
        return 0
    row = config.shots[system.shot]
    if row.is_attack_only and phase == DEFENSIVE:
        return 0
    is_battery = not (row.is_forward or row.is_attack_only)
    if ship.base_ship != NO_INDEX and not (is_battery and config.ships[ship.base_ship].is_station):
        return 0
    is_limited = system.kind == ROCKET and config.rules.limits_rocket_battery
    return max(
        0,
        mounts.working - (mounts.fired if is_limited and mounts.fired_turn == position.turn else 0),
    )


def get_fire_phase(position: Position, firer: ShipState) -> int:
    """Return whether shots by `firer` are DEFENSIVE or OFFENSIVE in this phase."""
    return OFFENSIVE if firer.side == position.moving_side else DEFENSIVE


def get_moving_path(position: Position, firer: ShipState, target: ShipState) -> MovePath:
    """Return the path of whichever of `firer` and `target` is on the moving side."""
    return position.paths[firer.index if firer.side == position.moving_side else target.index]


def is_near_enough(
    config: BattleConfig, position: Position, firer: ShipState, target: ShipState, max_range: int
) -> bool:
    """Return False if `target` cannot be attacked, or was never within `max_range` of `firer`."""
    slack = get_moving_path(position, firer, target).length
    return compute_range(firer, target) <= max_range + slack and is_target(config, target)


def compute_defensive_bearing(
    config: BattleConfig, defender: ShipState, path: MovePath, step: int
) -> int:
    """Return how the forward weapons of `defender` bear on hex `step` of `path`.

    In the defender's own hex, they bear only if the mover came from a hex in their arc.
    """
    here = path.steps[step]
    is_same_hex = here.q == defender.q and here.r == defender.r
    seen = path.steps[max(0, step - 1) if is_same_hex else step]
    bearing = compute_bearing(config, seen.q - defender.q, seen.r - defender.r, defender.facing)
    return DEAD_AHEAD if is_same_hex and bearing != OUT_OF_ARC else bearing


@force_inline
def trace_shot(
    config: BattleConfig,
    position: Position,
    firer: ShipState,
    target: ShipState,
    row: ShotRow,
    step: int,
) -> tuple[int, int, int]:
    """Return the error code, range and bearing of a shot at `step`, which may be any integer."""
    path = get_moving_path(position, firer, target)
    first_step = 0 if config.rules.exposes_start_hex or not path.exposed_length else 1
    if not first_step <= step <= path.exposed_length:
        return violations.INVALID_STEP, 0, 0
    here, is_offensive = path.steps[step], firer.side == position.moving_side
    other = target if is_offensive else firer
    distance = compute_distance(other.q - here.q, other.r - here.r)
    is_head_on = row.is_forward and step > 0 and distance == 0
    if is_offensive and config.rules.fires_from_end_hex and step < path.length and not is_head_on:
        return violations.INVALID_STEP, 0, 0
    if distance > row.max_range:
        return violations.OUT_OF_RANGE, 0, 0
    if is_offensive:
        bearing = compute_bearing(config, other.q - here.q, other.r - here.r, here.facing)
    else:
        bearing = compute_defensive_bearing(config, firer, path, step)
    if row.is_forward and bearing == OUT_OF_ARC:
        return violations.OUTSIDE_ARC, 0, 0
    is_clear = not is_blocked(config, here.q, here.r, other.q, other.r)
    return violations.LEGAL if is_clear else violations.BLOCKED, distance, bearing


def compute_aim_modifier(config: BattleConfig, row: ShotRow, distance: int, bearing: int) -> int:
    """Return the percentage points that `distance` and `bearing` add to the chance of `row`."""
    bonus = config.rules.dead_ahead if row.is_forward and bearing == DEAD_AHEAD else 0
    return bonus + compute_shot_modifier(row.range_loss, distance, 0, 0)


def find_best_step(
    config: BattleConfig, position: Position, firer: ShipState, target: ShipState, row: ShotRow
) -> tuple[int, int]:
    """Return the last legal step with the best aim modifier, or NO_INDEX, and that modifier."""
    best_step, best_modifier = NO_INDEX, -MAX_DISTANCE
    for step in range(get_moving_path(position, firer, target).exposed_length + 1):
        code, distance, bearing = trace_shot(config, position, firer, target, row, step)
        if code == violations.LEGAL:
            modifier = compute_aim_modifier(config, row, distance, bearing)
            if modifier >= best_modifier:
                best_step, best_modifier = step, modifier
    return best_step, best_modifier


def clamp_chance(config: BattleConfig, chance: int) -> int:
    """Return `chance` limited to the range between the sure hit and the sure miss."""
    return clamp_hit_chance(chance, config.rules.least_chance, config.rules.most_chance)


def get_mask_index(position: Position, attack: Attack) -> int:
    """Return 1 if `attack` is fired out through a mask, or else 0."""
    return 1 if attack.kind <= ROCKET and position.ships[attack.firer].is_masked else 0


def get_base_chance(config: BattleConfig, position: Position, attack: Attack) -> int:
    """Return the combat table's entry for `attack` against its target's current defenses."""
    cover = get_cover(config, position.ships[attack.target])
    return int(config.shots[attack.shot].chance[get_mask_index(position, attack), cover])


def get_control_modifier(config: BattleConfig, ship: ShipState) -> int:
    """Return what a combat-control hit adds to every attack by `ship`, ordnance included."""
    return -config.rules.control_penalty if has_fault(ship, COMBAT_CONTROL) else 0


def get_evasion_modifier(
    config: BattleConfig, row: ShotRow, target: ShipState, is_evading: bool
) -> int:
    """Return what `target` adds to the chance of `row` if it `is_evading`."""
    if not (row.can_be_evaded and is_evading):
        return 0
    return -config.rules.evasion * target.mr - config.ships[target.index].evasion_bonus


def compute_hit_chance(
    config: BattleConfig, position: Position, attack: Attack, icm_count: int, is_evading: bool
) -> int:
    """Return the percent chance of `attack` after `icm_count` ICMs, and evasion if `is_evading`."""
    if attack.kind == SEEKER and not config.rules.rolls_for_seekers:
        return 100
    row = config.shots[attack.shot]
    chance = get_base_chance(config, position, attack)
    chance += compute_aim_modifier(config, row, attack.distance, attack.bearing)
    chance += compute_shot_modifier(0, 0, row.icm_penalty, icm_count)
    chance += get_control_modifier(config, position.ships[attack.firer])
    chance += get_evasion_modifier(config, row, position.ships[attack.target], is_evading)
    return clamp_chance(config, chance)


# Declaring shots


def _get_shot(config: BattleConfig, system: int, load: int) -> int:
    is_beam = config.systems[system].kind == BEAM
    return config.systems[system].shot if is_beam else config.loads[load].shot


def _fill_attack(
    config: BattleConfig,
    position: Position,
    firer: ShipState,
    target: ShipState,
    shot: int,
    step: int,
    attack: Attack,
) -> int:
    """Write every field of `attack` but `kind`, and return the error code of the shot."""
    code, attack.distance, attack.bearing = trace_shot(
        config, position, firer, target, config.shots[shot], step
    )
    attack.firer, attack.target, attack.shot, attack.icm_count = firer.index, target.index, shot, 0
    attack.q, attack.r, attack.facing = firer.q, firer.r, firer.facing
    attack.target_q, attack.target_r = target.q, target.r
    here = get_moving_path(position, firer, target).steps[step]
    if firer.side == position.moving_side:
        attack.q, attack.r, attack.facing = here.q, here.r, here.facing
    else:
        attack.target_q, attack.target_r = here.q, here.r
    return code


def list_shots(
    config: BattleConfig, position: Position, firer: ShipState, scratch: Scratch, limit: int
) -> int:
    """Write up to `limit` legal shots of `firer` into `scratch`, and return their number."""
    spec, enemy = config.ships[firer.index], config.sides[1 - firer.side]
    scratch.shot_choice_count = 0
    for target_index in range(enemy.first_ship, enemy.end_ship):
        target = position.ships[target_index]
        if is_near_enough(config, position, firer, target, spec.max_range):
            for index in range(spec.first_system, spec.end_system):
                _list_weapon_shots(config, position, firer, target, index, scratch, limit)
                if scratch.shot_choice_count == limit:
                    return limit
    return scratch.shot_choice_count


def _list_weapon_shots(
    config: BattleConfig,
    position: Position,
    firer: ShipState,
    target: ShipState,
    index: int,
    scratch: Scratch,
    limit: int,
) -> None:
    system = config.systems[index]
    mount_count = count_ready_mounts(
        config, position, firer, index, get_fire_phase(position, firer)
    )
    if not mount_count:
        return
    row, is_beam = config.shots[system.shot], system.kind == BEAM
    best_step = find_best_step(config, position, firer, target, row)[0]
    if best_step == NO_INDEX:
        return
    for load in range(
        NO_INDEX if is_beam else system.first_load, 0 if is_beam else system.end_load
    ):
        count = mount_count if is_beam else min(mount_count, position.rounds[load])
        for step in range(get_moving_path(position, firer, target).exposed_length + 1):
            if scratch.shot_choice_count == limit or not count:
                break
            choice = scratch.shot_choices[scratch.shot_choice_count]
            attack, shot = choice.attack, _get_shot(config, index, load)
            if (
                _fill_attack(config, position, firer, target, shot, step, attack)
                == violations.LEGAL
            ):
                attack.kind, choice.is_best_step = system.kind, step == best_step
                choice.system, choice.load, choice.step, choice.mount_count = (
                    index,
                    load,
                    step,
                    count,
                )
                _fill_modifiers(config, position, choice)
                scratch.shot_choice_count += 1


def _fill_modifiers(config: BattleConfig, position: Position, choice: ShotChoice) -> None:
    attack = choice.attack
    row, is_evading = config.shots[attack.shot], position.ships[attack.target].is_evading
    choice.chance = compute_hit_chance(config, position, attack, 0, is_evading)
    choice.base_chance = get_base_chance(config, position, attack)
    choice.range_modifier = compute_aim_modifier(config, row, attack.distance, IN_ARC)
    choice.dead_ahead_modifier = compute_aim_modifier(config, row, 0, attack.bearing)
    choice.evasion_modifier = get_evasion_modifier(
        config, row, position.ships[attack.target], is_evading
    )
    choice.control_modifier = get_control_modifier(config, position.ships[attack.firer])


def validate_shot(
    config: BattleConfig, position: Position, entry: OrderEntry, scratch: Scratch
) -> int:
    """Validate firing `amount` mounts of `system`, with rounds of `load`, at `target` at `step`."""
    firer, enemy = position.ships[entry.ship], config.sides[1 - position.deciding_side]
    if not has_system(config, firer, entry.system) or config.systems[entry.system].kind > ROCKET:
        return violations.INVALID_SYSTEM
    scratch.usage[entry.system] += entry.amount
    phase, system = get_fire_phase(position, firer), config.systems[entry.system]
    if scratch.usage[entry.system] > count_ready_mounts(
        config, position, firer, entry.system, phase
    ):
        return violations.NO_MOUNTS
    if system.kind == ROCKET and not reserve_rounds(config, position, entry, scratch):
        return violations.NO_ROUNDS
    if not enemy.first_ship <= entry.target < enemy.end_ship:
        return violations.INVALID_TARGET
    target = position.ships[entry.target]
    if not is_target(config, target):
        return violations.INVALID_TARGET
    return trace_shot(config, position, firer, target, config.shots[system.shot], entry.step)[0]


def append_attack(position: Position, target: ShipState) -> Attack:
    """Add an attack on `target` to the volley, and return it to be filled in."""
    attack = position.attacks[position.attack_count]
    position.attack_count = min(position.attack_count + 1, MAX_ATTACKS - 1)
    target.attacked_turn = position.turn
    return attack


def apply_shot(config: BattleConfig, position: Position, entry: OrderEntry) -> None:
    """Declare the shots of `entry`, which spends their rounds."""
    firer, target = position.ships[entry.ship], position.ships[entry.target]
    mounts, kind = position.systems[entry.system], config.systems[entry.system].kind
    if kind == ROCKET:
        position.rounds[entry.load] -= entry.amount
        mounts.fired = entry.amount + (mounts.fired if mounts.fired_turn == position.turn else 0)
        mounts.fired_turn = position.turn
    shot = _get_shot(config, entry.system, entry.load)
    for _ in range(entry.amount):
        attack = append_attack(position, target)
        attack.kind = kind
        _fill_attack(config, position, firer, target, shot, entry.step, attack)


# ICMs and evasion


def find_interceptor(
    config: BattleConfig, position: Position, ship: ShipState, target: ShipState
) -> int:
    """Return the ICM launcher with which `ship` can cover `target`, or NO_INDEX."""
    is_barred = ship.base_ship != NO_INDEX and config.rules.bars_docked_icms
    if ship.q != target.q or ship.r != target.r or ship.fate != ACTIVE or is_barred:
        return NO_INDEX
    return find_ready_launcher(config, position, ship, INTERCEPTOR)


def can_evade(config: BattleConfig, ship: ShipState) -> bool:
    """Return whether `ship` is a fighter or scout that could make the move that evading needs."""
    is_fast = get_max_length(ship) >= ship.mr or not config.rules.needs_speed_to_evade
    is_free = ship.base_ship == NO_INDEX and config.ships[ship.index].objective != CROSS
    return is_small_craft(config, ship) and ship.mr > 0 and is_free and is_fast


def can_evade_attack(config: BattleConfig, position: Position, attack: Attack) -> bool:
    """Return whether the target of `attack` may start to evade because of it."""
    target = position.ships[attack.target]
    return (
        config.shots[attack.shot].can_be_evaded
        and not target.is_evading
        and can_evade(config, target)
    )


def has_defense_choice(config: BattleConfig, position: Position, ship: ShipState) -> bool:
    """Return whether `ship` can evade, or launch an ICM at, any attack of the volley."""
    for index in range(position.attack_count):
        attack = position.attacks[index]
        target = position.ships[attack.target]
        if target.index == ship.index and can_evade_attack(config, position, attack):
            return True
        is_covered = target.side == ship.side and config.shots[attack.shot].icm_penalty > 0
        if is_covered and find_interceptor(config, position, ship, target) != NO_INDEX:
            return True
    return False


def validate_defense(
    config: BattleConfig, position: Position, entry: OrderEntry, scratch: Scratch
) -> int:
    """Validate `amount` ICMs from `ship` at the attack `target`, or with NO_INDEX its evasion."""
    ship = position.ships[entry.ship]
    if entry.target == NO_INDEX:
        for index in range(position.attack_count):
            attack = position.attacks[index]
            if attack.target == ship.index and can_evade_attack(config, position, attack):
                return violations.LEGAL
        return violations.CANNOT_EVADE
    if not 0 <= entry.target < position.attack_count:
        return violations.INVALID_ATTACK
    attack = position.attacks[entry.target]
    target = position.ships[attack.target]
    if target.side != ship.side or not config.shots[attack.shot].icm_penalty:
        return violations.INVALID_ATTACK
    launcher = find_interceptor(config, position, ship, target)
    if launcher == NO_INDEX:
        return violations.NO_INTERCEPTOR
    load = config.systems[launcher].first_load
    scratch.load_usage[load] += entry.amount
    is_short = scratch.load_usage[load] > position.rounds[load]
    return violations.NO_ROUNDS if is_short else violations.LEGAL


def apply_defense(
    config: BattleConfig, position: Position, log: EventLog, entry: OrderEntry
) -> None:
    """Launch the ICMs of `entry`, or declare its evasion, which lasts until the ship moves."""
    ship = position.ships[entry.ship]
    if entry.target != NO_INDEX:
        launcher = config.systems[find_ready_launcher(config, position, ship, INTERCEPTOR)]
        position.rounds[launcher.first_load] -= entry.amount
        position.attacks[entry.target].icm_count += entry.amount
    elif not ship.is_evading:
        ship.is_evading = True
        log_event(log, EVADED, ship, 0)


def roll_volley(config: BattleConfig, state: BattleState, log: EventLog) -> None:
    """Roll each declared attack in order. One at a ship that is already eliminated is wasted."""
    position = state.position
    for index in range(position.attack_count):
        attack = position.attacks[index]
        firer, target = position.ships[attack.firer], position.ships[attack.target]
        if target.fate == ACTIVE:
            chance = compute_hit_chance(
                config, position, attack, attack.icm_count, target.is_evading
            )
            kind, roll = FIRED if attack.kind <= ROCKET else DETONATED, roll_die(state.dice, 100)
            entry = log_event(log, kind, firer, get_fire_phase(position, firer))
            entry.attack, entry.chance, entry.roll = attack, chance, roll
            if roll <= chance:
                _roll_damage(config, state, log, attack, target)
    position.revision += position.attack_count
    position.attack_count = 0


def _roll_damage(
    config: BattleConfig, state: BattleState, log: EventLog, attack: Attack, target: ShipState
) -> None:
    row = config.shots[attack.shot]
    damage = row.plus
    for _ in range(row.dice):
        damage += roll_die(state.dice, row.sides)
    if row.is_halved[get_mask_index(state.position, attack), get_cover(config, target)]:
        damage = (damage + 1) // 2
    apply_hit(config, state.position, log, target, roll_die(state.dice, 100) + row.dtm, damage)
    if target.fate == ACTIVE:
        apply_warhead(state.dice, log, target, row)
