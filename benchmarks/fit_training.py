"""Measures `[crew.effect-values]` in models/knight-hawks/crew.toml, by simulated battles.

    python benchmarks/fit_training.py [BATTLES]

In each matchup, the first side gets better gunners, or one effect of a pilot or an engineer. An
effect's value is the gain in log-odds for each of its points, over that for each percent of damage.
The figure is the median over the matchups, since in some, better gunners gain almost nothing.
"""

import math
import statistics
import sys
from dataclasses import replace

import sfopt
from sfopt.battles.battlefield import Battlefield
from sfopt.crew.effect import EffectMeasure
from sfopt.crew.seating import apply_crew_skills
from sfopt.crew.stations import compute_crew_effects
from sfopt.games.knight_hawks.combatant import CrewEffects
from sfopt.storage.scenarios import read_scenario

MATCHUPS = (
    ("assault-scout", "assault-scout"),
    ("frigate", "frigate"),
    ("destroyer", "destroyer"),
    ("light-cruiser", "light-cruiser"),
    ("3xassault-scout", "frigate"),
)
HIRED_LEVEL, BEST_LEVEL = 2, 6
# The key of each field of `CrewEffects` among the figures.
FIGURE_KEYS = ("evasion", "extra-turn", "dcr", "breakup")


def crew_ships(ships, gunner_level, effects=None):
    """Return `ships` with gunners of `gunner_level`, and with only the crew `effects`."""
    crewed = (apply_crew_skills(ship.combatant, ship.rulebook, gunner_level) for ship in ships)
    return [replace(ship, crew_effects=effects or CrewEffects()) for ship in crewed]


def measure_log_odds(rulebook, sides, battle_count):
    battlefield = Battlefield(rulebook, read_scenario(None), sides)
    points = battlefield.estimate_odds(battle_count, 1, sfopt.Clock()).points
    return math.log(points / (1 - points))


def compute_damage_gain(ship):
    """Return the percent of damage that the best gunners add to `ship`."""
    measure = EffectMeasure(ship.combatant, ship.rulebook, HIRED_LEVEL)
    stations = [
        station._replace(levels=dict.fromkeys(station.levels, BEST_LEVEL))
        for station in measure.hired_stations
    ]
    groups = zip(measure.fire_groups, measure.fire_values, strict=True)
    totals = [
        (values[group.compute_level(measure.hired_stations)], values[group.compute_level(stations)])
        for group, values in groups
    ]
    hired, best = map(sum, zip(*totals, strict=True))
    return 100 * (best - hired) / hired


def iter_gains(first, second, battle_count):
    """Yield each figure's key, or "damage", with its amount and the gain in log-odds."""
    ships, enemies = sfopt.load(first), crew_ships(sfopt.load(second), HIRED_LEVEL)
    rulebook = ships[0].rulebook
    variants = [("damage", compute_damage_gain(ships[0]), crew_ships(ships, BEST_LEVEL))]
    best = compute_crew_effects(ships[0].combatant, rulebook.catalog, BEST_LEVEL, BEST_LEVEL)
    has_torpedoes = any(weapon.can_be_evaded for enemy in enemies for weapon in enemy.weapons)
    for key, (field, amount) in zip(FIGURE_KEYS, best._asdict().items(), strict=True):
        if amount and (has_torpedoes or key != "evasion"):
            effects = CrewEffects(**{field: amount})
            variants.append((key, amount, crew_ships(ships, HIRED_LEVEL, effects)))
    baseline = measure_log_odds(rulebook, [crew_ships(ships, HIRED_LEVEL), enemies], battle_count)
    for key, amount, side in variants:
        yield key, amount, measure_log_odds(rulebook, [side, enemies], battle_count) - baseline


def main():
    battle_count = int(sys.argv[1]) if sys.argv[1:] else 4000
    values = {key: [] for key in FIGURE_KEYS}
    for first, second in MATCHUPS:
        slopes = {
            key: gain / amount for key, amount, gain in iter_gains(first, second, battle_count)
        }
        damage_slope = slopes.pop("damage")
        for key, slope in slopes.items():
            values[key].append(slope / damage_slope)
        row = ", ".join(f"{key} {values[key][-1]:.3f}" for key in slopes)
        print(f"# {first} against {second}: {row}", flush=True)
    for key, samples in values.items():
        print(f"{key} = {max(0, statistics.median(samples)):.2f}")


if __name__ == "__main__":
    main()
