"""Firepower, denial and durability: averages over a stated engagement."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property, lru_cache

from sfopt.games.knight_hawks.catalog.equipment import Defense, Weapon
from sfopt.games.knight_hawks.catalog.schema import CACHE_SIZE, Catalog
from sfopt.games.knight_hawks.combatant import Combatant, WeaponLoadout
from sfopt.games.knight_hawks.scores.rating import CombatRating
from sfopt.games.knight_hawks.scores.shots import Cover, Shot, count_shots, list_covers

SCORES = ("firepower", "denial", "durability", "combat")
# The kinds of weapon that each damage score counts.
WEAPON_KINDS_BY_SCORE = {"firepower": ("beam", "rocket"), "denial": ("laid",)}


class Engagement:
    """A sequence of turns at fixed ranges, firing on a target and under fire from an attacker."""

    def __init__(
        self,
        catalog: Catalog,
        ranges: Iterable[int],
        target: Iterable[Defense],
        attacker: Combatant,
        rating: CombatRating,
    ) -> None:
        self.catalog = catalog
        self.rating = rating
        self.ranges = tuple(ranges)
        self.target_covers = list_covers(target)
        self.attacker = attacker

    def count_turns_in_range(self, weapon: Weapon) -> int:
        """Return the number of turns in which `weapon` can fire: all, for mines and seekers."""
        return sum(weapon.kind == "laid" or distance <= weapon.range for distance in self.ranges)

    @lru_cache(maxsize=CACHE_SIZE)
    def compute_shot_value(self, shot: Shot, cover: Cover) -> Fraction:
        """Return what one beam mount or fired round of `shot` adds to a score against `cover`."""
        return self._compute_total_damage(shot, cover) / len(self.ranges)

    def _compute_total_damage(self, shot: Shot, cover: Cover) -> Fraction:
        weapon = shot.weapon
        if weapon.is_launcher:
            return shot.compute_expected_damage(self.catalog, cover)
        damage_by_turn = [
            shot.compute_expected_damage(self.catalog, cover, distance)
            for distance in self.ranges
            if distance <= weapon.range
        ]
        return weapon.shots_per_turn * sum(damage_by_turn, Fraction(0))

    def count_fired_shots(self, ship: Combatant, weapon: Weapon, cover: Cover) -> dict[Shot, int]:
        """Return the shots of `weapon`: every beam mount, or the best rounds the turns allow."""
        shots = count_shots(ship, weapon)
        if not weapon.is_launcher:
            return shots
        remaining_count = ship.count_mounts(weapon) * self.count_turns_in_range(weapon)
        fired_counts = {}
        for shot in sorted(shots, key=lambda shot: -self.compute_shot_value(shot, cover)):
            fired_counts[shot] = min(shots[shot], remaining_count)
            remaining_count -= fired_counts[shot]
        return fired_counts

    def compute_damage_score(self, ship: Combatant, score: str, cover: Cover) -> Fraction:
        """Return the mean damage a turn of `ship` against `cover`, in firepower or denial."""
        values = (
            self.compute_shot_value(shot, cover) * count
            for weapon in ship.weapons
            if weapon.kind in WEAPON_KINDS_BY_SCORE[score]
            for shot, count in self.count_fired_shots(ship, weapon, cover).items()
        )
        return sum(values, Fraction(0))

    def find_best_cover(self, ship: Combatant, score: str) -> Cover:
        """Return the target's cover that minimizes the `score` of `ship`."""
        return min(
            self.target_covers, key=lambda cover: self.compute_damage_score(ship, score, cover)
        )

    @lru_cache(maxsize=CACHE_SIZE)
    def compute_incoming_damage(self, cover: Cover) -> Fraction:
        """Return the attacker's mean damage a turn to a ship with `cover`."""
        return self.compute_damage_score(self.attacker, "firepower", cover)

    @lru_cache(maxsize=CACHE_SIZE)
    def compute_protection(self, defenses: Cover) -> Fraction:
        """Return the ratio of a ship's survival time with `defenses` to that with none."""
        min_damage = min(self.compute_incoming_damage(cover) for cover in list_covers(defenses))
        return self.compute_incoming_damage(()) / min_damage if min_damage else Fraction(1)

    @cached_property
    def damage_prevented_per_icm(self) -> Fraction:
        """The maximum damage that one ICM removes from one of the attacker's shots."""
        savings = [
            shot.compute_expected_damage(self.catalog, ())
            - shot.compute_expected_damage(self.catalog, (), icm_count=1)
            for weapon in self.attacker.weapons
            if weapon.kind == "rocket" and self.count_turns_in_range(weapon)
            for shot, count in count_shots(self.attacker, weapon).items()
            if count
        ]
        return max(savings, default=Fraction(0))

    def count_useful_icms(self, ship: Combatant) -> int:
        """Return the number of ICMs on `ship` that add to durability, capped by hull points."""
        icm_count = ship.count_rounds_of_kind("interceptor")
        return min(icm_count, ship.hp // self.catalog.engagement.hull_points_per_icm)

    def compute_scores(self, ship: Combatant) -> dict[str, Fraction]:
        """Return the four scores of `ship`, by name."""
        icm_count = max(0, self.count_useful_icms(ship))
        toughness = ship.hp_with_armor + self.damage_prevented_per_icm * icm_count
        durability = toughness * self.compute_protection(ship.defenses)
        return self.compute_damage_scores(ship.weapon_loadout) | {
            "durability": durability,
            "combat": self.rating.compute_combat_score(ship),
        }

    @lru_cache(maxsize=CACHE_SIZE)
    def compute_damage_scores(self, loadout: WeaponLoadout) -> dict[str, Fraction]:
        """Return the firepower and denial of `loadout`, by name."""
        ship = loadout.bare_combatant
        return {
            score: min(
                self.compute_damage_score(ship, score, cover) for cover in self.target_covers
            )
            for score in WEAPON_KINDS_BY_SCORE
        }
