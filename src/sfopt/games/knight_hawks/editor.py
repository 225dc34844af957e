"""The editor controls that every Knight Hawks design has: equipment, outfit and damage."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Generic, cast

from sfopt.core.presentation import Addition, Control, KeyPath, Panel, PanelEntry, with_value
from sfopt.core.rulebook import Editor, Report
from sfopt.games.knight_hawks.catalog.equipment import Equipment, Gear, Weapon, format_warheads
from sfopt.games.knight_hawks.combatant import UNDAMAGED, Combatant, format_craft_name
from sfopt.games.knight_hawks.damage import DAMAGE_FIGURE_LABELS, map_damage_to_refit
from sfopt.games.knight_hawks.design import Fitting, ShipDesign
from sfopt.games.knight_hawks.handling import HANDLING_LIMIT
from sfopt.games.knight_hawks.outfit import is_gear_available
from sfopt.games.knight_hawks.rulebook import RulesT
from sfopt.games.knight_hawks.tables import format_weapon_range

DEFAULT_HULL_SIZE = 5
DEFAULT_ROUND_COUNT = 2
DEFAULT_CRAFT_SIZES = (1, 2)
DEFENSE_DESCRIPTIONS = {
    "hull": "always on",
    "screen": "one screen works at a time",
    "mask": "hides the ship until it maneuvers",
    "interceptor": "shoots down rockets and torpedoes",
    "jammer": "jams guided weapons",
}


@dataclass
class ShipEditor(Editor, Generic[RulesT]):
    """The base editor. Each rule system adds the panels for its hull and engines."""

    rulebook: RulesT

    @abstractmethod
    def build_frame_panels(self, report: Report) -> list[Panel]:
        """Return the panels for the hull, engines and modifications of the design in `report`."""

    def list_dependent_keys(self, field: str | int) -> tuple[str, ...]:
        """Return the design keys that reset to their defaults when `field` changes."""
        return {"hull": ("adf", "mr"), "adf": ("mr",), "mr": ("adf",)}.get(str(field), ())

    def build_empty_design(self) -> dict[str, Any]:
        """Return the table of an empty frigate-sized hull."""
        return {"hull": DEFAULT_HULL_SIZE}

    def build_hull_control(self, report: Report) -> Control:
        """Return the control for the hull size."""
        return Control(("hull",), "Hull size", report.design.hull, pin="hull")

    def build_handling_controls(self, report: Report) -> list[Control]:
        """Return the controls for ADF and MR."""
        description = "Gains and losses from the parts can be moved between ADF and MR."
        adf = int(report.metrics["adf"])
        mr = int(report.metrics["mr"])
        return [
            Control(("adf",), "ADF", adf, description=description, pin="adf", step=0),
            Control(("mr",), "MR", mr, pin="mr", step=0),
        ]

    def build_panels(self, report: Report) -> list[Panel]:
        """Return the panels for the frame, weapons, defenses, outfit and damage in `report`."""
        design = cast(ShipDesign, report.design)
        ship = self.rulebook.build_combatant(design)
        return [
            *self.build_frame_panels(report),
            self._build_equipment_panel(design, "weapons"),
            self._build_equipment_panel(design, "defenses"),
            self._build_outfit_panel(design),
            Panel("Damage", list(_iter_damage_controls(ship)), "damage"),
        ]

    def apply_edit(self, report: Report, key: KeyPath, value: object) -> Report:
        """Return the report on the design with `value` at `key`.

        A resulting gain or loss of handling applies to ADF if possible. Existing damage is kept.
        """
        rulebook = self.rulebook
        design = cast(ShipDesign, report.design)
        field = key[0]
        reset_keys = self.list_dependent_keys(field)
        table = {name: entry for name, entry in design.to_table().items() if name not in reset_keys}
        edited = rulebook.design_schema.read(with_value(table, key, value))
        if field == "damage":
            return rulebook.check_design(edited)
        undamaged = edited.replace(damage=UNDAMAGED)
        if field in ("adf", "mr"):
            new_report = rulebook.check_design(undamaged)
        else:
            new_report = self._check_with_handling_fallback(undamaged)
        if design.damage == UNDAMAGED:
            return new_report
        before = rulebook.build_combatant(design)
        after = rulebook.build_combatant(new_report.design)
        damage = map_damage_to_refit(before, after)
        return rulebook.check_design(new_report.design.replace(damage=damage))

    def _check_with_handling_fallback(self, design: ShipDesign) -> Report:
        """Check `design`. While its handling is invalid, reset ADF, and then MR as well."""
        report = self.rulebook.check_design(design)
        for fallback in (design.replace(adf=None), design.replace(adf=None, mr=None)):
            is_invalid = any(violation.limit == HANDLING_LIMIT for violation in report.violations)
            if is_invalid and fallback != design:
                report = self.rulebook.check_design(fallback)
        return report

    def _build_equipment_panel(self, design: ShipDesign, field: str) -> Panel:
        """Return the panel for `field`, which is "weapons" or "defenses"."""
        fittings: tuple[Fitting, ...] = getattr(design, field)
        entries = [
            self._build_fitting_entry((field, index), fitting)
            for index, fitting in enumerate(fittings)
        ]
        items = self.rulebook.available_equipment
        if field == "weapons":
            items = [item for item in items if isinstance(item, Weapon)]
        else:
            fitted = {fitting.type for fitting in fittings}
            items = [
                item for item in items if not isinstance(item, Weapon) and item.code not in fitted
            ]
        additions = [
            Addition(
                (field, len(fittings)),
                self._build_default_fitting(item, design.hull),
                _format_equipment_name(item),
                _describe_equipment(item),
            )
            for item in items
        ]
        return Panel(field.capitalize(), (), field, entries, additions)

    def _build_default_fitting(self, item: Equipment, hull: int) -> dict[str, object]:
        """Return one mount of `item` with any rounds, miniaturized to fit `hull` if possible."""
        mini = min(max(0, item.mhs - hull), self.rulebook.upgrade_limits.get_max_mini(item))
        round_count = DEFAULT_ROUND_COUNT if item.is_launcher else 0
        return {"type": item.code, "mini": mini, "rounds": round_count}

    def _build_fitting_entry(self, key: KeyPath, fitting: Fitting) -> PanelEntry:
        item = self.rulebook.catalog.find_equipment(fitting.type)
        mini_levels = self.rulebook.upgrade_limits.list_mini_levels(item)
        grades = self.rulebook.upgrade_limits.list_grades(item)
        controls = []
        if isinstance(item, Weapon) or fitting.count > 1:
            controls.append(Control((*key, "count"), "Mounts", fitting.count))
        if item.is_launcher:
            controls.append(Control((*key, "rounds"), "Rounds", fitting.rounds))
        if len(mini_levels) > 1 or fitting.mini:
            controls.append(Control((*key, "mini"), "Mini", fitting.mini, mini_levels))
        if len(grades) > 1 or fitting.grade:
            controls.append(Control((*key, "grade"), "Grade", fitting.grade, grades))
        warhead_controls = [
            Control((*key, "warheads", codes), codes, fitting.warheads.get(codes, 0))
            for codes in dict.fromkeys([*self._list_warhead_sets(item), *fitting.warheads])
        ]
        name = _format_equipment_name(item)
        description = _describe_equipment(item)
        return PanelEntry(key, name, controls, description, item.code, warhead_controls)

    def _list_warhead_sets(self, item: Equipment) -> list[str]:
        """Return each combination of warheads that a round of `item` can carry, as design keys."""
        max_count = self.rulebook.upgrade_limits.get_max_warhead_count(item)
        return [
            format_warheads(warheads)
            for count in range(1, max_count + 1)
            for warheads in combinations(self.rulebook.catalog.warheads.values(), count)
        ]

    def _build_outfit_panel(self, design: ShipDesign) -> Panel:
        catalog = self.rulebook.catalog
        hangar_controls = [
            Control(
                ("hangar", str(hull)),
                f"Bays for a {format_craft_name(hull)}",
                design.hangar.get(hull, 0),
                pin="hangar",
            )
            for hull in sorted({*DEFAULT_CRAFT_SIZES, *design.hangar})
        ]
        entries = [
            PanelEntry(
                ("outfit", gear.code),
                gear.name,
                [Control(("outfit", gear.code), "Level" if gear.levels else "Number", count)],
                _describe_gear(gear),
                gear.code,
            )
            for gear, count in design.resolve_gear(catalog).items()
        ]
        additions = [
            Addition(("outfit", code), 1, gear.name, _describe_gear(gear))
            for code, gear in catalog.gear.items()
            if is_gear_available(gear, self.rulebook.name)
            and not gear.automatic
            and code not in design.outfit
        ]
        return Panel("Hangar and outfit", hangar_controls, "outfit", entries, additions)


def _format_equipment_name(item: Equipment) -> str:
    return f"{item.name} ({item.code})"


def _describe_equipment(item: Equipment) -> str:
    phrases = []
    if isinstance(item, Weapon):
        if item.kind != "tool":
            phrases += [f"{item.dice} damage", f"range {format_weapon_range(item)}"]
        if item.forward:
            phrases.append("fires forward")
    else:
        phrases.append(DEFENSE_DESCRIPTIONS[item.kind])
    if item.mhs:
        phrases.append(f"MHS {item.mhs}")
    return ", ".join(phrases)


def _describe_gear(gear: Gear) -> str:
    return gear.use or ", ".join(
        f"{resource.replace('-', ' ')} +{amount}" for resource, amount in gear.provides.items()
    )


def _iter_damage_controls(ship: Combatant) -> Iterator[Control]:
    for figure, name in DAMAGE_FIGURE_LABELS.items():
        undamaged = getattr(ship, figure)
        if undamaged > 0:
            label = f"{name[0].upper()}{name[1:]} left, of {undamaged}"
            yield Control(("damage", figure), label, ship.get_remaining(figure), step=0)
    for item in ship.equipment:
        code = item.code
        lost_count = ship.damage.knocked_out.get(code, 0)
        yield Control(("damage", "knocked-out", code), f"{code} knocked out", lost_count, step=0)
        if ship.count_rounds(item):
            spent_count = ship.damage.spent.get(code, 0)
            yield Control(("damage", "spent", code), f"{code} rounds spent", spent_count, step=0)
