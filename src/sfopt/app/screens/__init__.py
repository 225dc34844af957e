"""The screens, in the order of the app's menu."""

from typing import Any

from sfopt.app.screen import Screen
from sfopt.app.screens import (
    audit,
    battle,
    best_fleet,
    fleets,
    hangar,
    party,
    play,
    rules,
    shipyard,
    trade_offs,
)

DESIGN_SCREENS = (shipyard, party, trade_offs, audit)
SCREENS: dict[str, Screen[Any]] = {
    module.SCREEN.name: module.SCREEN
    for module in (*DESIGN_SCREENS, fleets, best_fleet, battle, play, rules, hangar)
}
