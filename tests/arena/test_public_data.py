"""The public arenas give their published results, and the recorded tables are what the original files give."""

import numpy as np
import pandas as pd
import pytest

from vlmbook import arena, data


def test_the_reference_values():
    assert arena.elo(arena.public_battles("llmfao"))["GPT 4"] == pytest.approx(1095.5935, abs=1e-4)
    scores = arena.win_rates(arena.public_battles("wildvision"), count_ties=True)
    assert scores.loc["gpt-4o", "win_rate"] == pytest.approx(0.8915, abs=5e-5)


@pytest.mark.parametrize("name", arena.RECORDED)
def test_recorded_battles_are_the_originals_without_their_text(mirror, name):
    recorded, original = arena.public_battles(name), arena.public_battles(name, texts=True)
    pd.testing.assert_frame_equal(recorded, original[recorded.columns], check_dtype=False)
    assert recorded.astype(str).map(len).max(axis=None) < 50


def test_ratings_match_evalica(mirror):
    golden = pd.read_csv(data.fetch("llmfao", "llmfao-golden.csv"), index_col=["algorithm", "item"])["score"]
    battles = arena.read_battles(data.fetch("llmfao", "crowd-comparisons.csv"))
    assert arena.elo(battles).to_dict() == pytest.approx(golden["elo"].to_dict(), abs=1e-6)
    theirs = 400 * np.log10(golden["bradley_terry"])
    expected = (theirs - theirs.mean() + 1000).to_dict()
    assert arena.leaderboard(battles)["rating"].to_dict() == pytest.approx(expected, abs=0.05)


def test_wildvision_scores_match_its_published_table(mirror):
    lines = [line.split("|") for line in data.fetch("wildvision", "elo_leaderboard.md").read_text().splitlines()[2:]]
    published = {cells[1].strip(): float(cells[2]) for cells in lines if "sonnet" not in cells[1]}
    scores = 100 * arena.win_rates(arena.public_battles("wildvision"), count_ties=True)["win_rate"]
    assert scores.to_dict() == pytest.approx(published, abs=0.006)


def test_all_200_llmbar_replies_are_read_right(mirror):
    pairs = data.read_json(data.fetch("llmbar", "Natural_GPT-4_CoT_result.json"))
    for swap, sides in ((False, {"1": "a", "2": "b"}), (True, {"1": "b", "2": "a"})):
        replies = [pair["results"][0][f"swap = {swap}"] for pair in pairs]
        assert [arena.parse_verdict(r["completion"][0]) for r in replies] == [sides[r["winner"]] for r in replies]


def test_the_published_tables():
    assert arena.published_table("human").loc["LlamaAdapter-v2 (7B)"].tolist() == pytest.approx(
        [1061, 1507, 0.2741, 259]
    )
    assert arena.published_table("gpt-4", "multi")["elo"][arena.REFERENCE] == 1192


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
