"""The printable packet for an encounter."""

from dataclasses import replace

from sfopt.api.battles import ScenarioInput, build_contest
from sfopt.api.crews import crews, has_explicit_quality
from sfopt.api.fleets import load_fleet, recompute_odds
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.messages import Message, Option
from sfopt.crew.roster import CrewOptions
from sfopt.fleets.fleet import Encounter
from sfopt.games.shared_rules import get_default_rulebook
from sfopt.output.sheets.packet import build_packet_context
from sfopt.output.sheets.renderer import render_sheets
from sfopt.solver.clock import Clock
from sfopt.storage.files import cache_pipe_reads
from sfopt.storage.scenarios import adapt_scenario, read_scenario
from sfopt.storage.ships import Ships, load_opposing_side


@cache_pipe_reads()
def packet(
    enemy: Ships,
    party: "Ships | None" = None,
    *,
    scenario: ScenarioInput = None,
    options: CrewOptions | None = None,
    title: str = "",
    markdown: bool = False,
) -> str:
    """Return one printable page with a briefing, the set-up, counters, sheets, crews and prizes.

    `party` and `scenario` default to those that the fleet `enemy` was generated for.
    """
    if options is not None:
        options = CrewOptions.parse_argument(options, "options")
    fleet = load_fleet(enemy)
    if options and has_explicit_quality(options) and options.quality != fleet.quality:
        has_odds = fleet.encounter and fleet.encounter.risk is not None
        fleet = fleet.with_crew_quality(options.quality)
        if has_odds and party is None and scenario is None:
            fleet = recompute_odds(fleet, Clock())
    encounter = fleet.encounter or Encounter((), {})
    rulebook = get_default_rulebook(fleet.rulebook)
    # The saved odds do not apply to another party or scenario, so a new Encounter omits them.
    if party is not None:
        with annotate_field("versus"):
            ships = load_opposing_side(party, rulebook, fleet.rulebook)
        encounter = Encounter(tuple(ships), encounter.scenario)
    elif scenario is not None:
        encounter = encounter.without_odds()
    if not encounter.party:
        raise InputError(Message("a packet requires {}, the party's ships", Option("versus")))

    scenario = adapt_scenario(read_scenario(scenario or dict(encounter.scenario) or None))
    contest = build_contest(rulebook, scenario)
    contest, party_ships, enemy_ships = contest.merge_rules(encounter.party, fleet.ships)
    (party_ships, enemy_ships), battlefield = contest.build_lineup(party_ships, enemy_ships)
    characters = [character for ship in party_ships for character in ship.combatant.party]
    options = CrewOptions.parse_argument(options, "options").with_campaign_of(characters)
    # The quality in `options` is the enemy's. The party keeps its own.
    party_options = CrewOptions.read(options.model_dump(exclude_unset=True, exclude={"quality"}))
    party_crews = [
        crews(ship, party_options, fleet.seed)[0]
        if ship.has_party or (ship.fleet and ship.fleet.quality)
        else None
        for ship in party_ships
    ]
    # The odds were simulated with no named gunners, unless the fleet has a crew quality.
    uses_table = not fleet.quality
    enemy_crews = [
        replace(crew, uses_table=uses_table) for crew in crews(enemy_ships, options, fleet.seed)
    ]
    all_ships = [*party_ships, *enemy_ships]
    return render_sheets(
        "md" if markdown else "html",
        title or f"{contest.scenario.name}: {fleet.name}",
        all_ships,
        [*party_crews, *enemy_crews],
        "packet",
        **build_packet_context(encounter, battlefield, all_ships, contest.rulebook),
    )
