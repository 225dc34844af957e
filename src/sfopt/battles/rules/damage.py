"""The damage table, the elimination of ships, and repairs."""

from sfopt.battles.config import (
    INTERCEPTOR,
    LOSE_ALL,
    LOSE_HALF,
    SCREEN,
    BattleConfig,
    DamageRow,
    ShipSpec,
    ShotRow,
)
from sfopt.battles.records import NO_INDEX
from sfopt.battles.rules import violations
from sfopt.battles.rules.dice import roll_die
from sfopt.battles.rules.ships import can_raise_screen, has_fault, has_system, set_screens
from sfopt.battles.state import (
    ACTIVE,
    ADF,
    BURNED,
    DAMAGE_CONTROL,
    DAMAGED,
    DESTROYED,
    ELIMINATED,
    ENGINE_HIT,
    EXPLOSION,
    FIRE,
    HULL,
    MR,
    NAVIGATION,
    REPAIRED,
    SHORT_CIRCUIT,
    SHOT_DOWN,
    SYSTEM,
    THERMAL_HIT,
    WITH_BASE,
    BattleState,
    EventLog,
    OrderEntry,
    OrderRecord,
    Position,
    RandomState,
    Scratch,
    ShipState,
    log_event,
)


def eliminate_ship(
    config: BattleConfig, position: Position, log: EventLog, ship: ShipState, fate: int, cause: int
) -> None:
    """Take `ship` out of the battle, with any fighters in its bays."""
    ship.fate = fate
    position.revision += 1
    log_event(log, ELIMINATED, ship, cause).amount = fate
    if config.ships[ship.index].bay_count and not config.ships[ship.index].is_station:
        for index in range(config.ship_count):
            craft = position.ships[index]
            if craft.base_ship == ship.index and craft.fate == ACTIVE:
                craft.fate = fate
                log_event(log, ELIMINATED, craft, WITH_BASE).amount = fate


def destroy_ship(
    config: BattleConfig, position: Position, log: EventLog, ship: ShipState, cause: int
) -> None:
    """Destroy `ship`. A station and a ship docked at it take half of the other's full hull."""
    eliminate_ship(config, position, log, ship, DESTROYED, cause)
    if ship.base_ship != NO_INDEX and config.ships[ship.base_ship].is_station:
        station = position.ships[ship.base_ship]
        if station.fate == ACTIVE:
            _apply_explosion(config, position, log, station, ship)
        ship = station
    if config.ships[ship.index].is_station and ship.fate == DESTROYED:
        for index in range(config.ship_count):
            docked = position.ships[index]
            if docked.base_ship == ship.index and docked.fate == ACTIVE:
                docked.base_ship, docked.speed = NO_INDEX, 0
                _apply_explosion(config, position, log, docked, ship)


def _apply_explosion(
    config: BattleConfig, position: Position, log: EventLog, ship: ShipState, source: ShipState
) -> None:
    damage = config.ships[source.index].hp // 2
    _reduce_hull(ship, damage)
    log_event(log, DAMAGED, ship, EXPLOSION).amount = damage
    if ship.hp <= 0:
        eliminate_ship(config, position, log, ship, DESTROYED, SHOT_DOWN)


def _reduce_hull(ship: ShipState, damage: int) -> None:
    """Armor absorbs half of `damage`, rounded down, for as long as it lasts."""
    absorbed = min(ship.armor, damage // 2)
    ship.armor -= absorbed
    ship.hp = max(0, ship.hp - damage + absorbed)


def apply_hit(
    config: BattleConfig, position: Position, log: EventLog, ship: ShipState, roll: int, damage: int
) -> None:
    """Apply the damage table's result for `roll`. One that cannot apply is a normal hull hit."""
    index, spec = 0, config.ships[ship.index]
    while index < config.damage_row_count - 1 and config.damage_table[index].max_roll < roll:
        index += 1
    row, before = config.damage_table[index], ship.adf + ship.mr - ship.faults
    lost_system = _disable_mount(config, position, spec, row)
    ship.adf = max(0, ship.adf - _compute_loss(row.adf_loss, spec.adf))
    ship.mr = max(0, ship.mr - _compute_loss(row.mr_loss, spec.mr))
    ship.faults |= row.faults & _get_possible_faults(config, position, spec)
    has_effect = lost_system != NO_INDEX or ship.adf + ship.mr - ship.faults < before
    hull_damage = damage * (row.hull_multiplier if row.hull_multiplier or has_effect else 1)
    _reduce_hull(ship, hull_damage)
    entry = log_event(log, DAMAGED, ship, index)
    entry.amount, entry.roll, entry.system = hull_damage, roll, lost_system
    if ship.screen != NO_INDEX and not can_raise_screen(config, position, ship, ship.screen):
        set_screens(position, log, ship, NO_INDEX, ship.is_masked)
    if ship.hp <= 0:
        destroy_ship(config, position, log, ship, SHOT_DOWN)


def _disable_mount(config: BattleConfig, position: Position, spec: ShipSpec, row: DamageRow) -> int:
    """Knock out one mount of the first part in `row` that works. Return its system, or NO_INDEX."""
    for rank in range(row.part_count):
        for index in range(spec.first_system, spec.end_system):
            if config.systems[index].part == row.parts[rank] and position.systems[index].working:
                position.systems[index].working -= 1
                return index
    return NO_INDEX


def _compute_loss(loss: int, full: int) -> int:
    return full if loss == LOSE_ALL else (full + 1) // 2 if loss == LOSE_HALF else loss


def _get_possible_faults(config: BattleConfig, position: Position, spec: ShipSpec) -> int:
    """Return a bit mask. A station has no navigation, and a short circuit needs a defense."""
    faults = ~(1 << NAVIGATION) if spec.is_station else -1
    for index in range(spec.first_system, spec.end_system):
        if SCREEN <= config.systems[index].kind <= INTERCEPTOR and position.systems[index].working:
            return faults
    return faults & ~(1 << SHORT_CIRCUIT)


def apply_warhead(dice: RandomState, log: EventLog, ship: ShipState, row: ShotRow) -> None:
    """After a hit, roll for a heat-seeking warhead's engine hit and a thermal warhead's fire."""
    if row.engine_hit_chance and ship.adf and roll_die(dice, 100) <= row.engine_hit_chance:
        ship.adf -= 1
        log_event(log, DAMAGED, ship, ENGINE_HIT).amount = 0
    if row.fire_chance and roll_die(dice, 100) <= row.fire_chance:
        ship.faults |= 1 << FIRE | 1 << DAMAGE_CONTROL
        log_event(log, DAMAGED, ship, THERMAL_HIT).amount = 0


def roll_fire_damage(
    config: BattleConfig, state: BattleState, log: EventLog, ship: ShipState
) -> None:
    """Roll on the damage table for a fire aboard `ship`."""
    log_event(log, BURNED, ship, 0)
    roll = roll_die(state.dice, 100) + config.rules.fire_dtm
    apply_hit(config, state.position, log, ship, roll, roll_die(state.dice, 10))


# Repairs


def get_available_dcr(config: BattleConfig, ship: ShipState) -> int:
    """Return the DCR that `ship` can divide between repairs."""
    dcr = config.ships[ship.index].dcr
    return (dcr + 1) // 2 if has_fault(ship, DAMAGE_CONTROL) else dcr


def count_repairs(config: BattleConfig, position: Position, ship: ShipState, target: int) -> int:
    """Return how many successful repairs of `target` could help. Hull counts one for each point."""
    spec = config.ships[ship.index]
    if target >= SYSTEM:
        system = position.systems[target - SYSTEM]
        return config.systems[target - SYSTEM].mount_count - system.working - system.irreparable
    if ship.irreparable >> target & 1:
        return 0
    if target == HULL:
        return spec.hp - ship.hp
    if target >= ADF:
        return spec.adf - ship.adf if target == ADF else spec.mr - ship.mr
    return ship.faults >> target & 1


def get_repair_penalty(config: BattleConfig, target: int) -> int:
    """Return the percentage points that miniaturization takes off a repair of `target`."""
    return config.systems[target - SYSTEM].repair_penalty if target >= SYSTEM else 0


def has_repair_choice(config: BattleConfig, position: Position, ship: ShipState) -> bool:
    """Return whether `ship` has DCR, and damage that can be repaired."""
    spec, count = config.ships[ship.index], 0
    for target in range(SYSTEM):
        count += count_repairs(config, position, ship, target)
    for index in range(spec.first_system, spec.end_system):
        count += count_repairs(config, position, ship, SYSTEM + index)
    return count > 0 and spec.dcr > 0


def validate_repair(
    config: BattleConfig, position: Position, order: OrderRecord, index: int, scratch: Scratch
) -> int:
    """Validate entry `index` of `order`: a block of `amount` DCR for the repair `target`."""
    entry, attempt_count = order.entries[index], 1
    ship = position.ships[entry.ship]
    if not (0 <= entry.target < SYSTEM or has_system(config, ship, entry.target - SYSTEM)):
        return violations.NOTHING_TO_REPAIR
    for earlier in range(index):
        other = order.entries[earlier]
        attempt_count += other.ship == entry.ship and other.target == entry.target
    if attempt_count > count_repairs(config, position, ship, entry.target):
        return violations.NOTHING_TO_REPAIR
    scratch.usage[entry.ship] += entry.amount
    is_exceeded = scratch.usage[entry.ship] > get_available_dcr(config, ship)
    return violations.DCR_EXCEEDED if is_exceeded else violations.LEGAL


def apply_repair(
    config: BattleConfig, state: BattleState, log: EventLog, entry: OrderEntry
) -> None:
    """Roll for one block of DCR, unless an earlier block has left nothing to repair."""
    position, target = state.position, entry.target
    ship = position.ships[entry.ship]
    if not count_repairs(config, position, ship, target):
        return
    chance = min(
        entry.amount - get_repair_penalty(config, target), config.rules.repair_fails_from - 1
    )
    roll, amount = roll_die(state.dice, 100), 0
    if roll <= chance:
        amount = _restore_target(config, state, ship, target)
    elif roll >= config.rules.repair_wrecks_from:
        amount = NO_INDEX
        if target >= SYSTEM:
            position.systems[target - SYSTEM].irreparable += 1
        else:
            ship.irreparable |= 1 << target
    event = log_event(log, REPAIRED, ship, target)
    event.chance, event.roll, event.amount = chance, roll, amount


def _restore_target(config: BattleConfig, state: BattleState, ship: ShipState, target: int) -> int:
    """Restore one mount, point or fault, or 1d10 hull points. Return the number restored."""
    amount = 1
    if target >= SYSTEM:
        state.position.systems[target - SYSTEM].working += 1
    elif target == HULL:
        amount = min(roll_die(state.dice, 10), config.ships[ship.index].hp - ship.hp)
        ship.hp += amount
    elif target == ADF:
        ship.adf += 1
    elif target == MR:
        ship.mr += 1
    else:
        ship.faults &= ~(1 << target)
    return amount
