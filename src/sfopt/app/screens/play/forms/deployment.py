"""The forms that place things on the map: the edge, the ships, and mines and seekers."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from typing_extensions import override

from sfopt.app.screens.play.forms.base import (
    FACING_ARROWS,
    Control,
    Ghost,
    OrderForm,
    Overlay,
    Selection,
    format_hex,
    parse_count,
    parse_hex,
    parse_hexes,
)
from sfopt.app.screens.play.state import Values
from sfopt.battles.decisions import (
    DeployDecision,
    EdgeDecision,
    LayDecision,
    OrdnanceChoice,
    PlacementChoice,
)
from sfopt.battles.events import Hex
from sfopt.battles.orders import DeployOrder, EdgeOrder, LayOrder, Placement
from sfopt.common.errors import InputError

ORBIT_CHOICES = {"": "No", "clockwise": "Clockwise", "counterclockwise": "Counterclockwise"}


class EdgeForm(OrderForm[EdgeDecision]):
    """The edge on which the side enters."""

    title = "Choose your edge"
    instruction = "Your ships enter the map on one of its short edges."

    @override
    def list_controls(self, ship: int) -> list[Control]:
        choices = {edge: edge.capitalize() for edge in reversed(self.subject.edges)}
        return [self.create_control("edge", "Edge", "buttons", choices=choices)]

    @override
    def read_order(self, order: EdgeOrder) -> Values:
        return {"edge": order.edge}

    @override
    def build_order(self, ship: int) -> EdgeOrder:
        return EdgeOrder.read({"edge": self.values.get("edge")})


class DeployForm(OrderForm[DeployDecision]):
    """Each ship's starting hex, facing, speed and orbit."""

    title = "Place your ships"
    instruction = "Select a ship, and then a shaded hex. Or start with them where they are."
    is_per_ship, picks, clear_label = True, "hex", "Reset"
    starts_from_suggestion = False

    @cached_property
    def _choices(self) -> dict[int, PlacementChoice]:
        return {choice.ship: choice for choice in self.subject.ships}

    @cached_property
    @override
    def values(self) -> Values:
        defaults: Values = {}
        for choice in self.subject.ships:
            defaults |= _format_placement(choice)
        return defaults | (self._draft or {})

    @property
    @override
    def ships(self) -> Sequence[int]:
        return list(self._choices)

    @override
    def list_controls(self, ship: int) -> list[Control]:
        choice = self._choices[ship]
        controls = [self.create_control(f"{ship}.at", "Hex (column,row)", "text")]
        if choice.can_choose_facing:
            controls.append(
                self.create_control(f"{ship}.facing", "Facing", "facing", choices=FACING_ARROWS)
            )
        if choice.can_choose_speed:
            controls.append(self.create_control(f"{ship}.speed", "Speed", "text"))
        if self.subject.orbit_hexes and choice.can_choose_facing:
            hint = "At speed 0, in a hex beside a planet."
            controls.append(
                self.create_control(
                    f"{ship}.orbit", "Orbit", "list", choices=ORBIT_CHOICES, hint=hint
                )
            )
        return controls

    @override
    def read_order(self, order: DeployOrder) -> Values:
        values: Values = {}
        for placement in order.ships:
            changes = placement.model_dump(exclude_unset=True)
            values |= _format_placement(self._choices[placement.ship].model_copy(update=changes))
        return values

    @override
    def build_order(self, ship: int) -> DeployOrder:
        return DeployOrder(ships=tuple(map(self._parse_placement, self.ships)))

    def _parse_placement(self, ship: int) -> Placement:
        return Placement.read(
            {
                "ship": ship,
                "at": parse_hex(self.values[f"{ship}.at"]),
                "facing": parse_count(self.values[f"{ship}.facing"]),
                "speed": parse_count(self.values[f"{ship}.speed"]),
                "orbit": self.values[f"{ship}.orbit"] or None,
            }
        )

    @override
    def set_value(self, ship: int, control_id: str, value: str) -> Values:
        is_orbit = control_id == f"{ship}.orbit" and value
        return self.values | {control_id: value} | ({f"{ship}.speed": "0"} if is_orbit else {})

    @override
    def pick_hex(self, selection: Selection, at: Hex) -> Values:
        ship, changes = selection.ship, {f"{selection.ship}.at": format_hex(at)}
        orbit = self.values[f"{ship}.orbit"] if at in self.subject.orbit_hexes else ""
        speed = 0 if orbit else None
        placement = {"ship": ship, "at": at, "speed": speed, "orbit": orbit or None}
        self.session.check_order({"type": "deploy", "ships": [placement]})
        return self.values | changes | {f"{ship}.orbit": orbit}

    @override
    def format_confirmation(self, ship: int) -> str:
        return "Start from here"

    @override
    def build_overlay(self, selection: Selection) -> Overlay:
        ghosts = []
        for ship, choice in self._choices.items():
            with suppress(InputError):
                placement = self._parse_placement(ship)
                can_turn = ship == selection.ship and choice.can_choose_facing
                ghosts.append(
                    Ghost(
                        ship,
                        placement.at or choice.at,
                        placement.facing or 0,
                        facings=range(6 * can_turn),
                        control_id=f"{ship}.facing",
                    )
                )
        return Overlay([("reach", self.subject.hexes)], ghosts, focus=[g.at for g in ghosts])


def _format_placement(choice: PlacementChoice) -> Values:
    values = {
        "at": format_hex(choice.at),
        "facing": str(choice.facing),
        "speed": str(choice.speed),
        "orbit": choice.orbit or "",
    }
    return {f"{choice.ship}.{name}": value for name, value in values.items()}


class LayForm(OrderForm[LayDecision]):
    """The hexes for each kind of mine or seeker. A hex is listed once for each round."""

    title = "Lay mines and seekers"
    instruction = (
        "Select a weapon, and then the shaded hexes for it. The enemy does not see them. A mine"
        " attacks each enemy that enters its hex. A seeker waits until you activate it."
    )
    is_per_ship, picks, clear_label = True, "hex", "Clear"

    @cached_property
    def _choices(self) -> dict[str, OrdnanceChoice]:
        return {f"{choice.ship}.{choice.load}": choice for choice in self.subject.ordnance}

    @property
    @override
    def ships(self) -> Sequence[int]:
        return list(dict.fromkeys(choice.ship for choice in self.subject.ordnance))

    def _list_hexes(self, control_id: str) -> list[Hex]:
        """Return the hexes of a control, or none if its text is invalid."""
        with suppress(InputError):
            return parse_hexes(self.values.get(control_id, ""))
        return []

    @override
    def resolve_selection(self, ship: int | None, weapon: str = "") -> Selection:
        ship = super().resolve_selection(ship).ship
        own = [key for key, choice in self._choices.items() if choice.ship == ship]
        return Selection(ship, weapon if weapon in own else own[0])

    @override
    def list_controls(self, ship: int) -> list[Control]:
        return [
            self.create_control(
                key,
                self.format_part(choice.weapon, choice.warheads),
                "text",
                hint=f"{len(self._list_hexes(key))} of {choice.count} laid, each at column,row",
                is_weapon=True,
            )
            for key, choice in self._choices.items()
            if choice.ship == ship
        ]

    @override
    def read_order(self, order: LayOrder) -> Values:
        hexes: dict[str, list[Hex]] = {}
        for entry in order.ordnance:
            hexes.setdefault(f"{entry.ship}.{entry.load}", []).extend([entry.at] * entry.count)
        return {key: " ".join(map(format_hex, listed)) for key, listed in hexes.items()}

    @override
    def build_order(self, ship: int) -> LayOrder:
        return self._parse_order(self.values)

    def _parse_order(self, values: Values) -> LayOrder:
        entries = [
            {"ship": c.ship, "weapon": c.weapon, "load": c.load, "at": at, "count": count}
            for key, c in self._choices.items()
            for at, count in Counter(parse_hexes(values.get(key, ""))).items()
        ]
        return LayOrder.read({"ordnance": entries})

    @override
    def pick_hex(self, selection: Selection, at: Hex) -> Values:
        """Add a round in `at`, or if it can take no more, remove those that it has."""
        key = selection.weapon
        choice, hexes = self._choices[key], self._list_hexes(key)
        is_full = at in hexes and (choice.is_mine or len(hexes) >= choice.count)
        hexes = [each for each in hexes if each != at] if is_full else [*hexes, at]
        values = self.values | {key: " ".join(map(format_hex, hexes))}
        if not is_full:
            self.session.check_order(self._parse_order(values))
        return values

    @override
    def summarize_ship(self, ship: int) -> str:
        own = (key for key, choice in self._choices.items() if choice.ship == ship)
        return f"lays {sum(len(self._list_hexes(key)) for key in own)}"

    @override
    def format_confirmation(self, ship: int) -> str:
        count = sum(len(self._list_hexes(key)) for key in self._choices)
        return f"Lay {count}" if count else "Lay nothing"

    @override
    def build_overlay(self, selection: Selection) -> Overlay:
        zones = [("reach", self._choices[selection.weapon].hexes)]
        zones += [
            ("mined" if choice.is_mine else "seeded", self._list_hexes(key))
            for key, choice in self._choices.items()
        ]
        return Overlay(zones, focus=[at for _, hexes in zones[1:] for at in hexes])
