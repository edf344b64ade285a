"""Known slices, discovered slices and calibration."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact
from sklearn.calibration import calibration_curve

import vlmbook as vb


def scores_of(score, **columns):
    return pd.DataFrame({"model": "m", "dataset": "d", "item": range(len(score)), "score": score, **columns})


def test_a_slice_is_set_against_the_rest_and_the_weakest_comes_first():
    score = np.r_[np.arange(60) < 54, np.arange(20) < 8, 1, 1]
    weak, strong = vb.slices(scores_of(score, kind=["day"] * 60 + ["night"] * 20 + [None] * 2), "kind").itertuples()
    assert (weak.value, weak.n, weak.missing, weak.verdict, strong.verdict) == ("night", 20, 2, "lower", "higher")
    assert (weak.estimate, weak.error_ratio) == pytest.approx((0.4 - 0.9, 0.6 / (18 / 80)))
    assert weak.p == pytest.approx(2 * fisher_exact([[8, 12], [54, 6]], "less").pvalue)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["hits", "clustered", "skewed"])
def test_the_worst_of_many_equal_classes_is_seldom_a_finding(kind):
    rng, told = np.random.default_rng(0), []
    for _ in range(100):
        score = {
            "hits": rng.random(300) < 0.85,
            "clustered": (rng.normal(size=100).repeat(3) + rng.normal(0, 0.3, 300)) < 1,
            "skewed": rng.exponential(9, 300),
        }[kind]
        rows = scores_of(score, label=np.arange(300) // 15, cluster=np.arange(300) // (3 if kind == "clustered" else 1))
        told.append(vb.slices(rows, "label").verdict.isin(["higher", "lower"]).any())
    assert np.mean(told) <= 0.05


def concepts(rng, n, count=12, dimensions=48):
    centres, concept = rng.normal(size=(count, dimensions)), rng.integers(count, size=n)
    return centres, concept, centres[concept] + rng.normal(size=(n, dimensions)) + 3


def test_a_planted_slice_is_found_and_named():
    rng = np.random.default_rng(0)
    centres, concept, embeddings = concepts(rng, 1000)
    scores = scores_of(rng.random(1000) < np.where(concept == 4, 0.4, 0.9))
    [found] = vb.find_slices(scores, embeddings, {f"c{i}": centre for i, centre in enumerate(centres)}).itertuples()
    assert found.value.startswith("c4,") and (concept[found.items] == 4).mean() > 0.8
    assert found.lower < -0.5 < found.upper


@pytest.mark.slow
@pytest.mark.parametrize("n", [60, 260, 1000])
def test_random_errors_seldom_hold_a_slice(n):
    rng = np.random.default_rng(n)
    found = [len(vb.find_slices(scores_of(rng.random(n) < 0.8), concepts(rng, n)[2])) for _ in range(100)]
    assert np.mean(np.array(found) > 0) <= 0.05


@pytest.mark.parametrize("score", [[1.0] * 50, [0.0], [1, 0, np.nan] * 9])
def test_little_to_go_on_gives_no_slice(score):
    found = vb.find_slices(scores_of(score), np.random.default_rng(0).normal(size=(len(score), 5)))
    assert found.empty and vb.describe(found) == []


def test_calibration_error_matches_scikit_learns_curve():
    rng = np.random.default_rng(0)
    confidence = rng.random(2000)
    hit = rng.random(2000) < confidence**2
    accuracy, mean_confidence = calibration_curve(hit, confidence, n_bins=15)
    shares = np.histogram(confidence, 15, (0, 1))[0] / 2000
    [error] = vb.calibration(scores_of(hit, confidence=confidence)).itertuples()
    assert error.estimate == pytest.approx(shares @ np.abs(accuracy - mean_confidence))
    assert 0 < error.lower < 1 / 6 < error.upper


@pytest.mark.slow
@pytest.mark.parametrize("n", [30, 250, 5000])
@pytest.mark.parametrize("excess", [0, 0.1])
def test_the_calibration_interval_covers(n, excess):
    rng, covered = np.random.default_rng(n), []
    for _ in range(100):
        confidence = 0.1 + 0.9 * rng.beta(3, 1, n)
        error = vb.calibration(scores_of(rng.random(n) < confidence - excess, confidence=confidence)).iloc[0]
        covered.append(error.lower <= excess <= error.upper)
    assert np.mean(covered) >= 0.95


@pytest.mark.slow
def test_imagenet_x_gives_its_error_ratios_and_calibration_errors(mirror):
    folder = mirror / "imagenet_x"
    scores = vb.read_scores(folder / "predictions", labels=folder / "filename_label.csv")
    assert vb.calibration(scores).estimate.tolist() == pytest.approx([0.0373, 0.0494, 0.0141], abs=6e-5)

    notes = pd.read_json(folder / "imagenet_x_val_top_factor.jsonl", lines=True).set_index("file_name")
    flags = notes.loc[:, "multiple_objects":"texture"].drop(
        pd.read_csv(folder / "prototypical_paths.csv").file_name, errors="ignore"
    )
    factors = flags[flags.any(axis=1)].idxmax(axis=1).rename("factor").reset_index()
    ratios = vb.slices(vb.read_scores(scores, metadata=factors), "factor").set_index(["model", "value"]).error_ratio
    some = ["pose", "texture", "subcategory", "smaller"]
    assert ratios["ResNet50"][some].tolist() == pytest.approx([0.695, 2.394, 2.105, 1.497], abs=6e-4)
    assert ratios["ViT"][some].tolist() == pytest.approx([0.741, 2.045, 2.015, 1.644], abs=6e-4)
