"""Formatting of a generated fleet and its odds against the party."""

from dataclasses import replace

from sfopt.common.amounts import format_amount
from sfopt.fleets.fleet import Encounter, Fleet
from sfopt.games.sides import group_by_class
from sfopt.output.blocks import (
    Blocks,
    BulletList,
    Heading,
    Paragraph,
    Spacer,
    StatBlock,
    TableWithTotal,
    Title,
)
from sfopt.output.figures import ESTIMATED_COST_LEGEND
from sfopt.output.formatters.designs import format_readable_stat_block
from sfopt.output.formatters.odds import format_non_win_outcomes, format_percent, format_win_rate
from sfopt.output.summary_tables import build_fleet_summary_table


def format_fleet(fleet: Fleet, *, include_seed: bool = True) -> Blocks:
    """Yield the classes, summary and outcome of `fleet`, or the reason that it is empty."""
    if not fleet.ships:
        yield Title("No fleet fits.")
        yield BulletList(fleet.notes)
        return
    yield Title(f"{fleet.name}, seed {fleet.seed}" if include_seed else fleet.name)
    for group in group_by_class(fleet.ships):
        yield Heading(f"{len(group)} x {group[0].ship_class}")
        yield Paragraph(", ".join(ship.name for ship in group))
        yield StatBlock(format_readable_stat_block(replace(group[0], name="")))
    yield Spacer()
    yield TableWithTotal(build_fleet_summary_table(fleet.ships))
    if any(ship.is_estimated for ship in fleet.ships):
        yield Paragraph(ESTIMATED_COST_LEGEND)
    yield from format_fleet_outcome(fleet)


def format_fleet_notes(fleet: Fleet) -> Blocks:
    """Yield what a post of `fleet` omits: its seed and outcome, or the reason that it is empty."""
    if not fleet.ships:
        yield from format_fleet(fleet)
        return
    yield Heading(f"Seed {fleet.seed}")
    yield from format_fleet_outcome(fleet)


def format_fleet_outcome(fleet: Fleet) -> Blocks:
    """Yield the budget share that `fleet` uses or its odds against the party, and its notes."""
    matchup = fleet.matchup
    encounter = fleet.encounter
    if fleet.budget and not matchup:
        share = float(fleet.cost / fleet.budget)
        yield Paragraph(f"It uses {share:.1%} of {fleet.rulebook.format_money(fleet.budget)}.")
    if encounter and encounter.risk is not None:
        labels = [encounter.scenario.get("name"), matchup.difficulty if matchup else None]
        yield Heading(f"Against the party: {', '.join(str(label) for label in labels if label)}")
        if matchup:
            strength = format_amount(fleet.strength, 1)
            party_strength = format_amount(matchup.party_strength, 1)
            yield Paragraph(f"Strength {strength} to the party's {party_strength}.")
            win_clause = f"The party {format_win_rate(matchup.odds)}"
            yield Paragraph(_format_encounter_odds(encounter, win_clause))
        else:
            yield Paragraph(f"As saved, {format_saved_odds(encounter)}")
    if fleet.is_stopped and fleet.matchup:
        yield Paragraph("The search stopped early, so these odds rest on fewer battles.")
    yield BulletList(fleet.notes)


def format_saved_odds(encounter: Encounter) -> str:
    """Return sentences on the odds saved in `encounter`, starting in lower case."""
    win_rate = format_percent(encounter.endings.get("won", 0))
    return _format_encounter_odds(encounter, f"the party wins {win_rate} of the battles")


def _format_encounter_odds(encounter: Encounter, win_clause: str) -> str:
    sentence = f"{win_clause}, and loses a ship in {encounter.risk or 0:.0%} of them."
    if encounter.protected_risk is not None and len(encounter.party) > 1:
        sentence += f" {encounter.protected_name} itself is lost in {encounter.protected_risk:.0%}."
    return f"{sentence} {format_non_win_outcomes(encounter.endings, 'it')}".strip()
