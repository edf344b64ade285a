"""Keep a device fed: read files ahead of it, size its batches, and collect each result one batch late."""

import gc
import math
import mmap
import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, Protocol, Self, TypeVar

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from vlmbook.data.provenance import cores
from vlmbook.engine.hardware import Runtime
from vlmbook.engine.packing import lengths_of, sort_by_prefix
from vlmbook.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
Label = TypeVar("Label")
Batch = TypeVar("Batch", bound="Sliceable")

# Not cuDNN's attention, which builds a plan for each new shape; packed batches have many shapes.
FUSED_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
_CHUNK, _PREFETCH = 32, 2  # items that a process takes at once, and chunks that it may run ahead
_SLOT_BYTES = 2**26


class Sliceable(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, part: slice, /) -> Self: ...


def ahead(
    function: Callable[[Item], Result], items: Iterable[Item], depth: int, threads: int = 16
) -> Generator[Result, None, None]:
    """`map` in threads, at most `depth` items ahead of the reader."""
    pool = ThreadPoolExecutor(min(cores(), threads))
    queue: deque[Future[Result]] = deque()
    try:
        for item in items:
            queue.append(pool.submit(function, item))
            if len(queue) > depth:
                yield queue.popleft().result()
        while queue:
            yield queue.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def in_processes(
    function: Callable[[Item], Result], items: Sequence[Item], processes: int
) -> Generator[Result, None, None]:
    """`map` in forked processes. Threads take turns at Pillow's Python, and so cannot keep up with a GPU.

    Results return through a ring of anonymous memory. A pipe is slower, and a container's /dev/shm is often too small.
    """
    from torch.utils.data import DataLoader

    slots = [mmap.mmap(-1, _SLOT_BYTES) for _ in range((_PREFETCH + 1) * processes)]

    def work(number: int) -> bytes | InputError | None:
        try:
            pickled = pickle.dumps([function(item) for item in items[number * _CHUNK : (number + 1) * _CHUNK]], 5)
        except InputError as error:  # the loader would bury its message in a traceback
            return error
        if len(pickled) > _SLOT_BYTES:
            return pickled
        slots[number % len(slots)][: len(pickled)] = pickled
        return None

    loader = DataLoader(
        range(math.ceil(len(items) / _CHUNK)),
        batch_size=None,
        collate_fn=work,
        num_workers=processes,
        prefetch_factor=_PREFETCH,
        multiprocessing_context="fork",
        worker_init_fn=lambda _: gc.freeze(),  # a collection would copy most of the parent's memory
        generator=torch.Generator(),  # else it draws from the user's
    )
    for number, sent in enumerate(loader):
        if isinstance(sent, InputError):
            raise sent
        yield from pickle.loads(sent or slots[number % len(slots)])


def token_batches(rows: np.ndarray, budget: int, shares_prefixes: bool) -> list[np.ndarray]:
    """Indices of the sequences in each batch, of about `budget` computed tokens."""
    if shares_prefixes:
        order, _, costs = sort_by_prefix(rows)
    else:
        order = np.argsort(lengths_of(rows), kind="stable")
        costs = lengths_of(rows)[order]
    batch = (np.cumsum(costs) - 1) // budget
    return np.split(order, np.flatnonzero(np.diff(batch)) + 1)


class Feeder(Generic[Label, Batch]):
    """Runs batches through `encode`, and hands each one's rows to `deliver` once the next is under way."""

    def __init__(
        self, encode: Callable[[Batch], torch.Tensor], runtime: Runtime, deliver: Callable[[Label, np.ndarray], None]
    ) -> None:
        self.encode, self.runtime, self.deliver = encode, runtime, deliver
        self.most: int | None = None  # the largest batch worth trying, once memory has run out
        self._pending: tuple[Label, Callable[[], np.ndarray]] | None = None

    def feed(self, label: Label, batch: Batch) -> None:
        with torch.inference_mode(), sdpa_kernel(FUSED_ATTENTION):
            result = self.runtime.download(self._fitting(batch))
        self._collect()
        self._pending = label, result
        if self.runtime.device.type != "cuda":
            self._collect()

    def _fitting(self, batch: Batch) -> torch.Tensor:
        """Encode a batch, in halves for as long as memory runs out."""
        if self.most is None or len(batch) <= self.most:
            try:
                return self.encode(batch)
            except RuntimeError as error:
                # MPS raises a plain RuntimeError.
                if len(batch) == 1 or not (isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)):
                    raise
            self.most = (len(batch) + 1) // 2
        half = (len(batch) + 1) // 2
        return torch.cat([self._fitting(batch[:half]), self._fitting(batch[half:])])

    def _collect(self) -> None:
        pending, self._pending = self._pending, None
        if pending:
            self.deliver(pending[0], pending[1]())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._collect()
