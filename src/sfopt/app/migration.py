"""Migrating a hangar from schema version 0.

In that version, a state was untyped `fields` and `data`, each rule system had its own file of
house rules, and those were copied into the work. A migrated result has no fingerprint, so it is
shown as out of date.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sfopt.app.corrections import (
    CORRECTIONS_FILE_ID,
    apply_changes,
    select_overrides,
    write_corrections,
)
from sfopt.app.documents import Document
from sfopt.app.events import FleetOrigin
from sfopt.app.file_catalog import FileCatalog, FileVersion, derive_file_id
from sfopt.app.history import Step
from sfopt.app.matchup import SIDE_NAMES, Survivors
from sfopt.app.request_form import RequestForm
from sfopt.app.results import Result, ResultDesign
from sfopt.app.rule_context import NO_HOUSE_RULES, Attachment, Engagement, RuleContext
from sfopt.app.screen import Services
from sfopt.app.screens.audit import ALL_SYSTEMS, AuditForm, AuditState
from sfopt.app.screens.battle import BattleForm, BattleState, Replay
from sfopt.app.screens.fleets.state import RISK_DIFFICULTY, FleetForm, FleetsState, format_budget
from sfopt.app.screens.hangar import HangarState
from sfopt.app.screens.rules.edits import get_ruling_path
from sfopt.app.screens.rules.state import RulesState, WeaponForm
from sfopt.app.screens.shipyard.state import EXAMPLE_DESIGN, CrewForm, ShipyardForm, ShipyardState
from sfopt.app.screens.trade_offs import TradeOffsForm, TradeOffsState
from sfopt.app.ship_selection import ATTACHED_SCENARIO, ScenarioSelection, SideRow, SideSelection
from sfopt.app.state import FileTable, compute_digest, filter_blank_values
from sfopt.common.errors import InputError
from sfopt.common.resources import list_scenario_files, load_bundled_toml
from sfopt.common.schema import Schema
from sfopt.core.figures import iter_leaves
from sfopt.core.request import SystemOptions
from sfopt.games import DEFAULT_SYSTEM, RULE_SYSTEMS, load_rulebook_class
from sfopt.storage.files import parse_toml, read_toml
from sfopt.storage.migrations import migrate_format_2_characters
from sfopt.storage.rulebooks import SYSTEMS_KEY

ATTACHMENT_PREFIX = "/"
FILE_NAME_PATTERN = re.compile(r"(?i).+\.(toml|txt|md)")
FIX_LIST_PATTERN = re.compile(
    r'<h3>Any one of these[^<]*</h3>\s*<div class="fixes">.*?</div>', re.S
)
CARD_BUTTON_PATTERN = re.compile(r'data-action="open" data-item="(\d+)"')
CARD_EVENT = """data-event='{"type": "open_card", "card_id": "card-\\1"}'"""


def migrate_hangar(services: Services) -> list[str]:
    """Merge the files of house rules, migrate every step, and return any warnings."""
    files, warnings = services.files, []
    try:
        _merge_house_rules(files)
    except (InputError, OSError) as error:
        warnings.append(f"Your house rules could not be merged, so they do not apply: {error}")

    def convert_step(step: Step) -> str:
        state = migrate_state(step.screen, step.state, files)
        return state.model_dump_json() if state else step.state

    services.history.migrate_steps(convert_step)
    return warnings


def _merge_house_rules(files: FileCatalog) -> None:
    """Write each system's house rules to the corrections file. The old files are unchanged."""
    if CORRECTIONS_FILE_ID in files.by_id:
        return
    changes: dict[str, object] = {}
    errors = []
    for system in RULE_SYSTEMS:
        if files.find_id(name := f"{system} house rules.toml"):
            try:
                rulings, figures = select_overrides(read_toml(Path(name)), system)
            except InputError as error:
                errors.append(error)
                continue
            own_prefix = f"{SYSTEMS_KEY}.{system}."
            changes |= {f"{own_prefix}rulings.{name}": value for name, value in rulings.items()}
            for path, value in iter_leaves(figures):
                changes[path if changes.get(path, value) == value else own_prefix + path] = value
    if changes:
        write_corrections(files, apply_changes({}, changes))
    if errors:
        raise errors[0]


def migrate_state(screen: str, text: str, files: FileCatalog) -> Schema | None:
    """Return the state model for the version 0 JSON `text`, or None if it is not one."""
    with suppress(InputError, KeyError, TypeError, ValueError):
        state = json.loads(text)
        return CONVERTERS[screen](OldState(state["fields"], state["data"], files))
    return None


@dataclass(frozen=True)
class OldState:
    """A version 0 state, with a conversion for each part that several screens had."""

    fields: dict[str, list[str]]
    data: dict[str, Any]
    files: FileCatalog

    def get_text(self, name: str) -> str:
        """Return the text of the field `name`."""
        return next(iter(self.fields.get(name, [])), "")

    def collect_fields(self, *names: str) -> dict[str, str]:
        """Return those of the fields `names` that are not blank."""
        return {name: self.get_text(name) for name in names if self.get_text(name)}

    def convert_choice(self, choice: str) -> str:
        """Return the ID for the name of a file or of an attachment, or else `choice`."""
        if choice.startswith(ATTACHMENT_PREFIX):
            return f"attachment:{compute_digest(choice)}"
        if FILE_NAME_PATTERN.fullmatch(choice):
            return self.files.find_id(choice) or derive_file_id(choice)
        return choice

    def convert_document(self, table: FileTable) -> Document:
        """Return the document for `table`, in which copies of the corrections become references."""
        document = Document.from_file_table(migrate_format_2_characters(table), self.files)
        return document.replace(id=compute_digest(table))

    def convert_attachments(self) -> dict[str, Attachment]:
        """Return the ships that were sent from another screen."""
        return {
            self.convert_choice(ATTACHMENT_PREFIX + name): self.convert_document(
                table
            ).to_attachment(name)
            for name, table in self.data.get("ships", {}).items()
        }

    def convert_rules(self, own: RuleContext | None = None) -> RuleContext:
        """Return the selected rules, over those of the screen's design or fleet, `own`."""
        system = (
            self.get_text("rules") if self.get_text("rules") in RULE_SYSTEMS else DEFAULT_SYSTEM
        )
        rules = own or RuleContext(system=system)
        definitions = load_rulebook_class(rules.system).get_ruling_definitions().items()
        rulings = {
            name: value
            for name, definition in definitions
            if (value := self.get_text(f"ruling-{name}")) in definition.values
        }
        selected = self.get_text("house-rules")
        house_rules = selected if selected == NO_HOUSE_RULES else self.convert_choice(selected)
        return rules.replace(rulings=rules.rulings | rulings, house_rules=house_rules)

    def convert_scored_rules(self, own: RuleContext | None = None) -> RuleContext:
        """Return the selected rules with the engagement."""
        engagement = Engagement(
            range=self.get_text("range"),
            against=self.convert_choice(self.get_text("against")),
            attachments=self.convert_attachments(),
        )
        return self.convert_rules(own).replace(engagement=engagement)

    def convert_request(self) -> RequestForm:
        """Return the request's form."""
        kind, separator, subject = self.get_text("goal").partition(":")
        columns = (self.fields.get(f"limit-{name}", []) for name in ("kind", "subject", "amount"))
        limits = {
            f"r{number}": {"kind": row[0], "subject": row[1], "amount": row[2]}
            for number, row in enumerate(zip(*columns, strict=False), start=1)
        }
        names = SystemOptions.model_fields.keys() - {"range", "against"}
        options = {name: self.get_text(name.replace("_", "-")) for name in sorted(names)}
        return RequestForm.read(
            self.collect_fields(
                "maximize", "budget", "hull", "passengers", "crew", "then", "time-limit"
            )
            | {
                "goal": kind + separator + self.convert_choice(subject),
                "limits": limits,
                "options": filter_blank_values(**options),
                "locks": list(dict.fromkeys(self.fields.get("lock", []))),
            }
        )

    def convert_side(self, name: str) -> SideSelection:
        """Return the list of ships `name`."""
        pairs = zip(self.fields.get(name, []), self.fields.get(f"{name}-count", []), strict=False)
        rows = {
            f"r{number}": SideRow(ship=self.convert_choice(ship), count=count)
            for number, (ship, count) in enumerate(pairs, start=1)
        }
        return SideSelection(rows=rows, attachments=self.convert_attachments())

    def convert_scenario(self) -> ScenarioSelection:
        """Return the selected scenario."""
        choice = self.get_text("scenario")
        choice = ATTACHED_SCENARIO if choice == ATTACHMENT_PREFIX else self.convert_choice(choice)
        return ScenarioSelection(choice=choice, attached=self.data.get("scenario", {}))

    def convert_source(self) -> FileVersion | None:
        """Return the file that the work was opened from."""
        if not self.data.get("file"):
            return None
        name, modified_ns = self.data["file"]
        return FileVersion(id=self.convert_choice(name), modified_ns=modified_ns)

    def convert_result(self, rules: RuleContext) -> Result | None:
        """Return the last result, with its cards and without its fixes."""
        if not (html := self.data.get("result", "").strip()):
            return None
        html = CARD_BUTTON_PATTERN.sub(CARD_EVENT, FIX_LIST_PATTERN.sub("", html))
        return Result(
            action="migrated",
            fingerprint="",
            rules=rules,
            html=html.replace('class="berth"', 'class="tile"').replace(
                " data-tip=", " data-tooltip="
            ),
            summary=self.data.get("summary", ""),
            designs={
                f"card-{index}": ResultDesign(design=self.convert_document(table))
                for index, table in enumerate(self.data.get("designs", []))
            },
        )


def _convert_shipyard(old: OldState) -> ShipyardState:
    table = old.data.get("design") or load_bundled_toml(
        list_scenario_files("designs")[EXAMPLE_DESIGN]
    )
    design = old.convert_document(table)
    design = design.replace(rules=old.convert_scored_rules(design.rules))
    form = ShipyardForm(
        request=old.convert_request(),
        post=old.get_text("post"),
        credits=old.get_text("in-hand"),
        crew=CrewForm.read(old.collect_fields("quality", "skills", "willpower")),
    )
    origin = None
    if source := old.data.get("fleet"):
        fleets = _convert_fleets(OldState(source["fields"], source["data"], old.files))
        assert fleets.fleet
        ship_id, snapshot = compute_digest(source["ship"]), fleets.model_dump_json()
        origin = FleetOrigin(fleet_id=fleets.fleet.id, ship_id=ship_id, snapshot=snapshot)
    return ShipyardState.from_design(design, form.request).replace(
        form=form,
        result=old.convert_result(design.rules),
        source=old.convert_source(),
        fleet_origin=origin,
    )


def _convert_trade_offs(old: OldState) -> TradeOffsState:
    form = TradeOffsForm.read(old.collect_fields("mode", "over", "points", "top"))
    form = form.replace(request=old.convert_request(), compared=old.convert_side("compared"))
    rules = old.convert_scored_rules()
    return TradeOffsState(form=form, rules=rules, result=old.convert_result(rules))


def _convert_audit(old: OldState) -> AuditState:
    form, rules = AuditForm.read(old.collect_fields("post", "hull", "mini")), old.convert_rules()
    form = form.replace(compares_systems=old.get_text("rules") == ALL_SYSTEMS)
    return AuditState(form=form, rules=rules, result=old.convert_result(rules))


def _convert_battle(old: OldState) -> BattleState:
    form = BattleForm.read(old.collect_fields("mode", "range", "battles", "seed")).replace(
        first=old.convert_side("one"),
        second=old.convert_side("other"),
        first_crew=old.get_text("one-crew"),
        second_crew=old.get_text("other-crew"),
        scenario=old.convert_scenario(),
        request=old.convert_request(),
    )
    survivors = {
        side: Survivors(title=file[0], ships=old.convert_document(parse_toml(file[1])))
        for side, file in zip(SIDE_NAMES, old.data.get("survivors", []), strict=False)
        if file
    }
    replay = Replay(html=old.data["replay"], survivors=survivors) if "replay" in old.data else None
    rules = old.convert_rules()
    return BattleState(form=form, rules=rules, result=old.convert_result(rules), replay=replay)


def _convert_fleets(old: OldState) -> FleetsState:
    is_encounter = "mode" not in old.fields and old.data.get("ships")
    form = FleetForm.read(
        {"mode": "encounter" if is_encounter else "budget", "budget": old.get_text("budget")}
        | old.collect_fields("mode", "task-force", "difficulty", "risk", "name", "seed")
        | old.collect_fields("ships", "mini", "quality")
    )
    form = form.replace(
        faction=old.convert_choice(old.get_text("faction")),
        difficulty=RISK_DIFFICULTY if form.risk.strip() else form.difficulty,
        versus=old.convert_side("versus"),
        include=old.convert_side("include"),
        scenario=old.convert_scenario(),
        official=bool(old.get_text("official")),
        prints_crews=bool(old.get_text("crews")),
    )
    if not (table := old.data.get("fleet")):
        return FleetsState(form=form, rules=old.convert_rules())
    document, rules = old.convert_document(table), old.convert_rules()
    result = old.convert_result(document.rules)
    own_rules = old.convert_rules(document.rules)
    document = document.replace(id=compute_digest(table["name"], table["seed"]), rules=own_rules)
    fleet = document.load_fleet()
    return FleetsState(
        form=form.replace(quality=fleet.quality),
        rules=own_rules if own_rules.system == rules.system else rules,
        fleet=document,
        ship_names={compute_digest(ship.name): ship.name for ship in fleet.ships},
        result=result,
        form_fingerprint=form.compute_fingerprint(),
        initial_budget=format_budget(fleet),
        source=old.convert_source(),
    )


def _convert_rules(old: OldState) -> RulesState:
    changes = {}
    for system, draft in old.data.get("drafts", {}).items():
        before, after = dict(iter_leaves(draft["start"])), dict(iter_leaves(draft["now"]))
        for path in before | after:
            if before.get(path) != after.get(path):
                table, _, name = path.partition(".")
                changes[get_ruling_path(system, name) if table == "rulings" else path] = after.get(
                    path
                )
    form = WeaponForm(
        name=old.get_text("weapon"), code=old.get_text("code"), like=old.get_text("like")
    )
    return RulesState(form=form, changes=changes)


CONVERTERS: dict[str, Callable[[OldState], Schema]] = {
    "shipyard": _convert_shipyard,
    "trade-offs": _convert_trade_offs,
    "audit": _convert_audit,
    "battle": _convert_battle,
    "fleets": _convert_fleets,
    "rules": _convert_rules,
    "hangar": lambda old: HangarState(),
}
