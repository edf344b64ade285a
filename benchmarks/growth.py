"""How each reader and statistic grows: at a usual size and at ten times that, each in a new process."""

import gc
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil

from benchmarks import workloads
from benchmarks.timing import timed
from benchmarks.zero_shot import in_new_process

# What is counted, its usual number, and what makes jobs of that size.
CASES: list[tuple[str, int, Callable[[Path, int], workloads.Jobs]]] = [
    ("battles", 25_000, workloads.battle_files),
    ("tasks", 600, workloads.answer_files),
    ("scene graphs", 10_808, workloads.graph_files),  # Visual Genome has 108,077
    ("pairs", 7_500, workloads.pair_files),
    ("models", 1_500, workloads.accuracies),
    ("predictions", 200_000, workloads.predictions),
    ("battles", 25_000, workloads.battles),
    ("trials", 360_000, workloads.trial_results),
]


def run(quick: bool = False) -> list[dict]:
    rows = []
    for unit, usual, make in CASES:
        usual = usual // 10 if quick else usual
        small, large = (in_new_process(partial(measure, make, count))[1] for count in (usual, 10 * usual))
        for name, (seconds, peak, added) in large.items():
            work = {"work": f"{name}, {10 * usual:,} {unit}", "peer": f"ten runs on {usual:,}", "target": "linear"}
            memory = {"peak": peak, "note": f"{added / small[name][2]:.1f} times the memory"}
            rows.append(work | {"ours": seconds, "theirs": 10 * small[name][0]} | memory)
    return rows


def measure(make: Callable[[Path, int], workloads.Jobs], count: int) -> dict[str, tuple[float, float, float]]:
    """For each job: its seconds, the process's peak in GiB, and how much of that the input and the job added."""
    import statsmodels.formula.api  # noqa: F401 - so that it is not timed

    warnings.simplefilter("ignore")
    start, found = psutil.Process().memory_info().rss / 2**30, {}
    with tempfile.TemporaryDirectory() as folder:
        for name, job in make(Path(folder), count).items():
            gc.collect()
            run = timed(job)
            found[name] = run.seconds, run.peak, run.peak - start
            del run
    return found
