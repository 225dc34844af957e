"""The command registry, the global options, and the command that starts the browser app."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer
from typer.core import TyperCommand, TyperGroup

from sfopt.cli import (
    battle_commands,
    design_commands,
    fleet_commands,
    inspection_commands,
    maintenance,
    training,
    trial_commands,
)
from sfopt.cli.options import declare_flag


class _BlankFlagMetavarMixin:
    """Suppresses the <bool> metavar that typer shows by default beside each flag."""

    def get_params(self, context: Any) -> Any:
        """Return the command's parameters, with a blank metavar on each flag."""
        parameters = super().get_params(context)  # type: ignore[misc]
        for parameter in parameters:
            if getattr(parameter, "is_flag", False):
                parameter.metavar = " "
        return parameters


class _Command(_BlankFlagMetavarMixin, TyperCommand):
    pass


class _Group(_BlankFlagMetavarMixin, TyperGroup):
    pass


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(f"sfopt {version('sfopt')}")
        raise Exit


def _handle_global_options(
    version: Annotated[
        bool,
        Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Proven-best starships for Star Frontiers: Knight Hawks.

    Try: sfopt app, or: sfopt best --hull 8 --budget 2e6 --maximize firepower
    """


def run_app(
    directory: Annotated[
        Path | None,
        Argument(metavar="FOLDER", help="Where work is kept. Left out: your data folder."),
    ] = None,
    port: Annotated[
        int | None,
        Option(min=0, max=65535, metavar="N", help="Left out: 8421, or any that is free."),
    ] = None,
    no_browser: Annotated[bool, declare_flag("--no-browser", "Only print the address.")] = False,
) -> None:
    """All of sfopt in your browser."""
    from sfopt.app.server import serve_app
    from sfopt.battles.compiling import start_compiling

    start_compiling()
    serve_app(directory, port, lambda line: print(line, flush=True), browser=not no_browser)


COMMANDS: dict[str, Callable[..., None]] = {
    "app": run_app,
    "best": design_commands.run_best,
    "check": inspection_commands.run_check,
    "rules": inspection_commands.run_rules,
    "audit": inspection_commands.run_audit,
    "fleet": fleet_commands.run_fleet,
    "crew": fleet_commands.run_crew,
    "train": training.run_train,
    "sheet": fleet_commands.run_sheet,
    "frontier": design_commands.run_frontier,
    "refit": maintenance.run_refit,
    "repair": maintenance.run_repair,
    "costs": maintenance.run_costs,
    "compare": inspection_commands.run_compare,
    "battle": battle_commands.run_battle,
    "counter": trial_commands.run_counter,
    "tournament": trial_commands.run_tournament,
}


def build_typer_app(first_argument: str) -> Typer:
    """Return an app with only the command that `first_argument` names, or else with all of them.

    Registering only one saves start-up time, because typer is slow to prepare each command.
    """
    app = Typer(
        cls=_Group,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_handle_global_options)
    for name in [first_argument] if first_argument in COMMANDS else COMMANDS:
        app.command(name, cls=_Command)(COMMANDS[name])
    return app
