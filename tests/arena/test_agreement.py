import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import vlmbook as vb
from tests.arena.helpers import table
from vlmbook import InputError, arena


def votes(*tallies):
    sides = {"a": "a", "b": "b", "-": "tie"}
    return pd.concat(
        table(*[("x", "y", sides[v]) for v in tally], instruction=str(n)) for n, tally in enumerate(tallies)
    )


def test_agreement_by_hand():
    people = votes("aaaaa", "bbbbb", "aaaab", "bbb-a", "aa---", "aaaa")
    # The judge saw each pair the other way round: it is right, a tie, wrong and right.
    judge = table(*[("y", "x", w) for w in ("b", "tie", "a", "a", "a", "a")], instruction=list("012345"), judge="J")
    result = arena.agreement(people, judge)
    assert result.xs("J", level="judge")[["estimate", "pairs"]].to_numpy().tolist() == [[0.75, 2], [0, 1], [1, 1]]
    assert result.xs("Upper bound for one rater", level="judge")["agreement"].tolist() == pytest.approx([1, 0.8, 0.7])
    each_vote = arena.agreement(people, judge, against="raters")["agreement"].xs("J", level="judge")
    assert each_vote.tolist() == pytest.approx([0.75, 0.2, 0.7])
    assert arena.agreement(people, judge, raters=4).index.unique("level").tolist() == ["4/4"]
    assert arena.agreement(people, judge, raters=None).equals(result)
    assert arena.agreement(votes("aab", "b"), judge, raters=None).index.unique("level").tolist() == ["2/3"]
    assert arena.rater_agreement(votes("aab", "--", "a")).value == pytest.approx((1 / 3 + 1) / 2)
    with pytest.raises(InputError, match="Pairs have 4, 5"):
        arena.agreement(people, judge, raters=3)
    with pytest.raises(InputError, match="No pair of answers has both"):
        arena.agreement(people, judge.assign(model_a="Y"))


def test_llmfao_against_a_plain_count():
    people, judges = arena.public_battles("llmfao"), arena.public_battles("llmfao_judges")
    keys = ["instruction", "model_a", "model_b"]
    gpt4 = judges[judges["judge"] == "GPT-4"]
    ballots = people.groupby(keys)["winner"].agg(list).reindex(pd.MultiIndex.from_frame(gpt4[keys]))
    unanimous = [
        (each[0], own) for each, own in zip(ballots, gpt4["winner"], strict=True) if each in (["a"] * 5, ["b"] * 5)
    ]
    expected = np.mean([0.5 if own == "tie" else own == truth for truth, own in unanimous])
    row = arena.agreement(people, gpt4).loc[("5/5", "GPT-4")]
    assert (row["agreement"], row["pairs"]) == pytest.approx((expected, len(unanimous)))

    ranks = arena.agreement(people, gpt4, against="ranking").loc["GPT-4"]
    ratings = [arena.leaderboard(each, samples=2)["rating"].sort_index() for each in (people, gpt4)]
    assert ranks["estimate"] == pytest.approx(spearmanr(*ratings).statistic, abs=0.02)
    assert ranks["lower"] < ranks["estimate"] < ranks["upper"]


def test_people_and_judges_are_resampled_together():
    people = arena.public_battles("llmfao")
    row = arena.agreement(people, people, against="ranking").loc["Crowd"]
    assert row[["estimate", "lower", "upper", "models"]].tolist() == pytest.approx([1, 1, 1, 59], abs=1e-3)


def test_llmbar_gives_its_published_consistency():
    battles = arena.public_battles("llmbar")
    gold = np.where(battles["model_a"] == "better", "a", "b")
    assert [(battles[order] == gold).sum() for order in ("verdict_ab", "verdict_ba")] == [94, 95]
    assert (battles["winner"] != "tie").sum() == 91
    calls = arena.wins(battles, each_order=True)
    assert vb.summarize(calls.query("first").assign(model="GPT-4", item=range(200)))["estimate"].item() == 103 / 200
    assert calls["cluster"].nunique() == 100 and calls.query("model == 'better'")["score"].sum() == 94 + 95


def test_votes_on_other_answers_than_the_judge_read_are_left_out():
    judged = table(*[("x", "y", "a")] * 8, instruction=list("abcdefgh"), answer_a="New.", answer_b="Same.")
    people = judged.assign(answer_a=["New. "] * 6 + ["Old."] * 2, winner=["a"] * 6 + ["b"] * 2)
    with pytest.warns(UserWarning, match="2 of 8 votes are on other answers"):
        assert arena.agreement(people, judged, raters=1).loc[("1/1", "Judge"), ["estimate", "pairs"]].tolist() == [1, 6]
    with pytest.raises(InputError, match="Every vote is on other answers"):
        arena.leaderboard(judged, human=people[6:])
    assert not arena.rater_agreement(pd.concat([judged[6:], people[6:]])).known
