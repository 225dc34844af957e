"""Merging the rules of play of ships that come from several files.

Rules of play apply to every ship in a battle, whichever file states them. Construction rules, such
as prices and sizes, stay with the ship that was built under them.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from sfopt.common.errors import InputError, annotate_source
from sfopt.common.messages import Message, Option
from sfopt.common.names import normalize_name
from sfopt.core.figures import FigureTree, iter_leaf_keys
from sfopt.core.rulebook import Rulebook
from sfopt.games import load_rulebook
from sfopt.games.knight_hawks.catalog.combat import RETIRED_BATTLE_KEYS
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.knight_hawks.statblocks.printed_stats import build_official_printed_ship
from sfopt.games.ships import KnightHawksShip, PrintedShip

KeyPath = tuple[str, ...]

PLAY_TABLES = ("combat", "battle")
# The figures and tables of play that lie in other tables.
PLAY_PATHS = (("programs", "grade-bonus"), ("crew", "battle"))
SCORING_TABLES = ("engagement", "rating")
# For each table of named entries, the keys of an entry that affect a battle.
PLAY_KEYS = {
    "weapons": (
        *("kind", "dice", "dtm", "range", "forward", "attack-only", "chance", "gunner-chance"),
        *("halved-by", "drawn-by", "icm", "can-be-evaded"),
    ),
    "defenses": ("kind", "jamming"),
    "warheads": ("to-hit", "dice", "dtm", "dtm-in", "beats-jamming", "engine-hit", "fire"),
    "gear": ("sees",),
    "official": ("hull", "hp", "adf", "mr", "dcr", "fit"),
}
# The tables whose new entries a rule of play can refer to.
REFERENCED_TABLES = ("weapons", "defenses", "official")


class StatedRule(NamedTuple):
    """The value of a house rule or ruling, and the file or ship that states it."""

    path: KeyPath
    value: Any
    source: str


class SharedRules:
    """The union of the rules of play of `ships`, under those of the request's `rulebook`.

    With `include_scoring`, the figures that the scores assume are merged too. Raises `InputError`
    if two ships give different values to a key that `rulebook` does not set. `other_sources`
    maps further rulebooks, which count like those of ships, to the files that they come from.
    """

    def __init__(
        self,
        rulebook: KnightHawks[Any],
        ships: Iterable[KnightHawksShip],
        *,
        include_scoring: bool = False,
        other_sources: Mapping[KnightHawks[Any], str] = {},
    ) -> None:
        self._tables = PLAY_TABLES + SCORING_TABLES if include_scoring else PLAY_TABLES
        self._rules: dict[KeyPath, StatedRule] = {}
        self._new_entries: dict[KeyPath, FigureTree] = {}
        self._add_rulebook(rulebook, "", frozenset())
        overridden = frozenset(self._rules)
        sources = dict(other_sources)
        for ship in ships:
            sources.setdefault(ship.rulebook, ship.source or ship.name)
        for ship_rulebook, source in sorted(sources.items(), key=lambda pair: pair[1]):
            self._add_rulebook(ship_rulebook, source, overridden)

    def _add_rulebook(
        self, rulebook: KnightHawks[Any], source: str, overridden: frozenset[KeyPath]
    ) -> None:
        for key, (path, value) in _get_stated_rules(rulebook).items():
            if key in overridden or not self._is_shared(key):
                continue
            first = self._rules.setdefault(key, StatedRule(path, value, source))
            if not _are_equivalent(first.value, value):
                raise _build_conflict_error(first, StatedRule(path, value, source))
        for table in REFERENCED_TABLES:
            for code, entry in rulebook.figures.tree[table].items():
                if code not in _get_bundled_tree(type(rulebook))[table]:
                    self._new_entries.setdefault((table, code), entry)

    def _is_shared(self, key: KeyPath) -> bool:
        table, name, *rest = key
        if table in PLAY_KEYS:
            return bool(rest) and rest[0] in PLAY_KEYS[table]
        if table == "battle" and name in RETIRED_BATTLE_KEYS:
            return False
        return table in ("rulings", *self._tables) or (table, name) in PLAY_PATHS

    def apply_to_rulebook(
        self, rulebook: KnightHawks[Any], *, include_new_parts: bool = False
    ) -> KnightHawks[Any]:
        """Return `rulebook` with the shared rules, or `rulebook` itself if it already has them.

        A part that another file adds is copied if a shared rule refers to it. With
        `include_new_parts` all such parts are, unless they exceed the catalog's limits.
        """
        try:
            return self._build_rulebook(rulebook, include_new_parts)
        except InputError:
            return self._build_rulebook(rulebook, not include_new_parts)

    def _build_rulebook(
        self, rulebook: KnightHawks[Any], include_new_parts: bool
    ) -> KnightHawks[Any]:
        rulings, changes = self._find_differences(rulebook, include_new_parts)
        if not (rulings or changes):
            return rulebook
        tree = rulebook.figures.tree
        house_rules = rulebook.figures.house_rules
        for table in {path[0] for path, _ in changes} & house_rules.keys():
            house_rules = house_rules | {table: _resolve_copies(house_rules[table], tree[table])}
        for path, value in changes:
            house_rules = _set_value(house_rules, path, value)
        given_rulings = {name: rulebook.rulings[name] for name in _get_given_ruling_names(rulebook)}
        merged_rulebook = load_rulebook(rulebook.name, given_rulings | rulings, house_rules)
        assert isinstance(merged_rulebook, KnightHawks)
        if rulebook.range is None and rulebook.enemy is None:
            return merged_rulebook
        return merged_rulebook.with_enemy(rulebook.range, rulebook.enemy)

    def _find_differences(
        self, rulebook: KnightHawks[Any], include_new_parts: bool
    ) -> tuple[dict[str, str], list[tuple[KeyPath, Any]]]:
        """Return the shared rulings, and the shared house rules, that `rulebook` lacks."""
        stated_rules = _get_stated_rules(rulebook)
        tree = rulebook.figures.tree
        changes: list[tuple[KeyPath, Any]] = []
        if include_new_parts:
            changes = [
                (path, entry)
                for path, entry in self._new_entries.items()
                if not _has_key(tree[path[0]], path[1])
            ]
        added_entries = {_normalize_path(path) for path, _ in changes}
        rulings: dict[str, str] = {}
        for key, (path, value, _) in sorted(self._rules.items()):
            if key in stated_rules and _are_equivalent(stated_rules[key][1], value):
                continue
            table, name = key[0], path[1]
            if table == "rulings":
                if rulebook.rulings[name] != value:
                    rulings[name] = value
            elif table not in PLAY_KEYS or key[:2] in added_entries or _has_key(tree[table], name):
                changes.append((path, value))
        return rulings, changes

    def apply_to_ships(self, ships: Sequence[KnightHawksShip]) -> list[KnightHawksShip]:
        """Return each ship under the shared rules and its own construction rules."""
        rulebooks: dict[Rulebook[Any], KnightHawks[Any]] = {}
        converted = []
        for ship in ships:
            with annotate_source(ship.source or ship.name):
                if ship.rulebook not in rulebooks:
                    rulebooks[ship.rulebook] = self.apply_to_rulebook(ship.rulebook)
                converted.append(_convert_ship(ship, rulebooks[ship.rulebook]))
        return converted


def get_default_rulebook(rulebook: KnightHawks[Any]) -> KnightHawks[Any]:
    """Return the rule system of `rulebook` with no rulings or house rules to override others."""
    default_rulebook = load_rulebook(rulebook.name, {}, {})
    assert isinstance(default_rulebook, KnightHawks)
    return default_rulebook


def _convert_ship(ship: KnightHawksShip, rulebook: KnightHawks[Any]) -> KnightHawksShip:
    """Return `ship` under `rulebook`, rebuilt if it is an official ship whose figures differ."""
    if rulebook is ship.rulebook:
        return ship
    if not isinstance(ship, PrintedShip):
        return ship.with_rulebook(rulebook)
    key = ship.printed.official_key
    if not key or rulebook.catalog.official[key] == ship.rulebook.catalog.official[key]:
        return ship.with_rulebook(rulebook)
    printed = build_official_printed_ship(rulebook.catalog, key)
    rebuilt = replace(ship, rulebook=rulebook, printed=printed)
    return rebuilt.replace(damage=ship.combatant.damage, party=ship.combatant.party)


@lru_cache
def _get_bundled_tree(system: type[KnightHawks[Any]]) -> FigureTree:
    return system.load_figures().tree


def _get_given_ruling_names(rulebook: KnightHawks[Any]) -> list[str]:
    given = set(map(normalize_name, rulebook.explicit_rulings))
    defaults = rulebook.resolve_rulings({})
    return [
        name for name, value in rulebook.rulings.items() if name in given or value != defaults[name]
    ]


def _get_stated_rules(rulebook: KnightHawks[Any]) -> dict[KeyPath, tuple[KeyPath, Any]]:
    """Return the path and value of each house rule and ruling of play, by normalized path."""
    figures = rulebook.figures
    definitions = rulebook.get_ruling_definitions()
    rules = list(iter_leaf_keys(_resolve_copies(figures.house_rules, figures.tree)))
    rules += [
        (("rulings", name), rulebook.rulings[name])
        for name in _get_given_ruling_names(rulebook)
        if definitions[name].is_of_play
    ]
    return {
        _normalize_path(path): (path, value)
        for path, value in rules
        if len(path) > 1 and path[-1] != "confirmed"
    }


def _resolve_copies(house_rules: FigureTree, tree: FigureTree) -> FigureTree:
    """Replace each `like` table by its figures in `tree`, so later changes cannot alter it."""
    if "like" in house_rules:
        return tree
    return {
        key: _resolve_copies(value, tree[key]) if isinstance(value, dict) else value
        for key, value in house_rules.items()
    }


def _normalize_path(path: KeyPath) -> KeyPath:
    return tuple(map(normalize_name, path))


def _find_key(tree: FigureTree, key: str) -> str:
    """Return the spelling of `key` that `tree` uses, or `key` if `tree` lacks it."""
    return next(
        (existing for existing in tree if normalize_name(existing) == normalize_name(key)), key
    )


def _has_key(tree: FigureTree, key: str) -> bool:
    return _find_key(tree, key) in tree


def _set_value(tree: FigureTree, path: KeyPath, value: object) -> FigureTree:
    key = _find_key(tree, path[0])
    return tree | {key: _set_value(tree.get(key, {}), path[1:], value) if path[1:] else value}


def _are_equivalent(first: object, second: object) -> bool:
    return _normalize_value(first) == _normalize_value(second)


def _normalize_value(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_normalize_value(item) for item in value]
    return normalize_name(value) if isinstance(value, str) else value


def _build_conflict_error(first: StatedRule, second: StatedRule) -> InputError:
    is_ruling = first.path[0] == "rulings"
    rule_name = ".".join(first.path)
    return InputError(
        Message(
            "{} is {} in {}, but {} in {}; make them equal, or override both with {}",
            f"the ruling {first.path[1]}" if is_ruling else f"the house rule {rule_name}",
            json.dumps(first.value, ensure_ascii=False),
            first.source,
            json.dumps(second.value, ensure_ascii=False),
            second.source,
            Option("rulings" if is_ruling else "house_rules"),
        )
    )
