"""Every fix that is offered gives the design that it promises."""

from fractions import Fraction
from random import Random

import pytest

from sfopt.app.request_form import format_exact_amount
from sfopt.common.amounts import parse_credits

LIMITS = [
    ("min", "adf", "9"),
    ("min", "firepower", "300"),
    ("max", "hp", "12"),
    ("require", "LB", "9"),
    ("ban", "T", ""),
    ("max", "crew", "1"),
]


def apply_every_fix(tab):
    """Return the number of fixes."""
    step, fixes = tab.step, tab.state.result.fixes
    for fix_id, fix in fixes.items():
        tab.step = step
        result = tab.send_event("apply_fix", fix_id=fix_id).get_text("result")
        assert f"Proven optimal: {fix.outcome.partition(' (')[0]}" in result, fix.html
        assert not (tab.has_error or tab.is_stale)
    return len(fixes)


def set_limit(tab, row_id, kind, subject, amount):
    tab.fill_form(f"request.limits.{row_id}.", kind=kind, amount=amount, subject=subject)


@pytest.mark.parametrize("seed", range(1, 5))
def test_every_fix_under_random_locks_and_limits_gives_ship(open_tab, seed):
    rng, tab = Random(seed), open_tab("shipyard")
    if system := (None, "lane", "moffett")[seed % 3]:
        tab.send_event("start_bare", system=system).send_event("add_part", part_id="weapons/T")
    for pin in {"hull", *rng.sample(tab.view_model.pins, 3)}:
        tab.send_event("set_lock", pin=pin, value=True)
    for index, limit in enumerate(rng.sample(LIMITS, 2), start=1):
        set_limit(tab, f"r{index}", *limit)
    tab.fill_request(goal="maximize:firepower", budget="5" if system == "moffett" else "300k")
    assert "No design fits" in tab.send_event("optimize").get_text("result")
    assert apply_every_fix(tab) > 0


def test_fix_relaxes_lock_and_limit_together(open_tab):
    tab = open_tab("shipyard").send_event("set_lock", value=True)
    set_limit(tab, "r1", "ban", "LC", "")
    tab.fill_request(goal="maximize:hp", budget="100k").send_event("optimize")
    assert "no one change is enough" in tab.text and apply_every_fix(tab) > 0


def test_fixes_of_refit_and_trade_offs_give_ship(open_tab):
    tab = open_tab("shipyard").fill_form(credits="1").fill_request(goal="maximize:hp")
    set_limit(tab, "r1", "require", "EB", "1")
    assert apply_every_fix(tab.send_event("refit")) > 0
    tab = open_tab("trade-offs").fill_form(mode="runners_up", top="2")
    tab.fill_request(goal="maximize:hp", budget="200k").send_event("run")
    assert apply_every_fix(tab) > 0


def test_stale_fix_is_hidden_and_rejected(open_tab):
    tab = (
        open_tab("shipyard")
        .fill_request(goal="maximize:hp", budget="1", hull="1")
        .send_event("optimize")
    )
    fix_id = next(iter(tab.state.result.fixes))
    assert fix_id in tab.html and fix_id not in tab.fill_request(hull="2").html
    assert "out of date" in tab.send_event("apply_fix", fix_id=fix_id).notices


@pytest.mark.parametrize("amount", ["6.375", "1234.5", "0.0001", "750000"])
def test_formatted_amount_parses_to_same_value(amount):
    assert parse_credits(format_exact_amount(Fraction(amount))) == Fraction(amount)
