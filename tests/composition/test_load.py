"""Slopes, their findings and their panels."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import vlmbook as vb
from tests.composition.scenes import planted_load
from tests.figures import faults
from vlmbook import InputError, composition
from vlmbook.composition.load import regression_load
from vlmbook.display import theme

COUNTS = ["objects", "attributes", "relations"]


def test_slopes_and_clustered_errors_match_the_textbook_formulas():
    results = planted_load(0, (-0.05, 0.02, 0), images=60)
    x, y = np.c_[np.ones(len(results)), results[COUNTS]], results.correct.to_numpy(float)
    bread = np.linalg.inv(x.T @ x)
    beta = bread @ x.T @ y
    scores = []
    for rows in results.groupby("image").indices.values():  # Bell and McCaffrey's CR2
        values, vectors = np.linalg.eigh(np.eye(len(rows)) - x[rows] @ bread @ x[rows].T)
        scores.append(x[rows].T @ (vectors / np.sqrt(values)) @ vectors.T @ (y - x @ beta)[rows])
    stderr = np.sqrt(np.diag(bread @ np.transpose(scores) @ scores @ bread))[1:]

    table = regression_load(results)
    assert (table.term.tolist(), table.load.tolist()) == (COUNTS, ["self", "cross", "cross"])
    assert table.estimate.tolist() == pytest.approx(beta[1:])
    assert ((table.upper - table.estimate) / stderr).between(stats.t.isf(0.025, 59), stats.t.isf(0.025, 30)).all()
    holm = np.minimum(1, np.maximum.accumulate(np.sort(table.p) * [3, 2, 1]))
    assert table.sort_values("p").p_holm.tolist() == pytest.approx(holm)

    best = optimize.minimize(lambda b: -special.log_expit((2 * y - 1) * (x @ b)).sum(), np.zeros(4)).x
    logistic = vb.slopes(results.assign(item=results.index), "score ~ objects + attributes + relations", fit="logistic")
    assert logistic.estimate.tolist() == pytest.approx(best[1:], abs=1e-4)


def test_pooling_does_not_mistake_a_difference_between_levels_for_a_slope():
    easy = planted_load(0).assign(level="OA", relations=0, correct=lambda t: t.correct | (t.image % 2 == 0))
    assert regression_load(pd.concat([easy, planted_load(1)]), pool=True).p.min() > 0.05


@pytest.mark.parametrize(
    ("change", "notes"),
    [
        ({"relations": 0}, ["", "", "it does not vary"]),
        ({"relations": lambda t: t.objects - 1}, ["in step", "", "in step"]),
        ({"correct": False}, ["outcome does not vary"] * 3),
        ({"image": "one"}, ["too few to tell"] * 3),
    ],
)
def test_a_slope_that_cannot_be_estimated_is_never_zero(change, notes):
    slopes = regression_load(planted_load(0).assign(**change))
    assert all(part in note for part, note in zip(notes, slopes.note, strict=True))
    assert slopes[["estimate", "p", "p_holm"]].isna().all(axis=1).tolist() == list(map(bool, notes))
    assert (~composition.slope_table(slopes).planted.str.contains("±")).tolist() == list(map(bool, notes))


def test_the_table_stars_at_the_papers_thresholds():
    slopes = regression_load(planted_load(0)).assign(estimate=-0.021, upper=-0.013, p=[0.0009, 0.0049, 0.005])
    assert composition.slope_table(slopes).planted.tolist() == ["−2.1 ± 0.8**", "−2.1 ± 0.8*", "−2.1 ± 0.8"]
    ours = composition.slope_table(slopes.assign(verdict=["small", "cannot tell", "lower"]), stars=False)
    assert ours.planted.tolist() == ["−2.1 ± 0.8", "−2.1 ± 0.8", "−2.1 ± 0.8†"]


class NoLoad:
    """Each swap of words is seen or missed by a draw of its own, however long the caption around it."""

    name = "no load"

    def __init__(self, trials):
        swaps = [
            (trial.image, *(frozenset(a.split()) - set(b.split()) for a, b in (pair, pair[::-1])))
            for trial in trials.itertuples()
            for pair in ((trial.caption, negative) for negative in trial.negatives)
        ]
        self.old, self.new = (pd.factorize(pd.Series([(swap[0], swap[side]) for swap in swaps]))[0] for side in (1, 2))
        self.trials = trials.drop(columns=["caption", "negatives", "path"])

    def results(self, seed):
        rng = np.random.default_rng(seed)
        true, false = (rng.normal(size=words.max() + 1)[words].reshape(-1, 4) for words in (self.old, self.new))
        wins = 1.2 + 1.5 * true > false
        return self.trials.assign(model=self.name, correct=wins.all(axis=1), beaten=wins.mean(axis=1))


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{"per_image": 0.2}, {"per_image": 3}, {"per_image": 6, "design": "paper"}], ids=str
)
def test_a_model_with_no_load_is_seldom_told_of_one(tri_he, options):
    model, runs = NoLoad(composition.skill_trials(tri_he, **options)), 300
    told = [
        any(" falls by" in f or " rises by" in f for f in composition.length_findings(model.results(seed)))
        for seed in range(runs)
    ]
    print(f"{options}: a finding in {sum(told)} of {runs} runs")
    assert sum(told) <= 0.05 * runs


def test_the_papers_design_alone_lowers_recall_and_its_finding_is_free_of_that(tri_he):
    results = NoLoad(composition.skill_trials(tri_he, per_image=6, design="paper")).results(0)
    assert regression_load(results, pool=True).verdict[0] == "lower"
    [finding] = composition.length_findings(results)
    assert "negatives beaten" in finding and " falls by" not in finding
    assert not any("†" in ax.get_title() for ax in composition.plot_load(results).axes)


def lines(ax):
    return {line.get_label(): line for line in ax.lines}


def test_panels_draw_each_held_value_the_tables_slope_and_the_baseline():
    results = planted_load(0, (-0.06, 0, 0), images=600, model=r"_my $\model$")
    figure = composition.plot_load(results, results.assign(model="lm", correct=~results.correct), level="OAR")
    own, cross, _ = figure.axes
    slope = regression_load(results).estimate[0]
    for label, expected in {"OAR": slope, "blind": -slope}.items():
        assert np.polyfit(*lines(own)[label].get_data(), 1)[0] == pytest.approx(expected)
    assert own.get_title().startswith(f"Self-load: −{-100 * slope:.1f} ± ") and own.get_title().endswith("†")
    assert f"falls by {-100 * slope:.1f} points" in composition.length_findings(results)[0]
    for value in range(1, 5):
        means = results[results.objects == value].groupby("attributes").correct.mean()
        assert lines(cross)[f"objects: {value}"].get_ydata() == pytest.approx(means.to_numpy())
    assert list(faults(figure)) == []


def test_a_line_stays_on_the_scale_and_its_band_keeps_the_doubt_in_its_height():
    results = planted_load(0, images=300).assign(correct=lambda t: (t.objects < 4) | (t.image % 5 == 0))
    figure, axes = theme.subplots(1, 3)
    assert composition.plot_load(results, axes=axes) is figure
    x, y = lines(axes[0])["all"].get_data()
    assert 0.99 < y.max() <= 1 and x.min() > results.objects.min()
    band = pd.DataFrame(axes[0].collections[-1].get_paths()[0].vertices, columns=["x", "y"]).groupby("x").y
    [mean] = composition.recall(results).itertuples()
    assert band.max().max() <= 1
    assert band.agg(np.ptp).loc[results.objects.mean() :].iloc[0] == pytest.approx(mean.upper - mean.lower, rel=0.05)


def test_no_slope_is_drawn_or_stated_that_the_default_runs_trials_cannot_support():
    results = vb.recorded("composition_photos").query("model == 'siglip2-base' and setting == 'skill'")
    results = results.groupby("skill").sample(60, random_state=0)
    slopes = regression_load(results, pool=True)
    assert slopes.estimate.isna().sum() >= 5 and (slopes.upper - slopes.lower).max() < 0.35
    drawn = ["all" in lines(ax) for ax in composition.plot_load(results).axes]
    assert drawn == slopes.estimate.notna().tolist()


def test_bad_results():
    results = planted_load(0)
    for broken, message in [
        (results[:0], "no skill trials"),
        (results.drop(columns="relations"), "no column 'relations'"),
        (results.assign(correct="False"), "holds text"),
        (results.assign(objects=results.objects.where(results.index != 7)), "Row 7 has no value for 'objects'"),
        ("results.csv", "Expected a table"),
    ]:
        with pytest.raises(InputError, match=message):
            regression_load(broken)
    with pytest.raises(InputError, match="Unknown model 'other'"):
        composition.plot_load(results, model="other")
    with pytest.raises(InputError, match="no ladder trials"):
        composition.ladder_load(results.assign(setting="skill"))
