"""The part of Moffett's rulebook that prices and checks designs."""

from sfopt.core.design import Design
from sfopt.games.knight_hawks.moffett.checker import MoffettChecker
from sfopt.games.knight_hawks.moffett.prices import MoffettPrices
from sfopt.games.knight_hawks.moffett.schema import MoffettCatalog, MoffettDesign
from sfopt.games.knight_hawks.rulebook import SHIP_METRICS, KnightHawks


class MoffettRules(KnightHawks[MoffettDesign]):
    """Moffett's prices and checker, on which his options and presentation depend."""

    name = "moffett"
    title = 'Adam Moffett, "Military Ship Design"'
    currency = "points"
    capacity_name = "points"
    design_schema = MoffettDesign
    hull_type_pins = ("atmospheric",)
    metrics = SHIP_METRICS
    modifications = {
        "reinforcement": "reinforcement",
        "armor": "armor",
        "overload": "overload",
        "light-hull": "light_hull",
    }
    catalog: MoffettCatalog
    catalog_schema = MoffettCatalog

    def get_prices(self, hull: int, is_atmospheric: bool = False) -> MoffettPrices:
        """Return the prices for size `hull`, with fewer points if `is_atmospheric`."""
        return MoffettPrices(self.catalog, self.figures, hull, is_atmospheric)

    def build_checker(self, design: Design) -> MoffettChecker:
        """Return the checker for `design`."""
        design = self._validate_design(design)
        prices = self.get_prices(design.hull, design.atmospheric)
        return MoffettChecker(prices, self.rulings, design)
