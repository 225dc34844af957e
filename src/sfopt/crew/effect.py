"""The measure of a crew's effect in battle, which both seating and training maximize.

The effect is the crew's gain over hired hands at every station, in percent of the ship's damage:
the change in firepower plus denial, and the worth of the pilot's and the engineer's effects. Each
term is a table by skill level, rounded to `EFFECT_UNIT`, so that the solver's sum is exact.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

from sfopt.crew.stations import (
    FireGroup,
    Station,
    build_crewed_weapon,
    build_stations,
    compute_crew_effects,
    get_station_level,
    list_fire_groups,
)
from sfopt.games.knight_hawks.catalog.crew import ENGINEER, PILOT
from sfopt.games.knight_hawks.catalog.equipment import Weapon
from sfopt.games.knight_hawks.characters import MAX_SKILL_LEVEL
from sfopt.games.knight_hawks.combatant import Combatant, WeaponLoadout
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.knight_hawks.scores.engagement import WEAPON_KINDS_BY_SCORE

# In percent.
EFFECT_UNIT = Fraction(1, 100)
SKILL_LEVELS = range(MAX_SKILL_LEVEL + 1)


class EffectMeasure:
    """The tables of the effect on the undamaged `ship`, with hired hands of `hired_level`."""

    def __init__(self, ship: Combatant, rulebook: KnightHawks[Any], hired_level: int) -> None:
        self.ship, self.catalog = ship, rulebook.catalog
        self.hired_stations = build_stations(ship, self.catalog, hired_level)
        self.fire_groups = list_fire_groups(self.hired_stations)
        damages = [_compute_damages(_get_loadout(ship, g), rulebook) for g in self.fire_groups]
        hired_damage = sum(
            table[group.compute_level(self.hired_stations)]
            for group, table in zip(self.fire_groups, damages, strict=True)
        )
        scale = 100 / EFFECT_UNIT / hired_damage if hired_damage else 0
        # The value of each fire group by its level, and of the pilot and the engineer by theirs.
        self.fire_values = [[round(damage * scale) for damage in table] for table in damages]
        self.station_values = {
            PILOT: [self._compute_effects_value(level, 0) for level in SKILL_LEVELS],
            ENGINEER: [self._compute_effects_value(0, level) for level in SKILL_LEVELS],
        }
        self.hired_value = self._compute_value(self.hired_stations)

    def compute_effect(self, stations: Sequence[Station]) -> Fraction:
        """Return the effect, in percent, of `stations`, in the order of `hired_stations`."""
        return (self._compute_value(stations) - self.hired_value) * EFFECT_UNIT

    def _compute_value(self, stations: Sequence[Station]) -> int:
        fire_value = sum(
            values[group.compute_level(stations)]
            for group, values in zip(self.fire_groups, self.fire_values, strict=True)
        )
        return fire_value + sum(
            values[get_station_level(stations, name)]
            for name, values in self.station_values.items()
        )

    def _compute_effects_value(self, pilot_level: int, engineer_level: int) -> int:
        effects = compute_crew_effects(self.ship, self.catalog, pilot_level, engineer_level)
        values = self.catalog.crew_figures.effect_values
        percent = (
            effects.evasion * values.evasion
            + effects.extra_turn_chance * values.extra_turn
            + effects.dcr * values.dcr
            + effects.breakup_reduction * values.breakup
        )
        return round(percent / EFFECT_UNIT)


def _get_loadout(ship: Combatant, group: FireGroup) -> WeaponLoadout:
    loads = tuple(load for load in ship.loads if load.item == group.weapon)
    return WeaponLoadout(tuple(mount for _, mount in group.mounts), loads)


@lru_cache(maxsize=256)
def _compute_damages(loadout: WeaponLoadout, rulebook: KnightHawks[Any]) -> list[Fraction]:
    """Return the firepower plus denial of one weapon's `loadout`, at each level it can fire at.

    The engagement is the default one, so that a request's range or enemy changes nobody's seat.
    """
    if rulebook.range is not None or rulebook.enemy:
        rulebook = rulebook.with_enemy(None, None)
    engagement, weapon = rulebook.engagement, loadout.mounts[0].item
    assert isinstance(weapon, Weapon)
    damages = []
    for level in range(MAX_SKILL_LEVEL * (2 if weapon.forward else 1) + 1):
        item = build_crewed_weapon(weapon, rulebook.catalog, level)
        mounts = tuple(replace(mount, item=item) for mount in loadout.mounts)
        loads = tuple(replace(load, item=item) for load in loadout.loads)
        scores = engagement.compute_damage_scores(WeaponLoadout(mounts, loads))
        damages.append(sum((scores[name] for name in WEAPON_KINDS_BY_SCORE), Fraction(0)))
    return damages
