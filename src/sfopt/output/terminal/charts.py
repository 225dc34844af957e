"""Line charts in the terminal, drawn with plotext."""

from sfopt.output.charts import Chart, compute_tick_step, format_tick_label
from sfopt.output.terminal.console import (
    get_terminal_width,
    has_unicode,
    print_paragraph,
    print_verbatim,
)

SERIES_MARKERS = "ox+#@%&=s^"
MAX_TICK_STEP_COUNT = 8


def print_chart(chart: Chart) -> None:
    """Print the points of `chart` as text, with a distinct marker for each of up to 10 series."""
    import plotext

    plotext.clear_figure()
    plotext.limit_size(False, False)
    plotext.plot_size(max(30, min(get_terminal_width(), 100)), 18)
    plotext.theme("clear")
    legend_entries = []
    for series, marker in zip(chart.series, SERIES_MARKERS, strict=False):
        plotext.scatter(series.x, series.y, marker=marker)
        if series.name:
            legend_entries.append(f"{marker} {series.name}")
    plotext.xticks(*_compute_ticks([x for series in chart.series for x in series.x]))
    plotext.yticks(*_compute_ticks([y for series in chart.series for y in series.y]))
    # The frame uses Unicode box-drawing characters.
    plotext.frame(has_unicode())
    print_paragraph(f"{chart.y_label} against {chart.x_label}", bold=True)
    lines = plotext.uncolorize(plotext.build()).splitlines()
    print_verbatim("\n".join(line.rstrip() for line in lines))
    if legend_entries:
        print_paragraph("   ".join(legend_entries))


def _compute_ticks(values: list[float]) -> tuple[list[float], list[str]]:
    """Return round tick positions within the range of `values`, and their labels."""
    step = compute_tick_step(values, MAX_TICK_STEP_COUNT)
    first_index = -int(-min(values) // step)
    last_index = int(max(values) // step)
    ticks = [index * step for index in range(first_index, last_index + 1)] or [min(values)]
    return ticks, [format_tick_label(tick) for tick in ticks]
