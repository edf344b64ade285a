"""Simulated arenas, whose true ratings are known. They test the intervals and the schedules, and are never results."""

import numpy as np
import pandas as pd

from vlmbook.arena.battles import both_orders
from vlmbook.arena.fitting import POINTS


class SimulatedArena:
    """Models that have each answered every task, and a judge of those answers.

    An answer's quality is its model's strength plus Gumbel noise, so the better answer wins with exactly the
    Bradley-Terry probability, and battles that share an answer are correlated. A share `noise` of the judge's calls
    ignore the answers and draw afresh, which is why the two orders can disagree.
    """

    def __init__(self, ratings: pd.Series, tasks: int, *, noise: float = 0.2, seed: int = 0) -> None:
        self.ratings, self.noise, self._rng = ratings, noise, np.random.default_rng(seed)
        self._strength = ratings.to_numpy() / POINTS
        self._quality = self._strength + self._rng.gumbel(size=(tasks, len(ratings)))
        self._tasks = pd.Index([f"task {number}" for number in range(tasks)])

    @property
    def answers(self) -> pd.DataFrame:
        return pd.MultiIndex.from_product([self._tasks, self.ratings.index], names=["task", "model"]).to_frame(False)

    def random_battles(self, n: int, *, orders: int = 2) -> pd.DataFrame:
        models = self.ratings.index
        task, a = self._rng.integers(len(self._tasks), size=n), self._rng.integers(len(models), size=n)
        b = (a + self._rng.integers(1, len(models), size=n)) % len(models)
        schedule = pd.DataFrame({"task": self._tasks[task], "model_a": models[a], "model_b": models[b]})
        return self.judge(schedule, orders=orders)

    def judge(self, schedule: pd.DataFrame, *, orders: int = 2, bonus: pd.Series | None = None) -> pd.DataFrame:
        """A judge with a `bonus` adds those Elo points to each model, which people do not."""
        task = self._tasks.get_indexer(schedule["task"])
        a, b = (self.ratings.index.get_indexer(schedule[side]) for side in ("model_a", "model_b"))

        def verdicts() -> pd.Series:
            afresh = self._strength[a] - self._strength[b] + self._rng.logistic(size=len(a))
            gap = np.where(
                self._rng.random(len(a)) < self.noise, afresh, self._quality[task, a] - self._quality[task, b]
            )
            if bonus is not None:
                gap += (bonus.to_numpy()[a] - bonus.to_numpy()[b]) / POINTS
            return pd.Series(np.where(gap > 0, "a", "b"), schedule.index)

        winner = both_orders(verdicts(), verdicts()) if orders == 2 else verdicts()
        return schedule.assign(instruction=schedule["task"], winner=winner)


def random_schedule(answers: pd.DataFrame, n: int, *, seed: int = 0) -> pd.DataFrame:
    """Up to `n` distinct battles between random pairs, spread evenly over the tasks, with sides alternating."""
    entries = answers[["task", "model"]].drop_duplicates().sort_values(["task", "model"])
    pairs = entries.merge(entries, on="task", suffixes=("_a", "_b")).query("model_a < model_b")
    pairs = pairs.sample(frac=1, random_state=seed)
    pairs = pairs.iloc[np.argsort(pairs.groupby("task").cumcount().to_numpy(), kind="stable")[:n]]
    meetings = pairs.groupby(["model_a", "model_b"])
    start = np.random.default_rng(seed).integers(2, size=meetings.ngroups)
    swap = (meetings.cumcount().to_numpy() + start[meetings.ngroup().to_numpy(int)]) % 2 == 1
    a, b = pairs["model_a"], pairs["model_b"]
    return pairs.assign(model_a=a.mask(swap, b), model_b=b.mask(swap, a)).reset_index(drop=True)
