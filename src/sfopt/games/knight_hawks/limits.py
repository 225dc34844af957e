"""The limit names, and the checks on mounts and rounds, that the rule systems share."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sfopt.core.design import Violation, annotate_violations, check_forbidden, check_maximum
from sfopt.games.knight_hawks.catalog.equipment import Equipment, Weapon
from sfopt.games.knight_hawks.combatant import Combatant

LIFEBOAT_LIMIT = "lifeboats"
MOUNT_LIMIT = "mount-limit"
MINIMUM_HULL_LIMIT = "minimum-hull"
NOT_IN_RULES_LIMIT = "not-in-rules"
ONE_OF_EACH_LIMIT = "one-of-each"


class UpgradeLimits(NamedTuple):
    """The miniaturization levels, program grades and warheads that a rule system allows."""

    max_mini: int = 0
    max_grade: int = 0
    has_warheads: bool = False

    def get_max_mini(self, item: Equipment) -> int:
        """Return the highest miniaturization level of `item`. No level reduces an MHS below 1."""
        return min(self.max_mini, max(0, item.mhs - 1))

    def get_max_grade(self, item: Equipment) -> int:
        """Return the highest program grade of `item`, which is 0 unless it is a beam weapon."""
        return self.max_grade if item.kind == "beam" else 0

    def get_max_warhead_count(self, item: Equipment) -> int:
        """Return the maximum number of warheads on one round of `item`."""
        return item.warheads if self.has_warheads and isinstance(item, Weapon) else 0

    def list_mini_levels(self, item: Equipment) -> range:
        """Return the valid miniaturization levels of `item`, starting at 0."""
        return range(self.get_max_mini(item) + 1)

    def list_grades(self, item: Equipment) -> range:
        """Return the valid program grades of `item`, starting at 0."""
        return range(self.get_max_grade(item) + 1)


def annotate_item_violations(item: Equipment, violations: Iterable[Violation]) -> list[Violation]:
    """Return `violations` annotated with the design field and the code of `item`."""
    field = "weapons" if isinstance(item, Weapon) else "defenses"
    return annotate_violations(field, violations, item.code)


def check_mount_count(
    ship: Combatant, item: Equipment, limit: str, maximum: int
) -> list[Violation]:
    """Return a violation of `limit` if `ship` has more than `maximum` mounts of `item`."""
    violations = check_maximum(limit, f"{item.code} mounts", ship.count_mounts(item), maximum)
    return annotate_item_violations(item, violations)


def check_equipment_limits(
    ship: Combatant, system: str, upgrade_limits: UpgradeLimits
) -> Iterator[Violation]:
    """Yield a violation for each mount or round of `ship` that `system` allows on no hull."""
    for defense in ship.defenses:
        yield from check_mount_count(ship, defense, ONE_OF_EACH_LIMIT, 1)
    for mount in ship.mounts:
        item = mount.item
        max_mini = upgrade_limits.get_max_mini(item)
        max_grade = upgrade_limits.get_max_grade(item)
        is_unavailable = not item.is_available_in(system)
        violations = [
            *check_forbidden(
                NOT_IN_RULES_LIMIT, is_unavailable, f"these rules have no {item.code}"
            ),
            *check_maximum("mini", f"{item.code} miniaturization level", mount.mini, max_mini),
            *check_maximum("grade", f"{item.code} program grade", mount.grade, max_grade),
        ]
        yield from annotate_item_violations(item, violations)
    for load in ship.loads:
        code = load.item.code
        max_count = upgrade_limits.get_max_warhead_count(load.item)
        has_duplicate = len(set(load.warheads)) < len(load.warheads)
        violations = [
            *check_maximum("warheads", f"warheads on one {code}", len(load.warheads), max_count),
            *check_forbidden("warheads", has_duplicate, f"one {code} has the same warhead twice"),
        ]
        yield from annotate_item_violations(load.item, violations)
