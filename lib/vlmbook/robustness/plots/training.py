"""Figures for the paper's questions about training data: its source, its size, mixtures and ensembles."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from vlmbook.data import as_list
from vlmbook.datasets.names import SHIFTS, title
from vlmbook.display import canvas, marks, theme
from vlmbook.errors import InputError
from vlmbook.robustness.analysis.effects import above_trend, baseline_models
from vlmbook.robustness.analysis.mixtures import ensemble_of, parts_of
from vlmbook.robustness.analysis.points import MIN_FAMILY, complete, families, fittable, pairs, trend_of
from vlmbook.robustness.analysis.sizes import FACTORS
from vlmbook.robustness.analysis.trends import MIN_MODELS
from vlmbook.robustness.plots import axes as scaled
from vlmbook.robustness.plots.scatter import Entries, draw_baseline, draw_sources, points_by_role

_DASHES = ("-", "--", ":", "-.")


def plot_ranking(ranking: pd.DataFrame, *, axes: canvas.Panels = None, palette: theme.Palette = None) -> Figure:
    """The table of `rank_sources`, a panel for each shift, with sources in the order of the last panel."""
    shifts = list(ranking["shift"].unique())
    order = list(ranking.iloc[::-1].groupby("source", sort=False)["rank"].first().sort_values().index)
    colours = theme.colours(sorted(order), palette)
    size = (max(6.5, 1.2 + 1.9 * len(shifts)), 0.4 + canvas.rows_height(len(order)))
    grid = canvas.panels(axes, len(shifts), size, sharey=True)
    for ax, shift in zip(grid, shifts, strict=True):
        rows = ranking[ranking["shift"] == shift]
        marks.dots(ax, rows, "predicted", "source", hue="source", hollow="extrapolated", order=order, palette=colours)
        marks.percent_axis(ax, "Predicted top-1", whole=False)
        ax.locator_params(axis="x", nbins=3)
        ax.set_title(marks.short(title(shift), 24), parse_math=False)
    hollow = "; hollow where extrapolated" if ranking.extrapolated.any() else ""
    canvas.title(grid, f"Each source's trend at {ranking['at'].iloc[0]:.1%} on the reference (95% band{hollow})")
    return canvas.figure_of(grid)


def plot_scale(
    accuracies: pd.DataFrame,
    shift: str,
    *,
    reference: str = "imagenet",
    scale: str = "logit",
    seed: int = 0,
    axes: canvas.Panels = None,
    palette: theme.Palette = None,
) -> Figure:
    """Against each measure of size: reference accuracy (along the line) and, below it, the gap to the line (off it).

    The line is that of the model's own source, or the common one where size and source change together.
    """
    points = fittable(pairs(accuracies, shift, reference), scale)
    factors = [factor for factor in FACTORS if factor in points and points[factor].nunique() > 1]
    if not factors:
        raise InputError(f"The accuracies need a column {' or '.join(FACTORS)} that varies between models.")
    size = (max(7.5, 3.1 * len(factors)), 5.6)
    grid = canvas.panels(axes, 2 * len(factors), size, columns=len(factors))
    styles = theme.styles(sorted(points.source), palette)
    entries: Entries = {}
    for along, off, factor in zip(grid, grid[len(factors) :], factors, strict=False):
        sized, line = _with_gaps(points[points[factor] > 0], factor, scale, seed)
        bars = not scaled.bars_would_hide(sized)
        for source, models in sized.groupby("source"):
            style, sizes = styles[str(source)], models[factor]
            interval = (models.reference_lower, models.reference_upper) if bars else None
            entries[marks.short(source)] = marks.points(along, sizes, models.reference, style, y_interval=interval)
            interval = (models.gap_lower, models.gap_upper) if bars else None
            marks.points(off, sizes, models.gap, style, y_interval=interval)
        marks.guide(off, y=0)
        marks.percent_axis(along, f"Along the line:\n{title(reference)} top-1", which="y", whole=False)
        marks.percent_axis(off, f"Off {line} (points):\n{title(shift)}", which="y", whole=False, unit="")
        for ax in (along, off):
            _size_axis(ax, sized[factor], FACTORS[factor])
    canvas.legend(grid, entries)
    return canvas.figure_of(grid)


def _with_gaps(points: pd.DataFrame, factor: str, scale: str, seed: int) -> tuple[pd.DataFrame, str]:
    """The points with their gap to a line and the interval of their own accuracy around it; and which line that is."""
    groups = [models for models in families(points, scale, MIN_MODELS).values() if models[factor].nunique() > 1]
    gaps = [above_trend(models, trend_of(models, scale, seed=seed), models) for models in groups or [points]]
    points = points.assign(gap=pd.concat(gaps).effective_robustness)
    predicted = points.shifted - points.gap
    points = points.assign(gap_lower=points.shifted_lower - predicted, gap_upper=points.shifted_upper - predicted)
    return points, "its source's line" if groups else "the common line"


def _size_axis(ax: Axes, sizes: pd.Series, label: str) -> None:
    ax.set(xscale="log", xlabel=label, xlim=(sizes.min() / 1.3, sizes.max() * 1.3))
    decades = np.log10(sizes.max() / sizes.min())
    ax.xaxis.set_major_locator(LogLocator(subs=(1,) if decades > 2 else (1, 2, 5)))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.xaxis.set_minor_formatter(NullFormatter())


def plot_mixtures(
    accuracies: pd.DataFrame,
    shifts: Sequence[str] = SHIFTS,
    *,
    reference: str = "imagenet",
    scale: str = "logit",
    min_models: int = MIN_FAMILY,
    mixtures: Sequence[str] | None = None,
    seed: int = 0,
    axes: canvas.Panels = None,
    palette: theme.Palette = None,
) -> Figure:
    """Models whose source joins several with "+", starred among the trends of those parts, with any ensembles of them.

    `mixtures` names the sources to show; by default, all that are mixtures.
    """
    table = complete(accuracies)
    mixtures = as_list(mixtures) or [source for source in table.source.unique() if len(parts_of(source)) > 1]
    if not mixtures:
        raise InputError('No model is a mixture. Write its source as its parts joined by "+", as in "LAION+YFCC".')
    parts = sorted({part for mixture in mixtures for part in parts_of(mixture)})
    ensembles = [ensemble_of(parts_of(mixture)) for mixture in mixtures]
    others = [source for source in table.source.unique() if len(parts_of(source)) > 1]
    styles = theme.styles(
        [*parts, *mixtures, *others, *(part for other in others for part in parts_of(other))], palette
    )
    table = table[table.source.isin([*parts, *mixtures, *ensembles])]
    points = {shift: points_by_role({"cloud": table}, shift, reference) for shift in as_list(shifts)}
    scaled.require_points(points, reference)

    grid = scaled.panels(axes, len(points))
    entries: Entries = {}
    for ax, (shift, shown) in zip(grid, points.items(), strict=True):
        if shown.empty:
            canvas.instead(ax, scaled.nobody_on(shift, reference))
            continue
        scaled.frame(ax, shown, shift, reference, scale)
        entries |= draw_sources(ax, shown[shown.source.isin(parts)], styles, scale, min_models, seed)
        bars = not scaled.bars_would_hide(shown)
        for mixture, ensemble in zip(mixtures, ensembles, strict=True):
            if len(models := shown[shown.source == mixture]):
                star = styles[mixture]._replace(marker="*")
                handle = scaled.draw_points(ax, models, scale, star, size=1.7, bars=bars, outlined=True)
                entries[marks.short(mixture)] = handle
            if len(models := shown[shown.source == ensemble]):
                ring = styles[mixture]._replace(marker="o")
                entries[marks.short(ensemble, 60)] = marks.points(ax, *scaled.places(models, scale), ring, hollow=True)
    canvas.legend(grid, entries)
    return canvas.figure_of(grid)


def plot_ensembles(
    paths: pd.DataFrame,
    shifts: Sequence[str] = SHIFTS,
    *,
    mixtures: pd.DataFrame | None = None,
    baseline: pd.DataFrame | None = None,
    reference: str = "imagenet",
    scale: str = "logit",
    axes: canvas.Panels = None,
    palette: theme.Palette = None,
) -> Figure:
    """Tables of `ensemble_path` and `interpolation_path`: each path from one model to the other, over any `baseline`.

    A model in `mixtures` whose source joins a pair's two sources is starred in the colour of that pair's path.
    """
    paths = pd.DataFrame(paths).assign(mixing=paths.get("mixing", "outputs"))
    paths = paths.assign(path=paths["first"] + " to " + paths["second"])
    if (paths.mixing == "weights").any():
        paths["path"] = paths.mixing.str.capitalize() + " mixed, " + paths.path
    paths["model"] = paths.path + " at " + paths.weight.astype(str)
    wanted = {frozenset(parts_of(source)) for source in paths.parts if len(set(parts_of(source))) > 1}
    if mixtures is not None:
        mixtures = complete(mixtures)
        mixtures = mixtures.loc[[frozenset(parts_of(source)) in wanted for source in mixtures.source]]
    tables = {"path": paths, "star": mixtures, "base": None if baseline is None else baseline_models(baseline)}
    points = {shift: points_by_role(tables, shift, reference) for shift in as_list(shifts)}
    scaled.require_points(points, reference)
    members = list(dict.fromkeys([*paths["first"], *paths["second"]]))
    styles = theme.styles([*members, *paths.path], palette)

    grid = scaled.panels(axes, len(points))
    entries: Entries = {}
    for ax, (shift, shown) in zip(grid, points.items(), strict=True):
        routes, stars, base = (shown[shown.role == role] for role in tables)
        if routes.empty:
            canvas.instead(ax, scaled.nobody_on(shift, reference))
            continue
        scaled.frame(ax, shown, shift, reference, scale)
        entries |= draw_baseline(ax, base, scale, 0)
        for number, (name, route) in enumerate(routes.sort_values("weight").groupby("path")):
            entries |= _draw_path(ax, route, stars, styles, scale, _DASHES[number % len(_DASHES)], str(name))
    ordered = {marks.short(name, 90): entries[name] for name in [*members, *entries] if name in entries}
    canvas.legend(grid, ordered)
    return canvas.figure_of(grid)


def _draw_path(
    ax: Axes, route: pd.DataFrame, stars: pd.DataFrame, styles: dict[str, theme.Style], scale: str, dash: str, name: str
) -> Entries:
    colour, first = styles[name].color, route.iloc[0]
    entries: Entries = {name: marks.band(ax, *scaled.places(route, scale), None, colour, linestyle=dash, marker=".")}
    for member, end in ((first["first"], route[:1]), (first["second"], route[-1:])):
        entries[member] = scaled.draw_points(ax, end, scale, styles[member], size=1.1, outlined=True)
    for source, models in stars.groupby("source"):
        if set(parts_of(str(source))) == set(parts_of(first.parts)):
            star = theme.Style(colour, "*")
            entries[f"Trained on {source}"] = scaled.draw_points(ax, models, scale, star, size=2, outlined=True)
    return entries
