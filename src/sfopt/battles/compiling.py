"""Compilation, caching and loading of the battle engine.

The engine is four artifacts: the machine code of the rules, of the standard policy and of the loop
that calls them, and the move table. The expert policy is a fifth, which is built on first use. The
loop and the expert call the rules and the standard policy by address. `codegen.py` compiles each.

A worker process builds each missing artifact, so that the builds share the cores and a clock can
stop waiting for them. The worker is this module, run as a program. It caches its artifact, even if
the parent has exited, and also sends it to the parent, so that no directory has to be writable.

numba's own cache is not used. It has no checksums, so a damaged file is unpickled and executed; it
requires a writable directory; and it misses changes to functions that are called from other files.
"""

import gc
import hashlib
import inspect
import logging
import os
import pickle
import stat
import subprocess
import sys
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from sfopt.battles.config import BattleConfig
from sfopt.battles.policies.expert import (
    ExpertMemory,
    PolicyFunction,
    RulesFunction,
    choose_expert_order,
)
from sfopt.battles.policies.memory import MoveTable, PolicyMemory
from sfopt.battles.policies.standard import choose_standard_order
from sfopt.battles.records import Array
from sfopt.battles.rules.sequence import execute_command
from sfopt.battles.simulation import Simulation, run_battles
from sfopt.battles.state import HiddenOrdnance, OrderRecord, Position
from sfopt.games.knight_hawks import to_hit
from sfopt.solver.clock import Clock

PACKAGE_DIRECTORY = Path(__file__).parent
ENGINE_SOURCES = [
    Path(to_hit.__file__),
    *(PACKAGE_DIRECTORY / f"{name}.py" for name in ("records", "config", "state", "simulation")),
    *sorted(PACKAGE_DIRECTORY.glob("policies/*.py")),
    *sorted(PACKAGE_DIRECTORY.glob("rules/*.py")),
]
COMPILER_SOURCES = [PACKAGE_DIRECTORY / name for name in ("codegen.py", "record_lowering.py")]
WORKER_ENVIRONMENT = {"NUMBA_DISABLE_JIT": "0"}
WORKER_ARGUMENTS = ["-m", "sfopt.battles.compiling"]
# Separates any diagnostics in a worker's output from the artifact that follows them.
ARTIFACT_MARKER = b"\0sfopt artifact\0"
CHECKSUM_SIZE = 4
# Installations and CPUs that share a cache directory must not evict each other on every run.
MAX_CACHED_VERSIONS = 4

ENGINE_ARTIFACTS = ("standard", "rules", "simulation", "moves")

ExpertFunction = Callable[
    [BattleConfig, MoveTable, Position, HiddenOrdnance, PolicyMemory, ExpertMemory, OrderRecord],
    None,
]
LoadedT = TypeVar("LoadedT")


class Engine(NamedTuple):
    """The compiled entry points. `run_battles` has its first three arguments bound."""

    execute_command: RulesFunction
    choose_standard_order: PolicyFunction
    run_battles: Callable[[BattleConfig, Position, Simulation, Array, Array, int], int]
    move_table: MoveTable
    # The rules and the standard policy, as arguments for other compiled code.
    function_pointers: tuple[Any, Any]


_logger = logging.getLogger("sfopt")
_futures: dict[Callable[[], Any], Future[Any]] = {}
_futures_lock = threading.Lock()


def start_loading() -> None:
    """Load the engine on a background thread, unless it is loading or loaded already."""
    _submit_load(_load_engine)


def start_compiling() -> None:
    """Compile the engine and the expert in the background, unless this source has been compiled.

    Unlike `start_loading`, it does not import numba if there is nothing to compile.
    """
    pattern = _format_filename("standard", f"{SOURCE_DIGEST}-*")
    for directory in iter_cache_directories():
        with suppress(OSError):
            if any(directory.path.glob(pattern)):
                return
    _submit_load(_load_expert)


def wait_for_engine(clock: Clock) -> Engine:
    """Return the compiled engine, waiting for it to load.

    Raises `OutOfTimeError` if `clock` expires first, and `ChildProcessError` if a worker fails.
    """
    return _wait_for_load(_load_engine, clock)


def wait_for_expert(clock: Clock) -> ExpertFunction:
    """Return the compiled expert policy, waiting for it to load. Raises as `wait_for_engine`."""
    return _wait_for_load(_load_expert, clock)


def _submit_load(load: Callable[[], LoadedT]) -> Future[LoadedT]:
    """Run `load` on a background thread, once. A load that failed is started again."""
    with _futures_lock:
        future = _futures.get(load)
        if future is None or (future.done() and future.exception()):
            future = _futures[load] = Future()
            threading.Thread(target=_resolve_future, args=[future, load], daemon=True).start()
        return future


def _wait_for_load(load: Callable[[], LoadedT], clock: Clock) -> LoadedT:
    future = _submit_load(load)
    while not (future.done() or wait([future], timeout=0.05).done):
        clock.progress = "Starting the battle engine"
        clock.check_deadline()
    return future.result()


def _resolve_future(future: Future[LoadedT], load: Callable[[], LoadedT]) -> None:
    try:
        future.set_result(load())
    except Exception as error:
        future.set_exception(error)


def _load_engine() -> Engine:
    # This registers the type of a function pointer with numba's dispatchers.
    import numba.experimental.function_type  # noqa: F401
    from numba.core.types.function_type import CompileResultWAP

    artifacts = load_artifacts(ENGINE_ARTIFACTS, compute_cache_key())
    rules, standard, loop = (
        deserialize_function(artifacts[name]) for name in ("rules", "standard", "simulation")
    )
    pointers = CompileResultWAP(rules), CompileResultWAP(standard)
    move_table = np.frombuffer(artifacts["moves"], np.uint8).copy().view(MoveTable.dtype)[0]
    return Engine(
        _build_dispatcher(execute_command, rules),
        _build_dispatcher(choose_standard_order, standard),
        partial(_build_dispatcher(run_battles, loop), *pointers, move_table),
        move_table,
        pointers,
    )


def _load_expert() -> ExpertFunction:
    pointers = wait_for_engine(Clock()).function_pointers
    artifact = load_artifacts(["expert"], compute_cache_key())["expert"]
    return partial(
        _build_dispatcher(choose_expert_order, deserialize_function(artifact)), *pointers
    )


def _build_dispatcher(function: Callable[..., Any], compile_result: Any) -> Any:
    """Return a callable that checks the types of its arguments, and runs `compile_result`."""
    from numba.core.registry import CPUDispatcher

    dispatcher: Any = CPUDispatcher(function)
    dispatcher.add_overload(compile_result)
    dispatcher.disable_compile()
    return dispatcher


# Cache keys


def hash_files(paths: Iterable[Path]) -> str:
    """Return a digest of the contents of `paths`, whatever their locations and timestamps."""
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in paths)).hexdigest()[:12]


# Computed on import, so that it describes the code that this process runs.
SOURCE_DIGEST = hash_files([Path(__file__), *COMPILER_SOURCES, *ENGINE_SOURCES])


def compute_cache_key() -> str:
    """Return a digest of all that the machine code depends on: source, compiler and CPU."""
    import numba
    from numba.core.registry import cpu_target

    settings = [getattr(numba.config, name) for name in ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "OPT")]
    versions = (numba.__version__, np.__version__, sys.implementation.cache_tag)
    target = cpu_target.target_context.codegen().magic_tuple()
    toolchain = repr((settings, versions, target))
    return f"{SOURCE_DIGEST}-{hashlib.sha256(toolchain.encode()).hexdigest()[:12]}"


# Cache files


class CacheDirectory(NamedTuple):
    """A location for cache files. They are pickles, so whoever can write one can execute code."""

    path: Path
    must_be_private: bool = False

    def is_trusted(self) -> bool:
        """Return whether files in `path` may be loaded. Raises `OSError` if it cannot be read."""
        if not self.must_be_private or sys.platform == "win32":
            return True
        status = self.path.lstat()
        is_owned = stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid()
        return is_owned and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def iter_cache_directories() -> Iterator[CacheDirectory]:
    """Yield the cache directories in order of preference. They need not exist."""
    if configured_path := os.environ.get("NUMBA_CACHE_DIR"):
        yield CacheDirectory(Path(configured_path, "sfopt"))
    else:
        yield CacheDirectory(PACKAGE_DIRECTORY / "__pycache__")
        import platformdirs

        # A user with no home directory gets an error or a relative path, by platformdirs' version.
        with suppress(RuntimeError):
            if (user_path := platformdirs.user_cache_path("sfopt", appauthor=False)).is_absolute():
                yield CacheDirectory(user_path / "engine", must_be_private=True)
    # On Windows, `is_trusted` cannot check the owner of a directory in a shared location.
    if sys.platform != "win32":
        with suppress(FileNotFoundError):
            temporary_path = Path(tempfile.gettempdir(), f"sfopt-engine-{os.geteuid()}")
            yield CacheDirectory(temporary_path, must_be_private=True)


def read_artifact(name: str, key: str) -> bytes | None:
    """Return the first cached copy of artifact `name` for `key` with a valid checksum, if any."""
    filename = _format_filename(name, key)
    for directory in iter_cache_directories():
        with suppress(OSError):
            if directory.is_trusted():
                # Never memory-mapped: Windows cannot replace a mapped file.
                content = (directory.path / filename).read_bytes()
                artifact, checksum = content[:-CHECKSUM_SIZE], content[-CHECKSUM_SIZE:]
                if checksum == _compute_checksum(filename, artifact):
                    return artifact
    return None


def write_artifact(name: str, key: str, artifact: bytes) -> None:
    """Cache `artifact` in the first directory that accepts it. Do nothing if none does."""
    filename = _format_filename(name, key)
    content = artifact + _compute_checksum(filename, artifact)
    for directory in iter_cache_directories():
        with suppress(OSError):
            mode = 0o700 if directory.must_be_private else 0o777
            directory.path.mkdir(mode, parents=True, exist_ok=True)
            if directory.is_trusted():
                _replace_file(directory.path / filename, content)
                _delete_stale_files(directory.path, name, filename)
                return


def _format_filename(name: str, key: str) -> str:
    return f"engine-{name}-{key}.bin"


def _compute_checksum(filename: str, artifact: bytes) -> bytes:
    return zlib.crc32(artifact, zlib.crc32(filename.encode())).to_bytes(CHECKSUM_SIZE)


def _replace_file(path: Path, content: bytes) -> None:
    """Write `path` atomically. There is no fsync, since the checksum detects a lost write."""
    temporary_path = path.with_suffix(f".{os.getpid()}.tmp")
    try:
        temporary_path.write_bytes(content)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def _delete_stale_files(directory: Path, name: str, current_filename: str) -> None:
    """Delete the oldest versions of artifact `name`, and temporary files of killed workers."""
    with suppress(OSError):
        versions = set(directory.glob(_format_filename(name, "*"))) - {directory / current_filename}
        newest_first = sorted(versions, key=os.path.getmtime, reverse=True)
        temporary_paths = directory.glob(f"engine-{name}-*.tmp")
        for path in [*newest_first[MAX_CACHED_VERSIONS - 1 :], *temporary_paths]:
            path.unlink(missing_ok=True)


# Worker processes


def load_artifacts(names: Iterable[str], key: str) -> dict[str, bytes]:
    """Return each artifact in `names`, building those that have no valid cache file for `key`.

    Raises `ChildProcessError` if a worker fails.
    """
    artifacts = {name: read_artifact(name, key) or b"" for name in names}
    if missing_names := [name for name, artifact in artifacts.items() if not artifact]:
        subject = "the expert captain" if missing_names == ["expert"] else "the battle engine"
        _logger.warning("Compiling %s. This happens once, and takes under half a minute.", subject)
        artifacts |= _build_artifacts(missing_names, key)
        if not all(read_artifact(name, key) for name in missing_names):
            _logger.warning(
                "The battle engine could not be cached, so the next run will compile it again. "
                "Free some disk space, or set NUMBA_CACHE_DIR to a writable directory."
            )
    return artifacts


def _build_artifacts(names: list[str], key: str) -> dict[str, bytes]:
    environment = os.environ | WORKER_ENVIRONMENT | {"PYTHONPATH": _build_import_path()}
    workers = {
        name: subprocess.Popen(
            # -P omits the working directory from sys.path.
            [sys.executable, "-P", *WORKER_ARGUMENTS, name, key],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        for name in names
    }
    outputs = {name: worker.communicate()[0] for name, worker in workers.items()}
    artifacts = {}
    for name, output in outputs.items():
        diagnostics, _, artifacts[name] = output.partition(ARTIFACT_MARKER)
        if (exit_code := workers[name].returncode) or not artifacts[name]:
            details = diagnostics.decode(errors="replace").strip()
            summary = f"cannot compile the battle engine: worker {name!r} exited with {exit_code}"
            error = ChildProcessError(": ".join([summary, *details.splitlines()[-1:]]))
            error.add_note(details)
            raise error
    return artifacts


def _build_import_path() -> str:
    """Return `sys.path` as a PYTHONPATH, without the working directory unless sfopt is in it."""

    def is_allowed(path: Path) -> bool:
        try:
            return not path.samefile(".") or path.samefile(PACKAGE_DIRECTORY.parents[1])
        except OSError:
            return False

    paths = filter(is_allowed, map(Path, sys.path))
    return os.pathsep.join(str(path.absolute()) for path in paths)


def run_worker(build: Callable[[], bytes], name: str, key: str) -> None:
    """Cache the result of `build` as artifact `name`, write it to standard output, and exit."""
    if not key.startswith(SOURCE_DIGEST):
        sys.exit("sfopt's source files changed while it was running; start it again")
    # The compiler allocates millions of objects, which are not worth collecting or finalizing.
    gc.disable()
    artifact = build()
    write_artifact(name, key, artifact)
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        output.write(ARTIFACT_MARKER + artifact)
    os._exit(0)


# Compilation


def deserialize_function(artifact: bytes) -> Any:
    """Link the output of `compile_entry_point` into this process, and return its result."""
    from numba.core.compiler import CompileResult
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.registry import cpu_target

    with global_compiler_lock:
        return CompileResult._rebuild(cpu_target.target_context, *pickle.loads(artifact))  # type: ignore[no-untyped-call]


def _build_entry_point(
    function: Callable[..., Any], *, is_called_by_address: bool = False
) -> bytes:
    from sfopt.battles.codegen import compile_entry_point

    signature, callees = _build_signature(function), _list_engine_functions()
    return compile_entry_point(function, signature, callees, has_c_wrapper=is_called_by_address)


def _build_signature(function: Callable[..., Any]) -> Any:
    """Return the numba signature that the annotations of the entry point `function` describe."""
    from numba import from_dtype, int16, int64, types, void

    def convert_parameter(name: str, hint: Any) -> Any:
        if callee := {"rules": execute_command, "standard": choose_standard_order}.get(name):
            return types.FunctionType(_build_signature(callee))  # type: ignore[arg-type]
        arrays = {"seeds": int64[::1], "results": int16[:, ::1]}
        return arrays.get(name) or (int64 if hint is int else from_dtype(hint.dtype))

    hints = inspect.get_annotations(function)
    result = int64 if hints.pop("return") is int else void
    return result(*(convert_parameter(name, hint) for name, hint in hints.items()))


def _build_move_table() -> bytes:
    from sfopt.battles.policies.move_table import build_move_table

    return np.asarray(build_move_table()).tobytes()


def _list_engine_functions() -> list[Callable[..., Any]]:
    """Return every function that `ENGINE_SOURCES` define."""
    return [
        function
        for name, module in list(sys.modules.items())
        if name.startswith("sfopt.") and Path(module.__file__ or "") in ENGINE_SOURCES
        for _, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == name
    ]


BUILDERS: dict[str, Callable[[], bytes]] = {
    "rules": partial(_build_entry_point, execute_command, is_called_by_address=True),
    "standard": partial(_build_entry_point, choose_standard_order, is_called_by_address=True),
    "simulation": partial(_build_entry_point, run_battles),
    "expert": partial(_build_entry_point, choose_expert_order),
    "moves": _build_move_table,
}

if __name__ == "__main__":
    run_worker(BUILDERS[sys.argv[1]], *sys.argv[1:])
