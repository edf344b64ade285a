"""How often the study's own 95% intervals cover a known truth: at the least size, a small run's and the paper's."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import vlmbook as vb
from vlmbook import robustness

pytestmark = pytest.mark.slow


def measured(rng, x, y, n, source):
    """Models of these true accuracies, each tested on `n` images."""
    names = pd.DataFrame({"model": [f"{source} {i}" for i in range(len(x))], "source": source, "n": n})
    sides = {"imagenet": x, "s": y}
    return pd.concat([names.assign(dataset=name, accuracy=rng.binomial(n, p) / n) for name, p in sides.items()])


def population(rng, count, n, scatter, source="a"):
    """Models about one line on logit axes."""
    x = rng.uniform(0.3, 0.9, count)
    return measured(rng, x, expit(0.9 * logit(x) - 0.5 + rng.normal(0, scatter, count)), n, source)


def found(effects):
    """Without Holm's correction, since each row stands for a run with one model."""
    return (effects.lower > 0) | (effects.upper < 0)


@pytest.mark.parametrize(
    ("count", "n", "own_n", "scatter"),
    [(3, 70, 70, 0.2), (30, 140, 140, 0.3), (85, 50_000, 50_000, 0.05), (85, 50_000, 99, 0.05)],
)
def test_an_ordinary_model_is_seldom_called_robust_or_fragile(count, n, own_n, scatter):
    rng, tables = np.random.default_rng(0), []
    for _ in range(40):
        baseline, models = population(rng, count, n, scatter), population(rng, 100, own_n, scatter, "b")
        tables.append(robustness.effective_robustness(models, baseline, "s"))
    table = pd.concat(tables).dropna(subset="estimate")
    print(f"{1 - found(table).mean():.3f} of {len(table)}")
    assert len(table) > 1000 and 0.005 <= found(table).mean() <= 0.06
    assert ((table.p < 0.05) == found(table)).all()


@pytest.mark.parametrize("n", [35, 140, 1670, 50_000])
@pytest.mark.parametrize("shift", ["pacs_art_painting", "pacs_cartoon", "pacs_sketch", "average"])
def test_a_model_on_the_real_probes_own_curve_gets_no_finding_at_any_accuracy(shift, n):
    probes, rng = vb.recorded("probes_pacs"), np.random.default_rng(0)
    points = robustness.trend_points(probes, probes.dataset.unique()[1:], reference="pacs_photo")
    points = points[points.dataset == shift]
    curve, x = np.polyfit(points.x, points.y, 2), np.repeat([0.2, 0.5, 0.7, 0.85, 0.93, 0.97, 0.99, 0.999], 200)
    baseline = pd.concat(
        points[["model", "features", "shots"]].assign(dataset=name, accuracy=points[side], n=points[f"{side}_n"])
        for name, side in {"imagenet": "reference", "s": "shifted"}.items()
    )
    models = measured(rng, x, expit(np.polyval(curve, logit(x))), n, "b")
    assert found(robustness.effective_robustness(models, baseline, "s")).groupby(x).mean().max() <= 0.05


def test_a_model_on_a_precise_baseline_that_curves_gets_no_finding_at_any_accuracy():
    def on_curve(x, source):
        return measured(rng, x, expit(logit(x) + 0.25 * logit(x) ** 2 - 1), 50_000, source)

    rng, x = np.random.default_rng(0), np.repeat(np.linspace(0.31, 0.94, 22), 100)
    effects = robustness.effective_robustness(on_curve(x, "b"), on_curve(np.linspace(0.3, 0.95, 85), "a"), "s")
    assert effects.estimate.notna().all() and found(effects).groupby(x).mean().max() <= 0.05


@pytest.mark.parametrize("count", [5, 20])
def test_two_sources_on_one_line_are_seldom_told_apart(count):
    rng = np.random.default_rng(0)
    table = pd.concat([population(rng, count, 10_000, 0.1, f"source {number}") for number in range(45)])
    gaps = robustness.source_gaps(robustness.trend_points(table, "s"))
    print(f"{1 - found(gaps).mean():.3f}")
    assert 0.005 <= found(gaps).mean() <= 0.07 and gaps.p_holm.min() > 0.05


def test_published_clip_models_seldom_stand_out_among_their_peers():
    peers = robustness.load_comparison(population="open_clip").population.query("source != 'Other'")
    table = robustness.effective_robustness(peers, peers, leave_one_out=True).query("dataset == 'average'")
    # A user's run would correct for five rows: the four shifts and their average.
    assert (table.estimate.count(), found(table).sum(), (5 * table.p < 0.05).sum()) == (86, 7, 2)


def test_real_probes_on_unseen_features_lie_within_the_baselines_interval():
    probes = vb.recorded("probes_pacs")
    reference, *shifts = probes.dataset.unique()
    tables = [
        robustness.effective_robustness(unseen, probes.drop(unseen.index), shifts, reference=reference)
        for _, unseen in probes.groupby("features")
    ]
    table = pd.concat(tables).dropna(subset="estimate")
    assert len(table) > 150 and found(table).mean() <= 0.07
