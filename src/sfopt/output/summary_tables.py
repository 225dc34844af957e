"""Tables that the terminal and the sheets share: a fleet's summary and a ship's running costs."""

from collections.abc import Sequence

from sfopt.common.amounts import format_amount, format_marked_amount
from sfopt.core.presentation import Table
from sfopt.games.knight_hawks.running_costs import RunningCost
from sfopt.games.ships import KnightHawksShip
from sfopt.games.sides import compute_strength, group_by_class
from sfopt.output.figures import round_score_down


def build_fleet_summary_table(ships: Sequence[KnightHawksShip]) -> Table:
    """Return a table with a row for each class in `ships`, and a total row.

    It has a cost column only if every ship has a cost, all in one currency.
    """
    columns = ["Class", "Ships", "HS", "Combat"]
    groups = group_by_class(ships)
    rows = [
        [
            group[0].ship_class or group[0].name,
            str(len(group)),
            str(group[0].combatant.hull or ""),
            format_amount(round_score_down(group[0].scores["combat"], 1)),
        ]
        for group in groups
    ]
    strength = format_amount(compute_strength(ships), 1)
    rows.append(["Whole fleet, and its strength", str(len(ships)), "", strength])
    if all(ship.cost for ship in ships) and len({ship.rulebook.currency for ship in ships}) == 1:
        columns.append(ships[0].rulebook.currency.capitalize())
        for row, row_ships in zip(rows, [*groups, ships], strict=True):
            row.append(_format_total_cost(row_ships))
    return Table("", columns, rows)


def build_running_costs_table(costs: Sequence[RunningCost]) -> Table:
    """Return a table of `costs`, with a + before each income."""
    rows = []
    for cost in costs:
        amount = format_marked_amount(cost.credits, cost.is_estimated)
        rows.append([cost.name, f"+{amount}" if cost.is_income else amount, cost.per])
    return Table("Running costs", ["", "Cr", "For"], rows)


def _format_total_cost(ships: Sequence[KnightHawksShip]) -> str:
    is_estimated = any(ship.is_estimated for ship in ships)
    return format_marked_amount(sum(ship.cost for ship in ships), is_estimated)
