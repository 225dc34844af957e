"""The hit chance and damage of one shot, from the combat table."""

from collections.abc import Collection, Iterable
from fractions import Fraction
from typing import NamedTuple

from sfopt.games.knight_hawks.catalog.equipment import UNDEFENDED, Defense, Dice, Warhead, Weapon
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.combatant import Combatant
from sfopt.games.knight_hawks.to_hit import Percent, clamp_hit_chance, compute_shot_modifier

# The defenses that are active against a shot.
Cover = tuple[Defense, ...]


class Shot(NamedTuple):
    """One firing of a weapon, with its program's grade or its round's warheads."""

    weapon: Weapon
    grade: int = 0
    warheads: tuple[Warhead, ...] = ()

    @property
    def dice(self) -> Dice:
        """The damage roll, with the dice that the warheads add or remove."""
        dice = self.weapon.dice
        extra_dice = sum(warhead.dice for warhead in self.warheads)
        return dice._replace(number=max(0, dice.number + extra_dice))

    @property
    def dtm(self) -> int:
        """The damage table modifier: the weapon's plus its warheads'."""
        return self.weapon.dtm + sum(
            warhead.dtm_in.get(self.weapon.code, warhead.dtm) for warhead in self.warheads
        )

    def select_defense_column(self, cover: Collection[Defense]) -> str:
        """Return the code of the best defense in `cover`, or of a screen that draws the shot."""
        codes = [defense.code for defense in cover if defense.code in self.weapon.chance]
        drawing_codes = [code for code in codes if code in self.weapon.drawn_by]
        return min(drawing_codes or codes, key=self.weapon.chance.__getitem__, default=UNDEFENDED)

    def is_halved(self, cover: Collection[Defense]) -> bool:
        """Return whether the defense in `cover` that the shot rolls against halves its damage."""
        return self.select_defense_column(cover) in self.weapon.halved_by

    def compute_hit_chance(self, catalog: Catalog, cover: Collection[Defense]) -> int:
        """Return the unclamped percent to hit against `cover`, at range 0 with no ICMs."""
        chance = self.weapon.chance[self.select_defense_column(cover)]
        chance += sum(warhead.to_hit for warhead in self.warheads)
        if self.weapon.kind == "beam":
            return chance + self.grade * catalog.programs.grade_bonus
        if any(warhead.beats_jamming for warhead in self.warheads):
            return chance
        return chance - sum(defense.jamming for defense in cover)

    def get_range_loss(self, catalog: Catalog) -> int:
        """Return the percentage points that the shot loses for each hex of range."""
        return catalog.combat.range_loss if self.weapon.kind == "beam" else 0

    def compute_final_chance(
        self, catalog: Catalog, base_chance: int, distance: int, icm_count: Percent
    ) -> Percent:
        """Return `base_chance` in percent, modified for `distance` and `icm_count`, and clamped."""
        combat = catalog.combat
        range_loss = self.get_range_loss(catalog)
        modifier = compute_shot_modifier(range_loss, distance, self.weapon.icm, icm_count)
        return clamp_hit_chance(base_chance + modifier, combat.least_chance, combat.most_chance)

    def compute_mean_hit_damage(self, catalog: Catalog) -> Fraction:
        """Return the mean damage of a hit.

        A hit on a system counts as a hull hit, which it becomes once that system is destroyed.
        """
        double_damage_percent = min(100, max(0, catalog.combat.damage_table[0].to - self.dtm))
        return self.dice.mean * Fraction(100 + double_damage_percent, 100)

    def compute_expected_damage(
        self, catalog: Catalog, cover: Cover, distance: int = 0, icm_count: int = 0
    ) -> Fraction:
        """Return the mean damage against `cover`, at `distance` hexes and with `icm_count` ICMs."""
        base_chance = self.compute_hit_chance(catalog, cover)
        chance = self.compute_final_chance(catalog, base_chance, distance, icm_count)
        divisor = 200 if self.is_halved(cover) else 100
        return self.compute_mean_hit_damage(catalog) * Fraction(chance, divisor)


def list_covers(defenses: Iterable[Defense]) -> list[Cover]:
    """Return the covers that `defenses` can sustain: hull and jammer, with one screen or none."""
    defenses = list(defenses)
    permanent = tuple(defense for defense in defenses if defense.kind in ("hull", "jammer"))
    return [permanent] + [(*permanent, screen) for screen in defenses if screen.kind == "screen"]


def count_shots(ship: Combatant, weapon: Weapon) -> dict[Shot, int]:
    """Return the distinct shots of `weapon` on `ship`, with the mounts or rounds of each."""
    counts: dict[Shot, int] = {}
    if weapon.is_launcher:
        for load in ship.loads:
            if load.item == weapon:
                shot = Shot(weapon, warheads=load.warheads)
                counts[shot] = counts.get(shot, 0) + load.count
    elif weapon.kind != "tool":
        for mount in ship.mounts:
            if mount.item == weapon:
                shot = Shot(weapon, mount.grade)
                counts[shot] = counts.get(shot, 0) + mount.count
    return counts
