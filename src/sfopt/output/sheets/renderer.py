"""Rendering of record sheets, as one HTML page for printing or as Markdown for a forum."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from jinja2 import Environment, PackageLoader, StrictUndefined

from sfopt.core.presentation import Table
from sfopt.crew.roster import Crew
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.shared_rules import SharedRules, get_default_rulebook
from sfopt.games.ships import Ship, SmallCraft, require_knight_hawks_ships
from sfopt.output.crew_tables import format_roster_legend
from sfopt.output.sheets.character import CharacterSheet, build_party_sheets
from sfopt.output.sheets.record import build_craft_sheet, build_record_sheet
from sfopt.output.summary_tables import build_fleet_summary_table

SheetFormat = Literal["html", "md"]


def render_sheets(
    sheet_format: SheetFormat,
    title: str,
    ships: Sequence[Ship],
    crews: Sequence[Crew | None],
    template_name: str = "ships",
    summary: Table | None = None,
    **extra_context: object,
) -> str:
    """Return a page with a record sheet for each of `ships`, and its entry in `crews`.

    An owner's sheet and a packet end with a character sheet for each of the players' characters.

    `extra_context` has the variables that the template `template_name` adds to the sheets.
    `summary` defaults to a summary of all the ships, if there are several.
    """
    environment = _create_environment(sheet_format)
    craft_sheets = [build_craft_sheet(ship) for ship in ships if isinstance(ship, SmallCraft)]
    if len(craft_sheets) == len(ships):
        template = environment.get_template(f"craft.{sheet_format}")
        return template.render(title=title, sheets=craft_sheets)
    starships = require_knight_hawks_ships(ships)
    default_rulebook = get_default_rulebook(starships[0].rulebook)
    rules = SharedRules(default_rulebook, starships)
    starships = rules.apply_to_ships(starships)
    crews = [
        replace(crew, ship=rules.apply_to_ships([crew.ship])[0]) if crew else None for crew in crews
    ]
    # The damage table must include every house-ruled weapon aboard.
    catalog = rules.apply_to_rulebook(default_rulebook, include_new_parts=True).catalog
    if template_name != "ships":
        extra_context["characters"] = build_party_sheets(crews)
    if summary is None and len(ships) > 1:
        summary = build_fleet_summary_table(starships)
    return environment.get_template(f"{template_name}.{sheet_format}").render(
        extra_context,
        summary=summary,
        title=title,
        is_estimated=any(ship.is_estimated for ship in ships),
        sheets=[
            build_record_sheet(ship, crew) for ship, crew in zip(starships, crews, strict=True)
        ],
        damage_rows=list(_iter_damage_table_rows(catalog)),
        combat=catalog.combat,
        jamming=max((defense.jamming for defense in catalog.defenses.values()), default=0),
        has_crew_effects=any(crew and not crew.uses_table for crew in crews),
        roster_legend=next((format_roster_legend(crew) for crew in crews if crew), ""),
    )


def render_character_sheets(
    sheet_format: SheetFormat, title: str, characters: Sequence[CharacterSheet]
) -> str:
    """Return a page with only the sheets of `characters`."""
    template = _create_environment(sheet_format).get_template(f"characters.{sheet_format}")
    return template.render(title=title, characters=characters)


def _create_environment(sheet_format: SheetFormat) -> Environment:
    """Return a Jinja environment that escapes values for `sheet_format`."""
    return Environment(
        loader=PackageLoader("sfopt.output.sheets"),
        autoescape=sheet_format == "html",
        finalize=_escape_markdown if sheet_format == "md" else None,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _escape_markdown(value: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|#&~!$@]|(?<=\w):(?=\w|//))", r"\\\1", str(value))


def _iter_damage_table_rows(catalog: Catalog) -> Iterator[tuple[str, str]]:
    """Yield the range of rolls and the result of each row of the damage table in `catalog`."""
    rows = catalog.combat.damage_table
    min_roll = 0
    for row in rows:
        if min_roll == row.to:
            rolls = str(min_roll)
        elif row is rows[0]:
            rolls = f"to {row.to}"
        elif row is rows[-1]:
            rolls = f"{min_roll} up"
        else:
            rolls = f"{min_roll}-{row.to}"
        result = row.text
        if row.knocks_out:
            result += f": first of {', '.join(catalog.list_knockout_codes(row))}"
        yield rolls, result
        min_roll = row.to + 1
