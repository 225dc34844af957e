"""The point cost and effect of each part on one hull, under Moffett's rules."""

from fractions import Fraction
from typing import TypeVar

from sfopt.core.design import Part
from sfopt.core.figures import Figures
from sfopt.core.quantities import CountKey
from sfopt.games.knight_hawks.catalog.equipment import Equipment
from sfopt.games.knight_hawks.combatant import format_craft_name
from sfopt.games.knight_hawks.count_keys import (
    get_carried_craft_key,
    get_hardware_key,
    get_modification_key,
)
from sfopt.games.knight_hawks.moffett.schema import MoffettCatalog
from sfopt.games.knight_hawks.prices import Prices
from sfopt.solver.linear import Linear

CountT = TypeVar("CountT", int, Linear)


class MoffettPrices(Prices):
    """Moffett's parts, point allowance, hull points and DCR for one hull size."""

    def __init__(
        self, catalog: MoffettCatalog, figures: Figures, hull: int, is_atmospheric: bool
    ) -> None:
        super().__init__(catalog, figures, hull)
        self.rules = catalog.moffett
        self.points_row = catalog.moffett.hulls[hull]
        self.is_atmospheric = is_atmospheric
        self.exceeds_atmospheric_limit = is_atmospheric and self.points_row.atmospheric is None
        self.base_points = self.points_row.points
        if is_atmospheric and self.points_row.atmospheric is not None:
            self.base_points = self.points_row.atmospheric
        self.base_hp = catalog.hull.hp * hull
        self.dcr = catalog.compute_base_dcr(hull) * self.rules.dcr_factor
        self.hp_per_reinforcement = max(
            Fraction(1), Fraction(self.base_hp * self.rules.reinforcement_percent, 100)
        )
        self.light_hull_hp_loss = Fraction(self.base_hp * self.rules.light_hull_loss, 100)
        self.points_per_overload = Fraction(self.base_points * self.rules.overload_percent, 100)
        self.light_hull_points = Fraction(self.base_points * self.rules.light_hull_percent, 100)

    def build_hull_part(self) -> Part:
        """Return the empty hull, which costs no points."""
        noun = "atmospheric hull" if self.is_atmospheric else "hull"
        return Part(CountKey("hull", "military"), f"HS {self.hull} {noun}", 0)

    def build_hardware_part(self, item: Equipment, mini: int = 0) -> Part:
        """Return one mount of `item`, which costs its MHS in points. `mini` is ignored."""
        return Part(get_hardware_key(item, 0), item.name, item.mhs)

    def get_rounds_per_purchase(self, item: Equipment) -> int:
        """Return the batch size for the rounds of `item`, which exceeds 1 only for ICMs."""
        return self.rules.icms_per_point if item.kind == "interceptor" else 1

    def build_round_part(self, item: Equipment) -> Part:
        """Return one purchase of ammunition for `item`: a single round, or a batch of ICMs."""
        batch_size = self.get_rounds_per_purchase(item)
        noun = f"rounds, up to {batch_size}" if batch_size > 1 else "round"
        return Part(CountKey("ammunition", item.code), f"{item.code} {noun}", self.rules.round)

    def build_hangar_part(self, hull: int) -> Part:
        """Return a bay for one craft of size `hull`. The cost does not depend on the size."""
        name = f"bay, one {format_craft_name(hull)}"
        return Part(get_carried_craft_key(hull), name, self.rules.bay)

    def list_structure_lines(
        self, reinforcement: CountT, armor: CountT, overload: CountT, light_hull: CountT
    ) -> list[tuple[Part, CountT]]:
        """Return the bill lines for `reinforcement`, `armor`, `overload` and `light_hull`."""
        rules = self.rules
        rows = [
            ("reinforcement", "reinforcement step", self.points_row.reinforcement, ""),
            ("armor", "armor, for 1 ADF or MR", 0, f"+{self.points_row.armor} HP"),
            ("overload", "overload, for 1 ADF or MR", 0, f"+{rules.overload_percent}% points"),
            ("light-hull", "light hull", 0, f"+{rules.light_hull_percent}% points"),
        ]
        parts = (
            Part(get_modification_key(kind), name, price, detail=detail)
            for kind, name, price, detail in rows
        )
        return list(zip(parts, (reinforcement, armor, overload, light_hull), strict=True))
