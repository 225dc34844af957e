"""A craft's attacks, or weapon suites, as solver variables."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from sfopt.core.quantities import CountKey, Quantity
from sfopt.games.full_thrust.count_keys import (
    ATTACKS_KEY,
    get_attack_class_key,
    get_attack_range_key,
)
from sfopt.games.full_thrust.prices import ANTI_FIGHTER, FIREPOWER, SCORES, CraftPrices
from sfopt.games.full_thrust.schema import Attack
from sfopt.solver.linear import Linear, Solution, sum_linear
from sfopt.solver.model import Model


class AttackKind(NamedTuple):
    """The range in mu and the arcs that some attacks share."""

    range: int
    arcs: int


class AttackVariables:
    """Attack counts by anti-ship class and by anti-fighter class, for each `AttackKind`.

    The pairing of the two classes affects neither the cost nor a score, so it has no variables.
    """

    def __init__(
        self, model: Model, prices: CraftPrices, allowed_arcs: Sequence[int], max_count: int
    ) -> None:
        self.prices = prices
        rules = prices.rules.attacks
        statement = f"only hull size {rules.long_range_from_hull} and up has the longer ranges"
        is_range_limited = model.declare_limit("attack-range", statement)
        ranges = prices.allowed_ranges if is_range_limited else list(rules.ranges)
        classes = range(rules.most_class + 1)
        # By kind, then by score, then by attack class.
        self.class_counts = {
            AttackKind(attack_range, arcs): {
                score: [model.add_integer(max_count) for _ in classes] for score in SCORES
            }
            for attack_range in ranges
            for arcs in allowed_arcs
        }
        for counts_by_score in self.class_counts.values():
            anti_ship = counts_by_score[FIREPOWER]
            anti_fighter = counts_by_score[ANTI_FIGHTER]
            model.add(sum_linear(anti_ship).equals(sum_linear(anti_fighter)))
            # No attack may have class 0 in both scores.
            model.add(anti_ship[0] + anti_fighter[0] <= sum_linear(anti_ship))
        self.attack_count = self.count_attacks(*self.class_counts)
        model.add(self.attack_count <= max_count)

    def count_attacks(self, *kinds: AttackKind) -> Linear:
        """Return the number of attacks of `kinds`."""
        return sum_linear(count for kind in kinds for count in self.class_counts[kind][FIREPOWER])

    def sum_attack_factors(self) -> Linear:
        """Return the total attack factor of all the attacks."""
        return sum_linear(
            count * self.prices.compute_attack_factor(score, attack_class, *kind)
            for kind, counts_by_score in self.class_counts.items()
            for score, counts in counts_by_score.items()
            for attack_class, count in enumerate(counts)
        )

    def list_shots(self, score: str) -> list[tuple[Fraction, Linear]]:
        """Return each class's damage in `score`, with the shots that the turn count allows."""
        turns = self.prices.rules.turns
        return [
            (self.prices.compute_attack_damage(attack_class, kind.range), count * turns)
            for kind, counts_by_score in self.class_counts.items()
            for attack_class, count in enumerate(counts_by_score[score])
        ]

    def build_traits(self) -> dict[CountKey, Linear]:
        """Return the number of attacks at each range, which distinguishes designs."""
        traits = {}
        for attack_range in dict.fromkeys(kind.range for kind in self.class_counts):
            kinds = [kind for kind in self.class_counts if kind.range == attack_range]
            traits[get_attack_range_key(attack_range)] = self.count_attacks(*kinds)
        return traits

    def build_counts(self) -> dict[Quantity, Linear]:
        """Return the number of attacks in total and of each class and kind, by count key."""
        counts_by_key: dict[Quantity, Linear] = {ATTACKS_KEY: self.attack_count}
        for kind, counts_by_score in self.class_counts.items():
            for score, counts in counts_by_score.items():
                for attack_class, count in enumerate(counts):
                    counts_by_key[get_attack_class_key(score, attack_class, *kind)] = count
        return counts_by_key

    def decode_attacks(self, solution: Solution) -> list[Attack]:
        """Return the attacks in `solution`, with anti-ship and anti-fighter classes paired."""
        attacks = []
        for kind, counts_by_score in self.class_counts.items():
            ship_classes = _decode_classes(counts_by_score[FIREPOWER], solution)
            fighter_classes = _decode_classes(counts_by_score[ANTI_FIGHTER], solution)
            # Pairing the lowest class with the highest keeps two zeros apart.
            pair_counts = Counter(zip(reversed(ship_classes), fighter_classes, strict=True))
            attacks += [
                Attack(
                    anti_ship=anti_ship,
                    anti_fighter=anti_fighter,
                    range=kind.range,
                    arcs=kind.arcs,
                    count=count,
                )
                for (anti_ship, anti_fighter), count in pair_counts.items()
            ]
        return attacks


def _decode_classes(counts: Sequence[Linear], solution: Solution) -> list[int]:
    """Return the class of each attack, in ascending order. `counts` is indexed by class."""
    return [
        attack_class
        for attack_class, count in enumerate(counts)
        for _ in range(count.get_int_value(solution))
    ]
