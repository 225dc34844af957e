import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from sfopt import InputError
from sfopt.storage.atomic_writer import write_file
from sfopt.storage.files import MAX_FILE_BYTES, read_toml


def test_existing_file_is_replaced_only_with_force(tmp_path):
    path = tmp_path / "ship.toml"
    write_file(path, "first")
    with pytest.raises(InputError, match="force"):
        write_file(path, "second")
    assert path.read_text() == "first"
    write_file(path, "second", force=True)
    assert path.read_text() == "second"


def test_failed_write_keeps_old_file_and_leaves_no_temporary_file(tmp_path, monkeypatch):
    path = tmp_path / "ship.toml"
    path.write_text("old")

    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(InputError, match="No space"):
        write_file(path, "new", force=True)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("ship.toml", "old")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('name = "Zoé"'.encode("cp1252"), "UTF-8"),
        ("hull = 8".encode("utf-16"), "UTF-8"),
        (b"budget = 2,000,000", "quotes"),
        ("name = “Gull”".encode(), "straight quotes"),
        (b"#" * (MAX_FILE_BYTES + 1), "limit"),
        (b"a = " + b"[" * 5000, "nested"),
    ],
    ids=["ansi", "utf-16", "commas", "curly", "large", "deep"],
)
def test_unreadable_file_error_includes_cause(tmp_path, content, cause):
    (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_toml(tmp_path / "bad.toml")


def test_replaced_file_keeps_its_mode(tmp_path):
    path = tmp_path / "ship.toml"
    path.touch(0o600)
    write_file(path, "new", force=True)
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_concurrent_writes_to_one_directory_are_independent(tmp_path):
    contents = {tmp_path / f"{index}.toml": str(index) * 9999 for index in range(100)}
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write_file, contents, contents.values()))
    assert {path: path.read_text() for path in tmp_path.iterdir()} == contents
