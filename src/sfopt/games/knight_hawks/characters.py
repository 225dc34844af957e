"""The schema of a character, whether a player's or a generated one."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field, GetPydanticSchema, model_serializer
from pydantic_core import core_schema

from sfopt.common.errors import InputError, Problem, map_problems
from sfopt.common.fields import AS_INTEGER, AS_PAIRS, Label, Labels, build_choice_validator
from sfopt.common.names import get_entry, lookup_name, quote_value
from sfopt.common.schema import Schema

MAX_CHARACTER_COUNT = 30
MAX_SKILL_LEVEL = 6
MAX_ABILITY_SCORE = 100
MAX_XP = 10_000
SECONDARY_AREA_COUNT = 2
ABILITY_NAMES = {
    "STR": "Strength",
    "STA": "Stamina",
    "DEX": "Dexterity",
    "RS": "Reaction speed",
    "INT": "Intuition",
    "LOG": "Logic",
    "PER": "Personality",
    "LDR": "Leadership",
}
# Each ability's code, by its code and by its name.
ABILITY_CODES = {code: code for code in ABILITY_NAMES} | {
    name: code for code, name in ABILITY_NAMES.items()
}
SKILL_SYSTEMS = ("frontier", "spacer", "original")
WILLPOWER_ABILITIES = ("LDR", "LOG")

SkillSystem = Annotated[str, build_choice_validator(*SKILL_SYSTEMS)]
WillpowerAbility = Annotated[str, build_choice_validator(*WILLPOWER_ABILITIES)]
AbilityScore = Annotated[int, Field(ge=1, le=MAX_ABILITY_SCORE), AS_INTEGER]
PositiveLevel = Annotated[int, Field(ge=1, le=MAX_SKILL_LEVEL), AS_INTEGER]


def resolve_ability(name: object) -> str:
    """Return the code of the ability `name`. Raises `InputError` if there is none."""
    return lookup_name(str(name), ABILITY_CODES, "ability")


class SkillLevel(Schema):
    """A character's level in one skill, and the `ability` chosen for it if it has two."""

    level: Annotated[int, Field(ge=0, le=MAX_SKILL_LEVEL), AS_INTEGER]
    ability: Label = ""

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        """Interpret any `data` other than a table as the level."""
        return data if isinstance(data, dict | cls) else {"level": data}

    @model_serializer
    def _serialize_level(self) -> int | dict[str, int | str]:
        return {"level": self.level, "ability": self.ability} if self.ability else self.level


def _wrap_string(value: object) -> object:
    return [value] if isinstance(value, str) else value


class Robot(Schema):
    """What makes a character a robot: its level, its command trigger and its sayings."""

    level: PositiveLevel
    trigger: Label = ""
    sayings: Annotated[tuple[Label, ...], Field(max_length=20), BeforeValidator(_wrap_string)] = ()

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        """Interpret any `data` other than a table as the level."""
        if isinstance(data, bool):
            raise InputError(f"must be a level from 1 to {MAX_SKILL_LEVEL}, or a table with one")
        return data if isinstance(data, dict | cls) else {"level": data}


class Character(Schema):
    """A player's character, a generated officer or a robot. Only `name` is required."""

    synonyms: ClassVar[Mapping[str, str]] = {"race": "species", "experience": "xp"}

    name: Annotated[Label, Field(min_length=1)]
    species: Label = ""
    primary: Label = ""
    secondary: Annotated[Labels, Field(max_length=SECONDARY_AREA_COUNT)] = ()
    abilities: Annotated[dict[Label, AbilityScore], AS_PAIRS] = {}
    skills: Annotated[dict[Label, SkillLevel], Field(max_length=200), AS_PAIRS] = {}
    # Unspent.
    xp: Annotated[int, Field(ge=0, le=MAX_XP), AS_INTEGER] = 0
    robot: Robot | None = None
    # The campaign's choices, which are the same for a whole party. A party file states them once.
    skill_system: SkillSystem | None = None
    willpower: WillpowerAbility | None = None

    @property
    def levels(self) -> dict[str, int]:
        """The level of each skill that is listed."""
        return {name: skill.level for name, skill in self.skills.items()}


def add_character_name(problem: Problem, name: object) -> Problem:
    """Return `problem` with the character's `name`, if it is printable text, before its text."""
    if not (isinstance(name, str) and name.strip() and name.isprintable()):
        return problem
    return problem._replace(text=f"{quote_value(name)}: {problem.text}")


def read_character(data: object) -> Character:
    """Validate `data`. Each problem of the `InputError` names the character."""
    name = get_entry(data, "name") if isinstance(data, dict) else None
    with map_problems(lambda problem: add_character_name(problem, name)):
        return Character.read(data)


def _build_character_schema(source: object, handler: object) -> core_schema.CoreSchema:
    """Keep the schema of `Character` out of a design's, since few designs have a party."""
    return core_schema.no_info_plain_validator_function(
        read_character,
        json_schema_input_schema=core_schema.dict_schema(),
        serialization=core_schema.plain_serializer_function_ser_schema(Character.to_table),
    )


Characters = Annotated[
    tuple[Annotated[Character, GetPydanticSchema(_build_character_schema)], ...],
    Field(max_length=MAX_CHARACTER_COUNT),
]
