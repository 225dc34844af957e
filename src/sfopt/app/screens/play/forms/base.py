"""The form for one decision: its controls, the order that their values make, and its overlay."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

from sfopt.app.screens.play.sessions import GameSession
from sfopt.app.screens.play.state import Values
from sfopt.app.state import Choices
from sfopt.battles.events import Hex
from sfopt.battles.orders import Order
from sfopt.battles.scenario import HEADINGS, to_axial
from sfopt.common.amounts import parse_integer
from sfopt.common.errors import InputError
from sfopt.common.names import quote_value
from sfopt.solver.clock import Clock

SubjectT = TypeVar("SubjectT")

FACING_ARROWS = {str(facing): arrow for facing, arrow in enumerate("→↘↙←↖↗")}
FACING_NAMES = {str(n): f"{FACING_ARROWS[str(n)]} {name}" for n, name in enumerate(HEADINGS)}
# The value of a switch that is on.
ON = "on"
HEX_PATTERN = re.compile(r"(-?\d{1,6})\s*,\s*(-?\d{1,6})")


class Control(NamedTuple):
    """One input of a form. A control with `is_weapon` can be selected, to apply to the map."""

    id: str
    label: str
    kind: Literal["text", "list", "buttons", "facing", "switch"]
    value: str
    choices: Choices = {}
    hint: str = ""
    is_weapon: bool = False


class Selection(NamedTuple):
    """The ship whose controls are shown, and the ID of any selected control of a weapon."""

    ship: int
    weapon: str = ""


class Forecast(NamedTuple):
    """A titled list of what an order would lead to. `style` is its CSS class."""

    title: str
    rows: Sequence[tuple[str, str]] = ()
    style: str = ""


class Ghost(NamedTuple):
    """Where a ship would be after the order, and the facings that it could take there."""

    ship: int
    at: Hex
    facing: int
    path: Sequence[Hex] = ()
    facings: Sequence[int] = ()
    # The control that a click on one of `facings` sets.
    control_id: str = ""


class Line(NamedTuple):
    """A line of fire. `style` is its CSS class."""

    start: Hex
    end: Hex
    style: str


@dataclass(frozen=True)
class Overlay:
    """What a form draws on the map. `zones` are lists of hexes, by CSS class."""

    zones: Sequence[tuple[str, Sequence[Hex]]] = ()
    ghosts: Sequence[Ghost] = ()
    lines: Sequence[Line] = ()
    # The text over each ship that can be fired on.
    targets: Sequence[tuple[int, str]] = ()
    # The hexes that must be in view.
    focus: Sequence[Hex] = ()


class OrderForm(ABC, Generic[SubjectT]):
    """The controls for `subject`, a decision of `side`. A missing value is blank.

    A form only converts between values and orders. The session decides what is legal.
    """

    title: ClassVar[str]
    instruction: ClassVar[str]
    # Whether the controls are shown for one ship at a time.
    is_per_ship: ClassVar[bool] = False
    # What a click on the map sets, apart from the selection.
    picks: ClassVar[Literal["", "hex", "target"]] = ""
    # The label of the button that blanks every control, if that has a meaning.
    clear_label: ClassVar[str] = ""
    starts_from_suggestion: ClassVar[bool] = True

    def __init__(self, game: GameSession, side: int, subject: SubjectT, draft: Values | None):
        self.game, self.session, self.side, self.subject = game, game.session, side, subject
        self._draft = draft

    @cached_property
    def values(self) -> Values:
        """The user's draft, or else the default."""
        if self._draft is not None or not self.starts_from_suggestion:
            return self._draft or {}
        return self.read_order(self.game.compute_once("suggestion", self.session.suggest_order))

    @property
    def ships(self) -> Sequence[int]:
        """The ships that a per-ship form has controls for."""
        return ()

    @abstractmethod
    def list_controls(self, ship: int) -> list[Control]:
        """Return the controls: those of `ship`, if the form is per ship."""

    @abstractmethod
    def read_order(self, order: Any) -> Values:
        """Return the values that make `order`."""

    @abstractmethod
    def build_order(self, ship: int) -> Order:
        """Return the order that the values make. Raises `InputError` if one cannot be parsed."""

    def suggest_values(self, ship: int, captain: str, clock: Clock) -> Values:
        """Return the values of the order that `captain` would give."""
        return self.read_order(self.session.suggest_order(captain, clock=clock))

    def set_value(self, ship: int, control_id: str, value: str) -> Values:
        """Return the values after the user sets a control."""
        return self.values | {control_id: value}

    def pick_hex(self, selection: Selection, at: Hex) -> Values:
        """Return the values after a click on the hex `at`."""
        raise InputError("This decision does not take a hex.")

    def pick_target(self, selection: Selection, target: int) -> Values:
        """Return the values after a click on the enemy `target`."""
        raise InputError("This decision does not take a target.")

    def format_confirmation(self, ship: int) -> str:
        """Return the label of the button that gives the order."""
        return "Confirm"

    def summarize_ship(self, ship: int) -> str:
        """Return a few words on the part of the order for `ship`."""
        return ""

    def list_forecasts(self, selection: Selection) -> list[Forecast]:
        """Return what the order would lead to. It is called only if the order is legal."""
        return []

    def build_overlay(self, selection: Selection) -> Overlay:
        """Return what to draw on the map. The values may be invalid."""
        return Overlay()

    def resolve_selection(self, ship: int | None, weapon: str = "") -> Selection:
        """Return the selection of `ship`, or if the form has no controls for it, of the first."""
        if ship is not None and ship in self.ships:
            return Selection(ship, weapon)
        return Selection(next(iter(self.ships), 0), weapon)

    def get_name(self, ship: int) -> str:
        """Return the name of `ship`."""
        return self.game.ships[ship].name

    def get_hex(self, ship: int) -> Hex:
        """Return the hex of `ship`."""
        return self.game.get_view(self.side).ships[ship].at

    def format_part(self, code: str, warheads: Sequence[str] = ()) -> str:
        """Return the name of the part `code`, with any `warheads`."""
        name = self.game.part_names.get(code, code)
        return name[:1].upper() + name[1:] + "".join(f", {warhead}" for warhead in warheads)

    def create_control(self, control_id: str, label: str, kind: Any, **fields: Any) -> Control:
        """Return a control with its current value."""
        return Control(control_id, label, kind, self.values.get(control_id, ""), **fields)


def format_hex(at: Hex) -> str:
    """Return `at` as a column and a row, as in a scenario file."""
    return f"{at[0] + at[1] // 2},{at[1]}"


def parse_hexes(text: str) -> list[Hex]:
    """Return the hexes in `text`, each written as by `format_hex`. Raises `InputError`."""
    if HEX_PATTERN.sub("", text).strip(" ;"):
        raise InputError(f"{quote_value(text)} must give a column and a row, such as 27,19")
    return [to_axial((int(column), int(row))) for column, row in HEX_PATTERN.findall(text)]


def parse_hex(text: str) -> Hex:
    """Return the one hex in `text`. Raises `InputError` if it has another number of them."""
    if len(hexes := parse_hexes(text)) != 1:
        raise InputError(f"{quote_value(text)} must be one hex, such as 27,19")
    return hexes[0]


def parse_count(text: str) -> int:
    """Return the integer in `text`, or 0 if it is blank. Raises `InputError`."""
    return parse_integer(text.strip() or 0)
