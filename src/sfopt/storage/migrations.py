"""Migration of tables from older file formats to the current one.

Format 1 recorded no figures with a design, and its house rules ignored any figure equal to the
bundled one. Up to format 2, a character's skill `navigation` was another name for Astrogation.
Requests and doctrines are the same in every format.
"""

import re
from functools import cache
from typing import Any

from sfopt.common.names import get_entry, normalize_name
from sfopt.common.resources import MODELS_DIRECTORY, load_bundled_toml
from sfopt.common.schema import FILE_FORMAT_VERSION, read_format_version, strip_format_version
from sfopt.core.figures import FigureTree, build_figure_tree, drop_figures, iter_leaves, merge_trees
from sfopt.games import DEFAULT_SYSTEM, RULE_SYSTEMS, load_rulebook_class

SAVED_FIGURES_KEY = "figures-when-saved"
MIGRATED_KEYS = ("rulings", "house-rules", "classes")
PARTY_KEY_SYNONYMS = ("character", "characters", "crew", "members")
# The keys under which a saved table can hold characters, at any depth.
CHARACTER_CONTAINER_KEYS = ("classes", "encounter", "design", "party", *PARTY_KEY_SYNONYMS)
FORMAT_2_CHARACTER_KEYS = {"name", "species", "skills"}
FORMAT_2_ASTROGATION_PATTERN = re.compile(r"(?i)\b(navigation|astrogation|astrogator)\b")


def migrate_saved_table(table: FigureTree) -> FigureTree:
    """Migrate the `table` of a design or a fleet. One without a `format` key counts as current."""
    version, table = read_format_version(table), migrate_party_table(table)
    if version != 1:
        return table
    migrated = _migrate_format_1_rules(table)
    classes = migrated.get("classes")
    if isinstance(classes, list):
        migrated["classes"] = [_migrate_ship_class(class_table) for class_table in classes]
    return migrated | {SAVED_FIGURES_KEY: dict(_load_format_1_data()["figures"])}


def migrate_party_table(table: FigureTree) -> FigureTree:
    """Return `table` without its `format`, and with every character in it migrated."""
    is_current = read_format_version(table) in (None, FILE_FORMAT_VERSION)
    table = strip_format_version(table)
    return table if is_current else migrate_format_2_characters(table)


def migrate_format_2_characters(table: FigureTree) -> FigureTree:
    """Return `table` with each character's `navigation` as Astrogation.

    A character with a key that format 2 lacked was written by hand since, and is left as it is.
    """
    keys = set(map(normalize_name, table))
    is_character = "skills" in keys and keys <= FORMAT_2_CHARACTER_KEYS
    migrated = {}
    for key, value in table.items():
        if is_character and normalize_name(key) == "skills":
            migrated[key] = _rename_navigation(value)
        elif normalize_name(key) in CHARACTER_CONTAINER_KEYS:
            migrated[key] = _migrate_nested_characters(value)
        else:
            migrated[key] = value
    return migrated


def _migrate_nested_characters(value: Any) -> Any:
    if isinstance(value, list):
        return [_migrate_nested_characters(entry) for entry in value]
    return migrate_format_2_characters(value) if isinstance(value, dict) else value


def _rename_navigation(skills: Any) -> Any:
    """Rename it in a table, a list or a string. The last of several levels holds, as it did."""
    if isinstance(skills, dict):
        return {
            name if isinstance(level, dict) else _rename_navigation(name): level
            for name, level in skills.items()
        }
    if isinstance(skills, list):
        return [_rename_navigation(entry) for entry in skills]
    is_text = isinstance(skills, str)
    return FORMAT_2_ASTROGATION_PATTERN.sub("Astrogation", skills) if is_text else skills


def migrate_house_rules(table: FigureTree) -> FigureTree:
    """Migrate the `table` of a house-rules file. An export keeps only its edited figures."""
    if read_format_version(table) not in (None, 1):
        return table
    if _is_format_1_export(table):
        old_figures = _load_format_1_figures()
        table = drop_figures(table, lambda path, value: old_figures.get(path) == value)
    return _add_base_engine_counts(table)


def _migrate_ship_class(class_table: Any) -> Any:
    """Copy the role of `class_table` to its design, and migrate the design's own rules, if any."""
    design = get_entry(class_table, "design") if isinstance(class_table, dict) else None
    if not isinstance(design, dict):
        return class_table
    migrated = design if get_entry(design, "rulings") is None else _migrate_format_1_rules(design)
    if role := get_entry(class_table, "role"):
        migrated = {"role": role} | migrated
    return {key: migrated if value is design else value for key, value in class_table.items()}


def _migrate_format_1_rules(table: FigureTree) -> FigureTree:
    """Migrate the house rules in `table`, and add the rulings that were implicit in format 1."""
    migrated = {}
    for key, value in table.items():
        normalized_key = normalize_name(key)
        migrated[normalized_key if normalized_key in MIGRATED_KEYS else key] = value
    system = normalize_name(str(get_entry(table, "rules") or DEFAULT_SYSTEM))
    implicit_rulings = _load_format_1_data()["rulings"].get(system, {})
    rulings = migrated.get("rulings", {})
    if implicit_rulings and isinstance(rulings, dict):
        migrated["rulings"] = implicit_rulings | rulings
    if isinstance(migrated.get("house-rules"), dict):
        house_rules = _add_base_engine_counts(migrated["house-rules"])
        migrated["house-rules"] = _add_system_mr_overrides(house_rules, system)
    return migrated


def _add_system_mr_overrides(house_rules: FigureTree, system: str) -> FigureTree:
    """Add the MR figures of `system` that overrode `house_rules` on the hull table in format 1."""
    system_paths = [
        f"{system}.mr.{match[1]}"
        for path, _ in iter_leaves(house_rules)
        if (match := re.fullmatch(r"hulls\.(\d+)\.mr", path))
    ]
    old_figures = _load_format_1_figures() if system_paths else {}
    overrides = ((path, old_figures[path]) for path in system_paths if path in old_figures)
    return merge_trees(build_figure_tree(overrides), house_rules)


def _add_base_engine_counts(house_rules: FigureTree) -> FigureTree:
    """Copy each `engines` count in `house_rules` to `base-engines`: format 1 had one for both."""
    base_counts = [
        (path.replace("engines", "base-engines"), engine_count)
        for path, engine_count in iter_leaves(house_rules)
        if re.fullmatch(r"hulls\.\d+\.engines", path)
    ]
    return merge_trees(build_figure_tree(base_counts), house_rules)


def _is_format_1_export(table: FigureTree) -> bool:
    """Return whether `table` repeats a bundled part's name, which only an export does."""
    return get_entry(table, "exported") is None and any(
        path.endswith(".name") and _load_format_1_figures().get(path) == value
        for path, value in iter_leaves(table)
    )


def _load_format_1_data() -> FigureTree:
    return load_bundled_toml(MODELS_DIRECTORY / "format-1.toml")


@cache
def _load_format_1_figures() -> dict[str, Any]:
    """Return the value that each bundled figure had in format 1, by dotted path."""
    trees = (load_rulebook_class(system).load_figures().tree for system in RULE_SYSTEMS)
    current_figures = {path: value for tree in trees for path, value in iter_leaves(tree)}
    return current_figures | dict(_load_format_1_data()["figures"])
