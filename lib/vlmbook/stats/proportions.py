"""Intervals for a share of hits: of independent items, of items in clusters, and between two samples."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vlmbook.stats.clusters import Columns, Means, grouped_means
from vlmbook.stats.estimates import ALPHA, Z, t_quantile

_FEW_ITEMS = 5


def exact_interval(share: ArrayLike, n: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Clopper and Pearson's interval for a share of `n` independent items. It never covers less than 95%."""
    from statsmodels.stats.proportion import proportion_confint

    share, n = np.broadcast_arrays(np.asarray(share, float), np.asarray(n, float))
    lower, upper = proportion_confint((share * n).ravel(), n.ravel(), ALPHA, method="beta")
    return lower.reshape(share.shape), upper.reshape(share.shape)


def difference_interval(
    share: ArrayLike, n: ArrayLike, other: ArrayLike, other_n: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """Newcombe's interval for `share` less `other`, each measured on its own items.

    On under five items it can cover as little as 81%, so there it joins the two exact intervals in place of Wilson's.
    """
    from statsmodels.stats.proportion import confint_proportions_2indep

    share, n, other, other_n = (np.asarray(values, float) for values in (share, n, other, other_n))
    lower, upper = confint_proportions_2indep(share * n, n, other * other_n, other_n, method="newcomb", alpha=ALPHA)
    (low, high), (other_low, other_high) = exact_interval(share, n), exact_interval(other, other_n)
    exact_lower = share - other - np.hypot(share - low, other_high - other)
    exact_upper = share - other + np.hypot(high - share, other - other_low)
    few = np.minimum(n, other_n) < _FEW_ITEMS
    return np.where(few, exact_lower, lower), np.where(few, exact_upper, upper)


def finite_share(share: ArrayLike, n: ArrayLike) -> np.ndarray:
    """A share of `n` items kept half an item away from 0 and 1, so that it has a logit and a probit."""
    half_an_item = 0.5 / np.asarray(n, float)
    return np.clip(np.asarray(share, float), half_an_item, 1 - half_an_item)


def proportion(
    rows: pd.DataFrame,
    value: str,
    by: Columns = (),
    *,
    cluster: str | None = None,
    weight: str | None = None,
    name: str = "estimate",
) -> pd.DataFrame:
    """The mean of a column of scores from 0 to 1 in each group, as `name`, with `lower`, `upper`, `n` and `clusters`.

    Rows that share a value of `cluster` may be alike. The interval is Wilson's at Korn and Graubard's effective
    sample size, which for independent hits and misses is `n`.
    """
    means, index = grouped_means(rows, value, by, cluster, weight)
    lower, upper = share_interval(means)
    columns = {name: means.mean.clip(0, 1), "lower": lower, "upper": upper, "n": means.n, "clusters": means.clusters}
    return pd.DataFrame(columns, index)


def share_interval(means: Means) -> tuple[np.ndarray, np.ndarray]:
    from statsmodels.stats.proportion import proportion_confint

    share, size = means.mean.clip(0, 1), effective_size(means)
    lower, upper = proportion_confint(share * size, size, ALPHA, method="wilson")
    return np.minimum(lower, share), np.maximum(upper, share)


def effective_size(means: Means) -> np.ndarray:
    """How many independent hits and misses each group's share is worth. Scores between 0 and 1 can be worth more."""
    share = means.mean.clip(0, 1)
    widening = t_quantile(np.maximum(means.clusters - 1, 1)) / Z
    variance = np.maximum(means.variance * widening**2, means.row_variance / means.n)  # never under independent rows'
    variance = np.where(means.variance > 1e-15, variance, np.inf)
    observed_n = np.maximum(share * (1 - share) / variance, means.worst_case_n)
    # Near 0 or 1, too few clusters go the rarer way to show how alike their rows are, so lean towards the worst case.
    rarer_clusters = means.clusters * np.minimum(share, 1 - share)
    worst_case_weight = 1 / (1 + rarer_clusters)
    return 1 / (worst_case_weight / means.worst_case_n + (1 - worst_case_weight) / observed_n)
