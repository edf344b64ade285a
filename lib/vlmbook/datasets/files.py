"""Finding the files of a test set."""

import re
from pathlib import Path

from vlmbook import data
from vlmbook.data.files import PathLike
from vlmbook.errors import InputError

_ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.\w+)$", re.I)
_WNID = re.compile(r"(?<![a-z\d])n\d{8}(?!\d)")


def is_archive(path: Path) -> bool:
    return bool(_ARCHIVE.search(path.name))


def stem_of(path: Path) -> str:
    return _ARCHIVE.sub("", path.name)


def as_folder(path: PathLike) -> Path:
    """A folder as it is, and an archive as the folder that it is unpacked in."""
    path = Path(path).expanduser().absolute()
    if path.is_dir():
        return path
    if path.is_file() and is_archive(path):
        return data.unpack(path)
    raise InputError(f"There is no folder or archive at {path}. Check the path.")


def images_in(folder: Path) -> list[Path]:
    if files := data.list_images(folder):
        return files
    raise InputError(f"{folder} holds no images. Give a folder with a subfolder of images for each class.")


def lines_of(path: Path) -> list[str]:
    if not path.is_file():
        raise InputError(f"{path} is missing. Download or export the dataset again.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    return [line.strip() for line in text.strip().splitlines()]


def wnid_in(file: Path) -> str | None:
    """The WordNet id in a file's name, as in `ILSVRC2012_val_00000293_n01440764.JPEG` or `n01440764_tench.JPEG`."""
    found = _WNID.search(file.stem)
    return found[0] if found else None


def folder_key(file: Path) -> str:
    """The class that a file's folder names. "007" is the index 7."""
    folder = file.parent.name
    return str(int(folder)) if folder.isdecimal() else folder
