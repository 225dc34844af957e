"""The shipyard: one ship, to edit by hand or to optimize."""

from sfopt.app.events import set_field
from sfopt.app.screen import Screen
from sfopt.app.screens.shipyard import edits, searches, starts, state, view

SCREEN = Screen(
    name="shipyard",
    title="Shipyard",
    state_type=state.ShipyardState,
    create_state=state.create_state,
    summarize_state=state.summarize_state,
    handlers=[set_field, *edits.HANDLERS, *starts.HANDLERS, *searches.HANDLERS],
    navigation_handlers=starts.NAVIGATION_HANDLERS,
    build_view=view.build_view,
    downloads=view.DOWNLOADS,
)
