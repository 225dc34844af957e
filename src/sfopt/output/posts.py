"""Forum posts of ships, as plain text, Markdown or BBCode.

Each stat block has a title and a caption. The stat-block reader recognizes the caption, and skips
it with the title above it. Users' text is escaped in a block, and loses its markup outside one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from sfopt.common.amounts import format_amount, format_marked_amount
from sfopt.common.errors import annotate_field
from sfopt.common.names import lookup_name
from sfopt.games.knight_hawks.statblocks.printed_stats import find_official_class
from sfopt.games.knight_hawks.statblocks.writer import (
    escape_text,
    format_name_field,
    format_stat_block,
)
from sfopt.games.ships import DesignedShip, KnightHawksShip, PrintedShip, Ship
from sfopt.games.sides import compute_strength
from sfopt.output.figures import round_score_down

# Whatever starts a tag, emphasis, entity, link, mention or emoji on some forum.
MARKUP = re.compile(r"[][<>`*_~@#$|\\{}^=:]|&(?=\w+;)|\.(?=\w\w)|(?<=\b[ru])/")
# The part of `MARKUP` that a stat block has only if a user named its parts or its hull type.
BLOCK_MARKUP = re.compile(r"[`<@*]|\[(?=[/A-Za-z])|:(?=//)|(?<=www)\.")
CREDITS = "Cr"


class PostSyntax(NamedTuple):
    """The templates of one format, and what it must escape in a name inside `block`."""

    fleet_title: str
    ship_title: str
    block: str
    footer: str
    unsafe: re.Pattern[str]
    estimate_mark: str = "~"


POST_SYNTAXES = {
    "text": PostSyntax("{}", "{}", "{}", "{}", MARKUP),
    "markdown": PostSyntax(
        "## {}\n", "### {}\n", "```text\n{}\n```", "*{}*", re.compile("`"), r"\~"
    ),
    "bbcode": PostSyntax(
        "[b][u]{}[/u][/b]", "[b]{}[/b]", "[code]\n{}\n[/code]", "[i]{}[/i]", re.compile(r"[\[<]")
    ),
}


def get_post_syntax(format: str) -> PostSyntax:
    """Return the syntax named `format`. Raises `InputError` if there is none."""
    with annotate_field("format"):
        return lookup_name(str(format), POST_SYNTAXES, "format")


def render_post(ships: Sequence[Ship], syntax: PostSyntax, fleet_name: str | None = None) -> str:
    """Return a post of `ships` in order. A `fleet_name` adds that title and their totals."""

    def format_prose(template: str, text: str) -> str:
        return template.format(text.replace("~", syntax.estimate_mark))

    ships, paragraphs = list(map(_with_posted_price, ships)), []
    if fleet_name is not None:
        title = syntax.fleet_title.format(_remove_markup(fleet_name) or "Fleet")
        paragraphs.append(format_prose(title + "\n{}", _format_totals(ships)))
    for sisters, block in _group_sisters(ships):
        title = format_prose(syntax.ship_title, _format_title(sisters))
        paragraphs.append(format_prose(title + "\n{}", _format_caption(sisters[0])))
        names = format_name_field([ship.name for ship in sisters], syntax.unsafe)
        lines = [names, *(escape_text(line, BLOCK_MARKUP) for line in block.splitlines())]
        paragraphs.append(syntax.block.format("\n".join(lines)))
    footer = _format_footer(ships)
    if any(ship.is_estimated or _get_estimated_scores(ship) for ship in ships):
        footer += " ~ marks a figure that rests on estimates."
    return "\n\n".join([*paragraphs, format_prose(syntax.footer, footer)]) + "\n"


def _with_posted_price(ship: Ship) -> Ship:
    """Return `ship`, with the price in credits that its stat block states if it has no other."""
    if isinstance(ship, PrintedShip) and not ship.price and ship.rulebook.currency == CREDITS:
        return replace(ship, price=ship.printed.stated_figures.get("cost", 0))
    return ship


def _group_sisters(ships: Sequence[Ship]) -> Iterator[tuple[list[Ship], str]]:
    """Yield each run of ships that differ only by name, with its stat block."""
    runs = groupby(ships, lambda s: (_format_block(s), s.ship_class, s.cost, _format_caption(s)))
    for (block, *_), sisters in runs:
        yield list(sisters), block


def _format_block(ship: Ship) -> str:
    """Return the stat block of `ship` without its name, and with any price in credits."""
    if not isinstance(ship, KnightHawksShip):
        name = ship.report.design.name if isinstance(ship, DesignedShip) else ""
        return ship.stat_block.removeprefix(f"{name}\n")
    # A default is left out, unless it records damage or was inferred from text that the post lacks.
    stated_figures = None
    if isinstance(ship, PrintedShip) and not (ship.is_damaged or ship.printed.hull_source):
        stated_figures = ship.printed.stated_figures
    block = format_stat_block(
        replace(ship.combatant, name=""),
        ship.rulebook.catalog,
        stated_figures=stated_figures,
        inline_modifiers=True,
    )
    if ship.combatant.hull is None and find_official_class(ship.rulebook.catalog, ship.name):
        # The reader would otherwise take the hull size of the class that the name mentions.
        block = f"HS unknown {block}"
    has_credits = ship.cost and ship.rulebook.currency == CREDITS
    return f"{block}\nCost: {_format_price([ship])}" if has_credits else block


def _format_price(ships: Sequence[Ship]) -> str:
    """Return the total cost of `ships`, or "" if one has none or their currencies differ."""
    if not all(ship.cost for ship in ships) or len({s.rulebook.currency for s in ships}) > 1:
        return ""
    mark = "~" if any(ship.is_estimated for ship in ships) else ""
    return mark + ships[0].rulebook.format_money(sum(ship.cost for ship in ships))


def _format_totals(ships: Sequence[Ship]) -> str:
    count, price = f"{len(ships):,} ship{'s' * (len(ships) > 1)}", _format_price(ships)
    totals = f"{count} for {price}." if price else f"{count}."
    if not all(isinstance(ship, KnightHawksShip) for ship in ships):
        return totals
    return f"{totals} Fleet strength: {format_amount(compute_strength(ships), 1)}."


def _format_title(sisters: Sequence[Ship]) -> str:
    first, price = sisters[0], _format_price(sisters[:1])
    name, ship_class = _remove_markup(first.name) or "Ship", _remove_markup(first.ship_class)
    if len(sisters) > 1:
        title = f"{len(sisters)} x {ship_class}" if ship_class else f"{len(sisters)} sister ships"
        return f"{title}, {price} each" if price else title
    title = name if ship_class in name else f"{name} ({ship_class})"
    return f"{title}, {price}" if price else title


def _format_caption(ship: Ship) -> str:
    rulebook, estimated = ship.rulebook, _get_estimated_scores(ship)
    status = "Legal" if isinstance(ship, DesignedShip) else "As printed, scored"
    status = "Not legal" if ship.violations else status
    status = f"Damaged. {status}" if ship.is_damaged else status
    rules = rulebook.name.replace("-", " ").title()
    house_rules = " rules and house" if rulebook.figures.house_rules else ""
    scores = ", ".join(
        f"{name} {format_marked_amount(round_score_down(ship.scores[name]), name in estimated)}"
        for name in rulebook.list_visible_scores(ship.scores)
    )
    return f"{status} under the {rules}{house_rules} rules. Scores: {scores}."


def _get_estimated_scores(ship: Ship) -> set[str]:
    estimated = ship.report.estimated if isinstance(ship, DesignedShip) else ()
    return {name for name in ship.rulebook.list_visible_scores(ship.scores) if name in estimated}


def _format_footer(ships: Sequence[Ship]) -> str:
    rulebooks = {id(ship.rulebook): ship.rulebook for ship in ships}.values()
    engagements = dict.fromkeys(each.description.describe_engagement() for each in rulebooks)
    return f"Scored by sfopt, over {' Or over '.join(map(_remove_markup, engagements))}"


def _remove_markup(text: str) -> str:
    """Return `text` with a space for each run of markup or unprintable characters."""
    text = "".join(c if c.isprintable() else " " for c in MARKUP.sub(" ", text))
    return " ".join(text.split()).lstrip("- ")
