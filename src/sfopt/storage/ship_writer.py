"""Saving of designs, fleets and parties, keeping the user's comments in a replaced file."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

from sfopt.common.errors import InputError, annotate_source
from sfopt.core.request import Request
from sfopt.core.rulebook import Report
from sfopt.crew.party import Party
from sfopt.fleets.fleet import Fleet, build_fleet_from_ships
from sfopt.games.ships import DesignedShip, Ship, require_knight_hawks_ships
from sfopt.storage.atomic_writer import write_file
from sfopt.storage.designs import read_design, serialize_design
from sfopt.storage.files import is_file, parse_toml, read_text
from sfopt.storage.fleets import read_fleet, serialize_fleet
from sfopt.storage.kinds import FLEET, detect_file_kind
from sfopt.storage.parties import serialize_party
from sfopt.storage.rulebooks import open_requested_rulebook

# A comment counts as generated if it is this similar to a line of the generated header.
MIN_HEADER_SIMILARITY = 0.8
# Only this many leading comments are compared with the header.
MAX_HEADER_LINE_COUNT = 60
# Strings are matched too, so that a # inside one is skipped.
STRING_OR_COMMENT_PATTERN = re.compile(
    r'''"""(?:\\.|[^\\])*?"""|\'\'\'.*?\'\'\'|"(?:\\.|[^"\\])*"|'[^']*'|(#[^\r\n]*)''', re.DOTALL
)


def write_design(report: Report, path: Path, *, force: bool) -> None:
    """Save the design of `report` to `path`, replacing an existing file only if `force`."""
    _write_with_comments(partial(serialize_design, report), path, force=force)


def write_fleet(fleet: Fleet, path: Path, *, force: bool) -> None:
    """Save `fleet` to `path`, replacing an existing file only if `force`."""
    _write_with_comments(partial(serialize_fleet, fleet), path, force=force)


def write_party(party: Party, path: Path, *, force: bool) -> None:
    """Save `party` to `path`, replacing an existing file only if `force`."""
    _write_with_comments(partial(serialize_party, party), path, force=force)


def write_ships(ships: Sequence[Ship], path: Path, *, force: bool) -> None:
    """Save `ships` to `path`: one designed ship as a design, and any others as a fleet."""
    _write_with_comments(partial(serialize_ships, ships), path, force=force)


def _write_with_comments(serialize: Callable[[], str], path: Path, *, force: bool) -> None:
    """Write the result of `serialize`, which is called here so that its errors name `path`."""
    with annotate_source(path):
        write_file(path, merge_user_comments(path, serialize()), force=force)


def serialize_ships(ships: Sequence[Ship]) -> str:
    """Return the file text for `ships`: a design for one designed ship, or else a fleet."""
    if len(ships) == 1 and isinstance(ships[0], DesignedShip):
        return serialize_design(ships[0].report)
    return serialize_fleet(build_fleet_from_ships(require_knight_hawks_ships(ships)))


def merge_user_comments(path: Path, text: str) -> str:
    """Return `text` with the user's comments from the file at `path` inserted after its header."""
    if not is_file(path):
        return text
    try:
        old_text = read_text(path)
        old_table = parse_toml(old_text)
    except InputError:
        return text
    try:
        header_lines = _extract_comments(_serialize_table(old_table))
    except InputError:
        # The old file may need external house rules. The new header then approximates its header.
        header_lines = _extract_comments(text)
    comments = _extract_comments(old_text)
    for line in header_lines:
        # The match is fuzzy because the user may have edited values since the header was written.
        leading_comments = comments[:MAX_HEADER_LINE_COUNT]
        if matches := get_close_matches(line, leading_comments, 1, MIN_HEADER_SIMILARITY):
            comments.remove(matches[0])
    if not comments:
        return text
    comment_block = "".join(f"{comment}\n" for comment in comments)
    return text.replace("\n\n", f"\n\n{comment_block}\n", 1)


def _serialize_table(table: dict[str, Any]) -> str:
    """Load and serialize the design or fleet in `table`, which reproduces its generated header."""
    if detect_file_kind(table) == FLEET:
        return serialize_fleet(read_fleet(table, open_requested_rulebook(Request())))
    return serialize_design(read_design(table))


def _extract_comments(text: str) -> list[str]:
    return [comment for comment in STRING_OR_COMMENT_PATTERN.findall(text) if comment]
