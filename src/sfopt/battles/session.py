"""A battle that is played one order at a time."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sfopt.battles.battlefield import derive_battle_seeds
from sfopt.battles.compiling import wait_for_expert
from sfopt.battles.corrections import ShipCorrector
from sfopt.battles.decisions import (
    BattleView,
    Decision,
    MoveAnalysis,
    MoveOption,
    PhaseName,
    RollRequest,
)
from sfopt.battles.event_reader import EventReader, iter_visible_events, list_steps
from sfopt.battles.events import Event, Hex, Status
from sfopt.battles.orders import (
    ORDER_TYPES,
    CorrectOrder,
    MoveOrder,
    Order,
    OrderEncoder,
    build_rule_error,
    decode_order,
    parse_order,
)
from sfopt.battles.policies.memory import reset_memory
from sfopt.battles.records import NO_INDEX
from sfopt.battles.rolls import (
    FROM_GENERATOR,
    Rolls,
    Trial,
    check_rolls,
    describe_roll,
    list_script_sides,
    load_script,
)
from sfopt.battles.rules import violations
from sfopt.battles.rules.movement import compute_stress_chance, move_along_path, trace_move
from sfopt.battles.rules.sequence import ADVANCE, APPLY, PAUSED, VALIDATE, initialize_state
from sfopt.battles.rules.ships import has_system, is_commanded
from sfopt.battles.runner import CAPTAINS
from sfopt.battles.sides import Battle, BattleSetup, check_side
from sfopt.battles.snapshots import Snapshot, restore_snapshot, take_snapshot
from sfopt.battles.state import ACTIVE, MOVE, NOT_ENDED, ShipState
from sfopt.battles.views import ViewBuilder, get_outcome, get_phase
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.names import quote_value, resolve_name
from sfopt.games.ships import KnightHawksShip
from sfopt.solver.clock import Clock

MAX_UNDO_COUNT = 2000


class _UndoEntry(NamedTuple):
    snapshot: Snapshot
    event_count: int
    statuses: dict[int, Status]


class BattleSession:
    """One battle, which waits at each decision for an order. It is not thread-safe.

    A ship is its index in `ships`. `snapshot` and `events` resume a saved battle.
    """

    def __init__(
        self,
        setup: BattleSetup,
        clock: Clock,
        snapshot: Snapshot | None = None,
        events: Sequence[Event] = (),
    ) -> None:
        self.setup, self._battlefield = setup, setup.lineup.battlefield
        self._config, self._runner = (
            self._battlefield.config,
            self._battlefield.create_runner(clock),
        )
        self._position, self._seed = (
            self._runner.position,
            int(derive_battle_seeds(setup.seed, 0, 1)[0]),
        )
        self._reader = EventReader(self._battlefield, self._runner)
        self._history: deque[_UndoEntry] = deque(maxlen=MAX_UNDO_COUNT)
        self._decision: Decision | None = None
        if snapshot is None:
            initialize_state(
                self._config, self._battlefield.initial, self._runner.state, self._seed
            )
            self._advance_battle()
        else:
            self.restore_snapshot(snapshot, events)

    @property
    def ships(self) -> list[KnightHawksShip]:
        """The ships as they started, the first side's first, with any that the scenario adds."""
        return [*self.setup.lineup.sides[0], *self.setup.lineup.sides[1]]

    @property
    def events(self) -> tuple[Event, ...]:
        """Every event so far, with both sides' hidden ordnance. See `list_visible_events`."""
        return tuple(self._reader.events)

    @property
    def is_over(self) -> bool:
        """Whether the battle has ended."""
        return bool(self._position.end_reason != NOT_ENDED)

    @property
    def can_undo(self) -> bool:
        """Whether `undo_order` has an order to take back."""
        return bool(self._history)

    @property
    def phase(self) -> PhaseName:
        """The phase of the pending decision."""
        return get_phase(self._position)

    @property
    def deciding_side(self) -> int | None:
        """The side of the pending decision, or None at the end. It does not list the choices."""
        return None if self.is_over else int(self._position.deciding_side)

    @property
    def turn(self) -> int:
        """The current turn, which is 0 during the set-up."""
        return int(self._position.turn)

    def get_pending_decision(self) -> Decision | None:
        """Return the decision that needs an order, with its legal choices, or None at the end."""
        if self._decision is None and not self.is_over:
            self._decision = self._create_view_builder(
                int(self._position.deciding_side)
            ).build_decision()
        return self._decision

    def get_view(self, side: int | None) -> BattleView:
        """Return what `side`, 0 or 1, may know: none of the enemy's mines or inactive seekers.

        With None, return only what both sides know.
        """
        return self._create_view_builder(side).build_view()

    def list_visible_events(self, side: int | None, end: int | None = None) -> list[Event]:
        """Return `events[:end]` without the ordnance that is hidden from `side`, or from either."""
        own_ships = range(0)
        if side is not None:
            limits = self._config.sides[check_side(side)]
            own_ships = range(limits.first_ship, limits.end_ship)
        return list(iter_visible_events(self._reader.events[:end], own_ships))

    def list_arc_hexes(
        self, ship: int, system: int, step: tuple[int, int, int] | None = None
    ) -> list[Hex]:
        """Return the hexes in the range and arc of the weapon `system` of `ship`.

        `step` is the (q, r, facing) to fire from, by default that of the ship.
        """
        if ship not in range(self._config.ship_count):
            raise InputError(f"the battle has no ship {quote_value(ship)}", field="ship")
        state = self._position.ships[ship]
        if not has_system(self._config, state, system):
            raise InputError(f"ship {ship} has no system {quote_value(system)}", field="system")
        step = step or (int(state.q), int(state.r), int(state.facing))
        return self._create_view_builder(int(state.side)).list_arc_hexes(system, *step)

    def list_moves(self, ship: int) -> list[MoveOption]:
        """Return a move to each hex, facing and speed that `ship` can reach in this decision."""
        state = self._get_unmoved_ship(ship)
        return self._create_view_builder(int(state.side)).list_moves(state)

    def analyze_move(self, order: MoveOrder | Mapping[str, Any]) -> MoveAnalysis:
        """Return where the move `order` leads, and the fire that it allows. Nothing changes."""
        parsed = parse_order(order)
        if not isinstance(parsed, MoveOrder):
            raise InputError(f"must be move, not {parsed.type}", field="type")
        self._encode_order(parsed)
        config, position, move = self._config, self._position, self._runner.order.move
        ship, path, snapshot = (
            position.ships[parsed.ship],
            position.paths[parsed.ship],
            self.take_snapshot(),
        )
        builder = self._create_view_builder(int(ship.side))
        try:
            trace_move(config, ship, move, path)
            chance, outcome = (
                compute_stress_chance(config, ship, move.length, path.mr_used),
                get_outcome(path),
            )
            move_along_path(config, position, self._runner.log, ship, move)
            ship.base_ship = move.base_ship
            ships = [
                other
                for other in position.ships[: config.ship_count]
                if other.fate == ACTIVE and outcome != "crash"
            ]
            enemy_shots = [
                shot
                for other in ships
                if other.side != ship.side
                for shot in builder.list_best_shots(other, parsed.ship)
            ]
            own_shots = builder.list_best_shots(ship) if outcome == "stay" else []
            return MoveAnalysis(
                steps=list_steps(path),
                stress_chance=0 if outcome == "crash" else min(100, chance),
                outcome=outcome,
                shots_taken=enemy_shots,
                shots_given=own_shots,
            )
        finally:
            self._runner.log.entry_count = 0
            restore_snapshot(config, self._runner.state, snapshot)

    def suggest_order(
        self, captain: str = "standard", *, ship: int | None = None, clock: Clock | None = None
    ) -> Order:
        """Return the legal order that `captain` would give, from the deciding side's view alone.

        `ship` selects the ship to move. Nothing changes, and none of the battle's dice are drawn.
        `clock` limits the wait for the expert to compile, in place of the session's.
        """
        if self.is_over:
            raise build_rule_error(violations.BATTLE_OVER, "")
        with annotate_field("captain"):
            captain = resolve_name(str(captain), CAPTAINS, "captain")
        if captain == "expert" and clock:
            wait_for_expert(clock)
        memory = self._runner.memories[self._position.deciding_side]
        reset_memory(memory, self._seed)
        if ship is not None:
            memory.requested_ship = self._get_unmoved_ship(ship).index
        self._runner.choose_order(captain)
        return decode_order(self._battlefield, self._position, self._runner.order)

    def check_order(self, order: Order | Mapping[str, Any]) -> None:
        """Raise the `InputError` that `apply_order` would raise for `order`. Nothing changes."""
        parsed = parse_order(order)
        if isinstance(parsed, CorrectOrder):
            self._try_order(parsed, ())
        else:
            self._encode_order(parsed)

    def find_next_roll(
        self, order: Order | Mapping[str, Any], rolls: Rolls = ()
    ) -> RollRequest | None:
        """Return the die that `order` needs after `rolls`, or None if it needs no more.

        Nothing changes. An illegal order or an impossible roll raises `InputError`.
        """
        parsed = parse_order(order)
        low = self._try_order(parsed, rolls)
        if len(low.sides) == len(rolls):
            return None
        sides = low.sides[len(rolls)]
        return describe_roll(sides, low, self._try_order(parsed, [*rolls, sides]))

    def apply_order(self, order: Order | Mapping[str, Any], rolls: Rolls = ()) -> None:
        """Apply `order`, a model or its table, and play on to the next decision.

        `rolls` are the results of its first dice, as `find_next_roll` asks for them. The generator
        rolls each None and the rest. An illegal order or an impossible roll raises `InputError`,
        which names the rule, and changes nothing.
        """
        self._history.append(self._run_order(parse_order(order), rolls, FROM_GENERATOR))

    def undo_order(self) -> None:
        """Restore the state before the last order, dice included, or raise `InputError`."""
        if not self._history:
            raise InputError("there is no order to undo")
        self._roll_back(self._history.pop())

    def take_snapshot(self) -> Snapshot:
        """Return a copy of the whole state, with the dice and both sides' hidden ordnance."""
        return take_snapshot(self._config, self._runner.state)

    def restore_snapshot(self, snapshot: Snapshot, events: Sequence[Event]) -> None:
        """Go to `snapshot` of this battle, which `events` led to, with no orders to undo."""
        self._history.clear()
        self._reader.events = list(events)
        statuses = {event.ship: event for event in events if isinstance(event, Status)}
        self._roll_back(_UndoEntry(snapshot, len(events), statuses))
        if not self.is_over:
            self._advance_battle()

    def to_battle(self) -> Battle:
        """Return the finished battle as `sfopt.battle` would, for its survivors and its replay."""
        if not self.is_over:
            raise InputError("the battle is not over; play it to the end, or concede it")
        position, results = self._position, self._battlefield.allocate_results(1)
        results[0] = [
            *(ship.fate for ship in position.ships[: self._config.ship_count]),
            position.turn,
            position.winner,
        ]
        return self.setup.build_result(self._battlefield.count_outcomes(results), self.events)

    def _create_view_builder(self, side: int | None) -> ViewBuilder:
        viewer = None if side is None else check_side(side)
        return ViewBuilder(self._battlefield, self._runner, viewer)

    def _run_order(self, order: Order, rolls: Rolls, filler: int) -> _UndoEntry:
        """Apply `order` with `rolls` and then `filler` as its dice. Return how to take it back."""
        reader, dice = self._reader, self._runner.state.dice
        entry = _UndoEntry(self.take_snapshot(), len(reader.events), dict(reader.statuses))
        try:
            load_script(dice, rolls, filler)
            if isinstance(order, CorrectOrder):
                corrector = ShipCorrector(self._battlefield, self._runner, order)
                reader.events.append(corrector.apply_correction())
                reader.read_log(PAUSED)
            else:
                self._encode_order(order)
                self._runner.execute_command(APPLY)
            self._advance_battle()
            check_rolls(rolls, list_script_sides(dice))
        except InputError:
            self._roll_back(entry)
            raise
        finally:
            dice.is_scripted = 0
        return entry

    def _try_order(self, order: Order, rolls: Rolls) -> Trial:
        """Return what `order` would do with `rolls`, and with the lowest result of any others."""
        decision, entry = self._decision, self._run_order(order, rolls, 1)
        ships, specs = self._position.ships[: self._config.ship_count], self._config.ships
        trial = Trial(
            self._reader.events[entry.event_count :],
            list_script_sides(self._runner.state.dice),
            [ship.forced_turn for ship in ships],
            [ship.has_extra_turn * specs[ship.index].extra_turn_chance for ship in ships],
        )
        self._roll_back(entry)
        self._decision = decision
        return trial

    def _roll_back(self, entry: _UndoEntry) -> None:
        restore_snapshot(self._config, self._runner.state, entry.snapshot)
        del self._reader.events[entry.event_count :]
        self._reader.statuses, self._decision = entry.statuses, None
        self._runner.log.entry_count = 0

    def _get_unmoved_ship(self, index: int) -> ShipState:
        if self._position.decision != MOVE:
            raise InputError("needs a pending decision of type move", field="ship")
        if not isinstance(index, int) or not is_commanded(self._config, self._position, index):
            raise build_rule_error(violations.NOT_OWN_SHIP, "ship", f"not {quote_value(index)}")
        if self._position.ships[index].has_moved:
            raise build_rule_error(violations.ALREADY_MOVED, "ship")
        return self._position.ships[index]

    def _encode_order(self, order: Order) -> None:
        """Write `order` into the runner. Raise `InputError` if it is illegal."""
        encoder = OrderEncoder(self._battlefield, self._runner)
        encoder.write_order(order)
        code = self._runner.execute_command(VALIDATE)
        if code == violations.WRONG_TYPE:
            raise build_rule_error(
                code, "type", f"{ORDER_TYPES[self._position.decision]}, not {order.type}"
            )
        if code and isinstance(order, MoveOrder) and not self.is_over:
            ship = self._position.ships[order.ship]
            name = self._battlefield.ships[order.ship].name
            raise build_rule_error(
                code, "", f"{name} has speed {ship.speed}, ADF {ship.adf} and MR {ship.mr}"
            )
        if code:
            entry = self._runner.scratch.invalid_entry
            raise build_rule_error(code, "" if entry == NO_INDEX else encoder.fields[entry])

    def _advance_battle(self) -> None:
        self._decision, status = None, PAUSED
        while status == PAUSED:
            status = self._runner.execute_command(ADVANCE)
            self._reader.read_log(status)
