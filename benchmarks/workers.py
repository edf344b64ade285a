"""Two one-thread Dask workers against one, and what the scheduler costs for each shard."""

from pathlib import Path
from unittest.mock import patch

import numpy as np

import vlmbook as vb
from benchmarks import timing
from vlmbook.engine import cluster
from vlmbook.engine.store import text_keys
from vlmbook.models import runner


def run(quick: bool = False) -> list[dict]:
    with timing.scratch() as folder:
        spec, _ = timing.random_clip("ViT-B-32", folder)
        paths = timing.random_photos(folder, 16 if quick else 480)
        runs = {}
        for workers in (1, 2):
            with patch.object(cluster, "cores", lambda n=workers: n), vb.cluster(f"local:{workers}") as client:
                model = vb.load_model(spec, "cpu")
                model.embed_images(paths[:16])  # each worker loads the weights
                runs[workers] = timing.cold(lambda model=model: model.embed_images(paths))
                if workers == 2:
                    overhead = shard_cost(client, model, 10 if quick else 200)
    one, two = runs[1], runs[2]
    return [
        {"work": f"{len(paths)} images, ViT-B-32, two one-thread workers", "peer": "one worker", "target": "1.8x"}
        | {"ours": two.seconds, "theirs": one.seconds, "note": timing.agreement(one.value, two.value)},
        overhead,
    ]


def shard_cost(client: object, model: vb.Model, shards: int) -> dict:
    """Send full-size shards to a task that does nothing. The time covers the client, the scheduler and the workers."""
    names = [f"datasets/imagenet/val/n01440764/ILSVRC2012_val_{index:08}.JPEG" for index in range(2048)]
    work = runner.Work("images", text_keys(names), list(map(Path, names)))
    jobs = [(runner._Parcel(model.runner.order(), work.take(np.arange(len(names)))),) for _ in range(shards)]
    seconds = timing.timed(lambda: cluster.run_all(client, id, jobs, "shards")).seconds
    return {
        "work": f"schedule {shards} shards of 2,048 images",
        "ours": seconds,
        "note": f"{1000 * seconds / shards:.1f} ms a shard",
    }
