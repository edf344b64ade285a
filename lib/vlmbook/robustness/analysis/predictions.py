"""What a table of predictions says: accuracies, paired comparisons, and where a model fails."""

import numpy as np
import pandas as pd

from vlmbook import stats
from vlmbook.data import select
from vlmbook.data.results import stamp
from vlmbook.errors import InputError, unknown


def accuracy(predictions: pd.DataFrame) -> pd.DataFrame:
    """A row for each model and dataset: top-1 `accuracy`, `top5` and `mean_per_class`, each with a 95% interval.

    `partial` marks a result on less than the whole dataset, and `skipped` counts unreadable images.
    """
    rows = []
    for (model, dataset), group in _checked(predictions).groupby(["model", "dataset"], sort=False):
        first, n = group.iloc[0], len(group)
        by_class = group.groupby("label")["correct"].agg(["mean", "size"])
        row = {"model": model, "source": first.get("source", "unknown"), "dataset": dataset, "n": n}
        row |= _estimate("accuracy", "", group["correct"].mean(), n)
        row |= _estimate("top5", "top5_", (group["rank"] <= 5).mean() if "rank" in group else np.nan, n)
        # Unequal classes weigh images unequally, so this interval takes Kish's effective n.
        effective_n = len(by_class) ** 2 / (1 / by_class["size"]).sum()
        row |= _estimate("mean_per_class", "mean_per_class_", by_class["mean"].mean(), effective_n)
        skipped = first.get("skipped", 0)
        if n > first.get("expected", n):
            raise InputError(f"Two test sets are both called {dataset}. Give each its own name.")
        rows.append(row | {"skipped": skipped, "partial": n + skipped != first.get("expected", n + skipped)})
    return stamp(pd.DataFrame(rows), predictions)


def compare_models(predictions: pd.DataFrame, a: str, b: str, *, reference: str | None = None) -> pd.DataFrame:
    """Is `a` better than `b` on the images that both classified? A row for each dataset.

    `difference` has Bonett and Price's interval, and `p` is McNemar's exact test. With a `reference`, `gain` is how
    much more `a` leads on each shift than it does there: above zero, `a` loses less under the shift.
    """
    first, second = (select(predictions, model=model)[["dataset", "image", "correct"]] for model in (a, b))
    both = first.merge(second, on=["dataset", "image"])
    if both.empty:
        raise InputError(f"{a} and {b} share no image. Measure both on the same dataset.")
    shared = dict(list(both.groupby("dataset", sort=False)))
    if reference is not None and reference not in shared:
        raise unknown("reference", reference, map(str, shared))
    leads = {name: stats.paired_difference(images.correct_x, images.correct_y) for name, images in shared.items()}
    rows = []
    for name, images in shared.items():
        lead, only_a, only_b = leads[name], images.correct_x & ~images.correct_y, images.correct_y & ~images.correct_x
        row = {"dataset": name, "only_a": only_a.sum(), "only_b": only_b.sum(), "n": lead.n}
        row |= {"difference": lead.value, "lower": lead.lower, "upper": lead.upper, "p": lead.p}
        if reference is not None:
            gain = stats.Estimate(np.nan, np.nan, np.nan) if name == reference else lead - leads[reference]
            row |= {"gain": gain.value, "gain_lower": gain.lower, "gain_upper": gain.upper}
        rows.append(row)
    return pd.DataFrame(rows)


def class_drops(predictions: pd.DataFrame, model: str, shift: str, *, reference: str = "imagenet") -> pd.DataFrame:
    """Each class's accuracy before and after a shift, the largest `drop` first.

    The worst of many classes is partly bad luck, so the 95% intervals hold for all of them at once.
    The reference restricted to the shift's classes is used where it was measured. Only shared labels get a row.
    """
    from statsmodels.stats.proportion import proportion_confint

    own = select(predictions, model=model)
    if (own.dataset == f"{reference}_on_{shift}").any():
        reference = f"{reference}_on_{shift}"
    before = select(own, dataset=reference).groupby("label").correct.agg(reference="mean", reference_n="size")
    after = select(own, dataset=shift).groupby("label").correct.agg(shifted="mean", shifted_n="size")
    table = before.join(after, how="inner")
    (low, high), (shifted_low, shifted_high) = (
        proportion_confint((share * n).round(), n, stats.ALPHA / max(len(table), 1), method="beta")
        for share, n in ((table.reference, table.reference_n), (table.shifted, table.shifted_n))
    )
    table["drop"] = table.reference - table.shifted
    table["lower"] = table["drop"] - np.hypot(table.reference - low, shifted_high - table.shifted)
    table["upper"] = table["drop"] + np.hypot(high - table.reference, table.shifted - shifted_low)
    return table.sort_values(["drop", "lower"], ascending=False).reset_index()


def confident_errors(
    predictions: pd.DataFrame,
    *,
    model: str | None = None,
    dataset: str | None = None,
    label: str | None = None,
    n: int = 8,
) -> pd.DataFrame:
    """The `n` wrong predictions that were made with most confidence."""
    rows = select(predictions, model=model, dataset=dataset, label=label)
    wrong = rows[~rows.correct].sort_values("confidence", ascending=False, kind="stable")
    return wrong.head(n).reset_index(drop=True)


def reference_and_shifts(table: pd.DataFrame) -> tuple[str, list[str]]:
    """The dataset that was measured first, and the others apart from its restrictions to their classes."""
    reference, *others = table.dataset.unique()
    return reference, [name for name in others if not name.startswith(f"{reference}_on_")]


def _estimate(name: str, prefix: str, share: float, n: float) -> dict[str, float]:
    lower, upper = stats.exact_interval(share, n)
    return {name: share, f"{prefix}lower": float(lower), f"{prefix}upper": float(upper)}


def _checked(predictions: pd.DataFrame) -> pd.DataFrame:
    if absent := {"model", "dataset", "label", "correct"} - set(predictions):
        raise InputError(f"The predictions lack the columns {sorted(absent)}. Make them with zero_shot.")
    if predictions.empty:
        raise InputError("The table of predictions is empty. Measure a model with zero_shot first.")
    if "image" in predictions and (twice := predictions.duplicated(["model", "dataset", "image"])).any():
        row = predictions[twice].iloc[0]
        raise InputError(
            f"{row.model} has two predictions for {row.image} of {row.dataset}. Give each model and set its own name."
        )
    return predictions
