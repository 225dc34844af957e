"""The `Ship` types: a design or a printed stat block, with its name and its rulebook."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self, TypeVar

from sfopt.common.errors import InputError
from sfopt.core.design import Design, Part, Violation
from sfopt.core.rulebook import Report, Rulebook
from sfopt.games.knight_hawks.catalog.equipment import CREW
from sfopt.games.knight_hawks.combatant import UNDAMAGED, Combatant
from sfopt.games.knight_hawks.crew_count import CrewCount, count_crew
from sfopt.games.knight_hawks.damage import list_repair_jobs, subtract_damage, with_damage
from sfopt.games.knight_hawks.prices import CreditPrices
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.knight_hawks.running_costs import RunningCost, iter_running_costs
from sfopt.games.knight_hawks.statblocks.printed_stats import (
    PrintedStats,
    build_official_printed_ship,
)
from sfopt.games.knight_hawks.statblocks.writer import describe_ship_features, format_stat_block

MAX_SHIP_COUNT = 2000
CREW_QUALITIES = ("green", "regular", "veteran", "elite")


class FactionDoctrine(Protocol):
    """The part of a `Doctrine` that applies to a single ship."""

    @property
    def species(self) -> dict[str, int]:
        """The relative weight of each species in a crew."""


class FleetMembership(NamedTuple):
    """The fleet that a ship belongs to."""

    name: str
    faction: str
    seed: int | None
    # The quality of its crews, if the fleet was generated with crews.
    quality: str = ""
    # The faction's doctrine, unless it is a bundled one.
    doctrine: FactionDoctrine | None = None


@dataclass(frozen=True, kw_only=True)
class Ship(ABC):
    """A named ship under a rulebook: a `DesignedStarship`, a `PrintedShip` or a `SmallCraft`."""

    rulebook: Rulebook[Any]
    name: str
    ship_class: str = ""
    role: str = ""
    fleet: FleetMembership | None = None
    base_name: str = ""
    # The name that seeds its crew, if it has been renamed since that crew was generated.
    crew_key: str = ""
    # The file that it was read from, for error messages.
    source: str = field(default="", compare=False)

    @property
    @abstractmethod
    def cost(self) -> Fraction:
        """The cost in the rulebook's currency, or 0 if it is not known."""

    @property
    @abstractmethod
    def is_estimated(self) -> bool:
        """Whether `cost` depends on an estimated price."""

    @cached_property
    @abstractmethod
    def metrics(self) -> dict[str, Fraction]:
        """The metrics of the undamaged ship, by name. An unknown cost is omitted."""

    @property
    @abstractmethod
    def stat_block(self) -> str:
        """The ship as text, in its game's notation."""

    @property
    @abstractmethod
    def outline(self) -> dict[str, str]:
        """Its main features by name, for a comparison."""

    @property
    @abstractmethod
    def design_key(self) -> str:
        """A key that is equal for ships with the same design, damage and party."""

    @cached_property
    def scores(self) -> dict[str, Fraction]:
        """`metrics` after any damage."""
        return self.metrics

    @property
    def has_party(self) -> bool:
        """Whether any player characters are aboard."""
        return False

    @property
    def is_damaged(self) -> bool:
        """Whether it has damage or spent rounds."""
        return False

    @property
    def bill(self) -> Mapping[Part, int]:
        """The count of each part, if the parts are known."""
        return {}

    @property
    def violations(self) -> tuple[Violation, ...]:
        """The limits that the ship breaks. A printed ship is not checked."""
        return ()

    @property
    def skipped_text(self) -> tuple[str, ...]:
        """The fragments of a pasted stat block that were not read."""
        return ()

    @abstractmethod
    def with_rulebook(self, rulebook: Rulebook[Any]) -> Self:
        """Return the ship under `rulebook`, which must be of the same rule system."""

    def with_engagement_of(self, other: Rulebook[Any]) -> Self:
        """Return the ship under its own rules, scored in the engagement of `other`."""
        rulebook = self.rulebook.with_engagement_of(other)
        return self if rulebook is self.rulebook else self.with_rulebook(rulebook)

    def with_range(self, distance: int | None) -> Self:
        """Return the ship scored with every turn at `distance`, or with None at the default."""
        return self.with_rulebook(self.rulebook.with_range(distance))

    def compute_firepower(self, rulebook: Rulebook[Any]) -> Fraction:
        """Return the firepower in the engagement of `rulebook`, of the same rule system."""
        return self.with_rulebook(rulebook).metrics["firepower"]

    def clear_damage(self) -> Self:
        """Return the ship as it is when fully repaired."""
        return self

    def require_knight_hawks(self) -> "KnightHawksShip":
        """Return this ship as a `KnightHawksShip`, or raise InputError if it is of another game."""
        raise _build_game_error(self.rulebook, f"{self.name}: this command")


@dataclass(frozen=True, kw_only=True)
class DesignedShip(Ship):
    """A ship of any game whose parts are known, with the checker's `report` on its design."""

    report: Report

    @property
    def cost(self) -> Fraction:
        """The cost of the design."""
        return self.report.metrics["cost"]

    @property
    def is_estimated(self) -> bool:
        """Whether the bill has an estimated price."""
        return bool(self.report.sum_estimated_prices())

    @cached_property
    def metrics(self) -> dict[str, Fraction]:
        """The metrics of `report`."""
        return dict(self.report.metrics)

    @property
    def outline(self) -> dict[str, str]:
        """The main features of its design."""
        return self.rulebook.description.describe_features(self.report)

    @property
    def design_key(self) -> str:
        """The design's representation."""
        return repr(self.report.design)

    @property
    def bill(self) -> Mapping[Part, int]:
        """The bill of `report`."""
        return self.report.bill

    @property
    def violations(self) -> tuple[Violation, ...]:
        """The violations of `report`."""
        return self.report.violations

    def with_rulebook(self, rulebook: Rulebook[Any]) -> Self:
        """Return the ship with its design checked again under `rulebook`."""
        return self._with_design(self.report.design, rulebook)

    def _with_design(self, design: Design, rulebook: Rulebook[Any]) -> Self:
        report = replace(rulebook.check_design(design), changed=self.report.changed)
        return replace(self, rulebook=rulebook, report=report)


@dataclass(frozen=True, kw_only=True)
class SmallCraft(DesignedShip):
    """A Full Thrust craft, which can be checked and printed but does not fight battles."""

    @property
    def stat_block(self) -> str:
        """The craft in the notation of its rules."""
        return self.report.stat_block


@dataclass(frozen=True, kw_only=True)
class KnightHawksShip(Ship):
    """A ship that can be crewed, damaged and fought in Knight Hawks."""

    rulebook: KnightHawks[Any]

    @cached_property
    @abstractmethod
    def combatant(self) -> Combatant:
        """The ship's figures, weapons and defenses, with its damage and party."""

    @property
    @abstractmethod
    def prices(self) -> CreditPrices:
        """The prices of its parts. Raises InputError if its rule system has no credits."""

    @abstractmethod
    def replace(self, **changes: Any) -> Self:
        """Return the ship with other `damage`, or another `party` aboard."""

    @property
    def has_party(self) -> bool:
        """Whether any player characters are aboard."""
        return bool(self.combatant.party)

    @property
    def is_damaged(self) -> bool:
        """Whether it has damage or spent rounds."""
        return self.combatant.damage != UNDAMAGED

    @cached_property
    def scores(self) -> dict[str, Fraction]:
        """`metrics` after any damage, which changes neither the cost nor the crew."""
        if not self.is_damaged:
            return self.metrics
        remaining = self.rulebook.compute_metrics(self.effective_combatant)
        remaining = remaining | {CREW: self.metrics[CREW]}
        return {name: remaining.get(name, value) for name, value in self.metrics.items()}

    @cached_property
    def effective_combatant(self) -> Combatant:
        """`combatant` with whatever it has lost removed."""
        return subtract_damage(self.combatant, self.rulebook.catalog)

    @property
    def stat_block(self) -> str:
        """The ship in the board game's notation."""
        return format_stat_block(self.combatant, self.rulebook.catalog)

    @property
    def crew_count(self) -> CrewCount:
        """Its minimum crew and its full complement."""
        return count_crew(self.combatant, self.rulebook.catalog)

    @property
    def repair_cost(self) -> Fraction:
        """The cost of repairing all its damage."""
        jobs = list_repair_jobs(self.combatant, self.prices)
        return Fraction(sum(part.price for job in jobs for part in job.steps))

    def list_running_costs(self, level: int) -> list[RunningCost]:
        """Return its expenses with a crew of skill `level`, and the income of its berths."""
        # Raises InputError if the rule system has no prices in credits.
        self.rulebook.get_credit_prices(self.combatant, None)
        return list(
            iter_running_costs(
                self.combatant,
                self.rulebook.catalog,
                self.rulebook.figures,
                self.cost,
                level,
                is_estimated=self.is_estimated,
            )
        )

    def compute_firepower(self, rulebook: Rulebook[Any]) -> Fraction:
        """Return the firepower after any damage, in the engagement of `rulebook`."""
        engagement = require_knight_hawks_rules(rulebook, self.name).engagement
        scores = engagement.compute_damage_scores(self.effective_combatant.weapon_loadout)
        return scores["firepower"]

    def clear_damage(self) -> Self:
        """Return the ship as it is when fully repaired."""
        return self.replace(damage=UNDAMAGED) if self.is_damaged else self

    def require_knight_hawks(self) -> Self:
        """Return this ship."""
        return self


@dataclass(frozen=True, kw_only=True)
class DesignedStarship(KnightHawksShip, DesignedShip):
    """A ship or station that was designed under one of the Knight Hawks rule systems."""

    @cached_property
    def combatant(self) -> Combatant:
        """The design as it plays."""
        return replace(self.rulebook.build_combatant(self.report.design), name=self.name)

    @property
    def prices(self) -> CreditPrices:
        """The prices of the parts on its design."""
        return self.rulebook.get_credit_prices(self.combatant, self.report.design)

    def replace(self, **changes: Any) -> Self:
        """Return the ship with `changes` made to its design, checked again."""
        return self._with_design(self.report.design.replace(**changes), self.rulebook)


@dataclass(frozen=True, kw_only=True)
class PrintedShip(KnightHawksShip):
    """A ship that is known only by its stat block, and is taken as printed."""

    printed: PrintedStats
    # 0 if it is not known. A known price is always an estimate.
    price: int = 0

    @cached_property
    def combatant(self) -> Combatant:
        """The printed figures."""
        return replace(self.printed.ship, name=self.name)

    @property
    def cost(self) -> Fraction:
        """The estimated price, or 0 if it is not known."""
        return Fraction(self.price)

    @property
    def is_estimated(self) -> bool:
        """Whether it has a price."""
        return bool(self.price)

    @cached_property
    def metrics(self) -> dict[str, Fraction]:
        """The metrics that a stat block determines, and the cost if it is known."""
        metrics = self.rulebook.compute_metrics(self.combatant)
        return metrics | {"cost": self.cost} if self.price else metrics

    @property
    def outline(self) -> dict[str, str]:
        """The main features of its stat block."""
        return describe_ship_features(self.combatant)

    @property
    def design_key(self) -> str:
        """Its stat block without the name, and its party."""
        return replace(self, name="").stat_block + repr(self.printed.ship.party)

    @property
    def skipped_text(self) -> tuple[str, ...]:
        """The fragments of its stat block that were not read."""
        return self.printed.ignored_text

    @property
    def prices(self) -> CreditPrices:
        """The prices of parts on its hull size."""
        return self.rulebook.get_credit_prices(self.combatant, None)

    def replace(self, **changes: Any) -> Self:
        """Return the ship with `changes` made to its printed figures."""
        combatant, catalog = replace(self.printed.ship, **changes), self.rulebook.catalog
        combatant = replace(combatant, party=catalog.normalize_party(combatant.party))
        combatant = with_damage(combatant, combatant.damage, catalog)
        return replace(self, printed=replace(self.printed, ship=combatant))

    def with_rulebook(self, rulebook: Rulebook[Any]) -> Self:
        """Return the ship with the figures that `rulebook` gives its parts."""
        rulebook = require_knight_hawks_rules(rulebook, self.name)
        is_same_catalog = rulebook.catalog is self.rulebook.catalog
        printed = self.printed if is_same_catalog else self.printed.with_catalog(rulebook.catalog)
        return replace(self, rulebook=rulebook, printed=printed)


ShipT = TypeVar("ShipT", bound=Ship)


def require_knight_hawks_ships(ships: Iterable[Ship]) -> list[KnightHawksShip]:
    """Return `ships`, or raise InputError if one of them is of another game."""
    return [ship.require_knight_hawks() for ship in ships]


def build_designed_ship(report: Report, name: str = "") -> DesignedShip:
    """Return the ship of a checked design. It is called `name` only if the design has no name."""
    if isinstance(report.rulebook, KnightHawks):
        return build_starship(report, name)
    return SmallCraft(rulebook=report.rulebook, name=report.design.name or name, report=report)


def build_starship(report: Report, name: str = "") -> DesignedStarship:
    """Return the ship of a Knight Hawks design, or raise InputError if it is of another game."""
    name = report.design.name or name
    rulebook = require_knight_hawks_rules(report.rulebook, f"{name}: this command")
    return DesignedStarship(rulebook=rulebook, name=name, report=report)


def strip_fleet_prefix(name: str) -> str:
    """Return `name` without any fleet prefix, such as UPFS."""
    return re.sub(r"^[A-Z]+ (?=\S)", "", name)


def build_official_ship(rulebook: KnightHawks[Any], key: str) -> PrintedShip:
    """Return the official ship with `key` in the catalog, as printed and with any known price."""
    printed = build_official_printed_ship(rulebook.catalog, key)
    name = printed.ship.name
    price = rulebook.catalog.official[key].price
    return PrintedShip(rulebook=rulebook, name=name, printed=printed, ship_class=name, price=price)


def parse_printed_ships(text: str, rulebook: Rulebook[Any], default_name: str) -> list[PrintedShip]:
    """Return the ships whose stat blocks are in `text`. One with no title gets `default_name`."""
    # Imported here because its patterns take longer to compile than a design takes to check.
    from sfopt.games.knight_hawks.statblocks.reading import read_stat_blocks

    rulebook = require_knight_hawks_rules(rulebook, "a stat block")
    return [
        PrintedShip(rulebook=rulebook, name=printed.ship.name or default_name, printed=printed)
        for printed in read_stat_blocks(text, rulebook.catalog)
    ]


def require_knight_hawks_rules(rulebook: Rulebook[Any], subject: str) -> KnightHawks[Any]:
    """Return `rulebook` if it is for Knight Hawks, or raise an InputError that names `subject`."""
    if not isinstance(rulebook, KnightHawks):
        raise _build_game_error(rulebook, subject)
    return rulebook


def _build_game_error(rulebook: Rulebook[Any], subject: str) -> InputError:
    return InputError(
        f"{subject} needs Knight Hawks ships, which the {rulebook.name} rules do not build"
    )
