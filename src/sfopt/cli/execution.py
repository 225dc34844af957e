"""What every command shares: interruptible execution, printing of results, and exit codes."""

import contextvars
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from sfopt.solver.clock import Clock, OutOfTimeError

if TYPE_CHECKING:
    from sfopt.output.blocks import Block
    from sfopt.output.json.base import Document

ResultT = TypeVar("ResultT")

EXIT_SUCCESS = 0
EXIT_NEGATIVE_RESULT = 1
EXIT_INVALID_INPUT = 2
EXIT_TIMEOUT = 3
EXIT_INTERRUPTED = 130
EXIT_CODES_BY_STATUS = {
    "optimal": EXIT_SUCCESS,
    "feasible": EXIT_SUCCESS,
    "infeasible": EXIT_NEGATIVE_RESULT,
    "unknown": EXIT_TIMEOUT,
}
SPINNER_DELAY_SECONDS = 0.4
SPINNER_REFRESH_SECONDS = 0.1


def run_interruptibly(task: Callable[[], ResultT], clock: Clock) -> ResultT:
    """Run `task` on a worker thread while showing a spinner, and return its result.

    Ctrl-C stops `clock` rather than the program, so `task` can return a partial result. Raise
    `KeyboardInterrupt` if it has none.
    """
    from concurrent.futures import Future, ThreadPoolExecutor, wait

    # The task waits until `future` is assigned, so that an early Ctrl-C cannot lose its result.
    start_event = threading.Event()

    def run_task() -> ResultT:
        start_event.wait()
        return task()

    with ThreadPoolExecutor(1) as executor:
        future: Future[ResultT] | None = None
        try:
            future = executor.submit(contextvars.copy_context().run, run_task)
            start_event.set()
            if not wait([future], SPINNER_DELAY_SECONDS).done:
                with _show_spinner() as update_spinner:
                    while not wait([future], SPINNER_REFRESH_SECONDS).done:
                        update_spinner(clock.progress or "Solving")
        except KeyboardInterrupt:
            clock.stop()
        finally:
            start_event.set()
    if future is None:
        raise KeyboardInterrupt
    # A terminal also sends Ctrl-C to any worker process that is compiling the battle engine.
    if clock.is_stopped and isinstance(future.exception(), OutOfTimeError | ChildProcessError):
        raise KeyboardInterrupt
    return future.result()


def resolve_exit_code(exit_code: int, clock: Clock) -> int:
    """Return `EXIT_INTERRUPTED` if Ctrl-C stopped `clock`, and otherwise `exit_code`."""
    return EXIT_INTERRUPTED if clock.is_stopped else exit_code


def print_json(document: "Document") -> None:
    """Print `document` directly to standard output, because the console would wrap its lines."""
    print(document.to_json())


def print_result(blocks: "Iterable[Block]") -> None:
    """Print the `blocks` of a formatted result."""
    from sfopt.output.terminal import console

    console.print_blocks(blocks)


@contextmanager
def _show_spinner() -> Iterator[Callable[[str], None]]:
    """Show a spinner if standard error is a terminal, and yield a function that sets its text."""
    if not sys.stderr.isatty():
        yield lambda progress: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("", spinner="line") as status:
        yield lambda progress: status.update(Text(f"{progress}... (Ctrl-C keeps the best so far)"))
