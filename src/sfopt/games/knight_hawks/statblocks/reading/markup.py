"""Removal of Markdown, BBCode, HTML and wiki markup. Tables become rows with "|" between cells."""

import html
import re
import unicodedata
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from sfopt.common.errors import InputError, annotate_line
from sfopt.common.fields import validate_label

# Enough for the record sheets of the maximum number of ships.
MAX_LINE_COUNT = 30_000
TOO_LONG = "is too long to read (limit: {:,} {}); keep only the ships"
NAME_SEPARATOR = "\n"


class Role(Enum):
    """What is known about a line before it is parsed."""

    TEXT = auto()
    # It says nothing about a ship, whatever its words.
    IGNORED = auto()
    # Its whole text is a ship's name, or those of sister ships with `NAME_SEPARATOR` between.
    NAME = auto()
    # A table's cell, with its column's heading as the label.
    CELL = auto()
    # A cell of a column that counts one weapon or defense.
    COUNT = auto()
    # A table of one ship's weapons, which is read only if the ship has no such list.
    SUMMARY = auto()


class SourceLine(NamedTuple):
    """One line without its markup. An empty `text` separates paragraphs."""

    number: int
    text: str = ""
    role: Role = Role.TEXT
    # Its indentation. A bullet adds one.
    depth: int = 0
    bullet: str = ""
    is_heading: bool = False
    # Whether it is the first line of a table's ship.
    starts_record: bool = False


TAG_NAMES = (
    "a|b|i|u|p|em|strong|span|div|font|big|small|center|left|right|size|color|quote|blockquote|code"
    "|pre|tt|url|img|indent|spoiler|list|ul|ol|li|dl|dt|dd|table|tbody|thead|caption|tr|td|th"
    r"|h\d|hr|html|body|nowiki"
)
TAG = re.compile(
    rf"(?i)</?(?:{TAG_NAMES})(?:[ /][^<>]{{0,300}})?>"
    rf"|\[/?(?:{TAG_NAMES})(?:[= ][^\]]{{0,200}})?\]"
)
ANSI_COLOR = re.compile(r"\x1b\[[\d;]{0,20}m")
HYPHENATION = re.compile(r"(?<=[a-z])-[ \xa0]?(\r?\n)(?!firing|facing|mounted)([a-z]{2,20}[,;]?)")
REPLY_PREFIX = re.compile(r"^(?: {0,3}> ?)+")
LINE_BREAK = re.compile(
    r"(?i)[\u2028\u2029\x85\f\v]|<br ?/?>|</(?:p|div|tr|h\d|dd)>|\[/tr\]"
    r"|(?=<(?:li|tr|h\d)\b|\[(?:\*|li|tr)\])"
)
CELL_TAG = re.compile(r"(?i)<t[dh]\b[^<>]{0,200}>|\[t[dh]\]")
WIKI_CELL = re.compile(r'(?:^[|!]|\|\||!!)(?:(?: ?[a-z]{3,9}="[^"|]{0,200}"){1,5} ?\|(?!\|))?')
HEADING = re.compile(
    r"(?i)\s*(?:#(?!\d)|==|<h\d|(?:\*\*|'''|\[b\]|<b>)[^:]*(?:\*\*|'''|\[/b\]|</b>)\s*$)"
)
BULLET = re.compile(
    r"(?i)\s*([•·◦▪●‣] ?|[-+*](?![\d*-])(?: |(?=\s|\w[^*]*$))"
    r"|#\d\d?[.:]? |\d\d?[.)] |\[\*\]|.li[]>])"
)
LINK = re.compile(
    r"\[\[(?:[^\[\]|]{0,100}\|)?([^\[\]]{0,100})\]\]"
    r"|\[([^\[\]]{0,100})\]\((?=[^()\s]{0,300}[./#])[^()\s]{4,300}\)"
)
# Deleted text and footnote marks are put between ~~, and never read.
STRIKE_TAG = re.compile(r"(?i)</?(?:s|del|strike|sup)>|\[/?(?:strike|sup)\]")
STRUCK_TEXT = re.compile(r"(?i)\[s\]([^\[\]]{1,200})\[/s\]|([⁰¹²³⁴-⁹]+)")
FOOTNOTE = re.compile(r"[ \t>]{0,9}(\[\d{1,2}\])[:.]? \w")
FOOTNOTE_MARK = re.compile(r"(?<=[\w)])\[\d{1,2}\]")
LIST_HEADING = re.compile(r"(?i)(?!.{0,9}(?:note|ref|source)).{1,40}:\W{0,9}")
EMPHASIS = re.compile(r"^```text|''+|[*`\\†‡]")
LEADER = re.compile(r"\.{2,}|_|={2,}|^\s*#+(?![,;\t])|[{}]")
HOMOGLYPHS = str.maketrans("×✕−–—‐‑’‘“”│┃║", "xx-----''\"\"|||")
MARKUP_CHARACTER = re.compile(r"[^\w \t,:;()/%+\"-]|[_\x80-\U0010ffff]")
# sfopt quotes a name that could be misread. Nothing inside the quotes is markup.
QUOTED_NAME = re.compile(r'(?P<sheet>> )?\s{0,9}Name:\s["“](?P<name>.*)["”]\s*')
# In a post, it lists sister ships, and escapes the characters of a name that a forum would act on.
ESCAPED_NAME = re.compile(r'["“]([^"“”]+)["”]')
NAME_LIST = re.compile(
    rf"[>\s]*(?P<label>Names:|Name\s\(escaped\):)?(?:\s{ESCAPED_NAME.pattern},?)+\s*"
)
UNICODE_ESCAPE = re.compile(r"\\u([\da-f]{4})|\\U(000[\da-f]{5}|0010[\da-f]{4})", re.ASCII)
WORD_CHARACTER = re.compile(r"[^\W_]")
# The first line of each paragraph that sfopt prints around a stat block, or of a bill.
REPORT = re.compile(
    r"(?i)(?P<caption>.{1,80}(rules\.\sscores|\.\sfleet\sstrength):\s)"
    r"|[|\s]*(?:item[|\s]+no\.|scores(, as printed)?\s*$|firepower\s+\d|shot\s+(score|mounts)"
    r"|term\s+value|proven optimal|attack, for combat\s*$|factor\s+amount|changed since it"
    r"|((construction|building) costs|(cost|price) breakdown):?\s*$|(not )?legal( under|:)"
    r"|it (can|cannot) be built|(?P<sheet>d100 \+ dtm)|scored by sfopt)"
)
TICK_BOX_ROW = re.compile(r": ?[☐☒‖]")


def remove_markup(text: str) -> list[SourceLine]:
    """Return the lines of `text`. One line of HTML or BBCode may give several, with one number."""
    text = _mark_footnotes(HYPHENATION.sub(r"\2\1", ANSI_COLOR.sub("", text)))
    lines: list[SourceLine] = []
    is_row_open = False
    for number, role, fragment in _split_fragments(text):
        is_name = role is Role.NAME
        line = SourceLine(number, fragment, role) if is_name else _clean_line(number, fragment)
        is_cell = not is_name and bool(CELL_TAG.match(fragment.lstrip()))
        if is_name and fragment.startswith(NAME_SEPARATOR):
            lines[-1] = lines[-1]._replace(text=lines[-1].text + fragment)
        elif is_cell and is_row_open:
            lines[-1] = lines[-1]._replace(text=lines[-1].text.removesuffix("|") + line.text)
        elif is_name or not _is_table_rule(line, fragment, lines):
            lines.append(line)
        is_row_open = is_cell
    return _ignore_reports(lines)


def _mark_footnotes(text: str) -> str:
    """Strike the [2] in "LB[2]" if `text` has a footnote [2] that is not a list's "[2] ICM"."""
    if not FOOTNOTE_MARK.search(text):
        return text
    footnotes, is_in_list = set(), False
    for line in text.splitlines():
        if not (footnote := FOOTNOTE.match(line)):
            is_in_list = bool(LIST_HEADING.fullmatch(line))
        elif not is_in_list:
            footnotes.add(footnote[1])
    return FOOTNOTE_MARK.sub(
        lambda mark: f"~~{mark[0]}~~" if mark[0] in footnotes else mark[0], text
    )


def _split_fragments(text: str) -> Iterator[tuple[int, Role, str]]:
    is_in_wiki_table = is_in_name_list = False
    for number, raw in enumerate(re.split(r"\r\n|[\n\r]", text), start=1):
        if number > MAX_LINE_COUNT:
            raise InputError(TOO_LONG.format(MAX_LINE_COUNT, "lines"), line=number)
        raw = raw.lstrip("\ufeff")
        if (names := NAME_LIST.fullmatch(raw)) and (names["label"] or is_in_name_list):
            prefix = "" if names["label"] else NAME_SEPARATOR
            yield number, Role.NAME, prefix + NAME_SEPARATOR.join(_parse_names(number, raw))
            is_in_name_list = raw.rstrip().endswith(",")
            continue
        is_in_name_list = False
        if quoted := QUOTED_NAME.fullmatch(raw):
            name = re.sub(r"\\(.)", r"\1", quoted["name"]) if quoted["sheet"] else quoted["name"]
            yield number, Role.NAME, "".join(filter(str.isprintable, name))
            continue
        line = REPLY_PREFIX.sub("", html.unescape(raw))
        if line.startswith("{|") or (is_in_wiki_table and line.startswith(("|-", "|}"))):
            is_in_wiki_table = not line.startswith("|}")
            line = "<tr>"
        elif is_in_wiki_table and line.startswith(("|", "!")):
            line = WIKI_CELL.sub("<td>", line)
        if line.startswith("|") or CELL_TAG.search(line):
            line = re.sub(r"(?i)<br ?/?>", ", ", line)
        fragments = [fragment for fragment in LINE_BREAK.split(line) if fragment.strip()]
        if fragments or not TAG.search(line):
            yield from ((number, Role.TEXT, fragment) for fragment in fragments or [""])
        else:
            yield number, Role.TEXT, line


def _parse_names(number: int, text: str) -> list[str]:
    """Return the quoted names in `text`. Raises `InputError` for one that is not a valid label."""
    with annotate_line(number):
        return [
            validate_label(UNICODE_ESCAPE.sub(lambda m: chr(int(m[1] or m[2], 16)), name))
            for name in ESCAPED_NAME.findall(text)
        ]


def _clean_line(number: int, text: str) -> SourceLine:
    is_heading, has_markup = bool(HEADING.match(text)), MARKUP_CHARACTER.search(text)
    if has_markup:
        text = STRUCK_TEXT.sub(lambda m: f"~~{m[1] or m[2]}~~", STRIKE_TAG.sub("~~", text))
        text = unicodedata.normalize("NFKC", text).translate(HOMOGLYPHS)
    depth, marker = len(text) - len(text.lstrip()), ""
    if bullet := BULLET.match(text):
        text, depth, marker = text[bullet.end() :], depth + 1, bullet[1].lstrip("#0123456789")
    if has_markup:
        text, cell_count = CELL_TAG.subn("|", LINK.sub(lambda m: m[1] or m[2] or "", text))
        text = LEADER.sub(" ", EMPHASIS.sub("", TAG.sub("", text)))
        text = text.strip() + "|" if cell_count else text
    if not text.isprintable():
        text = "".join(c for c in text if c.isprintable() or c == "\t")
    return SourceLine(number, text.rstrip(" "), Role.TEXT, depth, marker, is_heading)


def _is_table_rule(line: SourceLine, fragment: str, lines: list[SourceLine]) -> bool:
    """Return whether `line` is a border or row tag of a table, and so ends no paragraph."""
    if not fragment.strip() or not lines or WORD_CHARACTER.search(line.text):
        return False
    previous = lines[-1].text[:200].strip()
    if re.search(r"(?i)[<\[]/?t(?:r|head|body)\b", fragment) or "-+-" in line.text:
        return "|" in previous
    if "|" in line.text:
        return not CELL_TAG.search(fragment)
    return "  " in previous and not re.search(r"[\d:,;\t]", previous + line.text)


def _ignore_reports(lines: list[SourceLine]) -> list[SourceLine]:
    """Mark the bills, scores, tick boxes and repeated names that sfopt prints as ignored."""
    ignored, is_report, previous = set(), False, None
    for index, line in enumerate(lines):
        if line.role is Role.NAME:
            if previous is not None and _is_repeated_name(lines[previous], line.text):
                ignored.add(previous)
            is_report, previous = False, None
            continue
        if not WORD_CHARACTER.search(line.text):
            is_report = False
            continue
        report = REPORT.match(line.text)
        is_after_title = previous == 0 or (previous and not lines[previous - 1].text.strip())
        if report and report["caption"] and previous is not None and is_after_title:
            # The title above a post's caption is arbitrary text.
            ignored.add(previous)
        previous, is_report = index, is_report or bool(report)
        if is_report or TICK_BOX_ROW.search(line.text):
            ignored.add(index)
        if report and report["sheet"] and lines[0].is_heading:
            # The title of record sheets is arbitrary text.
            ignored.add(0)
    return [
        line._replace(role=Role.IGNORED) if index in ignored else line
        for index, line in enumerate(lines)
    ]


def _is_repeated_name(line: SourceLine, name: str) -> bool:
    return line.is_heading or line.text == name or line.text.startswith(f"{name}, ")
