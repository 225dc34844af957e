"""Formatting of a rulebook's price list, rulings and figures."""

from itertools import groupby
from typing import Any

from sfopt.core.presentation import Table
from sfopt.core.rulebook import Rulebook
from sfopt.output.blocks import Blocks, BulletList, Heading, Paragraph, Spacer, Title
from sfopt.output.figures import format_figure


def format_rules(rulebook: Rulebook[Any], part: str | None) -> Blocks:
    """Yield the price list and rulings of `rulebook`, or only the prices and origins of `part`."""
    tables = rulebook.parts(part)
    yield Title(rulebook.title)
    yield from tables
    if part is not None:
        yield build_origins_table(rulebook, rulebook.description.get_figure_prefix(part))
        return
    definitions = rulebook.get_ruling_definitions()
    for is_of_play, names in groupby(definitions, lambda name: definitions[name].is_of_play):
        source = "the manual is unclear about battles" if is_of_play else "the article is silent"
        yield Heading(f"Rulings, where {source} (--ruling NAME=VALUE)")
        for name in names:
            ruling = definitions[name]
            default_value = next(iter(ruling.values))
            yield Heading(f"{name}={rulebook.rulings[name]}")
            yield BulletList([f"{value}: {meaning}" for value, meaning in ruling.values.items()])
            yield Paragraph(f"Why {default_value}: {ruling.reason}")
    yield Spacer()
    yield BulletList(rulebook.notes)
    yield Paragraph(
        "~ marks an estimate. `sfopt rules PART` and --origins give the origin of each figure."
    )


def build_origins_table(rulebook: Rulebook[Any], prefix: str = "") -> Table:
    """Return the value and origin of each figure whose path starts with `prefix`."""
    rows = [
        [path.removeprefix(prefix), format_figure(value), str(origin)]
        for path, value, origin in rulebook.figures.iter_figures()
        if path.startswith(prefix) and not path.endswith((".name", ".aliases", ".kind", ".text"))
    ]
    title = f"Origin of each figure {prefix.rstrip('.')}".strip()
    return Table(title, ["Figure", "Value", "Origin"], rows)
