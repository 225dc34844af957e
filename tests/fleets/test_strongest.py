from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement

import pytest

from sfopt import Clock, InputError, Request, best, best_fleet, load_fleet, reroll
from sfopt.fleets.strongest import FleetSearch
from tests.build import solve_request

SMALL_SHIPS = {"hull": "2-3", "mini": 1, "grade": 1, "engine": "ion", "ban": ["MS", "ICM", "AR"]}
MAX_BUDGET = 1_300_000


@cache
def list_frontier(goal):
    """Return the cost and value of every Pareto-optimal small ship, by one solve for each."""
    points, budget = [], MAX_BUDGET
    while report := solve_request(**SMALL_SHIPS, maximize=goal, budget=budget):
        if not report.metrics[goal]:
            break
        points.append((report.metrics["cost"], report.metrics[goal]))
        budget = report.metrics["cost"] - 1
    return points


def enumerate_optimum(goal, budget, counts):
    return max(
        sum(value for _, value in fleet)
        for count in counts
        for fleet in combinations_with_replacement(list_frontier(goal), count)
        if sum(cost for cost, _ in fleet) <= budget
    )


@pytest.mark.parametrize(
    ("goal", "budget", "low", "high"),
    [
        ("combat", MAX_BUDGET, 1, 4),
        ("combat", 1_170_000, 2, 2),
        ("combat", 930_000, 3, 3),
        ("firepower", 1_234_000, 1, 4),
    ],
)
@pytest.mark.parametrize("refinement_count", [0, 10**6])
def test_fleet_and_bound_enclose_enumerated_optimum(
    goal, budget, low, high, refinement_count, monkeypatch
):
    monkeypatch.setattr("sfopt.fleets.strongest.MIN_REFINEMENT_COUNT", refinement_count)
    answer = best_fleet(SMALL_SHIPS | {"maximize": goal, "budget": budget}, ships=(low, high))
    optimum = enumerate_optimum(goal, budget, range(low, high + 1))
    assert answer.value <= optimum <= answer.bound <= answer.value * Fraction(101, 100)
    assert low <= len(answer.ships) <= high and answer.fleet.cost <= budget
    assert (answer.status == "optimal") == (answer.bound == answer.value)
    if refinement_count:
        assert answer.status == "optimal"


def test_fleet_of_one_is_the_best_ship():
    request = {"budget": "1.1M", "hull": "2-5"}
    answer = best_fleet(request, ships=1)
    assert answer.fleet.strength == best(request).design.metrics["combat"]


def test_fleet_saves_rerolls_and_keeps_each_ships_options(sfopt):
    result = sfopt(
        "best --ships 2-3 --budget 2M --hull 2-4 --ban LC --name Raiders --json --save f.toml"
    ).json
    fleet = load_fleet("f.toml")
    assert result["gap"] <= 0.01 and result["strength"] <= result["bound"]
    assert (fleet.name, float(fleet.cost)) == ("Raiders", result["cost"])
    assert len({ship.name for ship in fleet.ships}) == len(result["ships"])
    assert all(
        2 <= ship.combatant.hull <= 4 and "LC" not in ship.stat_block for ship in fleet.ships
    )
    assert sfopt(f"fleet f.toml --reroll '{fleet.ships[0].name}' --seed 1").code == 0


def test_fighters_need_bays():
    request = {"budget": "1.2M", "hull": "1-2", "maximize": "combat"}
    assert not any(ship.combatant.is_fighter for ship in best_fleet(request).ships)
    based = best_fleet(request | {"hull": 1}).fleet
    assert based.excess_fighter_count == len(based.ships) and "base" in based.notes[0]


def test_included_carrier_counts_and_gets_fighters():
    carrier = best({"hull": 10, "carry": "1x2", "minimize": "cost", "name": "Nest"})
    budget = carrier.design.metrics["cost"] + 1_500_000
    fleet = best_fleet(
        {"budget": budget, "hull": "1-2", "maximize": "combat"}, ships=4, include=carrier
    ).fleet
    assert (len(fleet.ships), fleet.ships[0].name) == (4, "Nest") and fleet.cost <= budget
    assert 1 <= sum(ship.combatant.is_fighter for ship in fleet.ships) <= 2


@pytest.mark.parametrize(
    ("options", "causes"),
    [
        ("--ships 8 --budget 1M --hull 2", ["--budget 1000000", "--ships 8"]),
        ("--ships 2 --budget 8M --hull 10 --carry 1x3", ["--ships 2", "--carry 1x3"]),
        ("--ships 2 --budget 500k --hull 1-2 --maximize combat", ["fighter-bays"]),
    ],
)
def test_every_fix_of_an_infeasible_fleet_gives_a_fleet(sfopt, options, causes, monkeypatch):
    monkeypatch.setattr(FleetSearch, "run", lambda search: None)
    result = sfopt(f"best {options} --json")
    assert (result.code, result.json["status"], result.json["ships"]) == (1, "infeasible", [])
    assert set(causes) <= {cause["name"] for cause in result.json["conflict"]}
    assert result.json["fixes"]
    for fix in result.json["fixes"]:
        assert (
            len(sfopt(f"best {options} {fix['options']} --json").json["ships"]) == fix["ship_count"]
        )


def test_fleet_never_exceeds_the_size_of_a_side(monkeypatch):
    monkeypatch.setattr("sfopt.fleets.strongest.MIN_REFINEMENT_COUNT", 0)
    assert len(best_fleet({"budget": "900M", "hull": 2}, ships="1-2000").ships) == 300


def test_stopped_search_returns_its_best_fleet(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(
        FleetSearch, "_update_bound", lambda _: clock.stop() or clock.check_deadline()
    )
    answer = best_fleet({"budget": "2M", "hull": "2-3"}, clock=clock)
    assert (answer.status, answer.is_stopped, answer.bound) == ("feasible", True, None)
    assert answer.fleet.strength == clock.so_far.strength
    assert best_fleet({"budget": "2M"}, clock=Clock(0)).status == "unknown"


@pytest.mark.parametrize(
    ("options", "ships", "field"),
    [
        ({"budget": "2M"}, 301, "ships"),
        ({"budget": "2M"}, 0, "ships"),
        ({"hull": 5}, 3, "ships"),
        ({"budget": "2M", "minimize": "cost"}, 3, "minimize"),
    ],
)
def test_invalid_fleet_request_names_its_field(options, ships, field):
    with pytest.raises(InputError) as raised:
        best_fleet(Request.read(options), ships=ships)
    assert raised.value.problems[0].field == field


@pytest.mark.parametrize("options", ["--ships 2 --top 3", "--include frigate"])
def test_options_for_one_ship_or_a_fleet_do_not_mix(sfopt, options):
    result = sfopt(f"best --budget 2M {options}")
    assert result.code == 2 and "--ships" in result.err


def test_fighters_stay_fighters_when_carriers_have_their_hull_size():
    request = {"budget": 100, "rules": "moffett", "hull": "1-3", "carry": "1x1"}
    answer = best_fleet(request | {"maximize": "combat"}, ships=2)
    assert [ship.combatant.is_fighter for ship in answer.ships].count(True) == 1


def test_role_designs_the_fighters_that_the_options_exclude(monkeypatch):
    monkeypatch.setattr(FleetSearch, "run", lambda search: None)
    request = {"budget": "16M", "hull": "1-3", "min": {"hp": 25}}
    ships = best_fleet(request, ships=8, include="assault-carrier").ships
    assert sum(ship.combatant.is_fighter for ship in ships) >= 5


def test_slower_ship_is_added_to_an_included_one():
    answer = best_fleet({"budget": "4.5M", "hull": "3-4"}, include="frigate")
    assert len(answer.ships) == 2 and "slower" in answer.spec.spec.notes[-1]


def test_docked_fighters_count_toward_the_size_of_a_side():
    request = {"budget": 4000, "rules": "moffett", "hull": 4, "require": {"docked-fighter": 2}}
    with pytest.raises(InputError, match="at most 100"):
        best_fleet(request, ships=101)


def test_ship_of_no_doctrine_role_rerolls_on_its_own_hull():
    fleet = best_fleet({"budget": "1.1M", "hull": 2}, ships=2).fleet
    rerolled = reroll(fleet, fleet.ships[0].name, seed=1)
    assert rerolled.ships[0].combatant.hull == 2 and rerolled.cost <= 1_100_000
    assert rerolled.ships[0].bill != fleet.ships[0].bill
