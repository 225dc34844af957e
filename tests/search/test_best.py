from fractions import Fraction

import pytest

from sfopt import Clock, Request, best, read_design, what_if
from sfopt.api.designs import load_search_spec
from sfopt.common.errors import InputError
from sfopt.core.quantities import CountKey
from sfopt.core.requirements import build_floor
from sfopt.games import RULE_SYSTEMS
from sfopt.output.flags import format_flags
from sfopt.search.candidate import Candidate
from sfopt.search.optimum import find_optimum
from sfopt.solver.measure import EPSILON
from sfopt.solver.optimizer import optimize_measure
from sfopt.storage.designs import build_design_table
from tests.build import build_spec, solve_request
from tests.search.random_requests import generate_requests, solve_random_request


@pytest.mark.parametrize("rules", RULE_SYSTEMS)
def test_solver_measures_equal_checker_metrics(rules):
    solved_count = 0
    for request in generate_requests(rules, 30):
        spec = load_search_spec(request)
        candidate = Candidate(spec, spec.hull)
        goal = spec.goals[0]
        solution = optimize_measure(
            candidate.model, candidate.measures[goal.quantity], Clock(), maximize=True
        ).solution
        if solution is None:
            continue
        solved_count += 1
        report = read_design(build_design_table(candidate.verify_solution(solution)), spec.rulebook)
        assert report.legal
        assert spec.is_satisfied_by(report)
        # The solver allocates a small craft's shots, so only the goal's score must be maximal.
        exempt_quantities = {"anti-fighter"} if request.category == "standard" else set()
        for quantity in candidate.measures.keys() - exempt_quantities:
            solver_value = candidate.measures[quantity].get_value(solution)
            assert solver_value == report.get_amount(quantity), quantity
    assert solved_count >= 8


@pytest.mark.parametrize("warhead", ["heat-seeking", "ecm-warhead"])
def test_required_warhead_does_not_reduce_firepower(warhead):
    options = {"hull": 1, "maximize": "firepower"}
    assert (
        solve_request(**options, require={warhead: 2}).metrics["firepower"]
        == solve_request(**options).metrics["firepower"]
    )


@pytest.mark.parametrize("rules", ["munn", "moffett", "lane"])
def test_added_requirement_never_improves_optimum(rules):
    """An improvement would mean that the shortlist omits a part that the optimum needs."""
    extras = [{"T": 12}, {"AR": 30}, {"ICM": 30}, {"SS": 1}, {"MS": 1}]
    comparison_count = 0
    for index, request in enumerate(generate_requests(rules, 15)):
        extra = extras[index % len(extras)]
        restricted_spec = load_search_spec(request.replace(require=extra | request.require))
        baseline = solve_random_request(rules, index)
        restricted = find_optimum(restricted_spec, Clock()).report
        if restricted:
            comparison_count += 1
            quantity = restricted_spec.goals[0].quantity
            assert baseline.get_amount(quantity) >= restricted.get_amount(quantity)
    assert comparison_count >= 3


def test_combat_score_against_screened_enemy_is_positive():
    assert solve_request(hull=5, against="light-cruiser", maximize="combat").metrics["combat"] > 0


def test_request_without_goal_uses_warship_role():
    (ship,) = best(Request.read({"budget": "3e6"})).designs
    table = ship.rulebook.catalog.hulls[ship.design.hull]
    assert ship.metrics["adf"] >= table.adf and ship.metrics["mr"] >= table.mr
    assert ship.get_amount("RH") and not ship.get_amount(CountKey("mounts", "AR"))


def test_unaffordable_table_handling_falls_back_to_slower_design():
    answer = best(Request.read({"hull": 8, "budget": "2e6"}))
    metrics = answer.designs[0].metrics
    assert (answer.status, metrics["adf"], metrics["mr"]) == ("optimal", 1, 3)
    assert any("slower" in note for note in answer.notes)


def test_explicit_option_overrides_role():
    assert solve_request(hull=8, budget="4M", require={"AR": 4}).get_amount("AR") >= 4
    assert (
        solve_request(role="escort", budget="4M", ban=["T"]).get_amount(CountKey("mounts", "T"))
        == 0
    )


def test_then_breaks_ties_before_cost():
    baseline, tie_broken = (
        solve_request(hull=6, budget="2M", maximize="cargo", then=then) for then in ([], ["hp"])
    )
    assert baseline.metrics["cargo"] == tie_broken.metrics["cargo"] > 0
    assert baseline.metrics["hp"] < tie_broken.metrics["hp"]


def test_hull_range_optimum_equals_best_single_hull_optimum():
    reports = [solve_request(hull=hull, budget="1.5M", maximize="combat") for hull in range(1, 10)]
    expected = max(report.metrics["combat"] for report in reports if report)
    assert solve_request(hull="1-9", budget="1.5M", maximize="combat").metrics["combat"] == expected


def test_zero_time_limit_gives_unknown_status():
    assert best(Request.read({"budget": "9M", "time-limit": 0})).status == "unknown"


class PollLimitedClock(Clock):
    """A deterministic clock that expires after `remaining_polls` calls."""

    remaining_polls = 0

    def get_remaining_seconds(self):
        self.remaining_polls -= 1
        return 60 if self.remaining_polls > 0 else 0


def test_stopped_search_returns_legal_design_and_valid_bound():
    def compute_objective(design):
        return design.metrics["firepower"] + design.metrics["durability"]

    request = Request.read({"hull": "5-9", "budget": "2M", "maximize": "firepower+durability"})
    optimum = compute_objective(best(request).design)
    gaps = []
    for poll_count in range(20, 60):
        clock = PollLimitedClock(cores=1)
        clock.remaining_polls = poll_count
        answer = best(request, clock=clock)
        assert all(
            design.legal and compute_objective(design) <= optimum for design in answer.designs
        )
        if answer.status == "feasible" and answer.bound is not None:
            assert answer.bound >= optimum
            gaps.append(answer.gap)
    assert sum(gap > 0 for gap in gaps) >= 3


def test_search_stopped_during_fallback_is_not_optimal():
    request = Request.read({"hull": 5, "budget": "1.6M"})
    optimum = best(request).designs[0].metrics["combat"]
    for poll_count in range(2, 30, 2):
        clock = PollLimitedClock()
        clock.remaining_polls = poll_count
        answer = best(request, clock=clock)
        assert answer.status != "optimal" or answer.designs[0].metrics["combat"] == optimum


def test_what_if_gains_match_separate_solves():
    options = {
        "hull": 6,
        "budget": 3_000_000,
        "maximize": "firepower",
        "mini": 1,
        "min": {"adf": 3},
    }
    answer = best(Request.read(options))
    changes = [{"budget": 3_300_000}, {"hull": 7}, {"mini": 2}, {"min": {"adf": 2}}]
    gains = [
        solve_request(**options | change).metrics["firepower"]
        - answer.designs[0].metrics["firepower"]
        for change in changes
    ]
    gains_by_option = {format_flags(step.add): step.gain for step in what_if(answer)}
    steps = ["--budget 3300000", "--hull 7", "--mini 2", "--min adf=2"]
    assert [gains_by_option[step] for step in steps] == gains
    assert max(gains) > 0


def test_unknown_quantity_raises_in_checker_and_solver():
    base_spec = build_spec(hull=3, maximize="firepower")
    with pytest.raises(InputError, match="'firepower'"):
        solve_request(hull=3, maximize="firepower").get_amount("firepwer")
    with pytest.raises(KeyError, match="firepwer"):
        find_optimum(base_spec.with_requirements(build_floor("firepwer", 1)), Clock())


@pytest.mark.parametrize("factor", [Fraction(3, 2), Fraction(107, 100), Fraction(6, 5)])
def test_solver_and_checker_agree_on_floor_at_rounded_score(factor):
    combat = solve_request(hull=3, budget="1M", maximize="combat").metrics["combat"]
    base_spec = build_spec(hull=3, budget="1M", minimize="cost")

    def solve_with_floor(amount):
        return find_optimum(base_spec.with_requirements(build_floor("combat", amount)), Clock())

    assert solve_with_floor(combat).report.metrics["combat"] == combat
    assert solve_with_floor(combat + EPSILON * (factor - 1)).status == "infeasible"


@pytest.mark.parametrize("options", [{"budget": "700k", "maximize": "combat"}, {"budget": "2.4M"}])
def test_hull_pruning_preserves_optimum(options):
    spec = load_search_spec(Request.read(options))
    reports = (find_optimum(spec.replace(hulls=(hull,)), Clock()).report for hull in spec.hulls)
    expected = max(report.metrics["combat"] for report in reports if report)
    assert find_optimum(spec, Clock()).report.metrics["combat"] == expected


@pytest.mark.parametrize("budget", ["2M", "3M"])
def test_advice_for_unbalanced_design_gives_armed_design(budget, sfopt):
    command = f"best --hull 8 --budget {budget} --maximize firepower"
    advice = sfopt(command).text.partition("better-rounded one: ")[2].partition(", or")[0]
    assert ("adf=3" in advice) == (budget == "3M")
    assert sfopt(f"{command} {advice} --json").json["designs"][0]["metrics"]["firepower"] > 0


def test_launcher_rounds_can_be_capped():
    options = {"hull": 14, "budget": "4M", "maximize": "combat"}
    assert (
        solve_request(**options).get_amount("ICM")
        > 8
        >= solve_request(**options, max={"icm rounds": 8}).get_amount("ICM")
    )


def test_reduced_hull_points_are_noted():
    options = {"hull": 5, "budget": "2M", "maximize": "firepower+10*adf"}
    assert "(a plain hull has 25)" in best(Request.read(options)).notes[0]


@pytest.mark.parametrize("rules", RULE_SYSTEMS)
def test_stripping_limit_amounts_preserves_formulation(rules):
    def build_model_data(spec):
        model = spec.rulebook.build_formulation(spec).model
        return model.domains, model.rows, model.maxima, model.products

    stripped_count = 0
    for request in generate_requests(rules, 40):
        full_spec = load_search_spec(request)
        full_spec = full_spec.for_hull(full_spec.hulls[-1])
        stripped_spec = full_spec.rulebook.strip_limit_amounts(full_spec)
        assert build_model_data(stripped_spec) == build_model_data(full_spec), request
        stripped_count += len(stripped_spec.requirements) < len(full_spec.requirements)
    assert stripped_count > 10
