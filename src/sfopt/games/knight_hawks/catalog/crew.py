"""The schema of the figures for characters and crews, and the validation of a party by them."""

from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from typing import Annotated, Self, TypeVar

from pydantic import BeforeValidator, Field, model_validator

from sfopt.common.errors import InputError, annotate_field, map_problems
from sfopt.common.fields import AS_INTEGER, Count, Figure, Label, Labels, Percent, Positive
from sfopt.common.names import find_closest_name, normalize_name, quote_value, resolve_name
from sfopt.common.schema import Schema
from sfopt.games.knight_hawks.characters import (
    ABILITY_NAMES,
    MAX_SKILL_LEVEL,
    AbilityScore,
    Character,
    PositiveLevel,
    SkillLevel,
    SkillSystem,
    add_character_name,
    resolve_ability,
)

T = TypeVar("T")

PILOT, SYSTEM_PILOT, NAVIGATOR, ENGINEER = "pilot", "system-pilot", "navigator", "engineer"
ENERGY_GUNNER, ROCKET_GUNNER = "energy-gunner", "rocket-gunner"
# The jobs whose level changes a battle.
BATTLE_JOBS = (PILOT, SYSTEM_PILOT, ENGINEER, ENERGY_GUNNER, ROCKET_GUNNER)
CAMPAIGN_FIELDS = ("skill_system", "willpower")

FOR_EACH_LEVEL = Field(min_length=MAX_SKILL_LEVEL, max_length=MAX_SKILL_LEVEL)
LevelCosts = Annotated[tuple[Positive, ...], FOR_EACH_LEVEL]
SkillLevelFigure = Annotated[int, Field(ge=0, le=MAX_SKILL_LEVEL), AS_INTEGER]
FoundationLevels = Annotated[
    tuple[SkillLevelFigure, ...], Field(min_length=1, max_length=MAX_SKILL_LEVEL)
]
Foundations = dict[Label, dict[Label, FoundationLevels]]
Ability = Annotated[str, BeforeValidator(resolve_ability)]


class SkillDefinition(Schema):
    """A skill, with its area and the abilities that it can use. A spacer skill has its own `xp`."""

    name: Label
    aliases: Labels = ()
    area: Label
    abilities: Annotated[tuple[Ability, ...], Field(min_length=1, max_length=len(ABILITY_NAMES))]
    xp: LevelCosts | None = None


class ExperienceCosts(Schema):
    """The XP for each level of a skill, by the rank of its area, and for a point of an ability."""

    primary: LevelCosts
    secondary: LevelCosts
    tertiary: LevelCosts
    ability: Positive


class LanguageFigures(Schema):
    """The languages that a character has from the start. `native` is by species."""

    common: Label
    common_level: SkillLevelFigure
    native_level: SkillLevelFigure
    native: dict[Label, Label]


class SkillEffects(Schema):
    """What each level of a gunner, a pilot and an engineer does in battle."""

    to_hit: Percent
    evasion: Percent
    extra_turn: Percent
    dcr: Percent
    breakup: Percent
    certified_hulls: Annotated[tuple[Count, ...], FOR_EACH_LEVEL]


class EffectValues(Schema):
    """The worth of one point of each effect, in percent of a ship's damage."""

    evasion: Figure
    extra_turn: Figure
    dcr: Figure
    breakup: Figure


class ComplementFigures(Schema):
    """How the size of a full complement follows from the hull."""

    double_shifts_from: Count
    single_seat_to: Count
    hull_sizes_each: dict[Label, Positive]
    single_watch: Labels


class GenerationFigures(Schema):
    """The spread of officers' abilities, and the level from which a robot has more sayings."""

    spread: Percent
    talkative_from: PositiveLevel


class QualityFigures(Schema):
    """The skill level, the mean ability score and the robots' level of one crew quality."""

    level: PositiveLevel
    ability: AbilityScore
    robot: PositiveLevel


class Job(Schema):
    """A job's skill on Logan's list and among the spacer skills. An officer has a name."""

    officer: bool = False
    frontier: Label
    spacer: Label

    def get_skill(self, system: str) -> str:
        """Return the job's skill under the skill system `system`."""
        return self.frontier if system == "frontier" else self.spacer


class CrewFigures(Schema):
    """The figures that models/knight-hawks/crew.toml documents."""

    ability_divisor: Positive
    check_per_level: Percent
    areas: Annotated[Labels, Field(min_length=1, max_length=20)]
    xp: ExperienceCosts
    languages: LanguageFigures
    battle: SkillEffects
    effect_values: EffectValues
    complement: ComplementFigures
    generation: GenerationFigures
    qualities: dict[Label, QualityFigures]
    jobs: dict[Label, Job]
    foundations: dict[SkillSystem, Foundations]
    skills: Annotated[dict[Label, SkillDefinition], Field(max_length=200)]

    @model_validator(mode="after")
    def _resolve_references(self) -> Self:
        """Rewrite each reference to an area or a skill with its name, or raise `InputError`."""
        for code, skill in self.skills.items():
            with annotate_field(f"skills.{code}.area"):
                self.skills[code] = skill.replace(area=self.resolve_area(skill.area))
        for name, job in self.jobs.items():
            with annotate_field(f"jobs.{name}"):
                frontier, spacer = map(self.find_skill, (job.frontier, job.spacer))
            self.jobs[name] = job.replace(frontier=frontier.name, spacer=spacer.name)
        for system, table in self.foundations.items():
            with annotate_field(f"foundations.{system}"):
                self.foundations[system] = self._resolve_foundations(table)
        with annotate_field("languages"):
            for language in (self.languages.common, *self.languages.native.values()):
                self.find_skill(language)
        with annotate_field("complement.hull-sizes-each"):
            for name in self.complement.hull_sizes_each.keys() - self.jobs.keys():
                raise InputError(f"{quote_value(name)} is not a key of crew.jobs")
        return self

    def _resolve_foundations(self, table: Foundations) -> Foundations:
        resolved = {
            self.find_skill(skill).name: {
                self.find_skill(name).name: levels for name, levels in foundations.items()
            }
            for skill, foundations in table.items()
        }
        reserved = {*resolved, *(name for job in BATTLE_JOBS for name in self.list_job_skills(job))}
        for name in reserved & {name for foundations in resolved.values() for name in foundations}:
            raise InputError(
                f"{name} cannot be a foundation, since it has foundations or counts in battle"
            )
        return resolved

    @cached_property
    def _skills_by_spelling(self) -> dict[str, SkillDefinition]:
        index: dict[str, SkillDefinition] = {}
        for code, skill in self.skills.items():
            for name in (skill.name, code, *skill.aliases):
                if index.setdefault(normalize_name(name), skill) is not skill:
                    problem = f"{quote_value(name)} already names another skill"
                    raise InputError(problem, field=f"skills.{code}")
        return index

    def find_skill(self, name: str) -> SkillDefinition:
        """Return the skill that `name` spells. Raises `InputError` if there is none."""
        if skill := self._skills_by_spelling.get(normalize_name(name)):
            return skill
        # The nearest name is given however far it is, since the full list is too long for a line.
        nearest = find_closest_name(name, self._skills_by_spelling, min_similarity=0)
        suggestion = self._skills_by_spelling[str(nearest)].name
        raise InputError(f"unknown skill {quote_value(name)}; did you mean '{suggestion}'?")

    @cached_property
    def skills_by_name(self) -> dict[str, SkillDefinition]:
        """The skills by name, and then by alias."""
        skills = self.skills.values()
        return {skill.name: skill for skill in skills} | {
            alias: skill for skill in skills for alias in skill.aliases
        }

    def resolve_area(self, name: str) -> str:
        """Return the skill area that `name` spells. Raises `InputError` if there is none."""
        return resolve_name(name, self.areas, "skill area")

    def get_quality(self, name: str) -> QualityFigures:
        """Return the figures of the crew quality `name`. Raises `InputError` if it is unknown."""
        return self.qualities[resolve_name(name, self.qualities, "crew quality")]

    def list_job_skills(self, job: str) -> list[str]:
        """Return the skills that count for `job`. A starship's pilot can also fly a system ship."""
        jobs = [self.jobs[job], self.jobs[PILOT]] if job == SYSTEM_PILOT else [self.jobs[job]]
        return list(dict.fromkeys(name for each in jobs for name in (each.spacer, each.frontier)))

    def get_job_level(self, character: Character, job: str) -> int:
        """Return the highest level that `character` lists in any skill that counts for `job`."""
        skills = (character.skills.get(name) for name in self.list_job_skills(job))
        return max((skill.level for skill in skills if skill), default=0)

    def normalize_party(self, party: Iterable[Character]) -> tuple[Character, ...]:
        """Return `party` with canonical names of skills, areas and abilities.

        Raises `InputError`, with the character's name and key, for an unknown name, an ability
        that a skill cannot use, a repeated character, or campaign choices that differ.
        """
        characters: dict[str, Character] = {}
        for index, character in enumerate(party, start=1):
            add_name = partial(add_character_name, name=character.name)
            with annotate_field(f"party[{index}]"), map_problems(add_name):
                if character.name in characters:
                    raise InputError("two characters are named the same", field="name")
                _validate_campaign_choices(character, characters.values())
                characters[character.name] = self.normalize_character(character)
        return tuple(characters.values())

    def normalize_character(self, character: Character) -> Character:
        """Return `character` with canonical names. Raises `InputError` with the invalid key."""
        with annotate_field("primary"):
            primary = character.primary and self.resolve_area(character.primary)
        with annotate_field("secondary"):
            secondary = tuple(map(self.resolve_area, character.secondary))
            if len({primary, *secondary}) <= len(secondary):
                repeated = primary if primary in secondary else secondary[0]
                raise InputError(f"the area {repeated} is given twice; choose another")
        scores: dict[str, int] = {}
        for name, score in character.abilities.items():
            with annotate_field(f"abilities.{name}"):
                _add_entry(scores, resolve_ability(name), score)
        skills: dict[str, SkillLevel] = {}
        for name, entry in character.skills.items():
            with annotate_field(f"skills.{name}"):
                skill = self.find_skill(name)
                _add_entry(skills, skill.name, _normalize_skill_level(entry, skill))
        abilities = {code: scores[code] for code in ABILITY_NAMES if code in scores}
        return character.replace(
            primary=primary, secondary=secondary, abilities=abilities, skills=skills
        )


def _add_entry(table: dict[str, T], key: str, value: T) -> None:
    if table.setdefault(key, value) != value:
        raise InputError(f"{key} is given twice, with different values")


def _normalize_skill_level(entry: SkillLevel, skill: SkillDefinition) -> SkillLevel:
    if not entry.ability:
        return entry
    spellings: Mapping[str, str] = {
        normalize_name(name): code
        for code in skill.abilities
        for name in (code, ABILITY_NAMES[code])
    }
    if normalize_name(entry.ability) not in spellings:
        raise InputError(
            f"{skill.name} uses {' or '.join(skill.abilities)}, not {quote_value(entry.ability)}",
            field="ability",
        )
    return entry.replace(ability=spellings[normalize_name(entry.ability)])


def _validate_campaign_choices(character: Character, others: Iterable[Character]) -> None:
    for other in others:
        for field in CAMPAIGN_FIELDS:
            value, expected = getattr(character, field), getattr(other, field)
            if value and expected and value != expected:
                raise InputError(
                    f"must be {expected}, as for {other.name}, not {quote_value(value)}:"
                    " a campaign has one choice",
                    field=field.replace("_", "-"),
                )
