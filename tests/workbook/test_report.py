"""Notebook 40 on tables with known differences, and the command that a new user types."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import vlmbook as vb
from tests import tiny
from tests.notebooks import run_notebook
from vlmbook.cli import main

pytestmark = pytest.mark.slow


def hits(model, dataset, right, items=60):
    numbers = np.arange(items)
    return pd.DataFrame({"model": model, "dataset": dataset, "item": numbers.astype(str), "score": numbers < right})


def report(folder, models, *tables, **parameters):
    vb.Workbook(folder / "figures/10_measured").keep(vb.stamp(pd.concat(tables).astype({"score": float})), "scores")
    return run_notebook(40, folder, models=models, results="figures", arenas=[], **parameters)


def test_two_models_get_one_figure_three_sentences_and_the_examples_of_each_row(tmp_path):
    right = {"day": (55, 35), "night": (20, 32), "<dusk>": (31, 30)}
    tables = [hits(model, name, n) for name, pair in right.items() for model, n in zip("ab", pair, strict=True)]
    shown = report(tmp_path, ["a", "b", "absent"], *tables)

    gaps = shown.table("differences")
    p = [binomtest(0, n).pvalue for n in (20, 12, 1)]
    assert gaps.estimate.tolist() == pytest.approx([20 / 60, -12 / 60, 1 / 60])
    assert gaps.p_holm.tolist() == pytest.approx([3 * p[0], 2 * p[1], p[2]])
    better, worse, unsure = shown.names("finding")
    assert "a is better than b on day by 33.3" in better and "a is worse than b on night by 20.0" in worse
    assert unsure.startswith("Cannot tell") and shown.names("left_out") == ["absent"]

    page = (shown.folder / "report.html").read_text()
    opening = page.partition('<section class="opening">')[2].partition("</section>")[0]
    counts = re.findall(r"<summary>(.*?): a wins (\d+), b wins (\d+)<", opening)
    assert counts == [("day", "20", "0"), ("night", "0", "12"), ("&lt;dusk&gt;", "1", "0")]
    assert opening.count('class="enlarge"') == 1 and "<dusk>" not in page


def test_the_spread_between_runs_hides_a_gap_that_their_mean_would_show(tmp_path):
    runs = [hits(f"mine (run {run})", "day", right, 600) for run, right in enumerate([300, 360, 420], 1)]
    shown = report(tmp_path, ["mine", "base"], *runs, hits("base", "day", 310, 600))
    [row] = shown.table("differences").itertuples()
    assert (row.estimate, row.runs, row.verdict) == (pytest.approx(50 / 600), 3, "cannot tell")


def test_a_runs_last_checkpoint_is_set_against_its_first(tmp_path):
    names = [f"run step {step}" for step in (2, 5, 10)]
    shown = report(tmp_path, names, *(hits(name, "day", 15 * n) for n, name in enumerate(names, 1)))
    [row] = shown.table("differences").itertuples()
    assert (row.model, row.baseline, row.estimate) == ("run step 10", "run step 2", 0.5)
    assert "training" in shown.names("figure")


def test_one_model_is_set_against_a_recorded_one_where_they_share_items(tmp_path):
    recorded = vb.recorded("predictions").query("model == 'siglip2-base' and dataset == 'geirhos_edges'")[:100]
    mine = recorded[["dataset", "item"]].assign(model="mine", score=1.0)
    [row] = report(tmp_path, [], mine, hits("mine", "day", 30)).table("differences").itertuples()
    assert (row.baseline, row.n) == ("siglip2-base (recorded)", 100)
    assert row.estimate == pytest.approx(1 - recorded.score.mean())

    [alone] = report(tmp_path, [], hits("mine", "day", 45)).names("finding")
    assert alone.startswith("mine scores 75.0%")


def test_chat_models_are_looked_up_in_the_public_arenas(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["report", "--models", "gpt-4o,aria"]) == 0
    page = Path("figures/40_model_report/report.html").read_text()
    assert re.search(r"gpt-4o is better than aria on .* by 183 Elo", page) and pd.__version__ in page
    assert not re.search('href="[^#]', page) and page.count(" src=") == page.count('src="data:image/png') > 0


def test_a_new_user_compares_a_methods_runs_with_a_model_on_own_folders_and_captions(tmp_path, monkeypatch, tiny_spec):
    assert main(["init", str(tmp_path)]) == 0
    monkeypatch.chdir(tmp_path)
    for seed, folder in enumerate(["day/cat", "day/dog", "night/cat", "night/dog"]):
        photos = tiny.photos(Path(folder), 6, seed)
    pd.DataFrame({"image": photos, "caption": "a dog", "negative": "a cat"}).to_csv("mine.csv", index=False)
    runs = "+".join(f"hf:{tiny.open_clip_folder(Path(f'seed{seed}'), seed)}" for seed in (1, 2))
    settings = ["datasets=day,night", "trials=mine.csv", "images=.", "show_photos=false"]
    settings += ["backbones=[]", "language_models=[]", f"encoder={tiny_spec}"]
    assert main(["report", "--models", f"mine={runs},{tiny_spec}", "--set", *settings]) == 0

    gaps = pd.read_csv("figures/40_model_report/differences.csv")[["model", "baseline", "dataset", "runs", "n"]]
    sizes = {"day": 12, "night": 12, "mine.csv": 6}
    assert gaps.to_numpy().tolist() == [["mine", "tiny", dataset, 2, n] for dataset, n in sizes.items()]
    assert "data:image/jpeg" in Path("figures/index.html").read_text()
    assert "data:image/jpeg" not in Path("figures/40_model_report/report.html").read_text()
