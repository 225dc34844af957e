"""The events that edit the next order. None of them changes the battle."""

from collections.abc import Callable
from typing import Any

from sfopt.app.screen import Event, Outcome, Services
from sfopt.app.screens.play.forms import create_form
from sfopt.app.screens.play.forms.base import ON, OrderForm, Selection
from sfopt.app.screens.play.sessions import open_session
from sfopt.app.screens.play.state import NO_SELECTION, PlayState, Values
from sfopt.app.state import get_item
from sfopt.battles.events import Hex
from sfopt.battles.orders import CorrectOrder
from sfopt.common.errors import InputError, map_problems


class OrderEvent(Event):
    """An event for the decision that the page showed at `revision`, with its selection.

    It is ignored at any other revision, so that a queued click cannot answer an unseen decision.
    """

    revision: int
    ship: int | None = None
    weapon: str = ""


class SetChoice(OrderEvent):
    """Set one control of the order's form."""

    control_id: str
    value: str | bool


class PickHex(OrderEvent):
    """Apply a click on a hex to the order."""

    at: Hex


class PickTarget(OrderEvent):
    """Aim the selected weapon, or else all of the selected ship's, at `target`."""

    target: int


class SuggestOrder(OrderEvent):
    """Fill in the order that the captain would give."""


class ClearOrder(OrderEvent):
    """Blank every control of the order's form."""


class EditShip(Event):
    """Open the correction of `ship`, or with None, return to the pending decision."""

    ship: int | None = None


def _edit_draft(
    state: PlayState,
    event: OrderEvent,
    services: Services,
    edit: Callable[[OrderForm[Any], Selection], Values],
) -> PlayState:
    game = state.require_game()
    if event.revision != game.revision or game.pending:
        return state
    # A problem's field is an index into the order, which the user does not see.
    with open_session(game, services) as current, map_problems(lambda p: p._replace(field="")):
        form = create_form(current, game)
        return state.replace_game(
            draft=edit(form, form.resolve_selection(event.ship, event.weapon))
        )


def _set_choice(state: PlayState, event: SetChoice, services: Services) -> PlayState:
    def set_value(form: OrderForm[Any], selection: Selection) -> Values:
        controls = {control.id: control for control in form.list_controls(selection.ship)}
        control = get_item(controls, event.control_id, "control")
        value = event.value if isinstance(event.value, str) else ON * event.value
        if control.choices:
            get_item(control.choices, value, "choice")
        return form.set_value(selection.ship, control.id, value)

    return _edit_draft(state, event, services, set_value)


def _pick_hex(state: PlayState, event: PickHex, services: Services) -> PlayState:
    return _edit_draft(state, event, services, lambda form, own: form.pick_hex(own, event.at))


def _pick_target(state: PlayState, event: PickTarget, services: Services) -> PlayState:
    return _edit_draft(state, event, services, lambda f, own: f.pick_target(own, event.target))


def _suggest_order(state: PlayState, event: SuggestOrder, services: Services) -> PlayState:
    if state.require_game().corrected_ship is not None:
        raise InputError("A correction has no suggested values.")
    captain = state.form.players.advisor
    services.clock.progress = f"The {captain} captain is deciding"
    return _edit_draft(
        state, event, services, lambda f, own: f.suggest_values(own.ship, captain, services.clock)
    )


def _clear_order(state: PlayState, event: ClearOrder, services: Services) -> PlayState:
    return _edit_draft(state, event, services, lambda form, selection: {})


def _edit_ship(state: PlayState, event: EditShip, services: Services) -> Outcome[PlayState]:
    game = state.require_game()
    if event.ship is not None:
        if state.form.players.mode != "table":
            raise InputError("Only the referee at the table can correct a ship.")
        with open_session(game, services) as current:
            current.session.check_order(CorrectOrder.read({"ship": event.ship}))
    state = state.replace_game(corrected_ship=event.ship, draft=None, pending=None)
    return Outcome(state, view_changes=NO_SELECTION)


HANDLERS = (_set_choice, _pick_hex, _pick_target, _suggest_order, _clear_order, _edit_ship)
