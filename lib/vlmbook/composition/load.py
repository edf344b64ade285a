"""Skill load: how each skill's recall changes as a caption gains primitives, as slopes, sentences and panels."""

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
from vlmbook.composition.recalls import STUDY
from vlmbook.composition.tables import COUNTS, DESIGNS, LEVELS, POOLED, RUN, SKILLS, TITLES, in_order, scored
from vlmbook.display import theme
from vlmbook.errors import InputError, unknown
from vlmbook.stats.verbs import slopes as fit_slopes

LADDER, BLIND = "ladder", "blind"  # the `level` of a slope within ladders, and of the baseline's
SLOPES = 18  # of each skill on each count, in the regression and within ladders
STARS = {0.001: "**", 0.005: "*"}  # the paper's thresholds
DAGGER = "†"
TOLD = ["higher", "lower"]
LINE_TRIALS = 60  # Neighbouring values of the count that is held share a line until it has this many trials.
POINT_TRIALS = 8  # A point with fewer is not drawn, though it counts in the regression.
_WITHIN_LADDERS = {"higher": "it rises", "lower": "it falls", "small": "it hardly changes"}
_CELL = ["model", "dataset", "level", "skill"]


def regression_load(results: pd.DataFrame, outcome: str = "correct", *, pool: bool = False) -> pd.DataFrame:
    """The paper's fit for each model, level and skill or, with `pool`, for all levels with an intercept for each."""
    rows = _outcome(scored(results, ["level", "skill", *COUNTS, outcome], ["skill"]), outcome)
    rows = rows.assign(own_level=rows.level, level=POOLED if pool else rows.level)
    formula = "score ~ objects + attributes + relations" + " + C(own_level)" * pool
    return _judged(fit_slopes(rows, formula, by=["level", "skill"]), rows)


def ladder_load(results: pd.DataFrame, *, outcome: str = "correct") -> pd.DataFrame:
    """Estimates of `outcome ~ count + position` for each model, skill and added count, within ladders.

    The photo and the swap stay fixed along a ladder, so only the added words can cause a change.
    """
    rows = _outcome(scored(results, ["skill", "ladder", "adds", "position", *COUNTS, outcome], [LADDER]), outcome)
    rows = rows.assign(level=LADDER, added=np.select([rows.adds == count for count in COUNTS], rows[COUNTS].T.values))
    fits = fit_slopes(rows, "score ~ added + position", by=["level", "skill", "adds"], within="ladder")
    return _judged(fits[fits.term == "added"].drop(columns="term").rename(columns={"adds": "term"}), rows)


def _outcome(rows: pd.DataFrame, outcome: str) -> pd.DataFrame:
    kept = [*RUN, "level", "skill", "item", "image", "cluster", *COUNTS, "ladder", "adds", "position"]
    return rows.filter(kept).assign(score=rows[outcome].astype(float))


def _judged(fits: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Each model's slopes, corrected together. One whose doubt spans all of 0 to 100% over its counts is blank."""
    fits = in_order(fits[fits.term.isin(COUNTS)], [*_CELL, "term"])
    fits = pd.concat(stats.with_verdicts(own) for _, own in fits.groupby(["model", "dataset"], sort=False))
    cells = rows.groupby(_CELL, observed=True)[COUNTS]
    spans = (cells.max() - cells.min()).stack().reindex(pd.MultiIndex.from_frame(fits[[*_CELL, "term"]])).to_numpy()
    vague = ((fits.upper - fits.lower) * spans >= 1) & (fits.unit == "share") & ~fits.verdict.isin(TOLD)
    fits.loc[vague, ["estimate", "lower", "upper", "note"]] = np.nan, np.nan, np.nan, stats.regression.TOO_FEW
    return _with_load(fits)


def _with_load(slopes: pd.DataFrame) -> pd.DataFrame:
    return slopes.assign(load=np.where(slopes.term == slopes.skill.astype(str) + "s", "self", "cross"))


def _fair_outcome(results: pd.DataFrame) -> str:
    """Recall, unless a trial's negatives may be spread over its primitives, which alone makes recall fall."""
    is_natural = "version" in results and results.version.eq(DESIGNS["natural"]).all()
    return "correct" if is_natural or "beaten" not in results or results.beaten.isna().any() else "beaten"


def _both_loads(results: pd.DataFrame, outcome: str, level: str = POOLED) -> pd.DataFrame:
    """One model's slopes from the regression and from any ladders, corrected together.

    The correction is for all 18 even without ladders. For nine, a model with no load gets a finding in 6% of runs.
    """
    fits = [regression_load(results, outcome, pool=level == POOLED)]
    fits += [ladder_load(results, outcome=outcome)] if results.setting.eq(LADDER).any() else []
    slopes = pd.concat(fits, ignore_index=True)
    untested = slopes.iloc[[0] * (SLOPES - slopes.p.count())].assign(p=1.0)
    return stats.with_verdicts(pd.concat([slopes, untested], ignore_index=True))[: len(slopes)]


def length_findings(results: pd.DataFrame) -> list[stats.Finding]:
    """For each model, whether longer captions cost it: each slope of the pooled regression, checked on its ladders.

    In the paper's design the outcome is the share of negatives beaten, and not recall.
    """
    scored(results, COUNTS, ["skill"])
    findings = []
    for _, own in scored(results, [], ["skill", LADDER]).groupby(["dataset", "model"], sort=False):
        if not own.setting.eq("skill").any():
            continue
        outcome = _fair_outcome(own[own.setting == "skill"])
        slopes = _both_loads(own, outcome)
        slopes = slopes.assign(blank=slopes.estimate.isna()).sort_values(["blank", "load", "p"], ascending=[1, 0, 1])
        within, told = slopes[slopes.level == LADDER], slopes[slopes.verdict.isin(TOLD)]
        for _, slope in (told if len(told) else (within if len(within) else slopes).head(1)).iterrows():
            finding = _finding(slope, outcome)
            if len(told) and slope.level != LADDER:
                check = _on_ladders(within[(within.skill == slope.skill) & (within.term == slope.term)])
                text = f"{finding} That compares different photos and words, so length may not be the cause. {check}"
                finding = stats.Finding(STUDY, finding.model, text, conclusive=True)
            findings.append(finding)
    return findings


def _finding(slope: pd.Series, outcome: str) -> stats.Finding:
    measure = f"{slope.skill} recall" if outcome == "correct" else f"share of {slope.skill} negatives beaten"
    where = TITLES.get(slope.dataset, slope.dataset) + " within ladders" * (slope.level == LADDER)
    subject, added = f"{slope.model}'s {measure} on {where}", f"each added {slope.term[:-1]} ({slope.load}-load)"
    return stats.finding(
        STUDY,
        slope.model,
        stats.Estimate(slope.estimate, slope.lower, slope.upper, slope.n, slope.p_holm),
        question=f"whether {subject} changes with {added}",
        above=f"With {added}, {subject} rises",
        below=f"With {added}, {subject} falls",
        level=f"With {added}, {subject} hardly changes",
        items="images",
        matters=slope.matters,
        comparisons=SLOPES,
    )


def _on_ladders(slopes: pd.DataFrame) -> str:
    if slopes.estimate.isna().all():
        return "Ladders, which hold both fixed, would tell."
    row = slopes.iloc[0]
    verdict = _WITHIN_LADDERS.get(row.verdict, "no change shows")
    slope = stats.Estimate(row.estimate, row.lower, row.upper, row.n).stated("images")
    return f"Within ladders, which hold both fixed, {verdict}: {slope}."


def slope_table(slopes: pd.DataFrame, *, stars: bool = True) -> pd.DataFrame:
    """Slopes laid out as the paper's Table 3, a column for each model: "2.1 ± 0.8*", with the 95% interval.

    `slopes` come from `ladder_load`, or from `vb.slopes` of the counts by `skill` and perhaps `level`.
    The stars are the paper's: one for `p` under 0.005 and two under 0.001. With `stars=False`, a dagger marks the
    slopes that are beyond noise after Holm's correction. Counts that a level does not have are left out.
    """
    slopes = _with_load(slopes.assign(level=slopes.get("level", POOLED)))
    slopes = slopes[[term[:-1] in LEVELS.get(level, SKILLS) for level, term in slopes[["level", "term"]].to_numpy()]]
    rows = ["dataset", "level", "skill", "term", "load"]
    long = in_order(slopes.assign(cell=[_slope_text(slope, stars) for _, slope in slopes.iterrows()]), rows)
    wide = long.pivot(index=rows, columns="model", values="cell")[slopes.model.unique()]
    key = "The paper's stars: * p < 0.005, ** p < 0.001" if stars else f"{DAGGER} beyond noise"
    order = pd.MultiIndex.from_frame(long[rows].drop_duplicates())
    return wide.loc[order].fillna("not measured").rename_axis(index={"term": "count"}, columns=key)


def _slope_text(slope: pd.Series, stars: bool = False) -> str:
    """One slope in points or log odds, with a dagger if it is beyond noise or else with the paper's stars."""
    if np.isnan(slope.estimate):
        return slope.note if slope.note == stats.regression.TOO_FEW else "not estimable"
    starred = next((mark for limit, mark in STARS.items() if slope.p < limit), "")
    scale, digits = (100, 1) if slope.unit == "share" else (1, 2)
    size = f"{stats.signed(scale * slope.estimate, digits)} ± {scale * (slope.upper - slope.estimate):.{digits}f}"
    return size + (starred if stars else DAGGER * (slope.verdict in TOLD))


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
    if model not in (None, *first.model.unique()):
        raise unknown("model", model, first.model.unique())
    first = (first if model is None else first[first.model == model]).iloc[0]
    own = scored(results, [], ["skill", LADDER]).query("model == @first.model and dataset == @first.dataset")
    outcome = outcome or _fair_outcome(own[own.setting == "skill"])
    slopes = _both_loads(own, outcome, level)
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
        title = f"{slope.load.capitalize()}-load: {_slope_text(slope)}"
        _draw_curves(ax, rows, count, theme.colours(skills)[skill])
        lines = {"regression, with its 95% interval": _draw_trend(ax, rows, slope, theme.INK)}
        if (LADDER, skill, count) in slopes.index:
            within, rungs = slopes.loc[LADDER, skill, count], own[(own.skill == skill) & (own.adds == count)]
            lines["within ladders"] = _draw_trend(ax, rungs, within, theme.PALETTE[7])
            title += f"\nwithin ladders: {_slope_text(within)}"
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
