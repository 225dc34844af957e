"""The events that several screens handle, and those that one screen sends to another."""

import base64
from typing import Protocol, Self, TypeVar

from sfopt.app.documents import Document
from sfopt.app.file_catalog import FileVersion
from sfopt.app.matchup import Matchup
from sfopt.app.request_form import RequestForm
from sfopt.app.results import Result
from sfopt.app.rule_context import Attachment, RuleContext
from sfopt.app.screen import Event, Navigation, Outcome, Services, StateT
from sfopt.app.ship_selection import ScenarioSelection
from sfopt.app.state import FileTable, get_item, with_field
from sfopt.common.errors import InputError
from sfopt.common.names import quote_value
from sfopt.common.schema import Schema


class SetField(Event):
    """Set the field at the dotted path `field` of the screen's form."""

    field: str
    value: str | bool


class SetRule(Event):
    """Set the field at the dotted path `field` of the screen's rule context."""

    field: str
    value: str


class ApplyFix(Event):
    """Change the form as a fix of the result says, and repeat the result's action."""

    fix_id: str


class OpenCard(Event):
    """Open one of the result's designs in the shipyard."""

    card_id: str


class Save(Event):
    """Save the screen's work in the hangar."""


class DismissChanges(Event):
    """Acknowledge the notice that house rules have changed the work."""


class Upload(Event):
    """Import a file into the hangar. `content` is in base 64."""

    name: str
    content: str

    def decode_content(self) -> bytes:
        """Return the bytes of the file."""
        try:
            return base64.b64decode(self.content)
        except ValueError:
            raise InputError(f"The upload of {quote_value(self.name)} is incomplete.") from None


class FleetOrigin(Schema):
    """The ship of a fleet that a design was opened from."""

    fleet_id: str
    ship_id: str
    # The Fleets screen's state as JSON, in case that screen has since moved to another fleet.
    snapshot: str


class OpenDesign(Event):
    """Start the shipyard with a design. With no `request`, the form is derived from it."""

    design: Document
    request: RequestForm | None = None
    fleet_origin: FleetOrigin | None = None
    # The file that the design was opened from, which saving it replaces.
    source: FileVersion | None = None


class EditParty(Event):
    """Start the Party screen with the characters aboard the design of `ship`."""

    ship: OpenDesign


class ReturnParty(Event):
    """Start the shipyard with `party` aboard `ship`, which is a design or the ID of its file."""

    party: FileTable
    ship: OpenDesign | str


class OpenFleet(Event):
    """Start the Fleets screen with a fleet."""

    fleet: Document
    notes: tuple[str, ...] = ()


class ReturnShip(Event):
    """Put a design back in the fleet that it was opened from."""

    design: Document
    origin: FleetOrigin


class ReceiveShips(Event):
    """Start a screen with ships from another screen selected."""

    rules: RuleContext
    party: Attachment | None = None
    enemy: Attachment | None = None
    scenario: ScenarioSelection | None = None
    request: RequestForm | None = None


class PlayMatchup(Event):
    """Start the Play screen with the battle of `matchup`."""

    matchup: Matchup
    rules: RuleContext


class OpenFile(Event):
    """Open a file of the hangar, or on another screen, select it."""

    file_id: str


class FormState(Protocol):
    """A state with a form."""

    @property
    def form(self) -> Schema:
        """What the user has typed and selected."""

    def replace(self, **changes: object) -> Self:
        """Return a copy with `changes`."""


class RuleState(Protocol):
    """A state whose rule context is for the results that it will produce."""

    @property
    def rules(self) -> RuleContext:
        """The rule context."""

    def replace(self, **changes: object) -> Self:
        """Return a copy with `changes`."""


FormStateT = TypeVar("FormStateT", bound=FormState)
RuleStateT = TypeVar("RuleStateT", bound=RuleState)


def set_field(state: FormStateT, event: SetField, services: Services) -> FormStateT:
    """Handle `SetField`."""
    return state.replace(form=with_field(state.form, event.field, event.value))


def set_rule(state: RuleStateT, event: SetRule, services: Services) -> RuleStateT:
    """Handle `SetRule`."""
    return state.replace(rules=state.rules.with_setting(event.field, event.value))


def open_card(state: StateT, event: OpenCard, services: Services) -> Outcome[StateT]:
    """Handle `OpenCard`, for a state with a `result`."""
    result: Result | None = getattr(state, "result", None)
    card = get_item(result.designs if result else {}, event.card_id, "design")
    opening = OpenDesign(design=card.design, request=card.request)
    return Outcome(state, navigation=Navigation("shipyard", opening))
