"""Degraded copies of a test set, which give a shift to anyone who has one set of labelled images."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from vlmbook import data
from vlmbook.datasets.dataset import Dataset
from vlmbook.errors import InputError, unknown
from vlmbook.progress import progress

# Each kind's strength at severities 1 to 5.
STRENGTHS = {
    "blur": (0.005, 0.01, 0.015, 0.022, 0.03),  # the Gaussian's standard deviation, over the shorter side
    "noise": (0.08, 0.15, 0.25, 0.4, 0.6),  # the standard deviation, over the range of a pixel
    "jpeg": (20, 12, 7, 4, 1),  # quality
    "low_resolution": (1 / 4, 1 / 6, 1 / 9, 1 / 13, 1 / 18),  # what is left of each side
    "darkness": (0.4, 0.2, 0.1, 0.05, 0.025),  # what is left of each pixel's value
    "rotation": (15, 30, 45, 60, 75),  # degrees, to the left or the right
}
# A larger image is scaled down to this shorter side first, or a model's own resizing would undo the damage.
SIDE = 384


def corrupt(dataset: Dataset, kind: str, severity: int) -> Dataset:
    """The same items under "blur", "noise", "jpeg", "low_resolution", "darkness" or "rotation", of severity 1 to 5.

    It is named as in `photos_blur_3`. The copies are written to the cache once. What is random in one is seeded by
    the image's content, so it is the same in any order, folder or sample.
    """
    kind = data.plain_name(kind)
    if kind not in STRENGTHS:
        raise unknown("corruption", kind, STRENGTHS)
    if severity not in range(1, 6):
        raise InputError(f"The severity is {severity!r}. Give a whole number from 1 to 5.")
    copy = partial(_copy, kind=kind, strength=STRENGTHS[kind][int(severity) - 1], border=dataset.border)
    with ThreadPoolExecutor() as pool:
        paths = progress(pool.map(copy, dataset.paths), total=len(dataset), desc=kind, unit="image")
        examples = tuple(example._replace(path=path) for example, path in zip(dataset.examples, paths, strict=True))
    name = f"{dataset.name}_{kind}_{int(severity)}"
    return replace(dataset, name=name, examples=examples, border=0, sampled_from=dataset.expected)


def _copy(path: str, kind: str, strength: float, border: int) -> str:
    """The path of a degraded copy. An unreadable image keeps its own, so that measuring names it or skips it."""
    try:
        digest = data.file_hash(path)[:32]
        copy = data.cache_dir() / "corrupted" / f"{kind}_{strength:.4g}_{SIDE}_{border}" / f"{digest}.jpg"
        if os.path.isfile(copy):  # noqa: PTH113 - a fault of the cache must not pass for an unreadable image
            return str(copy)
        image = ImageOps.crop(data.open_image(path), border)
    except (OSError, InputError):
        return path
    if min(image.size) > SIDE:
        image = ImageOps.cover(image, (SIDE, SIDE))
    image = _degraded(image, kind, strength, np.random.default_rng(int(digest, 16)))
    with data.publishing(copy) as draft:
        image.save(draft, quality=strength if kind == "jpeg" else 95, subsampling=2 if kind == "jpeg" else 0)
    return str(copy)


def _degraded(image: Image.Image, kind: str, strength: float, rng: np.random.Generator) -> Image.Image:
    if kind == "blur":
        return image.filter(ImageFilter.GaussianBlur(strength * min(image.size)))
    if kind == "noise":
        pixels = np.asarray(image) + 255 * strength * rng.standard_normal((image.height, image.width, 3), np.float32)
        return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))
    if kind == "low_resolution":
        small = max(1, round(strength * image.width)), max(1, round(strength * image.height))
        return image.resize(small, Image.Resampling.BOX).resize(image.size, Image.Resampling.BICUBIC)
    if kind == "darkness":
        return image.point(lambda value: round(strength * value))
    if kind == "rotation":
        return image.rotate(strength * rng.choice([-1, 1]), Image.Resampling.BICUBIC, fillcolor="grey")
    return image  # JPEG's damage is done as it is saved
