"""Every request gives a design, or a minimal conflict and fixes that each give a design."""

from functools import partial

import pytest

from sfopt import Clock, Request, best, refit
from sfopt.games import RULE_SYSTEMS
from sfopt.search.conflict import find_minimal_conflict
from sfopt.search.constraints import drop_constraints, list_request_constraints
from sfopt.search.handling_fallback import list_table_handling, require_positive_goal
from sfopt.search.optimum import is_feasible
from tests.search.tight_requests import CREDIT_SYSTEMS, generate_tight_refit, generate_tight_request


@pytest.fixture
def conflict_searches(monkeypatch):
    """The spec and the result of each search for a conflict, which is too slow to repeat."""
    searches = []

    def record_search(spec, clock):
        searches.append((spec, conflict := find_minimal_conflict(spec, clock)))
        return conflict

    monkeypatch.setattr("sfopt.search.best.find_minimal_conflict", record_search)
    return searches


def assert_conflict_is_minimal(answer, searched_spec, conflict):
    spec = require_positive_goal(answer.spec) if answer.design else answer.spec
    spec = spec.drop_requirements(*list_table_handling(spec))
    assert (searched_spec.hulls, searched_spec.requirements) == (spec.hulls, spec.requirements)
    assert conflict.constraints == list(answer.conflict)
    assert not is_feasible(conflict.spec, Clock())
    for member in conflict.constraints:
        assert is_feasible(member.drop_from(conflict.spec), Clock()), member.text
    # No constraint is anonymous: without those that have an identity, a design exists.
    assert is_feasible(drop_constraints(answer.spec, list_request_constraints(spec)), Clock())


def validate_request(request):
    """Return `request` reparsed from its options, which fails if one is not valid user input."""
    return Request.read(request.replace(start=None).to_table() | {"start": request.start})


def assert_is_explained(solve, request, conflict_searches):
    """Check the answer to `request`, and return whether it had a conflict."""
    answer = solve(request)
    if not answer.conflict:
        assert answer.status == "optimal" and answer.design.legal
        return False
    assert_conflict_is_minimal(answer, *conflict_searches[-1])
    assert answer.fixes or answer.design
    goal = answer.spec.goals[0].quantity
    for fix in answer.fixes:
        fixed = solve(validate_request(fix.applied_to(request)))
        assert fixed.design and fixed.design.legal, fix
        assert fixed.design.get_amount(goal) == fix.report.get_amount(goal), fix
    return True


def solve_refit(ship, request):
    return refit(ship, request).answer


@pytest.mark.parametrize("rules", RULE_SYSTEMS)
def test_every_request_has_a_design_or_an_explanation(rules, conflict_searches):
    requests = [generate_tight_request(rules, seed) for seed in range(10)]
    conflict_count = sum(
        assert_is_explained(best, request, conflict_searches) for request in requests
    )
    assert 0 < conflict_count < len(requests)


@pytest.mark.parametrize("rules", CREDIT_SYSTEMS)
def test_every_refit_has_a_design_or_an_explanation(rules, conflict_searches):
    refits = [generate_tight_refit(rules, seed) for seed in range(5)]
    results = [
        assert_is_explained(partial(solve_refit, ship), request, conflict_searches)
        for ship, request in refits
    ]
    assert any(results)
