"""Persistent damage: its validation, the mounts and rounds it removes, and its repair jobs."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, TypeVar

from sfopt.common.errors import InputError, annotate_field
from sfopt.core.design import Part
from sfopt.core.quantities import CountKey
from sfopt.games.knight_hawks.catalog.equipment import Equipment, Weapon, format_warheads
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.combatant import UNDAMAGED, Combatant, Damage, Load, Mount
from sfopt.games.knight_hawks.prices import CreditPrices
from sfopt.games.knight_hawks.scores.shots import Shot

GroupT = TypeVar("GroupT", Mount, Load)

DAMAGE_FIGURE_LABELS = {"hp": "hull points", "armor": "armor", "adf": "ADF", "mr": "MR"}
KNOCKED_OUT_FIELD = "knocked_out"
SPENT_FIELD = "spent"


def with_damage(ship: Combatant, damage: Damage, catalog: Catalog) -> Combatant:
    """Return `ship` with a normalized copy of `damage`.

    Raises `InputError` if a figure or count in `damage` exceeds that of the undamaged ship.
    """
    if damage is UNDAMAGED or damage == UNDAMAGED:
        return ship
    reduced_figures: dict[str, int] = {}
    for figure, label in DAMAGE_FIGURE_LABELS.items():
        remaining = getattr(damage, figure)
        undamaged = getattr(ship, figure)
        if remaining is None or remaining == undamaged:
            continue
        if remaining > max(0, undamaged):
            raise InputError(
                f"{remaining} exceeds the undamaged ship's {label} of {undamaged}",
                field=f"damage.{figure}",
            )
        reduced_figures[figure] = remaining
    with annotate_field("damage.knocked-out"):
        knocked_out = _normalize_losses(damage.knocked_out, catalog, ship.count_mounts, "mounts")
    with annotate_field("damage.spent"):
        spent = _normalize_losses(damage.spent, catalog, ship.count_rounds, "rounds")
    normalized = UNDAMAGED.replace(**reduced_figures, knocked_out=knocked_out, spent=spent)
    return replace(ship, damage=normalized)


def _normalize_losses(
    losses: Mapping[str, int], catalog: Catalog, count_aboard: Callable[[Equipment], int], unit: str
) -> dict[str, int]:
    """Return the nonzero `losses` by equipment code. None may exceed `count_aboard`."""
    losses_by_code: dict[str, int] = {}
    for name, count in losses.items():
        item = catalog.find_equipment(name)
        total = losses_by_code.get(item.code, 0) + count
        if total > count_aboard(item):
            raise InputError(
                f"counts {total} {item.code} {unit}, but the ship has {count_aboard(item)}"
            )
        losses_by_code[item.code] = total
    return {code: count for code, count in losses_by_code.items() if count}


def map_damage_to_refit(before: Combatant, after: Combatant) -> Damage:
    """Return the losses of `before` as damage to the refitted `after`, clamped to what it has."""
    remaining_figures: dict[str, int] = {}
    for figure in DAMAGE_FIGURE_LABELS:
        if loss := _compute_loss(before, figure):
            minimum = 1 if figure == "hp" else 0
            remaining_figures[figure] = max(minimum, getattr(after, figure) - loss)
    items = {item.code: item for item in after.equipment}

    def clamp_losses(
        losses: Mapping[str, int], count_aboard: Callable[[Equipment], int]
    ) -> dict[str, int]:
        return {
            code: min(count, count_aboard(items[code]))
            for code, count in losses.items()
            if code in items
        }

    return UNDAMAGED.replace(
        **remaining_figures,
        knocked_out=clamp_losses(before.damage.knocked_out, after.count_mounts),
        spent=clamp_losses(before.damage.spent, after.count_rounds),
    )


def _compute_loss(ship: Combatant, figure: str) -> int:
    return int(getattr(ship, figure)) - ship.get_remaining(figure)


def list_lost_mounts(ship: Combatant, item: Equipment) -> list[Mount]:
    """Return the knocked-out mounts of `item`, one per entry. The lowest grade is lost first."""
    mounts = [mount for mount in ship.mounts if mount.item.code == item.code]
    mounts.sort(key=lambda mount: (mount.grade, mount.mini))
    lost_count = ship.damage.knocked_out.get(item.code, 0)
    return _split_into_units(mounts)[:lost_count]


def list_loads_in_firing_order(ship: Combatant, item: Equipment, catalog: Catalog) -> list[Load]:
    """Return the loads of the launcher `item`, highest expected damage first."""
    loads = [load for load in ship.loads if load.item.code == item.code]
    if len(loads) < 2 or not isinstance(item, Weapon):
        return loads
    return sorted(
        loads,
        key=lambda load: -Shot(item, warheads=load.warheads).compute_expected_damage(catalog, ()),
    )


def list_spent_rounds(ship: Combatant, item: Equipment, catalog: Catalog) -> list[Load]:
    """Return the spent rounds of the launcher `item`, one per entry, in firing order."""
    spent_count = ship.damage.spent.get(item.code, 0)
    return _split_into_units(list_loads_in_firing_order(ship, item, catalog))[:spent_count]


def subtract_damage(ship: Combatant, catalog: Catalog) -> Combatant:
    """Return an undamaged combatant with only the figures, mounts and rounds left on `ship`."""
    if ship.damage == UNDAMAGED:
        return ship
    lost_mounts = [mount for item in ship.equipment for mount in list_lost_mounts(ship, item)]
    spent = [load for item in ship.equipment for load in list_spent_rounds(ship, item, catalog)]
    mounts = _subtract_units(ship.mounts, lost_mounts)
    loads = _subtract_units(ship.loads, spent)
    working_items = {mount.item for mount in mounts}
    figures: dict[str, Any] = {name: ship.get_remaining(name) for name in DAMAGE_FIGURE_LABELS}
    return replace(
        ship,
        **figures,
        hull=catalog.infer_hull_size(ship.hull, ship.hp),
        mounts=mounts,
        loads=tuple(load for load in loads if load.item in working_items),
        damage=UNDAMAGED,
    )


def _subtract_units(groups: Iterable[GroupT], lost_units: Iterable[GroupT]) -> tuple[GroupT, ...]:
    remaining = Counter(_split_into_units(groups)) - Counter(lost_units)
    return tuple(replace(unit, count=count) for unit, count in remaining.items())


def _split_into_units(groups: Iterable[GroupT]) -> list[GroupT]:
    units: list[GroupT] = []
    for group in groups:
        units += [replace(group, count=1)] * group.count
    return units


@dataclass(frozen=True, eq=False)
class RepairJob:
    """The ordered `steps` that repair one `field` of a `Damage`, or one equipment `code` in it."""

    field: str
    steps: tuple[Part, ...]
    code: str = ""


def list_repair_jobs(ship: Combatant, prices: CreditPrices) -> list[RepairJob]:
    """Return the jobs that fully repair `ship`. Within a job, the last loss is repaired first."""
    jobs = [*_iter_figure_jobs(ship, prices), *_iter_equipment_jobs(ship, prices)]
    return [job for job in jobs if job.steps]


def _iter_figure_jobs(ship: Combatant, prices: CreditPrices) -> Iterator[RepairJob]:
    engines = prices.catalog.engines
    percentages = prices.catalog.repair
    engine_type = ship.engine_type if ship.engine_type in engines else next(iter(engines))
    engine = prices.build_engine_part(engine_type, prices.hull_row.engine_size)
    step_by_figure = {
        "hp": _build_repair_part(prices.build_hull_part(""), percentages.hull_point, "hull point"),
        "armor": prices.build_armor_part(),
        "adf": _build_repair_part(engine, percentages.handling, "point of ADF"),
        "mr": _build_repair_part(engine, percentages.handling, "point of MR"),
    }
    for figure, step in step_by_figure.items():
        yield RepairJob(figure, (step,) * _compute_loss(ship, figure))


def _iter_equipment_jobs(ship: Combatant, prices: CreditPrices) -> Iterator[RepairJob]:
    percent = prices.catalog.repair.part
    for item in ship.equipment:
        lost_mounts = reversed(list_lost_mounts(ship, item))
        hardware = [prices.build_hardware_part(item, mount.mini) for mount in lost_mounts]
        repairs = [_build_repair_part(part, percent, f"{part.name}, mended") for part in hardware]
        yield RepairJob(KNOCKED_OUT_FIELD, tuple(repairs), item.code)
        spent_rounds = reversed(list_spent_rounds(ship, item, prices.catalog))
        reloads = [_build_reload_part(load, prices) for load in spent_rounds]
        yield RepairJob(SPENT_FIELD, tuple(reloads), item.code)


def _build_repair_part(part: Part, percent: Fraction, name: str) -> Part:
    price = math.ceil(part.price * percent / 100)
    return Part(CountKey("repair", name), name, price, is_price_estimated=True)


def _build_reload_part(load: Load, prices: CreditPrices) -> Part:
    round_part = prices.build_round_part(load.item)
    codes = format_warheads(load.warheads)
    price = round_part.price + sum(part.price for part in prices.list_warhead_parts(load.warheads))
    return replace(round_part, id=round_part.id._replace(variant=codes), price=price, detail=codes)


def compute_remaining_damage(ship: Combatant, step_counts: Mapping[RepairJob, int]) -> Damage:
    """Return the damage left on `ship` after the first `step_counts[job]` steps of each job."""
    figures: dict[str, int] = {}
    losses: dict[str, dict[str, int]] = {KNOCKED_OUT_FIELD: {}, SPENT_FIELD: {}}
    for job, step_count in step_counts.items():
        remaining_count = len(job.steps) - step_count
        if remaining_count <= 0:
            continue
        if job.code:
            losses[job.field][job.code] = remaining_count
        else:
            figures[job.field] = getattr(ship, job.field) - remaining_count
    return UNDAMAGED.replace(**figures, **losses)
