"""Find the picture of each scene graph or trial."""

import hashlib
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from vlmbook import data
from vlmbook.composition.tables import with_partners
from vlmbook.data.files import PathLike
from vlmbook.errors import InputError, listed

Places = PathLike | Sequence[PathLike] | None
Pictures = dict[str, list[Path]]

_BESIDE = ("images", "images2", "VG_100K", "VG_100K_2", "val2017")


def as_paths(given: Places) -> list[Path]:
    """One path or several, as a list."""
    return [Path(str(each)).expanduser() for each in data.as_list(given)]


def pictures_beside(folder: Path) -> list[Path]:
    """A folder's usual folders of pictures, or else the zips of them."""
    folders, zips = ([folder / f"{name}{suffix}" for name in _BESIDE] for suffix in ("", ".zip"))
    return list(filter(Path.is_dir, folders)) or list(filter(Path.is_file, zips))


def pictures_in(places: Sequence[Path]) -> Pictures:
    """The pictures under some folders or zips."""
    folders = [data.unpack(each) if each.suffix == ".zip" else each for each in places]
    return index_images(path for folder in folders for path in data.list_images(folder))


def index_images(paths: Iterable[Path]) -> Pictures:
    """Pictures by file name, with and without its extension. An empty file is no picture."""
    index = defaultdict(list)
    for path in paths:
        if path.stat().st_size:
            for name in {path.stem, path.name}:
                index[data.clean_name(name)].append(path.absolute())
    return dict(index)


def differ(paths: Sequence[Path]) -> bool:
    """Whether files of one name are different pictures, and not copies."""
    return len(paths) > 1 and len(set(map(data.file_hash, paths))) > 1


def unembedded(cell: object) -> object:
    """A table's cell or, for a picture inside it as the hub's Parquet files have, the path of a copy in the cache."""
    if not isinstance(cell, dict) or not cell.get("bytes"):
        return cell.get("path") if isinstance(cell, dict) else cell
    path = data.cache_dir() / "datasets" / "trials" / f"{hashlib.sha256(cell['bytes']).hexdigest()[:32]}.png"
    if not path.exists():
        with data.publishing(path) as draft:
            draft.write_bytes(cell["bytes"])
    return str(path)


def with_paths(trials: pd.DataFrame, images: Places, home: Path, left_out: list[tuple[str, str, int]]) -> pd.DataFrame:
    """Trials with the `path` of each one's picture. Those whose picture is missing are left out, and counted.

    With no `images` and no pictures at `home`, every path is None: such trials can still be scored blind.
    """
    trials, places = trials.reset_index(drop=True), as_paths(images) or pictures_beside(home)
    roots, pictures = places if images else [*places, home], pictures_in(places)
    names = trials.path.where(trials.path.fillna("") != "", trials.image) if "path" in trials else trials.image
    paths = {name: _picture(name, roots, pictures) for name in names.unique()}
    trials["path"] = pd.Series([paths[name] for name in names], dtype=object)

    missing = trials.path.isna()
    if missing.all() and places:
        raise InputError(f"{places[0]} holds none of the pictures, such as {trials.image[0]}. Check the folder.")
    if missing.any() and not missing.all():
        some, missing = listed(trials.image[missing].unique(), most=3, quote=False), with_partners(trials, missing)
        left_out = [*left_out, ("trial", "no image", int(missing.sum()))]
        warnings.warn(f"Skipped {missing.sum():,} trials whose pictures ({some}) are missing.", stacklevel=3)
        trials = trials[~missing].reset_index(drop=True)
    trials.attrs = {"discarded": [entry for entry in left_out if entry[-1]]}
    return trials


def _picture(image: str, roots: Sequence[Path], pictures: Pictures) -> str | None:
    """By its path from one of the roots, or else by its name."""
    for root in roots:
        with suppress(OSError):  # a cell too long to be a path
            if (root / image).is_file():
                return str((root / image).absolute())
    found = pictures.get(data.clean_name(image)) or pictures.get(data.clean_name(Path(image).name), [])
    if differ(found):
        raise InputError(f"The image {image!r} could be {found[0]} or {found[1]}. Give its path.")
    return str(found[0]) if found else None
