"""A rule system's price list, rulings and figures as JSON."""

from collections.abc import Sequence
from typing import Any, Self

from sfopt.core.rulebook import Rulebook
from sfopt.output.json.base import Document, JsonModel


class TableJson(JsonModel):
    """A table of the price list."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


class RulingJson(JsonModel):
    """A ruling's current value, the meaning of each value, and the reason for the default."""

    value: str
    values: dict[str, str]
    reason: str


class FigureJson(JsonModel):
    """A figure and its origin."""

    value: Any
    origin: str


class RulesDocument(Document):
    """The output of `rules`."""

    rules: str
    tables: list[TableJson]
    rulings: dict[str, RulingJson]
    figures: dict[str, FigureJson]

    @classmethod
    def from_rulebook(cls, rulebook: Rulebook[Any], part: str | None) -> Self:
        """Convert `rulebook`, keeping only the tables and figures of `part` if it is given."""
        prefix = "" if part is None else rulebook.description.get_figure_prefix(part)
        return cls(
            rules=rulebook.name,
            tables=[TableJson(**table._asdict()) for table in rulebook.parts(part)],
            rulings={
                name: RulingJson(
                    value=rulebook.rulings[name], values=ruling.values, reason=ruling.reason
                )
                for name, ruling in rulebook.get_ruling_definitions().items()
            },
            figures={
                path: FigureJson(value=value, origin=origin)
                for path, value, origin in rulebook.figures.iter_figures()
                if path.startswith(prefix)
            },
        )
