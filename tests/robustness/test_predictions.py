import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

from vlmbook import InputError, robustness


def predictions(correct, model="a", dataset="d", **columns):
    table = {"model": model, "dataset": dataset, "image": range(len(correct)), "label": "x"}
    return pd.DataFrame(table | {"correct": np.array(correct, bool)} | columns)


@pytest.mark.parametrize(("right", "n"), [(0, 7), (7, 7), (1, 1), (3, 10), (221, 257)])
def test_intervals_are_clopper_pearson(right, n):
    row = robustness.accuracy(predictions(np.arange(n) < right)).iloc[0]
    exact = stats.binomtest(right, n).proportion_ci(method="exact")
    assert (row.accuracy, row.lower, row.upper) == pytest.approx((right / n, *exact))
    assert (row.mean_per_class_lower, row.mean_per_class_upper) == pytest.approx(exact)


def test_top5_and_mean_per_class():
    row = robustness.accuracy(predictions([1, 1, 0, 0], label=list("xxxy"), rank=[1, 1, 5, 6])).iloc[0]
    assert (row.accuracy, row.top5, row.mean_per_class) == pytest.approx((0.5, 0.75, 1 / 3))
    assert (row.top5_lower, row.top5_upper) == pytest.approx(stats.binomtest(3, 4).proportion_ci())


def test_the_mean_per_class_interval_covers_with_unequal_classes():
    rng, sizes, truth = np.random.default_rng(0), [300, 10, 10], [0.9, 0.5, 0.4]
    runs = [
        predictions(rng.random(320) < np.repeat(truth, sizes), model=str(i), label=np.repeat(list("xyz"), sizes))
        for i in range(200)
    ]
    table = robustness.accuracy(pd.concat(runs))
    assert ((table.mean_per_class_lower < 0.6) & (table.mean_per_class_upper > 0.6)).mean() >= 0.95


def test_a_run_that_stands_twice_is_refused():
    with pytest.raises(InputError, match="two predictions"):
        robustness.accuracy(pd.concat([predictions([1, 0])] * 2))
    with pytest.raises(InputError, match="both called d"):
        robustness.accuracy(predictions([1, 0, 1, 1], expected=2))


@pytest.mark.parametrize("cells", [(50, 12, 3, 20), (5, 0, 0, 5), (0, 4, 4, 0), (0, 0, 9, 0)])
def test_the_paired_test_is_mcnemars(cells):
    a, b = np.repeat([1, 1, 0, 0], cells), np.repeat([1, 0, 1, 0], cells)
    table = pd.concat([predictions(a), predictions(b, "b")[::-1]])
    row = robustness.compare_models(table, "a", "b").iloc[0]
    assert row.p == pytest.approx(mcnemar(np.reshape(cells, (2, 2))).pvalue)
    assert row.difference == pytest.approx(a.mean() - b.mean())


def test_paired_intervals_cover_the_true_difference_and_gain():
    rng, runs = np.random.default_rng(0), []
    chances = {"reference": [0.7, 0.1, 0.05, 0.15], "shift": [0.4, 0.25, 0.05, 0.3]}  # both, a, b, neither
    for _ in range(100):
        cells = {name: rng.choice(4, 200, p=p) for name, p in chances.items()}
        tables = [
            predictions(np.isin(c, right), m, d)
            for d, c in cells.items()
            for m, right in (("a", [0, 1]), ("b", [0, 2]))
        ]
        runs.append(robustness.compare_models(pd.concat(tables), "a", "b", reference="reference").iloc[1])
    runs = pd.DataFrame(runs)
    assert 0.9 <= ((runs.lower < 0.2) & (runs.upper > 0.2)).mean() < 1
    assert 0.9 <= ((runs.gain_lower < 0.15) & (runs.gain_upper > 0.15)).mean() < 1


def test_class_drops_use_the_restricted_reference():
    label = np.repeat(["cat", "dog"], 10)
    rights = {"imagenet": (0, 0), "imagenet_on_s": (9, 10), "s": (8, 3)}
    tables = [predictions(np.tile(range(10), 2) < np.repeat(r, 10), dataset=d, label=label) for d, r in rights.items()]
    drops = robustness.class_drops(pd.concat(tables), "a", "s")
    assert drops.label.tolist() == ["dog", "cat"]
    assert drops["drop"].tolist() == pytest.approx([0.7, 0.1])
    before, after = (stats.binomtest(right, 10).proportion_ci(1 - 0.05 / 2) for right in (9, 8))
    assert drops.lower[1] == pytest.approx(0.1 - np.hypot(0.9 - before.low, after.high - 0.8))


@pytest.mark.parametrize(("classes", "each"), [(100, 50), (7, 10)])
def test_with_no_shift_no_class_is_said_to_drop(classes, each):
    rng, label, found = np.random.default_rng(0), np.repeat(range(classes), each), []
    for _ in range(60):
        ease = rng.uniform(0.3, 0.95, classes)[label]
        tables = [predictions(rng.random(len(label)) < ease, dataset=name, label=label) for name in ("imagenet", "s")]
        drops = robustness.class_drops(pd.concat(tables), "a", "s")
        found.append(((drops.lower > 0) | (drops.upper < 0)).any())
    assert np.mean(found) <= 0.05


def test_confident_errors():
    table = predictions([1, 0, 0, 0], confidence=[0.99, 0.5, 0.9, 0.7])
    assert robustness.confident_errors(table, n=2).image.tolist() == [2, 3]
    with pytest.raises(InputError, match="Unknown model 'b'"):
        robustness.confident_errors(table, model="b")
