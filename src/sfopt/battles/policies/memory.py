"""A policy's weights and working memory.

The memory is only a cache. Every order is a function of the side's view, the weights and the seed.
"""

from typing import Annotated

import numpy as np

from sfopt.battles.config import MAX_LOADS, MAX_SHIPS
from sfopt.battles.records import NO_INDEX, Array, Record
from sfopt.battles.rules.dice import seed_generator
from sfopt.battles.state import Move, MovePath, PathStep, Position, RandomState


def count_hexes_within(distance: int) -> int:
    """Return the number of hexes within `distance` of one hex, itself included."""
    return 3 * distance * (distance + 1) + 1


# Tables by range treat every range from this one up alike.
MAX_TABLE_RANGE = 31
MAX_THREATS = 6
MAX_SEEKER_THREATS = 6
# The move table covers speeds, and ADF and MR, up to these. A policy never accelerates past it.
MAX_TABLE_SPEED, MAX_TABLE_RATING = 15, 5
TABLE_HEX_COUNT = count_hexes_within(MAX_TABLE_SPEED)
MAX_TABLE_MOVES = 33_000
TABLE_RADIUS = 27
TABLE_WIDTH = 2 * TABLE_RADIUS + 1
# Every hex within this range of the ship or its target is estimated, and one in three of the rest.
DENSE_SEARCH_RANGE = 4


class PolicyWeights(Record):
    """The parameters of the standard policy. models/knight-hawks/captain.toml documents each."""

    search_width: int
    offense: float
    caution: float
    opening_caution: float
    opening_turns: float
    defensive_fire: float
    reply: float
    lethality: float
    kill: float
    follow_up: float
    closing: float
    heading: float
    lead: float
    braking: float
    speed_cost: float
    clearance: float
    fire_sharing: float
    distant_support: float
    stress: float
    mine_risk: float
    seeker_risk: float
    hidden_seeker_share: float
    caution_decay_turns: float
    expected_turns: float
    noise: float
    overkill: float
    retreat_ratio: float
    stand_off: float
    mask_cost: float
    screen_noise: float
    target_noise: float
    min_rocket_chance: float
    icm_reserve: float
    min_icm_chance: float
    evades: int
    mine_range: int
    drop_range: int
    drop_share: float
    activation_range: int
    activation_margin: int


class ShipAssessment(Record):
    """The assessment of one ship, of either side."""

    # Its mean damage in a turn of close combat, and the damage that it can still take.
    firepower: float
    toughness: float
    # The value to its enemy of one point of damage to it.
    damage_value: float
    # The mean damage that the volley under construction aims at it.
    incoming: float
    target: int
    attacker_count: int
    # Its mean damage on its target, by phase, bearing and range.
    damage: Annotated[Array, np.float64, 2, 3, MAX_TABLE_RANGE + 1]
    is_armed: bool


class SideAssessment(Record):
    """The assessment of one side."""

    firepower: float
    toughness: float
    # The most damage that one ICM could save against one of its rounds, and the number of ICMs that
    # its rounds of about that weight could absorb.
    icm_saving: float
    icm_demand: float
    # The mean damage of one of its mines, if any of its ships can lay them.
    mine_damage: float
    ship_count: int
    # The carrier, station or freighter that its other ships guard, or NO_INDEX.
    guarded_ship: int


class Threat(Record):
    """An enemy ship that affects the move being chosen."""

    ship: int
    weight: float
    # Its defensive fire at the hex where the move starts.
    start_fire: float


class SeekerThreat(Record):
    """Seekers that affect the move being chosen. With `speed` 0, they are only suspected."""

    q: int
    r: int
    speed: int
    shot: int
    count: float
    damage: float
    # The range from them to the nearest other ship, which they follow if it is nearer.
    decoy_range: int


class HexList(Record):
    """The move table's hexes that are still to be tried, each with an upper estimate."""

    count: int
    indices: Annotated[list[int], TABLE_HEX_COUNT]
    bounds: Annotated[list[float], TABLE_HEX_COUNT]
    # The inputs and terms of the estimates, which are not kept in step as the list is pruned.
    q: Annotated[list[int], TABLE_HEX_COUNT]
    r: Annotated[list[int], TABLE_HEX_COUNT]
    taken: Annotated[list[float], TABLE_HEX_COUNT]
    dealt: Annotated[list[float], TABLE_HEX_COUNT]
    replies: Annotated[list[float], TABLE_HEX_COUNT]


class MoveSearchContext(Record):
    """The state of the search for one ship's move."""

    mission: int
    target: int
    goal_q: int
    goal_r: int
    goal_range: int
    # The value of being one hex nearer to `goal_range`.
    goal_weight: float
    # The ship's firepower, which is the unit of most weights.
    scale: float
    caution: float
    # The share of the threats' fire that the ship expects to draw.
    fire_share: float
    enemy_toughness: float
    # The fractions of the damage taken and dealt that a mask would leave.
    masked_taken: float
    masked_dealt: float
    threat_count: int
    threats: Annotated[list[Threat], MAX_THREATS]
    seeker_count: int
    seekers: Annotated[list[SeekerThreat], MAX_SEEKER_THREATS]
    best_value: float
    # The search stops at the first move with a higher value than this.
    stop_value: float
    end: PathStep
    hexes: HexList
    bounds_by_bearing: Annotated[list[float], 3]
    move: Move
    best_move: Move
    path: MovePath
    can_capture: bool
    # Whether the ship or its target is beyond the map's edge, which then is no obstacle.
    ignores_edges: bool


class PolicyMemory(Record):
    """One side's policy. A `revision` of NO_INDEX invalidates the cached assessment."""

    weights: PolicyWeights
    seed: int
    # The ship to move next, or NO_INDEX for the policy's own order of ships.
    requested_ship: int
    revision: int
    # The revision for which `context.best_move` is the move of the side's only ship, or NO_INDEX.
    planned_revision: int
    rng: RandomState
    sides: Annotated[list[SideAssessment], 2]
    context: MoveSearchContext
    ships: Annotated[list[ShipAssessment], MAX_SHIPS]
    # The rounds of each load that the order under construction uses.
    load_usage: Annotated[list[int], MAX_LOADS]


class MoveTable(Record):
    """Precomputed moves of a ship at the origin with facing 0.

    A hex's index is its rank by distance. The offset (ahead, aside) is at the row and column
    (ahead + TABLE_RADIUS, aside + TABLE_RADIUS) of a grid.
    """

    # By facing and hex: its offset, rotated to that facing.
    offsets: Annotated[Array, np.int8, 6, TABLE_HEX_COUNT, 2]
    # The grid of the hexes' indices.
    hex_indices: Annotated[Array, np.int16, TABLE_WIDTH, TABLE_WIDTH]
    # The hexes that are estimated wherever the target is: as a list, with the number of them
    # within each distance, and as a flag for each hex.
    sample: Annotated[Array, np.int16, TABLE_HEX_COUNT]
    sample_counts: Annotated[list[int], MAX_TABLE_SPEED + 1]
    is_sampled: Annotated[Array, np.int8, TABLE_HEX_COUNT]
    # By MR and hex: a bit for each length of move that ends there.
    lengths: Annotated[Array, np.int32, MAX_TABLE_RATING + 1, TABLE_HEX_COUNT]
    # By MR, hex and length: the start of the run of moves that end there.
    first_move: Annotated[
        Array, np.int32, MAX_TABLE_RATING + 1, TABLE_HEX_COUNT, MAX_TABLE_SPEED + 2
    ]
    # By move: its final facing, its length and the MR that it uses; and its turn after each hex.
    moves: Annotated[Array, np.int8, MAX_TABLE_MOVES, 3]
    turns: Annotated[Array, np.int8, MAX_TABLE_MOVES, MAX_TABLE_SPEED + 1]
    # By `has_narrow_arc`: the grid of `compute_defensive_aim`.
    aims: Annotated[Array, np.int8, 2, TABLE_WIDTH, TABLE_WIDTH, 2]
    # By MR, ADF and speed: the grid of how near one move can bring the ship to each offset, with
    # any facing, and with that offset in its arc.
    min_range: Annotated[
        Array,
        np.int8,
        MAX_TABLE_RATING + 1,
        MAX_TABLE_RATING + 1,
        MAX_TABLE_SPEED + 1,
        TABLE_WIDTH,
        TABLE_WIDTH,
        2,
    ]


def reset_memory(memory: PolicyMemory, seed: int) -> None:
    """Prepare `memory` for a position that it has not followed, in the battle with `seed`."""
    memory.seed, memory.revision, memory.requested_ship = seed, NO_INDEX, NO_INDEX
    memory.planned_revision = NO_INDEX


def seed_decision(memory: PolicyMemory, position: Position, subject: int) -> None:
    """Seed the policy's generator from only the battle's seed, the turn and `subject`."""
    stream = (position.turn + 1) * 2 + position.moving_side
    seed_generator(memory.rng, memory.seed, stream * (MAX_SHIPS + 1) + subject + 1)
