"""What the person at the screen may know. Every part of the page is built from this alone."""

from collections.abc import Sequence
from typing import NamedTuple

from sfopt.app.screens.play.sessions import GameSession
from sfopt.app.screens.play.state import Game, Players
from sfopt.battles.decisions import BattleView
from sfopt.battles.events import Event


class Knowledge(NamedTuple):
    """A view and a log, whose events from `earlier_count` on came from the last action."""

    view: BattleView
    events: Sequence[Event]
    earlier_count: int
    # The side that must take the screen before its decision is shown.
    awaited_side: int | None = None


def select_knowledge(
    current: GameSession, game: Game, players: Players, present_side: str
) -> Knowledge:
    """Return the knowledge of the user. `present_side` last took the screen from the other."""
    decision = current.session.get_pending_decision()
    if decision is None or players.mode == "table":
        view = current.compute_once("full view", lambda: _merge_views(current))
        return Knowledge(view, current.session.events, game.earlier_event_count)
    is_awaited = (
        players.mode == "two-players" and current.has_secrets and present_side != str(decision.side)
    )
    side = (
        None if is_awaited else int(players.side) if players.mode == "computer" else decision.side
    )

    def list_events() -> tuple[list[Event], int]:
        earlier = current.session.list_visible_events(side, game.earlier_event_count)
        return current.session.list_visible_events(side), len(earlier)

    events, earlier_count = current.compute_once(("events", side), list_events)
    return Knowledge(
        current.get_view(side), events, earlier_count, decision.side if is_awaited else None
    )


def _merge_views(current: GameSession) -> BattleView:
    """Return each ship and each mine or seeker as its own side knows it."""
    views = current.get_view(0), current.get_view(1)
    ships = [views[ship.side].ships[ship.ship] for ship in views[0].ships]
    hidden = [group for group in views[1].ordnance if group.number is not None]
    return views[0].model_copy(
        update={"side": None, "ships": ships, "ordnance": [*views[0].ordnance, *hidden]}
    )
