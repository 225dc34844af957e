"""The integer program for an agile craft on one hull size."""

import math
from fractions import Fraction
from functools import cache

from sfopt.common.fields import MAX_COUNT
from sfopt.core.formulation import Formulation, lookup_measure
from sfopt.core.model_spec import ModelSpec
from sfopt.core.quantities import COST, OVERRUN, Quantity
from sfopt.core.requirements import Goal
from sfopt.games.full_thrust.attack_variables import AttackVariables
from sfopt.games.full_thrust.count_keys import ATTACKS_KEY, TORPEDOES_KEY
from sfopt.games.full_thrust.prices import SCORES, CraftPrices
from sfopt.games.full_thrust.schema import AGILE_FIGURES, ALL_ARCS, Craft
from sfopt.solver.linear import Linear, Solution, sum_linear
from sfopt.solver.model import Model

# The upper bound of move, secondary move and CEF when their limit is waived.
MAX_WAIVED_FIGURE = 200


class AgileCraftModel:
    """The solver's variables and limits for an agile craft on one hull size."""

    def __init__(self, spec: ModelSpec, prices: CraftPrices) -> None:
        self.spec = spec
        self.prices = prices
        self.rules = prices.rules
        self.model = Model(spec.waived)
        self.figure_variables = {name: self.add_agile_limits(name) for name in AGILE_FIGURES}
        indicators = self.model.add_one_hot(sorted(set(self.rules.attacks.defense_factors)))
        self.defense = sum_linear(indicator * factor for factor, indicator in indicators.items())
        self.add_attack_limit()

    def add_agile_limits(self, figure_name: str) -> Linear:
        """Add and return a variable for `figure_name`, bounded by its ruled range."""
        statement = "move, secondary move and CEF must stay within the ruled range"
        if not self.model.declare_limit("agile-limits", statement):
            return self.model.add_integer(MAX_WAIVED_FIGURE)
        allowed = self.prices.get_allowed_values(figure_name)
        return self.model.add_integer(allowed.stop - 1, allowed.start)

    def add_attack_limit(self) -> None:
        """Add the attacks and torpedoes: at least 1, and by ruling at most the hull size."""
        model = self.model
        max_count = self._compute_max_useful_attacks()
        if self.prices.rulings["attack-limit"] == "hull":
            statement = "an agile craft has at most one attack for each hull size"
            ruled_maximum = model.declare_upper_bound("attack-limit", statement, self.prices.hull)
            max_count = min(max_count, ruled_maximum)
        self.attacks = AttackVariables(model, self.prices, [ALL_ARCS], max_count)
        self.torpedoes = model.add_integer(max_count)
        self.attack_count = self.attacks.attack_count + self.torpedoes
        model.add(self.attack_count <= max_count)
        model.add_limit("armed", "an agile craft has at least one attack", self.attack_count >= 1)

    def _compute_max_useful_attacks(self) -> int:
        """Return enough attacks to spend all the CEF on either score, plus the spec's demand."""
        if self.spec.has_any_direction(Goal(COST)):
            return MAX_COUNT
        _, max_cef = self.model.compute_bounds(self.figure_variables["cef"])
        demand = self.spec.get_demand(ATTACKS_KEY) + self.spec.get_demand(TORPEDOES_KEY)
        return min(MAX_COUNT, 2 * math.ceil(max_cef) + demand)

    def build_cost(self) -> Linear:
        """Return the points: attack factor * (endurance + move + defense terms) + hull size."""
        agile = self.rules.agile
        figures = self.figure_variables
        cef_times_secondary = self.model.add_product(figures["cef"], figures["secondary"])
        endurance = cef_times_secondary * Fraction(1, agile.cef.usual * agile.secondary.usual)
        multiplier = endurance + figures["move"] * Fraction(1, agile.move.usual) + self.defense
        factor = self.attacks.sum_attack_factors() + self.torpedoes * self.rules.torpedo.factor
        return self.model.add_product(factor, multiplier) + self.prices.hull

    def build_score(self, score: str) -> Linear:
        """Return the mean damage a turn in `score`, with the CEF spent on the best shots."""
        shots = self.attacks.list_shots(score)
        shots.append((self.prices.compute_torpedo_damage(score), self.torpedoes))
        damage = self.model.sum_best_first(shots, self.figure_variables["cef"])
        return damage * Fraction(1, self.rules.turns)

    def build_formulation(self) -> Formulation:
        """Return the model with its measures, its traits and its solution decoder."""
        measures: dict[Quantity, Linear] = {
            **self.attacks.build_counts(),
            **dict.fromkeys(("thrust", "hp", "armor", OVERRUN), Linear()),
            **dict(self.figure_variables.items()),
            "defense": self.defense,
            "arcs": Linear({}, ALL_ARCS),
            "cargo": self.model.add_max(self.prices.hull - self.attack_count, 0),
            TORPEDOES_KEY: self.torpedoes,
        }

        @cache
        def get_measure(quantity: Quantity) -> Linear:
            if quantity in SCORES:
                return self.build_score(str(quantity))
            if quantity == COST:
                return self.build_cost()
            return lookup_measure(measures, quantity)

        traits = self.attacks.build_traits() | {TORPEDOES_KEY: self.torpedoes}
        return Formulation(self.model, get_measure, self.decode_design, traits)

    def decode_design(self, solution: Solution) -> Craft:
        """Return the agile craft in `solution`."""
        variables = self.figure_variables | {"defense": self.defense, "torpedoes": self.torpedoes}
        figures = {name: variable.get_int_value(solution) for name, variable in variables.items()}
        return Craft.read(
            {"hull": self.prices.hull, "attacks": self.attacks.decode_attacks(solution), **figures}
        )
