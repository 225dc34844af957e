"""The command that spends a party's XP: train."""

from typing import Annotated

from typer import Argument, Option

import sfopt
from sfopt.cli.execution import (
    EXIT_CODES_BY_STATUS,
    print_json,
    print_result,
    resolve_exit_code,
    run_interruptibly,
)
from sfopt.cli.options import (
    GOAL_PANEL,
    OUTPUT_PANEL,
    RULEBOOK_OPTION_NAMES,
    ForceFlag,
    JsonFlag,
    OptionValues,
    add_shared_options,
    declare_flag,
    parse_request,
)
from sfopt.cli.output_files import (
    preload_overwritten_design,
    preload_overwritten_table,
    reserve_output_files,
    save_party_file,
    save_ships_file,
)
from sfopt.solver.clock import Clock


@add_shared_options("party", "quality", "skills", "ship", "time_limit", *RULEBOOK_OPTION_NAMES)
def run_train(
    option_values: OptionValues,
    owned: Annotated[
        str, Argument(metavar="SHIP", help="The party's ship: a design, a class or an encounter.")
    ],
    require: Annotated[
        list[str] | None,
        Option(
            metavar="SKILL=N",
            help="Find the cheapest way for someone to reach this level, or score. Repeatable.",
            rich_help_panel=GOAL_PANEL,
        ),
    ] = None,
    maximize_effect: Annotated[
        bool,
        declare_flag(
            "--maximize-effect", "With --require, also spend the rest for battle.", GOAL_PANEL
        ),
    ] = False,
    save: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Write the trained party, or update the design that SHIP names.",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = None,
    force: ForceFlag = False,
    json: JsonFlag = False,
) -> int:
    """The best use of each character's XP, for battle or to reach a level."""
    from sfopt.solver.cpsat import preload_solver

    preload_solver()
    clock, party = Clock(), option_values.pop("party", None)
    crew_values = {
        key: option_values.pop(key) for key in ("quality", "skills") if key in option_values
    }
    options = sfopt.CrewOptions.read(crew_values) if crew_values else None
    request = parse_request(option_values)
    ship = preload_overwritten_design(owned, save)
    party = party and (preload_overwritten_table(party, save) or party)
    with reserve_output_files(save, force=force):
        training = run_interruptibly(
            lambda: sfopt.train(
                ship,
                party,
                request,
                require=require,
                maximize_effect=maximize_effect,
                options=options,
                clock=clock,
            ),
            clock,
        )
    if json:
        from sfopt.output.json.crews import TrainingDocument

        print_json(TrainingDocument.from_training(training))
    else:
        from sfopt.output.formatters.training import format_training

        print_result(format_training(training))
    if save and training.has_solution:
        if isinstance(ship, dict):
            save_ships_file(training.ships, save, force)
        else:
            save_party_file(training.party, save, force)
    return resolve_exit_code(EXIT_CODES_BY_STATUS[training.status], clock)
