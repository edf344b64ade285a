"""Unpack tar and zip archives into the cache, once, and never outside it."""

import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from vlmbook.data.downloads import fetch, homes
from vlmbook.data.files import PathLike, cache_dir, existing_file, file_hash, is_junk, publishing
from vlmbook.data.images import is_image
from vlmbook.data.manifests import manifest
from vlmbook.errors import InputError, StorageError, Unreachable
from vlmbook.progress import progress

if sys.version_info >= (3, 14):
    import tarfile
    import zipfile
else:  # for Zstandard, and for tarfile's filter, which Debian 12's Python lacks
    from backports.zstd import tarfile, zipfile

ARCHIVE_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".zip")
MAX_EXPANSION = 100  # times the archive's own size
ALLOWANCE = 256 * 2**20  # bytes that any archive may expand to, however small it is
MAX_MEMBERS = 2_000_000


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
    try:
        with publishing(folder) as draft:
            draft.mkdir()
            if archive.suffix.lower() == ".zip":
                with zipfile.ZipFile(archive) as zipped:
                    members = list(within_limits(zipped.infolist(), archive))
                    zipped.extractall(draft, progress(members, desc=archive.name), (password or "").encode() or None)
            else:
                _untar(archive, draft)
    except StorageError:
        raise
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError, KeyError, RuntimeError) as error:
        raise InputError(f"Cannot unpack {archive}: {error}. Get it again, or unpack it yourself.") from error
    return folder


def _untar(archive: Path, folder: Path) -> None:
    with tarfile.open(archive) as tar:
        tar.extractall(folder, progress(within_limits(tar, archive), desc=archive.name), filter="data")
        # tarfile takes a cut between two members for the end, which is really marked by a block of zeros.
        assert tar.fileobj is not None
        tar.fileobj.seek(tar.offset)
        if tar.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError("it is cut short")


def within_limits(members: Iterable[Any], archive: Path) -> Iterator[Any]:
    """The members of a tar or zip file, such as an xlsx workbook, and an error where they expand past the limit."""
    room = max(ALLOWANCE, MAX_EXPANSION * archive.stat().st_size)
    for count, member in enumerate(members, 1):
        room -= member.size if isinstance(member, tarfile.TarInfo) else member.file_size
        if room < 0 or count > MAX_MEMBERS:
            raise InputError(
                f"{archive} expands past the limit of {MAX_EXPANSION} times its size or {MAX_MEMBERS:,} files. "
                "If you trust it, unpack it yourself and pass the folder."
            )
        yield member
