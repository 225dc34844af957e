import pytest

from sfopt import Request, book_for, crews, running_costs
from tests.build import build_report, solve_request

LINER = {"hull": 12, "hull_type": "cargo"}
FLIGHT_CREW = 3


@pytest.mark.parametrize(
    ("berths", "steward_count"),
    [
        ({}, 0),
        ({"journey-berth": 1}, 1),
        ({"journey-berth": 25}, 1),
        ({"journey-berth": 26}, 2),
        ({"first-class-berth": 6}, 1),
        ({"first-class-berth": 7}, 2),
        ({"journey-berth": 12, "first-class-berth": 3}, 1),
        ({"journey-berth": 30, "first-class-berth": 6}, 3),
        ({"storage-berth": 300}, 0),
    ],
)
def test_stewards_agree_in_metric_roster_and_pay(berths, steward_count):
    ship = build_report(**LINER, outfit=berths)
    (crew,) = crews(ship)
    (pay,) = (cost for cost in running_costs(ship, quality="green") if cost.kind == "pay")
    assert ship.metrics["crew"] == FLIGHT_CREW + steward_count
    assert sum(member.count for member in crew.members if member.post == "steward") == steward_count
    assert pay.credits == 150 + 125 + 125 + 50 * steward_count
    assert (f"including {steward_count} steward" in pay.name) == bool(steward_count)


@pytest.mark.parametrize("rules", ["munn", "lane"])
@pytest.mark.parametrize(("goal", "expected"), [("passengers", 50), ("first-class", 12)])
def test_crew_cap_limits_passengers(rules, goal, expected):
    ship = solve_request(
        **LINER, rules=rules, maximize=goal, max={"crew": 5}, ban=["storage-berth"]
    )
    assert (ship.metrics[goal], ship.metrics["crew"]) == (expected, 5)


@pytest.mark.parametrize(("ratio", "expected"), [(10, 20), (0, 300)])
def test_house_rules_change_steward_ratio(ratio, expected):
    ship = solve_request(
        **LINER,
        house_rules={"stewards": {"journey": ratio}},
        maximize="passengers",
        max={"crew": 5, "pod": 0},
        ban=["storage-berth"],
    )
    assert ship.metrics["passengers"] == expected


def test_house_ruled_berth_needs_stewards_by_class():
    suite = {"like": "first-class-berth", "provides": {"passengers": 4, "first-class": 4}}
    ship = build_report(**LINER, house_rules={"gear": {"suite": suite}}, outfit={"suite": 2})
    assert ship.metrics["crew"] == FLIGHT_CREW + 2


def test_implied_lifeboats_seat_the_stewards():
    options = LINER | {"minimize": "cost", "ban": ["storage-berth"]}
    assert solve_request(**options, min={"passengers": 16}).get_amount("lifeboat") == 1
    assert solve_request(**options, min={"passengers": 17}).get_amount("lifeboat") == 2


def test_steward_ratios_are_marked_as_ours():
    origins = book_for(Request()).figures.origins
    assert origins["stewards.journey"] == origins["stewards.first-class"] == "ours"
