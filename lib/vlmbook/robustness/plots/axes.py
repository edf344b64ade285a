"""Accuracy against accuracy: logit, probit or linear axes with ticks in percent, and the marks that go on them."""

import math

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator
from numpy.typing import ArrayLike

from vlmbook.datasets.names import BENCHMARKS, title
from vlmbook.display import canvas, marks, theme
from vlmbook.errors import InputError
from vlmbook.robustness.analysis.points import finite
from vlmbook.robustness.analysis.trends import Trend, scale_named

# Percentages, in the order in which they are given a tick while there is room.
_TICKS = [50, 10, 90, 30, 70, 80, 20, 60, 40, 5, 95, 0, 100, 1, 99, 2, 98, 85, 15, 75, 25, 65, 35, 55, 45]
_TICKS_AT_THE_ENDS = [99.9, 0.1, 99.5, 0.5, 99.99, 0.01]
_MANY, _LONG = 15, 0.04  # markers, and the mean length of their intervals


def panels(axes: canvas.Panels, count: int) -> list[Axes]:
    """Four panels stand two by two; other counts stand up to three abreast."""
    columns = 2 if count == 4 else min(max(count, 1), 3)
    width, height = {1: (7.5, 5.0), 2: (4.4, 3.7), 3: (3.4, 3.6)}[columns]
    grid = canvas.panels(axes, count, (width * columns, height * math.ceil(count / columns) + 0.6), columns=columns)
    if axes is None:
        canvas.figure_of(grid).set_layout_engine("constrained", hspace=0.07, wspace=0.04)
    return grid


def nobody_on(shift: str, reference: str) -> str:
    return f"No model has accuracies on both {title(reference)} and {title(shift)}."


def require_points(points: dict[str, pd.DataFrame], reference: str) -> None:
    """Refuse a figure whose every panel would be empty."""
    if not points:
        raise InputError("There is no shift to draw. Name at least one.")
    if all(each.empty for each in points.values()):
        problem = nobody_on(next(iter(points)), reference)
        raise InputError(f"{problem} Check the names of the shift and the reference, or measure them.")


def frame(ax: Axes, points: pd.DataFrame, shift: str, reference: str, scale: str) -> None:
    """Scale and label both axes so that they hold `points` and their intervals. Call it before drawing."""
    forward, inverse = scale_named(scale)
    for axis, name, set_scale, set_limits in (
        (ax.xaxis, "reference", ax.set_xscale, ax.set_xlim),
        (ax.yaxis, "shifted", ax.set_yscale, ax.set_ylim),
    ):
        ends = [finite(points, f"{name}_lower", scale).min(), finite(points, f"{name}_upper", scale).max()]
        low, high = forward(ends)
        margin = 0.05 * (high - low) + 0.01
        if scale != "linear":
            set_scale("function", functions=(lambda p: forward(np.minimum(np.maximum(p, 1e-9), 1 - 1e-9)), inverse))
        set_limits(float(inverse(low - margin)), float(inverse(high + margin)))
        axis.set_major_locator(FixedLocator(_ticks(low - margin, high + margin, scale)))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:g}"))
    on_scale = "" if scale == "linear" else f", {scale} scale"
    classes = f" ({BENCHMARKS[shift].classes:,} classes)" if shift in BENCHMARKS else ""
    ax.set_xlabel(f"{marks.short(title(reference))}, top-1 (%{on_scale})", parse_math=False)
    ax.set_ylabel(f"{marks.short(title(shift))}, top-1 (%)", parse_math=False)
    ax.set_title(marks.short(title(shift)) + classes, parse_math=False)


def _ticks(low: float, high: float, scale: str) -> list[float]:
    forward, inverse = scale_named(scale)
    whole_percents = list(range(101)) if inverse(high) - inverse(low) < 0.15 else []
    ticks: list[float] = []
    for tick in np.divide(_TICKS + whole_percents + _TICKS_AT_THE_ENDS, 100):
        place = forward(tick)
        room = (high - low) / (8 if len(f"{100 * tick:g}") > 3 else 11)  # "99.5" is wider than "99"
        has_room = all(abs(place - forward(other)) > room for other in ticks)
        if low <= place <= high and has_room:
            ticks.append(tick)
    return sorted(ticks)


def places(points: pd.DataFrame, scale: str) -> tuple[np.ndarray, np.ndarray]:
    return finite(points, "reference", scale), finite(points, "shifted", scale)


def draw_points(
    ax: Axes,
    points: pd.DataFrame,
    scale: str,
    style: theme.Style,
    *,
    size: ArrayLike = 0.55,
    bars: bool = True,
    outlined: bool = False,
) -> PathCollection:
    """Markers with their intervals. One on a partial dataset is hollow."""
    x, y = (
        (finite(points, f"{name}_lower", scale), finite(points, f"{name}_upper", scale)) if bars else None
        for name in ("reference", "shifted")
    )
    hollow = points.partial.to_numpy() if points.partial.any() else False
    x_place, y_place = places(points, scale)
    return marks.points(
        ax, x_place, y_place, style, x_interval=x, y_interval=y, hollow=hollow, size=size, outlined=outlined
    )


def bars_would_hide(points: pd.DataFrame) -> bool:
    """Whether the markers' intervals are so many and so long that they would be all that one sees."""
    return len(points) > _MANY and (points.shifted_upper - points.shifted_lower).mean() > _LONG


def draw_trend(ax: Axes, trend: Trend, colour: str) -> Line2D:
    """A trend and its band, over the models behind it."""
    x = trend.grid()
    return marks.band(ax, x, trend.predict(x), trend.band(x), colour)


def draw_prediction(ax: Axes, trend: Trend, colour: str) -> Line2D:
    """The ends of a trend's prediction interval, and the trend itself where it is a guess, across the axes."""
    x, width = trend.grid(np.clip(ax.get_xlim(), 0, 1)), 0.6 * rcParams["lines.linewidth"]
    ax.plot(x, trend.predict(x), color=colour, linewidth=width / 2)
    return ax.plot(x, np.column_stack(trend.prediction(x)), color=colour, linewidth=width, linestyle=":")[0]


def draw_diagonal(ax: Axes) -> Line2D:
    ends, width = [1e-6, 1 - 1e-6], 0.5 * rcParams["lines.linewidth"]
    return ax.plot(ends, ends, color=rcParams["text.color"], linewidth=width, linestyle=(0, (5, 4)))[0]
