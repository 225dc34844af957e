"""Size-limited reading of user files, and TOML parsing and serialization."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

import tomli
import tomli_w

from sfopt.common.errors import InputError, annotate_source
from sfopt.common.fields import MAX_LABEL_LENGTH
from sfopt.common.names import quote_value
from sfopt.common.resources import SCENARIOS_DIRECTORY

MAX_FILE_BYTES = 1_000_000
STANDARD_INPUT = Path("-")

ValueT = TypeVar("ValueT")
PathLister = Callable[[], Iterable[Path]]

_OUTPUT_PATHS: ContextVar[tuple[Path, ...]] = ContextVar("output_paths", default=())
_ALLOWED_PATH_LISTER: ContextVar[PathLister | None] = ContextVar("path_lister", default=None)
_PIPE_CACHE: ContextVar[dict[Path, bytes]] = ContextVar("pipe_cache")


@contextmanager
def cache_pipe_reads() -> Iterator[None]:
    """Make repeated reads of standard input or a pipe return the same text within the block."""
    # A nested block shares the cache of the outer block.
    with _set_context_variable(_PIPE_CACHE, _PIPE_CACHE.get({})):
        yield


def restrict_reads_to(list_paths: PathLister) -> AbstractContextManager[None]:
    """Return a context in which only bundled files and those of `list_paths` can be read.

    The latter are addressed by file name alone. No other string is interpreted as a path.
    """
    return _set_context_variable(_ALLOWED_PATH_LISTER, list_paths)


def reject_reads_of(*output_paths: Path) -> AbstractContextManager[None]:
    """Return a context that rejects reads of `output_paths`, so that no input is overwritten."""
    return _set_context_variable(_OUTPUT_PATHS, output_paths)


@contextmanager
def _set_context_variable(variable: ContextVar[ValueT], value: ValueT) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def is_file(name: str | Path) -> bool:
    """Return whether `name` is the path of a file or pipe that the current context may read."""
    try:
        path = _locate_file(Path(name))
        return path is not None and path.exists() and not path.is_dir()
    except (OSError, ValueError):
        return False


def _locate_file(path: Path) -> Path | None:
    """Return the file that `path` refers to under `restrict_reads_to`, or None if it is denied."""
    list_paths = _ALLOWED_PATH_LISTER.get()
    if list_paths is None or (path.is_relative_to(SCENARIOS_DIRECTORY) and ".." not in path.parts):
        return path
    return next((allowed for allowed in list_paths() if allowed.name == str(path)), None)


def format_source_name(path: Path) -> str:
    """Return the name of `path` in error messages."""
    return "standard input" if path == STANDARD_INPUT else str(path)


def derive_label(path: Path) -> str:
    """Return the printable characters of the stem of `path`, up to `MAX_LABEL_LENGTH` of them."""
    return "".join(filter(str.isprintable, path.stem))[:MAX_LABEL_LENGTH]


def read_text(path: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    """Return the text of the file at `path`, or of standard input for `-`. Raises `InputError`."""
    with annotate_source(format_source_name(path)):
        located_path = _locate_file(path)
        if located_path is None:
            raise InputError("is not in the hangar; import it there first")
        # Outside `cache_pipe_reads`, this default is discarded after the call.
        pipe_cache = _PIPE_CACHE.get({})
        if located_path in pipe_cache:
            return decode_content(pipe_cache[located_path], max_bytes)
        try:
            content = _read_bounded_bytes(located_path, max_bytes)
        except OSError as error:
            raise InputError(f"cannot read it: {error.strerror}") from None
        if located_path == STANDARD_INPUT or not located_path.is_file():
            pipe_cache[located_path] = content
        return decode_content(content, max_bytes)


def _read_bounded_bytes(path: Path, max_bytes: int) -> bytes:
    """Read at most one byte more than `max_bytes`, which suffices to detect an excess."""
    if path == STANDARD_INPUT:
        return sys.stdin.buffer.read(max_bytes + 1)
    if any(is_file(output) and path.samefile(output) for output in _OUTPUT_PATHS.get()):
        raise InputError("is read by this command, so it cannot also be replaced by it")
    with path.open("rb") as file:
        return file.read(max_bytes + 1)


def decode_content(content: bytes, max_bytes: int = MAX_FILE_BYTES) -> str:
    """Decode `content`. Raises `InputError` if it exceeds `max_bytes` or is not UTF-8."""
    if len(content) > max_bytes:
        raise InputError(f"is larger than the limit of {max_bytes:,} bytes")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text; save it again with the encoding UTF-8") from None


def read_toml(path: Path) -> dict[str, Any]:
    """Return the table in the TOML file at `path`, or in standard input for `-`."""
    text = read_text(path)
    with annotate_source(format_source_name(path)):
        return parse_toml(text)


def parse_toml(text: str) -> dict[str, Any]:
    """Parse `text`. Raises `InputError`, which quotes the invalid line if there is one."""
    try:
        return tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise InputError(f"is not valid TOML: {error}{_format_syntax_hint(text, error)}") from None
    except (RecursionError, ValueError):
        raise InputError("is nested too deeply, or holds a number that is too long") from None


def _format_syntax_hint(text: str, error: tomli.TOMLDecodeError) -> str:
    """Return a message suffix that quotes the line of `error` and suggests a likely fix."""
    line = text.split("\n")[error.lineno - 1].strip()
    if not line:
        return ""
    location = f" in {quote_value(line)}"
    if "\N{NO-BREAK SPACE}" in line:
        return f"{location}; it has a no-break space, so type its spaces again"
    if key_match := re.match(r"(\w[\w-]*(?: +[\w-]+)+) *=", line):
        hyphenated_key = "-".join(key_match[1].split())
        return f"{location}; write the key as {quote_value(hyphenated_key)}"
    # The most common error is a word, or a number such as 2,000,000, without straight quotes.
    if "=" in line and "overwrite" not in error.msg:
        return f'{location}; words, and numbers with commas, go in "straight quotes"'
    return location


def serialize_toml(table: dict[str, Any], header_lines: Sequence[str]) -> str:
    """Return `table` as TOML, preceded by `header_lines` as comments.

    Raises `InputError` if the text exceeds `MAX_FILE_BYTES`, since it could not be loaded again.
    """
    header = "".join(f"# {line}\n" for line in header_lines)
    text = f"{header}\n{tomli_w.dumps(table, multiline_strings=True)}"
    if (size := len(text.encode())) > MAX_FILE_BYTES:
        raise InputError(f"would be larger than the limit of {MAX_FILE_BYTES:,} bytes, at {size:,}")
    return text
