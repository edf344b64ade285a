"""How measuring grows with its input, and linear probes beside scikit-learn's."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import normalize
from tests.tiny import open_clip_folder

from vlmbook import robustness
from vlmbook.datasets.dataset import Dataset
from vlmbook.robustness.probes import PENALTY

CLASSES = 7
# A small model leaves the time and memory of the code around it in plain view.
MEASURE = """
import json, resource, sys, time, warnings
import vlmbook as vb
from vlmbook import robustness
warnings.simplefilter("ignore")
model = vb.load_model("hf:" + sys.argv[1], device="cpu", precision="float32")
model.embed_texts([str(time.time())])  # loads the weights before the clock starts
start = time.perf_counter()
robustness.accuracy(robustness.zero_shot(model, robustness.load_dataset("imagenet", sys.argv[2]), "{}"))
print(json.dumps([time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss]))
"""


def run(quick: bool = False) -> list[dict]:
    with tempfile.TemporaryDirectory() as scratch:
        return [*streaming(Path(scratch), 100 if quick else 5_000), probes(Path(scratch), 50 if quick else 1000)]


def streaming(scratch: Path, n: int) -> list[dict]:
    model, rng, runs = open_clip_folder(scratch / "model"), np.random.default_rng(0), []
    for count in (n, 10 * n):
        for number in range(count):
            path = scratch / f"images-{count}" / str(number % 1000) / f"{number}.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(rng.integers(256, size=(32, 32, 3), dtype=np.uint8)).save(path)
        command = [sys.executable, "-c", MEASURE, str(model), str(scratch / f"images-{count}")]
        environment = os.environ | {"VLMBOOK_CACHE": str(scratch / f"cache-{count}")}
        runs.append(json.loads(subprocess.check_output(command, env=environment).splitlines()[-1]))
    (small_time, small_peak), (time_taken, peak) = runs
    note = f"peak memory {peak / small_peak - 1:+.0%} (target: under +20%); a small random CLIP, 1,000 classes"
    return [row(f"zero_shot on {10 * n:,} images", f"ten runs on {n:,}", time_taken, 10 * small_time, "linear", note)]


class Stored:
    """A backbone whose features are already known, and as wide as ResNet-50's."""

    name = "stored"

    def __init__(self, datasets: list[Dataset]) -> None:
        rng = np.random.default_rng(0)
        centres = 0.1 * rng.standard_normal((CLASSES, 2048), np.float32)
        examples = [example for dataset in datasets for example in dataset.examples]
        self.rows = {e.path: centres[e.target] + rng.standard_normal(2048, np.float32) for e in examples}

    def embed_images(self, paths: list[str]) -> np.ndarray:
        return normalize(np.array([self.rows[path] for path in paths]))


def probes(scratch: Path, count: int) -> dict:
    """PACS's shape: one source and four test sets, each of 40 images of seven classes."""
    rng = np.random.default_rng(0)
    for domain, number in product(range(5), range(40 * CLASSES)):
        path = scratch / f"domain {domain}" / f"class {number % CLASSES}" / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(256, size=(8, 8, 3), dtype=np.uint8)).save(path)
    train, *tests = datasets = [robustness.image_folder(scratch / f"domain {domain}") for domain in range(5)]
    backbone, shots = Stored(datasets), (1, 2, 5, 10, 20)
    rows, *queries = (backbone.embed_images(dataset.paths) for dataset in datasets)

    def scikit_learn() -> None:
        for size, _ in product(shots, range(count // len(shots))):
            drawn = np.concatenate([40 * target + rng.permutation(40)[:size] for target in range(CLASSES)])
            probe = RidgeClassifier(alpha=PENALTY).fit(rows[drawn], train.targets[drawn])
            for query, test in zip(queries, tests, strict=True):
                probe.score(query, test.targets)

    ours = seconds(robustness.probe_results, backbone, train, tests, shots, count // len(shots))
    work = f"{count:,} probes on stored features"
    return row(work, "scikit-learn", ours, seconds(scikit_learn), "under 30 s", "2,048 features, four test sets")


def seconds(function: Callable[..., Any], *arguments: Any) -> float:
    """The better of two runs, so that imports are not timed."""

    def once() -> float:
        start = time.perf_counter()
        function(*arguments)
        return time.perf_counter() - start

    return min(once(), once())


def row(*values: Any) -> dict:
    return dict(zip(("work", "peer", "ours", "theirs", "target", "note"), values, strict=True))
