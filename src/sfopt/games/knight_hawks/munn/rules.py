"""The part of Munn's rulebook that prices and checks designs."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property

from sfopt.common.errors import annotate_field
from sfopt.common.names import resolve_name
from sfopt.core.design import Design
from sfopt.core.quantities import Item, Quantity, build_metric_item
from sfopt.core.rulebook import RefitTerms, Report
from sfopt.games.knight_hawks.count_keys import ANY_WARHEAD_KEY, get_warhead_key
from sfopt.games.knight_hawks.limits import UpgradeLimits
from sfopt.games.knight_hawks.munn.checker import MunnChecker
from sfopt.games.knight_hawks.munn.prices import MunnPrices
from sfopt.games.knight_hawks.munn.schema import NO_STEALTH, MunnCatalog, MunnDesign
from sfopt.games.knight_hawks.rulebook import SHIP_METRICS, KnightHawks


class MunnRules(KnightHawks[MunnDesign]):
    """Munn's prices, checker and table values, on which his options and presentation depend."""

    name = "munn"
    title = 'Bill Munn, "Additional Starship Design Rules"'
    design_schema = MunnDesign
    hull_type_pins = ("hull-type",)
    metrics = (*SHIP_METRICS, "armor", "cargo")
    modifications = {
        "reinforcement": "reinforcement",
        "nanofiber": "nanofiber",
        "battlepod": "battlepods",
        "cargopod": "cargopods",
        "extra-engine": "engines",
        "oversized-engine": "oversized_engines",
        "armor": "armor",
    }
    catalog: MunnCatalog
    catalog_schema = MunnCatalog

    @property
    def upgrade_limits(self) -> UpgradeLimits:
        """The allowed miniaturization levels, program grades and warheads."""
        return self.catalog.munn.upgrade_limits

    def _iter_other_items(self) -> Iterator[tuple[str, Item]]:
        yield from super()._iter_other_items()
        yield "pod", build_metric_item("pod")
        for name, warhead in self.catalog.warheads_by_name.items():
            yield name, Item(warhead.code, get_warhead_key(warhead), get_warhead_key(warhead))
        yield "warheads", Item("warheads", ANY_WARHEAD_KEY, ANY_WARHEAD_KEY)

    def get_prices(
        self, hull: int, markup: Fraction | None = None, stealth: str | None = None
    ) -> MunnPrices:
        """Return the cached prices for size `hull`, with any `markup` and `stealth`."""
        options = (hull, markup or Fraction(0), stealth or NO_STEALTH)
        key = (*options, *self.rulings.values())
        if key not in self._prices_cache:
            self._prices_cache[key] = MunnPrices(self.catalog, self.figures, self.rulings, *options)
        return self._prices_cache[key]

    @cached_property
    def _prices_cache(self) -> dict[Hashable, MunnPrices]:
        """The prices in use, which copies with other rulings, ranges or scores share."""
        return {}

    def get_table_value(self, metric: Quantity, hull: int) -> Fraction:
        """Return `metric` for size `hull` in Munn's table, where one MR is not the base game's."""
        if metric == "mr":
            return Fraction(self.get_prices(hull).base_mr)
        return super().get_table_value(metric, hull)

    def build_checker(self, design: Design) -> MunnChecker:
        """Return the checker for `design`, with its hull type, engines and stealth normalized."""
        design = self._validate_design(design)
        catalog = self.catalog
        choices_by_field: dict[str, Iterable[str]] = {
            "hull_type": catalog.munn.hull_types,
            "engine": catalog.engines,
            "stealth": catalog.munn.stealth_choices,
        }
        normalized: dict[str, object] = {}
        for field, choices in choices_by_field.items():
            with annotate_field(field.replace("_", "-")):
                normalized[field] = resolve_name(getattr(design, field), choices, "value")
        with annotate_field("other-engines"):
            normalized["other_engines"] = catalog.normalize_engine_counts(design.other_engines)
        design = design.replace(**normalized)
        return MunnChecker(self.get_prices(design.hull, design.markup, design.stealth), design)

    def list_mixed_parts(self, report: Report) -> list[str]:
        """Return the code of each weapon with more than one level, grade or set of warheads."""
        ship = self.build_combatant(report.design)
        mount_kinds = Counter(
            code for code, *_ in {(m.item.code, m.mini, m.grade) for m in ship.mounts}
        )
        round_kinds = Counter(
            code
            for code, _ in {(load.item.code, load.warheads) for load in ship.loads if load.count}
        )
        return sorted(code for code, count in (mount_kinds | round_kinds).items() if count > 1)

    def get_refit_terms(self) -> RefitTerms:
        """Return terms under which the modifications built into the hull cannot change."""
        return self._build_refit_terms("stealth", "reinforcement", "nanofiber")
