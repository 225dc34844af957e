"""Formatting of the results of simulated battles."""

import re
from collections.abc import Sequence

from sfopt.battles.odds import Odds
from sfopt.battles.runner import STANDARD_CAPTAINS
from sfopt.battles.scenario import SIDE_LETTERS, Scenario
from sfopt.battles.sides import Battle
from sfopt.core.presentation import Table
from sfopt.games.ships import KnightHawksShip
from sfopt.games.sides import group_by_class
from sfopt.output.blocks import Blocks, BulletList, Paragraph, Spacer, Title
from sfopt.output.figures import format_count
from sfopt.output.formatters.designs import format_ship_warnings
from sfopt.output.formatters.odds import (
    format_battle_share,
    format_non_win_outcomes,
    format_win_interval,
)


def format_side(ships: Sequence[KnightHawksShip]) -> str:
    """Return `ships` on one line, with several ships of one class as a count."""
    return ", ".join(
        f"{len(group)} x {group[0].ship_class or group[0].name}"
        if len(group) > 1
        else group[0].name
        for group in group_by_class(ships)
    )


def list_side_names(scenario: Scenario, default_names: Sequence[str]) -> list[str]:
    """Return the name of each side of `scenario`, or its entry in `default_names` if unnamed."""
    return [side.name or default_names[index] for index, side in enumerate(scenario.sides)]


def format_battle(battle: Battle, *, include_log: bool = False) -> Blocks:
    """Yield the odds of `battle` and each ship's fate, after its log if `include_log` is true."""
    if include_log:
        yield from _format_battle_log(battle)
    odds = battle.odds
    scenario = battle.scenario
    side_names = list_side_names(scenario, SIDE_LETTERS)
    count = format_count(odds.battles, "battle")
    yield Title(f"{scenario.name}: {count} from range {battle.opening_range}, seed {battle.seed}")
    if battle.is_stopped:
        yield Paragraph(f"Stopped early: these odds are from only the {count} that had ended.")
    if battle.captains != STANDARD_CAPTAINS:
        captains = (
            f"{captain} for {name}"
            for name, captain in zip(side_names, battle.captains, strict=True)
        )
        yield Paragraph(f"Captains: {', '.join(captains)}.")
    yield _build_win_table(battle, side_names)
    yield Paragraph(_format_battle_length(odds))
    if any(side.protects or side.takes_prizes for side in scenario.sides):
        subject = re.sub("^The ", "the ", battle.get_side_name(0))
        if outcomes := format_non_win_outcomes(odds.shares_of_endings, subject):
            yield Paragraph(outcomes)
    yield _build_ship_outcomes_table(battle, side_names)
    yield BulletList(battle.notes)
    yield from format_ship_warnings(battle.ships)


def _format_battle_log(battle: Battle) -> Blocks:
    from sfopt.output.battle_log import format_scene_heading, list_logged_scenes

    for scene in list_logged_scenes(battle):
        yield Title(format_scene_heading(scene))
        yield BulletList(scene.lines, "  ")
    yield Spacer()


def _build_win_table(battle: Battle, side_names: Sequence[str]) -> Table:
    odds = battle.odds
    rows = [
        [
            f"{side_names[index]}: {format_side(ships)}",
            format_battle_share(odds.wins[index], odds),
            format_win_interval(odds, index),
        ]
        for index, ships in enumerate(battle.sides)
    ]
    rows.append(["Draws", format_battle_share(odds.draws, odds), ""])
    return Table("", ["Side", "Wins", "95% interval"], rows)


def _format_battle_length(odds: Odds) -> str:
    """Return the median turn count, its 10th to 90th percentiles, and the unfinished share."""
    low, high = odds.find_turn_quantile(0.1), odds.find_turn_quantile(0.9)
    spread = f"; 8 in 10 last {low} to {high}" if low < high else ""
    text = f"The usual length is {format_count(odds.find_turn_quantile(), 'turn')}{spread}."
    if odds.unfinished:
        text += f" {format_battle_share(odds.unfinished, odds)} reach the turn limit."
    return text


def _build_ship_outcomes_table(battle: Battle, side_names: Sequence[str]) -> Table:
    odds = battle.odds
    fates = {"Destroyed": odds.destroyed, "Disabled": odds.disabled, "Escaped": odds.escaped}
    if any(odds.captured):
        fates["Captured"] = odds.captured
    labels = [side_names[index] for index, ships in enumerate(battle.sides) for _ in ships]
    rows = [
        [label, ship.name, *(format_battle_share(count, odds) for count in counts)]
        for label, ship, *counts in zip(labels, battle.ships, *fates.values(), strict=True)
    ]
    return Table("Each ship's fate", ["Side", "Ship", *fates], rows)
