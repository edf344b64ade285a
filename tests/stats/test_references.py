"""Each method against an independent reference: a published value, another library, or the textbook's dense algebra."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats as scipy_stats

from vlmbook import InputError, stats


def test_exact_intervals_are_scipys():
    lower, upper = stats.exact_interval([0, 0.3, 1], 10)
    expected = [scipy_stats.binomtest(hits, 10).proportion_ci() for hits in (0, 3, 10)]
    np.testing.assert_allclose(np.c_[lower, upper], expected, atol=1e-9)
    assert np.isnan(stats.exact_interval(0.5, np.nan)).all()


def test_the_difference_of_two_shares_is_newcombes_worked_example():
    lower, upper = stats.difference_interval([56 / 70, 1], [70, 10], [48 / 80, 0], [80, 10])
    np.testing.assert_allclose(np.c_[lower, upper], [[0.0524, 0.3339], [0.6075, 1]], atol=5e-5)


def test_a_share_of_one_gets_a_finite_logit_by_its_n():
    assert stats.finite_share([0, 0.5, 1, 1], [10, 10, 10, 1000]).tolist() == [0.05, 0.5, 0.95, 0.9995]


def test_a_proportion_is_wilsons_on_independent_rows_and_copies_add_nothing():
    rows = pd.DataFrame({"hit": np.arange(20) < 7, "image": range(20)})
    wilson = scipy_stats.binomtest(7, 20).proportion_ci(method="wilson")
    for table in (stats.proportion(rows, "hit"), stats.proportion(pd.concat([rows] * 5), "hit", cluster="image")):
        assert table.iloc[0][["estimate", "lower", "upper"]].tolist() == pytest.approx([0.35, *wilson])


def test_groups_keep_their_order_their_weights_and_a_missing_name():
    rows = pd.DataFrame({"model": ["z", None, "z", "a"], "hit": [1, 0, 0, 1], "weight": [3, 1, 1, 1]})
    table = stats.proportion(rows, "hit", "model", weight="weight", name="recall")
    assert table.recall.tolist() == [0.75, 0, 1]
    assert table.index.fillna("?").tolist() == ["z", "?", "a"]
    assert stats.proportion(rows[:0], "hit", "model").empty
    with pytest.raises(InputError, match="no 'hit'"):
        stats.proportion(rows.assign(hit=np.nan), "hit")


def test_a_mean_of_equal_clusters_is_a_t_test_on_their_means():
    scores = np.random.default_rng(0).normal(0.5, 1, (7, 3))
    rows = pd.DataFrame({"score": scores.ravel(), "image": np.repeat(range(7), 3)})
    test = scipy_stats.ttest_1samp(scores.mean(axis=1), 0)
    row = stats.mean(rows, "score", cluster="image").iloc[0]
    assert row[["lower", "upper", "p"]].tolist() == pytest.approx([*test.confidence_interval(), test.pvalue])


def test_a_mean_with_no_spread_has_no_interval():
    assert stats.mean(pd.DataFrame({"score": [0.1, 0.1, 0.1]}), "score")[["lower", "p"]].isna().all(axis=None)


@pytest.mark.parametrize(("only_a", "only_b", "n"), [(2, 0, 2), (5, 0, 5), (6, 0, 50), (9, 3, 40), (0, 0, 9)])
def test_paired_hits_get_the_exact_test_and_an_interval_that_agrees(only_a, only_b, n):
    a, b = np.arange(n) < only_a, np.arange(n)[::-1] < only_b
    estimate = stats.paired_difference(a, b)
    exact = scipy_stats.binomtest(only_a, only_a + only_b).pvalue if only_a else 1
    assert estimate.p == pytest.approx(exact)
    assert estimate.beyond_noise == (exact < 0.05) == (estimate.lower > 0)


def test_paired_hits_get_bonett_and_prices_interval():
    estimate = stats.paired_difference(np.arange(100) < 20, np.arange(100) >= 95)
    gain, loss = 21 / 102, 6 / 102
    margin = 1.959964 * np.sqrt((gain + loss - (gain - loss) ** 2) / 102)
    assert [estimate.lower, estimate.upper] == pytest.approx([gain - loss - margin, gain - loss + margin])


def test_few_clusters_cannot_differ_beyond_noise_however_many_rows_they_have():
    estimate = stats.paired_difference(np.ones(100), np.arange(100) == 0, np.arange(100) % 4)
    assert (estimate.p, estimate.n, estimate.beyond_noise) == (0.125, 4, False)


def test_paired_scores_get_the_paired_t_test():
    a, b = np.random.default_rng(0).normal(size=(2, 12))
    test, estimate = scipy_stats.ttest_rel(a, b), stats.paired_difference(a, b)
    assert [estimate.lower, estimate.upper, estimate.p] == pytest.approx([*test.confidence_interval(), test.pvalue])


def test_holm_by_hand():
    np.testing.assert_allclose(stats.holm([0.04, np.nan, 0.01, 0.03]), [0.06, np.nan, 0.03, 0.06])


@pytest.fixture
def trials():
    rng = np.random.default_rng(0)
    image = np.repeat(range(12), rng.integers(2, 7, 12))
    rows = pd.DataFrame({"image": image, "x": rng.integers(5, size=len(image)), "z": rng.normal(size=len(image))})
    return rows.assign(hit=rng.random(len(rows)) < 0.3 + 0.1 * rows.x)


def dense_cr2(x, y, clusters, column):
    """Imbens and Kolesár (2016), with the n by n matrices written out."""
    bread = np.linalg.pinv(x.T @ x)
    maker = np.eye(len(y)) - x @ bread @ x.T
    loadings = []
    for cluster in np.unique(clusters):
        own = clusters == cluster
        values, vectors = np.linalg.eigh(maker[np.ix_(own, own)])
        root = vectors @ np.diag([value**-0.5 if value > 1e-9 else 0 for value in values]) @ vectors.T
        loadings.append(maker[:, own] @ root @ x[own] @ bread[column])
    loadings = np.array(loadings)
    eigenvalues = np.linalg.eigvalsh(loadings @ loadings.T)
    return np.linalg.norm(loadings @ y), eigenvalues.sum() ** 2 / (eigenvalues**2).sum()


@pytest.mark.parametrize("within", [None, "image"])
def test_slopes_are_least_squares_with_bell_and_mccaffreys_errors(trials, within):
    row = stats.slopes("hit ~ x + z", trials, cluster="image", within=within).loc["x"]
    full = smf.ols("hit ~ x + z" + " + C(image)" * bool(within), trials.astype({"hit": float}))
    expected = dense_cr2(full.exog, full.endog, trials.image.to_numpy(), full.exog_names.index("x"))
    assert [row.slope, row.stderr, row.dof] == pytest.approx([full.fit().params["x"], *expected])


def test_with_no_clusters_two_groups_get_welchs_error(trials):
    row = stats.slopes("z ~ hit", trials).loc["hit"]
    welch = scipy_stats.ttest_ind(trials.z[trials.hit], trials.z[~trials.hit], equal_var=False)
    assert row.slope / row.stderr == pytest.approx(welch.statistic)


def test_logistic_slopes_are_the_likelihoods(trials):
    many = pd.concat([trials] * 40, ignore_index=True)
    expected = smf.logit("hit ~ x + z", many.astype({"hit": float})).fit(disp=False, cov_type="HC0")
    table = stats.slopes("hit ~ x + z", many, fit="logistic")
    np.testing.assert_allclose(table[["slope", "stderr"]], np.c_[expected.params, expected.bse], rtol=0.005)


@pytest.mark.parametrize(
    ("change", "fit", "note"),
    [
        (lambda rows: rows[rows.image < 7], "ols", "too few to tell"),
        (lambda rows: rows.assign(x=rows.image == 0), "ols", "too few to tell"),
        (lambda rows: rows.assign(x=3), "ols", "it does not vary"),
        (lambda rows: rows.assign(z=2 * rows.x), "logistic", "it moves in step with another"),
        (lambda rows: rows.assign(hit=True), "logistic", "the outcome does not vary"),
        (lambda rows: rows.assign(hit=rows.x > 2), "logistic", "the fit is exact or does not converge"),
        (lambda rows: rows.assign(hit=rows.x / 5), "ols", "the fit is exact or does not converge"),
    ],
)
def test_a_slope_that_cannot_be_told_says_why(trials, change, fit, note):
    row = stats.slopes("hit ~ x + z", change(trials), cluster="image", fit=fit).loc["x"]
    assert row.note == note
    assert row.drop("note").isna().all()


def test_a_lines_two_bands_are_statsmodels(trials):
    line, at = stats.fit_line(trials.x, trials.z), [-1.0, 2.5]
    expected = smf.ols("z ~ x", trials).fit().get_prediction(pd.DataFrame({"x": at}))
    np.testing.assert_allclose(np.transpose(line.confidence(at)), expected.conf_int())
    np.testing.assert_allclose(np.transpose(line.prediction(at)), expected.conf_int(obs=True))


def test_copies_of_a_point_in_one_group_add_nothing_to_a_line():
    x, y = np.random.default_rng(0).normal(size=(2, 9))
    once, copied = stats.fit_line(x, y), stats.fit_line(np.tile(x, 5), np.tile(y, 5), np.tile(range(9), 5))
    assert (copied.scatter, copied.dof) == pytest.approx((once.scatter, once.dof))
    np.testing.assert_allclose(copied.prediction(0), once.prediction(0), rtol=0.03)
    with pytest.raises(InputError, match="needs 3 independent points"):
        stats.fit_line(x, y, np.arange(9) % 2)


def test_the_bootstrap_of_a_share_is_its_beta_distribution_and_follows_its_seed():
    def share(weights):
        return weights[:, 0] / weights.sum(axis=1)

    draws = stats.bootstrap(share, [7, 13], samples=20_000)
    assert np.quantile(draws, [0.025, 0.975]) == pytest.approx(scipy_stats.beta(7, 13).interval(0.95), abs=0.005)
    assert stats.bootstrap(share, 3, seed=1)[0] == stats.bootstrap(share, 3, seed=1)[0] != stats.bootstrap(share, 3)[0]
