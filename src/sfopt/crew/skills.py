"""A character's checks, foundations and languages, and the XP that skills and abilities cost."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import NamedTuple

from sfopt.common.errors import InputError
from sfopt.common.names import get_entry, normalize_name, quote_value
from sfopt.games.knight_hawks.catalog.crew import BATTLE_JOBS, NAVIGATOR, CrewFigures
from sfopt.games.knight_hawks.characters import (
    ABILITY_NAMES,
    SECONDARY_AREA_COUNT,
    Character,
    SkillLevel,
)

# For each of a new character's free skills, the ranks that its area may have.
FREE_SKILL_RANKS = (("primary",), ("primary", "secondary"), ("primary", "secondary", "tertiary"))
# Logan's wilderness skill, which is easily taken for the skill of a ship's navigator.
WILDERNESS_NAVIGATION = "Navigation"

# The level of each skill, or the score of each ability, to be reached.
Targets = Mapping[str, int]


class Skill(NamedTuple):
    """A character's skill, with its level and the percent chance of passing a check."""

    name: str
    level: int
    # None if the character's score in `ability` is unknown.
    check: int | None
    ability: str
    # Whether the character has it only as a foundation or a starting language.
    is_implied: bool = False


class Purchase(NamedTuple):
    """A rise in the skill or ability `name`, and its price in XP."""

    name: str
    old_level: int
    new_level: int
    xp: int


class Build(NamedTuple):
    """The XP that a set of skills costs a new character with the given areas."""

    xp: int
    primary: str
    secondary: tuple[str, ...]


def infer_skill_system(figures: CrewFigures, skill_names: Iterable[str]) -> str:
    """Return "frontier" if `skill_names` has Logan's skills for a ship and no spacer skills."""
    names = set(skill_names)
    jobs = [figures.jobs[job] for job in (*BATTLE_JOBS, NAVIGATOR)]
    has_spacer_skill = any(figures.find_skill(name).xp for name in names)
    is_frontier = any(job.frontier in names for job in jobs) and not has_spacer_skill
    return "frontier" if is_frontier else "spacer"


def get_area_rank(area: str, primary: str, secondary: Sequence[str]) -> str:
    """Return whether `area` is "primary", "secondary" or "tertiary"."""
    return "primary" if area == primary else "secondary" if area in secondary else "tertiary"


@dataclass(frozen=True)
class SkillRules:
    """The rules for characters under one skill `system`, with `willpower` from one ability."""

    figures: CrewFigures
    system: str
    willpower: str = "LDR"

    def compute_check(self, score: int, level: int) -> int:
        """Return the percent chance of a check for an ability `score` and a skill `level`."""
        return score // self.figures.ability_divisor + self.figures.check_per_level * level

    def get_willpower(self, character: Character) -> int | None:
        """Return the willpower of `character`, or None for a robot or an unknown score."""
        return None if character.robot else character.abilities.get(self.willpower)

    def compute_foundations(self, levels: Mapping[str, int]) -> dict[str, int]:
        """Return the level of each foundation that the skills at `levels` require."""
        table = self.figures.foundations.get(self.system, {})
        required: dict[str, int] = {}
        for skill, level in levels.items():
            for foundation, steps in table.get(skill, {}).items():
                if required_level := max(steps[:level], default=0):
                    required[foundation] = max(required.get(foundation, 0), required_level)
        return required

    def compute_job_skills(self, jobs: Iterable[str], level: int) -> dict[str, int]:
        """Return the level of each skill that `jobs` require at `level`, with foundations last."""
        skills = {self.figures.jobs[job].get_skill(self.system): level for job in jobs}
        for foundation, required_level in self.compute_foundations(skills).items():
            skills[foundation] = max(skills.get(foundation, 0), required_level)
        return skills

    def get_levels(self, character: Character) -> dict[str, int]:
        """Return the listed levels of `character`, and then those of its implied foundations."""
        listed = character.levels
        foundations = {} if character.robot else self.compute_foundations(listed)
        return listed | {name: level for name, level in foundations.items() if name not in listed}

    def get_starting_languages(self, character: Character) -> dict[str, int]:
        """Return the levels of the native and the common language, unless they are listed."""
        figures = self.figures.languages
        native = get_entry(figures.native, normalize_name(character.species))
        pairs = [(native, figures.native_level), (figures.common, figures.common_level)]
        levels = {self.figures.find_skill(name).name: level for name, level in pairs if name}
        return {name: level for name, level in levels.items() if name not in character.skills}

    def get_level(self, character: Character, name: str) -> int:
        """Return the level of `character` in the skill `name`, or its score in that ability."""
        if name in ABILITY_NAMES:
            return character.abilities.get(name, 0)
        return (self.get_starting_languages(character) | self.get_levels(character)).get(name, 0)

    def list_skills(self, character: Character) -> tuple[Skill, ...]:
        """Return the listed skills and the implied foundations of `character`, with checks."""
        return self._build_skills(character, self.get_levels(character))

    def list_starting_languages(self, character: Character) -> tuple[Skill, ...]:
        """Return the languages that `character` has without listing them, with checks."""
        return self._build_skills(character, self.get_starting_languages(character))

    def _build_skills(self, character: Character, levels: Mapping[str, int]) -> tuple[Skill, ...]:
        """Where a skill has two abilities and none was chosen, use the higher."""
        skills, scores = [], character.abilities
        for name, level in levels.items():
            entry, choices = character.skills.get(name), self.figures.find_skill(name).abilities
            ability = (entry and entry.ability) or max(choices, key=lambda a: scores.get(a, 0))
            check = self.compute_check(scores[ability], level) if ability in scores else None
            skills.append(Skill(name, level, check, ability, is_implied=entry is None))
        return tuple(skills)

    def iter_warnings(self, character: Character) -> Iterator[str]:
        """Yield a sentence for each foundation that is listed too low, and for a doubtful skill."""
        listed = character.levels
        for skill, level in () if character.robot else listed.items():
            for foundation, required in self.compute_foundations({skill: level}).items():
                if listed.get(foundation, required) < required:
                    yield (
                        f"{character.name} has {foundation} {listed[foundation]}, but {skill}"
                        f" {level} needs {foundation} {required} as a foundation, under the"
                        f" {self.system} skills."
                    )
        entry = character.skills.get(WILDERNESS_NAVIGATION)
        if entry and not (entry.ability or self.figures.get_job_level(character, NAVIGATOR)):
            yield (
                f"{character.name}'s {WILDERNESS_NAVIGATION} is the wilderness skill. To guide a"
                " ship, write astrogation instead; to keep it, choose its ability."
            )

    def get_level_costs(self, skill: str, primary: str, secondary: Sequence[str]) -> Sequence[int]:
        """Return the XP for each level of `skill`, with the areas `primary` and `secondary`."""
        definition = self.figures.find_skill(skill)
        rank = get_area_rank(definition.area, primary, secondary)
        return definition.xp or getattr(self.figures.xp, rank)

    def list_purchases(self, character: Character, targets: Targets) -> list[Purchase]:
        """Return what `character` must buy to reach `targets`, with the foundations first.

        Only a skill that rises needs its foundations, so one that is listed too low can stay so.
        """
        levels = {name: self.get_level(character, name) for name in targets}
        rises = {name: level for name, level in targets.items() if level > levels[name]}
        required = self.compute_foundations(rises)
        for name, level in rises.items():
            required[name] = max(level, required.get(name, 0))
        purchases = []
        for name, level in required.items():
            if (old_level := self.get_level(character, name)) >= level:
                continue
            if name in ABILITY_NAMES:
                xp = (level - old_level) * self.figures.xp.ability
            else:
                costs = self.get_level_costs(name, character.primary, character.secondary)
                xp = sum(costs[old_level:level])
            purchases.append(Purchase(name, old_level, level, xp))
        return purchases

    def compute_cost(self, character: Character, targets: Targets) -> int:
        """Return the XP that `character` needs to reach `targets`, foundations included."""
        return sum(purchase.xp for purchase in self.list_purchases(character, targets))

    def find_cheapest_build(
        self, levels: Mapping[str, int], primary: str = "", secondary: Sequence[str] = ()
    ) -> Build:
        """Return the build of a new character with `levels`, in any given areas or the cheapest."""
        definitions = [self.figures.find_skill(name) for name, level in levels.items() if level]
        areas = list(dict.fromkeys(skill.area for skill in definitions if not skill.xp))
        choices = [(primary, tuple(secondary))]
        if areas and not primary:
            secondary_count = min(SECONDARY_AREA_COUNT, len(areas) - 1)
            choices = [
                (area, tuple(secondary) or others)
                for area in areas
                for others in combinations([a for a in areas if a != area], secondary_count)
            ]
        builds = (Build(self._compute_build_cost(levels, *choice), *choice) for choice in choices)
        return min(builds, key=lambda build: build.xp)

    def _compute_build_cost(
        self, levels: Mapping[str, int], primary: str, secondary: Sequence[str]
    ) -> int:
        """Return the XP for `levels`, less the most that the free starting skills can save."""
        total, ranks = 0, list[str]()
        for name, level in levels.items():
            total += sum(self.get_level_costs(name, primary, secondary)[:level])
            skill = self.figures.find_skill(name)
            rank = get_area_rank(skill.area, primary, secondary)
            if level and not skill.xp and ranks.count(rank) < len(FREE_SKILL_RANKS):
                ranks.append(rank)
        # An empty string is an unused free skill.
        choices = set(permutations(ranks + [""] * len(FREE_SKILL_RANKS), len(FREE_SKILL_RANKS)))
        return total - max(
            sum(int(getattr(self.figures.xp, rank)[0]) for rank in choice if rank)
            for choice in choices
            if all(r in ("", *allowed) for r, allowed in zip(choice, FREE_SKILL_RANKS, strict=True))
        )


def apply_purchases(character: Character, purchases: Sequence[Purchase]) -> Character:
    """Return `character` with the levels of `purchases`, and without the XP that they cost."""
    skills, abilities = dict(character.skills), dict(character.abilities)
    for name, _, level, _ in purchases:
        if name in ABILITY_NAMES:
            abilities[name] = level
        else:
            skills[name] = skills.get(name, SkillLevel(level=0)).replace(level=level)
    xp = character.xp - sum(purchase.xp for purchase in purchases)
    return character.replace(skills=skills, abilities=abilities, xp=xp)


def parse_skill_levels(
    qualities: str | Sequence[str | None] | None, figures: CrewFigures
) -> tuple[int | None, int | None]:
    """Return two sides' skill levels from `qualities`, which has one name for both or one each.

    A quality of "none" or None gives a level of None.
    """
    names = qualities.split(",") if isinstance(qualities, str) else list(qualities or [None])
    if len(names) > 2 or not all(isinstance(name, str | None) for name in names):
        raise InputError(
            "takes one quality for both sides, or one for each, such as green,elite;"
            f" not {quote_value(qualities)}"
        )
    levels = [
        figures.get_quality(name).level if name and normalize_name(name) != "none" else None
        for name in names
    ]
    return levels[0], levels[-1]
