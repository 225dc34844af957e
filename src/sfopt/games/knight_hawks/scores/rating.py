"""The definition of the combat score, whose figures are fitted to simulated battles.

    combat = scale * attack^a * toughness^b * protection^b * hull size^c * ADF factor * MR factor

Attack and toughness are sums over a ship's parts. `model/measures.py` sums the same values over
the solver's variables, and `benchmarks/fit_combat.py` fits the figures.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import zip_longest
from typing import NamedTuple

from sfopt.games.knight_hawks.catalog.combat import RatingFigures
from sfopt.games.knight_hawks.catalog.equipment import Weapon
from sfopt.games.knight_hawks.catalog.schema import CACHE_SIZE, Catalog
from sfopt.games.knight_hawks.combatant import Combatant, WeaponLoadout
from sfopt.games.knight_hawks.scores.shots import Cover, Shot, count_shots, list_covers
from sfopt.solver.power_product import PRODUCT_DENOMINATOR, from_log_points, to_log_points

# The cover of one enemy, or None for the default mix of defenses.
TargetCover = Cover | None
# An enemy's ICMs are assumed to be spread over this many rounds.
ROUNDS_INTERCEPTED = 8


class Tier(NamedTuple):
    """A `weight` for each of the first `max_count` units, added to that of any other tier."""

    max_count: int
    weight: Fraction


class ScoreFactor(NamedTuple):
    """One factor of the score, and the power that it is raised to."""

    amount: Fraction
    power: Fraction = Fraction(1)

    @property
    def log_points(self) -> int:
        """The factor's logarithm, which is a term of the score's."""
        return to_log_points(self.amount, self.power)


def _round_to_fraction(figure: float, denominator: int = PRODUCT_DENOMINATOR) -> Fraction:
    return Fraction(round(figure * denominator), denominator)


def sum_tier_weights(tiers: Iterable[Tier]) -> Fraction:
    """Return the total weight of `tiers` when every tier is full."""
    return sum((tier.max_count * tier.weight for tier in tiers), Fraction(0))


def get_handling_factor(figure: int, table: Sequence[ScoreFactor]) -> ScoreFactor:
    """Return the entry of `table` for the ADF or MR `figure`, clamped to 1..len(`table`)."""
    return table[min(max(0, figure - 1), len(table) - 1)]


class CombatRating:
    """The combat score at `distance` or the default ranges, against `enemy` or a default mix."""

    # The fitting script overrides this to keep floats unrounded.
    round_figure: Callable[..., Fraction] = staticmethod(_round_to_fraction)

    def __init__(
        self,
        catalog: Catalog,
        figures: RatingFigures,
        distance: int | None = None,
        enemy: Combatant | None = None,
    ) -> None:
        self.catalog = catalog
        self.figures = figures
        self.enemy = enemy
        ranges = figures.ranges if distance is None else [distance] * len(figures.ranges)
        self.weighted_ranges = list(zip(ranges, self.figures.range_weights, strict=False))
        self.targets: Sequence[TargetCover] = list_covers(enemy.defenses) if enemy else [None]
        self.attack_power = self.round_figure(self.figures.attack_power, 100)
        self.toughness_power = self.round_figure(self.figures.toughness_power, 100)

    def is_in_range(self, weapon: Weapon) -> bool:
        """Return whether `weapon` can fire at any of the scored ranges."""
        return weapon.kind == "laid" or any(
            distance <= weapon.range for distance, _ in self.weighted_ranges
        )

    @lru_cache(maxsize=CACHE_SIZE)
    def compute_shot_value(self, shot: Shot, target: TargetCover) -> Fraction:
        """Return the attack of one beam mount, or one fully weighted round, against `target`."""
        weighted_covers = self._default_targets if target is None else [(target, 1.0)]
        value = sum(
            share * self._compute_expected_effect(shot, cover, self._icms_per_round)
            for cover, share in weighted_covers
        )
        return self.round_figure(value * self._get_usage_weight(shot.weapon), 100)

    @cached_property
    def _default_targets(self) -> list[tuple[Cover, float]]:
        """The default mix of covers, each with its share."""
        defenses = self.catalog.defenses
        common_defenses = [
            defenses[self.catalog.find_equipment(name).code]
            for name in self.catalog.engagement.target
        ]
        total_weight = sum(self.figures.targets.values()) or 1
        return [
            ((*common_defenses, defenses[code]), weight / total_weight)
            for code, weight in self.figures.targets.items()
        ]

    @cached_property
    def _icms_per_round(self) -> float:
        if not self.enemy:
            return self.figures.icms_met
        return self.enemy.count_rounds_of_kind("interceptor") / ROUNDS_INTERCEPTED

    def _get_usage_weight(self, weapon: Weapon) -> float:
        """Return the weight for how often `weapon` can fire, given its kind and mounting."""
        figures = self.figures
        if weapon.kind == "laid":
            return figures.seeker if weapon.range else figures.mine
        if weapon.kind == "beam":
            weight = figures.cannon if weapon.forward else figures.battery
            return weight / 2 if weapon.attack_only else weight
        if weapon.forward:
            return figures.forward_rocket
        return figures.turret_rocket if weapon.attack_only else figures.defensive_rocket

    def _compute_expected_effect(self, shot: Shot, cover: Cover, icm_count: float) -> float:
        """Return the range-weighted hit chance of `shot`, times the effect of a hit."""
        weapon = shot.weapon
        base_chance = shot.compute_hit_chance(self.catalog, cover)
        expected_hits = 0.0
        for distance, weight in self.weighted_ranges:
            if weapon.kind == "laid" or distance <= weapon.range:
                chance = shot.compute_final_chance(self.catalog, base_chance, distance, icm_count)
                expected_hits += weight * chance / 100
        return expected_hits * self._compute_hit_effect(shot, shot.is_halved(cover))

    def _compute_hit_effect(self, shot: Shot, is_halved: bool) -> float:
        """Return a hit's mean hull damage, plus the value of its system and warhead effects."""
        figures = self.figures
        damage = float(shot.dice.mean) / (2 if is_halved else 1)
        hull_multiplier, system_share = self.catalog.combat.compute_hit_shares(shot.dtm)
        warhead_value = sum(
            warhead.engine_hit * figures.engine_hit + warhead.fire * figures.fire
            for warhead in shot.warheads
        )
        system_hit_value = figures.system_hit + figures.system_hit_dice * damage
        return hull_multiplier * damage + system_share * system_hit_value + warhead_value / 100

    @lru_cache(maxsize=CACHE_SIZE)
    def list_volley_tiers(self, hull: int) -> list[Tier]:
        """Return the tiers of rounds on hull size `hull`, counted in volleys."""
        round_weight = self.compute_round_weight(hull)
        weights = [weight * round_weight for weight in self.figures.volley_weights]
        return self._build_tiers(self.figures.volleys, weights)

    def compute_round_weight(self, hull: int) -> float:
        """Return the weight of a round, which falls with `hull`: larger enemies have more ICMs."""
        return 1.0 if self.enemy else 1 / (1 + self.figures.larger_hull * (hull - 1))

    def _build_tiers(self, sizes: Sequence[int], weights: Sequence[float]) -> list[Tier]:
        """Return tiers that give `weights[i]` to each unit from `sizes[i - 1]` to `sizes[i]`."""
        weights = weights[: len(sizes)]
        weight_pairs = zip_longest(weights, weights[1:], fillvalue=0.0)
        return [
            Tier(size, self.round_figure(max(0.0, weight - next_weight), 100))
            for size, (weight, next_weight) in zip(sizes, weight_pairs, strict=False)
        ]

    def get_volley_size(self, weapon: Weapon) -> tuple[int, int]:
        """Return the rounds in a volley of `weapon`: per launcher, and per ship.

        A laid weapon's volley is per ship, because one rack lays many rounds.
        """
        return (0, self.figures.laid_in_a_volley) if weapon.kind == "laid" else (1, 0)

    def compute_shot_weights(self, ship: Combatant, target: TargetCover) -> dict[Shot, Fraction]:
        """Return the weight of each shot of `ship`: 1 per beam mount, and by tier for rounds."""
        weights: dict[Shot, Fraction] = {}
        tiers = self.list_volley_tiers(self.catalog.infer_hull_size(ship.hull, ship.hp))
        for weapon in ship.weapons:
            shots = count_shots(ship, weapon)
            if not weapon.is_launcher:
                weights |= {shot: Fraction(count) for shot, count in shots.items()}
                continue
            per_launcher, per_ship = self.get_volley_size(weapon)
            volley_size = per_launcher * ship.count_mounts(weapon) + per_ship
            better_round_count = 0
            for shot in sorted(shots, key=lambda shot: -self.compute_shot_value(shot, target)):
                weights[shot] = Fraction(0)
                for tier in tiers:
                    tier_capacity = max(0, tier.max_count * volley_size - better_round_count)
                    weights[shot] += min(shots[shot], tier_capacity) * tier.weight
                better_round_count += shots[shot]
        return weights

    def compute_attack(self, ship: Combatant, target: TargetCover) -> Fraction:
        """Return the total value of the shots of `ship` against `target`."""
        values = (
            self.compute_shot_value(shot, target) * weight
            for shot, weight in self.compute_shot_weights(ship, target).items()
        )
        return sum(values, Fraction(0))

    def find_best_cover(self, ship: Combatant) -> TargetCover:
        """Return the enemy's cover that minimizes the attack of `ship`."""
        return min(self.targets, key=lambda target: self.compute_attack(ship, target))

    @lru_cache(maxsize=CACHE_SIZE)
    def _compute_min_attack(self, loadout: WeaponLoadout, hull: int) -> Fraction:
        ship = replace(loadout.bare_combatant, hull=hull)
        return min(self.compute_attack(ship, target) for target in self.targets)

    @lru_cache(maxsize=CACHE_SIZE)
    def build_defense_tiers(self, hull: int) -> dict[str, list[Tier]]:
        """Return the tiers of toughness of each kind of defensive round, on hull size `hull`."""
        figures = self.figures
        if self.enemy:
            icm_tiers = self._build_enemy_icm_tiers(self.enemy)
        else:
            icm_counts = [hull * count for count in figures.icms]
            icm_tiers = self._build_tiers(icm_counts, figures.icm_weights)
        mask_tier = Tier(figures.mask_charges, self.round_figure(figures.mask_charge * hull, 100))
        return {"interceptor": icm_tiers, "mask": [mask_tier]}

    def _build_enemy_icm_tiers(self, enemy: Combatant) -> list[Tier]:
        """Return a tier of enough ICMs to stop the weighted rounds of `enemy`, if it has any.

        The weight of an ICM is half of the damage that it prevents.
        """
        rounds = [
            (shot, float(weight))
            for shot, weight in self.compute_shot_weights(enemy, None).items()
            if shot.weapon.icm and self.is_in_range(shot.weapon)
        ]
        icm_count = sum(
            weight * shot.compute_hit_chance(self.catalog, ()) / shot.weapon.icm
            for shot, weight in rounds
        )
        if icm_count <= 0:
            return []
        prevented_damage = sum(
            weight * float(shot.compute_expected_damage(self.catalog, ()))
            for shot, weight in rounds
        )
        return [Tier(round(icm_count), self.round_figure(prevented_damage / icm_count / 2, 100))]

    @cached_property
    def base_toughness(self) -> Fraction:
        """The toughness that every ship has, beyond its hull points."""
        return self.round_figure(self.figures.staying_power, 100)

    @cached_property
    def armor_weight(self) -> Fraction:
        """The toughness of one effective layer of armor."""
        return self.round_figure(self.figures.armor, 100)

    def is_evasive(self, adf: int) -> bool:
        """Return whether a ship with `adf` can avoid rockets. None can avoid a stated enemy's."""
        return adf >= self.figures.quick_adf and not self.enemy

    @cached_property
    def evasion_share(self) -> Fraction:
        """The share of the toughness of its missing ICMs that an evasive ship gets."""
        return self.round_figure(self.figures.dodged, 10)

    def compute_toughness_terms(self, ship: Combatant) -> dict[str, Fraction]:
        """Return the terms of the toughness of `ship`, by kind."""
        hp = max(0, ship.hp)
        tiers_by_kind = self.build_defense_tiers(self.catalog.infer_hull_size(ship.hull, ship.hp))
        terms = {
            "hull": hp + self.base_toughness,
            "armor": (ship.hp_with_armor - hp) * self.armor_weight,
        }
        for kind, tiers in tiers_by_kind.items():
            terms[kind] = Fraction(0)
            if round_count := ship.count_rounds_of_kind(kind):
                terms[kind] += sum(min(round_count, tier.max_count) * tier.weight for tier in tiers)
        if self.is_evasive(ship.adf):
            missing_icm_weight = (
                sum_tier_weights(tiers_by_kind["interceptor"]) - terms["interceptor"]
            )
            terms["speed"] = missing_icm_weight * self.evasion_share
        return terms

    @lru_cache(maxsize=CACHE_SIZE)
    def compute_protection(self, defenses: Cover) -> ScoreFactor:
        """Return the ratio of a ship's survival time with `defenses` to that with none."""
        min_threat = min(map(self._compute_threat, list_covers(defenses)))
        ratio = self._compute_threat(()) / min_threat if min_threat else 1.0
        return ScoreFactor(self.round_figure(ratio), self.toughness_power)

    @lru_cache(maxsize=CACHE_SIZE)
    def _compute_threat(self, cover: Cover) -> float:
        return sum(
            weight * self._compute_expected_effect(shot, cover, 0)
            for shot, weight in self._incoming_shots
        )

    @cached_property
    def _incoming_shots(self) -> list[tuple[Shot, float]]:
        if self.enemy:
            shot_weights = self.compute_shot_weights(self.enemy, None).items()
            return [
                (shot, float(weight) * self._get_usage_weight(shot.weapon))
                for shot, weight in shot_weights
            ]
        return [
            (Shot(self.catalog.weapons[code]), weight)
            for code, weight in self.figures.threats.items()
        ]

    @cached_property
    def handling_factors(self) -> dict[str, list[ScoreFactor]]:
        """The factors for ADF and for MR at 1, 2 and so on. The last applies to higher values."""
        tables = {"adf": self.figures.adf, "mr": self.figures.mr}
        return {
            name: [ScoreFactor(self.round_figure(factor)) for factor in table]
            for name, table in tables.items()
        }

    @cached_property
    def scale_factor(self) -> ScoreFactor:
        """The constant factor that scales the scores to a convenient magnitude."""
        return ScoreFactor(self.round_figure(self.figures.scale))

    @lru_cache(maxsize=CACHE_SIZE)
    def compute_size_factor(self, hull: int) -> ScoreFactor:
        """Return the factor for `hull`: a larger hull has more systems to lose and to repair."""
        return ScoreFactor(Fraction(hull), self.round_figure(self.figures.size_power, 100))

    def compute_factors(self, ship: Combatant) -> dict[str, ScoreFactor]:
        """Return the factors of the score of `ship`, by name."""
        hull = self.catalog.infer_hull_size(ship.hull, ship.hp)
        attack = self._compute_min_attack(ship.weapon_loadout, hull)
        toughness = sum(self.compute_toughness_terms(ship).values(), Fraction(0))
        return {
            "attack": ScoreFactor(attack, self.attack_power),
            "toughness": ScoreFactor(toughness, self.toughness_power),
            "protection": self.compute_protection(ship.defenses),
            "hull size": self.compute_size_factor(hull),
            "adf": get_handling_factor(ship.adf, self.handling_factors["adf"]),
            "mr": get_handling_factor(ship.mr, self.handling_factors["mr"]),
            "scale": self.scale_factor,
        }

    def compute_combat_score(self, ship: Combatant) -> Fraction:
        """Return the score of `ship`, which is 0 if it has no attack."""
        factors = self.compute_factors(ship).values()
        return from_log_points(sum(factor.log_points for factor in factors))
