"""Images and their captions, in the forms in which retrieval benchmarks are distributed."""

import ast
import os
import re
import warnings
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from vlmbook import data
from vlmbook.data.files import PathLike, existing_file, files_under
from vlmbook.data.images import is_image
from vlmbook.data.tables import refuse
from vlmbook.datasets import shards
from vlmbook.datasets.loading import IMAGE_HEADERS
from vlmbook.errors import InputError, listed

BENCHMARKS = ("coco", "flickr30k")
_COLUMNS = {"image": IMAGE_HEADERS, "caption": ["captions", "raw", "sentences", "comment", "text", "txt", "title"]}
# Flickr's files do not quote their captions: `a.jpg#0<tab>...`, `a.jpg| 0| ...` and `a.jpg,...`.
_FLICKR_HEADER = re.compile(r"image_name\| ?comment_number\| ?comment|image,caption")
_FLICKR_LINE = re.compile(r"(.+?)(?:#\d+(?:\t|$)|\| *\d+\|?|(?<=\.jpg),)([^\t]*)")


def read_captions(
    path: PathLike | pd.DataFrame, images: PathLike | None = None, *, split: str = "test"
) -> pd.DataFrame:
    """A row for each caption: `image`, `caption`, `path` and `dataset`.

    `path` is COCO's annotations, Karpathy's splits, Flickr's token file or CSV, CLIP_benchmark's export, or any table
    of `image` and `caption`. Or it is a name: "coco" and "flickr30k" for Karpathy's test splits, "wds/flickr8k" for an
    export on the hub, "sugarcrepe" for a sample of 62 COCO photos. `images` is the folder or archive that holds the
    pictures, by default the file's own folder. `split` is the one to read where there are several.
    """
    if isinstance(path, pd.DataFrame):
        rows = _table_rows(path, split, "The table")
        return _checked(rows, Path(images or ".") if images or "path" not in rows else None, "captions", "The table")
    if path == "sugarcrepe":
        return _sugarcrepe()
    if path in BENCHMARKS:
        about = data.manifest(str(path))
        if split != "test":
            raise InputError(f"{about.title} is a test split. For another, give the path of its annotations.")
        path, images = data.fetch(about.name, about.facts["captions"]), images or data.locate(about.name)
    elif export := shards.export_name(path):
        path = shards.stored_export(export, split, ()) or shards.download_export(export, split, ())
    path = Path(path).expanduser().absolute()
    name, beside = path.stem, path.parent.parent if path.parent.name == "annotations" else path.parent
    content = data.read_json(path) if path.suffix.lower() == ".json" and _is_annotations(path) else None
    if shards.is_export(path):
        files = shards.export_images(path, split)
        captions = [shards.lines_of(file.with_suffix(".txt")) for file in files.values()]
        rows = pd.DataFrame({"image": list(files), "caption": captions, "path": list(files.values())})
    elif content:
        rows = _of_split(_annotation_rows(content, path), split, path)
        name = f"{content['dataset']}_{split}_karpathy" if content.get("dataset") and "split" in rows else name
    else:
        rows = _flickr_rows(path) if _is_flickr(path) else _table_rows(path, split, path)
    published = [known for known in BENCHMARKS if name in data.manifest(known).facts["known_as"]]
    name = published[0] if published else f"{name} (own)" if name in BENCHMARKS else data.clean_name(name)
    table = _checked(rows, Path(images).expanduser() if images else beside, name, path)
    if not published and "split" not in rows:
        _name_uncaptioned(table, path)
    return table


def _sugarcrepe() -> pd.DataFrame:
    photos = {file.name: str(file) for file in data.fetch_all("sugarcrepe", "val2017/*").values()}
    subsets = map(data.read_json, data.fetch_all("sugarcrepe", "*.json").values())
    entries = (entry for subset in subsets for entry in subset.values() if entry["filename"] in photos)
    pairs = {(entry["filename"], data.clean_name(entry["caption"])) for entry in entries}
    rows = pd.DataFrame(sorted(pairs), columns=["image", "caption"])
    return rows.assign(path=rows.image.map(photos), dataset="COCO sample")


def _is_annotations(path: Path) -> bool:
    """Whether a JSON file is one object with a list of `images`, which a table's rows and columns are not."""
    text = existing_file(path).read_bytes()
    return bool(re.search(rb'"images"\s*:\s*\[\s*\{', text)) and not text.lstrip().startswith(b"[")


def _annotation_rows(content: dict[str, Any], path: Path) -> pd.DataFrame:
    """COCO keeps the captions in a list of their own, and Karpathy's splits under each image."""
    try:
        if "annotations" not in content:
            images = pd.DataFrame(content["images"], range(1, len(content["images"]) + 1))
            captions = [[sentence["raw"] for sentence in sentences] for sentences in images["sentences"]]
            return images.filter(["split"]).assign(image=images["filename"], caption=captions)
        by_id = defaultdict(list)
        for annotation in content["annotations"]:
            by_id[annotation["image_id"]].append(annotation["caption"])
        rows = [(image["file_name"], by_id.pop(image["id"], [])) for image in content["images"]]
    except (KeyError, TypeError) as error:
        raise InputError(f"{path} is neither COCO's captions nor Karpathy's splits ({error}). Check it.") from None
    if by_id:
        raise InputError(f"{path} has captions of the images {listed(by_id)}, which it does not list. Add them.")
    return pd.DataFrame(rows, range(1, len(rows) + 1), ["image", "caption"])


def _is_flickr(path: Path) -> bool:
    if path.suffix.lower() not in (".txt", ".token", ".csv", ".tsv"):
        return False
    first, *rest = [line for line in shards.lines_of(path) if line] or [""]
    if first == "image,caption":  # Anybody's table starts so, but Flickr's is a .txt with a line for each JPEG.
        return path.suffix.lower() == ".txt" and all(map(_FLICKR_LINE.fullmatch, rest))
    return bool(_FLICKR_HEADER.fullmatch(first) or re.match(r"[^\t]+#\d+\t", first))


def _flickr_rows(path: Path) -> pd.DataFrame:
    rows = {}
    for row, line in enumerate(shards.lines_of(path), 1):
        if parts := _FLICKR_LINE.fullmatch(line):
            quoted = re.fullmatch(r'"((?:[^"]|"")*)"', parts[2]) if line[parts.end(1)] == "," else None
            rows[row] = parts[1], quoted[1].replace('""', '"') if quoted else parts[2]
        elif line and not _FLICKR_HEADER.fullmatch(line):
            raise InputError(f"{path}, row {row} is not an image's name and a caption. Correct or remove it.")
    return pd.DataFrame(list(rows.values()), list(rows), ["image", "caption"])


def _table_rows(source: Path | pd.DataFrame, split: str, where: str | Path) -> pd.DataFrame:
    """An image's captions may stand in several rows, in a list, or in columns such as `caption_1` and `caption_2`."""
    table = data.read_table(source, columns=_COLUMNS, required=["image"])
    cells = table.filter(regex=r"^caption_?\d*$").astype(object)
    if cells.columns.empty:
        raise data.missing_columns(table, where, ["caption"])
    if isinstance(source, Path) and shards.image_column(source):
        files = shards.unpacked(source)
        table = table.assign(image=[file.name for file in files], path=files)
    captions = [[text for cell in row for text in _texts_in(cell)] for row in cells.to_numpy()]
    return _of_split(table.filter(["image", "path", "split", "dataset"]).assign(caption=captions), split, where)


def _texts_in(cell: Any) -> list[str]:
    if isinstance(cell, str) and re.fullmatch(r"""\[\s*["'].*["']\s*\]""", cell, re.S):  # a list, as a CSV holds it
        with suppress(ValueError, SyntaxError):
            cell = ast.literal_eval(cell)
    parts = cell if pd.api.types.is_list_like(cell) and not isinstance(cell, dict) else [cell]
    texts = (part.get("raw") if isinstance(part, dict) else part for part in parts)
    return [str(text) for text in texts if pd.notna(text) and str(text).strip()]


def _of_split(rows: pd.DataFrame, split: str, where: str | Path) -> pd.DataFrame:
    if "split" in rows and any(splits := data.texts(rows["split"])):
        refuse(rows, splits == "", where, "the split is missing. Fill it in.")
    return shards.of_split(rows, None, Path(where), best=[split.lower()])


def _checked(rows: pd.DataFrame, folder: Path | None, name: str, where: object) -> pd.DataFrame:
    rows = rows.explode("caption")
    rows = rows.assign(image=data.texts(rows.image).str.replace("\\", "/"), caption=data.names(rows.caption))
    refuse(rows, rows.image == "", where, "a caption has no image. Fill it in or remove the row.")
    refuse(rows, rows.caption == "", where, "there is no caption for {image!r}. Fill it in or remove the row.")
    given = data.texts(rows.get("path", rows.image))
    paths = given.map(_files(list(given.unique()), folder, where)) if folder else given
    table = rows[["image", "caption"]].assign(path=paths, dataset=rows.get("dataset", name))
    return table.reset_index(drop=True)


def _files(names: list[str], folder: Path, where: object) -> dict[str, str]:
    """Each image's file: where its path says, or else the one file under `folder` whose path ends so."""
    folder = data.unpack(folder) if folder.is_file() else folder.absolute()
    files = {name: os.path.normpath(folder / Path(name).expanduser()) for name in names}
    if astray := [name for name, file in files.items() if not Path(file).is_file()]:
        by_name = defaultdict(list)
        for file in data.list_images(folder):
            by_name[file.name].append(file.as_posix())
        found = {name: [f for f in by_name[Path(name).name] if f.endswith(f"/{name}")] for name in astray}
        if absent := [name for name in astray if not found[name]]:
            raise InputError(f"{where} has captions of {listed(absent)}, not found in {folder}. Give their `images`.")
        if several := [name for name in astray if len(found[name]) > 1]:
            raise InputError(f"{several[0]} of {where} could be {listed(found[several[0]])}. Give its `images`.")
        files |= {name: file for name, [file] in found.items()}
    return files


def _name_uncaptioned(table: pd.DataFrame, where: Path) -> None:
    used = set(map(Path, table.path.unique()))
    beside = (folder / name for folder in {file.parent for file in used} for name in files_under(folder, deep=False))
    if others := sorted(file.name for file in beside if is_image(file.name) and file not in used):
        warnings.warn(f"{where.name} has no caption for {listed(others)}, so they take no part.", stacklevel=3)
