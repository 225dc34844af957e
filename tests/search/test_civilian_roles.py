import pytest

from tests.build import solve_request

MAX_MOUNT_COUNTS = {
    "freighter": 1,
    "miner": 1,
    "liner": 1,
    "explorer": 1,
    "yacht": 1,
    "armed-merchant": 2,
}


@pytest.mark.parametrize("rules", ["munn", "lane"])
@pytest.mark.parametrize("budget", ["1.8M", None])
@pytest.mark.parametrize("role", MAX_MOUNT_COUNTS)
def test_civilian_role_is_lightly_armed_and_weaker_than_warship_of_its_price(role, budget, rules):
    design = solve_request(role=role, rules=rules, budget=budget)
    ship = design.rulebook.build_combatant(design.design)
    assert 1 <= sum(map(ship.count_mounts, ship.weapons)) <= MAX_MOUNT_COUNTS[role]
    assert ship.armor == 0 and design.counts.get("pod", 0) <= 1
    warship = solve_request(
        role="warship", rules=rules, hull="3-8", budget=int(design.metrics["cost"])
    )
    max_ratio = 0.8 if role == "armed-merchant" else 0.6
    assert design.metrics["combat"] < max_ratio * warship.metrics["combat"]


@pytest.mark.parametrize(
    ("role", "budgets", "metric"),
    [
        ("freighter", ("1.2M", "2.5M"), "cargo"),
        ("miner", ("1.8M", "3M"), "cargo"),
        ("liner", ("1.5M", "3M"), "passengers"),
        ("explorer", ("1.8M", "3.5M"), "cargo"),
        ("yacht", ("1M", "2M"), "agility"),
    ],
)
def test_larger_budget_is_spent_on_purpose_of_role(role, budgets, metric):
    small, large = (solve_request(role=role, budget=budget) for budget in budgets)
    assert large.metrics[metric] > small.metrics[metric]
