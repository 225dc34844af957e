"""The base class of the Knight Hawks rulebooks, and the protocols that they must supply."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, ClassVar, Protocol, Self, TypeVar

from sfopt.common.errors import InputError, annotate_field
from sfopt.common.names import normalize_name, resolve_name
from sfopt.common.resources import MODELS_DIRECTORY, SCENARIOS_DIRECTORY
from sfopt.core.design import Design, LazyMetrics, Part, Violation, compute_cost
from sfopt.core.figures import get_figure, iter_leaves
from sfopt.core.model_spec import ModelSpec
from sfopt.core.quantities import COST, CountKey, Item, Quantity, build_metric_item
from sfopt.core.requirements import Goal, Pin, Requirement
from sfopt.core.rulebook import CREDITS_CURRENCY, Description, RefitTerms, Report, Rulebook
from sfopt.games.knight_hawks.catalog.combat import RETIRED_BATTLE_KEYS, RatingFigures
from sfopt.games.knight_hawks.catalog.equipment import CARGO, CREW, PROVIDED_METRICS, Equipment
from sfopt.games.knight_hawks.catalog.schema import ENGINE_SIZES, Catalog
from sfopt.games.knight_hawks.combatant import Combatant
from sfopt.games.knight_hawks.count_keys import (
    ENGINES,
    MOUNTS_KIND,
    ROUNDS_KIND,
    get_carried_craft_key,
    get_engine_size_key,
    get_engine_type_key,
    get_extra_engines_key,
    get_gear_key,
    get_mounts_key,
    get_units_key,
    get_warhead_key,
)
from sfopt.games.knight_hawks.damage import with_damage
from sfopt.games.knight_hawks.design import ShipDesign
from sfopt.games.knight_hawks.limits import UpgradeLimits, check_equipment_limits
from sfopt.games.knight_hawks.matcher import StatBlockMatcher
from sfopt.games.knight_hawks.outfit import (
    Outfit,
    compute_occupancy_metrics,
    compute_total_cargo,
    describe_escape_seats,
    is_gear_available,
)
from sfopt.games.knight_hawks.prices import CreditPrices, Prices
from sfopt.games.knight_hawks.scores.engagement import SCORES, Engagement
from sfopt.games.knight_hawks.scores.rating import CombatRating
from sfopt.games.knight_hawks.statblocks.printed_stats import build_official_printed_ship
from sfopt.solver.linear import Number

DesignT = TypeVar("DesignT", bound=ShipDesign)

SHIP_METRICS = (*SCORES, COST, "hp", "adf", "mr", "agility", *PROVIDED_METRICS, CREW)
# The figures of a weapon or defense that affect construction, and those of a launcher's rounds.
CONSTRUCTION_FIGURES = ("mhs", "space", "price", "per-hull-size", "fp", "warheads")
ROUND_FIGURES = ("round-price", "round-space", "free-rounds")


class ShipChecker(Protocol):
    """The evaluation of one design under the rules that are specific to its rule system."""

    @property
    def design(self) -> ShipDesign:
        """The design, with its option values normalized."""

    @property
    def prices(self) -> Prices:
        """The prices for the design's hull."""

    @property
    def ship(self) -> Combatant:
        """The undamaged combatant."""

    @property
    def bill(self) -> Mapping[Part, int]:
        """The count of each part."""

    @property
    def capacity(self) -> Number:
        """The available space or points."""

    def list_violations(self) -> list[Violation]:
        """Return the violations of the whole-ship limits."""

    def compute_extra_counts(self) -> dict[Quantity, Number]:
        """Return the system-specific metrics and counts, including the capacity overrun."""

    def list_remarks(self) -> list[str]:
        """Return the system-specific remarks for the report."""


class BuildDescription(Description, Protocol):
    """A description that can also summarize the design that an audit builds."""

    @abstractmethod
    def describe_build(self, report: Report) -> list[str]:
        """Return phrases for what the design in `report` adds to a plain hull and its equipment."""


class KnightHawks(Rulebook[DesignT]):
    """A rule system that builds Knight Hawks ships, with their shared catalog and scores."""

    _shared_files = (
        MODELS_DIRECTORY / "knight-hawks" / "catalog.toml",
        MODELS_DIRECTORY / "knight-hawks" / "combat.toml",
        MODELS_DIRECTORY / "knight-hawks" / "outfit.toml",
        MODELS_DIRECTORY / "knight-hawks" / "crew.toml",
        MODELS_DIRECTORY / "knight-hawks" / "rating.toml",
        SCENARIOS_DIRECTORY / "engagement.toml",
        SCENARIOS_DIRECTORY / "official.toml",
    )
    _play_ruling_files = (MODELS_DIRECTORY / "knight-hawks" / "rulings.toml",)
    currency = CREDITS_CURRENCY
    distance_unit = "hexes"
    scores = (*SCORES, CARGO, *PROVIDED_METRICS, CREW)
    battle_scores = SCORES
    optional_scores = PROVIDED_METRICS
    minimized_metrics = (COST, CREW)
    catalog: Catalog
    # The hull modifications that a request can require or ban, mapped to their design fields.
    modifications: ClassVar[Mapping[str, str]] = {}
    # If set, this ship is both the target and the attacker in the scores.
    enemy: Combatant | None = None
    # If set, these figures replace the catalog's in the combat score.
    rating_override: RatingFigures | None = None

    def __init__(
        self, rulings: Mapping[str, str] = {}, house_rules: Mapping[str, Any] = {}
    ) -> None:
        super().__init__(rulings, house_rules)
        if "crew" in self.figures.house_rules:
            # Invalid house rules are rejected where they are loaded, and not on first use.
            _ = self.catalog.crew_figures

    @abstractmethod
    def get_prices(self, hull: int) -> Prices:
        """Return the prices for size `hull`, with the default options."""

    @abstractmethod
    def build_checker(self, design: Design) -> ShipChecker:
        """Return the checker for `design`. Raises `InputError` for an unknown name or hull size."""

    @property
    @abstractmethod
    def description(self) -> BuildDescription:
        """This system's notation and tables."""

    @property
    @abstractmethod
    def matcher(self) -> StatBlockMatcher[Any]:
        """This system's translator from printed ships to requirements."""

    @property
    def upgrade_limits(self) -> UpgradeLimits:
        """The allowed miniaturization levels, program grades and warheads: by default, none."""
        return UpgradeLimits()

    @property
    def hulls(self) -> tuple[int, ...]:
        """The hull sizes in the catalog, in ascending order."""
        return tuple(sorted(self.catalog.hulls))

    @property
    def notes(self) -> list[str]:
        """A sentence on any house rules for the battles of release 0.1.0, which had no map."""
        retired_paths = [
            f"battle.{key}"
            for key in self.figures.house_rules.get("battle", {})
            if normalize_name(key) in RETIRED_BATTLE_KEYS
        ]
        if not retired_paths:
            return []
        listed_paths = ", ".join(retired_paths)
        return [f"Battles now have a map, so these house rules no longer apply: {listed_paths}."]

    @property
    def available_equipment(self) -> list[Equipment]:
        """The weapons and defenses that this system offers."""
        return [item for item in self.catalog.equipment if item.is_available_in(self.name)]

    @cached_property
    def items(self) -> Mapping[str, Item]:
        """The equipment, modifications and gear by each name. Equipment wins a name collision."""
        equipment = {
            name: Item(item.code, get_units_key(item), get_mounts_key(item))
            for name, item in self.catalog.equipment_by_name.items()
            if item.is_available_in(self.name)
        }
        others = {name: item for name, item in self._iter_other_items() if name not in equipment}
        return equipment | others

    def _iter_other_items(self) -> Iterator[tuple[str, Item]]:
        for name in self.modifications:
            yield name, build_metric_item(name)
        for name, gear in self.catalog.gear_by_name.items():
            if is_gear_available(gear, self.name):
                yield name, Item(gear.code, get_gear_key(gear), get_gear_key(gear))

    @cached_property
    def engagement(self) -> Engagement:
        """The engagement in which ships are scored."""
        catalog = self.catalog
        default = catalog.engagement
        ranges = default.ranges if self.range is None else [self.range] * len(default.ranges)
        rating_figures = self.rating_override or catalog.rating
        rating = CombatRating(catalog, rating_figures, self.range, self.enemy)
        if self.enemy:
            return Engagement(catalog, ranges, self.enemy.defenses, self.enemy, rating)
        defenses = [catalog.defenses[catalog.find_equipment(name).code] for name in default.target]
        attacker_key = resolve_name(default.attacker, catalog.official, "ship")
        attacker = build_official_printed_ship(catalog, attacker_key).ship
        return Engagement(catalog, ranges, defenses, attacker, rating)

    def with_range(self, distance: int | None) -> Self:
        """Return a copy that scores at range `distance`, or at the default ranges for None."""
        rulebook = super().with_range(distance)
        vars(rulebook).pop("engagement", None)
        return rulebook

    def with_enemy(self, distance: int | None, enemy: Combatant | None) -> Self:
        """Return a copy that scores at `distance`, with `enemy` as both target and attacker."""
        rulebook = self.with_range(distance)
        rulebook.enemy = enemy
        return rulebook

    def with_engagement_of(self, other: Rulebook[Any]) -> Self:
        """Return these rules, scoring at the range of `other` and against its enemy."""
        enemy = other.enemy if isinstance(other, KnightHawks) else None
        is_same = (other.range, enemy) == (self.range, self.enemy)
        return self if is_same else self.with_enemy(other.range, enemy)

    def with_rating_figures(self, figures: RatingFigures) -> Self:
        """Return a copy that uses `figures` in the combat score."""
        rulebook = self.with_range(self.range)
        rulebook.rating_override = figures
        return rulebook

    def build_undamaged_combatant(self, design: Design) -> Combatant:
        """Return the combatant for `design`, ignoring its damage."""
        return self.build_checker(design).ship

    def build_combatant(self, design: Design) -> Combatant:
        """Return the combatant for `design`, including its damage."""
        checker = self.build_checker(design)
        return with_damage(checker.ship, checker.design.damage, self.catalog)

    def get_credit_prices(self, ship: Combatant, design: Design | None) -> CreditPrices:
        """Return the prices for `design`, or for the hull of the printed `ship` if that is None.

        Raises `InputError` if these rules have no prices in credits.
        """
        if design:
            prices = self.build_checker(design).prices
        else:
            prices = self.get_prices(self.catalog.infer_hull_size(ship.hull, ship.hp))
        if not isinstance(prices, CreditPrices):
            raise InputError(f"the {self.name} rules have no credits")
        return prices

    def check_design(self, design: DesignT) -> Report:
        """Return the report on `design`, with every violation."""
        catalog = self.catalog
        checker = self.build_checker(design)
        ship = with_damage(checker.ship, design.damage, catalog)
        extra_counts = checker.compute_extra_counts()
        engine_counts = {get_engine_type_key(ship.engine_type): 1} if ship.engine_type else {}
        counts: dict[Quantity, Number] = dict(
            [*ship.compute_counts().items(), *engine_counts.items(), *extra_counts.items()]
        )
        metrics: dict[Quantity, Number] = {**extra_counts, COST: compute_cost(checker.bill)}
        metrics.update(self._compute_base_metrics(ship).items())
        armed_keys = [key for key in map(get_units_key, ship.weapons) if counts.get(key)]
        compute_scores = partial(self.engagement.compute_scores, ship)
        return Report(
            rulebook=self,
            design=checker.design.normalize_names(catalog).replace(damage=ship.damage),
            violations=tuple(self._iter_violations(checker)),
            bill=checker.bill,
            metrics=LazyMetrics(self.metrics, metrics, compute_scores),
            extra_counts=counts,
            traits=frozenset([*armed_keys, *engine_counts]),
            capacity=checker.capacity,
            remarks=(*checker.list_remarks(), *describe_escape_seats(ship, catalog), *self.notes),
        )

    def _iter_violations(self, checker: ShipChecker) -> Iterator[Violation]:
        ship = checker.ship
        yield from checker.list_violations()
        yield from check_equipment_limits(ship, self.name, self.upgrade_limits)
        outfit = Outfit(self.catalog, ship.outfit)
        hold_capacity = compute_total_cargo(ship, self.catalog)
        yield from outfit.iter_violations(self.name, checker.design.hull, hold_capacity)

    def compute_metrics(self, ship: Combatant) -> dict[str, Fraction]:
        """Return every metric that can be computed from the stat block of `ship` alone."""
        base_metrics = self._compute_base_metrics(ship)
        scores = self.engagement.compute_scores(ship)
        return scores | {name: Fraction(amount) for name, amount in base_metrics.items()}

    def _compute_base_metrics(self, ship: Combatant) -> dict[str, int]:
        return {
            "hp": ship.hp,
            "armor": ship.armor,
            "adf": ship.adf,
            "mr": ship.mr,
            "agility": ship.adf + ship.mr,
            **compute_occupancy_metrics(ship, self.catalog),
        }

    def get_table_value(self, metric: Quantity, hull: int) -> Fraction:
        """Return the hull table's `metric` for size `hull`. `metric` must be "adf" or "mr"."""
        if metric not in ("adf", "mr"):
            raise InputError("only adf and mr have table values")
        return Fraction(getattr(self.catalog.hulls[hull], str(metric)))

    def _reads_amount(self, bound: Requirement, spec: ModelSpec) -> bool:
        if bound.quantity in PROVIDED_METRICS:
            # Like a goal, any floor above 0 triggers the implied limits.
            return not bound.amount
        return not _is_plain_metric(bound.quantity, spec) and super()._reads_amount(bound, spec)

    def _reads_goal(self, goal: Goal, spec: ModelSpec) -> bool:
        quantity = goal.quantity
        if isinstance(quantity, CountKey) and quantity.kind in (MOUNTS_KIND, ROUNDS_KIND):
            # A cap on a weapon only exempts it from dominance.
            return goal.is_maximized or not spec.needs_dominated_weapons
        return not _is_plain_metric(quantity, spec) and super()._reads_goal(goal, spec)

    def build_pins(self, report: Report) -> dict[str, Pin]:
        """Return a pin for each figure, modification, part and option in `report`, by name."""
        design = report.design
        ship = self.build_combatant(design)
        metric_fields = {"adf": "adf", "mr": "mr", **self.modifications}
        pins = {
            metric: Pin(field, {metric: report.get_amount(metric)})
            for metric, field in metric_fields.items()
        }
        pins["hangar"] = Pin(
            "hangar", {get_carried_craft_key(hull): ship.hangar.get(hull, 0) for hull in self.hulls}
        )
        for field, items in (("weapons", ship.weapons), ("defenses", ship.defenses)):
            for item in items:
                pins[item.code] = Pin(field, _get_pinned_amounts(report, ship, item))
        for gear, count in ship.outfit.items():
            pins[gear.code] = Pin("outfit", {get_gear_key(gear): count})
        if ship.engine_type:
            pins[ENGINES] = self._build_engine_pin(report, ship.engine_type)
        for field in self.options.choices:
            if field != "engine" and field in type(design).model_fields:
                pins[field.replace("_", "-")] = Pin(field, options={field: getattr(design, field)})
        if not ship.is_station:
            pins["hp"] = Pin("hp", {"hp": report.get_amount("hp")})
        return dict(sorted(pins.items()))

    def _build_engine_pin(self, report: Report, engine_type: str) -> Pin:
        engines = self.catalog.engines
        quantities: list[Quantity] = [
            ENGINES,
            *(get_engine_size_key(engine, size) for engine in engines for size in ENGINE_SIZES),
            *map(get_extra_engines_key, engines),
        ]
        amounts = {quantity: report.get_amount(quantity) for quantity in quantities}
        return Pin("engine", amounts, {"engine": engine_type})

    def list_figure_paths(self, report: Report) -> list[str]:
        """Return the figure paths for the hull, engines and parts in `report`, and this system."""
        ship = self.build_combatant(report.design)
        tables = ["hull", f"hulls.{ship.hull}", "fit-out", "programs"]
        tables += [f"engines.{part.id.subject}" for part in report.bill if part.id.kind == "engine"]
        tables += [f"gear.{part.id.subject}" for part in report.bill if part.id.kind == "outfit"]
        paths = self._list_leaf_paths(tables)
        for item in ship.equipment:
            paths += [f"{item.figures_path}.{key}" for key in CONSTRUCTION_FIGURES]
            if item.is_launcher:
                paths += [f"{item.figures_path}.{key}" for key in ROUND_FIGURES]
        for load in ship.loads:
            paths += [f"warheads.{warhead.code}.price" for warhead in load.warheads]
        paths = [path for path in paths if not path.endswith((".name", ".use", ".aliases"))]
        other_hulls = {str(hull) for hull in self.hulls if hull not in (ship.hull, *ship.hangar)}
        system_paths = self._list_leaf_paths([self.name])
        return paths + [path for path in system_paths if other_hulls.isdisjoint(path.split("."))]

    def _list_leaf_paths(self, table_paths: Iterable[str]) -> list[str]:
        return [
            path
            for table_path in table_paths
            for path, _ in iter_leaves(get_figure(self.figures.tree, table_path), f"{table_path}.")
        ]

    def _validate_design(self, design: Design) -> DesignT:
        """Return `design` as this system's type. Raises `InputError` for an unknown hull size."""
        assert isinstance(design, self.design_schema)
        with annotate_field("hull"):
            self.validate_hulls(design.hull)
        with annotate_field("hangar"):
            self.validate_hulls(*design.hangar)
        return design

    def _build_refit_terms(self, *fixed_pins: str) -> RefitTerms:
        """Return terms under which the hull type, markup, hangar and `fixed_pins` cannot change."""
        percentages = self.catalog.refit
        return RefitTerms(
            ("hull-type", "markup", "hangar", *fixed_pins),
            percentages.surcharge / 100,
            Fraction(percentages.resale, 100),
        )


RulesT = TypeVar("RulesT", bound=KnightHawks[Any])


def _is_plain_metric(quantity: Quantity, spec: ModelSpec) -> bool:
    """Return whether every formulation has the metric `quantity`, whatever `spec` asks of it.

    Without `combat`, the bounds on ADF and MR decide how a design splits its handling.
    """
    if quantity in ("adf", "mr"):
        return spec.has_any_quantity("combat")
    return quantity in ("hp", "armor", "agility", CARGO)


def _get_pinned_amounts(report: Report, ship: Combatant, item: Equipment) -> dict[Quantity, Number]:
    """Return the amounts that pin `item`: its warhead types, and its counts other than stowage."""
    amounts: dict[Quantity, Number] = {
        get_warhead_key(warhead): 1
        for load in ship.loads
        if load.item is item
        for warhead in load.warheads
    }
    for key, count in report.counts.items():
        if isinstance(key, CountKey) and key.subject == item.code and key.kind != "stowage":
            amounts[key] = count
    return amounts
