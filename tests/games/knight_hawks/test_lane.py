import pytest

from sfopt import Request, audit, best
from sfopt.core.design import compute_space
from tests.build import build_report, list_violated_limits, solve_request

LANE = {"rules": "lane"}
STATION = {"hull": 6, "hull_type": "station", "space": 200, "hp": 80}


def test_audit_builds_three_official_ships():
    builds = {
        verdict.name: verdict.build
        for verdict in audit(request=Request.read(LANE))
        if verdict.build
    }
    assert list(builds) == ["fighter", "light-cruiser", "assault-carrier"]
    assert compute_space(builds["fighter"].bill) == builds["fighter"].capacity == 30
    assert "30 rockets. Cargo units needed: 2" in builds["assault-carrier"].remarks[0]


@pytest.mark.parametrize(
    ("hull_type", "space", "stat_line"),
    [
        ("military", 250, "HP 60 ADF 3 MR 3 DCR 74"),
        ("civilian", 125, "HP 30 ADF 3 MR 3 DCR 38"),
        ("noncombat", 50, "HP 30 ADF 3 MR 3 DCR 38"),
    ],
)
def test_hull_type_determines_space_and_figures(hull_type, space, stat_line):
    ship = build_report(**LANE, hull=6, hull_type=hull_type)
    assert ship.capacity == space
    assert stat_line in ship.stat_block


@pytest.mark.parametrize(
    ("code", "rounds", "space"),
    [("T", 1, 75), ("T", 2, 95), ("M", 5, 60), ("M", 10, 80), ("MS", 1, 35)],
)
def test_magazine_space_depends_on_round_count(code, rounds, space):
    ship = build_report(**LANE, hull=8, weapons=[{"type": code, "rounds": rounds}])
    assert compute_space(ship.bill) == space


@pytest.mark.parametrize(
    ("limit", "allowed", "violating_change"),
    [
        (
            "space",
            {"hull": 1, "weapons": [{"type": "AR", "rounds": 3}]},
            {"weapons": [{"type": "AR", "rounds": 4}]},
        ),
        ("mount-limit", {"hull": 4, "weapons": ["LC"]}, {"weapons": ["LC", "LC"]}),
        ("screens", {"hull": 5, "defenses": ["ES"]}, {"hull": 4}),
        (
            "forward-firing",
            STATION | {"weapons": [{"type": "LB", "count": 6}]},
            {"weapons": ["LC"]},
        ),
        ("station", STATION, {"engine": "ion"}),
        (
            "handling",
            {"hull": 6, "rulings": {"overload": "yes"}, "weapons": [{"type": "LB", "count": 6}]},
            {"weapons": [{"type": "LB", "count": 7}]},
        ),
        (
            "space",
            {"hull": 5, "hull_type": "noncombat", "hangar": {1: 3}},
            {"rulings": {"carried-space": "hull"}},
        ),
        ("carried-limit", {"hull": 15, "hangar": {1: 4, 3: 2}}, {"hangar": {1: 5, 3: 2}}),
        ("minimum-hull", {"hull": 4, "weapons": ["DC", "LB"]}, {"weapons": ["DC", "PB"]}),
    ],
)
def test_limit_is_satisfied_at_boundary_and_violated_beyond_it(limit, allowed, violating_change):
    assert list_violated_limits(**LANE, **allowed) == []
    assert list_violated_limits(**LANE, **allowed | violating_change) == [limit]


def test_optimal_station_has_no_engines():
    station = solve_request(**LANE, **STATION)
    assert "HP 80 ADF 0 MR 0" in station.stat_block
    assert not any("engine" in part.name for part in station.bill)


def test_station_audit_reports_required_space():
    (verdict,) = audit(["armed-station"], Request.read(LANE))
    assert verdict.build.capacity == 25 + (40 + 5 * 10) + (10 + 2 * 25) + (10 + 5 * 5)


@pytest.mark.parametrize(
    ("options", "limit", "ruling"),
    [
        ({"hull": 1, "carry": "20x5"}, "carried-limit", "none"),
        ({"hull": 4, "require": ["DC", "PB"]}, "minimum-hull", "each-weapon"),
    ],
)
def test_relaxed_ruling_makes_request_feasible(options, limit, ruling):
    assert limit in [cause.name for cause in best(Request.read(LANE | options)).conflict]
    assert best(Request.read(LANE | options | {"rulings": {limit: ruling}})).design.legal


def test_second_oversized_weapon_counts_as_overload_under_overload_ruling():
    ship = solve_request(
        **LANE,
        hull=4,
        require=["DC", "PB"],
        engine="atomic",
        minimize="cost",
        rulings={"overload": "yes"},
    )
    assert (ship.get_amount("overload"), ship.metrics["agility"]) == (1, 7)


def test_engine_counts_match_base_game():
    counts = [build_report(**LANE, hull=hull).get_amount("engines") for hull in range(1, 21)]
    assert counts == [1, 1, 2, 1, 3, 3, 2, 2, 2, 3, 3, 4, 4, 6, 4, 6, 6, 6, 4, 8]
    assert (
        build_report(hull=15).metrics["cost"] - build_report(**LANE, hull=15).metrics["cost"]
        == 1_500_000
    )
