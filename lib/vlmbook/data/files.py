"""Where files live, how they are written, and how their content is named."""

import errno
import hashlib
import os
import shutil
import time
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from vlmbook.errors import InputError, StorageError

PathLike = str | os.PathLike[str]

_UNWRITABLE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM, errno.ENOTDIR}
_LARGE = 32 * 2**20
_SETTLING_SECONDS = 2
_MOST_DIGESTS = 500_000  # about 140 MB
_digests: dict[tuple[int, int], str] = {}  # so that a sweep reads its images once, not once for each checkpoint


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
        return _digest(Path(path), algorithm)
    state = (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    if stat.st_size > _LARGE:
        name = ascii((algorithm, str(Path(path).resolve()), *state))
        note = cache_dir() / "hashes" / hashlib.sha256(name.encode()).hexdigest()
        if note.is_file():
            return note.read_text()
        digest = _digest(Path(path), algorithm)
        with suppress(StorageError), publishing(note) as draft:
            draft.write_text(digest)
        return digest
    key = hash((algorithm, os.fspath(path))), hash(state)
    if (known := _digests.get(key)) is None:
        known = _digest(Path(path), algorithm)
        if len(_digests) < _MOST_DIGESTS:
            _digests[key] = known
    return known


def _digest(path: Path, algorithm: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()
