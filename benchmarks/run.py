"""Times sfopt against the import of CP-SAT, measured in the same run.

    python benchmarks/run.py

Each result is a ratio, so it is comparable across machines. Exits 1 if any misses its target.
Each `measure_` generator yields rows of a name, a result and the maximum acceptable result.
"""

import compileall
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import cache
from itertools import chain, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import tomli_w
from app import measure_app
from parties import generate_party
from peers import PEER_PARAMETERS, solve_with_peer
from workload import (
    generate_requests,
    generate_weighted_requests,
    iter_stat_blocks,
    iter_tight_requests,
)

import sfopt
from sfopt.api.designs import load_search_spec
from sfopt.cli.execution import EXIT_NEGATIVE_RESULT, EXIT_TIMEOUT
from sfopt.games.knight_hawks.munn import platform as platform_module
from sfopt.search import candidate
from sfopt.search.optimum import find_optimum

ROOT = Path(__file__).parent.parent
REPEAT_COUNT = 5
# A command that takes at least this long is run only once.
LONG_RUN_SECONDS = 3
UNIT_PERIOD_SECONDS = 15
# A solve that takes less is repeated, since one interruption could decide its comparison.
SHORT_SOLVE_SECONDS = 0.1
HEADLINE_COMMAND = "best --hull 8 --budget 2e6 --maximize firepower"
FIVE_SHIPS = "2xfrigate,destroyer,light-cruiser,assault-scout"
FIFTEEN_SHIPS = (
    "3xfrigate,3xdestroyer,3xlight-cruiser,2xheavy-cruiser,battleship,2xassault-scout,minelayer"
)
LARGE_BATTLE_COMMAND = f"battle {FIFTEEN_SHIPS} {FIFTEEN_SHIPS} --battles 200 --seed 1"
AMBUSH_COMMAND = (
    "fleet --faction pirate --versus frigate,2xassault-scout --scenario ambush --risk 20 --seed 1"
)
# The maximum time of each command, as a multiple of the time to import CP-SAT.
TIME_TARGETS = {
    HEADLINE_COMMAND: 0.8,
    "best --budget 3e6": 1.3,
    "audit": 1.3,
    "--help": 0.6,
    "check scenarios/designs/gullwing.toml": 0.8,
    "rules": 0.8,
    "best --rules moffett --hull 10": 2.5,
    "best --rules lane --hull 10 --budget 3e6": 2.5,
    "best --rules full-thrust --budget 30 --category standard": 2.5,
    "best --role adventurer --budget 1.9M --min passengers=12 --max crew=4": 2.5,
    "fleet --faction sathar --budget 60e6 --seed 7": 1.5,
    "best --budget 8M --maximize combat --top 10": 3,
    "best --hull 20 --budget 15M --top 50": 25,
    "frontier --maximize combat": 3,
    "best --role destroyer --budget 4M --what-if": 5,
    "best --budget 3e6 --what-if": 5,
    "battle frigate frigate --battles 10000 --seed 1": 4,
    LARGE_BATTLE_COMMAND: 15,
    AMBUSH_COMMAND: 15,
    "counter destroyer --budget 3666000 --seed 1": 10,
    "tournament --budget 3M --seed 1": 35,
}
# The number of characters, their ship, and the maximum time of `train`.
TRAINING_TARGETS = ((6, "frigate", 1.5), (30, "battleship", 10))
INFEASIBLE_COMMANDS = (
    "best --budget 3M --min combat=200",
    "best --budget 5M --min combat=100 --min adf=5 --min hp=90 --require T=8",
    "best --hull 8 --budget 2e6 --maximize firepower --min adf=3",
    "best --budget 2M --maximize firepower --min hp=120 --min mr=4",
    "best --role carrier --budget 1M",
    "best --budget 1M --min passengers=400 --min adf=3",
)
CAPPED_GOAL_COMMANDS = [
    f"best {limits} --maximize combat --max combat={cap}"
    for limits, cap in (("--hull 8", 50), ("--budget 6M", 77.7), ("--hull 20", 123.456))
]
MEGABYTE_TARGETS = {
    HEADLINE_COMMAND: 200,
    "best --hull 20 --budget 15M --top 50": 200,
    LARGE_BATTLE_COMMAND: 250,
}
# Each would run for far longer than its time limit.
TIME_LIMITED_COMMANDS = (
    "frontier --hull 10-20 --points 100",
    "fleet --versus 200xfrigate --seed 1",
)


class ResourceUsage(NamedTuple):
    seconds: float
    peak_megabytes: float


def run_python(*arguments):
    """Run one Python process with `arguments`, and return its resource usage."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, cwd=ROOT)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, EXIT_NEGATIVE_RESULT, EXIT_TIMEOUT):
        sys.exit(f"failed: {arguments}")
    units_per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return ResourceUsage(time.perf_counter() - start, usage.ru_maxrss / units_per_megabyte)


def run_sfopt(line):
    return run_python("-m", "sfopt", *line.split())


def repeat_python(*arguments, repeat_count):
    """Return the median time and the maximum peak memory of up to `repeat_count` processes."""
    usages = [run_python(*arguments)]
    if usages[0].seconds < LONG_RUN_SECONDS:
        usages += [run_python(*arguments) for _ in range(repeat_count - 1)]
    return ResourceUsage(
        statistics.median(usage.seconds for usage in usages),
        max(usage.peak_megabytes for usage in usages),
    )


@cache
def time_command(line, repeat_count=REPEAT_COUNT):
    return repeat_python("-m", "sfopt", *line.split(), repeat_count=repeat_count)


@cache
def time_import(period_index):
    return repeat_python("-c", "from ortools.sat.python import cp_model", repeat_count=3).seconds


def get_import_seconds():
    """Return a recent time to import CP-SAT, since a shared machine's speed drifts in a run."""
    return time_import(time.monotonic() // UNIT_PERIOD_SECONDS)


def compute_time_ratio(line, baseline_line):
    return time_command(line).seconds / time_command(baseline_line).seconds


def measure_commands():
    for line, target in TIME_TARGETS.items():
        usage = time_command(line)
        yield (
            f"`{line.replace(FIFTEEN_SHIPS, 'FIFTEEN')}`",
            usage.seconds / get_import_seconds(),
            target,
        )
        if line in MEGABYTE_TARGETS:
            yield "Its peak memory, in MB", usage.peak_megabytes, MEGABYTE_TARGETS[line]


def measure_training(directory):
    for character_count, ship, target in TRAINING_TARGETS:
        path = directory / f"party-{character_count}.toml"
        path.write_text(tomli_w.dumps(generate_party(character_count)))
        seconds = time_command(f"train {ship} --party {path}").seconds
        yield (
            f"`train {ship}`, for {character_count} characters",
            seconds / get_import_seconds(),
            target,
        )


def time_infeasible_requests():
    """Yield the seconds that each infeasible request of `iter_tight_requests` takes."""
    for options in iter_tight_requests():
        floors = [f"--min={name}={amount}" for name, amount in options["min"].items()]
        command = [sys.executable, "-m", "sfopt", "best", f"--budget={options['budget']}", *floors]
        start = time.perf_counter()
        if subprocess.run(command, capture_output=True).returncode == EXIT_NEGATIVE_RESULT:
            yield time.perf_counter() - start


def measure_worst_cases(directory):
    ratios = [seconds / get_import_seconds() for seconds in islice(time_infeasible_requests(), 40)]
    yield f"{len(ratios)} seeded impossible requests, median", statistics.median(ratios), 4
    yield "The slowest of them", max(ratios), 3
    for description, lines, target in (
        ("other explanations", INFEASIBLE_COMMANDS, 4),
        ("caps on the goal `combat`", CAPPED_GOAL_COMMANDS, 25),
    ):
        max_seconds = max(time_command(line, 3).seconds for line in lines)
        yield (
            f"The slowest of {len(lines)} {description}",
            max_seconds / get_import_seconds(),
            target,
        )
    path = directory / "posts.txt"
    path.write_text("\n".join(iter_stat_blocks(500)))
    usage = time_command(f"audit {path}")
    yield "`audit` of 500 stat blocks", usage.seconds / get_import_seconds(), 7
    yield "Its peak memory, in MB", usage.peak_megabytes, 200
    line = "best --hull 20 --budget 15M --top"
    yield "`--top 50`, over `--top 25`", compute_time_ratio(f"{line} 50", f"{line} 25"), 2.5


def time_uncached_call(function, *arguments):
    """Return the result and the seconds of `function`, called with no model in any cache."""
    candidate._build_cached_formulation.cache_clear()
    platform_module._build_cached_platform.cache_clear()
    start = time.perf_counter()
    result = function(*arguments)
    return result, time.perf_counter() - start


def time_solver(function, *arguments):
    """Return the result and the seconds of an uncached call: the least of three, if it is short."""
    result, seconds = time_uncached_call(function, *arguments)
    if seconds < SHORT_SOLVE_SECONDS:
        seconds = min(seconds, *(time_uncached_call(function, *arguments)[1] for _ in range(2)))
    return result, seconds


def compute_peer_ratio(options):
    """Return CP-SAT's time on `options`, over that of the faster peer that finds the same optimum.

    Each builds the same model, and proves the goal and then the cost. A peer computes in floating
    point, so one that differs is reported and left out, but one of them must agree.
    """
    spec = load_search_spec(sfopt.Request.read(options))
    # The first model on a hull size also prices its parts, which no solver should pay for.
    candidate.Candidate(spec, spec.hull)
    result, cpsat_seconds = time_solver(find_optimum, spec, sfopt.Clock())
    report = result.get_proven_report()
    optimum = report and [report.get_amount(goal.quantity) for goal in spec.goals]
    peer_times = []
    for peer in PEER_PARAMETERS:
        peer_optimum, seconds = time_solver(solve_with_peer, peer, spec)
        if peer_optimum == optimum:
            peer_times.append(seconds)
        else:
            print(f"{peer} gives {peer_optimum}, not {optimum}, for {options}", file=sys.stderr)
    assert peer_times, options
    return cpsat_seconds / min(peer_times)


def measure_against_peers():
    linear_ratios, combat_ratios = [], []
    for options in generate_requests():
        goal = options.get("maximize")
        # The objective of `durability` is rounded, so one solve by a peer would not prove it.
        if goal != "durability":
            ratios = combat_ratios if goal == "combat" else linear_ratios
            ratios.append(compute_peer_ratio(options))
    template = "{} {} requests, over the faster of SCIP and HiGHS, geometric mean"
    linear_mean, combat_mean = map(statistics.geometric_mean, (linear_ratios, combat_ratios))
    yield template.format(len(linear_ratios), "linear"), linear_mean, 0.25
    yield "The highest of those ratios", max(linear_ratios), 1
    yield template.format(len(combat_ratios), "`combat`"), combat_mean, 0.5


def measure_latencies(directory):
    """Measure the targets that are stated in seconds. `directory` is an empty engine cache."""
    os.environ["NUMBA_CACHE_DIR"] = str(directory)
    cold_seconds = run_sfopt("battle frigate frigate").seconds
    warm_seconds = run_sfopt("battle frigate frigate").seconds
    del os.environ["NUMBA_CACHE_DIR"]
    yield "Compiling the battle engine, in seconds", cold_seconds - warm_seconds, 30
    for line in TIME_LIMITED_COMMANDS:
        total_seconds = time_command(f"{line} --time-limit 2", 1).seconds
        startup_seconds = time_command(f"{line} --time-limit 0.01", 1).seconds
        overrun = total_seconds - startup_seconds - 2
        yield f"`{line} --time-limit 2`, seconds past its limit", overrun, 0.5


def measure_solves():
    """Time each request up to its checked, proven answer, in this process."""

    def solve_request(options):
        spec = load_search_spec(sfopt.Request.read(options))
        return find_optimum(spec.replace(prefers_fewest_mounts=True), sfopt.Clock())

    def time_request(options):
        result, seconds = time_uncached_call(solve_request, options)
        assert result.is_proven
        return seconds / get_import_seconds()

    sfopt.best(sfopt.Request.read({"hull": 1}))
    requests = generate_requests()
    other_ratios = [
        time_request(options) for options in requests if options.get("maximize") != "combat"
    ]
    combat_ratios = [
        time_request(options) for options in requests if options.get("maximize") == "combat"
    ]
    for ratios, kind, target in ((other_ratios, "other", 0.08), (combat_ratios, "`combat`", 0.12)):
        mean = statistics.geometric_mean(ratios)
        yield f"{len(ratios)} {kind} goals on one hull, geometric mean", mean, target
    yield "The slowest of them all", max(other_ratios + combat_ratios), 2
    ratios = [time_request(options) for options in generate_weighted_requests()]
    yield f"The slowest of {len(ratios)} weighted goals with `combat` in them", max(ratios), 3


def time_call(function, *arguments):
    """Return the result of `function`, and the seconds that it takes."""
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def measure_sessions():
    session = sfopt.start_battle(FIVE_SHIPS, FIVE_SHIPS, seed=1)
    session.suggest_order("expert")
    seconds_by_turn = Counter()
    while (decision := session.get_pending_decision()) is not None:
        order, seconds = time_call(session.suggest_order, ("expert", "standard")[decision.side])
        seconds_by_turn[decision.turn] += seconds
        session.apply_order(order)
    yield (
        "The expert's slowest turn, with five ships a side",
        max(seconds_by_turn.values()) / get_import_seconds(),
        6,
    )
    session = sfopt.start_battle(FIFTEEN_SHIPS, FIFTEEN_SHIPS, seed=1)
    apply_times, undo_times = [], []
    while not session.is_over:
        order = session.suggest_order()
        session.apply_order(order)
        undo_times.append(time_call(session.undo_order)[1])
        apply_times.append(time_call(session.apply_order, order)[1])
    for action, times in (("Applying", apply_times), ("Undoing", undo_times)):
        percentile = statistics.quantiles(times, n=100)[-1]
        yield (
            f"{action} an order, with 15 ships a side, 99th percentile",
            percentile / get_import_seconds(),
            0.05,
        )


def build_random_variant(rng, weapon, index):
    return {
        "price": int(round(weapon.price * rng.uniform(0.8, 1.5), -3)),
        "space": int(weapon.space * rng.uniform(0.8, 1.4)),
        "dice": f"{weapon.dice.number}d10+{weapon.dice.plus + rng.randint(0, 2)}",
    }


def build_dominated_variant(rng, weapon, index):
    return {"price": weapon.price + 1000 * index, "space": int(weapon.space) + index}


def build_tradeoff_variant(rng, weapon, index):
    """Return the hard case: a copy of `weapon` that costs slightly more and is slightly smaller."""
    return {
        "price": weapon.price * (100 + 7 * index) // 100,
        "space": float(weapon.space) - index / 2,
    }


def measure_large_catalogs(directory):
    """Time the headline command with nine variants of each weapon. A timeout misses the target."""
    weapons = sfopt.book_for(sfopt.Request()).catalog.weapons
    baseline_seconds = time_command(HEADLINE_COMMAND).seconds
    path = directory / "large.toml"
    for label, build_variant in (
        ("varied", build_random_variant),
        ("dearer", build_dominated_variant),
        ("traded", build_tradeoff_variant),
    ):
        rng = Random(1)
        variants = {
            f"{code}{index}": {"like": code} | build_variant(rng, weapon, index)
            for code, weapon in weapons.items()
            for index in range(1, 10)
        }
        path.write_text(tomli_w.dumps({"weapons": variants}))
        time_limit = 12 * baseline_seconds
        usage = run_sfopt(f"{HEADLINE_COMMAND} --house-rules {path} --time-limit {time_limit:.1f}")
        ratio = usage.seconds / baseline_seconds
        yield f"Ten times the weapons, {label}, over the headline", ratio, 10
        yield "Its peak memory, in MB", usage.peak_megabytes, 500


def time_long_stat_block(path, scale):
    """Return the seconds to load a stat block whose length is proportional to `scale`."""
    notes = "word (a note), 12 x " * (2400 * scale)
    weapons = "LB x0, " * (5000 * scale)
    path.write_text(f"Notes: {notes}\nHP 9\nWeapons: {weapons}")
    start = time.perf_counter()
    sfopt.load([str(path)])
    return time.perf_counter() - start


def measure_scaling(directory):
    """Measure how time and memory grow with the size of the input."""
    line = "fleet --faction sathar --seed 7 --budget"
    yield "A 600M fleet, over a 60M one", compute_time_ratio(f"{line} 600e6", f"{line} 60e6"), 2

    small = run_sfopt("battle frigate frigate --battles 10000")
    large = run_sfopt("battle frigate frigate --battles 100000")
    yield "100,000 duels, over 10,000", large.seconds / small.seconds, 10
    yield "Their peak memory, over that of 10,000", large.peak_megabytes / small.peak_megabytes, 1.2

    short_seconds = time_long_stat_block(directory / "post.txt", 1)
    long_seconds = time_long_stat_block(directory / "post.txt", 4)
    yield "Reading a post four times as long", long_seconds / short_seconds, 5


def prepare_machine():
    """Compile the bytecode and the engine, and describe the machine."""
    # Compile as pip does on installation, in case this shell disables the bytecode cache.
    compileall.compile_dir(Path(sfopt.__file__).parent, quiet=1)
    # The first battle may compile the engine, which is measured separately.
    time_command("battle frigate frigate --battles 1", 1)
    machine = f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
    print(f"Importing CP-SAT took {get_import_seconds():.2f} s at the start, on {machine}.\n")


def print_rows(rows):
    """Print `rows` as a Markdown table, and return whether any misses its target."""
    print("| Measure | Result | Target |\n|---|---|---|")
    has_missed_target = False
    for name, result, target in rows:
        result_text = f"{result:.3g}"
        if result > target:
            has_missed_target = True
            result_text += " (missed)"
        print(f"| {name} | {result_text} | {target} |", flush=True)
    return has_missed_target


def main():
    prepare_machine()
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        rows = chain(
            measure_commands(),
            measure_training(directory),
            measure_worst_cases(directory),
            measure_large_catalogs(directory),
            measure_scaling(directory),
            measure_latencies(directory),
            measure_solves(),
            measure_sessions(),
            measure_against_peers(),
            measure_app(get_import_seconds, str(directory / "hangar")),
        )
        sys.exit(print_rows(rows))


if __name__ == "__main__":
    main()
