"""The test sets of one run, the images that are set aside to train a baseline, and measuring models on them."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from vlmbook.data import as_list
from vlmbook.data.files import PathLike
from vlmbook.datasets import loading
from vlmbook.datasets.dataset import Classes, Dataset
from vlmbook.datasets.names import LARGE, is_known, title
from vlmbook.errors import InputError, listed
from vlmbook.models import GenerativeModel, Model, as_model, interpolate, load_model
from vlmbook.robustness.predictions import accuracy
from vlmbook.robustness.probes import probe_predictions
from vlmbook.robustness.saved import read_predictions
from vlmbook.robustness.scoring import UnknownClasses, as_table, on_readable, ranked, scorer, zero_shot

SHORT_TEMPLATE = "a photo of a {}"
MIN_PER_CLASS = 4  # of the reference: two to train on, and two to test on
STEPS = {"outputs": 11, "weights": 5}  # on a path between two models
Specs = PathLike | Sequence[PathLike] | Mapping[str, int | None]


@dataclass(frozen=True)
class Experiment:
    """`tests` are the reference and then its shifts. `train` holds the images that were taken out of them.

    `notes` say what stood in for a dataset, whose templates are used, and why there is nothing to train on.
    """

    tests: list[Dataset]
    train: list[Dataset]
    notes: list[str]
    wholes: list[Dataset]  # before they were split and sampled
    templates: list[str] | None = None  # the user's own
    skip_unreadable: bool = False

    @property
    def narrowed(self) -> list[Dataset]:
        """The reference on the classes of each shift that has fewer."""
        reference, *shifts = self.tests
        return [reference.on_classes_of(shift) for shift in shifts if reference.covers(shift)]

    def classify(self, model: Model) -> pd.DataFrame:
        """`zero_shot` on every test set. A generative model is measured with no image too.

        A model that cannot name these classes gets a linear probe as its head.
        """
        models = [model, model.blind] if isinstance(model, GenerativeModel) else [as_model(model)]
        tables = []
        for each, test in product(models, self.tests + self.narrowed):
            try:
                tables.append(zero_shot(each, test, self.templates, skip_unreadable=self.skip_unreadable))
            except UnknownClasses:
                if self.train:
                    tables.append(probe_predictions(each, self.train[0], test, self.skip_unreadable))
                else:
                    message = f"{each.name} does not know the classes of {title(test.name)}, so it is not tested on it."
                    warnings.warn(message, stacklevel=2)
        return pd.concat(tables or [pd.DataFrame()], ignore_index=True)

    def read(self, path: PathLike) -> pd.DataFrame:
        """`read_predictions`, on the images that every model here is tested on."""
        rows = [(test.name, example.image, test.expected) for test in self.tests for example in test.examples]
        images = pd.DataFrame(rows, columns=["dataset", "image", "expected"])
        return read_predictions(path, self.wholes).drop(columns="expected").merge(images, on=["dataset", "image"])

    def mix(self, pairs: Sequence, what: str = "outputs", load: Callable[..., Model] = load_model) -> pd.DataFrame:
        """Accuracies along the `path` from one model to another, as the `weight` of the second goes from 0 to 1.

        pairs: two specs or models, or several such pairs. `load` turns a spec into a model.
        what: "outputs" mixes their logits, which come from the store. "weights" mixes the networks (WiSE-FT), so that
            each step is a new model that has to see every image.
        """
        pairs, tables = as_list(pairs), []
        for pair in [pairs] if pairs and not isinstance(pairs[0], list | tuple) else pairs:
            if len(as_list(pair)) != 2 or what not in STEPS:
                raise InputError(f'Cannot mix the {what} of {pair!r}. Give two models, and "outputs" or "weights".')
            first, second = (load(each) if isinstance(each, str) else as_model(each) for each in pair)
            path, weights = f"{what.capitalize()} of {first.name} to {second.name}", np.linspace(0, 1, STEPS[what])
            about = {"path": path, "first": first.name, "second": second.name, "mixing": what}
            for test in self.tests:
                for weight, table in zip(weights, self._steps([first, second], test, what, weights), strict=True):
                    step = table.assign(model=f"{path} at {weight:g}", source=f"{first.source}+{second.source}")
                    tables.append(accuracy(step).assign(weight=weight.round(6), **about))
        return pd.concat(tables or [pd.DataFrame()], ignore_index=True)

    def _steps(self, pair: list[Model], test: Dataset, what: str, weights: np.ndarray) -> Iterator[pd.DataFrame]:
        if what == "weights":
            for model in (interpolate(pair[0], pair[1], float(weight)) for weight in weights):
                yield zero_shot(model, test, self.templates, skip_unreadable=self.skip_unreadable)
            return
        scorers = [scorer(model, test, self.templates)[0] for model in pair]
        kept, (a, b) = on_readable(lambda images: [f(images.paths) for f in scorers], test, self.skip_unreadable)
        for weight in weights:
            ranks = ranked((1 - weight) * a + weight * b, kept.targets)
            yield as_table(test, kept, ranks, model="", source="", protocol="ensemble")

    def __repr__(self) -> str:
        lines = [f"Test on {dataset}" for dataset in self.tests + self.narrowed]
        lines += [f"Train probes on {len(dataset):,} other images of {title(dataset.name)}" for dataset in self.train]
        return "\n".join(lines)


def load_experiment(
    datasets: Specs,
    *,
    train_per_class: int = 0,
    every_source: bool = False,
    max_images: int | None = None,
    folders: Mapping[str, PathLike] | None = None,
    classes: Classes | None = None,
    templates: str | Sequence[str] | None = None,
    from_hub: bool = False,
    skip_unreadable: bool = False,
    seed: int = 0,
    optional: Callable[[str], AbstractContextManager[object]] = nullcontext,
) -> Experiment:
    """Load a reference and its shifts, and set `train_per_class` images of the reference aside for probes.

    `datasets` are names or paths, as for `load_dataset`, or a mapping from each to the number of images to test on.
    A table of images with a column `domain` gives a test set for each. With `every_source`, each dataset gives training
    images. `optional`, such as a workbook's, lets a dataset be unreachable; if all are, drawn shapes stand in.
    `templates` replace any that a dataset brings. Given none, it keeps its own; one that has none takes OpenAI's 80
    for None, and "a photo of a {}" for an empty list.
    """
    sizes = dict(datasets) if isinstance(datasets, Mapping) else dict.fromkeys(as_list(datasets))
    folders = folders or {}
    if not sizes:
        raise InputError("`datasets` is empty. Name a reference, and then its shifts.")
    if strays := [name for name in folders if name not in sizes]:
        raise InputError(f"`folders` names {listed(strays)}. Spell each as it stands in `datasets`.")
    if classes and all(map(loading.known_name, sizes)):
        raise InputError("`classes` is for your own images, and `datasets` names none. Leave it out.")
    if from_hub and not any(loading.known_name(spec) in LARGE for spec in sizes):
        raise InputError("`from_hub` is for ImageNet and its shifts, and `datasets` names none. Leave it out.")

    loaded: list[tuple[Dataset, int | None]] = []
    for spec, size in sizes.items():
        with optional(f"zero-shot accuracy on {title(str(spec))}"):
            found = _load(spec, folders.get(str(spec)), classes or None, from_hub)
            loaded += [(dataset, size if max_images is None else max_images) for dataset in found]
    notes = []
    if not loaded:
        notes.append("None of the test sets could be reached, so drawn shapes stand in for them.")
        size = max_images or next(iter(sizes.values()))
        loaded = [(loading.load_dataset(name), size) for name in loading.DRAWN]
    wholes = _named_apart([_prompted(dataset, templates, notes) for dataset, _ in loaded])

    is_split = train_per_class > 0 and len(wholes) > 1
    if is_split and (obstacle := _obstacle_to_probes(wholes)):
        notes.append(f"No probes are trained, since {obstacle}")
        is_split = False
    train, tests = [], list[Dataset]()
    for dataset, (_, size) in zip(wholes, loaded, strict=True):
        if is_split and (every_source or not tests):
            pool, dataset = dataset.split(train_per_class, seed=seed)
            train.append(pool)
        tests.append(dataset.sample(size, seed=seed))
    return Experiment(tests, train, notes, wholes, as_list(templates) or None, skip_unreadable)


def _load(spec: PathLike, folder: PathLike | None, classes: Classes | None, from_hub: bool) -> list[Dataset]:
    name = loading.known_name(spec)
    if name is None and folder is None and loading.is_table_of_images(Path(spec).expanduser()):
        return loading.image_domains(spec, classes=classes, on_disk=False)
    return [loading.load_dataset(spec, folder, classes=None if name else classes, from_hub=from_hub)]


def _prompted(dataset: Dataset, templates: str | Sequence[str] | None, notes: list[str]) -> Dataset:
    given = tuple(as_list(templates))
    if dataset.templates:
        fate = "`templates` replaces them" if given else "they are used. `templates` would replace them"
        notes.append(f"{title(dataset.name)} brings {len(dataset.templates)} templates of its own, and {fate}.")
    fallback = None if templates is None else (SHORT_TEMPLATE,)
    return replace(dataset, templates=given or dataset.templates or fallback)


def _named_apart(datasets: list[Dataset]) -> list[Dataset]:
    """`photos/test` and `sketches/test` would both be called "test", so those take their parent folder's name too."""
    uses, renamed = Counter(dataset.name for dataset in datasets), []
    for dataset in datasets:
        parts = Path(dataset.examples[0].path).parts
        if uses[dataset.name] > 1 and dataset.name in parts[1:-1]:
            last = max(place for place, part in enumerate(parts[:-1]) if part == dataset.name)
            dataset = replace(dataset, name=f"{parts[last - 1]}/{dataset.name}")
        renamed.append(dataset)
    if twice := [name for name, count in Counter(dataset.name for dataset in renamed).items() if count > 1]:
        raise InputError(f"Two test sets are both called {twice[0]}. Rename one, or name each with `folders`.")
    return renamed


def _obstacle_to_probes(datasets: list[Dataset]) -> str | None:
    reference, *shifts = datasets
    name = title(reference.name)
    if reference.name == "imagenet":
        return "ImageNet's shifts have a published baseline."
    if not Path(reference.examples[0].path).exists():
        return f"the images of {name} are not here."
    counts = np.bincount(reference.targets, minlength=len(reference.classes))
    if counts.max() < MIN_PER_CLASS or (counts == 1).any():
        remedy = "" if is_known(reference.name) else f" Give it {MIN_PER_CLASS} images of each class, or better 40."
        return f"{name} is too small to split.{remedy}"
    for shift in shifts:
        in_reference = shift.targets_in(reference)
        shown = {target: in_reference[target] for target in np.unique(shift.targets)}
        if strays := [shift.classes[own].label for own, other in shown.items() if other is None or not counts[other]]:
            return f"{title(shift.name)} has classes that {name} lacks: {listed(strays)}. Name their classes alike."
    return None
