"""From a table of accuracies to the points of a scatter, and the line through each source's points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from vlmbook import stats
from vlmbook.data import as_list
from vlmbook.datasets.names import AVERAGE, BENCHMARKS, SHIFTS, narrowed_name
from vlmbook.errors import InputError, unknown
from vlmbook.stats.estimates import t_quantile
from vlmbook.stats.lines import MIN_POINTS

MIN_FAMILY = 5  # With fewer models, a source's band is too wide to say anything.
SCALES: dict[str, tuple[Callable[..., np.ndarray], Callable[..., np.ndarray]]] = {  # each with its inverse
    "logit": (special.logit, special.expit),  # Taori et al.
    "probit": (special.ndtri, special.ndtr),  # Miller et al.
    "linear": (np.positive, np.positive),
}
_NO_MODELS = pd.DataFrame({"model": [], "dataset": [], "accuracy": []}).astype({"model": str, "dataset": str})
# Supervised models are published under Taori's protocol alone, so it stands in where a model has no other.
_STAND_INS = {"objectnet": "objectnet_taori", "imagenet_on_objectnet": "imagenet_on_objectnet_taori"}
_OPTIONAL = {"source": "unknown", "n": np.nan, "partial": False, "skipped": 0, "excluded": ""}


def usable(accuracies: pd.DataFrame | None) -> pd.DataFrame:
    """A table of accuracies without its excluded rows, and with the optional columns filled in."""
    table = pd.DataFrame(_NO_MODELS if accuracies is None else accuracies)
    if absent := {"model", "dataset", "accuracy"} - set(table):
        raise InputError(f"The accuracies lack the columns {sorted(absent)}. Make them with accuracy or read_results.")
    for name, value in _OPTIONAL.items():
        table[name] = table[name].where(table[name].notna(), value) if name in table else value
    if not table.accuracy.dropna().between(0, 1).all():
        raise InputError("Accuracies are fractions from 0 to 1. Divide percentages by 100, or use read_results.")
    table = table.astype({"partial": bool, "skipped": int, "n": float})
    return table[(table.excluded == "") & table.accuracy.notna()]


def trend_points(
    accuracies: pd.DataFrame | None,
    shifts: Sequence[str] = SHIFTS,
    *,
    reference: str = "imagenet",
    same_classes: bool = False,
    scale: str = "logit",
) -> pd.DataFrame:
    """A row for each model and shift, and for the shifts' "average": its `reference` and `shifted` accuracies.

    `x` and `y` are those on the `scale`, where 0 and 100% count as half an image from the end. `fittable` marks the
    rows that may shape a trend: tested on the same images as the rest, and with both accuracies on the scale.
    With `same_classes`, a shift of fewer classes is set against the reference on those classes alone.

    >>> smf.ols("y ~ x", robustness.trend_points(accuracies, "imagenet_r").query("fittable")).fit()
    """
    if scale not in SCALES:
        raise unknown("scale", scale, SCALES)
    table, parts = usable(accuracies), []
    shifted = {shift: rows_on(table, shift) for shift in as_list(shifts)}
    if len(shifted) > 1 and not same_classes:
        shifted[AVERAGE] = _average(list(shifted.values()))
    for shift, rows in (shifted or {"": table[:0]}).items():
        has_every_class = shift in BENCHMARKS and BENCHMARKS[shift].classes == 1000
        against = narrowed_name(reference, shift) if same_classes and not has_every_class else reference
        parts.append(_paired(rows_on(table, against), rows, scale).assign(dataset=shift, scale=scale))
    return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


def rows_on(table: pd.DataFrame, dataset: str) -> pd.DataFrame:
    rows = table[table.dataset == dataset]
    if dataset in _STAND_INS:
        rows = pd.concat([rows, table[(table.dataset == _STAND_INS[dataset]) & ~table.model.isin(rows.model)]])
    if (twice := rows.model.duplicated()).any():
        raise InputError(f"{rows.model[twice].iloc[0]} has two accuracies on {dataset}. Give each run its own name.")
    return rows


def _average(shifts: list[pd.DataFrame]) -> pd.DataFrame:
    """The mean accuracy of each model that has every shift. Its n is Kish's: the total, if the shifts are equal."""
    rows = pd.concat(shifts)
    each = rows.assign(weight=1 / rows.n).groupby("model", sort=False)
    n = len(shifts) ** 2 / each.weight.sum(min_count=len(shifts))
    mean = each.first().assign(accuracy=each.accuracy.mean(), n=n.round())
    mean = mean.assign(partial=each.partial.any(), skipped=each.skipped.sum())[each.size() == len(shifts)]
    return mean.reset_index()[rows.columns]


def _paired(before: pd.DataFrame, after: pd.DataFrame, scale: str) -> pd.DataFrame:
    partner = pd.Index(before.model).get_indexer(after.model)
    before, after = before.take(partner[partner >= 0]), after[partner >= 0]
    # Columns are gathered as arrays, since pandas takes far longer to set them one by one than to compute them.
    columns = {name: after[name].array for name in after if name not in ("accuracy", "n", "lower", "upper")}
    columns |= {name: before[name].to_numpy() + after[name].to_numpy() for name in ("partial", "skipped")}
    is_one_sample = columns["partial"].all() and before.n.nunique() == after.n.nunique() == 1
    fittable = ~columns["partial"] | is_one_sample
    for name, axis, side in (("reference", "x", before), ("shifted", "y", after)):
        share, n = side.accuracy.to_numpy(float), side.n.to_numpy()
        lower, upper = np.where(np.isnan(n), share, stats.exact_interval(share, np.nan_to_num(n, nan=1)))
        columns |= {name: share, f"{name}_lower": lower, f"{name}_upper": upper, f"{name}_n": n}
        columns[axis] = scaled(share, n, scale)
        fittable &= np.isfinite(columns[axis]) & ((share > 0) | (scale == "linear"))
    return pd.DataFrame(columns | {"fittable": fittable})


def scaled(share: ArrayLike, n: ArrayLike, scale: str) -> np.ndarray:
    finite = share if scale == "linear" else stats.finite_share(share, np.nan_to_num(n, nan=np.inf))
    return SCALES[scale][0](finite)


def are_probes(points: pd.DataFrame) -> bool:
    return "features" in points and "shots" in points and bool(points.features.notna().all())


@dataclass(frozen=True)
class Trend:
    """The line through one shift's fittable `points`. It takes `x` on the scale, and gives accuracies."""

    points: pd.DataFrame
    line: stats.Line
    bend: np.ndarray  # the parabola that is left over where the points clearly curve, and otherwise zero

    def predict(self, x: ArrayLike) -> np.ndarray:
        return self.unscaled(self.line.predict(x))

    def band(self, x: ArrayLike) -> np.ndarray:
        """Where the line lies."""
        return self.unscaled(self.line.confidence(x))

    def prediction(self, x: ArrayLike) -> np.ndarray:
        """Where one more model like these would lie, whether it follows the line or the curve."""
        (lower, upper), bend = self.line.prediction(x), np.polyval(self.bend, np.asarray(x))
        return self.unscaled([lower + np.minimum(bend, 0), upper + np.maximum(bend, 0)])

    def unscaled(self, values: ArrayLike) -> np.ndarray:
        return SCALES[self.points.scale.iloc[0]][1](np.asarray(values)).clip(0, 1)

    def height(self, accuracy: float) -> stats.Estimate:
        x = scaled(accuracy, self.points.reference_n.max(), self.points.scale.iloc[0])
        lower, upper = self.band(x)
        return stats.Estimate(float(self.predict(x)), float(lower), float(upper), self.line.n)


def fit_trend(points: pd.DataFrame, min_models: int = MIN_POINTS) -> Trend | None:
    """Least squares, or None for too few models. Probes on the same features count as one, if three then remain."""
    points = points[points.fittable]
    if len(points) < max(min_models, MIN_POINTS) or points.x.nunique() < 2:
        return None
    grouped = are_probes(points) and points.features.nunique() >= MIN_POINTS
    line, bend = stats.fit_line(points.x, points.y, points.features if grouped else None), np.zeros(3)
    if points.x.nunique() > MIN_FAMILY:
        parabola, covariance = np.polyfit(points.x, points.y - line.predict(points.x), 2, cov=True)
        bend = parabola * (abs(parabola[0]) > t_quantile(len(points) - 3) * np.sqrt(covariance[0, 0]))
    return Trend(points, line, bend)


def source_trends(points: pd.DataFrame, min_models: int) -> dict[str, Trend]:
    """On one shift, the trend of each source that has enough models. "Other" is no one source."""
    trends = {source: fit_trend(models, min_models) for source, models in points.groupby("source") if source != "Other"}
    return {str(source): trend for source, trend in trends.items() if trend}


def source_gaps(points: pd.DataFrame, *, min_models: int = MIN_FAMILY) -> pd.DataFrame:
    """For each shift of `trend_points` and each two sources, the higher trend (`model`) less the lower (`baseline`).

    Both are read `at` the middle of the reference accuracies that they share. Two that share none have no row.
    """
    rows = []
    for shift, on_shift in points.groupby("dataset", sort=False):
        for pair in combinations(source_trends(on_shift, min_models).items(), 2):
            spans = [trend.points.reference for _, trend in pair]
            lowest, highest = max(map(min, spans)), min(map(max, spans))
            if lowest <= highest:
                at = (lowest + highest) / 2
                (source, upper), (other, lower) = sorted(pair, key=lambda each: -each[1].height(at).value)
                gap = upper.height(at) - lower.height(at)
                p = p_of_interval(gap.value, gap.lower, gap.upper, min(upper.line.dof, lower.line.dof))
                rows.append((source, other, shift, gap.value, gap.lower, gap.upper, gap.n, float(p), at))
    columns = ["model", "baseline", "dataset", "estimate", "lower", "upper", "n", "p", "at"]
    return stats.with_verdicts(pd.DataFrame(rows, columns=columns))


def p_of_interval(value: ArrayLike, lower: ArrayLike, upper: ArrayLike, dof: float) -> np.ndarray:
    """The p-value of Student's t that agrees with a 95% interval, read from its arm towards zero."""
    value = np.asarray(value)
    arm = np.where(value > 0, value - np.asarray(lower), np.asarray(upper) - value)
    return 2 * special.stdtr(dof, -t_quantile(dof) * np.abs(value) / np.maximum(arm, 1e-12))
