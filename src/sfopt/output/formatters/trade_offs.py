"""Formatting of what-if steps and frontiers."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from sfopt.common.amounts import format_amount
from sfopt.common.messages import Message
from sfopt.core.model_spec import format_role_origin
from sfopt.core.presentation import Table
from sfopt.core.quantities import COST, Quantity
from sfopt.core.rulebook import Report
from sfopt.core.search_spec import SearchSpec
from sfopt.output.blocks import Blocks, BulletList, CommandHint, Heading, Paragraph, Spacer
from sfopt.output.figures import format_cost, format_frontier_title, format_score, round_score_down
from sfopt.output.formatters.answers import (
    format_explanation,
    format_goal_and_price,
    format_no_design,
    format_option_changes,
)
from sfopt.search.frontier import Frontier
from sfopt.search.part_choice import PartExplanation
from sfopt.search.what_if import WhatIf


def format_what_ifs(steps: Sequence[WhatIf], spec: SearchSpec) -> Blocks:
    """Yield a table of `steps`, with the value and gain of the first goal of `spec` under each."""
    goal = spec.goals[0].quantity
    rows = [
        [
            step.change + ("*" if step.origin else ""),
            format_option_changes(step.add, step.remove),
            *_format_value_and_gain(step, goal),
        ]
        for step in steps
        if step.gain != 0
    ]
    yield (
        Table("What if", ["Change", "Option", str(goal), "Gain"], rows)
        if rows
        else Heading("What if")
    )
    if origins := dict.fromkeys(step.origin for step in steps if step.origin and step.gain != 0):
        yield Paragraph(f"* A limit that you did not set: {'; '.join(origins)}.")
    if unchanged := [step.change for step in steps if step.gain == 0]:
        yield Paragraph(f"These gain nothing: {', '.join(unchanged)}.")
    if all(step.status in ("optimal", "infeasible") for step in steps):
        yield Paragraph("No other single limit binds.")
    options = spec.rulebook.options
    if "mini" in options.choices and not options.list_alternatives(spec)["mini"]:
        yield Paragraph("Miniaturization is already allowed up to its highest level.")


def _format_value_and_gain(step: WhatIf, goal: Quantity) -> tuple[str, str]:
    if step.report is None or step.gain is None:
        return ("nothing fits" if step.status == "infeasible" else "not settled"), ""
    return format_score(step.report, goal), _format_gain(step.report.get_amount(goal), step.gain)


def format_part_explanation(explanation: PartExplanation) -> Blocks:
    """Yield why a part is or is not aboard: the best design the other way, and what it changes."""
    alternative, part = explanation.alternative, explanation.part
    condition = f"Without {part}" if explanation.is_aboard else f"With {part}"
    yield Heading(f"Why {part} is {'aboard' if explanation.is_aboard else 'not aboard'}")
    for limit in explanation.lifted:
        origin = f" ({format_role_origin(limit.role)})" if limit.role else ""
        verb = "required" if explanation.is_aboard else "ruled out"
        yield Paragraph(Message("It is {} by {}{}.", verb, limit.source_option, origin))
    if alternative.status == "infeasible":
        yield Paragraph(f"{condition}, no design fits, because these cannot all hold:")
        yield from format_explanation(replace(alternative, fixes=()))
    elif alternative.design is None or explanation.gain is None:
        yield Paragraph(f"{condition}, the search stopped before it proved the best design.")
    else:
        outcome = format_goal_and_price(alternative.design, alternative.spec)
        value = alternative.design.get_amount(alternative.spec.goals[0].quantity)
        gain = _format_gain(value, explanation.gain)
        yield Paragraph(f"{condition}, the proven best is {outcome}, a change of {gain}.")
        rows = [[name, old or "-", new or "-"] for name, (old, new) in explanation.changes.items()]
        if rows:
            yield Table("", ["What changes", "Now", condition], rows)


def _format_gain(value: Fraction, gain: Fraction) -> str:
    """Return the difference between `value` and `value - gain`, as each is displayed."""
    displayed_gain = round_score_down(value) - round_score_down(value - gain)
    return ("+" if displayed_gain >= 0 else "") + format_amount(displayed_gain)


def format_frontier(frontier: Frontier) -> Blocks:
    """Yield a table of the designs on `frontier`, or the reason that there are none."""
    answer = frontier.answer
    if not answer.designs:
        yield from format_no_design(answer)
        return
    metrics = list(dict.fromkeys([str(frontier.over.quantity), str(frontier.goal.quantity), COST]))
    rows = [
        [
            str(number),
            *(_format_frontier_metric(report, metric) for metric in metrics),
            str(report.design.hull),
            report.rulebook.description.summarize_traits(report),
        ]
        for number, report in enumerate(answer.designs, start=1)
    ]
    title = format_frontier_title(frontier.goal, frontier.over)
    yield Table(title, ["#", *metrics, "HS", "Design"], rows)
    yield Spacer()
    caption = "Each is proven optimal: no design is as good at both and better at one."
    if any(report.sum_estimated_prices() for report in answer.designs):
        caption += " ~ marks a figure that rests on estimates."
    yield Paragraph(caption)
    engagement = answer.spec.rulebook.description.describe_engagement()
    yield BulletList([*answer.notes, f"Scores assume {engagement}"])
    yield CommandHint("To see one whole, or keep it: --pick N --save FILE")


def _format_frontier_metric(report: Report, metric: str) -> str:
    return format_cost(report) if metric == COST else format_score(report, metric)
