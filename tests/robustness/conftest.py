import zlib
from functools import cache

import numpy as np
import pytest
from PIL import Image

import vlmbook as vb
from vlmbook import data
from vlmbook.datasets import imagenet
from vlmbook.display import theme
from vlmbook.robustness.scoring import unit_rows


@pytest.fixture(autouse=True)
def _theme():
    theme.use()


@pytest.fixture
def tree(tmp_path):
    """Write {relative path: ImageNet index} as images whose colour spells that index."""

    def write(files, root="tree", border=0):
        for name, index in files.items():
            path = tmp_path / root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            image = Image.new("RGB", (12, 12), (255, 0, 0))
            image.paste((0, *divmod(index, 256)), (border, border, 12 - border, 12 - border))
            image.save(path, format="PNG")
        return tmp_path / root

    return write


def published(name):
    return vb.recorded(f"accuracies_{name}")


def index_shown(path, border):
    red, high, low = data.open_image(path).getpixel((border, border))
    return None if red else 256 * high + low


class Oracle:
    """A dual encoder that tells an ImageNet class by the colour of an image's corner. A red corner is nothing."""

    name, source, kind, logit_scale = "oracle", "test", "dual", 100.0

    def __init__(self):
        self.texts = []

    def vector(self, text):
        vector = np.random.default_rng(zlib.crc32(text.encode())).normal(size=128).astype(np.float32)
        return vector / np.linalg.norm(vector)

    def embed_texts(self, texts):
        self.texts += texts
        return np.array([self.vector(text) for text in texts])

    def embed_images(self, paths, border=0):
        shown = [index_shown(path, border) for path in paths]
        return np.array([self.vector("nothing" if i is None else imagenet.class_names()[i]) for i in shown])


class Classifier:
    """A classifier whose logits are given for each index that an image can show."""

    source, kind = "supervised", "classifier"

    def __init__(self, logits, name="classifier"):
        self.logits, self.name = logits, name

    def classify(self, paths, border=0):
        rows = np.full((len(paths), 1000), -20, np.float32)
        for row, path in zip(rows, paths, strict=True):
            for column, value in self.logits[index_shown(path, border)].items():
                row[column] = value
        return rows


@pytest.fixture
def oracle():
    return Oracle()


CLASSES = ["cat", "dog", "owl"]


def write_domains(root, count=24):
    """Three domains of 8-pixel pictures: a pattern for each class, which two shifts blend with their own, and noise."""
    rng = np.random.default_rng(0)
    patterns = rng.normal(size=(len(CLASSES), 8, 8, 3))
    for domain, kept in (("photos", 1), ("sketches", 0.6), ("cartoons", 0.4)):
        for label, pattern in zip(CLASSES, kept * patterns + (1 - kept) * rng.normal(size=patterns.shape), strict=True):
            (root / domain / label).mkdir(parents=True)
            for number in range(count):
                pixels = 128 + 12 * pattern + rng.normal(0, 35, pattern.shape)
                Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(root / domain / label / f"{number}.png")
    return [root / domain for domain in ("photos", "sketches", "cartoons")]


@pytest.fixture(scope="session")
def domains(tmp_path_factory):
    return write_domains(tmp_path_factory.mktemp("domains"))


class Pixels:
    """A backbone whose features are an image's first few values."""

    source = "test"

    def __init__(self, width=192):
        self.width, self.name = width, f"pixels-{width}"

    def embed_images(self, paths, border=0):
        return unit_rows(np.array([_pixels(path)[: self.width] for path in paths]))


@cache
def _pixels(path):
    return np.asarray(data.open_image(path).resize((8, 8)), float).ravel() - 128
