"""The skill-load figure: a panel for each skill and count."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from vlmbook import stats
from vlmbook.composition.load import BLIND, DAGGER, LADDER, both_loads, fair_outcome, regression_load, slope_text
from vlmbook.composition.tables import COUNTS, POOLED, TITLES, in_order, scored
from vlmbook.display import theme
from vlmbook.errors import InputError, unknown
from vlmbook.stats.scores import check_models

LINE_TRIALS = 60  # Neighbouring values of the count that is held share a line until it has this many trials.
POINT_TRIALS = 8  # A point with fewer is not drawn, though it counts in the regression.


def plot_load(
    results: pd.DataFrame,
    blind: pd.DataFrame | None = None,
    *,
    model: str | None = None,
    level: str = POOLED,
    outcome: str | None = None,
    axes: Sequence[Axes] | np.ndarray | None = None,
) -> Figure:
    """A panel for each skill (row) and count (column): recall while another count is held, and the regression's slope.

    It shows one model, by default the first, at one level or at "all" of them pooled, with the slope within any
    ladders and that of its baseline in `blind`. A slope that the data cannot support is not drawn.
    `outcome` is "correct" or "beaten", by default the one that `length_findings` uses.
    """
    first = scored(results, ["level", "skill", *COUNTS], ["skill"])
    if model is not None:
        check_models(first, [model])
    first = (first if model is None else first[first.model == model]).iloc[0]
    own = scored(results, [], ["skill", LADDER]).query("model == @first.model and dataset == @first.dataset")
    outcome = outcome or fair_outcome(own[own.setting == "skill"])
    slopes = both_loads(own, outcome, level)
    own = own.assign(score=own[outcome].astype(float))
    trials = own[(own.setting == "skill") & ((own.level == level) | (level == POOLED))]
    if trials.empty:
        raise unknown("level", level, own.level.unique())
    if len(guesses := _baseline(trials, blind)):
        unseen = regression_load(guesses, outcome, pool=level == POOLED).assign(level=BLIND)
        slopes, guesses = pd.concat([slopes, unseen]), guesses.assign(score=guesses[outcome].astype(float))
    slopes = slopes.set_index(["level", "skill", "term"], drop=False).sort_index()

    skills, counts = in_order(trials, ["skill"]).skill.unique(), [count for count in COUNTS if trials[count].any()]
    size, figure = (max(3.3 * len(counts), 6.6), 2.7 * len(skills) + 0.75), None
    if axes is None:
        figure, axes = theme.subplots(len(skills), len(counts), figsize=size, squeeze=False)
    if len(panels := np.ravel(np.array(axes, object))) < len(skills) * len(counts):
        raise InputError(f"This plot has {len(skills) * len(counts)} panels. Give axes for each.")
    entries: dict[str, Line2D | None] = {}
    for ax, (skill, count) in zip(panels, product(skills, counts), strict=False):
        rows, slope = trials[trials.skill == skill], slopes.loc[level, skill, count]
        title = f"{slope.load.capitalize()}-load: {slope_text(slope)}"
        _draw_curves(ax, rows, count, theme.colours(skills)[skill])
        lines = {"regression, with its 95% interval": _draw_trend(ax, rows, slope, theme.INK)}
        if (LADDER, skill, count) in slopes.index:
            within, rungs = slopes.loc[LADDER, skill, count], own[(own.skill == skill) & (own.adds == count)]
            lines["within ladders"] = _draw_trend(ax, rungs, within, theme.PALETTE[7])
            title += f"\nwithin ladders: {slope_text(within)}"
        if (BLIND, skill, count) in slopes.index and not np.isnan(slope.estimate):
            line = _draw_trend(ax, guesses[guesses.skill == skill], slopes.loc[BLIND, skill, count], theme.GREY)
            lines[f"blind: {guesses.model.iloc[0]}"] = line
        chance = rows.chance.mean() if outcome == "correct" else 0.5
        lines["chance"] = ax.axhline(chance, color=theme.INK, linestyle=":", linewidth=1)
        lines[f"{DAGGER} beyond noise"] = Line2D([], [], linestyle="none") if DAGGER in title else None
        entries |= {name: line for name, line in lines.items() if line}
        ax.set_title(title, weight="bold" if slope.load == "self" else "normal", size="medium")
        ax.set(xlabel=f"{count} in the caption", ylim=(-0.03, 1.12), yticks=np.linspace(0, 1, 6))
        ax.set_ylabel(f"{skill} {'recall' if outcome == 'correct' else 'negatives beaten'}")
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        ax.grid(axis="x", visible=False)
    if figure:
        levels = "all levels" if level == POOLED else f"level {level}"
        figure.suptitle(f"{first.model} on {TITLES.get(first.dataset, first.dataset)}, {levels}")
        theme.legend(figure, entries, loc="outside lower center", ncols=len(counts) + 2)  # type: ignore[arg-type]
    return panels[0].figure.figure


def _baseline(trials: pd.DataFrame, blind: pd.DataFrame | None) -> pd.DataFrame:
    """On the same trials: the model itself with no image if that was scored, else the first language model."""
    guesses = trials[:0] if blind is None or blind.empty else scored(blind)
    guesses = guesses[guesses["item"].isin(trials["item"])].drop_duplicates(["model", "item"])
    itself = f"{trials.model.iloc[0]}, no image"
    names = sorted(guesses.model.unique(), key=lambda name: (name != itself, name.endswith(", no image")))
    return guesses[guesses.model.isin(names[:1])].assign(dataset=trials.dataset.iloc[0])


def _draw_curves(ax: Axes, trials: pd.DataFrame, count: str, colour: str) -> None:
    """The skill's own count is held or, along that, another which varies."""
    own, others = f"{trials.skill.iloc[0]}s", [other for other in (*COUNTS[1:], "objects") if other != count]
    held = own if own in others else next((other for other in others if trials[other].nunique() > 1), others[-1])
    spans, entries = _spans(trials[held]), dict[str, theme.Handle]()
    offsets = np.linspace(-0.04, 0.04, len(spans) + 2)[1:-1] * np.ptp(trials[count])
    for place, (span, offset) in enumerate(zip(spans, offsets, strict=True)):
        points = stats.proportion(trials[trials[held].isin(span)], "score", count, cluster="image").sort_index()
        if len(points := points[points.n >= POINT_TRIALS]):
            white = 0.6 * (len(spans) - 1 - place) / max(len(spans) - 1, 1)
            style: dict = {"color": white + (1 - white) * np.array(to_rgb(colour)), "linewidth": 0.8}
            name = f"{span[0]:g}" + f"–{span[-1]:g}" * (len(span) > 1)
            ax.vlines(points.index + offset, points.lower, points.upper, **style)
            style |= {"marker": theme.MARKERS[place % len(theme.MARKERS)], "markersize": 3.5}
            entries.setdefault(f"{held}:", Line2D([], [], linestyle="none"))
            [entries[name]] = ax.plot(points.index + offset, points.estimate, label=f"{held}: {name}", **style)
    spacing = {"handlelength": 0.9, "handletextpad": 0.3, "columnspacing": 0.7, "borderpad": 0, "borderaxespad": 0}
    theme.legend(ax, entries, loc="upper center", ncols=7, fontsize="small", **spacing)
    ax.set_xlim(trials[count].min() - 0.3, trials[count].max() + 0.3, auto=True)


def _spans(values: pd.Series) -> list[list[float]]:
    spans: list[list[float]] = [[]]
    sizes = values.value_counts().sort_index()
    for value in sizes.index:
        if min(sizes[spans[-1]].sum(), sizes.loc[value:].sum()) >= LINE_TRIALS:
            spans.append([])
        spans[-1].append(value)
    return spans


def _draw_trend(ax: Axes, trials: pd.DataFrame, slope: pd.Series, colour: str) -> Line2D | None:
    """A line through the trials' mean, within 0 to 100%. Its band holds the doubt in its height and its slope."""
    if np.isnan(slope.estimate):
        return None
    counts, [height] = trials[slope.term], stats.proportion(trials, "score", cluster="image").itertuples()
    x = np.linspace(counts.min(), counts.max(), 101)
    y = height.estimate + slope.estimate * (x - counts.mean())
    x, y = x[(y >= 0) & (y <= 1)], y[(y >= 0) & (y <= 1)]
    if slope.level != BLIND:
        swing = (slope.upper - slope.estimate) * (x - counts.mean())
        down, up = (np.hypot(end - height.estimate, swing) for end in (height.lower, height.upper))
        ax.fill_between(x, (y - down).clip(0), (y + up).clip(max=1), color=colour, alpha=0.15, linewidth=0)
    return ax.plot(x, y, "--" if slope.level == BLIND else "-", color=colour, label=slope.level)[0]
