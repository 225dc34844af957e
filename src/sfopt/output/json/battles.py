"""Battles, counter-designs and tournaments as JSON."""

from collections.abc import Sequence
from typing import Self

from sfopt.battles.events import Event
from sfopt.battles.sides import Battle
from sfopt.output.battle_log import iter_log_lines
from sfopt.output.json.answers import AnswerDocument
from sfopt.output.json.base import Document, JsonModel
from sfopt.output.json.designs import ReportJson
from sfopt.output.json.odds import OddsJson, build_equilibrium_fields, build_odds_fields
from sfopt.trials.counter import Counter
from sfopt.trials.tournament import Tournament, compute_part_usage


class ShipOutcomesJson(JsonModel):
    """The number of battles in which one ship had each fate."""

    side: int
    name: str
    destroyed: int
    disabled: int
    escaped: int
    captured: int


class BattleDocument(OddsJson, Document):
    """The output of `battle`."""

    seed: int
    scenario: str
    range: int
    captains: Sequence[str]
    stopped: bool
    notes: Sequence[str]
    ships: list[ShipOutcomesJson]
    log: Sequence[str] = ()
    events: Sequence[Event] = ()

    @classmethod
    def from_battle(cls, battle: Battle, *, include_log: bool) -> Self:
        """Convert `battle`, including its log lines and events if `include_log` is true."""
        odds = battle.odds
        side_indices = [index for index, ships in enumerate(battle.sides) for _ in ships]
        ships = [
            ShipOutcomesJson(
                side=side_indices[index],
                name=ship.name,
                destroyed=odds.destroyed[index],
                disabled=odds.disabled[index],
                escaped=odds.escaped[index],
                captured=odds.captured[index],
            )
            for index, ship in enumerate(battle.ships)
        ]
        fields = build_odds_fields(odds)
        if include_log:
            fields |= {"log": list(iter_log_lines(battle)), "events": battle.events}
        return cls(
            seed=battle.seed,
            scenario=battle.scenario.name,
            range=battle.opening_range,
            captains=battle.captains,
            stopped=battle.is_stopped,
            notes=battle.notes,
            ships=ships,
            **fields,
        )


class CounterDocument(OddsJson, AnswerDocument):
    """The output of `counter`."""

    seed: int
    proposed: int
    outmatched: bool


def build_counter_document(counter: Counter) -> CounterDocument:
    """Convert `counter`, including its odds if battles have tested it."""
    odds_fields = build_odds_fields(counter.odds) if counter.odds else {}
    return CounterDocument.from_answer(
        counter.answer,
        seed=counter.seed,
        proposed=counter.proposal_count,
        outmatched=counter.is_outmatched,
        **odds_fields,
    )


class EntrantJson(ReportJson):
    """A competitive design, with its share of the mix and its win rate against the mix."""

    share: float
    against_mix: float


class PartUseJson(JsonModel):
    """The number of designs that use a part, and their share of the mix."""

    name: str
    designs: int
    share: float
    is_house_ruled: bool


class TournamentDocument(AnswerDocument):
    """The output of `tournament`."""

    wins: Sequence[Sequence[float]]
    parts: list[PartUseJson]
    seed: int
    proposed: int
    battles: int
    settled: bool


def build_tournament_document(tournament: Tournament) -> TournamentDocument:
    """Convert `tournament`: its designs and their shares, the win rates, and the part usage."""
    usages = compute_part_usage(tournament) if tournament.ships else []
    document = TournamentDocument.from_answer(
        tournament.answer,
        parts=[PartUseJson(**usage._asdict()) for usage in usages],
        **build_equilibrium_fields(tournament),
    )
    entrants = [
        EntrantJson(
            **dict(design),
            share=tournament.shares[index],
            against_mix=tournament.compute_win_rate_against_mix(index),
        )
        for index, design in enumerate(document.designs)
    ]
    return document.model_copy(update={"designs": entrants})
