import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

from tests.arena.helpers import simulated, table, truth
from vlmbook import InputError, arena

REF = arena.REFERENCE
BATTLES = table(
    *[("x", REF, "a")] * 3,
    *[(REF, "x", "a")] * 5,
    *[(REF, "x", "tie")] * 2,
    ("x", "y", "a"),
    family=["maths"] * 4 + ["poems"] * 7,
)


def test_the_win_rate_leaves_ties_out_and_has_wilsons_interval():
    row = arena.win_rates(BATTLES).loc["x"]
    assert row.tolist() == pytest.approx([3 / 8, *proportion_confint(3, 8, method="wilson"), 8])
    assert arena.win_rates(BATTLES, count_ties=True).loc["x", "win_rate"] == pytest.approx(0.4)
    assert arena.win_rates(BATTLES, by_family=True)["win_rate"].to_dict() == {("maths", "x"): 0.75, ("poems", "x"): 0}


def test_the_papers_table():
    paper = arena.elo_table(BATTLES, shuffle=None)
    assert paper["elo"].equals(arena.elo(BATTLES))
    assert paper["matches"].to_dict() == {REF: 10, "x": 11, "y": 1}
    assert paper["n"].fillna(0).to_dict() == {REF: 0, "x": 8, "y": 0}
    with pytest.raises(InputError, match="Unknown reference 'z'"):
        arena.elo_table(BATTLES, "z")


def test_a_reference_that_only_ties_has_no_win_rates():
    assert arena.elo_table(table(("x", "y", "tie")))["win_rate"].isna().all()


def test_head_to_head_is_symmetric():
    matrix = arena.head_to_head(BATTLES)["win_rate"].unstack()
    assert (matrix.loc["x", REF], matrix.loc[REF, "x"]) == pytest.approx((0.4, 0.6))
    assert np.isnan(matrix.loc["y", REF])


def test_intervals_cover_the_truth_when_battles_are_correlated():
    chance = 1 / (1 + 10 ** (truth(2).diff().iloc[1] / 400))
    arenas = pd.concat(simulated(400, 40, 2, seed).assign(family=seed) for seed in range(300))
    rates = arena.win_rates(arenas, "m1", by_family=True, count_ties=True)
    assert 0.93 <= ((rates["lower"] <= chance) & (chance <= rates["upper"])).mean() <= 0.98
