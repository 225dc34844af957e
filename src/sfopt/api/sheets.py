"""Rendered pages: record sheets, owner's sheets, character sheets and battle replays."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from sfopt.api.crews import crews as generate_crews
from sfopt.api.crews import with_party
from sfopt.api.parties import PartyInput, load_party
from sfopt.api.rules import book_for
from sfopt.api.ships import load, load_single_ship
from sfopt.common.errors import InputError
from sfopt.common.messages import Message, Option
from sfopt.core.request import Request, RequestArgument
from sfopt.crew.roster import Crew, CrewOptions
from sfopt.fleets.fleet import build_fleet_from_ships
from sfopt.games.ships import Ship, require_knight_hawks_ships
from sfopt.games.sides import assign_ship_numbers, resolve_seed
from sfopt.output.sheets.character import (
    build_character_sheet,
    build_member_sheet,
    build_party_sheets,
)
from sfopt.output.sheets.owner import build_owner_tables
from sfopt.output.sheets.renderer import render_character_sheets, render_sheets
from sfopt.storage.files import cache_pipe_reads
from sfopt.storage.rulebooks import open_requested_rulebook
from sfopt.storage.ships import Ships, resolve_fleet, resolve_side

if TYPE_CHECKING:
    from sfopt.api.battles import ScenarioInput
    from sfopt.battles.sides import Battle

DEFAULT_TITLE = "Record sheets"


class RenderedPage(NamedTuple):
    """The text of a page, the ships that it was rendered for, and the seed of their crews."""

    text: str
    ships: list[Ship]
    seed: int


def html_sheets(ships: Ships, crews: Sequence[Crew] = (), title: str = DEFAULT_TITLE) -> str:
    """Return record sheets as self-contained HTML. `crews` is empty or has one crew per ship."""
    return render_sheets("html", title, *_resolve_ships_and_crews(ships, crews))


def markdown_sheets(ships: Ships, crews: Sequence[Crew] = (), title: str = DEFAULT_TITLE) -> str:
    """Return record sheets as Markdown. `crews` is empty or has one crew per ship."""
    return render_sheets("md", title, *_resolve_ships_and_crews(ships, crews))


def owners_sheet(
    ship: Ships,
    options: CrewOptions | None = None,
    *,
    seed: int | None = None,
    title: str = "",
    markdown: bool = False,
) -> str:
    """Return a page with the stations, outfit, hold, computer and running costs of `ship`."""
    (crew,) = generate_crews(load_single_ship(ship), options, seed)
    return render_sheets(
        "md" if markdown else "html",
        title or f"{crew.ship.name}: owner's sheet",
        [crew.ship],
        [crew],
        "owner",
        tables=build_owner_tables(crew),
    )


@cache_pipe_reads()
def character_sheets(
    party: PartyInput | None = None,
    ships: "Ships | None" = None,
    request: RequestArgument | None = None,
    *,
    options: CrewOptions | None = None,
    seed: int | None = None,
    title: str = "",
    markdown: bool = False,
) -> str:
    """Return a page with a sheet for each character of `party`, aboard the first of any `ships`.

    With no `party`, the characters are those aboard `ships`, or if there are none, their officers.
    """
    options = CrewOptions.parse_argument(options, "options")
    if ships is None:
        if party is None:
            raise InputError("requires a party, or ships", field="party")
        loaded = load_party(party, request)
        rules = options.build_party_rules(loaded.rulebook.catalog.crew_figures, loaded.characters)
        sheets = [build_character_sheet(character, rules) for character in loaded.characters]
        title = title or loaded.name
    else:
        ships = load(ships, request) if party is None else with_party(ships, party, request)
        crews = generate_crews(ships, options, seed)
        sheets = build_party_sheets(crews) or [
            build_member_sheet(crew, member)
            for crew in crews
            for member in crew.members
            if member.name
        ]
    return render_character_sheets("md" if markdown else "html", title or "Characters", sheets)


def html_replay(battle: "Battle") -> str:
    """Return a self-contained HTML page that replays `battle` on its map.

    Raise `InputError` if `battle` was simulated without `log`.
    """
    # Imported lazily, because sheets do not need the battle engine.
    from sfopt.output.replay.page import render_replay

    if not battle.events:
        raise InputError(
            Message("a replay requires a battle that was simulated with {}", Option("log", True))
        )
    return render_replay(battle)


@cache_pipe_reads()
def render_sheets_or_packet(
    sides: Sequence[Ships],
    request: Request,
    *,
    versus: "Ships | None" = None,
    scenario: "ScenarioInput" = None,
    party: PartyInput | None = None,
    options: CrewOptions | None = None,
    seed: int | None = None,
    markdown: bool = False,
) -> RenderedPage:
    """Render an encounter's packet if `sides` has an opposing party, and otherwise record sheets.

    The party's ships are `versus`, or those that a single saved fleet was generated for, or with
    `scenario`, the first of several `sides`. The characters in `party` crew the first of those
    ships, or else the first ship of `sides`. Record sheets include crews if `options` is given.
    """
    is_single_side = len(sides) == 1 and not request.ship
    fleet = resolve_fleet(sides[0], book_for(request)) if is_single_side else None
    encounter = fleet.encounter if fleet else None
    if versus is None and scenario is not None and len(sides) > 1:
        versus, *sides = sides
    if party is not None:
        party_ships = versus or (encounter.party if encounter else None)
        if party_ships:
            versus = with_party(party_ships, party, request.replace(ship=None))
        else:
            sides = with_party(sides, party, request)
    ships = assign_ship_numbers(load(fleet if fleet and party is None else sides, request))
    seed = resolve_seed(ships, seed)
    title = request.name or ""

    if versus is None and scenario is None and not encounter:
        default_title = ships[0].fleet.name if ships[0].fleet and is_single_side else DEFAULT_TITLE
        crews = generate_crews(ships, options, seed) if options else ()
        render_page = markdown_sheets if markdown else html_sheets
        return RenderedPage(render_page(ships, crews, title or default_title), ships, seed)
    # Imported lazily, because record sheets do not need the battle engine.
    from sfopt.api.packets import packet

    enemy = replace(fleet or build_fleet_from_ships(require_knight_hawks_ships(ships)), seed=seed)
    if versus is not None:
        versus = load(versus, request.replace(ship=None))
    text = packet(enemy, versus, scenario=scenario, options=options, title=title, markdown=markdown)
    return RenderedPage(text, ships, seed)


def _resolve_ships_and_crews(
    ships: Ships, crews: Sequence[Crew]
) -> tuple[list[Ship], Sequence[Crew | None]]:
    """Load `ships` and pair each with its crew, or with None.

    `ships` may itself be a list of crews. A ship with a party aboard always gets a crew.
    """
    if not crews and isinstance(ships, list) and all(isinstance(item, Crew) for item in ships):
        crews = ships
    loaded_ships = resolve_side(ships, open_requested_rulebook(Request.model_construct()))
    if not crews:
        return loaded_ships, [
            generate_crews(ship)[0] if ship.has_party else None for ship in loaded_ships
        ]
    if len(crews) != len(loaded_ships):
        raise InputError(
            f"must have one crew per ship, not {len(crews)} crews for {len(loaded_ships)} ships",
            field="crews",
        )
    for index, (ship, crew) in enumerate(zip(loaded_ships, crews, strict=True)):
        if replace(crew.ship, name=ship.name).stat_block != ship.stat_block:
            raise InputError(
                f"the crew at index {index} belongs to {crew.ship.name}, not {ship.name}",
                field="crews",
            )
    return loaded_ships, crews
