"""Find a dataset's file in the cache, then in the mirror, then at its pinned URL, and check its hash."""

import logging
import os
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from vlmbook.data import provenance
from vlmbook.data.columns import as_list
from vlmbook.data.files import cache_dir, file_hash, publishing, switch
from vlmbook.data.manifests import Manifest, datasets, manifest
from vlmbook.errors import InputError, Unreachable, unknown
from vlmbook.progress import progress

ATTEMPTS = 3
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
    """The paths of a dataset's files whose names match a shell pattern."""
    names = sorted(name for name in manifest(dataset).files if fnmatchcase(name, pattern))
    if not names:
        raise InputError(f"No file of {dataset} matches {pattern!r}. Its layout: {manifest(dataset).layout}")
    return fetch_many(dataset, names)


def fetch_many(dataset: str, names: Iterable[str]) -> dict[str, Path]:
    """The paths of some of a dataset's files, downloaded a few at a time if need be."""
    names = list(dict.fromkeys(as_list(names)))
    about = manifest(dataset)
    paths = {name: obtain(about, name) for name in names[:1]}  # alone, so that a silent host is asked just once
    with ThreadPoolExecutor(AT_ONCE) as pool:
        others = pool.map(partial(obtain, about), names[1:])
        try:
            paths.update(zip(names[1:], progress(others, total=len(names) - 1, desc=dataset, unit="file"), strict=True))
        finally:
            pool.shutdown(cancel_futures=True)
    return paths


def intact(path: Path, expected: str | None) -> bool:
    if expected is None:
        return True
    algorithm, _, digest = expected.rpartition(":")
    return file_hash(path, algorithm or "sha256") == digest


def obtain(dataset: Manifest, name: str) -> Path:
    if name not in dataset.files:
        raise unknown(f"file of {dataset.name}", name, dataset.files)
    file = dataset.files[name]
    places = [home / name for home in homes(dataset.name)]
    damaged = []
    for path in filter(Path.is_file, places):
        if intact(path, file.hash):
            break
        damaged.append(path)
    else:
        path = places[0]
        try:
            _download(dataset, name, path)
        except Unreachable as error:
            if not damaged:
                raise
            raise InputError(
                f"{damaged[0]} has the wrong hash (expected {file.hash}), so it is damaged or another version. "
                f"Replace it with a whole copy. {error}"
            ) from error
    if damaged:
        logging.getLogger("vlmbook").warning(f"{damaged[0]} had the wrong hash; a whole copy is now at {path}.")
    provenance.note_file(dataset.name, name, file.hash or file_hash(path))
    return path


def _download(dataset: Manifest, name: str, path: Path) -> None:
    import pooch
    import requests

    file = dataset.files[name]
    place = f"{dataset.name}/{name}"
    remedy = f"Put it at datasets/{place} in the cache (`vlmbook cache` says where), or at {place} in VLMBOOK_MIRROR."
    if file.url is None:
        raise Unreachable(f"{dataset.title} must be downloaded by hand. {dataset.manual or ''} {remedy}")
    if switch("VLMBOOK_OFFLINE"):
        raise Unreachable(f"VLMBOOK_OFFLINE forbids downloads. {name} of {dataset.title} is not here. {remedy}")
    host = urlsplit(file.url).netloc
    silent = Unreachable(f"The host {host} does not answer. {name} of {dataset.title} is not here. {remedy}")
    if time.monotonic() - silent_hosts.get(host, -float("inf")) < _SILENCE_SECONDS:
        raise silent

    for attempt in range(1, ATTEMPTS + 1):
        answers: list[requests.Response] = []
        downloader = pooch.HTTPDownloader(
            progressbar=_ByteBar(name),
            chunk_size=2**16,
            timeout=(CONNECT_SECONDS, STALL_SECONDS),
            hooks={"response": lambda answer, answers=answers, **_: answers.append(answer)},
        )
        try:
            with publishing(path) as draft:
                downloader(file.url, str(draft), None)
                if not intact(draft, file.hash):
                    raise InputError(
                        f"{file.url} gave a file with the wrong hash (expected {file.hash}), so it was not kept. "
                        f"The publisher or a proxy has changed it. Get the original. {remedy}"
                    )
            return
        except requests.RequestException as error:
            if isinstance(error, requests.ConnectionError) and not answers and attempt == 1:
                silent_hosts[host] = time.monotonic()
                raise silent from error
            status = answers[-1].status_code if answers else 0
            refused = 400 <= status < 500 and status != 429
            if refused or attempt == ATTEMPTS:
                cause = f"the server answered {status}" if status >= 400 else "the connection stalled or broke"
                raise Unreachable(f"Downloading {file.url} failed on try {attempt}: {cause}. {remedy}") from error
            time.sleep(0.5 * attempt)


class _ByteBar:
    """A progress bar that pooch can drive, drawn only for a download that takes a while."""

    def __init__(self, name: str) -> None:
        self.total = 0
        self._bar = progress(desc=name, unit="B", unit_scale=True)
        self.close = self._bar.close

    def update(self, count: int) -> None:
        self._bar.total = self.total or None
        self._bar.update(count)

    def reset(self) -> None:
        self._bar.n = 0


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
        if not about.files:
            raise InputError(f"{about.title} must be downloaded by hand. {about.manual or ''}")
        print(f"{about.name}: {len(fetch_all(about.name))} files here. Licence: {about.licence}")
    return False


def verify(names: Sequence[str]) -> bool:
    """Check the hash of every file that is here. A dataset that is named must also be whole."""
    wrong = False
    for about in map(manifest, names or datasets()):
        present = _present(about.name)
        if not present and not names:
            continue
        files = progress(present.items(), desc=about.name, unit="file")
        damaged = [path for path, name in files if not intact(path, about.files[name].hash)]
        counts = {
            "whole": sum(about.files[name].hash is not None for name in present.values()) - len(damaged),
            "with no published hash": sum(about.files[name].hash is None for name in present.values()),
            "damaged": len(damaged),
            "missing": len(about.files.keys() - present.values()),
        }
        print(f"{about.name}: " + ", ".join(f"{count} {state}" for state, count in counts.items() if count))
        for path in damaged:
            print(f"  {path} has the wrong hash. `vlmbook data download {about.name}` gets a whole copy.")
        wrong |= bool(damaged) or bool(names and counts["missing"])
    return wrong
