"""Repairs and running costs as JSON."""

from collections.abc import Sequence
from typing import Self

from sfopt.games.knight_hawks.running_costs import RunningCost
from sfopt.games.ships import KnightHawksShip
from sfopt.output.json.base import Document, JsonModel, JsonNumber
from sfopt.output.json.crews import CrewCountJson
from sfopt.output.json.designs import BillLineJson, ShipJson, build_bill_lines, build_ships_json
from sfopt.search.repair import Repair


class RepairDocument(Document):
    """The output of `repair`."""

    status: str
    outlay: JsonNumber
    designs: list[ShipJson]
    before: ShipJson
    buy: list[BillLineJson]
    undone: list[BillLineJson]

    @classmethod
    def from_repair(cls, repair: Repair) -> Self:
        """Convert `repair`: the ship before and after it, and the parts repaired and remaining."""
        before, after = build_ships_json([repair.before, repair.after])
        return cls(
            status="optimal" if repair.proven else "feasible",
            outlay=repair.outlay,
            designs=[after],
            before=before,
            buy=build_bill_lines(repair.done),
            undone=build_bill_lines(repair.undone),
        )


class RunningCostJson(JsonModel):
    """One cost or income."""

    kind: str
    name: str
    credits: JsonNumber
    per: str
    is_estimated: bool
    is_income: bool


class CostsDocument(Document):
    """The output of `costs`."""

    costs: list[RunningCostJson]
    crew_count: CrewCountJson

    @classmethod
    def from_costs(cls, ship: KnightHawksShip, costs: Sequence[RunningCost]) -> Self:
        """Convert the running `costs` of `ship`."""
        return cls(
            costs=[RunningCostJson(**cost._asdict()) for cost in costs],
            crew_count=CrewCountJson.from_count(ship.crew_count),
        )
