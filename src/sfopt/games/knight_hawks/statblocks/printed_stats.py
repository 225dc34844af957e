"""The figures of a ship that is known only by its stat block, official or pasted."""

from dataclasses import dataclass, replace

from sfopt.common.names import normalize_name
from sfopt.games.knight_hawks.catalog.schema import FIGHTER, Catalog
from sfopt.games.knight_hawks.combatant import (
    FIGHTER_HULL,
    Combatant,
    Load,
    Mount,
    format_craft_name,
)
from sfopt.games.knight_hawks.count_keys import get_units_key


@dataclass(frozen=True)
class PrintedStats:
    """A printed ship. `ship` has defaults filled in; `stated_figures` has only what was printed."""

    ship: Combatant
    stated_figures: dict[str, int]
    hull_source: str = ""
    # The class's key in the catalog, for an official ship.
    official_key: str = ""
    # The fragments of its text that the reader skipped.
    ignored_text: tuple[str, ...] = ()

    def count_equipment(self) -> dict[str, int]:
        """Return the count of each code and carried craft, as a stat block states it."""
        counts = self.ship.compute_counts()
        items = {mount.item.code: counts[get_units_key(mount.item)] for mount in self.ship.mounts}
        return items | {format_craft_name(hull): count for hull, count in self.ship.hangar.items()}

    def with_catalog(self, catalog: Catalog) -> "PrintedStats":
        """Return the same ship with the figures that `catalog` gives its parts."""
        ship = self.ship
        mounts = tuple(
            replace(mount, item=catalog.find_equipment(mount.item.code)) for mount in ship.mounts
        )
        loads = tuple(
            Load(
                catalog.find_equipment(load.item.code),
                load.count,
                tuple(catalog.warheads[warhead.code] for warhead in load.warheads),
            )
            for load in ship.loads
        )
        outfit = {catalog.gear[gear.code]: count for gear, count in ship.outfit.items()}
        return replace(self, ship=replace(ship, mounts=mounts, loads=loads, outfit=outfit))


def build_official_printed_ship(catalog: Catalog, key: str) -> PrintedStats:
    """Return the official ship with `key` in `catalog`."""
    official = catalog.official[key]
    fit = {name: count for name, count in official.fit.items() if count}
    fighter_count = fit.pop(FIGHTER, 0)
    items = {catalog.find_equipment(name): count for name, count in fit.items()}
    ship = Combatant(
        official.name,
        official.hull,
        official.hp,
        official.adf,
        official.mr,
        official.dcr,
        mounts=tuple(
            Mount(item, 1 if item.is_launcher else count) for item, count in items.items()
        ),
        loads=tuple(Load(item, count) for item, count in items.items() if item.is_launcher),
        hangar={FIGHTER_HULL: fighter_count} if fighter_count else {},
    )
    figures = {"hp": official.hp, "adf": official.adf, "mr": official.mr, "dcr": official.dcr}
    if official.hull:
        figures["hull"] = official.hull
    return PrintedStats(ship, figures, official_key=key)


def index_official_ship_names(catalog: Catalog) -> dict[str, str]:
    """Return the key of each official class in `catalog`, by key and alias."""
    names = {name: key for key, ship in catalog.official.items() for name in ship.aliases}
    return {key: key for key in catalog.official} | names


def index_official_fleet_names(catalog: Catalog) -> dict[str, str]:
    """Return the key of each Second Sathar War fleet in `catalog`, by key and alias."""
    return {name: key for key, fleet in catalog.forces.items() for name in (key, *fleet.aliases)}


def find_official_class(catalog: Catalog, title: str) -> str | None:
    """Return the key of the official class in `title`, or None unless it names exactly one."""
    words = "".join(character if character.isalnum() else " " for character in title)
    slug = f"-{normalize_name(words)}-"
    matches = [key for key, ship in catalog.official.items() if ship.hull and f"-{key}-" in slug]
    return matches[0] if len(matches) == 1 else None
