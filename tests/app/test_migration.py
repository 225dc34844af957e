"""`released_hangar` was written by the app of the last release, whose history has no version."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import sfopt
from sfopt.app.history import DATABASE_FILE_NAME, SCHEMA_VERSION
from sfopt.app.service import AppService
from tests.app.driver import RulesTab, Tab

SAMPLE = Path(__file__).with_name("released_hangar")
# The latest step of the ship that was opened from the fleet.
DOOM_STEP = 29


@pytest.fixture
def service(tmp_path):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    (tmp_path / "history.sqlite").rename(tmp_path / DATABASE_FILE_NAME)
    app_service = AppService(tmp_path)
    yield app_service
    app_service.history.close()


def test_every_step_and_file_opens(service, tmp_path):
    with closing(sqlite3.connect(tmp_path / DATABASE_FILE_NAME)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (SCHEMA_VERSION,)
        steps = database.execute("SELECT screen, number FROM steps").fetchall()
    assert len({screen for screen, _ in steps}) == 7 and service.warnings == []
    for screen, number in steps:
        tab = RulesTab(service, number) if screen == "rules" else Tab(service, screen, number)
        assert tab.step == number and not tab.has_error, screen
    for path in SAMPLE.glob("*.toml"):
        assert (tmp_path / path.name).read_bytes() == path.read_bytes()
        assert not tab.open_file(path.name).has_error


def test_house_rules_keep_their_values_and_unsaved_changes(service, tmp_path):
    RulesTab(service).send_event("save")
    munn, lane = (
        sfopt.book_for({"rules": system, "house-rules": tmp_path / "My house rules.toml"})
        for system in ("munn", "lane")
    )
    assert [munn.catalog.weapons[code].price for code in ("LB", "LC", "T")] == [9000, 17000, 41000]
    assert lane.catalog.weapons["LB"].price == 8000


def test_unsaved_ship_keeps_its_form_and_follows_revert(service):
    RulesTab(service).send_event("save")
    step = next(s for s in service.history.list_recent(20) if s.summary == "Kestrel, HS 6")
    tab = Tab(service, "shipyard", step.number)
    request, cost = tab.state.form.request, tab.cost
    assert "Armor 5" in tab.get_text("stat-block") and tab.state.form.credits == "300k"
    assert (request.budget, request.crew, request.locks) == ("2.5M", "9", ("T",))
    assert request.limits["r1"].amount == "2" and request.options == {"mini": "1"}
    assert "ammo space: Lane · scored at range 3" in tab.get_text("ship-rules")
    assert tab.save_correction("weapons.LB.price", None).cost == cost + 2000
    assert "Armor 4" in tab.send_event("undo").send_event("undo").get_text("stat-block")


def test_results_sides_and_fleet_still_work(service):
    trade_offs, battle = Tab(service, "trade-offs"), Tab(service, "battle")
    card = next(c for c in trade_offs.list_controls() if c.attributes.get("class") == "tile")
    assert "HS 6" in trade_offs.send_event("open_card", card_id=card.event["card_id"]).text
    assert Tab(service, "audit").state.form.post.startswith("Wasp")
    assert "Kestrel" in battle.download_file("replay") and battle.state.form.first_crew == "elite"
    assert "2 x Kestrel" in battle.send_event("run").get_text("result")
    fleets = Tab(service, "shipyard", DOOM_STEP).send_event("return_to_fleet")
    assert "Doom" in fleets.state.ship_names.values() and fleets.state.form.risk == "20"
    assert "Kestrel" in fleets.download_file("sheets")
