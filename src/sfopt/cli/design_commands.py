"""The commands that design ships: best and frontier."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Option

import sfopt
from sfopt.cli.execution import (
    EXIT_CODES_BY_STATUS,
    EXIT_TIMEOUT,
    print_json,
    print_result,
    resolve_exit_code,
    run_interruptibly,
)
from sfopt.cli.fleet_searches import (
    FLEET_SEARCH_OPTION_NAMES,
    OutputOptions,
    finish_best_fleet,
    pop_fleet_options,
)
from sfopt.cli.options import (
    DESIGN_OPTION_NAMES,
    BreakdownFlag,
    ForceFlag,
    FormatOption,
    JsonFlag,
    OptionValues,
    PickOption,
    PlotOption,
    RequestFileArgument,
    SaveOption,
    add_shared_options,
    declare_flag,
    open_request,
)
from sfopt.cli.output_files import (
    preload_overwritten_design,
    reserve_output_files,
    save_chart_file,
    save_design_file,
)
from sfopt.cli.posts import print_post
from sfopt.cli.streams import print_notice
from sfopt.common.errors import InputError
from sfopt.solver.clock import Clock

if TYPE_CHECKING:
    from sfopt.core.rulebook import Report
    from sfopt.search.best import Answer
    from sfopt.search.part_choice import PartExplanation

DesignT = TypeVar("DesignT")


def select_design(designs: Sequence[DesignT], pick: int | None) -> DesignT | None:
    """Return design number `pick`, counted from 1 and by default the first, or None if no designs.

    Raise `InputError` if `pick` exceeds the number of `designs`.
    """
    if not designs:
        return None
    if pick and pick > len(designs):
        raise InputError(
            f"must be at most {len(designs)}, the number of designs found, not {pick}", field="pick"
        )
    return designs[(pick or 1) - 1]


def _select_from_answer(answer: "Answer", pick: int | None, clock: Clock) -> "Report | None":
    """Return design number `pick` of `answer`, or None if the search stopped before finding it."""
    is_missing = pick is not None and 0 < len(answer.designs) < pick
    if is_missing and (answer.status != "optimal" or not clock.get_remaining_seconds()):
        print_notice(f"The search stopped before design {pick}, so nothing is saved.")
        return None
    return select_design(answer.designs, pick)


def _get_exit_code(answer: "Answer", selected: "Report | None", clock: Clock) -> int:
    """Return the exit code for `answer`, which is a timeout if the picked design was not found."""
    if answer.designs and not selected:
        return resolve_exit_code(EXIT_TIMEOUT, clock)
    return resolve_exit_code(EXIT_CODES_BY_STATUS[answer.status], clock)


def _explain_parts(answer: "Answer", names: list[str], clock: Clock) -> "list[PartExplanation]":
    """Return why each of `names` is or is not aboard the design of `answer`, if it is proven."""
    if answer.status != "optimal":
        return []
    return [sfopt.explain_part(answer, name, clock=clock) for name in names]


@add_shared_options(*DESIGN_OPTION_NAMES, *FLEET_SEARCH_OPTION_NAMES)
def run_best(
    option_values: OptionValues,
    file: RequestFileArgument = None,
    top: Annotated[
        int, Option(min=1, max=50, metavar="N", help="The N best designs that really differ.")
    ] = 1,
    what_if: Annotated[bool, declare_flag("--what-if", "The gain from easing each limit.")] = False,
    why: Annotated[
        list[str] | None,
        Option(metavar="PART", help="The best design with this part forced in, or out if aboard."),
    ] = None,
    pick: PickOption = None,
    working: BreakdownFlag = False,
    save: SaveOption = None,
    force: ForceFlag = False,
    format: FormatOption = None,
    json: JsonFlag = False,
) -> int:
    """The proven best design for a goal, by default a warship. With --ships, the best fleet."""
    from sfopt.api.designs import validate_design_count
    from sfopt.output.formatters import answers, designs

    single_ship_options = {"top": top > 1, "pick": pick, "what_if": what_if, "why": why}
    if fleet_options := pop_fleet_options(option_values, **single_ship_options, working=working):
        with reserve_output_files(save, force=force), open_request(option_values, file) as request:
            clock = Clock()
            result = run_interruptibly(
                lambda: sfopt.best_fleet(request, **fleet_options, clock=clock), clock
            )
        return finish_best_fleet(result, OutputOptions(json, format, save, force), clock)
    if pick:
        validate_design_count(pick, "pick")
    design_count = max(top, pick or 1)
    if "start" in option_values:
        option_values["start"] = preload_overwritten_design(option_values["start"], save)
    with reserve_output_files(save, force=force), open_request(option_values, file) as request:
        clock = Clock(request.time_limit)
        answer = run_interruptibly(
            lambda: sfopt.best(request, top=design_count, clock=clock), clock
        )
    steps = run_interruptibly(lambda: sfopt.what_if(answer, clock=clock), clock) if what_if else []
    parts = run_interruptibly(lambda: _explain_parts(answer, why, clock), clock) if why else []
    selected = _select_from_answer(answer, pick, clock)
    if json:
        from sfopt.output.json.answers import AnswerDocument, PartExplanationJson, WhatIfJson

        extra_fields: dict[str, object] = {}
        if what_if:
            extra_fields["what_if"] = list(map(WhatIfJson.from_what_if, steps))
        if why:
            extra_fields["why"] = list(map(PartExplanationJson.from_explanation, parts))
        print_json(AnswerDocument.from_answer(answer, **extra_fields))
    elif format:
        notes = answers.format_answer_notes(answer, selected, include_breakdown=working)
        print_post(answer.designs[pick - 1 : pick] if pick else answer.designs, format, notes)
    elif selected and selected is not answer.design:
        print_result(designs.format_design(selected, include_breakdown=working))
        print_result(answers.format_runners_up(answer, design_count))
    else:
        print_result(answers.format_answer(answer, top=design_count, include_breakdown=working))
    if (steps or parts) and not json:
        from sfopt.output.formatters import trade_offs

        if steps:
            print_result(trade_offs.format_what_ifs(steps, answer.spec))
        for part in parts:
            print_result(trade_offs.format_part_explanation(part))
    save_design_file(selected, save, force)
    return _get_exit_code(answer, selected, clock)


@add_shared_options(*DESIGN_OPTION_NAMES)
def run_frontier(
    option_values: OptionValues,
    file: RequestFileArgument = None,
    over: Annotated[
        str, Option(metavar="METRIC", help="What the goal is traded against.")
    ] = "cost",
    points: Annotated[int, Option(metavar="N", help="About how many designs.")] = 15,
    pick: PickOption = None,
    plot: PlotOption = None,
    save: SaveOption = None,
    force: ForceFlag = False,
    format: FormatOption = None,
    json: JsonFlag = False,
) -> int:
    """The trade-off between the goal and another metric."""
    from sfopt.output import charts
    from sfopt.output.formatters import designs, trade_offs
    from sfopt.output.terminal.charts import print_chart

    if plot:
        charts.validate_image_suffix(Path(plot))
    if save and not pick:
        raise InputError("requires --pick N, the number of the design to save", field="save")
    with (
        reserve_output_files(save, plot, force=force),
        open_request(option_values, file) as request,
    ):
        clock = Clock(request.time_limit)
        result = run_interruptibly(
            lambda: sfopt.frontier(request, over, points=points, clock=clock), clock
        )
    selected = _select_from_answer(result.answer, pick, clock)
    chart = charts.build_frontier_chart(result) if result.ships else None
    if json:
        from sfopt.output.json.answers import AnswerDocument

        print_json(AnswerDocument.from_answer(result.answer, over=result.over.quantity))
    elif format:
        posted = result.ships[pick - 1 : pick] if pick else result.ships
        print_post(posted, format, trade_offs.format_frontier(result))
    elif pick and selected:
        print_result(designs.format_design(selected))
    else:
        if chart:
            print_chart(chart)
        print_result(trade_offs.format_frontier(result))
    save_design_file(selected, save, force)
    save_chart_file(chart, plot, force)
    return _get_exit_code(result.answer, selected, clock)
