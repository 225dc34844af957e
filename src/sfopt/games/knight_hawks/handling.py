"""The distribution of a design's handling gains and losses between ADF and MR."""

from dataclasses import dataclass
from functools import lru_cache

from sfopt.core.design import (
    Violation,
    annotate_violations,
    check_forbidden,
    check_maximum,
    check_minimum,
)
from sfopt.core.model_spec import ModelSpec
from sfopt.core.quantities import Quantity
from sfopt.solver.linear import Linear, Solution
from sfopt.solver.model import WAIVED_UPPER_BOUND, Model

HANDLING_LIMIT = "handling"
LOW_THRUST_LIMIT = "low-thrust-adf"


@dataclass(frozen=True)
class Handling:
    """A hull's base ADF and MR, and the gains and losses, each of which applies to one of them."""

    base_adf: int
    base_mr: int
    gains: int = 0
    losses: int = 0
    max_adf: int | None = None

    @property
    def total_points(self) -> int:
        """The required sum of ADF and MR, after gains and losses."""
        return self.base_adf + self.base_mr + self.gains - self.losses

    @lru_cache(maxsize=256)
    def list_splits(self) -> list[tuple[int, int]]:
        """Return every (ADF, MR) split, sorted by violation count and then by imbalance."""

        def get_sort_key(split: tuple[int, int]) -> tuple[int, int]:
            adf, mr = split
            imbalance = abs((adf - self.base_adf) - (mr - self.base_mr))
            return len(self.list_violations(adf, mr)), imbalance

        adf_values = range(self.base_adf + self.gains, self.base_adf - self.losses - 1, -1)
        return sorted(((adf, self.total_points - adf) for adf in adf_values), key=get_sort_key)

    def resolve_split(self, adf: int | None, mr: int | None) -> tuple[int, int]:
        """Return (`adf`, `mr`), deriving any value that is None from the total."""
        if adf is None:
            return self.list_splits()[0] if mr is None else (self.total_points - mr, mr)
        if mr is None:
            return adf, self.total_points - adf
        return adf, mr

    def list_violations(self, adf: int, mr: int) -> list[Violation]:
        """Check that `adf` and `mr` are a valid split, at least 1 each, and within `max_adf`."""
        is_valid_split = (
            adf + mr == self.total_points and -self.losses <= adf - self.base_adf <= self.gains
        )
        message = (
            f"ADF {adf} MR {mr} cannot come from ADF {self.base_adf} MR {self.base_mr}"
            f" with {self.gains} gained and {self.losses} lost"
        )
        adf_violations = check_forbidden(HANDLING_LIMIT, not is_valid_split, message)
        adf_violations += check_minimum(HANDLING_LIMIT, "ADF", adf, 1)
        violations = annotate_violations("adf", adf_violations)
        violations += annotate_violations("mr", check_minimum(HANDLING_LIMIT, "MR", mr, 1))
        if self.max_adf is not None:
            label = "ADF without atomic engines"
            violations += annotate_violations(
                "adf", check_maximum(LOW_THRUST_LIMIT, label, adf, self.max_adf)
            )
        return violations


class HandlingVariables:
    """ADF and MR as solver variables, constrained to a valid split of `gains` and `losses`."""

    def __init__(
        self, model: Model, base_adf: Linear, base_mr: int, gains: Linear, losses: Linear
    ) -> None:
        self.base_adf = base_adf
        self.base_mr = base_mr
        self.gains = gains
        self.losses = losses
        is_enforced = model.declare_limit(HANDLING_LIMIT, "ADF and MR must each end at 1 or more")
        lower_bound = 1 if is_enforced else -WAIVED_UPPER_BOUND
        self.adf = model.add_integer(int(model.compute_bounds(base_adf + gains)[1]), lower_bound)
        self.mr = model.add_integer(int(model.compute_bounds(gains + base_mr)[1]), lower_bound)
        model.add((self.adf + self.mr).equals(base_adf + base_mr + gains - losses))
        model.add(self.adf <= base_adf + gains)
        model.add(self.adf >= base_adf - losses)

    def build_measures(self) -> dict[Quantity, Linear]:
        """Return the expressions for ADF, MR and their sum, agility, by metric name."""
        return {"adf": self.adf, "mr": self.mr, "agility": self.adf + self.mr}

    def decode_fields(
        self, solution: Solution, spec: ModelSpec, max_adf: int | None = None
    ) -> dict[str, int]:
        """Return the design fields `adf` and `mr` for `solution`.

        If `spec` does not optimize them, the solver's split is arbitrary. It is then replaced by
        the most balanced split that satisfies `spec`, or in a refit by the one that loses least.
        """
        solver_split = {
            "adf": self.adf.get_int_value(solution),
            "mr": self.mr.get_int_value(solution),
        }
        goal_quantities = (term.quantity for goal in spec.goals for term in goal.split_terms())
        if spec.has_any_quantity("combat") or not solver_split.keys().isdisjoint(goal_quantities):
            return solver_split
        splits = self._list_legal_splits(solution, max_adf)
        if owned := spec.owned_report:
            splits.sort(key=lambda split: max(owned.get_amount(key) - split[key] for key in split))
        for split in splits:
            if all(
                requirement.is_satisfied_by(split[str(requirement.quantity)])
                for requirement in spec.requirements
                if requirement.quantity in split
            ):
                return split
        return solver_split

    def _list_legal_splits(self, solution: Solution, max_adf: int | None) -> list[dict[str, int]]:
        handling = Handling(
            self.base_adf.get_int_value(solution),
            self.base_mr,
            self.gains.get_int_value(solution),
            self.losses.get_int_value(solution),
            max_adf,
        )
        return [
            {"adf": adf, "mr": mr}
            for adf, mr in handling.list_splits()
            if not handling.list_violations(adf, mr)
        ]
