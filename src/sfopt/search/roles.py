"""Roles: named sets of request options, either bundled or user-defined."""

from functools import cache
from typing import Any

from sfopt.common.errors import InputError, annotate_field
from sfopt.common.names import normalize_name
from sfopt.common.resources import MODELS_DIRECTORY, list_scenario_files, load_bundled_toml
from sfopt.core.request import Request


def to_role(request: Request, name: str) -> Request:
    """Return `request` as the role `name`. Raises `InputError` if it is not a valid role."""
    if request.role not in (None, name) or not (request.maximize or request.minimize):
        raise InputError("a role needs a goal of its own, and cannot name another role")
    return request.replace(role=name)


@cache
def load_role_defaults() -> Request:
    """Return the options that every role has unless it overrides them."""
    return Request.read(load_bundled_toml(MODELS_DIRECTORY / "role-defaults.toml"))


@cache
def load_bundled_role(name: str) -> Request | None:
    """Return the bundled role called `name`, or None."""
    path = list_scenario_files("roles").get(name)
    return to_role(Request.read(load_bundled_toml(path)), name) if path else None


def serialize_role(role: Request) -> str | dict[str, Any]:
    """Return the name of a bundled `role`, or a custom role's table, since its file may be lost."""
    return role.role if role.role and role == load_bundled_role(role.role) else role.to_table()


def deserialize_role(record: str | dict[str, Any]) -> Request | None:
    """Return the role that `record` stores, or None if it is the name of no bundled role."""
    if isinstance(record, str):
        return load_bundled_role(normalize_name(record))
    with annotate_field("role"):
        role = Request.read(record)
        return to_role(role, role.role or "its own")
