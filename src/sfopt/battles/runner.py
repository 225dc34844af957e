"""Calls into the compiled engine, for one thread's battles between named captains."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any

from sfopt.battles.compiling import wait_for_engine, wait_for_expert
from sfopt.battles.config import BattleConfig
from sfopt.battles.policies.expert import ExpertMemory
from sfopt.battles.policies.memory import PolicyWeights
from sfopt.battles.records import Array, set_fields
from sfopt.battles.rules import violations
from sfopt.battles.rules.sequence import APPLY, FINISHED, VALIDATE
from sfopt.battles.simulation import EXTERNAL_DECISION, STEP_LIMIT, Simulation
from sfopt.battles.state import Position
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.names import quote_value, resolve_name
from sfopt.common.resources import MODELS_DIRECTORY, load_bundled_toml
from sfopt.solver.clock import Clock

CAPTAINS = ("standard", "expert")
STANDARD_CAPTAINS = ("standard", "standard")
# The compiled loop returns to check the clock after this many orders.
ORDERS_PER_CLOCK_CHECK = 2000


def parse_captains(given: str | Sequence[str] | None) -> tuple[str, str]:
    """Return each side's captain from one name, a pair, or text such as "expert,standard"."""
    if given is None:
        return STANDARD_CAPTAINS
    names = given.split(",") if isinstance(given, str) else given
    with annotate_field("captains"):
        if not isinstance(names, Sequence) or len(names) not in (1, 2):
            raise InputError(
                f"must name one captain, or one for each side, not {quote_value(given)}"
            )
        first, second = (resolve_name(str(names[n]), CAPTAINS, "captain") for n in (0, -1))
    return first, second


@cache
def _load_parameters(table: str) -> dict[str, Any]:
    return _to_field_names(
        load_bundled_toml(MODELS_DIRECTORY / "knight-hawks" / "captain.toml")[table]
    )


def _to_field_names(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in table.items()}


@lru_cache(maxsize=64)
def build_weights(**changes: float) -> PolicyWeights:
    """Return the standard captain's weights with `changes`. The caller must not modify them."""
    return PolicyWeights.from_fields(**_load_parameters("standard") | changes)


class BattleRunner:
    """Owns a `Simulation`. The attributes are its parts, which are slow to look up each time."""

    def __init__(self, config: BattleConfig, initial: Position, clock: Clock) -> None:
        self.config, self.initial, self.clock = config, initial, clock
        self.engine = wait_for_engine(clock)
        self.simulation = simulation = Simulation.allocate_zeroed()
        self.state, self.log, self.order = simulation.state, simulation.log, simulation.order
        self.position, self.scratch = self.state.position, simulation.scratch
        self.hidden, self.memories = list(self.state.hidden), list(simulation.memories)
        for memory in self.memories:
            memory.weights = build_weights()

    @cached_property
    def expert(self) -> ExpertMemory:
        """The expert captain's parameters and working memory."""
        settings = dict(_load_parameters("expert"))
        variants = [
            build_weights(**_to_field_names(changes))
            for changes in [dict[str, float](), *settings.pop("variants")]
        ]
        expert = ExpertMemory.from_fields(variants=variants, variant_count=len(variants))
        set_fields(expert.settings, **settings)
        return expert

    def execute_command(self, command: int) -> int:
        """Run a command of the rules on `state` and `order`, and return its result."""
        return self.engine.execute_command(
            command, self.config, self.state, self.log, self.order, self.scratch
        )

    def choose_order(self, captain: str) -> None:
        """Write the order of `captain` for the pending decision into `order`."""
        side = self.position.deciding_side
        view = (
            self.config,
            self.engine.move_table,
            self.position,
            self.hidden[side],
            self.memories[side],
        )
        if captain == "expert":
            wait_for_expert(self.clock)(*view, self.expert, self.order)
        else:
            self.engine.choose_standard_order(*view, self.order)

    def iter_statuses(self, seeds: Array, results: Array, captains: Sequence[str]) -> Iterator[int]:
        """Play the battles of `seeds` into `results`, and yield the status at each interruption.

        Raises `RuntimeError` if a captain gives an illegal order.
        """
        simulation = self.simulation
        set_fields(
            simulation,
            battle_index=0,
            is_started=0,
            is_external=[captain != "standard" for captain in captains],
        )
        status = STEP_LIMIT
        while status != FINISHED:
            status = self.engine.run_battles(
                self.config, self.initial, simulation, seeds, results, ORDERS_PER_CLOCK_CHECK
            )
            if status == EXTERNAL_DECISION:
                self.choose_order(captains[self.position.deciding_side])
                simulation.violation = self.execute_command(VALIDATE) or self.execute_command(APPLY)
            if simulation.violation:
                rule, statement = violations.RULES[simulation.violation]
                raise RuntimeError(f"a captain's order breaks the rule of {rule}: {statement}")
            yield status
