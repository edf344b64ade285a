"""How often each 95% interval covers a known truth, at the least size it takes, the default run's and the paper's.

Each figure must also stand in the table of docs/statistics.md.
"""

import re
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binom

from vlmbook import stats

pytestmark = pytest.mark.slow

MANUAL = Path(__file__).parents[2] / "docs" / "statistics.md"


def covers(lower, upper, truth):
    """An interval that is unknown claims nothing, and is not counted."""
    lower, upper = np.asarray(lower, float), np.asarray(upper, float)
    return ((lower <= truth) & (truth <= upper))[~np.isnan(lower)]


def repeats(size):
    return 1000 if size < 1000 else 400


def clustered_rows(rng, size, runs):
    """Clusters of one to five rows, each with its own chance of a hit, which is 0.7 on average."""
    cluster = np.repeat(range(size * runs), rng.integers(1, 6, size * runs))
    chance = rng.beta(1.4, 0.6, size * runs)[cluster]
    return pd.DataFrame({"run": cluster // size, "cluster": cluster, "chance": chance})


def accuracy(_, size):
    hits = np.arange(size + 1)
    return binom.pmf(hits, size, 0.8) @ covers(*stats.exact_interval(hits / size, size), 0.8)


def two_accuracies(_, size):
    """Over a grid of true accuracies, since on so few outcomes the coverage jumps about from one to the next."""
    one, other = np.indices((size + 1, size + 1)).reshape(2, -1)
    interval = stats.difference_interval(one / size, size, other / size, size)
    truths = product(np.arange(1, 10) / 10, repeat=2)
    return [(binom.pmf(one, size, a) * binom.pmf(other, size, b)) @ covers(*interval, a - b) for a, b in truths]


def proportion(rng, size):
    rows = clustered_rows(rng, size, 1000)
    table = stats.proportion(rows.assign(hit=rng.random(len(rows)) < rows.chance), "hit", "run", cluster="cluster")
    return covers(table.lower, table.upper, 0.7)


def mean(rng, size):
    rows = clustered_rows(rng, size, repeats(size))
    table = stats.mean(rows.assign(grade=1 + rng.binomial(4, rows.chance)), "grade", "run", cluster="cluster")
    return covers(table.lower, table.upper, 3.8)


def paired(rng, size, trials):
    """Two equally good models, each better on some clusters. Covering zero is also the test's not rejecting."""
    clusters, ends = np.repeat(range(size), trials), []
    for _ in range(repeats(size)):
        a, b = rng.random((2, len(clusters))) < rng.beta(1.4, 0.6, (2, size))[:, clusters]
        estimate = stats.paired_difference(a, b, clusters)
        ends.append((estimate.lower, estimate.upper))
    return covers(*np.transpose(ends), 0)


def slopes(rng, size, fit="ols", within=False):
    """Three counts, of which the first matters, on three trials of each cluster. Clusters differ in difficulty."""
    clusters, found = np.repeat(range(size), 3), []
    truth = np.array([-0.3 if fit == "logistic" else -0.04, 0, 0])
    for _ in range(300 if size <= 1000 else 120):
        counts = rng.poisson(2, (len(clusters), 3)).clip(max=6)
        if fit == "logistic":
            chance = expit(0.5 + counts @ truth)
        else:
            chance = rng.uniform(0.3, 0.9, size)[clusters] + counts @ truth
        design = pd.DataFrame(counts) if within else pd.DataFrame(counts).assign(intercept=1)
        hits = rng.random(len(clusters)) < chance
        table = stats.fit_slopes(hits, design, clusters, within=clusters if within else None, fit=fit)[:3]
        found.append(covers(table.lower, table.upper, truth))
    return np.concatenate(found)


def line(rng, size, band, members=1):
    """Members of a group share most of their distance from the line."""
    groups, found = np.repeat(range(size), members), []
    for _ in range(500):
        x = rng.normal(size=size)[groups] + 0.5 * rng.normal(size=len(groups))
        y = x + 0.8 * rng.normal(size=size)[groups] + 0.6 * rng.normal(size=len(groups))
        fitted, at = stats.fit_line(x, y, groups), rng.normal(size=5)
        truth = at + rng.normal(size=5) if band == "prediction" else at
        found.append(covers(*getattr(fitted, band)(at), truth))
    return np.concatenate(found)


def bootstrap(rng, size):
    values = rng.normal(size=(size, 1000))
    draws = stats.bootstrap(lambda weights: weights @ values / weights.sum(axis=1, keepdims=True), size)
    mean = values.mean(axis=0)
    return covers(*mean + stats.small_sample_factor(size) * (np.quantile(draws, [0.025, 0.975], axis=0) - mean), 0)


def holm(rng, size):
    return [(stats.holm(rng.random(size)) >= stats.ALPHA).all() for _ in range(1000)]


CASES = {
    "`exact_interval`": (accuracy, [1, 140, 50_000]),
    "`difference_interval`": (two_accuracies, [1, 20, 50]),
    "`proportion`": (proportion, [1, 60, 5000]),
    "`mean`": (mean, [2, 60, 574]),
    "`paired_difference`, independent": (partial(paired, trials=1), [1, 140, 10_000]),
    "`paired_difference`, clustered": (partial(paired, trials=3), [1, 60, 5000]),
    "`slopes`": (slopes, [8, 60, 5000]),
    "`slopes`, within series": (partial(slopes, within=True), [8, 60, 1000]),
    "`slopes`, logistic": (partial(slopes, fit="logistic"), [8, 60, 1000]),
    "`Line.confidence`": (partial(line, band="confidence"), [3, 8, 85]),
    "`Line.prediction`": (partial(line, band="prediction"), [3, 8, 85]),
    "`Line.confidence`, in groups": (partial(line, band="confidence", members=5), [3, 8, 30]),
    "`Line.prediction`, in groups": (partial(line, band="prediction", members=5), [3, 8, 30]),
    "`bootstrap`": (bootstrap, [5, 60, 574]),
    "`holm`": (holm, [2, 9, 27]),
}


@pytest.mark.parametrize("name", CASES)
def test_an_interval_covers_as_often_as_the_manual_says(name):
    simulate, sizes = CASES[name]
    found = [100 * np.mean(simulate(np.random.default_rng(0), size)) for size in sizes]
    assert min(found) >= 93, found
    assert found[-1] <= 97.5, found

    [row] = [line for line in MANUAL.read_text().splitlines() if line.startswith(f"| {name} |")]
    stated = [(int(size.replace(",", "")), float(share)) for share, size in re.findall(r"([\d.]+) \(([\d,]+)\)", row)]
    np.testing.assert_allclose(stated, np.c_[sizes, found], atol=0.55)
