"""Formatting of the scores, costs, labels and warnings that several outputs share."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from sfopt.common.amounts import format_amount, format_marked_amount, round_directed
from sfopt.core.design import MetricChange
from sfopt.core.quantities import COST, Quantity
from sfopt.core.requirements import Goal
from sfopt.core.rulebook import Report, Rulebook
from sfopt.games.ships import Ship

ESTIMATED_COST_LEGEND = "~ marks a cost that rests on estimated prices."
MAX_FRAGMENT_LENGTH = 60
MAX_FRAGMENT_COUNT = 12


def round_score_down(amount: Fraction, decimal_places: int = 2) -> Fraction:
    """Round `amount` down, so that the design meets a floor copied from the displayed value."""
    return round_directed(amount, round_up=False, decimal_places=decimal_places)


def format_score(report: Report, metric: Quantity) -> str:
    """Return the value of `metric` in `report`, prefixed with ~ if it depends on an estimate."""
    amount = round_score_down(report.get_amount(metric))
    return format_marked_amount(amount, metric in report.estimated)


def format_cost(report: Report) -> str:
    """Return the cost in `report` with no currency, prefixed with ~ if any price is estimated."""
    return format_marked_amount(report.metrics[COST], bool(report.sum_estimated_prices()))


def format_figure(value: object) -> str:
    """Return the rule figure `value` as text. A number has at most 4 decimal places."""
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if isinstance(value, int | float) and not isinstance(value, bool):
        return format_amount(value, 4)
    return str(value)


def format_count(count: int, singular: str, plural: str = "") -> str:
    """Return `count` followed by its noun. `plural` defaults to `singular` with an s."""
    noun = singular if count == 1 else plural or f"{singular}s"
    return f"{count:,} {noun}"


def list_design_labels(design_count: int) -> list[str]:
    """Return the labels "#1" to "#`design_count`", whose numbers are those that --pick accepts."""
    return [f"#{number}" for number in range(1, design_count + 1)]


def format_frontier_title(goal: Goal, over: Goal) -> str:
    """Return the title of a frontier that trades `goal` against `over`."""
    return f"The {goal} for each {over.quantity}"


def format_change(change: MetricChange, rulebook: Rulebook[Any]) -> str:
    """Return a sentence on `change` to a saved design, and the corrected figures that caused it."""
    if change.what == "legal":
        summary = "It was legal, and is not now" if change.then else "It was not legal, and is now"
    else:
        old_value, new_value = (
            rulebook.format_money(value) if change.what == COST else format_amount(value)
            for value in (change.then, change.now)
        )
        summary = f"Its {change.what} was {old_value}, and is now {new_value}"
    causes = (
        f"{cause.figure} from {format_figure(cause.then)} to {format_figure(cause.now)}"
        for cause in change.causes
    )
    return f"{summary}, because sfopt has corrected {' and '.join(causes)}."


def format_illegal_warning(ship: Ship) -> str:
    """Return a sentence on the first violation of `ship`, or "" if it has none."""
    if not ship.violations:
        return ""
    name = ship.base_name or ship.name
    return f"{name} is not a legal design: {ship.violations[0].message}."


def format_skipped_fragments(fragments: Sequence[str], max_count: int = MAX_FRAGMENT_COUNT) -> str:
    """Join the unparsed `fragments` of a stat block, each truncated, up to `max_count`."""
    entries = [
        text if len(text) <= MAX_FRAGMENT_LENGTH else f"{text[: MAX_FRAGMENT_LENGTH - 3]}..."
        for text in fragments[:max_count]
    ]
    if len(fragments) > max_count:
        entries.append(f"and {len(fragments) - max_count:,} more")
    return "; ".join(entries)


def list_skipped_warnings(ships: Iterable[Ship]) -> list[str]:
    """Return a warning for each of `ships` whose stat block has unparsed text, without repeats."""
    warnings = (
        f"Skipped in {ship.base_name or ship.name}: {format_skipped_fragments(ship.skipped_text)}"
        for ship in ships
        if ship.skipped_text
    )
    return list(dict.fromkeys(warnings))
