"""The state of the Play screen: the set-up form, and any battle in progress."""

from collections.abc import Hashable
from typing import Literal, Self

from pydantic import JsonValue

from sfopt.app.file_catalog import FileVersion
from sfopt.app.matchup import Matchup
from sfopt.app.rule_context import RuleContext
from sfopt.app.ship_selection import SideSelection
from sfopt.common.errors import InputError
from sfopt.common.schema import Schema

# The value of each control of an order form, by control ID.
Values = dict[str, str]
# The changes to the view state that clear the selection.
NO_SELECTION = {"ship": "", "sheet": "", "weapon": ""}


class Players(Schema):
    """Who gives the orders, and who rolls the dice."""

    mode: Literal["computer", "two-players", "table"] = "computer"
    # The user's side against the computer.
    side: Literal["0", "1"] = "0"
    # The computer's captain. At the table, the one that suggests orders.
    captain: Literal["standard", "expert"] = "standard"
    dice: Literal["rolled", "typed"] = "typed"

    @property
    def types_dice(self) -> bool:
        """Whether the referee enters the result of each roll."""
        return self.mode == "table" and self.dice == "typed"

    @property
    def advisor(self) -> str:
        """The captain that suggests orders to a user."""
        return self.captain if self.mode == "table" else "standard"

    def is_computer(self, side: int) -> bool:
        """Return whether the computer gives the orders of `side`."""
        return self.mode == "computer" and side != int(self.side)


class PlayForm(Matchup):
    """The next battle, as typed. `players` also applies to the battle in progress."""

    first: SideSelection = SideSelection.from_choice("destroyer")
    second: SideSelection = SideSelection.from_choice("frigate")
    players: Players = Players()


class ShipOrigin(Schema):
    """The hangar's file that `count` ships of `side` came from, starting at its `start`th."""

    source: FileVersion
    side: int
    start: int
    count: int


class PendingOrder(Schema):
    """An order that waits for dice, and the results so far. None lets sfopt roll that die."""

    order: dict[str, JsonValue]
    rolls: tuple[int | None, ...] = ()


class Game(Schema):
    """A battle in progress. Its ships and its events are records of the history, stored once."""

    id: str
    title: str
    origins: tuple[ShipOrigin, ...] = ()
    # The battle file that it was opened from.
    source: FileVersion | None = None
    setup_record: int
    log_record: int | None = None
    # The engine's state as JSON, or blank while it is that of `setup_record`.
    position: str = ""
    turn: int = 0
    # The number of users' actions so far, and of the events before the last of them.
    revision: int = 0
    earlier_event_count: int = 0
    # None until the user edits the default order.
    draft: Values | None = None
    corrected_ship: int | None = None
    pending: PendingOrder | None = None


class PlayState(Schema):
    """The form with its rules, and the battle, which replaces the form on the screen."""

    form: PlayForm = PlayForm()
    rules: RuleContext = RuleContext()
    game: Game | None = None

    def require_game(self) -> Game:
        """Return the battle. Raises `InputError` if there is none."""
        if not self.game:
            raise InputError("No battle is in progress.")
        return self.game

    def replace_game(self, **changes: object) -> Self:
        """Return the state with `changes` to its battle."""
        return self.replace(game=self.require_game().replace(**changes))


def summarize_state(state: PlayState) -> str:
    """Return the title and the turn of the battle."""
    return f"{state.game.title}, turn {max(1, state.game.turn)}" if state.game else ""


def get_undo_key(state: PlayState) -> Hashable:
    """Return a key that is equal for the drafts of one order, so that Undo takes back an order."""
    if not (game := state.game):
        return None
    return game.id, game.log_record, game.corrected_ship, game.pending and game.pending.rolls
