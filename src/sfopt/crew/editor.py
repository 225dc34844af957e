"""The editor panel for the players' characters aboard a design."""

from collections.abc import Sequence
from itertools import count

from sfopt.core.presentation import Addition, Control, KeyPath, Panel, PanelEntry
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.characters import MAX_SKILL_LEVEL, Character

SKILL_LEVELS = range(MAX_SKILL_LEVEL + 1)


def generate_character_name(used_names: Sequence[str]) -> str:
    """Return a numbered name for a new character, which is none of `used_names`."""
    names = (f"Character {number}" for number in count(len(used_names) + 1))
    return next(name for name in names if name not in used_names)


def build_party_panel(party: Sequence[Character], catalog: Catalog) -> Panel:
    """Build a panel with an entry for each character in `party`, and an option to add one."""
    entries = [_build_character_entry(each, index, catalog) for index, each in enumerate(party)]
    new_character = {"name": generate_character_name([character.name for character in party])}
    addition = Addition(
        ("party", len(party)), new_character, "a player's character", "takes the best station"
    )
    return Panel("The party as crew", (), "party", entries, [addition])


def _build_character_entry(character: Character, index: int, catalog: Catalog) -> PanelEntry:
    """Build the controls for the name of `character`, every spacer skill, and its other skills."""
    key = ("party", index)
    spacer_skills = [skill.name for skill in catalog.crew_figures.skills.values() if skill.xp]
    controls = [Control((*key, "name"), "Name", character.name, step=0)]
    for name in dict.fromkeys([*spacer_skills, *character.skills]):
        skill = character.skills.get(name)
        # A skill with a chosen ability is a table in the design, and any other is its level.
        subkey: KeyPath = (name, "level") if skill and skill.ability else (name,)
        level = skill.level if skill else 0
        controls.append(Control((*key, "skills", *subkey), name, level, SKILL_LEVELS, step=0))
    return PanelEntry(key, character.name, controls, character.species)
