"""Munn's rules as an integer program for one hull size."""

from collections.abc import Iterator

from sfopt.common.amounts import format_amount
from sfopt.core.design import Part
from sfopt.core.formulation import (
    Formulation,
    build_cost_expression,
    build_linear_bill,
    build_space_expression,
)
from sfopt.core.model_spec import ModelSpec
from sfopt.core.quantities import COST, OVERRUN, Quantity
from sfopt.games.knight_hawks.catalog.equipment import Equipment, Weapon
from sfopt.games.knight_hawks.count_keys import (
    get_engine_type_key,
    get_grade_key,
    get_hardware_key,
)
from sfopt.games.knight_hawks.handling import LOW_THRUST_LIMIT
from sfopt.games.knight_hawks.limits import MINIMUM_HULL_LIMIT, MOUNT_LIMIT
from sfopt.games.knight_hawks.model.armament import ArmamentVariables, MountBounds
from sfopt.games.knight_hawks.model.measures import MeasureBuilder
from sfopt.games.knight_hawks.model.outfit import OutfitVariables
from sfopt.games.knight_hawks.model.shortlist import Shortlist
from sfopt.games.knight_hawks.model.variety import ArmamentVariety
from sfopt.games.knight_hawks.munn.platform import get_platform
from sfopt.games.knight_hawks.munn.prices import MunnPrices
from sfopt.games.knight_hawks.munn.schema import MunnDesign
from sfopt.games.knight_hawks.scores.engagement import Engagement
from sfopt.solver.linear import Linear, Solution, sum_weighted
from sfopt.solver.model import WAIVED_UPPER_BOUND


class MunnModel:
    """The solver variables and constraints of Munn's rules, for the one hull size of `spec`."""

    def __init__(self, spec: ModelSpec, prices: MunnPrices, engagement: Engagement) -> None:
        self.spec = spec
        self.prices = prices
        self.rules = prices.rules
        self.hull = prices.hull
        self.hull_type = spec.request.hull_type or self.rules.default_hull_type
        self.platform = platform = get_platform(spec, prices)
        self.model = platform.model.copy()
        self.add_low_thrust_limit()
        max_hp = int(self.model.compute_bounds(platform.hp)[1])
        warheads = prices.catalog.warheads.values()
        shortlist = Shortlist(spec, prices, engagement, max_hp=max_hp, warheads=warheads)
        self.armament = ArmamentVariables(self.model, shortlist, self.compute_mount_bounds)
        pod_cargo = platform.cargopods * self.rules.pods.cargo
        hold = pod_cargo + prices.compute_hold_capacity(self.hull_type)
        self.outfit = OutfitVariables(self.armament, platform.engine_indicators, hold)
        self.add_mount_limit()
        self.bill = {**platform.bill, **build_linear_bill(self.iter_bill_lines())}
        self.add_space_limit()

    def add_low_thrust_limit(self) -> None:
        """Cap an ion or chemical ship at ADF 1, unless a ruling removes that cap."""
        adf = self.platform.handling_variables.adf
        upper_bound = int(self.model.compute_bounds(adf)[1])
        max_adf = self.platform.drives.select_figure(
            lambda drive: self.prices.get_max_adf(drive.engine_type) or upper_bound
        )
        demand = max(2, self.spec.get_demand("adf"))
        statement = f"ADF {demand} needs atomic engines: ion and chemical ships stay at ADF 1"
        self.model.add_limit(LOW_THRUST_LIMIT, statement, adf <= max_adf)

    def compute_mount_bounds(self, item: Equipment) -> MountBounds:
        """Return upper bounds on the mounts of `item` at each miniaturization level and grade.

        Above the request's maximum level or grade, only the mounts that a refit retains remain.
        """
        request = self.spec.request
        limits = self.rules.upgrade_limits
        bounds_by_mini = {}
        for mini in limits.list_mini_levels(item):
            upper_bound = self._compute_max_mounts(item, mini)
            if request.mini is not None and mini > request.mini:
                retained_count = self.spec.get_retained_count(get_hardware_key(item, mini))
                upper_bound = min(upper_bound, retained_count)
            bounds_by_mini[mini] = upper_bound
        bounds_by_grade = {}
        for grade in range(1, limits.get_max_grade(item) + 1):
            if request.grade is not None and grade > request.grade:
                bounds_by_grade[grade] = self.spec.get_retained_count(get_grade_key(item, grade))
            else:
                bounds_by_grade[grade] = WAIVED_UPPER_BOUND
        return MountBounds(bounds_by_mini, bounds_by_grade)

    def _compute_max_mounts(self, item: Equipment, mini: int) -> int:
        mhs = item.mhs - mini
        statement = "each part needs a hull as large as its MHS, less 1 a level of miniaturization"
        if self.model.declare_limit(MINIMUM_HULL_LIMIT, statement) and mhs > self.hull:
            return 0
        upper_bound = WAIVED_UPPER_BOUND
        if self._declare_mount_limit() and mhs and isinstance(item, Weapon):
            upper_bound = max(1, self.hull // mhs)
        space = self.prices.build_hardware_part(item, mini).space
        if space and "space" not in self.model.waived:
            upper_bound = min(upper_bound, self.platform.max_space // space)
        return upper_bound

    def _declare_mount_limit(self) -> bool:
        """Declare the mount limit unless a ruling removes it, and return whether it is enforced."""
        if self.prices.rulings[MOUNT_LIMIT] == "none":
            return False
        statement = f"the MHS of all mounts of one weapon may add up to at most {self.hull}"
        return self.model.declare_limit(MOUNT_LIMIT, statement)

    def add_mount_limit(self) -> None:
        """Limit the total miniaturized MHS of each weapon's mounts to the hull size."""
        model = self.model
        mounts = self.armament.mounts
        # Clamping each MHS allows one mount of any size when the minimum hull size is waived.
        total_mhs = {
            item: sum_weighted(
                (count, min(self.hull, item.mhs - mini))
                for mini, count in variables.counts_by_mini.items()
            )
            for item, variables in mounts.items()
            if isinstance(item, Weapon)
        }
        is_enforced = self._declare_mount_limit()
        if is_enforced:
            for mhs in total_mhs.values():
                model.add(mhs <= self.hull)
        for dominant, dominated in self.armament.shortlist.iter_dominance_pairs(total_mhs):
            # A dominated weapon is useful only if the limit allows no further dominant mount.
            threshold = self.hull - min(self.hull, dominated.mhs) + 1
            dominant_mhs = total_mhs[dominant] if is_enforced else Linear()
            has_dominated = model.add_indicator(mounts[dominated].mount_count)
            model.add(dominant_mhs >= has_dominated * threshold)

    def add_space_limit(self) -> None:
        """Limit the parts to the space of the hull and battlepods, less that lost to stealth."""
        hull_space = format_amount(self.rules.space[self.hull] * self.prices.usable_space_share)
        self.overrun = build_space_expression(self.bill) - self.platform.capacity
        statement = f"everything must fit in {hull_space} space, plus any battlepods"
        self.model.add_limit("space", statement, self.overrun <= 0)

    def iter_bill_lines(self) -> Iterator[tuple[Part, Linear | int]]:
        """Yield the hull and each candidate part that is not the platform's, with its count."""
        yield self.prices.build_hull_part(self.hull_type), 1
        yield from self.armament.iter_bill_lines()
        yield from self.outfit.iter_bill_lines()

    def build_formulation(self) -> Formulation:
        """Return the model with its measures, solution decoder, traits and bill."""
        platform = self.platform
        base_measures: dict[Quantity, Linear] = {
            **platform.measures,
            COST: build_cost_expression(self.bill),
            OVERRUN: self.overrun,
            **self.outfit.build_measures(),
        }
        measures = MeasureBuilder(self.armament, base_measures, platform.armor_layers)
        traits = self.armament.build_traits() | {
            get_engine_type_key(engine): indicator
            for engine, indicator in platform.engine_indicators.items()
            if engine
        }
        variety = ArmamentVariety(self.armament)
        return Formulation(self.model, measures, self.decode_design, traits, self.bill, variety)

    def decode_design(self, solution: Solution) -> MunnDesign:
        """Return the design that `solution` encodes."""
        return MunnDesign.read(
            {
                "hull": self.hull,
                "hull-type": self.hull_type,
                "markup": self.spec.request.markup or 0,
                **self.platform.decode_fields(solution, self.spec),
                **self.armament.decode_fields(solution),
                **self.outfit.decode_fields(solution),
            }
        )
