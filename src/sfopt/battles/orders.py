"""Orders as typed models, and their conversion to and from the engine's record.

An order that lists entries may list none, which declines the decision. `system` and `load` are the
indices that decisions and views give; where they are omitted, the best available one is used.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypeAlias, TypeVar, get_args

from pydantic import Field

from sfopt.battles.battlefield import Battlefield
from sfopt.battles.config import MAX_SIDE_MOUNTS, ROCKET
from sfopt.battles.event_reader import REPAIR_TARGETS, format_repair_target
from sfopt.battles.events import MISSIONS, Fate, Mission
from sfopt.battles.records import NO_INDEX, set_fields
from sfopt.battles.rules import violations
from sfopt.battles.rules.damage import count_repairs
from sfopt.battles.rules.fire import (
    count_ready_mounts,
    find_best_step,
    get_fire_phase,
    get_moving_path,
    trace_shot,
)
from sfopt.battles.rules.ordnance import count_hidden_rounds, get_ordnance_number
from sfopt.battles.rules.ships import is_commanded
from sfopt.battles.runner import BattleRunner
from sfopt.battles.scenario import EDGES
from sfopt.battles.state import (
    ACTIVATE,
    CHOOSE_EDGE,
    DEFEND,
    DOCK,
    FLY,
    GRAPPLE,
    LAUNCH,
    LAY,
    LEFT,
    MAX_ORDER_ENTRIES,
    MAX_SPEED,
    ORBIT,
    REPAIR,
    RIGHT,
    SET_SCREENS,
    SHOOT,
    SURRENDER,
    SYSTEM,
    OrderEntry,
    OrderRecord,
    Position,
    ShipState,
    append_entry,
)
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.names import quote_value, resolve_name
from sfopt.common.schema import Schema

Integer = Annotated[int, Field(strict=True, ge=-(10**6), le=10**6)]
Amount = Annotated[int, Field(strict=True, ge=1, le=10**6)]
Code = Annotated[str, Field(max_length=200)]
OrbitDirection = Literal["clockwise", "counterclockwise"]
EntryT = TypeVar("EntryT")
Entries: TypeAlias = Annotated[tuple[EntryT, ...], Field(max_length=MAX_ORDER_ENTRIES)]

ORBIT_DIRECTIONS: dict[int, OrbitDirection] = {RIGHT: "clockwise", LEFT: "counterclockwise"}
TURN_LETTERS = {LEFT: "L", 0: "", RIGHT: "R"}


class Placement(Schema):
    """Where one ship starts. An omitted field keeps the default; `orbit = null` leaves orbit."""

    ship: Integer
    at: tuple[Integer, Integer] | None = None
    facing: Integer | None = None
    speed: Integer | None = None
    orbit: OrbitDirection | None = None


class OrdnanceEntry(Schema):
    """A mine field, or a group of seekers that is later activated as one."""

    ship: Integer
    weapon: Code
    at: tuple[Integer, Integer]
    count: Amount = 1
    load: Integer | None = None


class ScreenEntry(Schema):
    """The screens that one ship has up from now on."""

    ship: Integer
    screen: Code | None = None
    mask: bool = False


class LaunchEntry(Schema):
    """A ship that leaves its base. `facing` defaults to the base's."""

    ship: Integer
    facing: Integer | None = None


class GrappleEntry(Schema):
    """A ship, and the enemy in its hex that it captures."""

    ship: Integer
    target: Integer


class ShotEntry(Schema):
    """`count` mounts of one weapon. `step` indexes the moving ship's path; default: the best."""

    ship: Integer
    weapon: Code
    target: Integer
    count: Annotated[Amount, Field(le=MAX_SIDE_MOUNTS)] = 1
    step: Integer | None = None
    system: Integer | None = None
    load: Integer | None = None


class IcmEntry(Schema):
    """`count` ICMs from `ship` at the attack with the index `attack`."""

    ship: Integer
    attack: Annotated[Integer, Field(ge=0)]
    count: Amount = 1


class RepairEntry(Schema):
    """One block of DCR. `what` is a fault, "ADF", "MR", "hull" or the code of a part."""

    ship: Integer
    what: Code
    dcr: Amount
    system: Integer | None = None


class EdgeOrder(Schema):
    """The edge on which the side enters."""

    type: Literal["edge"] = "edge"
    edge: Literal["east", "south", "west", "north"]


class DeployOrder(Schema):
    """Changes to the default placement."""

    type: Literal["deploy"] = "deploy"
    ships: Entries[Placement] = ()


class LayOrder(Schema):
    """The mines and seekers to lay, before play or along the paths just flown."""

    type: Literal["lay"] = "lay"
    ordnance: Entries[OrdnanceEntry] = ()


class SurrenderOrder(Schema):
    """The ships that surrender."""

    type: Literal["surrender"] = "surrender"
    ships: Entries[Integer] = ()


class ScreensOrder(Schema):
    """Changes of screens. A ship that is not listed keeps those it has."""

    type: Literal["screens"] = "screens"
    ships: Entries[ScreenEntry] = ()


class ActivateOrder(Schema):
    """The numbers of the groups of seekers to activate."""

    type: Literal["activate"] = "activate"
    seekers: Entries[Integer] = ()


class LaunchOrder(Schema):
    """The docked ships that leave their bases."""

    type: Literal["launch"] = "launch"
    ships: Entries[LaunchEntry] = ()


class MoveOrder(Schema):
    """One ship's move. In `path`, F enters the hex ahead, and L and R turn one side.

    `facing` is the facing to start with, for a ship that may pivot. `orbit` enters or continues an
    orbit, with no path. `dock` is the base at which the path ends. `mission` is only logged.
    """

    type: Literal["move"] = "move"
    ship: Integer
    path: Annotated[str, Field(max_length=2 * MAX_SPEED)] = ""
    facing: Integer | None = None
    orbit: OrbitDirection | None = None
    dock: Integer | None = None
    mission: Mission = "attack"


class GrappleOrder(Schema):
    """The captures to make."""

    type: Literal["grapple"] = "grapple"
    grapples: Entries[GrappleEntry] = ()


class FireOrder(Schema):
    """Every shot of the volley, in the order in which they are rolled."""

    type: Literal["fire"] = "fire"
    shots: Entries[ShotEntry] = ()


class DefenseOrder(Schema):
    """The ICMs to launch, and the ships that evade."""

    type: Literal["defense"] = "defense"
    icms: Entries[IcmEntry] = ()
    evade: Entries[Integer] = ()


class RepairOrder(Schema):
    """The repairs to attempt, in order."""

    type: Literal["repair"] = "repair"
    repairs: Entries[RepairEntry] = ()


class ConcedeOrder(Schema):
    """Ends the battle as a loss for `side`, by default the deciding side. It is always legal."""

    type: Literal["concede"] = "concede"
    side: Integer | None = None


class CorrectOrder(Schema):
    """A referee's change to a ship of either side, after which the decision is still pending.

    An omitted field is unchanged. `working` and `rounds` are counts by part code.
    """

    type: Literal["correct"] = "correct"
    ship: Integer
    at: tuple[Integer, Integer] | None = None
    facing: Integer | None = None
    speed: Integer | None = None
    hp: Integer | None = None
    armor: Integer | None = None
    adf: Integer | None = None
    mr: Integer | None = None
    faults: Entries[Code] | None = None
    working: dict[Code, Integer] = {}
    rounds: dict[Code, Integer] = {}
    fate: Fate | None = None


Order: TypeAlias = (
    EdgeOrder | DeployOrder | LayOrder | SurrenderOrder | ScreensOrder | ActivateOrder | LaunchOrder
    | MoveOrder | GrappleOrder | FireOrder | DefenseOrder | RepairOrder | ConcedeOrder
    | CorrectOrder
)  # fmt: skip
# The union is in the order of the engine's type codes, which start at CHOOSE_EDGE. The engine has
# no code for a correction.
ORDER_MODELS: dict[str, type[Order]] = {
    model.model_fields["type"].default: model for model in get_args(Order)
}
ORDER_TYPES = dict(enumerate(ORDER_MODELS, CHOOSE_EDGE))


def parse_order(given: Order | Mapping[str, Any]) -> Order:
    """Return `given`, an order or its table, as a validated order, or raise `InputError`."""
    table = (
        given.model_dump(exclude_unset=True) | {"type": given.type}
        if isinstance(given, Order)
        else given
    )
    if not isinstance(table, Mapping):
        raise InputError(f"an order must be an order model or a dict, not {type(given).__name__}")
    with annotate_field("type"):
        name = resolve_name(str(table.get("type")), ORDER_MODELS, "order type")
    return ORDER_MODELS[name].read({**table, "type": name})


def build_rule_error(code: int, field: str, context: str = "") -> InputError:
    """Return the error for the violation `code` in `field`, with `context` in parentheses."""
    rule, statement = violations.RULES[code]
    return InputError(
        f"illegal order ({rule}): {statement}{context and f' ({context})'}", field=field
    )


class OrderEncoder:
    """Writes one order into `runner.order`. `fields` names the source of each entry."""

    def __init__(self, battlefield: Battlefield, runner: BattleRunner) -> None:
        self.battlefield, self.config = battlefield, battlefield.config
        self.position, self.record = runner.position, runner.order
        self.hidden = runner.hidden[self.position.deciding_side]
        self.fields: list[str] = []
        self._used_mounts, self._used_rounds, self._used_repairs = (
            Counter[int](),
            Counter[int](),
            Counter[int](),
        )

    def write_order(self, order: Order) -> None:
        """Encode `order`. Raises `InputError` if it refers to something that does not exist."""
        code = CHOOSE_EDGE + list(ORDER_MODELS).index(order.type)
        set_fields(self.record, type=code, subject=NO_INDEX, entry_count=0)
        if isinstance(order, ConcedeOrder):
            self.record.subject = self.position.deciding_side if order.side is None else order.side
        elif code != self.position.decision:
            return
        elif isinstance(order, EdgeOrder):
            self.record.subject = EDGES.index(order.edge)
        elif isinstance(order, MoveOrder):
            self._write_move(order)
        else:
            for name, entries in order:
                for number, entry in enumerate(entries if name != "type" else (), start=1):
                    self._field = f"{name}[{number}]"
                    with annotate_field(self._field):
                        self._write_entry(entry)

    def _get_ship(self, index: int) -> ShipState:
        if not is_commanded(self.config, self.position, index):
            raise build_rule_error(violations.NOT_OWN_SHIP, "ship", f"not {index}")
        return self.position.ships[index]

    def _list_systems(self, ship: ShipState, code: str, system: int | None = None) -> list[int]:
        spec = self.config.ships[ship.index]
        indices = [
            index
            for index in range(spec.first_system, spec.end_system)
            if system in (None, index)
            and self.battlefield.get_part_code(index).lower() == code.lower()
        ]
        if not indices:
            raise build_rule_error(
                violations.INVALID_SYSTEM, "", f"ship {ship.index}, {quote_value(code)}"
            )
        return indices

    def _add_entry(
        self,
        ship: int,
        system: int = NO_INDEX,
        target: int = NO_INDEX,
        amount: int = 1,
        **fields: int,
    ) -> None:
        if len(self.fields) == MAX_ORDER_ENTRIES:
            raise InputError(f"an order has at most {MAX_ORDER_ENTRIES:,} entries and shots")
        self.fields.append(self._field)
        set_fields(append_entry(self.record, ship, system, target, amount), **fields)

    def _write_move(self, order: MoveOrder) -> None:
        ship, letters = self._get_ship(order.ship), order.path.upper().replace(" ", "")
        if letters.strip("FLR") or letters.count("F") > MAX_SPEED:
            problem = f"must be up to {MAX_SPEED:,} F, with L and R, not {quote_value(order.path)}"
            raise InputError(problem, field="path")
        if order.orbit and order.dock is not None:
            raise InputError("cannot go with orbit", field="dock")
        # Two turns in one hex are encoded as a turn of 2, which the rules reject.
        turns = [{"": 0, "L": LEFT, "R": RIGHT}.get(run, 2) for run in letters.split("F")]
        self.record.subject = order.ship
        set_fields(
            self.record.move,
            kind=ORBIT if order.orbit else FLY if order.dock is None else DOCK,
            length=len(turns) - 1,
            facing=ship.facing if order.facing is None else order.facing,
            orbit_direction=_encode_direction(order.orbit),
            base_ship=NO_INDEX if order.dock is None else order.dock,
            mission=MISSIONS.index(order.mission),
            turns=turns,
        )

    def _write_entry(self, entry: Any) -> None:
        if isinstance(entry, int):
            is_activation = self.record.type == ACTIVATE
            index, side = divmod(entry, 2)
            is_own_group = is_activation and side == self.position.deciding_side
            self._add_entry(entry, target=index if is_own_group else NO_INDEX)
            return
        ship = self._get_ship(entry.ship)
        match entry:
            case Placement():
                self._write_placement(ship, entry)
            case OrdnanceEntry():
                systems = self._list_systems(ship, entry.weapon)
                system = max(systems, key=lambda index: self.position.systems[index].working)
                load = self._select_load(system, entry.load, entry.count)
                self._add_entry(
                    entry.ship, system, amount=entry.count, load=load, q=entry.at[0], r=entry.at[1]
                )
            case ScreenEntry():
                screens = self._list_systems(ship, entry.screen) if entry.screen else [NO_INDEX]
                is_raised = ship.screen in screens
                screen = (
                    ship.screen
                    if is_raised
                    else next((n for n in screens if self.position.systems[n].working), screens[0])
                )
                self._add_entry(entry.ship, screen, amount=entry.mask)
            case LaunchEntry():
                facing = self.position.ships[ship.base_ship].facing
                self._add_entry(entry.ship, facing=facing if entry.facing is None else entry.facing)
            case GrappleEntry():
                self._add_entry(entry.ship, target=entry.target)
            case ShotEntry():
                self._write_shots(ship, entry)
            case IcmEntry():
                self._add_entry(entry.ship, target=entry.attack, amount=entry.count)
            case RepairEntry():
                self._add_entry(
                    entry.ship, target=self._select_repair(ship, entry), amount=entry.dcr
                )

    def _write_placement(self, ship: ShipState, entry: Placement) -> None:
        q, r = entry.at or (ship.q, ship.r)
        direction = (
            _encode_direction(entry.orbit)
            if "orbit" in entry.model_fields_set
            else ship.orbit_direction
        )
        speed = (0 if direction else ship.speed) if entry.speed is None else entry.speed
        facing = ship.facing if entry.facing is None else entry.facing
        self._add_entry(entry.ship, amount=direction, q=q, r=r, facing=facing, speed=speed)

    def _select_load(self, system: int, load: int | None, count: int) -> int:
        """Return `load`, or if it is None the best load of `system` with `count` unused rounds."""
        if load is None:
            loads = range(
                self.config.systems[system].first_load, self.config.systems[system].end_load
            )
            unused = {
                n: self.position.rounds[n]
                - count_hidden_rounds(self.hidden, n)
                - self._used_rounds[n]
                for n in loads
            }
            load = next((n for n in loads if unused[n] >= count), NO_INDEX)
        self._used_rounds[load] += count
        return load

    def _write_shots(self, ship: ShipState, entry: ShotEntry) -> None:
        config, position = self.config, self.position
        systems, phase = (
            self._list_systems(ship, entry.weapon, entry.system),
            get_fire_phase(position, ship),
        )
        ready_counts = {
            n: count_ready_mounts(config, position, ship, n, phase) for n in reversed(systems)
        }
        step = (
            self._select_step(ship, systems[0], entry.target) if entry.step is None else entry.step
        )
        for _ in range(entry.count):
            system = next(
                (n for n, count in ready_counts.items() if count > self._used_mounts[n]), systems[0]
            )
            self._used_mounts[system] += 1
            self._add_entry(
                entry.ship,
                system,
                entry.target,
                load=self._select_load(system, entry.load, 1),
                step=step,
            )

    def _select_step(self, ship: ShipState, system: int, target_index: int) -> int:
        """Return the best step, or if none is legal the one whose error says the most."""
        if (
            not 0 <= target_index < self.config.ship_count
            or self.config.systems[system].kind > ROCKET
        ):
            return NO_INDEX
        target, row = (
            self.position.ships[target_index],
            self.config.shots[self.config.systems[system].shot],
        )
        step = find_best_step(self.config, self.position, ship, target, row)[0]
        if step != NO_INDEX:
            return step
        steps = range(get_moving_path(self.position, ship, target).exposed_length + 1)
        return max(
            steps, key=lambda n: trace_shot(self.config, self.position, ship, target, row, n)[0]
        )

    def _select_repair(self, ship: ShipState, entry: RepairEntry) -> int:
        names = [name.lower() for name in REPAIR_TARGETS]
        if entry.what.lower() in names and entry.system is None:
            return names.index(entry.what.lower())
        targets = [SYSTEM + index for index in self._list_systems(ship, entry.what, entry.system)]
        target = max(
            targets,
            key=lambda n: (
                count_repairs(self.config, self.position, ship, n) - self._used_repairs[n]
            ),
        )
        self._used_repairs[target] += 1
        return target


def _encode_direction(direction: OrbitDirection | None) -> int:
    return next((turn for turn, name in ORBIT_DIRECTIONS.items() if name == direction), 0)


def format_path(turns: Sequence[int]) -> str:
    """Return the letters of a path whose hexes are followed by `turns`."""
    return "".join(f"F{TURN_LETTERS[turn]}" for turn in turns)


def decode_order(battlefield: Battlefield, position: Position, record: OrderRecord) -> Order:
    """Return the model of the legal order that a policy wrote into `record`."""
    name, move = ORDER_TYPES[record.type], record.move
    entries = [
        _decode_entry(battlefield, position, record.type, entry)
        for entry in record.entries[: record.entry_count]
    ]
    table: dict[str, Any]
    if name == "edge":
        table = {"edge": EDGES[record.subject]}
    elif name == "move":
        table = {
            "ship": int(record.subject),
            "path": format_path(move.turns[1 : move.length + 1].tolist()),
            "facing": None
            if move.facing == position.ships[record.subject].facing
            else int(move.facing),
            "orbit": ORBIT_DIRECTIONS.get(move.orbit_direction),
            "dock": int(move.base_ship) if move.kind == DOCK else None,
            "mission": MISSIONS[move.mission],
        }
    elif name == "defense":
        evading = dict.fromkeys(entry for entry in entries if isinstance(entry, int))
        table = {
            "icms": [entry for entry in entries if isinstance(entry, dict)],
            "evade": list(evading),
        }
    else:
        (field,) = ORDER_MODELS[name].model_fields.keys() - {"type"}
        table = {field: entries}
    return ORDER_MODELS[name].read(table | {"type": name})


def _decode_entry(
    battlefield: Battlefield, position: Position, order_type: int, entry: OrderEntry
) -> int | dict[str, Any]:
    ship, system, target, amount = map(int, (entry.ship, entry.system, entry.target, entry.amount))
    code = None if system == NO_INDEX else battlefield.get_part_code(system)
    load = None if entry.load == NO_INDEX else int(entry.load)
    if order_type == ACTIVATE:
        return get_ordnance_number(int(position.deciding_side), target)
    if order_type == SURRENDER or (order_type == DEFEND and target == NO_INDEX):
        return ship
    if order_type == REPAIR:
        what = format_repair_target(battlefield, target)
        return {
            "ship": ship,
            "what": what,
            "dcr": amount,
            "system": target - SYSTEM if target >= SYSTEM else None,
        }
    tables: dict[int, dict[str, Any]] = {
        LAY: {"weapon": code, "at": (int(entry.q), int(entry.r)), "count": amount, "load": load},
        SET_SCREENS: {"screen": code, "mask": bool(amount)},
        LAUNCH: {"facing": int(entry.facing)},
        GRAPPLE: {"target": target},
        SHOOT: {
            "weapon": code,
            "target": target,
            "count": amount,
            "step": int(entry.step),
            "system": system,
            "load": load,
        },
        DEFEND: {"attack": target, "count": amount},
    }
    return {"ship": ship} | tables[order_type]
