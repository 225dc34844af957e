"""The part of Lane's rulebook that prices and checks designs."""

from fractions import Fraction

from sfopt.common.errors import annotate_field
from sfopt.common.names import resolve_name
from sfopt.core.design import Design
from sfopt.core.rulebook import RefitTerms
from sfopt.games.knight_hawks.lane.checker import LaneChecker
from sfopt.games.knight_hawks.lane.prices import LanePrices
from sfopt.games.knight_hawks.lane.schema import MILITARY, STATION, LaneCatalog, LaneDesign
from sfopt.games.knight_hawks.rulebook import SHIP_METRICS, KnightHawks


class LaneRules(KnightHawks[LaneDesign]):
    """Lane's prices and checker, on which his options and presentation depend."""

    name = "lane"
    title = 'Mike Lane, "The Frontiers of Design"'
    design_schema = LaneDesign
    hull_type_pins = ("hull-type", "joined", "space", "hp")
    metrics = (*SHIP_METRICS, "cargo")
    modifications = {"overload": "overload"}
    catalog: LaneCatalog
    catalog_schema = LaneCatalog

    def get_prices(
        self,
        hull: int,
        hull_type: str | None = None,
        markup: Fraction | None = None,
        joined_count: int | None = None,
    ) -> LanePrices:
        """Return the prices for size `hull`, or for `joined_count` stations of that size."""
        return LanePrices(
            self.catalog,
            self.figures,
            self.rulings,
            hull,
            hull_type or MILITARY,
            markup or Fraction(0),
            joined_count or 1,
        )

    def build_checker(self, design: Design) -> LaneChecker:
        """Return the checker for `design`, with its engine type normalized."""
        design = self._validate_design(design)
        if design.engine or design.hull_type != STATION:
            with annotate_field("engine"):
                engine = resolve_name(design.engine or "atomic", self.catalog.engines, "value")
            design = design.replace(engine=engine)
        if design.hull_type == STATION and None in (design.space, design.hp):
            with annotate_field("hull"):
                self.catalog.lane.validate_station_size(design.hull)
        prices = self.get_prices(design.hull, design.hull_type, design.markup, design.joined)
        return LaneChecker(prices, design)

    def get_refit_terms(self) -> RefitTerms:
        """Return terms under which a station's size cannot change."""
        return self._build_refit_terms("space", "hp", "joined")
