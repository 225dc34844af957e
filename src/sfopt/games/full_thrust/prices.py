"""The points, mass and damage of each part of a small craft, on one hull size."""

import math
from collections.abc import Mapping
from fractions import Fraction

from sfopt.core.design import Part
from sfopt.core.quantities import CountKey
from sfopt.games.full_thrust.count_keys import get_system_key
from sfopt.games.full_thrust.schema import ALL_ARCS, CraftSystem, FigureRange, FullThrustRules
from sfopt.solver.linear import Number

FIREPOWER, ANTI_FIGHTER = SCORES = ("firepower", "anti-fighter")
# The arcs that a weapon suite can have.
SUITE_ARCS = (ALL_ARCS, 3)


class CraftPrices:
    """The points and mass of each part on one hull size, and its damage at the scored range."""

    def __init__(
        self, rules: FullThrustRules, rulings: Mapping[str, str], hull: int, distance: int
    ) -> None:
        self.rules = rules
        self.rulings = rulings
        self.hull = hull
        self.distance = distance
        if hull >= rules.attacks.long_range_from_hull:
            self.allowed_ranges = list(rules.attacks.ranges)
        else:
            self.allowed_ranges = [min(rules.attacks.ranges)]
        if rulings["thrust"] == "usual":
            self.allowed_thrusts = range(1, rules.ship.most_thrust + 1)
        else:
            self.allowed_thrusts = range(2 * rules.ship.most_thrust + 1)

    def get_allowed_values(self, figure_name: str) -> range:
        """Return the values that the rulings allow for `figure_name`, one of `AGILE_FIGURES`."""
        figure: FigureRange = getattr(self.rules.agile, figure_name)
        if self.rulings["agile-limits"] == "usual":
            return range(figure.usual, figure.most + 1)
        return range(1, 2 * figure.most + 1)

    def compute_attack_factor(
        self, score: str, attack_class: int, attack_range: int, arcs: int = ALL_ARCS
    ) -> Fraction:
        """Return the anti-ship or the anti-fighter term of an attack's factor, by `score`."""
        attacks = self.rules.attacks
        target_weight = attacks.anti_ship if score == FIREPOWER else 1
        range_weight = attacks.ranges.get(attack_range, 1)
        return Fraction(
            attack_class * target_weight * range_weight * arcs, attacks.divisor * ALL_ARCS
        )

    def compute_attack_damage(self, attack_class: int, attack_range: int) -> Fraction:
        """Return the mean hits of one attack: `attack_class` / 6, or 0 if it is out of range."""
        return Fraction(attack_class, 6) if self.distance <= attack_range else Fraction(0)

    def compute_torpedo_damage(self, score: str) -> Fraction:
        """Return a torpedo's mean damage in `score`: 0 against fighters or out of range."""
        torpedo = self.rules.torpedo
        if score == FIREPOWER and self.distance <= torpedo.range:
            return torpedo.damage
        return Fraction(0)

    def compute_shot_damage(self, system: CraftSystem, score: str) -> Fraction:
        """Return the mean damage, or fighter kills, that one shot of `system` adds to `score`."""
        if system.anti_fighter != (score == ANTI_FIGHTER):
            return Fraction(0)
        band_index = max(0, math.ceil(self.distance / system.band) - 1)
        if band_index < len(system.dice):
            die_faces = self.rules.ship.die
            return Fraction(system.dice[band_index] * sum(die_faces), len(die_faces))
        if band_index < len(system.to_hit):
            hitting_face_count = max(0, min(6, 7 - system.to_hit[band_index]))
            return Fraction(hitting_face_count * (6 + system.doubled_in_six), 36)
        return Fraction(0)

    def count_shots(self, system: CraftSystem) -> int:
        """Return how many times `system` can fire in the engagement, ignoring endurance."""
        return 1 if system.one_use else self.rules.turns

    def is_fire_control_in_range(self, system: CraftSystem) -> bool:
        """Return whether `system` is a fire control that reaches the scoring range."""
        return system.directs_to > 0 and self.distance <= system.directs_to

    def compute_mass_share(self, percent: Number) -> int:
        """Return `percent` of the hull's mass, rounded half up: at least 1, or 0 for 0 percent."""
        if not percent:
            return 0
        return max(1, math.floor(Fraction(self.hull * percent, 100) + Fraction(1, 2)))

    def build_hull_part(self, category: str) -> Part:
        """Return the empty hull of `category`, which costs one point for each hull size."""
        return Part(CountKey("hull", category), f"{category} hull, size {self.hull}", self.hull)

    def build_system_part(self, code: str) -> Part:
        """Return the system with `code`, whose mass and points may scale with the hull."""
        system = self.rules.systems[code]
        if not system.percent:
            return Part(get_system_key(code), system.name, system.points, system.mass)
        mass = self.compute_mass_share(system.percent)
        return Part(get_system_key(code), system.name, system.points * mass, mass)

    def build_hull_box_part(self) -> Part:
        """Return one hull box, which takes 1 mass."""
        return Part(CountKey("box", "hull"), "hull box", self.rules.ship.box, 1)

    def build_armor_part(self) -> Part:
        """Return one armor box, which takes 1 mass."""
        return Part(CountKey("box", "armor"), "armor box", self.rules.ship.armor, 1)

    def build_integrity_part(self, defense: int) -> Part:
        """Return a standard craft's substitute for hull boxes, which costs `defense` points."""
        name = f"fighter-level hull, defense {defense}"
        return Part(CountKey("integrity", str(defense)), name, defense)

    def build_drive_part(self, thrust: int, *, is_standard: bool) -> Part:
        """Return the main drive for `thrust`, which takes no mass on a standard craft."""
        ship = self.rules.ship
        key = CountKey("drive", str(thrust))
        name = f"main drive, thrust {thrust}"
        if is_standard:
            return Part(key, name, Fraction(self.hull * thrust, ship.standard_drive_divisor))
        mass = self.compute_mass_share(ship.drive_percent * thrust)
        return Part(key, name, mass * ship.points_per_drive_mass, mass)

    def build_endurance_part(self, thrust: int) -> Part:
        """Return one CEF of a standard craft: 1 mass, at the price of the drive for `thrust`."""
        price = self.build_drive_part(thrust, is_standard=True).price
        return Part(CountKey("endurance", str(thrust)), "CEF", price, 1)
