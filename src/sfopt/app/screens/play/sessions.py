"""The engine's session for a game: restored from the history, and cached between events."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar

from sfopt.app.history import HistoryStore
from sfopt.app.screen import Services
from sfopt.app.screens.play.state import Game
from sfopt.battles.decisions import BattleView, ShipView
from sfopt.battles.events import Event
from sfopt.battles.orders import Order
from sfopt.battles.rolls import Rolls
from sfopt.battles.sides import Battle
from sfopt.battles.snapshots import StateData, export_state, import_state
from sfopt.common.errors import InputError
from sfopt.common.schema import Schema
from sfopt.crew.stations import Station, list_certification_warnings
from sfopt.output.crew_tables import list_effect_rows
from sfopt.storage.battles import parse_battle

if TYPE_CHECKING:
    from sfopt.battles.session import BattleSession

T = TypeVar("T")

MAX_CACHED_SESSION_COUNT = 4
# The `log_record` of a session that has run an order since it matched a game.
UNRECORDED = -1


class LogRecord(Schema):
    """The events of one action, and the record of those before them."""

    previous: int | None
    events: tuple[Event, ...]


class GameSession:
    """A session, with what the screen derives from its current position."""

    def __init__(self, session: "BattleSession") -> None:
        """`session` must be at the position of the game's set-up record."""
        self.session, self.ships = session, session.ships
        self._start = session.take_snapshot(), session.events
        self._log_record: int | None = None
        self._event_count = len(session.events)
        self._records: dict[int, LogRecord] = {}
        self._cache: dict[Hashable, Any] = {}
        self._stations: dict[int, list[Station]] = {}

    @cached_property
    def _unplayed_battle(self) -> Battle:
        battlefield = self.session.setup.lineup.battlefield
        odds = battlefield.count_outcomes(battlefield.allocate_results(0))
        return self.session.setup.build_result(odds, ())

    @cached_property
    def part_names(self) -> dict[str, str]:
        """The name of each weapon and defense in the battle, by code."""
        return {m.item.code: m.item.name for ship in self.ships for m in ship.combatant.mounts}

    @cached_property
    def has_secrets(self) -> bool:
        """Whether any ship can lay mines or seekers."""
        return any(w.kind == "laid" for ship in self.ships for w in ship.combatant.weapons)

    def list_crew_notes(self, view: ShipView) -> list[str]:
        """Return sentences on what the pilot and the engineer do for the ship of `view`."""
        ship, setup = self.ships[view.ship], self.session.setup
        if view.ship not in self._stations:
            self._stations[view.ship] = setup.contest.assign_stations(ship, view.side)
        stations, crewed = self._stations[view.ship], setup.lineup.battlefield.ships[view.ship]
        current = replace(crewed, damage=crewed.damage.replace(mr=view.mr))
        notes = [row.sentence for row in list_effect_rows(current, ship.rulebook, stations)]
        if ship.has_party:
            notes += list_certification_warnings(crewed, ship.rulebook.catalog, stations)
        return notes

    def describe_battle(self, events: tuple[Event, ...] = ()) -> Battle:
        """Return the sides and the scenario, with `events` as the log and no odds."""
        return replace(self._unplayed_battle, events=events)

    def compute_once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return the result of `compute`, which is cached under `key` for this position."""
        if key not in self._cache:
            self._cache[key] = compute()
        result: T = self._cache[key]
        return result

    def get_view(self, side: int | None) -> BattleView:
        """Return the view of `side`, or with None what both sides know."""
        return self.compute_once(("view", side), lambda: self.session.get_view(side))

    def apply_order(self, order: Order, rolls: Rolls = ()) -> None:
        """Apply `order` to the session. `record_orders` then stores the result."""
        self.session.apply_order(order, rolls)
        self._log_record, self._cache = UNRECORDED, {}

    def record_orders(self, game: Game, history: HistoryStore) -> Game:
        """Return `game` at the session's position, after storing the new events in `history`."""
        if self._log_record != UNRECORDED:
            return game
        events, snapshot = self.session.events, self.session.take_snapshot()
        record = LogRecord.model_construct(
            previous=game.log_record, events=events[self._event_count :]
        )
        self._log_record = history.add_record(record.model_dump_json())
        self._records[self._log_record] = record
        earlier_event_count, self._event_count = self._event_count, len(events)
        return game.replace(
            log_record=self._log_record,
            position=export_state(snapshot).model_dump_json(),
            turn=self.session.turn,
            revision=game.revision + 1,
            earlier_event_count=earlier_event_count,
            draft=None,
            corrected_ship=None,
            pending=None,
        )

    def restore_game(self, game: Game, history: HistoryStore) -> None:
        """Put the session at the position of `game`."""
        if self._log_record == game.log_record:
            return
        (snapshot, first_events), records, number = self._start, [], game.log_record
        while number is not None:
            if number not in self._records:
                self._records[number] = LogRecord.model_validate_json(_read_record(history, number))
            records.append(self._records[number])
            number = records[-1].previous
        if game.position:
            data = StateData.model_validate_json(game.position)
            snapshot = import_state(self.session.setup.lineup.battlefield, data)
        events = [*first_events, *(event for r in reversed(records) for event in r.events)]
        self.session.restore_snapshot(snapshot, events)
        self._log_record, self._event_count, self._cache = game.log_record, len(events), {}


_idle_sessions: dict[str, GameSession] = {}
_idle_sessions_lock = Lock()


@contextmanager
def open_session(
    game: Game, services: Services, started: "BattleSession | None" = None
) -> Iterator[GameSession]:
    """Yield a session at the position of `game`, which no other thread uses meanwhile.

    `started` is the session of a new game, which then need not be read from its record.
    """
    with _idle_sessions_lock:
        current = _idle_sessions.pop(game.id, None)
    current = current or GameSession(
        started or parse_battle(_read_record(services.history, game.setup_record), services.clock)
    )
    try:
        current.restore_game(game, services.history)
        yield current
    finally:
        with _idle_sessions_lock:
            _idle_sessions[game.id] = current
            if len(_idle_sessions) > MAX_CACHED_SESSION_COUNT:
                del _idle_sessions[next(iter(_idle_sessions))]


def _read_record(history: HistoryStore, number: int) -> str:
    if (text := history.find_record(number)) is None:
        raise InputError("The history no longer has this battle. Open a saved one, or start anew.")
    return text
