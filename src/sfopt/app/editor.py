"""Editing a design by hand: its controls under stable IDs, each with a preview of its effect."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from sfopt.app.rendering import get_label
from sfopt.app.screen import ViewState
from sfopt.app.state import InvalidInput, generate_id, get_item
from sfopt.common.amounts import format_amount
from sfopt.common.errors import InputError
from sfopt.core.presentation import Addition, Control, KeyPath, Panel, PanelEntry
from sfopt.core.quantities import COST, OVERRUN
from sfopt.core.rulebook import Report
from sfopt.crew.editor import build_party_panel
from sfopt.games.knight_hawks.design import ShipDesign
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.search.requirements import build_all_pins

# Each of these only repeats other metrics.
REDUNDANT_METRICS = ("agility", "book-price")
# These panels are folded, and do not affect the figures of the undamaged ship.
OWNERSHIP_FIELDS = ("damage", "party")

# For each list of a design, such as "weapons", the ID of each entry in order.
EntryIds = dict[str, tuple[str, ...]]


def assign_entry_ids(table: Mapping[str, object], existing: EntryIds) -> EntryIds:
    """Return an ID for each list entry of the design `table`, reusing `existing` in order."""
    lengths = {field: len(value) for field, value in table.items() if isinstance(value, list)}
    return {
        field: (*ids, *(generate_id() for _ in range(length - len(ids))))
        for field, length in lengths.items()
        for ids in [existing.get(field, ())[:length]]
    }


class DesignEditor:
    """Applies edits to the design of `report`, whose list entries have `entry_ids`."""

    def __init__(self, report: Report, entry_ids: EntryIds) -> None:
        self.report, self.entry_ids = report, entry_ids

    @cached_property
    def panels(self) -> list[Panel]:
        """The rule system's panels, and for a Knight Hawks ship, the party's."""
        design, rulebook = self.report.design, self.report.rulebook
        panels = rulebook.editor.build_panels(self.report)
        if isinstance(design, ShipDesign) and isinstance(rulebook, KnightHawks):
            return [*panels, build_party_panel(design.party, rulebook.catalog)]
        return panels

    @cached_property
    def controls(self) -> dict[str, Control]:
        """Every control, by ID."""
        return {self.get_id(control.key): control for control in self._iter_controls()}

    def get_id(self, key: KeyPath) -> str:
        """Return the ID of the control or entry at `key`. It contains no list index."""
        parts = (self.entry_ids[str(key[0])][p] if isinstance(p, int) else p for p in key)
        return "/".join(parts)

    def get_control(self, control_id: str) -> Control:
        """Return the control `control_id`. Raises `InputError` if the design lacks it."""
        return get_item(self.controls, control_id, "control")

    def set_value(self, control: Control, text: str) -> Report:
        """Return the design with `text` in `control`. Blank text selects the default."""
        choices = {str(choice): choice for choice in control.choices}
        return self._apply_edit(control.key, choices.get(text, text.strip() or None))

    def add_part(self, addition_id: str) -> Report:
        """Return the design with one of the available parts added."""
        additions = {get_addition_id(a): a for panel in self.panels for a in panel.additions}
        addition = get_item(additions, addition_id, "part")
        return self._apply_edit(addition.key, addition.value)

    def remove_entry(self, entry_id: str) -> tuple[Report, EntryIds]:
        """Return the design without the entry `entry_id`, and the IDs of the remaining entries."""
        keys = {self.get_id(e.key): e.key for panel in self.panels for e in panel.entries}
        remaining = {
            field: tuple(each for each in ids if f"{field}/{each}" != entry_id)
            for field, ids in self.entry_ids.items()
        }
        return self._apply_edit(get_item(keys, entry_id, "part"), None), remaining

    def _apply_edit(self, key: KeyPath, value: object) -> Report:
        return self.report.rulebook.editor.apply_edit(self.report, key, value)

    def _iter_controls(self) -> Iterator[Control]:
        for panel in self.panels:
            yield from panel.controls
            for entry in panel.entries:
                yield from (*entry.controls, *entry.advanced_controls)


def get_addition_id(addition: Addition) -> str:
    """Return the ID of an available part: the design's key, and the part's code or type."""
    value = addition.value
    if not isinstance(value, dict):
        return "/".join(map(str, addition.key))
    return f"{addition.key[0]}/{value.get('type') or next(iter(value))}"


def list_lockable_pins(report: Report) -> list[str]:
    """Return the name of everything on the design that can be locked."""
    return [name for name, pin in build_all_pins(report).items() if not pin.is_empty]


class MetricDelta(NamedTuple):
    """The change in one metric, as text."""

    text: str
    is_gain: bool


class Preview(NamedTuple):
    """The effect of an edit on price, capacity and metrics, and the first rule that it breaks."""

    prices: Sequence[str]
    deltas: Sequence[MetricDelta]
    violation: str

    @property
    def summary(self) -> str:
        """The main effects in one line, for an option of a list."""
        groups = (self.prices, [delta.text for delta in self.deltas[:2]])
        return "; ".join(", ".join(group) for group in groups if group) + " ⚠" * bool(
            self.violation
        )


def build_preview(report: Report, key: KeyPath, value: object) -> Preview | None:
    """Return the effect of setting `key` to `value`, or None if that edit is invalid."""
    rulebook = report.rulebook
    try:
        edited = rulebook.editor.apply_edit(report, key, value)
    except InputError:
        return None
    before = report.metrics
    deltas = {name: n - before[name] for name, n in edited.metrics.items() if n != before[name]}
    parts = [part for part, _ in edited.bill.items() ^ report.bill.items()]
    prices = []
    if cost := deltas.pop(COST, 0):
        mark = "~" * any(part.is_price_estimated for part in parts)
        verb = "costs" if cost > 0 else "saves"
        prices.append(f"{verb} {mark}{_format_magnitude(cost)} {rulebook.currency}")
    if space := edited.extra_counts.get(OVERRUN, 0) - report.extra_counts.get(OVERRUN, 0):
        mark = "~" * any(part.is_space_estimated for part in parts)
        verb = "takes" if space > 0 else "frees"
        prices.append(f"{verb} {mark}{_format_magnitude(space)} {rulebook.capacity_name}")
    existing = {(violation.limit, violation.part) for violation in report.violations}
    violations = (v.message for v in edited.violations if (v.limit, v.part) not in existing)
    return Preview(
        prices,
        [
            MetricDelta(
                f"{get_label(name)} {'+' if delta > 0 else '−'}{_format_magnitude(delta)}",
                (delta > 0) != (name in rulebook.minimized_metrics),
            )
            for name, delta in deltas.items()
            if name not in REDUNDANT_METRICS
        ],
        next(violations, ""),
    )


def _format_magnitude(delta: Fraction | int) -> str:
    magnitude = abs(Fraction(delta))
    return format_amount(magnitude, 1 if magnitude * 10 >= 1 else 2)


class ControlView(NamedTuple):
    """A list if it has `choices`, or else a text field, with steppers if `step` is not 0."""

    id: str
    label: str
    accessible_name: str
    text: str
    choices: dict[str, str]
    step: int
    has_choice_previews: bool
    description: str
    pin: str
    preview_label: str
    preview: Preview | None
    error: str
    violations: Sequence[str]


class EntryView(NamedTuple):
    """A fitted part or a character."""

    id: str
    name: str
    description: str
    pin: str
    controls: Sequence[ControlView]
    # None if it has no warhead controls. Those are built only while their fold is open.
    warhead_tags: Sequence[str] | None
    warhead_controls: Sequence[ControlView]
    violations: Sequence[str]


class AdditionView(NamedTuple):
    """A part that can be added."""

    id: str
    name: str
    description: str
    preview: Preview | None


class PanelView(NamedTuple):
    """A group of controls. `additions` is None if it has none, and empty while it is folded."""

    title: str
    region: str
    field: str
    controls: Sequence[ControlView]
    entries: Sequence[EntryView]
    additions: Sequence[AdditionView] | None
    violations: Sequence[str]


def list_control_choices(control: Control, report: Report | None = None) -> dict[str, str]:
    """Return the options of `control`. With `report`, each states its effect on that design."""
    choices = {}
    for choice in (*control.choices, control.value) if control.choices else ():
        preview = report and choice != control.value and build_preview(report, control.key, choice)
        summary = f" ({preview.summary})" if preview and preview.summary else ""
        choices[str(choice)] = _format_choice(choice) + summary
    return choices


def _format_choice(choice: object) -> str:
    return ("yes" if choice else "no") if isinstance(choice, bool) else str(choice)


class PanelViewBuilder:
    """Builds the views of a design's panels, with previews only where they can be seen.

    Each preview is a full check of another design, so they are most of the cost of an edit.
    """

    def __init__(
        self,
        editor: DesignEditor,
        invalid_inputs: Mapping[str, InvalidInput],
        view: ViewState,
    ) -> None:
        self._editor, self._report = editor, editor.report
        self._invalid_inputs, self._open_folds = invalid_inputs, view.open_folds
        self._offscreen_regions = view.offscreen_regions
        self.pins = list_lockable_pins(editor.report)

    def build_panel(self, panel: Panel) -> PanelView:
        """Return the view of `panel`."""
        is_open = f"additions-{panel.field}" in self._open_folds
        region = f"panel-{panel.title.replace(' ', '-')}"
        is_visible = region not in self._offscreen_regions
        additions = [self._build_addition(addition) for addition in panel.additions if is_open]
        return PanelView(
            panel.title,
            region,
            panel.field,
            [self._build_control(control, "", is_visible) for control in panel.controls],
            [self._build_entry(entry, panel.field, is_visible) for entry in panel.entries],
            additions if panel.additions else None,
            self._list_violations(panel.field) if panel.field else (),
        )

    def _build_addition(self, addition: Addition) -> AdditionView:
        addition_id = get_addition_id(addition)
        is_visible = f"add-{addition_id}" not in self._offscreen_regions
        preview = self._build_preview(addition.key, addition.value) if is_visible else None
        return AdditionView(addition_id, addition.name, addition.description, preview)

    def _build_entry(self, entry: PanelEntry, field: str, is_visible: bool) -> EntryView:
        entry_id, warheads = self._editor.get_id(entry.key), entry.advanced_controls
        is_open = f"warheads-{entry_id}" in self._open_folds
        return EntryView(
            entry_id,
            entry.name,
            entry.description,
            entry.code if entry.code in self.pins else "",
            [self._build_control(control, entry.name, is_visible) for control in entry.controls],
            [f"{c.value} {c.label}" for c in warheads if c.value] if warheads else None,
            [
                self._build_control(control, entry.name, is_visible)
                for control in warheads
                if is_open
            ],
            self._list_violations(field, entry.code) if entry.code else (),
        )

    def _build_control(self, control: Control, owner: str, is_visible: bool) -> ControlView:
        control_id, value = self._editor.get_id(control.key), control.value
        invalid = self._invalid_inputs.get(control_id)
        text = "" if value is None else str(value)
        if isinstance(value, Fraction | int | float) and not control.choices:
            text = format_amount(value)
        preview_label, next_value = _get_next_value(control)
        # Several controls can share a key of the design, whose violations show at the first.
        shows_violations = not owner and str(control.key[-1]) in (control.key[0], "1")
        return ControlView(
            id=control_id,
            label=control.label,
            accessible_name=f"{owner} {control.label}".strip(),
            text=invalid.text if invalid and not control.choices else text,
            choices=list_control_choices(control),
            step=(control.step or 1) if isinstance(value, int) and not control.choices else 0,
            has_choice_previews=bool(control.choices and control.step),
            description=control.description,
            pin=control.pin if control.pin in self.pins else "",
            preview_label=preview_label,
            preview=self._build_preview(control.key, next_value)
            if preview_label and is_visible
            else None,
            error=invalid.message if invalid else "",
            violations=self._list_violations(str(control.key[0])) if shows_violations else (),
        )

    def _build_preview(self, key: KeyPath, value: object) -> Preview | None:
        return None if key[0] in OWNERSHIP_FIELDS else build_preview(self._report, key, value)

    def _list_violations(self, field: str, part: str = "") -> list[str]:
        return [v.message for v in self._report.violations if (v.field, v.part) == (field, part)]


def _get_next_value(control: Control) -> tuple[str, object]:
    """Return the label and the value of one step up, or a blank label if there is none."""
    choices, value, step = list(control.choices), control.value, control.step
    if step and value in choices[:-1]:
        following = choices[choices.index(value) + 1]
        return f"{_format_choice(following)}:", following
    if step and not choices and isinstance(value, int):
        return f"{'One' if step == 1 else step} more:", value + step
    return "", None
