"""A ship's roster: its party, and generated officers, ratings and robots in the other posts."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import Annotated, Any, Self

from sfopt.common.fields import build_choice_validator
from sfopt.common.resources import SCENARIOS_DIRECTORY, load_bundled_toml
from sfopt.common.schema import Schema
from sfopt.crew.names import NameGenerator
from sfopt.crew.seating import assign_stations
from sfopt.crew.skills import Skill, SkillRules, infer_skill_system
from sfopt.crew.stations import (
    Station,
    apply_stations,
    is_terminal_mount,
    list_certification_warnings,
)
from sfopt.games.knight_hawks.catalog.crew import CrewFigures
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.characters import (
    ABILITY_NAMES,
    MAX_ABILITY_SCORE,
    Character,
    Robot,
    SkillLevel,
    SkillSystem,
    WillpowerAbility,
)
from sfopt.games.knight_hawks.combatant import Combatant
from sfopt.games.knight_hawks.crew_count import Post, PostCounts, is_officer
from sfopt.games.ships import CREW_QUALITIES, KnightHawksShip

# A generated character has one score for each pair. No job uses the last.
ABILITY_PAIRS = (("DEX", "RS"), ("INT", "LOG"), ("PER", "LDR"), ("STR", "STA"))
ABILITY_STEP = 5
TALKATIVE_SAYING_COUNT = 3


class CrewOptions(Schema):
    """The choices for a crew: its quality, skill system, ability for willpower, and faction."""

    quality: Annotated[str, build_choice_validator(*CREW_QUALITIES)] = "regular"
    skills: SkillSystem = "frontier"
    willpower: WillpowerAbility = "LDR"
    # The doctrine that sets the species. Defaults to a saved fleet's faction, or else the UPF.
    faction: str | None = None

    def with_campaign_of(self, party: Iterable[Character]) -> Self:
        """Return the options with the choices that `party` states, where they are not set."""
        stated = {
            option: value
            for character in party
            for option, value in (
                ("skills", character.skill_system),
                ("willpower", character.willpower),
            )
            if value and option not in self.model_fields_set
        }
        return self.model_copy(update=stated) if stated else self

    def with_quality_of(self, ship: KnightHawksShip) -> Self:
        """Return the options with the crew quality of the fleet of `ship`, unless one is set."""
        if ship.fleet and ship.fleet.quality and "quality" not in self.model_fields_set:
            return self.replace(quality=ship.fleet.quality)
        return self

    def build_party_rules(
        self, figures: CrewFigures, party: Sequence[Character], extra_skills: Iterable[str] = ()
    ) -> SkillRules:
        """Return the rules for `party`. With no stated system, it follows from their skills."""
        options = self.with_campaign_of(party)
        system = options.skills
        if "skills" not in options.model_fields_set:
            skills = [name for each in party for name, level in each.levels.items() if level]
            system = infer_skill_system(figures, [*skills, *extra_skills])
        return SkillRules(figures, system, options.willpower)


@dataclass(frozen=True)
class CrewMember:
    """One named character, or `count` identical ratings or robots, whose `name` is blank."""

    post: str
    count: int
    character: Character
    rules: SkillRules
    is_player: bool = False

    @property
    def name(self) -> str:
        """The character's name."""
        return self.character.name

    @property
    def species(self) -> str:
        """The species, or for a group of ratings, the number of each."""
        return self.character.species

    @cached_property
    def skills(self) -> tuple[Skill, ...]:
        """The skills and the implied foundations, with their checks."""
        return self.rules.list_skills(self.character)

    @property
    def xp(self) -> int:
        """The least XP that the skills cost a new character. A robot's cost none."""
        return 0 if self.character.robot else self._build[0]

    @property
    def primary_area(self) -> str:
        """The primary skill area, or if none is given, the cheapest. A robot has none."""
        return "" if self.character.robot else self._build[1]

    @cached_property
    def _build(self) -> tuple[int, str]:
        character = self.character
        levels = self.rules.get_levels(character)
        return self.rules.find_cheapest_build(levels, character.primary, character.secondary)[:2]

    @property
    def willpower(self) -> int | None:
        """The willpower of a named character, if the ability's score is known."""
        return self.rules.get_willpower(self.character) if self.name else None

    @property
    def robot_level(self) -> int | None:
        """The level of a robot."""
        return self.character.robot.level if self.character.robot else None

    @property
    def trigger(self) -> str:
        """The command trigger of a robot."""
        return self.character.robot.trigger if self.character.robot else ""

    @property
    def sayings(self) -> tuple[str, ...]:
        """The sayings of a robot."""
        return self.character.robot.sayings if self.character.robot else ()


@dataclass(frozen=True)
class Crew:
    """One ship's roster. `level` is the skill level that its hired members have in their jobs."""

    ship: KnightHawksShip
    options: CrewOptions
    level: int
    members: tuple[CrewMember, ...]
    # Whether the printed to-hit table applies, regardless of skill.
    uses_table: bool = False

    @property
    def size(self) -> int:
        """The number aboard: the full complement, and any characters that it has no post for."""
        return sum(member.count for member in self.members)

    @property
    def ships(self) -> tuple[KnightHawksShip, ...]:
        """The crew's ship, for any call that takes ships."""
        return (self.ship,)

    @cached_property
    def crewed_combatant(self) -> Combatant:
        """The ship with this crew's to-hit chances, and its pilot's and engineer's effects."""
        if self.uses_table:
            return self.ship.combatant
        return apply_stations(self.ship.combatant, self.ship.rulebook.catalog, self.stations)

    @cached_property
    def stations(self) -> list[Station]:
        """The battle stations, with the character assigned to each."""
        return assign_stations(self.ship.combatant, self.ship.rulebook, self.level)

    @property
    def certification_warnings(self) -> list[str]:
        """A sentence if the pilot is not certified for the hull."""
        stations = [] if self.uses_table else self.stations
        return list_certification_warnings(
            self.ship.combatant, self.ship.rulebook.catalog, stations
        )

    @property
    def warnings(self) -> list[str]:
        """`certification_warnings`, and sentences on any faults in the party's skills."""
        players = (member for member in self.members if member.is_player)
        faults = (text for each in players for text in each.rules.iter_warnings(each.character))
        return [*self.certification_warnings, *faults]


def list_terminal_mount_codes(ship: Combatant, catalog: Catalog) -> list[str]:
    """Return the distinct codes of the mounts of `ship` that are operated from a terminal."""
    codes = (mount.item.code for mount in ship.mounts if is_terminal_mount(mount, catalog))
    return list(dict.fromkeys(codes))


def format_job_name(job: str) -> str:
    """Return the display name of `job`."""
    return job.removeprefix("system-").replace("-", " ")


def _load_word_lists() -> dict[str, Any]:
    return load_bundled_toml(SCENARIOS_DIRECTORY / "crew-names.toml")


class CrewGenerator:
    """Generates a random crew for `ship`, sampling species in proportion to `species_weights`."""

    def __init__(
        self,
        ship: KnightHawksShip,
        options: CrewOptions,
        species_weights: Mapping[str, int],
        rng: Random,
    ) -> None:
        self._ship, self._options, self._rng = ship, options, rng
        self._species_weights = species_weights
        self._figures = ship.rulebook.catalog.crew_figures
        self._rules = SkillRules(self._figures, options.skills, options.willpower)
        self._quality = self._figures.get_quality(options.quality)
        party_names = (character.name for character in ship.combatant.party)
        self._name_generator = NameGenerator(rng, used_names=party_names)

    def generate_crew(self) -> Crew:
        """Return the party in the posts that suit it, and hired members in all the others."""
        ship, catalog, level = (
            self._ship.combatant,
            self._ship.rulebook.catalog,
            self._quality.level,
        )
        vacancies = self._ship.crew_count.posts
        members = self._assign_party_posts(vacancies)
        for post, count in (+vacancies).items():
            if is_officer(post, catalog):
                members += [self._generate_officer(post, index) for index in range(count)]
            elif ship.is_robotic:
                members.append(self._generate_robots(post, count))
            else:
                members.append(self._generate_ratings(post, count))
        return Crew(self._ship, self._options, level, tuple(members))

    def _assign_party_posts(self, vacancies: PostCounts) -> list[CrewMember]:
        """Return the party as crew members, and take their posts out of `vacancies`."""
        party = self._ship.combatant.party
        if not party:
            return []
        rules = self._options.build_party_rules(self._figures, party)
        stations = assign_stations(self._ship.combatant, self._ship.rulebook, self._quality.level)
        held = {each.name: [s for s in stations if s.character == each] for each in party}
        post_names = {}
        # The pilot and the gunners choose first, since their posts are the most specific.
        first_indices = {
            s.character.name: n for n, s in reversed(list(enumerate(stations))) if s.character
        }
        for character in sorted(party, key=lambda c: first_indices.get(c.name, len(stations))):
            own_stations = held[character.name]
            jobs = [job for station in own_stations for job in station.jobs]
            post = _find_vacant_post(jobs or self._list_qualified_jobs(character), vacancies)
            if post:
                vacancies[post] -= 1
            station_names = ", ".join(station.name for station in own_stations)
            post_names[character.name] = station_names or _format_post_name(post) or "no station"
        return [CrewMember(post_names[each.name], 1, each, rules, is_player=True) for each in party]

    def _list_qualified_jobs(self, character: Character) -> list[str]:
        """Return the jobs other than commander that `character` has skill in, highest first."""
        levels = {job: self._figures.get_job_level(character, job) for job in self._figures.jobs}
        jobs = [job for job, level in levels.items() if level and job != "commander"]
        return sorted(jobs, key=lambda job: -levels[job])

    def _generate_officer(self, post: Post, watch_index: int) -> CrewMember:
        scores = [self._roll_ability(self._rng) for _ in ABILITY_PAIRS[:-1]]
        (species,) = self._sample_species(1)
        patterns = _load_word_lists()["species"]
        name = self._name_generator.generate_name([patterns.get(species, patterns["Human"])])
        # A separate generator keeps this score from changing the officers that a seed gives.
        scores.append(self._roll_ability(Random(f"{name} {scores}")))
        character = self._build_character(post, self._rules, scores, name=name, species=species)
        is_first_officer = post == ("commander",) and watch_index > 0
        post_name = "first officer" if is_first_officer else _format_post_name(post)
        return CrewMember(post_name, 1, character, self._rules)

    def _roll_ability(self, rng: Random) -> int:
        max_steps = self._figures.generation.spread // ABILITY_STEP
        score = self._quality.ability + ABILITY_STEP * rng.randint(-max_steps, max_steps)
        return min(max(1, score), MAX_ABILITY_SCORE)

    def _generate_ratings(self, post: Post, count: int) -> CrewMember:
        species_counts = Counter(self._sample_species(count))
        summary = ", ".join(
            species if len(species_counts) == 1 else f"{species_count} {species}"
            for species, species_count in species_counts.most_common()
        )
        character = self._build_character(post, self._rules, species=summary)
        return CrewMember(_format_post_name(post), count, character, self._rules)

    def _generate_robots(self, post: Post, count: int) -> CrewMember:
        """Generate `count` robots, whose programs are the skills of Logan's list."""
        words, level = _load_word_lists()["robots"], self._quality.robot
        is_talkative = level >= self._figures.generation.talkative_from
        sayings = self._rng.sample(words["sayings"], TALKATIVE_SAYING_COUNT if is_talkative else 1)
        robot = Robot(level=level, trigger=self._rng.choice(words["triggers"]), sayings=sayings)
        rules = replace(self._rules, system="frontier")
        character = self._build_character(post, rules, species="robot").replace(robot=robot)
        return CrewMember(_format_post_name(post), count, character, rules)

    def _build_character(
        self,
        post: Post,
        rules: SkillRules,
        scores: Sequence[int] = (),
        *,
        name: str = "",
        species: str,
    ) -> Character:
        """Return the cheapest build for `post`, with `scores` for `ABILITY_PAIRS` or the mean."""
        pairs = zip(
            ABILITY_PAIRS, scores or [self._quality.ability] * len(ABILITY_PAIRS), strict=True
        )
        abilities = {ability: score for pair, score in pairs for ability in pair}
        levels = rules.compute_job_skills(post, self._quality.level)
        build = rules.find_cheapest_build(levels)
        return Character.model_construct(
            name=name,
            species=species,
            primary=build.primary,
            secondary=build.secondary,
            abilities={ability: abilities[ability] for ability in ABILITY_NAMES},
            skills={skill: SkillLevel(level=level) for skill, level in levels.items()},
        )

    def _sample_species(self, count: int) -> list[str]:
        weights = self._species_weights
        return self._rng.choices(list(weights), list(weights.values()), k=count)


def _find_vacant_post(jobs: Sequence[str], vacancies: PostCounts) -> Post:
    """Return a post in `vacancies` that includes the earliest possible of `jobs`, or no jobs."""
    for job in map(format_job_name, jobs):
        for post, count in vacancies.items():
            if count and job in map(format_job_name, post):
                return post
    return ()


def _format_post_name(post: Post) -> str:
    return ", ".join(map(format_job_name, post))
