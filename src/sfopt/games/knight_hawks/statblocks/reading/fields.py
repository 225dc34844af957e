"""The parser of one line into fields: a label, and the tokens up to the next label."""

from typing import NamedTuple

from sfopt.games.knight_hawks.statblocks.reading.grammar import match_rule, search_rule
from sfopt.games.knight_hawks.statblocks.reading.markup import Role
from sfopt.games.knight_hawks.statblocks.reading.tokenizer import (
    NULL_TOKEN,
    SPACE,
    WIDE_GAP,
    Line,
    Token,
    Tokens,
    get_token,
    has_words,
    join_symbols,
)
from sfopt.games.knight_hawks.statblocks.words import (
    AMBIGUOUS_HULL,
    FIELD_LABELS,
    FIGHTER_NAMES,
    FIGURE_LABELS,
    NONE,
    TOPICS,
)

# Kinds of field beside those in `words`: no label, an unknown label, and text that is never read.
TEXT, UNKNOWN, IGNORED = "text", "unknown", "ignored"
HANDLING = ("adf", "mr")
FIGURES = ("hull", "hp", *HANDLING, "dcr", "armor", AMBIGUOUS_HULL)
# Lists in which an unknown item is an error.
STRICT_LISTS = ("weapons", "defenses", "ammunition")
LISTS = (*STRICT_LISTS, "hangar", "fittings")
# Headings of content that is not fitted to the ship.
SECTIONS = ("programs", "remarks", "stores", "cargo")
# Fields whose value is a few words.
PHRASES = ("name", "class", "engines", "cargo", "cost", "hull type", "stealth")
# The production that must follow a label that has no colon.
VALUE_RULES = dict.fromkeys(LISTS, "list_value") | dict.fromkeys(("cargo", "cost"), "amount_value")
VALUE_RULES["engines"] = "engines_value"
# Every program's level is below this, and every ship's DCR is above it.
MIN_DCR = 10


class Field(NamedTuple):
    """A label and its value. The label of a figure is its whole statement, value included."""

    kind: str
    line: Line
    label: Tokens = ()
    value: Tokens = ()
    # The fields of a line partition its tokens.
    tokens: Tokens = ()
    # Whether a colon or a line of its own marks the label.
    is_marked: bool = False
    starts_line: bool = False
    # Whether it is in a sentence, and so may be about another ship.
    is_mention: bool = False
    # Whether it is a list in which unknown words are skipped.
    is_lenient: bool = False

    @property
    def line_number(self) -> int:
        """The number of the source line on which its value starts."""
        return next(
            (t.line_number for t in (*self.value[:1], *self.label)), self.line.source.number
        )

    @property
    def is_strict(self) -> bool:
        """Whether it is a list in which an unknown item is an error."""
        return self.kind in STRICT_LISTS and not self.is_lenient

    @property
    def is_continued(self) -> bool:
        """Whether its value ends with a separator."""
        return bool(self.value) and self.value[-1].key in (",", ";", "&", "+", "/", "and", "with")


class _Opening(NamedTuple):
    """The start of a field, as indexes of tokens. `value` is set if the production includes it."""

    kind: str
    start: int
    end: int
    is_marked: bool = False
    value: slice | None = None


def is_amount(kind: str, value: Tokens) -> bool:
    """Return whether a field is a quantity, as "Crew 30" is, and so not a section's heading."""
    if kind not in ("stores", "cargo") or len(value) > 5:
        return False
    found = [token for token in value if token.is_alphanumeric]
    return 0 < len(found) <= 2 and (found[0].value is not None or found[0].key in NONE)


def parse_fields(line: Line) -> list[Field]:
    """Return the fields of `line` in order."""
    role = line.source.role
    if role in (Role.NAME, Role.COUNT, Role.IGNORED):
        kind = {Role.NAME: "name", Role.COUNT: "ammunition"}.get(role, IGNORED)
        label = () if kind == IGNORED else (NULL_TOKEN,)
        return [Field(kind, line, label, line.tokens, line.tokens, kind != IGNORED, True)]
    return _LineParser(line).parse_line()


class _LineParser:
    def __init__(self, line: Line) -> None:
        self._line = line
        self._tokens = line.tokens
        self._symbols = join_symbols(line.tokens)
        if any(c.key in FIGURE_LABELS for token in line.tokens for c in token.children):
            self._tokens = self._open_notes()
            self._symbols = join_symbols(self._tokens)

    def parse_line(self) -> list[Field]:
        """Return the line's fields."""
        openings, index = [_Opening(TEXT, 0, 0)], 0
        while candidate := search_rule("field_start", self._symbols, index):
            index = candidate.start()
            found = self._match_field(index)
            if found and self._is_boundary(openings[-1], found[0]):
                openings += found
                if found[0].value or found[0].kind == "stats":
                    openings.append(_Opening(TEXT, found[0].end, found[0].end))
            elif not found or found[0].kind not in FIGURES:
                index += 1
                continue
            index = found[0].end
        return self._build_fields(openings)

    def _build_fields(self, openings: list[_Opening]) -> list[Field]:
        tokens, fields = self._tokens, list[Field]()
        ends = [*(opening.start for opening in openings[1:]), len(tokens)]
        span_start = 0
        for (kind, start, stop, is_marked, value_slice), end in zip(openings, ends, strict=True):
            label, value = tokens[start:stop], tokens[value_slice or slice(stop, end)]
            if label or (value and any(t.is_alphanumeric or t.children for t in value)):
                span = tokens[span_start:end]
                fields.append(Field(kind, self._line, label, value, span, is_marked, not fields))
                span_start = max(span_start, end)
            elif fields and value:
                fields[-1], span_start = fields[-1]._replace(tokens=fields[-1].tokens + value), end
        return fields or [Field(IGNORED, self._line, tokens=tokens, starts_line=True)]

    def _get_token(self, index: int) -> Token:
        return get_token(self._tokens, index)

    def _has_match(self, rule: str, index: int) -> bool:
        return bool(match_rule(rule, self._symbols, index))

    def _match_field(self, start: int) -> list[_Opening]:
        """Return the field that starts at index `start`, or several for "ADF/MR: 4/3"."""
        if self._tokens[start].part:
            # A part's name is a label only in a title: "Fighter: ...", "Mine Layer:".
            label = self._match_label(start) if start == 0 else None
            if not label or not label.is_marked or self._has_match("item_line", 0):
                return []
            is_bare = self._has_match("bare_part", 0) and self._tokens[0].key not in FIGHTER_NAMES
            is_item = is_bare and self._get_token(label.end).is_lowercase
            return [] if is_item or self._has_match("list_start", 1) else [label]
        if figures := self._match_figures(start):
            return figures
        if phrase := match_rule("engine_phrase", self._symbols, start):
            end = phrase.end()
            if self._tokens[end - 1].is_lowercase or search_rule("ENGINE", phrase[0]):
                return [_Opening("engines", start, end, value=slice(start, end))]
        if phrase := match_rule("cargo_phrase", self._symbols, start):
            return [_Opening("cargo", start, phrase.end(), value=slice(start, start + 1))]
        label = self._match_label(start)
        return [label] if label else []

    def _match_figures(self, start: int) -> list[_Opening]:
        tokens, symbols = self._tokens, self._symbols
        single = match_rule("value_first", symbols, start)
        single = single or match_rule("label_first", symbols, start)
        if joint := match_rule("joint_figures", symbols, start):
            labels = tokens[joint.start("labels") : joint.end("labels") : 2]
            values, end = self._match_joint_values(joint.end(), len(labels))
            if len(values) == 1 and all(FIGURE_LABELS[label.key] in HANDLING for label in labels):
                values *= len(labels)
        elif single:
            labels, end = (tokens[single.start("labels")],), single.end()
            values = [slice(*single.span("value"))]
        else:
            return []
        if len(values) != len(labels) or not self._is_figure(labels[0], start, values[0], end):
            return []
        kinds = [FIGURE_LABELS[label.key] for label in labels]
        if kinds == [AMBIGUOUS_HULL] and tokens[end - 1].key in ("points", "pts"):
            kinds = ["hp"]
        is_marked = any(token.key in (":", "=", "|") for token in tokens[start:end])
        return [_Opening(k, start, end, is_marked, v) for k, v in zip(kinds, values, strict=True)]

    def _match_joint_values(self, start: int, count: int) -> tuple[list[slice], int]:
        values: list[slice] = []
        while len(values) < count:
            rule = "next_value" if values else "first_value"
            if not (found := match_rule(rule, self._symbols, start)):
                break
            values.append(slice(*found.span("value")))
            start = found.end()
        return values, start

    def _is_figure(self, label: Token, start: int, value: slice, end: int) -> bool:
        """Reject a label that is also ordinary English, unless its context confirms it."""
        if label.key == "damage control":
            is_rating = any(token.key == "rating" for token in self._tokens[start:end])
            return is_rating or (self._tokens[value.start].value or 0) >= MIN_DCR
        if label.key in ("size", "hull") and label is not self._tokens[end - 1]:
            following = self._get_token(end)
            has_colon = any(token.key == ":" for token in self._tokens[start:end])
            is_measure = following.is_lowercase and following.key not in FIGURE_LABELS
            is_separate = has_colon or not self._get_token(start - 1).is_lowercase
            return following.key == "hull" or (is_separate and not is_measure)
        return label.text != "Mr" or self._get_token(start + 1).key != "."

    def _match_label(self, start: int) -> _Opening | None:
        if not self._tokens[start].is_word:
            return None
        if (known := self._match_known_label(start)) and known.kind != "fittings":
            return known
        if slot := match_rule("slot_label", self._symbols, start):
            # "Hardpoints: 4" and "Bay 2: grain" are not lists.
            is_list = self._has_match("list_start", slot.end()) or slot.end() == len(self._tokens)
            if is_list or (search_rule("SLOT", slot[0]) and self._get_token(slot.end()).is_word):
                return _Opening("weapons", start, slot.end(), True)
        if not known and (verb := match_rule("list_verb", self._symbols, start)):
            is_marked = self._tokens[verb.end() - 1].key == ":"
            return _Opening(verb.lastgroup or "", start, verb.end(), is_marked)
        return known or self._match_free_label(start)

    def _is_colon(self, start: int, end: int) -> bool:
        """Return whether a colon follows a label. So does the bar after a cell, before a value."""
        key = self._get_token(end).key
        is_cell = key == "|" and (start == 0 or self._tokens[start - 1].key == "|")
        return key in (":", "=") or (is_cell and has_words(self._tokens[end : end + 3]))

    def _match_known_label(self, start: int) -> _Opening | None:
        if not (name := match_rule("field_name", self._symbols, start)):
            return None
        kind, end = FIELD_LABELS[self._tokens[name.start("label")].key], name.end()
        if kind in LISTS and (serial := match_rule("list_serial", self._symbols, end)):
            end = serial.end()
        if self._is_colon(start, end):
            kind = "fittings" if kind == "hull type" and self._get_token(end + 1).part else kind
            # "Rocket Weapons: 3" is a gunner's skill, and "Magazine: Dragon 88" a source.
            is_label, end, is_marked = not self._has_match("not_a_list", end), end + 1, True
        elif start == 0 and not has_words(self._tokens[end : end + 3]):
            is_label, is_marked = kind not in ("name", "class", "fittings"), True
        else:
            end = link.end() if (link := match_rule("label_end", self._symbols, end)) else end
            is_unit = start > 0 and (kind == "fittings" or self._has_match("ROUND", start))
            has_value = kind in VALUE_RULES and self._has_match(VALUE_RULES[kind], end)
            is_label, is_marked = has_value and not is_unit, False
        return _Opening(kind, start, end, is_marked) if is_label else None

    def _match_free_label(self, start: int) -> _Opening | None:
        """Match any few words before a colon, or a topic alone on its line or before a number."""
        if not (words := match_rule("free_label", self._symbols, start)):
            return None
        topic, end = "", start
        for token in self._tokens[start : words.end()]:
            if end > start and self._is_other_field(start, end, has_topic=bool(topic)):
                break
            if topic in ("", "cargo"):
                topic = TOPICS.get(token.key, "cargo" if token.key.startswith("cargo") else topic)
            end += 1
        if self._is_colon(start, end):
            kind = "stores" if topic == "cargo" else topic or UNKNOWN
            return _Opening(kind, start, end + 1, True)
        if topic in ("", "cargo"):
            return None
        is_heading = bool(match_rule("topic_heading", self._symbols[start:end]))
        if start == 0 and end == len(self._tokens):
            last = next(token for token in reversed(self._tokens) if not token.children)
            return _Opening(topic, start, end, True) if is_heading or last.key in TOPICS else None
        is_quantity = self._get_token(end).value is not None or self._get_token(end).key == "-"
        return _Opening(topic, start, end) if is_heading and is_quantity else None

    def _is_other_field(self, start: int, index: int, *, has_topic: bool) -> bool:
        """Return whether the free label from `start` must end before a field at `index`."""
        token = self._tokens[index]
        if (start and token.gap == WIDE_GAP) or self._match_figures(index):
            return True
        known = not has_topic and token.is_capitalized and self._match_known_label(index)
        return bool(known and (start or known.kind in STRICT_LISTS))

    def _is_boundary(self, current: _Opening, found: _Opening) -> bool:
        """Return whether `found` ends the field `current`, or is only text in its value."""
        has_value = found.start > current.end
        previous = self._tokens[found.start - 1] if has_value else NULL_TOKEN
        first, following = self._tokens[found.start], self._get_token(found.end)
        is_unknown = found.kind == UNKNOWN
        if previous.key == "|":
            return True
        # "Torpedo magazine: 4" and "LB turret: 2" are items.
        if previous.part and first.gap <= SPACE and self._has_match("item_line", found.start - 1):
            return False
        if is_unknown and previous.is_word and self._has_match("FILLER", found.start):
            return False
        is_inline = not found.is_marked or (first.is_lowercase and previous.key == ",")
        if is_inline and found.start and self._has_match("crew_note", found.start):
            return False
        if current.kind == TEXT:
            return not (is_unknown and previous.is_lowercase)
        recent = self._tokens[max(current.end, found.start - 9) : found.start]
        if is_amount(current.kind, recent):
            is_counted = previous.key.isdecimal() and found.kind == "engines"
            return found.is_marked or not (is_counted or found.kind == "fittings")
        if current.kind in SECTIONS:
            if not found.is_marked or is_unknown or not first.is_capitalized:
                return False
            if current.kind == "programs":
                return first.key not in ("drive", "drives") or following.value is None
            is_in_sentence = found.kind in FIGURES and previous.is_lowercase
            return not (current.kind == "remarks" and is_in_sentence)
        if current.kind in LISTS:
            if is_unknown:
                # After "LB: 2", "Railgun: 2" is an unknown weapon.
                is_item = following.value is not None and any(t.key == ":" for t in recent)
                return has_value and first.is_capitalized and not is_item
            if found.kind == "fittings" and not found.is_marked:
                return not current.is_marked and first.key != "with"
            return True
        if current.kind not in (*PHRASES, "modifiers"):
            return True
        if not has_value or (found.kind == current.kind and not found.is_marked):
            return found.is_marked and not is_unknown
        if is_unknown and previous.is_word and first.gap == SPACE:
            return found.end - found.start == 2
        return found.is_marked or found.kind != "fittings"

    def _open_notes(self) -> Tokens:
        """Return the tokens, with the notes of figures opened: "Frigate (HS 5)"."""
        tokens = self._tokens
        if self._get_token(2).key == ":" and not self._match_figures(0):
            # "Performance (ADF/MR): 4/3"
            unwrapped = (tokens[0], *tokens[1].children[1:-1], *tokens[2:])
            if tokens[1].children and match_rule("joint_figures", join_symbols(unwrapped), 1):
                return unwrapped
        opened: list[Token] = []
        seen: set[str] = set()
        for index, token in enumerate(tokens):
            figures = self._match_figures(index)
            label = None if figures else self._match_label(index)
            if label and label.kind not in ("name", "class", "stats", UNKNOWN):
                return (*opened, *tokens[index:])
            seen.update(figure.kind for figure in figures)
            is_craft = self._get_token(index - 1).is_lowercase and self._has_match(
                "GEAR", index - 1
            )
            kinds = set() if is_craft else self._list_figures(token, is_first_only=bool(seen))
            opened += token.children if kinds and kinds.isdisjoint(seen) else [token]
        return tuple(opened)

    def _list_figures(self, note: Token, *, is_first_only: bool) -> set[str]:
        if not search_rule("FIGURE", join_symbols(note.children)):
            return set()
        plain = tuple(token for token in note.children if not token.children)
        parser = _LineParser(Line(self._line.source, self._line.paragraph, plain))
        starts = (1,) if is_first_only else range(len(plain))
        return {figure.kind for start in starts for figure in parser._match_figures(start)}
