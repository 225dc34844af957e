"""The rules in force travel with each design, fleet and result."""

import pytest

import sfopt
from sfopt import Request
from tests.app.driver import RulesTab

CORRECTIONS = "My house rules.toml"
BASE_COST, CORRECTED_COST = 2_022_000, 2_200_000


def test_frontier_point_opens_with_its_engagement_and_house_rules(open_tab, tmp_path):
    (tmp_path / "Club.toml").write_text("[hull]\nprice = 40_000")
    tab = open_tab("trade-offs").fill_form(points="2").set_rule("engagement.range", "2")
    tab.set_rule("house_rules", tab.get_file_id("Club.toml")).send_event("run")
    options = {"hull": 6, "budget": "4M", "maximize": "combat", "range": 2}
    request = Request.read(options | {"house-rules": tmp_path / "Club.toml"})
    expected = sfopt.frontier(request, points=2).ships[-1].metrics
    shipyard = tab.send_event("open_card", card_id=list(tab.state.result.designs)[-1])
    assert shipyard.cost == expected["cost"]
    assert float(shipyard.get_text("combat-now")) == pytest.approx(expected["combat"], abs=0.01)
    assert "house rules from Club · scored at range 2" in shipyard.get_text("ship-rules")


@pytest.mark.parametrize(
    ("event_type", "arguments"),
    [("start_bare", {"system": "munn"}), ("start_from_ship", {"value": "frigate"})],
)
def test_new_ship_inherits_no_ruling_or_limit(open_tab, event_type, arguments):
    tab = open_tab("shipyard").set_rule("rulings.ammo-space", "lane").fill_request(hull="9")
    assert "ammo space: Lane" in tab.get_text("ship-rules")
    tab.send_event(event_type, **arguments)
    assert tab.get_text("ship-rules").endswith("Rules: Munn") and not tab.state.form.request.hull


def test_reverted_price_reverts_in_open_and_saved_ships(open_tab, tmp_path):
    tab = open_tab("shipyard").save_correction("weapons.LB.price", "99k")
    assert tab.cost == CORRECTED_COST
    tab.send_event("set_name", value="Wasp").send_event("save")
    assert sfopt.load(tmp_path / "Wasp.toml")[0].cost == CORRECTED_COST
    tab.save_correction("weapons.LB.price", None)
    for shipyard in (tab, tab.open_file("Wasp.toml")):
        assert shipyard.cost == BASE_COST
        assert "weapons.LB.price from 99,000 to 10,000" in shipyard.get_text("changes")
    assert tab.send_event("dismiss_changes").get_text("changes") == ""


def test_reopened_ship_shows_both_totals_and_changed_figure(open_tab):
    tab = open_tab("shipyard").send_event("save").save_correction("weapons.LB.price", "99k")
    tab.save_correction("weapons.DC.price", "1")
    changes = tab.open_file("Gullwing.toml").get_text("changes")
    assert "(weapons.LB.price from 10,000 to 99,000)" in changes
    assert "cost was 2,022,000 Cr and is now 2,200,000 Cr" in changes
    assert "~2,022,000 Cr as saved, ~2,200,000 Cr now" in open_tab("hangar").text


def test_own_house_rule_returns_when_correction_is_reverted(open_tab, tmp_path):
    (tmp_path / "Own.toml").write_text(
        'hull = 5\nweapons = ["LB"]\nhouse-rules.weapons.LB.price = 7'
    )
    tab = open_tab("hangar").open_file("Own.toml")
    own_cost = tab.cost
    tab.save_correction("weapons.LB.price", "107").send_event("save")
    assert tab.cost == own_cost + 100 == sfopt.load(tmp_path / "Own.toml")[0].cost
    assert tab.save_correction("weapons.LB.price", None).open_file("Own.toml").cost == own_cost


def test_shared_price_is_corrected_for_every_rule_system(open_tab, tmp_path):
    tab = (
        open_tab("shipyard")
        .send_event("start_bare", system="lane")
        .send_event("add_part", part_id="weapons/LB")
    )
    cost = tab.cost
    assert tab.save_correction("weapons.LB.price", "11k", system="munn").cost == cost + 1000
    RulesTab(tab.service).send_event(
        "set_ruling", system="munn", name="ammo-space", value="lane"
    ).send_event("save")
    munn, lane, full_thrust = (
        sfopt.book_for(Request(rules=system, house_rules=tmp_path / CORRECTIONS))
        for system in ("munn", "lane", "full-thrust")
    )
    assert munn.rulings["ammo-space"] == "lane" and lane.catalog.weapons["LB"].price == 11_000
    assert full_thrust.figures.house_rules == {}


def test_corrections_survive_rename_delete_and_restore(open_tab, tmp_path):
    tab = open_tab("shipyard").save_correction("weapons.LB.price", "99k")
    hangar, file_id = open_tab("hangar"), tab.get_file_id(CORRECTIONS)
    hangar.send_event("rename_file", file_id=file_id, value="Prices")
    (tmp_path / "Prices.toml").rename(tmp_path / "Book.toml")
    assert tab.send_event("refresh").cost == CORRECTED_COST
    assert "no longer apply" in hangar.send_event("delete_file", file_id=file_id).notices
    assert tab.send_event("refresh").cost == BASE_COST
    hangar.send_event("restore_file", backup_id=next(iter(tab.service.hangar.list_deleted_files())))
    assert tab.send_event("refresh").cost == CORRECTED_COST
    assert tab.set_rule("house_rules", "none").cost == BASE_COST


def test_ship_keeps_part_that_house_rules_no_longer_define(open_tab, service):
    rules = RulesTab(service).fill_form(name="pod laser", code="PL", like="LB")
    rules.send_event("add_weapon", system="munn").send_event("save")
    tab = open_tab("shipyard").send_event("add_part", part_id="weapons/PL")
    rules.send_event("remove_weapon", system="munn", code="PL").send_event("save")
    assert "Pod laser (PL)" in tab.send_event("refresh").text and "keeps that part" in tab.get_text(
        "changes"
    )
    assert "unknown weapon" in tab.set_rule("house_rules", "none").get_field_error("house-rules")


def test_unreadable_corrections_are_reported_and_never_replaced(open_tab, service, tmp_path):
    (tmp_path / CORRECTIONS).write_text(content := "[weapons.LB]\nprice = 5 000")
    for screen in ("shipyard", "battle", "fleets", "audit", "trade-offs"):
        assert "not valid TOML" in open_tab(screen).get_field_error("house-rules")
    rules = RulesTab(service).send_event(
        "set_figure", system="munn", path="weapons.LC.price", value="7"
    )
    assert rules.send_event("save").has_error and (tmp_path / CORRECTIONS).read_text() == content


def test_two_tabs_both_save_their_corrections(service, tmp_path):
    first = RulesTab(service)
    second = RulesTab(service, first.step)
    first.send_event("set_figure", system="munn", path="weapons.LB.price", value="1")
    second.send_event("confirm_figure", system="munn", path="weapons.LC.price")
    first.send_event("save")
    second.send_event("save")
    rulebook = sfopt.book_for(Request(house_rules=tmp_path / CORRECTIONS))
    assert rulebook.catalog.weapons["LB"].price == 1
    assert not rulebook.figures.is_estimate("weapons.LC.price")


def test_invalid_price_blocks_save_until_corrected(service, tmp_path):
    rules, path = RulesTab(service), "weapons.LB.price"
    rules.send_event("set_figure", system="munn", path="weapons.LC.price", value="5")
    rules.send_event("set_figure", system="munn", path=path, value="-5").send_event("save")
    assert "at least 0" in rules.get_field_error(f"figure-{path}") and 'value="-5"' in rules.html
    assert rules.notices.startswith("Nothing was saved") and not (tmp_path / CORRECTIONS).exists()
    rules.send_event("set_figure", system="munn", path=path, value="6").send_event("save")
    assert "weapons.LC.price is 5; weapons.LB.price is 6" in rules.notices


def test_audit_of_all_systems_uses_corrections(open_tab):
    tab = (
        open_tab("audit")
        .fill_form(post="HS 5 HP 25 ADF 3 MR 3\nWeapons: LB")
        .set_rule("system", "all")
    )
    assert "no: " not in tab.get_text("result")
    assert tab.save_correction("weapons.LB.space", "9000").is_stale
    assert "no: " in tab.send_event("run").get_text("result")
