from collections import Counter
from fractions import Fraction
from random import Random

import pytest

from sfopt import Clock, FleetRequest, Request, audit, battle, best, load, muster, save_fleet
from sfopt.common.resources import list_scenario_files
from sfopt.core.quantities import CountKey
from sfopt.games.ships import PrintedShip
from sfopt.output.flags import format_with_flags
from sfopt.storage.doctrines import read_doctrine
from sfopt.storage.fleets import build_fleet_table
from sfopt.storage.requests import read_role

FACTIONS = list(list_scenario_files("doctrines"))
WARSHIP_ROLES = [role for role in list_scenario_files("roles") if read_role(role).peer]
# A larger sample is taken only if the smaller one leaves the winner in doubt.
SAMPLE_SIZES = (60, 400, 2400)


def generate_fleet(clock=None, **options):
    return muster(FleetRequest.read(options), clock=clock)


def assert_fleet_invariants(fleet):
    assert fleet.cost <= fleet.budget
    assert fleet.cost >= fleet.budget * Fraction(9, 10) or "because" in fleet.notes[0]
    assert len({ship.name for ship in fleet.ships}) == len(fleet.ships)
    costs_by_class = Counter()
    for ship in fleet.ships:
        costs_by_class[ship.ship_class] += ship.cost
    assert len(fleet.ships) < 4 or max(costs_by_class.values()) <= fleet.cost * Fraction(3, 5)
    bay_count = sum(ship.combatant.hangar.get(1, 0) for ship in fleet.ships)
    assert bay_count / 2 <= sum(ship.combatant.hull == 1 for ship in fleet.ships) <= bay_count


@pytest.mark.parametrize("faction", FACTIONS)
@pytest.mark.parametrize("budget_millions", [(4, 9), (10, 40), (41, 300)], ids=str)
def test_generated_fleet_satisfies_invariants(faction, budget_millions):
    rng = Random(f"{faction}{budget_millions}")
    fleet = generate_fleet(
        faction=faction, budget=rng.randint(*budget_millions) * 10**6, seed=rng.randrange(1000)
    )
    assert_fleet_invariants(fleet)
    assert fleet.cost >= fleet.budget * Fraction(9, 10)
    doctrine = read_doctrine(faction)
    quotas = [doctrine.roles[ship.role] for ship in fleet.ships]
    assert sum(quota.escort - quota.escorts for quota in quotas) >= 0
    for ship in fleet.ships:
        assert ship.report.legal
        assert all(mount.mini <= doctrine.mini for mount in ship.combatant.mounts)
        assert all(load.count <= 30 for load in ship.combatant.loads)
        if peer := read_role(ship.role).peer:
            assert 1 <= ship.metrics["combat"] / load([peer])[0].metrics["combat"] <= Fraction(8, 5)
            assert ship.report.design.engine == "atomic" and ship.report.get_amount("RH")
            assert ship.combatant.hull <= 4 or not ship.report.get_amount(CountKey("mounts", "AR"))


def test_large_fleet_follows_doctrine_shares():
    fleet = generate_fleet(budget="600M", seed=1)
    cost_shares = Counter()
    for ship in fleet.ships:
        cost_shares[ship.role] += ship.cost / fleet.cost
    assert cost_shares.keys() >= read_doctrine("upf").roles.keys() - {"minelayer"}
    assert cost_shares["minelayer"] < 0.12


@pytest.mark.parametrize("seed", range(4))
def test_official_fleet_uses_only_factions_printed_ships(seed):
    fleet = generate_fleet(
        faction="sathar", official=True, budget=20_000_000 * (seed + 1), seed=seed
    )
    assert_fleet_invariants(fleet)
    assert all(isinstance(ship, PrintedShip) for ship in fleet.ships)
    assert not {ship.ship_class for ship in fleet.ships} & {
        "Assault Scout",
        "Minelayer",
        "Battleship",
    }


def test_fleet_depends_on_seed_but_not_core_count():
    first, repeated, reseeded = (
        build_fleet_table(
            generate_fleet(Clock(cores=cores), faction="sathar", budget="30M", seed=seed)
        )
        for cores, seed in ((1, 7), (4, 7), (2, 8))
    )
    assert first == repeated
    assert [entry["design"] for entry in first["classes"]] != [
        entry["design"] for entry in reseeded["classes"]
    ]


def test_ship_count_is_hard_limit_and_unspent_budget_is_explained():
    assert 4 <= len(generate_fleet(budget="25M", ships="4-8", seed=1).ships) <= 8
    pair = generate_fleet(faction="militia", budget="50M", ships=2, seed=1)
    assert len(pair.ships) == 2
    assert "--ships" in format_with_flags(pair.notes[0])
    assert all(load.count <= 30 for ship in pair.ships for load in ship.combatant.loads)


def test_insufficient_budget_reports_exact_minimum():
    empty_fleet = generate_fleet(faction="sathar", budget="500k", seed=1)
    min_budget = int(format_with_flags(empty_fleet.notes[0]).split()[-1])
    assert not empty_fleet.ships
    assert generate_fleet(faction="sathar", budget=min_budget, seed=1).ships
    assert not generate_fleet(faction="sathar", budget=min_budget - 1, seed=1).ships


def test_saved_fleet_reloads_with_same_ships(sfopt, working_directory):
    sfopt("best --hull 5 --budget 2M --ruling ammo-space=lane --name Mine --save mine.toml")
    fleet = generate_fleet(
        faction="pirate", budget="14M", include=["mine.toml", "2xassault-scout"], seed=2
    )
    save_fleet(fleet, working_directory / "band.toml")
    reopened = load(["band.toml"])
    assert [(ship.name, ship.ship_class, ship.metrics) for ship in reopened] == [
        (ship.name, ship.ship_class, ship.metrics) for ship in fleet.ships
    ]
    assert {"Mine", "Assault Scout 2"} <= {ship.name for ship in reopened}
    assert sfopt("check band.toml").code == 0


def test_task_force_has_official_composition():
    classes = Counter(
        ship.ship_class for ship in generate_fleet(task_force="Task Force Prenglar").ships
    )
    assert classes == {
        "Assault Scout": 5,
        "Frigate": 3,
        "Destroyer": 2,
        "Minelayer": 2,
        "Light Cruiser": 3,
        "Battleship": 1,
    }


@pytest.mark.parametrize(
    ("party", "difficulty", "win_rate"),
    [("destroyer", "easy", 0.8), ("frigate", "even", 0.5), ("frigate,destroyer", "hard", 0.25)],
)
def test_difficulty_sets_party_win_rate(party, difficulty, win_rate):
    fleet = generate_fleet(versus=party, difficulty=difficulty, seed=1)
    odds = battle(party, fleet, seed=99).odds
    assert odds.points == pytest.approx(win_rate, abs=0.05)


@pytest.mark.parametrize("role", WARSHIP_ROLES)
def test_warship_role_beats_its_peer_at_equal_cost(role):
    peer = read_role(role).peer
    price = audit([peer])[0].build.metrics["cost"]
    (design,) = best(Request.read({"role": role, "budget": price})).designs
    samples = (battle(design, peer, battles=size, seed=1).odds for size in SAMPLE_SIZES)
    assert any(odds.compute_interval(0)[0] > 0.5 for odds in samples)


@pytest.mark.parametrize("rules", ["lane", "moffett"])
def test_fleets_generate_under_other_rule_systems(rules, small_encounters):
    easy = generate_fleet(rules=rules, versus="assault-scout", difficulty="easy", seed=3)
    assert {ship.rulebook.name for ship in easy.ships} == {rules}
    convoy = generate_fleet(rules=rules, faction="corporate", ships=8, seed=1)
    assert "freighter" in {ship.role for ship in convoy.ships}
    assert "can build no escort" in convoy.notes[-1]


@pytest.mark.parametrize(
    ("faction", "mini", "seed"), [("militia", None, 8), ("militia", None, 57), ("sathar", 0, 357)]
)
def test_class_with_score_exactly_at_floor_is_accepted(faction, mini, seed):
    assert_fleet_invariants(generate_fleet(faction=faction, mini=mini, budget="30M", seed=seed))


@pytest.mark.parametrize("faction", FACTIONS)
def test_every_mini_level_generates_fleet(faction):
    rng = Random(faction)
    for mini in range(4):
        assert generate_fleet(
            faction=faction, mini=mini, budget="30M", seed=rng.randrange(10**6)
        ).ships


def test_ship_with_max_length_name_can_be_included_twice(sfopt):
    sfopt(f"best --hull 3 --budget 1M --name {'N' * 200} --save long.toml")
    assert sfopt("fleet --budget 9M --include 2xlong.toml --seed 1 --save two.toml").code == 0
    names = [ship["name"] for ship in sfopt("check two.toml --json").json["designs"]]
    assert {"N" * 198 + " 1", "N" * 198 + " 2"} <= set(names)
