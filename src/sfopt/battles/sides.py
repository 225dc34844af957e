"""Battles between sides of `Ship` objects: their conditions, their set-up and their result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from sfopt.battles.battlefield import Battlefield, DiceSeed, derive_battle_seeds
from sfopt.battles.odds import Odds
from sfopt.battles.runner import STANDARD_CAPTAINS
from sfopt.battles.scenario import SIDE_LETTERS, Scenario
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.messages import Message, Option
from sfopt.common.names import quote_value
from sfopt.crew.seating import assign_stations
from sfopt.crew.stations import Station, apply_stations, list_certification_warnings
from sfopt.games.knight_hawks.combatant import UNDAMAGED, Combatant
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.shared_rules import SharedRules
from sfopt.games.ships import FleetMembership, KnightHawksShip, parse_printed_ships
from sfopt.games.sides import assign_ship_numbers, fill_fighter_bays
from sfopt.solver.clock import Clock

if TYPE_CHECKING:
    from sfopt.battles.events import Event, Status

REGULAR = "regular"
PROTECTED_SHIP_KINDS = {
    "station": "station",
    "freighters": "freighters",
    "all": "ship other than a station",
}


class Lineup(NamedTuple):
    """Each side's ships, with any that the scenario adds, and their battlefield."""

    sides: tuple[list[KnightHawksShip], list[KnightHawksShip]]
    battlefield: Battlefield


@dataclass(frozen=True)
class Contest:
    """How two sides are to meet: the rules of play, the scenario, and each side's skill.

    A skill of None is whatever crew a ship has, or with none the book's table.
    """

    rulebook: KnightHawks[Any]
    scenario: Scenario
    skills: tuple[int | None, int | None] = (None, None)

    def merge_rules(
        self, one: Sequence[KnightHawksShip], other: Sequence[KnightHawksShip]
    ) -> tuple["Contest", list[KnightHawksShip], list[KnightHawksShip]]:
        """Return this contest and both sides under the union of their rules of play."""
        rules = SharedRules(self.rulebook, [*one, *other])
        contest = replace(
            self, rulebook=rules.apply_to_rulebook(self.rulebook, include_new_parts=True)
        )
        return contest, rules.apply_to_ships(one), rules.apply_to_ships(other)

    def list_added_ships(
        self, side: int, ships: Sequence[KnightHawksShip]
    ) -> list[KnightHawksShip]:
        """Return the scenario's runners for `side`, or its protected ships if `ships` has none."""
        deployment = self.scenario.sides[side]
        needs_protected_ships = not any(deployment.is_ward(ship.combatant) for ship in ships)
        key = "runners" if deployment.runners.strip() or not needs_protected_ships else "wards"
        with annotate_field(f"scenario.sides[{side + 1}].{key}"):
            text = getattr(deployment, key)
            if deployment.protects and key == "wards" and not text.strip():
                raise InputError(
                    f'protects = "{deployment.protects}", but this side has no'
                    f" {PROTECTED_SHIP_KINDS[deployment.protects]} to protect;"
                    " give stat blocks here, or change protects"
                )
            return (
                assign_ship_numbers(parse_printed_ships(text, self.rulebook, "Freighter"))
                if text.strip()
                else []
            )

    def build_lineup(
        self, one: Sequence[KnightHawksShip], other: Sequence[KnightHawksShip]
    ) -> Lineup:
        """Return the two sides with their fighters, and with a unique name for each ship."""
        first, second = fill_fighter_bays(one), fill_fighter_bays(other)
        named = assign_ship_numbers([*first, *second])
        first, second = named[: len(first)], named[len(first) :]
        sides = (
            [*first, *self.list_added_ships(0, first)],
            [*second, *self.list_added_ships(1, second)],
        )
        return Lineup(sides, self.build_battlefield(first, second))

    def build_battlefield(
        self, one: Sequence[KnightHawksShip], other: Sequence[KnightHawksShip]
    ) -> Battlefield:
        """Return the two sides set up, with official fighters in any empty bays."""
        sides = [
            self._list_crewed_combatants(fill_fighter_bays(ships), n)
            for n, ships in enumerate((one, other))
        ]
        added = [
            self._list_crewed_combatants(self.list_added_ships(n, ships), n)
            for n, ships in enumerate((one, other))
        ]
        return Battlefield(self.rulebook, self.scenario, sides, added)

    def estimate_odds(
        self,
        one: Sequence[KnightHawksShip],
        other: Sequence[KnightHawksShip],
        battles: int | None,
        seed: DiceSeed,
        clock: Clock,
    ) -> Odds:
        """Return the odds from `battles` battles, or with None from enough for 2 points."""
        return self.build_battlefield(one, other).estimate_odds(battles, seed, clock)

    def run_match(
        self,
        one: Sequence[KnightHawksShip],
        other: Sequence[KnightHawksShip],
        battles: int,
        seed: DiceSeed,
        clock: Clock,
    ) -> Odds:
        """Return the odds from exactly `battles` battles, all played on the calling thread."""
        clock.check_deadline()
        battlefield = self.build_battlefield(one, other)
        results = battlefield.run_battles(
            derive_battle_seeds(seed, 0, battles), battlefield.create_runner(clock)
        )
        clock.check_deadline()
        return battlefield.count_outcomes(results)

    def _list_crewed_combatants(
        self, ships: Sequence[KnightHawksShip], side: int
    ) -> list[Combatant]:
        crewed = []
        for ship in ships:
            stations = self.assign_stations(ship, side)
            crewed.append(
                apply_stations(ship.combatant, ship.rulebook.catalog, stations)
                if stations
                else ship.combatant
            )
        return crewed

    def assign_stations(self, ship: KnightHawksShip, side: int) -> list[Station]:
        """Return the stations of `ship`, or none if it fights by the book's table.

        Hired hands have the skill of `side`, or else of the ship's fleet. A party's are regulars.
        """
        quality = (ship.fleet and ship.fleet.quality) or (REGULAR if ship.has_party else "")
        level = self.skills[side]
        if quality and not level:
            level = ship.rulebook.catalog.crew_figures.get_quality(quality).level
        return assign_stations(ship.combatant, ship.rulebook, level) if level else []


@dataclass(frozen=True)
class Battle:
    """The odds between two sides, and the events of their first battle if it was logged."""

    sides: tuple[list[KnightHawksShip], list[KnightHawksShip]]
    odds: Odds
    seed: int
    opening_range: int
    # With the map that it was fought on.
    scenario: Scenario
    rulings: dict[str, str]
    events: tuple["Event", ...] = ()
    notes: tuple[str, ...] = ()
    # How many of each side's ships are its own, before any fighters or protected ships were added.
    owned: tuple[int, ...] = ()
    # The rulebook of each side's own ships, before the rules of play were merged.
    original_rulebooks: tuple[tuple[KnightHawks[Any], ...], ...] = ()
    captains: tuple[str, str] = STANDARD_CAPTAINS
    # Whether a time limit or a stop ended the batch before the requested battles were done.
    is_stopped: bool = False

    @property
    def ships(self) -> list[KnightHawksShip]:
        """Both sides, the first side first, for any call that takes ships."""
        return [*self.sides[0], *self.sides[1]]

    def survivors(self, side: int) -> list[KnightHawksShip]:
        """Return the ships that `side`, 0 or 1, has after the logged battle, with their damage."""
        check_side(side)
        if not self.events:
            raise InputError(
                Message("survivors need a battle that was fought with {}", Option("log", True))
            )
        last = {event.ship: event for event in self.events if event.type == "status"}
        lost = {
            e.ship for e in self.events if e.type == "out" and e.fate in ("destroyed", "captured")
        }
        first = len(self.sides[0]) if side else 0
        ships = self.sides[side][: self.owned[side]]
        if self.original_rulebooks:
            pairs = zip(ships, self.original_rulebooks[side], strict=True)
            ships = [
                ship if ship.rulebook is rulebook else ship.with_rulebook(rulebook)
                for ship, rulebook in pairs
            ]
        own = enumerate(ships, first)
        survivors = [
            _apply_status(ship, last[index]) if index in last else ship
            for index, ship in own
            if index not in lost
        ]
        fleet = FleetMembership("Survivors", "", self.seed)
        return [replace(ship, fleet=ship.fleet or fleet) for ship in survivors]

    def get_side_name(self, side: int) -> str:
        """Return the scenario's name for `side`, or else one with its letter."""
        return self.scenario.sides[side].name or f"Side {SIDE_LETTERS[side]}"


@dataclass(frozen=True)
class BattleSetup:
    """All that determines a battle's start. `contest` and `own_sides` have their own rules."""

    contest: Contest
    own_sides: tuple[list[KnightHawksShip], list[KnightHawksShip]]
    seed: int

    @cached_property
    def lineup(self) -> Lineup:
        """Both sides on their battlefield, under the union of their rules of play."""
        contest, first, second = self.contest.merge_rules(*self.own_sides)
        return contest.build_lineup(first, second)

    def list_crew_warnings(self) -> list[str]:
        """Return a sentence for each ship with a party whose pilot is not certified for it."""
        return [
            warning
            for side, ships in enumerate(self.lineup.sides)
            for ship in ships
            if ship.has_party
            for warning in list_certification_warnings(
                ship.combatant, ship.rulebook.catalog, self.contest.assign_stations(ship, side)
            )
        ]

    def build_result(
        self,
        odds: Odds,
        events: tuple["Event", ...],
        captains: tuple[str, str] = STANDARD_CAPTAINS,
        *,
        is_stopped: bool = False,
    ) -> Battle:
        """Return the result of battles from this set-up."""
        sides, battlefield = self.lineup
        rulebooks = tuple(tuple(ship.rulebook for ship in side) for side in self.own_sides)
        notes = sorted(
            {
                note
                for rulebook in {self.contest.rulebook, *rulebooks[0], *rulebooks[1]}
                for note in rulebook.notes
            }
        )
        if battlefield.undetected_side is not None:
            letter = SIDE_LETTERS[battlefield.undetected_side]
            notes.append(f"Side {letter} is unseen, so it starts close and moves first.")
        notes += self.list_crew_warnings()
        return Battle(
            sides,
            odds,
            self.seed,
            battlefield.opening_range,
            battlefield.scenario.replace(map=battlefield.board),
            battlefield.rulebook.rulings,
            events,
            tuple(notes),
            tuple(map(len, self.own_sides)),
            rulebooks,
            captains,
            is_stopped,
        )


def check_side(side: int) -> int:
    """Return `side`, or raise `InputError` unless it is 0 or 1."""
    if side not in (0, 1):
        raise InputError(
            f"must be 0 for the first side or 1 for the second, not {quote_value(side)}",
            field="side",
        )
    return int(side)


def _apply_status(ship: KnightHawksShip, status: "Status") -> KnightHawksShip:
    """Return `ship` with the damage in `status`. Fires and other faults end with the battle."""
    combatant = ship.combatant
    items = [*combatant.weapons, *combatant.defenses]
    damage = UNDAMAGED.replace(
        **{name: getattr(status, name) for name in ("hp", "armor", "adf", "mr")},
        knocked_out={
            i.code: combatant.count_mounts(i) - status.working.get(i.code, 0) for i in items
        },
        spent={i.code: combatant.count_rounds(i) - status.rounds.get(i.code, 0) for i in items},
    )
    return ship.replace(damage=damage)
