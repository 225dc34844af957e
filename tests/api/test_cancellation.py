"""A stop or a time limit ends every call. benchmarks/ measures the latency."""

import subprocess
import sys
from itertools import count
from types import SimpleNamespace

import pytest

import sfopt
from sfopt import Clock, FleetRequest, OutOfTimeError, Request

LARGE_REQUEST = {"hull": "10-20", "budget": "15M"}
# Each call polls its clock more often than this before it could finish.
POLL_COUNT = 40
CALLS = {
    "best": lambda clock, **options: sfopt.best(
        Request.read(LARGE_REQUEST | options), top=50, clock=clock
    ),
    "frontier": lambda clock, **options: sfopt.frontier(
        Request.read(LARGE_REQUEST | options), points=200, clock=clock
    ),
    "audit": lambda clock, **options: sfopt.audit(
        "2000xbattleship", Request.read(options), clock=clock
    ),
    "battle": lambda clock, **options: sfopt.battle(
        "frigate", "frigate", Request.read(options), battles=10**6, clock=clock
    ),
    "counter": lambda clock, **options: sfopt.counter(
        "4xfrigate", Request.read(LARGE_REQUEST | options), battles=10**6, clock=clock
    ),
    "tournament": lambda clock, **options: sfopt.tournament(
        Request.read(LARGE_REQUEST | options), clock=clock
    ),
    "muster": lambda clock, **options: sfopt.muster(
        FleetRequest.read({"versus": "200xfrigate"} | options), clock=clock
    ),
}


@pytest.fixture(autouse=True)
def shorten_poll_interval(monkeypatch):
    """Poll the clock about once a battle, so that few battles run before `POLL_COUNT` polls."""
    monkeypatch.setattr("sfopt.battles.runner.ORDERS_PER_CLOCK_CHECK", 100)


class SelfStoppingClock(Clock):
    """A clock that stops itself once, on poll number `poll_count`."""

    def __init__(self, poll_count):
        super().__init__()
        self.remaining_polls = count(poll_count - 1, -1)

    def get_remaining_seconds(self):
        if next(self.remaining_polls) == 0:
            self.stop()
        return super().get_remaining_seconds()


def is_partial(result):
    if isinstance(result, sfopt.Battle):
        return result.odds.battles < 10**6
    if isinstance(result, sfopt.Counter):
        return not result.odds or result.odds.battles < 10**6
    if isinstance(result, sfopt.Fleet):
        return result.matchup is None and any("stopped" in note for note in result.notes)
    if isinstance(result, sfopt.Tournament):
        return not result.is_settled
    return getattr(result, "answer", result).status in ("feasible", "unknown")


def is_interrupted(call):
    try:
        return is_partial(call())
    except OutOfTimeError:
        return True


@pytest.mark.parametrize("name", CALLS)
def test_single_stop_ends_call(name):
    clock = SelfStoppingClock(POLL_COUNT)
    assert is_interrupted(lambda: CALLS[name](clock))
    assert clock.is_stopped


@pytest.mark.parametrize("name", CALLS)
def test_request_time_limit_ends_call_without_expiring_caller_clock(name, monkeypatch):
    # Each poll advances a fake time by a minute, so the limit is reached at a fixed point.
    monkeypatch.setattr("sfopt.solver.clock.time", SimpleNamespace(monotonic=count(0, 60).__next__))
    clock = Clock()
    assert is_interrupted(lambda: CALLS[name](clock, time_limit=60 * POLL_COUNT))
    assert sfopt.best(Request.read({"hull": 1}), clock=clock).status == "optimal"


def test_stopped_simulation_keeps_completed_battles():
    clock = SelfStoppingClock(POLL_COUNT)
    odds = sfopt.battle("frigate", "destroyer", battles=10**6, seed=1, clock=clock).odds
    assert 0 < sum(odds.wins) <= odds.battles < 10**6


def test_stop_callback_runs_immediately_on_stopped_clock():
    clock = Clock()
    callback_calls = []
    clock.stop()
    with clock.register_stop_callback(lambda: callback_calls.append("stopped")):
        assert callback_calls == ["stopped"]


def test_concurrent_first_calls_match_sequential_results():
    program = """
from concurrent.futures import ThreadPoolExecutor
import sys, sfopt
sys.setswitchinterval(1e-5)
def get_cost(rules):
    return sfopt.best(sfopt.Request.read({"hull": 2, "rules": rules})).design.metrics["cost"]
systems = ["munn", "lane", "moffett", "full-thrust"] * 3
assert list(ThreadPoolExecutor(12).map(get_cost, systems)) == list(map(get_cost, systems))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (result.returncode, result.stderr) == (0, b"")
