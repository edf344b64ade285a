"""Leaderboards against evalica and arena-rank. As a script, it gives coverage, savings and schedules.

The peers are installed apart, since arena-rank pins JAX: set ARENA_PEERS to the Python of an environment that has them.
"""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from tests.arena import coverage as simulations
from tests.arena.helpers import truth
from tests.arena.simulate import SimulatedArena, random_schedule

from vlmbook import arena, data
from vlmbook.arena.schedules import next_battles

SAMPLES, PEER_FITS = 1000, 4
HEAD = """
import json, resource, sys, time
import numpy as np, pandas as pd
battles, fits = pd.read_parquet(sys.argv[1]), int(sys.argv[2])
"""
TAIL = """
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20)
print(json.dumps({"seconds": seconds, "gib": peak}))
"""
OURS = """
from vlmbook import arena
start = time.perf_counter()
arena.leaderboard(battles, samples=fits)
seconds = time.perf_counter() - start
"""
FROM_SCORES = """
from vlmbook import arena
start = time.perf_counter()
arena.leaderboard({}, samples=fits)
seconds = time.perf_counter() - start
"""
# A peer is timed on a few fits and on twice as many, so that only the cost of a fit is scaled up to 1,000.
SCALED = """
def timed(count):
    start = time.perf_counter()
    bootstrap(count)
    return time.perf_counter() - start
timed(2)
few, more = timed(fits), timed(2 * fits)
seconds = few + (more - few) / fits * (1000 - fits)
"""
EVALICA = """
import evalica
def bootstrap(count):
    winners = battles["winner"].map({"a": evalica.Winner.X, "b": evalica.Winner.Y, "tie": evalica.Winner.Draw})
    evalica.bootstrap(
        evalica.bradley_terry, battles["model_a"], battles["model_b"], winners,
        n_resamples=count, bootstrap_method="percentile", random_state=0,
    )
"""
# Its own process pool forks after JAX has started, which can hang, so the function that the pool maps is called here.
ARENA_RANK = """
import jax
from arena_rank.models.bradley_terry import BradleyTerry, fit_single_bootstrap_sample
from arena_rank.utils.data_utils import PairDataset
battles["winner"] = battles["winner"].replace({"a": "model_a", "b": "model_b"})
def bootstrap(count):
    pairs = PairDataset.from_pandas(battles)
    model = BradleyTerry(len(pairs.competitors))
    model.fit(pairs)
    shares = pairs.counts / len(battles)
    for counts in jax.random.multinomial(jax.random.PRNGKey(0), len(battles), shares, shape=(count, len(shares))):
        jax.block_until_ready(fit_single_bootstrap_sample(counts, model, pairs))
"""


def measure(python: str, program: str, path: Path, fits: int) -> dict[str, float] | None:
    done = subprocess.run([python, "-c", HEAD + program + TAIL, path, str(fits)], capture_output=True, text=True)
    if done.returncode and "ModuleNotFoundError" not in done.stderr:
        raise RuntimeError(done.stderr)
    return None if done.returncode else json.loads(done.stdout.splitlines()[-1])


def run(quick: bool = False) -> list[dict]:
    n, python = 20_000 if quick else 1_000_000, os.environ.get("ARENA_PEERS", sys.executable)
    ratings = pd.Series(np.linspace(700, 1300, 100), [f"model {number}" for number in range(100)])
    battles = SimulatedArena(ratings, n // 100).random_battles(n)[["instruction", "model_a", "model_b", "winner"]]
    with tempfile.TemporaryDirectory() as folder:
        battles.to_parquet(path := Path(folder) / "battles.parquet")
        ours = measure(sys.executable, OURS, path, SAMPLES)
        peers = {"evalica": EVALICA, "arena-rank": ARENA_RANK}
        theirs = {name: measure(python, program + SCALED, path, PEER_FITS) for name, program in peers.items()}
    assert ours is not None
    scaled = f"The peer is scaled from {PEER_FITS} and {2 * PEER_FITS} fits in one process, and resamples battles only."
    return [
        {
            "work": f"{SAMPLES:,} bootstrap fits, {n:,} battles, 100 models, {n // 100:,} instructions",
            "peer": name,
            "ours": ours["seconds"],
            "theirs": timing and timing["seconds"],
            "target": "5 times faster, within 2 GiB",
            "peak": ours["gib"],
            "note": scaled if timing else "The peer is not installed: set ARENA_PEERS.",
        }
        for name, timing in theirs.items()
    ] + from_scores(*((20, 500) if quick else (100, 5000)))


def from_scores(models: int, items: int) -> list[dict]:
    """Hits and misses as a harness logs them, with a prompt and an answer for each. No peer takes such a table."""
    rng = np.random.default_rng(0)
    hits = np.linspace(-1, 1, models)[:, None] + rng.normal(size=items) + rng.logistic(size=(models, items)) > 0
    names = [f"model {number}" for number in range(models)], [f"item {number}" for number in range(items)]
    scores = pd.MultiIndex.from_product(names, names=["model", "instruction"]).to_frame(index=False)
    scores = scores.assign(score=hits.ravel().astype(float), prompt="Which of these is " + scores["instruction"])
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        scores.assign(answer=rng.choice(list("ABCD"), len(scores))).to_parquet(path := Path(folder) / "scores.parquet")
        for route, code in {"as they are": "battles", "through score_battles": "arena.score_battles(battles)"}.items():
            ours = measure(sys.executable, FROM_SCORES.format(code), path, SAMPLES)
            assert ours is not None
            work = f"A leaderboard from the scores of {models} models on {items:,} items, {route}"
            timing = {"ours": ours["seconds"], "theirs": None, "peak": ours["gib"]}
            rows.append({"work": work, "peer": "none", **timing, "target": "10 s, within 1 GiB", "note": ""})
    return rows


def coverage(arenas: int = 120) -> pd.DataFrame:
    """How often each 95% interval holds the truth. A size is models, instructions, battles and any votes."""
    sizes = {
        simulations.ratings: [(3, 5, 30), (8, 50, 600), (18, 528, 5000)],
        simulations.false_gaps: [(3, 5, 30), (10, 50, 600)],
        simulations.style: [(3, 5, 40), (6, 50, 600), (18, 528, 2000)],
        simulations.rank_agreement: [(4, 5, 30), (8, 50, 600), (18, 528, 2000)],
        simulations.corrected: [(3, 10, 30, 15), (10, 300, 2000, 600), (18, 528, 10_000, 2000)],
        simulations.steered: [(10, 300, 2000, 600)],
    }
    rows = {}
    for trial, each in sizes.items():
        for size in each:
            count = arenas if size[0] < 18 else arenas // 3
            for interval, share in simulations.coverage(trial, *size, arenas=count).items():
                rows[interval, size] = {"arenas": count, "covered": share}
    return pd.DataFrame.from_dict(rows, orient="index")


def savings(repeats: int = 20) -> pd.DataFrame:
    """With most votes hidden: how many would give, alone, intervals as narrow as a few do with the judge's help.

    Precision, 1 / width², is taken to rise linearly with the number of votes. `error` is the root mean square
    distance from the ratings that all the votes give, or in the simulation from the truth.
    """
    crowd, judges = arena.public_battles("llmfao"), arena.public_battles("llmfao_judges")
    cases = {f"LLMFAO, {name}": (rows, crowd, 1500) for name, rows in judges.groupby("judge", sort=False)}
    cases["Simulated"] = (*simulations.biased_arena(10, 500, 10_000, 10_000, seed=0), 1000)
    table = {}
    for name, (judged, votes, kept) in cases.items():
        target = truth(10) if name == "Simulated" else arena.leaderboard(votes, samples=2)["rating"]
        rows = []
        for seed in range(repeats):
            shuffled = votes.sample(frac=1, random_state=seed)
            boards = {
                "helped": arena.leaderboard(judged, human=shuffled[:kept], samples=400),
                "alone": arena.leaderboard(shuffled[:kept], samples=400),
                "doubled": arena.leaderboard(shuffled[: 2 * kept], samples=400),
            }
            row = {f"width {key}": (board["upper"] - board["lower"]).median() for key, board in boards.items()}
            row |= {f"error {key}": ((board["rating"] - target) ** 2).mean() ** 0.5 for key, board in boards.items()}
            rows.append(row | {"judge's share": boards["helped"]["judge_share"].iloc[0]})
        runs = pd.DataFrame(rows)
        gain = runs["width helped"] ** -2 - runs["width alone"] ** -2
        saved = kept * gain / (runs["width doubled"] ** -2 - runs["width alone"] ** -2).mean()
        table[name] = {"votes": kept, **runs.mean(), "votes saved": saved.mean(), "its error": saved.sem()}
    return pd.DataFrame(table)


def schedules(repeats: int = 12) -> pd.DataFrame:
    """The calls that give a newcomer as narrow an interval as the paper's schedule does, in the field of Table 4."""
    table_4 = data.manifest("visit_bench").facts["published"]["gpt-4"]["single"]
    field = pd.Series({model: elo for model, elo, *_ in table_4}, dtype=float)
    rows = []
    for rating in (900, 1100, 1300):
        for seed in range(repeats):
            world = SimulatedArena(pd.concat([field, pd.Series({"new": rating})]), 528, seed=seed)
            answers = world.answers
            known = world.judge(random_schedule(answers[answers["model"] != "new"], 5000, seed=seed))
            paper = arena.paper_schedule(answers, "new", seed=seed)
            for orders in (2, 1):
                battles = pd.concat([known, world.judge(paper, orders=orders)])
                rows.append((rating, "paper", orders, orders * len(paper), width(battles)))
                battles = known
                for fought in range(50, 901 if orders == 1 else 701, 50):
                    for _ in range(2):
                        batch = next_battles(battles, answers, "new", 25, seed=seed)
                        battles = pd.concat([battles, world.judge(batch, orders=orders)])
                    if fought >= 250:
                        rows.append((rating, "adaptive", orders, orders * fought, width(battles)))
    keys = ["rating", "schedule", "orders", "calls"]
    widths = pd.DataFrame(rows, columns=[*keys, "width"]).groupby(keys)["width"].mean()
    table = {}
    for rating in widths.index.unique("rating"):
        ((calls, target),) = widths[rating, "paper", 2].items()
        table[rating] = {
            "paper calls": calls,
            "width": target,
            "width in one order": widths[rating, "paper", 1].iloc[0],
        }
        for orders in (2, 1):
            curve = widths[rating, "adaptive", orders]
            needed = np.interp(-target, -curve.cummin(), curve.index, left=np.nan, right=np.nan)
            table[rating] |= {f"adaptive calls, {orders} orders": needed, f"saved, {orders} orders": 1 - needed / calls}
    return pd.DataFrame(table).rename_axis(columns="newcomer")


def width(battles: pd.DataFrame) -> float:
    row = arena.leaderboard(battles, samples=500).loc["new"]
    return row["upper"] - row["lower"]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in sys.argv[1:] or ("coverage", "savings", "schedules"):
        print(
            {"coverage": coverage, "savings": savings, "schedules": schedules}[name]().round(3).to_string(), flush=True
        )
