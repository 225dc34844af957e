"""A battle's events as sentences, grouped into scenes for the terminal and the replay."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from sfopt.battles import events
from sfopt.battles.events import Event
from sfopt.battles.rules.geometry import compute_distance
from sfopt.battles.sides import Battle
from sfopt.output.figures import format_count

MISSION_PHRASES = {
    "attack": "returns to the attack",
    "guard": "stays by the ship or station that it guards",
    "shelter": "keeps its distance",
    "rearm": "heads for its base to rearm",
    "flee": "is outmatched, and runs",
    "run": "makes for the far edge",
}
ELIMINATION_PHRASES = {
    "fire": "is destroyed",
    "break-up": "breaks up",
    "crash": "crashes into the planet",
    "grapples": "is grappled, boarded and taken",
    "surrender": "surrenders",
    "referee": "is taken out of the battle",
    "helpless": "can neither move nor fire, and is out of the fight",
}
WIN_REASONS = {
    "last-side": "{loser} had no ship left in the battle",
    "escape": "one of its ships got away",
    "protected-safe": "at least half of the ships or stations that it had to protect came through",
    "protected-lost": "{loser} lost more than half of the ships or stations under its protection",
    "concession": "{loser} conceded",
}
DRAW_REASONS = {
    "no-side": "neither side had a ship left in the battle",
    "turn-limit": "both sides were still fighting at the turn limit",
    "stalemate": "no ship could ever fire again",
    "only-fighters": "only fighters were left, and they cannot win this scenario",
    "escape": "a ship of the beaten side got away",
}
REPAIR_TARGET_PHRASES = {
    "fire": "putting out the fire",
    "ADF": "1 ADF",
    "MR": "1 MR",
    "hull": "the hull",
}


@dataclass
class Scene:
    """Related events, such as one side's moves or one volley, and their log lines."""

    turn: int
    title: str
    events: list[Event] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


def build_scenes(battle: Battle, *, include_table_rolls: bool = False) -> list[Scene]:
    """Return the scenes of `battle` from set-up to end, or no scenes if it has no events.

    `include_table_rolls` adds the roll on the damage table to each damage result.
    """
    return BattleLogFormatter(battle, include_table_rolls).build_scenes() if battle.events else []


def list_logged_scenes(battle: Battle) -> list[Scene]:
    """Return the scenes of `battle` that have at least one log line."""
    return [scene for scene in build_scenes(battle) if scene.lines]


def iter_log_lines(battle: Battle) -> Iterator[str]:
    """Yield the log of `battle` as plain lines, including the scene headings."""
    for scene in list_logged_scenes(battle):
        yield format_scene_heading(scene)
        yield from scene.lines


def format_scene_heading(scene: Scene) -> str:
    """Return the title of `scene`, prefixed with its turn unless it is the set-up."""
    return f"Turn {scene.turn}: {scene.title}" if scene.turn else scene.title


class BattleLogFormatter:
    """Formats a battle's events in order, tracking the position and speed of each ship."""

    def __init__(self, battle: Battle, include_table_rolls: bool) -> None:
        self.battle, self.include_table_rolls = battle, include_table_rolls
        self.ship_names = [ship.name for ship in battle.ships]
        self.positions: dict[int, events.Hex] = {}
        self.speeds: dict[int, int] = {}
        self.moving_side = 0

    def build_scenes(self) -> list[Scene]:
        """Return every scene. Damage is appended to the line of the event that caused it."""
        scenes = [Scene(0, "Set-up")]
        for event in self.battle.events:
            title = self._determine_scene_title(event)
            if title and (title != scenes[-1].title or isinstance(event, events.Phase)):
                scenes.append(Scene(event.turn, title))
            scene = scenes[-1]
            scene.events.append(event)
            line = self._format_event(event)
            is_duplicate = isinstance(event, events.Ordnance) and line in scene.lines
            if isinstance(event, events.Damaged) and scene.lines:
                scene.lines[-1] += f" {line}"
            elif line and not is_duplicate:
                scene.lines.append(line)
        return scenes

    def _determine_scene_title(self, event: Event) -> str:
        """Return the title of the scene that `event` requires, or "" if it joins any scene."""
        match event:
            case events.Phase():
                self.moving_side = event.side
                return f"{self.battle.get_side_name(event.side)}: movement"
            case events.Fired(phase="defensive"):
                return f"{self.battle.get_side_name(1 - self.moving_side)}: defensive fire"
            case events.Fired():
                return f"{self.battle.get_side_name(self.moving_side)}: offensive fire"
            case events.Repaired() | events.Rearmed():
                return "Repairs and rearming"
            case events.Ended():
                return "The end"
        return ""

    def _format_event(self, event: Event) -> str:
        """Return a sentence for `event`, or "" if it is not logged."""
        match event:
            case events.Ended():
                return self._format_outcome(event)
            case events.Damaged():
                has_roll = self.include_table_rolls and event.roll is not None
                return f"Damage table {event.roll}: " * has_roll + self._format_damage(event)
            case events.Phase():
                return ""
            case events.Struck():
                weapon = f"{self.ship_names[event.ship]}'s {event.weapon}"
                target = self.ship_names[event.target]
                return f"{weapon} attacks {target}: {_format_attack_roll(event)}."
        predicate = self._format_movement_event(event) or self._format_combat_event(event)
        return f"{self.ship_names[event.ship]} {predicate}." if predicate else ""

    def _format_movement_event(self, event: Event) -> str:
        """Update the position and speed from `event`, and return its predicate, or ""."""
        match event:
            case events.Placed():
                self._track_ship(event.ship, event.at, event.speed)
                if event.aboard is not None:
                    return f"starts aboard {self.ship_names[event.aboard]}"
                return f"starts at speed {event.speed}"
            case events.Launched():
                self._track_ship(event.ship, event.at, event.speed)
                return f"launches from {self.ship_names[event.base]}"
            case events.Moved():
                return self._format_move(event)
            case events.Orbited():
                self._track_ship(event.ship, event.at, 0)
                return "orbits"
            case events.Docked():
                del self.positions[event.ship]
                return f"docks at {self.ship_names[event.base]}"
            case events.Corrected():
                if event.ship in self.positions:
                    self._track_ship(event.ship, event.at, event.speed)
                return "is corrected by the referee"
            case events.Decided():
                return MISSION_PHRASES[event.mission]
            case events.Strained():
                return f"risks breaking up: {event.chance}%, rolls {event.roll}"
            case events.Out():
                self.positions.pop(event.ship, None)
                if event.cause == "edge":
                    return "leaves the map" if event.fate == "escaped" else "drifts off the map"
                return ELIMINATION_PHRASES.get(event.cause, "goes with its carrier")
        return ""

    def _track_ship(self, ship_index: int, position: events.Hex, speed: int) -> None:
        self.positions[ship_index] = position
        self.speeds[ship_index] = speed

    def _format_move(self, move: events.Moved) -> str:
        text = _format_speed_change(self.speeds[move.ship], len(move.path))
        self._track_ship(move.ship, move.path[-1][:2] if move.path else move.start, len(move.path))
        if move.forced:
            text += ", out of control"
        if move.extra_turn:
            text += ", with an extra turn allowed"
        return text + self._format_nearest_enemy(move.ship)

    def _format_nearest_enemy(self, ship_index: int) -> str:
        """Return a clause with the range from `ship_index` to its nearest enemy, or "" if none."""
        first_side_size = len(self.battle.sides[0])
        q, r = self.positions[ship_index]
        enemy_ranges = [
            (compute_distance(other_q - q, other_r - r), other_index)
            for other_index, (other_q, other_r) in self.positions.items()
            if (other_index < first_side_size) != (ship_index < first_side_size)
        ]
        if not enemy_ranges:
            return ""
        hex_count, enemy_index = min(enemy_ranges)
        enemy_name = self.ship_names[enemy_index]
        if not hex_count:
            return f", in the same hex as {enemy_name}"
        return f", {format_count(hex_count, 'hex', 'hexes')} from {enemy_name}"

    def _format_combat_event(self, event: Event) -> str:
        """Return the predicate for `event`, or "" if it is not a combat event."""
        match event:
            case events.Screened():
                screens = ["a masking screen"] if event.masked else []
                if event.screen:
                    screens.append(event.screen)
                return f"has {' and '.join(screens) or 'no screen'} up"
            case events.Ordnance(type="lay"):
                return f"lays {event.weapon}"
            case events.Ordnance(type="seek"):
                return f"has {event.count} {event.weapon} in flight"
            case events.Evaded():
                return "evades"
            case events.Fired():
                shot = f"{event.weapon} at {self.ship_names[event.target]}, range {event.range}"
                return f"fires {shot}: {_format_attack_roll(event)}"
            case events.Burned():
                return "burns"
            case events.Rearmed():
                return f"takes on {format_count(event.rounds, 'rocket')}"
            case events.Repaired():
                return _format_repair_roll(event)
        return ""

    def _format_damage(self, event: events.Damaged) -> str:
        if not event.damage:
            return f"{event.effect or 'No damage'}."
        text = f"{event.damage} damage"
        if event.effect:
            text += " (doubled)"
        if self.battle.ships[event.ship].combatant.armor:
            text += " to hull and armor"
        return f"{text}, {event.hp} HP left."

    def _format_outcome(self, event: events.Ended) -> str:
        """Return who won, and why."""
        if event.winner is None:
            return f"A draw: {DRAW_REASONS[event.reason]}."
        winner, loser = (
            self.battle.get_side_name(side) for side in (event.winner, 1 - event.winner)
        )
        reason = WIN_REASONS[event.reason].format(loser=re.sub("^The ", "the ", loser))
        if event.reason == "last-side":
            reason += f" ({self._format_losses(1 - event.winner)})"
        return f"{winner} won: {reason}."

    def _format_losses(self, side: int) -> str:
        first_side_size = len(self.battle.sides[0])
        fates = Counter(
            event.fate
            for event in self.battle.events
            if isinstance(event, events.Out) and (event.ship >= first_side_size) == side
        )
        return ", ".join(f"{count} {fate}" for fate, count in fates.items())


def _format_speed_change(previous_speed: int, speed: int) -> str:
    if not speed:
        return "stops" if previous_speed else "holds still"
    if speed == previous_speed:
        return f"holds speed {speed}"
    return f"speeds up to {speed}" if speed > previous_speed else f"slows to {speed}"


def _format_attack_roll(attack: events.Fired | events.Struck) -> str:
    icm_clause = f" after {format_count(attack.icms, 'ICM')}" if attack.icms else ""
    return f"{attack.chance}%{icm_clause}, rolls {attack.roll}, {'hit' if attack.hit else 'miss'}"


def _format_repair_roll(repair: events.Repaired) -> str:
    if repair.mended:
        outcome = f"done, +{repair.mended}" if repair.what == "hull" else "done"
    else:
        outcome = "wrecked for good" if repair.wrecked else "fails"
    target = REPAIR_TARGET_PHRASES.get(repair.what, repair.what)
    return f"works on {target}: {repair.chance}%, rolls {repair.roll}, {outcome}"
