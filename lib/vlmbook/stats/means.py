"""Means of scores on any scale, and the difference between two models on the same items."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr

from vlmbook.errors import InputError
from vlmbook.stats.clusters import Columns, Means, cluster_codes, cluster_means, grouped_means
from vlmbook.stats.estimates import ALPHA, Estimate, Z, t_quantile

_ENOUGH_SIGNS = 6  # Fewer clusters than this go the same way by luck more than once in twenty.


def mean(
    rows: pd.DataFrame,
    value: str,
    by: Columns = (),
    *,
    cluster: str | None = None,
    weight: str | None = None,
    name: str = "estimate",
) -> pd.DataFrame:
    """The mean of a column in each group, as `name`, with `lower`, `upper`, `p` against zero, `n` and `clusters`.

    The interval is Student's, on as many degrees of freedom as clusters of these sizes are worth. Where the clusters
    show no spread, as a single one cannot, there is none.
    """
    means, index = grouped_means(rows, value, by, cluster, weight)
    margin, p = t_test(means)
    interval = {"lower": means.mean - margin, "upper": means.mean + margin}
    return pd.DataFrame({name: means.mean, **interval, "p": p, "n": means.n, "clusters": means.clusters}, index)


def paired_difference(a: ArrayLike, b: ArrayLike, clusters: ArrayLike | None = None) -> Estimate:
    """The mean of `a` less `b`, two models' scores on the same items. Its `n` counts the clusters.

    Hits and misses on independent items get McNemar's exact test and Bonett and Price's interval. Anything else gets
    a paired t-test on the clusters, whose p is never under that of all the clusters that differ going one way by luck.
    The interval leaves out zero only if p is under 0.05.
    """
    a, b = np.asarray(a, float), np.asarray(b, float)
    if a.shape != b.shape or np.isnan([a, b]).any():
        raise InputError("A paired difference needs both models' scores on every item. Keep the items that they share.")
    if not a.size:
        return Estimate(np.nan, np.nan, np.nan)
    gaps, codes = a - b, cluster_codes(clusters, len(a))
    value, totals = float(gaps.mean()), np.bincount(codes, gaps).round(12)

    [margin], [t_test_p] = t_test(_one_mean(gaps, codes))
    lower, upper = _hits_interval(gaps, codes) if np.isin([a, b], (0, 1)).all() else (value - margin, value + margin)
    p = _p_value(totals[totals != 0], t_test_p)
    if np.isnan(lower) and len(totals) >= _ENOUGH_SIGNS:
        # Every cluster has the same gap. If that is none, the interval allows for items that were not met.
        unmet = 0 if totals.any() else (1 - ALPHA ** (1 / len(totals))) * np.ptp([a, b])
        lower, upper = value - unmet, value + unmet
    if p >= ALPHA:
        lower, upper = np.minimum(lower, 0), np.maximum(upper, 0)
    return Estimate(value, float(lower), float(upper), len(totals), p)


def _one_mean(values: np.ndarray, codes: np.ndarray) -> Means:
    return cluster_means(values, codes, np.zeros(len(values), int), np.ones(len(values)))


def t_test(means: Means) -> tuple[np.ndarray, np.ndarray]:
    """Each mean's margin, and its p-value against zero."""
    dof = np.where(means.clusters > 1, means.worst_case_n - 1, np.nan)
    unbiased = (dof + 1) / dof * (means.clusters - 1) / means.clusters  # 1 for clusters of one size
    stderr = np.sqrt(means.variance * unbiased)
    stderr = np.where(stderr > 1e-12 * np.abs(means.mean), stderr, np.nan)
    return t_quantile(dof) * stderr, 2 * stdtr(dof, -np.abs(means.mean) / stderr)


def _hits_interval(gaps: np.ndarray, codes: np.ndarray) -> tuple[float, float]:
    """One imaginary win for each model keeps the interval honest where they seldom disagree."""
    padded = _one_mean(np.r_[1, -1, gaps], np.r_[0, 1, codes + 2])
    [centre], [variance], [n], [clusters], *_ = padded
    margin = Z * np.sqrt(variance * (n - 1) / n) if clusters == n else t_test(padded)[0][0]
    return np.clip(centre - margin, -1, gaps.mean()), np.clip(centre + margin, gaps.mean(), 1)


def _p_value(differing: np.ndarray, t_test_p: float) -> float:
    from statsmodels.stats.contingency_tables import mcnemar

    if len(np.unique(np.abs(differing))) <= 1:  # only their signs tell them apart
        wins, losses = (differing > 0).sum(), (differing < 0).sum()
        return float(mcnemar([[0, wins], [losses, 0]], exact=True).pvalue)
    return float(np.fmax(t_test_p, 2.0 ** (1 - len(differing))))
