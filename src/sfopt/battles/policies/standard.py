"""The standard captain: one heuristic order for each type of decision."""

from sfopt.battles.config import MAX_SHIPS, REACH, BattleConfig
from sfopt.battles.policies.assessment import (
    CLOSE_RANGE,
    compute_firepower,
    compute_mean_damage,
    compute_strength_ratio,
    select_mission,
    update_assessment,
    update_strengths,
)
from sfopt.battles.policies.evaluation import evaluate_move
from sfopt.battles.policies.memory import MoveTable, PolicyMemory, seed_decision
from sfopt.battles.policies.move_search import build_context, search_moves
from sfopt.battles.policies.tactics import (
    choose_defense,
    choose_ordnance,
    choose_repairs,
    choose_shots,
    should_activate,
)
from sfopt.battles.records import NO_INDEX
from sfopt.battles.rules.dice import draw_fraction
from sfopt.battles.rules.geometry import compute_range, find_facing_toward
from sfopt.battles.rules.movement import (
    can_choose_launch_facing,
    get_max_length,
    has_move_choice,
    set_coasting_move,
)
from sfopt.battles.rules.objectives import can_surrender, find_grapple_target
from sfopt.battles.rules.ordnance import can_lay_from, is_inactive_seeker
from sfopt.battles.rules.ships import (
    can_mask,
    can_raise_screen,
    get_cover,
    get_cover_with,
    has_fault,
    has_screen_choice,
    is_base,
)
from sfopt.battles.state import (
    ACTIVATE,
    ACTIVE,
    DEFEND,
    GRAPPLE,
    LAUNCH,
    LAY,
    MOVE,
    NAVIGATION,
    REARM,
    REPAIR,
    SET_SCREENS,
    SHOOT,
    SURRENDER,
    HiddenOrdnance,
    OrderRecord,
    Position,
    ShipState,
    append_entry,
    copy_move,
)

# A mask is considered only if it lets at most this share of the enemy's fire through.
MAX_MASKED_SHARE = 0.9
# The strength ratio from which a ship surrenders, if the rules let it.
SURRENDER_RATIO = 4.0


def choose_standard_order(
    config: BattleConfig,
    table: MoveTable,
    position: Position,
    hidden: HiddenOrdnance,
    memory: PolicyMemory,
    order: OrderRecord,
) -> None:
    """Write a legal order for the pending decision into `order`. It accepts the default set-up."""
    decision, side = position.decision, config.sides[position.deciding_side]
    order.type, order.subject, order.entry_count = (
        decision,
        position.edges[position.deciding_side],
        0,
    )
    if decision in (MOVE, SET_SCREENS, LAUNCH, SURRENDER):
        update_assessment(config, position, memory)
    else:
        memory.revision = NO_INDEX
        seed_decision(memory, position, MAX_SHIPS - 1 - position.cursor)
        update_strengths(config, position, memory)
        for load in range(config.load_count):
            memory.load_usage[load] = 0
    if decision == MOVE:
        _choose_move(config, table, position, memory, order)
    elif decision == DEFEND:
        choose_defense(config, position, memory, order)
    elif decision == ACTIVATE:
        for index in range(hidden.count):
            if is_inactive_seeker(hidden, index) and should_activate(
                config, position, memory.weights, hidden.groups[index]
            ):
                append_entry(order, NO_INDEX, NO_INDEX, index, 1)
    else:
        for index in range(side.first_ship, side.end_ship):
            ship = position.ships[index]
            if ship.fate == ACTIVE and decision == SET_SCREENS:
                _choose_screens(config, table, position, memory, ship, order)
            elif ship.fate == ACTIVE:
                _choose_ship_entries(config, position, hidden, memory, ship, order)


def _choose_ship_entries(
    config: BattleConfig,
    position: Position,
    hidden: HiddenOrdnance,
    memory: PolicyMemory,
    ship: ShipState,
    order: OrderRecord,
) -> None:
    if order.type == REPAIR:
        choose_repairs(config, position, ship, order)
    elif order.type == LAUNCH:
        if ship.base_ship != NO_INDEX and select_mission(config, position, memory, ship) != REARM:
            target = position.ships[memory.ships[ship.index].target]
            entry = append_entry(order, ship.index, NO_INDEX, NO_INDEX, 1)
            entry.facing = position.ships[ship.base_ship].facing
            if can_choose_launch_facing(config, ship):
                entry.facing = find_facing_toward(target.q - ship.q, target.r - ship.r)
    elif order.type == GRAPPLE:
        prize = find_grapple_target(config, position, ship)
        if prize != NO_INDEX:
            append_entry(order, ship.index, NO_INDEX, prize, 1)
    elif order.type == SURRENDER:
        if (
            can_surrender(config, position, ship)
            and compute_strength_ratio(memory, ship) >= SURRENDER_RATIO
        ):
            append_entry(order, ship.index, NO_INDEX, NO_INDEX, 1)
    else:
        for index in range(
            config.ships[ship.index].first_system, config.ships[ship.index].end_system
        ):
            if order.type == SHOOT:
                choose_shots(config, position, memory, ship, index, order)
            elif order.type == LAY and can_lay_from(config, position, ship, index):
                choose_ordnance(config, position, hidden, memory, ship, index, order)


def _choose_move(
    config: BattleConfig,
    table: MoveTable,
    position: Position,
    memory: PolicyMemory,
    order: OrderRecord,
) -> None:
    ship = position.ships[_select_next_ship(config, position, memory)]
    build_context(config, position, memory, ship)
    if ship.is_masked:
        _evaluate_mask(config, position, memory, ship, ship.screen)
    if ship.is_masked or memory.planned_revision != position.revision:
        search_moves(config, table, position, memory, ship, ship.is_masked)
    memory.planned_revision = NO_INDEX
    copy_move(memory.context.best_move, order.move)
    order.subject, order.move.mission = ship.index, memory.context.mission


def _select_next_ship(config: BattleConfig, position: Position, memory: PolicyMemory) -> int:
    """Carriers and protected ships move first, so that the others know where they are."""
    side, first = config.sides[position.deciding_side], memory.requested_ship
    if first != NO_INDEX:
        return first
    for index in range(side.first_ship, side.end_ship):
        if position.ships[index].fate == ACTIVE and not position.ships[index].has_moved:
            if is_base(config.ships[index]) or config.ships[index].objective == REACH:
                return index
            first = index if first == NO_INDEX else first
    return first


def _choose_screens(
    config: BattleConfig,
    table: MoveTable,
    position: Position,
    memory: PolicyMemory,
    ship: ShipState,
    order: OrderRecord,
) -> None:
    """Raise the energy screen that lets least through, or a mask if no unmasked move is better."""
    if not has_screen_choice(config, position, ship):
        return
    build_context(config, position, memory, ship)
    spec, screen = config.ships[ship.index], NO_INDEX
    min_damage = _estimate_damage_taken(config, position, memory, ship, NO_INDEX, False)
    for index in range(spec.first_system, spec.end_system):
        if can_raise_screen(config, position, ship, index):
            damage = _estimate_damage_taken(config, position, memory, ship, index, False)
            damage *= 1 + memory.weights.screen_noise * (2 * draw_fraction(memory.rng) - 1)
            if damage < min_damage:
                screen, min_damage = index, damage
    is_masked = ship.base_ship == NO_INDEX and can_mask(config, position, ship)
    if is_masked:
        _evaluate_mask(config, position, memory, ship, screen)
        is_masked = memory.context.masked_taken < MAX_MASKED_SHARE and _is_mask_better(
            config, table, position, memory, ship
        )
    screen = NO_INDEX if is_masked and config.rules.is_mask_a_screen else screen
    if screen != ship.screen or is_masked != ship.is_masked:
        append_entry(order, ship.index, screen, NO_INDEX, 1 if is_masked else 0)


def _evaluate_mask(
    config: BattleConfig, position: Position, memory: PolicyMemory, ship: ShipState, screen: int
) -> None:
    """Store the shares of damage that a mask leaves, compared with only the energy `screen`."""
    context = memory.context
    masked_screen = NO_INDEX if config.rules.is_mask_a_screen else screen
    masked = _estimate_damage_taken(config, position, memory, ship, masked_screen, True)
    context.masked_taken = (masked + 0.01) / (
        _estimate_damage_taken(config, position, memory, ship, screen, False) + 0.01
    )
    cover = get_cover(config, position.ships[context.target])
    context.masked_dealt = compute_firepower(config, position, ship, 1, cover) + 0.01
    context.masked_dealt /= compute_firepower(config, position, ship, 0, cover) + 0.01


def _estimate_damage_taken(
    config: BattleConfig,
    position: Position,
    memory: PolicyMemory,
    ship: ShipState,
    screen: int,
    is_masked: bool,
) -> float:
    context, cover, damage = memory.context, get_cover_with(config, ship, screen, is_masked), 0.0
    for index in range(context.threat_count):
        other = position.ships[context.threats[index].ship]
        damage += compute_firepower(config, position, other, 1 if other.is_masked else 0, cover)
    for index in range(context.seeker_count):
        seekers = context.seekers[index]
        damage += seekers.count * compute_mean_damage(
            config, config.shots[seekers.shot], 0, cover, 0
        )
    return damage


def _is_mask_better(
    config: BattleConfig,
    table: MoveTable,
    position: Position,
    memory: PolicyMemory,
    ship: ShipState,
) -> bool:
    """Compare coasting behind a mask with unmasked moves, until one of those is better."""
    context, target = memory.context, position.ships[memory.context.target]
    if not has_move_choice(config, position, ship):
        is_near = compute_range(ship, target) - get_max_length(target) <= 2 * CLOSE_RANGE
        return is_near and context.masked_taken < context.masked_dealt
    if ship.is_evading or (has_fault(ship, NAVIGATION) and ship.speed and ship.mr):
        return False
    set_coasting_move(ship, context.move)
    value = evaluate_move(config, table, position, memory, ship, True)
    if not ship.is_masked:
        value -= memory.weights.mask_cost * context.scale
    if evaluate_move(config, table, position, memory, ship, False) > value:
        return False
    is_alone = memory.sides[ship.side].ship_count == 1
    if is_alone and not (
        context.seeker_count or has_fault(ship, NAVIGATION) or position.seeker_count
    ):
        # Nothing can change before the move, so this full search is the one that it would run.
        seed_decision(memory, position, ship.index)
        memory.planned_revision = position.revision
    else:
        context.best_value = context.stop_value = value
    search_moves(config, table, position, memory, ship, False)
    return context.best_value <= value
