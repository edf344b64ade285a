"""The embedding store: rows of numbers, filed by what made them and keyed by the content that they were made from.

A partition is a folder of immutable safetensors shards, each published by rename. So any number of processes can
share a store, on a network file system too, and a process that is killed leaves nothing half-written.
"""

import hashlib
import json
import logging
import math
import os
import shutil
import time
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors import SafetensorError, safe_open

from vlmbook.data.files import cache_dir, publishing
from vlmbook.errors import InputError, unknown

FORMAT = 1
KEY = np.dtype("S16")
SHARD_ROWS = 16_384
FLUSH_SECONDS = 10.0  # the most finished work that a killed process loses
BLOCK_ROWS = 256  # copied at a time, so that they stay in the processor's cache
ABOUT = "about.json"

_SHARDS = "[!.]*.safetensors"  # a draft's name starts with a dot
_DAY = 24 * 3600

log = logging.getLogger("vlmbook")


def store_dir() -> Path:
    return cache_dir() / "store"


def keys_of(contents: Iterable[bytes]) -> np.ndarray:
    return digest_keys(b"".join([hashlib.sha256(content).digest() for content in contents]))


def digest_keys(digests: bytes) -> np.ndarray:
    """The keys of SHA-256 digests that stand end to end: the first half of each."""
    return np.frombuffer(digests, KEY)[::2].copy()


def text_keys(texts: Iterable[str]) -> np.ndarray:
    return keys_of([text.encode("utf-8", "surrogatepass") for text in texts])


def distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each key first stands, in the order given; and for each key, its place among those."""
    places, _ = pd.factorize(_heads(keys))  # integers are hashed several times faster than strings
    first = np.flatnonzero(np.diff(np.maximum.accumulate(places), prepend=-1))
    if len(first) < len(keys) and (keys[first[places]] != keys).any():
        _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    return first, places


class Partition:
    """The rows that one function has made. `identity` holds all that changes its output; `label` is for people."""

    def __init__(self, identity: Mapping[str, object], label: str = "", root: Path | None = None) -> None:
        self.about = {"format": FORMAT, "label": label, "identity": identity}
        name = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:24]
        self.folder = (root or store_dir()) / name

    def read(self, keys: np.ndarray, rows: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
        """Fill `rows` for the distinct keys that the partition holds. Returns which need no more looking for.

        Given the indices `among`, only those keys are looked for, and only they need be distinct.
        Shards are visited one at a time, so memory depends on the query and not on the size of the store.
        """
        among = np.arange(len(keys)) if among is None else among
        found = np.ones(len(keys), bool)
        found[among] = False
        # Integers are hashed several times faster than strings; the whole key is then compared.
        wanted = pd.Series(among, _heads(keys[among]))
        wanted = wanted[~wanted.index.duplicated()]
        for shard in self.shards():
            if found.all():
                break
            try:
                _read_shard(shard, keys, wanted, rows, found)
            except FileNotFoundError:  # pruned, or removed as damaged, by another process
                continue
            except SafetensorError as error:
                log.warning(f"The store's shard {shard} is damaged ({error}). Its rows will be made again.")
                with suppress(OSError):
                    shard.unlink()
        if found[among].any():
            with suppress(OSError):  # when it was last used, for `vlmbook cache`
                os.utime(self.folder)
        return found

    def write(self, keys: np.ndarray, rows: np.ndarray, among: np.ndarray | None = None) -> None:
        """Save the rows under their keys, or only those at the indices `among`."""
        among = np.arange(len(keys)) if among is None else among
        if not (self.folder / ABOUT).exists():
            with publishing(self.folder / ABOUT) as draft:
                draft.write_text(json.dumps(self.about, indent=2))
        for start in range(0, len(among), SHARD_ROWS):
            # Not synced to disk: after a power cut, a shard that fails its checksums is made again.
            with publishing(self.folder / f"{uuid.uuid4().hex}.safetensors", synced=False) as draft:
                _write_shard(draft, keys, rows, among[start : start + SHARD_ROWS])

    def shards(self) -> list[Path]:
        return sorted(self.folder.glob(_SHARDS))


def _heads(keys: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(keys).view(">u8")[::2].astype(np.uint64)


def _checks(raw_keys: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A checksum for each row, so that reading a few rows verifies just those."""
    return rows.view(np.uint32).sum(axis=1, dtype=np.uint32) ^ raw_keys[:, 0]


def _write_shard(path: Path, keys: np.ndarray, rows: np.ndarray, among: np.ndarray) -> None:
    """In the safetensors format. Its own writer would hold the interpreter's lock and two more copies of the rows."""
    raw_keys = keys[among].view(np.uint32).reshape(-1, 4)
    count, width = len(among), rows.shape[1]
    header: dict[str, object] = {"__metadata__": {"format": str(FORMAT), "keys_crc32": str(zlib.crc32(raw_keys))}}
    layout = [("keys", "U32", [count, 4]), ("rows", "F32", [count, width]), ("checks", "U32", [count])]
    end = 0
    for name, dtype, shape in layout:
        start, end = end, end + 4 * math.prod(shape)
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)

    with path.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text + raw_keys.tobytes())
        checks = []
        for start in range(0, count, BLOCK_ROWS):
            block = rows.take(among[start : start + BLOCK_ROWS], axis=0).astype(np.float32, copy=False)
            checks.append(_checks(raw_keys[start : start + BLOCK_ROWS], block))
            file.write(block.data)
        file.write(np.concatenate(checks).data)


def _read_shard(shard: Path, keys: np.ndarray, wanted: pd.Series, rows: np.ndarray, found: np.ndarray) -> None:
    with safe_open(shard, framework="numpy") as file:
        header = file.metadata() or {}
        version = header.get("format", "")
        if version.isdigit() and int(version) > FORMAT:
            raise InputError(f"{shard} has store format {version}; this vlmbook reads up to {FORMAT}. Upgrade it.")
        raw_keys = file.get_tensor("keys")
        if str(zlib.crc32(raw_keys.tobytes())) != header.get("keys_crc32"):
            raise SafetensorError("its keys fail their checksum")
        held = raw_keys.view(KEY).ravel()
        places = wanted.to_numpy()[wanted.index.get_indexer(_heads(held))]
        hits = np.flatnonzero((keys[places] == held) & ~found[places])
        if not len(hits):
            return
        first, last = int(hits[0]), int(hits[-1])
        stored = file.get_slice("rows")[first : last + 1]
        stored = stored if len(stored) == len(hits) else stored[hits - first]
        if not np.array_equal(_checks(raw_keys[hits], stored), file.get_tensor("checks")[hits]):
            raise SafetensorError("its rows fail their checksums")
    rows[places[hits]] = stored
    found[places[hits]] = True


@contextmanager
def writing(partition: Partition, keys: np.ndarray, rows: np.ndarray) -> Iterator[Callable[[np.ndarray], None]]:
    """Gives a function that takes the indices of finished rows, which must not change after that.

    They are gathered into shards and written behind the model's back. Leaving the block, by any route, saves all.
    """
    waiting: list[np.ndarray] = []
    thread, flushed = ThreadPoolExecutor(1), time.monotonic()
    last_write: Future = thread.submit(lambda: None)

    def flush() -> None:
        nonlocal last_write, flushed
        last_write.result()
        if waiting:
            last_write = thread.submit(partition.write, keys, rows, np.concatenate(waiting))
        waiting.clear()
        flushed = time.monotonic()

    def add(indices: np.ndarray) -> None:
        waiting.append(indices)
        if sum(map(len, waiting)) >= SHARD_ROWS // 2 or time.monotonic() - flushed > FLUSH_SECONDS:
            flush()

    with thread:
        try:
            yield add
        finally:
            flush()
            last_write.result()


def partitions() -> pd.DataFrame:
    """A row for each partition, indexed by its folder."""
    rows = {}
    for folder in filter(Path.is_dir, store_dir().glob("*")):
        about = {}
        with suppress(OSError, ValueError):  # only for show: the shards do not need it
            about = json.loads((folder / ABOUT).read_bytes())
        identity = about.get("identity", {})
        rows[folder] = {
            "model": about.get("label", "?"),
            "revision": identity.get("weights", "")[:10],
            "precision": identity.get("precision"),
            "holds": identity.get("kind"),
            "rows": sum(map(_row_count, folder.glob(_SHARDS))),
            "MB": megabytes(folder),
            "days unused": (time.time() - folder.stat().st_mtime) / _DAY,
        }
    columns = ["model", "revision", "precision", "holds", "rows", "MB", "days unused"]
    return pd.DataFrame(list(rows.values()), index=list(rows), columns=columns).sort_values(columns[:4])


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def _row_count(shard: Path) -> int:
    with suppress(SafetensorError, OSError), safe_open(shard, framework="numpy") as file:
        return int(file.get_slice("keys").get_shape()[0])
    return 0


def prune(model: str | None = None, days: float | None = None) -> float:
    """Delete the partitions of a model, those unused for some days, or those that are both. Returns the MB freed.

    Drafts that a killed process left over a day ago go too. Datasets and judges' replies stay.
    """
    doomed = partitions()
    if model is not None:
        if model not in set(doomed.model):
            raise unknown("model in the store", model, set(doomed.model))
        doomed = doomed[doomed.model == model]
    if days is not None:
        doomed = doomed[doomed["days unused"] >= days]
    for folder in doomed.index:
        shutil.rmtree(folder)
    for draft in list(cache_dir().rglob(".*.part*")):
        with suppress(FileNotFoundError):  # a live process has published it
            if time.time() - draft.stat().st_mtime > _DAY:
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()
    return float(doomed.MB.sum())
