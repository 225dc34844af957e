"""The count keys that identify each countable quantity of a Knight Hawks ship."""

from collections.abc import Iterable

from sfopt.core.quantities import CountKey
from sfopt.games.knight_hawks.catalog.equipment import Equipment, Gear, Warhead, format_warheads

ENGINES = "engines"
HP_WITH_ARMOR = "hp with armor"

MOUNTS_KIND = "mounts"
ROUNDS_KIND = "rounds"
HARDWARE_KIND = "hardware"
WARHEAD_SET_KIND = "tipped"
# Counts the rounds that carry at least one warhead.
ANY_WARHEAD_KEY = CountKey("warheads", "any")


def get_mounts_key(item: Equipment) -> CountKey:
    """Return the key that counts the mounts of `item`."""
    return CountKey(MOUNTS_KIND, item.code)


def get_units_key(item: Equipment) -> CountKey:
    """Return the key that a stat block counts for `item`: rounds for a launcher, else mounts."""
    return CountKey(ROUNDS_KIND, item.code) if item.is_launcher else get_mounts_key(item)


def get_hardware_key(item: Equipment, mini: int) -> CountKey:
    """Return the key that counts the mounts of `item` at miniaturization level `mini`."""
    return CountKey(HARDWARE_KIND, item.code, str(mini))


def get_grade_key(item: Equipment, grade: int) -> CountKey:
    """Return the key that counts the mounts of the beam weapon `item` at program `grade`."""
    return CountKey("graded", item.code, str(grade))


def get_warhead_set_key(item: Equipment, warheads: Iterable[Warhead]) -> CountKey:
    """Return the key that counts the rounds of `item` that carry exactly `warheads`."""
    return CountKey(WARHEAD_SET_KIND, item.code, format_warheads(warheads))


def get_warhead_key(warhead: Warhead) -> CountKey:
    """Return the key that counts the rounds of any weapon that carry `warhead`."""
    return CountKey("warhead", warhead.code)


def get_carried_craft_key(hull: int) -> CountKey:
    """Return the key that counts the hangar's capacity for craft of size `hull`."""
    return CountKey("craft", str(hull))


def get_gear_key(gear: Gear) -> CountKey:
    """Return the key for the number of `gear` aboard, or for its level if it is a program."""
    return CountKey("gear", gear.code)


def get_engine_type_key(engine: str) -> CountKey:
    """Return the key whose count is 1 if the primary engine type is `engine`, and otherwise 0."""
    return CountKey("drive", engine)


def get_engine_size_key(engine: str, size: str) -> CountKey:
    """Return the key that counts the engines of type `engine` and of `size`."""
    return CountKey("engine", engine, size)


def get_extra_engines_key(engine: str) -> CountKey:
    """Return the key that counts engines of type `engine` on a ship of another primary type."""
    return CountKey("extra-engines", engine)


def get_modification_key(kind: str) -> CountKey:
    """Return the bill key of the hull modification `kind`, such as "armor"."""
    return CountKey("modification", kind)


def list_round_keys(item: Equipment, warheads: tuple[Warhead, ...]) -> list[CountKey]:
    """Return every key that one round of `item` with `warheads` increments."""
    if not warheads:
        return [get_units_key(item)]
    return [
        get_units_key(item),
        get_warhead_set_key(item, warheads),
        ANY_WARHEAD_KEY,
        *map(get_warhead_key, warheads),
    ]
