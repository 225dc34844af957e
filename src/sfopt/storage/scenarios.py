"""Loading of scenario files and of the ships that they specify."""

from pathlib import Path
from typing import Any

from sfopt.battles.scenario import Deployment, Scenario
from sfopt.common.errors import annotate_field
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.ships import Ship, parse_printed_ships
from sfopt.storage.files import read_toml
from sfopt.storage.kinds import SCENARIO, expect_file_kind
from sfopt.storage.requests import resolve_named_file, resolve_relative_path
from sfopt.storage.ships import DEFAULT_SHIP_NAME, resolve_ships

DEFAULT_SCENARIO = "duel"


def read_scenario(source: "str | Path | dict[str, Any] | Scenario | None") -> Scenario:
    """Load a scenario from `source`: a bundled name, a path, a table, or None for the duel."""
    if isinstance(source, Scenario):
        return source
    with annotate_field("scenario"):
        if isinstance(source, dict):
            return Scenario.read(source)
        path = resolve_named_file(source or DEFAULT_SCENARIO, "battles", "scenario")
    table = read_toml(path)
    with expect_file_kind(SCENARIO, path, table):
        scenario = Scenario.read(table)
    sides = (side.replace(ships=_resolve_ship_paths(path, side.ships)) for side in scenario.sides)
    return scenario.replace(sides=tuple(sides))


def _resolve_ship_paths(scenario_path: Path, ships: Any) -> Any:
    if isinstance(ships, list):
        return [resolve_relative_path(scenario_path, ship) for ship in ships]
    return resolve_relative_path(scenario_path, ships)


def load_scenario_ships(
    scenario: Scenario, side_index: int, rulebook: KnightHawks[Any]
) -> list[Ship]:
    """Return the ships that `scenario` specifies for side `side_index`, excluding its runners."""
    side = scenario.sides[side_index]
    ships: list[Ship] = []
    with annotate_field(f"scenario.sides[{side_index + 1}]"):
        if side.ships is not None:
            ships += resolve_ships(side.ships, rulebook)
        if side.stat_blocks.strip():
            ships += parse_printed_ships(side.stat_blocks, rulebook, DEFAULT_SHIP_NAME)
    return ships


def has_own_ships(side: Deployment) -> bool:
    """Return whether a scenario brings ships for `side`, apart from runners and wards."""
    return side.ships is not None or bool(side.stat_blocks.strip())


def adapt_scenario(scenario: Scenario) -> Scenario:
    """Return `scenario` with a briefing that suits other ships than any that it brings."""
    if not any(map(has_own_ships, scenario.sides)):
        return scenario

    def adapt_side(side: Deployment) -> Deployment:
        sentences = {
            "Be the last side left.": True,
            "Fighters alone only draw.": not scenario.fighters_hold_the_field,
            f"If only the escorted ship gets away, it is a {side.escape}.": side.runners.strip(),
        }
        objective = " ".join(text for text, applies in sentences.items() if applies)
        return side.replace(name="", objective=side.objective if side.protects else objective)

    return scenario.replace(
        about="The map, set-up and rules of this scenario, with the ships listed here.",
        sides=tuple(map(adapt_side, scenario.sides)),
    )
