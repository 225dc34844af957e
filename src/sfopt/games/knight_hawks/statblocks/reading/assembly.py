"""Assembly of one block of fields into `PrintedStats`, with the text that was skipped."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import TypeVar

from sfopt.common.errors import InputError, annotate_line
from sfopt.common.fields import MAX_LABEL_LENGTH
from sfopt.common.names import quote_value
from sfopt.games.knight_hawks.catalog.equipment import MAX_GEAR_COUNT, Gear
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.combatant import UNDAMAGED, Combatant
from sfopt.games.knight_hawks.damage import with_damage
from sfopt.games.knight_hawks.statblocks.printed_stats import PrintedStats, find_official_class
from sfopt.games.knight_hawks.statblocks.reading import values
from sfopt.games.knight_hawks.statblocks.reading.fields import FIGURES, HANDLING, LISTS, Field
from sfopt.games.knight_hawks.statblocks.reading.fit import fit_ship
from sfopt.games.knight_hawks.statblocks.reading.grammar import match_rule
from sfopt.games.knight_hawks.statblocks.reading.markup import NAME_SEPARATOR, Role
from sfopt.games.knight_hawks.statblocks.reading.segmentation import Block
from sfopt.games.knight_hawks.statblocks.reading.tokenizer import (
    Token,
    flatten_notes,
    get_token,
    has_words,
    join_symbols,
    join_text,
)
from sfopt.games.knight_hawks.statblocks.words import FIGURE_LABELS, NONE

T = TypeVar("T")


def assemble_ships(block: Block, catalog: Catalog) -> list[PrintedStats]:
    """Return a ship for each name of `block`. Raises `InputError` for an invalid value."""
    first = _Assembler(block, catalog).build_printed()
    sisters = (replace(first.ship, name=name) for name in block.name.split(NAME_SEPARATOR)[1:])
    return [first, *(replace(first, ship=sister, ignored_text=()) for sister in sisters)]


class _Assembler:
    """Builds one ship, and records the tokens that it reads."""

    def __init__(self, block: Block, catalog: Catalog) -> None:
        self._block, self._catalog = block, catalog
        self._fields = _join_continuations(block)
        self._read: set[Token] = set()

    def build_printed(self) -> PrintedStats:
        """Return the ship."""
        block, catalog = self._block, self._catalog
        given, remaining = self._read_figures()
        _check_handling(block, given)
        if (price := self._read_first("cost", values.parse_price)) is not None:
            given["cost"] = price
        titles = [block.title, *(field.value for field in self._select_fields("name", "class"))]
        if any(match_rule("no_hull_size", join_symbols(f.tokens[:3])) for f in block.fields):
            titles = []
        hull, hull_source = _infer_hull_size(given, " ".join(map(join_text, titles)), catalog)
        defaults = catalog.hulls.get(hull or 0)
        engine_fields = self._select_fields("engines")
        engines = values.parse_engines([field.value for field in engine_fields])
        self._read.update(engines.tokens)
        for field in engine_fields:
            if not self._read.isdisjoint(flatten_notes(field.value)):
                self._read.update(token for token in field.label if token not in field.value)
        ship = Combatant(
            self._read_name(),
            hull,
            hp=given["hp"],
            adf=given.get("adf", defaults.adf if defaults else 1),
            mr=given.get("mr", defaults.mr if defaults else 1),
            dcr=given.get(
                "dcr", catalog.compute_base_dcr(hull or max(1, given["hp"] // catalog.hull.hp))
            ),
            armor=given.get("armor", 0),
            drive=engines.value,
            hull_type=self._read_first("hull type", values.parse_hull_type) or "",
            cargo=self._read_first("cargo", values.parse_cargo),
            stealth=self._read_first("stealth", values.parse_stealth) or "",
            outfit=self._read_outfit(),
        )
        ship, fit_tokens = fit_ship(ship, self._fields, catalog)
        self._read.update(fit_tokens)
        ship = self._apply_damage(ship, remaining)
        return PrintedStats(ship, given, hull_source, ignored_text=tuple(self._list_skipped()))

    def _select_fields(self, *kinds: str) -> list[Field]:
        return [field for field in self._fields if field.kind in kinds]

    def _read_figures(self) -> tuple[dict[str, int], dict[str, int]]:
        """Return the undamaged figures, and what remains of those that are damaged."""
        given: dict[str, int] = {}
        remaining: dict[str, int] = {}
        fields = self._block.select_fields(*FIGURES)
        for field in fields:
            value, rest = values.parse_figure(field)
            if given.setdefault(field.kind, value) != value:
                name = values.format_figure_name(field.kind)
                problem = f"gives {name} as {value}, after {given[field.kind]}; keep just one"
                raise InputError(problem, line=field.line_number)
            if rest is not None:
                remaining[field.kind] = rest
            self._read.update(field.label)
        if "hp" not in given:
            name = (
                quote_value(self._block.name) if self._block.name else "the ship that starts here"
            )
            line = self._block.select_fields(*FIGURES, *LISTS, "name")[0].line_number
            raise InputError(f"{name} has no HP", line=line)
        for field in fields if not given.keys() >= {*HANDLING} else ():
            if field.kind in HANDLING and field.kind in remaining:
                problem = f"{quote_value(join_text(field.label))} could be damage, or ADF and MR"
                raise InputError(f"{problem}; give both", line=field.line_number)
        return given, remaining

    def _read_name(self) -> str:
        tokens = self._block.name_tokens
        self._read.update(flatten_notes(tokens))
        self._read.update(*(f.label for f in self._block.fields if tokens and f.value is tokens))
        name = self._block.name.partition(NAME_SEPARATOR)[0]
        if len(name) > MAX_LABEL_LENGTH:
            problem = f"the name has {len(name):,} characters, past the limit of {MAX_LABEL_LENGTH}"
            raise InputError(problem, line=tokens[0].line_number)
        return name

    def _read_first(self, kind: str, parse: Callable[[Field], values.Parsed[T] | None]) -> T | None:
        for field in self._select_fields(kind):
            if field.value and (parsed := parse(field)):
                self._read.update(field.label, parsed.tokens)
                return parsed.value
        return None

    def _read_counts(self, kind: str, find: Callable[[str], T | None]) -> Counter[T]:
        counts = Counter[T]()
        for field in self._select_fields(kind):
            for (name, count), tokens in values.parse_counted_names(field):
                if name.lower() not in NONE:
                    with annotate_line(tokens[0].line_number):
                        if (part := find(name)) is None:
                            continue
                    counts[part] += count
                self._read.update(field.label, flatten_notes(tokens))
        return counts

    def _read_outfit(self) -> dict[Gear, int]:
        def find_gear(name: str) -> Gear | None:
            with suppress(InputError):
                return self._catalog.find_gear(name)
            return None

        counts = self._read_counts("outfit", find_gear)
        return {gear: min(MAX_GEAR_COUNT, count) for gear, count in counts.items() if count}

    def _apply_damage(self, ship: Combatant, remaining: Mapping[str, int]) -> Combatant:
        changes: dict[str, object] = dict(remaining)
        for kind, attribute in (("knocked out", "knocked_out"), ("spent", "spent")):
            fields = self._select_fields(kind)
            if fields or remaining:
                counts = self._read_counts(
                    kind, lambda name: self._catalog.find_equipment(name).code
                )
                changes[attribute] = dict(counts)
                with annotate_line(fields[0].line_number if fields else 1):
                    ship = with_damage(ship, UNDAMAGED.replace(**changes), self._catalog)
        return ship

    def _list_skipped(self) -> Iterator[str]:
        """Yield each run of unread tokens on one source line that has a word or number."""
        for line, line_fields in groupby(self._block.fields, lambda field: field.line):
            fields = list(line_fields)
            tokens = flatten_notes([token for field in fields for token in field.tokens])
            has_unread = has_words(set(tokens) - self._read)
            runs = groupby(tokens, lambda token: token not in self._read and token.line_number)
            for line_number, group in runs if has_unread or line.source.role is Role.NAME else ():
                run = list(group) if line_number else []
                if any(token.is_alphanumeric or token.key == "<name>" for token in run):
                    yield _trim_marks(join_text(run))
            if fields[0].starts_line:
                yield from line.struck


def _join_continuations(block: Block) -> list[Field]:
    """Return the fields that are not mentions or the title, each with its continuation lines."""
    groups: list[list[Field]] = []
    for field in block.fields:
        if field.is_mention or (block.title and field.value[:1] == block.title[:1]):
            continue
        if groups and not field.label and field.kind == groups[-1][0].kind != "engines":
            groups[-1].append(field)
        else:
            groups.append([field])
    return [
        first._replace(value=tuple(t for f in (first, *rest) for t in f.value)) if rest else first
        for first, *rest in groups
    ]


def _check_handling(block: Block, given: Mapping[str, int]) -> None:
    """Raise `InputError` if the ship has no ADF or MR, although its text seems to give one."""
    missing = [kind for kind in HANDLING if kind not in given]
    for field in block.fields if missing else ():
        tokens = flatten_notes(field.tokens)
        for index, token in enumerate(tokens):
            if (kind := FIGURE_LABELS.get(token.key, "")) not in missing or token.text == "Mr":
                continue
            is_code, following = len(token.key) <= 3, tokens[index + 1 : index + 5]
            nearby = [get_token(tokens, index - 1), *following] if is_code else following[:2]
            is_labelled = len(following) > 1 and following[0].key in (":", "=", "|")
            is_bare = is_code and not field.is_mention and tokens[-1].key != ":"
            if is_labelled or is_bare or any(each.value is not None for each in nearby):
                name = values.format_figure_name(kind)
                problem = f'cannot tell the ship\'s {name} from this line; write it as "{name} 3"'
                raise InputError(f"{problem} beside the HP", line=token.line_number)


def _infer_hull_size(
    given: Mapping[str, int], title: str, catalog: Catalog
) -> tuple[int | None, str]:
    """Return the hull size, and its source if the ship does not state it."""
    if "hull" in given:
        return given["hull"], ""
    if key := find_official_class(catalog, title):
        return catalog.official[key].hull, f"from the official {key}, named in its title"
    for size in catalog.hulls:
        base_hp = size * catalog.hull.hp
        if (
            catalog.compute_base_dcr(size) == given.get("dcr")
            and base_hp <= 2 * given["hp"] <= 4 * base_hp
        ):
            return size, f"from its DCR of {given['dcr']}"
    return None, ""


def _trim_marks(text: str) -> str:
    """Remove the punctuation at both ends of `text` that belongs to its neighbors."""
    text = text.lstrip(" ,;:|/.)]=").rstrip(" ,;:|/-([=").removeprefix("- ")
    unclosed_count = text.count("(") - text.count(")")
    if unclosed_count > 0:
        return text.removeprefix("(")
    return text.removesuffix(")") if unclosed_count else text
