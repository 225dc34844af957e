"""The design file schema that the Knight Hawks rule systems share."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field

from sfopt.common.errors import InputError, annotate_field
from sfopt.common.fields import AS_TABLE, Count, Label, Level, Modifier, Positive
from sfopt.common.schema import Schema
from sfopt.core.design import Design
from sfopt.core.request import CarriedCraft
from sfopt.games.knight_hawks.catalog.equipment import Gear, GearCount, Weapon, format_warheads
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.characters import Characters
from sfopt.games.knight_hawks.combatant import UNDAMAGED, Combatant, Damage, Load, Mount
from sfopt.games.knight_hawks.handling import Handling


class Fitting(Schema):
    """A group of identical mounts. `warheads` counts the `rounds` that carry each warhead set."""

    type: Label
    count: Positive = 1
    mini: Level = 0
    grade: Level = 0
    rounds: Count = 0
    warheads: dict[Label, Count] = Field(default_factory=dict)

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        """Interpret a string `data` as one default mount of that type."""
        return {"type": data} if isinstance(data, str) else data


def _split_names(value: object) -> object:
    if isinstance(value, str):
        return [name for name in value.split(",") if name.strip()]
    return value


Fittings = Annotated[tuple[Fitting, ...], Field(max_length=500), BeforeValidator(_split_names)]


class ShipDesign(Design):
    """The keys that every Knight Hawks design has: ADF, MR, hangar, weapons and defenses."""

    synonyms: ClassVar[Mapping[str, str]] = {"hull-size": "hull", "hs": "hull", "carry": "hangar"}

    # If both are omitted, gains and losses are split as evenly as the rules allow.
    adf: Modifier | None = None
    mr: Modifier | None = None
    hangar: CarriedCraft = {}
    weapons: Fittings = ()
    defenses: Fittings = ()
    # The count of each part, or the level of a program.
    outfit: Annotated[dict[Label, GearCount], Field(max_length=200), AS_TABLE] = {}
    # pydantic would copy a plain default for each design.
    damage: Damage = Field(default_factory=lambda: UNDAMAGED)
    party: Characters = ()

    def normalize_names(self, catalog: Catalog) -> Self:
        """Return a copy in which every part, warhead and skill has its name in `catalog`."""
        return self.replace(
            weapons=tuple(_normalize_fitting(fitting, catalog) for fitting in self.weapons),
            defenses=tuple(_normalize_fitting(fitting, catalog) for fitting in self.defenses),
            outfit={gear.code: count for gear, count in self.resolve_gear(catalog).items()},
            party=catalog.normalize_party(self.party),
        )

    def resolve_gear(self, catalog: Catalog) -> dict[Gear, int]:
        """Return the nonzero counts in `outfit`, keyed by their gear in `catalog`."""
        gear_counts: dict[Gear, int] = {}
        for name, count in self.outfit.items():
            with annotate_field("outfit"):
                gear = catalog.find_gear(name)
            gear_counts[gear] = gear_counts.get(gear, 0) + count
        return {gear: count for gear, count in gear_counts.items() if count}

    def to_combatant(self, catalog: Catalog, handling: Handling, *, hp: int, dcr: int) -> Combatant:
        """Return the undamaged combatant, without the armor, engines or cargo of its system.

        `handling` supplies any omitted ADF or MR. Raises `InputError` for an invalid fitting.
        """
        mounts: list[Mount] = []
        loads: list[Load] = []
        for field, fittings in (("weapons", self.weapons), ("defenses", self.defenses)):
            for position, fitting in enumerate(fittings, start=1):
                with annotate_field(f"{field}[{position}]"):
                    item = catalog.find_equipment(fitting.type)
                    mounts.append(Mount(item, fitting.count, fitting.mini, fitting.grade))
                    loads.extend(_iter_loads(fitting, catalog))
        adf, mr = handling.resolve_split(self.adf, self.mr)
        return Combatant(
            name=self.name,
            hull=self.hull,
            hp=hp,
            adf=adf,
            mr=mr,
            dcr=dcr,
            mounts=tuple(mounts),
            loads=tuple(loads),
            hangar={hull: count for hull, count in self.hangar.items() if count},
            outfit=self.resolve_gear(catalog),
            party=catalog.normalize_party(self.party),
        )


def _normalize_fitting(fitting: Fitting, catalog: Catalog) -> Fitting:
    warhead_counts: dict[str, int] = {}
    for names, count in fitting.warheads.items():
        codes = format_warheads(catalog.find_warheads(names))
        warhead_counts[codes] = warhead_counts.get(codes, 0) + count
    return fitting.replace(type=catalog.find_equipment(fitting.type).code, warheads=warhead_counts)


def _iter_loads(fitting: Fitting, catalog: Catalog) -> Iterator[Load]:
    """Yield the rounds of `fitting`: those without warheads first, then each warhead set."""
    item = catalog.find_equipment(fitting.type)
    if (fitting.rounds or fitting.warheads) and not item.is_launcher:
        raise InputError(
            f"{item.code} takes no rounds or warheads; use 'count' for the number of mounts"
        )
    warhead_round_count = sum(fitting.warheads.values())
    if warhead_round_count > fitting.rounds:
        raise InputError(
            f"has warheads for {warhead_round_count} rounds, but 'rounds' is {fitting.rounds};"
            " remove some warheads first"
        )
    if fitting.rounds > warhead_round_count:
        yield Load(item, fitting.rounds - warhead_round_count)
    for names, count in fitting.warheads.items():
        warheads = catalog.find_warheads(names)
        if count:
            yield Load(item, count, warheads)


def build_fittings(mounts: Iterable[Mount], loads: Iterable[Load]) -> dict[str, list[Fitting]]:
    """Return the design fields `weapons` and `defenses` for `mounts` and `loads`.

    All rounds of a launcher type are assigned to its first mount.
    """
    fittings: dict[str, list[Fitting]] = {"weapons": [], "defenses": []}
    unassigned_loads = list(loads)
    for mount in mounts:
        mount_loads = [load for load in unassigned_loads if load.item is mount.item]
        unassigned_loads = [load for load in unassigned_loads if load.item is not mount.item]
        fitting = Fitting(
            type=mount.item.code,
            count=mount.count,
            mini=mount.mini,
            grade=mount.grade,
            rounds=sum(load.count for load in mount_loads),
            warheads={
                format_warheads(load.warheads): load.count for load in mount_loads if load.warheads
            },
        )
        fittings["weapons" if isinstance(mount.item, Weapon) else "defenses"].append(fitting)
    return fittings
