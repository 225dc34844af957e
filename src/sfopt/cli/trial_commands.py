"""The commands that search by battles: counter and tournament."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import sfopt
from sfopt.cli.battle_commands import BattlesOption, OpeningRangeOption
from sfopt.cli.design_commands import select_design
from sfopt.cli.execution import (
    EXIT_CODES_BY_STATUS,
    print_json,
    print_result,
    resolve_exit_code,
    run_interruptibly,
)
from sfopt.cli.fleet_searches import (
    FLEET_SEARCH_OPTION_NAMES,
    OutputOptions,
    finish_fleet_counter,
    pop_fleet_options,
)
from sfopt.cli.options import (
    DESIGN_OPTION_NAMES,
    FLEET_PANEL,
    ForceFlag,
    FormatOption,
    JsonFlag,
    OptionValues,
    PickOption,
    PlotOption,
    RequestFileArgument,
    SaveOption,
    ScenarioOption,
    SeedOption,
    SideArgument,
    add_shared_options,
    open_request,
    parse_request,
)
from sfopt.cli.output_files import (
    reserve_output_files,
    save_chart_file,
    save_design_file,
)
from sfopt.cli.posts import print_post
from sfopt.solver.clock import Clock

if TYPE_CHECKING:
    from sfopt.trials.fleet_tournament import FleetTournament
    from sfopt.trials.tournament import Tournament

TRIAL_OPTION_NAMES = tuple(
    option for option in DESIGN_OPTION_NAMES if option not in ("against", "range", "category")
)


@add_shared_options(*TRIAL_OPTION_NAMES, *FLEET_SEARCH_OPTION_NAMES)
def run_counter(
    option_values: OptionValues,
    side: SideArgument,
    wins: Annotated[
        str | None,
        Option(
            metavar="PERCENT",
            help="With --minimize cost: the share of the battles to take.",
            rich_help_panel=FLEET_PANEL,
        ),
    ] = None,
    scenario: ScenarioOption = None,
    battles: BattlesOption = None,
    opening: OpeningRangeOption = None,
    seed: SeedOption = None,
    save: SaveOption = None,
    force: ForceFlag = False,
    format: FormatOption = None,
    json: JsonFlag = False,
) -> int:
    """The best design or fleet found to beat an enemy, tested in simulated battles."""
    from sfopt.output.formatters import trials

    clock = Clock()
    fleet_options = pop_fleet_options(option_values)
    request = parse_request(option_values | {"range": opening})
    if fleet_options or wins is not None:
        options: dict[str, Any] = {
            "ships": 1,
            "scenario": scenario,
            "battles": battles,
        } | fleet_options
        with reserve_output_files(save, force=force):
            counter = run_interruptibly(
                lambda: sfopt.counter_fleet(
                    side, request, **options, wins=wins, seed=seed, clock=clock
                ),
                clock,
            )
        return finish_fleet_counter(counter, OutputOptions(json, format, save, force), clock)
    with reserve_output_files(save, force=force):
        result = run_interruptibly(
            lambda: sfopt.counter(
                side, request, scenario=scenario, battles=battles, seed=seed, clock=clock
            ),
            clock,
        )
    if json:
        from sfopt.output.json.battles import build_counter_document

        print_json(build_counter_document(result))
    elif format:
        print_post(result.ships, format, trials.format_counter_outcome(result))
    else:
        print_result(trials.format_counter(result))
    save_design_file(result.answer.design, save, force)
    return resolve_exit_code(EXIT_CODES_BY_STATUS[result.answer.status], clock)


@add_shared_options(*TRIAL_OPTION_NAMES, *FLEET_SEARCH_OPTION_NAMES)
def run_tournament(
    option_values: OptionValues,
    file: RequestFileArgument = None,
    scenario: ScenarioOption = None,
    opening: OpeningRangeOption = None,
    seed: SeedOption = None,
    pick: PickOption = None,
    plot: PlotOption = None,
    save: SaveOption = None,
    force: ForceFlag = False,
    format: FormatOption = None,
    json: JsonFlag = False,
) -> int:
    """The designs or fleets that hold their own at a budget, and who beats whom."""
    from sfopt.output import charts
    from sfopt.trials.fleet_tournament import FleetTournament

    if plot:
        charts.validate_image_suffix(Path(plot))
    clock = Clock()
    if opening is not None:
        option_values["range"] = opening
    fleet_options = pop_fleet_options(option_values)
    search: Callable[..., Tournament | FleetTournament] = (
        partial(sfopt.fleet_tournament, **fleet_options) if fleet_options else sfopt.tournament
    )
    with (
        reserve_output_files(save, plot, force=force),
        open_request(option_values, file) as request,
    ):
        result = run_interruptibly(
            lambda: search(request, scenario=scenario, seed=seed, clock=clock), clock
        )
    if isinstance(result, FleetTournament):
        _finish_fleet_tournament(result, pick, OutputOptions(json, format, save, force))
    else:
        _finish_tournament(result, pick, OutputOptions(json, format, save, force))
    if result.ships:
        save_chart_file(charts.build_win_rate_chart(result.wins, result.shares), plot, force)
    return resolve_exit_code(EXIT_CODES_BY_STATUS[result.answer.status], clock)


def _finish_fleet_tournament(
    result: "FleetTournament", pick: int | None, output: OutputOptions
) -> None:
    from sfopt.output.formatters.fleet_searches import format_fleet_tournament

    if output.json:
        from sfopt.output.json.fleet_searches import build_fleet_tournament_document

        print_json(build_fleet_tournament_document(result))
    else:
        print_result(format_fleet_tournament(result))
    selected = select_design(result.fleets, pick)
    if (pick or output.format) and not output.json:
        output.print_fleet(selected, ())
    output.save_fleet(selected)


def _finish_tournament(result: "Tournament", pick: int | None, output: OutputOptions) -> None:
    from sfopt.output.formatters import designs, trials

    json, format, save, force = output
    if json:
        from sfopt.output.json.battles import build_tournament_document

        print_json(build_tournament_document(result))
    elif format:
        posted = result.ships[pick - 1 : pick] if pick else result.ships
        print_post(posted, format, trials.format_tournament(result))
    else:
        print_result(trials.format_tournament(result))
    selected = select_design(result.ships, pick)
    if pick and selected and not (json or format):
        print_result(designs.format_design(selected))
    save_design_file(selected, save, force)
