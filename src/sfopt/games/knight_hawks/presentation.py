"""The notation, tables and design advice that the Knight Hawks rule systems share."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Generic

from sfopt.common.amounts import format_amount
from sfopt.common.errors import InputError
from sfopt.common.messages import Message, Option, join_options
from sfopt.common.names import add_article, normalize_name
from sfopt.core.model_spec import ModelSpec
from sfopt.core.presentation import Table
from sfopt.core.quantities import COST, OVERRUN
from sfopt.core.requirements import Goal, Requirement
from sfopt.core.rulebook import Report, UnattainableFilter
from sfopt.games.knight_hawks.catalog.equipment import Equipment, Gear, Weapon
from sfopt.games.knight_hawks.combatant import Combatant
from sfopt.games.knight_hawks.count_keys import get_units_key
from sfopt.games.knight_hawks.prices import CreditPrices
from sfopt.games.knight_hawks.rulebook import BuildDescription, RulesT
from sfopt.games.knight_hawks.scores.engagement import SCORES, WEAPON_KINDS_BY_SCORE
from sfopt.games.knight_hawks.statblocks.writer import describe_ship_features, format_stat_block
from sfopt.games.knight_hawks.tables import (
    build_attack_breakdown,
    build_combat_breakdown,
    build_damage_breakdown,
    build_durability_breakdown,
    build_outfit_table,
)

# A budget counts as spent if less than this fraction of it remains.
SPENT_BUDGET_TOLERANCE = Fraction(1, 50)


@dataclass
class ShipDescription(BuildDescription, Generic[RulesT]):
    """The base description. Each rule system adds its price list, handling losses and limits."""

    rulebook: RulesT

    def describe_handling_losses(self, report: Report) -> str:
        """Return the causes of any ADF or MR loss in `report`, or "" if there are none."""
        return ""

    def list_binding_limits(self, report: Report) -> list[str]:
        """Return the limits, other than capacity and budget, that have no slack in `report`."""
        return []

    def get_figure_prefix(self, part: str) -> str:
        """Return the path of the figures of `part` in a house-rules file, with a trailing dot."""
        if gear := self._find_gear(part):
            return f"gear.{gear.code}."
        return f"{self.rulebook.catalog.find_equipment(part).figures_path}."

    def build_gear_tables(self, part: str | None, prices: CreditPrices) -> list[Table]:
        """Return the price table for `part` if it names gear, and otherwise no tables."""
        gear = self._find_gear(part)
        return [build_outfit_table(prices, self.rulebook.name, gear)] if gear else []

    def _find_gear(self, part: str | None) -> Gear | None:
        normalized_name = normalize_name(part or "")
        for name, gear in self.rulebook.catalog.gear_by_name.items():
            if normalize_name(name) == normalized_name:
                return gear
        return None

    def _list_available_equipment(self, only: str | None) -> list[Equipment]:
        """Return this system's equipment, or just the item named `only`, which it must offer."""
        available = self.rulebook.available_equipment
        if not only:
            return available
        item = self.rulebook.catalog.find_equipment(only)
        if item not in available:
            raise InputError(f"the {self.rulebook.name} rules have no {item.name}")
        return [item]

    def format_stat_block(self, report: Report) -> str:
        """Return the design in `report` as a Knight Hawks stat block."""
        ship = self.rulebook.build_combatant(report.design)
        return format_stat_block(ship, self.rulebook.catalog)

    def describe_features(self, report: Report) -> dict[str, str]:
        """Return the engine type, stat-block figures and modifications in `report`, by name."""
        ship = self.rulebook.build_combatant(report.design)
        return {
            "engines": ship.engine_type,
            **describe_ship_features(ship),
            **self._format_modifications(report),
        }

    def describe_build(self, report: Report) -> list[str]:
        """Return a phrase for each hull modification in `report`."""
        amounts = self._format_modifications(report)
        return [f"{name.replace('-', ' ')} x{amount}" for name, amount in amounts.items() if amount]

    def _format_modifications(self, report: Report) -> dict[str, str]:
        return {name: str(report.get_amount(name) or "") for name in self.rulebook.modifications}

    def summarize_traits(self, report: Report) -> str:
        """Return the engine type, usable weapons, defenses and hull points in `report`."""
        ship = self.rulebook.build_combatant(report.design)
        mount_counts = {
            weapon.code: ship.count_mounts(weapon)
            for weapon in ship.weapons
            if get_units_key(weapon) in report.traits
        }
        weapons = " ".join(
            f"{count}x{code}" if count > 1 else code for code, count in sorted(mount_counts.items())
        )
        defenses = " ".join(defense.code for defense in ship.defenses)
        hull = f"HP {ship.hp}+{ship.armor} armor" if ship.armor else f"HP {ship.hp}"
        return "; ".join(filter(None, [ship.engine_type, weapons or "unarmed", defenses, hull]))

    def describe_engagement(self) -> str:
        """Return a sentence on the turns, ranges, target and attacker that the scores assume."""
        engagement = self.rulebook.engagement
        ranges = engagement.ranges
        if len(set(ranges)) == 1:
            range_text = f"range {ranges[0]}"
        else:
            range_text = f"ranges {', '.join(map(str, ranges))}"
        attacker = engagement.attacker.name or "the enemy"
        if self.rulebook.enemy:
            opponents = f"firing on and under fire from {attacker}"
        else:
            defenses = ", ".join(self.rulebook.catalog.engagement.target) or "no defenses"
            opponents = f"on a target with {defenses}, under fire from {add_article(attacker)}"
        return (
            f"{len(ranges)} turns at {range_text}, {opponents}."
            " Combat is an estimate, fitted to battles."
        )

    def get_max_range(self) -> int:
        """Return the longest range of any beam or rocket."""
        weapons = self.rulebook.catalog.weapons.values()
        kinds = WEAPON_KINDS_BY_SCORE["firepower"]
        return max(weapon.range for weapon in weapons if weapon.kind in kinds)

    def build_score_tables(self, report: Report) -> list[Table]:
        """Return the breakdowns of firepower, denial, durability and combat for `report`."""
        engagement = self.rulebook.engagement
        ship = self.rulebook.build_combatant(report.design)
        return [
            build_damage_breakdown(engagement, ship),
            build_durability_breakdown(engagement, ship),
            build_attack_breakdown(engagement.rating, ship),
            build_combat_breakdown(engagement.rating, ship),
        ]

    def list_advice(
        self, report: Report, spec: ModelSpec, find_unattainable: UnattainableFilter
    ) -> list[str]:
        """Return notes on the deficiencies and binding limits in `report`, and on improvements."""
        ship = self.rulebook.build_combatant(report.design)
        notes = []
        max_range = self.get_max_range()
        is_attack_goal = spec.goals[0].quantity in ("firepower", "combat")
        if is_attack_goal and min(self.rulebook.engagement.ranges) > max_range:
            notes.append(f"No weapon reaches that far: the longest range is {max_range} hexes.")
        if deficiencies := list(self._describe_deficiencies(report, ship)):
            notes.append(f"Gave up: {'; '.join(deficiencies)}.")
        limits = [*_describe_margins(report, spec), *self.list_binding_limits(report)]
        notes.append(f"Limits: {', '.join(limits)}.")
        notes.extend(_suggest_improvements(report, ship, spec, find_unattainable))
        return notes

    def _describe_deficiencies(self, report: Report, ship: Combatant) -> Iterator[str]:
        """Yield a phrase for each respect in which `ship` is worse than a plain warship."""
        hull = report.design.hull
        table = {metric: self.rulebook.get_table_value(metric, hull) for metric in ("adf", "mr")}
        reduced = [metric for metric, value in table.items() if report.metrics[metric] < value]
        if reduced and not ship.is_station:
            actual = ", ".join(f"{metric.upper()} {report.metrics[metric]}" for metric in reduced)
            default = ", ".join(f"{metric.upper()} {table[metric]}" for metric in reduced)
            comparison = f"{actual} (the hull's table has {default})"
            causes = self.describe_handling_losses(report)
            yield f"{causes}: {comparison}" if causes else comparison
        base_hp = self.rulebook.catalog.hull.hp * hull
        if 2 * ship.hp <= base_hp:
            yield f"HP {ship.hp} (a plain hull has {base_hp})"
        if not ship.weapons:
            yield "no weapons"
        if not ship.defenses:
            yield "no defenses"


def describe_mount_limit(weapons: list[Weapon]) -> list[str]:
    """Return a phrase saying that `weapons` are at their mount limit, or none if it is empty."""
    if not weapons:
        return []
    return [f"mount limit reached for {', '.join(weapon.code for weapon in weapons)}"]


def _describe_margins(report: Report, spec: ModelSpec) -> Iterator[str]:
    """Yield phrases for the unspent budget of `spec` and the unused capacity in `report`."""
    budget = spec.budget
    if budget and budget.amount:
        unspent = budget.amount - report.get_amount(budget.quantity)
        if unspent < budget.amount * SPENT_BUDGET_TOLERANCE:
            yield "budget spent"
        else:
            yield f"{report.rulebook.format_money(unspent)} unspent"
    if report.capacity is not None:
        unit = report.rulebook.capacity_name
        free = -report.get_amount(OVERRUN)
        if free == 1:
            unit = unit.removesuffix("s")
        yield f"{format_amount(free, 1) if free else 'no'} {unit} free"


def _suggest_improvements(
    report: Report, ship: Combatant, spec: ModelSpec, find_unattainable: UnattainableFilter
) -> Iterator[str]:
    """Yield sentences on the options that would bring `ship` closer to the default role."""
    if not spec.default_requirements or ship.is_station:
        return
    unmet = spec.list_unmet_defaults(report)
    unattainable = find_unattainable(unmet)
    attainable = [requirement for requirement in unmet if requirement not in unattainable]
    if options := _format_balancing_options(report, ship, spec, attainable):
        yield Message("This ship is lopsided. For a better-rounded one: {}.", options)
    if unattainable:
        floors = join_options(requirement.source_option for requirement in unattainable)
        yield Message("On this hull, {} would need looser limits.", floors)


def _format_balancing_options(
    report: Report, ship: Combatant, spec: ModelSpec, requirements: list[Requirement]
) -> str:
    """Return the options that state `requirements`, and the role if `spec` maximizes a score."""
    options = [requirement.source_option for requirement in requirements]
    if not spec.has_any_direction(*map(Goal, SCORES)) or spec.goals[0].quantity == COST:
        return join_options(options)
    if not ship.defenses and not spec.has_any_quantity(report.rulebook.items["RH"].mounts):
        options.append(Option("require", "RH"))
    if not options:
        return ""
    role = Option("role", spec.default_requirements[0].role)
    return Message("{}, or {} in place of the goal", join_options(options), role)
