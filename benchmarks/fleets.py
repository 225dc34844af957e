"""Measures the speed of the fleet searches, and their fleets against copies of one ship.

    python benchmarks/fleets.py

The baseline is the best "N copies of `best --budget B/N`" of any N. Exits 1 on a missed target.
"""

import json
import subprocess
import sys
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from statistics import fmean

from run import get_import_seconds, prepare_machine, print_rows, run_sfopt

import sfopt
from sfopt.api.battles import build_contest
from sfopt.trials.elimination import Stage
from sfopt.trials.scoreboard import Scoreboard

SEED = 2001
STRONGEST_BUDGETS = ("2.3M", "3.7M", "6.1M", "13M", "37M", "96M")
ENEMIES = (
    "2xdestroyer,3xassault-scout",
    "heavy-cruiser,2xlight-cruiser,2xfrigate",
    "strike-force-nova",
    "task-force-prenglar",
)
LARGE_ENEMY = "8xfrigate,6xdestroyer,4xlight-cruiser,12xassault-scout"
MIN_SHIP_PRICE = 270_000
BASELINE_STAGES = (Stage(24, 8), Stage(120, 3), Stage(500, 1))
BASELINE_BATTLE_COUNT = 600
BUDGET_STEP = 1.12


@dataclass(frozen=True, eq=False)
class Copies:
    side: list
    cost: Fraction


def run_json(line):
    command = [sys.executable, "-m", "sfopt", *line.split(), "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def compute_share(document):
    return (document["wins"][0] + document["draws"] / 2) / document["battles"]


def measure_copies(enemy, budget):
    """Return the share of fresh battles that the best copies of plain `best` take."""
    clock = sfopt.Clock()

    def build_copies(count):
        answer = sfopt.best({"budget": int(budget // count)})
        ships = sfopt.load(answer) * count if answer.design else []
        return Copies(ships, sum(ship.cost for ship in ships))

    fleets = clock.map_parallel(build_copies, range(1, int(budget // MIN_SHIP_PRICE) + 1))
    contest = build_contest(sfopt.book_for({}))
    board = Scoreboard(contest, sfopt.load(enemy), SEED, clock)
    (best,) = board.select_leaders([fleet for fleet in fleets if fleet.side], BASELINE_STAGES)
    return board.estimate_fresh_odds(best, BASELINE_BATTLE_COUNT).points


def find_even_budget(enemy, budget, share):
    """Return the budget at which copies take half of the battles. They take `share` at `budget`."""
    step = BUDGET_STEP if share < 0.5 else 1 / BUDGET_STEP
    while ((next_share := measure_copies(enemy, budget * step)) < 0.5) == (share < 0.5):
        budget, share = budget * step, next_share
    return budget * step ** ((0.5 - share) / (next_share - share))


def measure_strongest():
    lines = [f"best --ships any --budget {budget}" for budget in STRONGEST_BUDGETS]
    name = f"`best --ships any` at {len(lines)} budgets from 2.3M to 96M"
    yield f"{name}: the largest gap, in percent", max(100 * run_json(x)["gap"] for x in lines), 1
    yield "The slowest of them", max(run_sfopt(x).seconds for x in lines) / get_import_seconds(), 10


def measure_counters():
    """Compare with copies at the price of even odds, where a difference shows most."""
    ratios = []
    for enemy in ENEMIES:
        line = f"counter {enemy} --ships any --seed {SEED}"
        cost = run_json(f"{line} --minimize cost --wins 50")["cost"]
        copies_share = measure_copies(enemy, cost)
        share = compute_share(run_json(f"{line} --budget {cost}"))
        copies_cost = find_even_budget(enemy, cost, copies_share)
        ratios.append(cost / copies_cost)
        name = (
            f"`{enemy}`: even odds cost {cost / 1e6:.1f}M, and for copies {copies_cost / 1e6:.1f}M"
        )
        yield f"{name}. Points behind copies at the first price", 100 * (copies_share - share), 3
    yield "The price of even odds, over that for copies, mean", fmean(ratios), 0.9


def measure_counter_times():
    line = f"counter {LARGE_ENEMY} --ships any --seed {SEED} --budget"
    usage = run_sfopt(f"{line} 21M")
    yield (
        "`counter --ships any --budget 21M` against 30 ships",
        usage.seconds / get_import_seconds(),
        100,
    )
    yield "Its peak memory, in MB", usage.peak_megabytes, 300
    ratio = run_sfopt(f"{line} 210M").seconds / usage.seconds
    yield "Ten times that budget, over its time", ratio, 10
    usage = run_sfopt(f"tournament --ships any --budget 9M --seed {SEED}")
    yield "`tournament --ships any --budget 9M`", usage.seconds / get_import_seconds(), 100


def main():
    prepare_machine()
    rows = chain(measure_strongest(), measure_counter_times(), measure_counters())
    sys.exit(print_rows(rows))


if __name__ == "__main__":
    main()
