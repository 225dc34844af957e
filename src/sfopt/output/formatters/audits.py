"""Formatting of an audit's verdicts and their sensitivity to rulings and estimates."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from sfopt.common.amounts import format_amount, format_marked_amount
from sfopt.common.messages import Message, Option
from sfopt.core.presentation import Table
from sfopt.core.rulebook import Report
from sfopt.games.ships import require_knight_hawks_rules
from sfopt.output.blocks import (
    Blocks,
    BulletList,
    CommandHint,
    Heading,
    Paragraph,
    Spacer,
    StatBlock,
    TableWithTotal,
)
from sfopt.output.figures import (
    ESTIMATED_COST_LEGEND,
    format_cost,
    format_count,
    format_skipped_fragments,
)
from sfopt.output.formatters.designs import format_design, format_readable_stat_block
from sfopt.search.audit import Verdict
from sfopt.search.sensitivity import VerdictFlip


class LevelResult(NamedTuple):
    """The cheapest build at one miniaturization level, or None if there is no build."""

    level: int | None
    build: Report | None


def format_audit(
    verdicts: Sequence[Verdict], flips: Sequence[VerdictFlip] | None, *, exact: bool
) -> Blocks:
    """Yield `verdicts`, and then any `flips`: in detail if `exact` is true, or else as counts."""
    verdicts_by_system = {
        name: list(group)
        for name, group in groupby(verdicts, lambda verdict: verdict.spec.rulebook.name)
    }
    if len(verdicts_by_system) > 1:
        yield from format_rule_system_comparison(verdicts_by_system)
    elif len(verdicts) > 1:
        yield from format_audit_summary(verdicts)
    else:
        yield from format_verdict(verdicts[0])
        yield Spacer()
    if flips is not None:
        yield from format_sensitivity_details(flips) if exact else format_sensitivity_summary(flips)


def format_verdict(verdict: Verdict) -> Blocks:
    """Yield the parsed stat block of one ship, its `verdict`, and its cheapest build."""
    yield Paragraph("As printed:")
    yield format_parsed_stat_block(verdict)
    yield Heading(_format_verdict_heading(verdict))
    yield BulletList([*_describe_level_results(verdict), *_list_verdict_notes(verdict)])
    if verdict.build:
        yield Heading(f"The cheapest build{_format_mini_level_phrase(verdict)}, proven:")
        yield from format_design(verdict.build)


def format_parsed_stat_block(verdict: Verdict) -> StatBlock:
    """Return the stat block of the ship in `verdict`, as it was parsed."""
    return StatBlock(format_readable_stat_block(verdict.printed_ship))


def format_audit_summary(verdicts: Sequence[Verdict]) -> Blocks:
    """Yield a table of `verdicts` under one rule system, the buildable count, and their notes."""
    rulebook = verdicts[0].spec.rulebook
    has_levels = "mini" in rulebook.options.choices
    rows = []
    for verdict in verdicts:
        for index, (level, build) in enumerate(_list_level_results(verdict)):
            row = ["", ""] if index else [verdict.name, "yes" if verdict.buildable else "no"]
            if has_levels:
                row.append(str(level))
            row.append(_format_build_requirements(verdict, build))
            row.append(format_cost(build) if build else "")
            rows.append(row)
    level_columns = ["Mini\nlevel", "At that level it needs"] if has_levels else ["It needs"]
    yield Table("", ["Ship", "Builds", *level_columns, f"Cheapest,\nin {rulebook.currency}"], rows)
    level_phrase = _format_mini_level_phrase(
        max(verdicts, key=lambda verdict: verdict.spec.request.mini or 0)
    )
    buildable_count = _format_buildable_count(verdicts)
    yield Heading(f"{buildable_count} can be built under the {rulebook.name} rules{level_phrase}.")
    if len(rows) > len(verdicts):
        yield Paragraph("Two rows give the least level that works, and the level of the audit.")
    builds = (build for verdict in verdicts for build in (verdict.build, verdict.least_mini_build))
    if any(build and build.sum_estimated_prices() for build in builds):
        yield Paragraph(ESTIMATED_COST_LEGEND)
    for verdict in verdicts:
        yield BulletList(
            [Message("{}: {}", verdict.name, note) for note in _list_verdict_notes(verdict)]
        )


def format_rule_system_comparison(verdicts_by_system: Mapping[str, Sequence[Verdict]]) -> Blocks:
    """Yield a table with a row for each ship and a column for each key of `verdicts_by_system`."""
    verdicts_by_ship = list(zip(*verdicts_by_system.values(), strict=True))
    rows = [
        [verdicts[0].name, *map(_format_verdict_cell, verdicts)] for verdicts in verdicts_by_ship
    ]
    rows.append(["can be built", *map(_format_buildable_count, verdicts_by_system.values())])
    yield TableWithTotal(Table("", ["Ship", *verdicts_by_system], rows))
    yield Paragraph(ESTIMATED_COST_LEGEND)
    yield CommandHint("--rules NAME gives one system's details.")
    yield BulletList(
        [
            f"{verdict.name}: {note}"
            for verdict, *_ in verdicts_by_ship
            for note in _list_skipped_notes(verdict)
        ]
    )


def format_sensitivity_summary(flips: Sequence[VerdictFlip]) -> Blocks:
    """Yield how many ships in `flips` change verdict under another ruling or estimate."""
    if not flips:
        yield Paragraph(
            "No other ruling would change a verdict, nor would an estimated size of up to double."
        )
        return
    ships_by_cause = {
        "Another ruling": {flip.ship for flip in flips if flip.ruling},
        "A wrong estimate of a size": {flip.ship for flip in flips if flip.figure},
    }
    for cause, ships in ships_by_cause.items():
        if ships:
            ship_count = format_count(len(ships), "ship")
            yield Paragraph(f"{cause} would change the verdict on {ship_count}.")
    yield CommandHint("To see which, add --sensitivity.")


def format_sensitivity_details(flips: Sequence[VerdictFlip]) -> Blocks:
    """Yield a table of the `flips` that a ruling causes, and one of those an estimate causes."""
    ruling_rows = [
        [Message("{}", flip.ruling), flip.ship, _format_flipped_verdict(flip)]
        for flip in sorted(flips, key=lambda flip: str(flip.ruling))
        if flip.ruling
    ]
    columns = ["Ruling", "Ship", "Becomes"]
    yield Table("Verdicts that another ruling would change", columns, ruling_rows)
    estimate_rows = [
        [
            flip.ship,
            flip.figure,
            format_marked_amount(flip.estimate or 0, True),
            format_amount(flip.flips_at or 0),
            _format_flipped_verdict(flip),
        ]
        for flip in flips
        if flip.figure
    ]
    columns = ["Ship", "Figure", "Estimate", "Changes at", "Becomes"]
    yield Table("Verdicts that a wrong estimate would change", columns, estimate_rows)
    yield Spacer()
    yield Paragraph(
        "No other ruling changes a verdict. Each estimate was tried alone, from nothing to twice"
        " its value. The size of a screen or a reflective hull is for each hull size."
    )


def _format_flipped_verdict(flip: VerdictFlip) -> str:
    return "buildable" if flip.buildable else "not buildable"


def _format_buildable_count(verdicts: Sequence[Verdict]) -> str:
    return f"{sum(verdict.buildable for verdict in verdicts)} of {len(verdicts)}"


def _format_mini_level_phrase(verdict: Verdict) -> str:
    level = verdict.spec.request.mini
    return "" if level is None else f" at miniaturization level {level}"


def _format_verdict_heading(verdict: Verdict) -> str:
    rules = f"under the {verdict.spec.rulebook.name} rules"
    min_level = verdict.least_mini
    if verdict.spec.request.mini is None:
        return f"It {'can' if verdict.build else 'cannot'} be built {rules}."
    if min_level is None:
        return f"It cannot be built {rules}, at any miniaturization level."
    if not verdict.build:
        level_phrase = _format_mini_level_phrase(verdict)
        return f"It cannot be built {rules}{level_phrase}. It needs level {min_level}."
    if not min_level:
        return f"It can be built {rules} with no miniaturization."
    return f"It can be built {rules} at miniaturization level {min_level}."


def _format_verdict_cell(verdict: Verdict) -> str:
    if not verdict.build:
        return f"no: {_format_build_requirements(verdict, None)}"
    prices = []
    for level, build in _list_level_results(verdict):
        price = f"{format_cost(build) if build else ''} {verdict.spec.rulebook.currency}"
        prices.append(price if level is None else f"{price} at level {level}")
    return f"yes, {'; '.join(prices)}"


def _list_level_results(verdict: Verdict) -> list[LevelResult]:
    """Return the results of `verdict` at its minimum feasible level and at the requested level.

    The list has one result if those are the same, or if no level is feasible.
    """
    requested = LevelResult(verdict.spec.request.mini, verdict.build)
    minimum = LevelResult(verdict.least_mini, verdict.least_mini_build)
    if verdict.least_mini is None:
        return [requested]
    if not verdict.build:
        return [requested, minimum]
    return [minimum] if verdict.least_mini_build is verdict.build else [minimum, requested]


def _describe_level_results(verdict: Verdict) -> Iterator[str]:
    results = _list_level_results(verdict)
    has_several_levels = len(results) > 1
    for level, build in results:
        subject = f"At level {level} it" if has_several_levels else "It"
        requirements = _format_build_requirements(verdict, build)
        if not build:
            yield f"{subject} falls short: {requirements}."
        elif has_several_levels:
            price = f"{format_cost(build)} {build.rulebook.currency}"
            yield f"{subject} costs {price} and needs: {requirements}."
        else:
            yield f"{subject} needs: {requirements}."


def _format_build_requirements(verdict: Verdict, build: Report | None) -> str:
    """Return the modifications that `build` needs, or the shortfall of `verdict` if it is None."""
    if not build:
        return "; ".join(verdict.shortfall)
    rulebook = require_knight_hawks_rules(verdict.spec.rulebook, "audit")
    return ", ".join(rulebook.description.describe_build(build)) or "nothing special"


def _list_verdict_notes(verdict: Verdict) -> list[str]:
    printed = verdict.printed
    notes: list[str] = []
    if printed.hull_source:
        template = "It gives no hull size, so HS {} is a guess, {}."
        notes.append(Message(template, printed.ship.hull, printed.hull_source))
    if verdict.sizes:
        subject = "Given that space and its hull points, it" if verdict.spec.request.hp else "It"
        sizes = _format_size_ranges(verdict.sizes)
        notes.append(f"It gives no hull size. {subject} can be built on HS {sizes}.")
    elif printed.ship.hull is None:
        notes.append("It gives no hull size, and none works.")
    if verdict.obstacles:
        notes.append(f"Among the rules in its way: {'; '.join(verdict.obstacles)}.")
    if verdict.changes:
        notes.append(f"The smallest change that would do: {', or '.join(verdict.changes)}.")
    if printed.ship.is_station and verdict.spec.request.hull_type != "station":
        template = "These rules have no stations, so it is judged as a ship; try {}."
        notes.append(Message(template, Option("rules", "lane")))
    return [*notes, *verdict.remarks, *_list_skipped_notes(verdict)]


def _list_skipped_notes(verdict: Verdict) -> list[str]:
    fragments = verdict.printed.ignored_text
    return [f"Skipped: {format_skipped_fragments(fragments, len(fragments))}"] if fragments else []


def _format_size_ranges(sizes: Sequence[int]) -> str:
    """Return ascending `sizes` with each consecutive run as a range, such as "3-5, 8"."""
    runs: list[list[int]] = []
    for size in sizes:
        if runs and runs[-1][-1] == size - 1:
            runs[-1].append(size)
        else:
            runs.append([size])
    return ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
