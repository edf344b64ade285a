"""The effective-robustness scatter."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vlmbook.data import as_list
from vlmbook.datasets.names import SHIFTS
from vlmbook.display import canvas, marks, theme
from vlmbook.robustness.analysis.effects import baseline_models
from vlmbook.robustness.analysis.points import (
    MIN_FAMILY,
    are_probes,
    families,
    fittable,
    on_one_sample,
    pairs,
    reference_for,
    trend_of,
)
from vlmbook.robustness.analysis.trends import enough_for_trend
from vlmbook.robustness.inputs.published_layouts import SUPERVISED
from vlmbook.robustness.plots import axes as scaled

NAMED = 10  # With more highlighted models than this, the legend names their sources instead.
NOTHING = pd.DataFrame(columns=["model", "dataset", "accuracy"])
_YELLOW = "#F0E442"  # No source has it.

Entries = dict[str, theme.Handle]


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
    seed: int = 0,
    axes: canvas.Panels = None,
    palette: theme.Palette = None,
) -> Figure:
    """A panel for each shift: a trend and band for each source in `accuracies`, one for the `baseline`, and y = x.

    The models in `highlight` are starred, named, and left out of the trends. A source with fewer than `min_models`
    has no trend. Dotted lines bound the baseline's prediction interval.
    """
    references = {shift: reference_for(shift, reference, same_classes) for shift in as_list(shifts)}
    tables = {"cloud": accuracies, "base": None if baseline is None else baseline_models(baseline), "star": highlight}
    points = {shift: points_by_role(tables, shift, against) for shift, against in references.items()}
    scaled.require_points(points, reference)
    everywhere = pd.concat(points.values())
    styles = theme.styles(sorted(everywhere.source[everywhere.role == "cloud"]), palette)
    labels = _star_labels(everywhere[everywhere.role == "star"])
    star_styles = _star_styles(labels, palette, beside_cloud=bool(styles))

    grid = scaled.panels(axes, len(points))
    entries: Entries = {}
    for ax, (shift, shown) in zip(grid, points.items(), strict=True):
        if shown.empty:
            canvas.instead(ax, scaled.nobody_on(shift, references[shift]))
            continue
        cloud, base, stars = (shown[shown.role == role] for role in tables)
        scaled.frame(ax, shown, shift, references[shift], scale)
        entries |= draw_sources(ax, cloud, styles, scale, min_models, seed)
        entries |= draw_baseline(ax, base, scale, seed)
        entries |= _draw_stars(ax, stars.assign(label=stars.model.map(labels)), star_styles, scale)
        entries["y = x"] = scaled.draw_diagonal(ax)
    order = [*star_styles, *styles, *(label for label in entries if label != "y = x"), "y = x"]
    canvas.legend(grid, {label: entries[label] for label in order if label in entries})
    return canvas.figure_of(grid)


def points_by_role(tables: Mapping[str, pd.DataFrame | None], shift: str, reference: str) -> pd.DataFrame:
    """The pairs of several tables in one. If all were tested on one sample, none is partial beside the others."""
    parts = [
        pairs(NOTHING if table is None else table, shift, reference).assign(role=role) for role, table in tables.items()
    ]
    points = pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
    return points.assign(partial=False) if on_one_sample(points) else points


def draw_sources(
    ax: Axes, points: pd.DataFrame, styles: Mapping[str, theme.Style], scale: str, min_models: int, seed: int
) -> Entries:
    """Each source's models and, if they are enough, its trend. Returns the entries of a legend."""
    bars = not scaled.bars_would_hide(points)
    markers = {
        str(source): scaled.draw_points(ax, models, scale, styles[str(source)], bars=bars)
        for source, models in points.groupby("source")
    }
    entries: Entries = dict(markers)
    for source, models in families(points, scale, min_models).items():
        line = scaled.draw_trend(ax, trend_of(models, scale, seed=seed), styles[source].color)
        entries[source] = markers[source], line
    return {marks.short(source): handle for source, handle in entries.items()}


def draw_baseline(ax: Axes, points: pd.DataFrame, scale: str, seed: int) -> Entries:
    """Grey markers, with their trend and its prediction interval. Returns the entries of a legend."""
    if points.empty:
        return {}
    label = "Supervised baseline" if (points.source == SUPERVISED).all() else "Baseline"
    label = f"Baseline: {len(points):,} linear probes" if are_probes(points) else label
    style, bars = theme.Style(theme.GREY, "o"), not scaled.bars_would_hide(points)
    markers = scaled.draw_points(ax, points, scale, style, size=0.35, bars=bars)
    markers.set_zorder(2)
    fitted = fittable(points, scale)
    if not enough_for_trend(fitted.reference):
        return {label: markers}
    trend = trend_of(fitted, scale, seed=seed)
    line = scaled.draw_trend(ax, trend, theme.GREY)
    return {label: (markers, line), "95% of such models": scaled.draw_prediction(ax, trend, theme.GREY)}


def _draw_stars(ax: Axes, stars: pd.DataFrame, styles: Mapping[str, theme.Style], scale: str) -> Entries:
    """A star that a later one covers is drawn larger, so that none is hidden."""
    if stars.empty:
        return {}
    stars = stars.sort_values("label", key=lambda labels: labels.map(list(styles).index), kind="stable")
    few = len(stars) <= NAMED
    stars = stars.assign(marker_size=marks.nested_sizes(ax, *scaled.places(stars, scale)) if few else 1.4)
    bars = few or not scaled.bars_would_hide(stars)
    return {
        str(label): scaled.draw_points(
            ax, models, scale, styles[str(label)], size=models.marker_size, bars=bars, outlined=True
        )
        for label, models in stars.groupby("label", sort=False)
    }


def _star_labels(stars: pd.DataFrame) -> dict[str, str]:
    """What the legend calls each highlighted model, with what its results lack."""
    key = "model" if stars.model.nunique() <= NAMED else "source"
    labels: dict[str, str] = {}
    for name, rows in stars.groupby(key, sort=False):
        label = marks.short(name, 60) if key == "model" else f"{rows.model.nunique()} models: {marks.short(name)}"
        notes = ["hollow: partial data"] if rows.partial.any() else []
        if rows.skipped.any():
            notes.append(f"up to {rows.skipped.max():,} images skipped")
        labels |= dict.fromkeys(rows.model, f"{label} ({'; '.join(notes)})" if notes else label)
    return labels


def _star_styles(labels: Mapping[str, str], palette: theme.Palette, *, beside_cloud: bool) -> dict[str, theme.Style]:
    """A lone star among coloured sources is yellow. Otherwise a model has the colour that it has in other figures."""
    first_models = {label: model for model, label in reversed(list(labels.items()))}
    colours = theme.colours(labels, palette)
    if len(first_models) == 1 and beside_cloud and palette is None:
        colours = dict.fromkeys(labels, _YELLOW)
    return {label: theme.Style(colours[first_models[label]], "*") for label in labels.values()}
