"""Fleet generation: design the candidate classes, select their counts, and name the ships."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from random import Random
from typing import Any

from sfopt.common.errors import InputError, annotate_source
from sfopt.common.messages import Message, Option
from sfopt.core.quantities import Quantity
from sfopt.core.request import Request
from sfopt.fleets.class_catalog import (
    CandidateClass,
    ClassCatalog,
    PursuitRequirement,
    has_grapples,
)
from sfopt.fleets.composition import (
    CompositionModel,
    FleetLimits,
    ShipCounts,
    compute_total_cost,
    describe_unspent_budget,
    diagnose_infeasibility,
)
from sfopt.fleets.doctrine import Doctrine
from sfopt.fleets.fleet import DEFAULT_FLEET_NAME, FIGHTER_BASE_NOTE, Fleet, build_composition_key
from sfopt.fleets.included import price_included_classes
from sfopt.fleets.naming import ShipNamer
from sfopt.fleets.restrictions import DoctrineRestrictions
from sfopt.fleets.schemas import FleetRequest
from sfopt.games.knight_hawks.catalog.schema import OfficialFleet
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.ships import DesignedShip, KnightHawksShip, PrintedShip, build_official_ship
from sfopt.games.sides import compute_strength, resolve_seed
from sfopt.solver.clock import Clock
from sfopt.solver.linear import Number

# A role gets one more class for each of these ship counts that one of its classes reaches.
EXTRA_CLASS_THRESHOLDS = (7, 14, 28)


class FleetGenerator:
    """Generates fleets for one request, from one seed and one growing catalog of classes."""

    def __init__(
        self,
        request: FleetRequest,
        rulebook: KnightHawks[Any],
        doctrine: Doctrine,
        roles: Mapping[str, Request],
        included_ships: list[KnightHawksShip],
        clock: Clock,
        pursuit: PursuitRequirement,
        *,
        should_save_doctrine: bool = False,
    ) -> None:
        """Prepare for fleets that contain `included_ships` and, if possible, satisfy `pursuit`.

        `roles` has the role for each key of `doctrine.roles`.
        """
        if request.official and not rulebook.uses_credits:
            message = f"prices ships in credits, which the {rulebook.name} rules do not use"
            raise InputError(message, field="official")
        self.request = request
        self.rulebook = rulebook
        self.doctrine = doctrine
        self.included_ships = included_ships
        self.clock = clock
        self.pursuit = pursuit
        self.seed = resolve_seed([], request.seed)
        self.rng = Random(self.seed)
        self.limits = FleetLimits(
            request.design.budget, request.ships, needs_grapples=pursuit.needs_grapples
        )
        mini = doctrine.mini if request.design.mini is None else request.design.mini
        with annotate_source(request.faction):
            self.restrictions = DoctrineRestrictions(doctrine, rulebook)
        self.class_catalog = ClassCatalog(
            rulebook,
            [self.restrictions.build_role(key, role) for key, role in roles.items()],
            self.restrictions.build_default_fighter(),
            Request(mini=mini, uniform=request.design.uniform),
            clock,
            is_official=request.official,
        )
        with annotate_source(request.faction):
            self.class_catalog.validate_exemptions()
        self.attainable_pursuit = self.class_catalog.restrict_to_pursuit(pursuit)
        # The counts of each fleet that was generated for a strength, by its composition key.
        self._counts_by_fleet: dict[Hashable, ShipCounts] = {}
        priced_classes = price_included_classes(
            included_ships, rulebook, clock, keeps_printed_prices=request.official
        )
        self.included_classes = {CandidateClass(ships[0]): ships for ships in priced_classes}
        self.empty_fleet = Fleet(
            request.name or doctrine.name or DEFAULT_FLEET_NAME,
            rulebook,
            request.faction or "",
            self.seed,
            self.limits.budget,
            quality=request.quality or "",
            mini=request.design.mini,
            uniform=request.design.uniform,
            doctrine=doctrine.replace(house_rules=None) if should_save_doctrine else None,
        )

    def generate_fleet(self, select_fleet: Callable[["FleetGenerator"], Fleet]) -> Fleet:
        """Return the fleet that `select_fleet` composes, with notes on what it lacks."""
        self.class_catalog.add_random_classes(self.rng)
        fleet = select_fleet(self)
        if fleet.ships:
            fleet = fleet.with_notes(*self._iter_warnings(fleet), *self._iter_exemptions(fleet))
        return fleet.with_notes(*self._iter_unfilled_role_notes())

    def generate_for_budget(self) -> Fleet:
        """Return a fleet that spends the budget, expanding the catalog only as far as necessary.

        If there is none, return the fleet of maximum cost, or an empty one, with a note on why.
        """
        for _ in self._iter_catalog_expansions():
            if counts := self._choose_counts(self.limits, must_spend_budget=True):
                counts = self._add_class_variety(counts, self.limits, must_spend_budget=True)
                return self._build_fleet(counts)
        if counts := self._find_max_cost_counts():
            note = describe_unspent_budget(counts, self.limits)
            return self._build_fleet(counts).with_notes(note)
        return self.empty_fleet.with_notes(self.diagnose_limits(self.limits))

    def generate_for_strength(self, min_strength: Fraction, max_strength: Fraction) -> Fleet | None:
        """Return a fleet from `min_strength` to `max_strength`, or None if none is found.

        Fighters without a carrier are the last resort, for a weak party.
        """
        limits = replace(self.limits, strength_range=(min_strength, max_strength))
        counts = self._choose_counts(limits)
        if not counts:
            target_strength = (min_strength + max_strength) / 2
            included_strength = compute_strength(self.included_ships)
            self.class_catalog.add_classes_for_strength(target_strength - included_strength)
            counts = self._choose_counts(limits)
        if not counts and not self.class_catalog.has_cheapest_classes:
            self.class_catalog.add_cheapest_classes()
            counts = self._choose_counts(limits)
        if counts:
            return self._build_and_record_fleet(self._add_class_variety(counts, limits))
        counts = self._choose_counts(replace(limits, has_fighter_base=True, needs_grapples=False))
        return self._build_and_record_fleet(counts) if counts else None

    def adjust_strength(self, fleet: Fleet, strength: Fraction) -> Fleet | None:
        """Return `fleet` with one class redesigned to approach `strength`, or None if impossible.

        `fleet` must be a result of `generate_for_strength` or of this method.
        """
        counts = dict(self._counts_by_fleet[build_composition_key(fleet)])
        adjustable_classes = [
            candidate
            for candidate in counts
            if candidate.role
            and isinstance(candidate.ship, DesignedShip)
            and not candidate.bay_count
        ]
        old_class = max(
            adjustable_classes,
            key=lambda candidate: candidate.metrics["combat"] * counts[candidate],
            default=None,
        )
        if old_class is None or old_class.role is None:
            return None
        combat = old_class.metrics["combat"] + (strength - fleet.strength) / counts[old_class]
        if combat <= 0:
            return None
        new_class = self.class_catalog.build_class_for_combat(old_class.role, combat)
        if new_class is None or new_class.ship.stat_block == old_class.ship.stat_block:
            return None
        counts[new_class] = counts.pop(old_class)
        if self.limits.budget is not None and compute_total_cost(counts) > self.limits.budget:
            return None
        return self._build_and_record_fleet(counts)

    def build_task_force(self, force: OfficialFleet) -> Fleet:
        """Return the official fleet `force`, with generated ship names."""
        roles_by_key = {
            candidate.ship.printed.official_key: candidate.role
            for candidate in self.class_catalog.candidates
            if isinstance(candidate.ship, PrintedShip)
        }
        counts = {
            CandidateClass(build_official_ship(self.rulebook, key), roles_by_key.get(key)): count
            for key, count in force.ships.items()
            if count
        }
        return self._build_fleet(counts)

    def reroll_ship(self, fleet: Fleet, old_ship: KnightHawksShip) -> Fleet:
        """Return `fleet` with `old_ship` replaced by a ship of a new class and name.

        Raises `InputError` if no other class is feasible.
        """
        new_class = self._find_replacement_class(fleet, old_ship)
        namer = ShipNamer(self.doctrine, self.rng, fleet.ships)
        (new_ship,) = self._build_class_ships(new_class, 1, namer)
        fleet = fleet.with_replaced_ship(old_ship.name, new_ship)
        if isinstance(old_ship, DesignedShip):
            return fleet
        return fleet.with_notes(
            f"{old_ship.name} was a printed ship, and {new_ship.name} is a new design."
        )

    def diagnose_limits(self, limits: FleetLimits) -> str:
        """Return a sentence on why no fleet satisfies `limits`."""

        def find_cheapest(relaxed_limits: FleetLimits) -> ShipCounts | None:
            model = self._build_composition_model(relaxed_limits)
            return model.optimize_cost(self.clock, maximize=False)

        return diagnose_infeasibility(self.class_catalog, limits, find_cheapest)

    def _iter_warnings(self, fleet: Fleet) -> Iterator[str]:
        if fleet.excess_fighter_count:
            yield FIGHTER_BASE_NOTE
        min_adf = self.pursuit.min_adf
        if self.attainable_pursuit.min_adf < min_adf:
            yield f"This faction has no ship of ADF {min_adf}, so the party can outrun it."
        combatants = (ship.combatant for ship in fleet.ships)
        if self.pursuit.needs_grapples and not any(map(has_grapples, combatants)):
            yield "None of its ships has grapples, so it takes a prize only by a surrender."

    def _iter_exemptions(self, fleet: Fleet) -> Iterator[str]:
        """Yield notes on the ships of `fleet` to which the doctrine's restrictions do not apply."""
        if self.request.official and self.restrictions.has_any:
            yield "Official ships are as printed, so the doctrine's ban and require do not apply."
        role_names = {ship.role for ship in fleet.ships}
        for role in self.class_catalog.roles:
            if role.exemptions and role.name in role_names:
                parts = " or ".join(rule.item.name for rule in role.exemptions)
                yield f"The role {role.name} cannot carry {parts}, so it is exempt from require."
        for ship, *_ in self.included_classes.values():
            counts = _count_parts(ship)
            banned = (rule.item for rule in self.restrictions.shared.banned)
            if parts := " and ".join(item.name for item in banned if counts.get(item.units)):
                yield f"{ship.name} is included unchanged, although the doctrine bans its {parts}."

    def _iter_unfilled_role_notes(self) -> Iterator[str]:
        unfilled_roles = self.class_catalog.list_unfilled_roles()
        if names := [role.name for role in unfilled_roles if role.is_restricted]:
            yield (
                "With the doctrine's ban and require, these rules and options can build no"
                f" {' or '.join(names)} of the usual strength."
            )
        if names := [role.name for role in unfilled_roles if not role.is_restricted]:
            yield Message(
                "These rules and options can build no {}. To see why, run best with {} and {}.",
                " or ".join(names),
                Option("rules", self.rulebook.name),
                Option("role", names[0]),
            )

    def _iter_catalog_expansions(self) -> Iterator[None]:
        """Yield once for the current catalog, and again after each addition of classes."""
        yield
        self.class_catalog.add_cheapest_classes()
        yield
        counts = self._find_max_cost_counts()
        if counts and self.limits.budget:
            self.class_catalog.add_random_classes(self.rng)
            yield
            surplus = self.limits.budget - compute_total_cost(counts)
            self.class_catalog.add_classes_for_prices(
                (candidate.role, candidate.ship.cost + surplus / count)
                for candidate, count in counts.items()
                if candidate.role
            )
            yield

    def _build_composition_model(self, limits: FleetLimits) -> CompositionModel:
        included_counts = {
            candidate: len(ships) for candidate, ships in self.included_classes.items()
        }
        return CompositionModel(self.class_catalog.candidates, included_counts, limits)

    def _find_max_cost_counts(self) -> ShipCounts | None:
        return self._build_composition_model(self.limits).optimize_cost(self.clock, maximize=True)

    def _choose_counts(
        self, limits: FleetLimits, *, must_spend_budget: bool = False
    ) -> ShipCounts | None:
        """Return counts near randomly perturbed doctrine shares; None if `limits` is infeasible."""
        self.clock.progress = "Choosing how many of each"
        weights = {
            role.name: role.quota.share * self.rng.randint(4, 16)
            for role in self.class_catalog.roles
            if role.quota.share
        }
        total_weight = sum(weights.values())
        shares = {
            role_name: Fraction(100 * weight // total_weight, 100)
            for role_name, weight in weights.items()
        }
        model = self._build_composition_model(limits)
        return model.solve_for_shares(shares, self.clock, must_spend_budget=must_spend_budget)

    def _add_class_variety(
        self, counts: ShipCounts, limits: FleetLimits, *, must_spend_budget: bool = False
    ) -> ShipCounts:
        """Add classes for each role that has a large class in `counts`, and solve again."""
        roles = [
            candidate.role
            for candidate, count in counts.items()
            if candidate.role and not candidate.is_fighter
            for threshold in EXTRA_CLASS_THRESHOLDS
            if count >= threshold
        ]
        if self.request.official or not roles:
            return counts
        self.class_catalog.add_random_classes(self.rng, roles)
        return self._choose_counts(limits, must_spend_budget=must_spend_budget) or counts

    def _find_replacement_class(self, fleet: Fleet, old_ship: KnightHawksShip) -> CandidateClass:
        """Try the role of `old_ship` first, and then every role by its distance in hull size."""
        catalog = self.class_catalog
        combatant = old_ship.combatant
        hull = self.rulebook.catalog.infer_hull_size(combatant.hull, combatant.hp)
        roles = [role for role in catalog.roles if role.name == old_ship.role]
        roles += sorted(
            catalog.roles, key=lambda role: min(abs(size - hull) for size in role.spec.hulls)
        )
        if isinstance(old_ship, DesignedShip):
            # A ship whose role is not the doctrine's is best replaced by one of its own kind.
            is_foreign = roles[0].name != old_ship.role
            roles.insert(0 if is_foreign else len(roles), catalog.build_role_of(old_ship))
        if fleet.encounter and fleet.budget is None:
            max_cost = None
        else:
            max_cost = old_ship.cost + (fleet.unspent_budget or 0)
        for role in roles:
            if role.is_fighter != combatant.is_fighter:
                continue
            if candidate := catalog.find_replacement_class(role, old_ship, max_cost, self.rng):
                return candidate
        raise InputError(
            f"no other ship class can replace {old_ship.name} within the budget", field="reroll"
        )

    def _build_and_record_fleet(self, counts: ShipCounts) -> Fleet:
        fleet = self._build_fleet(counts)
        self._counts_by_fleet[build_composition_key(fleet)] = counts
        return fleet

    def _build_fleet(self, counts: ShipCounts) -> Fleet:
        """Return a fleet of named ships with `counts`, in descending order of durability."""
        namer = ShipNamer(self.doctrine, Random(self.seed), self.included_ships)
        membership = self.empty_fleet.membership
        ships = [
            replace(ship, fleet=membership)
            for candidate in sorted(counts, key=lambda candidate: -candidate.metrics["durability"])
            for ship in self._build_class_ships(candidate, counts[candidate], namer)
        ]
        return replace(self.empty_fleet, ships=tuple(ships))

    def _build_class_ships(
        self, candidate: CandidateClass, count: int, namer: ShipNamer
    ) -> list[KnightHawksShip]:
        if ships := self.included_classes.get(candidate):
            return ships
        if role := candidate.role:
            return namer.build_class(candidate.ship, count, role.name, role.quota.names)
        return namer.build_class(candidate.ship, count, "")


def _count_parts(ship: KnightHawksShip) -> Mapping[Quantity, Number]:
    if isinstance(ship, DesignedShip):
        return ship.report.counts
    return dict(ship.combatant.compute_counts().items())
