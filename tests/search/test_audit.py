from fractions import Fraction

import pytest

from sfopt import Request, audit, best, sensitivity
from sfopt.core.figures import build_override_tree
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.search.audit import is_buildable_under
from sfopt.solver.clock import Clock
from tests.search.random_requests import list_optimal_designs


@pytest.fixture
def audit_text(tmp_path):
    def audit_stat_block(text, **options):
        (tmp_path / "ship.txt").write_text(text)
        (verdict,) = audit([str(tmp_path / "ship.txt")], Request.read(options))
        return verdict

    return audit_stat_block


def test_build_matches_printed_fit():
    for verdict in audit():
        rulebook = verdict.spec.rulebook
        printed = verdict.printed.ship
        assert isinstance(rulebook, KnightHawks)
        built = rulebook.build_combatant(verdict.build.design)
        assert built.compute_counts() == printed.compute_counts()
        assert built.hp + built.armor >= printed.hp
        assert built.adf >= printed.adf
        assert built.mr >= printed.mr


def test_faction_filter_selects_six_sathar_classes():
    assert len(audit(faction="Sathar")) == 6


def test_battleship_verdict_depends_on_rulings_and_estimates():
    (verdict,) = audit(["battleship"])
    flips = sensitivity([verdict])
    assert [flip.ruling[1:] for flip in flips if flip.ruling] == [
        ("lane", "ammo-space"),
        ("no", "armor-is-hull"),
    ]
    assert [flip.figure for flip in flips if flip.figure] == [
        f"defenses.{code}.space" for code in ("ES", "PS", "SS")
    ]
    for flip in (flip for flip in flips if flip.figure):
        for value, is_buildable in (
            (flip.flips_at, False),
            (flip.flips_at - Fraction(1, 100), True),
        ):
            rulebook = verdict.spec.rulebook.with_overrides(
                house_rules=build_override_tree(flip.figure, value)
            )
            assert is_buildable_under(verdict, rulebook, Clock()) is is_buildable


def test_space_shortfall_is_exact(audit_text, tmp_path):
    text = "HS 1 HP 5 ADF 1 MR 1\nWeapons: LB, AR x2\nDefenses: ECM"
    verdict = audit_text(text, mini=2)
    assert verdict.shortfall == ("3.33 space short",)
    assert "no ECM" in verdict.changes
    assert audit_text(text.replace("ECM", "none")).buildable


def test_shortfall_names_unattainable_figures(audit_text):
    verdict = audit_text("HS 20 HP 100 ADF 9 MR 2", rulings={"armor-is-hull": "no"})
    assert verdict.shortfall[0].endswith("at most, not HP 100")
    assert verdict.changes[0] == "ADF 6 instead of ADF 9"


def test_unknown_hull_size_lists_feasible_sizes(audit_text):
    verdict = audit_text("HP 20 ADF 1 MR 1\nWeapons: DC")
    assert verdict.sizes == tuple(range(10, 21))


def test_remarks_report_differences_from_the_rules(audit_text):
    remarks = " ".join(
        audit_text("HS 6 HP 30 ADF 3 MR 3 DCR 70\nWeapons: T x200\nCost: 1,000,000 Cr").remarks
    )
    assert "DCR is printed as 70, but the rules give 38" in remarks
    assert "posted cost is 1,000,000 Cr" in remarks
    assert "T (x200)" in remarks
    assert not audit_text("HS 6 HP 30 ADF 3 MR 3 DCR 38\nWeapons: T x2").remarks


@pytest.mark.parametrize("rules", ["munn", "moffett", "lane"])
def test_audit_agrees_with_checker_on_optimal_designs(rules):
    designs = list_optimal_designs(rules, 20)
    assert len(designs) >= 8
    for design, verdict in zip(designs, audit(designs), strict=True):
        assert verdict.buildable
        assert verdict.build.metrics["cost"] <= design.metrics["cost"]


def test_design_with_outlawed_warhead_is_buildable():
    design = best(Request.read({"hull": 3, "budget": "1M", "require": "thermal", "mini": 2}))
    assert audit(design)[0].build.get_amount("thermal") >= 1


def test_audit_output_starts_with_minimum_miniaturization_level(sfopt):
    text = sfopt("audit assault-carrier").text.split("The cheapest build")[0]
    assert "with no miniaturization" in text and "miniaturized" not in text


def test_posted_engines_and_cargo_constrain_the_build(audit_text):
    assert audit_text("HS 6 HP 30\nEngines: 2 Atomic B\nCargo: 6 units").changes == (
        "3 engines instead of 2 engines",
    )
    verdict = audit_text("HS 6 HP 30\nEngines: 4 Ion B\nCargo: 6 units\nStealth: radar")
    built = verdict.spec.rulebook.build_combatant(verdict.build.design)
    assert (built.drive, built.cargo, built.stealth) == (((4, "ion", "B"),), 6, "radar")


@pytest.mark.parametrize("rules", ["munn", "all"])
def test_audit_output_lists_skipped_text(sfopt, working_directory, rules):
    unrelated_text = "".join(f"That was game {index}.\n" for index in range(14))
    (working_directory / "post.txt").write_text(
        f"HS 3 HP 15\nWeapons: LB (jams)\n\n{unrelated_text}"
    )
    text = sfopt(f"audit post.txt --rules {rules}").text
    assert "Skipped: (jams); That was game 0.;" in text
    assert "That was game 13." in text


def test_inferred_hull_size_is_labeled_as_a_guess(sfopt, working_directory):
    (working_directory / "post.txt").write_text("HP 15 DCR 29")
    assert "HS 3 is a guess, from its DCR of 29" in sfopt("audit post.txt").text
