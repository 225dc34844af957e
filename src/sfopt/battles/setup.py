"""Conversion of ships, rules and a scenario into a battle's configuration and initial position."""

import itertools
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from typing import Any, Generic, TypeVar

import numpy as np

from sfopt.battles.config import (
    BEAM,
    CROSS,
    EAST,
    ESCAPE_DRAWS,
    ESCAPE_LOSES,
    ESCAPE_WINS,
    FIGHT,
    GRAPPLES,
    INTERCEPTOR,
    LOSE_ALL,
    LOSE_HALF,
    LOSE_NONE,
    LOSE_ONE,
    MASK,
    MAX_COVERS,
    MAX_LOADS,
    MAX_PARTS,
    MAX_SHOTS,
    MAX_SIDE_MOUNTS,
    MAX_SIDE_SHIPS,
    MINE,
    NO_COVER,
    NORTH,
    OTHER,
    REACH,
    ROCKET,
    SCREEN,
    SEEKER,
    SOUTH,
    SURVIVE,
    WEST,
    BattleConfig,
    RuleConfig,
    ShotRow,
)
from sfopt.battles.records import NO_INDEX, Array, set_fields
from sfopt.battles.rules.geometry import (
    AHEAD_Q,
    AHEAD_R,
    compute_distance,
    count_hexes_to_edge,
    find_facing_toward,
    find_planet,
    is_on_map,
    is_planet,
    rotate_offset,
)
from sfopt.battles.rules.ships import is_base
from sfopt.battles.scenario import EDGES, ZONES, Board, Deployment, Scenario, to_axial
from sfopt.battles.state import RIGHT, Position
from sfopt.common.errors import InputError
from sfopt.games.knight_hawks.catalog.equipment import Defense, Equipment, Weapon
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.combatant import Combatant
from sfopt.games.knight_hawks.damage import list_loads_in_firing_order
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.knight_hawks.scores.shots import Cover, Shot, list_covers

KeyT = TypeVar("KeyT", bound=Hashable)

SYSTEM_KINDS = {
    "beam": BEAM,
    "rocket": ROCKET,
    "screen": SCREEN,
    "mask": MASK,
    "interceptor": INTERCEPTOR,
    "tool": GRAPPLES,
}
# The flag of `RuleConfig` for each ruling. It is set while the ruling has its default value.
RULING_FLAGS = {
    "retreat": "allows_retreat",
    "orbit-entry": "needs_slow_orbit_entry",
    "gravity": "has_single_gravity_turn",
    "free-turns": "has_free_turns",
    "pivot": "needs_rest_to_pivot",
    "rocket-battery": "limits_rocket_battery",
    "defensive-fire": "exposes_start_hex",
    "offensive-fire": "fires_from_end_hex",
    "side-rows": "has_narrow_arc",
    "mask-is-screen": "is_mask_a_screen",
    "evasion": "needs_speed_to_evade",
    "seekers": "rolls_for_seekers",
    "docking": "needs_slow_docking",
    "launch-speed": "launches_at_base_speed",
    "docked-icms": "bars_docked_icms",
}
LOSSES = {"": LOSE_NONE, "one": LOSE_ONE, "half": LOSE_HALF, "all": LOSE_ALL}
ESCAPE_RESULTS = {"loss": ESCAPE_LOSES, "draw": ESCAPE_DRAWS, "win": ESCAPE_WINS}
# The number of hexes that a side's wedge spreads each way before its ships stack.
WEDGE_DEPTH = 3
# A rolled starting speed is at most the first above the side's lowest ADF, and at most the second.
MAX_SPEED_ABOVE_ADF, MAX_ROLLED_SPEED = 2, 6


class Interner(dict[KeyT, int], Generic[KeyT]):
    """Assigns the next index to each new key, and raises `InputError` beyond `limit` keys."""

    def __init__(self, description: str, limit: int) -> None:
        self.description, self.limit = description, limit

    def __missing__(self, key: KeyT) -> int:
        if len(self) == self.limit:
            raise InputError(f"a battle has at most {self.limit:,} {self.description}")
        return self.setdefault(key, len(self))


class ConfigBuilder:
    """Writes ships and rules into `config` and `initial`, and keeps what each index stands for."""

    def __init__(self, catalog: Catalog) -> None:
        self.config, self.initial = BattleConfig.allocate_zeroed(), Position.allocate_zeroed()
        self.catalog = catalog
        self.parts = Interner[str]("kinds of part", MAX_PARTS)
        self.shots = Interner[Shot]("kinds of shot", MAX_SHOTS)
        self.covers = Interner[Cover]("different sets of defenses", MAX_COVERS)
        self.covers[()] = NO_COVER
        self._masks: dict[Defense, None] = {}
        # The systems and the loads of the first ship with each equipment and damage.
        self._equipment_slices: dict[Hashable, tuple[slice, slice]] = {}

    def add_side(
        self,
        index: int,
        deployment: Deployment,
        ships: Sequence[Combatant],
        added: Sequence[Combatant],
    ) -> None:
        """Write side `index`: its own `ships`, and then those `added` by the scenario."""
        side, members = self.config.sides[index], [*ships, *added]
        mount_count = sum(mount.count for ship in members for mount in ship.mounts)
        if len(members) > MAX_SIDE_SHIPS or mount_count > MAX_SIDE_MOUNTS:
            raise InputError(
                f"a side has at most {MAX_SIDE_SHIPS} ships and {MAX_SIDE_MOUNTS:,} mounts,"
                f" not {len(members):,} and {mount_count:,}"
            )
        side.first_ship, side.has_runners = self.config.ship_count, bool(deployment.runners.strip())
        for rank, ship in enumerate(members):
            objective = (
                (SURVIVE if ship.is_station else REACH) if deployment.is_ward(ship) else FIGHT
            )
            objective = CROSS if side.has_runners and rank >= len(ships) else objective
            side.protected_count += objective in (REACH, SURVIVE)
            self._add_ship(ship, index, objective)
        set_fields(
            side,
            end_ship=self.config.ship_count,
            zone=ZONES.index(deployment.zone),
            exit_edge=EDGES.index(deployment.exit) if deployment.exit else NO_INDEX,
            escape_result=ESCAPE_RESULTS[deployment.escape],
            retreat_ratio=float(deployment.flees_at or 0),
            lays_beforehand=deployment.lays_beforehand,
            takes_prizes=deployment.takes_prizes,
        )

    def _add_ship(self, ship: Combatant, side: int, objective: int) -> None:
        config, index, first_system = self.config, self.config.ship_count, self.config.system_count
        self._add_equipment(ship)
        kinds = {_get_system_kind(weapon) for weapon in ship.weapons}
        set_fields(
            config.ships[index],
            **{name: max(0, getattr(ship, name)) for name in ("hp", "adf", "mr")},
            dcr=max(0, ship.dcr) + ship.crew_effects.dcr,
            evasion_bonus=ship.crew_effects.evasion,
            extra_turn_chance=ship.crew_effects.extra_turn_chance,
            breakup_reduction=ship.crew_effects.breakup_reduction,
            objective=objective,
            hull=ship.hull or self.catalog.infer_hull_size(None, ship.hp),
            bay_count=ship.fighter_bay_count,
            max_range=max((w.range for w in ship.weapons if w.kind != "laid"), default=-1),
            first_system=first_system,
            end_system=config.system_count,
            covers=self._register_covers(ship),
            is_station=ship.is_station,
            is_fighter=ship.is_fighter,
            has_mines=MINE in kinds,
            has_seekers=SEEKER in kinds,
        )
        figures = {name: max(0, ship.get_remaining(name)) for name in ("hp", "adf", "mr", "armor")}
        set_fields(
            self.initial.ships[index],
            **figures,
            index=index,
            side=side,
            screen=NO_INDEX,
            orbit_planet=NO_INDEX,
            base_ship=NO_INDEX,
        )
        if kinds & {BEAM, ROCKET, SEEKER} or ship.fighter_bay_count:
            config.sides[side].initial_toughness += figures["hp"] + min(
                figures["hp"], figures["armor"]
            )
        config.ship_count += 1

    def _add_equipment(self, ship: Combatant) -> None:
        """Write the systems and loads of `ship`, or copy those of an earlier ship of its class."""
        config, damage = self.config, ship.damage
        first_system, first_load = config.system_count, config.load_count
        key = ship.mounts, ship.loads, (*damage.spent.items(),), (*damage.knocked_out.items(),)
        if key in self._equipment_slices:
            self._copy_equipment(*self._equipment_slices[key])
            return
        # A canonical order keeps the indices the same for a ship that is saved and read again.
        for items in (ship.weapons, ship.defenses):
            for item in sorted(items, key=lambda item: (_get_system_kind(item), item.code)):
                self._add_systems(ship, item)
        self._equipment_slices[key] = (
            slice(first_system, config.system_count),
            slice(first_load, config.load_count),
        )

    def _copy_equipment(self, systems: slice, loads: slice) -> None:
        config, initial = self.config, self.initial
        new_loads = self._allocate_loads(loads.stop - loads.start)
        config.loads[new_loads] = config.loads[loads]
        initial.rounds[new_loads] = initial.rounds[loads]
        new_systems = slice(config.system_count, config.system_count + systems.stop - systems.start)
        config.systems[new_systems] = config.systems[systems]
        initial.systems[new_systems] = initial.systems[systems]
        for field in ("first_load", "end_load"):
            np.asarray(config.systems)[field][new_systems] += new_loads.start - loads.start
        config.system_count = new_systems.stop

    def _allocate_loads(self, count: int) -> slice:
        if self.config.load_count + count > MAX_LOADS:
            raise InputError(f"a battle has at most {MAX_LOADS:,} kinds of round aboard")
        self.config.load_count += count
        return slice(self.config.load_count - count, self.config.load_count)

    def _add_systems(self, ship: Combatant, item: Equipment) -> None:
        """The mounts of the lowest grade come first, and so are the first to be knocked out."""
        config, first_load = self.config, self.config.load_count
        spent_count = ship.damage.spent.get(item.code, 0)
        for shot, capacity in self._list_loads(ship, item):
            load = self._allocate_loads(1).start
            set_fields(config.loads[load], shot=shot, capacity=capacity)
            self.initial.rounds[load] = max(0, capacity - spent_count)
            spent_count = max(0, spent_count - capacity)
        counts, lost_count = Counter[tuple[int, int]](), ship.damage.knocked_out.get(item.code, 0)
        for mount in ship.mounts:
            if mount.item.code == item.code and mount.item == item:
                counts[mount.grade, mount.mini] += mount.count
        for (grade, mini), count in sorted((+counts).items()):
            system = set_fields(
                config.systems[config.system_count],
                part=self.parts[item.code],
                kind=_get_system_kind(item),
                mount_count=count,
                repair_penalty=mini * self.catalog.combat.repair_penalty,
                first_load=first_load,
                end_load=config.load_count,
            )
            self.initial.systems[config.system_count].working = max(0, count - lost_count)
            lost_count = max(0, lost_count - count)
            if isinstance(item, Weapon) and item.kind != "tool":
                is_loaded = config.load_count > first_load
                system.shot = (
                    config.loads[first_load].shot if is_loaded else self.shots[Shot(item, grade)]
                )
            elif isinstance(item, Defense) and item.kind == "screen":
                set_fields(system, covers=self._register_covers(ship, item))
            config.system_count += 1

    def _list_loads(self, ship: Combatant, item: Equipment) -> list[tuple[int, int]]:
        """Return the shot and the count of each kind of round for `item`, best first."""
        if not item.is_launcher:
            return []
        if not isinstance(item, Weapon):
            return [(0, ship.count_rounds(item))]
        loads = list_loads_in_firing_order(ship, item, self.catalog)
        return [(self.shots[Shot(item, warheads=load.warheads)], load.count) for load in loads]

    def _register_covers(self, ship: Combatant, *screen: Defense) -> list[int]:
        passive = list_covers(sorted(ship.defenses, key=lambda defense: defense.code))[0]
        masks = [defense for defense in ship.defenses if defense.kind == "mask"][:1]
        self._masks |= dict.fromkeys(masks)
        return [self.covers[(*passive, *screen)], self.covers[(*passive, *screen, *masks)]]

    def write_rules(self, rulebook: KnightHawks[Any], scenario: Scenario) -> None:
        """Write the rules of play and the tables, after both sides have been added."""
        config, catalog, defaults = self.config, self.catalog, rulebook.resolve_rulings({})
        set_fields(
            config.rules,
            **{name: value for name, value in catalog.combat if name in RuleConfig.__annotations__},
            **{
                flag: rulebook.rulings[name] == defaults[name]
                for name, flag in RULING_FLAGS.items()
            },
            max_turns=scenario.turns or catalog.battle.most_turns,
            can_fighters_win=scenario.fighters_hold_the_field,
        )
        config.rules.allows_retreat &= scenario.retreat
        for shot, shot_row in zip(self.shots, config.shots, strict=False):
            self._write_shot(shot, shot_row)
        weapons = [shot.weapon for shot in self.shots]
        config.damage_row_count = len(catalog.combat.damage_table)
        for row, effect in zip(config.damage_table, catalog.combat.damage_table, strict=False):
            codes = catalog.list_knockout_codes(effect, weapons)
            parts = [self.parts[code] for code in codes if code in self.parts]
            faults = (
                effect.fire,
                effect.control,
                effect.navigation,
                effect.short_circuit,
                effect.dcr_halved,
            )
            set_fields(
                row,
                max_roll=effect.to,
                hull_multiplier=effect.hull,
                adf_loss=LOSSES[effect.adf],
                mr_loss=LOSSES[effect.mr],
                faults=sum(is_caused << fault for fault, is_caused in enumerate(faults)),
                parts=parts,
                part_count=len(parts),
            )

    def _write_shot(self, shot: Shot, row: ShotRow) -> None:
        weapon, dice, catalog = shot.weapon, shot.dice, self.catalog
        set_fields(
            row,
            part=self.parts[weapon.code],
            max_range=weapon.range,
            range_loss=shot.get_range_loss(catalog),
            dice=dice.number,
            sides=dice.sides,
            plus=dice.plus,
            dtm=shot.dtm,
            icm_penalty=weapon.icm,
            engine_hit_chance=max((warhead.engine_hit for warhead in shot.warheads), default=0),
            fire_chance=max((warhead.fire for warhead in shot.warheads), default=0),
            mean_damage=float(shot.compute_mean_hit_damage(catalog)),
            is_forward=weapon.forward,
            is_attack_only=weapon.attack_only,
            can_be_evaded=weapon.can_be_evaded,
        )
        # A mask hinders the lasers that fire out of it just as it does those that fire in.
        masks = tuple(mask for mask in self._masks if mask.code in weapon.halved_by)
        for mask_index, own_masks in enumerate([(), masks]):
            covers = [cover + own_masks for cover in self.covers]
            row.chance[mask_index, : len(covers)] = [
                shot.compute_hit_chance(catalog, cover) for cover in covers
            ]
            row.is_halved[mask_index, : len(covers)] = list(map(shot.is_halved, covers))


def _get_system_kind(item: Equipment) -> int:
    if isinstance(item, Weapon) and item.kind == "laid":
        return SEEKER if item.range else MINE
    return SYSTEM_KINDS.get(item.kind, OTHER)


# Default placement


def place_sides(
    config: BattleConfig,
    initial: Position,
    scenario: Scenario,
    opening_range: int,
    undetected_side: int | None,
) -> Board:
    """Write the map and place every ship. Return the map, which grows to hold `opening_range`."""
    board, sides = scenario.map, scenario.sides
    if sides[0].at and sides[1].at:
        leads = [to_axial(sides[0].at), to_axial(sides[1].at)]
    else:
        board = board.replace(columns=max(board.columns, opening_range + 2 * WEDGE_DEPTH + 1))
        west = to_axial(((board.columns - opening_range) // 2, board.rows // 2))
        leads = [west, (west[0] + opening_range, west[1])]
    planets = [to_axial(planet) for planet in board.planets]
    set_fields(
        config.map,
        columns=board.columns,
        rows=board.rows,
        planets=planets,
        planet_count=len(planets),
    )
    config.map.clearance[: board.rows, : board.columns] = _compute_clearance(board)
    if undetected_side is not None:
        start, target = leads[undetected_side], leads[1 - undetected_side]
        leads[undetected_side] = _find_approach_hex(config, start, target, scenario.stealth_range)
    for index, side in enumerate(sides):
        (q, r), (to_q, to_r) = leads[index], leads[1 - index]
        facing = find_facing_toward(to_q - q, to_r - r) if (q, r) != (to_q, to_r) else 3 * index
        edges = (EAST, WEST) if side.zone == "either-edge" else (EAST, WEST, SOUTH, NORTH)
        initial.edges[index] = min(
            (count_hexes_to_edge(config, edge, q, r), edge) for edge in edges
        )[1]
        _place_side(
            config, initial, index, side, q, r, facing if side.facing is None else side.facing
        )
    return board


def _find_approach_hex(
    config: BattleConfig, start: tuple[int, int], target: tuple[int, int], distance: int
) -> tuple[int, int]:
    """Return the hex at `distance` from `target` on the way to it, or the last before a planet."""
    q, r = start
    while compute_distance(target[0] - q, target[1] - r) > distance:
        facing = find_facing_toward(target[0] - q, target[1] - r)
        ahead = q + int(AHEAD_Q[facing]), r + int(AHEAD_R[facing])
        if find_planet(config, *ahead, 1) != NO_INDEX or not is_on_map(config, *ahead):
            break
        q, r = ahead
    return q, r


def _place_side(
    config: BattleConfig,
    initial: Position,
    index: int,
    deployment: Deployment,
    q: int,
    r: int,
    facing: int,
) -> None:
    """Stations take the lead hex or orbit a planet in it, and the other ships form a wedge."""
    side, specs = config.sides[index], config.ships
    members, planet = range(side.first_ship, side.end_ship), find_planet(config, q, r, 0)
    orbit_facings, offset = itertools.cycle(range(facing, facing + 6)), 2 * (planet != NO_INDEX)
    hexes = itertools.cycle(
        _iter_wedge(config, q + offset * AHEAD_Q[facing], r + offset * AHEAD_R[facing], facing)
    )
    # The carriers' bays fill first. A station takes any number.
    bases = sorted((n for n in members if is_base(specs[n])), key=lambda n: not specs[n].bay_count)
    berths = (
        n
        for n in bases
        for _ in range(MAX_SIDE_SHIPS if specs[n].is_station else specs[n].bay_count)
    )
    for member in sorted(
        members,
        key=lambda n: (specs[n].is_fighter, specs[n].objective == FIGHT, not specs[n].is_station),
    ):
        ship, spec = initial.ships[member], specs[member]
        ship.facing, ship.speed = facing, (deployment.speed or 0) * (not spec.is_station)
        if spec.is_fighter and (base := next(berths, None)) is not None:
            ship.q, ship.r, ship.base_ship, ship.speed = (
                initial.ships[base].q,
                initial.ships[base].r,
                base,
                0,
            )
        elif spec.is_station and planet != NO_INDEX:
            direction = next(orbit_facings) % 6
            ship.q, ship.r = q + AHEAD_Q[direction], r + AHEAD_R[direction]
        else:
            ship.q, ship.r = next(hexes)
        if spec.is_station and (orbited := find_planet(config, ship.q, ship.r, 1)) != NO_INDEX:
            ship.orbit_planet, ship.orbit_direction = orbited, RIGHT
        initial.paths[member].steps[0] = (ship.q, ship.r, facing)  # type: ignore[call-overload]
    min_adf = min((initial.ships[n].adf for n in members if not specs[n].is_station), default=0)
    max_speed = min(min_adf + MAX_SPEED_ABOVE_ADF, MAX_ROLLED_SPEED)
    side.max_rolled_speed = max_speed if deployment.speed is None else NO_INDEX


def _iter_wedge(config: BattleConfig, q: int, r: int, facing: int) -> Iterator[tuple[int, int]]:
    """Yield the lead hex, and those behind it to each side. At an edge they are abreast of it."""
    yield q, r
    for depth in range(1, WEDGE_DEPTH + 1):
        for aside in (depth, -depth):
            offsets = (
                rotate_offset(ahead - max(0, aside), aside, facing) for ahead in range(depth + 1)
            )
            hexes = ((q + dq, r + dr) for dq, dr in offsets)
            yield next(
                (h for h in hexes if is_on_map(config, *h) and not is_planet(config, *h)), (q, r)
            )


@lru_cache(maxsize=8)
def _compute_clearance(board: Board) -> Array:
    r, column, facing = np.indices((board.rows, board.columns, 6))
    q, clearance, is_clear = column - r // 2, np.zeros_like(r), np.ones_like(r, bool)
    while is_clear.any():
        q, r = q + AHEAD_Q[facing], r + AHEAD_R[facing]
        is_clear &= (r >= 0) & (r < board.rows) & (q + r // 2 >= 0) & (q + r // 2 < board.columns)
        for (planet_q, planet_r), ahead in itertools.product(map(to_axial, board.planets), (0, 1)):
            is_clear &= (q + ahead * AHEAD_Q[facing] != planet_q) | (
                r + ahead * AHEAD_R[facing] != planet_r
            )
        clearance += is_clear
    return np.asarray(clearance)
