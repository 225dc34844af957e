"""The point tables, advice and editor controls of Moffett's rules."""

from typing import cast

from sfopt.common.amounts import format_amount
from sfopt.core.presentation import BOOLEAN_CHOICES, Control, Panel, Table
from sfopt.core.quantities import COST
from sfopt.core.rulebook import Report
from sfopt.games.knight_hawks.catalog.equipment import Equipment
from sfopt.games.knight_hawks.editor import ShipEditor
from sfopt.games.knight_hawks.moffett.rules import MoffettRules
from sfopt.games.knight_hawks.moffett.schema import MoffettDesign
from sfopt.games.knight_hawks.presentation import ShipDescription
from sfopt.games.knight_hawks.tables import build_combat_table


class MoffettDescription(ShipDescription[MoffettRules]):
    """The notation and tables of Moffett's rules."""

    def describe_build(self, report: Report) -> list[str]:
        """Return phrases for the modifications and the points used in `report`."""
        used = format_amount(report.metrics[COST])
        available = format_amount(report.capacity or 0)
        return [*super().describe_build(report), f"{used} of {available} points"]

    def describe_handling_losses(self, report: Report) -> str:
        """Return whichever of armor and overload `report` has."""
        return " and ".join(cause for cause in ("armor", "overload") if report.get_amount(cause))

    def build_price_list(self, only: str | None = None) -> list[Table]:
        """Return the tables of hulls and items, or of the item `only`."""
        items = self._list_available_equipment(only)
        item_tables = [self._build_item_table(items), build_combat_table(items)]
        return item_tables if only else [self._build_hull_table(), *item_tables]

    def _build_item_table(self, items: list[Equipment]) -> Table:
        prices = self.rulebook.get_prices(1)
        rows = [
            [
                f"{item.code} {item.name}",
                str(item.mhs),
                f"1 for {prices.get_rounds_per_purchase(item)}" if item.is_launcher else "",
            ]
            for item in items
        ]
        return Table("Items", ["Item", "Points", "Points for rounds"], rows)

    def _build_hull_table(self) -> Table:
        rows = []
        for hull in self.rulebook.hulls:
            prices = self.rulebook.get_prices(hull)
            reinforcement_hp = format_amount(prices.hp_per_reinforcement)
            rows.append(
                [
                    str(hull),
                    str(prices.base_points),
                    str(prices.points_row.atmospheric or ""),
                    str(prices.base_hp),
                    str(prices.dcr),
                    str(prices.hull_row.adf),
                    str(prices.hull_row.mr),
                    f"{reinforcement_hp} HP for {prices.points_row.reinforcement}",
                    f"{prices.points_row.armor} HP",
                ]
            )
        columns = ["HS", "Points", "Atmospheric", "HP", "DCR", "ADF", "MR"]
        return Table("Hulls", [*columns, "Reinforcement", "Armor"], rows)


class MoffettEditor(ShipEditor[MoffettRules]):
    """An editor with controls for the hull modifications and for atmospheric flight."""

    def build_frame_panels(self, report: Report) -> list[Panel]:
        """Return a panel for the hull and its modifications, and one for handling."""
        design = cast(MoffettDesign, report.design)
        hull_controls = [
            self.build_hull_control(report),
            Control(("reinforcement",), "Reinforcement", design.reinforcement, pin="reinforcement"),
            Control(("armor",), "Armor", design.armor, pin="armor"),
            Control(("overload",), "Overload", design.overload, pin="overload"),
            _build_boolean_control("light-hull", "Light hull", design.light_hull),
            _build_boolean_control("atmospheric", "Atmospheric", design.atmospheric),
        ]
        handling_controls = self.build_handling_controls(report)
        return [Panel("Hull", hull_controls), Panel("Handling", handling_controls)]


def _build_boolean_control(key: str, label: str, value: bool) -> Control:
    return Control((key,), label, value, BOOLEAN_CHOICES, pin=key)
