"""An audit as JSON."""

from collections.abc import Sequence
from typing import Self

from sfopt.output.json.base import Document, JsonMessage, JsonModel, JsonNumber
from sfopt.output.json.designs import ReportJson
from sfopt.search.audit import Verdict
from sfopt.search.sensitivity import VerdictFlip

STATED_FIGURE_KEYS = ("hull", "hp", "adf", "mr", "dcr")


class PrintedShipJson(JsonModel):
    """The figures that a stat block gives, and the count of each equipment code."""

    hull: int | None
    hp: int | None
    adf: int | None
    mr: int | None
    dcr: int | None
    fit: dict[str, int]


class EngineGroupJson(JsonModel):
    """A group of identical engines, as far as a stat block describes them."""

    number: int | None
    type: str
    size: str


class VerdictJson(JsonModel):
    """Whether one ship can be built under one rule system."""

    name: str
    rules: str
    buildable: bool
    least_mini: int | None
    printed: PrintedShipJson
    hull: int | None
    hull_from: JsonMessage
    engines: list[EngineGroupJson]
    hull_type: str
    cargo: int | None
    stealth: str
    ignored: Sequence[str]
    sizes: Sequence[int]
    shortfall: Sequence[JsonMessage]
    obstacles: Sequence[JsonMessage]
    changes: Sequence[JsonMessage]
    strays: Sequence[JsonMessage]
    # `build` is the cheapest at level `mini`, and `least_mini_build` at level `least_mini`.
    mini: int | None
    build: ReportJson | None
    least_mini_build: ReportJson | None

    @classmethod
    def from_verdict(cls, verdict: Verdict) -> Self:
        """Convert `verdict`."""
        printed = verdict.printed
        figures = {key: printed.stated_figures.get(key) for key in STATED_FIGURE_KEYS}
        min_level_build = None if verdict.least_mini is None else verdict.least_mini_build
        return cls(
            name=verdict.name,
            rules=verdict.spec.rulebook.name,
            buildable=verdict.buildable,
            least_mini=verdict.least_mini,
            printed=PrintedShipJson(**figures, fit=printed.count_equipment()),
            hull=printed.ship.hull,
            hull_from=printed.hull_source,
            engines=[EngineGroupJson(**group._asdict()) for group in printed.ship.drive],
            hull_type=printed.ship.hull_type,
            cargo=printed.ship.cargo,
            stealth=printed.ship.stealth,
            ignored=printed.ignored_text,
            sizes=verdict.sizes,
            shortfall=verdict.shortfall,
            obstacles=verdict.obstacles,
            changes=verdict.changes,
            strays=verdict.remarks,
            mini=verdict.spec.request.mini,
            build=ReportJson.from_report(verdict.build) if verdict.build else None,
            least_mini_build=ReportJson.from_report(min_level_build) if min_level_build else None,
        )


class FlipJson(JsonModel):
    """A verdict that changes under another ruling, or at another value of an estimate."""

    ship: str
    buildable: bool
    ruling: str
    figure: str
    estimate: JsonNumber | None
    flips_at: JsonNumber | None

    @classmethod
    def from_flip(cls, flip: VerdictFlip) -> Self:
        """Convert `flip`, formatting its ruling as NAME=VALUE."""
        ruling = f"{flip.ruling.key}={flip.ruling.value}" if flip.ruling else ""
        return cls(**vars(flip) | {"ruling": ruling})


class AuditDocument(Document):
    """The output of `audit`."""

    ships: list[VerdictJson]
    sensitivity: list[FlipJson] = []

    @classmethod
    def from_verdicts(
        cls, verdicts: Sequence[Verdict], flips: Sequence[VerdictFlip] | None
    ) -> Self:
        """Convert `verdicts`, and `flips` unless it is None."""
        ships = list(map(VerdictJson.from_verdict, verdicts))
        if flips is None:
            return cls(ships=ships)
        return cls(ships=ships, sensitivity=list(map(FlipJson.from_flip, flips)))
