"""What the engine's benchmarks share: a stopwatch, an empty store, and seeded inputs."""

import os
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
import psutil
import torch
from PIL import Image
from safetensors.torch import save_file

from vlmbook.data.files import cache_dir
from vlmbook.engine.hardware import native_bfloat16
from vlmbook.engine.store import store_dir

Value = TypeVar("Value")
Encode = Callable[[Sequence], torch.Tensor]  # a peer's pass over a batch
Row = dict[str, object]  # of the table that `make bench` prints

GLUE = ["a", "the", "with", "on", "and", "near", "in", "behind"]


@dataclass(frozen=True)
class Timed(Generic[Value]):
    seconds: float
    value: Value
    peak: float  # GiB that the process held at most, with whatever else it had loaded


def timed(work: Callable[[], Value]) -> Timed[Value]:
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.1):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    value = work()
    seconds = time.perf_counter() - start
    done.set()
    return Timed(seconds, value, max(*sizes, process.memory_info().rss) / 2**30)


def joined(parts: Sequence[Timed[np.ndarray]]) -> Timed[np.ndarray]:
    """Runs that each gave some rows, as one run."""
    rows = np.concatenate([part.value for part in parts])
    return Timed(sum(part.seconds for part in parts), rows, max(part.peak for part in parts))


def cold(work: Callable[[], Value]) -> Timed[Value]:
    """Time some of vlmbook's work with an empty store. Only for use inside `scratch`."""
    assert store_dir().is_relative_to(tempfile.gettempdir()), "this would delete the user's store"
    shutil.rmtree(store_dir(), ignore_errors=True)
    return timed(work)


def in_turns(ours: Callable[[], Value], theirs: Callable[[], Value], rounds: int) -> tuple[Timed[Value], Timed[Value]]:
    """Of several rounds with a run of each, the one with the median ratio. So drift in speed falls on both alike."""
    pairs = [(cold(ours), cold(theirs)) for _ in range(rounds)]
    return sorted(pairs, key=lambda pair: pair[1].seconds / pair[0].seconds)[rounds // 2]


def at_best_batch(encode: Encode, sample: Sequence, sizes: Sequence[int]) -> Callable[[Sequence], np.ndarray]:
    """A peer's loop over its input, in inference mode, at whichever batch size is fastest on the sample."""

    @torch.inference_mode()
    def loop(items: Sequence, size: int) -> np.ndarray:
        return torch.cat([encode(items[i : i + size]) for i in range(0, len(items), size)]).float().cpu().numpy()

    loop(sample[: sizes[0]], sizes[0])
    best = min(sizes, key=lambda size: timed(lambda: loop(sample, size)).seconds)
    return lambda items: loop(items, best)


def agreement(ours: np.ndarray, theirs: np.ndarray) -> str:
    ours, theirs = (
        rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (ours.astype(float), theirs.astype(float))
    )
    return f"lowest cosine {(ours * theirs).sum(1).min():.7f}"


def cpu_precisions() -> list[str]:
    return ["float32", "bfloat16"] if native_bfloat16() else ["float32"]


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder, which also holds the cache."""
    usual = cache_dir()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["VLMBOOK_CACHE"] = f"{folder}/cache"
        try:
            yield Path(folder)
        finally:
            os.environ["VLMBOOK_CACHE"] = str(usual)


def random_clip(architecture: str, folder: Path, device: str = "cpu") -> tuple[str, torch.nn.Module]:
    """The spec of a checkpoint with seeded random weights, and the same model from open_clip."""
    import open_clip

    torch.manual_seed(0)
    with torch.device(device):
        model = open_clip.create_model(architecture, device=device).eval()
    save_file({name: value.contiguous() for name, value in model.state_dict().items()}, folder / "clip.safetensors")
    return f"open_clip:{architecture}@default/{folder / 'clip.safetensors'}", model


def random_photos(folder: Path, count: int) -> list[Path]:
    """Distinct JPEGs of a photo's usual size, 500 by 375, and about its weight in bytes."""

    def draw(index: int) -> Path:
        coarse = Image.fromarray(np.random.default_rng(index).integers(256, size=(75, 100, 3), dtype=np.uint8))
        coarse.resize((500, 375), Image.Resampling.BICUBIC).save(folder / f"{index}.jpg", quality=90)
        return folder / f"{index}.jpg"

    with ThreadPoolExecutor() as pool:
        return list(pool.map(draw, range(count)))


def imagenet_prompts(classes: int = 1000) -> list[str]:
    from open_clip import IMAGENET_CLASSNAMES, OPENAI_IMAGENET_TEMPLATES

    return [template(name) for name in IMAGENET_CLASSNAMES[:classes] for template in OPENAI_IMAGENET_TEMPLATES]


def trial_texts(trials: int) -> list[str]:
    """Captions of 2 to 12 primitives, each with four negatives that replace one of them.

    The words are drawn at random, so trials share far less than real ones do.
    """
    import open_clip

    rng = np.random.default_rng(0)
    words = sorted({word for name in open_clip.IMAGENET_CLASSNAMES for word in name.lower().split() if word.isalpha()})
    draws, glues = (
        rng.integers(len(words), size=(trials, 16)).tolist(),
        rng.integers(len(GLUE), size=(trials, 12)).tolist(),
    )
    sizes = rng.integers(2, 13, size=trials)
    texts = []
    for size, draw, glue, places in zip(sizes, draws, glues, rng.integers(sizes, size=(4, trials)).T, strict=True):
        parts = [f"{GLUE[g]} {words[w]}" for g, w in zip(glue[:size], draw, strict=False)]
        texts.append(" ".join(parts) + ".")
        for place, other in zip(places, draw[12:], strict=True):
            texts.append(" ".join([*parts[:place], f"{GLUE[glue[place]]} {words[other]}", *parts[place + 1 :]]) + ".")
    return texts
