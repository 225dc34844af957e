"""Atomic, durable file writes: after a crash the target has its old content or all of the new."""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import BinaryIO

from sfopt.common.errors import InputError, annotate_source
from sfopt.common.messages import Message, Option

TEMPORARY_FILE_PATTERN = f".sfopt-{'[0-9a-f]' * 16}.part"
DEFAULT_MODE = 0o666
MAX_WRITE_ATTEMPTS = 10

_RENAME_LOCK = Lock()


def check_writable(name: str | Path, *, force: bool) -> None:
    """Raise `InputError` if `write_file` would reject `name`, before any content is computed."""
    with _convert_os_errors(name), _reserve_temporary_path(_resolve_target(name, force)) as probe:
        # Permission bits do not reveal a read-only mount or an ACL.
        probe.touch()


def write_file(
    name: str | Path, content: str | bytes, *, force: bool = False, mode: int | None = None
) -> None:
    """Write `content` to `name` atomically, and sync the file and its directory.

    An existing file is replaced only if `force` is true. `mode` defaults to the mode of the
    replaced file, or to the umask's for a new one. Raises `InputError` on failure.
    """
    data = content.encode() if isinstance(content, str) else content
    write_data = _replace_file if force else _create_file
    with _convert_os_errors(name):
        target = _resolve_target(name, force)
        if mode is None and target.exists():
            mode = get_mode(target)
        remove_stale_temporary_files(target.parent)
        for attempt in range(1, MAX_WRITE_ATTEMPTS + 1):
            try:
                write_data(target, data, mode)
                break
            except FileNotFoundError:
                # A concurrent save can remove the temporary file just before or after its lock.
                if attempt == MAX_WRITE_ATTEMPTS:
                    raise
        sync_directory(target.parent)


def get_mode(path: Path) -> int:
    """Return the permission bits of `path`."""
    return stat.S_IMODE(path.stat().st_mode)


def sync_directory(directory: Path) -> None:
    """Flush the entries of `directory` to disk. Windows and some file systems cannot."""
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove_stale_temporary_files(directory: Path) -> None:
    """Delete the temporary files that killed processes left in `directory`."""
    with suppress(OSError):
        for path in directory.glob(TEMPORARY_FILE_PATTERN):
            with suppress(OSError):
                if stat.S_ISREG(path.lstat().st_mode):
                    with path.open("rb") as file:
                        is_stale = _try_lock(file)
                    if is_stale:
                        path.unlink()


def _resolve_target(name: str | Path, force: bool) -> Path:
    """Validate `name`, and return its path with symbolic links resolved."""
    path = Path(name)
    if path.is_dir() or str(name).endswith(("/", os.sep)):
        raise InputError("names a folder; expected a file name")
    if not path.parent.is_dir():
        raise InputError(f"the directory {path.parent} does not exist")
    if path.exists() and not path.is_file():
        raise InputError("is not a regular file")
    if path.exists() and not force:
        raise FileExistsError
    return Path(os.path.realpath(path))


def _create_file(target: Path, data: bytes, mode: int | None) -> None:
    if not _try_link_unnamed_file(target, data, mode):
        with _reserve_temporary_path(target) as temporary_path:
            _write_named_file(temporary_path, data, mode)
            _rename_without_replacing(temporary_path, target)


def _replace_file(target: Path, data: bytes, mode: int | None) -> None:
    with _reserve_temporary_path(target) as temporary_path:
        if not _try_link_unnamed_file(temporary_path, data, mode):
            _write_named_file(temporary_path, data, mode)
        temporary_path.replace(target)


def _try_link_unnamed_file(path: Path, data: bytes, mode: int | None) -> bool:
    """Create `path` through Linux's O_TMPFILE, which leaves nothing if the process is killed.

    Returns false if the platform or file system lacks it. Raises `FileExistsError`.
    """
    if not hasattr(os, "O_TMPFILE"):
        return False
    try:
        descriptor = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, _get_creation_mode(mode))
    except OSError:
        return False
    with os.fdopen(descriptor, "wb") as file:
        _write_and_sync(file, data, mode)
        try:
            # `src_dir_fd` selects linkat(2), which unlike link(2) follows the link in /proc.
            os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)
        except FileExistsError:
            raise
        except OSError:
            return False
    return True


def _write_named_file(path: Path, data: bytes, mode: int | None) -> None:
    creation_mode = _get_creation_mode(mode)
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, creation_mode)) as file:
        _try_lock(file)
        _write_and_sync(file, data, mode)


def _get_creation_mode(mode: int | None) -> int:
    return DEFAULT_MODE if mode is None else mode


def _write_and_sync(file: BinaryIO, data: bytes, mode: int | None) -> None:
    if mode is not None and sys.platform != "win32":
        # Restores the bits that the umask cleared. FAT and some network mounts have no modes.
        with suppress(OSError):
            os.fchmod(file.fileno(), mode)
    file.write(data)
    file.flush()
    os.fsync(file.fileno())


def _try_lock(file: BinaryIO) -> bool:
    """Lock `file` until it is closed. Return false only if another descriptor holds the lock."""
    # Windows needs no lock, because it refuses to delete an open file.
    if sys.platform != "win32":
        import fcntl

        lock_type = fcntl.LOCK_EX if file.writable() else fcntl.LOCK_SH
        try:
            fcntl.flock(file, lock_type | fcntl.LOCK_NB)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
    return True


def _rename_without_replacing(source: Path, target: Path) -> None:
    """Give `source` the name `target`, or raise `FileExistsError`. `source` may remain."""
    try:
        os.link(source, target)
    except (FileExistsError, FileNotFoundError):
        raise
    except OSError:
        # No hard links. On Windows the rename itself fails if `target` exists.
        with _RENAME_LOCK:
            if os.path.lexists(target):
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST)) from None
            source.rename(target)


@contextmanager
def _reserve_temporary_path(target: Path) -> Iterator[Path]:
    """Yield an unused path beside `target`, and delete any file at that path afterwards."""
    path = target.with_name(f".sfopt-{os.urandom(8).hex()}.part")
    try:
        yield path
    finally:
        with suppress(OSError):
            path.unlink()


@contextmanager
def _convert_os_errors(name: str | Path) -> Iterator[None]:
    with annotate_source(name):
        try:
            yield
        except FileExistsError:
            message = Message(
                "already exists; choose another name, or add {}", Option("force", True)
            )
            raise InputError(message) from None
        except OSError as error:
            raise InputError(f"cannot write it: {error.strerror}") from None
