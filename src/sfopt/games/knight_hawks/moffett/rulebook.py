"""Moffett's complete rulebook, with its request options and stat-block matcher."""

from collections.abc import Mapping, Sequence

from sfopt.core.formulation import Formulation
from sfopt.core.model_spec import ModelSpec
from sfopt.core.request import Request
from sfopt.core.requirements import Goal
from sfopt.games.knight_hawks.combatant import Combatant
from sfopt.games.knight_hawks.matcher import StatBlockMatcher
from sfopt.games.knight_hawks.moffett.formulation import MoffettModel
from sfopt.games.knight_hawks.moffett.presentation import MoffettDescription, MoffettEditor
from sfopt.games.knight_hawks.moffett.rules import MoffettRules
from sfopt.games.knight_hawks.moffett.schema import ATMOSPHERIC
from sfopt.games.knight_hawks.options import ShipOptions


class MoffettOptions(ShipOptions[MoffettRules]):
    """The option for atmospheric flight."""

    # Armor, overload and a light hull cost no points, so minimizing cost leaves them arbitrary.
    tie_breaks = (Goal("agility"), Goal("light-hull", is_maximized=False), Goal("hp"))

    @property
    def choices(self) -> Mapping[str, Sequence[object] | None]:
        """The shared options, and `atmospheric`."""
        return {**super().choices, "atmospheric": [False, True]}

    def list_alternatives(self, spec: ModelSpec) -> Mapping[str, Sequence[object]]:
        """Return a non-atmospheric hull, which has more points, if `spec` is atmospheric."""
        return {"atmospheric": [False] if spec.request.atmospheric else []}


class MoffettMatcher(StatBlockMatcher[MoffettRules]):
    """A matcher for rules that have no engines, and twice the base game's DCR."""

    def build_request(self, ship: Combatant, request: Request) -> Request:
        """Return `request`, with `atmospheric` set if that is the hull type of `ship`."""
        return request.replace(atmospheric=True) if ship.hull_type == ATMOSPHERIC else request

    def list_hull_types(self) -> Sequence[str]:
        """Return the supported hull types. Moffett's rules cover only military ships."""
        return ("military", ATMOSPHERIC)

    def compute_base_dcr(self, hull: int, request: Request) -> int:
        """Return Moffett's DCR for size `hull`."""
        return self.rulebook.get_prices(hull).dcr


class Moffett(MoffettRules):
    """One allowance of MHS points for each hull, and no credits."""

    @property
    def options(self) -> MoffettOptions:
        """The request options."""
        return MoffettOptions(self)

    @property
    def description(self) -> MoffettDescription:
        """The point tables, notation and advice."""
        return MoffettDescription(self)

    @property
    def editor(self) -> MoffettEditor:
        """The design editor."""
        return MoffettEditor(self)

    @property
    def matcher(self) -> MoffettMatcher:
        """The translator from printed ships to requirements."""
        return MoffettMatcher(self, self.catalog)

    def build_formulation(self, spec: ModelSpec) -> Formulation:
        """Return the integer program for the one hull size of `spec`."""
        prices = self.get_prices(spec.hull, bool(spec.request.atmospheric))
        return MoffettModel(spec, prices, self.rulings, self.engagement).build_formulation()
