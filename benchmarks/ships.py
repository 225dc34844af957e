"""Official ships and seeded random designs for the battle benchmarks."""

from random import Random

import sfopt
from sfopt.api.designs import load_search_spec
from sfopt.games.ships import build_designed_ship
from sfopt.search.optimum import find_optimum

OFFICIAL = [
    "fighter",
    "assault-scout",
    "frigate",
    "destroyer",
    "minelayer",
    "light-cruiser",
    "heavy-cruiser",
    "assault-carrier",
    "battleship",
]
BANNABLE_WEAPONS = ["AR", "AR", "LB", "LC", "T", "EB", "PB", "DC", "RB"]


def generate_varied_designs(design_count, seed):
    """Return `design_count` distinct ships of random size, speed and weapons, cheapest first."""
    rng = Random(seed)
    ships_by_design = {}
    while len(ships_by_design) < design_count:
        hull = rng.randint(2, 16)
        options = {
            "hull": hull,
            "budget": rng.randint(20, 50) * 10_000 * hull,
            "maximize": "firepower",
            "range": rng.choice([None, None, 2, 7]),
            "min": {"adf": rng.choice([1, 2, 3, 3, 4]), "mr": rng.randint(1, 4)},
            "ban": rng.sample(BANNABLE_WEAPONS, rng.randint(1, 5)),
            "require": rng.sample(["RH", "ICM=4", "MS=2", "S=2"], rng.randint(0, 2)),
            "mini": rng.randint(0, 2),
        }
        report = find_optimum(load_search_spec(sfopt.Request.read(options)), sfopt.Clock()).report
        if report and report.metrics["firepower"]:
            ships_by_design[repr(report.design)] = build_designed_ship(report, "Ship")
    return sorted(ships_by_design.values(), key=lambda ship: ship.cost)
