"""A judge's verdicts, corrected by people's votes."""

import numpy as np
import pandas as pd
import pytest

from tests.arena.coverage import biased_arena
from tests.arena.helpers import truth
from vlmbook import InputError, arena

JUDGED, VOTES = biased_arena(6, 400, 6000, 600, seed=0)


def width(board):
    return (board["upper"] - board["lower"]).mean()


def test_a_biased_judge_narrows_the_intervals_and_leaves_its_bias_behind():
    board, alone = arena.leaderboard(JUDGED, human=VOTES), arena.leaderboard(VOTES)
    assert arena.leaderboard(JUDGED, samples=100).loc["m1", "lower"] > truth()["m1"] + 50
    assert board.loc["m1", "lower"] < truth()["m1"] < board.loc["m1", "upper"]
    assert width(board) < 0.85 * width(alone)
    assert (board["votes"].sum(), board["battles"].sum(), board["rating"].mean()) == pytest.approx((1200, 12000, 1000))


@pytest.mark.parametrize("verdicts", [["a", "b"], ["a"], ["tie"]])
def test_a_useless_judge_costs_next_to_nothing(verdicts):
    useless = JUDGED.assign(winner=np.random.default_rng(0).choice(verdicts, len(JUDGED)))
    board, alone = arena.leaderboard(useless, human=VOTES), arena.leaderboard(VOTES)
    assert width(board) == pytest.approx(width(alone), rel=0.04)
    assert (board["rating"] - alone["rating"]).abs().max() < 3


def test_a_judge_of_only_the_voted_pairs_has_no_share():
    judged = VOTES.assign(winner=np.random.default_rng(0).choice(["a", "b"], len(VOTES)))
    assert arena.leaderboard(judged, human=VOTES, samples=100)["judge_share"].max() < 0.01


def test_neither_sides_nor_order_matter():
    swapped = VOTES.rename(columns={"model_a": "model_b", "model_b": "model_a"})
    swapped = swapped.assign(winner=VOTES["winner"].map({"a": "b", "b": "a"}))[::-1]
    boards = [arena.leaderboard(JUDGED, human=votes, samples=50) for votes in (VOTES, swapped)]
    pd.testing.assert_frame_equal(*boards, atol=0.01)


def test_votes_that_cannot_correct_the_judge_are_named():
    with pytest.raises(InputError, match="No randomly chosen vote is on a battle that the judge saw"):
        arena.leaderboard(JUDGED, human=VOTES.assign(selection="active"))
    without = VOTES[(VOTES["model_a"] != "m5") & (VOTES["model_b"] != "m5")]
    with pytest.warns(UserWarning, match="'m5': left out"):
        assert "m5" not in arena.leaderboard(JUDGED, human=without, samples=50).index
    cherry_picked = pd.concat([JUDGED.query("model_a == 'm5' and winner == 'a'"), VOTES[:100]])
    with pytest.warns(UserWarning, match="do not look like a random sample"):
        arena.leaderboard(JUDGED, human=cherry_picked, samples=200)
