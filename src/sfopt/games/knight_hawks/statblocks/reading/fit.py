"""Summation of a ship's list items into mounts, rounds and carried craft."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from sfopt.common.errors import InputError, annotate_line
from sfopt.common.fields import MAX_COUNT
from sfopt.common.names import quote_value
from sfopt.games.knight_hawks.catalog.equipment import Equipment
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.combatant import Combatant, Load, Mount, format_craft_name
from sfopt.games.knight_hawks.statblocks.reading.fields import LISTS, Field
from sfopt.games.knight_hawks.statblocks.reading.grammar import ROUNDS, TERMINALS
from sfopt.games.knight_hawks.statblocks.reading.items import Item, Side, is_launcher, parse_items
from sfopt.games.knight_hawks.statblocks.reading.lexicon import Part
from sfopt.games.knight_hawks.statblocks.reading.tokenizer import Token, flatten_notes, join_text
from sfopt.games.knight_hawks.statblocks.reading.values import (
    Parsed,
    apply_modifier,
    apply_modifiers,
)
from sfopt.games.knight_hawks.statblocks.words import split_words

# After a number, each of these may multiply it or only describe the mount.
MULTIPLES = split_words("twin dual pair triple quad")
EACH = frozenset(TERMINALS["EACH"])


class Quantity(NamedTuple):
    """The total of one part."""

    mounts: int
    rounds: int = 0


def fit_ship(ship: Combatant, fields: Sequence[Field], catalog: Catalog) -> Parsed[Combatant]:
    """Return `ship` with the items and modifiers in `fields`."""
    listed: dict[Part, list[Item]] = {}
    # An ammunition line or a table's column states a total, which adds to no list.
    totals: dict[Part, list[Item]] = {}
    read: list[Token] = []
    for field in (field for field in fields if field.kind in LISTS):
        items, connectors = parse_items(field, catalog)
        read += connectors
        for item in items:
            part = item.part or _find_launcher(item, field, listed, totals)
            if part and (field.kind != "hangar" or isinstance(part, int)):
                target = totals if field.kind == "ammunition" else listed
                target.setdefault(part, []).append(item if item.part else item._replace(part=part))
                read += [*field.label, *item.all_tokens]
        if {token for token in field.value if token.is_alphanumeric} <= set(connectors):
            read += field.label
    quantities = {p: _combine_items(listed.get(p, []), totals.get(p, [])) for p in listed | totals}
    equipment = {p: n for p, n in quantities.items() if isinstance(p, Equipment) and n.mounts}
    ship = replace(
        ship,
        mounts=tuple(Mount(part, n.mounts) for part, n in equipment.items()),
        loads=tuple(Load(part, n.rounds) for part, n in equipment.items() if n.rounds),
        hangar={p: n.mounts for p, n in quantities.items() if isinstance(p, int) and n.mounts},
    )
    for part in equipment:
        for modifier in (clause for item in listed.get(part, ()) for clause in item.modifiers):
            with annotate_line(modifier[0].line_number):
                ship = apply_modifier(ship, part, join_text(modifier), catalog)
            read += flatten_notes(modifier)
    for field in (field for field in fields if field.kind == "modifiers"):
        with annotate_line(field.line_number):
            ship = apply_modifiers(ship, join_text(field.value), catalog)
        read += [*field.label, *flatten_notes(field.value)]
    return Parsed(ship, read)


def _find_launcher(item: Item, field: Field, *groups: dict[Part, list[Item]]) -> Part | None:
    """Return the one launcher without rounds that a lone "4 rounds" or "4 rockets" can load."""
    if item.tokens:
        return None
    count, (listed, totals) = item.counts[0], groups
    if count.has_word(ROUNDS) or field.kind == "ammunition":
        parts = [p for p in listed if is_launcher(p) and p not in totals]
        parts = [p for p in parts if all(each.is_unloaded for each in listed[p])]
        parts = [p for p in parts if count.has_noun_of(p)] or parts
        if len(parts) == 1:
            return parts[0]
    if field.is_strict and count.tokens[-1].key != "reloads":
        problem = f"cannot tell what {quote_value(join_text(count.tokens))} counts; name the item"
        raise InputError(problem, line=count.tokens[0].line_number)
    return None


def _combine_items(listed: list[Item], totals: list[Item]) -> Quantity:
    """Return the quantity of one part from its items in lists, and in stated totals."""
    if not listed or not any(item.counts for item in totals):
        return _sum_items(listed or totals)
    if all(item.is_unloaded for item in listed) and not any(t.names_launcher for t in totals):
        return _sum_items(listed + totals, has_load=True)
    quantity, total = _sum_items(listed), _sum_items(totals)
    if not is_launcher(totals[0].part):
        if quantity.mounts > 1 and quantity.mounts != total.mounts:
            raise _build_conflict(totals[-1], quantity.mounts, total.mounts)
        return total
    if quantity.mounts < quantity.rounds != total.rounds:
        raise _build_conflict(totals[-1], quantity.rounds, total.rounds)
    return Quantity(quantity.mounts or total.mounts, total.rounds)


def _sum_items(items: list[Item], *, has_load: bool = False) -> Quantity:
    """Add up `items`. In "torpedo launcher, LB, 4 torpedoes", the last is the first one's load."""
    mounts = rounds = 0
    if len(items) > 1:
        items = _remove_serial_numbers(items)
        if is_launcher(items[0].part) and any(item.names_launcher for item in items):
            items = [item for item in items if item.counts or item.names_launcher]
        loads = [item for item in items if item.counts and not item.names_launcher]
        # "T, T x2" is two entries, and not a launcher with its load.
        load_names = set() if has_load else {item.all_tokens[0].key for item in loads}
        launchers = [i for i in items if i.is_unloaded and i.tokens[0].key not in load_names]
        if loads and launchers:
            mounts = sum(item.counts[0].value if item.counts else 1 for item in launchers)
            for item in loads:
                is_each = any(token.key in EACH for token in item.all_tokens)
                rounds += _measure_item(item).rounds * (mounts if is_each else 1)
    others = [i for i in items if i.names_launcher and not i.is_unloaded] if mounts else items
    for quantity in map(_measure_item, others):
        mounts, rounds = mounts + quantity.mounts, rounds + quantity.rounds
    if max(mounts, rounds) > MAX_COUNT:
        problem = f"the count of {_get_code(items[0])} is past the limit of {MAX_COUNT:,}"
        raise InputError(problem, line=items[-1].all_tokens[0].line_number)
    return Quantity(mounts, rounds)


def _remove_serial_numbers(items: list[Item]) -> list[Item]:
    """Drop the numbers of "LB #1, LB #2, LB #3", which only identify the mounts."""
    serials = [[c for c in i.counts if not c.tokens[1:] and c.side != Side.BEFORE] for i in items]
    if any([count.value for count in found] != [n] for n, found in enumerate(serials, start=1)):
        return items
    pairs = zip(items, serials, strict=True)
    return [i._replace(counts=tuple(c for c in i.counts if c not in found)) for i, found in pairs]


def _measure_item(item: Item) -> Quantity:
    """Return one item's quantity. A launcher's only count is rounds; the first of two, mounts."""
    for count, multiple in pairwise(item.counts):
        if multiple.has_word(MULTIPLES) and count.side is Side.BEFORE and count.value > 1:
            text = quote_value(join_text(count.tokens + multiple.tokens))
            problem = f"{text} could mean {count.value} or {count.value * multiple.value}"
            raise InputError(f"{problem}; give just one number", line=count.tokens[0].line_number)
    counts = list(item.counts)
    if len(counts) > 1:
        counts.sort(key=lambda count: (count.is_rounds, not count.is_launchers))
    if len(counts) == 2 and counts[0].value == counts[1].value and counts[1].side is Side.BEFORE:
        # "four (4) RB"
        counts.pop()
    first, *rest = [count.value for count in counts] or [1]
    if len(rest) > is_launcher(item.part) and (others := [n for n in rest if n != first]):
        raise _build_conflict(item, first, others[0])
    if not is_launcher(item.part):
        return Quantity(first)
    if rest:
        return Quantity(first, rest[-1] * (first if counts[-1].has_word(EACH) else 1))
    if counts and [token.key for token in counts[0].tokens] == ["0"]:
        # "AR: 0" is a form's way to say none. An unloaded launcher is written "AR (x0)".
        return Quantity(0)
    is_leading = bool(counts) and counts[0].side is Side.BEFORE and item.names_launcher
    is_mounts = is_leading or any(count.is_launchers for count in counts)
    return Quantity(first if is_mounts else 1, first)


def _get_code(item: Item) -> str:
    return item.part.code if isinstance(item.part, Equipment) else format_craft_name(item.part or 1)


def _build_conflict(item: Item, first: int, second: int) -> InputError:
    problem = f"{_get_code(item)} has two counts, {first} and {second}; keep just one"
    return InputError(problem, line=item.all_tokens[-1].line_number)
