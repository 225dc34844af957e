"""Simulated battles between two sides."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from sfopt.api.crews import with_party
from sfopt.api.parties import PartyInput
from sfopt.api.rules import book_for
from sfopt.api.ships import load
from sfopt.battles.battlefield import FIRST_BATCH_SIZE, check_battle_count, estimate_required_count
from sfopt.battles.records import Array
from sfopt.battles.runner import parse_captains
from sfopt.battles.scenario import SIDE_LETTERS, Scenario
from sfopt.battles.sides import Battle, BattleSetup, Contest
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.messages import Message, Option
from sfopt.core.request import Request, RequestArgument
from sfopt.core.rulebook import Rulebook
from sfopt.crew.skills import parse_skill_levels
from sfopt.games.ships import (
    KnightHawksShip,
    require_knight_hawks_rules,
    require_knight_hawks_ships,
)
from sfopt.games.sides import resolve_seed
from sfopt.solver.clock import Clock, derive_clock
from sfopt.storage.files import cache_pipe_reads
from sfopt.storage.scenarios import adapt_scenario, load_scenario_ships, read_scenario
from sfopt.storage.ships import Ships, load_battle_side, resolve_encounter

if TYPE_CHECKING:
    from sfopt.battles.events import Event
    from sfopt.battles.session import BattleSession

# A scenario's name, path or table, or a Scenario. None selects the duel.
ScenarioInput: TypeAlias = str | Path | dict[str, Any] | Scenario | None
# One crew quality for both sides, or one per side. None selects the manual's combat table, which
# assumes no named gunners.
CrewQualityInput: TypeAlias = str | Sequence[str | None] | None


@cache_pipe_reads()
def battle(
    one: "Ships | None" = None,
    other: "Ships | None" = None,
    request: RequestArgument | None = None,
    *,
    scenario: ScenarioInput = None,
    crews: CrewQualityInput = None,
    party: PartyInput | None = None,
    captains: str | Sequence[str] | None = None,
    battles: int | None = None,
    seed: int | None = None,
    log: bool = False,
    clock: Clock | None = None,
) -> Battle:
    """Simulate `battles` battles, or by default enough to estimate the odds to about 2 points.

    The sides `one` and `other` default to the ships of `scenario`, and `scenario` defaults to the
    one that `other` was generated for. If `one` is an encounter's fleet and `other` is omitted,
    the fleet fights the encounter's party. The characters in `party` crew the first ship.
    `request.range` is the opening range. If `log` is true, the result includes the events of the
    first battle. `captains` is "standard" or "expert": one for both sides, or one for each.
    """
    request = Request.parse_argument(request, "request")
    captain_names, clock = parse_captains(captains), derive_clock(request.time_limit, clock)
    check_battle_count(battles)
    setup = _build_setup(one, other, request, scenario, crews, party, seed)
    battlefield = setup.lineup.battlefield
    events, results = _record_battle(setup, captain_names, clock) if log else ((), None)
    if results is not None and battles == 1:
        odds = battlefield.count_outcomes(results)
    else:
        odds = battlefield.estimate_odds(battles, setup.seed, clock, captain_names)
    is_stopped = odds.battles < (battles or max(FIRST_BATCH_SIZE, estimate_required_count(odds)))
    return setup.build_result(odds, events, captain_names, is_stopped=is_stopped)


@cache_pipe_reads()
def start_battle(
    one: "Ships | None" = None,
    other: "Ships | None" = None,
    request: RequestArgument | None = None,
    *,
    scenario: ScenarioInput = None,
    crews: CrewQualityInput = None,
    party: PartyInput | None = None,
    seed: int | None = None,
    clock: Clock | None = None,
) -> "BattleSession":
    """Return a battle that waits for an order at each decision. The arguments are as for `battle`.

    It has the dice of the first battle that `battle` plays with `seed`. `clock` limits only the
    wait for the engine to compile.
    """
    from sfopt.battles.session import BattleSession

    request = Request.parse_argument(request, "request")
    return BattleSession(
        _build_setup(one, other, request, scenario, crews, party, seed), clock or Clock()
    )


def save_battle(session: "BattleSession", path: str | Path, *, force: bool = False) -> None:
    """Write `session` to `path` as JSON. Overwrite an existing file only if `force` is true."""
    from sfopt.storage.battles import write_battle

    write_battle(session, path, force=force)


def load_battle(path: str | Path, *, clock: Clock | None = None) -> "BattleSession":
    """Return the battle saved in `path`. Raise `InputError` if the file is damaged or too large."""
    from sfopt.storage.battles import read_battle

    return read_battle(Path(path), clock or Clock())


def _build_setup(
    one: "Ships | None",
    other: "Ships | None",
    request: Request,
    scenario: ScenarioInput,
    crews: CrewQualityInput,
    party: PartyInput | None,
    seed: int | None,
) -> BattleSetup:
    seed = resolve_seed([], seed)
    load_request = request.replace(range=None)
    rulebook = book_for(load_request)
    if other is None and (encounter := resolve_encounter(one, rulebook)):
        one, other = encounter.party, one
    scenario = resolve_scenario(other, scenario, rulebook)
    if one is not None or other is not None:
        scenario = adapt_scenario(read_scenario(scenario))
    contest = build_contest(rulebook, scenario, request.range, crews)
    first_side = _load_side(contest, 0, one, load_request)
    second_side = _load_side(contest, 1, other, load_request)
    if party is not None:
        first_side = require_knight_hawks_ships(with_party(first_side, party))
    return BattleSetup(contest, (first_side, second_side), seed)


def resolve_scenario(
    enemy: "Ships | None", scenario: ScenarioInput, rulebook: Rulebook[Any]
) -> ScenarioInput:
    """Return `scenario`, or if it is None, the scenario that `enemy` was generated for, if any."""
    if scenario is not None:
        return scenario
    encounter = resolve_encounter(enemy, rulebook)
    return dict(encounter.scenario) if encounter and encounter.scenario else None


def build_contest(
    rulebook: Rulebook[Any],
    scenario: ScenarioInput = None,
    opening_range: int | None = None,
    crews: CrewQualityInput = None,
) -> Contest:
    """Return the conditions of a battle. Raise `InputError` unless `rulebook` is Knight Hawks."""
    rulebook = require_knight_hawks_rules(rulebook, "a battle")
    with annotate_field("crews"):
        levels = parse_skill_levels(crews, rulebook.catalog.crew_figures) if crews else (None, None)
    return Contest(rulebook, read_scenario(scenario).with_range(opening_range), levels)


def _load_side(
    contest: Contest, side_index: int, ships: "Ships | None", request: Request
) -> list[KnightHawksShip]:
    """Load `ships`, or if it is None, the scenario's ships for `side_index`."""
    if ships is not None:
        return load_battle_side(load(ships, request), contest.rulebook)
    scenario_ships = load_scenario_ships(contest.scenario, side_index, contest.rulebook)
    if not scenario_ships:
        message = Message(
            "side {} has no ships: give two sides, such as `frigate destroyer`,"
            " or a {} that defines its ships",
            SIDE_LETTERS[side_index],
            Option("scenario"),
        )
        raise InputError(message)
    return load_battle_side(scenario_ships, contest.rulebook)


def _record_battle(
    setup: BattleSetup, captains: Sequence[str], clock: Clock
) -> tuple[tuple["Event", ...], Array]:
    # Imported lazily, because only a logged battle needs the event schemas.
    from sfopt.battles.event_reader import record_battle

    return record_battle(setup.lineup.battlefield, setup.seed, captains, clock)
