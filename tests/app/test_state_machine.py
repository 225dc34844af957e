"""Random events across the screens, taken from the controls that each page shows."""

import json
from random import Random

import pytest

import sfopt
from sfopt.output.figures import format_score
from sfopt.storage.files import parse_toml
from tests.app.driver import RulesTab

SEED, EVENT_COUNT = 1, 70
TEXTS = ("", "0", "1", "2", "3", "5", "9", "400k", "-1", "6.375", "x <b>", "1" * 30)
# Other tests cover the searches, which would take most of the time.
SLOW_EVENTS = {"optimize", "refit", "start_from_role", "generate", "run", "reroll_ship"}
IGNORED_EVENTS = {"undo", "redo", "upload", *SLOW_EVENTS}


def choose_event(tab, rng):
    controls = tab.list_controls()
    by_kind = {}
    for control in controls:
        if "data-event" in control.attributes and control.event["type"] not in IGNORED_EVENTS:
            by_kind.setdefault(control.event["type"], []).append(control)
    control = rng.choice(by_kind[rng.choice(sorted(by_kind))])
    attributes, event = control.attributes, control.event
    if source := attributes.get("data-value-from"):
        return event | {"value": rng.choice(tab.find_control(source).options)}
    if attributes.get("type") == "checkbox":
        return event | {"value": "checked" not in attributes}
    if attributes.get("type") == "radio":
        return event | {"value": attributes["value"]}
    if control.tag in ("select", "input", "textarea"):
        return event | {"value": rng.choice(control.options or TEXTS)}
    return event


def assert_shipyard_matches_library(tab):
    """The exported file is checked as the command line would check it."""
    (ship,) = sfopt.load(parse_toml(tab.download_file("file")))
    assert tab.cost == pytest.approx(float(ship.cost), abs=0.01)
    assert ("Legal" in tab.get_text("legality")) == ship.report.legal
    engagement = tab.state.design.rules.engagement
    if not (engagement.range or engagement.against):
        scores = tab.view_model.ship.scores
        assert scores == {name: format_score(ship.report, name) for name in scores}
        assert all(f"<dd>{text}</dd>" in tab.html for text in scores.values())


def assert_fleet_matches_library(tab):
    if tab.state.fleet:
        fleet = sfopt.load_fleet(parse_toml(tab.download_file("file")))
        assert {ship.name for ship in fleet.ships} == set(tab.state.ship_names.values())
        assert float(tab.view_model.fleet.strength) == pytest.approx(fleet.strength, abs=0.051)


ASSERTIONS = {"shipyard": assert_shipyard_matches_library, "fleets": assert_fleet_matches_library}


def test_random_events_keep_pages_true_and_undoable(open_tab, service):
    rng, rules = Random(SEED), RulesTab(service)
    rules.view = {"tab": "figures", "search": "weapons.L price"}
    tabs = {
        "shipyard": open_tab("shipyard").send_event("save").open_folds("additions-defenses"),
        "fleets": open_tab("fleets")
        .fill_form(budget="12M", seed="3", official=True)
        .send_event("generate"),
        "battle": open_tab("battle").fill_form(battles="10", seed="1").send_event("run"),
        "audit": open_tab("audit").fill_form(post="HS 2 HP 10\nWeapons: LB"),
        "trade-offs": open_tab("trade-offs"),
        "hangar": open_tab("hangar"),
        "rules": rules,
    }
    for _ in range(EVENT_COUNT):
        tab = tabs[rng.choice([*tabs, "shipyard", "shipyard", "fleets", "rules"])].send_event(
            "refresh"
        )
        if tab.screen == "hangar" and not (tab.view_model.cards or tab.view_model.deleted_files):
            continue
        step, state, event = tab.step, tab.state, choose_event(tab, rng)
        if tab.screen == "audit" and not state.form.post:
            event = {"type": "set_field", "field": "post", "value": "HS 2 HP 10"}
        opened = tab.send_event(event.pop("type"), **event)
        for each in dict.fromkeys([tab, opened]):
            assert "cannot be shown" not in each.html, json.dumps(event)
            ASSERTIONS.get(each.screen, lambda _: None)(each)
        if (next_step := tab.step) == step:
            assert tab.state == state
        else:
            assert (
                tab.send_event("undo").state == state and tab.send_event("redo").step == next_step
            )
        # On the Play screen, Undo takes back a whole order and not one event.
        if opened.screen not in ("rules", "play"):
            tabs[opened.screen] = opened
