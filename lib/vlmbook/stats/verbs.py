"""From scores to estimates: means, paired differences and slopes, for each model and dataset."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from vlmbook.errors import InputError
from vlmbook.stats import regression
from vlmbook.stats.clusters import Columns, cluster_means
from vlmbook.stats.estimates import MATTERS, Estimate, across_runs, with_verdicts
from vlmbook.stats.means import paired_difference, t_test
from vlmbook.stats.proportions import exact_interval, share_interval
from vlmbook.stats.scores import (
    ITEM,
    Items,
    check_models,
    checked_scores,
    facets,
    grouping,
    groups,
    item_means,
    numbered,
    scale_of,
    scale_within,
    scales,
    weights,
    with_blanks_named,
)


def summarize(scores: pd.DataFrame, by: Columns = ()) -> pd.DataFrame:
    """Each model's mean on each dataset and each value of `by`, with a 95% interval.

    `n` counts the clusters that were used. `missing` counts the items without a score, those that only other models
    have among them. To say which model is better, use `compare`.

    >>> vb.summarize(scores, by="skill")
    """
    scores = checked_scores(scores)
    by, found = grouping(scores, by), []
    for name, dataset, scale in scales(scores.assign(sample_weight=weights(scores))):
        dataset = numbered(dataset, ["item", "cluster", "run"], beside=["model", "score", "sample_weight", *by])
        for model, own in dataset.groupby("model", sort=False, observed=True):
            lacking = dataset[~dataset["_item"].isin(own["_item"])].drop_duplicates("_item").assign(score=np.nan)
            for facet, rows in groups(pd.concat([own, lacking]), by):
                if rows["model"].iloc[0] != model:  # only other models have this value
                    continue
                items = item_means(rows, rows["score"].notna().to_numpy())
                columns = across_runs(_mean(items, scale["unit"] == "share"), items.runs).columns(p=False)
                if scale["unit"] == "share":
                    columns |= {end: np.clip(columns[end], 0, 1) for end in ("lower", "upper")}
                counts = {"missing": rows["_item"].nunique() - len(items.score), "runs": len(items.runs)}
                found.append({"model": model} | name | facet | columns | counts | scale_within(scale, rows["score"]))
    return with_blanks_named(pd.DataFrame(found), by)


def _mean(items: Items, is_share: bool) -> Estimate:
    if not (n := len(items.score)):
        return Estimate(np.nan, np.nan, np.nan)
    if is_share and np.isin(items.score, (0, 1)).all() and len(set(items.cluster)) == n and not np.ptp(items.weight):
        low, high = exact_interval(items.score.mean(), n)
        return Estimate(items.score.mean(), float(low), float(high), n)
    means = cluster_means(items.score, items.cluster, np.zeros(n, int), items.weight)
    if is_share:
        [lower], [upper] = share_interval(means)
    else:
        [margin], _ = t_test(means)
        lower, upper = means.mean[0] - margin, means.mean[0] + margin
    return Estimate(means.mean[0], lower, upper, int(means.clusters[0]))


def compare(scores: pd.DataFrame, a: str, b: str | Sequence[str], by: Columns = ()) -> pd.DataFrame:
    """Model `a` less model `b`, or each of several, on the items that both have: a row for each dataset and `by`.

    `missing` counts the items that either lacks. `p_holm` and `verdict` are corrected over all of the rows. With
    several runs of a model, the interval covers the spread between them too.

    >>> vb.compare(scores, "mine", "base", by="skill")
    """
    scores = checked_scores(scores)
    by, baselines = grouping(scores, by), list(dict.fromkeys(b)) if pd.api.types.is_list_like(b) else [b]
    check_models(scores, [a, *baselines])
    if a in baselines or not baselines:
        raise InputError(f"Name another model to compare {a} with.")
    values = scores[scores["model"] == a].groupby(ITEM, observed=True)[by].nunique() if by else pd.DataFrame()
    if unfit := [name for name in by if name in ("score", "run", "seed", "correct") or values[name].max() > 1]:
        raise InputError(
            f"Group a comparison by what the items are, such as their class. {unfit[0]!r} tells of a score or a run. "
            "To compare within each of its values, make it the `dataset`."
        )
    found = []
    for baseline in baselines:
        for name, pair, scale in scales(scores[scores["model"].isin([a, baseline])]):
            _check_one_scale(pair, scale)
            # An item's facets are those of the first model that has them, so the other needs none of its own.
            items = pair.iloc[pair["model"].ne(a).argsort(kind="stable")]
            about = items.filter(list(dict.fromkeys(["item", "cluster", "sample_weight", *by])))
            about = about.groupby("item", sort=False, observed=True, as_index=False).first()
            rows = about.assign(sample_weight=weights(about)).merge(pair[["item", "model", "score", "run"]], on="item")
            rows = numbered(rows, ["item", "cluster", "run"], beside=["model", "score", "sample_weight", *by])
            for facet, group in groups(rows, by):
                gap = _difference(group, a) | scale_within(scale, group["score"])
                found.append({"model": a, "baseline": baseline} | name | facet | gap)
    table = with_blanks_named(pd.DataFrame(found), by)
    if not table["n"].any():
        raise InputError(f"{a} and {b} have a score for no common item. Measure both on the same items and dataset.")
    return with_verdicts(table)


def _check_one_scale(pair: pd.DataFrame, scale: dict[str, object]) -> None:
    tops = pair.groupby("model", observed=True)["score"].max()
    if scale["higher_is_better"] and pair["item"].nunique() >= 10 and 0.5 < tops.min() <= 1 and 50 < tops.max() <= 100:
        raise InputError(f"{tops.idxmin()} is scored out of 1 and {tops.idxmax()} out of 100. Put them on one scale.")


def _difference(rows: pd.DataFrame, a: str) -> dict[str, float]:
    item, scored = rows["_item"].to_numpy(), rows["score"].notna().to_numpy()
    is_first = rows["model"].eq(a).to_numpy(bool)
    shared = scored & np.isin(item, item[scored & is_first]) & np.isin(item, item[scored & ~is_first])
    first, second = item_means(rows, shared & is_first), item_means(rows, shared & ~is_first)
    weight = first.weight / first.weight.mean() if len(set(first.weight)) > 1 else 1
    gap = paired_difference(weight * first.score, weight * second.score, first.cluster)
    counts = {"missing": len(set(item)) - len(first.score), "runs": len(first.runs), "baseline_runs": len(second.runs)}
    return across_runs(gap, first.runs, second.runs).columns() | counts


def slopes(
    scores: pd.DataFrame, formula: str, by: Columns = (), *, within: str | None = None, fit: str = "ols"
) -> pd.DataFrame:
    """A statsmodels formula fitted to each model, dataset and `by`, with errors clustered: a row for each `term`.

    A slope that the data cannot give is blank, and `note` says why. `missing` counts the rows that lack a value.

    within: a column whose values each get their own intercept, such as "ladder".
    fit: "ols", or "logistic" for slopes in log odds.

    >>> vb.slopes(scores, "score ~ objects + attributes", by="skill")
    """
    scores = checked_scores(scores)
    by, found = grouping(scores, by), []
    needed = [*regression.columns_in(formula, scores), *facets(scores, within or ())]
    outcome = formula.partition("~")[0].strip()
    for name, dataset, scale in scales(scores):
        dataset = numbered(dataset, ["cluster", "run"], beside=["model", *by, *needed])
        if fit == "logistic":
            scale = scale | {"unit": "logit", "matters": MATTERS["logit"]}
        elif outcome != "score" and len(whole := dataset.dropna(subset=needed)):
            scale = scale_of(pd.Series(regression.design_of(formula, whole)[0]), scale["higher_is_better"])
        for facet, rows in groups(dataset, ["model", *by]):
            whole = rows.dropna(subset=needed)
            about = {"model": facet["model"]} | name | facet
            counts = {"missing": len(rows) - len(whole), "runs": whole["_run"].nunique()}
            for term, slope, note, steps in _slopes(formula, whole, within, fit):
                row = about | {"term": term} | slope.columns() | counts | {"note": note} | scale
                found.append(row | {"matters": scale["matters"] / steps})
    if not found:
        raise InputError(f"{formula!r} has no slope. Name a column that varies after the ~.")
    table = with_blanks_named(pd.DataFrame(found), by)
    if outcome not in ("score", "correct"):
        table.insert(table.columns.get_loc("term"), "outcome", outcome)
    return with_verdicts(table)


def _slopes(
    formula: str, rows: pd.DataFrame, within: str | None, fit: str
) -> Iterator[tuple[str, Estimate, str, float]]:
    """Each term's slope, its note, and how many of its steps add up to a change worth judging: 100 pixels, not one."""
    if rows.empty:
        yield formula.partition("~")[2].strip(), Estimate(np.nan, np.nan, np.nan), "no row has every value", 1
        return
    outcome, design = regression.design_of(formula, rows, intercept=within is None)
    cluster, run = rows["_cluster"].to_numpy(), rows["_run"].to_numpy()

    def fitted(part: np.ndarray) -> pd.DataFrame:
        series = rows[within][part] if within else None
        return regression.fit_slopes(outcome[part], design[part], cluster[part], within=series, fit=fit)

    pooled, n = fitted(np.ones(len(rows), bool)).drop(index="Intercept", errors="ignore"), len(set(cluster))
    runs = [fitted(run == each)["slope"] for each in np.unique(run)] if np.ptp(run) else []
    steps = 10 ** np.floor(np.log10(design.std(ddof=0).clip(lower=1)))
    for term, row in pooled.iterrows():
        slope = Estimate(row.slope, row.lower, row.upper, n, row.p)
        yield term, across_runs(slope, [each[term] for each in runs]), row.note, steps[term]
