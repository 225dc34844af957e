"""The rules: every figure with its origin, to correct or to change."""

from sfopt.app.events import set_field
from sfopt.app.screen import Screen
from sfopt.app.screens.rules import edits, state, view

SCREEN = Screen(
    name="rules",
    title="Rules",
    state_type=state.RulesState,
    create_state=lambda services: state.RulesState(),
    summarize_state=lambda current: "Changes to your house rules" if current.changes else "",
    handlers=[set_field, *edits.HANDLERS],
    navigation_handlers=edits.NAVIGATION_HANDLERS,
    build_view=view.build_view,
    downloads={"file": view.export_file},
)
