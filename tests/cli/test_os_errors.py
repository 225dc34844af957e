import errno
import io
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from sfopt import Clock
from sfopt.cli import commands, streams
from sfopt.cli.execution import run_interruptibly

requires_dev_full = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


def run_in_shell(command_line, **environment):
    return subprocess.run(
        ["sh", "-c", f'"$0" -m sfopt {command_line}', sys.executable],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )


@requires_dev_full
@pytest.mark.parametrize(
    "command_line", ["rules", "rules --json", "--help", "--version", "best --hull 1 --json"]
)
def test_full_stdout_gives_one_line_and_exit_2(command_line):
    result = run_in_shell(f"{command_line} > /dev/full")
    expected = "sfopt: standard output: No space left on device\n"
    assert (result.returncode, result.stderr) == (2, expected)


@requires_dev_full
@pytest.mark.parametrize(
    ("command_line", "expected_code"),
    [
        ("--version > /dev/full 2>&1", 2),
        ("rules --export rules.toml 2> /dev/full", 0),
        ("rules --export rules.toml >&-", 0),
        ("--no-such-option 2>&-", 2),
    ],
)
def test_unusable_stream_leaves_a_documented_exit_code(
    command_line, expected_code, working_directory
):
    result = run_in_shell(command_line)
    assert result.returncode == expected_code
    assert "Traceback" not in result.stderr and "sfopt:" not in result.stdout


@pytest.mark.parametrize(
    ("platform", "error_number", "expected"),
    [
        ("win32", errno.EINVAL, True),
        ("win32", errno.EPIPE, True),
        ("win32", errno.ENOSPC, False),
        ("linux", errno.EINVAL, False),
        ("linux", errno.EPIPE, True),
        ("linux", errno.ECONNRESET, True),
    ],
)
def test_only_a_closed_pipe_discards_output(platform, error_number, expected, monkeypatch):
    class FailingFile(io.FileIO):
        def write(self, data):
            raise OSError(error_number, os.strerror(error_number))

    class Output(streams._RedirectedOutput, FailingFile):
        pass

    with Output(os.devnull, "w") as output, monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        try:
            is_discarded = output.write(b"text") == 4
        except OSError:
            is_discarded = False
    assert is_discarded == expected


@pytest.mark.parametrize(
    ("error", "expected_code", "expected_message"),
    [
        (PermissionError(errno.EACCES, "Permission denied", "a\nb"), 2, "a b: Permission denied"),
        (OSError(errno.EXDEV, "Cross-device link", "a", None, "b"), 2, "a -> b: Cross-device link"),
        (BrokenPipeError(errno.EPIPE, "Broken pipe"), 2, "Broken pipe"),
        (ChildProcessError("cannot compile"), 2, "cannot compile"),
        (TimeoutError(), 2, "TimeoutError"),
        (EOFError("Ran out of input"), 2, "unexpected end of file: Ran out of input"),
        (EOFError(), 2, "unexpected end of file"),
        (KeyboardInterrupt(), 130, "interrupted"),
    ],
    ids=repr,
)
def test_uncaught_error_gives_one_line(error, expected_code, expected_message, sfopt, monkeypatch):
    def raise_error():
        raise error

    monkeypatch.setattr(commands, "COMMANDS", {"fail": raise_error})
    assert sfopt("fail") == (expected_code, "", f"sfopt: {expected_message}\n")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_that_kills_a_compile_worker_is_an_interrupt():
    clock = Clock()
    stop_event = threading.Event()

    def compile_engine():
        with clock.register_stop_callback(stop_event.set):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            stop_event.wait()
        raise ChildProcessError

    with pytest.raises(KeyboardInterrupt):
        run_interruptibly(compile_engine, clock)


def test_shell_completion_lists_commands(sfopt, monkeypatch, capsys):
    monkeypatch.setenv("_SFOPT_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "sfopt re")
    monkeypatch.setenv("COMP_CWORD", "1")
    with pytest.raises(SystemExit):
        sfopt("")
    assert capsys.readouterr().out.split() == ["refit", "repair"]
