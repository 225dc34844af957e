"""The price and space of each part on one hull, shared by the checker and the formulation."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from sfopt.core.design import Part
from sfopt.core.figures import Figures
from sfopt.core.quantities import CountKey
from sfopt.games.knight_hawks.catalog.equipment import Equipment, Gear, Warhead
from sfopt.games.knight_hawks.catalog.schema import CACHE_SIZE, Catalog
from sfopt.games.knight_hawks.combatant import Combatant
from sfopt.games.knight_hawks.count_keys import (
    get_engine_size_key,
    get_hardware_key,
    get_modification_key,
)
from sfopt.games.knight_hawks.outfit import Outfit
from sfopt.solver.linear import Number
from sfopt.solver.model import WAIVED_UPPER_BOUND

MOUNT_LIMIT_DESCRIPTION = (
    "a weapon has at most one mount for each multiple of its MHS in the hull size"
)
UNPRICED_CRAFT_REMARK = "The carried craft are not in the price."


class Magazine(NamedTuple):
    """The `stowage` space of one round, and the numbers of rounds that need no stowage."""

    stowage: Part
    free_per_launcher: int
    free_per_ship: int = 0


class Prices(ABC):
    """A factory of bill parts for one hull size. Each rule system supplies the prices."""

    def __init__(self, catalog: Catalog, figures: Figures, hull: int) -> None:
        self.catalog = catalog
        self.figures = figures
        self.hull = hull
        self.hull_row = catalog.hulls[hull]

    @abstractmethod
    def build_hardware_part(self, item: Equipment, mini: int = 0) -> Part:
        """Return one mount of `item` at miniaturization level `mini`, without its program."""

    @abstractmethod
    def build_round_part(self, item: Equipment) -> Part:
        """Return one purchase of ammunition for `item`, without warheads or stowage."""

    @abstractmethod
    def build_hangar_part(self, hull: int) -> Part:
        """Return the hangar capacity for one carried craft of size `hull`."""

    def list_program_parts(self, item: Equipment, mini: int = 0, grade: int = 0) -> list[Part]:
        """Return the programs that one mount of `item` needs at level `mini` and `grade`."""
        return []

    def list_mount_parts(self, item: Equipment, mini: int = 0, grade: int = 0) -> list[Part]:
        """Return the hardware of one mount of `item`, followed by its programs."""
        return [self.build_hardware_part(item, mini), *self.list_program_parts(item, mini, grade)]

    def list_warhead_parts(self, warheads: Iterable[Warhead]) -> list[Part]:
        """Return the parts for `warheads` on one round, or none if the rules have no warheads."""
        return []

    def build_gear_part(self, gear: Gear, level: int = 0) -> Part:
        """Return one unit of `gear`, or the program at `level`. It is free without credits."""
        return Part(CountKey("outfit", gear.code, str(level)), gear.name, 0)

    def build_magazine(self, item: Equipment) -> Magazine | None:
        """Return the stowage rules for the rounds of `item`, or None if they take no space."""
        return None

    def get_rounds_per_purchase(self, item: Equipment) -> int:
        """Return the batch size in which the rounds of `item` are sold."""
        return 1

    def compute_mount_limit(self, weapon: Equipment) -> int:
        """Return Lane's maximum number of mounts of `weapon`, also a ruling in Moffett's rules."""
        return max(1, self.hull // weapon.mhs) if weapon.mhs else WAIVED_UPPER_BOUND

    def iter_outfit_lines(self, outfit: Outfit) -> Iterator[tuple[Part, int]]:
        """Yield the bill lines for `outfit`."""
        for gear, count in outfit.part_counts.items():
            if gear.levels:
                yield self.build_gear_part(gear, min(count, gear.levels)), 1
            else:
                yield self.build_gear_part(gear), count

    def iter_armament_lines(self, ship: Combatant) -> Iterator[tuple[Part, int]]:
        """Yield the bill lines for the mounts, programs, ammunition and hangars of `ship`."""
        for item in ship.equipment:
            for mount in ship.mounts:
                if mount.item is item:
                    for part in self.list_mount_parts(item, mount.mini, mount.grade):
                        yield part, mount.count
            if item.is_launcher:
                yield from self._iter_ammunition_lines(ship, item)
        for hull, count in ship.hangar.items():
            yield self.build_hangar_part(hull), count

    def _iter_ammunition_lines(
        self, ship: Combatant, item: Equipment
    ) -> Iterator[tuple[Part, int]]:
        round_count = ship.count_rounds(item)
        purchase_count = math.ceil(Fraction(round_count, self.get_rounds_per_purchase(item)))
        yield self.build_round_part(item), purchase_count
        for load in ship.loads:
            if load.item is item:
                for part in self.list_warhead_parts(load.warheads):
                    yield part, load.count
        if magazine := self.build_magazine(item):
            free_count = magazine.free_per_launcher * ship.count_mounts(item)
            yield magazine.stowage, max(0, round_count - free_count - magazine.free_per_ship)


class CreditPrices(Prices):
    """The catalog's prices in credits, increased by `markup` percent."""

    def __init__(
        self, catalog: Catalog, figures: Figures, hull: int, markup: Fraction = Fraction(0)
    ) -> None:
        super().__init__(catalog, figures, hull)
        self.markup_factor = 1 + markup / 100 if markup else 1
        # Exceeds `hull` only for joined stations.
        self.total_hull_size = hull

    @property
    def hull_price(self) -> int:
        """The price of the empty hull, before markup."""
        return self.catalog.hull.price * self.total_hull_size

    def build_part(
        self,
        key: CountKey,
        name: str,
        price: Number,
        *price_paths: str,
        space: Number = 0,
        space_path: str = "",
        detail: str = "",
        fp: int = 0,
    ) -> Part:
        """Return a part whose `price` is marked up and rounded up.

        Its price is an estimate if any figure at `price_paths` is; likewise for `space_path`.
        """
        return Part(
            key,
            name,
            price=math.ceil(price * self.markup_factor),
            # Summing ints is several times faster than summing Fractions.
            space=int(space) if space % 1 == 0 else space,
            is_price_estimated=bool(price) and self.figures.is_estimate(*price_paths),
            is_space_estimated=self.figures.is_estimate(space_path),
            detail=detail,
            function_points=fp,
        )

    def build_hull_part(self, hull_type: str) -> Part:
        """Return the empty hull of `hull_type`."""
        name = f"HS {self.hull} {hull_type} hull"
        return self.build_part(CountKey("hull", hull_type), name, self.hull_price, "hull.price")

    def build_armor_part(self) -> Part:
        """Return one armor layer. Rules without armor price a printed ship's as a hull point."""
        price = self.hull_price * self.catalog.repair.hull_point / 100
        return self.build_part(get_modification_key("armor"), "armor layer", price, "hull.price")

    @lru_cache(maxsize=CACHE_SIZE)
    def build_engine_part(self, engine: str, size: str) -> Part:
        """Return one engine of type `engine` and of `size`."""
        return self.build_part(
            get_engine_size_key(engine, size),
            f"{engine} engine, size {size}",
            self.catalog.engines[engine].price.get_figure(size),
            f"engines.{engine}.price.{size}",
        )

    def build_program_part(
        self, key: CountKey, name: str, fp: int, level: int, fp_path: str
    ) -> Part:
        """Return a program of `fp` function points, a value based on the figure at `fp_path`."""
        price = fp * self.catalog.programs.price
        detail = f"level {level}, {fp} FP"
        return self.build_part(key, name, price, fp_path, "programs.price", detail=detail, fp=fp)

    @lru_cache(maxsize=CACHE_SIZE)
    def build_drive_program_part(
        self, engine: str, size: str, extra_count: int = 0, fp_factor: Number = 1
    ) -> Part:
        """Return the drive program for engines of type `engine` and of `size`.

        Each of `extra_count` extra engines adds one level and multiplies the FP by `fp_factor`.
        """
        engine_type = self.catalog.engines[engine]
        return self.build_program_part(
            CountKey("drive-program", engine, f"{size}+{extra_count}"),
            f"{engine} drive program",
            fp=math.ceil(engine_type.fp.get_figure(size) * fp_factor**extra_count),
            level=engine_type.level.get_figure(size) + extra_count,
            fp_path=f"engines.{engine}.fp.{size}",
        )

    @lru_cache(maxsize=CACHE_SIZE)
    def list_fit_out_parts(self, engine: str | None) -> list[Part]:
        """Return the basic fit-out: a starship's if `engine` lets this hull jump."""
        fit_out = self.catalog.fit_out
        is_starship = self.catalog.is_starship(self.hull, engine)
        kind = "starship" if is_starship else "system-ship"
        flat_price = fit_out.starship if is_starship else fit_out.system_ship
        if flat_price is not None:
            name = f"{kind.replace('-', ' ')} fit-out"
            return [self.build_part(CountKey("fit-out", kind), name, flat_price)]
        items = fit_out.of_starship if is_starship else fit_out.of_system_ship
        return [
            self._build_part_with_program(
                # The key omits `kind`, so a refit that changes the kind keeps identical items.
                CountKey("fit-out", code, f"{item.price}+{item.fp}"),
                item.name,
                item.price,
                item.fp,
                item.level,
                f"fit-out.of-{kind}.{code}",
            )
            for code, item in items.items()
        ]

    def build_gear_part(self, gear: Gear, level: int = 0) -> Part:
        """Return one unit of `gear` including its program, whose FP double with each `level`."""
        key = super().build_gear_part(gear, level).id
        price = gear.price * self.total_hull_size if gear.per_hull_size else gear.price
        fp = gear.fp << max(0, level - 1)
        return self._build_part_with_program(key, gear.name, price, fp, level, f"gear.{gear.code}")

    def _build_part_with_program(
        self, key: CountKey, name: str, price: int, fp: int, level: int, table_path: str
    ) -> Part:
        level_text = f"level {level}, " if level else ""
        fp_text = f"{fp} FP" if fp else ""
        return self.build_part(
            key,
            name,
            price + fp * self.catalog.programs.price,
            f"{table_path}.price",
            f"{table_path}.fp",
            detail=level_text + fp_text,
            fp=fp,
        )

    def build_hardware_part(self, item: Equipment, mini: int = 0) -> Part:
        """Return one full-size mount of `item`, without its program. `mini` is ignored."""
        return self.build_scaled_hardware_part(item, 0)

    def build_scaled_hardware_part(
        self, item: Equipment, mini: int, price_factor: int = 1, space_factor: Number = 1
    ) -> Part:
        """Return one mount of `item` at level `mini`, with its price and space scaled."""
        hull_factor = self.total_hull_size if item.per_hull_size else 1
        return self.build_part(
            get_hardware_key(item, mini),
            f"{item.name}, mini {mini}" if mini else item.name,
            item.price * hull_factor * price_factor,
            f"{item.figures_path}.price",
            space=item.space * hull_factor * space_factor,
            space_path=f"{item.figures_path}.space",
        )

    def list_program_parts(self, item: Equipment, mini: int = 0, grade: int = 0) -> list[Part]:
        """Return the base program of `item`, if it needs one. `mini` and `grade` are ignored."""
        if not item.fp:
            return []
        key = CountKey("program", item.code)
        name = f"{item.code} program"
        return [self.build_program_part(key, name, item.fp, item.level, f"{item.figures_path}.fp")]

    @lru_cache(maxsize=CACHE_SIZE)
    def build_round_part(self, item: Equipment) -> Part:
        """Return one round for `item`, without warheads or stowage."""
        return self.build_part(
            CountKey("ammunition", item.code),
            f"{item.code} round",
            item.round_price,
            f"{item.figures_path}.round-price",
        )

    @lru_cache(maxsize=CACHE_SIZE)
    def build_stowage_part(self, item: Equipment) -> Part:
        """Return the space of one stowed round of `item`, as a part with no price."""
        return self.build_part(
            CountKey("stowage", item.code),
            f"{item.code} round, stowage",
            0,
            space=item.round_space,
            space_path=f"{item.figures_path}.round-space",
        )
