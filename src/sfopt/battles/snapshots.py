"""Compact copies of a battle's state: in memory for undo, and as validated data for files.

Compiled code has no bounds checks, so `import_state` checks the range of every field.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from sfopt.battles.battlefield import Battlefield
from sfopt.battles.config import MAX_MAP_SIZE, MINE, SCREEN, SEEKER, BattleConfig
from sfopt.battles.records import NO_INDEX, Array, Record, set_fields
from sfopt.battles.rules.geometry import compute_distance
from sfopt.battles.rules.sequence import REPORT_CURSOR, STEP_NAMES
from sfopt.battles.rules.ships import is_base
from sfopt.battles.scenario import EDGES, to_axial
from sfopt.battles.state import (
    ADF,
    ARRIVED,
    CONCESSION,
    DEAD_AHEAD,
    DRAW,
    LEFT,
    MAX_ATTACKS,
    MAX_SIDE_ORDNANCE,
    MAX_SPEED,
    RIGHT,
    RUN,
    SYSTEM,
    TRAIL_WORD_BITS,
    Attack,
    BattleState,
    OrdnanceState,
    PathStep,
    ShipState,
    SystemState,
)
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.names import quote_value, resolve_name
from sfopt.common.schema import Schema

HEADER_FIELDS = (
    "cursor",
    "decision",
    "deciding_side",
    "turn",
    "first_side",
    "moving_side",
    "end_reason",
    "winner",
    "seeker_count",
    "attack_count",
)
DICE_FIELDS = ("s0", "s1", "s2", "s3")
MAX_COORDINATE = 10**6
COORDINATES, FACINGS, FLAGS = (range(-MAX_COORDINATE, MAX_COORDINATE + 1), range(6), range(2))
# The fields that a ship's row may omit, with their defaults.
OPTIONAL_SHIP_FIELDS = {"has_extra_turn": 0}

StrictInteger = Annotated[int, Field(strict=True)]
Row = dict[str, StrictInteger]
Domains = Mapping[str, range | Sequence[int]]


class Snapshot(NamedTuple):
    """The used parts of a `BattleState`: a few kilobytes for a duel."""

    header: dict[str, int]
    dice: tuple[int, ...]
    tables: dict[str, Array]
    # Each ship's steps, and its path's exposed length.
    paths: list[tuple[Array, int]]


def _get_tables(config: BattleConfig, state: BattleState) -> dict[str, Array]:
    """Return views of the used prefixes of the arrays in `state`, whose counts must be set."""
    position = state.position
    tables = {
        "edges": position.edges,
        "trails": position.trails[: config.map.rows],
        "ships": position.ships[: config.ship_count],
        "systems": position.systems[: config.system_count],
        "rounds": position.rounds[: config.load_count],
        "seekers": position.seekers[: position.seeker_count],
        "seeker_numbers": state.seeker_numbers[: position.seeker_count],
        "attacks": position.attacks[: position.attack_count],
        "hidden_a": state.hidden[0].groups[: state.hidden[0].count],
        "hidden_b": state.hidden[1].groups[: state.hidden[1].count],
    }
    return {name: np.asarray(table) for name, table in tables.items()}


def take_snapshot(config: BattleConfig, state: BattleState) -> Snapshot:
    """Return a copy of `state`."""
    position = state.position
    paths: Array = np.asarray(position.paths)[: config.ship_count]
    columns = zip(
        paths["steps"], paths["length"].tolist(), paths["exposed_length"].tolist(), strict=True
    )
    return Snapshot(
        {name: int(getattr(position, name)) for name in HEADER_FIELDS},
        tuple(int(getattr(state.dice, name)) for name in DICE_FIELDS),
        {name: table.copy() for name, table in _get_tables(config, state).items()},
        [(steps[: length + 1].copy(), exposed_length) for steps, length, exposed_length in columns],
    )


def restore_snapshot(config: BattleConfig, state: BattleState, snapshot: Snapshot) -> None:
    """Make `state` equal to `snapshot`."""
    set_fields(state.position, **snapshot.header)
    set_fields(state.dice, **dict(zip(DICE_FIELDS, snapshot.dice, strict=True)))
    state.hidden[0].count, state.hidden[1].count = (
        len(snapshot.tables[name]) for name in ("hidden_a", "hidden_b")
    )
    for name, table in _get_tables(config, state).items():
        table[...] = snapshot.tables[name]
    paths: Array = np.asarray(state.position.paths)
    for index, (steps, exposed_length) in enumerate(snapshot.paths):
        paths["steps"][index, : len(steps)] = steps
        paths["length"][index], paths["exposed_length"][index] = len(steps) - 1, exposed_length


class PathData(Schema):
    """One ship's path in this phase."""

    steps: Annotated[tuple[Row, ...], Field(min_length=1, max_length=MAX_SPEED + 1)]
    exposed_length: StrictInteger


class StateData(Schema):
    """A battle's state in a file. A row has the fields of its record in `state.py`."""

    step: str
    turn: StrictInteger
    first_side: StrictInteger
    moving_side: StrictInteger
    end_reason: StrictInteger
    winner: StrictInteger
    dice: tuple[StrictInteger, StrictInteger, StrictInteger, StrictInteger]
    edges: tuple[StrictInteger, StrictInteger]
    # The words of `Position.trails`, in row-major order.
    trails: tuple[StrictInteger, ...]
    ships: tuple[Row, ...]
    systems: tuple[Row, ...]
    rounds: tuple[StrictInteger, ...]
    paths: tuple[PathData, ...]
    seekers: tuple[Row, ...]
    seeker_numbers: tuple[StrictInteger, ...]
    attacks: Annotated[tuple[Row, ...], Field(max_length=MAX_ATTACKS - 1)]
    hidden_a: Annotated[tuple[Row, ...], Field(max_length=MAX_SIDE_ORDNANCE)]
    hidden_b: Annotated[tuple[Row, ...], Field(max_length=MAX_SIDE_ORDNANCE)]


def export_state(snapshot: Snapshot) -> StateData:
    """Return `snapshot` as data for a file."""
    header = {
        name: value for name, value in snapshot.header.items() if name in StateData.model_fields
    }
    tables = {name: _export_table(table) for name, table in snapshot.tables.items()}
    paths = [
        {"steps": _export_table(steps), "exposed_length": length}
        for steps, length in snapshot.paths
    ]
    return StateData.read(
        header
        | tables
        | {"step": STEP_NAMES[snapshot.header["cursor"]], "dice": snapshot.dice, "paths": paths}
    )


def _export_table(table: Array) -> list[Any]:
    if not table.dtype.names:
        return list(table.ravel().tolist())
    return [dict(zip(table.dtype.names, map(int, row), strict=True)) for row in table.tolist()]


def import_state(battlefield: Battlefield, data: StateData) -> Snapshot:
    """Return the snapshot in `data`. Raises `InputError`, naming the field, if any is invalid."""
    data = data.replace(ships=tuple(OPTIONAL_SHIP_FIELDS | row for row in data.ships))
    config, checker = battlefield.config, _StateChecker(battlefield, data)
    with annotate_field("step"):
        cursor = STEP_NAMES.index(resolve_name(data.step, STEP_NAMES, "step"))
    checker.check_header(cursor)
    checker.check_tables()
    checker.check_ordnance()
    header = {name: getattr(data, name, 0) for name in HEADER_FIELDS}
    header |= {
        "cursor": cursor,
        "seeker_count": len(data.seekers),
        "attack_count": len(data.attacks),
    }
    records = {"ships": ShipState, "systems": SystemState, "attacks": Attack} | dict.fromkeys(
        ("seekers", "hidden_a", "hidden_b"), OrdnanceState
    )
    tables = {name: _import_table(getattr(data, name), record) for name, record in records.items()}
    tables |= {
        name: np.array(getattr(data, name), np.int64)
        for name in ("edges", "rounds", "seeker_numbers")
    }
    tables["trails"] = np.reshape(data.trails, (config.map.rows, 2, -1))
    paths = [(_import_table(path.steps, PathStep), path.exposed_length) for path in data.paths]
    return Snapshot(header, data.dice, tables, paths)


def _import_table(rows: Sequence[Row], record: type[Record]) -> Array:
    return np.array(
        [tuple(row[name] for name in record.__annotations__) for row in rows], record.dtype
    )


def _check_value(field: str, value: int, domain: range | Sequence[int]) -> None:
    if value not in domain:
        is_span = isinstance(domain, range) and len(domain) > 1
        expected = (
            f"from {domain[0]:,} to {domain[-1]:,}" if is_span else " or ".join(map(str, domain))
        )
        raise InputError(f"must be {expected or 'absent'}, not {quote_value(value)}", field=field)


def _check_row(field: str, row: Mapping[str, int], domains: Domains) -> None:
    if odd_keys := row.keys() ^ domains.keys():
        raise InputError(f"the key {quote_value(min(odd_keys))} is missing or unknown", field=field)
    for name, domain in domains.items():
        _check_value(f"{field}.{name}", row[name], domain)


class _StateChecker:
    def __init__(self, battlefield: Battlefield, data: StateData) -> None:
        self.battlefield, self.config, self.data = battlefield, battlefield.config, data
        self.turns, self.ships = (
            range(self.config.rules.max_turns + 1),
            range(self.config.ship_count),
        )

    def check_header(self, cursor: int) -> None:
        data, config = self.data, self.config
        turns = (
            self.turns
            if data.end_reason
            else self.turns[1:]
            if cursor > REPORT_CURSOR + 1
            else self.turns[:1]
        )
        domains = {
            "turn": turns,
            "first_side": FLAGS,
            "moving_side": FLAGS,
            "end_reason": range(CONCESSION + 1),
            "winner": range(DRAW, 2),
        }
        for name, domain in domains.items():
            _check_value(name.replace("_", "-"), getattr(data, name), domain)
        lengths = {
            "ships": config.ship_count,
            "paths": config.ship_count,
            "systems": config.system_count,
            "rounds": config.load_count,
            "trails": config.map.rows * 2 * (MAX_MAP_SIZE // TRAIL_WORD_BITS),
            "seeker_numbers": len(data.seekers),
        }
        for name, length in lengths.items():
            if len(getattr(data, name)) != length:
                raise InputError(
                    f"must have {length:,} entries, not {len(getattr(data, name)):,}",
                    field=name.replace("_", "-"),
                )
        sizes = {
            "dice": 2**32,
            "edges": len(EDGES),
            "trails": 2**TRAIL_WORD_BITS,
            "seeker_numbers": 2 * MAX_SIDE_ORDNANCE,
        }
        for name, size in sizes.items():
            for number, value in enumerate(getattr(data, name), start=1):
                _check_value(f"{name.replace('_', '-')}[{number}]", value, range(size))

    def check_tables(self) -> None:
        data, config = self.data, self.config
        for index, (row, path) in enumerate(zip(data.ships, data.paths, strict=True)):
            _check_row(f"ships[{index + 1}]", row, self._get_ship_domains(index, row))
            _check_value(
                f"paths[{index + 1}].exposed-length", path.exposed_length, range(len(path.steps))
            )
            for number, step in enumerate(path.steps, start=1):
                _check_row(
                    f"paths[{index + 1}].steps[{number}]",
                    step,
                    {"q": COORDINATES, "r": COORDINATES, "facing": FACINGS},
                )
        for index, row in enumerate(data.systems):
            counts = range(config.systems[index].mount_count + 1)
            domains = {
                "working": counts,
                "irreparable": range(len(counts) - row.get("working", 0)),
                "fired": range(2 * len(counts)),
                "fired_turn": self.turns,
            }
            _check_row(f"systems[{index + 1}]", row, domains)
        for index, count in enumerate(data.rounds):
            _check_value(f"rounds[{index + 1}]", count, range(config.loads[index].capacity + 1))
        domains = dict.fromkeys(("q", "r", "target_q", "target_r"), COORDINATES) | {
            "firer": self.ships,
            "target": self.ships,
            "kind": range(SEEKER + 1),
            "shot": range(len(self.battlefield.shots)),
            "facing": FACINGS,
            "distance": range(MAX_COORDINATE),
            "bearing": range(DEAD_AHEAD + 1),
            "icm_count": range(MAX_COORDINATE),
        }
        for number, row in enumerate(data.attacks, start=1):
            _check_row(f"attacks[{number}]", row, domains)

    def _get_ship_domains(self, index: int, row: Row) -> Domains:
        config, spec, initial = (
            self.config,
            self.config.ships[index],
            self.battlefield.initial.ships[index],
        )
        side = config.sides[initial.side]
        bases = [
            n
            for n in range(side.first_ship, side.end_ship)
            if n != index and is_base(config.ships[n]) and not spec.is_station
        ]
        screens = [
            n for n in range(spec.first_system, spec.end_system) if config.systems[n].kind == SCREEN
        ]
        planets = [
            n
            for n, (q, r) in enumerate(map(to_axial, self.battlefield.board.planets))
            if compute_distance(q - row.get("q", 0), r - row.get("r", 0)) <= 1
        ]
        is_orbiting = row.get("orbit_planet") != NO_INDEX
        return {
            "index": [index],
            "side": [int(initial.side)],
            "fate": range(ARRIVED + 1),
            **dict.fromkeys(("q", "r", "drop_q", "drop_r"), COORDINATES),
            "facing": FACINGS,
            "screen": [NO_INDEX, *screens],
            "base_ship": [NO_INDEX, *bases],
            "orbit_planet": [NO_INDEX, *planets],
            "orbit_direction": [LEFT, RIGHT] if is_orbiting else [0],
            "speed": range(1 if is_orbiting or spec.is_station else MAX_SPEED + 1),
            **{
                name: range(max(getattr(spec, name), getattr(initial, name)) + 1)
                for name in ("hp", "adf", "mr")
            },
            "armor": range(initial.armor + 1),
            "faults": range(1 << ADF),
            "irreparable": range(1 << SYSTEM),
            **dict.fromkeys(("mask_turn", "dock_turn", "attacked_turn"), self.turns),
            "forced_turn": range(LEFT, RIGHT + 1),
            "pass_hex_count": range(4),
            "mission": range(RUN + 1),
            "has_extra_turn": range(2 if spec.extra_turn_chance else 1),
            **dict.fromkeys(("has_drop_hex", "is_masked", "is_evading", "has_moved"), FLAGS),
        }

    def check_ordnance(self) -> None:
        data, config, rounds = self.data, self.config, list(self.data.rounds)
        layers = [range(side.first_ship, side.end_ship) for side in config.sides]
        tables = (
            ("hidden-a", data.hidden_a, layers[0]),
            ("hidden-b", data.hidden_b, layers[1]),
            ("seekers", data.seekers, self.ships),
        )
        for name, rows, ships in tables:
            is_hidden = name != "seekers"
            for number, row in enumerate(rows, start=1):
                field = f"{name}[{number}]"
                _check_value(f"{field}.layer", row.get("layer", NO_INDEX), ships)
                spec = config.ships[row["layer"]]
                launchers = [
                    s
                    for s in config.systems[spec.first_system : spec.end_system]
                    if s.kind == row.get("kind")
                ]
                loads = [
                    load
                    for system in launchers
                    for load in range(system.first_load, system.end_load)
                ]
                load = row.get("load", NO_INDEX)
                max_count = (
                    0
                    if load not in loads
                    else rounds[load]
                    if is_hidden
                    else config.loads[load].capacity
                )
                _check_row(
                    field,
                    row,
                    {
                        "kind": [MINE, SEEKER] if is_hidden else [SEEKER],
                        "layer": ships,
                        "load": loads,
                        "count": range(max_count + 1),
                        "q": COORDINATES,
                        "r": COORDINATES,
                        "speed": range(
                            1
                            if is_hidden
                            else config.rules.seeker_top_speed
                            + config.rules.seeker_acceleration
                            + 1
                        ),
                    },
                )
                rounds[load] -= row["count"] * is_hidden
        if len(data.seekers) > sum(not row["count"] for row in (*data.hidden_a, *data.hidden_b)):
            raise InputError("has more groups than were laid and activated", field="seekers")
