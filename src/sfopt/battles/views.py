"""Construction of decisions and views from the public position and one side's hidden ordnance."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any, Literal

import numpy as np

from sfopt.battles.battlefield import Battlefield
from sfopt.battles.config import CROSS, MINE, ROCKET
from sfopt.battles.decisions import (
    ActivateDecision,
    BattleView,
    Decision,
    DefenseDecision,
    DeployDecision,
    EdgeDecision,
    FireDecision,
    GrappleDecision,
    IncomingAttack,
    LaunchChoice,
    LaunchDecision,
    LayDecision,
    MoveDecision,
    MoveLimits,
    MoveOption,
    OrdnanceChoice,
    OrdnanceView,
    PhaseName,
    PlacementChoice,
    RepairChoice,
    RepairDecision,
    ScreenChoice,
    ScreensDecision,
    ShipView,
    ShotOption,
    SurrenderDecision,
    SystemView,
)
from sfopt.battles.event_reader import (
    FATES,
    format_repair_target,
    list_fault_names,
    list_round_counts,
    list_steps,
)
from sfopt.battles.events import END_REASONS, Hex
from sfopt.battles.orders import ORBIT_DIRECTIONS, TURN_LETTERS, GrappleEntry
from sfopt.battles.records import NO_INDEX, Array, set_fields
from sfopt.battles.rules import violations
from sfopt.battles.rules.damage import count_repairs, get_available_dcr, get_repair_penalty
from sfopt.battles.rules.fire import can_evade_attack, compute_hit_chance, find_interceptor
from sfopt.battles.rules.geometry import (
    AHEAD_Q,
    AHEAD_R,
    compute_bearing,
    compute_distance,
    find_planet,
    is_blocked,
)
from sfopt.battles.rules.movement import (
    can_choose_launch_facing,
    can_pivot,
    compute_gravity,
    compute_stress_chance,
    get_launch_speed,
    get_max_docking_length,
    get_max_length,
    get_min_length,
    is_exit_hex,
    trace_move,
    validate_orbit,
)
from sfopt.battles.rules.objectives import can_choose_speed, can_grapple, is_in_zone
from sfopt.battles.rules.ordnance import can_lay_from, get_ordnance_number, validate_ordnance_hex
from sfopt.battles.rules.sequence import LIST_HEXES, LIST_SHOTS, STEP_NAMES, has_ship_choice
from sfopt.battles.rules.ships import (
    can_mask,
    can_raise_screen,
    count_rounds,
    get_turn_limit,
    has_berth,
)
from sfopt.battles.runner import BattleRunner
from sfopt.battles.scenario import to_axial
from sfopt.battles.state import (
    ACTIVATE,
    ACTIVE,
    DEFEND,
    DEPLOY,
    DRAW,
    FLY,
    GRAPPLE,
    LAUNCH,
    LAY,
    LEFT,
    MOVE,
    NOT_ENDED,
    ORBIT,
    REPAIR,
    RIGHT,
    SET_SCREENS,
    SHOOT,
    SURRENDER,
    SYSTEM,
    Attack,
    HiddenOrdnance,
    MovePath,
    OrdnanceState,
    Position,
    ShipState,
    ShotChoice,
    append_entry,
)

Outcome = Literal["stay", "exit", "crash"]
# A path's hex, facing, count of hexes beside a planet, and outcome so far.
SearchNode = tuple[int, int, int, int, Outcome]
# The nodes that a search for moves may expand. It suffices for any ship up to about speed 25.
MAX_SEARCH_NODE_COUNT = 300_000
# The step of the sequence of play with which each phase starts.
FIRST_STEPS: dict[PhaseName, str] = {
    "set-up": "roll-speeds",
    "movement": "start-phase",
    "defensive fire": "defensive-fire",
    "offensive fire": "grapple",
    "repair": "rearm",
}


class ViewBuilder:
    """Describes the battle in `runner` as `side` knows it, or with None as both sides do."""

    def __init__(self, battlefield: Battlefield, runner: BattleRunner, side: int | None) -> None:
        self.battlefield, self.runner, self.viewer = battlefield, runner, side
        self.config, self.position = battlefield.config, runner.position
        self.side = NO_INDEX if side is None else side
        self.hidden = HiddenOrdnance.allocate_zeroed() if side is None else runner.hidden[side]

    def _list_ships(self, side: int) -> list[ShipState]:
        limits = self.config.sides[side]
        return [
            ship
            for ship in self.position.ships[limits.first_ship : limits.end_ship]
            if ship.fate == ACTIVE
        ]

    def _list_systems(self, ship: ShipState) -> range:
        return range(
            self.config.ships[ship.index].first_system, self.config.ships[ship.index].end_system
        )

    def _list_map_hexes(self) -> list[Hex]:
        squares = itertools.product(range(self.config.map.columns), range(self.config.map.rows))
        planets = set(self.battlefield.board.planets)
        return [to_axial(square) for square in squares if square not in planets]

    def _get_screen(self, ship: ShipState) -> str | None:
        return None if ship.screen == NO_INDEX else self.battlefield.get_part_code(ship.screen)

    def _list_warheads(self, shot: int) -> list[str]:
        return [warhead.name for warhead in self.battlefield.shots[shot].warheads]

    # The view

    def build_view(self) -> BattleView:
        """Return the side's view."""
        position, board = self.position, self.battlefield.board
        rounds = list_round_counts(self.config, position, [self.hidden])
        active = [
            self._describe_ordnance(group, None)
            for group in position.seekers[: position.seeker_count]
            if group.count
        ]
        systems = self._describe_systems(rounds)
        is_won = position.end_reason != NOT_ENDED and position.winner != DRAW
        return BattleView(
            side=self.viewer,
            turn=position.turn,
            phase=get_phase(position),
            moving_side=position.moving_side,
            columns=board.columns,
            rows=board.rows,
            planets=list(map(to_axial, board.planets)),
            ships=[
                self._describe_ship(ship, systems)
                for ship in position.ships[: self.config.ship_count]
            ],
            ordnance=[*self._list_hidden_ordnance(), *active],
            winner=position.winner if is_won else None,
            end_reason=END_REASONS.get(position.end_reason),
        )

    def _describe_systems(self, rounds: Sequence[int]) -> list[SystemView]:
        """Return every system of the battle. The arrays are read by column, which is faster."""
        count, views = self.config.system_count, []
        specs: Array = np.asarray(self.config.systems)[:count]
        states: Array = np.asarray(self.position.systems)[:count]
        loads: Array = np.asarray(self.config.loads)[: self.config.load_count]
        capacities = loads["capacity"].tolist()
        rows = zip(
            specs[["part", "mount_count", "first_load", "end_load"]].tolist(),
            states[["working", "irreparable"]].tolist(),
            strict=True,
        )
        for index, ((part, mount_count, first, end), (working, irreparable)) in enumerate(rows):
            views.append(
                SystemView(
                    system=index,
                    code=self.battlefield.part_codes[part],
                    mounts=mount_count,
                    working=working,
                    irreparable=irreparable,
                    rounds=sum(rounds[first:end]) if end > first else None,
                    max_rounds=sum(capacities[first:end]),
                )
            )
        return views

    def _describe_ship(self, ship: ShipState, systems: list[SystemView]) -> ShipView:
        undamaged = self.config.ships[ship.index]
        return ShipView(
            ship=ship.index,
            side=ship.side,
            name=self.battlefield.ships[ship.index].name,
            fate=FATES.get(ship.fate),
            at=(ship.q, ship.r),
            facing=ship.facing,
            speed=ship.speed,
            hp=ship.hp,
            armor=ship.armor,
            adf=ship.adf,
            mr=ship.mr,
            dcr=get_available_dcr(self.config, ship),
            max_hp=undamaged.hp,
            max_adf=undamaged.adf,
            max_mr=undamaged.mr,
            faults=list_fault_names(int(ship.faults)),
            screen=self._get_screen(ship),
            is_masked=bool(ship.is_masked),
            is_evading=bool(ship.is_evading),
            orbit=ORBIT_DIRECTIONS.get(ship.orbit_direction),
            base=None if ship.base_ship == NO_INDEX else ship.base_ship,
            steps=list_steps(self.position.paths[ship.index]),
            systems=systems[undamaged.first_system : undamaged.end_system],
        )

    def _list_hidden_ordnance(self) -> list[OrdnanceView]:
        groups = enumerate(self.hidden.groups[: self.hidden.count])
        return [
            self._describe_ordnance(group, get_ordnance_number(self.side, index))
            for index, group in groups
            if group.count
        ]

    def _describe_ordnance(self, group: OrdnanceState, number: int | None) -> OrdnanceView:
        return OrdnanceView(
            number=number,
            ship=group.layer,
            weapon=self.battlefield.get_shot_code(self.config.loads[group.load].shot),
            is_mine=bool(group.kind == MINE),
            at=(group.q, group.r),
            count=group.count,
            speed=group.speed,
        )

    # Decisions

    def build_decision(self) -> Decision:
        """Return the pending decision, which must be this side's."""
        config, position, decision = self.config, self.position, self.position.decision
        ships = self._list_ships(self.side)
        if decision not in (SHOOT, DEFEND):
            ships = [
                ship
                for ship in ships
                if has_ship_choice(
                    config, position, self.hidden, ship, decision, self.runner.scratch
                )
            ]
        header: dict[str, Any] = {"side": self.side, "turn": position.turn}
        if decision == MOVE:
            return MoveDecision(**header, ships=list(map(self._describe_move_limits, ships)))
        if decision == SHOOT:
            shots = [shot for ship in ships for shot in self.list_shots(ship)]
            return FireDecision(
                **header,
                phase="offensive" if self.side == position.moving_side else "defensive",
                shots=shots,
            )
        if decision == DEFEND:
            return self._build_defense_decision(header, ships)
        if decision == SET_SCREENS:
            return ScreensDecision(
                **header,
                ships=list(map(self._describe_screens, ships)),
                can_combine_mask_and_screen=not config.rules.is_mask_a_screen,
            )
        if decision == LAY:
            return LayDecision(
                **header,
                ordnance=[choice for ship in ships for choice in self._iter_ordnance_choices(ship)],
            )
        if decision == ACTIVATE:
            return ActivateDecision(
                **header,
                seekers=[group for group in self._list_hidden_ordnance() if not group.is_mine],
            )
        if decision == LAUNCH:
            return LaunchDecision(**header, ships=list(map(self._describe_launch, ships)))
        if decision == REPAIR:
            return RepairDecision(
                **header,
                repairs=[choice for ship in ships for choice in self._iter_repair_choices(ship)],
                dcr={ship.index: get_available_dcr(config, ship) for ship in ships},
                max_chance=config.rules.repair_fails_from - 1,
            )
        if decision == GRAPPLE:
            pairs = itertools.product(ships, range(config.ship_count))
            return GrappleDecision(
                **header,
                grapples=[
                    GrappleEntry(ship=int(ship.index), target=target)
                    for ship, target in pairs
                    if can_grapple(config, position, ship, target)
                ],
            )
        if decision == SURRENDER:
            return SurrenderDecision(**header, ships=[ship.index for ship in ships])
        if decision == DEPLOY:
            hexes = [
                h for h in self._list_map_hexes() if is_in_zone(config, position, self.side, *h)
            ]
            return DeployDecision(
                **header,
                ships=list(map(self._describe_placement, ships)),
                hexes=hexes,
                orbit_hexes=[h for h in hexes if find_planet(config, *h, 1) != NO_INDEX],
            )
        return EdgeDecision(**header)

    def _describe_placement(self, ship: ShipState) -> PlacementChoice:
        return PlacementChoice(
            ship=ship.index,
            at=(ship.q, ship.r),
            facing=ship.facing,
            speed=ship.speed,
            orbit=ORBIT_DIRECTIONS.get(ship.orbit_direction),
            can_choose_facing=bool(self.config.ships[ship.index].objective != CROSS),
            can_choose_speed=bool(can_choose_speed(self.config, ship)),
        )

    def _describe_screens(self, ship: ShipState) -> ScreenChoice:
        screens = [
            n
            for n in self._list_systems(ship)
            if can_raise_screen(self.config, self.position, ship, n)
        ]
        return ScreenChoice(
            ship=ship.index,
            screens=list(dict.fromkeys(map(self.battlefield.get_part_code, screens))),
            can_mask=bool(can_mask(self.config, self.position, ship)),
            screen=self._get_screen(ship),
            is_masked=bool(ship.is_masked),
        )

    def _describe_launch(self, ship: ShipState) -> LaunchChoice:
        base = self.position.ships[ship.base_ship]
        facings = list(range(6)) if can_choose_launch_facing(self.config, ship) else [base.facing]
        return LaunchChoice(
            ship=ship.index,
            base=base.index,
            facings=facings,
            speed=get_launch_speed(self.config, base),
        )

    def _describe_move_limits(self, ship: ShipState) -> MoveLimits:
        return MoveLimits(
            ship=ship.index,
            min_length=get_min_length(ship),
            max_length=get_max_length(ship),
            mr=get_turn_limit(ship),
            has_extra_turn=bool(get_turn_limit(ship) > ship.mr),
            can_pivot=bool(can_pivot(self.config, ship, FLY, 1)),
            can_pivot_at_rest=bool(
                can_pivot(self.config, ship, FLY, 0) and not get_min_length(ship)
            ),
            is_evading=bool(ship.is_evading),
            forced_turn=None if not ship.forced_turn else "L" if ship.forced_turn == LEFT else "R",
            orbits=[
                name
                for direction, name in ORBIT_DIRECTIONS.items()
                if not validate_orbit(self.config, ship, direction)
            ],
        )

    def _iter_ordnance_choices(self, ship: ShipState) -> Iterator[OrdnanceChoice]:
        config, position = self.config, self.position
        rounds = list_round_counts(config, position, [self.hidden])
        systems = [n for n in self._list_systems(ship) if can_lay_from(config, position, ship, n)]
        for system in {config.systems[n].first_load: n for n in systems}.values():
            launcher, hexes = config.systems[system], self._list_ordnance_hexes(ship, system)
            for load in range(launcher.first_load, launcher.end_load):
                if rounds[load] and hexes:
                    yield OrdnanceChoice(
                        ship=ship.index,
                        weapon=self.battlefield.part_codes[launcher.part],
                        load=load,
                        warheads=self._list_warheads(config.loads[load].shot),
                        is_mine=bool(launcher.kind == MINE),
                        count=rounds[load],
                        hexes=hexes,
                    )

    def _list_ordnance_hexes(self, ship: ShipState, system: int) -> list[Hex]:
        config, position, order = self.config, self.position, self.runner.order
        if position.turn:
            hexes = dict.fromkeys(step[:2] for step in list_steps(position.paths[ship.index]))
            kind = config.systems[system].kind
            return [
                at
                for at in hexes
                if not validate_ordnance_hex(config, position, self.hidden, ship, kind, *at)
            ]
        order.entry_count = 0
        append_entry(order, ship.index, system, NO_INDEX, 1)
        entries: Array = np.asarray(order.entries)[1 : 1 + self.runner.execute_command(LIST_HEXES)]
        return list(entries[["q", "r"]].tolist())

    def _iter_repair_choices(self, ship: ShipState) -> Iterator[RepairChoice]:
        for target in (*range(SYSTEM), *(SYSTEM + index for index in self._list_systems(ship))):
            if count := count_repairs(self.config, self.position, ship, target):
                yield RepairChoice(
                    ship=ship.index,
                    what=format_repair_target(self.battlefield, target),
                    system=target - SYSTEM if target >= SYSTEM else None,
                    count=count,
                    penalty=get_repair_penalty(self.config, target),
                )

    def list_shots(self, ship: ShipState) -> list[ShotOption]:
        """Return every legal shot of `ship`, which may be of either side, in this phase."""
        return list(map(self._describe_shot, self._find_shots(ship).tolist()))

    def list_best_shots(self, ship: ShipState, target: int | None = None) -> list[ShotOption]:
        """Return the shots of `ship` from the best step, at `target` or else at any enemy."""
        rows = self._find_shots(ship)
        rows = rows[rows["is_best_step"] != 0]
        rows = rows if target is None else rows[rows["attack"]["target"] == target]
        return list(map(self._describe_shot, rows.tolist()))

    def _find_shots(self, ship: ShipState) -> Array:
        self.runner.order.subject = ship.index
        count = self.runner.execute_command(LIST_SHOTS)
        return np.asarray(self.runner.scratch.shot_choices[:count])

    def list_arc_hexes(self, system: int, q: int, r: int, facing: int) -> list[Hex]:
        """Return the hexes that the weapon `system` covers from (`q`, `r`) at `facing`."""
        config, spec = self.config, self.config.systems[system]
        if spec.kind > ROCKET:
            return []
        row = config.shots[spec.shot]
        radius = min(int(row.max_range), int(config.map.columns + config.map.rows))
        is_forward, has_planets = bool(row.is_forward), bool(config.map.planet_count)
        return [
            (q + dq, r + dr)
            for dq, dr in itertools.product(range(-radius, radius + 1), repeat=2)
            if compute_distance(dq, dr) <= radius
            and (not is_forward or compute_bearing(config, dq, dr, facing))
            and not (has_planets and is_blocked(config, q, r, q + dq, r + dr))
        ]

    def _describe_shot(self, row: tuple[Any, ...]) -> ShotOption:
        choice = dict(zip(ShotChoice.__annotations__, row, strict=True))
        attack = dict(zip(Attack.__annotations__, choice["attack"], strict=True))
        terms = {
            "range": choice["range_modifier"],
            "dead ahead": choice["dead_ahead_modifier"],
            "combat control": choice["control_modifier"],
            "evasion": choice["evasion_modifier"],
        }
        terms["limit"] = choice["chance"] - choice["base_chance"] - sum(terms.values())
        return ShotOption(
            ship=attack["firer"],
            weapon=self.battlefield.get_shot_code(attack["shot"]),
            target=attack["target"],
            step=choice["step"],
            system=choice["system"],
            load=None if choice["load"] == NO_INDEX else choice["load"],
            count=choice["mount_count"],
            warheads=self._list_warheads(attack["shot"]),
            is_best_step=bool(choice["is_best_step"]),
            at=(attack["q"], attack["r"]),
            target_at=(attack["target_q"], attack["target_r"]),
            range=attack["distance"],
            chance=choice["chance"],
            modifiers={"base": choice["base_chance"]}
            | {name: value for name, value in terms.items() if value},
        )

    def _build_defense_decision(
        self, header: dict[str, Any], ships: Sequence[ShipState]
    ) -> DefenseDecision:
        config, position = self.config, self.position
        attacks, icm_counts = [], dict[int, int]()

        @cache
        def list_interceptors(target: int) -> list[int]:
            launchers = {
                ship.index: find_interceptor(config, position, ship, position.ships[target])
                for ship in ships
            }
            counts = {
                ship: count_rounds(position, config.systems[n])
                for ship, n in launchers.items()
                if n != NO_INDEX
            }
            icm_counts.update(counts)
            return list(counts)

        for index, attack in enumerate(position.attacks[: position.attack_count]):
            target, penalty = position.ships[attack.target], config.shots[attack.shot].icm_penalty
            if target.side == self.side:
                is_evadable = can_evade_attack(config, position, attack)
                attacks.append(
                    IncomingAttack(
                        attack=index,
                        ship=attack.firer,
                        weapon=self.battlefield.get_shot_code(attack.shot),
                        target=attack.target,
                        chance=compute_hit_chance(config, position, attack, 0, target.is_evading),
                        evading_chance=compute_hit_chance(config, position, attack, 0, True)
                        if is_evadable
                        else None,
                        icm_penalty=penalty,
                        interceptors=list_interceptors(attack.target) if penalty else [],
                    )
                )
        evaders = {attack.target for attack in attacks if attack.evading_chance is not None}
        return DefenseDecision(**header, attacks=attacks, icms=icm_counts, evaders=sorted(evaders))

    # Moves

    def list_moves(self, ship: ShipState) -> list[MoveOption]:
        """Return, for each hex, facing and speed in reach of `ship`, the move with the least MR."""
        config, options = self.config, dict[object, MoveOption]()
        bases = [
            base
            for base in self._list_ships(self.side)
            if base.has_moved and has_berth(config, self.position, base, ship)
        ]
        berths: dict[Hex, list[int | None]] = {}
        for base in bases:
            berths.setdefault((int(base.q), int(base.r)), [None]).append(int(base.index))
        max_docking_length = int(get_max_docking_length(config, ship))

        @cache
        def get_stress_chance(length: int, mr_used: int) -> int:
            return min(100, int(compute_stress_chance(config, ship, length, mr_used)))

        for (q, r, facing, _, outcome), mr_used, start, path, length in self._iter_paths(ship):
            chance = 0 if outcome == "crash" else get_stress_chance(length, mr_used)
            can_dock = outcome == "stay" and length <= max_docking_length
            for dock in (can_dock and berths.get((q, r))) or (None,):
                speed = length if dock is None else 0
                key = q, r, facing, speed, dock, outcome
                if key not in options or chance < options[key].stress_chance:
                    options[key] = MoveOption(
                        path, start, None, dock, (q, r), facing, speed, chance, outcome
                    )
        return [*options.values(), *self._iter_orbits(ship)]

    def _iter_orbits(self, ship: ShipState) -> Iterator[MoveOption]:
        move, path = self.runner.scratch.move, self.runner.scratch.path
        facings = range(6) if can_pivot(self.config, ship, ORBIT, 0) else [int(ship.facing)]
        chance = min(100, int(compute_stress_chance(self.config, ship, 0, 0)))
        for (direction, name), facing in itertools.product(ORBIT_DIRECTIONS.items(), facings):
            if validate_orbit(self.config, ship, direction) == violations.LEGAL:
                set_fields(move, kind=ORBIT, length=0, facing=facing, orbit_direction=direction)
                trace_move(self.config, ship, move, path)
                yield MoveOption(
                    "",
                    facing,
                    name,
                    None,
                    list_steps(path)[1][:2],
                    facing,
                    0,
                    chance,
                    get_outcome(path),
                )

    def _iter_paths(self, ship: ShipState) -> Iterator[tuple[SearchNode, int, int, str, int]]:
        """Yield each end of a legal path, with its MR used, first facing, letters and length.

        This is a breadth-first search that keeps the path with the fewest turns to each node.
        Beyond `MAX_SEARCH_NODE_COUNT`, it keeps only an even sample of the nodes of each length.
        """
        config, mr, facing_now = self.config, int(ship.mr), int(ship.facing)
        is_counted, forced_turn, is_evading = (
            not config.rules.has_free_turns,
            int(ship.forced_turn),
            bool(ship.is_evading),
        )
        min_length, turn_limit = int(get_min_length(ship)), int(get_turn_limit(ship))
        gravity, is_exit = (
            cache(partial(compute_gravity, config)),
            cache(partial(is_exit_hex, config, ship)),
        )
        offsets, board = (
            list(zip(AHEAD_Q.tolist(), AHEAD_R.tolist(), strict=True)),
            self.battlefield.board,
        )
        # The rules are slow in Python, so they are asked only about planets and the map's edge.
        planet_hexes = {
            (q + dq, r + dr)
            for q, r in map(to_axial, board.planets)
            for dq, dr in [(0, 0), *offsets]
        }
        open_hexes = _get_map_hexes(board.columns, board.rows) - planet_hexes
        letters = {turn: f"F{letter}" for turn, letter in TURN_LETTERS.items()}

        def list_starts(length: int) -> dict[SearchNode, tuple[int, int, int, str]]:
            facings = range(6) if can_pivot(config, ship, FLY, length) else [facing_now]
            return {
                (int(ship.q), int(ship.r), facing, int(ship.pass_hex_count), "stay"): (
                    0,
                    is_counted * min(mr, (facing - facing_now) % 6, (facing_now - facing) % 6),
                    facing,
                    "",
                )
                for facing in facings
            }

        if not min_length:
            yield from ((node, *value[1:], 0) for node, value in list_starts(0).items())
        frontier, max_length = list_starts(1), int(get_max_length(ship))
        for length in range(1, max_length + 1):
            is_bound = length <= mr
            turns = (
                [forced_turn * is_bound]
                if forced_turn
                else [LEFT, RIGHT]
                if is_evading and is_bound
                else [0, LEFT, RIGHT]
            )
            successors: dict[SearchNode, tuple[int, int, int, str]] = {}
            for (q, r, facing, count, outcome), (
                turn_count,
                mr_used,
                start,
                path,
            ) in frontier.items():
                pull = 0
                if outcome != "crash":
                    q, r = q + offsets[facing][0], r + offsets[facing][1]
                    if (q, r) in open_hexes:
                        count = 0
                    else:
                        is_near = (q, r) in planet_hexes
                        count, pull, is_crash = (
                            map(int, gravity(q, r, facing, count)) if is_near else (0, 0, 0)
                        )
                        outcome = "crash" if is_crash else "exit" if is_exit(q, r) else outcome
                for turn in turns if turn_count < turn_limit else turns[:1]:
                    change = 0 if outcome == "crash" else turn + pull if turn != pull else turn
                    node = q, r, (facing + change) % 6, count, outcome
                    known, total = successors.get(node), turn_count + (turn != 0)
                    if known is None or total < known[0]:
                        cost = turn != 0 or (is_counted and pull != 0)
                        successors[node] = total, mr_used + cost, start, path + letters[turn]
            # The first node is the straightest path, so the sample always has it.
            stride = 1 + len(successors) * max_length // MAX_SEARCH_NODE_COUNT
            frontier = dict(list(successors.items())[::stride]) if stride > 1 else successors
            if length >= min_length:
                yield from ((node, *value[1:], length) for node, value in frontier.items())


@cache
def _get_map_hexes(columns: int, rows: int) -> frozenset[Hex]:
    return frozenset(map(to_axial, itertools.product(range(columns), range(rows))))


def get_phase(position: Position) -> PhaseName:
    """Return the phase that the current step of the sequence of play belongs to."""
    return [n for n, step in FIRST_STEPS.items() if STEP_NAMES.index(step) <= position.cursor][-1]


def get_outcome(path: MovePath) -> Outcome:
    """Return whether `path` crashes, leaves the battle or stays in it."""
    return "crash" if path.is_crash else "exit" if path.exposed_length < path.length else "stay"
