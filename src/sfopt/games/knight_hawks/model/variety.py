"""Uniform mounts, and the number of distinct mounts, as additions to a hull's model."""

from sfopt.common.fields import MAX_COUNT
from sfopt.games.knight_hawks.model.armament import ArmamentVariables, MountVariables
from sfopt.solver.linear import Linear, Solution, sum_linear
from sfopt.solver.model import Model


class ArmamentVariety:
    """The `MountVariety` of a ship's weapons and defenses."""

    def __init__(self, armament: ArmamentVariables) -> None:
        self._armament = armament

    def add_uniformity(self, model: Model) -> None:
        """Constrain each item in `model` to one level, one grade and one set of warheads."""
        for mounts in self._armament.mounts.values():
            if mounts.max_count > 1:
                by_mini = mounts.counts_by_mini.values()
                max_count = max(model.compute_bounds(count)[1] for count in by_mini)
                model.add_at_most_one_positive(by_mini, max_count)
                model.add_at_most_one_positive(mounts.group_mounts_by_grade().values(), max_count)
        for loads in self._armament.loads.values():
            model.add_at_most_one_positive(loads.values(), MAX_COUNT)

    def add_distinct_count(self, model: Model, fixed: Solution | None) -> Linear:
        """Return the number of distinct (item, level, grade) mounts, adding to `model`.

        `fixed` is the solution that was passed to `fix_mount_counts`, if any.
        """
        addends = []
        for mounts in self._armament.mounts.values():
            max_count = mounts.mount_count.get_int_value(fixed) if fixed else mounts.max_count
            if max_count <= 1:
                addends.append(mounts.mount_count)
            else:
                addends += map(model.add_indicator, _add_pair_counts(model, mounts))
        return sum_linear(addends)

    def fix_mount_counts(self, model: Model, solution: Solution) -> int:
        """Fix each item's mount count in `model` as in `solution`, and count the fitted items."""
        counts = [mounts.mount_count for mounts in self._armament.mounts.values()]
        for count in counts:
            model.add(count.equals(count.get_int_value(solution)))
        return sum(count.get_int_value(solution) > 0 for count in counts)

    def count_distinct(self, solution: Solution) -> int:
        """Return the number of distinct mounts in the design that `solution` decodes to."""
        return sum(len(mounts.decode_mounts(solution)) for mounts in self._armament.mounts.values())


def _add_pair_counts(model: Model, mounts: MountVariables) -> list[Linear]:
    """Return the count of `mounts` at each pair of level and grade, adding them to `model`."""
    if not mounts.counts_by_grade:
        return list(mounts.counts_by_mini.values())
    counts_by_grade = mounts.group_mounts_by_grade()
    pairs = {
        (mini, grade): model.add_integer(int(model.compute_bounds(count)[1]))
        for mini, count in mounts.counts_by_mini.items()
        for grade in counts_by_grade
    }
    model.add(pairs[0, 0].equals(mounts.plain_count))
    for mini, count in mounts.counts_by_mini.items():
        model.add(sum_linear(pairs[mini, grade] for grade in counts_by_grade).equals(count))
    for grade, count in counts_by_grade.items():
        model.add(sum_linear(pairs[mini, grade] for mini in mounts.counts_by_mini).equals(count))
    return list(pairs.values())
