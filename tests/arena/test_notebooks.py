"""The notebooks as a researcher uses them: on their own files, with a judge behind an endpoint."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from papermill import PapermillExecutionError
from PIL import Image

from tests.arena import example
from tests.arena.coverage import biased_arena
from tests.arena.helpers import simulated
from tests.arena.test_judging import prefers_longer
from tests.models.chat_server import serving
from tests.notebooks import run_notebook
from vlmbook import arena, data
from vlmbook.arena.battles import REFERENCE

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("cache")]


def write_official_files(folder):
    """Simulated battles under the official columns. Five raters vote alike on each pair."""
    for name in ("visit_bench_votes", "visit_bench_battles"):
        (folder / name).mkdir()
    battles = simulated(260, 60, 4).replace("m0", "human_verified_reference").query("winner != 'tie'")
    rows = pd.DataFrame({"instruction": battles["instruction"], "image_url": "a.png"})
    for side in "AB":
        models = battles[f"model_{side.lower()}"]
        rows[f"{side}_model"], rows[side] = models, "The answer of " + models + " to " + battles["instruction"]
    rows = rows.drop_duplicates()
    a_wins = battles["winner"][rows.index] == "a"
    votes = rows.assign(**{"model_selection.A": a_wins, "model_selection.B": ~a_wins})
    pd.concat([votes] * 5).to_csv(folder / "visit_bench_votes/visit_bench_human_preferences.csv", index=False)
    results = [[winner] * 2 for winner in rows["A_model"].where(a_wins, rows["B_model"])]
    with zipfile.ZipFile(folder / "visit_bench_battles/battles.json.zip", "w") as archive:
        judged = rows.assign(engine="gpt-4", auto_evaluation_result=results)
        archive.writestr("battles.json", judged.to_json(orient="records"))


def test_visit_bench_leads_where_its_files_can_be_had(tmp_path, monkeypatch):
    write_official_files(tmp_path)
    monkeypatch.setenv("VLMBOOK_MIRROR", str(tmp_path))
    out = run_notebook(21, tmp_path, arenas=["visit_bench_votes", "visit_bench_battles"])
    assert out.names("left_out") == [] and out.table("elo_visit_bench_battles")["Model"][0] == REFERENCE
    out = run_notebook(22, tmp_path)
    assert out.names("left_out") == [] and out.names("finding")[0].startswith("gpt-4 sides with people in 100.0%")


def test_the_paper_s_numbers_come_from_the_public_arenas(tmp_path):
    out = run_notebook(21, tmp_path, until="leads.mean()", arenas=["wildvision", "llmfao"])
    assert out.table("elo_wildvision").set_index("Model").loc["gpt-4o", "Score, %"] == 89.15
    assert "GPT 4 leads, at 1095.59" in str(out.notebook.cells[-1].outputs)


def test_three_models_are_ranked_from_a_spreadsheet(tmp_path):
    votes = simulated(90, 30, 3)[["instruction", "model_a", "model_b", "winner"]]
    votes.set_axis(["Brief", "Model A", "Model B", "Winner"], axis=1).to_excel(tmp_path / "votes.xlsx", index=False)
    out = run_notebook(21, tmp_path, votes="votes.xlsx", instruction="Brief", highlight="m1")
    expected = [f"{r.rating:.0f} [{r.lower:.0f}, {r.upper:.0f}]" for r in arena.leaderboard(votes).itertuples()]
    assert out.table("elo_votes")["Rating"].tolist() == expected
    assert [item["model"] for item in out.items if item["kind"] == "finding"] == ["m1"]


def test_models_are_ranked_from_scores_and_a_family_shows_its_mean_score(tmp_path):
    rows = [
        (m, n, int(n < right), "ab"[n % 2])
        for m, right in (("ours", 30), ("base", 18), ("small", 17))
        for n in range(40)
    ]
    pd.DataFrame(rows, columns=["model", "instruction", "score", "family"]).to_csv(tmp_path / "s.csv", index=False)
    out = run_notebook(21, tmp_path, scores="s.csv")
    assert out.names("figure") == ["leaderboard_scores", "means_scores", "head_to_head_scores", "families_scores"]
    assert out.table("means_scores")["mean"].tolist() == [0.75, 0.45, 0.425]
    assert "ours averages 75.0%" in out.names("finding")[0] and "by 30.0 points" in out.names("finding")[0]


def test_a_judge_is_tested_against_single_votes_and_corrected_by_them(tmp_path):
    judged, votes = biased_arena(4, 60, 300, 150, seed=0)
    judged.to_csv(tmp_path / "my judge.csv", index=False)
    votes.to_csv(tmp_path / "votes.csv", index=False)
    with pytest.raises(PapermillExecutionError, match="no people's votes"):
        run_notebook(22, tmp_path, verdicts="my judge.csv")
    out = run_notebook(22, tmp_path, votes="votes.csv", verdicts="my judge.csv")
    share = arena.agreement(votes, judged, raters=1).loc[("1/1", "Judge"), "estimate"]
    assert out.names("finding")[0].startswith(f"my judge sides with people in {share:.1%}")
    assert "my judge chose" in out.notebook.cells[-1].outputs[0]["data"]["text/html"]
    assert out.names("figure") == ["agreement", "rank_agreement", "audit", "corrected", "audit_orders"]


def test_a_planted_habit_is_found_in_each_order_and_no_other(tmp_path):
    rng, n = np.random.default_rng(0), 400
    pairs = pd.DataFrame([rng.permutation(["GPT 4", "p", "q"])[:2] for _ in range(n)], columns=["model_a", "model_b"])
    pairs = pairs.assign(instruction=[f"q{i}" for i in range(n)], length_a=rng.permutation(n), length_b=n // 2)
    pairs.assign(winner=rng.choice(["a", "b"], n)).to_csv(tmp_path / "votes.csv", index=False)
    longer = np.where(pairs["length_a"] > pairs["length_b"], "a", "b")
    hasty = rng.random(n) < 0.5  # there it picks whichever came first, and elsewhere the longer
    orders = {"verdict_ab": np.where(hasty, "a", longer), "verdict_ba": np.where(hasty, "b", longer)}
    pairs.assign(**orders, winner=np.where(hasty, "tie", longer)).to_csv(tmp_path / "judge.csv", index=False)
    excess = run_notebook(22, tmp_path, until="claims", votes="votes.csv", verdicts="judge.csv").table("audit")
    excess = excess.set_index("dataset")
    assert excess.loc["pick the first answer", "estimate"] == pytest.approx(hasty.mean() / 2)
    assert excess.query("verdict == 'higher'").index.tolist() == ["pick the first answer", "pick the longer"]


def test_the_caption_ablation_is_measured_again(tmp_path, mirror):
    def respond(prompt):
        if "Is the response correct?" in prompt:
            return "Yes" if '"Response": "long"' in prompt else "No"
        return "long" if prompt.partition("\n}")[0].count(" ") > 40 else "short"

    with serving(respond) as server:
        reader = {"reader_model": "r", "reader_url": server.url, "send": True}
        out = run_notebook(23, tmp_path, split="multi", max_tasks=30, **reader)
    assert out.names("sentence")[-1].startswith("r scores higher from the caption written for the instruction by")


def test_a_generative_model_is_judged_and_its_pairs_go_to_a_vote(tmp_path, generative_spec, tiny_spec):
    example.TASKS.to_csv(tmp_path / "tasks.csv")
    for image in example.TASKS["image"][1:]:
        Image.new("RGB", (32, 32)).save(tmp_path / image)
    own = {"benchmark": "tasks.csv", "models": [tiny_spec, generative_spec], "chat_options": {"max_tokens": 3}}
    with serving(prefers_longer) as server:
        out = run_notebook(20, tmp_path, **own, judge_model="j", judge_url=server.url, send=True)
    assert (out.names("figure"), out.names("left_out"), len(out.kept("battles"))) == (["standing"], ["1 of 6 tasks"], 5)

    box = arena.BallotBox(out.kept("battles"), tmp_path / "votes.jsonl", "A test", random_share=1, repeat_share=0)
    for choice in "aab":
        box.cast(box.next(), choice)
    out = run_notebook(24, tmp_path, results="figures")
    assert out.names("figure") == ["leaderboard"] and "fewer than 5 instructions" in out.names("finding")[0]


def test_nothing_is_sent_until_send_and_the_key_is_written_nowhere(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789")
    with serving(prefers_longer) as server:
        judge = {"judge_model": "judge", "judge_url": server.url}
        assert len(run_notebook(20, tmp_path, **judge).kept("pairs")) == 12 and server.requests == []
        out = run_notebook(20, tmp_path, **judge, send=True)
    battles = data.load_table(out.folder / "battles.parquet")
    assert (len(battles), len(server.requests), set(server.keys)) == (12, 24, {"Bearer sk-test-0123456789"})
    assert (battles["winner"] == "a").equals(battles["length_a"] > battles["length_b"])
    assert len(pd.read_csv(out.folder / "predictions.csv")) == 6 and (out.folder / "standing.pdf").is_file()
    assert not any(b"sk-test" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
