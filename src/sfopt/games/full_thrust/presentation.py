"""The presentation of small craft: stat blocks, price lists and the editor's controls."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, cast

from sfopt.common.amounts import format_amount, format_marked_amount
from sfopt.common.messages import Message, Option, join_messages
from sfopt.core.figures import Figures
from sfopt.core.model_spec import ModelSpec
from sfopt.core.presentation import Addition, Control, KeyPath, Panel, PanelEntry, Table, with_value
from sfopt.core.quantities import COST
from sfopt.core.rulebook import Description, Editor, Report, UnattainableFilter
from sfopt.games.full_thrust.checker import INAPPLICABLE_KEYS, format_attack
from sfopt.games.full_thrust.count_keys import get_system_key
from sfopt.games.full_thrust.prices import ANTI_FIGHTER, FIREPOWER, SCORES, SUITE_ARCS, CraftPrices
from sfopt.games.full_thrust.rules import DESIGN_KEY_BY_METRIC, FIGURE_LABELS, SmallCraftRules
from sfopt.games.full_thrust.schema import AGILE, CATEGORIES, Attack, Craft


@dataclass
class CraftDescription(Description):
    """The notation and tables of the small craft rules."""

    rulebook: SmallCraftRules

    def count_systems(self, report: Report) -> dict[str, int]:
        """Return the count of each attack and system in `report`, by display name."""
        craft = cast(Craft, report.design)
        counts = Counter[str]()
        for attack in craft.attacks:
            counts[format_attack(attack)] += attack.count
        counts["torpedo"] = craft.torpedoes
        systems = self.rulebook.rules.systems
        counts.update({systems[code].name: count for code, count in craft.systems.items()})
        return {name: count for name, count in counts.items() if count}

    def format_stat_block(self, report: Report) -> str:
        """Return the name, category, figures and equipment of the craft in `report`."""
        craft = cast(Craft, report.design)
        metrics = report.metrics
        points = self.rulebook.format_money(metrics[COST])
        heading = f"{craft.category.capitalize()} craft, hull {craft.hull}, {points}"
        figures = " ".join(
            f"{label} {metrics[name]}" for name, label in FIGURE_LABELS.items() if metrics[name]
        )
        equipment = [f"{count} x {name}" for name, count in self.count_systems(report).items()]
        return "\n".join(filter(None, [craft.name, heading, figures, *equipment]))

    def describe_engagement(self) -> str:
        """Return a sentence on the turn count and range that the scores assume."""
        return (
            f"{self.rulebook.rules.turns} turns at {self.rulebook.scoring_range} mu, limited by"
            " endurance, on an unscreened target with no rerolls."
        )

    def get_max_range(self) -> int:
        """Return the longest range of any weapon or attack, in mu."""
        rules = self.rulebook.rules
        weapon_ranges = [
            system.band * len(system.dice or system.to_hit) for system in rules.systems.values()
        ]
        return max(*weapon_ranges, *rules.attacks.ranges)

    def list_advice(
        self, report: Report, spec: ModelSpec, find_unattainable: UnattainableFilter
    ) -> list[str]:
        """Return notes on the category, if `spec` states none, and the weaknesses of `report`."""
        notes: list[str] = []
        if not spec.request.category:
            template = "This is an agile craft; {} has standard and long-range too."
            notes.append(Message(template, Option("category")))
        weaknesses = [
            Message("{} (to mend that: {})", description, floor)
            for description, floor in _list_weaknesses(report)
        ]
        if weaknesses:
            notes.append(Message("Gave up: {}.", join_messages(weaknesses, "; ")))
        return notes

    def describe_features(self, report: Report) -> dict[str, str]:
        """Return the category, hull size, figures and equipment of `report`, by label."""
        craft = cast(Craft, report.design)
        figures = {label: str(report.metrics[name] or "") for name, label in FIGURE_LABELS.items()}
        equipment = {name: str(count) for name, count in self.count_systems(report).items()}
        return {"category": craft.category, "hull": str(craft.hull)} | figures | equipment

    def summarize_traits(self, report: Report) -> str:
        """Return the weapons and the attack ranges of `report`, or "unarmed"."""
        craft = cast(Craft, report.design)
        traits = [code for code in craft.systems if get_system_key(code) in report.traits]
        traits.extend({f"{attack.range} mu attack" for attack in craft.attacks})
        if craft.torpedoes:
            traits.append("torpedo")
        return " ".join(sorted(traits)) or "unarmed"

    def get_figure_prefix(self, part: str) -> str:
        """Return the house-rules path of the system named `part`, with a trailing dot."""
        return f"full-thrust.systems.{self.rulebook.rules.find_system_code(part)}."

    def build_price_list(self, only: str | None = None) -> list[Table]:
        """Return the tables of attack factors and systems, or the row of the system `only`."""
        rules = self.rulebook.rules
        figures = self.rulebook.figures
        prices = self.rulebook.get_prices(rules.largest_hull)
        if only:
            return [_build_system_table(prices, figures, [rules.find_system_code(only)])]
        return [_build_attack_table(prices), _build_system_table(prices, figures, rules.systems)]


def _list_weaknesses(report: Report) -> list[tuple[str, Option]]:
    """Return each weakness of the craft in `report`, with the floor that would remove it."""
    metrics = report.metrics
    weaknesses = []
    if 0 < metrics["thrust"] < 4:
        weaknesses.append((f"thrust {metrics['thrust']}", Option("min", 4, "thrust")))
    if metrics["arcs"] == 1:
        weaknesses.append(("a weapon with 1 arc", Option("min", 3, "arcs")))
    if not metrics[ANTI_FIGHTER]:
        weaknesses.append(("no attack on fighters", Option("min", 0.5, ANTI_FIGHTER)))
    return weaknesses


def _build_system_table(prices: CraftPrices, figures: Figures, codes: Iterable[str]) -> Table:
    """Return the mass, points, arcs, CEF and mean shot damage of the systems in `codes`."""
    columns = ["Code", "System", "Mass", "Points", "Arcs", "CEF", "Shot"]
    rows = [_build_system_row(prices, figures, code) for code in codes]
    return Table("Systems of standard and long-range craft", columns, rows)


def _build_system_row(prices: CraftPrices, figures: Figures, code: str) -> list[str]:
    system = prices.rules.systems[code]
    are_arcs_estimated = figures.is_estimate(f"full-thrust.systems.{code}.arcs")
    shot_damage = max(prices.compute_shot_damage(system, score) for score in SCORES)
    return [
        code,
        system.name,
        f"{system.percent}%" if system.percent else str(system.mass),
        f"{system.points} a mass" if system.percent else str(system.points),
        format_marked_amount(system.arcs, are_arcs_estimated) if system.arcs else "",
        str(system.cef or ""),
        format_amount(shot_damage) if system.is_weapon else "",
    ]


def _build_attack_table(prices: CraftPrices) -> Table:
    """Return the mean hits of each attack class, and its factor for each target and range."""
    attack_rules = prices.rules.attacks
    targets = [(score, distance) for score in SCORES for distance in attack_rules.ranges]
    columns = [
        f"{'Ships' if score == FIREPOWER else 'Fighters'} {distance} mu"
        for score, distance in targets
    ]
    rows = []
    for attack_class in range(1, attack_rules.most_class + 1):
        factors = [
            format_amount(prices.compute_attack_factor(score, attack_class, distance), 3)
            for score, distance in targets
        ]
        rows.append([str(attack_class), format_amount(Fraction(attack_class, 6)), *factors])
    return Table("Attack factor of each class", ["Class", "Mean hits", *columns], rows)


@dataclass
class CraftEditor(Editor):
    """The editor of small craft, which shows only the controls that apply to the category."""

    rulebook: SmallCraftRules

    def build_empty_design(self) -> dict[str, Any]:
        """Return the design table of the standard fighter."""
        return {"hull": 1, "attacks": [{"anti-fighter": 1, "anti-ship": 1}]}

    def build_panels(self, report: Report) -> list[Panel]:
        """Return panels for the figures of `report`, and for its attacks, its systems or both."""
        craft = cast(Craft, report.design)
        figure_controls = [
            Control((key,), FIGURE_LABELS[metric], int(report.get_amount(metric)), pin=metric)
            for metric, key in DESIGN_KEY_BY_METRIC.items()
        ]
        controls = [
            Control(("hull",), "Hull size", craft.hull, pin="hull"),
            Control(("category",), "Category", craft.category, CATEGORIES, pin="category"),
            *figure_controls,
            Control(("torpedoes",), "Torpedoes", craft.torpedoes, pin="torpedo"),
        ]
        equipment_panels = [self._build_attacks_panel(craft), self._build_systems_panel(craft)]
        hidden_keys = INAPPLICABLE_KEYS[craft.category]
        return [
            Panel("Craft", [control for control in controls if control.key[0] not in hidden_keys]),
            *(panel for panel in equipment_panels if panel.field not in hidden_keys),
        ]

    def apply_edit(self, report: Report, key: KeyPath, value: object) -> Report:
        """Return the report on the design with `key` set to `value`.

        A change of category removes the keys that do not apply to the new category.
        """
        craft = Craft.read(with_value(report.design.to_table(), key, value))
        if key == ("category",):
            table = craft.to_table()
            for inapplicable_key in INAPPLICABLE_KEYS[craft.category]:
                table.pop(inapplicable_key, None)
            craft = Craft.read(table)
        return self.rulebook.check_design(craft)

    def _build_attacks_panel(self, craft: Craft) -> Panel:
        entries = [
            self._build_attack_entry(("attacks", index), attack, craft)
            for index, attack in enumerate(craft.attacks)
        ]
        additions = [
            Addition(("attacks", len(entries)), {kind: 1}, f"{kind} attack", "class 1")
            for kind in ("anti-ship", "anti-fighter")
        ]
        return Panel("Attacks", (), "attacks", entries, additions)

    def _build_attack_entry(self, key: KeyPath, attack: Attack, craft: Craft) -> PanelEntry:
        attack_rules = self.rulebook.rules.attacks
        classes = range(attack_rules.most_class + 1)
        controls = [
            Control((*key, "count"), "Number", attack.count),
            Control((*key, "anti-ship"), "Anti-ship", attack.anti_ship, classes),
            Control((*key, "anti-fighter"), "Anti-fighter", attack.anti_fighter, classes),
            Control((*key, "range"), "Range", attack.range, list(attack_rules.ranges)),
        ]
        if craft.category != AGILE:
            controls.append(Control((*key, "arcs"), "Arcs", attack.arcs, SUITE_ARCS))
        return PanelEntry(key, "attack", controls, format_attack(attack), "attack")

    def _build_systems_panel(self, craft: Craft) -> Panel:
        systems = self.rulebook.rules.systems
        installed = {code: count for code, count in craft.systems.items() if count}
        entries = []
        for code, count in installed.items():
            key = ("systems", code)
            control = Control(key, "Number", count)
            entries.append(PanelEntry(key, systems[code].name, [control], code=code))
        additions = [
            Addition(("systems", code), 1, system.name)
            for code, system in systems.items()
            if code not in installed
        ]
        return Panel("Systems", (), "systems", entries, additions)
