"""How measuring and the statistics grow with their input, and the trend's bootstrap beside scipy's."""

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
import pandas as pd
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
        return [*streaming(Path(scratch), 100 if quick else 5_000), bootstrap(), *growth(Path(scratch), quick)]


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


def growth(scratch: Path, quick: bool) -> list[dict]:
    """Each reader and statistic on ten times its usual input, against ten runs on the usual."""
    models, images = (50, 1_000) if quick else (1_500, 50_000)
    timings = []
    for times in (1, 10):
        rng, count = np.random.default_rng(0), times * models
        names = {"model": [f"model {i}" for i in range(count)], "source": rng.choice(list("abcdefgh"), count)}
        scores = {name: rng.uniform(30, 85, count).round(2) for name in ("imagenet", *robustness.SHIFTS)}
        pd.DataFrame(names | scores).to_csv(scratch / "results.csv", index=False)
        table = robustness.read_results(scratch / "results.csv")
        index = pd.MultiIndex.from_product([["a", "b"], ["imagenet", "s"], map(str, range(times * images))])
        predictions = index.to_frame(index=False, name=["model", "dataset", "image"]).assign(
            label=rng.integers(1000, size=len(index)).astype(str), correct=rng.random(len(index)) < 0.7
        )
        jobs = {
            f"read_results, {count:,} models": (robustness.read_results, scratch / "results.csv"),
            f"effective_robustness, {count:,} models": (robustness.effective_robustness, table, table),
            f"rank_sources, {count:,} models": (robustness.rank_sources, table),
            f"compare_sources, {count:,} models": (robustness.compare_sources, table),
            f"accuracy, {len(index):,} predictions": (robustness.accuracy, predictions),
            f"compare_models, {len(index):,} predictions": (robustness.compare_models, predictions, "a", "b"),
            f"class_drops, {len(index):,} predictions": (robustness.class_drops, predictions, "a", "s"),
        }
        timings.append({work: seconds(*job) for work, job in jobs.items()})
    usual, large = timings
    pairs = zip(large.items(), usual.values(), strict=True)
    return [row(work, "ten runs on a tenth", ours, 10 * each, "linear", "") for (work, ours), each in pairs]


def seconds(function: Callable[..., Any], *arguments: Any) -> float:
    """The better of two runs, so that imports are not timed."""

    def once() -> float:
        start = time.perf_counter()
        function(*arguments)
        return time.perf_counter() - start

    return min(once(), once())


def row(*values: Any) -> dict:
    return dict(zip(("work", "peer", "ours", "theirs", "target", "note"), values, strict=True))
