"""From what a user gives, be it a name, a folder, an archive, a table or a list, to a test set."""

import os
import re
import warnings
from dataclasses import replace
from pathlib import Path

import pandas as pd

from vlmbook import data
from vlmbook.data import downloads, drawn
from vlmbook.data.files import PathLike, files_under
from vlmbook.data.images import is_image
from vlmbook.data.tables import refuse
from vlmbook.datasets import imagenet, shards
from vlmbook.datasets.dataset import (
    Category,
    Classes,
    Dataset,
    Labelled,
    Listing,
    assemble,
    benchmark_dataset,
    benchmark_targets,
    own_dataset,
)
from vlmbook.datasets.names import LARGE, SAMPLES, V2_VARIANTS, canonical, require_one_spelling, title
from vlmbook.errors import InputError, Unreachable, listed, unknown

GEIRHOS = {
    "geirhos_edges": "edges",
    "geirhos_silhouettes": "filled-silhouettes",
    "geirhos_cue_conflict": "cue-conflict",
}
SHAPES = {f"shapes_{style}": style for style in drawn.STYLES}
DRAWN = tuple(name for name in SAMPLES if name.startswith("drawn_"))
KNOWN = (*LARGE, "imagenet_samples", *GEIRHOS, *SHAPES, *SAMPLES)

IMAGE_HEADERS = ["path", "image_path", "filepath", "file_path", "filename", "file_name", "file", "img", "image_id"]
_COLUMNS = {
    "image": IMAGE_HEADERS,
    "label": ["class", "class_name", "category", "target", "wnid"],
    "domain": ["dataset", "shift", "test_set", "environment"],
    "split": [],
}
_SPLIT = re.compile(
    r"(train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval(uation)?|holdout)[ _-]?(set|split|data|images|\d+)?", re.I
)
_ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.\w+)$", re.I)
_LIST_LINE = re.compile(r"(.+\.[a-z]{3,4})[\s,;]+(\d+)", re.I)


def load_dataset(
    spec: PathLike,
    path: PathLike | None = None,
    *,
    classes: Classes | None = None,
    from_hub: bool = False,
    split: str | None = None,
) -> Dataset:
    """A test set by name, or the user's own by the path of its folder, archive, table, list, shards or export.

    A benchmark is read from `path` if given, and otherwise from the cache, the mirror or its URL. CLIP_benchmark's name
    for an export, such as "wds/vtab/cifar100", downloads it after its terms and size are shown, and so does `from_hub`
    for ImageNet and its shifts. `classes` and `split` are as for `image_folder`.
    """
    name, export = known_name(spec), shards.export_name(spec)
    if name is None or (path and name not in LARGE) or (split == "train" and (path or export)):
        if export and not path:
            path = shards.stored_export(export, split or "test") or shards.download_export(export, split or "test")
        return _own(Path(path or spec).expanduser(), export or (str(spec) if path else None), classes, split)
    if classes is not None or split not in (None, "test"):
        raise InputError(f"{name} is one test set, with its own classes. For `classes` or `split`, give its path.")
    if name in LARGE:
        place = Path(path).expanduser().absolute() if path else _locate(name, from_hub or bool(export))
        return _read_benchmark(name, place)
    if name.startswith("pacs_"):
        return own_dataset(name, _fetched("pacs", name.removeprefix("pacs_")))
    if name in SHAPES:
        return image_folder(drawn.shapes(2, style=SHAPES[name]), name=name)
    if name in DRAWN:  # Each style has its own poses, so that no test image is a training image restyled.
        count, seed = (20 if name == DRAWN[0] else 8), 1 + DRAWN.index(name)
        return image_folder(drawn.shapes(count, seed, style=name.removeprefix("drawn_")), name=name)
    if name in GEIRHOS:
        listing, groups = _fetched("geirhos", GEIRHOS[name]), data.manifest("geirhos").facts["categories"]
        categories = tuple(Category(label, (label,), tuple(indices)) for label, indices in groups.items())
        return replace(assemble(name, listing, categories, {key: i for i, key in enumerate(groups)}), pooling="mean")
    files = data.fetch_all(name, "*.JPEG")
    return benchmark_dataset(name, Listing([Labelled(image, file, image) for image, file in files.items()]))


def known_name(spec: PathLike) -> str | None:
    """Our name for a test set that is asked for by name, and None for a path."""
    if not isinstance(spec, str) or canonical(spec) not in KNOWN:
        return None
    # "imagenet/val" reads as a name too, but a folder that lies there is what the user means.
    return None if spec not in KNOWN and Path(spec).exists() else canonical(spec)


def _fetched(dataset: str, folder: str) -> Listing:
    """The images in one folder of a manifest's files, which has a subfolder for each class."""
    files = data.fetch_all(dataset, f"{folder}/*")
    return Listing([Labelled(image, file, image.split("/")[1]) for image, file in files.items()])


def _own(path: Path, name: str | None, classes: Classes | None, split: str | None) -> Dataset:
    if not path.exists():
        raise InputError(f"There is no file or folder at {path}. {unknown('dataset', str(path), KNOWN)}")
    dataset = (image_table if is_table_of_images(path) else image_folder)(path, classes=classes, split=split)
    return replace(dataset, name=name + "_train" * (split == "train")) if name else dataset


def _locate(name: str, from_hub: bool) -> Path:
    about = data.manifest(name.removesuffix("_taori"))
    export = data.manifest("clip_benchmark").facts["benchmarks"].get(about.name)
    if export and not any(home.is_dir() and files_under(home, deep=False) for home in downloads.homes(about.name)):
        if stored := shards.stored_export(export):
            return stored
        if from_hub:
            return shards.download_export(export, terms=about.licence)
    try:
        return data.locate(about.name)
    except Unreachable as error:
        raise Unreachable(f"{error}{' Or set from_hub=True, for its WebDataset export.' * bool(export)}") from error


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
    places = imagenet.PLACES + ["val"] * (known == "imagenet")
    if classes is None and not split and any((root / place).exists() for place in places):
        return _read_benchmark("imagenet", path)
    files = _files(root)
    if packed := shards.read(root, files, split):
        if classes is None and imagenet.PREFIX in packed.images[0].image and len(packed.names) in (0, 1000):
            known = known if known in LARGE else "imagenet"
        if known not in LARGE:
            return own_dataset(name, packed, classes)
        if split == "train":
            return replace(benchmark_dataset(known, packed), name=name)
        return _checked(known, packed, path)
    if split:
        return image_folder(root / split, name=name, classes=classes)

    files = _images(files, root)
    top = Path(os.path.commonpath([file.parent for file in files]))
    flat = all(file.parent == top for file in files)
    if flat and classes is None and files[0].name.startswith(imagenet.PREFIX):
        return _read_benchmark("imagenet", path)
    if flat and not imagenet.wnid_in(top.name) and all(imagenet.wnid_in(file.stem) for file in files):
        return own_dataset(name, Listing([Labelled(f.name, f, imagenet.wnid_in(f.stem)) for f in files]), classes)
    if flat and top != root:
        top = top.parent  # There is one class, and `top` was its folder.
    if classes is None and known != "objectnet_taori" and canonical(top.name) in LARGE:
        known = canonical(top.name)
    if known in LARGE and _is_laid_out_as(known, _by_folder(files)):
        return _read_benchmark(known, path)
    below = {file: file.parts[len(top.parts) :] for file in files}
    _require_class_folders(top, below, named=classes is not None)
    images = [Labelled("/".join(parts), file, parts[0]) for file, parts in below.items()]
    return own_dataset(name, Listing(images), classes)


def image_table(
    path: PathLike, *, name: str | None = None, classes: Classes | None = None, split: str | None = None
) -> Dataset:
    """A table with the columns `image` and `label`, or a list of `path index` lines, as Office-Home and DomainNet have.

    Paths start from the file's folder, and labels are read like folder names. Numbers take their folders' names.
    Where a column `split` has several values, the test or else the validation rows are read, or those of `split`.
    """
    path = Path(path).expanduser()
    name = (name or data.clean_name(path.stem)) + "_train" * (split == "train")
    return own_dataset(name, _listing(shards.of_split(_rows(path), split, path), classes), classes)


def image_domains(path: PathLike, *, classes: Classes | None = None, on_disk: bool = True) -> list[Dataset]:
    """A table of images as a test set for each value of its column `domain`, in the order in which they first stand.

    Unless `on_disk`, the files need not exist, as for saved predictions.
    """
    rows = _rows(path := Path(path).expanduser(), on_disk)
    domains = data.names(rows.get("domain", pd.Series(path.stem, rows.index)))
    refuse(rows, domains == "", path, "the domain is empty. Fill it in or remove the row.")
    require_one_spelling(domains.unique(), "domain", path)
    parts = {str(name): shards.of_split(part, None, path) for name, part in rows.groupby(domains, sort=False)}
    return [own_dataset(name, _listing(part, classes), classes) for name, part in parts.items()]


def is_table_of_images(path: Path) -> bool:
    return path.is_file() and not _ARCHIVE.search(path.name) and not shards.image_column(path)


def _read_benchmark(name: str, path: Path) -> Dataset:
    """A benchmark from its folder, its archive, a table or list, its Parquet shards or CLIP_benchmark's export."""
    if is_table_of_images(path):
        return _checked(name, _listing(shards.of_split(_rows(path), None, path)), path)
    root = _opened(path)
    place = next((root / place for place in (*imagenet.PLACES, "val", "validation") if (root / place).exists()), root)
    files = _files(_opened(place))
    if packed := shards.read(root, files):
        return _checked(name, packed, path)
    files = _images(files, place)
    if name != "imagenet" or _is_laid_out_as(name, _by_folder(files)):
        return _checked(name, _by_folder(files), path)
    labels = imagenet.validation_labels(files, [root, path.parent, *place.parents[:4]])
    images = [Labelled(f"{wnid}/{file.name.replace(f'_{wnid}.', '.')}", file, wnid) for file, wnid in labels.items()]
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


def _files(root: Path) -> list[Path]:
    return [root / file for file in files_under(root)] if root.is_dir() else [root]


def _images(files: list[Path], folder: Path) -> list[Path]:
    if images := [file for file in files if is_image(file.name)]:
        return images
    raise InputError(f"{folder} holds no images. Give a folder with a subfolder of images for each class.")


def _by_folder(files: list[Path]) -> Listing:
    return Listing([Labelled(f"{file.parent.name}/{file.name}", file, file.parent.name) for file in files])


def _is_laid_out_as(benchmark: str, listing: Listing) -> bool:
    """Folders called "goldfish" may be anybody's, so but for ObjectNet only wnids and numbers count."""
    keys = benchmark_targets(benchmark, listing)
    return any(benchmark.startswith("objectnet") or key.isdecimal() or imagenet.wnid_in(key) for key in keys)


def _require_class_folders(top: Path, below: dict[Path, tuple[str, ...]], *, named: bool) -> None:
    """Refuse loose images and, unless the user has `named` the classes, a folder of splits or of domains."""
    beneath: dict[str, set[str]] = {}  # each folder's subfolders, with "" for images of its own
    for file, (*folders, _) in below.items():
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
    table["file"] = [folder / Path(image).expanduser() for image in table.image]
    refuse(table, table.label == "", path, "the label is empty. Fill it in or remove the row.")
    if on_disk:
        absent = ~table.file.map(Path.is_file)
        refuse(table, absent, path, "there is no file {file}. Give paths in full or from its folder.")
    refuse(table, table.file.duplicated(keep=False), path, "{image} is listed more than once. Keep one.")
    return table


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
