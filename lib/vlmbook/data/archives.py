"""Unpack tar and zip archives into the cache, once, and never outside it."""

import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from vlmbook.data import limits
from vlmbook.data.downloads import fetch, homes
from vlmbook.data.files import PathLike, cache_dir, existing_file, file_hash, publishing
from vlmbook.data.images import is_image, is_junk
from vlmbook.data.manifests import escapes, manifest
from vlmbook.errors import InputError, Unreachable
from vlmbook.progress import progress

ARCHIVE_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".zip")
Member = TypeVar("Member", tarfile.TarInfo, zipfile.ZipInfo)


def locate(dataset: str, password: str | None = None) -> Path:
    """The folder of a dataset that is distributed as one archive: as the user unpacked it, or unpacked now."""
    for home in filter(Path.is_dir, homes(dataset)):
        if any((entry.is_dir() and not is_junk(entry.name)) or is_image(entry.name) for entry in home.iterdir()):
            return home
    about = manifest(dataset)
    archives = [name for name in about.files if name.endswith(ARCHIVE_SUFFIXES)]
    if not archives:
        raise Unreachable(
            f"{about.title} is not here. {about.manual or ''} "
            f"Unpack it in datasets/{dataset} in the cache (`vlmbook cache` says where)."
        )
    return unpack(fetch(dataset, archives[0]), password)


def unpack(archive: PathLike, password: str | None = None) -> Path:
    """The folder in the cache that holds an archive's contents."""
    archive = existing_file(archive)
    folder = cache_dir() / "unpacked" / file_hash(archive)[:32]
    if folder.is_dir():
        return folder
    bar = partial(progress, desc=f"unpacking {archive.name}", unit="file")
    try:
        with publishing(folder) as draft:
            draft.mkdir()
            if archive.suffix.lower() == ".zip":
                check_expansion(archive)
                with zipfile.ZipFile(archive) as zipped:
                    zipped.extractall(draft, bar(zipped.infolist()), password.encode() if password else None)
            else:
                with tarfile.open(archive) as tar:
                    tar.extractall(draft, bar(_checked(tar, archive)), filter="data")
                    # tarfile takes a cut between two members for the end, which is really marked by a block of zeros.
                    assert tar.fileobj is not None
                    tar.fileobj.seek(tar.offset)
                    if tar.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                        raise EOFError("it is cut short")
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"Cannot unpack {archive}: {error}. Get it again, or unpack it yourself.") from error
    return folder


def check_expansion(archive: Path) -> None:
    """Refuse a zip file, such as an xlsx workbook, that expands past the limit."""
    with zipfile.ZipFile(archive) as zipped:
        list(_checked(zipped.infolist(), archive))


def _checked(members: Iterable[Member], archive: Path) -> Iterator[Member]:
    room = max(limits.ARCHIVE_ALLOWANCE, limits.MAX_ARCHIVE_EXPANSION * archive.stat().st_size)
    for count, member in enumerate(members, 1):
        name, size = (
            (member.name, member.size) if isinstance(member, tarfile.TarInfo) else (member.filename, member.file_size)
        )
        if escapes(name):
            raise InputError(f"{archive} holds {name!r}, which points outside its folder. Repack it without that.")
        room -= size
        if room < 0 or count > limits.MAX_ARCHIVE_MEMBERS:
            raise InputError(
                f"{archive} expands past the limit of {limits.MAX_ARCHIVE_EXPANSION} times its size or "
                f"{limits.MAX_ARCHIVE_MEMBERS:,} files. If you trust it, unpack it yourself and pass the folder."
            )
        yield member
