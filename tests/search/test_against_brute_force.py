"""Comparison with exhaustive enumeration, which detects missed optima that the checker cannot."""

from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import filterfalse, groupby, islice
from random import Random

import pytest

from sfopt import Clock
from sfopt.core.requirements import MINIMIZE_COST, Goal
from sfopt.search.best import solve_spec
from sfopt.search.frontier import FrontierSweep
from sfopt.search.optimum import find_optimum
from tests.search.small_catalogs import CATALOGS, compute_objective_vector


@pytest.mark.parametrize("name", CATALOGS)
def test_search_matches_brute_force(name):
    """All the comparisons share one test, since enumerating the designs is the slow step."""
    # A copy, so that the enumerated designs are freed after the test.
    catalog = replace(CATALOGS[name])
    assert_optima_match(catalog, Random(name))
    assert_uniform_optima_match(catalog, Random(name))
    assert_runners_up_match(catalog)
    assert_frontiers_match(catalog)


def assert_optima_match(catalog, rng, request_count=24):
    random_specs = (catalog.generate_spec(rng) for _ in range(1000))
    specs = list(islice(random_specs, request_count))
    # Some catalogs rarely generate an infeasible spec, so search for two.
    specs += islice(
        (spec for spec in random_specs if not catalog.find_feasible_indices(spec).size), 2
    )
    statuses = Counter()
    for spec in specs:
        result = find_optimum(spec, Clock())
        ranked = catalog.rank_designs(spec)
        statuses[result.status] += 1
        expected = compute_objective_vector(ranked[0], spec) if ranked else None
        actual = compute_objective_vector(result.report, spec) if result.report else None
        assert actual == expected, (spec.goals, spec.requirements)
    assert statuses.keys() == {"optimal", "infeasible"}
    assert statuses["optimal"] >= request_count // 3


def count_distinct_mounts(report):
    mounts = report.rulebook.build_combatant(report.design).mounts
    return len({(mount.item.code, mount.mini, mount.grade) for mount in mounts})


def assert_uniform_optima_match(catalog, rng, request_count=8):
    """Also compare the distinct mounts, where every measure is linear and so all ties are tried."""
    if catalog.rules == "full-thrust":
        return
    for index in range(request_count):
        spec = catalog.generate_spec(rng).with_options(uniform=bool(index % 2))
        ranked = catalog.rank_designs(spec)
        if spec.request.uniform:
            ranked = filterfalse(spec.rulebook.list_mixed_parts, ranked)
        report = find_optimum(spec.replace(prefers_fewest_mounts=True), Clock()).report
        groups = groupby(ranked, partial(compute_objective_vector, spec=spec))
        optimum, ties = next(groups, (None, ()))
        assert bool(report) == bool(optimum)
        if report:
            assert compute_objective_vector(report, spec) == optimum
            if not spec.has_any_quantity("combat", "durability"):
                assert count_distinct_mounts(report) == min(map(count_distinct_mounts, ties))


def assert_runners_up_match(catalog):
    goals = [Goal(score) for score in ("firepower", "anti-fighter") if score in catalog.goals]
    spec = catalog.spec.replace(goals=(*goals, *catalog.spec.goals))
    best_by_traits = {}
    for report in catalog.rank_designs(spec):
        best_by_traits.setdefault((report.design.hull, report.traits), report)
    designs = solve_spec(spec, Clock(), top=4).designs
    assert [compute_objective_vector(design, spec) for design in designs] == [
        compute_objective_vector(report, spec) for report in islice(best_by_traits.values(), 4)
    ]
    assert len({(design.design.hull, design.traits) for design in designs}) == len(designs) > 1


def assert_frontiers_match(catalog):
    for over in (MINIMIZE_COST, Goal(catalog.goals[1])):
        spec = catalog.spec.replace(goals=(Goal("firepower"), MINIMIZE_COST))
        ordered_spec = spec.replace(goals=(over, Goal("firepower")))
        pareto_points = []
        for report in catalog.rank_designs(ordered_spec):
            if not pareto_points or report.get_amount("firepower") > pareto_points[-1][1]:
                pareto_points.append(compute_objective_vector(report, ordered_spec))
        designs = FrontierSweep(spec, over, Clock()).run(len(pareto_points) + 2).designs
        assert [
            compute_objective_vector(design, ordered_spec) for design in designs
        ] == pareto_points
