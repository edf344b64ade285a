"""A backbone's frozen features, and the linear probe that is fitted to them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
from scipy import linalg

from vlmbook import data
from vlmbook.datasets.dataset import Dataset
from vlmbook.errors import InputError
from vlmbook.models import Model, load_model
from vlmbook.robustness.measure.scoring import readable

PENALTY = 0.1  # on unit rows


class Encoder(Protocol):
    def embed_images(self, paths: Sequence[str]) -> np.ndarray: ...


Backbone = str | Model | Encoder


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
