"""The view models of the panel that asks for the next action: an order, a die or the ending."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sfopt.app.screens.play.forms.base import Control, Forecast, OrderForm, Selection
from sfopt.app.screens.play.sessions import GameSession
from sfopt.battles.decisions import FireDecision, RollRequest
from sfopt.common.errors import InputError

ROLL_PROMPTS = {
    "hit": "To hit: {ship}'s {subject} at {target}. It hits on {chance} or less.",
    "damage": "Damage to {ship}: one die, before any halving.",
    "damage-table": "The damage table, for {ship}. sfopt adds the weapon's modifier.",
    "warhead": "The warhead's effect on {ship}.",
    "stress": "Hull stress: {ship} breaks up on {chance} or less.",
    "navigation": "Navigation hit: {ship} turns left on a low roll, and right on a high one.",
    "extra-turn": "Pilot: {ship} may make one more turn, on {chance} or less.",
    "repair": "Repair: {ship}'s {subject}. It succeeds on {chance} or less.",
    "repaired-hull": "The hull points that {ship} regains.",
    "other": "The rules call for this die, but here its result changes nothing.",
}


class ShipTab(NamedTuple):
    """A ship that the order's form has controls for."""

    ship: int
    name: str
    summary: str


class OrderPanel(NamedTuple):
    """The form of the pending decision. `error` says why its order is illegal, if it is."""

    title: str
    instruction: str
    selection: Selection
    tabs: Sequence[ShipTab]
    controls: Sequence[Control]
    forecasts: Sequence[Forecast]
    error: str
    confirmation: str
    clear_label: str


class RollPanel(NamedTuple):
    """The next die. `number` counts the dice of the order."""

    sides: int
    prompt: str
    number: int


def build_order_panel(form: OrderForm[Any], selection: Selection) -> OrderPanel:
    """Return the panel of `form`."""
    forecasts, error, title = [], "", form.title
    try:
        form.session.check_order(form.build_order(selection.ship))
    except InputError as invalid:
        problem = invalid.problems[0]
        # An index into the order means nothing to the user, but a figure's name does.
        error = (
            f"{problem.field}: " * bool(problem.field and "[" not in problem.field) + problem.text
        )
    else:
        forecasts = form.list_forecasts(selection)
    if isinstance(form.subject, FireDecision):
        title = f"{form.subject.phase.capitalize()} fire"
    return OrderPanel(
        title,
        form.instruction,
        selection,
        [ShipTab(ship, form.get_name(ship), form.summarize_ship(ship)) for ship in form.ships],
        form.list_controls(selection.ship),
        forecasts,
        error,
        form.format_confirmation(selection.ship),
        form.clear_label,
    )


def build_roll_panel(current: GameSession, request: RollRequest, number: int) -> RollPanel:
    """Return the panel for `request`, which is roll `number` of its order."""
    ship, target = (
        "" if index is None else current.ships[index].name
        for index in (request.ship, request.target)
    )
    subject = current.part_names.get(request.subject, request.subject)
    prompt = ROLL_PROMPTS[request.purpose].format(
        ship=ship, target=target, subject=subject, chance=request.chance
    )
    return RollPanel(request.sides, prompt, number)
