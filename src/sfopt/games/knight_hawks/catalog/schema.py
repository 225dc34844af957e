"""The schema of the figures that the Knight Hawks systems share."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeVar

from pydantic import Field, field_validator, model_validator

from sfopt.common.errors import InputError, annotate_field
from sfopt.common.fields import (
    AS_INTEGER,
    Count,
    Figure,
    Label,
    Labels,
    Percent,
    Positive,
    Price,
    build_choice_validator,
)
from sfopt.common.names import (
    build_unknown_name_error,
    lookup_name,
    normalize_name,
    pluralize_name,
    quote_value,
    resolve_name,
)
from sfopt.common.schema import Schema
from sfopt.games.knight_hawks.catalog.combat import (
    BattleFigures,
    CombatRules,
    DamageEffect,
    RatingFigures,
)
from sfopt.games.knight_hawks.catalog.equipment import (
    CARGO,
    UNDEFENDED,
    ComputerRules,
    CrewRules,
    Defense,
    Equipment,
    FitOut,
    Gear,
    PrizeRules,
    RepairPercentages,
    RunningCostRates,
    StewardRatios,
    Warhead,
    Weapon,
)
from sfopt.games.knight_hawks.characters import Character

if TYPE_CHECKING:
    from sfopt.games.knight_hawks.catalog.crew import CrewFigures

FIGHTER = "fighter"
# The size of each cache of prices or scores, which all checks and models share.
CACHE_SIZE = 4096
ENGINE_SIZES = ("A", "B", "C")
HandlingPoints = Annotated[int, Field(ge=0, le=20), AS_INTEGER]
HullSize = Annotated[int, Field(ge=1, le=40), AS_INTEGER]
PartT = TypeVar("PartT", bound=Equipment | Warhead | Gear)


class HullFormulas(Schema):
    """The price, hull points and DCR for each hull size, and the DCR that every hull adds."""

    price: Price
    hp: Annotated[int, Field(ge=1, le=100), AS_INTEGER]
    dcr: Percent
    dcr_base: Count


class HullRow(Schema):
    """One hull size's row of the hull table: the size and number of engines, ADF and MR."""

    engine_size: Annotated[str, build_choice_validator(*ENGINE_SIZES)]
    engines: Annotated[int, Field(ge=1, le=20), AS_INTEGER]
    base_engines: Annotated[int, Field(ge=1, le=20), AS_INTEGER]
    adf: HandlingPoints
    mr: HandlingPoints


class EngineSizeFigures(Schema):
    """One figure for each of the engine sizes A, B and C."""

    a: Price
    b: Price
    c: Price

    def get_figure(self, size: str) -> int:
        """Return the figure for `size`, which is "A", "B" or "C"."""
        return int(getattr(self, size.lower()))


class EngineType(Schema):
    """A type of engine, with its price and its drive program's FP and level at each size."""

    price: EngineSizeFigures
    fp: EngineSizeFigures
    level: EngineSizeFigures
    low_thrust: bool = False
    jumps: bool = True


class ProgramRules(Schema):
    """The price of one function point, and the percent to hit that each program grade adds."""

    price: Price
    grade_bonus: Annotated[int, Field(ge=1, le=100), AS_INTEGER]


class EngagementFigures(Schema):
    """What the scores assume: each turn's range, the target's defenses and the attacker."""

    ranges: Annotated[tuple[Percent, ...], Field(min_length=1, max_length=30)]
    target: Labels
    attacker: Label
    hull_points_per_icm: Positive


class OfficialShip(Schema):
    """A ship as the Knight Hawks book prints it, with a fan's total for its price if known."""

    name: Label
    aliases: Labels = ()
    hull: HullSize | None = None
    hp: Positive
    adf: HandlingPoints
    mr: HandlingPoints
    dcr: Count
    fit: dict[str, Count]
    factions: Labels = ()
    price: Price = 0


class OfficialFleet(Schema):
    """An official fleet, as a count of each official ship."""

    name: Label
    aliases: Labels = ()
    faction: Label
    ships: dict[Label, Count]


class RefitPercentages(Schema):
    """The installation surcharge and the resale value, as percentages of a part's price."""

    surcharge: Figure
    resale: Percent


class Catalog(Schema):
    """The hulls, parts, combat rules and official ships that the Knight Hawks systems share."""

    hull: HullFormulas
    hulls: dict[HullSize, HullRow]
    engines: Annotated[dict[Label, EngineType], Field(max_length=10)]
    fit_out: FitOut
    programs: ProgramRules
    weapons: Annotated[dict[str, Weapon], Field(max_length=200)]
    defenses: Annotated[dict[str, Defense], Field(max_length=10)]
    warheads: Annotated[dict[Label, Warhead], Field(max_length=12)]
    gear: Annotated[dict[Label, Gear], Field(max_length=200)]
    computer: ComputerRules
    hands: CrewRules
    # `crew_figures` validates this on first use, which most commands never reach.
    crew: dict[str, Any]
    stewards: StewardRatios
    running: RunningCostRates
    repair: RepairPercentages
    prize: PrizeRules
    refit: RefitPercentages
    combat: CombatRules
    battle: BattleFigures
    engagement: EngagementFigures
    rating: RatingFigures
    official: dict[Label, OfficialShip]
    forces: dict[Label, OfficialFleet]

    @field_validator("weapons", "defenses", "warheads", "gear", mode="after")
    @classmethod
    def _assign_codes(cls, table: dict[str, Any]) -> dict[str, Any]:
        for code, item in table.items():
            if isinstance(item, Equipment) and not re.fullmatch(r"[A-Za-z][A-Za-z0-9]{0,7}", code):
                raise InputError(
                    f"the code {quote_value(code)} must be a letter, then up to 7 letters or digits"
                )
        return {code: item.replace(code=code) for code, item in table.items()}

    @model_validator(mode="after")
    def _resolve_references(self) -> Self:
        """Normalize the defense codes in the weapons, and validate names and cross-references."""
        for code, weapon in self.weapons.items():
            with annotate_field(weapon.figures_path):
                self.weapons[code] = self._with_defense_codes(weapon)
        equipment_names = self._collect_equipment_names()
        self._validate_gear(equipment_names | set(map(normalize_name, self.warheads_by_name)))
        self._validate_score_references()
        self._validate_official_references()
        return self

    def _with_defense_codes(self, weapon: Weapon) -> Weapon:
        """Return `weapon` with each defense that it refers to spelled as its code."""

        def resolve_columns(row: Mapping[str, int]) -> dict[str, int]:
            columns = [UNDEFENDED, *self.defenses]
            return {resolve_name(name, columns, "defense"): chance for name, chance in row.items()}

        def resolve_codes(names: Iterable[str]) -> tuple[str, ...]:
            return tuple(resolve_name(name, self.defenses, "defense") for name in names)

        chances = resolve_columns(weapon.chance)
        if weapon.kind != "tool" and UNDEFENDED not in chances:
            raise InputError("needs chance.none, its chance to hit a ship with no defense")
        return weapon.replace(
            chance=chances,
            gunner_chance=resolve_columns(weapon.gunner_chance),
            halved_by=resolve_codes(weapon.halved_by),
            drawn_by=resolve_codes(weapon.drawn_by),
        )

    def _collect_equipment_names(self) -> set[str]:
        """Return the normalized names of the equipment, or raise `InputError` for a duplicate."""
        owners: dict[str, Equipment] = {}
        for item in self.equipment:
            for name in (item.code, item.name, *item.aliases):
                if owners.setdefault(normalize_name(name), item) is not item:
                    raise _build_duplicate_name_error(name, item.figures_path)
        return set(owners)

    def _validate_gear(self, reserved_names: set[str]) -> None:
        resources = {CARGO, *(name for gear in self.gear.values() for name in gear.provides)}
        for code, gear in self.gear.items():
            path = f"gear.{code}"
            if normalize_name(code) in reserved_names:
                raise _build_duplicate_name_error(code, path)
            with annotate_field(path):
                _validate_names(gear.needs, resources, "resource")
                if gear.automatic and (len(gear.provides) != 1 or gear.needs.keys() - {CARGO}):
                    raise InputError(
                        "an automatic part must provide exactly 1 resource, and may need only cargo"
                    )

    def _validate_score_references(self) -> None:
        with annotate_field("engagement"):
            resolve_name(self.engagement.attacker, self.official, "official ship")
            for code in self.engagement.target:
                resolve_name(code, self.defenses, "defense")
        with annotate_field("rating.targets"):
            _validate_names(self.rating.targets, self.defenses, "code")
        with annotate_field("rating.threats"):
            _validate_names(self.rating.threats, self.weapons, "code")

    def _validate_official_references(self) -> None:
        for key, ship in self.official.items():
            with annotate_field(f"official.{key}.fit"):
                for name in ship.fit.keys() - {FIGHTER}:
                    self.find_equipment(name)
        for key, fleet in self.forces.items():
            with annotate_field(f"forces.{key}"):
                _validate_names(fleet.ships, self.official, "official ship")

    @cached_property
    def crew_figures(self) -> "CrewFigures":
        """The figures for characters and crews. Raises `InputError` if they are invalid."""
        from sfopt.games.knight_hawks.catalog.crew import CrewFigures

        with annotate_field("crew"):
            return CrewFigures.read(self.crew)

    def normalize_party(self, party: tuple[Character, ...]) -> tuple[Character, ...]:
        """Return `party` with canonical names. Raises `InputError` if a character is invalid."""
        return self.crew_figures.normalize_party(party) if party else ()

    @property
    def equipment(self) -> list[Equipment]:
        """All weapons and then all defenses, regardless of which rule systems offer them."""
        return [*self.weapons.values(), *self.defenses.values()]

    @cached_property
    def equipment_by_name(self) -> dict[str, Equipment]:
        """The weapons and defenses by code, name, alias and plural."""
        return _build_name_index(self.equipment)

    @cached_property
    def warheads_by_name(self) -> dict[str, Warhead]:
        """The warheads by code, name, alias and plural."""
        return _build_name_index(self.warheads.values())

    def find_equipment(self, name: str) -> Equipment:
        """Return the weapon or defense whose code or name is `name`, or raise `InputError`."""
        index = self.equipment_by_name
        return index.get(name) or lookup_name(name, index, "weapon or defense")

    def find_warheads(self, names: str) -> tuple[Warhead, ...]:
        """Return the warheads in `names`, such as "guidance+oversized", in catalog order."""
        index = self.warheads_by_name
        warheads = [lookup_name(name, index, "warhead") for name in names.split("+")]
        codes = list(self.warheads)
        return tuple(sorted(warheads, key=lambda warhead: codes.index(warhead.code)))

    @cached_property
    def gear_by_name(self) -> dict[str, Gear]:
        """The gear that is not automatic, by code, name, alias and plural."""
        return _build_name_index(gear for gear in self.gear.values() if not gear.automatic)

    @cached_property
    def automatic_gear(self) -> dict[str, list[Gear]]:
        """The automatic parts that provide each resource, smallest first."""
        providers: dict[str, list[Gear]] = {}
        automatic_parts = [gear for gear in self.gear.values() if gear.automatic]
        for gear in sorted(automatic_parts, key=lambda gear: sum(gear.provides.values())):
            for resource in gear.provides:
                providers.setdefault(resource, []).append(gear)
        return providers

    def find_gear(self, name: str) -> Gear:
        """Return the gear whose code or name is `name`, or raise `InputError`."""
        index = self.gear_by_name
        return index.get(name) or lookup_name(name, index, "part of an outfit")

    def is_starship(self, hull: int, engine: str | None) -> bool:
        """Return whether hull size `hull` with engine type `engine` can jump between stars."""
        can_jump = engine is not None and (engine not in self.engines or self.engines[engine].jumps)
        return can_jump and hull > self.fit_out.largest_system_ship

    def get_min_flight_crew(self, hull: int, engine: str | None) -> int:
        """Return the minimum crew to fly hull size `hull` with `engine`, excluding gunners."""
        if not self.is_starship(hull, engine):
            return 1
        return self.hands.starship if hull > self.hands.largest_small else self.hands.small_starship

    def normalize_engine_counts(self, counts: Mapping[str, int]) -> dict[str, int]:
        """Return `counts` with each engine type in the catalog's spelling."""
        return {resolve_name(name, self.engines, "engine"): count for name, count in counts.items()}

    def validate_hull_coverage(self, path: str, table: Mapping[int, object]) -> None:
        """Raise an `InputError` for the field `path` if `table` lacks a hull size."""
        if missing := self.hulls.keys() - table.keys():
            raise InputError(f"has no figure for hull size {min(missing)}", field=path)

    def compute_base_dcr(self, hull: int) -> int:
        """Return the base game's damage control rating for hull size `hull`."""
        return self.hull.dcr * hull + self.hull.dcr_base

    def list_knockout_codes(
        self, effect: DamageEffect, extra_weapons: Iterable[Weapon] = ()
    ) -> list[str]:
        """Return the codes that the damage table row `effect` knocks out, in order of priority.

        A beam or rocket that no row lists, such as a house-ruled one, is last in each weapon row.
        `extra_weapons` are the weapons in play that come from other house rules.
        """
        weapons = {weapon.code: weapon for weapon in extra_weapons} | self.weapons
        if not any(code in weapons for code in effect.knocks_out):
            return list(effect.knocks_out)
        listed_codes = {code for row in self.combat.damage_table for code in row.knocks_out}
        unlisted_codes = sorted(
            code
            for code, weapon in weapons.items()
            if weapon.kind in ("beam", "rocket") and code not in listed_codes
        )
        return [*effect.knocks_out, *unlisted_codes]

    def infer_hull_size(self, hull: int | None, hp: int) -> int:
        """Return the catalog's hull size nearest to `hull`, or to that of `hp` if it is None."""
        if hull in self.hulls:
            return hull
        estimate = hull or hp // self.hull.hp
        return min(self.hulls, key=lambda size: abs(size - estimate))


def _build_name_index(parts: Iterable[PartT]) -> dict[str, PartT]:
    """Return `parts` by code, name, alias and plural."""
    parts = list(parts)
    by_code = {part.code: part for part in parts}
    by_name = {name: part for part in parts for name in (part.name, *part.aliases)}
    by_plural = {pluralize_name(name): part for name, part in by_name.items()}
    return by_code | by_name | by_plural


def _validate_names(names: Iterable[str], valid_names: Collection[str], kind: str) -> None:
    """Raise `InputError` if any of `names` is not exactly one of `valid_names`."""
    if unknown_names := set(names).difference(valid_names):
        raise build_unknown_name_error(min(unknown_names), valid_names, kind)


def _build_duplicate_name_error(name: str, path: str) -> InputError:
    return InputError(f"{quote_value(name)} already names another part", field=path)
