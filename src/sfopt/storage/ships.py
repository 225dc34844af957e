"""Resolution of ship arguments (names, paths, tables, designs and results) to `Ship` objects."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

from sfopt.common.errors import InputError, Problem, annotate_field, annotate_source
from sfopt.common.messages import Message, Option
from sfopt.common.names import lookup_name, pluralize_name, quote_value
from sfopt.core.rulebook import Report, Rulebook
from sfopt.fleets.fleet import Encounter, Fleet
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.knight_hawks.statblocks.printed_stats import (
    index_official_fleet_names,
    index_official_ship_names,
)
from sfopt.games.ships import (
    MAX_SHIP_COUNT,
    KnightHawksShip,
    Ship,
    ShipT,
    build_designed_ship,
    build_official_ship,
    parse_printed_ships,
    require_knight_hawks_ships,
    strip_fleet_prefix,
)
from sfopt.games.sides import assign_ship_numbers
from sfopt.storage.designs import read_design
from sfopt.storage.files import (
    STANDARD_INPUT,
    derive_label,
    format_source_name,
    is_file,
    parse_toml,
    read_text,
)
from sfopt.storage.fleets import read_fleet
from sfopt.storage.kinds import DESIGN, FLEET, detect_file_kind, expect_file_kind, is_toml
from sfopt.storage.rulebooks import open_saved_rulebook

DEFAULT_SHIP_NAME = "Ship"
COUNTED_NAME_PATTERN = re.compile(r"\s*(\d{1,9})\s*[x×* ]\s*(.+)", re.IGNORECASE)


@runtime_checkable
class ShipContainer(Protocol):
    """A result that contains ships, such as an `Answer` or a `Fleet`."""

    @property
    def ships(self) -> Sequence[Ship | Report]:
        """The ships or designs in the result."""


# An official class, a task force, a list such as "2xfrigate,scout", a path, a design's table,
# a design, a ship, the result of a call, or an iterable of these.
Ships: TypeAlias = "str | Path | dict[str, Any] | Report | Ship | ShipContainer | Iterable[Ships]"


def resolve_ships(source: Ships, rulebook: Rulebook[Any]) -> list[Ship]:
    """Return the ships in `source`, each under its own rule system.

    The explicit rulings and the house rules of `rulebook` override those of ships of its system.
    """
    if isinstance(source, str):
        return _parse_ship_list(source, rulebook)
    if isinstance(source, Path):
        return assign_ship_numbers(_read_ships_file(source, rulebook))
    if isinstance(source, dict):
        return _read_ships_table(source, rulebook, DEFAULT_SHIP_NAME)
    if isinstance(source, Report):
        return [_apply_rule_overrides(build_designed_ship(source, DEFAULT_SHIP_NAME), rulebook)]
    if isinstance(source, Ship):
        return [_apply_rule_overrides(source, rulebook)]
    if isinstance(source, ShipContainer):
        if not source.ships:
            raise InputError(f"this {type(source).__name__} holds no ship")
        return resolve_ships(source.ships, rulebook)
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise InputError(f"{quote_value(source)} is not a ship, or the name or path of one")
    return [ship for element in source for ship in resolve_ships(element, rulebook)]


def resolve_single_ship(source: Ships, rulebook: Rulebook[Any]) -> Ship:
    """Return the only ship in `source`. Raises `InputError` unless there is exactly one."""
    ships = resolve_ships(source, rulebook)
    if len(ships) == 1:
        return ships[0]
    message = Message("holds {} ships, but exactly 1 is required", len(ships))
    if ships:
        message = Message("{}; select it with {}", message, Option("ship", "NAME"))
    source_name = str(source) if isinstance(source, str | Path) else ""
    raise InputError(Problem(message, source=source_name))


def resolve_side(source: Ships, rulebook: Rulebook[Any]) -> list[Ship]:
    """Return the ships in `source` with unique names, in the engagement of `rulebook`.

    Raises `InputError` unless there are 1 to `MAX_SHIP_COUNT` ships.
    """
    ships = resolve_ships(source, rulebook)
    if not 0 < len(ships) <= MAX_SHIP_COUNT:
        raise InputError(_format_side_size_error(len(ships)))
    return assign_ship_numbers(ship.with_engagement_of(rulebook) for ship in ships)


def load_battle_side(source: Ships, rulebook: Rulebook[Any]) -> list[KnightHawksShip]:
    """Return `source` as a battle side or a fleet. Raises `InputError` for another game's ship."""
    return require_knight_hawks_ships(resolve_side(source, rulebook))


def load_opposing_side(
    source: Ships, request_rulebook: Rulebook[Any], opponent_rulebook: Rulebook[Any]
) -> list[KnightHawksShip]:
    """Load `source` under `request_rulebook`, so that its opponent's rules do not override its own.

    `opponent_rulebook` is used only if the side names a class or part that the first lacks.
    """
    try:
        return load_battle_side(source, request_rulebook)
    except InputError:
        return load_battle_side(source, opponent_rulebook)


def resolve_fleet(source: "Ships | None", rulebook: Rulebook[Any]) -> Fleet | None:
    """Return the fleet if `source` is a `Fleet`, a fleet table or a fleet file, or else None."""
    if isinstance(source, str | Path) and _is_readable(source):
        return _read_fleet_file(Path(source), rulebook)
    if isinstance(source, dict) and detect_file_kind(source) == FLEET:
        return read_fleet(source, rulebook)
    return source if isinstance(source, Fleet) else None


def resolve_encounter(source: "Ships | None", rulebook: Rulebook[Any]) -> Encounter | None:
    """Return the encounter of the fleet in `source`, or None if there is no fleet or encounter."""
    fleet = resolve_fleet(source, rulebook)
    return fleet.encounter if fleet else None


def filter_ships_by_name(
    ships: Sequence[ShipT], name: str | None, field: str = "ship"
) -> list[ShipT]:
    """Return the ship called `name`, with or without its fleet prefix, or all `ships` for None.

    Raises `InputError` for `field` if no ship has that name.
    """
    if name is None:
        return list(ships)
    ships_by_name = {strip_fleet_prefix(ship.name): ship for ship in ships}
    ships_by_name |= {ship.name: ship for ship in ships}
    with annotate_field(field):
        return [lookup_name(name, ships_by_name, "ship")]


def _format_side_size_error(ship_count: int) -> str:
    return f"a side has from 1 to {MAX_SHIP_COUNT:,} ships, not {ship_count:,}"


def _is_readable(name: str | Path) -> bool:
    return str(name) == str(STANDARD_INPUT) or is_file(name)


def _apply_rule_overrides(ship: Ship, overrides: Rulebook[Any]) -> Ship:
    rulebook = ship.rulebook
    if rulebook is overrides or rulebook.name != overrides.name:
        return ship
    if not (overrides.explicit_rulings or overrides.figures.house_rules):
        return ship
    return ship.with_rulebook(
        open_saved_rulebook(
            rulebook.name, rulebook.explicit_rulings, rulebook.figures.house_rules, overrides
        )
    )


def _parse_ship_list(text: str, rulebook: Rulebook[Any]) -> list[Ship]:
    """Parse `text`, which is a path or a comma-separated list such as "2xfrigate,scout"."""
    entries = [text] if is_file(text) else [entry for entry in text.split(",") if entry.strip()]
    side: list[Ship] = []
    for entry in entries:
        match = None if is_file(entry) else COUNTED_NAME_PATTERN.fullmatch(entry)
        count, name = (int(match[1]), match[2]) if match else (1, entry)
        ships = _resolve_ship_name(name.strip(), rulebook)
        added_count = count * len(ships)
        if not added_count:
            raise InputError(f"{quote_value(entry)}: {_format_side_size_error(0)}")
        if (total_count := len(side) + added_count) > MAX_SHIP_COUNT:
            raise InputError(f"{quote_value(entry)}: {_format_side_size_error(total_count)}")
        side += ships * count
    if not side:
        raise InputError(f"{quote_value(text)} names no ship")
    return assign_ship_numbers(side)


def _resolve_ship_name(name: str, rulebook: Rulebook[Any]) -> list[Ship]:
    """Return the ships of the file, official class or task force `name`."""
    if _is_readable(name):
        return _read_ships_file(Path(name), rulebook)
    if re.search(r"[./\\]", name) or not isinstance(rulebook, KnightHawks):
        raise InputError(Problem("is not a file", source=name))
    catalog = rulebook.catalog
    classes = {
        spelling: {key: 1}
        for class_name, key in index_official_ship_names(catalog).items()
        for spelling in (class_name, pluralize_name(class_name))
    }
    task_forces = {
        force_name: catalog.forces[key].ships
        for force_name, key in index_official_fleet_names(catalog).items()
    }
    counts = lookup_name(name, classes | task_forces, "ship or file")
    return [
        build_official_ship(rulebook, key) for key, count in counts.items() for _ in range(count)
    ]


def _read_fleet_file(path: Path, rulebook: Rulebook[Any]) -> Fleet | None:
    """Load the fleet at `path`, or return None if the file is of another kind."""
    text = read_text(path)
    if not is_toml(path.name, text):
        return None
    source_name = format_source_name(path)
    with annotate_source(source_name):
        fleet = resolve_fleet(parse_toml(text), rulebook)
    if fleet is None:
        return None
    return replace(fleet, ships=tuple(_with_source(fleet.ships, source_name)))


def _read_ships_file(path: Path, rulebook: Rulebook[Any]) -> list[Ship]:
    text = read_text(path)
    source_name = format_source_name(path)
    default_name = DEFAULT_SHIP_NAME if path == STANDARD_INPUT else derive_label(path)
    with annotate_source(source_name):
        if not is_toml(path.name, text):
            return list(parse_printed_ships(text, rulebook, default_name))
        table = parse_toml(text)
    expected_kind = FLEET if detect_file_kind(table) == FLEET else DESIGN
    with expect_file_kind(expected_kind, source_name, table):
        return _with_source(_read_ships_table(table, rulebook, default_name), source_name)


def _read_ships_table(
    table: dict[str, Any], rulebook: Rulebook[Any], default_name: str
) -> list[Ship]:
    if detect_file_kind(table) == FLEET:
        return list(read_fleet(table, rulebook).ships)
    return [build_designed_ship(read_design(table, rulebook), default_name)]


def _with_source(ships: Iterable[ShipT], source_name: str) -> list[ShipT]:
    return [replace(ship, source=source_name) for ship in ships]
