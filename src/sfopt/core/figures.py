"""A rule system's figures: the bundled data, the user's house rules, and each figure's origin."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import StrEnum
from functools import cache, reduce
from pathlib import Path
from typing import Any

from sfopt.common.amounts import parse_credits, to_plain_number
from sfopt.common.errors import InputError, annotate_field
from sfopt.common.names import (
    build_unknown_name_error,
    get_entry,
    lookup_name,
    normalize_name,
    quote_value,
)
from sfopt.common.resources import load_bundled_toml

FigureTree = dict[str, Any]


class Origin(StrEnum):
    """A figure's source: an article, a fan's copy, an estimate, sfopt, battles or the user."""

    PUBLISHED = "published"
    TRANSCRIBED = "transcribed"
    ESTIMATE = "estimate"
    OURS = "ours"
    FITTED = "fitted"
    HOUSE_RULE = "house rule"


ORIGINS = tuple(Origin)
MAX_NESTING_DEPTH = 6


class Figures:
    """The effective figures in `tree`, and the user's overrides alone in `house_rules`."""

    def __init__(self, files: tuple[Path, ...], house_rules: FigureTree) -> None:
        tree, origins = _load_bundled_figures(files)
        # The bundled tables are shared, so each is copied on write.
        self.tree = dict(tree)
        self.origins = dict(origins)
        self.house_rules = self._apply_overrides(self.tree, house_rules, "")

    def is_estimate(self, *paths: str) -> bool:
        """Return whether the figure at any of the dotted `paths` is an estimate."""
        return Origin.ESTIMATE in map(self.origins.get, paths)

    def is_house_rule(self, path: str) -> bool:
        """Return whether the user overrode the figure at the dotted `path`."""
        return get_figure(self.house_rules, path) is not None

    def iter_figures(self) -> Iterator[tuple[str, Any, Origin]]:
        """Yield each figure's dotted path, value and origin."""
        return ((path, value, self.origins[path]) for path, value in iter_leaves(self.tree))

    def _apply_overrides(self, table: FigureTree, changes: FigureTree, prefix: str) -> FigureTree:
        """Write `changes` into `table`, and return the effective ones under canonical keys."""
        applied: FigureTree = {}
        is_confirmed = get_entry(changes, "confirmed") is True
        visited_keys = set()
        for raw_key, value in changes.items():
            if normalize_name(raw_key) in ("like", "confirmed"):
                continue
            key = _resolve_key(raw_key, table)
            if key in visited_keys:
                raise InputError(f"{quote_value(prefix + key)} is given twice")
            visited_keys.add(key)
            value = _parse_figure(value, table.get(key))
            if isinstance(value, dict):
                if change := self._override_table(table, key, value, prefix):
                    applied[key] = change
                continue
            # A house rule equal to the bundled figure is kept, in case that figure is corrected.
            if is_confirmed or _is_different(table.get(key), value):
                self.origins[prefix + key] = Origin.HOUSE_RULE
            table[key] = applied[key] = value
        if is_confirmed and applied:
            applied["confirmed"] = True
        return applied

    def _override_table(
        self, table: FigureTree, key: str, changes: FigureTree, prefix: str
    ) -> FigureTree:
        like = get_entry(changes, "like")
        with annotate_field(quote_value(prefix + key).strip("'")):
            if like is not None:
                like = self._copy_entry(table, str(like), key, prefix)
            elif key not in table and _has_named_entries(table) and not get_entry(changes, "name"):
                problem = str(build_unknown_name_error(key, table, "entry")).rstrip("?")
                raise InputError(f'{problem}; to add one, start it with like = "..."')
            elif not isinstance(table.setdefault(key, {}), dict):
                raise InputError("is one figure, not a table")
            if prefix.count(".") >= MAX_NESTING_DEPTH:
                raise InputError(f"is nested too deeply; the limit is {MAX_NESTING_DEPTH} tables")
        table[key] = dict(table[key])
        applied = self._apply_overrides(table[key], changes, f"{prefix}{key}.")
        if not table[key]:
            raise build_unknown_name_error(key, (other for other in table if other != key), "table")
        return {"like": like, **applied} if like else applied

    def _copy_entry(self, table: FigureTree, like: str, key: str, prefix: str) -> str:
        """Copy the entry of `table` that `like` names to `key`, and return the source's key."""
        if key in table:
            raise InputError(
                f"already exists, so it cannot be 'like' {quote_value(like)}; choose a new code"
            )
        source_key = lookup_name(like, _map_entry_names(table), "entry")
        if not isinstance(table[source_key], dict):
            raise InputError(f"'{source_key}' is one figure, not a table to copy")
        table[key] = {
            field: value for field, value in table[source_key].items() if field != "aliases"
        }
        if "name" in table[key]:
            table[key]["name"] = key
        for path, _ in iter_leaves(table[key]):
            self.origins[f"{prefix}{key}.{path}"] = self.origins[f"{prefix}{source_key}.{path}"]
        return source_key


def _parse_figure(value: object, current: object) -> Any:
    """Parse a quoted `value` if `current` is a number. The schema validates anything else."""
    if (
        isinstance(value, str)
        and isinstance(current, int | float)
        and not isinstance(current, bool)
    ):
        with suppress(InputError):
            return to_plain_number(parse_credits(value))
    return value


def _is_different(old: object, new: object) -> bool:
    """Return whether `old` and `new` differ, treating True and 1 as different."""
    return old != new or isinstance(old, bool) != isinstance(new, bool)


def _has_named_entries(table: FigureTree) -> bool:
    return any(isinstance(value, dict) and "name" in value for value in table.values())


def _map_entry_names(table: FigureTree) -> dict[str, str]:
    """Map each key and display name in `table`, such as LC and "laser cannon", to its key."""
    keys_by_name = {
        str(entry["name"]): key
        for key, entry in table.items()
        if isinstance(entry, dict) and "name" in entry
    }
    return {key: key for key in table} | keys_by_name


def _resolve_key(raw_key: str, table: FigureTree) -> str:
    """Return the key of the entry of `table` that `raw_key` names, or else `raw_key`."""
    for name, key in _map_entry_names(table).items():
        if normalize_name(name) == normalize_name(raw_key):
            return key
    return raw_key


def iter_leaves(tree: FigureTree, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the dotted path, after `prefix`, and the value of each figure in `tree`."""
    return ((prefix + ".".join(keys), value) for keys, value in iter_leaf_keys(tree))


def iter_leaf_keys(
    tree: FigureTree, prefix: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield the keys, after `prefix`, and the value of each figure in `tree`."""
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from iter_leaf_keys(value, (*prefix, key))
        else:
            yield (*prefix, key), value


def merge_trees(base: FigureTree, overrides: FigureTree) -> FigureTree:
    """Merge two trees recursively. A figure in `overrides` replaces the one in `base`."""
    merged = base | overrides
    for key, value in overrides.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            merged[key] = merge_trees(base[key], value)
    return merged


def normalize_keys(overrides: FigureTree, tree: FigureTree) -> FigureTree:
    """Return `overrides` with each key that names an entry of `tree` in that entry's spelling."""
    normalized: FigureTree = {}
    for raw_key, value in overrides.items():
        key = _resolve_key(raw_key, tree)
        if key in normalized:
            raise InputError(f"{quote_value(key)} is given twice")
        is_table = isinstance(value, dict) and isinstance(tree.get(key), dict)
        normalized[key] = normalize_keys(value, tree[key]) if is_table else value
    return normalized


def build_override_tree(path: str, value: object) -> FigureTree:
    """Return house rules that set the figure at the dotted `path` to `value`."""
    key, _, rest = path.partition(".")
    return {key: build_override_tree(rest, value) if rest else value}


def build_figure_tree(figures: Iterable[tuple[str, object]]) -> FigureTree:
    """Return house rules that set each of `figures`, which are (dotted path, value) pairs."""
    return reduce(merge_trees, (build_override_tree(path, value) for path, value in figures), {})


def get_figure(tree: FigureTree, path: str) -> Any:
    """Return the figure or table at the dotted `path` in `tree`, or None."""
    node: Any = tree
    for key in path.split("."):
        node = node.get(key) if isinstance(node, dict) else None
    return node


def drop_figures(
    tree: FigureTree, is_dropped: Callable[[str, Any], bool], prefix: str = ""
) -> FigureTree:
    """Return `tree` without the figures that `is_dropped(path, value)` selects.

    The figures directly in a confirmed table are always retained.
    """
    is_confirmed = get_entry(tree, "confirmed") is True
    retained: FigureTree = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            if subtree := drop_figures(value, is_dropped, f"{prefix}{key}."):
                retained[key] = subtree
        elif is_confirmed or not is_dropped(prefix + key, value):
            retained[key] = value
    return retained


@cache
def _load_bundled_figures(files: tuple[Path, ...]) -> tuple[FigureTree, dict[str, Origin]]:
    origins: dict[str, Origin] = {}
    tree: FigureTree = {}
    for file in files:
        tree |= _extract_origins(load_bundled_toml(file), "", Origin.OURS, origins)
    return tree, origins


def _extract_origins(
    table: FigureTree, prefix: str, origin: Origin, origins: dict[str, Origin]
) -> FigureTree:
    """Return `table` without its origin annotations, and record those in `origins`.

    A table states its `origin`, and lists the keys that differ, as in `estimate = ["price"]`.
    """
    origin = Origin(table.get("origin", origin))
    exceptions = {key: other for other in ORIGINS for key in table.get(other, ())}
    figures = {key: value for key, value in table.items() if key != "origin" and key not in ORIGINS}
    for key, value in figures.items():
        key_origin = exceptions.get(key, origin)
        if isinstance(value, dict):
            figures[key] = _extract_origins(value, f"{prefix}{key}.", key_origin, origins)
        else:
            origins[prefix + key] = key_origin
    return figures
