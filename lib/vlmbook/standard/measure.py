"""Retrieval and linear probes, from the embeddings that the store keeps."""

import math
import warnings
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from vlmbook import data
from vlmbook.data.files import existing_file
from vlmbook.data.results import as_scores, stamp
from vlmbook.datasets.dataset import Dataset
from vlmbook.errors import InputError, listed
from vlmbook.models import Model, as_model
from vlmbook.models.model import unit_rows
from vlmbook.progress import progress
from vlmbook.standard.captions import BENCHMARKS, read_captions

_EMBEDDED_AT_ONCE = 32_768
_SIMILARITIES_AT_ONCE = 2**26  # 256 MiB
_PENALTIES = np.logspace(-6, 6, 97)
_FOLDS = 5
_ENOUGH_TO_VALIDATE = 1000  # images; with fewer held out, further folds are taken


def retrieval(model: Model, captions: pd.DataFrame) -> pd.DataFrame:
    """Scores with a row for each query: its `direction`, and the `rank` of its first right answer, from 1.

    Each image is a query among all captions ("image_to_text"), and each caption among all images ("text_to_image").
    `score` is a hit at rank 1, and `metrics` gives recall at 5 and 10. A tie is a miss, and a caption that two images
    share is right for both. An image and its captions are one `cluster`. `captions` comes from `read_captions`.
    """
    model, captions = as_model(model), read_captions(captions)
    if model.kind not in ("dual", "pair"):
        raise InputError(f"{model.name} is a {model.kind} model. Retrieval needs one that embeds images and texts.")
    sets = captions.groupby("dataset", sort=False, dropna=False)
    return stamp(pd.concat([_retrieval(model, rows, str(name)) for name, rows in sets], ignore_index=True))


def _retrieval(model: Model, captions: pd.DataFrame, name: str) -> pd.DataFrame:
    photos = captions.drop_duplicates("path")
    if (twice := photos.image.duplicated()).any():
        raise InputError(f"{name} calls several files {listed(photos.image[twice])}. Give each image its own name.")
    if len(photos) < 2:
        raise InputError(f"{name} has one image, so every answer would be right. Give it at least two.")
    if name in BENCHMARKS and [len(photos), len(captions)] != data.manifest(name).facts["size"]:
        name = f"{name} (part)"
    image = pd.factorize(captions.path)[0]
    text, texts = pd.factorize(captions.caption, sort=True)  # texts that start alike are then embedded together
    image_rows, text_rows = _embedded(model.embed_images, list(photos.path)), _embedded(model.embed_texts, list(texts))
    text_ranks, best_texts = _ranks(image_rows, text_rows, image, text, np.bincount(text))
    image_ranks, best_images = _ranks(text_rows, image_rows, text, image, np.ones(len(photos), int))

    ids = photos.image.to_numpy()
    by_image = photos.assign(item=ids, direction="image_to_text", rank=text_ranks, prediction=texts[best_texts])
    by_text = captions.assign(image=ids[image], direction="text_to_image", rank=image_ranks[text])
    # An item is named by its words, so that it pairs with the same caption in a file of another order.
    item = by_text.image + [f"#{zlib.crc32(caption.encode()):08x}" for caption in captions.caption]
    by_text["item"] = item + item.groupby(item).cumcount().map(lambda copy: f".{copy}" if copy else "")
    rows = pd.concat([by_image, by_text.assign(prediction=ids[best_images[text]])], ignore_index=True)
    rows = rows.assign(model=model.name, dataset=name, score=rows["rank"].eq(1).astype(float), cluster=rows.image)
    rows["metric"] = rows.direction.str.replace("_", " ") + " R@1"  # which keeps the verbs from pooling the two
    first = ["model", "dataset", "item", "score", "cluster", "direction", "rank"]
    return rows[[*first, *rows.columns.drop(first)]]


def _embedded(embed: Callable[[list[str]], Any], items: Sequence[str]) -> np.ndarray:
    rows = np.empty(0, np.float32)
    for start in range(0, len(items), _EMBEDDED_AT_ONCE):
        part = np.asarray(embed(list(items[start : start + _EMBEDDED_AT_ONCE])), np.float32)
        if not (finite := np.isfinite(part).all(axis=1)).all():
            raise InputError(f'The embedding of {items[start + int(finite.argmin())]!r} is not finite. Try "float32".')
        rows = rows if start else np.empty((len(items), part.shape[1]), np.float32)
        rows[start : start + len(part)] = part
    return rows


def _ranks(
    queries: np.ndarray, candidates: np.ndarray, query: np.ndarray, answer: np.ndarray, copies: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each query, 1 + the wrong candidates that are as near as its nearest right one; and the first in the list.

    `answer[i]` is right for `query[i]`, and a candidate counts as often as it has `copies`.
    """
    order = np.argsort(query, kind="stable")
    query, answer, repeated = query[order], answer[order], np.flatnonzero(copies > 1)
    # A matrix product may round equal columns differently, and would then break their tie.
    seen: dict[int, int] = {}
    original = np.array([seen.setdefault(hash(row.tobytes()), place) for place, row in enumerate(candidates)])
    twins = np.flatnonzero(original != np.arange(len(candidates)))
    ranks, first = np.empty(len(queries), int), np.empty(len(queries), int)
    step = max(1, _SIMILARITIES_AT_ONCE // len(candidates))
    block = np.empty((min(step, len(queries)), len(candidates)), np.float32)
    for start in progress(range(0, len(queries), step), desc="ranking", unit="block"):
        np.matmul(queries[start : start + step], candidates.T, out=block[: len(queries) - start])
        ends = np.searchsorted(query, np.arange(start, min(start + step, len(queries)) + 1))
        for place, (near, begin, end) in enumerate(zip(block, ends[:-1], ends[1:], strict=False), start):
            near[twins] = near[original[twins]]
            right = answer[begin:end]
            best = right[near[right].argmax()]
            bar, near[right] = near[best], -np.inf
            ahead = near >= bar
            ranks[place] = 1 + np.count_nonzero(ahead) + (copies[repeated] - 1) @ ahead[repeated]
            first[place] = best if ranks[place] == 1 else near.argmax()
    return ranks, first


def linear_probe(
    model: Model, train: Dataset, test: Dataset, shots: int | None = None, *, seed: int = 0
) -> pd.DataFrame:
    """Predictions on `test` of a logistic regression on the model's frozen image features, as in CLIP's paper.

    It trains on all of `train`, or on `shots` images of each class that `seed` draws. The L2 `penalty` is chosen on
    a held-out part of those images, and never on `test`. A training image that is also a test image is left out.
    """
    if shots is not None and not (shots >= 1 and shots == int(shots)):
        raise InputError(f"shots is {shots!r}. Give the number of images for each class, or None for all of them.")
    name = getattr(model, "name", type(model).__name__)
    if not hasattr(model, "embed_images"):
        raise InputError(f"{name} has no image features to probe. Give a model from vb.load_model.")
    train, known = _apart(train, test), train.targets_in(test)
    if shots is not None:
        train = train.split(int(shots), most=1, seed=seed)[0]
    spelt = [(train.classes[own] if place is None else test.classes[place]).label for own, place in enumerate(known)]
    labels, targets = np.unique(np.array(spelt)[train.targets], return_inverse=True)
    truth = np.array([category.label for category in test.classes])[test.targets]
    if unseen := sorted(set(truth) - set(labels)):
        raise InputError(f"{train.name} has no image of {listed(unseen)}. Add some, or name the classes alike.")
    if len(labels) < 2 or (shots and np.bincount(targets).min() < shots):
        rare = f"{str(labels[np.bincount(targets).argmin()])!r} has only {np.bincount(targets).min()}"
        raise InputError(f"A probe needs {shots or 'some'} images of each of two or more classes, and {rare}.")

    rows, test_rows = _features(model, train), _features(model, test)
    # Unit features lie close together. Centred and scaled, they need a fraction of the solver's steps.
    centre = rows.mean(axis=0)
    scale = max(float(np.sqrt(rows.var(axis=0).sum())), 1e-12)
    rows, test_rows = (rows - centre) / scale, (test_rows - centre) / scale
    penalty = _best_penalty(rows, targets, seed)
    chances = _fitted(rows, targets, penalty).predict_proba(test_rows)
    order = np.argsort(-chances, axis=1, kind="stable")
    rank = 1 + (order == np.searchsorted(labels, truth)[:, None]).argmax(axis=1)
    about = {"model": name, "source": getattr(model, "source", "unknown"), "dataset": test.name}
    about |= {"image": [example.image for example in test.examples], "label": truth}
    about |= {"prediction": labels[order[:, 0]], "correct": rank == 1, "rank": rank}
    about |= {"confidence": chances.max(axis=1), "path": test.paths, "skipped": 0, "expected": test.expected}
    protocol = f"{shots}-shot probe" if shots else "linear probe"
    return stamp(as_scores(pd.DataFrame(about | {"protocol": protocol, "penalty": penalty})))


def _apart(train: Dataset, test: Dataset) -> Dataset:
    tested = {data.file_hash(existing_file(path)) for path in test.paths}
    copies = {e: None for e in train.examples if data.file_hash(existing_file(e.path)) in tested}
    if len(copies) == len(train):
        raise InputError(f"Every image of {train.name} is a test image too. Give others, as dataset.split(20) does.")
    if copies:
        names = listed(example.image for example in copies)
        warnings.warn(f"The probe does not train on {names} of {train.name}: they are test images too.", stacklevel=3)
    return replace(train, examples=tuple(example for example in train.examples if example not in copies))


def _features(model: Model, dataset: Dataset) -> np.ndarray:
    options = {"border": dataset.border} if dataset.border else {}
    return unit_rows(_embedded(lambda paths: model.embed_images(paths, **options), dataset.paths))


def _fitted(rows: np.ndarray, targets: np.ndarray, penalty: float) -> Any:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # 1,000 steps is the protocol
        warnings.filterwarnings("ignore", "The number of unique classes")  # as there are with one shot
        # The same fit as with `C=1 / penalty`, which scikit-learn 1.10 renames.
        return LogisticRegression(max_iter=1000).fit(rows, targets, np.full(len(rows), 1 / penalty))


def _best_penalty(rows: np.ndarray, targets: np.ndarray, seed: int) -> float:
    """CLIP's search: every second power of ten, then ever closer around the best. The likelier fit wins a tie."""
    order = np.random.default_rng(seed).permutation(len(targets))
    order = order[np.argsort(targets[order], kind="stable")]
    order = order[np.bincount(targets)[targets[order]] > 1]  # A class's only image stays in training.
    if not len(order):
        return 1e-2
    enough = math.ceil(_FOLDS * _ENOUGH_TO_VALIDATE / len(order))
    folds = [order[fold::_FOLDS] for fold in range(min(_FOLDS, len(order), enough))]

    @cache
    def merit(step: int) -> tuple[int, float]:
        hits, likelihood = 0, 0.0
        for held in folds:
            probe = _fitted(np.delete(rows, held, axis=0), np.delete(targets, held), _PENALTIES[step])
            chances = probe.predict_proba(rows[held])
            hits += int((chances.argmax(axis=1) == targets[held]).sum())
            likelihood += np.log(chances[np.arange(len(held)), targets[held]].clip(min=1e-12)).sum()
        return hits, likelihood

    best = max(progress(range(0, len(_PENALTIES), 16), desc="choosing the penalty", unit="fit"), key=merit)
    for span in (8, 4, 2, 1):
        best = max((step for step in (best, best - span, best + span) if 0 <= step < len(_PENALTIES)), key=merit)
    return float(_PENALTIES[best])
