import pytest

from sfopt import InputError, Request, audit, best, load, running_costs
from sfopt.games.ships import build_designed_ship
from tests.build import build_report, find_part, list_violated_limits, solve_request

TRADER = {"hull": 6, "hull_type": "cargo"}


def test_adventurer_role_satisfies_passenger_and_crew_limits():
    ship = solve_request(role="adventurer", budget="1.9M", min={"passengers": 12}, max={"crew": 4})
    assert ship.metrics["passengers"] >= 12 and ship.metrics["crew"] <= 4
    assert ship.get_amount("journey-berth") + ship.get_amount("first-class-berth") == 12
    assert ship.metrics["escape-seats"] >= 16 and ship.metrics["firepower"] > 0


@pytest.mark.parametrize(
    ("berths", "cargo", "support"),
    [
        ({"journey-berth": 25}, 5, 2_500 + 3_000),
        ({"journey-berth": 26}, 4, 2_500 + 3_000),
        ({"first-class-berth": 6, "journey-berth": 1}, 4, 900 + 2_000),
        ({"storage-berth": 100}, 5, 0),
    ],
)
def test_berths_use_whole_cargo_units_and_minimum_life_support(berths, cargo, support):
    ship = build_report(**TRADER, outfit=berths)
    support_price = sum(part.price for part in ship.bill if part.name.startswith("life support"))
    assert (ship.metrics["cargo"], support_price) == (cargo, support)
    assert ship.metrics["passengers"] == sum(berths.values())


@pytest.mark.parametrize(
    ("outfit", "limit"),
    [
        ({"lifeboat": 2}, None),
        ({"lifeboat": 3}, "most-lifeboat"),
        ({"small-launch": 1, "large-launch": 1}, None),
        ({"small-launch": 2, "large-launch": 1}, "most-launches"),
        ({"laboratory": 6}, None),
        ({"laboratory": 7}, "hold"),
        ({"docked-fighter": 1}, "not-in-rules"),
    ],
)
def test_limit_is_satisfied_at_boundary_and_violated_beyond_it(outfit, limit):
    assert set(list_violated_limits(**TRADER, outfit=outfit)) == ({limit} if limit else set())


@pytest.mark.parametrize(
    ("design", "crew"),
    [
        ({"hull": 1, "weapons": [{"type": "AR", "rounds": 2}]}, 1),
        ({"hull": 4}, 2),
        ({"hull": 8, "weapons": ["LC"]}, 3),
        ({"hull": 12, "weapons": ["LC", {"type": "LB", "count": 4}]}, 5),
        ({"hull": 12, "weapons": [{"type": "LB", "count": 4, "mini": 3}, "PB", "EB"]}, 4),
    ],
)
def test_minimum_crew_depends_on_hull_and_mounts(design, crew):
    assert build_report(**design).metrics["crew"] == crew


def test_program_function_points_double_with_each_level():
    assert (
        find_part(build_report(**TRADER, outfit={"commerce": 3}), "commerce").function_points == 12
    )


def test_passenger_floor_implies_lifeboats_unless_banned():
    options = TRADER | {"minimize": "cost", "min": {"passengers": 20}}
    assert solve_request(**options).get_amount("lifeboat") == 2
    assert solve_request(**options, ban=["lifeboat"]).get_amount("lifeboat") == 0


def test_passengers_on_fighter_are_infeasible_with_conflict_and_fixes():
    answer = best(Request.read({"hull": 1, "minimize": "cost", "min": {"passengers": 2}}))
    assert answer.status == "infeasible"
    assert any(cause.kind == "rule" for cause in answer.conflict) and answer.fixes


def test_house_ruled_gear_dependency_is_supplied():
    gear = {
        "sickbay": {"name": "sickbay", "price": 9_000, "needs": {"cargo": 1, "power": 2}},
        "generator": {"name": "generator", "price": 500, "provides": {"power": 1}},
    }
    rules = {"house_rules": {"gear": gear}}
    ship = solve_request(**TRADER, **rules, minimize="cost", require={"sickbay": 1})
    assert (ship.get_amount("generator"), ship.metrics["cargo"]) == (2, 5)
    assert list_violated_limits(**TRADER, **rules, outfit={"sickbay": 1}) == ["supply"]


def test_audit_preserves_outfit_of_stat_block(working_directory):
    ship = build_report(
        **TRADER, name="Packet", outfit={"journey-berth": 30, "cameras": 1, "alarm": 2}
    )
    (working_directory / "post.txt").write_text(build_designed_ship(ship).stat_block)
    (verdict,) = audit("post.txt")
    assert verdict.build.design.outfit == ship.design.outfit


def test_running_costs_are_itemized_with_estimates_marked():
    ship = build_report(**TRADER, engine="atomic", engines=3, outfit={"first-class-berth": 6})
    costs = {cost.kind: cost for cost in running_costs(ship, quality="green")}
    assert {kind: cost.credits for kind, cost in costs.items()} == {
        "pay": 150 + 125 + 125 + 50,
        "fuel": 30_000,
        "maintenance": 11_500,
        "loan": ship.metrics["cost"] * 4 / 100,
        "fares": 1_200,
    }
    assert [kind for kind, cost in costs.items() if cost.is_estimated] == ["pay", "loan", "fares"]


@pytest.mark.parametrize(
    ("name", "size"), [("armed-station", 3), ("fortified-station", 4), ("fortress", 6)]
)
def test_official_station_needs_expected_size_under_lane_rules(name, size):
    (verdict,) = audit(name, Request(rules="lane"))
    standard_fields = {"hull": size, "hp": None, "space": None}
    rulebook, design = verdict.build.rulebook, verdict.build.design
    assert rulebook.check_design(design.replace(**standard_fields)).legal
    assert rulebook.check_design(design.replace(**standard_fields)).metrics["hp"] == design.hp
    assert rulebook.check_design(design.replace(**standard_fields | {"hull": size - 1})).violations


def test_joined_stations_sum_capacity_and_hp():
    single, triple = (
        solve_request(rules="lane", hull_type="station", hull=2, joined=count, minimize="cost")
        for count in (1, 3)
    )
    assert (triple.capacity, triple.metrics["hp"]) == (
        3 * single.capacity,
        3 * single.metrics["hp"],
    )


def test_moffett_docked_craft_cost_no_points():
    empty, loaded = (
        build_report(rules="moffett", hull=6, outfit={"docked-fighter": count}) for count in (0, 3)
    )
    assert loaded.legal and loaded.metrics["cost"] == empty.metrics["cost"]
    assert list_violated_limits(rules="moffett", hull=6, outfit={"docked-fighter": 4})


def test_unknown_gear_error_includes_suggestion_and_field():
    with pytest.raises(InputError, match="lifeboat") as error_info:
        load({"hull": 6, "outfit": {"lifebaot": 1}})
    assert error_info.value.field == "outfit"
