"""The forms before movement: surrender, screens, activating seekers and launching."""

from typing_extensions import override

from sfopt.app.screens.play.forms.base import (
    FACING_NAMES,
    ON,
    Control,
    OrderForm,
    Overlay,
    Selection,
    format_hex,
    parse_count,
)
from sfopt.app.screens.play.state import Values
from sfopt.app.state import Choices
from sfopt.battles.decisions import (
    ActivateDecision,
    LaunchDecision,
    ScreenChoice,
    ScreensDecision,
    SurrenderDecision,
)
from sfopt.battles.orders import ActivateOrder, LaunchOrder, ScreensOrder, SurrenderOrder
from sfopt.output.figures import format_count

MASK_SUFFIX = "+mask"


class SurrenderForm(OrderForm[SurrenderDecision]):
    """A switch for each ship that may surrender."""

    title = "Surrender?"
    instruction = "A crippled ship that cannot outrun a raider may surrender, and is then captured."

    @override
    def list_controls(self, ship: int) -> list[Control]:
        return [
            self.create_control(str(index), f"{self.get_name(index)} surrenders", "switch")
            for index in self.subject.ships
        ]

    @override
    def read_order(self, order: SurrenderOrder) -> Values:
        return dict.fromkeys(map(str, order.ships), ON)

    @override
    def build_order(self, ship: int) -> SurrenderOrder:
        return SurrenderOrder(ships=tuple(n for n in self.subject.ships if self.values.get(str(n))))


class ScreensForm(OrderForm[ScreensDecision]):
    """The screen of each ship. A value is a screen's code, with `MASK_SUFFIX` for a mask."""

    title = "Set your screens"
    instruction = (
        "A screen makes some weapons less likely to hit. A masking screen weakens lasers, yours"
        " too, and is lost as soon as the ship turns or changes speed."
    )

    def _list_choices(self, choice: ScreenChoice) -> Choices:
        choices = {"": "No screen"} | {code: self.format_part(code) for code in choice.screens}
        if choice.can_mask:
            choices[MASK_SUFFIX] = "Masking screen"
        if choice.can_mask and self.subject.can_combine_mask_and_screen:
            choices |= {c + MASK_SUFFIX: f"{choices[c]}, masked" for c in choice.screens}
        return choices

    @override
    def list_controls(self, ship: int) -> list[Control]:
        return [
            self.create_control(
                str(choice.ship),
                self.get_name(choice.ship),
                "list",
                choices=self._list_choices(choice),
            )
            for choice in self.subject.ships
        ]

    @override
    def read_order(self, order: ScreensOrder) -> Values:
        settings = {c.ship: (c.screen, c.is_masked) for c in self.subject.ships}
        settings |= {entry.ship: (entry.screen, entry.mask) for entry in order.ships}
        return {str(n): (code or "") + MASK_SUFFIX * mask for n, (code, mask) in settings.items()}

    @override
    def build_order(self, ship: int) -> ScreensOrder:
        entries = []
        for choice in self.subject.ships:
            code, suffix, _ = self.values.get(str(choice.ship), "").partition(MASK_SUFFIX)
            entries.append({"ship": choice.ship, "screen": code or None, "mask": bool(suffix)})
        return ScreensOrder.read({"ships": entries})

    @override
    def format_confirmation(self, ship: int) -> str:
        return "Continue to movement"


class ActivateForm(OrderForm[ActivateDecision]):
    """A switch for each group of seekers."""

    title = "Activate seekers"
    instruction = "An active seeker is revealed, and chases the nearest ship of either side."
    clear_label = "None"

    @override
    def list_controls(self, ship: int) -> list[Control]:
        return [
            self.create_control(
                str(group.number),
                f"{format_count(group.count, 'seeker')} at {format_hex(group.at)}",
                "switch",
            )
            for group in self.subject.seekers
        ]

    @override
    def read_order(self, order: ActivateOrder) -> Values:
        return dict.fromkeys(map(str, order.seekers), ON)

    @override
    def build_order(self, ship: int) -> ActivateOrder:
        numbers = [g.number for g in self.subject.seekers if self.values.get(str(g.number))]
        return ActivateOrder.read({"seekers": numbers})

    @override
    def build_overlay(self, selection: Selection) -> Overlay:
        groups = self.subject.seekers
        hexes = [group.at for group in groups if self.values.get(str(group.number))]
        return Overlay([("seeded", hexes)], focus=[group.at for group in groups])


class LaunchForm(OrderForm[LaunchDecision]):
    """For each docked ship, the facing with which it leaves, or blank if it stays."""

    title = "Launch"
    instruction = "A docked ship may leave its base now. One that stays for a whole turn rearms."
    clear_label = "All stay"

    @override
    def list_controls(self, ship: int) -> list[Control]:
        return [
            self.create_control(
                str(choice.ship),
                self.get_name(choice.ship),
                "list",
                choices={"": f"Stay at {self.get_name(choice.base)}"}
                | {
                    str(facing): f"Launch {FACING_NAMES[str(facing)]}, at speed {choice.speed}"
                    for facing in choice.facings
                },
            )
            for choice in self.subject.ships
        ]

    @override
    def read_order(self, order: LaunchOrder) -> Values:
        return {str(entry.ship): str(entry.facing) for entry in order.ships}

    @override
    def build_order(self, ship: int) -> LaunchOrder:
        entries = [
            {"ship": choice.ship, "facing": parse_count(facing)}
            for choice in self.subject.ships
            if (facing := self.values.get(str(choice.ship)))
        ]
        return LaunchOrder.read({"ships": entries})
