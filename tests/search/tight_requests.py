"""Seeded requests that combine roles, outfit, options and pins under tight limits."""

from functools import cache
from random import Random

from sfopt import Request, best
from sfopt.common.resources import list_scenario_files

CREDIT_SYSTEMS = ("munn", "lane")
OUTFIT_ROLES = ("liner", "explorer", "miner", "yacht")
HOLD_ROLES = ("freighter", "armed-merchant")
START_REQUESTS = {
    "munn": [
        {"hull": 5, "budget": "2.5M", "role": "escort"},
        {"hull": 6, "budget": "2.5M", "role": "liner"},
        {"hull": 4, "budget": "1.8M", "maximize": "firepower", "carry": "1x1", "stealth": "radar"},
    ],
    "lane": [
        {"hull": 6, "budget": "2.5M"},
        {"hull": 5, "budget": "2M", "maximize": "firepower", "min": {"passengers": 20}},
        {"hull": 3, "budget": "1M", "hull-type": "station"},
    ],
    "moffett": [{"hull": 4, "atmospheric": True}, {"hull": 9, "carry": "1x2"}],
    "full-thrust": [
        {"hull": 2, "budget": 12},
        {"hull": 6, "budget": 30, "category": "standard"},
        {"hull": 8, "budget": 40, "category": "long-range"},
    ],
}


@cache
def get_start_design(rules, index):
    return best(Request.read({"rules": rules} | START_REQUESTS[rules][index])).design


def sample_items(rng, table, max_count):
    return dict(rng.sample(list(table.items()), rng.randint(0, max_count)))


def sample_value(rng, probability, *values):
    return rng.choice(values) if rng.random() < probability else None


def generate_system_options(rng, rules):
    if rules == "moffett":
        return {"atmospheric": sample_value(rng, 0.3, True)}
    shared = {
        "engine": sample_value(rng, 0.2, "atomic", "ion", "chemical"),
        "markup": sample_value(rng, 0.1, 12.5, 50),
    }
    if rules == "lane" and rng.random() < 0.2:
        return {
            "hull-type": "station",
            "hull": rng.randint(1, 6),
            "space": sample_value(rng, 0.3, 40, 200),
            "hp": sample_value(rng, 0.3, 15, 90),
            "joined": sample_value(rng, 0.2, 2, 3),
        }
    if rules == "lane":
        return shared | {"hull-type": sample_value(rng, 0.3, "military", "civilian", "noncombat")}
    return shared | {
        "hull-type": sample_value(rng, 0.2, "military", "cargo"),
        "mini": sample_value(rng, 0.3, 0, 1),
        "stealth": sample_value(rng, 0.1, "radar"),
        "extra-engine": None if shared["engine"] else sample_value(rng, 0.05, "ion=1"),
    }


def generate_ship_options(rng, rules, hull):
    floors = {"adf": rng.randint(1, 6), "mr": rng.randint(1, 5), "hp": rng.randint(3, 9) * hull}
    floors |= {"firepower": rng.randint(1, 9) * hull, "crew": rng.randint(2, 6)}
    caps = {"LB": rng.randint(0, 2), "crew": rng.randint(1, 4), "hp": 4 * hull, "adf": 2}
    parts = {"T": rng.randint(1, 9), "LB": rng.randint(1, 4), "ES": 1, "ICM": 6, "DC": 1}
    bans = ["AR", "LB", "RH"]
    goals = ["firepower", "durability", "hp", "agility"]
    excluded_roles = (*OUTFIT_ROLES, *HOLD_ROLES)
    budget = rng.randint(1, 7) * hull
    if rules in CREDIT_SYSTEMS:
        floors |= {"passengers": rng.choice([1, 4, 30, 300]), "first-class": rng.choice([2, 12])}
        floors |= {"cargo": rng.randint(1, 9), "escape-seats": rng.choice([2, 50])}
        caps |= {"lifeboat": 1, "cargo": 1, "passengers": 10}
        parts |= {"lifeboat": rng.randint(1, 3), "laboratory": 2, "berth": 30, "alarm": 3}
        bans += ["lifeboat", "storage-berth"]
        goals += ["passengers", "passengers", "first-class", "cargo", "passengers+hp"]
        excluded_roles = ()
        budget = rng.randint(9, 40) * 10_000 * hull
    roles = [role for role in list_scenario_files("roles") if role not in excluded_roles]
    goal = {"role": rng.choice(roles)} if rng.random() < 0.4 else {"maximize": rng.choice(goals)}
    system_options = generate_system_options(rng, rules)
    if system_options.get("hull-type") == "station":
        goal = {"maximize": rng.choice(goals)}
    return {
        **goal,
        "budget": budget,
        "min": sample_items(rng, floors, 2),
        "max": sample_items(rng, caps, 1),
        "require": sample_items(rng, parts, 2),
        "ban": rng.sample(bans, rng.randint(0, 1)),
        "ban-above": sample_value(rng, 0.1, {"T": 2}, {"LB": 3}) or {},
        "carry": sample_value(rng, 0.1, "1x2", "3x4"),
        **system_options,
    }


def generate_craft_options(rng, hull):
    floors = {"cargo": rng.randint(1, 6), "arcs": 3, "anti-fighter": 1, "move": 30, "thrust": 6}
    return {
        "category": sample_value(rng, 0.6, "agile", "standard", "long-range"),
        "budget": rng.randint(1, 6) * hull,
        "min": sample_items(rng, floors | {"hp": rng.randint(1, 4), "firepower": hull}, 3),
        "max": sample_items(rng, {"cef": 2, "thrust": 2, "attack": 0}, 1),
    }


def generate_tight_request(rules, seed):
    """Return a request under `rules`. One in three pins parts of an existing design."""
    rng = Random(f"{rules} {seed}")
    hull = rng.randint(1, 9)
    is_craft = rules == "full-thrust"
    options = (
        generate_craft_options(rng, hull) if is_craft else generate_ship_options(rng, rules, hull)
    )
    options = {"rules": rules, "hull": rng.choice([hull, hull, f"{hull}-9", None])} | options
    if rng.random() < 1 / 3:
        start = get_start_design(rules, rng.randrange(len(START_REQUESTS[rules])))
        pins = [name for name, pin in start.rulebook.build_pins(start).items() if not pin.is_empty]
        keep = rng.choice([[], rng.sample(["hull", *pins], 3)])
        limits = ("rules", "budget", "maximize", "min", "max", "require", "ban")
        options = {key: options[key] for key in limits if key in options}
        options |= {"start": start, "keep": keep}
    return Request.read(options)


def generate_tight_refit(rules, seed):
    """Return a design under `rules` and a request to refit it."""
    rng = Random(f"refit {rules} {seed}")
    start = get_start_design(rules, rng.randrange(len(START_REQUESTS[rules])))
    options = generate_ship_options(rng, rules, start.design.hull)
    options = {key: options[key] for key in ("maximize", "min", "max", "require") if key in options}
    pins = [
        name for name, pin in start.rulebook.build_pins(start).items() if any(pin.amounts.values())
    ]
    budget = rng.randint(0, 30) * 10_000
    return start, Request.read(options | {"budget": budget, "keep": rng.sample(pins, 2)})
