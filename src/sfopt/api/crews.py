"""Crews of generated NPCs or player characters."""

from collections.abc import Sequence
from functools import cache, partial
from random import Random

from sfopt.api.parties import PartyInput, resolve_party
from sfopt.api.ships import load
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.names import lookup_name, normalize_name
from sfopt.common.resources import list_scenario_files
from sfopt.core.request import RequestArgument
from sfopt.crew.party import Party
from sfopt.crew.roster import Crew, CrewGenerator, CrewOptions
from sfopt.fleets.fleet import DEFAULT_FACTION
from sfopt.games.knight_hawks.characters import MAX_CHARACTER_COUNT
from sfopt.games.ships import Ship, require_knight_hawks_rules, require_knight_hawks_ships
from sfopt.storage.doctrines import read_doctrine
from sfopt.storage.files import is_file
from sfopt.storage.ships import Ships


def with_party(
    ships: Ships, party: PartyInput, request: RequestArgument | None = None
) -> list[Ship]:
    """Return `ships` with the characters of `party` aboard the first ship."""
    first_ship, *other_ships = load(ships, request)
    rulebook = require_knight_hawks_rules(first_ship.rulebook, "a party")
    with annotate_field("party"):
        characters = resolve_party(party, rulebook).characters
    return [first_ship.require_knight_hawks().replace(party=characters), *other_ships]


def crews(ships: Ships, options: CrewOptions | None = None, seed: int | None = None) -> list[Crew]:
    """Generate the crew of each of `ships`. Its members do not depend on the other ships.

    `seed` defaults to the seed of the ship's fleet, or to 0 if there is none. The skill system and
    the ability for willpower default to those that a party aboard any of `ships` states.
    """
    options = CrewOptions.parse_argument(options, "options")
    load_species_weights = cache(partial(_load_species_weights, options.faction))
    starships = require_knight_hawks_ships(load(ships))
    characters = [character for ship in starships for character in ship.combatant.party]
    generated_crews = []
    for ship in starships:
        fleet = ship.fleet
        default_seed = fleet.seed if fleet and fleet.seed else 0
        rng = Random(f"{default_seed if seed is None else seed} {ship.crew_key or ship.name}")
        ship_options = options.with_quality_of(ship).with_campaign_of(
            ship.combatant.party or characters
        )
        if fleet and fleet.doctrine and not options.faction:
            species_weights = fleet.doctrine.species
        else:
            species_weights = load_species_weights(fleet.faction if fleet else "")
        generated_crews.append(
            CrewGenerator(ship, ship_options, species_weights, rng).generate_crew()
        )
    return generated_crews


def promote(crews: Crew | Sequence[Crew], names: str | Sequence[str] = ()) -> Party:
    """Return the members of `crews` with `names`, or all who have a name, as whole characters."""
    crews = [crews] if isinstance(crews, Crew) else list(crews)
    if not crews or not all(isinstance(crew, Crew) for crew in crews):
        raise InputError("must be a Crew, or a list of at least one", field="crews")
    members = {member.name: member for crew in crews for member in crew.members if member.name}
    with annotate_field("promote"):
        selected = [
            lookup_name(name, {key: key for key in members}, "officer")
            for name in ([names] if isinstance(names, str) else names or members)
        ]
        if len(selected) > MAX_CHARACTER_COUNT:
            raise InputError(
                f"a party has at most {MAX_CHARACTER_COUNT} characters, not {len(selected):,};"
                " name the officers to keep"
            )
    rules = members[selected[0]].rules
    characters = tuple(
        members[name].character.replace(skill_system=rules.system, willpower=rules.willpower)
        for name in dict.fromkeys(selected)
    )
    return Party("", characters, crews[0].ship.rulebook)


def has_explicit_quality(options: CrewOptions | None) -> bool:
    """Return whether the caller set `options.quality`, even to its default value."""
    return options is not None and "quality" in options.model_fields_set


def _load_species_weights(requested_faction: str | None, fleet_faction: str) -> dict[str, int]:
    """Return the species weights of `requested_faction`, or else of `fleet_faction`.

    An unknown `fleet_faction` falls back to the default, so that a saved fleet opens without the
    doctrine file that it was generated from.
    """
    is_bundled = normalize_name(fleet_faction) in list_scenario_files("doctrines")
    default_faction = fleet_faction if is_bundled or is_file(fleet_faction) else DEFAULT_FACTION
    return read_doctrine(requested_faction or default_faction).species
