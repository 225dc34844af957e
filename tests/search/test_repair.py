from dataclasses import replace
from itertools import product

import pytest

from sfopt import InputError, Request, battle, html_sheets, load, repair, save_design
from sfopt.core.design import compute_cost
from sfopt.games.knight_hawks.damage import compute_remaining_damage, list_repair_jobs

SHIP = {
    "name": "Kestrel",
    "hull": 5,
    "armor": 2,
    "weapons": ["LC", "LB", {"type": "T", "rounds": 2}],
    "defenses": ["RH"],
}
DAMAGE = {"hp": 22, "armor": 0, "adf": 2, "knocked-out": {"LC": 1}, "spent": {"T": 2}}
DAMAGED_SHIP = SHIP | {"damage": DAMAGE}


def compute_remaining_combat_score(ship):
    """Return the combat score of an undamaged ship that has only what `ship` has left."""
    combatant = ship.combatant
    damage = combatant.damage
    weapons = [code for code in ("LC", "LB") if code not in damage.knocked_out]
    weapons.append({"type": "T", "rounds": 2 - damage.spent.get("T", 0)})
    (undamaged,) = load(SHIP | {"weapons": weapons})
    figures = {name: combatant.get_remaining(name) for name in ("hp", "armor", "adf", "mr")}
    return ship.rulebook.engagement.rating.compute_combat_score(
        replace(undamaged.combatant, **figures)
    )


def test_full_repair_cost_is_sum_of_all_jobs():
    result = repair(DAMAGED_SHIP)
    hull_points, armor, adf = 3 * 5_000, 2 * 1_000 * 5, 40_000
    cannon = 15_000 // 4
    torpedoes = 2 * result.before.rulebook.catalog.weapons["T"].round_price
    assert result.outlay == hull_points + armor + adf + cannon + torpedoes
    assert not result.undone and result.after.stat_block == load(SHIP)[0].stat_block


@pytest.mark.parametrize("budget", [0, 4_000, 19_000, 45_000, 80_000])
def test_partial_repair_matches_brute_force(budget):
    result = repair(DAMAGED_SHIP, Request.read({"budget": budget}))
    ship = result.before
    rulebook = ship.rulebook
    jobs = list_repair_jobs(
        ship.combatant, rulebook.get_credit_prices(ship.combatant, ship.report.design)
    )
    best_score = 0
    for counts in product(*(range(len(job.steps) + 1) for job in jobs)):
        steps = dict(zip(jobs, counts, strict=True))
        if sum(part.price for job, count in steps.items() for part in job.steps[:count]) <= budget:
            best_score = max(
                best_score,
                compute_remaining_combat_score(
                    ship.replace(damage=compute_remaining_damage(ship.combatant, steps))
                ),
            )
    assert (
        result.outlay <= budget
        and result.outlay + compute_cost(result.undone) == repair(DAMAGED_SHIP).outlay
    )
    assert compute_remaining_combat_score(result.after) == best_score


def test_damage_round_trips_through_file_and_stat_block(working_directory):
    (ship,) = load(DAMAGED_SHIP)
    save_design(ship, "damaged.toml")
    (working_directory / "damaged.txt").write_text(ship.stat_block)
    assert "HP 22/25" in ship.stat_block
    assert [loaded.combatant.damage for loaded in load("damaged.toml,damaged.txt")] == [
        ship.combatant.damage
    ] * 2
    assert html_sheets(ship) != html_sheets(SHIP)


@pytest.mark.parametrize(
    ("damage", "field"),
    [
        ({"hp": 26}, "damage.hp"),
        ({"hp": 0}, "damage.hp"),
        ({"knocked-out": {"LB": 2}}, "damage.knocked-out"),
        ({"spent": {"T": 3}}, "damage.spent"),
    ],
)
def test_out_of_range_damage_error_includes_field_name(damage, field):
    with pytest.raises(InputError) as error:
        load(SHIP | {"damage": damage})
    assert error.value.field == field


def test_damaged_ship_is_weaker_in_battle():
    assert battle(DAMAGED_SHIP, SHIP, battles=400, seed=1).odds.points < 0.3


def test_saved_survivors_retain_damage(sfopt):
    sfopt("battle battleship frigate --battles 1 --seed 1 --save left.toml --save-enemy lost.toml")
    (ship,) = load("left.toml")
    assert ship.combatant.damage.spent
    assert sfopt("repair left.toml --json").json["outlay"] > 0
    assert sfopt("repair left.toml --save left.toml --force").code == 0
    assert sfopt("repair left.toml --json").json["outlay"] == 0


def test_battle_saves_only_own_ship_and_can_overwrite_its_file(sfopt):
    sfopt("best --hull 12 --budget 7M --carry 1x2 --save ours.toml")
    command = (
        "battle ours.toml fighter --scenario convoy --battles 1 --seed 1 --save ours.toml --force"
    )
    assert sfopt(command).code == 0
    assert [ship.combatant.hull for ship in load("ours.toml")] == [12]


def test_damaged_ship_scores_equal_those_of_equivalent_undamaged_ship(sfopt, working_directory):
    (damaged,) = load(DAMAGED_SHIP)
    (undamaged,) = load(SHIP)
    (working_directory / "left.txt").write_text(
        "HS 5 HP 22 ADF 2 MR 3\nWeapons: LB, T (x0)\nDefenses: RH"
    )
    (equivalent,) = load(working_directory / "left.txt")
    assert damaged.metrics == undamaged.metrics == undamaged.scores
    for score in ("firepower", "durability", "combat", "hp", "adf"):
        assert damaged.scores[score] == equivalent.metrics[score] < undamaged.metrics[score]
    save_design(damaged, "damaged.toml")
    assert "22 of 25" in sfopt("compare damaged.toml frigate").text
    assert "With its damage" in sfopt("check damaged.toml").text
