"""A battle that people play: against the computer, at one screen, or at a table."""

from sfopt.app.screen import Screen
from sfopt.app.screens.play import drafts, orders, saving, starts, state, view

SCREEN = Screen(
    name="play",
    title="Play",
    state_type=state.PlayState,
    create_state=lambda services: state.PlayState(),
    summarize_state=state.summarize_state,
    get_undo_key=state.get_undo_key,
    handlers=[*starts.HANDLERS, *drafts.HANDLERS, *orders.HANDLERS, *saving.HANDLERS],
    navigation_handlers=starts.NAVIGATION_HANDLERS,
    build_view=view.build_view,
    downloads=saving.DOWNLOADS,
)
