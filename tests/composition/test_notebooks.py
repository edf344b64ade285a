"""The notebooks on what users bring. nbval runs them with their defaults."""

import numpy as np
import pandas as pd
import pytest
from papermill import PapermillExecutionError
from scipy.stats import mannwhitneyu

import vlmbook as vb
from tests.composition.scenes import pictures
from tests.notebooks import run_notebook
from vlmbook import data

pytestmark = pytest.mark.slow


def test_ten_scenes_with_ladders_reach_a_finding_or_say_why_not(tmp_path, tiny_spec):
    sizes = {"graphs": {"drawn": 10}, "integration_captions": 0, "ladders": 0.5}
    measured = run_notebook(30, tmp_path, models=tiny_spec, language_models=[], **sizes)
    objects = measured.kept("composition_results").query("setting == 'skill' and skill == 'object'")
    assert f"{objects.score.mean():.1%}" in measured.names("finding")[0]
    shown = run_notebook(31, tmp_path, results="figures", levels="all")
    assert shown.names("figure") == ["skill_load_drawn_tiny_all", "skill_load_recorded", "slopes"]
    assert shown.names("finding")[0].startswith("Cannot tell") and "ladders" in shown.names("table")


def test_own_groups_are_scored_by_a_generative_model(tmp_path, generative_spec, cache):
    pictures(tmp_path / "images", "abcd")
    groups = {"image_0": ["a", "c"], "image_1": ["b", "d"], "caption_0": "a dog", "caption_1": ["a cat", "a cow"]}
    pd.DataFrame(groups).to_csv(tmp_path / "mine.csv", index=False)
    shown = run_notebook(30, tmp_path, models=generative_spec, trials="mine.csv", width=10)
    assert len(shown.names("finding")) == 1
    assert shown.table("groups").groupby("measure").estimate.count().to_dict() == {"text": 2, "image": 2, "group": 2}
    assert [name.endswith(", no image") for name in shown.kept("composition_blind").model.unique()] == [True]
    assert run_notebook(33, tmp_path, results="figures", until="def audit").names("figure") == ["audit_mine.csv"]


def test_a_parameter_that_would_have_no_effect_is_refused(tmp_path):
    with pytest.raises(PapermillExecutionError, match="already written"):
        run_notebook(30, tmp_path, trials="mine.csv", graphs="mine.json")


def test_with_no_dataset_in_reach_the_notebook_says_so_and_shows_a_recorded_run(tmp_path, tiny_spec):
    shown = run_notebook(30, tmp_path, models=tiny_spec, graphs={"gqa": 5}, language_models=[])
    assert shown.names("left_out") == ["the gqa scene graphs"] and shown.names("measured") == []
    assert shown.names("figure") == ["peers", "recall"]


def test_models_with_the_same_outcomes_whole_and_in_parts_get_no_gap(tmp_path):
    trials = vb.recorded("composition_photos").query(
        "model == 'siglip2-base' and setting in ['composed', 'decomposed']"
    )
    captions, rng = trials.groupby(["image", "level", "complexity"]).ngroup(), np.random.default_rng(0)
    models = [trials.assign(model=f"m{n}", correct=(rng.random(captions.max() + 1) < 0.5)[captions]) for n in range(20)]
    planted = models[0].assign(model="planted", correct=lambda t: t.correct | (t.setting == "decomposed"))
    data.save_table(pd.concat([*models, planted]), tmp_path / "in/composition_results.parquet", kind="trial results")
    findings = run_notebook(32, tmp_path, results="in", until="claims").names("finding")
    [told] = [finding for finding in findings if " by " in finding]
    misses = 1 - planted.query("setting == 'composed'").correct.mean()
    assert len(findings) == 21 and told.startswith("planted finds") and f"by {100 * misses:.1f} points" in told


def test_the_audits_effect_size_is_mann_whitneys(tmp_path):
    table = run_notebook(33, tmp_path).table("tables4and5").set_index("Skill")
    cell = vb.recorded("composition_photos_blind").query("setting == 'skill' and skill == 'relation' and level == 'OR'")
    expected = 2 * mannwhitneyu(cell.hardest, cell.perplexity).statistic / len(cell) ** 2 - 1
    assert float(table.OR["relation"].split()[0].replace("−", "-")) == pytest.approx(expected, abs=0.006)
