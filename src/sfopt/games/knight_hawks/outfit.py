"""A ship's outfit: automatic gear, provided and required resources, limits and minimum crew."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping

from sfopt.common.names import add_article, normalize_name
from sfopt.core.design import Violation, annotate_violations, check_forbidden, check_maximum
from sfopt.games.knight_hawks.catalog.equipment import (
    CARGO,
    CREW,
    ESCAPE_SEATS,
    PASSENGERS,
    PROVIDED_METRICS,
    Gear,
    Weapon,
)
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.combatant import Combatant, sum_provided
from sfopt.games.knight_hawks.limits import NOT_IN_RULES_LIMIT

OUTFIT_HULL_LIMIT = "outfit-hull"
HOLD_LIMIT = "hold"
SUPPLY_LIMIT = "supply"


class Outfit:
    """The gear in `selected_counts`, plus the automatic gear that it requires."""

    def __init__(self, catalog: Catalog, selected_counts: Mapping[Gear, int]) -> None:
        self.part_counts = dict(selected_counts)
        if selected_counts:
            for resource, suppliers in catalog.automatic_gear.items():
                self._add_automatic_gear(resource, suppliers)

    def _add_automatic_gear(self, resource: str, suppliers: list[Gear]) -> None:
        """Cover any deficit of `resource` with the smallest sufficient gear among `suppliers`.

        If none is sufficient, add as many of the largest as are required.
        """
        deficit = self.count_required(resource) - self.count_provided(resource)
        if deficit > 0:
            sufficient = (gear for gear in suppliers if gear.provides[resource] >= deficit)
            supplier = next(sufficient, suppliers[-1])
            self.part_counts[supplier] = -(-deficit // supplier.provides[resource])

    @property
    def cargo_used(self) -> int:
        """The net number of cargo units that the gear occupies."""
        return self.count_required(CARGO) - self.count_provided(CARGO)

    def count_provided(self, resource: str) -> int:
        """Return the amount of `resource` that the gear provides."""
        return sum_provided(self.part_counts, resource)

    def count_required(self, resource: str) -> int:
        """Return the amount of `resource` that the gear requires."""
        return sum(gear.needs.get(resource, 0) * count for gear, count in self.part_counts.items())

    def iter_violations(self, system: str, hull: int, hold_capacity: int) -> Iterator[Violation]:
        """Yield the violations under `system`, for size `hull` and `hold_capacity` cargo units."""
        yield from self._check_gear_limits(system, hull)
        yield from annotate_violations("outfit", self._check_supply_limits(hold_capacity))

    def _check_gear_limits(self, system: str, hull: int) -> Iterator[Violation]:
        """Check that each part is available, fits the hull, and is within its family's limit."""
        family_counts = Counter[str]()
        for gear, count in self.part_counts.items():
            family_counts[gear.family or gear.code] += count
        for gear in self.part_counts:
            is_available = gear.automatic or is_gear_available(gear, system)
            violations = check_forbidden(
                NOT_IN_RULES_LIMIT, not is_available, f"these rules have no {gear.name}"
            )
            violations += check_maximum(
                OUTFIT_HULL_LIMIT, f"MHS of {add_article(gear.name)}", gear.mhs, hull
            )
            max_count = gear.compute_max_count(hull)
            if max_count is not None:
                count = family_counts[gear.family or gear.code]
                violations += check_maximum(
                    get_gear_limit_name(gear), describe_gear_limit(gear), count, max_count
                )
            yield from annotate_violations("outfit", violations, gear.code)

    def _check_supply_limits(self, hold_capacity: int) -> Iterator[Violation]:
        """Check that the gear fits in `hold_capacity`, and that its other needs are supplied."""
        label = "cargo units for the outfit"
        yield from check_maximum(HOLD_LIMIT, label, self.cargo_used, hold_capacity)
        resources = {resource for gear in self.part_counts for resource in gear.needs}
        for resource in sorted(resources - {CARGO}):
            required = self.count_required(resource)
            provided = self.count_provided(resource)
            yield from check_maximum(SUPPLY_LIMIT, f"{resource} needed", required, provided)


def is_gear_available(gear: Gear, system: str) -> bool:
    """Return whether the rule system named `system` offers `gear`."""
    return system in gear.only_in


def get_gear_limit_name(gear: Gear) -> str:
    """Return the name of the count limit on `gear`, or on its family if it has one."""
    return f"most-{normalize_name(gear.family or gear.code)}"


def describe_gear_limit(gear: Gear) -> str:
    """Return a label for the quantity that the count limit on `gear` bounds."""
    return gear.family or f"{'levels' if gear.levels else 'number'} of the {gear.name}"


def compute_total_cargo(ship: Combatant, catalog: Catalog) -> int:
    """Return the hold capacity of `ship`: its free cargo units plus those its outfit occupies."""
    return (ship.cargo or 0) + Outfit(catalog, ship.outfit).cargo_used


def needs_gunner(item: object) -> bool:
    """Return whether `item` is a weapon that the pilot cannot fire."""
    return isinstance(item, Weapon) and not item.forward


def count_stewards(ship: Combatant, catalog: Catalog) -> int:
    """Return the number of stewards that `ship` needs when all its berths are occupied."""
    return math.ceil(
        sum(catalog.stewards.compute_workload(gear) * count for gear, count in ship.outfit.items())
    )


def compute_min_crew(ship: Combatant, catalog: Catalog) -> int:
    """Return the minimum crew that can fly `ship`, operate its weapons and serve its passengers."""
    gunner_count = 0
    terminal_operator_count = 0
    for mount in ship.mounts:
        if not needs_gunner(mount.item):
            continue
        if mount.mini < catalog.hands.terminal_from_mini:
            gunner_count += mount.count
        else:
            # All mounts from this miniaturization level up share one terminal.
            terminal_operator_count = 1
    hull = catalog.infer_hull_size(ship.hull, ship.hp)
    engine = None if ship.is_station else ship.engine_type
    combat_crew = 1 + gunner_count + terminal_operator_count
    flight_crew = catalog.get_min_flight_crew(hull, engine)
    return max(combat_crew, flight_crew) + count_stewards(ship, catalog)


def compute_occupancy_metrics(ship: Combatant, catalog: Catalog) -> dict[str, int]:
    """Return the berths, escape seats and minimum crew of `ship`, by metric name."""
    provided = {resource: ship.count_provided(resource) for resource in PROVIDED_METRICS}
    return provided | {CREW: compute_min_crew(ship, catalog)}


def describe_crew_size(ship: Combatant, catalog: Catalog) -> str:
    """Return the minimum crew of `ship` as text, such as "5, including 2 stewards"."""
    crew_size = str(compute_min_crew(ship, catalog))
    steward_count = count_stewards(ship, catalog)
    noun = "steward" if steward_count == 1 else "stewards"
    return f"{crew_size}, including {steward_count} {noun}" if steward_count else crew_size


def describe_escape_seats(ship: Combatant, catalog: Catalog) -> list[str]:
    """Return a remark on the escape seats of `ship`, or none if it has no seats or passengers."""
    seat_count = ship.count_provided(ESCAPE_SEATS)
    passenger_count = ship.count_provided(PASSENGERS)
    if not (seat_count or passenger_count):
        return []
    noun = "passenger" if passenger_count == 1 else "passengers"
    origin = (
        " The ratio of stewards to passengers is ours." if count_stewards(ship, catalog) else ""
    )
    return [
        f"Escape seats: {seat_count:,}, for {passenger_count:,} {noun}"
        f" and the minimum crew of {describe_crew_size(ship, catalog)}.{origin}"
    ]
