"""Reading images as they lie on disk: class folders, archives, tables, lists, and ImageNet's own downloads."""

import os
import re
import warnings
from dataclasses import replace
from pathlib import Path

import pandas as pd

from vlmbook import data
from vlmbook.data.files import PathLike
from vlmbook.datasets import imagenet, shards
from vlmbook.datasets.classes import Classes, Labelled, Listing, benchmark_dataset, benchmark_targets, own_dataset
from vlmbook.datasets.dataset import Dataset
from vlmbook.datasets.names import LARGE, V2_VARIANTS, canonical, require_one_spelling, title
from vlmbook.errors import InputError, listed

IMAGE_HEADERS = ["path", "image_path", "filepath", "file_path", "filename", "file_name", "file", "img", "image_id"]
_COLUMNS = {
    "image": IMAGE_HEADERS,
    "label": ["class", "class_name", "category", "target", "wnid"],
    "domain": ["dataset", "shift", "test_set", "environment"],
}
_SPLIT = re.compile(
    r"(train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval(uation)?|holdout)[ _-]?(set|split|data|images|\d+)?", re.I
)
_ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.\w+)$", re.I)
_LIST_LINE = re.compile(r"(.+\.[a-z]{3,4})[\s,;]+(\d+)", re.I)
# Where only ImageNet's downloads keep its validation images. Looking there spares a walk through the training images.
_IMAGENET = (
    "ILSVRC/Data/CLS-LOC/val",
    "Data/CLS-LOC/val",
    "CLS-LOC/val",
    "ILSVRC2012_img_val",
    "ILSVRC2012_img_val.tar",
)


def image_folder(
    path: PathLike, *, name: str | None = None, classes: Classes | None = None, split: str | None = None
) -> Dataset:
    """A folder, or an archive, with a subfolder of images for each class; or Parquet shards, or a WebDataset export.

    Classes are prompted by their names. `classes` maps each to another name, to the wnid of an ImageNet class, or to a
    list of either. Those named by wnid or index get ImageNet's class names, and a benchmark's own folder, such as
    `imagenet-r`, gets that benchmark's protocol. `split` chooses one, such as "train", where there are several.
    """
    path = Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100 - a link keeps its own name
    root = _opened(path)
    name = name or data.clean_name(path.stem if root.is_file() else _ARCHIVE.sub("", path.name))
    known = canonical(name) if classes is None else None
    name += "_train" * (split == "train")
    if packed := shards.read(root, split):
        if classes is None and imagenet.PREFIX in packed.images[0].image and len(packed.names) in (0, 1000):
            known = known if known in LARGE else "imagenet"
        if known not in LARGE:
            return own_dataset(name, packed, classes)
        return (
            replace(benchmark_dataset(known, packed), name=name) if split == "train" else _checked(known, packed, path)
        )
    if split:
        return image_folder(root / split, name=name, classes=classes)
    val = [entry.name for entry in (root / "val").glob("*")] if known == "imagenet" else []
    has_val = any(entry in imagenet.wnids() or entry.startswith(imagenet.PREFIX) for entry in val)
    if has_val or (classes is None and any((root / place).exists() for place in _IMAGENET)):
        return read_benchmark("imagenet", path)

    files = _images_in(root)
    top = Path(os.path.commonpath([file.parent for file in files]))
    flat = all(file.parent == top for file in files)
    if flat and classes is None and files[0].name.startswith(imagenet.PREFIX):
        return read_benchmark("imagenet", path)
    if flat and not imagenet.wnid_in(top.name) and all(imagenet.wnid_in(file.stem) for file in files):
        return own_dataset(name, Listing([Labelled(f.name, f, imagenet.wnid_in(f.stem)) for f in files]), classes)
    if flat and top != root:
        top = top.parent  # There is one class, and `top` was its folder.
    if classes is None and known != "objectnet_taori" and canonical(top.name) in LARGE:
        known = canonical(top.name)
    if known in LARGE and _is_laid_out_as(known, _by_folder(files)):
        return read_benchmark(known, path)
    _require_class_folders(top, files, named=classes is not None)
    images = [Labelled(file.relative_to(top).as_posix(), file, file.relative_to(top).parts[0]) for file in files]
    return own_dataset(name, Listing(images), classes)


def image_table(path: PathLike, *, name: str | None = None, classes: Classes | None = None) -> Dataset:
    """A table with the columns `image` and `label`, or a list of `path index` lines, as Office-Home and DomainNet have.

    Paths start from the file's folder, and labels are read like folder names. Numbers take their folders' names.
    """
    path = Path(path).expanduser()
    return own_dataset(name or data.clean_name(path.stem), _listing(_rows(path), classes), classes)


def image_domains(path: PathLike, *, classes: Classes | None = None, on_disk: bool = True) -> list[Dataset]:
    """A table of images as a test set for each value of its column `domain`, in the order in which they first stand.

    Unless `on_disk`, the files need not exist, as for saved predictions.
    """
    rows = _rows(path := Path(path).expanduser(), on_disk)
    domains = data.names(rows.get("domain", pd.Series(path.stem, rows.index)))
    if (blank := domains == "").any():
        raise InputError(f"{path}, row {blank.idxmax()}: the domain is empty. Fill it in or remove the row.")
    require_one_spelling(domains.unique(), "domain", path)
    return [
        own_dataset(str(name), _listing(part, classes), classes) for name, part in rows.groupby(domains, sort=False)
    ]


def is_table_of_images(path: Path) -> bool:
    return path.is_file() and not _ARCHIVE.search(path.name) and not shards.image_column(path)


def read_benchmark(name: str, path: Path) -> Dataset:
    """A benchmark from its folder, its archive, a table or list, its Parquet shards or CLIP_benchmark's export."""
    if is_table_of_images(path):
        return _checked(name, _listing(_rows(path)), path)
    root = _opened(path)
    if packed := shards.read(root):
        return _checked(name, packed, path)
    place = next((root / place for place in (*_IMAGENET, "val", "validation") if (root / place).exists()), root)
    files = _images_in(_opened(place))
    if name != "imagenet" or _is_laid_out_as(name, _by_folder(files)):
        return _checked(name, _by_folder(files), path)
    named = all(imagenet.wnid_in(file.stem) for file in files)
    wnids = {} if named else imagenet.validation_labels([root, path.parent, *place.parents[:4]])
    images = []
    for file in files:
        wnid = imagenet.wnid_in(file.stem) or wnids.get(file.stem, file.name)
        images.append(Labelled(f"{wnid}/{file.stem.removesuffix(f'_{wnid}')}{file.suffix}", file, wnid))
    return _checked(name, Listing(images), path)


def _checked(name: str, listing: Listing, path: Path) -> Dataset:
    if name in V2_VARIANTS:
        name, listing = _v2_variant(name, listing, path)
    dataset = benchmark_dataset(name, listing)
    if len(dataset) > dataset.expected or len({example.image for example in dataset.examples}) < len(dataset):
        raise InputError(
            f"{path} holds {len(dataset):,} images, with repeats or more than the {dataset.expected:,} of "
            f"{title(name)}. Give a folder that holds that test set alone."
        )
    if dataset.partial:
        warnings.warn(f"{dataset}. Its results are flagged as partial.", stacklevel=2)
    return dataset


def _v2_variant(name: str, listing: Listing, path: Path) -> tuple[str, Listing]:
    """ImageNet-V2 is three test sets of one size and layout. Only their folders' and archives' names tell which."""
    stated = canonical(_ARCHIVE.sub("", path.name).removesuffix(".parquet"))
    by_variant: dict[str, list[Labelled]] = {}
    for item in listing.images:
        folder = item.file.parent.parent.name
        marked = canonical(folder) in V2_VARIANTS[1:] or "matched" in folder.lower()
        variant = canonical(folder) if marked else stated if stated in V2_VARIANTS[1:] else name
        by_variant.setdefault(variant, []).append(item)
    if name not in by_variant:
        if len(by_variant) > 1:
            raise InputError(f"{path} holds {listed(map(title, by_variant), quote=False)}. Give the folder of one.")
        asked, [name] = name, by_variant
        warnings.warn(f"{path} holds {title(name)}, not {title(asked)}, so it is measured as {name}.", stacklevel=4)
    return name, listing._replace(images=by_variant[name])


def _opened(path: Path) -> Path:
    """A folder or a Parquet file as it is, and an archive as the folder that it is unpacked in."""
    if path.is_dir() or shards.image_column(path):
        return path
    if path.is_file() and _ARCHIVE.search(path.name):
        return data.unpack(path)
    raise InputError(f"There is no folder or archive at {path}. Check the path.")


def _images_in(folder: Path) -> list[Path]:
    if files := data.list_images(folder):
        return files
    raise InputError(f"{folder} holds no images. Give a folder with a subfolder of images for each class.")


def _by_folder(files: list[Path]) -> Listing:
    return Listing([Labelled(f"{file.parent.name}/{file.name}", file, file.parent.name) for file in files])


def _is_laid_out_as(benchmark: str, listing: Listing) -> bool:
    """Folders called "goldfish" may be anybody's, so but for ObjectNet only wnids and numbers count."""
    keys = benchmark_targets(benchmark, listing)
    return any(benchmark.startswith("objectnet") or key.isdecimal() or imagenet.wnid_in(key) for key in keys)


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
    splits = sorted(filter(_SPLIT.fullmatch, beneath))
    # One such folder with images of its own is a class: "train" beside "bus".
    if len(splits) > 1 or (splits and "" not in beneath[splits[0]]):
        raise InputError(f"{top} holds the splits {splits}, not classes. Give the folder of one split, {remedy}")
    shared = set.intersection(*beneath.values())
    if len(beneath) > 1 and len(shared) > 1 and not any("" in inner for inner in beneath.values()):
        raise InputError(
            f"{top} holds {listed(beneath)}, each with the subfolders {listed(sorted(shared), most=3)}, so they look "
            f"like domains. Give each as a test set of its own, {remedy}"
        )


def _rows(path: Path, on_disk: bool = True) -> pd.DataFrame:
    """A table or list of images with each row checked, and its `file`."""
    lines = shards.lines_of(path) if path.suffix.lower() in (".txt", ".list", ".lst") else []
    folder = path.absolute().parent
    if _LIST_LINE.fullmatch(next(filter(None, lines), "")):
        table, folder = _list_rows(lines, path)
    else:
        table = data.read_table(path, columns=_COLUMNS, required=["image", "label"])
        table = table.filter(list(_COLUMNS)).apply(data.texts)
    table["image"] = table.image.str.replace("\\", "/")
    first_row: dict[Path, int] = {}
    for row, image, label in table[["image", "label"]].itertuples():
        file = folder / Path(image).expanduser()
        if not label:
            raise InputError(f"{path}, row {row}: the label is empty. Fill it in or remove the row.")
        if on_disk and not file.is_file():
            raise InputError(f"{path}, row {row}: there is no file {file}. Give paths in full or from its folder.")
        if first_row.setdefault(file, row) != row:
            raise InputError(f"{path}, rows {first_row[file]} and {row}: {image} is listed twice. Keep one.")
    return table.assign(file=list(first_row))


def _list_rows(lines: list[str], path: Path) -> tuple[pd.DataFrame, Path]:
    """A list's rows, and where its paths start. Published lists name their authors' folders, which are cut off."""
    found = {row: _LIST_LINE.fullmatch(line.replace("\\", "/")) for row, line in enumerate(lines, 1) if line}
    if odd := [row for row, parts in found.items() if not parts]:
        raise InputError(f"{path}, row {odd[0]} is not an image's path and a class's number. Correct or remove it.")
    table = pd.DataFrame([parts.groups() for parts in found.values() if parts], list(found), ["image", "label"])
    parts, folder = table.image.iloc[0].split("/"), path.absolute().parent
    for cut in range(max(1, len(parts) - 2)):  # Its domain, class and name are the least that tells an image.
        for start in (folder, folder.parent):
            if (start / "/".join(parts[cut:])).is_file():
                return table.assign(image=table.image.str.removeprefix("".join(f"{p}/" for p in parts[:cut]))), start
    return table, folder


def _listing(rows: pd.DataFrame, classes: Classes | None = None) -> Listing:
    """Numbers that `classes` does not name are named by their folders, where each has a folder to itself."""
    listing = Listing(list(map(Labelled, rows.image, rows.file, rows.label)))
    pairs = {(key, file.parent.name) for _, file, key in listing.images}
    one_to_one = len(pairs) == len(dict(pairs)) == len({folder for _, folder in pairs})
    named = dict(pairs).keys() <= set(map(str, classes or ()))
    if named or not one_to_one or len(pairs) == 1 or not all(key.isdecimal() for key, _ in pairs):
        return listing
    return listing._replace(names=dict(sorted(pairs, key=lambda pair: int(pair[0]))))
