"""The translation of a printed ship into the options and requirements of a matching design."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, TypeVar

from sfopt.common.amounts import format_amount
from sfopt.common.messages import Option
from sfopt.core.model_spec import SpecT
from sfopt.core.quantities import CountKey, Quantity
from sfopt.core.request import Request
from sfopt.core.requirements import Requirement, build_cap, build_floor
from sfopt.core.rulebook import Rulebook
from sfopt.games.knight_hawks.catalog.equipment import (
    CARGO,
    format_warheads,
)
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.combatant import Combatant, format_craft_name
from sfopt.games.knight_hawks.count_keys import (
    ENGINES,
    HARDWARE_KIND,
    get_carried_craft_key,
    get_engine_size_key,
    get_extra_engines_key,
    get_gear_key,
    get_grade_key,
    get_hardware_key,
    get_modification_key,
    get_mounts_key,
    get_units_key,
    get_warhead_key,
    get_warhead_set_key,
)
from sfopt.games.knight_hawks.outfit import is_gear_available

RulebookT = TypeVar("RulebookT", bound=Rulebook[Any])


class Notation(NamedTuple):
    """A quantity's stat-block notation: a `template` with {} for the amount, and a text for 0."""

    template: str
    absent_text: str


def build_printed_floor(quantity: Quantity, amount: int, notation: Notation) -> Requirement:
    """Return a floor of `amount` on `quantity` that a stat block states in `notation`."""
    return build_floor(quantity, amount, Option("printed", key=notation))


def format_printed_floor(requirement: Requirement) -> str:
    """Return `requirement`, from `build_printed_floor`, in stat-block notation."""
    return _get_notation(requirement).template.replace("{}", format_amount(requirement.amount or 0))


def format_absent_floor(requirement: Requirement) -> str:
    """Return the text for an amount of 0 of `requirement`, from `build_printed_floor`."""
    return _get_notation(requirement).absent_text


def _get_notation(requirement: Requirement) -> Notation:
    assert requirement.option and isinstance(requirement.option.key, Notation)
    return requirement.option.key


def drop_mini_requirements(spec: SpecT) -> SpecT:
    """Return `spec` without the miniaturization requirements that a stat block added to it."""
    mini_requirements = [
        requirement
        for requirement in spec.requirements
        if isinstance(requirement.quantity, CountKey) and requirement.quantity.kind == HARDWARE_KIND
    ]
    return spec.drop_requirements(*mini_requirements)


@dataclass
class StatBlockMatcher(Generic[RulebookT]):
    """Translates a printed ship into the options and requirements of `rulebook`."""

    rulebook: RulebookT
    catalog: Catalog

    @property
    def _has_engines(self) -> bool:
        return "engine" in self.rulebook.options.choices

    def build_request(self, ship: Combatant, request: Request) -> Request:
        """Return `request` with the options that `ship` implies, and the defaults of an audit."""
        options = self.rulebook.options
        printed = {"engine": ship.engine_type, "hull_type": ship.hull_type, "stealth": ship.stealth}
        choices = options.choices
        supported = {
            field: value for field, value in printed.items() if value in (choices.get(field) or ())
        }
        return options.complete_request(request.replace(**supported))

    def build_requirements(
        self, ship: Combatant, stated_figures: Iterable[str], request: Request
    ) -> list[Requirement]:
        """Return the requirements for matching `ship`, most important first.

        ADF and MR are required only if they are in `stated_figures`.
        """
        requirements = [
            build_figure_floor(figure, amount, figure.upper())
            for figure, amount in (("adf", ship.adf), ("mr", ship.mr))
            if figure in stated_figures
        ]
        requirements += self.list_hp_requirements(ship)
        if self._has_engines:
            requirements += _iter_engine_requirements(ship)
        if ship.cargo and CARGO in self.rulebook.metrics:
            requirements.append(build_figure_floor(CARGO, ship.cargo, "Cargo"))
        if ship.stealth:
            key = get_modification_key(ship.stealth)
            requirements.append(_build_count_floor(key, 1, f"{ship.stealth} stealth"))
        requirements += [
            _build_multiplier_floor(get_carried_craft_key(hull), count, format_craft_name(hull))
            for hull, count in ship.hangar.items()
        ]
        requirements += [
            _build_multiplier_floor(get_gear_key(gear), count, gear.name)
            for gear, count in ship.outfit.items()
            if is_gear_available(gear, self.rulebook.name)
        ]
        requirements += _iter_equipment_requirements(ship)
        requirements += _iter_upgrade_requirements(ship)
        requirements += _iter_mini_requirements(ship, request.mini or 0)
        return requirements

    def list_hp_requirements(self, ship: Combatant) -> list[Requirement]:
        """Return the floors that match the hull points and armor of `ship`."""
        return [build_figure_floor("hp", ship.hp + ship.armor, "HP")]

    def list_hull_types(self) -> Sequence[object]:
        """Return the printed hull types that these rules support."""
        return self.rulebook.options.choices.get("hull_type") or ()

    def list_mini_levels(self) -> range:
        """Return the miniaturization levels to try, or none if the rules have none."""
        return range(0)

    def compute_base_dcr(self, hull: int, request: Request) -> int:
        """Return the DCR of size `hull` under the options in `request`."""
        return self.catalog.compute_base_dcr(hull)

    def describe_unsupported(self, ship: Combatant) -> list[str]:
        """Return a sentence for each feature of `ship` that these rules cannot match."""
        system = self.rulebook.name
        features = []
        if ship.drive and not self._has_engines:
            features.append("engines")
        if ship.cargo and CARGO not in self.rulebook.metrics:
            features.append("cargo")
        features += [
            f"the {gear.name}" for gear in ship.outfit if not is_gear_available(gear, system)
        ]
        if ship.hull_type and ship.hull_type not in self.list_hull_types():
            features.append(f"{ship.hull_type} hulls")
        sentences = [
            f"The {system} rules say nothing of {feature}, so that plays no part."
            for feature in dict.fromkeys(features)
        ]
        if self._has_engines and any(group.size and not group.type for group in ship.drive):
            sentences.append("It names no type of engine, so their size plays no part.")
        return sentences

    def list_caveats(
        self, ship: Combatant, is_buildable_under: Callable[[RulebookT], bool]
    ) -> list[str]:
        """Return a sentence for each permissive ruling without which `ship` is not buildable."""
        return []


def build_figure_floor(quantity: Quantity, amount: int, label: str) -> Requirement:
    """Return a printed floor on `quantity` whose notation is `label` first, as in "HP 40"."""
    return build_printed_floor(quantity, amount, Notation(label + " {}", f"no {label}"))


def _build_multiplier_floor(quantity: Quantity, amount: int, label: str) -> Requirement:
    """Return a printed floor with the notation "LB (x2)"."""
    return build_printed_floor(quantity, amount, Notation(label + " (x{})", f"no {label}"))


def _build_count_floor(quantity: Quantity, amount: int, label: str) -> Requirement:
    """Return a printed floor with the notation "2 engines"."""
    return build_printed_floor(quantity, amount, Notation("{} " + label, f"no {label}"))


def _iter_engine_requirements(ship: Combatant) -> Iterator[Requirement]:
    """Yield the exact engine count, then floors on each size and on each secondary type."""
    if ship.engine_count is not None:
        floor = _build_count_floor(ENGINES, ship.engine_count, "engines")
        yield floor
        yield replace(floor, is_floor=False)
    counts_by_size = Counter[tuple[str, str]]()
    secondary_counts = Counter[str]()
    for group in ship.drive:
        if not group.type:
            continue
        count = 1 if group.number is None else group.number
        if group.size:
            counts_by_size[group.type, group.size] += count
        if group.type != ship.engine_type:
            secondary_counts[group.type] += count
    for (engine, size), count in counts_by_size.items():
        if count:
            absent_text = f"{engine} engines of another size"
            notation = Notation(f"{{}} {engine} {size} engines", absent_text)
            yield build_printed_floor(get_engine_size_key(engine, size), count, notation)
    for engine, count in secondary_counts.items():
        if count:
            yield _build_count_floor(get_extra_engines_key(engine), count, f"{engine} engines")


def _iter_equipment_requirements(ship: Combatant) -> Iterator[Requirement]:
    """Yield the exact mount count of each weapon and defense, and a floor on its rounds."""
    for item in ship.equipment:
        mount_count = ship.count_mounts(item)
        round_count = ship.count_rounds(item)
        yield build_cap(get_mounts_key(item), mount_count)
        if round_count:
            yield _build_multiplier_floor(get_units_key(item), round_count, item.code)
        if mount_count > 1 or not round_count:
            build_mount_floor = _build_count_floor if item.is_launcher else _build_multiplier_floor
            yield build_mount_floor(get_mounts_key(item), mount_count, item.code)


def _iter_upgrade_requirements(ship: Combatant) -> Iterator[Requirement]:
    """Yield floors on the graded mounts and on the rounds with warheads."""
    labels: dict[CountKey, str] = {}
    for mount in ship.mounts:
        if mount.grade:
            key = get_grade_key(mount.item, mount.grade)
            labels[key] = f"{mount.item.code} grade {mount.grade}"
    for load in ship.loads:
        if load.warheads:
            key = get_warhead_set_key(load.item, load.warheads)
            labels[key] = f"{load.item.code} {format_warheads(load.warheads)}"
    # The formulation offers an outlawed warhead only if a requirement names it.
    for load in ship.loads:
        for warhead in load.warheads:
            if warhead.outlawed:
                labels[get_warhead_key(warhead)] = warhead.code
    counts = ship.compute_counts()
    for key, label in labels.items():
        yield _build_count_floor(key, counts[key], label)


def _iter_mini_requirements(ship: Combatant, max_mini: int) -> Iterator[Requirement]:
    """Yield floors on the mounts at each miniaturization level, which repair penalties show.

    If any level exceeds `max_mini`, yield none: any build with the same equipment then matches.
    """
    if any(mount.mini > max_mini for mount in ship.mounts):
        return
    for item, mini in dict.fromkeys((mount.item, mount.mini) for mount in ship.mounts):
        if mini:
            mounts = [mount for mount in ship.mounts if mount.item == item and mount.mini == mini]
            count = sum(mount.count for mount in mounts)
            label = f"{item.code} at level {mini}"
            yield _build_count_floor(get_hardware_key(item, mini), count, label)
