"""The referee's commands: fleet, crew and sheet."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import sfopt
from sfopt.cli.execution import (
    EXIT_NEGATIVE_RESULT,
    EXIT_SUCCESS,
    print_json,
    print_result,
    resolve_exit_code,
    run_interruptibly,
)
from sfopt.cli.options import (
    CREW_OPTION_NAMES,
    CREWS_PANEL,
    OUTPUT_PANEL,
    RULEBOOK_OPTION_NAMES,
    SIDE_HELP,
    ForceFlag,
    FormatOption,
    JsonFlag,
    OptionValues,
    SaveOption,
    SeedOption,
    SideArgument,
    add_shared_options,
    declare_flag,
    locate_errors_in_file,
    parse_request,
    parse_scoring_request,
)
from sfopt.cli.output_files import (
    preload_overwritten_table,
    reserve_output_files,
    save_fleet_file,
    save_party_file,
    save_text_file,
)
from sfopt.cli.posts import print_post
from sfopt.cli.streams import print_notice
from sfopt.common.errors import InputError
from sfopt.solver.clock import Clock

if TYPE_CHECKING:
    from sfopt.api.sheets import RenderedPage
    from sfopt.core.request import Request
    from sfopt.crew.roster import CrewOptions
    from sfopt.fleets.fleet import Fleet
    from sfopt.games.ships import Ship
    from sfopt.storage.ships import Ships

CrewFlag = Annotated[bool, declare_flag("--crew", "Add each ship's crew.", CREWS_PANEL)]
FLEET_OPTION_NAMES = (
    "faction",
    "budget",
    "ships",
    "uniform",
    "include",
    "official",
    "task_force",
    "versus",
    "scenario",
    "difficulty",
    "risk",
    "protect",
    "party",
    "mini",
    "name",
)


def _pop_crew_options(
    option_values: OptionValues, is_requested: bool, *extra_names: str
) -> "CrewOptions | None":
    """Remove the crew options and `extra_names` from `option_values`, and validate them.

    Return None if none of them was given and `is_requested` is false.
    """
    from sfopt.crew.roster import CrewOptions

    names = (*CREW_OPTION_NAMES, *extra_names)
    values = {name: option_values.pop(name) for name in names if name in option_values}
    return CrewOptions.read(values) if is_requested or values else None


def _assign_party(side: "Ships", party: str | None, option_values: OptionValues) -> "Ships":
    """Return `side` with the characters in the file `party`, if any, aboard its first ship."""
    if party is None:
        return side
    return sfopt.with_party(side, party, parse_scoring_request(option_values))


def _find_party_ships(side: str, option_values: OptionValues) -> "tuple[Ship, ...]":
    """Return the party's ships if `side` is an encounter, so that --party crews one of those."""
    from sfopt.storage.ships import resolve_encounter

    if "party" not in option_values or "ship" in option_values:
        return ()
    encounter = resolve_encounter(side, sfopt.book_for(parse_scoring_request(option_values)))
    return encounter.party if encounter else ()


def _is_party_file(sides: list[str]) -> bool:
    """Return whether `sides` is the path of one party file."""
    from sfopt.storage.files import is_file, read_toml
    from sfopt.storage.kinds import PARTY, detect_file_kind

    is_toml_file = len(sides) == 1 and ".toml" in sides[0].lower() and is_file(sides[0])
    return is_toml_file and detect_file_kind(read_toml(Path(sides[0]))) == PARTY


def _render_character_sheets(
    sides: list[str],
    party: str | None,
    request: "Request",
    options: "CrewOptions | None",
    seed: int | None,
    *,
    markdown: bool,
) -> "RenderedPage":
    """Render the characters aboard `sides` or its encounter's party, or those of a party file."""
    from sfopt.api.sheets import RenderedPage
    from sfopt.games.sides import resolve_seed
    from sfopt.storage.ships import resolve_encounter

    ships: list[Ship] = []
    if party is None and _is_party_file(sides):
        party = sides[0]
    else:
        encounter = None if request.ship else resolve_encounter(sides[0], sfopt.book_for(request))
        ships = sfopt.load([encounter.party if encounter else (), sides], request)
    seed, title = resolve_seed(ships, seed), request.name or ""
    page = sfopt.character_sheets(
        party, ships or None, request, options=options, seed=seed, title=title, markdown=markdown
    )
    return RenderedPage(page, ships, seed)


def _generate_fleet(option_values: OptionValues, file: Path | None, clock: Clock) -> "Fleet":
    """Generate a fleet. `file` is a request file, a bundled request's name, or a task force."""
    from sfopt.common.resources import list_scenario_files
    from sfopt.storage.doctrines import read_fleet_request
    from sfopt.storage.files import is_file

    if file and not file.suffix and not is_file(file):
        name = str(file)
        file = list_scenario_files("fleets").get(name)
        if file is None:
            option_values["task_force"] = name
    party = option_values.pop("party", None)
    request = sfopt.FleetRequest.read(option_values)
    if file:
        request = request.with_defaults(read_fleet_request(file))
    if party and request.versus is None:
        raise InputError("requires --versus, the players' ships", field="party")
    request = request.replace(versus=_assign_party(request.versus, party, option_values))
    with locate_errors_in_file(file, option_values):
        return run_interruptibly(lambda: sfopt.muster(request, clock=clock), clock)


def _reroll_fleet(
    option_values: OptionValues,
    file: Path | None,
    names: list[str],
    seed: int | None,
    save_path: str | None,
    *,
    force: bool,
    clock: Clock,
) -> "Fleet":
    """Return the fleet saved in `file`, with the ships in `names` replaced."""
    if file is None:
        raise InputError(
            "requires a saved fleet, such as: fleet raid.toml --reroll NAME", field="reroll"
        )
    if conflicting_names := option_values.keys() - {"time_limit"}:
        raise InputError(
            "cannot be combined with --reroll, which uses the options saved in the fleet",
            field=min(conflicting_names),
        )
    source = preload_overwritten_table(str(file), save_path) or file
    clock = clock.with_timeout(parse_request(option_values).time_limit)
    with reserve_output_files(save_path, force=force):
        return run_interruptibly(lambda: sfopt.reroll(source, names, seed=seed, clock=clock), clock)


@add_shared_options(*FLEET_OPTION_NAMES, *CREW_OPTION_NAMES, *RULEBOOK_OPTION_NAMES, "time_limit")
def run_fleet(
    option_values: OptionValues,
    file: Annotated[
        Path | None,
        Argument(
            metavar="FILE",
            help="A file of these options, a task force's name, or with --reroll a saved fleet.",
        ),
    ] = None,
    reroll: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Replace this ship of a saved fleet. Repeatable."),
    ] = None,
    seed: SeedOption = None,
    crew: CrewFlag = False,
    save: SaveOption = None,
    force: ForceFlag = False,
    format: FormatOption = None,
    json: JsonFlag = False,
) -> int:
    """An NPC fleet for a budget, or to match the party's ships."""
    from sfopt.output import crew_tables
    from sfopt.output.formatters import fleets

    clock = Clock()
    quality = option_values.get("quality")
    crew_options = _pop_crew_options(option_values, crew)
    if quality is not None:
        # The quality is also part of the fleet's request.
        option_values["quality"] = quality
    if reroll:
        fleet = _reroll_fleet(option_values, file, reroll, seed, save, force=force, clock=clock)
    else:
        if seed is not None:
            option_values["seed"] = seed
        with reserve_output_files(save, force=force):
            fleet = _generate_fleet(option_values, file, clock)
    crews = sfopt.crews(fleet.ships, crew_options, fleet.seed) if crew_options else None
    if json:
        from sfopt.output.json.fleets import FleetDocument

        print_json(FleetDocument.from_fleet(fleet, crews))
    elif format:
        notes = fleets.format_fleet_notes(fleet)
        print_post(fleet.ships, format, notes, title=fleet.name, include_totals=True)
        print_result(crew_tables.format_crews(crews or []))
    else:
        print_result(fleets.format_fleet(fleet))
        print_result(crew_tables.format_crews(crews or []))
    if save and fleet.ships:
        save_fleet_file(fleet, save, force)
    return resolve_exit_code(EXIT_SUCCESS if fleet.ships else EXIT_NEGATIVE_RESULT, clock)


@add_shared_options(*CREW_OPTION_NAMES, "party", "faction", "ship", *RULEBOOK_OPTION_NAMES)
def run_crew(
    option_values: OptionValues,
    side: SideArgument,
    promote: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="With --save, keep only this officer. Repeatable.",
            rich_help_panel=CREWS_PANEL,
        ),
    ] = None,
    save: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Write the named crew as a party file of whole characters.",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = None,
    seed: SeedOption = None,
    force: ForceFlag = False,
    json: JsonFlag = False,
) -> int:
    """The crew that each ship needs, with skills and to-hit numbers."""
    from sfopt.games.sides import resolve_seed
    from sfopt.output import crew_tables
    from sfopt.output.blocks import Paragraph

    if promote and not save:
        raise InputError("requires --save, the party file to write", field="promote")
    crew_options = _pop_crew_options(option_values, True, "faction")
    with reserve_output_files(save, force=force):
        sources: list[Ships] = [*_find_party_ships(side, option_values), side]
        party = option_values.pop("party", None)
        ships = sfopt.load(
            _assign_party(sources, party, option_values), parse_request(option_values)
        )
    seed = resolve_seed(ships, seed)
    crews = sfopt.crews(ships, crew_options, seed)
    promoted = sfopt.promote(crews, promote or ()) if save else None
    if json:
        from sfopt.output.json.crews import CrewJson, CrewsDocument

        print_json(CrewsDocument(seed=seed, crews=list(map(CrewJson.from_crew, crews))))
    else:
        print_result([Paragraph(f"Seed {seed}")])
        print_result(crew_tables.format_crews(crews))
    if save and promoted:
        save_party_file(promoted, save, force)
    return EXIT_SUCCESS


@add_shared_options(
    *CREW_OPTION_NAMES,
    "party",
    "faction",
    "name",
    "ship",
    "versus",
    "scenario",
    *RULEBOOK_OPTION_NAMES,
)
def run_sheet(
    option_values: OptionValues,
    sides: Annotated[list[str], Argument(metavar="SIDE", help=SIDE_HELP)],
    out: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="FILE.html to print, or FILE.md. Left out: Markdown, here.",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = None,
    crew: CrewFlag = False,
    owner: Annotated[
        bool,
        declare_flag("--owner", "One ship's owner's sheet, with its outfit and running costs."),
    ] = False,
    characters: Annotated[
        bool,
        declare_flag("--characters", "Only character sheets: the party's, or else the officers'."),
    ] = False,
    seed: SeedOption = None,
    force: ForceFlag = False,
) -> int:
    """Printable record sheets; or for a fleet that is to meet a party, the whole encounter."""
    from sfopt.api.sheets import render_sheets_or_packet
    from sfopt.output.figures import list_skipped_warnings
    from sfopt.output.terminal.console import print_verbatim

    suffix = Path(out).suffix.lower() if out else ".md"
    if suffix not in (".html", ".htm", ".md"):
        raise InputError(f"{out} must end in .html or .md", field="out")
    markdown = suffix == ".md"
    crew_options = _pop_crew_options(option_values, crew, "faction")
    versus = option_values.pop("versus", None)
    scenario = option_values.pop("scenario", None)
    party = option_values.pop("party", None)
    request = parse_request(option_values)
    if owner and (versus or scenario):
        raise InputError(
            "applies to one ship, so it cannot be combined with --versus or --scenario",
            field="owner",
        )
    if characters and (owner or versus or scenario):
        raise InputError(
            "cannot be combined with --owner, --versus or --scenario, whose pages already end"
            " with the party's character sheets",
            field="characters",
        )
    with reserve_output_files(out, force=force):
        if characters or (not (owner or versus or scenario or party) and _is_party_file(sides)):
            page, ships, seed = _render_character_sheets(
                sides, party, request, crew_options, seed, markdown=markdown
            )
        elif owner:
            ships = sfopt.with_party(sides, party, request) if party else sfopt.load(sides, request)
            title = request.name or ""
            page = sfopt.owners_sheet(
                ships, crew_options, seed=seed, title=title, markdown=markdown
            )
        else:
            page, ships, seed = render_sheets_or_packet(
                sides,
                request,
                versus=versus,
                scenario=scenario,
                party=party,
                options=crew_options,
                seed=seed,
                markdown=markdown,
            )
    for warning in list_skipped_warnings(ships):
        print_notice(warning)
    if out:
        has_officers = characters and ships and not (party or any(s.has_party for s in ships))
        has_random_crews = has_officers or (crew_options and ships and not owner)
        notice_suffix = f", with the crews of seed {seed}" if has_random_crews else ""
        save_text_file(page, out, force, notice_suffix)
    else:
        print_verbatim(page)
    return EXIT_SUCCESS
