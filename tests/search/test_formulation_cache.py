"""The assumptions by which searches share models and audits skip rulings."""

from random import Random

import pytest

from sfopt import Clock, Request, audit
from sfopt.api.designs import load_search_spec
from sfopt.search.audit import is_buildable_under
from sfopt.search.candidate import get_formulation

LIMITS = [
    ("min", {"passengers": 12, "hp": 20, "adf": 2}),
    ("min", {"passengers": 0, "agility": 4, "firepower": 5}),
    ("max", {"passengers": 30, "LB": 1, "mr": 4}),
    ("max", {"adf": 3, "ICM-rounds": 4, "agility": 9}),
]


@pytest.mark.parametrize(
    "options", [{}, {"rules": "moffett"}, {"rules": "lane", "rulings": {"overload": "yes"}}]
)
def test_stripped_spec_has_the_same_model(options):
    def build_model_data(spec):
        model = spec.rulebook.build_formulation(spec).model
        return model.domains, model.rows, model.maxima

    rng = Random(1)
    for _ in range(12):
        goal = rng.choice([{"role": "warship"}, {"maximize": "combat"}, {"maximize": "durability"}])
        limits = dict(rng.sample(LIMITS, 2))
        if options.get("rules") == "moffett":
            limits = {"max": {"LB": 1, "adf": 3}}
        spec = load_search_spec(Request.read({"hull": 6, **options, **goal, **limits}))
        spec = spec.for_hull(6).replace(waived=frozenset(rng.choice([[], ["lifeboats"]])))
        stripped_spec = spec.rulebook.strip_limit_amounts(spec)
        assert build_model_data(stripped_spec) == build_model_data(spec), (goal, limits)


def test_role_shares_one_formulation_across_limits():
    def get_role_formulation(**limits):
        spec = load_search_spec(Request.read({"role": "warship", "hull": 6, **limits}))
        return get_formulation(spec.for_hull(6)).formulation

    formulation = get_role_formulation()
    assert get_role_formulation(budget="2M", min={"hp": 40}, max={"adf": 7}) is formulation
    assert get_role_formulation(require={"T": 30}) is not formulation


def test_lenient_ruling_allows_every_ship_that_another_does():
    verdicts = audit(["battleship", "minelayer", "fighter"])
    rulebook = verdicts[0].spec.rulebook
    strict_results = []
    for name, ruling in rulebook.get_ruling_definitions().items():
        for verdict in verdicts if ruling.lenient else ():
            results = {
                value: is_buildable_under(verdict, rulebook.with_overrides({name: value}), Clock())
                for value in ruling.values
            }
            assert results[ruling.lenient] == any(results.values()), (name, verdict.name)
            strict_results += results.values()
    assert set(strict_results) == {True, False}
