"""The command that simulates battles."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

import sfopt
from sfopt.cli.execution import (
    EXIT_SUCCESS,
    print_json,
    print_result,
    resolve_exit_code,
    run_interruptibly,
)
from sfopt.cli.options import (
    RULEBOOK_OPTION_NAMES,
    SIDE_HELP,
    ForceFlag,
    JsonFlag,
    OptionValues,
    ScenarioOption,
    SeedOption,
    add_shared_options,
    declare_flag,
    parse_request,
)
from sfopt.cli.output_files import (
    preload_overwritten_design,
    reserve_output_files,
    save_ships_file,
    save_text_file,
)
from sfopt.cli.streams import print_notice
from sfopt.solver.clock import Clock

BattlesOption = Annotated[
    int | None,
    Option(
        min=1,
        max=1_000_000,
        metavar="N",
        help="How many battles to fight. Left out: enough to know the odds to 2 points.",
    ),
]
OpeningRangeOption = Annotated[
    str | None,
    Option("--range", metavar="HEXES", help="The opening range. Left out: out of weapon range."),
]
OptionalSideArgument = Annotated[str | None, Argument(metavar="SIDE", help=SIDE_HELP)]
CrewsOption = Annotated[
    str | None,
    Option(
        metavar="A,B",
        help="Each side's crew: green, regular, veteran or elite. Left out: any in its file.",
    ),
]


@add_shared_options(*RULEBOOK_OPTION_NAMES, "party", "time_limit")
def run_battle(
    option_values: OptionValues,
    one: OptionalSideArgument = None,
    other: Annotated[str | None, Argument(metavar="SIDE", help="Its enemy.")] = None,
    scenario: ScenarioOption = None,
    battles: BattlesOption = None,
    opening: OpeningRangeOption = None,
    crews: CrewsOption = None,
    captains: Annotated[
        str | None,
        Option(metavar="A,B", help="Each side's computer captain: standard, or the slower expert."),
    ] = None,
    log: Annotated[bool, declare_flag("--log", "Tell one battle turn by turn.")] = False,
    replay: Annotated[
        str | None,
        Option(metavar="FILE", help="Write one battle as a page that plays it on the map."),
    ] = None,
    seed: SeedOption = None,
    save: Annotated[
        str | None,
        Option(
            metavar="FILE", help="Keep the first side's survivors of one battle, with their damage."
        ),
    ] = None,
    save_enemy: Annotated[
        str | None, Option(metavar="FILE", help="Keep the second side's survivors.")
    ] = None,
    force: ForceFlag = False,
    json: JsonFlag = False,
) -> int:
    """Win odds from battles on the hex map."""
    from sfopt.output.formatters.battles import format_battle

    clock = Clock()
    needs_events = log or any((replay, save, save_enemy))
    first_side = preload_overwritten_design(one, save) if one else None
    party = option_values.pop("party", None)
    with reserve_output_files(replay, save, save_enemy, force=force):
        simulate_battles = partial(
            sfopt.battle,
            first_side,
            other,
            parse_request(option_values | {"range": opening}),
            scenario=scenario,
            crews=crews,
            party=party,
            captains=captains,
            battles=battles,
            seed=seed,
            log=needs_events,
            clock=clock,
        )
        result = run_interruptibly(simulate_battles, clock)
    if json:
        from sfopt.output.json.battles import BattleDocument

        print_json(BattleDocument.from_battle(result, include_log=log))
    else:
        print_result(format_battle(result, include_log=log))
    if replay:
        save_text_file(sfopt.html_replay(result), replay, force)
    for side_index, path in enumerate((save, save_enemy)):
        if not path:
            continue
        if survivors := result.survivors(side_index):
            save_ships_file(survivors, path, force)
        else:
            print_notice(
                f"{result.get_side_name(side_index)} lost every ship, so {path} is not saved."
            )
    return resolve_exit_code(EXIT_SUCCESS, clock)
