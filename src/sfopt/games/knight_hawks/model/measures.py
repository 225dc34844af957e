"""The scores of an `Engagement`, as exact measures over the solver's variables."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from itertools import combinations

from sfopt.core.formulation import lookup_measure
from sfopt.core.quantities import Quantity
from sfopt.games.knight_hawks.catalog.equipment import Defense, Weapon
from sfopt.games.knight_hawks.count_keys import HP_WITH_ARMOR
from sfopt.games.knight_hawks.limits import ONE_OF_EACH_LIMIT
from sfopt.games.knight_hawks.model.armament import ArmamentVariables
from sfopt.games.knight_hawks.scores.engagement import SCORES, WEAPON_KINDS_BY_SCORE, Engagement
from sfopt.games.knight_hawks.scores.rating import (
    CombatRating,
    TargetCover,
    get_handling_factor,
    sum_tier_weights,
)
from sfopt.games.knight_hawks.scores.shots import Cover
from sfopt.solver.linear import Linear, sum_linear, sum_weighted
from sfopt.solver.measure import Measure
from sfopt.solver.power_product import PowerProduct
from sfopt.solver.scaled_measure import ScaledMeasure


class MeasureBuilder:
    """The measure of each metric and count key. A score adds its variables on first use."""

    def __init__(
        self,
        armament: ArmamentVariables,
        base_measures: Mapping[Quantity, Linear],
        armor: Linear | int = 0,
    ) -> None:
        self.armament = armament
        self.model = armament.model
        self.shortlist = armament.shortlist
        self.engagement = armament.shortlist.engagement
        self.measure_cache: dict[Quantity, Measure] = {**armament.build_counts(), **base_measures}
        self.base_measures = base_measures
        self.armor = armor

    def __call__(self, quantity: Quantity) -> Measure:
        """Return the measure of `quantity`, building it if it is a score that is not cached."""
        if quantity not in self.measure_cache and quantity in (*SCORES, HP_WITH_ARMOR):
            self.measure_cache[quantity] = self._build_measure(str(quantity))
        return lookup_measure(self.measure_cache, quantity)

    def _build_measure(self, quantity: str) -> Measure:
        if quantity == HP_WITH_ARMOR:
            return self._hp_with_armor
        if quantity == "durability":
            return self._build_durability()
        if quantity == "combat":
            return self._build_combat()
        return self._build_damage_score(quantity)

    def _build_durability(self) -> ScaledMeasure:
        scales = [
            (indicator, self.engagement.compute_protection(defenses))
            for defenses, indicator in self._passive_defense_indicators.items()
        ]
        return ScaledMeasure(self.model.to_single_variable(self._durability_toughness), scales)

    def _build_damage_score(self, score: str) -> Linear:
        """Return firepower or denial, as `score` names it, against the target's best cover."""
        weapons = self._list_weapons(*WEAPON_KINDS_BY_SCORE[score])
        damages = (
            sum_linear(self._build_damage(weapon, cover) for weapon in weapons)
            for cover in self.engagement.target_covers
        )
        return self.model.add_min(*map(self.model.group_equal_terms, damages))

    def _build_damage(self, weapon: Weapon, cover: Cover) -> Linear:
        get_value = partial(self.engagement.compute_shot_value, cover=cover)
        if not weapon.is_launcher:
            return self.armament.sum_beam_values(weapon, get_value)
        turn_count = self.engagement.count_turns_in_range(weapon)
        return self.armament.sum_best_round_values(weapon, get_value, turn_count)

    def _build_combat(self) -> PowerProduct:
        model = self.model
        rating = self.engagement.rating
        weapons = self._list_weapons("beam", "rocket", "laid")
        attacks = (
            sum_linear(self._build_attack(weapon, target) for weapon in weapons)
            for target in rating.targets
        )
        factors = [
            (model.add_min(*map(model.group_equal_terms, attacks)), rating.attack_power),
            (self._build_combat_toughness(), rating.toughness_power),
        ]
        log_terms = [
            (indicator, rating.compute_protection(defenses).log_points)
            for defenses, indicator in self._passive_defense_indicators.items()
        ]
        log_terms += [
            (indicator, get_handling_factor(value, table).log_points)
            for name, table in rating.handling_factors.items()
            for value, indicator in self._handling_indicators[name].items()
        ]
        size_factor = rating.compute_size_factor(self.shortlist.spec.hull)
        log_constant = size_factor.log_points + rating.scale_factor.log_points
        return PowerProduct(model, factors, sum_weighted(log_terms) + log_constant)

    def _build_combat_toughness(self) -> Linear:
        model = self.model
        rating = self.engagement.rating
        tiers_by_kind = rating.build_defense_tiers(self.shortlist.spec.hull)
        round_terms = {
            kind: sum_weighted(
                (model.add_min(self._count_defense_rounds(kind), tier.max_count), tier.weight)
                for tier in tiers
            )
            for kind, tiers in tiers_by_kind.items()
        }
        max_icm_weight = sum_tier_weights(tiers_by_kind["interceptor"])
        is_evasive = sum_linear(
            indicator
            for adf, indicator in self._handling_indicators["adf"].items()
            if rating.is_evasive(adf)
        )
        evaded_weight = model.add_min(
            max_icm_weight - round_terms["interceptor"], is_evasive * max_icm_weight
        )
        armor = self._hp_with_armor - self._nonnegative_hp
        hull_term = self._nonnegative_hp + rating.base_toughness + armor * rating.armor_weight
        return sum_linear([hull_term, *round_terms.values(), evaded_weight * rating.evasion_share])

    @cached_property
    def _handling_indicators(self) -> dict[str, dict[int, Linear]]:
        """An indicator for each value of ADF and of MR that the combat score distinguishes."""
        rating = self.engagement.rating
        max_values = {name: len(table) for name, table in rating.handling_factors.items()}
        max_values["adf"] = max(max_values["adf"], rating.figures.quick_adf)
        return {
            name: self.model.add_value_indicators(self.base_measures[name], 0, max_value)
            for name, max_value in max_values.items()
        }

    def _build_attack(self, weapon: Weapon, target: TargetCover) -> Linear:
        rating = self.engagement.rating
        get_value = partial(rating.compute_shot_value, target=target)
        if not weapon.is_launcher:
            return self.armament.sum_beam_values(weapon, get_value)
        per_launcher, per_ship = rating.get_volley_size(weapon)
        return sum_linear(
            self.armament.sum_best_round_values(
                weapon, get_value, per_launcher * tier.max_count, per_ship * tier.max_count
            )
            * tier.weight
            for tier in rating.list_volley_tiers(self.shortlist.spec.hull)
            if tier.weight
        )

    @cached_property
    def _nonnegative_hp(self) -> Linear:
        return self.model.add_max(self.base_measures["hp"], 0)

    @cached_property
    def _hp_with_armor(self) -> Linear:
        return self._nonnegative_hp + self.model.add_min(self.armor, self._nonnegative_hp)

    @cached_property
    def _durability_toughness(self) -> Linear:
        icm_count = self._count_defense_rounds("interceptor")
        icms_per_hp = Fraction(1, self.engagement.catalog.engagement.hull_points_per_icm)
        max_useful_icms = self._nonnegative_hp * icms_per_hp
        is_requested = any(map(self.shortlist.is_requested, self._list_defenses("interceptor")))
        if is_requested or self.shortlist.spec.has_any_quantity("combat"):
            icm_count = self.model.add_min(icm_count, self.model.round_down(max_useful_icms))
        else:
            self.model.add(icm_count <= max_useful_icms)
        return self._hp_with_armor + icm_count * self.engagement.damage_prevented_per_icm

    @cached_property
    def _passive_defense_indicators(self) -> dict[Cover, Linear]:
        """A one-hot indicator for each useful set of passive defenses."""
        model = self.model
        defenses = tuple(self._list_defenses("hull", "screen", "jammer"))
        scorers: list[Engagement | CombatRating] = []
        if self.shortlist.spec.has_any_quantity("durability"):
            scorers.append(self.engagement)
        if self.shortlist.spec.has_any_quantity("combat"):
            scorers.append(self.engagement.rating)
        requested = frozenset(filter(self.shortlist.is_requested, defenses))
        indicators = model.add_one_hot(_list_useful_defense_sets(defenses, requested, *scorers))
        for defense in defenses:
            count = self.armament.count_mounts(defense)
            is_fitted = model.add_indicator(count) if ONE_OF_EACH_LIMIT in model.waived else count
            is_in_selected_set = sum_linear(
                indicator for subset, indicator in indicators.items() if defense in subset
            )
            model.add(is_fitted.equals(is_in_selected_set))
        return indicators

    def _count_defense_rounds(self, kind: str) -> Linear:
        return sum_linear(map(self.armament.count_rounds, self._list_defenses(kind)))

    def _list_weapons(self, *kinds: str) -> list[Weapon]:
        return [
            item for item in self.armament.mounts if isinstance(item, Weapon) and item.kind in kinds
        ]

    def _list_defenses(self, *kinds: str) -> list[Defense]:
        return [
            item
            for item in self.armament.mounts
            if isinstance(item, Defense) and item.kind in kinds
        ]


@lru_cache(maxsize=256)
def _list_useful_defense_sets(
    defenses: Cover, requested: frozenset[Defense], *scorers: Engagement | CombatRating
) -> list[Cover]:
    """Return the subsets of `defenses` in which each is `requested` or changes some protection."""
    subsets = [
        subset for size in range(len(defenses) + 1) for subset in combinations(defenses, size)
    ]
    protections = {
        subset: [scorer.compute_protection(subset) for scorer in scorers] for subset in subsets
    }

    def has_redundant_defense(subset: Cover) -> bool:
        return any(
            protections[subset[:index] + subset[index + 1 :]] == protections[subset]
            for index, defense in enumerate(subset)
            if defense not in requested
        )

    return [subset for subset in subsets if not has_redundant_defense(subset)]
