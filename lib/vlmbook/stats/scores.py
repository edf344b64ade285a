"""The rules of a scores table, which has a row for each model and item."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from vlmbook.errors import InputError, unknown
from vlmbook.stats.clusters import Columns
from vlmbook.stats.estimates import MATTERS

ITEM = ["dataset", "item"]


def checked_scores(table: pd.DataFrame) -> pd.DataFrame:
    """A copy with a numeric `score`, and with `dataset`, `cluster` and `run` filled in. A repeated row is refused."""
    if absent := [name for name in ("model", "item", "score") if name not in table]:
        raise InputError(f"Scores need the columns model, item and score. This table lacks {', '.join(absent)}.")
    if table.empty:
        raise InputError("The table of scores has no rows.")
    scores = table.reset_index(drop=True)
    for name in scores.columns.intersection(["model", *ITEM]):
        if scores[name].isna().any():
            raise InputError(f"Row {scores[name].isna().argmax() + 1} of the scores has no {name}. Fill it in.")
    score = pd.to_numeric(scores["score"], errors="coerce").astype(float)
    if (wrong := scores["score"].notna() & ~np.isfinite(score)).any():
        raise InputError(f"The score {scores['score'][wrong].iloc[0]!r} in row {wrong.argmax() + 1} is not a number.")
    scores = scores.assign(
        score=score,
        dataset=scores.get("dataset", ""),
        cluster=_first_given(scores, ["cluster", "image", "item"]),
        run=_first_given(scores, ["run", "seed"]),
    )
    if (repeated := scores.duplicated(["model", *ITEM, "run"])).any():
        model, dataset, item = scores.loc[repeated.idxmax(), ["model", *ITEM]]
        raise InputError(
            f"{model} has several scores for item {str(item)!r} of {dataset or 'the table'}, which would count as "
            "separate evidence. Drop the copies, name each dataset, or tell repeats apart in a `run` column."
        )
    return scores


def _first_given(scores: pd.DataFrame, columns: list[str]) -> pd.Series | str:
    """Each row's value in the first of these columns that has one for it."""
    given = [scores[name].astype(object) for name in columns if name in scores]
    if not given:
        return ""
    values = given[0]
    for fallback in given[1:]:
        values = values.where(values.notna() & values.ne(""), fallback)
    return values.where(values.notna(), "").astype(str)


def shared_items(scores: pd.DataFrame) -> pd.DataFrame:
    """The rows of the items that every model has a score for."""
    scored = checked_scores(scores).dropna(subset="score")
    models = scored.groupby(ITEM, observed=True)["model"].transform("nunique")
    return scored[models == scores["model"].nunique()]


def facets(scores: pd.DataFrame, by: Columns) -> list[str]:
    """The columns in `by`, less those that every verb groups by."""
    names = [by] if isinstance(by, str) else list(by or ())
    for name in names:
        if name not in scores:
            raise unknown("column", name, map(str, scores.columns))
    return [name for name in dict.fromkeys(names) if name not in ("model", "dataset")]


def scales(scores: pd.DataFrame) -> Iterator[tuple[dict[str, object], pd.DataFrame, dict[str, object]]]:
    """Each set of rows that may be pooled: its name, the rows, and the columns that tell an estimate's scale."""
    keys = ["dataset"]
    if "metric" in scores and scores.groupby("dataset", observed=True)["metric"].nunique().max() > 1:
        keys.append("metric")
    for name, rows in groups(scores, keys):
        directions = rows.get("higher_is_better", pd.Series()).dropna().astype(bool)
        if directions.nunique() > 1:
            raise InputError(f"{name['dataset']} has scores of both directions. Give each metric its own dataset.")
        higher, score = bool(directions.all()), rows["score"].dropna()
        if score.isin([0, 1]).all() or (higher and score.between(0, 1).all()):
            unit, matters = "share", MATTERS["share"]
        else:
            unit, matters = "score", MATTERS["share"] * (score.max() - score.min())
        yield name, rows, {"unit": unit, "matters": matters, "higher_is_better": higher}


def groups(rows: pd.DataFrame, keys: list[str]) -> Iterator[tuple[dict[str, object], pd.DataFrame]]:
    """Each group with its values, in the table's order or that of ordered categories. A blank is a value too."""
    if not keys:
        yield {}, rows
        return
    in_order = all(pd.api.types.is_numeric_dtype(rows[key]) or rows[key].dtype == "category" for key in keys)
    for values, group in rows.groupby(keys, sort=in_order, dropna=False, observed=True):
        yield dict(zip(keys, values, strict=True)), group


def item_means(rows: pd.DataFrame) -> pd.DataFrame:
    """One model's `score`, `cluster` and `weight` for each item that it has a score for, averaged over its runs."""
    scored = rows[["item", "score", "cluster"]].assign(weight=weights(rows)).dropna(subset="score")
    if scored["item"].is_unique:
        return scored.set_index("item")
    return scored.groupby("item", sort=False, observed=True).agg(
        {"score": "mean", "cluster": "first", "weight": "first"}
    )


def weights(rows: pd.DataFrame) -> pd.Series:
    """How much each row counts in a mean: its `sample_weight`, as where a benchmark averages over classes, or 1."""
    found = rows.get("sample_weight", pd.Series(1, rows.index)).astype(float).fillna(1)
    if not found.gt(0).all():
        raise InputError("A `sample_weight` must be above zero. Leave out the items that do not count.")
    return found


def run_means(rows: pd.DataFrame) -> np.ndarray:
    """One model's mean score in each of its runs."""
    scored = rows.dropna(subset="score")
    run, weight = pd.factorize(scored["run"])[0], weights(scored).to_numpy()
    return np.bincount(run, weight * scored["score"].to_numpy()) / np.bincount(run, weight)
