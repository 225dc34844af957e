"""Candidate designs for battles, each near-optimal for a randomly perturbed combat score."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from random import Random
from typing import Protocol, TypeVar

from sfopt.common.resources import MODELS_DIRECTORY, load_bundled_toml
from sfopt.core.requirements import MINIMIZE_COST, Goal, build_cap, build_floor
from sfopt.core.rulebook import Report
from sfopt.core.search_spec import SearchSpec
from sfopt.games.knight_hawks.catalog.combat import (
    MAX_EXPONENT,
    MAX_FACTOR,
    MAX_WEIGHT,
    RatingFigures,
)
from sfopt.games.knight_hawks.count_keys import get_mounts_key
from sfopt.games.ships import KnightHawksShip, build_starship, require_knight_hawks_rules
from sfopt.search.optimum import find_heuristic_design, find_optimum
from sfopt.solver.clock import Clock

STYLES_PATH = MODELS_DIRECTORY / "knight-hawks" / "styles.toml"
COMBAT_GOAL = Goal("combat")
WEAPON_WEIGHT_FIELDS = (
    "battery",
    "cannon",
    "forward_rocket",
    "turret_rocket",
    "defensive_rocket",
    "seeker",
    "mine",
)
WEIGHT_FIELDS = (*WEAPON_WEIGHT_FIELDS, "icms_met", "system_hit", "armor", "mask_charge")

# Each variant draws one of these as the sigma of the log-normal factors on its weights.
PERTURBATION_SIGMAS = (0.25, 0.5, 0.9)
# A variant may perturb its leader's weights instead of the defaults.
INHERIT_WEIGHTS_PROBABILITY = 0.5
# Its hull size is the leader's plus an offset, or else uniformly random.
HULL_SIZE_OFFSETS = (-2, -1, -1, 0, 0, 0, 1, 1, 2)
RANDOM_HULL_PROBABILITY = 0.2
# It may be scored against one specific enemy.
TARGET_ENEMY_PROBABILITY = 0.35
# It may ban one of the leader's weapons.
BAN_WEAPON_PROBABILITY = 0.15
# It may have a floor on ADF.
ADF_FLOOR_PROBABILITY = 0.3
ADF_FLOORS = (2, 3, 4, 4, 5, 6)
# It may multiply the weight of one kind of weapon.
SPECIALIZATION_PROBABILITY = 0.35
SPECIALIZATION_FACTORS = (3, 6, 15)

DesignSolver = Callable[[SearchSpec, Clock], Report | None]


class Entrant(Hashable, Protocol):
    """A proposed design or fleet, which battles evaluate."""

    @property
    def side(self) -> Sequence[KnightHawksShip]:
        """Its ships."""

    @property
    def cost(self) -> Fraction:
        """The price of its ships."""

    @property
    def design_key(self) -> Hashable:
        """A key that is equal for entrants whose ships are alike."""


EntrantT = TypeVar("EntrantT", bound=Entrant)


@dataclass(frozen=True, eq=False)
class CandidateDesign:
    """A proposed design, checked under the request's own rules and scores."""

    report: Report
    # The score figures that the design was optimized for, or None for the defaults.
    rating_figures: RatingFigures | None = None

    @cached_property
    def side(self) -> list[KnightHawksShip]:
        """The design as a side of one ship."""
        return [build_starship(self.report, "Ship")]

    @property
    def cost(self) -> Fraction:
        """The price of the design."""
        return self.report.metrics["cost"]

    @cached_property
    def design_key(self) -> Hashable:
        """A key that is equal for designs with the same handling and bill."""
        handling = self.report.metrics["adf"], self.report.metrics["mr"]
        return handling, frozenset(self.report.bill.items())


class DesignProposer:
    """Proposes designs that satisfy a spec, each at most once."""

    def __init__(self, spec: SearchSpec, seed: int, clock: Clock) -> None:
        self.spec = spec
        self.clock = clock
        self.rng = Random(seed)
        self.rulebook = require_knight_hawks_rules(spec.rulebook, "a search by battles")
        self.combat_spec = spec.replace(
            goals=(COMBAT_GOAL, MINIMIZE_COST, *self.rulebook.options.tie_breaks)
        )
        # Other figures change the scale of `combat`, so its floors are checked only after solving.
        combat_floors = [
            requirement
            for requirement in spec.requirements
            if requirement.is_floor and requirement.quantity == COMBAT_GOAL.quantity
        ]
        self.rescoring_spec = self.combat_spec.drop_requirements(*combat_floors)
        self.seen_keys: set[Hashable] = set()
        self.hull_sizes: list[int] = []

    def propose_initial_designs(self) -> list[CandidateDesign]:
        """Return the best design by `combat` on each hull, and by any other goal of the spec.

        They are in descending order of `combat`. Later proposals use only their hull sizes.
        """
        specs = [self.combat_spec.replace(hulls=(hull,)) for hull in self.spec.hulls]
        if self.spec.goals[0] != COMBAT_GOAL:
            specs.append(self.spec)
        candidates = self._solve_specs(specs)
        armed = [candidate for candidate in candidates if candidate.report.metrics["combat"]]
        candidates = armed or candidates
        self.hull_sizes = [candidate.report.design.hull for candidate in candidates]
        return sorted(candidates, key=lambda candidate: -candidate.report.metrics["combat"])

    def propose_style_designs(self) -> list[CandidateDesign]:
        """Return the optimum on any hull for each warship style in `STYLES_PATH`."""
        hulls = tuple(sorted(set(self.hull_sizes)))
        specs = [spec.replace(hulls=hulls) for spec in self.list_style_specs()]
        return self._solve_specs(specs, find_best_design)

    def list_style_specs(self) -> list[SearchSpec]:
        """Return the spec of each warship style in `STYLES_PATH`."""
        return list(map(self.build_style_spec, load_bundled_toml(STYLES_PATH).values()))

    def build_style_spec(self, style: Mapping[str, object]) -> SearchSpec:
        """Return the spec whose score has the figures in `style`, by their keys in a file."""
        figures = RatingFigures.read(self.rulebook.catalog.rating.to_table() | dict(style))
        return self.rescoring_spec.replace(rulebook=self.rulebook.with_rating_figures(figures))

    def propose_variants(
        self, count: int, leaders: Sequence[CandidateDesign], enemies: Sequence[KnightHawksShip]
    ) -> list[CandidateDesign]:
        """Return up to `count` random variants of `leaders`, some optimized against `enemies`."""
        return self._solve_specs([self.build_variant_spec(leaders, enemies) for _ in range(count)])

    def build_variant_spec(
        self, leaders: Sequence[CandidateDesign], enemies: Sequence[KnightHawksShip]
    ) -> SearchSpec:
        """Return a spec with random score figures, on a hull size near that of one of `leaders`."""
        rng = self.rng
        leader = rng.choice(leaders)
        figures = self.rulebook.catalog.rating
        if rng.random() < INHERIT_WEIGHTS_PROBABILITY and leader.rating_figures:
            figures = leader.rating_figures
        rulebook = self.rulebook.with_rating_figures(self._perturb_figures(figures))
        target_hull = leader.report.design.hull + rng.choice(HULL_SIZE_OFFSETS)
        hull = min(self.hull_sizes, key=lambda size: abs(size - target_hull))
        if rng.random() < RANDOM_HULL_PROBABILITY:
            hull = rng.choice(self.hull_sizes)
        if rng.random() < TARGET_ENEMY_PROBABILITY:
            rulebook = rulebook.with_enemy(rulebook.range, rng.choice(enemies).combatant)
        spec = self.rescoring_spec.replace(rulebook=rulebook, hulls=(hull,))
        if rng.random() < ADF_FLOOR_PROBABILITY:
            smaller_hulls = sorted({size for size in self.hull_sizes if hull // 3 <= size <= hull})
            spec = spec.with_requirements(build_floor("adf", rng.choice(ADF_FLOORS)))
            spec = spec.replace(hulls=tuple(smaller_hulls[::2]))
        weapons = leader.side[0].combatant.weapons
        if weapons and rng.random() < BAN_WEAPON_PROBABILITY:
            spec = spec.with_requirements(build_cap(get_mounts_key(rng.choice(weapons)), 0))
        return spec

    def _perturb_figures(self, figures: RatingFigures) -> RatingFigures:
        """Return `figures` with each weight multiplied by a log-normal factor."""
        sigma = self.rng.choice(PERTURBATION_SIGMAS)

        def draw_factor(sigma_scale: float = 1) -> float:
            return round(self.rng.lognormvariate(0, sigma * sigma_scale), 2)

        def perturb_slope(factors: Sequence[float]) -> tuple[float, ...]:
            exponent = min(3, draw_factor())
            return tuple(
                min(MAX_FACTOR, max(1 / MAX_FACTOR, factor**exponent)) for factor in factors
            )

        icm_factor = draw_factor(2)
        if self.rng.random() < SPECIALIZATION_PROBABILITY:
            field = self.rng.choice(WEAPON_WEIGHT_FIELDS)
            boosted_weight = getattr(figures, field) * self.rng.choice(SPECIALIZATION_FACTORS)
            figures = figures.replace(**{field: boosted_weight}, icms_met=1, larger_hull=0)
        weights = {
            name: min(MAX_WEIGHT, getattr(figures, name) * draw_factor()) for name in WEIGHT_FIELDS
        }
        return figures.replace(
            **weights,
            attack_power=min(MAX_EXPONENT, figures.attack_power * draw_factor(0.5)),
            range_weights=tuple(weight * draw_factor() for weight in figures.range_weights),
            volley_weights=tuple(
                sorted((weight * draw_factor() for weight in figures.volley_weights), reverse=True)
            ),
            icm_weights=tuple(weight * icm_factor for weight in figures.icm_weights),
            targets={code: share * draw_factor(2) for code, share in figures.targets.items()},
            threats={code: share * draw_factor(2) for code, share in figures.threats.items()},
            adf=perturb_slope(figures.adf),
            mr=perturb_slope(figures.mr),
        )

    def solve_design(self, spec: SearchSpec, solve: DesignSolver) -> CandidateDesign | None:
        """Return the design of `spec` under the original scores, if it meets the original spec."""
        report = solve(spec, self.clock)
        if report is None:
            return None
        figures = require_knight_hawks_rules(report.rulebook, "a proposal").rating_override
        candidate = CandidateDesign(self.rulebook.check_design(report.design), figures)
        return candidate if self.spec.is_satisfied_by(candidate.report) else None

    def _solve_specs(
        self, specs: Sequence[SearchSpec], solve: DesignSolver = find_heuristic_design
    ) -> list[CandidateDesign]:
        """Solve `specs` in parallel, and return the designs that were not proposed before."""
        candidates = self.clock.map_parallel(
            lambda spec: self.solve_design(spec, solve), specs, "Proposing designs"
        )
        return select_unseen(candidates, self.seen_keys)


def find_best_design(spec: SearchSpec, clock: Clock) -> Report | None:
    """Return the optimum of `spec`, the best so far if `clock` expires, or None."""
    return find_optimum(spec, clock).report


def select_unseen(
    candidates: Iterable[EntrantT | None], seen_keys: set[Hashable]
) -> list[EntrantT]:
    """Return the first of `candidates` with each key that is not in `seen_keys`, and add those."""
    unseen = []
    for candidate in candidates:
        if candidate and candidate.design_key not in seen_keys:
            seen_keys.add(candidate.design_key)
            unseen.append(candidate)
    return unseen
