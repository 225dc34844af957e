"""Crew tables for the terminal and the sheets: rosters, battle stations and to-hit chances."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from sfopt.common.names import normalize_name
from sfopt.core.figures import Origin
from sfopt.core.presentation import Table
from sfopt.crew.roster import Crew, format_job_name, list_terminal_mount_codes
from sfopt.crew.skills import Skill
from sfopt.crew.stations import CrewedWeapon, Station, find_station
from sfopt.games.knight_hawks.catalog.crew import ENGINEER, PILOT
from sfopt.games.knight_hawks.catalog.equipment import Defense
from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.characters import ABILITY_NAMES, Character
from sfopt.games.knight_hawks.combatant import Combatant
from sfopt.games.knight_hawks.rulebook import KnightHawks
from sfopt.games.knight_hawks.scores.shots import Shot, count_shots
from sfopt.games.knight_hawks.tables import format_shot, format_weapon_range
from sfopt.output.blocks import Blocks, BulletList, Heading, Paragraph, Spacer
from sfopt.output.figures import format_count


class ToHitRow(NamedTuple):
    """The formatted cells of one shot in a to-hit table."""

    name: str
    range: str
    dice: str
    dtm: str
    # The percent chances at range 0, in the order of `list_defense_labels`. An h marks half damage.
    hit_chances: list[str]


class EffectRow(NamedTuple):
    """One effect of the pilot or the engineer. `text` marks an estimate with ~."""

    kind: str
    label: str
    who: str
    amount: int
    text: str
    origin: Origin

    @property
    def sentence(self) -> str:
        """The effect and its origin, for a sheet."""
        return f"{self.label}: {self.text} ({self.origin})."


def format_crews(crews: Sequence[Crew]) -> Blocks:
    """Yield the roster, remarks and battle figures of each of `crews`, and one shared legend."""
    if not crews:
        return
    for crew in crews:
        rulebook = crew.ship.rulebook
        yield Heading(f"{crew.ship.name}: {format_crew_count(crew)}, {crew.options.quality}")
        yield build_roster_table(crew)
        yield BulletList(list_crew_remarks(crew))
        if crew.ship.combatant.party:
            yield build_abilities_table(crew.ship.combatant.party)
            yield build_stations_table(crew.stations)
        yield build_effects_table(list_effect_rows(crew.crewed_combatant, rulebook, crew.stations))
        title = "Percent to hit with these gunners, before range and other modifiers"
        yield build_to_hit_table(crew.crewed_combatant, rulebook.catalog, title)
    yield Spacer()
    yield Paragraph(format_roster_legend(crews[0]))


def format_crew_count(crew: Crew) -> str:
    """Return the full complement and the minimum crew, and any characters beyond the former."""
    extra_count = crew.size - crew.ship.crew_count.full_complement
    extra = f" and {format_count(extra_count, 'extra character')}" if extra_count else ""
    return f"{crew.ship.crew_count}{extra}"


def build_roster_table(crew: Crew) -> Table:
    """Return a table of `crew`, with a row for each officer and each group of ratings or robots."""
    rows = [
        [
            member.post if member.name else f"{member.count} x {member.post}",
            ", ".join(filter(None, [member.name, format_identity(member.character)])),
            ", ".join(map(format_skill, member.skills)),
            "" if member.robot_level else str(member.xp),
            str(member.willpower or ""),
        ]
        for member in crew.members
    ]
    return Table("", ["Post", "Who", "Skills (check)", "XP", "WIL"], rows)


def build_abilities_table(party: Sequence[Character]) -> Table:
    """Return the scores and the unspent XP of those in `party` who have any."""
    rows = [
        [each.name, *(str(each.abilities.get(code, "")) for code in ABILITY_NAMES), str(each.xp)]
        for each in party
        if each.abilities or each.xp
    ]
    return Table("The party's abilities", ["Who", *ABILITY_NAMES, "Unspent XP"], rows)


def format_identity(character: Character) -> str:
    """Return the species of `character`, or the level of a robot or a nameless group of them."""
    if not character.robot:
        return character.species
    species = "" if normalize_name(character.species) == "robot" else character.species
    robot = f"level {character.robot.level} {'robot' if character.name else 'robots'}"
    return ", ".join(filter(None, [species, robot]))


def format_skill(skill: Skill) -> str:
    """Return the name and level of `skill`, with any check, and whether it is implied."""
    details = ["" if skill.check is None else f"{skill.check}%", "implied" * skill.is_implied]
    detail = ", ".join(filter(None, details))
    return f"{skill.name} {skill.level}" + (f" ({detail})" if detail else "")


def format_robot_remark(character: Character) -> str:
    """Return the predicate on the trigger and the sayings of a robot or a group, or ""."""
    if not character.robot:
        return ""
    trigger, sayings = character.robot.trigger, character.robot.sayings
    ending = "s" if character.name else ""
    clauses = [f'answer{ending} to "{trigger}"'] if trigger else []
    if sayings:
        clauses.append(f"say{ending}: " + " ".join(f'"{saying}"' for saying in sayings))
    return ", and ".join(clauses) + ("." if trigger and not sayings else "")


def format_roster_legend(crew: Crew) -> str:
    """Return the explanation of the XP and WIL columns in the roster of `crew`."""
    return (
        f"XP is the least that each member's skills cost, with the hired ones under the"
        f" {crew.options.skills} skills. WIL is {crew.options.willpower}."
    )


def list_crew_remarks(crew: Crew) -> list[str]:
    """Return the warnings of `crew`, and notes on its robots, terminals and idle characters."""
    remarks = crew.warnings
    for member in crew.members:
        if predicate := format_robot_remark(member.character):
            remarks.append(f"{member.name or member.post.capitalize() + ' robots'} {predicate}")
    combatant = crew.ship.combatant
    if codes := list_terminal_mount_codes(combatant, crew.ship.rulebook.catalog):
        remarks.append(f"Run from a terminal, being too small for a seat: {', '.join(codes)}.")
    assigned_names = {station.character.name for station in crew.stations if station.character}
    unassigned_names = [
        character.name for character in combatant.party if character.name not in assigned_names
    ]
    if unassigned_names:
        remarks.append(
            f"No station in battle suits {', '.join(unassigned_names)}. The pilot fires the"
            " forward weapons, and each other weapon has one gunner."
        )
    return remarks


def build_stations_table(stations: Sequence[Station], title: str = "Who sits where") -> Table:
    """Return who holds each of `stations`, in and between battles, merging identical rows."""
    row_counts = Counter[tuple[str, ...]]()
    for station in stations:
        if station.is_occupied:
            codes = ", ".join(dict.fromkeys(mount.item.code for mount in station.mounts))
            row_counts[
                station.name, _format_occupant(station), codes, format_station_levels(station)
            ] += 1
    rows = [
        [f"{count} x {name}" if count > 1 else name, *cells]
        for (name, *cells), count in row_counts.items()
    ]
    return Table(title, ["Station", "Who", "Fires", "Skill levels"], rows)


def _format_occupant(station: Station) -> str:
    return station.character.name if station.character else "a hired hand"


def format_station_levels(station: Station) -> str:
    """Return each job of `station` with its level."""
    return ", ".join(f"{format_job_name(job)} {level}" for job, level in station.levels.items())


def list_effect_rows(
    ship: Combatant, rulebook: KnightHawks[Any], stations: Sequence[Station]
) -> list[EffectRow]:
    """Return the effects on the crewed `ship` of any pilot and engineer among `stations`."""
    evasion, extra_turn, dcr, breakup = ship.crew_effects
    base_evasion = rulebook.catalog.combat.evasion * ship.get_remaining("mr")
    # Each template has the mark of an estimate, the amount, and the total with the ship's own.
    effects = (
        (
            "evasion",
            PILOT,
            evasion,
            base_evasion,
            "Evasion",
            "{0}{1} more off a torpedo's chance, {0}{2} in all",
        ),
        ("extra-turn", PILOT, extra_turn, 0, "Extra turn", "{0}{1}% a move"),
        ("dcr", ENGINEER, dcr, ship.dcr, "DCR", "{0}{1} more, {0}{2} in all"),
        ("breakup", ENGINEER, breakup, 0, "Breaking up", "{0}{1} off the chance"),
    )
    rows = []
    for kind, name, amount, base, label, template in effects:
        if amount and (station := find_station(stations, name)):
            origin = rulebook.figures.origins[f"crew.battle.{kind}"]
            text = template.format("~" * (origin == Origin.ESTIMATE), amount, base + amount)
            who = f"{_format_occupant(station)}, {name} {station.level}"
            rows.append(EffectRow(kind, label, who, amount, text, origin))
    return rows


def build_effects_table(effects: Sequence[EffectRow]) -> Table:
    """Return a table of `effects`, each with its origin."""
    rows = [[effect.label, effect.text, effect.who, effect.origin] for effect in effects]
    return Table("The pilot and the engineer in battle", ["Effect", "", "From", "Origin"], rows)


def build_to_hit_table(ship: Combatant, catalog: Catalog, title: str = "") -> Table:
    """Return the range, dice, DTM and hit chances of each shot of `ship`, gunners included."""
    rows = [build_to_hit_row(shot, catalog) for shot, _ in list_shots(ship)]
    return Table(
        title,
        ["Weapon", "Range", "Dice", "DTM", *list_defense_labels(catalog)],
        [[row.name, row.range, row.dice, row.dtm, *row.hit_chances] for row in rows],
    )


def list_shots(ship: Combatant) -> list[tuple[Shot, int]]:
    """Return each distinct shot of `ship`, with the number of mounts or rounds that fire it."""
    return [pair for weapon in ship.weapons for pair in count_shots(ship, weapon).items()]


def build_to_hit_row(shot: Shot, catalog: Catalog) -> ToHitRow:
    """Return the cells of `shot`. Its name includes those of any characters who fire it."""
    name = format_shot(shot)
    if isinstance(shot.weapon, CrewedWeapon) and shot.weapon.gunners:
        name += f" ({', '.join(shot.weapon.gunners)})"
    hit_chances = []
    for defenses in [(), *((defense,) for defense in _list_table_defenses(catalog))]:
        chance = shot.compute_hit_chance(catalog, defenses)
        hit_chances.append(f"{chance}h" if shot.is_halved(defenses) else str(chance))
    weapon_range = format_weapon_range(shot.weapon)
    return ToHitRow(name, weapon_range, str(shot.dice), f"{shot.dtm:+}", hit_chances)


def list_defense_labels(catalog: Catalog) -> list[str]:
    """Return the headings of the hit chance columns: "None", and then each defense's code."""
    return ["None", *(defense.code for defense in _list_table_defenses(catalog))]


def _list_table_defenses(catalog: Catalog) -> list[Defense]:
    """Return the defenses that have a column in the combat table of `catalog`."""
    codes = dict.fromkeys(code for weapon in catalog.weapons.values() for code in weapon.chance)
    return [catalog.defenses[code] for code in codes if code in catalog.defenses]
