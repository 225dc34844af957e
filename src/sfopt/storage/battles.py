"""Battle files: JSON with the rules, scenario, ships, state and events of a session."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from sfopt.battles.config import MAX_SIDE_SHIPS
from sfopt.battles.events import Event
from sfopt.battles.scenario import Scenario
from sfopt.battles.session import BattleSession
from sfopt.battles.sides import BattleSetup, Contest
from sfopt.battles.snapshots import StateData, export_state, import_state
from sfopt.common.errors import InputError, annotate_field, annotate_source
from sfopt.common.fields import Seed
from sfopt.common.names import quote_value
from sfopt.core.rulebook import Rulebook
from sfopt.fleets.fleet import build_fleet_from_ships
from sfopt.games.shared_rules import get_default_rulebook
from sfopt.games.ships import KnightHawksShip, require_knight_hawks_rules
from sfopt.games.sides import assign_ship_numbers
from sfopt.solver.clock import Clock
from sfopt.storage.atomic_writer import write_file
from sfopt.storage.designs import RuleSettings, build_rule_settings
from sfopt.storage.files import format_source_name, read_text
from sfopt.storage.fleets import build_fleet_table, read_fleet

BATTLE_FORMAT_VERSION = 1
MAX_BATTLE_FILE_BYTES = 20_000_000

# One side's ships in order, as one fleet table for each run of identical ships.
FleetTables = Annotated[tuple[dict[str, Any], ...], Field(min_length=1, max_length=MAX_SIDE_SHIPS)]
SkillLevel = Annotated[int, Field(strict=True, ge=0, le=6)] | None


class BattleFile(RuleSettings):
    """The contents of a battle file, apart from its `format`."""

    kind: Literal["battle"]
    seed: Seed
    scenario: Scenario
    skills: tuple[SkillLevel, SkillLevel]
    sides: tuple[FleetTables, FleetTables]
    state: StateData
    events: tuple[Event, ...]
    # Who was playing in the app. The library ignores it.
    app: dict[str, Any] = {}


def write_battle(session: BattleSession, path: str | Path, *, force: bool) -> None:
    """Write `session` to `path` atomically. Overwrite an existing file only if `force` is true."""
    with annotate_source(path):
        write_file(path, serialize_battle(session), force=force)


def read_battle(path: Path, clock: Clock) -> BattleSession:
    """Return the session in the file at `path`, or raise `InputError` that names the field."""
    text = read_text(path, MAX_BATTLE_FILE_BYTES)
    with annotate_source(format_source_name(path)):
        return parse_battle(text, clock)


def read_app_table(text: str) -> dict[str, Any]:
    """Return the `app` table of `text`, which must be a valid battle file."""
    return dict(json.loads(text).get("app", {}))


def serialize_battle(session: BattleSession, app_table: dict[str, Any] | None = None) -> str:
    """Return the text of a file for `session`, with any `app_table`. It has no undo history."""
    if not isinstance(session, BattleSession):
        raise InputError(f"session must be a BattleSession, not {type(session).__name__}")
    setup, contest = session.setup, session.setup.contest
    table = {
        "format": BATTLE_FORMAT_VERSION,
        "kind": "battle",
        **build_rule_settings(contest.rulebook),
        "seed": setup.seed,
        "scenario": contest.scenario.to_table_without_ships(),
        "skills": contest.skills,
        "sides": [_build_fleet_tables(side, setup.seed) for side in setup.own_sides],
        "state": export_state(session.take_snapshot()).model_dump(by_alias=True),
        "events": [event.model_dump() for event in session.events],
        **({"app": app_table} if app_table else {}),
    }
    text = json.dumps(table, separators=(",", ":")) + "\n"
    if len(text) > MAX_BATTLE_FILE_BYTES:
        raise InputError(f"would be larger than the limit of {MAX_BATTLE_FILE_BYTES:,} bytes")
    return text


def _build_fleet_tables(ships: Sequence[KnightHawksShip], seed: int) -> list[dict[str, Any]]:
    # Numbers are assigned again on loading, across the side and then across both sides.
    ships = [replace(ship, name=ship.base_name or ship.name) for ship in ships]
    runs = groupby(
        ships,
        lambda ship: (
            ship.design_key,
            ship.ship_class or ship.name,
            ship.rulebook,
            ship.fleet,
            ship.role,
        ),
    )
    fleets = (build_fleet_from_ships(list(run)) for _, run in runs)
    return [
        build_fleet_table(fleet) | ({} if fleet.ships[0].fleet else {"seed": seed})
        for fleet in fleets
    ]


def parse_battle(text: str, clock: Clock) -> BattleSession:
    """Return the session in `text`, after checking every field."""
    try:
        table = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not valid JSON: {error}") from None
    if not isinstance(table, dict) or table.get("kind") != "battle":
        raise InputError('is not a battle file, which has "kind": "battle"')
    if (version := table.pop("format", None)) != BATTLE_FORMAT_VERSION:
        problem = (
            f"this sfopt reads battle format {BATTLE_FORMAT_VERSION}, not {quote_value(version)}"
        )
        raise InputError(problem, field="format")
    file = BattleFile.read(table)
    rulebook = require_knight_hawks_rules(file.open_rulebook(None), "a battle")
    first, second = (_read_side(file, side, get_default_rulebook(rulebook)) for side in (0, 1))
    setup = BattleSetup(Contest(rulebook, file.scenario, file.skills), (first, second), file.seed)
    with annotate_field("state"):
        snapshot = import_state(setup.lineup.battlefield, file.state)
    _check_events(file.events, len(file.state.ships))
    return BattleSession(setup, clock, snapshot, file.events)


def _read_side(file: BattleFile, side: int, rulebook: Rulebook[Any]) -> list[KnightHawksShip]:
    ships: list[KnightHawksShip] = []
    for number, table in enumerate(file.sides[side], start=1):
        with annotate_field(f"sides[{side + 1}][{number}]"):
            ships += read_fleet(table, rulebook).ships
            if len(ships) > MAX_SIDE_SHIPS:
                raise InputError(f"a side has at most {MAX_SIDE_SHIPS} ships")
    return assign_ship_numbers(ships)


def _check_events(events: Sequence[Event], ship_count: int) -> None:
    limits = dict.fromkeys(("ship", "target", "base", "aboard"), ship_count) | {
        "side": 2,
        "winner": 2,
    }
    for number, event in enumerate(events, start=1):
        for name, value in vars(event).items():
            if name in limits and value is not None and not 0 <= value < limits[name]:
                problem = f"must be from 0 to {limits[name] - 1}, not {quote_value(value)}"
                raise InputError(problem, field=f"events[{number}].{name}")
