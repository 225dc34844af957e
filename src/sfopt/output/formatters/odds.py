"""Formatting of battle odds."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

# Its module loads NumPy, which a fleet with no battles does not need.
if TYPE_CHECKING:
    from sfopt.battles.odds import Odds


# The endings other than a win, each of which applies only if those before it do not.
NON_WIN_PHRASES = {
    "captured": "has a ship captured",
    "escaped": "gets a ship away",
    "destroyed": "has a ship destroyed or disabled",
    "failed": "loses though still fighting",
    "undecided": "draws",
}


def format_battle_share(count: int, odds: "Odds") -> str:
    """Return `count` as a percentage of the battles in `odds`."""
    return format_percent(count / odds.battles)


def format_percent(share: float) -> str:
    """Return `share` as a percentage, which is 0% or 100% only if `share` is exactly 0 or 1."""
    return f"{share:.0%}" if share in (0, 1) else f"{min(max(share, 0.001), 0.999):.1%}"


def format_win_interval(odds: "Odds", side_index: int) -> str:
    """Return the 95% confidence interval of the win rate of `side_index`."""
    low, high = odds.compute_interval(side_index)
    return f"{format_percent(low)} to {format_percent(high)}"


def format_win_rate(odds: "Odds") -> str:
    """Return a phrase starting "wins" with the first side's win rate and its 95% interval."""
    win_rate = format_battle_share(odds.wins[0], odds)
    interval = format_win_interval(odds, 0)
    return f"wins {win_rate} of {odds.battles:,} simulated battles (95% interval {interval})"


def format_non_win_outcomes(shares: Mapping[str, float], subject: str) -> str:
    """Return a sentence on the endings in `shares` that are not wins, or "" if there are none.

    `subject` names the first side, whose point of view the endings take.
    """
    clauses: list[str] = []
    for ending, phrase in NON_WIN_PHRASES.items():
        if shares.get(ending):
            qualifier = "" if clauses else " of all the battles"
            clauses.append(f"{phrase} ({format_percent(shares[ending])}{qualifier})")
    return f"When {subject} does not win, it {', or '.join(clauses)}." if clauses else ""
