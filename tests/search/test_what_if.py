"""The gain from relaxing each limit, and why a part is or is not aboard."""

import pytest

from sfopt import Clock, Fix, InputError, Request, best, explain_part, what_if
from sfopt.api.designs import load_search_spec
from sfopt.output.flags import format_flags
from sfopt.search.handling_fallback import find_optimum_with_fallback
from sfopt.search.optimum import find_optimum

RAIDER = {"role": "raider", "budget": "1.3M"}
REQUESTS = [
    RAIDER,
    {
        "hull": 3,
        "budget": "900k",
        "maximize": "firepower",
        "ban": "AR",
        "max": {"LB": 1},
        "mini": 1,
    },
    {"hull": 4, "minimize": "cost", "min": {"firepower": 20, "adf": 3}, "ban": "LC", "grade": 0},
    {"rules": "lane", "role": "scout", "budget": "1M"},
    {"rules": "moffett", "role": "raider"},
    {"rules": "full-thrust", "hull": 2, "budget": 20, "max": {"attack": 1}},
]


def find_best_design(request):
    """Return the optimum that `best` finds for `request`, without solving for its notes."""
    return find_optimum_with_fallback(load_search_spec(request), Clock())[1].report


@pytest.mark.parametrize("options", REQUESTS)
def test_each_change_gives_its_gain_and_every_binding_cap_is_listed(options):
    request = Request.read(options)
    answer = best(request)
    goal = answer.spec.goals[0]
    value = answer.design.get_amount(goal.quantity)
    changes = [change for change in what_if(answer) if change.report]
    gains = [-change.gain * goal.sort_sign for change in changes]
    assert gains == sorted(gains, reverse=True) and gains[0] > 0
    for change in (change for change in changes if change.gain):
        changed = Fix(change.report, change.add, change.remove).applied_to(request)
        assert find_best_design(changed).get_amount(goal.quantity) == value + change.gain, (
            change.change
        )
    listed = {
        change.option.key for change in changes if change.option and change.option.field == "max"
    }
    caps = [cap for cap in answer.spec.requirements if not cap.is_floor and cap.option.key]
    assert listed == {
        cap.option.key
        for cap in caps
        if find_optimum(answer.spec.drop_requirements(cap), Clock()).report.get_amount(
            goal.quantity
        )
        != value
    }


@pytest.mark.parametrize(
    "options",
    [
        {"role": "warship", "maximize": "firepower", "hull": 4, "budget": "600k"},
        {"role": "warship", "maximize": "firepower", "hull": 3, "budget": "700k"},
        {"role": "warship", "maximize": "firepower", "hull": 5, "budget": "3M", "require": "AR"},
        {"hull": 6, "minimize": "cost", "min": {"passengers": 30}, "require": {"lifeboat": 1}},
    ],
)
def test_each_change_matches_its_request_when_options_interact(options):
    request = Request.read(options)
    answer = best(request)
    quantity = answer.spec.goals[0].quantity
    for change in what_if(answer):
        design = find_best_design(Fix(answer.design, change.add, change.remove).applied_to(request))
        expected = [design.get_amount(quantity)] if design else []
        assert [report.get_amount(quantity) for report in change.ships] == expected, change.change


def test_role_limits_are_listed_singly_and_together(sfopt):
    command = "best --role raider --maximize firepower --budget 1.3M --what-if --json"
    entries = sfopt(command).json["what_if"]
    by_change = {entry["change"]: entry for entry in entries}
    assert by_change["any program grade"]["option"] == "--grade 3"
    assert by_change["no cap on LB"]["origin"] == "from the role raider"
    together = by_change["no caps, bans or grade limit"]["gain"]
    assert together > by_change["no cap on LB"]["gain"] > 0


def test_user_ban_must_be_taken_out():
    changes = what_if(best({"hull": 3, "budget": "900k", "maximize": "firepower", "ban": "AR"}))
    (lifted,) = (change for change in changes if change.remove)
    assert format_flags(lifted.remove) == "--ban AR" and lifted.gain > 0


def test_part_that_a_role_bans_is_forced_in():
    answer = best(RAIDER)
    explanation = explain_part(answer, "rocket battery")
    assert not explanation.is_aboard and explanation.changes["RB"][0] == ""
    assert [format_flags([limit.source_option]) for limit in explanation.lifted] == ["--ban RB"]
    expected = best(RAIDER | {"require": {"RB": 1}}).design.metrics["combat"]
    assert explanation.gain == expected - answer.design.metrics["combat"]


def test_required_or_pinned_part_is_forced_out():
    for options in (
        {"hull": 4, "require": {"laser battery": 2}},
        {"start": {"hull": 4, "weapons": ["LB"]}},
    ):
        explanation = explain_part(best(options | {"budget": "1.2M"}), "LB")
        assert explanation.is_aboard and explanation.lifted
        assert explanation.alternative.design.get_amount("LB") == 0


def test_part_that_cannot_fit_gets_a_conflict(sfopt):
    result = sfopt("best --hull 1 --budget 500k --why DC")
    assert "With DC, no design fits" in result.text and "minimum-hull" in result.text


def test_unknown_part_is_an_error_on_why():
    with pytest.raises(InputError, match=r"why.*combat"):
        explain_part(best({"hull": 1}), "combat")


def test_part_explanation_is_stopped_by_a_timeout():
    answer = best({"hull": 3, "budget": "900k", "maximize": "firepower"})
    assert explain_part(answer, "LB", clock=Clock(0)).alternative.is_stopped


def test_lowering_a_floor_to_zero_keeps_the_role_ban_lifted():
    options = {"role": "warship", "maximize": "firepower", "hull": 5, "budget": "2M"}
    scores = [
        best(options | limits).design.metrics["firepower"]
        for limits in ({}, {"require": {"AR": 1}}, {"require": {"AR": 0}})
    ]
    assert scores[0] < scores[1] == scores[2]
