"""The verbs on data frames as researchers have them: joined, partly blank, and of any dtype."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import vlmbook as vb
from tests.stats.test_verbs import hits, table
from vlmbook import data, stats


def plain():
    rng = np.random.default_rng(0)
    scores = table(a=(rng.random(60) < 0.8) * 1.0, b=(rng.random(60) < 0.4) * 1.0).reset_index(drop=True)
    scores.loc[3, "score"] = np.nan
    facets = {"label": np.array(["x", "y", "z"])[scores.item % 3], "words": scores.item % 7, "dark": scores.item < 25}
    return scores.assign(confidence=rng.random(120), image=scores.item // 2, **facets)


def categories(scores):
    names = ["model", "dataset", "item", "label", "image"]
    return scores.assign(**{name: pd.Categorical(scores[name], [-1, *scores[name].unique()]) for name in names})


FORMS = {
    "categories": categories,
    "nullable": lambda scores: scores.convert_dtypes().astype({"score": "boolean"}),
    "arrow": lambda scores: scores.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda scores: scores.astype(object).set_axis([0] * len(scores)),
    "mixed items": lambda scores: scores.assign(item=[*range(60), *map(str, range(60))]),
    "numbered models": lambda scores: scores.assign(model=[0] * 60 + [1] * 60),
    "mixed models": lambda scores: scores.assign(model=[0] * 60 + ["b"] * 60),
    "predictions": lambda scores: scores.rename(columns={"image": "cluster", "item": "image", "score": "correct"}),
    "a seed for each item": lambda scores: scores.assign(seed=range(120)),
    "one model names the images": lambda scores: scores.assign(image=scores.image.where(scores.model == "b")),
}


def everything(scores):
    a, b = scores.model.unique()
    tables = [
        vb.summarize(scores, ["label", "dark", "dataset"]),
        vb.compare(scores, a, b, "label"),
        vb.slopes(scores, "score ~ np.log(words + 1) * dark + C(label) + confidence"),
        vb.slices(scores, ["label", "dark", "words"]),
        vb.calibration(scores),
    ]
    return tables, vb.browse(scores, a, b)


@pytest.fixture(scope="module")
def expected():
    return everything(plain())


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_a_frame_changes_no_number(form, expected, tmp_path):
    tables, browser = everything(FORMS[form](plain()))
    for found, wanted in zip(tables, expected[0], strict=True):
        for name in ("estimate", "lower", "upper", "n", "missing"):
            assert sorted(found[name]) == pytest.approx(sorted(wanted[name]))
        assert len(vb.describe(found)) == len(vb.describe(wanted)) and len(vb.tabulate(found)) == len(wanted)
        assert len(data.load_table(data.save_table(found, tmp_path / "t.parquet", kind="t"))) == len(wanted)
    assert sum(len(dots.get_offsets()) for dots in vb.plot_estimates(tables[0]).axes[0].collections[1::2]) == 12
    assert browser.rows.score.tolist() == expected[1].rows.score.tolist() and "% sure" in browser._repr_html_()


def test_one_item_and_an_empty_group_give_no_verdict():
    scores = table(a=[1, np.nan], b=[0, np.nan]).assign(label=["x", "y"] * 2, words=1)
    gaps = vb.compare(scores, "a", "b", "label")
    assert gaps[["n", "missing", "verdict"]].to_numpy().tolist() == [[1, 0, "cannot tell"], [0, 1, "cannot tell"]]
    for estimates in (gaps, vb.slices(scores, "label"), vb.slopes(scores, "score ~ words", "label")):
        assert not any(sentence.conclusive for sentence in vb.describe(estimates))
        assert vb.plot_estimates(estimates).axes


def test_a_facet_of_the_run_does_not_label_the_mean_of_all_runs():
    runs = [table(a=hits(k, 20), b=hits(10, 20)).assign(run=k, template=f"t{k}") for k in (2, 18)]
    with pytest.raises(vb.InputError, match="'template'"):
        vb.compare(pd.concat(runs), "a", "b", "template")


def test_either_model_may_hold_the_facets_and_a_blank_is_named():
    scores = pd.concat([table(a=hits(30, 40)), table(b=hits(0, 40)).assign(skill=[None] * 20 + ["count"] * 20)])
    gaps = vb.compare(scores, "a", "b", "skill")
    assert dict(zip(gaps.skill, gaps.estimate, strict=True)) == {"(blank)": 1, "count": 0.5}
    assert "on skill (blank) (d) by 100.0" in vb.describe(gaps)[0]


def test_more_items_are_not_promised_to_settle_a_baselines_runs():
    scores = pd.concat([table(a=hits(50, 100)), *(table(b=hits(k, 100)).assign(seed=k) for k in (30, 60))])
    assert "would tell" not in vb.describe(vb.compare(scores, "a", "b"))[0]


def test_joined_estimates_keep_every_row_and_its_name():
    scores = table(a=hits(40, 80), b=hits(0, 80)).assign(skill=lambda rows: np.where(rows.item < 40, "add", "count"))
    gaps = stats.with_verdicts(pd.concat([vb.compare(scores, "a", "b"), vb.compare(scores, "a", "b", "skill")]))
    assert "on add (d) by 100.0" in vb.describe(gaps)[0] and vb.tabulate(gaps).Skill.tolist() == ["", "add", "count"]
    mixed = pd.concat([gaps.head(1), vb.slices(scores.query("model == 'a'"), "skill").head(1)])
    weak, better = vb.describe(mixed)
    assert "weaker than elsewhere on count (d) by 100.0" in weak and "better than b on d by 50.0" in better
    assert len(vb.plot_estimates(mixed).axes[0].get_yticks()) == 2


def test_slices_with_the_same_values_stay_apart():
    scores = table(a=hits(20, 40)).assign(dark=["no"] * 20 + ["yes"] * 20, crop=["high", "low"] * 20)
    [ax] = vb.plot_estimates(vb.slices(scores.assign(noise=scores.crop), ["dark", "crop", "noise"])).axes
    assert len(ax.get_yticks()) == 6 and ax.get_yticklabels()[0].get_text() == "dark yes"


def test_a_facet_is_not_overwritten_by_a_column_of_the_estimates():
    scores = table(a=hits(5, 20)).assign(scale=["big", "tiny"] * 10, n=[1, 2] * 10)
    assert vb.tabulate(vb.summarize(scores, "scale")).Scale.tolist() == ["big", "tiny"]
    with pytest.raises(vb.InputError, match="'n'"):
        vb.summarize(scores, "n")


def test_another_scale_or_an_outlier_does_not_make_a_gap_small():
    tasks = {"hits": (hits(8, 10), hits(5, 10)), "grades": (np.arange(10) * 10, np.arange(10) * 11)}
    parts = [table(a=a, b=b).assign(task=name) for name, (a, b) in tasks.items()]
    scores = pd.concat(parts).assign(item=lambda rows: rows.task + rows.item.astype(str))
    assert vb.compare(scores, "a", "b", "task").verdict[0] == "cannot tell"
    a, b = np.random.default_rng(0).uniform(0, 4, (2, 50))
    assert vb.compare(table(a=np.r_[a, 900], b=np.r_[b, 900]), "a", "b").verdict[0] == "cannot tell"
    with pytest.raises(vb.InputError, match="a is scored out of 1 and b out of 100"):
        vb.compare(table(a=hits(18, 20), b=100 * hits(5, 20)), "a", "b")


def test_the_lowest_grade_is_not_shown_as_right():
    browser = vb.browse(table(a=[1, 5, 3]).assign(confidence=["high", 80, 0.5], label=[["x"], ["y"], ["z"]]))
    card = browser.card(browser.rows.iloc[0])
    assert "score 1, confidence high" in card.html() and "8000%" not in browser._repr_html_()


@pytest.mark.parametrize("no", [False, "False", 0])
def test_errors_are_read_as_errors(no):
    scores = pd.concat([table(a=hits(2, 20)).assign(higher_is_better=no), table(b=hits(18, 20))]).assign(confidence=0.9)
    assert "a is better than b on d by 80.0" in vb.describe(vb.compare(scores, "a", "b"))[0]
    assert set(vb.browse(scores, "a", "b").rows.better) == {"a"}
    assert vb.calibration(scores).estimate.tolist() == pytest.approx([0, 0.8])


def test_a_slope_is_judged_on_the_scales_of_its_outcome_and_term():
    rng = np.random.default_rng(0)
    width = rng.uniform(200, 2000, 400)
    scores = table(a=rng.random(400) < width / 2200).assign(width=width, seconds=width / 50 + rng.normal(size=400))
    slope = np.polyfit(width, scores.score, 1)[0]
    assert f"by {100 * slope:.3f} points" in vb.describe(vb.slopes(scores, "score ~ width"))[0]
    assert vb.slopes(scores.head(20).assign(score=[0, 1] * 10), "score ~ width").verdict[0] == "cannot tell"
    assert vb.describe(vb.slopes(scores, "seconds ~ width"))[0].startswith(
        "The seconds of a rises with width (d) by 0.0"
    )


@pytest.mark.parametrize("formula", ["score ~ wrods", "score ~ np.log(words)", "np.log(score) ~ words", "score ~ 1"])
def test_a_formula_that_cannot_be_fitted_is_named(formula):
    with pytest.raises(vb.InputError, match="score"):
        vb.slopes(plain(), formula)


def test_pairs_within_a_series_are_not_counted_twice():
    rng = np.random.default_rng(0)
    scores = table(a=rng.normal(size=200)).assign(pair=np.arange(200) // 2, step=np.arange(200) % 2)
    [slope] = vb.slopes(scores, "score ~ step", within="pair").itertuples()
    assert [slope.lower, slope.upper] == pytest.approx(
        smf.ols("score ~ step + C(pair)", scores).fit().conf_int().loc["step"].tolist()
    )


@pytest.mark.parametrize("dtype", ["float64", "Float64"])
def test_a_measure_is_cut_into_quarters_and_lists_are_refused(dtype):
    scores = table(a=hits(30, 40)).assign(blur=np.arange(40) / 40, tags=[["x"]] * 40).astype({"blur": dtype})
    groups = vb.slices(scores, "blur")
    assert groups.score.tolist() == [0, 1, 1, 1] and "on blur (0.731, 0.975] (d) by 100.0" in vb.describe(groups)[0]
    with pytest.raises(vb.InputError, match="'tags' holds lists"):
        vb.slices(scores, "tags")


def test_one_row_left_over_is_named():
    scores = pd.concat(table(name, a=hits(20, 20), b=hits(0, 20)) for name in "vwxyz")
    assert " and y by 100.0" in vb.describe(vb.compare(scores, "a", "b").head(4))[0]
    assert vb.describe(vb.compare(scores, "a", "b"))[0].endswith(" and 2 more.")
