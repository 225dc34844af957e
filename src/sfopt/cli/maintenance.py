"""The commands for an existing ship: refit, repair and costs."""

from typing import Annotated

from typer import Argument

import sfopt
from sfopt.cli.execution import (
    EXIT_CODES_BY_STATUS,
    EXIT_SUCCESS,
    print_json,
    print_result,
    resolve_exit_code,
    run_interruptibly,
)
from sfopt.cli.options import (
    DESIGN_OPTION_NAMES,
    RULEBOOK_OPTION_NAMES,
    ForceFlag,
    FormatOption,
    JsonFlag,
    OptionValues,
    SaveOption,
    add_shared_options,
    parse_request,
)
from sfopt.cli.output_files import ShipUpdate, reserve_output_files
from sfopt.cli.posts import print_post
from sfopt.solver.clock import Clock

OwnedShipArgument = Annotated[
    str, Argument(metavar="SHIP", help="A design file, stat block or official class.")
]
REFIT_EXCLUDED_OPTION_NAMES = (
    "hull",
    "hull_type",
    "stealth",
    "markup",
    "carry",
    "atmospheric",
    "joined",
    "space",
    "hp",
    "category",
    "start",
    "change",
)
REFIT_OPTION_NAMES = tuple(
    name for name in DESIGN_OPTION_NAMES if name not in REFIT_EXCLUDED_OPTION_NAMES
)


@add_shared_options(*REFIT_OPTION_NAMES)
def run_refit(
    option_values: OptionValues,
    owned: OwnedShipArgument,
    save: SaveOption = None,
    force: ForceFlag = False,
    format: FormatOption = None,
    json: JsonFlag = False,
) -> int:
    """The best use of some credits on a ship that you own."""
    from sfopt.output.formatters import refits

    clock = Clock()
    update = ShipUpdate(owned, save, parse_request(option_values))
    with reserve_output_files(save, force=force):
        result = run_interruptibly(
            lambda: sfopt.refit(update.source, update.request, clock=clock), clock
        )
    if json:
        from sfopt.output.json.answers import build_refit_document

        print_json(build_refit_document(result))
    elif format:
        print_post(result.ships, format, refits.format_refit(result))
    else:
        print_result(refits.format_refit(result))
    if result.ships:
        update.save_ship(result, force)
    return resolve_exit_code(EXIT_CODES_BY_STATUS[result.answer.status], clock)


@add_shared_options("budget", "maximize", "ship", "time_limit", *RULEBOOK_OPTION_NAMES)
def run_repair(
    option_values: OptionValues,
    owned: OwnedShipArgument,
    save: SaveOption = None,
    force: ForceFlag = False,
    format: FormatOption = None,
    json: JsonFlag = False,
) -> int:
    """The bill to make a damaged ship whole, or with --budget, the best use of less."""
    from sfopt.output.formatters import maintenance

    clock = Clock()
    update = ShipUpdate(owned, save, parse_request(option_values))
    with reserve_output_files(save, force=force):
        result = run_interruptibly(
            lambda: sfopt.repair(update.source, update.request, clock=clock), clock
        )
    if json:
        from sfopt.output.json.maintenance import RepairDocument

        print_json(RepairDocument.from_repair(result))
    elif format:
        print_post(result.ships, format, maintenance.format_repair(result))
    else:
        print_result(maintenance.format_repair(result))
    update.save_ship(result, force)
    return resolve_exit_code(EXIT_SUCCESS, clock)


@add_shared_options("quality", "ship", *RULEBOOK_OPTION_NAMES)
def run_costs(option_values: OptionValues, owned: OwnedShipArgument, json: JsonFlag = False) -> int:
    """What a ship costs to run: pay, fuel, maintenance and the loan, and what its berths earn."""
    from sfopt.api.ships import load_single_ship
    from sfopt.output.formatters import maintenance

    quality = option_values.pop("quality", "regular")
    ship = load_single_ship(owned, parse_request(option_values)).require_knight_hawks()
    costs = sfopt.running_costs(ship, quality=quality)
    if json:
        from sfopt.output.json.maintenance import CostsDocument

        print_json(CostsDocument.from_costs(ship, costs))
    else:
        print_result(maintenance.format_running_costs(ship, costs))
    return EXIT_SUCCESS
