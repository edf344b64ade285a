"""What a table of predictions says beyond the verbs: accuracies for a scatter, classes that fall, doubtful labels."""

import numpy as np
import pandas as pd

from vlmbook import stats
from vlmbook.data.results import as_scores
from vlmbook.datasets.names import BLIND
from vlmbook.errors import InputError
from vlmbook.stats.verbs import summarize


def checked(predictions: pd.DataFrame, *columns: str) -> pd.DataFrame:
    if absent := {"model", "dataset", "label", *columns} - set(predictions):
        raise InputError(f"The predictions lack the columns {sorted(absent)}. Make them with zero_shot.")
    return stats.checked_scores(as_scores(predictions))


def accuracy(predictions: pd.DataFrame) -> pd.DataFrame:
    """A row for each model and dataset: top-1 `accuracy`, `top5` and `mean_per_class`, each with a 95% interval.

    `n` counts the images that were used, `missing` those with no score, and `skipped` the unreadable ones.
    `partial` marks a result on less than the whole dataset.
    """
    scores, rows = checked(predictions).astype({"item": object}), []  # pandas matches Arrow's strings one by one
    for (model, dataset), group in scores.groupby(["model", "dataset"], sort=False, observed=True):
        first, top1, scored = group.iloc[0], summarize(group).iloc[0], group.dropna(subset="score")
        images, skipped = scored.item.nunique(), first.get("skipped", 0)
        row = {"model": model, "source": first.get("source", "unknown"), "dataset": dataset, "n": top1.n}
        row |= {"accuracy": top1.estimate, "lower": top1.lower, "upper": top1.upper}
        row |= _share("top5", (scored.reindex(columns=["rank"])["rank"].dropna() <= 5).mean(), top1.n)
        # Unequal classes weigh images unequally, so this interval takes Kish's effective n.
        by_class = scored.groupby("label", observed=True).agg(accuracy=("score", "mean"), images=("item", "nunique"))
        effective_n = len(by_class) ** 2 / (1 / by_class.images).sum() * top1.n / images if images else 0
        row |= _share("mean_per_class", by_class.accuracy.mean(), effective_n)
        if images > first.get("expected", images):
            raise InputError(f"Two test sets are both called {dataset}. Give each its own name.")
        partial = images + skipped < first.get("expected", group.item.nunique())
        rows.append(
            row | {"missing": top1.missing, "skipped": skipped, "partial": partial} | {**first.filter(["origin"])}
        )
    return pd.DataFrame(rows)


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
    votes = votes[votes.source != BLIND] if "source" in votes else votes
    votes = votes.assign(confidence=votes.reindex(columns=["confidence"]).confidence.astype(float).fillna(1))
    by_item = votes.assign(for_label=votes.confidence * votes.score).groupby(item, observed=True)
    items = by_item.agg(models=("score", "size"), for_label=("for_label", "sum"))
    items = items.join(by_item[votes.columns.intersection(["label", "image", "path", "origin"])].first())
    against = votes[votes.score == 0].groupby([*item, "prediction"], observed=True).confidence
    table = against.agg(agreeing="size", confidence="sum").reset_index().join(items, on=item)
    table["confidence"] = (table.confidence - table.pop("for_label")) / table.models
    table = table[(2 * table.agreeing > table.models) & (table.confidence > 0)]
    table = table.assign(model="Most models", score=0.0)
    return table.sort_values("confidence", ascending=False, kind="stable", ignore_index=True)
