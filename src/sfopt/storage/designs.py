"""Loading and serialization of design files.

A file records the bundled figures that its design depends on, so that loading can report the
effect of any figure that has been corrected since.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from sfopt.common.errors import annotate_field
from sfopt.common.fields import Label, RulingValues
from sfopt.common.names import normalize_name
from sfopt.common.schema import FILE_FORMAT_VERSION, Schema
from sfopt.core.design import FigureCorrection, MetricChange
from sfopt.core.figures import build_figure_tree, get_figure, iter_leaves, merge_trees
from sfopt.core.rulebook import Report, Rulebook
from sfopt.games import load_rulebook
from sfopt.solver.linear import Number
from sfopt.storage.files import serialize_toml
from sfopt.storage.migrations import SAVED_FIGURES_KEY, migrate_saved_table
from sfopt.storage.rulebooks import open_saved_rulebook, resolve_rule_system


class RuleSettings(Schema):
    """The rule system, rulings, house rules and bundled figures that a file was saved with."""

    rules: Label | None = None
    rulings: RulingValues = {}
    house_rules: dict[str, Any] = {}
    figures_when_saved: dict[str, Any] = {}
    # What the app records about a file. It has no effect on any figure.
    app: dict[str, Any] = {}

    def open_rulebook(self, overrides: Rulebook[Any] | None) -> Rulebook[Any]:
        """Open these rules, with the explicit rulings and house rules of `overrides` over them."""
        default_system = overrides.name if overrides else None
        system = resolve_rule_system(self.rules or default_system, self.rulings)
        return open_saved_rulebook(system, self.rulings, self.house_rules, overrides)


def read_design(data: dict[str, Any], overrides: Rulebook[Any] | None = None) -> Report:
    """Check the design in the table `data` and return the report.

    The explicit rulings and the house rules of `overrides` take precedence over the table's.
    """
    table = migrate_saved_table(data)
    settings_table = {
        key: value
        for key, value in table.items()
        if normalize_name(key).replace("-", "_") in RuleSettings.model_fields
    }
    design_table = {key: value for key, value in table.items() if key not in settings_table}
    settings = RuleSettings.read(settings_table)
    rulebook = settings.open_rulebook(overrides)
    report = rulebook.check_design(rulebook.design_schema.read(design_table))
    with annotate_field(SAVED_FIGURES_KEY):
        return add_figure_changes(report, settings.figures_when_saved)


def serialize_design(report: Report) -> str:
    """Return the file text for the design of `report`, with its stat block as a header comment."""
    return serialize_toml(build_design_table(report), report.stat_block.splitlines())


def build_design_table(report: Report) -> dict[str, Any]:
    """Return the TOML table of the file for the design of `report`."""
    return {
        "format": FILE_FORMAT_VERSION,
        "rules": report.rulebook.name,
        **report.design.to_table(),
        **build_rule_settings(report.rulebook),
        SAVED_FIGURES_KEY: collect_bundled_figures([report]),
    }


def build_rule_settings(rulebook: Rulebook[Any]) -> dict[str, Any]:
    """Return the entries that a file needs to reopen under `rulebook` without any other file."""
    settings: dict[str, Any] = {"rules": rulebook.name, "rulings": rulebook.rulings_to_save}
    if rulebook.figures.house_rules:
        settings["house-rules"] = rulebook.figures.house_rules
    return settings


def collect_bundled_figures(reports: Iterable[Report]) -> dict[str, Any]:
    """Return the bundled figures that `reports` depend on, by dotted path.

    House rules are excluded, because a file stores them in full.
    """
    values_by_path: dict[str, Any] = {}
    for report in reports:
        figures = report.rulebook.figures
        house_rules = dict(iter_leaves(figures.house_rules))
        for path in report.rulebook.list_figure_paths(report):
            if path not in house_rules:
                values_by_path[path] = get_figure(figures.tree, path)
    return {path: value for path, value in values_by_path.items() if value is not None}


def add_figure_changes(report: Report, saved_figures: Mapping[str, Any]) -> Report:
    """Return `report` with its differences from the same design under `saved_figures`."""
    current_figures = collect_bundled_figures([report]) if saved_figures else {}
    corrections = [
        FigureCorrection(path, saved_figures[path], value)
        for path, value in current_figures.items()
        if saved_figures.get(path, value) != value
    ]
    if not corrections:
        return report
    current_outcome = _summarize_outcome(report)
    saved_outcome = _compute_uncorrected_outcome(report, corrections)
    reverted_outcomes = [
        (correction, _compute_uncorrected_outcome(report, [correction]))
        for correction in corrections
    ]
    changes = []
    for metric, value in current_outcome.items():
        if saved_outcome[metric] != value:
            # A correction is a cause if reverting it alone changes the metric.
            causes = [
                correction for correction, outcome in reverted_outcomes if outcome[metric] != value
            ]
            changes.append(
                MetricChange(metric, saved_outcome[metric], value, tuple(causes or corrections))
            )
    return replace(report, changed=tuple(changes))


def _summarize_outcome(report: Report) -> dict[str, Number | bool]:
    """Return the legality of `report` and its metrics other than scores."""
    scores = report.rulebook.scores
    metrics = {name: value for name, value in report.metrics.items() if name not in scores}
    return {"legal": report.legal, **metrics}


def _compute_uncorrected_outcome(
    report: Report, corrections: list[FigureCorrection]
) -> dict[str, Number | bool]:
    """Return the outcome of the design of `report` with `corrections` reverted."""
    rulebook = report.rulebook
    old_figures = build_figure_tree(
        (correction.figure, correction.then) for correction in corrections
    )
    house_rules = merge_trees(rulebook.figures.house_rules, old_figures)
    old_rulebook = load_rulebook(rulebook.name, rulebook.rulings, house_rules)
    return _summarize_outcome(old_rulebook.check_design(report.design))
