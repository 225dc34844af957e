"""Crews and training as JSON."""

from collections.abc import Iterable, Sequence
from typing import Self

from sfopt.crew.roster import Crew, CrewMember, format_job_name
from sfopt.crew.skills import Skill, SkillRules
from sfopt.crew.stations import Station
from sfopt.crew.training import CharacterPlan, Training
from sfopt.games.knight_hawks.crew_count import CrewCount
from sfopt.output.crew_tables import build_to_hit_table, list_effect_rows
from sfopt.output.json.base import Document, JsonModel, JsonNumber


class SkillJson(JsonModel):
    """A skill's level, and the percent chance of its check."""

    name: str
    level: int
    check: int | None
    ability: str
    is_implied: bool


def _convert_skills(skills: Iterable[Skill]) -> list[SkillJson]:
    return [SkillJson(**skill._asdict()) for skill in skills]


class CrewMemberJson(JsonModel):
    """One character, or a group of identical ratings or robots."""

    post: str
    count: int
    skills: list[SkillJson]
    xp: int
    primary_area: str
    name: str
    species: str
    willpower: int | None
    robot_level: int | None
    trigger: str
    sayings: Sequence[str]
    secondary_areas: Sequence[str]
    abilities: dict[str, int]
    languages: list[SkillJson]
    unspent_xp: int

    @classmethod
    def from_member(cls, member: CrewMember) -> Self:
        """Convert `member`."""
        character = member.character
        fields = {name: getattr(member, name) for name in cls.model_fields if hasattr(member, name)}
        fields["skills"] = _convert_skills(member.skills)
        languages = member.rules.list_starting_languages(character) if member.name else ()
        return cls(
            **fields,
            secondary_areas=character.secondary,
            abilities=character.abilities,
            languages=_convert_skills(languages),
            unspent_xp=character.xp,
        )


class CrewCountJson(JsonModel):
    """The fewest who can run a ship, and its full complement."""

    minimum: int
    full_complement: int

    @classmethod
    def from_count(cls, count: CrewCount) -> Self:
        """Convert `count`."""
        return cls(minimum=count.minimum, full_complement=count.full_complement)


class StationJson(JsonModel):
    """A battle station, the name of any character at it, and the level at each job."""

    name: str
    character: str | None
    levels: dict[str, int]

    @classmethod
    def from_station(cls, station: Station) -> Self:
        """Convert `station`."""
        return cls(
            name=station.name,
            character=station.character.name if station.character else None,
            levels={format_job_name(job): level for job, level in station.levels.items()},
        )


def _convert_stations(stations: Iterable[Station]) -> list[StationJson]:
    return [StationJson.from_station(station) for station in stations if station.is_occupied]


class EffectJson(JsonModel):
    """One effect of the pilot or the engineer, with the origin of its figure."""

    kind: str
    amount: int
    origin: str
    text: str


class CrewJson(JsonModel):
    """One ship's crew, with its gunners' chances to hit."""

    ship: str
    quality: str
    size: int
    crew_count: CrewCountJson
    members: list[CrewMemberJson]
    to_hit: list[dict[str, str]]
    stations: list[StationJson]
    effects: list[EffectJson]
    notes: Sequence[str]

    @classmethod
    def from_crew(cls, crew: Crew) -> Self:
        """Convert `crew`."""
        rulebook = crew.ship.rulebook
        table = build_to_hit_table(crew.crewed_combatant, rulebook.catalog)
        effects = list_effect_rows(crew.crewed_combatant, rulebook, crew.stations)
        return cls(
            ship=crew.ship.name,
            quality=crew.options.quality,
            size=crew.size,
            crew_count=CrewCountJson.from_count(crew.ship.crew_count),
            members=list(map(CrewMemberJson.from_member, crew.members)),
            to_hit=[dict(zip(table.columns, row, strict=True)) for row in table.rows],
            stations=_convert_stations(crew.stations),
            effects=[EffectJson.model_validate(row, from_attributes=True) for row in effects],
            notes=crew.warnings,
        )


class CrewsDocument(Document):
    """The output of `crew`."""

    seed: int
    crews: list[CrewJson]


class PurchaseJson(JsonModel):
    """A rise in a skill or an ability, and its price."""

    name: str
    old_level: int
    new_level: int
    xp: int


def _convert_purchases(plan: CharacterPlan) -> list[PurchaseJson]:
    return [PurchaseJson(**purchase._asdict()) for purchase in plan.purchases]


class TrainedCharacterJson(JsonModel):
    """A character after training."""

    name: str
    xp_spent: int
    xp_left: int
    skills: list[SkillJson]
    abilities: dict[str, int]
    purchases: list[PurchaseJson]

    @classmethod
    def from_plan(cls, plan: CharacterPlan, rules: SkillRules) -> Self:
        """Convert `plan`."""
        return cls(
            name=plan.name,
            xp_spent=plan.xp_spent,
            xp_left=plan.after.xp,
            skills=_convert_skills(rules.list_skills(plan.after)),
            abilities=plan.after.abilities,
            purchases=_convert_purchases(plan),
        )


class NearestJson(JsonModel):
    """What one character would have to buy to meet the requirements."""

    name: str
    xp_needed: int
    xp_missing: int
    purchases: list[PurchaseJson]


class TrainingDocument(Document):
    """The output of `train`."""

    status: str
    stopped: bool
    ship: str
    skill_system: str
    xp_spent: int
    effect_before: JsonNumber
    effect: JsonNumber
    characters: list[TrainedCharacterJson]
    stations: list[StationJson]
    nearest: list[NearestJson]
    notes: Sequence[str]

    @classmethod
    def from_training(cls, training: Training) -> Self:
        """Convert `training`."""
        rules = training.spec.rules
        return cls(
            status=training.status,
            stopped=training.is_stopped,
            ship=training.spec.ship.name,
            skill_system=rules.system,
            xp_spent=training.xp_spent,
            effect_before=float(training.effect_before),
            effect=float(training.effect),
            characters=[TrainedCharacterJson.from_plan(p, rules) for p in training.characters],
            stations=_convert_stations(training.stations),
            nearest=[
                NearestJson(
                    name=plan.name,
                    xp_needed=plan.xp_spent,
                    xp_missing=plan.xp_missing,
                    purchases=_convert_purchases(plan),
                )
                for plan in training.nearest
            ],
            notes=training.notes,
        )
