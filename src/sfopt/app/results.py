"""Results, each with a fingerprint of the inputs that produced it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sfopt.app.documents import Document
from sfopt.app.drawing import Shape, draw_ship
from sfopt.app.file_catalog import FILE_ID_PREFIX, FileCatalog
from sfopt.app.rendering import format_html, render_template
from sfopt.app.request_form import RequestForm
from sfopt.app.rule_context import RuleContext
from sfopt.app.rule_view import summarize_rules
from sfopt.app.state import compute_digest, generate_id, get_item
from sfopt.common.errors import InputError
from sfopt.common.schema import Schema
from sfopt.core.request import Request
from sfopt.core.rulebook import Report
from sfopt.games.ships import build_designed_ship
from sfopt.output.blocks import Block
from sfopt.output.charts import Chart
from sfopt.output.formatters import answers
from sfopt.search.best import Answer

FILE_ID_PATTERN = re.compile(rf"{FILE_ID_PREFIX}[0-9a-f]+")


class Share(NamedTuple):
    """One segment of a bar of outcomes. `style` is its CSS class."""

    name: str
    style: str
    fraction: float


class Card(NamedTuple):
    """A design to list under a result, and the form that it opens with in the shipyard."""

    report: Report
    request: RequestForm | None = None
    note: str = ""


class CardView(NamedTuple):
    """The button of a card."""

    id: str
    card: Card
    shapes: Sequence[Shape]


class ResultDesign(Schema):
    """The design of a card, with its own rule context."""

    design: Document
    request: RequestForm | None = None


class ResultFix(Schema):
    """A fix: its description, the design that it promises, and the form that produces it."""

    html: str
    outcome: str
    request: RequestForm


class Result(Schema):
    """The output of `action`. It is stale while `fingerprint` differs from the current inputs'."""

    action: str
    fingerprint: str
    rules: RuleContext
    html: str
    summary: str = ""
    is_stopped: bool = False
    designs: dict[str, ResultDesign] = {}
    fixes: dict[str, ResultFix] = {}


class Output(NamedTuple):
    """What an action produced, before it is tied to its inputs."""

    blocks: Iterable[Block]
    summary: str = ""
    is_stopped: bool = False
    cards: Sequence[Card] = ()
    chart: Chart | None = None
    shares: Sequence[Share] = ()
    fixes: Mapping[str, ResultFix] = {}


def compute_fingerprint(files: FileCatalog, rules: RuleContext, *inputs: Schema | str) -> str:
    """Return a hash of `inputs`, of the content of `rules`, and of each file that they select."""
    values = [rules.engagement, *inputs]
    texts = (value if isinstance(value, str) else value.model_dump_json() for value in values)
    file_ids = FILE_ID_PATTERN.findall(" ".join(texts))
    versions = [file.modified_ns if (file := files.by_id.get(key)) else None for key in file_ids]
    rulebook = rules.load_rulebook()
    return compute_digest(
        rulebook.name, rulebook.rulings, rulebook.figures.house_rules, values, versions
    )


def build_result(action: str, output: Output, rules: RuleContext, fingerprint: str) -> Result:
    """Return `output` as the result of the inputs whose hash is `fingerprint`."""
    cards = [
        CardView(generate_id(), card, draw_ship(build_designed_ship(card.report)))
        for card in output.cards
    ]
    return Result(
        action=action,
        fingerprint=fingerprint,
        rules=rules,
        html=render_template("result.html", output=output, cards=cards).strip(),
        summary=output.summary,
        is_stopped=output.is_stopped,
        designs={
            card_id: ResultDesign(
                design=Document.from_report(card.report, rules), request=card.request
            )
            for card_id, card, _ in cards
        },
        fixes=dict(output.fixes),
    )


def list_fixes(answer: Answer, request: Request, form: RequestForm) -> dict[str, ResultFix]:
    """Return the fixes of `answer` by ID. `form` built `request`."""
    return {
        generate_id(): ResultFix(
            html=format_html(answers.format_option_changes(fix.add, fix.remove)),
            outcome=answers.format_fix_result(fix, answer.spec),
            request=form.with_fix(fix, request),
        )
        for fix in answer.fixes
    }


def describe_answer(answer: Answer, request: Request, form: RequestForm) -> Output:
    """Return the verdict on the best design of `answer`, or why there is none, with the fixes."""
    format_answer = answers.format_optimality if answer.designs else answers.format_no_design
    fixes = list_fixes(answer, request, form)
    return Output(format_answer(answer), is_stopped=answer.is_stopped, fixes=fixes)


def get_fix(result: Result | None, fix_id: str, fingerprint: str) -> ResultFix:
    """Return a fix of `result`. Raises `InputError` unless `fingerprint` is that of `result`."""
    if result and result.fingerprint != fingerprint:
        raise InputError("That fix is out of date, because its request has changed.")
    return get_item(result.fixes if result else {}, fix_id, "fix")


@dataclass(frozen=True)
class ResultView:
    """A result, compared with the current inputs."""

    html: str
    rule_summary: str
    is_stale: bool
    is_stopped: bool
    # Empty if the result is stale, because they might no longer work.
    fixes: Mapping[str, ResultFix]


def build_result_view(
    result: Result | None, fingerprint: str, files: FileCatalog, rule_summary: str = ""
) -> ResultView | None:
    """Return the view of `result`, where `fingerprint` is the hash of the current inputs."""
    if result is None:
        return None
    is_stale = result.fingerprint != fingerprint
    summary = rule_summary or summarize_rules(result.rules, files)
    return ResultView(
        result.html, summary, is_stale, result.is_stopped, {} if is_stale else result.fixes
    )
