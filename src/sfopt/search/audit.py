"""Audits of printed ships: whether each can be built, and otherwise its shortfall."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from sfopt.common.amounts import format_amount
from sfopt.common.errors import annotate_source
from sfopt.common.messages import Message, Option
from sfopt.core.quantities import OVERRUN
from sfopt.core.request import Request
from sfopt.core.requirements import MINIMIZE_COST, Goal, Requirement
from sfopt.core.rulebook import Report
from sfopt.core.search_spec import SearchSpec
from sfopt.games.knight_hawks.matcher import (
    drop_mini_requirements,
    format_absent_floor,
    format_printed_floor,
)
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.knight_hawks.statblocks.printed_stats import PrintedStats
from sfopt.games.ships import (
    DesignedShip,
    KnightHawksShip,
    PrintedShip,
    Ship,
    require_knight_hawks_rules,
)
from sfopt.search.conflict import find_minimal_conflict
from sfopt.search.constraints import (
    HullConstraint,
    list_request_constraints,
    list_requirement_constraints,
)
from sfopt.search.correction_set import find_joint_relaxation
from sfopt.search.optimum import find_proven_optimum, is_feasible
from sfopt.solver.clock import Clock

MAX_CHANGE_COUNT = 4


@dataclass(frozen=True)
class Verdict:
    """An audit's result. `changes` are alternatives, smallest first, that each allow a build."""

    name: str
    printed: PrintedStats
    spec: SearchSpec
    build: Report | None
    least_mini: int | None
    # The cheapest build at the miniaturization level `least_mini`.
    least_mini_build: Report | None = None
    # The feasible hull sizes, for a ship whose size is unknown.
    sizes: tuple[int, ...] = ()
    shortfall: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()
    # The rules, other than the capacity limit, that cause its shortfall.
    obstacles: tuple[str, ...] = ()
    # Notes on posted figures that differ from the rules, and on lenient rulings that it needs.
    remarks: tuple[str, ...] = ()
    # The results of `is_buildable_under`, which the remarks and the sensitivity analysis share.
    buildable_cache: dict[KnightHawks[Any], bool] = field(
        default_factory=dict, compare=False, repr=False
    )

    @property
    def buildable(self) -> bool:
        """Whether some legal design matches the printed ship."""
        return self.build is not None

    @property
    def printed_ship(self) -> PrintedShip:
        """The ship as it was printed, under the rules of the audit."""
        rulebook = require_knight_hawks_rules(self.spec.rulebook, "audit")
        return PrintedShip(rulebook=rulebook, name=self.printed.ship.name, printed=self.printed)

    @property
    def ships(self) -> tuple[Report | KnightHawksShip, ...]:
        """The cheapest build, or else the ship as printed, for any call that takes ships."""
        return (self.build or self.printed_ship,)


def to_printed_ship(ship: KnightHawksShip, hull: int | None = None) -> PrintedStats:
    """Return the stat-block figures of `ship`. `hull` is its size, if the stat block has none."""
    combatant = ship.combatant
    if not isinstance(ship, PrintedShip):
        figures = {key: getattr(combatant, key) for key in ("hull", "hp", "adf", "mr", "dcr")}
        return PrintedStats(combatant, figures)
    if hull is None or "hull" in ship.printed.stated_figures:
        return replace(ship.printed, ship=combatant)
    hull_source = Message("as {} says", Option("hull"))
    return replace(ship.printed, ship=replace(combatant, hull=hull), hull_source=hull_source)


def build_matching_spec(
    printed: PrintedStats, rulebook: KnightHawks[Any], request: Request
) -> SearchSpec:
    """Return the minimum-cost spec for exactly `printed`'s fit, and at least its HP, ADF and MR."""
    ship = printed.ship
    hulls = (ship.hull,) if ship.hull else rulebook.hulls
    with annotate_source(ship.name):
        rulebook.validate_hulls(*hulls, *ship.hangar)
    request = rulebook.matcher.build_request(ship, rulebook.normalize_request(request))
    request = request.replace(name=ship.name)
    requirements = rulebook.matcher.build_requirements(ship, printed.stated_figures, request)
    goals = (MINIMIZE_COST, *rulebook.options.tie_breaks)
    return SearchSpec(rulebook, request, hulls, goals, tuple(requirements))


def find_cheapest_build(ship: KnightHawksShip, clock: Clock) -> Report | None:
    """Return the cheapest build of `ship` at the audit's miniaturization level, or else at any."""
    spec = build_matching_spec(to_printed_ship(ship), ship.rulebook, Request())
    build = find_proven_optimum(spec, clock)
    return build or find_proven_optimum(spec.with_options(mini=None), clock)


def find_build(ship: Ship, clock: Clock) -> Report | None:
    """Return the design of `ship`, or a printed ship's cheapest build, or None if it has none."""
    if isinstance(ship, DesignedShip):
        return ship.report
    return find_cheapest_build(ship.require_knight_hawks(), clock)


def describe_dcr_mismatch(ship: KnightHawksShip, build: Report) -> list[str]:
    """Return a note if the DCR of `build` differs from the printed DCR of `ship`."""
    built_dcr = ship.rulebook.build_combatant(build.design).dcr
    printed_dcr = ship.combatant.dcr
    return [] if built_dcr == printed_dcr else [_format_dcr_mismatch(printed_dcr, built_dcr)]


def _format_dcr_mismatch(printed: int, built: int) -> str:
    return f"Its DCR is printed as {printed}, but the rules give {built}, and sell no more."


def audit_ship(
    rulebook: KnightHawks[Any], request: Request, clock: Clock, ship: KnightHawksShip
) -> Verdict:
    """Return the verdict on `ship` under `rulebook`, or under its own for the same rule system."""
    if ship.rulebook.name == rulebook.name:
        rulebook = ship.rulebook
    clock.check_deadline()
    printed = to_printed_ship(ship, request.hull.low if request.hull else None)
    spec = build_matching_spec(printed, rulebook, request)
    build = find_proven_optimum(spec, clock)
    least_mini, least_mini_build = _find_least_mini_build(spec, build, clock)
    name = printed.official_key or ship.name
    verdict = Verdict(name, printed, spec, build, least_mini, least_mini_build)
    if build and len(spec.hulls) > 1:
        sizes = (hull for hull in spec.hulls if is_feasible(spec.replace(hulls=(hull,)), clock))
        verdict = replace(verdict, sizes=tuple(sizes))
    if not build:
        verdict = replace(
            _with_shortfall(verdict, clock), changes=tuple(_list_minimal_changes(spec, clock))
        )
    if printed.official_key:
        return verdict
    violations = ship.violations if ship.rulebook.name == rulebook.name else ()
    legality_remarks = [
        f"As written, this design is not legal: {violation.message}."
        for violation in violations[:1]
    ]
    return replace(verdict, remarks=(*legality_remarks, *_iter_remarks(verdict, rulebook, clock)))


def _find_least_mini_build(
    spec: SearchSpec, build: Report | None, clock: Clock
) -> tuple[int | None, Report | None]:
    """Return the lowest feasible miniaturization level for `spec`, and its cheapest build."""
    rulebook = require_knight_hawks_rules(spec.rulebook, "audit")
    build_level = None
    if build:
        mounts = rulebook.build_combatant(build.design).mounts
        build_level = max((mount.mini for mount in mounts), default=0)
    for level in rulebook.matcher.list_mini_levels():
        if level == build_level:
            return level, build
        level_spec = drop_mini_requirements(spec).with_options(mini=level)
        if report := find_proven_optimum(level_spec, clock):
            return level, report
    return None, build


def _with_shortfall(verdict: Verdict, clock: Clock) -> Verdict:
    """Return `verdict` with what no capacity would allow, then the capacity that the rest lacks."""
    capacity_name = verdict.spec.rulebook.capacity_name
    uncapped_spec = verdict.spec.replace(waived=frozenset({capacity_name}))
    changes = _find_joint_changes(uncapped_spec, clock)
    if changes is None:
        return replace(verdict, shortfall=("these options allow no design on this hull",))
    shortfall = [_format_shortfall(original, relaxed) for original, relaxed in changes.items()]
    relaxed_spec = uncapped_spec.drop_requirements(*changes).with_requirements(*changes.values())
    overrun_spec = relaxed_spec.replace(goals=(Goal(OVERRUN, is_maximized=False),))
    report = find_proven_optimum(overrun_spec, clock)
    overrun = report.get_amount(OVERRUN) if report else 0
    if overrun > 0:
        prefix = "even then, " if changes else ""
        shortfall.append(f"{prefix}{format_amount(overrun)} {capacity_name} short")
    has_obstacles = changes and len(uncapped_spec.hulls) == 1
    obstacles = _find_obstacles(uncapped_spec, clock) if has_obstacles else ()
    return replace(verdict, shortfall=tuple(shortfall), obstacles=obstacles)


def _find_obstacles(spec: SearchSpec, clock: Clock) -> tuple[str, ...]:
    """Return the rules in a minimal conflict of the infeasible `spec`, on its own hull size."""
    candidates = [
        constraint
        for constraint in list_request_constraints(spec)
        if not isinstance(constraint, HullConstraint)
    ]
    conflict = find_minimal_conflict(spec, clock, candidates)
    return tuple(member.text for member in conflict.constraints if member.kind == "rule")


def _find_joint_changes(spec: SearchSpec, clock: Clock) -> dict[Requirement, Requirement] | None:
    """Return the nearest amounts that together make `spec` feasible, or None if none do."""
    relaxations = find_joint_relaxation(spec, list_requirement_constraints(spec), clock)
    if relaxations is None:
        return None
    return dict(relaxation.replacement for relaxation in relaxations if relaxation.replacement)


def _format_shortfall(original: Requirement, relaxed: Requirement) -> str:
    if not relaxed.amount:
        return f"it cannot have {format_printed_floor(original)}"
    side = "most" if original.is_floor else "least"
    return f"{format_printed_floor(relaxed)} at {side}, not {format_printed_floor(original)}"


def _list_minimal_changes(spec: SearchSpec, clock: Clock) -> list[str]:
    """Describe the smallest single changes that make `spec` feasible, or else one joint change."""
    single_changes = []
    for constraint in list_requirement_constraints(spec):
        relaxation = constraint.find_relaxation(spec, clock)
        if relaxation and relaxation.replacement:
            single_changes.append(relaxation.replacement)
    if single_changes:
        single_changes.sort(key=_compute_change_size)
        return [_format_changes([change]) for change in single_changes[:MAX_CHANGE_COUNT]]
    joint_changes = _find_joint_changes(spec, clock)
    return [_format_changes(joint_changes.items())] if joint_changes else []


def _compute_change_size(change: tuple[Requirement, Requirement]) -> float:
    original, relaxed = change
    return float(abs((original.amount or 0) - (relaxed.amount or 0)))


def _format_changes(changes: Iterable[tuple[Requirement, Requirement]]) -> str:
    return " and ".join(
        f"{format_printed_floor(new)} instead of {format_printed_floor(old)}"
        if new.amount
        else format_absent_floor(old)
        for old, new in changes
    )


def _iter_remarks(verdict: Verdict, rulebook: KnightHawks[Any], clock: Clock) -> Iterator[str]:
    stated_figures = verdict.printed.stated_figures
    ship = verdict.printed.ship
    build = verdict.build
    yield from rulebook.matcher.describe_unsupported(ship)
    hull = ship.hull or (build.design.hull if build and not ship.is_station else None)
    dcr = rulebook.matcher.compute_base_dcr(hull, verdict.spec.request) if hull else None
    if dcr is not None and stated_figures.get("dcr", dcr) != dcr:
        mismatch = _format_dcr_mismatch(stated_figures["dcr"], dcr)
        yield f"{mismatch} That plays no part in the verdict."
    if not build:
        return
    cost = build.metrics["cost"]
    if rulebook.uses_credits and stated_figures.get("cost", cost) != cost:
        posted_cost = rulebook.format_money(stated_figures["cost"])
        estimate_mark = "~" if build.sum_estimated_prices() else ""
        mini = verdict.spec.request.mini
        level = "" if mini is None else f" at miniaturization level {mini}"
        price = f"{estimate_mark}{rulebook.format_money(cost)}{level}"
        yield f"Its posted cost is {posted_cost}; the cheapest build is {price}."
    yield from rulebook.matcher.list_caveats(
        ship, lambda other: is_buildable_under(verdict, other, clock)
    )


def is_buildable_under(verdict: Verdict, rulebook: KnightHawks[Any], clock: Clock) -> bool:
    """Return whether the ship of `verdict` can be built under `rulebook`."""
    if rulebook not in verdict.buildable_cache:
        verdict.buildable_cache[rulebook] = _has_build_under(verdict, rulebook, clock)
    return verdict.buildable_cache[rulebook]


def _has_build_under(verdict: Verdict, rulebook: KnightHawks[Any], clock: Clock) -> bool:
    spec = build_matching_spec(verdict.printed, rulebook, verdict.spec.request)
    if verdict.build:
        # The existing build is often still valid, and checking it is faster than solving.
        report = rulebook.check_design(verdict.build.design)
        if report.legal and spec.is_satisfied_by(report):
            return True
    return is_feasible(spec, clock)
