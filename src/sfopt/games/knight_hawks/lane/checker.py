"""The checker for Lane's rules, which evaluates one design in exact arithmetic."""

import math
from collections.abc import Iterator
from dataclasses import replace

from sfopt.core.design import (
    Violation,
    annotate_violations,
    build_bill,
    check_forbidden,
    check_maximum,
    compute_space,
)
from sfopt.core.quantities import OVERRUN, Quantity
from sfopt.games.knight_hawks.catalog.equipment import CARGO, Weapon
from sfopt.games.knight_hawks.catalog.schema import FIGHTER
from sfopt.games.knight_hawks.combatant import Combatant, EngineGroup
from sfopt.games.knight_hawks.count_keys import ENGINES
from sfopt.games.knight_hawks.handling import Handling
from sfopt.games.knight_hawks.lane.prices import CARRIED_CRAFT_LIMIT, LanePrices
from sfopt.games.knight_hawks.lane.schema import LaneDesign
from sfopt.games.knight_hawks.limits import (
    MINIMUM_HULL_LIMIT,
    MOUNT_LIMIT,
    annotate_item_violations,
    check_mount_count,
)
from sfopt.games.knight_hawks.outfit import Outfit
from sfopt.games.knight_hawks.prices import UNPRICED_CRAFT_REMARK
from sfopt.games.knight_hawks.statblocks.printed_stats import build_official_printed_ship
from sfopt.solver.linear import Number


class LaneChecker:
    """The combatant, bill and violations of `design`, whose engine type must be normalized."""

    def __init__(self, prices: LanePrices, design: LaneDesign) -> None:
        self.prices = prices
        self.design = design
        self.capacity = prices.space if design.space is None else design.space
        engine = None if prices.is_station else design.engine
        # The overload depends on the mounts, so ADF and MR are placeholders until it is known.
        ship = design.to_combatant(
            prices.catalog, Handling(0, 0), hp=design.hp or prices.hp, dcr=prices.dcr
        )
        self.mount_limits: dict[Weapon, int] = {}
        if not prices.is_station:
            self.mount_limits = {
                weapon: prices.compute_mount_limit(weapon) for weapon in ship.weapons
            }
        # The first mount of each of these ignores its MHS. The mount limit covers further mounts.
        self.oversized_weapons: list[Weapon] = []
        if prices.has_minimum_hull_limit:
            self.oversized_weapons = [weapon for weapon in ship.weapons if weapon.mhs > prices.hull]
        self.overload = self._count_excess_mounts(ship) if prices.allows_overload else 0

        hull_row = prices.hull_row
        drive: tuple[EngineGroup, ...] = ()
        self.handling = Handling(0, 0, losses=self.overload)
        if engine:
            drive = (EngineGroup(hull_row.base_engines, engine, hull_row.engine_size),)
            base_adf = prices.compute_base_adf(engine)
            self.handling = Handling(base_adf, hull_row.mr, losses=self.overload)
        adf, mr = self.handling.resolve_split(design.adf, design.mr)
        outfit = Outfit(prices.catalog, ship.outfit)
        cargo = prices.hold_capacity - outfit.cargo_used
        self.ship = replace(
            ship, adf=adf, mr=mr, drive=drive, hull_type=design.hull_type, cargo=cargo
        )
        self.bill = build_bill(
            [
                (prices.build_hull_part(design.hull_type), 1),
                *prices.list_drive_lines(engine),
                *prices.iter_armament_lines(self.ship),
                *prices.iter_outfit_lines(outfit),
            ]
        )

    def _count_excess_mounts(self, ship: Combatant) -> int:
        """Return the number of mounts on `ship` beyond the mount and minimum-hull limits."""
        excess_count = sum(
            max(0, ship.count_mounts(weapon) - limit) for weapon, limit in self.mount_limits.items()
        )
        return excess_count + max(0, len(self.oversized_weapons) - 1)

    def list_violations(self) -> list[Violation]:
        """Return the violations of the whole-ship limits."""
        return [
            *annotate_violations("hull", self.check_space_limit()),
            *self.check_mount_limit(),
            *annotate_violations("weapons", self.check_minimum_hull_limit()),
            *annotate_violations("hangar", self.check_carried_craft_limit()),
            *self.check_forbidden_equipment(),
            *self.check_handling_limit(),
        ]

    def check_space_limit(self) -> list[Violation]:
        """Check that the parts, including rounds, fit in the space."""
        return check_maximum("space", "space used", compute_space(self.bill), self.capacity)

    def check_mount_limit(self) -> Iterator[Violation]:
        """Check each weapon's mount count, unless a ruling allows overload."""
        if not self.prices.allows_overload:
            for weapon, maximum in self.mount_limits.items():
                yield from check_mount_count(self.ship, weapon, MOUNT_LIMIT, maximum)

    def check_minimum_hull_limit(self) -> list[Violation]:
        """Check that at most one weapon's MHS exceeds the hull size, unless overload is allowed."""
        if self.prices.allows_overload:
            return []
        codes = [weapon.code for weapon in self.oversized_weapons]
        label = f"weapons with an MHS above the hull size ({', '.join(codes)})"
        return check_maximum(MINIMUM_HULL_LIMIT, label, len(codes), 1)

    def check_carried_craft_limit(self) -> list[Violation]:
        """Check that the carried hull sizes sum to at most a fraction of the carrier's size."""
        maximum = self.prices.max_carried_size
        if maximum is None:
            return []
        total_size = sum(hull * count for hull, count in self.ship.hangar.items())
        return check_maximum(
            CARRIED_CRAFT_LIMIT, "hull sizes of carried craft", total_size, maximum
        )

    def check_forbidden_equipment(self) -> Iterator[Violation]:
        """Check that a small hull has no energy screen, and a station no forward-firing weapon."""
        for item in self.ship.equipment:
            if limit := self.prices.find_forbidding_limit(item):
                violation = Violation(limit.name, f"{item.code}: {limit.statement}")
                yield from annotate_item_violations(item, [violation])

    def check_handling_limit(self) -> list[Violation]:
        """Check a ship's ADF and MR, or that a station has no engines and both are 0."""
        if not self.prices.is_station:
            return self.handling.list_violations(self.ship.adf, self.ship.mr)
        is_mobile = bool(self.design.engine or self.ship.adf or self.ship.mr)
        message = "a station has no engines, and its ADF and MR are 0"
        return annotate_violations("engine", check_forbidden("station", is_mobile, message))

    def compute_extra_counts(self) -> dict[Quantity, Number]:
        """Return the quantities specific to these rules, including the space overrun."""
        return {
            OVERRUN: compute_space(self.bill) - self.capacity,
            "overload": self.overload,
            CARGO: self.ship.cargo or 0,
            ENGINES: self.ship.engine_count or 0,
        }

    def list_remarks(self) -> list[str]:
        """Return remarks on fighter reloads, unpriced carried craft and a station's figures."""
        remarks = []
        if self.ship.fighter_bay_count:
            remarks.append(self._describe_fighter_reload())
        if self.ship.hangar:
            remarks.append(UNPRICED_CRAFT_REMARK)
        if self.prices.is_station:
            remarks.extend(self._iter_station_remarks())
        return remarks

    def _describe_fighter_reload(self) -> str:
        fighter = build_official_printed_ship(self.prices.catalog, FIGHTER).ship
        rocket_count = self.ship.fighter_bay_count * sum(load.count for load in fighter.loads)
        cargo = math.ceil(rocket_count / self.prices.rules.spare_rockets_per_cargo_unit)
        return f"A reload for its fighters is {rocket_count} rockets. Cargo units needed: {cargo}."

    def _iter_station_remarks(self) -> Iterator[str]:
        yield (
            "Lane's station tables are missing. The usual space and hull points are sfopt's"
            " own, and the hull's price and DCR are a warship's."
        )
        station = self.prices.rules.stations.get(self.design.hull)
        total_hp = station.hp * self.prices.joined_count if station else 0
        if self.design.hp is None and total_hp > self.ship.hp:
            yield (
                f"The joined stations add up to {total_hp:,} hull points,"
                f" which are capped at the limit of {self.ship.hp:,}."
            )
