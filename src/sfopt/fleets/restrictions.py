"""A doctrine's `ban` and `require`: their validation, and their effect on a role."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, cast

from sfopt.common.errors import InputError, annotate_field
from sfopt.common.names import lookup_name, normalize_name, quote_value
from sfopt.core.quantities import Item
from sfopt.core.request import Request
from sfopt.core.rulebook import Rulebook
from sfopt.crew.names import LETTER_PATTERN
from sfopt.fleets.doctrine import Doctrine, RoleQuota
from sfopt.games import RULE_SYSTEMS, load_rulebook
from sfopt.games.knight_hawks.catalog.schema import FIGHTER
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.search.requirements import map_item_names
from sfopt.search.roles import load_bundled_role


class PartRule(NamedTuple):
    """One entry of a `ban` or a `require`, with its key in the doctrine and the name used there."""

    key: str
    name: str
    item: Item
    # The required amount, or 0 for a ban.
    amount: int = 0


@dataclass(frozen=True)
class PartRestrictions:
    """The parts that one table of a doctrine bans and requires."""

    banned: tuple[PartRule, ...] = ()
    required: tuple[PartRule, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.banned or self.required)

    def with_required(self, rule: PartRule) -> "PartRestrictions":
        """Return a copy that also requires `rule`."""
        return PartRestrictions(self.banned, (*self.required, rule))

    def is_banned(self, item: Item) -> bool:
        """Return whether a ban applies to `item`, whether as mounts or as rounds."""
        return any(rule.item.units == item.units for rule in self.banned)

    def compute_required_mounts(self, item: Item) -> int:
        """Return the lowest cap on `item` that allows the required parts."""
        amounts = (
            rule.amount if rule.item.units == item.mounts else min(rule.amount, 1)
            for rule in self.required
            if rule.item.units == item.units
        )
        return max(amounts, default=0)

    def apply_to_role(self, role: Request, rulebook: Rulebook[Any]) -> Request:
        """Return `role` with these restrictions, which override the limits that contradict them.

        A floor of `role` that is higher than the required amount stays in force.
        """
        if not self:
            return role
        items = {normalize_name(name): item for name, item in map_item_names(rulebook).items()}

        def get_item(name: str) -> Item:
            # A role may limit a part that only another rule system has.
            return items.get(normalize_name(name)) or Item(name, name, name)

        def drop_banned(table: Mapping[str, Any]) -> dict[str, Any]:
            return {
                name: value for name, value in table.items() if not self.is_banned(get_item(name))
            }

        def compute_min_cap(name: str) -> Fraction:
            return Fraction(self.compute_required_mounts(get_item(name)))

        floors: dict[str, int] = {}
        for name, amount in drop_banned(role.require).items():
            floors[get_item(name).name] = amount
        for rule in self.required:
            floors[rule.item.name] = max(rule.amount, floors.get(rule.item.name, 0))
        caps = {name: max(cap, compute_min_cap(name)) for name, cap in role.max.items()}
        caps |= {name: compute_min_cap(name) for name in role.ban if compute_min_cap(name)}
        return role.replace(
            min=drop_banned(role.min),
            max=drop_banned(caps),
            require=floors,
            ban=(
                *(name for name in role.ban if not compute_min_cap(name)),
                *(rule.item.name for rule in self.banned),
            ),
            ban_above={
                name: hull for name, hull in role.ban_above.items() if not compute_min_cap(name)
            },
        )


class DoctrineRole(NamedTuple):
    """A role with its quota and the restrictions that it must satisfy."""

    request: Request
    quota: RoleQuota
    # The role's own restrictions, and the doctrine's bans.
    restrictions: PartRestrictions
    # The doctrine's requirements, from which the role is exempt if it cannot carry the part.
    shared_requirements: tuple[PartRule, ...]


class DoctrineRestrictions:
    """The `ban` and `require` of `doctrine` and of each of its roles, resolved under `rulebook`.

    Raises `InputError` on the key of an unknown part, or of one that is required and banned.
    """

    def __init__(self, doctrine: Doctrine, rulebook: KnightHawks[Any]) -> None:
        self._quotas = doctrine.roles
        self.shared = _resolve_restrictions(doctrine, "", rulebook)
        self._by_role = {
            key: _resolve_restrictions(quota, f"roles.{key}.", rulebook)
            for key, quota in doctrine.roles.items()
        }
        for own in self._by_role.values():
            _validate_consistency(
                self.shared.banned + own.banned, self.shared.required + own.required
            )

    @property
    def has_any(self) -> bool:
        """Whether the doctrine or any of its roles bans or requires a part."""
        return any((self.shared, *self._by_role.values()))

    def build_role(self, key: str, role: Request) -> DoctrineRole:
        """Return `role` with the quota and the restrictions of the doctrine's role `key`."""
        return self._merge_restrictions(role, self._quotas[key], self._by_role[key])

    def build_default_fighter(self) -> DoctrineRole:
        """Return the role of carried fighters, for a doctrine that has none of its own."""
        role = cast(Request, load_bundled_role(FIGHTER))
        quota = RoleQuota(share=0, names=(LETTER_PATTERN,))
        return self._merge_restrictions(role, quota, PartRestrictions())

    def _merge_restrictions(
        self, role: Request, quota: RoleQuota, own: PartRestrictions
    ) -> DoctrineRole:
        """An amount in `own`, even 0, overrides the amount that the whole doctrine requires."""
        overridden = {rule.item.units for rule in own.required}
        required = tuple(rule for rule in own.required if rule.amount)
        shared = (rule for rule in self.shared.required if rule.item.units not in overridden)
        return DoctrineRole(
            role,
            quota,
            PartRestrictions(self.shared.banned + own.banned, required),
            tuple(rule for rule in shared if rule.amount),
        )


def _resolve_restrictions(
    table: Doctrine | RoleQuota, prefix: str, rulebook: KnightHawks[Any]
) -> PartRestrictions:
    """Resolve the part names in `table`, whose keys in the doctrine start with `prefix`."""
    if not (table.ban or table.require):
        return PartRestrictions()
    items = map_item_names(rulebook)

    def resolve_rule(key: str, name: str, amount: int = 0) -> PartRule:
        with annotate_field(key):
            return PartRule(key, name, lookup_name(name, items, "part"), amount)

    known_names = set(map(normalize_name, items))
    # A ban on a part that only another rule system has is redundant.
    banned_names = [
        name
        for name in table.ban
        if normalize_name(name) in known_names
        or normalize_name(name) not in _iter_foreign_names(rulebook)
    ]
    return PartRestrictions(
        tuple(resolve_rule(f"{prefix}ban", name) for name in banned_names),
        tuple(resolve_rule(f"{prefix}require", *entry) for entry in table.require.items()),
    )


def _iter_foreign_names(rulebook: KnightHawks[Any]) -> Iterator[str]:
    """Yield the normalized name of each part of any Knight Hawks system, including house rules."""
    yield from map(normalize_name, rulebook.catalog.equipment_by_name)
    yield from map(normalize_name, rulebook.catalog.gear_by_name)
    for system in RULE_SYSTEMS:
        if isinstance(other := load_rulebook(system, {}, {}), KnightHawks):
            yield from map(normalize_name, map_item_names(other))


def _validate_consistency(bans: Sequence[PartRule], requirements: Sequence[PartRule]) -> None:
    for required in requirements:
        for banned in bans:
            if required.amount and required.item.units == banned.item.units:
                raise InputError(
                    f"{quote_value(required.name)} is required,"
                    f" but the key {banned.key} bans it as {quote_value(banned.name)}",
                    field=required.key,
                )
