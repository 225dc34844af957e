"""Sentences on how a change of house rules affects some ships."""

from collections.abc import Sequence
from fractions import Fraction

from sfopt.app.rendering import get_label
from sfopt.common.amounts import format_amount
from sfopt.core.figures import get_figure, iter_leaves
from sfopt.core.quantities import COST
from sfopt.games.ships import DesignedShip, Ship
from sfopt.games.sides import list_class_representatives
from sfopt.output.figures import format_figure, round_score_down


def describe_rule_changes(before: Sequence[Ship], after: Sequence[Ship]) -> list[str]:
    """Return the totals that differ between the same ships under two rulebooks, and the causes."""
    old_totals, new_totals = _sum_metrics(before), _sum_metrics(after)
    changed = [name for name, total in new_totals.items() if total != old_totals.get(name, total)]
    format_money = after[0].rulebook.format_money
    effects = [
        f"its {get_label(name)} was {show(old_totals[name])} and is now {show(new_totals[name])}"
        for name in changed
        for show in [format_money if name == COST else _format_total]
    ]
    is_legal = not any(ship.violations for ship in after)
    if is_legal == any(ship.violations for ship in before):
        effects.append("it is now legal" if is_legal else "it is no longer legal")
    if not effects:
        return []
    causes = _list_changed_rules(before[0], after[0])
    if changed == [COST]:
        designs = [s for s in list_class_representatives(after) if isinstance(s, DesignedShip)]
        used = {path for s in designs for path in s.rulebook.list_figure_paths(s.report)}
        causes = {path: text for path, text in causes.items() if path in used} or causes
    listed = f" ({'; '.join(causes.values())})" if causes else ""
    return [f"Your house rules changed{listed}, so {', '.join(effects)}."]


def _sum_metrics(ships: Sequence[Ship]) -> dict[str, Fraction]:
    names = [name for name in ships[0].metrics if len(ships) == 1 or name in (COST, "combat")]
    return {n: Fraction(sum(ship.metrics.get(n, 0) for ship in ships)) for n in names}


def _format_total(total: Fraction) -> str:
    return format_amount(round_score_down(total))


def _list_changed_rules(before: Ship, after: Ship) -> dict[str, str]:
    old, new = before.rulebook, after.rulebook
    paths = dict([*iter_leaves(old.figures.house_rules), *iter_leaves(new.figures.house_rules)])
    values = {p: (get_figure(old.figures.tree, p), get_figure(new.figures.tree, p)) for p in paths}
    values |= {name: (old.rulings[name], value) for name, value in new.rulings.items()}
    return {
        path: f"{path} from {format_figure(old_value)} to {format_figure(new_value)}"
        for path, (old_value, new_value) in values.items()
        if old_value != new_value and None not in (old_value, new_value)
    }
