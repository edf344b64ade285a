"""The notebooks as a researcher uses them: on their own files, with a judge behind an endpoint."""

import pandas as pd
import papermill
import pytest

from tests.arena.helpers import simulated
from tests.arena.test_judging import prefers_longer
from tests.models.chat_server import serving
from vlmbook import arena, data
from vlmbook.data.files import bundled


@pytest.fixture
def run(tmp_path, cache, monkeypatch):
    monkeypatch.setenv("VLMBOOK_HEADLESS", "1")

    def run(notebook, **parameters):
        source = bundled("notebooks") / f"{notebook}.ipynb"
        papermill.execute_notebook(source, tmp_path / source.name, parameters | {"output_dir": str(tmp_path / "out")})
        return tmp_path / "out"

    return run


def test_three_models_are_ranked_from_a_spreadsheet(run, tmp_path):
    votes = simulated(90, 30, 3)[["model_a", "model_b", "winner"]]
    votes.rename(columns=lambda name: name.replace("_", " ").title()).to_excel(tmp_path / "votes.xlsx", index=False)
    out = run("21_elo_leaderboard", votes=str(tmp_path / "votes.xlsx"))
    table = pd.read_csv(out / "elo_votes.csv", index_col="model")
    assert table["rating"].to_dict() == arena.leaderboard(votes)["rating"].round().to_dict()
    assert (out / "leaderboard_votes.pdf").is_file()


def test_answers_are_judged_and_the_key_is_written_nowhere(run, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789")
    with serving(prefers_longer) as server:
        judge = {"judge_model": "judge", "judge_url": server.url, "send": True}
        out = run("20_judge_answers", **judge, schedule="adaptive", adaptive_battles=12, field_battles=6)
    battles = data.load_table(out / "battles.parquet")
    assert (len(battles), len(server.requests), set(server.keys)) == (18, 36, {"Bearer sk-test-0123456789"})
    assert (battles["winner"] == "a").equals(battles["length_a"] > battles["length_b"])
    assert len(pd.read_csv(out / "predictions.csv")) == 6
    assert not any(b"sk-test" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
