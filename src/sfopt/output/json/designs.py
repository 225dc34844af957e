"""Designs and ships as JSON."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from pydantic import Field

from sfopt.common.amounts import to_plain_number
from sfopt.core.design import MetricChange, Part
from sfopt.core.quantities import CountKey
from sfopt.core.rulebook import Report
from sfopt.games.ships import DesignedShip, Ship
from sfopt.output.figures import format_change
from sfopt.output.json.base import Document, JsonMessage, JsonModel, JsonNumber
from sfopt.storage.designs import build_design_table


class BillLineJson(JsonModel):
    """One part of a bill, with its count."""

    item: str
    count: int
    cost: JsonNumber
    space: JsonNumber
    estimated: bool
    detail: str


def build_bill_lines(parts: Mapping[Part, int]) -> list[BillLineJson]:
    """Return a bill line for each of `parts`."""
    return [
        BillLineJson(
            item=part.name,
            count=count,
            cost=part.price * count,
            space=part.space * count,
            estimated=part.is_price_estimated,
            detail=part.detail,
        )
        for part, count in parts.items()
    ]


class ViolationJson(JsonModel):
    """A violated limit, with the design's key and the part that it concerns."""

    limit: str
    message: str
    field: str
    part: str


class CorrectionJson(JsonModel):
    """A bundled figure that has changed."""

    figure: str
    then: Any
    now: Any


class ChangeJson(JsonModel):
    """How a design differs from when it was saved."""

    what: str
    then: bool | int | float
    now: bool | int | float
    causes: list[CorrectionJson]
    text: str

    @classmethod
    def from_change(cls, change: MetricChange, report: Report) -> Self:
        """Convert `change`, which belongs to `report`."""
        old_value, new_value = (
            value if isinstance(value, bool) else to_plain_number(value)
            for value in (change.then, change.now)
        )
        causes = [CorrectionJson(**cause._asdict()) for cause in change.causes]
        return cls(
            what=change.what,
            then=old_value,
            now=new_value,
            causes=causes,
            text=format_change(change, report.rulebook),
        )


class ReportJson(JsonModel):
    """The checker's report. A printed ship has no `design`, and is neither legal nor illegal."""

    design: dict[str, Any] | None
    legal: bool | None
    violations: list[ViolationJson]
    changed: list[ChangeJson]
    metrics: dict[str, JsonNumber]
    bill: list[BillLineJson]
    stat_block: str
    capacity: JsonNumber | None = None
    estimated_cost: JsonNumber | None = None
    engagement: str = ""
    remarks: Sequence[JsonMessage] = ()

    @classmethod
    def from_report(cls, report: Report) -> "ReportJson":
        """Convert `report`."""
        return ReportJson(
            design=build_design_table(report),
            legal=report.legal,
            violations=[ViolationJson(**violation._asdict()) for violation in report.violations],
            changed=[ChangeJson.from_change(change, report) for change in report.changed],
            metrics=dict(report.metrics),
            bill=build_bill_lines(report.bill),
            stat_block=report.stat_block,
            capacity=report.capacity,
            estimated_cost=report.sum_estimated_prices(),
            engagement=report.rulebook.description.describe_engagement(),
            remarks=report.remarks,
        )


class ShipJson(ReportJson):
    """A named ship."""

    name: str
    ship_class: str = Field(serialization_alias="class")
    role: str
    # The same as `metrics`, unless damage has lowered some scores.
    with_damage: dict[str, JsonNumber]
    damage_by_range: list[float] = []


def build_ships_json(ships: Sequence[Ship]) -> list[ShipJson]:
    """Convert `ships`. A report that several ships share is converted only once."""
    reports = {id(ship.report): ship.report for ship in ships if isinstance(ship, DesignedShip)}
    json_by_id = {key: ReportJson.from_report(report) for key, report in reports.items()}
    ships_json = []
    for ship in ships:
        if isinstance(ship, DesignedShip):
            report_json = json_by_id[id(ship.report)]
        else:
            report_json = _build_printed_report(ship)
        report_fields = dict(report_json) | {"stat_block": ship.stat_block}
        ships_json.append(
            ShipJson(
                **report_fields,
                name=ship.name,
                ship_class=ship.ship_class or ship.name,
                role=ship.role,
                with_damage=ship.scores,
            )
        )
    return ships_json


def _build_printed_report(ship: Ship) -> ReportJson:
    ship_part = Part(CountKey("ship", ship.name), ship.ship_class or ship.name, ship.cost, 0, True)
    return ReportJson(
        design=None,
        legal=None,
        violations=[],
        changed=[],
        metrics=ship.metrics,
        bill=build_bill_lines({ship_part: 1} if ship.cost else {}),
        stat_block=ship.stat_block,
        engagement=ship.rulebook.description.describe_engagement(),
    )


class ShipsDocument(Document):
    """The output of `check` and `compare`."""

    designs: list[ShipJson]
