"""The solver variables for a hull's engines, armor, pods, structure and handling."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from sfopt.core.design import Part
from sfopt.core.formulation import (
    build_linear_bill,
)
from sfopt.core.model_spec import ModelSpec
from sfopt.core.quantities import Quantity
from sfopt.games.knight_hawks.count_keys import (
    ENGINES,
    get_extra_engines_key,
)
from sfopt.games.knight_hawks.handling import HANDLING_LIMIT, HandlingVariables
from sfopt.games.knight_hawks.munn.prices import Drive, MunnPrices
from sfopt.games.knight_hawks.options import list_allowed_engines
from sfopt.solver.linear import Linear, Solution, sum_linear, sum_weighted
from sfopt.solver.model import WAIVED_UPPER_BOUND, Model

# With the engine limit waived, the drive program's price must still fit in a solver integer.
MAX_WAIVED_ENGINE_COUNT = 24
PLATFORM_CACHE_SIZE = 128


class DriveOptions(NamedTuple):
    """The allowed primary engine types, and the engine counts that a spec demands."""

    engines: tuple[str, ...]
    demanded_count: int
    # The demand for secondary engines of each type.
    other_demands: tuple[tuple[str, int], ...]


def get_platform(spec: ModelSpec, prices: MunnPrices) -> "Platform":
    """Return the platform for `spec`. Do not mutate it: specs with other equipment share it."""
    catalog = prices.catalog
    extra_demand = spec.get_demand("extra-engine")
    options = DriveOptions(
        tuple(list_allowed_engines(catalog, spec)),
        max(prices.hull_row.engines + extra_demand, spec.get_demand(ENGINES)),
        tuple((name, spec.get_demand(get_extra_engines_key(name))) for name in catalog.engines),
    )
    return _build_cached_platform(prices, options, spec.waived)


class DriveVariables:
    """A one-hot choice among all the drives that `options` allow.

    The drive program's price is geometric in the engine count, so each drive is priced separately.
    """

    def __init__(self, model: Model, prices: MunnPrices, options: DriveOptions) -> None:
        self.model = model
        self.options = options
        self.prices = prices
        statement = f"this hull takes at most {prices.max_engine_count} engines"
        upper_bound = model.declare_upper_bound("engines", statement, prices.max_engine_count)
        self.max_engine_count = min(MAX_WAIVED_ENGINE_COUNT, upper_bound)
        self.indicators = model.add_one_hot(
            drive for engine in options.engines for drive in self._iter_drives(engine)
        )
        self.oversized_counts = {
            engine: self._add_oversized_engine_limit(engine) for engine in options.engines
        }

    def _iter_drives(self, engine: str) -> Iterator[Drive]:
        """Yield the candidate drives whose primary type is `engine`."""
        prices = self.prices
        max_count = self.max_engine_count
        if prices.is_low_thrust(engine):
            # Extra low-thrust engines give no gain, so only those in demand are offered.
            max_count = min(max_count, self.options.demanded_count)
        counts = range(prices.get_min_engine_count(engine), max_count + 1)
        oversized_choices = (False, True) if prices.can_oversize(engine) else (False,)
        other_sets = self._list_other_engine_sets(engine)
        for count, has_oversized, others in product(counts, oversized_choices, other_sets):
            drive = Drive(engine, count, has_oversized, others)
            if drive.total_engine_count <= self.max_engine_count:
                yield drive

    def _list_other_engine_sets(self, primary: str) -> list[tuple[tuple[str, int], ...]]:
        """Return every combination of engines not of type `primary`, up to the demand for each."""
        demands = {
            engine: count for engine, count in self.options.other_demands if engine != primary
        }
        count_ranges = [range(min(self.max_engine_count, count) + 1) for count in demands.values()]
        return [
            tuple((engine, count) for engine, count in zip(demands, counts, strict=True) if count)
            for counts in product(*count_ranges)
        ]

    def _add_oversized_engine_limit(self, engine: str) -> Linear:
        """Add and return the count of oversized engines of type `engine`."""

        def get_max_count(drive: Drive) -> int:
            return drive.engine_count if drive.engine_type == engine and drive.has_oversized else 0

        count = self.model.add_integer(max(map(get_max_count, self.indicators), default=0))
        self.model.add(count <= self.select_figure(get_max_count))
        self.model.add(count >= self.select_figure(lambda drive: min(1, get_max_count(drive))))
        return count

    def select_figure(self, get_figure: Callable[[Drive], int]) -> Linear:
        """Return an expression for `get_figure` of the selected drive."""
        return sum_weighted(
            (indicator, get_figure(drive)) for drive, indicator in self.indicators.items()
        )

    def build_type_indicator(self, engine: str) -> Linear:
        """Return an expression that is 1 if the primary type is `engine`, and otherwise 0."""
        return self.select_figure(lambda drive: int(drive.engine_type == engine))

    def count_primary_engines(self, engine: str) -> Linear:
        """Return an expression for the number of primary engines of type `engine`."""
        return self.select_figure(
            lambda drive: drive.engine_count if drive.engine_type == engine else 0
        )

    def count_other_engines(self, engine: str) -> Linear:
        """Return an expression for the number of secondary engines of type `engine`."""
        return self.select_figure(lambda drive: dict(drive.other_engines).get(engine, 0))

    def iter_bill_lines(self) -> Iterator[tuple[Part, Linear]]:
        """Yield the bill lines for engines, fit-outs and drive programs."""
        prices = self.prices
        for engine, oversized_count in self.oversized_counts.items():
            standard_count = self.count_primary_engines(engine) - oversized_count
            yield prices.build_engine_part(engine, prices.engine_size), standard_count
            yield prices.build_oversized_engine_part(engine), oversized_count
            type_indicator = self.build_type_indicator(engine)
            for part in prices.list_fit_out_parts(engine):
                yield part, type_indicator
        for drive, indicator in self.indicators.items():
            for part, count in prices.iter_drive_lines(drive):
                yield part, indicator * count

    def decode_drive(self, solution: Solution) -> Drive:
        """Return the drive that `solution` selects."""
        return next(
            drive
            for drive, indicator in self.indicators.items()
            if indicator.get_int_value(solution)
        )


class Platform:
    """The model of a ship with no equipment or outfit, with its bill and its measures."""

    def __init__(self, prices: MunnPrices, options: DriveOptions, waived: frozenset[str]) -> None:
        self.prices = prices
        self.rules = prices.rules
        self.hull = prices.hull
        self.model = Model(waived)
        self.drives = DriveVariables(self.model, prices, options)
        self.engine_indicators: dict[str | None, Linear] = {
            engine: self.drives.build_type_indicator(engine) for engine in options.engines
        }
        self.oversized_count = sum_linear(self.drives.oversized_counts.values())
        self.add_armor_limit()
        self.add_pod_limit()
        self.add_structure_limit()
        self.add_handling_limit()
        self.model.share_with_copies()
        self.bill = build_linear_bill(self.iter_bill_lines())
        self.measures = self.build_measures()

    def add_armor_limit(self) -> None:
        """Add the armor variable, bounded by one layer per hull size."""
        statement = f"this hull takes at most {self.hull} layers of armor"
        upper_bound = self.model.declare_upper_bound("armor", statement, self.hull)
        self.armor_layers = self.model.add_integer(upper_bound)

    def add_pod_limit(self) -> None:
        """Add the pod variables, bounded by the hull size, and the capacity they result in."""
        model = self.model
        statement = f"this hull takes at most {self.prices.max_pod_count} pods"
        upper_bound = model.declare_upper_bound("pods", statement, self.prices.max_pod_count)
        self.battlepods = model.add_integer(upper_bound)
        self.cargopods = model.add_integer(upper_bound)
        model.add(self.battlepods + self.cargopods <= upper_bound)
        total_space = self.battlepods * self.rules.pods.space + self.rules.space[self.hull]
        self.capacity = total_space * self.prices.usable_space_share
        self.max_space = math.ceil(model.compute_bounds(self.capacity)[1])

    def add_structure_limit(self) -> None:
        """Add reinforcement and nanofiber, which exclude each other, and hull points >= 1."""
        model = self.model
        rules = self.rules
        base_hp = self.prices.base_hp
        has_hp_limit = model.declare_limit("hull-points", "hull points must end at 1 or more")

        self.reinforcement_hp = model.add_integer(self._compute_max_reinforcement())
        step_fraction = Fraction(1, rules.reinforcement.step)
        self.reinforcement_steps = model.round_up(self.reinforcement_hp * step_fraction)

        max_nanofiber_hp = base_hp - 1 if has_hp_limit else WAIVED_UPPER_BOUND
        self.nanofiber_steps = model.add_integer(max_nanofiber_hp // rules.nanofiber.step)
        self.nanofiber_hp = self.nanofiber_steps * rules.nanofiber.step

        has_reinforcement = model.add_indicator(self.reinforcement_steps)
        has_nanofiber = model.add_indicator(self.nanofiber_steps)
        statement = "reinforcement and nanofiber cannot go together"
        model.add_limit("structure", statement, has_reinforcement + has_nanofiber <= 1)

        oversized_hp_loss = self.oversized_count * rules.engines.oversized_hp
        hp = self.reinforcement_hp - self.nanofiber_hp - oversized_hp_loss + base_hp
        min_hp, max_hp = map(int, model.compute_bounds(hp))
        self.hp = model.add_integer(max_hp, max(1, min_hp) if has_hp_limit else min_hp)
        model.add(self.hp.equals(hp))

    def _compute_max_reinforcement(self) -> int:
        """Return an upper bound on the added hull points, from the handling that they cost."""
        step = self.rules.reinforcement.step
        if HANDLING_LIMIT in self.model.waived:
            max_step_count = WAIVED_UPPER_BOUND // step
        else:
            hull_row = self.prices.hull_row
            # Each extra engine and each oversized engine gains 1. ADF and MR each need 1.
            max_gains = 2 * self.drives.max_engine_count - hull_row.engines
            max_step_count = max(0, hull_row.adf + self.prices.base_mr + max_gains - 2)
        return min(WAIVED_UPPER_BOUND, max_step_count * step)

    def add_handling_limit(self) -> None:
        """Add ADF and MR, which split the gains and losses from engines, structure and pods."""
        drives = self.drives
        prices = self.prices
        engine_gains = drives.select_figure(prices.compute_engine_gains)
        engine_losses = drives.select_figure(prices.count_missing_engines)
        self.handling_variables = HandlingVariables(
            self.model,
            drives.select_figure(lambda drive: prices.compute_base_adf(drive.engine_type)),
            prices.base_mr,
            gains=engine_gains + self.oversized_count + self.nanofiber_steps,
            losses=engine_losses + self.reinforcement_steps + self.battlepods + self.cargopods,
        )

    def iter_bill_lines(self) -> Iterator[tuple[Part, Linear | int]]:
        """Yield each candidate part, with an expression for its count."""
        prices = self.prices
        yield from self.drives.iter_bill_lines()
        yield prices.build_armor_part(), self.armor_layers
        yield prices.build_reinforcement_part(), self.reinforcement_hp
        yield prices.build_nanofiber_part(), self.nanofiber_hp
        yield prices.build_pod_part("battlepod"), self.battlepods
        yield prices.build_pod_part("cargopod"), self.cargopods
        yield from ((part, 1) for part in prices.list_stealth_parts())

    def build_measures(self) -> dict[Quantity, Linear]:
        """Return the measures of the handling, the structure, the pods and the engines."""
        drives = self.drives
        return {
            **self.handling_variables.build_measures(),
            "hp": self.hp,
            "armor": self.armor_layers,
            "reinforcement": self.reinforcement_hp,
            "nanofiber": self.nanofiber_hp,
            "battlepod": self.battlepods,
            "cargopod": self.cargopods,
            "pod": self.battlepods + self.cargopods,
            "extra-engine": drives.select_figure(self.prices.count_extra_engines),
            "oversized-engine": self.oversized_count,
            ENGINES: drives.select_figure(lambda drive: drive.total_engine_count),
            **{
                get_extra_engines_key(engine): drives.count_other_engines(engine)
                for engine in self.prices.catalog.engines
            },
        }

    def decode_fields(self, solution: Solution, spec: ModelSpec) -> dict[str, object]:
        """Return the platform's fields of the design for `spec` in `solution`."""
        drive = self.drives.decode_drive(solution)
        max_adf = self.prices.get_max_adf(drive.engine_type)
        return {
            "engine": drive.engine_type,
            "engines": drive.engine_count,
            "oversized-engines": self.oversized_count.get_int_value(solution),
            "other-engines": dict(drive.other_engines),
            "armor": self.armor_layers.get_int_value(solution),
            "reinforcement": self.reinforcement_hp.get_int_value(solution),
            "nanofiber": self.nanofiber_hp.get_int_value(solution),
            "battlepods": self.battlepods.get_int_value(solution),
            "cargopods": self.cargopods.get_int_value(solution),
            "stealth": self.prices.stealth,
            **self.handling_variables.decode_fields(solution, spec, max_adf),
        }


_build_cached_platform = lru_cache(maxsize=PLATFORM_CACHE_SIZE)(Platform)
