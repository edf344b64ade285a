"""Two ways to mix models: their outputs, and their weights."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from vlmbook.data.results import stamp
from vlmbook.datasets.dataset import Dataset
from vlmbook.errors import InputError
from vlmbook.models import Model, as_model, interpolate
from vlmbook.robustness.analysis.predictions import accuracy
from vlmbook.robustness.measure.scorers import Scorer, Templates, scorer
from vlmbook.robustness.measure.scoring import as_table, decide, stream, zero_shot


def ensemble(
    models: Sequence[Model],
    dataset: Dataset,
    templates: Templates = None,
    *,
    weights: Sequence[float] | None = None,
    skip_unreadable: bool = False,
) -> pd.DataFrame:
    """Predictions from a weighted mean of the models' logits. What they have already measured comes from the store."""
    models = [as_model(model) for model in models]
    shares = np.ones(len(models)) if weights is None else np.asarray(weights, dtype=float)
    if len(shares) != len(models) or not ((shares >= 0).all() and 0 < shares.sum() < np.inf):
        raise InputError(f"Got the weights {weights} for {len(models)} models. Give each one, at least 0, not all 0.")
    shares = shares / shares.sum()
    parts = [
        decide(dataset, examples, np.average(logits, axis=0, weights=shares))
        for examples, logits in stream(_scorers(models, dataset, templates), dataset, skip_unreadable)
    ]
    name = " + ".join(f"{share:.2g} {model.name}" for share, model in zip(shares, models, strict=True))
    return as_table(parts, dataset, name, "Ensemble", "ensemble")


def ensemble_path(
    first: Model,
    second: Model,
    dataset: Dataset,
    templates: Templates = None,
    *,
    steps: int = 11,
    skip_unreadable: bool = False,
) -> pd.DataFrame:
    """Accuracies of the two models' output ensemble as the `weight` of the second goes from 0 to 1."""
    first, second = as_model(first), as_model(second)
    parts: dict[float, list[pd.DataFrame]] = {weight: [] for weight in _weights(steps)}
    for examples, (a, b) in stream(_scorers([first, second], dataset, templates), dataset, skip_unreadable):
        for weight, decided in parts.items():
            decided.append(decide(dataset, examples, (1 - weight) * a + weight * b)[["label", "correct", "rank"]])
    tables = {}
    for weight, decided in parts.items():
        name = f"{1 - weight:.3g} {first.name} + {weight:.3g} {second.name}"
        tables[weight] = as_table(decided, dataset, name, "Ensemble", "ensemble")
    return _path(tables, first, second, "outputs")


def interpolation_path(
    first: Model,
    second: Model,
    dataset: Dataset,
    templates: Templates = None,
    *,
    steps: int = 5,
    skip_unreadable: bool = False,
) -> pd.DataFrame:
    """Accuracies of `interpolate(first, second, weight)` as the `weight` goes from 0 to 1: the path of WiSE-FT.

    Unlike an ensemble's, each step between the ends is a new model, which has to see every image.
    """
    tables = {}
    for weight in _weights(steps):
        model = interpolate(first, second, weight)
        name = f"weights of {1 - weight:.3g} {first.name} + {weight:.3g} {second.name}"
        predictions = zero_shot(model, dataset, templates, skip_unreadable=skip_unreadable)
        tables[weight] = predictions.assign(model=name, source="Interpolation")
    return _path(tables, first, second, "weights")


def _scorers(models: Sequence[Model], dataset: Dataset, templates: Templates) -> dict[str, Scorer]:
    return {
        f"{model.name} (member {place})": scorer(model, dataset, templates) for place, model in enumerate(models, 1)
    }


def _weights(steps: int) -> list[float]:
    if steps < 2:
        raise InputError(f"A path of {steps} steps does not reach both models. Ask for at least 2.")
    return np.linspace(0, 1, steps).round(6).tolist()


def _path(predictions: dict[float, pd.DataFrame], first: Model, second: Model, mixing: str) -> pd.DataFrame:
    rows = [accuracy(table).assign(weight=weight) for weight, table in predictions.items()]
    about = {"first": first.name, "second": second.name, "parts": f"{first.source}+{second.source}", "mixing": mixing}
    return stamp(pd.concat(rows, ignore_index=True).assign(**about))
