"""Generating and storing the app's token."""

import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from sfopt.app.private_files import PRIVATE_FILE_MODE, get_hangar_id, is_private_file
from sfopt.common.errors import InputError
from sfopt.storage.atomic_writer import write_file

TOKEN_FILE_NAME = ".sfopt-token"
TOKEN_BYTE_COUNT = 24
TOKEN_PATTERN = re.compile(rb"[0-9a-f]{%d}" % (2 * TOKEN_BYTE_COUNT))


@dataclass(frozen=True)
class Credentials:
    """The token of one hangar, and the name of the cookie that carries it."""

    token: str = field(repr=False)
    cookie_name: str
    is_stored: bool


def load_credentials(hangar_directory: Path, private_directory: Path) -> Credentials:
    """Return the token stored in `private_directory`, or generate and store a new one.

    A token file that is malformed, or that other users can access, is replaced. If the token
    cannot be stored privately, it lasts until the process exits.
    """
    path, new_token = private_directory / TOKEN_FILE_NAME, secrets.token_hex(TOKEN_BYTE_COUNT)
    if not _read_token(path):
        with suppress(OSError, InputError):
            if path.is_symlink() or path.exists():
                path.unlink()
            write_file(path, f"{new_token}\n", mode=PRIVATE_FILE_MODE)
    # Reading it back finds the token of another process that created the file first.
    stored_token = _read_token(path)
    if not stored_token:
        with suppress(OSError):
            path.unlink()
    # A browser shares cookies between ports, so each hangar has its own cookie name.
    cookie_name = f"sfopt-{get_hangar_id(hangar_directory)}"
    return Credentials(stored_token or new_token, cookie_name, is_stored=bool(stored_token))


def _read_token(path: Path) -> str | None:
    with suppress(OSError):
        if is_private_file(path.lstat()):
            with path.open("rb") as file:
                content = file.read(4 * TOKEN_BYTE_COUNT).strip()
            if TOKEN_PATTERN.fullmatch(content):
                return content.decode()
    return None
