"""What the studies call: embeddings, scores, logits and perplexities, each computed once and then stored."""

import logging
import os
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from vlmbook.data import MAX_CAPTION_CHARS
from vlmbook.data.files import PathLike, existing_file, file_hash
from vlmbook.data.provenance import cores
from vlmbook.engine.store import BLOCK_ROWS, digest_keys, keys_of, text_keys
from vlmbook.errors import InputError
from vlmbook.models.recipe import MOST_LAYERS, Kind, Prompt, Work
from vlmbook.models.runner import Runner, stored_rows

Item = TypeVar("Item")

_PAIRS_AT_ONCE = 65_536
_FILES_AT_ONCE = 128

log = logging.getLogger("vlmbook")


class Model:
    """A model from `load_model`.

    `kind` is "dual" for one that scores by cosine, "pair" for a matching head, "generative", "classifier", "encoder"
    for an image encoder alone, or "text". `classes` names a classifier's logits, where that is known; else it is None.
    """

    def __init__(self, runner: Runner) -> None:
        self.runner, recipe = runner, runner.recipe
        self.name, self.revision, self.precision = recipe.name, recipe.revision, runner.precision
        self.source, self.kind, self.classes = recipe.source, recipe.kind, recipe.classes

    @cached_property
    def _layers_runner(self) -> Runner:
        return replace(self.runner, recipe=replace(self.runner.recipe, layers=True))

    @property
    def logit_scale(self) -> float:
        """The factor that turns this model's cosines into logits."""
        return self.runner.facts.logit_scale

    def embed_images(self, paths: Iterable[PathLike], *, border: int = 0) -> np.ndarray:
        """Unit rows of float32, in input order: of a classifier, the pooled features that its head reads.

        `border` pixels are first cropped from each side.
        """
        if self.kind in ("classifier", "encoder"):
            return unit_rows(self.embed_layers(paths, border=border)[-1])
        return embed_together([self], paths, border=border)[0]

    def embed_layers(self, paths: Iterable[PathLike], *, border: int = 0) -> list[np.ndarray]:
        """Pooled features from up to five depths of the image tower, earliest first, from one pass.

        The last is what `embed_images` gives, but a classifier's or an encoder's is not scaled to unit length.
        """
        self._require("embed images", "dual", "pair", "classifier", "encoder")
        [rows] = stored_rows([self._layers_runner], image_work(paths, border))
        features, widths = rows[:, :-MOST_LAYERS], rows[:1, -MOST_LAYERS:].astype(int)
        return list(map(np.ascontiguousarray, np.split(features, np.cumsum(widths[widths > 0])[:-1], axis=1)))

    def embed_texts(self, texts: Iterable[str]) -> np.ndarray:
        """Unit rows of float32, in input order."""
        self._require("embed texts", "dual", "pair", "text", "language")
        rows = self._text_rows(checked_texts(texts))
        self._report_truncation(rows[:, -1] > 0)
        return _without_last_column(rows)

    def truncated(self, texts: Iterable[str]) -> np.ndarray:
        """Whether each text is longer than the model's context, so that the model sees only its start."""
        texts = checked_texts(texts)
        starts = range(0, max(1, len(texts)), _PAIRS_AT_ONCE)
        return np.concatenate([self._text_rows(texts[i : i + _PAIRS_AT_ONCE])[:, -1] > 0 for i in starts])

    def classify(self, paths: Iterable[PathLike], *, border: int = 0) -> np.ndarray:
        """A classifier's logits, a row for each image."""
        self._require("classify without prompts", "classifier")
        return embed_together([self], paths, border=border)[0]

    def score_pairs(self, paths: Iterable[PathLike], texts: Iterable[str]) -> np.ndarray:
        """How well each text fits the image beside it: the cosine, a matching head's logit, or a likelihood."""
        return self.score_and_flag(paths, texts)[0]

    def score_and_flag(self, paths: Iterable[PathLike], texts: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        """What `score_pairs` and `truncated` return, in one pass."""
        self._require("score captions", "dual", "pair")
        texts = checked_texts(texts)
        if self.kind == "pair":
            [rows] = stored_rows([self.runner], pair_work("pairs", paths, texts))
            scores, cut = rows[:, 0].copy(), rows[:, 1] > 0
            self._report_truncation(cut)
            return scores, cut
        which, distinct = _distinct_paths(paths, texts)
        embedded = self.embed_images(distinct)
        scores, cut = np.empty(len(texts), np.float32), np.empty(len(texts), bool)
        # In sorted order, texts that start alike are embedded together.
        order = np.array(sorted(range(len(texts)), key=texts.__getitem__), int)
        for start in range(0, len(texts), _PAIRS_AT_ONCE):
            part = order[start : start + _PAIRS_AT_ONCE]
            rows = self._text_rows([texts[index] for index in part.tolist()])
            cut[part] = rows[:, -1]
            for i in range(0, len(part), BLOCK_ROWS):
                some = part[i : i + BLOCK_ROWS]
                scores[some] = np.einsum("ij,ij->i", rows[i : i + BLOCK_ROWS, :-1], embedded[which[some]])
        self._report_truncation(cut)
        return scores, cut

    def _text_rows(self, texts: list[str]) -> np.ndarray:
        """Each text's row, with a last column that says whether the text was cut to fit."""
        return stored_rows([self.runner], Work("texts", text_keys(texts), texts))[0]

    def _report_truncation(self, cut: np.ndarray) -> None:
        if cut.any():
            log.warning(f"{self.name}: {cut.sum():,} of {len(cut):,} texts were truncated to fit its context.")

    def _require(self, action: str, *kinds: str) -> None:
        if self.kind not in kinds:
            kind = "an image encoder" if self.kind == "encoder" else f"a {self.kind} model"
            raise InputError(f"{self.name} is {kind} and cannot {action}. Use a {kinds[0]} model.")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}, revision {self.revision[:10]}, {self.precision}>"

    def _repr_html_(self) -> str:
        from vlmbook.display.render import table_html

        facts = {"model": self.name, "kind": self.kind, "pre-training": self.source}
        return table_html(pd.DataFrame([facts | {"revision": self.revision[:10], "precision": self.precision}]))


class LanguageModel(Model):
    def perplexity(self, texts: Iterable[str]) -> np.ndarray:
        """Each text's perplexity for each token, the first token included: it follows the start-of-text token."""
        texts = checked_texts(texts)
        if "" in texts:
            raise InputError(f"Text {texts.index('')} is empty, so it has no perplexity. Leave it out.")
        return np.exp(self.embed_texts(texts)[:, 0].astype(float))


def embed_together(models: Sequence[Model], paths: Iterable[PathLike], *, border: int = 0) -> list[np.ndarray]:
    """Each model's image embeddings (a classifier's logits), with each image decoded once for all of them.

    On a cluster, the shards of all the models are queued at once.
    """
    for model in models:
        model._require("embed images", "dual", "pair", "classifier", "encoder")
    return stored_rows([model.runner for model in models], image_work(paths, border))


def image_work(paths: Iterable[PathLike], border: int) -> Work:
    """Paths become strings, which are keyed and sent to a worker several times faster."""
    names = [os.fspath(path) for path in _many(paths, "paths")]
    files = [name if name.startswith("/") else str(existing_file(name).absolute()) for name in names]
    try:
        digests = _digests(files)
    except OSError:
        for file in files:
            existing_file(file)
        raise
    return Work("images", digest_keys(bytes.fromhex(digests)), files, border)


def _digests(files: list[str]) -> str:
    """In threads, unless the first few are remembered: those take so little time that threads would only contend."""

    def joined(start: int) -> str:
        return "".join(map(file_hash, files[start : start + _FILES_AT_ONCE]))

    began, first = time.perf_counter(), joined(0)
    remembered = time.perf_counter() - began < _FILES_AT_ONCE * 30e-6
    with ThreadPoolExecutor(1 if remembered else min(cores(), 8)) as pool:
        return first + "".join(pool.map(joined, range(_FILES_AT_ONCE, len(files), _FILES_AT_ONCE)))


def pair_work(kind: Kind, paths: Iterable[PathLike], texts: list[str], prompt: Prompt | None = None) -> Work:
    which, distinct = _distinct_paths(paths, texts)
    images = image_work(distinct, 0)
    both_keys = np.stack([images.keys[which], text_keys(texts)], axis=1)
    pairs = [(images.items[index], text) for index, text in zip(which.tolist(), texts, strict=True)]
    return Work(kind, keys_of(map(bytes, both_keys)), pairs, prompt=prompt)


def one_for_each(paths: Iterable[PathLike], texts: list[str]) -> list[PathLike]:
    paths = _many(paths, "paths")
    if len(paths) != len(texts):
        raise InputError(f"There are {len(paths):,} images for {len(texts):,} texts. Give one image for each text.")
    return paths


def _distinct_paths(paths: Iterable[PathLike], texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """For each text, the place of its image among the distinct ones; and those."""
    return pd.factorize(np.array(one_for_each(paths, texts), dtype=object), use_na_sentinel=False)


def unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-12)


def _without_last_column(rows: np.ndarray) -> np.ndarray:
    """Contiguous rows in the same memory. Touching as much new memory takes longer than a GPU takes to embed them."""
    count, width = len(rows), rows.shape[1] - 1
    packed = rows.reshape(-1)[: count * width].reshape(count, width)
    for start in range(0, count, BLOCK_ROWS):
        packed[start : start + BLOCK_ROWS] = rows[start : start + BLOCK_ROWS, :-1]
    return packed


def _many(values: Iterable[Item], what: str) -> list[Item]:
    if isinstance(values, str | Path):
        raise InputError(f"Give a list of {what}, not a single one: [{str(values)[:60]!r}].")
    return list(values)


def checked_texts(texts: Iterable[str]) -> list[str]:
    texts = _many(texts, "texts")
    if set(map(type, texts)) <= {str} and max(map(len, texts), default=0) <= MAX_CAPTION_CHARS:
        return texts
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"Text {index} is {text!r}, not a string. Fill it in or leave it out.")
        if len(text) > MAX_CAPTION_CHARS:
            raise InputError(f"Text {index} is over the limit of {MAX_CAPTION_CHARS:,} characters. Shorten it.")
    return texts
