"""Choose a device and a precision, and keep it fed: read files ahead of it, and collect each result one batch late."""

import gc
import math
import mmap
import multiprocessing
import pickle
import re
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from vlmbook.data.provenance import cores, cpu_description
from vlmbook.errors import InputError, unknown

Item = TypeVar("Item")
Result = TypeVar("Result")

PRECISIONS = ("auto", "float32", "bfloat16", "float16")
# Not cuDNN's attention, which builds a plan for each new shape; packed batches have many shapes.
FUSED_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
_CHUNK, _PREFETCH = 32, 2  # items that a process takes at once, and chunks that it may run ahead
_SLOT_BYTES = 2**26


def native_bfloat16() -> bool:
    """Whether this CPU multiplies bfloat16 in hardware. Where it does not, bfloat16 is several times slower."""
    return bool(re.search(r"\b(avx512_bf16|amx_bf16)\b", cpu_description())) and _onednn_takes(torch.bfloat16)


def _onednn_takes(dtype: torch.dtype) -> bool:
    if not torch.backends.mkldnn.is_available():
        return False
    return dtype == torch.float32 or (dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def choose_device(device: str) -> torch.device:
    counts = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    if device == "auto":
        return torch.device(next(kind for kind, count in counts.items() if count))
    kind, _, index = str(device).partition(":")
    if kind not in counts or not (index or "0").isdigit():
        raise unknown("device", device, ["auto", *counts])
    if int(index or 0) >= counts[kind]:
        raise InputError(f"This torch finds no device {device!r}. Use device='auto', or install a torch built for it.")
    return torch.device(device)


def choose_precision(precision: str, device: str, wide_range: bool = False) -> str:
    """`wide_range` marks a model whose activations overflow float16, as those of large language models can."""
    if precision not in PRECISIONS:
        raise unknown("precision", precision, PRECISIONS)
    kind = choose_device(device).type
    if precision != "auto":
        return precision
    if kind == "cpu":
        return "bfloat16" if native_bfloat16() else "float32"
    if not wide_range:
        return "float16"  # as fast as bfloat16 on a GPU, with three more bits
    return "bfloat16" if kind == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False) else "float32"


@dataclass
class Runtime:
    device: torch.device
    dtype: torch.dtype

    @classmethod
    def of(cls, device: str, precision: str) -> "Runtime":
        return cls(choose_device(device), getattr(torch, precision))

    @property
    def onednn(self) -> bool:
        return self.device.type == "cpu" and _onednn_takes(self.dtype)

    @cached_property
    def fused_attention(self) -> bool:
        """Whether torch's fused kernel is the fastest. In bfloat16 on a CPU without AMX, plain products beat it."""
        return not (self.onednn and self.dtype == torch.bfloat16) or "amx_bf16" in cpu_description()

    @property
    def batch_tokens(self) -> int:
        """Tokens in a batch: on a CPU few enough that activations stay in cache, on a GPU enough to fill it."""
        return {"cpu": 1600, "mps": 8192, "cuda": 65_536}[self.device.type]

    @property
    def decoders(self) -> int:
        """Processes that decode images for this device. With none, threads do. Dask's workers may start none."""
        can_fork = sys.platform == "linux" and not multiprocessing.current_process().daemon
        return min(cores(), 32) if can_fork and self.device.type == "cuda" else 0

    @cached_property
    def _copies(self) -> torch.cuda.Stream:
        return torch.cuda.Stream(self.device)

    def upload(self, array: np.ndarray) -> torch.Tensor:
        """On CUDA the copy runs from pinned memory on a stream of its own, beside the batch before it."""
        tensor = torch.from_numpy(np.ascontiguousarray(array))
        if self.device.type == "cuda":
            compute = torch.cuda.current_stream(self.device)
            with torch.cuda.stream(self._copies):
                tensor = tensor.pin_memory().to(self.device, non_blocking=True)
            compute.wait_stream(self._copies)
            tensor.record_stream(compute)
        return tensor.to(self.device, self.dtype if tensor.is_floating_point() else None)

    def download(self, tensor: torch.Tensor) -> Callable[[], np.ndarray]:
        """Start copying a result back. Call what this returns to wait for it."""
        if self.device.type != "cuda":
            return tensor.float().cpu().numpy
        host = tensor.float().to("cpu", non_blocking=True)
        done = torch.cuda.current_stream(self.device).record_event()

        def wait() -> np.ndarray:
            done.synchronize()
            return host.numpy()

        return wait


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

    loader = torch.utils.data.DataLoader(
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


@dataclass
class Feeder:
    """Runs batches through `encode`, and hands each one's label and rows to `deliver` once the next is under way.

    A batch is anything that can be sliced. After the last one, call `collect`.
    """

    encode: Callable[[Any], torch.Tensor]
    runtime: Runtime
    deliver: Callable[[Any, np.ndarray], None]
    most: float = math.inf  # the largest batch worth trying, once memory has run out
    _pending: tuple[object, Callable[[], np.ndarray]] | None = None

    def feed(self, label: object, batch: Any) -> None:
        with torch.inference_mode(), sdpa_kernel(FUSED_ATTENTION):
            result = self.runtime.download(self._fitting(batch))
        self.collect()
        self._pending = label, result
        if self.runtime.device.type != "cuda":
            self.collect()

    def _fitting(self, batch: Any) -> torch.Tensor:
        """Encode a batch, in halves for as long as memory runs out."""
        half = (len(batch) + 1) // 2
        if len(batch) <= self.most:
            try:
                return self.encode(batch)
            except RuntimeError as error:
                # MPS raises a plain RuntimeError.
                if len(batch) == 1 or not (isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)):
                    raise
            self.most = half
        return torch.cat([self._fitting(batch[:half]), self._fitting(batch[half:])])

    def collect(self) -> None:
        pending, self._pending = self._pending, None
        if pending:
            self.deliver(pending[0], pending[1]())
