"""A scenario: a map, a set-up, and what each side must do to win."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from sfopt.battles.config import MAX_MAP_SIZE, MAX_PLANETS, MAX_SCENARIO_SPEED
from sfopt.common.amounts import parse_integer
from sfopt.common.errors import InputError
from sfopt.common.fields import (
    AS_INTEGER,
    Figure,
    Label,
    Paragraph,
    Percent,
    build_choice_validator,
)
from sfopt.common.names import normalize_name, resolve_name
from sfopt.common.schema import Schema, strip_format_version
from sfopt.games.knight_hawks.combatant import Combatant

ANY = "any"
SIDE_LETTERS = "AB"
EDGES = ("east", "south", "west", "north")
# In the order of the zone codes in `config.py`.
ZONES = ("fixed", "edge", "either-edge", "anywhere")
HEADINGS = ("east", "south-east", "south-west", "west", "north-west", "north-east")
CIVILIAN_HULLS = ("cargo", "civilian", "noncombat")
Coordinate = Annotated[int, Field(ge=0, lt=MAX_MAP_SIZE), AS_INTEGER]
Width = Annotated[int, Field(ge=8, le=MAX_MAP_SIZE), AS_INTEGER]
# A column and a row, each counted from 0 at the top left.
Square = tuple[Coordinate, Coordinate]


def _parse_speed(value: object) -> object:
    return None if normalize_name(str(value)) == ANY else parse_integer(value)


def _parse_facing(value: object) -> object:
    if isinstance(value, str) and not value.strip().isdigit():
        return HEADINGS.index(resolve_name(value, HEADINGS, "facing"))
    return parse_integer(value)


class Board(Schema):
    """The map."""

    columns: Width = 55
    rows: Width = 39
    planets: Annotated[tuple[Square, ...], Field(max_length=MAX_PLANETS)] = ()


class Deployment(Schema):
    """One side's set-up and objective."""

    name: Label = ""
    objective: Label = ""
    # How it fights, for the referee's briefing.
    tactics: Paragraph = ""
    # Its ships, unless others are given: names, paths or values.
    ships: Any = None
    # More of them, as stat blocks.
    stat_blocks: str = ""
    # Stat blocks of ships that must go straight across the map, and join any that are given.
    runners: str = ""
    # The ships that it must keep, and stat blocks to join it if it has none of them.
    protects: (
        Annotated[
            Literal["station", "freighters", "all"],
            build_choice_validator("station", "freighters", "all"),
        ]
        | None
    ) = None
    wards: str = ""
    # The edge that at least half of the ships that it protects must leave by.
    exit: Annotated[str, build_choice_validator(*EDGES)] | None = None
    takes_prizes: bool = False
    # It runs from an enemy of this many times its strength.
    flees_at: Figure | None = None
    # What it gets if it is otherwise beaten, but a runner, or with no runners any ship, has fled.
    escape: Annotated[
        Literal["loss", "draw", "win"], build_choice_validator("loss", "draw", "win")
    ] = "loss"
    # Left out, the sides start either side of the middle, at the scenario's range.
    at: Square | None = None
    facing: Annotated[int, Field(ge=0, le=5), BeforeValidator(_parse_facing)] | None = None
    # None is any speed, which a die picks.
    speed: Annotated[
        Annotated[int, Field(ge=0, le=MAX_SCENARIO_SPEED)] | None, BeforeValidator(_parse_speed)
    ] = None
    lays_beforehand: bool = False
    # Where a player may move its ships at the start. The edge is the one nearest to `at`.
    zone: Annotated[str, build_choice_validator(*ZONES)] = "fixed"

    @model_validator(mode="after")
    def _check_wards(self) -> Self:
        is_escort = self.protects in ("freighters", "all")
        if is_escort and not self.exit:
            raise InputError("give the edge that the protected ships must leave by", field="exit")
        if self.exit and not is_escort:
            problem = 'is for the ships that a side protects; add protects = "freighters" or "all"'
            raise InputError(problem, field="exit")
        if self.wards.strip() and (not self.protects or self.runners.strip()):
            raise InputError("need `protects`, and cannot go with runners", field="wards")
        return self

    def is_ward(self, ship: Combatant) -> bool:
        """Return whether this side must protect `ship`. A freighter has at most one weapon."""
        if ship.is_station or self.protects == "station":
            return ship.is_station and self.protects == "station"
        if self.protects != "freighters":
            return self.protects == "all"
        return sum(map(ship.count_mounts, ship.weapons)) <= (ship.hull_type in CIVILIAN_HULLS)


class Scenario(Schema):
    """The first of the two sides is the party's."""

    name: Label = "Battle"
    about: Label = ""
    map: Board = Board.model_construct()
    # Left out, just out of weapon range or at the figure `battle.opening-range`, whichever is more.
    range: Percent | None = None
    # The range at which a side starts, and moves first, if the other cannot detect it.
    stealth_range: Percent = 6
    first: Annotated[Literal["a", "b", "either"], build_choice_validator("a", "b", "either")] = (
        "either"
    )
    turns: Annotated[int, Field(ge=1, le=200), AS_INTEGER] | None = None
    retreat: bool = True
    fighters_hold_the_field: bool = True
    sides: Annotated[tuple[Deployment, ...], Field(min_length=2, max_length=2)]

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        """Return `data` without any `format` key."""
        return strip_format_version(data) if isinstance(data, dict) else data

    @model_validator(mode="after")
    def _check_hexes(self) -> Self:
        hexes = {f"sides[{n}].at": side.at for n, side in enumerate(self.sides, start=1)}
        for field, square in [*hexes.items(), *(("map.planets", p) for p in self.map.planets)]:
            if square and not (square[0] < self.map.columns and square[1] < self.map.rows):
                raise InputError(f"{list(square)} is off the map", field=field)
        if sum(square is None for square in hexes.values()) == 1:
            raise InputError("give `at` for both sides, or for neither", field="sides")
        if self.range is not None and self.sides[0].at:
            raise InputError("cannot go with `at`, which places the sides itself", field="range")
        return self

    def to_table_without_ships(self) -> dict[str, Any]:
        """Return the table of this scenario, for a file that has its own sides."""
        sides = tuple(side.replace(ships=None, stat_blocks="") for side in self.sides)
        return self.replace(sides=sides).model_dump(
            mode="json", by_alias=True, exclude_defaults=True
        )

    def with_range(self, distance: int | None) -> Self:
        """Return the scenario with the sides starting `distance` apart, or with None unchanged."""
        if distance is not None and self.sides[0].at:
            raise InputError(f"the scenario {self.name} has its own set-up", field="range")
        return self if distance is None else self.replace(range=distance, stealth_range=distance)


def to_axial(square: tuple[int, int]) -> tuple[int, int]:
    """Return the hex (q, r) of `square`, which is a column and a row."""
    return square[0] - square[1] // 2, square[1]
