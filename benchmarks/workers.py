"""Two one-thread Dask workers against one, and the costs that no number of workers shares out."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import torch
from distributed import Client
from PIL import Image

import vlmbook as vb
from benchmarks import timing
from vlmbook import robustness
from vlmbook.engine import cluster
from vlmbook.engine.store import text_keys
from vlmbook.models.model import image_work
from vlmbook.models.recipe import Work


def run(quick: bool = False) -> list[dict]:
    with timing.scratch() as folder:
        spec, _ = timing.random_clip("ViT-B-32", folder)
        paths = timing.random_photos(folder, 16 if quick else 256)
        model = vb.load_model(spec, "cpu")

        def embed(client: Client, paths: list[Path]) -> np.ndarray:
            with vb.cluster(client):
                return model.embed_images(paths)

        with one_thread_workers(1) as single, one_thread_workers(2) as pair:
            for client in (single, pair):
                timing.cold(partial(embed, client, paths[:16]))  # each worker loads the weights
            two, one = timing.in_turns(partial(embed, pair, paths), partial(embed, single, paths), 1 if quick else 5)
            both, alone = (sum(each.run(products_a_second, 1 if quick else 15).values()) for each in (pair, single))
            scheduling = shard_cost(model, 10 if quick else 200)
        ceiling = f"bare matrix products scale {both / alone:.2f}x"
        scaling = {"work": f"{len(paths)} images, ViT-B-32, two one-thread workers", "peer": "one worker"}
        scaling |= {"target": "1.8x", "note": f"{timing.agreement(one.value, two.value)}; {ceiling}"}
        own = client_cost(model, folder / "classes", 1000 if quick else 20_000)
    return [scaling | {"ours": two.seconds, "theirs": one.seconds}, scheduling, own]


@contextmanager
def one_thread_workers(count: int) -> Iterator[Client]:
    """Each is held to one core where the system allows it. Else a lone worker would decode images on an idle one."""
    with vb.cluster(f"local:{count}") as client:
        client.run(use_one_thread)
        if hasattr(os, "sched_setaffinity"):
            for worker, core in zip(client.nthreads(), sorted(os.sched_getaffinity(0)), strict=False):
                client.run(hold_to, core, workers=[worker])
        yield client


def use_one_thread() -> None:
    torch.set_num_threads(1)


def hold_to(core: int) -> None:
    for thread in psutil.Process().threads():
        os.sched_setaffinity(thread.id, {core})


def products_a_second(seconds: float) -> float:
    """A loop that shares nothing, to show what a second core of this machine can add at most."""
    rows, weight, count, start = torch.randn(1600, 768), torch.randn(3072, 768), 0, time.perf_counter()
    while time.perf_counter() - start < seconds:
        torch.mm(rows, weight.T)
        count += 1
    return count / (time.perf_counter() - start)


def do_nothing(*_: object) -> None:
    pass


def shard_cost(model: vb.Model, shards: int) -> dict:
    """Send full-size shards to a task that does nothing. The time covers the client, the scheduler and the workers."""
    names = [f"datasets/imagenet/val/n01440764/ILSVRC2012_val_{index:08}.JPEG" for index in range(2048)]
    work = Work("images", text_keys(names), names)
    jobs = [partial(do_nothing, model.runner.order(), work.take(np.arange(len(names)))) for _ in range(shards)]
    seconds = timing.timed(lambda: cluster.run_all(jobs, "shards")).seconds
    note = f"{1000 * seconds / shards:.1f} ms a shard"
    return {"work": f"schedule {shards} shards of 2,048 images", "ours": seconds, "note": note}


def client_cost(model: vb.Model, folder: Path, count: int) -> dict:
    """What the client does for each checkpoint of a sweep: key the images, read the workers' rows, and classify."""
    rng = np.random.default_rng(0)
    for number in range(count):
        path = folder / f"class {number % 1000}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(256, size=(16, 16, 3), dtype=np.uint8)).save(path)
    time.sleep(3)  # the digest of a file that was written just now is not remembered
    dataset = robustness.image_folder(folder)
    keys = image_work([example.path for example in dataset.examples], 0).keys
    partition = model.runner.partition("images")
    for part in np.array_split(keys, -(-count // 1024)):  # as workers would have stored them
        partition.write(part, rng.standard_normal((len(part), model.runner.facts.width)))
    robustness.zero_shot(model, dataset.sample(1), "{}")
    seconds = timing.timed(lambda: robustness.zero_shot(model, dataset, "{}")).seconds
    note = f"{1e6 * seconds / count:.0f} µs an image"
    return {"work": f"the client's part of zero_shot, {count:,} images, 1,000 classes", "ours": seconds, "note": note}
