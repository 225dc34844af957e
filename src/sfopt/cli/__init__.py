"""The command line. Each command imports its dependencies lazily, so that --help is fast."""

import gc
import os
import sys
from collections.abc import Sequence

from sfopt.cli.execution import EXIT_INTERRUPTED, EXIT_INVALID_INPUT, EXIT_SUCCESS, EXIT_TIMEOUT
from sfopt.cli.streams import configure_streams, discard_unwritable_output, report_error
from sfopt.common.errors import InputError
from sfopt.output.flags import format_with_flags


def main() -> None:
    """Run the `sfopt` command on the process's arguments, and exit with its code."""
    # Start-up allocates many objects and produces no garbage.
    gc.set_threshold(500_000)
    # sfopt uses no pydantic plugin.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # sfopt does not use NumPy's linear algebra, whose threads are slow to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Nor does it use SciPy's, which numba imports if SciPy is installed.
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]
    # Lazy symbol binding loads the solver's shared libraries 20% faster.
    if sys.platform != "win32":
        sys.setdlopenflags(os.RTLD_LAZY)
    configure_streams()
    exit_code = run(sys.argv[1:])
    discard_unwritable_output()
    # Skips the garbage collector's final traversal of every object at exit.
    gc.freeze()
    sys.exit(exit_code)


def run(arguments: Sequence[str]) -> int:
    """Run the command line `arguments` and return its exit code."""
    try:
        exit_code = _dispatch_command(list(arguments) or ["--help"])
        sys.stdout.flush()
    except InputError as error:
        report_error(format_with_flags(error.message))
        return EXIT_INVALID_INPUT
    except OSError as error:
        report_error(_format_os_error(error))
        return EXIT_INVALID_INPUT
    except EOFError as error:
        report_error(f"unexpected end of file: {error}".removesuffix(": "))
        return EXIT_INVALID_INPUT
    except KeyboardInterrupt:
        report_error("interrupted")
        return EXIT_INTERRUPTED
    return exit_code


def _dispatch_command(arguments: list[str]) -> int:
    import typer

    from sfopt.cli.commands import build_typer_app
    from sfopt.solver.clock import OutOfTimeError

    command = typer.main.get_command(build_typer_app(arguments[0]))
    if os.environ.get("_SFOPT_COMPLETE"):
        command.main(arguments, prog_name="sfopt")
    try:
        # `command.main` would turn an EOFError into an abort, and any EPIPE into a silent exit 1.
        with command.make_context("sfopt", arguments) as context:
            command.invoke(context)
    except typer.Exit as exit_request:
        return exit_request.exit_code
    except OutOfTimeError:
        report_error("the time limit expired before there was a result")
        return EXIT_TIMEOUT
    except typer.TyperException as error:
        raise InputError(error.format_message()) from None
    return EXIT_SUCCESS


def _format_os_error(error: OSError) -> str:
    reason = error.strerror or str(error) or type(error).__name__
    paths = " -> ".join(str(path) for path in (error.filename, error.filename2) if path is not None)
    return f"{paths}: {reason}" if paths else reason
