"""A deadline, a cancellation flag and progress state, shared by all threads of a job."""

import copy
import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, SupportsFloat, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class OutOfTimeError(Exception):
    """The deadline passed, or the job was stopped, before there was a result."""


@dataclass
class _SharedState:
    """The state that a clock shares with those derived from it by `Clock.with_timeout`."""

    is_stopped: bool = False
    progress: str = ""
    so_far: object = None
    stop_callbacks: list[Callable[[], None]] = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)


class Clock:
    """Pass one to a call to limit its time, watch its progress or stop it from another thread."""

    def __init__(self, seconds: SupportsFloat | None = None, cores: int | None = None) -> None:
        self.cores = cores or os.cpu_count() or 1
        self._deadline = math.inf if seconds is None else time.monotonic() + float(seconds)
        self._shared = _SharedState()

    @property
    def is_stopped(self) -> bool:
        """Whether `stop` has been called."""
        return self._shared.is_stopped

    @property
    def is_expired(self) -> bool:
        """Whether the job was stopped or its deadline has passed."""
        return not self.get_remaining_seconds()

    @property
    def progress(self) -> str:
        """A short description of the job's current step."""
        return self._shared.progress

    @progress.setter
    def progress(self, description: str) -> None:
        self._shared.progress = description

    @property
    def so_far(self) -> object:
        """The job's best design so far as a Report, or its Odds so far, or None."""
        return self._shared.so_far

    @so_far.setter
    def so_far(self, best: object) -> None:
        self._shared.so_far = best

    def with_timeout(self, seconds: SupportsFloat | None) -> "Clock":
        """Return a clock that stops with this one, and also expires after `seconds`."""
        if seconds is None:
            return self
        derived = copy.copy(self)
        derived._deadline = min(self._deadline, time.monotonic() + float(seconds))
        return derived

    def get_remaining_seconds(self) -> float:
        """Return the seconds until the deadline: infinity if there is none, and 0 once stopped."""
        return 0 if self.is_stopped else max(0, self._deadline - time.monotonic())

    def check_deadline(self) -> None:
        """Raise `OutOfTimeError` if the clock has expired or been stopped."""
        if not self.get_remaining_seconds():
            raise OutOfTimeError

    def stop(self) -> None:
        """Stop the job, which then returns its best result so far, if it has one."""
        with self._shared.lock:
            self._shared.is_stopped = True
            for callback in self._shared.stop_callbacks:
                callback()

    @contextmanager
    def register_stop_callback(self, callback: Callable[[], None]) -> Iterator[None]:
        """Call `callback` if the clock is stopped before or during the block."""
        shared = self._shared
        with shared.lock:
            shared.stop_callbacks.append(callback)
            if shared.is_stopped:
                callback()
        try:
            yield
        finally:
            with shared.lock:
                shared.stop_callbacks.remove(callback)

    def map_parallel(
        self, task: Callable[[T], R], items: Iterable[T], description: str = ""
    ) -> list[R]:
        """Apply `task` to each of `items` on all cores, and return the results in order.

        If `description` is given, `progress` shows it with the count of completed tasks.
        """
        items = list(items)
        results: list[R] = []
        self.progress = description or self.progress
        with self._open_mapper(len(items)) as mapper:
            for result in mapper(task, items):
                results.append(result)
                if description:
                    self.progress = f"{description} ({len(results)} of {len(items)})"
        return results

    @contextmanager
    def _open_mapper(self, task_count: int) -> Iterator[Callable[..., Iterator[Any]]]:
        if min(task_count, self.cores) <= 1:
            yield map
            return
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(self.cores) as pool:
            yield pool.map


def derive_clock(seconds: SupportsFloat | None, clock: Clock | None) -> Clock:
    """Return `clock`, or a new clock if it is None, with a timeout of `seconds`."""
    return (clock or Clock()).with_timeout(seconds)
