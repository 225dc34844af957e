"""The form for a move: a hex, a facing and a speed select one of the legal paths."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from typing_extensions import override

from sfopt.app.screens.play.forms.base import (
    FACING_ARROWS,
    FACING_NAMES,
    Control,
    Forecast,
    Ghost,
    Line,
    OrderForm,
    Overlay,
    Selection,
    parse_count,
)
from sfopt.app.screens.play.state import Values
from sfopt.app.state import Choices
from sfopt.battles.decisions import MoveAnalysis, MoveDecision, MoveLimits, MoveOption, ShotOption
from sfopt.battles.events import Hex
from sfopt.battles.orders import MoveOrder
from sfopt.battles.rules.geometry import compute_distance, find_facing_toward
from sfopt.common.errors import InputError
from sfopt.output.figures import format_count
from sfopt.solver.clock import Clock

MAX_FORECAST_ROW_COUNT = 4
OUTCOME_RANKS = {"stay": 0, "exit": 1, "crash": 2}
OUTCOME_WARNINGS = {
    "exit": "This move leaves the map, and the battle.",
    "crash": "This move crashes into the planet.",
}


class MoveForm(OrderForm[MoveDecision]):
    """One ship's path. The controls for its end are derived from the path, and replace it."""

    title = "Move"
    instruction = (
        "Select a green hex to go to, and then a facing. The distance becomes the ship's speed."
        " Batteries fire all around, and forward weapons only into the gold arc."
    )
    is_per_ship, picks = True, "hex"
    starts_from_suggestion = False

    @cached_property
    def _limits(self) -> dict[int, MoveLimits]:
        return {limits.ship: limits for limits in self.subject.ships}

    @property
    @override
    def ships(self) -> Sequence[int]:
        return list(self._limits)

    def _list_options(self, ship: int) -> list[MoveOption]:
        return self.game.compute_once(("moves", ship), lambda: self.session.list_moves(ship))

    def _select_option(self, ship: int, options: Iterable[MoveOption]) -> Values:
        """Return the values of the safest of `options` that changes the ship's course least."""
        state = self.game.get_view(self.side).ships[ship]
        best = min(
            options,
            key=lambda option: (
                *_rank_risk(option),
                option.orbit != state.orbit,
                option.dock is not None,
                abs(option.speed - state.speed),
                len(option.path) - option.speed,
                option.facing != state.facing,
            ),
            default=None,
        )
        if best is None:
            raise InputError(f"{self.get_name(ship)} has no such move. {self._format_limits(ship)}")
        return _format_move(ship, best)

    def _get_plan(self, ship: int) -> Values:
        if f"{ship}.path" in self.values:
            return self.values
        return self.game.compute_once(
            ("default move", ship), lambda: self._select_default_move(ship)
        )

    def _select_default_move(self, ship: int) -> Values:
        """Return the values of a safe move at the same speed, or else of the safest move."""
        options, speed = self._list_options(ship), self.game.get_view(self.side).ships[ship].speed
        steady = [o for o in options if o.speed == speed and _rank_risk(o) == (0, 0)]
        return self._select_option(ship, steady or options)

    def _analyze_plan(self, ship: int) -> MoveAnalysis | None:
        """Return the analysis of the planned move, or None if it is illegal."""
        with suppress(InputError):
            order = self.build_order(ship)
            return self.game.compute_once(order, lambda: self.session.analyze_move(order))
        return None

    def _list_alternatives(self, ship: int, end: Hex) -> list[MoveOption]:
        """Return the moves to `end` that dock or orbit as the planned one does."""
        order = self.build_order(ship)
        return [
            option
            for option in self._list_options(ship)
            if option.end == end and (option.orbit, option.dock) == (order.orbit, order.dock)
        ]

    def _format_limits(self, ship: int) -> str:
        limits = self._limits[ship]
        lengths = " to ".join(map(str, dict.fromkeys((limits.min_length, limits.max_length))))
        text = f"It moves {lengths} hexes, with up to {format_count(limits.mr, 'turn')}."
        text += " Its pilot has gained one of those." * limits.has_extra_turn
        if limits.forced_turn:
            side = "left" if limits.forced_turn == "L" else "right"
            return f"{text} A navigation hit forces every turn to the {side}."
        return text + " It evaded, so it must turn in each of its first hexes." * limits.is_evading

    @override
    def list_controls(self, ship: int) -> list[Control]:
        plan, controls = self._get_plan(ship), []
        if analysis := self._analyze_plan(ship):
            q, r, facing = analysis.steps[-1]
            options = self._list_alternatives(ship, (q, r))
            ahead = analysis.steps[-2:][0][2]
            left_to_right = sorted(_list_facings(options), key=lambda n: (n - ahead + 2) % 6)
            facings = {str(n): FACING_ARROWS[str(n)] for n in left_to_right}
            speeds = sorted({option.speed for option in options if option.end_facing == facing})
            speed = (
                "0" if plan[f"{ship}.maneuver"] else str(plan[f"{ship}.path"].upper().count("F"))
            )
            controls += [
                Control("facing", "Facing", "facing", str(facing), facings),
                Control("speed", "Speed", "buttons", speed, {str(n): str(n) for n in speeds}),
            ]
        if len(maneuvers := self._list_maneuvers(ship)) > 1:
            controls.append(
                Control("maneuver", "Maneuver", "list", plan[f"{ship}.maneuver"], maneuvers)
            )
        if self._limits[ship].can_pivot:
            controls.append(
                Control("start", "Starts facing", "list", plan[f"{ship}.start"], FACING_NAMES)
            )
        hint = f"F is a hex forward, and L and R turn. {self._format_limits(ship)}"
        return [*controls, Control("path", "Path", "text", plan[f"{ship}.path"], hint=hint)]

    def _list_maneuvers(self, ship: int) -> Choices:
        choices = {"": "Fly"}
        for option in self._list_options(ship):
            if option.orbit:
                choices[option.orbit] = f"Orbit {option.orbit}"
            elif option.dock is not None:
                choices[str(option.dock)] = f"Dock at {self.get_name(option.dock)}"
        return choices

    @override
    def read_order(self, order: MoveOrder) -> Values:
        facing = self.game.get_view(self.side).ships[order.ship].facing
        start = facing if order.facing is None else order.facing
        return _format_move(order.ship, order.replace(facing=start))

    @override
    def build_order(self, ship: int) -> MoveOrder:
        plan = self._get_plan(ship)
        table = {"ship": ship, "path": plan[f"{ship}.path"]}
        if maneuver := plan[f"{ship}.maneuver"]:
            table |= {"dock": int(maneuver)} if maneuver.isdecimal() else {"orbit": maneuver}
        return MoveOrder.read(table | {"facing": parse_count(plan[f"{ship}.start"])})

    @override
    def suggest_values(self, ship: int, captain: str, clock: Clock) -> Values:
        order = self.session.suggest_order(captain, ship=ship, clock=clock)
        assert isinstance(order, MoveOrder)
        return self.values | self.read_order(order)

    @override
    def set_value(self, ship: int, control_id: str, value: str) -> Values:
        values, analysis = self.values | self._get_plan(ship), self._analyze_plan(ship)
        if control_id == "start":
            return values | {f"{ship}.start": value}
        if control_id == "maneuver":
            options = [o for o in self._list_options(ship) if _format_maneuver(o) == value]
        elif control_id == "path" or not analysis:
            if not self._limits[ship].can_pivot:
                values[f"{ship}.start"] = str(self.game.get_view(self.side).ships[ship].facing)
            return values | {f"{ship}.path": value, f"{ship}.maneuver": ""}
        else:
            q, r, facing = analysis.steps[-1]
            options = self._list_alternatives(ship, (q, r))
            if control_id == "speed":
                options = [o for o in options if (o.end_facing, str(o.speed)) == (facing, value)]
            else:
                options = [option for option in options if str(option.end_facing) == value]
                speed = len(analysis.steps) - 1
                options = [option for option in options if option.speed == speed] or options
        return values | self._select_option(ship, options)

    @override
    def pick_hex(self, selection: Selection, at: Hex) -> Values:
        """Plan the safest and most direct move to `at` that ends facing the nearest enemy."""
        ship, ships = selection.ship, self.game.get_view(self.side).ships
        options = [o for o in self._list_options(ship) if o.end == at and o.dock is None]
        if not options:
            raise InputError(
                f"That hex is out of reach for {self.get_name(ship)}. {self._format_limits(ship)}"
            )
        enemies = (other.at for other in ships if other.side != self.side and not other.fate)
        offsets = [(q - at[0], r - at[1]) for q, r in enemies]
        nearest = min(offsets, key=lambda offset: compute_distance(*offset), default=(0, 0))
        bearing = find_facing_toward(*nearest) if any(nearest) else ships[ship].facing
        best = min(
            options,
            key=lambda option: (
                *_rank_risk(option),
                option.orbit != ships[ship].orbit,
                option.speed,
                abs((option.end_facing - bearing + 3) % 6 - 3),
            ),
        )
        return self.values | _format_move(ship, best)

    @override
    def format_confirmation(self, ship: int) -> str:
        return f"Move {self.get_name(ship)}"

    @override
    def list_forecasts(self, selection: Selection) -> list[Forecast]:
        analysis = self._analyze_plan(selection.ship)
        assert analysis
        forecasts = []
        if warning := OUTCOME_WARNINGS.get(analysis.outcome):
            forecasts.append(Forecast(warning, style="danger"))
        if chance := analysis.stress_chance:
            text = f"Hull stress: a {chance}% chance of breaking up. A straight move at the same"
            forecasts.append(Forecast(f"{text} speed has none.", style="danger"))
        taken = self._group_shots((shot.ship, shot) for shot in analysis.shots_taken)
        given = self._group_shots((shot.target, shot) for shot in analysis.shots_given)
        return [
            *forecasts,
            Forecast("Fire that it would take" if taken else "No enemy can fire on it.", taken),
            Forecast("Fire that it could give" if given else "It would have no shot.", given),
        ]

    def _group_shots(self, shots: Iterable[tuple[int, ShotOption]]) -> list[tuple[str, str]]:
        """Return a row for each other ship in `shots`, starting with the best chances."""
        groups: dict[int, dict[int, ShotOption]] = {}
        for other, shot in sorted(shots, key=lambda pair: -pair[1].chance):
            groups.setdefault(other, {}).setdefault(shot.system, shot)
        rows = [
            (self.get_name(other), ", ".join(map(_format_shot, group.values())))
            for other, group in groups.items()
        ]
        if (omitted_count := len(rows) - MAX_FORECAST_ROW_COUNT) > 0:
            rows[MAX_FORECAST_ROW_COUNT:] = [(format_count(omitted_count, "more ship"), "")]
        return rows

    @override
    def build_overlay(self, selection: Selection) -> Overlay:
        ship = selection.ship
        zones = self.game.compute_once(("reach", ship), lambda: self._build_zones(ship))
        focus = [at for _, hexes in zones for at in hexes]
        if not (analysis := self._analyze_plan(ship)):
            return Overlay(zones, focus=focus)
        q, r, facing = analysis.steps[-1]
        facings = _list_facings(self._list_alternatives(ship, (q, r)))
        ghost = Ghost(ship, (q, r), facing, [s[:2] for s in analysis.steps], facings, "facing")
        best_chances: dict[int, int] = {}
        for shot in analysis.shots_given:
            best_chances[shot.target] = max(shot.chance, best_chances.get(shot.target, 0))
        forward_codes = {w.code for w in self.game.ships[ship].combatant.weapons if w.forward}
        arc = {
            at
            for system in self.game.get_view(self.side).ships[ship].systems
            if system.code in forward_codes and system.working and system.rounds != 0
            for at in self.session.list_arc_hexes(ship, system.system, (q, r, facing))
        }
        return Overlay(
            [("arc", sorted(arc)), *zones],
            [ghost],
            sorted({Line(shot.at, shot.target_at, "threat") for shot in analysis.shots_taken}),
            [(target, f"{chance}%") for target, chance in best_chances.items()],
            focus,
        )

    def _build_zones(self, ship: int) -> list[tuple[str, Sequence[Hex]]]:
        """Return the hexes in reach, grouped by the risk of the safest move to each."""
        risks: dict[Hex, tuple[int, int]] = {}
        for option in self._list_options(ship):
            risk = _rank_risk(option)
            risks[option.end] = min(risk, risks.get(option.end, risk))
        zones: dict[str, list[Hex]] = {"reach": [], "stress": [], "lost": []}
        for at, (outcome_rank, chance) in risks.items():
            zones["lost" if outcome_rank else "stress" if chance else "reach"].append(at)
        return list(zones.items())


def _rank_risk(option: MoveOption) -> tuple[int, int]:
    return OUTCOME_RANKS[option.outcome], option.stress_chance


def _list_facings(options: Iterable[MoveOption]) -> list[int]:
    return sorted({option.end_facing for option in options})


def _format_maneuver(move: MoveOption | MoveOrder) -> str:
    return move.orbit or ("" if move.dock is None else str(move.dock))


def _format_move(ship: int, move: MoveOption | MoveOrder) -> Values:
    values = {"path": move.path, "start": str(move.facing), "maneuver": _format_maneuver(move)}
    return {f"{ship}.{name}": value for name, value in values.items()}


def _format_shot(shot: ShotOption) -> str:
    return f"{f'{shot.count} × ' * (shot.count > 1)}{shot.weapon} {shot.chance}%"
