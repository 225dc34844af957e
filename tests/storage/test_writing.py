import errno
import fcntl
import os
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from sfopt import InputError
from sfopt.storage.atomic_writer import get_mode, write_file

# Saves a file, and kills itself at the nth call to or return from a built-in file operation.
KILLED_SAVE_SCRIPT = """
import itertools, os, pathlib, signal, sys
from sfopt.storage.atomic_writer import write_file

root, file_system, force = pathlib.Path(sys.argv[1]), sys.argv[2], sys.argv[3] == "True"
if file_system != "native":
    vars(os).pop("O_TMPFILE", None)
if file_system == "no-hard-links":
    def reject_link(*args, **kwargs):
        raise PermissionError
    os.link = reject_link
for kill_index in itertools.count():
    (directory := root / str(kill_index)).mkdir()
    if force:
        (directory / "ship.toml").write_text("old")
    if not os.fork():
        counter = itertools.count()
        def kill_at_index(frame, event, function):
            name = getattr(function, "__name__", "")
            if isinstance(getattr(function, "__self__", None), str):
                return
            if name in ("open", "write", "fsync", "link", "rename", "replace", "unlink"):
                if next(counter) == kill_index:
                    os.kill(os.getpid(), signal.SIGKILL)
        sys.setprofile(kill_at_index)
        write_file(directory / "ship.toml", "new", force=force)
        os._exit(0)
    if (code := os.waitstatus_to_exitcode(os.wait()[1])) != -signal.SIGKILL:
        sys.exit(code)
"""


@contextmanager
def limit_file_size(byte_count):
    """Make the kernel reject writes past `byte_count`, as it does on a full disk."""
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def read_directory(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


@pytest.fixture(params=["native", "no-unnamed-files", "no-hard-links"])
def file_system(request, monkeypatch):
    def reject_link(*args, **kwargs):
        raise OSError(errno.EPERM, os.strerror(errno.EPERM))

    if request.param == "no-unnamed-files":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    if request.param == "no-hard-links":
        monkeypatch.setattr(os, "link", reject_link)
    return request.param


@pytest.mark.parametrize("force", [False, True])
def test_sigkill_at_any_call_leaves_whole_file_or_none(tmp_path, file_system, force):
    command = [sys.executable, "-c", KILLED_SAVE_SCRIPT, tmp_path, file_system, str(force)]
    subprocess.run(command, check=True)
    contents = set()
    for directory in tmp_path.iterdir():
        contents.add(read_directory(directory).get("ship.toml"))
        write_file(directory / "next.toml", "next")
        assert set(read_directory(directory)) <= {"ship.toml", "next.toml"}
    assert contents == {"old" if force else None, "new"}


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="needs O_TMPFILE")
def test_first_save_has_no_temporary_name_on_linux(tmp_path, monkeypatch):
    listings = []
    monkeypatch.setattr(os, "fsync", lambda _: listings.append(read_directory(tmp_path)))
    write_file(tmp_path / "ship.toml", "new")
    assert listings == [{}, {"ship.toml": "new"}]


def test_file_is_synced_and_then_its_directory(tmp_path, file_system, monkeypatch):
    inodes = []
    path = tmp_path / "ship.toml"
    monkeypatch.setattr(os, "fsync", lambda descriptor: inodes.append(os.fstat(descriptor).st_ino))
    for force in (False, True):
        write_file(path, "new", force=force)
        assert inodes[-2:] == [path.stat().st_ino, tmp_path.stat().st_ino]


@pytest.mark.parametrize("name", ["old.toml", "new.toml"])
def test_full_disk_names_file_and_changes_nothing(tmp_path, file_system, name):
    (tmp_path / "old.toml").write_text("old")
    with pytest.raises(InputError, match=f"{name}: cannot write it"), limit_file_size(10):
        write_file(tmp_path / name, "x" * 100, force=name == "old.toml")
    assert read_directory(tmp_path) == {"old.toml": "old"}


def test_exactly_one_concurrent_first_save_succeeds(tmp_path, file_system):
    with ThreadPoolExecutor(8) as pool:
        saves = [pool.submit(write_file, tmp_path / "one.toml", str(index)) for index in range(40)]
    (winner,) = (index for index, save in enumerate(saves) if not save.exception())
    assert read_directory(tmp_path) == {"one.toml": str(winner)}


def test_file_created_during_save_is_not_replaced(tmp_path, file_system, monkeypatch):
    path = tmp_path / "ship.toml"
    monkeypatch.setattr(os, "fsync", lambda _: path.write_text("theirs"))
    with pytest.raises(InputError, match="already exists"):
        write_file(path, "ours")
    assert read_directory(tmp_path) == {"ship.toml": "theirs"}


def test_cleanup_spares_locked_and_foreign_files(tmp_path):
    names = {f".sfopt-{'0' * 16}.part", ".sfopt-notes.part", "download.part"}
    for name in names:
        (tmp_path / name).touch()
    with (tmp_path / f".sfopt-{'0' * 16}.part").open("wb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        write_file(tmp_path / "ship.toml", "new")
    assert set(read_directory(tmp_path)) == {*names, "ship.toml"}


def test_save_is_retried_if_its_temporary_file_is_removed(tmp_path, monkeypatch):
    def remove_temporary_file(_):
        monkeypatch.undo()
        next(tmp_path.glob("*.part")).unlink()

    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    monkeypatch.setattr(os, "fsync", remove_temporary_file)
    write_file(tmp_path / "ship.toml", "new")
    assert read_directory(tmp_path) == {"ship.toml": "new"}


@pytest.mark.parametrize("mode", [0o600, 0o666])
def test_mode_is_exact_whatever_the_umask(tmp_path, file_system, mode):
    write_file(path := tmp_path / "ship.toml", "first", mode=mode)
    write_file(path, "second", force=True)
    assert (path.read_text(), get_mode(path)) == ("second", mode)
