"""The schemas of the combat rules, the battle defaults and the combat score's figures."""

from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import Field

from sfopt.common.fields import (
    AS_INTEGER,
    Count,
    Label,
    Labels,
    Level,
    Modifier,
    Percent,
    Positive,
    build_choice_validator,
)
from sfopt.common.names import normalize_name
from sfopt.common.schema import Schema

# Figures under [battle] in release 0.1.0, which had no map.
RETIRED_BATTLE_KEYS = (
    "opening-loss",
    "bearing",
    "bearing-per-mr",
    "dead-ahead",
    "overkill",
    "points-per-icm",
    "hopeless",
    "maneuver-risk",
    "escape-risk",
)


class DamageEffect(Schema):
    """A row of the damage table, which runs from the row before up to `to`."""

    to: Count
    text: Label
    hull: Level = 0
    adf: Annotated[
        Literal["", "one", "half", "all"], build_choice_validator("", "one", "half", "all")
    ] = ""
    mr: Annotated[Literal["", "one", "all"], build_choice_validator("", "one", "all")] = ""
    knocks_out: Labels = ()
    short_circuit: bool = False
    control: bool = False
    navigation: bool = False
    fire: bool = False
    dcr_halved: bool = False


class CombatRules(Schema):
    """The advanced game's figures for hitting and repairs, and its damage table."""

    range_loss: Percent
    least_chance: Percent
    most_chance: Percent
    dead_ahead: Percent
    control_penalty: Percent
    evasion: Percent
    largest_evader: Count
    fire_dtm: Modifier
    repair_every: Positive
    repair_fails_from: Percent
    repair_wrecks_from: Percent
    repair_penalty: Annotated[int, Field(ge=1, le=100), AS_INTEGER]
    seeker_acceleration: Positive
    seeker_top_speed: Positive
    orbit_mask_turns: Count
    damage: Annotated[dict[str, DamageEffect], Field(min_length=1, max_length=60)]

    @cached_property
    def damage_table(self) -> list[DamageEffect]:
        """The rows of the damage table, from the lowest roll to the highest."""
        return sorted(self.damage.values(), key=lambda effect: effect.to)

    def compute_hit_shares(self, dtm: int) -> tuple[float, float]:
        """Return the mean hull damage multiplier at `dtm`, and the share of hits on systems."""
        if dtm not in self._hit_shares_cache:
            rows = self.damage_table
            boundaries = [0, *(min(100, max(0, row.to - dtm)) for row in rows[:-1]), 100]
            percentages = [
                (row.hull, end - start)
                for row, (start, end) in zip(rows, pairwise(boundaries), strict=True)
            ]
            self._hit_shares_cache[dtm] = (
                sum(multiplier * percent for multiplier, percent in percentages) / 100,
                sum(percent for multiplier, percent in percentages if not multiplier) / 100,
            )
        return self._hit_shares_cache[dtm]

    @cached_property
    def _hit_shares_cache(self) -> dict[int, tuple[float, float]]:
        return {}


class BattleFigures(Schema):
    """How a battle starts and how long it may last, where its scenario does not say."""

    opening_range: Percent
    most_turns: Annotated[int, Field(ge=1, le=200), AS_INTEGER]

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        """Return `data` without `RETIRED_BATTLE_KEYS`, which saved house rules may contain."""
        if not isinstance(data, dict):
            return data
        return {
            key: value
            for key, value in data.items()
            if normalize_name(key) not in RETIRED_BATTLE_KEYS
        }


MAX_WEIGHT = 100
MAX_FACTOR = 10
MAX_EXPONENT = 2

Weight = Annotated[float, Field(ge=0, le=MAX_WEIGHT, strict=True)]
Factor = Annotated[float, Field(ge=1 / MAX_FACTOR, le=MAX_FACTOR, strict=True)]
Exponent = Annotated[float, Field(ge=0.1, le=MAX_EXPONENT, strict=True)]
Factors = Annotated[tuple[Factor, ...], Field(min_length=1, max_length=20, strict=False)]
Weights = Annotated[tuple[Weight, ...], Field(min_length=1, max_length=20, strict=False)]


class RatingFigures(Schema):
    """The figures of the combat score, which models/knight-hawks/rating.toml documents."""

    scale: Factor
    attack_power: Exponent
    toughness_power: Exponent
    size_power: Annotated[float, Field(ge=0, le=1, strict=True)]

    ranges: Annotated[tuple[Percent, ...], Field(min_length=1, max_length=20)]
    range_weights: Weights
    battery: Weight
    cannon: Weight
    forward_rocket: Weight
    turret_rocket: Weight
    defensive_rocket: Weight
    seeker: Weight
    mine: Weight
    volleys: Annotated[tuple[Positive, ...], Field(min_length=1, max_length=5)]
    volley_weights: Weights
    laid_in_a_volley: Positive
    larger_hull: Weight
    icms_met: Weight
    system_hit: Weight
    system_hit_dice: Weight
    engine_hit: Weight
    fire: Weight
    targets: dict[str, Weight]

    staying_power: Weight
    armor: Weight
    icms: Annotated[tuple[Positive, ...], Field(min_length=1, max_length=5)]
    icm_weights: Weights
    quick_adf: Positive
    dodged: Annotated[float, Field(ge=0, le=1, strict=True)]
    mask_charges: Positive
    mask_charge: Weight
    threats: dict[str, Weight]

    adf: Factors
    mr: Factors
