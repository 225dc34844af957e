"""Text tables of prices, hit chances and score breakdowns."""

from collections.abc import Iterable
from fractions import Fraction

from sfopt.common.amounts import format_amount, format_marked_amount
from sfopt.core.design import Part
from sfopt.core.presentation import Table
from sfopt.games.knight_hawks.catalog.equipment import (
    UNDEFENDED,
    UNLIMITED_RANGE,
    Equipment,
    Gear,
    Weapon,
    format_warheads,
)
from sfopt.games.knight_hawks.catalog.schema import ENGINE_SIZES
from sfopt.games.knight_hawks.combatant import Combatant
from sfopt.games.knight_hawks.outfit import is_gear_available
from sfopt.games.knight_hawks.prices import CreditPrices
from sfopt.games.knight_hawks.scores.engagement import WEAPON_KINDS_BY_SCORE, Engagement
from sfopt.games.knight_hawks.scores.rating import CombatRating
from sfopt.games.knight_hawks.scores.shots import Shot
from sfopt.solver.power_product import from_log_points

TOUGHNESS_LABELS = {
    "hull": "hull",
    "armor": "armor",
    "interceptor": "ICMs",
    "mask": "masks",
    "speed": "speed against rockets",
}


def format_price_cell(*parts: Part) -> str:
    """Return the total price of `parts`, prefixed by ~ if any price is an estimate."""
    return format_marked_amount(
        sum(part.price for part in parts), any(part.is_price_estimated for part in parts)
    )


def format_space_cell(part: Part) -> str:
    """Return the space of `part`, prefixed by ~ if it is an estimate."""
    return format_marked_amount(part.space, part.is_space_estimated)


def get_hull_size_suffix(item: Equipment | Gear) -> str:
    """Return the suffix for the price and space of `item` if they scale with the hull size."""
    return " x HS" if item.per_hull_size else ""


def format_weapon_range(weapon: Weapon) -> str:
    """Return the range of `weapon` in hexes, or "any" if it is unlimited."""
    return "any" if weapon.range == UNLIMITED_RANGE else str(weapon.range)


def format_shot(shot: Shot) -> str:
    """Return the weapon code of `shot` with any grade or warheads, such as "LB grade 2"."""
    upgrade = f"grade {shot.grade}" if shot.grade else format_warheads(shot.warheads)
    return f"{shot.weapon.code} {upgrade}".strip()


def build_combat_table(items: Iterable[Equipment]) -> Table:
    """Return the hit chance against each defense, dice, DTM and range of the weapons in `items`."""
    weapons = [item for item in items if isinstance(item, Weapon) and item.kind != "tool"]
    defense_codes = list(dict.fromkeys(code for weapon in weapons for code in weapon.chance))
    rows = [
        [
            weapon.code,
            *(_format_hit_chance(weapon, code) for code in defense_codes),
            str(-weapon.icm or ""),
            str(weapon.dice),
            f"{weapon.dtm:+}",
            format_weapon_range(weapon),
        ]
        for weapon in weapons
    ]
    columns = ["Weapon", *defense_codes, "ICM", "Dice", "DTM", "Range"]
    return Table("Percent to hit (h: half damage)", columns, rows)


def _format_hit_chance(weapon: Weapon, defense_code: str) -> str:
    chance = weapon.chance.get(defense_code, weapon.chance[UNDEFENDED])
    return f"{chance}h" if defense_code in weapon.halved_by else str(chance)


def build_engine_table(prices: CreditPrices) -> Table:
    """Return the price of each engine type and size, and of its drive program."""
    rows = []
    for engine in prices.catalog.engines:
        for size in ENGINE_SIZES:
            price = format_price_cell(prices.build_engine_part(engine, size))
            program = prices.build_drive_program_part(engine, size)
            rows.append([f"{engine} {size}", price, format_price_cell(program), program.detail])
    return Table("Engines", ["Engine", "Price", "Drive program", ""], rows)


def build_ammunition_table(prices: CreditPrices, items: Iterable[Equipment]) -> Table:
    """Return the price and space of one round for each launcher in `items`."""
    rows = [
        [
            f"{item.code} round",
            format_price_cell(prices.build_round_part(item)),
            format_space_cell(prices.build_stowage_part(item)),
        ]
        for item in items
        if item.is_launcher
    ]
    return Table("Rounds", ["Round", "Price", "Space, where rounds take any"], rows)


def build_outfit_table(prices: CreditPrices, system: str, only: Gear | None = None) -> Table:
    """Return the price, limit and effect of all gear in `system`, or of `only` if it is given.

    `prices` must be for hull size 1.
    """
    listed_gear = [only] if only else prices.catalog.gear.values()
    rows = [
        [
            gear.code,
            format_price_cell(prices.build_gear_part(gear)) + get_hull_size_suffix(gear),
            _format_gear_limit(gear),
            _format_gear_effects(gear, prices.catalog.stewards.compute_workload(gear)),
        ]
        for gear in listed_gear
        if is_gear_available(gear, system)
    ]
    return Table("Outfit", ["Part", "Price", "At most", "Gives"], rows)


def _format_gear_limit(gear: Gear) -> str:
    if gear.levels:
        return f"level {gear.levels}"
    if gear.hull_sizes_each:
        return f"1 for each {gear.hull_sizes_each} HS"
    return str(gear.most or "")


def _format_gear_effects(gear: Gear, steward_workload: Fraction) -> str:
    effects = [f"{amount:,} {resource}" for resource, amount in gear.provides.items()]
    effects += [f"needs {amount} {resource}" for resource, amount in gear.needs.items()]
    if steward_workload:
        effects.append(f"needs {steward_workload} steward (ours)")
    if gear.use:
        effects.append(gear.use)
    return "; ".join(effects)


def build_damage_breakdown(engagement: Engagement, ship: Combatant) -> Table:
    """Return the contribution of each shot type to the firepower or denial of `ship`."""
    rows = []
    for score, kinds in WEAPON_KINDS_BY_SCORE.items():
        cover = engagement.find_best_cover(ship, score)
        for weapon in ship.weapons:
            if weapon.kind not in kinds:
                continue
            for shot, count in engagement.count_fired_shots(ship, weapon, cover).items():
                value = engagement.compute_shot_value(shot, cover)
                total = format_amount(value * count, 3)
                rows.append([format_shot(shot), score, str(count), format_amount(value, 3), total])
    columns = ["Shot", "Score", "Mounts or rounds fired", "Each, a turn", "Total"]
    return Table("Mean damage", columns, rows)


def build_durability_breakdown(engagement: Engagement, ship: Combatant) -> Table:
    """Return the terms of the durability of `ship`: hull points, armor, ICMs and defenses."""
    icm_count = engagement.count_useful_icms(ship)
    icm_value = engagement.damage_prevented_per_icm
    rows = [
        ["hull points", str(ship.hp)],
        ["+ armor that counts", str(min(ship.armor, ship.hp))],
        [
            f"+ {icm_count} ICMs that count, at {format_amount(icm_value)}",
            format_amount(icm_count * icm_value),
        ],
        [
            "x protection (damage with no defenses / damage with these)",
            format_amount(engagement.compute_protection(ship.defenses), 4),
        ],
    ]
    return Table("Durability", ["Term", "Value"], rows)


def build_attack_breakdown(rating: CombatRating, ship: Combatant) -> Table:
    """Return the contribution of each shot type to the attack factor in the score of `ship`."""
    cover = rating.find_best_cover(ship)
    rows = []
    for shot, weight in rating.compute_shot_weights(ship, cover).items():
        value = rating.compute_shot_value(shot, cover)
        total = format_amount(value * weight)
        rows.append([format_shot(shot), format_amount(weight), format_amount(value), total])
    columns = ["Shot", "Mounts, or rounds as they count", "Fitted value", "Total"]
    return Table("Attack, for combat", columns, rows)


def build_combat_breakdown(rating: CombatRating, ship: Combatant) -> Table:
    """Return the factors whose product is the combat score of `ship`."""
    terms = " + ".join(
        f"{format_amount(amount)} {TOUGHNESS_LABELS[kind]}"
        for kind, amount in rating.compute_toughness_terms(ship).items()
        if amount
    )
    labels = {"toughness": f"toughness: {terms}", "adf": f"ADF {ship.adf}", "mr": f"MR {ship.mr}"}
    rows = [
        [
            labels.get(name, name),
            format_amount(factor.amount, 3),
            format_amount(factor.power),
            format_amount(from_log_points(factor.log_points), 3),
        ]
        for name, factor in rating.compute_factors(ship).items()
    ]
    score = format_amount(rating.compute_combat_score(ship), 3)
    rows.append(["their product, by a table of logarithms", "", "", score])
    return Table("Combat", ["Factor", "Amount", "To the power", "Gives"], rows)
