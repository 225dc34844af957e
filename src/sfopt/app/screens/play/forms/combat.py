"""The forms for fire, defense, grapples and repairs."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from typing_extensions import override

from sfopt.app.screens.play.forms.base import (
    ON,
    Control,
    Forecast,
    Line,
    OrderForm,
    Overlay,
    Selection,
    format_hex,
    parse_count,
)
from sfopt.app.screens.play.state import Values
from sfopt.app.state import Choices
from sfopt.battles.decisions import (
    DefenseDecision,
    FireDecision,
    GrappleDecision,
    RepairChoice,
    RepairDecision,
    ShotOption,
)
from sfopt.battles.orders import DefenseOrder, FireOrder, GrappleOrder, RepairOrder, ShotEntry
from sfopt.common.errors import InputError
from sfopt.output.figures import format_count

STEP_SUFFIX = ".step"
REPAIR_LABELS = {
    "fire": "Put out the fire",
    "hull": "Hull",
    "ADF": "ADF",
    "MR": "MR",
}


class Mount(NamedTuple):
    """One mount that can fire. `shots` holds its shot from each hex, by target and load."""

    ship: int
    system: int
    weapon: str
    shots: dict[str, list[ShotOption]]


def _format_aim(shot: ShotOption | ShotEntry) -> str:
    return f"{shot.target}:{shot.load}"


def _get_best_shot(shots: Sequence[ShotOption]) -> ShotOption:
    return next((shot for shot in shots if shot.is_best_step), shots[0])


def format_chance(shot: ShotOption) -> str:
    """Return the chance of `shot` as the sum of its modifiers."""
    names = {"range": f"for range {shot.range}", "limit": "to the limit"}
    terms = [
        f"{'+' if value > 0 else '−'} {abs(value)} {names.get(name, name)}"
        for name, value in shot.modifiers.items()
        if name != "base"
    ]
    base = f"{shot.modifiers['base']} base"
    return (
        f"{shot.chance}% = {base} {' '.join(terms)}"
        if terms
        else f"{shot.chance}%, with no modifier"
    )


class FireForm(OrderForm[FireDecision]):
    """The target of each mount, and the hex of the moving ship's path where there is a choice."""

    title = "Fire"
    instruction = (
        "Each weapon has a suggested target. To change one, select the weapon, and then an enemy"
        " that shows a chance. All shots are declared before any is rolled."
    )
    is_per_ship, picks, clear_label = True, "target", "Hold all fire"

    @property
    def _mounts(self) -> dict[str, Mount]:
        return self.game.compute_once("mounts", self._list_mounts)

    def _list_mounts(self) -> dict[str, Mount]:
        systems: dict[int, Mount] = {}
        for shot in self.subject.shots:
            if shot.system not in systems:
                systems[shot.system] = Mount(shot.ship, shot.system, shot.weapon, {})
            systems[shot.system].shots.setdefault(_format_aim(shot), []).append(shot)
        return {
            f"{system}.{index}": mount
            for system, mount in sorted(systems.items())
            for index in range(max(shots[0].count for shots in mount.shots.values()))
        }

    @property
    @override
    def ships(self) -> Sequence[int]:
        return list(dict.fromkeys(mount.ship for mount in self._mounts.values()))

    @cached_property
    def _planned_shots(self) -> dict[str, ShotOption]:
        planned = {}
        for key, mount in self._mounts.items():
            if shots := mount.shots.get(self.values.get(key, "")):
                step = self.values.get(key + STEP_SUFFIX)
                planned[key] = _get_best_shot([s for s in shots if str(s.step) == step] or shots)
        return planned

    def _list_selected(self, selection: Selection) -> list[str]:
        """Return the ID of the selected mount, or else of each mount of the selected ship."""
        own = [key for key, mount in self._mounts.items() if mount.ship == selection.ship]
        return [selection.weapon] if selection.weapon in own else own

    def _format_target(self, shot: ShotOption) -> str:
        return self.get_name(shot.target) + "".join(f", {name}" for name in shot.warheads)

    def _list_best_shots(self, key: str) -> list[ShotOption]:
        shots = map(_get_best_shot, self._mounts[key].shots.values())
        return sorted(shots, key=lambda shot: -shot.chance)

    @override
    def list_controls(self, ship: int) -> list[Control]:
        controls, systems = [], self.game.get_view(self.side).ships[ship].systems
        rounds = {system.system: system.rounds for system in systems}
        for key in self._list_selected(Selection(ship)):
            mount, shot = self._mounts[key], self._planned_shots.get(key)
            choices = {"": "Hold fire"} | {
                _format_aim(each): f"{each.chance}% · {self._format_target(each)}"
                for each in self._list_best_shots(key)
            }
            label = self.format_part(mount.weapon)
            if (count := rounds[mount.system]) is not None:
                label += f" ({count} left)"
            hint = format_chance(shot) if shot else ""
            controls.append(
                self.create_control(key, label, "list", choices=choices, hint=hint, is_weapon=True)
            )
            if shot and len(steps := self._list_steps(mount.shots[_format_aim(shot)])) > 1:
                label = "At its hex" if self.subject.phase == "defensive" else "From hex"
                controls.append(Control(key + STEP_SUFFIX, label, "list", str(shot.step), steps))
        return controls

    def _list_steps(self, shots: Sequence[ShotOption]) -> Choices:
        is_defensive = self.subject.phase == "defensive"
        return {
            str(shot.step): f"{format_hex(shot.target_at if is_defensive else shot.at)}"
            f" · range {shot.range} · {shot.chance}%"
            for shot in shots
        }

    @override
    def read_order(self, order: FireOrder) -> Values:
        values, used_counts = Values(), Counter[int | None]()
        for entry in order.shots:
            for _ in range(entry.count):
                key = f"{entry.system}.{used_counts[entry.system]}"
                values |= {key: _format_aim(entry), key + STEP_SUFFIX: str(entry.step)}
                used_counts[entry.system] += 1
        return values

    @override
    def build_order(self, ship: int) -> FireOrder:
        fields = ShotEntry.model_fields.keys() - {"count"}
        shots = [shot.model_dump(include=fields) for shot in self._planned_shots.values()]
        return FireOrder.read({"shots": shots})

    @override
    def set_value(self, ship: int, control_id: str, value: str) -> Values:
        return self.values | {control_id + STEP_SUFFIX: "", control_id: value}

    @override
    def pick_target(self, selection: Selection, target: int) -> Values:
        changes: Values = {}
        for key in self._list_selected(selection):
            if shots := [shot for shot in self._list_best_shots(key) if shot.target == target]:
                changes |= {key: _format_aim(shots[0]), key + STEP_SUFFIX: ""}
        if not changes:
            # The rules give the reason that the shot is illegal.
            mount = self._mounts[self._list_selected(selection)[0]]
            shot = ShotEntry(ship=mount.ship, weapon=mount.weapon, target=target)
            self.session.check_order(FireOrder(shots=(shot,)))
        return self.values | changes

    @override
    def format_confirmation(self, ship: int) -> str:
        count = len(self._planned_shots)
        return f"Fire {format_count(count, 'shot')}" if count else "Hold fire"

    @override
    def summarize_ship(self, ship: int) -> str:
        own = self._list_selected(Selection(ship))
        return f"{sum(key in self._planned_shots for key in own)}/{len(own)}"

    @override
    def list_forecasts(self, selection: Selection) -> list[Forecast]:
        if self._list_selected(selection) != [selection.weapon]:
            return []
        title = f"{self.format_part(self._mounts[selection.weapon].weapon)}: chances to hit"
        shots = self._list_best_shots(selection.weapon)
        return [Forecast(title, [(self._format_target(s), format_chance(s)) for s in shots])]

    @override
    def build_overlay(self, selection: Selection) -> Overlay:
        keys, chances = self._list_selected(selection), dict[int, int]()
        for shot in (shot for key in keys for shot in self._list_best_shots(key)):
            chances[shot.target] = max(shot.chance, chances.get(shot.target, 0))
        arc = []
        if keys == [selection.weapon] or len(keys) == 1:
            arc = self.session.list_arc_hexes(selection.ship, self._mounts[keys[0]].system)
        lines = {
            Line(shot.at, shot.target_at, "aim selected" if key in keys else "aim")
            for key, shot in self._planned_shots.items()
        }
        return Overlay(
            [("arc", arc)],
            lines=sorted(lines),
            targets=[(target, f"{chance}%") for target, chance in chances.items()],
            focus=list(map(self.get_hex, chances)),
        )


class DefenseForm(OrderForm[DefenseDecision]):
    """The ICMs from each ship at each attack, and a switch for each ship that may evade."""

    title = "Incoming!"
    instruction = (
        "Each interceptor missile (ICM) lowers the chance of one attack, and is used up. A ship"
        " that evades must weave in its next move."
    )
    clear_label = "No defense"

    @override
    def list_controls(self, ship: int) -> list[Control]:
        controls = []
        for attack in self.subject.attacks:
            label = f"{self.format_part(attack.weapon)} at {self.get_name(attack.target)}"
            for index in attack.interceptors:
                available = self.subject.icms[index]
                hint = (
                    f"{attack.chance}% to hit, less {attack.icm_penalty} for each ICM."
                    f" {self.get_name(index)} has {available}."
                )
                choices = {str(n or ""): format_count(n, "ICM") for n in range(available + 1)}
                controls.append(
                    self.create_control(
                        f"{attack.attack}.{index}", label, "list", choices=choices, hint=hint
                    )
                )
        for index in self.subject.evaders:
            hint = ", ".join(
                f"{attack.weapon} {attack.chance}% → {attack.evading_chance}%"
                for attack in self.subject.attacks
                if attack.target == index and attack.evading_chance is not None
            )
            label = f"{self.get_name(index)} evades"
            controls.append(self.create_control(f"evade.{index}", label, "switch", hint=hint))
        return controls

    @override
    def read_order(self, order: DefenseOrder) -> Values:
        counts = Counter[str]()
        for entry in order.icms:
            counts[f"{entry.attack}.{entry.ship}"] += entry.count
        evasions = {f"evade.{ship}": ON for ship in order.evade}
        return {key: str(count) for key, count in counts.items()} | evasions

    @override
    def build_order(self, ship: int) -> DefenseOrder:
        icms = [
            {"ship": index, "attack": attack.attack, "count": count}
            for attack in self.subject.attacks
            for index in attack.interceptors
            if (count := parse_count(self.values.get(f"{attack.attack}.{index}", "")))
        ]
        evaders = [index for index in self.subject.evaders if self.values.get(f"evade.{index}")]
        return DefenseOrder.read({"icms": icms, "evade": evaders})

    @override
    def format_confirmation(self, ship: int) -> str:
        return "Defend"

    @override
    def build_overlay(self, selection: Selection) -> Overlay:
        chances: dict[int, list[str]] = {}
        for attack in self.subject.attacks:
            chances.setdefault(attack.target, []).append(attack.weapon)
        targets = [(ship, " ".join(dict.fromkeys(codes))) for ship, codes in chances.items()]
        return Overlay(targets=targets, focus=list(map(self.get_hex, chances)))


class GrappleForm(OrderForm[GrappleDecision]):
    """The enemy that each ship captures, or blank."""

    title = "Grapple"
    instruction = "A ship with grapples may capture a crippled enemy in its hex."

    @override
    def list_controls(self, ship: int) -> list[Control]:
        targets: dict[int, Choices] = {}
        for entry in self.subject.grapples:
            choices = targets.setdefault(entry.ship, {"": "No grapple"})
            choices[str(entry.target)] = f"Capture {self.get_name(entry.target)}"
        return [
            self.create_control(str(index), self.get_name(index), "list", choices=choices)
            for index, choices in targets.items()
        ]

    @override
    def read_order(self, order: GrappleOrder) -> Values:
        return {str(entry.ship): str(entry.target) for entry in order.grapples}

    @override
    def build_order(self, ship: int) -> GrappleOrder:
        entries = self.subject.grapples
        return GrappleOrder(
            grapples=tuple(e for e in entries if self.values.get(str(e.ship)) == str(e.target))
        )


class RepairForm(OrderForm[RepairDecision]):
    """The blocks of DCR for each damaged system, as numbers with spaces between them."""

    title = "Repair"
    instruction = (
        "Divide each ship's DCR between its damage. The points on a repair are its percent chance."
        " For several tries at one repair, enter several numbers."
    )
    is_per_ship, clear_label = True, "No repairs"

    @cached_property
    def _choices(self) -> dict[str, RepairChoice]:
        return {f"{c.ship}.{c.what}.{c.system}".replace(" ", "-"): c for c in self.subject.repairs}

    @property
    @override
    def ships(self) -> Sequence[int]:
        return list(self.subject.dcr)

    def _parse_blocks(self, key: str) -> list[int]:
        counts = map(parse_count, self.values.get(key, "").replace(",", " ").split())
        return [count for count in counts if count]

    @override
    def list_controls(self, ship: int) -> list[Control]:
        controls = []
        for key, choice in self._choices.items():
            if choice.ship == ship:
                hint = f"{choice.count} lost. " * (choice.count > 1)
                hint += f"The chance is {choice.penalty} less. " * bool(choice.penalty)
                hint += "A success restores 1d10." * (choice.what == "hull")
                label = REPAIR_LABELS.get(choice.what) or self.format_part(choice.what)
                controls.append(self.create_control(key, label, "text", hint=hint))
        return controls

    @override
    def read_order(self, order: RepairOrder) -> Values:
        keys = {(c.ship, c.what, c.system): key for key, c in self._choices.items()}
        values: Values = {}
        for entry in order.repairs:
            key = keys[entry.ship, entry.what, entry.system]
            values[key] = f"{values.get(key, '')} {entry.dcr}".strip()
        return values

    @override
    def build_order(self, ship: int) -> RepairOrder:
        entries = [
            {"ship": choice.ship, "what": choice.what, "system": choice.system, "dcr": dcr}
            for key, choice in self._choices.items()
            for dcr in self._parse_blocks(key)
        ]
        return RepairOrder.read({"repairs": entries})

    @override
    def format_confirmation(self, ship: int) -> str:
        return "Roll the repairs"

    @override
    def summarize_ship(self, ship: int) -> str:
        with suppress(InputError):
            own = (key for key, choice in self._choices.items() if choice.ship == ship)
            used = sum(sum(self._parse_blocks(key)) for key in own)
            return f"{used} of {self.subject.dcr[ship]} DCR"
        return ""

    @override
    def list_forecasts(self, selection: Selection) -> list[Forecast]:
        return [Forecast(f"No chance is above {self.subject.max_chance}%.")]
