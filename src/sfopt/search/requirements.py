"""Conversion of a request's `min`, `max`, `require`, `ban` and pins to requirements."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from sfopt.common.amounts import Span
from sfopt.common.errors import InputError, annotate_field, annotate_source
from sfopt.common.messages import Option
from sfopt.common.names import lookup_name, normalize_name, pluralize_name
from sfopt.core.quantities import Item, build_metric_item
from sfopt.core.request import TABLE_VALUE, Request
from sfopt.core.requirements import Pin, Requirement, build_cap
from sfopt.core.rulebook import Report, Rulebook
from sfopt.games import DEFAULT_SYSTEM
from sfopt.search.roles import load_role_defaults

HULL_PIN = "hull"


class NamedRequirement(NamedTuple):
    """A requirement with the name of its subject, so that a user's can override a role's."""

    subject: str
    requirement: Requirement

    def should_override(self, other: "NamedRequirement", rulebook: Rulebook[Any]) -> bool:
        """Return whether `other` bounds the same subject on the same side, or contradicts this.

        A table value counts as the highest in the hull table of `rulebook`. A floor of 0 overrides
        a ban, as any higher floor does, so that lowering a floor never restores one.
        """
        override, base = self.requirement, other.requirement
        if self.subject != other.subject and override.quantity != base.quantity:
            return False
        if override.is_floor == base.is_floor:
            return True
        floor, cap = (override, base) if override.is_floor else (base, override)
        cap_amount = _get_max_amount(cap, rulebook)
        floor_amount = _get_max_amount(floor, rulebook)
        if cap_amount == 0:
            return override.is_floor or floor_amount > 0
        # One launcher holds any number of rounds, so only a ban contradicts a floor on those.
        return floor.quantity == cap.quantity and floor_amount > cap_amount


def _get_max_amount(requirement: Requirement, rulebook: Rulebook[Any]) -> Fraction:
    if requirement.amount is not None:
        return requirement.amount
    return max(rulebook.get_table_value(requirement.quantity, hull) for hull in rulebook.hulls)


def split_overridden(
    inherited: Iterable[NamedRequirement],
    overrides: Sequence[NamedRequirement],
    rulebook: Rulebook[Any],
) -> tuple[list[NamedRequirement], list[NamedRequirement]]:
    """Return those of `inherited` that `overrides` leave in force, and those that they replace."""
    retained: list[NamedRequirement] = []
    overridden: list[NamedRequirement] = []
    for base in inherited:
        is_overridden = any(override.should_override(base, rulebook) for override in overrides)
        (overridden if is_overridden else retained).append(base)
    return retained, overridden


def map_item_names(rulebook: Rulebook[Any]) -> dict[str, Item]:
    """Map every name that a request can use under `rulebook` to its metric or part."""
    plurals = {
        pluralize_name(name): item for name, item in rulebook.items.items() if name == item.name
    }
    plurals = {name: item for name, item in plurals.items() if name.islower()}
    metrics = {metric: build_metric_item(metric) for metric in rulebook.metrics}
    return {**rulebook.items, **plurals, **build_round_items(rulebook), **metrics}


def build_round_items(rulebook: Rulebook[Any]) -> dict[str, Item]:
    """Return an item such as "ICM-rounds" for each launcher, whose own name counts mounts."""
    launchers = (item for item in rulebook.items.values() if item.units != item.mounts)
    rounds = (Item(f"{item.name}-rounds", item.units, item.units) for item in launchers)
    return {item.name: item for item in rounds}


def iter_request_requirements(
    request: Request, rulebook: Rulebook[Any]
) -> Iterator[NamedRequirement]:
    """Yield each floor and cap of `request`. Raises `InputError` for a name not in `rulebook`."""
    items = map_item_names(rulebook)

    def lookup_item(field: str, name: str) -> Item:
        with annotate_field(field):
            return lookup_name(name, items, "metric or part" if field in ("min", "max") else "part")

    # If two keys name the same item, the later one overrides the earlier.
    for field, bounds in (("min", request.min), ("max", request.max), ("require", request.require)):
        amounts = {lookup_item(field, name): amount for name, amount in bounds.items()}
        for item, amount in amounts.items():
            quantity = item.units if field == "require" else item.mounts
            if amount == TABLE_VALUE:
                with annotate_field("min"):
                    rulebook.get_table_value(quantity, rulebook.hulls[0])
            exact_amount = None if amount == TABLE_VALUE else Fraction(amount)
            option = Option(field, key=item.name)
            yield NamedRequirement(
                item.name, Requirement(quantity, field != "max", exact_amount, option)
            )
    for name, above_hull in [*((name, 0) for name in request.ban), *request.ban_above.items()]:
        item = lookup_item("ban", name)
        ban = build_cap(item.mounts, 0, Option("max", key=item.name))
        yield NamedRequirement(
            item.name, replace(ban, requested_as=Option("ban", item.name), above_hull=above_hull)
        )


def list_role_requirements(role: Request, rulebook: Rulebook[Any]) -> list[NamedRequirement]:
    """Return the floors and caps of `role` and the role defaults, marked with the role's name."""
    if role.role is None:
        return []
    own = list_stated_role_requirements(role, rulebook)
    defaults = list_stated_role_requirements(load_role_defaults().replace(role=role.role), rulebook)
    return own + split_overridden(defaults, own, rulebook)[0]


def list_stated_role_requirements(role: Request, rulebook: Rulebook[Any]) -> list[NamedRequirement]:
    """Return the floors and caps that `role` itself states, marked with the role's name."""
    known_names = {normalize_name(name) for name in map_item_names(rulebook)}
    if rulebook.name != DEFAULT_SYSTEM:
        # Roles are written for the default rules. A cap on an item that is absent is redundant.
        role = role.replace(
            ban=tuple(name for name in role.ban if normalize_name(name) in known_names),
            max={
                name: cap for name, cap in role.max.items() if normalize_name(name) in known_names
            },
        )
    with annotate_field("role"), annotate_source(role.role):
        requirements = list(iter_request_requirements(role, rulebook))
    return [
        NamedRequirement(subject, replace(requirement, role=role.role or ""))
        for subject, requirement in requirements
    ]


def build_all_pins(report: Report) -> dict[str, Pin]:
    """Return a pin for each feature of `report`, including its hull size, keyed by name."""
    hull = report.design.hull
    hull_pin = Pin(HULL_PIN, options={HULL_PIN: Span(hull, hull)})
    pins = report.rulebook.build_pins(report)
    for name in report.rulebook.list_mixed_parts(report):
        pins[name] = pins[name]._replace(is_mixed=True)
    return {HULL_PIN: hull_pin} | pins


def resolve_pins(report: Report, names: Iterable[str], field: str) -> dict[str, Pin]:
    """Return the pins of `report` for `names`, which may be aliases.

    Raises `InputError` on `field` if a name is unknown, or if the design lacks that part.
    """
    pins = build_all_pins(report)
    aliases = {name: name for name in pins} | {"engine": "engines"}
    aliases |= {name: item.name for name, item in map_item_names(report.rulebook).items()}
    with annotate_field(field):
        pin_names = [lookup_name(name, aliases, "part") for name in names]
        for name in pin_names:
            if name not in pins or pins[name].is_empty:
                raise InputError(f"this ship has no {name}")
    return {name: pins[name] for name in pin_names}


def select_requested_pins(report: Report, request: Request) -> dict[str, Pin]:
    """Return the pins of `report` in `request.keep`, less those in `request.change`.

    An empty `keep` selects all that the design states. Pinning the hull also pins its stated type,
    and a station's size.
    """
    stated_pins = {
        name: pin
        for name, pin in build_all_pins(report).items()
        if pin.field in report.design.model_fields_set and not pin.is_empty
    }
    pins = resolve_pins(report, request.keep, "keep") or stated_pins
    type_pins = {
        name: stated_pins[name]
        for name in report.rulebook.hull_type_pins
        if name in stated_pins and stated_pins[name].options
    }
    if HULL_PIN in pins:
        pins = type_pins | pins
    unpinned_names = set(resolve_pins(report, request.change, "change"))
    type_name = next(iter(report.rulebook.hull_type_pins), "")
    if type_name in type_pins and (
        type_name in unpinned_names or _is_overridden(type_pins[type_name], request)
    ):
        unpinned_names |= type_pins.keys()
    return {name: pin for name, pin in pins.items() if name not in unpinned_names}


def _is_overridden(pin: Pin, request: Request) -> bool:
    """Return whether `request` sets one of the options of `pin` to another value."""
    options = request.get_system_options()
    return any(
        normalize_name(str(options.get(key, value))) != normalize_name(str(value))
        for key, value in pin.options.items()
    )


def build_pin_requirements(pins: Mapping[str, Pin]) -> list[Requirement]:
    """Return the floors that enforce `pins`. The solver may still add more of each part."""
    return [
        Requirement(quantity, True, Fraction(amount), requested_as=Option("keep", name))
        for name, pin in pins.items()
        for quantity, amount in pin.amounts.items()
        if amount > 0
    ]


def collect_pin_options(pins: Mapping[str, Pin]) -> dict[str, object]:
    """Return the request options that `pins` set."""
    return {field: value for pin in pins.values() for field, value in pin.options.items()}
