"""Loading and serialization of party files, which list the players' characters."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from sfopt.common.fields import Label
from sfopt.common.schema import FILE_FORMAT_VERSION, Schema
from sfopt.crew.party import Party
from sfopt.games.knight_hawks.characters import Characters, SkillSystem, WillpowerAbility
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.storage.files import read_toml, serialize_toml
from sfopt.storage.kinds import PARTY, expect_file_kind
from sfopt.storage.migrations import PARTY_KEY_SYNONYMS, migrate_party_table

CAMPAIGN_KEYS = ("skill-system", "willpower")
HEADER = "A party for sfopt."


class PartyFile(Schema):
    """A party file: the campaign's choices, and one [[party]] table for each character."""

    synonyms = dict.fromkeys(PARTY_KEY_SYNONYMS, "party")

    name: Label = ""
    skill_system: SkillSystem | None = None
    willpower: WillpowerAbility | None = None
    party: Annotated[Characters, Field(min_length=1)]


def read_party(source: str | Path | dict[str, Any], rulebook: KnightHawks[Any]) -> Party:
    """Load the party in `source`, a path or a table, with the skills that `rulebook` has."""
    if not isinstance(source, dict):
        table = read_toml(Path(source))
        with expect_file_kind(PARTY, source, table):
            return read_party(table, rulebook)
    file = PartyFile.read(migrate_party_table(source))
    characters = (
        character.replace(
            skill_system=character.skill_system or file.skill_system,
            willpower=character.willpower or file.willpower,
        )
        for character in file.party
    )
    return Party(file.name, rulebook.catalog.crew_figures.normalize_party(characters), rulebook)


def build_party_table(party: Party) -> dict[str, Any]:
    """Return the TOML table of the file for `party`, which states the campaign's choices once."""
    tables = [character.to_table() for character in party.characters]
    choices = {key: table.pop(key) for table in tables for key in CAMPAIGN_KEYS if key in table}
    name = {"name": party.name} if party.name else {}
    return {"format": FILE_FORMAT_VERSION, **name, **choices, "party": tables}


def serialize_party(party: Party) -> str:
    """Return the file text for `party`. Raises `InputError` if it could not be loaded again."""
    table = build_party_table(party)
    read_party(table, party.rulebook)
    return serialize_toml(table, [HEADER])
