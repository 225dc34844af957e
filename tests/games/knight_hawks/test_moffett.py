from fractions import Fraction

import pytest

from sfopt import Request, audit
from tests.build import build_report, list_violated_limits

MOFFETT = {"rules": "moffett"}


@pytest.fixture(scope="module")
def verdicts():
    return {verdict.name: verdict for verdict in audit(request=Request.read(MOFFETT))}


def test_fighter_cost_equals_capacity(verdicts):
    build = verdicts["fighter"].build
    assert build.metrics["cost"] == build.capacity == 8


def test_scout_cost_equals_atmospheric_hull_capacity(verdicts):
    scout = build_report(
        **MOFFETT,
        hull=3,
        atmospheric=True,
        weapons=["LB", {"type": "AR", "rounds": 4}],
        defenses=["RH"],
    )
    assert scout.legal
    assert scout.metrics["cost"] == scout.capacity == 9
    assert verdicts["assault-scout"].shortfall == ("ADF 4 at most, not ADF 5",)


def test_carrier_requires_overload(verdicts):
    build = verdicts["assault-carrier"].build
    assert (build.metrics["cost"], build.capacity, build.design.overload) == (
        123,
        Fraction("123.2"),
        1,
    )


def test_minelayer_hull_points_come_from_armor(verdicts):
    assert verdicts["minelayer"].build.design.armor == 3


def test_audit_reports_shortfalls_of_unbuildable_ships(verdicts):
    assert verdicts["frigate"].shortfall == (
        "ADF 3 at most, not ADF 4",
        "even then, 3 points short",
    )
    assert verdicts["destroyer"].shortfall[:2] == (
        "HP 48 at most, not HP 50",
        "even then, 2 points short",
    )
    assert verdicts["battleship"].shortfall == ("3 points short",)
    assert sum(verdict.buildable for verdict in verdicts.values()) == 5


def test_published_dcr_and_reinforcement_examples_are_reproduced():
    assert "DCR 58" in build_report(**MOFFETT, hull=3).stat_block
    assert build_report(**MOFFETT, hull=5, reinforcement=6).metrics["hp"] == 40
    assert build_report(**MOFFETT, hull=1, reinforcement=3).metrics["hp"] == 8


@pytest.mark.parametrize(("icms", "points"), [(0, 5), (4, 6), (5, 7)])
def test_icms_are_priced_in_batches_of_four(icms, points):
    ship = build_report(**MOFFETT, hull=5, defenses=[{"type": "ICM", "rounds": icms}])
    assert ship.metrics["cost"] == points


def test_capacity_bonuses_are_additive_on_base_allowance():
    ship = build_report(**MOFFETT, hull=5, atmospheric=True, overload=2, light_hull=True)
    assert ship.capacity == Fraction("6.5")


@pytest.mark.parametrize(
    ("limit", "allowed", "violating_change"),
    [
        ("points", {"hull": 1, "weapons": ["LC", "LB"]}, {"defenses": ["RH"]}),
        ("reinforcement", {"hull": 5, "reinforcement": 6}, {"reinforcement": 7}),
        ("structure", {"hull": 5, "light_hull": True}, {"reinforcement": 1}),
        ("handling", {"hull": 5, "armor": 2, "overload": 2}, {"armor": 3}),
        ("atmospheric", {"hull": 5, "atmospheric": True}, {"hull": 6}),
        ("bays", {"hull": 5, "hangar": {2: 1}}, {"hangar": {3: 1}}),
        ("minimum-hull", {"hull": 4, "weapons": ["LC"]}, {"rulings": {"minimum-hull": "yes"}}),
        (
            "mount-limit",
            {"hull": 5, "weapons": ["LB", "LB"]},
            {"rulings": {"mount-limit": "per-type"}},
        ),
        ("mini", {"hull": 5, "weapons": ["LB"]}, {"weapons": [{"type": "LB", "mini": 1}]}),
        ("not-in-rules", {"hull": 5}, {"defenses": ["ECM"]}),
    ],
)
def test_limit_is_satisfied_at_boundary_and_violated_beyond_it(limit, allowed, violating_change):
    assert list_violated_limits(**MOFFETT, **allowed) == []
    assert list_violated_limits(**MOFFETT, **allowed | violating_change) == [limit]
