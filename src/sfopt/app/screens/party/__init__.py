"""The party: the players' characters, their sheets and their training."""

from sfopt.app.events import set_field, set_rule
from sfopt.app.screen import Screen
from sfopt.app.screens.party import edits, state, view

SCREEN = Screen(
    name="party",
    title="Party",
    state_type=state.PartyState,
    create_state=state.create_state,
    summarize_state=state.summarize_state,
    handlers=[set_field, set_rule, *edits.HANDLERS],
    navigation_handlers=edits.NAVIGATION_HANDLERS,
    build_view=view.build_view,
    downloads=view.DOWNLOADS,
)
