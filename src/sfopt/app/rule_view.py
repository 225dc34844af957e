"""The controls and the one-line summary of a rule context."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sfopt
from sfopt.app.corrections import CORRECTIONS_FILE_ID, select_overrides
from sfopt.app.file_catalog import FILE_ID_PREFIX, FileCatalog
from sfopt.app.rendering import get_label, load_labels
from sfopt.app.rule_context import (
    NO_HOUSE_RULES,
    ONLY_EMBEDDED,
    WITH_CORRECTIONS,
    Engagement,
    ReferencedRules,
    RuleContext,
)
from sfopt.app.ship_selection import build_scoring_request, list_ship_choices
from sfopt.app.state import ChoiceGroups, Choices
from sfopt.common.errors import InputError, Problem
from sfopt.core.rulebook import Rulebook
from sfopt.core.rulings import RulingDefinition
from sfopt.games import RULE_SYSTEMS
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.shared_rules import SharedRules
from sfopt.games.ships import Ship, require_knight_hawks_ships
from sfopt.storage import kinds

SMALL_CRAFT_SYSTEMS = ("full-thrust",)


class RulingView(NamedTuple):
    """A ruling and its value in force."""

    name: str
    value: str
    definition: RulingDefinition


@dataclass(frozen=True)
class RuleView:
    """The controls of a rule context."""

    summary: str
    system: str
    systems: Choices
    house_rules: str
    house_rule_choices: Choices
    rulings: Sequence[RulingView]
    engagement: Engagement
    # Empty if the rule system does not score against an enemy.
    enemies: ChoiceGroups


class CurrentRules(NamedTuple):
    """A refreshed context and its rulebook, or the nearest valid ones and the problems."""

    context: RuleContext
    rulebook: Rulebook[Any]
    problems: Sequence[Problem]


def resolve_current_rules(rules: RuleContext, files: FileCatalog) -> CurrentRules:
    """Return `rules` for a view, which must render even if a referenced file is invalid."""
    try:
        rules = rules.refresh_references(files)
    except InputError as error:
        bundled = rules.replace(referenced=ReferencedRules(), embedded={})
        return CurrentRules(bundled, bundled.load_rulebook(), error.problems)
    return CurrentRules(rules, rules.load_rulebook(), ())


def resolve_engagement(rules: RuleContext, files: FileCatalog) -> CurrentRules:
    """Return the rulebook that scores in the engagement of `rules`, or else in the default one."""
    if not (rules.engagement.range or rules.engagement.against):
        return CurrentRules(rules, rules.load_rulebook(), ())
    try:
        return CurrentRules(rules, sfopt.book_for(build_scoring_request(rules, files)), ())
    except InputError as error:
        default = rules.replace(engagement=Engagement())
        return CurrentRules(default, default.load_rulebook(), error.problems)


def merge_play_rulings(rulebook: Rulebook[Any], ships: Sequence[Ship]) -> dict[str, str]:
    """Return the rulings of a battle between `ships`, whose own files can state some."""
    if not isinstance(rulebook, KnightHawks):
        return rulebook.rulings
    shared = SharedRules(rulebook, require_knight_hawks_ships(ships))
    return shared.apply_to_rulebook(rulebook).rulings


def list_systems(*, include_small_craft: bool) -> Choices:
    """Return the title of each rule system."""
    names = (n for n in RULE_SYSTEMS if include_small_craft or n not in SMALL_CRAFT_SYSTEMS)
    return {name: load_labels().systems.get(name, get_label(name)) for name in names}


def build_rule_view(
    rules: RuleContext,
    files: FileCatalog,
    *,
    include_small_craft: bool = False,
    rulings: Mapping[str, str] | None = None,
) -> RuleView:
    """Return the controls of `rules`. `rulings` are those in force, if ships add to them."""
    rulebook = rules.load_rulebook()
    rulings = rulings or rulebook.rulings
    has_enemy = "against" in rulebook.options.choices
    return RuleView(
        summary=summarize_rules(rules.replace(rulings=dict(rulings)), files),
        system=rules.system,
        systems=list_systems(include_small_craft=include_small_craft),
        house_rules=rules.house_rules,
        house_rule_choices=_list_house_rule_choices(rules, files),
        rulings=[
            RulingView(name, rulings[name], definition)
            for name, definition in rulebook.get_ruling_definitions().items()
        ],
        engagement=rules.engagement,
        enemies=list_ship_choices(rulebook, files, rules.engagement.attachments)
        if has_enemy
        else {},
    )


def _list_house_rule_choices(rules: RuleContext, files: FileCatalog) -> Choices:
    others = files.list_choices(kinds.HOUSE_RULES)
    others.pop(CORRECTIONS_FILE_ID, None)
    has_corrections = CORRECTIONS_FILE_ID in files.by_id
    if rules.embedded:
        choices = {WITH_CORRECTIONS: "Its own, under mine" if has_corrections else "Its own"}
        choices |= {ONLY_EMBEDDED: "Only its own"} if has_corrections else {}
    else:
        choices = {WITH_CORRECTIONS: "Mine" if has_corrections else "Mine (none yet)"}
    return choices | {NO_HOUSE_RULES: "None"} | others


def summarize_rules(rules: RuleContext, files: FileCatalog) -> str:
    """Return the rule system of `rules`, and each way in which they differ from its defaults."""
    rulebook, engagement = rules.load_rulebook(), rules.engagement
    parts, defaults = [get_label(rules.system)], rulebook.resolve_rulings({})
    if rules.embedded and rules.house_rules != NO_HOUSE_RULES:
        parts.append("its own house rules")
    if select_overrides(rules.referenced.corrections, rules.system).figures:
        parts.append("your house rules")
    if rules.house_rules.startswith(FILE_ID_PREFIX) and rules.referenced.selected:
        file = files.by_id.get(rules.house_rules)
        parts.append(f"house rules from {file.title if file else 'a deleted file'}")
    parts += [
        f"{get_label(name)}: {get_label(value)}"
        for name, value in rulebook.rulings.items()
        if value != defaults[name]
    ]
    if engagement.range.strip():
        parts.append(f"scored at range {engagement.range.strip()}")
    if engagement.against and "against" in rulebook.options.choices:
        groups = list_ship_choices(rulebook, files, engagement.attachments).values()
        names = (group[engagement.against] for group in groups if engagement.against in group)
        parts.append(f"scored against {next(names, 'a deleted ship')}")
    return " · ".join(parts)
