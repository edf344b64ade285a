import numpy as np
import pytest
from PIL import Image


class Lookup:
    """A model whose embeddings are given, by a text or by the name of an image's file."""

    def __init__(self, vectors, name="lookup"):
        self.vectors, self.name = vectors, name

    def embed_images(self, paths):
        return np.array([self.vectors[str(path).rpartition("/")[2]] for path in paths], np.float32)

    def embed_texts(self, texts):
        return np.array([self.vectors[text] for text in texts], np.float32)


@pytest.fixture
def pictures(tmp_path):
    """Write a distinct picture at each of these paths."""

    def write(*names):
        for number, name in enumerate(names):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (8 + number, 8)).save(tmp_path / name)
        return tmp_path

    return write
