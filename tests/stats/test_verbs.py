"""The verbs on a user's own data frame, against independent references."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats as reference
from statsmodels.stats.multitest import multipletests

import vlmbook as vb
from vlmbook import data, stats
from vlmbook.display import render


def table(dataset="d", **models):
    parts = [pd.DataFrame({"model": name, "item": range(len(s)), "score": s}) for name, s in models.items()]
    return pd.concat(parts).assign(dataset=dataset)


def hits(count, n):
    return (np.arange(n) < count).astype(float)


def test_a_mean_counts_what_was_used_and_what_is_missing():
    scores = table(a=np.r_[hits(40, 67), [np.nan] * 23], b=hits(10, 80))
    a, b = vb.summarize(scores).itertuples()
    assert (a.estimate, a.n, a.missing, b.n, b.missing) == (40 / 67, 67, 23, 80, 10)
    assert (a.lower, a.upper) == pytest.approx(tuple(reference.binomtest(40, 67).proportion_ci()))
    assert vb.describe(vb.summarize(scores))[0] == (
        "a scores 59.7% (95% interval 47.0 to 71.5; 67 items, with 23 missing) on d."
    )
    assert vb.summarize(table(a=[1.0, 2, 6]).drop(columns="dataset")).estimate.tolist() == [3]


def test_graded_scores_between_0_and_1_get_an_interval_near_students():
    scores = np.random.default_rng(0).beta(2, 5, 300)
    [mean], student = vb.summarize(table(a=scores)).itertuples(), reference.ttest_1samp(scores, 0).confidence_interval()
    assert 1 < (mean.upper - mean.lower) / (student.high - student.low) < 1.06


@pytest.mark.parametrize("n", [3, 10, 40, 300])
@pytest.mark.parametrize(
    ("values", "chances"),
    [([0.3, 0.31, 1], [0.5, 0.45, 0.05]), ([0, 0.5, 1], [0.1, 0.7, 0.2]), ([0, 0.9, 1], [0.04, 0.5, 0.46])],
)
def test_graded_scores_are_covered_though_a_rare_value_goes_unseen(values, chances, n):
    rows = pd.DataFrame({"score": np.random.default_rng(0).choice(values, 2000 * n, p=chances)})
    means = stats.proportion(rows.assign(sample=rows.index // n), "score", "sample")
    truth = np.dot(values, chances)
    assert (means.lower.le(truth) & means.upper.ge(truth)).mean() > 0.935


def test_differences_match_mcnemar_student_and_holm():
    rng = np.random.default_rng(0)
    x, y = rng.normal(50, 9, (2, 30))
    scores = pd.concat([table("hits", a=hits(30, 40), b=hits(21, 40)), table("grades", a=x, b=y)])
    gaps, t_test = vb.compare(scores, "a", "b"), reference.ttest_rel(x, y)
    assert gaps.estimate.tolist() == pytest.approx([9 / 40, (x - y).mean()])
    assert gaps.p.tolist() == pytest.approx([reference.binomtest(9, 9).pvalue, t_test.pvalue])
    assert gaps.p_holm.tolist() == pytest.approx(multipletests(gaps.p, method="holm")[1])
    assert (gaps.lower[1], gaps.upper[1]) == pytest.approx(tuple(t_test.confidence_interval()))
    assert gaps.verdict.tolist() == ["higher", "cannot tell"]
    assert len(vb.plot_estimates(gaps).axes) == 2


@pytest.mark.parametrize("verb", [vb.summarize, vb.browse, lambda rows: vb.compare(rows, "a", "b")])
def test_copies_of_rows_are_refused(verb):
    with pytest.raises(vb.InputError, match="several scores for item '0' of d"):
        verb(pd.concat([table(a=hits(3, 5), b=hits(2, 5))] * 4))


@pytest.mark.parametrize("score", ["high", np.inf])
def test_a_score_that_is_no_number_is_named(score):
    with pytest.raises(vb.InputError, match="row 2"):
        vb.summarize(table(a=[1, score]))


def test_questions_on_one_image_are_one_cluster():
    scores = table(a=hits(30, 60), b=hits(18, 60))
    [alone] = vb.compare(scores, "a", "b").itertuples()
    [together] = vb.compare(scores.assign(image=scores.item // 6), "a", "b").itertuples()
    assert (alone.n, alone.verdict, together.n, together.verdict) == (60, "higher", 10, "cannot tell")


def test_models_meet_only_on_shared_items():
    scores = pd.concat([table("easy", a=hits(8, 10), b=hits(9, 10)), table("hard", b=hits(0, 10))])
    gaps = vb.compare(scores, "a", "b")
    assert gaps[["n", "missing"]].to_numpy().tolist() == [[10, 0], [0, 10]]
    assert gaps.estimate[0] == pytest.approx(-0.1)
    assert stats.shared_items(scores).groupby("model").score.mean().tolist() == [0.8, 0.9]


def test_a_gap_that_never_varies_is_a_finding():
    grades = np.random.default_rng(0).uniform(1, 4, 200)
    assert vb.compare(table(a=grades + 0.7, b=grades), "a", "b").verdict.tolist() == ["higher"]
    assert vb.compare(table(a=grades, b=grades), "a", "b").verdict.tolist() == ["small"]
    assert vb.compare(table(a=grades[:3] + 0.7, b=grades[:3]), "a", "b").verdict.tolist() == ["cannot tell"]


def test_where_lower_is_better_the_lower_model_is_called_better():
    errors = np.random.default_rng(0).uniform(2, 5, 40)
    scores = table(a=errors / 2, b=errors).assign(higher_is_better=False)
    gaps = vb.compare(scores, "a", "b")
    assert gaps.verdict[0] == "lower"
    assert vb.describe(gaps)[0].startswith(f"This checkpoint of a is better than b on d by {errors.mean() / 2:.3f} (")
    assert set(vb.browse(scores, "a", "b").rows.better) == {"a"}


def test_three_sentences_at_most_and_the_largest_first():
    parts = {"cats": (60, 40), "dogs": (20, 90), "owls": (50, 49), "eels": (30, 28)}
    scores = pd.concat(table(name, a=hits(a, 100), b=hits(b, 100)) for name, (a, b) in parts.items())
    worse, better, unsure = vb.describe(vb.compare(scores, "a", "b"), items="photos")
    assert "worse than b on dogs by 70.0 points" in worse and "better than b on cats by 20.0 points" in better
    assert "on eels and owls: for eels, the estimate is 2.0 points" in unsure and not unsure.conclusive
    assert pickle.loads(pickle.dumps(worse)).model == "a"


def trained(rng, name, runs, n, level=0.0, noise=0.3):
    difficulty = np.random.default_rng(n).normal(size=n)
    scores = [difficulty + level + rng.normal(0, noise) + rng.normal(0, 0.5, n) > 0 for _ in range(runs)]
    return pd.concat(table(**{name: score}).assign(seed=run) for run, score in enumerate(scores))


def test_runs_give_welchs_interval_where_items_add_no_noise():
    a, b = [1.0, 1.4, 2.1], [0.1, 0.3]
    items = np.linspace(0, 5, 50)
    runs = [table(**{name: items + v}).assign(run=v) for name, values in {"a": a, "b": b}.items() for v in values]
    gaps, welch = vb.compare(pd.concat(runs), "a", "b"), reference.ttest_ind(a, b, equal_var=False)
    assert gaps.loc[0, ["lower", "upper", "p"]].tolist() == pytest.approx([*welch.confidence_interval(), welch.pvalue])
    assert "a (over 3 runs)" in vb.describe(gaps)[0]


@pytest.mark.slow
@pytest.mark.parametrize("noise", [0, 0.05, 0.3])
@pytest.mark.parametrize("runs", [2, 3, 5])
def test_equal_methods_are_seldom_told_apart_by_their_seeds(runs, noise):
    rng = np.random.default_rng(runs)
    pairs = [pd.concat(trained(rng, name, runs, 500, noise=noise) for name in "ab") for _ in range(200)]
    told = [vb.compare(pair, "a", "b").verdict[0] in ("higher", "lower") for pair in pairs]
    assert np.mean(told) <= 0.05


def test_slopes_match_statsmodels_and_count_missing_rows():
    rng = np.random.default_rng(0)
    words = rng.integers(1, 9, 400).astype(float)
    scores = table(a=rng.random(400) < 0.95 - 0.08 * words).assign(words=np.r_[np.nan, words[1:]])
    [slope] = vb.slopes(scores, "score ~ words").itertuples()
    fit = smf.ols("score ~ words", scores.astype({"score": float})).fit(cov_type="HC2")
    assert (slope.term, slope.n, slope.missing, slope.verdict) == ("words", 399, 1, "lower")
    assert (slope.estimate, slope.upper - slope.estimate) == pytest.approx(
        (fit.params["words"], 1.972 * fit.bse["words"]), rel=0.003
    )


def test_a_table_says_why_a_slope_is_blank():
    slopes = vb.slopes(table(a=[1, 0, 1, 1, 0]).assign(words=range(5)), "score ~ words")
    assert vb.tabulate(slopes).iloc[0].tolist() == ["a", "d", "words", "too few to tell", 5, "cannot tell"]


def test_a_line_leaves_out_a_missing_point():
    x, y = [1, 2, 3, 4, 5], [1, 3, 2, np.nan, 4]
    line, expected = stats.fit_line(x, y), reference.linregress([1, 2, 3, 5], [1, 3, 2, 4])
    assert (line.n, line.slope, line.r_squared) == pytest.approx((4, expected.slope, expected.rvalue**2))


def test_a_plot_draws_the_table_and_a_paper_table_reads_in_percent():
    means = vb.summarize(pd.concat([table("x_1", a=hits(30, 40), b=hits(20, 40)), table("y", a=hits(4, 40))]))
    [ax] = vb.plot_estimates(means).axes
    assert [label.get_text() for label in ax.get_yticklabels()] == ["x_1", "y"]
    assert [x for dots in ax.collections[1::2] for x, _ in dots.get_offsets()] == [75, 10, 50]
    paper = vb.tabulate(means, columns="dataset")
    assert paper.to_numpy().tolist() == [["a", "75.0 [58.8, 87.3]", "10.0 [2.8, 23.7]"], ["b", "50.0 [33.8, 66.2]", ""]]
    paper["Model"] = pd.Series([render.Bold("a&"), "b"], dtype=object)
    assert r"Model & x\_1 & y" in render.table_latex(paper) and r"\textbf{a\&}" in render.table_latex(paper)


def test_a_browser_shows_disagreements_as_text_and_its_menus_filter():
    scores = table(a=[1, 1, 0, 1, 0], b=[0, 0, 1, 1, 0]).assign(label="<i>cat", prediction="x", confidence=0.5)
    marked = []
    browser = vb.browse(scores, "a", "b", buttons={"Mark": marked.append})
    assert browser.rows[["item", "better"]].to_numpy().tolist() == [[2, "b"], [0, "a"], [1, "a"]]
    assert "&lt;i&gt;cat" in browser._repr_html_() and "<i>" not in browser._repr_html_()
    menus, grid = browser.widget().children
    menus.children[0].value = "b"
    [card] = grid.children
    card.children[1].click()
    assert [row["item"] for row in marked] == [2]


def test_origin_survives_pandas():
    published = vb.recorded("vibe_eval_scores")
    merged = published.merge(pd.DataFrame({"family": published.family.unique(), "x": 1}))
    assert data.origin(merged) == "published"
    assert data.origin(pd.concat([merged, vb.stamp(table(a=[1]))])) == "published and measured"


@pytest.mark.parametrize(
    ("name", "by"), [("predictions", "label"), ("composition_photos", "skill"), ("vibe_eval_scores", "family")]
)
def test_every_verb_takes_each_studys_scores(name, by):
    scores = vb.recorded(name)
    a, b = scores.model.unique()[:2]
    scores = scores[scores.model.isin([a, b]) & (scores.dataset == scores.dataset.iloc[-1])]
    scores = scores.assign(length=scores.item.astype(str).map(lambda item: sum(item.encode()) % 7))
    means, gaps = vb.summarize(scores, by), vb.compare(scores, a, b, by)
    expected = scores.groupby(["model", by], dropna=False).score.mean()
    assert sorted(means.estimate) == pytest.approx(sorted(expected))
    for estimates in (means, gaps, vb.slopes(scores, "score ~ length"), vb.slices(scores, by)):
        known = estimates.dropna(subset="lower")
        assert ((known.lower <= known.estimate + 1e-12) & (known.estimate <= known.upper + 1e-12)).all() and len(known)
        assert len(vb.tabulate(estimates)) == len(estimates)
        assert vb.plot_estimates(estimates.head(20)).axes
        assert 1 <= len(vb.describe(estimates)) <= 6
    assert len(vb.browse(scores).rows) == len(scores) and "vb-card" in vb.browse(scores, a, b)._repr_html_()


def test_weighted_items_give_the_mean_over_classes():
    scores = table(a=np.r_[hits(27, 30), hits(2, 10)], b=np.r_[hits(30, 30), hits(0, 10)])
    scores["sample_weight"] = np.where(scores.item < 30, 1 / 30, 1 / 10)
    assert vb.summarize(scores).estimate.tolist() == pytest.approx([0.55, 0.5])
    assert vb.compare(scores, "a", "b").estimate[0] == pytest.approx(0.05)
    assert "55.0%" in vb.describe(vb.summarize(scores).set_index("model"))[0]


def test_a_spread_table_keeps_each_cell_in_its_row():
    rows = [(model, level, side) for level in ("OR", "O", "OA") for side in "yx" for model in "ba"]
    estimates = pd.DataFrame(rows, columns=["model", "level", "side"]).assign(estimate=np.arange(12) / 100)
    paper = vb.tabulate(estimates.assign(lower=0, upper=1), columns="side").set_index(["Model", "Level"])
    assert [float(paper.loc[(model, level), side].split()[0]) for model, level, side in rows] == list(range(12))
