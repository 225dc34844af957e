"""Formatting of counter-designs and tournaments."""

from collections.abc import Sequence

from sfopt.common.messages import Message, Option
from sfopt.core.presentation import Table
from sfopt.output.blocks import (
    Blocks,
    BulletList,
    CommandHint,
    Heading,
    Paragraph,
    ShadedTable,
    Spacer,
    TableWithBars,
    Title,
)
from sfopt.output.figures import list_design_labels
from sfopt.output.formatters.answers import format_no_design
from sfopt.output.formatters.designs import format_design, format_numbered_designs
from sfopt.output.formatters.odds import format_win_rate
from sfopt.trials.counter import Counter
from sfopt.trials.equilibrium import MIN_COMPETITIVE_WIN_RATE, Equilibrium
from sfopt.trials.tournament import Tournament, compute_part_usage


def format_counter(counter: Counter) -> Blocks:
    """Yield the win rate of `counter` and its design, or the reason that there is none."""
    yield from format_counter_outcome(counter)
    if counter.answer.designs:
        yield Spacer()
        yield from format_design(counter.answer.designs[0])


def format_counter_outcome(counter: Counter) -> Blocks:
    """Yield the win rate of the design of `counter`, or the reason that there is no design."""
    if not counter.answer.designs:
        yield from format_no_design(counter.answer)
        return
    if not counter.odds:
        yield Heading("The search stopped before battles could test this design.")
        return
    yield Heading(f"It {format_win_rate(counter.odds)}.")
    if counter.is_outmatched and not counter.is_stopped:
        template = "No single ship was found that can beat this side. For a fleet that can: {}."
        yield Paragraph(Message(template, Option("ships", "any")))
    if counter.is_stopped:
        yield Paragraph("The search stopped before it had fought all its battles.")
    yield BulletList(
        [
            f"This is the best found of {counter.proposal_count} proposed designs,"
            " not a proven best.",
            f"Those battles played no part in the choice. Seed {counter.seed}.",
        ]
    )


def format_tournament(tournament: Tournament) -> Blocks:
    """Yield the competitive designs of `tournament`, their mix, win rates and part usage."""
    if not tournament.ships:
        yield from format_no_design(tournament.answer)
        return
    if tournament.is_stopped:
        yield Title("The tournament was stopped before it finished.")
        yield Heading(f"The leaders so far, of {tournament.proposal_count} proposed")
    else:
        yield Title(f"The designs that hold their own, of {tournament.proposal_count} proposed")
    yield from format_numbered_designs(tournament.ships, mark_differences=False)
    yield from format_equilibrium(tournament, "design", is_stopped=tournament.is_stopped)
    if not tournament.is_stopped:
        yield from _format_part_usage(tournament)
    yield from format_search_size(tournament, "design", tournament.answer.notes)
    yield CommandHint("To see one whole, or keep it: --pick N --save FILE")


def format_equilibrium(equilibrium: Equilibrium, noun: str, *, is_stopped: bool) -> Blocks:
    """Yield the mix and the win rates of `equilibrium`, each of whose entrants is a `noun`."""
    labels = list_design_labels(len(equilibrium.shares))
    rows = [
        [label, f"{equilibrium.compute_win_rate_against_mix(index):.0%}", f"{share:.0%}"]
        for index, (label, share) in enumerate(zip(labels, equilibrium.shares, strict=True))
    ]
    title = "The best mix so far" if is_stopped else "The unbeatable mix"
    yield TableWithBars(Table(title, ["", "Against the mix", "Share"], rows), equilibrium.shares)
    yield Paragraph(
        f"These shares rest only on the battles fought so far. Other {noun}s may beat them."
        if is_stopped
        else f"Picked at random by these shares, the mix beats or ties every {noun} that was tried."
    )
    if len(labels) > 1:
        yield _build_win_rate_table(equilibrium, labels)


def format_search_size(equilibrium: Equilibrium, noun: str, notes: Sequence[str]) -> Blocks:
    """Yield how far the search for `equilibrium` went, followed by `notes`."""
    yield Heading("This is the best found, not a proven best.")
    convergence = (
        "until no challenger gained" if equilibrium.is_settled else "and challengers may still gain"
    )
    yield BulletList(
        [
            f"It fought {equilibrium.battles:,} battles, {convergence}. Seed {equilibrium.seed}.",
            f"A {noun} holds its own if it takes {MIN_COMPETITIVE_WIN_RATE:.0%} of its battles"
            " against the mix.",
            *notes,
        ]
    )


def _build_win_rate_table(equilibrium: Equilibrium, labels: list[str]) -> ShadedTable:
    rows = []
    for index, win_rates in enumerate(equilibrium.wins):
        cells = [f"{win_rate:.0%}" for win_rate in win_rates]
        cells[index] = "-"
        rows.append([labels[index], *cells])
    title = "Who beats whom: row against column, a draw as half"
    return ShadedTable(Table(title, ["", *labels], rows), equilibrium.wins)


def _format_part_usage(tournament: Tournament) -> Blocks:
    usages = compute_part_usage(tournament)
    design_count = len(tournament.ships)
    names_by_frequency = {
        "Always": [usage.name for usage in usages if usage.designs == design_count],
        "Sometimes": [
            f"{usage.name} ({usage.designs} of {design_count})"
            for usage in usages
            if 0 < usage.designs < design_count
        ],
        "Never": [usage.name for usage in usages if not usage.designs],
    }
    yield Heading("Parts that these designs take")
    yield BulletList(
        [f"{label}: {', '.join(names)}." for label, names in names_by_frequency.items() if names]
    )
    for usage in usages:
        if not usage.is_house_ruled:
            continue
        if usage.designs == design_count:
            verdict = "It may be too strong"
        elif usage.designs:
            verdict = "It is one choice among others"
        else:
            verdict = "It does not pay at this budget"
        yield BulletList(
            [f"Your house rules' {usage.name} is on {usage.share:.0%} of the mix. {verdict}."]
        )
