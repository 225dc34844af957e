"""The answers of best, frontier and refit as JSON."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import SerializeAsAny

from sfopt.output.flags import format_flags
from sfopt.output.json.base import Document, JsonMessage, JsonModel, JsonNumber
from sfopt.output.json.designs import BillLineJson, ReportJson, build_bill_lines
from sfopt.search.best import Answer
from sfopt.search.outlay import OUTLAY
from sfopt.search.part_choice import PartExplanation
from sfopt.search.refit import Refit
from sfopt.search.what_if import WhatIf


class CauseJson(JsonModel):
    """An option or a rule that is part of a conflict."""

    kind: Literal["rule", "option"]
    name: JsonMessage
    text: JsonMessage


class FixJson(JsonModel):
    """Options to add to the command, any to remove, and the design that then results."""

    options: str
    without: str
    remark: str
    value: JsonNumber
    metrics: dict[str, JsonNumber]


class WhatIfJson(JsonModel):
    """The gain from relaxing one limit."""

    change: str
    option: str
    without: str
    origin: str
    status: str
    stopped: bool
    gain: JsonNumber | None
    metrics: dict[str, JsonNumber] | None

    @classmethod
    def from_what_if(cls, step: WhatIf) -> Self:
        """Convert `step` and its result."""
        metrics = dict(step.report.metrics) if step.report else None
        return cls(
            change=step.change,
            option=format_flags(step.add),
            without=format_flags(step.remove),
            origin=step.origin,
            status=step.status,
            stopped=step.is_stopped,
            gain=step.gain,
            metrics=metrics,
        )


class PartExplanationJson(JsonModel):
    """The best design with a part forced in, or out if it is `aboard`."""

    part: str
    aboard: bool
    status: str
    gain: JsonNumber | None
    lifted: list[JsonMessage]
    changes: dict[str, tuple[str, str]]
    design: SerializeAsAny[ReportJson] | None
    conflict: list[CauseJson]

    @classmethod
    def from_explanation(cls, explanation: PartExplanation) -> Self:
        """Convert `explanation`."""
        alternative = explanation.alternative
        return cls(
            part=explanation.part,
            aboard=explanation.is_aboard,
            status=alternative.status,
            gain=explanation.gain,
            lifted=[requirement.source_option for requirement in explanation.lifted],
            changes=explanation.changes,
            design=ReportJson.from_report(alternative.design) if alternative.design else None,
            conflict=_convert_conflict(alternative),
        )


def _convert_conflict(answer: Answer) -> list[CauseJson]:
    return [CauseJson(kind=c.kind, name=c.name, text=c.text) for c in answer.conflict]


class AnswerDocument(Document):
    """The output of `best` and `frontier`."""

    status: str
    stopped: bool
    designs: list[SerializeAsAny[ReportJson]]
    goal: str
    bound: JsonNumber | None
    gap: float | None
    conflict: list[CauseJson]
    fixes: list[FixJson]
    notes: Sequence[JsonMessage]
    what_if: list[WhatIfJson] = []
    why: list[PartExplanationJson] = []
    over: str = ""

    @classmethod
    def from_answer(cls, answer: Answer, **extra_fields: Any) -> Self:
        """Convert `answer`, adding the command's `extra_fields`."""
        goal = answer.spec.goals[0].quantity
        return cls(
            status=answer.status,
            stopped=answer.is_stopped,
            designs=[ReportJson.from_report(design) for design in answer.designs],
            goal=str(goal),
            bound=answer.bound,
            gap=answer.gap,
            conflict=_convert_conflict(answer),
            fixes=[
                FixJson(
                    options=format_flags(fix.add),
                    without=format_flags(fix.remove),
                    remark=fix.remark,
                    value=fix.report.get_amount(goal),
                    metrics=dict(fix.report.metrics),
                )
                for fix in answer.fixes
            ],
            notes=answer.notes,
            **extra_fields,
        )


class RefitDocument(AnswerDocument):
    """The output of `refit`."""

    buy: list[BillLineJson] = []
    remove: list[BillLineJson] = []
    outlay: JsonNumber | None = None
    before: ReportJson | None = None


def build_refit_document(refit: Refit) -> RefitDocument:
    """Convert `refit`, including the parts bought and removed if it has a design."""
    if not refit.answer.design or not refit.before:
        return RefitDocument.from_answer(refit.answer)
    return RefitDocument.from_answer(
        refit.answer,
        buy=build_bill_lines(refit.bought),
        remove=build_bill_lines(refit.removed),
        outlay=refit.answer.design.get_amount(OUTLAY),
        before=ReportJson.from_report(refit.before),
    )
