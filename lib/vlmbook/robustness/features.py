"""A backbone's frozen features, and keeping the images that probes train on apart from those that test them."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Protocol

import numpy as np

from vlmbook import data
from vlmbook.data.files import existing_file
from vlmbook.datasets.dataset import Dataset
from vlmbook.datasets.names import title
from vlmbook.errors import InputError, listed
from vlmbook.models import Model, load_model
from vlmbook.robustness.scoring import readable

ALIKE_IN_FEATURES = 0.8  # cosine, about the training images' mean
ALIKE_IN_PIXELS = 0.95  # correlation of thumbnails


class Encoder(Protocol):
    def embed_images(self, paths: Sequence[str]) -> np.ndarray: ...


Backbone = str | Model | Encoder


def as_backbone(backbone: Backbone, device: str, precision: str) -> Model | Encoder:
    if isinstance(backbone, str) or not hasattr(backbone, "embed_images"):
        return load_model(backbone, device, precision)
    return backbone


def name_of(backbone: Model | Encoder) -> str:
    return getattr(backbone, "name", type(backbone).__name__)


def features(backbone: Model | Encoder, paths: Sequence[str], border: int = 0, layers: int = 1) -> list[np.ndarray]:
    """Unit rows from the last `layers` depths that the backbone offers, the last first."""
    if isinstance(backbone, Model) and layers > 1:
        found = backbone.embed_layers(paths, border=border)[::-1][:layers]
    elif isinstance(backbone, Model):
        found = [backbone.embed_images(paths, border=border)]
    elif border or layers > 1:
        raise InputError(f"{name_of(backbone)} gives its last layer of whole images only. Give it to vb.load_model.")
    else:
        found = [np.asarray(backbone.embed_images(paths), np.float32)]
    return list(map(unit_rows, found))


def unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-12)


def without_unreadable(backbone: Model | Encoder, dataset: Dataset, layers: int, skip_unreadable: bool) -> Dataset:
    """The dataset, once the store holds its features. An unreadable image is an error, or is left out."""
    try:
        features(backbone, dataset.paths, dataset.border, layers)
    except InputError as error:
        return replace(dataset, examples=tuple(readable(dataset.examples, dataset.name, skip_unreadable, error)))
    return dataset


def thumbnail(path: str) -> np.ndarray:
    """A picture's rough look as a unit vector, which resizing and compression leave nearly as it is."""
    pixels = np.asarray(data.open_image(path).resize((24, 24)), float)
    return unit_rows((pixels - pixels.mean()).reshape(1, -1))[0]


def separate(
    sources: Sequence[Dataset], tests: Sequence[Dataset], shots: int, seed: int
) -> tuple[list[Dataset], list[Dataset]]:
    """Sources and test sets that share no image, by content.

    A source that is mostly also a test set is split, and the test sets lose its training part. Any other source
    loses its few copies of test images.
    """
    content = cache(lambda path: data.file_hash(existing_file(path)))
    tested = {content(path) for test in tests for path in test.paths}
    pools = []
    for source in sources:
        free = tuple(example for example in source.examples if content(example.path) not in tested)
        if 2 * len(free) <= len(source):
            pools.append(_pool_of(source, shots, seed))
            continue
        if copies := len(source) - len(free):
            warnings.warn(
                f"{copies:,} training images of {title(source.name)} are copies of test images, so they are not used.",
                stacklevel=3,
            )
        pools.append(replace(source, examples=free))

    trained = {content(path) for pool in pools for path in pool.paths}
    rests = []
    for test in tests:
        kept = tuple(example for example in test.examples if content(example.path) not in trained)
        whole = test.sampled_from and test.sampled_from - (len(test) - len(kept))
        rests.append(replace(test, examples=kept, sampled_from=whole))
    return pools, rests


def _pool_of(source: Dataset, shots: int, seed: int) -> Dataset:
    """Twice the largest size, so that seeds differ, but no more than half of a class unless that size needs it."""
    halves = source.split(2 * shots, seed=seed)[0]
    enough = source.split(shots, seed=seed, most=0.8)[0]
    examples = dict.fromkeys(halves.examples + enough.examples)
    return replace(halves, examples=tuple(sorted(examples, key=lambda example: (example.target, example.image))))


def near_duplicates(model: Model | Encoder, train: list[Dataset], tests: list[Dataset], layers: int) -> list[str]:
    """The test set of each image that is a training image resized, compressed or retouched. They draw a warning.

    Each test image's nearest training image is found by the backbone's features, and confirmed by their pixels.
    A crop or a mirror image is not found.
    """
    known = [(source.name, example) for source in train for example in source.examples]
    rows = np.concatenate([features(model, source.paths, source.border, layers)[0] for source in train])
    centre = rows.mean(axis=0)
    rows, look, found = unit_rows(rows - centre), cache(thumbnail), []
    for test in tests:
        queries = unit_rows(features(model, test.paths, test.border, layers)[0] - centre)
        for start in range(0, len(test), 1024):
            cosines = queries[start : start + 1024] @ rows.T
            for index in np.flatnonzero(cosines.max(axis=1) > ALIKE_IN_FEATURES):
                example, (source, twin) = test.examples[start + index], known[cosines[index].argmax()]
                if look(example.path) @ look(twin.path) > ALIKE_IN_PIXELS:
                    found.append((test.name, f"{test.name}: {example.image} and {source}: {twin.image}"))
    if found:
        warnings.warn(
            f"{len(found):,} test images are near-duplicates of training images, which flatters the probes: "
            f"{listed((pair for _, pair in found), most=20)}. Remove one of each pair.",
            stacklevel=3,
        )
    return [name for name, _ in found]
