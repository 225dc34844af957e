"""The content of the record sheet of one starship or small craft."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from sfopt.common.amounts import format_marked_amount
from sfopt.core.presentation import Table
from sfopt.crew.roster import Crew
from sfopt.games.knight_hawks.catalog.equipment import Equipment, format_warheads
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.combatant import Combatant, format_craft_name
from sfopt.games.knight_hawks.damage import list_lost_mounts, list_spent_rounds
from sfopt.games.knight_hawks.scores.shots import Shot
from sfopt.games.knight_hawks.statblocks.writer import (
    format_frame_line,
    format_gear_entry,
    format_miniaturization,
    format_stat_block,
)
from sfopt.games.ships import DesignedShip, KnightHawksShip, SmallCraft
from sfopt.output.crew_tables import (
    ToHitRow,
    build_roster_table,
    build_to_hit_row,
    format_crew_count,
    list_crew_remarks,
    list_defense_labels,
    list_effect_rows,
    list_shots,
)

MAX_BOX_COUNT = 200
BOXES_PER_GROUP = 5
STEALTH_DESCRIPTIONS = {
    "radar": "Radar cannot see it, but energy sensors can.",
    "energy": "Neither radar nor energy sensors can see it.",
}
CRAFT_TRACK_LABELS = {"armor": "Armor", "hp": "Hull", "cef": "CEF"}
CRAFT_RANGE_STEP = 3


class Checkbox(NamedTuple):
    """One box of a track. `is_past_half` is true only for the first box beyond half the hull."""

    is_past_half: bool
    is_ticked: bool


class Track(NamedTuple):
    """A row of checkboxes. On a long track each box counts several units, to fit the page."""

    label: str
    amount: int
    remark: str = ""
    # The damage beyond which a ship may break up.
    breakup_threshold: int = 0
    # The part of `amount` that is already lost or spent.
    lost_amount: int = 0

    @property
    def units_per_box(self) -> int:
        """The number of points or rounds per box: 1, or on a long track 5 or 50."""
        if self.amount <= MAX_BOX_COUNT:
            return 1
        return 5 if self.amount <= 5 * MAX_BOX_COUNT else 50

    @property
    def box_groups(self) -> list[list[Checkbox]]:
        """The boxes, in groups of `BOXES_PER_GROUP`."""
        units_per_box = self.units_per_box
        half_index = self.breakup_threshold // units_per_box if self.breakup_threshold else None
        ticked_count = self.lost_amount // units_per_box
        box_count = math.ceil(self.amount / units_per_box)
        boxes = [Checkbox(index == half_index, index < ticked_count) for index in range(box_count)]
        starts = range(0, box_count, BOXES_PER_GROUP)
        return [boxes[start : start + BOXES_PER_GROUP] for start in starts]


class WeaponRow(NamedTuple):
    """The formatted cells of one row of a record sheet's weapons table."""

    to_hit: ToHitRow
    notes: str
    icm: str


def build_record_sheet(ship: KnightHawksShip, crew: Crew | None) -> dict[str, object]:
    """Return the template variables for the record sheet of `ship`, including `crew` if given."""
    combatant = ship.combatant
    catalog = ship.rulebook.catalog
    hull_tracks = [
        _build_figure_track(combatant, "Hull", "hp")._replace(breakup_threshold=combatant.hp // 2),
        _build_figure_track(combatant, "Armor", "armor"),
    ]
    remarks = list(ship.report.remarks) if isinstance(ship, DesignedShip) else []
    if crew:
        remarks += list_crew_remarks(crew)
    return {
        "ship": combatant,
        "ship_class": ship.ship_class if ship.ship_class != ship.name else "",
        "stat_block": format_stat_block(combatant, catalog),
        "frame": format_frame_line(combatant),
        "outfit": ", ".join(format_gear_entry(*entry) for entry in combatant.outfit.items()),
        "stealth": STEALTH_DESCRIPTIONS.get(combatant.stealth, ""),
        "hull": [track for track in hull_tracks if track.amount],
        "handling": [
            _build_figure_track(combatant, "ADF", "adf"),
            _build_figure_track(combatant, "MR", "mr"),
        ],
        "defense_labels": list_defense_labels(catalog),
        "weapons": list(_iter_weapon_rows(crew.crewed_combatant if crew else combatant, catalog)),
        "systems": list(_iter_system_tracks(combatant, catalog)),
        "stores": list(_iter_store_tracks(combatant, catalog)),
        "crew": crew,
        "crew_count": format_crew_count(crew) if crew else "",
        "to_hit_per_level": catalog.crew_figures.battle.to_hit if crew else 0,
        "effects": list_effect_rows(crew.crewed_combatant, ship.rulebook, crew.stations)
        if crew
        else (),
        "roster": build_roster_table(crew) if crew else None,
        "remarks": remarks,
        "violations": ship.violations,
    }


def build_craft_sheet(craft: SmallCraft) -> dict[str, object]:
    """Return the template variables for the record sheet of `craft`."""
    report = craft.report
    lines = craft.stat_block.splitlines()
    system_counts = craft.rulebook.description.count_systems(report)
    return {
        "name": craft.name,
        "lines": lines[1:] if report.design.name else lines,
        "tracks": [
            Track(label, int(report.get_amount(metric)))
            for metric, label in CRAFT_TRACK_LABELS.items()
            if report.get_amount(metric)
        ],
        "systems": [Track(name, count) for name, count in system_counts.items()],
        "damage": _build_damage_by_range_table(craft),
        "remarks": report.remarks,
        "violations": report.violations,
    }


def _build_figure_track(ship: Combatant, label: str, figure: str) -> Track:
    """Return the track for the attribute `figure` of `ship`, with its damage ticked."""
    amount = max(0, getattr(ship, figure))
    return Track(label, amount, lost_amount=max(0, amount - ship.get_remaining(figure)))


def _iter_weapon_rows(ship: Combatant, catalog: Catalog) -> Iterator[WeaponRow]:
    for shot, count in list_shots(ship):
        weapon = shot.weapon
        to_hit = build_to_hit_row(shot, catalog)
        if count > 1 and not weapon.is_launcher:
            to_hit = to_hit._replace(name=f"{to_hit.name} x{count}")
        yield WeaponRow(to_hit, _format_shot_notes(shot), str(-weapon.icm) if weapon.icm else "")


def _format_shot_notes(shot: Shot) -> str:
    weapon = shot.weapon
    flags = {
        "FF": weapon.forward,
        "MPO": weapon.attack_only,
        "RD": weapon.kind == "beam",
        "once a turn": weapon.kind == "rocket" and not weapon.attack_only,
    }
    for warhead in shot.warheads:
        flags[f"{warhead.engine_hit}%: -1 ADF"] = warhead.engine_hit > 0
        flags[f"{warhead.fire}%: fire, DCR halved"] = warhead.fire > 0
        flags["ignores ECM"] = flags.get("ignores ECM") or warhead.beats_jamming
    return ", ".join(flag for flag, is_set in flags.items() if is_set)


def _iter_system_tracks(ship: Combatant, catalog: Catalog) -> Iterator[Track]:
    """Yield a track for each type of mount on `ship`, with a ticked box per knocked-out mount."""
    mount_counts = Counter[tuple[Equipment, int, int]]()
    for mount in ship.mounts:
        mount_counts[mount.item, mount.grade, mount.mini] += mount.count
    for (item, grade, mini), count in mount_counts.items():
        label = f"{item.code} grade {grade}" if grade else item.code
        remark = format_miniaturization(mini, catalog) if mini else ""
        lost_count = sum(
            (mount.grade, mount.mini) == (grade, mini) for mount in list_lost_mounts(ship, item)
        )
        yield Track(label, count, remark, lost_amount=lost_count)


def _iter_store_tracks(ship: Combatant, catalog: Catalog) -> Iterator[Track]:
    """Yield a track for each type of round on `ship`, and for each size of hangar bay."""
    round_counts = Counter[tuple[Equipment, str]]()
    for load in ship.loads:
        round_counts[load.item, format_warheads(load.warheads)] += load.count
    for (item, warheads), count in round_counts.items():
        spent_count = sum(
            format_warheads(load.warheads) == warheads
            for load in list_spent_rounds(ship, item, catalog)
        )
        yield Track(f"{item.code} {warheads}".strip(), count, lost_amount=spent_count)
    for hull_size, count in ship.hangar.items():
        yield Track(f"{format_craft_name(hull_size)} bays", count)


def _build_damage_by_range_table(craft: SmallCraft) -> Table:
    """Return the mean damage of `craft` in each range band where it does any."""
    scores = [name for name in craft.rulebook.scores if name in ("firepower", "anti-fighter")]
    max_range = craft.rulebook.description.get_max_range()
    metrics_by_range = {}
    for distance in range(CRAFT_RANGE_STEP, max_range + 1, CRAFT_RANGE_STEP):
        metrics = craft.with_range(distance).metrics
        if any(metrics[score] for score in scores):
            metrics_by_range[distance] = metrics
    rows = []
    for score in scores:
        is_estimated = score in craft.report.estimated
        amounts = (metrics[score] for metrics in metrics_by_range.values())
        rows.append([score, *(format_marked_amount(amount, is_estimated) for amount in amounts)])
    columns = ["Mean damage a turn", *(f"to {distance} mu" for distance in metrics_by_range)]
    return Table("", columns, rows if metrics_by_range else [])
