"""The checker for Munn's rules, which evaluates one design in exact arithmetic."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from sfopt.core.design import (
    Part,
    Violation,
    annotate_violations,
    build_bill,
    check_forbidden,
    check_maximum,
    check_minimum,
    compute_space,
)
from sfopt.core.quantities import OVERRUN, Quantity
from sfopt.games.knight_hawks.catalog.equipment import CARGO, Weapon
from sfopt.games.knight_hawks.combatant import Combatant, EngineGroup
from sfopt.games.knight_hawks.count_keys import ENGINES, HP_WITH_ARMOR, get_extra_engines_key
from sfopt.games.knight_hawks.handling import Handling
from sfopt.games.knight_hawks.limits import (
    MINIMUM_HULL_LIMIT,
    MOUNT_LIMIT,
    annotate_item_violations,
)
from sfopt.games.knight_hawks.munn.prices import Drive, MunnPrices
from sfopt.games.knight_hawks.munn.schema import NO_STEALTH, MunnDesign
from sfopt.games.knight_hawks.outfit import Outfit
from sfopt.games.knight_hawks.prices import UNPRICED_CRAFT_REMARK
from sfopt.solver.linear import Number


class MunnChecker:
    """The combatant, bill and violations of `design`, whose option values must be normalized."""

    def __init__(self, prices: MunnPrices, design: MunnDesign) -> None:
        self.prices = prices
        self.design = design
        self.rules = prices.rules
        engine_count = prices.hull_row.engines if design.engines is None else design.engines
        others = tuple((engine, count) for engine, count in design.other_engines.items() if count)
        self.drive = Drive(design.engine, engine_count, design.oversized_engines > 0, others)
        self.standard_engine_count = max(0, engine_count - design.oversized_engines)
        self.outfit = Outfit(prices.catalog, design.resolve_gear(prices.catalog))
        self.pod_count = design.battlepods + design.cargopods
        total_space = self.rules.space[design.hull] + design.battlepods * self.rules.pods.space
        self.capacity = total_space * prices.usable_space_share

    @cached_property
    def handling(self) -> Handling:
        """The base ADF and MR, with the gains and losses from engines, structure and pods."""
        design = self.design
        prices = self.prices
        drive = self.drive
        nanofiber_gain = design.nanofiber // self.rules.nanofiber.step
        reinforcement_loss = math.ceil(
            Fraction(design.reinforcement, self.rules.reinforcement.step)
        )
        return Handling(
            prices.compute_base_adf(drive.engine_type),
            prices.base_mr,
            gains=prices.compute_engine_gains(drive) + design.oversized_engines + nanofiber_gain,
            losses=prices.count_missing_engines(drive) + reinforcement_loss + self.pod_count,
            max_adf=prices.get_max_adf(drive.engine_type),
        )

    @cached_property
    def ship(self) -> Combatant:
        """The undamaged combatant, with its final hull points, armor, engines and cargo."""
        design = self.design
        catalog = self.prices.catalog
        oversized_hp_loss = design.oversized_engines * self.rules.engines.oversized_hp
        hp = self.prices.base_hp + design.reinforcement - design.nanofiber - oversized_hp_loss
        dcr = catalog.compute_base_dcr(design.hull)
        pod_cargo = design.cargopods * self.rules.pods.cargo
        hold_capacity = self.prices.compute_hold_capacity(design.hull_type) + pod_cargo
        return replace(
            design.to_combatant(catalog, self.handling, hp=hp, dcr=dcr),
            armor=design.armor,
            drive=tuple(group for group in self._iter_engine_groups() if group.number),
            hull_type=design.hull_type,
            cargo=hold_capacity - self.outfit.cargo_used,
            stealth="" if design.stealth == NO_STEALTH else design.stealth,
        )

    def _iter_engine_groups(self) -> Iterator[EngineGroup]:
        """Yield the standard and the oversized primary engines, then the secondary engines."""
        size = self.prices.engine_size
        oversized_size = self.prices.oversized_engine_size or size
        yield EngineGroup(self.standard_engine_count, self.design.engine, size)
        yield EngineGroup(self.design.oversized_engines, self.design.engine, oversized_size)
        for engine, count in self.drive.other_engines:
            yield EngineGroup(count, engine, size)

    @cached_property
    def bill(self) -> dict[Part, int]:
        """The count of each part."""
        design = self.design
        prices = self.prices
        standard_engine = prices.build_engine_part(design.engine, prices.engine_size)
        return build_bill(
            [
                (prices.build_hull_part(design.hull_type), 1),
                (standard_engine, self.standard_engine_count),
                (prices.build_oversized_engine_part(design.engine), design.oversized_engines),
                *prices.iter_drive_lines(self.drive),
                *((part, 1) for part in prices.list_fit_out_parts(design.engine)),
                *prices.iter_armament_lines(self.ship),
                (prices.build_armor_part(), design.armor),
                (prices.build_reinforcement_part(), design.reinforcement),
                (prices.build_nanofiber_part(), design.nanofiber),
                (prices.build_pod_part("battlepod"), design.battlepods),
                (prices.build_pod_part("cargopod"), design.cargopods),
                *((part, 1) for part in prices.list_stealth_parts()),
                *prices.iter_outfit_lines(self.outfit),
            ]
        )

    @cached_property
    def space_used(self) -> Fraction:
        """The total space of the parts on the bill."""
        return compute_space(self.bill)

    def list_violations(self) -> list[Violation]:
        """Return the violations of the whole-ship limits."""
        structure_field = "nanofiber" if self.design.nanofiber else "oversized-engines"
        pod_field = "battlepods" if self.design.battlepods else "cargopods"
        return [
            *annotate_violations("hull", self.check_space_limit()),
            *self.check_minimum_hull_limit(),
            *self.check_mount_limit(),
            *annotate_violations("engines", self.check_engine_limit()),
            *annotate_violations("oversized-engines", self.check_oversized_engine_limit()),
            *annotate_violations("armor", self.check_armor_limit()),
            *annotate_violations(structure_field, self.check_structure_limit()),
            *annotate_violations(pod_field, self.check_pod_limit()),
            *self.handling.list_violations(self.ship.adf, self.ship.mr),
        ]

    def check_space_limit(self) -> list[Violation]:
        """Check that the parts fit in the hull and battlepods, less the space lost to stealth."""
        return check_maximum("space", "space used", self.space_used, self.capacity)

    def check_minimum_hull_limit(self) -> Iterator[Violation]:
        """Check that no mount's MHS, less its miniaturization level, exceeds the hull size."""
        for mount in self.ship.mounts:
            label = f"MHS of {mount.item.code} at miniaturization level {mount.mini}"
            mhs = mount.item.mhs - mount.mini
            violations = check_maximum(MINIMUM_HULL_LIMIT, label, mhs, self.design.hull)
            yield from annotate_item_violations(mount.item, violations)

    def check_mount_limit(self) -> Iterator[Violation]:
        """Check that the miniaturized MHS of each weapon's mounts sum to at most the hull size."""
        for weapon, mhs in self.sum_mhs_by_weapon().items():
            # A single mount that is too large is already a minimum-hull violation.
            if self.ship.count_mounts(weapon) > 1:
                label = f"MHS of all {weapon.code} mounts"
                violations = check_maximum(MOUNT_LIMIT, label, mhs, self.design.hull)
                yield from annotate_item_violations(weapon, violations)

    def sum_mhs_by_weapon(self) -> dict[Weapon, int]:
        """Return each weapon's total miniaturized MHS, or nothing if there is no mount limit."""
        if self.prices.rulings[MOUNT_LIMIT] == "none":
            return {}
        return {
            weapon: sum(
                (weapon.mhs - mount.mini) * mount.count
                for mount in self.ship.mounts
                if mount.item is weapon
            )
            for weapon in self.ship.weapons
        }

    def check_engine_limit(self) -> Iterator[Violation]:
        """Check the engine counts, and that `other-engines` does not list the primary type."""
        drive = self.drive
        engine = drive.engine_type
        min_count = self.prices.get_min_engine_count(engine)
        max_count = self.prices.max_engine_count
        yield from check_minimum("engines", f"{engine} engines", drive.engine_count, min_count)
        yield from check_maximum("engines", "engines in all", drive.total_engine_count, max_count)
        message = f"other-engines lists {engine}, the ship's own type; count those in 'engines'"
        yield from check_forbidden("engines", engine in dict(drive.other_engines), message)

    def check_oversized_engine_limit(self) -> list[Violation]:
        """Check that only primary atomic engines are oversized, and that a larger size exists."""
        engine = self.drive.engine_type
        max_count = self.drive.engine_count if self.prices.can_oversize(engine) else 0
        label = f"oversized {engine} engines of size {self.prices.engine_size}"
        return check_maximum("engines", label, self.design.oversized_engines, max_count)

    def check_armor_limit(self) -> list[Violation]:
        """Check that there is at most one armor layer per hull size."""
        return check_maximum("armor", "armor layers", self.design.armor, self.design.hull)

    def check_structure_limit(self) -> Iterator[Violation]:
        """Check that nanofiber is in whole steps and excludes reinforcement, and that HP >= 1."""
        reinforcement = self.design.reinforcement
        nanofiber = self.design.nanofiber
        step = self.rules.nanofiber.step
        message = f"reinforcement ({reinforcement}) and nanofiber ({nanofiber}) cannot go together"
        yield from check_forbidden("structure", reinforcement > 0 and nanofiber > 0, message)
        message = f"nanofiber removes hull points {step} at a time, not {nanofiber}"
        yield from check_forbidden("structure", nanofiber % step != 0, message)
        yield from check_minimum("hull-points", "hull points", self.ship.hp, 1)

    def check_pod_limit(self) -> list[Violation]:
        """Check the total of battlepods and cargopods against the maximum for the hull size."""
        return check_maximum("pods", "pods", self.pod_count, self.prices.max_pod_count)

    def compute_extra_counts(self) -> dict[Quantity, Number]:
        """Return the quantities specific to these rules, including the space overrun."""
        design = self.design
        return {
            CARGO: self.ship.cargo or 0,
            HP_WITH_ARMOR: self.ship.hp_with_armor,
            OVERRUN: self.space_used - self.capacity,
            "reinforcement": design.reinforcement,
            "nanofiber": design.nanofiber,
            "battlepod": design.battlepods,
            "cargopod": design.cargopods,
            "pod": self.pod_count,
            ENGINES: self.drive.total_engine_count,
            "extra-engine": self.prices.count_extra_engines(self.drive),
            "oversized-engine": design.oversized_engines,
            **{get_extra_engines_key(engine): count for engine, count in self.drive.other_engines},
        }

    def list_remarks(self) -> list[str]:
        """Return remarks on outlawed warheads, stealth, engines and unpriced carried craft."""
        warheads = dict.fromkeys(warhead for load in self.ship.loads for warhead in load.warheads)
        remarks = [
            f"The {warhead.name} is {warhead.outlawed}." for warhead in warheads if warhead.outlawed
        ]
        if self.design.stealth != NO_STEALTH:
            remarks.append("Stealth is not sold on the open market.")
        if not self.prices.catalog.engines[self.design.engine].jumps:
            remarks.append(f"A {self.design.engine} ship cannot jump between stars.")
        for engine, _ in self.drive.other_engines:
            if not self.prices.is_low_thrust(engine):
                remarks.append(
                    f"Its extra {engine} engines add no ADF or MR. That is sfopt's reading: Munn"
                    " does not say what they do on a ship with another type of engine."
                )
                break
        if self.ship.hangar:
            remarks.append(UNPRICED_CRAFT_REMARK)
        return remarks
