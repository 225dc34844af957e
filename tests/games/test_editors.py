from random import Random

import pytest

from sfopt import InputError, read_design
from sfopt.games import RULE_SYSTEMS
from sfopt.storage.designs import build_design_table
from tests.build import build_report, build_rulebook


def apply_edit(design, key, value):
    return design.rulebook.editor.apply_edit(design, key, value)


def iter_edits(design, rng):
    for panel in design.rulebook.editor.build_panels(design):
        yield from ((addition.key, addition.value) for addition in panel.additions[:6])
        yield from ((entry.key, None) for entry in panel.entries)
        entry_controls = [control for entry in panel.entries for control in entry.controls]
        for control in [*panel.controls, *entry_controls]:
            yield control.key, rng.choice(control.choices or range(1, 5))


@pytest.mark.parametrize("rules", RULE_SYSTEMS)
def test_randomly_edited_design_round_trips(rules):
    rng = Random(rules)
    design = build_report(rules=rules, **build_rulebook(rules=rules).editor.build_empty_design())
    applied_count = 0
    assert design.legal
    for _ in range(120):
        try:
            design = apply_edit(design, *rng.choice(list(iter_edits(design, rng))))
        except InputError:
            continue
        applied_count += 1
        assert read_design(build_design_table(design)).metrics == design.metrics
    assert applied_count > 80


def test_adding_engine_raises_adf_and_preserves_mr():
    upgraded = apply_edit(build_report(hull=6, adf=3, mr=3), ("engines",), 4)
    assert upgraded.legal and (upgraded.metrics["adf"], upgraded.metrics["mr"]) == (4, 3)
    assert apply_edit(upgraded, ("mr",), 4).metrics["adf"] == 3


def test_removing_knocked_out_weapon_preserves_other_damage():
    damaged = build_report(hull=6, weapons=["LB"], damage={"hp": 20, "knocked-out": {"LB": 1}})
    damage = apply_edit(damaged, ("weapons", 0), None).design.damage
    assert (damage.hp, damage.knocked_out) == (20, {})
