"""Loading of request files and roles, and resolution of the paths in them."""

from pathlib import Path
from typing import Any

from sfopt.common.errors import annotate_field, annotate_source
from sfopt.common.names import lookup_name, normalize_name
from sfopt.common.resources import list_scenario_files, load_bundled_toml
from sfopt.core.request import Request
from sfopt.search.roles import to_role
from sfopt.storage.files import derive_label, is_file, read_toml
from sfopt.storage.kinds import REQUEST, expect_file_kind


def resolve_named_file(name: str | Path, directory: str, kind: str) -> Path:
    """Return `name` if it is a path, or else the bundled file of that name in `directory`.

    Raises `InputError`, which calls the file a `kind`, if no bundled file has the name.
    """
    path = Path(name)
    if is_file(path) or path.suffix or len(path.parts) != 1:
        return path
    return lookup_name(str(name), list_scenario_files(directory), kind)


def resolve_relative_path(referring_path: Path, value: Any) -> Any:
    """Return `value` as a path if it names a file beside `referring_path`, or else unchanged."""
    if isinstance(value, str) and is_file(referring_path.parent / value):
        return str(referring_path.parent / value)
    return value


def resolve_request_paths(request_path: Path, request: Request) -> Request:
    """Return `request` with its file references resolved relative to `request_path`."""
    paths = {
        field: resolve_relative_path(request_path, getattr(request, field))
        for field in ("against", "role", "start")
    }
    if isinstance(request.house_rules, Path):
        paths["house_rules"] = request_path.parent / request.house_rules
    return request.replace(**paths)


def read_request(path: str | Path) -> Request:
    """Load the request file at `path`."""
    table = read_toml(Path(path))
    with expect_file_kind(REQUEST, path, table):
        return resolve_request_paths(Path(path), Request.read(table))


def read_requested_role(request: Request) -> Request | None:
    """Load the role that `request` names, or return None if it names none."""
    with annotate_field("role"):
        return read_role(request.role) if request.role else None


def read_role(name: str) -> Request:
    """Load the role `name`, which is a bundled role, an official class or a path."""
    if not is_file(name):
        name = _resolve_role_name(name)
    path = resolve_named_file(name, "roles", "role")
    request = read_request(path)
    with annotate_source(path):
        return to_role(request, derive_label(path))


def _resolve_role_name(name: str) -> str:
    """Return the bundled role whose peer is the official class `name`, or else `name`."""
    role_paths = list_scenario_files("roles")
    if normalize_name(name) in role_paths:
        return name
    roles_by_peer = {load_bundled_toml(path).get("peer"): role for role, path in role_paths.items()}
    return roles_by_peer.get(normalize_name(name), name)
