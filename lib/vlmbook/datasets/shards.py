"""Parquet shards as the Hugging Face hub holds them: a row for each image, with its bytes and its label."""

import json
import logging
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from vlmbook import data
from vlmbook.datasets.dataset import Labelled
from vlmbook.errors import InputError, listed
from vlmbook.progress import progress

_SPLITS = ("validation", "valid", "val", "test", "train")  # best first: a hub's test split often has no labels
_LABELS = ("label", "labels", "class", "fine_label", "category", "target")


def is_shard(file: Path) -> bool:
    """Whether a file is a Parquet table that holds images, and not their paths."""
    return file.suffix.lower() == ".parquet" and file.is_file() and _image_column(file) is not None


def shards_in(path: Path) -> list[Path]:
    """The shard at `path`, or the shards of one split in a downloaded repository."""
    if not path.is_dir():
        return [path] if is_shard(path) else []
    by_split: dict[str, list[Path]] = {}
    for file in sorted([*path.glob("[!.]*.parquet"), *path.glob("data/[!.]*.parquet")]):
        by_split.setdefault(re.split(r"[-.]", file.name)[0], []).append(file)
    split = next((split for split in _SPLITS if split in by_split), None)
    if split is None:
        return [file for files in by_split.values() for file in files if is_shard(file)]
    if len(by_split) > 1:
        logging.getLogger("vlmbook").warning(f"{path.name} has the splits {listed(by_split)}. {split!r} is read.")
    return list(filter(is_shard, by_split[split]))


def read_shards(files: list[Path]) -> tuple[list[Labelled], list[str]]:
    """The images, unpacked into the cache once, and the names of their numbered classes if the shards give them."""
    labelled = []
    for file in progress(files, desc="unpacking shards", unit="file"):
        label = _label_column(file)
        keys = data.texts(pq.read_table(file, columns=[label]).column(0).to_pandas())
        if (unlabelled := keys.isin(["", "-1"])).any():
            raise InputError(f"{file}, row {unlabelled.idxmax() + 1} has no label. Give a split that has labels.")
        for image, key in zip(_unpacked(file), keys, strict=True):
            labelled.append(Labelled(f"{file.stem}/{image.name}", image, key))
    about = json.loads((pq.read_schema(files[0]).metadata or {}).get(b"huggingface", b"{}"))
    feature = about.get("info", {}).get("features", {}).get(_label_column(files[0]), {})
    return labelled, feature.get("names", [])


def _image_column(file: Path) -> str | None:
    try:
        schema = pq.read_schema(file)
    except (OSError, ValueError):
        raise InputError(f"{file} is not a whole Parquet file. Download it again.") from None
    structs = [field for field in schema if pa.types.is_struct(field.type)]
    return next((field.name for field in structs if field.type.get_field_index("bytes") >= 0), None)


def _label_column(file: Path) -> str:
    columns = pq.read_schema(file).names
    if found := [name for name in _LABELS if name in columns]:
        return found[0]
    raise InputError(f"{file} has the columns {listed(columns)}, and no labels. Call their column `label`.")


def _unpacked(file: Path) -> list[Path]:
    """A file for each row, in order. Each is named by its row, then by the name that the shard gives it."""
    folder = data.cache_dir() / "unpacked" / data.file_hash(file)[:32]
    if not folder.is_dir():
        with data.publishing(folder) as draft, pq.ParquetFile(file) as shard:
            draft.mkdir()
            batches = shard.iter_batches(64, columns=[_image_column(file)])
            for row, image in enumerate(image for batch in batches for image in batch.column(0).to_pylist()):
                if not (image and image["bytes"]):
                    raise InputError(f"{file}, row {row + 1} holds no image. Export it with the images embedded.")
                stated = re.sub(r"[^\w.-]", "_", Path(image.get("path") or "").name)[-100:]
                (draft / f"{row:07d}_{stated}".rstrip("_")).write_bytes(image["bytes"])
    return sorted(folder.iterdir())
