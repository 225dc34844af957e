"""The engine's cache, exercised with workers that build small stand-in artifacts."""

import errno
import os
import platform
import signal
import socket
import stat
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from textwrap import dedent

import numba
import platformdirs
import pytest

from sfopt import Clock
from sfopt.battles import compiling
from sfopt.battles.compiling import (
    SOURCE_DIGEST,
    compute_cache_key,
    hash_files,
    load_artifacts,
    read_artifact,
    write_artifact,
)

KEY = f"{SOURCE_DIGEST}-test"
ARTIFACT = bytes(range(256)) * 4
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX owners and signals")


@pytest.fixture
def directories(tmp_path, monkeypatch):
    """Redirect the cache, and return its directories: in the package, the home and /tmp."""
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setattr(compiling, "PACKAGE_DIRECTORY", tmp_path / "package")
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "home")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return [directory.path for directory in compiling.iter_cache_directories()]


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    """Redirect the cache of this process and of its workers."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / "cache" / "sfopt"


@pytest.fixture
def use_worker(cache_directory, monkeypatch):
    """Return a function that makes workers run its `setup` code, then build `ARTIFACT`."""

    def configure_worker(setup=""):
        program = [
            "import os, pathlib, random, signal, sys",
            "from sfopt.battles.compiling import run_worker",
            "build = lambda: bytes(range(256)) * 4",
            dedent(setup),
            "run_worker(build, *sys.argv[1:])",
        ]
        monkeypatch.setattr(compiling, "WORKER_ARGUMENTS", ["-c", "\n".join(program)])

    configure_worker()
    return configure_worker


def list_files(directory):
    return sorted(path.name for path in directory.glob("*"))


def block_directory(path):
    """Make `path` unusable as a directory. Unlike a mode, this also stops root."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()


CORRUPTIONS = {
    "empty": lambda content: b"",
    "half": lambda content: content[: len(content) // 2],
    "one byte short": lambda content: content[:-1],
    "one byte long": lambda content: content + b"\0",
    "zeroed": lambda content: bytes(len(content)),
    "one bit flipped": lambda content: content[:99] + bytes([content[99] ^ 1]) + content[100:],
}


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_corrupt_file_is_a_cache_miss(corruption, cache_directory):
    write_artifact("rules", KEY, ARTIFACT)
    assert read_artifact("rules", KEY) == ARTIFACT
    (path,) = cache_directory.iterdir()
    path.write_bytes(CORRUPTIONS[corruption](path.read_bytes()))
    assert read_artifact("rules", KEY) is None


def test_file_of_another_artifact_is_a_cache_miss(cache_directory):
    write_artifact("rules", KEY, ARTIFACT)
    (path,) = cache_directory.iterdir()
    path.rename(path.with_name(path.name.replace("rules", "captain")))
    assert read_artifact("captain", KEY) is None


def test_only_the_corrupt_artifact_is_rebuilt_and_only_once(cache_directory, use_worker, caplog):
    write_artifact("rules", KEY, b"old rules")
    (path,) = cache_directory.iterdir()
    os.truncate(path, 5)
    write_artifact("captain", KEY, b"old captain")
    for _ in range(2):
        artifacts = load_artifacts(["rules", "captain"], KEY)
        assert artifacts == {"rules": ARTIFACT, "captain": b"old captain"}
    assert [message.split(".")[0] for message in caplog.messages] == ["Compiling the battle engine"]


def test_worker_imports_nothing_from_the_working_directory(use_worker, tmp_path, monkeypatch):
    for module in ("random", "sfopt", "sitecustomize"):
        (tmp_path / f"{module}.py").write_text("import os; os._exit(9)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", ["", ".", str(tmp_path), *sys.path])
    monkeypatch.setenv("PYTHONPATH", ".")
    assert load_artifacts(["rules"], KEY) == {"rules": ARTIFACT}


def test_worker_output_is_not_part_of_the_artifact(use_worker):
    use_worker("print('notice', flush=True); print('warning', file=sys.stderr)")
    assert load_artifacts(["rules"], KEY) == {"rules": ARTIFACT}


def test_worker_refuses_a_key_for_other_source_files(cache_directory, use_worker):
    with pytest.raises(ChildProcessError, match="'rules' exited with 1: sfopt's source files"):
        load_artifacts(["rules"], "0123456789ab-test")
    assert list_files(cache_directory) == []


@posix_only
def test_full_disk_gives_the_artifact_and_leaves_no_file(cache_directory, use_worker, caplog):
    use_worker("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))")
    assert load_artifacts(["rules"], KEY) == {"rules": ARTIFACT}
    assert cache_directory.is_dir() and list_files(cache_directory) == []
    assert "could not be cached" in caplog.messages[-1]


@posix_only
def test_run_after_a_kill_rebuilds_and_deletes_the_partial_file(cache_directory, use_worker):
    use_worker("pathlib.Path.replace = lambda *_: os.kill(os.getpid(), signal.SIGKILL)")
    with pytest.raises(ChildProcessError, match=f"'rules' exited with -{signal.SIGKILL:d}"):
        load_artifacts(["rules"], KEY)
    assert [path.suffix for path in cache_directory.iterdir()] == [".tmp"]
    use_worker()
    assert load_artifacts(["rules"], KEY) == {"rules": ARTIFACT}
    assert list_files(cache_directory) == [f"engine-rules-{KEY}.bin"]


@posix_only
def test_two_concurrent_builds_both_succeed(cache_directory, use_worker, tmp_path):
    # Opening a FIFO blocks until both ends are open, so both workers are mid-write at once.
    os.mkfifo(tmp_path / "barrier")
    use_worker(f"""
        replace = pathlib.Path.replace
        def replace_after_barrier(*paths):
            pathlib.Path.replace = replace
            try:
                os.mkdir({str(tmp_path / "first")!r})
                flags = os.O_RDONLY
            except FileExistsError:
                flags = os.O_WRONLY
            os.open({str(tmp_path / "barrier")!r}, flags)
            return replace(*paths)
        pathlib.Path.replace = replace_after_barrier
    """)
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(load_artifacts, [["rules"]] * 2, [KEY] * 2))
    assert results == [{"rules": ARTIFACT}] * 2
    assert list_files(cache_directory) == [f"engine-rules-{KEY}.bin"]
    assert read_artifact("rules", KEY) == ARTIFACT


def test_failed_load_is_retried(monkeypatch):
    def raise_load_error():
        raise ChildProcessError("killed")

    monkeypatch.setattr(compiling, "_futures", {})
    monkeypatch.setattr(compiling, "_load_engine", raise_load_error)
    with pytest.raises(ChildProcessError):
        compiling.wait_for_engine(Clock())
    monkeypatch.setattr(compiling, "_load_engine", object)
    assert compiling.wait_for_engine(Clock()) is compiling.wait_for_engine(Clock())


def test_background_compilation_starts_only_without_a_cached_engine(cache_directory, monkeypatch):
    loads = []
    monkeypatch.setattr(compiling, "_submit_load", loads.append)
    write_artifact("standard", "0123456789ab-test", ARTIFACT)
    compiling.start_compiling()
    assert loads == [compiling._load_expert]
    write_artifact("standard", KEY, ARTIFACT)
    compiling.start_compiling()
    assert len(loads) == 1


@posix_only
@pytest.mark.parametrize("blocked_count", range(4))
def test_first_writable_directory_is_used(blocked_count, directories):
    for directory in directories[:blocked_count]:
        block_directory(directory)
    write_artifact("rules", KEY, ARTIFACT)
    assert [len(list_files(path)) for path in directories] == [i == blocked_count for i in range(3)]
    assert read_artifact("rules", KEY) == (ARTIFACT if blocked_count < 3 else None)


def test_corrupt_file_that_cannot_be_replaced_is_bypassed(directories, monkeypatch):
    write_artifact("rules", KEY, ARTIFACT)
    (path,) = directories[0].iterdir()
    os.truncate(path, 5)
    replace = Path.replace

    def replace_unless_in_use(source, target):
        if target == path:
            raise PermissionError(errno.EACCES, "The file is in use by another process")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_in_use)
    write_artifact("rules", KEY, ARTIFACT)
    assert read_artifact("rules", KEY) == ARTIFACT
    assert list_files(directories[0]) == [path.name]


@posix_only
@pytest.mark.parametrize("fault", ["world-writable", "group-writable", "symlink", "other owner"])
def test_temporary_directory_must_be_private(fault, directories, tmp_path, monkeypatch):
    *preferred_directories, directory = directories
    for path in preferred_directories:
        block_directory(path)
    write_artifact("rules", KEY, ARTIFACT)
    assert stat.S_IMODE(directory.stat().st_mode) == 0o700
    if fault == "symlink":
        directory.symlink_to(directory.rename(tmp_path / "target"))
    elif fault == "other owner":
        other_user_id = os.geteuid() + 1
        monkeypatch.setattr(os, "geteuid", lambda: other_user_id)
        directory = directory.rename(tmp_path / f"sfopt-engine-{other_user_id}")
    else:
        directory.chmod(0o702 if fault == "world-writable" else 0o720)
    write_artifact("captain", KEY, ARTIFACT)
    assert read_artifact("rules", KEY) is None
    assert list_files(directory) == [f"engine-rules-{KEY}.bin"]


def test_unexpanded_home_is_not_a_cache_directory(directories, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: Path("~/.cache/sfopt"))
    paths = [directory.path for directory in compiling.iter_cache_directories()]
    assert paths == [directories[0], *directories[2:]]


def test_oldest_versions_are_evicted(cache_directory):
    write_artifact("captain", "0", ARTIFACT)
    for version in range(6):
        write_artifact("rules", str(version), ARTIFACT)
        os.utime(cache_directory / f"engine-rules-{version}.bin", (version, version))
    expected = ["engine-captain-0.bin", *(f"engine-rules-{version}.bin" for version in range(2, 6))]
    assert list_files(cache_directory) == expected


def test_cache_key_ignores_the_host_name(monkeypatch):
    key = compute_cache_key()
    monkeypatch.setattr(platform, "node", lambda: "another-host")
    monkeypatch.setattr(socket, "gethostname", lambda: "another-host")
    assert compute_cache_key() == key


@pytest.mark.parametrize(
    ("target", "name", "value"),
    [
        (compiling, "SOURCE_DIGEST", "0123456789ab"),
        (numba, "__version__", "0.1"),
        (numba.config, "CPU_NAME", "another-cpu"),
        (numba.config, "BOUNDSCHECK", 1),
        (sys.implementation, "cache_tag", "cpython-399"),
    ],
    ids=["source", "numba", "cpu", "bounds checks", "python"],
)
def test_cache_key_depends_on_source_compiler_and_cpu(target, name, value, monkeypatch):
    compiling.wait_for_engine(Clock())
    key = compute_cache_key()
    monkeypatch.setattr(target, name, value)
    assert compute_cache_key() != key


def test_source_digest_depends_only_on_contents(tmp_path):
    original, copy, edited = (tmp_path / name for name in "abc")
    for path, text in ((original, "x = 1"), (copy, "x = 1"), (edited, "x = 2")):
        path.write_text(text)
    os.utime(copy, (0, 0))
    assert hash_files([original]) == hash_files([copy]) != hash_files([edited])


def test_subprocess_with_another_home_uses_the_cached_engine(tmp_path):
    environment = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME", "TMPDIR"], str(tmp_path))
    command = [sys.executable, "-m", "sfopt", "battle", "frigate", "frigate", "--battles", "1"]
    result = subprocess.run(command, env=environment, capture_output=True, check=False)
    assert (result.returncode, result.stderr) == (0, b"")
