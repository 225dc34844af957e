"""Pending decisions with their legal choices, and a side's view of the battle, as typed data."""

from typing import Literal, NamedTuple, TypeAlias

from pydantic import BaseModel, ConfigDict

from sfopt.battles.events import EndReason, Event, Fate, Hex
from sfopt.battles.orders import GrappleEntry, OrbitDirection

PhaseName = Literal["set-up", "movement", "defensive fire", "offensive fire", "repair"]
RollPurpose = Literal[
    "hit", "damage", "damage-table", "warhead", "stress", "navigation", "extra-turn", "repair",
    "repaired-hull", "other",
]  # fmt: skip


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class _Decision(_Model):
    side: int
    turn: int


class EdgeDecision(_Decision):
    """The side names the edge on which it enters."""

    type: Literal["edge"] = "edge"
    edges: tuple[str, ...] = ("east", "west")


class PlacementChoice(_Model):
    """A ship's default placement, which is always legal, and what may be changed."""

    ship: int
    at: Hex
    facing: int
    speed: int
    orbit: OrbitDirection | None
    can_choose_facing: bool
    can_choose_speed: bool


class DeployDecision(_Decision):
    """The side places `ships` in any of `hexes`. One at speed 0 in `orbit_hexes` may orbit."""

    type: Literal["deploy"] = "deploy"
    ships: list[PlacementChoice]
    hexes: list[Hex]
    orbit_hexes: list[Hex]


class OrdnanceChoice(_Model):
    """`count` rounds that a ship may lay in `hexes`. A mine field is one round."""

    ship: int
    weapon: str
    load: int
    warheads: list[str]
    is_mine: bool
    count: int
    hexes: list[Hex]


class LayDecision(_Decision):
    """The side lays mines and seekers."""

    type: Literal["lay"] = "lay"
    ordnance: list[OrdnanceChoice]


class SurrenderDecision(_Decision):
    """Any of `ships` may surrender."""

    type: Literal["surrender"] = "surrender"
    ships: list[int]


class ScreenChoice(_Model):
    """The energy `screens` that a ship may raise, and what it has up now."""

    ship: int
    screens: list[str]
    can_mask: bool
    screen: str | None
    is_masked: bool


class ScreensDecision(_Decision):
    """The side changes its screens."""

    type: Literal["screens"] = "screens"
    ships: list[ScreenChoice]
    can_combine_mask_and_screen: bool


class OrdnanceView(_Model):
    """A mine field or a group of seekers. Only ordnance that is still hidden has a `number`."""

    number: int | None
    ship: int
    weapon: str
    is_mine: bool
    at: Hex
    count: int
    speed: int


class ActivateDecision(_Decision):
    """The side activates any of its `seekers`."""

    type: Literal["activate"] = "activate"
    seekers: list[OrdnanceView]


class LaunchChoice(_Model):
    """A docked ship, with the `facings` and the `speed` at which it may leave."""

    ship: int
    base: int
    facings: list[int]
    speed: int


class LaunchDecision(_Decision):
    """The side launches any of its docked `ships`."""

    type: Literal["launch"] = "launch"
    ships: list[LaunchChoice]


class MoveLimits(_Model):
    """The limits on one ship's move. `BattleSession.list_moves` lists the moves within them."""

    ship: int
    min_length: int
    max_length: int
    # The most turns in this move, including any extra turn that the pilot has rolled.
    mr: int
    has_extra_turn: bool
    # Whether it may start with any facing: in any move, and in a move of no hexes.
    can_pivot: bool
    can_pivot_at_rest: bool
    is_evading: bool
    forced_turn: Literal["L", "R"] | None
    orbits: list[OrbitDirection]


class MoveDecision(_Decision):
    """The side moves one of `ships`. The decision repeats until all have moved."""

    type: Literal["move"] = "move"
    ships: list[MoveLimits]


class GrappleDecision(_Decision):
    """The side makes any of `grapples`, at most one for each ship."""

    type: Literal["grapple"] = "grapple"
    grapples: list[GrappleEntry]


class ShotOption(_Model):
    """A legal shot for up to `count` mounts. Its first six fields are those of a `ShotEntry`.

    `chance` is the sum of `modifiers`, before the target's ICMs and any new evasion.
    """

    ship: int
    weapon: str
    target: int
    step: int
    system: int
    load: int | None
    count: int
    warheads: list[str]
    is_best_step: bool
    at: Hex
    target_at: Hex
    range: int
    chance: int
    modifiers: dict[str, int]


class FireDecision(_Decision):
    """The side declares all of its shots."""

    type: Literal["fire"] = "fire"
    phase: Literal["defensive", "offensive"]
    shots: list[ShotOption]


class IncomingAttack(_Model):
    """An attack on the side. Each ICM from one of `interceptors` takes off `icm_penalty`."""

    attack: int
    ship: int
    weapon: str
    target: int
    chance: int
    # The chance if the target evades, or None if it cannot.
    evading_chance: int | None
    icm_penalty: int
    interceptors: list[int]


class DefenseDecision(_Decision):
    """The side launches ICMs, up to `icms` for each ship, and any of `evaders` evade."""

    type: Literal["defense"] = "defense"
    attacks: list[IncomingAttack]
    icms: dict[int, int]
    evaders: list[int]


class RepairChoice(_Model):
    """Damage that takes up to `count` blocks. A block's chance is its DCR less `penalty`."""

    ship: int
    what: str
    system: int | None
    count: int
    penalty: int


class RepairDecision(_Decision):
    """The side divides each ship's `dcr` between `repairs`."""

    type: Literal["repair"] = "repair"
    repairs: list[RepairChoice]
    dcr: dict[int, int]
    max_chance: int


Decision: TypeAlias = (
    EdgeDecision | DeployDecision | LayDecision | SurrenderDecision | ScreensDecision
    | ActivateDecision | LaunchDecision | MoveDecision | GrappleDecision | FireDecision
    | DefenseDecision | RepairDecision
)  # fmt: skip


class MoveOption(NamedTuple):
    """A legal move. `path`, `facing`, `orbit` and `dock` are the fields of its `MoveOrder`."""

    path: str
    facing: int
    orbit: OrbitDirection | None
    dock: int | None
    end: Hex
    end_facing: int
    speed: int
    stress_chance: int
    outcome: Literal["stay", "exit", "crash"]


class MoveAnalysis(_Model):
    """A move's (q, r, facing) `steps`, its risk, and the best shots that it takes and gives."""

    steps: list[tuple[int, int, int]]
    stress_chance: int
    outcome: Literal["stay", "exit", "crash"]
    shots_taken: list[ShotOption]
    shots_given: list[ShotOption]


class RollRequest(_Model):
    """The next die of an order. `ship` makes the attack or repair, or else suffers the result."""

    sides: int
    purpose: RollPurpose
    ship: int | None = None
    target: int | None = None
    # The weapon's code, or what is being repaired.
    subject: str = ""
    # The highest result that succeeds, or for stress, that breaks the ship up.
    chance: int | None = None
    # The events of the order that its earlier rolls have settled.
    events: list[Event]


class SystemView(_Model):
    """The mounts of one system. `rounds` is None unless it is a launcher."""

    system: int
    code: str
    mounts: int
    working: int
    irreparable: int
    rounds: int | None
    max_rounds: int


class ShipView(_Model):
    """One ship. An enemy's `rounds` include any mines and seekers that it has laid unseen."""

    ship: int
    side: int
    name: str
    fate: Fate | None
    at: Hex
    facing: int
    speed: int
    hp: int
    armor: int
    adf: int
    mr: int
    dcr: int
    # The figures of the undamaged ship.
    max_hp: int
    max_adf: int
    max_mr: int
    faults: list[str]
    screen: str | None
    is_masked: bool
    is_evading: bool
    orbit: OrbitDirection | None
    base: int | None
    # Its path in this phase, from the starting hex.
    steps: list[tuple[int, int, int]]
    systems: list[SystemView]


class BattleView(_Model):
    """What `side` may know: every ship, its own hidden ordnance, and all active seekers."""

    side: int | None
    turn: int
    phase: PhaseName
    moving_side: int
    columns: int
    rows: int
    planets: list[Hex]
    ships: list[ShipView]
    ordnance: list[OrdnanceView]
    winner: int | None
    end_reason: EndReason | None
