"""The writer of stat blocks in the game's notation."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import combinations

from sfopt.common.names import normalize_name
from sfopt.games.knight_hawks.catalog.equipment import Equipment, Gear, format_warheads
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.combatant import FIGHTER_HULL, Combatant, format_craft_name
from sfopt.games.knight_hawks.statblocks.words import FIGHTER_NAMES, RESERVED

MAX_LINE_WIDTH = 78
# One to four capitalized words or fleet prefixes.
PLAIN_NAME_PATTERN = r"(?:(?:[A-Z][a-z']{3,20}|UPFS|SAV)(?: |$)){1,4}"
QUOTATION_MARK = re.compile('["“”]')

# For each item, the number of mounts or rounds with each grade, miniaturization or warhead set.
ModifierCounts = Mapping[Equipment, Mapping[str, int]]


def format_stat_block(
    ship: Combatant,
    catalog: Catalog,
    *,
    stated_figures: Container[str] | None = None,
    inline_modifiers: bool = False,
) -> str:
    """Return `ship` in the game's notation, which the reader parses back to the same ship.

    With `stated_figures`, only those figures are written. With `inline_modifiers`, each modifier
    follows its weapon, instead of being listed on a separate line.
    """
    modifiers = _count_modifiers(ship, catalog)
    lines = [_format_title(ship.name, catalog)] if ship.name else []
    lines.append(format_stat_line(ship, stated_figures))
    for label, items in (("Weapons", ship.weapons), ("Defenses", ship.defenses)):
        if inline_modifiers and any(item in modifiers for item in items):
            lines.append(_format_annotated_field(label, ship, items, modifiers))
        else:
            lines.append(_format_field(label, format_equipment_entries(ship, items)))
    if ship.hangar:
        craft = [_format_craft_entry(hull, count) for hull, count in ship.hangar.items()]
        lines.append(_format_field("Hangar", craft))
    if modifiers and not inline_modifiers:
        modifier_entries = [
            f"{count} {item.code} {modifier}"
            for item, counts in modifiers.items()
            for modifier, count in counts.items()
        ]
        lines.append(_format_field("Modifiers", modifier_entries, separator=";"))
    if frame_line := format_frame_line(ship):
        lines.append(frame_line)
    optional_fields = {
        "Outfit": [format_gear_entry(gear, count) for gear, count in ship.outfit.items()],
        "Knocked out": [
            _format_with_count(code, count) for code, count in ship.damage.knocked_out.items()
        ],
        "Rounds spent": [f"{code} (x{count})" for code, count in ship.damage.spent.items()],
    }
    lines += [
        _format_field(label, entries) for label, entries in optional_fields.items() if entries
    ]
    return "\n".join(lines)


def format_gear_entry(gear: Gear, count: int) -> str:
    """Return the name of `gear` with `count`, which for a program is its level."""
    return f"{gear.name} (level {count})" if gear.levels else _format_with_count(gear.name, count)


def format_miniaturization(level: int, catalog: Catalog) -> str:
    """Return a miniaturization `level` with its repair penalty, such as "mini 2 (repair -20%)"."""
    return f"mini {level} (repair -{level * catalog.combat.repair_penalty}%)"


def format_name_field(names: Sequence[str], unsafe: re.Pattern[str]) -> str:
    """Return the field that gives the next stat block to one ship for each of `names`.

    Matches of `unsafe`, and any character that would not read back, become Unicode escapes.
    """
    escaped = [escape_text(name, re.compile(rf"\\|{unsafe.pattern}")) for name in names]
    if len(names) == 1 and escaped[0] == names[0]:
        return f'Name: "{names[0]}"'
    quoted = [f'"{escape_text(name, QUOTATION_MARK)}"' for name in escaped]
    return _format_field("Names", quoted) if names[1:] else f"Name (escaped): {quoted[0]}"


def escape_text(text: str, unsafe: re.Pattern[str]) -> str:
    """Return `text` with a Unicode escape for each unprintable character or match of `unsafe`."""

    def escape_character(character: str) -> str:
        code = ord(character)
        return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"

    text = unsafe.sub(lambda match: "".join(map(escape_character, match[0])), text)
    return "".join(c if c.isprintable() else escape_character(c) for c in text)


def format_frame_line(ship: Combatant) -> str:
    """Return the engines, hull type, cargo and stealth of `ship`, omitting any unknown."""
    groups = (
        " ".join(str(word) for word in group if word not in (None, "")) for group in ship.drive
    )
    fields = {
        "Engines": ", ".join(groups),
        "Hull type": ship.hull_type,
        "Cargo": "" if ship.cargo is None else str(max(0, ship.cargo)),
        "Stealth": ship.stealth,
    }
    return "; ".join(f"{label}: {value}" for label, value in fields.items() if value)


def format_stat_line(ship: Combatant, stated_figures: Container[str] | None = None) -> str:
    """Return the figures of `ship`, or only `stated_figures`. A damaged one is remaining/full."""
    figures = [
        ("hull", "HS", ship.hull),
        ("hp", "HP", _format_figure(ship, "hp")),
        ("armor", "Armor", _format_figure(ship, "armor") if ship.armor else None),
        ("adf", "ADF", _format_figure(ship, "adf")),
        ("mr", "MR", _format_figure(ship, "mr")),
        ("dcr", "DCR", ship.dcr),
    ]
    return " ".join(
        f"{label} {value}"
        for name, label, value in figures
        if value is not None and (stated_figures is None or name in stated_figures)
    )


def format_equipment_entries(ship: Combatant, items: Iterable[Equipment]) -> list[str]:
    """Return an entry for each of `items` on `ship`, such as "LB (x3)" or "8 AR (x32)".

    The number after a code counts a beam's mounts, or a launcher's rounds.
    """
    entries = []
    for item in items:
        mount_count = ship.count_mounts(item)
        if item.is_launcher:
            prefix = f"{mount_count} " if mount_count > 1 else ""
            entries.append(f"{prefix}{item.code} (x{ship.count_rounds(item)})")
        else:
            entries.append(_format_with_count(item.code, mount_count))
    return entries


def describe_ship_features(ship: Combatant) -> dict[str, str]:
    """Return the stat block of `ship` as a table column, by row label."""
    figures = {"HS": ship.hull, "HP": ship.hp, "armor": ship.armor, "ADF": ship.adf, "MR": ship.mr}
    column = {name: str(figure or "") for name, figure in (figures | {"DCR": ship.dcr}).items()}
    for item in [*ship.weapons, *ship.defenses]:
        rounds = f" (x{ship.count_rounds(item)})" if item.is_launcher else ""
        column[item.code] = f"{ship.count_mounts(item)}{rounds}"
    column |= {gear.name: str(count) for gear, count in ship.outfit.items()}
    return column | {format_craft_name(hull): str(count) for hull, count in ship.hangar.items()}


def _format_title(name: str, catalog: Catalog) -> str:
    """Return `name`, labeled and quoted if it could be read as figures, items or markup."""
    part_words = {
        word for part in catalog.equipment_by_name for word in normalize_name(part).split("-")
    }
    words = [word.removesuffix("'s") for word in normalize_name(name).split("-")]
    is_ambiguous = not RESERVED.isdisjoint(words) or words[-1] in part_words
    if re.fullmatch(PLAIN_NAME_PATTERN, name) and not (is_ambiguous or _has_part(words, catalog)):
        return name
    return f'Name: "{name}"'


def _has_part(words: Sequence[str], catalog: Catalog) -> bool:
    """Return whether a run of `words` names a part, as in "Seeker Plus", so could be a list."""
    names = [*catalog.equipment_by_name, *(f"{item.code}s" for item in catalog.equipment)]
    parts = {normalize_name(name).replace("-", "") for name in names}
    runs = ("".join(words[start:end]) for start, end in combinations(range(len(words) + 1), 2))
    return not parts.isdisjoint(runs) or (len(words) > 1 and any(w in FIGHTER_NAMES for w in words))


def _format_figure(ship: Combatant, name: str) -> str:
    full_value = getattr(ship, name)
    remaining = ship.get_remaining(name)
    return str(full_value) if remaining == full_value else f"{remaining}/{full_value}"


def _format_craft_entry(hull: int, count: int) -> str:
    return _format_with_count("Fighter" if hull == FIGHTER_HULL else format_craft_name(hull), count)


def _format_with_count(name: str, count: int) -> str:
    return name if count == 1 else f"{name} (x{count})"


def _count_modifiers(ship: Combatant, catalog: Catalog) -> ModifierCounts:
    counts: dict[Equipment, Counter[str]] = defaultdict(Counter)
    for mount in ship.mounts:
        labels = []
        if mount.grade:
            labels.append(f"grade {mount.grade} (+{mount.grade * catalog.programs.grade_bonus}%)")
        if mount.mini:
            labels.append(format_miniaturization(mount.mini, catalog))
        if labels:
            counts[mount.item][" ".join(labels)] += mount.count
    for load in ship.loads:
        if load.warheads:
            counts[load.item][format_warheads(load.warheads)] += load.count
    return dict(counts)


def _format_annotated_field(
    label: str, ship: Combatant, items: Sequence[Equipment], modifiers: ModifierCounts
) -> str:
    """Return `items` under `label`, one to a line, each with its `modifiers` in brackets."""
    entries, prefix = [], f"{label}: "
    for item, entry in zip(items, format_equipment_entries(ship, items), strict=True):
        notes = [f"{count} {modifier}" for modifier, count in modifiers.get(item, {}).items()]
        indent = " " * len(f"{prefix}{entry} ")
        is_too_wide = len(f"{indent}[{'; '.join(notes)}],") > MAX_LINE_WIDTH
        separator = f"]\n{indent}[" if is_too_wide else "; "
        entries.append(f"{entry} [{separator.join(notes)}]" if notes else entry)
    return prefix + f",\n{' ' * len(prefix)}".join(entries)


def _format_field(label: str, entries: Sequence[str], separator: str = ",") -> str:
    """Return `entries` under `label`, wrapped between entries and never inside one."""
    lines = [f"{label}:"]
    for index, entry in enumerate(entries or ["none"], start=1):
        text = entry + separator if index < len(entries) else entry
        if index > 1 and len(lines[-1]) + 1 + len(text) > MAX_LINE_WIDTH:
            lines.append(" ")
        lines[-1] += f" {text}"
    return "\n".join(lines)
