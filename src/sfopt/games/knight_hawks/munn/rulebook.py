"""Munn's complete rulebook, with its request options and stat-block matcher."""

import re
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

from sfopt.common.amounts import format_amount
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.messages import Message, Option
from sfopt.common.names import normalize_name
from sfopt.core.formulation import Formulation
from sfopt.core.model_spec import ModelSpec
from sfopt.core.request import Request
from sfopt.core.requirements import Goal, Requirement, build_floor
from sfopt.games.knight_hawks.catalog.equipment import CARGO, FIRST_CLASS, PASSENGERS
from sfopt.games.knight_hawks.combatant import Combatant
from sfopt.games.knight_hawks.count_keys import HP_WITH_ARMOR, get_extra_engines_key, get_gear_key
from sfopt.games.knight_hawks.matcher import StatBlockMatcher, build_figure_floor
from sfopt.games.knight_hawks.munn.formulation import MunnModel
from sfopt.games.knight_hawks.munn.presentation import MunnDescription, MunnEditor
from sfopt.games.knight_hawks.munn.rules import MunnRules
from sfopt.games.knight_hawks.munn.schema import NO_STEALTH
from sfopt.games.knight_hawks.options import ANY_ENGINE, ShipOptions, list_engine_alternatives
from sfopt.games.knight_hawks.outfit import compute_total_cargo

# The metrics that require cargo units.
HOLD_METRICS = (CARGO, PASSENGERS, FIRST_CLASS)
# Roles may use the name of Lane's hull type for the cargo hull.
CIVILIAN_HULL_TYPE = "civilian"


class MunnOptions(ShipOptions[MunnRules]):
    """The options for miniaturization, grades, engines, hull type, stealth and markup."""

    @property
    def choices(self) -> Mapping[str, Sequence[object] | None]:
        """Each option, with its valid values if they are enumerable."""
        catalog = self.rulebook.catalog
        return {
            **super().choices,
            "mini": range(catalog.munn.mini.most + 1),
            "grade": range(catalog.munn.grade.most + 1),
            "engine": [*catalog.engines, ANY_ENGINE],
            "extra_engine": None,
            "hull_type": list(catalog.munn.hull_types),
            "stealth": catalog.munn.stealth_choices,
            "markup": None,
        }

    @property
    def defaults(self) -> Mapping[str, object]:
        """Any engine type that can jump, and the first hull type."""
        return {"engine": ANY_ENGINE, "hull_type": self.rulebook.catalog.munn.default_hull_type}

    def complete_request(self, request: Request) -> Request:
        """Return `request` with a cargo hull if it needs cargo units and has no hull type.

        Raises `InputError` if `request.extra_engine` includes the primary engine type.
        """
        with annotate_field("extra_engine"):
            extra_counts = self.rulebook.catalog.normalize_engine_counts(request.extra_engine or {})
            if request.engine in extra_counts:
                raise InputError(
                    Message(
                        "{} is already the primary engine type; for more of that type, use {}",
                        request.engine,
                        Option("require", "N", "extra-engine"),
                    )
                )
        hull_type = request.hull_type or ("cargo" if self._needs_hold(request) else None)
        return request.replace(extra_engine=extra_counts or None, hull_type=hull_type)

    def _needs_hold(self, request: Request) -> bool:
        """Return whether a goal or floor in `request` names something that uses cargo units."""
        goal_text = " ".join([request.maximize or "", *request.then]).lower()
        names = re.findall(r"first-class|[a-z]+", goal_text)
        names += [name for name, amount in request.min.items() if amount]
        names += [name for name, amount in request.require.items() if amount]
        if not names:
            return False
        gear_by_name = self.rulebook.catalog.gear_by_name
        gear_names = {normalize_name(name) for name, gear in gear_by_name.items() if gear.needs}
        return not gear_names.union(HOLD_METRICS).isdisjoint(map(normalize_name, names))

    def build_requirements(self, request: Request) -> list[Requirement]:
        """Return the floors on the hangar and on the secondary engines in `request`."""
        return super().build_requirements(request) + [
            build_floor(get_extra_engines_key(engine), count, Option("extra_engine", key=engine))
            for engine, count in (request.extra_engine or {}).items()
        ]

    def list_alternatives(self, spec: ModelSpec) -> Mapping[str, Sequence[object]]:
        """Return higher levels and grades, other engines and holds, less stealth and no markup."""
        request = spec.request
        rules = self.rulebook.catalog.munn
        stealth_index = rules.stealth_choices.index(request.stealth or NO_STEALTH)
        return {
            "mini": _list_higher_levels(request.mini, rules.mini.most),
            "grade": _list_higher_levels(request.grade, rules.grade.most),
            "engine": list_engine_alternatives(self.rulebook.catalog, request.engine),
            "stealth": list(reversed(rules.stealth_choices[:stealth_index])),
            "hull_type": self._list_other_hull_types(spec),
            "markup": [Fraction(0)] if request.markup else [],
            "uniform": [False] if request.uniform else [],
        }

    def _list_other_hull_types(self, spec: ModelSpec) -> list[str]:
        """Return the hull types that could help `spec`, largest hold first. Only holds differ."""
        catalog = self.rulebook.catalog
        # The hold capacity is the hull size divided by the hull type's divisor.
        divisors = catalog.munn.hull_types
        current_divisor = divisors[spec.request.hull_type or catalog.munn.default_hull_type]
        gear_goals = [Goal(get_gear_key(gear)) for gear in catalog.gear.values() if gear.needs]
        needs_hold = spec.has_any_direction(*map(Goal, HOLD_METRICS), *gear_goals)
        caps_hold = spec.has_any_direction(Goal(CARGO, is_maximized=False))
        return [
            hull_type
            for divisor, hull_type in sorted((divisors[name], name) for name in divisors)
            if (divisor < current_divisor and needs_hold)
            or (divisor > current_divisor and caps_hold)
        ]

    def merge_values(self, field: str, values: Sequence[object]) -> Sequence[object]:
        """Return only the last of `values` for an option on which it allows all that others do."""
        return (
            values[-1:]
            if field in ("mini", "grade", "uniform")
            else super().merge_values(field, values)
        )


def _list_higher_levels(level: int | None, max_level: int) -> range:
    return range(0) if level is None else range(level + 1, max_level + 1)


class MunnMatcher(StatBlockMatcher[MunnRules]):
    """A matcher that may substitute armor for hull points, and may miniaturize parts."""

    def build_request(self, ship: Combatant, request: Request) -> Request:
        """Return `request` with defaults for `mini` and, if `ship` needs a hold, for `hull_type`.

        `mini` defaults to the highest level on `ship`, but at least to the level at which Munn says
        that every official ship can be built.
        """
        rules = self.rulebook.catalog.munn
        request = super().build_request(ship, request)
        if request.mini is None:
            ship_mini = max((mount.mini for mount in ship.mounts), default=0)
            mini = min(rules.mini.most, max(rules.mini.official, ship_mini))
            request = request.replace(mini=mini)
        cargo = compute_total_cargo(ship, self.catalog)
        if cargo and request.hull_type is None:
            request = request.replace(hull_type=self._select_hull_type(ship.hull or 0, cargo))
        return request

    def _select_hull_type(self, hull: int, cargo: int) -> str:
        """Return the type with the smallest hold that fits `cargo`, or else with the largest."""
        divisors = self.rulebook.catalog.munn.hull_types
        capacities = {hull_type: hull // divisor for hull_type, divisor in divisors.items()}
        sufficient = [hull_type for hull_type in capacities if capacities[hull_type] >= cargo]
        if sufficient:
            return min(sufficient, key=capacities.__getitem__)
        return min(divisors, key=divisors.__getitem__)

    def list_hp_requirements(self, ship: Combatant) -> list[Requirement]:
        """Return floors on HP and armor. By a ruling, armor counts as HP if `ship` has none."""
        if ship.armor:
            armor_floor = build_figure_floor("armor", ship.armor, "Armor")
            return [build_figure_floor("hp", ship.hp, "HP"), armor_floor]
        quantity = "hp" if self.rulebook.rulings["armor-is-hull"] == "no" else HP_WITH_ARMOR
        return [build_figure_floor(quantity, ship.hp, "HP")]

    def list_mini_levels(self) -> range:
        """Return every miniaturization level."""
        return range(self.rulebook.catalog.munn.mini.most + 1)

    def list_caveats(
        self, ship: Combatant, is_buildable_under: Callable[[MunnRules], bool]
    ) -> list[str]:
        """Return a sentence if `ship` is buildable only because ammunition takes no space."""
        if self.rulebook.rulings["ammo-space"] != "none":
            return []
        if is_buildable_under(self.rulebook.with_overrides({"ammo-space": "lane"})):
            return []
        space_by_item = {
            item: ship.count_rounds(item) * item.round_space
            for item in ship.equipment
            if ship.count_rounds(item)
        }
        largest_item = max(space_by_item, key=space_by_item.__getitem__)
        return [
            Message(
                "It passes only because ammunition takes no space. Under {} its rounds take {}"
                " space, {} of it for {}, and it cannot be built.",
                Option("rulings", "lane", "ammo-space"),
                format_amount(sum(space_by_item.values())),
                format_amount(space_by_item[largest_item]),
                f"{largest_item.code} (x{ship.count_rounds(largest_item)})",
            )
        ]


class Munn(MunnRules):
    """Space, miniaturization, engines, pods and hull modifications, paid for in credits."""

    @property
    def options(self) -> MunnOptions:
        """The request options."""
        return MunnOptions(self)

    @property
    def description(self) -> MunnDescription:
        """The price list, notation and advice."""
        return MunnDescription(self)

    @property
    def editor(self) -> MunnEditor:
        """The design editor."""
        return MunnEditor(self)

    @property
    def matcher(self) -> MunnMatcher:
        """The translator from printed ships to requirements."""
        return MunnMatcher(self, self.catalog)

    def normalize_request(self, request: Request) -> Request:
        """Return `request` in canonical spelling, with a civilian hull type replaced by cargo."""
        hull_type = normalize_name(request.hull_type or "")
        if hull_type == CIVILIAN_HULL_TYPE and hull_type not in self.catalog.munn.hull_types:
            request = request.replace(hull_type="cargo")
        return super().normalize_request(request)

    def build_formulation(self, spec: ModelSpec) -> Formulation:
        """Return the integer program for the one hull size of `spec`."""
        prices = self.get_prices(spec.hull, spec.request.markup, spec.request.stealth)
        return MunnModel(spec, prices, self.engagement).build_formulation()
