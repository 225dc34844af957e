"""The Play screen, without a browser."""

import json
import re
from random import Random

import pytest

import sfopt
from sfopt.app.screens.play import sessions
from sfopt.app.screens.play.forms import FORMS
from sfopt.app.service import AppService
from sfopt.battles.orders import ORDER_MODELS
from sfopt.output.battle_log import iter_log_lines
from sfopt.storage.files import parse_toml
from tests.app.driver import Tab, strip_markup


class PlayTab(Tab):
    def __init__(self, service, step=None):
        super().__init__(service, "play", step)

    def start_battle(
        self, first, second, mode="computer", scenario="duel", dice="rolled", **fields
    ):
        for field, value in {"mode": mode, "dice": dice}.items():
            self.send_event("set_players", field=field, value=value)
        self.send_event("set_scenario", value=scenario)
        if first:
            self.select_ship("first", first).select_ship("second", second)
        self.fill_form(**{"seed": "1"} | fields).send_event("start_battle")
        assert not self.has_error, self.notices
        return self

    def press_button(self, control_id, **arguments):
        (binding,) = re.findall(rf'id="{re.escape(control_id)}"[^<>]*data-event="(.*?)"', self.html)
        event = json.loads(strip_markup(binding)) | arguments
        return self.send_event(event.pop("type"), **event)

    def send_order_event(self, event_type, **arguments):
        selection = {"revision": self.map["revision"], "ship": self.map["selected"]}
        return self.send_event(event_type, **selection | arguments)

    def change_view(self, **changes):
        self.view |= changes
        return self.send_event("refresh")

    def play_until(self, title):
        while self.title != title:
            self.press_button("suggest").press_button("confirm")
        return self

    @property
    def title(self):
        return self.get_text("prompt-title")

    @property
    def map(self):
        return json.loads(strip_markup(re.search(r'data-map="(.*?)"', self.html)[1]))


@pytest.fixture
def tab(service):
    return PlayTab(service)


def test_every_decision_has_a_form():
    assert FORMS.keys() == ORDER_MODELS.keys() - {"concede", "correct"}


@pytest.mark.parametrize(("scenario", "turn_count"), [("close-escort", 4), ("the-stand", 1)])
def test_forms_give_the_captains_orders_through_the_books_scenarios(tab, scenario, turn_count):
    tab.start_battle(None, None, "table", scenario)
    expected = sfopt.start_battle(scenario=scenario, seed=1)
    while expected.turn <= turn_count and not expected.is_over:
        order = expected.suggest_order()
        if order.type == "move":
            tab.send_order_event("accept_orders")
            start = expected.deciding_side, expected.phase
            while (expected.deciding_side, expected.phase) == start:
                expected.apply_order(expected.suggest_order())
        else:
            tab.press_button("confirm")
            expected.apply_order(order)
        assert not tab.has_error, tab.notices
    tab.press_button("finish")
    while not expected.is_over:
        expected.apply_order(expected.suggest_order())
    assert tab.get_text("ending") == list(iter_log_lines(expected.to_battle()))[-1]
    ships = expected.get_view(0).ships
    assert [(s["hp"], tuple(s["at"])) for s in tab.map["ships"]] == [(s.hp, s.at) for s in ships]


def test_move_is_planned_on_the_map_and_an_illegal_one_gets_the_reason(tab):
    tab.start_battle("assault-scout", "frigate", range="8").play_until("Move")
    step, target = tab.step, tab.map["zones"][1]["hexes"][-1]
    assert "out of reach" in tab.send_order_event("pick_hex", at=[0, 0]).notices
    assert tab.step == step
    (ghost,) = tab.send_order_event("pick_hex", at=target).map["ghosts"]
    facing = ghost["facings"][-1]
    tab.send_order_event("set_choice", control_id="facing", value=str(facing))
    path = tab.find_control("choice-path").attributes["value"]
    assert "cannot turn before" in tab.press_button("choice-path", value=f"L{path}").get_text(
        "order-error"
    )
    position = tab.state.game.position
    assert tab.press_button("confirm").has_error and tab.state.game.position == position
    tab.press_button("choice-path", value=path).press_button("confirm")
    move = next(event for event in tab.map["events"] if event["type"] == "move")
    assert move["path"][-1] == [*target, facing]


def test_weapon_shows_its_arc_and_chances_and_takes_a_target(tab):
    tab.start_battle("frigate", "destroyer", range="4").play_until("Offensive fire")
    assert tab.press_button("clear").get_text("confirm") == "Hold fire"
    weapon = next(c.id for c in tab.view_model.order.controls if c.is_weapon)
    tab.change_view(weapon=weapon)
    assert tab.map["ships"][1]["at"] in tab.map["zones"][0]["hexes"]
    assert re.search(rf"chances to hit Destroyer {tab.map['targets']['1']}.* base", tab.text)
    tab.send_order_event("pick_target", target=1, weapon=weapon)
    assert tab.get_text("confirm") == "Fire 1 shot"


def test_undo_takes_back_a_whole_order_even_after_a_restart(tab, service, tmp_path):
    tab.start_battle("frigate", "destroyer", range="4").play_until("Move")
    before = tab.press_button("suggest").map
    stale = tab.find_control("confirm").event
    after = tab.press_button("confirm").press_button("suggest").map
    assert tab.send_event(stale.pop("type"), **stale).map == after
    service.history.close()
    sessions._idle_sessions.clear()
    service.__dict__ = vars(AppService(tmp_path))
    assert tab.send_event("refresh").map == after
    assert tab.send_event("undo").map == before
    assert tab.send_event("redo").map["ships"] == after["ships"]


def test_saved_battle_resumes_with_its_undo_history_and_in_another_hangar(tab, tmp_path):
    tab.start_battle("frigate", "destroyer", "table", range="4").play_until("Move")
    before, ships = tab.map["ships"], tab.press_button("confirm").map["ships"]
    name = "Frigate against Destroyer.json"
    assert tab.press_button("save").notices.startswith(f"Saved as {name}")
    opened = PlayTab(tab.service, tab.open_file(name).step)
    assert opened.map["ships"] == ships and opened.send_event("undo").map["ships"] == before
    assert [s.hp for s in sfopt.load_battle(tmp_path / name).get_view(0).ships] == [40, 50]
    other = AppService(tmp_path / "other")
    hangar = Tab(other, "hangar").upload_file(name, (tmp_path / name).read_bytes())
    imported = PlayTab(other, hangar.open_file(name).step)
    assert (imported.map["ships"], imported.state.form.players.mode) == (ships, "table")
    assert "not a battle file" in hangar.upload_file("notes.json", b"{}").notices
    other.history.close()


def test_hidden_ordnance_changes_nothing_that_the_other_side_is_sent(tab):
    tab.start_battle("minelayer", "frigate", "two-players", range="30")
    while tab.title != "Lay mines and seekers":
        side = str(tab.view_model.deciding_side)
        tab.change_view(side=side) if "Pass" in tab.title else tab.press_button("confirm")
    start, pages = tab.step, []
    for weapon in (None, *(control.id for control in tab.view_model.order.controls)):
        tab.step = start
        tab.change_view(side="0").press_button("clear")
        if weapon:
            tab.send_order_event("pick_hex", at=tab.map["zones"][0]["hexes"][0], weapon=weapon)
        hand_over = tab.press_button("confirm").open_folds("log").html
        assert tab.title == "Pass the screen to Side B"
        pages.append((hand_over, tab.change_view(side="1").html))
        assert tab.send_event("undo").title == "Pass the screen to Side A"
        tab.send_event("redo").send_event("set_players", field="mode", value="table")
        assert len(tab.map["ordnance"]) == bool(weapon)
    assert len(pages) == 3 and len(set(pages)) == 1


def test_computers_hidden_ordnance_is_not_sent_until_the_end(tab):
    tab.send_event("set_players", field="side", value="1")
    tab.start_battle(None, None, scenario="the-stand").play_until("Move").open_folds("log")
    assert " lays " not in tab.text and all(group["isActive"] for group in tab.map["ordnance"])
    assert "20/20" in tab.change_view(sheet="6").get_text("sheet")
    assert "Minelayer lays M" in tab.press_button("concede").text


def test_expert_replies_and_stop_leaves_the_rest_to_the_standard_captain(tab):
    tab.start_battle("frigate", "destroyer", range="8").play_until("Move")
    start, revision = tab.step, tab.map["revision"]
    standard = tab.press_button("accept").press_button("accept").map["ships"]
    tab.step, clock = start, sfopt.Clock()
    tab.send_event("set_players", field="captain", value="expert")
    start = tab.step
    assert tab.press_button("accept").press_button("accept").map["revision"] == revision + 2
    tab.step = start
    clock.stop()
    for offset in range(2):
        tab.send_event("accept_orders", clock, revision=revision + offset)
    assert tab.map["ships"] == standard


def test_referee_types_dice_and_corrects_a_ship(tab):
    tab.start_battle("frigate", "destroyer", "table", range="4").play_until("Defensive fire")
    tab.send_event("set_players", field="dice", value="typed").press_button("confirm")
    tab.play_until("Roll a d100")
    assert tab.title == "Roll a d100" and "To hit" in tab.get_text("roll-prompt")
    step = tab.step
    assert "a d10 shows 1 to 10, not 14" in tab.press_button("confirm", value="1 14").text
    assert tab.step == step
    tab.press_button("confirm", value="01")
    assert tab.title == "Roll a d10" and "rolls 1, hit" in tab.get_text("ticker")
    assert tab.send_event("undo").step == step
    tab.press_button("roll-one").press_button("roll-all")
    tab.change_view(sheet="1").press_button("correct").press_button("choice-hp", value="99")
    assert "from 0 to 50, not 99" in tab.get_text("order-error")
    tab.press_button("choice-hp", value="7").send_order_event("pick_hex", at=[20, 20])
    ship = tab.press_button("confirm").map["ships"][1]
    assert (ship["hp"], ship["at"]) == (7, [20, 20])


def test_record_sheet_follows_the_ship(tab):
    tab.start_battle("frigate", "battleship", "table").send_event("edit_ship", ship=1)
    for control_id, value in {"working.LB": "1", "rounds.T": "5", "fault.0": True}.items():
        tab.press_button(f"choice-{control_id}", value=value)
    sheet = tab.press_button("confirm").change_view(sheet="1").get_text("sheet")
    assert "range 9 2 out" in sheet and "●●●●●○○○" in sheet and "On fire" in sheet


def test_prize_is_grappled_from_the_form(tab):
    (tab.service.hangar.directory / "raider.txt").write_text(
        "HS 5 HP 40 ADF 3 MR 3\nWeapons: LB, G"
    )
    (tab.service.hangar.directory / "raid.toml").write_text(
        'first = "b"\nrange = 1\nsides = [{ speed = 0 }, { speed = 1, takes-prizes = true }]'
    )
    scenario, raider = map(tab.get_file_id, ("raid.toml", "raider.txt"))
    tab.start_battle("frigate", raider, "table", scenario).send_event("edit_ship", ship=0)
    tab.press_button("choice-hp", value="5").press_button("choice-adf", value="0")
    start = tab.press_button("confirm").step
    tab.press_button("confirm").press_button("clear").press_button("confirm")
    assert tab.title == "Grapple"
    assert tab.press_button("choice-1", value="0").press_button("confirm").map["ships"][0]["fate"]
    tab.step = start
    tab.send_event("refresh").press_button("choice-path", value="")
    for _ in range(3):
        if tab.press_button("confirm").title == "Surrender?":
            break
        tab.send_order_event("clear_order")
    tab.press_button("choice-0", value=True).press_button("confirm")
    assert tab.map["ships"][0]["fate"] == "captured"


def test_survivor_returns_to_its_file_with_its_damage(open_tab, service, tmp_path):
    shipyard = open_tab("shipyard").send_event("set_name", value="<b>Wasp").send_event("save")
    tab = PlayTab(service, shipyard.send_event("send_ship", screen="play").step)
    assert "&lt;b&gt;Wasp" in tab.html and "<b>Wasp" not in tab.html
    tab.send_event("set_players", field="mode", value="table").send_event("edit_ship", ship=0)
    tab.press_button("choice-hp", value="3").press_button("confirm").press_button("concede")
    assert "Saved as b Wasp.toml" in tab.press_button("survivors-0").notices
    assert sfopt.load(tmp_path / "b Wasp.toml")[0].combatant.damage.hp == 3
    assert "after battle.toml" in tab.press_button("survivors-1").notices
    assert "corrected by the referee" in tab.download_file("replay")


def test_fleet_and_matchup_start_in_one_click_and_the_fleet_loses_its_dead(open_tab, service):
    battle = PlayTab(service, open_tab("battle").send_event("play_battle").step)
    assert [ship["name"] for ship in battle.map["ships"]][:2] == ["Frigate 1", "Frigate 2"]
    fleets = open_tab("fleets").fill_form(ships="2", seed="1", official=True, name="Pair")
    fleets.send_event("generate").send_event("save")
    tab = PlayTab(service, fleets.send_event("send_to_battle", screen="play").step)
    names = [ship["name"] for ship in tab.map["ships"]]
    tab.send_event("set_players", field="mode", value="table").send_event("edit_ship", ship=0)
    tab.press_button("choice-fate", value="destroyed").press_button("confirm")
    tab.press_button("concede").press_button("survivors-0")
    fleet = sfopt.load_fleet(parse_toml(service.hangar.read_bytes("Pair.toml").decode()))
    assert (fleet.name, [ship.name for ship in fleet.ships]) == ("Pair", names[1:2])


def test_random_edits_never_break_the_page(tab):
    rng, texts = Random(1), ("", "0", "3", "-1", "x <b>", "27,18", "FFL", "9" * 30)
    tab.start_battle("minelayer", "assault-carrier", "table", "the-stand")
    for _ in range(45):
        controls = [c for c in tab.list_controls() if c.event["type"] == "set_choice"]
        for control in rng.sample(controls, min(2, len(controls))):
            value = rng.choice(control.options or [control.attributes.get("value"), *texts])
            event = control.event | {"value": True if value is None else value}
            tab.send_event(event.pop("type"), **event)
        revision = tab.map["revision"]
        if tab.press_button("confirm").map["revision"] == revision:
            assert tab.has_error
            tab.press_button("accept")
        if tab.get_text("ending") or tab.state.game.turn > 2:
            break
    assert tab.map["revision"] > 10


def test_step_size_does_not_grow_with_the_log(tab):
    tab.start_battle("frigate", "destroyer", range="6").press_button("accept")
    first_size = len(tab.state.model_dump_json())
    assert len(tab.press_button("finish").state.model_dump_json()) < 1.2 * first_size
