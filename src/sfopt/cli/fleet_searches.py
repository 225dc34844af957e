"""What best, counter and tournament do with --ships."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from sfopt.cli.execution import (
    EXIT_CODES_BY_STATUS,
    EXIT_NEGATIVE_RESULT,
    print_json,
    print_result,
    resolve_exit_code,
)
from sfopt.cli.options import OptionValues
from sfopt.cli.output_files import save_fleet_file
from sfopt.cli.posts import print_post
from sfopt.common.errors import InputError
from sfopt.solver.clock import Clock

if TYPE_CHECKING:
    from sfopt.fleets.fleet import Fleet
    from sfopt.fleets.strongest import FleetAnswer
    from sfopt.output.blocks import Block
    from sfopt.trials.fleet_counter import FleetCounter

FLEET_SEARCH_OPTION_NAMES = ("ships", "include")


class OutputOptions(NamedTuple):
    """The options that say how to print a result, and where to save it."""

    json: bool
    format: str | None
    save: str | None
    force: bool

    def print_fleet(self, fleet: "Fleet | None", outcome: "Iterable[Block]") -> None:
        """Print any `fleet` as text or as a post, and then `outcome`."""
        from sfopt.output.formatters import fleets

        if fleet is None:
            print_result(outcome)
        elif self.format:
            notes = [*fleets.format_fleet_outcome(fleet), *outcome]
            print_post(fleet.ships, self.format, notes, title=fleet.name, include_totals=True)
        else:
            print_result([*fleets.format_fleet(fleet, include_seed=False), *outcome])

    def save_fleet(self, fleet: "Fleet | None") -> None:
        """Write `fleet`, unless it is None or there is no path."""
        if fleet and self.save:
            save_fleet_file(fleet, self.save, self.force)


def pop_fleet_options(option_values: OptionValues, **single_ship_options: object) -> dict[str, Any]:
    """Remove and return the options of a search for a fleet, which are empty for one ship.

    Raise `InputError` if there are any together with one of `single_ship_options`.
    """
    names = [name for name in FLEET_SEARCH_OPTION_NAMES if name in option_values]
    if names == ["include"]:
        raise InputError("requires --ships, such as: --ships any", field="include")
    for name, is_given in single_ship_options.items():
        if names and is_given:
            raise InputError("applies to one ship, so it cannot go with --ships", field=name)
    return {name: option_values.pop(name) for name in names}


def finish_best_fleet(answer: "FleetAnswer", output: OutputOptions, clock: Clock) -> int:
    """Print and save `answer`, and return the exit code."""
    if output.json:
        from sfopt.output.json.fleet_searches import build_best_fleet_document

        print_json(build_best_fleet_document(answer))
    else:
        from sfopt.output.formatters.fleet_searches import format_fleet_optimality

        output.print_fleet(answer.fleet, format_fleet_optimality(answer))
    output.save_fleet(answer.fleet)
    return resolve_exit_code(EXIT_CODES_BY_STATUS[answer.status], clock)


def finish_fleet_counter(counter: "FleetCounter", output: OutputOptions, clock: Clock) -> int:
    """Print and save `counter`, and return the exit code, which is negative for a missed target."""
    if output.json:
        from sfopt.output.json.fleet_searches import build_fleet_counter_document

        print_json(build_fleet_counter_document(counter))
    else:
        from sfopt.output.formatters.fleet_searches import format_fleet_counter_outcome

        output.print_fleet(counter.fleet, format_fleet_counter_outcome(counter))
    output.save_fleet(counter.fleet)
    if counter.target_win_rate and not (counter.is_target_met or counter.is_stopped):
        return EXIT_NEGATIVE_RESULT
    return resolve_exit_code(EXIT_CODES_BY_STATUS[counter.answer.status], clock)
