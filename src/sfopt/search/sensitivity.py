"""Sensitivity of audit verdicts to rulings and estimates, and of costs to estimated prices."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from sfopt.common.amounts import parse_amount, to_plain_number
from sfopt.common.messages import Option
from sfopt.core.design import Design
from sfopt.core.figures import Origin, build_figure_tree, build_override_tree
from sfopt.core.quantities import COST
from sfopt.core.rulebook import Rulebook
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.ships import require_knight_hawks_rules
from sfopt.search.audit import Verdict, is_buildable_under
from sfopt.solver.clock import Clock, derive_clock

BISECTION_TOLERANCE = Fraction(1, 100)


@dataclass(frozen=True)
class VerdictFlip:
    """A verdict that reverses under `ruling`, or once the estimate `figure` reaches `flips_at`."""

    ship: str
    buildable: bool
    ruling: Option | None = None
    figure: str = ""
    estimate: Fraction | None = None
    flips_at: Fraction | None = None


def sensitivity(
    verdicts: Sequence[Verdict], *, exact: bool = True, clock: Clock | None = None
) -> list[VerdictFlip]:
    """Return the rulings and estimates that would reverse each of `verdicts`.

    Each estimate is varied from 0 to twice its value. Without `exact`, a verdict gets at most one
    flip of each kind, and thresholds are not bisected.
    """
    clock = derive_clock(verdicts[0].spec.request.time_limit if verdicts else None, clock)
    max_flip_count = None if exact else 1

    def find_flips(verdict: Verdict) -> list[VerdictFlip]:
        clock.check_deadline()
        rulebook = require_knight_hawks_rules(verdict.spec.rulebook, "audit")
        ruling_flips = _iter_ruling_flips(verdict, rulebook, clock)
        estimate_flips = chain(
            _iter_size_flips(verdict, rulebook, clock, exact),
            _iter_hull_flips(verdict, rulebook, clock),
        )
        return [*islice(ruling_flips, max_flip_count), *islice(estimate_flips, max_flip_count)]

    return list(chain.from_iterable(clock.map_parallel(find_flips, verdicts, "Testing verdicts")))


def _is_flipped_under(verdict: Verdict, rulebook: KnightHawks[Any], clock: Clock) -> bool:
    return is_buildable_under(verdict, rulebook, clock) != verdict.buildable


@lru_cache(maxsize=64)
def _with_figures(rulebook: KnightHawks[Any], *figures: tuple[str, Fraction]) -> KnightHawks[Any]:
    return rulebook.with_overrides(
        house_rules=build_figure_tree((path, to_plain_number(value)) for path, value in figures)
    )


@lru_cache(maxsize=8)
def _collect_estimated_sizes(rulebook: KnightHawks[Any]) -> dict[str, Fraction]:
    """Return the estimated sizes in `rulebook` by path. Prices never affect a verdict."""
    estimates = (
        (path, value)
        for path, value, origin in rulebook.figures.iter_figures()
        if origin is Origin.ESTIMATE
    )
    return {path: parse_amount(value) for path, value in estimates if path.endswith("space")}


def _iter_ruling_flips(
    verdict: Verdict, rulebook: KnightHawks[Any], clock: Clock
) -> Iterator[VerdictFlip]:
    for name, ruling in rulebook.get_ruling_definitions().items():
        if ruling.is_of_play:
            continue
        current_value = rulebook.rulings[name]
        for value in ruling.values:
            # Leniency cannot forbid a ship, nor can strictness allow one.
            if value == current_value or ruling.lenient == (
                value if verdict.buildable else current_value
            ):
                continue
            if _is_flipped_under(verdict, rulebook.with_overrides({name: value}), clock):
                option = Option("rulings", value, name)
                yield VerdictFlip(verdict.name, not verdict.buildable, option)


def _iter_size_flips(
    verdict: Verdict, rulebook: KnightHawks[Any], clock: Clock, exact: bool
) -> Iterator[VerdictFlip]:
    def is_flipped(*figures: tuple[str, Fraction]) -> bool:
        return _is_flipped_under(verdict, _with_figures(rulebook, *figures), clock)

    estimates = _collect_estimated_sizes(rulebook)
    extremes = {
        path: max(2 * estimate, Fraction(1)) if verdict.buildable else Fraction(0)
        for path, estimate in estimates.items()
    }
    if not is_flipped(*extremes.items()):
        return
    ship = verdict.printed.ship
    fitted_paths = {item.figures_path for item in [*ship.weapons, *ship.defenses]}
    for path, estimate in estimates.items():
        if path.rpartition(".")[0] not in fitted_paths or not is_flipped((path, extremes[path])):
            continue
        stable_size = estimate
        flipped_size = extremes[path]
        while exact and abs(flipped_size - stable_size) > BISECTION_TOLERANCE:
            midpoint = (flipped_size + stable_size) / 2 // BISECTION_TOLERANCE * BISECTION_TOLERANCE
            if is_flipped((path, midpoint)):
                flipped_size = midpoint
            else:
                stable_size = midpoint
        yield VerdictFlip(verdict.name, not verdict.buildable, None, path, estimate, flipped_size)


def _iter_hull_flips(
    verdict: Verdict, rulebook: KnightHawks[Any], clock: Clock
) -> Iterator[VerdictFlip]:
    printed = verdict.printed
    hull = printed.ship.hull
    path = f"official.{printed.official_key}.hull"
    if not hull or not rulebook.figures.is_estimate(path):
        return
    for sizes in (range(hull - 1, 0, -1), range(hull + 1, min(2 * hull, rulebook.hulls[-1]) + 1)):
        for size in sizes:
            resized_stats = replace(printed, ship=replace(printed.ship, hull=size))
            resized = replace(verdict, printed=resized_stats, buildable_cache={})
            if _is_flipped_under(resized, rulebook, clock):
                yield VerdictFlip(
                    verdict.name, not verdict.buildable, None, path, Fraction(hull), Fraction(size)
                )
                break


def rank_estimated_prices(
    rulebook: Rulebook[Any], designs: Sequence[Design]
) -> dict[str, Fraction]:
    """Map each estimated price's path to its mean share of the cost of `designs`, largest first."""
    reports = [rulebook.check_design(design) for design in designs]
    figure_paths = [set(rulebook.list_figure_paths(report)) for report in reports]

    def compute_cost_share(path: str) -> Fraction:
        affected = [
            report for report, paths in zip(reports, figure_paths, strict=True) if path in paths
        ]
        if not affected:
            return Fraction(0)
        zero_price_rules = rulebook.with_overrides(house_rules=build_override_tree(path, 0))
        cost_ratios = (
            zero_price_rules.check_design(report.design).metrics[COST] / report.metrics[COST]
            for report in affected
        )
        return (len(affected) - sum(cost_ratios, Fraction(0))) / len(reports)

    ranked = sorted(
        (
            (compute_cost_share(path), price, path)
            for path, price, origin in rulebook.figures.iter_figures()
            if origin == Origin.ESTIMATE and {"price", "round-price"} & set(path.split("."))
        ),
        reverse=True,
    )
    return {path: share for share, _, path in ranked}
