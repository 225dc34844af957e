"""The proven best use of a party's XP: for the most effect in battle, or to reach given levels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Annotated, NamedTuple

from sfopt.common.errors import InputError, annotate_field
from sfopt.common.fields import AS_TABLE, Count, Label
from sfopt.common.names import lookup_name, quote_value
from sfopt.common.schema import Schema
from sfopt.crew.effect import EFFECT_UNIT, EffectMeasure
from sfopt.crew.party import Party
from sfopt.crew.seating import SeatingModel, assign_party_seats
from sfopt.crew.skills import Purchase, SkillRules, Targets, apply_purchases
from sfopt.crew.stations import Station, list_certification_warnings
from sfopt.crew.training_model import PurchaseModel, list_trainable_skills
from sfopt.games.knight_hawks.catalog.crew import BATTLE_JOBS, CrewFigures
from sfopt.games.knight_hawks.characters import (
    ABILITY_CODES,
    ABILITY_NAMES,
    MAX_ABILITY_SCORE,
    MAX_SKILL_LEVEL,
    Character,
)
from sfopt.games.ships import KnightHawksShip
from sfopt.solver.clock import Clock
from sfopt.solver.cpsat import SolverResult, solve_model
from sfopt.solver.linear import Linear, Solution, sum_linear
from sfopt.solver.model import Model


class _RequirementTable(Schema):
    require: Annotated[dict[Label, Count], AS_TABLE]


def parse_requirements(require: object, figures: CrewFigures) -> dict[str, int]:
    """Return the level of each skill or ability in `require`, such as "pilot=3" or a table.

    Raises `InputError` for an unknown name, or a level out of range.
    """
    table = dict(require) if isinstance(require, Mapping) else require or {}
    skills = {name: skill.name for name, skill in figures.skills_by_name.items()}
    codes = {code: skill.name for code, skill in figures.skills.items()}
    requirements: dict[str, int] = {}
    for raw_name, level in _RequirementTable.read({"require": table}).require.items():
        with annotate_field("require"):
            name = lookup_name(raw_name, skills | ABILITY_CODES | codes, "skill or ability")
            maximum = MAX_ABILITY_SCORE if name in ABILITY_NAMES else MAX_SKILL_LEVEL
            if not 1 <= level <= maximum:
                raise InputError(f"{name} must be from 1 to {maximum}, not {quote_value(level)}")
        requirements[name] = max(level, requirements.get(name, 0))
    return requirements


class CharacterPlan(NamedTuple):
    """What one character buys. `before` is the character as given."""

    before: Character
    purchases: Sequence[Purchase] = ()

    @property
    def name(self) -> str:
        """The character's name."""
        return self.before.name

    @property
    def xp_spent(self) -> int:
        """The price of the purchases."""
        return sum(purchase.xp for purchase in self.purchases)

    @property
    def xp_missing(self) -> int:
        """The XP that the character lacks for the purchases."""
        return max(0, self.xp_spent - self.before.xp)

    @property
    def after(self) -> Character:
        """The character with the purchases, which must be affordable."""
        return apply_purchases(self.before, self.purchases)


@dataclass(frozen=True)
class TrainingSpec:
    """The party aboard `ship`, its rules, and what its XP is to achieve."""

    ship: KnightHawksShip
    party_name: str
    rules: SkillRules
    hired_level: int
    requirements: Targets
    # If false, only the requirements are bought.
    maximizes_effect: bool

    @property
    def characters(self) -> tuple[Character, ...]:
        """The characters before training."""
        return self.ship.combatant.party

    @cached_property
    def measure(self) -> EffectMeasure:
        """The measure of the effect on `ship`."""
        return EffectMeasure(self.ship.combatant, self.ship.rulebook, self.hired_level)


@dataclass(frozen=True)
class Training:
    """A plan for each character. `status` is "optimal", "feasible", "infeasible" or "unknown".

    With no solution, the plans are empty. If it is infeasible, `nearest` has the plans that meet
    the requirements with the least XP missing, unless no XP could meet them.
    """

    spec: TrainingSpec
    status: str
    characters: tuple[CharacterPlan, ...]
    nearest: tuple[CharacterPlan, ...] = ()
    is_stopped: bool = False

    @property
    def has_solution(self) -> bool:
        """Whether the plans meet the requirements."""
        return self.status in ("optimal", "feasible")

    @property
    def xp_spent(self) -> int:
        """The XP that all the characters spend."""
        return sum(plan.xp_spent for plan in self.characters)

    @cached_property
    def party(self) -> Party:
        """The trained party, for any call that takes one."""
        characters = tuple(plan.after for plan in self.characters)
        return Party(self.spec.party_name, characters, self.spec.ship.rulebook)

    @cached_property
    def ships(self) -> tuple[KnightHawksShip, ...]:
        """The ship with the trained party aboard, for any call that takes ships."""
        return (self.spec.ship.replace(party=self.party.characters),)

    @cached_property
    def stations_before(self) -> list[Station]:
        """The battle stations of the party as given."""
        return assign_party_seats(self.spec.measure, self.spec.characters)

    @cached_property
    def stations(self) -> list[Station]:
        """The battle stations of the trained party."""
        if not self.xp_spent:
            return self.stations_before
        return assign_party_seats(self.spec.measure, self.party.characters)

    @property
    def effect_before(self) -> Fraction:
        """The effect of the party as given, in percent over a hired crew."""
        return self.spec.measure.compute_effect(self.stations_before)

    @property
    def effect(self) -> Fraction:
        """The effect of the trained party, in percent over a hired crew."""
        return self.spec.measure.compute_effect(self.stations)

    @property
    def notes(self) -> list[str]:
        """Sentences on what limits the training, and on what the trained party still lacks."""
        spec, notes = self.spec, list[str]()
        for character in spec.characters:
            if character.robot and character.xp:
                notes.append(f"{character.name} is a robot, and so cannot train with XP.")
            elif character.xp and not (character.primary or character.secondary):
                notes.append(f"{character.name} has no skill areas, so each costs as tertiary.")
        if not any(character.xp for character in spec.characters):
            notes.append("Nobody has any XP to spend: give each character's unspent `xp`.")
        for character in self.party.characters:
            notes += spec.rules.iter_warnings(character)
        listed = {name for character in spec.characters for name in character.skills}
        notes += [
            f"The party has {job.frontier}, which does the job of {job.spacer} on Logan's list."
            " Requiring that may be cheaper."
            for job in map(spec.rules.figures.jobs.__getitem__, BATTLE_JOBS)
            if job.spacer in spec.requirements.keys() - listed and job.frontier in listed
        ]
        ship = spec.ship
        return notes + list_certification_warnings(
            ship.combatant, ship.rulebook.catalog, self.stations
        )


class _TrainingModel:
    """The purchases of every character, with the requirements of `spec`."""

    def __init__(self, spec: TrainingSpec, *, is_within_xp: bool) -> None:
        self.spec, self.model = spec, Model()
        jobs = [job for station in spec.measure.hired_stations for job in station.jobs]
        jobs = [job for job in jobs if job in BATTLE_JOBS and spec.maximizes_effect]
        self.buyers = []
        for character in spec.characters:
            skills = list_trainable_skills(spec.rules, character, jobs if is_within_xp else ())
            targets = {**spec.requirements, **dict.fromkeys(skills, MAX_SKILL_LEVEL)}
            max_xp = character.xp if is_within_xp else None
            self.buyers.append(PurchaseModel(self.model, spec.rules, character, targets, max_xp))
        for name, level in spec.requirements.items():
            self.model.add(sum_linear(buyer.has_level(name, level) for buyer in self.buyers) >= 1)
        self.cost = sum_linear(buyer.cost for buyer in self.buyers)

    def add_effect(self) -> Linear:
        """Add the seating of the trained party, and return its effect."""
        levels = [buyer.build_job_levels() for buyer in self.buyers]
        return SeatingModel(self.model, self.spec.measure, levels).effect

    def add_missing_xp(self) -> Linear:
        """Return the total XP that the characters spend beyond their own."""
        pairs = zip(self.buyers, self.spec.characters, strict=True)
        return sum_linear(self.model.add_max(buyer.cost - each.xp, 0) for buyer, each in pairs)

    def maximize_goal(self, goal: Linear, tie_break: Linear, clock: Clock) -> SolverResult:
        """Maximize the integer `goal`, and among its optima, the integer `tie_break`.

        One weighted solve is several times faster here than one for each.
        """
        minimum, maximum = self.model.compute_bounds(tie_break)
        return solve_model(self.model, clock, goal * (maximum - minimum + 1) + tie_break)

    def read_plans(self, solution: Solution) -> tuple[CharacterPlan, ...]:
        """Return the plans that reach the levels of `solution`, priced without the model."""
        list_purchases = self.spec.rules.list_purchases
        return tuple(
            CharacterPlan(character, list_purchases(character, buyer.get_targets(solution)))
            for buyer, character in zip(self.buyers, self.spec.characters, strict=True)
        )


def find_best_training(spec: TrainingSpec, clock: Clock) -> Training:
    """Return the training with the most effect and then the least XP, or the reverse.

    `spec.maximizes_effect` sets the order. Either way, someone reaches each required level.
    """
    clock.progress = "Training"
    model = _TrainingModel(spec, is_within_xp=True)
    effect = model.add_effect()
    goal, tie_break = (effect, -model.cost) if spec.maximizes_effect else (-model.cost, effect)
    result = model.maximize_goal(goal, tie_break, clock)
    solution, is_proven = result.solution, result.is_proven
    if solution is None:
        untrained = Training(spec, "unknown", tuple(map(CharacterPlan, spec.characters)))
        if not is_proven:
            return replace(untrained, is_stopped=True)
        nearest, is_proven = _find_nearest_plans(spec, clock)
        return replace(untrained, status="infeasible", nearest=nearest, is_stopped=not is_proven)
    status = "optimal" if is_proven else "feasible"
    training = Training(spec, status, model.read_plans(solution), is_stopped=not is_proven)
    if is_proven:
        claimed = effect.get_value(solution) * EFFECT_UNIT, model.cost.get_int_value(solution)
        if claimed != (checked := (training.effect, training.xp_spent)):
            raise RuntimeError(f"the model's effect and XP are {claimed}, but the rules' {checked}")
    return training


def _find_nearest_plans(spec: TrainingSpec, clock: Clock) -> tuple[tuple[CharacterPlan, ...], bool]:
    """Return the plans that meet the requirements with the least XP missing, and if proven."""
    model = _TrainingModel(spec, is_within_xp=False)
    result = model.maximize_goal(-model.add_missing_xp(), -model.cost, clock)
    plans = () if result.solution is None else model.read_plans(result.solution)
    return tuple(plan for plan in plans if plan.purchases), result.is_proven
