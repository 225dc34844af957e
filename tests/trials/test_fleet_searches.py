import pytest

from sfopt import Clock, InputError, battle, counter_fleet, load_fleet
from sfopt.trials.fleet_counter import CounterSearch

SMALL_SHIPS = "--hull 2-3 --mini 1 --seed 1"


def test_fleet_beats_an_enemy_that_no_single_ship_can(sfopt, small_trials):
    single = sfopt(f"counter 3xassault-scout --budget 2.5M {SMALL_SHIPS} --battles 100")
    assert "No single ship" in single.text and "--ships any" in single.text
    result = sfopt(
        f"counter 3xassault-scout --budget 2.5M {SMALL_SHIPS} --ships 2-9 --json --save f.toml"
    ).json
    assert 2 <= len(result["ships"]) <= 9 and result["cost"] <= 2_500_000
    odds = battle("f.toml", "3xassault-scout", seed=2, battles=200).odds
    assert odds.points > 0.7
    assert result["wins"][0] / result["battles"] == pytest.approx(odds.wins[0] / 200, abs=0.12)


def test_higher_share_of_the_battles_costs_more(small_trials):
    request = {"hull": "2-3", "mini": 1, "minimize": "cost"}
    results = [counter_fleet("2xfrigate", request, wins=wins, seed=1) for wins in (25, "90%")]
    assert results[0].fleet.cost < results[1].fleet.cost
    for result in results:
        assert result.is_target_met and result.odds.points > result.target_win_rate - 0.1


def test_unreachable_share_is_reported(sfopt, small_trials):
    result = sfopt(f"counter battleship --ships 1-2 {SMALL_SHIPS} --minimize cost --wins 80")
    assert result.code == 1 and "No fleet was found" in result.text


def test_counter_fleet_pays_for_the_fighters_of_an_included_carrier(small_trials):
    request = {"budget": "12M", "hull": "1-2", "mini": 1}
    fleet = counter_fleet("frigate", request, include="assault-carrier", battles=10, seed=1).fleet
    bay_count = fleet.ships[0].combatant.fighter_bay_count
    assert bay_count / 2 <= sum(ship.combatant.is_fighter for ship in fleet.ships) <= bay_count
    assert fleet.cost <= 12_000_000


def test_stopped_counter_returns_its_best_fleet_without_odds(monkeypatch, small_trials):
    clock, set_best = Clock(), CounterSearch._set_best
    monkeypatch.setattr(CounterSearch, "_set_best", lambda *each: set_best(*each) or clock.stop())
    result = counter_fleet("frigate", {"budget": "1M", "hull": 2}, seed=1, clock=clock)
    assert result.is_stopped and result.odds is None and result.ships == clock.so_far.ships


@pytest.mark.parametrize(
    ("options", "wins", "field"),
    [({"minimize": "cost"}, None, "minimize"), ({}, 0.8, "wins"), ({}, None, "ships")],
)
def test_invalid_counter_request_names_its_field(options, wins, field):
    with pytest.raises(InputError) as raised:
        counter_fleet("frigate", options, wins=wins)
    assert raised.value.problems[0].field == field


def test_no_fleet_of_a_tournament_beats_its_mix(sfopt, small_trials):
    result = sfopt(f"tournament --budget 1.5M {SMALL_SHIPS} --ships 2-4 --json --save f.toml").json
    shares = [fleet["share"] for fleet in result["fleets"]]
    assert sum(shares) == pytest.approx(1, abs=0.01)
    for fleet in result["fleets"]:
        assert 2 <= len(fleet["ships"]) <= 4 and fleet["cost"] <= 1_500_000
        assert 0.45 <= fleet["against_mix"] <= 0.51
    assert load_fleet("f.toml").cost == result["fleets"][0]["cost"]


def test_tournament_with_too_small_a_budget_has_fixes(sfopt):
    result = sfopt("tournament --budget 600k --hull 2 --ships 5")
    assert result.code == 1 and "--ships 2" in result.text


def test_counter_fleet_runs_a_blockade(minimal_trials):
    request = {"budget": "1M", "hull": 2}
    result = counter_fleet("frigate", request, ships=2, scenario="blockade", battles=10, seed=1)
    assert len(result.ships) == 2 and result.odds.battles == 10


def test_one_seed_gives_one_fleet_on_any_number_of_cores(minimal_trials):
    request = {"budget": "1.5M", "hull": "2-3"}
    first, second = (
        counter_fleet("frigate", request, battles=10, seed=1, clock=Clock(cores=cores))
        for cores in (1, 16)
    )
    assert [ship.stat_block for ship in first.ships] == [ship.stat_block for ship in second.ships]
    assert first.proposal_count == second.proposal_count
