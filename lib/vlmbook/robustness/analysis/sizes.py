"""Whether more data or compute moves a model along its source's line, or off it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from vlmbook import stats
from vlmbook.datasets.names import SHIFTS
from vlmbook.robustness.analysis.points import scaled_points, with_average
from vlmbook.robustness.analysis.trends import MIN_MODELS

FACTORS = {
    "shots": "training images of each class",
    "pairs": "training pairs",
    "samples_seen": "samples seen",
    "compute": "training compute (GMACs)",
}
_ENDS = {"": "slope", "_lower": "lower", "_upper": "upper", "_p": "p"}


def scale_effects(
    accuracies: pd.DataFrame, shifts: Sequence[str] = SHIFTS, *, reference: str = "imagenet", scale: str = "logit"
) -> pd.DataFrame:
    """What ten times the `shots`, `pairs`, `samples_seen` or `compute` does, in units of the scale, with 95% intervals.

    `along` is the change in reference accuracy, and `off` the change in shifted accuracy with the reference held fixed.
    Source and size are fitted in one model, in which each source has its own line. Where no source has two sizes that
    is impossible: the sources are then pooled, and `confounded` says so.
    A measure gets a row if it varies over four models or more, and `note` says why any has no interval.
    """
    accuracies, shifts = with_average(accuracies, shifts)
    rows = []
    for shift in shifts:
        points = scaled_points(accuracies, shift, reference=reference, scale=scale)
        for factor in FACTORS:
            known = points[points[factor] > 0] if factor in points else points[:0]
            if len(known) > MIN_MODELS and known[factor].nunique() > 1:
                rows.append({"shift": shift, "factor": factor} | _tenfold(known, factor))
    estimates = [f"{name}{end}" for name in ("along", "off") for end in _ENDS]
    return pd.DataFrame(rows, columns=["shift", "factor", "models", *estimates, "confounded", "note"])


def _tenfold(points: pd.DataFrame, factor: str) -> dict[str, object]:
    sizes = points.groupby("source")[factor].transform("nunique")
    confounded = bool((sizes == 1).all())
    if confounded:
        formulas = {"along": "x ~ tenfolds", "off": "y ~ x + tenfolds"}
    else:
        points = points[sizes > 1]  # the others say nothing of size
        lines = "x * C(source)" if points.source.value_counts().min() > MIN_MODELS else "x + C(source)"
        formulas = {"along": "x ~ C(source) + tenfolds", "off": f"y ~ {lines} + tenfolds"}
    points = points[["x", "y", "source"]].assign(tenfolds=np.log10(points[factor].astype(float)))
    row: dict[str, object] = {"models": len(points), "confounded": confounded, "note": ""}
    for name, formula in formulas.items():
        fitted = stats.slopes(formula, points).loc["tenfolds"]
        row |= {f"{name}{end}": fitted[column] for end, column in _ENDS.items()}
        if fitted.note:
            row |= {"note": fitted.note, name: _bare_slope(formula, points)}
    return row


def _bare_slope(formula: str, points: pd.DataFrame) -> float:
    """The slope of a fit that is too small or too exact for an interval, unless its terms move in step."""
    from statsmodels.formula.api import ols

    model = ols(formula, points)
    return model.fit().params["tenfolds"] if np.linalg.matrix_rank(model.exog) == model.exog.shape[1] else np.nan
