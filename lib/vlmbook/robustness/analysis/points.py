"""From a table of accuracies to the points of a scatter: a row for each model, with its reference and its shift."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from vlmbook import stats
from vlmbook.data import as_list
from vlmbook.datasets.names import AVERAGE, BENCHMARKS
from vlmbook.errors import InputError
from vlmbook.robustness.analysis.trends import MIN_MODELS, Trend, enough_for_trend, fit_trend, scale_named

MIN_FAMILY = 5  # With fewer models, a band is too wide to say anything.
UNSTATED_N = 250  # An accuracy of 0 or 1 whose n is not stated is placed as if it were this: 0.2% from the end.

# Supervised models are published under Taori's protocol alone, so it stands in where a model has no other.
_STAND_INS = {"objectnet": "objectnet_taori", "imagenet_on_objectnet": "imagenet_on_objectnet_taori"}
_OF_ONE_DATASET = ["lower", "upper", "mistakes", "mistaken_for", "near_duplicates"]
_OPTIONAL = {"source": "unknown", "n": np.nan, "partial": False, "skipped": 0, "excluded": ""}


def usable(accuracies: pd.DataFrame) -> pd.DataFrame:
    """A table of accuracies without its excluded rows, and with the optional columns filled in."""
    table = complete(accuracies)
    table.attrs = accuracies.attrs
    return table


def complete(accuracies: pd.DataFrame) -> pd.DataFrame:
    """`usable`, without the provenance, which pandas would copy at every step."""
    if absent := {"model", "dataset", "accuracy"} - set(accuracies):
        raise InputError(f"The accuracies lack the columns {sorted(absent)}. Make them with accuracy or read_results.")
    table = pd.DataFrame(accuracies)
    for name, value in _OPTIONAL.items():
        if name not in table:
            table = table.assign(**{name: value})
        elif table[name].hasnans:
            table = table.assign(**{name: table[name].where(table[name].notna(), value)})
    if table.partial.dtype != bool or table.skipped.dtype != int:
        table = table.assign(partial=table.partial.astype(bool), skipped=table.skipped.astype(int))
    kept = (table.excluded == "") & table.accuracy.notna()
    return table if kept.all() else table[kept]


def rows_on(table: pd.DataFrame, dataset: str) -> pd.DataFrame:
    rows = table[table.dataset == dataset]
    if dataset in _STAND_INS:
        rows = pd.concat([rows, table[(table.dataset == _STAND_INS[dataset]) & ~table.model.isin(rows.model)]])
    if (twice := rows.model.duplicated()).any():
        raise InputError(f"{rows.model[twice].iloc[0]} has two accuracies on {dataset}. Give each run its own name.")
    return rows


def reference_for(shift: str, reference: str, same_classes: bool) -> str:
    """The reference, or with `same_classes` its restriction to the classes of a shift that has fewer."""
    alike = shift in BENCHMARKS and BENCHMARKS[shift].classes == 1000
    return f"{reference}_on_{shift}" if same_classes and not alike else reference


def with_average(accuracies: pd.DataFrame, shifts: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    """Add each model's mean accuracy over the shifts, where it has them all, as one more shift."""
    table, shifts = complete(accuracies), as_list(shifts)
    if len(shifts) < 2 or AVERAGE in shifts:
        return table, shifts
    table = table[table.dataset != AVERAGE]
    rows = pd.concat([rows_on(table, shift) for shift in shifts])
    each = rows.assign(weight=1 / rows.n.astype(float)).groupby("model", sort=False)
    effective_n = len(shifts) ** 2 / each.weight.sum(min_count=len(shifts))  # Kish's: the total, if all are equal
    mean = each.first().assign(accuracy=each.accuracy.mean(), n=effective_n.round(), dataset=AVERAGE)
    mean = mean.assign(partial=each.partial.any(), skipped=each.skipped.sum())[each.size() == len(shifts)]
    mean = mean.reset_index().filter(table.columns.difference(_OF_ONE_DATASET))
    return pd.concat([table, mean], ignore_index=True), [*shifts, AVERAGE]


def pairs(accuracies: pd.DataFrame, shift: str, reference: str = "imagenet") -> pd.DataFrame:
    """A row for each model that has both accuracies, `reference` and `shifted`, each with its n and 95% interval."""
    table = complete(accuracies)
    x, y = rows_on(table, reference), rows_on(table, shift)
    partner = pd.Index(x.model).get_indexer(y.model)
    x, y = x.take(partner[partner >= 0]), y[partner >= 0]
    # Columns are gathered as arrays, since pandas takes far longer to set them one by one than to compute them.
    dropped = ("dataset", "accuracy", "n", "excluded", "lower", "upper")
    columns = {name: y[name].array for name in dict.fromkeys(["model", *y]) if name not in dropped}
    for name, side in (("reference", x), ("shifted", y)):
        share, n = side.accuracy.to_numpy(float), side.n.to_numpy(float, na_value=np.nan)
        lower, upper = exact_or_none(share, n)
        columns |= {name: share, f"{name}_lower": lower, f"{name}_upper": upper, f"{name}_n": n}
    columns["partial"] = x.partial.to_numpy() | y.partial.to_numpy()
    columns["skipped"] = x.skipped.to_numpy() + y.skipped.to_numpy()
    return pd.DataFrame(columns)


def exact_or_none(share: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Clopper and Pearson's interval, or the share itself where n is not known."""
    lower, upper = stats.exact_interval(share, np.where(np.isnan(n), 1, n))
    return np.where(np.isnan(n), share, lower), np.where(np.isnan(n), share, upper)


def finite(points: pd.DataFrame, column: str, scale: str) -> np.ndarray:
    """A column of `pairs` where a scale can place it, in tables and figures alike: half an image from 0 or 100%."""
    share = points[column].to_numpy(float)
    if scale == "linear":
        return share
    n = points[f"{column.partition('_')[0]}_n"].to_numpy(float)
    unstated = np.where((share > 0) & (share < 1), np.inf, UNSTATED_N)
    return stats.finite_share(share, np.where(np.isnan(n), unstated, n))


def scaled_points(
    accuracies: pd.DataFrame, shift: str, *, reference: str = "imagenet", scale: str = "logit"
) -> pd.DataFrame:
    """A row for each model that may shape a trend, with its two accuracies on the scale as `x` and `y`."""
    forward = scale_named(scale).forward
    points = fittable(pairs(accuracies, shift, reference), scale)
    return points.assign(x=forward(finite(points, "reference", scale)), y=forward(finite(points, "shifted", scale)))


def on_one_sample(points: pd.DataFrame) -> bool:
    """Whether all these models were tested on the same part of the data, so that none is partial beside the others."""
    return bool(points.partial.all()) and len(points[["reference_n", "shifted_n"]].drop_duplicates()) == 1


def fittable(points: pd.DataFrame, scale: str) -> pd.DataFrame:
    """The pairs that may shape a trend: tested on the same images, above 0, and at 100% only where n is known."""
    kept = ~points.partial | on_one_sample(points)
    for name in ("reference", "shifted") if scale != "linear" else ():
        kept &= (points[name] > 0) & ((points[name] < 1) | points[f"{name}_n"].notna())
    return points[kept]


def are_probes(points: pd.DataFrame) -> bool:
    return "features" in points and "shots" in points and bool(points.features.notna().all())


def trend_of(points: pd.DataFrame, scale: str, *, seed: int = 0) -> Trend:
    """The trend of fittable pairs. Probes on the same features count as one, if that leaves enough for a line."""
    grouped = are_probes(points) and points.features.nunique() >= MIN_MODELS
    x, y = finite(points, "reference", scale), finite(points, "shifted", scale)
    return fit_trend(x, y, scale, groups=points.features if grouped else None, seed=seed)


def families(points: pd.DataFrame, scale: str, min_models: int) -> dict[str, pd.DataFrame]:
    """The fittable pairs of each source that has enough of them for a trend. "Other" is no one source."""
    groups = fittable(points[points.source != "Other"], scale).groupby("source")
    return {str(source): models for source, models in groups if enough_for_trend(models.reference, min_models)}
