"""The price list, advice and editor controls of Lane's rules."""

from fractions import Fraction
from typing import cast

from sfopt.common.amounts import format_amount, format_marked_amount
from sfopt.core.design import compute_space
from sfopt.core.presentation import Control, Panel, Table
from sfopt.core.rulebook import Report
from sfopt.games.knight_hawks.catalog.equipment import Equipment
from sfopt.games.knight_hawks.count_keys import ENGINES
from sfopt.games.knight_hawks.editor import ShipEditor
from sfopt.games.knight_hawks.lane.prices import LanePrices
from sfopt.games.knight_hawks.lane.rules import LaneRules
from sfopt.games.knight_hawks.lane.schema import HULL_TYPES, SHIP_HULL_TYPES, STATION, LaneDesign
from sfopt.games.knight_hawks.presentation import ShipDescription, describe_mount_limit
from sfopt.games.knight_hawks.tables import (
    build_ammunition_table,
    build_combat_table,
    build_engine_table,
    build_outfit_table,
    format_price_cell,
    format_space_cell,
    get_hull_size_suffix,
)


class LaneDescription(ShipDescription[LaneRules]):
    """The notation and tables of Lane's rules."""

    def describe_build(self, report: Report) -> list[str]:
        """Return phrases for the low-thrust engines, overload and space used in `report`."""
        design = self.rulebook.build_checker(report.design).design
        phrases = []
        if losses := self.describe_handling_losses(report):
            phrases.append(losses)
        phrases += super().describe_build(report)
        is_estimated = any(part.is_space_estimated and part.space for part in report.bill)
        space_used = format_marked_amount(compute_space(report.bill), is_estimated)
        if design.hull_type != STATION:
            return [*phrases, f"{space_used} of {format_amount(report.capacity or 0)} space"]
        phrases.append(f"{space_used} space")
        if size := self._find_min_station_size(design, report.metrics["hp"]):
            phrases.append(f"which a station of size {size} has")
        return phrases

    def _find_min_station_size(self, design: LaneDesign, min_hp: Fraction) -> int | None:
        """Return the smallest size whose default figures fit `design` and give `min_hp`."""
        for size in self.rulebook.catalog.lane.stations:
            report = self.rulebook.check_design(design.replace(hull=size, space=None, hp=None))
            if report.legal and report.metrics["hp"] >= min_hp:
                return size
        return None

    def describe_handling_losses(self, report: Report) -> str:
        """Return the engine type in `report` if it is low-thrust, or else an empty string."""
        engine = self.rulebook.build_combatant(report.design).engine_type
        if engine and self.rulebook.catalog.engines[engine].low_thrust:
            return f"{engine} engines"
        return ""

    def list_binding_limits(self, report: Report) -> list[str]:
        """Return a phrase for the weapons in `report` that have reached their mount limit."""
        checker = self.rulebook.build_checker(report.design)
        weapons = [
            weapon
            for weapon, limit in checker.mount_limits.items()
            if checker.ship.count_mounts(weapon) >= limit
        ]
        return describe_mount_limit(weapons)

    def build_price_list(self, only: str | None = None) -> list[Table]:
        """Return the tables of hulls, engines, items, rounds and gear, or of the part `only`."""
        prices = self.rulebook.get_prices(1)
        if gear_tables := self.build_gear_tables(only, prices):
            return gear_tables
        items = self._list_available_equipment(only)
        item_tables = [
            _build_item_table(prices, items),
            build_ammunition_table(prices, items),
            build_combat_table(items),
        ]
        if only:
            return item_tables
        return [
            self._build_hull_table(),
            self._build_station_table(),
            build_engine_table(prices),
            *item_tables,
            build_outfit_table(prices, self.rulebook.name),
        ]

    def _build_hull_table(self) -> Table:
        rows = []
        for hull in self.rulebook.hulls:
            military, civilian, noncombat = (
                self.rulebook.get_prices(hull, hull_type) for hull_type in SHIP_HULL_TYPES
            )
            rows.append(
                [
                    str(hull),
                    *(format_amount(prices.space) for prices in (military, civilian, noncombat)),
                    *(f"{prices.hp} / {prices.dcr}" for prices in (military, civilian)),
                ]
            )
        space_columns = ["Military space", "Civilian", "Noncombat"]
        return Table("Hulls", ["HS", *space_columns, "Military HP / DCR", "Other HP / DCR"], rows)

    def _build_station_table(self) -> Table:
        rows = [
            [str(size), format_amount(station.space), str(station.hp)]
            for size, station in self.rulebook.catalog.lane.stations.items()
        ]
        return Table("Stations (our figures)", ["Size", "Space", "HP"], rows)


def _build_item_table(prices: LanePrices, items: list[Equipment]) -> Table:
    rows = []
    for item in items:
        hardware = prices.build_hardware_part(item)
        suffix = get_hull_size_suffix(item)
        rows.append(
            [
                f"{item.code} {item.name}",
                str(item.mhs),
                format_space_cell(hardware) + suffix,
                format_price_cell(hardware) + suffix,
                format_price_cell(*prices.list_program_parts(item)),
            ]
        )
    return Table("Items", ["Item", "MHS", "Space", "Price", "Program"], rows)


class LaneEditor(ShipEditor[LaneRules]):
    """An editor with controls for the hull type, and for a ship's engines or a station's size."""

    def build_frame_panels(self, report: Report) -> list[Panel]:
        """Return the hull panel and, unless `report` is of a station, the engine panel."""
        design = cast(LaneDesign, report.design)
        hull_controls = [
            self.build_hull_control(report),
            Control(("hull-type",), "Hull type", design.hull_type, HULL_TYPES, pin="hull-type"),
            Control(("markup",), "Markup, in percent", design.markup, pin="markup", step=0),
        ]
        if design.hull_type == STATION:
            station_controls = [
                Control(("joined",), "Stations joined", design.joined or 1, pin="joined"),
                Control(("space",), "Its own space", design.space, pin="space", step=0),
                Control(("hp",), "Its own hull points", design.hp, pin="hp", step=0),
            ]
            return [Panel("Hull", hull_controls + station_controls)]
        engine = self.rulebook.build_undamaged_combatant(design).engine_type
        engine_controls = [
            Control(("engine",), "Type", engine, list(self.rulebook.catalog.engines), pin=ENGINES),
            *self.build_handling_controls(report),
        ]
        return [Panel("Hull", hull_controls), Panel("Engines", engine_controls)]

    def list_dependent_keys(self, field: str | int) -> tuple[str, ...]:
        """Also reset the ship-only and station-only keys if `field` is the hull type."""
        if field == "hull-type":
            return ("engine", "joined", "space", "hp", "adf", "mr")
        if field == "engine":
            return ("adf", "mr")
        return super().list_dependent_keys(field)
