"""The app without its transport: a step and an event give the next step and its page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import JsonValue, ValidationError

from sfopt.app.file_catalog import FileCatalog, FileIndex
from sfopt.app.history import HistoryStore, Step
from sfopt.app.private_files import select_private_directory
from sfopt.app.rendering import render_template
from sfopt.app.screen import (
    Download,
    Event,
    Navigation,
    Outcome,
    Screen,
    Services,
    ViewState,
    build_event_adapter,
    get_event_name,
)
from sfopt.app.screens import SCREENS
from sfopt.app.state import get_item
from sfopt.common.errors import InputError, Problem
from sfopt.common.names import quote_value
from sfopt.common.schema import Schema
from sfopt.solver.clock import Clock, OutOfTimeError
from sfopt.storage.hangar import Hangar


class Undo(Event):
    """Go to the parent step."""


class Redo(Event):
    """Go to the latest child step."""


class Refresh(Event):
    """Render the same step again, for a new view state."""


class DismissWarnings(Event):
    """Hide the warnings about the history's storage."""


HISTORY_EVENTS = (Undo, Redo, Refresh, DismissWarnings)


class Envelope(Schema):
    """A message from a tab. `event` is validated against the events of `screen`."""

    screen: str
    step: int | None = None
    event: dict[str, JsonValue]
    view: ViewState = ViewState()


class Command(NamedTuple):
    """A validated message."""

    screen: Screen[Any]
    step: int | None
    event: Event
    view: ViewState


def parse_command(message: str) -> Command:
    """Return the command in the JSON text `message`. Raises `InputError` if it is invalid."""
    try:
        envelope = Envelope.model_validate_json(message)
        screen = get_item(SCREENS, envelope.screen, "screen")
        is_history = str(envelope.event.get("type")) in map(get_event_name, HISTORY_EVENTS)
        adapter = _HISTORY_ADAPTER if is_history else screen.event_adapter
        return Command(
            screen, envelope.step, adapter.validate_python(envelope.event), envelope.view
        )
    except ValidationError as error:
        reason = quote_value(error.errors()[0]["type"])
        raise InputError(f"The page sent an invalid event ({reason}). Reload it.") from None


_HISTORY_ADAPTER = build_event_adapter(HISTORY_EVENTS)


class Reply(NamedTuple):
    """The parts of the page after an event, and any URL that the tab should then open."""

    step: int
    html: str
    notices: str
    warnings: str
    view_changes: dict[str, str]
    url: str = ""


@dataclass
class PageContext:
    """What every template needs besides its view model."""

    screen: Screen[Any]
    step: int
    can_undo: bool
    can_redo: bool
    open_folds: frozenset[str]
    # The problems that no control has shown yet, by control name.
    problems: dict[str, list[Problem]] = field(default_factory=dict)

    def add_problems(self, problems: Sequence[Problem]) -> None:
        """Assign each of `problems` to the control of its option or field."""
        for problem in problems:
            control = (problem.option or problem.field).partition(".")[0].replace("_", "-")
            if problem not in self.problems.setdefault(control, []):
                self.problems[control].append(problem)

    def pop_problems(self, control: str) -> list[Problem]:
        """Return the problems of `control`. Any that are never popped appear as notices."""
        return self.problems.pop(control, [])


class AppService:
    """One hangar and its history, shared by every tab."""

    def __init__(self, directory: Path) -> None:
        self.hangar = Hangar(directory)
        self.private_directory = select_private_directory(self.hangar.directory)
        self.history = HistoryStore(self.private_directory)
        self._file_index = FileIndex(self.private_directory)
        self.migration_warnings: list[str] = []
        if self.history.needs_migration:
            # Imported here because only the first start on a hangar needs it.
            from sfopt.app.migration import migrate_hangar

            with self.hangar.restrict_reads():
                self.migration_warnings = migrate_hangar(self.create_services())

    @property
    def warnings(self) -> list[str]:
        """Messages about storage failures, until the user dismisses them."""
        return [*self.history.warnings, *self.migration_warnings]

    def create_services(
        self, clock: Clock | None = None, step_number: int | None = None
    ) -> Services:
        """Return the services for one handler or view, which see the hangar as it is now."""
        files = FileCatalog(self.hangar, self._file_index)
        return Services(files, self.history, clock or Clock(), step_number)

    def render_page(
        self, screen_name: str, step_number: int | None = None, view: ViewState | None = None
    ) -> str:
        """Return a whole page, at the step `step_number` or else at the screen's latest."""
        self.history.retry_file()
        screen, view = SCREENS[screen_name], view or ViewState()
        with self.hangar.restrict_reads():
            step, state = self.load_step(screen, step_number)
            reply = self._render_reply(screen, step, Outcome(state), view)
        return render_template("page.html", screens=SCREENS, screen=screen, reply=reply)

    def build_download(
        self, screen_name: str, step_number: int | None, name: str, item: str = ""
    ) -> Download:
        """Return the sheet, replay or file `name` of a screen at one step."""
        screen = SCREENS[screen_name]
        with self.hangar.restrict_reads():
            build = get_item(screen.downloads, name, "download")
            try:
                return build(self.load_step(screen, step_number)[1], item, self.create_services())
            except OSError as error:
                raise InputError(*_list_problems(error)) from None

    def execute_command(self, command: Command, clock: Clock) -> Reply:
        """Apply an event, and return the page. A failed event leaves the step unchanged."""
        screen, step_number, event, view = command
        self.history.retry_file()
        with self.hangar.restrict_reads():
            step, state = self.load_step(screen, step_number)
            if isinstance(event, HISTORY_EVENTS):
                if (target := self._apply_history_event(screen, event, step)) != step:
                    step, state = self.load_step(screen, target.number)
                return self._render_reply(screen, step, Outcome(state), view)
            services, url = self.create_services(clock, step.number), ""
            try:
                outcome = screen.handle_event(state, event, services)
                if outcome.navigation:
                    url = self._start_work(outcome.navigation, services)
            except (InputError, OutOfTimeError, OSError) as error:
                outcome = Outcome(state, problems=_list_problems(error))
            if outcome.state != state:
                parent = None if outcome.is_new_work else outcome.parent_step or step
                step = self._add_step(screen, parent, outcome.state)
            view = view.replace(**outcome.view_changes)
            return self._render_reply(screen, step, outcome, view)._replace(url=url)

    def load_step(self, screen: Screen[Any], number: int | None) -> tuple[Step, Any]:
        """Return step `number` of `screen` and its state, or else the latest or an initial one."""
        step = self.history.find_step(screen.name, number) or self.history.find_latest(screen.name)
        if step and (state := self._parse_state(screen, step)):
            return step, state
        state = screen.create_state(self.create_services())
        return self._add_step(screen, None, state), state

    def _parse_state(self, screen: Screen[Any], step: Step) -> Schema | None:
        try:
            state: Schema = screen.state_type.model_validate_json(step.state)
        except ValidationError:
            # A step that was salvaged from a damaged database can still be in the old format.
            from sfopt.app.migration import migrate_state

            return migrate_state(screen.name, step.state, self.create_services().files)
        return state

    def _find_distinct_step(
        self, screen: Screen[Any], step: Step, find_next: Callable[[Step], Step | None]
    ) -> Step:
        """Follow `find_next` from `step` to a step with another undo key, or else to the last."""
        key = screen.get_undo_key(self._parse_state(screen, step))
        while following := find_next(step):
            step = following
            state = key is not None and self._parse_state(screen, step)
            if not state or screen.get_undo_key(state) != key:
                break
        return step

    def _apply_history_event(self, screen: Screen[Any], event: Event, step: Step) -> Step:
        if isinstance(event, Undo):
            return self._find_distinct_step(screen, step, self.history.find_parent)
        if isinstance(event, Redo):
            return self._find_distinct_step(screen, step, self.history.find_latest_child)
        if isinstance(event, DismissWarnings):
            self.history.clear_warnings()
            self.migration_warnings = []
        return step

    def _start_work(self, navigation: Navigation, services: Services) -> str:
        screen = SCREENS[navigation.screen]
        outcome = screen.handle_event(screen.create_state(services), navigation.event, services)
        step = self._add_step(screen, outcome.parent_step, outcome.state)
        return f"/{screen.name}?step={step.number}"

    def _add_step(self, screen: Screen[Any], parent: Step | None, state: Schema) -> Step:
        summary = screen.summarize_state(state)
        return self.history.add_step(screen.name, parent, summary, state.model_dump_json())

    def _render_reply(
        self, screen: Screen[Any], step: Step, outcome: Outcome[Any], view_state: ViewState
    ) -> Reply:
        page = PageContext(
            screen,
            step.number,
            can_undo=bool(self.history.find_parent(step)),
            can_redo=bool(self.history.find_latest_child(step)),
            open_folds=view_state.open_folds,
        )
        page.add_problems(outcome.problems)
        try:
            view = screen.build_view(outcome.state, view_state, self.create_services())
        except (InputError, OSError) as error:
            html = render_template("view-error.html", page=page, problems=_list_problems(error))
        else:
            page.add_problems(view.problems)
            html = render_template(f"{screen.name}.html", page=page, view=view)
        undo_event = outcome.undo_event
        notices = render_template(
            "notices.html",
            problems=[problem for problems in page.problems.values() for problem in problems],
            notice=outcome.notice,
            undo_type=undo_event and get_event_name(type(undo_event)),
            undo_arguments=undo_event and undo_event.model_dump(exclude={"type"}),
        )
        warnings = render_template("warnings.html", warnings=self.warnings)
        return Reply(step.number, html, notices, warnings, dict(outcome.view_changes))


def _list_problems(error: Exception) -> Sequence[Problem]:
    if isinstance(error, OSError):
        return [Problem(f"The hangar's directory cannot be used: {error.strerror}.")]
    if isinstance(error, InputError):
        return error.problems
    return [Problem("The search was stopped before it had a result, so nothing has changed.")]
