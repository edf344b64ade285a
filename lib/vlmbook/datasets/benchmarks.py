"""ImageNet and its shifts, in the forms in which they are distributed, each under its published protocol."""

import warnings
from dataclasses import replace
from pathlib import Path

from vlmbook import data
from vlmbook.datasets import exports, imagenet, imagenet_val, shards
from vlmbook.datasets.dataset import Category, Dataset, Labelled, assemble, imagenet_classes, positions
from vlmbook.datasets.files import as_folder, folder_key, images_in, stem_of
from vlmbook.datasets.names import V2_VARIANTS, canonical, title
from vlmbook.errors import InputError, listed

LARGE = ("imagenet", *V2_VARIANTS, "imagenet_r", "imagenet_sketch", "imagenet_a", "objectnet", "objectnet_taori")


def read_benchmark(name: str, path: Path) -> Dataset:
    """A benchmark from its folder, its archive, its Parquet shards or CLIP_benchmark's export."""
    root = path if shards.is_shard(path) else as_folder(path)
    classes, targets = protocol(name)
    templates = None
    if exports.is_export(root):
        labelled, names, templates = exports.read_export(root)
        classes, targets = _renamed(name, classes, names, root), positions(map(str, range(len(names))))
    elif files := shards.shards_in(root):
        labelled = _from_shards(name, files, len(classes))
        targets = targets | positions(map(str, range(len(classes))))
    elif name == "imagenet":
        labelled = imagenet_val.read(root, beside=path.parent)
    else:
        files = images_in(root / "val" if (root / "val").is_dir() else root)
        if name in V2_VARIANTS:
            name, files = _v2_variant(name, files, path)
        labelled = [Labelled(f"{file.parent.name}/{file.name}", file, folder_key(file)) for file in files]
    if name.startswith("objectnet"):  # Its other 200 folders show nothing that ImageNet has. If none is left, say so.
        labelled = [item for item in labelled if item.key in targets] or labelled
    dataset = assemble(name, labelled, classes, targets)
    return _checked(replace(dataset, templates=templates, border=2 if name == "objectnet_taori" else 0), root)


def protocol(name: str) -> tuple[tuple[Category, ...], dict[str, int]]:
    """The classes that a benchmark predicts among, and the class of each folder name."""
    if name.startswith("objectnet"):
        folders = dict(sorted(data.manifest("objectnet").facts["classes"].items()))
        classes = []
        for label, *indices in folders.values():
            names = [imagenet.class_names()[i] for i in indices] if name == "objectnet_taori" else [label.lower()]
            classes.append(Category(label, tuple(names), tuple(indices)))
        return tuple(classes), positions(folders)
    if name in ("imagenet_r", "imagenet_a"):
        wnids = imagenet.wnids(name)
        return imagenet_classes(imagenet.index_of()[wnid] for wnid in wnids), positions(wnids)
    return imagenet_classes(), imagenet.index_of()


def _renamed(name: str, classes: tuple[Category, ...], names: list[str], root: Path) -> tuple[Category, ...]:
    """A benchmark's classes, prompted as an export names them."""
    if len(classes) != len(names):
        raise InputError(f"{root} has {len(names)} classes, but {title(name)} has {len(classes)}. Check the folder.")
    if name == "objectnet_taori":
        return classes
    return tuple(category._replace(names=(text,)) for category, text in zip(classes, names, strict=True))


def _from_shards(name: str, files: list[Path], class_count: int) -> list[Labelled]:
    labelled, names = shards.read_shards(files)
    if names and len(names) != class_count:
        raise InputError(
            f"{files[0]} has {len(names):,} classes, but {title(name)} has {class_count:,}. Check the dataset."
        )
    return labelled


def _v2_variant(name: str, files: list[Path], path: Path) -> tuple[str, list[Path]]:
    """ImageNet-V2 is three test sets of one size and layout. Only their folders' and archives' names tell which."""
    stated = canonical(stem_of(path))
    unmarked = stated if stated in V2_VARIANTS[1:] else name
    by_variant: dict[str, list[Path]] = {}
    for file in files:
        folder = file.parents[1].name
        marked = canonical(folder) in V2_VARIANTS[1:] or "matched" in folder.lower()
        by_variant.setdefault(canonical(folder) if marked else unmarked, []).append(file)
    if name in by_variant:
        return name, by_variant[name]
    if len(by_variant) > 1:
        raise InputError(f"{path} holds {listed(map(title, by_variant), quote=False)}. Give the folder of one.")
    [found] = by_variant
    warnings.warn(f"{path} holds {title(found)}, not {title(name)}, so it is measured as {found}.", stacklevel=3)
    return found, files


def _checked(dataset: Dataset, root: Path) -> Dataset:
    if len(dataset) > dataset.expected or len({example.image for example in dataset.examples}) < len(dataset):
        raise InputError(
            f"{root} holds {len(dataset):,} images, with repeats or more than the {dataset.expected:,} of "
            f"{title(dataset.name)}. Give a folder that holds that test set alone."
        )
    if dataset.partial:
        warnings.warn(f"{dataset}. Its results are flagged as partial.", stacklevel=2)
    return dataset
