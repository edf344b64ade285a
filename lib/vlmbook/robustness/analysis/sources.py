"""Whether the source of the training data sets a model's trend."""

from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from vlmbook import stats
from vlmbook.datasets.names import SHIFTS
from vlmbook.errors import InputError
from vlmbook.robustness.analysis.effects import p_of_interval, source_trends
from vlmbook.robustness.analysis.points import MIN_FAMILY, families, scaled_points, with_average
from vlmbook.robustness.analysis.trends import MIN_MODELS, Trend

_MORE = f"Add models, or lower min_models as far as {MIN_MODELS}."


def compare_sources(
    accuracies: pd.DataFrame,
    shifts: Sequence[str] = SHIFTS,
    *,
    reference: str = "imagenet",
    scale: str = "logit",
    min_models: int = MIN_FAMILY,
) -> pd.DataFrame:
    """F tests for each shift and their average: do the sources' slopes differ and, given one slope, their offsets?"""
    from statsmodels.formula.api import ols

    accuracies, shifts = with_average(accuracies, shifts)
    rows = []
    for shift in shifts:
        found = families(scaled_points(accuracies, shift, reference=reference, scale=scale), scale, min_models)
        if len(found) < 2:
            raise InputError(f"Comparing sources on {shift} needs two with {min_models} models each. {_MORE}")
        points = pd.concat(found.values())
        one, parallel, free = (ols(f"y ~ {terms}", points).fit() for terms in ("x", "x + C(source)", "x * C(source)"))
        slope, offset = free.compare_f_test(parallel), parallel.compare_f_test(one)
        rows.append((shift, len(found), len(points), *slope[:2], *offset[:2]))
    return pd.DataFrame(rows, columns=["shift", "sources", "models", "slope_f", "slope_p", "offset_f", "offset_p"])


def rank_sources(
    accuracies: pd.DataFrame,
    shifts: Sequence[str] = SHIFTS,
    *,
    at: float | None = None,
    reference: str = "imagenet",
    scale: str = "logit",
    min_models: int = MIN_FAMILY,
    seed: int = 0,
) -> pd.DataFrame:
    """Sources by the shifted accuracy that their trends predict `at` one reference accuracy, by default the median.

    There is a ranking for each shift and one for their average. `extrapolated` marks a source with no model
    on one side of `at`.
    """
    accuracies, shifts = with_average(accuracies, shifts)
    at = float(accuracies.accuracy[accuracies.dataset == reference].median()) if at is None else at
    rows = []
    for shift in shifts:
        trends = source_trends(accuracies, shift, reference=reference, scale=scale, min_models=min_models, seed=seed)
        for source, trend in trends.items():
            height = _height(trend, at)
            estimate = (height.value, height.lower, height.upper, bool(trend.extrapolates(at)))
            rows.append((shift, source, trend.n, trend.slope, trend.r_squared, at, *estimate))
    if not rows:
        raise InputError(f"No source has the {min_models} models that a trend needs. {_MORE}")
    columns = ["shift", "source", "models", "slope", "r_squared", "at", "predicted", "lower", "upper", "extrapolated"]
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(rank=table.groupby("shift").predicted.rank(ascending=False, method="min").astype(int))


def source_gaps(
    accuracies: pd.DataFrame,
    shifts: Sequence[str] = SHIFTS,
    *,
    reference: str = "imagenet",
    scale: str = "logit",
    min_models: int = MIN_FAMILY,
) -> pd.DataFrame:
    """For each two sources, the `gap` between their trends `at` the middle of the reference accuracies that they share.

    Two that share none have no row, since one line would have to be extended. `p` has Holm's correction in each shift.
    """
    accuracies, shifts = with_average(accuracies, shifts)
    rows = []
    for shift in shifts:
        trends = source_trends(accuracies, shift, reference=reference, scale=scale, min_models=min_models)
        for (source, first), (other, second) in combinations(trends.items(), 2):
            lowest, highest = max(first.span[0], second.span[0]), min(first.span[1], second.span[1])
            if lowest <= highest:
                at = (lowest + highest) / 2
                gap = _height(first, at) - _height(second, at)
                p = p_of_interval(gap.value, gap.lower, gap.upper, min(first.dof, second.dof))
                rows.append((shift, source, other, gap.n, at, gap.value, gap.lower, gap.upper, float(p)))
    table = pd.DataFrame(rows, columns=["shift", "source", "other", "models", "at", "gap", "lower", "upper", "p"])
    return table.assign(p=table.groupby("shift").p.transform(stats.holm))


def _height(trend: Trend, at: float) -> stats.Estimate:
    lower, upper = trend.band(at)
    return stats.Estimate(float(trend.predict(at)), float(lower), float(upper), trend.n)
