"""Slopes of a regression, with errors that hold on few clusters, and a reason wherever one cannot be told."""

import re
import warnings

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr

from vlmbook.errors import InputError, unknown
from vlmbook.stats.clusters import Sandwich, cluster_codes
from vlmbook.stats.estimates import t_quantile

FITS = ("ols", "logistic")
ESTIMATES = ["slope", "stderr", "p", "lower", "upper", "dof"]
MIN_CLUSTERS = 8
TOO_FEW = "too few to tell"
_FORMULA_HINT = "Check its columns, and that each term has a value on every row, which the log of 0 has not."


def slopes(
    formula: str, rows: pd.DataFrame, *, cluster: str | None = None, within: str | None = None, fit: str = "ols"
) -> pd.DataFrame:
    """`fit_slopes` from a statsmodels formula, such as "correct ~ objects + C(level)", and the names of columns."""
    clusters, series = (None if column is None else rows[column] for column in (cluster, within))
    return fit_slopes(*design_of(formula, rows, intercept=within is None), clusters, within=series, fit=fit)


def columns_in(formula: str, rows: pd.DataFrame) -> list[str]:
    return [name for name in rows if re.search(rf"(?<![\w.]){re.escape(str(name))}(?![\w(])", formula)]


def design_of(formula: str, rows: pd.DataFrame, *, intercept: bool = True) -> tuple[np.ndarray, pd.DataFrame]:
    """A formula's outcome, and a column for each of its terms."""
    from statsmodels.formula.api import ols

    plain = rows[columns_in(formula, rows)].infer_objects()
    for name, values in plain.items():
        if values.dtype == "category":
            plain[name] = values.cat.remove_unused_categories()
        elif values.dtype.kind == "b" or not isinstance(values.dtype, np.dtype):
            # A formula takes booleans for categories, and refuses pandas' nullable types.
            plain[name] = values.astype(float if values.dtype.kind in "biuf" else object)
    try:
        with np.errstate(all="ignore"):
            model = ols(formula, plain, missing="raise")
    except Exception as error:  # a formula is code, and each of statsmodels' two parsers has its own errors
        raise InputError(f"Cannot fit {formula!r}: {str(error).splitlines()[0]}. {_FORMULA_HINT}") from error
    if not (np.isfinite(model.endog).all() and np.isfinite(model.exog).all()):
        raise InputError(f"Cannot fit {formula!r}: it is infinite on some rows. {_FORMULA_HINT}")
    design = pd.DataFrame(model.exog, columns=model.exog_names)
    return model.endog, design if intercept else design.drop(columns="Intercept", errors="ignore")


def fit_slopes(
    outcome: ArrayLike,
    design: pd.DataFrame,
    clusters: ArrayLike | None = None,
    *,
    within: ArrayLike | None = None,
    fit: str = "ols",
) -> pd.DataFrame:
    """A row for each column of `design`: `slope`, `stderr`, `p`, `lower`, `upper`, `dof` and `note`.

    Rows that share a value of `clusters` may be alike. A slope that cannot be told is NaN, and `note` says why.

    design: its columns must span an intercept, unless `within` is given.
    within: compare rows only with others of the same series, each of which gets its own intercept.
        A series is the cluster if none is given. Many series that reach across clusters join them.
    fit: "ols", or "logistic" for slopes in log odds.
    """
    if fit not in FITS:
        raise unknown("fit", fit, FITS)
    y, x = np.asarray(outcome, float), design.to_numpy(float)
    if fit == "logistic" and ((y < 0) | (y > 1)).any():
        raise InputError('A logistic fit needs an outcome from 0 to 1. Use fit="ols".')
    if within is not None:
        if fit != "ols":
            raise InputError('A logistic fit with an intercept for each series is biased. Use fit="ols".')
        y, x = _centred(y[:, None], within)[:, 0], _centred(x, within)
        clusters = within if clusters is None else _joined(clusters, within)
    codes = cluster_codes(clusters, len(y))

    kept, notes = _identify(x)
    estimates = np.full((x.shape[1], len(ESTIMATES)), np.nan)
    if len(np.unique(codes)) < max(MIN_CLUSTERS, len(kept) + 2):
        obstacle = TOO_FEW
    elif np.ptp(y) == 0:
        obstacle = "the outcome does not vary"
    elif not kept or (fitted := _fit(y, x[:, kept], codes, fit)) is None:
        obstacle = "the fit is exact or does not converge"
    else:
        estimates[kept], obstacle = fitted, TOO_FEW
    unknowable = (notes != "") | np.isnan(estimates).any(axis=1)
    estimates[unknowable] = np.nan
    notes = np.where(unknowable & (notes == ""), obstacle, notes)
    return pd.DataFrame(estimates, design.columns, ESTIMATES).assign(note=notes)


def _joined(clusters: ArrayLike, series: ArrayLike) -> np.ndarray:
    """Clusters that hold whole series. Centring ties a series' rows together, unless there are a few long ones."""
    from scipy.sparse import coo_array, csgraph

    cluster, member = cluster_codes(clusters, 0), cluster_codes(series, 0)
    if member.max(initial=0) + 1 < MIN_CLUSTERS:
        return cluster
    links = coo_array((np.ones(len(cluster)), (cluster, member + len(cluster))), shape=(2 * len(cluster),) * 2)
    return csgraph.connected_components(links, directed=False)[1][cluster]


def _centred(values: np.ndarray, series: ArrayLike) -> np.ndarray:
    means = pd.DataFrame(values).groupby(np.asarray(series)).transform("mean")
    return (values - means.to_numpy()).round(12)


def _identify(x: np.ndarray) -> tuple[list[int], np.ndarray]:
    """Columns that span the design, and why each column has no slope of its own, if it has none.

    Of columns that move in step, one stays in the fit as a control for the others.
    """
    lengths = np.linalg.norm(x, axis=0)
    triangle = np.linalg.qr(x / np.where(lengths > 0, lengths, 1), mode="r")

    def rank(columns: list[int]) -> int:
        return int(np.linalg.matrix_rank(triangle[:, columns], tol=1e-8)) if columns else 0

    everything = list(range(x.shape[1]))
    kept: list[int] = []
    for column in reversed(everything):
        if rank([*kept, column]) > len(kept):
            kept.append(column)
    notes = np.full(x.shape[1], "", object)
    for column in everything:
        if rank([other for other in everything if other != column]) == len(kept):
            notes[column] = "it moves in step with another" if np.ptp(x[:, column]) else "it does not vary"
    return kept, notes


def _fit(y: np.ndarray, x: np.ndarray, clusters: np.ndarray, fit: str) -> np.ndarray | None:
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import OLS

    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):  # of separation, tested for below
        fitted = OLS(y, x, hasconst=False).fit() if fit == "ols" else GLM(y, x, Binomial()).fit()
        predicted = fitted.fittedvalues
    spread = np.ones(len(y)) if fit == "ols" else np.sqrt(predicted * (1 - predicted))
    if spread.min() < 1e-4 or np.abs(y - predicted).max() < 1e-6 * np.ptp(y):
        return None
    sandwich = Sandwich(x * spread[:, None], (y - predicted) / spread, clusters)
    stderr, dof = sandwich.errors(np.eye(x.shape[1]))
    margin, p = t_quantile(dof) * stderr, 2 * stdtr(dof, -np.abs(fitted.params) / stderr)
    return np.column_stack([fitted.params, stderr, p, fitted.params - margin, fitted.params + margin, dof])
