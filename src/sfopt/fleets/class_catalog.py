"""The candidate ship classes of a fleet: designs solved for its roles, or official ships."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple

from sfopt.common.amounts import Span
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.names import lookup_name
from sfopt.core.quantities import COST
from sfopt.core.request import Request
from sfopt.core.requirements import MINIMIZE_COST, Goal, Requirement, build_cap, build_floor
from sfopt.core.search_spec import SearchSpec
from sfopt.fleets.doctrine import RoleQuota
from sfopt.fleets.fleet import MAX_COMBAT_RATIO, MIN_COMBAT_RATIO, MIN_ENCOUNTER_COMBAT_RATIO
from sfopt.fleets.restrictions import DoctrineRole, PartRestrictions, PartRule
from sfopt.games.knight_hawks.catalog.equipment import Equipment
from sfopt.games.knight_hawks.combatant import FIGHTER_HULL, Combatant
from sfopt.games.knight_hawks.count_keys import get_carried_craft_key, get_mounts_key
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.knight_hawks.statblocks.printed_stats import index_official_ship_names
from sfopt.games.ships import DesignedShip, KnightHawksShip, build_official_ship, build_starship
from sfopt.search.handling_fallback import drop_table_handling
from sfopt.search.optimum import find_proven_optimum, is_feasible
from sfopt.search.roles import deserialize_role
from sfopt.search.spec_builder import build_search_spec, can_measure
from sfopt.solver.clock import Clock

if TYPE_CHECKING:
    from sfopt.battles.scenario import Scenario

CARRIED_FIGHTERS_KEY = get_carried_craft_key(FIGHTER_HULL)
MIN_PURSUIT_ADF = 2
# The combat range that is assumed for a role without a peer.
DEFAULT_COMBAT_RANGE = (Fraction(5), Fraction(40))
# With surplus budget, a class targets this fraction of its role's maximum combat score.
TARGET_COMBAT_FRACTION = Fraction(24, 25)
# The maximum sum of ADF and MR that surplus budget may add to a class.
MAX_EXTRA_AGILITY = 3
OPTIONAL_WEAPON_PROBABILITY = 0.4
# The rounds of a weapon that is added for variety.
DEFAULT_ROUND_COUNT = 4
# About the number of boxes on a record sheet.
MAX_ROUND_COUNT = 30


class PursuitRequirement(NamedTuple):
    """The ADF that catches the party if it flees, and whether the fleet must grapple it."""

    min_adf: int = 0
    needs_grapples: bool = False


def derive_pursuit_requirement(
    scenario: "Scenario", party: Sequence[KnightHawksShip]
) -> PursuitRequirement:
    """Return what the second side of `scenario` needs to catch the fastest ship of `party`."""
    party_side, fleet_side = scenario.sides[0], scenario.sides[1]
    if not (fleet_side.takes_prizes or party_side.exit or party_side.flees_at):
        return PursuitRequirement()
    combatants = [ship.combatant for ship in party]
    targets = [combatant for combatant in combatants if not combatant.is_fighter] or combatants
    min_adf = max(MIN_PURSUIT_ADF, *(target.adf for target in targets))
    return PursuitRequirement(min_adf, fleet_side.takes_prizes)


def has_grapples(ship: Combatant) -> bool:
    """Return whether `ship` can grapple another ship in order to board it."""
    return any(map(_is_grapple, ship.weapons))


def _is_grapple(item: Equipment) -> bool:
    return item.kind == "tool"


@dataclass(frozen=True)
class FleetRole:
    """A doctrine's role, with the spec of its designs and any official ship that is its peer."""

    name: str
    quota: RoleQuota
    spec: SearchSpec
    peer: KnightHawksShip | None
    # Whether a class above `combat_range` is rejected. False for classes designed against a party.
    is_combat_bounded: bool = True
    # Whether the doctrine bans or requires parts in `spec`.
    is_restricted: bool = False
    # The requirements of the whole doctrine that the role cannot satisfy, and that `spec` omits.
    exemptions: tuple[PartRule, ...] = ()

    @property
    def combat_range(self) -> tuple[Fraction, Fraction] | None:
        """The minimum and maximum combat score of the role, or None if it has no peer."""
        if self.peer is None:
            return None
        peer_combat = self.peer.metrics["combat"]
        return peer_combat * MIN_COMBAT_RATIO, peer_combat * MAX_COMBAT_RATIO

    @property
    def is_fighter(self) -> bool:
        """Whether the role allows only the fighter hull size."""
        return self.spec.hulls == (FIGHTER_HULL,)

    def exceeds_combat_bound(self, combat: Fraction) -> bool:
        """Return whether the score `combat` is too high for the role."""
        if not self.is_combat_bounded or self.combat_range is None:
            return False
        return combat > self.combat_range[1]

    def with_unbounded_combat(self) -> "FleetRole":
        """Return a copy that accepts classes above `combat_range`."""
        return replace(self, is_combat_bounded=False)

    def build_min_cost_spec(self, spec: SearchSpec, combat: Fraction | None = None) -> SearchSpec:
        """Return `spec` minimizing cost, with a floor of `combat` or else the role's minimum."""
        if not combat and self.combat_range:
            combat = self.combat_range[0]
        if combat:
            spec = spec.with_requirements(build_floor("combat", combat))
        return spec.replace(goals=(MINIMIZE_COST,))


@dataclass(frozen=True, eq=False)
class CandidateClass:
    """A ship class that a fleet may use. `role` is None for a ship that the user included."""

    ship: KnightHawksShip
    role: FleetRole | None = None

    @cached_property
    def metrics(self) -> dict[str, Fraction]:
        """The scores and other metrics of one ship of the class."""
        return self.ship.scores

    @property
    def bay_count(self) -> int:
        """The number of fighters that one ship of the class can carry."""
        return self.ship.combatant.fighter_bay_count

    @property
    def is_fighter(self) -> bool:
        """Whether the class is a fighter, regardless of its role."""
        return self.ship.combatant.is_fighter


# A role and the specs to try for it, in order of preference.
ClassSearch = tuple[FleetRole, list[SearchSpec]]


class ClassCatalog:
    """The candidate classes for a doctrine's roles. If `is_official`, they are the roles' peers."""

    def __init__(
        self,
        rulebook: KnightHawks[Any],
        roles: Sequence[DoctrineRole],
        default_fighter: DoctrineRole,
        options: Request,
        clock: Clock,
        *,
        is_official: bool,
    ) -> None:
        self.rulebook = rulebook
        self.clock = clock
        self.is_official = is_official
        if "mini" not in rulebook.options.choices:
            options = options.replace(mini=None)
        self.options = options
        self.roles = [self._build_restricted_role(role, options) for role in roles]
        if not any(role.is_fighter for role in self.roles):
            self.roles.append(self._build_restricted_role(default_fighter, options))
        self.candidates = self._list_peer_classes() if is_official else []
        self.has_cheapest_classes = False

    def validate_exemptions(self) -> None:
        """Raise `InputError` if the doctrine requires a part that none of its roles can carry."""
        for rule in (rule for role in self.roles for rule in role.exemptions):
            if not any(
                role.spec.get_demand(rule.item.units)
                and rule not in role.exemptions
                and self._can_build(role)
                for role in self.roles
            ):
                raise InputError(
                    f"no role of this doctrine can carry {rule.amount:,} {rule.item.name}",
                    field=rule.key,
                )

    def list_unfilled_roles(self) -> list[FleetRole]:
        """Return the roles for which no class could be designed."""
        if self.is_official:
            return []
        filled_names = {candidate.role.name for candidate in self.candidates if candidate.role}
        return [role for role in self.roles if role.name not in filled_names]

    def add_random_classes(self, rng: Random, roles: Iterable[FleetRole] | None = None) -> None:
        """Add a class of random hull, weapons and strength for each of `roles`, by default all."""
        if roles is None:
            roles = self.roles
        self._add_classes((role, self._build_random_specs(role, rng)) for role in roles)

    def add_cheapest_classes(self) -> None:
        """Add each role's cheapest class within its combat range, on the first call only."""
        if not self.has_cheapest_classes:
            self._add_classes((role, _build_cheapest_specs(role)) for role in self.roles)
        self.has_cheapest_classes = True

    def add_classes_for_strength(self, strength: Fraction) -> None:
        """Add, for each role that allows it, a class of which 1 to 3 ships sum to `strength`."""
        searches = []
        for role in self.roles:
            min_combat, max_combat = role.combat_range or DEFAULT_COMBAT_RANGE
            scores = (strength / ship_count for ship_count in range(1, 4))
            combat = next((score for score in scores if score <= max_combat), None)
            if combat and combat >= min_combat * MIN_ENCOUNTER_COMBAT_RATIO:
                searches.append(_build_combat_search(role, combat))
        self._add_classes(searches)

    def add_classes_for_prices(self, prices: Iterable[tuple[FleetRole, Fraction]]) -> None:
        """Add a class for each role in `prices` that spends up to its price.

        The price is spent on equipment first, and then on agility.
        """
        self._add_classes([(role, _build_price_specs(role, price)) for role, price in prices])

    def build_class_for_combat(self, role: FleetRole, combat: Fraction) -> CandidateClass | None:
        """Return the cheapest class of `role` that scores `combat`, or None if it is infeasible."""
        return self._solve_class(*_build_combat_search(role, combat))

    def find_replacement_class(
        self, role: FleetRole, old_ship: KnightHawksShip, max_cost: Fraction | None, rng: Random
    ) -> CandidateClass | None:
        """Return a class of `role` that differs from `old_ship` but has its strength and hangar.

        If that strength is infeasible within `max_cost`, the strongest feasible class is used.
        """
        requirements = [
            build_bound(get_carried_craft_key(hull), craft_count)
            for hull, craft_count in old_ship.combatant.hangar.items()
            for build_bound in (build_floor, build_cap)
        ]
        if max_cost is not None:
            requirements.append(build_cap(COST, max_cost))
        base_spec = _drop_fighter_requirements(role.spec).with_requirements(*requirements)
        combat = old_ship.metrics["combat"] * Fraction(rng.randint(92, 108), 100)
        random_spec = base_spec.replace(hulls=(rng.choice(base_spec.hulls),))
        random_spec = random_spec.with_requirements(*self._sample_weapon_floors(base_spec, rng))
        old_reports = (old_ship.report,) if isinstance(old_ship, DesignedShip) else ()
        distinct_spec = base_spec.replace(distinct_from=old_reports)
        specs = [
            role.build_min_cost_spec(spec, combat)
            for spec in (random_spec, distinct_spec, base_spec)
        ]
        specs += [
            spec.replace(goals=(Goal("combat"), MINIMIZE_COST))
            for spec in (distinct_spec, base_spec)
        ]
        old_stat_block = replace(old_ship, name="").stat_block
        for spec in specs:
            candidate = self._solve_class(role.with_unbounded_combat(), [spec])
            if candidate and candidate.ship.stat_block != old_stat_block:
                return candidate
        return None

    def build_role_of(self, ship: DesignedShip) -> FleetRole:
        """Return the role that `ship` records, on its hull size and with at least its handling."""
        report, hull = ship.report, ship.report.design.hull
        role = deserialize_role(report.design.role)
        request = self.options.replace(
            hull=Span(hull, hull), maximize="combat", role=role.role if role else None
        )
        spec = build_search_spec(request, self.rulebook, role)
        floors = [
            build_floor(name, report.metrics[name])
            for name in ("adf", "mr", "cargo")
            if name in report.metrics
        ]
        spec = drop_table_handling(spec).with_requirements(*floors)
        return FleetRole(ship.role, RoleQuota(share=0), spec, None)

    def _build_restricted_role(self, source: DoctrineRole, options: Request) -> FleetRole:
        """Return the role with each shared requirement, in order, that leaves it a legal class."""
        restrictions = source.restrictions
        role = self._build_role(source, restrictions, options)
        if self.is_official or not source.shared_requirements or not self._can_build(role):
            return role
        exemptions = []
        for rule in source.shared_requirements:
            extended_role = self._build_role(source, restrictions.with_required(rule), options)
            if self._can_build(extended_role):
                role, restrictions = extended_role, restrictions.with_required(rule)
            else:
                exemptions.append(rule)
        return replace(role, exemptions=tuple(exemptions))

    def _can_build(self, role: FleetRole) -> bool:
        return self._solve_class(role, _build_cheapest_specs(role)) is not None

    def _build_role(
        self, source: DoctrineRole, restrictions: PartRestrictions, options: Request
    ) -> FleetRole:
        role_request = restrictions.apply_to_role(source.request, self.rulebook)
        with annotate_field("faction"):
            peer_key = None
            if role_request.peer:
                official_keys = index_official_ship_names(self.rulebook.catalog)
                peer_key = lookup_name(role_request.peer, official_keys, "peer")
            # A system without the goal's metric, such as cargo, can still build the cheapest ship.
            has_metric = can_measure(role_request.maximize or COST, self.rulebook)
            request = options.replace(role=role_request.role, minimize=None if has_metric else COST)
            spec = build_search_spec(request, self.rulebook, role_request)
        round_caps = [
            build_cap(item.units, max(MAX_ROUND_COUNT, spec.get_demand(item.units)))
            for item in dict.fromkeys(self.rulebook.items.values())
            if item.units != item.mounts
        ]
        peer = build_official_ship(self.rulebook, peer_key) if peer_key else None
        spec = spec.with_requirements(*round_caps)
        return FleetRole(
            role_request.role or "", source.quota, spec, peer, is_restricted=bool(restrictions)
        )

    def _list_peer_classes(self) -> list[CandidateClass]:
        """Return a class for each distinct peer, with the first role that names that peer."""
        classes_by_name = {
            role.peer.name: CandidateClass(role.peer, role)
            for role in reversed(self.roles)
            if role.peer
        }
        return list(reversed(classes_by_name.values()))

    def restrict_to_pursuit(self, pursuit: PursuitRequirement) -> PursuitRequirement:
        """Keep only what reaches the highest attainable ADF up to that of `pursuit`.

        Return the requirement that was applied.
        """
        if not pursuit.min_adf:
            return pursuit
        for adf in range(pursuit.min_adf, 0, -1):
            if self.is_official:
                if self._try_restrict_candidates(adf):
                    return PursuitRequirement(adf)
            else:
                relaxed_pursuit = pursuit._replace(min_adf=adf)
                if self._try_restrict_roles(relaxed_pursuit):
                    return relaxed_pursuit
        return PursuitRequirement()

    def _try_restrict_candidates(self, min_adf: int) -> bool:
        """Drop the candidates below `min_adf`, or return false if only fighters would remain."""
        candidates = [
            candidate for candidate in self.candidates if candidate.ship.combatant.adf >= min_adf
        ]
        if all(candidate.is_fighter for candidate in candidates):
            return False
        self.candidates = candidates
        return True

    def _try_restrict_roles(self, pursuit: PursuitRequirement) -> bool:
        """Constrain the roles to `pursuit`, or return false if only fighters would remain."""
        results = [
            self._constrain_role(role, pursuit) for role in self.roles if not role.is_fighter
        ]
        feasible_roles = [role for role in results if role]
        if not feasible_roles:
            return False
        self.roles = feasible_roles + [role for role in self.roles if role.is_fighter]
        return True

    def _constrain_role(self, role: FleetRole, pursuit: PursuitRequirement) -> FleetRole | None:
        """Return `role` with the ADF of `pursuit`, and grapples if they fit; None if infeasible."""
        requirements = (
            limit.relax_to_allow(pursuit.min_adf)
            if limit.direction == Goal("adf", False)
            else limit
            for limit in role.spec.requirements
        )
        adf_floor = build_floor("adf", pursuit.min_adf)
        adf_spec = role.spec.replace(requirements=(*requirements, adf_floor))
        specs = [adf_spec]
        grapple = next(filter(_is_grapple, self.rulebook.available_equipment), None)
        if pursuit.needs_grapples and grapple:
            specs.insert(0, adf_spec.with_requirements(build_floor(get_mounts_key(grapple), 1)))
        for spec in specs:
            if is_feasible(spec, self.clock):
                return replace(role, spec=spec, is_combat_bounded=False)
        return None

    def _build_random_specs(self, role: FleetRole, rng: Random) -> list[SearchSpec]:
        """Return a random variant of the spec of `role`, followed by less constrained fallbacks."""
        hull_spec = role.spec.replace(hulls=(rng.choice(role.spec.hulls),))
        if max_bay_count := hull_spec.get_demand(CARRIED_FIGHTERS_KEY):
            bay_count = rng.randint((max_bay_count + 1) // 2, max_bay_count)
            bay_floor = build_floor(CARRIED_FIGHTERS_KEY, bay_count)
            hull_spec = _drop_fighter_requirements(hull_spec).with_requirements(bay_floor)
        combat = None
        if role.combat_range:
            combat = role.combat_range[0] * Fraction(rng.randint(102, 150), 100)
        weapon_spec = hull_spec.with_requirements(*self._sample_weapon_floors(hull_spec, rng))
        specs = [
            role.build_min_cost_spec(spec, combat) for spec in (weapon_spec, hull_spec, role.spec)
        ]
        specs += _build_cheapest_specs(role)
        if not role.is_combat_bounded:
            specs.append(role.spec.replace(goals=(MINIMIZE_COST,)))
        return specs

    def _sample_weapon_floors(self, spec: SearchSpec, rng: Random) -> list[Requirement]:
        """Return floors for a random subset of the weapons that `spec` caps but does not demand."""
        allowed_keys = {
            requirement.quantity
            for requirement in spec.requirements
            if not requirement.is_floor and requirement.amount
        }
        floors = [
            build_floor(item.units, 1 if item.units == item.mounts else DEFAULT_ROUND_COUNT)
            for item in dict.fromkeys(self.rulebook.items.values())
            if item.mounts in allowed_keys and not spec.get_demand(item.units)
        ]
        return [floor for floor in floors if rng.random() < OPTIONAL_WEAPON_PROBABILITY]

    def _add_classes(self, searches: Iterable[ClassSearch]) -> None:
        """Solve `searches` in parallel, and add each class that is not already a candidate."""
        if self.is_official:
            return
        stat_blocks = {candidate.ship.stat_block for candidate in self.candidates}
        results = self.clock.map_parallel(
            lambda search: self._solve_class(*search), searches, "Designing classes"
        )
        for candidate in results:
            if candidate and candidate.ship.stat_block not in stat_blocks:
                self.candidates.append(candidate)
                stat_blocks.add(candidate.ship.stat_block)

    def _solve_class(self, role: FleetRole, specs: list[SearchSpec]) -> CandidateClass | None:
        """Return the optimum of the first of `specs` that has one within the bound of `role`."""
        for spec in specs:
            report = find_proven_optimum(spec, self.clock)
            if report and not role.exceeds_combat_bound(report.metrics["combat"]):
                return CandidateClass(replace(build_starship(report), role=role.name), role)
        return None


def _drop_fighter_requirements(spec: SearchSpec) -> SearchSpec:
    fighter_requirements = [
        requirement
        for requirement in spec.requirements
        if requirement.quantity == CARRIED_FIGHTERS_KEY
    ]
    return spec.drop_requirements(*fighter_requirements)


def _build_combat_search(role: FleetRole, combat: Fraction) -> ClassSearch:
    return role.with_unbounded_combat(), [role.build_min_cost_spec(role.spec, combat)]


def _build_cheapest_specs(role: FleetRole) -> list[SearchSpec]:
    """Return specs for all hulls and then for each, as the overall cheapest may exceed `role`."""
    hull_sets = dict.fromkeys([role.spec.hulls, *((hull,) for hull in role.spec.hulls)])
    return [role.build_min_cost_spec(role.spec.replace(hulls=hulls)) for hulls in hull_sets]


def _build_price_specs(role: FleetRole, price: Fraction) -> list[SearchSpec]:
    """Return specs within `price`: for agility near the maximum combat, then for `role`'s goals."""
    handling_floors = (
        requirement.amount or 3
        for requirement in role.spec.requirements
        if requirement.is_floor and requirement.quantity in ("adf", "mr")
    )
    base_agility = max(sum(handling_floors), Fraction(4))
    capped_spec = role.spec.with_requirements(
        build_cap(COST, price), build_cap("agility", base_agility + MAX_EXTRA_AGILITY)
    )
    fallback_spec = role.build_min_cost_spec(capped_spec).replace(goals=capped_spec.goals)
    if role.combat_range is None:
        return [fallback_spec]
    combat = role.combat_range[1] * TARGET_COMBAT_FRACTION
    strong_spec = role.build_min_cost_spec(capped_spec, combat)
    return [strong_spec.replace(goals=(Goal("agility"), MINIMIZE_COST)), fallback_spec]
