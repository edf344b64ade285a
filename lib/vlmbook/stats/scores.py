"""The rules of a scores table, which has a row for each model and item."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from vlmbook.errors import InputError, unknown
from vlmbook.stats.clusters import Columns
from vlmbook.stats.estimates import MATTERS, OWN_COLUMNS

ITEM = ["dataset", "item"]
_MOST_SEEDS = 10  # More than these, if no item has them all, are seeds of items and not of runs.


def checked_scores(table: pd.DataFrame) -> pd.DataFrame:
    """A copy with a numeric `score`, and with `dataset`, `cluster` and `run` filled in. A repeated row is refused."""
    stand_ins = {"item": "image", "score": "correct"}  # as in a table of predictions
    table = table.assign(**{name: table[own] for name, own in stand_ins.items() if name not in table and own in table})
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
    if pd.api.types.infer_dtype(scores["item"]) == "mixed-integer":  # one file's 7 is another's "7"
        scores["item"] = scores["item"].astype(str)
    scores = scores.assign(score=score, dataset=scores.get("dataset", ""))
    seeded = _first_given(scores.filter(["run"])).eq("")
    scores = scores.assign(cluster=_clusters(scores), run=_first_given(scores.filter(["run", "seed"])))
    if (repeated := scores.duplicated(["model", *ITEM, "run"])).any():
        model, dataset, item = scores.loc[repeated.idxmax(), ["model", *ITEM]]
        raise InputError(
            f"{model} has several scores for item {str(item)!r} of {dataset or 'the table'}, which would count as "
            "separate evidence. Drop the copies, name each dataset, or tell repeats apart in a `run` column."
        )
    if "seed" in scores:
        seeds = scores.groupby(["model", "dataset"], observed=True)["run"].transform("nunique")
        repeat = scores.groupby(["model", *ITEM], observed=True).cumcount()
        most = repeat.groupby([scores["model"], scores["dataset"]], observed=True).transform("max") + 1
        scores["run"] = scores["run"].mask(seeded & (seeds > most.clip(lower=_MOST_SEEDS)), repeat.astype(str))
    return scores


def _clusters(scores: pd.DataFrame) -> pd.Series:
    """Each row's cluster, image or item. One model's rows may name it for all."""
    given = scores.filter(["cluster", "image"]).astype(object)
    given = given.where(given.ne(""))
    if given.isna().any(axis=None):
        given = given.where(
            given.notna(), given.groupby([scores[name] for name in ITEM], observed=True).transform("first")
        )
    return _first_given(given.assign(item=scores["item"]))


def _first_given(columns: pd.DataFrame) -> pd.Series:
    """Each row's value in the first of the columns that has one for it, as text."""
    values = pd.Series("", columns.index, str)
    for name in reversed(columns.columns):
        own = columns[name].astype(str)
        values = own.where(columns[name].notna() & own.ne(""), values)
    return values


def check_models(scores: pd.DataFrame, models: Iterable[object]) -> None:
    present = list(scores["model"].unique())
    if absent := [model for model in models if model not in present]:
        raise unknown("model", absent[0], map(str, present))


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
        if scores[name].dtype == object and not all(map(pd.api.types.is_hashable, scores[name])):
            raise InputError(f"{name!r} holds lists. To group by it, give each of their values a true-or-false column.")
    return [name for name in dict.fromkeys(names) if name not in ("model", "dataset")]


def grouping(scores: pd.DataFrame, by: Columns) -> list[str]:
    """`facets` that will be columns of the estimates."""
    names = facets(scores, by)
    if taken := [name for name in names if name in (*OWN_COLUMNS, "baseline", "term", "facet") and name != "score"]:
        raise InputError(f"Estimates have a column {taken[0]!r} of their own. Rename yours to group by it.")
    return names


def with_blanks_named(estimates: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Where only some of a dataset's items lack a facet, their row must not read as that of the whole dataset."""
    for name in by:
        blank = estimates[name].isna() | estimates[name].astype(object).eq("")
        if (some := blank & ~blank.groupby(estimates["dataset"]).transform("all")).any():
            estimates[name] = estimates[name].astype(object).mask(some, "(blank)")
    return estimates


def scales(scores: pd.DataFrame) -> Iterator[tuple[dict[str, Any], pd.DataFrame, dict[str, Any]]]:
    """Each set of rows that may be pooled: its name, the rows, and the columns that tell an estimate's scale."""
    keys = ["dataset"]
    if "metric" in scores and scores.groupby("dataset", observed=True)["metric"].nunique().max() > 1:
        keys.append("metric")
    for name, rows in groups(scores, keys):
        directions = {str(value).lower() for value in rows.get("higher_is_better", pd.Series()).dropna().unique()}
        higher = directions <= {"true", "1", "1.0"}
        if not higher and not directions <= {"false", "0", "0.0"}:
            raise InputError(
                f"{name['dataset'] or 'The table'} has scores of both directions, or a `higher_is_better` that is "
                "neither true nor false. Give each metric its own dataset."
            )
        yield name, rows, scale_of(rows["score"], higher)


def scale_of(values: pd.Series, higher_is_better: object) -> dict[str, Any]:
    """The unit of some scores, and their smallest effect of interest. A few far outliers do not stretch it."""
    values = values.dropna()
    if values.isin([0, 1]).all() or (higher_is_better and values.between(0, 1).all()):
        return {"unit": "share", "matters": MATTERS["share"], "higher_is_better": higher_is_better}
    bulk = values.quantile(0.95) - values.quantile(0.05)
    span = min(values.max() - values.min(), 5 * bulk or np.inf)
    return {"unit": "score", "matters": MATTERS["share"] * span, "higher_is_better": higher_is_better}


def scale_within(scale: dict[str, Any], values: pd.Series) -> dict[str, Any]:
    """A dataset's scale for one group of it. Hits and misses keep their own threshold beside grades out of 100."""
    if scale["unit"] == "score" and values.min() == 0 and values.max() == 1:
        return scale | {"matters": MATTERS["share"]}
    return scale


def groups(rows: pd.DataFrame, keys: list[str]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Each group with its values, in the table's order or that of ordered categories. A blank is a value too."""
    if not keys:
        yield {}, rows
        return
    in_order = all(pd.api.types.is_numeric_dtype(rows[key]) or rows[key].dtype == "category" for key in keys)
    for values, group in rows.groupby(keys, sort=in_order, dropna=False, observed=True):
        yield dict(zip(keys, values, strict=True)), group


def numbered(rows: pd.DataFrame, names: list[str], *, beside: list[str]) -> pd.DataFrame:
    """The columns `beside`, and each of `names` in numbers, as `_item` for `item`. Text is slow to group many times."""
    return rows[list(dict.fromkeys(beside))].assign(**{f"_{name}": pd.factorize(rows[name])[0] for name in names})


class Items(NamedTuple):
    """One model's items, each with its score averaged over runs, and the mean score of each run."""

    score: np.ndarray
    cluster: np.ndarray
    weight: np.ndarray
    runs: np.ndarray


def item_means(rows: pd.DataFrame, used: np.ndarray) -> Items:
    """The `used` rows of a table from `numbered`, in the order of their items' numbers."""
    columns = ("_item", "_cluster", "_run", "score", "sample_weight")
    item, cluster, run, score, weight = (rows[name].to_numpy()[used] for name in columns)
    _, first, item = np.unique(item, return_index=True, return_inverse=True)
    _, run = np.unique(run, return_inverse=True)
    runs = np.bincount(run, weight * score) / np.bincount(run, weight)
    return Items(np.bincount(item, score) / np.bincount(item), cluster[first], weight[first], runs)


def weights(rows: pd.DataFrame) -> pd.Series:
    """How much each row counts in a mean: its `sample_weight`, as where a benchmark averages over classes, or 1."""
    found = rows.get("sample_weight", pd.Series(1, rows.index)).astype(float).fillna(1)
    if not found.gt(0).all():
        raise InputError("A `sample_weight` must be above zero. Leave out the items that do not count.")
    return found
