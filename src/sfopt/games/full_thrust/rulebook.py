"""The complete small craft rulebook: its rules, options, presentation and formulation."""

from collections.abc import Mapping, Sequence
from typing import cast

from sfopt.common.messages import Option
from sfopt.core.formulation import Formulation
from sfopt.core.model_spec import ModelSpec
from sfopt.core.quantities import OVERRUN
from sfopt.core.request import Request
from sfopt.core.requirements import Goal, Pin
from sfopt.core.rulebook import Options, Report
from sfopt.games.full_thrust.agile_formulation import AgileCraftModel
from sfopt.games.full_thrust.count_keys import TORPEDOES_KEY, get_system_key
from sfopt.games.full_thrust.larger_formulation import LargerCraftModel
from sfopt.games.full_thrust.presentation import CraftDescription, CraftEditor
from sfopt.games.full_thrust.prices import FIREPOWER
from sfopt.games.full_thrust.rules import DESIGN_KEY_BY_METRIC, SmallCraftRules
from sfopt.games.full_thrust.schema import AGILE, CATEGORIES, STANDARD, Craft


class CraftOptions(Options):
    """The options that these rules add to a request: `category` and `range`."""

    # Mass is rounded, so more thrust is often free.
    tie_breaks = (Goal("thrust"),)

    @property
    def choices(self) -> Mapping[str, Sequence[object] | None]:
        """Any range, and the three categories."""
        return {"range": None, "category": CATEGORIES}

    @property
    def defaults(self) -> Mapping[str, object]:
        """The default category, which is agile."""
        return {"category": AGILE}

    def get_default_goal(self, request: Request) -> Option:
        """Return the goal of maximum firepower against ships, for any `request`."""
        return Option("maximize", FIREPOWER)

    def list_alternatives(self, spec: ModelSpec) -> Mapping[str, Sequence[object]]:
        """Return the categories other than that of `spec`."""
        current = spec.request.category or AGILE
        return {"category": [category for category in CATEGORIES if category != current]}


class FullThrust(SmallCraftRules):
    """The small craft rules for Full Thrust, as a complete `Rulebook`."""

    @property
    def options(self) -> CraftOptions:
        """The options for the category of craft and the scoring range."""
        return CraftOptions()

    @property
    def description(self) -> CraftDescription:
        """The stat block notation and the price list."""
        return CraftDescription(self)

    @property
    def editor(self) -> CraftEditor:
        """The editor's controls for each category of craft."""
        return CraftEditor(self)

    def build_formulation(self, spec: ModelSpec) -> Formulation:
        """Return the integer program for the hull size and category of `spec`."""
        prices = self.get_prices(spec.hull)
        category = spec.request.category or AGILE
        if category == AGILE:
            return AgileCraftModel(spec, prices).build_formulation()
        return LargerCraftModel(spec, prices, is_standard=category == STANDARD).build_formulation()

    def build_pins(self, report: Report) -> dict[str, Pin]:
        """Return pins for the category, attacks, torpedoes, figures and systems of `report`."""
        craft = cast(Craft, report.design)
        attack_counts = {key: count for key, count in report.extra_counts.items() if key != OVERRUN}
        pins = {
            "category": Pin("category", options={"category": craft.category}),
            "attack": Pin("attacks", attack_counts),
            "torpedo": Pin("torpedoes", {TORPEDOES_KEY: craft.torpedoes}),
        }
        for metric, design_key in DESIGN_KEY_BY_METRIC.items():
            pins[metric] = Pin(design_key, {metric: report.get_amount(metric)})
        for code, count in craft.systems.items():
            pins[code] = Pin("systems", {get_system_key(code): count})
        return pins
