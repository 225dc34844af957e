"""Formatting of a search's answer: the best design and its runners-up, or the explanation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sfopt.common.amounts import format_amount, round_directed
from sfopt.common.messages import Message, Option, join_messages, join_options
from sfopt.core.quantities import COST
from sfopt.core.rulebook import Report
from sfopt.core.search_spec import SearchSpec
from sfopt.output.blocks import (
    Blocks,
    BulletList,
    CommandHint,
    FixList,
    Heading,
    Paragraph,
    Spacer,
    Title,
)
from sfopt.output.figures import format_score
from sfopt.output.formatters.designs import format_design, format_numbered_designs, format_scores
from sfopt.search.best import Answer
from sfopt.search.fixes import Fix
from sfopt.search.outlay import OUTLAY

if TYPE_CHECKING:
    from sfopt.fleets.feasibility import Cause
    from sfopt.search.constraints import Constraint


def format_answer(answer: Answer, *, top: int = 1, include_breakdown: bool = False) -> Blocks:
    """Yield the best design, its optimality and, if `top` > 1, runners-up; or why there is none."""
    if not answer.designs:
        yield from format_no_design(answer)
        return
    yield from format_design(answer.designs[0], include_breakdown=include_breakdown)
    yield from format_optimality(answer)
    if top > 1:
        yield from format_runners_up(answer, top)


def format_answer_notes(
    answer: Answer, selected: Report | None, *, include_breakdown: bool = False
) -> Blocks:
    """Yield what a post of `answer` omits: optimality, and the remarks on the `selected` design."""
    if not answer.designs:
        yield from format_no_design(answer)
        return
    if selected and include_breakdown:
        yield from format_scores(selected, include_breakdown=True)
    yield BulletList(selected.remarks if selected else ())
    if selected is answer.design:
        yield from format_optimality(answer)
    yield from _format_early_stop(answer) if len(answer.designs) > 1 else ()


def format_price(report: Report) -> str:
    """Return the cost in `report`, or a refit's outlay, prefixed with ~ if it is estimated."""
    amount = report.get_amount(OUTLAY if OUTLAY in report.extra_counts else COST)
    price = report.rulebook.format_money(amount)
    return f"~{price}" if amount and report.sum_estimated_prices() else price


def format_goal_and_price(report: Report, spec: SearchSpec) -> str:
    """Return the value of the first goal of `spec` in `report`, and the price if that differs."""
    quantity = spec.goals[0].quantity
    if quantity in (COST, OUTLAY):
        return format_price(report)
    return f"{quantity} {format_score(report, quantity)} for {format_price(report)}"


def format_optimality(answer: Answer) -> Blocks:
    """Yield whether `answer` is proven optimal, its notes, and any reason that its goal is 0."""
    yield Heading(_format_optimality_claim(answer))
    yield BulletList(answer.notes)
    if answer.conflict:
        quantity = answer.spec.goals[0].quantity
        yield Heading(f"Its {quantity} is 0 because any more would break these, taken together:")
        yield from format_explanation(answer)


def _format_optimality_claim(answer: Answer) -> str:
    summary = format_goal_and_price(answer.designs[0], answer.spec)
    goal = answer.spec.goals[0]
    if answer.status == "optimal" or len(answer.designs) > 1:
        return f"Proven optimal: {summary}."
    if answer.gap == 0:
        return f"Best found: {summary}. None has better {goal.quantity}, but one may cost less."
    if answer.gap is None or answer.bound is None:
        gap = "The gap is unknown."
    else:
        bound = round_directed(answer.bound, round_up=goal.is_maximized, decimal_places=2)
        gap = f"No design passes {format_amount(bound)}, a gap of {answer.gap:.1%}."
    return f"Best found before the search stopped, not proven: {summary}. {gap}"


def format_no_design(answer: Answer) -> Blocks:
    """Yield why `answer` has no design: a timeout, or infeasibility with its conflict and fixes."""
    if answer.status == "unknown":
        yield Title("The search stopped before it found a design, or proved that there is none.")
    elif len(answer.conflict) > 1:
        yield Title("No design fits, and that is proven. These cannot all hold:")
    elif answer.conflict:
        yield Title("No design fits, and that is proven. The cause:")
    else:
        yield Title("No design fits, and that is proven.")
    yield from format_explanation(answer)
    if answer.notes:
        yield Spacer()
        yield BulletList(answer.notes)


def format_explanation(answer: Answer) -> Blocks:
    """Yield the conflicting requirements and rules of `answer`, and the fixes that resolve them."""
    yield format_conflict(answer.conflict)
    yield FixList(
        [
            (format_option_changes(fix.add, fix.remove), format_fix_result(fix, answer.spec))
            for fix in answer.fixes
        ]
    )


def format_conflict(causes: "Sequence[Constraint | Cause]") -> BulletList:
    """Return a line for each of `causes`, with the name of each rule."""
    return BulletList(
        [
            f"{cause.text} (the rule {cause.name})" if cause.kind == "rule" else cause.text
            for cause in causes
        ]
    )


def format_option_changes(add: Sequence[Option], remove: Sequence[Option]) -> str:
    """Return the options to `add` to a request and to `remove` from it, as one message."""
    added = [join_options(add)] if add else []
    removed = [Message("take out {}", join_options(remove))] if remove else []
    return join_messages([*added, *removed])


def format_fix_result(fix: Fix, spec: SearchSpec) -> str:
    """Return the goal value and price of the design that results from `fix`, with its remark."""
    summary = format_goal_and_price(fix.report, spec)
    return f"{summary} ({fix.remark})" if fix.remark else summary


def format_runners_up(answer: Answer, top: int) -> Blocks:
    """Yield the designs of `answer` side by side, with a note if there are fewer than `top`."""
    designs = answer.designs
    yield Heading(f"The {len(designs)} best designs that really differ (* differs from the first)")
    yield from format_numbered_designs(designs, mark_differences=True)
    yield from _format_early_stop(answer)
    if answer.status == "optimal" and len(designs) < top:
        yield Paragraph("No other design really differs from these.")
    yield CommandHint("To keep one: --pick N --save FILE")


def _format_early_stop(answer: Answer) -> Blocks:
    if answer.status != "optimal":
        yield Paragraph("The search stopped early, so the last of these may not be the next best.")
