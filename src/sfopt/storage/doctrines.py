"""Loading of doctrine files and fleet request files."""

from pathlib import Path
from typing import Any

from sfopt.common.errors import Problem, annotate_field, map_problems
from sfopt.core.request import Request
from sfopt.core.rulebook import Rulebook
from sfopt.fleets.doctrine import Doctrine
from sfopt.fleets.schemas import FleetRequest
from sfopt.search.roles import to_role
from sfopt.storage.files import is_file, read_toml
from sfopt.storage.kinds import DOCTRINE, FLEET_REQUEST, expect_file_kind
from sfopt.storage.requests import (
    read_role,
    resolve_named_file,
    resolve_relative_path,
    resolve_request_paths,
)
from sfopt.storage.rulebooks import open_requested_rulebook


def read_doctrine(faction: str) -> Doctrine:
    """Load the doctrine of `faction`, a bundled name or a path, without the files that it names."""
    path = _resolve_doctrine_path(faction)
    table = read_toml(path)
    with expect_file_kind(DOCTRINE, path, table):
        doctrine = Doctrine.read(table)
    if isinstance(doctrine.house_rules, Path):
        return doctrine.replace(house_rules=path.parent / doctrine.house_rules)
    return doctrine


def load_doctrine(faction: str) -> Doctrine:
    """Load the doctrine of `faction`, with the definition of each role that is in a file."""
    doctrine = read_doctrine(faction)
    path = _resolve_doctrine_path(faction)
    roles = dict(doctrine.roles)
    for key, quota in doctrine.roles.items():
        if is_file(role_path := resolve_relative_path(path, key)):
            with annotate_field("faction"):
                roles[key] = quota.replace(definition=read_role(role_path))
    return doctrine.replace(roles=roles)


def read_doctrine_roles(doctrine: Doctrine) -> dict[str, Request]:
    """Return each role of `doctrine` by its key: its definition, or else the role of that name."""
    with annotate_field("faction"):
        return {
            key: to_role(quota.definition, quota.definition.role or key)
            if quota.definition
            else read_role(key)
            for key, quota in doctrine.roles.items()
        }


def open_doctrine_rulebook(doctrine: Doctrine, faction: str, system: str) -> Rulebook[Any]:
    """Open the rule system `system` with the house rules of `doctrine`, the file of `faction`."""

    def locate_problem(problem: Problem) -> Problem:
        if problem.source:
            return Problem(problem.message, "house-rules", faction)
        field = problem.field.replace("house_rules", "house-rules", 1)
        return problem._replace(field=field, source=faction)

    with map_problems(locate_problem):
        return open_requested_rulebook(Request(rules=system, house_rules=doctrine.house_rules))


def _resolve_doctrine_path(faction: str) -> Path:
    with annotate_field("faction"):
        return resolve_named_file(faction, "doctrines", "faction")


def read_fleet_request(path: Path) -> FleetRequest:
    """Load the fleet request at `path`, with its file references resolved relative to `path`."""
    table = read_toml(path)
    with expect_file_kind(FLEET_REQUEST, path, table):
        request = FleetRequest.read(table)
    return request.replace(
        faction=resolve_relative_path(path, request.faction),
        versus=resolve_relative_path(path, request.versus),
        scenario=resolve_relative_path(path, request.scenario),
        include=tuple(resolve_relative_path(path, entry) for entry in request.include),
        design=resolve_request_paths(path, request.design),
    )
