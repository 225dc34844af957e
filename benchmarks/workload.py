"""Seeded workloads that cover every hull size and goal, with tight and loose budgets."""

from random import Random

HULL_SIZES = range(1, 21)
# Firepower is repeated so that it is sampled more often.
LINEAR_GOALS = [
    *["firepower"] * 4,
    "denial",
    "durability",
    "hp",
    "armor",
    "adf",
    "mr",
    "agility",
    "cargo",
]
# The budget as a multiple of the base cost, or None for no budget.
BUDGET_FACTORS = [0.7, 0.9, 1.1, 1.3, 1.6, 2, 3, None]
FLOOR_RANGES_PER_MILLION = {"combat": (28, 60), "firepower": (20, 70), "durability": (30, 90)}


def estimate_base_cost(hull):
    """Return the approximate cost of hull size `hull` with its atomic engines."""
    engine_cost = 250_000 * (1 + hull // 3) if hull < 5 else 150_000 * hull + 450_000
    if hull >= 15:
        engine_cost *= 2
    return 50_000 * hull + engine_cost


def generate_request(rng, hull, goal):
    """Return random request options that maximize `goal` on `hull`."""
    options = {"hull": hull, "maximize": goal}
    budget_factor = rng.choice(BUDGET_FACTORS)
    if budget_factor is not None:
        options["budget"] = round(estimate_base_cost(hull) * budget_factor + 150_000, -4)
    if rng.random() < 0.4 and (budget_factor is None or budget_factor > 1):
        options["min"] = {"adf": "table", "mr": "table"}
    if rng.random() < 0.25:
        options["ban"] = ["AR"]
    if rng.random() < 0.25:
        options["mini"] = rng.randint(0, 2)
    return options


def generate_requests():
    """Return six requests for each hull size: three linear goals, two `combat`, and one `cost`."""
    rng = Random(1982)
    requests = []
    for hull in HULL_SIZES:
        goals = [*rng.sample(LINEAR_GOALS, 3), "combat", "combat"]
        requests += [generate_request(rng, hull, goal) for goal in goals]
        floors = {"firepower": rng.randint(4, 16) * hull, "adf": rng.randint(1, 2)}
        requests.append({"hull": hull, "minimize": "cost", "min": floors})
    return requests


def generate_weighted_requests():
    """Return two requests for each hull size, whose goal is `combat` plus another metric."""
    rng = Random(1983)
    terms = ("firepower", "durability", "hp", "10*adf", "5*cargo")
    return [
        generate_request(rng, hull, f"combat+{rng.choice(terms)}") for hull in [*HULL_SIZES] * 2
    ]


def iter_tight_requests():
    """Yield endless requests with a budget and up to four high floors. Many are infeasible."""
    rng = Random(1984)
    while True:
        millions = rng.choice([1, 1.5, 2, 3, 4, 6, 8, 12])
        floors = {
            name: round(millions * rng.uniform(low, high))
            for name, (low, high) in FLOOR_RANGES_PER_MILLION.items()
        }
        floors |= {"adf": rng.randint(3, 6), "mr": rng.randint(3, 6), "hp": round(35 * millions)}
        floors |= {"cargo": rng.randint(5, 25), "passengers": rng.randint(20, 300)}
        names = rng.sample(list(floors), rng.randint(1, 3))
        if rng.randint(0, 1):
            names.append("combat")
        yield {"budget": f"{millions}M", "min": {name: floors[name] for name in names}}


def iter_stat_blocks(ship_count):
    """Yield `ship_count` plausible stat blocks, some of which cannot be built."""
    rng = Random(1)
    for index in range(ship_count):
        hull = rng.randint(3, 16)
        available_weapons = ["LC", "RB (x4)", "T (x2)", "EB", "PB"][: 2 + hull // 3]
        extra_weapons = rng.sample(available_weapons, rng.randint(0, 2))
        hp = 5 * hull + rng.choice([0, 0, 5, 10])
        adf = rng.randint(2, 4)
        mr = rng.randint(2, 3)
        weapons = ", ".join([f"LB (x{rng.randint(1, 3)})", *extra_weapons])
        defenses = rng.choice(["RH", "RH, MS (x2)", "RH, ICM (x4)"])
        yield (
            f"Ship {index}\nHS {hull} HP {hp} ADF {adf} MR {mr}\n"
            f"Weapons: {weapons}\nDefenses: {defenses}\n"
        )
