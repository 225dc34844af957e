"""The definition of a screen: its state, its events with their handlers, and its view."""

import operator
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Annotated, Any, Generic, NamedTuple, Protocol, TypeVar

from pydantic import Discriminator, Tag, TypeAdapter
from pydantic.alias_generators import to_snake

from sfopt.app.file_catalog import FileCatalog
from sfopt.app.history import HistoryStore, Step
from sfopt.common.errors import Problem
from sfopt.common.schema import Schema
from sfopt.solver.clock import Clock

StateT = TypeVar("StateT", bound=Schema)


class Event(Schema):
    """A user's action. In a message, `type` is the name of the subclass in snake case."""

    type: str = ""


class ViewState(Schema):
    """What one tab displays. It is sent with each event, and is never part of the history."""

    open_folds: frozenset[str] = frozenset()
    # The regions that are far from the viewport, whose previews need not be computed.
    offscreen_regions: frozenset[str] = frozenset()
    tab: str = ""
    system: str = ""
    section: str = ""
    search: str = ""
    # In a battle: the side at the screen, the ship and weapon being ordered, and the sheet shown.
    side: str = ""
    ship: str = ""
    weapon: str = ""
    sheet: str = ""


@dataclass(frozen=True)
class Services:
    """Everything outside its state that a screen can use."""

    files: FileCatalog
    history: HistoryStore
    clock: Clock
    # The step that the event came from.
    step_number: int | None = None


class Navigation(NamedTuple):
    """New work on `screen`: the state that `event` produces from that screen's initial one."""

    screen: str
    event: Event


@dataclass(frozen=True)
class Outcome(Generic[StateT]):
    """The next state, with effects on the tab that are not part of it."""

    state: StateT
    notice: str = ""
    # The event that the notice's Undo button sends.
    undo_event: Event | None = None
    problems: Sequence[Problem] = ()
    navigation: Navigation | None = None
    view_changes: Mapping[str, str] = field(default_factory=dict)
    # The step that Undo leads to, in place of the current one, or whether there is none.
    parent_step: Step | None = None
    is_new_work: bool = False


class Download(NamedTuple):
    """A page to open, or if it has a `file_name`, a file to download."""

    content: str | bytes
    file_name: str = ""


class View(Protocol):
    """A view model, which is all that a screen's template reads."""

    @property
    def problems(self) -> Sequence[Problem]:
        """What is invalid in the state, to show at the controls."""


# A handler raises `InputError` to change nothing. The annotation of `event` selects its events.
Handler = Callable[[StateT, Any, Services], StateT | Outcome[StateT]]


@dataclass(frozen=True)
class Screen(Generic[StateT]):
    """One screen. Its template is `<name>.html`."""

    name: str
    title: str
    state_type: type[StateT]
    create_state: Callable[[Services], StateT]
    build_view: Callable[[StateT, ViewState, Services], View]
    handlers: Sequence[Handler[StateT]]
    # The handlers of the events that only other screens send.
    navigation_handlers: Sequence[Handler[StateT]] = ()
    downloads: Mapping[str, Callable[[StateT, str, Services], Download]] = field(
        default_factory=dict
    )
    # Returns the entry under Recent work, or "" if there is nothing to return to.
    summarize_state: Callable[[StateT], str] = lambda state: ""
    # Undo and Redo pass over consecutive steps that have the same key, unless it is None.
    get_undo_key: Callable[[StateT], Hashable] = lambda state: None

    @cached_property
    def event_adapter(self) -> TypeAdapter[Event]:
        """The validator of the discriminated union of the events that a page can send."""
        return build_event_adapter([_get_event_type(handler) for handler in self.handlers])

    def handle_event(self, state: StateT, event: Event, services: Services) -> Outcome[StateT]:
        """Return the outcome of `event`. Raises `InputError` if its handler rejects it."""
        handlers = (*self.handlers, *self.navigation_handlers)
        handler = next(each for each in handlers if _get_event_type(each) is type(event))
        outcome = handler(state, event, services)
        return outcome if isinstance(outcome, Outcome) else Outcome(outcome)


def get_event_name(event_type: type[Event]) -> str:
    """Return the `type` that selects `event_type` in a message."""
    return to_snake(event_type.__name__)


def build_event_adapter(event_types: Sequence[type[Event]]) -> TypeAdapter[Event]:
    """Return a validator for the union of `event_types`, discriminated by `type`."""
    tagged: list[Any] = [Annotated[each, Tag(get_event_name(each))] for each in event_types]
    union: Any = Annotated[reduce(operator.or_, tagged), Discriminator(_get_message_type)]
    return TypeAdapter(union)


def _get_message_type(message: object) -> str:
    return str(message.get("type")) if isinstance(message, dict) else ""


def _get_event_type(handler: Callable[..., object]) -> type[Event]:
    event_type: type[Event] = handler.__annotations__["event"]
    return event_type
