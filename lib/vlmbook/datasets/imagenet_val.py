"""ImageNet's validation images and their labels, which each distribution keeps somewhere else."""

from pathlib import Path

from vlmbook import data
from vlmbook.datasets import imagenet
from vlmbook.datasets.dataset import Labelled
from vlmbook.datasets.files import as_folder, folder_key, images_in, lines_of, wnid_in
from vlmbook.errors import InputError

PREFIX = "ILSVRC2012_val_"
_TAR = "ILSVRC2012_img_val.tar"
_KAGGLE = ("ILSVRC/Data/CLS-LOC/val", "Data/CLS-LOC/val", "CLS-LOC/val")
# Looking in these first spares a walk through 1.3 million training images.
_PLACES = (*_KAGGLE, "val", "validation", "ILSVRC2012_img_val", _TAR)


def is_root(folder: Path) -> bool:
    """Whether a folder is one that only ImageNet's downloads make."""
    return any((folder / place).exists() for place in (*_KAGGLE, "ILSVRC2012_img_val", _TAR))


def read(root: Path, beside: Path) -> list[Labelled]:
    """The validation images under `root`. Labels may also lie in the folder `beside` it, or above Kaggle's."""
    place = next((root / place for place in _PLACES if (root / place).exists()), root)
    files = images_in(as_folder(place))
    if any(folder_key(file) in imagenet.index_of() for file in files):
        return [Labelled(f"{file.parent.name}/{file.name}", file, folder_key(file)) for file in files]
    wnids = {} if all(map(wnid_in, files)) else _labels([root, beside, *place.parents[:4]])
    labelled = []
    for file in files:
        wnid = wnid_in(file) or wnids.get(file.stem, file.name)
        stem = file.stem.removesuffix(f"_{wnid}")
        labelled.append(Labelled(f"{wnid}/{stem}{file.suffix}", file, wnid))
    return labelled


def _labels(folders: list[Path]) -> dict[str, str]:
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
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    numbers = lines_of(devkit / "data/ILSVRC2012_validation_ground_truth.txt")
    try:
        synsets = loadmat(devkit / "data/meta.mat", squeeze_me=True)["synsets"]
        wnids = {str(synset["ILSVRC2012_ID"]): str(synset["WNID"]) for synset in synsets}
        return {f"{PREFIX}{image:08d}": wnids[number] for image, number in enumerate(numbers, 1)}
    except (OSError, ValueError, KeyError, IndexError, MatReadError):
        raise InputError(f"{devkit} is not a whole devkit of ILSVRC 2012. Download it again, or remove it.") from None
