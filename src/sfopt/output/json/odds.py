"""The odds of battles as JSON."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sfopt.output.json.base import JsonModel

if TYPE_CHECKING:
    from sfopt.battles.odds import Odds
    from sfopt.trials.equilibrium import Equilibrium


class OddsJson(JsonModel):
    """The results of many battles. Pairs are indexed by side."""

    battles: int = 0
    wins: Sequence[int] = (0, 0)
    draws: int = 0
    intervals: Sequence[tuple[float, float]] = ()
    median_turns: int = 0
    unfinished: int = 0
    risk: float = 0
    endings: dict[str, float] = {}


def build_odds_fields(odds: "Odds") -> dict[str, Any]:
    """Return `odds` as the fields of `OddsJson`, for constructing one of its subclasses."""
    return dict(
        OddsJson(
            battles=odds.battles,
            wins=odds.wins,
            draws=odds.draws,
            intervals=[odds.compute_interval(side) for side in (0, 1)],
            median_turns=odds.find_turn_quantile(),
            unfinished=odds.unfinished,
            risk=odds.risk,
            endings=odds.shares_of_endings,
        )
    )


def build_equilibrium_fields(equilibrium: "Equilibrium") -> dict[str, Any]:
    """Return the fields that the documents of all tournaments have."""
    return {
        "wins": equilibrium.wins,
        "seed": equilibrium.seed,
        "proposed": equilibrium.proposal_count,
        "battles": equilibrium.battles,
        "settled": equilibrium.is_settled,
    }
