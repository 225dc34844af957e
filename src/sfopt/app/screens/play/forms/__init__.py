"""One form for each type of decision, and one for a referee's correction."""

from typing import Any

from sfopt.app.screens.play.forms import combat, deployment, movement, preparation
from sfopt.app.screens.play.forms.base import OrderForm
from sfopt.app.screens.play.forms.correction import CorrectionForm
from sfopt.app.screens.play.sessions import GameSession
from sfopt.app.screens.play.state import Game
from sfopt.common.errors import InputError

FORMS: dict[str, type[OrderForm[Any]]] = {
    "edge": deployment.EdgeForm,
    "deploy": deployment.DeployForm,
    "lay": deployment.LayForm,
    "surrender": preparation.SurrenderForm,
    "screens": preparation.ScreensForm,
    "activate": preparation.ActivateForm,
    "launch": preparation.LaunchForm,
    "move": movement.MoveForm,
    "grapple": combat.GrappleForm,
    "fire": combat.FireForm,
    "defense": combat.DefenseForm,
    "repair": combat.RepairForm,
}


def create_form(current: GameSession, game: Game) -> OrderForm[Any]:
    """Return the form that `game` shows. Raises `InputError` if the battle is over."""
    if (decision := current.session.get_pending_decision()) is None:
        raise InputError("The battle is over.")
    if (ship := game.corrected_ship) is not None:
        side = current.get_view(None).ships[ship].side
        return CorrectionForm(current, side, current.get_view(side).ships[ship], game.draft)
    return FORMS[decision.type](current, decision.side, decision, game.draft)
