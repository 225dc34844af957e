"""The search for one design, from scratch or from an existing ship."""

from functools import partial
from typing import Any

from sfopt.api.rules import book_for, get_own_ship_name
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.messages import Message, Option
from sfopt.core.request import Request, RequestArgument
from sfopt.core.rulebook import Report, Rulebook
from sfopt.core.search_spec import SearchSpec, SpecSource
from sfopt.games.ships import Ship
from sfopt.search.best import Answer, copy_ship_state, solve_spec
from sfopt.search.requirements import select_requested_pins
from sfopt.search.roles import deserialize_role
from sfopt.search.spec_builder import build_search_spec
from sfopt.solver.clock import Clock, derive_clock
from sfopt.solver.cpsat import preload_solver
from sfopt.storage.requests import read_requested_role

MAX_TOP_COUNT = 50


def best(request: RequestArgument, *, top: int = 1, clock: Clock | None = None) -> Answer:
    """Return the proven best design for `request`, and up to `top` - 1 distinct runners-up.

    A design keeps the party of the ship in `request.start`, and its damage if the hull is the same.
    """
    request = Request.parse_argument(request, "request")
    validate_design_count(top, "top")
    preload_solver()
    clock = derive_clock(request.time_limit, clock)
    start_ship = load_start_ship(request)
    spec = build_spec_from_start(request, start_ship, clock)
    return copy_ship_state(solve_spec(spec, clock, top), start_ship)


def validate_design_count(count: int, field: str) -> None:
    """Raise an `InputError` for `field` unless `count` is from 1 to `MAX_TOP_COUNT`."""
    if not 1 <= count <= MAX_TOP_COUNT:
        raise InputError(f"must be from 1 to {MAX_TOP_COUNT}, not {count}", field=field)


def load_search_spec(request: Request, clock: Clock | None = None) -> SearchSpec:
    """Return the spec for `request`, with its rulebook, role and pins loaded."""
    return build_spec_from_start(request, load_start_ship(request), clock or Clock())


def load_start_ship(request: Request) -> Ship | None:
    """Load the ship that `request.start` names, or return None if it is not set."""
    if request.start is not None:
        # Imported lazily, so that a request with no ship does not load the file schemas.
        from sfopt.api.ships import load_ship_to_modify

        with annotate_field("start"):
            return load_ship_to_modify(request.start, request)
    if request.keep or request.change:
        message = Message("requires {}, the design to start from", Option("start"))
        raise InputError(message, field="keep" if request.keep else "change")
    return None


def build_spec_from_start(request: Request, start_ship: Ship | None, clock: Clock) -> SearchSpec:
    """Return the spec for `request`, with pins on the parts of `start_ship` if there is one."""
    if start_ship is None:
        return _build_unpinned_spec(request)
    from sfopt.search.audit import find_build

    start = find_build(start_ship, clock)
    if not start:
        raise InputError(
            f"{start_ship.name} cannot be built, so it has no parts to pin", field="start"
        )
    role = read_requested_role(request) if request.has_goal else deserialize_role(start.design.role)
    request = request.replace(
        name=request.name or start.design.name, role=role.role if role else None
    )
    build_spec = partial(_build_pinned_spec, start, start_ship.rulebook, role)
    return SpecSource(request, build_spec).build_spec()


def _build_unpinned_spec(request: Request) -> SearchSpec:
    rulebook = book_for(request)
    if ship_name := get_own_ship_name(request, rulebook):
        message = Message(
            "{} must name a ship in {} or {}", repr(ship_name), Option("start"), Option("against")
        )
        raise InputError(message, field="ship")
    build_spec = partial(build_search_spec, rulebook=rulebook, role=read_requested_role(request))
    return SpecSource(request, build_spec).build_spec()


def _build_pinned_spec(
    start: Report, rulebook: Rulebook[Any], role: Request | None, request: Request
) -> SearchSpec:
    return build_search_spec(request, rulebook, role, select_requested_pins(start, request))
