"""What happens in a battle, as typed events.

A ship is its index in the battle, with the first side's first. A hex is (q, r), and a facing is
0 to 5, clockwise from the direction (1, 0).
"""

from typing import Annotated, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

Hex = tuple[int, int]
Fate = Literal["destroyed", "disabled", "escaped", "captured"]
# These are in the order of the engine's codes.
Mission = Literal["attack", "guard", "shelter", "rearm", "flee", "run"]
Cause = Literal[
    "fire", "break-up", "crash", "base", "edge", "helpless", "grapples", "surrender", "referee"
]  # fmt: skip
EndReason = Literal[
    "last-side", "no-side", "turn-limit", "stalemate", "only-fighters", "escape", "protected-safe",
    "protected-lost", "concession",
]  # fmt: skip
MISSIONS: tuple[Mission, ...] = get_args(Mission)
CAUSES: tuple[Cause, ...] = get_args(Cause)
END_REASONS: dict[int, EndReason] = dict(enumerate(get_args(EndReason), start=1))


class _Event(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    type: str
    turn: int

    def model_post_init(self, context: object) -> None:
        """Mark `type` as set, so that it is serialized even with `exclude_unset`."""
        self.model_fields_set.add("type")


class _ShipEvent(_Event):
    ship: int


class Placed(_ShipEvent):
    """A ship is set up. A fighter may start `aboard` a base."""

    type: Literal["place"] = "place"
    side: int
    name: str
    at: Hex
    facing: int
    speed: int
    aboard: int | None


class Phase(_Event):
    """A side's phase begins."""

    type: Literal["phase"] = "phase"
    side: int


class Decided(_ShipEvent):
    """A move order declares a new mission for a ship."""

    type: Literal["decision"] = "decision"
    mission: Mission


class Screened(_ShipEvent):
    """A ship's screens change. These are the ones now up."""

    type: Literal["screens"] = "screens"
    screen: str | None
    masked: bool


class Moved(_ShipEvent):
    """A move, with (q, r, facing) for each hex entered. A navigation hit makes it `forced`."""

    type: Literal["move"] = "move"
    adf: int
    mr: int
    start: Hex
    path: list[tuple[int, int, int]]
    facing: int
    forced: bool
    # Whether the pilot's roll allowed one turn more than `mr`.
    extra_turn: bool = False


class Orbited(_ShipEvent):
    """A ship goes one hex round a planet."""

    type: Literal["orbit"] = "orbit"
    at: Hex
    facing: int


class Docked(_ShipEvent):
    """A ship docks at a base."""

    type: Literal["dock"] = "dock"
    base: int


class Launched(_ShipEvent):
    """A ship leaves its base, before either moves."""

    type: Literal["launch"] = "launch"
    base: int
    at: Hex
    facing: int
    speed: int


class Rearmed(_ShipEvent):
    """A docked ship takes on assault rockets."""

    type: Literal["rearm"] = "rearm"
    rounds: int


class Ordnance(_ShipEvent):
    """A ship's mine field or seekers are laid, move, or are gone. `number` identifies them."""

    type: Literal["lay", "seek", "gone"]
    number: int
    weapon: str
    at: Hex
    count: int


class Evaded(_ShipEvent):
    """A ship evades torpedoes, which binds its next move."""

    type: Literal["evade"] = "evade"


class _Attack(_ShipEvent):
    target: int
    weapon: str
    at: Hex
    icms: int
    chance: int
    roll: int
    hit: bool


class Fired(_Attack):
    """A shot from `at`, at the target where it was in `target_at`."""

    type: Literal["shot"] = "shot"
    phase: Literal["defensive", "offensive"]
    facing: int
    target_at: Hex
    range: int


class Struck(_Attack):
    """A mine or seeker that `ship` laid attacks a ship of either side."""

    type: Literal["strike"] = "strike"


class Burned(_ShipEvent):
    """A fire aboard rolls on the damage table."""

    type: Literal["burn"] = "burn"


class Damaged(_ShipEvent):
    """Damage to the hull, or an `effect` on a system. `hp` is what is left."""

    type: Literal["damage"] = "damage"
    damage: int
    effect: str
    hp: int
    # The modified roll on the damage table, unless the damage has another source.
    roll: int | None = None


class Strained(_ShipEvent):
    """A roll for breaking up."""

    type: Literal["stress"] = "stress"
    chance: int
    roll: int


class Repaired(_ShipEvent):
    """A repair attempt. A system that is `wrecked` can never be repaired."""

    type: Literal["repair"] = "repair"
    what: str
    chance: int
    roll: int
    mended: int
    wrecked: bool


class Out(_ShipEvent):
    """A ship is out of the battle."""

    type: Literal["out"] = "out"
    fate: Fate
    cause: Cause


class Corrected(_ShipEvent):
    """A referee corrects a ship. This is its position; a status follows with any other change."""

    type: Literal["correction"] = "correction"
    at: Hex
    facing: int
    speed: int


class Status(_ShipEvent):
    """A ship's state at the start, and after each phase that changed it. Parts go by code."""

    type: Literal["status"] = "status"
    hp: int
    armor: int
    adf: int
    mr: int
    faults: list[str]
    working: dict[str, int]
    rounds: dict[str, int]


class Ended(_Event):
    """The battle is over. With no winner it is a draw."""

    type: Literal["end"] = "end"
    winner: int | None
    at_turn_limit: bool
    reason: EndReason


Event = Annotated[
    Placed
    | Phase
    | Decided
    | Screened
    | Moved
    | Orbited
    | Docked
    | Launched
    | Rearmed
    | Ordnance
    | Evaded
    | Fired
    | Struck
    | Burned
    | Damaged
    | Strained
    | Repaired
    | Out
    | Corrected
    | Status
    | Ended,
    Field(discriminator="type"),
]
