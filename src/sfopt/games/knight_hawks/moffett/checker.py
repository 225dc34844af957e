"""The checker for Moffett's rules, which evaluates one design in exact arithmetic."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from sfopt.core.design import (
    Violation,
    annotate_violations,
    build_bill,
    check_forbidden,
    check_maximum,
    check_minimum,
    compute_cost,
)
from sfopt.core.quantities import OVERRUN, Quantity
from sfopt.games.knight_hawks.handling import Handling
from sfopt.games.knight_hawks.limits import (
    MINIMUM_HULL_LIMIT,
    MOUNT_LIMIT,
    annotate_item_violations,
    check_mount_count,
)
from sfopt.games.knight_hawks.moffett.prices import MoffettPrices
from sfopt.games.knight_hawks.moffett.schema import ATMOSPHERIC, MoffettDesign
from sfopt.games.knight_hawks.outfit import Outfit
from sfopt.solver.linear import Number


class MoffettChecker:
    """The combatant, bill and violations of `design`."""

    def __init__(
        self, prices: MoffettPrices, rulings: Mapping[str, str], design: MoffettDesign
    ) -> None:
        self.prices = prices
        self.rulings = rulings
        self.design = design
        light_hull = int(design.light_hull)
        self.handling = Handling(
            prices.hull_row.adf, prices.hull_row.mr, losses=design.armor + design.overload
        )
        structure_hp = (
            prices.base_hp
            + design.reinforcement * prices.hp_per_reinforcement
            - light_hull * prices.light_hull_hp_loss
        )
        hp = math.floor(structure_hp) + design.armor * prices.points_row.armor
        ship = design.to_combatant(prices.catalog, self.handling, hp=hp, dcr=prices.dcr)
        self.ship = replace(ship, hull_type=ATMOSPHERIC) if design.atmospheric else ship
        self.capacity = (
            prices.base_points
            + design.overload * prices.points_per_overload
            + light_hull * prices.light_hull_points
        )
        structure_lines = prices.list_structure_lines(
            design.reinforcement, design.armor, design.overload, light_hull
        )
        self.bill = build_bill(
            [
                (prices.build_hull_part(), 1),
                *prices.iter_armament_lines(self.ship),
                *structure_lines,
                *prices.iter_outfit_lines(Outfit(prices.catalog, self.ship.outfit)),
            ]
        )

    def list_violations(self) -> list[Violation]:
        """Return the violations of the whole-ship limits."""
        return [
            *annotate_violations("hull", self.check_points_limit()),
            *annotate_violations("reinforcement", self.check_structure_limit()),
            *annotate_violations("atmospheric", self.check_atmospheric_limit()),
            *annotate_violations("hangar", self.check_bay_limit()),
            *self.check_minimum_hull_limit(),
            *self.check_mount_limit(),
            *self.handling.list_violations(self.ship.adf, self.ship.mr),
        ]

    def check_points_limit(self) -> list[Violation]:
        """Check the cost against the hull's points, plus those from overload and a light hull."""
        return check_maximum("points", "points used", compute_cost(self.bill), self.capacity)

    def check_structure_limit(self) -> Iterator[Violation]:
        """Check the reinforcement steps, which a light hull excludes, and that HP >= 1."""
        step_count = self.design.reinforcement
        max_step_count = self.prices.rules.most_reinforcement
        yield from check_maximum("reinforcement", "reinforcement steps", step_count, max_step_count)
        message = f"a light hull cannot also have reinforcement ({step_count} steps)"
        yield from check_forbidden("structure", step_count > 0 and self.design.light_hull, message)
        yield from check_minimum("hull-points", "hull points", self.ship.hp, 1)

    def check_atmospheric_limit(self) -> list[Violation]:
        """Check that an atmospheric design has a hull size with an atmospheric point allowance."""
        message = f"HS {self.design.hull} cannot fly in an atmosphere"
        return check_forbidden("atmospheric", self.prices.exceeds_atmospheric_limit, message)

    def check_bay_limit(self) -> Iterator[Violation]:
        """Check that no carried craft exceeds the maximum hull size of a bay."""
        max_hull = self.prices.rules.largest_carried
        for hull in self.ship.hangar:
            yield from check_maximum("bays", "hull size of a carried craft", hull, max_hull)

    def check_minimum_hull_limit(self) -> Iterator[Violation]:
        """Check that no item's MHS exceeds the hull size, if a ruling enables this limit."""
        if self.rulings[MINIMUM_HULL_LIMIT] == "yes":
            for item in self.ship.equipment:
                label = f"MHS of {item.code}"
                violations = check_maximum(MINIMUM_HULL_LIMIT, label, item.mhs, self.design.hull)
                yield from annotate_item_violations(item, violations)

    def check_mount_limit(self) -> Iterator[Violation]:
        """Check each weapon's mount count, if a ruling enables Lane's mount limit."""
        if self.rulings[MOUNT_LIMIT] != "none":
            for weapon in self.ship.weapons:
                maximum = self.prices.compute_mount_limit(weapon)
                yield from check_mount_count(self.ship, weapon, MOUNT_LIMIT, maximum)

    def compute_extra_counts(self) -> dict[Quantity, Number]:
        """Return the quantities specific to these rules, including the point overrun."""
        design = self.design
        return {
            OVERRUN: compute_cost(self.bill) - self.capacity,
            "reinforcement": design.reinforcement,
            "armor": design.armor,
            "overload": design.overload,
            "light-hull": int(design.light_hull),
        }

    def list_remarks(self) -> list[str]:
        """Return no remarks, since these rules need none."""
        return []
