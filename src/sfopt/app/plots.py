"""The axes of a chart, in SVG coordinates."""

import math
from typing import NamedTuple

from sfopt.output.charts import Chart, compute_tick_step, format_tick_label

MAX_TICK_STEP_COUNT = 7
LEFT, RIGHT, TOP, BOTTOM = 52, 18, 18, 42


class Axis(NamedTuple):
    """The tick values of an axis, and the coordinates of its ends."""

    ticks: list[float]
    start: float
    end: float

    def get_position(self, value: float) -> float:
        """Return the coordinate of `value`."""
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)

    def list_labels(self) -> list[tuple[float, str]]:
        """Return each tick's coordinate and label."""
        return [(self.get_position(tick), format_tick_label(tick)) for tick in self.ticks]


def build_axes(chart: Chart, width: int, height: int) -> tuple[Axis, Axis]:
    """Return the x and y axes of `chart` at this size. The y axis starts at 0."""
    xs = [x for series in chart.series for x in series.x]
    ys = [0, *(y for series in chart.series for y in series.y)]
    return Axis(_compute_ticks(xs), LEFT, width - RIGHT), Axis(
        _compute_ticks(ys), height - BOTTOM, TOP
    )


def _compute_ticks(values: list[float]) -> list[float]:
    step = compute_tick_step(values, MAX_TICK_STEP_COUNT)
    first = math.floor(min(values) / step)
    return [n * step for n in range(first, max(first + 1, math.ceil(max(values) / step)) + 1)]
