"""Reading a user's images as they lie on disk: class folders, tables, Parquet shards and WebDataset exports."""

import os
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pandas as pd

from vlmbook import data
from vlmbook.data.files import PathLike
from vlmbook.datasets import exports, imagenet, imagenet_val, shards
from vlmbook.datasets.benchmarks import LARGE, protocol, read_benchmark
from vlmbook.datasets.classes import Classes, own_dataset
from vlmbook.datasets.dataset import Category, Dataset, Labelled, assemble, positions
from vlmbook.datasets.files import as_folder, folder_key, images_in, stem_of, wnid_in
from vlmbook.datasets.names import BENCHMARKS, canonical, require_one_spelling
from vlmbook.errors import InputError, listed

SPLIT = re.compile(
    r"(train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval(uation)?|holdout)[ _-]?(set|split|data|images|\d+)?", re.I
)
IMAGE_HEADERS = ["path", "image_path", "filepath", "file_path", "filename", "file_name", "file", "img", "image_id"]
_COLUMNS = {
    "image": IMAGE_HEADERS,
    "label": ["class", "class_name", "category", "target", "wnid"],
    "domain": ["dataset", "shift", "test_set", "environment"],
}


def image_folder(path: PathLike, *, name: str | None = None, classes: Classes | None = None) -> Dataset:
    """A folder, or an archive, with a subfolder of images for each class; or Parquet shards, or a WebDataset export.

    Subfolders are prompted by their names. `classes` maps each to another name, to the wnid of an ImageNet class, or
    to a list of either. Subfolders named by wnid or index get ImageNet's class names, and a benchmark's own folder,
    such as `imagenet-r`, gets that benchmark's protocol.
    """
    path = Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100 - a link keeps its own name
    root = path if shards.is_shard(path) else as_folder(path)
    name = name or data.clean_name(path.stem if root.is_file() else stem_of(path))
    if exports.is_export(root) or shards.shards_in(root):
        return _numbered(root, name, classes)
    if classes is None and imagenet_val.is_root(root):
        return read_benchmark("imagenet", path)
    if classes is None and canonical(name) == "imagenet" and _holds_imagenet(root / "val"):
        return read_benchmark("imagenet", path)

    files = images_in(root)
    top = Path(os.path.commonpath([file.parent for file in files]))
    flat = all(file.parent == top for file in files)
    if flat and classes is None and files[0].name.startswith(imagenet_val.PREFIX):
        return read_benchmark("imagenet", path)
    if flat and not wnid_in(top) and all(map(wnid_in, files)):
        return own_dataset(name, [Labelled(file.name, file, str(wnid_in(file))) for file in files], classes)
    if flat and top != root:
        top = top.parent  # There is one class, and `top` was its folder.
    benchmark = next((known for known in map(canonical, (top.name, name)) if known in LARGE), None)
    if classes is None and benchmark and not set(map(folder_key, files)).isdisjoint(protocol(benchmark)[1]):
        return read_benchmark(canonical(name) if canonical(name) == "objectnet_taori" else benchmark, path)

    labelled = [Labelled(file.relative_to(top).as_posix(), file, file.relative_to(top).parts[0]) for file in files]
    _require_class_folders(top, files, named=classes is not None)
    return own_dataset(name, labelled, classes)


def image_table(path: PathLike, *, name: str | None = None, classes: Classes | None = None) -> Dataset:
    """A table with the columns `image` and `label`. Paths start from the table; labels are read like folder names."""
    path = Path(path).expanduser()
    return own_dataset(name or data.clean_name(path.stem), list(_rows(path).labelled), classes)


def image_domains(path: PathLike, *, classes: Classes | None = None) -> list[Dataset]:
    """A table of images as a test set for each value of its column `domain`, in the order in which they first stand."""
    path = Path(path).expanduser()
    rows = _rows(path)
    if "domain" not in rows:
        return [own_dataset(data.clean_name(path.stem), list(rows.labelled), classes)]
    if (blank := rows.domain == "").any():
        raise InputError(f"{path}, row {blank.idxmax()}: the domain is empty. Fill it in or remove the row.")
    domains = data.names(rows.domain)
    require_one_spelling(domains.unique(), "domain", path)
    return [own_dataset(str(name), list(part), classes) for name, part in rows.labelled.groupby(domains, sort=False)]


def _rows(path: Path) -> pd.DataFrame:
    """A table of images with each row checked, and as `labelled`."""
    table = data.read_table(path, columns=_COLUMNS, required=["image", "label"])
    table = table.filter(list(_COLUMNS)).apply(data.texts)
    labelled = []
    first_row: dict[Path, int] = {}
    for row, image, label in table[["image", "label"]].itertuples():
        image = image.replace("\\", "/")
        file = path.absolute().parent / Path(image).expanduser()
        if not label:
            raise InputError(f"{path}, row {row}: the label is empty. Fill it in or remove the row.")
        if not file.is_file():
            raise InputError(
                f"{path}, row {row}: there is no file {file}. Give paths in full or from the table's folder."
            )
        if first_row.setdefault(file, row) != row:
            raise InputError(f"{path}, rows {first_row[file]} and {row}: {image} is listed twice. Keep one.")
        labelled.append(Labelled(image, file, label))
    return table.assign(labelled=pd.Series(labelled, table.index, dtype=object))


def _holds_imagenet(folder: Path) -> bool:
    names = [entry.name for entry in folder.iterdir()] if folder.is_dir() else []
    return any(name in imagenet.wnids() or name.startswith(imagenet_val.PREFIX) for name in names)


def _numbered(root: Path, name: str, classes: Classes | None) -> Dataset:
    """An export or shards, whose classes are numbered and come with a list of names."""
    if classes is None and canonical(name) in LARGE:
        return read_benchmark(canonical(name), root)
    if exports.is_export(root):
        labelled, names, templates = exports.read_export(root)
    else:
        (labelled, names), templates = shards.read_shards(shards.shards_in(root)), None
        if classes is None and imagenet_val.PREFIX in labelled[0].image and len(names) in (0, 1000):
            return read_benchmark("imagenet", root)
    if classes is not None and names and not {item.key for item in labelled} <= set(map(str, classes)):
        by_index = dict(enumerate(names))  # `classes` goes by the names, not by their numbers
        labelled = [item._replace(key=by_index.get(int(item.key), item.key)) for item in labelled]
    if classes is not None or not names:
        return replace(own_dataset(name, labelled, classes), templates=templates)

    uses = Counter(names)
    categories = tuple(
        Category(text if uses[text] == 1 else f"{text} ({index})", (text.replace("_", " "),))
        for index, text in enumerate(names)
    )
    name = f"{name} (own)" if name in BENCHMARKS else name
    return replace(assemble(name, labelled, categories, positions(map(str, range(len(names))))), templates=templates)


def _require_class_folders(top: Path, files: list[Path], *, named: bool) -> None:
    """Refuse loose images and, unless the user has `named` the classes, a folder of splits or of domains."""
    beneath: dict[str, set[str]] = {}  # each folder's subfolders, with "" for images of its own
    for file in files:
        *folders, _ = file.relative_to(top).parts
        if not folders:
            raise InputError(f"{file} is in no class folder. Move it into one, or list the images in a table.")
        beneath.setdefault(folders[0], set()).add(folders[1] if len(folders) > 1 else "")
    if named:
        return
    remedy = "or, if they are classes, name every class with `classes`."
    splits = sorted(filter(SPLIT.fullmatch, beneath))
    # One such folder with images of its own is a class: "train" beside "bus".
    if len(splits) > 1 or (splits and "" not in beneath[splits[0]]):
        raise InputError(f"{top} holds the splits {splits}, not classes. Give the folder of one split, {remedy}")
    shared = set.intersection(*beneath.values())
    if len(beneath) > 1 and len(shared) > 1 and not any("" in inner for inner in beneath.values()):
        raise InputError(
            f"{top} holds {listed(beneath)}, each with the subfolders {listed(sorted(shared), most=3)}, so they look "
            f"like domains. Give each as a test set of its own, {remedy}"
        )
