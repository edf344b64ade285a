"""Files on disk: where they live, and how they are listed, written, hashed and unpacked."""

import errno
import hashlib
import os
import shutil
import sys
import time
import uuid
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import platformdirs

from vlmbook.errors import InputError, StorageError
from vlmbook.progress import progress

if sys.version_info >= (3, 14):
    import tarfile
    import zipfile
else:  # for Zstandard, and for tarfile's filter, which Debian 12's Python lacks
    from backports.zstd import tarfile, zipfile

PathLike = str | os.PathLike[str]

MAX_EXPANSION = 100  # times an archive's own size
ALLOWANCE = 256 * 2**20  # bytes that any archive may expand to, however small it is
MAX_MEMBERS = 2_000_000
_UNWRITABLE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM, errno.ENOTDIR}
_LARGE = 32 * 2**20
_SETTLING_SECONDS = 2


def cache_dir() -> Path:
    """The user's cache: `VLMBOOK_CACHE`, or the platform's cache folder."""
    return Path(os.environ.get("VLMBOOK_CACHE") or platformdirs.user_cache_dir("vlmbook")).expanduser().absolute()


def bundled(folder: str) -> Path:
    """`notebooks` or `data_manifests`, inside an installed package or at the top of a checkout."""
    package = Path(__file__).parents[1]
    return package / "bundled" / folder if (package / "bundled").is_dir() else package.parents[1] / folder


def switch(variable: str) -> bool:
    """Whether an environment variable is set to anything but a word for no."""
    return os.environ.get(variable, "").strip().lower() not in ("", "0", "false", "no", "off")


def existing_file(path: PathLike) -> Path:
    path = Path(path).expanduser()
    if not path.is_file():
        problem = "is a folder, not a file" if path.is_dir() else "does not exist"
        raise InputError(f"{path} {problem}. Check the path; a relative one starts from {Path.cwd()}.")
    if not os.access(path, os.R_OK):
        raise InputError(f"You may not read {path}. Change its permissions, or ask its owner for a copy.")
    return path


def is_junk(name: str) -> bool:
    """Whether a file or folder is one that operating systems, Excel and Jupyter leave behind."""
    return name.startswith((".", "~$")) or name.lower() in ("thumbs.db", "desktop.ini", "__macosx")


def files_under(folder: PathLike, *, deep: bool = True) -> list[Path]:
    """The files at any depth but for junk, in order and relative to `folder`. Unless `deep`, its own files and folders.

    Links are followed, and a broken one is an error. A folder that is reached twice counts once, under its real name.
    """
    top = Path(folder).expanduser()
    if not top.is_dir():
        raise InputError(f"{top} is not a folder. Check the path; a relative one starts from {Path.cwd()}.")
    found: list[Path] = []
    waiting, seen = deque([Path()]), set(top.resolve().parents)
    while waiting:
        here = waiting.popleft()
        if (real := (top / here).resolve()) in seen:
            continue
        seen.add(real)
        for entry in _entries(top / here):
            if not (deep and entry.is_dir()):
                found.append(here / entry.name)
            elif entry.is_symlink():
                waiting.append(here / entry.name)
            else:
                waiting.appendleft(here / entry.name)
    return sorted(found, key=lambda path: path.parts)


def _entries(folder: Path) -> list[os.DirEntry]:
    try:
        entries = sorted((each for each in os.scandir(folder) if not is_junk(each.name)), key=lambda each: each.name)
    except PermissionError as error:
        raise InputError(f"You may not read {folder}. Change its permissions, or move it away.") from error
    for link in (Path(entry) for entry in entries if entry.is_symlink()):
        if not link.exists():
            raise InputError(f"{link} is a broken link to {link.readlink()}. Restore that, or remove the link.")
    return entries


@contextmanager
def publishing(path: Path, *, synced: bool = True) -> Iterator[Path]:
    """Yield a hidden name to write a file or folder under, then rename it to `path`.

    Readers see all of it or none, and no lock is needed, so this is safe on network file systems.
    Unless `synced`, a power cut may damage it: that is for files that carry checksums and can be made again.
    """
    draft = path.with_name(f".{uuid.uuid4().hex}.part{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        if synced and draft.is_file():
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        try:
            draft.replace(path)
        except OSError:
            if not (draft.is_dir() and path.is_dir()):  # else another process has published the same folder
                raise
    except OSError as error:
        if error.errno not in _UNWRITABLE or isinstance(error, StorageError):
            raise
        raise StorageError(
            f"Cannot write to {path.parent}: {os.strerror(error.errno)}. What was stored before is untouched. "
            "Free some space (see `vlmbook cache`), or choose a writable folder (VLMBOOK_CACHE moves the cache)."
        ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):
            draft.unlink()


def file_hash(path: PathLike, algorithm: str = "sha256") -> str:
    """The hex digest of a file. It is remembered until the file changes: a large one's on disk, others in memory."""
    stat = os.stat(path)  # noqa: PTH116 - making a Path takes longer than all the rest
    # ctime moves on every write and cannot be set back; a file touched just now could change within its resolution.
    if time.time() - stat.st_ctime < _SETTLING_SECONDS:
        return _digest(path, algorithm)
    return _remembered(os.fspath(path), algorithm, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


@lru_cache(500_000)  # so that a sweep reads its images once, not once for each checkpoint
def _remembered(path: str, algorithm: str, inode: int, size: int, *times: int) -> str:
    if size <= _LARGE:
        return _digest(path, algorithm)
    name = ascii((algorithm, str(Path(path).resolve()), inode, size, *times))
    if (note := cache_dir() / "hashes" / hashlib.sha256(name.encode()).hexdigest()).is_file():
        return note.read_text()
    digest = _digest(path, algorithm)
    with suppress(StorageError), publishing(note) as draft:
        draft.write_text(digest)
    return digest


def _digest(path: PathLike, algorithm: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def unpack(archive: PathLike, password: str | None = None) -> Path:
    """The folder in the cache that holds an archive's contents. Nothing is written outside it."""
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
