"""The checker of small craft: the bill, limits and metrics of one design, in exact arithmetic."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from sfopt.core.design import (
    Part,
    Violation,
    annotate_violations,
    build_bill,
    check_forbidden,
    check_maximum,
    check_minimum,
    compute_cost,
    compute_space,
)
from sfopt.core.quantities import COST, OVERRUN, CountKey, Quantity
from sfopt.games.full_thrust.count_keys import ATTACKS_KEY, TORPEDOES_KEY, get_attack_class_key
from sfopt.games.full_thrust.prices import ANTI_FIGHTER, FIREPOWER, SCORES, SUITE_ARCS, CraftPrices
from sfopt.games.full_thrust.schema import (
    AGILE,
    AGILE_FIGURES,
    ALL_ARCS,
    LONG_RANGE,
    STANDARD,
    Attack,
    Craft,
)
from sfopt.solver.linear import Number

# The design keys that do not apply to each category.
INAPPLICABLE_KEYS = {
    AGILE: ("thrust", "boxes", "armor", "systems"),
    STANDARD: ("move", "secondary", "torpedoes"),
    LONG_RANGE: ("move", "secondary", "torpedoes", "cef", "defense", "attacks"),
}


class _ShotGroup(NamedTuple):
    """Identical shots: the damage and CEF cost of each, and how many could be fired."""

    damage: Fraction
    cef: int
    max_count: int


def get_attack_classes(attack: Attack) -> dict[str, int]:
    """Return the anti-ship and anti-fighter classes of `attack`, by the score that each adds to."""
    return {FIREPOWER: attack.anti_ship, ANTI_FIGHTER: attack.anti_fighter}


def format_attack(attack: Attack) -> str:
    """Return `attack` in stat block notation: both classes, the range, and the arcs if not six."""
    arcs = f", {attack.arcs} arcs" if attack.arcs != ALL_ARCS else ""
    classes = f"anti-fighter {attack.anti_fighter} / anti-ship {attack.anti_ship}"
    return f"{classes}, {attack.range} mu{arcs}"


class CraftChecker:
    """The checker of one craft, whose systems must be listed by their codes."""

    def __init__(self, prices: CraftPrices, craft: Craft) -> None:
        self.prices = prices
        self.craft = craft
        self.rules = prices.rules
        self.is_agile = craft.category == AGILE
        self.is_standard = craft.category == STANDARD
        self.systems = [
            (self.rules.systems[code], count) for code, count in craft.systems.items() if count
        ]
        self.attack_count = sum(attack.count for attack in craft.attacks) + craft.torpedoes
        self.move = self._resolve_figure("move")
        self.secondary = self._resolve_figure("secondary")
        self.cef = self._resolve_figure("cef")
        self.bill = build_bill(
            self._iter_agile_bill_lines() if self.is_agile else self._iter_larger_craft_bill_lines()
        )

    def _resolve_figure(self, name: str) -> int:
        """Return the design's value of `name`, or the category's default if it is omitted."""
        stated_value = getattr(self.craft, name)
        if stated_value is not None:
            return int(stated_value)
        return int(getattr(self.rules.agile, name).usual) if self.is_agile else 0

    def _compute_attack_factor(self, attack: Attack) -> Fraction:
        terms = (
            self.prices.compute_attack_factor(score, attack_class, attack.range, attack.arcs)
            for score, attack_class in get_attack_classes(attack).items()
        )
        return sum(terms, Fraction(0))

    def _build_attack_part(self, kind: str, attack: Attack, multiplier: Number = 1) -> Part:
        variant = f"{attack.anti_fighter}/{attack.anti_ship}/{attack.arcs}"
        key = CountKey(kind, str(attack.range), variant)
        price = self._compute_attack_factor(attack) * multiplier
        return Part(key, f"{kind}: {format_attack(attack)}", price)

    def _iter_agile_bill_lines(self) -> Iterator[tuple[Part, int]]:
        agile = self.rules.agile
        craft = self.craft
        endurance = Fraction(self.cef * self.secondary, agile.cef.usual * agile.secondary.usual)
        multiplier = endurance + Fraction(self.move, agile.move.usual) + craft.defense
        yield self.prices.build_hull_part(AGILE), 1
        for attack in craft.attacks:
            yield self._build_attack_part("attack", attack, multiplier), attack.count
        torpedo_price = self.rules.torpedo.factor * multiplier
        yield Part(TORPEDOES_KEY, "torpedo", torpedo_price), craft.torpedoes

    def _iter_larger_craft_bill_lines(self) -> Iterator[tuple[Part, int]]:
        prices = self.prices
        craft = self.craft
        yield prices.build_hull_part(craft.category), 1
        yield prices.build_hull_box_part(), craft.boxes
        yield prices.build_integrity_part(craft.defense), int(self.is_standard and not craft.boxes)
        yield prices.build_armor_part(), craft.armor
        drive = prices.build_drive_part(craft.thrust, is_standard=self.is_standard)
        yield drive, int(craft.thrust > 0)
        yield prices.build_endurance_part(craft.thrust), self.cef
        for code, count in craft.systems.items():
            yield prices.build_system_part(code), count
        for attack in craft.attacks:
            yield self._build_attack_part("suite", attack), attack.count

    def list_violations(self) -> list[Violation]:
        """Return a violation for every limit that the craft exceeds."""
        return [
            *annotate_violations("category", self.check_category_limit()),
            *annotate_violations("attacks", self.check_attack_class_limits()),
            *annotate_violations("defense", self.check_defense_limit()),
            *(self.check_agile_limits() if self.is_agile else self.check_larger_craft_limits()),
        ]

    def check_category_limit(self) -> Iterator[Violation]:
        """Check that the craft has only the keys and systems that its category allows."""
        craft = self.craft
        for key in INAPPLICABLE_KEYS[craft.category]:
            message = f"'{key}' is not for {craft.category} craft"
            yield from check_forbidden("category", getattr(craft, key), message)
        if craft.category == LONG_RANGE:
            for system, _ in self.systems:
                message = f"the {system.name} is only for standard craft"
                yield from check_forbidden("category", system.cef > 0, message)

    def check_attack_class_limits(self) -> Iterator[Violation]:
        """Check the higher class, the range and the arcs of each attack."""
        max_class = self.rules.attacks.most_class
        allowed_arcs = (ALL_ARCS,) if self.is_agile else SUITE_ARCS
        for attack in self.craft.attacks:
            higher_class = max(attack.anti_ship, attack.anti_fighter)
            yield from check_maximum("attack-class", "an attack's class", higher_class, max_class)
            yield from check_minimum("attack-class", "an attack's better class", higher_class, 1)
            yield from _check_in_values(
                "attack-range",
                f"on hull {self.craft.hull}, an attack's range",
                attack.range,
                self.prices.allowed_ranges,
            )
            yield from _check_in_values("arcs", "an attack's arcs", attack.arcs, allowed_arcs)

    def check_defense_limit(self) -> Iterator[Violation]:
        """Check that the defense factor is a listed one, and is not combined with hull boxes."""
        craft = self.craft
        allowed_factors = [0, *self.rules.attacks.defense_factors]
        yield from _check_in_values("defense", "the defense factor", craft.defense, allowed_factors)
        if self.is_standard:
            message = f"defense factor {craft.defense} cannot go with hull boxes ({craft.boxes})"
            yield from check_forbidden("defense", craft.defense > 0 and craft.boxes > 0, message)

    def check_agile_limits(self) -> Iterator[Violation]:
        """Check an agile craft's move, secondary move, CEF and number of attacks."""
        for name in AGILE_FIGURES:
            allowed = self.prices.get_allowed_values(name)
            yield from annotate_violations(
                name, _check_in_range("agile-limits", name, getattr(self, name), allowed)
            )
        yield from annotate_violations(
            "attacks", check_minimum("armed", "attacks", self.attack_count, 1)
        )
        if self.prices.rulings["attack-limit"] == "hull":
            yield from annotate_violations(
                "attacks",
                check_maximum("attack-limit", "attacks", self.attack_count, self.craft.hull),
            )

    def check_larger_craft_limits(self) -> Iterator[Violation]:
        """Check a larger craft's mass, thrust, endurance, hull boxes and system groups."""
        craft = self.craft
        yield from annotate_violations(
            "hull", check_maximum("mass", "mass used", compute_space(self.bill), craft.hull)
        )
        yield from annotate_violations(
            "thrust", _check_in_range("thrust", "thrust", craft.thrust, self.prices.allowed_thrusts)
        )
        if self.is_standard:
            yield from annotate_violations("cef", check_minimum("endurance", "CEF", self.cef, 1))
        else:
            yield from annotate_violations(
                "boxes", check_minimum("hull-boxes", "hull boxes", craft.boxes, 1)
            )
        for group in dict.fromkeys(system.group for system, _ in self.systems if system.group):
            count = sum(count for system, count in self.systems if system.group == group)
            yield from annotate_violations("systems", check_maximum("one-of-each", group, count, 1))

    def compute_score(self, score: str) -> Fraction:
        """Return the mean damage a turn in `score`, with the CEF spent on the best shots."""
        if score == FIREPOWER and not self._can_fire_on_ships():
            return Fraction(0)
        groups = list(self._iter_shot_groups(score))
        free_damage = sum(group.damage * group.max_count for group in groups if not group.cef)
        paid_damage = _maximize_damage([group for group in groups if group.cef], self.cef)
        return (free_damage + paid_damage) / self.rules.turns

    def _can_fire_on_ships(self) -> bool:
        return self.is_agile or any(
            self.prices.is_fire_control_in_range(system) for system, _ in self.systems
        )

    def _iter_shot_groups(self, score: str) -> Iterator[_ShotGroup]:
        prices = self.prices
        for system, count in self.systems:
            damage = prices.compute_shot_damage(system, score)
            yield _ShotGroup(damage, system.cef, count * prices.count_shots(system))
        for attack in self.craft.attacks:
            damage = prices.compute_attack_damage(get_attack_classes(attack)[score], attack.range)
            yield _ShotGroup(damage, 1, attack.count * self.rules.turns)
        yield _ShotGroup(prices.compute_torpedo_damage(score), 1, self.craft.torpedoes)

    def compute_metrics(self) -> dict[str, Number]:
        """Return the scores, cost and figures by name, and an agile craft's book price."""
        craft = self.craft
        cost = compute_cost(self.bill)
        weapon_arcs = [system.arcs for system, _ in self.systems if system.is_weapon]
        weapon_arcs += [attack.arcs for attack in craft.attacks]
        used_capacity = self.attack_count if self.is_agile else compute_space(self.bill)
        metrics: dict[str, Number] = {score: self.compute_score(score) for score in SCORES}
        metrics[COST] = cost
        if self.is_agile:
            metrics["book-price"] = cost - self.rules.agile.hangar * craft.hull
        return metrics | {
            "cargo": max(0, craft.hull - used_capacity),
            "arcs": ALL_ARCS if self.is_agile else min(weapon_arcs, default=0),
            "move": self.move,
            "secondary": self.secondary,
            "cef": self.cef,
            "defense": craft.defense,
            "thrust": craft.thrust,
            "armor": craft.armor,
            "hp": craft.boxes,
        }

    def compute_extra_counts(self) -> dict[Quantity, Number]:
        """Return the count of each kind of attack, and the mass used beyond the hull's."""
        counts = defaultdict[Quantity, Number](int)
        for attack in self.craft.attacks:
            counts[ATTACKS_KEY] += attack.count
            for score, attack_class in get_attack_classes(attack).items():
                key = get_attack_class_key(score, attack_class, attack.range, attack.arcs)
                counts[key] += attack.count
        counts[OVERRUN] = 0 if self.is_agile else compute_space(self.bill) - self.craft.hull
        return dict(counts)


def _maximize_damage(groups: Sequence[_ShotGroup], endurance: int) -> Fraction:
    """Return the maximum damage of `groups` for `endurance` CEF, as a bounded knapsack."""
    damage_by_budget = [Fraction(0)] * (endurance + 1)
    for damage, cef, max_count in groups:
        if not damage:
            continue
        for _ in range(min(max_count, endurance // cef)):
            for budget in range(endurance, cef - 1, -1):
                with_shot = damage_by_budget[budget - cef] + damage
                damage_by_budget[budget] = max(damage_by_budget[budget], with_shot)
    return damage_by_budget[endurance]


def _check_in_range(limit: str, label: str, amount: int, allowed: range) -> list[Violation]:
    return [
        *check_minimum(limit, label, amount, allowed.start),
        *check_maximum(limit, label, amount, allowed.stop - 1),
    ]


def _check_in_values(
    limit: str, label: str, amount: int, allowed: Sequence[int]
) -> list[Violation]:
    choices = " or ".join(map(str, sorted(set(allowed))))
    message = f"{label} is {amount}, but must be {choices}"
    return check_forbidden(limit, amount not in allowed, message)
