"""How often each of the arena's intervals holds the truth. The tests run few arenas, and benchmarks/arena.py many."""

import warnings

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from tests.arena.helpers import truth
from tests.arena.simulate import SimulatedArena, random_schedule
from vlmbook import arena
from vlmbook.arena.fitting import POINTS

SAMPLES = 200


def holds(table: pd.DataFrame, true: pd.Series | float) -> float:
    true = true[table.index] if isinstance(true, pd.Series) else true
    return ((table["lower"] <= true + 1e-9) & (true - 1e-9 <= table["upper"])).mean()


def ratings(models: int, tasks: int, battles: int, seed: int) -> dict[str, float]:
    true = truth(models)
    fought = SimulatedArena(true, tasks, seed=seed).random_battles(battles)
    gaps = arena.rating_gaps(fought, "m1", samples=SAMPLES).set_index("baseline").dropna(subset="lower")
    return {"rating": holds(arena.leaderboard(fought, samples=SAMPLES), true), "gap": holds(gaps, true["m1"] - true)}


def false_gaps(models: int, tasks: int, battles: int, seed: int) -> dict[str, float]:
    """Among equal models, whether one's range of ranks leaves out any."""
    board = arena.leaderboard(
        SimulatedArena(truth(models, 0), tasks, seed=seed).random_battles(battles), samples=SAMPLES
    )
    return {"ranks": ((board["best_rank"] == 1) & (board["worst_rank"] == models)).mean()}


def rank_agreement(models: int, tasks: int, battles: int, seed: int) -> dict[str, float]:
    """A judge with random biases, and one with none."""
    true, world = truth(models), SimulatedArena(truth(models), tasks, seed=seed)
    pairs = random_schedule(world.answers, battles, seed=seed)
    bonus = pd.Series(np.random.default_rng(seed).normal(0, 100, models), true.index)
    judges = [world.judge(pairs, bonus=bonus).assign(judge="biased"), world.judge(pairs).assign(judge="fair")]
    table = arena.agreement(world.judge(pairs), pd.concat(judges), against="ranking")
    return {
        "biased judge's rank agreement": holds(table.loc[["biased"]], spearmanr(true, true + bonus).statistic),
        "fair judge's rank agreement": holds(table.loc[["fair"]], 1),
    }


def style(models: int, tasks: int, battles: int, seed: int) -> dict[str, float]:
    """Answers have lengths of their own, and being twice as long is worth 60 points."""
    rng = np.random.default_rng(seed)
    task, a = rng.integers(tasks, size=battles), rng.integers(models, size=battles)
    b = (a + rng.integers(1, models, size=battles)) % models
    quality = truth(models).to_numpy() / POINTS + rng.gumbel(size=(tasks, models))
    length = rng.lognormal(5, 0.7, (tasks, models))
    longer = (length[task, a] - length[task, b]) / (length[task, a] + length[task, b])
    winner = np.where(quality[task, a] - quality[task, b] + 3 * 60 / POINTS * longer > 0, "a", "b")
    names = truth(models).index
    fought = pd.DataFrame({"instruction": task, "model_a": names[a], "model_b": names[b], "winner": winner})
    fought = fought.assign(length_a=length[task, a], length_b=length[task, b])
    [effect] = arena.leaderboard(fought, samples=SAMPLES, control_length=True).attrs["style_effects"]
    return {"effect of length": np.nan if effect["note"] else float(effect["lower"] <= 60 <= effect["upper"])}


def biased_arena(models: int, tasks: int, battles: int, votes: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The verdicts of a judge that adds 150 points to m1, and people's votes on a random part of its battles."""
    true, world = truth(models), SimulatedArena(truth(models), tasks, noise=0.1, seed=seed)
    pairs = random_schedule(world.answers, battles, seed=seed)
    judged = world.judge(pairs, bonus=150 * (true.index == "m1") + 0 * true)
    return judged, world.judge(pairs.sample(votes, random_state=seed), orders=1)


def corrected(models: int, tasks: int, battles: int, votes: int, seed: int) -> dict[str, float]:
    judged, human = biased_arena(models, tasks, battles, votes, seed)
    board, true = arena.leaderboard(judged, human=human, samples=SAMPLES), truth(models)
    return {"corrected rating": holds(board, true), "the favoured model's": holds(board.loc[["m1"]], true)}


def steered(models: int, tasks: int, battles: int, votes: int, seed: int) -> dict[str, float]:
    """As `corrected`, with half of the votes steered to the favoured model, as an active choice of pairs might be."""
    judged, everyones = biased_arena(models, tasks, battles, battles, seed)
    random, rest = everyones[: votes // 2], everyones[votes // 2 :]
    active = rest[(rest["model_a"] == "m1") | (rest["model_b"] == "m1")][: votes // 2]
    human = pd.concat([random.assign(selection="random"), active.assign(selection="active")])
    return {"rating from steered votes": holds(arena.leaderboard(judged, human=human, samples=SAMPLES), truth(models))}


def coverage(trial, *size: int, arenas: int) -> pd.Series:
    """The mean of a trial over seeded arenas of one size."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return pd.DataFrame([trial(*size, seed) for seed in range(arenas)]).mean()
