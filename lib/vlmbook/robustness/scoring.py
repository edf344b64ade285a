"""Classifying a test set's images."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from vlmbook import data
from vlmbook.data.results import as_scores, stamp
from vlmbook.datasets.dataset import Dataset, Example
from vlmbook.datasets.names import BLIND
from vlmbook.engine.cluster import worker_count
from vlmbook.errors import InputError
from vlmbook.models import Model, as_model
from vlmbook.robustness.scorers import Scorer, Templates, scorer

CHUNK = 16_384  # images whose rows are in memory at once, for each worker, so that a large cluster gets large shards
_CELLS_IN_CACHE = 100_000


def zero_shot(
    model: Model, dataset: Dataset, templates: Templates = None, *, skip_unreadable: bool = False
) -> pd.DataFrame:
    """Scores with a row for each image: its `label`, the `prediction`, its `confidence`, and the `rank` of the label.

    `templates` hold "{}" for the class name; the default is the dataset's own, or else OpenAI's 80. A classifier needs
    none: it must have ImageNet's classes or the dataset's. A generative model ranks the class names as answers, and
    `model.blind` does so with no image. A chat model answers multiple choice. `protocol` says which of these was done.
    An unreadable image is an error unless `skip_unreadable`; then `skipped` counts them.
    Any object with `name`, `embed_images(paths)` and `embed_texts(texts)` serves as a model, here and in ensembles.
    """
    model = as_model(model)
    source = model.source if getattr(model, "sees", True) else BLIND
    table = predict(scorer(model, dataset, templates), dataset, model.name, source, skip_unreadable)
    return table.assign(published_prompts=dataset.is_prompted_as_published(data.as_list(templates)))


def predict(score: Scorer, dataset: Dataset, model: str, source: str, skip_unreadable: bool) -> pd.DataFrame:
    parts = [decide(dataset, examples, z) for examples, (z,) in stream({model: score}, dataset, skip_unreadable)]
    return as_table(parts, dataset, model, source, score.protocol)


def stream(
    scorers: Mapping[str, Scorer], dataset: Dataset, skip_unreadable: bool
) -> Iterator[tuple[Sequence[Example], list[np.ndarray]]]:
    """Each chunk of readable images, with the logits of every model that `scorers` names."""
    step = CHUNK * worker_count()
    for start in range(0, len(dataset), step):
        examples: Sequence[Example] = dataset.examples[start : start + step]
        paths = [example.path for example in examples]
        try:
            logits = [score.logits(paths) for score in scorers.values()]
        except InputError as error:
            examples = readable(examples, dataset.name, skip_unreadable, error)
            if not examples:
                continue
            logits = [score.logits([example.path for example in examples]) for score in scorers.values()]
        for model, z in zip(scorers, logits, strict=True):
            if not np.isfinite([z.min(), z.max()]).all():
                raise InputError(f'{model} gave NaN on {dataset.name}. Check its weights, or use "float32".')
        yield examples, logits


def readable(examples: Sequence[Example], dataset: str, skip_unreadable: bool, error: InputError) -> list[Example]:
    """The images that can be decoded, looked for only after an `error`, to spare a sound dataset a second decoding."""
    faults = data.unreadable_images(Path(example.path) for example in examples)
    if not faults:
        raise error
    named = " ".join(list(faults.values())[:10]) + " There are more." * (len(faults) > 10)
    if not skip_unreadable:
        raise InputError(
            f"{named} To measure {dataset} without unreadable images, set skip_unreadable=True."
        ) from error
    warnings.warn(f"Skipped {len(faults)} unreadable images of {dataset}. {named}", stacklevel=4)
    return [example for example in examples if Path(example.path) not in faults]


def decide(dataset: Dataset, examples: Sequence[Example], logits: np.ndarray) -> pd.DataFrame:
    labels = np.array([category.label for category in dataset.classes], dtype=object)
    targets = np.array([example.target for example in examples])
    step = max(1, _CELLS_IN_CACHE // len(labels))
    blocks = [_ranked(logits[i : i + step], targets[i : i + step]) for i in range(0, len(targets), step)]
    predicted, rank, confidence = map(np.concatenate, zip(*blocks, strict=True))
    return pd.DataFrame(
        {
            "image": [example.image for example in examples],
            "label": labels[targets],
            "prediction": labels[predicted],
            "correct": predicted == targets,
            "rank": rank,
            "confidence": confidence,
            "path": [example.path for example in examples],
        }
    )


def _ranked(logits: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's best class, the rank of its target, and the best's probability. In a tie, the first wins."""
    rows, best = np.arange(len(targets)), logits.argmax(axis=1)
    rank = np.ones(len(targets), int)
    wrong = np.flatnonzero(best != targets)
    rivals, own = logits[wrong], logits[wrong, targets[wrong]][:, None]
    earlier = np.arange(logits.shape[1], dtype=np.int32) < targets[wrong, None].astype(np.int32)
    rank[wrong] += ((rivals > own) | ((rivals == own) & earlier)).sum(axis=1, dtype=np.int32)
    behind = logits - logits[rows, best][:, None]
    return best, rank, 1 / np.exp(behind, out=behind).sum(axis=1)


def as_table(parts: list[pd.DataFrame], dataset: Dataset, model: str, source: str, protocol: str) -> pd.DataFrame:
    if not parts:
        raise InputError(f"No image of {dataset.name} can be read. Download or copy it again.")
    table = pd.concat(parts, ignore_index=True)
    keys = pd.DataFrame({"model": model, "source": source, "dataset": dataset.name}, index=table.index)
    about = {"skipped": len(dataset) - len(table), "expected": dataset.expected, "protocol": protocol}
    return stamp(as_scores(keys.join(table).assign(**about)))


def join_runs(runs: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Tables of predictions as one."""
    if not (tables := [table for table in data.as_list(runs) if len(table)]):
        raise InputError("Nothing was measured. Give a model that knows these classes, or a table of predictions.")
    return pd.concat(tables, ignore_index=True)
