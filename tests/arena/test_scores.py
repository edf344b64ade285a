"""Per-item scores, in files laid out as each harness's source writes them."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, ttest_rel
from statsmodels.stats.multitest import multipletests

from vlmbook import InputError, arena, data

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def long(**columns):
    rows = [(model, str(item), score) for model, own in columns.items() for item, score in enumerate(own)]
    return pd.DataFrame(rows, columns=["model", "instruction", "score"])


def test_battles_skip_what_is_missing_and_means_count_it():
    scores = long(x=[3, 2, 5, np.nan], y=[1, 2, 6, 4], z=[4])
    battles = arena.score_battles(scores)
    assert battles[["instruction", "model_a", "model_b", "winner"]].agg("".join, axis=1).tolist() == [
        *("0xya", "1xytie", "2xyb", "0xzb", "0yzb")
    ]
    means = arena.mean_scores(scores).sort_index()
    assert means[["mean", "n", "missing"]].to_numpy().tolist() == [[10 / 3, 3, 1], [3.25, 4, 0], [4, 1, 3]]
    assert arena.mean_scores(long(x=[1, 2]))["tier"].tolist() == [1]
    with pytest.raises(InputError, match="No two of the models"):
        arena.score_battles(long(x=[1, 2]))


def test_differences_are_paired_corrected_and_give_tiers():
    rng = np.random.default_rng(0)
    columns = dict(zip("xyz", 5 * rng.normal(size=40) + rng.normal([[1], [1], [0]], 0.5, (3, 40)), strict=True))
    differences = arena.score_differences(long(**columns))
    tests = [ttest_rel(columns[one], columns[other]) for one, other in differences.index]
    assert differences["p"].tolist() == pytest.approx(
        multipletests([t.pvalue for t in tests], method="holm")[1], abs=1e-9
    )
    assert differences["upper"].tolist() == pytest.approx([t.confidence_interval().high for t in tests])
    assert arena.mean_scores(long(**columns))["tier"].tolist() == [1, 1, 2]
    assert differences["more"].notna().tolist() == [True, False, False]
    assert "It scores below" in arena.score_finding(long(**columns), "z").text


def test_the_instructions_asked_for_do_separate_two_close_models():
    x, y = [1] * 15 + [0] * 10 + [1] * 75, [0] * 15 + [1] * 10 + [1] * 75
    [row] = arena.score_differences(long(x=x, y=y)).itertuples()
    assert (row.p, row.beyond_noise) == (pytest.approx(binomtest(15, 25).pvalue), False)
    wins, losses, _ = np.random.default_rng(0).multinomial(row.n + row.more, [0.15, 0.1, 0.75], 300).T
    power = np.mean([binomtest(won, won + lost).pvalue < 0.05 for won, lost in zip(wins, losses, strict=True)])
    assert 0.72 < power < 0.88
    assert "Cannot tell whether it scores above y" in arena.score_finding(long(x=x, y=y), "x").text


def test_vibe_eval_gives_its_published_scores(mirror):
    recorded, original = arena.public_scores(), arena.public_scores(texts=True)
    pd.testing.assert_frame_equal(recorded, original[recorded.columns], check_dtype=False)
    percents = 25 * (arena.mean_scores(recorded)["mean"] - 1)
    published = {model: data.read_json(data.fetch("vibe_eval", f"{model}_summary.jsonl")) for model in percents.index}
    assert percents.to_dict() == pytest.approx({model: each["overall"] for model, each in published.items()}, abs=0.006)
    assert len(percents) == 13
