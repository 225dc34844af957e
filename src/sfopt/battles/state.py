"""What changes in a battle: its state, the orders that change it, and the log that they write."""

from typing import Annotated

import numpy as np

from sfopt.battles.config import MAX_LOADS, MAX_MAP_SIZE, MAX_SHIPS, MAX_SYSTEMS, BattleConfig
from sfopt.battles.records import NO_INDEX, Array, Record

# The game has no top speed. This capacity is beyond ADF 5 for the longest battle, of 200 turns.
MAX_SPEED = 1023
MAX_SIDE_ORDNANCE = 2_000
MAX_ATTACKS = 20_000
MAX_ORDER_ENTRIES = 20_000
MAX_SHOT_CHOICES = 100_000
MAX_LOG_ENTRIES = 100_000
MAX_SCRIPT_LENGTH = 4096
TRAIL_WORD_BITS = 30

# A ship's fate. ARRIVED means that it left the map by its side's exit edge.
ACTIVE, DESTROYED, DISABLED, ESCAPED, CAPTURED, ARRIVED = range(6)
# Repair targets. The first five are faults. System `index` is the target SYSTEM + `index`.
FIRE, COMBAT_CONTROL, NAVIGATION, SHORT_CIRCUIT, DAMAGE_CONTROL, ADF, MR, HULL, SYSTEM = range(9)
# The mission that a move order declares. It is logged, and has no effect under the rules.
ATTACK, GUARD, SHELTER, REARM, FLEE, RUN = range(6)
FLY, DOCK, ORBIT = range(3)
# Turns of one hex side. RIGHT is also the clockwise direction of an orbit.
LEFT, RIGHT = -1, 1
DEFENSIVE, OFFENSIVE = range(2)
# How a ship's forward weapons bear on a hex.
OUT_OF_ARC, IN_ARC, DEAD_AHEAD = range(3)
DRAW = NO_INDEX

# Types of decision and of order. CONCEDE is an order that answers any decision.
(
    NO_DECISION, CHOOSE_EDGE, DEPLOY, LAY, SURRENDER, SET_SCREENS, ACTIVATE, LAUNCH, MOVE, GRAPPLE,
    SHOOT, DEFEND, REPAIR, CONCEDE,
) = range(14)  # fmt: skip
# Why a battle ended.
(
    NOT_ENDED, LAST_SIDE, NO_SIDE, TURN_LIMIT, STALEMATE, ONLY_FIGHTERS, ESCAPE, PROTECTED_SAFE,
    PROTECTED_LOST, CONCESSION,
) = range(10)  # fmt: skip
# Kinds of log entry.
(
    PLACED, PHASE_STARTED, MOVED, ORBITED, DOCKED, LAUNCHED, REARMED, SCREENED, LAID, SEEKER_MOVED,
    CLEARED, EVADED, FIRED, DETONATED, BURNED, DAMAGED, STRESSED, REPAIRED, ELIMINATED,
    MISSION_CHANGED,
) = range(20)  # fmt: skip
# Why a ship was eliminated.
SHOT_DOWN, BROKE_UP, CRASHED, WITH_BASE, LEFT_MAP, HELPLESS, GRAPPLED, SURRENDERED = range(8)
# Sources of damage that are not rows of the damage table.
ENGINE_HIT, THERMAL_HIT, EXPLOSION = -1, -2, -3


class RandomState(Record):
    """The four 32-bit words of a xoshiro128** generator, and a script that overrides its rolls.

    The script holds the dice of one order that were rolled by hand. It is not part of the position.
    """

    s0: int
    s1: int
    s2: int
    s3: int
    is_scripted: int
    # Set in the steps whose dice only break ties, which the script does not cover.
    is_tie_break: int
    # The number of scripted rolls so far, the result of each or 0 for the generator's, and its die.
    roll_count: int
    script: Annotated[Array, np.int16, MAX_SCRIPT_LENGTH]
    script_sides: Annotated[Array, np.int16, MAX_SCRIPT_LENGTH]


class PathStep(Record):
    """A hex on a path, and the facing after any turn in it."""

    q: int
    r: int
    facing: int


class MovePath(Record):
    """The result of a move. `steps[0]` is the starting hex."""

    length: int
    # The number of hexes entered before the ship left the battle by an edge, or else `length`.
    exposed_length: int
    mr_used: int
    pass_hex_count: int
    has_turn: bool
    is_crash: bool
    steps: Annotated[list[PathStep], MAX_SPEED + 1]


class ShipState(Record):
    """One ship. `index` and `side` identify it."""

    index: int
    side: int
    fate: int
    q: int
    r: int
    facing: int
    speed: int
    hp: int
    armor: int
    adf: int
    mr: int
    # One bit for each fault, and one for each repair target below SYSTEM that cannot be repaired.
    faults: int
    irreparable: int
    # The system index of the raised energy screen.
    screen: int
    mask_turn: int
    orbit_planet: int
    orbit_direction: int
    base_ship: int
    dock_turn: int
    attacked_turn: int
    # LEFT or RIGHT if a navigation hit forces the turns of this move, or else 0.
    forced_turn: int
    # The number of consecutive hexes beside a planet that it has entered, over one or more moves.
    pass_hex_count: int
    mission: int
    # Public history: the best hex for dropping seekers on its last path that was near an enemy.
    drop_q: int
    drop_r: int
    has_drop_hex: bool
    is_masked: bool
    is_evading: bool
    # Whether the pilot's roll in this phase allows one turn more than MR.
    has_extra_turn: bool
    has_moved: bool


class SystemState(Record):
    """The mount counts of one system. `fired` applies to the turn `fired_turn`."""

    working: int
    irreparable: int
    fired: int
    fired_turn: int


class OrdnanceState(Record):
    """A mine field or a group of seekers. A `count` of 0 means that it is gone."""

    kind: int
    layer: int
    load: int
    count: int
    q: int
    r: int
    speed: int


class Attack(Record):
    """A shot that has been declared and not yet rolled."""

    firer: int
    target: int
    kind: int
    shot: int
    q: int
    r: int
    facing: int
    target_q: int
    target_r: int
    distance: int
    bearing: int
    icm_count: int


class Position(Record):
    """Everything that both sides know.

    `rounds` is indexed by load, and includes mines and seekers that were laid but are still hidden.
    """

    # The index of the next step in the sequence of play, and the decision that it is waiting for.
    cursor: int
    decision: int
    deciding_side: int
    # 0 during the set-up.
    turn: int
    first_side: int
    moving_side: int
    end_reason: int
    winner: int
    seeker_count: int
    attack_count: int
    # Increases with each phase, and with each change other than a plain move or a change of mask.
    # It lets a policy cache its assessment of the ships between the moves of one phase.
    revision: int
    edges: Annotated[list[int], 2]
    # Public history, by row and side: a bit for each hex that a minelayer crossed near an enemy.
    trails: Annotated[Array, np.int64, MAX_MAP_SIZE, 2, MAX_MAP_SIZE // TRAIL_WORD_BITS]
    ships: Annotated[list[ShipState], MAX_SHIPS]
    systems: Annotated[list[SystemState], MAX_SYSTEMS]
    rounds: Annotated[list[int], MAX_LOADS]
    seekers: Annotated[list[OrdnanceState], 2 * MAX_SIDE_ORDNANCE]
    attacks: Annotated[list[Attack], MAX_ATTACKS]
    # Each ship's path in this phase.
    paths: Annotated[list[MovePath], MAX_SHIPS]


class HiddenOrdnance(Record):
    """One side's mine fields and inactive seekers, in the order laid."""

    count: int
    groups: Annotated[list[OrdnanceState], MAX_SIDE_ORDNANCE]


class BattleState(Record):
    """The whole state. A side's view of it is `position` and that side's entry of `hidden`."""

    dice: RandomState
    hidden: Annotated[list[HiddenOrdnance], 2]
    # The number in the log of each of `position.seekers`. It reveals how much was laid earlier.
    seeker_numbers: Annotated[list[int], 2 * MAX_SIDE_ORDNANCE]
    position: Position


class Move(Record):
    """One ship's move. `turns[n]` is the turn made after entering the nth hex."""

    kind: int
    length: int
    # The facing at the start. It may differ from the ship's only if the ship can pivot.
    facing: int
    orbit_direction: int
    base_ship: int
    mission: int
    turns: Annotated[Array, np.int8, MAX_SPEED + 1]


class OrderEntry(Record):
    """One entry of an order. Each validator documents the fields that it reads."""

    ship: int
    system: int
    load: int
    target: int
    step: int
    q: int
    r: int
    facing: int
    speed: int
    amount: int


class OrderRecord(Record):
    """An answer to a decision. `subject` is the ship that moves, the edge or the conceding side."""

    type: int
    subject: int
    entry_count: int
    move: Move
    entries: Annotated[list[OrderEntry], MAX_ORDER_ENTRIES + 1]


class ShotChoice(Record):
    """A legal shot, with the terms of its chance."""

    system: int
    load: int
    step: int
    mount_count: int
    is_best_step: int
    chance: int
    base_chance: int
    range_modifier: int
    dead_ahead_modifier: int
    control_modifier: int
    evasion_modifier: int
    attack: Attack


class Scratch(Record):
    """Working memory of the rules. Nothing in it carries over from one call to the next."""

    # The index of the order's entry that a validator rejected, or NO_INDEX.
    invalid_entry: int
    shot_choice_count: int
    move: Move
    path: MovePath
    usage: Annotated[list[int], MAX_SYSTEMS]
    load_usage: Annotated[list[int], MAX_LOADS]
    shot_choices: Annotated[list[ShotChoice], MAX_SHOT_CHOICES]


class LogEntry(Record):
    """One event. `event_reader.py` shows what each kind stores from `detail` on."""

    kind: int
    ship: int
    q: int
    r: int
    facing: int
    speed: int
    hp: int
    adf: int
    mr: int
    detail: int
    system: int
    amount: int
    chance: int
    roll: int
    attack: Attack


class EventLog(Record):
    """The entries since the log was last read. An enabled log must be read after each phase."""

    entry_count: int
    is_enabled: bool
    entries: Annotated[list[LogEntry], MAX_LOG_ENTRIES]


def log_event(log: EventLog, kind: int, ship: ShipState, detail: int) -> LogEntry:
    """Append an entry with the current figures of `ship`, and return it for any further fields.

    A disabled log returns the same unused entry each time.
    """
    entry = log.entries[log.entry_count]
    if log.is_enabled:
        log.entry_count = min(log.entry_count + 1, MAX_LOG_ENTRIES - 1)
        entry.kind, entry.ship, entry.detail = kind, ship.index, detail
        entry.q, entry.r, entry.facing, entry.speed = ship.q, ship.r, ship.facing, ship.speed
        entry.hp, entry.adf, entry.mr = ship.hp, ship.adf, ship.mr
    return entry


def append_entry(
    order: OrderRecord, ship: int, system: int, target: int, amount: int
) -> OrderEntry:
    """Append an entry to `order`, and return it. Entries beyond the capacity are dropped."""
    entry = order.entries[order.entry_count]
    order.entry_count = min(order.entry_count + 1, MAX_ORDER_ENTRIES)
    entry.ship, entry.system, entry.target, entry.amount = ship, system, target, amount
    entry.load = entry.step = NO_INDEX
    entry.q = entry.r = entry.facing = entry.speed = 0
    return entry


def copy_move(source: Move, target: Move) -> None:
    """Copy the used prefix of `source` into `target`."""
    target.kind, target.length, target.facing = source.kind, source.length, source.facing
    target.orbit_direction, target.base_ship = source.orbit_direction, source.base_ship
    target.mission = source.mission
    for step in range(source.length + 1):
        target.turns[step] = source.turns[step]


def copy_path(source: MovePath, target: MovePath) -> None:
    """Copy the used prefix of `source` into `target`, except what only the moving ship needs."""
    target.length, target.exposed_length = source.length, source.exposed_length
    for step in range(source.length + 1):
        target.steps[step] = source.steps[step]


def copy_hidden_ordnance(source: HiddenOrdnance, target: HiddenOrdnance) -> None:
    """Copy the used prefix of `source` into `target`."""
    target.count = source.count
    for index in range(source.count):
        target.groups[index] = source.groups[index]


def copy_position(config: BattleConfig, source: Position, target: Position) -> None:
    """Copy the used prefixes of `source` into `target`."""
    target.cursor, target.decision, target.turn = source.cursor, source.decision, source.turn
    target.deciding_side, target.revision = source.deciding_side, source.revision
    target.first_side, target.moving_side = source.first_side, source.moving_side
    target.end_reason, target.winner = source.end_reason, source.winner
    target.seeker_count, target.attack_count = source.seeker_count, source.attack_count
    for side in range(2):
        target.edges[side] = source.edges[side]
        for row in range(config.map.rows):
            for word in range(MAX_MAP_SIZE // TRAIL_WORD_BITS):
                target.trails[row, side, word] = source.trails[row, side, word]
    for index in range(config.ship_count):
        target.ships[index] = source.ships[index]
        copy_path(source.paths[index], target.paths[index])
    for index in range(config.system_count):
        target.systems[index] = source.systems[index]
    for index in range(config.load_count):
        target.rounds[index] = source.rounds[index]
    for index in range(source.seeker_count):
        target.seekers[index] = source.seekers[index]
    for index in range(source.attack_count):
        target.attacks[index] = source.attacks[index]
