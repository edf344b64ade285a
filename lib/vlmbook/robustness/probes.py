"""Linear probes on frozen features: a population of models for any labelled images, never tested on what they saw."""

import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg

from vlmbook import data, stats
from vlmbook.data.files import existing_file
from vlmbook.data.results import stamp
from vlmbook.datasets.dataset import Dataset
from vlmbook.datasets.names import title
from vlmbook.errors import InputError, listed, unknown
from vlmbook.models import Model, load_model
from vlmbook.models.model import unit_rows
from vlmbook.robustness.scoring import on_readable, predict

PENALTY = 0.1  # on unit rows
ALIKE_IN_FEATURES = 0.8  # cosine, about the training images' mean
ALIKE_IN_PIXELS = 0.95  # correlation of thumbnails


class Training(NamedTuple):
    """One model's training images, as rows of all the sources stacked: one array for each member of an ensemble."""

    source: str
    shots: int
    seed: int
    members: list[np.ndarray]


def probe_results(
    backbones: Any,
    train: Dataset | Sequence[Dataset],
    tests: Dataset | Sequence[Dataset],
    shots: int | Sequence[int] = (1, 2, 5, 10, 20),
    seeds: int = 3,
    *,
    layers: int = 1,
    dimensions: Sequence[int] = (),
    mixtures: Sequence[Sequence[str]] = (),
    skip_unreadable: bool = False,
    seed: int = 0,
) -> pd.DataFrame:
    """Accuracies of ridge probes on frozen features: a model for each backbone, training source, size and seed.

    backbones: specs, models, networks in memory, or any objects with `name` and `embed_images(paths)`.
    train: a dataset for each source. No image that a probe trains on is tested on: a source that is also among `tests`
        is split. Near-duplicates across the split draw a warning, and are counted in `near_duplicates`.
    shots: the sizes, in images of each class.
    layers, dimensions: more models for each of those, from that many depths of the backbone and from random subsets of
        that many features. They are weaker, which widens the range of accuracy that a baseline spans.
    mixtures: pairs of the sources' names. Each adds the source "a+b", with half of each size from each, and
        "ensemble of a and b": the mean output of two probes, one on each half.

    Probes with the same `features` are not independent, and the statistics count them as one model.
    """
    several = backbones if isinstance(backbones, list | tuple) else [backbones]  # a torch Sequential is one
    models = [each if hasattr(each, "embed_images") else load_model(each) for each in several]
    sources, given, sizes = data.as_list(train), data.as_list(tests), list(dict.fromkeys(data.as_list(shots)))
    dimensions = data.as_list(dimensions)
    _check(models, sources, given, {"shots": sizes, "seeds": [seeds], "layers": [layers], "dimensions": dimensions})
    sources, wholes = separate(sources, given, max(sizes), seed)
    embed = partial(features, models[0], layers=layers)
    sources, tests = ([on_readable(embed, each, skip_unreadable)[0] for each in sets] for sets in (sources, wholes))
    trainings = list(_trainings(sources, _possible(sizes, sources), seeds, mixtures, seed))

    table = pd.concat(_accuracies(model, sources, tests, trainings, layers, dimensions, seed) for model in models)
    twins = _near_duplicates(embed, sources, tests)
    about = [
        (test.name, len(test), whole.partial, len(whole) - len(test), twins.count(test.name))
        for test, whole in zip(tests, wholes, strict=True)
    ]
    table = table.merge(pd.DataFrame(about, columns=["dataset", "n", "partial", "skipped", "near_duplicates"]))
    table["lower"], table["upper"] = stats.exact_interval(table.accuracy, table.n)
    return stamp(table)


def probe_predictions(model: Model, train: Dataset, dataset: Dataset, skip_unreadable: bool) -> pd.DataFrame:
    """`zero_shot`'s table for a model that cannot name these classes, from a probe fitted to all of `train`."""
    [pool], [test] = separate([train], [dataset], len(train), seed=0)
    pool, [rows] = on_readable(partial(features, model), pool, skip_unreadable)
    probe, columns = fit_probe(rows, pool.targets, len(pool.classes)), _outputs(test, pool, pool.targets)

    def logits(paths: list[str]) -> np.ndarray:
        return _on_classes(probe(model.embed_images(paths, border=test.border)), columns)

    about = {"model": model.name, "source": model.source, "protocol": f"linear probe on {len(pool):,} images"}
    table = predict(logits, test, skip_unreadable, **about)
    return table.assign(confidence=np.nan)  # A ridge's scores are no probabilities.


def features(model: Model, dataset: Dataset, layers: int = 1) -> list[np.ndarray]:
    """Unit rows from the last `layers` depths that the backbone offers, the last first."""
    if not isinstance(model, Model):
        if dataset.border or layers > 1:
            raise InputError(f"{model.name} gives its last layer of whole images only. Give it to vb.load_model.")
        return [unit_rows(np.asarray(model.embed_images(dataset.paths), np.float32))]
    if layers == 1:
        return [model.embed_images(dataset.paths, border=dataset.border)]
    return [unit_rows(rows) for rows in model.embed_layers(dataset.paths, border=dataset.border)[::-1][:layers]]


def fit_probe(rows: np.ndarray, targets: np.ndarray, classes: int) -> Callable[[np.ndarray], np.ndarray]:
    """From rows to a score for each class: scikit-learn's `RidgeClassifier(alpha=PENALTY)`, in closed form."""
    signs = np.where(targets[:, None] == np.arange(classes), 1.0, -1.0)
    centre, mean_sign = rows.mean(axis=0, dtype=float), signs.mean(axis=0)
    x, y = rows - centre, signs - mean_sign
    if len(x) <= x.shape[1]:  # the smaller of the two systems that give the same weights
        weights = x.T @ linalg.solve(x @ x.T + PENALTY * np.eye(len(x)), y, assume_a="pos")
    else:
        weights = linalg.solve(x.T @ x + PENALTY * np.eye(x.shape[1]), x.T @ y, assume_a="pos")
    weights, bias = weights.astype(np.float32), (mean_sign - centre @ weights).astype(np.float32)
    return lambda queries: queries @ weights + bias


def _check(models: list[Model], sources: list[Dataset], tests: list[Dataset], counts: dict[str, list[int]]) -> None:
    if not all(isinstance(each, Dataset) for each in sources + tests):
        raise InputError("`train` and `tests` take datasets. Read each with load_dataset or image_folder first.")
    named: dict[str, Sequence[Model | Dataset]] = {"backbones": models, "train": sources, "tests": tests}
    for what, things in named.items():
        if not (names := [thing.name for thing in things]) or len(set(names)) < len(names):
            raise InputError(f"`{what}` is {names}. Give at least one, and each its own name.")
    for what, values in counts.items():
        if not all(isinstance(value, int | np.integer) and value > 0 for value in values):
            raise InputError(f"`{what}` is {listed(values, quote=False)}. Give whole numbers from 1 up.")
    if not counts["shots"]:
        raise InputError("`shots` is empty. Give the number of images of each class to train on.")


def separate(
    sources: list[Dataset], tests: list[Dataset], shots: int, seed: int
) -> tuple[list[Dataset], list[Dataset]]:
    """Sources and test sets that share no image, by content.

    A source that is mostly also a test set is split, and the test sets lose its training part. Any other source
    loses its few copies of test images.
    """
    content = cache(lambda path: data.file_hash(existing_file(path)))
    tested, pools = {content(path) for test in tests for path in test.paths}, []
    for source in sources:
        free = [example for example in source.examples if content(example.path) not in tested]
        if 2 * len(free) <= len(source):
            # Twice the largest size, so that seeds differ, but no more than half of a class unless that size needs it.
            halves, enough = source.split(2 * shots, seed=seed)[0], source.split(shots, seed=seed, most=0.8)[0]
            free = sorted({*halves.examples, *enough.examples}, key=lambda example: (example.target, example.image))
        elif copies := len(source) - len(free):
            message = f"{copies:,} training images of {title(source.name)} are copies of test images, and are not used."
            warnings.warn(message, stacklevel=3)
        pools.append(replace(source, examples=tuple(free)))

    trained, rests = {content(path) for pool in pools for path in pool.paths}, []
    for test in tests:
        kept = tuple(example for example in test.examples if content(example.path) not in trained)
        whole = test.sampled_from and test.sampled_from - (len(test) - len(kept))
        rests.append(replace(test, examples=kept, sampled_from=whole))
    return pools, rests


def _near_duplicates(embed: Callable[[Dataset], list], sources: list[Dataset], tests: list[Dataset]) -> list[str]:
    """The test set of each image that is a training image resized, compressed or retouched. They draw a warning.

    Each test image's nearest training image is found by the backbone's features, and confirmed by their thumbnails.
    A crop or a mirror image is not found.
    """

    @cache
    def thumbnail(path: str) -> np.ndarray:
        pixels = np.asarray(data.open_image(path).resize((24, 24)), float)
        return unit_rows((pixels - pixels.mean()).reshape(1, -1))[0]

    known = [(source.name, example) for source in sources for example in source.examples]
    rows = np.concatenate([embed(source)[0] for source in sources])
    centre = rows.mean(axis=0)
    rows, found = unit_rows(rows - centre), []
    for test in tests:
        queries = unit_rows(embed(test)[0] - centre)
        for start in range(0, len(test), 1024):
            cosines = queries[start : start + 1024] @ rows.T
            for index in np.flatnonzero(cosines.max(axis=1) > ALIKE_IN_FEATURES):
                example, (source, twin) = test.examples[start + index], known[cosines[index].argmax()]
                if thumbnail(example.path) @ thumbnail(twin.path) > ALIKE_IN_PIXELS:
                    found.append((test.name, f"{test.name}: {example.image} and {source}: {twin.image}"))
    if found:
        warnings.warn(
            f"{len(found):,} test images are near-duplicates of training images, which flatters the probes: "
            f"{listed((pair for _, pair in found), most=20)}. Remove one of each pair.",
            stacklevel=3,
        )
    return [name for name, _ in found]


def _possible(sizes: list[int], sources: list[Dataset]) -> list[int]:
    """The sizes that every source can give. A rare class gives what it has, with a warning."""
    for source in sources:
        counts = np.bincount(source.targets, minlength=len(source.classes))
        most, name = counts.max(), title(source.name)
        if min(sizes) > most:
            raise InputError(f"{name} has {most} images of a class to train on, too few for {min(sizes)} shots.")
        if beyond := [size for size in sizes if size > most]:
            message = f"{name} has at most {most} images of a class to train on, so the shots {beyond} are left out."
            warnings.warn(message, stacklevel=3)
        sizes = [size for size in sizes if size <= most]
        if rare := [c.label for c, count in zip(source.classes, counts, strict=True) if 0 < count < max(sizes)]:
            warnings.warn(f"{name} has under {max(sizes)} images of {listed(rare)} to train on.", stacklevel=3)
    return sizes


def _outputs(dataset: Dataset, first: Dataset, trained: np.ndarray | None = None) -> np.ndarray:
    """The probe's output for each class of a dataset, or -1 for a class that has none and no image here."""
    columns = np.array([-1 if target is None else target for target in dataset.targets_in(first)])
    if trained is not None:
        columns[~np.isin(columns, trained)] = -1
    if lacking := [dataset.classes[target].label for target in np.unique(dataset.targets) if columns[target] < 0]:
        raise InputError(
            f"{title(dataset.name)} shows {listed(lacking)}, and {title(first.name)} has no such image to train on. "
            "Name their classes alike, or add images."
        )
    return columns


def _on_classes(scores: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.where(columns >= 0, scores[:, columns], scores.min() - 1)


def _trainings(
    sources: list[Dataset], sizes: list[int], seeds: int, mixtures: Sequence[Sequence[str]], seed: int
) -> Iterator[Training]:
    starts = np.cumsum([0, *map(len, sources)])
    places = {source.name: (source, start) for source, start in zip(sources, starts, strict=False)}

    def draw(name: str, count: int, *key: object) -> np.ndarray:
        if name not in places:
            raise unknown("source in `mixtures`:", name, places)
        source, start = places[name]
        rng, targets = np.random.default_rng([seed, zlib.crc32(ascii((name, *key)).encode())]), source.targets
        by_class = [rng.permutation(np.flatnonzero(targets == target))[:count] for target in np.unique(targets)]
        return start + np.concatenate(by_class)

    for name, size, repeat in product(places, sizes, range(seeds)):
        drawn = draw(name, size, int(size), repeat)
        if repeat == 0 or len(drawn) < len(places[name][0]):  # every seed would draw the whole source again
            yield Training(title(name), int(size), repeat, [drawn])
    if mixtures and (any(size % 2 for size in sizes) or any(isinstance(p, str) or len(p) != 2 for p in mixtures)):
        raise InputError("`mixtures` takes pairs of sources, and even `shots`, so that each source gives half.")
    for pair, size, repeat in product(mixtures, sizes, range(seeds)):
        halves = [draw(name, size // 2, int(size), repeat, *pair) for name in pair]
        first, second = map(title, pair)
        yield Training(f"{first}+{second}", int(size), repeat, [np.concatenate(halves)])
        yield Training(f"ensemble of {first} and {second}", int(size), repeat, halves)


def _accuracies(
    model: Model,
    sources: list[Dataset],
    tests: list[Dataset],
    trainings: list[Training],
    layers: int,
    dimensions: Sequence[int],
    seed: int,
) -> pd.DataFrame:
    """A row for each probe and test set. Classes are numbered as in the first source."""
    targets = np.concatenate([_outputs(source, sources[0])[source.targets] for source in sources])
    exams = [(test.name, _outputs(test, sources[0], targets), test.targets) for test in tests]
    by_dataset, rows = [features(model, dataset, layers) for dataset in sources + tests], []
    for depth, layer in enumerate(zip(*by_dataset, strict=True)):
        view = model.name if layers == 1 else f"{model.name}, layer {len(by_dataset[0]) - depth}"
        whole, width = [np.concatenate(layer[: len(sources)]), *layer[len(sources) :]], layer[0].shape[1]
        for count, training in product([width, *(count for count in dimensions if count < width)], trainings):
            rng = np.random.default_rng([seed, depth, count, training.shots, training.seed])
            kept = rng.permutation(width)[:count]
            pool, *queries = whole if count == width else [unit_rows(part[:, kept]) for part in whole]
            probes = [fit_probe(pool[member], targets[member], len(sources[0].classes)) for member in training.members]
            reduced = "" if count == width else f", {count} features"
            name = f"{view}{reduced}: {training.source}, {training.shots} shots, seed {training.seed}"
            about = (model.name, view, count, training.shots, training.seed)
            for query, (test, columns, truth) in zip(queries, exams, strict=True):
                scores = _on_classes(np.mean([probe(query) for probe in probes], axis=0), columns)
                rows.append((name, training.source, test, (scores.argmax(axis=1) == truth).mean(), *about))
    names = ["model", "source", "dataset", "accuracy", "backbone", "features", "dimensions", "shots", "seed"]
    return pd.DataFrame(rows, columns=names)
