"""Seeded requests over the whole catalog of every rule system."""

from functools import cache
from random import Random

from sfopt import Clock, Request
from sfopt.api.designs import load_search_spec
from sfopt.search.optimum import find_optimum

KNIGHT_HAWKS_GOALS = ["firepower", "combat", "durability", "denial", "hp", "adf"]


def generate_munn_options(rng, hull):
    rulings = [
        {},
        {},
        {"ammo-space": "lane"},
        {"mount-limit": "none"},
        {"missing-engines": "loss"},
        {"low-thrust-adf": "open"},
    ]
    return {
        "budget": rng.randint(15, 60) * 10_000 * hull,
        "rulings": rng.choice(rulings),
        "mini": rng.choice([None, 0, 1]),
        "stealth": rng.choice([None, None, None, "radar"]),
        "markup": rng.choice([None, None, 12.5]),
        "against": rng.choice([None, None, "battleship"]),
        "carry": rng.choice([None, None, None, "1x2"]),
    }


def generate_moffett_options(rng, hull):
    return {"budget": rng.randint(3, 9) * hull, "atmospheric": rng.choice([None, None, True])}


def generate_lane_options(rng, hull):
    return {
        "budget": rng.randint(15, 50) * 10_000 * hull,
        "hull-type": rng.choice([None, "civilian"]),
        "rulings": rng.choice([{}, {"overload": "yes"}]),
    }


def generate_knight_hawks_options(rng, rules, hull):
    floors = {
        "adf": rng.randint(2, 4),
        "mr": rng.randint(2, 4),
        "hp": rng.randint(4, 9) * hull,
        "firepower": rng.randint(1, 9) * hull,
    }
    parts = {"T": rng.randint(1, 9), "LB": rng.randint(1, 3), "ES": 1, "ICM": 6, "MS": 2}
    generate_system_options = {
        "munn": generate_munn_options,
        "moffett": generate_moffett_options,
        "lane": generate_lane_options,
    }[rules]
    return generate_system_options(rng, hull) | {
        "maximize": rng.choice(KNIGHT_HAWKS_GOALS),
        "min": dict(rng.sample(list(floors.items()), rng.randint(0, 2))),
        "require": dict(rng.sample(list(parts.items()), rng.randint(0, 2))),
        "ban": rng.sample(["AR", "LC", "RH"], rng.randint(0, 1)),
    }


def generate_full_thrust_options(rng, hull):
    category = rng.choice(["agile", "standard", "long-range"])
    floors = {
        "cargo": rng.randint(1, 4),
        "arcs": 3,
        "anti-fighter": 1,
        "move" if category == "agile" else "thrust": 30 if category == "agile" else 6,
    }
    return {
        "category": category,
        "budget": rng.randint(2, 7) * hull,
        "maximize": "firepower",
        "range": rng.choice([None, 10]),
        "min": dict(rng.sample(list(floors.items()), rng.randint(0, 3))),
    }


def generate_requests(rules, count):
    """Yield `count` random requests under `rules`, seeded by the name of the rule system."""
    rng = Random(rules)
    for _ in range(count):
        if rules == "full-thrust":
            hull = rng.randint(1, 9)
            options = generate_full_thrust_options(rng, hull)
        else:
            hull = rng.randint(1, 14)
            options = generate_knight_hawks_options(rng, rules, hull)
        yield Request.read({"rules": rules, "hull": hull} | options)


@cache
def solve_random_request(rules, index):
    """Return the optimum of request `index` of `generate_requests`, or None if it is infeasible."""
    *_, request = generate_requests(rules, index + 1)
    return find_optimum(load_search_spec(request), Clock()).report


def list_optimal_designs(rules, request_count):
    """Return the optimum of each feasible one of the first `request_count` random requests."""
    designs = (solve_random_request(rules, index) for index in range(request_count))
    return list(filter(None, designs))
