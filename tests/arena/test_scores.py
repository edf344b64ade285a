"""Per-item scores as battles, means and differences."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, ttest_rel
from statsmodels.stats.multitest import multipletests

import vlmbook as vb
from vlmbook import InputError, arena
from vlmbook.arena import bradley_terry

RNG = np.random.default_rng(0)
THREE = dict(zip("xyz", 5 * RNG.normal(size=40) + RNG.normal([[1], [1], [0]], 0.5, (3, 40)), strict=True))


def long(**columns):
    rows = [(model, str(item), score) for model, own in columns.items() for item, score in enumerate(own)]
    return pd.DataFrame(rows, columns=["model", "instruction", "score"])


def test_battles_skip_what_is_missing():
    battles = arena.score_battles(long(x=[3, 2, 5, np.nan], y=[1, 2, 6, 4], z=[4]))
    rows = battles[["instruction", "model_a", "model_b", "winner"]].agg("".join, axis=1)
    assert rows.tolist() == ["0xya", "1xytie", "2xyb", "0xzb", "0yzb"]
    with pytest.raises(InputError, match="No two of the models"):
        arena.score_battles(long(x=[1, 2]))
    with pytest.raises(InputError, match="several scores"):
        arena.score_battles(pd.concat([long(x=[1], y=[0])] * 2))


def test_no_model_leads_by_lacking_the_hard_task():
    easy = long(whole=[1] * 9 + [0], part=[1] * 8 + [0] * 2).assign(dataset="easy")
    with pytest.warns(UserWarning, match="leave out 10 of 20 items"):
        means = arena.mean_scores(pd.concat([easy, long(whole=[0] * 10).assign(dataset="hard")]))
    assert list(means.index) == ["whole", "part"]
    assert means[["mean", "n", "missing"]].to_numpy().tolist() == [[0.9, 10, 0], [0.8, 10, 10]]


def test_a_failed_grade_is_counted_and_wins_no_place():
    means = arena.mean_scores(long(lucky=[8, 8, np.nan], whole=[9, 9, 3]))
    assert means[["mean", "missing"]].to_dict("split", index=False)["data"] == [[7, 0], [8, 1]]


def test_the_splits_of_a_benchmark_stay_apart():
    splits = [long(x=hits).assign(dataset=f"MMMU/{name}") for name, hits in (("dev", [0, 1]), ("validation", [1, 1]))]
    assert arena.mean_scores(pd.concat(splits))["mean"].tolist() == [0.5, 1]


def test_one_model_alone_gets_its_mean():
    assert arena.mean_scores(long(x=[1, 2]))[["mean", "tier"]].to_numpy().tolist() == [[1.5, 1]]
    assert "75.0%" in arena.score_finding(long(x=[1, 1, 1, 0]), "x")


def test_datasets_on_different_scales_stay_apart():
    hits = long(x=[0] * 30, y=[1] * 30).assign(dataset="hits")
    scores = pd.concat([hits, long(x=np.arange(10) + 80, y=np.arange(10) + 10).assign(dataset="grades")])
    means = {("hits", "y"): 1, ("hits", "x"): 0, ("grades", "x"): 84.5, ("grades", "y"): 14.5}
    assert arena.mean_scores(scores)["mean"].to_dict() == means
    assert arena.score_differences(scores, "x")["difference"].tolist() == [-1, 70]
    finding = arena.score_finding(scores, "x")
    assert "worse than y on hits" in finding and "better than y on grades" in finding


def test_where_lower_is_better_the_lowest_leads_on_its_own_scale():
    errors = long(**THREE).assign(higher_is_better=False)
    means = arena.mean_scores(errors)
    assert (means.index[0], means["tier"].tolist()) == ("z", [1, 2, 2])
    assert means["mean"].to_dict() == pytest.approx({model: own.mean() for model, own in THREE.items()})
    assert arena.score_differences(errors).loc[("z", "x"), "difference"] == pytest.approx(
        (THREE["z"] - THREE["x"]).mean()
    )
    assert arena.leaderboard(errors, samples=20).index[0] == "z"
    assert "z is better than" in arena.score_finding(errors, "z")


def test_differences_are_paired_corrected_and_give_tiers():
    differences = arena.score_differences(long(**THREE))
    tests = [ttest_rel(THREE[one], THREE[other]) for one, other in differences.index]
    holm = multipletests([test.pvalue for test in tests], method="holm")[1]
    assert differences["p_holm"].tolist() == pytest.approx(holm, abs=1e-9)
    assert differences["upper"].tolist() == pytest.approx([test.confidence_interval().high for test in tests])
    assert arena.mean_scores(long(**THREE))["tier"].tolist() == [1, 1, 2]
    assert differences["more"].notna().tolist() == [True, False, False]


def test_differences_are_those_of_compare_with_images_and_runs():
    runs = pd.concat(long(x=RNG.random(60) + run / 9, y=RNG.random(60)).assign(run=run) for run in range(3))
    scores = runs.assign(item=runs["instruction"], image=runs["instruction"].astype(int) // 6).astype({"image": str})
    columns = ["estimate", "lower", "upper", "n", "p"]
    expected = vb.compare(scores, "x", "y")[columns].iloc[0].tolist()
    assert arena.score_differences(scores, "x")[columns].iloc[0].tolist() == pytest.approx(expected)
    assert expected[3] == arena.leaderboard(scores, samples=20)["n"].max() == 10


def test_weights_count_in_the_order_and_the_differences_as_they_do_in_the_means():
    scores = long(common=[1] * 30 + [0] * 10, rare=[0] * 20 + [1] * 20).assign(item=lambda rows: rows["instruction"])
    scores["sample_weight"] = ([1 / 30] * 30 + [1 / 10] * 10) * 2  # a mean over two classes
    means = arena.mean_scores(scores)["mean"]
    assert (list(means.index), means.tolist()) == (["rare", "common"], pytest.approx([2 / 3, 1 / 2]))
    plain = scores.assign(dataset="plain", score=0, sample_weight=1)
    pooled = arena.mean_scores(pd.concat([scores.assign(dataset="classes"), plain]))
    assert pooled["mean"].tolist() == pytest.approx([1 / 3, 1 / 4])
    columns = ["estimate", "lower", "upper", "p"]
    expected = vb.compare(scores, "rare", "common")[columns].iloc[0].tolist()
    assert arena.score_differences(scores).loc[("rare", "common"), columns].tolist() == pytest.approx(expected)


def test_the_instructions_asked_for_do_separate_two_close_models():
    x, y = [1] * 15 + [0] * 10 + [1] * 75, [0] * 15 + [1] * 10 + [1] * 75
    [row] = arena.score_differences(long(x=x, y=y)).itertuples()
    assert (row.p, row.beyond_noise) == (pytest.approx(binomtest(15, 25).pvalue), False)
    wins, losses, _ = np.random.default_rng(0).multinomial(row.n + row.more, [0.15, 0.1, 0.75], 300).T
    power = np.mean([binomtest(won, won + lost).pvalue < 0.05 for won, lost in zip(wins, losses, strict=True)])
    assert 0.72 < power < 0.88
    assert not arena.score_finding(long(x=x, y=y), "x").conclusive


def test_a_long_table_counted_in_a_grid_gives_the_same_leaderboard(monkeypatch):
    scores = long(**{f"m{n}": RNG.integers(3 + n, size=60).astype(float) for n in range(8)}).sample(
        frac=0.8, random_state=0
    )
    expected = arena.leaderboard(arena.score_battles(scores))
    monkeypatch.setattr(bradley_terry, "MANY_BATTLES", 10)
    monkeypatch.setattr("vlmbook.arena.scores.MANY_BATTLES", 10)
    monkeypatch.delattr(bradley_terry.BradleyTerry, "_count")
    for table in (scores, arena.score_battles(scores)):
        pd.testing.assert_frame_equal(arena.leaderboard(table), expected, atol=0.01)
