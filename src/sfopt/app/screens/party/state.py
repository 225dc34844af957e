"""The Party screen's state, and the party and the ships that derive from it."""

from collections.abc import Iterable
from typing import Any, Literal, Self

from pydantic import Field

import sfopt
from sfopt.app.events import OpenDesign
from sfopt.app.file_catalog import FileCatalog, FileVersion
from sfopt.app.results import Result, compute_fingerprint
from sfopt.app.rule_context import RuleContext
from sfopt.app.screen import Services
from sfopt.app.ship_selection import load_ship_choice
from sfopt.app.state import FileTable, compute_digest, filter_blank_values, generate_id
from sfopt.common.errors import InputError, map_problems
from sfopt.common.resources import list_scenario_files, load_bundled_toml
from sfopt.common.schema import Schema
from sfopt.crew.party import Party
from sfopt.crew.roster import CrewOptions
from sfopt.games.knight_hawks.characters import Character
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.ships import KnightHawksShip, require_knight_hawks_ships
from sfopt.storage.parties import read_party

EXAMPLE_PARTY, DEFAULT_SHIP = "example", "assault-scout"
# The choice of the ship that the shipyard sent.
SENT_SHIP = "sent"


class SkillForm(Schema):
    """The level and the ability of one skill. A blank ability is the higher of its two."""

    level: str = "1"
    ability: str = ""


class CharacterForm(Schema):
    """Everything typed for one character. With no `robot_level`, it is not a robot."""

    name: str = ""
    species: str = ""
    xp: str = ""
    primary: str = ""
    first_secondary: str = ""
    second_secondary: str = ""
    abilities: dict[str, str] = {}
    skills: dict[str, SkillForm] = Field({}, frozen=True)
    robot_level: str = ""
    trigger: str = ""
    # One on each line.
    sayings: str = ""

    @classmethod
    def from_character(cls, character: Character) -> Self:
        """Return the form that gives `character`."""
        first_secondary, second_secondary, *_ = *character.secondary, "", ""
        robot = character.robot
        return cls(
            name=character.name,
            species=character.species,
            xp=str(character.xp or ""),
            primary=character.primary,
            first_secondary=first_secondary,
            second_secondary=second_secondary,
            abilities={code: str(score) for code, score in character.abilities.items()},
            skills={
                name: SkillForm(level=str(skill.level), ability=skill.ability)
                for name, skill in character.skills.items()
            },
            robot_level=str(robot.level) if robot else "",
            trigger=robot.trigger if robot else "",
            sayings="\n".join(robot.sayings) if robot else "",
        )

    def build_character_table(self) -> FileTable:
        """Return the character as a table of a party file."""
        table: FileTable = {
            "name": self.name,
            **filter_blank_values(species=self.species, xp=self.xp, primary=self.primary),
            "secondary": [area for area in (self.first_secondary, self.second_secondary) if area],
            "abilities": filter_blank_values(**self.abilities),
            "skills": {name: skill.model_dump() for name, skill in self.skills.items()},
        }
        if self.robot_level:
            sayings = [line for line in self.sayings.splitlines() if line.strip()]
            table["robot"] = {
                "level": self.robot_level,
                "trigger": self.trigger,
                "sayings": sayings,
            }
        return table


class RequirementRow(Schema):
    """A skill or an ability that someone must reach. A row with no subject is unused."""

    subject: str = ""
    level: str = "1"


class PartyForm(Schema):
    """The party's name, the campaign's choices, and the ship and the goal of its training."""

    name: str = ""
    skill_system: Literal["", "frontier", "spacer", "original"] = ""
    willpower: Literal["LDR", "LOG"] = "LDR"
    ship: str = DEFAULT_SHIP
    quality: Literal["green", "regular", "veteran", "elite"] = "regular"
    requirements: dict[str, RequirementRow] = {}
    maximize_effect: bool = False

    def to_options(self) -> CrewOptions:
        """Return the library's options."""
        values = {"quality": self.quality, "skills": self.skill_system, "willpower": self.willpower}
        return CrewOptions.read(filter_blank_values(**values))


class PartyState(Schema):
    """The characters by ID, the ship that they crew, and the last training."""

    id: str = Field(default_factory=generate_id)
    form: PartyForm = PartyForm()
    characters: dict[str, CharacterForm] = {}
    rules: RuleContext = RuleContext()
    # How to return to the ship that the shipyard sent.
    sent_ship: OpenDesign | None = None
    source: FileVersion | None = None
    result: Result | None = None
    # The characters as `result` would leave them, if it changes any.
    trained: dict[str, CharacterForm] = {}

    def with_characters(self, characters: Iterable[Character], name: str = "") -> Self:
        """Return the state for another party, with the campaign's choices that it states."""
        characters = list(characters)
        options = CrewOptions().with_campaign_of(characters)
        form = self.form.replace(
            name=name,
            skill_system=options.skills if "skills" in options.model_fields_set else "",
            willpower=options.willpower,
        )
        forms = {generate_id(): CharacterForm.from_character(each) for each in characters}
        return self.replace(
            id=generate_id(), form=form, characters=forms, source=None, result=None, trained={}
        )

    def build_party_table(self) -> FileTable:
        """Return the party as the table of its file."""
        form = self.form
        willpower = "" if form.willpower == PartyForm().willpower else form.willpower
        header = filter_blank_values(
            name=form.name, skill_system=form.skill_system, willpower=willpower
        )
        return header | {"party": [c.build_character_table() for c in self.characters.values()]}

    def load_ships(self, files: FileCatalog) -> list[KnightHawksShip]:
        """Return the selected ships as they are. An `InputError` is located at their control."""
        rulebook = self.rules.refresh_references(files).load_rulebook()
        sent = self.sent_ship
        attachments = {SENT_SHIP: sent.design.to_attachment(sent.design.name)} if sent else {}
        with map_problems(lambda problem: problem._replace(option="ship")):
            ships = load_ship_choice(self.form.ship, rulebook, files, attachments)
            return require_knight_hawks_ships(ships)

    def load_party(self, rulebook: KnightHawks[Any]) -> Party:
        """Return the party under `rulebook`, or raise `InputError` with its first problem."""
        if not self.characters:
            raise InputError("The party has no characters yet. Add one first.")
        try:
            return read_party(self.build_party_table(), rulebook)
        except InputError as error:
            raise InputError(f"First correct the party: {error.problems[0].text}.") from None

    def load_crewed_ship(self, files: FileCatalog) -> tuple[KnightHawksShip, Party]:
        """Return the first selected ship with the party aboard, and the party."""
        ship = self.load_ships(files)[0]
        party = self.load_party(ship.rulebook)
        return sfopt.with_party(ship, party)[0].require_knight_hawks(), party

    def compute_fingerprint(self, rules: RuleContext, files: FileCatalog) -> str:
        """Return the hash of the inputs of the training."""
        characters = compute_digest(list(self.characters.items()))
        return compute_fingerprint(files, rules, self.form.replace(name=""), characters)


def create_state(services: Services) -> PartyState:
    """Return the state with the example party."""
    table = load_bundled_toml(list_scenario_files("parties")[EXAMPLE_PARTY])
    return PartyState().with_characters(sfopt.load_party(table).characters)


def summarize_state(state: PartyState) -> str:
    """Return the party's name, or else its first character's."""
    names = [character.name for character in state.characters.values()]
    return state.form.name or (f"{names[0]}'s party of {len(names)}" if names else "")
