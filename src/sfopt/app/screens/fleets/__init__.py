"""Fleets and encounters: making one, and working on its ships."""

from sfopt.app.screen import Screen
from sfopt.app.screens.fleets import edits, generation, state, view

SCREEN = Screen(
    name="fleets",
    title="Fleets",
    state_type=state.FleetsState,
    create_state=lambda services: state.FleetsState(),
    summarize_state=state.summarize_state,
    handlers=[*generation.HANDLERS, *edits.HANDLERS],
    navigation_handlers=[*generation.NAVIGATION_HANDLERS, *edits.NAVIGATION_HANDLERS],
    build_view=view.build_view,
    downloads=view.DOWNLOADS,
)
