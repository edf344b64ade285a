import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols

from tests.composition.scenes import difference, planted_load
from vlmbook import composition
from vlmbook.composition.load import regression_load
from vlmbook.stats import signed

COUNTS = ["objects", "attributes", "relations"]


def simulated(ladders, seed, load=0.0, position=0.0):
    """A scorer whose primitives differ in difficulty, the hardest being those of the longest ladders."""
    rng = np.random.default_rng(seed)
    series = pd.factorize(ladders.ladder)[0]
    longest = ladders.groupby("ladder").complexity.transform("max")
    ease = 0.75 - 0.35 * (longest >= longest.median()) + rng.uniform(-0.1, 0.1, series.max() + 1)[series]
    added = ladders.objects - ladders.groupby("ladder").objects.transform("min")
    chance = ease + load * added + position * (ladders.position - 0.5)
    keys = ladders.drop(columns=["caption", "negatives", "path"])
    return keys.assign(model=f"seed {seed}", correct=rng.random(len(ladders)) < chance)


def test_a_ladder_keeps_its_photo_and_its_swap_while_one_count_grows(ladders):
    def words(trial):
        changes = (difference(trial.caption, negative)[2] for negative in trial.negatives)
        return [change.lower().removeprefix("an ").removeprefix("a ") for change in changes]

    for _, rungs in ladders[ladders.image.isin(ladders.image.unique()[:50])].groupby("ladder"):
        first, *others = rungs.itertuples()
        assert others and all((rung.image, words(rung)) == (first.image, words(first)) for rung in others)
        steps = np.diff(rungs[COUNTS], axis=0)
        assert ((steps > 0) == np.equal(COUNTS, first.adds)).all() and (steps >= 0).all()
    assert len(ladders[["skill", "adds"]].drop_duplicates()) == 9


def test_the_targets_place_is_not_tied_to_the_length(ladders):
    lists = ladders.query("skill == 'object' and adds == 'objects' and objects > 2")
    assert abs(lists.position.mean() - 0.5) < 0.06 and lists.position.std() > 0.25
    assert abs(lists.position.corr(lists.objects)) < 0.15


def many(ladders, seeds, **effects):
    runs = [simulated(ladders, seed, **effects) for seed in seeds]
    return pd.concat([run.assign(image=run.image + run.model, ladder=run.ladder + run.model) for run in runs]).assign(
        model="mine"
    )


def test_slopes_match_a_regression_with_a_dummy_for_each_ladder(ladders):
    results = simulated(ladders, 0).query("skill == 'object'").astype({"correct": float})
    own = results[results.adds == "objects"]
    expected = ols("correct ~ objects + position + C(ladder)", own).fit().params["objects"]
    assert composition.ladder_load(results).estimate[0] == pytest.approx(expected)


@pytest.mark.slow
def test_a_scorer_with_no_load_shows_none_on_ladders_though_the_regression_finds_it(ladders):
    within = composition.ladder_load(pd.concat([simulated(ladders, seed) for seed in range(40)])).dropna(subset="lower")
    assert 0.92 <= ((within.lower <= 0) & (within.upper >= 0)).mean() <= 0.98
    assert regression_load(many(ladders, range(8)).assign(setting="skill"), pool=True).upper[0] < 0


def test_a_planted_load_is_told_apart_from_the_targets_place(ladders):
    slopes = composition.ladder_load(many(ladders.query("skill == 'object'"), range(20, 40), load=-0.04, position=-0.3))
    assert slopes.lower[0] < -0.04 < slopes.upper[0] and slopes.verdict.eq("lower").tolist() == [True, False, False]


def test_a_regressions_slope_never_stands_without_what_ladders_say_of_it(ladders):
    skill = planted_load(0, (-0.08, 0, 0), images=600).assign(setting="skill", model="mine")
    assert composition.length_findings(skill)[0].endswith("Ladders, which hold both fixed, would tell.")
    for load, words in [(0, "hardly changes"), (-0.04, "falls")]:
        rungs = many(ladders.query("skill == 'object'"), range(12), load=load)
        both, slope = pd.concat([skill, rungs]).assign(dataset="own"), composition.ladder_load(rungs).estimate[0]
        assert any(f"it {words}: {signed(100 * slope)} points" in each for each in composition.length_findings(both))
    [line] = [line for line in composition.plot_load(both).axes[0].lines if line.get_label() == "ladder"]
    assert np.polyfit(*line.get_data(), 1)[0] == pytest.approx(slope)
