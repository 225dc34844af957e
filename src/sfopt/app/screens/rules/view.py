"""The view model and the download of the Rules screen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import sfopt
from sfopt.app.corrections import (
    CORRECTIONS_FILE_ID,
    CORRECTIONS_TITLE,
    apply_changes,
    read_corrections,
    serialize_house_rules,
)
from sfopt.app.rendering import get_label
from sfopt.app.rule_view import RulingView, list_systems
from sfopt.app.screen import Download, Services, ViewState
from sfopt.app.screens.rules.state import RulesState, WeaponForm
from sfopt.app.state import Choices, InvalidInput
from sfopt.common.errors import InputError, Problem
from sfopt.common.names import normalize_name
from sfopt.core.figures import Origin, get_figure, iter_leaves
from sfopt.core.presentation import Table
from sfopt.core.request import Request
from sfopt.core.rulebook import Rulebook
from sfopt.games import DEFAULT_SYSTEM, RULE_SYSTEMS, load_rulebook
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.output.figures import format_figure
from sfopt.search.sensitivity import rank_estimated_prices
from sfopt.storage import kinds

MAX_SEARCH_RESULT_COUNT = 200
TABS = {
    "prices": "Estimated prices",
    "figures": "Every figure",
    "rulings": "Rulings",
    "tables": "Tables",
}


class FigureRow(NamedTuple):
    """One figure. `share` is an estimated price's fraction of the official ships' cost."""

    path: str
    name: str
    value: str
    origin: Origin
    is_overridden: bool
    share: Fraction | None = None


@dataclass(frozen=True)
class RulesView:
    """Everything that the screen shows."""

    form: WeaponForm
    system: str
    systems: Choices
    title: str
    tab: str
    tabs: Choices
    section: str
    sections: Choices
    search: str
    rows: Sequence[FigureRow]
    rulings: Sequence[RulingView]
    tables: Sequence[Table]
    weapons: Choices
    added_weapons: Choices
    other_files: Choices
    has_unsaved_changes: bool
    invalid_inputs: Mapping[str, InvalidInput]
    problems: Sequence[Problem]


def build_view(state: RulesState, view: ViewState, services: Services) -> RulesView:
    """Return the view of `state`."""
    files, system = services.files, view.system if view.system in RULE_SYSTEMS else DEFAULT_SYSTEM
    bundled, problems, has_changes = load_rulebook(system, {}, {}), list[Problem](), False
    try:
        rulebook = state.load_rulebook(system, files)
        has_changes = state.build_draft(files) != apply_changes(read_corrections(files), {})
    except InputError as error:
        rulebook, problems = bundled, [p._replace(option="house-rules") for p in error.problems]
    has_prices = isinstance(rulebook, KnightHawks) and rulebook.uses_credits
    tabs = {key: title for key, title in TABS.items() if has_prices or key != "prices"}
    tab, tree = view.tab if view.tab in tabs else next(iter(tabs)), rulebook.figures.tree
    section = next(name for name in (view.section, "weapons", system) if name in tree)
    rows = _list_figures(rulebook, section, view.search) if tab == "figures" else []
    if tab == "prices":
        shares = _rank_prices(system).items()
        rows = [_build_row(rulebook, path)._replace(share=share) for path, share in shares]
    # An invalid figure blocks saving, so it stays in view on every tab.
    hidden = state.invalid_inputs.keys() - {row.path for row in rows}
    rows[:0] = [
        _build_row(rulebook, path) for path in sorted(hidden) if path in rulebook.figures.origins
    ]
    weapons = {code: weapon["name"] for code, weapon in tree.get("weapons", {}).items()}
    other_files = files.list_choices(kinds.HOUSE_RULES)
    other_files.pop(CORRECTIONS_FILE_ID, None)
    return RulesView(
        form=state.form,
        system=system,
        systems=list_systems(include_small_craft=True),
        title=rulebook.title,
        tab=tab,
        tabs=tabs,
        section=section,
        sections={key: get_label(key) for key in tree},
        search=view.search,
        rows=rows,
        rulings=[
            RulingView(name, rulebook.rulings[name], definition)
            for name, definition in rulebook.get_ruling_definitions().items()
        ],
        tables=rulebook.parts() if tab == "tables" else [],
        weapons=weapons,
        added_weapons={
            c: n for c, n in weapons.items() if c not in bundled.figures.tree["weapons"]
        },
        other_files=other_files,
        has_unsaved_changes=has_changes,
        invalid_inputs=state.invalid_inputs,
        problems=problems,
    )


def _list_figures(rulebook: Rulebook[Any], section: str, search: str) -> list[FigureRow]:
    """Return the figures that contain every word of `search`, or else those of `section`."""
    paths = [path for path, _ in iter_leaves(rulebook.figures.tree)]
    if not (words := [normalize_name(word) for word in search.split()]):
        return [_build_row(rulebook, path) for path in paths if path.startswith(f"{section}.")]
    rows = (_build_row(rulebook, path) for path in paths)
    matches = [r for r in rows if all(w in normalize_name(f"{r.path} {r.name}") for w in words)]
    return matches[:MAX_SEARCH_RESULT_COUNT]


def _build_row(rulebook: Rulebook[Any], path: str) -> FigureRow:
    figures, keys = rulebook.figures, path.split(".")
    tables = (get_figure(figures.tree, ".".join(keys[:depth])) for depth in range(1, len(keys)))
    named = [(depth, table["name"]) for depth, table in enumerate(tables, 1) if "name" in table]
    depth, owner = named[-1] if named else (0, "")
    name = ", ".join(filter(None, [owner, " ".join(map(_format_key, keys[depth:]))]))
    if keys[0] == "engines" and len(keys) == 4:
        name = f"{keys[1]} engine of size {keys[3]}, {_format_key(keys[2])}"
    is_copy = get_figure(figures.house_rules, ".".join([*keys[:2], "like"]))
    origin = (
        Origin.HOUSE_RULE if is_copy and not figures.is_estimate(path) else figures.origins[path]
    )
    value = format_figure(get_figure(figures.tree, path))
    return FigureRow(path, name, value, origin, figures.is_house_rule(path))


def _format_key(key: str) -> str:
    return get_label(key) if len(key) <= 3 or key == "round-price" else key.replace("-", " ")


@cache
def _rank_prices(system: str) -> dict[str, Fraction]:
    """Return each estimated price's share of the cost of the official ships that can be built."""
    rulebook = load_rulebook(system, {}, {})
    assert isinstance(rulebook, KnightHawks)
    builds = (verdict.build for verdict in sfopt.audit(request=Request(rules=system)))
    return rank_estimated_prices(rulebook, [build.design for build in builds if build])


def export_file(state: RulesState, item: str, services: Services) -> Download:
    """Return the draft as a house-rules file, which serves every rule system."""
    text = serialize_house_rules(state.build_draft(services.files))
    return Download(text, f"{CORRECTIONS_TITLE}.toml")
