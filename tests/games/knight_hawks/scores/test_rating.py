import math

import pytest

from sfopt import InputError, Request, best, load
from tests.build import build_report, solve_request

GUNBOAT = {"hull": 6, "engines": 6, "adf": 3, "mr": 3, "weapons": ["LB"]}


def compute_combat(**changes):
    return build_report(**GUNBOAT | changes).metrics["combat"]


def test_combat_score_is_product_of_factors():
    for ship in load("fighter,frigate,minelayer,battleship"):
        factors = ship.rulebook.engagement.rating.compute_factors(ship.combatant).values()
        product = math.prod(float(amount) ** float(power) for amount, power in factors)
        assert float(ship.metrics["combat"]) == pytest.approx(product, rel=0.02)


@pytest.mark.parametrize(
    "improvement",
    [
        {"weapons": ["LB", "LB"]},
        {"weapons": [{"type": "LB", "grade": 1}]},
        {"defenses": ["RH"]},
        {"defenses": [{"type": "ICM", "rounds": 4}]},
        {"armor": 5},
        {"adf": 4},
        {"mr": 4},
    ],
    ids=str,
)
def test_each_improvement_raises_combat_score(improvement):
    assert compute_combat(**improvement) > compute_combat()


def build_icms(rounds):
    return [{"type": "ICM", "rounds": rounds}]


def test_icms_raise_combat_score_more_at_low_adf():
    slow_ratio, fast_ratio = (
        compute_combat(adf=adf, defenses=build_icms(30)) / compute_combat(adf=adf) for adf in (1, 3)
    )
    assert slow_ratio > fast_ratio > 1


@pytest.mark.parametrize("rounds", [0, 12, 48, 200])
def test_combat_score_is_monotonic_in_adf(rounds):
    scores = [compute_combat(adf=adf, defenses=build_icms(rounds)) for adf in range(1, 10)]
    assert scores == sorted(scores)


def test_unarmed_ship_has_zero_combat_score():
    assert compute_combat(weapons=[]) == 0


def test_house_ruled_weapon_is_scored_from_its_figures():
    def score_weapon_copy(**figures):
        rules = {"weapons": {"X": {"like": "LB", "name": "copy", **figures}}}
        return compute_combat(weapons=["X"], house_rules=rules)

    assert (
        score_weapon_copy(range=3)
        < score_weapon_copy()
        == compute_combat()
        < score_weapon_copy(dice="2d10")
    )


def test_combat_score_depends_on_range_and_enemy():
    def load_combat_score(ship, **options):
        return load(ship, Request.read(options))[0].metrics["combat"]

    assert load_combat_score("fighter", range=7) == 0 < load_combat_score("fighter", range=2)
    attacker = GUNBOAT | {"weapons": ["PB"]}
    screened, unscreened = (GUNBOAT | {"defenses": screens} for screens in (["PS"], []))
    assert load_combat_score(attacker, against=screened) < load_combat_score(
        attacker, against=unscreened
    )


def test_weighted_optimum_exceeds_optimum_of_each_term():
    def solve_objective(goal):
        metrics = solve_request(hull=5, budget="1.8M", maximize=goal).metrics
        return 2 * metrics["firepower"] + metrics["durability"]

    assert solve_objective("2*firepower+durability") > max(
        solve_objective("firepower"), solve_objective("durability")
    )


def test_weighted_combat_optimum_matches_enumeration_over_adf():
    def solve_objective(**options):
        metrics = solve_request(hull=8, budget="2.6M", **options).metrics
        return metrics["combat"] + 3 * metrics["adf"]

    cases = (solve_objective(maximize="combat", min={"adf": adf}) for adf in range(1, 6))
    assert solve_objective(maximize="combat+3*adf") == max(cases)


@pytest.mark.parametrize("goal", ["2*", "firepower+", "firepower*durability", "2*speed+hp"])
def test_invalid_weighted_goal_error_includes_field_name(goal):
    with pytest.raises(InputError) as error_info:
        solve_request(hull=5, maximize=goal)
    assert error_info.value.field == "maximize"


def test_default_goal_note_states_combat_cost_of_handling():
    request = Request.read({"hull": 8, "budget": "2.3M"})
    answer = best(request)
    (note,) = (note for note in answer.notes if "has a price" in note)
    slower = best(request.replace(min={"adf": 1, "mr": 1})).design.metrics["combat"]
    claimed = int(note.split("%")[0].split()[-1])
    assert 20 <= claimed <= 100 * slower / answer.design.metrics["combat"] - 100
