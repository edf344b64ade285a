import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit

from vlmbook import InputError, robustness
from vlmbook.robustness.trends import fit_trend, source_trends

from .conftest import published


def family(source, slope, offset, noise=0.0, count=8, seed=0, **columns):
    """Accuracies of models that lie about a line on logit axes."""
    x = np.linspace(0.4, 0.8, count)
    y = expit(slope * logit(x) + offset + np.random.default_rng(seed).normal(0, noise, count))
    wide = pd.DataFrame({"model": [f"{source} {i}" for i in range(count)], "source": source, **columns})
    return pd.concat([wide.assign(dataset="imagenet", accuracy=x), wide.assign(dataset="s", accuracy=y)])


def one(x, y, source="mine", **columns):
    return pd.DataFrame({"model": "one", "source": source, "dataset": ["imagenet", "s"], "accuracy": [x, y], **columns})


def trends(accuracies, shift="s", scale="logit", min_models=5):
    return source_trends(robustness.trend_points(accuracies, shift, scale=scale), min_models)


def test_the_published_slopes():
    v2 = trends(published("testbed"), "imagenet_v2")["supervised"].line
    assert (v2.n, v2.slope, v2.intercept) == pytest.approx((85, 0.92323, -0.49769), abs=1e-5)
    laion = trends(published("scaling_laws"), "imagenet_r", "probit")
    lines = [
        (laion[f"LAION-{size}"].line.slope, laion[f"LAION-{size}"].line.intercept) for size in ("80M", "400M", "2B")
    ]
    np.testing.assert_allclose(lines, [(1.5288, 0.1981), (1.5687, 0.0873), (1.4930, 0.1066)], atol=1e-4)


@pytest.mark.parametrize(
    ("scale", "law"), [("logit", stats.logistic), ("probit", stats.norm), ("linear", stats.uniform)]
)
def test_a_trend_and_its_intervals_match_scipy(scale, law):
    table = family("a", 0.9, -0.5, 0.1, 30, seed=1)
    x, y = law.ppf(table.accuracy.to_numpy().reshape(2, -1))
    line, at = stats.linregress(x, y), law.ppf(0.75)
    scatter, leverage = np.std(y - line.slope * x, ddof=2), 1 / 30 + (at - x.mean()) ** 2 / (30 * x.var())
    band, prediction = (
        law.cdf(stats.t.interval(0.95, 28, line.slope * at + line.intercept, scatter * variance**0.5))
        for variance in (leverage, 1 + leverage)
    )
    trend = trends(table, scale=scale)["a"]
    assert (trend.line.slope, trend.line.r_squared, *trend.band(at)) == pytest.approx(
        (line.slope, line.rvalue**2, *band)
    )
    [row] = robustness.effective_robustness(one(0.75, 0.8), table, "s", scale=scale).itertuples()
    assert (row.estimate, row.upper, row.lower) == pytest.approx((0.8 - trend.predict(at), *(0.8 - prediction)))


def test_probes_on_the_same_features_count_as_one():
    table = family("a", 1, 0, 0.2, seed=1, features=[*"abcdefgh"], shots=1)
    copies = pd.concat([table.assign(model=table.model + f" seed {seed}") for seed in range(20)])
    once, repeated = (fit_trend(robustness.trend_points(each, "s")).line for each in (table, copies))
    assert (repeated.n, repeated.dof) == (160, 6)
    assert repeated.prediction(0.5) == pytest.approx(once.prediction(0.5), abs=0.05)


@pytest.mark.parametrize(
    ("model", "noise", "note"),
    [
        (one(0.9, 0.99), 0.05, "outside the baseline's range of 40.0% to 80.0%"),
        (one(0, 0, n=10), 0.05, "outside the baseline's range"),
        (one(0.75, 0.9, n=4), 0.05, "at the ceiling on ImageNet"),
        (one(0.6, 0.7), 9, "not on a line"),
        (one(0.6, 0.7), None, "no baseline"),
    ],
)
def test_there_is_no_number_where_the_baseline_supports_none(model, noise, note):
    baseline = family("a", 1, 0, noise or 0, count=8 if noise else 2)
    [row] = robustness.effective_robustness(model, baseline, "s").itertuples()
    assert np.isnan([row.estimate, row.lower, row.upper, row.p]).all()
    assert note in row.note and row.verdict == "cannot tell"


def test_effective_robustness_covers_the_truth():
    rng, truth = np.random.default_rng(0), 0.6 - expit(0.9 * logit(0.7) - 0.5)
    hits = rng.binomial(400, [[0.7], [0.6]], (2, 400)).ravel() / 400
    draws = pd.DataFrame({"model": [*map(str, range(400))] * 2, "dataset": np.repeat(["imagenet", "s"], 400)})
    table = robustness.effective_robustness(draws.assign(accuracy=hits, n=400), family("a", 0.9, -0.5), "s")
    assert 0.94 < ((table.lower < truth) & (truth < table.upper)).mean() < 0.985


def test_partial_results_and_small_sources_shape_no_trend():
    table = pd.concat([family("a", 1, 0), one(0.5, 0.9, "a", partial=True), family("b", 1, 0, count=4)])
    assert {source: trend.line.n for source, trend in trends(table).items()} == {"a": 8}
    assert list(trends(table, min_models=4)) == ["a", "b"]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (one(50, 60), {}, "Divide percentages"),
        (one(0.5, 0.6), {"scale": "logits"}, "Did you mean 'logit'"),
        (pd.concat([one(0.5, 0.6)] * 2), {}, "two accuracies"),
    ],
)
def test_bad_input_to_a_trend(table, options, message):
    with pytest.raises(InputError, match=message):
        robustness.trend_points(table, "s", **options)


def test_same_classes_changes_the_reference_only_where_classes_differ():
    resnet = published("testbed").query("model == 'resnet50'")
    names = ["imagenet", "imagenet_on_imagenet_r", "imagenet", "imagenet_on_objectnet_taori"]
    points = robustness.trend_points(resnet, same_classes=True)
    assert points.reference.tolist() == resnet.set_index("dataset").accuracy[names].tolist()


def test_a_models_place_among_published_ones():
    others = pd.concat([family("low", 1, 0.1), family("high", 1, 2)])
    row = robustness.rank_among(one(0.6, 0.75), others, family("base", 1, 0), ["s"]).iloc[0]
    assert (row["rank"], row.out_of) == (9, 17)
    with pytest.raises(InputError, match=r"No model can be ranked.*'in-val', 's'"):
        robustness.rank_among(one(0.6, 0.75).replace("imagenet", "in-val"), others, others)


def test_the_average_is_of_the_models_that_have_every_shift():
    table = pd.concat([one(0.5, 0.4, n=100), one(0.5, 0.8, n=400)[1:].assign(dataset="t"), family("a", 1, 0)])
    [row] = robustness.trend_points(table, ["s", "t"]).query("dataset == 'average'").itertuples()
    assert (row.model, row.shifted, row.shifted_n) == ("one", pytest.approx(0.6), 4 / (1 / 100 + 1 / 400))


def test_sources_are_compared_only_where_both_have_models():
    table = pd.concat([family("a", 1, 0, 0.01), family("b", 1, 1, 0.01, seed=1)])
    [gap] = robustness.source_gaps(robustness.trend_points(table, "s")).itertuples()
    assert (gap.model, gap.baseline, gap.verdict) == ("b", "a", "higher")
    assert (gap.at, gap.estimate) == pytest.approx((0.6, expit(logit(0.6) + 1) - 0.6), abs=0.003)
    apart = table.assign(accuracy=table.accuracy.mask(table.source == "a", table.accuracy / 3))
    assert robustness.source_gaps(robustness.trend_points(apart, "s")).empty
