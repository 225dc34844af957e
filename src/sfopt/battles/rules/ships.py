"""Queries about one ship, its systems and its rounds, and the rules for screens."""

from sfopt.battles.config import (
    BEAM,
    MASK,
    MINE,
    ROCKET,
    SCREEN,
    SEEKER,
    BattleConfig,
    ShipSpec,
    SystemSpec,
)
from sfopt.battles.records import NO_INDEX
from sfopt.battles.rules import violations
from sfopt.battles.rules.geometry import MAX_DISTANCE, compute_range
from sfopt.battles.state import (
    ACTIVE,
    SCREENED,
    SHORT_CIRCUIT,
    EventLog,
    OrderEntry,
    Position,
    Scratch,
    ShipState,
    log_event,
)


def has_fault(ship: ShipState, fault: int) -> bool:
    """Return whether `ship` has `fault`, which is from FIRE to DAMAGE_CONTROL."""
    return ship.faults >> fault & 1 == 1


def get_turn_limit(ship: ShipState) -> int:
    """Return the most turns that `ship` may make in this move: its MR, and any extra turn.

    The extra turn is void at MR 0, while evading, and under a navigation hit.
    """
    is_usable = ship.has_extra_turn and ship.mr > 0 and not (ship.is_evading or ship.forced_turn)
    return ship.mr + 1 if is_usable else ship.mr


def is_small_craft(config: BattleConfig, ship: ShipState) -> bool:
    """Return whether `ship` is a fighter or a scout."""
    spec = config.ships[ship.index]
    return spec.hull <= config.rules.largest_evader and not spec.is_station


def is_base(spec: ShipSpec) -> bool:
    """Return whether `spec` is of a station or a carrier."""
    return spec.bay_count > 0 or spec.is_station


def is_target(config: BattleConfig, ship: ShipState) -> bool:
    """Return whether `ship` can be attacked. Docked fighters and scouts cannot."""
    return ship.fate == ACTIVE and (ship.base_ship == NO_INDEX or not is_small_craft(config, ship))


def is_commanded(config: BattleConfig, position: Position, index: int) -> bool:
    """Return whether `index`, which may be any integer, is an active ship of the deciding side."""
    side = config.sides[position.deciding_side]
    return side.first_ship <= index < side.end_ship and position.ships[index].fate == ACTIVE


def has_system(config: BattleConfig, ship: ShipState, system: int) -> bool:
    """Return whether `system`, which may be any integer, is one of the systems of `ship`."""
    return config.ships[ship.index].first_system <= system < config.ships[ship.index].end_system


def has_berth(config: BattleConfig, position: Position, base: ShipState, ship: ShipState) -> bool:
    """Return whether `base` is a friendly station, or a carrier with a free bay for `ship`."""
    spec, side = config.ships[base.index], config.sides[ship.side]
    if base.fate != ACTIVE or base.side != ship.side or config.ships[ship.index].is_station:
        return False
    if spec.is_station or not config.ships[ship.index].is_fighter or not spec.bay_count:
        return spec.is_station
    docked_count = 0
    for index in range(side.first_ship, side.end_ship):
        docked_count += position.ships[index].base_ship == base.index
    return docked_count < spec.bay_count


def find_nearest_base(config: BattleConfig, position: Position, ship: ShipState) -> int:
    """Return the base at which `ship` is docked, or the nearest with a berth, or NO_INDEX."""
    nearest, min_distance = ship.base_ship, 0 if ship.base_ship != NO_INDEX else MAX_DISTANCE
    for index in range(config.sides[ship.side].first_ship, config.sides[ship.side].end_ship):
        base = position.ships[index]
        is_nearer = is_base(config.ships[index]) and compute_range(ship, base) < min_distance
        if is_nearer and has_berth(config, position, base, ship):
            nearest, min_distance = index, compute_range(ship, base)
    return nearest


def count_rounds(position: Position, system: SystemSpec) -> int:
    """Return the number of rounds for the launcher `system`, with any that are laid but hidden."""
    count = 0
    for load in range(system.first_load, system.end_load):
        count += position.rounds[load]
    return count


def find_next_shot(config: BattleConfig, position: Position, system: SystemSpec) -> int:
    """Return a beam's shot, or that of a launcher's best round, or NO_INDEX if it is empty."""
    for load in range(system.first_load, system.end_load):
        if position.rounds[load]:
            return config.loads[load].shot
    return system.shot if system.kind == BEAM else NO_INDEX


def find_ready_launcher(
    config: BattleConfig, position: Position, ship: ShipState, kind: int
) -> int:
    """Return the first system of `kind` on `ship` that works and has a round, or NO_INDEX."""
    if kind >= SCREEN and has_fault(ship, SHORT_CIRCUIT):
        return NO_INDEX
    for index in range(config.ships[ship.index].first_system, config.ships[ship.index].end_system):
        system = config.systems[index]
        if (
            system.kind == kind
            and position.systems[index].working
            and count_rounds(position, system)
        ):
            return index
    return NO_INDEX


def reserve_rounds(
    config: BattleConfig, position: Position, entry: OrderEntry, scratch: Scratch
) -> bool:
    """Add `entry.amount` to the usage of `entry.load`. Return whether `entry.system` has them."""
    system = config.systems[entry.system]
    if not system.first_load <= entry.load < system.end_load:
        return False
    scratch.load_usage[entry.load] += entry.amount
    return scratch.load_usage[entry.load] <= position.rounds[entry.load]


def is_rearmed_in_dock(config: BattleConfig, ship: ShipState, system: SystemSpec) -> bool:
    """Return whether `system` is the assault rockets of a fighter or scout."""
    is_assault_rocket = system.kind == ROCKET and config.shots[system.shot].is_forward
    return is_assault_rocket and is_small_craft(config, ship)


def has_ready_weapon(config: BattleConfig, position: Position, ship: ShipState) -> bool:
    """Return whether `ship` has a working beam, or a working rocket launcher with a round."""
    for index in range(config.ships[ship.index].first_system, config.ships[ship.index].end_system):
        system = config.systems[index]
        is_working = system.kind <= ROCKET and position.systems[index].working > 0
        if is_working and find_next_shot(config, position, system) != NO_INDEX:
            return True
    return False


def can_attack_again(config: BattleConfig, position: Position, ship: ShipState) -> bool:
    """Return whether `ship` could ever fire or launch a seeker, after repairs or rearming."""
    for index in range(config.ships[ship.index].first_system, config.ships[ship.index].end_system):
        system = config.systems[index]
        is_weapon = system.kind <= SEEKER and system.kind != MINE
        if is_weapon and position.systems[index].irreparable < system.mount_count:
            if find_next_shot(config, position, system) != NO_INDEX:
                return True
            is_rearmed = is_rearmed_in_dock(config, ship, system)
            if is_rearmed and find_nearest_base(config, position, ship) != NO_INDEX:
                return True
    return False


def has_active_seekers(position: Position, ship: ShipState) -> bool:
    """Return whether any seekers that `ship` laid are in flight."""
    for index in range(position.seeker_count):
        if position.seekers[index].count and position.seekers[index].layer == ship.index:
            return True
    return False


# Screens


def get_cover_with(config: BattleConfig, ship: ShipState, screen: int, is_masked: bool) -> int:
    """Return the cover that `ship` would have with the energy `screen`, or NO_INDEX, raised."""
    if screen == NO_INDEX:
        return config.ships[ship.index].covers[1 if is_masked else 0]
    return config.systems[screen].covers[1 if is_masked else 0]


def get_cover(config: BattleConfig, ship: ShipState) -> int:
    """Return the current cover of `ship`."""
    return get_cover_with(config, ship, ship.screen, ship.is_masked)


def can_raise_screen(
    config: BattleConfig, position: Position, ship: ShipState, system: int
) -> bool:
    """Return whether `system`, one of the systems of `ship`, is a working energy screen."""
    is_working = config.systems[system].kind == SCREEN and position.systems[system].working > 0
    return is_working and not has_fault(ship, SHORT_CIRCUIT)


def can_mask(config: BattleConfig, position: Position, ship: ShipState) -> bool:
    """Return whether `ship` has a mask to keep, or can launch one."""
    return ship.is_masked or find_ready_launcher(config, position, ship, MASK) != NO_INDEX


def has_screen_choice(config: BattleConfig, position: Position, ship: ShipState) -> bool:
    """Return whether `ship` can raise or lower any screen."""
    for index in range(config.ships[ship.index].first_system, config.ships[ship.index].end_system):
        if can_raise_screen(config, position, ship, index):
            return True
    return can_mask(config, position, ship)


def set_screens(
    position: Position, log: EventLog, ship: ShipState, screen: int, is_masked: bool
) -> None:
    """Set the energy `screen` and the mask of `ship`, and log any change."""
    if screen != ship.screen or is_masked != ship.is_masked:
        position.revision += screen != ship.screen
        ship.screen, ship.is_masked = screen, is_masked
        log_event(log, SCREENED, ship, screen).amount = 1 if is_masked else 0


def validate_screens(config: BattleConfig, position: Position, entry: OrderEntry) -> int:
    """Validate `entry.system`, an energy screen or NO_INDEX, and `entry.amount`, 1 for a mask."""
    ship, screen = position.ships[entry.ship], entry.system
    if screen != NO_INDEX:
        if not (
            has_system(config, ship, screen) and can_raise_screen(config, position, ship, screen)
        ):
            return violations.INVALID_SYSTEM
        if entry.amount and config.rules.is_mask_a_screen:
            return violations.ONE_SCREEN
    is_missing = entry.amount != 0 and not can_mask(config, position, ship)
    return violations.NO_MASK if is_missing else violations.LEGAL


def apply_screens(
    config: BattleConfig, position: Position, log: EventLog, entry: OrderEntry
) -> None:
    """Raise the screens of `entry`. A new mask uses a charge."""
    ship = position.ships[entry.ship]
    if entry.amount and not ship.is_masked:
        launcher = config.systems[find_ready_launcher(config, position, ship, MASK)]
        position.rounds[launcher.first_load] -= 1
        ship.mask_turn = position.turn
    set_screens(position, log, ship, entry.system, entry.amount != 0)


def remove_expired_mask(
    config: BattleConfig, position: Position, log: EventLog, ship: ShipState
) -> None:
    """Remove the mask of a station or an orbiting ship once it has lasted its number of turns."""
    is_limited = ship.orbit_planet != NO_INDEX or config.ships[ship.index].is_station
    if is_limited and position.turn - ship.mask_turn >= config.rules.orbit_mask_turns:
        set_screens(position, log, ship, ship.screen, False)
