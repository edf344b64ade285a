"""Images that are packed with their labels: the hub's Parquet files, and CLIP_benchmark's WebDataset exports.

An export is `classnames.txt`, its templates, and `<split>/<i>.tar`, in which each image has a `.cls` or a `.txt`.
"""

import json
import logging
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from vlmbook import data
from vlmbook.data import downloads
from vlmbook.data.files import existing_file, switch
from vlmbook.data.manifests import File
from vlmbook.datasets.dataset import Labelled, Listing
from vlmbook.datasets.names import spelling_key
from vlmbook.errors import InputError, Unreachable, listed
from vlmbook.progress import progress

NAMES, TEMPLATES = "classnames.txt", "zeroshot_classification_templates.txt"
_HELD_OUT = ("test", "validation", "valid", "val")
_SPLITS = (*_HELD_OUT, "train")
_LABELS = ("label", "labels", "class", "fine_label", "category", "target", "cls", "wnid")


def read(root: Path, files: list[Path], split: str | None = None) -> Listing | None:
    """What an export holds, or else the Parquet files of images among `files`. None if there is neither."""
    if not is_export(root):
        shards = list(filter(image_column, files))
        return _read_parquet(root, shards, split) if shards else None
    named = export_images(root, split or "test").items()
    images = [Labelled(image, file, "".join(lines_of(file.with_suffix(".cls")))) for image, file in named]
    templates = lines_of(root / TEMPLATES) if (root / TEMPLATES).exists() else []
    return Listing(images, _numbered(lines_of(root / NAMES)), tuple(t.replace("{c}", "{}") for t in templates if t))


def of_split(rows: pd.DataFrame, split: str | None, where: Path, best: Sequence[str] = _HELD_OUT) -> pd.DataFrame:
    """The rows of `split`, or else of the `best` one, so that training images are never tested on by default."""
    splits = data.texts(rows.get("split", pd.Series("", rows.index))).map(spelling_key)
    present = sorted(set(splits))
    if not split and len(present) < 2:
        return rows
    if present == [""]:
        raise InputError(f"{where} has no splits. Leave `split` out.")
    chosen = spelling_key(split) if split else next((name for name in best if name in present), None)
    if chosen not in present:
        raise InputError(f"{where} has the splits {listed(present)}. Give one of them as `split`, or keep just one.")
    if not split:
        logging.getLogger("vlmbook").warning(f"{where.name} has the splits {listed(present)}. {chosen!r} is read.")
    return rows[splits == chosen]


def is_export(root: Path) -> bool:
    return any((root / split / "nshards.txt").exists() for split in _SPLITS)


def export_name(spec: object) -> str | None:
    """The hub's name for what CLIP_benchmark calls "wds/vtab/pets", which is "wds_vtab-pets". None for a path."""
    if isinstance(spec, str) and re.fullmatch(r"wds[/_][\w/-]+", spec) and not Path(spec).exists():
        return "wds_" + spec[4:].replace("/", "-")
    return None


def export_images(root: Path, split: str) -> dict[str, Path]:
    """Each image's file by its name, unpacked into the cache once."""
    tars = _tars(root / split / "nshards.txt")
    return {f"{Path(tar).stem}/{file.name}": file for tar in tars for file in data.list_images(data.unpack(root / tar))}


def stored_export(name: str, split: str = "test", texts: Sequence[str] = (NAMES,)) -> Path | None:
    """The folder of one of the hub's exports, if the cache or the mirror holds all of it."""
    for home in downloads.homes(name):
        count = home / split / "nshards.txt"
        if count.is_file() and all((home / file).is_file() for file in (*texts, *_tars(count))):
            return home
    return None


def download_export(name: str, split: str = "test", texts: Sequence[str] = (NAMES, TEMPLATES), terms: str = "") -> Path:
    """Say how large `clip-benchmark/<name>` is and what its terms are, then download it into the cache."""
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    base, count = f"{hub}/datasets/clip-benchmark/{name}/resolve/main/", f"{split}/nshards.txt"
    if switch("VLMBOOK_OFFLINE"):
        raise Unreachable(f"VLMBOOK_OFFLINE forbids downloads, and {name} is not here.")
    files = {file: File(base + file, None) for file in (count, *texts)}
    export = replace(data.manifest("clip_benchmark"), name=name, title=name, files=files)
    size = 0
    for tar in _tars(downloads.obtain(export, count)):
        files[tar], length = _describe(base + tar)
        size += length
    logging.getLogger("vlmbook").warning(
        f"Downloading CLIP_benchmark's export clip-benchmark/{name}: {size / 1e9:,.2f} GB, and as much again to "
        f"unpack. By using it you accept its terms: {terms or export.licence}."
    )
    for file in files:
        downloads.obtain(export, file)
    return stored_export(name, split, texts) or downloads.homes(name)[0]


def _describe(url: str) -> tuple[File, int]:
    """A shard and its size. The hub gives a large file's SHA-256, which the download is checked against."""
    import requests

    try:
        answer = requests.head(url, timeout=30)
        if answer.is_redirect and "X-Linked-Size" not in answer.headers:  # to a renamed dataset, or from a mirror
            last = requests.head(url, timeout=30, allow_redirects=True)
            answer = next((step for step in last.history if "X-Linked-Size" in step.headers), last)
        answer.raise_for_status()
    except requests.RequestException as error:
        raise Unreachable(f"{url} cannot be reached. Try again: what has been downloaded is kept.") from error
    digest = re.search(r"[0-9a-f]{64}", answer.headers.get("X-Linked-Etag", ""))
    size = answer.headers.get("X-Linked-Size") or answer.headers.get("Content-Length", "0")
    return File(url, digest[0] if digest else None), int(size)


def _tars(count_file: Path) -> list[str]:
    count = "".join(lines_of(count_file))
    if not count.isdecimal() or int(count) == 0:
        raise InputError(f"{count_file} must hold the number of shards, not {count[:40]!r}.")
    return [f"{count_file.parent.name}/{number}.tar" for number in range(int(count))]


def lines_of(path: Path) -> list[str]:
    try:
        return [line.strip() for line in existing_file(path).read_text("utf-8-sig").rstrip().split("\n")]
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _numbered(names: Sequence[str]) -> dict[str, str]:
    return {str(number): name for number, name in enumerate(names)}


def image_column(file: Path) -> str | None:
    """Where a Parquet file holds images, and not their paths. None for any other file."""
    if file.suffix.lower() != ".parquet" or not file.is_file():
        return None
    try:
        structs = [field for field in pq.read_schema(file) if pa.types.is_struct(field.type)]
    except (OSError, ValueError):
        raise InputError(f"{file} is not a whole Parquet file. Download it again.") from None
    return next((field.name for field in structs if field.type.get_field_index("bytes") >= 0), None)


def _split_of_shard(file: Path) -> str:
    """The hub names it as `<split>-00000-of-00001.parquet` or as `<split>/0000.parquet`."""
    usual = [name for name in (re.split(r"[-.]", file.name)[0], file.parent.name) if name in _SPLITS]
    return usual[0] if usual else "".join(re.findall(r"^(.+)-\d+-of-\d+", file.name))


def _read_parquet(root: Path, files: list[Path], split: str | None) -> Listing:
    shards = pd.DataFrame({"file": files, "split": map(_split_of_shard, files)})
    if any(shards.split):  # a hub's test split often has no labels, so it comes last
        files, split = list(of_split(shards, split, root, best=_HELD_OUT[::-1]).file), None
    if len(configs := {file.parent for file in files}) > 1:
        folders = listed(sorted(config.relative_to(root) for config in configs))
        raise InputError(f"{root} has Parquet files in {folders}. Give the folder of one.")
    parts, names = [], set()
    for file in progress(files, desc="unpacking shards", unit="file"):
        schema = pq.read_schema(file)
        if not (label := next((name for name in _LABELS if name in schema.names), None)):
            raise InputError(f"{file} has the columns {listed(schema.names)}, and no labels. Call theirs `label`.")
        rows = pq.read_table(file, columns=list({label, "split"} & set(schema.names))).to_pandas().apply(data.texts)
        if (unlabelled := rows[label].isin(["", "-1"])).any():
            raise InputError(f"{file}, row {unlabelled.argmax() + 1} has no label. Give a split that has labels.")
        images = unpacked(file)
        parts.append(rows.assign(image=[f"{file.stem}/{each.name}" for each in images], file=images, key=rows[label]))
        features = json.loads((schema.metadata or {}).get(b"huggingface", b"{}")).get("info", {}).get("features", {})
        names.add(tuple(features.get(label, {}).get("names", [])))
        if len(names) > 1:
            raise InputError(f"{file} numbers its classes otherwise than {files[0].name}. Give one dataset's files.")
    rows = of_split(pd.concat(parts, ignore_index=True), split, root)
    return Listing(list(map(Labelled, rows.image, rows.file, rows.key)), _numbered(names.pop()))


def unpacked(file: Path) -> list[Path]:
    """A file for each row, in order. Each is named by its row, then by the name that the shard gives it."""
    folder = data.cache_dir() / "unpacked" / data.file_hash(file)[:32]
    if not folder.is_dir():
        with data.publishing(folder) as draft, pq.ParquetFile(file) as shard:
            draft.mkdir()
            batches = shard.iter_batches(64, columns=[image_column(file)])
            for row, image in enumerate(image for batch in batches for image in batch.column(0).to_pylist()):
                if not (image and image["bytes"]):
                    raise InputError(f"{file}, row {row + 1} holds no image. Export it with the images embedded.")
                stated = re.sub(r"[^\w.-]", "_", Path(image.get("path") or "").name)[-100:]
                (draft / f"{row:07d}_{stated}".rstrip("_")).write_bytes(image["bytes"])
    return sorted(folder.iterdir())
