"""The best use of a party's XP."""

from collections.abc import Mapping, Sequence

from sfopt.api.parties import PartyInput, resolve_party
from sfopt.api.rules import book_for
from sfopt.api.ships import load
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.messages import Message, Option
from sfopt.core.request import Request, RequestArgument
from sfopt.crew.roster import CrewOptions
from sfopt.crew.training import Training, TrainingSpec, find_best_training, parse_requirements
from sfopt.games.knight_hawks.characters import ABILITY_NAMES
from sfopt.games.ships import KnightHawksShip, require_knight_hawks_rules
from sfopt.solver.clock import Clock, derive_clock
from sfopt.solver.cpsat import preload_solver
from sfopt.storage.files import cache_pipe_reads
from sfopt.storage.ships import Ships, resolve_encounter


@cache_pipe_reads()
def train(
    ship: Ships,
    party: PartyInput | None = None,
    request: RequestArgument | None = None,
    *,
    require: str | Sequence[str] | Mapping[str, int] | None = None,
    maximize_effect: bool = False,
    options: CrewOptions | None = None,
    clock: Clock | None = None,
) -> Training:
    """Return the use of each character's XP with the most effect on `ship`, and the least XP.

    `party` defaults to the one aboard. With `require`, such as "pilot=3", return the cheapest way
    for someone to reach each level; with `maximize_effect` as well, the most effective way.
    `options` has the skill system, and the quality of the hired hands at the other stations.
    """
    preload_solver()
    request = Request.parse_argument(request, "request")
    clock = derive_clock(request.time_limit, clock)
    starship, party_name = _load_party_ship(ship, request), ""
    if party is not None:
        with annotate_field("party"):
            loaded = resolve_party(party, starship.rulebook)
        starship, party_name = starship.replace(party=loaded.characters), loaded.name
    if not starship.has_party:
        raise InputError(Message("{} has no party aboard; give {}", starship.name, Option("party")))
    figures = starship.rulebook.catalog.crew_figures
    requirements = parse_requirements(require or request.require, figures)
    options = CrewOptions.parse_argument(options, "options").with_quality_of(starship)
    characters = starship.combatant.party
    if "skills" in options.model_fields_set:
        # The trained party records the system, since its implied foundations depend on it.
        characters = tuple(each.replace(skill_system=options.skills) for each in characters)
    required_skills = [name for name in requirements if name not in ABILITY_NAMES]
    spec = TrainingSpec(
        starship.replace(party=characters),
        party_name,
        options.build_party_rules(figures, characters, required_skills),
        figures.get_quality(options.quality).level,
        requirements,
        maximizes_effect=maximize_effect or not requirements,
    )
    return find_best_training(spec, clock)


def _load_party_ship(source: Ships, request: Request) -> KnightHawksShip:
    """Return the first ship of `source` with a party, or else its first, as `with_party` does.

    For an encounter, those are the party's ships and not the enemy's.
    """
    encounter = None if request.ship else resolve_encounter(source, book_for(request))
    ships = load(encounter.party if encounter else source, request)
    if not ships:
        raise InputError("must be at least one ship", field="ship")
    ship = next((ship for ship in ships if ship.has_party), ships[0])
    require_knight_hawks_rules(ship.rulebook, "a party")
    return ship.require_knight_hawks()
