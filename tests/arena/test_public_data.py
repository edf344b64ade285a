"""The public arenas give their published results, and the recorded tables are what the original files give."""

import runpy

import numpy as np
import pandas as pd
import pytest

import vlmbook as vb
from vlmbook import arena, data
from vlmbook.arena.battle_files import RECORDED
from vlmbook.data.files import bundled

RECIPE = runpy.run_path(str(bundled("data_manifests") / "recipes/arena.py"))


@pytest.mark.slow
@pytest.mark.parametrize("name", RECORDED)
def test_recorded_battles_are_the_originals_without_their_text(mirror, name):
    recorded, original = arena.public_battles(name), arena.public_battles(name, texts=True)
    pd.testing.assert_frame_equal(recorded, original[recorded.columns], check_dtype=False)
    assert recorded.astype(str).map(len).max(axis=None) < 50


def test_ratings_match_evalica(mirror):
    golden = pd.read_csv(data.fetch("llmfao", "llmfao-golden.csv"), index_col=["algorithm", "item"])["score"]
    battles = arena.read_battles(data.fetch("llmfao", "crowd-comparisons.csv"))
    theirs = 400 * np.log10(golden["bradley_terry"])
    expected = (theirs - theirs.mean() + 1000).to_dict()
    assert arena.leaderboard(battles)["rating"].to_dict() == pytest.approx(expected, abs=0.05)


def test_wildvision_scores_match_its_published_table(mirror):
    lines = [line.split("|") for line in data.fetch("wildvision", "elo_leaderboard.md").read_text().splitlines()[2:]]
    published = {cells[1].strip(): float(cells[2]) for cells in lines if "sonnet" not in cells[1]}
    rows = arena.wins(arena.public_battles("wildvision")).query("model in @published")
    scores = 100 * vb.summarize(rows).set_index("model")["estimate"]
    assert scores.to_dict() == pytest.approx(published, abs=0.006)


def test_all_200_llmbar_replies_are_read_right(mirror):
    assert RECIPE["llmbar"]()["winner"].tolist() == arena.public_battles("llmbar")["winner"].tolist()
    pairs = data.read_json(data.fetch("llmbar", "Natural_GPT-4_CoT_result.json"))
    for swap, sides in ((False, {"1": "a", "2": "b"}), (True, {"1": "b", "2": "a"})):
        replies = [pair["results"][0][f"swap = {swap}"] for pair in pairs]
        assert [arena.parse_verdict(r["completion"][0]) for r in replies] == [sides[r["winner"]] for r in replies]


def test_vibe_eval_gives_its_published_scores_and_its_recorded_metrics(mirror):
    recorded, original = data.recorded("vibe_eval_scores"), RECIPE["vibe_eval_scores"]()
    columns = ["model", "instruction", "score", "family"]
    pd.testing.assert_frame_equal(recorded[columns], original[columns], check_dtype=False)
    percents = 25 * (vb.summarize(recorded).set_index("model")["estimate"] - 1)
    published = {model: data.read_json(data.fetch("vibe_eval", f"{model}_summary.jsonl")) for model in percents.index}
    assert percents.to_dict() == pytest.approx({model: each["overall"] for model, each in published.items()}, abs=0.006)

    rouge = data.recorded("vibe_eval_metrics").query("metric == 'ROUGE-L'")
    again = arena.score_answers(original[original["instruction"] == rouge["instruction"].iloc[0]], None, "ROUGE-L")
    both = again.merge(rouge, on=["instruction", "model"])
    assert len(both) == 13 and (both["score_x"] - both["score_y"]).abs().max() < 1e-6


def test_visit_bench_and_its_released_answers(mirror):
    tasks, multi = arena.visit_bench(), arena.visit_bench("multi")
    assert (len(tasks), tasks["correct"].sum(), len(arena.judgeable(tasks))) == (578, 529, 528)
    assert (len(multi), tasks["family"].nunique(), multi["family"].nunique()) == (100, 60, 10)
    assert (multi["caption"].str.count(r"(?m)^Image \d+: ") >= multi["images"].str.len()).all()
    assert not multi["caption"].str.contains("NaN").any()
    answers = arena.released_answers(tasks)
    assert answers.groupby("model").size().value_counts().to_dict() == {577: 16, 574: 1}
    assert arena.check_answers(answers, tasks)["problem"].value_counts().to_dict() == {"empty": 10, "missing": 1}
    assert arena.with_image_files(tasks)["files"].count() >= 92
    assert data.recorded("visit_bench_tasks")["task"].tolist() == [*tasks["task"], *multi["task"]]
