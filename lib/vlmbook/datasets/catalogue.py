"""Test sets by name."""

from dataclasses import replace
from pathlib import Path

from vlmbook import data
from vlmbook.data import drawn
from vlmbook.data.files import PathLike
from vlmbook.datasets import exports, shards
from vlmbook.datasets.benchmarks import LARGE, protocol, read_benchmark
from vlmbook.datasets.classes import Classes, own_dataset
from vlmbook.datasets.dataset import Category, Dataset, Labelled, assemble, positions
from vlmbook.datasets.files import is_archive
from vlmbook.datasets.layouts import image_folder, image_table
from vlmbook.datasets.names import SAMPLES, canonical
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
    spec: PathLike, path: PathLike | None = None, *, classes: Classes | None = None, from_hub: bool = False
) -> Dataset:
    """A test set by name, or the user's own by the path of its folder, archive, table, shards or WebDataset export.

    A benchmark is read from `path` if given, and otherwise from the cache, the mirror or its URL. With `from_hub`, or
    under CLIP_benchmark's name for it ("wds/imagenet1k"), one that is not here is downloaded as that tool's export,
    after its terms and size are shown. `classes` is as for `image_folder`, and for the user's own images only.
    """
    name = known_name(spec)
    if path is not None and name not in LARGE:
        return replace(load_dataset(Path(path), classes=classes), name=str(spec))
    if name is None:
        return _own(Path(spec).expanduser(), classes)
    if classes is not None:
        raise InputError(f"{name} has its own classes. Leave `classes` out, or give the path of its images instead.")
    if name in LARGE:
        from_hub = from_hub or str(spec).startswith("wds/")
        return read_benchmark(name, Path(path).expanduser().absolute() if path else _locate(name, from_hub))
    if name in PACS:
        return with_pacs_files(listed_pacs(name))
    if name in SHAPES:
        return image_folder(drawn.shapes(2, style=SHAPES[name]), name=name)
    if name in DRAWN:  # Each style has its own poses, so that no test image is a training image restyled.
        count, seed = (20 if name == DRAWN[0] else 8), 1 + DRAWN.index(name)
        return image_folder(drawn.shapes(count, seed, style=name.removeprefix("drawn_")), name=name)
    if name in GEIRHOS:
        return _geirhos(name)
    files = data.fetch_all(name, "*.JPEG")
    labelled = [Labelled(image, file, image.split("_")[0]) for image, file in files.items()]
    return assemble(name, labelled, *protocol("imagenet"))


def known_name(spec: PathLike) -> str | None:
    """Our name for a test set that is asked for by name, and None for a path."""
    if not isinstance(spec, str) or canonical(spec) not in KNOWN:
        return None
    # "imagenet/val" reads as a name too, but a folder that lies there is what the user means.
    return None if spec not in KNOWN and Path(spec).exists() else canonical(spec)


def listed_pacs(name: str) -> Dataset:
    """A domain of PACS without its files, so that a sample of it downloads no more than it needs."""
    domain = name.removeprefix("pacs_")
    images = [image for image in data.manifest("pacs").files if image.startswith(f"{domain}/")]
    return own_dataset(name, [Labelled(image, Path(image), image.split("/")[1]) for image in images], None)


def with_pacs_files(dataset: Dataset) -> Dataset:
    files = {example.image: data.fetch("pacs", example.image) for example in dataset.examples}
    return replace(dataset, examples=tuple(e._replace(path=str(files[e.image])) for e in dataset.examples))


def is_table_of_images(path: Path) -> bool:
    return path.is_file() and not is_archive(path) and not shards.is_shard(path)


def _own(path: Path, classes: Classes | None) -> Dataset:
    if not path.exists():
        raise InputError(f"There is no file or folder at {path}. {unknown('dataset', str(path), KNOWN)}")
    return image_table(path, classes=classes) if is_table_of_images(path) else image_folder(path, classes=classes)


def _locate(name: str, from_hub: bool) -> Path:
    name = name.removesuffix("_taori")
    if name not in exports.ON_HUB:
        return data.locate(name)
    here = any(home.is_dir() and any(home.glob("[!.]*")) for home in data.downloads.homes(name))
    if not here and (export := exports.downloaded(name)):
        return export
    if not here and from_hub:
        return exports.download(name)
    try:
        return data.locate(name)
    except Unreachable as error:
        raise Unreachable(f"{error} Or set from_hub=True to download CLIP_benchmark's export of it.") from error


def _geirhos(name: str) -> Dataset:
    files = data.fetch_all("geirhos", f"{GEIRHOS[name]}/*")
    groups = data.manifest("geirhos").facts["categories"]
    classes = tuple(Category(label, (label,), tuple(indices)) for label, indices in groups.items())
    labelled = [Labelled(image, file, image.split("/")[1]) for image, file in files.items()]
    return replace(assemble(name, labelled, classes, positions(groups)), pooling="mean")
