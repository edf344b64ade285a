"""Whether a model is right as often as its confidence says."""

import numpy as np
import pandas as pd

from vlmbook.errors import InputError
from vlmbook.stats.estimates import ALPHA, Estimate, Z, across_runs
from vlmbook.stats.scores import checked_scores, groups, scales

BINS = 15


def calibration(scores: pd.DataFrame) -> pd.DataFrame:
    """Each model's calibration error on each dataset: how far confidence lies from accuracy, over 15 equal bins.

    Noise alone gives an error above zero, so the interval reaches down by as much as noise could add. `overconfidence`
    is the mean confidence less the accuracy.

    >>> vb.calibration(predictions)
    """
    scores = checked_scores(scores)
    given = scores.get("confidence", pd.Series(np.nan, scores.index))
    scores["confidence"] = pd.to_numeric(given, errors="coerce").astype(float)
    if given.isna().all() or not scores["confidence"][given.notna()].between(0, 1 + 1e-6).all():
        raise InputError("Calibration needs a `confidence` column: the probability, from 0 to 1, of each prediction.")
    if not scores["score"][given.notna()].dropna().isin([0, 1]).all():
        raise InputError("Calibration needs scores of 0 or 1, for a miss or a hit.")
    for _, rows, scale in scales(scores):
        if not scale["higher_is_better"]:  # then 1 is a miss
            scores.loc[rows.index, "score"] = 1 - rows["score"]
    found = []
    for name, own in groups(scores, ["model", "dataset"]):
        rows = own.dropna(subset=["score", "confidence"])
        runs = [_error(run) for _, run in rows.groupby("run")] or [Estimate(np.nan, np.nan, np.nan)]
        value, lower, upper = np.mean([(run.value, run.lower, run.upper) for run in runs], axis=0)
        error = across_runs(Estimate(value, lower, upper, rows["cluster"].nunique()), [run.value for run in runs])
        counts = {"missing": len(own) - len(rows), "overconfidence": (rows["confidence"] - rows["score"]).mean()}
        found.append(name | {"metric": "calibration error"} | error.columns(p=False) | counts)
    table = pd.DataFrame(found).assign(unit="share", higher_is_better=False)
    return table.assign(lower=table["lower"].clip(0, 1), upper=table["upper"].clip(0, 1))


def _error(rows: pd.DataFrame) -> Estimate:
    confidence = rows["confidence"].clip(upper=1)
    bins = np.ceil(confidence * BINS).clip(lower=1)
    gaps = (rows["score"] - confidence).groupby([bins, rows["cluster"]]).sum()
    # A bin's variance is as observed, or as a calibrated model's if that is more.
    variances = np.maximum((gaps**2).groupby(level=0).sum(), (confidence * (1 - confidence)).groupby(bins).sum())
    noise = np.abs(np.random.default_rng(0).normal(size=(4000, len(variances)))) @ np.sqrt(variances.to_numpy())
    total = gaps.groupby(level=0).sum().abs().sum()
    # One imaginary miss keeps the upper end honest where there were none.
    lower, upper = total - np.quantile(noise, 1 - ALPHA / 2), total + 1 + Z * np.sqrt(variances.sum() + 1)
    return Estimate(total / len(rows), lower / len(rows), upper / len(rows))
