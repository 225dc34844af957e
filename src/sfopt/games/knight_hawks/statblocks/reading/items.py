"""The parser of lists of weapons, defenses and craft. It binds each count to one item."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import takewhile
from typing import NamedTuple

from sfopt.common.errors import InputError, annotate_line
from sfopt.common.names import normalize_name, quote_value
from sfopt.games.knight_hawks.catalog.equipment import Defense, Equipment
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.statblocks.reading.fields import Field
from sfopt.games.knight_hawks.statblocks.reading.grammar import (
    LAUNCHERS,
    ROUNDS,
    TERMINALS,
    match_rule,
    search_rule,
)
from sfopt.games.knight_hawks.statblocks.reading.lexicon import Part
from sfopt.games.knight_hawks.statblocks.reading.tokenizer import (
    NEWLINE,
    NULL_TOKEN,
    SPACE,
    Token,
    Tokens,
    flatten_notes,
    get_token,
    has_parts,
    is_sentence,
    join_symbols,
    join_text,
    split_tokens,
)
from sfopt.games.knight_hawks.statblocks.reading.values import Parsed, is_modifier
from sfopt.games.knight_hawks.statblocks.words import SIGN_OFFS

# A note with one of these only refers to the part that it names.
REFERENCES = {*TERMINALS["STOWED"], "or", "was", "replaces"}


class Side(Enum):
    """Where a count is, relative to the name of its item."""

    BEFORE = auto()
    AFTER = auto()
    UNDECIDED = auto()
    # It counts only if the item has no other count: [2], tick boxes, (2 fore, 1 aft).
    FALLBACK = auto()


class Count(NamedTuple):
    """A number in a list, with the words that qualify it."""

    value: int
    side: Side
    tokens: Tokens

    def has_word(self, words: frozenset[str]) -> bool:
        """Return whether one of `words` is among its tokens."""
        return any(token.key in words for token in self.tokens)

    @property
    def is_launchers(self) -> bool:
        """Whether it says that it counts launchers."""
        return any(token.key.rpartition(" ")[2] in LAUNCHERS for token in self.tokens)

    @property
    def is_rounds(self) -> bool:
        """Whether it says that it counts rounds: "4 salvos", or "4 torpedoes" in a note."""
        names_rounds = any(is_launcher(token.part) for token in self.tokens)
        return self.has_word(ROUNDS) or (names_rounds and not self.is_launchers)

    def has_noun_of(self, part: Part | None) -> bool:
        """Return whether its unit is in a name of `part`, as "rockets" is in "assault rocket"."""
        names = " ".join([part.name, *part.aliases]) if isinstance(part, Equipment) else ""
        return self.tokens[-1].key.removesuffix("s") in names


class Item(NamedTuple):
    """One entry of a list. `part` is None if it is skipped. `tokens` is empty for a lone count."""

    part: Part | None
    tokens: Tokens
    counts: tuple[Count, ...] = ()
    # The notes that give grades or warheads.
    modifiers: tuple[Tokens, ...] = ()

    @property
    def all_tokens(self) -> Tokens:
        """The tokens of its name and its counts."""
        return (*self.tokens, *(token for count in self.counts for token in count.tokens))

    @property
    def names_launcher(self) -> bool:
        """Whether it is called a launcher, a tube or the like, and not by its rounds."""
        nouns = {token.key.rpartition(" ")[2] for token in self.tokens}
        return bool(nouns & LAUNCHERS) and not any(t.key in ROUNDS for t in self.tokens)

    @property
    def is_unloaded(self) -> bool:
        """Whether it is a launcher that does not state its rounds."""
        has_rounds = self.counts[1:] or any(count.is_rounds for count in self.counts)
        return (
            is_launcher(self.part) and not has_rounds and (self.names_launcher or not self.counts)
        )


Term = Item | Count


def is_launcher(part: Part | None) -> bool:
    """Return whether `part` fires rounds."""
    return isinstance(part, Equipment) and part.is_launcher


def parse_items(field: Field, catalog: Catalog) -> Parsed[list[Item]]:
    """Return the items in the list `field`, with the other tokens read, such as "and" or "none".

    Raises `InputError` for an unknown or ambiguous item if `field.is_strict`, and else skips it.
    """
    items: list[Item] = []
    read: list[Token] = []
    prose_line_number = -1
    has_ticks = any(token.text.lower() == "[x]" for token in field.value)
    for separator, phrase in _split_phrases(field.value):
        if item := _parse_simple_item(phrase):
            items.append(item)
            read.append(separator)
            continue
        is_lenient = not field.is_strict or phrase[0].line_number == prose_line_number
        parser = _PhraseParser(field, phrase, catalog, is_lenient, has_ticks)
        try:
            terms = parser.parse_terms()
            for item in _bind_counts(terms) if terms else [Item(None, phrase)]:
                _append_item(items, item, field)
            read += [*parser.read, *[separator] * bool(terms)]
        except InputError:
            if not is_lenient:
                raise
            items.append(Item(None, phrase))
        if len(phrase) > 1 and is_sentence(phrase):
            prose_line_number = phrase[-1].line_number
    return Parsed(items, read)


def _parse_simple_item(tokens: Tokens) -> Item | None:
    """Parse "LB", "2 LB", "LB x2" or "LB (x2)". These most common forms need no disambiguation."""
    if not (match := match_rule("simple_item", join_symbols(tokens))):
        return None
    name, count = (tokens[-1], tokens[:-1]) if match["before"] else (tokens[0], tokens[1:])
    if match["note"]:
        if not match_rule("simple_count", join_symbols(count[0].children)):
            return None
        count = count[0].children[1:-1]
    side = Side.BEFORE if match["before"] else Side.AFTER
    counts = tuple(Count(token.value, side, count) for token in count if token.value is not None)
    return Item(name.part, (name,), counts)


def _append_item(items: list[Item], item: Item, field: Field) -> None:
    """Append `item`, or give a lone count to the item before it: "RB, x4", "2 T, 8 rounds"."""
    if item.tokens or not items:
        items.append(item)
        return
    last, count = items[-1], item.counts[0]._replace(side=Side.AFTER)
    if count.has_word(ROUNDS):
        is_mounts = [c.side for c in last.counts] == [Side.BEFORE] and field.kind != "ammunition"
        is_bound = last.is_unloaded or (is_launcher(last.part) and is_mounts)
        is_named = any(each.is_unloaded and count.has_noun_of(each.part) for each in items[-20:])
        is_bound = is_bound and (count.has_noun_of(last.part) or not is_named)
    else:
        is_bound = not last.counts
    if is_bound:
        items[-1] = last._replace(counts=(*last.counts, count))
    elif last.part or count.has_word(ROUNDS):
        items.append(item)


def _split_phrases(tokens: Tokens) -> Iterator[tuple[Token, Tokens]]:
    """Yield each phrase with any "and" before it. Prose after the list on a line is omitted."""
    symbols, start, is_prose = join_symbols(tokens), 0, False
    for index, token in enumerate((*tokens, NULL_TOKEN)):
        if is_prose and token.gap != NEWLINE:
            continue
        start = index if is_prose else start
        is_prose = bool(match_rule("prose_start", symbols, index)) or token.key == "ps"
        is_prose = is_prose and _is_prose_start(tokens, symbols, index, start)
        is_separator = is_prose or token is NULL_TOKEN or match_rule("separator", symbols, index)
        is_wrapped = not is_separator and token.gap == NEWLINE and index > start
        if is_separator or (is_wrapped and _is_item_start(tokens, symbols, index)):
            if index > start:
                has_conjunction = get_token(tokens, start - 1).key in ("and", "plus")
                yield tokens[start - 1] if has_conjunction else NULL_TOKEN, tokens[start:index]
            start = index + bool(is_separator)


def _is_prose_start(tokens: Tokens, symbols: str, index: int, phrase_start: int) -> bool:
    """Return whether a sentence, sign-off, postscript or signature starts at `index`."""
    token, previous = tokens[index], get_token(tokens, index - 1)
    if token.key == "ps":
        is_listed = (index == phrase_start and previous.key != ".") or "." in previous.text[1:]
        has_text = bool(match_rule("unknown", symbols, index + 1))
        return "." in token.text and (has_text or not is_listed)
    if token.key in SIGN_OFFS or index == phrase_start or token.key == ".":
        return token.key in SIGN_OFFS or index > phrase_start
    if token.key in ("-", "~"):
        name = tokens[index + 1] if tokens[index + 1].is_word else get_token(tokens, index + 2)
        has_dashes = any(each.key == "-" and each.gap for each in tokens[phrase_start:index])
        max_length = 2 if "." in name.text or not name.gap else 1
        return len(name.key) <= max_length and bool(token.gap) and not has_dashes
    rest = [each for each in tokens[index : index + 16] if each.line_number == token.line_number]
    is_sentence_like = token.is_capitalized and sum(each.is_lowercase for each in rest) > 3
    return is_sentence_like and not has_parts(rest[:4])


def _is_item_start(tokens: Tokens, symbols: str, index: int) -> bool:
    """Return whether the line break before `index` separates two items."""
    token, following = tokens[index], get_token(tokens, index + 1)
    if token.children:
        return token.key == "[]" and following.is_word and following.gap != NEWLINE
    return not match_rule("wrapped_item", symbols, index)


class _PhraseParser:
    """The parser of the tokens between two separators."""

    def __init__(
        self, field: Field, tokens: Tokens, catalog: Catalog, is_lenient: bool, has_ticks: bool
    ) -> None:
        self._field, self.is_lenient = field, is_lenient
        self.read: list[Token] = []
        self._tokens, self._symbols = tokens, join_symbols(tokens)
        self._catalog, self._has_ticks = catalog, has_ticks
        self._terms: list[Term] = []
        # The index in `_terms` of the last item.
        self._item_index: int | None = None

    def parse_terms(self) -> list[Term]:
        """Return the items and counts before any remark."""
        tokens, symbols, index = self._tokens, self._symbols, 0
        is_skipped = not search_rule("PART", symbols) and search_rule("unfitted", symbols)
        if is_skipped or search_rule("STOWED", symbols):
            return []
        while term := match_rule("term", symbols, index):
            kind, span = term.lastgroup, tokens[index : term.end()]
            if kind == "remark" or (kind == "unknown" and self._is_remark(index)):
                self._drop_reference(index)
                break
            if kind in ("item", "gear"):
                self._add_item(span, get_token(tokens, index - 1))
            elif kind == "count":
                self._terms.append(self._parse_count(index, term.end()))
            elif kind == "filler" and self._item:
                self._update_item(self._item._replace(tokens=self._item.tokens + span))
            elif kind == "filler":
                self.read += span
            elif kind in ("boxes", "note"):
                box_row = self._parse_boxes(index)
                self._terms += [box_row] if box_row else self._parse_note(span[0])
                index += len(box_row.tokens) - 1 if box_row else 0
            index += len(span)
        return self._terms

    @property
    def _item(self) -> Item | None:
        term = None if self._item_index is None else self._terms[self._item_index]
        return term if isinstance(term, Item) else None

    def _update_item(self, item: Item) -> None:
        self._terms[self._item_index or 0] = item

    def _add_item(self, span: Tokens, previous: Token) -> None:
        part = next((token.part for token in span if token.part), None)
        is_unticked = self._has_ticks and previous.text in ("[]", "[ ]")
        is_absent = is_unticked or span[0].key == "no" or not span[-1].part
        is_empty = span[0].key in TERMINALS["EMPTY"] and is_launcher(part)
        counts = (Count(0, Side.FALLBACK, span[:1]),) if is_empty else ()
        self._item_index = len(self._terms)
        self._terms.append(Item(None if is_absent else part, span, counts))

    def _is_remark(self, index: int) -> bool:
        """Return True if the unknown word at `index` can be skipped. Raises `InputError` if not."""
        tokens, item = self._tokens, self._item
        if item and self.is_lenient:
            last = self._terms[-1]
            if isinstance(last, Count) and last.tokens == tokens[index - 1 : index]:
                # The number counts the unknown word: "a torpedo launcher 3 decks below".
                self._terms.pop()
            return True
        if self.is_lenient:
            raise InputError("unknown weapon or defense", line=tokens[index].line_number)
        words = takewhile(_is_name_word, tokens[index + 1 : index + 6])
        name = join_text([tokens[index], *words])
        if not (
            (item and not item.part)
            or normalize_name(name) in map(normalize_name, self._catalog.gear_by_name)
        ):
            with annotate_line(tokens[index].line_number):
                if tokens[index].key == "or":
                    raise InputError('"or" gives a choice of weapons; keep just one')
                self._catalog.find_equipment(name)
        return not search_rule("PART", self._symbols, index)

    def _drop_reference(self, index: int) -> None:
        """Skip the last item if it only qualifies the remark at `index`: "2 torpedo gunners"."""
        item, token = self._item, self._tokens[index]
        is_role = token.gap == SPACE and match_rule("part_role", self._symbols, index)
        if is_role and item and not item.names_launcher and self._tokens[index - 1].part:
            self._update_item(item._replace(part=None))

    def _parse_count(self, start: int, end: int) -> Count:
        tokens = self._tokens[start:end]
        number = tokens[tokens[0].key == "x"]
        previous, following = get_token(self._tokens, start - 1), get_token(self._tokens, end)
        if match_rule("range", self._symbols, end):
            text = quote_value(join_text((number, *self._tokens[end : end + 2])))
            problem = f"{text} gives a choice of numbers; keep just one"
            raise InputError(problem, line=number.line_number)
        has_unit = any(token.key in ROUNDS or token.key in LAUNCHERS for token in tokens)
        if following.key == "of" or tokens[-1].key == "x":
            side = Side.BEFORE
        elif tokens[0].key == "x" or has_unit or previous.key in (":", "="):
            side = Side.AFTER
        elif number.is_word or previous.key.isdecimal() or previous.key in ("with", "/"):
            side = Side.BEFORE
        elif following.gap == number.gap:
            side = Side.UNDECIDED
        else:
            side = Side.BEFORE if following.gap < number.gap else Side.AFTER
        return Count(number.value or 0, side, tokens)

    def _parse_boxes(self, start: int) -> Count | None:
        """Parse a launcher's row of tick boxes, one for each round."""
        if not (self._item and is_launcher(self._item.part)):
            return None
        end, total = start, 0
        while box_count := _count_boxes(get_token(self._tokens, end)):
            end, total = end + 1, total + box_count
        return Count(total, Side.FALLBACK, self._tokens[start:end]) if total else None

    def _parse_note(self, note: Token) -> Sequence[Term]:
        """Return the terms in a note, and apply what it says of the last item."""
        content, item = note.children[1:-1], self._item
        symbols, clauses = join_symbols(content), split_tokens(content, ";")
        numbers = tuple(token for token in content if token.value is not None)
        total = sum(token.value or 0 for token in numbers)
        if not item:
            if has_parts(content) and match_rule("plain_list", symbols):
                items, read = parse_items(self._field._replace(value=content), self._catalog)
                self.read += read
                return items
        elif note.key == "[]" and clauses and all(is_modifier(c, self._catalog) for c in clauses):
            self._update_item(item._replace(modifiers=(*item.modifiers, *clauses)))
            return []
        elif match_rule("absence", symbols):
            self._update_item(item._replace(part=None))
            return []
        elif is_launcher(item.part):
            if match_rule("EMPTY", symbols) and len(content) == 1:
                return [Count(0, Side.FALLBACK, content)]
            if match_rule("note_sum", symbols):
                return [Count(total, Side.AFTER, content)]
        elif item.tokens[-1].text.endswith("s") and match_rule("site_list", symbols):
            sites = tuple(token for token in content if token.key in TERMINALS["SITE"])
            return [Count(len(sites), Side.FALLBACK, sites)]
        if match_rule("note_sites", symbols):
            return [Count(total, Side.FALLBACK, numbers)]
        return list(self._parse_note_counts(note))

    def _parse_note_counts(self, note: Token) -> Iterator[Count]:
        """Yield the counts up to that of the rounds. In (x4, 2 reloads), the 2 is a remark."""
        content, item = note.children[1:-1], self._item
        part = item.part if item else None
        side = Side.FALLBACK if note.key == "[]" and len(content) == 1 else Side.AFTER
        is_complete = is_named = False
        for clause in split_tokens(content, ",", ";", "with", *["-"] * (" - " in note.text)):
            others = [token for token in flatten_notes(clause) if token.part != part or not part]
            keys = {token.key for token in others}
            is_addition = keys & {"also", "and", "plus", "x"} and keys.isdisjoint(REFERENCES)
            if is_addition and has_parts(others) and not isinstance(part, int):
                problem = (
                    f"{quote_value(note.text)} seems to hold an item; move it out of the brackets"
                )
                raise InputError(problem, line=note.line_number)
            symbols = join_symbols(clause)
            # The 3 of (Bob, 3) is about Bob.
            is_named, follows_name = bool(search_rule("unknown", symbols)), is_named
            if any(token.part for token in others) or (follows_name and len(clause) == 1):
                continue
            if item and match_rule("note_words", symbols):
                self.read += clause
            elif not is_complete and (found := match_rule("note_count", symbols)):
                number = clause[found.start(found.lastgroup or "")]
                count = Count(number.value or 0, side, clause[: found.end()])
                is_complete = count.has_word(ROUNDS) or clause[0].key == "x"
                yield count


def _is_name_word(token: Token) -> bool:
    return token.gap <= SPACE and len(token.key) > 2 and bool(match_rule("unknown", token.symbol))


def _count_boxes(token: Token) -> int:
    if token.children:
        counts = [_count_boxes(child) for child in token.children[1:-1]]
        return sum(counts) * all(counts) if counts else 1
    return len(token.key) if match_rule("BOXES", token.symbol) else 0


def _bind_counts(terms: list[Term]) -> list[Item]:
    """Return the items of one phrase with their counts. Raises `InputError` if ambiguous."""
    counts = [term for term in terms if isinstance(term, Count)]
    if len(counts) == len(terms):
        return [Item(None, (), (count,)) for count in counts if count.side is not Side.FALLBACK]
    first, last, multiplier = terms[0], terms[-1], frozenset("x")
    # A phrase that starts with "x2" or ends with "2x" has every such count on that side.
    for edge, side, other in ((first, Side.BEFORE, Side.AFTER), (last, Side.AFTER, Side.BEFORE)):
        if isinstance(edge, Count) and edge.side is other and edge.has_word(multiplier):
            terms = [
                t._replace(side=side) if isinstance(t, Count) and t.has_word(multiplier) else t
                for t in terms
            ]
            break
    undecided = [count for count in counts if count.side is Side.UNDECIDED]
    if not undecided:
        return _assign_counts(terms, Side.BEFORE)
    readings = [_assign_counts(terms, Side.BEFORE, side) for side in (Side.UNDECIDED, Side.BEFORE)]
    penalties = [sum(map(_compute_penalty, reading)) for reading in readings]
    values = [[[count.value for count in item.counts] for item in reading] for reading in readings]
    # A launcher without a count is common, so that alone does not decide a single number.
    if values[0] != values[1] and abs(penalties[0] - penalties[1]) < (1 if undecided[1:] else 2):
        value, _, tokens = undecided[0]
        problem = f"cannot tell which item the {value} counts; put commas between the items"
        raise InputError(problem, line=tokens[0].line_number)
    return readings[penalties[1] < penalties[0]]


def _assign_counts(terms: list[Term], *leading_sides: Side) -> list[Item]:
    entries: list[tuple[Item, list[Count]]] = []
    pending: list[Count] = []
    for term in terms:
        if isinstance(term, Item):
            entries.append((term, [*pending, *term.counts]))
            pending = []
        elif pending or not entries or term.side in leading_sides:
            pending.append(term._replace(side=Side.BEFORE))
        else:
            entries[-1][1].append(term)
    entries[-1][1].extend(count._replace(side=Side.AFTER) for count in pending)
    items = []
    for item, counts in entries:
        if item.part and not is_launcher(item.part):
            # "LB (4 shots)" does not count batteries.
            is_magazine = any(token.key in ROUNDS for token in item.tokens)
            counts = [c for c in counts if not (is_magazine and c.side is Side.AFTER)]
            counts = [count for count in counts if not count.has_word(ROUNDS)]
        definite = [count for count in counts if count.side is not Side.FALLBACK]
        items.append(item._replace(counts=tuple(definite or counts[:1])))
    return items


def _compute_penalty(item: Item) -> int:
    """Return how implausible the counts of `item` are."""
    values, has_rounds = [count.value for count in item.counts], is_launcher(item.part)
    if isinstance(item.part, Defense) and not has_rounds:
        return 5 * any(value != 1 for value in values)
    if not values:
        name = item.tokens[-1].key
        return has_rounds + 2 * (name.endswith("s") and len(name) > 2)
    return 0 if len(values) == 1 else 2 if has_rounds and len(values) == 2 else 5
