"""Choose a device and a precision, and move arrays to the device and back without making it wait."""

import multiprocessing
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from vlmbook.data.provenance import cores, cpu_description
from vlmbook.errors import InputError, unknown

PRECISIONS = ("auto", "float32", "bfloat16", "float16")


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
    if precision != "auto":
        return precision
    kind = choose_device(device).type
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
