"""The price and space of each part on one hull, under Lane's rules."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from sfopt.common.fields import MAX_COUNT
from sfopt.core.design import Part
from sfopt.core.figures import Figures
from sfopt.games.knight_hawks.catalog.equipment import Equipment, Weapon
from sfopt.games.knight_hawks.combatant import format_craft_name
from sfopt.games.knight_hawks.count_keys import get_carried_craft_key
from sfopt.games.knight_hawks.lane.schema import CIVILIAN, MILITARY, STATION, LaneCatalog
from sfopt.games.knight_hawks.limits import MINIMUM_HULL_LIMIT
from sfopt.games.knight_hawks.prices import CreditPrices, Magazine

SCREEN_LIMIT = "screens"
FORWARD_FIRING_LIMIT = "forward-firing"
CARRIED_CRAFT_LIMIT = "carried-limit"


class ForbiddingLimit(NamedTuple):
    """A limit that excludes an item from a hull entirely."""

    name: str
    statement: str


class LanePrices(CreditPrices):
    """Lane's parts, space, hull points and DCR for one hull size and hull type."""

    def __init__(
        self,
        catalog: LaneCatalog,
        figures: Figures,
        rulings: Mapping[str, str],
        hull: int,
        hull_type: str = MILITARY,
        markup: Fraction = Fraction(0),
        joined_count: int = 1,
    ) -> None:
        super().__init__(catalog, figures, hull, markup)
        self.rules = catalog.lane
        self.rulings = rulings
        self.hull_type = hull_type
        self.joined_count = joined_count
        self.total_hull_size = hull * joined_count
        self.hold_capacity = self.total_hull_size // self.rules.hold[hull_type]
        self.is_station = hull_type == STATION
        self.allows_overload = rulings["overload"] == "yes"
        self.has_minimum_hull_limit = (
            rulings[MINIMUM_HULL_LIMIT] == "one-mount" and not self.is_station
        )
        self.max_carried_size: int | None = None
        if rulings[CARRIED_CRAFT_LIMIT] == "two-thirds":
            self.max_carried_size = hull * self.rules.carried.part // self.rules.carried.of

        is_military = hull_type in (MILITARY, STATION)
        dcr_per_size = self.rules.military_dcr if is_military else catalog.hull.dcr
        self.dcr = self.total_hull_size * dcr_per_size + catalog.hull.dcr_base
        if self.is_station and hull in self.rules.stations:
            station = self.rules.stations[hull]
            self.space = station.space * joined_count
            self.hp = min(MAX_COUNT, station.hp * joined_count)
        else:
            self.space = self._compute_ship_space()
            self.hp = hull * (self.rules.military_hp if is_military else catalog.hull.hp)

    def _compute_ship_space(self) -> Fraction:
        space = self.rules.space[self.hull]
        if self.hull_type == MILITARY:
            return space.military
        if self.hull_type == CIVILIAN:
            return space.civilian
        return space.civilian * self.rules.noncombat_percent / 100

    def build_hull_part(self, hull_type: str) -> Part:
        """Return the empty hull of `hull_type`, or all the joined hulls of a megastation."""
        part = super().build_hull_part(hull_type)
        if self.joined_count > 1:
            return replace(part, detail=f"{self.joined_count} joined")
        return part

    def compute_base_adf(self, engine: str) -> int:
        """Return the ADF before overload: 1 if type `engine` is low-thrust, else the table's."""
        return 1 if self.catalog.engines[engine].low_thrust else self.hull_row.adf

    def list_drive_lines(self, engine: str | None) -> list[tuple[Part, int]]:
        """Return the bill lines for the engines, drive program and fit-out.

        For a station, `engine` is None and there is only the fit-out.
        """
        fit_out_lines = [(part, 1) for part in self.list_fit_out_parts(engine)]
        if engine is None:
            return fit_out_lines
        size = self.hull_row.engine_size
        engine_part = self.build_engine_part(engine, size)
        if self.figures.is_estimate(f"hulls.{self.hull}.base-engines"):
            engine_part = replace(engine_part, is_price_estimated=True)
        return [
            (engine_part, self.hull_row.base_engines),
            (self.build_drive_program_part(engine, size), 1),
            *fit_out_lines,
        ]

    def build_magazine(self, item: Equipment) -> Magazine:
        """Return the space of one round of `item`, and the free rounds per launcher."""
        return Magazine(self.build_stowage_part(item), item.free_rounds)

    def build_hangar_part(self, hull: int) -> Part:
        """Return a free berth for one craft of size `hull`. It takes space only by a ruling."""
        space = self.rules.space[hull].military if self.rulings["carried-space"] == "hull" else 0
        name = f"berth, one {format_craft_name(hull)}"
        return self.build_part(get_carried_craft_key(hull), name, 0, space=space)

    def find_forbidding_limit(self, item: Equipment) -> ForbiddingLimit | None:
        """Return the limit that excludes `item` from this hull, or None if it is allowed."""
        min_hull = self.rules.smallest_with_screens
        if item.kind == "screen" and self.hull < min_hull:
            return ForbiddingLimit(SCREEN_LIMIT, f"no hull below HS {min_hull} can power a screen")
        if self.is_station and isinstance(item, Weapon) and item.forward:
            return ForbiddingLimit(
                FORWARD_FIRING_LIMIT, "a station mounts no forward-firing weapon"
            )
        return None
