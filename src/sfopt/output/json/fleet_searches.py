"""The searches for a whole fleet as JSON."""

from collections.abc import Sequence
from typing import Any

from sfopt.fleets.fleet import Fleet
from sfopt.fleets.strongest import FleetAnswer
from sfopt.output.flags import format_flags
from sfopt.output.json.answers import CauseJson
from sfopt.output.json.base import Document, JsonMessage, JsonModel, JsonNumber
from sfopt.output.json.designs import ShipJson, build_ships_json
from sfopt.output.json.odds import OddsJson, build_equilibrium_fields, build_odds_fields
from sfopt.trials.fleet_counter import FleetCounter
from sfopt.trials.fleet_tournament import FleetTournament


class FleetFixJson(JsonModel):
    """Options to add to the command, any to remove, and the cheapest fleet that then fits."""

    options: str
    without: str
    ship_count: int
    cost: JsonNumber


class FleetJson(JsonModel):
    """A fleet's ships, with their total cost and strength."""

    name: str = ""
    cost: JsonNumber
    strength: JsonNumber
    ships: list[ShipJson]


class FleetSearchDocument(Document):
    """What every search for a fleet reports."""

    status: str
    stopped: bool
    conflict: list[CauseJson]
    fixes: list[FleetFixJson]
    notes: Sequence[JsonMessage]


class BestFleetDocument(FleetJson, FleetSearchDocument):
    """The output of `best --ships`. `bound` and `gap` refer to `value`, the total of `goal`."""

    goal: str
    value: JsonNumber
    bound: JsonNumber | None
    gap: float | None


class FleetCounterDocument(OddsJson, FleetJson, FleetSearchDocument):
    """The output of `counter --ships`."""

    seed: int
    proposed: int
    target_met: bool = False


class FleetEntrantJson(FleetJson):
    """A competitive fleet, with its share of the mix and its win rate against the mix."""

    share: float
    against_mix: float


class FleetTournamentDocument(FleetSearchDocument):
    """The output of `tournament --ships`."""

    fleets: list[FleetEntrantJson]
    wins: Sequence[Sequence[float]]
    seed: int
    proposed: int
    battles: int
    settled: bool


def _build_fleet_fields(fleet: Fleet | None) -> dict[str, Any]:
    if fleet is None:
        return {"cost": 0, "strength": 0, "ships": []}
    ships = build_ships_json(fleet.ships)
    return {"name": fleet.name, "cost": fleet.cost, "strength": fleet.strength, "ships": ships}


def _build_search_fields(answer: FleetAnswer) -> dict[str, Any]:
    return {
        "status": answer.status,
        "stopped": answer.is_stopped,
        "conflict": [CauseJson(**cause._asdict()) for cause in answer.conflict],
        "fixes": [
            FleetFixJson(
                options=format_flags(fix.add),
                without=format_flags(fix.remove),
                ship_count=fix.ship_count,
                cost=fix.cost,
            )
            for fix in answer.fixes
        ],
        "notes": [*answer.spec.spec.notes, *answer.fleet.notes] if answer.fleet else [],
    }


def build_best_fleet_document(answer: FleetAnswer) -> BestFleetDocument:
    """Convert `answer`."""
    return BestFleetDocument(
        **_build_search_fields(answer),
        **_build_fleet_fields(answer.fleet),
        goal=str(answer.spec.spec.goals[0].quantity),
        value=answer.value,
        bound=answer.bound,
        gap=answer.gap,
    )


def build_fleet_counter_document(counter: FleetCounter) -> FleetCounterDocument:
    """Convert `counter`, including its odds if battles have tested it."""
    fields = _build_search_fields(counter.answer) | _build_fleet_fields(counter.fleet)
    if counter.odds:
        fields |= build_odds_fields(counter.odds)
    if counter.target_win_rate is not None:
        fields["target_met"] = counter.is_target_met
    return FleetCounterDocument(**fields, seed=counter.seed, proposed=counter.proposal_count)


def build_fleet_tournament_document(tournament: FleetTournament) -> FleetTournamentDocument:
    """Convert `tournament`: its fleets and their shares, and the win rates."""
    fleets = [
        FleetEntrantJson(
            **_build_fleet_fields(fleet),
            share=tournament.shares[index],
            against_mix=tournament.compute_win_rate_against_mix(index),
        )
        for index, fleet in enumerate(tournament.fleets)
    ]
    return FleetTournamentDocument(
        **_build_search_fields(tournament.answer),
        **build_equilibrium_fields(tournament),
        fleets=fleets,
    )
