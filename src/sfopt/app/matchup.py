"""What the Battle and Play screens share: two sides with a scenario, and a side's survivors."""

from collections.abc import Sequence
from typing import Self

from sfopt.app.documents import Document
from sfopt.app.file_catalog import FileCatalog
from sfopt.app.rule_context import RuleContext
from sfopt.app.ship_selection import QUALITY_CHOICES, ScenarioSelection, SideSelection
from sfopt.battles.scenario import Scenario
from sfopt.common.errors import InputError
from sfopt.common.fields import Percent, Seed, Total
from sfopt.common.schema import Schema
from sfopt.games.ships import KnightHawksShip, Ship
from sfopt.output.formatters.battles import format_side
from sfopt.storage.files import parse_toml
from sfopt.storage.scenarios import has_own_ships, read_scenario
from sfopt.storage.ship_writer import serialize_ships

MAX_TITLE_LENGTH = 60
SIDE_NAMES = ("first", "second")
CREW_CHOICES = {"": "Its own, or the book's table"} | QUALITY_CHOICES


class Matchup(Schema):
    """The sides and the terms of a battle, as typed."""

    first: SideSelection = SideSelection.from_choice("frigate", "2")
    second: SideSelection = SideSelection.from_choice("light-cruiser")
    first_crew: str = ""
    second_crew: str = ""
    scenario: ScenarioSelection = ScenarioSelection(choice="duel")
    range: str = ""
    seed: str = ""

    @property
    def crews(self) -> list[str | None]:
        """The library's `crews` argument."""
        return [self.first_crew or None, self.second_crew or None]

    def load_scenario(self, sides: Sequence[Sequence[Ship]], files: FileCatalog) -> Scenario:
        """Return the scenario. Raises `InputError` if it lacks ships for an empty side."""
        scenario = read_scenario(self.scenario.resolve_scenario(files))
        for name, ships, deployment in zip(SIDE_NAMES, sides, scenario.sides, strict=True):
            if not (ships or has_own_ships(deployment)):
                raise InputError("select at least one ship", field=name)
        return scenario


class Terms(Schema):
    """The numeric fields of a form, parsed."""

    range: Percent | None = None
    battles: Total | None = None
    seed: Seed | None = None


class Survivors(Schema):
    """One side's ships after a battle, and the title of their file."""

    title: str
    ships: Document

    @classmethod
    def from_ships(cls, ships: Sequence[KnightHawksShip], rules: RuleContext) -> Self:
        """Return `ships`, which fought under `rules`."""
        first, title = ships[0], format_side(ships)[:MAX_TITLE_LENGTH]
        title = first.fleet.name if first.fleet and first.role and ships[1:] else title
        document = Document.from_table(parse_toml(serialize_ships(ships)), rules)
        return cls(title=f"{title} after battle", ships=document)
