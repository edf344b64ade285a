import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import vlmbook as vb
from vlmbook import InputError, robustness
from vlmbook.data.results import as_scores
from vlmbook.datasets.names import without_narrowed
from vlmbook.robustness.predictions import class_drops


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


@pytest.mark.slow
def test_the_mean_per_class_interval_covers_with_unequal_classes():
    rng, sizes, truth = np.random.default_rng(0), [300, 10, 10], [0.9, 0.5, 0.4]
    runs = [
        predictions(rng.random(320) < np.repeat(truth, sizes), model=str(i), label=np.repeat(list("xyz"), sizes))
        for i in range(60)
    ]
    table = robustness.accuracy(pd.concat(runs))
    assert ((table.mean_per_class_lower < 0.6) & (table.mean_per_class_upper > 0.6)).mean() >= 0.95


def test_a_run_that_stands_twice_is_refused():
    with pytest.raises(InputError, match="several scores"):
        robustness.accuracy(pd.concat([predictions([1, 0])] * 2))
    with pytest.raises(InputError, match="both called d"):
        robustness.accuracy(predictions([1, 0, 1, 1], expected=2))


def test_n_counts_what_was_used_and_runs_are_not_more_images():
    row = robustness.accuracy(predictions([1, 0, 1, 1], score=[1, 0, np.nan, 1])).iloc[0]
    assert (row.n, row.missing, row.partial, row.accuracy) == (3, 1, True, pytest.approx(2 / 3))
    runs = pd.concat([predictions([1, 0, 1, hit], run=hit, expected=4) for hit in (0, 1)])
    row = robustness.accuracy(runs).iloc[0]
    assert (row.n, row.accuracy, row.partial) == (4, 0.625, False)


@pytest.mark.parametrize("columns", [{}, {"cluster": np.arange(40) // 4}, {"sample_weight": np.arange(1, 41)}])
def test_top1_is_what_summarize_gives(columns):
    table = predictions(np.arange(40) < 28, **columns)
    ours, verb = robustness.accuracy(table).iloc[0], vb.summarize(table).iloc[0]
    assert (ours.n, ours.accuracy, ours.lower, ours.upper) == (verb.n, verb.estimate, verb.lower, verb.upper)


def test_only_a_reference_on_a_shifts_classes_counts_as_narrowed():
    table = pd.DataFrame({"dataset": ["day", "night", "day_on_night", "cats_on_mats"]})
    assert without_narrowed(table).dataset.tolist() == ["day", "night", "cats_on_mats"]


def test_class_drops_use_the_restricted_reference():
    label = np.repeat(["cat", "dog"], 10)
    rights = {"imagenet": (0, 0), "imagenet_on_s": (9, 10), "s": (8, 3)}
    tables = [predictions(np.tile(range(10), 2) < np.repeat(r, 10), dataset=d, label=label) for d, r in rights.items()]
    drops = robustness.load_comparison(pd.concat(tables)).class_drops("a", "s")
    assert drops.label.tolist() == ["dog", "cat"]
    assert drops.estimate.tolist() == pytest.approx([0.7, 0.1])
    before, after = (stats.binomtest(right, 10).proportion_ci(1 - 0.05 / 2) for right in (9, 8))
    assert drops.lower[1] == pytest.approx(0.1 - np.hypot(0.9 - before.low, after.high - 0.8))


@pytest.mark.slow
@pytest.mark.parametrize(("classes", "each"), [(100, 50), (7, 10)])
def test_with_no_shift_no_class_is_said_to_drop(classes, each):
    rng, label, found = np.random.default_rng(0), np.repeat(range(classes), each), []
    for _ in range(60):
        ease = rng.uniform(0.3, 0.95, classes)[label]
        tables = [predictions(rng.random(len(label)) < ease, dataset=name, label=label) for name in ("imagenet", "s")]
        drops = class_drops(*map(as_scores, tables))
        found.append(((drops.lower > 0) | (drops.upper < 0)).any())
    assert np.mean(found) <= 0.05


def test_labels_are_suspect_where_confident_models_agree_against_them():
    said = {
        "a": (["dog", "dog", "dog", "cat", "dog"], [0.9, 0.5, 0.9, 0.9, 0.9]),
        "b": (["dog", "dog", "owl", "cat", "dog"], [0.9, 0.5, 0.9, 0.9, 0.9]),
        "c": (["dog", "dog", "fox", "dog", "cat"], [0.9, 0.5, 0.9, 0.9, 0.9]),
    }
    tables = [
        predictions(np.equal(names, "cat"), model, label="cat", prediction=names, confidence=confidence)
        for model, (names, confidence) in said.items()
    ]
    suspects = robustness.suspect_labels(pd.concat(tables))
    assert suspects[["item", "prediction", "agreeing"]].to_numpy().tolist() == [
        [0, "dog", 3],
        [1, "dog", 3],
        [4, "dog", 2],
    ]
    assert suspects.confidence.tolist() == pytest.approx([0.9, 0.5, 0.3])
    assert vb.browse(suspects).rows.item.tolist() == [0, 1, 4]
    assert robustness.suspect_labels(tables[0].drop(columns="confidence")).item.tolist() == [0, 1, 2, 4]
    assert robustness.suspect_labels(tables[0][3:4]).empty


@pytest.mark.slow
def test_suspect_labels_against_reals_on_imagenet(mirror):
    """The manual's figures. A label counts as wrong if ReaL's annotators gave the image labels, and not that one."""
    folder = mirror / "imagenet_x"
    if not folder.is_dir():
        pytest.skip("the mirror has no imagenet_x")
    scores = vb.read_scores(folder / "predictions", labels=folder / "filename_label.csv")
    real = json.loads((folder / "imagenet_real_labels.jsonl").read_text())

    def wrong(rows):
        accepted = (real[int(re.search(r"\d{8}", item)[0]) - 1] for item in rows.item)
        return [int(label) not in labels for label, labels in zip(rows.label, accepted, strict=True) if labels]

    suspects, errors = robustness.suspect_labels(scores), scores[scores.score == 0].drop_duplicates("item")
    precisions = [np.mean(wrong(rows)) for rows in (suspects[:100], suspects[:1000], errors)]
    assert precisions == pytest.approx([0.72, 0.61, 0.23], abs=0.005)
