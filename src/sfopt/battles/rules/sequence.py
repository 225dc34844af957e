"""The state machine: the sequence of play, and the dispatch of each decision to its rules.

`advance_battle` runs automatic steps until a decision has more than one legal choice.
`validate_order` returns an error code from `violations` and changes no state. `apply_order` takes
only an order that has been validated.
"""

import numpy as np

from sfopt.battles.config import EAST, EITHER_EDGE, FIXED, WEST, BattleConfig
from sfopt.battles.records import NO_INDEX
from sfopt.battles.rules import violations
from sfopt.battles.rules.damage import (
    apply_repair,
    eliminate_ship,
    has_repair_choice,
    roll_fire_damage,
    validate_repair,
)
from sfopt.battles.rules.dice import roll_die, seed_generator
from sfopt.battles.rules.fire import (
    apply_defense,
    apply_shot,
    has_defense_choice,
    list_shots,
    roll_volley,
    validate_defense,
    validate_shot,
)
from sfopt.battles.rules.movement import (
    apply_launch,
    apply_move,
    has_move_choice,
    rearm_ship,
    reset_path,
    set_coasting_move,
    validate_launch,
    validate_move,
)
from sfopt.battles.rules.objectives import (
    apply_edge,
    apply_exit,
    apply_placement,
    can_grapple,
    can_surrender,
    determine_winner,
    eliminate_helpless_ships,
    find_grapple_target,
    is_decided,
    roll_starting_speeds,
    validate_placement,
)
from sfopt.battles.rules.ordnance import (
    apply_activation,
    apply_lay,
    has_lay_choice,
    is_inactive_seeker,
    list_ordnance_hexes,
    move_seekers,
    record_trail,
    trigger_ordnance,
    validate_lay,
)
from sfopt.battles.rules.ships import (
    apply_screens,
    has_fault,
    has_screen_choice,
    is_commanded,
    remove_expired_mask,
    validate_screens,
)
from sfopt.battles.state import (
    ACTIVATE,
    ACTIVE,
    CAPTURED,
    CHOOSE_EDGE,
    CONCEDE,
    CONCESSION,
    DEFEND,
    DEPLOY,
    FIRE,
    GRAPPLE,
    GRAPPLED,
    LAUNCH,
    LAY,
    LEFT,
    MAX_SHOT_CHOICES,
    MOVE,
    NAVIGATION,
    NO_DECISION,
    NOT_ENDED,
    PHASE_STARTED,
    PLACED,
    REPAIR,
    RIGHT,
    SET_SCREENS,
    SHOOT,
    SURRENDER,
    SURRENDERED,
    BattleState,
    EventLog,
    HiddenOrdnance,
    Move,
    OrderEntry,
    OrderRecord,
    Position,
    Scratch,
    ShipState,
    copy_position,
    log_event,
)

# Automatic steps. Their codes follow those of the decisions.
(
    ROLL_SPEEDS, LOG_PLACEMENT, REPORT, START_PHASE, MOVE_SEEKERS, ROLL_VOLLEY, START_MOVEMENT,
    TRIGGER_ORDNANCE, BURN, LEAVE_MAP, REARM_SHIPS, END_PHASE,
) = range(CONCEDE + 1, CONCEDE + 13)  # fmt: skip
# Who acts in a step.
SIDE_A, SIDE_B, MOVER, OPPONENT = range(4)

# Each step's name, which battle files store, with its code and its side.
SEQUENCE = {
    "roll-speeds": (ROLL_SPEEDS, MOVER),
    "edge-a": (CHOOSE_EDGE, SIDE_A),
    "edge-b": (CHOOSE_EDGE, SIDE_B),
    "deploy-a": (DEPLOY, SIDE_A),
    "deploy-b": (DEPLOY, SIDE_B),
    "log-placement": (LOG_PLACEMENT, MOVER),
    "lay-beforehand-a": (LAY, SIDE_A),
    "lay-beforehand-b": (LAY, SIDE_B),
    "report": (REPORT, MOVER),
    "start-phase": (START_PHASE, MOVER),
    "surrender": (SURRENDER, MOVER),
    "screens": (SET_SCREENS, MOVER),
    "activate-seekers": (ACTIVATE, MOVER),
    "move-seekers": (MOVE_SEEKERS, MOVER),
    "defend-against-seekers": (DEFEND, OPPONENT),
    "defend-against-own-seekers": (DEFEND, MOVER),
    "roll-seekers": (ROLL_VOLLEY, MOVER),
    "launch": (LAUNCH, MOVER),
    "start-movement": (START_MOVEMENT, MOVER),
    "move": (MOVE, MOVER),
    "trigger-ordnance": (TRIGGER_ORDNANCE, MOVER),
    "lay": (LAY, MOVER),
    "defend-against-ordnance": (DEFEND, MOVER),
    "roll-ordnance": (ROLL_VOLLEY, MOVER),
    "burn": (BURN, MOVER),
    "defensive-fire": (SHOOT, OPPONENT),
    "defend-against-defensive-fire": (DEFEND, MOVER),
    "roll-defensive-fire": (ROLL_VOLLEY, MOVER),
    "leave-map": (LEAVE_MAP, MOVER),
    "grapple": (GRAPPLE, MOVER),
    "offensive-fire": (SHOOT, MOVER),
    "defend-against-offensive-fire": (DEFEND, OPPONENT),
    "roll-offensive-fire": (ROLL_VOLLEY, MOVER),
    "rearm": (REARM_SHIPS, MOVER),
    "repair-a": (REPAIR, SIDE_A),
    "repair-b": (REPAIR, SIDE_B),
    "end-phase": (END_PHASE, MOVER),
}
STEP_NAMES = tuple(SEQUENCE)
STEPS = np.array(list(SEQUENCE.values()))
REPORT_CURSOR, END_PHASE_CURSOR = STEP_NAMES.index("report"), STEP_NAMES.index("end-phase")

# Results of `advance_battle` that are not decisions. PAUSED asks the caller to read the log.
FINISHED, PAUSED = -1, -2
# The commands of `execute_command`.
ADVANCE, VALIDATE, APPLY, LIST_SHOTS, LIST_HEXES = range(5)
DICE_STREAM = 0


def execute_command(
    command: int,
    config: BattleConfig,
    state: BattleState,
    log: EventLog,
    order: OrderRecord,
    scratch: Scratch,
) -> int:
    """Run one of the state machine's functions. This is the compiled rules' single entry point.

    LIST_SHOTS lists the legal shots of the ship `order.subject`, and LIST_HEXES the hexes for
    the mine or seeker of the order's one entry.
    """
    position = state.position
    if command == ADVANCE:
        return advance_battle(config, state, log, scratch)
    if command == VALIDATE:
        return validate_order(
            config, position, state.hidden[position.deciding_side], order, scratch
        )
    if command == APPLY:
        apply_order(config, state, log, order)
        return violations.LEGAL
    if command == LIST_HEXES:
        return list_ordnance_hexes(config, position, state.hidden[position.deciding_side], order)
    return list_shots(config, position, position.ships[order.subject], scratch, MAX_SHOT_CHOICES)


def initialize_state(
    config: BattleConfig, initial: Position, state: BattleState, seed: int
) -> None:
    """Make `state` the start of the battle with the 32-bit `seed`."""
    position = state.position
    copy_position(config, initial, position)
    seed_generator(state.dice, seed, DICE_STREAM)
    state.hidden[0].count = state.hidden[1].count = 0
    position.first_side = seed % 2 if config.first_side == NO_INDEX else config.first_side
    position.moving_side = position.first_side


def advance_battle(
    config: BattleConfig, state: BattleState, log: EventLog, scratch: Scratch
) -> int:
    """Run automatic steps. Return the pending decision's type, FINISHED or PAUSED."""
    position = state.position
    while position.end_reason == NOT_ENDED:
        if position.decision != NO_DECISION:
            return position.decision
        step, actor = STEPS[position.cursor, 0], STEPS[position.cursor, 1]
        position.deciding_side = actor if actor < MOVER else position.moving_side ^ (actor - MOVER)
        if step < CONCEDE and has_choice(
            config, position, state.hidden[position.deciding_side], step, scratch
        ):
            position.decision = step
            continue
        position.cursor += 1
        if step == REPORT and log.is_enabled:
            return PAUSED
        if step > CONCEDE:
            _run_automatic_step(config, state, log, step, scratch)
    return FINISHED


def has_choice(
    config: BattleConfig,
    position: Position,
    hidden: HiddenOrdnance,
    decision: int,
    scratch: Scratch,
) -> bool:
    """Return whether the deciding side, whose ordnance is `hidden`, has several legal choices."""
    side = config.sides[position.deciding_side]
    if decision == CHOOSE_EDGE:
        return side.zone == EITHER_EDGE
    if decision == ACTIVATE:
        has_seekers = False
        for index in range(hidden.count):
            has_seekers |= is_inactive_seeker(hidden, index)
        return has_seekers
    if decision == DEFEND and not position.attack_count:
        return False
    for index in range(side.first_ship, side.end_ship):
        ship = position.ships[index]
        if ship.fate == ACTIVE and has_ship_choice(
            config, position, hidden, ship, decision, scratch
        ):
            return True
    return False


def has_ship_choice(
    config: BattleConfig,
    position: Position,
    hidden: HiddenOrdnance,
    ship: ShipState,
    decision: int,
    scratch: Scratch,
) -> bool:
    """Return whether the active `ship` of the deciding side has a choice in `decision`."""
    side = config.sides[ship.side]
    if decision == MOVE:
        return not ship.has_moved
    if decision == SHOOT:
        return list_shots(config, position, ship, scratch, 1) > 0
    if decision == DEFEND:
        return has_defense_choice(config, position, ship)
    if decision == SET_SCREENS:
        return has_screen_choice(config, position, ship)
    if decision == LAUNCH:
        return ship.base_ship != NO_INDEX
    if decision == LAY:
        is_allowed = position.turn > 0 or side.lays_beforehand
        return is_allowed and has_lay_choice(config, position, hidden, ship)
    if decision == REPAIR:
        return _is_repair_phase(config, position) and has_repair_choice(config, position, ship)
    if decision == GRAPPLE:
        return side.takes_prizes and find_grapple_target(config, position, ship) != NO_INDEX
    if decision == SURRENDER:
        return can_surrender(config, position, ship)
    return side.zone != FIXED and ship.base_ship == NO_INDEX


def validate_order(
    config: BattleConfig,
    position: Position,
    hidden: HiddenOrdnance,
    order: OrderRecord,
    scratch: Scratch,
) -> int:
    """Return the code of the first rule that `order` breaks, or LEGAL, from one side's view.

    `scratch.invalid_entry` is set to the index of any entry at fault.
    """
    scratch.invalid_entry = NO_INDEX
    if position.end_reason != NOT_ENDED:
        return violations.BATTLE_OVER
    if order.type == CONCEDE:
        return violations.LEGAL if 0 <= order.subject <= 1 else violations.UNKNOWN_SIDE
    if order.type != position.decision:
        return violations.WRONG_TYPE
    if order.type == CHOOSE_EDGE:
        return violations.LEGAL if order.subject in (EAST, WEST) else violations.INVALID_EDGE
    if order.type == MOVE:
        if not is_commanded(config, position, order.subject):
            return violations.NOT_OWN_SHIP
        return validate_move(
            config, position, position.ships[order.subject], order.move, scratch.path
        )
    if order.entry_count:
        for index in range(max(config.ship_count, config.system_count, hidden.count)):
            scratch.usage[index] = 0
        for index in range(config.load_count):
            scratch.load_usage[index] = 0
    for index in range(order.entry_count):
        code = _validate_entry(config, position, hidden, order, index, scratch)
        if code != violations.LEGAL:
            scratch.invalid_entry = index
            return code
    return violations.LEGAL


def _validate_entry(
    config: BattleConfig,
    position: Position,
    hidden: HiddenOrdnance,
    order: OrderRecord,
    index: int,
    scratch: Scratch,
) -> int:
    entry = order.entries[index]
    if order.type == ACTIVATE:
        if not is_inactive_seeker(hidden, entry.target):
            return violations.NOT_INACTIVE_SEEKER
        return _mark_used(scratch, entry.target)
    if not is_commanded(config, position, entry.ship):
        return violations.NOT_OWN_SHIP
    if order.type in (SHOOT, DEFEND, LAY, REPAIR) and entry.amount < 1:
        return violations.INVALID_AMOUNT
    if order.type == SHOOT:
        return validate_shot(config, position, entry, scratch)
    if order.type == DEFEND:
        return validate_defense(config, position, entry, scratch)
    if order.type == LAY:
        return validate_lay(config, position, hidden, order, index, scratch)
    if order.type == REPAIR:
        return validate_repair(config, position, order, index, scratch)
    if _mark_used(scratch, entry.ship):
        return violations.DUPLICATE
    if order.type == SET_SCREENS:
        return validate_screens(config, position, entry)
    if order.type == LAUNCH:
        return validate_launch(config, position, entry)
    if order.type == DEPLOY:
        return validate_placement(config, position, entry)
    ship = position.ships[entry.ship]
    if order.type == GRAPPLE:
        is_legal = can_grapple(config, position, ship, entry.target)
        return violations.LEGAL if is_legal else violations.CANNOT_GRAPPLE
    return (
        violations.LEGAL if can_surrender(config, position, ship) else violations.CANNOT_SURRENDER
    )


def _mark_used(scratch: Scratch, index: int) -> int:
    scratch.usage[index] += 1
    return violations.DUPLICATE if scratch.usage[index] > 1 else violations.LEGAL


def apply_order(
    config: BattleConfig, state: BattleState, log: EventLog, order: OrderRecord
) -> None:
    """Apply the validated `order`. The move step repeats until every ship has moved."""
    position = state.position
    position.decision = NO_DECISION
    if order.type == MOVE:
        apply_move(config, state, log, position.ships[order.subject], order.move)
        return
    position.cursor += 1
    if order.type == CONCEDE:
        position.winner, position.end_reason = 1 - order.subject, CONCESSION
    elif order.type == CHOOSE_EDGE:
        apply_edge(config, position, order.subject)
    else:
        for index in range(order.entry_count):
            _apply_entry(config, state, log, order.type, order.entries[index])


def _apply_entry(
    config: BattleConfig, state: BattleState, log: EventLog, order_type: int, entry: OrderEntry
) -> None:
    position = state.position
    if order_type == SHOOT:
        apply_shot(config, position, entry)
    elif order_type == DEFEND:
        apply_defense(config, position, log, entry)
    elif order_type == SET_SCREENS:
        apply_screens(config, position, log, entry)
    elif order_type == LAY:
        apply_lay(config, state, log, entry)
    elif order_type == ACTIVATE:
        apply_activation(state, entry.target)
    elif order_type == LAUNCH:
        apply_launch(config, position, log, entry)
    elif order_type == REPAIR:
        apply_repair(config, state, log, entry)
    elif order_type == DEPLOY:
        apply_placement(config, position, entry)
    else:
        prize = position.ships[entry.target if order_type == GRAPPLE else entry.ship]
        if prize.fate == ACTIVE:
            cause = GRAPPLED if order_type == GRAPPLE else SURRENDERED
            eliminate_ship(config, position, log, prize, CAPTURED, cause)


def _run_automatic_step(
    config: BattleConfig, state: BattleState, log: EventLog, step: int, scratch: Scratch
) -> None:
    position = state.position
    state.dice.is_tie_break = step in (MOVE_SEEKERS, TRIGGER_ORDNANCE)
    if step == ROLL_VOLLEY:
        roll_volley(config, state, log)
    elif step == START_PHASE:
        _start_phase(config, position, log)
        _roll_extra_turns(config, state)
    elif step == START_MOVEMENT:
        _start_movement(config, state, log, scratch.move)
    elif step == END_PHASE:
        _end_phase(config, position, log)
    elif step == ROLL_SPEEDS:
        roll_starting_speeds(config, state)
    elif step == MOVE_SEEKERS:
        for index in range(position.seeker_count):
            group = position.seekers[index]
            if group.count and position.ships[group.layer].side == position.moving_side:
                move_seekers(config, state, log, index)
    elif step == REARM_SHIPS and (
        position.moving_side == position.first_side or is_decided(config, position)
    ):
        position.cursor = END_PHASE_CURSOR
    else:
        if step == TRIGGER_ORDNANCE:
            trigger_ordnance(config, state, log)
        for index in range(config.ship_count):
            if position.ships[index].fate == ACTIVE:
                _run_ship_step(config, state, log, step, position.ships[index])


def _run_ship_step(
    config: BattleConfig, state: BattleState, log: EventLog, step: int, ship: ShipState
) -> None:
    position, spec = state.position, config.ships[ship.index]
    if step == LOG_PLACEMENT:
        log_event(log, PLACED, ship, ship.base_ship)
    elif step == REARM_SHIPS and ship.base_ship != NO_INDEX:
        rearm_ship(config, position, log, ship)
    elif ship.side != position.moving_side:
        return
    elif step == TRIGGER_ORDNANCE and (spec.has_mines or spec.has_seekers):
        record_trail(config, position, ship)
    elif step == BURN and has_fault(ship, FIRE):
        roll_fire_damage(config, state, log, ship)
    elif step == LEAVE_MAP:
        apply_exit(config, position, log, ship)


def _start_phase(config: BattleConfig, position: Position, log: EventLog) -> None:
    if position.turn:
        position.moving_side = 1 - position.moving_side
    position.turn += position.moving_side == position.first_side
    position.revision += 1
    log_event(log, PHASE_STARTED, position.ships[0], position.moving_side)
    for index in range(config.ship_count):
        ship = position.ships[index]
        ship.has_moved, ship.forced_turn = False, 0
        reset_path(ship, position.paths[index])
        if ship.fate == ACTIVE and ship.side == position.moving_side:
            remove_expired_mask(config, position, log, ship)


def _roll_extra_turns(config: BattleConfig, state: BattleState) -> None:
    """Roll for each pilot of the moving side who could use an extra turn. No other uses a die."""
    position = state.position
    for index in range(config.ship_count):
        ship, chance = position.ships[index], config.ships[index].extra_turn_chance
        ship.has_extra_turn = False
        if chance and ship.side == position.moving_side and ship.fate == ACTIVE:
            can_turn = ship.mr > 0 and not (ship.is_evading or has_fault(ship, NAVIGATION))
            ship.has_extra_turn = can_turn and roll_die(state.dice, 100) <= chance


def _start_movement(config: BattleConfig, state: BattleState, log: EventLog, move: Move) -> None:
    """Roll for navigation hits, and make the moves that leave no choice: the stations' first."""
    position = state.position
    side = config.sides[position.moving_side]
    for index in range(side.first_ship, side.end_ship):
        ship = position.ships[index]
        ship.has_moved = ship.base_ship != NO_INDEX
        if ship.fate == ACTIVE and not ship.has_moved and has_fault(ship, NAVIGATION):
            ship.forced_turn = LEFT if roll_die(state.dice, 10) <= 5 else RIGHT
    for group in range(2):
        for index in range(side.first_ship, side.end_ship):
            ship = position.ships[index]
            is_due = ship.fate == ACTIVE and config.ships[index].is_station == (group == 0)
            if is_due and not ship.has_moved and not has_move_choice(config, position, ship):
                set_coasting_move(ship, move)
                apply_move(config, state, log, ship, move)


def _is_repair_phase(config: BattleConfig, position: Position) -> bool:
    is_last_phase = position.moving_side != position.first_side
    return is_last_phase and position.turn % config.rules.repair_every == 0


def _end_phase(config: BattleConfig, position: Position, log: EventLog) -> None:
    position.cursor = REPORT_CURSOR
    if _is_repair_phase(config, position):
        eliminate_helpless_ships(config, position, log)
    is_last_phase = position.moving_side != position.first_side
    if is_decided(config, position) or (is_last_phase and position.turn >= config.rules.max_turns):
        eliminate_helpless_ships(config, position, log)
        determine_winner(config, position)
