"""ImageNet's classes, prompt templates and labels. The first two are read from files that open_clip and timm ship.

Importing either package takes seconds and loads torch, which a run served by the embedding store never needs.
"""

import re
import runpy
from collections import Counter
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from vlmbook import data
from vlmbook.errors import InputError

PREFIX = "ILSVRC2012_val_"
# Where only ImageNet's downloads keep its validation images. Looking there spares a walk through the training images.
PLACES = ["ILSVRC/Data/CLS-LOC/val", "Data/CLS-LOC/val", "CLS-LOC/val", "ILSVRC2012_img_val", "ILSVRC2012_img_val.tar"]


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


def wnid_in(name: str) -> str:
    """The WordNet id in a name, as in `ILSVRC2012_val_00000293_n01440764` or `n01440764_tench`, or else ""."""
    found = re.search(r"(?<![a-z\d])n\d{8}(?!\d)", name)
    return found[0] if found else ""


def validation_labels(files: list[Path], folders: list[Path]) -> dict[Path, str]:
    """Each image's wnid, from its name or from the labels in `folders`. One that has none is given its name."""
    listed = {} if all(wnid_in(file.stem) for file in files) else _listed_labels(folders)
    return {file: wnid_in(file.stem) or listed.get(file.stem, file.name) for file in files}


def _listed_labels(folders: list[Path]) -> dict[str, str]:
    """Each image's wnid by its stem: from Kaggle's table, the devkit, or else the list that Recht et al. published."""
    for folder in folders:
        if (solution := folder / "LOC_val_solution.csv").is_file():
            table = data.read_table(solution, required=["imageid", "predictionstring"])
            return dict(zip(table.imageid, table.predictionstring.str.split().str[0], strict=True))
        if (devkit := folder / "ILSVRC2012_devkit_t12").is_dir():
            return _devkit_labels(devkit)
        if (packed := folder / "ILSVRC2012_devkit_t12.tar.gz").is_file():
            return _devkit_labels(data.unpack(packed) / devkit.name)
    published = data.read_json(data.fetch("imagenet_labels", "imagenet-validation-original.json"))
    return {Path(name).stem: wnid for name, wnid in published["image_filenames"]}


def _devkit_labels(devkit: Path) -> dict[str, str]:
    """The devkit numbers the classes in an order of its own, which `meta.mat` gives."""
    from scipy.io.matlab import MatReadError, loadmat

    try:
        numbers = (devkit / "data/ILSVRC2012_validation_ground_truth.txt").read_text().split()
        synsets = loadmat(devkit / "data/meta.mat", squeeze_me=True)["synsets"]
        by_number = {str(synset["ILSVRC2012_ID"]): str(synset["WNID"]) for synset in synsets}
        return {f"{PREFIX}{image:08d}": by_number[number] for image, number in enumerate(numbers, 1)}
    except (OSError, ValueError, KeyError, IndexError, MatReadError):
        raise InputError(f"{devkit} is not a whole devkit of ILSVRC 2012. Download it again, or remove it.") from None
