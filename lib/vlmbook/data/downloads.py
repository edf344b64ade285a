"""Find a dataset's file in the cache, then in the mirror, then at its pinned URL, and check its hash."""

import logging
import os
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from vlmbook.data import provenance
from vlmbook.data.files import cache_dir, file_hash, is_junk, publishing, switch, unpack
from vlmbook.data.images import is_image
from vlmbook.data.manifests import Manifest, datasets, manifest
from vlmbook.errors import InputError, Unreachable, unknown
from vlmbook.progress import progress

AT_ONCE = 6
CONNECT_SECONDS = 5.0
STALL_SECONDS = 30.0

# Hosts that did not answer, and when. One of them is not asked again for a while, so that a run fails quickly.
silent_hosts = {host: time.monotonic() for host in os.environ.get("VLMBOOK_SILENT_HOSTS", "").split()}
_SILENCE_SECONDS = 120


def homes(dataset: str) -> list[Path]:
    """The folders that may hold a dataset: the cache's, then the mirror's."""
    mirror = os.environ.get("VLMBOOK_MIRROR")
    return [cache_dir() / "datasets" / dataset] + ([Path(mirror).expanduser().absolute() / dataset] if mirror else [])


def fetch(dataset: str, name: str) -> Path:
    """The path of one file of a dataset, downloaded if need be."""
    return obtain(manifest(dataset), name)


def fetch_all(dataset: str, pattern: str = "*") -> dict[str, Path]:
    """The paths of a dataset's files whose names match a shell pattern, downloaded a few at a time if need be."""
    about = manifest(dataset)
    if not (names := sorted(name for name in about.files if fnmatchcase(name, pattern))):
        raise InputError(f"{about.title} has no file {pattern!r} to download. {about.manual or about.layout}")
    with ThreadPoolExecutor(AT_ONCE) as pool:  # `map` cancels the rest once one has failed
        paths = progress(pool.map(partial(obtain, about), names), total=len(names), desc=dataset, unit="file")
        return dict(zip(names, paths, strict=True))


def locate(dataset: str, password: str | None = None) -> Path:
    """The folder of a dataset that is distributed as one archive: as the user unpacked it, or unpacked now."""
    for home in filter(Path.is_dir, homes(dataset)):
        if any((entry.is_dir() and not is_junk(entry.name)) or is_image(entry.name) for entry in home.iterdir()):
            return home
    about = manifest(dataset)
    if not (archives := [name for name in about.files if name.endswith((".tar", ".tar.gz", ".tgz", ".zip"))]):
        raise Unreachable(
            f"{about.title} is not here. {about.manual or ''} "
            f"Unpack it in datasets/{dataset} in the cache (`vlmbook cache` says where)."
        )
    return unpack(fetch(dataset, archives[0]), password)


def obtain(dataset: Manifest, name: str) -> Path:
    """The first whole copy of a file, or else a new one in the cache."""
    if name not in dataset.files:
        raise unknown(f"file of {dataset.name}", name, dataset.files)
    expected, places = dataset.files[name].hash, [home / name for home in homes(dataset.name)]
    copies = list(filter(Path.is_file, places))
    try:
        path = next((copy for copy in copies if _intact(copy, expected)), None) or _download(dataset, name, places[0])
    except Unreachable as error:
        if not copies:
            raise
        raise InputError(
            f"{copies[0]} has the wrong hash (expected {expected}), so it is damaged or another version. "
            f"Replace it with a whole copy. {error}"
        ) from error
    provenance.note_file(dataset.name, name, expected or file_hash(path))
    return path


def _intact(path: Path, expected: str | None) -> bool:
    algorithm, _, digest = (expected or "").rpartition(":")
    return not expected or file_hash(path, algorithm or "sha256") == digest


def _download(dataset: Manifest, name: str, path: Path) -> Path:
    import pooch
    import requests

    file, place = dataset.files[name], f"{dataset.name}/{name}"
    remedy = f"Put it at datasets/{place} in the cache (`vlmbook cache` says where), or at {place} in VLMBOOK_MIRROR."
    if file.url is None:
        raise Unreachable(f"{dataset.title} must be downloaded by hand. {dataset.manual or ''} {remedy}")
    if switch("VLMBOOK_OFFLINE"):
        raise Unreachable(f"VLMBOOK_OFFLINE forbids downloads. {name} of {dataset.title} is not here. {remedy}")
    host = urlsplit(file.url).netloc
    silent = Unreachable(f"The host {host} does not answer. {name} of {dataset.title} is not here. {remedy}")
    if time.monotonic() - silent_hosts.get(host, -float("inf")) < _SILENCE_SECONDS:
        raise silent

    pooch.get_logger().setLevel(logging.WARNING)
    bar = progress(desc=name, total=1, unit="B", unit_scale=True)
    bar.reset = bar.close  # pooch resets it at the end, which would draw it however quick the download was
    downloader = pooch.HTTPDownloader(bar, chunk_size=2**16, timeout=(CONNECT_SECONDS, STALL_SECONDS))
    try:
        with publishing(path) as draft:
            source = pooch.Pooch(draft.parent, "", {draft.name: file.hash}, {draft.name: file.url}, retry_if_failed=2)
            source.fetch(draft.name, downloader=downloader)
            draft.chmod(draft.parent.stat().st_mode & 0o666)  # pooch leaves it to its owner alone
    except (requests.ConnectionError, requests.Timeout) as error:
        silent_hosts[host] = time.monotonic()
        raise silent from error
    except requests.RequestException as error:
        cause = "the connection broke" if error.response is None else f"it answered {error.response.status_code}"
        raise Unreachable(f"Downloading {file.url} failed three times: {cause}. {remedy}") from error
    except ValueError as error:
        raise InputError(
            f"{file.url} gave a file with the wrong hash (expected {file.hash}), so it was not kept. "
            f"The publisher or a proxy has changed it. Get the original. {remedy}"
        ) from error
    return path


# The actions of `vlmbook data`. Each prints its findings, and returns whether something is wrong.


def _present(dataset: str) -> dict[Path, str]:
    """Every copy on this machine of a dataset's files, with the file's name."""
    copies = {home / name: name for home in homes(dataset) if home.is_dir() for name in manifest(dataset).files}
    return {path: name for path, name in copies.items() if path.is_file()}


def show(names: Sequence[str]) -> bool:
    """A line for each dataset, and the whole manifest for those that are named."""
    for about in map(manifest, names or datasets()):
        here = f"{len(set(_present(about.name).values()))}/{len(about.files)}"
        print(f"{about.name:<22} {here:>8} files here  {about.title}")
        for field in ("licence", "citation", "layout", "manual") if names else ():
            if text := getattr(about, field):
                print(f"  {field}: {text.strip()}")
    return False


def download(names: Sequence[str]) -> bool:
    if not names:
        raise InputError("Name the datasets to download, since some are very large. `vlmbook data` lists them.")
    for about in list(map(manifest, names)):
        print(f"{about.name}: {len(fetch_all(about.name))} files here. Licence: {about.licence}")
    return False


def verify(names: Sequence[str]) -> bool:
    """Check the hash of every file that is here. A dataset that is named must also be whole."""
    wrong = False
    for about in map(manifest, names or datasets()):
        present = _present(about.name)
        states = Counter({"missing": len(about.files.keys() - present.values())})
        for path, name in progress(present.items(), desc=about.name, unit="file"):
            if _intact(path, expected := about.files[name].hash):
                states["whole" if expected else "with no published hash"] += 1
            else:
                states["damaged"] += 1
                print(f"{path} has the wrong hash. `vlmbook data download {about.name}` gets a whole copy.")
        if present or names:
            print(f"{about.name}: " + ", ".join(f"{count} {state}" for state, count in (+states).most_common()))
        wrong |= bool(states["damaged"] or (names and states["missing"]))
    return wrong
