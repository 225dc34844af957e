"""The commands that inspect ships and rules: check, rules, audit and compare."""

from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Annotated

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
    OUTPUT_PANEL,
    RULEBOOK_OPTION_NAMES,
    SCORING_OPTION_NAMES,
    BreakdownFlag,
    ForceFlag,
    FormatOption,
    JsonFlag,
    OptionValues,
    PlotOption,
    SaveOption,
    add_shared_options,
    declare_flag,
    parse_request,
)
from sfopt.cli.output_files import (
    reserve_output_files,
    save_chart_file,
    save_design_file,
    save_text_file,
)
from sfopt.cli.posts import print_post
from sfopt.common.errors import InputError
from sfopt.solver.clock import Clock, OutOfTimeError

AUDIT_OPTION_NAMES = (
    "hull",
    "mini",
    "grade",
    "engine",
    "hull_type",
    "stealth",
    "markup",
    "atmospheric",
    "space",
    "time_limit",
)


@add_shared_options(*SCORING_OPTION_NAMES)
def run_check(
    option_values: OptionValues,
    files: Annotated[list[str], Argument(metavar="FILE", help="Designs or fleets.")],
    working: BreakdownFlag = False,
    format: FormatOption = None,
    json: JsonFlag = False,
) -> int:
    """Legality, bill and scores of saved or hand-written designs and fleets."""
    from sfopt.output.formatters import designs

    ships = sfopt.load(files, parse_request(option_values))
    if json:
        from sfopt.output.json.designs import ShipsDocument, build_ships_json

        print_json(ShipsDocument(designs=build_ships_json(ships)))
    elif format:
        notes = designs.format_check_notes(ships, include_breakdown=working)
        print_post(ships, format, notes, include_totals=True)
    else:
        print_result(designs.format_check_results(ships, include_breakdown=working))
    return EXIT_NEGATIVE_RESULT if any(ship.violations for ship in ships) else EXIT_SUCCESS


@add_shared_options(*RULEBOOK_OPTION_NAMES)
def run_rules(
    option_values: OptionValues,
    part: Annotated[
        str | None, Argument(metavar="PART", help="One part: LC or 'laser cannon'.")
    ] = None,
    origins: Annotated[
        bool, declare_flag("--origins", "List every figure with its origin.")
    ] = False,
    export: Annotated[
        str | None,
        Option(
            metavar="FILE", help="Write a house-rules file to edit.", rich_help_panel=OUTPUT_PANEL
        ),
    ] = None,
    force: ForceFlag = False,
    json: JsonFlag = False,
) -> int:
    """Parts at each miniaturization level, rulings, and the origin of each figure."""
    from sfopt.output.formatters import rules
    from sfopt.storage.rulebooks import export_house_rules

    # An export contains only one rule system's figures, so it must not overwrite its input file.
    with reserve_output_files(export, force=force):
        rulebook = sfopt.book_for(parse_request(option_values))
    if export:
        notice_suffix = f". Edit it, then add --house-rules {export} to any command."
        save_text_file(export_house_rules(rulebook, part), export, force, notice_suffix)
    if json:
        from sfopt.output.json.rules import RulesDocument

        print_json(RulesDocument.from_rulebook(rulebook, part))
    elif origins and not part:
        print_result([rules.build_origins_table(rulebook)])
    elif not export:
        print_result(rules.format_rules(rulebook, part))
    return EXIT_SUCCESS


@add_shared_options(*SCORING_OPTION_NAMES, *AUDIT_OPTION_NAMES)
def run_audit(
    option_values: OptionValues,
    ships: Annotated[
        list[str] | None,
        Argument(metavar="SHIP", help="Official classes, files of stat blocks, or - for a paste."),
    ] = None,
    faction: Annotated[
        str | None, Option(metavar="NAME", help="upf or sathar: only its classes.")
    ] = None,
    sensitivity: Annotated[
        bool, declare_flag("--sensitivity", "Which verdicts rest on a ruling or an estimate.")
    ] = False,
    save: SaveOption = None,
    force: ForceFlag = False,
    format: FormatOption = None,
    json: JsonFlag = False,
) -> int:
    """Can these printed ships be built? With no SHIP, the official nine. Takes --rules all."""
    from sfopt.output.formatters import audits

    request = parse_request(option_values)
    clock = Clock(request.time_limit)
    with reserve_output_files(save, force=force):
        verdicts = run_interruptibly(
            lambda: sfopt.audit(ships or (), request, faction=faction, clock=clock), clock
        )
    system_count = len({verdict.spec.rulebook.name for verdict in verdicts})
    if save and len(verdicts) > 1:
        raise InputError(
            f"writes one build, not {len(verdicts)}; name one ship and one rule system",
            field="save",
        )
    if sensitivity and system_count > 1:
        raise InputError(f"requires one rule system, not {system_count}", field="sensitivity")
    flips = None
    if sensitivity or (system_count == 1 and not json):
        # Unless the analysis was requested, a timeout in it does not discard the verdicts.
        with nullcontext() if sensitivity else suppress(OutOfTimeError, KeyboardInterrupt):
            flips = run_interruptibly(
                lambda: sfopt.sensitivity(verdicts, exact=sensitivity, clock=clock), clock
            )
    if json:
        from sfopt.output.json.audits import AuditDocument

        print_json(AuditDocument.from_verdicts(verdicts, flips))
    elif format:
        posted = [ship for verdict in verdicts for ship in verdict.ships]
        print_post(posted, format, audits.format_audit(verdicts, flips, exact=sensitivity))
    else:
        print_result(audits.format_audit(verdicts, flips, exact=sensitivity))
    save_design_file(verdicts[0].build, save, force)
    is_buildable = all(verdict.buildable for verdict in verdicts)
    return resolve_exit_code(EXIT_SUCCESS if is_buildable else EXIT_NEGATIVE_RESULT, clock)


@add_shared_options(*SCORING_OPTION_NAMES)
def run_compare(
    option_values: OptionValues,
    names: Annotated[list[str], Argument(metavar="SHIP", help="Classes, designs or stat blocks.")],
    plot: PlotOption = None,
    force: ForceFlag = False,
    json: JsonFlag = False,
) -> int:
    """Ships side by side, with their damage by range."""
    from sfopt.api.ships import load_ships_to_compare
    from sfopt.games.sides import list_class_representatives
    from sfopt.output import charts
    from sfopt.output.formatters import designs
    from sfopt.output.terminal.charts import print_chart

    if plot:
        charts.validate_image_suffix(Path(plot))
    with reserve_output_files(plot, force=force):
        ships = list_class_representatives(
            load_ships_to_compare(names, parse_request(option_values))
        )
    chart = charts.build_damage_chart(ships)
    if json:
        from sfopt.output.json.designs import ShipsDocument, build_ships_json

        ships_json = [
            ship_json.model_copy(update={"damage_by_range": series.y})
            for ship_json, series in zip(build_ships_json(ships), chart.series, strict=True)
        ]
        print_json(ShipsDocument(designs=ships_json))
    else:
        print_result(designs.format_comparison(ships))
        print_chart(chart)
    save_chart_file(chart, plot, force)
    return EXIT_SUCCESS
