"""The integer program that chooses repairs, and scores the ship as repaired."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from sfopt.core.model_spec import ModelSpec
from sfopt.core.quantities import Quantity
from sfopt.core.requirements import build_floor
from sfopt.games.knight_hawks.catalog.equipment import Equipment
from sfopt.games.knight_hawks.combatant import Combatant
from sfopt.games.knight_hawks.damage import (
    KNOCKED_OUT_FIELD,
    SPENT_FIELD,
    RepairJob,
    list_lost_mounts,
    list_spent_rounds,
)
from sfopt.games.knight_hawks.model.armament import ArmamentVariables, MountBounds
from sfopt.games.knight_hawks.model.measures import MeasureBuilder
from sfopt.games.knight_hawks.model.shortlist import Shortlist
from sfopt.games.knight_hawks.prices import CreditPrices
from sfopt.games.knight_hawks.scores.engagement import SCORES, Engagement
from sfopt.solver.linear import Linear, sum_linear
from sfopt.solver.model import Model

REPAIR_GOALS = (*SCORES, "hp", "armor", "adf", "mr", "agility")


class RepairModel:
    """The number of completed steps of each repair job, with their cost and the resulting scores.

    The scores count only the mounts and rounds that are in working order after those steps.
    """

    def __init__(
        self,
        spec: ModelSpec,
        ship: Combatant,
        prices: CreditPrices,
        engagement: Engagement,
        jobs: Sequence[RepairJob],
    ) -> None:
        self.ship = ship
        self.catalog = prices.catalog
        self.model = Model()
        self.step_counts = {job: self.model.add_integer(len(job.steps)) for job in jobs}
        self.cost = sum_linear(
            self._sum_over_completed_steps(
                job.field, job.code, [int(step.price) for step in job.steps]
            )
            for job in jobs
        )
        # These floors are not enforced. They keep every kind of round aboard on the shortlist.
        floors = [build_floor(key, count) for key, count in ship.compute_counts().items()]
        shortlist = Shortlist(
            spec.with_requirements(*floors),
            prices,
            engagement,
            max_hp=ship.hp,
            warheads=self.catalog.warheads.values(),
        )
        self.armament = ArmamentVariables(self.model, shortlist, self._compute_mount_bounds)
        for item in self.armament.mounts:
            self._add_working_mount_limit(item)
            self._add_available_round_limit(item)
        figures: dict[Quantity, Linear] = {
            name: self._count_completed_steps(name) + ship.get_remaining(name)
            for name in ("hp", "armor", "adf", "mr")
        }
        figures["agility"] = figures["adf"] + figures["mr"]
        self.measures = MeasureBuilder(self.armament, figures, figures["armor"])

    def _count_completed_steps(self, field: str, code: str = "") -> Linear:
        return sum_linear(
            count
            for job, count in self.step_counts.items()
            if (job.field, job.code) == (field, code)
        )

    def _sum_over_completed_steps(self, field: str, code: str, values: Sequence[int]) -> Linear:
        """Return the sum of `values`, one for each step of a job, over its completed steps."""
        step_count = self._count_completed_steps(field, code)
        if len(set(values)) <= 1:
            return step_count * max(values, default=0)
        return self.model.add_table_lookup(step_count, list(accumulate(values, initial=0)))

    def _count_mounts_by_grade(self, item: Equipment) -> Counter[int]:
        counts_by_grade = Counter[int]()
        for mount in self.ship.mounts:
            counts_by_grade[mount.grade] += mount.count if mount.item.code == item.code else 0
        return counts_by_grade

    def _compute_mount_bounds(self, item: Equipment) -> MountBounds:
        counts_by_grade = self._count_mounts_by_grade(item)
        return MountBounds(
            {0: counts_by_grade.total()},
            {grade: count for grade, count in counts_by_grade.items() if grade and count},
        )

    def _add_working_mount_limit(self, item: Equipment) -> None:
        lost_mounts = list_lost_mounts(self.ship, item)[::-1]
        built_counts = self._count_mounts_by_grade(item)
        for grade, count in self.armament.mounts[item].group_mounts_by_grade().items():
            matches = [int(mount.grade == grade) for mount in lost_mounts]
            repaired_count = self._sum_over_completed_steps(KNOCKED_OUT_FIELD, item.code, matches)
            self.model.add(count <= repaired_count + built_counts[grade] - sum(matches))

    def _add_available_round_limit(self, item: Equipment) -> None:
        spent_rounds = list_spent_rounds(self.ship, item, self.catalog)[::-1]
        for warheads, count in self.armament.loads.get(item, {}).items():
            full_count = sum(
                load.count
                for load in self.ship.loads
                if load.item.code == item.code and load.warheads == warheads
            )
            matches = [int(load.warheads == warheads) for load in spent_rounds]
            reloaded_count = self._sum_over_completed_steps(SPENT_FIELD, item.code, matches)
            self.model.add(count <= reloaded_count + full_count - sum(matches))
