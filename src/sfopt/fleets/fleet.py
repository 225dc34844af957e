"""The `Fleet` and `Encounter` types, and the generation limits from models/fleets.toml."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import chain, count
from typing import TYPE_CHECKING, Any, NamedTuple

from sfopt.common.errors import InputError
from sfopt.common.fields import append_number, validate_label
from sfopt.common.resources import MODELS_DIRECTORY, load_bundled_toml
from sfopt.fleets.doctrine import Doctrine
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.shared_rules import SharedRules, get_default_rulebook
from sfopt.games.ships import MAX_SHIP_COUNT, FleetMembership, KnightHawksShip, PrintedShip
from sfopt.games.sides import compute_strength, group_by_class, resolve_seed

if TYPE_CHECKING:
    from sfopt.battles.odds import Odds

DEFAULT_FACTION = "upf"
DEFAULT_FLEET_NAME = "Fleet"
REFITTED_SUFFIX = ", refitted"
FIGHTER_BASE_NOTE = "Any fighters that have no bay fly from a base off the map."

# The file states percentages.
_FLEET_FIGURES = load_bundled_toml(MODELS_DIRECTORY / "fleets.toml")
MIN_SPENT_FRACTION = Fraction(_FLEET_FIGURES["least-spent"], 100)
MAX_CLASS_COST_SHARE = Fraction(_FLEET_FIGURES["largest-share"], 100)
MIN_COMBAT_RATIO = Fraction(_FLEET_FIGURES["combat"]["least"], 100)
MAX_COMBAT_RATIO = Fraction(_FLEET_FIGURES["combat"]["most"], 100)
MIN_ENCOUNTER_COMBAT_RATIO = Fraction(_FLEET_FIGURES["combat"]["weakest"], 100)
WIN_RATES_BY_DIFFICULTY: dict[str, float] = {
    name: percent / 100 for name, percent in _FLEET_FIGURES["difficulties"].items()
}


class Matchup(NamedTuple):
    """The simulated result of a fleet against its party, which is the first side in `odds`."""

    party_strength: Fraction
    # Empty if the request specified a risk.
    difficulty: str
    odds: "Odds"


@dataclass(frozen=True)
class Encounter:
    """The party and scenario table that a fleet was generated for, and any known odds."""

    party: tuple[KnightHawksShip, ...]
    scenario: Mapping[str, Any]
    endings: Mapping[str, float] = field(default_factory=dict)
    risk: float | None = None
    # The name of the ship whose own risk was requested, if any.
    protect: str = ""
    # The share of the battles in which the ship at `protected_index` is lost.
    protected_risk: float | None = None

    @property
    def protected_index(self) -> int | None:
        """The index of the ship called `protect`, or else of the first with characters aboard."""
        named = (index for index, ship in enumerate(self.party) if ship.name == self.protect)
        crewed = (index for index, ship in enumerate(self.party) if ship.has_party)
        return next(chain(named, crewed), None)

    @property
    def protected_name(self) -> str:
        """The name of the ship at `protected_index`, or blank if there is none."""
        return "" if self.protected_index is None else self.party[self.protected_index].name

    def with_odds(self, odds: "Odds") -> "Encounter":
        """Return a copy with the figures of `odds`, in which the party is the first side."""
        index = self.protected_index
        protected_risk = None if index is None else compute_ship_risk(odds, index)
        return replace(
            self, endings=odds.shares_of_endings, risk=odds.risk, protected_risk=protected_risk
        )

    def without_odds(self) -> "Encounter":
        """Return a copy whose odds are unknown."""
        return Encounter(self.party, self.scenario, protect=self.protect)

    @property
    def party_quality(self) -> str:
        """The crew quality that all the party's ships share, or else blank."""
        qualities = {ship.fleet.quality if ship.fleet else "" for ship in self.party}
        return qualities.pop() if len(qualities) == 1 else ""

    @property
    def nearest_difficulty(self) -> str | None:
        """The difficulty that is nearest to the party's win rate, or None if that is unknown."""
        win_rate = self.endings.get("won")
        if win_rate is None:
            return None
        return min(
            WIN_RATES_BY_DIFFICULTY, key=lambda name: abs(WIN_RATES_BY_DIFFICULTY[name] - win_rate)
        )


@dataclass(frozen=True)
class Fleet:
    """Named ships of one faction. If the request was infeasible it has none; `notes` says why."""

    name: str
    rulebook: KnightHawks[Any]
    faction: str
    seed: int
    budget: Fraction | None
    ships: tuple[KnightHawksShip, ...] = ()
    matchup: Matchup | None = None
    notes: tuple[str, ...] = ()
    # The requested crew quality, if any.
    quality: str = ""
    encounter: Encounter | None = None
    # The requested maximum miniaturization level, which overrides the doctrine's.
    mini: int | None = None
    # Whether uniform mounts were requested, or None for each role's default.
    uniform: bool | None = None
    # The faction's doctrine, unless it is a bundled one. Its house rules are in `rulebook`.
    doctrine: Doctrine | None = None
    # Whether the clock expired before its search or its odds were complete.
    is_stopped: bool = False

    @property
    def cost(self) -> Fraction:
        """The total price of the ships, in the rule system's credits or points."""
        return sum((ship.cost for ship in self.ships), Fraction(0))

    @property
    def strength(self) -> Fraction:
        """The sum of the ships' combat scores."""
        return compute_strength(self.ships)

    @property
    def unspent_budget(self) -> Fraction | None:
        """The remainder of the budget, or None if there is no budget."""
        return None if self.budget is None else max(Fraction(0), self.budget - self.cost)

    @property
    def membership(self) -> FleetMembership:
        """The fleet attributes that each of its ships stores."""
        return FleetMembership(self.name, self.faction, self.seed, self.quality, self.doctrine)

    @property
    def excess_fighter_count(self) -> int:
        """The number of fighters in excess of the fleet's bays."""
        fighter_count = sum(ship.combatant.is_fighter for ship in self.ships)
        bay_count = sum(ship.combatant.fighter_bay_count for ship in self.ships)
        return max(0, fighter_count - bay_count)

    def with_notes(self, *notes: str) -> "Fleet":
        """Return a copy with `notes` appended."""
        return replace(self, notes=(*self.notes, *notes))

    def with_matchup(self, matchup: Matchup) -> "Fleet":
        """Return a copy with `matchup`, whose odds are also stored in the encounter."""
        assert self.encounter
        return replace(self, matchup=matchup, encounter=self.encounter.with_odds(matchup.odds))

    def with_ships(self, ships: Iterable[KnightHawksShip]) -> "Fleet":
        """Return a copy with `ships` and no odds. Any budget is raised to cover their cost."""
        members = tuple(replace(ship, fleet=self.membership) for ship in ships)
        fleet = replace(self.without_odds(), ships=members)
        if self.budget:
            return replace(fleet, budget=max(self.budget, fleet.cost))
        return fleet

    def with_replaced_ship(self, name: str, new_ship: KnightHawksShip) -> "Fleet":
        """Return a copy in which `new_ship` replaces the ship called `name`."""
        return self.with_ships(new_ship if ship.name == name else ship for ship in self.ships)

    def with_updated_ship(self, name: str, updated_ship: KnightHawksShip) -> "Fleet":
        """Return a copy in which the ship `name` is refitted or repaired as `updated_ship`.

        The ship keeps its name and role. Any budget is raised to cover its cost.
        """
        (old_ship,) = (ship for ship in self.ships if ship.name == name)
        new_ship = replace(
            updated_ship,
            name=name,
            ship_class=old_ship.ship_class,
            role=old_ship.role,
            base_name=old_ship.base_name,
            crew_key=old_ship.crew_key,
        )
        if new_ship.bill != old_ship.bill:
            # Truncated so that the class name with its suffix is a valid label.
            base_class = old_ship.ship_class[:180].removesuffix(REFITTED_SUFFIX)
            new_ship = replace(new_ship, ship_class=base_class + REFITTED_SUFFIX)
        return self.with_replaced_ship(name, new_ship)

    def with_added_ships(self, ships: Iterable[KnightHawksShip]) -> "Fleet":
        """Return a copy with `ships` appended, each numbered if its name is in use.

        Raises `InputError` if the total exceeds `MAX_SHIP_COUNT`.
        """
        members = list(self.ships)
        used_names = {ship.name for ship in self.ships}
        for ship in ships:
            names = chain([ship.name], (append_number(ship.name, number) for number in count(2)))
            name = next(name for name in names if name not in used_names)
            used_names.add(name)
            members.append(replace(ship, name=name, ship_class=ship.ship_class or ship.name))
        if len(members) > MAX_SHIP_COUNT:
            raise InputError(f"a fleet has at most {MAX_SHIP_COUNT:,} ships, not {len(members):,}")
        return self.with_ships(members)

    def with_renamed_ship(self, name: str, new_name: str) -> "Fleet":
        """Return a copy with the ship `name` renamed to `new_name`.

        Raises `InputError` if `new_name` is empty or another ship has it.
        """
        new_name = validate_label(new_name)
        if not new_name:
            raise InputError("the ship name must not be empty")
        if new_name != name and any(ship.name == new_name for ship in self.ships):
            raise InputError(f"another ship is called {new_name}")

        def rename_ship(ship: KnightHawksShip) -> KnightHawksShip:
            crew_key = ship.crew_key or name
            return replace(ship, name=new_name, crew_key="" if crew_key == new_name else crew_key)

        ships = (rename_ship(ship) if ship.name == name else ship for ship in self.ships)
        return replace(self, ships=tuple(ships))

    def without_odds(self) -> "Fleet":
        """Return a copy with no odds against its party."""
        encounter = self.encounter and self.encounter.without_odds()
        return replace(self, matchup=None, encounter=encounter, is_stopped=False)

    def with_crew_quality(self, quality: str) -> "Fleet":
        """Return a copy with crews of `quality`, and no odds. "" is the book's table."""
        return replace(self, quality=quality).with_ships(self.ships)

    def with_party_quality(self, quality: str) -> "Fleet":
        """Return a copy in which any party has crews of `quality`, and with no odds."""
        if not self.encounter:
            return self
        party = assign_crew_quality(self.encounter.party, quality)
        encounter = replace(self.encounter.without_odds(), party=party)
        return replace(self, matchup=None, encounter=encounter)


def compute_ship_risk(odds: "Odds", index: int) -> float:
    """Return the share of the battles in which ship `index` is destroyed, disabled or captured."""
    return (odds.destroyed[index] + odds.disabled[index] + odds.captured[index]) / odds.battles


def assign_crew_quality(
    ships: Iterable[KnightHawksShip], quality: str
) -> tuple[KnightHawksShip, ...]:
    """Return `ships` with crews of `quality`. "" is the book's table."""
    default = FleetMembership(DEFAULT_FLEET_NAME, DEFAULT_FACTION, None)
    return tuple(
        replace(ship, fleet=(ship.fleet or default)._replace(quality=quality))
        if ship.fleet or quality
        else ship
        for ship in ships
    )


def build_composition_key(fleet: Fleet) -> Hashable:
    """Return a key for the classes and counts of `fleet` that ignores ship names and order."""
    class_counts = (
        (replace(ships[0], name="").stat_block, len(ships)) for ships in group_by_class(fleet.ships)
    )
    return tuple(sorted(class_counts))


def build_fleet_from_ships(ships: Sequence[KnightHawksShip]) -> Fleet:
    """Return `ships` as a fleet, with the name and faction of the first ship's fleet, if any."""
    membership = ships[0].fleet or FleetMembership(DEFAULT_FLEET_NAME, DEFAULT_FACTION, None)
    name, faction, _, quality, doctrine = membership
    rulebook = ships[0].rulebook
    # A fleet's file stores its printed ships under the fleet's rules, so those must include theirs.
    printed_ships = [ship for ship in ships if isinstance(ship, PrintedShip)]
    if any(ship.rulebook is not rulebook for ship in printed_ships):
        shared_rules = SharedRules(get_default_rulebook(rulebook), printed_ships)
        rulebook = shared_rules.apply_to_rulebook(rulebook, include_new_parts=True)
    assert doctrine is None or isinstance(doctrine, Doctrine)
    seed = resolve_seed(ships)
    return Fleet(
        name, rulebook, faction, seed, None, tuple(ships), quality=quality, doctrine=doctrine
    )
