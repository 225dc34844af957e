"""The history of each screen. A step is immutable, so any number of tabs can share one.

A page's URL names its step, so a reload, a second tab or a restart loses nothing.
"""

import sqlite3
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple, TypeVar

from sfopt.app.private_files import PRIVATE_FILE_MODE, is_private_file
from sfopt.storage.atomic_writer import sync_directory

T = TypeVar("T")

DATABASE_FILE_NAME = ".sfopt-history.sqlite"
# The database's own suffix is last, so that a new database never meets an old journal.
DATABASE_FILE_SUFFIXES = ("-wal", "-shm", "-journal", "")
# An older step is deleted, unless it has no child.
MAX_STEP_COUNT = 3000
CACHED_STEP_COUNT = 200
# A record is stored as a step of this screen. It has no child, so it is never deleted.
RECORD_SCREEN = "record"
BUSY_TIMEOUT_SECONDS = 1.0
# Version 0 held each state as untyped fields and data. Version 1 holds the screen's state model.
SCHEMA_VERSION = 1
SCHEMA = """
CREATE TABLE IF NOT EXISTS steps (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    screen TEXT, parent INTEGER, summary TEXT, made REAL, packed BLOB
);
CREATE INDEX IF NOT EXISTS by_parent ON steps (parent);
CREATE INDEX IF NOT EXISTS by_screen ON steps (screen);
"""
SELECT_STEPS = "SELECT number, screen, parent, summary, made, packed FROM steps"
INSERT_NEW_STEP = """
INSERT INTO steps VALUES (max(?, (SELECT coalesce(max(number), 0) + 1 FROM steps)), ?, ?, ?, ?, ?)
"""
HAS_CHILD = "EXISTS (SELECT 1 FROM steps AS child WHERE child.parent = steps.number)"
# SQLITE_ERROR means that the schema is not ours. A locked or full database has another code.
CORRUPTION_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class Step(NamedTuple):
    """A screen's whole state at one time, and the number of the step that it derives from."""

    number: int
    screen: str
    parent: int | None
    summary: str
    created_at: float
    compressed_state: bytes

    @property
    def state(self) -> str:
        """The state as JSON."""
        return zlib.decompress(self.compressed_state).decode()


class HistoryStore:
    """The steps of every screen, in a private SQLite file.

    No method raises a storage error. While the file is unusable, steps go to an in-memory
    database, and `retry_file` writes them back. A corrupt file is renamed and replaced.
    """

    def __init__(self, directory: Path) -> None:
        self.path = directory / DATABASE_FILE_NAME
        self._lock = Lock()
        self._connection = _connect_in_memory()
        self._is_in_memory = True
        self._unwritten_steps: list[Step] = []
        # Preserves the work in open tabs if the file becomes unreadable.
        self._cached_steps: deque[Step] = deque(maxlen=CACHED_STEP_COUNT)
        self._min_step_number = 0
        self._corruption_warning = self._memory_warning = ""
        try:
            self._open_file(BUSY_TIMEOUT_SECONDS)
        except (sqlite3.Error, OSError) as error:
            self._recover_storage(error)

    @property
    def warnings(self) -> list[str]:
        """Messages for the user about storage failures, until they are dismissed."""
        return [warning for warning in (self._corruption_warning, self._memory_warning) if warning]

    def clear_warnings(self) -> None:
        """Clear `warnings` until the next failure."""
        self._corruption_warning = self._memory_warning = ""

    def retry_file(self) -> None:
        """If steps are held in memory, try to write them to the file, without waiting."""
        with self._lock:
            if self._is_in_memory:
                try:
                    self._open_file(timeout=0)
                except (sqlite3.Error, OSError) as error:
                    if _is_corruption(error):
                        self._replace_corrupt_file()

    def close(self) -> None:
        """Write any steps held in memory, if possible, and close the database."""
        self.retry_file()
        with self._lock:
            self._connection.close()

    @property
    def needs_migration(self) -> bool:
        """Whether the file is open, and has an older schema version than `SCHEMA_VERSION`."""
        with self._lock, suppress(sqlite3.Error):
            return not self._is_in_memory and _read_version(self._connection) < SCHEMA_VERSION
        return False

    def migrate_steps(self, convert: Callable[[Step], str]) -> None:
        """Replace each step's state by the result of `convert`, and set the schema version.

        It is one transaction, so an interrupted migration starts again at the next start.
        """

        def update_steps() -> None:
            steps = [_parse_row(row) for row in self._connection.execute(SELECT_STEPS).fetchall()]
            rows = [(_compress_state(convert(step)), step.number) for step in steps]
            with self._connection as connection:
                connection.execute("BEGIN")
                connection.executemany("UPDATE steps SET packed = ? WHERE number = ?", rows)
                connection.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
            self._cached_steps.clear()

        self._run_with_recovery(update_steps)

    def add_step(self, screen: str, parent: Step | None, summary: str, state: str) -> Step:
        """Store and return a new step, or return `parent` if `state` equals its state."""
        compressed_state = _compress_state(state)
        if parent and parent.compressed_state == compressed_state:
            return parent
        row = (screen, parent.number if parent else None, summary, time.time(), compressed_state)

        def insert_step() -> Step:
            with self._connection as connection:
                cursor = connection.execute(INSERT_NEW_STEP, (self._min_step_number, *row))
                step = Step(cursor.lastrowid or 0, *row)
                expired = [step.number - MAX_STEP_COUNT]
                connection.execute(f"DELETE FROM steps WHERE number = ? AND {HAS_CHILD}", expired)
            self._cached_steps.append(step)
            if self._is_in_memory:
                self._unwritten_steps.append(step)
            return step

        return self._run_with_recovery(insert_step)

    def find_step(self, screen: str, number: int | None) -> Step | None:
        """Return step `number`, if it belongs to `screen`."""
        return self._select_newest("screen = ? AND number = ?", screen, number)

    def find_latest(self, screen: str) -> Step | None:
        """Return the newest step of `screen`, from any tab."""
        return self._select_newest("screen = ?", screen)

    def find_parent(self, step: Step) -> Step | None:
        """Return the step that undo leads to from `step`."""
        return self.find_step(step.screen, step.parent)

    def find_latest_child(self, step: Step) -> Step | None:
        """Return the step that redo leads to from `step`."""
        return self._select_newest("parent = ?", step.number)

    def list_recent(self, max_count: int, screen: str | None = None) -> list[Step]:
        """Return up to `max_count` steps that have a summary and no child, newest first."""
        condition = f"summary != '' AND screen = coalesce(?, screen) AND NOT {HAS_CHILD}"
        return self._select_steps(condition, max_count, screen)

    def add_record(self, text: str) -> int:
        """Store `text`, which many steps can then refer to by the number that is returned."""
        return self.add_step(RECORD_SCREEN, None, "", text).number

    def find_record(self, number: int) -> str | None:
        """Return the text of record `number`, unless a storage failure has lost it."""
        step = self.find_step(RECORD_SCREEN, number)
        return step.state if step else None

    def _select_newest(self, condition: str, *values: object) -> Step | None:
        return next(iter(self._select_steps(condition, 1, *values)), None)

    def _select_steps(self, condition: str, max_count: int, *values: object) -> list[Step]:
        query = f"{SELECT_STEPS} WHERE {condition} ORDER BY number DESC LIMIT {max_count}"

        def read_steps() -> list[Step]:
            steps = [_parse_row(row) for row in self._connection.execute(query, values).fetchall()]
            self._cached_steps.extend([step for step in steps if step not in self._cached_steps])
            return steps

        return self._run_with_recovery(read_steps)

    def _run_with_recovery(self, operation: Callable[[], T]) -> T:
        with self._lock:
            # The attempts are on the file, on its replacement if it was corrupt, and in memory.
            for _ in range(2):
                try:
                    return operation()
                except sqlite3.Error as error:
                    if self._is_in_memory or isinstance(error, sqlite3.ProgrammingError):
                        raise
                    self._recover_storage(error)
            return operation()

    def _open_file(self, timeout: float) -> None:
        """Switch from memory to the file, after writing the steps that it lacks."""
        _prepare_private_database(self.path)
        connection = sqlite3.connect(self.path, timeout, check_same_thread=False)
        try:
            if (version := _read_version(connection)) > SCHEMA_VERSION:
                raise PermissionError(0, f"a newer sfopt wrote it, in schema version {version}")
            connection.executescript(
                f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {SCHEMA}"
            )
            connection.execute(f"{SELECT_STEPS} LIMIT 0")
            _insert_steps(connection, self._unwritten_steps)
            if connection.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]:
                raise sqlite3.DatabaseError("the integrity check failed")
            connection.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_SECONDS * 1000:.0f}")
        except (sqlite3.Error, OSError):
            connection.close()
            raise
        self._connection.close()
        self._connection, self._is_in_memory = connection, False
        self._unwritten_steps, self._memory_warning = [], ""

    def _recover_storage(self, error: Exception) -> None:
        """Switch to memory with every readable step, and replace the file if it is corrupt."""
        steps = [*self._cached_steps, *_read_valid_steps(self._connection)]
        self._connection.close()
        self._connection, self._is_in_memory = _connect_in_memory(), True
        _insert_steps(self._connection, steps)
        # The file and open tabs may use numbers that are unreadable now. None is this large.
        self._min_step_number = time.time_ns() // 1_000_000
        self._set_memory_warning(error)
        if _is_corruption(error):
            self._replace_corrupt_file()

    def _replace_corrupt_file(self) -> None:
        with suppress(sqlite3.Error):
            connection = sqlite3.connect(self.path, 0)
            _insert_steps(self._connection, _read_valid_steps(connection))
            connection.close()
        self._unwritten_steps = _read_valid_steps(self._connection)
        try:
            backup_path = _move_database_aside(self.path)
            self._corruption_warning = (
                f"The history database was damaged, and has been moved to {backup_path}."
                " Some undo steps and unsaved work may be missing. Saved files are unaffected."
            )
            self._open_file(timeout=0)
        except (sqlite3.Error, OSError) as error:
            self._set_memory_warning(error)

    def _set_memory_warning(self, error: Exception) -> None:
        reason = error.strerror if isinstance(error, OSError) else error
        self._memory_warning = (
            f"The history cannot be written to {self.path} ({reason}). Until it can, unsaved work"
            " is held in memory, and is lost if sfopt stops. Saved files are unaffected."
        )


def _compress_state(state: str) -> bytes:
    return zlib.compress(state.encode(), 1)


def _read_version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _connect_in_memory() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    connection.executescript(SCHEMA)
    return connection


def _prepare_private_database(path: Path) -> None:
    """Create `path` if it is missing, and restrict it and its journals to their owner."""
    # SQLite gives each new journal the mode of the database.
    with suppress(FileExistsError):
        path.touch(PRIVATE_FILE_MODE, exist_ok=False)
    for suffix in DATABASE_FILE_SUFFIXES:
        file = path.with_name(path.name + suffix)
        with suppress(FileNotFoundError):
            if file.is_file() and not file.is_symlink() and not is_private_file(file.lstat()):
                file.chmod(PRIVATE_FILE_MODE)
            if not is_private_file(file.lstat()):
                raise PermissionError(0, f"{file.name} is not a private regular file")


def _move_database_aside(path: Path) -> Path:
    """Rename the database at `path` and its journals, and return its new path."""
    backup_path = path.with_name(f"{path.name}.damaged-{time.time_ns()}")
    for suffix in DATABASE_FILE_SUFFIXES:
        with suppress(FileNotFoundError):
            path.with_name(path.name + suffix).rename(f"{backup_path}{suffix}")
    sync_directory(path.parent)
    return backup_path


def _is_corruption(error: Exception) -> bool:
    # An error with no code comes from validating a row. A code's low byte is its primary code.
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
    return isinstance(error, sqlite3.Error) and code & 0xFF in CORRUPTION_CODES


def _parse_row(row: tuple[Any, ...]) -> Step:
    """Return `row` as a step. Raises `sqlite3.DatabaseError` if it is corrupt."""
    step = Step(*row)
    # SQLite has no checksums, but zlib has one.
    with suppress(zlib.error):
        if all(map(isinstance, row, (int, str, int | None, str, float, bytes))):
            zlib.decompress(step.compressed_state)
            return step
    raise sqlite3.DatabaseError(f"step {step.number} is corrupt")


def _read_valid_steps(connection: sqlite3.Connection) -> list[Step]:
    """Return the valid steps, scanning from each end of the table up to an unreadable page."""
    steps: dict[int, Step] = {}
    for order in ("ASC", "DESC"):
        with suppress(sqlite3.Error):
            for row in connection.execute(f"{SELECT_STEPS} ORDER BY number {order}"):
                with suppress(sqlite3.DatabaseError):
                    steps[row[0]] = _parse_row(row)
            break
    return list(steps.values())


def _insert_steps(connection: sqlite3.Connection, steps: Iterable[Step]) -> None:
    with connection:
        connection.executemany("INSERT OR IGNORE INTO steps VALUES (?, ?, ?, ?, ?, ?)", steps)
