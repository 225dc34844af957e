"""Standard output and standard error: their encoding, and their handling of write errors."""

import errno
import io
import os
import sys
from contextlib import suppress
from typing import Any, TextIO


class _RedirectedOutput(io.FileIO):
    """A file that discards output once the reader, such as `head`, has closed the pipe."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if is_closed_pipe_error(error):
                return len(data)
            raise OSError(error.errno, error.strerror, "standard output") from None


class _RedirectedErrorOutput(io.FileIO):
    """A file that ignores write errors, since there is no other stream to report them on."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def is_closed_pipe_error(error: OSError) -> bool:
    """Return whether `error`, raised by a write, means that the pipe has no reader."""
    if sys.platform == "win32" and error.errno == errno.EINVAL:
        return True
    return isinstance(error, BrokenPipeError | ConnectionResetError)


def configure_streams() -> None:
    """Make `sys.stdout` and `sys.stderr` write UTF-8 if redirected, whatever the code page."""
    sys.stdout = _wrap_stream(sys.stdout, _RedirectedOutput)
    sys.stderr = _wrap_stream(sys.stderr, _RedirectedErrorOutput)


def _wrap_stream(stream: TextIO | None, raw_class: type[io.FileIO]) -> TextIO:
    if stream is None:
        # The process was started with this file descriptor closed.
        return io.TextIOWrapper(io.FileIO(os.devnull, "w"), "utf-8", "replace")
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if stream.isatty():
        stream.reconfigure(errors="replace")
        return stream
    buffer = io.BufferedWriter(raw_class(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(buffer, "utf-8", "replace", line_buffering=stream.line_buffering)


def discard_unwritable_output() -> None:
    """Close `sys.stdout` if it cannot be flushed, or the interpreter would fail on it at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            sys.stdout.close()


def report_error(message: str) -> None:
    """Print the error `message` on standard error, even if standard output is failing."""
    with suppress(OSError):
        sys.stdout.flush()
    _print_line(f"sfopt: {message}")


def print_notice(message: str) -> None:
    """Print `message` on standard error, which leaves standard output to the result."""
    sys.stdout.flush()
    _print_line(message)


def _print_line(message: str) -> None:
    """Print `message` on standard error as one line, with no control characters."""
    line = "".join(character if character.isprintable() else " " for character in message)
    print(line, file=sys.stderr)
