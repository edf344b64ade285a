"""Reading the predictions that another tool made, image by image."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import pandas as pd

from vlmbook import data
from vlmbook.data.files import PathLike
from vlmbook.data.results import as_scores, stamp
from vlmbook.data.tables import refuse
from vlmbook.datasets import imagenet
from vlmbook.datasets.dataset import Dataset, Example
from vlmbook.datasets.loading import IMAGE_HEADERS, image_domains
from vlmbook.datasets.names import spelling_key, title
from vlmbook.errors import InputError, unknown
from vlmbook.robustness.results import find_dataset

_COLUMNS = {
    "image": IMAGE_HEADERS,
    "prediction": ["pred", "predicted", "predicted_class", "predicted_label", "pred_label", "y_pred", "top1"],
    "confidence": ["probability", "prob", "predicted_probability"],
    "model": ["model_name", "checkpoint"],
    "dataset": ["domain", "test_set", "shift"],
}
_DEPTH = 4  # how many of a path's last parts may tell images apart
Ending = tuple[str, ...]


def read_predictions(
    path: PathLike, datasets: Dataset | PathLike | Sequence[Dataset | PathLike], *, model: str | None = None
) -> pd.DataFrame:
    """Another tool's table of `image` and `prediction` as scores, as `zero_shot` would give them.

    `datasets` give the labels. Each is a test set, or the path of a table of `image` and `label` whose images need not
    be here. An image is matched by the end of its path, so the table may come from another machine. A prediction is a
    class's label, name, wnid or index. The columns `confidence`, `model` and `dataset` are optional; the model's name
    is otherwise `model`, or the file's. A table that covers part of a dataset is flagged as partial.
    """
    given: list = data.as_list(datasets)
    path, datasets = Path(path).expanduser(), list[Dataset]()
    for each in given:
        datasets += [each] if isinstance(each, Dataset) else image_domains(each, on_disk=False)
    table = data.read_table(path, columns=_COLUMNS, required=["image", "prediction"])
    names = data.names(table.model) if "model" in table else pd.Series(model or path.stem, table.index)
    if model and names.nunique() > 1:
        raise InputError(f"{path} holds {names.nunique()} models, so they cannot all be {model!r}. Leave out model=.")
    rows = pd.DataFrame({"model": model or names, "said": data.names(table.prediction)}, table.index)
    for column, what in (("model", "model"), ("said", "prediction")):
        refuse(rows, rows[column] == "", path, f"the {what} is empty. Fill it in or remove the row.")
    rows["confidence"] = data.numbers(table.confidence, path) if "confidence" in table else float("nan")
    refuse(rows, ~rows.confidence.fillna(0).between(0, 1), path, "the confidence must be from 0 to 1.")
    rows = rows.join(_matched(table, datasets, path))
    refuse(rows, rows.duplicated(["model", "dataset", "image"]), path, "{image} is there twice. Keep one.")

    parts = []
    for dataset in datasets:
        own = rows[rows.dataset == dataset.name]
        labels = own.target.map(lambda target, classes=dataset.classes: classes[target].label)
        predicted = _labels_meant(own.said, dataset, path)
        parts.append(own.assign(label=labels, prediction=predicted, expected=dataset.expected))
    found = pd.concat([part for part in parts if len(part)], ignore_index=True)
    found = found.assign(source="unknown", correct=found.label == found.prediction, skipped=0)
    columns = ["model", "source", "dataset", "image", "label", "prediction", "correct", "confidence", "path"]
    return stamp(as_scores(found[[*columns, "skipped", "expected"]]), path)


def _endings(path: str) -> list[Ending]:
    """The last parts of a path, without the suffix, from the most parts to one."""
    file = PurePosixPath(data.clean_name(path).replace("\\", "/"))
    parts = (*file.parent.parts, file.stem if data.images.is_image(file.name) else file.name)[-_DEPTH:]
    return [parts[start:] for start in range(len(parts))]


def _matched(table: pd.DataFrame, datasets: list[Dataset], path: Path) -> pd.DataFrame:
    """For each row, the one image whose path ends most like the row's. `dog/1.jpg` is never taken for `cat/1.jpg`."""
    by_ending: dict[Ending, list[tuple[str, Example]]] = {}
    for dataset in datasets:
        for example in dataset.examples:
            for ending in {*_endings(example.path), *_endings(example.image)}:
                by_ending.setdefault(ending, []).append((dataset.name, example))
    folders = {PurePosixPath(example.image).parent.parts[-1:] for each in datasets for example in each.examples}
    stated = data.names(table.dataset) if "dataset" in table else pd.Series("", table.index)
    known = [dataset.name for dataset in datasets]
    meant = {name: find_dataset(name, known) for name in stated.unique() if name}

    rows = []
    for row, image, name in zip(table.index, data.texts(table.image), stated, strict=True):
        candidates: list[tuple[str, Example]] = []
        for ending in _endings(image):
            candidates = [each for each in by_ending.get(ending, []) if not name or each[0] == meant[name]]
            if candidates or ending[:-1] in folders:
                break
        if not candidates:
            where = " or ".join(map(title, [meant[name]] if name else known))
            raise InputError(f"{path}, row {row}: {where} has no image {image!r}. Give its file's name or path.")
        if len(candidates) > 1:
            both = " or ".join(f"{example.image} of {title(owner)}" for owner, example in candidates[:2])
            raise InputError(
                f"{path}, row {row}: {image!r} could be {both}. Give more of its path, or add a column `dataset`."
            )
        rows.append((candidates[0][0], *candidates[0][1]))
    return pd.DataFrame(rows, table.index, ["dataset", "image", "path", "target"])


def _labels_meant(said: pd.Series, dataset: Dataset, path: Path) -> pd.Series:
    """The label of the class that each prediction names. One of ImageNet's that the dataset lacks keeps its own."""
    labels: dict[str, str] = {}
    of_index = dict(enumerate(imagenet.labels())) if dataset.in_imagenet else {}
    for category in reversed(dataset.classes):  # of two classes with one name, the first wins
        of_index |= dict.fromkeys(category.imagenet, category.label)
        labels |= dict.fromkeys(map(spelling_key, category.names), category.label)
    labels |= {imagenet.wnids()[index]: label for index, label in of_index.items()}
    labels |= {spelling_key(category.label): category.label for category in dataset.classes}

    keys = said.map(spelling_key)
    if len(keys) and not keys.isin(labels).all() and all(re.fullmatch(r"\d+", key) for key in keys.unique()):
        among_imagenet = dataset.in_imagenet and keys.astype(int).max() >= len(dataset.classes)
        numbered = of_index if among_imagenet else dict(enumerate(category.label for category in dataset.classes))
        labels = {str(index): label for index, label in numbered.items()}
        if len(dataset.classes) != len(imagenet.wnids()):
            order = "ImageNet's indices" if among_imagenet else f"places among the classes, 0 being {numbered[0]!r}"
            warnings.warn(f"{path}: the predictions on {title(dataset.name)} are read as {order}.", stacklevel=3)
    if (stray := ~keys.isin(labels)).any():
        problem = unknown("class", said[stray].iloc[0], [category.label for category in dataset.classes])
        raise InputError(f"{path}, row {stray.idxmax()}: {problem}")
    return keys.map(labels)
