"""Effective robustness: how far a model stands above the trend that its reference accuracy predicts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from vlmbook import stats
from vlmbook.datasets.names import SHIFTS, title
from vlmbook.errors import InputError, listed
from vlmbook.robustness.published_layouts import SUPERVISED
from vlmbook.robustness.trends import Trend, fit_trend, p_of_interval, scaled, trend_points, usable

CEILING = 0.99  # Past it, a few images move a logit further than the whole effect.
LEAST_FIT = 0.5  # R²
_COLUMNS = ["model", "dataset", "estimate", "lower", "upper", "n", "p", "reference", "shifted", "predicted"]


def baseline_models(baseline: pd.DataFrame | None) -> pd.DataFrame:
    """The rows that make a baseline: a table's standard supervised models or, if it has none, all of its models."""
    table = usable(baseline)
    return table[table.source == SUPERVISED] if (table.source == SUPERVISED).any() else table


def effective_robustness(
    accuracies: pd.DataFrame,
    baseline: pd.DataFrame,
    shifts: Sequence[str] = SHIFTS,
    *,
    reference: str = "imagenet",
    same_classes: bool = False,
    scale: str = "logit",
    leave_one_out: bool = False,
) -> pd.DataFrame:
    """Estimates of each model's accuracy on each shift, and on their average, less what the baseline's trend predicts.

    The interval is one of prediction: for a model like the baseline's, it holds zero 19 times in 20. There is an
    estimate only where the line fits and the model lies within its range, under the ceiling. Elsewhere `note` says why
    not. With `leave_one_out`, a model of the baseline is judged by the trend of the others.

    >>> vb.plot_estimates(robustness.effective_robustness(study.own, study.baseline, **study.axes))
    """
    points, others = (
        trend_points(table, shifts, reference=reference, same_classes=same_classes, scale=scale)
        for table in (accuracies, baseline_models(baseline))
    )
    member = points.model.where(points.model.isin(others.model) & leave_one_out, "")
    heights = [
        _heights(models, fit_trend(others[(others.dataset == shift) & (others.model != left_out)]), title(reference))
        for (shift, left_out), models in points.groupby([points.dataset, member], sort=False)
    ]
    table = points.join(pd.concat(heights)) if heights else points
    table = table.assign(n=table.shifted_n).reindex(columns=[*_COLUMNS, "source", "partial", "baseline_models", "note"])
    return stats.with_verdicts(table)


def _heights(points: pd.DataFrame, trend: Trend | None, reference: str) -> pd.DataFrame:
    if trend is None:
        return pd.DataFrame({"note": "there is no baseline on these test sets"}, points.index)
    lowest, highest, r_squared = trend.points.reference.min(), trend.points.reference.max(), trend.line.r_squared
    outside = f"its accuracy on {reference} is outside the baseline's range of {lowest:.1%} to {highest:.1%}"
    obstacles = {
        f"it is at the ceiling on {reference}": points.reference_upper >= CEILING,
        outside: ~points.reference.between(lowest, highest),
        f"the baseline is not on a line (R² {r_squared:.2f})": np.full(len(points), r_squared < LEAST_FIT),
    }
    notes = pd.DataFrame({"note": np.select(list(obstacles.values()), list(obstacles), "")}, points.index)
    return notes.join(_above(points[notes.note == ""], trend)).assign(baseline_models=trend.line.n)


def _above(points: pd.DataFrame, trend: Trend) -> pd.DataFrame:
    """Each point's height above the trend, with a prediction interval.

    The baseline's scatter already holds the noise of a test set as large as its own, so a model's noise adds only as
    far as its test set is smaller. The interval is never narrower than that noise and the trend's band together.
    Errors are joined by Zou's MOVER, which keeps the asymmetry of each.
    """
    x, y, scale = points.x.to_numpy(), points.shifted.to_numpy(), trend.points.scale.iloc[0]
    predicted = trend.predict(x)
    ends = [scaled(points[f"reference_{end}"], points.reference_n, scale) for end in ("lower", "upper")]
    least, most = np.sort(trend.predict(ends), axis=0)
    # Each error is two rows: how far it reaches down from the height, and how far up.
    own = {
        "reference_n": np.array([most - predicted, predicted - least]),
        "shifted_n": np.array([y - points.shifted_lower, points.shifted_upper - y]),
    }
    band, scatter = (np.abs(limits[::-1] - predicted) for limits in (trend.band(x), trend.prediction(x)))
    # The share of a point's sampling variance that the baseline's lack: all of it, if their n is unknown.
    beyond = {n: np.clip(1 - points[n].fillna(0).to_numpy() / trend.points[n].fillna(np.inf).min(), 0, 1) for n in own}
    noise = sum(error**2 for error in own.values())
    further_noise = sum(error**2 * beyond[n] for n, error in own.items())
    down, up = np.sqrt(np.maximum(scatter**2 + further_noise, band**2 + noise))

    gap = y - predicted
    interval = {"lower": np.maximum(gap - down, -1), "upper": np.minimum(gap + up, 1)}
    p = p_of_interval(gap, gap - down, gap + up, trend.line.dof)
    return pd.DataFrame({"estimate": gap, **interval, "p": p, "predicted": predicted}, points.index)


def rank_among(
    accuracies: pd.DataFrame, published: pd.DataFrame, baseline: pd.DataFrame, shifts: Sequence[str] = SHIFTS
) -> pd.DataFrame:
    """Effective robustness with each model's place among published ones: `rank` 1 is above all `out_of` - 1 of them."""
    table, others = (effective_robustness(each, baseline, shifts) for each in (accuracies, published))
    if table.empty:
        present = listed(accuracies.dataset.unique())
        raise InputError(f"No model can be ranked: that needs `imagenet` and a shift of it, and there is {present}.")
    ranks = []
    for row in table.itertuples():
        rivals = others.estimate[(others.dataset == row.dataset) & (others.model != row.model)].dropna()
        ranks.append((None if row.note else (rivals > row.estimate).sum() + 1, len(rivals) + 1))
    return table.join(pd.DataFrame(ranks, columns=["rank", "out_of"], dtype="Int64"))
