"""A ship's recurring expenses, and the income from its berths."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from sfopt.common.amounts import format_amount
from sfopt.common.names import pluralize_name
from sfopt.core.figures import Figures
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.combatant import Combatant, EngineGroup
from sfopt.games.knight_hawks.crew_count import count_crew
from sfopt.games.knight_hawks.outfit import describe_crew_size


class RunningCost(NamedTuple):
    """An amount of `credits` for each `per`. Unlike `name`, `kind` does not vary by ship."""

    kind: str
    name: str
    credits: Fraction
    per: str
    is_estimated: bool = False
    is_income: bool = False


def iter_running_costs(
    ship: Combatant,
    catalog: Catalog,
    figures: Figures,
    price: Fraction,
    skill_level: int,
    *,
    is_estimated: bool,
) -> Iterator[RunningCost]:
    """Yield the minimum crew's pay at `skill_level`, fuel, maintenance, interest and fares.

    Interest is charged on the whole `price`; `is_estimated` says whether that is an estimate.
    """
    rates = catalog.running
    hull = catalog.infer_hull_size(ship.hull, ship.hp)
    yield _compute_crew_pay(ship, catalog, figures, hull, skill_level)
    yield from _iter_fuel_costs(ship, catalog, hull)
    day_count = rates.maintenance_dice.mean + hull
    name = f"maintenance, {rates.maintenance_dice} + {hull} days, on average"
    yield RunningCost("maintenance", name, day_count * rates.maintenance_a_day, "a year")
    if price:
        name = f"interest of {format_amount(rates.loan_percent)}%, if the whole price is borrowed"
        interest = price * rates.loan_percent / 100
        yield RunningCost("loan", name, interest, f"{rates.loan_days} days", is_estimated)
    yield from _iter_fares(ship, catalog, figures)


def _compute_crew_pay(
    ship: Combatant, catalog: Catalog, figures: Figures, hull: int, skill_level: int
) -> RunningCost:
    """Return the daily pay of the minimum crew: flight officers, gunners and stewards."""
    rates = catalog.running.pay
    minimum, steward_count, _ = count_crew(ship, catalog)
    operator_count = minimum - steward_count
    is_starship = catalog.is_starship(hull, None if ship.is_station else ship.engine_type)
    officers = ["pilot", "astrogator", "engineer"] if is_starship else ["pilot"]
    positions = officers[:operator_count] + ["gunner"] * (operator_count - len(officers))
    positions += ["steward"] * steward_count
    skill_bonus = rates.each_level * (skill_level - 1)
    pay = sum(getattr(rates, position) + skill_bonus for position in positions)
    is_estimated = figures.is_estimate(*(f"running.pay.{position}" for position in positions))
    crew_size = describe_crew_size(ship, catalog)
    name = f"pay for the minimum crew of {crew_size}, of skill level {skill_level}"
    return RunningCost("pay", name, Fraction(pay), "a day", is_estimated)


def _iter_fuel_costs(ship: Combatant, catalog: Catalog, hull: int) -> Iterator[RunningCost]:
    """Yield the fuel cost of each engine type on `ship`.

    An unknown engine count defaults to that of `hull`, and an unknown type to the catalog's first.
    """
    groups = ship.drive
    if not groups and not ship.is_station:
        groups = (EngineGroup(),)
    engine_counts: dict[str, int] = {}
    for group in groups:
        engine = group.type or next(iter(catalog.engines))
        count = catalog.hulls[hull].base_engines if group.number is None else group.number
        engine_counts[engine] = engine_counts.get(engine, 0) + count
    for engine, count in engine_counts.items():
        if fuel := catalog.running.fuel.get(engine):
            cost = Fraction(fuel.price * count if fuel.each_engine else fuel.price)
            name = f"fuel for {count} {engine} {'engine' if count == 1 else 'engines'}"
            yield RunningCost("fuel", name, cost, fuel.per, is_estimated=not ship.drive)


def _iter_fares(ship: Combatant, catalog: Catalog, figures: Figures) -> Iterator[RunningCost]:
    for gear, count in ship.outfit.items():
        if fare := catalog.running.fares.get(gear.code):
            is_estimated = figures.is_estimate(f"running.fares.{gear.code}")
            name = f"fares, if all {count:,} of its {pluralize_name(gear.name)} are full"
            income = Fraction(fare * count)
            yield RunningCost("fares", name, income, "a light year", is_estimated, is_income=True)
