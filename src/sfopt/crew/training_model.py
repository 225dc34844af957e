"""The integer program of what each character buys with XP."""

from collections.abc import Iterable, Sequence

from sfopt.crew.seating import JobLevels, UnaryLevel, add_unary_integer, to_unary_level
from sfopt.crew.skills import SkillRules, Targets
from sfopt.games.knight_hawks.catalog.crew import BATTLE_JOBS
from sfopt.games.knight_hawks.characters import ABILITY_NAMES, MAX_SKILL_LEVEL, Character
from sfopt.solver.linear import Linear, Solution, sum_linear, sum_weighted, to_linear
from sfopt.solver.model import Model


def list_trainable_skills(
    rules: SkillRules, character: Character, jobs: Iterable[str]
) -> list[str]:
    """Return the skills for `jobs` under the skill system, and any others that `character` has."""
    figures, levels = rules.figures, character.levels
    return list(
        dict.fromkeys(
            skill
            for job in jobs
            for skill in figures.list_job_skills(job)
            if skill == figures.jobs[job].get_skill(rules.system) or levels.get(skill)
        )
    )


class PurchaseModel:
    """What `character` buys toward the highest `targets`, with their foundations, in `model`.

    A level that costs more than `max_xp` by itself has no variable. A robot buys nothing, and
    nobody buys an ability whose score is unknown.
    """

    def __init__(
        self,
        model: Model,
        rules: SkillRules,
        character: Character,
        targets: Targets,
        max_xp: int | None,
    ) -> None:
        self._model, self._rules, self._character = model, rules, character
        self._targets = {} if character.robot else dict(targets)
        self._levels: dict[str, UnaryLevel] = {}
        # For each ability, whether it is raised to its target.
        self._ability_rises: dict[str, Linear] = {}
        self._costs: list[tuple[Linear, int]] = []
        for ability in filter(self._targets.__contains__, ABILITY_NAMES):
            self._add_ability(ability, self._targets[ability])
        reachable = {
            name: self._find_reachable_level(name, level, max_xp)
            for name, level in self._targets.items()
            if name not in ABILITY_NAMES
        }
        for purchase in rules.list_purchases(character, reachable):
            self._add_skill(purchase.name, purchase.old_level, purchase.new_level)
        for name in self._levels:
            self._add_foundation_constraints(name)
        self.cost = sum_weighted(self._costs)
        if max_xp is not None:
            model.add(self.cost <= max_xp)

    def _find_reachable_level(self, skill: str, max_level: int, max_xp: int | None) -> int:
        level = max_level
        while (
            max_xp is not None
            and self._rules.compute_cost(self._character, {skill: level}) > max_xp
        ):
            level -= 1
        return level

    def _add_ability(self, ability: str, score: int) -> None:
        if 0 < self._rules.get_level(self._character, ability) < score:
            rise = self._ability_rises[ability] = self._model.add_integer(1)
            self._costs.append((rise, self._rules.compute_cost(self._character, {ability: score})))

    def _add_skill(self, skill: str, old_level: int, max_level: int) -> None:
        character = self._character
        digits = add_unary_integer(self._model, max_level - old_level)
        costs = self._rules.get_level_costs(skill, character.primary, character.secondary)
        self._costs += zip(digits, costs[old_level:], strict=False)
        self._levels[skill] = to_unary_level(old_level) + digits

    def _add_foundation_constraints(self, skill: str) -> None:
        for level, is_bought in enumerate(self._levels[skill], start=1):
            if is_bought.terms:
                for name, required in self._rules.compute_foundations({skill: level}).items():
                    self._model.add(is_bought <= self.has_level(name, required))

    def has_level(self, name: str, level: int) -> Linear:
        """Return whether the character ends with `level` in the skill or ability `name`."""
        if self._rules.get_level(self._character, name) >= level:
            return to_linear(1)
        if name in ABILITY_NAMES:
            return self._ability_rises.get(name, to_linear(0))
        return sum_linear(self._levels.get(name, ())[level - 1 : level])

    def build_job_levels(self) -> JobLevels:
        """Return the character's final level at each battle job: the highest of its skills'."""
        job_levels = {}
        for job in BATTLE_JOBS:
            old_level = self._rules.figures.get_job_level(self._character, job)
            skills = self._rules.figures.list_job_skills(job)
            levels = [self._levels[skill] for skill in skills if skill in self._levels]
            digits = to_unary_level(old_level)
            for position in range(old_level, MAX_SKILL_LEVEL):
                if options := [level[position] for level in levels if position < len(level)]:
                    digits.append(self._add_disjunction(options))
            job_levels[job] = digits
        return job_levels

    def _add_disjunction(self, options: Sequence[Linear]) -> Linear:
        return options[0] if len(options) == 1 else self._model.add_indicator(sum_linear(options))

    def get_targets(self, solution: Solution) -> dict[str, int]:
        """Return the level that `solution` gives each target that can rise."""
        levels = {
            name: sum_linear(self._levels[name]).get_int_value(solution)
            for name in self._targets
            if name in self._levels
        }
        rises = self._ability_rises.items()
        return levels | {name: self._targets[name] for name, r in rises if r.get_value(solution)}
