"""The schema, loading and serialization of fleet files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from sfopt.common.amounts import to_plain_number
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.fields import Credits, Label, Labels, Level, Seed, Total, build_choice_validator
from sfopt.common.names import get_entry, lookup_name
from sfopt.common.schema import FILE_FORMAT_VERSION, Schema, strip_format_version
from sfopt.core.rulebook import Rulebook
from sfopt.fleets.doctrine import Doctrine
from sfopt.fleets.fleet import Encounter, Fleet, assign_crew_quality, build_fleet_from_ships
from sfopt.games.knight_hawks.characters import Characters
from sfopt.games.ships import (
    CREW_QUALITIES,
    MAX_SHIP_COUNT,
    DesignedShip,
    FleetMembership,
    KnightHawksShip,
    build_starship,
    parse_printed_ships,
    require_knight_hawks_rules,
)
from sfopt.games.sides import assign_ship_numbers, group_by_class
from sfopt.storage.designs import (
    RuleSettings,
    build_rule_settings,
    collect_bundled_figures,
    read_design,
)
from sfopt.storage.files import serialize_toml
from sfopt.storage.migrations import SAVED_FIGURES_KEY, migrate_saved_table

MAX_CLASS_COUNT = 500


class ShipClassTable(Schema):
    """A ship class: the names of its ships, and either a design or a printed stat block."""

    name: Label
    role: Label = ""
    ships: Annotated[Labels, Field(min_length=1)]
    design: dict[str, Any] | None = None
    stat_block: str | None = None
    price: Total = 0
    # The characters aboard a printed ship. A design stores its own.
    party: Characters = ()
    # For each renamed ship, the earlier name that seeds its crew.
    crew_keys: dict[Label, Label] = {}

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        """Raise `InputError` unless `data` has exactly one of `design` and `stat-block`."""
        if isinstance(data, dict):
            has_design = get_entry(data, "design") is not None
            has_stat_block = get_entry(data, "stat-block") is not None
            if has_design == has_stat_block:
                raise InputError("needs a design or a stat-block, and not both")
        return data


ShipClassTables = Annotated[
    tuple[ShipClassTable, ...], Field(min_length=1, max_length=MAX_CLASS_COUNT)
]
CrewQuality = Annotated[str, build_choice_validator(*CREW_QUALITIES)]
Probability = Annotated[float, Field(ge=0, le=1)]


class EncounterTable(Schema):
    """The party and scenario that a fleet was generated for, and the outcome probabilities."""

    party: ShipClassTables
    scenario: dict[str, Any]
    endings: dict[Label, Probability] = {}
    risk: Probability | None = None
    protect: Label = ""
    protected_risk: Probability | None = None
    # The quality of the party's crews.
    quality: CrewQuality | None = None


class FleetFile(RuleSettings):
    """A fleet's rules, faction, seed and classes, and any budget, crews, encounter and doctrine."""

    name: Label = ""
    faction: Label = ""
    seed: Seed | None = None
    budget: Credits | None = None
    quality: CrewQuality | None = None
    mini: Level | None = None
    uniform: bool | None = None
    classes: ShipClassTables
    encounter: EncounterTable | None = None
    doctrine: Doctrine | None = None


def read_fleet(table: dict[str, Any], overrides: Rulebook[Any]) -> Fleet:
    """Load the fleet in `table`, with the rulings and house rules of `overrides` over its own."""
    file = FleetFile.read(migrate_saved_table(table))
    membership = FleetMembership(
        file.name, file.faction, file.seed, file.quality or "", file.doctrine
    )
    ships = [
        replace(ship, fleet=membership)
        for ship in _iter_class_ships(file.classes, "classes", file, overrides)
    ]
    encounter = _read_encounter(file, overrides)
    rulebook = require_knight_hawks_rules(file.open_rulebook(overrides), "a fleet")
    fleet = build_fleet_from_ships(assign_ship_numbers(ships))
    return replace(
        fleet,
        rulebook=rulebook,
        budget=file.budget,
        encounter=encounter,
        mini=file.mini,
        uniform=file.uniform,
    )


def _read_encounter(file: FleetFile, overrides: Rulebook[Any]) -> Encounter | None:
    table = file.encounter
    if table is None:
        return None
    ships = _iter_class_ships(table.party, "encounter.party", file, overrides)
    party = assign_crew_quality(ships, table.quality or "")
    if table.protect:
        with annotate_field("encounter.protect"):
            lookup_name(table.protect, {ship.name: ship for ship in party}, "ship")
    return Encounter(
        party, table.scenario, table.endings, table.risk, table.protect, table.protected_risk
    )


def _iter_class_ships(
    classes: Sequence[ShipClassTable], field: str, file: FleetFile, overrides: Rulebook[Any]
) -> Iterator[KnightHawksShip]:
    """Yield every ship of `classes`. Errors are attributed to `field`."""
    ship_count = sum(len(ship_class.ships) for ship_class in classes)
    if ship_count > MAX_SHIP_COUNT:
        raise InputError(f"holds {ship_count:,} ships, past the limit of {MAX_SHIP_COUNT:,} ships")
    for index, ship_class in enumerate(classes, start=1):
        with annotate_field(f"{field}[{index}]"):
            prototype = _read_class_prototype(ship_class, file, overrides)
        for name in ship_class.ships:
            crew_key = ship_class.crew_keys.get(name, "")
            yield replace(
                prototype,
                name=name,
                ship_class=ship_class.name,
                role=ship_class.role,
                crew_key=crew_key,
            )


def _read_class_prototype(
    ship_class: ShipClassTable, file: FleetFile, overrides: Rulebook[Any]
) -> KnightHawksShip:
    if ship_class.design is None:
        rulebook = file.open_rulebook(overrides)
        ship = parse_printed_ships(ship_class.stat_block or "", rulebook, ship_class.name)[0]
        ship = replace(ship, price=ship_class.price)
        return ship.replace(party=ship_class.party) if ship_class.party else ship
    # A design that has its own rulings was built under different rules from the fleet's.
    has_own_rules = get_entry(ship_class.design, "rulings") is not None
    inherited_fields = {"figures_when_saved"} if has_own_rules else set(RuleSettings.model_fields)
    inherited_settings = file.model_dump(by_alias=True, include=inherited_fields)
    return build_starship(read_design(inherited_settings | ship_class.design, overrides))


def serialize_fleet(fleet: Fleet) -> str:
    """Return the file text for `fleet`, with a header comment that lists its classes.

    Raises `InputError` if the text could not be loaded again.
    """
    table = build_fleet_table(fleet)
    FleetFile.read(strip_format_version(table))
    header_lines = [f"{len(entry['ships'])} x {entry['name']}" for entry in table["classes"]]
    return serialize_toml(table, header_lines)


def build_fleet_table(fleet: Fleet) -> dict[str, Any]:
    """Return the TOML table of the file for `fleet`."""
    table: dict[str, Any] = {
        "format": FILE_FORMAT_VERSION,
        "name": fleet.name,
        "faction": fleet.faction,
        "seed": fleet.seed,
    }
    if fleet.budget is not None:
        table["budget"] = to_plain_number(fleet.budget)
    if fleet.quality:
        table["quality"] = fleet.quality
    if fleet.mini is not None:
        table["mini"] = fleet.mini
    if fleet.uniform is not None:
        table["uniform"] = fleet.uniform
    table |= build_rule_settings(fleet.rulebook)
    classes = group_by_class(fleet.ships)
    table["classes"] = [_build_class_table(ships, fleet) for ships in classes]
    if fleet.encounter:
        table["encounter"] = _build_encounter_table(fleet.encounter, fleet)
    if fleet.doctrine:
        table["doctrine"] = fleet.doctrine.to_table()
    prototypes = (ships[0] for ships in classes)
    table[SAVED_FIGURES_KEY] = collect_bundled_figures(
        ship.report for ship in prototypes if isinstance(ship, DesignedShip)
    )
    return table


def _build_encounter_table(encounter: Encounter, fleet: Fleet) -> dict[str, Any]:
    party = [_build_class_table(ships, fleet) for ships in group_by_class(encounter.party)]
    optional = {
        "risk": encounter.risk,
        "endings": encounter.endings or None,
        "protect": encounter.protect or None,
        "protected-risk": encounter.protected_risk,
        "quality": encounter.party_quality or None,
    }
    table = {key: value for key, value in optional.items() if value is not None}
    return {**table, "scenario": encounter.scenario, "party": party}


def _build_class_table(ships: list[KnightHawksShip], fleet: Fleet) -> dict[str, Any]:
    prototype = ships[0]
    table: dict[str, Any] = {
        "name": prototype.ship_class or prototype.name,
        "role": prototype.role,
        "ships": [ship.name for ship in ships],
    }
    if crew_keys := {ship.name: ship.crew_key for ship in ships if ship.crew_key}:
        table["crew-keys"] = crew_keys
    if isinstance(prototype, DesignedShip):
        table["design"] = prototype.report.design.to_table()
        settings = build_rule_settings(prototype.rulebook)
        if settings != build_rule_settings(fleet.rulebook):
            table["design"] = table["design"] | settings
    else:
        table["price"] = int(prototype.cost)
        table["stat-block"] = prototype.stat_block
        if party := prototype.combatant.party:
            table["party"] = [character.to_table() for character in party]
    return table
