"""The results that docs/arena.md quotes are those of the recorded tables."""

from pathlib import Path

import numpy as np
import pandas as pd

from vlmbook import arena, data

PAGE = (Path(__file__).parents[2] / "docs/arena.md").read_text()


def as_judges(votes, scores):
    longer = np.sign(votes["length_a"] - votes["length_b"]).map({1: "a", 0: "tie", -1: "b"})
    metrics = [arena.score_battles(table).assign(judge=metric) for metric, table in scores.groupby("metric")]
    return pd.concat([*metrics, votes.assign(judge="Length", winner=longer)])


def test_wildvision():
    board = arena.leaderboard(arena.public_battles("wildvision"), samples=300, control_style=True)
    effects = pd.DataFrame(board.attrs["style_effects"])
    assert "gains {estimate:.0f} points ({lower:.0f} to {upper:.0f})".format_map(effects.iloc[0]) in PAGE
    assert effects.query("p_holm < 0.05")["feature"].tolist() == ["length"]


def test_vibe_eval():
    assert f"fall into {arena.mean_scores(data.recorded('vibe_eval_scores'))['tier'].max()} tiers" in PAGE
    grades = arena.public_battles("vibe_eval")
    shares = arena.agreement(grades, as_judges(grades, data.recorded("vibe_eval_metrics")), raters=1)["estimate"]["1/1"]
    shares = shares.drop("Upper bound for one rater")
    assert f"with its judge {shares.min():.0%} to {shares.max():.0%} of the time" in PAGE


def test_llmfao():
    votes, judges = arena.public_battles("llmfao"), arena.public_battles("llmfao_judges")
    table = arena.agreement(votes, pd.concat([judges, as_judges(votes, data.recorded("llmfao_scores"))])).loc["5/5"]
    shares = table["estimate"]
    others = ", ".join(f"{judge} {shares[judge]:.0%}" for judge in ("BERTScore", "ROUGE-L", "GPT-4", "GPT-3.5"))
    assert f"matches them {shares['BLEU-4']:.0%} of the time, {others} and length {shares['Length']:.0%}" in PAGE
    assert f"On the {table['pairs'].iloc[0]} pairs" in PAGE
    first = arena.wins(judges).query("first and score != 0.5").groupby("judge")["score"].mean()
    assert f"first answer in {first['GPT-3.5']:.0%}" in PAGE
