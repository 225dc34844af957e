"""Moffett's rules as an integer program for one hull size."""

from collections.abc import Mapping

from sfopt.core.formulation import Formulation, build_cost_expression, build_linear_bill
from sfopt.core.model_spec import ModelSpec
from sfopt.core.quantities import COST, OVERRUN
from sfopt.games.knight_hawks.catalog.equipment import Equipment, Weapon
from sfopt.games.knight_hawks.handling import HANDLING_LIMIT, HandlingVariables
from sfopt.games.knight_hawks.limits import MINIMUM_HULL_LIMIT, MOUNT_LIMIT
from sfopt.games.knight_hawks.model.armament import ArmamentVariables, MountBounds
from sfopt.games.knight_hawks.model.measures import MeasureBuilder
from sfopt.games.knight_hawks.model.outfit import OutfitVariables
from sfopt.games.knight_hawks.model.shortlist import Shortlist
from sfopt.games.knight_hawks.model.variety import ArmamentVariety
from sfopt.games.knight_hawks.moffett.prices import MoffettPrices
from sfopt.games.knight_hawks.moffett.schema import MoffettDesign
from sfopt.games.knight_hawks.prices import MOUNT_LIMIT_DESCRIPTION
from sfopt.games.knight_hawks.scores.engagement import Engagement
from sfopt.solver.linear import Linear, Solution, sum_linear
from sfopt.solver.model import WAIVED_UPPER_BOUND, Model


class MoffettModel:
    """The solver variables and constraints of Moffett's rules, for the one hull size of `spec`."""

    def __init__(
        self,
        spec: ModelSpec,
        prices: MoffettPrices,
        rulings: Mapping[str, str],
        engagement: Engagement,
    ) -> None:
        self.spec = spec
        self.prices = prices
        self.rulings = rulings
        self.model = Model(spec.waived)
        self.add_handling_limit()
        self.add_structure_limit()
        self.add_atmospheric_limit()
        max_hp = int(self.model.compute_bounds(self.hp)[1])
        shortlist = Shortlist(spec, prices, engagement, max_hp=max_hp)
        self.armament = ArmamentVariables(self.model, shortlist, self.compute_mount_bounds)
        # These rules have no engine types, so the one unnamed type is always selected.
        self.outfit = OutfitVariables(self.armament, {"": Linear({}, 1)})
        self.add_bay_limit()
        self.add_points_limit()

    def add_handling_limit(self) -> None:
        """Add armor and overload, each step of which costs 1 ADF or MR. Both must remain >= 1."""
        model = self.model
        hull_row = self.prices.hull_row
        is_waived = HANDLING_LIMIT in model.waived
        upper_bound = WAIVED_UPPER_BOUND if is_waived else hull_row.adf + hull_row.mr
        self.armor = model.add_integer(upper_bound)
        self.overload = model.add_integer(upper_bound)
        self.handling_variables = HandlingVariables(
            model, Linear({}, hull_row.adf), hull_row.mr, Linear(), self.armor + self.overload
        )

    def add_structure_limit(self) -> None:
        """Add reinforcement and the light hull, which exclude each other, and hull points >= 1."""
        model = self.model
        prices = self.prices
        max_step_count = prices.rules.most_reinforcement
        statement = f"a hull takes at most {max_step_count} steps of reinforcement"
        upper_bound = model.declare_upper_bound("reinforcement", statement, max_step_count)
        self.reinforcement_steps = model.add_integer(upper_bound)
        self.light_hull = model.add_integer(1)
        has_reinforcement = model.add_indicator(self.reinforcement_steps)
        statement = "a light hull cannot be reinforced"
        model.add_limit("structure", statement, has_reinforcement + self.light_hull <= 1)
        structure_hp = (
            self.reinforcement_steps * prices.hp_per_reinforcement
            - self.light_hull * prices.light_hull_hp_loss
            + prices.base_hp
        )
        self.hp = model.round_down(structure_hp) + self.armor * prices.points_row.armor
        model.add_limit("hull-points", "hull points must end at 1 or more", self.hp >= 1)
        self.capacity = (
            self.overload * prices.points_per_overload
            + self.light_hull * prices.light_hull_points
            + prices.base_points
        )

    def add_atmospheric_limit(self) -> None:
        """Make the model infeasible if an atmospheric hull has no atmospheric point allowance."""
        if self.prices.exceeds_atmospheric_limit:
            statement = "so large a hull cannot fly in an atmosphere"
            self.model.add_limit("atmospheric", statement, Linear() >= 1)

    def compute_mount_bounds(self, item: Equipment) -> MountBounds:
        """Return an upper bound on the mounts of `item`, from the points and the rulings."""
        model = self.model
        bounds = [WAIVED_UPPER_BOUND]
        if item.mhs and "points" not in model.waived:
            bounds.append(model.compute_bounds(self.capacity)[1] // item.mhs)
        if self.rulings[MINIMUM_HULL_LIMIT] == "yes" and item.mhs > self.prices.hull:
            statement = "an item's MHS must not exceed the hull size"
            bounds.append(model.declare_upper_bound(MINIMUM_HULL_LIMIT, statement, 0))
        if self.rulings[MOUNT_LIMIT] != "none" and isinstance(item, Weapon):
            maximum = self.prices.compute_mount_limit(item)
            bounds.append(model.declare_upper_bound(MOUNT_LIMIT, MOUNT_LIMIT_DESCRIPTION, maximum))
        return MountBounds({0: min(bounds)})

    def add_bay_limit(self) -> None:
        """Forbid carried craft that exceed the maximum hull size of a bay."""
        max_hull = self.prices.rules.largest_carried
        oversized_count = sum_linear(
            count for hull, count in self.armament.hangar.items() if hull > max_hull
        )
        statement = f"a bay holds a craft of at most HS {max_hull}"
        self.model.add_limit("bays", statement, oversized_count <= 0)

    def add_points_limit(self) -> None:
        """Limit the cost to the hull's points, plus those from overload and a light hull."""
        structure_lines = self.prices.list_structure_lines(
            self.reinforcement_steps, self.armor, self.overload, self.light_hull
        )
        self.bill = build_linear_bill(
            [
                (self.prices.build_hull_part(), 1),
                *self.armament.iter_bill_lines(),
                *structure_lines,
                *self.outfit.iter_bill_lines(),
            ]
        )
        self.overrun = build_cost_expression(self.bill) - self.capacity
        allowance = self.prices.base_points
        statement = f"everything must fit in {allowance} points, plus any overload or light hull"
        self.model.add_limit("points", statement, self.overrun <= 0)

    def get_modification_variables(self) -> dict[str, Linear]:
        """Return the variables for the hull modifications, by design key."""
        return {
            "reinforcement": self.reinforcement_steps,
            "armor": self.armor,
            "overload": self.overload,
            "light-hull": self.light_hull,
        }

    def build_formulation(self) -> Formulation:
        """Return the model with its measures, solution decoder, traits and bill."""
        base_measures = self.handling_variables.build_measures() | self.outfit.build_measures()
        base_measures.update(self.get_modification_variables().items())
        cost = build_cost_expression(self.bill)
        base_measures |= {COST: cost, OVERRUN: self.overrun, "hp": self.hp}
        measures = MeasureBuilder(self.armament, base_measures)
        traits = self.armament.build_traits()
        variety = ArmamentVariety(self.armament)
        return Formulation(self.model, measures, self.decode_design, traits, self.bill, variety)

    def decode_design(self, solution: Solution) -> MoffettDesign:
        """Return the design that `solution` encodes."""
        modifications = {
            key: variable.get_int_value(solution)
            for key, variable in self.get_modification_variables().items()
        }
        return MoffettDesign.read(
            {
                "hull": self.prices.hull,
                "atmospheric": self.prices.is_atmospheric,
                **modifications,
                **self.handling_variables.decode_fields(solution, self.spec),
                **self.armament.decode_fields(solution),
                **self.outfit.decode_fields(solution),
            }
        )
