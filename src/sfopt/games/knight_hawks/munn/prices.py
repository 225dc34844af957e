"""The price and effect of each part on one hull, under Munn's rules."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from sfopt.core.design import Part
from sfopt.core.figures import Figures
from sfopt.core.quantities import CountKey
from sfopt.games.knight_hawks.catalog.equipment import Equipment, Warhead
from sfopt.games.knight_hawks.catalog.schema import CACHE_SIZE, ENGINE_SIZES
from sfopt.games.knight_hawks.combatant import FIGHTER_HULL, format_craft_name
from sfopt.games.knight_hawks.count_keys import (
    get_carried_craft_key,
    get_modification_key,
    get_warhead_key,
)
from sfopt.games.knight_hawks.handling import LOW_THRUST_LIMIT
from sfopt.games.knight_hawks.munn.schema import NO_STEALTH, MunnCatalog
from sfopt.games.knight_hawks.prices import CreditPrices, Magazine


class Drive(NamedTuple):
    """The properties of a ship's engines that determine its drive programs."""

    engine_type: str
    engine_count: int
    has_oversized: bool = False
    # The (type, count) of each secondary engine type.
    other_engines: tuple[tuple[str, int], ...] = ()

    @property
    def total_engine_count(self) -> int:
        """The number of engines of all types."""
        return self.engine_count + sum(count for _, count in self.other_engines)


class MunnPrices(CreditPrices):
    """Munn's parts, base figures and limits for one hull size and stealth type."""

    def __init__(
        self,
        catalog: MunnCatalog,
        figures: Figures,
        rulings: dict[str, str],
        hull: int,
        markup: Fraction = Fraction(0),
        stealth: str = NO_STEALTH,
    ) -> None:
        super().__init__(catalog, figures, hull, markup)
        self.rules = catalog.munn
        self.rulings = rulings
        self.stealth = stealth
        stealth_rules = self.rules.stealth.get(stealth)
        self.stealth_handling_loss = stealth_rules.handling if stealth_rules else 0
        self.usable_space_share = 1 - Fraction(1, stealth_rules.space_lost) if stealth_rules else 1
        self.base_hp = catalog.hull.hp * hull
        self.base_mr = self._get_table_mr() - self.stealth_handling_loss
        self.max_engine_count = max(self.hull_row.engines, min(hull, self.rules.engines.most))
        self.max_pod_count = hull // self.rules.pods.hull_sizes_each
        self.engine_size = self.hull_row.engine_size
        self.oversized_engine_size = dict(pairwise(ENGINE_SIZES)).get(self.engine_size)

    def _get_table_mr(self) -> int:
        """Return the MR in Munn's table if it has one, unless only the base MR has a house rule."""
        is_house_rule = self.figures.is_house_rule
        if is_house_rule(f"hulls.{self.hull}.mr") and not is_house_rule(f"munn.mr.{self.hull}"):
            return self.hull_row.mr
        return self.rules.mr.get(self.hull, self.hull_row.mr)

    def compute_hold_capacity(self, hull_type: str) -> int:
        """Return the cargo units of `hull_type`, without cargopods."""
        return self.hull // self.rules.hull_types[hull_type]

    def is_low_thrust(self, engine: str) -> bool:
        """Return whether type `engine` gives only ADF 1, as ion and chemical engines do."""
        return self.catalog.engines[engine].low_thrust

    def can_oversize(self, engine: str) -> bool:
        """Return whether type `engine` has full thrust, and a size larger than the hull's."""
        return self.oversized_engine_size is not None and not self.is_low_thrust(engine)

    def compute_base_adf(self, engine: str) -> int:
        """Return the ADF with type `engine`, after stealth but before other gains and losses."""
        adf = 1 if self.is_low_thrust(engine) else self.hull_row.adf
        return adf - self.stealth_handling_loss

    def get_max_adf(self, engine: str) -> int | None:
        """Return the maximum ADF with type `engine`, or None if there is no cap."""
        is_capped = self.is_low_thrust(engine) and self.rulings[LOW_THRUST_LIMIT] == "fixed"
        return 1 if is_capped else None

    def get_min_engine_count(self, engine: str) -> int:
        """Return the table's engine count, or 1 if a ruling lets type `engine` have fewer."""
        allows_fewer = self.rulings["missing-engines"] == "loss" and not self.is_low_thrust(engine)
        return 1 if allows_fewer else self.hull_row.engines

    def count_extra_engines(self, drive: Drive) -> int:
        """Return the number of primary engines in `drive` above the table's count."""
        return max(0, drive.engine_count - self.hull_row.engines)

    def count_missing_engines(self, drive: Drive) -> int:
        """Return the number of primary engines by which `drive` is below the table's count."""
        return max(0, self.hull_row.engines - drive.engine_count)

    def compute_engine_gains(self, drive: Drive) -> int:
        """Return the handling gain of `drive`: 1 per extra engine, unless they are low-thrust."""
        return 0 if self.is_low_thrust(drive.engine_type) else self.count_extra_engines(drive)

    def iter_drive_lines(self, drive: Drive) -> Iterator[tuple[Part, int]]:
        """Yield the bill lines for the programs and the secondary engines of `drive`."""
        size = self.engine_size
        if drive.has_oversized and self.oversized_engine_size:
            size = self.oversized_engine_size
        secondary_count = drive.total_engine_count - drive.engine_count
        extra_count = self.count_extra_engines(drive) + secondary_count
        fp_factor = self.rules.engines.program_factor
        yield self.build_drive_program_part(drive.engine_type, size, extra_count, fp_factor), 1
        for engine, count in drive.other_engines:
            yield self.build_engine_part(engine, self.engine_size), count
            yield self.build_drive_program_part(engine, self.engine_size), 1

    def build_oversized_engine_part(self, engine: str) -> Part:
        """Return one `engine` of the next larger size, or of the hull's size if none is larger."""
        return self.build_engine_part(engine, self.oversized_engine_size or self.engine_size)

    @lru_cache(maxsize=CACHE_SIZE)
    def build_hardware_part(self, item: Equipment, mini: int = 0) -> Part:
        """Return one mount of `item`. Each level of `mini` raises its price and cuts its space."""
        price_factor = self.rules.mini.factor**mini
        space_factor = Fraction(max(1, item.mhs - mini), item.mhs) if item.mhs else 1
        return self.build_scaled_hardware_part(item, mini, price_factor, space_factor)

    @lru_cache(maxsize=CACHE_SIZE)
    def list_program_parts(self, item: Equipment, mini: int = 0, grade: int = 0) -> list[Part]:
        """Return a program for each of `mini` and `grade` that is nonzero, else the base program.

        Munn's example gives a miniaturized and graded mount both programs.
        """
        upgrades = (
            ("mini", self.rules.mini.factor, mini),
            ("grade", self.rules.grade.factor, grade),
        )
        programs = [
            self.build_program_part(
                CountKey("program", item.code, f"{upgrade} {step_count}"),
                f"{item.code} program, {upgrade} {step_count}",
                item.fp * fp_factor**step_count,
                item.level + step_count,
                f"{item.figures_path}.fp",
            )
            for upgrade, fp_factor, step_count in upgrades
            if step_count and item.fp
        ]
        return programs or super().list_program_parts(item)

    def list_warhead_parts(self, warheads: Iterable[Warhead]) -> list[Part]:
        """Return one part for each of `warheads`."""
        return [
            self.build_part(get_warhead_key(warhead), warhead.name, warhead.price)
            for warhead in warheads
        ]

    @lru_cache(maxsize=CACHE_SIZE)
    def build_magazine(self, item: Equipment) -> Magazine | None:
        """Return the stowage rules for `item`, or None if a ruling gives rounds no space."""
        if self.rulings["ammo-space"] == "none":
            return None
        wing_round_count = self.rules.wings.get(item.code, 0) if self.hull == FIGHTER_HULL else 0
        return Magazine(self.build_stowage_part(item), item.free_rounds, wing_round_count)

    def build_hangar_part(self, hull: int) -> Part:
        """Return a hangar for one craft of size `hull`, which takes a multiple of its space."""
        space = self.rules.hangar.factor * self.rules.space[hull]
        name = f"hangar, one {format_craft_name(hull)}"
        price = space * self.rules.hangar.price
        return self.build_part(get_carried_craft_key(hull), name, price, space=space)

    @lru_cache(maxsize=CACHE_SIZE)
    def build_armor_part(self) -> Part:
        """Return one armor layer, priced per hull size."""
        price = self.rules.armor.price * self.hull
        return self.build_part(get_modification_key("armor"), "armor layer", price)

    @lru_cache(maxsize=CACHE_SIZE)
    def build_pod_part(self, kind: str) -> Part:
        """Return one pod of `kind`, "battlepod" or "cargopod". Both have the same price."""
        return self.build_part(get_modification_key(kind), kind, self.rules.pods.price)

    @lru_cache(maxsize=CACHE_SIZE)
    def build_reinforcement_part(self) -> Part:
        """Return one added hull point, priced as a percentage of the hull."""
        return self._build_hull_percentage_part(
            "reinforcement", "reinforcement, a hull point", self.rules.reinforcement.percent
        )

    @lru_cache(maxsize=CACHE_SIZE)
    def build_nanofiber_part(self) -> Part:
        """Return one hull point removed to lighten the ship, priced as a percentage of the hull."""
        return self._build_hull_percentage_part(
            "nanofiber", "nanofiber, a hull point", self.rules.nanofiber.percent
        )

    def list_stealth_parts(self) -> list[Part]:
        """Return the one part for the ship's stealth, or no parts if it has none."""
        stealth_rules = self.rules.stealth.get(self.stealth)
        if not stealth_rules:
            return []
        name = f"{self.stealth} stealth"
        return [self._build_hull_percentage_part(self.stealth, name, stealth_rules.percent)]

    def _build_hull_percentage_part(self, kind: str, name: str, percent: Fraction) -> Part:
        price = self.hull_price * percent / 100
        return self.build_part(get_modification_key(kind), name, price, "hull.price")
