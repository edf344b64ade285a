"""Effective robustness: how far a model stands above the trend that its reference accuracy predicts."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr

from vlmbook.data import as_list
from vlmbook.datasets.names import SHIFTS, is_known, title
from vlmbook.errors import InputError, listed
from vlmbook.robustness.analysis.points import (
    MIN_FAMILY,
    complete,
    families,
    finite,
    fittable,
    pairs,
    reference_for,
    trend_of,
)
from vlmbook.robustness.analysis.trends import MIN_MODELS, Trend, enough_for_trend
from vlmbook.robustness.inputs.published_layouts import SUPERVISED
from vlmbook.stats.estimates import t_quantile

CEILING = 0.99
_HEIGHTS = ["predicted", "effective_robustness", "lower", "upper", "p", "extrapolated", "at_ceiling"]


def source_trends(
    accuracies: pd.DataFrame,
    shift: str,
    *,
    reference: str = "imagenet",
    scale: str = "logit",
    min_models: int = MIN_FAMILY,
    seed: int = 0,
) -> dict[str, Trend]:
    """A trend for each pre-training source that has at least `min_models`."""
    found = families(pairs(accuracies, shift, reference), scale, min_models)
    return {source: trend_of(models, scale, seed=seed) for source, models in found.items()}


def baseline_models(baseline: pd.DataFrame) -> pd.DataFrame:
    """The rows that make a baseline: a table's standard supervised models or, if it has none, all of its models."""
    table = complete(baseline)
    table = table[table.source == SUPERVISED] if (table.source == SUPERVISED).any() else table
    table.attrs = baseline.attrs
    return table


def baseline_fits(
    baseline: pd.DataFrame,
    shifts: Sequence[str] = SHIFTS,
    *,
    reference: str = "imagenet",
    same_classes: bool = False,
    scale: str = "logit",
) -> pd.DataFrame:
    """How well a line fits the baseline on each shift.

    `models` shape it, and count as `independent` ones. `left_out` are partial or score 0. They span the reference
    accuracies from `lowest` to `highest`, and 95% of such models lie within `margin` of the line at its middle.
    """
    rows = []
    for shift in as_list(shifts):
        points = pairs(baseline_models(baseline), shift, reference_for(shift, reference, same_classes))
        fitted = fittable(points, scale)
        if enough_for_trend(fitted.reference):
            trend = trend_of(fitted, scale)
            lower, upper = trend.prediction(np.median(fitted.reference))
            counts = (trend.n, int(trend.dof) + 2, len(points) - len(fitted))
            line = (trend.slope, trend.intercept, trend.r_squared)
            rows.append((shift, *counts, *trend.span, *line, float(upper - lower) / 2))
    columns = ["shift", "models", "independent", "left_out", "lowest", "highest"]
    return pd.DataFrame(rows, columns=[*columns, "slope", "intercept", "r_squared", "margin"])


def effective_robustness(
    accuracies: pd.DataFrame,
    baseline: pd.DataFrame,
    shifts: Sequence[str] = SHIFTS,
    *,
    reference: str = "imagenet",
    same_classes: bool = False,
    scale: str = "logit",
    leave_one_out: bool = False,
    seed: int = 0,
) -> pd.DataFrame:
    """For each model and shift, its accuracy minus what the baseline's trend predicts.

    `lower` and `upper` are a 95% prediction interval: for a model like the baseline's, they hold zero 19 times in 20.
    `extrapolated` marks a reference accuracy outside the baseline's, `at_ceiling` one of 99% or more, and `r_squared`
    is the trend's. With `leave_one_out`, a model of the baseline is judged by the trend of the others, if they
    are enough for one.
    """
    tables = [pd.DataFrame(columns=["model", "source", "shift", "reference", "shifted"])]
    for shift in as_list(shifts):
        against = reference_for(shift, reference, same_classes)
        points = pairs(accuracies, shift, against)
        table = points[["model", "source"]].assign(shift=shift, reference=points.reference, shifted=points.shifted)
        if len(points):
            others = fittable(pairs(baseline_models(baseline), shift, against), scale)
            spare = leave_one_out and len(others) > MIN_MODELS
            members = points.model.where(spare & points.model.isin(others.model), "")
            heights = [
                _above_baseline(models, others[others.model != member], shift, against, scale, seed)
                for member, models in points.groupby(members)
            ]
            table = table.join(pd.concat(heights)).assign(n=points.shifted_n).join(points[["partial", "skipped"]])
        tables.append(table)
    return pd.concat([table for table in tables if len(table)] or tables[-1:], ignore_index=True)


def _above_baseline(
    points: pd.DataFrame, baseline: pd.DataFrame, shift: str, reference: str, scale: str, seed: int
) -> pd.DataFrame:
    if not enough_for_trend(baseline.reference):
        raise InputError(
            f"The baseline has {len(baseline)} models with whole results on both {title(reference)} and "
            f"{title(shift)}, too few for a trend. Choose another baseline, shift or reference."
        )
    trend = trend_of(baseline, scale, seed=seed)
    return above_trend(points, trend, baseline).assign(r_squared=trend.r_squared, baseline_models=trend.n)


def above_trend(points: pd.DataFrame, trend: Trend, others: pd.DataFrame) -> pd.DataFrame:
    """Each pair's height above the trend of `others`, with a prediction interval.

    Their scatter already holds the noise of a test set as large as theirs, so a model's own noise adds only as far as
    its test set is smaller. The interval is never narrower than that noise and the trend's band together.
    Errors are joined by Zou's MOVER, which keeps the asymmetry of each.
    """
    x, y = finite(points, "reference", trend.scale), points.shifted.to_numpy(float)
    predicted = trend.predict(x)
    ends = [trend.predict(finite(points, f"reference_{end}", trend.scale)) for end in ("lower", "upper")]
    x_low, x_high = np.sort(ends, axis=0)
    # Each error is two rows: how far it reaches down from the height, and how far up.
    own = {
        "reference": np.array([x_high - predicted, predicted - x_low]),
        "shifted": np.array([y - points.shifted_lower, points.shifted_upper - y]),
    }
    band, scatter = (
        np.array([high - predicted, predicted - low]) for low, high in (trend.band(x), trend.prediction(x))
    )
    noise = sum(error**2 for error in own.values())
    further_noise = sum(error**2 * _share_beyond(points, others, f"{name}_n") for name, error in own.items())
    down, up = np.sqrt(np.maximum(scatter**2 + further_noise, band**2 + noise))

    gap = y - predicted
    lower, upper = np.maximum(gap - down, -1), np.minimum(gap + up, 1)
    p = p_of_interval(gap, gap - down, gap + up, trend.dof)
    columns = (predicted, gap, lower, upper, p, trend.extrapolates(x), points.reference >= CEILING)
    return pd.DataFrame(dict(zip(_HEIGHTS, columns, strict=True)), index=points.index)


def _share_beyond(points: pd.DataFrame, others: pd.DataFrame, n: str) -> np.ndarray:
    """The share of each point's sampling variance that the others do not have. All of it, if their n is unknown."""
    theirs = others[n].fillna(np.inf).min()
    return np.clip(1 - points[n].fillna(0).to_numpy(float) / theirs, 0, 1)


def p_of_interval(value: ArrayLike, lower: ArrayLike, upper: ArrayLike, dof: float) -> np.ndarray:
    """The p-value of Student's t that agrees with a 95% interval, read from its arm towards zero."""
    value = np.asarray(value)
    arm = np.where(value > 0, value - np.asarray(lower), np.asarray(upper) - value)
    return 2 * stdtr(dof, -t_quantile(dof) * np.abs(value) / np.maximum(arm, 1e-12))


def rank_among(
    accuracies: pd.DataFrame, published: pd.DataFrame, baseline: pd.DataFrame, shifts: Sequence[str] = SHIFTS
) -> pd.DataFrame:
    """Effective robustness with each model's place among published ones: `rank` 1 is above all `out_of` - 1 of them."""
    table, others = (effective_robustness(each, baseline, shifts) for each in (accuracies, published))
    if table.empty:
        names = complete(accuracies).dataset.unique()
        if strays := [name for name in names if not is_known(name)]:
            warnings.warn(
                f"No model is ranked: that needs ImageNet and one of its shifts, and {listed(strays)} is neither. "
                "If one is, call it `imagenet`, `imagenet_r` or the like.",
                stacklevel=2,
            )
        return table
    ranks = []
    for row in table.itertuples():
        rivals = others.effective_robustness[(others["shift"] == row.shift) & (others.model != row.model)]
        ranks.append(((rivals > row.effective_robustness).sum() + 1, len(rivals) + 1))
    return table.join(pd.DataFrame(ranks, columns=["rank", "out_of"]))
