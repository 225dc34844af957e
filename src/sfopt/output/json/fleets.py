"""Fleets as JSON."""

from collections.abc import Sequence
from typing import Any, Self

from sfopt.crew.roster import Crew
from sfopt.fleets.fleet import Fleet
from sfopt.output.json.base import Document, JsonMessage, JsonNumber
from sfopt.output.json.crews import CrewJson
from sfopt.output.json.designs import ShipJson, build_ships_json
from sfopt.output.json.odds import OddsJson, build_odds_fields


class VersusJson(OddsJson):
    """The party's strength, and its odds as the first side."""

    strength: JsonNumber
    difficulty: str
    scenario: str
    # The ship whose own risk counts, and that risk, if there is such a ship.
    protected: str = ""
    protected_risk: float = 0


class FleetDocument(Document):
    """The output of `fleet`."""

    name: str
    faction: str
    seed: int
    cost: JsonNumber
    strength: JsonNumber
    ships: list[ShipJson]
    notes: Sequence[JsonMessage]
    stopped: bool
    versus: VersusJson | None = None
    crews: list[CrewJson] = []

    @classmethod
    def from_fleet(cls, fleet: Fleet, crews: Sequence[Crew] | None) -> Self:
        """Convert `fleet`, and `crews` unless it is None."""
        optional_fields: dict[str, Any] = {}
        if crews is not None:
            optional_fields["crews"] = list(map(CrewJson.from_crew, crews))
        matchup, encounter = fleet.matchup, fleet.encounter
        if matchup and encounter:
            fields = build_odds_fields(matchup.odds)
            if encounter.protected_risk is not None:
                fields["protected"] = encounter.protected_name
                fields["protected_risk"] = encounter.protected_risk
            optional_fields["versus"] = VersusJson(
                strength=matchup.party_strength,
                difficulty=matchup.difficulty,
                scenario=encounter.scenario.get("name", ""),
                **fields,
            )
        return cls(
            name=fleet.name,
            faction=fleet.faction,
            seed=fleet.seed,
            cost=fleet.cost,
            strength=fleet.strength,
            ships=build_ships_json(fleet.ships),
            notes=fleet.notes,
            stopped=fleet.is_stopped,
            **optional_fields,
        )
