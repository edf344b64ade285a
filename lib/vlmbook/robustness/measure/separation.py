"""Keeping the images that probes train on apart from those that they are tested on."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from vlmbook import data
from vlmbook.data.files import existing_file
from vlmbook.datasets.dataset import Dataset
from vlmbook.datasets.names import title
from vlmbook.robustness.measure.features import Backbone, as_backbone, features, thumbnail, unit_rows

ALIKE_IN_FEATURES = 0.8  # cosine, about the training images' mean
ALIKE_IN_PIXELS = 0.95  # correlation of thumbnails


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


def near_duplicates(
    backbone: Backbone, train: Dataset | Sequence[Dataset], tests: Dataset | Sequence[Dataset], *, layers: int = 1
) -> pd.DataFrame:
    """Test images that are a training image resized, compressed or retouched: `dataset`, `image` and `trained_on`.

    Each test image's nearest training image is found by the backbone's features, and confirmed by their pixels.
    A crop or a mirror image is not found. Give the `layers` of `probe_results` to reuse its stored features.
    """
    model, train = as_backbone(backbone, "auto", "auto"), data.as_list(train)
    known = [(source.name, example) for source in train for example in source.examples]
    rows = np.concatenate([features(model, source.paths, source.border, layers)[0] for source in train])
    centre = rows.mean(axis=0)
    rows, look = unit_rows(rows - centre), cache(thumbnail)
    found = []
    for test in data.as_list(tests):
        queries = unit_rows(features(model, test.paths, test.border, layers)[0] - centre)
        for start in range(0, len(test), 1024):
            cosines = queries[start : start + 1024] @ rows.T
            for index in np.flatnonzero(cosines.max(axis=1) > ALIKE_IN_FEATURES):
                example, (source, twin) = test.examples[start + index], known[cosines[index].argmax()]
                if look(example.path) @ look(twin.path) > ALIKE_IN_PIXELS:
                    found.append((test.name, example.image, f"{source}: {twin.image}"))
    return pd.DataFrame(found, columns=["dataset", "image", "trained_on"])
