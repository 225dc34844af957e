"""The integer program for a standard or long-range craft on one hull size."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache

from sfopt.common.fields import MAX_COUNT
from sfopt.core.design import Part
from sfopt.core.formulation import (
    Formulation,
    build_cost_expression,
    build_linear_bill,
    build_space_expression,
    lookup_measure,
)
from sfopt.core.model_spec import ModelSpec
from sfopt.core.quantities import COST, OVERRUN, CountKey, Quantity
from sfopt.core.requirements import Goal
from sfopt.games.full_thrust.attack_variables import AttackVariables
from sfopt.games.full_thrust.count_keys import ATTACKS_KEY, get_system_key
from sfopt.games.full_thrust.prices import FIREPOWER, SCORES, SUITE_ARCS, CraftPrices
from sfopt.games.full_thrust.schema import (
    AGILE_FIGURES,
    ALL_ARCS,
    LONG_RANGE,
    STANDARD,
    Craft,
    CraftSystem,
)
from sfopt.solver.linear import Linear, Solution, sum_linear
from sfopt.solver.model import Model

# The upper bounds of mass and thrust when their limits are waived.
MAX_WAIVED_MASS = 60
MAX_WAIVED_THRUST = 40

# The number of shots available, by the CEF cost and the damage of one shot.
ShotCounts = Mapping[tuple[int, Fraction], Linear]


class LargerCraftModel:
    """The solver's variables and limits for a standard or long-range craft on one hull size."""

    def __init__(self, spec: ModelSpec, prices: CraftPrices, *, is_standard: bool) -> None:
        self.spec = spec
        self.prices = prices
        self.rules = prices.rules
        self.is_standard = is_standard
        self.category = STANDARD if is_standard else LONG_RANGE
        self.model = model = Model(spec.waived)
        self.allows_padding = spec.has_any_direction(Goal(COST), Goal("cargo", is_maximized=False))
        mass_statement = f"everything must fit in the hull's mass of {prices.hull}"
        self.max_mass = min(
            MAX_WAIVED_MASS, model.declare_upper_bound("mass", mass_statement, prices.hull)
        )
        self.add_thrust_limit()
        self.add_hull_box_limit()
        self.add_endurance_limit()
        self.system_counts = {
            code: model.add_integer(self._compute_max_count(code, system))
            for code, system in self.rules.systems.items()
            if self._is_useful(code, system)
        }
        self.add_one_of_each_limit()
        max_suite_count = self._compute_max_massless_count(ATTACKS_KEY, 1)
        suite_arcs = SUITE_ARCS if is_standard else ()
        self.suites = AttackVariables(model, prices, suite_arcs, max_suite_count)
        self.bill = build_linear_bill(self.iter_bill_lines())
        self.free_mass = prices.hull - build_space_expression(self.bill)
        model.add_limit("mass", mass_statement, self.free_mass >= 0)

    def add_thrust_limit(self) -> None:
        """Add the choice of one thrust rating from the ruled range."""
        thrusts = self.prices.allowed_thrusts
        statement = f"thrust runs from {thrusts.start} to {thrusts.stop - 1}"
        if not self.model.declare_limit("thrust", statement):
            thrusts = range(MAX_WAIVED_THRUST + 1)
        self.thrust_indicators = self.model.add_one_hot(thrusts)

    def add_hull_box_limit(self) -> None:
        """Add armor and hull boxes. A standard craft may have a defense factor instead of boxes."""
        model = self.model
        self.boxes = model.add_integer(self.max_mass)
        self.armor = model.add_integer(self.max_mass)
        self.defense_indicators = model.add_one_hot(
            sorted({0, *self.rules.attacks.defense_factors}) if self.is_standard else [0]
        )
        model.add(self.boxes <= self.defense_indicators[0] * self.max_mass)
        if not self.is_standard:
            model.add_limit(
                "hull-boxes", "a long-range craft has at least one hull box", self.boxes >= 1
            )

    def add_endurance_limit(self) -> None:
        """Add the CEF, with a count for each thrust because its price is the drive's."""
        model = self.model
        max_cef = self.max_mass if self.is_standard else 0
        self.cef_by_thrust = {
            thrust: model.add_integer(max_cef) for thrust in self.thrust_indicators
        }
        for thrust, cef in self.cef_by_thrust.items():
            model.add(cef <= self.thrust_indicators[thrust] * max_cef)
        self.cef = model.add_integer(max_cef)
        model.add(self.cef.equals(sum_linear(self.cef_by_thrust.values())))
        if self.is_standard:
            model.add_limit("endurance", "a standard craft has at least one CEF", self.cef >= 1)

    def _is_useful(self, code: str, system: CraftSystem) -> bool:
        """Return whether the category allows `system`, and it could serve the spec."""
        if system.cef and not self.is_standard:
            return False
        spec = self.spec
        if self.allows_padding or spec.get_demand(get_system_key(code)):
            return True
        if system.directs_to and spec.has_any_quantity(FIREPOWER):
            return True
        if system.is_weapon and spec.has_any_quantity("arcs"):
            return True
        return any(
            spec.has_any_quantity(score) and self.prices.compute_shot_damage(system, score) > 0
            for score in SCORES
        )

    def _compute_max_count(self, code: str, system: CraftSystem) -> int:
        mass = self.prices.build_system_part(code).space
        if mass:
            return int(self.max_mass // mass)
        if system.is_weapon and not system.cef:
            return MAX_COUNT
        return self._compute_max_massless_count(get_system_key(code), system.cef)

    def _compute_max_massless_count(self, key: CountKey, cef: int) -> int:
        """Return enough parts to spend all the CEF on either score, plus the demand for `key`."""
        if self.allows_padding:
            return MAX_COUNT
        useful_count = 2 * math.ceil(self.max_mass / (cef * self.rules.turns)) if cef else 1
        return min(MAX_COUNT, useful_count + self.spec.get_demand(key))

    def add_one_of_each_limit(self) -> None:
        """Allow at most one system of each group, such as screens or streamlining."""
        groups = defaultdict(list)
        for code, count in self.system_counts.items():
            groups[self.rules.systems[code].group].append(count)
        conditions = [sum_linear(counts) <= 1 for group, counts in groups.items() if group]
        self.model.add_limit(
            "one-of-each", "a craft has at most one FTL drive, screen and streamlining", *conditions
        )

    def iter_bill_lines(self) -> Iterator[tuple[Part, Linear | int]]:
        """Yield each candidate part with its count, except the weapon suites."""
        prices = self.prices
        yield prices.build_hull_part(self.category), 1
        yield prices.build_hull_box_part(), self.boxes
        yield prices.build_armor_part(), self.armor
        for defense, indicator in self.defense_indicators.items():
            yield prices.build_integrity_part(defense), indicator
        for thrust, indicator in self.thrust_indicators.items():
            yield prices.build_drive_part(thrust, is_standard=self.is_standard), indicator
            yield prices.build_endurance_part(thrust), self.cef_by_thrust[thrust]
        for code, count in self.system_counts.items():
            yield prices.build_system_part(code), count

    def build_score(self, score: str) -> Linear:
        """Return the mean damage a turn in `score`. Firepower needs a fire control in range."""
        model = self.model
        prices = self.prices
        systems = [(self.rules.systems[code], count) for code, count in self.system_counts.items()]
        shots: dict[tuple[int, Fraction], Linear] = defaultdict(Linear)
        for system, count in systems:
            if damage := prices.compute_shot_damage(system, score):
                shots[system.cef, damage] += count * prices.count_shots(system)
        total = sum_linear(count * damage for (cef, damage), count in shots.items() if not cef)
        paid_shots = {(cef, damage): count for (cef, damage), count in shots.items() if cef}
        if self.spec.has_any_direction(Goal(score, is_maximized=False)):
            total += self._build_optimal_damage(paid_shots, score)
        else:
            total += self._build_feasible_damage(paid_shots, score)
        if score == FIREPOWER:
            fire_control_count = sum_linear(
                count for system, count in systems if prices.is_fire_control_in_range(system)
            )
            has_fire_control = model.add_indicator(fire_control_count)
            total = model.add_min(total, has_fire_control * model.compute_bounds(total)[1])
        return total * Fraction(1, self.rules.turns)

    def _build_feasible_damage(self, shots: ShotCounts, score: str) -> Linear:
        """Return the damage of any choice of `shots` and suite shots that the CEF pays for.

        The solver makes the choice, so this is valid only if the spec never pushes `score` down.
        """
        model = self.model
        candidates = [(cef, damage, count) for (cef, damage), count in shots.items()]
        candidates += [
            (1, damage, count) for damage, count in self.suites.list_shots(score) if damage
        ]
        fired = [
            (cef, damage, model.add_min(model.add_integer(self.max_mass // cef), count))
            for cef, damage, count in candidates
        ]
        model.add(sum_linear(count * cef for cef, _, count in fired) <= self.cef)
        return sum_linear(count * damage for _, damage, count in fired)

    def _build_optimal_damage(self, shots: ShotCounts, score: str) -> Linear:
        """Return the maximum damage of `shots` and suite shots, by a knapsack over the CEF."""
        model = self.model
        suite_shots = self.suites.list_shots(score)
        budgets = range(int(model.compute_bounds(self.cef)[1]) + 1)
        damage_by_budget = [model.sum_best_first(suite_shots, budget) for budget in budgets]
        for (cef, damage), count in shots.items():
            gains = [
                model.add_min(count, fired) * damage for fired in range(len(budgets) // cef + 1)
            ]
            previous = damage_by_budget
            damage_by_budget = []
            for budget in budgets:
                splits = [
                    previous[budget - fired * cef] + gains[fired]
                    for fired in range(budget // cef + 1)
                ]
                damage_by_budget.append(model.add_max(*splits))
        indicators = model.add_one_hot(budgets)
        model.add(self.cef.equals(_sum_indicated_values(indicators)))
        return sum_linear(
            model.add_product(indicator, damage_by_budget[budget])
            for budget, indicator in indicators.items()
        )

    def build_min_arcs(self) -> Linear:
        """Return the minimum number of arcs of any installed weapon, or 0 if there is none."""
        model = self.model
        counts = [
            (self.rules.systems[code].arcs, count) for code, count in self._iter_weapon_counts()
        ]
        counts += [
            (kind.arcs, self.suites.count_attacks(kind)) for kind in self.suites.class_counts
        ]
        is_armed = model.add_indicator(sum_linear(count for _, count in counts))
        arcs_if_installed = [
            ALL_ARCS - model.add_indicator(count) * (ALL_ARCS - arcs) for arcs, count in counts
        ]
        return model.add_min(is_armed * ALL_ARCS, *arcs_if_installed)

    def _iter_weapon_counts(self) -> Iterator[tuple[str, Linear]]:
        for code, count in self.system_counts.items():
            if self.rules.systems[code].is_weapon:
                yield code, count

    def build_figure_measures(self) -> dict[str, Linear]:
        """Return the thrust, defense factor, armor and a standard craft's CEF, by design key."""
        measures = {
            "thrust": _sum_indicated_values(self.thrust_indicators),
            "defense": _sum_indicated_values(self.defense_indicators),
            "armor": self.armor,
        }
        if self.is_standard:
            measures["cef"] = self.cef
        return measures

    def build_formulation(self) -> Formulation:
        """Return the model with its measures, its traits and its solution decoder."""
        is_mass_waived = "mass" in self.model.waived
        measures = self.suites.build_counts() | {
            **dict.fromkeys(AGILE_FIGURES, Linear()),
            **{get_system_key(code): count for code, count in self.system_counts.items()},
            **self.build_figure_measures(),
            COST: build_cost_expression(self.bill) + self.suites.sum_attack_factors(),
            OVERRUN: -self.free_mass,
            "cargo": self.model.add_max(self.free_mass, 0) if is_mass_waived else self.free_mass,
            "hp": self.boxes,
        }

        @cache
        def get_measure(quantity: Quantity) -> Linear:
            if quantity in SCORES:
                return self.build_score(str(quantity))
            if quantity == "arcs":
                return self.build_min_arcs()
            return lookup_measure(measures, quantity)

        traits = {get_system_key(code): count for code, count in self._iter_weapon_counts()}
        traits |= self.suites.build_traits()
        return Formulation(self.model, get_measure, self.decode_design, traits)

    def decode_design(self, solution: Solution) -> Craft:
        """Return the standard or long-range craft in `solution`."""
        figures = {"boxes": self.boxes} | self.build_figure_measures()
        systems = {
            code: count.get_int_value(solution) for code, count in self.system_counts.items()
        }
        return Craft.read(
            {
                "hull": self.prices.hull,
                "category": self.category,
                **{name: figure.get_int_value(solution) for name, figure in figures.items()},
                "systems": {code: count for code, count in systems.items() if count},
                "attacks": self.suites.decode_attacks(solution),
            }
        )


def _sum_indicated_values(indicators: Mapping[int, Linear]) -> Linear:
    """Return the value that the one-hot `indicators` select."""
    return sum_linear(indicator * value for value, indicator in indicators.items())
