"""Dice that are rolled by hand: which roll an order needs next, and what it decides.

The rules do not label their rolls. An order is instead tried twice, with the lowest and the
highest result of the roll in question, and the first event that differs identifies it.
"""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from sfopt.battles.decisions import RollPurpose, RollRequest
from sfopt.battles.events import Damaged, Event, Fired, Moved, Repaired, Strained, Struck
from sfopt.battles.records import Array, set_fields
from sfopt.battles.state import MAX_SCRIPT_LENGTH, RandomState
from sfopt.common.errors import InputError
from sfopt.common.names import quote_value

# The result of each roll of an order, in order. None lets the battle's generator roll.
Rolls = Sequence[int | None]
FROM_GENERATOR, MAX_ROLL = 0, np.iinfo(np.int16).max


class Trial(NamedTuple):
    """What an order did with one script: its events, dice, and what it left each ship with."""

    events: Sequence[Event]
    sides: Sequence[int]
    forced_turns: Sequence[int]
    # The chance with which each ship gained an extra turn, or 0 if it has none.
    extra_turn_chances: Sequence[int]


def load_script(dice: RandomState, rolls: Rolls, filler: int) -> None:
    """Make the next rolls of `dice` give `rolls`, and then `filler`."""
    if not isinstance(rolls, Sequence) or len(rolls) > MAX_SCRIPT_LENGTH:
        raise InputError(f"must be a list of up to {MAX_SCRIPT_LENGTH:,} results", field="rolls")
    for number, roll in enumerate(rolls, start=1):
        if roll is not None and not (type(roll) is int and 1 <= roll <= MAX_ROLL):
            raise InputError(f"no die shows {quote_value(roll)}", field=f"rolls[{number}]")
    dice.script[:] = filler
    set_fields(dice, is_scripted=1, roll_count=0, script=[roll or FROM_GENERATOR for roll in rolls])


def check_rolls(rolls: Rolls, sides: Sequence[int]) -> None:
    """Raise `InputError` unless each of `rolls` is possible on the die with the same index."""
    for number, (roll, die) in enumerate(zip(rolls, sides, strict=False), start=1):
        if roll and roll > die:
            raise InputError(f"a d{die} shows 1 to {die}, not {roll}", field=f"rolls[{number}]")
    if len(rolls) > len(sides):
        raise InputError(
            f"has {len(rolls)} results, but the order rolls {len(sides)}", field="rolls"
        )


def list_script_sides(dice: RandomState) -> list[int]:
    """Return the number of sides of each die that has been rolled since `load_script`."""
    sides: Array = dice.script_sides[: dice.roll_count]
    return list(sides.tolist())


def _find_difference(one: Sequence[object], other: Sequence[object]) -> int | None:
    return next((n for n, pair in enumerate(zip_longest(one, other)) if pair[0] != pair[1]), None)


def describe_roll(sides: int, low: Trial, high: Trial) -> RollRequest:
    """Return the request for the die whose lowest and highest results gave `low` and `high`."""
    difference = _find_difference(low.events, high.events)
    index = len(low.events) if difference is None else difference
    event, other = (next(iter(trial.events[index:]), None) for trial in (low, high))

    def build_request(purpose: RollPurpose, **fields: object) -> RollRequest:
        fields |= {"sides": sides, "purpose": purpose, "events": low.events[:index]}
        return RollRequest.model_validate(fields)

    is_own_roll = getattr(event, "roll", None) != getattr(other, "roll", None)
    match event:
        case Moved(forced=True):
            return build_request("navigation", ship=event.ship)
        case Fired() | Struck():
            attack = {"target": event.target, "subject": event.weapon, "chance": event.chance}
            return build_request("hit", ship=event.ship, **attack)
        case Damaged(roll=None):
            return build_request("warhead", ship=event.ship)
        case Damaged():
            return build_request("damage-table" if is_own_roll else "damage", ship=event.ship)
        case Strained():
            return build_request("stress", ship=event.ship, chance=event.chance)
        case Repaired() if is_own_roll:
            return build_request("repair", ship=event.ship, subject=event.what, chance=event.chance)
        case Repaired():
            return build_request("repaired-hull", ship=event.ship)
    if (ship := _find_difference(low.extra_turn_chances, high.extra_turn_chances)) is not None:
        return build_request("extra-turn", ship=ship, chance=low.extra_turn_chances[ship])
    if (ship := _find_difference(low.forced_turns, high.forced_turns)) is not None:
        return build_request("navigation", ship=ship)
    # The result changes nothing, as when a repair can restore only one hull point.
    return RollRequest(sides=sides, purpose="other", events=[])
