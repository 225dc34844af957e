import gc
import json
import shlex
import shutil
import signal
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from typing import NamedTuple

import pytest
from hypothesis import Phase, settings

from sfopt.battles.compiling import (
    compute_cache_key,
    load_artifacts,
    start_loading,
    wait_for_engine,
)
from sfopt.cli import run
from sfopt.solver.clock import Clock
from sfopt.trials import tournament
from sfopt.trials.elimination import Stage

ROOT = Path(__file__).parent.parent

# Shrinking a failed example of a whole ship takes minutes, so that phase is disabled.
PHASES = (Phase.explicit, Phase.generate)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, phases=PHASES)
settings.load_profile("seeded")


def is_controller(config):
    return not hasattr(config, "workerinput")


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    # A shell's background job inherits an ignored SIGINT, which would hang the Ctrl-C tests.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if is_controller(session.config):
        start_loading()
        if session.config.getoption("numprocesses", None):
            # Otherwise each worker that needs the expert would compile it, and wait meanwhile.
            Thread(target=load_artifacts, args=[["expert"], compute_cache_key()]).start()


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session):
    """Start no test until the engine, which compiles while tests are collected, is cached.

    The cache is beside the source, so every subprocess finds it, whatever its home directory.
    """
    if is_controller(session.config) and not session.config.option.collectonly:
        wait_for_engine(Clock())
    # At the default threshold, the collector repeatedly traverses the rule data and every design.
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(scope="session", autouse=True)
def loaded_engine():
    """Load the cached engine first, so that no test's clock runs while it waits for it."""
    wait_for_engine(Clock())


@pytest.fixture
def small_trials(monkeypatch):
    """Shrink `counter` and `tournament`, for tests that do not judge how strong the result is."""
    stages = (Stage(16, 4), Stage(60, 3))
    schedule = tournament.SCHEDULE._replace(
        stages=stages, battles_per_pair=40, final_battles_per_pair=100
    )
    sizes = {
        "counter.PROPOSALS_PER_ROUND": 4,
        "counter.ELIMINATION_STAGES": stages,
        "counter.FINAL_STAGES": (Stage(100, 1),),
        "tournament.CHALLENGERS_PER_ROUND": 10,
        "tournament.SCHEDULE": schedule._replace(max_stalled_round_count=2),
        "fleet_proposals.LADDER_SIZE": 4,
        "fleet_proposals.STYLE_LADDER_SIZE": 1,
        "fleet_counter.ROUND_COUNT": 2,
        "fleet_counter.VARIANTS_PER_ROUND": 2,
        "fleet_counter.ELIMINATION_STAGES": (Stage(8, 4), Stage(30, 2)),
        "fleet_counter.FINAL_STAGES": (Stage(60, 1),),
        "fleet_counter.BUDGET_BATTLE_COUNT": 30,
        "fleet_counter.CONFIRMATION_BATTLE_COUNTS": (150,),
        "fleet_counter.FRESH_BATTLE_COUNT": 200,
        "fleet_tournament.VARIANTS_PER_ROUND": 2,
        "fleet_tournament.SCHEDULE": schedule._replace(max_round_count=2, max_pool_size=4),
    }
    for name, value in sizes.items():
        monkeypatch.setattr(f"sfopt.trials.{name}", value)


@pytest.fixture
def minimal_trials(small_trials, monkeypatch, tmp_path_factory):
    """Shrink the searches further, to one style and few rounds, for tests of their interfaces."""
    styles_path = tmp_path_factory.mktemp("styles") / "styles.toml"
    styles_path.write_text("[batteries]\ncannon = 0.8")
    sizes = {
        "proposals.STYLES_PATH": styles_path,
        "counter.ROUND_COUNT": 1,
        "tournament.CHALLENGERS_PER_ROUND": 3,
        "tournament.SCHEDULE": tournament.SCHEDULE._replace(max_stalled_round_count=1),
        "fleet_counter.HANDLING_LADDER_SIZE": 2,
    }
    for name, value in sizes.items():
        monkeypatch.setattr(f"sfopt.trials.{name}", value)


@contextmanager
def shrink_encounter_search():
    """Calibrate encounters with few battles, and accept the first fleet that passes screening."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sfopt.trials.encounter.SCREENING_BATTLE_COUNT", 20)
        patch.setattr("sfopt.trials.encounter.TRIAL_BATTLE_COUNT", 40)
        patch.setattr("sfopt.trials.encounter.FINAL_BATTLE_COUNT", 100)
        patch.setattr("sfopt.trials.encounter.SCREENING_TOLERANCE", 0.2)
        patch.setattr("sfopt.trials.encounter.CONVERGENCE_TOLERANCE", 0.2)
        yield


@pytest.fixture
def small_encounters():
    """Shrink encounter calibration, for tests that do not judge how near the target it gets."""
    with shrink_encounter_search():
        yield


@pytest.fixture
def coarse_odds(monkeypatch):
    """Widen the default margin of the odds, so that the first batch of battles reaches it."""
    monkeypatch.setattr("sfopt.battles.battlefield.TARGET_MARGIN", 0.1)


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        """The output with its line wrapping undone."""
        return " ".join(self.out.split())


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """A temporary working directory that contains a copy of the bundled scenarios."""
    shutil.copytree(ROOT / "scenarios", tmp_path / "scenarios")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def sfopt(working_directory, capsys, monkeypatch):
    """A function that runs a command line in this process and returns its `Result`."""
    monkeypatch.setenv("COLUMNS", "80")

    def run_command(line):
        code = run(shlex.split(line, comments=True))
        return Result(code, *capsys.readouterr())

    return run_command
