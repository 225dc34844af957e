"""The events that advance the battle: orders, dice, and the computer's replies."""

from collections.abc import Callable
from typing import Literal

from sfopt.app.screen import Event, Outcome, Services
from sfopt.app.screens.play.drafts import OrderEvent
from sfopt.app.screens.play.forms import create_form
from sfopt.app.screens.play.sessions import GameSession, open_session
from sfopt.app.screens.play.state import NO_SELECTION, PendingOrder, PlayState
from sfopt.app.state import with_field
from sfopt.battles.orders import ConcedeOrder, Order, parse_order
from sfopt.common.amounts import parse_integer
from sfopt.common.errors import InputError, annotate_field, map_problems
from sfopt.solver.clock import Clock, OutOfTimeError

# The faces that stand for a die's highest result.
ZERO_FACES = {10: "0", 100: "00"}


class ConfirmOrder(OrderEvent):
    """Give the order that the form shows."""


class AcceptOrders(OrderEvent):
    """Give the suggested orders for the rest of the side's phase, or for the whole battle."""

    scope: Literal["phase", "battle"] = "phase"


class Concede(OrderEvent):
    """End the battle as a loss for the deciding side."""


class EnterRolls(Event):
    """Give the results of the next dice, with spaces between them."""

    value: str


class RollDice(Event):
    """Let sfopt roll the next die, or all the remaining dice of the order."""

    is_all: bool = False


class SetPlayers(Event):
    """Change who gives the orders or rolls the dice, in the battle in progress too."""

    field: str
    value: str


def _choose_order(current: GameSession, captain: str, clock: Clock) -> Order:
    """Return the order of `captain`, or once the user has pressed Stop, of the standard one."""
    # The type of the decision is left out, because it could reveal hidden ordnance.
    clock.progress = f"Turn {current.session.turn}: the {captain} captain is deciding"
    try:
        return current.session.suggest_order(
            "standard" if clock.is_stopped else captain, clock=clock
        )
    except OutOfTimeError:
        return current.session.suggest_order()


def play_computer(state: PlayState, current: GameSession, services: Services) -> PlayState:
    """Give the computer's orders up to a user's next decision, and return the recorded state."""
    players, session = state.form.players, current.session
    while (side := session.deciding_side) is not None and players.is_computer(side):
        current.apply_order(_choose_order(current, players.captain, services.clock))
    return state.replace(game=current.record_orders(state.require_game(), services.history))


def _submit_order(
    state: PlayState, current: GameSession, pending: PendingOrder
) -> PendingOrder | None:
    """Apply the order of `pending`, or return `pending` if it waits for a die."""
    order = parse_order(pending.order)
    if state.form.players.types_dice and current.session.find_next_roll(order, pending.rolls):
        return pending
    current.apply_order(order, pending.rolls)
    return None


def _to_pending(order: Order) -> PendingOrder:
    table = order.model_dump(mode="json", exclude_unset=True) | {"type": order.type}
    return PendingOrder(order=table)


def _advance_game(
    state: PlayState, services: Services, play: Callable[[GameSession], PendingOrder | None]
) -> Outcome[PlayState]:
    """Call `play`, which applies orders and returns any that waits for dice, and record them."""
    with open_session(state.require_game(), services) as current:
        pending = play(current)
        state = play_computer(state, current, services).replace_game(pending=pending)
    return Outcome(state, view_changes={} if pending else NO_SELECTION)


def _is_current(state: PlayState, event: OrderEvent) -> bool:
    game = state.require_game()
    return event.revision == game.revision and not game.pending


def _confirm_order(state: PlayState, event: ConfirmOrder, services: Services) -> Outcome[PlayState]:
    def submit_order(current: GameSession) -> PendingOrder | None:
        form = create_form(current, state.require_game())
        with map_problems(lambda problem: problem._replace(field="")):
            order = form.build_order(form.resolve_selection(event.ship).ship)
            return _submit_order(state, current, _to_pending(order))

    return (
        _advance_game(state, services, submit_order)
        if _is_current(state, event)
        else Outcome(state)
    )


def _accept_orders(state: PlayState, event: AcceptOrders, services: Services) -> Outcome[PlayState]:
    players, clock = state.form.players, services.clock

    def accept_phase(current: GameSession) -> PendingOrder | None:
        session = current.session
        start = session.deciding_side, session.turn, session.phase
        while not session.is_over and (session.deciding_side, session.turn, session.phase) == start:
            order = _choose_order(current, players.advisor, clock)
            if pending := _submit_order(state, current, _to_pending(order)):
                return pending
        return None

    def accept_battle(current: GameSession) -> None:
        while (side := current.session.deciding_side) is not None and not clock.is_stopped:
            captain = players.captain if players.is_computer(side) else players.advisor
            current.apply_order(_choose_order(current, captain, clock))

    if not _is_current(state, event):
        return Outcome(state)
    return _advance_game(state, services, accept_phase if event.scope == "phase" else accept_battle)


def _concede_battle(state: PlayState, event: Concede, services: Services) -> Outcome[PlayState]:
    if event.revision != state.require_game().revision:
        return Outcome(state)
    return _advance_game(state, services, lambda current: current.apply_order(ConcedeOrder()))


def _require_pending(state: PlayState) -> PendingOrder:
    if not (pending := state.require_game().pending):
        raise InputError("No order is waiting for dice.")
    return pending


def _enter_rolls(state: PlayState, event: EnterRolls, services: Services) -> Outcome[PlayState]:
    pending, texts = _require_pending(state), event.value.replace(",", " ").split()

    def add_rolls(current: GameSession) -> PendingOrder | None:
        rolls = list(pending.rolls)
        with annotate_field("roll"), map_problems(lambda problem: problem._replace(field="")):
            if not texts:
                raise InputError("enter the number that the die shows")
            for text in texts:
                request = current.session.find_next_roll(pending.order, rolls)
                is_highest = request and text == ZERO_FACES.get(request.sides)
                rolls.append(request.sides if request and is_highest else parse_integer(text))
            return _submit_order(state, current, pending.replace(rolls=tuple(rolls)))

    return _advance_game(state, services, add_rolls)


def _roll_dice(state: PlayState, event: RollDice, services: Services) -> Outcome[PlayState]:
    pending = _require_pending(state)

    def roll_dice(current: GameSession) -> PendingOrder | None:
        if event.is_all:
            current.apply_order(parse_order(pending.order), pending.rolls)
            return None
        return _submit_order(state, current, pending.replace(rolls=(*pending.rolls, None)))

    return _advance_game(state, services, roll_dice)


def _set_players(state: PlayState, event: SetPlayers, services: Services) -> Outcome[PlayState]:
    players = with_field(state.form.players, event.field, event.value)
    state = state.replace(form=state.form.replace(players=players))
    if not state.game:
        return Outcome(state)
    if players.mode != "table" and state.game.corrected_ship is not None:
        state = state.replace_game(corrected_ship=None, draft=None)
    pending = state.require_game().pending if players.types_dice else None
    return _advance_game(state, services, lambda current: pending)


HANDLERS = (
    _confirm_order,
    _accept_orders,
    _concede_battle,
    _enter_rolls,
    _roll_dice,
    _set_players,
)
