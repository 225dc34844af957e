"""The tokenizer. A term of the lexicon is one token, as is a pair of brackets with its content."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from sfopt.common.errors import InputError
from sfopt.games.knight_hawks.statblocks.reading.grammar import (
    LINKS,
    OTHER_SYMBOL,
    SYMBOLS,
    match_rule,
    search_rule,
)
from sfopt.games.knight_hawks.statblocks.reading.lexicon import (
    KEYWORDS,
    Lexicon,
    Part,
    Term,
    remove_spaces,
)
from sfopt.games.knight_hawks.statblocks.reading.markup import TOO_LONG, Role, SourceLine
from sfopt.games.knight_hawks.statblocks.words import FIELD_LABELS, FIGURE_LABELS, PROSE

MAX_TOKEN_COUNT = 300_000
MAX_BRACKET_DEPTH = 3
MAX_PHRASE_LENGTH = 9
# How many tokens at the end of a line can show that the next line continues it.
LOOKBEHIND = 30
BRACKETS = {"(": ")", "[": "]"}
MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
# A word also ends where a paste has lost a space: SkimmerHP, RHFrigate, LBx2, 2xLB.
LEXEME = re.compile(
    r"(\s*)(?:(?P<struck>~~[^~]{1,200}~~)|(?P<dice>\d{1,3}[dD]\d{1,3}(?:[+-]\d{1,3}(?![\dxA-Z]))?)"
    rf"|(?P<malformed>\d{{1,9}}(?:[oO]{{1,2}}|[lIkK]|-{MONTH})(?![^\W\d]))|(?P<number>\d+)"
    r"|(?P<word>(?:[A-Za-z]\.){1,3}[A-Za-z](?![^\W\d])\.?|[Nn]/[Aa]\b|(?<=\d)[xX]"
    r"|[^\W\d](?:(?![xX]\d|(?<=[a-z])[A-Z]|(?<=[A-Z])[A-Z][a-z]{2})[^\W\d]|'(?=[^\W\d]))*)"
    r"|(?P<infix>(?<=\d)[-.,/+⁄](?=\d))|(?P<minus>(?<!\S)-(?=\d))|(?P<boxes>[☐☒□]+)|(?P<mark>\S))"
)


# The whitespace before a token. A wide gap is a tab or several spaces.
NO_GAP, SPACE, WIDE_GAP, NEWLINE = range(4)


class _TokenFields(NamedTuple):
    symbol: str
    key: str
    value: int | None
    part: Part | None
    text: str
    line_number: int
    gap: int
    # A note's tokens, including its two brackets.
    children: tuple["Token", ...] = ()


class Token(_TokenFields):
    """A word, phrase, number, mark or bracketed note. Tokens compare by identity."""

    __slots__ = ()
    __eq__, __ne__, __hash__ = object.__eq__, object.__ne__, object.__hash__

    @property
    def is_word(self) -> bool:
        """Whether it is a word or phrase."""
        return self.text[:1].isalpha()

    @property
    def is_alphanumeric(self) -> bool:
        """Whether it is a word, phrase or number."""
        return self.text[:1].isalnum()

    @property
    def is_lowercase(self) -> bool:
        """Whether it starts with a lowercase letter."""
        return self.text[:1].islower()

    @property
    def is_capitalized(self) -> bool:
        """Whether it starts with an uppercase letter."""
        return self.text[:1].isupper()


Tokens = tuple[Token, ...]
NULL_TOKEN = Token(OTHER_SYMBOL, "", None, None, "", 0, NEWLINE)


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """A logical line: a source line, with any that only wrapping has separated from it."""

    source: SourceLine
    paragraph: int
    tokens: Tokens
    # Deleted text and footnote marks.
    struck: tuple[str, ...] = ()


def get_token(tokens: Sequence[Token], index: int) -> Token:
    """Return `tokens[index]`, or `NULL_TOKEN` if `index` is negative or past the end."""
    return tokens[index] if 0 <= index < len(tokens) else NULL_TOKEN


def join_symbols(tokens: Iterable[Token]) -> str:
    """Return the string that the grammar's productions match."""
    return "".join([token.symbol for token in tokens])


def join_text(tokens: Iterable[Token]) -> str:
    """Return the text of `tokens` on one line, with each gap as one space."""
    return "".join([" " + token.text if token.gap else token.text for token in tokens]).lstrip()


def flatten_notes(tokens: Iterable[Token]) -> list[Token]:
    """Return `tokens`, with each note replaced by its children."""
    return [leaf for t in tokens for leaf in (flatten_notes(t.children) if t.children else (t,))]


def split_tokens(tokens: Iterable[Token], *separators: str) -> list[Tokens]:
    """Return the nonempty runs of `tokens` between those whose keys are `separators`."""
    runs: list[list[Token]] = [[]]
    for token in tokens:
        if token.key in separators:
            runs.append([])
        else:
            runs[-1].append(token)
    return [tuple(run) for run in runs if run]


def has_words(tokens: Iterable[Token]) -> bool:
    """Return whether `tokens` has a word or number outside its notes."""
    return any(token.is_alphanumeric for token in tokens)


def has_parts(tokens: Iterable[Token]) -> bool:
    """Return whether `tokens` names a part, other than by "mine" or one lowercase letter."""
    return any(
        token.part and not (token.is_lowercase and (len(token.key) == 1 or token.key == "mine"))
        for token in tokens
    )


def is_sentence(tokens: Sequence[Token]) -> bool:
    """Return whether `tokens` has enough function words to be prose, and not a name or list."""
    prose_count = sum([token.key in PROSE for token in tokens])
    link_count = sum([token.key in LINKS and token.is_lowercase for token in tokens])
    return prose_count + link_count >= (2 if prose_count else 4)


def tokenize_text(text: str, lexicon: Lexicon) -> Tokens:
    """Return the tokens of a short text, such as a table's heading."""
    return _group_tokens(_scan_line(SourceLine(0, text), lexicon)[0], lexicon)


def tokenize_lines(sources: Iterable[SourceLine], lexicon: Lexicon) -> list[Line]:
    """Return the logical lines of `sources` that have words. Raises `InputError` if too long."""
    lines, noun = [], ""
    for line in _join_lines(_scan_lines(sources, lexicon), partial(_is_term_wrapped, lexicon)):
        tokens, noun = _resolve_shared_nouns(_group_tokens(line.tokens, lexicon), noun, lexicon)
        lines.append(Line(line.source, line.paragraph, tokens, line.struck))
    return _join_lines(lines, _is_statement_wrapped)


def _scan_lines(sources: Iterable[SourceLine], lexicon: Lexicon) -> list[Line]:
    lines: list[Line] = []
    paragraph = token_count = 0
    for source in sources:
        tokens, struck = _scan_line(source, lexicon)
        if (token_count := token_count + len(tokens)) > MAX_TOKEN_COUNT:
            raise InputError(TOO_LONG.format(MAX_TOKEN_COUNT, "tokens"), line=source.number)
        if has_words(tokens) or source.role is Role.NAME:
            lines.append(Line(source, paragraph, tokens, struck))
        elif struck:
            lines.append(Line(source._replace(role=Role.IGNORED), paragraph, (), struck))
        elif lines and _is_bracket_wrapped(lines[-1].tokens[-LOOKBEHIND:], tokens):
            lines.append(Line(source, paragraph, tokens))
        else:
            paragraph += 1
    return lines


def _scan_line(source: SourceLine, lexicon: Lexicon) -> tuple[Tokens, tuple[str, ...]]:
    """Return one token for each lexeme of `source`, and its struck text."""
    number = source.number
    if source.role is Role.NAME:
        return (Token(OTHER_SYMBOL, "<name>", None, None, source.text, number, NEWLINE),), ()
    tokens: list[Token] = []
    struck = []
    for lexeme in LEXEME.finditer(source.text.rstrip()):
        kind, space = lexeme.lastgroup or "", lexeme[1]
        text = lexeme[kind]
        if kind == "struck":
            struck.append(text.strip("~") if text[2] == "[" else text)
            continue
        gap = SPACE if space == " " else WIDE_GAP if space else NO_GAP
        if not tokens or "\n" in space:
            gap, number = NEWLINE, number + space.count("\n")
        term = lexicon.lookup_word(text) if kind == "word" else _classify_lexeme(kind, text)
        tokens.append(Token._make((*term, text, number, gap, ())))
    return tuple(tokens), tuple(struck)


@lru_cache(maxsize=1024)
def _classify_lexeme(kind: str, text: str) -> Term:
    if kind == "number":
        return Term(SYMBOLS["<number>"], text, int(text) if len(text) <= 9 else 10**9)
    key = {"mark": text, "infix": f"0{text}0", "minus": "-0"}.get(kind) or f"<{kind}>"
    return Term(SYMBOLS.get(key, OTHER_SYMBOL), text)


def _group_tokens(tokens: Tokens, lexicon: Lexicon) -> Tokens:
    """Make one token of each pair of brackets, and of each phrase."""
    nested: list[Token] = []
    open_indexes: list[int] = []
    for token in tokens:
        nested.append(token)
        if token.key in BRACKETS:
            open_indexes.append(len(nested) - 1)
        elif open_indexes and token.key == BRACKETS[nested[open_indexes[-1]].key]:
            start = open_indexes.pop()
            if len(open_indexes) < MAX_BRACKET_DEPTH:
                first, children = nested[start], _merge_phrases(tuple(nested[start:]), lexicon)
                symbol = SYMBOLS["<parentheses>" if first.key == "(" else "<brackets>"]
                term, text = Term(symbol, first.key + token.key), join_text(children)
                nested[start:] = [Token(*term, text, first.line_number, first.gap, children)]
    return _merge_phrases(tuple(nested), lexicon)


def _merge_phrases(tokens: Tokens, lexicon: Lexicon) -> Tokens:
    """Make each phrase one token. A note inside one, "laser (old) battery", moves after it."""
    merged: list[Token] = []
    copied = 0
    for index in [n for n, token in enumerate(tokens[:-1]) if token.key in lexicon.first_words]:
        term, end = _match_phrase(tokens, index, lexicon) if index >= copied else (None, 0)
        if term:
            first, span = tokens[index], tokens[index:end]
            text = join_text(token for token in span if not token.children)
            merged += [*tokens[copied:index], Token(*term, text, first.line_number, first.gap)]
            merged += [token for token in span if token.children]
            copied = end
    return (*merged, *tokens[copied:])


def _match_phrase(tokens: Tokens, start: int, lexicon: Lexicon) -> tuple[Term | None, int]:
    """Return the longest phrase of several tokens at `start`, or None, and the index after it."""
    first = tokens[start]
    if first.key == "hs" and get_token(tokens, start + 2).key == "craft":
        return Term(SYMBOLS["<part>"], "craft", part=tokens[start + 1].value or None), start + 3
    if first.part and first.key in FIELD_LABELS and get_token(tokens, start + 1).key == ":":
        # "Countermeasures:" is a label, unless only a count or an answer follows.
        is_item = match_rule("item_line", join_symbols(tokens[start : start + 3]))
        if not is_item or get_token(tokens, start + 3).part:
            return KEYWORDS[remove_spaces(first.key)], start + 1
    longest: tuple[Term | None, int] = (None, start + 1)
    key, has_note = remove_spaces(first.key), False
    for index in range(start + 1, min(len(tokens), start + MAX_PHRASE_LENGTH)):
        token = tokens[index]
        if key not in lexicon.prefixes:
            break
        if token.children or token.key in ("-", "/", "."):
            has_note = has_note or bool(token.children)
            continue
        # "M S" is not MS, and "torpedo ES" is not a plural.
        if len(token.key) <= 2 and (token.gap or not tokens[index - 1].is_alphanumeric):
            break
        key += token.key
        if (term := lexicon.terms.get(key)) and (term.part or not has_note):
            is_apart = token.gap > SPACE and not term.part and term.key not in FIGURE_LABELS
            # A keyword of one word is never assembled from two: "work pod", "for ward".
            if not is_apart and (term.part or " " in term.key or "/" in term.key):
                longest = term, index + 1
    return longest


def _resolve_shared_nouns(tokens: Tokens, label_noun: str, lexicon: Lexicon) -> tuple[Tokens, str]:
    """Resolve "electron and stasis screens" and "Screens: electron".

    `label_noun` is the last word before a colon in earlier lines. Also returns its new value.
    """
    resolved = list(tokens)
    for index, token in enumerate(tokens):
        if token.key == ":" and index:
            label_noun = tokens[index - 1].key
        elif token.key in lexicon.adjectives and not token.part:
            following = get_token(tokens, index + 1)
            nouns = _find_shared_nouns(tokens[index + 1 : index + 12], lexicon)
            nouns += [label_noun] * (not following.is_word or following.key in ("and", "x"))
            terms = (lexicon.terms.get(remove_spaces(token.key + noun)) for noun in nouns)
            if term := next((term for term in terms if term and term.part), None):
                resolved[index] = token._replace(symbol=term.symbol, part=term.part)
    return tuple(resolved), label_noun


def _find_shared_nouns(tokens: Tokens, lexicon: Lexicon) -> list[str]:
    for index, token in enumerate(tokens):
        if index and token.part and " " in token.key:
            return [token.key.partition(" ")[2], token.key.rpartition(" ")[2]]
        is_connector = token.key in lexicon.adjectives or token.key in ("and", "x")
        if token.is_word and token.value is None and not is_connector:
            break
    return []


def _join_lines(lines: list[Line], is_wrapped: Callable[[Line, Tokens, Line], bool]) -> list[Line]:
    """Join each line to those before it if `is_wrapped(previous, last tokens, line)`."""
    runs: list[list[Line]] = []
    tail: Tokens = ()
    for line in lines:
        is_text = runs and line.source.role is runs[-1][-1].source.role is Role.TEXT
        if is_text and is_wrapped(runs[-1][-1], tail, line):
            runs[-1].append(line)
            tail = (tail + line.tokens)[-LOOKBEHIND:]
        else:
            runs.append([line])
            tail = line.tokens[-LOOKBEHIND:]
    return [_merge_lines(run) if len(run) > 1 else run[0] for run in runs]


def _merge_lines(lines: list[Line]) -> Line:
    tokens = tuple(token for line in lines for token in line.tokens)
    struck = tuple(text for line in lines for text in line.struck)
    return Line(lines[0].source, lines[0].paragraph, tokens, struck)


def _is_bracket_wrapped(tail: Tokens, tokens: Tokens) -> bool:
    opened = [token.key for token in tail if token.key in ("(", ")")]
    return opened[-1:] == ["("] and next((t.key for t in tokens if t.key in "():"), "") == ")"


def _is_term_wrapped(lexicon: Lexicon, previous: Line, tail: Tokens, line: Line) -> bool:
    """Return whether a note, a part's name or a figure's label continues on `line`."""
    if _is_bracket_wrapped(tail, line.tokens):
        return True
    if previous.paragraph != line.paragraph or previous.source.is_heading:
        return False
    for length in range(1, min(2, len(tail)) + 1):
        if tail[-length].key in lexicon.first_words:
            term, end = _match_phrase(tail[-length:] + line.tokens[:4], 0, lexicon)
            if term and end > length and (term.part or term.key in FIGURE_LABELS):
                is_label = term.part and get_token(line.tokens, end - length).key == ":"
                return not is_label and _match_phrase(line.tokens, 0, lexicon)[1] <= end - length
    return False


def _is_statement_wrapped(previous: Line, tail: Tokens, line: Line) -> bool:
    """Return whether `line` starts with the value of a figure, or continues a sentence."""
    first, last = line.tokens[0], tail[-1]
    if first.key.isdecimal() and (figure := search_rule("open_figure", join_symbols(tail))):
        # The last label of "40 HP 4 ADF" has its value; that of "HP 40 ADF" does not.
        run = search_rule("figure_run", join_symbols(tail))
        return not (run and run.start() < figure.start() and tail[run.start()].value is not None)
    if previous.paragraph != line.paragraph or previous.source.is_heading:
        return False
    if last.key in (".", "!", "?", ":") or not is_sentence(tail):
        return False
    if last.key in LINKS and last.is_lowercase:
        return True
    symbols = join_symbols(line.tokens[:12])
    is_figure = match_rule("label_first", symbols) or match_rule("value_first", symbols)
    if match_rule("marked_label", symbols) or (is_figure and not is_sentence(line.tokens)):
        return False
    return last.key == "," or not first.is_capitalized
