"""The effective-robustness scatter: accuracy against accuracy, on logit, probit or linear axes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from vlmbook.data import as_list
from vlmbook.datasets.names import AVERAGE, BENCHMARKS, SHIFTS, title
from vlmbook.display import theme
from vlmbook.errors import InputError
from vlmbook.robustness.effects import LEAST_FIT, baseline_models
from vlmbook.robustness.published_layouts import SUPERVISED
from vlmbook.robustness.trends import MIN_FAMILY, SCALES, Trend, are_probes, fit_trend, source_trends, trend_points

NAMED = 10  # With more highlighted models than this, the legend names their sources instead.
# Percentages, in the order in which they are given a tick while there is room.
_TICKS = [50, 10, 90, 30, 70, 80, 20, 60, 40, 5, 95, 0, 100, 1, 99, 2, 98, 85, 15, 75, 25, 65, 35, 55, 45, 99.9, 0.1]
_YELLOW = "#F0E442"  # No source has it.
_SIDES = {"reference": "x", "shifted": "y"}


def plot_scatter(
    accuracies: pd.DataFrame | None,
    shifts: Sequence[str] = SHIFTS,
    *,
    baseline: pd.DataFrame | None = None,
    highlight: pd.DataFrame | None = None,
    reference: str = "imagenet",
    same_classes: bool = False,
    scale: str = "logit",
    min_models: int = MIN_FAMILY,
    panels: Sequence[str] | None = None,
    axes: Axes | Sequence[Axes] | None = None,
) -> Figure:
    """A panel for each shift: a trend and band for each source in `accuracies`, one for the `baseline`, and y = x.

    The models in `highlight` are starred, and left out of the trends. A source with fewer than `min_models` has no
    trend. Dotted lines bound the baseline's prediction interval. An accuracy that the scale cannot place stands on the
    panel's edge. `panels` picks among the shifts and their "average", which is otherwise shown if there is room.

    >>> robustness.plot_scatter(study.population, baseline=study.baseline, highlight=study.own, **study.axes)
    """
    tables = {"base": baseline_models(baseline), "cloud": accuracies, "star": highlight}
    parts = [
        trend_points(table, shifts, reference=reference, same_classes=same_classes, scale=scale).assign(role=role)
        for role, table in tables.items()
    ]
    if all(part.empty for part in parts):
        raise InputError(f"No model has accuracies on both {title(reference)} and one of {as_list(shifts)}.")
    points = pd.concat([part for part in parts if len(part)], ignore_index=True)
    points["partial"] &= not points.partial.all()  # On one sample, none is partial beside the others.
    has_room = len(as_list(shifts)) in (2, 3, 5) and AVERAGE in set(points.dataset)
    panels = as_list(panels) or [*as_list(shifts), *[AVERAGE] * has_room]
    points = points[points.dataset.isin(panels)]
    points, styles = _styled(points)

    grid, entries = _panels(axes, len(panels)), dict[str, theme.Handle]()
    for ax, shift in zip(grid, panels, strict=False):
        shown = points[points.dataset == shift]
        classes = f" ({BENCHMARKS[shift].classes:,} classes)" if shift in BENCHMARKS else ""
        name = "Average of the shifts" if shift == AVERAGE else title(shift)
        ax.set_title(name + classes)
        if shown.empty:
            ax.text(0.5, 0.5, "No model was measured on it.", ha="center", transform=ax.transAxes)
            ax.set_axis_off()
            continue
        _frame(ax, shown, scale)
        ax.set_xlabel(f"{title(reference)}, top-1 (%{'' if scale == 'linear' else f', {scale} scale'})")
        ax.set_ylabel(f"{name}, top-1 (%)")
        entries |= _draw(ax, shown, styles, min_models)
    entries = {name: entries[name] for name in [*styles, *sorted(entries)] if name in entries}
    columns = int(np.clip(grid[0].figure.bbox.width / grid[0].figure.dpi / (0.8 + 0.07 * max(map(len, entries))), 1, 5))
    under_the_axes = {"loc": "upper left", "bbox_to_anchor": (0, -0.17), "fontsize": 7}
    place = {"loc": "outside lower center", "ncols": columns} if axes is None else under_the_axes
    theme.legend(grid[0].figure.figure if axes is None else grid[0], entries, **place)
    return grid[0].figure.figure


def _panels(axes: Axes | Sequence[Axes] | None, count: int) -> list[Axes]:
    """The user's axes, or new ones: four stand two by two, and other counts up to three abreast."""
    if axes is None:
        columns = 2 if count == 4 else min(count, 3)
        rows, (width, height) = math.ceil(count / columns), {1: (7.5, 5), 2: (4.4, 3.7), 3: (3.4, 3.6)}[columns]
        axes = theme.subplots(
            rows, columns, figsize=(width * columns, height * rows + 0.6), squeeze=False, gridspec_kw={"hspace": 0.08}
        )[1]
        for spare in np.ravel(np.asarray(axes))[count:]:
            spare.remove()
    if len(grid := np.ravel(np.asarray(axes))) < count:
        raise InputError(f"This plot has {count} panels, and was given {len(grid)} axes. Give one for each.")
    return list(grid)


def _styled(points: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, theme.Style]]:
    """The points with the `legend` entry of each, and each entry's style."""
    base, cloud, stars = (points[points.role == role] for role in ("base", "cloud", "star"))
    kind = (
        "supervised models" if (base.source == SUPERVISED).all() else "linear probes" if are_probes(base) else "models"
    )
    baseline = f"Baseline: {base.model.nunique():,} {kind}"
    named = stars.model
    if named.nunique() > NAMED:
        named = stars.source + stars.groupby("source").model.transform("nunique").map(", {:,} models".format)
    hollow = named.isin(named[stars.partial]).map({True: " (hollow: part of the data)", False: ""})
    legend = pd.concat([pd.Series(baseline, base.index), cloud.source, named.astype(str) + hollow.astype(str)])

    styles = theme.styles([*sorted(cloud.source), *named])
    lone = named.nunique() == 1 and len(cloud)
    starred = {
        entry: theme.Style(_YELLOW if lone else styles[name].color, "*")
        for name, entry in zip(named, legend[stars.index], strict=True)
    }
    grey = theme.Style(theme.GREY, ".")  # which the baseline has here
    sources = {
        name: theme.Style(theme.INK, ".") if styles[name] == grey else styles[name] for name in sorted(cloud.source)
    }
    return points.assign(legend=legend), starred | sources | {baseline: theme.Style(theme.GREY, "o")}


def _frame(ax: Axes, points: pd.DataFrame, scale: str) -> None:
    """Scale both axes so that they hold every accuracy and interval that the scale can place."""
    forward, inverse = SCALES[scale]
    places = [forward(points[[side, f"{side}_lower", f"{side}_upper"]].to_numpy().ravel()) for side in _SIDES]
    finite = [each[np.isfinite(each)] if np.isfinite(each).any() else np.zeros(1) for each in places]
    lows, highs = np.array([each.min() for each in finite]), np.array([each.max() for each in finite])
    # A model at 0 or 100% stands on the edge, which must then be on the right side of y = x.
    accuracies = forward(points[list(_SIDES)].to_numpy())
    lows = np.full(2, lows.min()) if np.isneginf(accuracies).any() else lows
    highs = np.full(2, highs.max()) if np.isposinf(accuracies).any() else highs
    for axis, low, high in zip(_SIDES.values(), lows, highs, strict=True):
        margin = 0.05 * (high - low) + 0.01
        low, high, ticks = low - margin, high + margin, list[float]()
        for tick in np.divide([*_TICKS, *(range(101) if inverse(high) - inverse(low) < 0.15 else [])], 100):
            if low <= forward(tick) <= high and (np.abs(forward(ticks) - forward(tick)) > (high - low) / 10).all():
                ticks.append(tick)
        if scale != "linear":
            getattr(ax, f"set_{axis}scale")("function", functions=(lambda p: forward(p.clip(1e-9, 1 - 1e-9)), inverse))
        getattr(ax, f"set_{axis}ticks")(ticks, [f"{100 * tick:g}" for tick in ticks])
        ax.set(**{f"{axis}lim": inverse([low, high])})


def _draw(ax: Axes, points: pd.DataFrame, styles: dict[str, theme.Style], min_models: int) -> dict[str, theme.Handle]:
    """One panel's marks. Returns the entries of a legend."""
    entries: dict[str, theme.Handle] = {}
    for name, models in points.groupby("legend", sort=False):
        company = points[points.role == models.role.iloc[0]]
        bars_would_hide = len(company) > 15 and (company.shifted_upper - company.shifted_lower).mean() > 0.04
        entries[str(name)] = _markers(ax, models, styles[str(name)], bars=not bars_would_hide)
    for source, trend in source_trends(points[points.role == "cloud"], min_models).items():
        _line(ax, trend, styles[source].color)
    if (line := fit_trend(points[points.role == "base"])) and line.line.r_squared >= LEAST_FIT:
        x = _line(ax, line, theme.GREY)
        [entries["95% of such models"], _] = ax.plot(line.unscaled(x), line.prediction(x).T, ":", c=theme.GREY, lw=1)
    if np.isinf(SCALES[points.scale.iloc[0]][0](points[list(_SIDES)].to_numpy())).any():
        entries["On the edge: 0 or 100%, off the scale"] = Line2D([], [], color=theme.INK, marker=">", linestyle="")
    [entries["y = x"]] = ax.plot([1e-6, 1 - 1e-6], [1e-6, 1 - 1e-6], color=theme.INK, linewidth=0.7, dashes=(5, 4))
    return entries


def _markers(ax: Axes, points: pd.DataFrame, style: theme.Style, *, bars: bool) -> PathCollection:
    x, y = points.reference.clip(*ax.get_xlim()), points.shifted.clip(*ax.get_ylim())
    is_star = style.marker == "*"
    on_top: dict[str, Any] = {"zorder": 5 if is_star else 3, "clip_on": False}
    edge = theme.INK if is_star else style.color
    if bars:
        ax.hlines(y, points.reference_lower, points.reference_upper, edge, linewidth=0.7, alpha=0.7)
        ax.vlines(x, points.shifted_lower, points.shifted_upper, edge, linewidth=0.7, alpha=0.7)
    beyond = {">": x < points.reference, "<": x > points.reference, "^": y < points.shifted, "v": y > points.shifted}
    for marker, off in beyond.items():
        ax.plot(x[off], y[off], marker, color=style.color, markersize=4, in_layout=False, **on_top)
    placed = (x == points.reference) & (y == points.shifted)
    for index, row in points[~placed & is_star].head(NAMED).iterrows():
        label = f"{row.reference:.1%}, {row.shifted:.1%}"
        ax.annotate(label, (x[index], y[index]), (-8, -12), textcoords="offset points", ha="right", size=7)
    kept = placed | is_star
    faces = np.where(points.partial[kept], "white", style.color) if kept.any() else style.color
    size = (200 if len(points) == 1 else 70) if is_star else 8 if style.color == theme.GREY else 18
    return ax.scatter(x[kept], y[kept], size, faces, marker=style.marker, linewidths=0.7, edgecolors=edge, **on_top)


def _line(ax: Axes, trend: Trend, colour: str) -> np.ndarray:
    """Draw a trend and its band over the models behind it, and return where."""
    x = np.linspace(trend.points.x.min(), trend.points.x.max(), 30)
    ax.plot(trend.unscaled(x), trend.predict(x), color=colour)
    ax.fill_between(trend.unscaled(x), *trend.band(x), color=colour, alpha=0.15, linewidth=0)
    return x
