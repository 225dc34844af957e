"""The part of the small craft rulebook that prices and checks designs."""

from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from typing import cast

from sfopt.common.errors import annotate_field
from sfopt.core.figures import iter_leaves
from sfopt.core.quantities import COST, CountKey, Item
from sfopt.core.rulebook import Report, Rulebook
from sfopt.games.full_thrust.checker import CraftChecker
from sfopt.games.full_thrust.count_keys import (
    ATTACKS_KEY,
    TORPEDOES_KEY,
    get_attack_range_key,
    get_system_key,
)
from sfopt.games.full_thrust.prices import FIREPOWER, SCORES, CraftPrices
from sfopt.games.full_thrust.schema import Craft, FullThrustFigures, FullThrustRules

# The label of each metric that a stat block shows.
FIGURE_LABELS = {
    "move": "Move",
    "secondary": "Secondary",
    "thrust": "Thrust",
    "cef": "CEF",
    "defense": "Defense",
    "hp": "Boxes",
    "armor": "Armor",
    "cargo": "Cargo",
}
# The design key that sets each of those metrics. Cargo is derived, so it has none.
DESIGN_KEY_BY_METRIC = {name: name for name in FIGURE_LABELS if name != "cargo"} | {"hp": "boxes"}


class SmallCraftRules(Rulebook[Craft]):
    """The prices and checks of agile, standard and long-range craft, which cost points."""

    name = "full-thrust"
    title = 'Charles Taylor, "New Small Craft Rules", for Full Thrust'
    currency = "points"
    distance_unit = "mu"
    capacity_name = "mass"
    design_schema = Craft
    hull_type_pins = ("category",)
    metrics = (*SCORES, COST, "arcs", *FIGURE_LABELS)
    scores = (*SCORES, "arcs", "book-price")
    battle_scores = SCORES
    catalog: FullThrustFigures
    catalog_schema = FullThrustFigures

    @property
    def rules(self) -> FullThrustRules:
        """The figures, with the house rules applied."""
        return self.catalog.full_thrust

    @property
    def hulls(self) -> tuple[int, ...]:
        """The hull sizes from 1 to that of the largest small craft."""
        return tuple(range(1, self.rules.largest_hull + 1))

    @property
    def scoring_range(self) -> int:
        """The distance in mu at which the scores are computed."""
        return self.rules.range if self.range is None else self.range

    @cached_property
    def items(self) -> Mapping[str, Item]:
        """The systems by code and by name, and the attacks and torpedoes."""
        systems = {
            name: Item(code, get_system_key(code), get_system_key(code))
            for name, code in self.rules.system_codes.items()
        }
        attack = Item("attack", ATTACKS_KEY, ATTACKS_KEY)
        torpedo = Item("torpedo", TORPEDOES_KEY, TORPEDOES_KEY)
        return systems | {"attack": attack, "suite": attack, "torpedo": torpedo}

    def get_prices(self, hull: int) -> CraftPrices:
        """Return the prices of the parts on hull size `hull`."""
        return CraftPrices(self.rules, self.rulings, hull, self.scoring_range)

    def check_design(self, design: Craft) -> Report:
        """Return the report on `design`, with every violation.

        Raises `InputError` if its hull size or one of its systems does not exist.
        """
        with annotate_field("hull"):
            self.validate_hulls(design.hull)
        craft = self._normalize_system_codes(design)
        checker = CraftChecker(self.get_prices(craft.hull), craft)
        is_damage_estimated = craft.torpedoes > 0 and self.figures.is_estimate(
            "full-thrust.torpedo.damage"
        )
        return Report(
            rulebook=self,
            design=craft,
            violations=tuple(checker.list_violations()),
            bill=checker.bill,
            metrics={name: Fraction(value) for name, value in checker.compute_metrics().items()},
            extra_counts=checker.compute_extra_counts(),
            traits=frozenset(self._iter_traits(craft)),
            capacity=None if checker.is_agile else craft.hull,
            remarks=tuple(_iter_remarks(checker, is_damage_estimated)),
            estimated=frozenset([FIREPOWER] if is_damage_estimated else []),
        )

    def list_figure_paths(self, report: Report) -> list[str]:
        """Return the paths of the general figures, and those of the systems in `report`."""
        installed = cast(Craft, report.design).systems
        unused_prefixes = tuple(
            f"{self.name}.systems.{code}." for code in self.rules.systems if code not in installed
        )
        paths = (path for path, _ in iter_leaves(self.figures.tree))
        return [path for path in paths if not path.startswith(unused_prefixes)]

    def _normalize_system_codes(self, design: Craft) -> Craft:
        """Return `design` with each system listed once, under its code."""
        system_counts = Counter[str]()
        with annotate_field("systems"):
            for name, count in design.systems.items():
                system_counts[self.rules.find_system_code(name)] += count
        return design.replace(systems=dict(system_counts))

    def _iter_traits(self, craft: Craft) -> Iterator[CountKey]:
        for code, count in craft.systems.items():
            if count and self.rules.systems[code].is_weapon:
                yield get_system_key(code)
        for attack in craft.attacks:
            yield get_attack_range_key(attack.range)
        if craft.torpedoes:
            yield TORPEDOES_KEY


def _iter_remarks(checker: CraftChecker, is_damage_estimated: bool) -> Iterator[str]:
    if checker.is_agile:
        yield "The book price leaves out the points already paid with the hangar."
    if is_damage_estimated:
        yield "~ A torpedo's mean damage is an estimate."
    if not checker.is_agile and not any(system.directs_to for system, _ in checker.systems):
        yield "With no fire control, it cannot fire on ships."
