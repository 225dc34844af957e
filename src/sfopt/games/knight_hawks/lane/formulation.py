"""Lane's rules as an integer program for one hull size."""

from collections.abc import Iterator
from fractions import Fraction

from sfopt.common.amounts import format_amount, round_directed
from sfopt.core.design import Part
from sfopt.core.formulation import (
    Formulation,
    build_cost_expression,
    build_linear_bill,
    build_space_expression,
)
from sfopt.core.model_spec import ModelSpec
from sfopt.core.quantities import COST, OVERRUN, Quantity
from sfopt.core.requirements import Goal
from sfopt.games.knight_hawks.catalog.equipment import Equipment, Weapon
from sfopt.games.knight_hawks.count_keys import ENGINES, get_engine_type_key
from sfopt.games.knight_hawks.handling import HandlingVariables
from sfopt.games.knight_hawks.lane.prices import CARRIED_CRAFT_LIMIT, LanePrices
from sfopt.games.knight_hawks.lane.schema import LaneDesign
from sfopt.games.knight_hawks.limits import MINIMUM_HULL_LIMIT, MOUNT_LIMIT
from sfopt.games.knight_hawks.model.armament import ArmamentVariables, MountBounds
from sfopt.games.knight_hawks.model.measures import MeasureBuilder
from sfopt.games.knight_hawks.model.outfit import OutfitVariables
from sfopt.games.knight_hawks.model.shortlist import Shortlist
from sfopt.games.knight_hawks.model.variety import ArmamentVariety
from sfopt.games.knight_hawks.options import list_allowed_engines
from sfopt.games.knight_hawks.prices import MOUNT_LIMIT_DESCRIPTION
from sfopt.games.knight_hawks.scores.engagement import Engagement
from sfopt.solver.linear import Linear, Solution, sum_linear
from sfopt.solver.model import WAIVED_UPPER_BOUND, Model

# Mounts beyond the limit are the only way to reduce ADF or MR, so these goals can favor them.
OVERLOAD_GOALS = (
    Goal("overload"),
    *(Goal(metric, is_maximized=False) for metric in ("adf", "mr", "agility", "combat")),
)


class LaneModel:
    """The solver variables and constraints of Lane's rules, for the one hull size of `spec`."""

    def __init__(self, spec: ModelSpec, prices: LanePrices, engagement: Engagement) -> None:
        self.spec = spec
        self.prices = prices
        self.model = Model(spec.waived)
        self.hp = spec.request.hp or prices.hp
        self.capacity = self._get_capacity()
        self.engine_indicators = self.model.add_one_hot(
            [None] if prices.is_station else list_allowed_engines(prices.catalog, spec)
        )
        favors_overload = prices.allows_overload and spec.has_any_direction(*OVERLOAD_GOALS)
        shortlist = Shortlist(
            spec, prices, engagement, max_hp=self.hp, allows_non_scoring_mounts=favors_overload
        )
        self.armament = ArmamentVariables(self.model, shortlist, self.compute_mount_bounds)
        self.outfit = OutfitVariables(self.armament, self.engine_indicators, prices.hold_capacity)
        self.add_overload_count()
        self.add_minimum_hull_limit()
        self.add_carried_craft_limit()
        self.add_handling_limit()
        self.bill = build_linear_bill(self.iter_bill_lines())
        self.add_space_limit()

    def _get_capacity(self) -> Fraction | None:
        """Return the available space, or None if the request allows a station any space."""
        requested = self.spec.request.space
        if requested == "any":
            return None
        return self.prices.space if requested is None else requested

    def compute_mount_bounds(self, item: Equipment) -> MountBounds:
        """Return an upper bound on the mounts of `item`, from the space and Lane's limits."""
        model = self.model
        prices = self.prices
        upper_bound = WAIVED_UPPER_BOUND
        if limit := prices.find_forbidding_limit(item):
            upper_bound = model.declare_upper_bound(limit.name, limit.statement, 0)
        if isinstance(item, Weapon) and not (prices.is_station or prices.allows_overload):
            mount_limit = model.declare_upper_bound(
                MOUNT_LIMIT, MOUNT_LIMIT_DESCRIPTION, prices.compute_mount_limit(item)
            )
            upper_bound = min(upper_bound, mount_limit)
        space = prices.build_hardware_part(item).space
        if space and self.capacity is not None and "space" not in model.waived:
            upper_bound = min(upper_bound, self.capacity // space)
        return MountBounds({0: upper_bound})

    def add_overload_count(self) -> None:
        """Count the mounts beyond each weapon's limit, if a ruling allows them at 1 ADF or MR."""
        prices = self.prices
        self.excess_mounts = Linear()
        if prices.allows_overload and not prices.is_station:
            self.excess_mounts = sum_linear(
                self.model.add_max(
                    self.armament.count_mounts(item) - prices.compute_mount_limit(item), 0
                )
                for item in self.armament.mounts
                if isinstance(item, Weapon)
            )

    def add_minimum_hull_limit(self) -> None:
        """Allow one weapon whose MHS exceeds the hull size. Any others must be overloads."""
        model = self.model
        prices = self.prices
        oversized_count = sum_linear(
            model.add_indicator(self.armament.count_mounts(item))
            for item in self.armament.mounts
            if isinstance(item, Weapon) and item.mhs > prices.hull and prices.has_minimum_hull_limit
        )
        if prices.allows_overload:
            self.excess_mounts += model.add_max(oversized_count - 1, 0)
        elif prices.has_minimum_hull_limit:
            statement = "only one weapon may be mounted on a hull below its MHS"
            model.add_limit(MINIMUM_HULL_LIMIT, statement, oversized_count <= 1)

    def add_carried_craft_limit(self) -> None:
        """Limit the sum of the carried hull sizes to a fraction of the carrier's size."""
        maximum = self.prices.max_carried_size
        if maximum is not None:
            total_size = sum_linear(count * hull for hull, count in self.armament.hangar.items())
            statement = f"the hull sizes of carried craft may add up to at most {maximum}"
            self.model.add_limit(CARRIED_CRAFT_LIMIT, statement, total_size <= maximum)

    def add_handling_limit(self) -> None:
        """Add a ship's ADF and MR, which split the overload loss. A station has neither."""
        self.handling_variables = None
        if not self.prices.is_station:
            base_adf = sum_linear(
                indicator * self.prices.compute_base_adf(engine)
                for engine, indicator in self.engine_indicators.items()
                if engine
            )
            self.handling_variables = HandlingVariables(
                self.model, base_adf, self.prices.hull_row.mr, Linear(), self.excess_mounts
            )

    def add_space_limit(self) -> None:
        """Limit the parts, including rounds, to the capacity, if there is one."""
        self.overrun = Linear()
        if self.capacity is not None:
            self.overrun = build_space_expression(self.bill) - self.capacity
            space = format_amount(self.capacity)
            statement = f"everything, rounds included, must fit in {space} space"
            self.model.add_limit("space", statement, self.overrun <= 0)

    def iter_bill_lines(self) -> Iterator[tuple[Part, Linear | int]]:
        """Yield each candidate part, with an expression for its count."""
        yield self.prices.build_hull_part(self.prices.hull_type), 1
        for engine, indicator in self.engine_indicators.items():
            for part, count in self.prices.list_drive_lines(engine):
                yield part, indicator * count
        yield from self.armament.iter_bill_lines()
        yield from self.outfit.iter_bill_lines()

    def build_formulation(self) -> Formulation:
        """Return the model with its measures, solution decoder, traits and bill."""
        base_measures: dict[Quantity, Linear] = {
            COST: build_cost_expression(self.bill),
            OVERRUN: self.overrun,
            "hp": Linear({}, self.hp),
            "overload": self.excess_mounts,
            **self.outfit.build_measures(),
        }
        if self.handling_variables:
            base_measures[ENGINES] = Linear({}, self.prices.hull_row.base_engines)
            base_measures |= self.handling_variables.build_measures()
        else:
            base_measures |= dict.fromkeys((ENGINES, "adf", "mr", "agility"), Linear())
        traits = self.armament.build_traits() | {
            get_engine_type_key(engine): indicator
            for engine, indicator in self.engine_indicators.items()
            if engine
        }
        measures = MeasureBuilder(self.armament, base_measures)
        variety = ArmamentVariety(self.armament)
        return Formulation(self.model, measures, self.decode_design, traits, self.bill, variety)

    def decode_design(self, solution: Solution) -> LaneDesign:
        """Return the design that `solution` encodes."""
        engine = next(
            engine
            for engine, indicator in self.engine_indicators.items()
            if indicator.get_int_value(solution)
        )
        table: dict[str, object] = {
            "hull": self.prices.hull,
            "hull-type": self.prices.hull_type,
            "engine": engine,
            "markup": self.spec.request.markup or 0,
        }
        if self.handling_variables:
            table |= self.handling_variables.decode_fields(solution, self.spec)
        else:
            table |= self._decode_station_fields(solution)
        table |= self.armament.decode_fields(solution)
        table |= self.outfit.decode_fields(solution)
        return LaneDesign.read(table)

    def _decode_station_fields(self, solution: Solution) -> dict[str, object]:
        """Return the requested station options. A space of "any" becomes what `solution` uses."""
        request = self.spec.request
        space = request.space
        if self.capacity is None:
            space_used = build_space_expression(self.bill).get_value(solution)
            space = round_directed(space_used, round_up=True, decimal_places=2)
        return {"joined": request.joined, "space": space, "hp": request.hp}
