"""Recall, the difference from recorded models, and composed against decomposed."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import vlmbook as vb
from tests.composition.scenes import Scorer, planted_gap, planted_load
from vlmbook import InputError, composition
from vlmbook.stats import shared_items


def test_recall_has_an_exact_interval_and_copies_of_a_trial_do_not_narrow_it():
    trials = planted_load(0, images=500, each=1)
    [row] = composition.recall(trials).itertuples()
    assert (row.lower, row.upper) == pytest.approx(tuple(stats.binomtest(trials.correct.sum(), 500).proportion_ci()))
    [copies] = composition.recall(pd.concat([trials] * 4)).itertuples()
    assert (copies.lower, copies.upper, copies.trials) == pytest.approx((row.lower, row.upper, 2000), abs=2e-3)


@pytest.fixture(scope="module")
def peers():
    """The trials that every recorded model took, with the share of them that got each right."""
    recorded = shared_items(vb.recorded("composition_photos"))
    return recorded.assign(ease=recorded.groupby("item").score.transform("mean")).drop_duplicates("item")


def test_the_headline_names_the_skill_at_which_a_model_is_unusually_weak(peers):
    luck = np.random.default_rng(0).random(len(peers))
    mine = peers.assign(model="mine", correct=luck < peers.ease * np.where(peers.skill == "object", 0.6, 1))
    objects = mine[mine.skill == "object"]
    weak, _ = composition.skill_findings(mine)
    assert f"on objects by {100 * (objects.ease - objects.correct).mean():.1f} points" in weak and "worse than" in weak


@pytest.mark.slow
def test_a_model_like_the_recorded_ones_is_told_of_a_weak_skill_only_at_the_nominal_rate(peers):
    rng = np.random.default_rng(0)
    runs = pd.concat([peers.assign(model=f"m{n}", correct=rng.random(len(peers)) < peers.ease) for n in range(200)])
    told = {finding.model for finding in composition.skill_findings(runs) if " than recorded" in finding}
    assert np.ptp(runs.groupby("skill").correct.mean()) > 0.15
    assert stats.binomtest(len(told), 200, 0.05, alternative="greater").pvalue > 0.05


def test_other_trials_get_their_recall_beside_chance():
    results = planted_load(0)
    [finding] = composition.skill_findings(results)
    assert f"chance is 20%, a recall of {results.correct.mean():.1%}" in finding


def test_a_caption_is_right_in_a_setting_if_all_of_its_trials_there_are():
    results = planted_gap(0, images=2000, complexities=[4])
    means = vb.summarize(composition.group_scores(results), by="measure")
    assert means.measure.tolist() == ["composed", "decomposed"]
    assert ((means.lower < [0.3, 0.45]) & (means.upper > [0.3, 0.45])).all()


def test_a_guesser_is_at_each_settings_chance(integration):
    rng = np.random.default_rng(0)
    captions = composition.group_scores(composition.score(Scorer(lambda _: rng.random()), integration))
    means, sizes = vb.summarize(captions, by="measure"), integration.query("setting == 'composed'").complexity
    chance = captions.groupby("measure").chance.mean().to_numpy()
    assert chance == pytest.approx([(1 / (sizes + 1)).mean(), (0.5**sizes).mean()])
    assert ((means.lower < chance) & (chance < means.upper)).all()


def test_a_caption_that_is_not_whole_has_no_score():
    results = planted_gap(0, images=5)
    assert composition.group_scores(results.drop(index=1)).score.isna().sum() == 1
    with pytest.raises(InputError, match="two composed results"):
        composition.group_scores(pd.concat([results, results]))
    with pytest.raises(InputError, match="form no groups"):
        composition.group_scores(planted_load(0).assign(setting="skill"))


def test_each_training_seed_has_groups_of_its_own():
    runs = [planted_gap(seed, images=20).assign(seed=seed) for seed in (0, 1)]
    apart = pd.concat(map(composition.group_scores, runs)).groupby(["seed", "measure"]).score.mean()
    assert composition.group_scores(pd.concat(runs)).groupby(["seed", "measure"]).score.mean().equals(apart)
