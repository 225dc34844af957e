"""Chart data, and its rendering to an image file with matplotlib."""

import io
import warnings
from collections.abc import Sequence
from functools import lru_cache
from itertools import count, cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sfopt.common.amounts import format_amount
from sfopt.common.errors import InputError
from sfopt.core.quantities import COST
from sfopt.core.rulebook import Rulebook
from sfopt.games.ships import Ship
from sfopt.output.figures import format_frontier_title, list_design_labels
from sfopt.search.frontier import Frontier
from sfopt.storage.atomic_writer import write_file

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MARKER_SHAPES = "osD^vPX*<>"
MAX_COMPARED_SHIP_COUNT = len(MARKER_SHAPES)
IMAGE_SUFFIXES = (".svg", ".png")


class Series(NamedTuple):
    """One line of a chart: its name in the legend, its points and any label for each point."""

    name: str
    x: list[float]
    y: list[float]
    labels: Sequence[str] = ()


class Chart(NamedTuple):
    """A line chart's title, the labels of its x and y axes, and its lines."""

    title: str
    x_label: str
    y_label: str
    series: list[Series]
    # True if only the points are data, as on a frontier, and not the line between them.
    is_dotted: bool = False


class HeatMap(NamedTuple):
    """A square matrix of values from 0 to 1, with a label for each row and for each column."""

    title: str
    row_labels: Sequence[str]
    column_labels: Sequence[str]
    cells: Sequence[Sequence[float]]


def build_win_rate_chart(wins: Sequence[Sequence[float]], shares: Sequence[float]) -> HeatMap:
    """Return a heat map of a tournament's win rate matrix `wins`, labeled with its mix `shares`."""
    labels = list_design_labels(len(shares))
    row_labels = [
        f"{label}: {share:.0%} of the mix" for label, share in zip(labels, shares, strict=True)
    ]
    return HeatMap("Each row's share of the battles against each column", row_labels, labels, wins)


def build_frontier_chart(frontier: Frontier) -> Chart:
    """Return a chart of the goal of `frontier` against its other metric, one point per design."""
    designs = frontier.answer.designs
    x_metric = str(frontier.over.quantity)
    y_metric = str(frontier.goal.quantity)
    has_several_hulls = len({report.design.hull for report in designs}) > 1
    series = Series(
        "",
        [float(report.get_amount(x_metric)) for report in designs],
        [float(report.get_amount(y_metric)) for report in designs],
        [
            f"{number}: HS {report.design.hull}" if has_several_hulls else str(number)
            for number, report in enumerate(designs, start=1)
        ],
    )
    cost_unit = frontier.answer.spec.rulebook.currency
    if any(report.sum_estimated_prices() for report in designs):
        cost_unit += ", partly estimated"
    x_label, y_label = (
        f"cost ({cost_unit})" if metric == COST else metric for metric in (x_metric, y_metric)
    )
    title = format_frontier_title(frontier.goal, frontier.over)
    return Chart(title, x_label, y_label, [series], is_dotted=True)


def build_damage_chart(ships: Sequence[Ship]) -> Chart:
    """Return a chart of the firepower of each of `ships` in an engagement at each fixed range.

    Raise `InputError` if there are no ships or too many, or if they belong to different games.
    """
    if not 0 < len(ships) <= MAX_COMPARED_SHIP_COUNT:
        raise InputError(
            f"a comparison takes from 1 to {MAX_COMPARED_SHIP_COUNT} ships, not {len(ships)}"
        )
    for ship in ships:
        if ship.rulebook.scores != ships[0].rulebook.scores:
            raise InputError(
                f"{ships[0].name} ({ships[0].rulebook.name}) and {ship.name} ({ship.rulebook.name})"
                " are from different games, so their scores cannot be compared"
            )
    distances = range(max(ship.rulebook.description.get_max_range() for ship in ships) + 2)
    series = []
    for ship in ships:
        rulebooks = (_get_rulebook_at_range(ship.rulebook, distance) for distance in distances)
        firepower = [float(ship.compute_firepower(rulebook)) for rulebook in rulebooks]
        series.append(Series(ship.name, list(distances), firepower))
    x_label = f"range ({ships[0].rulebook.distance_unit})"
    return Chart("Damage by range", x_label, "mean damage a turn", series)


@lru_cache(maxsize=256)
def _get_rulebook_at_range(rulebook: Rulebook[Any], distance: int) -> Rulebook[Any]:
    """Return `rulebook` scoring at `distance`. It is cached because it caches shot values."""
    return rulebook.with_range(distance)


def compute_tick_step(values: Sequence[float], max_step_count: int) -> float:
    """Return the smallest step, 1, 2 or 5 times a power of 10, that suits an axis of `values`.

    At most `max_step_count` steps span the values. The step is an integer if they all are.
    """
    span = max(values) - min(values) or max_step_count
    min_exponent = 0 if all(value == int(value) for value in values) else -2
    steps = (digit * 10.0**exponent for exponent in count(min_exponent) for digit in (1, 2, 5))
    return next(step for step in steps if span / step <= max_step_count)


def format_tick_label(value: float, _position: object = None) -> str:
    """Return the tick label for `value`, with the suffix k from 10,000 and M from 1,000,000."""
    if abs(value) >= 1e6:
        return f"{format_amount(value / 1e6)}M"
    if abs(value) >= 1e4:
        return f"{format_amount(value / 1e3)}k"
    return format_amount(value)


def validate_image_suffix(path: Path) -> None:
    """Raise `InputError` unless `path` ends in .svg or .png."""
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        raise InputError(f"{path} must end in {' or '.join(IMAGE_SUFFIXES)}", field="plot")


def save_chart(chart: Chart | HeatMap, path: Path, *, force: bool = False) -> None:
    """Write `chart` as SVG or PNG by the suffix of `path`, overwriting only if `force` is true."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    validate_image_suffix(path)
    # With math parsing off, a $ in a ship's name is literal text.
    with rc_context({"text.parse_math": False, "svg.hashsalt": "sfopt"}), warnings.catch_warnings():
        # The bundled font lacks some scripts. Their glyphs render as boxes, with no other effect.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=(8, 4.5), dpi=110, layout="constrained")
        axes = figure.subplots()
        axes.set_title(chart.title)
        if isinstance(chart, HeatMap):
            _draw_heat_map(chart, axes)
        else:
            _draw_line_chart(chart, axes)
        image = io.BytesIO()
        figure.savefig(image, format=path.suffix[1:].lower())
    write_file(path, image.getvalue(), force=force)


def _draw_line_chart(chart: Chart, axes: "Axes") -> None:
    lines = []
    line_style = ":" if chart.is_dotted else "-"
    for series, marker in zip(chart.series, cycle(MARKER_SHAPES)):
        lines += axes.plot(series.x, series.y, marker=marker, markersize=5, linestyle=line_style)
        for label, x, y in zip(series.labels, series.x, series.y, strict=False):
            axes.annotate(label, (x, y), (0, 6), textcoords="offset points", ha="center", size=8)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    axes.margins(0.05, 0.08)
    axes.xaxis.set_major_formatter(format_tick_label)
    axes.yaxis.set_major_formatter(format_tick_label)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    if len(chart.series) > 1:
        axes.legend(lines, [series.name for series in chart.series], frameon=False)


def _draw_heat_map(chart: HeatMap, axes: "Axes") -> None:
    # The color scale extends beyond 0 and 1, so that black text is legible on every cell.
    axes.imshow(chart.cells, cmap="RdBu", vmin=-0.15, vmax=1.15, aspect="auto")
    for row, cells in enumerate(chart.cells):
        for column, share in enumerate(cells):
            label = "" if row == column else f"{share:.0%}"
            axes.text(column, row, label, ha="center", va="center")
    axes.set_xticks(range(len(chart.column_labels)), chart.column_labels)
    axes.set_yticks(range(len(chart.row_labels)), chart.row_labels)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
