"""The strength, target and mission of each ship, in mean damage."""

import math

from sfopt.battles.config import (
    BEAM,
    FIGHT,
    INTERCEPTOR,
    MINE,
    NO_COVER,
    REACH,
    ROCKET,
    SEEKER,
    BattleConfig,
    ShipSpec,
    ShotRow,
)
from sfopt.battles.policies.memory import (
    MAX_TABLE_RANGE,
    PolicyMemory,
    ShipAssessment,
    SideAssessment,
)
from sfopt.battles.records import NO_INDEX
from sfopt.battles.rules.fire import (
    clamp_chance,
    compute_aim_modifier,
    count_ready_mounts,
    get_control_modifier,
)
from sfopt.battles.rules.geometry import compute_distance
from sfopt.battles.rules.ships import (
    can_attack_again,
    count_rounds,
    find_nearest_base,
    find_next_shot,
    find_ready_launcher,
    get_cover_with,
    has_active_seekers,
    is_base,
    is_rearmed_in_dock,
    is_target,
)
from sfopt.battles.state import (
    ACTIVE,
    ATTACK,
    DEFENSIVE,
    FLEE,
    GUARD,
    IN_ARC,
    OFFENSIVE,
    OUT_OF_ARC,
    REARM,
    RUN,
    SHELTER,
    Position,
    ShipState,
)

# The range at which ships are compared, and the number of turns over which rounds are spread.
CLOSE_RANGE, ENGAGEMENT_TURNS = 3, 3
# The share of turns in which a cannon has a defensive shot, and of seekers that reach a ship.
DEFENSIVE_BEARING_SHARE, SEEKER_ARRIVAL_SHARE = 0.6, 0.4
# The firepower added to the value of any ship as a target, and to that of a protected ship.
BASE_TARGET_VALUE, PROTECTED_TARGET_VALUE = 0.5, 12.0
# A round is heavy if an ICM saves at least this share of the most that one could.
HEAVY_ROUND_SHARE = 0.7
# Ships stay by a friendly station or freighter until their target is this near to it.
GUARD_RANGE = 14


def compute_mean_damage(
    config: BattleConfig, row: ShotRow, mask_index: int, cover: int, modifier: int
) -> float:
    """Return the mean damage of one shot of `row` on `cover`, with `modifier` on its chance."""
    damage = row.mean_damage * (0.5 if row.is_halved[mask_index, cover] else 1.0)
    return float(damage * clamp_chance(config, row.chance[mask_index, cover] + modifier) * 0.01)


def compute_icm_saving(row: ShotRow) -> float:
    """Return the mean damage that one ICM takes off a shot of `row`."""
    return row.mean_damage * row.icm_penalty * 0.01


def compute_firepower(
    config: BattleConfig, position: Position, ship: ShipState, mask_index: int, cover: int
) -> float:
    """Return the mean damage of `ship` on `cover` in a turn at close range."""
    total = 0.0
    for index in range(config.ships[ship.index].first_system, config.ships[ship.index].end_system):
        system, working = config.systems[index], position.systems[index].working
        if system.kind > SEEKER or system.kind == MINE or not working:
            continue
        row, rounds = config.shots[system.shot], count_rounds(position, system) / ENGAGEMENT_TURNS
        if system.kind == BEAM:
            shots = working * (1 + (DEFENSIVE_BEARING_SHARE if row.is_forward else 1.0))
        elif system.kind == ROCKET:
            shots = min(float(working), rounds)
        else:
            shots = rounds * SEEKER_ARRIVAL_SHARE
        modifier = -row.range_loss * min(CLOSE_RANGE, row.max_range)
        total += shots * compute_mean_damage(config, row, mask_index, cover, modifier)
    return total


def update_strengths(config: BattleConfig, position: Position, memory: PolicyMemory) -> None:
    """Update the firepower and toughness of every ship and of both sides."""
    for side in range(2):
        force = memory.sides[side]
        force.firepower = force.toughness = force.mine_damage = 0.0
        force.icm_saving = force.icm_demand = 0.0
        force.ship_count, force.guarded_ship = 0, NO_INDEX
    for index in range(config.ship_count):
        ship, spec, assessment = position.ships[index], config.ships[index], memory.ships[index]
        assessment.attacker_count, assessment.incoming = 0, 0.0
        if ship.fate != ACTIVE:
            continue
        force = memory.sides[ship.side]
        assessment.firepower = compute_firepower(config, position, ship, 0, NO_COVER)
        assessment.toughness = ship.hp + min(ship.hp, ship.armor)
        value = BASE_TARGET_VALUE if spec.objective == FIGHT else PROTECTED_TARGET_VALUE
        assessment.damage_value = (assessment.firepower + value) / (assessment.toughness + 0.5)
        assessment.is_armed = can_attack_again(config, position, ship)
        force.firepower += assessment.firepower
        force.toughness += assessment.toughness * (assessment.is_armed or spec.bay_count > 0)
        force.ship_count += 1
        if force.guarded_ship == NO_INDEX and (is_base(spec) or spec.objective != FIGHT):
            force.guarded_ship = index
        _tabulate_rounds(config, position, spec, force)


def _tabulate_rounds(
    config: BattleConfig, position: Position, spec: ShipSpec, force: SideAssessment
) -> None:
    for index in range(spec.first_system, spec.end_system):
        system = config.systems[index]
        if system.kind == BEAM or system.kind > SEEKER:
            continue
        row, round_count = config.shots[system.shot], count_rounds(position, system)
        if system.kind == MINE:
            force.mine_damage = compute_mean_damage(config, row, 0, NO_COVER, 0)
        elif round_count and position.systems[index].working:
            saving = compute_icm_saving(row)
            if HEAVY_ROUND_SHARE * saving > force.icm_saving:
                force.icm_demand = 0.0
            force.icm_saving = max(force.icm_saving, saving)
            if row.icm_penalty and saving >= HEAVY_ROUND_SHARE * force.icm_saving:
                force.icm_demand += round_count * (row.chance[0, NO_COVER] // row.icm_penalty)


def update_assessment(config: BattleConfig, position: Position, memory: PolicyMemory) -> None:
    """Update every assessment for the moving side, unless `memory` has this revision's.

    The result must not change with a plain move, so it uses the hexes where the phase began, and
    ignores the moving side's masks and missions.
    """
    if memory.revision == position.revision:
        return
    memory.revision = position.revision
    update_strengths(config, position, memory)
    for index in range(config.ship_count):
        ship = position.ships[index]
        if ship.fate == ACTIVE:
            target = _select_target(config, position, memory, ship)
            memory.ships[index].target = target
            memory.ships[target].attacker_count += 1
            _tabulate_damage(config, position, ship, position.ships[target], memory.ships[index])


def _compute_start_range(position: Position, index: int, other_index: int) -> int:
    start, other = position.paths[index].steps[0], position.paths[other_index].steps[0]
    return compute_distance(other.q - start.q, other.r - start.r)


def _select_target(
    config: BattleConfig, position: Position, memory: PolicyMemory, ship: ShipState
) -> int:
    """Return the enemy with the most value for the time that it takes to reach.

    One that other ships attack, or that is near the guarded ship, has more value.
    """
    enemy, guarded = config.sides[1 - ship.side], memory.sides[ship.side].guarded_ship
    target, best_value = enemy.first_ship, -1.0
    for index in range(enemy.first_ship, enemy.end_ship):
        other, assessment = position.ships[index], memory.ships[index]
        if not is_target(config, other):
            continue
        distance = _compute_start_range(position, ship.index, index)
        value = math.sqrt(assessment.damage_value) * (1 + 0.1 * min(assessment.attacker_count, 4))
        value /= 1 + max(0, distance - CLOSE_RANGE) / (2.0 + ship.adf)
        if other.mission == FLEE and other.side != position.moving_side:
            value *= 0.3
        if guarded != NO_INDEX:
            value *= 1 + 4 / (4 + _compute_start_range(position, guarded, index))
        if value > best_value:
            target, best_value = index, value
    return target


def _tabulate_damage(
    config: BattleConfig,
    position: Position,
    ship: ShipState,
    target: ShipState,
    assessment: ShipAssessment,
) -> None:
    damage, is_moving = assessment.damage, ship.side == position.moving_side
    for bearing in range(3):
        for distance in range(MAX_TABLE_RANGE + 1):
            damage[DEFENSIVE, bearing, distance] = damage[OFFENSIVE, bearing, distance] = 0.0
    mask_index = 1 if ship.is_masked and not is_moving else 0
    cover = get_cover_with(config, target, target.screen, target.is_masked and is_moving)
    icm_count = _estimate_icms_per_round(config, position, ship, target)
    for index in range(config.ships[ship.index].first_system, config.ships[ship.index].end_system):
        system, shot_count = config.systems[index], position.systems[index].working
        shot = find_next_shot(config, position, system)
        if system.kind > SEEKER or system.kind == MINE or not shot_count or shot == NO_INDEX:
            continue
        row, max_range = config.shots[shot], min(config.shots[shot].max_range, MAX_TABLE_RANGE)
        offensive_count = float(
            shot_count if system.kind == BEAM else min(shot_count, count_rounds(position, system))
        )
        defensive_count = min(
            offensive_count, count_ready_mounts(config, position, ship, index, DEFENSIVE)
        )
        penalty = int(row.icm_penalty * icm_count) - get_control_modifier(config, ship)
        if system.kind == SEEKER:
            # Seekers that are dropped beside a ship are an attack on it, with any facing.
            offensive_count = count_rounds(position, system) * SEEKER_ARRIVAL_SHARE
            max_range, penalty = CLOSE_RANGE, 0
        for distance in range(max_range + 1):
            mean = 0.0
            for bearing in range(IN_ARC if row.is_forward else OUT_OF_ARC, 3):
                if row.is_forward or bearing == OUT_OF_ARC:
                    modifier = compute_aim_modifier(config, row, distance, bearing) - penalty
                    mean = compute_mean_damage(config, row, mask_index, cover, modifier)
                damage[OFFENSIVE, bearing, distance] += mean * offensive_count
                damage[DEFENSIVE, bearing, distance] += mean * defensive_count


def _estimate_icms_per_round(
    config: BattleConfig, position: Position, ship: ShipState, target: ShipState
) -> float:
    launcher, round_count = find_ready_launcher(config, position, target, INTERCEPTOR), 0
    if launcher == NO_INDEX:
        return 0.0
    for index in range(config.ships[ship.index].first_system, config.ships[ship.index].end_system):
        if config.systems[index].kind == ROCKET:
            round_count += count_rounds(position, config.systems[index])
    return count_rounds(position, config.systems[launcher]) / (1 + round_count)


# Missions


def compute_strength_ratio(memory: PolicyMemory, ship: ShipState) -> float:
    """Return the enemy's firepower times toughness, over the same for the side of `ship`."""
    own, enemy = memory.sides[ship.side], memory.sides[1 - ship.side]
    firepower = own.firepower + BASE_TARGET_VALUE * memory.ships[ship.index].is_armed
    return enemy.firepower * enemy.toughness / (firepower * own.toughness + 1e-9)


def select_mission(
    config: BattleConfig, position: Position, memory: PolicyMemory, ship: ShipState
) -> int:
    """Return the mission of `ship` for this move."""
    spec, assessment = config.ships[ship.index], memory.ships[ship.index]
    if spec.objective == REACH:
        return RUN
    is_beaten = config.rules.allows_retreat and _is_beaten(config, memory, ship)
    if is_beaten and not has_active_seekers(position, ship):
        return FLEE
    if _needs_rockets(config, position, ship):
        return REARM
    if assessment.firepower == 0 or (spec.bay_count and _has_fighters(config, position, ship.side)):
        return SHELTER
    guarded = memory.sides[ship.side].guarded_ship
    if (
        guarded != NO_INDEX
        and _compute_start_range(position, guarded, assessment.target) > GUARD_RANGE
    ):
        is_early = position.turn < memory.weights.expected_turns
        if config.ships[guarded].objective == REACH or (
            config.ships[guarded].is_station and is_early
        ):
            return GUARD
    return ATTACK


def _is_beaten(config: BattleConfig, memory: PolicyMemory, ship: ShipState) -> bool:
    """A side that takes prizes retreats as soon as it is damaged and no longer the stronger."""
    side, ratio = config.sides[ship.side], compute_strength_ratio(memory, ship)
    is_damaged = 2 * ship.hp < config.ships[ship.index].hp or not memory.ships[ship.index].is_armed
    if side.takes_prizes:
        return ratio > 1 and (
            is_damaged or 2 * memory.sides[ship.side].toughness < side.initial_toughness
        )
    is_outmatched = 0 < side.retreat_ratio * side.retreat_ratio < ratio
    return is_outmatched or (is_damaged and ratio > memory.weights.retreat_ratio)


def _needs_rockets(config: BattleConfig, position: Position, ship: ShipState) -> bool:
    for index in range(config.ships[ship.index].first_system, config.ships[ship.index].end_system):
        system = config.systems[index]
        if (
            is_rearmed_in_dock(config, ship, system)
            and position.systems[index].irreparable < system.mount_count
        ):
            return (
                not count_rounds(position, system)
                and find_nearest_base(config, position, ship) != NO_INDEX
            )
    return False


def _has_fighters(config: BattleConfig, position: Position, side: int) -> bool:
    for index in range(config.sides[side].first_ship, config.sides[side].end_ship):
        if config.ships[index].is_fighter and position.ships[index].fate == ACTIVE:
            return True
    return False
