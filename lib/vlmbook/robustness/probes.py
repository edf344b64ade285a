"""Linear probes on frozen features: a population of models for any labelled images."""

import warnings
import zlib
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg

from vlmbook import data, stats
from vlmbook.data.results import stamp
from vlmbook.datasets.dataset import Dataset
from vlmbook.datasets.names import title
from vlmbook.errors import InputError, listed, unknown
from vlmbook.models import Model
from vlmbook.robustness.features import (
    Backbone,
    Encoder,
    as_backbone,
    features,
    name_of,
    near_duplicates,
    separate,
    unit_rows,
    without_unreadable,
)
from vlmbook.robustness.scorers import Scorer
from vlmbook.robustness.scoring import predict

PENALTY = 0.1  # on unit rows


class Probe(NamedTuple):
    weights: np.ndarray  # a column for each class
    bias: np.ndarray

    def scores(self, rows: np.ndarray) -> np.ndarray:
        return rows @ self.weights + self.bias


def fit_probe(rows: np.ndarray, targets: np.ndarray, classes: int, penalty: float = PENALTY) -> Probe:
    """Ridge regression on targets of ±1, as scikit-learn's `RidgeClassifier(alpha=penalty)`, in closed form."""
    signs = np.where(targets[:, None] == np.arange(classes), 1.0, -1.0)
    centre, mean_sign = rows.mean(axis=0, dtype=float), signs.mean(axis=0)
    x, y = rows - centre, signs - mean_sign
    if len(x) <= x.shape[1]:  # the smaller of the two systems that give the same weights
        weights = x.T @ linalg.solve(x @ x.T + penalty * np.eye(len(x)), y, assume_a="pos")
    else:
        weights = linalg.solve(x.T @ x + penalty * np.eye(x.shape[1]), x.T @ y, assume_a="pos")
    return Probe(weights.astype(np.float32), (mean_sign - centre @ weights).astype(np.float32))


class Training(NamedTuple):
    """One model's training images, as rows of all the sources stacked: one array for each member of an ensemble."""

    source: str
    shots: int
    seed: int
    members: list[np.ndarray]


def probe_results(
    backbones: Backbone | list[Backbone] | tuple[Backbone, ...],
    train: Dataset | Sequence[Dataset],
    tests: Dataset | Sequence[Dataset],
    shots: int | Sequence[int] = (1, 2, 5, 10, 20),
    seeds: int = 3,
    *,
    layers: int = 1,
    dimensions: Sequence[int] = (),
    mixtures: Sequence[Sequence[str]] = (),
    skip_unreadable: bool = False,
    device: str = "auto",
    precision: str = "auto",
    seed: int = 0,
) -> pd.DataFrame:
    """Accuracies of ridge probes on frozen features: a model for each backbone, training source, size and seed.

    backbones: specs, models, networks in memory, or any objects with `embed_images`.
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
    models = [as_backbone(backbone, device, precision) for backbone in several]
    sources, given, sizes = data.as_list(train), data.as_list(tests), list(dict.fromkeys(data.as_list(shots)))
    dimensions = data.as_list(dimensions)
    _check(models, sources, given, {"shots": sizes, "seeds": [seeds], "layers": [layers], "dimensions": dimensions})
    sources, whole_tests = separate(sources, given, max(sizes), seed)
    sources = [without_unreadable(models[0], source, layers, skip_unreadable) for source in sources]
    tests = [without_unreadable(models[0], test, layers, skip_unreadable) for test in whole_tests]
    trainings = list(_trainings(sources, _possible(sizes, sources), seeds, mixtures, seed))

    tables = [_accuracies(model, sources, tests, trainings, layers, dimensions, seed) for model in models]
    table = pd.concat(tables, ignore_index=True)
    twins = near_duplicates(models[0], sources, tests, layers)
    about = [
        (test.name, len(test), whole.partial, len(whole) - len(test), twins.count(test.name))
        for test, whole in zip(tests, whole_tests, strict=True)
    ]
    table = table.merge(pd.DataFrame(about, columns=["dataset", "n", "partial", "skipped", "near_duplicates"]))
    table["lower"], table["upper"] = stats.exact_interval(table.accuracy, table.n)
    return stamp(table)


def probe_predictions(
    backbone: Model | Encoder, train: Dataset, dataset: Dataset, *, skip_unreadable: bool = False
) -> pd.DataFrame:
    """`zero_shot`'s table for a model that cannot name these classes, from a probe fitted to all of `train`."""
    [pool], [test] = separate([train], [dataset], len(train), seed=0)
    pool = without_unreadable(backbone, pool, 1, skip_unreadable)
    probe = fit_probe(features(backbone, pool.paths, pool.border)[0], pool.targets, len(pool.classes))
    columns = _outputs(test, pool, pool.targets)

    def logits(paths: list[str]) -> np.ndarray:
        return _on_classes(probe.scores(features(backbone, paths, test.border)[0]), columns)

    scorer = Scorer(logits, f"linear probe on {len(pool):,} images")
    table = predict(scorer, test, name_of(backbone), getattr(backbone, "source", "unknown"), skip_unreadable)
    return table.assign(confidence=np.nan)  # A ridge's scores are no probabilities.


def _check(
    models: Sequence[Model | Encoder], sources: list[Dataset], tests: list[Dataset], counts: dict[str, list[int]]
) -> None:
    for what, things in (("backbones", models), ("train", sources), ("tests", tests)):
        names = list(map(name_of, things))  # type: ignore[arg-type]
        if what != "backbones" and not all(isinstance(thing, Dataset) for thing in things):
            raise InputError(f"`{what}` takes datasets. Read each with load_dataset or image_folder first.")
        if not names or len(set(names)) < len(names):
            raise InputError(f"`{what}` is {names}. Give at least one, and each its own name.")
    for what, values in counts.items():
        if not all(isinstance(value, int | np.integer) and value > 0 for value in values):
            raise InputError(f"`{what}` is {listed(values, quote=False)}. Give whole numbers from 1 up.")
    if not counts["shots"]:
        raise InputError("`shots` is empty. Give the number of images of each class to train on.")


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


def _targets(sources: list[Dataset]) -> np.ndarray:
    """Every training image's class, as the first source numbers them."""
    return np.concatenate([_outputs(source, sources[0], None)[source.targets] for source in sources])


def _outputs(dataset: Dataset, first: Dataset, trained: np.ndarray | None) -> np.ndarray:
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
    model: Model | Encoder,
    sources: list[Dataset],
    tests: list[Dataset],
    trainings: list[Training],
    layers: int,
    dimensions: Sequence[int],
    seed: int,
) -> pd.DataFrame:
    backbone, targets, classes = name_of(model), _targets(sources), len(sources[0].classes)
    outputs = [_outputs(test, sources[0], targets) for test in tests]
    truths = [test.targets for test in tests]
    by_dataset = [features(model, dataset.paths, dataset.border, layers) for dataset in (*sources, *tests)]
    rows = []
    for depth, layer in enumerate(zip(*by_dataset, strict=True)):
        view = backbone if layers == 1 else f"{backbone}, layer {len(by_dataset[0]) - depth}"
        whole, width = [np.concatenate(layer[: len(sources)]), *layer[len(sources) :]], layer[0].shape[1]
        for count, training in product([width, *(count for count in dimensions if count < width)], trainings):
            rng = np.random.default_rng([seed, depth, count, training.shots, training.seed])
            kept = rng.permutation(width)[:count]
            pool, *queries = whole if count == width else [unit_rows(part[:, kept]) for part in whole]
            probes = [fit_probe(pool[member], targets[member], classes) for member in training.members]
            reduced = "" if count == width else f", {count} features"
            name = f"{view}{reduced}: {training.source}, {training.shots} shots, seed {training.seed}"
            about = (backbone, view, count, training.shots, training.seed)
            for test, query, columns, truth in zip(tests, queries, outputs, truths, strict=True):
                scores = _on_classes(np.mean([probe.scores(query) for probe in probes], axis=0), columns)
                rows.append((name, training.source, test.name, (scores.argmax(axis=1) == truth).mean(), *about))
    names = ["model", "source", "dataset", "accuracy", "backbone", "features", "dimensions", "shots", "seed"]
    return pd.DataFrame(rows, columns=names)
