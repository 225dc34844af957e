"""The presolve that selects the parts that could serve a spec. Other parts get no variables.

Omitting a part must never lose an optimum, so a part is omitted only if a design could drop or
replace it and be no worse.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import combinations
from typing import NamedTuple

from sfopt.common.fields import MAX_COUNT
from sfopt.core.model_spec import ModelSpec
from sfopt.core.quantities import COST, CountKey
from sfopt.core.requirements import Goal
from sfopt.games.knight_hawks.catalog.equipment import CREW, Equipment, Warhead, Weapon
from sfopt.games.knight_hawks.count_keys import (
    ANY_WARHEAD_KEY,
    WARHEAD_SET_KIND,
    get_grade_key,
    get_mounts_key,
    get_units_key,
    get_warhead_key,
    get_warhead_set_key,
    list_round_keys,
)
from sfopt.games.knight_hawks.prices import Prices
from sfopt.games.knight_hawks.scores.engagement import SCORES, Engagement
from sfopt.games.knight_hawks.scores.rating import Tier
from sfopt.games.knight_hawks.scores.shots import Shot

# The score, other than combat, that each kind of equipment can raise.
SCORE_BY_EQUIPMENT_KIND = {
    "beam": "firepower",
    "rocket": "firepower",
    "laid": "denial",
    **dict.fromkeys(("hull", "screen", "jammer", "interceptor"), "durability"),
}

LABEL_FIELDS = ("code", "name", "aliases", "level")
COST_FIELDS = ("price", "space", "fp", "round_price", "round_space")

WarheadSet = tuple[Warhead, ...]


class RoundBounds(NamedTuple):
    """The maximum number of useful rounds: for each launcher, and for the ship beyond those."""

    per_launcher: int
    per_ship: int


class Shortlist:
    """The equipment, grades, round counts and warhead sets that could serve `spec`.

    `allows_non_scoring_mounts` is for a rule system in which a mount can be useful without adding
    to any score.
    """

    def __init__(
        self,
        spec: ModelSpec,
        prices: Prices,
        engagement: Engagement,
        *,
        max_hp: int,
        warheads: Iterable[Warhead] = (),
        allows_non_scoring_mounts: bool = False,
    ) -> None:
        self.spec = spec
        self.prices = prices
        self.engagement = engagement
        self.max_hp = max_hp
        self.warheads = tuple(
            warhead
            for warhead in warheads
            if not warhead.outlawed or spec.get_demand(get_warhead_key(warhead))
        )
        is_crew_raised = spec.has_any_direction(Goal(CREW))
        self.allows_non_scoring_mounts = allows_non_scoring_mounts or is_crew_raised
        # A floor on cost, or a cap on a score, can make a costlier or weaker part optimal.
        self.allows_padding = spec.has_any_direction(Goal(COST))
        self.allows_dominated = self.allows_padding or spec.has_any_direction(
            *(Goal(score, is_maximized=False) for score in SCORES)
        )

    def list_equipment(self) -> list[Equipment]:
        """Return the available weapons and defenses that could serve the spec."""
        available = (
            item
            for item in self.prices.catalog.equipment
            if item.is_available_in(self.spec.rulebook.name)
        )
        return [
            item
            for item in available
            if self.allows_non_scoring_mounts
            or self.can_raise_score(item)
            or self.is_requested(item)
        ]

    def can_raise_score(self, item: Equipment) -> bool:
        """Return whether `item` is in range and can raise a score that the spec mentions."""
        return self._can_raise_engagement_score(item) or self._can_raise_combat_score(item)

    def _can_raise_engagement_score(self, item: Equipment) -> bool:
        is_in_range = not isinstance(item, Weapon) or self.engagement.count_turns_in_range(item) > 0
        return (
            is_in_range
            and item.kind in SCORE_BY_EQUIPMENT_KIND
            and self.spec.has_any_quantity(SCORE_BY_EQUIPMENT_KIND[item.kind])
        )

    def _can_raise_combat_score(self, item: Equipment) -> bool:
        is_in_range = not isinstance(item, Weapon) or self.engagement.rating.is_in_range(item)
        return is_in_range and item.kind != "tool" and self.spec.has_any_quantity("combat")

    def is_requested(self, item: Equipment) -> bool:
        """Return whether the spec could need `item` regardless of its effect on the scores."""
        return bool(
            self.allows_padding
            or self.spec.get_demand(get_mounts_key(item))
            or self.spec.get_demand(get_units_key(item))
            or self._count_requested_warheads(item)
        )

    def is_grade_useful(self, item: Equipment, grade: int) -> bool:
        """Return whether a program of `grade` for `item` could serve the spec."""
        return (
            self.allows_padding
            or self.can_raise_score(item)
            or bool(self.spec.get_demand(get_grade_key(item, grade)))
        )

    def compute_round_bounds(self, item: Equipment) -> RoundBounds:
        """Return the bounds on the useful rounds of the launcher `item`.

        A demanded round may be too weak to fire, so it can be additional to a full load.
        """
        if isinstance(item, Weapon):
            per_launcher, per_ship = self._compute_scoring_weapon_rounds(item)
        else:
            per_launcher, per_ship = 0, self._count_scoring_defense_rounds(item)
        extra_count = max(
            self.spec.get_demand(get_units_key(item)) - per_launcher - per_ship,
            self._count_requested_warheads(item),
        )
        return RoundBounds(
            per_launcher, MAX_COUNT if self.allows_padding else per_ship + extra_count
        )

    def _compute_scoring_weapon_rounds(self, weapon: Weapon) -> RoundBounds:
        turn_count = 0
        if self._can_raise_engagement_score(weapon):
            turn_count = self.engagement.count_turns_in_range(weapon)
        if not self._can_raise_combat_score(weapon):
            return RoundBounds(turn_count, 0)
        rating = self.engagement.rating
        volley_count = _get_max_weighted_count(rating.list_volley_tiers(self.spec.hull))
        per_launcher, per_ship = rating.get_volley_size(weapon)
        return RoundBounds(max(turn_count, volley_count * per_launcher), volley_count * per_ship)

    def _count_scoring_defense_rounds(self, defense: Equipment) -> int:
        count = 0
        if self._can_raise_engagement_score(defense):
            count = self.max_hp // self.prices.catalog.engagement.hull_points_per_icm
        if self._can_raise_combat_score(defense):
            tiers = self.engagement.rating.build_defense_tiers(self.spec.hull)[defense.kind]
            count = max(count, _get_max_weighted_count(tiers))
        return count

    def iter_dominance_pairs(self, weapons: Collection[Weapon]) -> Iterator[tuple[Weapon, Weapon]]:
        """Yield pairs of `weapons` that fight identically, with the dominating one first.

        The first is no more expensive and no larger, so it can replace a mount of the second and
        its rounds. House rules can add many such pairs. The swap may mix levels or grades.
        """
        if self.allows_dominated or self.spec.needs_dominated_weapons:
            return
        groups: dict[str, list[Weapon]] = defaultdict(list)
        profile_counts = Counter((weapon.dice, weapon.range) for weapon in weapons)
        for weapon in weapons:
            if profile_counts[weapon.dice, weapon.range] == 1:
                continue
            is_named = self.spec.has_any_quantity(get_units_key(weapon), get_mounts_key(weapon))
            if not is_named and not self.is_requested(weapon):
                groups[self._build_equivalence_key(weapon)].append(weapon)
        for group in groups.values():
            group.sort(key=_get_cost_vector)
            for index, weapon in enumerate(group):
                for candidate in reversed(group[:index]):
                    if _is_elementwise_at_least(
                        _get_cost_vector(weapon), _get_cost_vector(candidate)
                    ):
                        yield candidate, weapon
                        break

    def _build_equivalence_key(self, weapon: Weapon) -> str:
        """Return a key that is equal for weapons that differ only in their labels and costs."""
        figures = [value for name, value in weapon if name not in (*LABEL_FIELDS, *COST_FIELDS)]
        evaluator = self._build_evaluator(weapon)
        criteria = [
            evaluator.compute_criteria(warheads) for warheads in self.list_warhead_sets(weapon)
        ]
        magazine = self.prices.build_magazine(weapon)
        free_rounds = (magazine.free_per_launcher, magazine.free_per_ship) if magazine else None
        return repr([figures, criteria, free_rounds])

    def _count_requested_warheads(self, item: Equipment) -> int:
        if not (self.warheads and _count_warhead_slots(item)):
            return 0
        set_demand = self.spec.sum_demand(WARHEAD_SET_KIND, item.code)
        return set_demand + sum(map(self.spec.get_demand, self._warhead_keys))

    @cached_property
    def _warhead_keys(self) -> list[CountKey]:
        return [ANY_WARHEAD_KEY, *map(get_warhead_key, self.warheads)]

    def list_warhead_sets(self, item: Equipment) -> list[WarheadSet]:
        """Return the warhead sets of `item` that the spec demands or that no other dominates."""
        all_sets = _list_warhead_sets(item, self.warheads)
        if not isinstance(item, Weapon) or len(all_sets) == 1 or self.allows_dominated:
            return all_sets
        spec = self.spec
        keys = [
            key for key in self._warhead_keys if spec.has_any_quantity(key) or spec.get_demand(key)
        ]
        nondominated = _find_nondominated_sets(self._build_evaluator(item, *keys), self.warheads)
        return [
            warheads
            for warheads in all_sets
            if warheads in nondominated or spec.get_demand(get_warhead_set_key(item, warheads))
        ]

    def _build_evaluator(self, weapon: Weapon, *count_keys: CountKey) -> "WarheadEvaluator":
        return WarheadEvaluator(
            weapon,
            self.engagement,
            has_engagement_score=self._can_raise_engagement_score(weapon),
            has_combat_score=self._can_raise_combat_score(weapon),
            count_keys=count_keys,
        )


class WarheadEvaluator(NamedTuple):
    """The criteria for a weapon's warhead sets: the scores in use, and counts that must match."""

    weapon: Weapon
    engagement: Engagement
    has_engagement_score: bool
    has_combat_score: bool
    count_keys: tuple[CountKey, ...]

    def compute_criteria(self, warheads: WarheadSet) -> list[Fraction | int]:
        """Return the criteria of a round with `warheads`, in each of which higher is better.

        A count that must match is therefore entered with both signs.
        """
        shot = Shot(self.weapon, warheads=warheads)
        engagement = self.engagement
        rating = engagement.rating
        criteria: list[Fraction | int] = [-sum(warhead.price for warhead in warheads)]
        if self.has_engagement_score:
            criteria += [
                engagement.compute_shot_value(shot, cover) for cover in engagement.target_covers
            ]
        if self.has_combat_score:
            criteria += [rating.compute_shot_value(shot, target) for target in rating.targets]
        round_keys = list_round_keys(self.weapon, warheads)
        for key in self.count_keys:
            criteria += [1, -1] if key in round_keys else [0, 0]
        return criteria


def _list_warhead_sets(item: Equipment, warheads: WarheadSet) -> list[WarheadSet]:
    """Return every subset of `warheads` that one round of `item` can carry, empty set first."""
    sizes = range(_count_warhead_slots(item) + 1)
    return [subset for size in sizes for subset in combinations(warheads, size)]


def _count_warhead_slots(item: Equipment) -> int:
    return item.warheads if isinstance(item, Weapon) and item.is_launcher else 0


@lru_cache(maxsize=256)
def _find_nondominated_sets(evaluator: WarheadEvaluator, warheads: WarheadSet) -> set[WarheadSet]:
    criteria = {
        subset: evaluator.compute_criteria(subset)
        for subset in _list_warhead_sets(evaluator.weapon, warheads)
    }
    nondominated: set[WarheadSet] = set()
    for subset in sorted(criteria, key=criteria.__getitem__, reverse=True):
        if not any(
            _is_elementwise_at_least(criteria[other], criteria[subset]) for other in nondominated
        ):
            nondominated.add(subset)
    return nondominated


def _get_max_weighted_count(tiers: Iterable[Tier]) -> int:
    return max((tier.max_count for tier in tiers if tier.weight), default=0)


def _get_cost_vector(weapon: Weapon) -> list[Fraction | int]:
    return [getattr(weapon, field) for field in COST_FIELDS]


def _is_elementwise_at_least(first: list[Fraction | int], second: list[Fraction | int]) -> bool:
    return all(left >= right for left, right in zip(first, second, strict=True))
