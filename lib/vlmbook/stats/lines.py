"""A straight line through points, with a band for the line and a wider one for a single new point."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vlmbook.errors import InputError
from vlmbook.stats.clusters import Sandwich, cluster_codes
from vlmbook.stats.estimates import t_quantile

MIN_POINTS = 3  # Two points always lie on a line, and say nothing of its error.


@dataclass(frozen=True)
class Line:
    """y = slope * x + intercept, through `n` points that stand `scatter` from it, as a standard deviation."""

    slope: float
    intercept: float
    n: int
    r_squared: float
    scatter: float
    dof: float  # of `scatter`
    covariance: np.ndarray = field(repr=False, compare=False)  # of slope and intercept, were the points independent
    sandwich: Sandwich | None = field(default=None, repr=False, compare=False)

    def predict(self, x: ArrayLike) -> np.ndarray:
        """The line's height."""
        return self.slope * np.asarray(x, float) + self.intercept

    def confidence(self, x: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Where the true line lies. It narrows as points are added."""
        stderr, dof = self._error(x)
        return self._around(x, t_quantile(dof) * stderr)

    def prediction(self, x: ArrayLike, extra_variance: ArrayLike = 0) -> tuple[np.ndarray, np.ndarray]:
        """Where one more point like these would lie: the interval against which a single model is judged.

        `extra_variance` is what that point has beyond theirs, as when it was measured on fewer items.
        """
        stderr, _ = self._error(x)
        variance = stderr**2 + self.scatter**2 + np.asarray(extra_variance, float)
        return self._around(x, t_quantile(self.dof) * np.sqrt(variance))

    def _error(self, x: ArrayLike) -> tuple[np.ndarray, np.ndarray | float]:
        x = np.asarray(x, float)
        contrasts = np.column_stack([x.ravel(), np.ones(x.size)])
        stderr = np.sqrt(((contrasts @ self.covariance) * contrasts).sum(axis=1)).reshape(x.shape)
        if self.sandwich is None:
            return stderr, self.dof
        clustered, dof = self.sandwich.errors(contrasts)
        return np.maximum(stderr, clustered.reshape(x.shape)), dof.reshape(x.shape)

    def _around(self, x: ArrayLike, margin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.predict(x) - margin, self.predict(x) + margin


def fit_line(x: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Line:
    """Least squares. Points that share a value of `groups`, such as probes on one backbone, may be alike.

    With groups, `prediction` is for a point from a new group. One that lacks x or y is not used or counted.
    """
    from statsmodels.regression.linear_model import OLS

    x, y = np.asarray(x, float), np.asarray(y, float)
    whole = ~(np.isnan(x) | np.isnan(y))
    x, y, codes = x[whole], y[whole], pd.factorize(cluster_codes(groups, len(x))[whole])[0]
    if not np.isfinite([x, y]).all():
        raise InputError("A point is infinite, as the logit of 0 or 1 is. Leave it out, or use another scale.")
    count = len(np.unique(codes))
    if count < MIN_POINTS or np.ptp(x) == 0:
        raise InputError(f"A line needs {MIN_POINTS} independent points that differ in x, and there are {count}.")
    design = np.column_stack([x, np.ones(len(x))])
    fitted = OLS(y, design, hasconst=True).fit()
    slope, intercept = map(float, fitted.params)
    r_squared = float(fitted.rsquared) if np.ptp(y) > 0 else 1.0
    # The worst case: each group is worth one point, and the line uses up two of them.
    dof = count - 2
    scatter = float(np.sqrt(fitted.ssr / len(x) * count / dof))
    sandwich = Sandwich(design, fitted.resid, codes) if count < len(x) else None
    return Line(slope, intercept, len(x), r_squared, scatter, dof, fitted.cov_params(), sandwich)
