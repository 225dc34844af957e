"""Training, against the worked cases and against brute force."""

from itertools import permutations, product
from random import Random

import pytest

import sfopt
from sfopt.crew.effect import EffectMeasure
from tests.crew.parties import ILSA, build_party

SHIPS = {
    "scout": "assault-scout",
    "fighter": "fighter",
    "twin launchers": {
        "hull": 6,
        "weapons": ["LC", "LB", {"type": "T", "count": 2, "rounds": 4}],
    },
    "terminal": {
        "hull": 8,
        "weapons": [
            {"type": "LB", "mini": 3},
            {"type": "RB", "mini": 3, "rounds": 3},
            {"type": "LB", "count": 2, "grade": 3},
        ],
    },
    "station": {"rules": "lane", "hull": 3, "hull-type": "station", "weapons": ["LB"]},
}
JOB_SKILLS = {
    "frontier": [
        "Space vehicles",
        "Spaceship Tech",
        "Space Energy Weapons",
        "Space Rocket Weapons",
    ],
    "spacer": ["Pilot", "Engineer", "Energy Weapons", "Rocket Weapons"],
}
AREAS = ["Tech", "Pilot", "Military", "Scout"]


def list_purchases(plan):
    return [(purchase.name, purchase.new_level, purchase.xp) for purchase in plan.purchases]


def test_first_pilot_level_costs_22_xp_with_tech_as_primary_area():
    party = build_party({"name": "Ann", "primary": "tech", "xp": 100})
    (plan,) = sfopt.train("frigate", party, require="pilot=1").characters
    assert list_purchases(plan) == [("Technician", 2, 9), ("Computers", 1, 3), ("Pilot", 1, 10)]
    assert (plan.xp_spent, plan.after.xp) == (22, 78)


def test_shortfall_names_nearest_character_and_missing_xp():
    party = build_party({"name": "Ann", "primary": "tech", "xp": 45}, ILSA)
    training = sfopt.train("frigate", party, require={"Pilot": 3})
    (plan,) = training.nearest
    assert (training.status, training.xp_spent) == ("infeasible", 0)
    assert (plan.name, plan.xp_spent, plan.xp_missing) == ("Ilsa Brandt", 49, 9)


@pytest.mark.parametrize(("system", "xp"), [("frontier", 40), ("spacer", 49), ("original", 148)])
def test_foundations_follow_skill_system(system, xp):
    party = build_party(ILSA | {"xp": 200})
    training = sfopt.train("frigate", party, require="pilot=3", options={"skills": system})
    assert training.xp_spent == xp
    assert training.party.characters[0].skill_system == system


def test_abilities_and_languages_can_be_required():
    require = ["dexterity=65", "pan galactic=6", "human-languages=2"]
    (plan,) = sfopt.train("frigate", build_party(ILSA | {"xp": 53}), require=require).characters
    assert list_purchases(plan) == [("Pan-Galactic", 6, 48), ("DEX", 65, 5)]


def test_robot_does_not_train():
    party = build_party({"name": "R-7", "robot": 4, "xp": 500, "skills": {"pilot": 1}})
    assert sfopt.train("frigate", party).xp_spent == 0
    training = sfopt.train("frigate", party, require="pilot=2")
    assert (training.status, training.nearest) == ("infeasible", ())


def test_novice_is_not_trained_to_displace_a_better_hired_gunner():
    party = build_party({"name": "Ann", "primary": "military", "xp": 15})
    assert sfopt.train("frigate", party).xp_spent == 0


def test_stopped_clock_gives_unknown_status():
    training = sfopt.train("frigate", build_party(ILSA), clock=sfopt.Clock(0))
    assert (training.status, training.is_stopped, training.xp_spent) == ("unknown", True, 0)


def list_affordable_levels(character, figures, system, skills):
    """Return the least XP for each tuple of levels in `skills`, by buying one level at a time."""
    table = figures.foundations.get(system, {})

    def list_foundations(skill, level):
        return {name: steps[:level][-1] for name, steps in table.get(skill, {}).items() if level}

    start = dict(character.levels)
    for skill, level in character.levels.items():
        for name, required in list_foundations(skill, level).items():
            if name not in character.levels:
                start[name] = max(start.get(name, 0), required)
    foundations = [name for skill in skills for name in table.get(skill, {})]
    costs, pending, visited = {}, [(start, 0)], set()
    while pending:
        levels, spent = pending.pop()
        key = tuple(levels.get(skill, 0) for skill in skills)
        costs[key] = min(spent, costs.get(key, spent))
        for skill in {*skills, *foundations}:
            level, definition = levels.get(skill, 0) + 1, figures.find_skill(skill)
            if level > 6 or any(
                levels.get(n, 0) < r for n, r in list_foundations(skill, level).items()
            ):
                continue
            rate = 3 if definition.area == character.primary else 8
            rate = 4 if definition.area in character.secondary else rate
            total = spent + (definition.xp[level - 1] if definition.xp else rate * level)
            successor = levels | {skill: level}
            if total <= character.xp and (state := frozenset(successor.items())) not in visited:
                visited.add(state)
                pending.append((successor, total))
    return costs


def find_best_effect(measure, party_levels):
    """Return the greatest effect of any seating that the rules allow, for `party_levels`."""
    jobs = ("pilot", "engineer", "energy-gunner", "rocket-gunner")
    party = [
        dict(zip(jobs, each, strict=True), **{"system-pilot": each[0]}) for each in party_levels
    ]
    hired = measure.hired_stations
    indices = [index for index, station in enumerate(hired) if station.is_exclusive]
    best_pilot, best_engineer = (max(each[job] for each in party) for job in jobs[:2])

    def is_qualified(levels, station):
        if station.name == "pilot":
            return levels["pilot"] == best_pilot > 0
        return any(levels[job] for job in station.jobs)

    effects = []
    for seats in set(permutations([*indices, *[None] * len(party)], len(party))):
        pairs = list(zip(party, seats, strict=True))
        vacant = [hired[index] for index in indices if index not in seats]
        if best_pilot and any(station.name == "pilot" for station in vacant):
            continue
        if all(
            not any(is_qualified(levels, station) for station in vacant)
            if seat is None
            else is_qualified(levels, hired[seat])
            for levels, seat in pairs
        ):
            stations = list(hired)
            for levels, seat in pairs:
                if seat is not None:
                    own = {job: levels[job] for job in hired[seat].jobs}
                    stations[seat] = hired[seat]._replace(levels=own)
            if best_engineer:
                stations[-1] = hired[-1]._replace(levels={"engineer": best_engineer})
            effects.append(measure.compute_effect(stations))
    return max(effects)


def generate_character(rng, name, skills, max_xp):
    primary, *secondary = rng.sample(AREAS, 3)
    levels = {
        skill: rng.choice([1, 1, 2, 2, 3, 5]) for skill in rng.sample(skills, rng.randint(0, 2))
    }
    if rng.random() < 0.3:
        levels[rng.choice(["Technician", "Beam weapons"])] = rng.randint(0, 4)
    xp = rng.randint(max_xp // 3, max_xp)
    return {"name": name, "primary": primary, "secondary": secondary, "skills": levels, "xp": xp}


@pytest.mark.parametrize("seed", range(30))
def test_training_matches_brute_force(seed):
    rng = Random(seed)
    (ship,) = sfopt.load(list(SHIPS.values())[seed % len(SHIPS)])
    system = ("spacer", "frontier", "original")[seed % 3]
    # The fighter's pilot would have two skills to choose from on Logan's list.
    system = "spacer" if ship.combatant.is_fighter else system
    skills = JOB_SKILLS.get(system, JOB_SKILLS["spacer"])
    size = rng.choice([1, 2, 2, 3])
    max_xp = {"spacer": 80, "frontier": 36, "original": 110}[system] // size
    tables = [generate_character(rng, name, skills, max_xp) for name in "ABC"[:size]]
    position, level = rng.randrange(len(skills)), rng.choice([0, 0, 1, 2])
    is_cheapest = level and rng.random() < 0.5
    training = sfopt.train(
        ship,
        build_party(*tables),
        require={skills[position]: level} if level else None,
        maximize_effect=not is_cheapest,
        options={"skills": system, "quality": rng.choice(["green", "regular"])},
    )

    measure = EffectMeasure(ship.combatant, ship.rulebook, training.spec.hired_level)
    figures = ship.rulebook.catalog.crew_figures
    options = [
        list_affordable_levels(character, figures, system, skills).items()
        for character in training.spec.characters
    ]
    outcomes = [
        (find_best_effect(measure, [levels for levels, _ in choice]), -sum(xp for _, xp in choice))
        for choice in product(*options)
        if any(levels[position] >= level for levels, _ in choice)
    ]
    assert training.status == ("optimal" if outcomes else "infeasible")
    if outcomes:
        best = max(outcomes, key=lambda outcome: outcome[::-1] if is_cheapest else outcome)
        assert (training.effect, -training.xp_spent) == best
