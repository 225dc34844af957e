"""The tables that the owner's sheet adds to a ship's record sheet."""

from sfopt.common.amounts import format_marked_amount
from sfopt.core.presentation import Table
from sfopt.crew.roster import Crew
from sfopt.games.knight_hawks.catalog.equipment import CARGO
from sfopt.games.knight_hawks.outfit import Outfit
from sfopt.games.ships import KnightHawksShip
from sfopt.output.crew_tables import build_stations_table
from sfopt.output.figures import format_count
from sfopt.output.summary_tables import build_running_costs_table

MAX_BLANK_HOLD_ROW_COUNT = 12


def build_owner_tables(crew: Crew) -> dict[str, Table]:
    """Return the tables for the ship of `crew`, keyed by CSS class."""
    ship = crew.ship
    costs = build_running_costs_table(ship.list_running_costs(crew.level))
    return {
        "seating": build_stations_table(crew.stations),
        "outfit": _build_outfit_table(ship),
        "hold": _build_hold_table(ship),
        "computer": _build_computer_table(ship),
        "costs": costs._replace(rows=[*costs.rows, *_build_one_time_cost_rows(ship)]),
    }


def _build_outfit_table(ship: KnightHawksShip) -> Table:
    combatant = ship.combatant
    engine_type = None if combatant.is_station else combatant.engine_type
    fit_out_parts = ship.rulebook.get_credit_prices(combatant, None).list_fit_out_parts(engine_type)
    rows = [[part.name, "1", ""] for part in fit_out_parts if not part.function_points]
    for gear, count in Outfit(ship.rulebook.catalog, combatant.outfit).part_counts.items():
        if gear.levels or (gear.automatic and CARGO in gear.needs):
            continue
        seat_count = gear.provides.get("escape-seats", 0) * count
        seats = f"{seat_count} escape seats" if seat_count else ""
        rows.append([gear.name, f"{count:,}", gear.use or seats])
    return Table("Outfit", ["Part", "No.", ""], rows)


def _build_hold_table(ship: KnightHawksShip) -> Table:
    """Return the contents of the hold, with a blank row per free cargo unit, up to a limit."""
    part_counts = Outfit(ship.rulebook.catalog, ship.combatant.outfit).part_counts
    rows = [
        [str(count * gear.needs[CARGO]), gear.name]
        for gear, count in part_counts.items()
        if CARGO in gear.needs
    ]
    free_units = max(0, ship.combatant.cargo or 0)
    if free_units <= MAX_BLANK_HOLD_ROW_COUNT:
        rows += [["1", ""] for _ in range(free_units)]
    else:
        rows.append([str(free_units), ""])
        rows += [["", ""] for _ in range(MAX_BLANK_HOLD_ROW_COUNT - 1)]
    title = f"Hold: {format_count(free_units, 'cargo unit')} free"
    return Table(title, ["Units", "What is there"], rows)


def _build_computer_table(ship: KnightHawksShip) -> Table:
    programs = {part: count for part, count in ship.bill.items() if part.function_points}
    rows = [[part.name, str(count), part.detail] for part, count in programs.items()]
    title = "Computer: a stat block does not say"
    if programs:
        function_points = sum(part.function_points * count for part, count in programs.items())
        level = ship.rulebook.catalog.computer.compute_level(function_points)
        title = f"Computer: level {level}, {function_points:,} FP"
    return Table(title, ["Program", "No.", "Each"], rows)


def _build_one_time_cost_rows(ship: KnightHawksShip) -> list[list[str]]:
    catalog = ship.rulebook.catalog
    hull_size = catalog.infer_hull_size(ship.combatant.hull, ship.combatant.hp)
    day_count = catalog.running.building_days * hull_size
    costs = [
        (f"the ship new, built in {day_count} days", ship.cost, ship.is_estimated),
        ("repairs that it needs now", ship.repair_cost, True),
    ]
    return [
        [name, format_marked_amount(amount, is_estimated), "once"]
        for name, amount, is_estimated in costs
        if amount
    ]
