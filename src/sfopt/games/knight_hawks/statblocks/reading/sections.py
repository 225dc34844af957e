"""Classification of fields by their context: the list or heading above them, or a sentence."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from sfopt.common.errors import InputError
from sfopt.games.knight_hawks.catalog.equipment import Weapon
from sfopt.games.knight_hawks.statblocks.reading.fields import (
    FIGURES,
    IGNORED,
    LISTS,
    PHRASES,
    SECTIONS,
    STRICT_LISTS,
    TEXT,
    UNKNOWN,
    Field,
    is_amount,
    parse_fields,
)
from sfopt.games.knight_hawks.statblocks.reading.grammar import LINKS, match_rule, search_rule
from sfopt.games.knight_hawks.statblocks.reading.markup import Role, SourceLine
from sfopt.games.knight_hawks.statblocks.reading.tokenizer import (
    NULL_TOKEN,
    Line,
    Tokens,
    has_parts,
    has_words,
    is_sentence,
    join_symbols,
    join_text,
)
from sfopt.games.knight_hawks.statblocks.words import PROSE, SIGN_OFFS

LEADING_WORDS = (PROSE | LINKS) - {"and", "with"}
PAGE_MARK = re.compile(
    r"(?i)[- ]{0,2}(?:page |p\. ?)?\d{1,3}(?: of \d{1,3})?[- ]{0,2}"
    r"|(?=.{0,60}\d).{0,30}\b(?:frontiersman|frontier explorer|issue #?\d+)\b.{0,30}"
)
NULL_FIELD = Field(TEXT, Line(SourceLine(0), -1, ()))


def classify_lines(lines: Sequence[Line]) -> list[Field]:
    """Return the fields of `lines`. One that continues a list has the list's kind and no label."""
    parsed = [parse_fields(line) for line in lines]
    fields: list[Field] = []
    # `head` is the field that an unlabelled line would continue. `previous` is at `previous_index`.
    head, previous, previous_index = NULL_FIELD, NULL_FIELD, 0
    for line_fields, next_fields in pairwise([*parsed, [NULL_FIELD]]):
        for field in _classify_line(line_fields, head):
            if not field.line.tokens or _is_page_mark(field, head, previous):
                fields.append(field)
                continue
            if field.kind == TEXT:
                field = field._replace(kind=_infer_kind(field, head, previous, next_fields[0]))
            is_resumed = field.kind == head.kind and not field.label and _is_vertical(head)
            if is_resumed and previous.kind == TEXT and previous.starts_line:
                # A line with items above and below it is an item too, even if unknown.
                fields[previous_index] = previous._replace(kind=field.kind)
            head = _advance_head(head, previous, field)
            previous, previous_index = field, len(fields)
            fields.append(field)
    return fields


def _classify_line(fields: list[Field], head: Field) -> Iterator[Field]:
    """Yield one line's `fields`, with those in a sentence marked as mentions."""
    line = fields[0].line
    if line.source.role is not Role.TEXT:
        is_summary = line.source.role is Role.SUMMARY
        yield from (field._replace(is_mention=True) if is_summary else field for field in fields)
        return
    pairs = [(a, b) for a, b in pairwise(fields) if a.kind == b.kind == "weapons"]
    if any(join_text(a.label) == join_text(b.label) for a, b in pairs):
        problem = "seems to hold two ships side by side; put one under the other"
        raise InputError(problem, line=fields[0].line_number)
    is_prose = _is_prose(fields)
    if head.kind in SECTIONS and _is_in_section(fields, head, is_prose=is_prose):
        yield Field(IGNORED, line, value=line.tokens, tokens=line.tokens, starts_line=True)
        return
    padded = [NULL_FIELD, *fields, NULL_FIELD]
    for previous, field, following in zip(padded, fields, padded[2:], strict=False):
        if is_prose or _is_mention(previous, field, following):
            field = field._replace(is_mention=True)
        precedes_ship = field.kind in LISTS and following.kind in FIGURES
        if title := _find_trailing_title(field.value) if precedes_ship else ():
            end = -len(title)
            yield field._replace(value=field.value[:end], tokens=field.tokens[:end])
        yield Field(TEXT, line, value=title, tokens=title) if title else field


def _is_prose(fields: list[Field]) -> bool:
    first = fields[0]
    marked_count = sum(field.is_marked and field.kind != UNKNOWN for field in fields)
    if (first.is_marked and first.kind != UNKNOWN) or marked_count > 2:
        return False
    has_title = first.kind == UNKNOWN or (first.tokens or (NULL_TOKEN,))[-1].key == ":"
    opening = fields[has_title : has_title + 2]
    if len(opening) == 2 and all(field.kind in FIGURES for field in opening):
        return False
    return is_sentence(first.line.tokens)


def _is_mention(previous: Field, field: Field, following: Field) -> bool:
    """Return whether prose runs into a field that has no colon: "perhaps HP 50 is better"."""
    if field.is_marked or not field.label:
        return False
    last = previous.value[-1] if previous.value else NULL_TOKEN
    if last.text in LEADING_WORDS:
        return True
    if field.kind in FIGURES:
        return following.kind == TEXT and bool(following.value) and following.value[0].text in PROSE
    if previous.kind not in (TEXT, UNKNOWN):
        return False
    lowercase_count = sum(token.is_lowercase for token in previous.value)
    return last.is_lowercase or (field.kind == "fittings" and lowercase_count > 2)


def _is_in_section(fields: list[Field], section: Field, *, is_prose: bool) -> bool:
    """Return whether a line belongs to the heading `section` although it has a known label."""
    labelled = [field for field in fields if field.label and field.kind != UNKNOWN]
    if not labelled or (section.value and section.kind in ("stores", "cargo")):
        return False
    first = labelled[0]
    if section.kind == "programs" and first.label[0].key in ("drive", "drives", "size"):
        return [token.key.isdecimal() for token in first.value if token.is_alphanumeric] == [True]
    if is_prose or not any(f.is_marked or f.kind in FIGURES or f.kind in LISTS for f in labelled):
        return first.kind != "cargo" or not first.starts_line
    has_text = any(field.kind in (TEXT, UNKNOWN) and has_words(field.tokens) for field in fields)
    is_adjacent = first.line.paragraph == section.line.paragraph
    return is_adjacent and has_text and len(labelled) == 1 and first.kind in FIGURES


def _find_trailing_title(tokens: Tokens) -> Tokens:
    """Return the next ship's title at the end of a list, in a paste without line breaks."""
    start = max((n + 1 for n, token in enumerate(tokens[:-1]) if token.key == ","), default=0)
    for index, token in enumerate(tokens[start + 1 :], start + 1):
        is_class = token.part == 1 and not has_words(tokens[index + 1 : index + 2])
        if token.is_capitalized and len(token.key) > 1 and (is_class or not token.part):
            return tokens[index:]
    return ()


def _is_vertical(head: Field) -> bool:
    """Return whether `head` is the label of a list that has its items on the lines below."""
    return head.kind in STRICT_LISTS and not has_words(head.value)


def _is_page_mark(field: Field, head: Field, previous: Field) -> bool:
    """Return whether `field` is a page number or running title inside the list `head`."""
    tokens = field.line.tokens
    is_candidate = field.kind == TEXT and head.kind in LISTS and len(tokens) <= 12
    if not (is_candidate and PAGE_MARK.fullmatch(join_text(tokens))):
        return False
    if len(tokens) > 1 or field.line.paragraph != previous.line.paragraph:
        return True
    last = previous.value[-1] if previous.value else NULL_TOKEN
    if _is_vertical(head) or last.key == "x":
        return False
    if previous.is_continued or last.value is not None or last.children:
        return True
    problem = f"the {tokens[0].text} alone on this line may be a count or a page number"
    raise InputError(f"{problem}; put it beside its item, or remove it", line=field.line_number)


def _advance_head(head: Field, previous: Field, field: Field) -> Field:
    if head.kind in SECTIONS and (field.kind == UNKNOWN or field.is_mention):
        return head
    if field.value and field.kind in ("ammunition", "stores", UNKNOWN) and field.label:
        # An indented "Gunner: ..." or "Rounds: ..." describes the item above it.
        is_nested = field.line.source.depth + bool(previous.label) > previous.line.source.depth
        is_in_list = _is_vertical(head) and previous.line is not head.line
        if is_in_list and (is_nested or not field.starts_line):
            return head
    if field.kind in ("stores", "cargo") and field.value:
        # "Crew: 30" and "Gunner: Tam" are complete, and head no section.
        label = join_text(field.label).lower()
        is_skill = ("gunner" in label or "skill" in label) and not field.is_continued
        is_capacity = field.kind == "stores" or "capacity" in label
        if field.label and (is_skill or (is_capacity and is_amount(field.kind, field.value))):
            return field._replace(kind="detail")
    if field.label:
        return field
    if field.kind != TEXT or not field.starts_line or not has_words(field.value):
        return head
    is_aligned = field.line.source.depth >= previous.line.source.depth
    is_inside = is_aligned and field.line.paragraph == head.line.paragraph and _is_vertical(head)
    is_closing = any(t.key in SIGN_OFFS for t in field.value) or field.value[0].key == "ps"
    return head if is_inside and not is_closing else field


def _infer_kind(field: Field, head: Field, previous: Field, following: Field) -> str:
    """Return the kind of an unlabelled `field`. `following` is the first field of the next line."""
    if not field.starts_line:
        is_after_figure = previous.kind in (*FIGURES, "engines", "cargo", "stats")
        return "fittings" if is_after_figure and has_parts(field.value) else TEXT
    if head.kind == TEXT:
        return TEXT
    if head.kind not in SECTIONS and _is_signature(field, head, previous, following):
        return TEXT
    if _is_continuation(field, head, previous):
        return IGNORED if head.kind == UNKNOWN else head.kind
    if head.kind in SECTIONS:
        return IGNORED
    return "weapons" if _is_item_list(field, previous) else TEXT


def _is_signature(field: Field, head: Field, previous: Field, following: Field) -> bool:
    """Return whether a line is a postscript or a name that looks like an item: "-M", "- John"."""
    tokens, source, above = field.value, field.line.source, previous.line.source
    words = [token for token in tokens if token.is_alphanumeric]
    is_adjacent = field.line.paragraph == previous.line.paragraph
    is_open = previous.is_continued or not has_words(previous.value)
    is_last = following.kind not in LISTS and not _is_item_list(following, field)
    is_apart = is_last and not (is_adjacent or is_open)
    if is_apart and source.bullet.strip() == "-" and match_rule("signature", join_symbols(tokens)):
        return head.kind in LISTS
    if not any(word.part for word in words[:2]):
        return False
    is_dotted = "." in join_text(tokens[:2])[:3] and not re.search(r"\b[A-Z]\.[A-Z]", above.text)
    if any(token.key in SIGN_OFFS for token in previous.value):
        return True
    has_text = len(words) > 1 and not tokens[1].children and tokens[1].key not in (",", "x")
    is_item = _is_item_list(field, previous) or search_rule("crew_word", join_symbols(tokens[:3]))
    if words[0].key == "ps" and has_text and (is_dotted or not is_item):
        return True
    is_dashed = tokens[0].key in ("-", "~", "/")
    is_initials = len(words) < 3 and all(len(word.key) <= 2 for word in words)
    is_name = len(words) == 1 and " " not in words[0].key and not is_adjacent
    has_count = any(t.value is not None or t.children or t.key in (",", "x") for t in tokens)
    is_signature_like = (is_initials or is_name or is_dashed) and not has_count
    if not is_signature_like or (is_open and previous.kind in LISTS):
        return False
    if is_adjacent and following.line.paragraph == field.line.paragraph and not is_dashed:
        precedes_item = following.kind == TEXT and _is_item_list(following, field)
        is_field = following.kind in (*PHRASES[2:], "stores") and source.bullet == above.bullet
        if precedes_item or is_field or following.kind in LISTS:
            return False
    if is_dashed or is_dotted or (head.kind == "defenses" and isinstance(words[0].part, Weapon)):
        return True
    if _is_vertical(head):
        is_spaced_alike = is_adjacent or previous.line.paragraph != head.line.paragraph
        return not is_spaced_alike or (source.bullet, source.depth) != (above.bullet, above.depth)
    is_code = all(word.part and len(word.key) > 1 and word.key != "ps" for word in words)
    is_plain = source.bullet == above.bullet and (is_code or source.depth > above.depth)
    return not (is_adjacent and is_plain)


def _is_continuation(field: Field, head: Field, previous: Field) -> bool:
    """Return whether the line of `field` holds the value of the label `head`, or more of it."""
    tokens, source = field.value, field.line.source
    is_adjacent = field.line.paragraph == previous.line.paragraph
    is_first = previous.line is head.line and not has_words(head.value)
    is_indented = source.depth > head.line.source.depth
    is_wrapped = is_adjacent and previous.is_continued
    symbols = join_symbols(tokens)
    if head.kind == UNKNOWN:
        return not head.value or is_wrapped
    if head.is_mention or (is_sentence(tokens) and not match_rule("list_start", symbols)):
        return False
    if head.kind == "modifiers":
        return is_adjacent and (is_first or is_wrapped or tokens[0].key.isdecimal())
    if head.kind not in LISTS:
        is_engine = head.kind == "engines" and (is_wrapped or (is_adjacent and is_indented))
        return head.kind in PHRASES and (is_first or (is_engine and not has_parts(tokens)))
    if _is_item_list(field, previous):
        return True
    if (is_adjacent or _is_vertical(head)) and _has_leading_item(tokens):
        return True
    if not has_parts(tokens) and any(token.key in SIGN_OFFS for token in tokens):
        return False
    is_indented = is_indented and not source.is_heading
    if not is_adjacent:
        is_aligned = not previous.label and source.depth == previous.line.source.depth
        is_bulleted = source.bullet == previous.line.source.bullet
        return is_indented and is_aligned and is_bulleted and len(tokens) < 5
    # "-Bob" after a list is a signature, unless the list has that bullet.
    if source.bullet.strip() == "-" and source.bullet != previous.line.source.bullet:
        is_indented = is_indented and (is_first or source.depth > head.line.source.depth + 1)
    is_count = tokens[0].key in ("()", "x") or bool(match_rule("count_line", symbols))
    return is_indented or is_count or is_wrapped or (is_first and _is_vertical(head))


def _has_leading_item(tokens: Tokens) -> bool:
    """Return whether a line starts as "2 torpedoes - range 4" does, and "Torpedo Boat" does not."""
    is_item = match_rule("item_opening", join_symbols(tokens))
    return bool(is_item) and not any(token.key in PROSE for token in tokens)


def _is_item_list(field: Field, previous: Field) -> bool:
    """Return whether a line is only items, or is adjacent and has some among commas or counts."""
    tokens, symbols = field.value, join_symbols(field.value)
    if not has_parts(tokens):
        return False
    if match_rule("plain_list", symbols):
        return True
    is_counted = any(token.key in (",", "x") for token in tokens) and not is_sentence(tokens)
    is_title = match_rule("list_start", symbols) and not _has_leading_item(tokens)
    crew = search_rule("crew_word", symbols)
    is_crew = crew and not has_parts(tokens[: crew.start()])
    is_other = is_title or is_crew or match_rule("sign_off", symbols)
    return is_counted and field.line.paragraph == previous.line.paragraph and not is_other
