"""Conversion of the engine's log into events, and of those into what one side may know."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from sfopt.battles.battlefield import Battlefield, DiceSeed, derive_battle_seeds
from sfopt.battles.config import BattleConfig
from sfopt.battles.events import (
    CAUSES,
    END_REASONS,
    MISSIONS,
    Burned,
    Damaged,
    Decided,
    Docked,
    Ended,
    Evaded,
    Event,
    Fate,
    Fired,
    Launched,
    Moved,
    Orbited,
    Ordnance,
    Out,
    Phase,
    Placed,
    Rearmed,
    Repaired,
    Screened,
    Status,
    Strained,
    Struck,
)
from sfopt.battles.records import NO_INDEX, Array
from sfopt.battles.rules.ordnance import get_ordnance_number
from sfopt.battles.rules.sequence import FINISHED, PAUSED
from sfopt.battles.runner import BattleRunner
from sfopt.battles.state import (
    ARRIVED,
    BURNED,
    CAPTURED,
    CLEARED,
    DAMAGED,
    DEFENSIVE,
    DESTROYED,
    DETONATED,
    DISABLED,
    DOCKED,
    DRAW,
    ELIMINATED,
    ENGINE_HIT,
    ESCAPED,
    EVADED,
    EXPLOSION,
    FIRED,
    LAID,
    LAUNCHED,
    MISSION_CHANGED,
    MOVED,
    ORBITED,
    PHASE_STARTED,
    PLACED,
    REARMED,
    REPAIRED,
    SCREENED,
    SEEKER_MOVED,
    STRESSED,
    SYSTEM,
    THERMAL_HIT,
    HiddenOrdnance,
    LogEntry,
    MovePath,
    Position,
)
from sfopt.solver.clock import Clock

REPAIR_TARGETS = (
    "fire",
    "combat control",
    "navigation",
    "short circuit",
    "damage control",
    "ADF",
    "MR",
    "hull",
)
FATES: dict[int, Fate] = {
    DESTROYED: "destroyed",
    DISABLED: "disabled",
    ESCAPED: "escaped",
    CAPTURED: "captured",
    ARRIVED: "escaped",
}
ORDNANCE_TYPES = {LAID: "lay", SEEKER_MOVED: "seek", CLEARED: "gone"}
SPECIAL_EFFECTS = {
    ENGINE_HIT: "Engine hit: lose 1 ADF",
    THERMAL_HIT: "Thermal warhead: fire, and DCR halved",
    EXPLOSION: "",
}


def record_battle(
    battlefield: Battlefield, seed: DiceSeed, captains: Sequence[str], clock: Clock
) -> tuple[tuple[Event, ...], Array]:
    """Return the events and the one-row results of the first battle of `seed`."""
    runner, results = battlefield.create_runner(clock), battlefield.allocate_results(1)
    reader = EventReader(battlefield, runner)
    for status in runner.iter_statuses(derive_battle_seeds(seed, 0, 1), results, captains):
        clock.check_deadline()
        clock.progress = f"Logging turn {runner.position.turn}"
        reader.read_log(status)
    return tuple(reader.events), results


def format_repair_target(battlefield: Battlefield, target: int) -> str:
    """Return the name of the repair `target`, which for a system is its part's code."""
    return REPAIR_TARGETS[target] if target < SYSTEM else battlefield.get_part_code(target - SYSTEM)


def list_fault_names(faults: int) -> list[str]:
    """Return the name of each repair target whose bit is set in `faults`."""
    return [name for target, name in enumerate(REPAIR_TARGETS) if faults >> target & 1]


def list_round_counts(
    config: BattleConfig, position: Position, known: Iterable[HiddenOrdnance]
) -> list[int]:
    """Return the rounds of each load, less those that the `known` hidden ordnance has used."""
    counts: list[int] = np.asarray(position.rounds[: config.load_count]).tolist()
    for hidden in known:
        for group in hidden.groups[: hidden.count]:
            counts[group.load] -= int(group.count)
    return counts


class EventReader:
    """Enables the log of `runner`, and accumulates its `events`."""

    def __init__(self, battlefield: Battlefield, runner: BattleRunner) -> None:
        self.battlefield, self.runner, self.config = battlefield, runner, battlefield.config
        runner.log.is_enabled = True
        self.events: list[Event] = []
        # The last status event of each ship.
        self.statuses: dict[int, Status] = {}
        specs = self.config.systems[: self.config.system_count]
        self._systems = [
            (battlefield.part_codes[spec.part], int(spec.first_load), int(spec.end_load))
            for spec in specs
        ]

    def read_log(self, status: int) -> None:
        """Empty the log. If the engine's `status` ends a phase, add the changed ships' statuses."""
        log, position = self.runner.log, self.runner.position
        turn = int(position.turn)
        for entry in log.entries[: log.entry_count]:
            model, fields = self._convert_entry(entry)
            self.events.append(model(turn=turn, ship=entry.ship, **fields))
        log.entry_count = 0
        if status in (PAUSED, FINISHED) and self.events:
            self._append_statuses(turn)
        if status == FINISHED:
            winner = None if position.winner == DRAW else int(position.winner)
            is_at_limit = bool(winner is None and turn == self.config.rules.max_turns)
            reason = END_REASONS[position.end_reason]
            self.events.append(
                Ended(turn=turn, winner=winner, at_turn_limit=is_at_limit, reason=reason)
            )

    def _convert_entry(self, entry: LogEntry) -> tuple[Any, dict[str, Any]]:
        kind, detail, battlefield = int(entry.kind), int(entry.detail), self.battlefield
        pose = {"at": (entry.q, entry.r), "facing": entry.facing, "speed": entry.speed}
        dice = {"chance": entry.chance, "roll": entry.roll}
        if kind in (FIRED, DETONATED):
            return Fired if kind == FIRED else Struck, dice | self._describe_attack(entry)
        if kind in ORDNANCE_TYPES:
            weapon = battlefield.get_shot_code(self.config.loads[entry.system].shot)
            return Ordnance, pose | {
                "type": ORDNANCE_TYPES[kind],
                "number": detail,
                "count": entry.amount,
                "weapon": weapon,
            }
        if kind == MOVED:
            return Moved, self._describe_move(entry)
        if kind == DAMAGED:
            return Damaged, {
                "damage": entry.amount,
                "effect": self._describe_effect(entry),
                "hp": entry.hp,
                "roll": entry.roll if detail >= 0 else None,
            }
        if kind == PLACED:
            side, name = (
                self.runner.position.ships[entry.ship].side,
                battlefield.ships[entry.ship].name,
            )
            return Placed, pose | {
                "side": side,
                "name": name,
                "aboard": None if detail == NO_INDEX else detail,
            }
        if kind == SCREENED:
            screen = None if detail == NO_INDEX else battlefield.get_part_code(detail)
            return Screened, {"screen": screen, "masked": bool(entry.amount)}
        if kind == REPAIRED:
            outcome = {"mended": max(0, entry.amount), "wrecked": bool(entry.amount == NO_INDEX)}
            return Repaired, dice | outcome | {"what": format_repair_target(battlefield, detail)}
        if kind == ELIMINATED:
            return Out, {"fate": FATES[entry.amount], "cause": CAUSES[detail]}
        if kind == MISSION_CHANGED:
            return Decided, {"mission": MISSIONS[detail]}
        models = {
            PHASE_STARTED: Phase,
            ORBITED: Orbited,
            DOCKED: Docked,
            LAUNCHED: Launched,
            REARMED: Rearmed,
            EVADED: Evaded,
            BURNED: Burned,
            STRESSED: Strained,
        }
        # Each of these models ignores the fields that it lacks.
        return models[kind], pose | dice | dict.fromkeys(("side", "base", "rounds"), detail)

    def _describe_move(self, entry: LogEntry) -> dict[str, Any]:
        path = self.runner.position.paths[entry.ship]
        start, *steps = list_steps(path)
        figures = {"adf": entry.adf, "mr": entry.mr, "facing": entry.facing}
        figures["extra_turn"] = bool(entry.amount > entry.mr)
        return figures | {"start": start[:2], "path": steps, "forced": bool(entry.detail and steps)}

    def _describe_attack(self, entry: LogEntry) -> dict[str, Any]:
        attack = entry.attack
        return {
            "target": attack.target,
            "weapon": self.battlefield.get_shot_code(attack.shot),
            "phase": "defensive" if entry.detail == DEFENSIVE else "offensive",
            "at": (attack.q, attack.r),
            "facing": attack.facing,
            "target_at": (attack.target_q, attack.target_r),
            "range": attack.distance,
            "icms": attack.icm_count,
            "hit": bool(entry.roll <= entry.chance),
        }

    def _describe_effect(self, entry: LogEntry) -> str:
        """A result that could not apply is a hull hit, which has no other effect."""
        if entry.detail < 0:
            return SPECIAL_EFFECTS[entry.detail]
        if entry.system != NO_INDEX:
            return f"{self.battlefield.get_part_code(entry.system)} knocked out"
        row = self.battlefield.rulebook.catalog.combat.damage_table[entry.detail]
        return "" if entry.amount and row.hull <= 1 else str(row.text)

    def _append_statuses(self, turn: int) -> None:
        position = self.runner.position
        round_counts = list_round_counts(self.config, position, self.runner.hidden)
        # Revealed ordnance changes the rounds that the enemy counts, so its layer gets a status.
        recent = itertools.takewhile(
            lambda event: event.type != "status" and event.type != "phase", reversed(self.events)
        )
        layers = {event.ship for event in recent if isinstance(event, Ordnance)}
        systems: Array = np.asarray(position.systems)
        working_counts = systems["working"][: self.config.system_count].tolist()
        for index, ship in enumerate(position.ships[: self.config.ship_count]):
            spec, working, rounds = self.config.ships[index], dict[str, int](), {}
            for system in range(spec.first_system, spec.end_system):
                code, first_load, end_load = self._systems[system]
                working[code] = working.get(code, 0) + working_counts[system]
                if end_load > first_load:
                    rounds[code] = sum(round_counts[first_load:end_load])
            status = Status(
                turn=turn,
                ship=index,
                hp=ship.hp,
                armor=ship.armor,
                adf=ship.adf,
                mr=ship.mr,
                faults=list_fault_names(int(ship.faults)),
                working=working,
                rounds=rounds,
            )
            if _is_new_status(self.statuses, status) or index in layers:
                self.events.append(status)


def list_steps(path: MovePath) -> list[tuple[int, int, int]]:
    """Return the (q, r, facing) of each step of `path`, with the starting hex first."""
    return list(np.asarray(path.steps[: path.length + 1]).tolist())


def _is_new_status(statuses: dict[int, Status], status: Status) -> bool:
    """Store `status` in `statuses`. Return whether it differs, but for its turn, from the last."""
    previous, statuses[status.ship] = statuses.get(status.ship), status
    return previous is None or vars(previous) | {"turn": status.turn} != vars(status)


def iter_visible_events(events: Iterable[Event], own_ships: range) -> Iterator[Event]:
    """Yield `events` as the side with `own_ships` knows them.

    The enemy's ordnance appears once it moves or detonates, under a number that counts only what
    has been revealed. Until then, its rounds still count as aboard.
    """
    hidden: dict[int, Ordnance] = {}
    numbers, statuses = dict[int, int](), dict[int, Status]()
    for event in events:
        if isinstance(event, Ordnance) and event.ship not in own_ships:
            if event.type == "lay":
                hidden[event.number] = event
            else:
                hidden.pop(event.number, None)
                number = numbers.setdefault(
                    event.number, get_ordnance_number(event.number % 2, len(numbers))
                )
                yield event.model_copy(update={"number": number})
        elif isinstance(event, Status) and event.ship not in own_ships:
            rounds = Counter(event.rounds)
            for group in hidden.values():
                if group.ship == event.ship:
                    rounds[group.weapon] += group.count
            public = event.model_copy(update={"rounds": dict(rounds)})
            if _is_new_status(statuses, public):
                yield public
        else:
            yield event
