"""How the readers grow: each at a usual size and at ten times that, in a new process to show its peak memory."""

import json
import resource
import tempfile
import time
from pathlib import Path
from random import Random

import pandas as pd

from benchmarks.zero_shot import in_new_process
from vlmbook import composition, data


def run(quick: bool = False) -> list[dict]:
    cases = [("csv", write_table, 100_000), ("jsonl", write_table, 30_000), ("xlsx", write_table, 5_000)]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for suffix, write, usual in [*cases, ("json", write_graphs, 10_808)]:  # Visual Genome has 108,077 images
            usual, path, runs = usual // 100 if quick else usual, Path(folder, f"input.{suffix}"), []
            for count in (usual, 10 * usual):
                write(path, count)
                runs.append(in_new_process(read, path)[1])
            (small, _), (large, peak) = runs
            what = "scene graphs" if write is write_graphs else f"rows of {suffix}"
            work = {"work": f"read {10 * usual:,} {what}", "peer": f"ten reads of {usual:,}", "target": "linear"}
            rows.append(work | {"ours": large, "theirs": 10 * small, "peak": peak})
    return rows


def read(path: Path) -> tuple[float, float]:
    start = time.perf_counter()
    (composition.read_scene_graphs if path.suffix == ".json" else data.read_table)(path)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def write_table(path: Path, count: int) -> None:
    table = pd.DataFrame({"instruction": range(count), "model_a": "one", "model_b": "another", "winner": "a"})
    if path.suffix == ".jsonl":
        table.to_json(path, orient="records", lines=True)
    else:
        (table.to_csv if path.suffix == ".csv" else table.to_excel)(path, index=False)


def write_graphs(path: Path, count: int) -> None:
    """In Visual Genome's layout and at its density: 35 objects, 26 attributes and 21 relationships an image."""
    rng, words = Random(0), [f"word{number}" for number in range(20_000)]
    with path.open("w") as file:
        for image in range(count):
            ids, box = range(35 * image, 35 * image + 35), {"x": 10, "y": 20, "w": 30, "h": 40}
            objects = [
                {"object_id": i, "names": [rng.choice(words)], "attributes": rng.choices(words, k=i % 35 < 26)} | box
                for i in ids
            ]
            links = [{"predicate": rng.choice(words), "subject_id": i, "object_id": i + 1} for i in ids[:21]]
            file.write("," if image else "[")
            file.write(json.dumps({"image_id": image, "objects": objects, "relationships": links}))
        file.write("]")
