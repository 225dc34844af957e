from fractions import Fraction

import pytest

from sfopt import InputError
from sfopt.core.design import compute_space
from tests.build import build_report, find_part, list_violated_limits, solve_request


@pytest.mark.parametrize(
    ("mini", "price", "program", "detail", "space"),
    [
        (0, 15_000, 3_000, "level 1, 3 FP", 40),
        (1, 30_000, 6_000, "level 2, 6 FP", 32),
        (2, 60_000, 12_000, "level 3, 12 FP", 24),
        (3, 120_000, 24_000, "level 4, 24 FP", 16),
    ],
)
def test_laser_cannon_price_and_space_depend_on_mini_level(mini, price, program, detail, space):
    ship = build_report(hull=5 - mini, weapons=[{"type": "LC", "mini": mini}])
    assert ship.legal
    assert (find_part(ship, "laser cannon").price, find_part(ship, "laser cannon").space) == (
        price,
        space,
    )
    assert (find_part(ship, "LC program").price, find_part(ship, "LC program").detail) == (
        program,
        detail,
    )


def test_miniaturized_graded_mount_has_two_programs():
    ship = build_report(hull=5, weapons=[{"type": "LC", "mini": 3, "grade": 3}])
    programs = [part for part in ship.bill if part.name.startswith("LC program")]
    assert [(part.price, part.detail) for part in programs] == [(24_000, "level 4, 24 FP")] * 2


@pytest.mark.parametrize(
    ("engines", "level", "fp"), [(3, 5, 64), (4, 6, 96), (5, 7, 144), (6, 8, 216)]
)
def test_drive_program_depends_on_engine_count(engines, level, fp):
    ship = build_report(hull=6, engines=engines)
    program = find_part(ship, "atomic drive")
    assert (program.price, program.detail) == (fp * 1000, f"level {level}, {fp} FP")
    assert ship.metrics["agility"] == 6 + engines - 3


def test_hangar_space_price_and_limit():
    carrier = build_report(hull=10, hangar={1: 1})
    assert (find_part(carrier, "hangar").space, find_part(carrier, "hangar").price) == (60, 300_000)
    assert (
        list_violated_limits(hull=10, hangar={1: 5})
        == list_violated_limits(hull=20, hangar={7: 1})
        == []
    )
    # Munn's example of two scouts and a shuttle exceeds his own limit.
    assert "330 of 320" in build_report(hull=10, hangar={3: 2, 2: 1}).violations[0].message


def test_mixed_engines_add_programs_but_no_agility():
    ship = build_report(hull=6, other_engines={"ion": 3})
    assert ship.legal
    assert (
        ship.metrics["agility"],
        find_part(ship, "atomic drive").price,
        find_part(ship, "ion drive").price,
    ) == (6, 216_000, 24_000)


def test_oversized_engine_changes_hp_agility_and_prices():
    ship = build_report(hull=3, oversized_engines=1)
    assert (ship.metrics["hp"], ship.metrics["agility"]) == (13, 9)
    assert (
        find_part(ship, "atomic engine, size B").price,
        find_part(ship, "atomic drive").price,
    ) == (
        400_000,
        64_000,
    )


@pytest.mark.parametrize(
    ("hull_type", "cargo"), [("military", 2), ("special", 2), ("robotic", 3), ("cargo", 6)]
)
def test_cargo_depends_on_hull_type_and_pods(hull_type, cargo):
    assert build_report(hull=6, hull_type=hull_type, cargopods=1).metrics["cargo"] == cargo + 1


@pytest.mark.parametrize(
    ("stealth", "agility", "space", "price"),
    [("radar", 4, 140, 135_000), ("energy", 2, 105, 165_000)],
)
def test_stealth_space_reduction_includes_pods(stealth, agility, space, price):
    ship = build_report(hull=6, stealth=stealth, battlepods=1, engines=4)
    assert (ship.metrics["agility"], ship.capacity) == (agility, space)
    assert find_part(ship, f"{stealth} stealth").price == price
    assert "open market" in ship.remarks[0]


def test_markup_rounds_each_price_up():
    assert find_part(build_report(hull=1, defenses=["RH"], markup=0.1), "reflective").price == 501


def build_mounts(code, count=1, **fields):
    return [{"type": code, "count": count, **fields}]


@pytest.mark.parametrize(
    ("limit", "allowed", "violating_change"),
    [
        (
            "space",
            {"hull": 5, "weapons": ["LC", "RB", *build_mounts("AR", 4)]},
            {"weapons": ["LC", "RB", *build_mounts("AR", 5)]},
        ),
        ("minimum-hull", {"hull": 4, "weapons": build_mounts("LC", mini=1)}, {"weapons": ["LC"]}),
        (
            "mount-limit",
            {"hull": 6, "weapons": build_mounts("LB", 3, mini=1)},
            {"weapons": build_mounts("LB", 4, mini=1)},
        ),
        (
            "mini",
            {"hull": 6, "weapons": build_mounts("LB", mini=2)},
            {"weapons": build_mounts("LB", mini=3)},
        ),
        (
            "grade",
            {"hull": 6, "weapons": build_mounts("LB", grade=3)},
            {"weapons": build_mounts("LB", grade=4)},
        ),
        (
            "grade",
            {"hull": 6, "weapons": build_mounts("T")},
            {"weapons": build_mounts("T", grade=1)},
        ),
        ("engines", {"hull": 14, "engines": 12}, {"engines": 13}),
        ("engines", {"hull": 6, "engines": 3}, {"engines": 2}),
        ("engines", {"hull": 14, "oversized_engines": 1}, {"hull": 15}),
        ("armor", {"hull": 6, "armor": 6}, {"armor": 7}),
        ("pods", {"hull": 5, "battlepods": 1, "cargopods": 1}, {"cargopods": 2}),
        ("structure", {"hull": 6, "nanofiber": 5}, {"reinforcement": 1}),
        ("structure", {"hull": 6, "nanofiber": 5}, {"nanofiber": 6}),
        ("hull-points", {"hull": 2, "nanofiber": 5}, {"nanofiber": 10}),
        ("handling", {"hull": 6, "reinforcement": 20}, {"reinforcement": 21}),
        ("handling", {"hull": 6, "engines": 4, "adf": 4, "mr": 3}, {"adf": 5, "mr": 2}),
        ("low-thrust-adf", {"hull": 6, "engine": "ion", "nanofiber": 5, "adf": 1}, {"adf": 2}),
        ("one-of-each", {"hull": 6, "defenses": ["RH"]}, {"defenses": ["RH", "RH"]}),
        (
            "warheads",
            {"hull": 3, "weapons": build_mounts("AR", rounds=1, warheads={"eccm": 1})},
            {"weapons": build_mounts("AR", rounds=1, warheads={"eccm+guidance": 1})},
        ),
        (
            "warheads",
            {"hull": 5, "weapons": build_mounts("T", rounds=1, warheads={"eccm+guidance": 1})},
            {"weapons": build_mounts("T", rounds=1, warheads={"eccm+eccm": 1})},
        ),
    ],
)
def test_limit_is_satisfied_at_boundary_and_violated_beyond_it(limit, allowed, violating_change):
    assert list_violated_limits(**allowed) == []
    assert list_violated_limits(**allowed | violating_change) == [limit]


@pytest.mark.parametrize(
    ("ruling", "design"),
    [
        ({"mount-limit": "none"}, {"hull": 6, "weapons": build_mounts("LB", 3)}),
        ({"low-thrust-adf": "open"}, {"hull": 6, "engine": "ion", "nanofiber": 5, "adf": 2}),
        ({"missing-engines": "loss"}, {"hull": 6, "engines": 1}),
    ],
)
def test_ruling_legalizes_design_that_default_rejects(ruling, design):
    assert list_violated_limits(**design) != []
    assert list_violated_limits(**design, rulings=ruling) == []


def test_lane_ammo_ruling_gives_fighter_four_free_rockets():
    def compute_used_space(rounds):
        return compute_space(
            build_report(
                hull=1, weapons=build_mounts("AR", rounds=rounds), rulings={"ammo-space": "lane"}
            ).bill
        )

    assert (compute_used_space(4), compute_used_space(5)) == (10, 20)


def test_space_is_exact():
    ship = build_report(hull=6, weapons=build_mounts("LB", mini=1))
    assert find_part(ship, "laser battery").space == Fraction(50, 3)


def test_every_violation_is_listed():
    assert list_violated_limits(hull=1, armor=2, battlepods=1, weapons=["DC", "DC"]) == [
        "space",
        "minimum-hull",
        "minimum-hull",
        "mount-limit",
        "armor",
        "pods",
    ]


def test_more_warheads_than_rounds_raises_input_error():
    with pytest.raises(InputError, match=r"weapons\[1\]"):
        build_report(hull=5, weapons=build_mounts("T", rounds=1, warheads={"eccm": 2}))


@pytest.mark.parametrize(
    "part_name",
    [
        "thermal",
        "heat-seeking",
        "eccm",
        "ecm-warhead",
        "nanofiber",
        "cargopod",
        "oversized-engine",
        "G",
        "MS",
        "ECM",
    ],
)
def test_solver_fits_part_only_if_required(part_name):
    baseline, fitted = (
        solve_request(hull=6, minimize="cost", require=requirement)
        for requirement in ({}, {part_name: 1})
    )
    assert baseline.get_amount(part_name) == 0 < fitted.get_amount(part_name)


def test_solver_adds_requested_extra_engines():
    ship = solve_request(hull=6, minimize="cost", extra_engine={"ion": 2}, engine="atomic")
    assert ship.design.other_engines == {"ion": 2}


def test_idle_atomic_engines_on_ion_ship_add_interpretation_remark():
    ship = build_report(hull=6, engine="ion", other_engines={"atomic": 1})
    assert ship.metrics["agility"] == 4
    assert "sfopt's reading" in ship.remarks[0]


def test_house_ruled_hull_mr_overrides_munn_table():
    def compute_mr(house_rules):
        return build_report(hull=4, **{"house-rules": house_rules}).metrics["mr"]

    assert compute_mr({}) == 3
    assert compute_mr({"hulls": {"4": {"mr": 5}}}) == 5
    assert compute_mr({"hulls": {"4": {"mr": 5}}, "munn": {"mr": {"4": 2}}}) == 2


def test_zero_passenger_floor_does_not_imply_cargo_hull():
    assert (
        solve_request(hull=5, min={"passengers": 0}, minimize="cost").design.hull_type == "military"
    )
    assert solve_request(hull=5, min={"passengers": 1}, minimize="cost").design.hull_type == "cargo"
