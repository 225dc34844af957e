"""Why a part is or is not aboard an optimal design: the optimum with it forced out or in."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeVar

from sfopt.common.errors import InputError, annotate_field
from sfopt.common.names import lookup_name
from sfopt.core.quantities import Item
from sfopt.core.request import Request
from sfopt.core.requirements import Requirement
from sfopt.core.rulebook import Report, Rulebook
from sfopt.search.best import Answer, add_explanation
from sfopt.search.handling_fallback import find_optimum_with_fallback
from sfopt.search.requirements import map_item_names
from sfopt.solver.clock import Clock

ValueT = TypeVar("ValueT")


@dataclass(frozen=True)
class PartExplanation:
    """The `alternative` to the design `best`, with `part` forced out if `is_aboard`, or else in."""

    part: str
    is_aboard: bool
    best: Report
    alternative: Answer
    # The floors, caps and bans on the part that were lifted to allow the alternative.
    lifted: tuple[Requirement, ...]

    @property
    def gain(self) -> Fraction | None:
        """The change in the goal's value, or None if there is no proven alternative."""
        design, quantity = self.alternative.design, self.alternative.spec.goals[0].quantity
        if design is None or self.alternative.status != "optimal":
            return None
        return design.get_amount(quantity) - self.best.get_amount(quantity)

    @property
    def changes(self) -> dict[str, tuple[str, str]]:
        """Each feature that differs, with its value in `best` and in the alternative."""
        if self.alternative.design is None:
            return {}
        description = self.best.rulebook.description
        before = description.describe_features(self.best)
        after = description.describe_features(self.alternative.design)
        pairs = {name: (before.get(name, ""), after.get(name, "")) for name in before | after}
        return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}

    @property
    def ships(self) -> tuple[Report, ...]:
        """The alternative design, if any, for any call that takes ships."""
        return self.alternative.ships


def resolve_part(name: str, rulebook: Rulebook[Any]) -> Item:
    """Return the part called `name`. Raises `InputError` on `why` if `rulebook` has none."""
    parts = set(rulebook.items.values())
    items = {key: item for key, item in map_item_names(rulebook).items() if item in parts}
    with annotate_field("why"):
        return lookup_name(name, items, "part")


def explain_part_choice(answer: Answer, name: str, clock: Clock) -> PartExplanation:
    """Return the best alternative to the design of `answer` that differs in having the part `name`.

    Raises `InputError` if `answer` has no design, or its rules have no such part.
    """
    spec, best = answer.spec, answer.design
    part = resolve_part(name, spec.rulebook)
    if best is None or spec.source is None:
        raise InputError(f"the answer is {answer.status}, and has no design", field="answer")
    is_aboard = bool(best.get_amount(part.units) or best.get_amount(part.mounts))
    lifted = tuple(
        requirement
        for requirement in spec.requirements
        if _contradicts_choice(requirement, part, is_aboard)
    )
    request = _toggle_part(spec.source.request, part, is_aboard, spec.rulebook)
    if any(requirement.is_pin for requirement in lifted):
        request = request.replace(change=(*request.change, part.name))
    forced_spec = spec.source._replace(request=request).build_spec()
    effective_spec, result = find_optimum_with_fallback(forced_spec, clock)
    designs = (result.report,) if result.report else ()
    alternative = Answer(
        effective_spec, result.status, designs, result.bound, is_stopped=not result.is_proven
    )
    if result.status == "infeasible":
        alternative = add_explanation(alternative, forced_spec, clock)
    return PartExplanation(part.name, is_aboard, best, alternative, lifted)


def _contradicts_choice(requirement: Requirement, part: Item, is_aboard: bool) -> bool:
    if requirement.quantity not in (part.units, part.mounts) or requirement.amount is None:
        return False
    return (
        not requirement.is_satisfied_by(0)
        if is_aboard
        else not (requirement.is_floor or requirement.is_satisfied_by(1))
    )


def _toggle_part(request: Request, part: Item, is_aboard: bool, rulebook: Rulebook[Any]) -> Request:
    """Return `request` with `part` banned if `is_aboard`, or else required."""
    items = map_item_names(rulebook)

    def is_other_part(name: str) -> bool:
        return lookup_name(name, items, "part").units != part.units

    def remove_part(table: dict[str, ValueT]) -> dict[str, ValueT]:
        return {name: value for name, value in table.items() if is_other_part(name)}

    if is_aboard:
        return request.replace(
            min=remove_part(request.min),
            require=remove_part(request.require),
            ban=(*request.ban, part.name),
        )
    return request.replace(
        max={name: cap for name, cap in request.max.items() if cap >= 1 or is_other_part(name)},
        ban=tuple(filter(is_other_part, request.ban)),
        ban_above=remove_part(request.ban_above),
        require=remove_part(request.require) | {part.name: 1},
    )
