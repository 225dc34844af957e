"""The app's directory of user files, in which every deletion or replacement can be undone."""

import re
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import lru_cache
from itertools import chain, count
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from sfopt.battles.scenario import Scenario
from sfopt.common.errors import InputError, annotate_source, map_problems
from sfopt.common.names import get_entry, quote_value
from sfopt.core.request import Request
from sfopt.fleets.doctrine import Doctrine
from sfopt.fleets.schemas import FleetRequest
from sfopt.games import RULE_SYSTEMS
from sfopt.games.ships import parse_printed_ships, require_knight_hawks_rules
from sfopt.solver.clock import Clock
from sfopt.storage import kinds
from sfopt.storage.atomic_writer import (
    get_mode,
    remove_stale_temporary_files,
    sync_directory,
    write_file,
)
from sfopt.storage.battles import MAX_BATTLE_FILE_BYTES, parse_battle
from sfopt.storage.files import decode_content, parse_toml, read_text, restrict_reads_to
from sfopt.storage.kinds import HULL_KEYS, FileKind, detect_file_kind, is_toml
from sfopt.storage.parties import read_party
from sfopt.storage.rulebooks import open_requested_rulebook
from sfopt.storage.ship_writer import merge_user_comments
from sfopt.storage.ships import DEFAULT_SHIP_NAME, resolve_ships

BATTLE_SUFFIX = ".json"
FILE_SUFFIXES = (".toml", ".txt", ".md", BATTLE_SUFFIX)
DELETED_DIRECTORY_NAME = "Deleted"
MAX_NAME_BYTES = 100
# The time of the backup in nanoseconds, and the original file name.
BACKUP_NAME_PATTERN = re.compile(r"(\d{1,19}) (.+)")
# Windows reserves these names for devices, with any suffix.
WINDOWS_DEVICE_PATTERN = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)")
# These identify a file as sfopt's even if it has errors, so that the errors can be shown.
GAME_KEY_PATTERN = re.compile(
    r"""(?imx) ^[ \t\["']{0,20}
    (hull([ _-]size)?|hs|weapons|defen[cs]es|rulings|house[ _-]rules|figures-when-saved|faction
    |sides|(?<=\[\[)party|maximi[sz]e|minimi[sz]e)
    ["' \t]{0,20}[=.\]]"""
)
HOUSE_RULES_NAME_PATTERN = re.compile(r"(?i)house rules( \d+)?\.toml$")
BATTLE_PATTERN = re.compile(r'"kind"\s*:\s*"battle"')
STAT_PATTERNS = (re.compile(r"(?i)\bHP\W{0,3}\d"), re.compile(r"(?i)\bADF\W{0,3}\d"))


class StoredFile(NamedTuple):
    """A file in the hangar. `kind` is None if the file cannot be parsed."""

    name: str
    modified_ns: int
    kind: FileKind | None = None

    @property
    def title(self) -> str:
        """The file name without its suffix."""
        return Path(self.name).stem


class Hangar:
    """The sfopt files in one directory. Other files and symbolic links there are ignored.

    A deleted or replaced file moves to a subdirectory, from which it can be restored.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory.resolve()
        self._backup_directory = self.directory / DELETED_DIRECTORY_NAME
        self._lock = Lock()
        with annotate_source(directory):
            try:
                self.directory.mkdir(parents=True, exist_ok=True)
                next(self.directory.iterdir(), None)
            except OSError as error:
                raise InputError(f"cannot be used as a directory: {error.strerror}") from None
        remove_stale_temporary_files(self.directory)

    def restrict_reads(self) -> AbstractContextManager[None]:
        """Return a context in which a file name can refer only to a file in `list_files`."""
        return restrict_reads_to(lambda: (self.directory / file.name for file in self.list_files()))

    def list_files(self, *file_kinds: FileKind) -> list[StoredFile]:
        """Return the files of `file_kinds`, or all files if none is given, sorted by name."""
        files = _scan_directory(self.directory)
        if file_kinds:
            files = (file for file in files if file.kind in file_kinds)
        return sorted(files, key=lambda file: file.name.casefold())

    def find_file(self, name: str) -> StoredFile:
        """Return the file called `name`. Raises `InputError` if there is none."""
        for file in self.list_files():
            if file.name == name:
                return file
        raise InputError(f"{quote_value(name)} is no longer in the hangar")

    def read_bytes(self, name: str) -> bytes:
        """Return the content of the file called `name`."""
        return self._find_path(name).read_bytes()

    def save_file(
        self, title: str, text: str, opened: StoredFile | None = None, suffix: str = ".toml"
    ) -> StoredFile:
        """Save `text` over `opened` if that file is unmodified, or else as a new file `title`."""
        with self._lock:
            if opened and self._is_unmodified(opened):
                path = self.directory / opened.name
                self._replace_with_backup(path, text)
            else:
                path = self._find_unused_path(title, suffix)
                write_file(path, text)
        return self.find_file(path.name)

    def import_file(self, name: str, content: bytes) -> StoredFile:
        """Save `content` as a new file. Raises `InputError` if it is not a valid sfopt file."""
        name = re.split(r"[/\\]", name)[-1]
        with annotate_source(sanitize_file_name(name)):
            text = decode_content(content)
            if name.lower().endswith(BATTLE_SUFFIX):
                parse_battle(text, Clock())
                suffix = BATTLE_SUFFIX
            elif is_toml(name, text):
                table = parse_toml(text)
                if not table:
                    raise InputError("is empty")
                VALIDATORS_BY_KIND[_infer_file_kind(table)](table)
                suffix = ".toml"
            else:
                _validate_stat_blocks(text)
                suffix = ".txt"
        title = re.sub(r"(?i)(\.toml|\.txt|\.md|\.json)+$", "", name)
        return self.save_file(title, text, suffix=suffix)

    def rename_file(self, name: str, title: str) -> StoredFile:
        """Rename the file `name` to `title`, with a number appended if that is in use."""
        if not title.strip():
            raise InputError("the file name must not be empty")
        with self._lock:
            old_path = self._find_path(name)
            suffix = ".toml" if ".toml" in name.lower() else old_path.suffix
            new_path = self._find_unused_path(title, suffix, ignored_name=name)
            if not _classify_file(old_path, new_path.name, modified_ns=0):
                raise InputError(
                    f"sfopt would not recognize this file as {quote_value(new_path.name)}"
                )
            _move_file(old_path, new_path)
        return self.find_file(new_path.name)

    def delete_file(self, name: str) -> str:
        """Move the file `name` to the backup directory, and return its backup name."""
        with self._lock:
            path = self._find_path(name)
            backup_path = self._prepare_backup_path(name)
            _move_file(path, backup_path)
        return backup_path.name

    def list_deleted_files(self) -> dict[str, StoredFile]:
        """Return the deleted and replaced files by backup name, newest first."""
        if self._backup_directory.is_symlink() or not self._backup_directory.is_dir():
            return {}
        backups = [
            (file.name, StoredFile(name=match[2], modified_ns=int(match[1])))
            for file in _scan_directory(self._backup_directory)
            if (match := BACKUP_NAME_PATTERN.fullmatch(file.name))
        ]
        return dict(sorted(backups, key=lambda backup: -backup[1].modified_ns))

    def restore_file(self, backup_name: str) -> StoredFile:
        """Restore `backup_name` under its original name, with a number if that is in use."""
        with self._lock:
            file = self.list_deleted_files().get(backup_name)
            if file is None:
                raise InputError(f"{quote_value(backup_name)} is no longer among the deleted files")
            path = self._find_unused_path(file.title, Path(file.name).suffix)
            _move_file(self._backup_directory / backup_name, path)
        return self.find_file(path.name)

    def _find_path(self, name: str) -> Path:
        return self.directory / self.find_file(name).name

    def _is_unmodified(self, opened: StoredFile) -> bool:
        return any(
            file.name == opened.name and file.modified_ns == opened.modified_ns
            for file in self.list_files()
        )

    def _replace_with_backup(self, path: Path, text: str) -> None:
        with self.restrict_reads():
            text = merge_user_comments(Path(path.name), text)
        backup_path = self._prepare_backup_path(path.name)
        with map_problems(lambda problem: problem._replace(source=str(path))):
            write_file(backup_path, path.read_bytes(), mode=get_mode(path))
        try:
            write_file(path, text, force=True)
        except InputError:
            backup_path.unlink()
            raise

    def _prepare_backup_path(self, name: str) -> Path:
        if self._backup_directory.is_symlink():
            raise InputError(f"{self._backup_directory} is a symbolic link, not a directory")
        self._backup_directory.mkdir(exist_ok=True)
        return self._backup_directory / f"{time.time_ns()} {name}"

    def _find_unused_path(self, title: str, suffix: str, ignored_name: str = "") -> Path:
        """Return a path for `title` that no entry other than `ignored_name` has, in any case."""
        used_names = {
            path.name.casefold() for path in self.directory.iterdir() if path.name != ignored_name
        }
        stem = sanitize_file_name(title)
        names = chain([f"{stem}{suffix}"], (f"{stem} {number}{suffix}" for number in count(2)))
        return self.directory / next(name for name in names if name.casefold() not in used_names)


def sanitize_file_name(title: str) -> str:
    """Convert `title` to a file name that is valid on every platform."""
    name = " ".join(re.sub(r"[^\w'().-]", " ", title).split())
    name = name.encode()[:MAX_NAME_BYTES].decode(errors="ignore").strip(". -")
    if WINDOWS_DEVICE_PATTERN.fullmatch(name.partition(".")[0]):
        return f"{name} file"
    return name or "Unnamed"


def _move_file(source: Path, target: Path) -> None:
    source.rename(target)
    for directory in {source.parent, target.parent}:
        sync_directory(directory)


def _iter_candidate_paths(directory: Path) -> Iterator[Path]:
    """Yield the regular files in `directory` that are not hidden and end in `FILE_SUFFIXES`."""
    for path in directory.iterdir():
        if path.suffix.lower() in FILE_SUFFIXES and path.name.isprintable() and path.name[0] != ".":
            with suppress(FileNotFoundError):
                if stat.S_ISREG(path.lstat().st_mode):
                    yield path


def _scan_directory(directory: Path) -> Iterator[StoredFile]:
    """Yield the sfopt files in `directory`."""
    for path in _iter_candidate_paths(directory):
        with suppress(FileNotFoundError):
            status = path.lstat()
            version = (status.st_ino, status.st_size, status.st_ctime_ns)
            if file := _classify_file_cached(path, status.st_mtime_ns, version):
                yield file


@lru_cache(maxsize=4096)
def _classify_file_cached(
    path: Path, modified_ns: int, version: tuple[int, ...]
) -> StoredFile | None:
    """Cache `_classify_file`. `version` is only part of the cache key."""
    return _classify_file(path, path.name, modified_ns)


def _classify_file(path: Path, name: str, modified_ns: int) -> StoredFile | None:
    """Return the entry that the file at `path` has under `name`, or None if it is not sfopt's."""
    is_recognized = bool(HOUSE_RULES_NAME_PATTERN.search(name))
    kind = None
    with restrict_reads_to(lambda: _iter_candidate_paths(path.parent)), suppress(InputError):
        if name.lower().endswith(BATTLE_SUFFIX):
            is_battle = BATTLE_PATTERN.search(read_text(Path(path.name), MAX_BATTLE_FILE_BYTES))
            return StoredFile(name, modified_ns, kinds.BATTLE) if is_battle else None
        text = read_text(Path(path.name))
        if is_toml(name, text):
            is_recognized = is_recognized or bool(GAME_KEY_PATTERN.search(text))
            table = parse_toml(text)
            kind = _infer_file_kind(table)
            if table and not is_recognized:
                VALIDATORS_BY_KIND[kind](table)
                is_recognized = True
        else:
            if not all(pattern.search(text) for pattern in STAT_PATTERNS):
                _validate_stat_blocks(text)
            is_recognized = True
            kind = kinds.STAT_BLOCKS
    return StoredFile(name, modified_ns, kind) if is_recognized else None


def _infer_file_kind(table: dict[str, Any]) -> FileKind:
    has_hull = any(isinstance(get_entry(table, key), int | str) for key in HULL_KEYS)
    return detect_file_kind(table) or (kinds.DESIGN if has_hull else kinds.HOUSE_RULES)


def _validate_stat_blocks(text: str) -> None:
    parse_printed_ships(text, open_requested_rulebook(Request()), DEFAULT_SHIP_NAME)


def _validate_ships(table: dict[str, Any]) -> None:
    resolve_ships(table, open_requested_rulebook(Request()))


def _validate_party(table: dict[str, Any]) -> None:
    read_party(table, require_knight_hawks_rules(open_requested_rulebook(Request()), "a party"))


def _validate_house_rules(table: dict[str, Any]) -> None:
    """Raise the default rule system's `InputError` if `table` is invalid under every system."""
    errors = []
    for system in RULE_SYSTEMS:
        try:
            open_requested_rulebook(Request(rules=system, house_rules=table))
        except InputError as error:
            errors.append(error)
    if len(errors) == len(RULE_SYSTEMS):
        raise errors[0]


VALIDATORS_BY_KIND: dict[FileKind, Callable[[dict[str, Any]], object]] = {
    kinds.DESIGN: _validate_ships,
    kinds.FLEET: _validate_ships,
    kinds.HOUSE_RULES: _validate_house_rules,
    kinds.PARTY: _validate_party,
    kinds.SCENARIO: Scenario.read,
    kinds.DOCTRINE: Doctrine.read,
    kinds.REQUEST: Request.read,
    kinds.FLEET_REQUEST: FleetRequest.read,
}
