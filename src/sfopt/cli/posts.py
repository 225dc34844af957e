"""The output of `--format`: a post on standard output, and everything else on standard error."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TextIO

import sfopt
from sfopt.cli.execution import print_result
from sfopt.common.errors import InputError

if TYPE_CHECKING:
    from sfopt.core.rulebook import Report
    from sfopt.games.ships import Ship
    from sfopt.output.blocks import Block

_POST_STREAM = ContextVar[TextIO]("post_stream")


@contextmanager
def reserve_stdout_for_post(arguments: Mapping[str, Any]) -> Iterator[None]:
    """Redirect all output but `print_post` to standard error, if `arguments` has a format.

    Raise `InputError` if the format is unknown, or `arguments` also requests JSON.
    """
    if arguments.get("format") is None:
        yield
        return
    from sfopt.output.posts import get_post_syntax

    get_post_syntax(arguments["format"])
    if arguments.get("json"):
        raise InputError("cannot be combined with --json", field="format")
    token = _POST_STREAM.set(sys.stdout)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _POST_STREAM.reset(token)


def print_post(
    ships: "Sequence[Ship | Report]",
    format: str,
    notes: "Iterable[Block]",
    *,
    title: str = "",
    include_totals: bool = False,
) -> None:
    """Print any `ships` as a post, and then `notes` without the stat block that the post has."""
    from sfopt.output.blocks import StatBlock

    if ships:
        post = sfopt.format_post(ships, format, title=title, include_totals=include_totals)
        print(post, end="", file=_POST_STREAM.get(), flush=True)
    print_result(block for block in notes if not (isinstance(block, StatBlock) and block.is_main))
