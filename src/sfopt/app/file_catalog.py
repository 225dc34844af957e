"""The hangar's files under IDs that survive renaming, deleting and restoring."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from sfopt.app.private_files import PRIVATE_FILE_MODE
from sfopt.app.state import Choices, compute_digest, generate_id
from sfopt.common.errors import InputError
from sfopt.common.names import quote_value
from sfopt.common.schema import Schema
from sfopt.storage.atomic_writer import write_file
from sfopt.storage.files import parse_toml, read_toml
from sfopt.storage.hangar import Hangar, StoredFile
from sfopt.storage.kinds import FileKind

FILE_ID_PREFIX = "file:"
INDEX_FILE_NAME = ".sfopt-files.json"


class FileVersion(Schema):
    """A file as it was when some work was opened from it."""

    id: str
    modified_ns: int


class IndexEntry(NamedTuple):
    """The last known name and signature of a file, and the work that saved that version."""

    name: str
    # The inode number and the modification time, neither of which a rename changes.
    signature: tuple[int, int]
    save_key: str = ""


def derive_file_id(name: str) -> str:
    """Return the ID that a new file called `name` gets, unless another file has it."""
    return FILE_ID_PREFIX + compute_digest(name)


class FileIndex:
    """The ID of each file, stored in a private file. If that is unwritable, memory holds them."""

    def __init__(self, directory: Path) -> None:
        self._path, self._lock = directory / INDEX_FILE_NAME, Lock()
        self._adapter = TypeAdapter(dict[str, IndexEntry])
        self.entries: dict[str, IndexEntry] = {}
        with suppress(OSError, ValidationError):
            if not self._path.is_symlink():
                self.entries = self._adapter.validate_json(self._path.read_bytes())

    def assign_ids(self, hangar: Hangar) -> dict[str, StoredFile]:
        """Return the files of `hangar` by ID, in order of name."""
        with self._lock:
            files = hangar.list_files()
            scanned = {file.name: _build_entry(hangar, file) for file in files}
            ids: dict[str, str] = {}
            # An unchanged file is matched first, then a renamed one, then an edited one.
            for fields in (slice(0, 2), slice(1, 2), slice(0, 1)):
                taken = set(ids.values())
                free = {e[fields]: key for key, e in self.entries.items() if key not in taken}
                for name, entry in scanned.items():
                    if name not in ids and entry[fields] in free:
                        ids[name] = free.pop(entry[fields])
            for name in sorted(scanned.keys() - ids.keys()):
                is_taken = derive_file_id(name) in ids.values()
                ids[name] = FILE_ID_PREFIX + generate_id() if is_taken else derive_file_id(name)
            self._store_entries(
                {ids[name]: self._with_save_key(ids[name], e) for name, e in scanned.items()}
            )
        return {ids[file.name]: file for file in files}

    def record_save(self, hangar: Hangar, file_id: str, file: StoredFile, save_key: str) -> None:
        """Give `file` the ID `file_id`, and note that the work `save_key` wrote it."""
        with self._lock:
            self.entries = {key: e for key, e in self.entries.items() if e.name != file.name}
            self._store_entries({file_id: _build_entry(hangar, file)._replace(save_key=save_key)})

    def _with_save_key(self, file_id: str, entry: IndexEntry) -> IndexEntry:
        previous = self.entries.get(file_id, entry)
        is_unchanged = previous.signature == entry.signature
        return entry._replace(save_key=previous.save_key) if is_unchanged else entry

    def _store_entries(self, entries: dict[str, IndexEntry]) -> None:
        if entries.items() <= self.entries.items():
            return
        self.entries = self.entries | entries
        with suppress(OSError, InputError):
            if not self._path.is_symlink():
                content = self._adapter.dump_json(self.entries)
                write_file(self._path, content, force=True, mode=PRIVATE_FILE_MODE)


def _build_entry(hangar: Hangar, file: StoredFile) -> IndexEntry:
    inode = 0
    with suppress(FileNotFoundError):
        inode = (hangar.directory / file.name).lstat().st_ino
    return IndexEntry(file.name, (inode, file.modified_ns))


class FileCatalog:
    """The hangar's files by ID, scanned once for each request."""

    def __init__(self, hangar: Hangar, index: FileIndex) -> None:
        self.hangar, self._index = hangar, index

    @cached_property
    def by_id(self) -> dict[str, StoredFile]:
        """Every file, in order of name."""
        return self._index.assign_ids(self.hangar)

    def get_file(self, file_id: str) -> StoredFile:
        """Return the file `file_id`. Raises `InputError` if the hangar does not have it."""
        if file_id not in self.by_id:
            entry = self._index.entries.get(file_id)
            name = quote_value(entry.name if entry else file_id)
            raise InputError(f"{name} is no longer in the hangar")
        return self.by_id[file_id]

    def get_version(self, file_id: str) -> FileVersion:
        """Return the current version of the file `file_id`."""
        return FileVersion(id=file_id, modified_ns=self.get_file(file_id).modified_ns)

    def find_id(self, name: str) -> str | None:
        """Return the ID of the file called `name`, if there is one."""
        return next((key for key, file in self.by_id.items() if file.name == name), None)

    def list_choices(self, *kinds: FileKind) -> Choices:
        """Return the title of each file of one of `kinds`, by ID."""
        return {key: file.title for key, file in self.by_id.items() if file.kind in kinds}

    def resolve_name(self, choice: str) -> str:
        """Return the library's name for `choice`, which is a file ID or a bundled name."""
        return self.get_file(choice).name if choice.startswith(FILE_ID_PREFIX) else choice

    def import_file(self, name: str, content: bytes) -> str:
        """Add an uploaded file to the hangar, and return its ID."""
        file = self.hangar.import_file(name, content)
        self._invalidate_cache()
        return self.find_id(file.name) or ""

    def find_owned_file(self, save_key: str, source: FileVersion | None) -> FileVersion | None:
        """Return the file that the work `save_key` last wrote, or `source`, if it is unchanged."""
        current = (self.get_version(key) for key in self.by_id)
        return next(
            (v for v in current if v == source or self._get_save_key(v.id) == save_key), None
        )

    def save_work(
        self,
        title: str,
        text: str,
        save_key: str,
        source: FileVersion | None = None,
        suffix: str = ".toml",
    ) -> str:
        """Save `text`, and return a notice for the user.

        It replaces the file that the work `save_key` last wrote, or else `source`, unless
        something else has changed that file since.
        """
        owned = self.find_owned_file(save_key, source)
        same_title = [key for key, file in self.by_id.items() if file.title == title]
        for file in (self.by_id[key] for key in ([owned.id] if owned else same_title)):
            with suppress(InputError):
                if read_toml(Path(file.name)) == parse_toml(text):
                    return f"Already saved as {file.name}."
        previous = self.by_id.get(source.id) if source else None
        saved = self.write_file(title, text, owned.id if owned else "", save_key, suffix)
        notice = f"Saved as {saved.name}."
        if owned:
            return f"{notice} The previous version is in the Hangar, under Deleted and replaced."
        if previous:
            return f"{notice} {previous.name} changed after you opened it, so it was not replaced."
        return notice

    def write_file(
        self, title: str, text: str, file_id: str, save_key: str = "", suffix: str = ".toml"
    ) -> StoredFile:
        """Replace the file `file_id`, or create one under that ID. A blank ID gets a new one."""
        file = self.hangar.save_file(title, text, self.by_id.get(file_id), suffix)
        self._invalidate_cache()
        file_id = file_id or self.find_id(file.name) or ""
        self._index.record_save(self.hangar, file_id, file, save_key)
        self._invalidate_cache()
        return file

    def _get_save_key(self, file_id: str) -> str | None:
        entry = self._index.entries.get(file_id)
        return entry.save_key if entry else None

    def _invalidate_cache(self) -> None:
        vars(self).pop("by_id", None)
