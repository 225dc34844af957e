"""The form with which a referee makes a ship match the table."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import get_args

from typing_extensions import override

from sfopt.app.screens.play.forms.base import (
    FACING_ARROWS,
    ON,
    Control,
    Ghost,
    OrderForm,
    Overlay,
    Selection,
    format_hex,
    parse_count,
    parse_hex,
)
from sfopt.app.screens.play.state import Values
from sfopt.battles.corrections import FAULTS
from sfopt.battles.decisions import ShipView
from sfopt.battles.events import Fate, Hex
from sfopt.battles.orders import CorrectOrder
from sfopt.common.errors import InputError, annotate_field

FIGURE_LABELS = {"speed": "Speed", "hp": "HP", "armor": "Armor", "adf": "ADF", "mr": "MR"}
FATE_CHOICES = {"": "In the battle"} | {fate: fate.capitalize() for fate in get_args(Fate)}


class CorrectionForm(OrderForm[ShipView]):
    """Every figure of one ship, starting from its current value."""

    title = "Correct a ship"
    instruction = "Make it match the table. Select a hex to put it there."
    is_per_ship, picks, clear_label = True, "hex", "Reset"
    starts_from_suggestion = False

    @cached_property
    @override
    def values(self) -> Values:
        ship, working = self.subject, dict[str, int]()
        for system in ship.systems:
            working[system.code] = working.get(system.code, 0) + system.working
        current = CorrectOrder(
            **ship.model_dump(include={"ship", "at", "facing", "faults", *FIGURE_LABELS}),
            working=working,
            rounds={s.code: s.rounds for s in ship.systems if s.rounds is not None},
        )
        return self.read_order(current) | (self._draft or {})

    @property
    @override
    def ships(self) -> Sequence[int]:
        return [self.subject.ship]

    @override
    def list_controls(self, ship: int) -> list[Control]:
        has_armor = bool(self.game.ships[ship].combatant.armor)
        labels = {
            name: text for name, text in FIGURE_LABELS.items() if name != "armor" or has_armor
        }
        for system in self.subject.systems:
            labels[f"working.{system.code}"] = f"{system.code} working"
            if system.rounds is not None:
                labels[f"rounds.{system.code}"] = f"{system.code} rounds"
        return [
            self.create_control("at", "Hex", "text"),
            self.create_control("facing", "Facing", "facing", choices=FACING_ARROWS),
            *(self.create_control(key, label, "text") for key, label in labels.items()),
            *(
                self.create_control(f"fault.{index}", f"Fault: {name}", "switch")
                for index, name in enumerate(FAULTS)
            ),
            self.create_control("fate", "Fate", "list", choices=FATE_CHOICES),
        ]

    @override
    def read_order(self, order: CorrectOrder) -> Values:
        return {
            "at": format_hex(order.at or self.subject.at),
            **{name: str(getattr(order, name)) for name in ("facing", *FIGURE_LABELS)},
            **{f"working.{code}": str(count) for code, count in order.working.items()},
            **{f"rounds.{code}": str(count) for code, count in order.rounds.items()},
            **{f"fault.{FAULTS.index(name)}": ON for name in order.faults or ()},
        }

    def _parse_figure(self, key: str) -> int:
        with annotate_field(key):
            if not self.values[key].strip():
                raise InputError("must not be blank")
            return parse_count(self.values[key])

    def _parse_counts(self, prefix: str) -> dict[str, int]:
        keys = (key for key in self.values if key.startswith(prefix))
        return {key.removeprefix(prefix): self._parse_figure(key) for key in keys}

    @override
    def build_order(self, ship: int) -> CorrectOrder:
        return CorrectOrder.read(
            {
                "ship": ship,
                "at": parse_hex(self.values["at"]),
                **{name: self._parse_figure(name) for name in ("facing", *FIGURE_LABELS)},
                "faults": [name for n, name in enumerate(FAULTS) if self.values.get(f"fault.{n}")],
                "working": self._parse_counts("working."),
                "rounds": self._parse_counts("rounds."),
                "fate": self.values.get("fate") or None,
            }
        )

    @override
    def pick_hex(self, selection: Selection, at: Hex) -> Values:
        self.session.check_order(CorrectOrder(ship=selection.ship, at=at))
        return self.values | {"at": format_hex(at)}

    @override
    def format_confirmation(self, ship: int) -> str:
        return "Apply the correction"

    @override
    def build_overlay(self, selection: Selection) -> Overlay:
        with suppress(InputError):
            at, facing = parse_hex(self.values["at"]), self._parse_figure("facing")
            return Overlay(ghosts=[Ghost(selection.ship, at, facing, (), range(6), "facing")])
        return Overlay()
