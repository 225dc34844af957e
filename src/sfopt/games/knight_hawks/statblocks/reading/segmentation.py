"""Segmentation of a post's fields into one block for each ship, with its title."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from sfopt.common.errors import InputError
from sfopt.games.knight_hawks.statblocks.reading.fields import (
    FIGURES,
    HANDLING,
    IGNORED,
    LISTS,
    SECTIONS,
    TEXT,
    UNKNOWN,
    Field,
)
from sfopt.games.knight_hawks.statblocks.reading.grammar import LINKS, match_rule
from sfopt.games.knight_hawks.statblocks.reading.markup import NAME_SEPARATOR, Role
from sfopt.games.knight_hawks.statblocks.reading.tokenizer import (
    BRACKETS,
    Tokens,
    get_token,
    has_words,
    join_symbols,
    join_text,
)
from sfopt.games.knight_hawks.statblocks.words import (
    AMBIGUOUS_HULL,
    FIGHTER_NAMES,
    PROSE,
    split_words,
)

MAX_SHIP_COUNT = 500
# The limit with sister ships, which share a block. It is the size of the largest fleet.
MAX_NAME_COUNT = 2000
MAX_TITLE_WORD_COUNT = 9
NO_STAT_BLOCK = 'found no stat block, such as "HP 40 ADF 4 MR 3  Weapons: LC, LB"'
STATISTICS = (*FIGURES, *LISTS)
# A ship has each of these once, so a repetition starts another ship.
UNIQUE_KINDS = (*FIGURES, "name", "weapons", "defenses")
# What prose after a stat block is likely to say only about that ship.
TRAILING_KINDS = (*HANDLING, "dcr", "defenses")
SENTENCE_ENDS = (".", "!", "?")
TITLE_SUFFIXES = split_words(": , ; | - / = # a an")


class Block(NamedTuple):
    """The fields of one ship, with the text around them."""

    fields: tuple[Field, ...]
    title: Tokens = ()

    def select_fields(self, *kinds: str) -> list[Field]:
        """Return the fields of `kinds` that are not mentions."""
        return [field for field in self.fields if field.kind in kinds and not field.is_mention]

    @property
    def name_tokens(self) -> Tokens:
        """The value of its name field, or else its title, or else the value of its class field."""
        names, classes = ([f.value for f in self.select_fields(k)] for k in ("name", "class"))
        return next(filter(None, [*names, self.title, *classes]), ())

    @property
    def name(self) -> str:
        """Its name as typed, or an empty string."""
        tokens = self.name_tokens
        if tokens and tokens[0].key == "<name>":
            return tokens[0].text
        name = join_text(tokens).strip(" ,;|/-(")
        return name.strip('"') if name.startswith('"') and name.endswith('"') else name


def split_ships(fields: Sequence[Field], max_hull_size: int) -> list[Block]:
    """Return a block for each ship. Raises `InputError` for none, or more than `MAX_SHIP_COUNT`."""
    fields = list(_accept_described_ships(_resolve_hull_labels(fields, max_hull_size)))
    starts = list(_find_starts(fields))
    bounds = pairwise([0, *(start for start, _ in starts[1:]), len(fields)])
    pairs = zip(bounds, starts, strict=False)
    blocks = _merge_blocks([Block(tuple(fields[a:b]), title) for (a, b), (_, title) in pairs])
    if not any(block.select_fields(*STATISTICS) for block in blocks):
        raise InputError(NO_STAT_BLOCK, line=1)
    if len(blocks) > MAX_SHIP_COUNT:
        line = blocks[MAX_SHIP_COUNT].fields[0].line_number
        raise InputError(f"holds more than the limit of {MAX_SHIP_COUNT} ships", line=line)
    name_counts = accumulate(len(block.name.split(NAME_SEPARATOR)) for block in blocks)
    for block, name_count in zip(blocks, name_counts, strict=True):
        if name_count > MAX_NAME_COUNT:
            problem = f"names more than the limit of {MAX_NAME_COUNT:,} ships"
            raise InputError(problem, line=block.fields[0].line_number)
    return [block._replace(fields=tuple(_accept_mentions(block))) for block in blocks]


def _resolve_hull_labels(fields: Sequence[Field], max_hull_size: int) -> list[Field]:
    """Decide whether each "Hull 28" is a hull size or hull points."""

    def exceeds_hull_sizes(field: Field) -> bool:
        return field.kind == AMBIGUOUS_HULL and (field.value[0].value or 0) > max_hull_size

    kinds = {field.kind for field in fields if not field.is_mention}
    are_points = "hp" not in kinds and ("hull" in kinds or any(map(exceeds_hull_sizes, fields)))
    return [
        field._replace(kind="hp" if are_points or exceeds_hull_sizes(field) else "hull")
        if field.kind == AMBIGUOUS_HULL
        else field
        for field in fields
    ]


def _accept_described_ships(fields: Sequence[Field]) -> Iterator[Field]:
    """Accept a paragraph of prose as a ship if it has figures and lists, or is the only ship."""
    has_ship = any(field.kind == "hp" and not field.is_mention for field in fields)
    for _, group in groupby(fields, lambda field: field.line.paragraph):
        paragraph = list(group)
        if {field.is_mention for field in paragraph if field.kind == "hp"} == {True}:
            lists = [field for field in paragraph if field.kind in LISTS]
            figure_count = len({field.kind for field in paragraph if field.kind in FIGURES})
            is_complete = any(field.is_marked for field in lists) or (lists and figure_count > 2)
            if is_complete or (not has_ship and (lists or figure_count > 1)):
                paragraph = [
                    f._replace(is_mention=False) if f.kind in FIGURES else f for f in paragraph
                ]
        yield from paragraph


def _accept_mentions(block: Block) -> Iterator[Field]:
    """Accept a mention of what `block` lacks, if it adjoins the statistics or there is no list."""
    if not any(field.is_mention for field in block.fields):
        yield from block.fields
        return
    stated_kinds = {
        field.kind
        for field in block.fields
        if not field.is_mention and (has_words(field.value) if field.kind in LISTS else field.label)
    }
    paragraphs = {field.line.paragraph for field in block.select_fields(*STATISTICS)}
    lists = block.select_fields(*LISTS)
    has_started = is_past_lists = False
    for field in block.fields:
        is_adjacent = field.line.paragraph in paragraphs
        has_started |= is_adjacent
        is_past_lists |= bool(lists) and field is lists[-1]
        is_missing = field.kind not in stated_kinds and not (field.kind == "fittings" and lists)
        is_near = is_adjacent or (has_started and not lists)
        if field.is_mention and is_missing:
            if field.line.source.role is Role.SUMMARY:
                field = field._replace(is_mention=False)
            elif is_near and (field.kind in TRAILING_KINDS or not is_past_lists):
                field = field._replace(is_mention=False, is_lenient=True)
        yield field


def _get_identity(field: Field) -> str:
    """Return what must recur for `field` to be repeated. "Main weapons" is not "Weapons"."""
    if field.kind in FIGURES or field.kind == "name":
        return field.kind
    return join_text(field.label[:-1] or field.label).lower()


def _is_unique(field: Field) -> bool:
    is_slot = field.kind == "weapons" and match_rule("slot_label", join_symbols(field.label))
    return field.kind in UNIQUE_KINDS and not is_slot


def _find_starts(fields: Sequence[Field]) -> Iterator[tuple[int, Tokens]]:
    """Yield the index of each ship's first field, and its title."""
    stated = [
        (index, _get_identity(field))
        for index, field in enumerate(fields)
        if field.label and not field.is_mention and (field.value or field.kind in LISTS)
    ]
    # The indexes at which the current ship has each identity. None before the first ship.
    seen: dict[str, list[int]] | None = None
    for position, (index, identity) in enumerate(stated):
        field = fields[index]
        is_record = field.line.source.starts_record and field.starts_line
        is_cell = field.line.source.role is Role.CELL
        if is_record and seen and (identity == "name" or "hp" in seen or identity in seen):
            limit = max(max(indexes) for indexes in seen.values())
        elif (seen is None or (identity in seen and not is_cell)) and _is_unique(field):
            limit = seen[identity][-1] if seen else -1
        else:
            limit = None
        if limit is not None:
            start, title = _find_opening(fields, index, limit, seen or {})
            is_continuation = field.kind in LISTS and limit == stated[position - 1][0]
            if title or not is_continuation or fields[start].kind in SECTIONS:
                yield start, title
                seen = {key: [n] for n, key in stated[bisect_left(stated, (start,)) : position]}
        if seen is not None:
            if field.kind == "weapons" and not _is_unique(field):
                # Each hardpoint may have a "Weapon:" line of its own.
                seen.pop("weapon", None)
            seen.setdefault(identity, []).append(index)


def _find_opening(
    fields: Sequence[Field], index: int, limit: int, seen: Mapping[str, Sequence[int]]
) -> tuple[int, Tokens]:
    """Search back from `index`, to after `limit`, for a ship's title or first field."""
    start = index
    for candidate in range(index - 1, limit, -1):
        field = fields[candidate]
        if title := _parse_title(fields, candidate, fields[start]):
            return candidate, title
        is_list = field.kind in LISTS and not field.is_mention
        if limit >= 0 and (is_list or field.line.source.role is Role.CELL):
            break
        if not field.label or field.is_mention or (field.kind == UNKNOWN and not field.value):
            continue
        first_index = seen.get(_get_identity(field), [candidate])[0]
        is_repeated = field.kind != UNKNOWN and first_index < candidate
        if limit < 0 or is_repeated or _is_in_next_ship(field, fields[start], fields[limit]):
            start = candidate
        elif field.line.paragraph != fields[index].line.paragraph:
            break
    return start, _parse_subject(fields[start].line.tokens[:20])


def _is_in_next_ship(field: Field, opening: Field, previous: Field) -> bool:
    """Return whether `field` belongs to the ship of `opening`, and not to that of `previous`."""
    is_heading = field.kind in SECTIONS and not field.value and opening.kind in LISTS
    if field.kind in ("name", "stats") or is_heading:
        return True
    if field.line is previous.line:
        return False
    is_adjacent = previous.line.paragraph != field.line.paragraph == opening.line.paragraph
    is_hull_size = (field.kind, previous.kind) == ("hull", "hp")
    return is_adjacent or is_hull_size or field.line is opening.line


def _merge_blocks(blocks: Sequence[Block]) -> list[Block]:
    """Merge each block without HP into the ship that it continues, or else ignore it."""
    ships: list[list[Field]] = []
    titles: list[Tokens] = []
    indexes_by_name: dict[str, int] = {}
    last_has_hp = last_is_ship = False
    for block in blocks:
        has_hp, name = bool(block.select_fields("hp")), block.name
        is_ship = has_hp or _is_partial_ship(block)
        starts_with_list = any(f.kind in LISTS for f in block.select_fields(*UNIQUE_KINDS)[:1])
        is_record = any(field.line.source.starts_record for field in block.fields)
        if not has_hp and name in indexes_by_name:
            ships[indexes_by_name[name]] += block.fields
        elif ships and not is_ship:
            ships[-1] += _ignore_fields(block.fields)
        elif ships and not ((has_hp and last_has_hp) or name or starts_with_list or is_record):
            ships[-1] += block.fields
            last_has_hp, last_is_ship = last_has_hp or has_hp, True
        else:
            prefix: list[Field] = []
            if ships and not last_is_ship:
                prefix = _ignore_fields(ships.pop())
                titles.pop()
            ships.append([*prefix, *block.fields])
            titles.append(block.title)
            last_has_hp, last_is_ship = has_hp, is_ship
            if name and has_hp:
                indexes_by_name[name] = len(ships) - 1
    return [Block(tuple(fields), title) for fields, title in zip(ships, titles, strict=True)]


def _ignore_fields(fields: Sequence[Field]) -> list[Field]:
    return [field._replace(kind=IGNORED, label=(), value=field.tokens) for field in fields]


def _is_partial_ship(block: Block) -> bool:
    """Return whether a block without HP is more than "HS 3 ships", a form, or a list of cargo."""
    fields = block.select_fields(*STATISTICS)
    is_qualified = len(fields) == 1 and block.title and block.title[0] in fields[0].line.tokens
    if block.fields[0].kind in SECTIONS or is_qualified:
        return False
    return any(field.kind != "hull" and has_words(field.value) for field in fields)


def _parse_title(fields: Sequence[Field], index: int, opening: Field) -> Tokens:
    """Return the title that `fields[index]` gives to the ship that starts at `opening`, if any."""
    field, following = fields[index], fields[index + 1]
    if field.line.source.role is not Role.TEXT or not _can_be_title(fields, index, opening):
        return ()
    if field.kind == UNKNOWN and has_words(field.value):
        # "Cutter: Cutters are small ships."
        noun = next(token.key for token in reversed(field.label) if token.is_word)
        is_described = any(token.key in (noun, f"{noun}s") for token in field.value[:4])
        return _trim_title(field.label) if field.starts_line and is_described else ()
    tokens = field.tokens
    if following.line is field.line:
        if not (field.starts_line or following is opening):
            return ()
        # The dot after a short word, as in "Mk. II", ends no sentence.
        ends = (n for n in range(1, len(tokens) - 1) if tokens[n].key in SENTENCE_ENDS)
        tokens = tokens[max((n + 1 for n in ends if len(tokens[n - 1].key) > 3), default=0) :]
    elif not (field.starts_line and _is_title_position(fields, index, opening)):
        return ()
    tokens = _trim_title(tokens)
    return tokens if _is_name(tokens, is_heading=field.line.source.is_heading) else ()


def _can_be_title(fields: Sequence[Field], index: int, opening: Field) -> bool:
    previous, field, following = fields[index - 1], fields[index], fields[index + 1]
    if field.kind in SECTIONS:
        # "Iron Marines" is a heading only if something is under it.
        is_bare = not field.value and get_token(field.label, len(field.label) - 1).is_word
        return is_bare and following is opening
    if field.kind not in LISTS:
        is_whole_line = field.kind == IGNORED and following.line is not field.line
        return is_whole_line or field.kind in (TEXT, UNKNOWN)
    # A ship may be named Seeker or "2 Fighters", but not by a code, nor in a vertical list.
    words = [token for token in field.value if token.is_word and token.value is None]
    if field.label or following is not opening or opening.kind not in FIGURES:
        return False
    if not words or len(words[0].key) < 4 or previous.is_continued:
        return False
    if field.line is opening.line or field.line.source.is_heading:
        return True
    is_craft = words[0].key in FIGHTER_NAMES and previous.kind != "hangar"
    if field.line.paragraph != previous.line.paragraph:
        return is_craft or (_is_title_case(field.value) and len(words) == len(field.value))
    is_one_word = len(field.value) == 1 and " " not in words[0].text
    return bool(previous.label and previous.value) and (is_craft or is_one_word)


def _is_title_position(fields: Sequence[Field], index: int, opening: Field) -> bool:
    """Return whether a line is closer to the ship after it than to the text before it."""
    previous, field, following = fields[index - 1], fields[index], fields[index + 1]
    paragraph, source = field.line.paragraph, field.line.source
    precedes_prose = following.kind in (TEXT, IGNORED) and following is not opening
    if source.is_heading:
        return True
    if index == 0 or previous.line.paragraph != paragraph:
        is_adjacent = paragraph == opening.line.paragraph
        return is_adjacent or not precedes_prose or _is_title_case(field.tokens)
    if previous.kind == TEXT and previous.starts_line:
        return not precedes_prose
    if precedes_prose or following.line.paragraph != paragraph:
        return False
    if previous.is_continued or source.depth > opening.line.source.depth:
        return False
    follows_value = bool(previous.label and previous.value)
    return field.kind != IGNORED or (follows_value and _is_title_case(field.tokens))


def _parse_subject(tokens: Tokens) -> Tokens:
    """Return the name that starts a sentence such as "The Kestrel has 15 hull points"."""
    start = int(get_token(tokens, 0).key == "the")
    end = next((n for n in range(start, len(tokens)) if not tokens[n].is_capitalized), start)
    is_subject = get_token(tokens, end).key in ("is", "has", "was", "class", ",")
    return tokens[start:end] if is_subject and _is_name(tokens[start:end]) else ()


def _trim_title(tokens: Tokens) -> Tokens:
    """Remove the marks at both ends, and everything from a bracket that runs into the figures."""
    end = next((n for n, token in enumerate(tokens) if token.key in BRACKETS), len(tokens))
    starts = (n for n, t in enumerate(tokens) if t.is_alphanumeric or t.children or t.key == '"')
    start = next(starts, end)
    while end > start and tokens[end - 1].text in TITLE_SUFFIXES:
        end -= 1
    return tokens[start:end]


def _is_title_case(tokens: Tokens) -> bool:
    return not any(t.is_lowercase and t.key not in ("of", "the", "class") for t in tokens)


def _is_name(tokens: Tokens, *, is_heading: bool = False) -> bool:
    words = [word for token in tokens if token.is_word for word in token.text.split()]
    if not words or tokens[0].children or any(token.key == "|" for token in tokens):
        return False
    is_capitalized = not any(word[0].islower() for word in words)
    if tokens[-1].key in SENTENCE_ENDS and not (is_heading and is_capitalized):
        return False
    if is_capitalized and len(words) > 1:
        return True
    is_prose = any(token.key in PROSE and token.text != "I" for token in tokens)
    is_prose = is_prose or words[0].lower() in ("i", "and")
    return not is_prose and len(words) <= MAX_TITLE_WORD_COUNT and words[-1] not in LINKS
