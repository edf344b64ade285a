"""ImageNet's classes and prompt templates, read from the files that open_clip and timm ship.

Importing either package takes seconds and loads torch, which a run served by the embedding store never needs.
"""

import runpy
from collections import Counter
from functools import cache
from importlib.util import find_spec
from pathlib import Path


def _shipped(package: str, name: str) -> Path:
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"{package} is not installed; it holds ImageNet's class lists.")
    return Path(spec.origin).parent / name


@cache
def _open_clip_metadata() -> dict[str, tuple]:
    return runpy.run_path(str(_shipped("open_clip", "zero_shot_metadata.py")))


@cache
def wnids(subset: str = "imagenet") -> tuple[str, ...]:
    """The WordNet ids of "imagenet", "imagenet_r" or "imagenet_a", in class order."""
    return tuple(_shipped("timm", f"data/_info/{subset}_synsets.txt").read_text(encoding="utf-8").split())


@cache
def index_of() -> dict[str, int]:
    """A class's index by its wnid, or by the index written out."""
    return {key: index for index, wnid in enumerate(wnids()) for key in (wnid, str(index))}


def class_names() -> tuple[str, ...]:
    """The names that OpenAI prompted with. "missile" and "sunglasses" each stand twice."""
    return _open_clip_metadata()["IMAGENET_CLASSNAMES"]


@cache
def labels() -> tuple[str, ...]:
    """The class names made distinct: a name that stands twice is followed by its wnid."""
    uses = Counter(class_names())
    return tuple(n if uses[n] == 1 else f"{n} ({wnid})" for n, wnid in zip(class_names(), wnids(), strict=True))


def templates() -> tuple[str, ...]:
    """OpenAI's 80 prompt templates."""
    return tuple(template("{}") for template in _open_clip_metadata()["OPENAI_IMAGENET_TEMPLATES"])


@cache
def lemmas() -> tuple[str, ...]:
    """WordNet's names for each class, which torchvision's and timm's classifiers print: "tench, Tinca tinca"."""
    lines = _shipped("timm", "data/_info/imagenet_synset_to_lemma.txt").read_text(encoding="utf-8").splitlines()
    by_wnid = dict(line.split("\t") for line in lines)
    return tuple(by_wnid[wnid] for wnid in wnids())
