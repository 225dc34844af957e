"""Lists of ships, scenarios and enemies, as a user selects them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from sfopt.app.documents import Document, load_current
from sfopt.app.file_catalog import FILE_ID_PREFIX, FileCatalog
from sfopt.app.rendering import get_label, to_sentence_case
from sfopt.app.rule_context import Attachment, RuleContext
from sfopt.app.state import (
    ChoiceGroups,
    Choices,
    FileTable,
    compute_digest,
    filter_blank_values,
    get_next_row_id,
)
from sfopt.common.amounts import parse_integer
from sfopt.common.errors import InputError, annotate_field, annotate_source, map_problems
from sfopt.common.names import quote_value
from sfopt.common.resources import list_scenario_files
from sfopt.common.schema import Schema
from sfopt.core.request import Request
from sfopt.core.rulebook import Report, Rulebook
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.ships import CREW_QUALITIES, MAX_SHIP_COUNT, Ship
from sfopt.search.audit import find_build
from sfopt.solver.clock import Clock
from sfopt.storage import kinds
from sfopt.storage.files import read_toml
from sfopt.storage.ships import resolve_ships

ATTACHED_SCENARIO = "attached"
TASK_FORCE_GROUP = "Task forces"
QUALITY_CHOICES = {quality: quality.capitalize() for quality in CREW_QUALITIES}


class SideRow(Schema):
    """A class, task force, file or attachment, and how many. A row with no ship is unused."""

    ship: str = ""
    count: str = "1"


class SideSelection(Schema):
    """A list of ships, and the unsaved ships that it can select from."""

    rows: dict[str, SideRow] = {}
    attachments: dict[str, Attachment] = Field({}, frozen=True)

    @classmethod
    def from_choice(cls, ship: str, count: str = "1") -> Self:
        """Return a list with one row."""
        return cls(rows={get_next_row_id({}): SideRow(ship=ship, count=count)})

    @classmethod
    def from_attachment(cls, attachment: Attachment) -> Self:
        """Return a list that selects `attachment`."""
        attachment_id = f"attachment:{compute_digest(attachment)}"
        return cls.from_choice(attachment_id).replace(attachments={attachment_id: attachment})

    @property
    def used_rows(self) -> dict[str, SideRow]:
        """The rows that select a ship."""
        return {key: row for key, row in self.rows.items() if row.ship}

    def load_ships(self, field: str, rulebook: Rulebook[Any], files: FileCatalog) -> list[Ship]:
        """Return the selected ships, if any. An `InputError` is located at the control `field`."""
        return [ship for _, ships in self.iter_rows(field, rulebook, files) for ship in ships]

    def iter_rows(
        self, field: str, rulebook: Rulebook[Any], files: FileCatalog
    ) -> Iterator[tuple[SideRow, list[Ship]]]:
        """Yield each used row with its ships. Raises as `load_ships` does."""
        remaining_count = MAX_SHIP_COUNT
        with map_problems(lambda problem: problem._replace(option=field)):
            for row in self.used_rows.values():
                selected = load_ship_choice(row.ship, rulebook, files, self.attachments)
                count = parse_integer(row.count.strip() or 1)
                if not 0 < count * len(selected) <= remaining_count:
                    raise InputError(f"a side has from 1 to {MAX_SHIP_COUNT:,} ships")
                remaining_count -= count * len(selected)
                yield row, resolve_ships(selected, rulebook) * count


class ScenarioSelection(Schema):
    """A bundled scenario, a file, or the scenario that came with an encounter."""

    choice: str = ""
    attached: FileTable = Field({}, frozen=True)

    def resolve_scenario(self, files: FileCatalog) -> str | FileTable | None:
        """Return the selection as the library's `scenario` argument."""
        if self.choice == ATTACHED_SCENARIO:
            return self.attached
        with annotate_field("scenario"):
            return files.resolve_name(self.choice) or None

    def list_choices(self, files: FileCatalog) -> Choices:
        """Return every scenario that can be selected."""
        attached = {ATTACHED_SCENARIO: f"{self.attached.get('name', 'Battle')} (unsaved)"}
        return (attached if self.attached else {}) | list_named_choices(
            "battles", kinds.SCENARIO, files
        )


def list_named_choices(directory: str, kind: kinds.FileKind, files: FileCatalog) -> Choices:
    """Return the bundled files in `directory`, and then the hangar's files of `kind`."""
    bundled = {name: to_sentence_case(get_label(name)) for name in list_scenario_files(directory)}
    return bundled | files.list_choices(kind)


def list_ship_choices(
    rulebook: Rulebook[Any], files: FileCatalog, attachments: Mapping[str, Attachment] = {}
) -> ChoiceGroups:
    """Return the ships that can be selected under `rulebook`."""
    groups = {"Sent here": {key: f"{a.name} (unsaved)" for key, a in attachments.items()}}
    if not isinstance(rulebook, KnightHawks):
        return groups | {"In the hangar": files.list_choices(kinds.DESIGN)}
    return groups | {
        "In the hangar": files.list_choices(kinds.DESIGN, kinds.FLEET, kinds.STAT_BLOCKS),
        "Official classes": {key: ship.name for key, ship in rulebook.catalog.official.items()},
        TASK_FORCE_GROUP: {key: force.name for key, force in rulebook.catalog.forces.items()},
    }


def open_document(file_id: str, files: FileCatalog) -> Document:
    """Return the design or fleet in the file `file_id`, under the rules that it was saved with."""
    name = files.get_file(file_id).name
    with annotate_source(name):
        return Document.from_file_table(read_toml(Path(name)), files)


def load_ship_choice(
    choice: str,
    rulebook: Rulebook[Any],
    files: FileCatalog,
    attachments: Mapping[str, Attachment] = {},
) -> list[Ship]:
    """Return the ships of `choice`. Printed ships take `rulebook`, and others keep their rules."""
    if choice in attachments:
        document = Document.from_file_table(attachments[choice].table, files)
        return load_current(document, files, Document.load_ships).value
    if not choice.startswith(FILE_ID_PREFIX):
        if not any(choice in group for group in list_ship_choices(rulebook, files).values()):
            raise InputError(f"{get_label(rulebook.name)} has no class {quote_value(choice)}")
        return resolve_ships(choice, rulebook)
    file = files.get_file(choice)
    if file.kind not in (kinds.DESIGN, kinds.FLEET):
        return resolve_ships(Path(file.name), rulebook)
    document = open_document(choice, files)
    if not document.name:
        document = document.replace(table=document.table | {"name": file.title})
    with annotate_source(file.name):
        return load_current(document, files, Document.load_ships).value


def build_engagement_request(rules: RuleContext, files: FileCatalog) -> Request:
    """Return a request with only the range and the enemy of `rules`."""
    engagement, rulebook = rules.engagement, rules.load_rulebook()
    request = Request.read(filter_blank_values(range=engagement.range))
    if not (engagement.against and "against" in rulebook.options.choices):
        return request
    with annotate_field("against"):
        enemy = load_ship_choice(engagement.against, rulebook, files, engagement.attachments)
    return request.replace(against=enemy)


def build_scoring_request(rules: RuleContext, files: FileCatalog) -> Request:
    """Return a request with all of `rules`, including the engagement."""
    return build_engagement_request(rules, files).with_defaults(rules.build_request())


def require_design(ship: Ship, clock: Clock) -> Report:
    """Return the design of `ship` under its name. A printed ship gets its cheapest build."""
    if not (report := find_build(ship, clock)):
        raise InputError(
            f"{ship.name} cannot be built under {get_label(ship.rulebook.name)}'s rules."
            " The Audit screen says why, and which changes would work."
        )
    return report.rulebook.check_design(report.design.replace(name=ship.name))


@dataclass(frozen=True)
class SideView:
    """The rows of a `SideSelection`, ending with a blank one, and the choices for each."""

    rows: Sequence[tuple[str, SideRow]]
    choices: ChoiceGroups


def build_side_view(side: SideSelection, rulebook: Rulebook[Any], files: FileCatalog) -> SideView:
    """Return the controls of `side`."""
    rows = [*side.used_rows.items(), (get_next_row_id(side.rows), SideRow())]
    return SideView(rows, list_ship_choices(rulebook, files, side.attachments))
