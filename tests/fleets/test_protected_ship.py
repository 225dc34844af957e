import pytest

from sfopt import battle, load_fleet, packet

ENCOUNTER = "fleet --faction militia --versus 2xfrigate,assault-scout --seed 1 --json"


def test_encounter_is_sized_by_the_risk_to_one_ship(sfopt):
    result = sfopt(f"{ENCOUNTER} --risk 30 --protect 'frigate 2' --save e.toml").json["versus"]
    assert result["protected"] == "Frigate 2"
    assert result["protected_risk"] == pytest.approx(0.3, abs=0.06)
    assert result["risk"] > result["protected_risk"] + 0.1
    odds = battle("e.toml", seed=2, battles=400).odds
    assert (odds.destroyed[1] + odds.disabled[1]) / 400 == pytest.approx(0.3, abs=0.1)
    assert load_fleet("e.toml").encounter.protected_risk == result["protected_risk"]
    assert "Frigate 2 itself is lost in" in packet("e.toml", markdown=True)


def test_ship_with_the_party_aboard_is_protected_by_default(sfopt, small_encounters):
    result = sfopt(f"{ENCOUNTER} --party scenarios/parties/example.toml").json["versus"]
    assert result["protected"] == "Frigate 1" and result["protected_risk"] <= result["risk"]


def test_unknown_protected_ship_is_refused(sfopt):
    result = sfopt(f"{ENCOUNTER} --protect Nemesis")
    assert result.code == 2 and "--protect" in result.err
