"""What only a browser shows: the event queue, navigation, focus and layout."""

from threading import Event

import pytest
from playwright.sync_api import expect

import sfopt
from sfopt.app.screens import SCREENS
from tests.app.conftest import TIMEOUT_SECONDS
from tests.app.driver import Tab

LIST_UNLABELLED_CONTROLS = """[...document.querySelectorAll('input, select, textarea, button')]
    .filter(control => !(control.labels.length || control.ariaLabel || control.innerText.trim()
        || control.textContent.trim() && control.matches('button')))
    .map(control => control.outerHTML)"""


@pytest.fixture
def gate(server, monkeypatch):
    """Events wait on the server until this is set."""
    opened, execute = Event(), server.service.execute_command
    monkeypatch.setattr(
        server.service,
        "execute_command",
        lambda *arguments: opened.wait(TIMEOUT_SECONDS) and execute(*arguments),
    )
    yield opened
    opened.set()


def test_no_screen_is_clipped_and_every_control_has_label(open_page, server):
    Tab(server.service, "shipyard").send_event("set_name", value="W" * 60).send_event("save")
    Tab(server.service, "fleets").fill_form(ships="1", official=True).send_event("generate")
    Tab(server.service, "audit").fill_form(post="HS 2 HP 10").send_event("run")
    tab = open_page("hangar")
    for screen in SCREENS:
        tab.page.goto(f"{server.address}/{screen}?tab=figures&search=LB+price")
        tab.page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        tab.page.wait_for_selector("[data-lazy] > summary:only-child", state="detached")
        tab.wait_until_idle()
        for width in (340, 1300):
            tab.page.set_viewport_size({"width": width, "height": 700})
            assert tab.page.evaluate("document.documentElement.scrollWidth") <= width, screen
        assert tab.page.evaluate(LIST_UNLABELLED_CONTROLS) == []


def test_copy_waits_for_queued_edits_and_writes_post_to_clipboard(open_page, server, gate):
    tab = open_page("shipyard")
    tab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.get_element("set-name").fill("Wasp & <i>Bee")
    tab.get_element("copy-bbcode").click()
    gate.set()
    expect(tab.get_element("notices")).to_contain_text("Copied to the clipboard.")
    step = int(tab.page.evaluate("document.body.dataset.step"))
    ship = Tab(server.service, "shipyard", step).state.design.load_design()
    post = tab.page.evaluate("navigator.clipboard.readText()")
    assert "Wasp &" in post and post == sfopt.format_post(ship, "bbcode")


def test_clicks_during_request_are_queued_and_navigation_waits(open_page, gate):
    tab = open_page()
    for name in ("Remove laser cannon (LC)", "Remove torpedo launcher (T)"):
        tab.page.get_by_role("button", name=name).dblclick()
    tab.page.get_by_role("button", name="More: Armor layers").click()
    tab.get_element("set-name").fill("Fat Goose")
    tab.page.get_by_role("link", name="Hangar").click()
    assert "/shipyard" in tab.page.url
    gate.set()
    tab.page.wait_for_url("**/hangar?*")
    tab.page.get_by_role("link", name="Fat Goose, HS 6").click()
    expect(tab.get_element("stat-block")).to_contain_text("Armor 5")
    assert "Weapons: LB" in tab.get_text("stat-block") and " T (" not in tab.get_text("stat-block")


def test_event_survives_restart_and_each_tab_keeps_its_work(open_page, server):
    first = open_page()
    first.enter_text("set-name", "First")
    open_page().enter_text("set-name", "Second")
    server.stop()
    first.page.get_by_role("button", name="More: Armor layers").click()
    expect(first.get_element("offline")).to_be_visible()
    server.start()
    first.wait_until_idle()
    first.page.reload()
    assert first.get_text("stat-block").startswith("First HS 6 HP 30 Armor 5")


def test_form_keyboard_tooltip_and_previews(open_page):
    tab = open_page()
    tab.page.locator("abbr", has_text="MHS").first.focus()
    expect(tab.page.get_by_role("tooltip")).to_contain_text("Minimum hull size")
    tab.get_element("set-engine").focus()
    expect(tab.get_element("set-engine")).to_contain_text("Cr")
    tab.page.get_by_role("button", name="More: Armor layers").click()
    defenses = tab.get_element("panel-Defenses")
    expect(defenses.locator(".preview")).to_have_count(0)
    defenses.scroll_into_view_if_needed()
    expect(defenses).to_contain_text("One more:")
    tab.open_fold("More limits")
    tab.get_element("limit-kind-r1").select_option("require")
    tab.get_element("limit-amount-r1").fill("7")
    tab.get_element("limit-subject-r1").select_option("T")
    tab.get_element("hull").fill("5")
    tab.page.keyboard.press("Enter")
    expect(tab.get_element("stat-block")).to_contain_text("T (x7)")
    tab.page.keyboard.press("Control+z")
    expect(tab.get_element("stat-block")).not_to_contain_text("T (x7)")
    tab.open_fold("The bill")
    expect(tab.get_element("redo")).to_be_enabled()


def test_invalid_price_and_save_in_one_gesture(open_page):
    tab = open_page("rules?tab=figures")
    tab.get_element("figure-weapons.LB.price").fill("cheap")
    tab.press_button("Save")
    assert "Nothing was saved" in tab.get_text("notices")
    expect(tab.get_element("figure-weapons.LB.price")).to_have_value("cheap")


def test_long_job_shows_progress_and_can_be_stopped(open_page, server):
    Tab(server.service, "battle").fill_form(battles="1,000,000")
    tab = open_page("battle")
    tab.get_element("run").click()
    expect(tab.get_element("progress")).to_contain_text("First side")
    assert "Armor 5" in Tab(server.service, "shipyard").set_control("armor", "5").text
    tab.press_button("Stop")
    assert "Stopped." in tab.get_text("result")
    expect(tab.page.frame_locator("iframe").locator("body")).to_contain_text("Frigate")


def test_import_delete_undo_and_open(open_page, server):
    tab = open_page("hangar")
    file = {"name": "wasp.toml", "mimeType": "text/plain", "buffer": b"hull = 3"}
    tab.get_element("import").set_input_files(file)
    tab.press_button("Delete wasp")
    assert not (server.hangar / "wasp.toml").exists()
    tab.press_button("Undo")
    tab.page.get_by_role("button", name="Open wasp").click()
    expect(tab.get_element("stat-block")).to_contain_text("HS 3")
