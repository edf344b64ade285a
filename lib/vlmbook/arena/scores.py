"""Per-item scores as battles, as means in tiers, and as the paired differences of every two models."""

import warnings
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from vlmbook import stats
from vlmbook.arena.battles import TooSparse
from vlmbook.arena.bradley_terry import MANY_BATTLES
from vlmbook.data.results import as_scores
from vlmbook.errors import InputError, listed
from vlmbook.stats.estimates import Estimate, across_runs
from vlmbook.stats.findings import describe
from vlmbook.stats.scores import ITEM, check_models, scales, weights
from vlmbook.stats.verbs import summarize


def score_battles(scores: pd.DataFrame) -> pd.DataFrame:
    """A battle for each two models that have a score on the same item. The better score wins, and equal ones tie.

    Past two million battles the columns are categorical, and the texts and scores are left behind.

    >>> board = arena.leaderboard(arena.score_battles(scores))
    """
    rows = _checked(scores).dropna(subset="score")
    rows = rows.assign(score=rows.groupby(["model", *ITEM])["score"].transform("mean"))  # over its runs
    rows = rows.drop_duplicates(["model", *ITEM], ignore_index=True)
    (model, models), item = pd.factorize(rows["model"], sort=True), rows.groupby(ITEM).ngroup().to_numpy()
    row_of = np.full((len(models), item.max(initial=0) + 1), -1)
    row_of[model, item] = rows.index
    merit = np.r_[rows["score"].where(rows["higher_is_better"], -rows["score"]), np.nan][row_of]

    blocks = []
    for first in range(len(models)):
        gaps = merit[first] - merit[first + 1 :]
        later, on = np.nonzero(~np.isnan(gaps))
        sides = np.full(len(on), first, np.int16), (first + 1 + later).astype(np.int16)
        blocks.append((*sides, on.astype(np.int32), (1 - np.sign(gaps[later, on])).astype(np.int8)))
    if not sum(len(block[0]) for block in blocks):
        raise InputError(
            f"No two of the models ({listed(models)}) have a score on the same instruction. Give the scores of "
            "at least two, and name the column that they share with instruction=."
        )
    a, b, on, result = map(np.concatenate, zip(*blocks, strict=True))
    del blocks
    is_long = len(on) > MANY_BATTLES

    def column(values: pd.Series | pd.Index, places: np.ndarray) -> pd.Series:
        if not is_long:  # as objects, so that a text is held once however many battles it fights
            return pd.Series(values.to_numpy()[places], dtype=values.to_numpy().dtype)
        distinct = pd.Categorical(values)
        return pd.Series(pd.Categorical.from_codes(distinct.codes[places], distinct.categories), copy=False)

    texts = [] if is_long else ["prompt", "reference", "image", "path"]
    about = rows.filter(["instruction", "dataset", "cluster", "family", "judge", "origin", *texts])
    battles = {name: column(values, on) for name, values in about.groupby(item).first().items()}
    battles |= {"model_a": column(models, a), "model_b": column(models, b)}
    battles["winner"] = column(pd.Index(["a", "tie", "b"]), result)
    if "answer" in rows:
        rows["length"] = rows["answer"].astype(object).str.len()
    for name in [] if is_long else rows.columns.intersection(["score", "answer", "length"]):
        battles |= {f"{name}_a": column(rows[name], row_of[a, on]), f"{name}_b": column(rows[name], row_of[b, on])}
    return pd.DataFrame(battles, copy=False)


def mean_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """Each model's `mean` on the items that all were given, with its 95% interval, `n`, `missing` and `tier`.

    Models are ranked on the items that all have a score for. A tier holds the best remaining model and those after
    it, up to the first that it beats beyond noise. Datasets of hits or shares are pooled. Other scales, and a
    benchmark's splits, are kept apart, and `dataset` is then the first level of the index.

    >>> arena.mean_scores(arena.read_scores("logs/"))
    """
    tables = {}
    for dataset, rows, scale in _by_scale(scores):
        shared = stats.shared_items(rows)
        if shared.empty:
            raise TooSparse(f"No item of {dataset or 'the scores'} has a score from every model. Leave some out.")
        given = rows[rows.groupby("item")["model"].transform("nunique") == rows["model"].nunique()]
        if left_out := rows["item"].nunique() - given["item"].nunique():
            message = f"The means leave out {left_out:,} of {rows['item'].nunique():,} items, which some model lacks."
            warnings.warn(message, stacklevel=2)
        means = summarize(given).set_index("model").drop(columns="dataset").loc[_best_first(shared, scale)]
        gaps = _differences(shared, scale)
        beats, tiers, leaders = set(gaps.index[gaps["beyond_noise"]]), [], [means.index[0]]
        for model in means.index:
            if (leaders[-1], model) in beats:
                leaders.append(model)
            tiers.append(len(leaders))
        missing = rows["item"].nunique() - rows.dropna(subset="score").groupby("model")["item"].nunique()
        tables[dataset] = means.assign(missing=missing, mean=means["estimate"], tier=tiers)
    return _stacked(tables)


def score_differences(scores: pd.DataFrame, model: str | None = None) -> pd.DataFrame:
    """`vb.compare` for every two models: each `model`'s mean less its `opponent`'s, on the items that both have.

    The better model comes first, or the given `model`. `p_holm` is corrected for all pairs. Where a `difference` is not
    `beyond_noise`, `more` is about how many more items would show one of that size four times in five.

    >>> arena.score_differences(scores, "mine")
    """
    if model is not None:
        check_models(scores, [model])
    table = _stacked({dataset: _differences(rows, scale, model) for dataset, rows, scale in _by_scale(scores)})
    return table if model is None else table[table.index.get_level_values("model") == model]


def score_finding(scores: pd.DataFrame, model: str) -> stats.Finding:
    """A model's mean score, and its paired difference from the best other model."""
    gaps = score_differences(scores, model).reset_index().rename(columns={"opponent": "baseline"})
    rivals = gaps.groupby(gaps.get("dataset", gaps["model"]), sort=False).head(1)
    own = pd.concat(rows[rows["model"] == model] for _, rows, _ in _by_scale(scores))
    sentences = [*describe(summarize(own), items="instructions", measure="averages")]
    sentences += describe(rivals, items="shared instructions") if len(rivals) else []
    return stats.Finding("arena", model, " ".join(sentences), all(each.conclusive for each in sentences))


def _checked(scores: pd.DataFrame) -> pd.DataFrame:
    """The scores with `instruction` and `cluster` as names that hold across datasets."""
    rows = stats.checked_scores(as_scores(scores)).astype({"model": object, "dataset": object, "item": object})
    prefix = rows["dataset"].astype(str) + "/" if rows["dataset"].nunique() > 1 else ""
    return rows.assign(
        instruction=rows["instruction"] if "instruction" in rows else prefix + rows["item"].astype(str),
        cluster=rows["cluster"].where(rows["cluster"] == rows.get("image", ""), prefix + rows["cluster"]),
        sample_weight=weights(rows) / weights(rows).groupby(rows["dataset"]).transform("mean"),
        higher_is_better=rows["higher_is_better"].ne(False) if "higher_is_better" in rows else True,
    )


def _by_scale(scores: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, dict[str, object]]]:
    rows = _checked(scores)
    kinds = [(scale["unit"], scale["higher_is_better"]) for _, _, scale in scales(rows)]
    has_splits = pd.Series(rows["dataset"].unique(), dtype=str).str.contains("/(?:dev|val|test)").any()
    if len(kinds) > 1 and set(kinds) == {("share", True)} and not has_splits:
        item = rows["dataset"].astype(str) + "/" + rows["item"].astype(str)
        rows = rows.assign(item=item, dataset=f"{len(kinds)} datasets").drop(columns="metric", errors="ignore")
    return ((" ".join(map(str, name.values())), part, scale) for name, part, scale in scales(rows))


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["dataset"]) if len(tables) > 1 else next(iter(tables.values()))


def _means(rows: pd.DataFrame, by: list[str]) -> pd.Series:
    scored = rows.dropna(subset="score")
    sums = scored.assign(score=scored["score"] * scored["sample_weight"]).groupby(by)[["score", "sample_weight"]].sum()
    return sums["score"] / sums["sample_weight"]


def _best_first(rows: pd.DataFrame, scale: dict[str, object]) -> pd.Index:
    return _means(rows, ["model"]).sort_values(ascending=not scale["higher_is_better"], kind="stable").index


def _differences(rows: pd.DataFrame, scale: dict[str, object], first: str | None = None) -> pd.DataFrame:
    """As `compare` gives them, but from one grid of the scores, since a hundred models make five thousand pairs."""
    grid = rows.groupby(["item", "model"])["score"].mean().unstack()
    items = rows.groupby("item")[["cluster", "sample_weight"]].first()
    cluster, weight = pd.factorize(items["cluster"])[0], items["sample_weight"].to_numpy()
    repeats = rows["run"].nunique() > 1
    gaps: dict[tuple[str, str], Estimate] = {}
    for one, other in combinations(_best_first(rows, scale).union(grid.columns, sort=False), 2):
        a, b = grid[one].to_numpy(), grid[other].to_numpy()
        both = ~np.isnan(a + b)
        share = weight[both] / weight[both].mean() if len(np.unique(weight[both])) > 1 else 1
        gap = stats.paired_difference(share * a[both], share * b[both], cluster[both])
        if repeats:
            runs = _means(rows[rows["item"].isin(grid.index[both])], ["model", "run"])
            gap = across_runs(gap, runs.get(one, []), runs.get(other, []))
        trails = gap.value < 0 if scale["higher_is_better"] else gap.value > 0
        gaps |= {(other, one): -gap} if other == first or (one != first and trails) else {(one, other): gap}
    index = pd.MultiIndex.from_tuples(list(gaps), names=["model", "opponent"])
    table = pd.DataFrame([gap.columns() for gap in gaps.values()], index, ["estimate", "lower", "upper", "n", "p"])
    table = stats.with_verdicts(table.astype(float).astype({"n": int}).assign(**scale, comparisons=len(gaps)))
    told = table["verdict"].isin(["higher", "lower"])
    open_gaps = {pair: gap for pair, gap in gaps.items() if not told[pair] and gap.known and abs(gap.value) > 1e-12}
    more = {pair: max(gap.n_to_show(gap.value, comparisons=len(gaps)) - gap.n, 1) for pair, gap in open_gaps.items()}
    return table.assign(difference=table["estimate"], beyond_noise=told, more=pd.array([*map(more.get, gaps)], "Int64"))
