"""Whole battles in Chromium, one in each mode, between ships that fall to a hit or two."""

import pytest
from playwright.sync_api import expect

from tests.app.driver import Tab

SKIFF = "Name: {}\nHS 3 HP {} ADF 2 MR 2 DCR 10\nWeapons: {}\n"
SCENARIO = 'first = "a"\nturns = 1\nrange = 4\nsides = [{ speed = 1 }, { speed = 1 }]\n'
MAX_PROMPT_COUNT = 30
LIST_CLIPPED_PANELS = """[...document.querySelectorAll('#map, #prompt, #confirm')]
    .filter(each => each.getBoundingClientRect().bottom > innerHeight
        || each.getBoundingClientRect().right > innerWidth).map(each => each.id)"""


@pytest.fixture
def start_battle(open_page, server):
    def start(mode, first_weapons="LB (x3)", hp=4):
        form = Tab(server.service, "play").send_event("set_players", field="mode", value=mode)
        for side, name, weapons in (
            ("first", "Ant", first_weapons),
            ("second", "Bee", "LB (x3)"),
        ):
            (server.hangar / f"{side}.txt").write_text(SKIFF.format(name, hp, weapons))
            form.select_ship(side, form.get_file_id(f"{side}.txt"))
        (server.hangar / "skirmish.toml").write_text(SCENARIO)
        form.fill_form(seed="2").send_event("set_scenario", value=form.get_file_id("skirmish.toml"))
        tab = open_page("play")
        tab.page.emulate_media(reduced_motion="no-preference" if mode == "computer" else "reduce")
        tab.press_button("Start the battle")
        return tab

    return start


def press_key(tab, key):
    tab.page.keyboard.press(key)
    tab.wait_until_idle()


def get_title(tab):
    return tab.get_text("prompt-title")


def iter_titles(tab):
    """Yield the title of each prompt until the battle ends, which it must do soon."""
    for _ in range(MAX_PROMPT_COUNT):
        if tab.get_element("ending").count():
            return
        yield get_title(tab)
    pytest.fail(f"the battle is still at the prompt {get_title(tab)}")


def test_duel_against_the_computer_by_mouse_and_keyboard(start_battle):
    tab = start_battle("computer")
    assert get_title(tab) == "Move"
    expect(tab.page.locator(".counter[data-ship='0'] title")).to_contain_text("Ant")
    for size in ({"width": 820, "height": 1100}, {"width": 1280, "height": 720}):
        tab.page.set_viewport_size(size)
        assert tab.page.evaluate(LIST_CLIPPED_PANELS) == []
    path = tab.get_element("choice-path").input_value()
    for key in ("Escape", "ArrowRight", " ", "e"):
        press_key(tab, key)
    planned = tab.get_element("choice-path").input_value()
    assert planned != path
    tab.page.reload()
    expect(tab.get_element("choice-path")).to_have_value(planned)
    tab.page.locator(".counter[data-ship='1'] .base").click()
    expect(tab.get_element("sheet")).to_contain_text("Bee")
    for title in iter_titles(tab):
        press_key(tab, "s" if title == "Move" else "Escape")
        press_key(tab, "Enter")
    assert get_title(tab) in ("Victory", "Defeat", "A draw")
    tab.page.goto(tab.page.url.replace("/play?", "/play/replay?"))
    tab.get_element("step").click()
    expect(tab.page.locator(".hexmap .counter[data-ship]")).to_have_count(2)


def test_two_players_see_only_their_own_mines(start_battle):
    tab, mine_counts = start_battle("two-players", "LB (x3), M (x2)", 90), {"A": set(), "B": set()}
    markers = tab.page.locator(".hexmap .marker")
    for title in iter_titles(tab):
        if title.startswith("Pass the screen"):
            assert markers.count() == 0
            side = title[-1]
            tab.press_button(f"I am Side {side}")
        mine_counts[side].add(markers.count())
        if get_title(tab) == "Lay mines and seekers" and mine_counts["A"] == {0}:
            tab.get_element("clear").click()
            tab.page.locator(".counter[data-ship='0'] .base").click()
            tab.wait_until_idle()
        press_key(tab, "Enter")
    assert max(mine_counts["A"]) > 0 and mine_counts["B"] == {0}


def test_table_battle_with_typed_dice(start_battle):
    tab = start_battle("table")
    for title in iter_titles(tab):
        if title.startswith("Roll"):
            break
        press_key(tab, "a")
    tab.page.keyboard.type("101")
    press_key(tab, "Enter")
    expect(tab.get_element("prompt")).to_contain_text("a d100 shows 1 to 100, not 101")
    for roll in ("1", "9", "30"):
        tab.page.locator("[data-autofocus]").fill(roll)
        press_key(tab, "Enter")
    expect(tab.get_element("ticker")).to_contain_text("rolls 1, hit. Damage table 30: 9 damage")
    assert " won: " in tab.get_text("ending")
