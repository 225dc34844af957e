import pytest

import sfopt
from sfopt import Clock, Request
from sfopt.games import RULE_SYSTEMS

DAMAGED_SHIP = """
hull = 6
weapons = ["LB", { type = "T", rounds = 4 }]
damage = { hp = 20, knocked-out = { T = 1 }, spent = { T = 4 } }
"""


@pytest.fixture
def tab(open_tab):
    return open_tab("shipyard")


def test_part_has_effect_that_its_preview_states(tab):
    cost = tab.cost
    assert "costs ~21,000 Cr" in tab.open_folds("additions-weapons").get_text("add-weapons/EB")
    assert tab.send_event("add_part", part_id="weapons/EB").cost == cost + 21_000
    assert "Breaks 1 rule" in tab.get_text("legality")


def test_illegal_ship_shows_violation_and_can_be_saved(tab, tmp_path):
    assert "9 of 6 allowed" in tab.set_control("armor", "9").send_event("save").text
    assert sfopt.load(tmp_path / "Gullwing.toml")[0].report.design.armor == 9


def test_entry_id_survives_removal_of_earlier_entry(tab):
    cannon, battery, _ = (f"weapons/{each}" for each in tab.state.entry_ids["weapons"])
    tab.send_event("remove_part", entry_id=cannon)
    step = tab.step
    assert tab.send_event("remove_part", entry_id=cannon).has_error and tab.step == step
    assert "Weapons: LB (x3" in tab.set_control(f"{battery}/count", "3").get_text("stat-block")


@pytest.mark.parametrize("text", ["abc", "99"])
def test_invalid_hull_size_shows_at_its_own_field(tab, text):
    tab.set_control("hull", text).set_control("armor", "5")
    assert tab.get_field_error("set-hull") and not tab.get_field_error("hull")
    assert f'value="{text}"' in tab.html and tab.send_event("save").notices.startswith(
        "Nothing was saved"
    )
    tab.set_control("hull", "6").fill_request(hull=text)
    assert tab.get_field_error("hull") and not tab.get_field_error("set-hull")
    step = tab.step
    assert tab.send_event("optimize").get_field_error("hull") and tab.step == step


def test_result_is_stale_only_while_its_inputs_differ(tab):
    tab.fill_request(hull="3", goal="maximize:firepower").send_event("optimize")
    assert "Proven optimal" in tab.get_text("result")
    assert not tab.send_event("set_name", value="Wasp").fill_form(credits="1").is_stale
    assert tab.fill_request(budget="1M").is_stale
    assert not tab.fill_request(budget="3,000,000").is_stale
    assert tab.fill_request(goal="").is_stale and not tab.send_event("undo").is_stale
    assert tab.set_rule("engagement.range", "2").is_stale and not tab.send_event("undo").is_stale
    assert tab.save_correction("hull.price", "1").is_stale


def test_locked_optimum_equals_library_optimum(tab):
    tab.send_event("set_lock", pin="T", value=True).send_event(
        "set_lock", pin="hull", value=True
    ).send_event("optimize")
    options = {"start": "scenarios/designs/gullwing.toml", "keep": "T,hull", "budget": "3M"}
    assert (
        tab.cost == sfopt.best(Request.read(options | {"role": "warship"})).design.metrics["cost"]
    )


def test_stopped_search_is_marked(tab):
    (clock := Clock()).stop()
    assert "Stopped." in tab.send_event("optimize", clock).get_text("result")


def test_opening_fold_after_undo_keeps_redo(tab):
    edited_step = tab.set_control("armor", "5").step
    tab.send_event("undo").open_folds("bill", "additions-weapons").fill_request(budget="3,000,000")
    assert tab.send_event("redo").step == edited_step


def test_saving_twice_writes_one_file(tab, tmp_path):
    tab.set_control("armor", "5").send_event("save").send_event("save").send_event(
        "undo"
    ).send_event("save")
    reopened = tab.open_file("Gullwing.toml").set_control("armor", "1").send_event("save")
    reopened.set_control("armor", "2").send_event("save")
    assert [path.name for path in tmp_path.glob("*.toml")] == ["Gullwing.toml"]
    assert sfopt.load(tmp_path / "Gullwing.toml")[0].report.design.armor == 2


def test_file_changed_elsewhere_is_not_replaced(tab, tmp_path):
    (path := tmp_path / "Wasp.toml").write_text("hull = 3")
    tab = tab.open_file("Wasp.toml")
    path.write_text("hull = 4")
    assert "was not replaced" in tab.send_event("save").notices and path.read_text() == "hull = 4"


def test_request_is_saved_with_ship_and_refit_spends_credits(tab):
    tab = tab.send_event("start_bare", system="munn").fill_request(
        crew="7", goal="maximize:firepower"
    )
    tab = tab.send_event("save").open_file("Unnamed ship.toml").fill_form(credits="60k")
    credits = 60_000
    for _ in range(2):
        cost = tab.cost
        assert "Proven optimal" in tab.send_event("refit").get_text("result") and not tab.is_stale
        remaining = float(tab.state.form.credits.replace(",", ""))
        assert 0 <= remaining <= credits - (tab.cost - cost) and remaining < 60_000
        credits = remaining
    assert tab.state.form.request.crew == "7" and int(tab.view_model.ship.scores["crew"]) <= 7


def test_refit_of_damaged_ship_buys_nothing_for_lost_parts(tab, tmp_path):
    (path := tmp_path / "Hurt.toml").write_text(DAMAGED_SHIP)
    refit = sfopt.refit(path, Request.read({"budget": "300k", "maximize": "firepower"}))
    assert refit.bought and not [part for part in refit.bought if part.id.subject == "T"]
    (launcher,) = (weapon for weapon in refit.ships[0].design.weapons if weapon.type == "T")
    assert (launcher.count, launcher.mini, launcher.rounds, launcher.warheads) == (1, 0, 4, {})
    tab = tab.open_file("Hurt.toml").fill_form(credits="1M").send_event("repair")
    assert "made whole" in tab.get_text("result") and tab.state.form.credits != "1M"


def test_optimizing_damaged_ship_leaves_its_file_unchanged(tab, tmp_path):
    (tmp_path / "Hurt.toml").write_text(DAMAGED_SHIP)
    tab = tab.open_file("Hurt.toml").fill_request(hull="3").send_event("optimize")
    assert "a new ship, with no damage" in tab.notices
    assert tab.send_event("save") and (tmp_path / "Hurt.toml").read_text() == DAMAGED_SHIP


def test_party_appears_on_sheets(tab):
    tab.send_event("add_part", part_id="party/name")
    tab.set_control(f"party/{tab.state.entry_ids['party'][0]}/name", "Ilsa").send_event(
        "generate_crew"
    )
    assert all(
        "Ilsa" in page
        for page in (tab.text, tab.download_file("owner"), tab.download_file("sheet"))
    )


def test_start_from_post_and_upload(tab):
    tab.fill_form(post="Wasp\nHS 3 HP 15 ADF 4 MR 4\nWeapons: LB").send_event("start_from_post")
    assert tab.get_text("stat-block").startswith("Wasp HS 3")
    assert "HS 9" in tab.upload_file("mine.toml", b"hull = 9").get_text("stat-block")


def test_full_thrust_lists_no_knight_hawks_class(tab):
    assert "frigate" not in tab.send_event("start_bare", system="full-thrust").html


def test_failed_role_leaves_ship_unchanged(tab):
    design = tab.send_event("start_bare", system="moffett").state.design
    assert (
        "role:yacht" not in tab.html
        and tab.send_event("start_from_role", value="role:yacht").has_error
    )
    tab.fill_request(budget="1").send_event("start_from_role", value="role:fighter")
    assert "No design fits" in tab.get_text("result") and tab.state.design == design


@pytest.mark.parametrize("system", RULE_SYSTEMS)
def test_every_listed_role_and_goal_gives_ship(tab, system):
    tab.send_event("start_bare", system=system).fill_request(budget="")
    start_step, goals = tab.step, tab.view_model.request.goals
    for role in goals["Roles"]:
        tab.step = start_step
        # A role's own limits can be infeasible under another system, and a fix must then work.
        for fix_id in list(tab.send_event("start_from_role", value=role).state.result.fixes)[:1]:
            tab.send_event("apply_fix", fix_id=fix_id)
        assert "Proven optimal" in tab.get_text("result"), role
    tab.step = start_step
    tab.fill_request(hull="2", budget="400k", maximize="2*firepower+hp")
    for goal in (goal for name, group in goals.items() if name != "Roles" for goal in group):
        assert "Proven optimal" in tab.fill_request(goal=goal).send_event("optimize").text, goal
        assert "Legal" in tab.get_text("legality")
