"""Each benchmark's metrics as scores, and the table that sets them beside published models."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr

from vlmbook import data, stats
from vlmbook.data.results import as_scores
from vlmbook.datasets.names import title
from vlmbook.display.render import Bold
from vlmbook.errors import InputError, listed, unknown
from vlmbook.stats.estimates import Z
from vlmbook.stats.verbs import compare, summarize

_TITLES = {
    "coco": "COCO",
    "flickr30k": "Flickr30k",
    "sugarcrepe": "SugarCrepe",
    "sugarcrepe_pp": "SugarCrepe++",
    "winoground": "Winoground",
    "colorswap": "ColorSwap",
    "aro": "ARO",
    "valse": "VALSE",
    "whatsup": "What'sUp",
}
_PER_CLASS = "mean per class"
Metric = tuple[str, bool, pd.DataFrame]  # its name, whether it is a headline, and its scores


def metrics(scores: pd.DataFrame | Sequence[pd.DataFrame], *, every: bool = False) -> pd.DataFrame:
    """Scores in which each column of a paper's table is a `dataset`, named by its `benchmark` and `metric`.

    It takes retrieval, zero-shot and probe predictions and compositional trials, in one table or several, and gives
    each benchmark's headline. With `every` it adds recall at 5 and 10, top-5, mean per-class recall and each subset.

    >>> vb.compare(standard.metrics([ranks, predictions]), "mine", "base")
    """
    rows = pd.concat([as_scores(part) for part in data.as_list(scores)], ignore_index=True)
    if "benchmark" in rows and rows["benchmark"].notna().all():
        return rows
    task = np.select([_given(rows, column) != "" for column in _TASKS], list(_TASKS), "")
    probe = _given(rows, "protocol").str.extract(r"(.*probe)")[0].fillna("")
    found = []
    for (name, kind, protocol), part in rows.groupby([_given(rows, "dataset"), task, probe], sort=False):
        for metric, is_headline, scored in _TASKS.get(kind, _subsets)(name, part):
            if is_headline or every:
                metric = f"{protocol} {metric}".strip()
                dataset = f"{_TITLES.get(name) or title(name)} {metric}".strip()
                found.append(scored.assign(benchmark=name, metric=metric, dataset=dataset))
    return pd.concat(found, ignore_index=True)


def _given(rows: pd.DataFrame, column: str) -> pd.Series:
    return data.texts(rows[column]) if column in rows else pd.Series("", rows.index)


def _within(rows: pd.DataFrame, rank: int) -> pd.DataFrame:
    return rows.assign(score=rows["rank"].le(rank).astype(float).where(rows["rank"].notna()))


def _by_class(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows, weighted so that each class counts the same."""
    sizes = rows["item"].where(rows["score"].notna()).groupby([rows["model"], rows["label"]], observed=True)
    return rows.assign(sample_weight=1 / sizes.transform("nunique").clip(lower=1))


def _recalls(name: str, rows: pd.DataFrame) -> Iterator[Metric]:
    for direction, queries in rows.groupby("direction", observed=True):
        for rank in (1, 5, 10):
            yield f"{str(direction).replace('_', ' ')} R@{rank}", rank == 1, _within(queries, rank)


def _accuracies(name: str, rows: pd.DataFrame) -> Iterator[Metric]:
    headline = data.manifest("clip_benchmark").facts["exports"].get(name, {}).get("metric", "top-1")
    yield "top-1", headline == "top-1", rows
    ranked = rows[_given(rows, "rank") != ""]  # another tool's predictions have no ranks
    if len(ranked) and max(ranked["label"].nunique(), ranked["rank"].max()) > 5:
        yield "top-5", False, _within(ranked, 5)
    yield _PER_CLASS, headline == _PER_CLASS, _by_class(rows)


def _group_scores(name: str, rows: pd.DataFrame) -> Iterator[Metric]:
    level = _given(rows, "level") if name == "whatsup" else pd.Series("", rows.index)
    for (subset, measure), groups in rows.groupby([level, "measure"], sort=False, observed=True):
        yield f"{subset} {measure}".strip(), measure == "group", groups


def _subsets(name: str, rows: pd.DataFrame) -> Iterator[Metric]:
    """ARO and What'sUp have no figure over their subsets, and Winoground's and ColorSwap's is the group score."""
    level = _given(rows, "level")
    apart = name in ("aro", "whatsup") or (name == "valse" and level.nunique() == 1)
    if not apart:
        yield "accuracy", name not in ("winoground", "colorswap"), rows
    if apart or level.nunique() > 1 or name == "sugarcrepe":
        for subset, trials in rows.groupby(level, sort=False):
            yield str(subset), apart, trials


# A row's task goes by the first of these columns that it has a value in.
_TASKS = {"direction": _recalls, "measure": _group_scores, "setting": _subsets, "label": _accuracies}


def table(scores: pd.DataFrame | Sequence[pd.DataFrame], published: int | Sequence[str] = 3) -> pd.DataFrame:
    """A paper's table, in percent: the measured models with 95% intervals, and published ones under them.

    `scores` are as `metrics` takes or gives them. `published` is how many of the models nearest to the first to show,
    or their names. A published figure stands only in a column whose dataset is whole and whose protocol is the same.
    A cell is bold only if it leads all the others of its column beyond noise, corrected over the columns.
    """
    scores = stats.checked_scores(metrics(scores))
    columns = {name: stats.shared_items(rows) for name, rows in scores.groupby("dataset", sort=False, observed=True)}
    if lost := [name for name, rows in columns.items() if len(rows) < scores["dataset"].eq(name).sum()]:
        warnings.warn(f"In {listed(lost)}, only the items that every model has a score for are used.", stacklevel=2)
    columns = {name: rows for name, rows in columns.items() if len(rows)}
    columns |= {name: _by_class(columns[name]) for name in lost if name in columns and name.endswith(_PER_CLASS)}
    if not columns:
        raise InputError("The models have a score for no common item. Measure them on the same items.")
    means = pd.concat(map(summarize, columns.values()), ignore_index=True)
    known = data.recorded("standard_published")
    theirs = _published(known, columns, means[means["model"] == scores["model"].iloc[0]], published)

    cells = pd.DataFrame(
        "", [*scores["model"].unique(), *theirs.index + " (published)", "Items"], list(columns), object
    )
    for row in means.itertuples():
        shown = stats.Estimate(row.estimate, row.lower, row.upper)
        cells.loc[row.model, row.dataset] = shown.text(scale=100 if row.unit == "share" else 1)
    for (model, name), value in theirs.stack().dropna().items():
        cells.loc[f"{model} (published)", name] = f"{100 * value:.1f}"
    cells.loc["Items"] = [f"{rows['item'].nunique():,}" for rows in columns.values()]
    leads = {name: _lead(rows, means[means["dataset"] == name], theirs[name].max()) for name, rows in columns.items()}
    for (name, (model, _)), p in zip(leads.items(), stats.holm([p for _, p in leads.values()]), strict=True):
        if p < stats.ALPHA:
            cells.loc[model, name] = Bold(cells.loc[model, name])
    whole = {name: _figures(known, rows)["n"].max() for name, rows in columns.items()}
    parts = {name: f"{name} (part)" for name, rows in columns.items() if rows["item"].nunique() < whole[name]}
    return cells.rename(columns=parts).rename_axis("Model")


def _figures(known: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    return known[(known["benchmark"] == rows["benchmark"].iloc[0]) & (known["metric"] == rows["metric"].iloc[0])]


def _published(
    known: pd.DataFrame, columns: dict[str, pd.DataFrame], first: pd.DataFrame, wanted: int | Sequence[str]
) -> pd.DataFrame:
    """A row for each published model to show, with its figure in each column that is measured as it was."""
    figures = {}
    for name, rows in columns.items():
        same, about = _figures(known, rows), rows.reindex(columns=["protocol", "published_prompts"])
        prompted = about["published_prompts"][about["protocol"] == "zero-shot"]
        if _given(rows, "label").eq("").all() or (len(prompted) and prompted.eq(True).all()):
            figures[name] = same[same["n"] == rows["item"].nunique()].set_index("model")["estimate"].astype(float)
    grid = pd.DataFrame(figures).reindex(columns=list(columns))
    grid.index = grid.index.astype(str)
    if not isinstance(wanted, int | np.integer):
        if absent := set(data.as_list(wanted)) - set(known["model"]):
            raise unknown("published model", next(iter(absent)), known["model"].unique())
        return grid.reindex(data.as_list(wanted)).dropna(how="all")
    distance = (grid - first.set_index("dataset")["estimate"]).abs().mean(axis="columns")
    order = pd.DataFrame({"lacking": grid.isna().sum(axis="columns"), "distance": distance})
    return grid.loc[order.sort_values(["lacking", "distance"]).index[:wanted]]


def _lead(rows: pd.DataFrame, means: pd.DataFrame, best_published: float) -> tuple[str, float]:
    """A column's best measured model, and the largest p-value of its leads over the others. NaN if there are none."""
    best, *others = means.sort_values("estimate", ascending=not means["higher_is_better"].all()).itertuples()
    p = list(compare(rows, best.model, [other.model for other in others])["p"].fillna(1)) if others else []
    if pd.notna(best_published):  # It has no items to pair with, so it is given the same margin.
        error = np.sqrt(2) * max(best.estimate - best.lower, best.upper - best.estimate) / Z
        p.append(min(1, 2 * ndtr((best_published - best.estimate) / error)))
    return best.model, max(p, default=np.nan)
