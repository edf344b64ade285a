"""How measuring grows with its input, and the trend's bootstrap beside scipy's."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy import special, stats
from tests.tiny import open_clip_folder

from vlmbook import robustness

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
        return [*streaming(Path(scratch), 100 if quick else 5_000), bootstrap()]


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


def bootstrap() -> dict:
    testbed = robustness.usable(robustness.published("testbed")).query("source == 'supervised'")
    x, y = testbed.pivot_table("accuracy", "model", "dataset")[["imagenet", "imagenet_v2"]].to_numpy().T

    def predict(x: np.ndarray, y: np.ndarray) -> float:
        return special.expit(np.polyval(np.polyfit(special.logit(x), special.logit(y), 1), special.logit(0.7)))

    ours = seconds(lambda: robustness.fit_trend(x, y).band(0.7))
    theirs = seconds(lambda: stats.bootstrap((x, y), predict, paired=True, n_resamples=1000, method="percentile"))
    return row("a trend's band, 1,000 resamples", "scipy.stats.bootstrap", ours, theirs, "faster", f"{len(x)} models")


def seconds(function: Callable[..., Any], *arguments: Any) -> float:
    """The better of two runs, so that imports are not timed."""

    def once() -> float:
        start = time.perf_counter()
        function(*arguments)
        return time.perf_counter() - start

    return min(once(), once())


def row(*values: Any) -> dict:
    return dict(zip(("work", "peer", "ours", "theirs", "target", "note"), values, strict=True))
