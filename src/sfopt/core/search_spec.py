"""A request with its names resolved and its role expanded: the input of every search."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sfopt.core.model_spec import ModelSpec
from sfopt.core.request import Request
from sfopt.core.rulebook import Report, Rulebook


class SpecSource(NamedTuple):
    """A request, and the function that builds a spec from it or from a changed copy of it."""

    request: Request
    build: Callable[[Request], SearchSpec]

    def build_spec(self) -> SearchSpec:
        """Return the spec of `request`, which records this source."""
        return self.build(self.request).replace(source=self)


@dataclass(frozen=True)
class SearchSpec(ModelSpec):
    """A `ModelSpec` with its full rulebook, and the state that only the search reads."""

    rulebook: Rulebook[Any]
    distinct_from: tuple[Report, ...] = ()
    owned_report: Report | None = None
    # In an explanation, the options that are free to take any of the listed values.
    free_options: Mapping[str, Sequence[object]] = field(default_factory=dict)
    # Options that no fix may change, because they are the ship's own in a refit.
    fixed_options: frozenset[str] = frozenset()
    # The role that the resulting designs record.
    role: str | dict[str, Any] = ""
    notes: tuple[str, ...] = ()
    # Whether a tie on every goal goes to the fewest distinct mounts, which takes a further proof.
    prefers_fewest_mounts: bool = False
    source: SpecSource | None = field(default=None, compare=False, repr=False)
