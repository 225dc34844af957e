"""The price list, advice and editor controls of Munn's rules."""

from collections.abc import Iterable

from sfopt.common.amounts import format_amount
from sfopt.common.messages import Message, Option
from sfopt.core.model_spec import ASSUMED_ORIGIN, ModelSpec
from sfopt.core.presentation import Control, Panel, Table
from sfopt.core.rulebook import Report, UnattainableFilter
from sfopt.games.knight_hawks.catalog.equipment import Equipment
from sfopt.games.knight_hawks.count_keys import ENGINES
from sfopt.games.knight_hawks.editor import ShipEditor
from sfopt.games.knight_hawks.munn.prices import MunnPrices
from sfopt.games.knight_hawks.munn.rules import MunnRules
from sfopt.games.knight_hawks.munn.schema import NO_STEALTH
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


class MunnDescription(ShipDescription[MunnRules]):
    """The notation and tables of Munn's rules."""

    def build_price_list(self, only: str | None = None) -> list[Table]:
        """Return the tables of all parts at each miniaturization level, or of the part `only`."""
        prices = self.rulebook.get_prices(1)
        catalog = self.rulebook.catalog
        if gear_tables := self.build_gear_tables(only, prices):
            return gear_tables
        if only:
            return _build_item_tables(prices, catalog.find_equipment(only))
        weapons = catalog.weapons.values()
        defenses = catalog.defenses.values()
        warhead_rows = [
            [warhead.name, format_amount(warhead.price)] for warhead in catalog.warheads.values()
        ]
        return [
            _build_hull_table(map(self.rulebook.get_prices, catalog.hulls)),
            build_engine_table(prices),
            _build_mini_table("Weapons at each miniaturization level", prices, weapons),
            _build_mini_table("Defenses at each miniaturization level", prices, defenses),
            build_ammunition_table(prices, catalog.equipment),
            Table("Warheads", ["Warhead", "Price"], warhead_rows),
            build_combat_table(weapons),
            build_outfit_table(prices, self.rulebook.name),
        ]

    def describe_build(self, report: Report) -> list[str]:
        """Return phrases for low-thrust engines, modifications and miniaturization in `report`."""
        ship = self.rulebook.build_combatant(report.design)
        phrases = []
        if self.rulebook.catalog.engines[ship.engine_type].low_thrust:
            phrases.append(f"{ship.engine_type} engines")
        phrases += super().describe_build(report)
        if codes := dict.fromkeys(mount.item.code for mount in ship.mounts if mount.mini):
            phrases.append(f"miniaturized {' '.join(codes)}")
        return phrases

    def describe_handling_losses(self, report: Report) -> str:
        """Return whichever of low-thrust engines, pods, reinforcement and stealth `report` has."""
        checker = self.rulebook.build_checker(report.design)
        design = checker.design
        causes = {
            f"{design.engine} engines": checker.prices.is_low_thrust(design.engine),
            "pods": checker.pod_count > 0,
            "reinforcement": design.reinforcement > 0,
            "stealth": design.stealth != NO_STEALTH,
        }
        return " and ".join(cause for cause, is_present in causes.items() if is_present)

    def list_binding_limits(self, report: Report) -> list[str]:
        """Return the limits on mounts, pods and engines that have no slack in `report`."""
        checker = self.rulebook.build_checker(report.design)
        prices = checker.prices
        total_mhs = checker.sum_mhs_by_weapon()
        limits = describe_mount_limit(
            [weapon for weapon, mhs in total_mhs.items() if mhs == report.design.hull]
        )
        if 0 < checker.pod_count == prices.max_pod_count:
            limits.append("no more pods allowed")
        if prices.hull_row.engines < checker.drive.total_engine_count == prices.max_engine_count:
            limits.append("no more engines allowed")
        return limits

    def list_advice(
        self, report: Report, spec: ModelSpec, find_unattainable: UnattainableFilter
    ) -> list[str]:
        """Return the shared advice, preceded by a note if `spec` assumed a cargo hull."""
        advice = super().list_advice(report, spec, find_unattainable)
        if spec.option_origins.get("hull_type") != ASSUMED_ORIGIN:
            return advice
        note = Message(
            "The request needs cargo units, so this is a cargo hull; {} changes that.",
            Option("hull_type"),
        )
        return [note, *advice]


def _build_hull_table(prices_per_hull: Iterable[MunnPrices]) -> Table:
    rows = [
        [
            str(prices.hull),
            format_price_cell(prices.build_hull_part("")),
            format_amount(prices.rules.space[prices.hull]),
            str(prices.base_hp),
            f"{prices.hull_row.engines} {prices.engine_size}",
            str(prices.max_engine_count),
            str(prices.hull_row.adf),
            str(prices.base_mr),
            str(prices.max_pod_count),
        ]
        for prices in prices_per_hull
    ]
    columns = ["HS", "Price", "Space", "HP", "Engines", "At most", "ADF", "MR", "Pods"]
    return Table("Hulls", columns, rows)


def _build_item_tables(prices: MunnPrices, item: Equipment) -> list[Table]:
    tables = [
        _build_mini_table(item.name, prices, [item]),
        build_ammunition_table(prices, [item]),
        build_combat_table([item]),
    ]
    if item.kind == "beam":
        tables.append(_build_grade_table(prices, item))
    return tables


def _build_mini_table(title: str, prices: MunnPrices, items: Iterable[Equipment]) -> Table:
    rows = []
    for item in items:
        suffix = get_hull_size_suffix(item)
        for mini in prices.rules.upgrade_limits.list_mini_levels(item):
            hardware, *programs = prices.list_mount_parts(item, mini)
            rows.append(
                [
                    "" if mini else f"{item.code} {item.name}",
                    str(mini),
                    str(item.mhs - mini) if item.mhs else "",
                    format_space_cell(hardware) + suffix,
                    format_price_cell(hardware) + suffix,
                    format_price_cell(*programs) if programs else "",
                    programs[0].detail.removeprefix("level ") if programs else "",
                ]
            )
    return Table(title, ["Part", "Mini", "MHS", "Space", "Price", "Program", "Level"], rows)


def _build_grade_table(prices: MunnPrices, item: Equipment) -> Table:
    limits = prices.rules.upgrade_limits
    grades = limits.list_grades(item)
    rows = [
        [
            str(mini),
            *(format_price_cell(*prices.list_program_parts(item, mini, grade)) for grade in grades),
        ]
        for mini in limits.list_mini_levels(item)
    ]
    columns = ["Mini", *(f"Grade {grade}" for grade in grades)]
    return Table("Its program at each grade", columns, rows)


class MunnEditor(ShipEditor[MunnRules]):
    """An editor with controls for engines, armor, structure, pods and stealth."""

    def build_frame_panels(self, report: Report) -> list[Panel]:
        """Return a panel for the hull and its modifications, and one for engines and handling."""
        return [
            Panel("Hull", self._build_hull_controls(report)),
            Panel("Engines", self._build_engine_controls(report)),
        ]

    def _build_hull_controls(self, report: Report) -> list[Control]:
        design = self.rulebook.build_checker(report.design).design
        rules = self.rulebook.catalog.munn
        hull_types = list(rules.hull_types)
        step = rules.nanofiber.step
        return [
            self.build_hull_control(report),
            Control(("hull-type",), "Hull type", design.hull_type, hull_types, pin="hull-type"),
            Control(("stealth",), "Stealth", design.stealth, rules.stealth_choices, pin="stealth"),
            Control(("armor",), "Armor layers", design.armor, pin="armor"),
            Control(("reinforcement",), "Reinforcement", design.reinforcement, pin="reinforcement"),
            Control(("nanofiber",), "Nanofiber", design.nanofiber, pin="nanofiber", step=step),
            Control(("battlepods",), "Battlepods", design.battlepods, pin="battlepod"),
            Control(("cargopods",), "Cargopods", design.cargopods, pin="cargopod"),
            Control(("markup",), "Markup, in percent", design.markup, pin="markup", step=0),
        ]

    def _build_engine_controls(self, report: Report) -> list[Control]:
        checker = self.rulebook.build_checker(report.design)
        design = checker.design
        engine_types = list(self.rulebook.catalog.engines)
        controls = [
            Control(("engine",), "Type", design.engine, engine_types, pin=ENGINES),
            Control(("engines",), "Number", checker.drive.engine_count, pin=ENGINES),
            Control(("oversized-engines",), "Oversized", design.oversized_engines, pin=ENGINES),
            *self.build_handling_controls(report),
        ]
        for engine in engine_types:
            if engine != design.engine:
                count = design.other_engines.get(engine, 0)
                controls.append(Control(("other-engines", engine), f"Extra {engine}", count))
        return controls

    def list_dependent_keys(self, field: str | int) -> tuple[str, ...]:
        """Also reset the engine counts if `field` is the hull size or the engine type."""
        if field in ("hull", "engine"):
            return ("engines", "oversized-engines", "other-engines", "adf", "mr")
        return super().list_dependent_keys(field)
