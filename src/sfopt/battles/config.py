"""What never changes in a battle: the rules, map, scenario, shot table and ship specifications."""

from typing import Annotated

import numpy as np

from sfopt.battles.records import Array, Record

MAX_SIDE_SHIPS = 300
MAX_SHIPS = 2 * MAX_SIDE_SHIPS
MAX_SIDE_MOUNTS = 5_000
MAX_SYSTEMS = 2 * MAX_SIDE_MOUNTS
MAX_LOADS = 20_000
MAX_SHOTS = 2_000
MAX_PARTS = 210
MAX_COVERS = 64
MAX_DAMAGE_ROWS = 60
MAX_PLANETS = 8
MAX_MAP_SIZE = 120
MAX_SCENARIO_SPEED = 15

# System kinds. The first four are weapons.
BEAM, ROCKET, MINE, SEEKER, SCREEN, MASK, INTERCEPTOR, GRAPPLES, OTHER = range(9)
# A ship's objective: to fight, to cross the map in a straight line, to reach its side's exit edge,
# or, for a station, to survive.
FIGHT, CROSS, REACH, SURVIVE = range(4)
# How much ADF or MR a damage result removes.
LOSE_NONE, LOSE_ONE, LOSE_HALF, LOSE_ALL = range(4)
EAST, SOUTH, WEST, NORTH = range(4)
# Where a side may deploy.
FIXED, OWN_EDGE, EITHER_EDGE, ANYWHERE = range(4)
# The result for an otherwise beaten side if one of its ships has escaped.
ESCAPE_LOSES, ESCAPE_DRAWS, ESCAPE_WINS = range(3)
# The index of the cover that has no defense in it.
NO_COVER = 0


class RuleConfig(Record):
    """The combat figures, named as in the catalog, and one flag for each ruling."""

    least_chance: int
    most_chance: int
    dead_ahead: int
    control_penalty: int
    evasion: int
    largest_evader: int
    fire_dtm: int
    repair_every: int
    repair_fails_from: int
    repair_wrecks_from: int
    seeker_acceleration: int
    seeker_top_speed: int
    orbit_mask_turns: int
    max_turns: int

    allows_retreat: bool
    needs_slow_orbit_entry: bool
    has_single_gravity_turn: bool
    has_free_turns: bool
    needs_rest_to_pivot: bool
    limits_rocket_battery: bool
    exposes_start_hex: bool
    fires_from_end_hex: bool
    has_narrow_arc: bool
    is_mask_a_screen: bool
    needs_speed_to_evade: bool
    rolls_for_seekers: bool
    needs_slow_docking: bool
    launches_at_base_speed: bool
    bars_docked_icms: bool
    can_fighters_win: bool


class DamageRow(Record):
    """A row of the damage table. It knocks out the first of `parts` that the ship has."""

    max_roll: int
    hull_multiplier: int
    adf_loss: int
    mr_loss: int
    # One bit for each fault that it causes.
    faults: int
    part_count: int
    parts: Annotated[Array, np.int16, MAX_PARTS]


class ShotRow(Record):
    """A weapon with its grade, warheads and gunner: one row of the combat table.

    `chance` and `is_halved` are indexed by whether the firer is masked, and by the target's cover.
    A cover is the index of a set of working defenses.
    """

    part: int
    max_range: int
    range_loss: int
    dice: int
    sides: int
    plus: int
    dtm: int
    icm_penalty: int
    engine_hit_chance: int
    fire_chance: int
    mean_damage: float
    chance: Annotated[Array, np.int16, 2, MAX_COVERS]
    is_halved: Annotated[Array, np.int8, 2, MAX_COVERS]
    is_forward: bool
    is_attack_only: bool
    can_be_evaded: bool


class AxialHex(Record):
    """A hex in axial coordinates."""

    q: int
    r: int


class MapConfig(Record):
    """`clearance[r, column, facing]` is the number of hexes ahead before an edge or a crash."""

    columns: int
    rows: int
    planet_count: int
    planets: Annotated[list[AxialHex], MAX_PLANETS]
    clearance: Annotated[Array, np.int8, MAX_MAP_SIZE, MAX_MAP_SIZE, 6]


class SideConfig(Record):
    """One side, whose ships have the indices from `first_ship` up to `end_ship`."""

    first_ship: int
    end_ship: int
    zone: int
    # The highest starting speed that a die may give it, or NO_INDEX if the scenario sets the speed.
    max_rolled_speed: int
    exit_edge: int
    escape_result: int
    # The number of its ships whose objective is REACH or SURVIVE.
    protected_count: int
    # The hull points and usable armor of its armed ships and carriers at the start.
    initial_toughness: float
    # The scenario's ratio of enemy strength to its own at which it retreats, or 0.
    retreat_ratio: float
    has_runners: bool
    lays_beforehand: bool
    takes_prizes: bool


class LoadSpec(Record):
    """Rounds of one kind aboard one ship."""

    shot: int
    capacity: int


class SystemSpec(Record):
    """Identical mounts of one weapon or defense. A launcher's loads are listed best first."""

    part: int
    kind: int
    mount_count: int
    repair_penalty: int
    # A beam's shot, or that of a launcher's best load.
    shot: int
    first_load: int
    end_load: int
    # For a screen, the ship's cover while it is raised: unmasked, and masked.
    covers: Annotated[list[int], 2]


class ShipSpec(Record):
    """An undamaged ship, whose systems have the indices from `first_system` up to `end_system`."""

    objective: int
    hull: int
    hp: int
    adf: int
    mr: int
    # With the engineer's bonus.
    dcr: int
    # In percentage points, from the pilot's and the engineer's skill.
    evasion_bonus: int
    extra_turn_chance: int
    breakup_reduction: int
    bay_count: int
    # The longest range of its beams and rockets, or -1.
    max_range: int
    first_system: int
    end_system: int
    # Its cover with no energy screen: unmasked, and masked.
    covers: Annotated[list[int], 2]
    is_station: bool
    is_fighter: bool
    has_mines: bool
    has_seekers: bool


class BattleConfig(Record):
    """The immutable part of a battle. Threads share it."""

    # The side that moves first, or NO_INDEX if the parity of the seed decides.
    first_side: int
    damage_row_count: int
    ship_count: int
    system_count: int
    load_count: int
    rules: RuleConfig
    sides: Annotated[list[SideConfig], 2]
    map: MapConfig
    damage_table: Annotated[list[DamageRow], MAX_DAMAGE_ROWS]
    shots: Annotated[list[ShotRow], MAX_SHOTS]
    ships: Annotated[list[ShipSpec], MAX_SHIPS]
    systems: Annotated[list[SystemSpec], MAX_SYSTEMS]
    loads: Annotated[list[LoadSpec], MAX_LOADS]
