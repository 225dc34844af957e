"""A ship's combat statistics, whether from a design, an official ship or a parsed stat block."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple

from sfopt.common.fields import Count, Positive
from sfopt.common.schema import Schema
from sfopt.core.quantities import CountKey
from sfopt.core.request import PartCounts
from sfopt.games.knight_hawks.catalog.equipment import Defense, Equipment, Gear, Warhead, Weapon
from sfopt.games.knight_hawks.characters import Character
from sfopt.games.knight_hawks.count_keys import (
    get_carried_craft_key,
    get_gear_key,
    get_grade_key,
    get_mounts_key,
    list_round_keys,
)

FIGHTER_HULL = 1


@dataclass(frozen=True)
class Mount:
    """`count` mounts of one weapon or defense, at one miniaturization level and program grade."""

    item: Equipment
    count: int = 1
    mini: int = 0
    grade: int = 0


@dataclass(frozen=True)
class Load:
    """`count` identical rounds, shared by all launchers of type `item`."""

    item: Equipment
    count: int
    warheads: tuple[Warhead, ...] = ()


class WeaponLoadout(NamedTuple):
    """A ship's weapon mounts and their rounds, which fully determine its attack."""

    mounts: tuple[Mount, ...]
    loads: tuple[Load, ...]

    @property
    def bare_combatant(self) -> "Combatant":
        """A combatant with only these mounts and loads."""
        return Combatant("", None, 0, 0, 0, 0, 0, self.mounts, self.loads)


class EngineGroup(NamedTuple):
    """A group of identical engines. A stat block may omit their number, type or size."""

    number: int | None = None
    type: str = ""
    size: str = ""


class CrewEffects(NamedTuple):
    """What a pilot and an engineer add to a ship in battle. All but `dcr` are percentage points."""

    evasion: int = 0
    extra_turn_chance: int = 0
    dcr: int = 0
    breakup_reduction: int = 0


class Damage(Schema):
    """A ship's damage state. Each figure is the remaining value; an omitted one is undamaged."""

    synonyms: ClassVar[Mapping[str, str]] = {"hull-points": "hp", "rounds-spent": "spent"}

    hp: Positive | None = None
    armor: Count | None = None
    adf: Count | None = None
    mr: Count | None = None
    # Counts of mounts and of rounds, by equipment code.
    knocked_out: PartCounts = {}
    spent: PartCounts = {}


UNDAMAGED = Damage.model_construct()


@dataclass(frozen=True)
class Combatant:
    """A ship's figures, weapons, defenses and rounds: the input to scores and battles."""

    name: str
    hull: int | None
    hp: int
    adf: int
    mr: int
    dcr: int
    armor: int = 0
    mounts: tuple[Mount, ...] = ()
    loads: tuple[Load, ...] = ()
    # The number of craft that it can carry, by hull size.
    hangar: Mapping[int, int] = field(default_factory=dict)
    # The remaining fields are empty if unknown. The primary engine type is first in `drive`.
    drive: tuple[EngineGroup, ...] = ()
    hull_type: str = ""
    cargo: int | None = None
    stealth: str = ""
    # The selected gear, without automatic gear. A program's count is its level.
    outfit: Mapping[Gear, int] = field(default_factory=dict)
    # All other fields hold undamaged values.
    damage: Damage = field(default_factory=lambda: UNDAMAGED)
    party: tuple[Character, ...] = ()
    crew_effects: CrewEffects = field(default_factory=CrewEffects)

    @property
    def engine_type(self) -> str:
        """The primary engine type, or "" if unknown."""
        return self.drive[0].type if self.drive else ""

    @property
    def engine_count(self) -> int | None:
        """The total number of engines, or None if unknown."""
        counts = [group.number for group in self.drive if group.number is not None]
        return sum(counts) if counts and len(counts) == len(self.drive) else None

    @property
    def is_robotic(self) -> bool:
        """Whether robots replace the enlisted crew."""
        return self.hull_type == "robotic"

    @property
    def is_station(self) -> bool:
        """Whether ADF and MR are both 0, which defines a station."""
        return self.adf == 0 and self.mr == 0

    @property
    def is_fighter(self) -> bool:
        """Whether it has a fighter's hull size and is neither a station nor a carrier."""
        return self.hull == FIGHTER_HULL and not (self.is_station or self.fighter_bay_count)

    @property
    def fighter_bay_count(self) -> int:
        """The number of fighters that the hangar holds."""
        return self.hangar.get(FIGHTER_HULL, 0)

    @property
    def hp_with_armor(self) -> int:
        """Hull points plus armor. Armor absorbs half of each hit, so it counts only up to `hp`."""
        return max(0, self.hp) + min(self.armor, max(0, self.hp))

    @cached_property
    def weapons(self) -> tuple[Weapon, ...]:
        """The distinct weapon types, in mount order."""
        items = (mount.item for mount in self.mounts if isinstance(mount.item, Weapon))
        return tuple(dict.fromkeys(items))

    @cached_property
    def defenses(self) -> tuple[Defense, ...]:
        """The distinct defense types, in mount order."""
        items = (mount.item for mount in self.mounts if isinstance(mount.item, Defense))
        return tuple(dict.fromkeys(items))

    @property
    def equipment(self) -> tuple[Equipment, ...]:
        """The distinct weapon types, followed by the distinct defense types."""
        return (*self.weapons, *self.defenses)

    @cached_property
    def weapon_loadout(self) -> WeaponLoadout:
        """The mounts and loads of the weapons only."""
        return WeaponLoadout(
            tuple(mount for mount in self.mounts if isinstance(mount.item, Weapon)),
            tuple(load for load in self.loads if isinstance(load.item, Weapon)),
        )

    def get_remaining(self, figure: str) -> int:
        """Return the value of `figure` ("hp", "armor", "adf" or "mr") after damage."""
        remaining = getattr(self.damage, figure)
        return int(getattr(self, figure) if remaining is None else remaining)

    def count_provided(self, resource: str) -> int:
        """Return the amount of `resource`, such as "passengers", that the outfit provides."""
        return sum_provided(self.outfit, resource)

    def count_mounts(self, item: Equipment) -> int:
        """Return the number of mounts of `item`, over all levels and grades."""
        return sum(mount.count for mount in self.mounts if mount.item.code == item.code)

    def count_rounds(self, item: Equipment) -> int:
        """Return the number of rounds for the launcher `item`, with or without warheads."""
        return sum(load.count for load in self.loads if load.item.code == item.code)

    def count_rounds_of_kind(self, kind: str) -> int:
        """Return the number of rounds for all launchers of `kind`, such as "interceptor"."""
        return sum(load.count for load in self.loads if load.item.kind == kind)

    def compute_counts(self) -> Counter[CountKey]:
        """Return the counts of carried craft, gear, mounts and rounds, by count key."""
        counts = Counter(
            {get_carried_craft_key(hull): count for hull, count in self.hangar.items()}
        )
        counts.update({get_gear_key(gear): count for gear, count in self.outfit.items()})
        for mount in self.mounts:
            counts[get_mounts_key(mount.item)] += mount.count
            if mount.grade:
                counts[get_grade_key(mount.item, mount.grade)] += mount.count
        for load in self.loads:
            counts.update(dict.fromkeys(list_round_keys(load.item, load.warheads), load.count))
        return counts


def sum_provided(gear_counts: Mapping[Gear, int], resource: str) -> int:
    """Return the total amount of `resource` that the gear in `gear_counts` provides."""
    return sum(gear.provides.get(resource, 0) * count for gear, count in gear_counts.items())


def format_craft_name(hull: int) -> str:
    """Return the display name of a carried craft of size `hull`."""
    return "fighter" if hull == FIGHTER_HULL else f"HS {hull} craft"
