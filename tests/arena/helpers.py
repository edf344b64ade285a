import numpy as np
import pandas as pd

from tests.arena.simulate import SimulatedArena


def table(*rows, **columns):
    return pd.DataFrame(rows, columns=["model_a", "model_b", "winner"]).assign(**columns)


def truth(models=6, spread=200):
    return pd.Series(np.linspace(1000 + spread, 1000 - spread, models), [f"m{i}" for i in range(models)])


def simulated(n=600, tasks=60, models=6, seed=0):
    return SimulatedArena(truth(models), tasks, seed=seed).random_battles(n)
