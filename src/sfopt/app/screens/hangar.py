"""The hangar: the user's saved files, recent work, and deleted files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import sfopt
from sfopt.app.corrections import CORRECTIONS_FILE_ID
from sfopt.app.documents import Document, load_current
from sfopt.app.drawing import Shape, draw_ship
from sfopt.app.events import OpenDesign, OpenFile, OpenFleet, Upload
from sfopt.app.file_catalog import FileCatalog
from sfopt.app.history import Step
from sfopt.app.rule_context import RuleContext
from sfopt.app.screen import Download, Event, Navigation, Outcome, Screen, Services, ViewState
from sfopt.app.screens.fleets.generation import generate_fleet
from sfopt.app.ship_selection import open_document
from sfopt.app.state import InvalidInput, apply_input, compute_digest
from sfopt.common.amounts import format_marked_amount
from sfopt.common.errors import InputError, Problem
from sfopt.common.messages import Message, join_messages
from sfopt.common.schema import Schema
from sfopt.core.request import Request
from sfopt.games.ships import DesignedShip, Ship
from sfopt.storage import kinds
from sfopt.storage.doctrines import read_fleet_request
from sfopt.storage.hangar import StoredFile

MAX_RECENT_COUNT, MAX_CACHED_SUMMARY_COUNT = 12, 1024
SCREENS_BY_KIND: dict[kinds.FileKind | None, str] = {
    kinds.DESIGN: "shipyard",
    kinds.HOUSE_RULES: "shipyard",
    kinds.FLEET: "fleets",
    kinds.DOCTRINE: "fleets",
    kinds.STAT_BLOCKS: "audit",
    kinds.SCENARIO: "battle",
    kinds.BATTLE: "play",
    kinds.PARTY: "party",
}


class HangarState(Schema):
    """The screen shows the directory as it is now, so it holds only rejected names."""

    invalid_inputs: dict[str, InvalidInput] = {}


class DeleteFile(Event):
    """Move a file to the deleted files."""

    file_id: str


class RenameFile(Event):
    """Change a file's name. Whatever refers to the file still does."""

    file_id: str
    value: str


class RestoreFile(Event):
    """Restore the deleted file `backup_id`."""

    backup_id: str


def _import_file(state: HangarState, event: Upload, services: Services) -> Outcome[HangarState]:
    file_id = services.files.import_file(event.name, event.decode_content())
    return Outcome(state, f"Imported as {services.files.get_file(file_id).name}.")


def _delete_file(state: HangarState, event: DeleteFile, services: Services) -> Outcome[HangarState]:
    name = services.files.get_file(event.file_id).name
    undo_event = RestoreFile(backup_id=services.files.hangar.delete_file(name))
    effect = " Its house rules no longer apply." if event.file_id == CORRECTIONS_FILE_ID else ""
    return Outcome(state, f"Deleted {name}.{effect}", undo_event)


def _rename_file(state: HangarState, event: RenameFile, services: Services) -> Outcome[HangarState]:
    name, notices = services.files.get_file(event.file_id).name, []

    def apply_name() -> HangarState:
        notices.append(f"Renamed to {services.files.hangar.rename_file(name, event.value).name}.")
        return state

    return Outcome(apply_input(state, event.file_id, event.value, apply_name), "".join(notices))


def _restore_file(
    state: HangarState, event: RestoreFile, services: Services
) -> Outcome[HangarState]:
    return Outcome(state, f"Restored {services.files.hangar.restore_file(event.backup_id).name}.")


def _open_file(state: HangarState, event: OpenFile, services: Services) -> Outcome[HangarState]:
    file = services.files.get_file(event.file_id)
    if event.file_id == CORRECTIONS_FILE_ID:
        navigation = Navigation("rules", event)
    elif file.kind in SCREENS_BY_KIND:
        navigation = Navigation(SCREENS_BY_KIND[file.kind], event)
    elif file.kind == kinds.REQUEST:
        navigation = _solve_request(Path(file.name), services)
    elif file.kind == kinds.FLEET_REQUEST:
        navigation = _generate_fleet(Path(file.name), services)
    else:
        raise InputError(f"No screen opens {file.name}.")
    return Outcome(state, navigation=navigation)


def _apply_corrections(request: Request, files: FileCatalog) -> tuple[Request, RuleContext]:
    """Return `request` under the user's corrections, and the context that refers to them."""
    rulebook = sfopt.book_for(request)
    rules = RuleContext(
        system=rulebook.name,
        rulings=rulebook.explicit_rulings,
        embedded=rulebook.figures.house_rules,
    ).refresh_references(files)
    base = rules.build_request()
    return request.replace(rulings=base.rulings, house_rules=base.house_rules), rules


def _solve_request(path: Path, services: Services) -> Navigation:
    request, rules = _apply_corrections(sfopt.read_request(path), services.files)
    answer = sfopt.best(request, clock=services.clock)
    if not answer.design:
        causes = join_messages([cause.text for cause in answer.conflict], "; ")
        raise InputError(Message("No design was found for it. {}", causes))
    return Navigation("shipyard", OpenDesign(design=Document.from_report(answer.design, rules)))


def _generate_fleet(path: Path, services: Services) -> Navigation:
    request = read_fleet_request(path)
    design, rules = _apply_corrections(request.design, services.files)
    fleet = generate_fleet(request.replace(design=design), services.clock)
    return Navigation(
        "fleets", OpenFleet(fleet=Document.from_fleet(fleet, rules), notes=fleet.notes)
    )


class FileSummary(NamedTuple):
    """The facts about a file's ships with a drawing of the strongest, or why it cannot be read."""

    facts: Sequence[str] = ()
    shapes: Sequence[Shape] = ()
    problem: str = ""


class FileCard(NamedTuple):
    """One file of the hangar."""

    id: str
    file: StoredFile
    summary: FileSummary
    invalid_name: InvalidInput | None
    can_open: bool


@dataclass(frozen=True)
class HangarView:
    """Everything that the screen shows."""

    directory: Path
    cards: Sequence[FileCard]
    recent_steps: Sequence[Step]
    deleted_files: Mapping[str, StoredFile]
    problems: Sequence[Problem] = ()


_SUMMARY_CACHE: dict[str, FileSummary] = {}


def _get_summary(file_id: str, files: FileCatalog) -> FileSummary:
    """Return the summary of a file, cached until it or any file of house rules changes."""
    relevant = [file_id, *files.list_choices(kinds.HOUSE_RULES)]
    key = compute_digest(str(files.hangar.directory), [files.by_id[each][:2] for each in relevant])
    if len(_SUMMARY_CACHE) > MAX_CACHED_SUMMARY_COUNT:
        _SUMMARY_CACHE.clear()
    summary = _SUMMARY_CACHE[key] = _SUMMARY_CACHE.get(key) or _summarize_file(file_id, files)
    return summary


def _summarize_file(file_id: str, files: FileCatalog) -> FileSummary:
    file = files.get_file(file_id)
    if file.kind not in (None, kinds.DESIGN, kinds.FLEET, kinds.STAT_BLOCKS):
        return FileSummary(["applies to all your work"] if file_id == CORRECTIONS_FILE_ID else [])
    try:
        if file.kind in (kinds.DESIGN, kinds.FLEET):
            document = open_document(file_id, files)
            loaded = load_current(document, files, Document.load_ships)
            ships, saved = loaded.value, document.load_ships() if loaded.changes else loaded.value
        else:
            ships = saved = sfopt.load(Path(file.name))
    except InputError as error:
        return FileSummary(problem=error.problems[0]._replace(source="").message)
    strongest = max(ships, key=lambda ship: ship.metrics["firepower"])
    return FileSummary(_list_facts(file.title, ships, saved), draw_ship(strongest))


def _list_facts(title: str, ships: Sequence[Ship], saved: Sequence[Ship]) -> list[str]:
    ship = ships[0]
    if len(ships) > 1:
        return [f"{len(ships)} ships"]
    if not isinstance(ship, DesignedShip):
        return []
    now, then = (
        f"{format_marked_amount(each.cost, each.is_estimated)} {each.rulebook.currency}"
        for each in (ship, saved[0])
    )
    facts = {
        ship.report.design.name: ship.report.design.name not in ("", title),
        f"HS {ship.report.design.hull}": True,
        now if now == then else f"{then} as saved, {now} now": True,
        "damaged": ship.is_damaged,
        "not legal": not ship.report.legal,
    }
    return [fact for fact, applies in facts.items() if applies]


def _build_view(state: HangarState, view: ViewState, services: Services) -> HangarView:
    files, cards = services.files, []
    for file_id, file in files.by_id.items():
        summary = _get_summary(file_id, files)
        can_open = not summary.problem
        cards.append(FileCard(file_id, file, summary, state.invalid_inputs.get(file_id), can_open))
    recent_steps = services.history.list_recent(MAX_RECENT_COUNT)
    return HangarView(
        files.hangar.directory, cards, recent_steps, files.hangar.list_deleted_files()
    )


def _export_file(state: HangarState, file_id: str, services: Services) -> Download:
    name = services.files.get_file(file_id).name
    return Download(services.files.hangar.read_bytes(name), name)


SCREEN = Screen(
    name="hangar",
    title="Hangar",
    state_type=HangarState,
    create_state=lambda services: HangarState(),
    handlers=[_import_file, _delete_file, _rename_file, _restore_file, _open_file],
    build_view=_build_view,
    downloads={"file": _export_file},
)
