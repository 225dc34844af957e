"""The options that commands share, each declared once, and their conversion to a Request."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from sfopt.cli.posts import reserve_stdout_for_post
from sfopt.common.errors import Problem, map_problems

if TYPE_CHECKING:
    from sfopt.core.request import Request

# The shared options given on the command line, keyed by their field names in a Request.
OptionValues = dict[str, Any]

GOAL_PANEL = "Goal and limits"
PARTS_PANEL = "Parts"
RULES_PANEL = "Rules and scores"
OUTPUT_PANEL = "Output"
FLEET_PANEL = "Fleet"
CREWS_PANEL = "Crews"
SIDE_HELP = "A class, a design, a saved fleet, or a list such as 2xfrigate,assault-scout."
SCENARIO_HELP = (
    "The set-up and objectives: duel (the default), ambush, convoy, station-raid, blockade,"
    " close-escort, the-stand, or a file."
)


def _declare_option(panel: str, metavar: str, help_text: str, *names: str) -> Any:
    option = Option(*names, metavar=metavar, help=help_text, rich_help_panel=panel)
    return Annotated[str | None, option]


def _declare_repeatable_option(panel: str, metavar: str, help_text: str, *names: str) -> Any:
    option = Option(*names, metavar=metavar, help=f"{help_text} Repeatable.", rich_help_panel=panel)
    return Annotated[list[str] | None, option]


def declare_flag(name: str, help_text: str, panel: str | None = None) -> Any:
    """Return a typer option `name` that takes no value, listed under `panel` in the help."""
    return Option(name, help=help_text, rich_help_panel=panel)


SHIP_OPTIONS: dict[str, Any] = {
    "hull": _declare_option(GOAL_PANEL, "SIZE", "Hull size, 8 or 5-10. Left out: any."),
    "budget": _declare_option(
        GOAL_PANEL, "CREDITS", "The most to spend: 2e6, 2M, 750k or 2,000,000."
    ),
    "maximize": _declare_option(
        GOAL_PANEL,
        "METRIC",
        "combat, firepower, denial, durability, hp, armor, adf, mr, agility, cargo or passengers;"
        ' or a sum, such as "2*firepower+durability".',
    ),
    "minimize": _declare_option(GOAL_PANEL, "METRIC", "Usually cost, with some --min floors."),
    "then": _declare_repeatable_option(
        GOAL_PANEL, "METRIC", "Breaks ties. The last tie-break is the lowest cost."
    ),
    "min": _declare_repeatable_option(
        GOAL_PANEL, "NAME=N", "A floor on a metric, or on a weapon's mounts: adf=3."
    ),
    "max": _declare_repeatable_option(
        GOAL_PANEL, "NAME=N", "A cap on a metric, or on a weapon's mounts: LB=3."
    ),
    "role": _declare_option(
        GOAL_PANEL, "NAME", "A named set of options: warship, escort, freighter... or a file."
    ),
    "time_limit": _declare_option(GOAL_PANEL, "SECONDS", "Then give the best found so far."),
    "require": _declare_repeatable_option(
        PARTS_PANEL, "PART=N", "At least N mounts of a beam, or rounds of anything else."
    ),
    "ban": _declare_repeatable_option(
        PARTS_PANEL, "PART", "None of this weapon, defense, warhead or modification."
    ),
    "start": _declare_option(
        PARTS_PANEL, "SHIP", "Start from this design: pin its parts, and choose the rest.", "--from"
    ),
    "ship": _declare_option(
        PARTS_PANEL, "NAME", "Pick one ship from a fleet, or from a file of stat blocks."
    ),
    "keep": _declare_repeatable_option(
        PARTS_PANEL, "PART", "Leave this part of the ship aboard: LB, engines, armor, hull..."
    ),
    "change": _declare_repeatable_option(
        PARTS_PANEL, "PART", "With --from, let the solver change this part."
    ),
    "mini": _declare_option(
        PARTS_PANEL, "LEVEL", "Highest miniaturization level: 3 by default, 2 in an audit."
    ),
    "grade": _declare_option(PARTS_PANEL, "GRADE", "Highest program grade: 3 by default."),
    "uniform": Annotated[
        bool | None,
        declare_flag(
            "--uniform/--no-uniform",
            "One level, grade and warhead for each weapon. On for roles and fleets.",
            PARTS_PANEL,
        ),
    ],
    "engine": _declare_option(
        PARTS_PANEL, "TYPE", "atomic, ion, chemical, or any (atomic or ion), the default."
    ),
    "extra_engine": _declare_repeatable_option(
        PARTS_PANEL, "TYPE=N", "Extra engines of another type: ion=2."
    ),
    "hull_type": _declare_option(
        PARTS_PANEL,
        "TYPE",
        "military, cargo, special or robotic; Lane: civilian, noncombat or station.",
    ),
    "stealth": _declare_option(PARTS_PANEL, "KIND", "radar or energy."),
    "markup": _declare_option(PARTS_PANEL, "PERCENT", "Added to every price."),
    "carry": _declare_repeatable_option(PARTS_PANEL, "HSxN", "A hangar: 1x6 holds six fighters."),
    "atmospheric": Annotated[
        bool | None,
        declare_flag(
            "--atmospheric/--no-atmospheric", "Moffett: able to fly in an atmosphere.", PARTS_PANEL
        ),
    ],
    "joined": _declare_option(PARTS_PANEL, "N", "Lane: a megastation of so many stations."),
    "space": _declare_option(
        PARTS_PANEL, "N", "Lane: a station's space, or any. Left out: its size's."
    ),
    "hp": _declare_option(PARTS_PANEL, "N", "Lane: a station's hull points. Left out: its size's."),
    "category": _declare_option(PARTS_PANEL, "KIND", "Full Thrust: agile, standard or long-range."),
    "name": _declare_option(OUTPUT_PANEL, "TEXT", "The name to give it."),
    "rules": _declare_option(
        RULES_PANEL, "NAME", "munn (the default), moffett, lane or full-thrust."
    ),
    "rulings": _declare_repeatable_option(
        RULES_PANEL, "NAME=VALUE", "Switch a ruling; `sfopt rules` lists them.", "--ruling"
    ),
    "house_rules": _declare_option(
        RULES_PANEL, "FILE", "A TOML file that changes any figure or adds a weapon."
    ),
    "range": _declare_option(RULES_PANEL, "HEXES", "Score every turn at this range."),
    "against": _declare_option(
        RULES_PANEL, "SHIP", "Score against this ship, as both target and attacker."
    ),
}
FLEET_OPTIONS: dict[str, Any] = {
    "faction": _declare_option(
        FLEET_PANEL, "NAME", "upf (the default), sathar, militia, pirate, corporate, or a file."
    ),
    "ships": _declare_option(FLEET_PANEL, "N", "A fleet of so many, with fighters: 6, 4-8 or any."),
    "include": _declare_repeatable_option(
        FLEET_PANEL, "SHIP", "Add a ship of your own, within the budget."
    ),
    "official": Annotated[
        bool | None,
        declare_flag("--official", "Only the book's ships, as printed.", FLEET_PANEL),
    ],
    "task_force": _declare_option(
        FLEET_PANEL, "NAME", "cassidine, prenglar, nova, whole-upf or whole-sathar."
    ),
    "versus": _declare_option(
        FLEET_PANEL, "SIDE", "The players' ships, which the fleet is to meet."
    ),
    "difficulty": _declare_option(
        FLEET_PANEL, "LEVEL", "easy, even (the default) or hard, for the players."
    ),
    "risk": _declare_option(
        FLEET_PANEL, "PERCENT", "Or: how often the players should lose a ship."
    ),
    "protect": _declare_option(
        FLEET_PANEL, "NAME", "The one ship whose risk counts. Left out: any with the party aboard."
    ),
    "scenario": _declare_option(FLEET_PANEL, "NAME", SCENARIO_HELP),
    "party": _declare_option(
        CREWS_PANEL, "FILE", "The players' characters, who crew the first ship."
    ),
    "quality": _declare_option(
        CREWS_PANEL, "LEVEL", "green, regular (the default), veteran or elite."
    ),
    "skills": _declare_option(
        CREWS_PANEL,
        "SYSTEM",
        "frontier, spacer or original. Left out: a party's, or frontier.",
    ),
    "willpower": _declare_option(CREWS_PANEL, "ABILITY", "LDR (the default) or LOG."),
}
SHARED_OPTIONS = SHIP_OPTIONS | FLEET_OPTIONS
CREW_OPTION_NAMES = ("quality", "skills", "willpower")
RULEBOOK_OPTION_NAMES = ("rules", "rulings", "house_rules")
SCORING_OPTION_NAMES = (*RULEBOOK_OPTION_NAMES, "range", "against", "ship")
DESIGN_OPTION_NAMES = tuple(SHIP_OPTIONS)

JsonFlag = Annotated[bool, declare_flag("--json", "Print JSON instead.", OUTPUT_PANEL)]
FormatOption = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="Print a forum post instead: text, markdown or bbcode.",
        rich_help_panel=OUTPUT_PANEL,
    ),
]
ForceFlag = Annotated[bool, declare_flag("--force", "Replace a file that exists.", OUTPUT_PANEL)]
SaveOption = Annotated[
    str | None, Option(metavar="FILE", help="Keep it as TOML.", rich_help_panel=OUTPUT_PANEL)
]
PlotOption = Annotated[
    str | None,
    Option(metavar="FILE", help="Write the chart as SVG or PNG.", rich_help_panel=OUTPUT_PANEL),
]
RequestFileArgument = Annotated[
    Path | None,
    Argument(metavar="FILE", help="A request as a TOML file. Options override it."),
]
SideArgument = Annotated[str, Argument(metavar="SIDE", help=SIDE_HELP)]
PickOption = Annotated[
    int | None,
    Option(
        min=1,
        metavar="N",
        help="Which design to show whole and save.",
        rich_help_panel=OUTPUT_PANEL,
    ),
]
ScenarioOption = Annotated[str | None, Option(metavar="NAME", help=SCENARIO_HELP)]
BreakdownFlag = Annotated[
    bool, declare_flag("--working", "Show how the scores add up.", OUTPUT_PANEL)
]
SeedOption = Annotated[
    int | None,
    Option(min=0, max=10**12, metavar="N", help="One seed, one result. Left out: picked."),
]


def add_shared_options(*names: str) -> Callable[[Callable[..., int]], Callable[..., None]]:
    """Return a decorator that adds the shared options in `names` to a command.

    The command receives their values as its first argument, and returns its exit code.
    """

    def wrap_command(command: Callable[..., int]) -> Callable[..., None]:
        @wraps(command)
        def run_command(**arguments: Any) -> None:
            values = {name: arguments.pop(name) for name in names}
            option_values = {name: value for name, value in values.items() if value is not None}
            with reserve_stdout_for_post(arguments):
                raise Exit(command(option_values, **arguments))

        kind = inspect.Parameter.KEYWORD_ONLY
        _, *command_parameters = inspect.signature(command).parameters.values()
        parameters = [
            inspect.Parameter(name, kind, default=None, annotation=SHARED_OPTIONS[name])
            for name in names
        ]
        parameters += [parameter.replace(kind=kind) for parameter in command_parameters]
        run_command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run_command.__annotations__ = {
            parameter.name: parameter.annotation for parameter in parameters
        }
        return run_command

    return wrap_command


def parse_request(option_values: OptionValues) -> "Request":
    """Validate `option_values` as a Request."""
    from sfopt.core.request import Request

    # With no options, skip building the validator.
    return Request.read(option_values) if option_values else Request.model_construct()


def parse_scoring_request(option_values: OptionValues) -> "Request":
    """Return a Request with only the `option_values` that affect loading and scoring a ship."""
    return parse_request(
        {name: value for name, value in option_values.items() if name in SCORING_OPTION_NAMES}
    )


@contextmanager
def open_request(option_values: OptionValues, file: Path | None) -> Iterator["Request"]:
    """Yield the request in `file`, overridden by `option_values`.

    Inside the block, an error in an option that came from `file` names that file.
    """
    from sfopt.storage.requests import read_request, resolve_named_file

    if file is None:
        yield parse_request(option_values)
        return
    path = resolve_named_file(file, "requests", "request")
    with locate_errors_in_file(path, option_values):
        yield parse_request(option_values).with_defaults(read_request(path))


def locate_errors_in_file(
    path: Path | None, option_values: OptionValues
) -> AbstractContextManager[None]:
    """Attribute to `path` any problem with a shared option that is not in `option_values`."""

    def set_source(problem: Problem) -> Problem:
        option_name = problem.field.partition(".")[0].replace("-", "_")
        if problem.source or option_name in option_values or option_name not in SHARED_OPTIONS:
            return problem
        return problem._replace(source=str(path or ""))

    return map_problems(set_source)
