"""Where the token and the history are stored, so that other local users cannot read them."""

import errno
import hashlib
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

import platformdirs

PRIVATE_FILE_MODE, PRIVATE_DIRECTORY_MODE = 0o600, 0o700
PROBE_FILE_NAME = ".sfopt-probe"


def get_hangar_id(hangar_directory: Path) -> str:
    """Return a short identifier that depends only on the absolute path `hangar_directory`."""
    return hashlib.sha256(os.fsencode(hangar_directory)).hexdigest()[:12]


def is_private_file(status: os.stat_result) -> bool:
    """Return whether `status` describes a regular file that only the current user can access."""
    if sys.platform == "win32":
        # Access follows the directory's ACL, which the mode does not show.
        return stat.S_ISREG(status.st_mode)
    is_owner_only = status.st_uid == os.geteuid() and not status.st_mode & 0o077
    return stat.S_ISREG(status.st_mode) and is_owner_only


def select_private_directory(hangar_directory: Path) -> Path:
    """Return `hangar_directory`, or a per-user one if that is read-only or ignores file modes."""
    if _supports_private_files(hangar_directory):
        return hangar_directory
    directory = platformdirs.user_state_path("sfopt", appauthor=False)
    directory /= f"hangar-{get_hangar_id(hangar_directory)}"
    try:
        directory.mkdir(PRIVATE_DIRECTORY_MODE, parents=True, exist_ok=True)
    except OSError:
        return hangar_directory
    return directory


def _supports_private_files(directory: Path) -> bool:
    probe = directory / PROBE_FILE_NAME
    flags = os.O_CREAT | os.O_WRONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    try:
        with os.fdopen(os.open(probe, flags, PRIVATE_FILE_MODE), "wb") as file:
            return is_private_file(os.fstat(file.fileno()))
    except OSError as error:
        # A full disk is temporary, and the directory may hold a token and a history already.
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    finally:
        with suppress(OSError):
            probe.unlink()
