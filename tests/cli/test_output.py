import io
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from sfopt.cli.execution import run_interruptibly
from sfopt.search import best as best_module
from sfopt.solver.clock import Clock

HEADLINE_COMMAND = "best --hull 8 --budget 2e6 --maximize firepower"


def run_python(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, env=os.environ | environment, check=False)


def test_headline_output_is_ordered_and_fits_80_columns(sfopt):
    result = sfopt(HEADLINE_COMMAND)
    expected_fragments = [
        "HP 40 ADF 1 MR 3 DCR 44",
        "8 AR (x32)",
        "~1,999,000",
        "63% of the cost",
        "firepower 100.79",
        "Proven optimal",
    ]
    indices = [result.out.index(fragment) for fragment in expected_fragments]
    assert indices == sorted(indices)
    assert max(map(len, result.out.splitlines())) <= 80
    for advice in (
        "ion engines: ADF 1",
        "no defenses",
        "budget spent",
        "--min adf=3",
        "--ban AR",
        "--role warship",
    ):
        assert advice in result.text


def test_maximizing_cargo_selects_and_reports_cargo_hull(sfopt):
    result = sfopt("best --hull 6 --budget 1M --maximize cargo")
    assert "cargo hull" in result.text.split("Proven")[1]


def test_timeout_without_design_exits_3(sfopt):
    result = sfopt("best --budget 5M --time-limit 0 --json")
    assert (result.code, result.json["status"], result.json["designs"]) == (3, "unknown", [])


def test_check_lists_violations_of_illegal_design(sfopt):
    Path("bad.toml").write_text('hull = 3\narmor = 5\nweapons = ["LC", "LB"]')
    result = sfopt("check bad.toml")
    assert result.code == 1
    assert "65 of 40" in result.text and "5 of 3" in result.text


def test_audit_reads_stat_block_from_standard_input(sfopt, monkeypatch):
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(b"HP 15 DCR 29\nWeapons: LB, 4 AR"))
    )
    (ship,) = sfopt("audit - --json").json["ships"]
    assert ship["printed"] == {
        "hull": None,
        "hp": 15,
        "adf": None,
        "mr": None,
        "dcr": 29,
        "fit": {"LB": 1, "AR": 4},
    }
    assert ship["hull"] == 3


def test_stat_block_scores_match_its_design(sfopt):
    (design,) = sfopt("best --hull 12 --budget 5M --maximize combat --json").json["designs"]
    Path("post.txt").write_text(design["stat_block"])
    (printed,) = sfopt("compare post.txt --json").json["designs"]
    assert printed["metrics"].items() <= design["metrics"].items()


def test_default_audit_ends_with_sensitivity_hint(sfopt):
    assert "--sensitivity" in sfopt("audit").out.splitlines()[-1]


def test_markup_in_name_is_printed_literally(sfopt):
    name = "[bold]x[/bold] :rocket: [/]"
    sfopt(f"best --hull 1 --name '{name}' --save ship.toml")
    for command_line in (
        "check ship.toml",
        "compare ship.toml",
        "battle ship.toml fighter --battles 9 --log",
        "crew ship.toml",
    ):
        assert name in sfopt(command_line).text


@pytest.mark.parametrize(
    "command_line", [HEADLINE_COMMAND + " --top 3", "audit --faction sathar", "rules"]
)
def test_narrow_terminal_does_not_split_numbers(command_line, sfopt, monkeypatch):
    wide = sfopt(command_line)
    monkeypatch.setenv("COLUMNS", "36")
    narrow = {word.strip(";:") for word in sfopt(command_line).out.split()}
    numbers = {word.strip(";:") for word in wide.out.split() if ",000" in word}
    assert numbers and numbers <= narrow


def test_redirected_output_is_utf_8_under_windows_code_page(working_directory):
    Path("ship.toml").write_text('hull = 3\nname = "Zoé 船"\nweapons = ["LB"]', encoding="utf-8")
    result = run_python(
        "-m", "sfopt", "compare", "ship.toml", "frigate", PYTHONIOENCODING="cp1252", NO_COLOR="1"
    )
    assert (result.returncode, result.stderr) == (0, b"")
    assert "Zoé 船" in result.stdout.decode("utf-8")
    assert b"\x1b" not in result.stdout


@pytest.mark.parametrize(
    ("command_line", "expected_code"),
    [
        ("rules --origins", 0),
        ("best --hull 3", 0),
        ("--help", 0),
        ("best --hull 3 --budget 1 --json", 1),
    ],
)
def test_closed_pipe_does_not_change_exit_code(command_line, expected_code):
    command = [sys.executable, "-m", "sfopt", *command_line.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", expected_code)


@pytest.mark.parametrize("command", ["", "best", "fleet", "audit", "rules", "battle", "sheet"])
def test_help_shows_no_type_for_flags(command, sfopt):
    assert "bool" not in sfopt(f"{command} --help").out


def test_unknown_role_error_lists_all_roles(sfopt):
    assert all(role in sfopt("best --role zzzz").err for role in ("adventurer", "warship"))


@pytest.mark.parametrize("command", ["compare", "battle --battles 9"])
def test_illegal_design_warning_appears_in_compare_and_battle(command, sfopt):
    Path("bad.toml").write_text('hull = 3\nweapons = ["LC"]')
    assert "bad is not a legal design" in sfopt(f"{command} bad.toml frigate").text


@pytest.mark.parametrize("goal", ["firepower", "combat", "durability"])
def test_displayed_score_is_feasible_as_floor(goal, sfopt):
    command_line = "best --hull 6 --budget 3M"
    displayed = (
        sfopt(f"{command_line} --maximize {goal}").text.split(f"optimal: {goal} ")[1].split()[0]
    )
    exact = sfopt(f"{command_line} --maximize {goal} --json").json["designs"][0]["metrics"][goal]
    for figure in (displayed, exact):
        assert sfopt(f"{command_line} --minimize cost --min {goal}={figure}").code == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_before_picked_design_prints_partial_result(sfopt, monkeypatch):
    main_thread_id = threading.main_thread().ident
    find_runners_up = best_module.find_runners_up

    def find_after_interrupt(best, design_count):
        signal.pthread_kill(main_thread_id, signal.SIGINT)
        while not best.search.clock.is_stopped:
            threading.Event().wait(0.01)
        return find_runners_up(best, design_count)

    monkeypatch.setattr(best_module, "find_runners_up", find_after_interrupt)
    result = sfopt("best --hull 5 --budget 3M --top 50 --pick 30 --save kept.toml")
    assert (result.code, Path("kept.toml").exists()) == (130, False)
    assert "Weapons:" in result.out and "before design 30" in result.err


def test_late_save_failure_still_prints_answer(sfopt, monkeypatch):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    result = sfopt("best --hull 1 --save ship.toml")
    assert result.code == 2
    assert "Proven optimal" in result.out and "No space left" in result.err


@pytest.mark.parametrize(
    "command_line", ["--help", "rules", "check scenarios/designs/gullwing.toml"]
)
def test_non_solving_command_does_not_import_solver(command_line, working_directory):
    result = run_python("-X", "importtime", "-m", "sfopt", *command_line.split())
    assert result.returncode == 0
    assert b"sfopt.cli" in result.stderr
    assert b"ortools" not in result.stderr and b"numpy" not in result.stderr


def test_result_is_independent_of_hash_seed():
    arguments = ["-m", "sfopt", "best", "--hull", "4-6", "--budget", "2.2M", "--top", "2", "--json"]
    first_output, second_output = (
        run_python(*arguments, PYTHONHASHSEED=seed).stdout for seed in "12"
    )
    assert first_output and first_output == second_output


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_clock_and_returns_result():
    clock = Clock()
    main_thread_id = threading.main_thread().ident

    def wait_for_stop():
        threading.Timer(0.2, signal.pthread_kill, (main_thread_id, signal.SIGINT)).start()
        while clock.get_remaining_seconds():
            threading.Event().wait(0.01)
        return "best so far"

    assert run_interruptibly(wait_for_stop, clock) == "best so far"
    assert clock.is_stopped
