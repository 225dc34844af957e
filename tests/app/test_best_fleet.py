from tests.app.driver import Tab


def click_button(tab, event_type, index=0):
    events = [
        control.event for control in tab.list_controls() if "data-event" in control.attributes
    ]
    event = [event for event in events if event["type"] == event_type][index]
    return tab.send_event(event.pop("type"), **event)


def test_fix_changes_the_number_of_ships_and_the_fleet_opens(service):
    tab = Tab(service, "best-fleet").fill_request(budget="600k", hull="2").fill_form(ships="5")
    assert "No fleet fits" in tab.send_event("run").text
    click_button(tab, "apply_fix", 1)
    assert tab.state.form.ships == "2" and "in 2 ships" in tab.text
    fleets = click_button(tab, "open_found_fleet")
    assert fleets.screen == "fleets" and len(fleets.state.ship_names) == 2


def test_searches_by_battles_offer_their_fleets(service, minimal_trials):
    tab = Tab(service, "best-fleet").fill_request(budget="1M", hull="2").fill_form(seed="1")
    tab.fill_form(mode="counter").select_ship("enemy", "assault-scout").send_event("run")
    assert "simulated battles" in tab.text and len(tab.state.fleets) == 1
    assert tab.fill_form(mode="tournament").is_stale
    assert "Open #1" in tab.send_event("run").text


def test_invalid_number_of_ships_is_shown_at_its_field(service):
    tab = Tab(service, "best-fleet").fill_form(ships="many")
    assert "whole number" in tab.get_field_error("ships")


def test_encounter_shows_the_risk_to_the_selected_ship(service, small_encounters):
    tab = Tab(service, "fleets").fill_form(mode="encounter", faction="militia", seed="1")
    tab.select_ship("versus", "assault-scout", "2")
    assert tab.find_control("protect").options == ["", "Assault Scout 1", "Assault Scout 2"]
    tab.fill_form(protect="Assault Scout 2").send_event("generate")
    assert "Assault Scout 2 itself is lost in" in tab.text
