"""Formatting of a party's training."""

from collections.abc import Sequence
from fractions import Fraction

from sfopt.common.messages import Message, Option
from sfopt.core.presentation import Table
from sfopt.crew.skills import Purchase, Targets
from sfopt.crew.stations import apply_stations
from sfopt.crew.training import CharacterPlan, Training
from sfopt.games.knight_hawks.characters import ABILITY_NAMES
from sfopt.output.blocks import Blocks, BulletList, Heading, Paragraph, Spacer, Title
from sfopt.output.crew_tables import build_effects_table, build_stations_table, list_effect_rows

SKILL_SYSTEM_DESCRIPTIONS = {
    "frontier": "Logan's skills",
    "spacer": "the spacer skills, with Menoitios's foundations",
    "original": "the spacer skills, with the book's foundations",
}


def format_training(training: Training) -> Blocks:
    """Yield what each character buys and the resulting crew, or why the XP is not enough."""
    spec = training.spec
    yield Title(
        f"Training for {spec.ship.name}, under {SKILL_SYSTEM_DESCRIPTIONS[spec.rules.system]}"
    )
    if training.has_solution:
        yield from _format_solution(training)
        return
    if training.status == "infeasible":
        yield from _format_shortfall(training)
    else:
        yield Heading("The search stopped before it found any training.")
    yield BulletList(training.notes)


def _format_solution(training: Training) -> Blocks:
    spec = training.spec
    ship, rulebook = spec.ship.combatant, spec.ship.rulebook
    rows = [
        [plan.name, _format_purchases(plan.purchases), str(plan.xp_spent), str(plan.after.xp)]
        for plan in training.characters
    ]
    yield Spacer()
    yield Table("", ["Who", "Buys (XP)", "Spent", "Left"], rows)
    yield Heading(_format_claim(training))
    for name, level in spec.requirements.items():
        characters = training.party.characters
        holders = [each.name for each in characters if spec.rules.get_level(each, name) >= level]
        yield Paragraph(f"{name} {level}: {', '.join(holders)}.")
    before, after = map(_format_effect, (training.effect_before, training.effect))
    change = f"stays at {after}" if before == after else f"goes from {before} to {after}"
    yield Paragraph(
        f"The crew's effect {change}. That is its gain over hired hands of level"
        f" {spec.hired_level}, in the ship's damage, with piloting and repairs at their worth."
    )
    yield BulletList(training.notes)
    yield build_stations_table(training.stations, "Who sits where, after training")
    crewed_ship = apply_stations(ship, rulebook.catalog, training.stations)
    yield build_effects_table(list_effect_rows(crewed_ship, rulebook, training.stations))


def _format_claim(training: Training) -> str:
    spec, xp = training.spec, f"{training.xp_spent:,} XP"
    claim = "Proven" if training.status == "optimal" else "Best found before the search stopped"
    requirements = _format_requirements(spec.requirements)
    if not spec.maximizes_effect:
        return f"{claim}: the cheapest way to {requirements}, for {xp}."
    if not (training.xp_spent or requirements):
        return f"{claim}: nothing that the XP can buy adds to the effect in battle."
    condition = f" with {requirements}" if requirements else ""
    return f"{claim}: the most effect in battle{condition}, for {xp}."


def _format_shortfall(training: Training) -> Blocks:
    requirements = training.spec.requirements
    yield Heading(f"The party's XP cannot reach {_format_requirements(requirements)}.")
    for plan in training.nearest:
        yield Paragraph(_format_nearest_plan(plan))
    if not (training.nearest or training.is_stopped):
        reason = "a robot cannot train"
        if requirements.keys() & ABILITY_NAMES.keys():
            reason += ", and an ability needs a score to start from"
        yield Paragraph(Message("No amount of XP would meet {}: {}.", Option("require"), reason))


def _format_nearest_plan(plan: CharacterPlan) -> str:
    needs = f"{plan.xp_spent:,} XP for {_format_purchases(plan.purchases)}"
    if not plan.xp_missing:
        return f"{plan.name} can pay {needs}."
    return (
        f"{plan.name} is nearest, and needs {needs}. With {plan.before.xp:,} XP in hand,"
        f" {plan.xp_missing:,} {'is' if plan.xp_missing == 1 else 'are'} missing."
    )


def _format_purchases(purchases: Sequence[Purchase]) -> str:
    texts = (f"{purchase.name} {purchase.new_level} ({purchase.xp})" for purchase in purchases)
    return ", ".join(texts) or "nothing"


def _format_requirements(requirements: Targets) -> str:
    return " and ".join(f"{name} {level}" for name, level in requirements.items())


def _format_effect(effect: Fraction) -> str:
    return f"{float(effect):+.1f}%"
