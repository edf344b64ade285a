"""What a table of predictions says beyond the verbs: accuracies for a scatter, classes that fall, doubtful labels."""

import numpy as np
import pandas as pd

from vlmbook import stats
from vlmbook.datasets.names import BLIND
from vlmbook.errors import InputError
from vlmbook.stats.verbs import summarize

_UNSTATED = {"source": "unknown", "rank": np.nan, "confidence": np.nan, "skipped": 0, "expected": np.nan}


def checked(predictions: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Predictions as scores, with the optional columns filled in."""
    if absent := {"model", "dataset", "label", *columns} - set(predictions):
        raise InputError(f"The predictions lack the columns {sorted(absent)}. Make them with zero_shot.")
    scores = stats.checked_scores(predictions)
    return scores.assign(**{name: value for name, value in _UNSTATED.items() if name not in scores})


def accuracy(predictions: pd.DataFrame) -> pd.DataFrame:
    """A row for each model and dataset: top-1 `accuracy`, `top5` and `mean_per_class`, each with a 95% interval.

    `n` counts the images that were used, `missing` those with no score, and `skipped` the unreadable ones.
    `partial` marks a result on less than the whole dataset.
    """
    rows = []
    for (model, dataset), group in checked(predictions).groupby(["model", "dataset"], sort=False, observed=True):
        first, scored = group.iloc[0], group.filter(["label", "rank", "score"]).assign(item=group.item.factorize()[0])
        listed, scored = scored.item.nunique(), scored.dropna(subset="score")
        if (images := scored.item.nunique()) > first.expected:
            raise InputError(f"Two test sets are both called {dataset}. Give each its own name.")
        row = {"model": model, "source": first.source, "dataset": dataset} | _top1(group)
        row |= _share("top5", (scored["rank"].dropna() <= 5).mean(), row["n"])
        # Unequal classes weigh images unequally, so this interval takes Kish's effective n.
        by_class = scored.groupby("label", observed=True).agg(accuracy=("score", "mean"), images=("item", "nunique"))
        effective_n = len(by_class) ** 2 / (1 / by_class.images).sum() * row["n"] / images if images else 0
        row |= _share("mean_per_class", by_class.accuracy.mean(), effective_n)
        partial = images < listed or images + first.skipped < first.expected
        row |= {"missing": listed - images, "skipped": first.skipped, "partial": partial}
        rows.append(row | first.filter(["origin"]).to_dict())
    return pd.DataFrame(rows)


def _top1(rows: pd.DataFrame) -> dict[str, float]:
    """`summarize`, which takes far longer, is needed only for more than a plain hit or miss on each image."""
    if rows.cluster.is_unique and rows.score.isin([0, 1]).all() and "sample_weight" not in rows:
        n, share = len(rows), rows.score.mean()
        lower, upper = stats.exact_interval(share, n)
    else:
        n, share, lower, upper = summarize(rows).iloc[0][["n", "estimate", "lower", "upper"]]
    return {"n": n, "accuracy": share, "lower": float(lower), "upper": float(upper)}


def _share(name: str, share: float, n: float) -> dict[str, float]:
    lower, upper = stats.exact_interval(share, n) if pd.notna(share) else (np.nan, np.nan)
    return {name: share, f"{name}_lower": float(lower), f"{name}_upper": float(upper)}


def class_drops(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Estimates of what each class loses from one table of predictions to another, the largest loss first.

    The worst of many classes is partly bad luck, so the 95% intervals hold for all of them at once.
    """
    from statsmodels.stats.proportion import proportion_confint

    tallies = [rows.groupby("label").agg(share=("score", "mean"), n=("item", "nunique")) for rows in (before, after)]
    first, second = tallies[0].align(tallies[1], join="inner", axis="index")
    (low, high), (shifted_low, shifted_high) = (
        proportion_confint(each.share * each.n, each.n, stats.ALPHA / max(len(each), 1), method="beta")
        for each in (first, second)
    )
    drop = first.share - second.share
    lower = drop - np.hypot(first.share - low, shifted_high - second.share)
    upper = drop + np.hypot(high - first.share, second.share - shifted_low)
    table = pd.DataFrame({"estimate": drop, "lower": lower, "upper": upper, "n": second.n})
    table = table.assign(reference=first.share, shifted=second.share)
    return stats.with_verdicts(table.sort_values(["estimate", "lower"], ascending=False).reset_index())


def suspect_labels(predictions: pd.DataFrame) -> pd.DataFrame:
    """The items on which most models agree against the label, the most suspect first. `vb.browse` shows them.

    `prediction` is the class that they name, and `agreeing` of `models` name it. `confidence` is what they give it,
    less what any others give the label, over the number of models. A model with no confidences counts as sure.

    >>> vb.browse(robustness.suspect_labels(predictions))
    """
    votes, item = checked(predictions, "prediction").dropna(subset="score"), ["dataset", "item"]
    votes = votes.assign(confidence=votes.confidence.astype(float).fillna(1))[votes.source != BLIND]
    by_item = votes.assign(for_label=votes.confidence * votes.score).groupby(item, observed=True)
    items = by_item.agg(models=("score", "size"), for_label=("for_label", "sum"))
    items = items.join(by_item[votes.columns.intersection(["label", "image", "path", "origin"])].first())
    against = votes[votes.score == 0].groupby([*item, "prediction"], observed=True).confidence
    table = against.agg(agreeing="size", confidence="sum").reset_index().join(items, on=item)
    table["confidence"] = (table.confidence - table.pop("for_label")) / table.models
    table = table[(2 * table.agreeing > table.models) & (table.confidence > 0)]
    table = table.assign(model="Most models", score=0.0)
    return table.sort_values("confidence", ascending=False, kind="stable", ignore_index=True)
