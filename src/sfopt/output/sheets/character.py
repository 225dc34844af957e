"""The content of a character sheet."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sfopt.core.presentation import Table
from sfopt.crew.roster import Crew, CrewMember
from sfopt.crew.skills import Skill, SkillRules, get_area_rank
from sfopt.games.knight_hawks.characters import ABILITY_NAMES, MAX_SKILL_LEVEL, Character
from sfopt.output.crew_tables import (
    format_identity,
    format_robot_remark,
    format_station_levels,
    list_effect_rows,
)
from sfopt.output.sheets.record import Track

# Rows for skills that are learned after printing.
BLANK_SKILL_ROW_COUNT = 2


class CharacterSheet(NamedTuple):
    """The formatted content of one character's sheet."""

    name: str
    identity: str
    unspent_xp: int | None
    abilities: Table
    stamina: Track | None
    # Labeled lines, such as the skill areas and the battle stations.
    facts: Sequence[tuple[str, str]]
    skills: Table
    blank_row_count: int
    warnings: Sequence[str]
    legend: str


def build_party_sheets(crews: Iterable[Crew | None]) -> list[CharacterSheet]:
    """Return a sheet for each of the players' characters in `crews`."""
    return [
        build_member_sheet(crew, member)
        for crew in crews
        if crew
        for member in crew.members
        if member.is_player
    ]


def build_member_sheet(crew: Crew, member: CrewMember) -> CharacterSheet:
    """Return the sheet of `member`, with its post in `crew` and what it does in battle."""
    sheet, ship = build_character_sheet(member.character, member.rules), crew.ship
    stations = [station for station in crew.stations if station.character == member.character]
    duties = []
    for station in stations:
        codes = ", ".join(dict.fromkeys(mount.item.code for mount in station.mounts))
        duties.append(format_station_levels(station) + (f", firing the {codes}" if codes else ""))
    facts = [("Aboard", f"{ship.name}: {'; '.join(duties) or member.post}.")]
    effects = list_effect_rows(crew.crewed_combatant, ship.rulebook, stations)
    if effects:
        facts.append(("In battle", " ".join(effect.sentence for effect in effects)))
    is_pilot = crew.stations[0] in stations
    warnings = [*(crew.certification_warnings if is_pilot else ()), *sheet.warnings]
    return sheet._replace(facts=[*sheet.facts, *facts], warnings=warnings)


def build_character_sheet(character: Character, rules: SkillRules) -> CharacterSheet:
    """Return the sheet of `character`. An unknown score is left blank, to be written in."""
    facts = []
    if character.primary or character.secondary:
        ranks = {"Primary": character.primary, "Secondary": " and ".join(character.secondary)}
        facts.append(("Areas", " ".join(f"{k}: {areas}." for k, areas in ranks.items() if areas)))
    if remark := format_robot_remark(character):
        facts.append(("Robot", f"It {remark}"))
    skills = (*rules.list_skills(character), *rules.list_starting_languages(character))
    stamina = character.abilities.get("STA")
    return CharacterSheet(
        name=character.name,
        identity=format_identity(character),
        unspent_xp=None if character.robot else character.xp,
        abilities=_build_abilities_table(character, rules),
        stamina=Track("STA", stamina) if stamina else None,
        facts=facts,
        skills=Table(
            "",
            ["Skill", "Area", "Level", "Ability", "Check", "XP for the next level"],
            [_build_skill_row(character, rules, skill) for skill in skills],
        ),
        blank_row_count=BLANK_SKILL_ROW_COUNT,
        warnings=list(rules.iter_warnings(character)),
        legend=_format_legend(rules),
    )


def _build_abilities_table(character: Character, rules: SkillRules) -> Table:
    scores = {code: character.abilities.get(code) for code in ABILITY_NAMES}
    checks = [f"{rules.compute_check(score, 0)}%" if score else "" for score in scores.values()]
    if not character.robot:
        scores["WIL"] = rules.get_willpower(character)
        checks.append("")
    rows = [["Score", *(str(score or "") for score in scores.values())], ["Unskilled", *checks]]
    return Table("", ["", *scores], rows)


def _build_skill_row(character: Character, rules: SkillRules, skill: Skill) -> list[str]:
    definition = rules.figures.find_skill(skill.name)
    rank = get_area_rank(definition.area, character.primary, character.secondary)
    area = definition.area if rank == "tertiary" else f"{definition.area}, {rank}"
    return [
        f"{skill.name} *" if skill.is_implied else skill.name,
        "Spacer" if definition.xp else area,
        str(skill.level),
        skill.ability,
        "" if skill.check is None else f"{skill.check}%",
        format_next_level_price(character, rules, skill.name),
    ]


def format_next_level_price(character: Character, rules: SkillRules, skill: str) -> str:
    """Return the XP for the next level of `skill` and its foundations, or "" if there is none."""
    level = rules.get_level(character, skill)
    if level == MAX_SKILL_LEVEL or character.robot:
        return ""
    *foundations, purchase = rules.list_purchases(character, {skill: level + 1})
    extras = (f"{each.xp} for {each.name} {each.new_level}" for each in foundations)
    return " + ".join([str(purchase.xp), *extras])


def _format_legend(rules: SkillRules) -> str:
    figures = rules.figures
    return (
        f"A check is the ability over {figures.ability_divisor}, rounded down, plus"
        f" {figures.check_per_level} a level. WIL is {rules.willpower}. A point of an ability costs"
        f" {figures.xp.ability} XP. * marks a starting language, or a foundation that the"
        f" {rules.system} skills imply, and ~ an estimate. The skill list is Bill Logan's."
    )
