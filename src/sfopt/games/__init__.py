"""The games and their rule systems. Each rule system is imported on first use."""

import json
from collections.abc import Mapping
from functools import lru_cache
from importlib import import_module
from typing import Any

from sfopt.common.names import resolve_name
from sfopt.core.figures import FigureTree
from sfopt.core.rulebook import Rulebook

DEFAULT_SYSTEM = "munn"
# The package and the rulebook class of each rule system.
RULE_SYSTEMS = {
    "munn": ("knight_hawks.munn", "Munn"),
    "moffett": ("knight_hawks.moffett", "Moffett"),
    "lane": ("knight_hawks.lane", "Lane"),
    "full-thrust": ("full_thrust", "FullThrust"),
}


def load_rulebook_class(name: str | None) -> type[Rulebook[Any]]:
    """Import and return the rulebook class of the rule system `name`, or of the default one.

    Raises `InputError` if `name` is not a rule system.
    """
    system = resolve_name(name or DEFAULT_SYSTEM, RULE_SYSTEMS, "rule system")
    package, class_name = RULE_SYSTEMS[system]
    module = import_module(f"{__name__}.{package}.rulebook")
    rulebook_class: type[Rulebook[Any]] = getattr(module, class_name)
    return rulebook_class


def load_rulebook(name: str, rulings: Mapping[str, str], house_rules: FigureTree) -> Rulebook[Any]:
    """Return the rule system `name` with `rulings` and `house_rules`. The result is cached."""
    return _load_cached_rulebook(name, json.dumps([rulings, house_rules], default=str))


@lru_cache(maxsize=32)
def _load_cached_rulebook(name: str, arguments_json: str) -> Rulebook[Any]:
    return load_rulebook_class(name)(*json.loads(arguments_json))
