"""Opening of rulebooks with a user's rulings, and the import and export of house rules."""

import json
import textwrap
import zlib
from collections.abc import Iterator
from functools import cache
from typing import Any

from sfopt.common.errors import InputError, annotate_field
from sfopt.common.fields import RulingValues
from sfopt.common.names import lookup_name, normalize_name, quote_value
from sfopt.common.schema import FILE_FORMAT_VERSION, Schema
from sfopt.core.figures import (
    FigureTree,
    Origin,
    drop_figures,
    iter_leaves,
    merge_trees,
    normalize_keys,
)
from sfopt.core.request import Request
from sfopt.core.rulebook import Rulebook
from sfopt.games import RULE_SYSTEMS, load_rulebook, load_rulebook_class
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.storage.files import read_toml
from sfopt.storage.kinds import HOUSE_RULES, expect_file_kind
from sfopt.storage.migrations import migrate_house_rules

EXPORT_HEADER = """\
# House rules for sfopt. Change any figure, and then give this file as your house rules.
# Only what you change counts, so you may delete the rest.
# If an estimate turns out right, add `confirmed = true` to its table.
# To add a part, copy another: under [weapons.PL], write like = "LC" and what differs.
"""
CHECKSUMS_HEADER = """
# A checksum of each figure as it was exported. It tells sfopt which ones you have left alone, so
# that those follow any later correction. Without it, every figure above is a house rule.
[exported]"""
CHECKSUM_LINE_WIDTH = 99


SYSTEMS_KEY = "systems"


class _HouseRulesHeader(Schema):
    rulings: RulingValues = {}
    systems: dict[str, dict[str, Any]] | None = None
    exported: dict[str, str] = {}


def resolve_rule_system(name: str | None, rulings: dict[str, str]) -> str:
    """Return the canonical name of the rule system `name`, or of the default system for None.

    Raises `InputError` if the system is unknown, or if `rulings` are invalid for it.
    """
    with annotate_field("rules"):
        rulebook_class = load_rulebook_class(name)
    with annotate_field("rulings"):
        rulebook_class.resolve_rulings(rulings)
    return rulebook_class.name


def open_requested_rulebook(request: Request, base: Rulebook[Any] | None = None) -> Rulebook[Any]:
    """Open the rule system, rulings and house rules of `request`, with the default engagement.

    They override those of `base`, which must be of the same rule system.
    """
    system = resolve_rule_system(request.rules, request.rulings)

    def load_over_base(rulings: dict[str, str], figures: FigureTree) -> Rulebook[Any]:
        if base:
            rulings = _merge_rulings(base.explicit_rulings, rulings)
            figures = normalize_keys(figures, base.figures.tree)
            figures = merge_trees(base.figures.house_rules, figures)
        return load_rulebook(system, rulings, figures)

    source = request.house_rules
    if source is None:
        return load_over_base(request.rulings, {})
    if isinstance(source, dict):
        table = source
        error_context = annotate_field("house_rules")
    else:
        table = read_toml(source)
        error_context = expect_file_kind(HOUSE_RULES, source, table)
    with error_context:
        rulings, figures = read_house_rules(table, system)
        return load_over_base(rulings | request.rulings, figures)


def _merge_rulings(base: dict[str, str], overrides: dict[str, str]) -> dict[str, str]:
    return {normalize_name(name): value for name, value in (*base.items(), *overrides.items())}


def open_saved_rulebook(
    system: str, rulings: dict[str, str], house_rules: FigureTree, overrides: Rulebook[Any] | None
) -> Rulebook[Any]:
    """Open the rule `system` with a ship's saved `rulings` and `house_rules`.

    If `overrides` is of the same system, its explicit rulings and house rules take precedence.
    """
    rulebook_class = load_rulebook_class(system)
    if isinstance(overrides, rulebook_class):
        rulings = rulings | overrides.explicit_rulings
        # An explicit ruling of play can conflict with another file's, even if it is the default.
        definitions = rulebook_class.get_ruling_definitions()
        override_names = set(map(normalize_name, overrides.explicit_rulings))
        added_names = set(map(normalize_name, rulings)) - override_names
        adds_play_ruling = any(
            definitions[name].is_of_play for name in added_names & definitions.keys()
        )
        has_same_rulings = rulebook_class.resolve_rulings(rulings) == overrides.rulings
        if has_same_rulings and not (house_rules or adds_play_ruling):
            return overrides
        house_rules = merge_trees(house_rules, overrides.figures.house_rules)
    with annotate_field("house-rules"):
        return load_rulebook(rulebook_class.name, rulings, house_rules)


def expand_request_by_system(request: Request) -> list[Request]:
    """Return a copy of `request` for each Knight Hawks system, with only what that supports.

    Raises `InputError` for a ruling name or value that no system supports.
    """
    rulebook_classes = [
        rulebook_class
        for rulebook_class in map(load_rulebook_class, RULE_SYSTEMS)
        if issubclass(rulebook_class, KnightHawks)
    ]
    known_names = {
        name: name
        for rulebook_class in rulebook_classes
        for name in rulebook_class.get_ruling_definitions()
    }
    with annotate_field("rulings"):
        rulings = {
            lookup_name(name, known_names, "ruling"): value
            for name, value in request.rulings.items()
        }
    for name, value in rulings.items():
        if not any(_supports_ruling(system, name, value) for system in rulebook_classes):
            raise InputError(
                f"no system has the value {quote_value(value)} for {name}", field="rulings"
            )
    return [_restrict_request(request, system, rulings) for system in rulebook_classes]


def _restrict_request(
    request: Request, rulebook_class: type[Rulebook[Any]], rulings: dict[str, str]
) -> Request:
    """Return `request` under `rulebook_class`, without unsupported options and `rulings`."""
    supported_rulings = {
        name: value
        for name, value in rulings.items()
        if _supports_ruling(rulebook_class, name, value)
    }
    supported_options = load_rulebook(rulebook_class.name, {}, {}).options.choices
    cleared_options = dict.fromkeys(request.get_system_options().keys() - supported_options.keys())
    return request.replace(rules=rulebook_class.name, rulings=supported_rulings, **cleared_options)


def _supports_ruling(rulebook_class: type[Rulebook[Any]], name: str, value: str) -> bool:
    definitions = rulebook_class.get_ruling_definitions()
    return name in definitions and normalize_name(value) in definitions[name].values


def read_house_rules(table: FigureTree, system: str) -> tuple[dict[str, str], FigureTree]:
    """Return the rulings in `table`, and those of its figures that apply to the rule `system`.

    A file with a `systems` table serves several rule systems. Each ignores the rulings and the
    tables that only others have, and takes its own entry of `systems` over the rest.
    """
    table = migrate_house_rules(table)
    header_keys = _HouseRulesHeader.model_fields
    header = _HouseRulesHeader.read(
        {key: value for key, value in table.items() if normalize_name(key) in header_keys}
    )
    # One file may contain tables for several rule systems.
    skipped_keys = {"format", *header_keys, *RULE_SYSTEMS} - {system}
    figures = {
        key: value for key, value in table.items() if normalize_name(key) not in skipped_keys
    }
    if checksums := set(header.exported.get("checksums", "").split()):
        figures = drop_figures(
            figures, lambda path, value: _compute_checksum(path, value) in checksums
        )
    if header.systems is None:
        return header.rulings, figures
    foreign_rulings, foreign_tables = _list_foreign_keys(system)
    rulings = {k: v for k, v in header.rulings.items() if normalize_name(k) not in foreign_rulings}
    figures = {k: v for k, v in figures.items() if normalize_name(k) not in foreign_tables}
    with annotate_field(SYSTEMS_KEY):
        entries = {load_rulebook_class(name).name: own for name, own in header.systems.items()}
        own_table = {"format": FILE_FORMAT_VERSION} | entries.get(system, {})
        own_rulings, own_figures = read_house_rules(own_table, system)
    return rulings | own_rulings, merge_trees(figures, own_figures)


@cache
def _list_foreign_keys(system: str) -> tuple[set[str], set[str]]:
    """Return the names of the rulings, and of the tables, that only other systems have."""
    own, classes = load_rulebook_class(system), list(map(load_rulebook_class, RULE_SYSTEMS))
    rulings = {name for each in classes for name in each.get_ruling_definitions()}
    tables = {name for each in classes for name in each.load_figures().tree}
    return rulings - own.get_ruling_definitions().keys(), tables - own.load_figures().tree.keys()


def export_house_rules(rulebook: Rulebook[Any], part: str | None = None) -> str:
    """Return a house-rules file with every figure of `rulebook`, or only those of `part`.

    A comment marks each figure that is an estimate or a house rule.
    """
    prefix = "" if part is None else rulebook.description.get_figure_prefix(part)
    tree = rulebook.figures.tree
    house_rules = rulebook.figures.house_rules
    for key in filter(None, prefix.split(".")):
        tree = tree[key]
        house_rules = house_rules.get(key, {})
    house_rules_by_path = dict(iter_leaves(house_rules, prefix))
    checksums = [
        _compute_checksum(path, value)
        for path, value in iter_leaves(tree, prefix)
        if path not in house_rules_by_path
    ]
    lines = [
        EXPORT_HEADER,
        f"format = {FILE_FORMAT_VERSION}",
        *_iter_ruling_lines(rulebook),
        *_iter_table_lines(rulebook, tree, house_rules, prefix),
        CHECKSUMS_HEADER,
        'checksums = """',
        *textwrap.wrap(" ".join(checksums), CHECKSUM_LINE_WIDTH),
        '"""',
    ]
    return "\n".join(lines) + "\n"


def _compute_checksum(path: str, value: object) -> str:
    content = f"{path}={value!r}".encode()
    return f"{zlib.crc32(content):08x}"


def _iter_ruling_lines(rulebook: Rulebook[Any]) -> Iterator[str]:
    """Yield the [rulings] table of `rulebook`, with the default values commented out."""
    default_rulings = rulebook.resolve_rulings({})
    yield "\n[rulings]"
    for name, value in rulebook.rulings.items():
        line = f'{name} = "{value}"'
        yield f"# {line}" if value == default_rulings[name] else line


def _iter_table_lines(
    rulebook: Rulebook[Any], tree: FigureTree, house_rules: FigureTree, prefix: str
) -> Iterator[str]:
    """Yield the TOML lines for `tree`, which like `house_rules` is the subtree at `prefix`."""
    figures = {key: value for key, value in tree.items() if not isinstance(value, dict)}
    if figures or "like" in house_rules:
        yield f"\n[{prefix.rstrip('.')}]"
    if "like" in house_rules:
        yield f"like = {json.dumps(house_rules['like'])}"
    if "confirmed" in house_rules:
        yield "confirmed = true"
    for key, value in figures.items():
        # tomli-w cannot put a comment after a value. JSON's scalars and lists are valid TOML.
        line = f"{key} = {json.dumps(value, ensure_ascii=False)}"
        if "confirmed" in house_rules and key not in house_rules:
            yield f"# {line}"
            continue
        origin = rulebook.figures.origins[prefix + key]
        yield f"{line}  # {origin}" if origin in (Origin.ESTIMATE, Origin.HOUSE_RULE) else line
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _iter_table_lines(
                rulebook, value, house_rules.get(key, {}), f"{prefix}{key}."
            )
