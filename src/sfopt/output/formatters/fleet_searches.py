"""Formatting of the searches for a whole fleet."""

from sfopt.common.amounts import format_amount, format_marked_amount, round_directed
from sfopt.common.messages import Message, Option
from sfopt.core.presentation import Table
from sfopt.fleets.feasibility import FleetFix
from sfopt.fleets.fleet import Fleet
from sfopt.fleets.fleet_spec import FleetSpec
from sfopt.fleets.strongest import FleetAnswer
from sfopt.games.knight_hawks.combatant import FIGHTER_HULL
from sfopt.games.ships import KnightHawksShip
from sfopt.games.sides import group_by_class
from sfopt.output.blocks import Blocks, BulletList, CommandHint, FixList, Heading, Paragraph, Title
from sfopt.output.figures import format_count, list_design_labels, round_score_down
from sfopt.output.formatters.answers import format_conflict, format_option_changes
from sfopt.output.formatters.odds import format_percent, format_win_rate
from sfopt.output.formatters.trials import format_equilibrium, format_search_size
from sfopt.trials.fleet_counter import FleetCounter
from sfopt.trials.fleet_tournament import FleetTournament

STRENGTH_METRIC = "combat"
# If the weaker side takes less of the battles than this, another budget is worth suggesting.
LOPSIDED_SHARE = 0.05


def format_no_fleet(answer: FleetAnswer) -> Blocks:
    """Yield why `answer` has no fleet: a timeout, or infeasibility with its conflict and fixes."""
    if answer.status == "unknown":
        yield Title("The search stopped before it found a fleet, or proved that there is none.")
        return
    if answer.is_stopped:
        yield Title("No fleet fits, and that is proven. The search stopped before it found why.")
        return
    yield Title("No fleet fits, and that is proven. These cannot all hold:")
    yield format_conflict(answer.conflict)
    yield FixList(
        [
            (format_option_changes(fix.add, fix.remove), format_fix_result(fix, answer.spec))
            for fix in answer.fixes
        ],
        "The cheapest fleet then",
    )


def format_fix_result(fix: FleetFix, spec: FleetSpec) -> str:
    """Return the size and the price of the cheapest fleet that `fix` allows."""
    marker = "~" if fix.report.sum_estimated_prices() else ""
    return (
        f"{format_count(fix.ship_count, 'ship')} for {marker}{spec.rulebook.format_money(fix.cost)}"
    )


def summarize_fleet(fleet: Fleet) -> str:
    """Return the size and the price of `fleet`."""
    return f"{format_count(len(fleet.ships), 'ship')} for {_format_price(fleet)}"


def _format_price(fleet: Fleet) -> str:
    marker = "~" if any(ship.is_estimated for ship in fleet.ships) else ""
    return marker + fleet.rulebook.format_money(fleet.cost)


def format_fleet_optimality(answer: FleetAnswer) -> Blocks:
    """Yield what is proven about the fleet of `answer`, or the reason that there is none."""
    if answer.fleet is None:
        yield from format_no_fleet(answer)
        return
    quantity = answer.spec.spec.goals[0].quantity
    goal = "strength" if quantity == STRENGTH_METRIC else f"total {quantity}"
    value = format_amount(round_score_down(answer.value))
    summary = f"{goal} {value} in {summarize_fleet(answer.fleet)}"
    if answer.status == "optimal":
        yield Heading(f"Proven optimal: {summary}.")
    else:
        claim = "Best found before the search stopped" if answer.is_stopped else "Best found"
        proof = "The gap is unknown."
        if answer.bound is not None and answer.gap is not None:
            bound = format_amount(round_directed(answer.bound, round_up=True, decimal_places=2))
            gap = f"{max(answer.gap, 0.0001):.2%}"
            proof = f"It is proven that no such fleet passes {bound}, a gap of {gap}."
        yield Heading(f"{claim}: {summary}. {proof}")
    notes = list_spec_notes(answer.spec)
    if len(answer.ships) == len(answer.spec.included) < answer.spec.ship_count.high:
        notes.append("No further ship meets these options within what is left of the budget.")
    yield BulletList(notes)
    if quantity == STRENGTH_METRIC:
        yield Paragraph("Strength is the sum of combat: an estimate, which ignores the enemy.")
        yield CommandHint("For the fleet that best beats one side: sfopt counter SIDE --ships any")


def list_spec_notes(spec: FleetSpec) -> list[str]:
    """Return the notes on each ship's request, and on any hull size that needs a bay."""
    notes = list(spec.spec.notes)
    if spec.allows_fighter_hull and not (spec.fighter_spec or spec.has_fighter_base):
        template = "Hull size {} is for fighters, which need bays: include a carrier, or set {}."
        notes.append(Message(template, FIGHTER_HULL, Option("carry")))
    return notes


def format_fleet_counter_outcome(counter: FleetCounter) -> Blocks:
    """Yield the win rate of the fleet of `counter`, or the reason that there is no fleet."""
    if counter.fleet is None:
        yield from format_no_fleet(counter.answer)
        return
    summary, odds, target = summarize_fleet(counter.fleet), counter.odds, counter.target_win_rate
    if odds is None:
        yield Heading(f"The best so far is {summary}. The search stopped before it had the odds.")
        return
    yield Heading(f"This fleet of {summary} {format_win_rate(odds)}.")
    notes: list[str] = []
    if counter.is_stopped:
        notes.append("The search stopped before it had fought all its battles.")
    found = f"found of {counter.proposal_count} proposed fleets"
    if target is None or not counter.is_target_met:
        notes.append(f"This is the best {found}, not a proven best.")
    if target is not None:
        share = f"{target:.0%} of the battles, with a draw as half"
        if not counter.is_target_met:
            notes.append(f"No fleet was found within these limits that takes {share}.")
        else:
            notes.append(f"This is the cheapest {found} that took {share}, not a proven cheapest.")
            if odds.points < target:
                notes.append(
                    f"In the battles above it fell short, at {format_percent(odds.points)}."
                )
    elif min(odds.points, 1 - odds.points) < LOPSIDED_SHARE:
        notes.append(
            Message("To find the price of a share of the battles: {}.", Option("wins", 80))
        )
    notes.append(f"Those battles played no part in the choice. Seed {counter.seed}.")
    yield BulletList(notes)


def format_fleet_tournament(tournament: FleetTournament) -> Blocks:
    """Yield the competitive fleets of `tournament`, their mix and their win rates."""
    if not tournament.fleets:
        yield from format_no_fleet(tournament.answer)
        return
    if tournament.is_stopped:
        yield Title("The tournament was stopped before it finished. These are the leaders so far.")
    else:
        yield Title(f"The fleets that hold their own, of {tournament.proposal_count} proposed")
    labels = list_design_labels(len(tournament.fleets))
    yield Table(
        "",
        ["", "Ships", "Strength", tournament.answer.spec.rulebook.currency.capitalize()],
        list(map(_build_fleet_row, labels, tournament.fleets)),
    )
    yield from format_equilibrium(tournament, "fleet", is_stopped=tournament.is_stopped)
    yield from format_search_size(tournament, "fleet", list_spec_notes(tournament.answer.spec))
    yield CommandHint("To see one whole, or keep it: --pick N --save FILE")


def _build_fleet_row(label: str, fleet: Fleet) -> list[str]:
    classes = (
        f"{len(ships)} x {_describe_class(ships[0])}" for ships in group_by_class(fleet.ships)
    )
    cost = format_marked_amount(fleet.cost, any(ship.is_estimated for ship in fleet.ships))
    return [label, "\n".join(classes), format_amount(fleet.strength, 1), cost]


def _describe_class(ship: KnightHawksShip) -> str:
    combatant = ship.combatant
    weapons = " ".join(dict.fromkeys(weapon.code for weapon in combatant.weapons)) or "unarmed"
    hull = f"HS {combatant.hull}" if combatant.hull else ship.ship_class
    return f"{hull}, ADF {combatant.adf}: {weapons}"
