"""Test sets by name."""

from dataclasses import replace
from pathlib import Path

from vlmbook import data
from vlmbook.data import downloads, drawn
from vlmbook.data.files import PathLike
from vlmbook.datasets import shards
from vlmbook.datasets.classes import Classes, Labelled, Listing, assemble, benchmark_dataset, own_dataset
from vlmbook.datasets.dataset import Category, Dataset
from vlmbook.datasets.layouts import image_folder, image_table, is_table_of_images, read_benchmark
from vlmbook.datasets.names import LARGE, SAMPLES, canonical
from vlmbook.errors import InputError, Unreachable, unknown

GEIRHOS = {
    "geirhos_edges": "edges",
    "geirhos_silhouettes": "filled-silhouettes",
    "geirhos_cue_conflict": "cue-conflict",
}
SHAPES = {f"shapes_{style}": style for style in drawn.STYLES}
PACS = tuple(name for name in SAMPLES if name.startswith("pacs_"))
DRAWN = tuple(name for name in SAMPLES if name.startswith("drawn_"))
KNOWN = (*LARGE, "imagenet_samples", *GEIRHOS, *SHAPES, *SAMPLES)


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
        return read_benchmark(
            name, Path(path).expanduser().absolute() if path else _locate(name, from_hub or bool(export))
        )
    if name in PACS:
        return with_pacs_files(listed_pacs(name))
    if name in SHAPES:
        return image_folder(drawn.shapes(2, style=SHAPES[name]), name=name)
    if name in DRAWN:  # Each style has its own poses, so that no test image is a training image restyled.
        count, seed = (20 if name == DRAWN[0] else 8), 1 + DRAWN.index(name)
        return image_folder(drawn.shapes(count, seed, style=name.removeprefix("drawn_")), name=name)
    if name in GEIRHOS:
        files, groups = data.fetch_all("geirhos", f"{GEIRHOS[name]}/*"), data.manifest("geirhos").facts["categories"]
        listing = Listing([Labelled(image, file, image.split("/")[1]) for image, file in files.items()])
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


def listed_pacs(name: str) -> Dataset:
    """A domain of PACS without its files, so that a sample of it downloads no more than it needs."""
    images = [image for image in data.manifest("pacs").files if image.startswith(name.removeprefix("pacs_") + "/")]
    return own_dataset(name, Listing([Labelled(image, Path(image), image.split("/")[1]) for image in images]))


def with_pacs_files(dataset: Dataset) -> Dataset:
    files = data.fetch_many("pacs", [example.image for example in dataset.examples])
    return replace(dataset, examples=tuple(e._replace(path=str(files[e.image])) for e in dataset.examples))


def _own(path: Path, name: str | None, classes: Classes | None, split: str | None) -> Dataset:
    if not path.exists():
        raise InputError(f"There is no file or folder at {path}. {unknown('dataset', str(path), KNOWN)}")
    if not is_table_of_images(path):
        dataset = image_folder(path, classes=classes, split=split)
    elif split:
        raise InputError(f"{path} is one table, with no splits. Leave `split` out.")
    else:
        dataset = image_table(path, classes=classes)
    return replace(dataset, name=name + "_train" * (split == "train")) if name else dataset


def _locate(name: str, from_hub: bool) -> Path:
    about = data.manifest(name.removesuffix("_taori"))
    export = data.manifest("clip_benchmark").facts["benchmarks"].get(about.name)
    if export and not any(home.is_dir() and any(home.glob("[!.]*")) for home in downloads.homes(about.name)):
        if stored := shards.stored_export(export):
            return stored
        if from_hub:
            return shards.download_export(export, terms=about.licence)
    try:
        return data.locate(about.name)
    except Unreachable as error:
        raise Unreachable(f"{error}{' Or set from_hub=True, for its WebDataset export.' * bool(export)}") from error
